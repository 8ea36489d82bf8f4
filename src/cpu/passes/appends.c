/* appends.c: takes the slots of a whole pool's appends from their counter at once.
 *
 * Each atomic on a counter fetches its cache line from another processor. So a thread queues what it would store, and
 * counts in the pool's own memory; at the end one atomic reserves the slots, and the stores are made side by side.
 * Slots stay dense, and on one worker in the order of the threads. */
#include "cpu/abi.h"
#include "cpu/passes/queues.h"

enum { POOL_THREADS = 4096, MAX_COUNTERS = 16, MAX_TRIES = 8 };

typedef struct site {
    ir_kernel *kernel;
    ir_node *atomic;
    bool *is_moved;  /* by node: the atomic, and what depends on it */
    bool *is_stored; /* by memory, by what is moved */
    bool can_move;
    node_array needs;
} site;

/* Where ir_version_interior has copied the whole kernel, a thread runs only one copy. That for the edges stays as it
 * is. */
static bool is_at_edge(const ir_node *node)
{
    const ir_list *arm = NULL;
    for (; node->list->parent; node = node->list->parent)
        arm = node->list;
    return node->op == IR_IF && node->bits == IR_IF_LIKELY && arm == node->otherwise;
}

static bool takes_moved(const site *s, const ir_node *node)
{
    bool takes = false;
    for (uint32_t i = 0; i < node->arg_count; i++)
        takes |= s->is_moved[node->args[i]->id];
    IR_FOR_EACH_INSIDE (part, node)
        takes = takes || takes_moved(s, part);
    return takes;
}

static bool holds_break(const ir_node *node)
{
    bool holds = node->op == IR_BREAK;
    IR_FOR_EACH_INSIDE (part, node)
        holds = holds || holds_break(part);
    return holds;
}

static void check_moved(ir_node *node, void *context)
{
    site *s = context;
    if (!s->is_moved[node->id] || node == s->atomic)
        return;
    bool stores = node->op == IR_STORE && node->memory->space == IR_SPACE_DEVICE && !node->memory->is_chosen;
    if (stores)
        s->is_stored[node->memory->id] = true;
    s->can_move &= stores || node->op == IR_IF || ir_op_has(node->op, IR_TRAIT_PURE) ||
                   (node->op == IR_LOAD && !node->memory->is_written);
}

/* Nothing else may see that the counter, or what is appended, changes late. */
static void check_staying(ir_node *node, void *context)
{
    site *s = context;
    if (!ir_is_access(node) || node->memory->space != IR_SPACE_DEVICE || node == s->atomic || is_at_edge(node))
        return;
    bool is_other_word = node->memory == s->atomic->memory, differs = false;
    for (ir_access_argument i = IR_INDEX; i <= IR_OFFSET; i++) {
        is_other_word &= node->args[i]->op == IR_CONSTANT && s->atomic->args[i]->op == IR_CONSTANT;
        differs |= (node->args[i]->bits ^ s->atomic->args[i]->bits) >> (i == IR_OFFSET ? 2 : 0) != 0;
    }
    s->can_move &= (is_other_word && differs) || !ir_are_related(node->memory, s->atomic->memory);
    for (uint32_t id = 0; !s->is_moved[node->id] && id < s->kernel->memories.count; id++)
        s->can_move &= !s->is_stored[id] || !ir_are_related(node->memory, s->kernel->memories.items[id]);
}

static bool has_one_counter(const ir_node *atomic)
{
    return queue_can_remake(atomic->args[IR_INDEX], false);
}

static bool takes_evenly(const ir_node *atomic)
{
    return has_one_counter(atomic) && atomic->args[IR_VALUE]->op == IR_CONSTANT;
}

static bool is_append(const ir_node *node)
{
    return node->op == IR_ATOMIC && node->bits == IR_ATOMIC_ADD && node->type == IR_I32 &&
           node->memory->space == IR_SPACE_DEVICE && !node->memory->is_chosen &&
           node->memory->element_bytes == node->memory->stride_bytes && ir_is_constant(node->args[IR_ENABLE], true) &&
           node->args[IR_OFFSET]->op == IR_CONSTANT && node->args[IR_OFFSET]->bits < node->memory->element_bytes &&
           (has_one_counter(node) || node->args[IR_INDEX]->facts.high < MAX_COUNTERS) && !is_at_edge(node);
}

static bool plan_site(site *s)
{
    s->is_moved = ARENA_ARRAY(s->kernel->memory, bool, s->kernel->node_count);
    s->is_stored = ARENA_ARRAY(s->kernel->memory, bool, s->kernel->memories.count);
    s->is_moved[s->atomic->id] = true;
    bool may_have_left = false;
    for (ir_node *node = s->atomic->next; node; node = node->next) {
        if (!takes_moved(s, node)) {
            may_have_left |= holds_break(node);
            continue;
        }
        queue_mark(node, s->is_moved);
        queue_find_needs(s->kernel, node, s->is_moved, &s->needs);
        s->can_move = !may_have_left;
    }
    ir_walk(s->kernel->body, check_moved, s);
    ir_walk(s->kernel->body, check_staying, s);
    return s->can_move && queue_count_words(&s->needs) + 2 <= QUEUE_MAX_WORDS &&
           (takes_evenly(s->atomic) || !queue_is_in_loop(s->atomic)) && queue_is_safe(s->kernel, s->atomic);
}

static ir_node *add_atomically(ir_builder *b, ir_memory *memory, ir_node *index, ir_node *offset, ir_node *amount,
                               ir_node *is_wanted)
{
    ir_node *old = ir_access(b, IR_ATOMIC, memory, (ir_node *[]){index, offset, is_wanted, amount, ir_int(b, 0)});
    old->bits = IR_ATOMIC_ADD;
    return old;
}

/* What stands for a site once it is pooled. */
typedef struct reservation {
    const site *site;
    ir_list moved;
    node_array
        entry; /* the site's needs; then, where they vary, its place among its counter's slots, and the counter */
    queue waiting;
    ir_memory *counts; /* the slots that the pool wants of each counter, and later the first that it got */
    ir_node *index;    /* NULL where there are several counters */
    ir_node *amount;   /* NULL unless an entry's place in the queue tells its slot */
} reservation;

static void copy_moved(const reservation *r, ir_builder *b, const node_array *read, ir_node *slot)
{
    ir_cloner cloner = ir_cloner_create(b->kernel);
    for (uint32_t i = 0; i < r->site->needs.count; i++)
        cloner.nodes[r->site->needs.items[i]->id] = read->items[i];
    cloner.nodes[r->site->atomic->id] = slot;
    IR_FOR_EACH (node, &r->moved)
        ir_clone(&cloner, b, node);
}

static ir_node *reserve(const reservation *r, ir_builder *b, ir_node *index, ir_node *total, ir_node *is_wanted)
{
    return add_atomically(b, r->site->atomic->memory, index, r->site->atomic->args[IR_OFFSET], total, is_wanted);
}

/* A counter that does not exist gives zero to all. */
static ir_node *exists(const reservation *r, ir_builder *b, ir_node *index)
{
    return ir_binary(b, IR_ULT, index, ir_count(b, r->site->atomic->memory, NULL));
}

/* In a loop the queue can fill up. The batch that finds it so empties it, one entry at a time. */
static void make_room(const reservation *r, ir_builder *outside)
{
    ir_node *zero = ir_int(outside, 0), *word[] = {zero, zero, ir_bool(outside, true), zero};
    ir_node *length = ir_access(outside, IR_LOAD, r->waiting.length, word);
    ir_node *is_full = ir_binary(outside, IR_ULT, ir_int(outside, outside->kernel->pool_size - CPU_MAX_LANES), length);
    ir_builder b = {outside->kernel, ir_unary(outside, IR_IF, is_full)->body, NULL, outside->location};
    ir_node *own = ir_read_input(&b, IR_INPUT_LOCAL_INDEX),
            *is_first = ir_binary(&b, IR_EQ, own, ir_unary(&b, IR_WAVE_FIRST, own));
    ir_node *base =
        ir_unary(&b, IR_WAVE_FIRST, reserve(r, &b, r->index, ir_binary(&b, IR_MUL, length, r->amount), is_first));
    ir_node *step = ir_ternary(&b, IR_SELECT, exists(r, &b, r->index), r->amount, zero);
    ir_access(&b, IR_STORE, r->waiting.length, word);

    ir_variable *counter = ir_variable_create(b.kernel, IR_I32);
    ir_set(&b, counter, zero);
    ir_node *loop = ir_build(&b, IR_LOOP, IR_VOID, NULL, 0);
    b.list = loop->body;
    ir_node *place = ir_get(&b, counter), *test = ir_unary(&b, IR_IF, ir_binary(&b, IR_ULT, place, length));
    ir_break(&(ir_builder){b.kernel, test->otherwise, NULL, NULL}, loop);
    node_array read = queue_read(&b, r->waiting.entries, place, &r->entry);
    copy_moved(r, &b, &read, ir_binary(&b, IR_ADD, base, ir_binary(&b, IR_MUL, place, step)));
    ir_set(&b, counter, ir_binary(&b, IR_ADD, place, ir_int(&b, 1)));
}

static void queue_entries(reservation *r, ir_kernel *kernel)
{
    const site *s = r->site;
    ir_node *atomic = s->atomic;
    ir_builder b = {kernel, atomic->list, atomic, atomic->location},
               start = {kernel, kernel->body, kernel->body->first, NULL};
    ir_cloner cloner = ir_cloner_create(kernel);
    ir_node *zero = ir_int(&b, 0), *index = atomic->args[IR_INDEX];
    r->index = has_one_counter(atomic) ? queue_remake(&start, &cloner, index) : NULL;
    r->counts = ir_memory_create(kernel, &(ir_memory){.space = IR_SPACE_SHARED,
                                                      .stride_bytes = 4,
                                                      .count = r->index ? 1 : index->facts.high + 1,
                                                      .is_written = true,
                                                      .name = "counts"});
    if (!r->amount)
        ARRAY_PUSH(
            kernel->memory, r->entry,
            add_atomically(&b, r->counts, r->index ? zero : index, zero, atomic->args[IR_VALUE], ir_bool(&b, true)));
    if (!r->index)
        ARRAY_PUSH(kernel->memory, r->entry, index);
    r->waiting = queue_create(kernel, &r->entry, kernel->pool_size);

    for (uint32_t i = 0; i < s->needs.count; i++)
        cloner.nodes[s->needs.items[i]->id] = s->needs.items[i];
    for (ir_node *node = atomic->next, *next; node; node = next) {
        next = node->next;
        if (s->is_moved[node->id]) {
            b.before = next;
            ir_remove(node);
            ir_insert(&r->moved, NULL, node);
            queue_supply(&start, &cloner, node, s->is_moved);
        }
    }
    if (queue_is_in_loop(atomic))
        make_room(r, &b);
    queue_push(&b, r->waiting, &r->entry);
    ir_remove(atomic);
}

static void store_entries(const reservation *r, ir_kernel *kernel)
{
    ir_builder b = {kernel, kernel->body, NULL, r->site->atomic->location};
    ir_node *zero = ir_int(&b, 0), *length = queue_drain(&b, r->waiting, zero),
            *own = ir_read_input(&b, IR_INPUT_LOCAL_INDEX);
    ir_builder first = queue_first_threads(&b, ir_int(&b, r->counts->count));
    ir_node *count[] = {r->index ? zero : own, zero, ir_bool(&b, true), NULL};
    ir_node *total =
        r->amount ? ir_binary(&first, IR_MUL, length, r->amount) : ir_access(&first, IR_LOAD, r->counts, count);
    count[IR_VALUE] = reserve(r, &first, r->index ? r->index : own, total, ir_binary(&first, IR_NE, length, zero));
    ir_access(&first, IR_STORE, r->counts, count);
    ir_build(&b, IR_BARRIER, IR_VOID, NULL, 0)->bits = IR_FENCE_SHARED;

    b = queue_first_threads(&b, length);
    node_array read = queue_read(&b, r->waiting.entries, own, &r->entry);
    count[IR_INDEX] = r->index ? zero : read.items[read.count - 1];
    ir_node *is_real = exists(r, &b, r->index ? r->index : count[IR_INDEX]),
            *base = ir_access(&b, IR_LOAD, r->counts, count);
    if (!r->amount) {
        copy_moved(
            r, &b, &read,
            ir_ternary(&b, IR_SELECT, is_real, ir_binary(&b, IR_ADD, base, read.items[r->site->needs.count]), zero));
        return;
    }
    /* A select would hide that the slots count up. */
    ir_node *slot = ir_binary(&b, IR_ADD, base, ir_binary(&b, IR_MUL, own, r->amount)),
            *choice = ir_unary(&b, IR_IF, is_real);
    choice->bits = IR_IF_LIKELY;
    IR_FOR_EACH_ARM (arm, choice)
        copy_moved(r, &(ir_builder){kernel, arm, NULL, NULL}, &read, arm == choice->body ? slot : zero);
}

typedef struct search {
    ir_kernel *kernel;
    site found;
    uint32_t tried_count;
} search;

static void try_site(ir_node *node, void *context)
{
    search *all = context;
    if (all->found.atomic || !is_append(node) || all->tried_count++ >= MAX_TRIES)
        return;
    site s = {all->kernel, node, NULL, NULL, false, {0}};
    all->found = plan_site(&s) ? s : all->found;
}

static site find_site(ir_kernel *kernel)
{
    search all = {.kernel = kernel};
    ir_walk(kernel->body, try_site, &all);
    return all.found;
}

bool ir_has_appends(ir_kernel *kernel)
{
    return find_site(kernel).atomic != NULL;
}

bool ir_pool_append(ir_kernel *kernel)
{
    site s = find_site(kernel);
    if (!s.atomic)
        return false;
    reservation r = {&s, .entry = s.needs, .amount = takes_evenly(s.atomic) ? s.atomic->args[IR_VALUE] : NULL};
    kernel->pool_size = kernel->pool_size ? kernel->pool_size : POOL_THREADS;
    queue_entries(&r, kernel);
    store_entries(&r, kernel);
    return true;
}

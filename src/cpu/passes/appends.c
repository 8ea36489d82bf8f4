/* appends.c: takes the slots of a whole pool's appends from their counter at once.
 *
 * Each atomic on a counter fetches its cache line from another processor. So a thread queues what it would store, and
 * counts in the pool's own memory; at the end one atomic reserves the slots, and the stores are made side by side.
 * Slots stay dense, and on one worker in the order of the threads. */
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

/* ir_version_interior's copy for the edges stays as it is. */
static bool is_at_edge(const ir_node *node)
{
    for (const ir_list *list = node->list; list->parent; list = list->parent->list) {
        if (list->parent->op == IR_IF && list->parent->bits == IR_IF_LIKELY && list == list->parent->otherwise)
            return true;
    }
    return false;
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

static bool may_share_bytes(const ir_memory *x, const ir_memory *y)
{
    return x->binding == y->binding || (x->family && x->family == y->family);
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
    s->can_move &= (is_other_word && differs) || !may_share_bytes(node->memory, s->atomic->memory);
    for (uint32_t id = 0; !s->is_moved[node->id] && id < s->kernel->memories.count; id++)
        s->can_move &= !s->is_stored[id] || !may_share_bytes(node->memory, s->kernel->memories.items[id]);
}

static bool has_one_counter(const ir_node *atomic)
{
    return queue_can_remake(atomic->args[IR_INDEX], false);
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
    return s->can_move && queue_count_words(&s->needs) + 2 <= QUEUE_MAX_WORDS;
}

static ir_node *add_atomically(ir_builder *b, ir_memory *memory, ir_node *index, ir_node *offset, ir_node *amount,
                               ir_node *is_wanted)
{
    ir_node *old = ir_access(b, IR_ATOMIC, memory, (ir_node *[]){index, offset, is_wanted, amount, ir_int(b, 0)});
    old->bits = IR_ATOMIC_ADD;
    return old;
}

static void pool_site(site *s)
{
    ir_kernel *kernel = s->kernel;
    ir_node *atomic = s->atomic, *index = atomic->args[IR_INDEX], *amount = atomic->args[IR_VALUE];
    ir_cloner cloner = ir_cloner_create(kernel);
    bool is_single = has_one_counter(atomic), is_even = is_single && amount->op == IR_CONSTANT;
    ir_memory counts_desc = {.space = IR_SPACE_SHARED,
                             .stride_bytes = 4,
                             .count = is_single ? 1 : index->facts.high + 1,
                             .is_written = true,
                             .name = "counts"};
    ir_memory *counts = ir_memory_create(kernel, &counts_desc);

    /* Where each takes the same number of slots, its place in the queue tells which. */
    ir_builder b = {kernel, atomic->list, atomic, atomic->location};
    ir_node *zero = ir_int(&b, 0), *yes = ir_bool(&b, true);
    node_array entry = s->needs;
    if (!is_even)
        ARRAY_PUSH(kernel->memory, entry, add_atomically(&b, counts, is_single ? zero : index, zero, amount, yes));
    if (!is_single)
        ARRAY_PUSH(kernel->memory, entry, index);
    kernel->pool_size = kernel->pool_size ? kernel->pool_size : POOL_THREADS;
    queue waiting = queue_create(kernel, &entry, kernel->pool_size);
    ir_list moved = {0};
    for (ir_node *node = atomic->next, *next; node; node = next) {
        next = node->next;
        if (s->is_moved[node->id]) {
            b.before = next;
            ir_remove(node);
            ir_insert(&moved, NULL, node);
        }
    }
    queue_push(&b, waiting, &entry);
    ir_remove(atomic);

    b = (ir_builder){kernel, kernel->body, NULL, atomic->location};
    ir_node *length = queue_drain(&b, waiting, zero), *own = ir_read_input(&b, IR_INPUT_LOCAL_INDEX);
    index = is_single ? queue_remake(&b, &cloner, index) : NULL;
    ir_builder first = queue_first_threads(&b, ir_int(&b, counts->count));
    ir_node *place = is_single ? zero : own;
    ir_node *total = is_even ? ir_binary(&first, IR_MUL, length, amount)
                             : ir_access(&first, IR_LOAD, counts, (ir_node *[]){place, zero, yes});
    ir_node *base = add_atomically(&first, atomic->memory, is_single ? index : own, atomic->args[IR_OFFSET], total,
                                   ir_binary(&first, IR_NE, length, zero));
    ir_access(&first, IR_STORE, counts, (ir_node *[]){place, zero, yes, base});
    ir_build(&b, IR_BARRIER, IR_VOID, NULL, 0)->bits = IR_FENCE_SHARED;

    b = queue_first_threads(&b, length);
    node_array read = queue_read(&b, waiting.entries, own, &entry);
    for (uint32_t i = 0; i < s->needs.count; i++)
        cloner.nodes[s->needs.items[i]->id] = read.items[i];
    index = is_single ? index : read.items[read.count - 1];
    ir_node *slot =
        ir_binary(&b, IR_ADD, ir_access(&b, IR_LOAD, counts, (ir_node *[]){is_single ? zero : index, zero, yes}),
                  is_even ? ir_binary(&b, IR_MUL, own, amount) : read.items[s->needs.count]);
    /* A counter that does not exist gives zero, and for that case only the code stands twice. */
    ir_node *exists = ir_binary(&b, IR_ULT, index, ir_count(&b, atomic->memory, NULL));
    ir_node *choice = is_even ? ir_unary(&b, IR_IF, exists) : NULL;
    cloner.nodes[atomic->id] = is_even ? slot : ir_ternary(&b, IR_SELECT, exists, slot, zero);
    b.before = choice;
    IR_FOR_EACH (node, &moved)
        queue_supply(&b, &cloner, node, s->is_moved);
    if (choice) {
        choice->bits = IR_IF_LIKELY;
        cloner = ir_cloner_create(kernel);
        cloner.nodes[slot->id] = zero;
        IR_FOR_EACH (node, &moved)
            ir_clone(&cloner, &(ir_builder){kernel, choice->otherwise, NULL, NULL}, node);
    }
    ir_move_tail(moved.first, choice ? choice->body : b.list, NULL);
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
    if (queue_is_safe(kernel))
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
    if (s.atomic)
        pool_site(&s);
    return s.atomic != NULL;
}

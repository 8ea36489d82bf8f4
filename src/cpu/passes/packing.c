/* packing.c: keeps the lanes of a divergent loop busy, as in a ray march, by packing the threads that are still in it.
 *
 * The code around the loop is cut in two. The first part queues each thread's state. Then, round after round, batches
 * of the queue make a few trips: threads that go on are queued again, and those that leave hand in their results, which
 * the second part picks up. Rounds grow longer, since few threads leave late. With no idle lanes to pay for, the rounds
 * can also have wider batches than the rest of the kernel. */
#include "cpu/abi.h"
#include "cpu/passes/loops.h"
#include "cpu/passes/queues.h"

enum {
    POOL_THREADS = 1024,
    LEAST_OPERATIONS = 40, /* of a trip; a lighter loop would spend more on its queue than it saves */
    WIDENED_OPERATIONS = 200,
    MOVE_OPERATIONS = 8, /* for a word, through a queue */
    USUAL_TRIPS = 20,
    INNER_TRIPS = 8,
    MAX_EXITS = 8,
    MAX_TEST_DEPTH = 4,
};

typedef struct packer {
    ir_kernel *kernel;
    ir_node *loop;
    bool *is_moved;
    bool can_pack, tests_reals;
    uint32_t operation_count;
    node_array heads, counters; /* the reads of carried variables: those that are queued, and those that need not be */
    node_array needs;
    node_array results; /* a SET of each variable that leaves the loop */
    node_array targets; /* of breaks that leave more than the loop */
} packer;

/* ---- Choosing loops ---- */

/* What the variable gains at each trip, if that is a constant and it starts the same everywhere; else NULL. */
static ir_node *find_step(const ir_node *head)
{
    if (head->facts.spread > IR_SAME_IN_GROUP || !queue_can_remake(loop_first_value(head->variable), false))
        return NULL;
    for (const ir_node *set = head->list->last; set->op == IR_SET; set = set->previous) {
        const ir_node *next = set->args[0];
        if (set->variable == head->variable && next->op == IR_ADD && next->args[0] == head &&
            next->args[1]->op == IR_CONSTANT)
            return next->args[1];
    }
    return NULL;
}

/* Threads that count, or halve a range, mostly end together. */
static bool compares_reals(const ir_node *test, uint32_t depth)
{
    if (test->facts.spread != IR_VARYING || !ir_op_has(test->op, IR_TRAIT_LOGIC) || !depth)
        return test->facts.spread == IR_VARYING && ir_op_has(test->op, IR_TRAIT_REAL);
    return compares_reals(test->args[0], depth - 1) || compares_reals(test->args[1], depth - 1);
}

static void add_once(ir_kernel *kernel, node_array *set, ir_node *node)
{
    for (uint32_t i = 0; i < set->count; i++) {
        if (node->op == IR_SET ? set->items[i]->variable == node->variable : set->items[i] == node)
            return;
    }
    ARRAY_PUSH(kernel->memory, *set, node);
}

static bool is_result(const packer *p, const ir_variable *variable)
{
    return !variable->is_carried && (variable->owner == p->loop || !p->is_moved[variable->owner->id]);
}

static void survey_exit(packer *p, ir_node *node)
{
    if (node->target != p->loop)
        add_once(p->kernel, &p->targets, node->target);
    for (const ir_node *outer = node->list->parent; outer != p->loop; outer = outer->list->parent)
        p->tests_reals |= outer->op == IR_IF && compares_reals(outer->args[0], MAX_TEST_DEPTH);
}

static void survey_node(ir_node *node, void *context)
{
    packer *p = context;
    uint32_t operations =
        node->facts.spread == IR_VARYING && ir_op_has(node->op, IR_TRAIT_PURE) && node->op != IR_BITCAST;
    if (node->op == IR_LOAD) {
        /* A thread's next trip finds its part of a buffer in the cache; its next round would not. */
        const ir_facts *index = &node->args[IR_INDEX]->facts;
        p->can_pack &=
            node->memory->space != IR_SPACE_LOCAL &&
            (index->spread <= IR_SAME_IN_GROUP || (index->run == 1 && node->memory->space == IR_SPACE_TABLE));
    } else if (node->op == IR_GET && node->variable->is_carried && node->variable->owner == p->loop) {
        node_array *kind = find_step(node) ? &p->counters : &p->heads;
        ARRAY_PUSH(p->kernel->memory, *kind, node);
    } else if (node->op == IR_SET && is_result(p, node->variable)) {
        add_once(p->kernel, &p->results, node);
    } else if (node->op == IR_BREAK && (node->target == p->loop || !p->is_moved[node->target->id])) {
        survey_exit(p, node);
    } else if (!node->body && node->op != IR_GET && node->op != IR_SET && node->op != IR_BREAK) {
        p->can_pack &= ir_op_has(node->op, IR_TRAIT_PURE) && node->op != IR_FIRST_LANE &&
                       (node->op != IR_INPUT || node->facts.spread <= IR_SAME_IN_GROUP);
    }
    for (const ir_node *outer = node->list->parent; outer != p->loop; outer = outer->list->parent)
        operations = MIN(operations * (outer->op == IR_LOOP ? INNER_TRIPS : 1), UINT16_MAX);
    p->operation_count += operations;
}

/* Whether the node stands before the cut, or beside it, and leaves something that is to be cut. */
static void find_crossing(ir_node *node, void *context)
{
    packer *p = context;
    if (node->op != IR_BREAK || p->is_moved[node->id] || !loop_holds(node->target, p->loop))
        return;
    const ir_node *beside = node, *path = p->loop;
    while (!loop_holds(beside->list->parent, p->loop))
        beside = beside->list->parent;
    while (path->list->parent != beside->list->parent)
        path = path->list->parent;
    while (path && path != beside)
        path = path->next;
    p->can_pack &= path != NULL;
}

/* A uniform value that goes through the queue is uniform no more, and what it indexes would be gathered. */
static bool keeps_uniform_loads(const packer *p)
{
    for (uint32_t i = 0; i < p->heads.count + p->needs.count; i++) {
        const ir_node *node = i < p->heads.count ? p->heads.items[i] : p->needs.items[i - p->heads.count];
        if (node->type == IR_I32 && node->facts.spread <= IR_SAME_IN_GROUP)
            return false;
    }
    return true;
}

static bool plan_packing(packer *p)
{
    p->is_moved = ARENA_ARRAY(p->kernel->memory, bool, p->kernel->node_count);
    p->can_pack = true;
    queue_mark(p->loop, p->is_moved);
    ir_walk(p->loop->body, survey_node, p);
    if (!p->can_pack || !p->tests_reals || p->operation_count < LEAST_OPERATIONS || p->targets.count > MAX_EXITS)
        return false;
    queue_find_needs(p->kernel, p->loop, p->is_moved, &p->needs);
    ir_walk(p->kernel->body, find_crossing, p);
    uint32_t words = queue_count_words(&p->heads) + queue_count_words(&p->needs) + 1;
    return p->can_pack && keeps_uniform_loads(p) && words <= QUEUE_MAX_WORDS &&
           2 * p->results.count <= QUEUE_MAX_WORDS &&
           MOVE_OPERATIONS * (words + 4 * p->results.count) <= USUAL_TRIPS / 4 * p->operation_count;
}

static bool find_loop(packer *p, ir_list *list, uint32_t *tries)
{
    IR_FOR_EACH (node, list) {
        *p = (packer){.kernel = p->kernel, .loop = node};
        if (node->op == IR_LOOP && node->facts.spread == IR_VARYING && *tries && (--*tries, plan_packing(p)))
            return true;
        if (node->op != IR_LOOP && node->body &&
            (find_loop(p, node->body, tries) || (node->otherwise && find_loop(p, node->otherwise, tries))))
            return true;
    }
    return false;
}

/* ---- The rounds ---- */

typedef struct exits {
    const packer *p;
    ir_variable **results, *way; /* the loop's own; `way` is 0, or one more than the number of a target */
} exits;

static void keep_inside(ir_node *node, void *context)
{
    const exits *x = context;
    const packer *p = x->p;
    for (uint32_t i = 0; node->op == IR_BREAK && i < p->targets.count; i++) {
        ir_builder b = {p->kernel, node->list, node, node->location};
        if (node->target == p->targets.items[i]) {
            ir_set(&b, x->way, ir_int(&b, i + 1));
            node->target = p->loop;
        }
    }
    for (uint32_t i = 0; node->op == IR_SET && i < p->results.count; i++)
        node->variable = node->variable == x->results[p->results.count + i] ? x->results[i] : node->variable;
}

/* The length that makes least of the queue's cost and the trips that lanes idle through. */
static uint32_t first_round_trips(const packer *p, uint32_t words)
{
    uint32_t trips = 1;
    while (trips * trips * p->operation_count < USUAL_TRIPS * MOVE_OPERATIONS * words)
        trips++;
    return trips;
}

/* `entry` is a thread's number, its carried values and its needs. Returns what a thread hands in, its number first. */
static node_array build_trips(const packer *p, ir_builder *b, queue work, const node_array *entry, ir_node *made,
                              ir_node *length, ir_cloner *cloner)
{
    arena *memory = p->kernel->memory;
    node_array next = {0}, handed = {0};
    ARRAY_PUSH(memory, next, entry->items[0]);
    for (uint32_t i = 1; i < entry->count; i++) {
        bool is_head = i <= p->heads.count;
        if (is_head)
            ir_set(b, p->heads.items[i - 1]->variable, entry->items[i]);
        else
            cloner->nodes[p->needs.items[i - 1 - p->heads.count]->id] = entry->items[i];
        ARRAY_PUSH(memory, next, is_head ? p->heads.items[i - 1] : entry->items[i]);
    }
    for (uint32_t i = 0; i < p->counters.count; i++) {
        ir_variable *counter = p->counters.items[i]->variable;
        ir_node *first = queue_remake(b, cloner, loop_first_value(counter));
        ir_set(b, counter, ir_binary(b, IR_ADD, first, ir_binary(b, IR_MUL, made, find_step(p->counters.items[i]))));
    }
    queue_supply(b, cloner, p->loop, p->is_moved);

    exits x = {p, ARENA_ARRAY(memory, ir_variable *, 2 * (size_t)p->results.count),
               ir_variable_create(p->kernel, IR_I32)};
    for (uint32_t i = 0; i < p->results.count; i++) {
        x.results[p->results.count + i] = p->results.items[i]->variable;
        x.results[i] = ir_variable_create(p->kernel, p->results.items[i]->variable->type);
        ir_set(b, x.results[i], ir_constant(p->kernel, x.results[i]->type, 0));
    }
    ir_walk(p->loop->body, keep_inside, &x);
    ir_variable *trip = ir_variable_create(p->kernel, IR_I32);
    ir_set(b, x.way, ir_int(b, 0));
    ir_set(b, trip, ir_int(b, 0));
    ir_node *block = ir_build(b, IR_BLOCK, IR_VOID, NULL, 0), *first = p->loop->body->first;
    ir_remove(p->loop);
    ir_insert(b->list = block->body, NULL, p->loop);
    p->loop->bits = IR_LOOP_KEEP;

    while (first->op == IR_GET)
        first = first->next;
    ir_builder head = {p->kernel, p->loop->body, first, b->location};
    ir_node *count = ir_get(&head, trip);
    ir_builder rest = {p->kernel, ir_unary(&head, IR_IF, ir_binary(&head, IR_ULT, count, length))->otherwise, NULL,
                       b->location};
    ir_set(&head, trip, ir_binary(&head, IR_ADD, count, ir_int(b, 1)));
    queue_push(&rest, work, &next);
    ir_break(&rest, block);

    ARRAY_PUSH(memory, handed, entry->items[0]);
    for (uint32_t i = 0; i < p->results.count + (p->targets.count > 0); i++)
        ARRAY_PUSH(memory, handed, ir_get(b, i < p->results.count ? x.results[i] : x.way));
    return handed;
}

/* Returns the memory in which each thread finds its results, which are like `handed`. */
static ir_memory *build_rounds(const packer *p, ir_builder *b, queue work, const node_array *entry, uint32_t width,
                               node_array *handed)
{
    ir_kernel *kernel = p->kernel;
    ir_cloner cloner = ir_cloner_create(kernel);
    ir_variable *start = ir_variable_create(kernel, IR_I32), *trips = ir_variable_create(kernel, IR_I32);
    ir_set(b, start, ir_int(b, 0));
    ir_set(b, trips, ir_int(b, 0));
    ir_node *rounds = ir_build(b, IR_LOOP, IR_VOID, NULL, 0);
    rounds->bits = IR_LOOP_KEEP | (uint64_t)width << IR_LOOP_WIDTH_SHIFT;

    /* The two halves of the queue take turns. */
    ir_builder in = {kernel, rounds->body, NULL, b->location};
    ir_node *first = ir_get(&in, start), *made = ir_get(&in, trips);
    ir_node *other = ir_binary(&in, IR_XOR, first, ir_int(b, work.entries->count / 2 & -(uint32_t)CPU_MAX_LANES));
    ir_node *count = ir_binary(&in, IR_SUB, queue_drain(&in, work, other), first);
    ir_break(&(ir_builder){kernel, ir_unary(&in, IR_IF, ir_binary(&in, IR_EQ, count, ir_int(b, 0)))->body, NULL, NULL},
             rounds);
    ir_node *length = ir_binary(&in, IR_UMAX, ir_binary(&in, IR_USHR, made, ir_int(b, 2)),
                                ir_int(b, first_round_trips(p, queue_count_words(entry))));
    ir_builder batch = queue_first_threads(&in, count);
    node_array read = queue_read(&batch, work.entries,
                                 ir_binary(&batch, IR_ADD, first, ir_read_input(&batch, IR_INPUT_LOCAL_INDEX)), entry);
    *handed = build_trips(p, &batch, work, &read, made, length, &cloner);
    queue done = queue_create(kernel, handed, POOL_THREADS);
    queue_push(&batch, done, handed);
    ir_set(&in, start, other);
    ir_set(&in, trips, ir_binary(&in, IR_ADD, made, length));

    batch = queue_first_threads(b, queue_drain(b, done, ir_int(b, 0)));
    read = queue_read(&batch, done.entries, ir_read_input(&batch, IR_INPUT_LOCAL_INDEX), handed);
    *handed = (node_array){read.items + 1, read.count - 1, 0};
    ir_memory *results = queue_create_entries(kernel, handed, POOL_THREADS);
    queue_write(&batch, results, read.items[0], handed);
    ir_build(b, IR_BARRIER, IR_VOID, NULL, 0)->bits = IR_FENCE_SHARED;
    return results;
}

/* ---- The cut ---- */

/* Moves what follows `cut`, at each depth, behind `rest` and under the same conditions. Blocks move with it. */
static void move_second_part(ir_kernel *kernel, ir_node *cut, ir_list *rest)
{
    for (;;) {
        ir_node *parent = cut->list->parent;
        ir_move_tail(cut->next, rest, NULL);
        if (!parent)
            return;
        ir_list outer = {0};
        if (parent->op == IR_IF) {
            ir_node *again = ir_copy(&(ir_builder){kernel, &outer, NULL, NULL}, parent, parent->args);
            ir_move_tail(rest->first, cut->list == parent->body ? again->body : again->otherwise, NULL);
            cut = parent;
        } else {
            ir_move_tail(parent->body->first, parent->list, parent);
            ir_remove(parent);
            ir_insert(&outer, NULL, parent);
            ir_move_tail(rest->first, parent->body, NULL);
        }
        ir_move_tail(outer.first, rest, NULL);
    }
}

typedef struct joiner {
    ir_builder front;
    ir_cloner cloner;
    bool *is_second;
} joiner;

/* A value of the first part that is out of sight is worked out again if that keeps its pattern, or else passed on. */
static void join_parts(ir_node *node, void *context)
{
    joiner *j = context;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        ir_node *arg = node->args[i];
        if (arg->op == IR_CONSTANT || j->is_second[arg->id] || !arg->list->parent)
            continue;
        if (!j->cloner.nodes[arg->id] && !queue_can_remake(arg, true)) {
            ir_variable *passed = ir_variable_create(j->front.kernel, arg->type);
            ir_set(&(ir_builder){j->front.kernel, arg->list, arg->next, NULL}, passed, arg);
            j->cloner.nodes[arg->id] = ir_get(&j->front, passed);
        }
        node->args[i] = queue_remake(&j->front, &j->cloner, arg);
    }
}

static void pack(const packer *p, uint32_t width)
{
    ir_kernel *kernel = p->kernel;
    ir_builder b = {kernel, p->loop->list, p->loop, p->loop->location};
    node_array entry = {0}, handed;
    ARRAY_PUSH(kernel->memory, entry, ir_read_input(&b, IR_INPUT_LOCAL_INDEX));
    for (uint32_t i = 0; i < p->heads.count + p->needs.count; i++)
        ARRAY_PUSH(kernel->memory, entry,
                   i < p->heads.count ? loop_first_value(p->heads.items[i]->variable)
                                      : p->needs.items[i - p->heads.count]);
    ir_variable **outer = ARENA_ARRAY(kernel->memory, ir_variable *, p->results.count);
    for (uint32_t i = 0; i < p->results.count; i++)
        outer[i] = p->results.items[i]->variable;
    queue work = queue_create(kernel, &entry, 2 * (POOL_THREADS + CPU_MAX_LANES));
    queue_push(&b, work, &entry);
    ir_node *cut = p->loop->previous;

    ir_list middle = {0}, rest = {0};
    ir_memory *results =
        build_rounds(p, &(ir_builder){kernel, &middle, NULL, b.location}, work, &entry, width, &handed);
    b = (ir_builder){kernel, &rest, NULL, b.location};
    node_array read = queue_read(&b, results, ir_read_input(&b, IR_INPUT_LOCAL_INDEX), &handed);
    for (uint32_t i = 0; i < p->results.count; i++)
        ir_set(&b, outer[i], read.items[i]);
    for (uint32_t i = 0; i < p->targets.count; i++) {
        ir_node *has_left = ir_unary(&b, IR_IF, ir_binary(&b, IR_EQ, read.items[read.count - 1], ir_int(&b, i + 1)));
        ir_break(&(ir_builder){kernel, has_left->body, NULL, NULL}, p->targets.items[i]);
    }
    move_second_part(kernel, cut, &rest);

    ir_move_tail(middle.first, kernel->body, NULL);
    joiner j = {{kernel, kernel->body, NULL, NULL},
                ir_cloner_create(kernel),
                ARENA_ARRAY(kernel->memory, bool, kernel->node_count)};
    IR_FOR_EACH (node, &rest)
        queue_mark(node, j.is_second);
    ir_walk(&rest, join_parts, &j);
    ir_move_tail(rest.first, kernel->body, NULL);
    kernel->pool_size = POOL_THREADS;
}

static bool find_packable(packer *p)
{
    return queue_is_safe(p->kernel, NULL) && find_loop(p, p->kernel->body, &(uint32_t){MAX_EXITS});
}

bool ir_has_packable_loop(ir_kernel *kernel)
{
    return find_packable(&(packer){.kernel = kernel});
}

bool ir_pack_loop(ir_kernel *kernel, ir_lanes lanes, const cpu_target *target)
{
    packer p = {.kernel = kernel};
    if (!find_packable(&p))
        return false;
    pack(&p, p.operation_count > WIDENED_OPERATIONS ? lanes.width : 4 * target->lane_count);
    return true;
}

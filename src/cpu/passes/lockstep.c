/* lockstep.c: lets lanes that walk nearby parts of one array, as over a sparse row or a cell's particles, walk it
 * together.
 *
 * One position runs through all their ranges, and each lane waits until that comes to its own. So there are more
 * trips, but each loads one element where it would gather. A test as the kernel runs picks this copy of the loop where
 * the ranges start close enough for that to pay. Each thread still does the same things in the same order. */
#include "cpu/passes/loops.h"

enum { TRIP_OPERATIONS = 6, MAX_LOOP_NODES = 300, MAX_KERNEL_NODES = 2000, FAR = 1 << 30, TRIPS_TO_A_BREAK = 8 };
/* Beyond what the operations show, a gather delays the tests that follow it, and ranges differ in length. */
enum { SPARED_TRIPS = 3, MOST_TRIPS = 12 };

typedef struct walk {
    ir_node *loop;
    loop_counter counted;
    ir_node *position; /* the counter, or that plus each lane's own `offset` */
    ir_node *offset;
    bool *is_shared; /* by node: once the position is */
    const ir_node *last_index;
    bool is_indirect; /* it walks a list of indices into structs */
    uint32_t saved_count, operation_count, break_count;
} walk;

static bool is_scattered(const ir_node *node)
{
    return node->facts.spread == IR_VARYING && node->facts.run == 1;
}

static void weigh_node(ir_node *node, void *context)
{
    walk *w = context;
    bool is_shared =
        ir_op_has(node->op, IR_TRAIT_PURE) || (node->op == IR_LOAD && node->memory->space != IR_SPACE_LOCAL);
    for (uint32_t i = 0; i < node->arg_count; i++)
        is_shared &= w->is_shared[node->args[i]->id] || ir_is_uniform(node->args[i]);
    w->is_shared[node->id] = node == w->position || (is_shared && node->arg_count);
    w->break_count += node->op == IR_BREAK && (node->target == w->loop || !loop_holds(w->loop, node->target));

    const ir_node *index = ir_is_access(node) ? node->args[IR_INDEX] : NULL;
    if (index && index != w->last_index && is_scattered(index)) {
        w->is_indirect |= index->op == IR_LOAD && node->memory->stride_bytes > 4;
        w->last_index = node->memory->stride_bytes > 4 ? index : NULL;
        /* A store at every trip does better in strips. */
        bool is_saved = node->op == IR_LOAD || (node->op == IR_STORE && node->list != w->loop->body);
        if (is_saved && node->memory->space != IR_SPACE_LOCAL && w->is_shared[index->id])
            w->saved_count += GATHER_OPERATIONS;
        else
            w->operation_count += GATHER_OPERATIONS;
    } else if (node->op == IR_LOOP) {
        w->operation_count += TRIPS_TO_A_BREAK * ir_count_nodes(node->body);
    } else if (ir_op_has(node->op, IR_TRAIT_PURE) && !is_shared && node->op != IR_BITCAST) {
        w->operation_count += ir_op_has(node->op, IR_TRAIT_SLOW) ? SLOW_OPERATIONS : 1;
    }
}

static void find_position(ir_node *node, void *context)
{
    walk *w = context;
    if (w->position || node->op != IR_ADD ||
        (node->args[0] != w->counted.counter && node->args[1] != w->counted.counter))
        return;
    ir_node *offset = node->args[node->args[0] == w->counted.counter];
    if (is_scattered(offset) && !loop_holds(w->loop, offset)) {
        w->position = node;
        w->offset = offset;
    }
}

/* How many trips in lockstep cost as much as one that gathers; 0 where the loop is no walk, or gains little. */
static uint32_t find_walk(walk *w)
{
    w->counted = loop_find_counter(w->loop);
    if (w->counted.step != 1 || w->loop->has_barrier || loop_holds(w->loop, w->counted.bound) ||
        w->counted.counter->variable->owner != w->loop || w->counted.exit->otherwise->last->target != w->loop ||
        ir_count_nodes(w->loop->body) > MAX_LOOP_NODES)
        return 0;
    ir_walk(w->loop->body, find_position, w);
    if (!w->position && is_scattered(w->counted.counter))
        w->position = w->counted.counter;
    if (w->position)
        ir_walk(w->loop->body, weigh_node, w);
    uint32_t cost = TRIP_OPERATIONS + w->operation_count;
    return w->saved_count >= cost / 2 ? MIN(w->saved_count / cost + SPARED_TRIPS, MOST_TRIPS) : 0;
}

static ir_node *over_batch(ir_builder *b, ir_op op, uint32_t identity, ir_node *counts, ir_node *x)
{
    ir_node *neutral = ir_int(b, identity);
    ir_node *result = ir_binary(b, IR_WAVE_REDUCE, neutral, ir_ternary(b, IR_SELECT, counts, x, neutral));
    result->bits = op;
    return result;
}

/* A lane makes `length` trips, `delay` after the first lane, which starts at `lowest`. */
typedef struct timetable {
    ir_node *first, *lowest, *delay, *length, *end;
} timetable;

/* Copies the nodes in front of the loop's exit, for a lane that has made so many trips. */
static ir_cloner copy_head(const walk *w, ir_builder *b, ir_node *loop, ir_node *first, ir_node *trips)
{
    ir_cloner cloner = ir_cloner_create(b->kernel);
    cloner.nodes[w->loop->id] = loop;
    cloner.nodes[w->counted.counter->id] = ir_binary(b, IR_ADD, first, trips);
    for (const ir_node *node = w->loop->body->first; node != w->counted.exit; node = node->next)
        ir_clone(&cloner, b, node);
    return cloner;
}

static bool only_computes(const ir_node *node)
{
    while (node && (ir_op_has(node->op, IR_TRAIT_PURE) || node->op == IR_LOAD || node->op == IR_SET))
        node = node->next;
    return !node;
}

static void build_loop(const walk *w, ir_builder *b, const timetable *t)
{
    ir_variable *time = ir_variable_create(b->kernel, IR_I32);
    ir_set(b, time, ir_int(b, 0));
    ir_node *loop = ir_copy(b, w->loop, NULL);
    b->list = loop->body;
    ir_node *now = ir_get(b, time);
    ir_builder arm = {b->kernel, ir_unary(b, IR_IF, ir_binary(b, IR_ULT, now, t->end))->otherwise, NULL, b->location};
    ir_cloner cloner = copy_head(w, &arm, loop, t->first, t->length);
    IR_FOR_EACH (node, w->counted.exit->otherwise)
        ir_clone(&cloner, &arm, node);

    /* A body that only computes runs for waiting lanes too, which keep what they had. */
    ir_node *trips = ir_binary(b, IR_SUB, now, t->delay), *is_on = ir_binary(b, IR_ULT, trips, t->length);
    bool is_flat = only_computes(w->counted.exit->next);
    arm.list = is_flat ? b->list : ir_unary(b, IR_IF, is_on)->body;
    cloner = copy_head(w, &arm, loop, t->first, trips);
    cloner.nodes[w->position->id] = ir_binary(&arm, IR_ADD, t->lowest, now);
    for (const ir_node *node = w->counted.exit->next; node; node = node->next) {
        if (is_flat && node->op == IR_SET)
            ir_set(b, node->variable,
                   ir_ternary(b, IR_SELECT, is_on, ir_cloned(&cloner, node->args[0]), ir_get(b, node->variable)));
        else
            ir_clone(&cloner, &arm, node);
    }
    ir_set(b, time, ir_binary(b, IR_ADD, now, ir_int(b, 1)));
}

static ir_node *holds_anywhere(ir_builder *b, ir_node *x, ir_node *y)
{
    return ir_binary(b, IR_NE, ir_unary(b, IR_WAVE_BALLOT, ir_binary(b, IR_AND, x, y)), ir_int(b, 0));
}

static void version_loop(ir_kernel *kernel, const walk *w, uint32_t gain)
{
    ir_builder b = {kernel, w->loop->list, w->loop, w->loop->location};
    ir_op test = w->counted.exit->args[0]->op;
    timetable t = {.first = loop_first_value(w->counted.counter->variable)};
    ir_node *start = w->offset ? ir_binary(&b, IR_ADD, w->offset, t.first) : t.first;
    ir_node *bound = ir_binary(&b, IR_ADD, w->counted.bound, ir_int(&b, !ir_op_has(test, IR_TRAIT_STRICT)));
    ir_node *walks = ir_binary(&b, test, t.first, w->counted.bound), *length = ir_binary(&b, IR_SUB, bound, t.first);
    ir_node *is_finite = ir_binary(&b, ir_op_has(test, IR_TRAIT_SIGNED) ? IR_SLT : IR_ULT, t.first, bound);
    ir_node *may_wrap = ir_binary(&b, IR_OR, ir_not(&b, is_finite),
                                  ir_binary(&b, IR_ULT, ir_int(&b, FAR), ir_binary(&b, IR_OR, start, length)));

    bool breaks = w->break_count > 1;
    ir_node *expected = breaks ? ir_binary(&b, IR_UMIN, length, ir_int(&b, TRIPS_TO_A_BREAK)) : length;
    t.lowest = over_batch(&b, IR_UMIN, UINT32_MAX, walks, start);
    ir_node *span =
        ir_binary(&b, IR_SUB, over_batch(&b, IR_UMAX, 0, walks, ir_binary(&b, IR_ADD, start, expected)), t.lowest);
    ir_node *pays =
        holds_anywhere(&b, walks, ir_binary(&b, IR_ULE, span, ir_binary(&b, IR_MUL, expected, ir_int(&b, gain))));
    ir_node *choice = ir_unary(&b, IR_IF, ir_binary(&b, IR_AND, pays, ir_not(&b, holds_anywhere(&b, walks, may_wrap))));
    ir_remove(w->loop);
    ir_insert(choice->otherwise, NULL, w->loop);

    b = (ir_builder){kernel, choice->body, NULL, w->loop->location};
    t.delay = ir_binary(&b, IR_SUB, start, t.lowest);
    t.length = ir_ternary(&b, IR_SELECT, walks, length, ir_int(&b, 0));
    /* Where nothing else ends it, the loop is the same for every lane. */
    t.end = breaks ? ir_ternary(&b, IR_SELECT, walks, ir_binary(&b, IR_ADD, t.delay, length), ir_int(&b, 0)) : span;
    build_loop(w, &b, &t);
}

/* The outermost walk of each nest. Without `changes`, it only looks for those that are likely to run in lockstep:
 * threads that need a list of indices are seldom sorted themselves. */
static bool find_walks(ir_kernel *kernel, ir_list *list, bool *is_shared, bool changes)
{
    bool found = false;
    for (ir_node *node = list->first, *next; node; node = next) {
        next = node->next;
        walk w = {node, .is_shared = is_shared};
        uint32_t gain = node->op == IR_LOOP ? find_walk(&w) : 0;
        if (gain && changes)
            version_loop(kernel, &w, gain);
        found |= gain > 0 && (changes || !w.is_indirect);
        IR_FOR_EACH_ARM (arm, node)
            found |= !gain && find_walks(kernel, arm, is_shared, changes);
    }
    return found;
}

static bool search(ir_kernel *kernel, bool changes)
{
    return !kernel->wave_size && ir_count_nodes(kernel->body) <= MAX_KERNEL_NODES &&
           find_walks(kernel, kernel->body, ARENA_ARRAY(kernel->memory, bool, kernel->node_count), changes);
}

bool ir_has_direct_walks(ir_kernel *kernel)
{
    return search(kernel, false);
}

bool ir_walk_in_lockstep(ir_kernel *kernel)
{
    return search(kernel, true);
}

/* tiles.c: unrolls the loops in which a group's threads share out a tile, as `for (i = index; i < SIZE; i += THREADS)`.
 * The threads leave at different times, so no count is seen. Unrolled, each trip's indices follow from SV_GroupIndex
 * alone, and the passes know just who touches what. */
#include "cpu/passes/loops.h"
#include "cpu/passes/threads.h"

enum { MAX_TRIPS = 4, MAX_UNROLLED_NODES = 600 };

typedef struct unroller {
    thread_table threads;
    ARRAY(loop_counter) loops;
    ARRAY(uint32_t) trips;
} unroller;

static void find_fault(ir_node *node, void *has_fault)
{
    *(bool *)has_fault |= node->op == IR_LOOP || node->op == IR_HOOK;
}

static void find_shared_access(ir_node *node, void *has_one)
{
    *(bool *)has_one |= ir_is_access(node) && node->memory->space == IR_SPACE_SHARED;
}

/* The most that any thread makes, or 0 where that is unknown or too many. */
static uint32_t count_trips(thread_table *t, loop_counter counted)
{
    const ir_node *first = loop_first_value(counted.counter->variable);
    const uint32_t *starts = first->op == IR_CONSTANT ? NULL : threads_values(t, first);
    if (!starts || counted.bound->op != IR_CONSTANT)
        return 0;
    uint32_t most = 0;
    for (uint32_t thread = 0; thread < t->count; thread++) {
        uint64_t args[3] = {starts[thread], counted.bound->bits};
        for (uint32_t trips = 1; ir_evaluate(counted.exit->args[0]->op, IR_BOOL, IR_I32, args); trips++) {
            if (trips > MAX_TRIPS)
                return 0;
            most = MAX(most, trips);
            args[0] = (uint32_t)(args[0] + counted.step);
        }
    }
    return most;
}

static void find_loop(ir_node *loop, void *context)
{
    unroller *u = context;
    loop_counter counted =
        loop->op == IR_LOOP && !(loop->bits & IR_LOOP_KEEP) ? loop_find_counter(loop) : (loop_counter){0};
    if (!counted.step)
        return;
    bool has_fault = false, has_shared_access = false;
    ir_walk(loop->body, find_fault, &has_fault);
    ir_walk(loop->body, find_shared_access, &has_shared_access);
    uint32_t trips = has_shared_access && !has_fault ? count_trips(&u->threads, counted) : 0;
    if (trips && trips * ir_count_nodes(loop->body) <= MAX_UNROLLED_NODES) {
        ARRAY_PUSH(u->threads.kernel->memory, u->loops, counted);
        ARRAY_PUSH(u->threads.kernel->memory, u->trips, trips);
    }
}

/* A second counter, which all threads agree on, shows ir_simplify where the loop ends. */
static void bound_loop(ir_kernel *kernel, loop_counter counted, uint32_t trips)
{
    ir_node *loop = counted.exit->list->parent;
    ir_variable *made = ir_variable_create(kernel, IR_I32);
    made->owner = loop;
    made->is_carried = true;
    ir_builder b = {kernel, loop->list, loop, loop->location};
    ir_set(&b, made, ir_int(&b, 0));
    b = (ir_builder){kernel, loop->body, loop->body->first, loop->location};
    ir_node *count = ir_get(&b, made);
    b.before = counted.exit;
    ir_node *next = ir_binary(&b, IR_ADD, count, ir_int(&b, 1));
    counted.exit->args[0] =
        ir_binary(&b, IR_AND, ir_binary(&b, IR_ULT, count, ir_int(&b, trips)), counted.exit->args[0]);
    b.before = NULL;
    ir_set(&b, made, next);
    loop->bits |= IR_LOOP_UNROLL;
}

bool ir_unroll_tiles(ir_kernel *kernel)
{
    unroller u = {.threads = threads_tabulate(kernel, (ir_lanes){.width = 1})};
    ir_walk(kernel->body, find_loop, &u);
    for (uint32_t i = 0; i < u.loops.count; i++)
        bound_loop(kernel, u.loops.items[i], u.trips.items[i]);
    return u.loops.count > 0;
}

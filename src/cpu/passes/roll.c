/* roll.c: turns the stores that fill or copy a whole array into a loop.
 * The importer spells them out word by word, and LLVM takes time with the square of so long a run of accesses. */
#include "cpu/passes/passes.h"

enum { SHORTEST_RUN = 64, LONGEST_PERIOD = 64, FEWEST_TRIPS = 4 };

typedef struct roller {
    ir_kernel *kernel;
    uint32_t *times, *written; /* by node, and by memory: when it was last written */
    uint32_t clock, device_written, all_written;
    bool changed;
} roller;

/* How far the argument's constant part moves from one access to another; false where more than that differs. */
static bool find_move(const ir_node *from, const ir_node *to, ir_access_argument argument, uint32_t *move)
{
    uint32_t start, end;
    bool shares_base = ir_split_sum(from->args[argument], &start) == ir_split_sum(to->args[argument], &end);
    *move = end - start;
    return shares_base;
}

/* Whether `later` is as far from `earlier` as `second` is from `first`. */
static bool keeps_pace(const ir_node *first, const ir_node *second, const ir_node *earlier, const ir_node *later)
{
    bool keeps = ir_is_access(later) && later->op == first->op && later->memory == first->memory &&
                 !first->memory->is_chosen && later->args[IR_ENABLE] == first->args[IR_ENABLE];
    for (ir_access_argument i = IR_INDEX; keeps && i <= IR_OFFSET; i++) {
        uint32_t pace, move;
        keeps = find_move(first, second, i, &pace) && find_move(earlier, later, i, &move) && move == pace;
    }
    return keeps;
}

static uint32_t *write_time(roller *r, const ir_memory *memory)
{
    return memory->space == IR_SPACE_DEVICE ? &r->device_written : &r->written[memory->id];
}

/* Whether the store's value is a load that would read the same among the stores. */
static bool copies(roller *r, const ir_node *store)
{
    const ir_node *load = store->args[IR_VALUE];
    return load->op == IR_LOAD && load->list == store->list && !load->memory->is_coherent &&
           (!load->memory->is_written || (write_time(r, load->memory) != write_time(r, store->memory) &&
                                          r->times[load->id] > MAX(r->all_written, *write_time(r, load->memory))));
}

static bool repeats(roller *r, ir_node *const *stores, uint32_t at, uint32_t period)
{
    const ir_node *first = stores[at % period], *second = stores[at % period + period];
    const ir_node *earlier = stores[at - period], *later = stores[at];
    if (!keeps_pace(first, second, earlier, later))
        return false;
    if (first->args[IR_VALUE]->op == IR_CONSTANT || first->args[IR_VALUE] == second->args[IR_VALUE])
        return first->args[IR_VALUE] == later->args[IR_VALUE] ||
               (first->args[IR_VALUE]->op == IR_CONSTANT && later->args[IR_VALUE]->op == IR_CONSTANT);
    return copies(r, earlier) && copies(r, later) &&
           keeps_pace(first->args[IR_VALUE], second->args[IR_VALUE], earlier->args[IR_VALUE], later->args[IR_VALUE]);
}

static ir_node *access_at_trip(ir_builder *b, const ir_node *first, const ir_node *second, ir_node *trip,
                               ir_node *value)
{
    ir_node *args[] = {NULL, NULL, first->args[IR_ENABLE], value};
    for (ir_access_argument i = IR_INDEX; i <= IR_OFFSET; i++) {
        uint32_t pace;
        find_move(first, second, i, &pace);
        args[i] = ir_binary(b, IR_ADD, first->args[i], ir_binary(b, IR_MUL, trip, ir_int(b, pace)));
    }
    return ir_copy(b, first, args);
}

static ir_node *value_at_trip(ir_builder *b, ir_node *const *stores, uint32_t period, uint32_t trips, ir_node *trip)
{
    ir_node *first = stores[0]->args[IR_VALUE];
    uint32_t *words = ARENA_ARRAY(b->kernel->memory, uint32_t, trips);
    bool differs = false;
    for (size_t i = 0; i < trips; i++) {
        words[i] = (uint32_t)stores[i * period]->args[IR_VALUE]->bits;
        differs |= stores[i * period]->args[IR_VALUE] != first;
    }
    if (!differs || first->op == IR_LOAD)
        return differs ? access_at_trip(b, first, stores[period]->args[IR_VALUE], trip, NULL) : first;
    ir_memory table = {.space = IR_SPACE_TABLE, .stride_bytes = 4, .count = trips, .data = words};
    return ir_access(b, IR_LOAD, ir_memory_create(b->kernel, &table),
                     (ir_node *[]){trip, ir_int(b, 0), ir_bool(b, true)});
}

static void build_loop(roller *r, ir_node *const *stores, uint32_t period, uint32_t trips)
{
    ir_node *last = stores[trips * period - 1];
    ir_builder b = {r->kernel, last->list, last, last->location};
    ir_variable *counter = ir_variable_create(r->kernel, IR_I32);
    ir_set(&b, counter, ir_int(&b, 0));
    ir_node *loop = ir_build(&b, IR_LOOP, IR_VOID, NULL, 0);
    loop->bits = IR_LOOP_KEEP;
    b = (ir_builder){r->kernel, loop->body, NULL, last->location};
    ir_node *trip = ir_get(&b, counter), *test = ir_unary(&b, IR_IF, ir_binary(&b, IR_ULT, trip, ir_int(&b, trips)));
    ir_break(&(ir_builder){r->kernel, test->otherwise, NULL, last->location}, loop);
    for (uint32_t i = 0; i < period; i++)
        access_at_trip(&b, stores[i], stores[i + period], trip, value_at_trip(&b, stores + i, period, trips, trip));
    ir_set(&b, counter, ir_binary(&b, IR_ADD, trip, ir_int(&b, 1)));
    for (uint32_t i = 0; i < trips * period; i++)
        ir_remove(stores[i]);
    r->changed = true;
}

/* Returns how many of the stores it has dealt with. */
static uint32_t roll_stores(roller *r, ir_node *const *stores, uint32_t count)
{
    for (uint32_t period = 1; count >= SHORTEST_RUN && period <= MIN(LONGEST_PERIOD, count / FEWEST_TRIPS); period++) {
        uint32_t length = period;
        while (length < count && repeats(r, stores, length, period))
            length++;
        length -= length % period;
        if (length >= MAX(SHORTEST_RUN, FEWEST_TRIPS * period)) {
            build_loop(r, stores, period, length / period);
            return length;
        }
    }
    return 1;
}

static void roll_list(roller *r, ir_list *list)
{
    ARRAY(ir_node *) run = {0};
    for (ir_node *node = list->first; node || run.count; node = node ? node->next : NULL) {
        bool is_store = node && node->op == IR_STORE;
        if (node && ir_op_has(node->op, IR_TRAIT_PURE))
            continue;
        if (run.count && !(is_store && node->memory == run.items[0]->memory)) {
            for (uint32_t done = 0; done < run.count;)
                done += roll_stores(r, run.items + done, run.count - done);
            *write_time(r, run.items[0]->memory) = ++r->clock;
            run.count = 0;
        }
        if (is_store) {
            ARRAY_PUSH(r->kernel->memory, run, node);
        } else if (node && node->op == IR_LOAD) {
            r->times[node->id] = ++r->clock;
        } else if (node) {
            IR_FOR_EACH_ARM (inner, node)
                roll_list(r, inner);
            *(node->op == IR_CLEAR ? write_time(r, node->memory) : &r->all_written) = ++r->clock;
        }
    }
}

bool ir_roll_stores(ir_kernel *kernel)
{
    roller r = {kernel, ARENA_ARRAY(kernel->memory, uint32_t, kernel->node_count),
                .written = ARENA_ARRAY(kernel->memory, uint32_t, kernel->memories.count)};
    roll_list(&r, kernel->body);
    return r.changed;
}

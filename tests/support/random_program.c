/* random_program.c: what keeps these programs free of races is how each memory is used.
 * Inputs are only read. A thread touches one element of each output, found by a one-to-one function of its id, and
 * one row. Totals get only one kind of atomic, whose order does not matter. Shared memory is written only between two
 * barriers, and those stand only where the whole group goes the same way, though some threads may have returned. */
#include "support/random_program.h"

#include <float.h>

enum { INPUTS = 4, OUTPUTS = 3, VARIABLES = 6, MAX_NESTING = 4, MAX_VALUES = 2048, MAX_TRIPS = 5, ROW = 24 };

typedef struct exit_target {
    ir_node *node;
    bool holds_barriers; /* so all threads must leave it together */
} exit_target;

typedef struct generator {
    uint64_t state;
    ir_builder b;
    random_program *program;
    const bool *is_left_out;
    uint32_t budget, thread_total;
    bool uses_groups, returns_early, has_list;

    ir_memory *inputs[INPUTS], *outputs[OUTPUTS], *table, *totals, *counter, *tickets, *rows, *shared, *local;
    ir_memory *long_totals, *own_longs, *chosen_input, *chosen_output; /* the last two may be NULL */
    ir_memory *list_lengths, *lists;
    ir_node *own[OUTPUTS], *linear_id;
    ir_atomic total_kind;
    ir_variable *variables[VARIABLES];

    ir_node *values[MAX_VALUES], *uniform_counters[MAX_NESTING]; /* those in scope */
    uint32_t value_count, uniform_counter_count;
    exit_target exits[2 * MAX_NESTING + 1];
    uint32_t exit_count, nesting;
    bool is_uniform;
} generator;

uint32_t random_next(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    return (uint32_t)((x ^ x >> 27) * 0x94d049bb133111eb >> 32);
}

static uint32_t below(generator *g, uint32_t count)
{
    return random_next(&g->state) % count;
}

static bool one_in(generator *g, uint32_t count)
{
    return below(g, count) == 0;
}

#define ONE_OF(g, ...) ((const uint32_t[]){__VA_ARGS__}[below(g, COUNT_OF(((uint32_t[]){__VA_ARGS__})))])

static ir_op op_between(generator *g, ir_op first, ir_op last)
{
    return (ir_op)(first + below(g, last - first + 1));
}

static ir_node *with(generator *g, ir_op op, ir_node *x, uint32_t y)
{
    return ir_binary(&g->b, op, x, ir_int(&g->b, y));
}

/* ---- Values. C leaves the order of arguments open, so each call below draws numbers in at most one of them ---- */

static ir_node *make_value(generator *g, ir_type type, uint32_t depth);

static uint32_t make_number(generator *g)
{
    if (one_in(g, 8))
        return random_next(&g->state);
    if (one_in(g, 2))
        return below(g, 9);
    uint32_t edge = ONE_OF(g, 0, 16, 32, 64, 256, g->thread_total, 0x80000000);
    return edge + ONE_OF(g, 0, 0, 0, 1, UINT32_MAX, 0 - 3u);
}

static ir_node *load(generator *g, ir_memory *memory, ir_node *index, uint32_t offset)
{
    return ir_access(&g->b, IR_LOAD, memory, (ir_node *[]){index, ir_int(&g->b, offset), ir_bool(&g->b, true)});
}

/* The same for the whole group, though the passes may not be able to tell. */
static ir_node *make_uniform(generator *g)
{
    switch (below(g, 6)) {
    case 0: return ir_read_input(&g->b, (ir_input)(IR_INPUT_GROUP_X + below(g, 6)));
    case 1: return with(g, IR_AND, load(g, g->inputs[0], ir_int(&g->b, below(g, 4)), 0), 63);
    case 2:
        if (g->uses_groups)
            return load(g, g->shared, ir_int(&g->b, below(g, 3)), 0);
        return ir_access(&g->b, IR_COUNT, g->inputs[below(g, INPUTS)], NULL);
    case 3:
    case 4:
        if (g->uniform_counter_count)
            return g->uniform_counters[below(g, g->uniform_counter_count)];
        break;
    default: break;
    }
    return ir_int(&g->b, make_number(g));
}

static ir_node *make_id(generator *g)
{
    if (one_in(g, 4))
        return g->linear_id;
    return ir_read_input(&g->b, ONE_OF(g, IR_INPUT_THREAD_X, IR_INPUT_THREAD_X, IR_INPUT_LOCAL_INDEX, IR_INPUT_LOCAL_X,
                                       IR_INPUT_THREAD_Y, IR_INPUT_LOCAL_Y, IR_INPUT_THREAD_Z));
}

/* Shaped like the indices of real shaders, since those are what the passes look for. */
static ir_node *make_index(generator *g, uint32_t depth)
{
    ir_node *index = one_in(g, 6)            ? make_uniform(g)
                     : depth && one_in(g, 5) ? make_value(g, IR_I32, depth - 1)
                                             : make_id(g);
    for (uint32_t steps = below(g, 4); steps; steps--) {
        ir_op op = ONE_OF(g, IR_ADD, IR_ADD, IR_ADD, IR_SUB, IR_MUL, IR_XOR, IR_AND, IR_OR, IR_USHR, IR_SSHR, IR_SHL,
                          IR_UDIV, IR_UREM, IR_SDIV, IR_SREM, IR_UMIN, IR_UMAX, IR_SMIN, IR_SMAX);
        ir_node *other = one_in(g, 8) ? make_id(g) : one_in(g, 3) ? make_uniform(g) : ir_int(&g->b, make_number(g));
        index = one_in(g, 8) ? ir_binary(&g->b, op, other, index) : ir_binary(&g->b, op, index, other);
    }
    return index;
}

static void make_address(generator *g, const ir_memory *memory, ir_node *index, uint32_t depth, ir_node **args)
{
    uint32_t units = memory->element_bytes / memory->unit_bytes;
    args[IR_INDEX] = index;
    args[IR_OFFSET] = ir_int(&g->b, below(g, units) * memory->unit_bytes);
    if (one_in(g, units > 8 ? 2 : 12)) {
        uint32_t mask = ONE_OF(g, 3, 6, 15, 31);
        args[IR_OFFSET] = with(g, IR_AND, make_index(g, 0), mask);
    }
    args[IR_ENABLE] = depth && one_in(g, 5) ? make_value(g, IR_BOOL, depth - 1) : ir_bool(&g->b, true);
}

/* Now and then past the array's end. */
static ir_node *make_choice(generator *g, const ir_memory *memory)
{
    return memory->is_chosen ? with(g, IR_UREM, make_index(g, 0), RANDOM_CHOICES + 1) : NULL;
}

/* Often of several words or neighbours, which the code generator merges. */
static ir_node *make_load(generator *g, uint32_t depth)
{
    uint32_t pick = below(g, INPUTS + 5), output = below(g, OUTPUTS);
    ir_memory *memory = pick < INPUTS        ? g->inputs[pick]
                        : pick == INPUTS     ? g->table
                        : pick == INPUTS + 1 ? g->local
                        : pick == INPUTS + 2 ? g->outputs[output]
                        : g->uses_groups     ? g->shared
                                             : g->inputs[0];
    bool is_own = memory == g->outputs[output];
    if (g->chosen_input && one_in(g, 3))
        memory = is_own ? g->chosen_output : g->chosen_input;
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS];
    make_address(g, memory, is_own ? g->own[memory->is_chosen ? 1 : output] : make_index(g, depth), depth, args);
    args[IR_ENABLE + 1] = make_choice(g, memory);
    ir_node *first_offset = args[IR_OFFSET];
    ir_node *unlimited = args[IR_INDEX], *limit = memory == g->inputs[0] && one_in(g, 2) ? make_uniform(g) : NULL;
    ir_op limiting = limit ? ONE_OF(g, IR_UMIN, IR_SMAX, IR_UREM) : IR_ADD;
    if (limit)
        args[IR_INDEX] = ir_binary(&g->b, limiting, unlimited, limit);
    ir_node *sum = ir_access(&g->b, IR_LOAD, memory, args);
    uint32_t word_step = memory->unit_bytes * ONE_OF(g, 1, 1, 2);
    for (uint32_t i = 0, more = one_in(g, 2) ? below(g, 5) : 0; i < more; i++) {
        if (first_offset->op != IR_CONSTANT)
            args[IR_OFFSET] = with(g, IR_ADD, first_offset, (more - i) * memory->unit_bytes);
        else if (is_own || (memory->element_bytes > memory->unit_bytes && !one_in(g, 4)))
            args[IR_OFFSET] = ir_int(&g->b, i * word_step);
        else if (limit)
            args[IR_INDEX] = ir_binary(&g->b, limiting, with(g, IR_ADD, unlimited, i + 1), limit);
        else
            args[IR_INDEX] = with(g, IR_ADD, args[IR_INDEX], 1);
        ir_node *next = ir_access(&g->b, IR_LOAD, memory, args);
        sum = ir_binary(&g->b, IR_ADD, with(g, IR_MUL, sum, 3), next);
    }
    return sum;
}

static ir_node *make_operation(generator *g, ir_op op, ir_type operand, uint32_t count, uint32_t depth)
{
    ir_node *args[3];
    for (uint32_t i = 0; i < count; i++)
        args[i] = make_value(g, op == IR_SELECT && i == 0 ? IR_BOOL : operand, depth - 1);
    return ir_build(&g->b, op, IR_VOID, args, count);
}

static ir_node *make_wave(generator *g, ir_type type, uint32_t depth)
{
    ir_node *x = make_value(g, type, depth - 1);
    uint32_t pick = below(g, type == IR_BOOL ? 2 : 4);
    if (pick == 0)
        return ir_unary(&g->b, IR_WAVE_FIRST, x);
    if (pick == 1)
        return ir_binary(&g->b, IR_WAVE_READ, make_index(g, 0), x);
    ir_op op = type == IR_I32 ? ONE_OF(g, IR_ADD, IR_MUL, IR_UMAX, IR_XOR, IR_OR) : IR_FADD;
    ir_node *result =
        ir_binary(&g->b, pick == 2 ? IR_WAVE_REDUCE : IR_WAVE_PREFIX, ir_constant(g->b.kernel, type, op == IR_MUL), x);
    result->bits = op;
    return result;
}

/* A NaN's payload, and whether a denormal is flushed on its way through, are left open. */
static ir_node *as_word(generator *g, ir_node *x)
{
    ir_builder *b = &g->b;
    if (x->type == IR_I32 || x->type == IR_BOOL)
        return x->type == IR_I32 ? x : ir_ternary(b, IR_SELECT, x, ir_int(b, 1), ir_int(b, 0));
    ir_node *is_normal = ir_binary(b, IR_FLE, ir_real(b, x->type, FLT_MIN), ir_unary(b, IR_FABS, x));
    ir_node *bits = x->type == IR_F32 ? ir_convert(b, IR_BITCAST, IR_I32, x)
                                      : ir_unary(b, ONE_OF(g, IR_DOUBLE_LOW, IR_DOUBLE_HIGH), x);
    return ir_ternary(b, IR_SELECT, is_normal, bits, ir_int(b, 0));
}

static ir_type make_type(generator *g)
{
    return ONE_OF(g, IR_I32, IR_I32, IR_I32, IR_I32, IR_F32, IR_F32, IR_BOOL, IR_F64);
}

static ir_node *make_integer(generator *g, uint32_t depth)
{
    switch (below(g, 10)) {
    case 0:
    case 1:
    case 2: return make_load(g, depth - 1);
    case 3: return make_index(g, depth - 1);
    case 4: return make_operation(g, op_between(g, IR_COUNT_BITS, IR_REVERSE_BITS), IR_I32, 1, depth);
    case 5: {
        ir_op op = op_between(g, IR_F_TO_S, IR_F_TO_U);
        return make_operation(g, op, one_in(g, 4) ? IR_F64 : IR_F32, 1, depth);
    }
    case 6:
        if (g->b.kernel->wave_size) {
            ir_node *mask = make_operation(g, IR_WAVE_BALLOT, IR_BOOL, 1, depth);
            mask->bits = below(g, (g->b.kernel->wave_size + 31) / 32);
            return mask;
        }
        return as_word(g, make_value(g, make_type(g), depth - 1));
    default: return make_operation(g, op_between(g, IR_ADD, IR_XOR), IR_I32, 2, depth);
    }
}

static ir_node *make_root_of_squares(generator *g, ir_type type, uint32_t depth)
{
    ir_node *x = make_value(g, type, depth - 1), *rest = ir_real(&g->b, type, below(g, 4) - 1.0);
    if (one_in(g, 3))
        x = ir_binary(&g->b, IR_FMUL, x, ir_real(&g->b, type, one_in(g, 2) ? 1e20 : 1e-20));
    return ir_unary(&g->b, IR_RSQRT, ir_ternary(&g->b, IR_FMA, x, x, rest));
}

static ir_node *make_real(generator *g, ir_type type, uint32_t depth)
{
    switch (below(g, 8)) {
    case 0: {
        ir_op op = op_between(g, IR_S_TO_F, IR_U_TO_F);
        return ir_convert(&g->b, op, type, make_value(g, IR_I32, depth - 1));
    }
    case 1: return ir_convert(&g->b, IR_F_TO_F, type, make_value(g, type == IR_F32 ? IR_F64 : IR_F32, depth - 1));
    case 2: return make_operation(g, op_between(g, IR_FNEG, IR_ROUND_EVEN), type, 1, depth);
    case 4:
        if (one_in(g, 2))
            return make_root_of_squares(g, type, depth);
        break;
    case 3:
        if (type == IR_F64)
            break;
        if (one_in(g, 4))
            return ir_unary(&g->b, IR_HALF_TO_F, make_operation(g, IR_F_TO_HALF, IR_F32, 1, depth));
        if (one_in(g, 2))
            return make_operation(g, IR_HALF_TO_F, IR_I32, 1, depth);
        return ir_convert(&g->b, IR_BITCAST, IR_F32, make_load(g, depth - 1));
    default: break;
    }
    ir_op op = op_between(g, IR_FADD, IR_FMAX);
    return make_operation(g, op, type, op == IR_FMA ? 3 : 2, depth);
}

static ir_node *make_condition(generator *g, uint32_t depth)
{
    switch (below(g, 8)) {
    case 0: return make_operation(g, op_between(g, IR_AND, IR_XOR), IR_BOOL, 2, depth);
    case 1: return ir_not(&g->b, make_value(g, IR_BOOL, depth - 1));
    case 2: return make_operation(g, op_between(g, IR_FEQ, IR_FLE), IR_F32, 2, depth);
    case 3: return make_operation(g, op_between(g, IR_EQ, IR_SLE), IR_I32, 2, depth);
    case 4: return with(g, IR_NE, with(g, IR_AND, make_load(g, 0), 3), 0);
    default: break;
    }
    ir_node *pair[] = {make_index(g, 0), NULL};
    pair[1] = one_in(g, 2) ? make_uniform(g) : ir_int(&g->b, make_number(g));
    uint32_t first = below(g, 2);
    return ir_binary(&g->b, op_between(g, IR_EQ, IR_SLE), pair[first], pair[!first]);
}

static ir_node *make_leaf(generator *g, ir_type type)
{
    for (int tries = 0; tries < 4; tries++) {
        ir_variable *variable = g->variables[below(g, VARIABLES)];
        if (variable->type == type && one_in(g, 2))
            return ir_get(&g->b, variable);
        ir_node *known = g->value_count ? g->values[g->value_count - 1 - below(g, MIN(g->value_count, 24))] : NULL;
        if (known && known->type == type && one_in(g, 2))
            return known;
    }
    if (type == IR_BOOL)
        return with(g, IR_ULT, g->linear_id, below(g, g->thread_total + 1));
    if (type == IR_I32)
        return one_in(g, 2) ? make_id(g) : make_uniform(g);
    return one_in(g, 2) ? ir_convert(&g->b, IR_S_TO_F, type, make_id(g))
                        : ir_real(&g->b, type, below(g, 41) * 0.25 - 5);
}

static ir_node *make_value(generator *g, ir_type type, uint32_t depth)
{
    if (!depth || one_in(g, 8))
        return make_leaf(g, type);
    ir_node *value = g->b.kernel->wave_size && one_in(g, 6) ? make_wave(g, type, depth)
                     : one_in(g, 10)                        ? make_operation(g, IR_SELECT, type, 3, depth)
                     : type == IR_I32                       ? make_integer(g, depth)
                     : type == IR_BOOL                      ? make_condition(g, depth)
                                                            : make_real(g, type, depth);
    if (g->value_count < MAX_VALUES)
        g->values[g->value_count++] = value;
    return value;
}

/* ---- Statements ---- */

static void make_statements(generator *g, uint32_t count);

static void add_atomic(generator *g, ir_memory *memory, ir_atomic kind, ir_node **args, ir_node **old)
{
    args[IR_COMPARAND] = kind == IR_ATOMIC_COMPARE_EXCHANGE && !memory->is_chosen && one_in(g, 2)
                             ? ir_access(&g->b, IR_LOAD, memory, args)
                             : ir_int(&g->b, 0);
    *old = ir_access(&g->b, IR_ATOMIC, memory, args);
    (*old)->bits = kind;
}

/* Variables mostly keep some of what they held, so that a wrong value reaches the end. */
static void assign(generator *g, ir_variable *variable, ir_node *value)
{
    if (!one_in(g, 3)) {
        ir_op op = variable->type == IR_I32 ? IR_ADD : variable->type == IR_BOOL ? IR_XOR : IR_FADD;
        value = ir_binary(&g->b, op, ir_get(&g->b, variable), value);
    }
    ir_set(&g->b, variable, value);
}

static void store_words(generator *g, ir_memory *memory, ir_node **args)
{
    ir_access(&g->b, IR_STORE, memory, args);
    for (uint32_t offset = 0, end = one_in(g, 2) ? memory->stride_bytes : 0; offset < end;
         offset += memory->unit_bytes) {
        args[IR_OFFSET] = ir_int(&g->b, offset);
        args[IR_VALUE] = with(g, IR_ADD, args[IR_VALUE], 7);
        ir_access(&g->b, IR_STORE, memory, args);
    }
}

static void make_long_atomic(generator *g)
{
    ir_builder *b = &g->b;
    bool is_own = one_in(g, 2);
    ir_memory *memory = is_own ? g->own_longs : g->long_totals;
    ir_node *zero = ir_int(b, 0), *args[IR_MAX_ACCESS_ARGUMENTS] = {is_own ? g->own[1] : make_index(g, 1), zero};
    args[IR_ENABLE] = make_value(g, IR_BOOL, 1);
    ir_node *low = make_value(g, IR_I32, 2), *high = make_value(g, IR_I32, 1);
    args[IR_VALUE] = ir_binary(b, IR_MAKE_DOUBLE, low, high);
    if (is_own) {
        low = load(g, memory, g->own[1], 0);
        high = one_in(g, 4) ? high : load(g, memory, g->own[1], 4);
    }
    args[IR_COMPARAND] = ir_binary(b, IR_MAKE_DOUBLE, low, high);
    ir_node *old = ir_access(b, IR_ATOMIC, memory, args);
    old->bits = is_own ? below(g, IR_ATOMIC_COMPARE_EXCHANGE + 1) : g->total_kind;
    if (is_own)
        assign(g, g->variables[0], ir_unary(b, ONE_OF(g, IR_DOUBLE_LOW, IR_DOUBLE_HIGH), old));
}

static void make_write(generator *g)
{
    if (one_in(g, 8)) {
        make_long_atomic(g);
        return;
    }
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS], *old;
    uint32_t output = 1 + below(g, OUTPUTS - 1), pick = below(g, 8);
    ir_memory *memory = pick < 4 ? g->outputs[output] : pick < 6 ? g->local : g->totals;
    ir_node *index = pick < 4 ? g->own[output] : make_index(g, 1);
    if (pick < 4 && g->chosen_output && one_in(g, 2)) {
        memory = g->chosen_output;
        index = g->own[1];
    }
    if (pick >= 4 && one_in(g, 2))
        index = with(g, IR_UREM, index, 6);
    make_address(g, memory, index, 2, args);
    args[IR_VALUE] = as_word(g, make_value(g, make_type(g), 2));
    args[IR_VALUE + 1] = args[IR_COMPARAND + 1] = make_choice(g, memory);
    if (memory == g->totals) {
        args[IR_VALUE] = one_in(g, 2) ? ir_int(&g->b, make_number(g)) : args[IR_VALUE];
        add_atomic(g, memory, g->total_kind, args, &old);
    } else if (pick == 0 && memory->unit_bytes == 4) {
        add_atomic(g, memory, (ir_atomic)below(g, IR_ATOMIC_COMPARE_EXCHANGE + 1), args, &old);
        assign(g, g->variables[0], old);
    } else {
        store_words(g, memory, args);
    }
}

/* Fields of the thread's own elements, each from another, as in `Particles[id].position += Particles[id].speed`. */
static void make_updates(generator *g)
{
    ir_list *outer = g->b.list;
    for (uint32_t count = 2 + below(g, 4); count > 0; count--) {
        uint32_t to = 1 + below(g, OUTPUTS - 1), from = one_in(g, 3) ? 1 + below(g, OUTPUTS - 1) : to;
        ir_node *args[IR_MAX_ACCESS_ARGUMENTS];
        if (one_in(g, 3)) {
            ir_node *choice = ir_unary(&g->b, IR_IF, with(g, IR_ULT, with(g, IR_AND, g->linear_id, 7), below(g, 9)));
            g->b.list = one_in(g, 2) ? choice->body : choice->otherwise;
        }
        make_address(g, g->outputs[from], g->own[from], 0, args);
        args[IR_VALUE] = with(g, IR_ADD, ir_access(&g->b, IR_LOAD, g->outputs[from], args), make_number(g));
        make_address(g, g->outputs[to], g->own[to], 0, args);
        store_words(g, g->outputs[to], args);
        g->b.list = one_in(g, 2) ? outer : g->b.list;
    }
    g->b.list = outer;
}

/* Whatever the order, each ticket is drawn once. */
static void make_append(generator *g)
{
    ir_node *zero = ir_int(&g->b, 0), *args[] = {zero, zero, make_value(g, IR_BOOL, 1), ir_int(&g->b, 1), zero}, *old;
    add_atomic(g, g->counter, IR_ATOMIC_ADD, args, &old);
    args[IR_INDEX] = old;
    add_atomic(g, g->tickets, IR_ATOMIC_ADD, args, &old);
}

/* What is stored in a slot depends on the slot alone, though the passes cannot tell. Only the first such list is used,
 * so that they may reserve its slots together. */
static void make_list(generator *g)
{
    ir_builder *b = &g->b;
    ir_list *outside = b->list;
    ir_node *x = make_value(g, IR_I32, 1), *ones = ir_binary(b, IR_OR, x, ir_not(b, x)), *zero = ir_int(b, 0), *old;
    ir_node *which =
        one_in(g, 2) ? ir_int(b, below(g, 5)) : with(g, IR_AND, make_value(g, IR_I32, 1), ONE_OF(g, 1, 3, 7));
    ir_node *args[] = {which, zero, ir_bool(b, true),
                       one_in(g, 3) ? with(g, IR_AND, ones, 2) : ir_int(b, 1 + below(g, 2)), zero};
    b->list = ir_unary(b, IR_IF, make_value(g, IR_BOOL, 1))->body;
    add_atomic(g, g->list_lengths, IR_ATOMIC_ADD, args, &old);
    args[IR_INDEX] = ir_binary(b, IR_ADD, with(g, IR_AND, old, 1023), with(g, IR_MUL, which, 1024));
    args[IR_VALUE] = ir_binary(b, IR_XOR, args[IR_INDEX], ones);
    if (one_in(g, 2))
        b->list = ir_unary(b, IR_IF, with(g, IR_NE, with(g, IR_AND, old, 7), 2))->body;
    ir_access(b, IR_STORE, g->lists, args);
    b->list = outside;
    g->has_list = true;
}

static void add_barrier(generator *g)
{
    ir_build(&g->b, IR_BARRIER, IR_VOID, NULL, 0)->bits = IR_FENCE_SHARED;
}

/* One to one, whatever the constants. */
static ir_node *permute(generator *g, ir_node *id, uint32_t count)
{
    switch (below(g, 8)) {
    case 0: return with(g, IR_XOR, id, ONE_OF(g, 1, 2, 5, 8, 16, 31));
    case 1: return with(g, IR_ADD, id, below(g, 20) - 10);
    case 2: return with(g, IR_MUL, id, 2 + below(g, 3));
    case 3: return ir_binary(&g->b, IR_SUB, ir_int(&g->b, count - 1), id);
    case 4: return with(g, IR_UREM, with(g, IR_ADD, id, below(g, count)), count);
    default: return id;
    }
}

static void make_exchange(generator *g)
{
    ir_builder *b = &g->b;
    ir_node *args[IR_COMPARAND + 1], *thread = ir_read_input(b, IR_INPUT_LOCAL_INDEX), *old;
    uint32_t pick = below(g, 4);
    make_address(g, g->shared, pick ? permute(g, thread, ir_thread_count(b->kernel)) : make_index(g, 1), 2, args);
    args[IR_VALUE] = make_value(g, IR_I32, 2);
    ir_node *half = with(g, IR_AND, make_uniform(g), 63);
    ir_list *outside = b->list;
    add_barrier(g);
    if (pick == 0) {
        args[IR_VALUE] = one_in(g, 2) ? ir_int(b, make_number(g)) : args[IR_VALUE];
        add_atomic(g, g->shared, (ir_atomic)below(g, IR_ATOMIC_EXCHANGE), args, &old);
    } else if (pick == 1) {
        b->list = ir_unary(b, IR_IF, ir_binary(b, IR_ULT, thread, half))->body;
        args[IR_INDEX] = thread;
        args[IR_VALUE] =
            ir_binary(b, IR_ADD, args[IR_VALUE], load(g, g->shared, ir_binary(b, IR_ADD, thread, half), 0));
        store_words(g, g->shared, args);
    } else {
        store_words(g, g->shared, args);
    }
    b->list = outside;
    add_barrier(g);
    assign(g, g->variables[0], load(g, g->shared, make_index(g, 0), 0));
}

static ir_node *make_branch_condition(generator *g, bool is_uniform)
{
    if (!is_uniform)
        return make_value(g, IR_BOOL, 2);
    ir_node *low_bits = with(g, IR_AND, make_uniform(g), 3);
    ir_op op = ONE_OF(g, IR_EQ, IR_NE, IR_ULT);
    return with(g, op, low_bits, below(g, 4));
}

static void fill_list(generator *g, ir_list *list, bool is_uniform, uint32_t count)
{
    ir_list *outside = g->b.list;
    uint32_t value_count = g->value_count;
    bool was_uniform = g->is_uniform;
    g->b.list = list;
    g->is_uniform &= is_uniform;
    g->nesting++;
    make_statements(g, count);
    g->nesting--;
    g->is_uniform = was_uniform;
    g->value_count = value_count;
    g->b.list = outside;
}

static void make_if(generator *g)
{
    bool is_uniform = one_in(g, 3);
    ir_node *node = ir_unary(&g->b, IR_IF, make_branch_condition(g, is_uniform));
    fill_list(g, node->body, is_uniform, 1 + below(g, 3));
    fill_list(g, node->otherwise, is_uniform, below(g, 3));
}

static void make_exit(generator *g)
{
    uint32_t pick = below(g, g->exit_count);
    bool must_be_uniform = false;
    for (uint32_t i = pick; i < g->exit_count && (pick || !g->returns_early); i++)
        must_be_uniform |= g->exits[i].holds_barriers;
    if (must_be_uniform && !g->is_uniform)
        return;
    ir_node *node = ir_unary(&g->b, IR_IF, make_branch_condition(g, must_be_uniform || one_in(g, 4)));
    ir_builder inside = {g->b.kernel, one_in(g, 4) ? node->otherwise : node->body, NULL, NULL};
    fill_list(g, inside.list, false, g->nesting < MAX_NESTING ? below(g, 2) : 0);
    ir_break(&inside, g->exits[pick].node);
}

/* Several ways out under one branch, with a value that changes between them. Some tests hold for nearly every thread,
 * which the passes turn into a plain break. */
static void make_exits(generator *g)
{
    ir_builder *b = &g->b;
    ir_list *outside = b->list;
    ir_node *exit = ir_build(b, one_in(g, 2) ? IR_LOOP : IR_BLOCK, IR_VOID, NULL, 0), *ways[] = {exit, NULL};
    b->list = exit->body;
    ways[1] = ir_build(b, IR_BLOCK, IR_VOID, NULL, 0);
    b->list = ways[1]->body;
    for (uint32_t left = 2 + below(g, 6); left; left--) {
        ir_node *test = one_in(g, 3) ? with(g, IR_NE, make_id(g), 0)
                                     : with(g, IR_NE, with(g, IR_AND, g->linear_id, 1U << below(g, 5)), 0);
        ir_node *branch = ir_unary(b, IR_IF, test);
        ir_builder arm = {b->kernel, one_in(g, 4) ? branch->otherwise : branch->body, NULL, NULL};
        if (one_in(g, 3))
            b->list = arm.list;
        else
            ir_break(&arm, ways[one_in(g, 3)]);
        assign(g, g->variables[0], ir_int(b, below(g, 100)));
    }
    if (one_in(g, 2))
        ir_break(b, ways[one_in(g, 3)]);
    b->list = exit->body;
    assign(g, g->variables[0], g->linear_id);
    if (exit->op == IR_LOOP)
        ir_break(b, exit);
    b->list = outside;
}

static void make_block(generator *g, bool is_uniform)
{
    ir_node *block = ir_build(&g->b, IR_BLOCK, IR_VOID, NULL, 0);
    g->exits[g->exit_count++] = (exit_target){block, is_uniform && g->is_uniform && g->uses_groups};
    fill_list(g, block->body, is_uniform, 1 + below(g, 4));
    g->exit_count--;
}

static void make_loop(generator *g)
{
    ir_builder *b = &g->b;
    bool is_uniform = one_in(g, 2);
    ir_node *trips = one_in(g, 3)
                         ? ir_int(b, below(g, MAX_TRIPS))
                         : with(g, IR_UREM, is_uniform ? make_uniform(g) : make_value(g, IR_I32, 1), MAX_TRIPS);
    ir_node *start = is_uniform || one_in(g, 2) ? ir_int(b, below(g, 3)) : make_id(g);
    uint32_t step = ONE_OF(g, 1, 1, 2, 16, UINT32_MAX), value_count = g->value_count;
    ir_node *end = ir_binary(b, IR_ADD, start, with(g, IR_MUL, trips, step));
    ir_variable *counter = ir_variable_create(b->kernel, IR_I32);
    ir_set(b, counter, start);

    ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0);
    loop->bits = below(g, 3);
    b->list = loop->body;
    ir_node *count = ir_get(b, counter);
    ir_node *goes_on = step == UINT32_MAX ? ir_binary(b, IR_SLT, end, count)
                                          : ir_binary(b, ONE_OF(g, IR_ULT, IR_SLT, IR_NE, IR_ULE), count, end);
    ir_break(&(ir_builder){b->kernel, ir_unary(b, IR_IF, goes_on)->otherwise, NULL, NULL}, loop);
    if (g->value_count < MAX_VALUES)
        g->values[g->value_count++] = count;
    if (is_uniform)
        g->uniform_counters[g->uniform_counter_count++] = count;
    g->exits[g->exit_count++] = (exit_target){loop, is_uniform && g->is_uniform && g->uses_groups};
    make_block(g, is_uniform);
    g->exit_count--;
    g->uniform_counter_count -= is_uniform;
    g->value_count = value_count;
    ir_set(b, counter, with(g, IR_ADD, count, step));
    b->list = loop->list;
}

/* A loop along the thread's own row, and along an input from any element or byte address. */
static void make_walk(generator *g)
{
    ir_builder *b = &g->b;
    uint32_t step = ONE_OF(g, 1, 1, 2), start = ONE_OF(g, 0, 0, 3, INT32_MAX - 20, UINT32_MAX - 20);
    ir_node *length = one_in(g, 2) ? ir_int(b, below(g, 20))
                                   : with(g, IR_UREM, one_in(g, 2) ? make_uniform(g) : make_value(g, IR_I32, 1), 20);
    ir_node *end = with(g, IR_ADD, length, start), *row = with(g, IR_MUL, g->linear_id, ROW);
    ir_node *source = one_in(g, 2) ? with(g, IR_SUB, row, below(g, 30)) : make_index(g, 1);
    ir_variable *counter = ir_variable_create(b->kernel, IR_I32), *sum = g->variables[0];
    ir_set(b, counter, ir_int(b, start));

    ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0);
    loop->bits = IR_LOOP_KEEP;
    b->list = loop->body;
    ir_node *count = ir_get(b, counter), *goes_on = ir_binary(b, ONE_OF(g, IR_ULT, IR_SLT), count, end);
    ir_break(&(ir_builder){b->kernel, ir_unary(b, IR_IF, goes_on)->otherwise, NULL, NULL}, loop);
    ir_node *place = with(g, IR_SUB, count, start), *zero = ir_int(b, 0);
    ir_node *index = one_in(g, 2) ? ir_binary(b, IR_ADD, source, place)
                                  : with(g, IR_USHR, ir_binary(b, IR_ADD, source, with(g, IR_MUL, place, 4)), 2);
    ir_node *args[] = {index, zero, ir_bool(b, true), NULL};
    if (one_in(g, 2))
        args[IR_ENABLE] = ir_binary(b, IR_AND, with(g, IR_ULT, with(g, IR_SUB, place, below(g, 2)), below(g, 24)),
                                    with(g, IR_NE, g->linear_id, 2));
    assign(g, sum, ir_access(b, IR_LOAD, g->inputs[0], args));
    for (uint32_t left = below(g, 4); left; left--) {
        args[IR_INDEX] = with(g, IR_ADD, ir_binary(b, IR_ADD, row, place), one_in(g, 4));
        args[IR_VALUE] = ir_get(b, sum);
        if (one_in(g, 2))
            ir_access(b, IR_STORE, g->rows, args);
        else
            assign(g, sum, ir_access(b, IR_LOAD, g->rows, args));
    }
    ir_set(b, counter, with(g, IR_ADD, count, step));
    b->list = loop->list;
}

/* Each thread reads a short range of an input, near its neighbours' ranges, as in a search of a grid's cells. */
static void make_search(generator *g)
{
    ir_builder *b = &g->b;
    ir_node *start = with(g, IR_AND, load(g, g->inputs[0], g->linear_id, 0), ONE_OF(g, 3, 7, 31));
    start = with(g, IR_ADD, start, ONE_OF(g, 0, 0, 0, 5, INT32_MAX - 60, UINT32_MAX - 60, UINT32_MAX - 2));
    bool counts_from_zero = one_in(g, 3);
    ir_node *first = counts_from_zero ? ir_int(b, 0) : start;
    ir_node *end = ir_binary(b, IR_ADD, first, with(g, IR_UREM, make_value(g, IR_I32, 1), 12));
    ir_variable *counter = ir_variable_create(b->kernel, IR_I32), *sum = g->variables[0];
    ir_op test = ONE_OF(g, IR_ULT, IR_SLT, IR_ULE, IR_SLE);
    end = test == IR_ULE ? with(g, IR_UMIN, end, UINT32_MAX - 1) : end;
    ir_set(b, counter, first);

    ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0);
    b->list = loop->body;
    ir_node *count = ir_get(b, counter);
    ir_break(&(ir_builder){b->kernel, ir_unary(b, IR_IF, ir_binary(b, test, count, end))->otherwise, NULL, NULL}, loop);
    ir_node *index = counts_from_zero ? ir_binary(b, IR_ADD, start, count) : count;
    ir_node *found = load(g, g->inputs[below(g, INPUTS)], index, 0);
    if (one_in(g, 3))
        ir_break(&(ir_builder){b->kernel,
                               ir_unary(b, IR_IF, with(g, IR_ULT, ir_binary(b, IR_XOR, found, g->linear_id), 9))->body,
                               NULL, NULL},
                 loop);
    ir_set(b, sum, ir_binary(b, IR_ADD, with(g, IR_MUL, ir_get(b, sum), 3), ir_binary(b, IR_XOR, found, count)));
    if (one_in(g, 3))
        ir_access(b, IR_STORE, g->local, (ir_node *[]){ir_int(b, 0), ir_int(b, 0), ir_bool(b, true), found});
    ir_set(b, counter, with(g, IR_ADD, count, 1));
    b->list = loop->list;
    assign(g, sum, ir_get(b, counter));
}

/* Stages in which each thread that takes part reads some elements, and after a barrier writes its own. */
static void make_stages(generator *g)
{
    ir_builder *b = &g->b;
    ir_list *outside = b->list;
    ir_node *thread = ir_read_input(b, IR_INPUT_LOCAL_INDEX);
    uint32_t threads = ir_thread_count(b->kernel);
    for (uint32_t left = 1 + below(g, 4); left; left--) {
        ir_node *own = one_in(g, 2) ? thread : permute(g, thread, threads), *other = permute(g, thread, threads);
        ir_node *is_wanted = one_in(g, 3) ? make_value(g, IR_BOOL, 1) : ir_bool(b, true);
        add_barrier(g);
        if (one_in(g, 3))
            b->list = ir_unary(b, IR_IF,
                               one_in(g, 2) ? with(g, IR_ULT, thread, ONE_OF(g, 1, 8, 16, 40, 64))
                                            : with(g, IR_EQ, with(g, IR_AND, thread, ONE_OF(g, 1, 6, 16)), 0))
                          ->body;
        ir_access(b, IR_STORE, g->shared,
                  (ir_node *[]){own, ir_int(b, 0), is_wanted,
                                ir_binary(b, IR_ADD, ir_get(b, g->variables[0]), g->linear_id)});
        b->list = outside;
        add_barrier(g);
        for (uint32_t tap = 1 + below(g, 3); tap--;)
            assign(g, g->variables[0], load(g, g->shared, with(g, IR_SUB, other, tap), 0));
    }
}

/* The threads share out the filling of shared memory, from clamped rows of an input. */
static void make_tile(generator *g)
{
    ir_builder *b = &g->b;
    ir_variable *counter = ir_variable_create(b->kernel, IR_I32);
    uint32_t threads = ir_thread_count(b->kernel), side = ONE_OF(g, 4, 8, 10, 24);
    ir_node *origin = make_uniform(g), *end = ir_int(b, below(g, 5 * threads));
    add_barrier(g);
    ir_set(b, counter, ir_read_input(b, IR_INPUT_LOCAL_INDEX));
    ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0);
    b->list = loop->body;
    ir_node *count = ir_get(b, counter), *goes_on = ir_binary(b, ONE_OF(g, IR_ULT, IR_SLT, IR_ULE), count, end);
    ir_break(&(ir_builder){b->kernel, ir_unary(b, IR_IF, goes_on)->otherwise, NULL, NULL}, loop);
    ir_node *column = with(g, IR_UMIN, ir_binary(b, IR_ADD, with(g, IR_UREM, count, side), origin), 40);
    ir_node *index = ir_binary(b, IR_ADD, column, with(g, IR_MUL, with(g, IR_UDIV, count, side), 41));
    ir_memory *input = g->inputs[below(g, INPUTS)];
    ir_node *args[] = {count, ir_int(b, 0), ir_bool(b, true), load(g, input, index, 0)};
    for (uint32_t offset = 4; offset < MIN(input->element_bytes, 16); offset += 4)
        args[IR_VALUE] = ir_binary(b, IR_SUB, load(g, input, index, offset), args[IR_VALUE]);
    store_words(g, g->shared, args);
    ir_set(b, counter, with(g, IR_ADD, count, threads));
    b->list = loop->list;
    add_barrier(g);
    assign(g, g->variables[0], load(g, g->shared, make_index(g, 0), 0));
}

/* One stage of a sorting network, or something much like it. */
static void make_swap(generator *g)
{
    ir_builder *b = &g->b;
    ir_list *outside = b->list;
    ir_node *own = ir_read_input(b, IR_INPUT_LOCAL_INDEX), *other = with(g, IR_XOR, own, ONE_OF(g, 1, 2, 7, 16));
    ir_node *ascends = with(g, IR_EQ, with(g, IR_AND, one_in(g, 2) ? own : g->linear_id, 4), 0), *zero = ir_int(b, 0);
    add_barrier(g);
    ir_access(b, IR_STORE, g->shared,
              (ir_node *[]){own, zero, ir_bool(b, true), load(g, g->inputs[0], g->linear_id, 0)});
    add_barrier(g);
    b->list = ir_unary(b, IR_IF, ir_binary(b, IR_ULT, own, other))->body;
    ir_node *pair[] = {load(g, g->shared, own, 0), load(g, g->shared, other, 0)}, *orders[2];
    ir_op op = ONE_OF(g, IR_ULT, IR_ULE, IR_SLT, IR_SLE);
    for (int i = 0; i < 2; i++)
        orders[i] = ir_binary(b, one_in(g, 6) ? IR_SLT : op, pair[i], pair[!i]);
    ir_node *swaps = one_in(g, 2) ? ir_binary(b, ONE_OF(g, IR_XOR, IR_XOR, IR_AND), ascends, orders[0])
                                  : ir_ternary(b, IR_SELECT, ascends, orders[1], orders[0]);
    b->list = ir_unary(b, IR_IF, swaps)->body;
    ir_access(b, IR_STORE, g->shared, (ir_node *[]){own, zero, ir_bool(b, true), pair[1]});
    ir_access(b, IR_STORE, g->shared, (ir_node *[]){other, zero, ir_bool(b, true), pair[0]});
    b->list = outside;
    add_barrier(g);
    assign(g, g->variables[0], load(g, g->shared, own, 0));
}

/* A long loop of arithmetic, which each thread leaves when a float says so, as in a ray march. */
static void make_march(generator *g)
{
    ir_builder *b = &g->b;
    ir_node *rate = ir_convert(b, IR_S_TO_F, IR_F32, with(g, IR_ADD, with(g, IR_AND, make_value(g, IR_I32, 1), 15), 1));
    ir_node *salt = as_word(g, make_value(g, make_type(g), 1)), *most = with(g, IR_AND, make_uniform(g), 31);
    ir_variable *counter = ir_variable_create(b->kernel, IR_I32), *distance = ir_variable_create(b->kernel, IR_F32);
    ir_set(b, counter, ir_int(b, below(g, 3)));
    ir_set(b, distance, ir_convert(b, IR_S_TO_F, IR_F32, with(g, IR_AND, g->linear_id, 63)));
    ir_node *block = ir_build(b, IR_BLOCK, IR_VOID, NULL, 0);
    b->list = block->body;
    ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0), *ways[] = {loop, block};
    b->list = loop->body;
    ir_node *count = ir_get(b, counter), *hash = ir_binary(b, IR_ADD, ir_get(b, g->variables[0]), count);
    ir_node *goes_on = ir_binary(b, IR_ULT, count, most);
    if (one_in(g, 2))
        goes_on = ir_binary(b, IR_AND, goes_on, with(g, IR_NE, with(g, IR_AND, hash, 15), 0));
    ir_break(&(ir_builder){b->kernel, ir_unary(b, IR_IF, goes_on)->otherwise, NULL, NULL}, loop);
    for (uint32_t round = 0; round < 16; round++)
        hash = ir_binary(b, IR_XOR, with(g, IR_MUL, hash, 2 * round + 3), ir_binary(b, IR_ADD, salt, hash));
    ir_set(b, g->variables[0], hash);
    for (uint32_t left = 1 + below(g, 2); left; left--) {
        ir_node *moved = ir_binary(b, IR_FADD, ir_get(b, distance), rate);
        ir_set(b, distance, moved);
        ir_node *test = ir_unary(b, IR_IF, ir_binary(b, IR_FLT, ir_real(b, IR_F32, 60 + below(g, 40)), moved));
        ir_break(&(ir_builder){b->kernel, test->body, NULL, NULL}, ways[below(g, 2)]);
    }
    ir_set(b, counter, with(g, IR_ADD, count, 1));
    b->list = block->body;
    assign(g, g->variables[0], ir_get(b, counter));
    b->list = block->list;
    ir_set(b, g->variables[0], ir_binary(b, IR_ADD, ir_get(b, g->variables[0]), as_word(g, ir_get(b, distance))));
}

static void make_statement(generator *g)
{
    /* Other statements often rule out a pool, so short programs favour those that use one. */
    uint32_t pick = !g->uses_groups && g->budget <= 6 && one_in(g, 2) ? 26 + below(g, 3) : below(g, 26);
    if (pick == 28 && !g->has_list) {
        make_list(g);
    } else if (pick > 25) {
        make_march(g);
    } else if (pick > 23 && g->uses_groups && g->is_uniform) {
        (one_in(g, 2) ? make_stages : one_in(g, 2) ? make_tile : make_swap)(g);
    } else if (pick > 22) {
        make_search(g);
    } else if (pick > 20) {
        make_exits(g);
    } else if (pick == 20) {
        make_walk(g);
    } else if (pick < 7 && g->nesting < MAX_NESTING) {
        if (pick < 3)
            make_if(g);
        else if (pick < 6)
            make_loop(g);
        else
            make_block(g, one_in(g, 2));
    } else if (pick < 10 && g->uses_groups && g->is_uniform) {
        make_exchange(g);
    } else if (pick >= 10 && pick < 14) {
        (one_in(g, 3) ? make_updates : make_write)(g);
    } else if (pick == 14 || pick == 15) {
        (one_in(g, 6) ? make_append : make_exit)(g);
    } else {
        ir_variable *variable = g->variables[below(g, VARIABLES)];
        assign(g, variable, make_value(g, variable->type, 3));
    }
}

/* Of a statement that is left out, only the values stay, since later ones may use them. */
static void make_statements(generator *g, uint32_t count)
{
    for (; count && g->program->statement_count < g->budget; count--) {
        uint32_t number = g->program->statement_count++;
        ir_node *before = g->b.list->last;
        make_statement(g);
        for (ir_node *node = g->b.list->last; node != before && g->is_left_out[number]; node = node->previous) {
            if (node->op == IR_ATOMIC)
                node->args[IR_ENABLE] = ir_bool(&g->b, false);
            if (node->type == IR_VOID)
                ir_remove(node);
        }
    }
}

/* ---- The program ---- */

static ir_memory *add_device_memory(generator *g, uint32_t stride_bytes, uint32_t count)
{
    ir_kernel *kernel = g->b.kernel;
    g->program->element_counts[kernel->memories.count] = count;
    return ir_memory_create(kernel, &(ir_memory){.stride_bytes = stride_bytes,
                                                 .is_apart = !one_in(g, 4),
                                                 .unit_bytes = MIN(stride_bytes, 4),
                                                 .binding = kernel->memories.count});
}

static uint32_t make_count(generator *g)
{
    uint32_t total = g->thread_total;
    return ONE_OF(g, total, total, total - 1, total + 5, total / 2, 3 * total, 64, 1, 0);
}

static void add_memories(generator *g)
{
    ir_kernel *kernel = g->b.kernel;
    for (uint32_t i = 0; i < INPUTS + OUTPUTS; i++) {
        uint32_t stride = i == 0        ? 4
                          : i == INPUTS ? 4 * VARIABLES
                                        : ONE_OF(g, 1, 2, 4, 4, 4, 8, 12, 12, 16, 16, 20, 24, 36, 64);
        ir_memory *memory = add_device_memory(g, stride, i == 0 || i == INPUTS ? g->thread_total + 4 : make_count(g));
        *(i < INPUTS ? &g->inputs[i] : &g->outputs[i - INPUTS]) = memory;
    }
    if (one_in(g, 2)) { /* as the blocks of a quantised matrix are */
        g->inputs[2]->stride_bytes = g->inputs[2]->element_bytes = ONE_OF(g, 2, 6, 18, 34);
        g->inputs[2]->unit_bytes = ONE_OF(g, 1, 2);
    }
    if (g->inputs[1]->stride_bytes >= 4 && one_in(g, 3))
        g->inputs[1]->element_bytes *= 2;
    g->totals = add_device_memory(g, 4, make_count(g));
    g->total_kind = (ir_atomic)below(g, IR_ATOMIC_EXCHANGE);
    g->counter = add_device_memory(g, 4, 1);
    g->rows = add_device_memory(g, 4, ROW * g->thread_total - below(g, ROW));
    g->list_lengths = add_device_memory(g, 4, 4);
    g->lists = add_device_memory(g, 4, 5 * 1024);
    g->tickets = add_device_memory(g, 4, 4 * g->thread_total);

    uint32_t *data = ARENA_ARRAY(kernel->memory, uint32_t, 80), threads = ir_thread_count(kernel);
    for (int i = 0; i < 80; i++)
        data[i] = make_number(g);
    ir_memory desc = {.space = IR_SPACE_TABLE, .stride_bytes = ONE_OF(g, 4, 4, 8), .data = data};
    desc.count = 1 + below(g, 40);
    g->table = ir_memory_create(kernel, &desc);
    desc = (ir_memory){.space = IR_SPACE_SHARED, .stride_bytes = ONE_OF(g, 4, 4, 8, 16)};
    desc.count = ONE_OF(g, threads, threads, threads + 3, 2 * threads, 16, 1);
    g->shared = ir_memory_create(kernel, &desc);
    desc = (ir_memory){.space = IR_SPACE_LOCAL, .stride_bytes = ONE_OF(g, 4, 4, 12)};
    desc.count = 1 + below(g, 12);
    g->local = ir_memory_create(kernel, &desc);
}

static ir_memory *add_chosen_memory(generator *g)
{
    uint32_t stride = ONE_OF(g, 2, 4, 4, 8, 16);
    ir_kernel *kernel = g->b.kernel;
    ir_memory *memory = ir_memory_create(kernel, &(ir_memory){.stride_bytes = stride,
                                                              .unit_bytes = MIN(stride, 4),
                                                              .binding = kernel->memories.count,
                                                              .is_chosen = true});
    g->program->element_counts[memory->id] = RANDOM_CHOICES * make_count(g);
    return memory;
}

static void add_wide_memories(generator *g, bool may_choose)
{
    g->long_totals = add_device_memory(g, 8, make_count(g));
    g->own_longs = add_device_memory(g, 8, make_count(g));
    if (may_choose && one_in(g, 4)) {
        g->chosen_input = add_chosen_memory(g);
        g->chosen_output = add_chosen_memory(g);
    }
}

static ir_node *make_linear_id(generator *g)
{
    ir_builder *b = &g->b;
    bool goes_by_group = one_in(g, 3);
    ir_node *id = ir_int(b, 0);
    uint32_t fastest = ONE_OF(g, 0, 0, 1, 2);
    for (uint32_t turn = 3; turn--;) {
        uint32_t axis = (fastest + turn) % 3;
        uint32_t extent = g->program->group_count[axis] * (goes_by_group ? 1 : b->kernel->group_size[axis]);
        id = with(g, IR_MUL, id, extent);
        if (extent > 1)
            id = ir_binary(b, IR_ADD, id,
                           ir_read_input(b, (goes_by_group ? IR_INPUT_GROUP_X : IR_INPUT_THREAD_X) + axis));
    }
    if (!goes_by_group)
        return id;
    id = with(g, IR_MUL, id, ir_thread_count(b->kernel));
    return ir_binary(b, IR_ADD, id, ir_read_input(b, IR_INPUT_LOCAL_INDEX));
}

static void make_body(generator *g)
{
    ir_builder *b = &g->b;
    g->linear_id = make_linear_id(g);
    for (uint32_t i = 0; i < OUTPUTS; i++)
        g->own[i] = i ? permute(g, g->linear_id, g->thread_total) : g->linear_id;
    for (uint32_t i = 0; i < VARIABLES; i++)
        g->variables[i] = ir_variable_create(b->kernel, i ? make_type(g) : IR_I32);
    ir_access(b, IR_CLEAR, g->local, NULL);

    ir_node *block = ir_build(b, IR_BLOCK, IR_VOID, NULL, 0);
    g->exits[g->exit_count++] = (exit_target){block, g->uses_groups};
    b->list = block->body;
    make_statements(g, g->budget);
    if (!g->returns_early)
        b->list = block->list;
    for (uint32_t i = 0; i < VARIABLES; i++) {
        ir_node *value = as_word(g, ir_get(b, g->variables[i]));
        ir_access(b, IR_STORE, g->outputs[0], (ir_node *[]){g->own[0], ir_int(b, 4 * i), ir_bool(b, true), value});
    }
}

random_program random_program_create(arena *memory, uint64_t seed, bool may_choose,
                                     const bool is_left_out[RANDOM_MAX_STATEMENTS])
{
    static const uint32_t sizes[][3] = {{64, 1, 1},  {64, 1, 1}, {32, 2, 1}, {8, 8, 1},  {16, 3, 1},
                                        {128, 1, 1}, {1, 1, 1},  {10, 4, 2}, {37, 1, 1}, {3, 5, 2},
                                        {4, 4, 4},   {16, 1, 1}, {1, 24, 1}, {7, 1, 1},  {16, 16, 1}};
    random_program program = {0};
    generator *g = ARENA_NEW(memory, generator);
    *g = (generator){.state = seed << 20, .program = &program, .is_left_out = is_left_out, .is_uniform = true};
    program.kernel = ir_kernel_create(memory, sizes[below(g, COUNT_OF(sizes))]);
    g->b = (ir_builder){.kernel = program.kernel, .list = program.kernel->body};
    g->thread_total = ir_thread_count(program.kernel);
    for (uint32_t axis = 0; axis < 3; axis++)
        g->thread_total *= program.group_count[axis] = 1 + (axis == 0 ? below(g, 5) : one_in(g, 3 * axis));
    program.kernel->wave_size = one_in(g, 5) ? ONE_OF(g, 4, 8, 16, 32, 32, 32, 64, 128) : 0;
    g->uses_groups = one_in(g, 2);
    g->returns_early = one_in(g, 3);
    g->budget = ONE_OF(g, 3, 6, 12, 12, 24, 40);
    add_memories(g);
    add_wide_memories(g, may_choose);
    make_body(g);
    return program;
}

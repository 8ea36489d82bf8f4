/* fold.c: constant folding, algebra on integers and booleans, and value numbering.
 * Constants gather on the right and at the top of a sum, so that related addresses share a base. */
#include "cpu/passes/fold.h"

#include <string.h>

enum { REJOIN_DEPTH = 3, FLOAT_ONE = 0x3f800000, FLOAT_EXPONENT = 0x7f800000 };

typedef struct fold_entry {
    ir_node *node;
    uint32_t hash, version;
} fold_entry;

typedef struct fold_key {
    ir_op op;
    ir_type type;
    uint64_t bits;
    ir_memory *memory;
    uint32_t version, arg_count;
    ir_node *const *args;
} fold_key;

static uint32_t hash_key(const fold_key *key)
{
    uint64_t hash = key->op + 128 * (key->bits + 16 * (key->version + 64ULL * (key->memory ? key->memory->id : 0)));
    for (uint32_t i = 0; i < key->arg_count; i++)
        hash = hash * 0x9e3779b97f4a7c15 + key->args[i]->id;
    return (uint32_t)(hash * 0x9e3779b97f4a7c15 >> 32);
}

static bool matches(const fold_entry *entry, const fold_key *key)
{
    const ir_node *node = entry->node;
    return node->op == key->op && node->type == key->type && node->bits == key->bits && node->memory == key->memory &&
           entry->version == key->version &&
           (!key->arg_count || memcmp(node->args, key->args, key->arg_count * sizeof(ir_node *)) == 0);
}

static void grow(folder *f)
{
    const fold_entry *old = f->known;
    uint32_t old_capacity = f->known_capacity;
    f->known_capacity = MAX(256, old_capacity * 4);
    f->known = ARENA_ARRAY(f->builder.kernel->memory, fold_entry, f->known_capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        uint32_t slot = old[i].hash;
        while (old[i].node && f->known[slot &= f->known_capacity - 1].node)
            slot++;
        if (old[i].node)
            f->known[slot] = old[i];
    }
}

static ir_node *find_or_build(folder *f, const fold_key *key)
{
    if (f->known_count >= f->known_capacity / 2)
        grow(f);
    uint32_t hash = hash_key(key), slot = hash;
    fold_entry *entry;
    while ((entry = &f->known[slot &= f->known_capacity - 1])->node && !(entry->hash == hash && matches(entry, key)))
        slot++;
    if (entry->node && entry->node->list->is_open)
        return entry->node;

    f->known_count += !entry->node;
    *entry = (fold_entry){ir_build(&f->builder, key->op, key->type, key->args, key->arg_count), hash, key->version};
    entry->node->bits = key->bits;
    entry->node->memory = key->memory;
    return entry->node;
}

static bool is_constant(const ir_node *node)
{
    return node->op == IR_CONSTANT;
}

static uint32_t all_ones(const ir_node *node)
{
    return node->type == IR_BOOL ? 1 : UINT32_MAX;
}

/* Whether the node is `op` of something and a constant. */
static bool has_constant(const ir_node *node, ir_op op)
{
    return node->op == op && is_constant(node->args[1]);
}

static uint32_t constant_of(const ir_node *node)
{
    return (uint32_t)node->args[1]->bits;
}

static bool is_not(const ir_node *node)
{
    return has_constant(node, IR_XOR) && constant_of(node) == all_ones(node);
}

static ir_node *binary(folder *f, ir_op op, ir_node *x, ir_node *y)
{
    return fold(f, op, ir_op_has(op, IR_TRAIT_COMPARE) ? IR_BOOL : x->type, (ir_node *[]){x, y}, 2);
}

static ir_node *with_constant(folder *f, ir_op op, ir_node *x, uint32_t c)
{
    return binary(f, op, x, ir_constant(f->builder.kernel, x->type, c));
}

/* (x / c) * c + x % c is x. */
static ir_node *rejoin(const ir_node *product, const ir_node *rest)
{
    if (!has_constant(product, IR_MUL) || rest->arg_count != 2)
        return NULL;
    const ir_node *quotient = product->args[0];
    uint32_t c = constant_of(product);
    if (quotient->arg_count != 2 || quotient->args[0] != rest->args[0] || !is_constant(quotient->args[1]) ||
        !is_constant(rest->args[1]))
        return NULL;
    bool divides = (quotient->op == IR_UDIV && rest->op == IR_UREM) || (quotient->op == IR_SDIV && rest->op == IR_SREM);
    bool shifts = (quotient->op == IR_USHR || quotient->op == IR_SSHR) && rest->op == IR_AND;
    if ((divides && constant_of(quotient) == c && constant_of(rest) == c) ||
        (shifts && 1U << (constant_of(quotient) & 31) == c && constant_of(rest) == c - 1))
        return rest->args[0];
    return NULL;
}

/* sum + term, where the term rejoins with one of the sum's; else NULL. */
static ir_node *rejoin_within(folder *f, ir_node *sum, ir_node *term, uint32_t depth)
{
    ir_node *whole = rejoin(sum, term);
    whole = whole ? whole : rejoin(term, sum);
    for (uint32_t i = 0; !whole && depth && sum->op == IR_ADD && i < 2; i++) {
        ir_node *part = rejoin_within(f, sum->args[i], term, depth - 1);
        whole = part ? binary(f, IR_ADD, part, sum->args[!i]) : NULL;
    }
    return whole;
}

static ir_node *fold_add(folder *f, ir_node *x, ir_node *y)
{
    if (has_constant(x, IR_ADD))
        return binary(f, IR_ADD, binary(f, IR_ADD, x->args[0], y), x->args[1]);
    if (has_constant(y, IR_ADD))
        return binary(f, IR_ADD, binary(f, IR_ADD, x, y->args[0]), y->args[1]);
    ir_node *joined = rejoin_within(f, x, y, REJOIN_DEPTH);
    return joined ? joined : rejoin_within(f, y, x, REJOIN_DEPTH);
}

static ir_node *negate_comparison(folder *f, const ir_node *x)
{
    switch (x->op) {
    case IR_EQ: return binary(f, IR_NE, x->args[0], x->args[1]);
    case IR_NE: return binary(f, IR_EQ, x->args[0], x->args[1]);
    case IR_ULT: return binary(f, IR_ULE, x->args[1], x->args[0]);
    case IR_ULE: return binary(f, IR_ULT, x->args[1], x->args[0]);
    case IR_SLT: return binary(f, IR_SLE, x->args[1], x->args[0]);
    case IR_SLE: return binary(f, IR_SLT, x->args[1], x->args[0]);
    default: return NULL;
    }
}

/* An integer or boolean operation on x and the constant c. */
static ir_node *fold_with_constant(folder *f, ir_op op, ir_node *x, ir_node *y)
{
    uint32_t c = (uint32_t)y->bits;
    bool is_power_of_two = c && !(c & (c - 1));
    if (ir_op_has(op, IR_TRAIT_REGROUP) && has_constant(x, op))
        return binary(f, op, x->args[0], binary(f, op, x->args[1], y));
    if (x->op == IR_SELECT && is_constant(x->args[1]) && is_constant(x->args[2]) && ir_op_has(op, IR_TRAIT_COMPARE))
        return fold(f, IR_SELECT, IR_BOOL,
                    (ir_node *[]){x->args[0], binary(f, op, x->args[1], y), binary(f, op, x->args[2], y)}, 3);

    switch (op) {
    case IR_ADD: return c == 0 ? x : NULL;
    case IR_SUB: return with_constant(f, IR_ADD, x, 0 - c);
    case IR_MUL:
        if (c <= 1)
            return c ? x : y;
        if (has_constant(x, IR_ADD))
            return with_constant(f, IR_ADD, binary(f, IR_MUL, x->args[0], y), constant_of(x) * c);
        return NULL;
    case IR_SHL: return with_constant(f, IR_MUL, x, 1U << (c & 31));
    case IR_USHR:
    case IR_SSHR: return (c & 31) == 0 ? x : c > 31 ? with_constant(f, op, x, c & 31) : NULL;
    case IR_UDIV: return is_power_of_two ? with_constant(f, IR_USHR, x, ir_trailing_zeros(c)) : NULL;
    case IR_UREM: return is_power_of_two ? with_constant(f, IR_AND, x, c - 1) : NULL;
    case IR_SDIV: return c == 1 ? x : NULL;
    case IR_AND: return c == 0 ? y : c == all_ones(x) ? x : NULL;
    case IR_OR: return c == 0 ? x : c == all_ones(x) ? y : NULL;
    case IR_XOR: return c == 0 ? x : x->type == IR_BOOL ? negate_comparison(f, x) : NULL;
    case IR_UMAX: return c == 0 ? x : NULL;
    case IR_ULT: return c == 0 ? ir_bool(&f->builder, false) : NULL;
    default: return NULL;
    }
}

static ir_node *fold_with_itself(folder *f, ir_op op, ir_node *x)
{
    switch (op) {
    case IR_SUB:
    case IR_XOR: return ir_constant(f->builder.kernel, x->type, 0);
    case IR_EQ:
    case IR_ULE:
    case IR_SLE: return ir_bool(&f->builder, true);
    case IR_NE:
    case IR_ULT:
    case IR_SLT: return ir_bool(&f->builder, false);
    default: return op == IR_AND || op == IR_OR || ir_op_has(op, IR_TRAIT_PICK) ? x : NULL;
    }
}

/* A boolean as 1 or 0. */
static bool is_flag(const ir_node *node)
{
    return node->op == IR_SELECT && ir_is_constant(node->args[1], 1) && ir_is_constant(node->args[2], 0);
}

static ir_node *fold_integer(folder *f, ir_op op, ir_node *x, ir_node *y)
{
    if (is_constant(y))
        return fold_with_constant(f, op, x, y);
    if (x == y)
        return fold_with_itself(f, op, x);
    if ((op == IR_EQ || op == IR_NE) && is_flag(x) && is_flag(y))
        return with_constant(f, IR_XOR, binary(f, IR_XOR, x->args[0], y->args[0]), op == IR_EQ);
    return op == IR_ADD ? fold_add(f, x, y) : NULL;
}

static ir_node *fold_select(folder *f, ir_node *condition, ir_node *yes, ir_node *no)
{
    if (is_constant(condition) || yes == no)
        return condition->bits ? yes : no;
    if (is_not(condition))
        return fold(f, IR_SELECT, yes->type, (ir_node *[]){condition->args[0], no, yes}, 3);
    if (yes->op == IR_SELECT && yes->args[2] == no)
        return fold(f, IR_SELECT, yes->type,
                    (ir_node *[]){binary(f, IR_AND, condition, yes->args[0]), yes->args[1], no}, 3);
    if (yes->type == IR_BOOL && is_constant(no))
        return no->bits ? binary(f, IR_OR, with_constant(f, IR_XOR, condition, 1), yes)
                        : binary(f, IR_AND, condition, yes);
    if (yes->type == IR_BOOL && is_constant(yes))
        return yes->bits ? binary(f, IR_OR, condition, no)
                         : binary(f, IR_AND, with_constant(f, IR_XOR, condition, 1), no);
    return NULL;
}

/* Then x - 0 and x * 1 are x, which they are not for a denormal. */
static bool is_flushed(const ir_node *x)
{
    bool is_limited = x->op == IR_SELECT && is_constant(x->args[1]) && x->args[1]->bits & FLOAT_EXPONENT;
    x = is_limited ? x->args[2] : x;
    return x->type == IR_F32 && (ir_op_has(x->op, IR_TRAIT_FLUSH) || x->op == IR_S_TO_F || x->op == IR_U_TO_F);
}

static ir_node *apply_algebra(folder *f, ir_op op, ir_node *const *args, uint32_t arg_count)
{
    if (ir_op_has(op, IR_TRAIT_INTEGER) && arg_count == 2)
        return fold_integer(f, op, args[0], args[1]);
    switch (op) {
    case IR_SELECT: return fold_select(f, args[0], args[1], args[2]);
    case IR_FSUB: return is_flushed(args[0]) && ir_is_constant(args[1], 0) ? args[0] : NULL;
    case IR_FMUL: return is_flushed(args[0]) && ir_is_constant(args[1], FLOAT_ONE) ? args[0] : NULL;
    case IR_BITCAST:
    case IR_FNEG: return args[0]->op == op ? args[0]->args[0] : NULL;
    case IR_DOUBLE_LOW:
    case IR_DOUBLE_HIGH: return args[0]->op == IR_MAKE_DOUBLE ? args[0]->args[op == IR_DOUBLE_HIGH] : NULL;
    default: return NULL;
    }
}

ir_node *fold(folder *f, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count)
{
    ir_node *ordered[3] = {0};
    uint64_t bits[3] = {0};
    bool all_constant = true;
    for (uint32_t i = 0; i < arg_count; i++) {
        ordered[i] = args[i];
        bits[i] = args[i]->bits;
        all_constant &= is_constant(args[i]);
    }
    if (all_constant)
        return ir_constant(f->builder.kernel, type, ir_evaluate(op, type, args[0]->type, bits));
    if (ir_op_has(op, IR_TRAIT_SWAP) &&
        (is_constant(args[0]) || (!is_constant(args[1]) && args[0]->id > args[1]->id))) {
        ordered[0] = args[1];
        ordered[1] = args[0];
    }
    ir_node *simpler = apply_algebra(f, op, ordered, arg_count);
    return simpler ? simpler : find_or_build(f, &(fold_key){op, type, .arg_count = arg_count, .args = ordered});
}

static ir_node *fold_load(folder *f, const ir_memory *memory, ir_node *const *args)
{
    const ir_node *index = args[IR_INDEX], *offset = args[IR_OFFSET];
    if (ir_is_constant(args[IR_ENABLE], false) || (is_constant(index) && index->bits >= memory->count) ||
        (is_constant(offset) && offset->bits >= memory->element_bytes))
        return ir_int(&f->builder, 0);
    if (memory->space == IR_SPACE_SHARED && !memory->is_written)
        return ir_int(&f->builder, 0);
    if (memory->space == IR_SPACE_TABLE && is_constant(index) && is_constant(offset) && is_constant(args[IR_ENABLE]))
        return ir_int(&f->builder, memory->data[(index->bits * memory->stride_bytes + offset->bits) / 4]);
    return NULL;
}

ir_node *fold_read(folder *f, const ir_node *like, ir_node *const *args, uint32_t version)
{
    if (like->op == IR_COUNT && ir_is_fixed(like->memory))
        return ir_int(&f->builder, like->memory->count);
    ir_node *known = like->op == IR_LOAD ? fold_load(f, like->memory, args) : NULL;
    fold_key key = {like->op, like->type, like->bits, like->memory, version, like->arg_count, args};
    return known ? known : find_or_build(f, &key);
}

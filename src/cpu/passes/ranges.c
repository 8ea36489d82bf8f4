/* ranges.c: unsigned bounds on integers, and the tests and sign handling that they make needless. */
#include "cpu/passes/facts.h"
#include "cpu/passes/passes.h"

typedef struct range {
    uint64_t low, high;
} range;

static const range anything = {0, UINT32_MAX};

static range range_of(const ir_node *node)
{
    return (range){node->facts.low, node->facts.high};
}

static bool has_no_sign(const ir_node *node)
{
    return node->facts.high <= INT32_MAX;
}

static uint64_t fill_below(uint64_t x)
{
    for (int shift = 1; shift < 32; shift *= 2)
        x |= x >> shift;
    return x;
}

/* The unsigned operation that gives the same result for these arguments, or the node's own. */
static ir_op unsigned_op(const ir_node *node)
{
    if (node->arg_count != 2 || !has_no_sign(node->args[0]))
        return node->op;
    if (node->op == IR_SSHR)
        return IR_USHR;
    switch (has_no_sign(node->args[1]) ? node->op : IR_CONSTANT) {
    case IR_SDIV: return IR_UDIV;
    case IR_SREM: return IR_UREM;
    case IR_SMIN: return IR_UMIN;
    case IR_SMAX: return IR_UMAX;
    case IR_SLT: return IR_ULT;
    case IR_SLE: return IR_ULE;
    default: return node->op;
    }
}

static range binary_range(ir_op op, range x, range y)
{
    switch (op) {
    case IR_ADD:
        if (x.low + y.low > UINT32_MAX) /* a subtraction that never goes below zero */
            return (range){(uint32_t)(x.low + y.low), (uint32_t)(x.high + y.high)};
        return (range){x.low + y.low, x.high + y.high};
    case IR_SUB: return x.low >= y.high ? (range){x.low - y.high, x.high - y.low} : anything;
    case IR_MUL: return (range){x.low * y.low, x.high * y.high};
    case IR_UDIV: return y.low ? (range){x.low / y.high, x.high / y.low} : anything;
    case IR_UREM: return y.low ? (range){0, MIN(x.high, y.high - 1)} : anything;
    case IR_UMIN: return (range){MIN(x.low, y.low), MIN(x.high, y.high)};
    case IR_UMAX: return (range){MAX(x.low, y.low), MAX(x.high, y.high)};
    case IR_SMAX: return MIN(x.high, y.high) <= INT32_MAX ? (range){0, INT32_MAX} : anything;
    case IR_SHL: return y.high < 32 ? (range){x.low << y.low, x.high << y.high} : anything;
    case IR_USHR: return y.high < 32 ? (range){x.low >> y.high, x.high >> y.low} : (range){0, x.high};
    case IR_AND: return (range){0, MIN(x.high, y.high)};
    case IR_OR:
    case IR_XOR: return (range){0, fill_below(x.high | y.high)};
    case IR_ULT: return (range){x.high < y.low, x.low < y.high};
    case IR_ULE: return (range){x.high <= y.low, x.low <= y.high};
    case IR_EQ: return (range){0, x.low <= y.high && y.low <= x.high};
    case IR_NE: return (range){x.low > y.high || y.low > x.high, 1};
    default: return anything;
    }
}

void facts_find_range(ir_node *node)
{
    range result = anything;
    ir_node *const *args = node->args;
    if (node->op == IR_SELECT)
        result = (range){MIN(args[1]->facts.low, args[2]->facts.low), MAX(args[1]->facts.high, args[2]->facts.high)};
    else if (node->op == IR_FIRST_LANE)
        result = range_of(args[0]);
    else if (ir_op_has(node->op, IR_TRAIT_TALLY))
        result = (range){0, 32};
    else if (node->arg_count == 2 && args[0]->type == IR_I32)
        result = binary_range(unsigned_op(node), range_of(args[0]), range_of(args[1]));
    if (result.high > UINT32_MAX || (node->type != IR_I32 && node->type != IR_BOOL))
        result = anything;
    node->facts.low = (uint32_t)result.low;
    node->facts.high = (uint32_t)(node->type == IR_BOOL ? MIN(result.high, 1) : result.high);
}

/* The argument that the operation gives back unchanged, or NULL. */
static ir_node *passed_through(const ir_node *node)
{
    if (node->arg_count != 2 || node->type != IR_I32)
        return NULL;
    ir_node *x = node->args[0], *y = node->args[1];
    ir_node *smaller = x->facts.high <= y->facts.low ? x : y->facts.high <= x->facts.low ? y : NULL;
    switch (node->op) {
    case IR_UMIN: return smaller;
    case IR_UMAX: return smaller ? smaller == x ? y : x : NULL;
    case IR_UREM: return x->facts.high < y->facts.low ? x : NULL;
    case IR_AND: return y->op == IR_CONSTANT && (fill_below(x->facts.high) & ~y->bits) == 0 ? x : NULL;
    default: return NULL;
    }
}

/* (x * k + c) >> n as x * (k >> n) + (c >> n), where nothing wraps: the word index of a byte address. */
static ir_node *shift_exactly(ir_builder *b, ir_node *x, uint32_t shift, uint32_t depth)
{
    if (x->op == IR_CONSTANT)
        return ir_int(b, (uint32_t)x->bits >> shift);
    if ((x->op != IR_ADD && x->op != IR_MUL) || depth == 0)
        return NULL;
    uint64_t high_0 = x->args[0]->facts.high, high_1 = x->args[1]->facts.high;
    if (x->op == IR_MUL) {
        bool is_exact =
            x->args[1]->op == IR_CONSTANT && x->args[1]->facts.zero_bits >= shift && high_0 * high_1 <= UINT32_MAX;
        return is_exact ? ir_binary(b, IR_MUL, x->args[0], ir_int(b, (uint32_t)high_1 >> shift)) : NULL;
    }
    if (high_0 + high_1 > UINT32_MAX)
        return NULL;
    /* The left side is never a constant, so it is a multiple of 2^n if it shifts at all, or ends in one constant. */
    ir_node *left = x->args[0]->op == IR_ADD && x->args[0]->args[1]->op == IR_CONSTANT
                        ? NULL
                        : shift_exactly(b, x->args[0], shift, depth - 1);
    ir_node *right = left ? shift_exactly(b, x->args[1], shift, depth - 1) : NULL;
    return right ? ir_binary(b, IR_ADD, left, right) : NULL;
}

typedef struct narrower {
    ir_kernel *kernel;
    ir_node **replacements;
    bool changed;
} narrower;

static ir_node *find_replacement(const narrower *n, ir_node *node)
{
    if (node->facts.low == node->facts.high)
        return ir_constant(n->kernel, node->type, node->facts.low);
    if (node->op == IR_USHR && node->args[1]->op == IR_CONSTANT) {
        ir_builder b = {n->kernel, node->list, node, node->location};
        return shift_exactly(&b, node->args[0], (uint32_t)node->args[1]->bits, 4);
    }
    return passed_through(node);
}

static void narrow_node(ir_node *node, void *context)
{
    narrower *n = context;
    if (!ir_op_has(node->op, IR_TRAIT_PURE) || !node->arg_count)
        return;
    ir_op op = node->op == IR_U_TO_F && has_no_sign(node->args[0]) ? IR_S_TO_F : unsigned_op(node);
    n->changed |= op != node->op && op != IR_S_TO_F;
    node->op = op;
    n->replacements[node->id] = find_replacement(n, node);
    n->changed |= n->replacements[node->id] != NULL;
}

bool ir_apply_ranges(ir_kernel *kernel)
{
    uint32_t count = kernel->node_count;
    narrower n = {kernel, ARENA_ARRAY(kernel->memory, ir_node *, count), false};
    ir_walk(kernel->body, narrow_node, &n);
    ir_replace_uses(kernel->body, n.replacements, count);
    return n.changed;
}

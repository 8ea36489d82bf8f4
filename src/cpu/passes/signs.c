/* signs.c: finds the reciprocal roots of sums of squares, as in `normalize`, which have fewer special cases to mend. */
#include <float.h>
#include <string.h>

#include "cpu/passes/passes.h"

enum { MAX_DEPTH = 6 };

static ir_sign sign_of(const ir_node *x, uint32_t depth);

static ir_sign sign_of_product(const ir_node *x, uint32_t depth)
{
    bool is_safe = x->args[0] == x->args[1] || (sign_of(x->args[0], depth) && sign_of(x->args[1], depth));
    return is_safe ? IR_NOT_NEGATIVE : IR_ANY_SIGN; /* it may underflow */
}

static ir_sign sign_of_sum(ir_sign x, ir_sign y)
{
    return x && y ? MAX(x, y) : IR_ANY_SIGN;
}

static ir_sign sign_of(const ir_node *x, uint32_t depth)
{
    if (x->op == IR_CONSTANT) {
        float value;
        memcpy(&value, &(uint32_t){(uint32_t)x->bits}, sizeof value);
        return value >= FLT_MIN ? IR_POSITIVE : x->bits == 0 ? IR_NOT_NEGATIVE : IR_ANY_SIGN;
    }
    switch (depth-- ? x->op : IR_CONSTANT) {
    case IR_FABS:
    case IR_U_TO_F: return IR_NOT_NEGATIVE;
    case IR_FMUL: return sign_of_product(x, depth);
    case IR_FMA: return sign_of_sum(sign_of_product(x, depth), sign_of(x->args[2], depth));
    case IR_FADD: return sign_of_sum(sign_of(x->args[0], depth), sign_of(x->args[1], depth));
    case IR_FMAX: return x->args[1]->op == IR_CONSTANT ? sign_of(x->args[1], depth) : IR_ANY_SIGN;
    default: return IR_ANY_SIGN;
    }
}

static void plan_root(ir_node *node, void *context)
{
    (void)context;
    if (node->op == IR_RSQRT && node->type == IR_F32)
        node->plan.sign = sign_of(node->args[0], MAX_DEPTH);
}

void ir_plan_signs(ir_kernel *kernel)
{
    ir_walk(kernel->body, plan_root, NULL);
}

/* axes.c: lays rows along the axis that walks through memory, which is y or z in an index such as x * n + y.
 * It only estimates, since any choice gives the same results. */
#include <math.h>

#include "cpu/passes/passes.h"

enum {
    NEAR = 4,        /* elements between threads, up to which accesses are wide */
    FAR = 16,        /* and from which each thread has a cache line to itself */
    UNKNOWN = 1024,  /* a width that is not a constant */
    LOOP_WEIGHT = 8, /* a guess at its trips */
    WIDE_GROUP = 4,  /* along an axis, for the dispatch to be long there too */
    BLOCK_ROWS = 16,
};

/* How far a value moves from one thread to the next, along each axis. */
typedef struct slope {
    double along[3];
} slope;

typedef struct estimate {
    slope *of_node, *of_variable;
    double costs[3];
    bool walks[3];
    bool crosses[3][3]; /* some access is far along the first axis, and near along the second */
} estimate;

static double slope_along(const estimate *e, const ir_node *node, uint32_t axis)
{
    double steepest = 0;
    for (uint32_t i = node->op == IR_SELECT; i < (node->op == IR_LOAD ? 1 : node->arg_count); i++)
        steepest = fmax(steepest, e->of_node[node->args[i]->id].along[axis]);
    bool by_constant = node->arg_count == 2 && node->args[1]->op == IR_CONSTANT;
    double constant = by_constant ? fabs((double)(int32_t)node->args[1]->bits) : UNKNOWN;
    switch (node->op) {
    case IR_INPUT: return node->bits == IR_INPUT_THREAD_X + axis;
    case IR_GET: return e->of_variable[node->variable->id].along[axis];
    case IR_LOAD:
    case IR_ATOMIC: return steepest > 0 ? UNKNOWN : 0;
    case IR_MUL: return steepest * constant;
    case IR_UDIV:
    case IR_SDIV: return steepest / fmax(constant, 1);
    case IR_USHR:
    case IR_SSHR: return by_constant ? ldexp(steepest, -(int)(node->args[1]->bits % 32)) : steepest;
    default: return steepest;
    }
}

static bool is_near(double distance)
{
    return distance > 0 && distance <= NEAR;
}

static void weigh_access(estimate *e, const ir_node *node)
{
    double weight = node->op == IR_LOAD ? 1 : 2;
    for (const ir_node *outer = node->list->parent; outer; outer = outer->list->parent)
        weight *= outer->op == IR_LOOP && weight < UNKNOWN ? LOOP_WEIGHT : 1;
    const double *along = e->of_node[node->args[IR_INDEX]->id].along;
    for (uint32_t axis = 0; axis < 3; axis++) {
        e->costs[axis] += weight * (along[axis] < FAR ? 1 : 8);
        e->walks[axis] |= is_near(along[axis]);
        for (uint32_t other = 0; other < 3; other++)
            e->crosses[axis][other] |= along[axis] >= FAR && is_near(along[other]);
    }
}

static void estimate_node(ir_node *node, void *context)
{
    estimate *e = context;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double found = e->of_node[node->id].along[axis] = fmin(slope_along(e, node, axis), UINT32_MAX);
        if (node->op == IR_SET)
            e->of_variable[node->variable->id].along[axis] =
                fmax(found, e->of_variable[node->variable->id].along[axis]);
    }
    if (ir_is_access(node) && node->memory->space == IR_SPACE_DEVICE)
        weigh_access(e, node);
}

static void swap_input(ir_node *node, void *lane_axis)
{
    if (node->op == IR_INPUT)
        node->bits = node->bits / 3 * 3 + ir_swapped_axis((uint32_t)node->bits % 3, *(const uint32_t *)lane_axis);
}

ir_axes ir_choose_axes(ir_kernel *kernel)
{
    uint32_t *size = kernel->group_size, best = 0;
    estimate e = {.of_node = ARENA_ARRAY(kernel->memory, slope, kernel->node_count),
                  .of_variable = ARENA_ARRAY(kernel->memory, slope, kernel->variable_count)};
    ir_walk(kernel->body, estimate_node, &e);
    for (uint32_t axis = 1; axis < 3; axis++) {
        if (e.walks[axis] && size[axis] >= MIN(size[0], WIDE_GROUP) && e.costs[axis] < 0.75 * e.costs[best])
            best = axis;
    }
    if (best) {
        ir_walk(kernel->body, swap_input, &best);
        uint32_t x_size = size[0];
        size[0] = size[best];
        size[best] = x_size;
        ir_guard_rows(kernel);
    }
    return (ir_axes){best, e.crosses[best][ir_swapped_axis(1, best)] ? BLOCK_ROWS : 1};
}

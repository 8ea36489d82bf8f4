/* interior.c: a second copy of a small kernel for batches that touch no edge.
 *
 * Guards such as `id.x < width`, clamped coordinates and texture bounds all compare a count across the lanes with
 * a uniform bound, and nearly every batch passes them whole. One scalar test up front picks a copy without them, in
 * which all lanes are on and clamped accesses are contiguous. */
#include "cpu/passes/facts.h"
#include "cpu/passes/passes.h"

enum { MAX_KERNEL_NODES = 700, MAX_ASSUMPTIONS = 48, SMALL_BOUND = 32 };

typedef struct versioner {
    ir_kernel *kernel;
    uint32_t width, assumption_count;
    ir_builder test;   /* in front of both copies */
    ir_node *passes;   /* every assumption holds */
    ir_node **hoisted; /* by old node: its twin in front of both copies, where it has one */
    ir_node **fast;    /* by old node: its value in the fast copy */
} versioner;

static ir_node *twin(const versioner *v, ir_node *node)
{
    return node->op == IR_CONSTANT ? node : v->hoisted[node->id];
}

static ir_node *fast_value(const versioner *v, ir_node *node)
{
    return node->op == IR_CONSTANT ? node : v->fast[node->id];
}

static void assume(versioner *v, ir_node *condition)
{
    v->passes = ir_binary(&v->test, IR_AND, v->passes, condition);
}

/* Assumes `count op bound` in every lane, or `bound op count`; and that the count is not negative and so never wraps.
 */
static void assume_in_every_lane(versioner *v, ir_op op, ir_node *count, ir_node *bound, bool count_is_left)
{
    ir_builder *b = &v->test;
    ir_node *first = ir_unary(b, IR_FIRST_LANE, count);
    if (count->facts.high > INT32_MAX)
        assume(v, ir_binary(b, IR_ULT, first, ir_int(b, 1U << 30)));
    if (count_is_left)
        assume(v, ir_binary(b, op, ir_binary(b, IR_ADD, first, ir_int(b, v->width - 1)), bound));
    else
        assume(v, ir_binary(b, op, bound, first));
    v->assumption_count++;
}

static bool is_count(const ir_node *node)
{
    return node->facts.spread == IR_AFFINE && node->facts.step == 1;
}

/* What the node is for a batch away from the edges, or NULL where nothing is worth assuming. */
static ir_node *assume_interior(versioner *v, const ir_node *node, ir_node *const *args)
{
    if (node->arg_count != 2 || is_count(args[0]) == is_count(args[1]) || v->assumption_count == MAX_ASSUMPTIONS)
        return NULL;
    bool count_is_left = is_count(args[0]);
    ir_node *count = args[!count_is_left], *bound = args[count_is_left];
    if (bound->facts.spread > IR_SAME_IN_GROUP || count->facts.high < 1U << 16)
        return NULL;
    /* A count is taken to lie above a small constant, and below anything else. */
    bool is_floor = bound->op == IR_CONSTANT && (int32_t)bound->bits < SMALL_BOUND;
    bool is_signed = node->op == IR_SMIN || node->op == IR_SMAX || node->op == IR_SLT || node->op == IR_SLE;
    ir_op below = is_signed ? IR_SLT : IR_ULT, at_most = is_signed ? IR_SLE : IR_ULE;

    switch (node->op) {
    case IR_UMIN:
    case IR_SMIN: assume_in_every_lane(v, at_most, count, bound, true); return count;
    case IR_UMAX:
    case IR_SMAX: assume_in_every_lane(v, at_most, count, bound, false); return count;
    case IR_UREM:
    case IR_SREM:
        if (!count_is_left)
            return NULL;
        assume_in_every_lane(v, node->op == IR_SREM ? IR_SLT : IR_ULT, count, bound, true);
        return count;
    case IR_AND:
        if (bound->op != IR_CONSTANT || bound->bits < 255 || bound->bits & (bound->bits + 1) ||
            node->facts.spread != IR_VARYING)
            return NULL;
        assume_in_every_lane(v, IR_ULE, count, bound, true);
        return count;
    case IR_EQ:
    case IR_NE: assume_in_every_lane(v, IR_ULT, count, bound, !is_floor); return ir_bool(&v->test, node->op == IR_NE);
    case IR_ULT:
    case IR_SLT:
    case IR_ULE:
    case IR_SLE: {
        bool holds = count_is_left != is_floor, is_strict = node->op == below;
        assume_in_every_lane(v, is_strict == holds ? below : at_most, count, bound, !is_floor);
        return ir_bool(&v->test, holds);
    }
    default: return NULL;
    }
}

/* Copies what depends only on ids and constants to the front, assuming the interior as it goes. */
static void hoist(ir_node *node, void *context)
{
    versioner *v = context;
    bool is_constant_load = node->op == IR_LOAD && node->facts.spread <= IR_SAME_IN_GROUP;
    if (!is_constant_load && !ir_op_has(node->op, IR_TRAIT_PURE))
        return;
    ir_node *args[3];
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (!(args[i] = twin(v, node->args[i])))
            return;
    }
    ir_node *assumed = node->facts.spread == IR_VARYING ? assume_interior(v, node, args) : NULL;
    if (assumed) {
        v->hoisted[node->id] = v->fast[node->id] = assumed;
        return;
    }

    ir_node *copy = ir_copy(&v->test, node, args);
    copy->facts = node->facts;
    if (node->arg_count && !is_constant_load) {
        facts_find_range(copy);
        facts_find_pattern(copy, v->width);
    }
    if (copy->facts.spread != IR_VARYING)
        v->hoisted[node->id] = copy;
}

static void copy_list(versioner *v, const ir_list *from, ir_list *to, ir_variable **variables)
{
    ir_builder b = {v->kernel, to, NULL, NULL};
    IR_FOR_EACH (node, from) {
        if (v->fast[node->id])
            continue;
        ir_node *args[IR_COMPARAND + 1];
        for (uint32_t i = 0; i < node->arg_count; i++)
            args[i] = fast_value(v, node->args[i]);
        ir_node *copy = v->fast[node->id] = ir_copy(&b, node, args);
        if (node->op == IR_BREAK)
            copy->target = v->fast[node->target->id];
        if (node->op == IR_GET || node->op == IR_SET) {
            ir_variable **variable = &variables[node->variable->id];
            *variable = *variable ? *variable : ir_variable_create(v->kernel, node->variable->type);
            copy->variable = *variable;
        }
        if (node->body)
            copy_list(v, node->body, copy->body, variables);
        if (node->otherwise)
            copy_list(v, node->otherwise, copy->otherwise, variables);
    }
}

bool ir_version_interior(ir_kernel *kernel, ir_lanes lanes)
{
    if (!lanes.along_rows || lanes.row_count > 1 || ir_count_nodes(kernel->body) > MAX_KERNEL_NODES)
        return false;
    versioner v = {
        .kernel = kernel,
        .width = lanes.width,
        .test = {kernel, ir_list_create(kernel, NULL), NULL, NULL},
        .passes = ir_constant(kernel, IR_BOOL, true),
        .hoisted = ARENA_ARRAY(kernel->memory, ir_node *, kernel->node_count),
        .fast = ARENA_ARRAY(kernel->memory, ir_node *, kernel->node_count),
    };
    ir_walk(kernel->body, hoist, &v);
    if (!v.assumption_count)
        return false;

    ir_node *choice = ir_unary(&v.test, IR_IF, v.passes);
    choice->bits = IR_IF_LIKELY;
    copy_list(&v, kernel->body, choice->body, ARENA_ARRAY(kernel->memory, ir_variable *, kernel->variable_count));
    ir_move_tail(kernel->body->first, choice->otherwise, NULL);
    kernel->body = v.test.list;
    return true;
}

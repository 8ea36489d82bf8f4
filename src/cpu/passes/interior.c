/* interior.c: a second copy of a small kernel, or of its inner loops' bodies, for batches that touch no edge.
 *
 * Guards such as `id.x < width`, clamped or wrapped coordinates and texture bounds all compare a count across the
 * lanes with a uniform bound, and nearly every batch passes them whole. One scalar test up front picks a copy without
 * them, in which all lanes are on and clamped accesses are contiguous. */
#include "cpu/passes/facts.h"
#include "cpu/passes/passes.h"

enum { MAX_COPIED_NODES = 700, MAX_KERNEL_NODES = 2000, MAX_ASSUMPTIONS = 48, SMALL_BOUND = 32, NODES_PER_ACCESS = 40 };

enum { MAX_COUNT = 1 << 30, MAX_OFFSET = 1 << 20 };

/* The signed bounds that lane 0 of `base` must keep to. */
typedef struct window {
    ir_node *base, *lowest, *highest;
} window;

typedef struct versioner {
    ir_kernel *kernel;
    uint32_t width, assumption_count, node_count;
    ir_builder test;   /* in front of both copies */
    ir_node *passes;   /* every assumption holds */
    bool *is_copied;   /* by old node */
    ir_node **hoisted; /* by old node: its twin in front of both copies, where it has one */
    ir_cloner fast;    /* the values of the fast copy */
    bool gains;        /* some assumption removes more than a mask */
    uint32_t budget;
    window windows[MAX_ASSUMPTIONS];
    uint32_t window_count;
} versioner;

static bool is_copied(const versioner *v, const ir_node *node)
{
    return node->op != IR_CONSTANT && node->id < v->node_count && v->is_copied[node->id];
}

static ir_node *twin(const versioner *v, ir_node *node)
{
    return is_copied(v, node) ? v->hoisted[node->id] : node->facts.spread == IR_VARYING ? NULL : node;
}

static void assume(versioner *v, ir_node *condition)
{
    v->passes = ir_binary(&v->test, IR_AND, v->passes, condition);
}

/* Counts that differ by a constant share one window, so the test is two comparisons however many guards there are.
 * Bounds are cut to a range in which none of this arithmetic wraps. */
static window *window_of(versioner *v, ir_node *count, int32_t *offset)
{
    ir_builder *b = &v->test;
    for (*offset = 0; count->op == IR_ADD && count->args[1]->op == IR_CONSTANT; count = count->args[0]) {
        int64_t total = (int64_t)*offset + (int32_t)count->args[1]->bits;
        if (total < -MAX_OFFSET || total > MAX_OFFSET)
            break;
        *offset = (int32_t)total;
    }
    window *found = v->windows;
    while (found < v->windows + v->window_count && found->base != count)
        found++;
    if (found == v->windows + v->window_count)
        v->windows[v->window_count++] = (window){count, ir_int(b, 0), ir_int(b, MAX_COUNT)};
    /* The count itself is never negative, so signed and unsigned comparisons agree. */
    found->lowest = ir_binary(b, IR_SMAX, found->lowest, ir_int(b, (uint32_t) - *offset));
    v->assumption_count++;
    return found;
}

/* Assumes `count op bound` in every lane, or `bound op count`. */
static void assume_in_every_lane(versioner *v, ir_op op, ir_node *count, ir_node *bound, bool count_is_left)
{
    ir_builder *b = &v->test;
    int32_t offset, strictness = ir_op_has(op, IR_TRAIT_STRICT);
    window *w = window_of(v, count, &offset);
    bool is_signed = ir_op_has(op, IR_TRAIT_SIGNED);
    bound = ir_binary(b, is_signed ? IR_SMIN : IR_UMIN, bound, ir_int(b, MAX_COUNT + 2 * MAX_OFFSET));
    if (is_signed)
        bound = ir_binary(b, IR_SMAX, bound, ir_int(b, UINT32_MAX));
    int32_t shift = count_is_left ? -offset - strictness - (int32_t)(v->width - 1) : strictness - offset;
    ir_node **end = count_is_left ? &w->highest : &w->lowest;
    *end =
        ir_binary(b, count_is_left ? IR_SMIN : IR_SMAX, *end, ir_binary(b, IR_ADD, bound, ir_int(b, (uint32_t)shift)));
}

static void test_windows(versioner *v)
{
    for (const window *w = v->windows; w < v->windows + v->window_count; w++) {
        ir_node *first = ir_unary(&v->test, IR_FIRST_LANE, w->base);
        assume(v, ir_binary(&v->test, IR_SLE, w->lowest, first));
        assume(v, ir_binary(&v->test, IR_SLE, first, w->highest));
    }
}

/* Assumes that the remainder does not start again within the batch. */
static ir_node *assume_unwrapped(versioner *v, ir_op remainder, ir_node *count, ir_node *bound)
{
    ir_builder *b = &v->test;
    window_of(v, count, &(int32_t){0});
    ir_node *first = ir_unary(b, IR_FIRST_LANE, count), *rest = ir_binary(b, remainder, first, bound);
    ir_op within = remainder == IR_AND ? IR_ULE : remainder == IR_SREM ? IR_SLT : IR_ULT;
    assume(v, ir_binary(b, within, ir_binary(b, IR_ADD, rest, ir_int(b, v->width - 1)), bound));
    if (bound->op != IR_CONSTANT)
        assume(v, ir_binary(b, IR_NE, bound, ir_int(b, 0)));
    ir_node *moved = ir_binary(b, IR_ADD, count, ir_binary(b, IR_SUB, rest, first));
    moved->facts = (ir_facts){.spread = IR_AFFINE, .step = 1, .run = v->width, .high = INT32_MAX, .is_smooth = true};
    return moved;
}

/* As where a flat index is taken apart into a row and a column. */
static ir_node *assume_one_quotient(versioner *v, ir_op division, ir_node *count, ir_node *divisor)
{
    assume_unwrapped(v, division == IR_SDIV ? IR_SREM : IR_UREM, count, divisor);
    ir_node *quotient = ir_binary(&v->test, division, ir_unary(&v->test, IR_FIRST_LANE, count), divisor);
    quotient->facts = (ir_facts){.spread = IR_SAME_IN_BATCH, .run = v->width, .high = INT32_MAX, .is_smooth = true};
    return quotient;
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
    bool is_signed = ir_op_has(node->op, IR_TRAIT_SIGNED);
    ir_op below = is_signed ? IR_SLT : IR_ULT, at_most = is_signed ? IR_SLE : IR_ULE;
    bool is_long_period = count_is_left && (bound->op != IR_CONSTANT || bound->bits >= 4ULL * v->width - 1);

    switch (node->op) {
    case IR_UMIN:
    case IR_SMIN: assume_in_every_lane(v, at_most, count, bound, true); return count;
    case IR_UMAX:
    case IR_SMAX: assume_in_every_lane(v, at_most, count, bound, false); return count;
    case IR_UREM:
    case IR_SREM: return is_long_period ? assume_unwrapped(v, node->op, count, bound) : NULL;
    case IR_UDIV:
    case IR_SDIV: return is_long_period ? assume_one_quotient(v, node->op, count, bound) : NULL;
    case IR_AND:
        if (!is_long_period || bound->op != IR_CONSTANT || bound->bits & (bound->bits + 1))
            return NULL;
        return assume_unwrapped(v, node->op, count, bound);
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

static void mark_copied(ir_node *node, void *context)
{
    versioner *v = context;
    v->is_copied[node->id] = true;
    v->hoisted[node->id] = v->fast.nodes[node->id] = NULL;
}

static void unmark_copied(ir_node *node, void *context)
{
    versioner *v = context;
    v->is_copied[node->id] = false;
    v->fast.nodes[node->id] = NULL;
}

/* Copies what depends only on ids and constants to the front, assuming the interior as it goes. */
static void hoist(ir_node *node, void *context)
{
    versioner *v = context;
    bool is_constant_load = node->op == IR_LOAD && node->facts.spread <= IR_SAME_IN_GROUP;
    if (!is_constant_load && !ir_op_has(node->op, IR_TRAIT_PURE))
        return;
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (!(args[i] = twin(v, node->args[i])))
            return;
    }
    ir_node *copy = ir_copy(&v->test, node, args);
    copy->facts = node->facts;
    if (node->arg_count && !is_constant_load) {
        facts_find_range(copy);
        facts_find_pattern(copy, v->width);
    }
    if (copy->facts.spread != IR_VARYING) {
        v->hoisted[node->id] = copy;
        return;
    }
    v->hoisted[node->id] = v->fast.nodes[node->id] = assume_interior(v, node, args);
    v->gains |= v->fast.nodes[node->id] && node->type == IR_I32;
}

/* Versions `first` and what follows it in the list. */
static bool version_tail(versioner *v, ir_list *list, ir_node *first, bool must_gain)
{
    ir_list tail = {0}, test = {0};
    ir_move_tail(first, &tail, NULL);
    v->test = (ir_builder){v->kernel, &test, NULL, NULL};
    v->passes = ir_bool(&v->test, true);
    v->assumption_count = v->window_count = 0;
    v->gains = !must_gain;
    uint32_t size = ir_count_nodes(&tail);
    ir_walk(&tail, mark_copied, v);
    if (size <= v->budget)
        ir_walk(&tail, hoist, v);

    test_windows(v);
    ir_node *choice = v->assumption_count && v->gains ? ir_unary(&v->test, IR_IF, v->passes) : NULL;
    if (choice) {
        choice->bits = IR_IF_LIKELY;
        IR_FOR_EACH (node, &tail)
            ir_clone(&v->fast, &(ir_builder){v->kernel, choice->body, NULL, NULL}, node);
        ir_move_tail(test.first, list, NULL);
        v->budget -= size;
    }
    ir_walk(&tail, unmark_copied, v);
    ir_move_tail(tail.first, choice ? choice->otherwise : list, NULL);
    return choice != NULL;
}

static void find_hook(ir_node *node, void *has_hook)
{
    *(bool *)has_hook |= node->op == IR_HOOK;
}

/* A loop's head and its test for the end stay single, so that its trips can still be counted. */
static ir_node *after_head(const ir_node *loop)
{
    ir_node *first = loop->body->first;
    while (first && (first->op == IR_GET || (ir_op_has(first->op, IR_TRAIT_PURE) && first->facts.spread != IR_VARYING)))
        first = first->next;
    return first && first->op == IR_IF && (ir_ends_in_break(first->body) || ir_ends_in_break(first->otherwise))
               ? first->next
               : first;
}

static bool version_loops(versioner *v, ir_list *list)
{
    bool changed = false;
    IR_FOR_EACH (node, list) {
        bool changed_inside = node->body && version_loops(v, node->body);
        changed_inside |= node->otherwise && version_loops(v, node->otherwise);
        changed |= changed_inside ||
                   (node->op == IR_LOOP && !node->has_barrier && version_tail(v, node->body, after_head(node), true));
    }
    return changed;
}

static void count_access(ir_node *node, void *count)
{
    /* A mask adds nothing to a gather's cost. */
    const ir_facts *index = ir_is_access(node) ? &node->args[IR_INDEX]->facts : NULL;
    *(uint32_t *)count += index && index->spread >= IR_AFFINE && index->is_smooth &&
                          node->memory->element_bytes == node->memory->stride_bytes;
}

/* Then masks cost too little to pay for a second copy. */
static bool mostly_computes(ir_kernel *kernel)
{
    uint32_t access_count = 0;
    ir_walk(kernel->body, count_access, &access_count);
    return ir_count_nodes(kernel->body) > NODES_PER_ACCESS * MAX(access_count, 2);
}

bool ir_version_interior(ir_kernel *kernel, ir_lanes lanes)
{
    bool has_hook = false;
    ir_walk(kernel->body, find_hook, &has_hook);
    if (has_hook || lanes.row_count > 1 || ir_count_nodes(kernel->body) > MAX_KERNEL_NODES)
        return false;
    versioner v = {
        .kernel = kernel,
        .width = lanes.width,
        .node_count = kernel->node_count,
        .is_copied = ARENA_ARRAY(kernel->memory, bool, kernel->node_count),
        .hoisted = ARENA_ARRAY(kernel->memory, ir_node *, kernel->node_count),
        .fast = ir_cloner_create(kernel),
        .budget = MAX_COPIED_NODES,
    };
    return version_loops(&v, kernel->body) ||
           (lanes.along_rows && version_tail(&v, kernel->body, kernel->body->first, mostly_computes(kernel)));
}

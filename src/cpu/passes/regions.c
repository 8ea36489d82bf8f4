/* regions.c: splits a group's code at its barriers into regions, each of which becomes a loop over the batches.
 *
 * Whatever holds a barrier, or breaks out of something that does, runs once for the group; earlier passes have made it
 * uniform. A value that a later region needs is computed again if that is cheap, and otherwise saved. */
#include "cpu/passes/passes.h"

enum { RECOMPUTE_COST = 12, VECTOR_COST = 3, STREAMING_BATCHES = 4 };

typedef struct planner {
    ir_kernel *kernel;
    uint32_t region_count;
    bool changed;
} planner;

static bool is_group_uniform(const ir_node *node)
{
    return node->facts.spread <= IR_SAME_IN_GROUP;
}

static void find_group_level(ir_node *node, void *context)
{
    planner *p = context;
    p->kernel->has_regions |= node->has_barrier;
    node->plan.is_group_level |= node->has_barrier && node->op != IR_GROUP_ANY;
    if (node->op != IR_BREAK || !node->target->plan.is_group_level)
        return;
    for (ir_node *crossed = node; crossed != node->target; crossed = crossed->list->parent) {
        p->changed |= !crossed->plan.is_group_level;
        crossed->plan.is_group_level = true;
    }
}

typedef struct loop_survey {
    uint32_t stream_count, carried_count;
} loop_survey;

static void survey_loop(ir_node *node, void *context)
{
    loop_survey *found = context;
    found->stream_count +=
        ir_is_access(node) && node->memory->space == IR_SPACE_DEVICE && node->args[IR_INDEX]->facts.spread == IR_AFFINE;
    found->carried_count += node->op == IR_GET && node->variable->is_carried && node->facts.spread == IR_VARYING;
}

/* In a loop where a group strides through a buffer, one batch at a time would skip about in memory. With the
 * batches inside the loop, the group reads it in order, as it does on a GPU. */
static void find_streaming_loop(ir_node *node, void *context)
{
    ir_kernel *kernel = context;
    if (node->op != IR_LOOP || node->has_barrier)
        return;
    for (const ir_node *outer = node; outer; outer = outer->list->parent) {
        if (!is_group_uniform(outer) || outer->loses_lanes)
            return;
    }
    loop_survey found = {0};
    ir_walk(node->body, survey_loop, &found);
    if (!found.stream_count || found.carried_count > 4 * found.stream_count)
        return;
    for (ir_node *outer = node; outer; outer = outer->list->parent)
        outer->plan.is_group_level = true;
    kernel->has_regions = true;
}

static uint32_t recompute_cost(const ir_node *node, uint32_t budget)
{
    if (is_group_uniform(node) || node->op == IR_INPUT || node->plan.table)
        return 0;
    if (!ir_op_has(node->op, IR_TRAIT_PURE) || ir_op_has(node->op, IR_TRAIT_SLOW))
        return budget + 1;
    uint32_t cost = node->facts.spread == IR_VARYING ? VECTOR_COST : 1;
    for (uint32_t i = 0; i < node->arg_count && cost <= budget; i++)
        cost += recompute_cost(node->args[i], budget - cost);
    return cost;
}

static void keep_for_later(ir_node *node)
{
    if (is_group_uniform(node) || node->plan.keeping)
        return;
    bool is_cheap = node->op == IR_GET ? node->variable->owner->plan.is_group_level
                                       : recompute_cost(node, RECOMPUTE_COST) <= RECOMPUTE_COST;
    node->plan.keeping = is_cheap ? IR_RECOMPUTED : IR_SAVED;
    for (uint32_t i = 0; is_cheap && i < node->arg_count; i++)
        keep_for_later(node->args[i]);
}

static const ir_node *find_thread_limit(const ir_node *test)
{
    if (test->op == IR_AND) {
        const ir_node *limit = find_thread_limit(test->args[0]);
        return limit ? limit : find_thread_limit(test->args[1]);
    }
    bool limits = ir_op_has(test->op, IR_TRAIT_COMPARE) && test->op != IR_NE && test->args[0]->op == IR_INPUT &&
                  test->args[0]->bits == IR_INPUT_LOCAL_INDEX && is_group_uniform(test->args[1]);
    return limits ? test : NULL;
}

static void join_region(ir_node *node, void *context)
{
    node->plan.region = ((planner *)context)->region_count;
    for (uint32_t i = 0; !node->plan.table && i < node->arg_count; i++) {
        node->args[i]->plan.is_used = true;
        if (node->args[i]->plan.region != node->plan.region)
            keep_for_later(node->args[i]);
    }
}

static void number_regions(planner *p, ir_list *list)
{
    p->region_count++;
    IR_FOR_EACH (node, list) {
        if (!node->plan.is_group_level)
            join_region(node, p);
        if (node->op == IR_IF && !node->otherwise->first)
            node->plan.thread_limit = find_thread_limit(node->args[0]);
        IR_FOR_EACH_ARM (inner, node) {
            if (node->plan.is_group_level)
                number_regions(p, inner);
            else
                ir_walk(inner, join_region, p);
        }
        p->region_count += node->plan.is_group_level || node->op == IR_GROUP_ANY;
    }
}

void ir_plan_regions(ir_kernel *kernel, ir_lanes lanes)
{
    planner p = {.kernel = kernel};
    if (!lanes.along_rows && ir_thread_count(kernel) > (STREAMING_BATCHES - 1) * lanes.width &&
        kernel->group_size[1] == 1 && !kernel->hooks_barriers)
        ir_walk(kernel->body, find_streaming_loop, kernel);
    do {
        p.changed = false;
        ir_walk(kernel->body, find_group_level, &p);
    } while (p.changed);
    number_regions(&p, kernel->body);
}

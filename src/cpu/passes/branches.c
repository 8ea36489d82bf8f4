/* branches.c: decides which arms of a divergent if are jumped over when no lane takes them.
 * The test is a branch that the processor may guess wrong, so a short arm that does no harm just runs. */
#include "cpu/passes/passes.h"

enum { BRANCHLESS_COST = 24, PREDICTABLE_COST = 4 };

bool ir_is_unlikely(const ir_node *node)
{
    for (const ir_list *list = node->list; list->parent; list = list->parent->list) {
        if (list->parent->op == IR_IF && list->parent->bits == IR_IF_LIKELY && list == list->parent->otherwise)
            return true;
    }
    return false;
}

/* And safe with no lane on. */
static bool is_cheap(const ir_node *node)
{
    const ir_access_plan *plan = node->plan.access;
    if (node->op == IR_ATOMIC || ir_choice(node) || node->args[IR_OFFSET]->op != IR_CONSTANT)
        return false;
    if (plan->shuffle)
        return plan->shuffle->fits_idle_batches;
    if (ir_is_uniform(node->args[IR_INDEX]))
        return node->op == IR_LOAD || plan->way == IR_WAY_ROW;
    return node->memory->is_planar && plan->words_per_lane == 1 &&
           (plan->way == IR_WAY_SWAPPED || node->args[IR_INDEX]->facts.spread == IR_AFFINE);
}

/* What it costs to run the list with no lane on; over `limit` where that is wrong or slow. */
static uint32_t idle_cost(const ir_list *list, uint32_t limit, uint32_t depth)
{
    uint32_t cost = 0;
    for (const ir_node *node = list->first; node && cost <= limit; node = node->next) {
        if (node->op == IR_IF && node->facts.spread == IR_VARYING && !node->loses_lanes && depth < 4)
            cost +=
                1 + MIN(idle_cost(node->body, limit, depth + 1) + idle_cost(node->otherwise, limit, depth + 1), limit);
        else if (ir_op_has(node->op, IR_TRAIT_PURE))
            cost += node->facts.spread != IR_VARYING || node->op == IR_BITCAST || node->plan.table ? 0
                    : ir_op_has(node->op, IR_TRAIT_SLOW)                                           ? 8
                                                                                                   : 1;
        else if (node->op == IR_TALLY)
            cost++;
        else if (node->op == IR_GET || node->op == IR_SET || node->op == IR_BREAK)
            cost += node->op == IR_SET && node->plan.blend != IR_BLEND_IMPLIED;
        else
            cost += ir_is_access(node) && is_cheap(node) ? 2 : limit + 1;
    }
    return cost;
}

static void plan_if(ir_node *node, void *context)
{
    (void)context;
    if (node->op != IR_IF || node->facts.spread != IR_VARYING)
        return;
    const ir_node *next = node->next;
    for (uint32_t cost = 0; next && ir_op_has(next->op, IR_TRAIT_PURE) && cost < PREDICTABLE_COST; cost++)
        next = next->next;
    node->plan.runs_on = next && next->op == IR_IF && next->facts.spread == IR_VARYING && next->loses_lanes;
    /* A test against a thread's id goes the same way for most batches, so skipping is nearly free. */
    const ir_node *test = node->args[0];
    bool is_predictable = ir_op_has(test->op, IR_TRAIT_COMPARE) && test->args[0]->facts.spread != IR_VARYING &&
                          test->args[1]->facts.spread != IR_VARYING;
    for (int arm = 0; arm < 2; arm++) {
        uint32_t limit = is_predictable ? PREDICTABLE_COST : BRANCHLESS_COST;
        node->plan.skips[arm] = idle_cost(arm ? node->otherwise : node->body, limit, 0) > limit;
    }
}

void ir_plan_branches(ir_kernel *kernel)
{
    ir_walk(kernel->body, plan_if, NULL);
}

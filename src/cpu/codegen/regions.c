/* regions.c: splits a group's code at its barriers, and wraps each region in a loop over the group's batches.
 *
 * Whatever holds a barrier, or breaks out of something that does, runs once for the group; the passes have made it
 * uniform. A value that a later region needs is computed again if that is cheap, and otherwise saved in the scratch. */
#include "cpu/codegen/emitter.h"

enum { RECOMPUTE_COST = 12, VECTOR_COST = 3 };

static bool is_group_uniform(const ir_facts *facts)
{
    return facts->spread <= IR_SAME_IN_GROUP;
}

static bool outlives_regions(const emitter *e, const ir_variable *variable)
{
    return state_of(e, variable->owner)->is_group_level;
}

/* ---- Planning --------------------------------------------------------------------------------------------------- */

typedef struct planner {
    emitter *e;
    uint32_t region_count;
    bool changed;
} planner;

static void find_group_level(ir_node *node, void *context)
{
    planner *p = context;
    state_of(p->e, node)->is_group_level |= node->has_barrier && node->op != IR_GROUP_ANY;
    if (node->op != IR_BREAK || !state_of(p->e, node->target)->is_group_level)
        return;
    for (const ir_node *crossed = node; crossed != node->target; crossed = crossed->list->parent) {
        p->changed |= !state_of(p->e, crossed)->is_group_level;
        state_of(p->e, crossed)->is_group_level = true;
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
    found->carried_count += node->op == IR_GET && node->variable->is_carried && !is_scalar(&node->facts);
}

/* In a loop where a group strides through a buffer, one batch at a time would skip about in memory. With the
 * batches inside the loop, the group reads it in order, as it does on a GPU. */
static void find_streaming_loop(ir_node *node, void *context)
{
    emitter *e = context;
    if (node->op != IR_LOOP || node->has_barrier || e->batch_count < 4 || e->kernel->group_size[1] > 1 ||
        e->kernel->hooks_barriers)
        return;
    for (const ir_node *outer = node; outer; outer = outer->list->parent) {
        if (!is_group_uniform(&outer->facts) || outer->loses_lanes)
            return;
    }
    loop_survey found = {0};
    ir_walk(node->body, survey_loop, &found);
    if (!found.stream_count || found.carried_count > 4 * found.stream_count)
        return;
    for (const ir_node *outer = node; outer; outer = outer->list->parent)
        state_of(e, outer)->is_group_level = true;
    e->has_barriers = true;
}

static uint32_t recompute_cost(const ir_node *node, uint32_t budget)
{
    if (is_group_uniform(&node->facts) || node->op == IR_INPUT)
        return 0;
    if (!ir_op_has(node->op, IR_TRAIT_PURE) || ir_op_has(node->op, IR_TRAIT_SLOW))
        return budget + 1;
    uint32_t cost = is_scalar(&node->facts) ? 1 : VECTOR_COST;
    for (uint32_t i = 0; i < node->arg_count && cost <= budget; i++)
        cost += recompute_cost(node->args[i], budget - cost);
    return cost;
}

static uint64_t bytes_per_batch(const emitter *e, ir_type type, const ir_facts *facts)
{
    return (type == IR_F64 ? 8 : 4) * (is_scalar(facts) ? 1 : (uint64_t)e->width);
}

static void keep_for_later(emitter *e, const ir_node *node)
{
    if (is_group_uniform(&node->facts) || state_of(e, node)->is_recomputed || state_of(e, node)->is_saved)
        return;
    node_state *state = state_of(e, node);
    state->is_recomputed = node->op == IR_GET ? outlives_regions(e, node->variable)
                                              : recompute_cost(node, RECOMPUTE_COST) <= RECOMPUTE_COST;
    state->is_saved = !state->is_recomputed;
    if (state->is_saved)
        state->scratch_offset = reserve_scratch(e, e->batch_count * bytes_per_batch(e, node->type, &node->facts));
    for (uint32_t i = 0; state->is_recomputed && i < node->arg_count; i++)
        keep_for_later(e, node->args[i]);
}

static void plan_variable(emitter *e, const ir_variable *variable)
{
    variable_state *state = &e->variables[variable->id];
    if (state->variable)
        return;
    node_state *owner = state_of(e, variable->owner);
    *state = (variable_state){.variable = variable, .next = owner->variables};
    owner->variables = state;
    if (outlives_regions(e, variable) && !is_group_uniform(&variable->facts))
        state->scratch_offset =
            reserve_scratch(e, e->batch_count * bytes_per_batch(e, variable->type, &variable->facts));
    else
        state->slot = new_slot(e, type_of(e, variable->type, is_scalar(&variable->facts) ? 0 : e->width));
}

static void join_region(ir_node *node, void *context)
{
    planner *p = context;
    state_of(p->e, node)->region = p->region_count;
    if (node->op == IR_SET || node->op == IR_GET)
        plan_variable(p->e, node->variable);
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const ir_node *arg = node->args[i];
        if (arg->op == IR_CONSTANT)
            continue;
        state_of(p->e, arg)->use_count++;
        if (state_of(p->e, arg)->region != p->region_count)
            keep_for_later(p->e, arg);
    }
}

static void number_regions(planner *p, ir_list *list)
{
    p->region_count++;
    IR_FOR_EACH (node, list) {
        bool is_group_level = state_of(p->e, node)->is_group_level;
        if (!is_group_level)
            join_region(node, p);
        for (ir_list *inner = node->body; inner; inner = inner == node->body ? node->otherwise : NULL) {
            if (is_group_level)
                number_regions(p, inner);
            else
                ir_walk(inner, join_region, p);
        }
        p->region_count += is_group_level || node->op == IR_GROUP_ANY;
    }
}

void plan_regions(emitter *e)
{
    planner p = {.e = e};
    ir_walk(e->kernel->body, find_streaming_loop, e);
    do {
        p.changed = false;
        ir_walk(e->kernel->body, find_group_level, &p);
    } while (p.changed);
    number_regions(&p, e->kernel->body);
}

/* ---- Values ----------------------------------------------------------------------------------------------------- */

static value batch_address(const emitter *e, uint64_t offset, ir_type type, const ir_facts *facts)
{
    value batch = binary_int(e, LLVMLShr, e->inputs[IR_INPUT_LOCAL_INDEX], ir_trailing_zeros(e->width));
    return lane_address(e, offset_by_constant(e, e->scratch, offset), batch, (uint32_t)bytes_per_batch(e, type, facts));
}

/* Each memory is the part of its own id. */
static uint64_t saved_part(const emitter *e)
{
    return e->kernel->memories.count;
}

value variable_address(emitter *e, const ir_variable *variable)
{
    const variable_state *state = &e->variables[variable->id];
    return state->slot ? state->slot : batch_address(e, state->scratch_offset, variable->type, &variable->facts);
}

void define(emitter *e, const ir_node *node, value result)
{
    node_state *state = state_of(e, node);
    if (result && !is_scalar(&node->facts))
        result = node->type == IR_BOOL ? mask_or_all(e, result, e->width) : splat(e, result, e->width);
    state->result = result;
    if (state->is_saved)
        confine(e, store(e, result, batch_address(e, state->scratch_offset, node->type, &node->facts)), saved_part(e));
}

value fetch(emitter *e, const ir_node *node)
{
    if (node->op == IR_CONSTANT) {
        value_type bits = node->type == IR_BOOL ? e->i1 : node->type == IR_F64 ? e->i64 : e->i32;
        return reinterpret(e, llvm.ConstInt(bits, node->bits, false), type_of(e, node->type, 0));
    }
    const node_state *state = state_of(e, node);
    if (state->region == e->region || is_group_uniform(&node->facts))
        return state->result;
    if (state->is_recomputed)
        return compute(e, node);
    return load(e, type_of(e, node->type, is_scalar(&node->facts) ? 0 : e->width),
                batch_address(e, state->scratch_offset, node->type, &node->facts));
}

value fetch_uniform_or_vector(emitter *e, const ir_node *node)
{
    value x = fetch(e, node);
    return node->facts.spread == IR_AFFINE ? binary(e, LLVMAdd, x, lane_steps(e, e->width, node->facts.step)) : x;
}

value fetch_vector(emitter *e, const ir_node *node)
{
    value x = fetch_uniform_or_vector(e, node);
    return node->type == IR_BOOL ? mask_or_all(e, x, e->width) : splat(e, x, e->width);
}

/* ---- Emitting --------------------------------------------------------------------------------------------------- */

static bool can_run_before_batches(const emitter *e, const ir_node *node)
{
    bool only_reads = node->op == IR_GET ? outlives_regions(e, node->variable)
                                         : node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_PURE);
    for (uint32_t i = 0; i < node->arg_count; i++)
        only_reads &= node->args[i]->op == IR_CONSTANT || state_of(e, node->args[i])->result;
    return only_reads && is_group_uniform(&node->facts);
}

static bool runs_after_batches(const emitter *e, const ir_node *node)
{
    return node->op == IR_SET && outlives_regions(e, node->variable) && is_group_uniform(&node->variable->facts);
}

/* Whether a batch must run the node even if nothing in the region uses it. */
static bool is_work(const emitter *e, const ir_node *node)
{
    if (state_of(e, node)->is_done || runs_after_batches(e, node))
        return false;
    bool only_reads = node->op == IR_GET || node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_PURE);
    return !only_reads || state_of(e, node)->is_saved || is_group_uniform(&node->facts);
}

/* How many of the group's first threads can meet the condition, or NULL where that is unknown. */
static value threads_meeting(emitter *e, const ir_node *condition)
{
    if (condition->op == IR_AND) {
        value count = threads_meeting(e, condition->args[0]);
        return count ? count : threads_meeting(e, condition->args[1]);
    }
    if (!ir_op_has(condition->op, IR_TRAIT_COMPARE) || condition->op == IR_NE)
        return NULL;
    const ir_node *index = condition->args[0], *bound = condition->args[1];
    if (index->op != IR_INPUT || index->bits != IR_INPUT_LOCAL_INDEX || !is_group_uniform(&bound->facts) ||
        (bound->op != IR_CONSTANT && !state_of(e, bound)->result))
        return NULL;
    value count = fetch(e, bound), all = int32(e, ir_thread_count(e->kernel));
    count = choose(e, compare(e, LLVMIntULT, count, all), count, all);
    return binary_int(e, LLVMAdd, count, !ir_op_has(condition->op, IR_TRAIT_STRICT));
}

static void emit_batches(emitter *e, const ir_node *first, const ir_node *end, value thread_count)
{
    uint32_t group_threads = ir_thread_count(e->kernel);
    value is_single = compare(e, LLVMIntULE, thread_count, int32(e, e->width));
    bool loops = is_single != llvm.ConstAllOnes(e->i1);
    counted_loop batches = loops ? count_from(e, int32(e, 0)) : (counted_loop){.counter = int32(e, 0)};
    e->inputs[IR_INPUT_LOCAL_INDEX] = batches.counter;
    e->region = state_of(e, first)->region;
    if (group_threads % e->width)
        e->mask = compare(e, LLVMIntULT, binary(e, LLVMAdd, batches.counter, lane_steps(e, e->width, 1)),
                          int32(e, group_threads));

    for (const ir_node *node = first; node != end; node = node->next) {
        if (node->op == IR_GROUP_ANY) {
            value slot = state_of(e, node)->arrived;
            value any = mask_any(e, mask_and(e, e->mask, fetch(e, node->args[0])));
            store(e, binary(e, LLVMOr, load(e, e->i1, slot), any), slot);
        } else if (!runs_after_batches(e, node)) {
            emit_node(e, node);
        }
    }
    flush_stores(e);

    if (loops)
        count_until(e, &batches, e->width, thread_count);
    e->inputs[IR_INPUT_LOCAL_INDEX] = int32(e, 0);
    e->mask = NULL;
    e->region = 0;
}

static void emit_region(emitter *e, const ir_node *first, const ir_node *end)
{
    const ir_node *work = NULL;
    uint32_t work_count = 0;
    for (const ir_node *node = first; node != end; node = node->next) {
        if (!state_of(e, node)->is_done && can_run_before_batches(e, node)) {
            emit_node(e, node);
            state_of(e, node)->is_done = true;
        }
        if (node->op == IR_GROUP_ANY)
            store(e, llvm.ConstNull(e->i1), state_of(e, node)->arrived = new_slot(e, e->i1));
        if (is_work(e, node)) {
            work = node;
            work_count++;
        }
    }

    value group_threads = int32(e, ir_thread_count(e->kernel));
    bool is_one_if = work_count == 1 && work->op == IR_IF && !work->otherwise->first;
    value wanted = is_one_if ? threads_meeting(e, work->args[0]) : NULL;
    if (work_count)
        emit_batches(e, first, end,
                     wanted ? choose(e, compare(e, LLVMIntULT, wanted, group_threads), wanted, group_threads)
                            : group_threads);

    for (const ir_node *node = first; node != end; node = node->next) {
        if (node->op == IR_GROUP_ANY)
            state_of(e, node)->result = load(e, e->i1, state_of(e, node)->arrived);
        else if (runs_after_batches(e, node))
            store(e, fetch(e, node->args[0]), variable_address(e, node->variable));
    }
}

void emit_regions(emitter *e, const ir_list *list)
{
    for (const ir_node *node = list->first, *end; node; node = end) {
        end = node->next;
        if (state_of(e, node)->is_group_level) {
            emit_node(e, node);
            continue;
        }
        while (end && state_of(e, end)->region == state_of(e, node)->region)
            end = end->next;
        emit_region(e, node, end);
    }
}

/* regions.c: wraps each region in a loop over the group's batches, and carries values from one to the next. */
#include "cpu/codegen/emitter.h"

enum { LANE_DEPTH = 6 };

static bool is_group_uniform(const ir_facts *facts)
{
    return facts->spread <= IR_SAME_IN_GROUP;
}

static bool outlives_regions(const ir_variable *variable)
{
    return variable->owner->plan.is_group_level;
}

/* ---- Values ----------------------------------------------------------------------------------------------------- */

static uint64_t bytes_per_batch(const emitter *e, ir_type type, const ir_facts *facts)
{
    return (type == IR_F64 ? 8 : 4) * (is_scalar(facts) ? 1 : (uint64_t)e->width);
}

static void make_room_for_variable(emitter *e, const ir_variable *variable)
{
    variable_state *state = &e->variables[variable->id];
    if (state->variable)
        return;
    node_state *owner = state_of(e, variable->owner);
    *state = (variable_state){.variable = variable, .next = owner->variables};
    owner->variables = state;
    if (variable->home)
        state->slot = e->variables[variable->home->id].slot;
    else if (outlives_regions(variable) && !is_group_uniform(&variable->facts))
        state->scratch_offset =
            reserve_scratch(e, e->batch_count * bytes_per_batch(e, variable->type, &variable->facts));
    else
        state->slot = new_slot(
            e, type_of(e, variable->type, is_scalar(&variable->facts) ? 0 : ir_width_at(variable->owner, e->width)));
}

static void make_room_for_value(ir_node *node, void *context)
{
    emitter *e = context;
    if (node->op == IR_SET || node->op == IR_GET)
        make_room_for_variable(e, node->variable);
    if (node->plan.keeping == IR_SAVED)
        state_of(e, node)->scratch_offset =
            reserve_scratch(e, e->batch_count * bytes_per_batch(e, node->type, &node->facts));
}

void plan_regions(emitter *e)
{
    ir_walk(e->kernel->body, make_room_for_value, e);
}

value batch_number(const emitter *e)
{
    return binary_int(e, LLVMLShr, e->inputs[IR_INPUT_LOCAL_INDEX], ir_trailing_zeros(e->width));
}

static value batch_address(const emitter *e, uint64_t offset, ir_type type, const ir_facts *facts)
{
    return lane_address(e, offset_by_constant(e, e->scratch, offset), batch_number(e),
                        (uint32_t)bytes_per_batch(e, type, facts));
}

/* Each memory is the part of its own id. */
static uint64_t saved_part(const emitter *e)
{
    return e->kernel->memories.count;
}

static value variable_address(emitter *e, const ir_variable *variable)
{
    const variable_state *state = &e->variables[variable->id];
    return state->slot ? state->slot : batch_address(e, state->scratch_offset, variable->type, &variable->facts);
}

static value confine_variable(const emitter *e, value instruction, const ir_variable *variable)
{
    return e->variables[variable->id].slot ? instruction : confine(e, instruction, saved_part(e));
}

value read_variable(emitter *e, const ir_variable *variable)
{
    value_type type = type_of(e, variable->type, is_scalar(&variable->facts) ? 0 : e->width);
    return confine_variable(e, load(e, type, variable_address(e, variable)), variable);
}

void write_variable(emitter *e, const ir_variable *variable, value x)
{
    confine_variable(e, store(e, x, variable_address(e, variable)), variable);
}

void define(emitter *e, const ir_node *node, value result)
{
    node_state *state = state_of(e, node);
    if (result && !is_scalar(&node->facts))
        result = node->type == IR_BOOL ? mask_or_all(e, result, e->width) : splat(e, result, e->width);
    state->result = result;
    if (node->plan.keeping == IR_SAVED)
        confine(e, store(e, result, batch_address(e, state->scratch_offset, node->type, &node->facts)), saved_part(e));
}

/* NULL where the batch's words are the table's first, and so are constants. */
static value table_address(const emitter *e, const ir_node *node)
{
    node_state *state = state_of(e, node);
    value first = e->inputs[IR_INPUT_LOCAL_INDEX];
    if (node->plan.keeping == IR_SAME_IN_EVERY_BATCH || first == int32(e, 0))
        return NULL;
    if (!state->table)
        state->table = constant_bytes(e, node->plan.table, 4ULL * e->batch_count * e->width);
    return lane_address(e, state->table, first, 4);
}

static value read_table(const emitter *e, const ir_node *node)
{
    value address = table_address(e, node), lanes[CPU_MAX_LANES], words;
    if (!address) {
        for (uint32_t lane = 0; lane < e->width; lane++)
            lanes[lane] = int32(e, node->plan.table[lane]);
        words = llvm.ConstVector(lanes, e->width);
    } else {
        words = load(e, type_of(e, IR_I32, e->width), address);
    }
    return node->type == IR_BOOL ? compare(e, LLVMIntNE, words, int32(e, 0))
                                 : reinterpret(e, words, type_of(e, node->type, e->width));
}

value fetch(emitter *e, const ir_node *node)
{
    if (node->op == IR_CONSTANT) {
        value_type bits = node->type == IR_BOOL ? e->i1 : node->type == IR_F64 ? e->i64 : e->i32;
        return reinterpret(e, llvm.ConstInt(bits, node->bits, false), type_of(e, node->type, 0));
    }
    if (node->plan.table)
        return read_table(e, node);
    const node_state *state = state_of(e, node);
    if (node->plan.region == e->region || is_group_uniform(&node->facts))
        return state->result;
    if (node->plan.keeping == IR_RECOMPUTED)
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

static value compute_lane(emitter *e, const ir_node *node, uint32_t lane, uint32_t depth)
{
    if (is_scalar(&node->facts))
        return binary_int(e, LLVMAdd, fetch(e, node), (uint32_t)(lane * node->facts.step));
    if (node->op == IR_INPUT && node->bits == IR_INPUT_THREAD_X)
        return binary_int(e, LLVMAdd, e->x, lane % (e->width / e->row_count));
    if (node->plan.table && table_address(e, node))
        return load(e, e->i32, offset_by_constant(e, table_address(e, node), 4ULL * lane));
    bool has_arguments = node->plan.keeping == IR_RECOMPUTED || (node->plan.region == e->region && !node->plan.table);
    if (!depth || !has_arguments || !ir_op_has(node->op, IR_TRAIT_INTEGER) || node->type != IR_I32)
        return extract(e, fetch(e, node), lane);
    value args[3] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = compute_lane(e, node->args[i], lane, depth - 1);
    return operate(e, node->op, IR_I32, IR_I32, args);
}

/* An integer's lane, worked out again in the scalar unit where it can be, which is sooner done than moving it there. */
value fetch_lane(emitter *e, const ir_node *node, uint32_t lane)
{
    return compute_lane(e, node, lane, LANE_DEPTH);
}

/* ---- Emitting --------------------------------------------------------------------------------------------------- */

static bool can_run_before_batches(const emitter *e, const ir_node *node)
{
    bool only_reads = node->op == IR_GET ? outlives_regions(node->variable)
                                         : node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_PURE);
    for (uint32_t i = 0; i < node->arg_count; i++)
        only_reads &= node->args[i]->op == IR_CONSTANT || state_of(e, node->args[i])->result;
    return only_reads && is_group_uniform(&node->facts);
}

static bool runs_after_batches(const ir_node *node)
{
    return node->op == IR_SET && outlives_regions(node->variable) && is_group_uniform(&node->variable->facts);
}

/* Whether a batch must run the node even if nothing in the region uses it. */
static bool is_work(const emitter *e, const ir_node *node)
{
    if (state_of(e, node)->is_done || runs_after_batches(node) || (node->op == IR_FENCE && !e->has_coherent_memory))
        return false;
    bool only_reads = node->op == IR_GET || node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_PURE);
    return !only_reads || node->plan.keeping == IR_SAVED || is_group_uniform(&node->facts);
}

/* How many of the group's threads must run the node. */
static value threads_wanted(emitter *e, const ir_node *work)
{
    const ir_node *limit = e->kernel->shuffles_batches ? NULL : work->plan.thread_limit;
    value all = int32(e, ir_thread_count(e->kernel));
    if (!limit || (limit->args[1]->op != IR_CONSTANT && !state_of(e, limit->args[1])->result))
        return all;
    value bound = fetch(e, limit->args[1]);
    return choose(e, compare(e, LLVMIntULT, bound, all),
                  binary_int(e, LLVMAdd, bound, !ir_op_has(limit->op, IR_TRAIT_STRICT)), all);
}

/* Steps through the batches by a prime that their count is no multiple of, from a start that differs with the group. */
static value shuffle_batch(emitter *e, value first_thread, uint32_t region)
{
    uint32_t key = (e->kernel->shuffle_seed + 1) * 0x9e3779b1u + region * 0x85ebca6bu;
    static const uint32_t primes[] = {1031, 1033, 1039, 1049, 1051, 1061, 1063, 1069};
    value batch = binary_int(e, LLVMLShr, first_thread, ir_trailing_zeros(e->width));
    value start = binary_int(e, LLVMLShr, binary_int(e, LLVMMul, binary_int(e, LLVMAdd, e->x, key >> 8), key | 1), 16);
    batch = binary(e, LLVMAdd, binary_int(e, LLVMMul, batch, primes[key >> 29]), start);
    return binary_int(e, LLVMMul, binary_int(e, LLVMURem, batch, e->batch_count), e->width);
}

static void emit_batches(emitter *e, const ir_node *first, const ir_node *end, value thread_count)
{
    uint32_t group_threads = ir_thread_count(e->kernel);
    value is_single = compare(e, LLVMIntULE, thread_count, int32(e, e->width));
    bool loops = is_single != llvm.ConstAllOnes(e->i1);
    counted_loop batches = loops ? count_from(e, int32(e, 0)) : (counted_loop){.counter = int32(e, 0)};
    value first_thread =
        e->kernel->shuffles_batches ? shuffle_batch(e, batches.counter, first->plan.region) : batches.counter;
    e->inputs[IR_INPUT_LOCAL_INDEX] = first_thread;
    if (e->along_rows)
        move_to(e, binary(e, LLVMAdd, e->pool_x, binary_int(e, LLVMUDiv, first_thread, e->row_count)));
    e->region = first->plan.region;
    if (group_threads % e->width)
        e->mask = compare(e, LLVMIntULT, binary(e, LLVMAdd, first_thread, lane_steps(e, e->width, 1)),
                          int32(e, group_threads));

    for (const ir_node *node = first; node != end; node = node->next) {
        if (node->op == IR_GROUP_ANY) {
            value slot = state_of(e, node)->arrived;
            value any = mask_any(e, mask_and(e, e->mask, fetch(e, node->args[0])));
            store(e, binary(e, LLVMOr, load(e, e->i1, slot), any), slot);
        } else if (!runs_after_batches(node)) {
            emit_node(e, node);
        }
    }

    if (loops)
        count_until(e, &batches, e->width, thread_count);
    e->inputs[IR_INPUT_LOCAL_INDEX] = int32(e, 0);
    e->mask = NULL;
    e->region = 0;
}

static void emit_region(emitter *e, const ir_node *first, const ir_node *end)
{
    value thread_count = NULL, all = int32(e, ir_thread_count(e->kernel));
    for (const ir_node *node = first; node != end; node = node->next) {
        if (!state_of(e, node)->is_done && can_run_before_batches(e, node)) {
            emit_node(e, node);
            state_of(e, node)->is_done = true;
        }
        if (node->op == IR_TALLY && !e->along_rows) {
            emit_tally(e, node, all);
            state_of(e, node)->is_done = true;
        }
        if (node->op == IR_GROUP_ANY)
            store(e, llvm.ConstNull(e->i1), state_of(e, node)->arrived = new_slot(e, e->i1));
        if (is_work(e, node) && thread_count != all) {
            value wanted = threads_wanted(e, node);
            thread_count = !thread_count || wanted == all
                               ? wanted
                               : choose(e, compare(e, LLVMIntULT, thread_count, wanted), wanted, thread_count);
        }
    }

    if (thread_count == all && e->along_rows) { /* the span may end within the pool */
        value left = binary_int(e, LLVMMul, binary(e, LLVMSub, e->span_end, e->pool_x), e->row_count);
        thread_count = operate(e, IR_UMIN, IR_I32, IR_I32, (value[3]){left, all});
    }
    if (thread_count)
        emit_batches(e, first, end, thread_count);
    empty_logs(e);

    for (const ir_node *node = first; node != end; node = node->next) {
        if (node->op == IR_GROUP_ANY)
            state_of(e, node)->result = load(e, e->i1, state_of(e, node)->arrived);
        else if (runs_after_batches(node))
            write_variable(e, node->variable, fetch(e, node->args[0]));
    }
}

void emit_regions(emitter *e, const ir_list *list)
{
    for (const ir_node *node = list->first, *end; node; node = end) {
        end = node->next;
        if (node->plan.is_group_level) {
            emit_node(e, node);
            continue;
        }
        while (end && end->plan.region == node->plan.region)
            end = end->next;
        emit_region(e, node, end);
    }
}

/* analyse.c: grades every value and branch by how far threads agree on it, starting from "all agree" and giving way
 * until nothing changes. It needs the form that ir_simplify leaves. */
#include "cpu/abi.h"
#include "cpu/passes/facts.h"
#include "cpu/passes/passes.h"

/* Direct3D's limit, which the device enforces. */
enum { MAX_GROUP_COUNT = 65535 };

typedef struct analyser {
    const ir_kernel *kernel;
    ir_lanes lanes;
    uint32_t change_count;
} analyser;

static ir_facts unknown(ir_spread spread)
{
    bool is_varying = spread >= IR_AFFINE;
    return (ir_facts){.spread = is_varying ? IR_VARYING : spread,
                      .run = is_varying ? 1 : CPU_MAX_LANES,
                      .high = UINT32_MAX,
                      .is_smooth = !is_varying};
}

static ir_facts input_facts(const analyser *a, ir_input input)
{
    uint32_t groups = MAX(MAX_GROUP_COUNT, a->kernel->most_groups);
    uint32_t width = a->lanes.width, threads = groups * a->kernel->group_size[input % 3];
    ir_facts facts = unknown(input >= IR_INPUT_GROUP_COUNT_X ? IR_SAME_IN_DISPATCH : IR_SAME_IN_GROUP);
    facts.high = input <= IR_INPUT_THREAD_Z ? threads : groups;
    uint32_t row_lanes = input == IR_INPUT_LOCAL_INDEX ? width : width / MAX(a->lanes.row_count, 1);
    if (input == IR_INPUT_THREAD_X || input == IR_INPUT_LOCAL_INDEX) {
        facts.step = 1;
        facts.zero_bits = ir_trailing_zeros(row_lanes);
        facts.high = ROUND_UP(input == IR_INPUT_THREAD_X ? threads : ir_thread_count(a->kernel), row_lanes) - 1;
    }
    if (facts.step || (input == IR_INPUT_THREAD_Y && a->lanes.row_count > 1)) {
        facts.run = row_lanes;
        facts_settle(&facts, IR_VARYING, width);
    }
    return facts;
}

static ir_facts load_facts(const ir_node *node)
{
    const ir_memory *memory = node->memory;
    /* Another batch may write between two batches' loads. */
    ir_spread spread = memory->space == IR_SPACE_LOCAL             ? IR_VARYING
                       : memory->is_written || memory->is_coherent ? IR_SAME_IN_BATCH
                                                                   : IR_SAME_IN_DISPATCH;
    for (uint32_t i = 0; i < node->arg_count; i++)
        spread = MAX(spread, node->args[i]->facts.spread);
    ir_facts facts = unknown(spread);
    if (memory->unit_bytes < 4)
        facts.high = (1U << 8 * memory->unit_bytes) - 1;
    return facts;
}

static void merge_into(analyser *a, ir_variable *variable, const ir_facts *value)
{
    const ir_facts *old = variable->facts.run ? &variable->facts : value;
    ir_spread way = variable->is_carried ? IR_SAME_IN_GROUP : variable->owner->facts.spread;
    ir_facts merged = {
        .run = old->step == value->step && way != IR_VARYING ? MIN(a->lanes.width, MIN(old->run, value->run)) : 1,
        .step = value->step,
        .is_smooth = old->is_smooth && value->is_smooth,
        .low = MIN(old->low, value->low),
        .high = MAX(old->high, value->high),
    };
    merged.zero_bits = MIN(facts_zero_bits(old, merged.run), facts_zero_bits(value, merged.run));
    /* A loop must not creep through every bound, and an idle lane of a masked merge holds zero. */
    if (way == IR_VARYING || (variable->is_carried && merged.low < old->low))
        merged.low = 0;
    if (variable->is_carried && merged.high > old->high)
        merged.high = UINT32_MAX;
    facts_settle(&merged, MAX(MAX(old->spread, value->spread), MAX(way, IR_SAME_IN_GROUP)), a->lanes.width);

    const ir_facts *known = &variable->facts;
    a->change_count += merged.spread != known->spread || merged.run != known->run || merged.low != known->low ||
                       merged.high != known->high || merged.zero_bits != known->zero_bits ||
                       merged.is_smooth != known->is_smooth;
    variable->facts = merged;
}

static void raise_spread(analyser *a, ir_node *construct, ir_spread spread)
{
    a->change_count += spread > construct->facts.spread;
    construct->facts.spread = MAX(construct->facts.spread, spread);
}

static void analyse_break(analyser *a, const ir_node *node)
{
    ir_spread spread = IR_SAME_IN_DISPATCH;
    for (ir_node *crossed = node->list->parent; crossed != node->target; crossed = crossed->list->parent) {
        spread = MAX(spread, crossed->facts.spread);
        crossed->loses_lanes |= spread == IR_VARYING;
    }
    raise_spread(a, node->target, spread);
}

static void analyse_list(analyser *a, ir_list *list);

static void analyse_construct(analyser *a, ir_node *node)
{
    if (node->op == IR_IF)
        raise_spread(a, node, unknown(node->args[0]->facts.spread).spread);
    uint32_t change_count, width = a->lanes.width;
    a->lanes.width = ir_own_width(node) ? ir_own_width(node) : width;
    do {
        change_count = a->change_count;
        analyse_list(a, node->body);
    } while (node->op == IR_LOOP && change_count != a->change_count);
    a->lanes.width = width;
    if (node->otherwise)
        analyse_list(a, node->otherwise);
}

static ir_facts operation_facts(const analyser *a, ir_node *node)
{
    switch (node->op) {
    case IR_INPUT: return input_facts(a, (ir_input)node->bits);
    case IR_COUNT: return unknown(IR_SAME_IN_DISPATCH);
    case IR_GET: return node->variable->facts;
    case IR_LOAD: return load_facts(node);
    case IR_DRAIN:
    case IR_GROUP_ANY: return unknown(IR_SAME_IN_GROUP);
    case IR_WAVE_BALLOT:
    case IR_WAVE_FIRST:
    case IR_WAVE_REDUCE: return unknown(IR_SAME_IN_BATCH);
    case IR_WAVE_READ: return unknown(MAX(node->args[0]->facts.spread, IR_SAME_IN_BATCH));
    default: break;
    }
    if (!ir_op_has(node->op, IR_TRAIT_PURE))
        return unknown(IR_VARYING);
    facts_find_range(node);
    facts_find_pattern(node, a->lanes.width);
    return node->facts;
}

static void analyse_list(analyser *a, ir_list *list)
{
    IR_FOR_EACH (node, list) {
        if (node->body)
            analyse_construct(a, node);
        else if (node->op == IR_BREAK)
            analyse_break(a, node);
        else if (node->op == IR_SET)
            merge_into(a, node->variable, &node->args[0]->facts);
        else
            node->facts = operation_facts(a, node);
        node->has_barrier |= node->op == IR_BARRIER || node->op == IR_GROUP_ANY || node->op == IR_DRAIN;
        if (list->parent)
            list->parent->has_barrier |= node->has_barrier;
    }
}

static void forget(ir_node *node, void *context)
{
    (void)context;
    node->facts = (ir_facts){0};
    node->has_barrier = node->loses_lanes = false;
    if (node->op == IR_SET)
        node->variable->facts = node->facts;
}

void ir_analyse(ir_kernel *kernel, ir_lanes lanes)
{
    analyser a = {kernel, lanes, 0};
    ir_walk(kernel->body, forget, NULL);
    do {
        a.change_count = 0;
        analyse_list(&a, kernel->body);
    } while (a.change_count);
}

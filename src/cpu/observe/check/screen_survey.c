/* screen_survey.c: decides what the screen must do for each access. A resource needs no owners if it is only read, only
 * changed by atomics, only set to one constant, or only touched at an index that no two threads share. */
#include "cpu/observe/check/instrument.h"

enum { MAX_DEPTH = 12, MAX_STORES_COMPARED = 256 };

/* The parts of a thread's id that an index tells apart: its group along each axis, and then its place in the group. */
enum { PART_GROUP_X = 1, PART_LOCAL_X = 8, PART_LOCALS = 56 };

static bool is_same_for_all(const flow *facts, const ir_node *node, uint32_t depth)
{
    node = flow_source(facts, node);
    if (node->op == IR_INPUT)
        return node->bits >= IR_INPUT_GROUP_COUNT_X && node->bits <= IR_INPUT_GROUP_COUNT_Z;
    bool is_same = depth < MAX_DEPTH && node->op != IR_UNDEFINED &&
                   (node->op == IR_LOAD ? node->memory->space <= IR_SPACE_TABLE && !node->memory->is_written
                                        : ir_op_has(node->op, IR_TRAIT_PURE));
    for (uint32_t i = 0; is_same && i < node->arg_count; i++)
        is_same = is_same_for_all(facts, node->args[i], depth + 4);
    return is_same;
}

bool screen_is_same_for_all(const flow *facts, const ir_node *node)
{
    return is_same_for_all(facts, node, 0);
}

/* The node may lie in a list that has ended, so it is computed again. The optimiser finds the first. */
static ir_node *rebuild(instrumenter *in, const ir_node *node)
{
    const ir_node *source = flow_source(&in->facts, node);
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS];
    for (uint32_t i = 0; i < source->arg_count; i++)
        args[i] = rebuild(in, source->args[i]);
    ir_node *copy = source->op == IR_CONSTANT ? ir_constant(in->b.kernel, source->type, source->bits)
                                              : ir_copy(&in->b, source, args);
    return copy->type == node->type ? copy : ir_convert(&in->b, IR_BITCAST, node->type, copy);
}

static uint32_t input_parts(uint64_t input)
{
    uint32_t axis = (uint32_t)input % 3;
    switch (input - axis) {
    case IR_INPUT_THREAD_X: return (uint32_t)(PART_GROUP_X | PART_LOCAL_X) << axis;
    case IR_INPUT_LOCAL_X: return (uint32_t)PART_LOCAL_X << axis;
    case IR_INPUT_GROUP_X: return (uint32_t)PART_GROUP_X << axis;
    case IR_INPUT_LOCAL_INDEX: return PART_LOCALS;
    default: return 0;
    }
}

static uint32_t find_parts(instrumenter *in, const ir_node *index, ir_node **holds, uint32_t depth);

/* `row * width + column` tells both apart while the column is less than the width, and nothing wraps. */
static uint32_t find_row_parts(instrumenter *in, const ir_node *sum, uint32_t side, ir_node **holds, uint32_t depth)
{
    const ir_node *product = flow_source(&in->facts, sum->args[side]), *column = sum->args[1 - side];
    if (product->op != IR_MUL)
        return 0;
    bool width_is_first = is_same_for_all(&in->facts, product->args[0], 0);
    const ir_node *row = product->args[width_is_first], *width = product->args[!width_is_first];
    if (!is_same_for_all(&in->facts, width, 0) || !find_parts(in, row, NULL, depth) ||
        !find_parts(in, column, NULL, depth))
        return 0;
    if (holds) {
        ir_builder *b = &in->b;
        ir_node *fits = ir_binary(b, IR_ULT, rebuild(in, column), rebuild(in, width));
        fits =
            ir_binary(b, IR_AND, fits, is_zero(in, ir_binary(b, IR_UMUL_HIGH, rebuild(in, row), rebuild(in, width))));
        fits = ir_binary(b, IR_AND, fits, ir_binary(b, IR_ULE, rebuild(in, column), rebuild(in, sum)));
        *holds = ir_binary(b, IR_AND, *holds, fits);
    }
    return find_parts(in, row, holds, depth) | find_parts(in, column, holds, depth);
}

/* 0 where the index has another form. `holds`, unless NULL, gains what must be true for the answer to be right. */
static uint32_t find_parts(instrumenter *in, const ir_node *index, ir_node **holds, uint32_t depth)
{
    index = flow_source(&in->facts, index);
    if (index->op == IR_INPUT)
        return input_parts(index->bits);
    for (uint32_t side = 0; index->op == IR_ADD && depth < MAX_DEPTH && side < 2; side++) {
        if (is_same_for_all(&in->facts, index->args[side], 0))
            return find_parts(in, index->args[1 - side], holds, depth + 3);
        uint32_t parts = find_row_parts(in, index, side, holds, depth + 3);
        if (parts)
            return parts;
    }
    return 0;
}

static bool tells_locals_apart(const instrumenter *in, uint32_t parts)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (in->b.kernel->group_size[axis] > 1 && !(parts >> axis & PART_LOCAL_X))
            return false;
    }
    return true;
}

bool screen_is_own_in_group(instrumenter *in, const ir_node *index)
{
    index = flow_source(&in->facts, index);
    return index->op == IR_INPUT && tells_locals_apart(in, input_parts(index->bits));
}

ir_node *screen_is_own_index(instrumenter *in, const ir_node *index)
{
    ir_builder *b = &in->b;
    ir_node *holds = ir_bool(b, true);
    uint32_t parts = find_parts(in, index, &holds, 0);
    for (uint32_t axis = 1; axis < 3; axis++) {
        if (!(parts >> axis & PART_GROUP_X))
            holds = ir_binary(b, IR_AND, holds, is_zero(in, ir_read_input(b, (ir_input)(IR_INPUT_GROUP_X + axis))));
    }
    return holds;
}

typedef struct placed_access {
    const ir_node *node;
    uint32_t era; /* how many barriers come before it in the code */
} placed_access;

typedef struct survey {
    instrumenter *in;
    ARRAY(placed_access) accesses;
    uint32_t era;
    const ir_node *next_word; /* of the groupshared element that is being stored, */
    uint32_t word;            /* and the number of the last */
} survey;

static void note_use(instrumenter *in, const ir_node *access)
{
    binding_use *use = &in->screen.uses[access->memory->binding];
    if (!use->first) {
        use->first = access;
        uint32_t parts = find_parts(in, access->args[IR_INDEX], NULL, 0);
        use->is_own = parts & PART_GROUP_X && tells_locals_apart(in, parts);
    }
    const ir_node *first = use->first;
    use->is_own &= access->memory == first->memory && access->memory->element_bytes == access->memory->stride_bytes &&
                   flow_same_value(&in->facts, access->args[IR_INDEX], first->args[IR_INDEX]);
    use->has_mixed_units |= access->memory->unit_bytes != first->memory->unit_bytes;
    use->has_loads |= access->op == IR_LOAD || flow_has(&in->facts, access, FLOW_PEEKS);
    use->has_claims |= access->op == IR_STORE || flow_has(&in->facts, access, FLOW_CLEARS);
    use->has_atomics |= access->op == IR_ATOMIC;
    use->varies |= access->op != IR_STORE || first->op != IR_STORE || access->args[IR_VALUE]->op != IR_CONSTANT ||
                   access->args[IR_VALUE] != first->args[IR_VALUE];
    if (access->op != IR_ATOMIC)
        return;
    use->atomic = use->atomic ? use->atomic : access;
    in->kernel->screen->is_ordered |= flow_has(&in->facts, access, FLOW_LIVE) || access->bits >= IR_ATOMIC_EXCHANGE ||
                                      access->bits != use->atomic->bits;
}

static void note_shared_write(survey *found, const ir_node *write)
{
    const ir_memory *memory = write->memory;
    uint32_t word = write == found->next_word ? found->word + 1 : 0, count = memory->stride_bytes / memory->unit_bytes;
    found->next_word = word + 1 < count ? find_next_word(found->in, write) : NULL;
    found->word = word;
    found->in->memories[memory->id].is_written_in_parts |=
        write->op != IR_STORE || !ir_is_constant(write->args[IR_OFFSET], word * memory->unit_bytes) ||
        (word + 1 < count && !found->next_word);
}

static void survey_node(ir_node *node, void *context)
{
    survey *found = context;
    instrumenter *in = found->in;
    found->era += node->op == IR_BARRIER;
    if (!ir_is_access(node) || (node->op == IR_LOAD && !flow_has(&in->facts, node, FLOW_LIVE)))
        return;
    in->kernel->screen->is_declined |= node->memory->is_chosen || flow_has(&in->facts, node, FLOW_POLLS);
    if (node->memory->space == IR_SPACE_DEVICE && node->memory->is_written)
        note_use(in, node);
    if (node->memory->space == IR_SPACE_SHARED && node->op != IR_LOAD)
        note_shared_write(found, node);
    if (node->memory->is_written && node->memory->space != IR_SPACE_LOCAL)
        ARRAY_PUSH(in->b.kernel->memory, found->accesses, (placed_access){node, found->era});
}

/* A thread that loads what it is about to store claims it at the load. */
static bool is_stored_later(const survey *found, uint32_t at)
{
    const instrumenter *in = found->in;
    const placed_access *load = &found->accesses.items[at];
    bool is_shared = load->node->memory->space == IR_SPACE_SHARED;
    for (uint32_t i = at + 1; i < MIN(found->accesses.count, at + MAX_STORES_COMPARED); i++) {
        const ir_node *store = found->accesses.items[i].node;
        if (store->op == IR_STORE && store->memory == load->node->memory &&
            (is_shared ? found->accesses.items[i].era == load->era : !is_write_back(in, store)) &&
            flow_same_value(&in->facts, store->args[IR_INDEX], load->node->args[IR_INDEX]) &&
            flow_same_value(&in->facts, store->args[IR_OFFSET], load->node->args[IR_OFFSET]))
            return true;
    }
    return false;
}

void screen_survey(instrumenter *in)
{
    ir_kernel *code = in->b.kernel;
    screen_plan *plan = in->kernel->screen;
    in->screen.uses = ARENA_ARRAY(code->memory, binding_use, in->kernel->source->binding_count);
    in->screen.counts_arrivals = flow_may_part_at_barrier(code);
    survey found = {.in = in};
    ir_walk(code->body, survey_node, &found);
    for (uint32_t i = 0; i < found.accesses.count; i++) {
        const ir_node *access = found.accesses.items[i].node;
        in->values[access->id].claims = access->op == IR_LOAD     ? is_stored_later(&found, i)
                                        : access->op == IR_ATOMIC ? flow_has(&in->facts, access, FLOW_CLEARS)
                                                                  : true;
    }
    for (uint32_t i = 0; i < in->kernel->source->binding_count; i++) {
        binding_use *use = &in->screen.uses[i];
        /* Owners also say which bytes have been written. */
        use->has_owners = use->has_claims && (in->screen.is_fresh || (!use->is_own && use->varies));
        use->has_flags = use->has_owners || (!use->is_own && use->has_loads && use->has_atomics);
        plan->is_declined |= use->has_flags && use->has_mixed_units;
        plan->reads_own_writes |= use->has_loads || use->has_atomics;
    }
}

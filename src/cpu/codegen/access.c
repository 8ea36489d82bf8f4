/* access.c: makes a load or a store in the way that was planned. */
#include "cpu/codegen/access.h"

/* ---- Addresses -------------------------------------------------------------------------------------------------- */

static void resolve_offset(emitter *e, access *a, const ir_node *offset, uint32_t addend)
{
    const ir_memory *memory = a->memory;
    uint32_t plane_words = e->memories[memory->id].plane_words;
    uint32_t scale = memory->space == IR_SPACE_LOCAL ? e->width : plane_words ? plane_words : 1;
    value bytes = fetch_uniform_or_vector(e, offset);
    if (offset->facts.high >= memory->element_bytes) {
        value fits = compare(e, LLVMIntULT, bytes, int32(e, memory->element_bytes));
        a->enable = mask_and(e, a->enable, fits);
        bytes = choose(e, fits, bytes, int32(e, 0));
    }
    bytes = binary_int(e, LLVMMul, binary_int(e, LLVMAnd, bytes, ~(a->unit - 1)), scale);

    if (a->plan->has_offset)
        a->offset = binary_int(e, LLVMAdd, bytes, addend);
    else if (plane_words)
        a->base = offset_by(e, a->base, bytes);
}

static void resolve_index(emitter *e, access *a, const ir_node *index, uint32_t addend)
{
    uint32_t run = a->plan->run;
    a->index = binary_int(e, LLVMAdd, fetch(e, index), addend);
    if (!lanes_of(a->index) || (a->plan->way != IR_WAY_DENSE && a->plan->way != IR_WAY_UNIFORM))
        return;
    a->run_starts = ARENA_ARRAY(e->kernel->memory, value, e->width / run);
    for (uint32_t i = 0; i < e->width / run; i++)
        a->run_starts[i] = binary_int(e, LLVMAdd, fetch_lane(e, index, i * run), addend);
}

access resolve_access(emitter *e, const ir_access_plan *plan)
{
    const ir_node *leader = plan->leader, *enable = leader->args[IR_ENABLE];
    const ir_memory *memory = leader->memory;
    access a = {
        .plan = plan,
        .memory = memory,
        .lanes = e->width,
        .stride = plan->stride_bytes,
        .unit = memory->unit_bytes,
        .base = memory_base(e, memory),
        .count = e->memories[memory->id].count,
        .enable = ir_is_constant(enable, true) ? NULL : fetch(e, enable),
        .mask = e->mask,
        .word_count = plan->word_count,
        .words = plan->words,
    };
    for (const ir_word *word = a.words; word < a.words + a.word_count; word++) {
        if (!word->delta)
            a.facts = word->node->args[IR_INDEX]->facts;
    }
    for (const ir_word *word = a.words; word < a.words + a.word_count; word++) {
        if (word->node == leader && !plan->shuffle)
            resolve_index(e, &a, leader->args[IR_INDEX], 0 - word->delta);
        if (word->node == leader)
            resolve_offset(e, &a, leader->args[IR_OFFSET], 0 - word->byte);
    }
    if (a.enable && !lanes_of(a.enable) && !ir_is_fixed(memory)) {
        a.count = choose(e, a.enable, a.count, int32(e, 0));
        a.enable = NULL;
    }
    if (memory->space == IR_SPACE_LOCAL && lanes_of(a.offset))
        a.offset = binary(e, LLVMAdd, a.offset, lane_steps(e, e->width, 4));
    return a;
}

value index_vector(const emitter *e, const access *a)
{
    return lanes_of(a->index) ? a->index : binary(e, LLVMAdd, a->index, lane_steps(e, a->lanes, a->facts.step));
}

static value index_in_any_shape(const emitter *e, const access *a)
{
    return a->facts.step ? index_vector(e, a) : a->index;
}

value is_valid(const emitter *e, const access *a, uint32_t delta)
{
    if (ir_is_fixed(a->memory) && (uint64_t)a->facts.high + delta < a->memory->count)
        return a->enable;
    return mask_and(e, a->enable,
                    compare(e, LLVMIntULT, binary_int(e, LLVMAdd, index_in_any_shape(e, a), delta), a->count));
}

value element_offsets(const emitter *e, const access *a)
{
    value bytes = binary_int(e, LLVMMul, index_in_any_shape(e, a), a->stride);
    if (a->offset)
        bytes = binary(e, LLVMAdd, bytes, a->offset);
    bool lacks_lanes = a->memory->space == IR_SPACE_LOCAL && !lanes_of(a->offset);
    return lacks_lanes ? binary(e, LLVMAdd, bytes, lane_steps(e, a->lanes, 4)) : bytes;
}

/* ---- One address for every lane --------------------------------------------------------------------------------- */

static value element_address(const emitter *e, const access *a, value index)
{
    value element = lane_address(e, a->base, index, a->stride);
    return a->offset ? offset_by(e, element, a->offset) : element;
}

static void load_uniform(const emitter *e, access *a)
{
    for (uint32_t i = 0; i < a->word_count; i++) {
        const ir_word *word = &a->words[i];
        access scalar = *a;
        scalar.enable = a->enable && !lanes_of(a->enable) ? a->enable : NULL;
        value valid = is_valid(e, &scalar, word->delta);
        value address = element_address(e, a, binary_int(e, LLVMAdd, a->index, word->delta));
        uint32_t byte = word->byte - word->delta * a->stride;
        if (a->memory->is_planar)
            address = element_address(e, a, choose(e, valid, a->index, a->count));
        else if (byte + a->unit <= ZERO_BYTES)
            address = offset_by_constant(e, choose(e, valid, address, e->zeros), byte);
        else
            address = choose(e, valid, offset_by_constant(e, address, byte), e->zeros);
        value loaded = load(e, integer_type(e, 8 * a->unit, 0), address);
        llvm.SetVolatile(loaded, may_be_polled(a));
        if (a->memory->is_planar)
            confine(e, loaded, a->memory->id);
        a->values[i] = choose(e, scalar.enable ? NULL : a->enable, resize(e, loaded, 32), int32(e, 0));
    }
}

static value last_active_lane(const emitter *e, value mask)
{
    if (!mask || !lanes_of(mask))
        return int32(e, e->width - 1);
    value zeros = intrinsic(e, "ctlz", (value[]){mask_integer(e, mask), llvm.ConstNull(e->i1)}, 2);
    return binary(e, LLVMSub, int32(e, MAX(e->width, 32) - 1), resize(e, zeros, 32));
}

static void store_uniform(const emitter *e, access *a)
{
    for (uint32_t i = 0; i < a->word_count; i++) {
        value mask = mask_and(e, a->mask, is_valid(e, a, a->words[i].delta)), x = a->values[i];
        fork wanted = fork_begin(e, mask_any(e, mask), false);
        x = is_uniform(a->words[i].node->args[IR_VALUE])
                ? extract(e, x, 0)
                : llvm.BuildExtractElement(e->builder, x, last_active_lane(e, mask), "");
        value element = element_address(e, a, binary_int(e, LLVMAdd, a->index, a->words[i].delta));
        value address = offset_by_constant(e, element, a->words[i].byte - a->words[i].delta * a->stride);
        llvm.SetVolatile(store(e, resize(e, x, 8 * a->unit), address), a->memory->is_coherent);
        fork_end(e, &wanted, NULL, 0);
    }
}

/* ---- Runs and swaps ----- --------------------------------------------------------------------------------------- */

access take_lanes(const emitter *e, const access *a, uint32_t first, uint32_t count)
{
    access part = *a;
    part.lanes = count;
    part.run_starts = a->run_starts && count > a->plan->run ? a->run_starts + first / a->plan->run : NULL;
    part.index = a->run_starts && !part.run_starts ? a->run_starts[first / count]
                 : count <= a->facts.run           ? binary_int(e, LLVMAdd, extract(e, a->index, first),
                                                      lanes_of(a->index) ? 0 : first * a->facts.step)
                                                   : slice(e, a->index, first, count);
    part.offset = slice(e, a->offset, first, count);
    part.enable = slice(e, a->enable, first, count);
    part.mask = slice(e, a->mask, first, count);
    for (uint32_t i = 0; a->plan->leader->op != IR_LOAD && i < a->word_count; i++)
        part.values[i] = slice(e, a->values[i], first, count);
    return part;
}

void access_in_parts(const emitter *e, access *a, uint32_t lanes, void (*make_part)(const emitter *, access *))
{
    if (lanes == a->lanes && !lanes_of(a->index)) {
        make_part(e, a);
        return;
    }
    value parts[IR_MAX_ACCESS_WORDS][CPU_MAX_LANES / 2];
    uint32_t part_count = a->lanes / lanes, loaded_count = a->plan->leader->op == IR_LOAD ? a->word_count : 0;
    for (uint32_t k = 0; k < part_count; k++) {
        access part = take_lanes(e, a, k * lanes, lanes);
        make_part(e, &part);
        for (uint32_t i = 0; i < loaded_count; i++)
            parts[i][k] = part_count > 1 ? splat(e, part.values[i], lanes) : part.values[i];
    }
    for (uint32_t i = 0; i < loaded_count; i++)
        a->values[i] = concatenate(e, parts[i], part_count);
}

static value swap_lanes(const emitter *e, value x, const ir_node *distance, value picks)
{
    if (!x || !lanes_of(x))
        return x;
    if (distance->op == IR_CONSTANT) {
        uint32_t order[CPU_MAX_LANES];
        for (uint32_t i = 0; i < e->width; i++)
            order[i] = (i ^ (uint32_t)distance->bits) % e->width;
        return shuffle(e, x, NULL, order, e->width);
    }
    bool is_bits = llvm.TypeOf(x) != llvm.TypeOf(picks);
    value words = is_bits ? cast(e, LLVMSExt, x, e->i32) : x;
    words = permute(e, &words, 1, picks);
    return is_bits ? compare(e, LLVMIntSLT, words, int32(e, 0)) : words;
}

static void access_swapped(emitter *e, access *a, const ir_node *node)
{
    const ir_node *distance = ir_constant(e->kernel, IR_I32, e->width - 1);
    if (a->facts.spread == IR_AFFINE) {
        a->index = binary_int(e, LLVMSub, a->index, e->width - 1);
    } else {
        uint32_t constant;
        const ir_node *index = ir_split_sum(node->args[IR_INDEX], &constant);
        value first = binary(e, LLVMXor, fetch(e, index->args[0]), fetch(e, index->args[1]));
        a->index = binary_int(e, LLVMAdd, binary_int(e, LLVMAnd, first, ~(e->width - 1)), constant);
        distance = index->args[ir_is_uniform(index->args[1])];
    }
    value picks = binary(e, LLVMXor, fetch(e, distance), lane_steps(e, e->width, 1));
    a->facts.step = 1;
    a->enable = swap_lanes(e, a->enable, distance, picks);
    a->mask = swap_lanes(e, a->mask, distance, picks);
    a->values[0] = swap_lanes(e, a->values[0], distance, picks);
    (node->op == IR_LOAD ? load_dense : store_dense)(e, a);
    a->values[0] = swap_lanes(e, a->values[0], distance, picks);
}

static void make_access(emitter *e, const ir_node *node, value *results)
{
    const ir_access_plan *plan = node->plan.access;
    bool loads = node->op == IR_LOAD;
    access a = resolve_access(e, plan);
    for (uint32_t i = 0; !loads && i < a.word_count; i++)
        a.values[i] = fetch_vector(e, a.words[i].node->args[IR_VALUE]);
    uint32_t run = MIN(plan->run, e->width); /* a uniform load may have left a wider loop */
    switch (plan->way) {
    case IR_WAY_UNIFORM: access_in_parts(e, &a, run, loads ? load_uniform : store_uniform); break;
    case IR_WAY_DENSE: access_in_parts(e, &a, loads ? e->width : run, loads ? load_dense : store_dense); break;
    case IR_WAY_SWAPPED: access_swapped(e, &a, node); break;
    case IR_WAY_SHUFFLED: (loads ? load_shuffled : store_shuffled)(e, &a); break;
    case IR_WAY_PUSHED: store_pushed(e, &a); break;
    case IR_WAY_ROW:
    case IR_WAY_SELECTED: (loads ? load_local : store_local)(e, &a); break;
    case IR_WAY_PERMUTED: permute_table(e, &a); break;
    default: (loads ? gather : scatter)(e, &a);
    }
    for (uint32_t i = 0; loads && i < a.word_count; i++)
        results[i] = a.values[i];
}

void emit_access(emitter *e, const ir_node *node)
{
    const ir_access_plan *plan = node->plan.access;
    if (plan->leader != node)
        return;
    value loaded[IR_MAX_ACCESS_WORDS];
    uint32_t count = node->op == IR_LOAD ? plan->word_count : 0;
    make_for_each_choice(e, node, make_access, loaded, count);
    for (uint32_t i = 0; i < count; i++)
        define(e, plan->words[i].node, loaded[i]);
    if (count && node->memory->is_queue && ir_is_constant(node->args[IR_OFFSET], 0) && ir_width_at(node, 0))
        e->queued_threads = loaded[0];
}

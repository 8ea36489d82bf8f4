/* access.c: joins the loads or stores of one element's words, and picks a way to do them from the index's pattern. */
#include "cpu/codegen/access.h"

#include <string.h>

enum { LOOKAHEAD_NODES = 200, MAX_DELTA = 32, SHORTEST_RUN = 4 };

/* ---- Addresses -------------------------------------------------------------------------------------------------- */

static const ir_node *index_base(const ir_node *access_node)
{
    const ir_node *index = access_node->args[IR_INDEX];
    return index->op == IR_ADD && index->args[1]->op == IR_CONSTANT ? index->args[0] : index;
}

static uint32_t index_constant(const ir_node *access_node)
{
    const ir_node *index = access_node->args[IR_INDEX];
    return index == index_base(access_node) ? 0 : (uint32_t)index->args[1]->bits;
}

static void resolve_offset(emitter *e, access *a, const ir_node *offset)
{
    const ir_memory *memory = a->memory;
    uint32_t plane_words = e->memories[memory->id].plane_words;
    uint32_t scale = memory->space == IR_SPACE_LOCAL ? e->width : plane_words ? plane_words : 1;
    bool is_constant = offset->op == IR_CONSTANT;
    value bytes = fetch_uniform_or_vector(e, offset);
    if (offset->facts.high >= memory->element_bytes) {
        value fits = compare(e, LLVMIntULT, bytes, int32(e, memory->element_bytes));
        a->enable = mask_and(e, a->enable, fits);
        bytes = choose(e, fits, bytes, int32(e, 0));
    }
    bytes = binary_int(e, LLVMMul, binary_int(e, LLVMAnd, bytes, ~(a->unit - 1)), scale);

    if (is_constant && scale == 1 && offset->bits < memory->element_bytes)
        return;
    a->words[0].byte = 0;
    if (plane_words && !lanes_of(bytes))
        a->base = offset_by(e, a->base, bytes);
    else
        a->offset = bytes;
}

access resolve_access(emitter *e, const access_group *group)
{
    const ir_node *first = group->first, *enable = first->args[IR_ENABLE];
    const ir_memory *memory = first->memory;
    const memory_state *state = &e->memories[memory->id];
    access a = {
        .memory = memory,
        .lanes = e->width,
        .stride = memory->space == IR_SPACE_LOCAL ? memory->stride_bytes * e->width
                  : state->plane_words            ? 4
                                                  : memory->stride_bytes,
        .unit = memory->unit_bytes,
        .is_plane = state->plane_words != 0,
        .base = memory_base(e, memory),
        .count = state->count,
        .enable = ir_is_constant(enable, true) ? NULL : fetch(e, enable),
        .mask = e->mask,
        .word_count = group->word_count,
    };

    /* Sort the words, counting elements from the lowest one's. */
    const ir_node *lowest = first;
    for (uint32_t i = 0; i < group->word_count; i++) {
        if ((int32_t)(index_constant(group->members[i]) - index_constant(lowest)) < 0)
            lowest = group->members[i];
    }
    for (uint32_t i = 0; i < group->word_count; i++) {
        const ir_node *node = group->members[i];
        uint32_t delta = index_constant(node) - index_constant(lowest), at = i;
        uint32_t byte = delta * a.stride + ((uint32_t)node->args[IR_OFFSET]->bits & ~(a.unit - 1));
        for (; at && a.words[at - 1].byte > byte; at--)
            a.words[at] = a.words[at - 1];
        a.words[at] = (access_word){node, delta, byte};
    }
    a.facts = lowest->args[IR_INDEX]->facts;
    a.index = lowest == first ? fetch(e, first->args[IR_INDEX])
                              : binary_int(e, LLVMAdd, fetch(e, first->args[IR_INDEX]),
                                           index_constant(lowest) - index_constant(first));
    resolve_offset(e, &a, first->args[IR_OFFSET]);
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

static bool has_one_address(const access *a)
{
    return !lanes_of(a->index) && !a->facts.step && !(a->offset && lanes_of(a->offset));
}

static value element_address(const emitter *e, const access *a, value index)
{
    value element = lane_address(e, a->base, index, a->stride);
    return a->offset ? offset_by(e, element, a->offset) : element;
}

static void load_uniform(const emitter *e, access *a)
{
    for (uint32_t i = 0; i < a->word_count; i++) {
        const access_word *word = &a->words[i];
        access scalar = *a;
        scalar.enable = a->enable && !lanes_of(a->enable) ? a->enable : NULL;
        value valid = is_valid(e, &scalar, word->delta);
        value address = element_address(e, a, binary_int(e, LLVMAdd, a->index, word->delta));
        uint32_t byte = word->byte - word->delta * a->stride;
        if (a->is_plane)
            address = element_address(e, a, choose(e, valid, a->index, a->count));
        else if (byte + a->unit <= ZERO_BYTES)
            address = offset_by_constant(e, choose(e, valid, address, e->zeros), byte);
        else
            address = choose(e, valid, offset_by_constant(e, address, byte), e->zeros);
        value loaded = load(e, integer_type(e, 8 * a->unit, 0), address);
        /* A thread may be polling it. */
        llvm.SetVolatile(loaded, a->memory->is_coherent || (a->memory->is_written && !ir_is_fixed(a->memory)));
        if (a->is_plane)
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

static void store_uniform(const emitter *e, const access *a)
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

/* ---- Runs and butterflies --------------------------------------------------------------------------------------- */

access take_lanes(const emitter *e, const access *a, uint32_t first, uint32_t count)
{
    access part = *a;
    part.lanes = count;
    part.index = count <= a->facts.run ? binary_int(e, LLVMAdd, extract(e, a->index, first),
                                                    lanes_of(a->index) ? 0 : first * a->facts.step)
                                       : slice(e, a->index, first, count);
    part.offset = slice(e, a->offset, first, count);
    part.enable = slice(e, a->enable, first, count);
    part.mask = slice(e, a->mask, first, count);
    for (uint32_t i = 0; i < a->word_count; i++)
        part.values[i] = slice(e, a->values[i], first, count);
    return part;
}

static bool has_dense_runs(const emitter *e, const access *a)
{
    return a->facts.run >= (e->is_compact ? e->width / 2 : SHORTEST_RUN) && a->facts.run > 1 && words_per_lane(a);
}

static void load_in_parts(const emitter *e, access *a, uint32_t lanes, void (*load_part)(const emitter *, access *))
{
    value parts[MAX_ACCESS_WORDS][CPU_MAX_LANES / 2];
    uint32_t part_count = a->lanes / lanes;
    for (uint32_t k = 0; k < part_count; k++) {
        access part = take_lanes(e, a, k * lanes, lanes);
        load_part(e, &part);
        for (uint32_t i = 0; i < a->word_count; i++)
            parts[i][k] = splat(e, part.values[i], lanes);
    }
    for (uint32_t i = 0; i < a->word_count; i++)
        a->values[i] = concatenate(e, parts[i], part_count);
}

/* In `id ^ k`, as sorting networks and FFTs use, a batch's partners are another whole batch in another order.
 * Returns the uniform k. */
static const ir_node *butterfly_distance(const emitter *e, const ir_node *node)
{
    const ir_node *index = index_base(node);
    if (index->op != IR_XOR || is_scalar(&index->facts) || node->args[IR_OFFSET]->op != IR_CONSTANT ||
        node->memory->space == IR_SPACE_LOCAL ||
        !(e->memories[node->memory->id].plane_words || node->memory->stride_bytes == 4))
        return NULL;
    if (state_of(e, index)->region != state_of(e, node)->region && !state_of(e, index)->is_recomputed)
        return NULL;
    const ir_node *distance = index->args[is_uniform(index->args[1])],
                  *count = index->args[!is_uniform(index->args[1])];
    bool is_aligned_count = count->facts.spread == IR_AFFINE && count->facts.step == 1 &&
                            count->facts.zero_bits >= ir_trailing_zeros(e->width);
    return is_aligned_count && is_uniform(distance) && (distance->op == IR_CONSTANT || can_permute(e, e->width))
               ? distance
               : NULL;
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

static void access_butterfly(emitter *e, access *a, const ir_node *node, const ir_node *distance)
{
    const ir_node *index = index_base(node);
    value first = binary(e, LLVMXor, fetch(e, index->args[0]), fetch(e, index->args[1]));
    value picks = binary(e, LLVMXor, fetch(e, distance), lane_steps(e, e->width, 1));
    a->index = binary_int(e, LLVMAdd, binary_int(e, LLVMAnd, first, ~(e->width - 1)), index_constant(node));
    a->facts.step = 1;
    a->enable = swap_lanes(e, a->enable, distance, picks);
    a->mask = swap_lanes(e, a->mask, distance, picks);
    a->values[0] = swap_lanes(e, a->values[0], distance, picks);
    (node->op == IR_LOAD ? load_dense : store_dense)(e, a);
    a->values[0] = swap_lanes(e, a->values[0], distance, picks);
}

/* ---- Groups ----------------------------------------------------------------------------------------------------- */

static bool has_plain_offset(const ir_node *node)
{
    return node->args[IR_OFFSET]->op == IR_CONSTANT && node->args[IR_OFFSET]->bits < node->memory->element_bytes;
}

static int64_t byte_distance(const ir_node *from, const ir_node *to)
{
    uint32_t unit = from->memory->unit_bytes;
    return (int64_t)(int32_t)(index_constant(to) - index_constant(from)) * from->memory->stride_bytes +
           (int64_t)(to->args[IR_OFFSET]->bits / unit * unit) - (int64_t)(from->args[IR_OFFSET]->bits / unit * unit);
}

static bool can_start_group(const emitter *e, const ir_node *node)
{
    return !e->memories[node->memory->id].plane_words && node->memory->space != IR_SPACE_LOCAL &&
           has_plain_offset(node) && !is_uniform(node->args[IR_INDEX]) && !butterfly_distance(e, node);
}

static bool can_join(const emitter *e, const access_group *group, const ir_node *node)
{
    const ir_node *first = group->first;
    if (node->memory != first->memory || index_base(node) != index_base(first) ||
        group->word_count == MAX_ACCESS_WORDS || node->args[IR_ENABLE] != first->args[IR_ENABLE] ||
        !has_plain_offset(node) || !can_start_group(e, first))
        return false;
    /* Words of one lane stay clear of the next lane's. Different elements are joined only where they are small. */
    const ir_facts *facts = &index_base(first)->facts;
    int64_t reach = (int32_t)facts->step > 0 ? (int64_t)facts->step * node->memory->stride_bytes : INT64_MAX;
    for (uint32_t i = 0; i < group->word_count; i++) {
        int64_t distance = byte_distance(group->members[i], node);
        uint32_t delta = index_constant(node) - index_constant(group->members[i]);
        bool is_near = !delta || (node->memory->stride_bytes <= 8 && delta + MAX_DELTA <= 2 * MAX_DELTA);
        if (!distance || distance >= reach || -distance >= reach || !is_near)
            return false;
    }
    return true;
}

static bool may_overlap(const ir_node *x, const ir_node *y)
{
    if (x->memory != y->memory)
        return x->memory->space == IR_SPACE_DEVICE && y->memory->space == IR_SPACE_DEVICE && x->memory->is_written &&
               y->memory->is_written;
    bool is_same_element = x->args[IR_INDEX] == y->args[IR_INDEX] && has_plain_offset(x) && has_plain_offset(y);
    return !is_same_element || x->memory->is_coherent || x->memory->element_bytes != x->memory->stride_bytes ||
           byte_distance(x, y) == 0;
}

static bool overlaps_any(const ir_node *node, const ir_node *const *others, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (may_overlap(node, others[i]))
            return true;
    }
    return false;
}

/* Looks ahead for loads that can move up to this one. */
static access_group find_loads(const emitter *e, const ir_node *first)
{
    access_group group = {first, {first}, 1};
    const ir_node *stores[MAX_ACCESS_WORDS], *node = can_start_group(e, first) ? first->next : NULL;
    uint32_t store_count = e->pending_stores.word_count;
    memcpy((void *)stores, (const void *)e->pending_stores.members, sizeof stores);
    for (uint32_t seen = 0; node && seen < LOOKAHEAD_NODES; node = node->next, seen++) {
        if (node->op == IR_STORE && store_count < COUNT_OF(stores))
            stores[store_count++] = node;
        else if (node->op != IR_LOAD && !ir_op_has(node->op, IR_TRAIT_PURE))
            break;
        else if (node->op == IR_LOAD && !state_of(e, node)->is_done && can_join(e, &group, node) &&
                 !overlaps_any(node, stores, store_count))
            group.members[group.word_count++] = node;
    }
    return group;
}

bool access_is_cheap(const emitter *e, const ir_node *node)
{
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    bool is_own = e->memories[node->memory->id].plane_words != 0;
    bool is_dense = (index->spread == IR_AFFINE && index->step == 1) || butterfly_distance(e, node);
    if (node->op == IR_ATOMIC || node->args[IR_OFFSET]->op != IR_CONSTANT)
        return false;
    if (is_uniform(node->args[IR_INDEX]))
        return node->op == IR_LOAD || node->memory->space == IR_SPACE_LOCAL;
    return is_dense && is_own;
}

static void load_group(emitter *e, access *a, const ir_node *node)
{
    const ir_node *distance = butterfly_distance(e, node);
    bool is_local = a->memory->space == IR_SPACE_LOCAL;
    if (is_local && load_local(e, a))
        return;
    if (distance && !a->offset)
        access_butterfly(e, a, node, distance);
    else if (!is_local && has_one_address(a))
        load_uniform(e, a);
    else if (has_dense_runs(e, a) || (a->facts.run >= e->width / 2 && a->facts.run > 1 && !a->facts.step && !a->offset))
        load_in_parts(e, a, a->facts.run, a->facts.step ? load_dense : load_uniform);
    else if (!is_local && a->facts.is_smooth && a->facts.run == 1 &&
             can_permute(e, MIN(e->width, e->target->lane_count)))
        load_in_parts(e, a, e->target->lane_count, gather);
    else
        gather(e, a);
}

/* Whether an earlier load has just read almost the same place. */
static bool follows_neighbour(const ir_node *node)
{
    const ir_node *earlier = node->previous;
    for (uint32_t seen = 0; earlier && seen < LOOKAHEAD_NODES; earlier = earlier->previous, seen++) {
        if (earlier->op == IR_LOAD && earlier->memory == node->memory && index_base(earlier) == index_base(node) &&
            index_constant(node) - index_constant(earlier) + MAX_DELTA <= 2 * MAX_DELTA)
            return true;
    }
    return false;
}

void emit_load(emitter *e, const ir_node *node)
{
    if (overlaps_any(node, e->pending_stores.members, e->pending_stores.word_count))
        flush_stores(e);
    access_group group = find_loads(e, node);
    access a = resolve_access(e, &group);
    a.wants_prefetch = e->is_small && !ir_is_fixed(node->memory) && !follows_neighbour(node);
    load_group(e, &a, node);
    for (uint32_t i = 0; i < a.word_count; i++) {
        define(e, a.words[i].node, a.values[i]);
        state_of(e, a.words[i].node)->is_done = true;
    }
}

void flush_stores(emitter *e)
{
    if (!e->pending_stores.word_count)
        return;
    const ir_node *node = e->pending_stores.first, *distance = butterfly_distance(e, node);
    access a = resolve_access(e, &e->pending_stores);
    e->pending_stores.word_count = 0;
    for (uint32_t i = 0; i < a.word_count; i++)
        a.values[i] = fetch_vector(e, a.words[i].node->args[IR_VALUE]);

    bool is_local = a.memory->space == IR_SPACE_LOCAL;
    if (is_local && store_local(e, &a))
        return;
    if (distance && !a.offset) {
        access_butterfly(e, &a, node, distance);
    } else if (!is_local && has_one_address(&a)) {
        store_uniform(e, &a);
    } else if (has_dense_runs(e, &a)) {
        for (uint32_t lane = 0; lane < e->width; lane += a.facts.run) {
            access run = take_lanes(e, &a, lane, a.facts.run);
            store_dense(e, &run);
        }
    } else {
        scatter(e, &a);
    }
}

/* A store waits for the rest of its element. */
void emit_store(emitter *e, const ir_node *node)
{
    access_group *pending = &e->pending_stores;
    if (!pending->word_count || !can_join(e, pending, node)) {
        flush_stores(e);
        pending->first = node;
    }
    pending->members[pending->word_count++] = node;
}

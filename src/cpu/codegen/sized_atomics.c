/* sized_atomics.c: atomics on 16 or 64 bits, one lane after another. */
#include "cpu/codegen/access.h"

enum { OFFSETS, VALUES, COMPARANDS, OLD_VALUES };

/* The two words may lie in different planes. */
static value update_words(const emitter *e, const access *a, ir_atomic kind, value address, value x, value comparand)
{
    uint32_t plane_words = a->memory->stride_bytes > 4 ? e->memories[a->memory->id].plane_words : 0;
    value high_address = offset_by_constant(e, address, 4 * (uint64_t)MAX(plane_words, 1));
    value joined = new_slot(e, e->i64), high_half = offset_by_constant(e, joined, 4);
    store(e, load(e, e->i32, address), joined);
    store(e, load(e, e->i32, high_address), high_half);
    value old = update_number(e, kind, false, joined, x, comparand);
    store(e, load(e, e->i32, joined), address);
    store(e, load(e, e->i32, high_half), high_address);
    return old;
}

static value update_lane(const emitter *e, const access *a, ir_atomic kind, value address, value x, value comparand)
{
    if (ir_is_fixed(a->memory))
        return update_words(e, a, kind, address, x, comparand);
    /* No API defines a misaligned one, and some processors would fault on it. */
    value low_bits = binary_int(e, LLVMAnd, cast(e, LLVMPtrToInt, address, e->i64), a->unit == 2 ? 1 : 7);
    value is_shared = mask_not(e, e->memories[a->memory->id].is_exclusive);
    fork ways = fork_begin(e, mask_and(e, is_shared, compare(e, LLVMIntEQ, low_bits, zero_like(low_bits))), false);
    value old = update_number(e, kind, true, address, x, comparand);
    fork_otherwise(e, &ways, &old, 1);
    old = update_number(e, kind, false, address, x, comparand);
    fork_end(e, &ways, &old, 1);
    return old;
}

void make_sized_atomic(emitter *e, const ir_node *node, value *results)
{
    access a = resolve_access(e, node->plan.access);
    uint32_t lane_bytes = node->type == IR_F64 ? 8 : 4;
    value_type lanes = type_of(e, node->type, e->width), number = integer_type(e, a.unit == 2 ? 16 : 64, 0);
    stage(e, splat(e, element_offsets(e, &a), e->width), temporary(e, OFFSETS));
    stage(e, fetch_vector(e, node->args[IR_VALUE]), temporary(e, VALUES));
    stage(e, fetch_vector(e, node->args[IR_COMPARAND]), temporary(e, COMPARANDS));
    store(e, llvm.ConstNull(lanes), temporary(e, OLD_VALUES));

    lane_loop loop = each_lane_begin(e, mask_and(e, a.mask, is_valid(e, &a, 0)), e->width);
    value offset = load(e, e->i32, lane_address(e, temporary(e, OFFSETS), loop.lane, 4));
    value x = load(e, number, lane_address(e, temporary(e, VALUES), loop.lane, lane_bytes));
    value comparand = load(e, number, lane_address(e, temporary(e, COMPARANDS), loop.lane, lane_bytes));
    value address = offset_by(e, offset_by_constant(e, a.base, a.words[0].byte), offset);
    value old = update_lane(e, &a, (ir_atomic)node->bits, address, x, comparand);
    store(e, old, lane_address(e, temporary(e, OLD_VALUES), loop.lane, lane_bytes));
    each_lane_end(e, &loop);
    *results = load(e, lanes, temporary(e, OLD_VALUES));
}

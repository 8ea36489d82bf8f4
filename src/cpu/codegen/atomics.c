/* atomics.c: a group stays on one worker, so only device memory that other workers share needs the processor's
 * atomics. Lanes with one address combine first, and get their old values from a prefix scan. */
#include "cpu/codegen/access.h"

/* Offsets are read ahead of the stores, since a load may have to wait for every earlier store's address. */
enum { LANES_AT_ONCE = 8 };
/* Past this many addresses, one that only a single lane wants suggests that the rest are all different. */
enum { PATIENT_ROUNDS = 4 };
/* Lanes that differ from their neighbours seldom meet among more elements than this. */
enum { FEW_ELEMENTS = 256 };

static const LLVMAtomicRMWBinOp locked_operations[] = {
    [IR_ATOMIC_ADD] = LLVMAtomicRMWBinOpAdd,       [IR_ATOMIC_AND] = LLVMAtomicRMWBinOpAnd,
    [IR_ATOMIC_OR] = LLVMAtomicRMWBinOpOr,         [IR_ATOMIC_XOR] = LLVMAtomicRMWBinOpXor,
    [IR_ATOMIC_UMIN] = LLVMAtomicRMWBinOpUMin,     [IR_ATOMIC_UMAX] = LLVMAtomicRMWBinOpUMax,
    [IR_ATOMIC_SMIN] = LLVMAtomicRMWBinOpMin,      [IR_ATOMIC_SMAX] = LLVMAtomicRMWBinOpMax,
    [IR_ATOMIC_EXCHANGE] = LLVMAtomicRMWBinOpXchg,
};

static value combine(const emitter *e, ir_atomic kind, value old, value x, value comparand)
{
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE)
        return choose(e, compare(e, LLVMIntEQ, old, comparand), x, old);
    return kind == IR_ATOMIC_EXCHANGE ? x : operate(e, ir_atomic_op(kind), IR_I32, IR_I32, (value[3]){old, x});
}

value update_number(const emitter *e, ir_atomic kind, bool is_locked, value address, value x, value comparand)
{
    LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    if (is_locked && kind == IR_ATOMIC_COMPARE_EXCHANGE)
        return llvm.BuildExtractValue(
            e->builder, llvm.BuildAtomicCmpXchg(e->builder, address, comparand, x, relaxed, relaxed, false), 0, "");
    if (is_locked)
        return llvm.BuildAtomicRMW(e->builder, locked_operations[kind], address, x, relaxed, false);
    value old = load(e, llvm.TypeOf(x), address);
    store(e, combine(e, kind, old, x, comparand), address);
    return old;
}

static value lane_of(const emitter *e, value x, uint32_t slot, value lane)
{
    return x && lanes_of(x) ? load(e, e->i32, lane_address(e, temporary(e, slot), lane, 4)) : x;
}

typedef struct lane_update {
    const access *a;
    ir_atomic kind;
    bool is_locked, wants_old;
    value operands[3]; /* offset, value and comparand; the vectors among them are in those temporaries */
} lane_update;

static value word_address(const emitter *e, const lane_update *u, value offset)
{
    return offset_by(e, offset_by_constant(e, u->a->base, u->a->words[0].byte), offset);
}

static value update_together(const emitter *e, const lane_update *u, value offset, value mask)
{
    ir_op op = ir_atomic_op(u->kind);
    value x = u->operands[1], identity = int32(e, ir_atomic_identity(u->kind));
    value given = choose(e, mask, splat(e, x, e->width), identity);
    bool counts = u->kind == IR_ATOMIC_ADD && !lanes_of(x);
    value total = counts ? binary(e, LLVMMul, mask_count(e, mask, e->width), x) : reduce_lanes(e, op, IR_I32, given);
    /* Adding nothing to the group's own memory costs less than a branch that may be guessed wrong. */
    bool is_safe =
        ir_is_fixed(u->a->memory) && (u->a->facts.high < u->a->memory->count || u->a->plan->way == IR_WAY_BY_ELEMENT);
    fork wanted = fork_begin(e, is_safe ? NULL : mask_any(e, mask), false);
    value old = update_number(e, u->kind, u->is_locked, word_address(e, u, offset), total, NULL);
    fork_otherwise(e, &wanted, &old, 1);
    old = int32(e, 0);
    fork_end(e, &wanted, &old, 1);
    state_of(e, u->a->plan->leader)->first_old = old;
    value earlier =
        counts ? binary(e, LLVMMul, rank_lanes(e, mask, e->width), x) : prefix_lanes(e, op, IR_I32, given, identity);
    return combine(e, u->kind, old, earlier, NULL);
}

/* Volatile, or LLVM would extract it from the register, which is slower. */
static value offset_of_lane(const emitter *e, const lane_update *u, value lane)
{
    value offset = lane_of(e, u->operands[0], 0, lane);
    if (lanes_of(u->operands[0]))
        llvm.SetVolatile(offset, true);
    return offset;
}

static void update_lane(const emitter *e, const lane_update *u, value lane, value offset)
{
    value old = update_number(e, u->kind, u->is_locked, word_address(e, u, offset), lane_of(e, u->operands[1], 1, lane),
                              lane_of(e, u->operands[2], 2, lane));
    if (u->wants_old)
        store(e, old, lane_address(e, temporary(e, 3), lane, 4));
}

static value update_in_turn(const emitter *e, const lane_update *u, value mask)
{
    for (uint32_t i = 0; i < 3; i++) {
        if (u->operands[i] && lanes_of(u->operands[i]))
            stage(e, u->operands[i], temporary(e, i));
    }
    if (!mask && !e->kernel->is_compact) {
        for (uint32_t first = 0; first < e->width; first += LANES_AT_ONCE) {
            value offsets[LANES_AT_ONCE];
            uint32_t count = MIN(LANES_AT_ONCE, e->width);
            for (uint32_t i = 0; i < count; i++)
                offsets[i] = offset_of_lane(e, u, int32(e, first + i));
            for (uint32_t i = 0; i < count; i++)
                update_lane(e, u, int32(e, first + i), offsets[i]);
        }
    } else {
        lane_loop loop = each_lane_begin(e, mask, e->width);
        update_lane(e, u, loop.lane, offset_of_lane(e, u, loop.lane));
        each_lane_end(e, &loop);
    }
    return load(e, type_of(e, IR_I32, e->width), temporary(e, 3));
}

static value may_meet(const emitter *e, const lane_update *u, value mask)
{
    uint32_t neighbours[CPU_MAX_LANES];
    for (uint32_t lane = 0; lane < e->width; lane++)
        neighbours[lane] = lane ^ 1;
    value is_alike = compare(e, LLVMIntEQ, u->operands[0], shuffle(e, u->operands[0], NULL, neighbours, e->width));
    value is_paired = mask_and(e, mask, shuffle(e, mask, NULL, neighbours, e->width));
    value is_few = compare(e, LLVMIntULE, u->a->count, int32(e, FEW_ELEMENTS));
    return binary(e, LLVMOr, is_few, mask_any(e, mask_and(e, is_paired, is_alike)));
}

/* Locked operations wait for their cache lines one after another, and prefetches all at once. */
static void claim_lines(const emitter *e, const lane_update *u, value mask)
{
    lane_loop loop = each_lane_begin(e, mask, e->width);
    prefetch(e, word_address(e, u, offset_of_lane(e, u, loop.lane)), true);
    each_lane_end(e, &loop);
}

/* One locked operation for each address, since a few counters, as for buckets or draw calls, pass between processors
 * at every one. */
static value update_by_address(const emitter *e, const lane_update *u, value mask)
{
    value offsets = u->operands[0], waiting = mask_or_all(e, mask, e->width);
    value waiting_slot = new_slot(e, llvm.TypeOf(waiting)), old_slot = new_slot(e, llvm.TypeOf(offsets));
    store(e, waiting, waiting_slot);
    store(e, zero_like(offsets), old_slot);
    stage(e, offsets, temporary(e, 0));

    fork meeting = fork_begin(e, may_meet(e, u, waiting), false);
    counted_loop round = count_from(e, int32(e, 0));
    waiting = load(e, llvm.TypeOf(waiting), waiting_slot);
    value offset = lane_of(e, offsets, 0, first_active_lane(e, waiting));
    value same = mask_and(e, waiting, compare(e, LLVMIntEQ, offsets, offset));
    value old = choose(e, same, update_together(e, u, offset, same), load(e, llvm.TypeOf(offsets), old_slot));
    waiting = mask_and(e, waiting, mask_not(e, same));
    store(e, waiting, waiting_slot);
    store(e, old, old_slot);
    value was_shared = compare(e, LLVMIntUGT, mask_count(e, same, e->width), int32(e, 1));
    value rounds = choose(e, was_shared, int32(e, e->width), int32(e, PATIENT_ROUNDS));
    count_until(e, &round, 1, choose(e, mask_any(e, waiting), rounds, int32(e, 0)));
    fork_otherwise(e, &meeting, NULL, 0);
    claim_lines(e, u, mask);
    fork_end(e, &meeting, NULL, 0);

    waiting = load(e, llvm.TypeOf(waiting), waiting_slot);
    old = load(e, llvm.TypeOf(offsets), old_slot);
    fork rest = fork_begin(e, mask_any(e, waiting), false);
    value all = choose(e, waiting, update_in_turn(e, u, waiting), old);
    fork_otherwise(e, &rest, &all, 1);
    fork_end(e, &rest, &old, 1);
    return old;
}

static value emit_update(emitter *e, access *a, const ir_node *node, bool is_locked)
{
    ir_atomic kind = (ir_atomic)node->bits;
    value x = fetch_uniform_or_vector(e, node->args[IR_VALUE]), valid = is_valid(e, a, 0),
          mask = mask_and(e, a->mask, valid);
    value comparand = kind == IR_ATOMIC_COMPARE_EXCHANGE ? fetch_uniform_or_vector(e, node->args[IR_COMPARAND]) : NULL;
    value offsets = element_offsets(e, a), old;
    lane_update u = {a, kind, is_locked, node->plan.is_used, {offsets, x, comparand}};
    if (a->plan->way == IR_WAY_UNIFORM) {
        old = update_together(e, &u, offsets, mask);
    } else if (!is_locked && a->plan->way == IR_WAY_DENSE) {
        load_dense(e, a);
        old = a->values[0];
        a->values[0] = splat(e, combine(e, kind, old, x, comparand), e->width);
        store_dense(e, a);
    } else if (a->plan->way == IR_WAY_BY_ELEMENT) {
        old = int32(e, 0);
        for (uint32_t i = 0; i < a->plan->row_count; i++) {
            value same = mask_and(e, mask, compare(e, LLVMIntEQ, index_vector(e, a), int32(e, i)));
            old = choose(e, same, update_together(e, &u, int32(e, i * a->stride), same), old);
        }
    } else if (!is_locked && a->plan->way == IR_WAY_LOGGED) {
        log_atomic(e, a, offsets, mask);
        old = zero_like(offsets);
    } else if (is_locked && (a->plan->way == IR_WAY_BY_ADDRESS || a->plan->way == IR_WAY_LOGGED)) {
        old = update_by_address(e, &u, mask);
    } else {
        old = update_in_turn(e, &u, mask);
    }
    return choose(e, valid, old, int32(e, 0));
}

static void make_atomic(emitter *e, const ir_node *node, value *old)
{
    access a = resolve_access(e, node->plan.access);
    if (ir_is_fixed(node->memory)) {
        *old = emit_update(e, &a, node, false);
        return;
    }
    fork alone = fork_begin(e, e->memories[node->memory->id].is_exclusive, false);
    *old = emit_update(e, &a, node, false);
    fork_otherwise(e, &alone, old, 1);
    *old = emit_update(e, &a, node, true);
    fork_end(e, &alone, old, 1);
}

value emit_atomic(emitter *e, const ir_node *node)
{
    value old;
    bool is_word = node->type == IR_I32 && node->memory->unit_bytes == 4;
    make_for_each_choice(e, node, is_word ? make_atomic : make_sized_atomic, &old, 1);
    return old;
}

/* masks.c: masks, and the small pieces of control flow that single operations need. */
#include <string.h>

#include "cpu/codegen/emitter.h"

/* Without mask registers, LLVM would pack and unpack vectors of i1 wherever they cross a branch. */
static bool is_wide(const emitter *e, value mask)
{
    return e->target->isa != CPU_AVX512 && lanes_of(mask);
}

value mask_from_bits(const emitter *e, value bits)
{
    return is_wide(e, bits) ? cast(e, LLVMSExt, bits, e->i32) : bits;
}

value mask_bits(const emitter *e, value mask)
{
    return is_wide(e, mask) ? llvm.BuildICmp(e->builder, LLVMIntSLT, mask, zero_like(mask), "") : mask;
}

value mask_or_all(const emitter *e, value mask, uint32_t lanes)
{
    if (!mask)
        return llvm.ConstAllOnes(type_of(e, IR_BOOL, lanes));
    if (lanes_of(mask) || !lanes)
        return mask;
    return splat(e, e->target->isa == CPU_AVX512 ? mask : cast(e, LLVMSExt, mask, e->i32), lanes);
}

value mask_and(const emitter *e, value x, value y)
{
    if (!x || !y)
        return x ? x : y;
    uint32_t lanes = MAX(lanes_of(x), lanes_of(y));
    return binary(e, LLVMAnd, mask_or_all(e, x, lanes), mask_or_all(e, y, lanes));
}

value mask_not(const emitter *e, value x)
{
    return binary(e, LLVMXor, x, llvm.ConstAllOnes(llvm.TypeOf(x)));
}

static value reduce_words(const emitter *e, const char *name, value x)
{
    const char *full =
        arena_format(e->kernel->memory, "llvm.vector.reduce.%s.%s", name, type_suffix(e, llvm.TypeOf(x)));
    return call(e, full, e->i32, &x, 1);
}

value mask_integer(const emitter *e, value mask)
{
    uint32_t lanes = lanes_of(mask);
    if (e->target->isa == CPU_NEON && lanes <= 32) {
        value weights = binary(e, LLVMShl, int32(e, 1), lane_steps(e, lanes, 1));
        return reduce_words(e, "add", binary(e, LLVMAnd, mask, weights));
    }
    return resize(e, reinterpret(e, mask_bits(e, mask), integer_type(e, lanes, 0)), MAX(lanes, 32));
}

value mask_any(const emitter *e, value mask)
{
    if (!mask || !lanes_of(mask))
        return mask_or_all(e, mask, 0);
    if (llvm.IsConstant(mask))
        return llvm.ConstInt(e->i1, mask != zero_like(mask), false);
    for (uint32_t half = lanes_of(mask) / 2; half >= e->target->lane_count; half /= 2)
        mask = binary(e, LLVMOr, slice(e, mask, 0, half), slice(e, mask, half, half));
    value bits = e->target->isa == CPU_NEON ? reduce_words(e, "umax", mask)
                                            : reinterpret(e, mask_bits(e, mask), integer_type(e, lanes_of(mask), 0));
    return compare(e, LLVMIntNE, bits, zero_like(bits));
}

value mask_all(const emitter *e, value mask)
{
    return mask ? mask_not(e, mask_any(e, mask_not(e, mask))) : NULL;
}

value mask_count(const emitter *e, value mask, uint32_t lanes)
{
    value bits = mask_integer(e, mask_or_all(e, mask, lanes));
    return resize(e, intrinsic(e, "ctpop", &bits, 1), 32);
}

static value lowest_bit(const emitter *e, value bits)
{
    return resize(e, intrinsic(e, "cttz", (value[]){bits, llvm.ConstNull(e->i1)}, 2), 32);
}

value first_active_lane(const emitter *e, value mask)
{
    if (!mask || !lanes_of(mask))
        return int32(e, 0);
    return binary_int(e, LLVMAnd, lowest_bit(e, mask_integer(e, mask)), lanes_of(mask) - 1);
}

label new_label(const emitter *e)
{
    return llvm.AppendBasicBlockInContext(e->context, e->function, "");
}

void place(const emitter *e, label at)
{
    llvm.PositionBuilderAtEnd(e->builder, at);
}

void fall_into(const emitter *e, label at)
{
    llvm.BuildBr(e->builder, at);
    place(e, at);
}

void branch(const emitter *e, value condition, label yes, label no, bool is_likely)
{
    value instruction = llvm.BuildCondBr(e->builder, mask_or_all(e, condition, 0), yes, no);
    if (!is_likely)
        return;
    static const char name[] = "branch_weights";
    value weights[] = {llvm.MDStringInContext(e->context, name, sizeof name - 1), int32(e, 2000), int32(e, 1)};
    llvm.SetMetadata(instruction, llvm.GetMDKindIDInContext(e->context, "prof", 4),
                     llvm.MDNodeInContext(e->context, weights, 3));
}

fork fork_begin(const emitter *e, value condition, bool is_likely)
{
    label first = new_label(e);
    fork f = {.second = new_label(e), .end = new_label(e)};
    branch(e, condition, first, f.second, is_likely);
    place(e, first);
    return f;
}

void fork_otherwise(const emitter *e, fork *f, const value *values, uint32_t count)
{
    if (count)
        memcpy(f->first_values, values, count * sizeof(value));
    f->first_end = llvm.GetInsertBlock(e->builder);
    llvm.BuildBr(e->builder, f->end);
    place(e, f->second);
}

void fork_end(const emitter *e, fork *f, value *values, uint32_t count)
{
    if (!f->first_end)
        fork_otherwise(e, f, NULL, 0);
    label ends[] = {f->first_end, llvm.GetInsertBlock(e->builder)};
    fall_into(e, f->end);
    for (uint32_t i = 0; i < count; i++) {
        value joined = llvm.BuildPhi(e->builder, llvm.TypeOf(values[i]), "");
        llvm.AddIncoming(joined, (value[]){f->first_values[i], values[i]}, ends, 2);
        values[i] = joined;
    }
}

static void add_incoming(const emitter *e, value phi, value x)
{
    label from = llvm.GetInsertBlock(e->builder);
    llvm.AddIncoming(phi, &x, &from, 1);
}

counted_loop count_from(const emitter *e, value first)
{
    label before = llvm.GetInsertBlock(e->builder);
    counted_loop loop = {.head = new_label(e)};
    fall_into(e, loop.head);
    loop.counter = llvm.BuildPhi(e->builder, llvm.TypeOf(first), "");
    llvm.AddIncoming(loop.counter, &first, &before, 1);
    return loop;
}

void count_until(const emitter *e, const counted_loop *loop, uint32_t step, value end)
{
    value next = binary_int(e, LLVMAdd, loop->counter, step);
    add_incoming(e, loop->counter, next);
    label after = new_label(e);
    branch(e, compare(e, LLVMIntULT, next, end), loop->head, after, false);
    place(e, after);
}

lane_loop each_lane_begin(const emitter *e, value mask, uint32_t lanes)
{
    value bits = mask_integer(e, mask_or_all(e, mask, lanes));
    label first = new_label(e), end = new_label(e);
    branch(e, compare(e, LLVMIntNE, bits, zero_like(bits)), first, end, false);
    place(e, first);
    counted_loop loop = count_from(e, bits);
    return (lane_loop){loop.head, end, loop.counter, lowest_bit(e, loop.counter)};
}

void each_lane_end(const emitter *e, const lane_loop *loop)
{
    value rest = binary(e, LLVMAnd, loop->remaining, binary_int(e, LLVMSub, loop->remaining, 1));
    add_incoming(e, loop->remaining, rest);
    branch(e, compare(e, LLVMIntNE, rest, zero_like(rest)), loop->head, loop->end, false);
    place(e, loop->end);
}

value lane_address(const emitter *e, value array, value lane, uint32_t stride_bytes)
{
    return offset_by(e, array, binary_int(e, LLVMMul, resize(e, lane, 64), stride_bytes));
}

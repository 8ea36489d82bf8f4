/* values.c: LLVM's types, constants and instructions, in a form that takes scalars and vectors alike. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cpu/codegen/emitter.h"

static value_type shaped(value_type element, uint32_t lanes)
{
    return lanes ? llvm.VectorType(element, lanes) : element;
}

static value_type element_of(value_type type)
{
    return llvm.GetTypeKind(type) == LLVMVectorTypeKind ? llvm.GetElementType(type) : type;
}

value_type type_of(const emitter *e, ir_type type, uint32_t lanes)
{
    bool is_bit = type == IR_BOOL && (!lanes || e->target->isa == CPU_AVX512);
    return shaped(is_bit ? e->i1 : type == IR_F32 ? e->f32 : type == IR_F64 ? e->f64 : e->i32, lanes);
}

value_type integer_type(const emitter *e, uint32_t bits, uint32_t lanes)
{
    return shaped(llvm.IntTypeInContext(e->context, bits), lanes);
}

uint32_t lanes_of(value x)
{
    value_type type = llvm.TypeOf(x);
    return llvm.GetTypeKind(type) == LLVMVectorTypeKind ? llvm.GetVectorSize(type) : 0;
}

value int32(const emitter *e, uint32_t x)
{
    return llvm.ConstInt(e->i32, x, false);
}

value int_like(const emitter *e, value like, uint64_t x)
{
    return splat(e, llvm.ConstInt(element_of(llvm.TypeOf(like)), x, false), lanes_of(like));
}

value real_like(const emitter *e, value like, double x)
{
    return splat(e, llvm.ConstReal(element_of(llvm.TypeOf(like)), x), lanes_of(like));
}

value zero_like(value like)
{
    return llvm.ConstNull(llvm.TypeOf(like));
}

value lane_steps(const emitter *e, uint32_t lanes, uint32_t step)
{
    value steps[CPU_MAX_LANES];
    for (uint32_t i = 0; i < lanes; i++)
        steps[i] = int32(e, i * step);
    return llvm.ConstVector(steps, lanes);
}

value splat(const emitter *e, value x, uint32_t lanes)
{
    if (!lanes || lanes_of(x))
        return x;
    value undefined = llvm.GetUndef(llvm.VectorType(llvm.TypeOf(x), lanes));
    value first = llvm.BuildInsertElement(e->builder, undefined, x, int32(e, 0), "");
    return llvm.BuildShuffleVector(e->builder, first, undefined, llvm.ConstNull(llvm.VectorType(e->i32, lanes)), "");
}

value extract(const emitter *e, value x, uint32_t lane)
{
    return lanes_of(x) ? llvm.BuildExtractElement(e->builder, x, int32(e, lane), "") : x;
}

value shuffle(const emitter *e, value x, value y, const uint32_t *picks, uint32_t count)
{
    value constants[CPU_MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        constants[i] = int32(e, picks[i]);
    value second = y ? y : llvm.GetUndef(llvm.TypeOf(x));
    return llvm.BuildShuffleVector(e->builder, x, second, llvm.ConstVector(constants, count), "");
}

static value pick_in_order(const emitter *e, value x, value y, uint32_t first, uint32_t count)
{
    uint32_t picks[CPU_MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        picks[i] = first + i;
    return shuffle(e, x, y, picks, count);
}

value slice(const emitter *e, value x, uint32_t first, uint32_t count)
{
    return !x || !lanes_of(x) || lanes_of(x) == count ? x : pick_in_order(e, x, NULL, first, count);
}

value concatenate(const emitter *e, const value *parts, uint32_t count)
{
    if (count == 1)
        return parts[0];
    value low = concatenate(e, parts, count / 2), high = concatenate(e, parts + count / 2, count / 2);
    return pick_in_order(e, low, high, 0, 2 * lanes_of(low));
}

value binary(const emitter *e, LLVMOpcode op, value x, value y)
{
    uint32_t lanes = MAX(lanes_of(x), lanes_of(y));
    return llvm.BuildBinOp(e->builder, op, splat(e, x, lanes), splat(e, y, lanes), "");
}

value binary_int(const emitter *e, LLVMOpcode op, value x, uint64_t y)
{
    bool changes_nothing = op == LLVMMul ? y == 1 : op == LLVMAdd && y == 0;
    return changes_nothing ? x : binary(e, op, x, int_like(e, x, y));
}

value cast(const emitter *e, LLVMOpcode op, value x, value_type element)
{
    return llvm.BuildCast(e->builder, op, x, shaped(element, lanes_of(x)), "");
}

value resize(const emitter *e, value x, uint32_t bits)
{
    uint32_t old_bits = llvm.GetIntTypeWidth(element_of(llvm.TypeOf(x)));
    return old_bits == bits ? x : cast(e, old_bits < bits ? LLVMZExt : LLVMTrunc, x, integer_type(e, bits, 0));
}

value reinterpret(const emitter *e, value x, value_type type)
{
    return llvm.BuildCast(e->builder, LLVMBitCast, x, type, "");
}

value compare(const emitter *e, LLVMIntPredicate predicate, value x, value y)
{
    uint32_t lanes = MAX(lanes_of(x), lanes_of(y));
    return mask_from_bits(e, llvm.BuildICmp(e->builder, predicate, splat(e, x, lanes), splat(e, y, lanes), ""));
}

value compare_reals(const emitter *e, LLVMRealPredicate predicate, value x, value y)
{
    uint32_t lanes = MAX(lanes_of(x), lanes_of(y));
    return mask_from_bits(e, llvm.BuildFCmp(e->builder, predicate, splat(e, x, lanes), splat(e, y, lanes), ""));
}

value choose(const emitter *e, value condition, value yes, value no)
{
    if (!condition)
        return yes;
    uint32_t lanes = MAX(lanes_of(condition), MAX(lanes_of(yes), lanes_of(no)));
    return llvm.BuildSelect(e->builder, mask_bits(e, condition), splat(e, yes, lanes), splat(e, no, lanes), "");
}

value call(const emitter *e, const char *name, value_type result, const value *args, uint32_t count)
{
    value_type types[6];
    value copies[6];
    /* From LLVM 22, a masked access has no argument for its alignment, which is one byte unless an attribute says. */
    uint32_t left_out = llvm.version < 22 || strncmp(name, "llvm.masked.", 12) != 0 ? count : result ? 1 : 2;
    count -= left_out < count;
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = args[i + (i >= left_out)];
        types[i] = llvm.TypeOf(copies[i]);
    }
    value_type type = llvm.FunctionType(result ? result : llvm.VoidTypeInContext(e->context), types, count, false);
    value function = llvm.GetNamedFunction(e->module, name);
    return llvm.BuildCall2(e->builder, type, function ? function : llvm.AddFunction(e->module, name, type), copies,
                           count, "");
}

const char *type_suffix(const emitter *e, value_type type)
{
    value_type element = element_of(type);
    const char *name = element == e->f32       ? "f32"
                       : element == e->f64     ? "f64"
                       : element == e->pointer ? "p0"
                                               : arena_format(e->kernel->memory, "i%u", llvm.GetIntTypeWidth(element));
    return element == type ? name : arena_format(e->kernel->memory, "v%u%s", llvm.GetVectorSize(type), name);
}

value intrinsic(const emitter *e, const char *name, const value *args, uint32_t count)
{
    value_type type = llvm.TypeOf(args[0]);
    return call(e, arena_format(e->kernel->memory, "llvm.%s.%s", name, type_suffix(e, type)), type, args, count);
}

value offset_by(const emitter *e, value pointer, value bytes)
{
    return llvm.BuildGEP2(e->builder, e->i8, pointer, &bytes, 1, "");
}

value offset_by_constant(const emitter *e, value pointer, uint64_t bytes)
{
    return bytes ? offset_by(e, pointer, llvm.ConstInt(e->i64, bytes, false)) : pointer;
}

value load(const emitter *e, value_type type, value pointer)
{
    value result = llvm.BuildLoad2(e->builder, type, pointer, "");
    llvm.SetAlignment(result, 1);
    return result;
}

value store(const emitter *e, value x, value pointer)
{
    value instruction = llvm.BuildStore(e->builder, x, pointer);
    llvm.SetAlignment(instruction, 1);
    return instruction;
}

/* Intel's cores do not forward the upper half of a 64-byte store to a smaller load, which then waits for everything
 * before it to finish. The stores are volatile so that LLVM does not join them again. */
void stage(const emitter *e, value x, value pointer)
{
    enum { FORWARDED_WORDS = 8 };
    uint32_t lanes = lanes_of(x), lane_words = element_of(llvm.TypeOf(x)) == e->f64 ? 2 : 1;
    uint32_t part = MIN(lanes, FORWARDED_WORDS / lane_words);
    for (uint32_t first = 0; first < lanes; first += part) {
        value address = offset_by_constant(e, pointer, 4ULL * lane_words * first);
        llvm.SetVolatile(store(e, slice(e, x, first, part), address), true);
    }
}

value confine(const emitter *e, value instruction, uint64_t part)
{
    char name[24];
    int length = snprintf(name, sizeof name, "%" PRIu64, part);
    value root_name = llvm.MDStringInContext(e->context, "scratch", 7), zero = llvm.ConstNull(e->i64);
    value fields[] = {llvm.MDStringInContext(e->context, name, (unsigned)length),
                      llvm.MDNodeInContext(e->context, &root_name, 1), zero};
    value type = llvm.MDNodeInContext(e->context, fields, 3);
    llvm.SetMetadata(instruction, llvm.GetMDKindIDInContext(e->context, "tbaa", 4),
                     llvm.MDNodeInContext(e->context, (value[]){type, type, zero}, 3));
    return instruction;
}

void prefetch(const emitter *e, value pointer, bool will_write)
{
    enum { FIRST_LEVEL = 3, DATA = 1 };
    call(e, "llvm.prefetch.p0", NULL, (value[]){pointer, int32(e, will_write), int32(e, FIRST_LEVEL), int32(e, DATA)},
         4);
}

value new_slot(const emitter *e, value_type type)
{
    value slot = llvm.BuildAlloca(e->slot_builder, type, "");
    llvm.SetAlignment(slot, 64);
    return slot;
}

value temporary(const emitter *e, uint32_t slot)
{
    return offset_by_constant(e, e->temporaries, (uint64_t)slot * e->width * 8);
}

value constant_bytes(const emitter *e, const void *data, size_t size_bytes)
{
    value bytes = llvm.ConstStringInContext(e->context, data, (unsigned)size_bytes, true);
    value global = llvm.AddGlobal(e->module, llvm.TypeOf(bytes), "");
    llvm.SetInitializer(global, bytes);
    llvm.SetGlobalConstant(global, true);
    llvm.SetLinkage(global, LLVMPrivateLinkage);
    llvm.SetAlignment(global, 64);
    return global;
}

uint64_t reserve_scratch(emitter *e, uint64_t size_bytes)
{
    uint64_t offset = e->scratch_bytes;
    e->scratch_bytes += ROUND_UP(size_bytes, 64);
    return offset;
}

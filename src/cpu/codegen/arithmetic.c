/* arithmetic.c: the pure operations, with a defined result wherever LLVM has none. */
#include <assert.h>
#include <math.h>

#include "cpu/codegen/emitter.h"

typedef enum lowering { SPECIAL, BINARY, SHIFT, COMPARE, COMPARE_REALS, INTRINSIC, CAST } lowering;

static const struct {
    lowering how;
    int code;
    const char *name;
} lowerings[IR_OP_COUNT] = {
    [IR_ADD] = {BINARY, LLVMAdd, NULL},
    [IR_SUB] = {BINARY, LLVMSub, NULL},
    [IR_MUL] = {BINARY, LLVMMul, NULL},
    [IR_AND] = {BINARY, LLVMAnd, NULL},
    [IR_OR] = {BINARY, LLVMOr, NULL},
    [IR_XOR] = {BINARY, LLVMXor, NULL},
    [IR_FADD] = {BINARY, LLVMFAdd, NULL},
    [IR_FSUB] = {BINARY, LLVMFSub, NULL},
    [IR_FMUL] = {BINARY, LLVMFMul, NULL},
    [IR_FDIV] = {BINARY, LLVMFDiv, NULL},
    [IR_SHL] = {SHIFT, LLVMShl, NULL},
    [IR_USHR] = {SHIFT, LLVMLShr, NULL},
    [IR_SSHR] = {SHIFT, LLVMAShr, NULL},
    [IR_EQ] = {COMPARE, LLVMIntEQ, NULL},
    [IR_NE] = {COMPARE, LLVMIntNE, NULL},
    [IR_ULT] = {COMPARE, LLVMIntULT, NULL},
    [IR_ULE] = {COMPARE, LLVMIntULE, NULL},
    [IR_SLT] = {COMPARE, LLVMIntSLT, NULL},
    [IR_SLE] = {COMPARE, LLVMIntSLE, NULL},
    [IR_FEQ] = {COMPARE_REALS, LLVMRealOEQ, NULL},
    [IR_FNE] = {COMPARE_REALS, LLVMRealUNE, NULL},
    [IR_FLT] = {COMPARE_REALS, LLVMRealOLT, NULL},
    [IR_FLE] = {COMPARE_REALS, LLVMRealOLE, NULL},
    [IR_UMIN] = {INTRINSIC, 2, "umin"},
    [IR_UMAX] = {INTRINSIC, 2, "umax"},
    [IR_SMIN] = {INTRINSIC, 2, "smin"},
    [IR_SMAX] = {INTRINSIC, 2, "smax"},
    [IR_COUNT_BITS] = {INTRINSIC, 1, "ctpop"},
    [IR_REVERSE_BITS] = {INTRINSIC, 1, "bitreverse"},
    [IR_FMA] = {INTRINSIC, 3, "fma"},
    [IR_FABS] = {INTRINSIC, 1, "fabs"},
    [IR_SQRT] = {INTRINSIC, 1, "sqrt"},
    [IR_FLOOR] = {INTRINSIC, 1, "floor"},
    [IR_CEIL] = {INTRINSIC, 1, "ceil"},
    [IR_TRUNC] = {INTRINSIC, 1, "trunc"},
    [IR_ROUND_EVEN] = {INTRINSIC, 1, "nearbyint"},
    [IR_BITCAST] = {CAST, LLVMBitCast, NULL},
    [IR_S_TO_F] = {CAST, LLVMSIToFP, NULL},
    [IR_U_TO_F] = {CAST, LLVMUIToFP, NULL},
};

static bool has_avx512_vectors(const emitter *e, value x)
{
    return e->target->isa == CPU_AVX512 && lanes_of(x) >= e->target->lane_count;
}

/* One of AVX-512's own instructions on each vector of words, with no mask and the current rounding. */
static value call_avx512(const emitter *e, const char *name, value_type result, const value *args, uint32_t count)
{
    enum { LANES = 16, CURRENT_ROUNDING = 4 };
    value parts[CPU_MAX_LANES / LANES], sliced[6];
    uint32_t part_count = llvm.GetVectorSize(result) / LANES;
    for (uint32_t k = 0; k < part_count; k++) {
        for (uint32_t i = 0; i < count; i++)
            sliced[i] = slice(e, args[i], k * LANES, LANES);
        sliced[count] = llvm.ConstAllOnes(integer_type(e, LANES, 0));
        sliced[count + 1] = int32(e, CURRENT_ROUNDING);
        parts[k] = call(e, arena_format(e->kernel->memory, "llvm.x86.avx512.mask.%s.512", name),
                        llvm.VectorType(llvm.GetElementType(result), LANES), sliced, count + 2);
    }
    return concatenate(e, parts, part_count);
}

/* Out of range, LLVM's conversion gives poison, which would spread through masks and addresses. */
static value truncate_in_range(const emitter *e, value x, bool is_signed)
{
    return llvm.BuildFreeze(e->builder, cast(e, is_signed ? LLVMFPToSI : LLVMFPToUI, x, e->i32), "");
}

static value truncate_saturating(const emitter *e, value x, bool is_signed)
{
    if (e->target->isa == CPU_NEON) {
        value_type type = integer_type(e, 32, lanes_of(x));
        const char *name = arena_format(e->kernel->memory, "llvm.fpto%ci.sat.%s.%s", is_signed ? 's' : 'u',
                                        type_suffix(e, type), type_suffix(e, llvm.TypeOf(x)));
        return call(e, name, type, &x, 1);
    }
    value lowest = real_like(e, x, is_signed ? -0x1p31 : 0);
    value raised = choose(e, compare_reals(e, LLVMRealOGT, x, lowest), x, lowest);
    value_type words = integer_type(e, 32, lanes_of(x));
    if (!is_signed && has_avx512_vectors(e, x) &&
        llvm.GetElementType(llvm.TypeOf(x)) == e->f32) /* it saturates upwards */
        return call_avx512(e, "cvttps2udq", words, (value[]){raised, llvm.GetUndef(words)}, 2);
    value result = truncate_in_range(e, raised, is_signed);
    value is_too_high = compare_reals(e, LLVMRealOGE, x, real_like(e, x, is_signed ? 0x1p31 : 0x1p32));
    result = choose(e, is_too_high, int32(e, is_signed ? INT32_MAX : UINT32_MAX), result);
    return is_signed ? choose(e, compare_reals(e, LLVMRealORD, x, x), result, int32(e, 0)) : result;
}

/* In doubles, (x + 0.5) / y is too far from a whole number for two roundings to carry it over one. */
static value divide_unsigned(const emitter *e, value x, value y)
{
    if (!lanes_of(x) && !lanes_of(y))
        return binary(e, LLVMUDiv, x, y);
    value dividend = cast(e, LLVMUIToFP, x, e->f64), divisor = cast(e, LLVMUIToFP, y, e->f64);
    dividend = binary(e, LLVMFAdd, dividend, real_like(e, dividend, 0.5));
    value quotient = lanes_of(y)
                         ? binary(e, LLVMFDiv, dividend, divisor)
                         : binary(e, LLVMFMul, dividend, binary(e, LLVMFDiv, real_like(e, divisor, 1), divisor));
    return truncate_in_range(e, quotient, false);
}

static value negate_where(const emitter *e, value x, value sign)
{
    value ones = binary_int(e, LLVMAShr, sign, 31);
    return binary(e, LLVMSub, binary(e, LLVMXor, x, ones), ones);
}

static value divide(const emitter *e, ir_op op, value x, value y)
{
    bool is_signed = op == IR_SDIV || op == IR_SREM, wants_rest = op == IR_UREM || op == IR_SREM;
    if (llvm.IsConstant(y) && !lanes_of(y) && y != int32(e, 0) && y != int32(e, UINT32_MAX))
        return binary(e, is_signed ? wants_rest ? LLVMSRem : LLVMSDiv : wants_rest ? LLVMURem : LLVMUDiv, x, y);

    value is_zero = compare(e, LLVMIntEQ, y, int32(e, 0)), divisor = choose(e, is_zero, int32(e, 1), y);
    value result = is_signed ? divide_unsigned(e, negate_where(e, x, x), negate_where(e, divisor, divisor))
                             : divide_unsigned(e, x, divisor);
    if (is_signed)
        result = negate_where(e, result, binary(e, LLVMXor, x, y));
    if (wants_rest)
        result = binary(e, LLVMSub, x, binary(e, LLVMMul, result, y));
    return choose(e, is_zero, int32(e, UINT32_MAX), result);
}

static value multiply_high(const emitter *e, LLVMOpcode extend, value x, value y)
{
    value product = binary(e, LLVMMul, cast(e, extend, x, e->i64), cast(e, extend, y, e->i64));
    return resize(e, binary_int(e, LLVMLShr, product, 32), 32);
}

static value half_to_float(const emitter *e, value x)
{
    if (e->target->isa != CPU_SSE2)
        return cast(e, LLVMFPExt, cast(e, LLVMBitCast, resize(e, x, 16), llvm.HalfTypeInContext(e->context)), e->f32);
    value magnitude = binary_int(e, LLVMAnd, x, 0x7fff), shifted = binary_int(e, LLVMShl, magnitude, 13);
    value small = cast(e, LLVMSIToFP, magnitude, e->f32);
    small = cast(e, LLVMBitCast, binary(e, LLVMFMul, small, real_like(e, small, 0x1p-24)), e->i32);
    value bits = choose(e, compare(e, LLVMIntULT, magnitude, int32(e, 0x7c00)),
                        binary_int(e, LLVMAdd, shifted, 112 << 23), binary_int(e, LLVMOr, shifted, 0x7f800000));
    bits = choose(e, compare(e, LLVMIntULT, magnitude, int32(e, 0x400)), small, bits);
    value sign = binary_int(e, LLVMShl, binary_int(e, LLVMAnd, x, 0x8000), 16);
    return cast(e, LLVMBitCast, binary(e, LLVMOr, bits, sign), e->f32);
}

static value float_to_half(const emitter *e, value x)
{
    if (e->target->isa != CPU_SSE2)
        return resize(
            e,
            cast(e, LLVMBitCast, cast(e, LLVMFPTrunc, x, llvm.HalfTypeInContext(e->context)), integer_type(e, 16, 0)),
            32);
    value bits = cast(e, LLVMBitCast, x, e->i32), size = binary_int(e, LLVMAnd, bits, 0x7fffffff);
    value digits = binary_int(e, LLVMLShr, size, 13),
          rounded = binary(e, LLVMAdd, size, binary_int(e, LLVMAnd, digits, 1));
    value code = binary_int(e, LLVMLShr, binary_int(e, LLVMAdd, rounded, 0xfffu - (112u << 23)), 13);
    /* Floats just above a half are as far apart as the smallest halves. */
    value steps = binary(e, LLVMFAdd, cast(e, LLVMBitCast, size, e->f32), real_like(e, x, 0.5));
    steps = binary_int(e, LLVMAnd, cast(e, LLVMBitCast, steps, e->i32), 0x7ff);
    code = choose(e, compare(e, LLVMIntSLT, size, int32(e, 113 << 23)), steps, code);
    code = choose(e, compare(e, LLVMIntSLT, size, int32(e, 143 << 23)), code, int32(e, 0x7c00));
    code = choose(e, compare(e, LLVMIntSLE, size, int32(e, 255 << 23)), code,
                  binary_int(e, LLVMOr, binary_int(e, LLVMAnd, digits, 1023), 0x7e00));
    return binary(e, LLVMOr, code, binary_int(e, LLVMAnd, binary_int(e, LLVMLShr, bits, 16), 0x8000));
}

static value fused(const emitter *e, value x, value y, value z)
{
    return intrinsic(e, "fma", (value[]){x, y, z}, 3);
}

/* Gives zeros, infinity and negative numbers their own results. Infinity's has come out negative. */
static value mend_reciprocal_root(const emitter *e, value x, value y, ir_sign sign)
{
    if (sign != IR_POSITIVE && has_avx512_vectors(e, x)) {
        /* A digit for each class of x: NaN twice, zero, one, minus and plus infinity, negative, positive. */
        value table = splat(e, int32(e, 0x03830622), lanes_of(x));
        return call_avx512(e, "fixupimm.ps", llvm.TypeOf(y), (value[]){y, x, table, int32(e, 0)}, 4);
    }
    if (sign) {
        y = choose(e, compare_reals(e, LLVMRealOLT, y, zero_like(y)), zero_like(y), y);
        return sign == IR_POSITIVE
                   ? y
                   : choose(e, compare_reals(e, LLVMRealOEQ, x, zero_like(x)), real_like(e, x, INFINITY), y);
    }
    value bits = cast(e, LLVMBitCast, x, e->i32), zero = zero_like(x);
    value swapped = binary_int(e, LLVMXor, binary_int(e, LLVMAnd, bits, 0xff800000), 0x7f800000);
    value special = choose(e, compare_reals(e, LLVMRealOGE, x, zero), swapped, int32(e, 0x7fc00000));
    value is_normal = compare(e, LLVMIntSGE, binary_int(e, LLVMAdd, bits, 0x00800000), int32(e, 0x01000000));
    return choose(e, is_normal, y, cast(e, LLVMBitCast, special, e->f32));
}

/* Several times the throughput of a square root and a division. The estimate instructions differ by processor. */
static value reciprocal_root(const emitter *e, value x, ir_sign sign)
{
    value halved = binary_int(e, LLVMLShr, cast(e, LLVMBitCast, x, e->i32), 1);
    value y = cast(e, LLVMBitCast, binary(e, LLVMSub, int32(e, IR_RSQRT_GUESS), halved), e->f32);
    value step =
        fused(e, llvm.BuildFNeg(e->builder, binary(e, LLVMFMul, x, y), ""), y, real_like(e, x, IR_RSQRT_OFFSET));
    y = binary(e, LLVMFMul, binary(e, LLVMFMul, y, real_like(e, x, IR_RSQRT_SCALE)), step);
    value error = fused(e, llvm.BuildFNeg(e->builder, binary(e, LLVMFMul, x, y), ""), y, real_like(e, x, 1));
    value series = fused(e, error, real_like(e, x, 0.375), real_like(e, x, 0.5));
    return mend_reciprocal_root(e, x, fused(e, binary(e, LLVMFMul, y, error), series, y), sign);
}

/* The even bytes and then the odd ones are widened where they lie, to halves of the word, and multiplied pairwise.
 * LLVM finds the processor's instruction for that. */
static value dot_bytes(const emitter *e, LLVMOpcode shift_down, value x, value y)
{
    uint32_t lanes = MAX(lanes_of(x), lanes_of(y)), count = MAX(lanes, 1), picks[2][CPU_MAX_LANES];
    for (uint32_t i = 0; i < 2 * count; i++)
        picks[i % 2][i / 2] = i;
    value sum = NULL;
    for (uint32_t shift = 0; shift <= 8; shift += 8) {
        value factors[] = {x, y};
        for (int i = 0; i < 2; i++) {
            value halves = reinterpret(e, splat(e, factors[i], lanes), integer_type(e, 16, 2 * count));
            factors[i] = cast(e, LLVMSExt, binary_int(e, shift_down, binary_int(e, LLVMShl, halves, shift), 8), e->i32);
        }
        value products = binary(e, LLVMMul, factors[0], factors[1]);
        value pairs = binary(e, LLVMAdd, shuffle(e, products, NULL, picks[0], count),
                             shuffle(e, products, NULL, picks[1], count));
        sum = sum ? binary(e, LLVMAdd, sum, pairs) : pairs;
    }
    return lanes ? sum : extract(e, sum, 0);
}

static value operate_specially(const emitter *e, ir_op op, ir_type result, const value *args)
{
    value x = args[0];
    switch (op) {
    case IR_UMUL_HIGH: return multiply_high(e, LLVMZExt, x, args[1]);
    case IR_SMUL_HIGH: return multiply_high(e, LLVMSExt, x, args[1]);
    case IR_UDOT_BYTES: return dot_bytes(e, LLVMLShr, x, args[1]);
    case IR_SDOT_BYTES: return dot_bytes(e, LLVMAShr, x, args[1]);
    case IR_UDIV:
    case IR_UREM:
    case IR_SDIV:
    case IR_SREM: return divide(e, op, x, args[1]);
    case IR_LEADING_ZEROS: return intrinsic(e, "ctlz", (value[]){x, llvm.ConstNull(e->i1)}, 2);
    case IR_TRAILING_ZEROS: return intrinsic(e, "cttz", (value[]){x, llvm.ConstNull(e->i1)}, 2);
    case IR_FMIN:
    case IR_FMAX: {
        value picked = choose(e, compare_reals(e, op == IR_FMIN ? LLVMRealOLT : LLVMRealOGT, x, args[1]), x, args[1]);
        return choose(e, compare_reals(e, LLVMRealORD, args[1], args[1]), picked, x);
    }
    case IR_RSQRT:
        return result == IR_F32 ? reciprocal_root(e, x, IR_ANY_SIGN)
                                : binary(e, LLVMFDiv, real_like(e, x, 1), intrinsic(e, "sqrt", &x, 1));
    case IR_FNEG: return llvm.BuildFNeg(e->builder, x, "");
    case IR_SELECT: return choose(e, x, args[1], args[2]);
    case IR_F_TO_F:
        if (llvm.TypeOf(x) == type_of(e, result, lanes_of(x)))
            return x;
        return cast(e, result == IR_F64 ? LLVMFPExt : LLVMFPTrunc, x, type_of(e, result, 0));
    case IR_F_TO_S: return truncate_saturating(e, x, true);
    case IR_F_TO_U: return truncate_saturating(e, x, false);
    case IR_F_TO_S_IN_RANGE: return truncate_in_range(e, x, true);
    case IR_HALF_TO_F: return half_to_float(e, x);
    case IR_F_TO_HALF: return float_to_half(e, x);
    case IR_MAKE_DOUBLE:
        return cast(e, LLVMBitCast,
                    binary(e, LLVMOr, resize(e, x, 64), binary_int(e, LLVMShl, resize(e, args[1], 64), 32)), e->f64);
    case IR_DOUBLE_LOW: return resize(e, cast(e, LLVMBitCast, x, e->i64), 32);
    case IR_DOUBLE_HIGH: return resize(e, binary_int(e, LLVMLShr, cast(e, LLVMBitCast, x, e->i64), 32), 32);
    default: assert(false); return NULL;
    }
}

static value operate_in_any_mode(const emitter *e, ir_op op, ir_type result, const value *args)
{
    int code = lowerings[op].code;
    switch (lowerings[op].how) {
    case BINARY: return binary(e, (LLVMOpcode)code, args[0], args[1]);
    case SHIFT: return binary(e, (LLVMOpcode)code, args[0], binary_int(e, LLVMAnd, args[1], 31));
    case COMPARE: return compare(e, (LLVMIntPredicate)code, args[0], args[1]);
    case COMPARE_REALS: return compare_reals(e, (LLVMRealPredicate)code, args[0], args[1]);
    case CAST: return cast(e, (LLVMOpcode)code, args[0], type_of(e, result, 0));
    case INTRINSIC: {
        value alike[3];
        uint32_t lanes = 0;
        for (int i = 0; i < code; i++)
            lanes = MAX(lanes, lanes_of(args[i]));
        for (int i = 0; i < code; i++)
            alike[i] = splat(e, args[i], lanes);
        return intrinsic(e, lowerings[op].name, alike, (uint32_t)code);
    }
    default: return operate_specially(e, op, result, args);
    }
}

static value flush_denormal(const emitter *e, value x)
{
    value bits = cast(e, LLVMBitCast, x, e->i32);
    value is_tiny = compare(e, LLVMIntEQ, binary_int(e, LLVMAnd, bits, 0x7f800000), int32(e, 0));
    return cast(e, LLVMBitCast, choose(e, is_tiny, binary_int(e, LLVMAnd, bits, 0x80000000), bits), e->f32);
}

/* `args` has three entries, of which the unused are NULL. Scalars among vectors stand for every lane. */
value operate(const emitter *e, ir_op op, ir_type result, ir_type operand, const value *args)
{
    if (!e->flushes_itself || !ir_op_has(op, IR_TRAIT_FLUSH))
        return operate_in_any_mode(e, op, result, args);
    value flushed[3] = {0};
    for (uint32_t i = 0; i < 3 && args[i]; i++)
        flushed[i] = operand == IR_F32 ? flush_denormal(e, args[i]) : args[i];
    value outcome = operate_in_any_mode(e, op, result, flushed);
    return result == IR_F32 ? flush_denormal(e, outcome) : outcome;
}

value compute(emitter *e, const ir_node *node)
{
    uint32_t lanes = is_scalar(&node->facts) ? 0 : e->width;
    switch (node->op) {
    case IR_INPUT: return e->inputs[node->bits];
    case IR_COUNT: return e->memories[node->memory->id].count;
    case IR_GET: return read_variable(e, node->variable);
    case IR_FIRST_LANE: return extract(e, fetch(e, node->args[0]), 0);
    default: break;
    }
    if (node->facts.spread == IR_AFFINE && node->facts.zero_bits < 32 && !(node->facts.high >> node->facts.zero_bits))
        return int32(e, 0);
    /* As a select, a uniform test such as a loop's bound stays in the scalar unit. */
    bool is_logic = lanes && node->type == IR_BOOL && (node->op == IR_AND || node->op == IR_OR);
    if (is_logic && is_uniform(node->args[0]) != is_uniform(node->args[1])) {
        value test = fetch(e, node->args[is_uniform(node->args[1])]),
              mask = fetch(e, node->args[is_uniform(node->args[0])]);
        return node->op == IR_AND ? choose(e, test, mask, zero_like(mask))
                                  : choose(e, test, mask_or_all(e, NULL, lanes), mask);
    }
    value args[3] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const ir_node *arg = node->args[i];
        bool must_be_mask = arg->type == IR_BOOL && !(node->op == IR_SELECT && i == 0);
        args[i] = !lanes ? fetch(e, arg) : must_be_mask ? fetch_vector(e, arg) : fetch_uniform_or_vector(e, arg);
    }
    if (node->plan.sign && !e->flushes_itself)
        return reciprocal_root(e, args[0], node->plan.sign);
    return operate(e, node->op, node->type, node->args[0]->type, args);
}

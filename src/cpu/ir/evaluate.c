/* evaluate.c: what each pure operation computes, for constant folding. */
#include <assert.h>
#include <math.h>

#include "cpu/ir/ir.h"

typedef union pun {
    float single;
    uint32_t word;
    double real;
    uint64_t bits;
} pun;

static uint32_t flush(uint32_t word)
{
    return word & 0x7f800000 ? word : word & 0x80000000;
}

static double to_real(ir_type type, uint64_t bits)
{
    return type == IR_F64 ? (pun){.bits = bits}.real : (pun){.word = flush((uint32_t)bits)}.single;
}

/* A double has enough digits that rounding its sum, product, quotient or root again gives the float's own result. */
static uint64_t from_real(ir_type type, double value)
{
    return type == IR_F64 ? (pun){.real = value}.bits : flush((pun){.single = (float)value}.word);
}

static uint32_t count_bits(uint32_t x)
{
    uint32_t count = 0;
    for (; x; x &= x - 1)
        count++;
    return count;
}

static uint32_t reverse_bits(uint32_t x)
{
    uint32_t reversed = 0;
    for (int i = 0; i < 32; i++)
        reversed |= (x >> i & 1) << (31 - i);
    return reversed;
}

static uint32_t half_to_float(uint32_t half)
{
    uint32_t sign = (half & 0x8000) << 16, exponent = half >> 10 & 31, fraction = half & 1023;
    if (exponent == 31)
        return sign | 0x7f800000 | fraction << 13 | (fraction ? 0x400000 : 0);
    float magnitude = exponent ? ldexpf((float)(fraction + 1024), (int)exponent - 25) : ldexpf((float)fraction, -24);
    return sign | (pun){.single = magnitude}.word;
}

static uint32_t float_to_half(uint32_t word)
{
    uint32_t sign = word >> 16 & 0x8000, size = word & 0x7fffffff;
    if (size > 0x7f800000)
        return sign | 0x7e00 | (size >> 13 & 1023);
    if (size < 0x38800000)
        return sign | (uint32_t)nearbyintf(ldexpf((pun){.word = size}.single, 24));
    return sign | MIN((size + 0xfff + (size >> 13 & 1) - (112 << 23)) >> 13, 0x7c00);
}

static uint32_t dot_bytes(uint32_t x, uint32_t y, uint32_t sign_bit)
{
    uint32_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += (((x >> shift & 0xff) ^ sign_bit) - sign_bit) * (((y >> shift & 0xff) ^ sign_bit) - sign_bit);
    return sum;
}

static uint32_t evaluate_integer(ir_op op, uint32_t x, uint32_t y)
{
    int64_t sx = (int32_t)x, sy = (int32_t)y;
    switch (op) {
    case IR_ADD: return x + y;
    case IR_SUB: return x - y;
    case IR_MUL: return x * y;
    case IR_UMUL_HIGH: return (uint32_t)((uint64_t)x * y >> 32);
    case IR_SMUL_HIGH: return (uint32_t)((uint64_t)(sx * sy) >> 32);
    case IR_UDOT_BYTES:
    case IR_SDOT_BYTES: return dot_bytes(x, y, op == IR_SDOT_BYTES ? 0x80 : 0);
    case IR_UDIV: return y ? x / y : UINT32_MAX;
    case IR_UREM: return y ? x % y : UINT32_MAX;
    case IR_SDIV: return y ? (uint32_t)(sx / sy) : UINT32_MAX;
    case IR_SREM: return y ? (uint32_t)(sx % sy) : UINT32_MAX;
    case IR_UMIN: return MIN(x, y);
    case IR_UMAX: return MAX(x, y);
    case IR_SMIN: return (uint32_t)MIN(sx, sy);
    case IR_SMAX: return (uint32_t)MAX(sx, sy);
    case IR_SHL: return x << (y & 31);
    case IR_USHR: return x >> (y & 31);
    case IR_SSHR: return (uint32_t)((uint64_t)sx >> (y & 31));
    case IR_AND: return x & y;
    case IR_OR: return x | y;
    case IR_XOR: return x ^ y;
    case IR_COUNT_BITS: return count_bits(x);
    case IR_LEADING_ZEROS: return ir_trailing_zeros(reverse_bits(x));
    case IR_TRAILING_ZEROS: return ir_trailing_zeros(x);
    case IR_REVERSE_BITS: return reverse_bits(x);
    case IR_EQ: return x == y;
    case IR_NE: return x != y;
    case IR_ULT: return x < y;
    case IR_ULE: return x <= y;
    case IR_SLT: return sx < sy;
    case IR_SLE: return sx <= sy;
    case IR_HALF_TO_F: return half_to_float(x);
    default: assert(false); return 0;
    }
}

static float reciprocal_root(float x)
{
    if (!(x > 0) || isinf(x))
        return 1 / sqrtf(x);
    float y = (pun){.word = IR_RSQRT_GUESS - ((pun){.single = x}.word >> 1)}.single;
    y = y * IR_RSQRT_SCALE * fmaf(-(x * y), y, IR_RSQRT_OFFSET);
    float error = fmaf(-(x * y), y, 1);
    return fmaf(y * error, fmaf(error, 0.375f, 0.5f), y);
}

static uint64_t evaluate_real(ir_op op, ir_type result, ir_type type, const uint64_t *args)
{
    uint64_t sign = type == IR_F64 ? 1ULL << 63 : 1ULL << 31;
    double x = to_real(type, args[0]);
    switch (op) {
    case IR_FNEG: return args[0] ^ sign;
    case IR_FABS: return args[0] & ~sign;
    case IR_SQRT: return from_real(type, sqrt(x));
    case IR_RSQRT: return from_real(type, type == IR_F64 ? 1 / sqrt(x) : reciprocal_root((float)x));
    case IR_FLOOR: return from_real(type, floor(x));
    case IR_CEIL: return from_real(type, ceil(x));
    case IR_TRUNC: return from_real(type, trunc(x));
    case IR_ROUND_EVEN: return from_real(type, nearbyint(x));
    case IR_F_TO_F: return from_real(result, x);
    case IR_F_TO_S:
    case IR_F_TO_S_IN_RANGE: return isnan(x) ? 0 : (uint32_t)(int32_t)fmin(fmax(x, INT32_MIN), INT32_MAX);
    case IR_F_TO_U: return (uint32_t)fmin(fmax(x, 0), UINT32_MAX);
    case IR_DOUBLE_LOW: return (uint32_t)args[0];
    case IR_DOUBLE_HIGH: return args[0] >> 32;
    default: break;
    }

    double y = to_real(type, args[1]);
    switch (op) {
    case IR_FADD: return from_real(type, x + y);
    case IR_FSUB: return from_real(type, x - y);
    case IR_FMUL: return from_real(type, x * y);
    case IR_FDIV: return from_real(type, x / y);
    case IR_FMA: {
        double z = to_real(type, args[2]);
        return from_real(type, type == IR_F64 ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z));
    }
    case IR_FMIN: return from_real(type, isnan(y) || x < y ? x : y);
    case IR_FMAX: return from_real(type, isnan(y) || x > y ? x : y);
    case IR_FEQ: return x == y;
    case IR_FNE: return x != y;
    case IR_FLT: return x < y;
    case IR_FLE: return x <= y;
    default: assert(false); return 0;
    }
}

/* `operand` is the first argument's type. */
uint64_t ir_evaluate(ir_op op, ir_type result, ir_type operand, const uint64_t *args)
{
    switch (op) {
    case IR_SELECT: return args[0] ? args[1] : args[2];
    case IR_FIRST_LANE:
    case IR_BITCAST: return args[0];
    case IR_S_TO_F: return from_real(result, (int32_t)args[0]);
    case IR_U_TO_F: return from_real(result, (uint32_t)args[0]);
    case IR_F_TO_HALF: return float_to_half((uint32_t)args[0]);
    case IR_MAKE_DOUBLE: return args[0] | args[1] << 32;
    case IR_COUNT_BITS:
    case IR_LEADING_ZEROS:
    case IR_TRAILING_ZEROS:
    case IR_REVERSE_BITS:
    case IR_HALF_TO_F: return evaluate_integer(op, (uint32_t)args[0], 0);
    default: break;
    }
    if (operand == IR_F32 || operand == IR_F64)
        return evaluate_real(op, result, operand, args);
    return evaluate_integer(op, (uint32_t)args[0], (uint32_t)args[1]);
}

static const struct {
    ir_op op;
    uint32_t identity;
} atomics[] = {
    [IR_ATOMIC_ADD] = {IR_ADD, 0},           [IR_ATOMIC_AND] = {IR_AND, UINT32_MAX},   [IR_ATOMIC_OR] = {IR_OR, 0},
    [IR_ATOMIC_XOR] = {IR_XOR, 0},           [IR_ATOMIC_UMIN] = {IR_UMIN, UINT32_MAX}, [IR_ATOMIC_UMAX] = {IR_UMAX, 0},
    [IR_ATOMIC_SMIN] = {IR_SMIN, INT32_MAX}, [IR_ATOMIC_SMAX] = {IR_SMAX, 0x80000000},
};

ir_op ir_atomic_op(ir_atomic kind)
{
    return atomics[kind].op;
}

uint32_t ir_atomic_identity(ir_atomic kind)
{
    return atomics[kind].identity;
}

/* formulas.c: the built-in functions that SPIR-V lacks, or defines differently, in terms of those that it has. */
#include <math.h>

#include "hlsl/emit/emitter.h"
#include "hlsl/intrinsics.h"

#define PI 3.14159265358979323846
enum { LARGEST_MULTIPLIED_POWER = 16 };
enum { EXPONENT_BITS = 0x7F800000, MAGNITUDE_BITS = 0x7FFFFFFF, HALF_OF_ONE_BITS = 0x3F000000 };
enum { HALF_EXPONENT_BITS = 0x7C00 };

static value add(emitter *e, value a, value b)
{
    return value_binary(e, TOKEN_PLUS, a, b);
}

static value subtract(emitter *e, value a, value b)
{
    return value_binary(e, TOKEN_MINUS, a, b);
}

static value multiply(emitter *e, value a, value b)
{
    return value_binary(e, TOKEN_STAR, a, b);
}

static value math(emitter *e, uint32_t instruction, value x)
{
    return emit_math(e, instruction, x.type, WORDS(x.id));
}

static value masked(emitter *e, value x, uint32_t mask)
{
    return value_with_number(e, TOKEN_AMPERSAND, value_as_bits(e, x), mask);
}

static value saturate(emitter *e, value x)
{
    value zero = value_zero(e, x.type), one = value_number(e, x.type, 1);
    if (e->guards.arithmetic)
        return value_minimum(e, value_maximum(e, x, zero), one);
    return emit_math(e, GLSLstd450NClamp, x.type, WORDS(x.id, zero.id, one.id));
}

/* Direct3D takes -0 for 0, so the negative x axis is at pi from either side, and the origin is at 0. */
static value angle(emitter *e, value y, value x)
{
    y = value_select(e, value_with_number(e, TOKEN_EQUAL_EQUAL, y, 0), value_zero(e, y.type), y);
    x = value_select(e, value_with_number(e, TOKEN_EQUAL_EQUAL, x, 0), value_zero(e, x.type), x);
    return emit_math(e, GLSLstd450Atan2, y.type, WORDS(y.id, x.id));
}

/* FXC multiplies out a small whole power, and shaders rely on that for negative bases. The CPU device does the same by
 * itself, where its checker sees it. */
static value power(emitter *e, value x, value y)
{
    double exponent = y.numbers ? y.numbers[0].real : -1;
    for (uint32_t i = 1; y.numbers && i < y.type->columns; i++)
        exponent = y.numbers[i].real == exponent ? exponent : -1;
    if (!(exponent >= 0 && exponent <= LARGEST_MULTIPLIED_POWER && exponent == floor(exponent)) ||
        (!e->guards.arithmetic && x.type->machine == TREADLE_SCALAR_FLOAT))
        return emit_math(e, GLSLstd450Pow, x.type, WORDS(x.id, y.id));
    value result = {0};
    for (unsigned rest = (unsigned)exponent; rest; rest >>= 1) {
        if (rest & 1)
            result = result.id ? multiply(e, result, x) : x;
        x = rest > 1 ? multiply(e, x, x) : x;
    }
    return result.id ? result : value_number(e, x.type, 1);
}

static value fraction(emitter *e, value x)
{
    value result = math(e, GLSLstd450Fract, x);
    if (!e->guards.arithmetic || x.type->scalar == SCALAR_DOUBLE)
        return result;
    double below_one = 1 - ldexp(0.5, -(int)scalar_table[x.type->machine].fraction_bits);
    return value_select(e, value_with_number(e, TOKEN_GREATER_EQUAL, result, 1), value_number(e, x.type, below_one),
                        result);
}

/* Direct3D rounds toward zero, so a finite number never becomes infinite. */
static value to_half(emitter *e, value x, const hlsl_type *type)
{
    value magnitude = masked(e, x, MAGNITUDE_BITS);
    value normal =
        value_with_number(e, TOKEN_SHIFT_RIGHT, value_with_number(e, TOKEN_MINUS, magnitude, 0x38000000), 13);
    value small = value_minimum(e, math(e, GLSLstd450FAbs, x), value_number(e, x.type, 1));
    value denormal = emit_op(e, SpvOpConvertFToU, type, WORDS(value_with_number(e, TOKEN_STAR, small, 0x1p24).id));
    value result = value_minimum(e, normal, value_number(e, type, 0x7BFF));
    result = value_select(e, value_with_number(e, TOKEN_LESS, magnitude, 0x38800000), denormal, result);
    result = value_select(e, value_with_number(e, TOKEN_EQUAL_EQUAL, magnitude, EXPONENT_BITS),
                          value_number(e, type, 0x7C00), result);
    result = value_select(e, value_with_number(e, TOKEN_GREATER, magnitude, EXPONENT_BITS),
                          value_number(e, type, 0x7FFF), result);
    return value_binary(e, TOKEN_PIPE, result, value_with_number(e, TOKEN_SHIFT_RIGHT, masked(e, x, 1U << 31), 16));
}

static value split_exponent(emitter *e, value x, value *exponent)
{
    value is_zero = value_with_number(e, TOKEN_EQUAL_EQUAL, x, 0), zero = value_zero(e, x.type);
    value biased = value_as(e, value_with_number(e, TOKEN_SHIFT_RIGHT, masked(e, x, EXPONENT_BITS), 23), SCALAR_FLOAT);
    *exponent = value_select(e, is_zero, zero, value_with_number(e, TOKEN_MINUS, biased, 126));
    value mantissa = value_with_number(e, TOKEN_PIPE, masked(e, x, ~(uint32_t)EXPONENT_BITS), HALF_OF_ONE_BITS);
    return value_select(e, is_zero, zero, value_bitcast(e, mantissa, SCALAR_FLOAT));
}

/* The instructions that pack and unpack take one scalar at a time. */
static value repack(emitter *e, intrinsic_formula formula, const hlsl_type *type, value *operands)
{
    const hlsl_type *halves = type_vector(e->types, SCALAR_FLOAT, 2);
    value firsts[4], seconds[4];
    for (uint32_t i = 0; i < operands[0].type->columns; i++) {
        value x = value_part(e, operands[0], i);
        if (formula == FORMULA_AS_DOUBLE) {
            firsts[i] = value_from_words(e, x, value_part(e, operands[1], i), SCALAR_DOUBLE);
            continue;
        }
        value both = formula == FORMULA_FROM_HALF ? emit_math(e, GLSLstd450UnpackHalf2x16, halves, WORDS(x.id))
                                                  : value_to_words(e, x);
        firsts[i] = value_part(e, both, 0);
        seconds[i] = formula == FORMULA_SPLIT_DOUBLE ? value_part(e, both, 1) : both;
    }
    if (formula != FORMULA_SPLIT_DOUBLE)
        return value_compose(e, type, firsts);
    operands[1] = value_compose(e, type_with_scalar(e->types, operands[0].type, SCALAR_UINT), firsts);
    operands[2] = value_compose(e, operands[1].type, seconds);
    return value_zero(e, type);
}

static value smooth_step(emitter *e, value low, value high, value x)
{
    value rise = subtract(e, x, low);
    value t = saturate(e, value_binary(e, TOKEN_SLASH, rise, subtract(e, high, low)));
    value square = multiply(e, t, t);
    return multiply(e, square, value_with_number(e, TOKEN_PLUS, value_with_number(e, TOKEN_STAR, t, -2), 3));
}

static value sign(emitter *e, value x)
{
    value above = value_as(e, value_with_number(e, TOKEN_GREATER, x, 0), SCALAR_INT);
    return subtract(e, above, value_as(e, value_with_number(e, TOKEN_LESS, x, 0), SCALAR_INT));
}

static value is_normal(emitter *e, value x)
{
    uint32_t exponent_bits = type_bits(x.type) == 16 ? HALF_EXPONENT_BITS : EXPONENT_BITS;
    value exponent = value_with_number(e, TOKEN_MINUS, masked(e, x, exponent_bits), 1);
    return value_with_number(e, TOKEN_LESS, exponent, exponent_bits - 1);
}

value emit_formula(emitter *e, unsigned formula, const hlsl_type *type, value *operands)
{
    value x = operands[0], y = operands[1], z = operands[2];
    switch (formula) {
    case FORMULA_ABS:
        return type_is_real(type) ? math(e, GLSLstd450FAbs, x) : type_is_signed(type) ? math(e, GLSLstd450SAbs, x) : x;
    case FORMULA_AND: return value_binary(e, TOKEN_AND_AND, x, y);
    case FORMULA_OR: return value_binary(e, TOKEN_OR_OR, x, y);
    case FORMULA_ATAN2: return angle(e, x, y);
    case FORMULA_BITCAST: return value_bitcast(e, x, type->scalar);
    case FORMULA_CLAMP: return value_minimum(e, value_maximum(e, x, y), z);
    case FORMULA_FMOD: return value_binary(e, TOKEN_PERCENT, x, y);
    case FORMULA_FRAC: return fraction(e, x);
    case FORMULA_FREXP: return split_exponent(e, x, &operands[1]);
    case FORMULA_AS_DOUBLE:
    case FORMULA_SPLIT_DOUBLE:
    case FORMULA_FROM_HALF: return repack(e, (intrinsic_formula)formula, type, operands);
    case FORMULA_IS_FINITE: return value_with_number(e, TOKEN_NOT_EQUAL, masked(e, x, EXPONENT_BITS), EXPONENT_BITS);
    case FORMULA_IS_NORMAL: return is_normal(e, x);
    case FORMULA_LDEXP: return multiply(e, x, math(e, GLSLstd450Exp2, y));
    case FORMULA_LERP: return add(e, x, multiply(e, z, subtract(e, y, x)));
    case FORMULA_LOG10: return value_with_number(e, TOKEN_STAR, math(e, GLSLstd450Log2, x), log10(2));
    case FORMULA_MAD: return add(e, multiply(e, x, y), z);
    case FORMULA_MODF: return subtract(e, x, operands[1] = math(e, GLSLstd450Trunc, x));
    case FORMULA_POW: return power(e, x, y);
    case FORMULA_RCP: return value_binary(e, TOKEN_SLASH, value_number(e, type, 1), x);
    case FORMULA_SATURATE: return saturate(e, x);
    case FORMULA_SELECT: return value_select(e, x, y, z);
    case FORMULA_SIGN: return sign(e, x);
    case FORMULA_SINCOS:
        operands[1] = math(e, GLSLstd450Sin, x);
        operands[2] = math(e, GLSLstd450Cos, x);
        return value_zero(e, type);
    case FORMULA_SMOOTHSTEP: return smooth_step(e, x, y, z);
    case FORMULA_STEP:
        return value_select(e, value_binary(e, TOKEN_LESS, y, x), value_zero(e, type), value_number(e, type, 1));
    case FORMULA_TO_DEGREES: return value_with_number(e, TOKEN_STAR, x, 180 / PI);
    case FORMULA_TO_RADIANS: return value_with_number(e, TOKEN_STAR, x, PI / 180);
    case FORMULA_TO_HALF: return to_half(e, x, type);
    case FORMULA_IDENTITY: return x;
    case FORMULA_NON_UNIFORM:
        if (e->index_is_marked)
            *e->index_is_marked = true;
        else
            emitter_learn(e, &e->known->has_loose_marks);
        return x;
    default: return emit_bit_formula(e, formula, type, x);
    }
}

static value sum_of(emitter *e, value terms)
{
    value sum = value_part(e, terms, 0);
    for (uint32_t i = 1; i < terms.type->columns; i++)
        sum = add(e, sum, value_part(e, terms, i));
    return sum;
}

static value dot(emitter *e, value a, value b)
{
    if (type_is_real(a.type) && a.type->columns > 1)
        return emit_op(e, SpvOpDot, type_part(e->types, a.type, 0), WORDS(a.id, b.id));
    return sum_of(e, multiply(e, a, b));
}

static value matrix_product(emitter *e, const hlsl_type *type, value a, value b)
{
    value parts[4];
    if (a.type->kind == TYPE_MATRIX) {
        for (uint32_t i = 0; i < a.type->rows; i++)
            parts[i] = matrix_product(e, type_part(e->types, type, i), value_part(e, a, i), b);
        return value_compose(e, type, parts);
    }
    if (b.type->kind != TYPE_MATRIX)
        return dot(e, a, b);
    value sum = {0};
    for (uint32_t i = 0; i < b.type->rows; i++) {
        value weight = value_part(e, a, i), term = multiply(e, weight, value_part(e, b, i));
        sum = i ? add(e, sum, term) : term;
    }
    return sum;
}

static value transpose(emitter *e, const hlsl_type *type, value matrix)
{
    value rows[4];
    for (uint32_t row = 0; row < type->rows; row++) {
        uint8_t components[4];
        for (uint32_t column = 0; column < type->columns; column++)
            components[column] = (uint8_t)(column * type->rows + row);
        rows[row] = value_swizzle(e, matrix, components, type->columns);
    }
    return value_compose(e, type, rows);
}

/* Of the rows from `row` on and the columns in the mask. Each minor is computed once. */
static value determinant(emitter *e, value matrix, uint32_t row, unsigned columns, value *minors)
{
    bool is_negative = false;
    for (uint32_t column = 0; !minors[columns].type && column < matrix.type->columns; column++) {
        if (!(columns >> column & 1))
            continue;
        value term = value_swizzle(e, matrix, &(uint8_t){(uint8_t)(row * matrix.type->columns + column)}, 1);
        unsigned rest = columns & ~(1U << column);
        if (rest)
            term = multiply(e, term, determinant(e, matrix, row + 1, rest, minors));
        minors[columns].id =
            !minors[columns].id
                ? term.id
                : (is_negative ? subtract : add)(e, (value){minors[columns].id, .type = term.type}, term).id;
        is_negative = !is_negative;
    }
    minors[columns].type = type_scalar(e->types, matrix.type->scalar);
    return minors[columns];
}

static value bytes_of(emitter *e, value word, hlsl_scalar scalar)
{
    static const double to_top[] = {24, 16, 8, 0};
    value shifts = value_of_list(e, type_vector(e->types, scalar, 4), to_top);
    return value_with_number(e, TOKEN_SHIFT_RIGHT, value_binary(e, TOKEN_SHIFT_LEFT, value_as(e, word, scalar), shifts),
                             24);
}

/* Not every GPU has the instruction. */
static value dot_bytes(emitter *e, const hlsl_type *type, value x, value y)
{
    if (e->guards.portable || (x.numbers && y.numbers)) {
        x = bytes_of(e, x, type->scalar);
        return dot(e, x, bytes_of(e, y, type->scalar));
    }
    builder_extension(&e->builder, "SPV_KHR_integer_dot_product");
    builder_capability(&e->builder, SpvCapabilityDotProduct);
    builder_capability(&e->builder, SpvCapabilityDotProductInput4x8BitPacked);
    return emit_op(e, type->scalar == SCALAR_INT ? SpvOpSDot : SpvOpUDot, type,
                   WORDS(x.id, y.id, SpvPackedVectorFormatPackedVectorFormat4x8Bit));
}

static value pack_bytes(emitter *e, value parts)
{
    static const double places[] = {0, 8, 16, 24};
    parts = masked(e, parts, 0xFF);
    return sum_of(e, value_binary(e, TOKEN_SHIFT_LEFT, parts, value_of_list(e, parts.type, places)));
}

static value pack_clamped(emitter *e, value parts, double least)
{
    parts = value_maximum(e, parts, value_number(e, parts.type, least));
    return pack_bytes(e, value_minimum(e, parts, value_number(e, parts.type, least + 255)));
}

/* Sums of absolute differences from four alignments of the source, leaving out the reference's zeros. */
static value masked_differences(emitter *e, const hlsl_type *type, const value *operands)
{
    value reference = bytes_of(e, operands[0], SCALAR_UINT), sums[4];
    value low = value_part(e, operands[1], 0), high = value_part(e, operands[1], 1);
    for (uint32_t i = 0; i < 4; i++) {
        value window = value_with_number(e, TOKEN_SHIFT_RIGHT, low, 8 * i);
        if (i)
            window = value_binary(e, TOKEN_PIPE, window, value_with_number(e, TOKEN_SHIFT_LEFT, high, 32 - 8 * i));
        value source = bytes_of(e, window, SCALAR_UINT), larger = value_maximum(e, source, reference);
        value distance = subtract(e, larger, value_minimum(e, source, reference));
        sums[i] = sum_of(e, value_select(e, value_as(e, reference, SCALAR_BOOL), distance, value_zero(e, type)));
    }
    return add(e, operands[2], value_compose(e, type, sums));
}

static value add_pairs(emitter *e, value a, value b)
{
    value sum = add(e, a, b), carries = value_as(e, value_binary(e, TOKEN_LESS, sum, a), a.type->scalar), parts[4];
    for (uint32_t i = 0; i < a.type->columns; i++)
        parts[i] = i % 2 ? value_part(e, carries, i - 1) : value_zero(e, type_part(e->types, a.type, 0));
    return add(e, sum, value_compose(e, a.type, parts));
}

static value lighting(emitter *e, const hlsl_type *type, const value *operands)
{
    value zero = value_zero(e, e->real), one = value_number(e, e->real, 1);
    value is_dark = value_with_number(e, TOKEN_LESS, value_minimum(e, operands[0], operands[1]), 0);
    value diffuse = value_maximum(e, operands[0], zero);
    value specular = value_select(e, is_dark, zero, power(e, value_maximum(e, operands[1], zero), operands[2]));
    return value_compose(e, type, (value[]){one, diffuse, specular, one});
}

static value distance_vector(emitter *e, value a, value b)
{
    value parts[4] = {value_number(e, type_part(e->types, a.type, 0), 1), value_part(e, multiply(e, a, b), 1)};
    parts[2] = value_part(e, a, 2);
    parts[3] = value_part(e, b, 3);
    return value_compose(e, a.type, parts);
}

static value clip(emitter *e, value x)
{
    conditional region =
        emit_only_if(e, value_reduce(e, SpvOpAny, value_with_number(e, TOKEN_LESS, x, 0)), &hlsl_void_type);
    emit_discard(e);
    return emit_end_if(e, &region, value_zero(e, &hlsl_void_type));
}

value emit_whole_formula(emitter *e, unsigned formula, const hlsl_type *type, const value *operands)
{
    static const uint8_t blue_first[] = {2, 1, 0, 3};
    value x = operands[0], y = operands[1], z = operands[2];
    switch (formula) {
    case FORMULA_ADD_UINT64: return add_pairs(e, x, y);
    case FORMULA_ALL: return value_reduce(e, SpvOpAll, x);
    case FORMULA_ANY: return value_reduce(e, SpvOpAny, x);
    case FORMULA_CLIP: return clip(e, x);
    case FORMULA_COLOR_TO_BYTES:
        return value_convert(e, value_with_number(e, TOKEN_STAR, value_swizzle(e, x, blue_first, 4), 255.001953), type);
    case FORMULA_DETERMINANT: return determinant(e, x, 0, (1U << x.type->columns) - 1, (value[16]){{0}});
    case FORMULA_DOT: return dot(e, x, y);
    case FORMULA_DOT_BYTES: return add(e, z, dot_bytes(e, type, x, y));
    case FORMULA_DOT_HALVES:
        x = value_as(e, x, SCALAR_FLOAT);
        return add(e, dot(e, x, value_as(e, y, SCALAR_FLOAT)), z);
    case FORMULA_IS_HELPER:
        return e->stage == STAGE_PIXEL ? emit_built_in(e, SpvBuiltInHelperInvocation, type) : value_zero(e, type);
    case FORMULA_PACK: return pack_bytes(e, x);
    case FORMULA_PACK_SIGNED: return pack_clamped(e, x, -128);
    case FORMULA_PACK_UNSIGNED: return pack_clamped(e, x, 0);
    case FORMULA_UNPACK: return value_convert(e, bytes_of(e, x, type_channel_scalar(type)), type);
    case FORMULA_DST: return distance_vector(e, x, y);
    case FORMULA_FACE_FORWARD:
        y = value_with_number(e, TOKEN_LESS, dot(e, y, z), 0);
        return value_select(e, y, x, value_unary(e, TOKEN_MINUS, x));
    case FORMULA_LIT: return lighting(e, type, operands);
    case FORMULA_MSAD4: return masked_differences(e, type, operands);
    case FORMULA_MUL: return matrix_product(e, type, x, y);
    case FORMULA_TRANSPOSE: return transpose(e, type, x);
    default: return value_convert(e, x, type);
    }
}

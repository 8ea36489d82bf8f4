/* extended.c: the GLSL.std.450 instructions. Where they leave a result open, as for NaN, they get Direct3D's. */
#include <float.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "cpu/import/maths.h"
#include "cpu/import/texels.h"

enum { FIRST_OPERAND = 5 };
#define DEGREES_PER_RADIAN 57.295779513082320877

/* By instruction: one operation of the IR, or a function, and the name that the checker blames for a NaN. */
static const struct {
    ir_op op;
    maths_function *function;
    const char *name;
} instructions[GLSLstd450Count] = {
    [GLSLstd450Round] = {.op = IR_ROUND_EVEN},
    [GLSLstd450RoundEven] = {.op = IR_ROUND_EVEN},
    [GLSLstd450Trunc] = {.op = IR_TRUNC},
    [GLSLstd450Floor] = {.op = IR_FLOOR},
    [GLSLstd450Ceil] = {.op = IR_CEIL},
    [GLSLstd450FAbs] = {.op = IR_FABS},
    [GLSLstd450Sqrt] = {.op = IR_SQRT},
    [GLSLstd450UMin] = {.op = IR_UMIN},
    [GLSLstd450UMax] = {.op = IR_UMAX},
    [GLSLstd450SMin] = {.op = IR_SMIN},
    [GLSLstd450SMax] = {.op = IR_SMAX},
    [GLSLstd450Fma] = {.op = IR_FMA},
    [GLSLstd450Sin] = {.function = maths_sin, "sin"},
    [GLSLstd450Cos] = {.function = maths_cos, "cos"},
    [GLSLstd450Tan] = {.function = maths_tan, "tan"},
    [GLSLstd450Asin] = {.function = maths_asin, "asin"},
    [GLSLstd450Acos] = {.function = maths_acos, "acos"},
    [GLSLstd450Atan] = {.function = maths_atan, "atan"},
    [GLSLstd450Sinh] = {.function = maths_sinh, "sinh"},
    [GLSLstd450Cosh] = {.function = maths_cosh, "cosh"},
    [GLSLstd450Tanh] = {.function = maths_tanh, "tanh"},
    [GLSLstd450Asinh] = {.function = maths_asinh, "asinh"},
    [GLSLstd450Acosh] = {.function = maths_acosh, "acosh"},
    [GLSLstd450Atanh] = {.function = maths_atanh, "atanh"},
    [GLSLstd450Exp] = {.function = maths_exp, "exp"},
    [GLSLstd450Exp2] = {.function = maths_exp2, "exp2"},
    [GLSLstd450Log] = {.function = maths_log, "log"},
    [GLSLstd450Log2] = {.function = maths_log2, "log2"},
    [GLSLstd450InverseSqrt] = {.function = maths_rsqrt, "rsqrt"},
    [GLSLstd450Pow] = {.name = "pow"},
    [GLSLstd450Atan2] = {.name = "atan2"},
    [GLSLstd450Ldexp] = {.name = "ldexp"},
    [GLSLstd450SmoothStep] = {.name = "smoothstep"},
};

static const import_value *argument(importer *im, uint32_t index)
{
    return operand(im, FIRST_OPERAND + index);
}

/* ---- One component at a time ---- */

static ir_node *extreme(importer *im, ir_op op, ir_node *x, ir_node *y)
{
    return x->op == IR_CONSTANT ? binary(im, op, y, x) : binary(im, op, x, y);
}

static ir_node *sign(importer *im, ir_node *x)
{
    ir_node *lower = choose(im, with_real(im, IR_FLT, x, 0), real_like(im, x, -1), real_like(im, x, 0));
    return choose(im, binary(im, IR_FLT, real_like(im, x, 0), x), real_like(im, x, 1), lower);
}

/* Just below zero the difference rounds up to 1. */
static ir_node *fraction(importer *im, ir_node *x)
{
    ir_node *rest = binary(im, IR_FSUB, x, unary(im, IR_FLOOR, x));
    double epsilon = is_half(result_type(im)) ? 0x1p-10 : x->type == IR_F64 ? DBL_EPSILON : FLT_EPSILON;
    ir_node *largest = real_like(im, x, 1 - epsilon / 2);
    return choose(im, binary(im, IR_FLT, largest, rest), largest, rest);
}

/* HLSL defines it as x + t * (y - x), and GLSL in a way that is exact at both ends. */
static ir_node *mix(importer *im, ir_node *x, ir_node *y, ir_node *t)
{
    if (im->is_glsl)
        return fused(im, y, t, fused(im, unary(im, IR_FNEG, t), x, x));
    return import_add(im, x, binary(im, IR_FMUL, t, binary(im, IR_FSUB, y, x)), import_is_exact(im));
}

static ir_node *smooth_step(importer *im, ir_node *from, ir_node *to, ir_node *x)
{
    ir_node *t = clamp_real(im, maths_divide(im, binary(im, IR_FSUB, x, from), binary(im, IR_FSUB, to, from)), 0, 1);
    return binary(im, IR_FMUL, binary(im, IR_FMUL, t, t), fused(im, t, real_like(im, t, -2), real_like(im, t, 3)));
}

static ir_node *highest_bit(importer *im, ir_node *x)
{
    return binary(im, IR_SUB, integer(im, x->type == IR_F64 ? 63 : 31), unary(im, IR_LEADING_ZEROS, x));
}

/* Where a float's exponent lies in its last word. */
static uint32_t exponent_shift(const ir_node *x)
{
    return x->type == IR_F64 ? 20 : 23;
}

static uint32_t exponent_bias(const ir_node *x)
{
    return x->type == IR_F64 ? 1023 : 127;
}

/* In three steps, since one power of two cannot span from the smallest float to the largest. */
static ir_node *scale_by_power(importer *im, ir_node *x, ir_node *exponent)
{
    uint32_t bias = exponent_bias(x);
    if (exponent->type == IR_F64)
        exponent = long_low(im, with_integer(im, IR_SMIN, with_integer(im, IR_SMAX, exponent, 0x80000000), INT32_MAX));
    for (int i = 0; i < 3; i++) {
        ir_node *part = with_integer(im, IR_SMIN, with_integer(im, IR_SMAX, exponent, 1 - bias), bias);
        ir_node *top = with_integer(im, IR_SHL, with_integer(im, IR_ADD, part, bias), exponent_shift(x));
        ir_node *words[] = {x->type == IR_F64 ? integer(im, 0) : top, top};
        x = binary(im, IR_FMUL, x, import_from_words(im, x->type, words));
        exponent = binary(im, IR_SUB, exponent, part);
    }
    return x;
}

static ir_node *emit_component(importer *im, uint32_t instruction, ir_node **x, uint32_t count)
{
    if (instructions[instruction].function)
        return instructions[instruction].function(im, x[0]);
    if (instructions[instruction].op != IR_CONSTANT)
        return import_emit(im, instructions[instruction].op, IR_VOID, x, count);
    switch (instruction) {
    case GLSLstd450SAbs: return binary(im, IR_SMAX, x[0], binary(im, IR_SUB, integer(im, 0), x[0]));
    case GLSLstd450FSign: return sign(im, x[0]);
    case GLSLstd450SSign: return with_integer(im, IR_SMIN, with_integer(im, IR_SMAX, x[0], UINT32_MAX), 1);
    case GLSLstd450Fract: return fraction(im, x[0]);
    case GLSLstd450Radians: return with_real(im, IR_FMUL, x[0], 1 / DEGREES_PER_RADIAN);
    case GLSLstd450Degrees: return with_real(im, IR_FMUL, x[0], DEGREES_PER_RADIAN);
    case GLSLstd450Atan2: return maths_atan2(im, x[0], x[1]);
    case GLSLstd450Pow: return maths_pow(im, x[0], x[1]);
    case GLSLstd450FMin:
    case GLSLstd450NMin: return extreme(im, IR_FMIN, x[0], x[1]);
    case GLSLstd450FMax:
    case GLSLstd450NMax: return extreme(im, IR_FMAX, x[0], x[1]);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: return binary(im, IR_FMIN, binary(im, IR_FMAX, x[0], x[1]), x[2]);
    case GLSLstd450UClamp: return binary(im, IR_UMIN, binary(im, IR_UMAX, x[0], x[1]), x[2]);
    case GLSLstd450SClamp: return binary(im, IR_SMIN, binary(im, IR_SMAX, x[0], x[1]), x[2]);
    case GLSLstd450FMix: return mix(im, x[0], x[1], x[2]);
    case GLSLstd450Step:
        return choose(im, binary(im, IR_FLE, x[0], x[1]), real_like(im, x[0], 1), real_like(im, x[0], 0));
    case GLSLstd450SmoothStep: return smooth_step(im, x[0], x[1], x[2]);
    case GLSLstd450Ldexp: return scale_by_power(im, x[0], import_extend(im, argument(im, 1)->type, x[1], true));
    case GLSLstd450FindILsb:
        return choose(im, with_integer(im, IR_EQ, x[0], 0), integer(im, UINT32_MAX),
                      unary(im, IR_TRAILING_ZEROS, x[0]));
    case GLSLstd450FindUMsb: return highest_bit(im, x[0]);
    case GLSLstd450FindSMsb: return highest_bit(im, binary(im, IR_XOR, x[0], with_integer(im, IR_SSHR, x[0], 63)));
    default:
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support GLSL.std.450's instruction %u",
                      instruction);
    }
}

static bool reads_signs(uint32_t instruction)
{
    return instruction == GLSLstd450SAbs || instruction == GLSLstd450SSign || instruction == GLSLstd450SMin ||
           instruction == GLSLstd450SMax || instruction == GLSLstd450SClamp || instruction == GLSLstd450FindSMsb;
}

/* Whether halves give a half with no rounding. */
static bool keeps_digits(uint32_t instruction)
{
    return instruction <= GLSLstd450FAbs || instruction == GLSLstd450FSign || instruction == GLSLstd450Floor ||
           instruction == GLSLstd450Ceil || instruction == GLSLstd450FMin || instruction == GLSLstd450FMax ||
           instruction == GLSLstd450FClamp || instruction == GLSLstd450Step || instruction >= GLSLstd450NMin;
}

static void import_each_component(importer *im, uint32_t instruction)
{
    uint32_t count = MIN(im->now->word_count - FIRST_OPERAND, 3);
    ir_node **out = import_result(im), *result_and_args[4], **x = result_and_args + 1;
    for (uint32_t i = 0; i < result_type(im)->scalar_count; i++) {
        for (uint32_t arg = 0; arg < count; arg++)
            x[arg] =
                import_extend(im, argument(im, arg)->type, component(argument(im, arg), i), reads_signs(instruction));
        out[i] = result_and_args[0] = emit_component(im, instruction, x, count);
        if (instructions[instruction].name && out[i] != x[0])
            import_mark(im, IR_MARK_MATH, instructions[instruction].name, result_and_args, count + 1, NULL);
        out[i] = keeps_digits(instruction) ? out[i] : import_fit(im, result_type(im), out[i]);
    }
}

/* ---- Two results ---- */

static void split_whole(importer *im, ir_node *x, ir_node **rest, ir_node **whole)
{
    *whole = unary(im, IR_TRUNC, x);
    ir_node *words[2], *signs[2];
    uint32_t last = import_to_words(im, x, signs) - 1;
    import_to_words(im, choose(im, binary(im, IR_FEQ, x, *whole), real_like(im, x, 0), binary(im, IR_FSUB, x, *whole)),
                    words);
    words[last] = binary(im, IR_OR, words[last], with_integer(im, IR_AND, signs[last], 0x80000000));
    *rest = import_from_words(im, x->type, words);
}

static void split_exponent(importer *im, ir_node *x, ir_node **mantissa, ir_node **exponent)
{
    uint32_t shift = exponent_shift(x), bias = exponent_bias(x), mask = (2 * bias + 1) << shift;
    ir_node *words[2];
    uint32_t last = import_to_words(im, x, words) - 1;
    ir_node *field = with_integer(im, IR_USHR, with_integer(im, IR_AND, words[last], mask), shift);
    ir_node *is_normal = with_integer(im, IR_ULT, with_integer(im, IR_SUB, field, 1), 2 * bias);
    words[last] = with_integer(im, IR_OR, with_integer(im, IR_AND, words[last], ~mask), (bias - 1) << shift);
    *mantissa = choose(im, is_normal, import_from_words(im, x->type, words), x);
    *exponent = choose(im, is_normal, with_integer(im, IR_SUB, field, bias - 1), integer(im, 0));
}

static void import_split(importer *im, uint32_t instruction)
{
    const import_value *x = argument(im, 0);
    bool has_pointer = instruction == GLSLstd450Modf || instruction == GLSLstd450Frexp;
    bool is_modf = instruction == GLSLstd450Modf || instruction == GLSLstd450ModfStruct;
    import_pointer target = has_pointer ? import_pointer_operand(im, FIRST_OPERAND + 1) : (import_pointer){0};
    ir_node **first = import_result(im), *stored[4], **second = has_pointer ? stored : first + x->type->scalar_count;
    const import_type *type = has_pointer ? target.type : result_type(im)->members[1];
    for (uint32_t i = 0; i < x->type->scalar_count; i++) {
        (is_modf ? split_whole : split_exponent)(im, x->scalars[i], &first[i], &second[i]);
        second[i] = is_modf ? second[i] : import_fit(im, type, second[i]);
    }
    if (has_pointer) {
        import_store(im, &target, second);
        import_mark_variable(im, IR_MARK_WRITE, &target, second);
    }
}

/* ---- Geometry ---- */

static ir_node *dot(importer *im, uint32_t first, uint32_t second)
{
    const import_value *x = argument(im, first);
    return import_dot(im, x->scalars, argument(im, second)->scalars, x->type->scalar_count, import_is_exact(im));
}

static ir_node *length(importer *im, bool is_distance)
{
    uint32_t count = argument(im, 0)->type->scalar_count;
    ir_node *x[4] = {0};
    for (uint32_t i = 0; i < count; i++) {
        x[i] = argument(im, 0)->scalars[i];
        if (is_distance)
            x[i] = binary(im, IR_FSUB, x[i], argument(im, 1)->scalars[i]);
    }
    return count == 1 ? unary(im, IR_FABS, x[0]) : unary(im, IR_SQRT, import_dot(im, x, x, count, import_is_exact(im)));
}

static ir_node *difference_of_products(importer *im, ir_node *a, ir_node *b, ir_node *c, ir_node *d)
{
    ir_node *first = binary(im, IR_FMUL, a, b), *second = binary(im, IR_FMUL, c, d);
    return import_subtract(im, first, second, import_is_exact(im));
}

/* Not fused, so that parallel vectors give exactly zero, which shaders test for. */
static void cross(importer *im, ir_node **out)
{
    ir_node **a = argument(im, 0)->scalars, **b = argument(im, 1)->scalars;
    for (uint32_t i = 0; i < 3; i++) {
        ir_node *forward = binary(im, IR_FMUL, a[(i + 1) % 3], b[(i + 2) % 3]);
        out[i] = binary(im, IR_FSUB, forward, binary(im, IR_FMUL, a[(i + 2) % 3], b[(i + 1) % 3]));
    }
}

static void normalize(importer *im, ir_node **out, uint32_t count)
{
    ir_node *scale = maths_rsqrt(im, dot(im, 0, 0)), *result_and_args[5];
    for (uint32_t i = 0; i < count; i++)
        result_and_args[1 + i] = argument(im, 0)->scalars[i];
    for (uint32_t i = 0; i < count; i++) {
        out[i] = result_and_args[0] = binary(im, IR_FMUL, result_and_args[1 + i], scale);
        import_mark(im, IR_MARK_MATH, "normalize", result_and_args, 1 + count, NULL);
    }
}

static void face_forward(importer *im, ir_node **out, uint32_t count)
{
    ir_node *faces = with_real(im, IR_FLT, dot(im, 1, 2), 0), **normal = argument(im, 0)->scalars;
    for (uint32_t i = 0; i < count; i++)
        out[i] = choose(im, faces, normal[i], unary(im, IR_FNEG, normal[i]));
}

static void reflect(importer *im, ir_node **out, uint32_t count)
{
    ir_node *scale = with_real(im, IR_FMUL, dot(im, 0, 1), -2);
    for (uint32_t i = 0; i < count; i++)
        out[i] = fused(im, scale, argument(im, 1)->scalars[i], argument(im, 0)->scalars[i]);
}

static void refract(importer *im, ir_node **out, uint32_t count)
{
    ir_node *cosine = dot(im, 0, 1), *one = real_like(im, cosine, 1), *ratio = argument(im, 2)->scalars[0];
    if (ratio->type != cosine->type)
        ratio = convert(im, IR_F_TO_F, cosine->type, ratio);
    ir_node *minus_sine_squared = fused(im, cosine, cosine, real_like(im, cosine, -1));
    ir_node *k = fused(im, binary(im, IR_FMUL, ratio, ratio), minus_sine_squared, one);
    ir_node *scale = fused(im, ratio, cosine, unary(im, IR_SQRT, k)), *is_trapped = with_real(im, IR_FLT, k, 0);
    for (uint32_t i = 0; i < count; i++) {
        ir_node *bent =
            difference_of_products(im, ratio, argument(im, 0)->scalars[i], scale, argument(im, 1)->scalars[i]);
        out[i] = choose(im, is_trapped, real_like(im, k, 0), bent);
    }
}

/* The determinant of what is left of a square matrix without the columns and rows in the two masks. */
static ir_node *minor_of(importer *im, const import_value *matrix, uint32_t columns, uint32_t rows)
{
    uint32_t size = matrix->type->length, column = ir_trailing_zeros(~columns), seen = 0;
    ir_node *sum = NULL;
    columns |= 1u << column;
    for (uint32_t row = 0; row < size; row++) {
        if (rows >> row & 1)
            continue;
        ir_node *term = matrix->scalars[column * size + row];
        if (columns + 1 == 1u << size)
            return term;
        term = binary(im, IR_FMUL, term, minor_of(im, matrix, columns, rows | 1u << row));
        sum = !sum ? term : (seen % 2 ? import_subtract : import_add)(im, sum, term, import_is_exact(im));
        seen++;
    }
    return sum;
}

static void invert_matrix(importer *im, ir_node **out)
{
    const import_value *matrix = argument(im, 0);
    uint32_t size = matrix->type->length;
    ir_node *determinant = minor_of(im, matrix, 0, 0);
    ir_node *scale = binary(im, IR_FDIV, real_like(im, determinant, 1), determinant);
    for (uint32_t i = 0; i < size * size; i++) {
        uint32_t column = i / size, row = i % size;
        ir_node *cofactor = minor_of(im, matrix, 1u << row, 1u << column);
        out[i] = binary(im, IR_FMUL, cofactor, (column + row) % 2 ? unary(im, IR_FNEG, scale) : scale);
    }
}

/* ---- Packing ---- */

static const treadle_format_info *packed_format(uint32_t instruction)
{
    switch (instruction) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450UnpackSnorm4x8: return treadle_format_get_info(TREADLE_FORMAT_RGBA8_SNORM);
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450UnpackUnorm4x8: return treadle_format_get_info(TREADLE_FORMAT_RGBA8);
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450UnpackSnorm2x16: return treadle_format_get_info(TREADLE_FORMAT_RG16_SNORM);
    case GLSLstd450PackUnorm2x16:
    case GLSLstd450UnpackUnorm2x16: return treadle_format_get_info(TREADLE_FORMAT_RG16);
    default: return treadle_format_get_info(TREADLE_FORMAT_RG16F);
    }
}

static void pack(importer *im, uint32_t instruction, ir_node **out)
{
    ir_node **x = argument(im, 0)->scalars;
    if (instruction == GLSLstd450PackDouble2x32) {
        *out = import_from_words(im, IR_F64, x);
    } else if (instruction == GLSLstd450PackHalf2x16 && im->is_glsl) {
        ir_node *low = unary(im, IR_F_TO_HALF, x[0]);
        *out = binary(im, IR_OR, low, with_integer(im, IR_SHL, unary(im, IR_F_TO_HALF, x[1]), 16));
    } else {
        texel_encode(im, packed_format(instruction), x, out);
    }
}

static void unpack(importer *im, uint32_t instruction, ir_node **out)
{
    ir_node **x = argument(im, 0)->scalars;
    if (instruction == GLSLstd450UnpackDouble2x32)
        import_to_words(im, *x, out);
    else
        for (uint32_t i = 0; i < result_type(im)->length; i++)
            out[i] = texel_decode(im, packed_format(instruction), x, i);
}

static bool import_geometry(importer *im, uint32_t instruction)
{
    const import_type *type = result_type(im);
    uint32_t count = type->scalar_count;
    switch (instruction) {
    case GLSLstd450Length:
    case GLSLstd450Distance: *import_result(im) = length(im, instruction == GLSLstd450Distance); break;
    case GLSLstd450Cross: cross(im, import_result(im)); break;
    case GLSLstd450Normalize: normalize(im, import_result(im), count); break;
    case GLSLstd450FaceForward: face_forward(im, import_result(im), count); break;
    case GLSLstd450Reflect: reflect(im, import_result(im), count); break;
    case GLSLstd450Refract: refract(im, import_result(im), count); break;
    case GLSLstd450Determinant: *import_result(im) = minor_of(im, argument(im, 0), 0, 0); break;
    case GLSLstd450MatrixInverse: invert_matrix(im, import_result(im)); break;
    default: return false;
    }
    ir_node **out = im->ids[im->now->result].value.scalars;
    for (uint32_t i = 0; i < count; i++)
        out[i] = import_fit(im, type, out[i]);
    return true;
}

void import_extended(importer *im)
{
    uint32_t instruction = word(im, 4);
    if (import_geometry(im, instruction))
        return;
    if (instruction == GLSLstd450Modf || instruction == GLSLstd450ModfStruct || instruction == GLSLstd450Frexp ||
        instruction == GLSLstd450FrexpStruct)
        import_split(im, instruction);
    else if (instruction >= GLSLstd450PackSnorm4x8 && instruction <= GLSLstd450PackDouble2x32)
        pack(im, instruction, import_result(im));
    else if (instruction >= GLSLstd450UnpackSnorm2x16 && instruction <= GLSLstd450UnpackDouble2x32)
        unpack(im, instruction, import_result(im));
    else if (instruction < GLSLstd450InterpolateAtCentroid ||
             (instruction >= GLSLstd450NMin && instruction < GLSLstd450Count))
        import_each_component(im, instruction);
    else
        import_refuse(im, KIND_UNSUPPORTED, "a compute shader has no inputs to interpolate");
}

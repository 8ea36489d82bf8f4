/* arithmetic.c: float operations whose edges each driver treats in its own way, spelled out so that they give what the
 * CPU device does. tests/command/test_sweep.py holds every device to the same values. */
#include "gpu/rewrite/editor.h"

#include <float.h>
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

enum { LARGEST_MULTIPLIED_POWER = 64, TANH_IS_ONE_FROM = 10 };

/* The types of a formula over floats or vectors of them. */
typedef struct formula {
    editor *edit;
    uint32_t type, test_type, scalar, length, bits;
} formula;

static formula formula_like(editor *edit, uint32_t value)
{
    const spirv_instruction *type = editor_type_of(edit, value), *scalar = type;
    formula f = {edit, type->result, builder_type(edit->out, SpvOpTypeBool, BUILDER_NO_WORDS), .length = 1};
    if (type->opcode == SpvOpTypeVector) {
        scalar = spirv_operand(&edit->module, type, 2);
        f.length = spirv_word(type, 3);
        f.test_type = builder_type(edit->out, SpvOpTypeVector, WORDS(f.test_type, f.length));
    }
    f.scalar = scalar->result;
    f.bits = spirv_word(scalar, 2);
    return f;
}

static treadle_scalar real_type(uint32_t bits)
{
    return bits == 16 ? TREADLE_SCALAR_HALF : bits == 32 ? TREADLE_SCALAR_FLOAT : TREADLE_SCALAR_DOUBLE;
}

static uint32_t number(const formula *f, double value)
{
    uint32_t words[2] = {0};
    treadle_value exact = {TREADLE_SCALAR_DOUBLE, .real = value};
    treadle_value_store(treadle_value_convert(exact, real_type(f->bits)), words);
    uint32_t one = builder_constant(f->edit->out, SpvOpConstant, f->scalar, (builder_words){words, 1 + f->bits / 64});
    const uint32_t parts[] = {one, one, one, one};
    return f->length == 1
               ? one
               : builder_constant(f->edit->out, SpvOpConstantComposite, f->type, (builder_words){parts, f->length});
}

/* The value of a constant whose components are all the same, or NaN. */
static double constant_of(const formula *f, uint32_t id)
{
    const spirv_instruction *constant = spirv_definition(&f->edit->module, id);
    if (constant->opcode == SpvOpConstant)
        return treadle_value_load(real_type(f->bits), constant->words + 3).real;
    if (constant->opcode != SpvOpConstantComposite)
        return NAN;
    for (uint32_t i = 4; i < constant->word_count; i++)
        if (constant_of(f, constant->words[i]) != constant_of(f, constant->words[3]))
            return NAN;
    return constant_of(f, constant->words[3]);
}

static uint32_t apply(const formula *f, SpvOp opcode, uint32_t x, uint32_t y)
{
    return builder_value(f->edit->out, opcode, f->type, WORDS(x, y));
}

static uint32_t test(const formula *f, SpvOp opcode, builder_words operands)
{
    return builder_value(f->edit->out, opcode, f->test_type, operands);
}

static uint32_t math(const formula *f, enum GLSLstd450 function, uint32_t x)
{
    return editor_math(f->edit, function, f->type, WORDS(x));
}

static uint32_t choose(const formula *f, uint32_t condition, uint32_t then, uint32_t otherwise)
{
    return builder_value(f->edit->out, SpvOpSelect, f->type, WORDS(condition, then, otherwise));
}

static uint32_t is_less(const formula *f, uint32_t x, uint32_t y)
{
    return test(f, SpvOpFOrdLessThan, WORDS(x, y));
}

static uint32_t passing_nan(const formula *f, uint32_t operand, uint32_t result)
{
    return choose(f, test(f, SpvOpIsNan, WORDS(operand)), operand, result);
}

/* The dividend less the largest multiple of the divisor, rounded to a float, that does not pass it. The quotient is
 * refined once and only chooses between two multiples, so a driver's rough division does not show. */
static uint32_t real_remainder(const formula *f, uint32_t x, uint32_t y)
{
    uint32_t a = math(f, GLSLstd450FAbs, x), b = math(f, GLSLstd450FAbs, y), zero = number(f, 0);
    uint32_t rough = math(f, GLSLstd450RoundEven, apply(f, SpvOpFDiv, a, b));
    uint32_t missed = apply(f, SpvOpFDiv, apply(f, SpvOpFSub, a, apply(f, SpvOpFMul, rough, b)), b);
    uint32_t count = apply(f, SpvOpFAdd, rough, math(f, GLSLstd450RoundEven, missed));
    count = choose(f, test(f, SpvOpIsInf, WORDS(missed)), rough, count);
    uint32_t nearest = apply(f, SpvOpFMul, count, b);
    uint32_t lower = apply(f, SpvOpFMul, apply(f, SpvOpFSub, count, number(f, 1)), b);
    uint32_t rest = apply(f, SpvOpFSub, a, choose(f, is_less(f, a, nearest), lower, nearest));
    uint32_t is_lost =
        test(f, SpvOpLogicalOr, WORDS(is_less(f, rest, zero), test(f, SpvOpFOrdGreaterThanEqual, WORDS(rest, b))));
    rest = passing_nan(f, rest, choose(f, is_lost, zero, rest));
    return choose(f, is_less(f, x, zero), builder_value(f->edit->out, SpvOpFNegate, f->type, WORDS(rest)), rest);
}

static uint32_t power(const formula *f, uint32_t x, uint32_t y)
{
    double exponent = constant_of(f, y);
    if (exponent == 0.5)
        return math(f, GLSLstd450Sqrt, x);
    if (!(fabs(exponent) <= LARGEST_MULTIPLIED_POWER && exponent == floor(exponent))) {
        uint32_t logarithm = apply(f, SpvOpFMul, y, math(f, GLSLstd450Log2, x));
        /* A compiler may see its own pow here, so a NaN or an overflow goes around it. */
        uint32_t is_beyond =
            test(f, SpvOpLogicalOr,
                 WORDS(test(f, SpvOpIsNan, WORDS(logarithm)), is_less(f, number(f, FLT_MAX_EXP), logarithm)));
        return choose(f, is_beyond, apply(f, SpvOpFMul, logarithm, number(f, FLT_MAX)),
                      math(f, GLSLstd450Exp2, logarithm));
    }
    uint32_t product = 0;
    for (unsigned rest = (unsigned)fabs(exponent); rest; rest >>= 1) {
        if (rest & 1)
            product = product ? apply(f, SpvOpFMul, product, x) : x;
        x = rest > 1 ? apply(f, SpvOpFMul, x, x) : x;
    }
    return !product ? number(f, 1) : exponent < 0 ? apply(f, SpvOpFDiv, number(f, 1), product) : product;
}

static uint32_t angle(const formula *f, uint32_t y, uint32_t x)
{
    uint32_t zero = number(f, 0), rise = math(f, GLSLstd450FAbs, y), run = math(f, GLSLstd450FAbs, x);
    uint32_t is_steep = is_less(f, run, rise), larger = choose(f, is_steep, rise, run);
    /* A quotient may be a product with a reciprocal, which the largest floats do not have. */
    uint32_t scale = choose(f, is_less(f, number(f, 1024), larger), number(f, 0.25), number(f, 1));
    uint32_t slope = apply(f, SpvOpFDiv, apply(f, SpvOpFMul, choose(f, is_steep, run, rise), scale),
                           apply(f, SpvOpFMul, larger, scale));
    uint32_t tie = choose(f, is_less(f, zero, run), number(f, 1), zero);
    uint32_t result = math(f, GLSLstd450Atan, choose(f, test(f, SpvOpFOrdEqual, WORDS(rise, run)), tie, slope));
    result = choose(f, is_steep, apply(f, SpvOpFSub, number(f, asin(1)), result), result);
    result = choose(f, is_less(f, x, zero), apply(f, SpvOpFSub, number(f, acos(-1)), result), result);
    result = choose(f, is_less(f, y, zero), apply(f, SpvOpFSub, zero, result), result);
    return passing_nan(f, x, passing_nan(f, y, result));
}

static uint32_t clamped(const formula *f, uint32_t x, double least, double most)
{
    return editor_math(f->edit, GLSLstd450FClamp, f->type, WORDS(x, number(f, least), number(f, most)));
}

/* NVIDIA's Vulkan driver flushes denormals everywhere else, and would round a narrowed double before narrowing it. */
static uint32_t rounded(const formula *f, enum GLSLstd450 direction, uint32_t x)
{
    uint32_t is_denormal = is_less(f, math(f, GLSLstd450FAbs, x), number(f, FLT_MIN));
    return math(f, direction, choose(f, is_denormal, apply(f, SpvOpFMul, x, number(f, 0)), x));
}

/* 0 where the driver's own will do. */
static uint32_t function(editor *edit, const spirv_instruction *call)
{
    if (strcmp(spirv_string(&edit->module, call->words[3]), "GLSL.std.450") != 0 || call->words[4] > GLSLstd450Pow)
        return 0;
    formula f = formula_like(edit, call->result);
    uint32_t x = spirv_word(call, 5), y = spirv_word(call, 6);
    switch (call->words[4]) {
    case GLSLstd450Floor:
    case GLSLstd450Ceil:
    case GLSLstd450Fract: return f.bits == 32 ? rounded(&f, call->words[4], x) : 0;
    case GLSLstd450Pow: return power(&f, x, y);
    case GLSLstd450Atan2: return angle(&f, x, y);
    case GLSLstd450Atan: return passing_nan(&f, x, math(&f, GLSLstd450Atan, x));
    case GLSLstd450Tanh:
        return passing_nan(&f, x, math(&f, GLSLstd450Tanh, clamped(&f, x, -TANH_IS_ONE_FROM, TANH_IS_ONE_FROM)));
    default: return 0;
    }
}

/* OpenGL's compilers turn !(a <= b) into a > b, and a choice into a minimum, as if there were no NaN. */
static uint32_t ordered_comparison(editor *edit, const spirv_instruction *comparison)
{
    formula f = formula_like(edit, comparison->words[3]);
    uint32_t result = test(&f, comparison->opcode, builder_operands(comparison, 3));
    for (uint32_t i = 3; i <= 4; i++)
        if (isnan(constant_of(&f, comparison->words[i]))) {
            uint32_t is_number = test(&f, SpvOpLogicalNot, WORDS(test(&f, SpvOpIsNan, WORDS(comparison->words[i]))));
            result = test(&f, SpvOpLogicalAnd, WORDS(result, is_number));
        }
    return result;
}

uint32_t rewrite_stored_texel(editor *edit, uint32_t texel, treadle_format format)
{
    const treadle_format_info *info = treadle_format_get_info(format);
    if (!info || info->encoding > TREADLE_ENCODING_SNORM)
        return texel;
    formula f = formula_like(edit, texel);
    return choose(&f, test(&f, SpvOpIsNan, WORDS(texel)), number(&f, 0), texel);
}

bool rewrite_arithmetic(editor *edit, const spirv_instruction *instruction)
{
    bool is_direct3d = edit->kernel->program->rules.defines_bounds;
    uint32_t result = 0;
    switch (instruction->opcode) {
    case SpvOpFRem: {
        formula f = formula_like(edit, instruction->result);
        result = real_remainder(&f, instruction->words[3], instruction->words[4]);
        break;
    }
    case SpvOpExtInst: result = is_direct3d ? function(edit, instruction) : 0; break;
    case SpvOpFOrdLessThan:
    case SpvOpFOrdLessThanEqual:
    case SpvOpFOrdGreaterThan:
    case SpvOpFOrdGreaterThanEqual:
        result = is_direct3d && !edit->options->preserve_nan ? ordered_comparison(edit, instruction) : 0;
        break;
    default: break;
    }
    if (result)
        builder_emit(edit->out, SpvOpCopyObject, WORDS(instruction->type, instruction->result, result));
    return result != 0;
}

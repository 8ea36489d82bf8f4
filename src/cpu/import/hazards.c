/* hazards.c: marks the values that a GPU may compute otherwise, and computes RelaxedPrecision values in 16 bits on
 * request. It works around the other files: before an instruction it may swap one operand for a marked copy, whose mark
 * then travels through whatever the instruction is spelled as, and afterwards it may do the same for the result. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

#include "cpu/import/texels.h"

#define LEAST_OVER_HALF 65520.0 /* rounds to infinity */
#define LEAST_SENTINEL 999999.0
#define LARGEST_EXACT_HALF 2048.0
#define LARGEST_SAFE_TANH 44.36 /* exp(2 * x) overflows */

enum { FIRST_EXTENDED_OPERAND = 5, MAX_OPERANDS = 4 };

/* One component of an instruction's operands, and the copy that stands in for one of them. */
typedef struct suspect {
    importer *im;
    const import_type *types[MAX_OPERANDS];
    ir_node *x[MAX_OPERANDS];
    uint32_t count;
    ir_node *carrier;
} suspect;

/* The message shows `shown_count` operands from `first`. */
static void mark(suspect *s, ir_hazard hazard, ir_node *condition, uint32_t first, uint32_t shown_count)
{
    importer *im = s->im;
    if (!(im->options->hazards >> hazard & 1) || ir_is_constant(condition, false))
        return;
    ir_node *value = import_visible(im, s->carrier), *args[1 + MAX_OPERANDS];
    treadle_scalar *scalars = ARENA_ARRAY(im->memory, treadle_scalar, 1 + shown_count);
    args[0] = s->carrier = ir_ternary(&im->b, IR_SELECT, import_visible(im, condition), value, value);
    for (uint32_t i = 0; i < shown_count; i++) {
        const import_type *type = s->types[first + i];
        ir_node *x = s->x[first + i];
        scalars[1 + i] = type->is_real     ? TREADLE_SCALAR_FLOAT
                         : type->is_signed ? TREADLE_SCALAR_INT
                                           : TREADLE_SCALAR_UINT;
        args[1 + i] = !type->is_real      ? import_as_word(im, type, x)
                      : x->type == IR_F64 ? convert(im, IR_F_TO_F, IR_F32, x)
                                          : x;
    }
    import_mark(im, IR_MARK_HAZARD, NULL, args, 1 + shown_count, scalars);
    im->b.list->last->bits = hazard;
}

static ir_node *either(importer *im, ir_node *a, ir_node *b)
{
    return ir_is_constant(a, false) ? b : binary(im, IR_OR, a, b);
}

static ir_node *both(importer *im, ir_node *a, ir_node *b)
{
    return ir_is_constant(a, false) ? a : ir_is_constant(b, false) ? b : binary(im, IR_AND, a, b);
}

static ir_node *exceeds(importer *im, ir_node *x, double limit)
{
    return binary(im, IR_FLT, real_like(im, x, limit), unary(im, IR_FABS, x));
}

/* An infinity came from elsewhere, and a huge constant stands for one. */
static ir_node *overflows_half(importer *im, ir_node *x, double least_over)
{
    ir_node *size = unary(im, IR_FABS, x);
    return both(im, binary(im, IR_FLE, real(im, least_over), size),
                with_real(im, IR_FLT, size, x->op == IR_CONSTANT ? LEAST_SENTINEL : INFINITY));
}

static ir_node *signed_operand(const suspect *s, uint32_t i)
{
    return import_extend(s->im, s->types[i], s->x[i], true);
}

/* ---- Operands ---- */

static void test_division(suspect *s, SpvOp opcode)
{
    importer *im = s->im;
    mark(s, IR_HAZARD_ZERO_DIVISOR, with_integer(im, IR_EQ, s->x[1], 0), 0, 1);
    if (opcode == SpvOpSDiv) {
        ir_node *least = ir_constant(im->b.kernel, s->x[0]->type, 1ull << (s->types[0]->bits - 1));
        mark(s, IR_HAZARD_LEAST_OVER_MINUS_ONE,
             both(im, binary(im, IR_EQ, s->x[0], least), with_integer(im, IR_EQ, signed_operand(s, 1), UINT32_MAX)), 0,
             1);
    } else if (opcode == SpvOpSRem || opcode == SpvOpSMod) {
        ir_node *signs = binary(im, IR_OR, signed_operand(s, 0), signed_operand(s, 1));
        mark(s, IR_HAZARD_NEGATIVE_REMAINDER, with_integer(im, IR_SLT, signs, 0), 0, 2);
    }
}

static void test_conversion(suspect *s, bool is_signed)
{
    importer *im = s->im;
    double end = ldexp(1, (int)result_type(im)->bits - is_signed);
    ir_node *whole = unary(im, IR_TRUNC, s->x[0]);
    ir_node *fits = both(im, binary(im, IR_FLE, real_like(im, whole, is_signed ? -end : 0), whole),
                         with_real(im, IR_FLT, whole, end));
    mark(s, IR_HAZARD_CONVERSION, invert(im, fits), 0, 1);
}

static void test_bit_field(suspect *s)
{
    importer *im = s->im;
    uint32_t at = s->count - 2;
    ir_node *offset = import_as_word(im, s->types[at], s->x[at]), *width = integer(im, s->types[0]->bits);
    ir_node *count = import_as_word(im, s->types[at + 1], s->x[at + 1]);
    mark(s, IR_HAZARD_BIT_FIELD,
         either(im, binary(im, IR_ULT, width, offset), binary(im, IR_ULT, binary(im, IR_SUB, width, offset), count)),
         at, 2);
}

static void test_wrap(suspect *s, ir_op op)
{
    importer *im = s->im;
    const import_type *type = result_type(im);
    if (!(im->options->hazards >> IR_HAZARD_WRAP & 1) || is_long(type))
        return;
    ir_node *whole[2];
    for (uint32_t i = 0; i < 2; i++)
        whole[i] = long_extend(im, import_extend(im, type, s->x[i], type->is_signed), type->is_signed);
    ir_node *exact = binary(im, op, whole[0], whole[1]);
    ir_node *kept = import_extend(im, type, import_fit(im, type, exact), type->is_signed);
    mark(s, IR_HAZARD_WRAP, binary(im, IR_NE, exact, long_extend(im, kept, type->is_signed)), 0, 2);
}

/* Whole constant powers are multiplied out here. Any other power of a negative base is a NaN already. */
static void test_power(suspect *s)
{
    importer *im = s->im;
    double power;
    if (!import_real_constant(s->x[1], &power) || power != floor(power))
        return;
    if (power == 0)
        mark(s, IR_HAZARD_POWER_OF_ZERO, with_real(im, IR_FLE, s->x[0], 0), 0, 2);
    else if (power != 1)
        mark(s, power == 2 ? IR_HAZARD_NEGATIVE_SQUARE : IR_HAZARD_NEGATIVE_POWER, with_real(im, IR_FLT, s->x[0], 0), 0,
             2);
}

static void test_extended(suspect *s)
{
    importer *im = s->im;
    ir_node **x = s->x;
    switch (word(im, 4)) {
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: mark(s, IR_HAZARD_CROSSED_CLAMP, binary(im, IR_FLT, x[2], x[1]), 1, 2); break;
    case GLSLstd450UClamp: mark(s, IR_HAZARD_CROSSED_CLAMP, binary(im, IR_ULT, x[2], x[1]), 1, 2); break;
    case GLSLstd450SClamp:
        mark(s, IR_HAZARD_CROSSED_CLAMP, binary(im, IR_SLT, signed_operand(s, 2), signed_operand(s, 1)), 1, 2);
        break;
    case GLSLstd450SmoothStep: mark(s, IR_HAZARD_CROSSED_EDGES, binary(im, IR_FLE, x[1], x[0]), 0, 2); break;
    case GLSLstd450Atan2:
        mark(s, IR_HAZARD_ANGLE_OF_ORIGIN, both(im, with_real(im, IR_FEQ, x[0], 0), with_real(im, IR_FEQ, x[1], 0)), 0,
             0);
        break;
    case GLSLstd450Pow: test_power(s); break;
    case GLSLstd450PackHalf2x16:
        mark(s, IR_HAZARD_NARROW_PACKING, overflows_half(im, x[0], LEAST_OVER_HALF), 0, 1);
        break;
    default: mark(s, IR_HAZARD_LARGE_TANH, exceeds(im, x[0], LARGEST_SAFE_TANH), 0, 1);
    }
}

static void test_channel(suspect *s, uint32_t channel)
{
    importer *im = s->im;
    const import_resource *image = operand(im, 1)->image.resource;
    const treadle_format_info *format = image ? treadle_format_get_info(image->state->format) : NULL;
    uint32_t bits = format && channel < format->channel_count ? format->bits[channel] : 32;
    if (bits == 32 || s->types[0]->bits != 32 || format_is_integer(format) == s->types[0]->is_real)
        return;
    if (format->encoding == TREADLE_ENCODING_FLOAT) {
        mark(s, IR_HAZARD_NARROW_FORMAT, overflows_half(im, s->x[0], bits == 16 ? LEAST_OVER_HALF : 65536), 0, 1);
    } else if (format_is_integer(format)) {
        /* All ones, as a sign for "none", are all ones at any width. */
        uint32_t bias = format->encoding == TREADLE_ENCODING_SINT ? 1u << (bits - 1) : 1;
        ir_node *end = integer(im, (1u << bits) + (format->encoding == TREADLE_ENCODING_UINT));
        mark(s, IR_HAZARD_NARROW_FORMAT, binary(im, IR_ULE, end, with_integer(im, IR_ADD, s->x[0], bias)), 0, 1);
    }
}

/* ---- RelaxedPrecision ---- */

static bool is_relaxed(const importer *im, uint32_t id)
{
    return spirv_decoration(&im->module, id, SpvDecorationRelaxedPrecision, NULL);
}

static const spirv_instruction *pointer_root(const importer *im, uint32_t id)
{
    const spirv_instruction *root = spirv_definition(&im->module, id);
    while (root->opcode == SpvOpAccessChain || root->opcode == SpvOpInBoundsAccessChain)
        root = spirv_operand(&im->module, root, 3);
    return root;
}

static void narrow(suspect *s)
{
    importer *im = s->im;
    const import_type *type = s->types[0];
    ir_node *x = s->x[0];
    if (type->is_real) {
        ir_node *half = unary(im, IR_HALF_TO_F, unary(im, IR_F_TO_HALF, x));
        s->carrier = im->options->is_low_precision ? half : x;
        mark(s, IR_HAZARD_NARROW_REAL, overflows_half(im, x, LEAST_OVER_HALF), 0, 1);
        mark(s, IR_HAZARD_NARROW_INDEX,
             both(im, exceeds(im, x, LARGEST_EXACT_HALF), binary(im, IR_FNE, half, unary(im, IR_TRUNC, x))), 0, 0);
        return;
    }
    if (im->options->is_low_precision)
        s->carrier =
            import_extend(im, &(import_type){.bits = 16}, with_integer(im, IR_AND, x, UINT16_MAX), type->is_signed);
    /* The ones above an unsigned mask or difference drop off with no harm. */
    ir_node *end = integer(im, type->is_signed ? 0x10000 : 0x18000);
    mark(s, IR_HAZARD_NARROW_INTEGER, binary(im, IR_ULE, end, with_integer(im, IR_ADD, x, 0x8000)), 0, 1);
}

/* The others only move what has been narrowed already. */
static bool makes_new_number(const importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (opcode == SpvOpLoad)
        return !is_relaxed(im, pointer_root(im, word(im, 3))->result);
    return (opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageRead) ||
           (opcode >= SpvOpConvertFToU && opcode <= SpvOpFConvert) || (opcode >= SpvOpIAdd && opcode <= SpvOpDot) ||
           opcode == SpvOpShiftLeftLogical || opcode == SpvOpExtInst || opcode == SpvOpFunctionCall ||
           opcode == SpvOpCopyObject;
}

/* ---- Instructions ---- */

static bool is_suspect_function(const importer *im)
{
    uint32_t function = word(im, 4);
    return strcmp(spirv_string(&im->module, word(im, 3)), "GLSL.std.450") == 0 &&
           ((function >= GLSLstd450FClamp && function <= GLSLstd450SClamp) || function == GLSLstd450NClamp ||
            function == GLSLstd450SmoothStep || function == GLSLstd450Atan2 || function == GLSLstd450Pow ||
            function == GLSLstd450Tanh || function == GLSLstd450PackHalf2x16);
}

/* The word of the first operand that can make a hazard, and their count; 0 where there is none. */
static uint32_t find_operands(importer *im, uint32_t *first)
{
    *first = 3;
    switch (im->now->opcode) {
    case SpvOpStore:
        *first = 2;
        return is_relaxed(im, pointer_root(im, word(im, 1))->result) && operand(im, 2)->type->bits == 32 &&
               spirv_definition(&im->module, word(im, 2))->opcode != SpvOpUndef && !is_relaxed(im, word(im, 2));
    case SpvOpAccessChain: {
        const import_pointer *whole = operand(im, 3)->pointer;
        *first = 4;
        return im->now->word_count == 5 && whole && whole->slots && whole->type->scalar;
    }
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
    case SpvOpImageWrite: return 1;
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: return im->now->word_count - 3;
    case SpvOpExtInst:
        *first = FIRST_EXTENDED_OPERAND;
        return is_suspect_function(im) ? im->now->word_count - FIRST_EXTENDED_OPERAND : 0;
    default: return 0;
    }
}

static void test_component(suspect *s, const import_type *whole)
{
    importer *im = s->im;
    s->types[0] = operand(im, 4)->type;
    s->x[0] = scalar_operand(im, 4);
    mark(s, IR_HAZARD_COMPONENT, binary(im, IR_ULE, integer(im, whole->length), word_operand(im, 4)), 0, 1);
}

static void test_operands(suspect *s, uint32_t index)
{
    importer *im = s->im;
    SpvOp opcode = im->now->opcode;
    switch (opcode) {
    case SpvOpStore: narrow(s); break;
    case SpvOpAccessChain: test_component(s, operand(im, 3)->pointer->type); break;
    case SpvOpImageWrite: test_channel(s, index); break;
    case SpvOpConvertFToS:
    case SpvOpConvertFToU: test_conversion(s, opcode == SpvOpConvertFToS); break;
    case SpvOpIAdd: test_wrap(s, IR_ADD); break;
    case SpvOpISub: test_wrap(s, IR_SUB); break;
    case SpvOpIMul: test_wrap(s, IR_MUL); break;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        mark(s, IR_HAZARD_WIDE_SHIFT, binary(im, IR_ULE, integer(im, s->types[0]->bits), s->x[1]), 1, 1);
        break;
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: test_bit_field(s); break;
    case SpvOpExtInst: test_extended(s); break;
    default: test_division(s, opcode);
    }
}

/* An index into an array of resources is in an access chain, or where the array was split, goes to a function. */
static void mark_choice(importer *im)
{
    const char *name = NULL;
    if (im->now->opcode == SpvOpFunctionCall) {
        const char *function = spirv_name(&im->module, word(im, 3));
        const char *suffix = function ? strstr(function, PROGRAM_CHOICE_SUFFIX) : NULL;
        name = suffix ? arena_substring(im->memory, function, (size_t)(suffix - function)) : NULL;
    } else if (im->now->opcode == SpvOpAccessChain || im->now->opcode == SpvOpInBoundsAccessChain) {
        const import_pointer *array = operand(im, 3)->pointer;
        if (array && array->resource && array->type->element && !spirv_is_non_uniform(&im->module, im->now))
            name = array->resource->binding->resource->name;
    }
    if (name && im->now->word_count > 4 && operand(im, 4)->type->kind == SpvOpTypeInt)
        import_mark_uniform(im, name, word_operand(im, 4));
}

void import_mark_uniform(importer *im, const char *array, ir_node *index)
{
    if (im->options->hazards && index->op != IR_CONSTANT)
        import_mark(im, IR_MARK_UNIFORM, array, &index, 1, NULL);
}

static bool is_wanted(const importer *im)
{
    return im->options->hazards || im->options->is_low_precision;
}

import_swap import_swap_operand(importer *im)
{
    if (im->options->hazards)
        mark_choice(im);
    uint32_t first = 0, count = is_wanted(im) ? find_operands(im, &first) : 0, chosen = 0;
    if (!count || count > MAX_OPERANDS || !operand(im, first)->type->scalar)
        return (import_swap){0};
    /* A constant stays one if it can, since it may decide how the instruction is spelled. */
    while (chosen + 1 < count && scalar_operand(im, first + chosen)->op == IR_CONSTANT &&
           operand(im, first + chosen + 1)->type->scalar_count == operand(im, first)->type->scalar_count)
        chosen++;
    chosen = scalar_operand(im, first + chosen)->op == IR_CONSTANT ? 0 : chosen;
    const import_value *original = operand(im, first + chosen);
    ir_node **carriers = import_new_scalars(im, original->type);
    for (uint32_t i = 0; i < original->type->scalar_count; i++) {
        suspect s = {.im = im, .count = count, .carrier = original->scalars[i]};
        for (uint32_t n = 0; n < count; n++) {
            s.types[n] = operand(im, first + n)->type;
            s.x[n] = component(operand(im, first + n), i);
        }
        test_operands(&s, i);
        carriers[i] = s.carrier;
    }
    import_swap swap = {word(im, first + chosen), original->scalars};
    im->ids[swap.id].value.scalars = carriers;
    return swap;
}

/* A true half has overflowed if it is infinite, and what it was made of is not. */
static void test_half(suspect *s, uint32_t index)
{
    importer *im = s->im;
    ir_node *overflows = exceeds(im, s->carrier, LEAST_OVER_HALF);
    for (uint32_t at = 3; at < im->now->word_count; at++) {
        const import_value *given = operand(im, at);
        bool is_dot = im->now->opcode == SpvOpDot;
        for (uint32_t i = 0; given->type->is_real && i < (is_dot ? given->type->scalar_count : 1); i++)
            overflows = both(im, overflows,
                             with_real(im, IR_FLT, unary(im, IR_FABS, component(given, is_dot ? i : index)), INFINITY));
    }
    mark(s, IR_HAZARD_NARROW_REAL, overflows, 0, 0);
}

static void test_lane(suspect *s)
{
    importer *im = s->im;
    ir_node *own[4], *given = word_operand(im, 5), *size = integer(im, import_wave_size(im));
    import_wave_input(im, SpvBuiltInSubgroupLocalInvocationId, own);
    ir_node *lane = im->now->opcode == SpvOpGroupNonUniformShuffleUp     ? binary(im, IR_SUB, own[0], given)
                    : im->now->opcode == SpvOpGroupNonUniformShuffleDown ? binary(im, IR_ADD, own[0], given)
                                                                         : given;
    s->types[0] = &(import_type){.bits = 32, .is_signed = true};
    s->x[0] = lane;
    mark(s, IR_HAZARD_LANE, binary(im, IR_ULE, size, lane), 0, 1);
}

static void test_result(suspect *s, uint32_t index)
{
    importer *im = s->im;
    SpvOp opcode = im->now->opcode;
    if (opcode >= SpvOpGroupNonUniformShuffle && opcode <= SpvOpGroupNonUniformShuffleDown) {
        test_lane(s);
    } else if (opcode == SpvOpVectorExtractDynamic) {
        test_component(s, operand(im, 3)->type);
    } else if (s->types[0]->bits == 32 && s->types[0]->scalar != IR_BOOL && is_relaxed(im, im->now->result) &&
               makes_new_number(im)) {
        narrow(s);
    } else if (is_half(s->types[0]) && ((opcode >= SpvOpConvertSToF && opcode <= SpvOpFConvert) ||
                                        (opcode >= SpvOpFAdd && opcode <= SpvOpFMul) ||
                                        opcode == SpvOpVectorTimesScalar || opcode == SpvOpDot)) {
        test_half(s, index);
    }
}

void import_finish_swap(importer *im, const spirv_instruction *instruction, import_swap swap)
{
    if (swap.id)
        im->ids[swap.id].value.scalars = swap.scalars;
    import_value *result = &im->ids[instruction->result].value;
    if (!is_wanted(im) || !result->scalars || !result->type->scalar || is_address(result->type))
        return;
    im->now = instruction;
    ir_node **carriers = import_new_scalars(im, result->type);
    for (uint32_t i = 0; i < result->type->scalar_count; i++) {
        suspect s = {im, {result->type}, {result->scalars[i]}, 1, result->scalars[i]};
        test_result(&s, i);
        carriers[i] = s.carrier;
    }
    result->scalars = carriers;
}

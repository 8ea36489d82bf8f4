/* arithmetic.c: SPIR-V's core operations on numbers, one component at a time. The IR already gives each of them
 * Direct3D's result where SPIR-V has none. */
#include <math.h>

#include "cpu/import/maths.h"

typedef enum twist { PLAIN = 0, SWAPPED = 1, INVERTED = 2 } twist;

/* clang-format off */
#define DIRECT_OPERATIONS(X)                                                                                           \
    X(IAdd, ADD, PLAIN) X(ISub, SUB, PLAIN) X(IMul, MUL, PLAIN)                                                        \
    X(UDiv, UDIV, PLAIN) X(SDiv, SDIV, PLAIN) X(UMod, UREM, PLAIN) X(SRem, SREM, PLAIN)                                \
    X(ShiftLeftLogical, SHL, PLAIN) X(ShiftRightLogical, USHR, PLAIN) X(ShiftRightArithmetic, SSHR, PLAIN)             \
    X(BitwiseAnd, AND, PLAIN) X(BitwiseOr, OR, PLAIN) X(BitwiseXor, XOR, PLAIN)                                        \
    X(BitCount, COUNT_BITS, PLAIN) X(BitReverse, REVERSE_BITS, PLAIN)                                                  \
    X(LogicalAnd, AND, PLAIN) X(LogicalOr, OR, PLAIN) X(LogicalNotEqual, XOR, PLAIN) X(LogicalEqual, XOR, INVERTED)    \
    X(IEqual, EQ, PLAIN) X(INotEqual, NE, PLAIN)                                                                       \
    X(ULessThan, ULT, PLAIN) X(ULessThanEqual, ULE, PLAIN) X(SLessThan, SLT, PLAIN) X(SLessThanEqual, SLE, PLAIN)      \
    X(UGreaterThan, ULT, SWAPPED) X(UGreaterThanEqual, ULE, SWAPPED)                                                   \
    X(SGreaterThan, SLT, SWAPPED) X(SGreaterThanEqual, SLE, SWAPPED)                                                   \
    X(FOrdEqual, FEQ, PLAIN) X(FUnordNotEqual, FNE, PLAIN)                                                             \
    X(FOrdLessThan, FLT, PLAIN) X(FOrdLessThanEqual, FLE, PLAIN)                                                       \
    X(FOrdGreaterThan, FLT, SWAPPED) X(FOrdGreaterThanEqual, FLE, SWAPPED)                                             \
    X(FUnordLessThan, FLE, SWAPPED | INVERTED) X(FUnordLessThanEqual, FLT, SWAPPED | INVERTED)                         \
    X(FUnordGreaterThan, FLE, INVERTED) X(FUnordGreaterThanEqual, FLT, INVERTED)                                       \
    X(FNegate, FNEG, PLAIN) X(Select, SELECT, PLAIN) X(FConvert, F_TO_F, PLAIN)                                        \
    X(ConvertFToS, F_TO_S, PLAIN) X(ConvertFToU, F_TO_U, PLAIN)                                                        \
    X(ConvertSToF, S_TO_F, PLAIN) X(ConvertUToF, U_TO_F, PLAIN)
/* clang-format on */

/* By opcode. A row that is absent has IR_CONSTANT. */
static const struct {
    ir_op op;
    uint32_t twists;
} direct[] = {
#define X(opcode, op, twists) [SpvOp##opcode] = {IR_##op, twists},
    DIRECT_OPERATIONS(X)
#undef X
};

static ir_node *emit_direct(importer *im, ir_node **x, uint32_t count)
{
    ir_op op = direct[im->now->opcode].op;
    uint32_t twists = direct[im->now->opcode].twists;
    ir_node *result =
        twists & SWAPPED ? binary(im, op, x[1], x[0]) : import_emit(im, op, result_type(im)->scalar, x, count);
    return twists & INVERTED ? invert(im, result) : result;
}

static ir_node *low_bits(importer *im, ir_node *count)
{
    ir_node *mask = with_integer(im, IR_SUB, binary(im, IR_SHL, integer(im, 1), count), 1);
    return choose(im, with_integer(im, IR_ULT, count, 32), mask, integer(im, UINT32_MAX));
}

static ir_node *insert_field(importer *im, ir_node *base, ir_node *field, ir_node *offset, ir_node *count)
{
    ir_node *mask = binary(im, IR_SHL, low_bits(im, count), offset);
    ir_node *kept = binary(im, IR_AND, base, invert(im, mask));
    return binary(im, IR_OR, kept, binary(im, IR_AND, binary(im, IR_SHL, field, offset), mask));
}

static ir_node *extract_signed_field(importer *im, ir_node *base, ir_node *offset, ir_node *count)
{
    ir_node *spare = binary(im, IR_SUB, integer(im, 32), count);
    ir_node *field = binary(im, IR_SSHR, binary(im, IR_SHL, base, binary(im, IR_SUB, spare, offset)), spare);
    return choose(im, with_integer(im, IR_NE, count, 0), field, integer(im, 0));
}

static ir_node *modulo(importer *im, ir_node *x, ir_node *y)
{
    ir_node *rest = binary(im, IR_SREM, x, y);
    ir_node *signs_differ = with_integer(im, IR_SLT, binary(im, IR_XOR, rest, y), 0);
    ir_node *must_wrap = binary(im, IR_AND, signs_differ, with_integer(im, IR_NE, rest, 0));
    return choose(im, must_wrap, binary(im, IR_ADD, rest, y), rest);
}

/* Not fused: where the quotient rounds up to a whole number, the product rounds back to x and leaves zero. */
static ir_node *real_remainder(importer *im, ir_op rounding, ir_node *const *x)
{
    ir_node *count = unary(im, rounding, maths_divide(im, x[0], x[1]));
    ir_node *rest = binary(im, IR_FSUB, x[0], binary(im, IR_FMUL, count, x[1]));
    import_mark(im, IR_MARK_MATH, "remainder", (ir_node *[]){rest, x[0], x[1]}, 3, NULL);
    return rest;
}

static ir_node *is_less_or_greater(importer *im, ir_node *x, ir_node *y)
{
    return binary(im, IR_OR, binary(im, IR_FLT, x, y), binary(im, IR_FLT, y, x));
}

static ir_node *quantize(importer *im, ir_node *x)
{
    ir_node *half = maths_to_nearest_half(im, x);
    ir_node *is_denormal = with_integer(im, IR_EQ, with_integer(im, IR_AND, half, 0x7c00), 0);
    return unary(im, IR_HALF_TO_F, choose(im, is_denormal, with_integer(im, IR_AND, half, 0x8000), half));
}

static ir_node *emit_component(importer *im, ir_node **x, uint32_t count)
{
    switch (im->now->opcode) {
    case SpvOpFAdd: return import_add(im, x[0], x[1], is_exact(im));
    case SpvOpFSub: return import_subtract(im, x[0], x[1], is_exact(im));
    case SpvOpFMul:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: return import_multiply(im, x[0], x[1], is_exact(im));
    case SpvOpFDiv: return maths_divide(im, x[0], x[1]);
    case SpvOpFRem: return real_remainder(im, IR_TRUNC, x);
    case SpvOpFMod: return real_remainder(im, IR_FLOOR, x);
    case SpvOpSMod: return modulo(im, x[0], x[1]);
    case SpvOpSNegate: return binary(im, IR_SUB, integer(im, 0), x[0]);
    case SpvOpNot:
    case SpvOpLogicalNot: return invert(im, x[0]);
    case SpvOpIsNan: return binary(im, IR_FNE, x[0], x[0]);
    case SpvOpIsInf: return with_real(im, IR_FEQ, unary(im, IR_FABS, x[0]), INFINITY);
    case SpvOpFOrdNotEqual: return is_less_or_greater(im, x[0], x[1]);
    case SpvOpFUnordEqual: return invert(im, is_less_or_greater(im, x[0], x[1]));
    case SpvOpBitFieldInsert: return insert_field(im, x[0], x[1], x[2], x[3]);
    case SpvOpBitFieldSExtract: return extract_signed_field(im, x[0], x[1], x[2]);
    case SpvOpBitFieldUExtract: return binary(im, IR_AND, binary(im, IR_USHR, x[0], x[1]), low_bits(im, x[2]));
    case SpvOpQuantizeToF16: return quantize(im, x[0]);
    default:
        if (im->now->opcode >= COUNT_OF(direct) || direct[im->now->opcode].op == IR_CONSTANT)
            import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support SPIR-V's opcode %u", im->now->opcode);
        return emit_direct(im, x, count);
    }
}

static void import_each_component(importer *im)
{
    uint32_t count = MIN(im->now->word_count - 3, 4);
    ir_node **out = import_result(im), *x[4];
    for (uint32_t i = 0; i < result_type(im)->scalar_count; i++) {
        for (uint32_t arg = 0; arg < count; arg++)
            x[arg] = component(operand(im, 3 + arg), i);
        out[i] = emit_component(im, x, count);
    }
}

/* The result is a struct of the low words and the high ones. */
static void import_wide(importer *im)
{
    const import_value *a = operand(im, 3), *b = operand(im, 4);
    uint32_t count = a->type->scalar_count;
    ir_node **low = import_result(im), **high = low + count;
    for (uint32_t i = 0; i < count; i++) {
        ir_node *x = a->scalars[i], *y = b->scalars[i];
        if (im->now->opcode == SpvOpIAddCarry) {
            low[i] = binary(im, IR_ADD, x, y);
            import_to_words(im, binary(im, IR_ULT, low[i], x), &high[i]);
        } else if (im->now->opcode == SpvOpISubBorrow) {
            low[i] = binary(im, IR_SUB, x, y);
            import_to_words(im, binary(im, IR_ULT, x, y), &high[i]);
        } else {
            low[i] = binary(im, IR_MUL, x, y);
            high[i] = binary(im, im->now->opcode == SpvOpUMulExtended ? IR_UMUL_HIGH : IR_SMUL_HIGH, x, y);
        }
    }
}

static void import_bitcast(importer *im)
{
    const import_value *from = operand(im, 3);
    const import_type *type = result_type(im);
    ir_node *words[8], **out = import_result(im);
    for (uint32_t i = 0, count = 0; i < from->type->scalar_count; i++)
        count += import_to_words(im, from->scalars[i], words + count);
    for (uint32_t i = 0; i < type->scalar_count; i++)
        out[i] = import_from_words(im, type->scalar, &words[type->scalar == IR_F64 ? 2 * i : i]);
}

/* Both operands are matrices stored column by column, which share `inner`: a vector is one row or one column. */
static void import_product(importer *im, uint32_t inner)
{
    const import_value *left = operand(im, 3), *right = operand(im, 4);
    uint32_t rows = left->type->scalar_count / inner;
    ir_node **out = import_result(im), *row[4];
    for (uint32_t i = 0; i < result_type(im)->scalar_count; i++) {
        for (uint32_t k = 0; k < inner; k++)
            row[k] = left->scalars[k * rows + i % rows];
        out[i] = import_dot(im, row, right->scalars + i / rows * inner, inner, is_exact(im));
    }
}

static void import_any_or_all(importer *im)
{
    const import_value *vector = operand(im, 3);
    ir_node *result = vector->scalars[0];
    for (uint32_t i = 1; i < vector->type->length; i++)
        result = binary(im, im->now->opcode == SpvOpAny ? IR_OR : IR_AND, result, vector->scalars[i]);
    *import_result(im) = result;
}

/* A scalar operand is four packed bytes. */
static ir_node *dot_factor(importer *im, const import_value *from, uint32_t index, bool is_signed)
{
    if (from->type->scalar_count > 1)
        return from->scalars[index];
    ir_node *raised = with_integer(im, IR_SHL, from->scalars[0], 24 - 8 * index);
    return with_integer(im, is_signed ? IR_SSHR : IR_USHR, raised, 24);
}

static void import_integer_dot(importer *im)
{
    const import_value *a = operand(im, 3), *b = operand(im, 4);
    SpvOp opcode = im->now->opcode;
    uint32_t count = a->type->scalar_count;
    /* Some versions of the validator do not know these instructions' rules. */
    if (a->type->scalar != IR_I32 || a->type->kind != (count > 1 ? SpvOpTypeVector : SpvOpTypeInt) ||
        b->type->kind != a->type->kind || b->type->scalar != IR_I32 || b->type->scalar_count != count ||
        result_type(im)->kind != SpvOpTypeInt)
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: an integer dot product has the wrong types");
    ir_node *sum = integer(im, 0);
    for (uint32_t i = 0; i < (count > 1 ? count : 4); i++)
        sum = binary(
            im, IR_ADD, sum,
            binary(im, IR_MUL, dot_factor(im, a, i, opcode != SpvOpUDot), dot_factor(im, b, i, opcode == SpvOpSDot)));
    *import_result(im) = sum;
}

bool import_arithmetic(importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (opcode >= SpvOpSDot && opcode <= SpvOpSUDot) {
        import_integer_dot(im);
        return true;
    }
    if (opcode < SpvOpConvertFToU || opcode > SpvOpBitCount)
        return false;
    /* The validator lets these conversions take or give a pointer. */
    if (operand(im, 3)->pointer || spirv_definition(&im->module, im->now->type)->opcode == SpvOpTypePointer)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support converting pointers");
    if (opcode == SpvOpBitcast)
        import_bitcast(im);
    else if (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpDot)
        import_product(im, opcode == SpvOpOuterProduct ? 1 : operand(im, 3)->type->length);
    else if (opcode >= SpvOpIAddCarry && opcode <= SpvOpSMulExtended)
        import_wide(im);
    else if (opcode == SpvOpAny || opcode == SpvOpAll)
        import_any_or_all(im);
    else
        import_each_component(im);
    return true;
}

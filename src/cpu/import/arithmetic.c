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
    X(FNegate, FNEG, PLAIN)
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
    const import_type *type = operand(im, 3)->type;
    for (uint32_t i = 0; i < count; i++)
        x[i] = import_extend(im, type, x[i], ir_op_has(op, IR_TRAIT_SIGNED));
    if (op == IR_SHL || op == IR_USHR || op == IR_SSHR) {
        x[1] = x[1]->type == IR_F64 ? long_low(im, x[1]) : x[1];
        x[1] = type->bits < 32 ? with_integer(im, IR_AND, x[1], type->bits - 1) : x[1];
    }
    ir_node *result = twists & SWAPPED ? binary(im, op, x[1], x[0]) : import_emit(im, op, IR_VOID, x, count);
    if (op == IR_REVERSE_BITS && type->bits < 32)
        return with_integer(im, IR_USHR, result, 32 - type->bits);
    return twists & INVERTED ? invert(im, result) : result;
}

static uint32_t held_bits(const ir_node *x)
{
    return x->type == IR_F64 ? 64 : 32;
}

static ir_node *low_bits(importer *im, const ir_node *like, ir_node *count)
{
    ir_node *mask = with_integer(im, IR_SUB, binary(im, IR_SHL, ir_constant(im->b.kernel, like->type, 1), count), 1);
    ir_node *is_whole = binary(im, IR_ULE, integer(im, held_bits(like)), count);
    return binary(im, IR_OR, mask, choose(im, is_whole, integer(im, UINT32_MAX), integer(im, 0)));
}

static ir_node *insert_field(importer *im, ir_node *base, ir_node *field, ir_node *offset, ir_node *count)
{
    ir_node *mask = binary(im, IR_SHL, low_bits(im, base, count), offset);
    ir_node *kept = binary(im, IR_AND, base, invert(im, mask));
    return binary(im, IR_OR, kept, binary(im, IR_AND, binary(im, IR_SHL, field, offset), mask));
}

static ir_node *extract_field(importer *im, ir_node *base, ir_node *offset, ir_node *count, bool is_signed)
{
    if (!is_signed)
        return binary(im, IR_AND, binary(im, IR_USHR, base, offset), low_bits(im, base, count));
    ir_node *spare = binary(im, IR_SUB, integer(im, held_bits(base)), count);
    ir_node *field = binary(im, IR_SSHR, binary(im, IR_SHL, base, binary(im, IR_SUB, spare, offset)), spare);
    return import_choose(im, result_type(im), with_integer(im, IR_NE, count, 0), field,
                         ir_constant(im->b.kernel, base->type, 0));
}

static ir_node *modulo(importer *im, ir_node *x, ir_node *y)
{
    const import_type *type = result_type(im);
    y = import_extend(im, type, y, true);
    ir_node *rest = binary(im, IR_SREM, import_extend(im, type, x, true), y);
    ir_node *signs_differ = with_integer(im, IR_SLT, binary(im, IR_XOR, rest, y), 0);
    ir_node *must_wrap = binary(im, IR_AND, signs_differ, with_integer(im, IR_NE, rest, 0));
    return import_choose(im, type, must_wrap, binary(im, IR_ADD, rest, y), rest);
}

/* Not fused: where the quotient rounds up to a whole number, the product rounds back to x and leaves zero. */
static ir_node *real_modulo(importer *im, ir_node *x, ir_node *y)
{
    return binary(im, IR_FSUB, x, binary(im, IR_FMUL, unary(im, IR_FLOOR, maths_divide(im, x, y)), y));
}

/* The dividend less the largest multiple of the divisor, rounded to a float, that does not pass it. Where the quotient
 * is too large to have a fraction, that may be out of range, and then it is Direct3D's zero. */
static ir_node *real_remainder(importer *im, ir_node *x, ir_node *y)
{
    ir_node *a = unary(im, IR_FABS, x), *b = unary(im, IR_FABS, y), *zero = real_like(im, x, 0);
    ir_node *count = unary(im, IR_ROUND_EVEN, maths_divide(im, a, b)), *nearest = binary(im, IR_FMUL, count, b);
    ir_node *lower = binary(im, IR_FMUL, with_real(im, IR_FSUB, count, 1), b);
    ir_node *rest = binary(im, IR_FSUB, a, choose(im, binary(im, IR_FLT, a, nearest), lower, nearest));
    rest = choose(im, binary(im, IR_OR, binary(im, IR_FLT, rest, zero), binary(im, IR_FLE, b, rest)), zero, rest);
    return choose(im, binary(im, IR_FLT, x, zero), unary(im, IR_FNEG, rest), rest);
}

static ir_node *marked_remainder(importer *im, ir_node *const *x)
{
    ir_node *rest = (im->now->opcode == SpvOpFRem ? real_remainder : real_modulo)(im, x[0], x[1]);
    import_mark(im, IR_MARK_MATH, "remainder", (ir_node *[]){rest, x[0], x[1]}, 3, NULL);
    return rest;
}

static ir_node *is_less_or_greater(importer *im, ir_node *x, ir_node *y)
{
    return binary(im, IR_OR, binary(im, IR_FLT, x, y), binary(im, IR_FLT, y, x));
}

static ir_node *quantize(importer *im, ir_node *x)
{
    ir_node *half = unary(im, IR_F_TO_HALF, x);
    ir_node *is_denormal = with_integer(im, IR_EQ, with_integer(im, IR_AND, half, 0x7c00), 0);
    return unary(im, IR_HALF_TO_F, choose(im, is_denormal, with_integer(im, IR_AND, half, 0x8000), half));
}

static ir_node *emit_component(importer *im, ir_node **x, uint32_t count)
{
    switch (im->now->opcode) {
    case SpvOpFAdd: return import_add(im, x[0], x[1], import_is_exact(im));
    case SpvOpFSub: return import_subtract(im, x[0], x[1], import_is_exact(im));
    case SpvOpFMul:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: return import_multiply(im, x[0], x[1], import_is_exact(im));
    case SpvOpFDiv: return maths_divide(im, x[0], x[1]);
    case SpvOpFRem:
    case SpvOpFMod: return marked_remainder(im, x);
    case SpvOpSMod: return modulo(im, x[0], x[1]);
    case SpvOpSNegate: return binary(im, IR_SUB, integer(im, 0), x[0]);
    case SpvOpNot:
    case SpvOpLogicalNot: return invert(im, x[0]);
    case SpvOpIsNan: return binary(im, IR_FNE, x[0], x[0]);
    case SpvOpIsInf: return with_real(im, IR_FEQ, unary(im, IR_FABS, x[0]), INFINITY);
    case SpvOpFOrdNotEqual: return is_less_or_greater(im, x[0], x[1]);
    case SpvOpFUnordEqual: return invert(im, is_less_or_greater(im, x[0], x[1]));
    case SpvOpBitFieldInsert: return insert_field(im, x[0], x[1], word_operand(im, 5), word_operand(im, 6));
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
        return extract_field(im, x[0], word_operand(im, 4), word_operand(im, 5),
                             im->now->opcode == SpvOpBitFieldSExtract);
    case SpvOpQuantizeToF16: return quantize(im, x[0]);
    default:
        if (im->now->opcode >= COUNT_OF(direct) || direct[im->now->opcode].op == IR_CONSTANT)
            import_refuse_opcode(im, im->now->opcode);
        return emit_direct(im, x, count);
    }
}

/* Those that need no wrapping or rounding afterwards, and then the rest. */
static ir_node *emit_fitted(importer *im, ir_node **x, uint32_t count)
{
    const import_type *from = operand(im, 3)->type, *type = result_type(im);
    switch (im->now->opcode) {
    case SpvOpSelect: return import_choose(im, type, x[0], x[1], x[2]);
    case SpvOpConvertFToS:
    case SpvOpConvertSToF:
    case SpvOpSConvert: return import_convert(im, from, type, x[0], true);
    case SpvOpConvertFToU:
    case SpvOpConvertUToF:
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
    case SpvOpUConvert:
    case SpvOpFConvert: return import_convert(im, from, type, x[0], false);
    case SpvOpFNegate:
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpShiftRightLogical: return emit_direct(im, x, count);
    default: return import_fit(im, type, emit_component(im, x, count));
    }
}

static void import_each_component(importer *im)
{
    uint32_t count = MIN(im->now->word_count - 3, 4);
    ir_node **out = import_result(im), *x[4];
    for (uint32_t i = 0; i < result_type(im)->scalar_count; i++) {
        for (uint32_t arg = 0; arg < count; arg++)
            x[arg] = component(operand(im, 3 + arg), i);
        out[i] = emit_fitted(im, x, count);
    }
}

/* The result is a struct of the low words and the high ones. */
static void import_wide(importer *im)
{
    const import_value *a = operand(im, 3), *b = operand(im, 4);
    uint32_t count = a->type->scalar_count;
    const import_type *type = a->type;
    SpvOp opcode = im->now->opcode;
    ir_node **low = import_result(im), **high = low + count;
    for (uint32_t i = 0; i < count; i++) {
        ir_node *x = import_extend(im, type, a->scalars[i], opcode == SpvOpSMulExtended);
        ir_node *y = import_extend(im, type, b->scalars[i], opcode == SpvOpSMulExtended);
        ir_op op = opcode == SpvOpIAddCarry ? IR_ADD : opcode == SpvOpISubBorrow ? IR_SUB : IR_MUL;
        ir_node *whole = binary(im, op, x, y);
        low[i] = import_fit(im, type, whole);
        if (opcode == SpvOpIAddCarry)
            import_to_words(im, binary(im, IR_ULT, low[i], x), &high[i]);
        else if (opcode == SpvOpISubBorrow)
            import_to_words(im, binary(im, IR_ULT, x, y), &high[i]);
        else if (type->bits < 32)
            high[i] = with_integer(im, IR_USHR, whole, type->bits);
        else
            high[i] = binary(im, opcode == SpvOpUMulExtended ? IR_UMUL_HIGH : IR_SMUL_HIGH, x, y);
        high[i] = import_fit(im, type, high[i]);
    }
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
        out[i] = import_fit(im, left->type,
                            import_dot(im, row, right->scalars + i / rows * inner, inner, import_is_exact(im)));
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
static ir_node *dot_bytes(importer *im, SpvOp opcode, const import_value *a, const import_value *b)
{
    ir_node *x = import_join_bits(im, a->scalars, a->type->scalar_count, 8);
    ir_node *y = import_join_bits(im, b->scalars, b->type->scalar_count, 8), *signs = integer(im, 0x80808080);
    if (opcode != SpvOpSUDot)
        return binary(im, opcode == SpvOpSDot ? IR_SDOT_BYTES : IR_UDOT_BYTES, x, y);
    ir_node *lowered = binary(im, IR_SDOT_BYTES, x, binary(im, IR_XOR, y, signs));
    return binary(im, IR_SUB, lowered, binary(im, IR_SDOT_BYTES, x, signs));
}

static ir_node *dot_factor(importer *im, const import_value *from, uint32_t index, bool is_signed)
{
    ir_node *x = import_extend(im, from->type, from->scalars[index], is_signed);
    return is_long(result_type(im)) && !is_long(from->type) ? long_extend(im, x, is_signed) : x;
}

static ir_node *add_saturating(importer *im, const import_type *type, ir_node *x, ir_node *y, bool is_signed)
{
    uint64_t largest = UINT64_MAX >> (64 - type->bits + is_signed);
    ir_node *sum = import_fit(im, type, binary(im, IR_ADD, x, y)), *limit = ir_constant(im->b.kernel, x->type, largest);
    if (!is_signed)
        return import_choose(im, type, binary(im, IR_ULT, sum, x), limit, sum);
    /* It overflows where the sum has the sign of neither operand. */
    ir_node *flips = binary(im, IR_AND, binary(im, IR_XOR, sum, x), binary(im, IR_XOR, sum, y));
    ir_node *end = binary(im, IR_ADD, limit, with_integer(im, IR_USHR, x, type->bits - 1));
    return import_choose(im, type, binary(im, IR_ULT, limit, flips), end, sum);
}

static bool is_integers(const import_type *type)
{
    return (type->kind == SpvOpTypeVector ? type->element : type)->kind == SpvOpTypeInt;
}

static void import_integer_dot(importer *im)
{
    const import_value *a = operand(im, 3), *b = operand(im, 4);
    const import_type *type = result_type(im);
    bool accumulates = im->now->opcode >= SpvOpSDotAccSat;
    SpvOp opcode = accumulates ? im->now->opcode - SpvOpSDotAccSat + SpvOpSDot : im->now->opcode;
    uint32_t count = a->type->scalar_count;
    /* Some versions of the validator do not know these instructions' rules. */
    if (!is_integers(a->type) || !is_integers(b->type) || b->type->bits != a->type->bits ||
        b->type->scalar_count != count || (count == 1 && a->type->bits != 32) || type->kind != SpvOpTypeInt ||
        (accumulates && operand(im, 5)->type != type))
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: an integer dot product has the wrong types");
    bool is_bytes = count == 1 || a->type->bits == 8;
    ir_node *sum = is_bytes ? dot_bytes(im, opcode, a, b) : integer(im, 0);
    for (uint32_t i = 0; !is_bytes && i < count; i++) {
        ir_node *factor = dot_factor(im, a, i, opcode != SpvOpUDot);
        sum = binary(im, IR_ADD, sum, binary(im, IR_MUL, factor, dot_factor(im, b, i, opcode == SpvOpSDot)));
    }
    sum = import_fit(im, type, sum);
    *import_result(im) = accumulates ? add_saturating(im, type, sum, scalar_operand(im, 5), opcode != SpvOpUDot) : sum;
}

bool import_arithmetic(importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat) {
        import_integer_dot(im);
        return true;
    }
    if (opcode < SpvOpConvertFToU || opcode > SpvOpBitCount)
        return false;
    if (!operand(im, 3)->scalars)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot convert a pointer that is no device address");
    if (opcode == SpvOpBitcast)
        import_bitcast(im, operand(im, 3), result_type(im), import_result(im));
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

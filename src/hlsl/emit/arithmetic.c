/* arithmetic.c: operators and numeric conversions. SPIR-V leaves their edge cases undefined, so where the device asks
 * for guards, Direct3D's results are spelled out. */
#include <math.h>

#include "hlsl/emit/emitter.h"

static const struct {
    uint16_t real, with_sign, without_sign, logical;
    bool compares;
} operators[TOKEN_KIND_COUNT] = {
    [TOKEN_PLUS] = {SpvOpFAdd, SpvOpIAdd, SpvOpIAdd, 0, false},
    [TOKEN_MINUS] = {SpvOpFSub, SpvOpISub, SpvOpISub, 0, false},
    [TOKEN_STAR] = {SpvOpFMul, SpvOpIMul, SpvOpIMul, 0, false},
    [TOKEN_SLASH] = {SpvOpFDiv, SpvOpSDiv, SpvOpUDiv, 0, false},
    [TOKEN_PERCENT] = {SpvOpFRem, SpvOpSRem, SpvOpUMod, 0, false},
    [TOKEN_AMPERSAND] = {0, SpvOpBitwiseAnd, SpvOpBitwiseAnd, 0, false},
    [TOKEN_PIPE] = {0, SpvOpBitwiseOr, SpvOpBitwiseOr, 0, false},
    [TOKEN_CARET] = {0, SpvOpBitwiseXor, SpvOpBitwiseXor, 0, false},
    [TOKEN_SHIFT_LEFT] = {0, SpvOpShiftLeftLogical, SpvOpShiftLeftLogical, 0, false},
    [TOKEN_SHIFT_RIGHT] = {0, SpvOpShiftRightArithmetic, SpvOpShiftRightLogical, 0, false},
    [TOKEN_AND_AND] = {.logical = SpvOpLogicalAnd},
    [TOKEN_OR_OR] = {.logical = SpvOpLogicalOr},
    [TOKEN_LESS] = {SpvOpFOrdLessThan, SpvOpSLessThan, SpvOpULessThan, 0, true},
    [TOKEN_GREATER] = {SpvOpFOrdGreaterThan, SpvOpSGreaterThan, SpvOpUGreaterThan, 0, true},
    [TOKEN_LESS_EQUAL] = {SpvOpFOrdLessThanEqual, SpvOpSLessThanEqual, SpvOpULessThanEqual, 0, true},
    [TOKEN_GREATER_EQUAL] = {SpvOpFOrdGreaterThanEqual, SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual, 0, true},
    [TOKEN_EQUAL_EQUAL] = {SpvOpFOrdEqual, SpvOpIEqual, SpvOpIEqual, SpvOpLogicalEqual, true},
    [TOKEN_NOT_EQUAL] = {SpvOpFUnordNotEqual, SpvOpINotEqual, SpvOpINotEqual, SpvOpLogicalNotEqual, true},
};

static value real_to_integer(emitter *e, value from, const hlsl_type *type)
{
    bool is_signed = type_is_signed(type);
    SpvOp opcode = is_signed ? SpvOpConvertFToS : SpvOpConvertFToU;
    if (!e->guards.arithmetic)
        return emit_op(e, opcode, type, WORDS(from.id));
    if (type_bits(from.type) == 16)
        from = value_as(e, from, SCALAR_FLOAT);
    double end = ldexp(1, (int)type_bits(type) - is_signed);
    value raised = value_maximum(e, from, value_number(e, from.type, is_signed ? -end : 0));
    value converted = emit_op(e, opcode, type, WORDS(raised.id));
    value is_large = value_with_number(e, TOKEN_GREATER_EQUAL, from, end);
    converted = value_select(e, is_large, value_repeat(e, type, value_of_double(end)), converted);
    if (!is_signed)
        return converted;
    return value_select(e, emit_op(e, SpvOpIsNan, is_large.type, WORDS(from.id)), value_zero(e, type), converted);
}

/* The source's sign says how it is extended. */
static value integer_to_integer(emitter *e, value from, const hlsl_type *type)
{
    if (type_bits(from.type) != type_bits(type)) {
        bool is_signed = type_is_signed(from.type);
        hlsl_scalar sized = hlsl_integer_scalar(scalar_size(type->machine), is_signed);
        from = emit_op(e, is_signed ? SpvOpSConvert : SpvOpUConvert, type_with_scalar(e->types, type, sized),
                       WORDS(from.id));
    }
    return (value){value_bitcast(e, from, type->scalar).id, .type = type};
}

value value_convert_scalars(emitter *e, value from, const hlsl_type *type)
{
    bool is_real = type_is_real(from.type);
    if (from.type->machine == type->machine)
        return (value){from.id, type, from.numbers, NULL};
    if (type->machine == TREADLE_SCALAR_BOOL)
        return (value){value_with_number(e, TOKEN_NOT_EQUAL, from, 0).id, .type = type};
    if (from.type->machine == TREADLE_SCALAR_BOOL)
        return value_select(e, from, value_number(e, type, 1), value_zero(e, type));
    if (!type_is_real(type))
        return (is_real ? real_to_integer : integer_to_integer)(e, from, type);
    SpvOp opcode = is_real ? SpvOpFConvert : type_is_signed(from.type) ? SpvOpConvertSToF : SpvOpConvertUToF;
    return emit_op(e, opcode, type, WORDS(from.id));
}

value value_unary(emitter *e, hlsl_token_kind op, value operand)
{
    const hlsl_type *type = operand.type;
    if (op == TOKEN_PLUS)
        return operand;
    if (type->kind == TYPE_MATRIX) {
        value rows[4];
        for (uint32_t i = 0; i < type->rows; i++)
            rows[i] = value_unary(e, op, value_part(e, operand, i));
        return value_compose(e, type, rows);
    }
    SpvOp opcode = op == TOKEN_BANG     ? SpvOpLogicalNot
                   : op == TOKEN_TILDE  ? SpvOpNot
                   : type_is_real(type) ? SpvOpFNegate
                                        : SpvOpSNegate;
    return emit_op(e, opcode, type, WORDS(operand.id));
}

static bool is_constant_within(value operand, double least, double most)
{
    for (uint32_t i = 0; operand.numbers && i < operand.type->scalar_count; i++) {
        if (value_to_double(operand.numbers[i]) < least || value_to_double(operand.numbers[i]) > most)
            return false;
    }
    return operand.numbers != NULL;
}

/* Vulkan leaves a signed remainder undefined for negative operands. */
static value divide(emitter *e, SpvOp opcode, value left, value right)
{
    value result = emit_op(e, opcode == SpvOpSRem ? SpvOpSDiv : opcode, left.type, WORDS(left.id, right.id));
    return opcode == SpvOpSRem ? value_binary(e, TOKEN_MINUS, left, value_binary(e, TOKEN_STAR, result, right))
                               : result;
}

static value guarded_division(emitter *e, SpvOp opcode, value left, value right)
{
    const hlsl_type *type = left.type;
    if (is_constant_within(right, 1, INFINITY))
        return divide(e, opcode, left, right);
    value is_zero = value_with_number(e, TOKEN_EQUAL_EQUAL, right, 0);
    value divisor = value_select(e, is_zero, value_number(e, type, 1), right);
    value result = divide(e, opcode, left, divisor);
    return value_select(e, is_zero, value_unary(e, TOKEN_TILDE, value_zero(e, type)), result);
}

value value_binary(emitter *e, hlsl_token_kind op, value left, value right)
{
    const hlsl_type *type = right.type->kind > left.type->kind ? right.type : left.type;
    const hlsl_type *result = operators[op].compares ? type_with_scalar(e->types, type, SCALAR_BOOL) : type;
    left = value_convert(e, left, type);
    right = value_convert(e, right, type);
    if (type->kind == TYPE_MATRIX) {
        value rows[4];
        for (uint32_t i = 0; i < type->rows; i++) {
            value row = value_part(e, left, i);
            rows[i] = value_binary(e, op, row, value_part(e, right, i));
        }
        return value_compose(e, result, rows);
    }
    SpvOp opcode = type_is_real(type)            ? operators[op].real
                   : type->scalar == SCALAR_BOOL ? operators[op].logical
                   : type_is_signed(type)        ? operators[op].with_sign
                                                 : operators[op].without_sign;
    if (e->guards.arithmetic && !type_is_real(type) && (op == TOKEN_SLASH || op == TOKEN_PERCENT))
        return guarded_division(e, opcode, left, right);
    if (e->guards.arithmetic && (op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT) &&
        !is_constant_within(right, 0, type_bits(type) - 1))
        right = value_with_number(e, TOKEN_AMPERSAND, right, type_bits(type) - 1);
    return emit_op(e, opcode, result, WORDS(left.id, right.id));
}

value value_with_number(emitter *e, hlsl_token_kind op, value left, double right)
{
    return value_binary(e, op, left, value_number(e, left.type, right));
}

value value_select(emitter *e, value condition, value then, value otherwise)
{
    const hlsl_type *type = then.type;
    value result = {.type = type};
    if (type->kind == TYPE_MATRIX) {
        value rows[4];
        for (uint32_t i = 0; i < type->rows; i++) {
            value test = condition.type->kind == TYPE_MATRIX ? value_part(e, condition, i) : condition;
            value row = value_part(e, then, i);
            rows[i] = value_select(e, test, row, value_part(e, otherwise, i));
        }
        return value_compose(e, type, rows);
    }
    if (type_is_aggregate(type)) {
        conditional region = emit_only_if(e, condition, &hlsl_void_type);
        uint32_t variable = emit_local(e, type, NULL);
        emit_void(e, SpvOpStore, WORDS(variable, then.id));
        emit_end_if(e, &region, result);
        region = emit_only_if(e, value_unary(e, TOKEN_BANG, condition), &hlsl_void_type);
        emit_void(e, SpvOpStore, WORDS(variable, otherwise.id));
        emit_end_if(e, &region, result);
        result = emit_op(e, SpvOpLoad, type, WORDS(variable));
    } else if (type->kind != TYPE_VOID) {
        const hlsl_type *shape = type->kind == TYPE_RESOURCE ? e->handle : type;
        if (shape->kind == TYPE_VECTOR)
            condition = value_convert(e, condition, type_with_scalar(e->types, shape, SCALAR_BOOL));
        result = emit_op(e, SpvOpSelect, type, WORDS(condition.id, then.id, otherwise.id));
    }
    result.resources = resources_unite(e, then.resources, otherwise.resources);
    return result;
}

value value_reduce(emitter *e, SpvOp any_or_all, value conditions)
{
    if (conditions.type->kind != TYPE_MATRIX)
        return conditions.type->columns == 1 ? value_part(e, conditions, 0)
                                             : emit_op(e, any_or_all, e->boolean, WORDS(conditions.id));
    value rows[4];
    for (uint32_t i = 0; i < conditions.type->rows; i++)
        rows[i] = value_reduce(e, any_or_all, value_part(e, conditions, i));
    return value_reduce(e, any_or_all, value_compose(e, type_row(e->types, SCALAR_BOOL, conditions.type->rows), rows));
}

/* GLSL.std.450 has an instruction for each kind of number. */
static value extreme(emitter *e, value a, value b, uint32_t real, uint32_t with_sign, uint32_t without_sign)
{
    return emit_math(e,
                     type_is_real(a.type)     ? real
                     : type_is_signed(a.type) ? with_sign
                                              : without_sign,
                     a.type, WORDS(a.id, b.id));
}

value value_minimum(emitter *e, value a, value b)
{
    return extreme(e, a, b, GLSLstd450NMin, GLSLstd450SMin, GLSLstd450UMin);
}

value value_maximum(emitter *e, value a, value b)
{
    return extreme(e, a, b, GLSLstd450NMax, GLSLstd450SMax, GLSLstd450UMax);
}

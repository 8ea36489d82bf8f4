/* intrinsics.c: lowers a built-in function as its row of the table says. Matrices go through a row at a time. */
#include "hlsl/intrinsics.h"

#include "hlsl/emit/emitter.h"

static uint32_t code_for(const hlsl_intrinsic *row, const hlsl_type *type)
{
    size_t index = type_is_real(type) ? 0 : type_is_signed(type) ? 1 : 2;
    while (index && !row->codes[index])
        index--;
    return row->codes[index];
}

static value emit_barrier(emitter *e, const hlsl_intrinsic *row)
{
    bool is_for_group = row->codes[0] == SpvMemorySemanticsWorkgroupMemoryMask;
    if (e->stage != STAGE_COMPUTE && (row->codes[1] || (row->codes[0] & SpvMemorySemanticsWorkgroupMemoryMask)))
        emitter_error(e, KIND_COMPILE, "'%s' works only in a kernel", row->name);
    uint32_t reach = value_word(e, is_for_group ? SpvScopeWorkgroup : SpvScopeDevice).id;
    uint32_t semantics = value_word(e, row->codes[0] | SpvMemorySemanticsAcquireReleaseMask).id;
    if (row->codes[1])
        emit_void(e, SpvOpControlBarrier, WORDS(value_word(e, SpvScopeWorkgroup).id, reach, semantics));
    else
        emit_void(e, SpvOpMemoryBarrier, WORDS(reach, semantics));
    return value_zero(e, &hlsl_void_type);
}

static value emit_atomic(emitter *e, const hlsl_expr *expr)
{
    place target, original;
    emit_target(e, expr->operands[0], &target);
    SpvOp opcode = (SpvOp)code_for(expr->intrinsic, expr->operands[0]->type);
    uint32_t next = 1;
    value comparand = opcode == SpvOpAtomicCompareExchange ? emit_expression(e, expr->operands[next++]) : (value){0};
    value operand = emit_expression(e, expr->operands[next++]);
    if (next < expr->count)
        emit_target(e, expr->operands[next], &original);
    if (comparand.id)
        comparand = value_convert(e, comparand, target.type);
    value old = place_atomic(e, &target, opcode, value_convert(e, operand, target.type), comparand);
    if (next < expr->count)
        place_store(e, &original, value_convert(e, old, operand.type));
    return value_zero(e, &hlsl_void_type);
}

static value emit_message(emitter *e, const hlsl_expr *expr)
{
    builder_stream words = {0};
    bool asserts = expr->intrinsic->codes[0] == FORMULA_ASSERT;
    for (uint32_t i = 0; i < expr->count; i++) {
        value operand = emit_expression(e, expr->operands[i]);
        if (type_is_numeric(operand.type) && operand.type->scalar == SCALAR_BOOL)
            operand = asserts ? value_reduce(e, SpvOpAll, operand) : value_as(e, operand, SCALAR_UINT);
        if (type_is_numeric(operand.type) && type_bits(operand.type) == 16)
            operand = value_as(e, operand, type_channel_scalar(operand.type));
        bool is_matrix = operand.type->kind == TYPE_MATRIX;
        for (uint32_t row = 0; row < (is_matrix ? operand.type->rows : 1); row++)
            ARRAY_PUSH(e->memory, words, (is_matrix ? value_part(e, operand, row) : operand).id);
    }
    e->token = expr->token;
    return emit_extended(e, asserts ? PROGRAM_ASSERT_SET : "NonSemantic.DebugPrintf", PROGRAM_ASSERT_INSTRUCTION,
                         &hlsl_void_type, (builder_words){words.items, words.count});
}

static value apply(emitter *e, const hlsl_intrinsic *row, const hlsl_type *type, value *operands, uint32_t count)
{
    uint32_t ids[INTRINSIC_OPERAND_LIMIT] = {0}, code = count ? code_for(row, operands[0].type) : 0;
    for (uint32_t i = 0; i < count; i++)
        ids[i] = operands[i].id;
    switch (row->lowering) {
    case LOWER_MATH: return emit_math(e, code, type, (builder_words){ids, count});
    case LOWER_OPCODE: return emit_op(e, (SpvOp)code, type, (builder_words){ids, count});
    case LOWER_DERIVATIVE:
        return emit_derivative(e, (SpvOp)code, operands[0], "take the difference between neighbouring values instead");
    case LOWER_FORMULA: return emit_formula(e, row->codes[0], type, operands);
    default: return emit_wave_intrinsic(e, row, code, type, operands, count);
    }
}

static value apply_by_rows(emitter *e, const hlsl_intrinsic *row, const hlsl_type *type, value *operands,
                           uint32_t count)
{
    value results[4], parts[INTRINSIC_OPERAND_LIMIT][4], whole[INTRINSIC_OPERAND_LIMIT];
    const hlsl_type *shape = operands[0].type;
    for (uint32_t r = 0; r < shape->rows; r++) {
        for (uint32_t i = 0; i < count; i++)
            whole[i] =
                operands[i].id && operands[i].type->kind == TYPE_MATRIX ? value_part(e, operands[i], r) : operands[i];
        results[r] = apply(e, row, type->kind == TYPE_MATRIX ? type_part(e->types, type, r) : type, whole, count);
        for (uint32_t i = 0; i < count; i++)
            parts[i][r] = whole[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i].id)
            operands[i] = value_compose(e, type_with_scalar(e->types, shape, parts[i][0].type->scalar), parts[i]);
    }
    /* WaveMatch: lanes match where every row does. */
    for (uint32_t r = 1; type->kind == TYPE_VECTOR && r < shape->rows; r++)
        results[0] = value_binary(e, TOKEN_AMPERSAND, results[0], results[r]);
    return type->kind == TYPE_MATRIX ? value_compose(e, type, results) : results[0];
}

value emit_intrinsic(emitter *e, const hlsl_expr *expr)
{
    const hlsl_intrinsic *row = expr->intrinsic;
    e->token = expr->token;
    if (row->lowering == LOWER_BARRIER)
        return emit_barrier(e, row);
    if (row->lowering == LOWER_ATOMIC)
        return emit_atomic(e, expr);
    if (row->lowering == LOWER_WHOLE && (row->codes[0] == FORMULA_PRINT || row->codes[0] == FORMULA_ASSERT))
        return emit_message(e, expr);
    intrinsic_signature signature = hlsl_intrinsic_signature(row);
    value *operands = ARENA_ARRAY(e->memory, value, INTRINSIC_OPERAND_LIMIT);
    for (uint32_t i = 0; i < expr->count; i++)
        operands[i] = signature.parameters[i].is_output ? operands[i] : emit_expression(e, expr->operands[i]);
    if (emitter_has_failed(e))
        return value_zero(e, expr->type);
    e->token = expr->token;
    bool has_rows = expr->count && operands[0].type->kind == TYPE_MATRIX;
    value result = row->lowering == LOWER_WHOLE
                       ? emit_whole_formula(e, row->codes[0], expr->type, operands)
                       : (has_rows ? apply_by_rows : apply)(e, row, expr->type, operands, expr->count);
    for (uint32_t i = 0; i < expr->count; i++) {
        if (!signature.parameters[i].is_output)
            continue;
        place *target = ARENA_NEW(e->memory, place);
        emit_target(e, expr->operands[i], target);
        place_store(e, target, operands[i]);
    }
    return value_convert(e, result, expr->type);
}

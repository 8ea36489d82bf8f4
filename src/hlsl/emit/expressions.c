/* expressions.c: evaluates operands from left to right, but an assignment's source before its target. */
#include "hlsl/check/typing.h"
#include "hlsl/emit/emitter.h"

static void emit_element(emitter *e, const hlsl_expr *expr, place *out)
{
    value resource = emit_expression(e, expr->operands[0]);
    uint32_t level = expr->count > 2 ? emit_expression(e, expr->operands[2]).id : 0;
    uint32_t index = expr->count > 1 ? emit_expression(e, expr->operands[1]).id : 0;
    *out = place_of_element(e, resource, expr->type, index, expr->token);
    out->level = level;
}

static void emit_subscript(emitter *e, const hlsl_expr *expr, place *out)
{
    const hlsl_expr *whole = expr->operands[0];
    const hlsl_variable *variable = whole->kind == EXPR_VARIABLE ? whole->variable : NULL;
    bool is_bound = variable && variable->storage == STORAGE_RESOURCE && variable->type->kind == TYPE_ARRAY;
    if (!is_bound)
        emit_place(e, whole, out);
    value index = emit_expression(e, expr->operands[1]);
    e->token = expr->token;
    /* A known element of an array of resources needs none of the others bound. */
    if (is_bound && index.numbers && index.numbers[0] < whole->type->length) {
        uint32_t first = variable->index + (uint32_t)index.numbers[0] * expr->type->scalar_count;
        *out = place_of_value(resources_value(e, expr->type, first), expr->token);
        return;
    }
    if (is_bound)
        emit_place(e, whole, out);
    place_index(e, out, index);
}

void emit_place(emitter *e, const hlsl_expr *expr, place *out)
{
    switch (expr->kind) {
    case EXPR_VARIABLE:
        e->token = expr->token;
        *out = place_of_variable(e, expr->variable, expr->token);
        break;
    case EXPR_MEMBER:
        emit_place(e, expr->operands[0], out);
        if (expr->operands[0]->type->members.items[expr->member].is_precise && !e->known->is_precise)
            e->known->is_precise = e->known->is_stale = true;
        place_member(e, out, expr->member, expr->type);
        break;
    case EXPR_SWIZZLE:
        emit_place(e, expr->operands[0], out);
        place_swizzle(e, out, expr->components, expr->type->columns);
        break;
    case EXPR_INDEX: emit_subscript(e, expr, out); break;
    case EXPR_ELEMENT: emit_element(e, expr, out); break;
    default:
        *out = place_of_value(emit_expression(e, expr), expr->token);
        out->name = expr->kind == EXPR_CONSTANT && expr->variable ? expr->variable->full_name : NULL;
    }
}

void emit_target(emitter *e, const hlsl_expr *expr, place *out)
{
    const hlsl_expr *inner = expr_under_casts(expr);
    emit_place(e, inner, out);
    out->cast = inner == expr ? NULL : expr->type;
}

static value emit_load(emitter *e, const hlsl_expr *expr)
{
    place at;
    emit_place(e, expr, &at);
    return value_convert(e, place_load(e, &at), expr->type);
}

static value emit_assignment(emitter *e, const hlsl_expr *expr)
{
    value result = emit_expression(e, expr->operands[1]), old = {0};
    place target;
    emit_target(e, expr->operands[0], &target);
    if (expr->op != TOKEN_ASSIGN) {
        old = place_load(e, &target);
        e->token = expr->token;
        result = value_convert(e, value_binary(e, expr->op, value_convert(e, old, result.type), result), expr->type);
    }
    place_store(e, &target, result);
    return expr->kind == EXPR_POSTFIX ? old : result;
}

static value emit_branch(emitter *e, const hlsl_expr *expr)
{
    value condition = emit_expression(e, expr->operands[0]), result = {.type = expr->type};
    uint32_t variable = expr->type->kind == TYPE_VOID ? 0 : emit_local(e, expr->type, NULL);
    uint32_t labels[] = {builder_id(&e->builder), builder_id(&e->builder)};
    jump_target merge = {builder_id(&e->builder), false};
    e->token = expr->token;
    emit_void(e, SpvOpSelectionMerge, WORDS(merge.label, SpvSelectionControlMaskNone));
    emit_terminator(e, SpvOpBranchConditional, WORDS(condition.id, labels[0], labels[1]));
    for (uint32_t i = 0; i < 2; i++) {
        emit_label(e, labels[i]);
        value side = emit_expression(e, expr->operands[1 + i]);
        result.resources = resources_unite(e, result.resources, side.resources);
        if (variable)
            emit_void(e, SpvOpStore, WORDS(variable, side.id));
        emit_jump(e, &merge);
    }
    emit_merge(e, &merge);
    result.id = variable ? emit_op(e, SpvOpLoad, expr->type, WORDS(variable)).id : 0;
    return result;
}

static value emit_operation(emitter *e, const hlsl_expr *expr)
{
    value few[3] = {{0}}, *operands = expr->count <= COUNT_OF(few) ? few : ARENA_ARRAY(e->memory, value, expr->count);
    for (uint32_t i = 0; i < expr->count; i++)
        operands[i] = emit_expression(e, expr->operands[i]);
    e->token = expr->token;
    switch (expr->kind) {
    case EXPR_CONVERT: return value_convert(e, operands[0], expr->type);
    case EXPR_CONSTRUCT: return value_construct(e, expr->type, operands, expr->count);
    case EXPR_UNARY: return value_unary(e, expr->op, operands[0]);
    case EXPR_BINARY: return value_binary(e, expr->op, operands[0], operands[1]);
    case EXPR_SELECT: return value_select(e, operands[0], operands[1], operands[2]);
    default: return operands[1];
    }
}

value emit_expression(emitter *e, const hlsl_expr *expr)
{
    if (expr->type->unsupported || expr->type->kind == TYPE_UNKNOWN) {
        e->token = expr->token;
        emitter_error(e, KIND_UNSUPPORTED, "%s",
                      expr->type->unsupported ? expr->type->unsupported : "this is not supported");
    }
    if (emitter_has_failed(e))
        return value_zero(e, expr->type);
    switch (expr->kind) {
    case EXPR_CONSTANT: return value_constant(e, expr->type, expr->numbers);
    case EXPR_STRING: return (value){builder_string(&e->builder, expr->text), .type = expr->type};
    case EXPR_VARIABLE:
    case EXPR_MEMBER:
    case EXPR_SWIZZLE:
    case EXPR_INDEX:
    case EXPR_ELEMENT: return emit_load(e, expr);
    case EXPR_ASSIGN:
    case EXPR_POSTFIX: return emit_assignment(e, expr);
    case EXPR_BRANCH: return emit_branch(e, expr);
    case EXPR_CALL: return emit_call_expression(e, expr);
    case EXPR_INTRINSIC: return emit_intrinsic(e, expr);
    case EXPR_METHOD: return emit_method(e, expr);
    default: return emit_operation(e, expr);
    }
}

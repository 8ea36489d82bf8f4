/* expressions.c: evaluates operands from left to right, but an assignment's source before its target. Under FXC an
 * index comes before what it indexes, and before what is assigned there. */
#include "hlsl/check/typing.h"
#include "hlsl/emit/emitter.h"
#include "hlsl/layout.h"

static void emit_place(emitter *e, const hlsl_expr *expr, place *out);

static void emit_element(emitter *e, const hlsl_expr *expr, place *out)
{
    value resource = emit_expression(e, expr->operands[0]);
    if (type_is_numeric(resource.type) || resource.type->pointee) {
        resource = value_convert(e, resource, type_scalar(e->types, SCALAR_UINT64));
        *out = (place){PLACE_BUFFER,
                       expr->token,
                       resource,
                       expr->type,
                       .is_device_address = true,
                       .layout = hlsl_layout(e->unit, expr->type, PACKING_TIGHT)};
        return;
    }
    uint32_t level = expr->count > 2 ? emit_expression(e, expr->operands[2]).id : 0;
    uint32_t index = expr->count > 1 ? emit_expression(e, expr->operands[1]).id : 0;
    *out = place_of_element(e, resource, expr->type, index, expr->token);
    out->level = level;
}

/* The checker is told of an index that Direct3D lets a GPU take from any one lane. */
static value emit_resource_index(emitter *e, const hlsl_expr *expr)
{
    bool is_marked = false, *outer = e->index_is_marked;
    e->index_is_marked = &is_marked;
    value index = emit_expression(e, expr->operands[1]);
    e->index_is_marked = outer;
    e->token = expr->token;
    if (!index.numbers && !is_marked && !e->known->has_loose_marks && !e->guards.portable)
        emit_extended(e, PROGRAM_ASSERT_SET, PROGRAM_UNIFORM_INSTRUCTION, &hlsl_void_type,
                      WORDS(index.id, builder_string(&e->builder, expr->token->text)));
    return index;
}

static bool is_bindless(const emitter *e, const hlsl_expr *expr)
{
    return expr->kind == EXPR_VARIABLE && expr->variable->storage == STORAGE_RESOURCE &&
           e->unit->resources.items[expr->variable->index].info->is_array;
}

static void emit_subscript(emitter *e, const hlsl_expr *expr, place *out)
{
    const hlsl_expr *whole = expr->operands[0];
    if (is_bindless(e, whole) || type_is_unbounded(whole->type)) {
        value start = is_bindless(e, whole) ? resources_value(e, type_innermost(whole->type), whole->variable->index)
                                            : emit_expression(e, whole);
        value index = emit_resource_index(e, expr);
        if (whole->type->length)
            place_check_index(e, whole->type, &index);
        *out = place_of_value(resources_element(e, start, index, expr->type), expr->token);
        return;
    }
    bool is_index_first = expr->has_effects && !e->unit->needs_dxc;
    if (!is_index_first)
        emit_place(e, whole, out);
    bool holds_resources = type_innermost(whole->type)->kind == TYPE_RESOURCE;
    value index = holds_resources ? emit_resource_index(e, expr) : emit_expression(e, expr->operands[1]);
    if (is_index_first)
        emit_place(e, whole, out);
    e->token = expr->token;
    place_index(e, out, index);
}

/* Whether it is a part of a global that is known beforehand, and if so the first resource in that part. */
static bool find_fixed_resource(const emitter *e, const hlsl_expr *expr, uint32_t *first)
{
    if (expr->kind == EXPR_VARIABLE) {
        *first = expr->variable->index;
        return expr->variable->storage >= STORAGE_UNIFORM && !expr->type->unsupported && !is_bindless(e, expr);
    }
    if ((expr->kind != EXPR_MEMBER && expr->kind != EXPR_INDEX) || !find_fixed_resource(e, expr->operands[0], first))
        return false;
    const hlsl_type *whole = expr->operands[0]->type;
    for (uint32_t i = 0; expr->kind == EXPR_MEMBER && i < expr->member; i++)
        *first += whole->members.items[i].type->resource_count;
    if (expr->kind == EXPR_MEMBER)
        return true;
    const treadle_value *index = expr->operands[1]->numbers;
    *first += index ? (uint32_t)index->natural * expr->type->resource_count : 0;
    return index && index->natural < whole->length;
}

static void emit_place(emitter *e, const hlsl_expr *expr, place *out)
{
    /* Such a resource needs none of its neighbours bound. */
    uint32_t first;
    if (type_innermost(expr->type)->kind == TYPE_RESOURCE && find_fixed_resource(e, expr, &first)) {
        *out = place_of_value(resources_value(e, expr->type, first), expr->token);
        return;
    }
    switch (expr->kind) {
    case EXPR_VARIABLE:
        e->token = expr->token;
        *out = place_of_variable(e, expr->variable, expr->token);
        break;
    case EXPR_MEMBER:
        emit_place(e, expr->operands[0], out);
        if (expr->operands[0]->type->members.items[expr->member].is_precise)
            emitter_learn(e, &e->known->is_precise);
        place_member(e, out, expr->member, expr->type);
        break;
    case EXPR_BITS:
        emit_place(e, expr->operands[0], out);
        out->bits = expr->bits;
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

/* Tells the checker of a result that a phone may hold in 16 bits. */
static value mark_precision(emitter *e, const hlsl_expr *expr, value result)
{
    hlsl_scalar scalar = result.type->scalar;
    bool is_relaxed = type_is_numeric(result.type) && type_bits(result.type) == 32 && scalar != SCALAR_BOOL &&
                      (scalar < SCALAR_INT || (scalar > SCALAR_LITERAL && scalar < SCALAR_FLOAT));
    if (!is_relaxed || result.numbers || e->guards.portable || emitter_has_failed(e))
        return result;
    e->token = expr->token;
    result = emit_op(e, SpvOpCopyObject, result.type, WORDS(result.id));
    builder_decorate(&e->builder, result.id, WORDS(SpvDecorationRelaxedPrecision));
    return result;
}

static value emit_assignment(emitter *e, const hlsl_expr *expr)
{
    bool is_target_first = (expr->operands[0]->has_effects || expr->operands[1]->has_effects) &&
                           expr_has_index(expr->operands[0]) && !e->unit->needs_dxc;
    place target;
    if (is_target_first)
        emit_target(e, expr->operands[0], &target);
    value result = emit_expression(e, expr->operands[1]), old = {0};
    if (!is_target_first)
        emit_target(e, expr->operands[0], &target);
    if (expr->op != TOKEN_ASSIGN) {
        old = place_load(e, &target);
        e->token = expr->token;
        result = value_binary(e, expr->op, value_convert(e, old, result.type), result);
        result = mark_precision(e, expr, value_convert(e, result, expr->type));
    }
    place_store(e, &target, result);
    return expr->kind == EXPR_POSTFIX ? old : target.bits ? place_load(e, &target) : result;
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
    if (type_has_trait(expr->type, OBJECT_IN_HEAP)) {
        e->token = expr->token;
        emitter_error(e, KIND_TYPE, "an element of %s must be assigned or cast to a type of resource",
                      expr->type->name);
    }
    if (emitter_has_failed(e))
        return value_zero(e, expr->type);
    switch (expr->kind) {
    case EXPR_CONSTANT: return value_constant(e, expr->type, expr->numbers);
    case EXPR_STRING: return (value){builder_string(&e->builder, expr->text), .type = expr->type};
    case EXPR_VARIABLE:
    case EXPR_MEMBER:
    case EXPR_BITS:
    case EXPR_SWIZZLE:
    case EXPR_INDEX:
    case EXPR_ELEMENT: return emit_load(e, expr);
    case EXPR_ASSIGN:
    case EXPR_POSTFIX: return emit_assignment(e, expr);
    case EXPR_BRANCH: return emit_branch(e, expr);
    case EXPR_CALL: return emit_call_expression(e, expr);
    case EXPR_INTRINSIC: return mark_precision(e, expr, emit_intrinsic(e, expr));
    case EXPR_METHOD: return mark_precision(e, expr, emit_method(e, expr));
    case EXPR_CONVERT:
    case EXPR_UNARY:
    case EXPR_BINARY: return mark_precision(e, expr, emit_operation(e, expr));
    default: return emit_operation(e, expr);
    }
}

/* values.c: what is certain of each expression. */
#include "hlsl/methods.h"
#include "hlsl/rehearse/rehearsal.h"

enum { STEP_LIMIT = 200000, DEPTH_LIMIT = 512 };

bool rehearsal_has_given_up(const rehearsal *r)
{
    return r->steps >= STEP_LIMIT;
}

bool rehearsal_enter(rehearsal *r)
{
    r->steps = r->depth == DEPTH_LIMIT ? STEP_LIMIT : r->steps + 1;
    r->depth += !rehearsal_has_given_up(r);
    return !rehearsal_has_given_up(r);
}

void rehearsal_leave(rehearsal *r)
{
    r->depth--;
}

cell *rehearsal_cell(rehearsal *r, const hlsl_variable *variable)
{
    return map_ensure(r->p->memory, &r->cells, (const void *)&variable, sizeof variable, sizeof(cell));
}

static fact read_variable(rehearsal *r, const hlsl_variable *variable)
{
    switch (variable->storage) {
    case STORAGE_LOCAL: return rehearsal_cell(r, variable)->content;
    case STORAGE_RESOURCE: return (fact){.resource = variable};
    case STORAGE_STATIC:
        return variable->is_const && !variable->is_in_function ? rehearse_expression(r, variable->initializer)
                                                               : (fact){0};
    default: return (fact){.is_dynamic = !variable->type->holds_resource};
    }
}

static void set_cell(rehearsal *r, cell *target, fact content)
{
    if (r->open_branches)
        ARRAY_PUSH(r->p->memory, r->changes, (change){target, target->content});
    target->content = content;
}

/* Evaluates the indices, and tells whether one into a vector, a matrix or a struct's array is dynamic. */
static bool rehearse_target(rehearsal *r, const hlsl_expr *target)
{
    bool is_dynamic = false;
    for (; target != expr_root(target); target = target->operands[0]) {
        if (target->kind != EXPR_INDEX)
            continue;
        fact operands[] = {{0}, rehearse_expression(r, target->operands[1])};
        judge_operation(r, target, operands);
        is_dynamic |= operands[1].is_dynamic &&
                      (type_is_numeric(target->operands[0]->type) || expr_root(target)->type->kind == TYPE_STRUCT) &&
                      type_length(target->operands[0]->type) > 1;
    }
    rehearse_expression(r, target);
    return is_dynamic;
}

static unsigned components_of(const hlsl_expr *target)
{
    if (target->kind != EXPR_SWIZZLE || target->operands[0]->kind != EXPR_VARIABLE)
        return EVERY_COMPONENT;
    unsigned components = 0;
    for (uint32_t i = 0; i < target->type->columns; i++)
        components |= 1U << target->components[i];
    return components;
}

static void store(rehearsal *r, const hlsl_expr *written, fact content)
{
    const hlsl_expr *target = expr_under_casts(written), *root = expr_root(target);
    judge_store(r, target, content, rehearse_target(r, target));
    if (root->kind != EXPR_VARIABLE || root->variable->storage != STORAGE_LOCAL)
        return;
    cell *whole = rehearsal_cell(r, root->variable);
    whole->written |= components_of(target);
    if (written != root)
        content = (fact){.undefined = whole->content.undefined & ~components_of(target),
                         .is_dynamic = content.is_dynamic && whole->content.is_dynamic && !root->type->holds_resource};
    else if (content.constant && content.constant->type != root->type)
        content.constant = NULL;
    set_cell(r, whole, content);
}

static bool is_output(const hlsl_expr *expr, uint32_t index)
{
    switch (expr->kind) {
    case EXPR_ASSIGN:
    case EXPR_POSTFIX: return index == 0;
    case EXPR_CALL:
        return expr->function->parameters.items[index]->is_output &&
               expr->function->parameters.items[index]->is_written;
    case EXPR_METHOD: return index >= SLOT_STATUS;
    case EXPR_INTRINSIC: break;
    default: return false;
    }
    const hlsl_intrinsic *row = expr->intrinsic;
    if (row->lowering == LOWER_ATOMIC)
        return index > 1 && index + 1 == expr->count && !strstr(row->name, "Store");
    return row->signature && index < INTRINSIC_OPERAND_LIMIT && strstr(row->signature, "out ") &&
           hlsl_intrinsic_signature(row).parameters[index].is_output;
}

void rehearsal_forget_assigned(rehearsal *r, const hlsl_expr *expr, bool become_dynamic)
{
    if (!expr || !rehearsal_enter(r))
        return;
    for (uint32_t i = 0; i < expr->count; i++) {
        const hlsl_expr *root =
            expr->operands[i] && is_output(expr, i) ? expr_root(expr_under_casts(expr->operands[i])) : NULL;
        if (root && root->kind == EXPR_VARIABLE) {
            cell *whole = rehearsal_cell(r, root->variable);
            set_cell(
                r, whole,
                (fact){.varying = whole->content.varying,
                       .is_dynamic = whole->content.is_dynamic || (become_dynamic && root->type->kind == TYPE_SCALAR)});
        }
        rehearsal_forget_assigned(r, expr->operands[i], become_dynamic);
    }
    rehearsal_leave(r);
}

/* Only single numbers and short vectors are worth following. */
static hlsl_expr *fold(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    hlsl_expr *constants[INTRINSIC_OPERAND_LIMIT];
    for (uint32_t i = 0; i < expr->count; i++) {
        if (i == COUNT_OF(constants) || !operands[i].constant)
            return NULL;
        constants[i] = operands[i].constant;
    }
    bool is_outside = expr->kind == EXPR_INDEX && constants[1]->numbers[0].natural >= type_length(constants[0]->type);
    if (!expr->count || expr->type->kind > TYPE_VECTOR || is_outside || expr->kind == EXPR_BITS)
        return NULL;
    hlsl_expr copy = *expr;
    copy.operands = constants;
    hlsl_expr *result = expr_fold(r->p, &copy);
    return result->kind == EXPR_CONSTANT ? result : NULL;
}

static bool is_zero(const fact *operand)
{
    return operand->constant && operand->constant->type->scalar_count == 1 &&
           value_to_double(operand->constant->numbers[0]) == 0;
}

/* For an operation whose every component depends on that of each operand. */
static fact combine(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    fact result = {.constant = fold(r, expr, operands)};
    bool is_settled = false;
    for (uint32_t i = 0; i < expr->count; i++) {
        result.is_dynamic |= operands[i].is_dynamic;
        result.varying |=
            operands[i].varying && expr->operands[i]->type->scalar_count == 1 ? EVERY_COMPONENT : operands[i].varying;
        result.undefined |= expr->kind == EXPR_INTRINSIC ? 0 : operands[i].undefined;
        bool absorbs = expr->op == TOKEN_STAR || expr->op == TOKEN_AMPERSAND || expr->op == TOKEN_AND_AND;
        is_settled |=
            expr->kind == EXPR_BINARY && ((absorbs && is_zero(&operands[i])) ||
                                          (expr->op == TOKEN_OR_OR && operands[i].constant && !is_zero(&operands[i])));
    }
    if (expr->kind == EXPR_BINARY && expr->op == TOKEN_GREATER_EQUAL && is_zero(&operands[1]) &&
        expr->operands[0]->type->scalar == SCALAR_UINT)
        return (fact){.constant = expr_number(r->p, SCALAR_BOOL, expr->token, 1)};
    return is_settled ? (fact){.constant = result.constant} : result;
}

/* For one whose components come each from some of the operands'. */
static fact gather(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    fact result = {fold(r, expr, operands), .varying = EVERY_COMPONENT,
                   .is_dynamic = expr->count && !expr->type->holds_resource};
    for (uint32_t i = 0; i < expr->count; i++) {
        unsigned all = components_in(expr->operands[i]->type);
        result.is_dynamic &= operands[i].is_dynamic;
        result.varying = (operands[i].varying & all) == all ? result.varying : 0;
    }
    result.varying = result.is_dynamic ? result.varying : 0;
    return result;
}

static fact swizzle(rehearsal *r, const hlsl_expr *expr, const fact *whole)
{
    fact result = {fold(r, expr, whole), .is_dynamic = whole->is_dynamic};
    for (uint32_t i = 0; i < expr->type->columns; i++) {
        result.varying |= (whole->varying >> expr->components[i] & 1) << i;
        result.undefined |= (whole->undefined >> expr->components[i] & 1) << i;
    }
    return result;
}

static fact choose(rehearsal *r, const hlsl_expr *expr)
{
    fact condition = rehearse_expression(r, expr->operands[0]);
    if (condition.constant && expr->operands[0]->type->scalar_count == 1 &&
        (expr->kind == EXPR_BRANCH || !expr->has_effects))
        return rehearse_expression(r, expr->operands[is_zero(&condition) ? 2 : 1]);
    uint32_t mark = rehearsal_begin_branch(r, (fact){.is_dynamic = condition.is_dynamic});
    fact then = rehearse_expression(r, expr->operands[1]), otherwise = rehearse_expression(r, expr->operands[2]);
    rehearsal_end_branch(r, (fact){.is_dynamic = condition.is_dynamic}, mark);
    if (expr->type->holds_resource)
        return (fact){.is_dynamic = condition.is_dynamic && then.resource != otherwise.resource};
    return (fact){.varying = condition.varying, .is_dynamic = condition.is_dynamic};
}

static fact assign(rehearsal *r, const hlsl_expr *expr)
{
    fact content = rehearse_expression(r, expr->operands[1]), old = {0};
    if (expr->op != TOKEN_ASSIGN) {
        const hlsl_expr *root = expr_root(expr->operands[0]);
        old = root == expr->operands[0] && root->kind == EXPR_VARIABLE
                  ? read_variable(r, root->variable)
                  : (fact){.is_dynamic = root->kind == EXPR_ELEMENT};
        hlsl_expr operation = *expr;
        operation.kind = EXPR_BINARY;
        operation.type = expr->operands[1]->type;
        fact operands[] = {old, content};
        operands[0].constant = operation.type == expr->type ? old.constant : NULL;
        judge_operation(r, &operation, operands);
        content = combine(r, &operation, operands);
    }
    store(r, expr->operands[0], content);
    return expr->operands[0]->kind != EXPR_VARIABLE ? (fact){0} : expr->kind == EXPR_POSTFIX ? old : content;
}

static fact call(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    const hlsl_variables *parameters = &expr->function->parameters;
    for (uint32_t i = 0; i < expr->count; i++) {
        const hlsl_variable *parameter = parameters->items[i];
        bool is_same = parameter->is_input && expr->operands[i]->type == parameter->type->plain;
        *rehearsal_cell(r, parameter) = (cell){.content = is_same ? operands[i] : (fact){0}};
    }
    fact result = rehearse_body(r, expr->function);
    for (uint32_t i = 0; i < expr->count; i++) {
        if (is_output(expr, i) && expr_is_assignable(expr->operands[i]))
            store(r, expr->operands[i], rehearsal_cell(r, parameters->items[i])->content);
    }
    return result;
}

static fact read_resource(const hlsl_expr *expr, const fact *operands)
{
    bool varies = false;
    for (uint32_t i = 1; i < expr->count; i++)
        varies |= operands[i].varying;
    return (fact){.varying = varies ? EVERY_COMPONENT : 0, .is_dynamic = true};
}

static fact operate(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    for (uint32_t i = 0; expr->kind != EXPR_CALL && i < expr->count; i++) {
        if (expr->operands[i] && is_output(expr, i) && expr_is_assignable(expr->operands[i]))
            store(r, expr->operands[i],
                  (fact){.is_dynamic = expr->kind == EXPR_METHOD || expr->intrinsic->lowering == LOWER_ATOMIC});
    }
    switch (expr->kind) {
    case EXPR_CALL: return call(r, expr, operands);
    case EXPR_COMMA: return operands[1];
    case EXPR_SWIZZLE: return swizzle(r, expr, operands);
    case EXPR_UNARY:
    case EXPR_BINARY: return combine(r, expr, operands);
    case EXPR_CONVERT:
        return type_is_numeric(expr->type) && type_is_numeric(expr->operands[0]->type) ? combine(r, expr, operands)
                                                                                       : (fact){0};
    case EXPR_INTRINSIC:
        if (!strcmp(expr->intrinsic->name, "NonUniformResourceIndex"))
            return (fact){0};
        return expr->intrinsic->fold ? combine(r, expr, operands)
                                     : (fact){.is_dynamic = gather(r, expr, operands).is_dynamic};
    case EXPR_ELEMENT:
    case EXPR_METHOD: return read_resource(expr, operands);
    case EXPR_INDEX:
        if (expr->type->holds_resource)
            return (fact){0};
        return (fact){fold(r, expr, operands), .varying = operands[1].varying ? EVERY_COMPONENT : 0,
                      .is_dynamic = operands[0].is_dynamic || operands[1].is_dynamic};
    default: return gather(r, expr, operands);
    }
}

static fact rehearse_operation(rehearsal *r, const hlsl_expr *expr)
{
    fact few[INTRINSIC_OPERAND_LIMIT] = {{0}},
         *operands = expr->count <= COUNT_OF(few) ? few : ARENA_ARRAY(r->p->memory, fact, expr->count);
    for (uint32_t i = 0; i < expr->count; i++) {
        bool is_evaluated_later = expr->operands[i] && expr->operands[i]->has_effects && is_output(expr, i) &&
                                  expr_is_assignable(expr->operands[i]);
        operands[i] = is_evaluated_later ? (fact){0} : rehearse_expression(r, expr->operands[i]);
    }
    judge_operation(r, expr, operands);
    return operate(r, expr, operands);
}

fact rehearse_expression(rehearsal *r, const hlsl_expr *expr)
{
    if (!expr || expr_is_unknown(expr) || expr->type->unsupported || !rehearsal_enter(r))
        return (fact){0};
    fact result;
    switch (expr->kind) {
    case EXPR_CONSTANT: result = (fact){.constant = (hlsl_expr *)expr}; break;
    case EXPR_VARIABLE: result = read_variable(r, expr->variable); break;
    case EXPR_SELECT:
    case EXPR_BRANCH: result = choose(r, expr); break;
    case EXPR_ASSIGN:
    case EXPR_POSTFIX: result = assign(r, expr); break;
    default: result = rehearse_operation(r, expr);
    }
    rehearsal_leave(r);
    result.varying &= components_in(expr->type);
    result.undefined &= components_in(expr->type);
    return result;
}

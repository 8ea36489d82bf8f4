/* verdicts.c: the rules about a kernel's code, each applied to what the walk knows. */
#include "hlsl/methods.h"
#include "hlsl/rehearse/rehearsal.h"

enum { LEAST_OFFSET = -8, MOST_OFFSET = 7 };

/* A compiler may have found that the code is dead. */
static bool is_surely_compiled(const rehearsal *r)
{
    return !r->doubtful_branches && !r->returns.is_doubtful && !r->breaks.is_doubtful && !r->continues.is_doubtful;
}

static void judge_division(rehearsal *r, const hlsl_expr *expr, const hlsl_expr *divisor)
{
    if (divisor && expr_divides_by_zero(expr, divisor) && is_surely_compiled(r))
        diagnostic_help(parser_error(r->p, KIND_COMPILE, expr->token, "this divides an integer by a constant zero"),
                        "Direct3D defines the result only for a zero that arrives when the kernel runs");
}

static void judge_index(rehearsal *r, const hlsl_expr *expr, const fact *index)
{
    const hlsl_type *whole = expr->operands[0]->type;
    r->has_indexed |= !index->constant;
    /* Shader Model 5.1 has spaces and arrays with no length, and takes any index. */
    const hlsl_expr *root = expr_root(expr);
    bool is_newer = !whole->length || (root->kind == EXPR_VARIABLE && root->variable->given.space >= 0);
    if (type_innermost(whole)->kind == TYPE_RESOURCE && index->is_dynamic && whole->length != 1 && !is_newer)
        parser_fxc_refuses(r->p, expr->operands[1]->token,
                           "an index into an array of resources that is not known when it compiles");
    uint64_t number = index->constant ? index->constant->numbers[0].natural : 0;
    if (type_length(whole) && number >= type_length(whole) && is_surely_compiled(r))
        parser_error(r->p, KIND_OUT_OF_BOUNDS, expr->token, "the index is always %d, which is outside this %s",
                     (int32_t)(uint32_t)number, whole->name);
}

static void judge_offset(rehearsal *r, const hlsl_expr *offset, const fact *known)
{
    for (uint32_t i = 0; known->constant && i < offset->type->scalar_count; i++) {
        double number = value_to_double(known->constant->numbers[i]);
        if ((number < LEAST_OFFSET || number > MOST_OFFSET) && is_surely_compiled(r))
            expr_error(r->p, offset->token, "an offset must be from %d to %d texels, not %.0f", LEAST_OFFSET,
                       MOST_OFFSET, number);
    }
    if (known->is_dynamic)
        parser_fxc_refuses(r->p, offset->token, "an offset that is not a constant, except in a Gather");
}

static void judge_method(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    const hlsl_variable *resource = operands[SLOT_RESOURCE].resource;
    if (expr->operands[SLOT_OFFSET] && expr->method->action != METHOD_GATHER)
        judge_offset(r, expr->operands[SLOT_OFFSET], &operands[SLOT_OFFSET]);
    if (expr->method->action != METHOD_COUNT || !resource || !is_surely_compiled(r))
        return;
    cell *buffer = rehearsal_cell(r, resource);
    if (buffer->counter_step == -expr->method->detail)
        parser_error(r->p, KIND_COMPILE, expr->token,
                     "a kernel can raise the counter of '%s' or lower it, but not both", resource->name->text);
    buffer->counter_step = expr->method->detail;
}

static void judge_intrinsic(rehearsal *r, const hlsl_expr *expr)
{
    const hlsl_intrinsic *row = expr->intrinsic;
    bool is_varying = r->varying_branches || r->returns.is_varying || r->breaks.is_varying || r->continues.is_varying;
    if (row->lowering == LOWER_BARRIER && strstr(row->name, "Sync") && is_varying)
        hlsl_remark(r->p->unit, CONCERN_FXC_SEES_FAULT, expr->token,
                    "FXC refuses a barrier that some of a group's threads might not reach");
    if (!strcmp(row->name, "NonUniformResourceIndex"))
        hlsl_remark(r->p->unit, CONCERN_NEWER_MODEL, expr->token, "%s needs Shader Model 5.1", row->name);
    if (text_starts_with(row->name, "EvaluateAttribute"))
        parser_error(r->p, KIND_COMPILE, expr->token, "'%s' works only in a pixel shader, but a kernel reaches it",
                     row->name);
}

void judge_operation(rehearsal *r, const hlsl_expr *expr, const fact *operands)
{
    if (expr->kind == EXPR_BINARY)
        judge_division(r, expr, operands[1].constant);
    else if (expr->kind == EXPR_INDEX)
        judge_index(r, expr, &operands[1]);
    else if (expr->kind == EXPR_INTRINSIC)
        judge_intrinsic(r, expr);
    else if (expr->kind == EXPR_METHOD)
        judge_method(r, expr, operands);
    if ((expr->kind == EXPR_METHOD || expr->kind == EXPR_ELEMENT) && expr->operands[0]->type->object &&
        operands[0].is_dynamic)
        parser_fxc_refuses(r->p, expr->token,
                           "a resource that a condition chooses; put the access under the condition");
}

static bool is_one_shared_place(const hlsl_expr *target)
{
    for (; target->kind != EXPR_VARIABLE; target = target->operands[0]) {
        if (!target->count || (target->count > 1 && target->operands[1]->kind != EXPR_CONSTANT))
            return false;
    }
    return target->variable->storage == STORAGE_SHARED || target->variable->storage == STORAGE_RESOURCE;
}

void judge_store(rehearsal *r, const hlsl_expr *target, fact content, bool has_dynamic_component)
{
    const hlsl_expr *root = expr_root(target);
    const hlsl_object *object = root->kind == EXPR_ELEMENT ? root->operands[0]->type->object : NULL;
    bool is_typed =
        object && (object->kind == TREADLE_RESOURCE_TEXTURE || object->kind == TREADLE_RESOURCE_TYPED_BUFFER);
    if (is_typed && target->type->scalar_count < root->type->scalar_count)
        parser_fxc_refuses(r->p, target->token, "a store to only some components of a texel; write them all at once");
    if (object && content.undefined && is_surely_compiled(r))
        hlsl_remark(r->p->unit, CONCERN_FXC_SEES_FAULT, target->token,
                    "FXC refuses to store a variable that has no value yet");
    if (object && r->flattened_branches)
        parser_fxc_refuses(r->p, target->token, "a store to a resource under [flatten]");
    if (content.varying && !r->open_branches && !r->has_returned_early && is_one_shared_place(target))
        hlsl_remark(r->p->unit, CONCERN_FXC_SEES_FAULT, target->token,
                    "FXC refuses a race: every thread of a group writes its own value to this one place");
    if (has_dynamic_component && root->kind == EXPR_VARIABLE && root->variable->storage <= STORAGE_STATIC)
        parser_fxc_refuses(r->p, target->token,
                           "a store into a vector, a matrix or a struct at an index that is not known when it "
                           "compiles; use a plain array");
}

void judge_return(rehearsal *r, const hlsl_function *function)
{
    if (r->is_reachable && function->result.type->kind != TYPE_VOID && is_surely_compiled(r))
        parser_error(r->p, KIND_TYPE, function->name, "'%s' can reach its end without returning a %s",
                     function->name->text, function->result.type->name);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        unsigned all = components_in(parameter->type);
        if (!parameter->is_input && (rehearsal_cell(r, parameter)->written & all) != all)
            parser_fxc_refuses(r->p, parameter->name, "an `out` parameter that the function does not write in full");
    }
}

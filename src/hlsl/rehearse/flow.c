/* flow.c: statements. A loop is walked once, with what it assigns forgotten beforehand. */
#include "hlsl/rehearse/rehearsal.h"

static void rehearse_statement(rehearsal *r, const hlsl_statement *statement);

uint32_t rehearsal_begin_branch(rehearsal *r, fact condition)
{
    r->open_branches++;
    r->doubtful_branches += !condition.is_dynamic;
    r->varying_branches += condition.varying != 0;
    return r->changes.count;
}

/* What the branch assigned now depends on its condition. */
void rehearsal_end_branch(rehearsal *r, fact condition, uint32_t mark)
{
    r->open_branches--;
    r->doubtful_branches -= !condition.is_dynamic;
    r->varying_branches -= condition.varying != 0;
    r->steps += (r->changes.count - mark) / 16;
    for (uint32_t i = mark; i < r->changes.count; i++) {
        const fact *before = &r->changes.items[i].before;
        fact *after = &r->changes.items[i].target->content;
        bool differs = (before->resource && after->resource && before->resource != after->resource) ||
                       (before->constant && after->constant && before->constant->type->scalar_count == 1 &&
                        before->constant->numbers[0].natural != after->constant->numbers[0].natural);
        bool is_dynamic = r->is_reachable && (condition.is_dynamic ? differs || after->is_dynamic
                                                                   : before->is_dynamic && after->is_dynamic);
        *after = (fact){.varying = is_dynamic ? after->varying | (differs ? condition.varying : 0) : 0,
                        .is_dynamic = is_dynamic};
    }
    r->changes.count = r->open_branches ? r->changes.count : 0;
}

static bool is_true(const hlsl_expr *constant)
{
    return constant->numbers[0].natural;
}

/* Tells whether the end can be reached. */
static bool rehearse_branch(rehearsal *r, fact condition, const hlsl_statement *body)
{
    uint32_t mark = rehearsal_begin_branch(r, condition);
    r->is_reachable = true;
    rehearse_statement(r, body);
    rehearsal_end_branch(r, condition, mark);
    return r->is_reachable;
}

static void rehearse_if(rehearsal *r, const hlsl_statement *statement)
{
    fact condition = rehearse_expression(r, statement->expression);
    if (condition.constant) {
        rehearse_statement(r, is_true(condition.constant) ? statement->body : statement->otherwise);
        return;
    }
    bool is_flattened = statement->hint == HINT_FLATTEN && condition.is_dynamic;
    r->flattened_branches += is_flattened;
    bool goes_on = rehearse_branch(r, condition, statement->body);
    r->is_reachable = rehearse_branch(r, condition, statement->otherwise) || goes_on;
    r->flattened_branches -= is_flattened;
}

static void forget_assigned(rehearsal *r, const hlsl_statement *statement)
{
    if (!statement || !rehearsal_enter(r))
        return;
    rehearsal_forget_assigned(r, statement->expression, false);
    rehearsal_forget_assigned(r, statement->step, false);
    rehearsal_forget_assigned(r, statement->variable ? statement->variable->initializer : NULL, false);
    for (const hlsl_statement *each = statement->body; each; each = each->next)
        forget_assigned(r, each);
    forget_assigned(r, statement->otherwise);
    rehearsal_leave(r);
}

/* As in `i < Count`. Of other bounds a compiler may know the range. */
static bool is_bounded_by_host(const hlsl_expr *condition)
{
    const hlsl_expr *bound =
        condition && condition->kind == EXPR_BINARY ? expr_root(expr_under_casts(condition->operands[1])) : NULL;
    return bound && bound->kind == EXPR_VARIABLE && bound->variable->storage == STORAGE_UNIFORM;
}

static void rehearse_loop(rehearsal *r, const hlsl_statement *loop)
{
    exits breaks = r->breaks, continues = r->continues, returns = r->returns;
    bool had_indexed = r->has_indexed;
    const hlsl_expr *first = loop->expression && !loop->expression->has_effects && loop->kind == STATEMENT_WHILE
                                 ? rehearse_expression(r, loop->expression).constant
                                 : NULL;
    if (first && !is_true(first))
        return;
    bool is_entered = first || !loop->expression || loop->kind == STATEMENT_DO;
    r->breaks = r->continues = (exits){0};
    r->returns.is_taken = r->has_indexed = false;
    forget_assigned(r, loop);
    rehearsal_forget_assigned(r, loop->step, loop->hint == HINT_LOOP);
    fact condition = loop->kind == STATEMENT_WHILE ? rehearse_expression(r, loop->expression) : (fact){0};
    fact entry = {.varying = condition.varying, .is_dynamic = condition.is_dynamic || is_entered};
    uint32_t mark = rehearsal_begin_branch(r, entry);
    rehearse_statement(r, loop->body);
    bool repeats = r->is_reachable || r->continues.is_taken;
    rehearse_expression(r, loop->step);
    condition = loop->kind == STATEMENT_DO ? rehearse_expression(r, loop->expression) : condition;
    rehearsal_end_branch(r, entry, mark);
    forget_assigned(r, loop);
    bool is_endless = !loop->trip_limit && (!loop->expression || (condition.constant && is_true(condition.constant)));
    bool has_other_exit = r->breaks.is_taken || r->returns.is_taken || rehearsal_has_given_up(r);
    if (is_endless && !has_other_exit)
        hlsl_remark(r->p->unit, CONCERN_FXC_SEES_FAULT, loop->token, "FXC refuses a loop that never ends");
    if (loop->hint == HINT_UNROLL && !loop->trip_limit && is_bounded_by_host(loop->expression) && !has_other_exit &&
        !r->has_indexed)
        parser_fxc_refuses(r->p, loop->token,
                           "to unroll a loop whose bound is not known; give the most trips, as in [unroll(8)]");
    r->is_reachable = r->breaks.is_taken || (!is_endless && (!is_entered || repeats));
    r->returns.is_doubtful |= r->returns.is_taken && (r->breaks.is_doubtful || loop->trip_limit);
    r->returns.is_taken |= returns.is_taken;
    r->has_indexed |= had_indexed;
    r->breaks = breaks;
    r->continues = continues;
}

static void rehearse_switch(rehearsal *r, const hlsl_statement *statement)
{
    fact selector = rehearse_expression(r, statement->expression);
    exits breaks = r->breaks;
    r->breaks = (exits){0};
    bool has_default = false;
    uint32_t mark = rehearsal_begin_branch(r, selector);
    r->is_reachable = false;
    for (const hlsl_statement *each = statement->body->body; each; each = each->next) {
        if (each->kind == STATEMENT_CASE) {
            rehearsal_end_branch(r, selector, mark);
            mark = rehearsal_begin_branch(r, selector);
            has_default |= !each->expression;
            r->is_reachable |= !selector.constant || !each->expression ||
                               each->expression->numbers[0].natural == selector.constant->numbers[0].natural;
        }
        rehearse_statement(r, each);
    }
    rehearsal_end_branch(r, selector, mark);
    r->is_reachable |= r->breaks.is_taken || !has_default;
    r->breaks = breaks;
}

static void leave_by(rehearsal *r, exits *way)
{
    way->is_taken = true;
    way->is_doubtful |= r->doubtful_branches > 0;
    way->is_varying |= r->varying_branches > 0;
    r->is_reachable = false;
}

static void rehearse_statement(rehearsal *r, const hlsl_statement *statement)
{
    if (!statement || !r->is_reachable || !rehearsal_enter(r))
        return;
    switch (statement->kind) {
    case STATEMENT_BLOCK:
        for (const hlsl_statement *each = statement->body; each; each = each->next)
            rehearse_statement(r, each);
        break;
    case STATEMENT_EXPRESSION: rehearse_expression(r, statement->expression); break;
    case STATEMENT_DECLARE: {
        fact first = rehearse_expression(r, statement->variable->initializer);
        if (statement->variable->storage == STORAGE_STATIC && first.varying)
            parser_fxc_refuses(r->p, statement->token, "a static variable whose first value differs between threads");
        first.undefined |= statement->variable->initializer ? 0 : EVERY_COMPONENT;
        *rehearsal_cell(r, statement->variable) = (cell){.content = first};
        break;
    }
    case STATEMENT_IF: rehearse_if(r, statement); break;
    case STATEMENT_WHILE:
    case STATEMENT_DO: rehearse_loop(r, statement); break;
    case STATEMENT_SWITCH: rehearse_switch(r, statement); break;
    case STATEMENT_CASE: break;
    case STATEMENT_BREAK: leave_by(r, &r->breaks); break;
    case STATEMENT_CONTINUE: leave_by(r, &r->continues); break;
    case STATEMENT_DISCARD:
    case STATEMENT_RETURN: {
        fact result = rehearse_expression(r, statement->expression);
        r->has_returned_early |= r->open_branches > r->branches_outside;
        r->result = r->has_returned_early ? (fact){0} : result;
        leave_by(r, &r->returns);
    }
    }
    rehearsal_leave(r);
}

fact rehearse_body(rehearsal *r, const hlsl_function *function)
{
    rehearsal outer = *r;
    r->varying_branches += r->breaks.is_varying || r->continues.is_varying || r->returns.is_varying;
    r->breaks = r->continues = r->returns = (exits){0};
    r->branches_outside = r->open_branches;
    r->result = (fact){0};
    r->has_returned_early = false;
    r->is_reachable = true;
    rehearse_statement(r, function->body);
    if (function->body && !rehearsal_has_given_up(r))
        judge_return(r, function);
    /* After an early return, what the function left in its outputs is not certain. */
    for (uint32_t i = 0; r->has_returned_early && i < function->parameters.count; i++)
        rehearsal_cell(r, function->parameters.items[i])->content = (fact){0};
    fact result = r->result;
    r->breaks = outer.breaks;
    r->continues = outer.continues;
    r->returns = outer.returns;
    r->result = outer.result;
    r->branches_outside = outer.branches_outside;
    r->varying_branches = outer.varying_branches;
    r->has_returned_early = outer.has_returned_early;
    r->is_reachable = outer.is_reachable;
    return result;
}

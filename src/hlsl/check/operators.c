/* operators.c: the types of unary, binary, assignment and conditional operators. All work on each component. */
#include "hlsl/check/typing.h"

static bool is_comparison(hlsl_token_kind op)
{
    return op >= TOKEN_LESS && op <= TOKEN_NOT_EQUAL;
}

static bool is_logical(hlsl_token_kind op)
{
    return op == TOKEN_AND_AND || op == TOKEN_OR_OR || op == TOKEN_BANG;
}

static bool is_bitwise(hlsl_token_kind op)
{
    return op >= TOKEN_AMPERSAND && op <= TOKEN_SHIFT_RIGHT;
}

static hlsl_scalar promoted(hlsl_scalar scalar)
{
    return scalar == SCALAR_BOOL ? SCALAR_INT : scalar;
}

/* DXC works on integers with no suffix in 64 bits. */
static hlsl_scalar untyped_scalar(const hlsl_parser *p, hlsl_scalar scalar)
{
    return p->unit->needs_dxc ? MAX(scalar, SCALAR_INT64) : scalar;
}

static hlsl_expr *keep_untyped(hlsl_parser *p, hlsl_expr *constant)
{
    constant->is_untyped = true;
    return p->unit->needs_dxc ? expr_untyped(p, constant->token, constant->numbers[0]) : constant;
}

static bool suits(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op, const hlsl_type *type)
{
    if (!type_is_numeric(type))
        expr_error(p, token, "'%s' needs numbers, but is given %s", token->text, type->name);
    else if (is_bitwise(op) && type_is_real(type))
        diagnostic_help(
            parser_error(p, KIND_TYPE, token, "'%s' needs integers, but is given %s", token->text, type->name),
            "cast the number to uint, or take its bits with asuint()");
    else
        return true;
    return false;
}

hlsl_expr *expr_unary(hlsl_parser *p, const hlsl_token *op, hlsl_expr *operand)
{
    if (expr_is_unknown(operand) || !suits(p, op, op->kind, operand->type))
        return expr_unknown(p, op);
    /* The least int is written as the negative of a number that only a uint holds. */
    if (op->kind == TOKEN_MINUS && operand->token == op + 1 && operand->kind == EXPR_CONSTANT && !p->unit->needs_dxc &&
        !strcmp(operand->token->text, "2147483648"))
        return expr_number(p, SCALAR_INT, op, INT32_MIN);
    bool flips_sign = operand->sign_to_dxc && op->kind != TOKEN_BANG;
    bool is_untyped = operand->is_untyped && op->kind != TOKEN_BANG;
    hlsl_scalar scalar = op->kind == TOKEN_BANG ? SCALAR_BOOL : promoted(operand->type->scalar);
    operand = expr_convert_scalar(p, operand, is_untyped ? untyped_scalar(p, scalar) : scalar);
    hlsl_expr *expr = expr_new(p, EXPR_UNARY, operand->type, op, OPERANDS(operand));
    expr->op = op->kind;
    expr = expr_fold(p, expr);
    expr->sign_to_dxc = flips_sign ? SIGN_MAY_BE_NEGATIVE : SIGN_AGREED;
    return is_untyped ? keep_untyped(p, expr) : expr;
}

/* The type to which both operands are converted, or NULL. */
static const hlsl_type *operation_type(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op,
                                       const hlsl_expr *first, const hlsl_expr *second)
{
    const hlsl_type *left = first->type, *right = second->type;
    if (left->kind == TYPE_UNKNOWN || right->kind == TYPE_UNKNOWN || !suits(p, token, op, left) ||
        !suits(p, token, op, right))
        return NULL;
    const hlsl_type *shape = conversion_common_shape(left, right);
    if (!shape) {
        diagnostic *subject =
            parser_error(p, KIND_TYPE, token, "'%s' cannot combine %s and %s", token->text, left->name, right->name);
        if (op == TOKEN_STAR)
            diagnostic_help(subject, "'*' multiplies component by component; the matrix product is mul(a, b)");
        return NULL;
    }
    bool has_double = left->scalar == SCALAR_DOUBLE || right->scalar == SCALAR_DOUBLE;
    if (op == TOKEN_PERCENT && has_double)
        diagnostic_help(parser_error(p, KIND_TYPE, token, "'%s' cannot take a double", token->text),
                        "cast it to float");
    hlsl_scalar wider = conversion_common_scalar(p, first, second);
    if ((op == TOKEN_SLASH || op == TOKEN_PERCENT) && (wider == SCALAR_MIN12INT || wider == SCALAR_MIN16INT))
        parser_fxc_refuses(p, token, "a division of signed integers of minimum precision; cast them to int");
    bool is_shift = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
    hlsl_scalar scalar = promoted(is_shift ? left->scalar : wider);
    if (first->is_untyped && second->is_untyped)
        scalar = untyped_scalar(p, scalar);
    return type_with_scalar(p->types, shape, is_logical(op) ? SCALAR_BOOL : scalar);
}

bool expr_divides_by_zero(const hlsl_expr *operation, const hlsl_expr *divisor)
{
    bool divides = operation->op == TOKEN_SLASH || operation->op == TOKEN_PERCENT, is_zero = false;
    for (uint32_t i = 0;
         divides && divisor->kind == EXPR_CONSTANT && !type_is_real(divisor->type) && i < divisor->type->scalar_count;
         i++)
        is_zero |= !divisor->numbers[i].natural;
    return is_zero;
}

hlsl_expr *expr_binary(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op, hlsl_expr *left, hlsl_expr *right)
{
    const hlsl_type *type = operation_type(p, token, op, left, right);
    if (!type)
        return expr_unknown(p, token);
    bool is_untyped = left->is_untyped && right->is_untyped && !is_logical(op) && !is_comparison(op);
    hlsl_sign sign = expr_combine_signs(p, op, type, left, right);
    left = expr_convert(p, left, type);
    right = expr_convert(p, right, type);
    if (is_logical(op) && p->is_2021 && type->kind == TYPE_SCALAR) {
        hlsl_expr *settled = expr_number(p, SCALAR_BOOL, token, op == TOKEN_OR_OR);
        return op == TOKEN_OR_OR ? expr_conditional(p, token, left, settled, right)
                                 : expr_conditional(p, token, left, right, settled);
    }
    hlsl_expr *expr = expr_new(p, EXPR_BINARY, is_comparison(op) ? type_with_scalar(p->types, type, SCALAR_BOOL) : type,
                               token, OPERANDS(left, right));
    expr->op = op;
    if (expr_divides_by_zero(expr, right)) /* an error, once a kernel reaches it */
        return expr;
    expr = expr_fold(p, expr);
    expr->sign_to_dxc = sign;
    return is_untyped && expr->kind == EXPR_CONSTANT ? keep_untyped(p, expr) : expr;
}

static bool is_assigned_in(const hlsl_expr *expr, const hlsl_expr *reader)
{
    if (!expr || !expr->has_effects)
        return false;
    bool assigns = expr->kind == EXPR_ASSIGN || expr->kind == EXPR_POSTFIX;
    if (assigns && expr->operands[0]->kind == EXPR_VARIABLE &&
        expr->operands[0]->variable == expr_find_variable(reader))
        return true;
    for (uint32_t i = 0; i < expr->count; i++) {
        if (is_assigned_in(expr->operands[i], reader))
            return true;
    }
    return false;
}

void expr_check_order(hlsl_parser *p, const hlsl_token *at, const hlsl_expr *index, const hlsl_expr *other)
{
    bool both_call = index->kind == EXPR_CALL && other->kind == EXPR_CALL && index->function->changes_globals &&
                     other->function->changes_globals;
    if (both_call || is_assigned_in(index, other) || is_assigned_in(other, index))
        hlsl_remark(
            p->unit, CONCERN_COMPILERS_DIFFER, at,
            "the result depends on the order of evaluation: FXC and treadle compute the index first, and DXC last");
}

static bool check_target(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op, const hlsl_expr *target)
{
    for (const hlsl_expr *cast = target; cast != expr_under_casts(target); cast = cast->operands[0]) {
        if (cast->type->scalar != cast->operands[0]->type->scalar)
            return !expr_error(p, cast->token, "a cast from %s to %s cannot be assigned to",
                               cast->operands[0]->type->name, cast->type->name);
    }
    if (op != TOKEN_ASSIGN && type_is_numeric(target->type) && target->type->scalar == SCALAR_BOOL) {
        if (!is_bitwise(op))
            return !expr_error(p, token, "'%s' cannot change a bool", token->text);
        parser_fxc_refuses(p, token, "a compound assignment to a bool");
    }
    return expr_mark_written(p, target);
}

hlsl_expr *expr_assign(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op, hlsl_expr *target,
                       hlsl_expr *source)
{
    /* `(a = 2) += 1` and `++a = 3` assign twice. */
    if (target->kind == EXPR_ASSIGN && !target->operands[0]->has_effects) {
        hlsl_expr *second = expr_assign(p, token, op, target->operands[0], source);
        return expr_new(p, EXPR_COMMA, second->type, token, OPERANDS(target, second));
    }
    if (!check_target(p, token, op, target))
        return expr_unknown(p, token);
    if (target->kind == EXPR_INDEX || (target->kind == EXPR_ELEMENT && target->count > 1))
        expr_check_order(p, token, target->operands[1], source);
    const hlsl_type *type = op == TOKEN_ASSIGN ? target->type : operation_type(p, token, op, target, source);
    if (!type)
        return expr_unknown(p, token);
    if (conversion_cost(p, type, target->type) < 0)
        return expr_error(p, source->token, "cannot convert %s to %s", source->type->name, target->type->name);
    source = expr_convert(p, source, type);
    hlsl_expr *expr = expr_new(p, EXPR_ASSIGN, target->type, token, OPERANDS(target, source));
    expr->op = op;
    return expr_is_unknown(source) ? source : expr;
}

hlsl_expr *expr_step(hlsl_parser *p, const hlsl_token *op, hlsl_expr *target, bool is_postfix)
{
    hlsl_expr *expr = expr_assign(p, op, op->kind == TOKEN_PLUS_PLUS ? TOKEN_PLUS : TOKEN_MINUS, target,
                                  expr_untyped(p, op, value_of_int64(1)));
    hlsl_expr *step = expr->kind == EXPR_COMMA ? expr->operands[1] : expr;
    if (is_postfix && step->kind == EXPR_ASSIGN)
        step->kind = EXPR_POSTFIX;
    return expr;
}

static const hlsl_type *result_type(hlsl_parser *p, const hlsl_type *condition, const hlsl_type *a, const hlsl_type *b)
{
    if (!type_is_numeric(a) || !type_is_numeric(b))
        return a->kind == b->kind && a->kind != TYPE_STRING && conversion_cost(p, b, a) >= 0 &&
                       condition->scalar_count == 1
                   ? a
                   : NULL;
    const hlsl_type *shape = conversion_common_shape(a, b);
    /* A condition of several values fits only results of its own shape, or of one value. */
    bool fits = !shape || condition->scalar_count == 1 || shape->scalar_count == 1 ||
                (condition->rows == shape->rows && condition->columns == shape->columns);
    shape = shape && fits ? conversion_common_shape(shape, condition) : NULL;
    return shape ? type_with_scalar(p->types, shape, MAX(a->scalar, b->scalar)) : NULL;
}

hlsl_expr *expr_conditional(hlsl_parser *p, const hlsl_token *token, hlsl_expr *condition, hlsl_expr *then,
                            hlsl_expr *otherwise)
{
    condition = expr_convert_scalar(p, condition, SCALAR_BOOL);
    if (expr_any_unknown(OPERANDS(condition, then, otherwise)))
        return expr_unknown(p, token);
    const hlsl_type *type = result_type(p, condition->type, then->type, otherwise->type);
    if (!type)
        return expr_error(p, token, "a %s cannot choose between %s and %s", condition->type->name, then->type->name,
                          otherwise->type->name);
    if (type_is_numeric(type))
        type = type_with_scalar(p->types, type, conversion_common_scalar(p, then, otherwise));
    if (type_is_aggregate(type) && !p->is_2021)
        return expr_error(p, token,
                          "'?' chooses between numbers or resources, not between structs or arrays; use `if`");
    bool is_single = condition->type->scalar_count == 1;
    condition = expr_convert(
        p, condition, is_single ? type_scalar(p->types, SCALAR_BOOL) : type_with_scalar(p->types, type, SCALAR_BOOL));
    then = expr_convert(p, then, type);
    otherwise = expr_convert(p, otherwise, type);
    return expr_fold(p, expr_new(p, p->is_2021 && is_single ? EXPR_BRANCH : EXPR_SELECT, type, token,
                                 OPERANDS(condition, then, otherwise)));
}

hlsl_expr *expr_condition(hlsl_parser *p, hlsl_expr *condition)
{
    if (!type_is_numeric(condition->type) || condition->type->scalar_count == 1)
        return expr_convert(p, condition, type_scalar(p->types, SCALAR_BOOL));
    diagnostic_help(parser_error(p, KIND_TYPE, condition->token, "a condition must be one value, but this is a %s",
                                 condition->type->name),
                    "wrap it in any() or all()");
    return expr_unknown(p, condition->token);
}

/* nodes.c: the leaves of expressions, and what every node has. */
#include <math.h>

#include "hlsl/check/typing.h"

hlsl_expr *expr_new(hlsl_parser *p, hlsl_expr_kind kind, const hlsl_type *type, const hlsl_token *token,
                    hlsl_expr *const *operands, uint32_t count)
{
    hlsl_expr *expr =
        ARENA_MAKE(p->memory, hlsl_expr, .kind = kind, .type = type->plain, .token = token, .count = count);
    expr->has_effects = kind == EXPR_ASSIGN || kind == EXPR_CALL;
    expr->operands = count ? ARENA_ARRAY(p->memory, hlsl_expr *, count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        expr->operands[i] = operands[i];
        expr->depth = MAX(expr->depth, operands[i] ? operands[i]->depth + 1 : 0);
        expr->has_effects |= operands[i] && operands[i]->has_effects;
    }
    if (expr->depth > HLSL_EXPRESSION_DEPTH_LIMIT)
        parser_give_up(p, token, "this expression chains more operators than", HLSL_EXPRESSION_DEPTH_LIMIT);
    if (type->unsupported)
        parser_unsupported(p, token, type->unsupported);
    return expr;
}

hlsl_expr *expr_unknown(hlsl_parser *p, const hlsl_token *token)
{
    return expr_new(p, EXPR_UNKNOWN, &hlsl_unknown_type, token, NULL, 0);
}

hlsl_expr *expr_error(hlsl_parser *p, const hlsl_token *token, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(p->memory, format, arguments);
    va_end(arguments);
    parser_error(p, KIND_TYPE, token, "%s", message);
    return expr_unknown(p, token);
}

hlsl_expr *expr_unsupported(hlsl_parser *p, const hlsl_token *token, const char *message)
{
    parser_unsupported(p, token, message);
    return expr_unknown(p, token);
}

hlsl_expr *expr_constant(hlsl_parser *p, const hlsl_type *type, const hlsl_token *token, const treadle_value *numbers)
{
    hlsl_expr *expr = expr_new(p, EXPR_CONSTANT, type, token, NULL, 0);
    expr->numbers = numbers;
    return expr;
}

hlsl_expr *expr_value(hlsl_parser *p, hlsl_scalar scalar, const hlsl_token *token, treadle_value number)
{
    const hlsl_type *type = type_scalar(p->types, scalar);
    number = type_hold(type, number);
    return expr_constant(p, type, token, arena_copy(p->memory, &number, sizeof number));
}

hlsl_expr *expr_number(hlsl_parser *p, hlsl_scalar scalar, const hlsl_token *token, double number)
{
    return expr_value(p, scalar, token, value_of_double(number));
}

hlsl_expr *expr_untyped(hlsl_parser *p, const hlsl_token *token, treadle_value number)
{
    hlsl_scalar scalar = SCALAR_INT;
    while (!value_fits(number, type_scalar(p->types, scalar)->machine))
        scalar++;
    hlsl_expr *expr = expr_value(p, scalar, token, number);
    expr->is_untyped = true;
    return expr;
}

hlsl_expr *expr_whole_number(hlsl_parser *p, const hlsl_type *type, const hlsl_token *token, int64_t number)
{
    return expr_cast(p, expr_value(p, SCALAR_INT64, token, value_of_int64(number)), type, token);
}

hlsl_expr *expr_variable(hlsl_parser *p, hlsl_variable *variable, const hlsl_token *token)
{
    const hlsl_expr *initializer = variable->initializer;
    bool is_fixed = variable->is_const ? !variable->is_input && variable->storage <= STORAGE_STATIC
                                       : p->context.is_in_attribute && variable->storage == STORAGE_STATIC;
    hlsl_expr *expr = is_fixed && initializer && initializer->kind == EXPR_CONSTANT
                          ? expr_constant(p, variable->type, token, initializer->numbers)
                          : expr_new(p, EXPR_VARIABLE, variable->type, token, NULL, 0);
    expr->variable = variable;
    return expr;
}

bool expr_any_unknown(hlsl_expr *const *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (expr_is_unknown(operands[i]))
            return true;
    }
    return false;
}

const hlsl_variable *expr_find_variable(const hlsl_expr *expr)
{
    const hlsl_variable *found = expr->kind == EXPR_VARIABLE ? expr->variable : NULL;
    for (uint32_t i = 0; !found && i < expr->count; i++)
        found = expr->operands[i] ? expr_find_variable(expr->operands[i]) : NULL;
    return found;
}

int64_t expr_integer(hlsl_parser *p, const hlsl_expr *expr, const char *what, int64_t least, int64_t most)
{
    if (expr_is_unknown(expr))
        return least;
    if (expr->kind != EXPR_CONSTANT) {
        diagnostic *subject = parser_error(p, KIND_TYPE, expr->token, "%s must be a constant", what);
        const hlsl_variable *cause = expr_find_variable(expr);
        if (cause && cause->storage != STORAGE_LOCAL)
            diagnostic_help(subject,
                            "'%s' gets its value when the kernel runs; declare it `static const`, or #define it",
                            cause->name->text);
        return least;
    }
    double number = expr->type->kind == TYPE_SCALAR ? value_to_double(expr->numbers[0]) : NAN;
    if (number >= (double)least && number <= (double)most && number == trunc(number))
        return type_is_real(expr->type) ? (int64_t)fmin(number, 0x1p62) : (int64_t)expr->numbers[0].natural;
    if (number == trunc(number))
        expr_error(p, expr->token, "%s must be from %lld to %lld, not %.0f", what, (long long)least, (long long)most,
                   number);
    else
        expr_error(p, expr->token, "%s must be a whole number", what);
    return least;
}

hlsl_expr *expr_truncated(hlsl_parser *p, hlsl_expr *expr)
{
    bool is_real = expr->kind == EXPR_CONSTANT && expr->type->kind == TYPE_SCALAR && type_is_real(expr->type);
    return is_real ? expr_convert_scalar(p, expr, SCALAR_INT) : expr;
}

hlsl_expr *expr_one_value(hlsl_parser *p, hlsl_expr *expr, const char *what)
{
    if (!type_is_numeric(expr->type) || expr->type->scalar_count == 1)
        return expr;
    return expr_error(p, expr->token, "%s must be one value, but this is a %s", what, expr->type->name);
}

const char *expr_list_types(hlsl_parser *p, hlsl_exprs arguments)
{
    enum { MOST_SHOWN = 16 };
    const char *list = "";
    for (uint32_t i = 0; i < MIN(arguments.count, (uint32_t)MOST_SHOWN); i++)
        list = arena_format(p->memory, "%s%s%s", list, i ? ", " : "", arguments.items[i]->type->name);
    return arena_format(p->memory, "(%s%s)", list, arguments.count > MOST_SHOWN ? ", ..." : "");
}

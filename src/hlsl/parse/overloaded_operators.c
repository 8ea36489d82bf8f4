/* overloaded_operators.c: an operator on a struct is a call of the function named `operator` and its spelling. */
#include "hlsl/check/typing.h"

static const hlsl_token *make_name(hlsl_parser *p, const hlsl_token *at, hlsl_token_kind op)
{
    const char *closer = op == TOKEN_LEFT_PAREN ? ")" : op == TOKEN_LEFT_BRACKET ? "]" : "";
    return parser_make_name(p, at, arena_format(p->memory, "operator%s%s", hlsl_token_kind_spelling(op), closer));
}

const hlsl_token *parser_operator_name(hlsl_parser *p, const hlsl_token *keyword, const hlsl_token **end)
{
    hlsl_token_kind op = keyword[1].kind;
    bool is_pair = op == TOKEN_LEFT_PAREN || op == TOKEN_LEFT_BRACKET;
    *end = MIN(keyword + 2 + is_pair, p->end);
    bool changes_operand = op >= TOKEN_ASSIGN || op == TOKEN_PLUS_PLUS || op == TOKEN_MINUS_MINUS;
    if (changes_operand || op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT ||
        (op < TOKEN_PLUS && !is_pair && op != TOKEN_COMMA))
        parser_error(p, KIND_SYNTAX, keyword, "HLSL does not let 'operator %s' be overloaded", keyword[1].text);
    return make_name(p, keyword, op);
}

void parser_check_operator(hlsl_parser *p, const hlsl_function *function)
{
    const char *op = function->name->text + strlen("operator");
    uint32_t count = function->parameters.count + 1;
    uint32_t least = op[1] || !strchr("+-!~", *op) ? 2 : 1, most = !op[1] && strchr("!~", *op) ? 1 : 2;
    if (!function->is_member || function->is_static)
        expr_error(p, function->name, "an operator must be a member of a struct, and not static");
    else if (*op != '(' && (count < least || count > most))
        expr_error(p, function->name, "'%s' cannot have %u operand%s", op, count, count == 1 ? "" : "s");
}

hlsl_expr *expr_overloaded(hlsl_parser *p, const hlsl_token *at, hlsl_token_kind op, hlsl_expr *first,
                           hlsl_exprs others)
{
    if (first->type->kind != TYPE_STRUCT || !p->unit->needs_dxc)
        return NULL;
    const hlsl_token *name = make_name(p, at, op);
    const hlsl_symbol *symbol = scope_find_inside(first->type->scope, name->text, WANT_FUNCTION);
    return symbol ? expr_call(p, name, symbol, first, others) : NULL;
}

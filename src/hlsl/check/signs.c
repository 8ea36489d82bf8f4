/* signs.c: remarks where a literal's sign gives FXC and DXC different results. To FXC a hexadecimal or octal literal
 * is a uint, and a decimal one is an int even from 2^31 up; to DXC each takes the sign of what it meets. */
#include "hlsl/check/typing.h"

void expr_check_sign(hlsl_parser *p, const hlsl_expr *expr)
{
    const hlsl_token *token = expr->token;
    if (expr->is_untyped && token->kind == TOKEN_NUMBER && value_to_double(expr->numbers[0]) < 0)
        hlsl_remark(p->unit, CONCERN_COMPILERS_DIFFER, token,
                    "%s is the int %.0f to FXC and treadle, but positive to DXC; write %su for a uint", token->text,
                    value_to_double(expr->numbers[0]), token->text);
    if (expr->sign_to_dxc == SIGN_MAY_BE_NEGATIVE)
        hlsl_remark(p->unit, CONCERN_COMPILERS_DIFFER, token,
                    "a hexadecimal or octal literal makes this a uint to FXC and treadle, but it is an int to DXC; "
                    "cast the literal");
}

static hlsl_sign sign_of(const hlsl_expr *expr)
{
    if (expr->sign_to_dxc || (expr->type->scalar != SCALAR_INT && expr->type->scalar != SCALAR_BOOL))
        return expr->sign_to_dxc;
    bool is_positive =
        expr->type->scalar == SCALAR_BOOL ||
        (expr->kind == EXPR_CONSTANT && expr->type->scalar_count == 1 && value_to_double(expr->numbers[0]) >= 0);
    return is_positive ? SIGN_POSITIVE : SIGN_MAY_BE_NEGATIVE;
}

hlsl_sign expr_combine_signs(hlsl_parser *p, hlsl_token_kind op, const hlsl_type *type, const hlsl_expr *left,
                             const hlsl_expr *right)
{
    bool needs_sign = op == TOKEN_SLASH || op == TOKEN_PERCENT || op == TOKEN_SHIFT_RIGHT ||
                      (op >= TOKEN_LESS && op <= TOKEN_GREATER_EQUAL);
    if (needs_sign && type->scalar == SCALAR_INT) {
        expr_check_sign(p, left);
        expr_check_sign(p, right);
    }
    hlsl_sign a = sign_of(left), b = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT ? SIGN_POSITIVE : sign_of(right);
    if (type->scalar != SCALAR_UINT || !a || !b)
        return SIGN_AGREED;
    if (needs_sign)
        expr_check_sign(p, &(hlsl_expr){.token = right->token, .sign_to_dxc = MAX(a, b)});
    if (op >= TOKEN_LESS)
        return SIGN_AGREED;
    return op == TOKEN_MINUS ? SIGN_MAY_BE_NEGATIVE : op == TOKEN_AMPERSAND ? MIN(a, b) : MAX(a, b);
}

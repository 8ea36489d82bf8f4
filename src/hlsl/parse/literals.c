/* literals.c: numbers, characters and strings. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "hlsl/check/typing.h"

static hlsl_expr *malformed(hlsl_parser *p, const hlsl_token *token)
{
    return expr_error(p, token, "'%.60s' is not a number", token->text);
}

static hlsl_expr *parse_integer(hlsl_parser *p, const hlsl_token *token)
{
    const char *digits = token->text;
    bool is_binary = digits[0] == '0' && tolower((unsigned char)digits[1]) == 'b';
    char *suffix;
    errno = 0;
    unsigned long long number = is_binary ? strtoull(digits + 2, &suffix, 2) : strtoull(digits, &suffix, 0);
    size_t suffix_length = strspn(suffix, "uUlL");
    const char *mark = strpbrk(suffix, "uU");
    if (suffix[suffix_length] || suffix_length > 3 || (mark && strpbrk(mark + 1, "uU")))
        return malformed(p, token);
    if (errno == ERANGE)
        return expr_error(p, token, "this integer has more than 64 bits");
    bool is_long = strstr(suffix, "ll") || strstr(suffix, "LL");
    if (is_long || (number > UINT32_MAX && p->unit->needs_dxc))
        return !*suffix ? expr_untyped(p, token, value_of_uint64(number))
                        : expr_value(p, mark || number > INT64_MAX ? SCALAR_UINT64 : SCALAR_INT64, token,
                                     value_of_uint64(number));
    if (number <= UINT32_MAX) {
        bool wraps = number > INT32_MAX && !mark && digits[0] != '0' && !p->unit->needs_dxc;
        double wrapped = (double)number - 4294967296.0;
        bool is_natural = digits[0] == '0' && !*suffix && (number || !isdigit((unsigned char)digits[1])) && digits[1] &&
                          !p->unit->needs_dxc;
        hlsl_expr *expr =
            expr_number(p, mark || is_natural || (number > INT32_MAX && !wraps) ? SCALAR_UINT : SCALAR_INT, token,
                        wraps ? wrapped : (double)number);
        expr->is_untyped = !*suffix;
        expr->sign_to_dxc = is_natural && number <= INT32_MAX ? SIGN_POSITIVE : SIGN_AGREED;
        return expr;
    }
    /* Shaders write 4294967296 to scale a random word. */
    if (!*suffix && digits[0] != '0')
        return expr_number(p, SCALAR_LITERAL, token, strtod(digits, NULL));
    /* FXC keeps the low bits, and a widely copied hash relies on it. */
    hlsl_warning(p->unit->messages, KIND_TYPE, token, "this integer has more than 32 bits, and is cut to 0x%X",
                 (unsigned)(uint32_t)number);
    return expr_number(p, SCALAR_UINT, token, (uint32_t)number);
}

/* strtod reads the decimal point of the caller's locale, so it is given the digits with none. */
static hlsl_expr *parse_real(hlsl_parser *p, const hlsl_token *token, bool is_hexadecimal)
{
    const char *digits = is_hexadecimal ? HLSL_HEXADECIMAL_DIGITS : "0123456789";
    const char *prefix = is_hexadecimal ? "0x" : "", *whole = token->text + strlen(prefix);
    char mark = is_hexadecimal ? 'p' : 'e';
    size_t whole_length = strspn(whole, digits);
    const char *fraction = whole + whole_length + (whole[whole_length] == '.');
    size_t fraction_length = strspn(fraction, digits);
    const char *suffix = fraction + fraction_length;
    long exponent = 0;
    if (tolower((unsigned char)*suffix) == mark) {
        char *end;
        exponent = strtol(suffix + 1, &end, 10);
        if (end == suffix + 1)
            return malformed(p, token);
        suffix = end;
    }
    exponent = MAX(MIN(exponent, 1000000000L), -1000000000L) - (long)fraction_length * (is_hexadecimal ? 4 : 1);
    double number = strtod(arena_format(p->memory, "%s%.*s%.*s%c%ld", prefix, (int)whole_length, whole,
                                        (int)fraction_length, fraction, mark, exponent),
                           NULL);
    if (text_starts_with(suffix, "#INF") || text_starts_with(suffix, "#IND") || text_starts_with(suffix, "#QNAN")) {
        if (number != 1)
            return malformed(p, token);
        number = suffix[3] == 'F' ? INFINITY : NAN;
        suffix += suffix[1] == 'Q' ? 5 : 4;
    }
    static const struct {
        const char *suffix;
        hlsl_scalar scalar;
    } kinds[] = {{"", SCALAR_LITERAL}, {"f", SCALAR_FLOAT}, {"h", SCALAR_HALF}, {"l", SCALAR_DOUBLE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_equal_ignoring_case(suffix, kinds[i].suffix))
            return expr_number(p, parser_sized_scalar(p, kinds[i].scalar), token, number);
    }
    return malformed(p, token);
}

/* Writes what is between the quotes, and returns the end of what it wrote. */
static char *unescape(char *out, const hlsl_token *token)
{
    static const char escapes[] = "n\nt\tr\ra\ab\bf\fv\v";
    for (const char *at = token->text + 1, *end = token->text + token->length - 1; at < end; at++) {
        const char *escape = *at == '\\' && *++at ? strchr(escapes, *at) : NULL;
        if (escape && isalpha((unsigned char)*escape))
            *out++ = escape[1];
        else
            *out++ = *at;
    }
    return out;
}

static hlsl_expr *parse_strings(hlsl_parser *p)
{
    size_t size_bytes = 1;
    for (uint32_t i = 0; parser_peek(p, i)->kind == TOKEN_STRING; i++)
        size_bytes += parser_peek(p, i)->length;
    hlsl_expr *expr = expr_new(p, EXPR_STRING, &hlsl_string_type, p->next, NULL, 0);
    char *end = arena_allocate(p->memory, size_bytes, 1);
    expr->text = end;
    while (parser_at(p, TOKEN_STRING))
        end = unescape(end, parser_take(p));
    return expr;
}

hlsl_expr *parse_literal(hlsl_parser *p)
{
    if (parser_at(p, TOKEN_STRING))
        return parse_strings(p);
    const hlsl_token *token = parser_take(p);
    if (token->kind == TOKEN_CHARACTER) {
        char *content = arena_allocate(p->memory, token->length, 1);
        if (unescape(content, token) != content + 1 && token->text[1] != '\\')
            return expr_error(p, token, "single quotes hold one character");
        return expr_number(p, SCALAR_UINT, token, (unsigned char)content[0]);
    }
    bool is_hexadecimal = token->text[0] == '0' && tolower((unsigned char)token->text[1]) == 'x';
    return strpbrk(token->text, is_hexadecimal ? "pP" : ".eE") ? parse_real(p, token, is_hexadecimal)
                                                               : parse_integer(p, token);
}

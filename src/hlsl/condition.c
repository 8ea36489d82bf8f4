/* condition.c: evaluates the expression of an #if by precedence climbing, in 64 bits as C does. */
#include "hlsl/preprocessor.h"

#include <stdlib.h>

typedef struct value {
    uint64_t bits;
    bool is_unsigned;
} value;

typedef struct evaluator {
    preprocessor *state;
    const hlsl_token *directive;
    token_list tokens;
    uint32_t next, depth;
    uint32_t skipping; /* inside an operand that &&, || or ?: leaves out, where division by zero is no fault */
} evaluator;

const uint8_t hlsl_precedences[TOKEN_KIND_COUNT] = {
    [TOKEN_QUESTION] = 1,   [TOKEN_OR_OR] = 2,       [TOKEN_AND_AND] = 3,     [TOKEN_PIPE] = 4,
    [TOKEN_CARET] = 5,      [TOKEN_AMPERSAND] = 6,   [TOKEN_EQUAL_EQUAL] = 7, [TOKEN_NOT_EQUAL] = 7,
    [TOKEN_LESS] = 8,       [TOKEN_GREATER] = 8,     [TOKEN_LESS_EQUAL] = 8,  [TOKEN_GREATER_EQUAL] = 8,
    [TOKEN_SHIFT_LEFT] = 9, [TOKEN_SHIFT_RIGHT] = 9, [TOKEN_PLUS] = 10,       [TOKEN_MINUS] = 10,
    [TOKEN_STAR] = 11,      [TOKEN_SLASH] = 11,      [TOKEN_PERCENT] = 11,
};
enum { UNARY_PRECEDENCE = 12 };

static value evaluate(evaluator *in, int least_precedence);

static hlsl_token_kind peek(const evaluator *in)
{
    return in->next < in->tokens.count && !failed(in->state->error) ? in->tokens.items[in->next].kind : TOKEN_END;
}

static value expected(evaluator *in, const char *wanted)
{
    if (peek(in) != TOKEN_END)
        preprocessor_error(in->state, KIND_PREPROCESSOR, &in->tokens.items[in->next],
                           "expected %s in the condition, but found '%s'", wanted, in->tokens.items[in->next].text);
    else
        preprocessor_error(in->state, KIND_PREPROCESSOR, in->next ? &in->tokens.items[in->next - 1] : in->directive,
                           "expected %s in the condition, but the line ends", wanted);
    return (value){0};
}

static void expect(evaluator *in, hlsl_token_kind kind, const char *wanted)
{
    if (peek(in) == kind)
        in->next++;
    else
        expected(in, wanted);
}

static value number_value(evaluator *in, const hlsl_token *token)
{
    char *suffix;
    uint64_t bits = strtoull(token->text, &suffix, 0);
    if (suffix[strspn(suffix, "uUlL")])
        preprocessor_error(in->state, KIND_PREPROCESSOR, token, "a condition takes only integers, and '%s' is not one",
                           token->text);
    return (value){bits, strpbrk(suffix, "uU") || bits > INT64_MAX};
}

static value name_value(evaluator *in, const hlsl_token *token)
{
    if (peek(in) == TOKEN_LEFT_PAREN)
        preprocessor_error(in->state, KIND_PREPROCESSOR, token, "no macro named '%s' is defined", token->text);
    if (strcmp(token->text, "true") != 0)
        return (value){0};
    if (!in->state->target->is_hlsl_2021)
        diagnostic_help(preprocessor_warning(in->state, token,
                                             "before HLSL 2021, 'true' is 0 in a condition, like "
                                             "any name that is not a macro"),
                        "write 1");
    return (value){in->state->target->is_hlsl_2021, false};
}

static value evaluate_operand(evaluator *in)
{
    hlsl_token_kind kind = peek(in);
    value inner;
    switch (kind) {
    case TOKEN_NUMBER: return number_value(in, &in->tokens.items[in->next++]);
    case TOKEN_IDENTIFIER: return name_value(in, &in->tokens.items[in->next++]);
    case TOKEN_CHARACTER:
        if (in->tokens.items[in->next].length != 3)
            return expected(in, "a single plain character");
        return (value){(uint8_t)in->tokens.items[in->next++].text[1], false};
    case TOKEN_LEFT_PAREN:
        in->next++;
        inner = evaluate(in, 1);
        expect(in, TOKEN_RIGHT_PAREN, "')'");
        return inner;
    case TOKEN_BANG: in->next++; return (value){!evaluate(in, UNARY_PRECEDENCE).bits, false};
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_TILDE:
        in->next++;
        inner = evaluate(in, UNARY_PRECEDENCE);
        inner.bits = kind == TOKEN_MINUS ? 0 - inner.bits : kind == TOKEN_TILDE ? ~inner.bits : inner.bits;
        return inner;
    default: return expected(in, "a value");
    }
}

static uint64_t divide(evaluator *in, const hlsl_token *sign, uint64_t a, uint64_t b, bool is_unsigned)
{
    bool wants_quotient = sign->kind == TOKEN_SLASH;
    if (b == 0) {
        if (!in->skipping)
            preprocessor_error(in->state, KIND_PREPROCESSOR, sign, "the condition divides by zero");
        return 0;
    }
    if (is_unsigned)
        return wants_quotient ? a / b : a % b;
    if (b == UINT64_MAX) /* the least integer over -1 would trap */
        return wants_quotient ? 0 - a : 0;
    return (uint64_t)(wants_quotient ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static value combine(evaluator *in, const hlsl_token *sign, value left, value right)
{
    uint64_t a = left.bits, b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    bool is_less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
    uint64_t fill = !left.is_unsigned && (int64_t)a < 0 ? UINT64_MAX : 0;
    switch (sign->kind) {
    case TOKEN_OR_OR: return (value){a || b, false};
    case TOKEN_AND_AND: return (value){a && b, false};
    case TOKEN_EQUAL_EQUAL: return (value){a == b, false};
    case TOKEN_NOT_EQUAL: return (value){a != b, false};
    case TOKEN_LESS: return (value){is_less, false};
    case TOKEN_GREATER: return (value){!is_less && a != b, false};
    case TOKEN_LESS_EQUAL: return (value){is_less || a == b, false};
    case TOKEN_GREATER_EQUAL: return (value){!is_less, false};
    case TOKEN_SHIFT_LEFT: return (value){b < 64 ? a << b : 0, left.is_unsigned};
    case TOKEN_SHIFT_RIGHT: return (value){(b < 64 ? (a ^ fill) >> b : 0) ^ fill, left.is_unsigned};
    case TOKEN_PIPE: return (value){a | b, is_unsigned};
    case TOKEN_CARET: return (value){a ^ b, is_unsigned};
    case TOKEN_AMPERSAND: return (value){a & b, is_unsigned};
    case TOKEN_PLUS: return (value){a + b, is_unsigned};
    case TOKEN_MINUS: return (value){a - b, is_unsigned};
    case TOKEN_STAR: return (value){a * b, is_unsigned};
    default: return (value){divide(in, sign, a, b, is_unsigned), is_unsigned};
    }
}

static value evaluate_unless(evaluator *in, int least_precedence, bool is_skipped)
{
    in->skipping += is_skipped;
    value result = evaluate(in, least_precedence);
    in->skipping -= is_skipped;
    return result;
}

static value evaluate_choice(evaluator *in, bool condition)
{
    value first = evaluate_unless(in, 1, !condition);
    expect(in, TOKEN_COLON, "':'");
    value second = evaluate_unless(in, 1, condition);
    return (value){condition ? first.bits : second.bits, first.is_unsigned || second.is_unsigned};
}

static value evaluate(evaluator *in, int least_precedence)
{
    if (in->depth == PREPROCESSOR_NESTING_LIMIT) {
        preprocessor_error(in->state, KIND_TOO_LARGE, in->directive, "the condition nests deeper than the limit of %d",
                           PREPROCESSOR_NESTING_LIMIT);
        return (value){0};
    }
    in->depth++;
    value left = evaluate_operand(in);
    while (hlsl_precedences[peek(in)] >= least_precedence) {
        const hlsl_token *sign = &in->tokens.items[in->next++];
        bool is_decided = sign->kind == (left.bits ? TOKEN_OR_OR : TOKEN_AND_AND);
        if (sign->kind == TOKEN_QUESTION)
            left = evaluate_choice(in, left.bits != 0);
        else
            left = combine(in, sign, left, evaluate_unless(in, hlsl_precedences[sign->kind] + 1, is_decided));
    }
    in->depth--;
    return left;
}

bool condition_evaluate(preprocessor *state, const hlsl_token *directive, const hlsl_token *line, uint32_t count)
{
    state->is_in_condition = true;
    evaluator in = {.state = state, .directive = directive, .tokens = macro_expand_list(state, line, count)};
    state->is_in_condition = false;
    bool holds = evaluate(&in, 1).bits != 0;
    if (peek(&in) != TOKEN_END) /* FXC passes over these, as in `#if A;` */
        preprocessor_warning(state, &in.tokens.items[in.next], "the condition ends before this, which is ignored");
    token_list_return(state, in.tokens);
    return holds;
}

/* registers.c: what follows a declared name: a semantic, a register, a place in a constant buffer, and annotations. */
#include <ctype.h>
#include <stdlib.h>

#include "hlsl/check/typing.h"

/* The number after a prefix of that length, or -1. */
static int32_t number_after(const char *word, size_t prefix_length)
{
    char *end;
    if (strlen(word) <= prefix_length || !isdigit((unsigned char)word[prefix_length]))
        return -1;
    long long number = strtoll(word + prefix_length, &end, 10);
    return *end || number > UINT32_MAX ? -1 : (int32_t)MIN(number, INT32_MAX);
}

static void parse_constant_place(hlsl_parser *p, const hlsl_token *row, hlsl_register *out)
{
    int32_t number = row->length == 1 ? 0 : number_after(row->text, 1);
    if (tolower((unsigned char)row->text[0]) != 'c' || number < 0 || number >= HLSL_CONSTANT_BUFFER_BYTE_LIMIT / 16) {
        parser_error(p, KIND_SYNTAX, row, "expected a row from c0 to c4095, but found '%s'", row->text);
        return;
    }
    out->offset_bytes = number * 16;
    if (!parser_accept(p, TOKEN_DOT))
        return;
    const hlsl_token *component = parser_expect(p, TOKEN_IDENTIFIER, "for the component");
    const char *letters = "xyzwrgba", *found = component->length != 1 ? NULL : strchr(letters, component->text[0]);
    if (found)
        out->offset_bytes += (int32_t)(found - letters) % 4 * 4;
    else
        parser_error(p, KIND_SYNTAX, component, "expected x, y, z or w, but found '%s'", component->text);
}

/* `ps`, or `ps_4_0`. */
static bool is_profile(const char *word)
{
    return word[0] && strchr("vpghdc", word[0]) && word[1] == 's' && (!word[2] || word[2] == '_');
}

static bool parse_space(hlsl_parser *p, hlsl_register *out)
{
    if (!parser_at(p, TOKEN_IDENTIFIER) || !text_starts_with(p->next->text, "space") ||
        number_after(p->next->text, 5) < 0)
        return false;
    hlsl_remark(p->unit, CONCERN_NEWER_MODEL, p->next, "a register space needs Shader Model 5.1");
    out->space = number_after(parser_take(p)->text, 5);
    return true;
}

enum { REGISTERS_REMEMBERED = 16 };

/* The registers that one declaration has named. */
typedef struct register_list {
    struct {
        const char *profile;
        int letter;
        int64_t number;
    } items[REGISTERS_REMEMBERED];
    uint32_t count;
} register_list;

static void refuse_conflict(hlsl_parser *p, register_list *list, const hlsl_token *word, const char *profile,
                            int64_t number)
{
    int letter = tolower((unsigned char)word->text[0]);
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].letter == letter && list->items[i].number != number &&
            !strcmp(list->items[i].profile, profile))
            expr_error(p, word, "this declaration already has the register %c%lld", letter,
                       (long long)list->items[i].number);
    }
    if (list->count == REGISTERS_REMEMBERED)
        return;
    list->items[list->count].profile = profile;
    list->items[list->count].letter = letter;
    list->items[list->count++].number = number;
}

/* register([profile,] t3[offset] [, space1]) */
static void parse_register(hlsl_parser *p, hlsl_register *out, register_list *list)
{
    if (parse_space(p, out))
        return;
    const char *profile = "";
    if (parser_peek(p, 1)->kind == TOKEN_COMMA && is_profile(p->next->text)) {
        profile = parser_take(p)->text;
        parser_take(p);
    }
    const hlsl_token *word = parser_expect(p, TOKEN_IDENTIFIER, "for the register");
    int letter = tolower((unsigned char)word->text[0]);
    int64_t number = word->length == 1 ? 0 : number_after(word->text, 1);
    if (p->is_lost || number < 0 || !strchr(HLSL_REGISTER_CLASSES "ci", letter)) {
        parser_error(p, KIND_SYNTAX, word, "expected a register such as b0, t0, u0, s0 or c0, but found '%s'",
                     word->text);
        return;
    }
    if (parser_accept(p, TOKEN_LEFT_BRACKET)) {
        number +=
            expr_integer(p, expr_truncated(p, parse_expression(p)), "a register's offset", -number, INT32_MAX - number);
        parser_expect(p, TOKEN_RIGHT_BRACKET, "after the register's offset");
    }
    hlsl_register ignored = {0};
    /* One for another stage does not count, nor a general one after one for compute shaders. */
    bool is_overruled = false;
    for (uint32_t i = 0; i < list->count; i++)
        is_overruled |= list->items[i].letter == letter && list->items[i].profile[0] == 'c' &&
                        strlen(list->items[i].profile) > strlen(profile);
    if (is_overruled || (profile[0] && profile[0] != 'c'))
        out = &ignored;
    refuse_conflict(p, list, word, profile, number);
    const char *class = strchr(HLSL_REGISTER_CLASSES, letter);
    out->token = word;
    if (class) {
        out->slot = (int32_t)number;
        out->slots_plus_one[strlen(HLSL_REGISTER_CLASSES) - strlen(class)] = (uint32_t)number + 1;
    } else if (letter == 'c' && number >= HLSL_CONSTANT_BUFFER_BYTE_LIMIT / 16) {
        expr_error(p, word, "the rows of a constant buffer end at c4095");
    } else if (letter == 'c' && !p->block && !p->function) { /* it places only a loose global */
        out->offset_bytes = (int32_t)number * 16;
    }
    if (parser_accept(p, TOKEN_COMMA) && !parse_space(p, out))
        parser_expected(p, "a space, such as space1");
}

static void parse_placement(hlsl_parser *p, const hlsl_token *word, hlsl_variable *variable, unsigned declared,
                            register_list *list)
{
    if (text_equal_ignoring_case(word->text, "register")) {
        if (declared & (OF_LOCAL | OF_MEMBER))
            parser_fxc_refuses(p, word, "a register on a local variable or a member");
        parse_register(p, &variable->given, list);
    } else if (text_equal_ignoring_case(word->text, "packoffset")) {
        if (declared != OF_GLOBAL || !p->block)
            expr_error(p, word, "packoffset works only on a variable directly inside a cbuffer");
        variable->given.token = word;
        parse_constant_place(p, parser_expect(p, TOKEN_IDENTIFIER, "for the row"), &variable->given);
        if (variable->type && variable->type->kind == TYPE_MATRIX && variable->given.offset_bytes % 16)
            expr_error(p, word, "a matrix must start a row of the constant buffer");
    } else {
        suggestion search = {.wanted = word->text};
        suggestion_offer(&search, "register");
        suggestion_offer(&search, "packoffset");
        diagnostic_suggest(
            parser_error(p, KIND_SYNTAX, word, "expected register or packoffset, but found '%s'", word->text),
            search.best);
    }
    parser_expect(p, TOKEN_RIGHT_PAREN, "after the register");
}

/* Annotations mean nothing to a kernel. Each ends in a semicolon, so a '>' inside one closes nothing. */
static void skip_annotations(hlsl_parser *p)
{
    while (parser_before(p, TOKEN_GREATER) && !parser_at(p, TOKEN_GREATER_EQUAL))
        parser_skip_past(p, TOKEN_SEMICOLON);
    if (parser_at(p, TOKEN_GREATER_EQUAL))
        ((hlsl_token *)p->next)->kind = TOKEN_ASSIGN;
    else
        parser_expect(p, TOKEN_GREATER, "to end the annotations");
}

void parse_suffixes(hlsl_parser *p, hlsl_variable *variable, unsigned declared)
{
    register_list registers = {0};
    for (;;) {
        if (parser_at(p, TOKEN_LESS)) {
            if (declared & (OF_LOCAL | OF_MEMBER))
                parser_fxc_refuses(p, p->next, "annotations on a local variable or a member");
            parser_take(p);
            skip_annotations(p);
            continue;
        }
        if (!parser_accept(p, TOKEN_COLON))
            return;
        const hlsl_token *word = parser_expect(p, TOKEN_IDENTIFIER, "for the semantic");
        /* Ray tracing's payloads say which stages touch each member. */
        if (parser_at(p, TOKEN_LEFT_PAREN) && (hlsl_token_is(word, "read") || hlsl_token_is(word, "write")))
            parser_skip_brackets(p);
        else if (parser_accept(p, TOKEN_LEFT_PAREN))
            parse_placement(p, word, variable, declared, &registers);
        else if (declared == OF_LOCAL)
            expr_error(p, word, "a local variable cannot have a semantic");
        else
            variable->semantic = word;
    }
}

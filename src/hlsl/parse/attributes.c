/* attributes.c: what stands before a declaration or statement in brackets, and after a name with a colon. */
#include <ctype.h>
#include <stdlib.h>

#include "hlsl/check/typing.h"

static const struct {
    const char *name;
    hlsl_hint hint;
} known_attributes[] = {
    {"unroll", HINT_UNROLL},      {"loop", HINT_LOOP},
    {"flatten", HINT_FLATTEN},    {"branch", HINT_BRANCH},
    {"numthreads", HINT_NONE},    {"WaveSize", HINT_NONE},
    {"fastopt", HINT_NONE},       {"forcecase", HINT_NONE},
    {"call", HINT_NONE},          {"allow_uav_condition", HINT_NONE},
    {"RootSignature", HINT_NONE},
};

static hlsl_exprs parse_numbers(hlsl_parser *p)
{
    p->is_in_attribute = true;
    hlsl_exprs numbers = parse_arguments(p);
    p->is_in_attribute = false;
    return numbers;
}

/* FXC passes over a count that it cannot use. */
static void parse_trip_limit(hlsl_parser *p, hlsl_attributes *out)
{
    hlsl_exprs counts = parse_numbers(p);
    const hlsl_expr *count = counts.count == 1 ? counts.items[0] : NULL;
    if (count && count->kind == EXPR_CONSTANT && count->type->kind == TYPE_SCALAR && count->numbers[0] >= 1 &&
        count->numbers[0] <= UINT32_MAX)
        out->trip_limit = (uint32_t)count->numbers[0];
}

static void parse_group_size(hlsl_parser *p, const hlsl_token *name, hlsl_attributes *out)
{
    hlsl_exprs sizes = parse_numbers(p);
    if (sizes.count != 3)
        diagnostic_help(parser_error(p, KIND_TYPE, name, "numthreads takes three sizes, not %u", sizes.count),
                        "give 1 for an axis that is not needed, as in [numthreads(64, 1, 1)]");
    out->group_size_token = name;
    for (uint32_t i = 0; i < 3; i++)
        out->group_size[i] =
            i < sizes.count ? (uint32_t)expr_integer(p, sizes.items[i], "a group's size", 1, 65535) : 1;
}

/* One size, or the least, the most and perhaps the preferred. */
static void parse_wave_size(hlsl_parser *p, hlsl_attributes *out)
{
    hlsl_exprs sizes = parse_arguments(p);
    if (!sizes.count)
        return;
    const hlsl_expr *chosen = sizes.items[sizes.count == 3 ? 2 : 0];
    out->wave_size = (uint32_t)expr_integer(p, chosen, "a wave's size", 4, 128);
    if (out->wave_size & (out->wave_size - 1))
        expr_error(p, chosen->token, "a wave's size must be a power of two, not %u", out->wave_size);
}

static treadle_format find_vulkan_format(hlsl_parser *p, const char *quoted)
{
    static const char *const renamed[][2] = {{"r11g11b10f", "rg11b10f"}};
    const char *name = arena_substring(p->memory, quoted + 1, strlen(quoted) - 2), *snorm = strstr(name, "snorm");
    if (snorm)
        name = arena_format(p->memory, "%.*s-snorm", (int)(snorm - name), name);
    name = strcmp(name, renamed[0][0]) ? name : renamed[0][1];
    const treadle_format_info *info;
    for (int format = 1; (info = treadle_format_get_info((treadle_format)format)); format++) {
        if (!strcmp(info->name, name))
            return (treadle_format)format;
    }
    return TREADLE_FORMAT_NONE;
}

static void parse_vulkan_attribute(hlsl_parser *p, const hlsl_token *name, hlsl_attributes *out)
{
    out->is_specialisation |= hlsl_token_is(name, "constant_id");
    out->is_push_constant |= hlsl_token_is(name, "push_constant");
    if (hlsl_token_is(name, "image_format") && parser_peek(p, 1)->kind == TOKEN_STRING)
        out->format = find_vulkan_format(p, parser_peek(p, 1)->text);
    if (!hlsl_token_is(name, "binding"))
        return;
    hlsl_exprs numbers = parse_arguments(p);
    for (uint32_t i = 0; i < MIN(numbers.count, 2); i++)
        *(i ? &out->binding.space : &out->binding.slot) =
            (int32_t)expr_integer(p, numbers.items[i], "a binding or set", 0, INT32_MAX);
}

static void parse_plain_attribute(hlsl_parser *p, const hlsl_token *name, hlsl_attributes *out)
{
    suggestion search = {.wanted = name->text};
    for (size_t i = 0; i < COUNT_OF(known_attributes); i++) {
        if (!text_equal_ignoring_case(name->text, known_attributes[i].name)) {
            suggestion_offer(&search, known_attributes[i].name);
            continue;
        }
        out->hint = known_attributes[i].hint ? known_attributes[i].hint : out->hint;
        if (text_equal_ignoring_case(name->text, "numthreads"))
            parse_group_size(p, name, out);
        else if (text_equal_ignoring_case(name->text, "WaveSize"))
            parse_wave_size(p, out);
        else if (known_attributes[i].hint == HINT_UNROLL && parser_at(p, TOKEN_LEFT_PAREN))
            parse_trip_limit(p, out);
        return;
    }
    /* Other stages have many more, so only a near miss is worth a word. Without numthreads there is no kernel. */
    if (search.best && !strcmp(search.best, "numthreads"))
        hlsl_suggest(parser_error(p, KIND_NAME, name, "there is no attribute named '%s'", name->text), &search);
    else if (search.best)
        hlsl_suggest(hlsl_warning(p->unit->messages, KIND_NAME, name, "there is no attribute named '%s'", name->text),
                     &search);
}

hlsl_attributes parse_attributes(hlsl_parser *p)
{
    hlsl_attributes out = {.binding = {.slot = -1, .space = -1, .offset_bytes = -1}};
    while (parser_accept(p, TOKEN_LEFT_BRACKET)) {
        bool is_doubled = parser_accept(p, TOKEN_LEFT_BRACKET);
        do {
            const hlsl_token *name = parser_expect(p, TOKEN_IDENTIFIER, "for the attribute");
            if (parser_accept(p, TOKEN_COLON_COLON))
                parse_vulkan_attribute(p, parser_expect(p, TOKEN_IDENTIFIER, "for the attribute"), &out);
            else if (!p->is_lost)
                parse_plain_attribute(p, name, &out);
            if (parser_at(p, TOKEN_LEFT_PAREN))
                parser_skip_brackets(p);
        } while (parser_accept(p, TOKEN_COMMA));
        for (int i = 0; i <= is_doubled; i++)
            parser_expect(p, TOKEN_RIGHT_BRACKET, "after the attribute");
    }
    return out;
}

/* The number after a prefix of that length, or -1. */
static int32_t number_after(const char *word, size_t prefix_length)
{
    char *end;
    if (strlen(word) <= prefix_length || !isdigit((unsigned char)word[prefix_length]))
        return -1;
    long long number = strtoll(word + prefix_length, &end, 10);
    return *end || number > INT32_MAX ? -1 : (int32_t)number;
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
    const char *letters = "xyzwrgba", *found = p->is_lost ? NULL : strchr(letters, component->text[0]);
    if (found)
        out->offset_bytes += (int32_t)(found - letters) % 4 * 4;
    else
        parser_error(p, KIND_SYNTAX, component, "expected x, y, z or w, but found '%s'", component->text);
}

/* register([profile,] t3[offset] [, space1]) */
static void parse_register(hlsl_parser *p, hlsl_register *out)
{
    do {
        const hlsl_token *word = parser_expect(p, TOKEN_IDENTIFIER, "for the register");
        int32_t slot = number_after(word->text, 1);
        hlsl_register ignored; /* only packoffset places a member of a cbuffer */
        if (!strncmp(word->text, "space", 5))
            out->space = number_after(word->text, 5);
        else if (tolower((unsigned char)word->text[0]) == 'c' && slot >= 0)
            parse_constant_place(p, word, p->block ? &ignored : out);
        else if (slot >= 0 || word->length == 1)
            out->slot = MAX(slot, 0);
        if (parser_accept(p, TOKEN_LEFT_BRACKET)) {
            int64_t more = expr_integer(p, parse_expression(p), "a register's offset", 0, INT32_MAX);
            out->slot = (int32_t)MIN(out->slot + more, INT32_MAX);
            parser_expect(p, TOKEN_RIGHT_BRACKET, "after the register's offset");
        }
        const char *class = strchr(HLSL_REGISTER_CLASSES, tolower((unsigned char)word->text[0]));
        if (class && slot >= 0)
            out->slots_plus_one[strlen(HLSL_REGISTER_CLASSES) - strlen(class)] = (uint32_t)out->slot + 1;
    } while (parser_accept(p, TOKEN_COMMA));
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

void parse_suffixes(hlsl_parser *p, hlsl_variable *variable)
{
    for (;;) {
        if (parser_accept(p, TOKEN_LESS)) {
            skip_annotations(p);
            continue;
        }
        if (!parser_accept(p, TOKEN_COLON))
            return;
        const hlsl_token *word = parser_expect(p, TOKEN_IDENTIFIER, "for the semantic");
        if (!parser_accept(p, TOKEN_LEFT_PAREN)) {
            variable->semantic = word;
            continue;
        }
        suggestion search = {.wanted = word->text};
        suggestion_offer(&search, "register");
        suggestion_offer(&search, "packoffset");
        if (text_equal_ignoring_case(word->text, "register"))
            parse_register(p, &variable->given);
        else if (text_equal_ignoring_case(word->text, "packoffset"))
            parse_constant_place(p, parser_expect(p, TOKEN_IDENTIFIER, "for the row"), &variable->given);
        else
            hlsl_suggest(
                parser_error(p, KIND_SYNTAX, word, "expected register or packoffset, but found '%s'", word->text),
                &search);
        parser_expect(p, TOKEN_RIGHT_PAREN, "after the register");
    }
}

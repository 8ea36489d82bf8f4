/* attributes.c: what stands in brackets before a declaration or statement. */
#include "hlsl/check/typing.h"

enum { UNROLLS = 1, KEEPS_LOOP = 2, FLATTENS = 4, BRANCHES = 8, FORCES_CASE = 16, CALLS = 32 };

static const struct {
    const char *name;
    hlsl_hint hint;
    unsigned effect, excludes;
} known_attributes[] = {
    {"unroll", HINT_UNROLL, UNROLLS, KEEPS_LOOP},
    {"loop", HINT_LOOP, KEEPS_LOOP, UNROLLS},
    {"fastopt", HINT_NONE, KEEPS_LOOP, UNROLLS},
    {"flatten", HINT_FLATTEN, FLATTENS, BRANCHES},
    {"branch", HINT_BRANCH, BRANCHES, FLATTENS},
    {"forcecase", HINT_NONE, FORCES_CASE, 0},
    {"call", HINT_NONE, CALLS, 0},
    {"numthreads", HINT_NONE, 0, 0},
    {"WaveSize", HINT_NONE, 0, 0},
    {"allow_uav_condition", HINT_NONE, 0, 0},
    {"RootSignature", HINT_NONE, 0, 0},
};

static hlsl_exprs parse_numbers(hlsl_parser *p)
{
    p->context.is_in_attribute = true;
    hlsl_exprs numbers = parse_arguments(p);
    p->context.is_in_attribute = false;
    return numbers;
}

static void parse_trip_limit(hlsl_parser *p, hlsl_attributes *out)
{
    hlsl_exprs counts = parse_numbers(p);
    const hlsl_expr *count = counts.count == 1 ? counts.items[0] : NULL;
    if (count && count->kind != EXPR_CONSTANT)
        parser_fxc_refuses(p, count->token, "a count for `unroll` that is not a constant");
    else if (count)
        out->trip_limit = (uint32_t)expr_integer(p, count, "the count for `unroll`", 0, UINT32_MAX);
}

static bool is_whole_number(const hlsl_expr *expr)
{
    return expr->type->kind == TYPE_SCALAR && !type_is_real(expr->type) && expr->type->scalar != SCALAR_BOOL;
}

void parser_set_group_size(hlsl_parser *p, const hlsl_attributes *attributes, hlsl_function *function)
{
    hlsl_exprs sizes = attributes->group_sizes;
    bool is_sound = sizes.count == 3;
    for (uint32_t i = 0; i < sizes.count; i++)
        is_sound &= sizes.items[i]->kind == EXPR_CONSTANT && is_whole_number(sizes.items[i]);
    /* Compilers look at the attribute only on the entry point, which returns nothing. */
    if (!attributes->group_size_token || (!is_sound && function->result.type->kind != TYPE_VOID))
        return;
    function->group_size_token = attributes->group_size_token;
    function->wave_size = attributes->wave_size;
    if (sizes.count != 3)
        diagnostic_help(parser_error(p, KIND_TYPE, attributes->group_size_token, "numthreads takes three sizes, not %u",
                                     sizes.count),
                        "give 1 for an axis that is not needed, as in [numthreads(64, 1, 1)]");
    for (uint32_t i = 0; i < MIN(sizes.count, 3); i++) {
        const hlsl_expr *size = sizes.items[i];
        if (!is_whole_number(size) && !expr_is_unknown(size))
            expr_error(p, size->token, "a group's size must be an int or a uint, not %s", size->type->name);
        else
            function->group_size[i] = (uint32_t)expr_integer(p, size, "a group's size", 1, 65535);
    }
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

/* What the attributes so far have asked for. */
typedef struct attribute_history {
    unsigned effects, rows;
} attribute_history;

static void check_company(hlsl_parser *p, const hlsl_token *name, size_t row, attribute_history *history)
{
    unsigned ways = FLATTENS | BRANCHES | FORCES_CASE | CALLS;
    if (history->effects & known_attributes[row].excludes)
        expr_error(p, name, "[%s] contradicts an attribute before it", name->text);
    else if (history->rows & 1U << row)
        parser_fxc_refuses(p, name, "an attribute that is given twice");
    else if ((history->effects & ways) && (known_attributes[row].effect & ways))
        parser_fxc_refuses(p, name, "more than one of branch, flatten, forcecase and call");
    history->effects |= known_attributes[row].effect;
    history->rows |= 1U << row;
}

static void parse_plain_attribute(hlsl_parser *p, const hlsl_token *name, hlsl_attributes *out,
                                  attribute_history *history)
{
    const char *stage = text_equal_ignoring_case(name->text, "shader") ? parser_peek(p, 1)->text : "";
    if (text_equal_ignoring_case(name->text, "outputtopology") || !strcmp(stage, "\"mesh\"") ||
        !strcmp(stage, "\"amplification\""))
        out->other_stage = "mesh shaders";
    else if (!strcmp(stage, "\"node\""))
        out->other_stage = "work graphs";
    suggestion search = {.wanted = name->text};
    for (size_t i = 0; i < COUNT_OF(known_attributes); i++) {
        if (!text_equal_ignoring_case(name->text, known_attributes[i].name)) {
            suggestion_offer(&search, known_attributes[i].name);
            continue;
        }
        out->hint = known_attributes[i].hint ? known_attributes[i].hint : out->hint;
        check_company(p, name, i, history);
        if (text_equal_ignoring_case(name->text, "numthreads")) {
            if (!hlsl_token_is(name, "numthreads"))
                parser_fxc_refuses(p, name, "`numthreads` in anything but lower case");
            if (parser_peek(p, 1)->kind == TOKEN_RIGHT_PAREN)
                expr_error(p, name, "numthreads takes three sizes, not 0");
            out->group_size_token = name;
            out->group_sizes = parser_at(p, TOKEN_LEFT_PAREN) ? parse_numbers(p) : (hlsl_exprs){0};
        } else if (text_equal_ignoring_case(name->text, "WaveSize")) {
            parse_wave_size(p, out);
        } else if (known_attributes[i].hint == HINT_UNROLL && parser_at(p, TOKEN_LEFT_PAREN)) {
            parse_trip_limit(p, out);
        }
        return;
    }
    /* Other stages have many more, so only a near miss is worth a word. Without numthreads there is no kernel. */
    if (search.best && !strcmp(search.best, "numthreads") && !p->function)
        diagnostic_suggest(parser_error(p, KIND_NAME, name, "there is no attribute named '%s'", name->text),
                           search.best);
    else if (search.best)
        diagnostic_suggest(
            hlsl_warning(p->unit->messages, KIND_NAME, name, "there is no attribute named '%s'", name->text),
            search.best);
}

hlsl_attributes parse_attributes(hlsl_parser *p)
{
    hlsl_attributes out = {.binding = HLSL_NO_REGISTER};
    attribute_history history = {0};
    while (parser_accept(p, TOKEN_LEFT_BRACKET)) {
        if (parser_accept(p, TOKEN_RIGHT_BRACKET))
            continue;
        bool is_doubled = parser_accept(p, TOKEN_LEFT_BRACKET);
        if (!is_doubled && !out.first_plain)
            out.first_plain = p->next;
        do {
            const hlsl_token *name = parser_expect(p, TOKEN_IDENTIFIER, "for the attribute");
            if (parser_accept(p, TOKEN_COLON_COLON))
                parse_vulkan_attribute(p, parser_expect(p, TOKEN_IDENTIFIER, "for the attribute"), &out);
            else if (!p->is_lost)
                parse_plain_attribute(p, name, &out, &history);
            if (parser_at(p, TOKEN_LEFT_PAREN))
                parser_skip_brackets(p);
        } while (is_doubled && parser_accept(p, TOKEN_COMMA));
        for (int i = 0; i <= is_doubled; i++)
            parser_expect(p, TOKEN_RIGHT_BRACKET, "after the attribute");
    }
    return out;
}

/* effects.c: what Effects adds to HLSL. Passes give kernels, and a sampler's block gives its state; the state of
 * the other stages is skipped. Its keywords and values ignore case. */
#include <ctype.h>
#include <float.h>

#include "hlsl/check/typing.h"

static bool is_word(const hlsl_token *token, const char *word)
{
    return token->kind == TOKEN_IDENTIFIER && text_equal_ignoring_case(token->text, word);
}

/* The index of the token's word in a list that ends in NULL, or -1. */
static int find_word(const hlsl_token *token, const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (is_word(token, words[i]))
            return i;
    }
    return -1;
}

/* ---- Samplers ---- */

/* Only Effects reads a sampler's block, so elsewhere a compiler lets anything pass. */
static diagnostic *report_state(hlsl_parser *p, const hlsl_token *word, const char *what)
{
    if (p->is_lost || p->unit->target->desc.language == TREADLE_LANGUAGE_EFFECTS)
        return parser_error(p, KIND_NAME, word, "'%s' is not %s", word->text, what);
    return hlsl_warning(p->unit->messages, KIND_NAME, word, "'%s' is not %s, so it is ignored", word->text, what);
}

static const char *upper_case(hlsl_parser *p, const hlsl_token *token)
{
    char *copy = arena_string(p->memory, token->text);
    for (char *at = copy; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return copy;
}

/* D3D11_TEXTURE_ADDRESS_WRAP is WRAP. */
static const char *without_prefixes(const char *name)
{
    static const char *const prefixes[] = {"D3D10_", "D3D11_", "TEXTURE_ADDRESS_", "COMPARISON_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        name += strncmp(name, prefixes[i], strlen(prefixes[i])) ? 0 : strlen(prefixes[i]);
    return name;
}

/* A word of the list, or Direct3D's number for it, which counts from 1. */
static int parse_choice(hlsl_parser *p, const char *const *words, const char *what)
{
    int count = 0;
    while (words[count])
        count++;
    if (!parser_at(p, TOKEN_IDENTIFIER))
        return (int)expr_integer(p, parse_conditional(p), what, 1, count) - 1;
    const hlsl_token *word = parser_take(p);
    const char *name = without_prefixes(upper_case(p, word));
    name = strcmp(name, "MIRRORONCE") ? name : "MIRROR_ONCE";
    suggestion search = {.wanted = name};
    for (int i = 0; i < count; i++) {
        if (!strcmp(name, words[i]))
            return i;
        suggestion_offer(&search, words[i]);
    }
    diagnostic_suggest(report_state(p, word, what), search.best);
    return 0;
}

static treadle_address parse_address(hlsl_parser *p)
{
    static const char *const words[] = {"WRAP", "MIRROR", "CLAMP", "BORDER", "MIRROR_ONCE", NULL};
    static const treadle_address modes[] = {TREADLE_ADDRESS_WRAP, TREADLE_ADDRESS_MIRROR, TREADLE_ADDRESS_CLAMP,
                                            TREADLE_ADDRESS_BORDER, TREADLE_ADDRESS_MIRROR_ONCE};
    return modes[parse_choice(p, words, "an address mode")];
}

/* In MIN_MAG_POINT_MIP_LINEAR and its kin, each stage takes the first filter that is named after it. */
static void parse_filter(hlsl_parser *p, treadle_sampler *state)
{
    const hlsl_token *word = parser_expect(p, TOKEN_IDENTIFIER, "for the filter");
    const char *name = upper_case(p, word);
    static const char *const stages[] = {"MIN_", "MAG_", "MIP_"};
    treadle_filter *filters[] = {&state->min_filter, &state->mag_filter, &state->mip_filter};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        const char *stage = strstr(name, stages[i]);
        const char *point = stage ? strstr(stage, "POINT") : NULL, *linear = stage ? strstr(stage, "LINEAR") : NULL;
        *filters[i] = point && (!linear || point < linear) ? TREADLE_FILTER_POINT : TREADLE_FILTER_LINEAR;
        if (!point && !linear && !strstr(name, "ANISOTROPIC")) {
            diagnostic_help(report_state(p, word, "a filter"),
                            "the usual ones are MIN_MAG_MIP_LINEAR and MIN_MAG_MIP_POINT");
            return;
        }
    }
}

static treadle_filter parse_stage_filter(hlsl_parser *p)
{
    const hlsl_token *word = parser_take(p);
    return is_word(word, "point") || is_word(word, "none") ? TREADLE_FILTER_POINT : TREADLE_FILTER_LINEAR;
}

static void parse_numbers(hlsl_parser *p, float *out, uint32_t count)
{
    const hlsl_type *type = type_row(p->types, SCALAR_FLOAT, count);
    const hlsl_expr *expr = parse_initializer(p, &type);
    if (expr->kind != EXPR_CONSTANT && !expr_is_unknown(expr))
        expr_error(p, expr->token, "a sampler's state must be a constant");
    for (uint32_t i = 0; expr->kind == EXPR_CONSTANT && i < count; i++)
        out[i] = (float)expr->numbers[i].real;
}

static void parse_sampler_setting(hlsl_parser *p, treadle_sampler *state)
{
    enum { FILTER, U, V, W, MIN_FILTER, MAG_FILTER, MIP_FILTER, BORDER, COMPARE, BIAS, LEAST_LEVEL, MOST_LEVEL };
    static const char *const keys[] = {
        "Filter",        "AddressU",    "AddressV",       "AddressW",    "MinFilter",     "MagFilter",
        "MipFilter",     "BorderColor", "ComparisonFunc", "MipLODBias",  "MinLOD",        "MaxLOD",
        "MaxAnisotropy", "Texture",     "SRGBTexture",    "MaxMipLevel", "MipMapLODBias", NULL};
    static const char *const comparisons[] = {"NEVER",     "LESS",          "EQUAL",  "LESS_EQUAL", "GREATER",
                                              "NOT_EQUAL", "GREATER_EQUAL", "ALWAYS", NULL};
    const hlsl_token *key = parser_expect(p, TOKEN_IDENTIFIER, "for the sampler's setting");
    int index = find_word(key, keys);
    if (index >= 0)
        parser_expect(p, TOKEN_ASSIGN, "after the setting's name");
    parser_accept(p, TOKEN_LESS);
    switch (index) {
    case FILTER: parse_filter(p, state); break;
    case U:
    case V:
    case W: state->address[index - U] = parse_address(p); break;
    case MIN_FILTER: state->min_filter = parse_stage_filter(p); break;
    case MAG_FILTER: state->mag_filter = parse_stage_filter(p); break;
    case MIP_FILTER: state->mip_filter = parse_stage_filter(p); break;
    case BORDER: parse_numbers(p, state->border, 4); break;
    case COMPARE: state->compare = (treadle_compare)parse_choice(p, comparisons, "a comparison"); break;
    case BIAS: parse_numbers(p, &state->lod_bias, 1); break;
    case LEAST_LEVEL: parse_numbers(p, &state->min_lod, 1); break;
    case MOST_LEVEL:
        parse_numbers(p, &state->max_lod, 1);
        state->has_max_lod = state->max_lod < FLT_MAX;
        break;
    case -1: {
        suggestion search = {.wanted = key->text};
        for (const char *const *known = keys; *known; known++)
            suggestion_offer(&search, *known);
        diagnostic_suggest(report_state(p, key, "a sampler's setting"), search.best);
        break;
    }
    default: break;
    }
    parser_skip_past(p, TOKEN_SEMICOLON);
}

/* Braces hold either one sampler's settings, or more braces for the elements of an array. */
static void parse_sampler_block(hlsl_parser *p, treadle_sampler *states, uint32_t count, uint32_t *next)
{
    parser_accept_word(p, "sampler_state");
    parser_expect(p, TOKEN_LEFT_BRACE, "to begin the sampler's state");
    if (!parser_enter(p))
        return;
    if (parser_at(p, TOKEN_LEFT_BRACE) || hlsl_token_is(parser_peek(p, 0), "sampler_state")) {
        do
            parse_sampler_block(p, states, count, next);
        while (parser_accept(p, TOKEN_COMMA) && parser_before(p, TOKEN_RIGHT_BRACE));
    } else if (*next == count) {
        parser_error(p, KIND_SYNTAX, p->next, "there are more states here than samplers");
    } else {
        while (parser_before(p, TOKEN_RIGHT_BRACE))
            parse_sampler_setting(p, &states[*next]);
        ++*next;
    }
    parser_leave(p);
    parser_expect(p, TOKEN_RIGHT_BRACE, "to end the sampler's state");
}

void parse_states(hlsl_parser *p, hlsl_variable *variable)
{
    const hlsl_type *type = type_innermost(variable->type);
    if (variable->storage != STORAGE_RESOURCE ||
        (type->object->kind != TREADLE_RESOURCE_SAMPLER && !type_has_trait(type, OBJECT_HAS_SAMPLER))) {
        /* Any variable may have a block of states. One that holds values is a C++ initialiser, which HLSL lacks. */
        hlsl_token_kind first = parser_peek(p, 1)->kind, second = parser_peek(p, 2)->kind;
        bool has_states = first == TOKEN_RIGHT_BRACE || first == TOKEN_LEFT_BRACE ||
                          (first == TOKEN_IDENTIFIER && (second == TOKEN_ASSIGN || second == TOKEN_LEFT_BRACKET));
        if (parser_at(p, TOKEN_LEFT_BRACE) && has_states)
            parser_skip_brackets(p);
        return;
    }
    if (parser_at(p, TOKEN_ASSIGN) &&
        (hlsl_token_is(parser_peek(p, 1), "sampler_state") || parser_peek(p, 1)->kind == TOKEN_LEFT_BRACE))
        parser_take(p);
    else if (!parser_at(p, TOKEN_LEFT_BRACE))
        return;
    uint32_t count = variable->type->scalar_count, next = 0;
    treadle_sampler *states = ARENA_ARRAY(p->memory, treadle_sampler, count);
    parse_sampler_block(p, states, count, &next);
    variable->samplers = states;
}

/* ---- Techniques ---- */

static uint32_t count_uniforms(const hlsl_function *function)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->parameters.count; i++)
        count += function->parameters.items[i]->is_uniform;
    return count;
}

/* The `Function(arguments)` of a CompileShader. The arguments are for its uniform parameters. */
static const hlsl_entry *parse_compiled_call(hlsl_parser *p)
{
    hlsl_path path = scope_take_path(p);
    hlsl_entry *entry = ARENA_NEW(p->memory, hlsl_entry);
    hlsl_exprs arguments = parse_spelled_arguments(p, &entry->arguments);
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_FUNCTION);
    if (!symbol || !symbol->function) {
        scope_report_unknown(p, path, WANT_FUNCTION);
        return NULL;
    }
    entry->function = symbol->function;
    for (hlsl_function *other = symbol->function; other; other = other->next_overload) {
        bool fits = count_uniforms(other) == arguments.count;
        if (other->group_size_token ? !entry->function->group_size_token || fits
                                    : !entry->function->group_size_token && fits)
            entry->function = other;
    }
    const hlsl_variables *parameters = &entry->function->parameters;
    uint32_t wanted = count_uniforms(entry->function);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const hlsl_variable *parameter = parameters->items[i];
        uint32_t index = entry->uniforms.count;
        hlsl_expr *argument = index < arguments.count ? arguments.items[index] : parameter->initializer;
        if (parameter->is_uniform && argument) {
            argument = expr_convert(p, argument, parameter->type);
            ARRAY_PUSH(p->memory, entry->uniforms, argument);
        }
    }
    if (entry->uniforms.count != wanted || arguments.count > wanted)
        expr_error(p, path.name, "'%s' has %u uniform parameter%s, but is given %u", path.name->text, wanted,
                   wanted == 1 ? "" : "s", arguments.count);
    return entry;
}

/* NULL for no shader. */
static const hlsl_entry *parse_shader(hlsl_parser *p)
{
    const hlsl_token *word = parser_take(p);
    if (is_word(word, "NULL") || word->kind == TOKEN_NUMBER)
        return NULL;
    if (is_word(word, "compile")) {
        parser_expect(p, TOKEN_IDENTIFIER, "for the profile");
        return parse_compiled_call(p);
    }
    if (is_word(word, "CompileShader")) {
        parser_expect(p, TOKEN_LEFT_PAREN, "after CompileShader");
        parser_expect(p, TOKEN_IDENTIFIER, "for the profile");
        parser_expect(p, TOKEN_COMMA, "after the profile");
        const hlsl_entry *entry = parse_compiled_call(p);
        parser_expect(p, TOKEN_RIGHT_PAREN, "to end CompileShader");
        return entry;
    }
    const hlsl_symbol *symbol = scope_find(p->scope, word->text, WANT_SHADER);
    if (!symbol) {
        parser_error(p, KIND_SYNTAX, word, "expected CompileShader, NULL or a ComputeShader variable, but found '%s'",
                     word->text);
        return NULL;
    }
    int64_t index = 0;
    if (parser_accept(p, TOKEN_LEFT_BRACKET)) {
        index = expr_integer(p, parse_expression(p), "the shader's index", 0, symbol->shaders.count - 1);
        parser_expect(p, TOKEN_RIGHT_BRACKET, "after the index");
    }
    return symbol->shaders.items[index];
}

static void parse_shader_variables(hlsl_parser *p)
{
    do {
        hlsl_symbol *symbol = scope_declare(p, p->scope, parser_expect(p, TOKEN_IDENTIFIER, "for the shader"));
        parse_dimensions(p, &hlsl_unknown_type);
        parse_suffixes(p, &(hlsl_variable){0}, OF_GLOBAL);
        if (!parser_accept(p, TOKEN_ASSIGN))
            continue;
        bool is_list = parser_accept(p, TOKEN_LEFT_BRACE);
        do {
            const hlsl_entry *entry = parse_shader(p);
            ARRAY_PUSH(p->memory, symbol->shaders, entry);
        } while (is_list && parser_accept(p, TOKEN_COMMA) && parser_before(p, TOKEN_RIGHT_BRACE));
        if (is_list)
            parser_expect(p, TOKEN_RIGHT_BRACE, "to end the list");
    } while (parser_accept(p, TOKEN_COMMA));
    parser_expect(p, TOKEN_SEMICOLON, "after the shader");
}

/* The optional name and annotations, and the opening brace. What has no name goes by its index. */
static const char *parse_heading(hlsl_parser *p, uint32_t index)
{
    parser_take(p);
    const char *name = parser_at(p, TOKEN_IDENTIFIER) ? parser_take(p)->text : arena_format(p->memory, "%u", index);
    parse_suffixes(p, &(hlsl_variable){0}, OF_GLOBAL);
    parser_expect(p, TOKEN_LEFT_BRACE, "here");
    return name;
}

/* Skips another stage's state, but not the calls that it compiles. */
static void skip_state(hlsl_parser *p)
{
    const hlsl_token *at = p->next;
    hlsl_function holder = {0}, *function = p->function; /* takes what is unsupported */
    parser_skip_past(p, TOKEN_SEMICOLON);
    const hlsl_token *end = p->next;
    p->function = &holder;
    for (; at < end && !p->is_lost; at++) {
        p->next = at;
        if (parse_compiled_shader(p))
            at = p->next - 1;
    }
    p->function = function;
    p->next = p->is_lost ? p->next : end;
}

static void parse_pass(hlsl_parser *p, const char *technique, uint32_t index)
{
    const char *name = parse_heading(p, index);
    const hlsl_entry *kernel = NULL;
    while (parser_before(p, TOKEN_RIGHT_BRACE)) {
        if (is_word(p->next, "SetComputeShader") || is_word(p->next, "ComputeShader")) {
            bool is_call = is_word(parser_take(p), "SetComputeShader");
            parser_expect(p, is_call ? TOKEN_LEFT_PAREN : TOKEN_ASSIGN, "before the shader");
            kernel = parse_shader(p);
            if (is_call)
                parser_expect(p, TOKEN_RIGHT_PAREN, "after the shader");
            parser_expect(p, TOKEN_SEMICOLON, "after the shader");
        } else if (p->unit->target->desc.language == TREADLE_LANGUAGE_EFFECTS) {
            skip_state(p);
        } else { /* only the compiler of Effects looks inside a pass */
            parser_skip_past(p, TOKEN_SEMICOLON);
        }
    }
    parser_expect(p, TOKEN_RIGHT_BRACE, "to end the pass");
    if (kernel)
        ARRAY_PUSH(p->memory, p->unit->passes,
                   (hlsl_entry){kernel->function, arena_format(p->memory, "%s/%s", technique, name), kernel->uniforms,
                                kernel->arguments});
}

static bool is_at_technique(const hlsl_parser *p)
{
    static const char *const words[] = {"technique", "technique10", "technique11", NULL};
    return find_word(parser_peek(p, 0), words) >= 0 && !scope_find(p->scope, p->next->text, WANT_TYPE);
}

static void parse_technique(hlsl_parser *p)
{
    const char *name = parse_heading(p, p->technique_count++);
    for (uint32_t index = 0; parser_before(p, TOKEN_RIGHT_BRACE);) {
        if (is_word(p->next, "pass"))
            parse_pass(p, name, index++);
        else if (!parser_accept(p, TOKEN_SEMICOLON))
            parser_expected(p, "'pass'");
    }
    parser_expect(p, TOKEN_RIGHT_BRACE, "to end the technique");
}

static void parse_group(hlsl_parser *p)
{
    parse_heading(p, 0);
    while (parser_before(p, TOKEN_RIGHT_BRACE)) {
        if (is_at_technique(p))
            parse_technique(p);
        else if (!parser_accept(p, TOKEN_SEMICOLON))
            parser_expected(p, "'technique11'");
    }
    parser_expect(p, TOKEN_RIGHT_BRACE, "to end the group");
}

hlsl_expr *parse_compiled_shader(hlsl_parser *p)
{
    const hlsl_token *word = parser_peek(p, 0);
    bool is_old = hlsl_token_is(word, "compile") && parser_peek(p, 1)->kind == TOKEN_IDENTIFIER;
    if (!is_old && !(hlsl_token_is(word, "CompileShader") && parser_peek(p, 1)->kind == TOKEN_LEFT_PAREN))
        return NULL;
    parse_shader(p);
    return expr_unsupported(p, word, "a compiled shader means nothing to a kernel");
}

static const char *const skipped_objects[] = {
    "BlendState", "DepthStencilState", "RasterizerState",  "VertexShader",     "PixelShader",  "GeometryShader",
    "HullShader", "DomainShader",      "RenderTargetView", "DepthStencilView", "vertexshader", "pixelshader",
    NULL};

bool parser_names_effect_object(const char *name)
{
    return parser_is_among(name, skipped_objects) || !strcmp(name, "ComputeShader") || !strcmp(name, "texture") ||
           !strcmp(name, "Texture");
}

bool parse_effect(hlsl_parser *p)
{
    /* What a library for ray tracing declares about its pipelines. */
    static const char *const subobjects[] = {"GlobalRootSignature",         "LocalRootSignature",
                                             "StateObjectConfig",           "SubobjectToExportsAssociation",
                                             "RaytracingShaderConfig",      "RaytracingPipelineConfig",
                                             "RaytracingPipelineConfig1",   "TriangleHitGroup",
                                             "ProceduralPrimitiveHitGroup", NULL};
    const hlsl_token *word = parser_peek(p, 0);
    if (is_at_technique(p)) {
        parse_technique(p);
    } else if (hlsl_token_is(word, "fxgroup")) {
        parse_group(p);
    } else if (word->kind != TOKEN_IDENTIFIER || scope_find(p->scope, word->text, WANT_TYPE)) {
        return false;
    } else if (parser_accept_word(p, "ComputeShader")) {
        parse_shader_variables(p);
    } else if (find_word(word, skipped_objects) >= 0 || parser_is_among(word->text, subobjects)) {
        parser_take(p);
        parser_expect(p, TOKEN_IDENTIFIER, "for the variable");
        parse_suffixes(p, &(hlsl_variable){0}, OF_GLOBAL);
        skip_state(p);
    } else {
        return false;
    }
    return true;
}

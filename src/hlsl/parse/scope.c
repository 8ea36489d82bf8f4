/* scope.c: names and what they mean. Values, types and functions are looked up apart, as FXC does. */
#include "hlsl/intrinsics.h"
#include "hlsl/parse/parser.h"

hlsl_scope *scope_push(hlsl_parser *p)
{
    return p->scope = ARENA_MAKE(p->memory, hlsl_scope, p->scope, .prefix = "");
}

void scope_pop(hlsl_parser *p)
{
    p->scope = p->scope->parent;
}

hlsl_scope *scope_home(hlsl_scope *scope)
{
    while (scope->binds_parameters)
        scope = scope->parent;
    return scope;
}

hlsl_scope *scope_inside(hlsl_parser *p, hlsl_scope *home)
{
    if (!home || !p->scope->binds_parameters)
        return home ? home : p->scope;
    hlsl_scope *scope = ARENA_MAKE(p->memory, hlsl_scope, home, .prefix = home->prefix, .binds_parameters = true);
    for (hlsl_scope *each = p->scope; each->binds_parameters; each = each->parent)
        ARRAY_PUSH(p->memory, scope->imports, each);
    return scope;
}

const char *scope_full_name(hlsl_parser *p, const hlsl_scope *scope, const char *name)
{
    return scope->prefix[0] ? arena_format(p->memory, "%s%s", scope->prefix, name) : name;
}

hlsl_symbol *scope_declare(hlsl_parser *p, hlsl_scope *scope, const hlsl_token *name)
{
    hlsl_symbol *symbol = map_find(&scope->symbols, name->text);
    if (symbol)
        return symbol;
    parser_check_name(p, name);
    symbol = ARENA_MAKE(p->memory, hlsl_symbol, .name = name->text, .token = name, .next = scope->first);
    map_set(p->memory, &scope->symbols, name->text, symbol);
    return scope->first = symbol;
}

void scope_report_repeat(hlsl_parser *p, const hlsl_token *name, const hlsl_token *earlier)
{
    hlsl_note(parser_error(p, KIND_NAME, name, "'%s' is already defined", name->text), earlier,
              "the first definition is here");
}

/* The global scope holds these. FXC lacks the others, so shaders declare them. */
static bool is_predeclared(const hlsl_parser *p, const char *name)
{
    if (!strcmp(name, "string") || !strcmp(name, "matrix") || !strcmp(name, "vector"))
        return true;
    return parser_find_numeric(p, name) && !strchr(name, '_') && name[0] >= 'a' &&
           (!text_starts_with(name, "dword") || !name[5]);
}

hlsl_symbol *scope_claim(hlsl_parser *p, hlsl_scope *scope, const hlsl_token *name, unsigned meaning)
{
    hlsl_symbol *symbol = scope_declare(p, scope, name);
    unsigned others = ((symbol->variable && !symbol->variable->is_loop_counter) || symbol->owner ? WANT_VALUE : 0U) |
                      (symbol->function ? WANT_FUNCTION : 0U) | (symbol->type ? WANT_TYPE : 0U) |
                      (symbol->space && !symbol->type ? WANT_SCOPE : 0U);
    others &= ~meaning;
    /* As in C++, a struct may share its name with a variable or a function. */
    bool has_struct = meaning == WANT_TYPE || (others == WANT_TYPE && !symbol->is_typedef);
    if (scope == p->globals && is_predeclared(p, name->text))
        parser_error(p, KIND_NAME, name, "'%s' is already defined, as a type", name->text);
    else if (others && has_struct)
        parser_fxc_refuses(p, name, "one name for a type and for something else");
    else if (others && meaning != WANT_SCOPE)
        scope_report_repeat(p, name, symbol->token);
    return symbol;
}

void scope_add_variable(hlsl_parser *p, hlsl_variable *variable)
{
    hlsl_symbol *symbol = scope_claim(p, p->scope, variable->name, WANT_VALUE);
    const hlsl_variable *earlier = symbol->variable;
    const hlsl_scope *outer = p->scope->parent;
    const hlsl_symbol *parameter =
        outer && outer->holds_parameters ? scope_find_inside(outer, symbol->name, WANT_VALUE) : NULL;
    if (!earlier && parameter)
        earlier = parameter->variable;
    if (earlier && earlier != variable && !variable->is_loop_counter) {
        if (earlier->is_loop_counter)
            parser_fxc_refuses(p, variable->name,
                               "a variable named like that of a `for` loop before it, which outlives the loop");
        else
            scope_report_repeat(p, variable->name, earlier->name);
    }
    symbol->variable = variable;
}

static bool is_wanted(const hlsl_symbol *symbol, unsigned wanted)
{
    return ((wanted & WANT_VALUE) && (symbol->variable || symbol->owner)) || ((wanted & WANT_TYPE) && symbol->type) ||
           ((wanted & WANT_FUNCTION) && (symbol->function || symbol->used || template_is_function(symbol->template))) ||
           ((wanted & WANT_TEMPLATE) && symbol->template) || ((wanted & WANT_SHADER) && symbol->shaders.count) ||
           ((wanted & WANT_SCOPE) && (symbol->space || (symbol->type && symbol->type->scope)));
}

static hlsl_symbol *find_own(const hlsl_scope *scope, const char *name, unsigned wanted)
{
    hlsl_symbol *symbol = scope->first ? map_find(&scope->symbols, name) : NULL;
    return symbol && is_wanted(symbol, wanted) ? symbol : NULL;
}

hlsl_symbol *scope_find_inside(const hlsl_scope *scope, const char *name, unsigned wanted)
{
    hlsl_symbol *symbol = find_own(scope, name, wanted);
    /* Namespaces can import each other, so only a struct's imports are followed further. */
    for (uint32_t i = 0; !symbol && i < scope->imports.count; i++)
        symbol = (scope->owner ? scope_find_inside : find_own)(scope->imports.items[i], name, wanted);
    return symbol;
}

hlsl_symbol *scope_find(const hlsl_scope *scope, const char *name, unsigned wanted)
{
    hlsl_symbol *symbol = NULL;
    for (; scope && !symbol; scope = scope->parent)
        symbol = scope_find_inside(scope, name, wanted);
    return symbol;
}

hlsl_symbol *scope_find_beside(hlsl_exprs arguments, const char *name)
{
    hlsl_symbol *symbol = NULL;
    for (uint32_t i = 0; !symbol && i < arguments.count; i++) {
        const hlsl_scope *scope = arguments.items[i]->type->scope;
        while (scope && (scope->owner || scope->binds_parameters))
            scope = scope->parent;
        symbol = scope ? find_own(scope, name, WANT_FUNCTION) : NULL;
    }
    return symbol;
}

void scope_offer_names(const hlsl_scope *scope, unsigned wanted, suggestion *search)
{
    for (const hlsl_symbol *symbol = scope->first; symbol; symbol = symbol->next) {
        if (is_wanted(symbol, wanted))
            suggestion_offer(search, symbol->name);
    }
    if (scope->owner && scope->imports.count)
        scope_offer_names(scope->imports.items[0], wanted, search);
}

hlsl_symbol *scope_resolve(const hlsl_parser *p, hlsl_path path, unsigned wanted)
{
    if (path.name->kind != TOKEN_IDENTIFIER)
        return NULL;
    if (path.instance)
        return is_wanted(path.instance, wanted) ? path.instance : NULL;
    return path.scope ? scope_find_inside(path.scope, path.name->text, wanted)
                      : scope_find(p->scope, path.name->text, wanted);
}

hlsl_path scope_peek_path(hlsl_parser *p, uint32_t ahead)
{
    bool is_absolute = parser_peek(p, ahead)->kind == TOKEN_COLON_COLON;
    hlsl_path path = {parser_peek(p, ahead + is_absolute), is_absolute ? p->globals : NULL,
                      .token_count = 1U + is_absolute};
    for (;;) {
        if (parser_peek(p, ahead + path.token_count)->kind == TOKEN_LESS && p->unit->needs_dxc)
            scope_peek_instance(p, &path);
        if (parser_peek(p, ahead + path.token_count)->kind != TOKEN_COLON_COLON)
            return path;
        const hlsl_symbol *symbol = scope_resolve(p, path, WANT_SCOPE);
        if (!symbol && (path.scope || !hlsl_token_is(path.name, "vk")))
            return path;
        if (symbol && symbol->type)
            parser_complete_type(p, symbol->type);
        uint32_t count = path.token_count + 2 + hlsl_token_is(parser_peek(p, ahead + path.token_count + 1), "template");
        path = (hlsl_path){parser_peek(p, ahead + count - 1),
                           !symbol         ? p->vulkan
                           : symbol->space ? symbol->space
                                           : symbol->type->scope,
                           .token_count = count};
    }
}

const char *scope_path_name(const hlsl_parser *p, hlsl_path path)
{
    bool is_vulkan = path.scope && !strcmp(path.scope->prefix, p->vulkan->prefix);
    return is_vulkan ? arena_format(p->memory, "%s%s", path.scope->prefix, path.name->text) : path.name->text;
}

hlsl_path scope_take_path(hlsl_parser *p)
{
    hlsl_path path = scope_peek_path(p, 0);
    for (uint32_t i = 1; i < path.token_count; i++)
        parser_take(p);
    if (path.instance)
        parser_take(p);
    else
        path.name = parser_expect(p, TOKEN_IDENTIFIER, "here");
    if (parser_at(p, TOKEN_COLON_COLON)) {
        scope_report_unknown(p, path, WANT_SCOPE);
        p->is_lost = true;
    }
    return path;
}

/* What someone who knows GLSL might write. */
static const char *hlsl_spelling_of(const char *name)
{
    static const char *const pairs[][2] = {
        {"vec2", "float2"},
        {"vec3", "float3"},
        {"vec4", "float4"},
        {"ivec2", "int2"},
        {"ivec3", "int3"},
        {"ivec4", "int4"},
        {"uvec2", "uint2"},
        {"uvec3", "uint3"},
        {"uvec4", "uint4"},
        {"mat2", "float2x2"},
        {"mat3", "float3x3"},
        {"mat4", "float4x4"},
        {"mix", "lerp"},
        {"fract", "frac"},
        {"mod", "fmod"},
        {"inversesqrt", "rsqrt"},
        {"atomicAdd", "InterlockedAdd"},
        {"barrier", "GroupMemoryBarrierWithGroupSync"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (!strcmp(name, pairs[i][0]))
            return pairs[i][1];
    }
    return NULL;
}

void scope_report_unknown(hlsl_parser *p, hlsl_path path, unsigned wanted)
{
    const char *name = path.name->text;
    const char *noun = wanted & WANT_FUNCTION ? "function"
                       : wanted & WANT_VALUE  ? "variable"
                       : wanted & WANT_TYPE   ? "type"
                                              : "namespace";
    const hlsl_symbol *other = scope_resolve(p, path, ~0U);
    diagnostic *subject = other ? parser_error(p, KIND_NAME, path.name, "'%s' is not a %s", name, noun)
                                : parser_error(p, KIND_NAME, path.name, "there is no %s named '%s%s'", noun,
                                               path.scope ? path.scope->prefix : "", name);
    if (!subject)
        return;
    if (other && other->template && !template_is_function(other->template))
        diagnostic_help(subject, "give the template its arguments, as in %s<float>", name);
    if (other) {
        hlsl_note(subject, other->token, "it is declared here");
        return;
    }
    suggestion search = {.wanted = name};
    for (const hlsl_scope *scope = path.scope ? path.scope : p->scope; scope; scope = path.scope ? NULL : scope->parent)
        scope_offer_names(scope, wanted, &search);
    for (const hlsl_intrinsic *row = hlsl_intrinsics; (wanted & WANT_FUNCTION) && row->name; row++)
        suggestion_offer(&search, row->name);
    if (wanted & WANT_TYPE)
        parser_offer_type_names(p, &search);
    if (wanted != WANT_VALUE && hlsl_spelling_of(name))
        search.best = hlsl_spelling_of(name);
    for (const hlsl_token *later = p->next; (wanted & WANT_FUNCTION) && later + 1 < p->end; later++) {
        if (hlsl_token_is(later, name) && later[-1].kind == TOKEN_IDENTIFIER && later[1].kind == TOKEN_LEFT_PAREN &&
            !hlsl_token_is(later - 1, "return") && !hlsl_token_is(later - 1, "else")) {
            hlsl_note(subject, later, "it is declared later, here");
            diagnostic_help(subject, "a function must be declared before its first use: move it up");
            return;
        }
    }
    diagnostic_suggest(subject, search.best);
}

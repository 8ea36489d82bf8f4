/* templates.c: finds the parameters, the name and the end of a template's declaration, and keeps it for later. */
#include "hlsl/parse/templates.h"

static bool is_struct_keyword(const hlsl_token *token)
{
    return hlsl_token_is(token, "struct") || hlsl_token_is(token, "class");
}

static template_parameter parse_parameter(hlsl_parser *p)
{
    template_parameter parameter = {TAKES_NUMBER, .start = p->next};
    const hlsl_token *end = template_end_of_item(p, p->next), *last = p->next;
    while (last < end && last->kind != TOKEN_ASSIGN)
        last = parser_after(p, last);
    parameter.fallback = last < end ? last + 1 : NULL;
    bool has_keyword = hlsl_token_is(p->next, "typename") || is_struct_keyword(p->next);
    if (hlsl_token_is(p->next, "template"))
        parameter.kind = TAKES_TEMPLATE;
    else if (has_keyword && last - p->next <= 2)
        parameter.kind = TAKES_TYPE;
    if (!parser_at(p, TOKEN_IDENTIFIER) && !parser_at(p, TOKEN_COLON_COLON))
        parser_expected(p, "a parameter for the template");
    else if (last - p->next > 1 && last[-1].kind == TOKEN_IDENTIFIER && last[-2].kind != TOKEN_COLON_COLON)
        parameter.name = last - 1;
    for (const hlsl_token *at = p->next; at < end; at++) {
        if (at->kind == TOKEN_ELLIPSIS)
            parser_error(p, KIND_SYNTAX, at, "a template in HLSL has a fixed number of parameters");
    }
    p->next = p->is_lost ? p->next : end;
    return parameter;
}

static void parse_parameters(hlsl_parser *p, hlsl_template *template)
{
    parser_take(p);
    for (bool has_more = !parser_at(p, TOKEN_GREATER); has_more; has_more = parser_accept(p, TOKEN_COMMA)) {
        template_parameter parameter = parse_parameter(p);
        ARRAY_PUSH(p->memory, template->parameters, parameter);
        if (template->parameters.count > HLSL_TEMPLATE_PARAMETER_LIMIT)
            parser_give_up(p, parameter.start, "this template has more parameters than", HLSL_TEMPLATE_PARAMETER_LIMIT);
    }
    parser_expect_close_angle(p);
}

/* The declared name, as in `Outer<T>::name<int>`. */
typedef struct declared_name {
    const hlsl_token *start, *name;
    const hlsl_token *arguments, *owner_arguments; /* each a '<', or NULL */
    const hlsl_token *end;
} declared_name;

static bool ends_name(const hlsl_token *at, bool is_struct)
{
    return at->kind != TOKEN_IDENTIFIER && at->kind != TOKEN_COLON_COLON && at->kind != TOKEN_LESS &&
           (is_struct || at->kind != TOKEN_LEFT_PAREN || !hlsl_token_is(at - 1, "__decltype"));
}

/* It is the last before the parameters, the bases, the body or the value. */
static declared_name find_name(hlsl_parser *p, const hlsl_token *at)
{
    declared_name found = {0};
    bool is_struct = is_struct_keyword(at);
    for (; !ends_name(at, is_struct); at = at->kind == TOKEN_LESS ? parser_after_angles(p, at) : parser_after(p, at)) {
        if (at->kind == TOKEN_LESS)
            found.arguments = at;
        if (at->kind != TOKEN_IDENTIFIER)
            continue;
        if (at[-1].kind == TOKEN_COLON_COLON && found.start)
            found = (declared_name){found.start, at, NULL,
                                    found.owner_arguments ? found.owner_arguments : found.arguments, NULL};
        else
            found = (declared_name){.start = at, .name = at};
        if (hlsl_token_is(at, "operator")) {
            found.name = parser_operator_name(p, at, &found.end);
            return found;
        }
    }
    found.end = at;
    return found;
}

/* Gives the body, if there is one. */
static const hlsl_token *skip_definition(hlsl_parser *p, template_kind kind)
{
    while (kind != TEMPLATE_OTHER && parser_before(p, TOKEN_LEFT_BRACE) && !parser_at(p, TOKEN_SEMICOLON))
        p->next = parser_after(p, p->next);
    const hlsl_token *body = kind == TEMPLATE_OTHER || parser_at(p, TOKEN_LEFT_BRACE) ? p->next : NULL;
    if (kind == TEMPLATE_OTHER)
        parser_skip_past(p, TOKEN_SEMICOLON);
    else if (body)
        parser_skip_brackets(p);
    if (kind == TEMPLATE_STRUCT || !body)
        parser_expect(p, TOKEN_SEMICOLON, "after the template");
    return body;
}

/* A later declaration gives the body and the parameters' names, and keeps the defaults of the first. */
static void redeclare(hlsl_parser *p, hlsl_template *earlier, const hlsl_template *later)
{
    if (earlier->kind != later->kind || earlier->parameters.count != later->parameters.count ||
        (earlier->body && later->body)) {
        scope_report_repeat(p, later->name, earlier->name);
        return;
    }
    if (!later->body)
        return;
    for (uint32_t i = 0; i < later->parameters.count; i++) {
        template_parameter *parameter = &earlier->parameters.items[i];
        const hlsl_token *fallback = parameter->fallback;
        *parameter = later->parameters.items[i];
        parameter->fallback = parameter->fallback ? parameter->fallback : fallback;
    }
    earlier->start = later->start;
    earlier->body = later->body;
}

static void declare(hlsl_parser *p, hlsl_template *template)
{
    bool is_function = template->kind == TEMPLATE_FUNCTION;
    hlsl_symbol *symbol =
        scope_claim(p, scope_home(template->scope), template->name, is_function ? WANT_FUNCTION : WANT_TYPE);
    hlsl_template **link = &symbol->template;
    for (int count = 1; is_function && *link && (*link)->kind == TEMPLATE_FUNCTION; link = &(*link)->next) {
        if (++count > HLSL_OVERLOAD_LIMIT)
            parser_give_up(p, template->name, "this function has more overloads than", HLSL_OVERLOAD_LIMIT);
    }
    if (*link)
        redeclare(p, *link, template);
    else if (symbol->type && !is_function)
        scope_report_repeat(p, template->name, symbol->token);
    else
        *link = template;
}

/* The template that the name at `start` begins with, where `arguments` follow it. */
static hlsl_template *find_primary(hlsl_parser *p, const hlsl_token *start, const hlsl_token *arguments)
{
    hlsl_path path = {.name = start};
    for (const hlsl_symbol *space; path.name + 1 < arguments && (space = scope_resolve(p, path, WANT_SCOPE));)
        path = (hlsl_path){path.name + 2, .scope = space->space ? space->space : space->type->scope};
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_TEMPLATE);
    if (symbol && symbol->template->kind != TEMPLATE_FUNCTION)
        return symbol->template;
    parser_error(p, KIND_NAME, path.name, "there is no template named '%s' to specialise", path.name->text);
    return NULL;
}

static void add_to_primary(hlsl_parser *p, hlsl_template *template, const declared_name *name)
{
    template->pattern = name->owner_arguments ? name->owner_arguments : name->arguments;
    hlsl_template *primary = find_primary(p, name->start, template->pattern);
    if (!primary)
        return;
    if (primary->specialisations.count + primary->outsiders.count == HLSL_OVERLOAD_LIMIT)
        parser_give_up(p, name->name, "this template has more specialisations than", HLSL_OVERLOAD_LIMIT);
    else if (name->owner_arguments)
        ARRAY_PUSH(p->memory, primary->outsiders, template);
    else if (template->body)
        ARRAY_PUSH(p->memory, primary->specialisations, template);
    for (uint32_t i = 0, count = primary->instances.count; name->owner_arguments && i < count; i++)
        template_define_outsider(p, primary->instances.items[i], template);
}

/* `template<>` before a function, or before a member of one instance of a struct. */
static void parse_full_specialisation(hlsl_parser *p, hlsl_template *template, const declared_name *name)
{
    if (name->owner_arguments && !name->arguments) {
        hlsl_scope *outer = p->scope;
        p->scope = template_bind(p, template, &(template_arguments){0}, NULL, NULL);
        parse_global_declaration(p);
        p->scope = outer;
    } else {
        template_parse_function_specialisation(p);
    }
}

/* The scope of a member that is defined outside its struct or namespace. */
static hlsl_scope *find_scope(hlsl_parser *p, const declared_name *name)
{
    const hlsl_token *next = p->next;
    p->next = name->start;
    hlsl_scope *home =
        name->start[1].kind == TOKEN_COLON_COLON || name->owner_arguments ? scope_peek_path(p, 0).scope : NULL;
    p->next = next;
    return scope_inside(p, home);
}

bool parse_template(hlsl_parser *p)
{
    if (!parser_accept_word(p, "template"))
        return false;
    if (!parser_at(p, TOKEN_LESS)) { /* an explicit instantiation, which changes nothing */
        parser_skip_past(p, TOKEN_SEMICOLON);
        return true;
    }
    hlsl_template *template = ARENA_NEW(p->memory, hlsl_template);
    parse_parameters(p, template);
    template->scope = p->scope;
    const hlsl_token *at = template->start = parser_peek(p, 0);
    while (at->kind == TOKEN_LEFT_BRACKET || (hlsl_token_is(at, "template") && at[1].kind == TOKEN_LESS))
        at = at->kind == TOKEN_LEFT_BRACKET ? parser_after(p, at) : parser_after_angles(p, at + 1);
    declared_name name = find_name(p, at);
    if (!name.name || name.name == at) {
        parser_expected(p, "a struct, a function or an alias after the template's parameters");
        return true;
    }
    template->name = name.name;
    template->kind = name.end->kind == TOKEN_LEFT_PAREN ? TEMPLATE_FUNCTION
                     : is_struct_keyword(at)            ? TEMPLATE_STRUCT
                                                        : TEMPLATE_OTHER;
    if (!template->parameters.count && (template->kind == TEMPLATE_FUNCTION || name.owner_arguments)) {
        parse_full_specialisation(p, template, &name);
        return true;
    }
    p->next = name.end;
    template->body = skip_definition(p, template->kind);
    /* Inside the bindings of its struct's parameters, a member template's owner is an ordinary struct. */
    bool is_outsider = name.owner_arguments && !p->scope->binds_parameters;
    if (p->is_lost)
        return true;
    if (template->kind == TEMPLATE_FUNCTION && name.arguments && !is_outsider) {
        parser_error(p, KIND_TYPE, name.name, "a function cannot be specialised in part; overload it instead");
    } else if (is_outsider || name.arguments) {
        add_to_primary(p, template, &name);
    } else {
        template->pattern = name.end;
        template->scope = find_scope(p, &name);
        declare(p, template);
    }
    return true;
}

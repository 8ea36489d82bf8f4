/* function_templates.c: the instances of a function template. A call reads the header of each that might fit, and the
 * body of only the one that it chooses. */
#include "hlsl/parse/templates.h"

static hlsl_function *parse_whole_signature(hlsl_parser *p, template_arguments **given)
{
    hlsl_attributes attributes = parse_attributes(p);
    hlsl_specifiers specifiers = parse_specifiers(p);
    return parse_function_signature(p, &specifiers, &attributes, given);
}

/* A header that makes no sense with these arguments is no error: the template is only passed over. */
static hlsl_function *instantiate(hlsl_parser *p, hlsl_template *template, const hlsl_token *at,
                                  template_arguments arguments, const bool *known)
{
    hlsl_scope *scope = template_bind(p, template, &arguments, known, NULL);
    bool is_new = false;
    template_instance *instance = scope ? template_find_instance(p, template, arguments, at, &is_new) : NULL;
    if (!is_new)
        return instance ? instance->function : NULL;
    hlsl_parser outer = template_begin_reading(p, template->start, scope, true);
    hlsl_function *function = parse_whole_signature(p, NULL);
    if (!template_end_reading(p, &outer, template->start))
        return NULL;
    function->full_name = instance->name;
    function->instance = instance;
    function->pending_body = template->body;
    parser_add_function(p, function);
    return instance->function = function;
}

static hlsl_function *deduce_and_instantiate(hlsl_parser *p, hlsl_template *template, const hlsl_token *at,
                                             deduction *found, hlsl_exprs arguments)
{
    const hlsl_token *pattern = template->pattern;
    for (uint32_t i = 0; i < arguments.count && (i == 0 || pattern->kind == TOKEN_COMMA); i++) {
        deduce_from_type(found, pattern + 1, arguments.items[i]->type);
        pattern = template_end_of_item(p, pattern + 1);
    }
    p->tokens_read_again += (uint64_t)(pattern - template->pattern);
    return found->has_conflict ? NULL : instantiate(p, template, at, found->arguments, found->known);
}

hlsl_candidates template_list_candidates(hlsl_parser *p, const hlsl_symbol *symbol, const hlsl_token *at,
                                         const template_arguments *given, hlsl_exprs arguments)
{
    hlsl_candidates candidates = {0};
    for (hlsl_template *each = symbol->template; template_is_function(each) && !p->is_lost; each = each->next) {
        deduction found = deduction_begin(p, each, given);
        hlsl_function *function = deduce_and_instantiate(p, each, at, &found, arguments);
        if (function)
            ARRAY_PUSH(p->memory, candidates, (hlsl_candidate){function, found.fit});
    }
    return candidates;
}

bool template_is_function(const hlsl_template *template)
{
    return template && template->kind == TEMPLATE_FUNCTION;
}

bool symbol_has_function_template(const hlsl_symbol *symbol)
{
    return symbol &&
           (template_is_function(symbol->template) || (symbol->used && template_is_function(symbol->used->template)));
}

static void take_definition(hlsl_function *function, const hlsl_function *definition, const hlsl_token *body)
{
    for (uint32_t i = definition->is_method, k = function->is_method; i < definition->parameters.count; i++, k++) {
        hlsl_variable *parameter = function->parameters.items[k];
        parameter->name = definition->parameters.items[i]->name;
        parameter->full_name = parameter->name->text;
        parameter->is_const = definition->parameters.items[i]->is_const;
    }
    function->scope = definition->scope;
    function->pending_body = body;
}

/* A prototype and its definition are two templates, known for one function by what they come to. */
static void find_definition(hlsl_parser *p, hlsl_function *function)
{
    const template_instance *instance = function->instance;
    hlsl_template *each =
        scope_find_inside(scope_home(instance->template->scope), instance->template->name->text, WANT_TEMPLATE)
            ->template;
    for (; each && !function->pending_body; each = each->next) {
        bool may_be = each->body && each->parameters.count == instance->arguments.count;
        const hlsl_function *other =
            may_be ? instantiate(p, each, instance->asked_at, instance->arguments, NULL) : NULL;
        if (other && parser_are_same_function(function, other))
            take_definition(function, other, each->body);
    }
}

static void read_body(hlsl_parser *p, hlsl_function *function)
{
    if (function->instance->function == function && !function->pending_body)
        find_definition(p, function);
    const hlsl_token *body = function->pending_body;
    if (!body)
        return;
    function->pending_body = NULL;
    hlsl_parser outer = template_begin_reading(p, body, function->scope, false);
    p->context.instance = function->instance;
    parse_function_body(p, function);
    template_end_reading(p, &outer, body);
}

void template_require_body(hlsl_parser *p, hlsl_function *function)
{
    if (!function->instance || function->is_read)
        return;
    read_body(p, function);
    if (!function->is_read)
        ARRAY_PUSH(p->memory, p->awaited, function);
}

void template_defer_default(hlsl_parser *p, hlsl_variable *parameter)
{
    parameter->pending_initializer = p->next;
    while (parser_before(p, TOKEN_COMMA) && !parser_at(p, TOKEN_RIGHT_PAREN))
        p->next = parser_after(p, p->next);
}

void template_require_default(hlsl_parser *p, const hlsl_function *function, hlsl_variable *parameter)
{
    if (parameter->initializer)
        return;
    hlsl_parser outer = template_begin_reading(p, parameter->pending_initializer, function->scope, false);
    p->context.instance = function->instance;
    p->function = outer.function;
    parameter->initializer = parse_initializer(p, &parameter->type);
    template_end_reading(p, &outer, parameter->pending_initializer);
}

void template_read_awaited_bodies(hlsl_parser *p)
{
    for (uint32_t i = 0; i < p->awaited.count && !p->is_lost; i++) {
        if (!p->awaited.items[i]->is_read)
            read_body(p, p->awaited.items[i]);
    }
}

void template_parse_function_specialisation(hlsl_parser *p)
{
    template_arguments *given = NULL;
    const hlsl_function *special = parse_whole_signature(p, &given);
    const hlsl_token *body = parser_at(p, TOKEN_LEFT_BRACE) ? p->next : NULL;
    if (body)
        parser_skip_brackets(p);
    else
        parser_expect(p, TOKEN_SEMICOLON, "after the function");
    hlsl_exprs arguments = {0};
    for (uint32_t i = 0; i < special->parameters.count; i++)
        ARRAY_PUSH(p->memory, arguments, ARENA_MAKE(p->memory, hlsl_expr, .type = special->parameters.items[i]->type));
    const hlsl_symbol *symbol = scope_find_inside(scope_home(special->scope), special->name->text, WANT_TEMPLATE);
    bool is_found = false;
    for (hlsl_template *each = symbol ? symbol->template : NULL; template_is_function(each) && !p->is_lost;
         each = each->next) {
        deduction found = deduction_begin(p, each, given);
        deduce_from_type(&found, each->start, special->result.type);
        hlsl_function *function = deduce_and_instantiate(p, each, special->name, &found, arguments);
        if (!function || !parser_are_same_function(function, special))
            continue;
        is_found = true;
        if (function->is_read)
            parser_error(p, KIND_TYPE, special->name, "%s is specialised after it was used", function->full_name);
        take_definition(function, special, body);
    }
    if (!is_found && !special->unsupported)
        parser_error(p, KIND_NAME, special->name, "no template named '%s' comes to this function", special->name->text);
}

/* instances.c: gives a template its arguments, and makes the instances of structs, aliases and variables. */
#include "hlsl/parse/templates.h"

enum { NAME_LENGTH_LIMIT = 200, TOKENS_FOR_A_READING = 8 };

hlsl_parser template_begin_reading(hlsl_parser *p, const hlsl_token *start, hlsl_scope *scope, bool is_tentative)
{
    if (p->context.reading_depth == HLSL_TEMPLATE_DEPTH_LIMIT)
        parser_give_up(p, p->next, "templates use each other deeper than", HLSL_TEMPLATE_DEPTH_LIMIT);
    hlsl_parser outer = *p;
    p->context = (parser_context){.instance = outer.context.instance,
                                  .is_tentative = is_tentative,
                                  .reading_depth = outer.context.reading_depth + 1};
    p->next = start;
    p->scope = scope;
    p->function = NULL;
    p->block = NULL;
    return outer;
}

bool template_end_reading(hlsl_parser *p, const hlsl_parser *outer, const hlsl_token *start)
{
    bool went_well = !p->is_lost;
    p->tokens_read_again += (uint64_t)MAX(p->next - start, 0) + TOKENS_FOR_A_READING;
    p->is_lost = p->has_given_up || outer->is_lost;
    p->context = outer->context;
    p->next = outer->next;
    p->scope = outer->scope;
    p->function = outer->function;
    p->block = outer->block;
    if (p->tokens_read_again > HLSL_TEMPLATE_TOKEN_LIMIT)
        parser_give_up(p, p->next, "the instances of this file's templates have more tokens than",
                       HLSL_TEMPLATE_TOKEN_LIMIT);
    return went_well;
}

void parser_note_instances(const hlsl_parser *p, diagnostic *subject)
{
    const template_instance *innermost = p->context.instance;
    for (const template_instance *each = innermost; subject && each; each = each->asked_by) {
        if (each == innermost || !each->asked_by)
            hlsl_note(subject, each->asked_at, arena_format(p->memory, "in %s, which is needed here", each->name));
    }
}

void parser_skip_pattern(hlsl_parser *p)
{
    if (p->scope->binds_parameters && parser_at(p, TOKEN_LESS))
        p->next = parser_after_angles(p, p->next);
}

static template_argument parse_argument(hlsl_parser *p)
{
    hlsl_path path = scope_peek_path(p, 0);
    const hlsl_symbol *symbol = path.instance ? NULL : scope_resolve(p, path, WANT_TEMPLATE | WANT_TYPE | WANT_VALUE);
    if (symbol && symbol->template && parser_peek(p, path.token_count)->kind != TOKEN_LEFT_PAREN &&
        parser_peek(p, path.token_count)->kind != TOKEN_LESS) {
        scope_take_path(p);
        return (template_argument){.template = symbol->template};
    }
    uint32_t length = parser_measure_type(p, 0);
    if (length && parser_peek(p, length)->kind != TOKEN_LEFT_PAREN)
        return (template_argument){.type = parse_type(p)->plain};
    const hlsl_expr *number = parse_template_number(p);
    if (expr_is_unknown(number))
        return (template_argument){.type = &hlsl_unknown_type};
    return (template_argument){.number = expr_integer(p, number, "a template's argument", INT64_MIN, INT64_MAX)};
}

template_arguments *parse_template_arguments(hlsl_parser *p)
{
    template_arguments *arguments = ARENA_NEW(p->memory, template_arguments);
    if (!parser_enter(p))
        return arguments;
    parser_take(p);
    for (bool has_more = !parser_closes_list(parser_peek(p, 0)); has_more; has_more = parser_accept(p, TOKEN_COMMA)) {
        template_argument argument = parse_argument(p);
        ARRAY_PUSH(p->memory, *arguments, argument);
    }
    parser_expect_close_angle(p);
    parser_leave(p);
    return arguments;
}

static template_parameter_kind kind_of(const template_argument *argument)
{
    return argument->type ? TAKES_TYPE : argument->template ? TAKES_TEMPLATE : TAKES_NUMBER;
}

static void bind_number(hlsl_parser *p, const template_parameter *parameter, template_argument *argument)
{
    p->next = parameter->start;
    const hlsl_type *type = parse_specifiers(p).type;
    if (type->kind != TYPE_UNKNOWN && (type->kind != TYPE_SCALAR || type_is_real(type)))
        expr_error(p, parameter->start, "a template takes types and integers, not a %s", type->name);
    if (parameter->name && !p->is_lost) {
        const hlsl_variable *constant = parser_declare_constant(p, parameter->name, type, argument->number);
        argument->number = expr_integer(p, constant->initializer, "a template's argument", INT64_MIN, INT64_MAX);
    }
}

static bool bind_parameter(hlsl_parser *p, hlsl_scope *scope, const template_parameter *parameter,
                           template_argument *argument, bool is_known, const hlsl_token *blame)
{
    static const char *const kinds[] = {
        [TAKES_TYPE] = "a type", [TAKES_NUMBER] = "a number", [TAKES_TEMPLATE] = "a template"};
    const char *name = parameter->name ? parameter->name->text : "a parameter";
    hlsl_parser outer = template_begin_reading(p, parameter->start, scope, !blame || p->context.is_tentative);
    if (!is_known && parameter->fallback) {
        p->next = parameter->fallback;
        *argument = parse_argument(p);
    }
    bool is_given = is_known || parameter->fallback;
    if (!is_given)
        parser_error(p, KIND_TYPE, blame, "the template needs an argument for '%s'", name);
    else if (kind_of(argument) != parameter->kind)
        parser_error(p, KIND_TYPE, blame, "the template needs %s for '%s', but is given %s", kinds[parameter->kind],
                     name, kinds[kind_of(argument)]);
    else if (parameter->kind == TAKES_NUMBER)
        bind_number(p, parameter, argument);
    hlsl_symbol *symbol =
        parameter->name && parameter->kind != TAKES_NUMBER ? scope_declare(p, scope, parameter->name) : NULL;
    if (symbol) {
        symbol->type = argument->type;
        symbol->template = argument->template;
    }
    return template_end_reading(p, &outer, parameter->start) && is_given && kind_of(argument) == parameter->kind;
}

hlsl_scope *template_bind(hlsl_parser *p, const hlsl_template *template, template_arguments *arguments,
                          const bool *known, const hlsl_token *blame)
{
    uint32_t count = template->parameters.count, given = arguments->count;
    if (given > count && blame)
        parser_error(p, KIND_TYPE, blame, "'%s' takes %u argument%s, but is given %u", template->name->text, count,
                     count == 1 ? "" : "s", given);
    hlsl_scope *scope =
        ARENA_MAKE(p->memory, hlsl_scope, template->scope, .prefix = template->scope->prefix, .binds_parameters = true);
    bool suits = given <= count;
    for (uint32_t i = 0; i < count && suits; i++) {
        if (i == arguments->count)
            ARRAY_PUSH(p->memory, *arguments, (template_argument){0});
        suits = arguments->items[i].type != &hlsl_unknown_type &&
                bind_parameter(p, scope, &template->parameters.items[i], &arguments->items[i],
                               known ? known[i] : i < given, blame);
    }
    return suits ? scope : NULL;
}

static const char *spell_instance(hlsl_parser *p, const hlsl_template *template, template_arguments arguments)
{
    const char *name = scope_full_name(p, template->scope, template->name->text);
    for (uint32_t i = 0; i < arguments.count; i++) {
        const template_argument *each = &arguments.items[i];
        const char *spelling = each->type       ? each->type->name
                               : each->template ? each->template->name->text
                                                : arena_format(p->memory, "%lld", (long long)each->number);
        name = arena_format(p->memory, "%s%s%s", name, i ? ", " : "<", spelling);
    }
    return arena_format(p->memory, "%.*s%s>", NAME_LENGTH_LIMIT, name, strlen(name) > NAME_LENGTH_LIMIT ? "..." : "");
}

template_instance *template_find_instance(hlsl_parser *p, hlsl_template *template, template_arguments arguments,
                                          const hlsl_token *at, bool *is_new)
{
    size_t size_bytes = arguments.count * sizeof *arguments.items;
    template_instance *instance = map_get(&template->instances_by_arguments, arguments.items, size_bytes);
    *is_new = !instance;
    if (instance)
        return instance;
    instance = ARENA_MAKE(p->memory, template_instance, template, arguments, spell_instance(p, template, arguments), at,
                          .asked_by = p->context.instance);
    map_put(p->memory, &template->instances_by_arguments, arguments.items, size_bytes, instance);
    ARRAY_PUSH(p->memory, template->instances, instance);
    return instance;
}

/* The bindings under which a specialisation's pattern spells the instance's arguments, or NULL. */
static hlsl_scope *match(hlsl_parser *p, const template_instance *instance, const hlsl_template *candidate, int *fit)
{
    deduction found = deduction_begin(p, candidate, NULL);
    deduce_from_arguments(&found, candidate->pattern, instance->arguments);
    hlsl_scope *scope = found.has_conflict ? NULL : template_bind(p, candidate, &found.arguments, found.known, NULL);
    if (!scope)
        return NULL;
    hlsl_parser outer = template_begin_reading(p, candidate->pattern, scope, true);
    template_arguments *spelt = parse_template_arguments(p);
    if (!template_end_reading(p, &outer, candidate->pattern) ||
        !template_bind(p, instance->template, spelt, NULL, NULL))
        return NULL;
    *fit = candidate->parameters.count ? found.fit : INT32_MAX;
    return memcmp(spelt->items, instance->arguments.items, spelt->count * sizeof *spelt->items) ? NULL : scope;
}

/* The bindings of the most specialised definition that fits. NULL where that has no body yet. */
static hlsl_scope *choose_definition(hlsl_parser *p, template_instance *instance)
{
    const hlsl_template *primary = instance->template, *best = NULL, *rival = NULL;
    hlsl_scope *scope = NULL;
    for (uint32_t i = 0; i < primary->specialisations.count && !p->is_lost; i++) {
        int fit = 0;
        hlsl_scope *matched = match(p, instance, primary->specialisations.items[i], &fit);
        if (!matched || (best && fit < instance->chosen_fit))
            continue;
        rival = best && fit == instance->chosen_fit ? best : NULL;
        best = primary->specialisations.items[i];
        instance->chosen_fit = fit;
        scope = matched;
    }
    if (rival)
        hlsl_note(
            parser_error(p, KIND_TYPE, best->name, "more than one specialisation fits %s equally well", instance->name),
            rival->name, "another is here");
    instance->chosen = best ? best : primary->body ? primary : NULL;
    return best || !primary->body ? scope : template_bind(p, primary, &instance->arguments, NULL, NULL);
}

static void read_definition(hlsl_parser *p, const template_instance *instance, const hlsl_token *start,
                            hlsl_scope *scope)
{
    hlsl_parser outer = template_begin_reading(p, start, scope, false);
    p->context.instance = instance;
    parse_global_declaration(p);
    template_end_reading(p, &outer, start);
}

void template_define_outsider(hlsl_parser *p, const template_instance *instance, const hlsl_template *outsider)
{
    int fit = 0;
    bool is_alike = instance->chosen && instance->chosen->parameters.count == outsider->parameters.count;
    hlsl_scope *scope = is_alike ? match(p, instance, outsider, &fit) : NULL;
    if (scope && fit == instance->chosen_fit)
        read_definition(p, instance, outsider->start, scope);
}

void parser_complete_type(hlsl_parser *p, const hlsl_type *type)
{
    template_instance *instance = type->kind == TYPE_STRUCT ? type->scope->instance : NULL;
    hlsl_scope *scope = instance && !instance->chosen && !p->is_lost ? choose_definition(p, instance) : NULL;
    if (!scope)
        return;
    /* So the definition completes what seems to have been declared just before it. */
    type->scope->parent = scope;
    scope_declare(p, scope, instance->template->name)->type = type;
    read_definition(p, instance, instance->chosen->start, scope);
    for (uint32_t i = 0; i < instance->template->outsiders.count; i++)
        template_define_outsider(p, instance, instance->template->outsiders.items[i]);
}

/* A struct is only declared, until parser_complete_type. */
static hlsl_symbol *instantiate(hlsl_parser *p, hlsl_template *template, const hlsl_token *name,
                                template_arguments *arguments)
{
    bool is_new = false;
    template_instance *instance = template_bind(p, template, arguments, NULL, name)
                                      ? template_find_instance(p, template, *arguments, name, &is_new)
                                      : NULL;
    if (is_new && template->kind == TEMPLATE_STRUCT) {
        hlsl_type *type = parser_new_struct(p, instance->name, template->scope);
        type->scope->instance = instance;
        instance->symbol = ARENA_MAKE(p->memory, hlsl_symbol, name->text, template->name, .type = type);
    } else if (is_new) {
        hlsl_scope *scope = choose_definition(p, instance);
        if (scope)
            read_definition(p, instance, instance->chosen->start, scope);
        instance->symbol = scope ? scope_find_inside(scope, template->name->text, WANT_TYPE | WANT_VALUE) : NULL;
    } else if (instance && !instance->symbol) {
        parser_error(p, KIND_TYPE, name, "%s is defined in terms of itself", instance->name);
    }
    p->is_lost |= !instance || !instance->symbol;
    return instance ? instance->symbol : NULL;
}

/* The parser looks ahead at a name several times, and lists nest, so what each use gave is kept. */
typedef struct template_use {
    hlsl_symbol *symbol;
    uint32_t token_count;
} template_use;

void scope_peek_instance(hlsl_parser *p, hlsl_path *path)
{
    const hlsl_symbol *symbol = scope_resolve(p, *path, WANT_TEMPLATE),
                      *value = symbol ? scope_resolve(p, *path, WANT_VALUE) : NULL;
    if (!symbol || symbol->template->kind == TEMPLATE_FUNCTION ||
        (value && (value->owner || value->variable->storage == STORAGE_LOCAL)))
        return;
    const void *key[] = {path->name, p->scope};
    template_use *use = map_get(&p->template_uses, (const void *)key, sizeof key);
    if (!use) {
        use = ARENA_NEW(p->memory, template_use);
        const hlsl_token *next = p->next;
        p->next = path->name + 1;
        template_arguments *arguments = parse_template_arguments(p);
        use->token_count = (uint32_t)(p->next - path->name - 1);
        use->symbol = p->is_lost ? NULL : instantiate(p, symbol->template, path->name, arguments);
        p->next = next;
        map_put(p->memory, &p->template_uses, (const void *)key, sizeof key, use);
    }
    p->is_lost |= !use->symbol;
    path->instance = use->symbol;
    path->token_count += use->token_count;
}

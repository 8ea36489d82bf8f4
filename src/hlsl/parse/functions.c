/* functions.c: the headers and bodies of functions and methods. A prototype and its definition are one function. */
#include "hlsl/check/typing.h"

bool parser_at_function(hlsl_parser *p)
{
    hlsl_path path = scope_peek_path(p, 0);
    return path.name->kind == TOKEN_IDENTIFIER &&
           (parser_peek(p, path.token_count)->kind == TOKEN_LEFT_PAREN ||
            (hlsl_token_is(path.name, "operator") && parser_peek(p, path.token_count)->kind != TOKEN_SEMICOLON));
}

static hlsl_variable *parse_parameter(hlsl_parser *p)
{
    if (parse_attributes(p).first_plain)
        parser_fxc_refuses(p, p->next, "an attribute before a parameter");
    const hlsl_token *start = p->next;
    hlsl_specifiers specifiers = (p->context.instance ? parse_specifiers_lazily : parse_specifiers)(p);
    parser_check_modifiers(p, &specifiers, OF_PARAMETER);
    if (!parser_at(p, TOKEN_IDENTIFIER))
        parser_fxc_refuses(p, start, "a parameter with no name");
    const hlsl_token *name = parser_at(p, TOKEN_IDENTIFIER) ? parser_take(p) : parser_make_name(p, start, "");
    hlsl_variable *parameter = parser_new_variable(p, name, &specifiers);
    parameter->full_name = parameter->name->text;
    parameter->is_const |=
        hlsl_token_is(specifiers.type_start, "InputPatch") || hlsl_token_is(specifiers.type_start, "OutputPatch");
    parameter->is_output = specifiers.modifiers & (MODIFIER_OUT | MODIFIER_SHARED);
    parameter->is_input = (specifiers.modifiers & MODIFIER_IN) || !(specifiers.modifiers & MODIFIER_OUT);
    const hlsl_type *type = parameter->type = parse_dimensions(p, parameter->type);
    if (type->kind == TYPE_VOID || type->kind == TYPE_STRING ||
        (type_is_unbounded(type) && type_innermost(type)->kind != TYPE_RESOURCE))
        parameter->type = expr_error(p, start, "a parameter cannot be %s, whose size is not known", type->name)->type;
    else if (type->unsupported)
        parser_unsupported(p, start, type->unsupported);
    parse_suffixes(p, parameter, OF_PARAMETER);
    if (parser_accept(p, TOKEN_ASSIGN)) {
        if (p->context.reading_depth)
            template_defer_default(p, parameter);
        else
            parameter->initializer = parse_initializer(p, &parameter->type);
    }
    if (parameter->initializer && (parameter->is_output || expr_find_variable(parameter->initializer)))
        parser_fxc_refuses(p, parameter->initializer->token,
                           "a default argument for an output, or one that is not a constant");
    return parameter;
}

static void parse_parameters(hlsl_parser *p, hlsl_function *function)
{
    parser_expect(p, TOKEN_LEFT_PAREN, "before the parameters");
    if (parser_peek(p, 1)->kind == TOKEN_RIGHT_PAREN)
        parser_accept_word(p, "void");
    for (bool has_more = parser_before(p, TOKEN_RIGHT_PAREN); has_more; has_more = parser_accept(p, TOKEN_COMMA)) {
        hlsl_variable *parameter = parse_parameter(p);
        ARRAY_PUSH(p->memory, function->parameters, parameter);
    }
    parser_expect(p, TOKEN_RIGHT_PAREN, "or ',' after the parameter");
}

static bool have_same_parameters(const hlsl_function *earlier, const hlsl_function *later)
{
    const hlsl_variables *a = &earlier->parameters, *b = &later->parameters;
    if (a->count - earlier->is_method != b->count - later->is_method)
        return false;
    for (uint32_t i = 0; i < b->count - later->is_method; i++) {
        const hlsl_variable *first = a->items[i + earlier->is_method], *second = b->items[i + later->is_method];
        if (first->type->plain != second->type->plain || first->is_output != second->is_output ||
            first->is_input != second->is_input || first->type->kind == TYPE_UNKNOWN)
            return false;
    }
    return true;
}

bool parser_are_same_function(const hlsl_function *a, const hlsl_function *b)
{
    return have_same_parameters(a, b) && a->result.type->plain == b->result.type->plain;
}

static void add_this(hlsl_parser *p, hlsl_function *function, const hlsl_type *owner)
{
    const hlsl_token *name = parser_make_name(p, function->name, "this");
    hlsl_variable *self = parser_new_variable(p, name, &(hlsl_specifiers){.type = owner});
    self->full_name = name->text;
    self->is_input = self->is_output = true;
    hlsl_variables all = {0};
    ARRAY_PUSH(p->memory, all, self);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        ARRAY_PUSH(p->memory, all, function->parameters.items[i]);
    function->parameters = all;
    function->is_method = true;
}

void parser_add_function(hlsl_parser *p, hlsl_function *function)
{
    if (function->is_member && !function->is_static)
        add_this(p, function, scope_home(function->scope)->owner);
    ARRAY_PUSH(p->memory, p->unit->functions, function);
}

static void merge_group_size(hlsl_parser *p, hlsl_function *earlier, const hlsl_function *later)
{
    bool differs = memcmp(earlier->group_size, later->group_size, sizeof later->group_size) != 0;
    if (!later->group_size_token || !differs)
        return;
    if (!earlier->group_size_token)
        parser_fxc_refuses(p, later->group_size_token, "a kernel whose first declaration has no numthreads");
    else
        hlsl_remark(p->unit, CONCERN_COMPILERS_DIFFER, later->group_size_token,
                    "FXC takes the numthreads of the first declaration, as treadle does, and DXC takes this one");
    if (earlier->group_size_token && !p->unit->needs_dxc)
        return;
    earlier->group_size_token = later->group_size_token;
    memcpy(earlier->group_size, later->group_size, sizeof later->group_size);
    earlier->wave_size = later->wave_size;
}

/* The definition's names hold, and the default arguments of either. */
static void merge(hlsl_parser *p, hlsl_function *earlier, hlsl_function *later)
{
    if (earlier->result.type->plain != later->result.type->plain && later->result.type->kind != TYPE_UNKNOWN)
        hlsl_note(parser_error(p, KIND_TYPE, later->name, "'%s' returns %s here, but %s where it was first declared",
                               later->name->text, later->result.type->name, earlier->result.type->name),
                  earlier->name, "the first declaration is here");
    if (later->is_static && !earlier->is_static)
        expr_error(p, later->name, "'%s' is static here, but not where it was first declared", later->name->text);
    else if (earlier->is_static && !later->is_static)
        parser_fxc_refuses(p, later->name, "a function that is static in only one of its declarations");
    if (earlier->is_defined)
        return;
    for (uint32_t i = 0; i < later->parameters.count; i++) {
        hlsl_variable **slot = &earlier->parameters.items[i + earlier->is_method],
                      *parameter = later->parameters.items[i];
        if (parameter->initializer && (*slot)->initializer)
            expr_error(p, parameter->initializer->token,
                       "the first declaration has already given this default argument");
        else if (parameter->initializer)
            parser_fxc_refuses(p, parameter->initializer->token, "a default argument that the first declaration lacks");
        parameter->initializer = parameter->initializer ? parameter->initializer : (*slot)->initializer;
        parameter->pending_initializer =
            parameter->pending_initializer ? parameter->pending_initializer : (*slot)->pending_initializer;
        *slot = parameter;
    }
    earlier->name = later->name;
    earlier->scope = later->scope;
    earlier->result.semantic = later->result.semantic ? later->result.semantic : earlier->result.semantic;
    merge_group_size(p, earlier, later);
}

static void check_defaults(hlsl_parser *p, const hlsl_variables *parameters)
{
    for (uint32_t i = 1; i < parameters->count; i++) {
        if (parameters->items[i - 1]->initializer && !parameters->items[i]->initializer)
            expr_error(p, parameters->items[i]->name,
                       "this parameter needs a default argument, since the one before it has one");
    }
}

static hlsl_function *declare(hlsl_parser *p, hlsl_function *function)
{
    hlsl_scope *home = scope_home(function->scope);
    hlsl_function **link = &scope_claim(p, home, function->name, WANT_FUNCTION)->function;
    for (int count = 1; *link; link = &(*link)->next_overload) {
        if (++count > HLSL_OVERLOAD_LIMIT)
            parser_give_up(p, function->name, "this function has more overloads than", HLSL_OVERLOAD_LIMIT);
        if (!have_same_parameters(*link, function))
            continue;
        /* `template<>` replaces the method of one instance. */
        if ((*link)->pending_body && !function->instance)
            (*link)->is_defined = false;
        if ((*link)->is_defined && parser_at(p, TOKEN_LEFT_BRACE)) {
            scope_report_repeat(p, function->name, (*link)->name);
            return function;
        }
        merge(p, *link, function);
        return *link;
    }
    check_defaults(p, &function->parameters);
    if (home->owner && home->owner->is_complete)
        parser_error(p, KIND_NAME, function->name, "%s declares no method '%s' with these parameters",
                     home->owner->name, function->name->text);
    parser_add_function(p, function);
    return *link = function;
}

hlsl_function *parse_function_signature(hlsl_parser *p, const hlsl_specifiers *specifiers,
                                        const hlsl_attributes *attributes, template_arguments **given)
{
    hlsl_path path = scope_take_path(p);
    bool is_operator = hlsl_token_is(path.name, "operator");
    if (is_operator)
        path.name = parser_operator_name(p, path.name, &p->next);
    if (given && parser_at(p, TOKEN_LESS))
        *given = parse_template_arguments(p);
    hlsl_function *function = ARENA_NEW(p->memory, hlsl_function), *outer_function = p->function;
    hlsl_scope *outer_scope = p->scope;
    /* A member template that is defined outside its struct has been put inside already. */
    p->scope = function->scope = scope_inside(p, path.scope == scope_home(p->scope) ? NULL : path.scope);
    p->function = function;
    function->name = path.name;
    function->instance = p->context.instance;
    function->full_name = scope_full_name(p, p->scope, path.name->text);
    function->result = *parser_new_variable(p, path.name, specifiers);
    function->result.full_name = "return";
    function->result.is_output = true;
    function->is_member = scope_home(p->scope)->owner;
    function->is_static = specifiers->modifiers & MODIFIER_STATIC;
    parser_check_modifiers(p, specifiers, OF_FUNCTION);
    parser_set_group_size(p, attributes, function);
    if (specifiers->type->unsupported)
        parser_unsupported(p, path.name, specifiers->type->unsupported);
    function->is_other_stage = attributes->other_stage && attributes->group_size_token;
    if (function->is_other_stage)
        parser_unsupported(p, path.name,
                           arena_format(p->memory, "'%s' belongs to %s, which treadle does not support",
                                        path.name->text, attributes->other_stage));
    parse_parameters(p, function);
    if (is_operator)
        parser_check_operator(p, function);
    if (parser_at(p, TOKEN_LEFT_BRACKET))
        parser_fxc_refuses(p, p->next, "dimensions after the parameters; return a typedef of the array");
    function->result.type = parse_dimensions(p, function->result.type);
    if (function->is_member && p->unit->needs_dxc)
        parser_accept_word(p, "const");
    parse_suffixes(p, &function->result, OF_FUNCTION);
    if (function->result.semantic && function->result.type->kind == TYPE_VOID && function->group_size_token)
        expr_error(p, function->result.semantic, "a kernel returns nothing, so it cannot have a semantic");
    else if (function->result.semantic && function->result.type->kind == TYPE_VOID)
        parser_fxc_refuses(p, function->result.semantic, "a semantic on a function that returns nothing");
    p->function = outer_function;
    p->scope = outer_scope;
    return function;
}

hlsl_function *parse_function_header(hlsl_parser *p, const hlsl_specifiers *specifiers,
                                     const hlsl_attributes *attributes)
{
    hlsl_function *function = parse_function_signature(p, specifiers, attributes, NULL);
    if (!p->is_lost)
        function = declare(p, function);
    function->is_defined |= parser_at(p, TOKEN_LEFT_BRACE);
    return function;
}

bool parser_defer_body(hlsl_parser *p, hlsl_function *function)
{
    if (!p->context.instance || !parser_at(p, TOKEN_LEFT_BRACE))
        return false;
    function->pending_body = p->next;
    parser_skip_brackets(p);
    return true;
}

void parse_function_body(hlsl_parser *p, hlsl_function *function)
{
    hlsl_parser outer = *p;
    function->is_read = true;
    p->function = function;
    p->scope = function->scope;
    p->block = NULL;
    p->context.loop_depth = p->context.switch_depth = 0;
    scope_push(p)->holds_parameters = true;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        if (function->parameters.items[i]->name->text[0])
            scope_add_variable(p, function->parameters.items[i]);
    }
    uint32_t error_count = p->unit->messages->error_count;
    function->body = parse_block(p);
    const hlsl_type *result = function->result.type;
    if (!function->has_return && result->kind < TYPE_VOID && error_count == p->unit->messages->error_count)
        expr_error(p, function->name, "'%s' must return a %s, but it has no return statement", function->name->text,
                   result->name);
    p->function = outer.function;
    p->scope = outer.scope;
    p->block = outer.block;
    p->context = outer.context;
}

/* declarations.c: variables, typedefs, cbuffers and namespaces. */
#include "hlsl/check/typing.h"

hlsl_variable *parser_new_variable(hlsl_parser *p, const hlsl_token *name, const hlsl_specifiers *specifiers)
{
    unsigned modifiers = specifiers->modifiers;
    return ARENA_MAKE(p->memory, hlsl_variable, .name = name, .full_name = scope_full_name(p, p->scope, name->text),
                      .type = specifiers->type, .interpolation = specifiers->interpolation,
                      .is_const = modifiers & MODIFIER_CONST, .is_precise = modifiers & MODIFIER_PRECISE,
                      .is_coherent = modifiers & MODIFIER_COHERENT, .is_uniform = modifiers & MODIFIER_UNIFORM,
                      .is_in_function = p->function != NULL, .given = HLSL_NO_REGISTER);
}

/* Inner braces mean nothing in HLSL: only the order of the scalars counts. */
static void parse_list(hlsl_parser *p, hlsl_exprs *items)
{
    if (!parser_enter(p))
        return;
    parser_take(p);
    while (parser_before(p, TOKEN_RIGHT_BRACE)) {
        if (parser_at(p, TOKEN_LEFT_BRACE)) {
            if (parser_peek(p, 1)->kind == TOKEN_RIGHT_BRACE && !p->unit->needs_dxc)
                expr_error(p, p->next, "a list inside a list cannot be empty");
            parse_list(p, items);
        } else {
            hlsl_expr *item = expr_contents(p, parse_assignment(p));
            ARRAY_PUSH(p->memory, *items, item);
        }
        if (!parser_accept(p, TOKEN_COMMA))
            break;
    }
    parser_expect(p, TOKEN_RIGHT_BRACE, "or ',' in the list");
    parser_leave(p);
}

hlsl_expr *parse_initializer(hlsl_parser *p, const hlsl_type **type)
{
    const hlsl_token *start = p->next;
    bool is_list = parser_at(p, TOKEN_LEFT_BRACE);
    hlsl_exprs items = {0};
    if (is_list) {
        parse_list(p, &items);
        items = parser_pack_bit_fields(p, *type, items);
    } else {
        hlsl_expr *item = parse_assignment(p);
        ARRAY_PUSH(p->memory, items, item);
    }
    if ((*type)->kind == TYPE_STRING && is_list) {
        for (uint32_t i = 0; i < items.count; i++)
            expr_convert(p, items.items[i], *type);
        return expr_new(p, EXPR_UNKNOWN, *type, start, NULL, 0);
    }
    if ((*type)->kind == TYPE_ARRAY && !(*type)->length) {
        uint64_t total = 0, each = MAX((*type)->element->scalar_count, 1);
        for (uint32_t i = 0; i < items.count; i++)
            total += items.items[i]->type->scalar_count;
        uint32_t length = (uint32_t)MIN(MAX((total + each - 1) / each, 1), UINT32_MAX);
        *type = expr_any_unknown(items.items, items.count)
                    ? &hlsl_unknown_type
                    : parser_limit_type(p, type_array(p->types, (*type)->element, length), start);
    }
    return is_list ? expr_construct(p, *type, items, start) : expr_convert(p, items.items[0], *type);
}

static hlsl_block *add_block(hlsl_parser *p, const char *name, const hlsl_token *token, hlsl_register given)
{
    hlsl_block *block = ARENA_MAKE(p->memory, hlsl_block, .name = name, .token = token, .given = given);
    ARRAY_PUSH(p->memory, p->unit->blocks, block);
    return block;
}

static void add_uniform(hlsl_parser *p, hlsl_variable *variable)
{
    if (variable->type->kind == TYPE_UNKNOWN && parser_names_object(variable->type->name))
        return;
    if (variable->type->unsupported) {
        /* The offsets of the other constants depend on its size. */
        parser_unsupported(p, variable->name, variable->type->unsupported);
        return;
    }
    if (!p->block && !p->loose_uniforms)
        p->loose_uniforms = add_block(p, "$Globals", variable->name, HLSL_NO_REGISTER);
    variable->block = p->block ? p->block : p->loose_uniforms;
    variable->member = variable->block->members.count;
    ARRAY_PUSH(p->memory, variable->block->members, variable);
    if (variable->initializer && variable->initializer->kind != EXPR_CONSTANT) {
        if (!expr_is_unknown(variable->initializer))
            diagnostic_help(hlsl_warning(p->unit->messages, KIND_TYPE, variable->initializer->token,
                                         "the default value of '%s' is not a constant, so it is ignored",
                                         variable->name->text),
                            "declare it `static` to have it computed when the kernel starts");
        variable->initializer = NULL;
    }
}

static hlsl_storage choose_storage(const hlsl_parser *p, const hlsl_specifiers *specifiers,
                                   const hlsl_attributes *attributes, const hlsl_type *type)
{
    if (specifiers->modifiers & MODIFIER_SHARED)
        return STORAGE_SHARED;
    if ((specifiers->modifiers & MODIFIER_STATIC) || attributes->is_specialisation)
        return STORAGE_STATIC;
    if (p->function)
        return STORAGE_LOCAL;
    return type_innermost(type)->kind == TYPE_RESOURCE ? STORAGE_RESOURCE : STORAGE_UNIFORM;
}

static void check_variable(hlsl_parser *p, hlsl_variable *variable)
{
    const hlsl_type *type = variable->type;
    const hlsl_token *name = variable->name;
    bool lacks_length = type_is_unbounded(type);
    if (lacks_length && variable->storage == STORAGE_RESOURCE)
        hlsl_remark(p->unit, CONCERN_NEWER_MODEL, name, "an array of resources with no length needs Shader Model 5.1");
    else if (lacks_length)
        variable->type = expr_error(p, name, "the array '%s' needs a length or an initialiser", name->text)->type;
    else if (type->kind == TYPE_VOID || type_is_incomplete(type))
        variable->type = expr_error(p, name, "a variable cannot be %s, whose size is not known", type->name)->type;
    else if (variable->storage == STORAGE_SHARED && p->function)
        diagnostic_help(parser_error(p, KIND_TYPE, name, "a groupshared variable cannot be declared in a function"),
                        "move '%s' outside the function", name->text);
    else if (variable->storage == STORAGE_SHARED && type->holds_resource)
        expr_error(p, name, "a groupshared variable cannot hold a resource");
    else if (variable->storage == STORAGE_LOCAL && variable->is_const && !variable->initializer)
        expr_error(p, name, "'%s' is const, so it needs an initialiser", name->text);
    else if (type->unsupported && p->function)
        parser_unsupported(p, name, type->unsupported);
    if (variable->storage == STORAGE_SHARED && variable->initializer) {
        diagnostic_help(hlsl_warning(p->unit->messages, KIND_TYPE, name,
                                     "the initialiser of '%s' is ignored, since it is groupshared", name->text),
                        "have the threads write it, and then call GroupMemoryBarrierWithGroupSync()");
        variable->initializer = NULL;
    }
}

static bool holds_numbers(const hlsl_type *type)
{
    bool does = type_is_numeric(type_innermost(type));
    for (uint32_t i = 0; i < type_innermost(type)->members.count && !does; i++)
        does = holds_numbers(type_innermost(type)->members.items[i].type);
    return does;
}

static void check_global_for_fxc(hlsl_parser *p, const hlsl_variable *variable)
{
    const hlsl_type *type = variable->type;
    const hlsl_expr *initializer = variable->initializer;
    /* Unity compiles in FXC's compatibility mode. */
    if (type_is_numeric(type_innermost(type)) && type_innermost(type)->scalar == SCALAR_HALF && !p->function &&
        p->unit->target->desc.language != TREADLE_LANGUAGE_UNITY)
        parser_fxc_refuses(p, variable->name, "a global variable of type half, except in its compatibility mode");
    if (variable->storage == STORAGE_STATIC && type->holds_resource && holds_numbers(type))
        parser_fxc_refuses(p, variable->name, "a static variable that holds both resources and numbers");
    if (variable->storage == STORAGE_SHARED && variable->is_const)
        parser_fxc_refuses(p, variable->name, "a groupshared variable that is const");
    if (variable->storage > STORAGE_SHARED && initializer && expr_find_variable(initializer))
        parser_fxc_refuses(p, initializer->token, "a default value that depends on a variable");
}

static void add_global(hlsl_parser *p, hlsl_variable *variable)
{
    const hlsl_type *type = variable->type;
    variable->order = p->global_count++;
    check_global_for_fxc(p, variable);
    if (type->kind == TYPE_STRING || (type->kind == TYPE_UNKNOWN && !p->block))
        return;
    if (p->block && variable->storage >= STORAGE_UNIFORM) {
        p->block->has_packoffset |= variable->given.offset_bytes >= 0;
        p->block->has_unplaced |= !variable->given.token;
        if (p->block->has_packoffset && p->block->has_unplaced)
            parser_fxc_refuses(p, p->block->token, "a cbuffer in which only some variables have a packoffset");
    }
    if (variable->storage == STORAGE_RESOURCE || (variable->storage == STORAGE_UNIFORM && type->holds_resource))
        ARRAY_PUSH(p->memory, p->unit->resource_variables, variable);
    if (variable->storage == STORAGE_UNIFORM)
        add_uniform(p, variable);
}

/* `static int S::count = 3;` gives the value of a member that the struct declared. */
static void parse_member_definition(hlsl_parser *p, hlsl_path path, const hlsl_type *type)
{
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_VALUE);
    if (!symbol || !symbol->variable)
        scope_report_unknown(p, path, WANT_VALUE);
    type = parse_dimensions(p, type);
    hlsl_expr *initializer = parser_accept(p, TOKEN_ASSIGN) ? parse_initializer(p, &type) : NULL;
    if (symbol && symbol->variable && symbol->variable->type->plain != type->plain && type->kind != TYPE_UNKNOWN)
        expr_error(p, path.name, "'%s' was declared as %s, not %s", path.name->text, symbol->variable->type->name,
                   type->name);
    else if (initializer && symbol && symbol->variable)
        symbol->variable->initializer = expr_convert(p, initializer, symbol->variable->type);
}

static hlsl_variable *parse_variable(hlsl_parser *p, const hlsl_token *name, const hlsl_specifiers *specifiers,
                                     const hlsl_attributes *attributes, bool is_loop_counter)
{
    hlsl_variable *variable = parser_new_variable(p, name, specifiers);
    variable->type = parse_dimensions(p, variable->type);
    variable->storage = choose_storage(p, specifiers, attributes, variable->type);
    variable->is_loop_counter = is_loop_counter;
    variable->given = attributes->binding;
    variable->format = attributes->format;
    variable->is_push_constant = attributes->is_push_constant;
    parse_suffixes(p, variable, p->function ? OF_LOCAL : OF_GLOBAL);
    /* An initialiser sees an outer variable of the same name, as under FXC. */
    if (!scope_find(p->scope, name->text, WANT_VALUE))
        scope_add_variable(p, variable);
    parse_states(p, variable);
    bool is_object = type_innermost(variable->type)->kind == TYPE_RESOURCE || variable->type->unsupported;
    if (is_object && parser_at(p, TOKEN_ASSIGN) && hlsl_token_is(parser_peek(p, 1), "NULL")) {
        p->next += 2;
    } else if (parser_accept(p, TOKEN_ASSIGN)) {
        if (p->scope->owner && !variable->is_const)
            expr_error(p, name, "a static member can have an initialiser here only if it is const");
        p->context.declaring = variable;
        /* What is unsupported in a global's initialiser matters only to those who use it. */
        hlsl_function holder = {0}, *function = p->function;
        p->function = function ? function : &holder;
        variable->initializer = parse_initializer(p, &variable->type);
        p->function = function;
        p->context.declaring = NULL;
        if (holder.unsupported && variable->storage == STORAGE_STATIC)
            variable->type = type_unsupported(p->types, variable->type->name, holder.unsupported);
    }
    parser_apply_vulkan_attributes(p, variable, attributes);
    check_variable(p, variable);
    scope_add_variable(p, variable);
    if (variable->storage != STORAGE_LOCAL)
        add_global(p, variable);
    return variable;
}

static void parse_typedef(hlsl_parser *p, const hlsl_token *name, const hlsl_specifiers *specifiers)
{
    const hlsl_type *type = parse_dimensions(p, specifiers->type);
    parse_suffixes(p, &(hlsl_variable){0}, OF_TYPEDEF);
    const hlsl_type *built_in = p->scope == p->globals ? parser_find_numeric(p, name->text) : NULL;
    bool repeats = built_in == type->plain;
    hlsl_symbol *symbol = repeats ? scope_declare(p, p->scope, name) : scope_claim(p, p->scope, name, WANT_TYPE);
    if (symbol->variable || symbol->function ||
        (symbol->type && symbol->type->plain != type->plain && type->kind != TYPE_UNKNOWN))
        scope_report_repeat(p, name, symbol->token);
    else if (symbol->is_typedef || (repeats && !strcmp(type->name, name->text)))
        parser_fxc_refuses(p, name, "a typedef that is repeated");
    if (type->kind == TYPE_ARRAY && !type->length)
        parser_fxc_refuses(p, name, "a typedef of an array with no length");
    symbol->is_typedef = !symbol->type || symbol->is_typedef;
    symbol->is_const = specifiers->modifiers & MODIFIER_CONST;
    if (type->kind == TYPE_STRUCT && type->name[0] == '(') {
        ((hlsl_type *)type)->name = scope_full_name(p, p->scope, name->text);
        ARRAY_PUSH(p->memory, p->unit->structs, type);
    }
    symbol->type = type;
}

static hlsl_path take_declared_name(hlsl_parser *p)
{
    if (parser_peek(p, 1)->kind != TOKEN_LESS || parser_after_angles(p, p->next + 1)->kind == TOKEN_COLON_COLON)
        return scope_take_path(p);
    hlsl_path path = {.name = parser_take(p)};
    parser_skip_pattern(p);
    return path;
}

hlsl_statement *parse_declarators(hlsl_parser *p, const hlsl_specifiers *specifiers, const hlsl_attributes *attributes,
                                  bool are_loop_counters)
{
    hlsl_statement *list = parser_new_statement(p, STATEMENT_BLOCK, p->next), **end = &list->body;
    parser_check_modifiers(p, specifiers,
                           specifiers->modifiers & MODIFIER_TYPEDEF ? OF_TYPEDEF
                           : p->function                            ? OF_LOCAL
                           : p->scope->owner                        ? OF_MEMBER
                                                                    : OF_GLOBAL);
    if (attributes->group_size_token)
        expr_error(p, attributes->group_size_token, "numthreads belongs before a function");
    else if (attributes->first_plain && !p->function)
        parser_fxc_refuses(p, attributes->first_plain, "an attribute before a variable or a type");
    if (are_loop_counters && (specifiers->modifiers & (MODIFIER_STATIC | MODIFIER_TYPEDEF)))
        parser_fxc_refuses(p, specifiers->start, "'static' or 'typedef' in a `for`");
    if (parser_at(p, TOKEN_SEMICOLON)) {
        if (specifiers->type->kind == TYPE_STRUCT && specifiers->type->name[0] == '(')
            expr_error(p, specifiers->start, "this struct has no name, and declares no variable");
        else if (p->next[-1].kind != TOKEN_RIGHT_BRACE || specifiers->modifiers)
            parser_fxc_refuses(p, specifiers->start, "a declaration that defines nothing");
        parser_take(p);
        return list;
    }
    if (p->next > p->first && p->next[-1].kind == TOKEN_RIGHT_BRACE && p->next->line != p->next[-1].line &&
        (parser_measure_type(p, 0) || parser_peek(p, 1)->kind == TOKEN_IDENTIFIER || !parser_at(p, TOKEN_IDENTIFIER))) {
        parser_expect(p, TOKEN_SEMICOLON, "after the struct");
        return list;
    }
    do {
        if (!parser_at(p, TOKEN_IDENTIFIER))
            parser_expected(p, "a name to declare");
        hlsl_path path = take_declared_name(p);
        if (p->is_lost)
            break;
        if (path.scope) {
            parse_member_definition(p, path, specifiers->type);
        } else if (specifiers->modifiers & MODIFIER_TYPEDEF) {
            parse_typedef(p, path.name, specifiers);
        } else {
            *end = parser_new_statement(p, STATEMENT_DECLARE, path.name);
            (*end)->variable = parse_variable(p, path.name, specifiers, attributes, are_loop_counters);
            end = &(*end)->next;
        }
    } while (parser_accept(p, TOKEN_COMMA));
    parser_expect(p, TOKEN_SEMICOLON, "after the declaration");
    return list;
}

static void parse_braced_declarations(hlsl_parser *p, const char *what)
{
    parser_expect(p, TOKEN_LEFT_BRACE, arena_format(p->memory, "to begin the %s", what));
    if (!parser_enter(p))
        return;
    parse_global_declarations(p);
    parser_leave(p);
    parser_expect(p, TOKEN_RIGHT_BRACE, arena_format(p->memory, "to end the %s", what));
}

static void parse_constant_buffer(hlsl_parser *p, const hlsl_attributes *attributes)
{
    const hlsl_token *keyword = parser_take(p);
    const hlsl_token *name = parser_expect(p, TOKEN_IDENTIFIER, "for the buffer");
    hlsl_variable suffixes = {.given = attributes->binding};
    parser_check_name(p, name);
    parse_suffixes(p, &suffixes, OF_TYPE);
    bool is_texture_buffer = keyword->text[0] == 't';
    const uint32_t *slots = suffixes.given.slots_plus_one;
    if ((slots[0] || slots[1] || slots[2] || slots[3]) && !slots[is_texture_buffer])
        expr_error(p, suffixes.given.token, "a %s needs a register that begins with '%c'", keyword->text,
                   HLSL_REGISTER_CLASSES[is_texture_buffer]);
    hlsl_block *outer = p->block;
    p->block = add_block(p, scope_full_name(p, p->scope, name->text), name, suffixes.given);
    p->block->is_texture_buffer = is_texture_buffer;
    parse_braced_declarations(p, keyword->text);
    p->block = outer;
}

static void parse_namespace(hlsl_parser *p)
{
    hlsl_scope *outer = p->scope;
    if (!parser_at(p, TOKEN_IDENTIFIER) && !p->unit->needs_dxc)
        parser_expected(p, "a name for the namespace");
    for (int depth = 0; parser_at(p, TOKEN_IDENTIFIER) && depth < HLSL_TYPE_DEPTH_LIMIT; depth++) {
        hlsl_symbol *symbol = scope_claim(p, p->scope, parser_take(p), WANT_SCOPE);
        if (!symbol->space) {
            const char *prefix = arena_format(p->memory, "%s%s::", p->scope->prefix, symbol->name);
            symbol->space = scope_push(p);
            symbol->space->prefix = prefix;
        }
        p->scope = symbol->space;
        if (!parser_accept(p, TOKEN_COLON_COLON))
            break;
    }
    parse_braced_declarations(p, "namespace");
    p->scope = outer;
}

static bool parse_using(hlsl_parser *p)
{
    if (parser_peek(p, 1)->kind != TOKEN_IDENTIFIER || !parser_accept_word(p, "using"))
        return false;
    bool is_namespace = parser_accept_word(p, "namespace");
    parser_accept_word(p, "typename");
    hlsl_path path = scope_take_path(p);
    const hlsl_symbol *symbol = scope_resolve(p, path, is_namespace ? WANT_SCOPE : ~0U);
    if (!is_namespace && parser_accept(p, TOKEN_ASSIGN)) {
        hlsl_specifiers specifiers = parse_specifiers_lazily(p);
        parse_typedef(p, path.name, &specifiers);
    } else if (!symbol || (is_namespace && !symbol->space)) {
        scope_report_unknown(p, path, is_namespace ? WANT_SCOPE : WANT_VALUE);
    } else if (is_namespace) {
        ARRAY_PUSH(p->memory, p->scope->imports, symbol->space);
    } else {
        hlsl_symbol *alias = scope_declare(p, p->scope, path.name);
        alias->variable = symbol->variable;
        alias->type = symbol->type;
        alias->owner = symbol->owner;
        alias->member = symbol->member;
        alias->bits = symbol->bits;
        if (symbol->function || symbol->used || template_is_function(symbol->template))
            alias->used = symbol;
        else
            alias->template = symbol->template;
        alias->space = symbol->space;
    }
    parser_expect(p, TOKEN_SEMICOLON, "after the using declaration");
    return true;
}

static bool parse_static_assertion(hlsl_parser *p)
{
    const hlsl_token *keyword = parser_peek(p, 0);
    bool is_new_spelling = hlsl_token_is(keyword, "static_assert") && !scope_find(p->scope, keyword->text, ~0U);
    if (!is_new_spelling && !hlsl_token_is(keyword, "_Static_assert"))
        return false;
    parser_take(p);
    hlsl_exprs arguments = parse_arguments(p);
    if (!arguments.count || arguments.count > 2 || (arguments.count == 2 && arguments.items[1]->kind != EXPR_STRING))
        expr_error(p, keyword, "%s takes a condition, and perhaps a string", keyword->text);
    else if (!expr_integer(p, expr_condition(p, arguments.items[0]), "a static assertion", 0, 1) &&
             arguments.items[0]->kind == EXPR_CONSTANT)
        parser_error(p, KIND_COMPILE, keyword, "the static assertion fails%s%s", arguments.count == 2 ? ": " : "",
                     arguments.count == 2 ? arguments.items[1]->text : "");
    parser_expect(p, TOKEN_SEMICOLON, "after the assertion");
    return true;
}

bool parse_newer_declaration(hlsl_parser *p)
{
    return parse_using(p) || parse_static_assertion(p) || (!p->function && parse_template(p));
}

void parse_global_declaration(hlsl_parser *p)
{
    hlsl_attributes attributes = parse_attributes(p);
    if (parser_accept(p, TOKEN_SEMICOLON) || parse_newer_declaration(p) || parse_effect(p))
        return;
    if ((hlsl_token_is(parser_peek(p, 0), "shared") || hlsl_token_is(parser_peek(p, 0), "single")) &&
        (hlsl_token_is(parser_peek(p, 1), "cbuffer") || hlsl_token_is(parser_peek(p, 1), "tbuffer")))
        parser_take(p);
    const hlsl_token *start = parser_peek(p, 0);
    if (hlsl_token_is(start, "cbuffer") || hlsl_token_is(start, "tbuffer")) {
        parse_constant_buffer(p, &attributes);
    } else if (parser_accept_word(p, "namespace")) {
        parse_namespace(p);
    } else if (start->kind != TOKEN_IDENTIFIER && start->kind != TOKEN_COLON_COLON) {
        parser_expected(p, "a declaration");
    } else {
        hlsl_specifiers specifiers = parse_specifiers(p);
        if (!parser_at_function(p)) {
            parse_declarators(p, &specifiers, &attributes, false);
            return;
        }
        hlsl_function *function = parse_function_header(p, &specifiers, &attributes);
        if (!parser_accept(p, TOKEN_SEMICOLON) && !parser_defer_body(p, function))
            parse_function_body(p, function);
    }
}

void parse_global_declarations(hlsl_parser *p)
{
    while (parser_before(p, TOKEN_RIGHT_BRACE)) {
        const hlsl_token *start = p->next;
        parse_global_declaration(p);
        parser_recover(p, start);
    }
}

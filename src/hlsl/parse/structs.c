/* structs.c: structs, classes and enums. A base is the derived struct's first member. */
#include "hlsl/check/typing.h"

/* A method's body is read after the struct's end, so that it sees every member. */
typedef struct pending_body {
    hlsl_function *function;
    const hlsl_token *start;
} pending_body;

typedef ARRAY(pending_body) pending_bodies;

hlsl_type *parser_new_struct(hlsl_parser *p, const char *name, hlsl_scope *parent)
{
    hlsl_type *structure = type_begin_struct(p->types, name);
    structure->scope =
        ARENA_MAKE(p->memory, hlsl_scope, parent, .prefix = arena_format(p->memory, "%s::", name), .owner = structure);
    return structure;
}

hlsl_symbol *parser_declare_member(hlsl_parser *p, hlsl_type *structure, const hlsl_token *name, uint32_t index)
{
    hlsl_symbol *symbol = scope_claim(p, structure->scope, name, WANT_VALUE);
    if (symbol->owner || symbol->variable)
        scope_report_repeat(p, name, symbol->token);
    symbol->owner = structure;
    symbol->member = index;
    return symbol;
}

static void add_member(hlsl_parser *p, hlsl_type *structure, const hlsl_variable *member)
{
    const hlsl_type *type = member->type;
    /* What only Effects reads takes no room. */
    if (type->kind == TYPE_STRING || (type->kind == TYPE_UNKNOWN && parser_names_effect_object(type->name))) {
        hlsl_type *empty = parser_new_struct(p, type->name, NULL);
        empty->is_complete = true;
        type = empty;
    }
    if (type->kind == TYPE_VOID || type_is_incomplete(type) || type_is_unbounded(type))
        type = expr_error(p, member->name, "a member cannot be %s, whose size is not known", type->name)->type;
    parser_declare_member(p, structure, member->name, structure->members.count);
    type_add_member(p->types, structure,
                    (hlsl_member){member->name, type, member->semantic, member->interpolation, member->is_precise,
                                  (uint32_t)(member->given.offset_bytes + 1)});
}

static void parse_fields(hlsl_parser *p, hlsl_type *structure, const hlsl_specifiers *specifiers, int32_t offset_bytes)
{
    parser_check_modifiers(p, specifiers, OF_MEMBER);
    do {
        if (parser_at_bit_field(p)) {
            parse_bit_field(p, structure, specifiers);
            continue;
        }
        hlsl_variable *member =
            parser_new_variable(p, parser_expect(p, TOKEN_IDENTIFIER, "for the member"), specifiers);
        member->type = parse_dimensions(p, member->type);
        parse_suffixes(p, member, OF_MEMBER);
        if (parser_at(p, TOKEN_ASSIGN))
            diagnostic_help(parser_error(p, KIND_SYNTAX, p->next, "a member of a struct cannot have an initialiser"),
                            "give the value where a variable of this type is declared");
        member->given.offset_bytes = offset_bytes;
        if (!p->is_lost)
            add_member(p, structure, member);
    } while (parser_accept(p, TOKEN_COMMA));
    parser_expect(p, TOKEN_SEMICOLON, "after the member");
}

static void parse_member(hlsl_parser *p, hlsl_type *structure, pending_bodies *bodies)
{
    hlsl_attributes attributes = parse_attributes(p);
    if (hlsl_token_is(parser_peek(p, 0), "operator"))
        parser_error(p, KIND_SYNTAX, p->next, "HLSL does not let a conversion be overloaded");
    hlsl_specifiers specifiers = parse_specifiers_lazily(p);
    bool is_function = parser_at_function(p);
    if (!is_function && !(specifiers.modifiers & MODIFIER_TYPEDEF))
        parser_complete_type(p, specifiers.type);
    if (is_function) {
        hlsl_function *function = parse_function_header(p, &specifiers, &attributes);
        if (!parser_at(p, TOKEN_LEFT_BRACE)) {
            parser_expect(p, TOKEN_SEMICOLON, "after the method");
        } else if (!parser_defer_body(p, function)) {
            ARRAY_PUSH(p->memory, *bodies, (pending_body){function, p->next});
            parser_skip_brackets(p);
        }
    } else if (specifiers.modifiers & (MODIFIER_STATIC | MODIFIER_TYPEDEF)) {
        if ((specifiers.modifiers & MODIFIER_TYPEDEF) && !p->unit->needs_dxc)
            expr_error(p, specifiers.start, "a typedef inside a struct needs HLSL 2021");
        parse_declarators(p, &specifiers, &attributes, false);
    } else if (parser_accept(p, TOKEN_SEMICOLON)) {
        parser_fxc_refuses(p, specifiers.start, "a declaration in a struct that gives it no member");
    } else {
        parse_fields(p, structure, &specifiers, attributes.binding.offset_bytes);
    }
}

static void parse_bases(hlsl_parser *p, hlsl_type *structure)
{
    do {
        parser_accept_word(p, "public");
        const hlsl_token *name = p->next;
        const hlsl_type *base = parse_specifiers(p).type;
        if (base->kind == TYPE_UNKNOWN && !parser_names_object(base->name) && !parser_find_absent(p, base->name, true))
            continue;
        if (base->kind != TYPE_STRUCT || !base->is_complete || structure->has_base) {
            expr_error(p, name, "a struct can derive from one other struct and from interfaces, but not from this %s",
                       base->name);
            continue;
        }
        structure->has_base = true;
        type_add_member(p->types, structure, (hlsl_member){.name = name, .type = base});
        ARRAY_PUSH(p->memory, structure->scope->imports, base->scope);
    } while (parser_accept(p, TOKEN_COMMA));
}

static void parse_members(hlsl_parser *p, hlsl_type *structure)
{
    hlsl_scope *outer = p->scope;
    hlsl_block *block = p->block;
    pending_bodies bodies = {0};
    p->block = NULL;
    p->scope = structure->scope;
    parser_expect(p, TOKEN_LEFT_BRACE, "to begin the struct's members");
    while (parser_before(p, TOKEN_RIGHT_BRACE)) {
        const hlsl_token *start = p->next;
        if (parser_at(p, TOKEN_SEMICOLON) && start[-1].kind != TOKEN_RIGHT_BRACE)
            parser_fxc_refuses(p, start, "a stray semicolon in a struct");
        if (!parser_accept(p, TOKEN_SEMICOLON) && !parse_newer_declaration(p))
            parse_member(p, structure, &bodies);
        parser_recover(p, start);
    }
    parser_expect(p, TOKEN_RIGHT_BRACE, "to end the struct");
    structure->is_complete = true;
    const hlsl_token *after = p->next;
    for (uint32_t i = 0; i < bodies.count && !p->is_lost; i++) {
        p->next = bodies.items[i].start;
        parse_function_body(p, bodies.items[i].function);
    }
    p->next = after;
    p->scope = outer;
    p->block = block;
}

/* Calls through an interface need Direct3D's dynamic linkage, so a variable of one is unsupported. */
static const hlsl_type *parse_interface(hlsl_parser *p)
{
    const hlsl_token *name = parser_expect(p, TOKEN_IDENTIFIER, "for the interface");
    const hlsl_type *type = type_unsupported(
        p->types, name->text,
        arena_format(p->memory, "'%s' is an interface, and calls through one are not supported", name->text));
    scope_declare(p, p->scope, name)->type = type;
    if (parser_at(p, TOKEN_LEFT_BRACE))
        parser_skip_brackets(p);
    return type;
}

const hlsl_type *parse_struct(hlsl_parser *p)
{
    const hlsl_token *keyword = parser_take(p);
    if (hlsl_token_is(keyword, "interface"))
        return parse_interface(p);
    parse_attributes(p);
    while (p->scope->binds_parameters && parser_peek(p, 1)->kind == TOKEN_COLON_COLON)
        p->next += 2;
    const hlsl_token *name = parser_at(p, TOKEN_IDENTIFIER) ? parser_take(p) : NULL;
    parser_skip_pattern(p);
    bool has_body = !name || parser_at(p, TOKEN_LEFT_BRACE) || parser_at(p, TOKEN_COLON);
    hlsl_symbol *symbol = name && !has_body ? scope_find(p->scope, name->text, WANT_TYPE) : NULL;
    if (symbol && symbol->is_typedef && strcmp(symbol->type->name, name->text) != 0)
        expr_error(p, name, "'%s' is a typedef, so 'struct' cannot come before it", name->text);
    if (symbol)
        return symbol->type;
    symbol = name ? scope_claim(p, p->scope, name, WANT_TYPE) : NULL;
    hlsl_type *structure = NULL;
    if (symbol && symbol->type && symbol->type->kind == TYPE_STRUCT && !symbol->type->is_complete &&
        !symbol->type->members.count && symbol->type->scope->parent == p->scope)
        structure = (hlsl_type *)symbol->type;
    else if (symbol && symbol->type)
        scope_report_repeat(p, name, symbol->token);
    if (!structure)
        structure =
            parser_new_struct(p, name ? scope_full_name(p, p->scope, name->text) : "(unnamed struct)", p->scope);
    if (symbol)
        symbol->type = structure;
    if (!has_body) {
        parser_fxc_refuses(p, keyword, "a struct that is declared before it is defined");
        return structure;
    }
    if (parser_accept(p, TOKEN_COLON))
        parse_bases(p, structure);
    parse_members(p, structure);
    if (name && !p->function)
        ARRAY_PUSH(p->memory, p->unit->structs, structure);
    return parser_limit_type(p, structure, name ? name : keyword);
}

hlsl_variable *parser_declare_constant(hlsl_parser *p, const hlsl_token *name, const hlsl_type *type, int64_t number)
{
    hlsl_variable *variable = parser_new_variable(p, name, &(hlsl_specifiers){type, .modifiers = MODIFIER_CONST});
    variable->storage = STORAGE_STATIC;
    variable->initializer = expr_whole_number(p, type, name, number);
    scope_add_variable(p, variable);
    return variable;
}

const hlsl_type *parse_enum(hlsl_parser *p)
{
    bool is_scoped = parser_accept_word(p, "class") || parser_accept_word(p, "struct");
    const hlsl_token *name = parser_at(p, TOKEN_IDENTIFIER) ? parser_take(p) : NULL;
    bool is_natural = !is_scoped && !parser_at(p, TOKEN_COLON); /* so a bit field of it has no sign */
    const hlsl_type *type =
        parser_accept(p, TOKEN_COLON) ? parse_specifiers(p).type : type_scalar(p->types, SCALAR_INT);
    if (type->kind != TYPE_UNKNOWN && (type->kind != TYPE_SCALAR || type_is_real(type)))
        type = expr_error(p, p->next - 1, "an enum's values are integers, not %s", type->name)->type;
    hlsl_scope *outer = p->scope, *inner = scope_push(p);
    if (name) {
        hlsl_symbol *symbol = scope_claim(p, outer, name, WANT_TYPE);
        if (symbol->type && symbol->space && symbol->space->first && parser_at(p, TOKEN_LEFT_BRACE))
            scope_report_repeat(p, name, symbol->token);
        if (!parser_at(p, TOKEN_LEFT_BRACE)) {
            scope_pop(p);
            return symbol->type = symbol->type ? symbol->type : type;
        }
        symbol->type = type;
        symbol->space = inner;
    }
    parser_expect(p, TOKEN_LEFT_BRACE, "to begin the enum's values");
    for (int64_t number = 0; parser_before(p, TOKEN_RIGHT_BRACE); number++) {
        const hlsl_token *word = parser_expect(p, TOKEN_IDENTIFIER, "for the value");
        if (parser_accept(p, TOKEN_ASSIGN))
            number = expr_integer(p, parse_conditional(p), "an enum's value", INT64_MIN, INT64_MAX - UINT32_MAX);
        hlsl_variable *variable = parser_declare_constant(p, word, type, number);
        is_natural &= number >= 0;
        if (!is_scoped)
            scope_declare(p, outer, word)->variable = variable;
        if (!parser_accept(p, TOKEN_COMMA))
            break;
    }
    parser_expect(p, TOKEN_RIGHT_BRACE, "to end the enum");
    if (name)
        scope_declare(p, outer, name)->is_natural_enum = is_natural;
    scope_pop(p);
    return type;
}

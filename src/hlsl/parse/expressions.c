/* expressions.c: the grammar of expressions, by precedence climbing. */
#include "hlsl/check/typing.h"
#include "hlsl/layout.h"
#include "hlsl/unity.h"

/* The operator that each kind of assignment applies. */
static const uint8_t assignments[TOKEN_KIND_COUNT] = {
    [TOKEN_ASSIGN] = TOKEN_ASSIGN,
    [TOKEN_PLUS_ASSIGN] = TOKEN_PLUS,
    [TOKEN_MINUS_ASSIGN] = TOKEN_MINUS,
    [TOKEN_STAR_ASSIGN] = TOKEN_STAR,
    [TOKEN_SLASH_ASSIGN] = TOKEN_SLASH,
    [TOKEN_PERCENT_ASSIGN] = TOKEN_PERCENT,
    [TOKEN_AMPERSAND_ASSIGN] = TOKEN_AMPERSAND,
    [TOKEN_PIPE_ASSIGN] = TOKEN_PIPE,
    [TOKEN_CARET_ASSIGN] = TOKEN_CARET,
    [TOKEN_SHIFT_LEFT_ASSIGN] = TOKEN_SHIFT_LEFT,
    [TOKEN_SHIFT_RIGHT_ASSIGN] = TOKEN_SHIFT_RIGHT,
};

static hlsl_expr *parse_unary(hlsl_parser *p);
static hlsl_expr *parse_subscript(hlsl_parser *p);
static bool is_at_cast(hlsl_parser *p);

/* The text of the tokens from `start` up to `end`. */
static const char *spell(hlsl_parser *p, const hlsl_token *start, const hlsl_token *end)
{
    size_t length = 0;
    for (const hlsl_token *token = start; token < end; token++)
        length += token->length + 1;
    char *spelling = arena_allocate(p->memory, length + 1, 1), *out = spelling;
    for (const hlsl_token *token = start; token < end; token++) {
        if (token > start && (token->follows_space || token->starts_line))
            *out++ = ' ';
        memcpy(out, token->text, token->length);
        out += token->length;
    }
    return spelling;
}

hlsl_exprs parse_spelled_arguments(hlsl_parser *p, hlsl_spellings *spellings)
{
    hlsl_exprs arguments = {0};
    bool was_in_angles = p->context.is_in_angles;
    p->context.is_in_angles = false;
    parser_expect(p, TOKEN_LEFT_PAREN, "before the arguments");
    for (bool has_more = parser_before(p, TOKEN_RIGHT_PAREN); has_more; has_more = parser_accept(p, TOKEN_COMMA)) {
        const hlsl_token *start = p->next;
        hlsl_expr *argument = parse_assignment(p);
        ARRAY_PUSH(p->memory, arguments, argument);
        if (spellings && !p->is_lost)
            ARRAY_PUSH(p->memory, *spellings, spell(p, start, p->next));
    }
    parser_expect(p, TOKEN_RIGHT_PAREN, "or ',' after the argument");
    p->context.is_in_angles = was_in_angles;
    return arguments;
}

hlsl_exprs parse_arguments(hlsl_parser *p)
{
    return parse_spelled_arguments(p, NULL);
}

static hlsl_expr *parse_unknown_call(hlsl_parser *p, hlsl_path path)
{
    hlsl_exprs arguments = parse_arguments(p);
    const hlsl_symbol *symbol =
        p->unit->needs_dxc && !path.scope ? scope_find_beside(arguments, path.name->text) : NULL;
    if (symbol)
        return expr_call(p, path.name, symbol, NULL, arguments);
    const char *absent = parser_find_absent(p, path.name->text, false);
    if (absent)
        return expr_unsupported(p, path.name, absent);
    scope_report_unknown(p, path, WANT_FUNCTION | WANT_TYPE);
    return expr_unknown(p, path.name);
}

static hlsl_expr *parse_template_call(hlsl_parser *p, const hlsl_token *name, const hlsl_symbol *symbol,
                                      hlsl_expr *object)
{
    const template_arguments *given = parse_template_arguments(p);
    return expr_template_call(p, name, symbol, object, given, parse_arguments(p));
}

static hlsl_expr *parse_call(hlsl_parser *p, hlsl_path path)
{
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_FUNCTION);
    if (!symbol && !hlsl_intrinsic_find(path.name->text))
        return parse_unknown_call(p, path);
    const hlsl_symbol *nearest = scope_resolve(p, path, WANT_FUNCTION | WANT_VALUE);
    const hlsl_variable *hider = nearest && !nearest->function ? nearest->variable : NULL;
    /* To FXC a variable exists only after its initialiser, so `float length = length(v)` works. */
    if (hider && hider != p->context.declaring && !hider->has_ended)
        hlsl_note(parser_error(p, KIND_NAME, path.name, "a variable named '%s' hides the function", path.name->text),
                  hider->name, "it is declared here");
    const hlsl_token *start = p->next + 1;
    hlsl_exprs arguments = parse_arguments(p);
    if (!symbol && hlsl_token_is(path.name, "assert") && !p->is_lost) {
        hlsl_expr *spelling = expr_new(p, EXPR_STRING, &hlsl_string_type, start, NULL, 0);
        spelling->text = spell(p, start, p->next - 1);
        ARRAY_PUSH(p->memory, arguments, spelling);
    }
    return expr_call(p, path.name, symbol, NULL, arguments);
}

/* A heap's element, an access at a device address, or a flag of Barrier; otherwise NULL. */
static hlsl_expr *parse_built_in_name(hlsl_parser *p, hlsl_path path)
{
    const hlsl_type *type = heap_element_type(p, path.name->text);
    if (type) {
        hlsl_expr *index = expr_convert(p, parse_subscript(p), type_scalar(p->types, SCALAR_UINT));
        return expr_is_unknown(index) ? index : expr_new(p, EXPR_CONVERT, type, path.name, OPERANDS(index));
    }
    const hlsl_intrinsic *row = path.scope ? hlsl_intrinsic_find(scope_path_name(p, path)) : NULL;
    if (row && row->lowering == LOWER_ADDRESS)
        return parse_address_call(p, path.name, row);
#define X(flag, bits)                                                                                                  \
    if (hlsl_token_is(path.name, #flag) && p->unit->needs_dxc)                                                         \
        return expr_number(p, SCALAR_UINT, path.name, bits);
    HLSL_BARRIER_FLAGS(X)
#undef X
    return NULL;
}

static bool has_call_operator(const hlsl_type *type)
{
    return type && type->scope && scope_find_inside(type->scope, "operator()", WANT_FUNCTION);
}

static bool can_be_called(const hlsl_symbol *value)
{
    return value && has_call_operator(value->variable ? value->variable->type
                                      : value->owner  ? value->owner->members.items[value->member].type
                                                      : NULL);
}

static hlsl_expr *parse_name(hlsl_parser *p)
{
    hlsl_path path = scope_take_path(p);
    hlsl_expr *built_in = scope_resolve(p, path, ~0U) ? NULL : parse_built_in_name(p, path);
    if (built_in)
        return built_in;
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_VALUE | WANT_FUNCTION);
    if (parser_at(p, TOKEN_LESS) && symbol_has_function_template(symbol))
        return parse_template_call(p, path.name, symbol, NULL);
    if (parser_at(p, TOKEN_LEFT_PAREN) && !can_be_called(symbol))
        return parse_call(p, path);
    symbol = scope_resolve(p, path, WANT_VALUE);
    if (symbol && symbol->variable)
        return expr_variable(p, symbol->variable, path.name);
    if (symbol && p->function && p->function->is_method)
        return expr_member(p, expr_variable(p, p->function->parameters.items[0], path.name), path.name);
    if (symbol)
        return expr_error(p, path.name, "'%s' is a member of %s, so it needs an object", symbol->name,
                          symbol->owner->name);
    bool is_on;
    if (unity_find_keyword(p->unit->target, path.name->text, &is_on))
        return expr_number(p, SCALAR_INT, path.name, is_on);
    scope_report_unknown(p, path, WANT_VALUE);
    /* One message for a name is enough. */
    if (!path.scope && p->function && !p->is_lost)
        scope_add_variable(p, parser_new_variable(p, path.name, &(hlsl_specifiers){.type = &hlsl_unknown_type}));
    return expr_unknown(p, path.name);
}

static hlsl_expr *parse_size_of(hlsl_parser *p, const hlsl_token *keyword)
{
    const hlsl_type *type;
    if (is_at_cast(p)) {
        parser_take(p);
        type = parse_type(p);
        parser_expect(p, TOKEN_RIGHT_PAREN, "after the type");
    } else {
        type = parse_unary(p)->type;
    }
    if (type->unsupported)
        return expr_unsupported(p, keyword, type->unsupported);
    if (type->kind == TYPE_UNKNOWN)
        return expr_unknown(p, keyword);
    if (!type_is_data(type) || type_is_incomplete(type))
        return expr_error(p, keyword, "%s has no size", type->name);
    return expr_number(p, SCALAR_UINT, keyword, hlsl_layout(p->unit, type, PACKING_TIGHT)->size_bytes);
}

static hlsl_expr *parse_primary(hlsl_parser *p)
{
    const hlsl_token *token = parser_peek(p, 0);
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_STRING || token->kind == TOKEN_CHARACTER)
        return parse_literal(p);
    if (parser_accept(p, TOKEN_LEFT_PAREN)) {
        hlsl_expr *inner = parse_expression(p);
        if (!parser_accept(p, TOKEN_RIGHT_PAREN))
            hlsl_note(parser_expected(p, "')'"), token, "to close this '('");
        return inner;
    }
    if (parser_accept_word(p, "true") || parser_accept_word(p, "false"))
        return expr_number(p, SCALAR_BOOL, token, token->text[0] == 't');
    if (parser_accept_word(p, "sizeof"))
        return parse_size_of(p, token);
    hlsl_expr *shader = parse_compiled_shader(p);
    if (shader)
        return shader;
    uint32_t type_tokens = parser_measure_type(p, 0);
    if (type_tokens && parser_peek(p, type_tokens)->kind == TOKEN_LEFT_PAREN && !hlsl_token_is(token, "unsigned") &&
        !scope_resolve(p, scope_peek_path(p, 0), WANT_FUNCTION)) {
        if (parser_at_modifier(p, 0))
            expr_error(p, token, "a constructor cannot have a modifier such as '%s'", token->text);
        const hlsl_type *type = parse_specifiers(p).type;
        hlsl_exprs arguments = parse_arguments(p);
        if (type->unsupported)
            return expr_unsupported(p, token, type->unsupported);
        if (!type_is_numeric(type) && !type->pointee && type->kind != TYPE_UNKNOWN)
            return expr_error(p, token, "only scalars, vectors and matrices have constructors, not %s", type->name);
        bool is_cast = arguments.count == 1 && type->scalar_count == 1 && arguments.items[0]->type->scalar_count == 1;
        return is_cast ? expr_cast(p, arguments.items[0], type, token) : expr_construct(p, type, arguments, token);
    }
    if ((token->kind == TOKEN_IDENTIFIER && !parser_is_keyword(token->text)) || token->kind == TOKEN_COLON_COLON)
        return parse_name(p);
    parser_expected(p, "an expression");
    return expr_unknown(p, token);
}

static hlsl_expr *parse_subscript(hlsl_parser *p)
{
    parser_expect(p, TOKEN_LEFT_BRACKET, "here");
    hlsl_expr *index = parse_expression(p);
    parser_expect(p, TOKEN_RIGHT_BRACKET, "after the index");
    return index;
}

static hlsl_expr *parse_after_dot(hlsl_parser *p, hlsl_expr *object)
{
    parser_accept_word(p, "template");
    const hlsl_token *name = parser_expect(p, TOKEN_IDENTIFIER, "after the '.'");
    if (hlsl_token_is(name, "operator"))
        name = parser_operator_name(p, name, &p->next);
    const hlsl_type *owner = expr_contents(p, object)->type;
    const hlsl_symbol *symbol =
        owner->scope ? scope_find_inside(owner->scope, name->text, WANT_VALUE | WANT_FUNCTION) : NULL;
    if (parser_at(p, TOKEN_LESS) && symbol_has_function_template(symbol))
        return parse_template_call(p, name, symbol, expr_contents(p, object));
    if (can_be_called(symbol))
        return expr_member(p, object, name);
    bool is_resource = object->type->kind == TYPE_RESOURCE;
    const hlsl_type *given_type = NULL;
    uint32_t type_tokens = parser_at(p, TOKEN_LESS) ? parser_measure_type(p, 1) : 0;
    if (type_tokens && (is_resource || parser_peek(p, 1 + type_tokens)->kind != TOKEN_LEFT_PAREN)) {
        parser_take(p);
        given_type = parse_type(p);
        parser_expect_close_angle(p);
    }
    if (given_type || parser_at(p, TOKEN_LEFT_PAREN))
        return expr_method(p, expr_contents(p, object), name, given_type, parse_arguments(p));
    if (is_resource && object->type->object->kind == TREADLE_RESOURCE_TEXTURE &&
        (hlsl_token_is(name, "mips") || hlsl_token_is(name, "sample"))) {
        hlsl_expr *first = parse_subscript(p);
        return expr_index_twice(p, object, name, first, parse_subscript(p));
    }
    return expr_member(p, object, name);
}

/* `second` is NULL for a unary one. */
static hlsl_expr *apply_operator(hlsl_parser *p, const hlsl_token *op, hlsl_expr *first, hlsl_expr *second)
{
    hlsl_expr *call = expr_overloaded(p, op, op->kind, first, (hlsl_exprs){&second, second != NULL, 1});
    if (call)
        return call;
    if (!second)
        return expr_unary(p, op, first);
    return op->kind == TOKEN_LEFT_BRACKET ? expr_index(p, first, second) : expr_binary(p, op, op->kind, first, second);
}

static hlsl_expr *parse_postfix(hlsl_parser *p)
{
    hlsl_expr *expr = parse_primary(p);
    for (;;) {
        const hlsl_token *token = p->next;
        if (parser_at(p, TOKEN_LEFT_BRACKET))
            expr = apply_operator(p, token, expr, parse_subscript(p));
        else if (parser_at(p, TOKEN_LEFT_PAREN) && has_call_operator(expr->type))
            expr = expr_overloaded(p, token, TOKEN_LEFT_PAREN, expr, parse_arguments(p));
        else if (parser_accept(p, TOKEN_DOT))
            expr = parse_after_dot(p, expr);
        else if (parser_at(p, TOKEN_PLUS_PLUS) || parser_at(p, TOKEN_MINUS_MINUS))
            expr = expr_step(p, parser_take(p), expr, true);
        else
            return expr;
    }
}

static bool is_at_cast(hlsl_parser *p)
{
    uint32_t length = parser_at(p, TOKEN_LEFT_PAREN) ? parser_measure_type(p, 1) : 0;
    return length && parser_peek(p, 1 + length)->kind != TOKEN_LEFT_PAREN;
}

static hlsl_expr *parse_unnested_unary(hlsl_parser *p)
{
    const hlsl_token *token = parser_peek(p, 0);
    switch (token->kind) {
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_BANG:
    case TOKEN_TILDE: parser_take(p); return apply_operator(p, token, parse_unary(p), NULL);
    case TOKEN_PLUS_PLUS:
    case TOKEN_MINUS_MINUS: parser_take(p); return expr_step(p, token, parse_unary(p), false);
    default: break;
    }
    if (!is_at_cast(p))
        return parse_postfix(p);
    parser_take(p);
    const hlsl_type *type = parse_type(p);
    parser_expect(p, TOKEN_RIGHT_PAREN, "after the type");
    return expr_cast(p, parse_unary(p), type, token);
}

static hlsl_expr *parse_nested(hlsl_parser *p, hlsl_expr *(*parse)(hlsl_parser *p))
{
    if (!parser_enter(p))
        return expr_unknown(p, p->next);
    hlsl_expr *expr = parse(p);
    parser_leave(p);
    return expr;
}

static hlsl_expr *parse_unary(hlsl_parser *p)
{
    return parse_nested(p, parse_unnested_unary);
}

static hlsl_expr *parse_binary(hlsl_parser *p, int least_precedence)
{
    hlsl_expr *left = parse_unary(p);
    while (hlsl_precedences[parser_peek(p, 0)->kind] >= least_precedence &&
           !(p->context.is_in_angles && parser_closes_list(p->next))) {
        const hlsl_token *op = parser_take(p);
        if (op->kind == TOKEN_SHIFT_RIGHT)
            parser_take(p);
        left = apply_operator(p, op, left, parse_binary(p, hlsl_precedences[op->kind] + 1));
    }
    return left;
}

hlsl_expr *parse_template_number(hlsl_parser *p)
{
    bool was_in_angles = p->context.is_in_angles;
    p->context.is_in_angles = true;
    hlsl_expr *number = parse_conditional(p);
    p->context.is_in_angles = was_in_angles;
    return number;
}

hlsl_expr *parse_conditional(hlsl_parser *p)
{
    hlsl_expr *condition = parse_binary(p, hlsl_precedences[TOKEN_OR_OR]);
    if (!parser_at(p, TOKEN_QUESTION))
        return condition;
    const hlsl_token *token = parser_take(p);
    hlsl_expr *then = parse_nested(p, parse_expression);
    parser_expect(p, TOKEN_COLON, "between the two results of the '?'");
    return expr_conditional(p, token, condition, then, parse_nested(p, parse_assignment));
}

hlsl_expr *parse_assignment(hlsl_parser *p)
{
    hlsl_expr *target = parse_conditional(p);
    hlsl_token_kind op = assignments[parser_peek(p, 0)->kind];
    if (!op)
        return target;
    const hlsl_token *token = parser_take(p);
    if (parser_at(p, TOKEN_LEFT_BRACE))
        diagnostic_help(parser_error(p, KIND_SYNTAX, p->next, "a list in braces can only initialise a declaration"),
                        "use a constructor, as in float3(1, 2, 3)");
    return expr_assign(p, token, op, target, parse_nested(p, parse_assignment));
}

hlsl_expr *parse_expression(hlsl_parser *p)
{
    bool was_in_angles = p->context.is_in_angles;
    p->context.is_in_angles = false;
    hlsl_expr *expr = parse_assignment(p);
    while (parser_at(p, TOKEN_COMMA)) {
        const hlsl_token *comma = parser_take(p);
        hlsl_expr *second = parse_assignment(p),
                  *call = expr_overloaded(p, comma, TOKEN_COMMA, expr, (hlsl_exprs){&second, 1, 1});
        expr = call                          ? call
               : expr->kind == EXPR_CONSTANT ? second
                                             : expr_new(p, EXPR_COMMA, second->type, comma, OPERANDS(expr, second));
    }
    p->context.is_in_angles = was_in_angles;
    return expr;
}

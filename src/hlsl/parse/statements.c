/* statements.c: statements. */
#include "hlsl/check/typing.h"

static hlsl_statement *parse_statement(hlsl_parser *p);

hlsl_statement *parser_new_statement(hlsl_parser *p, hlsl_statement_kind kind, const hlsl_token *token)
{
    return ARENA_MAKE(p->memory, hlsl_statement, kind, .token = token);
}

/* The labels that a switch has had so far. */
typedef struct case_labels {
    const hlsl_type *type;
    map seen;
} case_labels;

static hlsl_statement *parse_label(hlsl_parser *p, case_labels *labels)
{
    hlsl_statement *label = parser_new_statement(p, STATEMENT_CASE, parser_take(p));
    uint64_t key[2] = {0}; /* whether it is a case, and its value */
    if (hlsl_token_is(label->token, "case")) {
        label->expression = expr_convert(p, expr_one_value(p, parse_conditional(p), "a case"), labels->type);
        key[0] = 1;
        key[1] = label->expression->numbers ? label->expression->numbers[0].natural
                                            : (uint64_t)expr_integer(p, label->expression, "a case", 0, 0);
    }
    parser_expect(p, TOKEN_COLON, "after the label");
    if (parser_at(p, TOKEN_RIGHT_BRACE))
        diagnostic_help(parser_error(p, KIND_TYPE, label->token, "a statement must follow the last label"),
                        "write `break;`");
    const hlsl_statement *earlier = map_get(&labels->seen, key, sizeof key);
    if (earlier && (!label->expression || label->expression->kind == EXPR_CONSTANT))
        hlsl_note(parser_error(p, KIND_NAME, label->token, "the switch already has this label"), earlier->token,
                  "the first is here");
    map_put(p->memory, &labels->seen, key, sizeof key, label);
    return label;
}

static bool is_label(const hlsl_token *token)
{
    return hlsl_token_is(token, "case") || hlsl_token_is(token, "default");
}

/* `labels` is NULL unless this is a switch's body. */
static hlsl_statement *parse_braces(hlsl_parser *p, case_labels *labels)
{
    hlsl_statement *block = parser_new_statement(p, STATEMENT_BLOCK, parser_expect(p, TOKEN_LEFT_BRACE, "here"));
    hlsl_statement **end = &block->body;
    scope_push(p);
    while (parser_before(p, TOKEN_RIGHT_BRACE)) {
        const hlsl_token *start = p->next;
        *end = labels && is_label(start) ? parse_label(p, labels) : parse_statement(p);
        end = &(*end)->next;
        parser_recover(p, start);
    }
    scope_pop(p);
    if (!parser_accept(p, TOKEN_RIGHT_BRACE))
        hlsl_note(parser_expected(p, "'}'"), block->token, "this '{' is never closed");
    return block;
}

hlsl_statement *parse_block(hlsl_parser *p)
{
    return parse_braces(p, NULL);
}

static hlsl_statement *parse_substatement(hlsl_parser *p)
{
    scope_push(p);
    hlsl_statement *statement = parse_statement(p);
    scope_pop(p);
    return statement;
}

/* `int k = f()` becomes an assignment to a new variable, since a loop evaluates it on each trip. */
static hlsl_expr *parse_declaring_condition(hlsl_parser *p)
{
    parser_fxc_refuses(p, p->next, "a declaration as a condition");
    hlsl_specifiers specifiers = parse_specifiers(p);
    const hlsl_token *name = parser_expect(p, TOKEN_IDENTIFIER, "to declare");
    const hlsl_token *equals = parser_expect(p, TOKEN_ASSIGN, "after the name");
    hlsl_variable *variable = parser_new_variable(p, name, &(hlsl_specifiers){.type = specifiers.type});
    hlsl_expr *assignment = expr_assign(p, equals, TOKEN_ASSIGN, expr_variable(p, variable, name), parse_assignment(p));
    variable->is_const = specifiers.modifiers & MODIFIER_CONST;
    scope_add_variable(p, variable);
    return assignment;
}

static hlsl_expr *parse_in_parentheses(hlsl_parser *p)
{
    parser_expect(p, TOKEN_LEFT_PAREN, "before the condition");
    uint32_t type_tokens = parser_measure_type(p, 0);
    bool declares = type_tokens && parser_peek(p, type_tokens)->kind == TOKEN_IDENTIFIER;
    hlsl_expr *expr = declares ? parse_declaring_condition(p) : parse_expression(p);
    parser_expect(p, TOKEN_RIGHT_PAREN, "after the condition");
    return expr;
}

static hlsl_statement *parse_loop_body(hlsl_parser *p)
{
    uint32_t switch_depth = p->context.switch_depth;
    p->context.loop_depth++;
    p->context.switch_depth = 0;
    hlsl_statement *body = parse_substatement(p);
    p->context.switch_depth = switch_depth;
    p->context.loop_depth--;
    return body;
}

static hlsl_statement *parse_simple_statement(hlsl_parser *p, const hlsl_attributes *attributes, bool is_in_for)
{
    if (parser_at_declaration(p)) {
        hlsl_specifiers specifiers = parse_specifiers(p);
        if (parser_at_function(p))
            diagnostic_help(parser_error(p, KIND_SYNTAX, p->next, "a function cannot be declared inside another"),
                            "is a '}' missing before this? To give a variable a value, write '=' after its name");
        return parse_declarators(p, &specifiers, attributes, is_in_for);
    }
    if (parser_at(p, TOKEN_SEMICOLON))
        return parser_new_statement(p, STATEMENT_BLOCK, parser_take(p));
    hlsl_statement *statement = parser_new_statement(p, STATEMENT_EXPRESSION, p->next);
    statement->expression = parse_expression(p);
    parser_expect(p, TOKEN_SEMICOLON, "after the statement");
    return statement;
}

static void parse_if(hlsl_parser *p, hlsl_statement *statement)
{
    statement->expression = expr_condition(p, parse_in_parentheses(p));
    statement->body = parse_substatement(p);
    if (parser_accept_word(p, "else"))
        statement->otherwise = parse_substatement(p);
}

static void parse_while(hlsl_parser *p, hlsl_statement *statement)
{
    statement->expression = expr_condition(p, parse_in_parentheses(p));
    statement->body = parse_loop_body(p);
}

static void parse_do(hlsl_parser *p, hlsl_statement *statement)
{
    statement->body = parse_loop_body(p);
    if (!parser_accept_word(p, "while"))
        parser_expected(p, "'while' after the body of the do loop");
    statement->expression = expr_condition(p, parse_in_parentheses(p));
    parser_expect(p, TOKEN_SEMICOLON, "after the do loop");
}

/* A block of the first clause and then a loop. Before HLSL 2021, what that clause declares outlives the loop. */
static void parse_for(hlsl_parser *p, hlsl_statement *block)
{
    hlsl_statement *loop = parser_new_statement(p, STATEMENT_WHILE, block->token);
    loop->hint = block->hint;
    loop->trip_limit = block->trip_limit;
    if (p->is_2021)
        scope_push(p);
    parser_expect(p, TOKEN_LEFT_PAREN, "after 'for'");
    block->body = parse_simple_statement(p, &(hlsl_attributes){.binding = HLSL_NO_REGISTER}, true);
    block->body->next = loop;
    if (!parser_at(p, TOKEN_SEMICOLON))
        loop->expression = expr_condition(p, parse_expression(p));
    parser_expect(p, TOKEN_SEMICOLON, "after the loop's condition");
    if (!parser_at(p, TOKEN_RIGHT_PAREN))
        loop->step = parse_expression(p);
    parser_expect(p, TOKEN_RIGHT_PAREN, "after the loop's step");
    loop->body = parse_loop_body(p);
    if (!p->is_2021)
        return;
    scope_pop(p);
    /* A file that only seems to be HLSL 2021 may be for an older DXC, so a name that would be unknown still works. */
    for (const hlsl_statement *each = block->body->body; each && !p->unit->target->desc.hlsl_2021; each = each->next) {
        const hlsl_symbol *known = each->variable ? scope_find(p->scope, each->variable->name->text, ~0U) : NULL;
        if (each->variable && (!known || (known->variable && known->variable->has_ended))) {
            each->variable->has_ended = true;
            scope_declare(p, p->scope, each->variable->name)->variable = each->variable;
        }
    }
}

static bool has_jump(const hlsl_statement *statement)
{
    bool does = statement->kind == STATEMENT_BREAK || statement->kind == STATEMENT_RETURN ||
                statement->kind == STATEMENT_CONTINUE;
    for (const hlsl_statement *each = statement->body; statement->kind == STATEMENT_BLOCK && each && !does;
         each = each->next)
        does = has_jump(each);
    return does;
}

static void check_cases_for_fxc(hlsl_parser *p, const hlsl_statement *body)
{
    if (!body->body || body->body->kind != STATEMENT_CASE)
        parser_fxc_refuses(p, body->token, "a switch that does not begin with a label");
    const hlsl_statement *label = NULL;
    bool is_open = false, is_closed = false;
    for (const hlsl_statement *each = body->body;; each = each->next) {
        if (each && each->kind != STATEMENT_CASE) {
            is_closed |= has_jump(each);
            is_open = true;
            continue;
        }
        if (label && is_open && !is_closed)
            parser_fxc_refuses(p, label->token, "a case that has statements and does not end in `break` or `return`");
        if (!each)
            return;
        label = each;
        is_open = is_closed = false;
    }
}

static void parse_switch(hlsl_parser *p, hlsl_statement *statement)
{
    hlsl_expr *selector = expr_one_value(p, parse_in_parentheses(p), "what a switch tests");
    bool is_integer =
        type_is_numeric(selector->type) && !type_is_real(selector->type) && selector->type->scalar != SCALAR_BOOL;
    case_labels labels = {
        .type = type_scalar(p->types, !is_integer ? SCALAR_INT
                                                  : hlsl_integer_scalar(MAX(scalar_size(selector->type->machine), 4),
                                                                        type_is_signed(selector->type)))};
    statement->expression = expr_convert(p, selector, labels.type);
    p->context.switch_depth++;
    statement->body = parse_braces(p, &labels);
    p->context.switch_depth--;
    check_cases_for_fxc(p, statement->body);
}

static void parse_jump(hlsl_parser *p, hlsl_statement *statement)
{
    if (statement->kind == STATEMENT_BREAK && !p->context.loop_depth && !p->context.switch_depth)
        expr_error(p, statement->token, "'break' must be inside a loop or a switch");
    else if (statement->kind == STATEMENT_CONTINUE && !p->context.loop_depth)
        expr_error(p, statement->token, "'continue' must be inside a loop");
    else if (statement->kind == STATEMENT_CONTINUE && p->context.switch_depth)
        parser_fxc_refuses(p, statement->token, "`continue` inside a switch");
    parser_expect(p, TOKEN_SEMICOLON, "after the statement");
}

static void parse_return(hlsl_parser *p, hlsl_statement *statement)
{
    const hlsl_type *type = p->function->result.type;
    const char *name = p->function->name->text;
    p->function->has_return = true;
    hlsl_expr *result = parser_at(p, TOKEN_SEMICOLON) ? NULL : parse_expression(p);
    if (!result && type->kind < TYPE_VOID)
        expr_error(p, statement->token, "'%s' must return a %s", name, type->name);
    else if (result && type->kind == TYPE_VOID && result->type->kind < TYPE_VOID)
        expr_error(p, result->token, "'%s' is declared void, so it cannot return a value", name);
    else if (result)
        statement->expression = expr_convert(p, result, type);
    if (result && result->type->kind == TYPE_VOID)
        parser_fxc_refuses(p, statement->token, "returning a call of a function that is void");
    parser_expect(p, TOKEN_SEMICOLON, "after the return statement");
}

static const struct {
    const char *keyword;
    hlsl_statement_kind kind;
    void (*parse)(hlsl_parser *p, hlsl_statement *statement);
} keyword_statements[] = {
    {"if", STATEMENT_IF, parse_if},
    {"for", STATEMENT_BLOCK, parse_for},
    {"return", STATEMENT_RETURN, parse_return},
    {"while", STATEMENT_WHILE, parse_while},
    {"do", STATEMENT_DO, parse_do},
    {"switch", STATEMENT_SWITCH, parse_switch},
    {"break", STATEMENT_BREAK, parse_jump},
    {"continue", STATEMENT_CONTINUE, parse_jump},
    {"discard", STATEMENT_DISCARD, parse_jump},
};

static hlsl_statement *parse_unnested_statement(hlsl_parser *p)
{
    hlsl_attributes attributes = parse_attributes(p);
    const hlsl_token *start = parser_peek(p, 0);
    if (start->kind == TOKEN_LEFT_BRACE)
        return parse_block(p);
    for (size_t i = 0; i < COUNT_OF(keyword_statements); i++) {
        if (!parser_accept_word(p, keyword_statements[i].keyword))
            continue;
        hlsl_statement *statement = parser_new_statement(p, keyword_statements[i].kind, start);
        statement->hint = attributes.hint;
        statement->trip_limit = attributes.trip_limit;
        bool has_scope = statement->kind != STATEMENT_BLOCK; /* for what its condition declares */
        if (has_scope)
            scope_push(p);
        keyword_statements[i].parse(p, statement);
        if (has_scope)
            scope_pop(p);
        return statement;
    }
    if (is_label(start))
        parser_error(p, KIND_SYNTAX, start, "'%s' must be directly inside a switch", start->text);
    else if (hlsl_token_is(start, "else"))
        diagnostic_help(parser_error(p, KIND_SYNTAX, start, "this 'else' follows no 'if'"),
                        "put braces around the statements of the 'if', and no ';' after them");
    return parse_newer_declaration(p) ? parser_new_statement(p, STATEMENT_BLOCK, start)
                                      : parse_simple_statement(p, &attributes, false);
}

static hlsl_statement *parse_statement(hlsl_parser *p)
{
    if (!parser_enter(p))
        return parser_new_statement(p, STATEMENT_BLOCK, p->next);
    hlsl_statement *statement = parse_unnested_statement(p);
    parser_leave(p);
    return statement;
}

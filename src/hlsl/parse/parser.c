/* parser.c: the parser's view of the tokens, its errors, and its recovery from them. */
#include "hlsl/parse/parser.h"

#include "hlsl/parse/parse.h"

const hlsl_token *parser_peek(const hlsl_parser *p, uint32_t ahead)
{
    return p->is_lost || ahead >= (size_t)(p->end - p->next) ? p->end : p->next + ahead;
}

const hlsl_token *parser_take(hlsl_parser *p)
{
    const hlsl_token *token = parser_peek(p, 0);
    p->next += token != p->end;
    return token;
}

bool parser_at(const hlsl_parser *p, hlsl_token_kind kind)
{
    return parser_peek(p, 0)->kind == kind;
}

bool parser_before(const hlsl_parser *p, hlsl_token_kind closer)
{
    return !parser_at(p, closer) && !parser_at(p, TOKEN_END);
}

bool parser_accept(hlsl_parser *p, hlsl_token_kind kind)
{
    return parser_at(p, kind) && parser_take(p);
}

bool parser_accept_word(hlsl_parser *p, const char *word)
{
    return hlsl_token_is(parser_peek(p, 0), word) && parser_take(p);
}

const hlsl_token *parser_make_name(hlsl_parser *p, const hlsl_token *at, const char *spelling)
{
    hlsl_token *name = arena_copy(p->memory, at, sizeof *at);
    name->kind = TOKEN_IDENTIFIER;
    name->text = spelling;
    return name;
}

diagnostic *parser_error(hlsl_parser *p, diagnostic_kind kind, const hlsl_token *at, const char *format, ...)
{
    p->is_lost |= p->context.is_tentative;
    if (p->is_lost)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    diagnostic *subject = hlsl_verror(p->unit->messages, kind, at, format, arguments);
    va_end(arguments);
    parser_note_instances(p, subject);
    p->has_given_up = p->unit->messages->error_count >= HLSL_MESSAGE_LIMIT;
    p->is_lost = p->has_given_up || kind == KIND_SYNTAX;
    return subject;
}

static const char *describe(hlsl_parser *p, const hlsl_token *token)
{
    return token->kind == TOKEN_END ? "the end of the file" : arena_format(p->memory, "'%.60s'", token->text);
}

diagnostic *parser_expected(hlsl_parser *p, const char *wanted)
{
    return parser_error(p, KIND_SYNTAX, p->next, "expected %s, but found %s", wanted, describe(p, p->next));
}

/* The place belongs at the end of the line that lacks the semicolon, and the next line is likely sound. */
static void report_missing_semicolon(hlsl_parser *p, const char *where)
{
    hlsl_token after = p->next[-1];
    after.column += after.width;
    after.width = 1;
    parser_error(p, KIND_SYNTAX, &after, "expected ';' %s", where);
    p->is_lost = p->has_given_up;
}

const hlsl_token *parser_expect(hlsl_parser *p, hlsl_token_kind kind, const char *where)
{
    if (parser_at(p, kind) || p->is_lost)
        return parser_take(p);
    const char *quote = kind >= TOKEN_LEFT_PAREN ? "'" : "";
    if (kind == TOKEN_SEMICOLON && p->next > p->first &&
        (p->next->line != p->next[-1].line || p->next->kind == TOKEN_RIGHT_BRACE))
        report_missing_semicolon(p, where);
    else
        parser_expected(p, arena_format(p->memory, "%s%s%s %s", quote, hlsl_token_kind_spelling(kind), quote, where));
    return p->end;
}

static bool closes_angle(const hlsl_token *token)
{
    return token->kind == TOKEN_GREATER || token->kind == TOKEN_SHIFT_RIGHT;
}

void parser_expect_close_angle(hlsl_parser *p)
{
    if (!parser_accept(p, TOKEN_SHIFT_RIGHT))
        parser_expect(p, TOKEN_GREATER, "to close the '<'");
}

static int bracket_step(const hlsl_token *token)
{
    switch (token->kind) {
    case TOKEN_LEFT_PAREN:
    case TOKEN_LEFT_BRACKET:
    case TOKEN_LEFT_BRACE: return 1;
    case TOKEN_RIGHT_PAREN:
    case TOKEN_RIGHT_BRACKET:
    case TOKEN_RIGHT_BRACE: return -1;
    default: return 0;
    }
}

bool parser_closes_list(const hlsl_token *token)
{
    return closes_angle(token) || bracket_step(token) < 0 || token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_END;
}

/* It may be asked before a template's own parameters have been declared. */
static bool opens_angle(const hlsl_parser *p, const hlsl_token *at)
{
    if (at->kind != TOKEN_LESS || at - p->first < 2 || at[-1].kind != TOKEN_IDENTIFIER)
        return false;
    if (scope_find(p->scope, at[-1].text, WANT_TEMPLATE))
        return true;
    return !scope_find(p->scope, at[-1].text, WANT_VALUE) &&
           (at[1].kind != TOKEN_NUMBER || at[-2].kind == TOKEN_COLON_COLON || closes_angle(at + 2));
}

static const hlsl_token *after_brackets(const hlsl_parser *p, const hlsl_token *at)
{
    for (int depth = 0; at < p->end;) {
        depth += bracket_step(at++);
        if (depth <= 0)
            break;
    }
    return at;
}

const hlsl_token *parser_after_angles(const hlsl_parser *p, const hlsl_token *opener)
{
    const hlsl_token *at = opener + 1;
    for (int depth = 1; depth && (closes_angle(at) || !parser_closes_list(at)); at = after_brackets(p, at))
        depth += opens_angle(p, at) - closes_angle(at);
    return at;
}

const hlsl_token *parser_after(const hlsl_parser *p, const hlsl_token *at)
{
    return opens_angle(p, at) ? parser_after_angles(p, at) : after_brackets(p, at);
}

void parser_skip_brackets(hlsl_parser *p)
{
    const hlsl_token *opener = parser_take(p);
    for (int depth = 1; depth > 0; depth += bracket_step(parser_take(p))) {
        if (parser_at(p, TOKEN_END)) {
            parser_error(p, KIND_SYNTAX, opener, "this %s is never closed", describe(p, opener));
            return;
        }
    }
}

void parser_skip_past(hlsl_parser *p, hlsl_token_kind closer)
{
    while (parser_before(p, closer) && bracket_step(p->next) >= 0) {
        if (bracket_step(p->next))
            parser_skip_brackets(p);
        else
            parser_take(p);
    }
    /* Not parser_expect, which carries on after a missing semicolon: callers loop until this takes something. */
    if (!parser_accept(p, closer))
        parser_expected(p, arena_format(p->memory, "'%s'", hlsl_token_kind_spelling(closer)));
}

void parser_recover(hlsl_parser *p, const hlsl_token *start)
{
    if (!p->is_lost || p->has_given_up || p->context.is_tentative)
        return;
    const hlsl_token *fault = p->next, *at = start;
    int braces = 0, parentheses = 0;
    bool is_for = hlsl_token_is(start, "for");
    for (; at < p->end; at++) {
        if (at->kind == TOKEN_RIGHT_BRACE && !braces && at > start)
            break;
        braces += (at->kind == TOKEN_LEFT_BRACE) - (at->kind == TOKEN_RIGHT_BRACE);
        parentheses += (at->kind == TOKEN_LEFT_PAREN) - (at->kind == TOKEN_RIGHT_PAREN);
        bool ends = at->kind == TOKEN_RIGHT_BRACE || (at->kind == TOKEN_SEMICOLON && !(is_for && parentheses > 0));
        if (ends && braces <= 0 && at >= fault && !hlsl_token_is(at + 1, "else")) {
            at++;
            break;
        }
    }
    p->next = at;
    p->context.is_in_angles = false;
    p->is_lost = p->has_given_up = at == p->end;
}

void parser_give_up(hlsl_parser *p, const hlsl_token *at, const char *what, int limit)
{
    p->context.is_tentative = false;
    parser_error(p, KIND_TOO_LARGE, at, "%s the limit of %d", what, limit);
    p->is_lost = p->has_given_up = true;
}

bool parser_enter(hlsl_parser *p)
{
    if (p->nesting == HLSL_NESTING_LIMIT)
        parser_give_up(p, p->next, "this is nested deeper than", HLSL_NESTING_LIMIT);
    p->nesting += !p->is_lost;
    return !p->is_lost;
}

void parser_leave(hlsl_parser *p)
{
    p->nesting--;
}

void parser_fxc_refuses(hlsl_parser *p, const hlsl_token *at, const char *what)
{
    if (!p->is_lost)
        hlsl_remark(p->unit, CONCERN_FXC_REFUSES, at, "FXC refuses %s", what);
}

void parser_unsupported(hlsl_parser *p, const hlsl_token *at, const char *message)
{
    if (!p->function) {
        parser_error(p, KIND_UNSUPPORTED, at, "%s", message);
    } else if (!p->function->unsupported) {
        p->function->unsupported = message;
        p->function->unsupported_token = at;
    }
}

/* Pragmas may stand anywhere, so they are taken out first. Only pack_matrix means anything here. */
static void take_tokens(hlsl_parser *p, hlsl_tokens tokens)
{
    size_t room = tokens.count;
    for (uint32_t i = 0; i < tokens.count; i++)
        room += tokens.items[i].kind == TOKEN_SHIFT_RIGHT;
    hlsl_token *kept = ARENA_ARRAY(p->memory, hlsl_token, room);
    uint8_t *packings = ARENA_ARRAY(p->memory, uint8_t, room), packing = 0;
    bool is_in_pragma = false, is_pack_matrix = false;
    uint32_t count = 0;
    for (const hlsl_token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        if (token->kind == TOKEN_PRAGMA || token->kind == TOKEN_PRAGMA_END) {
            is_in_pragma = token->kind == TOKEN_PRAGMA;
            is_pack_matrix = is_in_pragma && hlsl_token_is(token + 1, "pack_matrix");
        } else if (!is_in_pragma || token->kind == TOKEN_END) {
            packings[count] = packing;
            kept[count++] = *token;
            if (token->kind == TOKEN_SHIFT_RIGHT)
                kept[count++] = (hlsl_token){">",          token->source,        0, token->line, token->column,
                                             token->width, .kind = TOKEN_GREATER};
        } else if (is_pack_matrix && (hlsl_token_is(token, "row_major") || hlsl_token_is(token, "column_major"))) {
            packing = hlsl_token_is(token, "row_major") ? STORED_ROW_MAJOR : STORED_COLUMN_MAJOR;
        }
    }
    p->first = p->next = kept;
    p->end = kept + count - 1;
    p->packings = packings;
}

hlsl_unit *hlsl_parse(program *target, hlsl_tokens tokens, hlsl_messages *messages)
{
    hlsl_unit *unit = ARENA_MAKE(&target->memory, hlsl_unit, target, messages, .types.memory = &target->memory);
    hlsl_parser parser = {
        .unit = unit, .memory = &target->memory, .types = &unit->types, .is_2021 = target->is_hlsl_2021};
    const hlsl_token *newer = hlsl_find_dxc_syntax(tokens);
    /* Unity gives a file to FXC unless a pragma says otherwise. */
    bool is_unasked = target->desc.language == TREADLE_LANGUAGE_UNITY && newer && newer > tokens.items &&
                      newer[-1].kind != TOKEN_PRAGMA;
    if (newer && is_unasked)
        hlsl_remark(unit, CONCERN_FXC_REFUSES, newer, "FXC refuses '%s' here; Unity needs `#pragma use_dxc` before it",
                    newer->text);
    else if (newer)
        hlsl_remark(unit, CONCERN_NEWER_MODEL, newer, "FXC refuses '%s' here; this needs DXC and Shader Model 6",
                    newer->text);
    unit->needs_dxc = newer || parser.is_2021;
    hlsl_parser *p = &parser;
    take_tokens(p, tokens);
    p->vulkan = ARENA_MAKE(p->memory, hlsl_scope, .prefix = "vk::");
    hlsl_scope *predeclared = scope_push(p);
    if (unit->needs_dxc)
        parser_declare_ray_data(p);
    scope_pop(p);
    p->globals = scope_push(p);
    ARRAY_PUSH(p->memory, p->globals->imports, predeclared);
    parse_global_declarations(p);
    while (!parser_at(p, TOKEN_END)) {
        parser_error(p, KIND_SYNTAX, p->next, "this '}' closes nothing");
        parser_recover(p, p->next);
        parse_global_declarations(p);
    }
    template_read_awaited_bodies(p);
    return unit;
}

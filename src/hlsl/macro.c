/* macro.c: defines and expands macros, by the rules of C11 6.10.3.
 *
 * A call's replacement goes on a stack of token lists that are read before the file. A macro is switched off while its
 * replacement is on the stack, and its name, if read then, is marked never to expand. That gives the effect of hide
 * sets at a constant cost for each token. */
#include "hlsl/preprocessor.h"

#include <stdio.h>

typedef enum macro_form { MACRO_OBJECT, MACRO_FUNCTION, MACRO_LINE, MACRO_FILE, MACRO_COUNTER } macro_form;

typedef struct body_token {
    hlsl_token token;
    uint32_t parameter; /* from 1; 0 for any other token */
} body_token;

typedef struct macro {
    hlsl_token name;
    macro_form form;
    const body_token *body;
    uint32_t body_count, parameter_count;
    bool is_variadic, is_expanding;
} macro;

typedef struct macro_call {
    const macro *callee;
    hlsl_token name;
    token_list tokens; /* the arguments as written, then those that have been expanded */
    uint32_t first_argument;
} macro_call;

/* ---- Token lists, which are reused ---- */

token_list token_list_take(preprocessor *state)
{
    struct hlsl_text_cache *cache = state->cache;
    return cache->spare_lists.count ? cache->spare_lists.items[--cache->spare_lists.count] : (token_list){0};
}

void token_list_push(preprocessor *state, token_list *list, hlsl_token token)
{
    /* Growth costs steps too, so the step limit also bounds memory. */
    if (preprocessor_spend(state, list->count == list->capacity ? 8 * (size_t)list->count + 64 : 1))
        ARRAY_PUSH(state->memory, *list, token);
}

void token_list_return(preprocessor *state, token_list list)
{
    list.count = 0;
    ARRAY_PUSH(state->memory, state->cache->spare_lists, list);
}

static char *spell(preprocessor *state, const hlsl_token *tokens, uint32_t count, bool as_string)
{
    size_t size = 3;
    for (uint32_t i = 0; i < count; i++)
        size += 2 * (size_t)tokens[i].length + 1;
    if (!preprocessor_spend(state, size))
        size = 3, count = 0;
    char *start = arena_allocate(state->memory, size, 1), *out = start;
    if (as_string)
        *out++ = '"';
    for (uint32_t i = 0; i < count; i++) {
        if (i && tokens[i].follows_space)
            *out++ = ' ';
        for (const char *in = tokens[i].text; *in; *out++ = *in++)
            if (as_string && (*in == '"' || *in == '\\'))
                *out++ = '\\';
    }
    if (as_string)
        *out = '"';
    return start;
}

char *tokens_spell(preprocessor *state, const hlsl_token *tokens, uint32_t count)
{
    return spell(state, tokens, count, false);
}

/* ---- Definitions ---- */

static hlsl_word *word_of(const char *name)
{
    return (hlsl_word *)(void *)(name - offsetof(hlsl_word, text));
}

static macro *find_macro(const preprocessor *state, const char *name)
{
    const hlsl_word *word = word_of(name);
    return word->run == state->cache->run ? word->macro : NULL;
}

static void install(preprocessor *state, const macro *definition)
{
    hlsl_word *word = word_of(definition->name.text);
    word->macro = arena_copy(state->memory, definition, sizeof *definition);
    word->run = state->cache->run;
}

bool macro_is_defined(const preprocessor *state, const char *name)
{
    return find_macro(state, name) != NULL;
}

void macro_undefine(const char *name)
{
    word_of(name)->macro = NULL;
}

void macro_note_name(const preprocessor *state, const char *name)
{
    word_of(name)->read_run = state->cache->run;
}

void macro_define_builtins(preprocessor *state)
{
    static const char *const names[] = {
        [MACRO_LINE] = "__LINE__", [MACRO_FILE] = "__FILE__", [MACRO_COUNTER] = "__COUNTER__"};
    for (macro_form form = MACRO_LINE; form <= MACRO_COUNTER; form++)
        install(state,
                &(macro){.name.text = preprocessor_intern(state, names[form], strlen(names[form])), .form = form});
}

static hlsl_word *variadic_word(preprocessor *state)
{
    return word_of(preprocessor_intern(state, "__VA_ARGS__", strlen("__VA_ARGS__")));
}

/* Numbers the parameters' words. Returns the index of the body's first token, or of the token at fault. */
static uint32_t read_parameters(preprocessor *state, macro *definition, const hlsl_token *line, uint32_t count)
{
    uint32_t at = 2;
    bool is_complete = at < count && line[at].kind == TOKEN_RIGHT_PAREN;
    while (!is_complete && at < count && (line[at].kind == TOKEN_IDENTIFIER || line[at].kind == TOKEN_ELLIPSIS)) {
        hlsl_word *word = line[at].kind == TOKEN_IDENTIFIER ? word_of(line[at].text) : variadic_word(state);
        if (word->parameter) {
            preprocessor_error(state, KIND_PREPROCESSOR, &line[at], "the macro has two parameters named '%s'",
                               word->text);
            return at;
        }
        word->parameter = ++definition->parameter_count;
        at += line[at].kind == TOKEN_IDENTIFIER;
        definition->is_variadic = at < count && line[at].kind == TOKEN_ELLIPSIS;
        if (definition->is_variadic)
            preprocessor_fxc_refuses(state, &line[at], "FXC refuses a macro with a varying number of arguments");
        at += definition->is_variadic;
        is_complete = at < count && line[at].kind == TOKEN_RIGHT_PAREN;
        if (at == count || line[at].kind != TOKEN_COMMA || definition->is_variadic)
            break;
        at++;
    }
    if (!is_complete)
        preprocessor_error(state, KIND_PREPROCESSOR, &line[MIN(at, count - 1)],
                           "the parameters of macro '%s' must be names between commas, closed by ')'", line->text);
    return MIN(at + is_complete, count);
}

static void read_body(preprocessor *state, macro *definition, const hlsl_token *tokens, uint32_t count)
{
    if (!preprocessor_spend(state, 4 * (size_t)count))
        return;
    body_token *body = ARENA_ARRAY(state->memory, body_token, count + 1);
    for (uint32_t i = 0; i < count; i++)
        body[i] = (body_token){tokens[i], tokens[i].kind == TOKEN_IDENTIFIER ? word_of(tokens[i].text)->parameter : 0};
    definition->body = body;
    definition->body_count = count;
}

static bool same_definition(const macro *a, const macro *b)
{
    bool same = a->form == b->form && a->parameter_count == b->parameter_count && a->body_count == b->body_count;
    for (uint32_t i = 0; same && i < a->body_count; i++)
        same = a->body[i].parameter == b->body[i].parameter &&
               (a->body[i].parameter || strcmp(a->body[i].token.text, b->body[i].token.text) == 0);
    return same;
}

void macro_define(preprocessor *state, const hlsl_token *line, uint32_t count, bool may_replace)
{
    macro definition = {.name = line[0]};
    uint32_t body_start = 1;
    if (count > 1 && line[1].kind == TOKEN_LEFT_PAREN && !line[1].follows_space) {
        definition.form = MACRO_FUNCTION;
        body_start = read_parameters(state, &definition, line, count);
    }
    read_body(state, &definition, line + body_start, count - body_start);
    for (uint32_t i = 2; i < body_start; i++)
        if (line[i].kind == TOKEN_IDENTIFIER)
            word_of(line[i].text)->parameter = 0;
    if (definition.is_variadic)
        variadic_word(state)->parameter = 0;
    if (failed(state->error))
        return;

    const macro *earlier = find_macro(state, line->text);
    if (earlier && !may_replace && !same_definition(earlier, &definition)) {
        treadle_location first = hlsl_token_location(&earlier->name);
        diagnostic *warning =
            preprocessor_warning(state, line, "macro '%s' is defined again, differently; this one holds", line->text);
        if (first.file)
            diagnostic_note(warning, &first, "the earlier definition");
    }
    install(state, &definition);
}

/* ---- Expansion ---- */

static bool follows_fxc(const preprocessor *state)
{
    return state->purpose != RUN_GLSL && !state->target->is_hlsl_2021;
}

static hlsl_token read_token(preprocessor *state)
{
    hlsl_token token = state->put_back;
    if (token.kind != TOKEN_END) {
        state->put_back.kind = TOKEN_END;
        return token;
    }
    while (state->expansions.count) {
        expansion *top = &state->expansions.items[state->expansions.count - 1];
        if (failed(state->error) || (top->next == top->tokens.count && !top->macro))
            return (hlsl_token){.text = ""};
        if (top->next < top->tokens.count) {
            token = top->tokens.items[top->next++];
            const macro *named = token.kind == TOKEN_IDENTIFIER ? find_macro(state, token.text) : NULL;
            token.never_expands = token.never_expands || (named && named->is_expanding);
            return token;
        }
        top->macro->is_expanding = false;
        token_list_return(state, top->tokens);
        state->expansions.count--;
    }
    return preprocessor_read_file(state);
}

static hlsl_token made_token(preprocessor *state, hlsl_token place, hlsl_token_kind kind, const char *spelling)
{
    place.kind = (uint8_t)kind;
    place.length = (uint32_t)strlen(spelling);
    place.text = preprocessor_intern(state, spelling, place.length);
    place.never_expands = false;
    return place;
}

static hlsl_token number_token(preprocessor *state, hlsl_token place, uint32_t value)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", (unsigned)value);
    return made_token(state, place, TOKEN_NUMBER, digits);
}

static void add_argument(preprocessor *state, uint32_t start, uint32_t end)
{
    ARRAY_PUSH(state->memory, state->arguments, (macro_argument){.start = start, .end = end});
}

static void check_argument_count(preprocessor *state, macro_call *call)
{
    const macro *callee = call->callee;
    uint32_t given = state->arguments.count - call->first_argument;
    if (callee->is_variadic && given + 1 == callee->parameter_count) {
        add_argument(state, 0, 0);
    } else if (given != callee->parameter_count && (given != 1 || call->tokens.count || callee->parameter_count)) {
        uint32_t wanted = callee->parameter_count - callee->is_variadic;
        treadle_location definition = hlsl_token_location(&callee->name);
        diagnostic_note(preprocessor_error(state, KIND_PREPROCESSOR, &call->name,
                                           "macro '%s' takes %s%u argument%s, but is given %u", call->name.text,
                                           callee->is_variadic ? "at least " : "", wanted, wanted == 1 ? "" : "s",
                                           given),
                        &definition, "it is defined here");
    }
}

static void read_arguments(preprocessor *state, macro_call *call)
{
    uint32_t depth = 0, start = 0;
    int32_t brace_depth = 0; /* to FXC, a comma in braces or square brackets parts no arguments either */
    for (hlsl_token token = read_token(state); token.kind != TOKEN_RIGHT_PAREN || depth; token = read_token(state)) {
        if (token.kind == TOKEN_END) {
            preprocessor_error(state, KIND_PREPROCESSOR, &call->name, "this call of macro '%s' has no closing ')'",
                               call->name.text);
            return;
        }
        uint32_t number = state->arguments.count - call->first_argument + 1;
        if (token.kind == TOKEN_COMMA && !depth && (brace_depth <= 0 || !follows_fxc(state)) &&
            !(call->callee->is_variadic && number == call->callee->parameter_count)) {
            preprocessor_spend(state, 4);
            add_argument(state, start, call->tokens.count);
            start = call->tokens.count;
            continue;
        }
        depth += token.kind == TOKEN_LEFT_PAREN;
        depth -= token.kind == TOKEN_RIGHT_PAREN;
        brace_depth += token.kind == TOKEN_LEFT_BRACE || token.kind == TOKEN_LEFT_BRACKET;
        brace_depth -= token.kind == TOKEN_RIGHT_BRACE || token.kind == TOKEN_RIGHT_BRACKET;
        token_list_push(state, &call->tokens, token);
    }
    add_argument(state, start, call->tokens.count);
    check_argument_count(state, call);
}

static macro_argument get_argument(preprocessor *state, macro_call *call, uint32_t parameter, bool is_expanded)
{
    uint32_t index = call->first_argument + parameter - 1;
    macro_argument argument = state->arguments.items[index];
    if (!is_expanded || argument.start == argument.end)
        return argument;
    if (!argument.is_expanded) {
        token_list list = macro_expand_list(state, call->tokens.items + argument.start, argument.end - argument.start);
        argument.expanded_start = call->tokens.count;
        for (uint32_t i = 0; i < list.count; i++)
            token_list_push(state, &call->tokens, list.items[i]);
        argument.expanded_end = call->tokens.count;
        argument.is_expanded = true;
        token_list_return(state, list);
        state->arguments.items[index] = argument;
    }
    return (macro_argument){.start = argument.expanded_start, .end = argument.expanded_end};
}

/* FXC lets a paste that makes no single token, such as `name.##x`, pass as two. */
static void push_pasted(preprocessor *state, token_list *out, hlsl_token right)
{
    hlsl_token *left = &out->items[out->count - 1];
    right.follows_space = false;
    const char *joined = tokens_spell(state, (hlsl_token[]){*left, right}, 2);
    hlsl_token_kind kind;
    if (*joined && hlsl_measure_token(joined, &kind) == strlen(joined))
        *left = made_token(state, *left, kind, joined);
    else
        token_list_push(state, out, right);
}

static hlsl_token placed_at(hlsl_token token, const hlsl_token *use)
{
    token.source = use->source;
    token.line = use->line;
    token.column = use->column;
    token.width = use->width;
    return token;
}

/* Appends one token of the body, or what it stands for. Returns how many of the body's tokens that took. */
static uint32_t substitute_one(preprocessor *state, macro_call *call, const body_token *item, bool expands,
                               bool joins_left, token_list *out)
{
    hlsl_token single = placed_at(item->token, &call->name);
    const hlsl_token *tokens = &single;
    uint32_t count = 1;
    bool stringizes = item->token.kind == TOKEN_HASH && item[1].parameter;
    if (stringizes || item->parameter) {
        macro_argument argument = get_argument(state, call, item[stringizes].parameter, !stringizes && expands);
        count = argument.end - argument.start;
        tokens = count ? call->tokens.items + argument.start : NULL;
    }
    if (stringizes) {
        single = made_token(state, single, TOKEN_STRING, spell(state, tokens, count, true));
        tokens = &single;
        count = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        hlsl_token token = tokens[i];
        token.follows_space = i ? token.follows_space : item->token.follows_space;
        if (i == 0 && joins_left)
            push_pasted(state, out, token);
        else
            token_list_push(state, out, token);
    }
    return stringizes ? 2 : 1;
}

/* `, ## __VA_ARGS__` drops the comma where there are no such arguments. */
static bool drops_comma(preprocessor *state, macro_call *call, const body_token *item)
{
    const macro *callee = call->callee;
    if (!callee->is_variadic || item->token.kind != TOKEN_COMMA || item[1].token.kind != TOKEN_HASH_HASH ||
        item[2].parameter != callee->parameter_count)
        return false;
    macro_argument rest = get_argument(state, call, callee->parameter_count, false);
    return rest.start == rest.end;
}

/* Appends one item of the body, with all that ## joins to it. Returns the next item. */
static const body_token *substitute_joined(preprocessor *state, macro_call *call, const body_token *item, bool expands,
                                           token_list *out)
{
    uint32_t start = out->count;
    for (bool joins = true; item->token.kind != TOKEN_END && preprocessor_spend(state, 1);) {
        bool is_paste = item->token.kind == TOKEN_HASH_HASH;
        if (!is_paste && !joins)
            break;
        item += is_paste || drops_comma(state, call, item)
                    ? 1
                    : substitute_one(state, call, item, expands, out->count > start, out);
        joins = is_paste;
    }
    return item;
}

static bool is_one_known_name(const preprocessor *state, const token_list *list, uint32_t start)
{
    return list->count == start + 1 && list->items[start].kind == TOKEN_IDENTIFIER &&
           word_of(list->items[start].text)->read_run == state->cache->run;
}

/* C and DXC paste an argument as it is written, and FXC expands it first. Shaders rely on both, so C's way holds only
 * where it makes a name that the source has spelt. */
static token_list substitute(preprocessor *state, macro_call *call)
{
    token_list out = token_list_take(state);
    for (const body_token *item = call->callee->body; item->token.kind != TOKEN_END && !failed(state->error);) {
        uint32_t start = out.count;
        bool stringizes = item->token.kind == TOKEN_HASH && item[1].parameter;
        bool is_pasted = item[1 + stringizes].token.kind == TOKEN_HASH_HASH;
        const body_token *next = substitute_joined(state, call, item, !is_pasted, &out);
        if (is_pasted && follows_fxc(state) && !is_one_known_name(state, &out, start)) {
            out.count = start;
            substitute_joined(state, call, item, true, &out);
        }
        item = next;
    }
    if (out.count)
        out.items[0].follows_space = call->name.follows_space;
    return out;
}

/* False where a function-like macro's name has no '(' after it. */
static bool expand(preprocessor *state, macro *callee, hlsl_token name)
{
    if (callee->form == MACRO_FUNCTION) {
        hlsl_token next = read_token(state);
        if (next.kind != TOKEN_LEFT_PAREN) {
            state->put_back = next;
            return false;
        }
    }
    macro_call call = {callee, name, token_list_take(state), state->arguments.count};
    if (callee->form == MACRO_FUNCTION)
        read_arguments(state, &call);
    if (preprocessor_spend(state, 2)) {
        token_list replacement = substitute(state, &call);
        callee->is_expanding = true;
        ARRAY_PUSH(state->memory, state->expansions, (expansion){replacement, 0, callee});
    }
    state->arguments.count = call.first_argument;
    token_list_return(state, call.tokens);
    return true;
}

/* It is done here, so that it also works in a macro's body, as it does in FXC. */
static hlsl_token evaluate_defined(preprocessor *state, hlsl_token keyword)
{
    hlsl_token name = read_token(state);
    bool has_brackets = name.kind == TOKEN_LEFT_PAREN;
    if (has_brackets)
        name = read_token(state);
    if (name.kind == TOKEN_IDENTIFIER && (!has_brackets || read_token(state).kind == TOKEN_RIGHT_PAREN))
        return number_token(state, keyword, macro_is_defined(state, name.text));
    preprocessor_error(state, KIND_PREPROCESSOR, &keyword, "'defined' takes one name, as in defined(NAME)");
    return keyword;
}

static hlsl_token expand_builtin(preprocessor *state, macro_form form, hlsl_token name)
{
    if (form != MACRO_FILE)
        return number_token(state, name, form == MACRO_LINE ? name.line : state->counter++);
    hlsl_token path = {.text = name.source->path, .length = (uint32_t)strlen(name.source->path)};
    return made_token(state, name, TOKEN_STRING, spell(state, &path, 1, true));
}

hlsl_token macro_next_token(preprocessor *state)
{
    for (;;) {
        hlsl_token token = read_token(state);
        if (token.kind != TOKEN_IDENTIFIER || token.never_expands)
            return token;
        if (state->is_in_condition && strcmp(token.text, "defined") == 0)
            return evaluate_defined(state, token);
        macro *callee = find_macro(state, token.text);
        if (callee && callee->form >= MACRO_LINE)
            return expand_builtin(state, callee->form, token);
        if (!callee || !expand(state, callee, token))
            return token;
    }
}

token_list macro_expand_list(preprocessor *state, const hlsl_token *tokens, uint32_t count)
{
    token_list out = token_list_take(state);
    if (count && state->nesting == PREPROCESSOR_NESTING_LIMIT)
        preprocessor_error(state, KIND_TOO_LARGE, tokens, "macro calls nest deeper than the limit of %d",
                           PREPROCESSOR_NESTING_LIMIT);
    if (failed(state->error))
        return out;
    uint32_t outer_count = state->expansions.count;
    ARRAY_PUSH(state->memory, state->expansions, (expansion){.tokens = {(hlsl_token *)tokens, count, count}});
    state->nesting++;
    for (hlsl_token token = macro_next_token(state); token.kind != TOKEN_END; token = macro_next_token(state))
        token_list_push(state, &out, token);
    state->nesting--;
    state->expansions.count = outer_count;
    return out;
}

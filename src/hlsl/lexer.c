/* lexer.c: joins a file's continued lines once, and then scans it with no look at backslashes. A table of where each
 * original line starts in the joined text gives tokens their true places. */
#include "hlsl/lexer.h"
#include "base/text.h"

static const char *const spellings[TOKEN_KIND_COUNT] = {[TOKEN_END] = "the end of the file",
                                                        [TOKEN_IDENTIFIER] = "a name",
                                                        [TOKEN_NUMBER] = "a number",
                                                        [TOKEN_STRING] = "a string",
                                                        [TOKEN_CHARACTER] = "a character",
                                                        [TOKEN_PRAGMA] = "#pragma",
                                                        [TOKEN_PRAGMA_END] = "the end of the #pragma",
                                                        [TOKEN_OTHER] = "a stray character",
#define X(id, spelling) [TOKEN_##id] = spelling,
                                                        HLSL_PUNCTUATORS(X)
#undef X
};

const char *hlsl_token_kind_spelling(hlsl_token_kind kind)
{
    return spellings[kind];
}

treadle_location hlsl_token_location(const hlsl_token *token)
{
    const hlsl_source *source = token->source;
    if (!source)
        return (treadle_location){0};
    uint32_t index = token->line - source->first_line;
    return (treadle_location){source->path, index < source->line_count ? source->lines[index] : NULL, token->line,
                              token->column, token->width};
}

hlsl_file hlsl_file_make(arena *memory, const program_source *source)
{
    uint32_t line_count = 1, size = 0;
    for (size_t i = 0; i < source->size_bytes; i++)
        line_count += source->text[i] == '\n';
    const char **lines = ARENA_ARRAY(memory, const char *, line_count);
    uint32_t *starts = ARENA_ARRAY(memory, uint32_t, line_count + 1);
    char *joined = arena_allocate(memory, source->size_bytes + 2, 1);
    char *line = arena_allocate(memory, source->size_bytes + 1, 1), *end = line + source->size_bytes;
    memcpy(line, source->text, source->size_bytes);

    for (uint32_t i = 0; i < line_count; i++) {
        char *stop = i + 1 < line_count ? memchr(line, '\n', (size_t)(end - line)) : end, *last = stop;
        while (last > line && (last[-1] == ' ' || last[-1] == '\t'))
            last--;
        bool continues = last > line && last[-1] == '\\';
        size_t length = (size_t)((continues ? last - 1 : stop) - line);
        lines[i] = line;
        starts[i] = size;
        memcpy(joined + size, line, length);
        size += (uint32_t)length;
        if (!continues && stop < end)
            joined[size++] = '\n';
        *stop = '\0';
        line = stop + 1;
    }
    starts[line_count] = UINT32_MAX;
    return (hlsl_file){{source->path, lines, 1, line_count}, joined, size, starts};
}

static const char *skip_word(const char *at)
{
    while (text_is_in_word(*at))
        at++;
    return at;
}

static const char *skip_digits(const char *at)
{
    while (text_is_digit(*at))
        at++;
    return at;
}

/* To just past the sign of the exponent of a float such as 0x1.8p-3; NULL where it is something else. */
static const char *skip_hexadecimal_fraction(const char *at)
{
    if (at[0] != '0' || (at[1] | 0x20) != 'x')
        return NULL;
    at += 2 + strspn(at + 2, HLSL_HEXADECIMAL_DIGITS);
    at += *at == '.' ? 1 + strspn(at + 1, HLSL_HEXADECIMAL_DIGITS) : 0;
    return (*at | 0x20) == 'p' ? at + 1 + (at[1] == '+' || at[1] == '-') : NULL;
}

static const char *skip_number(const char *at)
{
    const char *exponent = skip_hexadecimal_fraction(at);
    if (exponent)
        return skip_word(exponent);
    at = skip_digits(at);
    /* No suffix or exponent starts with a swizzle's letter. */
    if (*at == '.' && !(at[1] && strchr("xyzwrgba", at[1])))
        at = text_starts_with(at, ".#INF") ? at + 5 : skip_digits(at + 1);
    if ((*at | 0x20) == 'e' && (at[1] == '+' || at[1] == '-') && text_is_digit(at[2]))
        at += 2;
    return skip_word(at);
}

/* A quote that is not closed takes the rest of its line, so that no line is scanned twice. */
static const char *skip_quoted(const char *at, hlsl_token_kind *kind)
{
    char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at += *at == '\\' && at[1] && at[1] != '\n' ? 2 : 1;
    *kind = *at != quote ? TOKEN_OTHER : quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    return at + (*at == quote);
}

static const char *skip_punctuator(const char *at, hlsl_token_kind *kind)
{
    size_t longest = 0;
    *kind = TOKEN_OTHER;
#define X(id, spelling)                                                                                                \
    if (*at == spelling[0] && sizeof spelling - 1 > longest && strncmp(at, spelling, sizeof spelling - 1) == 0) {      \
        longest = sizeof spelling - 1;                                                                                 \
        *kind = TOKEN_##id;                                                                                            \
    }
    HLSL_PUNCTUATORS(X)
#undef X
    if (longest)
        return at + longest;
    for (at++; (*at & 0xC0) == 0x80;) /* the rest of a UTF-8 character */
        at++;
    return at;
}

uint32_t hlsl_measure_token(const char *start, hlsl_token_kind *kind)
{
    const char *end;
    if (text_is_digit(*start) || (*start == '.' && text_is_digit(start[1]))) {
        *kind = TOKEN_NUMBER;
        end = skip_number(start);
    } else if (text_is_in_word(*start)) {
        *kind = TOKEN_IDENTIFIER;
        end = skip_word(start);
    } else {
        end = *start == '"' || *start == '\'' ? skip_quoted(start, kind) : skip_punctuator(start, kind);
    }
    return (uint32_t)(end - start);
}

/* NULL where the comment is never closed. */
static const char *skip_block_comment(const char *at, const char *end)
{
    for (at += 2; (at = memchr(at, '*', (size_t)(end - at))) != NULL; at++)
        if (at[1] == '/')
            return at + 2;
    return NULL;
}

static void skip_space(hlsl_lexer *lexer, bool crosses_lines)
{
    const char *at = lexer->file->text + lexer->at, *end = lexer->file->text + lexer->file->size_bytes, *after;
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\v' || *at == '\f') {
            at++;
        } else if (*at == '\n' && crosses_lines) {
            lexer->is_inside_line = false;
            at++;
        } else if (*at == '/' && at[1] == '/') {
            after = memchr(at, '\n', (size_t)(end - at));
            at = after ? after : end;
        } else if (*at == '/' && at[1] == '*' && (after = skip_block_comment(at, end)) != NULL) {
            at = after;
        } else if (*at == '\xEF' && at[1] == '\xBB' && at[2] == '\xBF') {
            at += 3; /* a byte order mark, left where files were joined */
        } else {
            break;
        }
    }
    lexer->at = (uint32_t)(at - lexer->file->text);
}

static void find_line(hlsl_lexer *lexer)
{
    while (lexer->file->line_starts[lexer->line_index + 1] <= lexer->at)
        lexer->line_index++;
}

static hlsl_token start_token(hlsl_lexer *lexer, bool crosses_lines)
{
    const hlsl_file *file = lexer->file;
    uint32_t before = lexer->at;
    skip_space(lexer, crosses_lines);
    find_line(lexer);
    uint32_t lines_before_source = (uint32_t)(lexer->source->lines - file->source.lines);
    return (hlsl_token){.text = file->text + lexer->at,
                        .source = lexer->source,
                        .line = lexer->source->first_line + lexer->line_index - lines_before_source,
                        .column = lexer->at - file->line_starts[lexer->line_index] + 1,
                        .follows_space = lexer->at != before,
                        .starts_line = !lexer->is_inside_line};
}

static void finish_token(hlsl_lexer *lexer, hlsl_token *token, hlsl_token_kind kind, uint32_t length)
{
    token->kind = (uint8_t)kind;
    token->length = length;
    token->width = (uint16_t)MIN(length, UINT16_MAX);
    lexer->at += length;
    lexer->is_inside_line = true;
}

static hlsl_token next_token(hlsl_lexer *lexer, bool crosses_lines)
{
    hlsl_token token = start_token(lexer, crosses_lines);
    if (lexer->at == lexer->file->size_bytes || *token.text == '\n') {
        token.text = "";
    } else if (token.text[0] == '/' && token.text[1] == '*') {
        finish_token(lexer, &token, TOKEN_OTHER, 2);
        lexer->at = lexer->file->size_bytes;
    } else {
        hlsl_token_kind kind;
        uint32_t length = hlsl_measure_token(token.text, &kind);
        finish_token(lexer, &token, kind, length);
    }
    return token;
}

hlsl_token hlsl_lexer_next(hlsl_lexer *lexer)
{
    return next_token(lexer, true);
}

hlsl_token hlsl_lexer_next_in_line(hlsl_lexer *lexer)
{
    return next_token(lexer, false);
}

bool hlsl_lexer_header_name(hlsl_lexer *lexer, hlsl_token *name)
{
    *name = start_token(lexer, false);
    if (*name->text != '"' && *name->text != '<')
        return false;
    size_t length = strcspn(name->text + 1, *name->text == '<' ? ">\n" : "\"\n") + 1;
    if (name->text[length] == '\n' || name->text[length] == '\0')
        return false;
    finish_token(lexer, name, TOKEN_STRING, (uint32_t)length + 1);
    return true;
}

void hlsl_lexer_renumber(hlsl_lexer *lexer, arena *memory, const char *path, uint32_t line)
{
    const hlsl_source *whole = &lexer->file->source;
    find_line(lexer);
    uint32_t next = lexer->line_index + 1;
    hlsl_source *rest = ARENA_MAKE(memory, hlsl_source, path, whole->lines + next, line, whole->line_count - next);
    lexer->source = rest;
}

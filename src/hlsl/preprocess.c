/* preprocess.c: reads the stack of open files, obeys their directives, and collects what macro.c makes of the rest.
 * Like FXC, it ignores what follows a directive's operands on the line. */
#include "hlsl/preprocess.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "hlsl/dialect.h"
#include "hlsl/preprocessor.h"
#include "hlsl/unity_includes.h"

enum { WARNING_LIMIT = 100, MESSAGE_LIMIT_BYTES = 1024 };

/* ---- Services ---- */

diagnostic *preprocessor_error(preprocessor *state, diagnostic_kind kind, const hlsl_token *where, const char *format,
                               ...)
{
    if (failed(state->error))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(state->memory, format, arguments);
    va_end(arguments);
    treadle_location location = hlsl_token_location(where);
    return report_error(state->error, kind, &location, "%.*s", MESSAGE_LIMIT_BYTES, message);
}

diagnostic *preprocessor_warning(preprocessor *state, const hlsl_token *where, const char *format, ...)
{
    map *warned = &state->cache->warned;
    treadle_location location = hlsl_token_location(where);
    const void *line = location.source_line;
    if (state->purpose != RUN_HLSL || failed(state->error) || warned->count >= WARNING_LIMIT ||
        map_get(warned, (const void *)&line, sizeof line))
        return NULL;
    map_put(state->memory, warned, (const void *)&line, sizeof line, warned);
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(state->memory, format, arguments);
    va_end(arguments);
    return report_warning(state->error, KIND_PREPROCESSOR, &location, "%.*s", MESSAGE_LIMIT_BYTES, message);
}

bool preprocessor_spend(preprocessor *state, size_t steps)
{
    state->cache->steps += steps;
    if (state->cache->steps > PREPROCESSOR_STEP_LIMIT)
        preprocessor_error(state, KIND_TOO_LARGE, &state->last,
                           "expanding macros and includes takes more than the limit of %d steps",
                           PREPROCESSOR_STEP_LIMIT);
    return !failed(state->error);
}

const char *preprocessor_intern(preprocessor *state, const char *spelling, size_t length)
{
    hlsl_word *word = map_get(&state->cache->words, spelling, length);
    if (!word) {
        word = arena_allocate(state->memory, 1, sizeof *word + length + 1);
        memcpy(word->text, spelling, length);
        map_put(state->memory, &state->cache->words, spelling, length, word);
        preprocessor_spend(state, 8);
    }
    return word->text;
}

static hlsl_token interned(preprocessor *state, hlsl_token token)
{
    if (token.kind > TOKEN_OTHER)
        token.text = hlsl_token_kind_spelling(token.kind);
    else if (token.kind != TOKEN_END)
        token.text = preprocessor_intern(state, token.text, token.length);
    if (token.kind == TOKEN_IDENTIFIER)
        macro_note_name(state, token.text);
    return token;
}

static void emit(preprocessor *state, hlsl_token token)
{
    if (state->output.count == PREPROCESSOR_TOKEN_LIMIT)
        preprocessor_error(state, KIND_TOO_LARGE, &token, "the shader expands to more than the limit of %d tokens",
                           PREPROCESSOR_TOKEN_LIMIT);
    else
        ARRAY_PUSH(state->memory, state->output, token);
}

/* ---- Files ---- */

static open_file *current_file(preprocessor *state)
{
    return &state->files[state->file_count - 1];
}

static void enter_file(preprocessor *state, int32_t index)
{
    struct hlsl_text_cache *cache = state->cache;
    while (cache->files.count <= (uint32_t)index) {
        known_file *added = ARENA_NEW(state->memory, known_file);
        added->contents = hlsl_file_make(state->memory, &state->target->sources.items[cache->files.count]);
        ARRAY_PUSH(state->memory, cache->files, added);
    }
    known_file *file = cache->files.items[index];
    if (file->once_run == cache->run || (file->guard && macro_is_defined(state, file->guard)))
        return;
    preprocessor_spend(state, 8 + file->contents.size_bytes / 16);
    state->file_indices[state->file_count] = index;
    state->files[state->file_count++] = (open_file){.file = file,
                                                    .lexer = {&file->contents, &file->contents.source, 0, 0, false},
                                                    .first_condition = state->conditions.count};
}

static void leave_file(preprocessor *state)
{
    open_file *file = current_file(state);
    if (state->conditions.count > file->first_condition) {
        const hlsl_token *directive = &state->conditions.items[state->conditions.count - 1].directive;
        preprocessor_error(state, KIND_PREPROCESSOR, directive, "this #%s has no #endif", directive->text);
    } else {
        file->file->guard = file->guard;
    }
    state->file_count--;
}

static token_list read_line(preprocessor *state, hlsl_lexer *lexer)
{
    token_list line = token_list_take(state);
    for (hlsl_token token; (token = hlsl_lexer_next_in_line(lexer)).kind != TOKEN_END && !failed(state->error);) {
        if (token.kind == TOKEN_OTHER && token.text[0] == '/')
            preprocessor_error(state, KIND_SYNTAX, &token, "this comment is never closed");
        token_list_push(state, &line, interned(state, token));
    }
    return line;
}

/* ---- Directives ---- */

typedef struct directive {
    hlsl_token name;
    const hlsl_token *operands;
    uint32_t count;
} directive;

static const char *macro_name(preprocessor *state, const directive *line)
{
    if (line->count && line->operands->kind == TOKEN_IDENTIFIER)
        return line->operands->text;
    preprocessor_error(state, KIND_PREPROCESSOR, line->count ? line->operands : &line->name,
                       "#%s needs the name of a macro", line->name.text);
    return NULL;
}

static void obey_define(preprocessor *state, const directive *line)
{
    if (macro_name(state, line))
        macro_define(state, line->operands, line->count, false);
}

static void obey_undef(preprocessor *state, const directive *line)
{
    if (macro_name(state, line))
        macro_undefine(line->operands->text);
}

static bool is_spelt(const hlsl_token *token, const char *word)
{
    return token->length == strlen(word) && memcmp(token->text, word, token->length) == 0;
}

/* Stops before the #elif, #else or #endif that ends the group, or at the end of the file. */
static void skip_group(preprocessor *state)
{
    hlsl_lexer *lexer = &current_file(state)->lexer;
    for (uint32_t depth = 0; preprocessor_spend(state, 1);) {
        hlsl_lexer before = *lexer;
        hlsl_token token = hlsl_lexer_next(lexer);
        if (token.kind == TOKEN_END)
            return;
        if (token.kind != TOKEN_HASH || !token.starts_line)
            continue;
        token = hlsl_lexer_next_in_line(lexer);
        bool closes = is_spelt(&token, "endif");
        if (depth == 0 && (closes || is_spelt(&token, "else") || is_spelt(&token, "elif"))) {
            *lexer = before;
            return;
        }
        depth += is_spelt(&token, "if") || is_spelt(&token, "ifdef") || is_spelt(&token, "ifndef");
        depth -= closes;
    }
}

static void open_group(preprocessor *state, const directive *line, bool is_taken)
{
    preprocessor_spend(state, 8);
    ARRAY_PUSH(state->memory, state->conditions, (open_condition){line->name, is_taken, false});
    if (!is_taken)
        skip_group(state);
}

static void obey_if(preprocessor *state, const directive *line)
{
    open_group(state, line, condition_evaluate(state, &line->name, line->operands, line->count));
}

static void obey_ifdef(preprocessor *state, const directive *line)
{
    if (macro_name(state, line))
        open_group(state, line, macro_is_defined(state, line->operands->text));
}

static void obey_ifndef(preprocessor *state, const directive *line)
{
    if (!macro_name(state, line))
        return;
    if (!current_file(state)->has_tokens)
        current_file(state)->guard = line->operands->text;
    open_group(state, line, !macro_is_defined(state, line->operands->text));
}

static open_condition *innermost_condition(preprocessor *state, const directive *line)
{
    if (state->conditions.count > current_file(state)->first_condition)
        return &state->conditions.items[state->conditions.count - 1];
    preprocessor_error(state, KIND_PREPROCESSOR, &line->name, "this #%s has no #if before it", line->name.text);
    return NULL;
}

/* Also obeys #elif. */
static void obey_else(preprocessor *state, const directive *line)
{
    open_condition *condition = innermost_condition(state, line);
    if (!condition)
        return;
    if (condition->has_else)
        preprocessor_error(state, KIND_PREPROCESSOR, &line->name, "this #%s comes after #else", line->name.text);
    if (state->conditions.count == current_file(state)->first_condition + 1)
        current_file(state)->guard = NULL;
    condition->has_else = strcmp(line->name.text, "else") == 0;
    if (!condition->was_taken &&
        (condition->has_else || condition_evaluate(state, &line->name, line->operands, line->count)))
        condition->was_taken = true;
    else
        skip_group(state);
}

static void obey_endif(preprocessor *state, const directive *line)
{
    if (innermost_condition(state, line))
        state->conditions.count--;
}

static void report_missing_include(preprocessor *state, const hlsl_token *where, const char *name)
{
    diagnostic *fault = preprocessor_error(state, KIND_FILE, where, "cannot find the include file '%s'", name);
    if (strncmp(name, "Packages/", strlen("Packages/")) == 0)
        diagnostic_help(fault, "keep the shader inside its Unity project, and open that once so that Unity fetches its "
                               "packages; or give the package's folder with -I");
    else
        diagnostic_help(fault, "give the folder that holds it with -I");
}

static void include_file(preprocessor *state, const directive *line, const char *quoted, size_t length)
{
    if (state->file_count == SOURCE_INCLUDE_DEPTH_LIMIT) {
        diagnostic_help(preprocessor_error(state, KIND_TOO_LARGE, line->operands,
                                           "includes nest deeper than the limit of %d", SOURCE_INCLUDE_DEPTH_LIMIT),
                        "if a file includes itself, start it with #pragma once");
        return;
    }
    source_include include = {preprocessor_intern(state, quoted + 1, length - 2), *quoted == '<', state->file_indices,
                              state->file_count, state->purpose == RUN_GLSL ? NULL : unity_find_include};
    int32_t index = source_find_include(state->target, &include, state->error);
    if (index != SOURCE_NONE)
        enter_file(state, index);
    else if (state->purpose != RUN_HLSL)
        preprocessor_spend(state, PREPROCESSOR_STEP_LIMIT / 1024); /* a search of the disk is dear */
    else
        report_missing_include(state, line->operands, include.name);
}

static void obey_include(preprocessor *state, const directive *line)
{
    token_list operands = macro_expand_list(state, line->operands, line->count);
    const hlsl_token *first = operands.items;
    if (operands.count && first->kind == TOKEN_STRING) {
        include_file(state, line, first->text, first->length);
    } else if (operands.count > 2 && first->kind == TOKEN_LESS && first[operands.count - 1].kind == TOKEN_GREATER) {
        const char *quoted = tokens_spell(state, first, operands.count);
        if (!failed(state->error))
            include_file(state, line, quoted, strlen(quoted));
    } else {
        preprocessor_error(state, KIND_PREPROCESSOR, line->count ? line->operands : &line->name,
                           "#include needs a file's name, as \"name\" or <name>");
    }
    token_list_return(state, operands);
}

static void obey_line(preprocessor *state, const directive *line)
{
    token_list operands = macro_expand_list(state, line->operands, line->count);
    hlsl_lexer *lexer = &current_file(state)->lexer;
    char *end = NULL;
    unsigned long long number = operands.count ? strtoull(operands.items->text, &end, 10) : 0;
    if (!end || *end || number > INT32_MAX) {
        preprocessor_error(state, KIND_PREPROCESSOR, &line->name, "#line needs a line's number");
    } else {
        const hlsl_token *path =
            operands.count > 1 && operands.items[1].kind == TOKEN_STRING ? operands.items + 1 : NULL;
        hlsl_lexer_renumber(lexer, state->memory,
                            path ? preprocessor_intern(state, path->text + 1, path->length - 2) : lexer->source->path,
                            (uint32_t)number);
    }
    token_list_return(state, operands);
}

static void obey_error(preprocessor *state, const directive *line)
{
    if (state->purpose == RUN_HLSL)
        preprocessor_error(state, KIND_PREPROCESSOR, &line->name, "#error %s",
                           tokens_spell(state, line->operands, line->count));
}

/* Unity has a preprocessor of its own. */
void preprocessor_fxc_refuses(preprocessor *state, const hlsl_token *at, const char *message)
{
    const program *target = state->target;
    if (state->purpose == RUN_HLSL && !target->is_hlsl_2021 && target->desc.language != TREADLE_LANGUAGE_UNITY)
        hlsl_remark(&(hlsl_unit){.target = state->target}, CONCERN_FXC_REFUSES, at, "%s", message);
}

static void obey_warning(preprocessor *state, const directive *line)
{
    preprocessor_fxc_refuses(state, &line->name, "FXC refuses #warning");
    preprocessor_warning(state, &line->name, "#warning %s", tokens_spell(state, line->operands, line->count));
}

static void obey_pragma(preprocessor *state, const directive *line)
{
    if (line->count && hlsl_token_is(line->operands, "once")) {
        current_file(state)->file->once_run = state->cache->run;
        return;
    }
    if (state->purpose == RUN_GLSL)
        return;
    hlsl_token mark = line->name;
    mark.kind = TOKEN_PRAGMA;
    emit(state, mark);
    for (uint32_t i = 0; i < line->count; i++)
        if (line->operands[i].kind != TOKEN_OTHER)
            emit(state, line->operands[i]);
    mark.kind = TOKEN_PRAGMA_END;
    emit(state, mark);
}

static const struct {
    const char *name;
    void (*obey)(preprocessor *state, const directive *line);
} directives[] = {
    {"define", obey_define}, {"undef", obey_undef},     {"if", obey_if},
    {"ifdef", obey_ifdef},   {"ifndef", obey_ifndef},   {"elif", obey_else},
    {"else", obey_else},     {"endif", obey_endif},     {"include", obey_include},
    {"line", obey_line},     {"pragma", obey_pragma},   {"include_with_pragmas", obey_include},
    {"error", obey_error},   {"warning", obey_warning},
};

static void report_unknown_directive(preprocessor *state, const hlsl_token *name)
{
    suggestion search = {.wanted = name->text};
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        suggestion_offer(&search, directives[i].name);
    diagnostic *fault = preprocessor_error(state, KIND_PREPROCESSOR, name, "there is no directive #%s", name->text);
    if (strcmp(name->text, "version") == 0)
        diagnostic_help(fault, "this looks like GLSL: name the file .comp, or use --language glsl");
    else if (search.best)
        diagnostic_help(fault, "did you mean #%s?", search.best);
}

static void obey_directive(preprocessor *state)
{
    hlsl_lexer *lexer = &current_file(state)->lexer;
    hlsl_token name = interned(state, hlsl_lexer_next_in_line(lexer)), header;
    if (name.kind == TOKEN_END)
        return;
    size_t row = 0;
    while (row < COUNT_OF(directives) && strcmp(directives[row].name, name.text) != 0)
        row++;
    if (row == COUNT_OF(directives)) {
        if (state->purpose == RUN_HLSL)
            report_unknown_directive(state, &name);
        token_list_return(state, read_line(state, lexer));
        return;
    }
    bool has_header = directives[row].obey == obey_include && hlsl_lexer_header_name(lexer, &header);
    token_list line = read_line(state, lexer);
    if (has_header) {
        line.count = 0;
        token_list_push(state, &line, interned(state, header));
    }
    if (!failed(state->error))
        directives[row].obey(state, &(directive){name, line.items, line.count});
    token_list_return(state, line);
}

hlsl_token preprocessor_read_file(preprocessor *state)
{
    while (state->file_count && preprocessor_spend(state, 1)) {
        open_file *file = current_file(state);
        hlsl_token token = hlsl_lexer_next(&file->lexer);
        if (token.kind == TOKEN_END) {
            leave_file(state);
            continue;
        }
        state->last = token;
        if (state->conditions.count == file->first_condition)
            file->guard = NULL;
        bool is_directive = token.kind == TOKEN_HASH && token.starts_line;
        if (is_directive)
            obey_directive(state);
        file->has_tokens = true;
        if (!is_directive && state->purpose != RUN_PRAGMAS)
            return interned(state, token);
    }
    /* Just past the last token, which is where something is missing. */
    return (hlsl_token){.text = "",
                        .source = state->last.source,
                        .line = state->last.line,
                        .column = state->last.column + state->last.width};
}

/* ---- A run ---- */

static token_list read_option(preprocessor *state, const char *spelling)
{
    hlsl_file *file = ARENA_NEW(state->memory, hlsl_file);
    *file = hlsl_file_make(state->memory, &(program_source){"<defines>", spelling, strlen(spelling)});
    return read_line(state, &(hlsl_lexer){.file = file, .source = &file->source});
}

static void undefine_from_option(preprocessor *state, const char *name)
{
    token_list line = read_option(state, name);
    if (line.count && line.items->kind == TOKEN_IDENTIFIER)
        macro_undefine(line.items->text);
    token_list_return(state, line);
}

static void define_from_option(preprocessor *state, const char *option)
{
    char *spelling = arena_format(state->memory, "%s%s", option, strchr(option, '=') ? "" : "=1");
    *strchr(spelling, '=') = ' ';
    token_list line = read_option(state, spelling);
    if (line.count && line.items->kind == TOKEN_IDENTIFIER && line.items->column <= strcspn(option, "="))
        macro_define(state, line.items, line.count, true);
    else if (!failed(state->error))
        report_error(state->error, KIND_USAGE, NULL, "the define '%s' is not of the form NAME or NAME=VALUE", option);
    token_list_return(state, line);
}

static void define_from_options(preprocessor *state, const char *const *options)
{
    for (; options && *options && preprocessor_spend(state, 32); options++) {
        if (**options == *HLSL_UNDEFINE)
            undefine_from_option(state, *options + 1);
        else
            define_from_option(state, *options);
    }
}

static void predefine(preprocessor *state)
{
    const treadle_shader_desc *desc = &state->target->desc;
    macro_define_builtins(state);
    define_from_option(state, "__TREADLE__");
    static const char *const of_dxc[] = {"__HLSL_VERSION=2021",
                                         "__hlsl_dx_compiler",
                                         "__SHADER_TARGET_MAJOR=6",
                                         "__SHADER_TARGET_MINOR=8",
                                         "__SHADER_TARGET_STAGE=5",
                                         "__SHADER_STAGE_PIXEL=0",
                                         "__SHADER_STAGE_VERTEX=1",
                                         "__SHADER_STAGE_GEOMETRY=2",
                                         "__SHADER_STAGE_HULL=3",
                                         "__SHADER_STAGE_DOMAIN=4",
                                         "__SHADER_STAGE_COMPUTE=5",
                                         "__SHADER_STAGE_LIBRARY=6",
                                         "__SHADER_STAGE_MESH=13",
                                         "__SHADER_STAGE_AMPLIFICATION=14",
                                         NULL};
    if (desc->types_16bit)
        define_from_option(state, "__HLSL_ENABLE_16_BIT");
    if (state->target->is_hlsl_2021)
        define_from_options(state, of_dxc);
    else if (state->purpose != RUN_GLSL)
        define_from_option(state, "HLSL_VERSION"); /* FXC's, by which the DirectX SDK's headers tell HLSL from C++ */
    if (desc->language == TREADLE_LANGUAGE_UNITY)
        define_from_options(state, unity_predefined_macros(desc->defines));
    for (const char *const *define = desc->defines; define && *define && preprocessor_spend(state, 32); define++)
        if (!isdigit((unsigned char)**define)) /* a specialisation constant's id */
            define_from_option(state, *define);
}

static void report_stray(preprocessor *state, const hlsl_token *token)
{
    unsigned char first = (unsigned char)token->text[0];
    if (first == '/')
        preprocessor_error(state, KIND_SYNTAX, token, "this comment is never closed");
    else if (first == '"' || first == '\'')
        preprocessor_error(state, KIND_SYNTAX, token, "this quote is not closed on its line");
    else if (first >= 0x80)
        diagnostic_help(preprocessor_error(state, KIND_SYNTAX, token, "a character that is not ASCII is in the code"),
                        "code copied from a web page or a document may hold special spaces, dashes and quotes: "
                        "type this one again");
    else if (first < ' ' || first == 0x7F)
        preprocessor_error(state, KIND_SYNTAX, token, "the byte 0x%02X is not text; is this a shader's source?", first);
    else
        preprocessor_error(state, KIND_SYNTAX, token, "the character '%c' has no meaning in HLSL", first);
}

static hlsl_tokens run(program *target, const char *const *extra_defines, run_purpose purpose, treadle_error *error)
{
    static const hlsl_token end = {.text = ""};
    if (!source_prepare_shader(target, error))
        return (hlsl_tokens){&end, 1};
    if (!target->text_cache)
        target->text_cache = ARENA_NEW(&target->memory, struct hlsl_text_cache);
    preprocessor state = {
        .target = target, .memory = &target->memory, .error = error, .cache = target->text_cache, .purpose = purpose};
    hlsl_source *whole = ARENA_NEW(state.memory, hlsl_source);
    whole->path = target->sources.items[0].path;
    state.last.source = whole;
    state.cache->run++;
    predefine(&state);
    define_from_options(&state, extra_defines);
    enter_file(&state, 0);

    hlsl_token token;
    while ((token = macro_next_token(&state)).kind != TOKEN_END) {
        if (token.kind == TOKEN_OTHER && purpose == RUN_HLSL)
            report_stray(&state, &token);
        emit(&state, token);
    }
    if (failed(error) && purpose == RUN_HLSL)
        return (hlsl_tokens){&end, 1};
    ARRAY_PUSH(state.memory, state.output, token);
    return (hlsl_tokens){state.output.items, state.output.count};
}

hlsl_tokens hlsl_preprocess(program *target, const char *const *extra_defines, treadle_error *error)
{
    return run(target, extra_defines, RUN_HLSL, error);
}

hlsl_tokens hlsl_preprocess_pragmas(program *target)
{
    treadle_error ignored = {0};
    hlsl_tokens pragmas = run(target, NULL, RUN_PRAGMAS, &ignored);
    treadle_error_clear(&ignored);
    return pragmas;
}

hlsl_tokens hlsl_preprocess_glsl(program *target, const char *const *extra_defines, treadle_error *error)
{
    treadle_error found = {0};
    hlsl_tokens tokens = run(target, extra_defines, RUN_GLSL, &found);
    const treadle_diagnostic *fault = failed(&found) ? treadle_report_get(found.report, 0) : NULL;
    if (fault && strcmp(fault->kind, diagnostic_kind_name(KIND_TOO_LARGE)) == 0)
        report_error(error, KIND_TOO_LARGE, &fault->location, "%s", fault->message);
    treadle_error_clear(&found);
    return tokens;
}

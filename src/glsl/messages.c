/* messages.c: turns glslang's log into diagnostics. Its lines read "ERROR: path:line: 'token' : cause", with no
 * column, so the caret goes under the token's first appearance on the line. */
#include "glsl/stages.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MESSAGE_LIMIT = 20 };

typedef struct log_line {
    treadle_location where;
    const char *token, *cause;
} log_line;

/* Summaries, and warnings about what treadle does itself. */
static const char *const noise[] = {
    "compilation errors.",        "compilation terminated",
    "Ignoring initializer",       "ignoring layout qualifier for uniform",
    "all default precisions are", "missing #endif",
};

static bool is_noise(const char *line, bool is_first)
{
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        if (strstr(line, noise[i]) && !(is_first && strcmp(noise[i], "missing #endif") == 0))
            return true;
    return false;
}

static void place_caret(treadle_location *where, const char *token)
{
    const char *line = where->source_line;
    size_t length = strlen(token);
    for (const char *at = line && length ? strstr(line, token) : NULL; at; at = strstr(at + 1, token)) {
        if (text_is_in_word(*token) && ((at > line && text_is_in_word(at[-1])) || text_is_in_word(at[length])))
            continue;
        where->column = (uint32_t)(at - line) + 1;
        where->length = (uint32_t)length;
        return;
    }
    where->column = line ? (uint32_t)strspn(line, " \t") + 1 : 0;
}

static log_line parse_line(program *target, char *line)
{
    log_line parsed = {{.file = target->desc.path}, "", line};
    for (char *colon = strchr(line, ':'), *end; colon; colon = strchr(colon + 1, ':')) {
        unsigned long number = strtoul(colon + 1, &end, 10);
        if (!isdigit((unsigned char)colon[1]) || !text_starts_with(end, ": "))
            continue;
        *colon = '\0';
        const char *path =
            isdigit((unsigned char)*line) && !line[strspn(line, "0123456789")] ? target->desc.path : line;
        parsed.where = program_locate(target, &target->memory, path, (uint32_t)number, 0);
        line = end + 2;
        break;
    }
    char *quote = *line == '\'' ? strstr(line + 1, "' : ") : NULL;
    if (quote) {
        *quote = '\0';
        parsed.token = line + 1;
        line = quote + strlen("' : ");
    }
    for (size_t length = strlen(line); length && line[length - 1] == ' ';)
        line[--length] = '\0';
    parsed.cause = line + strspn(line, " ");
    place_caret(&parsed.where, parsed.token);
    return parsed;
}

static void suggest_name(program *target, diagnostic *fault, const char *wanted)
{
    static const char *const built_ins[] = {"gl_GlobalInvocationID", "gl_LocalInvocationID", "gl_LocalInvocationIndex",
                                            "gl_WorkGroupID",        "gl_WorkGroupSize",     "gl_NumWorkGroups"};
    enum { SEARCH_LIMIT_BYTES = 1 << 20 };
    suggestion search = {.wanted = wanted};
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        suggestion_offer(&search, built_ins[i]);
    for (uint32_t i = 0; i < target->sources.count; i++) {
        const program_source *source = &target->sources.items[i];
        for (const char *at = source->text; *at && source->size_bytes < SEARCH_LIMIT_BYTES; at += *at != '\0') {
            const char *start = at;
            while (text_is_in_word(*at))
                at++;
            const char *word = at > start ? arena_substring(&target->memory, start, (size_t)(at - start)) : wanted;
            if (strcmp(word, wanted) != 0 && !isdigit((unsigned char)*word))
                suggestion_offer(&search, word);
        }
    }
    diagnostic_suggest(fault, search.best);
}

static void report_line(program *target, const log_line *line, bool is_error, treadle_error *error)
{
    bool is_unknown_name = strstr(line->cause, "undeclared identifier") || strstr(line->cause, "no such field");
    diagnostic_kind kind = is_unknown_name                       ? KIND_NAME
                           : strstr(line->cause, "syntax error") ? KIND_SYNTAX
                           : *line->token == '#'                 ? KIND_PREPROCESSOR
                           : strstr(line->cause, "cannot convert") || strstr(line->cause, "wrong operand type")
                               ? KIND_TYPE
                               : KIND_COMPILE;
    const char *message =
        *line->token ? arena_format(&target->memory, "'%s': %s", line->token, line->cause) : line->cause;
    diagnostic *added = (is_error ? report_error : report_warning)(error, kind, &line->where, "%s", message);
    if (kind == KIND_SYNTAX && strstr(target->sources.items[0].text, "[numthreads"))
        diagnostic_help(added, "this looks like HLSL: name the file .hlsl, or use --language hlsl");
    if (is_unknown_name)
        suggest_name(target, added, line->token);
}

void glsl_report_log(program *target, const char *log, bool has_failed, treadle_error *error)
{
    uint32_t count = 0;
    treadle_location last_error = {0};
    for (size_t length; *log && count < MESSAGE_LIMIT; log += length + (log[length] != '\0')) {
        length = strcspn(log, "\n");
        const char *indent =
            "\n    "; /* the linker names a function on a line of its own, with its types after a '(' */
        const char *name = strncmp(log + length, indent, strlen(indent)) ? "" : log + length + strlen(indent);
        char *line = arena_format(&target->memory, "%.*s%.*s", (int)length, log, (int)strcspn(name, "(\n"), name);
        char *after_severity = strstr(line, ": ");
        bool is_error = !text_starts_with(line, "WARNING") && !text_starts_with(line, "warning");
        if (!after_severity || is_noise(line, !failed(error)))
            continue;
        log_line parsed = parse_line(target, after_severity + 2);
        /* A line's later errors mostly follow from its first. */
        if (last_error.line && parsed.where.line == last_error.line && strcmp(parsed.where.file, last_error.file) == 0)
            continue;
        last_error = is_error ? parsed.where : last_error;
        report_line(target, &parsed, is_error, error);
        count++;
    }
    if (has_failed && !failed(error))
        report_error(error, KIND_COMPILE, &(treadle_location){.file = target->desc.path},
                     "glslang cannot compile the shader, and gives no cause");
}

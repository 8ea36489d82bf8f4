/* outline.c: scans the words of a GLSL program's files, outside comments and function bodies, with no preprocessing.
 * It finds places for messages, which SPIR-V keeps for no declaration, and what must be known before compiling. */
#include "glsl/stages.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { BLOCK_UNIFORM = 1, BLOCK_BUFFER = 2 };

typedef struct scanner {
    arena *memory;
    glsl_outline *outline;
    const program_source *source;
    const char *at, *line_start;
    const char *line_text; /* a copy of this line, once one is needed */
    uint32_t line, body_depth;
    char last_mark;
    const char *last_word;
    size_t last_length;
    bool is_in_constant; /* after constant_id, up to the semicolon */
    uint32_t bracket_depth;
    char *text; /* the copy for glslang */
    bool is_in_layout;
    bool has_layout;    /* this declaration names std140 or std430 */
    int block_kind;     /* and is a BLOCK_UNIFORM or a BLOCK_BUFFER, or 0 */
    int laid_out_kinds; /* those for which a default has been named */
} scanner;

static void step(scanner *in)
{
    if (*in->at++ != '\n')
        return;
    in->line++;
    in->line_start = in->at;
    in->line_text = NULL;
}

static bool last_word_is(const scanner *in, const char *word)
{
    return in->last_length == strlen(word) && memcmp(in->last_word, word, in->last_length) == 0;
}

static treadle_location locate(scanner *in, size_t length)
{
    if (!in->line_text)
        in->line_text = arena_substring(in->memory, in->line_start, strcspn(in->line_start, "\n"));
    return (treadle_location){in->source->path, in->line_text, in->line, (uint32_t)(in->at - in->line_start) + 1,
                              (uint32_t)length};
}

static void read_word(scanner *in, size_t length)
{
    glsl_outline *outline = in->outline;
    if (last_word_is(in, "version") && !outline->version && isdigit((unsigned char)*in->at)) {
        char *rest;
        outline->version = (int)MIN(strtoul(in->at, &rest, 10), 1000);
        outline->is_es = strncmp(rest + strspn(rest, " \t"), "es", 2) == 0;
        if (outline->is_es && in->line > 1 && outline->declarations.count == 1)
            outline->late_version = locate(in, length);
    }
    if (last_word_is(in, "offset") && in->last_mark == '=' && (length > 1 || *in->at != '0'))
        outline->has_nonzero_offset = true;
    if (!outline->group_size.file && text_starts_with(in->at, "local_size_"))
        outline->group_size = locate(in, length);
    if (!in->bracket_depth && !map_get(&outline->declarations, in->at, length)) {
        treadle_location where = locate(in, length);
        map_put(in->memory, &outline->declarations, in->at, length, arena_copy(in->memory, &where, sizeof where));
    }
    in->last_word = in->at;
    in->last_length = length;
    in->last_mark = '\0';
    in->is_in_constant |= last_word_is(in, "constant_id");
    if (in->bracket_depth && last_word_is(in, "atomic_uint"))
        outline->counter_parameter = locate(in, length);
    in->has_layout |= last_word_is(in, "std140") || last_word_is(in, "std430");
    in->block_kind |= last_word_is(in, "uniform") ? BLOCK_UNIFORM : last_word_is(in, "buffer") ? BLOCK_BUFFER : 0;
    if (in->is_in_layout && (last_word_is(in, "shared") || last_word_is(in, "packed"))) {
        memcpy(in->text + (in->at - in->source->text), "std140", length);
        outline->has_driver_layout = true;
    }
}

static void note_layout(scanner *in, char mark)
{
    if (mark == '(' || mark == ')')
        in->is_in_layout = mark == '(' && last_word_is(in, "layout") && !in->last_mark;
    if (mark == ';' && in->has_layout && (last_word_is(in, "uniform") || last_word_is(in, "buffer")))
        in->laid_out_kinds |= in->block_kind;
    if (mark == '{' && !in->has_layout && (in->block_kind & ~in->laid_out_kinds))
        in->outline->has_driver_layout = true;
    if (mark == ';' || mark == '{')
        in->has_layout = false, in->block_kind = 0;
}

static void read_mark(scanner *in, char mark)
{
    note_layout(in, mark);
    if (mark == '{' && (in->body_depth || in->last_mark == ')'))
        in->body_depth++;
    in->body_depth -= mark == '}' && in->body_depth;
    in->bracket_depth += mark == '(';
    in->bracket_depth -= mark == ')' && in->bracket_depth;
    if (mark == '=' && in->is_in_constant && !in->bracket_depth)
        map_put(in->memory, &in->outline->specialization_constants, in->last_word, in->last_length, in->outline);
    in->is_in_constant = in->is_in_constant && mark != ';';
    in->last_mark = mark;
}

static void scan(scanner *in)
{
    while (*in->at) {
        size_t length = 0;
        while (text_is_in_word(in->at[length]))
            length++;
        if (length) {
            if (!in->body_depth)
                read_word(in, length);
            in->at += length;
        } else if (in->at[0] == '/' && in->at[1] == '/') {
            in->at += strcspn(in->at, "\n");
        } else if (in->at[0] == '/' && in->at[1] == '*') {
            const char *close = strstr(in->at + 2, "*/");
            while (*in->at && (!close || in->at < close + 2))
                step(in);
        } else {
            if (!isspace((unsigned char)*in->at))
                read_mark(in, *in->at);
            step(in);
        }
    }
}

/* Only comments come before the #version, so they can make way for it, and every later line keeps its number. */
static void raise_version(char *copy, const treadle_location *version)
{
    const char *directive = version->source_line + strspn(version->source_line, " \t");
    if (*directive != '#' || strstr(directive, "/*"))
        return;
    char *line = copy;
    for (uint32_t i = 1; i < version->line; i++)
        line = strchr(line, '\n') + 1;
    size_t length = strlen(version->source_line);
    memmove(copy + length + 1, copy, (size_t)(line - copy) - 1);
    memcpy(copy, version->source_line, length);
    copy[length] = '\n';
}

glsl_outline glsl_read_outline(program *target)
{
    glsl_outline outline = {.texts = ARENA_ARRAY(&target->memory, const char *, target->sources.count),
                            .text_count = target->sources.count};
    for (uint32_t i = 0; i < target->sources.count; i++) {
        const program_source *source = &target->sources.items[i];
        char *copy = arena_substring(&target->memory, source->text, source->size_bytes);
        outline.texts[i] = copy;
        if (i == 0)
            glsl_hide_godot_sections(target, copy, &outline);
        scan(&(scanner){.text = copy,
                        .memory = &target->memory,
                        .outline = &outline,
                        .source = source,
                        .at = source->text,
                        .line_start = source->text,
                        .line = 1});
        if (i == 0 && outline.late_version.file)
            raise_version(copy, &outline.late_version);
    }
    return outline;
}

/* dialect.c: whom a shader was written for. Nothing in GLSL says whether that is OpenGL or Vulkan, though the macro
 * VULKAN depends on it; and Godot wraps its shaders in sections of its own. */
#include "glsl/stages.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "spirv/defines.h"

static bool is_opaque(const hlsl_token *type)
{
    return strstr(type->text, "sampler") || strstr(type->text, "image") || strstr(type->text, "texture") ||
           hlsl_token_is(type, "accelerationStructureEXT");
}

/* `uniform float x;` or `uniform highp vec2 y[2] = ...`, as opposed to a block, a texture or `uniform;`. */
static bool is_plain_uniform(const hlsl_token *uniform)
{
    const hlsl_token *token = uniform + 1;
    for (; token->kind == TOKEN_IDENTIFIER; token++)
        if (token[1].kind == TOKEN_IDENTIFIER && is_opaque(token))
            return false;
    return token > uniform + 2 && token->kind != TOKEN_LEFT_BRACE && token->kind != TOKEN_LEFT_PAREN;
}

glsl_marks glsl_find_marks(hlsl_tokens tokens)
{
    glsl_marks marks = {0};
    bool is_in_layout = false;
    for (const hlsl_token *token = tokens.items; token->kind != TOKEN_END; token++) {
        is_in_layout = hlsl_token_is(token, "layout") || (is_in_layout && token->kind != TOKEN_RIGHT_PAREN);
        if (token->kind != TOKEN_IDENTIFIER)
            continue;
        bool is_size = is_in_layout && text_starts_with(token->text, "local_size_");
        marks.has_group_size |= is_size;
        marks.of_vulkan |= is_in_layout && (hlsl_token_is(token, "set") || hlsl_token_is(token, "push_constant") ||
                                            hlsl_token_is(token, "buffer_reference"));
        marks.of_opengl |= hlsl_token_is(token, "uniform") && is_plain_uniform(token);
    }
    return marks;
}

void glsl_find_loose_blocks(program *target, hlsl_tokens tokens, const glsl_outline *outline, glsl_marks marks)
{
    static const program_looseness kinds[] = {LOOSE_IN_OPENGL, LOOSE_BY_DEFAULT, LOOSE_BY_NAME};
    enum { FIRST_USUAL_FOR_VULKAN = 450 };
    bool is_for_opengl = marks.of_opengl || (outline->version && outline->version < FIRST_USUAL_FOR_VULKAN);
    const program_looseness *unnamed = marks.of_vulkan || outline->is_godot ? NULL : &kinds[is_for_opengl];
    const program_looseness *defaults[2] = {unnamed, unnamed}, *named = NULL;
    bool is_in_layout = false, has_layout = false;
    int is_buffer = -1;
    target->loose_blocks = (map){0};
    for (const hlsl_token *token = tokens.items; token->kind != TOKEN_END; token++) {
        is_in_layout = hlsl_token_is(token, "layout") || (is_in_layout && token->kind != TOKEN_RIGHT_PAREN);
        bool is_loose = is_in_layout && (hlsl_token_is(token, "shared") || hlsl_token_is(token, "packed"));
        if (is_loose || (is_in_layout && (hlsl_token_is(token, "std140") || hlsl_token_is(token, "std430") ||
                                          hlsl_token_is(token, "scalar")))) {
            has_layout = true;
            named = is_loose ? &kinds[2] : NULL;
        } else if (hlsl_token_is(token, "uniform") || hlsl_token_is(token, "buffer")) {
            is_buffer = hlsl_token_is(token, "buffer");
            if (token[1].kind == TOKEN_SEMICOLON && has_layout)
                defaults[is_buffer] = named;
        } else if (token->kind == TOKEN_LEFT_BRACE || token->kind == TOKEN_SEMICOLON) {
            const program_looseness *found = is_buffer < 0 ? NULL : has_layout ? named : defaults[is_buffer];
            if (found && token->kind == TOKEN_LEFT_BRACE && token[-1].kind == TOKEN_IDENTIFIER)
                map_set(&target->memory, &target->loose_blocks, token[-1].text, (void *)found);
            has_layout = false;
            is_buffer = -1;
        }
    }
}

/* ---- Godot ---- */

/* A line of #[versions] is `name = "text";`, with C's escapes. The first holds, unless a define names another. */
static void read_version(program *target, const char *line, glsl_outline *outline)
{
    size_t name_length = strcspn(line, " \t=\n");
    const char *at = line + strcspn(line, "\"\n");
    if (*at != '"' || !(isalpha((unsigned char)*line) || *line == '_'))
        return;
    map_put(&target->memory, &outline->godot_versions, line, name_length, outline);
    if (outline->godot_defines && !program_is_defined(target, arena_substring(&target->memory, line, name_length)))
        return;
    char *out = ARENA_ARRAY(&target->memory, char, strcspn(at, "\n") + 1);
    outline->godot_defines = out;
    for (at++; *at && *at != '"' && *at != '\n'; at++) {
        bool is_escape = at[0] == '\\' && at[1] && at[1] != '\n';
        at += is_escape;
        *out++ = (char)(is_escape && *at == 'n' ? '\n' : is_escape && *at == 't' ? '\t' : *at);
    }
}

void glsl_hide_godot_sections(program *target, char *source, glsl_outline *outline)
{
    enum { KEPT, VERSIONS, OTHER_STAGE } section = KEPT;
    for (char *line = source; *line; line += strspn(line, "\n")) {
        line += strspn(line, " \t");
        size_t length = strcspn(line, "\n");
        bool is_heading = text_starts_with(line, "#[");
        if (is_heading)
            section = text_starts_with(line, "#[compute]")    ? KEPT
                      : text_starts_with(line, "#[versions]") ? VERSIONS
                                                              : OTHER_STAGE;
        else if (section == VERSIONS)
            read_version(target, line, outline);
        outline->is_godot |= is_heading;
        if (is_heading || section != KEPT || text_starts_with(line, "#VERSION_DEFINES"))
            memset(line, ' ', length);
        line += length;
    }
}

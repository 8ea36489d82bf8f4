/* source_files.c: loads each of a program's files once, as editors really save them, and searches for includes as
 * Windows compilers do: beside the includer, beside its includers, then in the include folders, in any letter case. */
#include "spirv/source_files.h"

#include <string.h>

#include "base/map.h"
#include "base/os.h"
#include "base/report.h"
#include "base/text.h"

struct source_files {
    map by_identity; /* absolute path, or name and text, to the index */
    map by_request;  /* includer and name to the index, so a repeated #include costs no search */
    size_t total_bytes;
};

static char *put_utf8(char *out, uint32_t code)
{
    static const uint32_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(lead[more] | code >> (6 * more));
    while (more--)
        *out++ = (char)(0x80 | ((code >> (6 * more)) & 0x3F));
    return out;
}

static void decode_utf16(arena *memory, program_source *source)
{
    const uint8_t *bytes = (const uint8_t *)source->text;
    size_t high = bytes[0] == 0xFF;
    char *start = arena_allocate(memory, source->size_bytes, 2), *out = start;
    uint32_t surrogate = 0;
    for (size_t at = 2; at + 1 < source->size_bytes; at += 2) {
        uint32_t unit = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        if ((unit & 0xFC00) == 0xD800)
            surrogate = unit & 0x3FF;
        else
            out = put_utf8(out, (unit & 0xFC00) == 0xDC00 ? 0x10000 + (surrogate << 10 | (unit & 0x3FF)) : unit);
    }
    source->text = start;
    source->size_bytes = (size_t)(out - start);
}

static bool starts_with(const program_source *source, const char *mark)
{
    return source->size_bytes >= strlen(mark) && memcmp(source->text, mark, strlen(mark)) == 0;
}

static void decode(arena *memory, program_source *source)
{
    if (starts_with(source, "\xFF\xFE") || starts_with(source, "\xFE\xFF"))
        decode_utf16(memory, source);
    const char *in = source->text + (starts_with(source, "\xEF\xBB\xBF") ? 3 : 0);
    const char *end = source->text + source->size_bytes;
    while (end > in && (end[-1] == '\0' || end[-1] == '\x1A')) /* a counted terminator; DOS's end of file */
        end--;
    char *start = arena_allocate(memory, (size_t)(end - in) + 1, 1), *out = start;
    for (; in < end; in++) {
        if (*in != '\r')
            *out++ = *in;
        else if (in + 1 == end || in[1] != '\n')
            *out++ = '\n';
    }
    source->text = start;
    source->size_bytes = (size_t)(out - start);
}

static bool admit(program *target, const char *path, size_t size_bytes, treadle_error *error)
{
    treadle_location where = {.file = path};
    if (size_bytes > SOURCE_FILE_LIMIT_BYTES)
        report_error(error, KIND_TOO_LARGE, &where, "the file is over the limit of %d MiB for a shader's source",
                     SOURCE_FILE_LIMIT_BYTES >> 20);
    else if (target->source_files->total_bytes + size_bytes > SOURCE_TOTAL_LIMIT_BYTES)
        report_error(error, KIND_TOO_LARGE, &where, "with this file, the shader's sources pass the limit of %d MiB",
                     SOURCE_TOTAL_LIMIT_BYTES >> 20);
    else
        target->source_files->total_bytes += size_bytes;
    return !failed(error);
}

static int32_t recall(const map *table, const char *key)
{
    const int32_t *index = map_find(table, key);
    return index ? *index : SOURCE_NONE;
}

static int32_t remember(program *target, map *table, const char *key, int32_t index)
{
    if (index != SOURCE_NONE)
        map_set(&target->memory, table, key, arena_copy(&target->memory, &index, sizeof index));
    return index;
}

static const char *file_identity(arena *memory, const char *path)
{
    const char *absolute = os_path_absolute(memory, path);
    return source_tidy_path(memory, absolute ? absolute : path);
}

bool source_prepare_shader(program *target, treadle_error *error)
{
    if (target->source_files)
        return !failed(error);
    struct source_files *files = ARENA_NEW(&target->memory, struct source_files);
    program_source *shader = &target->sources.items[0];
    target->source_files = files;
    if (!admit(target, shader->path, shader->size_bytes, error)) {
        target->source_files = NULL;
        return false;
    }
    decode(&target->memory, shader);
    remember(target, &files->by_identity, file_identity(&target->memory, shader->path), 0);
    return true;
}

static int32_t add_source(program *target, const char *identity, program_source source)
{
    decode(&target->memory, &source);
    ARRAY_PUSH(&target->memory, target->sources, source);
    return remember(target, &target->source_files->by_identity, identity, (int32_t)target->sources.count - 1);
}

int32_t source_add_text(program *target, const char *path, const char *contents, treadle_error *error)
{
    const char *identity = arena_format(&target->memory, "%s\n%.*s", path, SOURCE_FILE_LIMIT_BYTES, contents);
    int32_t known = recall(&target->source_files->by_identity, identity);
    if (known != SOURCE_NONE || !admit(target, path, strlen(contents), error))
        return known;
    return add_source(target, identity,
                      (program_source){arena_string(&target->memory, path), contents, strlen(contents)});
}

char *source_tidy_path(arena *memory, const char *path)
{
    char *start = arena_allocate(memory, strlen(path) + 3, 1), *out = start;
    while (*path == '/')
        *out++ = *path++;
    char *fixed = out; /* the root and any leading "../" stay */
    while (*path) {
        size_t length = strcspn(path, "/");
        bool goes_up = length == 2 && path[0] == '.' && path[1] == '.';
        if (goes_up && out > fixed) {
            for (out--; out > fixed && out[-1] != '/';)
                out--;
        } else if (length != 1 || path[0] != '.') {
            memcpy(out, path, length);
            out += length;
            *out++ = '/';
            fixed = goes_up ? out : fixed;
        }
        path += length + strspn(path + length, "/");
    }
    if (out == start)
        *out++ = '.';
    else if (out > start + 1)
        out--;
    *out = '\0';
    return start;
}

typedef struct name_search {
    const char *wanted;
    char *found; /* as long as `wanted`; empty until there is a match */
} name_search;

static void match_name(void *context, const char *name)
{
    name_search *search = context;
    /* The least of several, so that the result does not depend on the folder's order. */
    if (text_equal_ignoring_case(name, search->wanted) && (!*search->found || strcmp(name, search->found) < 0))
        memcpy(search->found, name, strlen(search->wanted));
}

static const char *find_ignoring_case(arena *memory, const char *folder, const char *name)
{
    os_file_info info;
    for (name += strspn(name, "/"); *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        name_search search = {arena_substring(memory, name, length), arena_allocate(memory, length + 1, 1)};
        const char *path = os_path_join(memory, folder, search.wanted);
        if (!os_file_get_info(path, &info)) {
            if (!os_folder_list(folder, match_name, &search) || !*search.found)
                return NULL;
            path = os_path_join(memory, folder, search.found);
        }
        folder = path;
        name += length;
    }
    return folder;
}

int32_t source_add_file(program *target, const char *folder, const char *name, treadle_error *error)
{
    arena *memory = &target->memory;
    os_file_info info, tidy_info;
    const char *path = os_path_join(memory, folder, name);
    /* A name that starts with a slash and is no absolute path counts from the folder, as it does in Unity. */
    if (!os_file_get_info(path, &info))
        path = find_ignoring_case(memory, folder, source_tidy_path(memory, name + strspn(name, "/")));
    if (failed(error) || !path || !os_file_get_info(path, &info) || info.is_folder)
        return SOURCE_NONE;
    const char *tidy = source_tidy_path(memory, path); /* another file, where ".." follows a link */
    if (os_file_get_info(tidy, &tidy_info) && tidy_info.modified_ns == info.modified_ns)
        path = tidy;

    const char *identity = file_identity(memory, path);
    int32_t known = recall(&target->source_files->by_identity, identity);
    if (known != SOURCE_NONE || !admit(target, path, (size_t)MIN(info.size_bytes, UINT32_MAX), error))
        return known;
    program_source source = {path, "", 0};
    if (info.size_bytes) /* devices and pipes have no size, and reading one might never end */
        source.text = os_file_read(memory, path, SOURCE_FILE_LIMIT_BYTES, &source.size_bytes, error);
    return source.text ? add_source(target, identity, source) : SOURCE_NONE;
}

static int32_t search_includers(program *target, const source_include *include, const char *name, treadle_error *error)
{
    int32_t found = SOURCE_NONE;
    for (uint32_t i = include->depth; i-- > 0 && found == SOURCE_NONE;) {
        const char *includer = target->sources.items[include->includers[i]].path;
        found = source_add_file(target, os_path_folder(&target->memory, includer), name, error);
    }
    return found;
}

static int32_t search(program *target, const source_include *include, treadle_error *error)
{
    const treadle_shader_desc *desc = &target->desc;
    const char *includer = target->sources.items[include->includers[include->depth - 1]].path;
    const char *given = desc->include ? desc->include(desc->include_context, include->name, includer) : NULL;
    if (given)
        return source_add_text(target, include->name, given, error);

    char *name = arena_string(&target->memory, include->name);
    for (char *slash = strchr(name, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    int32_t found = include->is_angled ? SOURCE_NONE : search_includers(target, include, name, error);
    for (const char *const *folder = desc->include_folders; folder && *folder && found == SOURCE_NONE; folder++)
        found = source_add_file(target, *folder, name, error);
    if (found == SOURCE_NONE && include->is_angled)
        found = search_includers(target, include, name, error);
    if (found == SOURCE_NONE && include->fallback && !failed(error))
        found = include->fallback(target, name, includer, error);
    return found;
}

int32_t source_find_include(program *target, const source_include *include, treadle_error *error)
{
    enum { NAME_LIMIT_BYTES = 1024 };
    char request[NAME_LIMIT_BYTES + 16];
    if (strlen(include->name) > NAME_LIMIT_BYTES)
        return SOURCE_NONE;
    snprintf(request, sizeof request, "%d%c%s", (int)include->includers[include->depth - 1],
             include->is_angled ? '<' : '"', include->name);
    map *requests = &target->source_files->by_request;
    int32_t known = recall(requests, request);
    return known != SOURCE_NONE ? known : remember(target, requests, request, search(target, include, error));
}

/* os_file.c: what files and paths have in common on every system. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os_private.h"
#include "base/report.h"
#include "base/text.h"

static void report_errno(treadle_error *error, const char *action, const char *path)
{
    int code = errno;
    report_error(error, KIND_FILE, NULL, "cannot %s '%s': %s", action, path, strerror(code));
}

typedef struct reading {
    arena *memory;
    FILE *stream;
    size_t limit_bytes, expected_bytes, size_bytes;
    char *data;
} reading;

/* A pipe has no size and a file can grow, so this reads until the end or until it has passed the limit. */
static void read_stream(void *context)
{
    reading *file = context;
    size_t capacity = file->expected_bytes + 1;
    file->data = arena_allocate(file->memory, capacity, 1);
    for (;;) {
        file->size_bytes += fread(file->data + file->size_bytes, 1, capacity - file->size_bytes, file->stream);
        if (file->size_bytes < capacity || file->size_bytes > file->limit_bytes)
            return;
        capacity = MAX(capacity * 2, 4096);
        file->data = memcpy(arena_allocate(file->memory, capacity, 1), file->data, file->size_bytes);
    }
}

static void report_too_large(treadle_error *error, const char *path, size_t limit_bytes)
{
    bool in_mib = limit_bytes && limit_bytes % (1 << 20) == 0;
    report_error(error, KIND_TOO_LARGE, NULL, "'%s' is larger than the limit of %zu %s", path,
                 in_mib ? limit_bytes >> 20 : limit_bytes, in_mib ? "MiB" : "bytes");
}

char *os_file_read(arena *memory, const char *path, size_t limit_bytes, size_t *size_bytes, treadle_error *error)
{
    reading file = {.memory = memory, .stream = os_file_open(path), .limit_bytes = limit_bytes};
    if (!file.stream) {
        report_errno(error, "read", path);
        return NULL;
    }
    os_file_info info;
    if (os_file_get_info(path, &info) && !info.is_folder && !info.is_stream)
        file.expected_bytes = (size_t)info.size_bytes;
    char *data = NULL;
    if (file.expected_bytes <= limit_bytes && !arena_protect(memory, read_stream, &file))
        report_error(error, KIND_MEMORY, NULL, "not enough memory to read '%s'", path);
    else if (ferror(file.stream))
        report_errno(error, "read", path);
    else if (MAX(file.expected_bytes, file.size_bytes) > limit_bytes)
        report_too_large(error, path, limit_bytes);
    else
        data = file.data;
    fclose(file.stream);
    if (size_bytes)
        *size_bytes = data ? file.size_bytes : 0;
    return data;
}

bool os_folder_create(const char *path, bool is_private)
{
    os_file_info info;
    if (os_file_get_info(path, &info))
        return info.is_folder;
    for (size_t end = os_path_root_length(path); path[end];) {
        end += 1 + strcspn(path + end + 1, OS_SEPARATORS);
        text prefix = {0};
        text_append(&prefix, path, end);
        os_folder_create_one(text_string(&prefix), is_private);
        text_release(&prefix);
    }
    return os_file_get_info(path, &info) && info.is_folder;
}

char *os_path_folder(arena *memory, const char *path)
{
    char *folder = os_path_copy(memory, path), *rest = folder + os_path_root_length(path), *slash = strrchr(rest, '/');
    *(slash ? slash : rest) = '\0';
    return *folder ? folder : arena_string(memory, ".");
}

char *os_path_join(arena *memory, const char *folder, const char *path)
{
    if (os_path_root_length(path) || !folder[0] || !strcmp(folder, "."))
        return os_path_copy(memory, path);
    bool is_closed = strchr(OS_SEPARATORS, folder[strlen(folder) - 1]) || !folder[os_path_root_length(folder)];
    return os_path_copy(memory, arena_format(memory, "%s%s%s", folder, is_closed ? "" : "/", path));
}

const char *os_path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strpbrk(dot, OS_SEPARATORS) ? dot : path + strlen(path);
}

/* Beside the real file, since a rename cannot cross file systems. */
static void open_temporary(os_output *output, bool exists)
{
    for (unsigned attempt = 0; attempt < 1000; attempt++) {
        text name = {0};
        text_format(&name, "%s.%lu-%u.tmp", output->path, os_process_id(), attempt);
        output->stream = name.data ? os_file_create(name.data, exists ? output->path : NULL) : NULL;
        if (output->stream) {
            output->temporary_path = name.data;
            return;
        }
        int cause = errno;
        text_release(&name);
        errno = cause;
        if (cause != EEXIST)
            return;
    }
}

bool os_output_open(os_output *output, const char *path, treadle_error *error)
{
    *output = (os_output){0};
    os_file_info info;
    bool exists = os_file_get_info(path, &info), is_regular = exists && !info.is_folder && !info.is_stream;
    /* A symbolic link stays one, and a device or a pipe is written in place. */
    output->path = is_regular ? os_file_resolve_writable(path) : malloc(strlen(path) + 1);
    if (output->path && !is_regular)
        memcpy(output->path, path, strlen(path) + 1);
    if (output->path && exists && !is_regular)
        output->stream = os_stream_open(path);
    else if (output->path)
        open_temporary(output, exists);
    if (!output->stream) {
        report_errno(error, "write", path);
        free(output->path);
        output->path = NULL;
    }
    return output->stream != NULL;
}

bool os_output_close(os_output *output, treadle_error *error)
{
    if (!output->stream)
        return false;
    bool written = !ferror(output->stream);
    written &= !fclose(output->stream);
    if (!failed(error) &&
        (!written || (output->temporary_path && !os_file_replace(output->temporary_path, output->path))))
        report_errno(error, "write", output->path);
    if (failed(error) && output->temporary_path)
        os_file_remove(output->temporary_path);
    free(output->path);
    free(output->temporary_path);
    *output = (os_output){0};
    return !failed(error);
}

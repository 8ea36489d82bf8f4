/* os_file.c: files, folders and paths on POSIX systems. */
#define _DEFAULT_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/report.h"
#include "base/text.h"

#if defined(__APPLE__)
#define st_mtim st_mtimespec
#endif

static void report_errno(treadle_error *error, const char *action, const char *path)
{
    int code = errno;
    report_error(error, KIND_FILE, NULL, "cannot %s '%s': %s", action, path, strerror(code));
}

bool os_file_get_info(const char *path, os_file_info *info)
{
    struct stat status;
    if (stat(path, &status))
        return false;
    *info = (os_file_info){
        .is_folder = S_ISDIR(status.st_mode),
        .is_private = status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)),
        .size_bytes = (uint64_t)status.st_size,
        .modified_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
    };
    return true;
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
    reading file = {.memory = memory, .stream = fopen(path, "rbe"), .limit_bytes = limit_bytes};
    if (!file.stream) {
        report_errno(error, "read", path);
        return NULL;
    }
    struct stat status;
    if (!fstat(fileno(file.stream), &status) && S_ISREG(status.st_mode))
        file.expected_bytes = (size_t)status.st_size;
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

void os_file_remove(const char *path)
{
    remove(path);
}

void os_file_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

bool os_folder_list(const char *path, void (*visit)(void *context, const char *name), void *context)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(context, entry->d_name);
    }
    closedir(folder);
    return true;
}

bool os_folder_create(const char *path, bool is_private)
{
    char *prefix = strdup(path);
    if (!prefix)
        return false;
    mode_t mode = is_private ? 0700 : 0777;
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(prefix, mode);
        *slash = '/';
    }
    free(prefix);
    mkdir(path, mode);
    os_file_info info;
    return os_file_get_info(path, &info) && info.is_folder;
}

char *os_path_folder(arena *memory, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_string(memory, ".");
    return arena_substring(memory, path, slash == path ? 1 : (size_t)(slash - path));
}

char *os_path_join(arena *memory, const char *folder, const char *path)
{
    if (path[0] == '/' || !folder[0] || !strcmp(folder, "."))
        return arena_string(memory, path);
    return arena_format(memory, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", path);
}

char *os_path_absolute(arena *memory, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return arena_string(memory, resolved);
    return os_path_join(memory, getcwd(resolved, sizeof resolved) ? resolved : ".", path);
}

const char *os_path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

char *os_user_cache_folder(arena *memory)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/')
        return arena_string(memory, cache);
    return home && home[0] ? os_path_join(memory, home, ".cache") : NULL;
}

/* Beside the real file, since a rename cannot cross file systems. */
static void open_temporary(os_output *output)
{
    for (unsigned attempt = 0; attempt < 1000; attempt++) {
        text name = {0};
        text_format(&name, "%s.%ld-%u.tmp", output->path, (long)getpid(), attempt);
        output->stream = name.data ? fopen(name.data, "wbxe") : NULL;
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
    struct stat status;
    bool exists = !stat(path, &status), is_regular = exists && S_ISREG(status.st_mode);
    /* A symbolic link stays one, and a device or a pipe is written in place. */
    output->path = is_regular ? realpath(path, NULL) : strdup(path);
    if (output->path && exists && !is_regular)
        output->stream = fopen(path, "wbe");
    else if (output->path)
        open_temporary(output);
    if (!output->stream) {
        report_errno(error, "write", path);
        free(output->path);
        output->path = NULL;
        return false;
    }
    if (is_regular)
        fchmod(fileno(output->stream), status.st_mode & 0777);
    return true;
}

bool os_output_close(os_output *output, treadle_error *error)
{
    if (!output->stream)
        return false;
    bool written = !ferror(output->stream);
    written &= !fclose(output->stream);
    if (!failed(error) && (!written || (output->temporary_path && rename(output->temporary_path, output->path))))
        report_errno(error, "write", output->path);
    if (failed(error) && output->temporary_path)
        remove(output->temporary_path);
    free(output->path);
    free(output->temporary_path);
    *output = (os_output){0};
    return !failed(error);
}

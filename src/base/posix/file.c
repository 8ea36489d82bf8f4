/* file.c: files, folders and the environment on POSIX systems. */
#define _DEFAULT_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os_private.h"

#if defined(__APPLE__)
#define st_mtim st_mtimespec
#define CACHE_IN_HOME "Library/Caches"
#else
#define CACHE_IN_HOME ".cache"
#endif

bool os_file_get_info(const char *path, os_file_info *info)
{
    struct stat status;
    if (stat(path, &status))
        return false;
    *info = (os_file_info){
        .is_folder = S_ISDIR(status.st_mode),
        .is_read_only = !(status.st_mode & 0222),
        .is_stream = !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode),
        .size_bytes = (uint64_t)status.st_size,
        .modified_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
    };
    return true;
}

FILE *os_file_open(const char *path)
{
    return fopen(path, "rbe");
}

FILE *os_file_open_scratch(void)
{
    return tmpfile();
}

FILE *os_file_create(const char *path, const char *like)
{
    FILE *stream = fopen(path, "wbxe");
    struct stat status;
    if (stream && like && !stat(like, &status))
        fchmod(fileno(stream), status.st_mode & 0777);
    return stream;
}

FILE *os_stream_open(const char *path)
{
    return fopen(path, "wbe");
}

char *os_file_resolve_writable(const char *path)
{
    /* Root may write to anything, but the permissions still say what the user meant. */
    struct stat status;
    if (!stat(path, &status) && !(status.st_mode & 0222))
        errno = EACCES;
    else if (!access(path, W_OK))
        return realpath(path, NULL);
    return NULL;
}

bool os_file_replace(const char *from, const char *to)
{
    return !rename(from, to);
}

void os_file_remove(const char *path)
{
    unlink(path);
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

void os_folder_create_one(const char *path, bool is_private)
{
    mkdir(path, is_private ? 0700 : 0777);
}

bool os_folder_is_private(const char *path)
{
    struct stat status;
    return !stat(path, &status) && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

size_t os_path_root_length(const char *path)
{
    return path[0] == '/';
}

char *os_path_copy(arena *memory, const char *path)
{
    return arena_string(memory, path);
}

char *os_path_absolute(arena *memory, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return arena_string(memory, resolved);
    return os_path_join(memory, getcwd(resolved, sizeof resolved) ? resolved : ".", path);
}

char *os_user_cache_folder(arena *memory)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/')
        return arena_string(memory, cache);
    return home && home[0] ? os_path_join(memory, home, CACHE_IN_HOME) : NULL;
}

const char *os_environment(const char *name)
{
    return getenv(name);
}

unsigned long os_process_id(void)
{
    return (unsigned long)getpid();
}

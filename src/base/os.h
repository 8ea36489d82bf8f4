/* os.h: files, time, memory pages and shared libraries. posix/ and windows/ each implement the os headers.
 * Paths are UTF-8. On Windows they may have either slash, and the os_path functions give forward ones. */
#ifndef TREADLE_BASE_OS_H
#define TREADLE_BASE_OS_H

#include <stdio.h>

#include "base/arena.h"
#include "treadle.h"

typedef struct os_file_info {
    bool is_folder;
    bool is_read_only;
    bool is_stream; /* a device or a pipe */
    uint64_t size_bytes;
    int64_t modified_ns;
} os_file_info;

/* False where nothing is there. */
bool os_file_get_info(const char *path, os_file_info *info);
/* For reading bytes. NULL, with errno set, on failure. */
FILE *os_file_open(const char *path);
FILE *os_file_open_scratch(void); /* empty, for writing and reading, and gone once closed */
/* The contents and a NUL after them. Reports a file that is missing, unreadable or over the limit. */
char *os_file_read(arena *memory, const char *path, size_t limit_bytes, size_t *size_bytes, treadle_error *error);
void os_file_remove(const char *path); /* safe in a signal handler */
void os_file_touch(const char *path);
/* Visits each name but "." and "..", in no set order. */
bool os_folder_list(const char *path, void (*visit)(void *context, const char *name), void *context);
/* With its parents. */
bool os_folder_create(const char *path, bool is_private);
/* The user owns it, and nobody else but the system's administrators may write to it. */
bool os_folder_is_private(const char *path);

size_t os_path_root_length(const char *path);          /* of "/", "C:\" or the like; 0 for a relative path */
char *os_path_folder(arena *memory, const char *path); /* "." where it has none */
char *os_path_join(arena *memory, const char *folder, const char *path); /* an absolute `path` wins */
/* For what exists, the same however it was reached. */
char *os_path_absolute(arena *memory, const char *path);
const char *os_path_extension(const char *path); /* with the dot, or "" */
char *os_user_cache_folder(arena *memory);       /* NULL where there is none */
const char *os_environment(const char *name);    /* getenv, in UTF-8 */

/* A file that is written under a temporary name, and takes its real one only when it is whole. */
typedef struct os_output {
    FILE *stream;
    char *path, *temporary_path;
} os_output;

bool os_output_open(os_output *output, const char *path, treadle_error *error);
/* Renames it, or removes it if `error` holds a failure. */
bool os_output_close(os_output *output, treadle_error *error);

uint64_t os_time_ns(void); /* monotonic */
void os_sleep_ns(uint64_t duration_ns);

/* Zeroed pages that cost memory only once touched; large ranges ask for huge pages. NULL on failure. */
void *os_pages_allocate(size_t size_bytes);
void os_pages_release(void *pages, size_t size_bytes);
/* Pages for machine code, which this thread may write until it makes them read-only and runnable. */
void *os_code_allocate(size_t size_bytes);
bool os_code_finish(void *pages, size_t size_bytes);
void os_code_release(void *pages, size_t size_bytes);
/* Zeroed, and aligned to a cache line. */
void *os_lines_allocate(size_t size_bytes);
void os_lines_release(void *lines);

/* The linker's id for the executable or library that holds treadle. The size is 0 where it has none. */
const void *os_build_id(size_t *size_bytes);

typedef void (*os_function)(void);
void *os_library_open(const char *name); /* NULL where it is missing; never unloaded */
os_function os_library_find(void *library, const char *symbol);

#endif

/* os_private.h: what os_file.c asks of each system. Each call that fails sets errno. */
#ifndef TREADLE_BASE_OS_PRIVATE_H
#define TREADLE_BASE_OS_PRIVATE_H

#include "base/os.h"

/* For writing. A new file must not exist yet, and gets the permissions of `like`, which may be NULL. */
FILE *os_file_create(const char *path, const char *like);
FILE *os_stream_open(const char *path);
/* The file that a link leads to, if the user may write to it. The caller frees it. */
char *os_file_resolve_writable(const char *path);
bool os_file_replace(const char *from, const char *to);
void os_folder_create_one(const char *path, bool is_private);
unsigned long os_process_id(void);
/* A copy with the system's other separator, if it has one, turned into '/'. */
char *os_path_copy(arena *memory, const char *path);

#if defined(_WIN32)
#define OS_SEPARATORS "/\\"
#else
#define OS_SEPARATORS "/"
#endif

#endif

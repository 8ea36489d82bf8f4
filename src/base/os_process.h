/* os_process.h: this process's surroundings, and running another. */
#ifndef TREADLE_BASE_OS_PROCESS_H
#define TREADLE_BASE_OS_PROCESS_H

#include "base/arena.h"
#include "treadle.h"

uint64_t os_memory_bytes(void); /* of the machine */
/* The running executable, with its links followed; NULL where the system will not say. */
char *os_command_path(arena *memory);
/* A new, empty folder that only this user can read, or NULL. */
char *os_folder_create_scratch(arena *memory);
void os_folder_remove(const char *path); /* an empty one */

/* For the programs that this one starts. A NULL value removes the variable. */
void os_environment_set(const char *name, const char *value);
/* Finds the program as a shell would, runs it with the same streams, and returns its exit code as a shell gives it.
 * The words end in NULL. Call it under arena_protect. */
int os_process_run(arena *memory, const char *const *words, bool output_to_errors, treadle_error *error);

#endif

/* system.h: what the tests need of the system beyond base/os.h. */
#ifndef TREADLE_TESTS_SYSTEM_H
#define TREADLE_TESTS_SYSTEM_H

#include "base/os.h"

/* New, empty and private. Its name has a space and Korean letters. */
char *scratch_folder_create(arena *memory);
/* With all that it holds. */
void scratch_folder_remove(const char *path);
/* Lets every user write to it, or only this one. */
void folder_share(const char *path, bool is_shared);
/* NULL removes it. */
void environment_set(const char *name, const char *value);

size_t page_bytes(void);
/* Any later access to it is a fault. */
void page_forbid(void *page);

#endif

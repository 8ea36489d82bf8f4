/* object.h: loads the code generator's ELF objects, so that a cached kernel runs without LLVM. */
#ifndef TREADLE_CPU_OBJECT_H
#define TREADLE_CPU_OBJECT_H

#include "base/os.h"

typedef struct loaded_object {
    void *pages;
    size_t size_bytes;
    os_function entry;
} loaded_object;

/* The object is 8-byte aligned, and trusted: it has just been made, or has passed the cache's checksum. */
bool object_load(const void *object, const char *entry_name, loaded_object *loaded, treadle_error *error);
void object_unload(loaded_object *loaded);

#endif

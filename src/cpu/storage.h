/* storage.h: the `state` of each buffer and texture on the CPU device. */
#ifndef TREADLE_CPU_STORAGE_H
#define TREADLE_CPU_STORAGE_H

#include "cpu/abi.h"
#include "runtime/device.h"

/* A texture's levels are tightly packed in turn. */
typedef struct cpu_storage {
    uint8_t *data;
    size_t size_bytes;
    bool is_borrowed;
    cpu_level *levels;           /* a texture's */
    struct check_shadow *shadow; /* what the checker knows of its bytes; starts as NULL */
} cpu_storage;

static inline cpu_storage *storage_of(const device_binding *bound)
{
    return bound->texture ? bound->texture->state : bound->buffer ? bound->buffer->state : NULL;
}

cpu_storage *storage_clone(const treadle_device *device, const cpu_storage *from, treadle_error *error);
/* As much as both hold, with what the checker knows of it. */
void storage_copy(const treadle_device *device, cpu_storage *to, const cpu_storage *from, treadle_error *error);
void storage_destroy(cpu_storage *storage);

#endif

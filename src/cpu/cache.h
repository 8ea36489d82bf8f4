/* cache.h: compiled kernels on disk. Any failure is a miss, so nothing here reports an error. */
#ifndef TREADLE_CPU_CACHE_H
#define TREADLE_CPU_CACHE_H

#include "base/arena.h"

enum { CACHE_LIMIT_BYTES = 256 << 20 };

typedef struct cache_key {
    uint64_t low, high;
} cache_key;

/* Mixes more bytes into a key, which starts as {0}. */
void cache_key_add(cache_key *key, const void *data, size_t size_bytes);

/* Call these under arena_protect. What is read is 16-byte aligned, or NULL. */
const void *cache_read(arena *memory, const char *folder, cache_key key, size_t *size_bytes);
/* Removes the entries that were used longest ago, to keep the folder within `limit_bytes`. */
void cache_write(arena *memory, const char *folder, cache_key key, const void *data, size_t size_bytes,
                 size_t limit_bytes);

#endif

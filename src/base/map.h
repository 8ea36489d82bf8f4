/* map.h: a hash table from byte strings to pointers, in an arena. Use it under arena_protect. */
#ifndef TREADLE_BASE_MAP_H
#define TREADLE_BASE_MAP_H

#include "base/arena.h"

typedef struct map_entry {
    const void *key; /* NULL in an empty slot */
    uint32_t key_bytes, hash;
    void *value;
} map_entry;

/* {0} is empty. */
typedef struct map {
    map_entry *entries;
    uint32_t count, capacity;
} map;

void *map_get(const map *table, const void *key, size_t key_bytes);
/* Copies the key. */
void map_put(arena *memory, map *table, const void *key, size_t key_bytes, void *value);

/* The key's value, which is made of `size_bytes` zeros where there is none yet. */
void *map_ensure(arena *memory, map *table, const void *key, size_t key_bytes, size_t size_bytes);

/* With a string as the key. */
void *map_find(const map *table, const char *name);
void map_set(arena *memory, map *table, const char *name, void *value);
/* The first value for a name stays. False where it had one. */
bool map_claim(arena *memory, map *table, const char *name, void *value);

#endif

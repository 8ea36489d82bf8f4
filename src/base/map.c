/* map.c: open addressing with linear probing, in a table that stays at most half full. */
#include "base/map.h"

#include <string.h>
#include <xxhash.h>

static uint32_t hash_key(const void *key, size_t key_bytes)
{
    return (uint32_t)XXH3_64bits(key, key_bytes);
}

/* The key's entry, or the empty one where it belongs. */
static map_entry *probe(const map *table, const void *key, size_t key_bytes, uint32_t hash)
{
    for (uint32_t slot = hash;; slot++) {
        map_entry *entry = &table->entries[slot & (table->capacity - 1)];
        if (!entry->key)
            return entry;
        if (entry->hash == hash && entry->key_bytes == key_bytes && (!key_bytes || !memcmp(entry->key, key, key_bytes)))
            return entry;
    }
}

static void grow(arena *memory, map *table)
{
    map larger = {.count = table->count, .capacity = MAX(table->capacity * 2, 8)};
    larger.entries = ARENA_ARRAY(memory, map_entry, larger.capacity);
    for (uint32_t i = 0; i < table->capacity; i++) {
        const map_entry *entry = &table->entries[i];
        if (entry->key)
            *probe(&larger, entry->key, entry->key_bytes, entry->hash) = *entry;
    }
    *table = larger;
}

void *map_get(const map *table, const void *key, size_t key_bytes)
{
    return table->count ? probe(table, key, key_bytes, hash_key(key, key_bytes))->value : NULL;
}

void map_put(arena *memory, map *table, const void *key, size_t key_bytes, void *value)
{
    if (table->count >= table->capacity / 2)
        grow(memory, table);
    uint32_t hash = hash_key(key, key_bytes);
    map_entry *entry = probe(table, key, key_bytes, hash);
    if (!entry->key) {
        const char *copy = arena_substring(memory, key, key_bytes);
        *entry = (map_entry){.key = copy, .key_bytes = (uint32_t)key_bytes, .hash = hash};
        table->count++;
    }
    entry->value = value;
}

void *map_ensure(arena *memory, map *table, const void *key, size_t key_bytes, size_t size_bytes)
{
    void *value = map_get(table, key, key_bytes);
    if (!value)
        map_put(memory, table, key, key_bytes, value = arena_allocate(memory, 1, size_bytes));
    return value;
}

void *map_find(const map *table, const char *name)
{
    return map_get(table, name, strlen(name));
}

void map_set(arena *memory, map *table, const char *name, void *value)
{
    map_put(memory, table, name, strlen(name), value);
}

bool map_claim(arena *memory, map *table, const char *name, void *value)
{
    bool is_new = !map_find(table, name);
    if (is_new)
        map_set(memory, table, name, value);
    return is_new;
}

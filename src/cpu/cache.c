/* cache.c: one file for each entry, renamed into place when whole, so that processes need no lock.
 * Entries are spread over shards with a share of the limit each, so a write lists only a few files. */
#include "cpu/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os.h"

enum { SHARD_COUNT = 16 };

void cache_key_add(cache_key *key, const void *data, size_t size_bytes)
{
    XXH128_hash_t part = XXH3_128bits(data, size_bytes);
    uint64_t both[] = {key->low, key->high, part.low64, part.high64};
    XXH128_hash_t mixed = XXH3_128bits(both, sizeof both);
    *key = (cache_key){mixed.low64, mixed.high64};
}

/* It starts the file, and covers the key too, so that an entry under another's name is a miss. */
static cache_key checksum(cache_key key, const void *data, size_t size_bytes)
{
    cache_key_add(&key, data, size_bytes);
    return key;
}

static char *shard_of(arena *memory, const char *folder, cache_key key)
{
    return arena_format(memory, "%s/kernels-%" PRIx64, folder, key.low % SHARD_COUNT);
}

static char *path_of(arena *memory, const char *shard, cache_key key)
{
    return arena_format(memory, "%s/%016" PRIx64 "%016" PRIx64, shard, key.high, key.low);
}

const void *cache_read(arena *memory, const char *folder, cache_key key, size_t *size_bytes)
{
    const char *shard = shard_of(memory, folder, key), *path = path_of(memory, shard, key);
    /* The cache holds code, so nobody else may be able to put a file in it. */
    if (!os_folder_is_private(folder) || !os_folder_is_private(shard))
        return NULL;
    treadle_error ignored = {0};
    size_t file_bytes = 0;
    const char *file = os_file_read(memory, path, CACHE_LIMIT_BYTES / SHARD_COUNT, &file_bytes, &ignored);
    treadle_error_clear(&ignored);
    if (!file || file_bytes < sizeof(cache_key))
        return NULL;
    *size_bytes = file_bytes - sizeof(cache_key);
    cache_key wanted = checksum(key, file + sizeof(cache_key), *size_bytes);
    if (memcmp(file, &wanted, sizeof wanted) != 0)
        return NULL;
    os_file_touch(path);
    return file + sizeof(cache_key);
}

typedef struct entry {
    const char *path;
    os_file_info info;
} entry;

typedef struct listing {
    arena *memory;
    const char *shard;
    ARRAY(entry) entries;
} listing;

static void add_entry(void *context, const char *name)
{
    listing *list = context;
    entry found = {.path = os_path_join(list->memory, list->shard, name)};
    if (os_file_get_info(found.path, &found.info) && !found.info.is_folder)
        ARRAY_PUSH(list->memory, list->entries, found);
}

static int newest_first(const void *a, const void *b)
{
    int64_t first = ((const entry *)a)->info.modified_ns, second = ((const entry *)b)->info.modified_ns;
    return (first < second) - (first > second);
}

static void trim(arena *memory, const char *shard, uint64_t room_bytes)
{
    listing list = {.memory = memory, .shard = shard};
    if (!os_folder_list(shard, add_entry, &list) || !list.entries.count)
        return;
    qsort(list.entries.items, list.entries.count, sizeof(entry), newest_first);
    uint64_t kept_bytes = 0;
    for (uint32_t i = 0; i < list.entries.count; i++) {
        kept_bytes += list.entries.items[i].info.size_bytes;
        if (kept_bytes > room_bytes)
            os_file_remove(list.entries.items[i].path);
    }
}

void cache_write(arena *memory, const char *folder, cache_key key, const void *data, size_t size_bytes,
                 size_t limit_bytes)
{
    const char *shard = shard_of(memory, folder, key), *path = path_of(memory, shard, key);
    size_t file_bytes = sizeof(cache_key) + size_bytes, shard_bytes = limit_bytes / SHARD_COUNT;
    if (file_bytes > shard_bytes || !os_folder_create(folder, true) || !os_folder_is_private(folder) ||
        !os_folder_create(shard, true) || !os_folder_is_private(shard))
        return;
    trim(memory, shard, shard_bytes - file_bytes);

    treadle_error ignored = {0};
    os_output output;
    if (os_output_open(&output, path, &ignored)) {
        cache_key sum = checksum(key, data, size_bytes);
        fwrite(&sum, sizeof sum, 1, output.stream);
        fwrite(data, 1, size_bytes, output.stream);
        os_output_close(&output, &ignored);
    }
    treadle_error_clear(&ignored);
}

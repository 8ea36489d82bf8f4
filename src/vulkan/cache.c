/* cache.c: the pipeline cache, kept between runs in one file for each driver. Drivers trust what they are given, so
 * the file must be the user's alone and starts with a hash of the rest. Failing to keep it is no error. */
#include "vulkan/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os.h"

enum { CACHE_LIMIT_BYTES = 16 << 20, HASH_BYTES = sizeof(XXH64_hash_t) };

static void find_path(void *context)
{
    vulkan_state *vk = context;
    const char *folder = vk->owner->desc.cache_folder ? vk->owner->desc.cache_folder : os_environment("TREADLE_CACHE");
    if (!folder && (folder = os_user_cache_folder(&vk->memory)) != NULL)
        folder = os_path_join(&vk->memory, folder, "treadle");
    if (!folder || !*folder || !os_folder_create(folder, true) || !os_folder_is_private(folder))
        return;
    uint64_t driver = XXH3_64bits_withSeed(vk->properties.pipelineCacheUUID, VK_UUID_SIZE, vk->properties.deviceID);
    vk->cache_path = os_path_join(&vk->memory, folder, arena_format(&vk->memory, "vulkan-%016" PRIx64, driver));
}

void vulkan_cache_open(vulkan_state *vk, treadle_error *error)
{
    arena_protect(&vk->memory, find_path, vk);
    arena memory = {0};
    treadle_error ignored = {0};
    size_t size_bytes = 0;
    const char *file =
        vk->cache_path ? os_file_read(&memory, vk->cache_path, CACHE_LIMIT_BYTES, &size_bytes, &ignored) : NULL;
    VkPipelineCacheCreateInfo info = {TYPE(PIPELINE_CACHE_CREATE_INFO)};
    if (file && size_bytes > HASH_BYTES &&
        !memcmp(file, &(XXH64_hash_t){XXH3_64bits(file + HASH_BYTES, size_bytes - HASH_BYTES)}, HASH_BYTES)) {
        info.pInitialData = file + HASH_BYTES;
        info.initialDataSize = vk->cache_bytes = size_bytes - HASH_BYTES;
    }
    vulkan_check(vk, vk->api.CreatePipelineCache(vk->device, &info, NULL, &vk->cache), "make its cache", error);
    treadle_error_clear(&ignored);
    arena_release(&memory);
}

static void save(vulkan_state *vk)
{
    size_t size_bytes = 0;
    if (vk->api.GetPipelineCacheData(vk->device, vk->cache, &size_bytes, NULL) != VK_SUCCESS ||
        size_bytes == vk->cache_bytes)
        return;
    if (size_bytes > CACHE_LIMIT_BYTES - HASH_BYTES) { /* entries cannot be dropped one by one, so start again */
        os_file_remove(vk->cache_path);
        return;
    }
    void *data = malloc(size_bytes);
    treadle_error ignored = {0};
    os_output output;
    if (data && vk->api.GetPipelineCacheData(vk->device, vk->cache, &size_bytes, data) == VK_SUCCESS &&
        os_output_open(&output, vk->cache_path, &ignored)) {
        fwrite(&(XXH64_hash_t){XXH3_64bits(data, size_bytes)}, HASH_BYTES, 1, output.stream);
        fwrite(data, 1, size_bytes, output.stream);
        os_output_close(&output, &ignored);
    }
    treadle_error_clear(&ignored);
    free(data);
}

void vulkan_cache_close(vulkan_state *vk)
{
    if (vk->cache && vk->cache_path && !vk->is_lost)
        save(vk);
    vk->api.DestroyPipelineCache(vk->device, vk->cache, NULL);
}

/* memory.c: the sub-allocator. Drivers allow few allocations and make each slowly, so resources share large blocks:
 * a block lists its pieces by offset, and a new piece takes the first gap that fits. Buffers and images never share
 * one, which meets Vulkan's bufferImageGranularity. */
#include "vulkan/state.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 64 << 20 };

typedef struct memory_block {
    struct memory_block *next;
    VkDeviceMemory handle;
    VkDeviceSize size, used;
    uint32_t type;
    memory_use use;
    bool is_shared;
    void *mapped;
    vulkan_memory *pieces, *last;
} memory_block;

static bool is_mapped(memory_use use)
{
    return use != MEMORY_BUFFERS && use != MEMORY_IMAGES;
}

/* Vulkan orders the types so that the first match is the best. */
static uint32_t find_type(const vulkan_state *vk, uint32_t allowed, memory_use use)
{
    VkMemoryPropertyFlags required =
        is_mapped(use) ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : 0;
    VkMemoryPropertyFlags preferred = use == MEMORY_STAGING || use == MEMORY_MAPPED_BUFFERS
                                          ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                          : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    uint32_t fallback = VK_MAX_MEMORY_TYPES;
    for (uint32_t type = 0; type < vk->memory_properties.memoryTypeCount; type++) {
        VkMemoryPropertyFlags flags = vk->memory_properties.memoryTypes[type].propertyFlags;
        if (!(allowed >> type & 1) || (flags & required) != required)
            continue;
        if (flags & preferred)
            return type;
        fallback = MIN(fallback, type);
    }
    return fallback;
}

static bool place(memory_block *block, vulkan_memory *piece, VkDeviceSize alignment)
{
    if (block->size - block->used < piece->size)
        return false;
    /* Try the end first, so that making many resources takes linear time. */
    vulkan_memory *before = block->last;
    VkDeviceSize offset = before ? ROUND_UP(before->offset + before->size, alignment) : 0;
    if (offset + piece->size > block->size) {
        before = NULL;
        offset = 0;
        for (vulkan_memory *after = block->pieces; after && offset + piece->size > after->offset; after = after->next) {
            before = after;
            offset = ROUND_UP(after->offset + after->size, alignment);
        }
        if (offset + piece->size > block->size)
            return false;
    }
    vulkan_memory **link = before ? &before->next : &block->pieces;
    unsigned char *mapped = block->mapped;
    *piece = (vulkan_memory){block, before, *link, block->handle, offset, piece->size, mapped ? mapped + offset : NULL};
    *link = piece;
    *(piece->next ? &piece->next->previous : &block->last) = piece;
    block->used += piece->size;
    return true;
}

static void block_destroy(vulkan_state *vk, memory_block *block)
{
    for (memory_block **link = &vk->blocks; *link; link = &(*link)->next)
        if (*link == block) {
            *link = block->next;
            break;
        }
    for (vulkan_memory *piece = block->pieces, *next; piece; piece = next) {
        next = piece->next;
        free(piece);
    }
    vk->api.FreeMemory(vk->device, block->handle, NULL);
    free(block);
}

static memory_block *block_create(vulkan_state *vk, VkDeviceSize size, uint32_t type, memory_use use,
                                  treadle_error *error)
{
    memory_block *block = calloc(1, sizeof *block);
    if (!block) {
        report_out_of_memory(error);
        return NULL;
    }
    bool is_shared = use <= MEMORY_IMAGES && size <= BLOCK_BYTES / 2;
    *block = (memory_block){vk->blocks, .size = is_shared ? BLOCK_BYTES : size, .type = type, .use = use,
                            .is_shared = is_shared};
    vk->blocks = block;

    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = block->size, .memoryTypeIndex = type};
    VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    if (use <= MEMORY_MAPPED_BUFFERS && vk->features.version_12.bufferDeviceAddress)
        info.pNext = &flags;
    VkDeviceMemory handle;
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (block->size <= vk->memory_properties.memoryHeaps[vk->memory_properties.memoryTypes[type].heapIndex].size)
        result = vk->api.AllocateMemory(vk->device, &info, NULL, &handle);
    if (result == VK_SUCCESS)
        block->handle = handle;
    if (result == VK_SUCCESS && is_mapped(use))
        result = vk->api.MapMemory(vk->device, block->handle, 0, VK_WHOLE_SIZE, 0, &block->mapped);
    if (vulkan_check(vk, result, "allocate a resource", error))
        return block;
    block_destroy(vk, block);
    return NULL;
}

vulkan_memory *vulkan_allocate(vulkan_state *vk, const VkMemoryRequirements *need, memory_use use, treadle_error *error)
{
    uint32_t type = find_type(vk, need->memoryTypeBits, use);
    vulkan_memory *piece = type < VK_MAX_MEMORY_TYPES ? calloc(1, sizeof *piece) : NULL;
    if (!piece) {
        report_out_of_memory(error);
        return NULL;
    }
    piece->size = need->size;
    for (memory_block *block = vk->blocks; block; block = block->next)
        if (block->is_shared && block->type == type && block->use == use && place(block, piece, need->alignment))
            return piece;
    memory_block *block = block_create(vk, need->size, type, use, error);
    if (block && place(block, piece, need->alignment))
        return piece;
    free(piece);
    return NULL;
}

static bool has_empty_twin(const vulkan_state *vk, const memory_block *block)
{
    for (const memory_block *other = vk->blocks; other; other = other->next)
        if (other != block && !other->pieces && other->use == block->use)
            return true;
    return false;
}

void vulkan_free(vulkan_state *vk, vulkan_memory *piece)
{
    if (!piece)
        return;
    memory_block *block = piece->block;
    *(piece->previous ? &piece->previous->next : &block->pieces) = piece->next;
    *(piece->next ? &piece->next->previous : &block->last) = piece->previous;
    block->used -= piece->size;
    free(piece);
    /* One empty block stays, for programs that make and destroy a resource over and over. */
    if (!block->pieces && (!block->is_shared || has_empty_twin(vk, block)))
        block_destroy(vk, block);
}

void vulkan_memory_close(vulkan_state *vk)
{
    for (memory_block *block = vk->blocks, *next; block; block = next) {
        next = block->next;
        block_destroy(vk, block);
    }
}

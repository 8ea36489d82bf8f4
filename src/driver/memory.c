/* memory.c: device memory, which is the process's own, and the buffers that lie in it. */
#include "base/os.h"
#include "base/os_process.h"
#include "driver/driver.h"

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator,
                          VkDeviceMemory *out)
{
    VkDeviceMemory memory = OBJECT_NEW(device, VkDeviceMemory);
    if (!memory)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    memory->size_bytes = MAX(info->allocationSize, 1);
    memory->data = memory->size_bytes <= os_memory_bytes() ? os_pages_allocate(memory->size_bytes) : NULL;
    return object_finish(device, memory, memory->data != NULL, out) ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

/* A buffer may outlive its memory, and its address must then lead nowhere. */
static void release_engine_buffer(VkBuffer buffer)
{
    VkDeviceMemory memory = reference_get(buffer->memory);
    if (!buffer->engine_buffer)
        return;
    LIST_REMOVE(memory->used_buffers, buffer);
    treadle_buffer_destroy(buffer->engine_buffer);
    buffer->engine_buffer = NULL;
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
    if (!memory)
        return;
    os_monitor_lock(&device->engine_lock);
    while (memory->used_buffers)
        release_engine_buffer(memory->used_buffers);
    os_monitor_unlock(&device->engine_lock);
    os_pages_release(memory->data, memory->size_bytes);
    object_destroy(device, memory);
}

VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset_bytes, VkDeviceSize size_bytes,
                     VkMemoryMapFlags flags, void **out)
{
    *out = memory->data + offset_bytes;
    return VK_SUCCESS;
}

/* The memory is always mapped and coherent, so these three have nothing to do. */
void vkUnmapMemory(VkDevice device, VkDeviceMemory memory)
{
}

VkResult vkFlushMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

VkResult vkInvalidateMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

void vkGetDeviceMemoryCommitment(VkDevice device, VkDeviceMemory memory, VkDeviceSize *out)
{
    *out = memory->size_bytes;
}

void memory_requirements(size_t size_bytes, VkMemoryRequirements2 *requirements)
{
    requirements->memoryRequirements =
        (VkMemoryRequirements){ROUND_UP(size_bytes, MEMORY_ALIGNMENT), MEMORY_ALIGNMENT, 1};
    VkMemoryDedicatedRequirements *dedicated = FIND_IN_CHAIN(requirements, MEMORY_DEDICATED_REQUIREMENTS);
    if (dedicated)
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
}

VkResult vkCreateBuffer(VkDevice device, const VkBufferCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkBuffer *out)
{
    if (info->size > device->physical->limits.buffer_bytes)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkBuffer buffer = OBJECT_NEW(device, VkBuffer);
    if (buffer)
        buffer->size_bytes = info->size;
    return object_finish(device, buffer, true, out);
}

void vkDestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
    if (!buffer)
        return;
    os_monitor_lock(&device->engine_lock);
    release_engine_buffer(buffer);
    buffer->memory = (reference){0};
    os_monitor_unlock(&device->engine_lock);
    object_destroy(device, buffer);
}

void vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *out)
{
    VkMemoryRequirements2 requirements = {0};
    memory_requirements(buffer->size_bytes, &requirements);
    *out = requirements.memoryRequirements;
}

void vkGetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                                    VkMemoryRequirements2 *out)
{
    memory_requirements(info->buffer->size_bytes, out);
}

void vkGetDeviceBufferMemoryRequirements(VkDevice device, const VkDeviceBufferMemoryRequirements *info,
                                         VkMemoryRequirements2 *out)
{
    memory_requirements(info->pCreateInfo->size, out);
}

bool memory_holds(const struct VkDeviceMemory_T *memory, VkDeviceSize offset_bytes, size_t size_bytes)
{
    return offset_bytes <= memory->size_bytes && size_bytes <= memory->size_bytes - offset_bytes;
}

VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset_bytes)
{
    if (!memory_holds(memory, offset_bytes, buffer->size_bytes))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    buffer->memory = reference_to(memory);
    buffer->data = memory->data + offset_bytes;
    return VK_SUCCESS;
}

VkResult vkBindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = vkBindBufferMemory(device, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    return result;
}

size_t buffer_range(const struct VkBuffer_T *buffer, VkDeviceSize offset_bytes, VkDeviceSize size_bytes)
{
    return offset_bytes < buffer->size_bytes ? MIN(size_bytes, buffer->size_bytes - offset_bytes) : 0;
}

treadle_buffer *buffer_for_engine(VkDevice device, VkBuffer buffer, treadle_error *error)
{
    VkDeviceMemory memory = buffer ? reference_get(buffer->memory) : NULL;
    if (!memory || buffer->engine_buffer)
        return memory ? buffer->engine_buffer : NULL;
    const treadle_buffer_desc desc = {
        .count = ROUND_UP(buffer->size_bytes, RANGE_ALIGNMENT), .stride = 1, .memory = buffer->data};
    buffer->engine_buffer = treadle_buffer_create(device->engine, &desc, error);
    if (buffer->engine_buffer)
        LIST_ADD(memory->used_buffers, buffer);
    return buffer->engine_buffer;
}

VkDeviceAddress vkGetBufferDeviceAddress(VkDevice device, const VkBufferDeviceAddressInfo *info)
{
    treadle_error error = {0};
    os_monitor_lock(&device->engine_lock);
    uint64_t address = treadle_buffer_address(buffer_for_engine(device, info->buffer, &error), &error);
    os_monitor_unlock(&device->engine_lock);
    if (failed(&error))
        device_lose(device, &error);
    return address;
}

/* Zero says that capture and replay of addresses is not offered. */
uint64_t vkGetBufferOpaqueCaptureAddress(VkDevice device, const VkBufferDeviceAddressInfo *info)
{
    return 0;
}

uint64_t vkGetDeviceMemoryOpaqueCaptureAddress(VkDevice device, const VkDeviceMemoryOpaqueCaptureAddressInfo *info)
{
    return 0;
}

VkResult vkCreateBufferView(VkDevice device, const VkBufferViewCreateInfo *info, const VkAllocationCallbacks *allocator,
                            VkBufferView *out)
{
    treadle_format format = format_from_vulkan(info->format).texels;
    if (!format)
        return refuse_format(device, info->format);
    VkBufferView view = OBJECT_NEW(device, VkBufferView);
    if (view) {
        view->buffer = reference_to(info->buffer);
        view->offset_bytes = info->offset;
        view->size_bytes = buffer_range(info->buffer, info->offset, info->range);
        view->format = format;
    }
    return object_finish(device, view, true, out);
}

void vkDestroyBufferView(VkDevice device, VkBufferView view, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, view);
}

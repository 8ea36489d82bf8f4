/* barriers.c: pipeline barriers and events. A queue runs one command at a time, so a barrier matters only to the
 * checker, which wants to know what it would have put in order on a GPU. */
#include "driver/driver.h"
#include "driver/hazards.h"

struct VkEvent_T {
    object base;
    bool is_set;
    uint64_t set_by_command; /* UINT64_MAX where the host set it */
};

/* ---- From Vulkan's masks to stages ---- */

static const VkPipelineStageFlags2 transfer_stages = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT |
                                                     VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_BLIT_BIT |
                                                     VK_PIPELINE_STAGE_2_CLEAR_BIT;

static unsigned stages_in(VkPipelineStageFlags2 mask)
{
    if (mask & VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT)
        return EVERY_STAGE;
    VkPipelineStageFlags2 others = ~(VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | transfer_stages |
                                     VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT);
    return (mask & VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT ? STAGE_OF_DISPATCH : 0) |
           (mask & transfer_stages ? STAGE_OF_TRANSFER : 0) |
           (mask & (VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT) ? STAGE_OF_ARGUMENTS
                                                                                                  : 0) |
           (mask & others ? STAGE_OF_OTHERS : 0);
}

static unsigned writers_in(VkAccessFlags2 mask)
{
    return mask & VK_ACCESS_2_MEMORY_WRITE_BIT
               ? EVERY_STAGE
               : (mask & (VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT) ? STAGE_OF_DISPATCH
                                                                                               : 0) |
                     (mask & VK_ACCESS_2_TRANSFER_WRITE_BIT ? STAGE_OF_TRANSFER : 0);
}

static unsigned users_in(VkAccessFlags2 mask)
{
    const VkAccessFlags2 shader_reads = VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_UNIFORM_READ_BIT |
                                        VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
    return mask & VK_ACCESS_2_MEMORY_READ_BIT
               ? EVERY_STAGE
               : writers_in(mask) | (mask & shader_reads ? STAGE_OF_DISPATCH : 0) |
                     (mask & VK_ACCESS_2_TRANSFER_READ_BIT ? STAGE_OF_TRANSFER : 0) |
                     (mask & VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT ? STAGE_OF_ARGUMENTS : 0);
}

/* The source takes in every stage before its own, and the destination every one after. */
static dependency dependency_of(VkPipelineStageFlags2 from, VkAccessFlags2 from_access, VkPipelineStageFlags2 to,
                                VkAccessFlags2 to_access, span memory)
{
    unsigned first = from & VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT ? EVERY_STAGE : stages_in(from);
    unsigned second = to & VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT ? EVERY_STAGE : stages_in(to);
    return (dependency){.from_stages = first | (first & STAGE_OF_DISPATCH ? STAGE_OF_ARGUMENTS : 0),
                        .to_stages = second | (second & STAGE_OF_ARGUMENTS ? STAGE_OF_DISPATCH : 0),
                        .flushed_stages = first & writers_in(from_access),
                        .refreshed_stages = second & users_in(to_access),
                        .memory = memory};
}

/* ---- Barriers ---- */

typedef struct barrier {
    dependency order;
    VkEvent event; /* where it covers only the commands before that was set */
} barrier;

static void run_barrier(VkQueue queue, const void *arguments)
{
    const barrier *given = arguments;
    os_monitor_lock(&queue->device->sync);
    uint64_t last_command = given->event ? given->event->set_by_command : UINT64_MAX;
    os_monitor_unlock(&queue->device->sync);
    hazards_add_dependency(queue, &given->order, last_command);
}

static void add_barrier(VkCommandBuffer commands, VkEvent event, dependency order)
{
    if (commands->device->hazards)
        COMMANDS_ADD(commands, run_barrier, barrier, order, event);
}

static const span everywhere = {0, UINTPTR_MAX};

static span span_of_buffer(VkBuffer buffer, VkDeviceSize offset_bytes, VkDeviceSize size_bytes)
{
    uintptr_t begin = (uintptr_t)buffer->data + offset_bytes;
    return (span){begin, begin + buffer_range(buffer, offset_bytes, size_bytes)};
}

static span span_of_image(VkImage image, VkImageSubresourceRange range)
{
    range = image_resolve_range(image, range);
    return (span){(uintptr_t)image->data + image_get_level(image, range.baseMipLevel).offset_bytes,
                  (uintptr_t)image->data + image_get_level(image, range.baseMipLevel + range.levelCount).offset_bytes};
}

static void add_barriers(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags from, VkPipelineStageFlags to,
                         uint32_t memory_count, const VkMemoryBarrier *memories, uint32_t buffer_count,
                         const VkBufferMemoryBarrier *buffers, uint32_t image_count, const VkImageMemoryBarrier *images)
{
    add_barrier(commands, event, dependency_of(from, 0, to, 0, everywhere));
    for (uint32_t i = 0; i < memory_count; i++)
        add_barrier(commands, event,
                    dependency_of(from, memories[i].srcAccessMask, to, memories[i].dstAccessMask, everywhere));
    for (uint32_t i = 0; i < buffer_count; i++)
        add_barrier(commands, event,
                    dependency_of(from, buffers[i].srcAccessMask, to, buffers[i].dstAccessMask,
                                  span_of_buffer(buffers[i].buffer, buffers[i].offset, buffers[i].size)));
    for (uint32_t i = 0; i < image_count; i++)
        add_barrier(commands, event,
                    dependency_of(from, images[i].srcAccessMask, to, images[i].dstAccessMask,
                                  span_of_image(images[i].image, images[i].subresourceRange)));
}

#define DEPENDENCY_OF(each, memory)                                                                                    \
    dependency_of((each).srcStageMask, (each).srcAccessMask, (each).dstStageMask, (each).dstAccessMask, memory)

static void add_barriers_2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo *info)
{
    const VkBufferMemoryBarrier2 *buffers = info->pBufferMemoryBarriers;
    const VkImageMemoryBarrier2 *images = info->pImageMemoryBarriers;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        add_barrier(commands, event, DEPENDENCY_OF(info->pMemoryBarriers[i], everywhere));
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        add_barrier(commands, event,
                    DEPENDENCY_OF(buffers[i], span_of_buffer(buffers[i].buffer, buffers[i].offset, buffers[i].size)));
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
        add_barrier(commands, event,
                    DEPENDENCY_OF(images[i], span_of_image(images[i].image, images[i].subresourceRange)));
}

void vkCmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
                          VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memories,
                          uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                          const VkImageMemoryBarrier *images)
{
    add_barriers(commands, NULL, from, to, memory_count, memories, buffer_count, buffers, image_count, images);
}

void vkCmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo *info)
{
    add_barriers_2(commands, NULL, info);
}

/* ---- Events ---- */

VkResult vkCreateEvent(VkDevice device, const VkEventCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkEvent *out)
{
    return object_finish(device, OBJECT_NEW(device, VkEvent), true, out);
}

void vkDestroyEvent(VkDevice device, VkEvent event, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, event);
}

static VkResult change_event(VkDevice device, VkEvent event, bool is_set, uint64_t command_number)
{
    os_monitor_lock(&device->sync);
    event->is_set = is_set;
    event->set_by_command = command_number;
    os_monitor_wake_all(&device->sync);
    os_monitor_unlock(&device->sync);
    return VK_SUCCESS;
}

VkResult vkSetEvent(VkDevice device, VkEvent event)
{
    return change_event(device, event, true, UINT64_MAX);
}

VkResult vkResetEvent(VkDevice device, VkEvent event)
{
    return change_event(device, event, false, UINT64_MAX);
}

VkResult vkGetEventStatus(VkDevice device, VkEvent event)
{
    os_monitor_lock(&device->sync);
    bool is_set = event->is_set;
    os_monitor_unlock(&device->sync);
    return unless_lost(device, is_set ? VK_EVENT_SET : VK_EVENT_RESET);
}

static void run_set_event(VkQueue queue, const void *event)
{
    change_event(queue->device, *(const VkEvent *)event, true, queue->command_number);
}

static void run_reset_event(VkQueue queue, const void *event)
{
    change_event(queue->device, *(const VkEvent *)event, false, UINT64_MAX);
}

static void run_wait_event(VkQueue queue, const void *event)
{
    VkDevice device = queue->device;
    os_monitor_lock(&device->sync);
    while (!(*(const VkEvent *)event)->is_set && !device->is_lost)
        os_monitor_wait(&device->sync, 0);
    os_monitor_unlock(&device->sync);
}

void vkCmdSetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages)
{
    COMMANDS_ADD(commands, run_set_event, VkEvent, event);
}

void vkCmdSetEvent2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo *info)
{
    COMMANDS_ADD(commands, run_set_event, VkEvent, event);
}

void vkCmdResetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages)
{
    COMMANDS_ADD(commands, run_reset_event, VkEvent, event);
}

void vkCmdResetEvent2(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2 stages)
{
    COMMANDS_ADD(commands, run_reset_event, VkEvent, event);
}

void vkCmdWaitEvents(VkCommandBuffer commands, uint32_t count, const VkEvent *events, VkPipelineStageFlags from,
                     VkPipelineStageFlags to, uint32_t memory_count, const VkMemoryBarrier *memories,
                     uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                     const VkImageMemoryBarrier *images)
{
    for (uint32_t i = 0; i < count; i++) {
        COMMANDS_ADD(commands, run_wait_event, VkEvent, events[i]);
        add_barriers(commands, events[i], from, to, memory_count, memories, buffer_count, buffers, image_count, images);
    }
}

void vkCmdWaitEvents2(VkCommandBuffer commands, uint32_t count, const VkEvent *events, const VkDependencyInfo *infos)
{
    for (uint32_t i = 0; i < count; i++) {
        COMMANDS_ADD(commands, run_wait_event, VkEvent, events[i]);
        add_barriers_2(commands, events[i], &infos[i]);
    }
}

/* queue.c: batches, barriers and waits.
 *
 * Commands gather in a batch, which is submitted when someone waits or when it has grown. Signalling a fence costs a
 * GPU several times what a small dispatch does, so a batch ends by setting an event instead, which a wait polls. Vulkan
 * lets nothing be reused on an event's word, though: so batches are grouped into frames, a fence closes each frame, and
 * only then are its command buffers, descriptors and constants recycled. A long wait closes the frame and sleeps.
 *
 * Every image stays in the general layout, so a barrier is always a global one. It is placed only before a command that
 * reads what an earlier one wrote, or writes what it touched, with no barrier to this kind of command since. */
#include "vulkan/state.h"

#include <string.h>

#include "base/os.h"

enum { FRAME_SETS = 512, BATCH_COMMANDS = 64 };
enum { SPIN_NS = 2000000, SOFTWARE_SPIN_NS = 30000, SLEEP_NS = 10000000 };

#define SHADER_ACCESS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT)

static const struct {
    VkPipelineStageFlags stages;
    VkAccessFlags reads, writes;
} phases[PHASE_COUNT] = {
    [PHASE_TRANSFER] = {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT, VK_ACCESS_TRANSFER_WRITE_BIT},
    [PHASE_COMPUTE] = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, SHADER_ACCESS, VK_ACCESS_SHADER_WRITE_BIT},
    [PHASE_INDIRECT] = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
                        SHADER_ACCESS | VK_ACCESS_INDIRECT_COMMAND_READ_BIT, VK_ACCESS_SHADER_WRITE_BIT},
    [PHASE_DRAW] = {VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                    SHADER_ACCESS | VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT |
                        VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT | VK_ACCESS_INDEX_READ_BIT |
                        VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT,
                    VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT |
                        VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT},
    [PHASE_HOST] = {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT, 0},
};

static bool is_usable(const vulkan_state *vk, treadle_error *error)
{
    if (vk->is_lost && !failed(error))
        report_error(error, KIND_DEVICE, NULL, "the Vulkan device was lost earlier; open a new one");
    return !failed(error);
}

static void submit(vulkan_state *vk, bool closes_frame, treadle_error *error)
{
    vulkan_queue *queue = &vk->queue;
    vulkan_frame *frame = &queue->frames[queue->current];
    VkCommandBuffer batch = queue->recording;
    VkResult result = VK_SUCCESS;
    if (batch) {
        if (vk->features.portable.events)
            vk->api.CmdSetEvent(batch, frame->events[frame->batch_count], VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
        frame->batch_count++;
        result = vk->api.EndCommandBuffer(batch);
        queue->recording = VK_NULL_HANDLE;
        queue->flushed_at = queue->command_count;
        queue->submitted++;
    }
    frame->is_closed = closes_frame || frame->batch_count == FRAME_BATCHES;
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &batch};
    if (result == VK_SUCCESS)
        result =
            vk->api.QueueSubmit(queue->handle, batch ? 1 : 0, &info, frame->is_closed ? frame->fence : VK_NULL_HANDLE);
    /* Work that was dropped leaves every resource in doubt. */
    vk->is_lost |= !vulkan_check(vk, result, "submit work", error);
}

uint64_t vulkan_flush(vulkan_state *vk, treadle_error *error)
{
    if (vk->queue.recording && is_usable(vk, error))
        submit(vk, false, error);
    return vk->queue.submitted;
}

static void wait_for_frame(vulkan_state *vk, vulkan_frame *frame, uint64_t start_ns, const program_kernel *kernel,
                           treadle_error *error)
{
    if (!frame->is_closed)
        submit(vk, true, error);
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT && !failed(error)) {
        result = vk->api.WaitForFences(vk->device, 1, &frame->fence, VK_TRUE, SLEEP_NS);
        vk->queue.is_overdue = result == VK_TIMEOUT && gpu_should_stop(vk->owner, start_ns, kernel, error);
    }
    if (!failed(error) && vulkan_check(vk, result, "finish its work", error))
        vk->queue.drained = MAX(vk->queue.drained, frame->first_batch + frame->batch_count - 1);
}

static vulkan_frame *frame_of(vulkan_state *vk, uint64_t batch)
{
    for (vulkan_frame *frame = vk->queue.frames; frame < vk->queue.frames + FRAME_COUNT; frame++)
        if (batch >= frame->first_batch && batch - frame->first_batch < frame->batch_count)
            return frame;
    return NULL;
}

static void wait_for_batch(vulkan_state *vk, uint64_t batch, const program_kernel *kernel, treadle_error *error)
{
    if (!is_usable(vk, error) || batch <= vk->queue.drained)
        return;
    vulkan_frame *frame = frame_of(vk, batch);
    /* A software device needs the processor that polling would take. */
    uint64_t spin_ns = vk->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? SOFTWARE_SPIN_NS : SPIN_NS;
    uint64_t start_ns = os_time_ns();
    while (vk->features.portable.events && os_time_ns() - start_ns < spin_ns)
        if (vk->api.GetEventStatus(vk->device, frame->events[batch - frame->first_batch]) == VK_EVENT_SET)
            return;
    wait_for_frame(vk, frame, start_ns, kernel, error);
}

void vulkan_wait(vulkan_state *vk, uint64_t batch, treadle_error *error)
{
    wait_for_batch(vk, batch, NULL, error);
}

void vulkan_pace(vulkan_state *vk, const program_kernel *kernel, treadle_error *error)
{
    if (vk->owner->desc.timeout_seconds > 0)
        wait_for_batch(vk, vulkan_flush(vk, error), kernel, error);
    else if (vk->queue.command_count - vk->queue.flushed_at >= BATCH_COMMANDS)
        vulkan_flush(vk, error);
}

bool vulkan_drain(vulkan_state *vk)
{
    vulkan_queue *queue = &vk->queue;
    if (vk->is_lost || (!queue->recording && queue->drained == queue->submitted))
        return true;
    treadle_error error = {0};
    vulkan_frame *frame = frame_of(vk, vulkan_flush(vk, &error));
    if (!frame->is_closed)
        submit(vk, true, &error);
    if (!queue->is_overdue || vk->api.WaitForFences(vk->device, 1, &frame->fence, VK_TRUE, 0) != VK_TIMEOUT)
        wait_for_frame(vk, frame, os_time_ns(), NULL, &error);
    if (error.status == TREADLE_CANCELLED) /* it was meant for a call that can report it */
        atomic_store(&vk->owner->cancel_requested, true);
    treadle_error_clear(&error);
    return vk->is_lost || queue->drained == queue->submitted;
}

static void frame_destroy(vulkan_state *vk, vulkan_frame *frame)
{
    vk->api.DestroyCommandPool(vk->device, frame->commands, NULL);
    vk->api.DestroyDescriptorPool(vk->device, frame->descriptors, NULL);
    vk->api.DestroyFence(vk->device, frame->fence, NULL);
    for (int i = 0; i < FRAME_BATCHES; i++)
        vk->api.DestroyEvent(vk->device, frame->events[i], NULL);
    vulkan_buffer_close(vk, &frame->scratch);
    *frame = (vulkan_frame){0};
}

/* For a frame that has no sets. */
static void grow_descriptors(vulkan_state *vk, vulkan_frame *frame, uint32_t count, treadle_error *error)
{
    uint32_t capacity = MAX(4 * count, FRAME_DESCRIPTORS);
    VkDescriptorPoolSize sizes[SLOT_PUSH_CONSTANTS];
    for (size_t kind = 0; kind < COUNT_OF(sizes); kind++)
        sizes[kind] = (VkDescriptorPoolSize){vulkan_descriptor_type((gpu_slot_kind)kind), capacity};
    VkDescriptorPoolCreateInfo info = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = FRAME_SETS,
                                       .poolSizeCount = COUNT_OF(sizes), .pPoolSizes = sizes};
    VkDescriptorPool larger;
    if (!vulkan_check(vk, vk->api.CreateDescriptorPool(vk->device, &info, NULL, &larger), "prepare a batch", error))
        return;
    vk->api.DestroyDescriptorPool(vk->device, frame->descriptors, NULL);
    frame->descriptors = larger;
    frame->descriptor_capacity = capacity;
}

static void frame_create(vulkan_state *vk, vulkan_frame *frame, treadle_error *error)
{
    VkCommandPoolCreateInfo commands = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = vk->queue.family};
    VkResult result = vk->api.CreateCommandPool(vk->device, &commands, NULL, &frame->commands);
    if (result == VK_SUCCESS)
        result = vk->api.CreateFence(vk->device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &frame->fence);
    if (vulkan_check(vk, result, "prepare a batch", error))
        vulkan_buffer_open(vk, &frame->scratch, FRAME_SCRATCH_BYTES, MEMORY_CONSTANTS, error);
    if (failed(error))
        frame_destroy(vk, frame);
}

static void frame_recycle(vulkan_state *vk, vulkan_frame *frame, treadle_error *error)
{
    wait_for_frame(vk, frame, os_time_ns(), NULL, error);
    if (failed(error))
        return;
    VkResult result = vk->api.ResetCommandPool(vk->device, frame->commands, 0);
    if (result == VK_SUCCESS && frame->descriptors)
        result = vk->api.ResetDescriptorPool(vk->device, frame->descriptors, 0);
    if (result == VK_SUCCESS)
        result = vk->api.ResetFences(vk->device, 1, &frame->fence);
    for (uint32_t i = 0; i < frame->batch_count && frame->events[i] && result == VK_SUCCESS; i++)
        result = vk->api.ResetEvent(vk->device, frame->events[i]);
    vk->is_lost |= !vulkan_check(vk, result, "reuse a batch", error);
    frame->batch_count = frame->set_count = frame->descriptor_count = 0;
    frame->scratch_bytes = 0;
    frame->is_closed = false;
}

static void begin_batch(vulkan_state *vk, vulkan_frame *frame, treadle_error *error)
{
    uint32_t index = frame->batch_count;
    VkResult result = VK_SUCCESS;
    VkCommandBufferAllocateInfo batch = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = frame->commands,
                                         .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (!frame->batches[index])
        result = vk->api.AllocateCommandBuffers(vk->device, &batch, &frame->batches[index]);
    if (!frame->events[index] && vk->features.portable.events && result == VK_SUCCESS)
        result =
            vk->api.CreateEvent(vk->device, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &frame->events[index]);
    if (result == VK_SUCCESS)
        result = vk->api.BeginCommandBuffer(frame->batches[index], &begin);
    if (!vulkan_check(vk, result, "begin a batch", error))
        return;
    vk->queue.recording = frame->batches[index];
    frame->first_batch = vk->queue.submitted + 1 - index;
}

vulkan_frame *vulkan_reserve(vulkan_state *vk, uint32_t descriptor_count, size_t scratch_bytes, treadle_error *error)
{
    vulkan_queue *queue = &vk->queue;
    vulkan_frame *frame = &queue->frames[queue->current];
    if (!is_usable(vk, error))
        return NULL;
    bool is_full = (descriptor_count && frame->set_count == FRAME_SETS) ||
                   (frame->set_count && frame->descriptor_count + descriptor_count > frame->descriptor_capacity) ||
                   frame->scratch_bytes + scratch_bytes > FRAME_SCRATCH_BYTES;
    if (is_full && !frame->is_closed)
        submit(vk, true, error);
    if (frame->is_closed && !failed(error)) {
        frame = &queue->frames[(queue->current + 1) % FRAME_COUNT];
        if (frame->is_closed)
            frame_recycle(vk, frame, error);
    }
    if (failed(error))
        return NULL;
    queue->current = (uint32_t)(frame - queue->frames);
    if (!frame->commands)
        frame_create(vk, frame, error);
    if (descriptor_count > frame->descriptor_capacity && !failed(error))
        grow_descriptors(vk, frame, descriptor_count, error);
    if (!queue->recording && !failed(error))
        begin_batch(vk, frame, error);
    if (failed(error))
        return NULL;
    frame->set_count += descriptor_count != 0;
    frame->descriptor_count += descriptor_count;
    return frame;
}

size_t vulkan_scratch_size(const vulkan_state *vk, size_t size_bytes)
{
    /* Robust reads of constants may reach up to 256 bytes on, where they must find zeros. */
    size_t alignment = MAX(256, (size_t)vk->properties.limits.minUniformBufferOffsetAlignment);
    return ROUND_UP(MAX(size_bytes, 1), alignment);
}

size_t vulkan_scratch_write(vulkan_state *vk, vulkan_frame *frame, const void *data, size_t size_bytes)
{
    size_t offset = frame->scratch_bytes, padded_bytes = vulkan_scratch_size(vk, size_bytes);
    memcpy(frame->scratch.memory->mapped + offset, data, size_bytes);
    memset(frame->scratch.memory->mapped + offset + size_bytes, 0, padded_bytes - size_bytes);
    frame->scratch_bytes += padded_bytes;
    return offset;
}

static void place_barrier(vulkan_state *vk, vulkan_phase phase)
{
    vulkan_queue *queue = &vk->queue;
    VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = queue->pending_writes[phase],
                               .dstAccessMask = phases[phase].reads | phases[phase].writes};
    vk->api.CmdPipelineBarrier(queue->recording, queue->pending_stages[phase], phases[phase].stages, 0, 1, &barrier, 0,
                               NULL, 0, NULL);
    queue->barrier_at[phase] = queue->command_count;
    queue->pending_stages[phase] = queue->pending_writes[phase] = 0;
}

VkCommandBuffer vulkan_record(vulkan_state *vk, vulkan_phase phase, const vulkan_use *uses, uint32_t use_count,
                              treadle_error *error)
{
    vulkan_queue *queue = &vk->queue;
    if (!vulkan_reserve(vk, 0, 0, error))
        return VK_NULL_HANDLE;
    for (const vulkan_use *use = uses; use < uses + use_count; use++)
        if (MAX(use->history->written_at, use->writes ? use->history->read_at : 0) > queue->barrier_at[phase])
            place_barrier(vk, phase);
    if (phase == PHASE_HOST) /* the host is done before the next submission */
        return queue->recording;

    queue->command_count++;
    for (const vulkan_use *use = uses; use < uses + use_count; use++)
        *(use->writes ? &use->history->written_at : &use->history->read_at) = queue->command_count;
    for (int later = 0; later < PHASE_COUNT; later++) {
        queue->pending_stages[later] |= phases[phase].stages;
        queue->pending_writes[later] |= phases[phase].writes;
    }
    return queue->recording;
}

void vulkan_queue_start_drawing(vulkan_state *vk, treadle_error *error)
{
    vulkan_queue *queue = &vk->queue;
    uint32_t family = queue->families[queue->family_count - 1];
    if (queue->family == family)
        return;
    vulkan_frame *frame = frame_of(vk, vulkan_flush(vk, error));
    if (frame && is_usable(vk, error))
        wait_for_frame(vk, frame, os_time_ns(), NULL, error);
    if (failed(error))
        return;
    for (int i = 0; i < FRAME_COUNT; i++)
        frame_destroy(vk, &queue->frames[i]);
    queue->family = family;
    vk->api.GetDeviceQueue(vk->device, family, 0, &queue->handle);
}

void vulkan_queue_close(vulkan_state *vk)
{
    for (int i = 0; i < FRAME_COUNT; i++)
        frame_destroy(vk, &vk->queue.frames[i]);
    vk->api.DestroyQueryPool(vk->device, vk->queue.timestamps, NULL);
}

void vulkan_timer_start(treadle_device *device, treadle_error *error)
{
    vulkan_state *vk = device->state;
    vulkan_queue *queue = &vk->queue;
    if (!queue->timestamp_bits) {
        vulkan_wait(vk, vulkan_flush(vk, error), error);
        queue->timer_start_ns = os_time_ns();
        return;
    }
    VkQueryPoolCreateInfo info = {TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    if (!queue->timestamps)
        vulkan_check(vk, vk->api.CreateQueryPool(vk->device, &info, NULL, &queue->timestamps), "make a timer", error);
    if (!vulkan_reserve(vk, 0, 0, error))
        return;
    if (queue->pending_stages[PHASE_COMPUTE]) /* or the first dispatch would be charged for it */
        place_barrier(vk, PHASE_COMPUTE);
    vk->api.CmdResetQueryPool(queue->recording, queue->timestamps, 0, 2);
    vk->api.CmdWriteTimestamp(queue->recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queue->timestamps, 0);
}

double vulkan_timer_stop(treadle_device *device, treadle_error *error)
{
    vulkan_state *vk = device->state;
    vulkan_queue *queue = &vk->queue;
    if (queue->timestamps && vulkan_reserve(vk, 0, 0, error))
        vk->api.CmdWriteTimestamp(queue->recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queue->timestamps, 1);
    vulkan_wait(vk, vulkan_flush(vk, error), error);
    if (!queue->timestamps)
        return (double)(os_time_ns() - queue->timer_start_ns) * 1e-6;

    uint64_t ticks[2];
    if (failed(error) ||
        !vulkan_check(vk,
                      vk->api.GetQueryPoolResults(vk->device, queue->timestamps, 0, 2, sizeof ticks, ticks,
                                                  sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                      "read its timer", error))
        return 0;
    uint64_t elapsed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - queue->timestamp_bits);
    return (double)elapsed * vk->properties.limits.timestampPeriod * 1e-6;
}

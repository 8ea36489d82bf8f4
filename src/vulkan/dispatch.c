/* dispatch.c: binding a kernel's resources, and dispatching it. Each dispatch takes a fresh descriptor set and a fresh
 * copy of its constants from the current frame, so nothing that the GPU may be reading ever changes. */
#include "vulkan/state.h"

#include <string.h>

enum { EXTRA_USE_LIMIT = 3 };

typedef union descriptor {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    VkBufferView texels;
} descriptor;

static VkDescriptorBufferInfo describe_buffer(vulkan_state *vk, vulkan_frame *frame, const gpu_slot *slot)
{
    const device_binding *bound = slot->bound;
    if (!bound->buffer)
        return (VkDescriptorBufferInfo){frame->scratch.handle,
                                        vulkan_scratch_write(vk, frame, bound->constants, bound->size_bytes),
                                        ROUND_UP(MAX(bound->size_bytes, 1), 16)};
    const VkPhysicalDeviceLimits *limits = &vk->properties.limits;
    size_t most = slot->kind == SLOT_UNIFORM_BUFFER ? limits->maxUniformBufferRange : limits->maxStorageBufferRange;
    const vulkan_buffer *buffer = bound->buffer->state;
    /* A range cannot be empty, and a robust driver rounds it up to a word. Checks in the shader find none in a byte. */
    if (!bound->size_bytes && vk->features.robustness.nullDescriptor)
        return (VkDescriptorBufferInfo){VK_NULL_HANDLE, 0, VK_WHOLE_SIZE};
    return (VkDescriptorBufferInfo){buffer->handle, bound->size_bytes ? bound->offset_bytes : 0,
                                    MAX(1, MIN(bound->size_bytes, most))};
}

static descriptor describe(vulkan_state *vk, vulkan_frame *frame, const gpu_slot *slot, treadle_error *error)
{
    descriptor result = {.image.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    switch (slot->kind) {
    case SLOT_UNIFORM_BUFFER:
    case SLOT_STORAGE_BUFFER: result.buffer = describe_buffer(vk, frame, slot); break;
    case SLOT_UNIFORM_TEXELS:
    case SLOT_STORAGE_TEXELS: result.texels = vulkan_buffer_view(vk, slot, error); break;
    default:
        if (slot->kind != SLOT_SAMPLER)
            result.image.imageView = vulkan_slot_view(vk, slot, error);
        if (slot->kind == SLOT_SAMPLER || slot->kind == SLOT_IMAGE_AND_SAMPLER)
            result.image.sampler = vulkan_sampler(vk, slot, error);
        break;
    }
    return result;
}

static VkDescriptorSet write_set(vulkan_state *vk, vulkan_frame *frame, const gpu_work *work,
                                 const vulkan_pipeline *pipeline, treadle_error *error)
{
    VkDescriptorSet set = VK_NULL_HANDLE;
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = frame->descriptors,
                                        .descriptorSetCount = 1, .pSetLayouts = &pipeline->set_layout};
    vulkan_check(vk, vk->api.AllocateDescriptorSets(vk->device, &info, &set), "bind a kernel's resources", error);

    descriptor descriptors[GPU_SLOT_LIMIT];
    VkWriteDescriptorSet writes[GPU_SLOT_LIMIT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < work->slot_count && !failed(error); i++) {
        const gpu_slot *slot = &work->slots[i];
        if (slot->kind == SLOT_PUSH_CONSTANTS)
            continue;
        descriptors[i] = describe(vk, frame, slot, error);
        writes[count++] = (VkWriteDescriptorSet){
            TYPE(WRITE_DESCRIPTOR_SET),
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = vulkan_descriptor_type(slot->kind),
            .pImageInfo = &descriptors[i].image,
            .pBufferInfo = &descriptors[i].buffer,
            .pTexelBufferView = &descriptors[i].texels,
        };
    }
    if (!failed(error))
        vk->api.UpdateDescriptorSets(vk->device, count, writes, 0, NULL);
    return set;
}

static vulkan_frame *reserve(vulkan_state *vk, const gpu_work *work, treadle_error *error)
{
    size_t scratch_bytes = 0;
    for (const gpu_slot *slot = work->slots; slot < work->slots + work->slot_count; slot++) {
        if (slot->kind == SLOT_PUSH_CONSTANTS && slot->bound->buffer)
            report_error(error, KIND_UNSUPPORTED, &slot->declared->resource->location,
                         "'%s' holds push constants, which Vulkan cannot take from a buffer",
                         slot->declared->resource->name);
        if (slot->kind <= SLOT_STORAGE_BUFFER && !slot->bound->buffer)
            scratch_bytes += vulkan_scratch_size(vk, slot->bound->size_bytes);
    }
    const treadle_kernel_info *kernel = &work->stages[0].kernel->info;
    if (scratch_bytes > FRAME_SCRATCH_BYTES)
        report_error(error, KIND_LIMIT, &kernel->location,
                     "'%s' has %zu bytes of constants; the Vulkan device takes %d", kernel->name, scratch_bytes,
                     FRAME_SCRATCH_BYTES);
    return vulkan_reserve(vk, work->slot_count, scratch_bytes, error);
}

VkCommandBuffer vulkan_bind(vulkan_state *vk, const gpu_work *work, const vulkan_pipeline *pipeline, vulkan_phase phase,
                            const vulkan_use *extra_uses, uint32_t extra_count, treadle_error *error)
{
    vulkan_frame *frame = failed(error) ? NULL : reserve(vk, work, error);
    VkDescriptorSet set = frame && work->slot_count ? write_set(vk, frame, work, pipeline, error) : VK_NULL_HANDLE;

    vulkan_use uses[GPU_SLOT_LIMIT + EXTRA_USE_LIMIT];
    uint32_t use_count = extra_count;
    memcpy(uses, extra_uses, extra_count * sizeof *uses);
    for (const gpu_slot *slot = work->slots; slot < work->slots + work->slot_count && !failed(error); slot++) {
        bool writes = slot->declared->is_written;
        if (slot->bound->buffer)
            uses[use_count++] = (vulkan_use){&((vulkan_buffer *)slot->bound->buffer->state)->history, writes};
        else if (slot->bound->texture)
            uses[use_count++] = (vulkan_use){&((vulkan_texture *)slot->bound->texture->state)->color.history, writes};
    }
    VkCommandBuffer batch = vulkan_record(vk, phase, uses, use_count, error);
    if (!batch)
        return VK_NULL_HANDLE;

    VkPipelineBindPoint point = work->draw ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    vk->api.CmdBindPipeline(batch, point, pipeline->handle);
    if (set)
        vk->api.CmdBindDescriptorSets(batch, point, pipeline->layout, 0, 1, &set, 0, NULL);
    for (uint32_t i = 0; i < work->slot_count; i++)
        if (work->slots[i].kind == SLOT_PUSH_CONSTANTS)
            vk->api.CmdPushConstants(batch, pipeline->layout, vulkan_slot_stage(work, i), 0,
                                     work->slots[i].declared->resource->stride_bytes / 4 * 4,
                                     work->slots[i].bound->constants);
    return batch;
}

void vulkan_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error)
{
    vulkan_state *vk = device->state;
    if (gpu_was_cancelled(device, dispatch->stage.kernel, error))
        return;
    gpu_work work;
    gpu_work_for_kernel(&work, device, &dispatch->stage, error);
    const vulkan_pipeline *pipeline = gpu_pipeline(&work, &vk->traits, error);
    gpu_move_views(&work, &vk->traits, error);

    vulkan_buffer *arguments = dispatch->arguments ? dispatch->arguments->state : NULL;
    vulkan_use counts = {arguments ? &arguments->history : NULL, false};
    VkCommandBuffer batch =
        vulkan_bind(vk, &work, pipeline, arguments ? PHASE_INDIRECT : PHASE_COMPUTE, &counts, arguments ? 1 : 0, error);
    if (batch && arguments)
        vk->api.CmdDispatchIndirect(batch, arguments->handle, dispatch->arguments_offset_bytes);
    else if (batch)
        vk->api.CmdDispatch(batch, dispatch->group_count[0], dispatch->group_count[1], dispatch->group_count[2]);
    vulkan_pace(vk, dispatch->stage.kernel, error);
    gpu_restore_views(&work, error);
    gpu_loop_watch_check(&work, error);
}

/* dispatch.c: binding a kernel's resources, and dispatching it. Each dispatch takes a fresh descriptor set and a fresh
 * copy of its constants from the current frame, so nothing that the GPU may be reading ever changes. */
#include "vulkan/state.h"

#include <stdlib.h>
#include <string.h>

typedef union descriptor {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    VkBufferView texels;
} descriptor;

_Static_assert(sizeof(VkDescriptorBufferInfo) == sizeof(VkDescriptorImageInfo), "a run of either is a run of these");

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

/* What is not bound is a null descriptor, which reads as zero. A sampler cannot be one. */
static descriptor describe_element(vulkan_state *vk, vulkan_frame *frame, const gpu_slot *array, uint32_t index,
                                   treadle_error *error)
{
    static const device_binding nothing = {0};
    gpu_slot one = {array->kind, array->declared, .bound = device_find_element(array->bound, index)};
    bool is_storage = one.kind == SLOT_STORAGE_IMAGE || one.kind == SLOT_STORAGE_TEXELS;
    size_t alignment_bytes = vk->traits.alignment_bytes[one.kind];
    if (one.bound && alignment_bytes && one.bound->offset_bytes % alignment_bytes)
        report_error(error, KIND_UNSUPPORTED, &array->declared->resource->location,
                     "on %s, the view bound to '%s[%u]' must start at a multiple of %zu bytes",
                     vk->properties.deviceName, array->declared->resource->name, index, alignment_bytes);
    else if (one.bound && (!is_storage || vulkan_can_store(vk, &one)))
        return describe(vk, frame, &one, error);
    one.bound = &nothing;
    if (one.kind == SLOT_SAMPLER || one.kind == SLOT_IMAGE_AND_SAMPLER)
        return (descriptor){.image.sampler = vulkan_sampler(vk, &one, error)};
    return (descriptor){.buffer.range = one.kind <= SLOT_STORAGE_BUFFER ? VK_WHOLE_SIZE : 0};
}

static void *make_room(vulkan_state *vk, size_t size_bytes, treadle_error *error)
{
    if (size_bytes >= vk->binding_room_bytes) {
        free(vk->binding_room);
        vk->binding_room = malloc(2 * size_bytes + 1);
        vk->binding_room_bytes = vk->binding_room ? 2 * size_bytes + 1 : 0;
    }
    if (!vk->binding_room)
        report_out_of_memory(error);
    return vk->binding_room;
}

static uint32_t count_descriptors(const gpu_work *work)
{
    uint32_t count = 0;
    for (const gpu_slot *slot = work->slots; slot < work->slots + work->slot_count; slot++)
        count += slot->kind < SLOT_PUSH_CONSTANTS ? gpu_slot_length(slot) : 0;
    return count;
}

static VkDescriptorSet write_set(vulkan_state *vk, vulkan_frame *frame, const gpu_work *work,
                                 const vulkan_pipeline *pipeline, treadle_error *error)
{
    VkDescriptorSet set = VK_NULL_HANDLE;
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = frame->descriptors,
                                        .descriptorSetCount = 1, .pSetLayouts = &pipeline->set_layout};
    vulkan_check(vk, vk->api.AllocateDescriptorSets(vk->device, &info, &set), "bind a kernel's resources", error);

    descriptor *next = make_room(vk, count_descriptors(work) * sizeof *next, error);
    VkWriteDescriptorSet writes[GPU_SLOT_LIMIT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < work->slot_count && !failed(error); i++) {
        const gpu_slot *slot = &work->slots[i];
        uint32_t length = gpu_slot_length(slot);
        if (slot->kind >= SLOT_PUSH_CONSTANTS)
            continue;
        bool is_texels = slot->kind == SLOT_UNIFORM_TEXELS || slot->kind == SLOT_STORAGE_TEXELS;
        size_t stride_bytes = is_texels ? sizeof(VkBufferView) : sizeof *next;
        for (uint32_t k = 0; k < length && !failed(error); k++) {
            descriptor one = slot->declared->resource->is_array ? describe_element(vk, frame, slot, k, error)
                                                                : describe(vk, frame, slot, error);
            memcpy((char *)next + k * stride_bytes, &one, stride_bytes);
        }
        writes[count++] = (VkWriteDescriptorSet){
            TYPE(WRITE_DESCRIPTOR_SET),
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = length,
            .descriptorType = vulkan_descriptor_type(slot->kind),
            .pImageInfo = &next->image,
            .pBufferInfo = &next->buffer,
            .pTexelBufferView = &next->texels,
        };
        next += length;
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
        if (slot->kind <= SLOT_STORAGE_BUFFER && slot->bound->constants)
            scratch_bytes += vulkan_scratch_size(vk, slot->bound->size_bytes);
    }
    const treadle_kernel_info *kernel = &work->stages[0].kernel->info;
    if (scratch_bytes > FRAME_SCRATCH_BYTES)
        report_error(error, KIND_LIMIT, &kernel->location,
                     "'%s' has %zu bytes of constants; the Vulkan device takes %d", kernel->name, scratch_bytes,
                     FRAME_SCRATCH_BYTES);
    return vulkan_reserve(vk, count_descriptors(work), scratch_bytes, error);
}

static vulkan_use *add_uses(vulkan_use *next, const device_binding *bound, bool writes)
{
    if (bound->buffer)
        *next++ = (vulkan_use){&((vulkan_buffer *)bound->buffer->state)->history, writes};
    else if (bound->texture)
        *next++ = (vulkan_use){&((vulkan_texture *)bound->texture->state)->color.history, writes};
    for (uint32_t i = 0; i < bound->element_count; i++)
        next = add_uses(next, &bound->elements[i], writes);
    return next;
}

static VkCommandBuffer start_command(vulkan_state *vk, const gpu_work *work, vulkan_phase phase,
                                     const vulkan_use *extra_uses, uint32_t extra_count, treadle_error *error)
{
    size_t most = extra_count;
    for (uint32_t i = 0; i < work->slot_count; i++)
        most += 1 + work->slots[i].bound->element_count;
    vulkan_use *uses = failed(error) ? NULL : make_room(vk, most * sizeof *uses, error);
    if (!uses)
        return VK_NULL_HANDLE;
    vulkan_use *end = (vulkan_use *)memcpy(uses, extra_uses, extra_count * sizeof *uses) + extra_count;
    for (uint32_t i = 0; i < work->slot_count; i++)
        end = add_uses(end, work->slots[i].bound, work->slots[i].declared->is_written);
    return vulkan_record(vk, phase, uses, (uint32_t)(end - uses), error);
}

VkCommandBuffer vulkan_bind(vulkan_state *vk, const gpu_work *work, const vulkan_pipeline *pipeline, vulkan_phase phase,
                            const vulkan_use *extra_uses, uint32_t extra_count, treadle_error *error)
{
    vulkan_frame *frame = failed(error) ? NULL : reserve(vk, work, error);
    VkDescriptorSet set =
        frame && count_descriptors(work) ? write_set(vk, frame, work, pipeline, error) : VK_NULL_HANDLE;
    VkCommandBuffer batch = start_command(vk, work, phase, extra_uses, extra_count, error);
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

/* resources.c: buffers and images in device memory, cleared as they are made. */
#include "vulkan/state.h"

#include <stdlib.h>

#include "gpu/formats.h"

VkFormat vulkan_format(treadle_format format)
{
    static const VkFormat formats[] = {
#define X(name, spirv, vulkan, ...) [TREADLE_FORMAT_##name] = VK_FORMAT_##vulkan,
        GPU_FORMATS(X)
#undef X
    };
    return formats[format];
}

VkFormatProperties vulkan_format_properties(const vulkan_state *vk, VkFormat format)
{
    VkFormatProperties properties;
    vk->api.GetPhysicalDeviceFormatProperties(vk->physical, format, &properties);
    return properties;
}

/* In the initialiser of a buffer or an image: either queue may use it. */
#define SHARING(vk)                                                                                                    \
    .sharingMode = (vk)->queue.family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,              \
    .queueFamilyIndexCount = (vk)->queue.family_count, .pQueueFamilyIndices = (vk)->queue.families

void vulkan_buffer_open(vulkan_state *vk, vulkan_buffer *buffer, size_t size_bytes, memory_use use,
                        treadle_error *error)
{
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size_bytes, SHARING(vk),
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (use != MEMORY_STAGING)
        info.usage |= VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    if (use <= MEMORY_MAPPED_BUFFERS)
        info.usage |= VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                      VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                      VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
    if (use <= MEMORY_MAPPED_BUFFERS && vk->features.version_12.bufferDeviceAddress)
        info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer handle = VK_NULL_HANDLE;
    VkResult result = size_bytes > vk->largest_allocation_bytes
                          ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                          : vk->api.CreateBuffer(vk->device, &info, NULL, &handle);
    if (!vulkan_check(vk, result, "make a buffer", error))
        return;
    VkMemoryRequirements need;
    vk->api.GetBufferMemoryRequirements(vk->device, handle, &need);
    *buffer = (vulkan_buffer){.handle = handle, .memory = vulkan_allocate(vk, &need, use, error)};
    if (!buffer->memory ||
        !vulkan_check(vk, vk->api.BindBufferMemory(vk->device, handle, buffer->memory->handle, buffer->memory->offset),
                      "make a buffer", error))
        vulkan_buffer_close(vk, buffer);
}

void vulkan_buffer_close(vulkan_state *vk, vulkan_buffer *buffer)
{
    vk->api.DestroyBuffer(vk->device, buffer->handle, NULL);
    vulkan_free(vk, buffer->memory);
    *buffer = (vulkan_buffer){0};
}

void vulkan_buffer_create(treadle_buffer *buffer, treadle_error *error)
{
    vulkan_state *vk = buffer->device->state;
    vulkan_buffer *state = buffer->state = calloc(1, sizeof *state);
    if (!state) {
        report_out_of_memory(error);
        return;
    }
    vulkan_buffer_open(vk, state, ROUND_UP(MAX(buffer->size_bytes, 1), 16),
                       buffer->desc.mappable ? MEMORY_MAPPED_BUFFERS : MEMORY_BUFFERS, error);
    VkCommandBuffer batch = vulkan_record(vk, PHASE_TRANSFER, &(vulkan_use){&state->history, true}, 1, error);
    if (batch)
        vk->api.CmdFillBuffer(batch, state->handle, 0, VK_WHOLE_SIZE, 0);
}

void vulkan_buffer_destroy(treadle_buffer *buffer)
{
    vulkan_state *vk = buffer->device->state;
    vulkan_buffer *state = buffer->state;
    if (!state)
        return;
    bool is_idle = vulkan_drain(vk);
    vulkan_buffer_views_close(vk, state, is_idle);
    if (is_idle)
        vulkan_buffer_close(vk, state);
    free(state);
}

uint64_t vulkan_buffer_address(treadle_buffer *buffer)
{
    vulkan_state *vk = buffer->device->state;
    VkBufferDeviceAddressInfo info = {TYPE(BUFFER_DEVICE_ADDRESS_INFO),
                                      .buffer = ((vulkan_buffer *)buffer->state)->handle};
    return vk->api.GetBufferDeviceAddress(vk->device, &info);
}

VkBufferImageCopy vulkan_level_region(const treadle_texture *texture, uint32_t mip)
{
    uint32_t size[3], layer_count = 1;
    treadle_texture_level_size(texture, mip, size);
    if (texture->desc.dimension != TREADLE_DIMENSION_3D) {
        uint32_t *slices = &size[texture->desc.dimension == TREADLE_DIMENSION_1D_ARRAY ? 1 : 2];
        layer_count = *slices;
        *slices = 1;
    }
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, mip, 0, layer_count},
                               .imageExtent = {size[0], size[1], size[2]}};
}

void vulkan_image_clear(vulkan_state *vk, vulkan_image *image, const VkClearColorValue *color, uint32_t mip_count,
                        treadle_error *error)
{
    VkImageSubresourceRange range = {image->aspect, 0, mip_count, 0, VK_REMAINING_ARRAY_LAYERS};
    VkCommandBuffer batch = vulkan_record(vk, PHASE_TRANSFER, &(vulkan_use){&image->history, true}, 1, error);
    if (batch && image->aspect == VK_IMAGE_ASPECT_COLOR_BIT)
        vk->api.CmdClearColorImage(batch, image->handle, VK_IMAGE_LAYOUT_GENERAL, color, 1, &range);
    else if (batch)
        vk->api.CmdClearDepthStencilImage(batch, image->handle, VK_IMAGE_LAYOUT_GENERAL,
                                          &(VkClearDepthStencilValue){.depth = 1}, 1, &range);
}

static void image_close(vulkan_state *vk, vulkan_image *image, bool is_idle)
{
    vulkan_image_views_close(vk, image, is_idle);
    if (is_idle) {
        vk->api.DestroyImage(vk->device, image->handle, NULL);
        vulkan_free(vk, image->memory);
    }
    *image = (vulkan_image){0};
}

static void image_open(vulkan_state *vk, vulkan_image *image, const VkImageCreateInfo *info, VkImageAspectFlags aspect,
                       treadle_error *error)
{
    VkImage handle;
    if (!vulkan_check(vk, vk->api.CreateImage(vk->device, info, NULL, &handle), "make a texture", error))
        return;
    VkMemoryRequirements need;
    vk->api.GetImageMemoryRequirements(vk->device, handle, &need);
    *image = (vulkan_image){.handle = handle,
                            .memory = vulkan_allocate(vk, &need, MEMORY_IMAGES, error),
                            .format = info->format,
                            .aspect = aspect,
                            .usage = info->usage};
    if (image->memory)
        vulkan_check(vk, vk->api.BindImageMemory(vk->device, handle, image->memory->handle, image->memory->offset),
                     "make a texture", error);
    if (!vulkan_reserve(vk, 0, 0, error)) {
        image_close(vk, image, true);
        return;
    }
    VkImageMemoryBarrier layout = {TYPE(IMAGE_MEMORY_BARRIER),
                                   .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                   .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                   .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                   .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                   .image = handle,
                                   .subresourceRange = {aspect, 0, info->mipLevels, 0, info->arrayLayers}};
    vk->api.CmdPipelineBarrier(vk->queue.recording, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                               0, 0, NULL, 0, NULL, 1, &layout);
    vulkan_image_clear(vk, image, &(VkClearColorValue){.uint32 = {0}}, info->mipLevels, error);
}

/* A texture's uses are not known in advance, so it gets all that its format allows. */
static VkImageCreateInfo describe_image(const vulkan_state *vk, const treadle_texture *texture)
{
    treadle_dimension dimension = texture->desc.dimension;
    VkBufferImageCopy top = vulkan_level_region(texture, 0);
    VkImageCreateInfo info = {
        TYPE(IMAGE_CREATE_INFO),
        SHARING(vk),
        .imageType = VK_IMAGE_TYPE_2D,
        .format = vulkan_format(gpu_stored_format(texture->desc.format)),
        .extent = top.imageExtent,
        .mipLevels = texture->desc.mip_count,
        .arrayLayers = top.imageSubresource.layerCount,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT,
    };
    if (dimension == TREADLE_DIMENSION_1D || dimension == TREADLE_DIMENSION_1D_ARRAY)
        info.imageType = VK_IMAGE_TYPE_1D;
    if (dimension == TREADLE_DIMENSION_3D)
        info.imageType = VK_IMAGE_TYPE_3D;
    if (dimension == TREADLE_DIMENSION_CUBE || dimension == TREADLE_DIMENSION_CUBE_ARRAY)
        info.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    VkFormatFeatureFlags features = vulkan_format_properties(vk, info.format).optimalTilingFeatures;
    if (features & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT)
        info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    if (features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT && dimension == TREADLE_DIMENSION_2D)
        info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    return info;
}

void vulkan_texture_create(treadle_texture *texture, treadle_error *error)
{
    vulkan_state *vk = texture->device->state;
    const treadle_texture_desc *desc = &texture->desc;
    VkImageCreateInfo info = describe_image(vk, texture);
    VkImageFormatProperties most;
    if (vk->api.GetPhysicalDeviceImageFormatProperties(vk->physical, info.format, info.imageType, info.tiling,
                                                       info.usage, info.flags, &most) != VK_SUCCESS ||
        info.extent.width > most.maxExtent.width || info.extent.height > most.maxExtent.height ||
        info.extent.depth > most.maxExtent.depth || info.arrayLayers > most.maxArrayLayers ||
        info.mipLevels > most.maxMipLevels) {
        report_error(error, KIND_UNSUPPORTED, NULL, "%s cannot hold a texture of %u x %u x %u texels of %s",
                     vk->properties.deviceName, desc->width, desc->height, desc->depth,
                     treadle_format_get_info(desc->format)->name);
        return;
    }
    vulkan_texture *state = texture->state = calloc(1, sizeof *state);
    if (state)
        image_open(vk, &state->color, &info, VK_IMAGE_ASPECT_COLOR_BIT, error);
    else
        report_out_of_memory(error);
}

void vulkan_depth_create(vulkan_state *vk, const treadle_texture *target, treadle_error *error)
{
    /* Every device has one of the two. */
    bool has_float = vulkan_format_properties(vk, VK_FORMAT_D32_SFLOAT).optimalTilingFeatures &
                     VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
    VkImageCreateInfo info = describe_image(vk, target);
    info.format = has_float ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_X8_D24_UNORM_PACK32;
    info.mipLevels = 1;
    info.usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    image_open(vk, &((vulkan_texture *)target->state)->depth, &info, VK_IMAGE_ASPECT_DEPTH_BIT, error);
}

void vulkan_texture_destroy(treadle_texture *texture)
{
    vulkan_state *vk = texture->device->state;
    vulkan_texture *state = texture->state;
    if (!state)
        return;
    bool is_idle = vulkan_drain(vk);
    for (int i = 0; i < 2 && is_idle; i++) {
        vk->api.DestroyFramebuffer(vk->device, state->framebuffers[i], NULL);
        vk->api.DestroyRenderPass(vk->device, state->passes[i], NULL);
    }
    image_close(vk, &state->color, is_idle);
    image_close(vk, &state->depth, is_idle);
    free(state);
}

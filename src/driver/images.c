/* images.c: images, their views and samplers. A view is a texture over the image's own memory wherever its texels lie
 * as a texture's do. Any other can only be sampled, and is a copy that follows the image. */
#include <stdlib.h>
#include <xxhash.h>

#include "driver/driver.h"

image_level image_get_level(const struct VkImage_T *image, uint32_t level)
{
    image_level found = {0};
    for (uint32_t i = 0; i <= level; i++) {
        found.offset_bytes += found.layer_bytes * image->layer_count;
        found.extent = (VkExtent3D){MAX(image->extent.width >> i, 1), MAX(image->extent.height >> i, 1),
                                    MAX(image->extent.depth >> i, 1)};
        found.row_bytes = format_block_bytes(image->format) * format_block_count(image->format, found.extent.width);
        found.slice_bytes = found.row_bytes * format_block_count(image->format, found.extent.height);
        found.layer_bytes = found.slice_bytes * found.extent.depth;
    }
    return found;
}

size_t image_bytes(const struct VkImage_T *image)
{
    return image_get_level(image, image->level_count).offset_bytes;
}

VkImageSubresourceRange image_resolve_range(const struct VkImage_T *image, VkImageSubresourceRange range)
{
    range.baseMipLevel = MIN(range.baseMipLevel, image->level_count - 1);
    range.baseArrayLayer = MIN(range.baseArrayLayer, image->layer_count - 1);
    range.levelCount = MIN(range.levelCount, image->level_count - range.baseMipLevel);
    range.layerCount = MIN(range.layerCount, image->layer_count - range.baseArrayLayer);
    return range;
}

static void describe_image(VkImage image, const VkImageCreateInfo *info)
{
    image->format = format_from_vulkan(info->format);
    image->extent = info->extent;
    image->level_count = info->mipLevels;
    image->layer_count = info->arrayLayers;
}

VkResult vkCreateImage(VkDevice device, const VkImageCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkImage *out)
{
    if (!format_from_vulkan(info->format).texels)
        return refuse_format(device, info->format);
    if (info->samples != VK_SAMPLE_COUNT_1_BIT)
        return refuse_graphics(device, "a multisampled image");
    VkImage image = OBJECT_NEW(device, VkImage);
    if (!image)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    describe_image(image, info);
    bool fits = image_bytes(image) <= device->physical->limits.buffer_bytes;
    return object_finish(device, image, fits, out) ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

void vkDestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, image);
}

void vkGetImageMemoryRequirements(VkDevice device, VkImage image, VkMemoryRequirements *out)
{
    VkMemoryRequirements2 requirements = {0};
    memory_requirements(image_bytes(image), &requirements);
    *out = requirements.memoryRequirements;
}

void vkGetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
                                   VkMemoryRequirements2 *out)
{
    memory_requirements(image_bytes(info->image), out);
}

void vkGetDeviceImageMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                                        VkMemoryRequirements2 *out)
{
    struct VkImage_T image = {0};
    describe_image(&image, info->pCreateInfo);
    memory_requirements(image.format.texels ? image_bytes(&image) : 0, out);
}

void vkGetImageSparseMemoryRequirements(VkDevice device, VkImage image, uint32_t *count,
                                        VkSparseImageMemoryRequirements *out)
{
    *count = 0;
}

void vkGetImageSparseMemoryRequirements2(VkDevice device, const VkImageSparseMemoryRequirementsInfo2 *info,
                                         uint32_t *count, VkSparseImageMemoryRequirements2 *out)
{
    *count = 0;
}

void vkGetDeviceImageSparseMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                                              uint32_t *count, VkSparseImageMemoryRequirements2 *out)
{
    *count = 0;
}

void vkGetImageSubresourceLayout(VkDevice device, VkImage image, const VkImageSubresource *part,
                                 VkSubresourceLayout *out)
{
    image_level level = image_get_level(image, part->mipLevel);
    *out = (VkSubresourceLayout){level.offset_bytes + part->arrayLayer * level.layer_bytes, level.layer_bytes,
                                 level.row_bytes, level.layer_bytes, level.slice_bytes};
}

void vkGetImageSubresourceLayout2KHR(VkDevice device, VkImage image, const VkImageSubresource2KHR *part,
                                     VkSubresourceLayout2KHR *out)
{
    vkGetImageSubresourceLayout(device, image, &part->imageSubresource, &out->subresourceLayout);
}

void vkGetDeviceImageSubresourceLayoutKHR(VkDevice device, const VkDeviceImageSubresourceInfoKHR *info,
                                          VkSubresourceLayout2KHR *out)
{
    struct VkImage_T image = {0};
    describe_image(&image, info->pCreateInfo);
    vkGetImageSubresourceLayout2KHR(device, &image, info->pSubresource, out);
}

VkResult vkBindImageMemory(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset_bytes)
{
    if (!memory_holds(memory, offset_bytes, image_bytes(image)))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    image->memory = reference_to(memory);
    image->data = memory->data + offset_bytes;
    return VK_SUCCESS;
}

VkResult vkBindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = vkBindImageMemory(device, infos[i].image, infos[i].memory, infos[i].memoryOffset);
    return result;
}

/* ---- Views ---- */

static const treadle_dimension dimensions[] = {
    [VK_IMAGE_VIEW_TYPE_1D] = TREADLE_DIMENSION_1D,
    [VK_IMAGE_VIEW_TYPE_2D] = TREADLE_DIMENSION_2D,
    [VK_IMAGE_VIEW_TYPE_3D] = TREADLE_DIMENSION_3D,
    [VK_IMAGE_VIEW_TYPE_CUBE] = TREADLE_DIMENSION_CUBE,
    [VK_IMAGE_VIEW_TYPE_1D_ARRAY] = TREADLE_DIMENSION_1D_ARRAY,
    [VK_IMAGE_VIEW_TYPE_2D_ARRAY] = TREADLE_DIMENSION_2D_ARRAY,
    [VK_IMAGE_VIEW_TYPE_CUBE_ARRAY] = TREADLE_DIMENSION_CUBE_ARRAY,
};

VkResult vkCreateImageView(VkDevice device, const VkImageViewCreateInfo *info, const VkAllocationCallbacks *allocator,
                           VkImageView *out)
{
    image_format format = format_from_vulkan(info->format);
    if (!format.texels || format.compression.number != info->image->format.compression.number ||
        format_block_bytes(format) != format_block_bytes(info->image->format))
        return refuse_format(device, info->format);
    VkImageView view = OBJECT_NEW(device, VkImageView);
    if (!view)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    view->image = reference_to(info->image);
    view->format = format;
    view->dimension = dimensions[info->viewType];
    view->range = image_resolve_range(info->image, info->subresourceRange);
    if (info->image->extent.depth > 1 && view->dimension != TREADLE_DIMENSION_3D)
        view->range.baseArrayLayer = info->subresourceRange.baseArrayLayer; /* a slice, as an attachment */
    const VkComponentSwizzle given[] = {info->components.r, info->components.g, info->components.b, info->components.a};
    for (uint32_t i = 0; i < 4; i++) {
        view->swizzle[i] = given[i] ? given[i] : VK_COMPONENT_SWIZZLE_R + i;
        view->is_swizzled |= view->swizzle[i] != VK_COMPONENT_SWIZZLE_R + i;
    }
    return object_finish(device, view, true, out);
}

void vkDestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks *allocator)
{
    if (!view)
        return;
    os_monitor_lock(&device->engine_lock);
    treadle_texture_destroy(view->texture);
    treadle_texture_destroy(view->stored_texture);
    view->image = (reference){0};
    os_monitor_unlock(&device->engine_lock);
    object_destroy(device, view);
}

static treadle_format swizzled_format(treadle_format format)
{
    switch (treadle_format_get_info(format)->encoding) {
    case TREADLE_ENCODING_UINT: return TREADLE_FORMAT_RGBA32UI;
    case TREADLE_ENCODING_SINT: return TREADLE_FORMAT_RGBA32I;
    default: return TREADLE_FORMAT_RGBA32F;
    }
}

uint8_t *view_level_data(const struct VkImageView_T *view, const struct VkImage_T *image, uint32_t mip)
{
    image_level level = image_get_level(image, view->range.baseMipLevel + mip);
    return image->data + level.offset_bytes + view->range.baseArrayLayer * level.slice_bytes;
}

static treadle_texture *create_texture(VkDevice device, const struct VkImageView_T *view, const struct VkImage_T *image,
                                       uint32_t level_count, treadle_error *error)
{
    VkExtent3D extent = image_get_level(image, view->range.baseMipLevel).extent;
    uint32_t layer_count = view->range.layerCount;
    bool is_in_place = !view->is_swizzled && !view->format.compression.number &&
                       (level_count == 1 || layer_count == image->layer_count);
    const treadle_texture_desc desc = {
        .width = extent.width,
        .height = view->dimension == TREADLE_DIMENSION_1D_ARRAY ? layer_count : extent.height,
        .depth = view->dimension == TREADLE_DIMENSION_3D         ? extent.depth
                 : view->dimension == TREADLE_DIMENSION_1D_ARRAY ? 1
                                                                 : layer_count,
        .format = view->is_swizzled ? swizzled_format(view->format.texels) : view->format.texels,
        .dimension = view->dimension,
        .mip_count = level_count,
        .memory = is_in_place ? view_level_data(view, image, 0) : NULL,
    };
    return treadle_texture_create(device->engine, &desc, error);
}

static void swizzle(const struct VkImageView_T *view, const uint8_t *from, uint8_t *to, size_t count)
{
    treadle_format format = view->format.texels, wide = view->texture->desc.format;
    for (size_t i = 0; i < count; i++) {
        double choices[VK_COMPONENT_SWIZZLE_A + 1] = {[VK_COMPONENT_SWIZZLE_ONE] = 1, [VK_COMPONENT_SWIZZLE_A] = 1};
        treadle_format_decode(format, from + i * format_bytes(format), choices + VK_COMPONENT_SWIZZLE_R, 1);
        const double chosen[] = {choices[view->swizzle[0]], choices[view->swizzle[1]], choices[view->swizzle[2]],
                                 choices[view->swizzle[3]]};
        treadle_format_encode(wide, chosen, to + i * format_bytes(wide), 1);
    }
}

static void copy_level(const struct VkImageView_T *view, const uint8_t *texels, uint32_t mip, treadle_error *error)
{
    uint32_t size[3];
    size_t size_bytes = treadle_texture_level_size(view->texture, mip, size);
    uint8_t *room = malloc(2 * size_bytes); /* for the result of each step */
    if (!room) {
        report_out_of_memory(error);
        return;
    }
    if (view->format.compression.number) {
        decompress(view->format.compression, texels, size[0], size[1], size[2], room);
        texels = room;
    }
    if (view->is_swizzled) {
        swizzle(view, texels, room + size_bytes, size_bytes / format_bytes(view->texture->desc.format));
        texels = room + size_bytes;
    }
    treadle_texture_write(view->texture, mip, texels, size_bytes, error);
    free(room);
}

/* The host writes without telling, so only the bytes show whether the copy is stale. */
static void refresh_copy(VkImageView view, const struct VkImage_T *image, treadle_error *error)
{
    uint64_t hash = 0;
    for (uint32_t mip = 0; mip < view->range.levelCount; mip++) {
        size_t layer_bytes = image_get_level(image, view->range.baseMipLevel + mip).layer_bytes;
        hash = XXH3_64bits_withSeed(view_level_data(view, image, mip), view->range.layerCount * layer_bytes, hash);
    }
    for (uint32_t mip = 0; hash != view->copied_hash && mip < view->range.levelCount; mip++)
        copy_level(view, view_level_data(view, image, mip), mip, error);
    view->copied_hash = hash;
}

treadle_texture *view_for_engine(VkDevice device, VkImageView view, bool is_storage, treadle_error *error)
{
    VkImage image = view ? reference_get(view->image) : NULL;
    if (!image || !reference_get(image->memory))
        return NULL;
    if (is_storage && view->range.levelCount > 1) {
        if (!view->stored_texture)
            view->stored_texture = create_texture(device, view, image, 1, error);
        return view->stored_texture;
    }
    if (!view->texture)
        view->texture = create_texture(device, view, image, view->range.levelCount, error);
    if (view->texture && !view->texture->desc.memory)
        refresh_copy(view, image, error);
    return view->texture;
}

/* ---- Samplers ---- */

static const treadle_address addresses[] = {
    [VK_SAMPLER_ADDRESS_MODE_REPEAT] = TREADLE_ADDRESS_WRAP,
    [VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT] = TREADLE_ADDRESS_MIRROR,
    [VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE] = TREADLE_ADDRESS_CLAMP,
    [VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = TREADLE_ADDRESS_BORDER,
    [VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE] = TREADLE_ADDRESS_MIRROR_ONCE,
};

static treadle_filter filter_of(bool is_linear)
{
    return is_linear ? TREADLE_FILTER_LINEAR : TREADLE_FILTER_POINT;
}

VkResult vkCreateSampler(VkDevice device, const VkSamplerCreateInfo *info, const VkAllocationCallbacks *allocator,
                         VkSampler *out)
{
    VkSampler sampler = OBJECT_NEW(device, VkSampler);
    if (!sampler)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    float grey = info->borderColor >= VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE ? 1 : 0;
    sampler->state = (treadle_sampler){
        .min_filter = filter_of(info->minFilter == VK_FILTER_LINEAR),
        .mag_filter = filter_of(info->magFilter == VK_FILTER_LINEAR),
        .mip_filter = filter_of(info->mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR),
        .address = {addresses[info->addressModeU], addresses[info->addressModeV], addresses[info->addressModeW]},
        .compare = info->compareEnable ? (treadle_compare)info->compareOp : TREADLE_COMPARE_NEVER, /* the same order */
        .border = {grey, grey, grey, info->borderColor >= VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK ? 1 : 0},
        .lod_bias = info->mipLodBias,
        .min_lod = info->minLod,
        .max_lod = info->maxLod,
        .has_max_lod = info->maxLod < VK_LOD_CLAMP_NONE,
        .in_texels = info->unnormalizedCoordinates,
    };
    const VkSamplerCustomBorderColorCreateInfoEXT *custom =
        FIND_IN_CHAIN(info, SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
    for (uint32_t i = 0; custom && info->borderColor >= VK_BORDER_COLOR_FLOAT_CUSTOM_EXT && i < 4; i++)
        sampler->state.border[i] = info->borderColor == VK_BORDER_COLOR_INT_CUSTOM_EXT
                                       ? (float)custom->customBorderColor.int32[i]
                                       : custom->customBorderColor.float32[i];
    return object_finish(device, sampler, true, out);
}

void vkDestroySampler(VkDevice device, VkSampler sampler, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, sampler);
}

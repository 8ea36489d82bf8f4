/* views.c: buffer views, image views and samplers. Each is made when first bound, and found again in a short list. */
#include "vulkan/state.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/formats.h"

typedef struct buffer_view {
    struct buffer_view *next;
    VkDeviceSize offset, range;
    VkFormat format;
    VkBufferView handle;
} buffer_view;

typedef struct image_view {
    struct image_view *next;
    VkImageViewType type;
    uint32_t first_mip, mip_count;
    bool is_opaque;
    VkImageView handle;
} image_view;

typedef struct known_sampler {
    struct known_sampler *next;
    treadle_sampler state;
    VkSampler handle;
} known_sampler;

/* Moves a new entry to the heap, unless making its handle failed. */
static void *keep(vulkan_state *vk, VkResult result, const void *entry, size_t size_bytes, treadle_error *error)
{
    if (!vulkan_check(vk, result, "bind a resource", error))
        return NULL;
    void *copy = malloc(size_bytes);
    if (copy)
        memcpy(copy, entry, size_bytes);
    else
        report_out_of_memory(error);
    return copy;
}

static void refuse_format(const vulkan_state *vk, const gpu_slot *slot, const char *use, treadle_error *error)
{
    const treadle_resource_info *resource = slot->declared->resource;
    report_error(error, KIND_UNSUPPORTED, &resource->location, "'%s' is %s, which %s cannot use %s", resource->name,
                 treadle_format_get_info(slot->bound->format)->name, vk->properties.deviceName, use);
}

VkBufferView vulkan_buffer_view(vulkan_state *vk, const gpu_slot *slot, treadle_error *error)
{
    const device_binding *bound = slot->bound;
    vulkan_buffer *buffer = bound->buffer->state;
    size_t texel_bytes = treadle_format_get_info(bound->format)->size_bytes, count = bound->size_bytes / texel_bytes;
    buffer_view wanted = {buffer->views, bound->offset_bytes, count * texel_bytes,
                          .format = vulkan_format(bound->format)};
    VkFormatFeatureFlags feature = slot->kind == SLOT_STORAGE_TEXELS ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                                                     : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
    if (!(vulkan_format_properties(vk, wanted.format).bufferFeatures & feature))
        refuse_format(vk, slot, "in such a typed buffer", error);
    else if (!count || count > vk->properties.limits.maxTexelBufferElements)
        report_error(error, KIND_LIMIT, &slot->declared->resource->location,
                     "'%s' has %zu elements; a typed buffer on %s has from 1 to %u", slot->declared->resource->name,
                     count, vk->properties.deviceName, vk->properties.limits.maxTexelBufferElements);
    if (failed(error))
        return VK_NULL_HANDLE;
    for (const buffer_view *view = buffer->views; view; view = view->next)
        if (view->offset == wanted.offset && view->range == wanted.range && view->format == wanted.format)
            return view->handle;

    VkBufferViewCreateInfo info = {TYPE(BUFFER_VIEW_CREATE_INFO), .buffer = buffer->handle, .format = wanted.format,
                                   .offset = wanted.offset, .range = wanted.range};
    buffer_view *view =
        keep(vk, vk->api.CreateBufferView(vk->device, &info, NULL, &wanted.handle), &wanted, sizeof wanted, error);
    if (view)
        buffer->views = view;
    return wanted.handle;
}

static VkImageView find_image_view(vulkan_state *vk, vulkan_image *image, image_view wanted, treadle_error *error)
{
    for (const image_view *view = image->views; view; view = view->next)
        if (view->type == wanted.type && view->first_mip == wanted.first_mip && view->mip_count == wanted.mip_count &&
            view->is_opaque == wanted.is_opaque)
            return view->handle;

    uint32_t layer_count = wanted.type == VK_IMAGE_VIEW_TYPE_CUBE ? 6
                           : wanted.type <= VK_IMAGE_VIEW_TYPE_3D ? 1
                                                                  : VK_REMAINING_ARRAY_LAYERS;
    VkImageViewCreateInfo info = {
        TYPE(IMAGE_VIEW_CREATE_INFO),
        .image = image->handle,
        .viewType = wanted.type,
        .format = image->format,
        .components.a = wanted.is_opaque ? VK_COMPONENT_SWIZZLE_ONE : VK_COMPONENT_SWIZZLE_IDENTITY,
        .subresourceRange = {image->aspect, wanted.first_mip, wanted.mip_count, 0, layer_count},
    };
    wanted.next = image->views;
    image_view *view =
        keep(vk, vk->api.CreateImageView(vk->device, &info, NULL, &wanted.handle), &wanted, sizeof wanted, error);
    if (view)
        image->views = view;
    return wanted.handle;
}

bool vulkan_can_store(const vulkan_state *vk, const gpu_slot *slot)
{
    if (slot->bound->texture)
        return ((const vulkan_texture *)slot->bound->texture->state)->color.usage & VK_IMAGE_USAGE_STORAGE_BIT;
    return vulkan_format_properties(vk, vulkan_format(slot->bound->format)).bufferFeatures &
           VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
}

VkImageView vulkan_slot_view(vulkan_state *vk, const gpu_slot *slot, treadle_error *error)
{
    static const VkImageViewType types[] = {
        [TREADLE_DIMENSION_1D] = VK_IMAGE_VIEW_TYPE_1D,
        [TREADLE_DIMENSION_2D] = VK_IMAGE_VIEW_TYPE_2D,
        [TREADLE_DIMENSION_3D] = VK_IMAGE_VIEW_TYPE_3D,
        [TREADLE_DIMENSION_1D_ARRAY] = VK_IMAGE_VIEW_TYPE_1D_ARRAY,
        [TREADLE_DIMENSION_2D_ARRAY] = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        [TREADLE_DIMENSION_CUBE] = VK_IMAGE_VIEW_TYPE_CUBE,
        [TREADLE_DIMENSION_CUBE_ARRAY] = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
    };
    const device_binding *bound = slot->bound;
    vulkan_image *image = &((vulkan_texture *)bound->texture->state)->color;
    bool is_storage = slot->kind == SLOT_STORAGE_IMAGE;
    if (is_storage && !vulkan_can_store(vk, slot)) {
        refuse_format(vk, slot, "in a writable texture", error);
        return VK_NULL_HANDLE;
    }
    if (!is_storage && gpu_format_is_widened(bound->format) && !vk->features.portable.imageViewFormatSwizzle) {
        refuse_format(vk, slot, "in a texture", error);
        return VK_NULL_HANDLE;
    }
    return find_image_view(vk, image,
                           (image_view){.type = types[slot->declared->resource->dimension],
                                        .first_mip = bound->first_mip,
                                        .mip_count = is_storage ? 1 : bound->mip_count,
                                        .is_opaque = !is_storage && gpu_format_is_widened(bound->format)},
                           error);
}

VkImageView vulkan_attachment_view(vulkan_state *vk, vulkan_image *image, treadle_error *error)
{
    return find_image_view(vk, image, (image_view){.type = VK_IMAGE_VIEW_TYPE_2D, .mip_count = 1}, error);
}

static VkBorderColor choose_border(const float color[4])
{
    bool is_black = color[0] == 0 && color[1] == 0 && color[2] == 0;
    if (is_black && (color[3] == 0 || color[3] == 1))
        return color[3] == 0 ? VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK : VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK;
    bool is_white = color[0] == 1 && color[1] == 1 && color[2] == 1 && color[3] == 1;
    return is_white ? VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE : VK_BORDER_COLOR_FLOAT_CUSTOM_EXT;
}

static VkSamplerCreateInfo describe_sampler(const vulkan_state *vk, const treadle_sampler *state)
{
    static const VkSamplerAddressMode modes[] = {
        [TREADLE_ADDRESS_CLAMP] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        [TREADLE_ADDRESS_WRAP] = VK_SAMPLER_ADDRESS_MODE_REPEAT,
        [TREADLE_ADDRESS_MIRROR] = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
        [TREADLE_ADDRESS_BORDER] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
        [TREADLE_ADDRESS_MIRROR_ONCE] = VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE,
    };
    float most_bias = vk->properties.limits.maxSamplerLodBias;
    return (VkSamplerCreateInfo){
        TYPE(SAMPLER_CREATE_INFO),
        .magFilter = state->mag_filter == TREADLE_FILTER_LINEAR ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
        .minFilter = state->min_filter == TREADLE_FILTER_LINEAR ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
        .mipmapMode =
            state->mip_filter == TREADLE_FILTER_LINEAR ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = modes[state->address[0]],
        .addressModeV = modes[state->address[1]],
        .addressModeW = modes[state->address[2]],
        .mipLodBias = MAX(-most_bias, MIN(state->lod_bias, most_bias)),
        .minLod = state->min_lod,
        .maxLod = MAX(state->min_lod, state->has_max_lod ? state->max_lod : VK_LOD_CLAMP_NONE),
        .borderColor = gpu_sampler_uses(state, TREADLE_ADDRESS_BORDER) ? choose_border(state->border)
                                                                       : VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
    };
}

VkSampler vulkan_sampler(vulkan_state *vk, const gpu_slot *slot, treadle_error *error)
{
    treadle_format format = slot->kind == SLOT_SAMPLER ? TREADLE_FORMAT_NONE : slot->bound->format;
    known_sampler wanted = {vk->samplers, .state = gpu_sampler_for(&slot->bound->sampler, format, &vk->traits)};
    for (const known_sampler *known = vk->samplers; known; known = known->next)
        if (gpu_samplers_equal(&known->state, &wanted.state))
            return known->handle;

    VkSamplerCreateInfo info = describe_sampler(vk, &wanted.state);
    VkSamplerCustomBorderColorCreateInfoEXT border = {TYPE(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT)};
    memcpy(border.customBorderColor.float32, wanted.state.border, sizeof wanted.state.border);
    if (info.borderColor == VK_BORDER_COLOR_FLOAT_CUSTOM_EXT)
        info.pNext = &border;
    bool has_borders = vk->features.border.customBorderColors && vk->features.border.customBorderColorWithoutFormat;
    const char *missing = info.pNext && !has_borders ? "a border other than black or white" : NULL;
    if (info.mipLodBias != 0 && !vk->features.portable.samplerMipLodBias)
        missing = "a mip bias";
    if (gpu_sampler_uses(&wanted.state, TREADLE_ADDRESS_MIRROR_ONCE) && !vk->features.mirror_once)
        missing = "mirror-once addressing";
    if (missing) {
        report_error(error, KIND_UNSUPPORTED, &slot->declared->resource->location,
                     "'%s' needs %s, which %s does not offer", slot->declared->resource->name, missing,
                     vk->properties.deviceName);
        return VK_NULL_HANDLE;
    }
    known_sampler *known =
        keep(vk, vk->api.CreateSampler(vk->device, &info, NULL, &wanted.handle), &wanted, sizeof wanted, error);
    if (known)
        vk->samplers = known;
    return wanted.handle;
}

void vulkan_buffer_views_close(vulkan_state *vk, vulkan_buffer *buffer, bool is_idle)
{
    for (buffer_view *view = buffer->views, *next; view; view = next) {
        next = view->next;
        if (is_idle)
            vk->api.DestroyBufferView(vk->device, view->handle, NULL);
        free(view);
    }
}

void vulkan_image_views_close(vulkan_state *vk, vulkan_image *image, bool is_idle)
{
    for (image_view *view = image->views, *next; view; view = next) {
        next = view->next;
        if (is_idle)
            vk->api.DestroyImageView(vk->device, view->handle, NULL);
        free(view);
    }
}

void vulkan_samplers_close(vulkan_state *vk)
{
    for (known_sampler *known = vk->samplers, *next; known; known = next) {
        next = known->next;
        vk->api.DestroySampler(vk->device, known->handle, NULL);
        free(known);
    }
}

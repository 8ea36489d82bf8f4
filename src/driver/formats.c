/* formats.c: which of Vulkan's formats the device has, and for what. */
#include "gpu/formats.h"
#include "driver/driver.h"
#include "driver/reports.h"

/* clang-format off */
static const struct {
    VkFormat vulkan;
    image_format format;
} formats[] = {
#define X(name, spirv, vulkan, ...) {VK_FORMAT_##vulkan, {.texels = TREADLE_FORMAT_##name}},
    GPU_FORMATS(X)
#undef X
#define X(name, dxgi, vulkan, ...) {VK_FORMAT_##vulkan##_BLOCK, {TREADLE_FORMAT_##name, {__VA_ARGS__}}},
    COMPRESSED_FORMATS(X)
#undef X
    /* Other names for the same bytes. */
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, {.texels = TREADLE_FORMAT_RGBA8}},
    {VK_FORMAT_A8B8G8R8_SNORM_PACK32, {.texels = TREADLE_FORMAT_RGBA8_SNORM}},
    {VK_FORMAT_A8B8G8R8_UINT_PACK32, {.texels = TREADLE_FORMAT_RGBA8UI}},
    {VK_FORMAT_A8B8G8R8_SINT_PACK32, {.texels = TREADLE_FORMAT_RGBA8I}},
    {VK_FORMAT_A8B8G8R8_SRGB_PACK32, {.texels = TREADLE_FORMAT_RGBA8_SRGB}},
    {VK_FORMAT_D16_UNORM, {.texels = TREADLE_FORMAT_R16}},
    {VK_FORMAT_D32_SFLOAT, {.texels = TREADLE_FORMAT_R32F}},
};
/* clang-format on */

image_format format_from_vulkan(VkFormat format)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].vulkan == format)
            return formats[i].format;
    }
    return (image_format){0};
}

VkResult refuse_format(VkDevice device, VkFormat format)
{
    treadle_error error = {0};
    diagnostic_help(report_warning(&error, KIND_UNSUPPORTED, NULL, "the device has no VkFormat %d", (int)format),
                    "ask vkGetPhysicalDeviceFormatProperties first; ETC2, ASTC and stencil formats are missing");
    reports_send(device, &error);
    return VK_ERROR_FORMAT_NOT_SUPPORTED;
}

size_t format_bytes(treadle_format format)
{
    return treadle_format_get_info(format)->size_bytes;
}

size_t format_block_count(image_format format, size_t texel_count)
{
    return format.compression.number ? (texel_count + COMPRESSED_BLOCK_SIDE - 1) / COMPRESSED_BLOCK_SIDE : texel_count;
}

size_t format_block_bytes(image_format format)
{
    return format.compression.number ? compressed_block_bytes(format.compression) : format_bytes(format.texels);
}

static VkFormatProperties3 features_of(VkFormat vulkan)
{
    VkFormatProperties3 out = {0};
    const image_format format = format_from_vulkan(vulkan);
    const treadle_format_info *info = treadle_format_get_info(format.texels);
    if (!info)
        return out;
    const VkFormatFeatureFlags2 without_format =
        VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
    VkFormatFeatureFlags2 image = VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT |
                                  VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT |
                                  VK_FORMAT_FEATURE_2_BLIT_DST_BIT | VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
    if (!format_is_integer(info))
        image |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    if (format.compression.number) {
        image ^= VK_FORMAT_FEATURE_2_BLIT_DST_BIT | VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
    } else if (vulkan == VK_FORMAT_D16_UNORM || vulkan == VK_FORMAT_D32_SFLOAT) {
        image ^= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
        image |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
    } else if (info->encoding != TREADLE_ENCODING_SRGB) {
        image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | without_format;
        /* libplacebo describes even a compute shader's coordinates by a vertex format. */
        out.bufferFeatures = VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT | VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT |
                             VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | without_format;
        if (info->bits[0] == 32 && info->channel_count == 1) {
            image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
            out.bufferFeatures |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
        }
    }
    out.linearTilingFeatures = out.optimalTilingFeatures = image;
    return out;
}

void vkGetPhysicalDeviceFormatProperties(VkPhysicalDevice physical, VkFormat format, VkFormatProperties *out)
{
    const VkFormatProperties3 all = features_of(format);
    const uint32_t older_bits = INT32_MAX;
    *out = (VkFormatProperties){(uint32_t)all.linearTilingFeatures & older_bits,
                                (uint32_t)all.optimalTilingFeatures & older_bits,
                                (uint32_t)all.bufferFeatures & older_bits};
}

void vkGetPhysicalDeviceFormatProperties2(VkPhysicalDevice physical, VkFormat format, VkFormatProperties2 *out)
{
    vkGetPhysicalDeviceFormatProperties(physical, format, &out->formatProperties);
    VkFormatProperties3 *wide = FIND_IN_CHAIN(out, FORMAT_PROPERTIES_3);
    if (!wide)
        return;
    const VkFormatProperties3 all = features_of(format);
    *wide = (VkFormatProperties3){wide->sType, wide->pNext, all.linearTilingFeatures, all.optimalTilingFeatures,
                                  all.bufferFeatures};
}

VkResult vkGetPhysicalDeviceImageFormatProperties(VkPhysicalDevice physical, VkFormat format, VkImageType type,
                                                  VkImageTiling tiling, VkImageUsageFlags usage,
                                                  VkImageCreateFlags flags, VkImageFormatProperties *out)
{
    const VkImageCreateFlags known_flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT |
                                           VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT |
                                           VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    VkFormatFeatureFlags2 features = features_of(format).optimalTilingFeatures;
    VkImageUsageFlags usable =
        VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
    if (features & VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT)
        usable |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    if (features & VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT)
        usable |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    if ((features & VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT) || (flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT))
        usable |= VK_IMAGE_USAGE_STORAGE_BIT;
    *out = (VkImageFormatProperties){0};
    if (!features || (usage & ~usable) || (flags & ~known_flags) ||
        (type == VK_IMAGE_TYPE_1D && format_from_vulkan(format).compression.number))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;

    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    bool is_3d = type == VK_IMAGE_TYPE_3D;
    uint32_t side = is_3d ? properties.limits.maxImageDimension3D : properties.limits.maxImageDimension2D;
    out->maxExtent = (VkExtent3D){side, type == VK_IMAGE_TYPE_1D ? 1 : side, is_3d ? side : 1};
    while (side >> out->maxMipLevels)
        out->maxMipLevels++;
    out->maxArrayLayers = is_3d ? 1 : properties.limits.maxImageArrayLayers;
    out->sampleCounts = VK_SAMPLE_COUNT_1_BIT;
    out->maxResourceSize = physical->limits.buffer_bytes;
    return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice physical,
                                                   const VkPhysicalDeviceImageFormatInfo2 *info,
                                                   VkImageFormatProperties2 *out)
{
    const VkPhysicalDeviceExternalImageFormatInfo *external =
        FIND_IN_CHAIN(info, PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
    VkFormat format = external && external->handleType ? VK_FORMAT_UNDEFINED : info->format;
    return vkGetPhysicalDeviceImageFormatProperties(physical, format, info->type, info->tiling, info->usage,
                                                    info->flags, &out->imageFormatProperties);
}

void vkGetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice physical, VkFormat format, VkImageType type,
                                                    VkSampleCountFlagBits samples, VkImageUsageFlags usage,
                                                    VkImageTiling tiling, uint32_t *count,
                                                    VkSparseImageFormatProperties *out)
{
    *count = 0;
}

void vkGetPhysicalDeviceSparseImageFormatProperties2(VkPhysicalDevice physical,
                                                     const VkPhysicalDeviceSparseImageFormatInfo2 *info,
                                                     uint32_t *count, VkSparseImageFormatProperties2 *out)
{
    *count = 0;
}

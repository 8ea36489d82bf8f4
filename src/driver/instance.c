/* instance.c: the instance, its one physical device, and the extensions of both. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os_process.h"
#include "driver/driver.h"
#include "driver/reports.h"

/* clang-format off */
#define EXTENSION(id) {VK_##id##_EXTENSION_NAME, VK_##id##_SPEC_VERSION}

static const VkExtensionProperties instance_extensions[] = {
    EXTENSION(KHR_DEVICE_GROUP_CREATION), EXTENSION(KHR_EXTERNAL_FENCE_CAPABILITIES),
    EXTENSION(KHR_EXTERNAL_MEMORY_CAPABILITIES), EXTENSION(KHR_EXTERNAL_SEMAPHORE_CAPABILITIES),
    EXTENSION(KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2), EXTENSION(KHR_SURFACE),
#if defined(_WIN32)
    {"VK_KHR_win32_surface", 6},
#elif defined(__APPLE__)
    {"VK_EXT_metal_surface", 1},
#else
    {"VK_KHR_xlib_surface", 6}, {"VK_KHR_xcb_surface", 6}, {"VK_KHR_wayland_surface", 6},
#endif
};

/* Most are part of Vulkan 1.3, but programs look for them by name. */
static const VkExtensionProperties device_extensions[] = {
    EXTENSION(KHR_16BIT_STORAGE), EXTENSION(KHR_8BIT_STORAGE), EXTENSION(KHR_BIND_MEMORY_2),
    EXTENSION(KHR_BUFFER_DEVICE_ADDRESS), EXTENSION(KHR_COPY_COMMANDS_2), EXTENSION(KHR_DEDICATED_ALLOCATION),
    EXTENSION(KHR_DESCRIPTOR_UPDATE_TEMPLATE), EXTENSION(KHR_DEVICE_GROUP), EXTENSION(KHR_DRIVER_PROPERTIES),
    EXTENSION(KHR_EXTERNAL_FENCE), EXTENSION(KHR_EXTERNAL_MEMORY), EXTENSION(KHR_EXTERNAL_SEMAPHORE),
    EXTENSION(KHR_FORMAT_FEATURE_FLAGS_2), EXTENSION(KHR_GET_MEMORY_REQUIREMENTS_2), EXTENSION(KHR_IMAGE_FORMAT_LIST),
    EXTENSION(KHR_MAINTENANCE_1), EXTENSION(KHR_MAINTENANCE_2), EXTENSION(KHR_MAINTENANCE_3),
    EXTENSION(KHR_MAINTENANCE_4), EXTENSION(KHR_MAINTENANCE_5), EXTENSION(KHR_PUSH_DESCRIPTOR),
    EXTENSION(KHR_RELAXED_BLOCK_LAYOUT), EXTENSION(KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE),
    EXTENSION(KHR_SHADER_ATOMIC_INT64), EXTENSION(KHR_SHADER_FLOAT16_INT8), EXTENSION(KHR_SHADER_FLOAT_CONTROLS),
    EXTENSION(KHR_SHADER_INTEGER_DOT_PRODUCT), EXTENSION(KHR_SHADER_NON_SEMANTIC_INFO),
    EXTENSION(KHR_SHADER_SUBGROUP_EXTENDED_TYPES), EXTENSION(KHR_SPIRV_1_4),
    EXTENSION(KHR_STORAGE_BUFFER_STORAGE_CLASS), EXTENSION(KHR_SYNCHRONIZATION_2), EXTENSION(KHR_TIMELINE_SEMAPHORE),
    EXTENSION(KHR_UNIFORM_BUFFER_STANDARD_LAYOUT), EXTENSION(KHR_SWAPCHAIN),
    EXTENSION(KHR_VULKAN_MEMORY_MODEL), EXTENSION(KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT),
    EXTENSION(KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY), EXTENSION(EXT_CUSTOM_BORDER_COLOR),
    EXTENSION(EXT_DESCRIPTOR_INDEXING), EXTENSION(EXT_MUTABLE_DESCRIPTOR_TYPE), EXTENSION(EXT_SHADER_ATOMIC_FLOAT_2),
    EXTENSION(EXT_HOST_QUERY_RESET), EXTENSION(EXT_IMAGE_ROBUSTNESS), EXTENSION(EXT_INLINE_UNIFORM_BLOCK),
    EXTENSION(EXT_PIPELINE_CREATION_CACHE_CONTROL), EXTENSION(EXT_PIPELINE_CREATION_FEEDBACK),
    EXTENSION(EXT_PRIVATE_DATA), EXTENSION(EXT_ROBUSTNESS_2), EXTENSION(EXT_SCALAR_BLOCK_LAYOUT),
    EXTENSION(EXT_SHADER_ATOMIC_FLOAT), EXTENSION(EXT_SUBGROUP_SIZE_CONTROL), EXTENSION(EXT_TEXEL_BUFFER_ALIGNMENT),
};
/* clang-format on */

static bool is_listed(const char *name, const VkExtensionProperties *extensions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(extensions[i].extensionName, name))
            return true;
    }
    return false;
}

bool device_has_extension(const char *name)
{
    return is_listed(name, device_extensions, COUNT_OF(device_extensions));
}

VkResult vkEnumerateInstanceVersion(uint32_t *version)
{
    *version = VK_API_VERSION_1_3;
    return VK_SUCCESS;
}

VkResult vkEnumerateInstanceExtensionProperties(const char *layer, uint32_t *count, VkExtensionProperties *out)
{
    return layer ? VK_ERROR_LAYER_NOT_PRESENT
                 : enumerate(instance_extensions, COUNT_OF(instance_extensions), sizeof *out, count, out);
}

VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                              VkExtensionProperties *out)
{
    return layer ? VK_ERROR_LAYER_NOT_PRESENT
                 : enumerate(device_extensions, COUNT_OF(device_extensions), sizeof *out, count, out);
}

static bool describe_engine(VkPhysicalDevice physical)
{
    treadle_error error = {0};
    const treadle_device_desc desc = engine_desc(&error);
    treadle_device *engine = treadle_device_create(&desc, &error);
    if (engine) {
        physical->limits = engine->info.limits;
        physical->limits.group_count[0] = MAX_GROUPS;
        physical->wave_size = desc.wave_size;
        snprintf(physical->name, sizeof physical->name, "treadle (%s)", engine->info.description);
    }
    reports_send_alone(&error);
    treadle_device_destroy(engine);
    return engine != NULL;
}

VkResult vkCreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *out)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (!is_listed(info->ppEnabledExtensionNames[i], instance_extensions, COUNT_OF(instance_extensions)))
            return VK_ERROR_EXTENSION_NOT_PRESENT;
    }
    VkInstance instance = calloc(1, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (!describe_engine(&instance->physical)) {
        free(instance);
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    set_loader_magic_value(instance);
    set_loader_magic_value(&instance->physical);
    *out = instance;
    return VK_SUCCESS;
}

void vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks *allocator)
{
    free(instance);
}

VkResult vkEnumeratePhysicalDevices(VkInstance instance, uint32_t *count, VkPhysicalDevice *out)
{
    return enumerate((const void *)&(VkPhysicalDevice){&instance->physical}, 1, sizeof(VkPhysicalDevice), count,
                     (void *)out);
}

VkResult vkEnumeratePhysicalDeviceGroups(VkInstance instance, uint32_t *count, VkPhysicalDeviceGroupProperties *out)
{
    const VkPhysicalDeviceGroupProperties group = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES,
                                                   out && *count ? out->pNext : NULL,
                                                   1,
                                                   {&instance->physical},
                                                   VK_FALSE};
    return enumerate(&group, 1, sizeof group, count, out);
}

/* Libraries that also draw, such as wgpu, take no device without a graphics queue. graphics.c refuses that work. The
 * second family is the larger, which tells those that can work either way, such as libplacebo, to compute. */
static const VkQueueFamilyProperties queue_families[] = {
    {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, GRAPHICS_QUEUE_COUNT, 64, {1, 1, 1}},
    {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, QUEUE_COUNT - GRAPHICS_QUEUE_COUNT, 64, {1, 1, 1}},
};

void vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *out)
{
    enumerate(queue_families, COUNT_OF(queue_families), sizeof *out, count, out);
}

void vkGetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical, uint32_t *count,
                                               VkQueueFamilyProperties2 *out)
{
    *count = out ? MIN(*count, COUNT_OF(queue_families)) : COUNT_OF(queue_families);
    for (uint32_t i = 0; out && i < *count; i++)
        out[i].queueFamilyProperties = queue_families[i];
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties *out)
{
    *out = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 1,
        .memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                        VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
        .memoryHeapCount = 1,
        .memoryHeaps[0] = {os_memory_bytes(), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
    };
}

void vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties2 *out)
{
    vkGetPhysicalDeviceMemoryProperties(physical, &out->memoryProperties);
}

void vkGetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice physical,
                                                 const VkPhysicalDeviceExternalBufferInfo *info,
                                                 VkExternalBufferProperties *out)
{
    out->externalMemoryProperties = (VkExternalMemoryProperties){.compatibleHandleTypes = info->handleType};
}

void vkGetPhysicalDeviceExternalFenceProperties(VkPhysicalDevice physical,
                                                const VkPhysicalDeviceExternalFenceInfo *info,
                                                VkExternalFenceProperties *out)
{
    *out = (VkExternalFenceProperties){.sType = out->sType, .pNext = out->pNext};
}

void vkGetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice physical,
                                                    const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                                    VkExternalSemaphoreProperties *out)
{
    *out = (VkExternalSemaphoreProperties){.sType = out->sType, .pNext = out->pNext};
}

VkResult vkGetPhysicalDeviceToolProperties(VkPhysicalDevice physical, uint32_t *count,
                                           VkPhysicalDeviceToolProperties *out)
{
    *count = 0;
    return VK_SUCCESS;
}

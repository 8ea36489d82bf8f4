/* features.c: creating the logical device with what treadle can use of its features. */
#include "vulkan/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct offer {
    VkExtensionProperties *extensions;
    uint32_t extension_count;
    const char *enabled[16];
    uint32_t enabled_count;
    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceMaintenance3Properties allocation;
    VkPhysicalDeviceRobustness2PropertiesEXT robustness;
} offer;

static bool enable_extension(offer *has, const char *name)
{
    for (uint32_t i = 0; i < has->extension_count; i++)
        if (!strcmp(has->extensions[i].extensionName, name)) {
            has->enabled[has->enabled_count++] = name;
            return true;
        }
    return false;
}

static void chain(void *head, void *link, VkStructureType type)
{
    VkBaseOutStructure first, added;
    memcpy(&first, head, sizeof first);
    added = (VkBaseOutStructure){type, first.pNext};
    first.pNext = link;
    memcpy(link, &added, sizeof added);
    memcpy(head, &first, sizeof first);
}

#define CHAIN(head, link, name) chain(&(head), &(link), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name)

static void query(vulkan_state *vk, offer *has)
{
    vulkan_features *own = &vk->features;
    own->core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    has->properties.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    CHAIN(has->properties, own->subgroup, SUBGROUP_PROPERTIES);
    CHAIN(has->properties, has->allocation, MAINTENANCE_3_PROPERTIES);
    if (vk->api_version >= VK_API_VERSION_1_2) {
        CHAIN(own->core, own->version_11, VULKAN_1_1_FEATURES);
        CHAIN(own->core, own->version_12, VULKAN_1_2_FEATURES);
        CHAIN(has->properties, own->properties_12, VULKAN_1_2_PROPERTIES);
    }
    if (vk->api_version >= VK_API_VERSION_1_3) {
        CHAIN(own->core, own->version_13, VULKAN_1_3_FEATURES);
        CHAIN(has->properties, own->properties_13, VULKAN_1_3_PROPERTIES);
    }
    if (enable_extension(has, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) {
        CHAIN(own->core, own->robustness, ROBUSTNESS_2_FEATURES_EXT);
        CHAIN(has->properties, has->robustness, ROBUSTNESS_2_PROPERTIES_EXT);
    }
    if (enable_extension(has, VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME))
        CHAIN(own->core, own->border, CUSTOM_BORDER_COLOR_FEATURES_EXT);
    if ((own->has_atomics = enable_extension(has, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)))
        CHAIN(own->core, own->atomics, SHADER_ATOMIC_FLOAT_FEATURES_EXT);
    if ((own->has_atomics_2 = enable_extension(has, VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME)))
        CHAIN(own->core, own->atomics_2, SHADER_ATOMIC_FLOAT_2_FEATURES_EXT);
    if (enable_extension(has, VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME))
        CHAIN(own->core, own->shared, WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR);
    if (enable_extension(has, VK_NV_COMPUTE_SHADER_DERIVATIVES_EXTENSION_NAME))
        CHAIN(own->core, own->derivatives, COMPUTE_SHADER_DERIVATIVES_FEATURES_NV);
    own->mirror_once = enable_extension(has, VK_KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE_EXTENSION_NAME);
    if (enable_extension(has, VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME)) /* whoever offers it requires it */
        CHAIN(own->core, own->portable, PORTABILITY_SUBSET_FEATURES_KHR);
    else
        own->portable.events = own->portable.imageViewFormatSwizzle = own->portable.samplerMipLodBias = true;
    vk->api.GetPhysicalDeviceFeatures2(vk->physical, &own->core);
    vk->api.GetPhysicalDeviceProperties2(vk->physical, &has->properties);
    vk->largest_allocation_bytes = has->allocation.maxMemoryAllocationSize;
    own->spirv_version = vk->api_version >= VK_API_VERSION_1_3   ? 0x10600
                         : vk->api_version >= VK_API_VERSION_1_2 ? 0x10500
                                                                 : 0x10300;
}

/* Direct3D's out-of-range results come from the driver where it promises them word by word, else from the shader.
 * Mesa promises them, but hands what was stored out of range to a load of the same place. */
static void choose_bounds(vulkan_state *vk, const offer *has, treadle_error *error)
{
    vulkan_features *own = &vk->features;
    const char *wanted = getenv("TREADLE_VULKAN_BOUNDS");
    bool is_robust = own->robustness.robustBufferAccess2 && own->robustness.robustImageAccess2 &&
                     own->robustness.nullDescriptor &&
                     has->robustness.robustStorageBufferAccessSizeAlignment <= sizeof(uint32_t);
    if (wanted && !strcmp(wanted, "shader")) {
        is_robust = false;
        own->core.features.robustBufferAccess = false;
    } else if (wanted && *wanted && strcmp(wanted, "device") != 0)
        report_error(error, KIND_USAGE, NULL, "TREADLE_VULKAN_BOUNDS is '%s'; it must be 'device' or 'shader'", wanted);
    else if (wanted && *wanted && !is_robust)
        report_error(error, KIND_DEVICE, NULL, "TREADLE_VULKAN_BOUNDS=device needs VK_EXT_robustness2, which %s lacks",
                     vk->properties.deviceName);
    own->robust = is_robust;
    own->robustness.robustBufferAccess2 = own->robustness.robustImageAccess2 = is_robust;
    bool forwards_stores = strstr(own->properties_12.driverInfo, "Mesa") && !(wanted && *wanted);
    vk->owner->guards = (program_guards){.arithmetic = true,
                                         .portable = true,
                                         .buffer_bounds = !is_robust || forwards_stores,
                                         .image_bounds = !is_robust};
}

/* Keeps what shaders can use, and turns off the rest, some of which costs time. */
static void choose_features(vulkan_features *own)
{
    /* clang-format off */
#define KEEP(name) .name = all.name
    {
        VkPhysicalDeviceFeatures all = own->core.features;
        own->core.features = (VkPhysicalDeviceFeatures){
            KEEP(robustBufferAccess), KEEP(fullDrawIndexUint32), KEEP(imageCubeArray), KEEP(geometryShader),
            KEEP(sampleRateShading), KEEP(shaderClipDistance), KEEP(shaderCullDistance),
            KEEP(vertexPipelineStoresAndAtomics), KEEP(fragmentStoresAndAtomics), KEEP(shaderImageGatherExtended),
            KEEP(shaderStorageImageExtendedFormats), KEEP(shaderResourceMinLod), KEEP(shaderFloat64),
            KEEP(shaderInt64), KEEP(shaderInt16), KEEP(shaderStorageImageReadWithoutFormat),
            KEEP(shaderStorageImageWriteWithoutFormat), KEEP(shaderUniformBufferArrayDynamicIndexing),
            KEEP(shaderStorageBufferArrayDynamicIndexing), KEEP(shaderSampledImageArrayDynamicIndexing),
            KEEP(shaderStorageImageArrayDynamicIndexing),
        };
    }
    {
        VkPhysicalDeviceVulkan11Features all = own->version_11;
        own->version_11 = (VkPhysicalDeviceVulkan11Features){
            KEEP(sType), KEEP(pNext), KEEP(storageBuffer16BitAccess), KEEP(uniformAndStorageBuffer16BitAccess),
            KEEP(storagePushConstant16), KEEP(storageInputOutput16), KEEP(variablePointersStorageBuffer),
            KEEP(variablePointers), KEEP(shaderDrawParameters),
        };
    }
    {
        VkPhysicalDeviceVulkan12Features all = own->version_12;
        own->version_12 = (VkPhysicalDeviceVulkan12Features){
            KEEP(sType), KEEP(pNext), KEEP(samplerMirrorClampToEdge), KEEP(scalarBlockLayout),
            KEEP(uniformBufferStandardLayout), KEEP(shaderFloat16), KEEP(shaderInt8), KEEP(storageBuffer8BitAccess),
            KEEP(uniformAndStorageBuffer8BitAccess), KEEP(storagePushConstant8), KEEP(shaderBufferInt64Atomics),
            KEEP(shaderSharedInt64Atomics), KEEP(shaderSubgroupExtendedTypes), KEEP(subgroupBroadcastDynamicId),
            KEEP(vulkanMemoryModel), KEEP(vulkanMemoryModelDeviceScope), KEEP(descriptorIndexing),
            KEEP(bufferDeviceAddress), KEEP(shaderUniformTexelBufferArrayDynamicIndexing),
            KEEP(shaderStorageTexelBufferArrayDynamicIndexing), KEEP(shaderUniformBufferArrayNonUniformIndexing),
            KEEP(shaderStorageBufferArrayNonUniformIndexing), KEEP(shaderSampledImageArrayNonUniformIndexing),
            KEEP(shaderStorageImageArrayNonUniformIndexing), KEEP(shaderUniformTexelBufferArrayNonUniformIndexing),
            KEEP(shaderStorageTexelBufferArrayNonUniformIndexing),
        };
    }
    {
        VkPhysicalDeviceVulkan13Features all = own->version_13;
        own->version_13 = (VkPhysicalDeviceVulkan13Features){
            KEEP(sType), KEEP(pNext), KEEP(maintenance4), KEEP(shaderZeroInitializeWorkgroupMemory),
            KEEP(shaderDemoteToHelperInvocation), KEEP(shaderTerminateInvocation), KEEP(shaderIntegerDotProduct),
            KEEP(subgroupSizeControl),
        };
    }
#undef KEEP
    /* clang-format on */
}

/* A queue that only computes answers sooner, so work starts there and moves at the first draw. */
static void choose_queues(vulkan_state *vk, treadle_error *error)
{
    vulkan_queue *queue = &vk->queue;
    VkQueueFamilyProperties families[32];
    uint32_t count = COUNT_OF(families);
    vk->api.GetPhysicalDeviceQueueFamilyProperties(vk->physical, &count, families);
    queue->timestamp_bits = 64;
    for (VkQueueFlags draws = 0; draws <= VK_QUEUE_GRAPHICS_BIT; draws += VK_QUEUE_GRAPHICS_BIT)
        for (uint32_t i = 0; i < count; i++) {
            if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT)) !=
                (VK_QUEUE_COMPUTE_BIT | draws))
                continue;
            queue->families[queue->family_count++] = i;
            queue->timestamp_bits = MIN(queue->timestamp_bits, families[i].timestampValidBits);
            vk->owner->info.can_draw = draws;
            break;
        }
    /* Every device that really draws can do this. treadle's own driver only claims the queue. */
    vk->owner->info.can_draw &= (vulkan_format_properties(vk, VK_FORMAT_R8G8B8A8_UNORM).optimalTilingFeatures &
                                 VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT) != 0;
    queue->family = queue->families[0];
    if (!queue->family_count)
        report_error(error, KIND_DEVICE, NULL, "%s has no queue for compute shaders", vk->properties.deviceName);
}

static void describe_version(vulkan_state *vk)
{
    uint32_t version = vk->properties.apiVersion;
    const VkPhysicalDeviceVulkan12Properties *driver = &vk->features.properties_12;
    int length = snprintf(vk->version, sizeof vk->version, "Vulkan %u.%u.%u", VK_API_VERSION_MAJOR(version),
                          VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
    if (*driver->driverName)
        snprintf(vk->version + length, sizeof vk->version - (size_t)length, ", %s %s", driver->driverName,
                 driver->driverInfo);
}

void vulkan_device_create(vulkan_state *vk, treadle_error *error)
{
    offer has = {0};
    vk->api.EnumerateDeviceExtensionProperties(vk->physical, NULL, &has.extension_count, NULL);
    has.extensions = calloc(has.extension_count + 1, sizeof *has.extensions);
    if (!has.extensions) {
        report_out_of_memory(error);
        return;
    }
    vk->api.EnumerateDeviceExtensionProperties(vk->physical, NULL, &has.extension_count, has.extensions);
    query(vk, &has);
    free(has.extensions);
    describe_version(vk);
    choose_bounds(vk, &has, error);
    choose_features(&vk->features);
    choose_queues(vk, error);

    const float priority = 1;
    VkDeviceQueueCreateInfo queues[2];
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        queues[i] = (VkDeviceQueueCreateInfo){TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = vk->queue.families[i],
                                              .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO),
                               .pNext = &vk->features.core,
                               .queueCreateInfoCount = vk->queue.family_count,
                               .pQueueCreateInfos = queues,
                               .enabledExtensionCount = has.enabled_count,
                               .ppEnabledExtensionNames = has.enabled};
    VkDevice device;
    if (failed(error) ||
        !vulkan_check(vk, vk->api.CreateDevice(vk->physical, &info, NULL, &device), "open the device", error))
        return;
    vk->device = device;
#define X(name) vk->api.name = (PFN_vk##name)vk->api.GetDeviceProcAddr(vk->device, "vk" #name);
    VULKAN_DEVICE_FUNCTIONS(X)
#undef X
    vk->api.GetDeviceQueue(vk->device, vk->queue.family, 0, &vk->queue.handle);
}

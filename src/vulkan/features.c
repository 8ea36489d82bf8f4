/* features.c: creating the logical device with what treadle can use of its features, and refusing by name a kernel
 * that needs one which it lacks. */
#include "vulkan/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct offer {
    VkExtensionProperties *extensions;
    uint32_t extension_count;
    const char *enabled[8];
    uint32_t enabled_count;
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features version_11;
    VkPhysicalDeviceVulkan12Features version_12;
    VkPhysicalDeviceVulkan13Features version_13;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border;
    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceMaintenance3Properties allocation;
    VkPhysicalDeviceVulkan12Properties properties_12;
    VkPhysicalDeviceRobustness2PropertiesEXT robustness_properties;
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
    has->features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    has->properties.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    CHAIN(has->properties, vk->features.subgroup, SUBGROUP_PROPERTIES);
    CHAIN(has->properties, has->allocation, MAINTENANCE_3_PROPERTIES);
    if (vk->api_version >= VK_API_VERSION_1_2) {
        CHAIN(has->features, has->version_11, VULKAN_1_1_FEATURES);
        CHAIN(has->features, has->version_12, VULKAN_1_2_FEATURES);
        CHAIN(has->properties, has->properties_12, VULKAN_1_2_PROPERTIES);
    }
    if (vk->api_version >= VK_API_VERSION_1_3)
        CHAIN(has->features, has->version_13, VULKAN_1_3_FEATURES);
    if (enable_extension(has, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) {
        CHAIN(has->features, has->robustness, ROBUSTNESS_2_FEATURES_EXT);
        CHAIN(has->properties, has->robustness_properties, ROBUSTNESS_2_PROPERTIES_EXT);
    }
    if (enable_extension(has, VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME))
        CHAIN(has->features, has->border, CUSTOM_BORDER_COLOR_FEATURES_EXT);
    vk->features.mirror_once = enable_extension(has, VK_KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE_EXTENSION_NAME);
    enable_extension(has, "VK_KHR_portability_subset"); /* whoever offers it requires it */
    vk->api.GetPhysicalDeviceFeatures2(vk->physical, &has->features);
    vk->api.GetPhysicalDeviceProperties2(vk->physical, &has->properties);
    vk->largest_allocation_bytes = has->allocation.maxMemoryAllocationSize;
}

/* Direct3D's out-of-range results come from the driver where it promises them word by word, else from the shader. */
static void choose_bounds(vulkan_state *vk, offer *has, treadle_error *error)
{
    const char *wanted = getenv("TREADLE_VULKAN_BOUNDS");
    bool is_robust = has->robustness.robustBufferAccess2 && has->robustness.robustImageAccess2 &&
                     has->robustness_properties.robustStorageBufferAccessSizeAlignment <= sizeof(uint32_t);
    if (wanted && !strcmp(wanted, "shader")) {
        is_robust = false;
        has->features.features.robustBufferAccess = false;
    } else if (wanted && *wanted && strcmp(wanted, "device") != 0)
        report_error(error, KIND_USAGE, NULL, "TREADLE_VULKAN_BOUNDS is '%s'; it must be 'device' or 'shader'", wanted);
    else if (wanted && *wanted && !is_robust)
        report_error(error, KIND_DEVICE, NULL, "TREADLE_VULKAN_BOUNDS=device needs VK_EXT_robustness2, which %s lacks",
                     vk->properties.deviceName);
    vk->features.robust = is_robust;
    has->robustness.robustBufferAccess2 = has->robustness.robustImageAccess2 = is_robust;
}

/* Keeps what shaders can use, and turns off the rest, some of which costs time. */
static void choose_features(vulkan_state *vk, offer *has)
{
#define KEEP(name) .name = all.name
    {
        VkPhysicalDeviceFeatures all = has->features.features;
        vk->features.core = has->features.features = (VkPhysicalDeviceFeatures){
            KEEP(robustBufferAccess),
            KEEP(imageCubeArray),
            KEEP(sampleRateShading),
            KEEP(shaderClipDistance),
            KEEP(shaderCullDistance),
            KEEP(vertexPipelineStoresAndAtomics),
            KEEP(fragmentStoresAndAtomics),
            KEEP(shaderImageGatherExtended),
            KEEP(shaderStorageImageExtendedFormats),
            KEEP(shaderFloat64),
            KEEP(shaderInt64),
            KEEP(shaderInt16),
        };
    }
    {
        VkPhysicalDeviceVulkan11Features all = has->version_11;
        has->version_11 = (VkPhysicalDeviceVulkan11Features){
            KEEP(sType),
            KEEP(pNext),
            KEEP(storageBuffer16BitAccess),
            KEEP(shaderDrawParameters),
        };
    }
    {
        VkPhysicalDeviceVulkan12Features all = has->version_12;
        has->version_12 = (VkPhysicalDeviceVulkan12Features){
            KEEP(sType),
            KEEP(pNext),
            KEEP(samplerMirrorClampToEdge),
            KEEP(scalarBlockLayout),
            KEEP(uniformBufferStandardLayout),
            KEEP(shaderFloat16),
            KEEP(shaderInt8),
            KEEP(storageBuffer8BitAccess),
            KEEP(shaderSubgroupExtendedTypes),
            KEEP(vulkanMemoryModel),
            KEEP(vulkanMemoryModelDeviceScope),
        };
    }
    {
        VkPhysicalDeviceVulkan13Features all = has->version_13;
        has->version_13 = (VkPhysicalDeviceVulkan13Features){
            KEEP(sType),
            KEEP(pNext),
            KEEP(maintenance4),
            KEEP(shaderZeroInitializeWorkgroupMemory),
            KEEP(shaderDemoteToHelperInvocation),
            KEEP(shaderTerminateInvocation),
            KEEP(shaderIntegerDotProduct),
        };
    }
#undef KEEP
    vulkan_features *features = &vk->features;
    features->custom_border = has->border.customBorderColors && has->border.customBorderColorWithoutFormat;
    features->preserve_nan = has->properties_12.shaderSignedZeroInfNanPreserveFloat32;
    features->float16 = has->version_12.shaderFloat16;
    features->scalar_layout = has->version_12.scalarBlockLayout;
    features->int8 = has->version_12.shaderInt8;
    features->storage16 = has->version_11.storageBuffer16BitAccess;
    features->storage8 = has->version_12.storageBuffer8BitAccess;
    features->draw_parameters = has->version_11.shaderDrawParameters;
    features->memory_model = has->version_12.vulkanMemoryModel;
    features->spirv_version = vk->api_version >= VK_API_VERSION_1_3   ? 0x10600
                              : vk->api_version >= VK_API_VERSION_1_2 ? 0x10500
                                                                      : 0x10300;
}

static void choose_queue(vulkan_state *vk, treadle_error *error)
{
    VkQueueFamilyProperties families[32];
    uint32_t count = COUNT_OF(families);
    bool is_found = false;
    vk->api.GetPhysicalDeviceQueueFamilyProperties(vk->physical, &count, families);
    for (uint32_t i = 0; i < count && !vk->owner->info.can_draw; i++) {
        bool can_draw = families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT;
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT && (can_draw || !is_found)) {
            is_found = true;
            vk->queue.family = i;
            vk->queue.timestamp_bits = families[i].timestampValidBits;
            vk->owner->info.can_draw = can_draw;
        }
    }
    if (!is_found)
        report_error(error, KIND_DEVICE, NULL, "%s has no queue for compute shaders", vk->properties.deviceName);
}

static void describe_version(vulkan_state *vk, const offer *has)
{
    uint32_t version = vk->properties.apiVersion;
    const VkPhysicalDeviceVulkan12Properties *driver = &has->properties_12;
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
    describe_version(vk, &has);
    choose_bounds(vk, &has, error);
    choose_features(vk, &has);
    choose_queue(vk, error);

    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = vk->queue.family,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO),
                               .pNext = &has.features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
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

static const char *missing_capability(const vulkan_features *has, const program_kernel *kernel,
                                      const spirv_module *module)
{
    static const VkShaderStageFlags stages[] = {[STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
                                                [STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
                                                [STAGE_PIXEL] = VK_SHADER_STAGE_FRAGMENT_BIT};
    uint32_t waves = has->subgroup.supportedStages & stages[kernel->stage] ? has->subgroup.supportedOperations : 0;
    const struct {
        SpvCapability capability;
        uint32_t is_offered;
        const char *name;
    } needs[] = {
        {SpvCapabilityFloat64, has->core.shaderFloat64, "doubles"},
        {SpvCapabilityFloat16, has->float16, "16-bit floats"},
        {SpvCapabilityInt64, has->core.shaderInt64, "64-bit integers"},
        {SpvCapabilityInt16, has->core.shaderInt16, "16-bit integers"},
        {SpvCapabilityInt8, has->int8, "8-bit integers"},
        {SpvCapabilityInt64Atomics, false, "64-bit atomics"},
        {SpvCapabilityAtomicFloat32AddEXT, false, "float atomics"},
        {SpvCapabilityPhysicalStorageBufferAddresses, false, "buffer addresses"},
        {SpvCapabilityStorageBuffer16BitAccess, has->storage16, "16-bit values in buffers"},
        {SpvCapabilityStorageBuffer8BitAccess, has->storage8, "8-bit values in buffers"},
        {SpvCapabilityVulkanMemoryModel, has->memory_model, "the Vulkan memory model"},
        {SpvCapabilityDrawParameters, has->draw_parameters, "draw parameters"},
        {SpvCapabilityClipDistance, has->core.shaderClipDistance, "clip distances"},
        {SpvCapabilitySampledCubeArray, has->core.imageCubeArray, "cube arrays"},
        {SpvCapabilityImageGatherExtended, has->core.shaderImageGatherExtended, "gathers with varying offsets"},
        {SpvCapabilityGroupNonUniform, waves & VK_SUBGROUP_FEATURE_BASIC_BIT, "wave intrinsics"},
        {SpvCapabilityGroupNonUniformVote, waves & VK_SUBGROUP_FEATURE_VOTE_BIT, "wave votes"},
        {SpvCapabilityGroupNonUniformArithmetic, waves & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "wave arithmetic"},
        {SpvCapabilityGroupNonUniformBallot, waves & VK_SUBGROUP_FEATURE_BALLOT_BIT, "wave ballots"},
        {SpvCapabilityGroupNonUniformShuffle, waves & VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "wave shuffles"},
        {SpvCapabilityGroupNonUniformShuffleRelative, waves & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT,
         "relative wave shuffles"},
        {SpvCapabilityGroupNonUniformClustered, waves & VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "wave clusters"},
        {SpvCapabilityGroupNonUniformQuad, waves & VK_SUBGROUP_FEATURE_QUAD_BIT, "quad operations"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (!needs[i].is_offered && gpu_module_declares(module, SpvOpCapability, needs[i].capability))
            return needs[i].name;
    return NULL;
}

void vulkan_check_module(const vulkan_state *vk, const program_kernel *kernel, const spirv_module *module,
                         treadle_error *error)
{
    const vulkan_features *has = &vk->features;
    const char *missing = missing_capability(has, kernel, module), *gpu = vk->properties.deviceName;
    const treadle_kernel_info *info = &kernel->info;
    bool can_write =
        kernel->stage == STAGE_COMPUTE ||
        (kernel->stage == STAGE_VERTEX ? has->core.vertexPipelineStoresAndAtomics : has->core.fragmentStoresAndAtomics);
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        if (kernel->bindings[i].is_written && !can_write)
            missing = "writes to resources while drawing";

    if (missing)
        report_error(error, KIND_UNSUPPORTED, &info->location, "'%s' needs %s, which %s does not offer", info->name,
                     missing, gpu);
    else if (module->version > has->spirv_version)
        report_error(error, KIND_UNSUPPORTED, &info->location, "'%s' is SPIR-V 1.%u, and %s takes up to 1.%u",
                     info->name, module->version >> 8 & 0xFF, gpu, has->spirv_version >> 8 & 0xFF);
    else if (kernel->wave_size && kernel->wave_size != has->subgroup.subgroupSize)
        report_error(error, KIND_UNSUPPORTED, &info->location, "'%s' needs waves of %u lanes, and those of %s have %u",
                     info->name, kernel->wave_size, gpu, has->subgroup.subgroupSize);
}

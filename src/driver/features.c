/* features.c: what the device can do. Each struct that a program can ask about is a run of fields in `supported`. */
#include <string.h>

#include "driver/driver.h"

typedef struct feature_set {
    VkPhysicalDeviceFeatures2 v10;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceCustomBorderColorFeaturesEXT borders;
    VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT mutable_types;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT more_float_atomics;
    VkPhysicalDeviceTexelBufferAlignmentFeaturesEXT texel_alignment;
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout;
    struct {
        VkBool32 is_there;
    } maintenance5;
} feature_set;

/* Those that Vulkan 1.3 requires for drawing are left out, since they would not work. */
/* clang-format off */
static const feature_set supported = {
    .v10.features = {
        .robustBufferAccess = 1, .imageCubeArray = 1, .shaderImageGatherExtended = 1,
        .shaderStorageImageExtendedFormats = 1, .shaderStorageImageReadWithoutFormat = 1,
        .shaderStorageImageWriteWithoutFormat = 1, .shaderUniformBufferArrayDynamicIndexing = 1,
        .shaderSampledImageArrayDynamicIndexing = 1, .shaderStorageBufferArrayDynamicIndexing = 1,
        .shaderStorageImageArrayDynamicIndexing = 1, .shaderFloat64 = 1, .shaderInt64 = 1, .shaderInt16 = 1,
        .pipelineStatisticsQuery = 1, .textureCompressionBC = 1,
        /* Without these, wgpu refuses a compute pipeline whose layout also names a stage that draws. */
        .vertexPipelineStoresAndAtomics = 1, .fragmentStoresAndAtomics = 1,
        /* And without these, Dawn takes no device. */
        .fullDrawIndexUint32 = 1, .independentBlend = 1, .sampleRateShading = 1, .depthBiasClamp = 1,
    },
    .v11 = {
        .storageBuffer16BitAccess = 1, .uniformAndStorageBuffer16BitAccess = 1, .storagePushConstant16 = 1,
        .storageInputOutput16 = 1, /* or older WebGPU libraries offer no halves */
    },
    .v12 = {
        .samplerMirrorClampToEdge = 1, .storageBuffer8BitAccess = 1, .uniformAndStorageBuffer8BitAccess = 1,
        .storagePushConstant8 = 1, .shaderBufferInt64Atomics = 1, .shaderSharedInt64Atomics = 1, .shaderFloat16 = 1,
        .shaderInt8 = 1, .descriptorIndexing = 1, .shaderUniformTexelBufferArrayDynamicIndexing = 1,
        .shaderStorageTexelBufferArrayDynamicIndexing = 1, .shaderUniformBufferArrayNonUniformIndexing = 1,
        .shaderSampledImageArrayNonUniformIndexing = 1, .shaderStorageBufferArrayNonUniformIndexing = 1,
        .shaderStorageImageArrayNonUniformIndexing = 1, .shaderUniformTexelBufferArrayNonUniformIndexing = 1,
        .shaderStorageTexelBufferArrayNonUniformIndexing = 1, .descriptorBindingUniformBufferUpdateAfterBind = 1,
        .descriptorBindingSampledImageUpdateAfterBind = 1, .descriptorBindingStorageImageUpdateAfterBind = 1,
        .descriptorBindingStorageBufferUpdateAfterBind = 1, .descriptorBindingUniformTexelBufferUpdateAfterBind = 1,
        .descriptorBindingStorageTexelBufferUpdateAfterBind = 1, .descriptorBindingUpdateUnusedWhilePending = 1,
        .descriptorBindingPartiallyBound = 1, .descriptorBindingVariableDescriptorCount = 1,
        .runtimeDescriptorArray = 1, .scalarBlockLayout = 1, .uniformBufferStandardLayout = 1,
        .shaderSubgroupExtendedTypes = 1, .hostQueryReset = 1, .timelineSemaphore = 1, .bufferDeviceAddress = 1,
        .vulkanMemoryModel = 1, .vulkanMemoryModelDeviceScope = 1, .vulkanMemoryModelAvailabilityVisibilityChains = 1,
        .subgroupBroadcastDynamicId = 1,
    },
    .v13 = {
        .robustImageAccess = 1, .inlineUniformBlock = 1, .descriptorBindingInlineUniformBlockUpdateAfterBind = 1,
        .pipelineCreationCacheControl = 1, .privateData = 1, .subgroupSizeControl = 1, .computeFullSubgroups = 1,
        .synchronization2 = 1, .shaderZeroInitializeWorkgroupMemory = 1, .shaderIntegerDotProduct = 1,
        .maintenance4 = 1,
    },
    .borders = {.customBorderColors = 1, .customBorderColorWithoutFormat = 1},
    .maintenance5.is_there = 1,
    .mutable_types.mutableDescriptorType = 1,
    .robustness = {.robustBufferAccess2 = 1, .robustImageAccess2 = 1, .nullDescriptor = 1},
    .float_atomics = {
        .shaderBufferFloat32Atomics = 1, .shaderBufferFloat32AtomicAdd = 1, .shaderSharedFloat32Atomics = 1,
        .shaderSharedFloat32AtomicAdd = 1, .shaderImageFloat32Atomics = 1, .shaderImageFloat32AtomicAdd = 1,
        .shaderBufferFloat64Atomics = 1, .shaderBufferFloat64AtomicAdd = 1, .shaderSharedFloat64Atomics = 1,
        .shaderSharedFloat64AtomicAdd = 1,
    },
    .more_float_atomics = {
        .shaderBufferFloat16Atomics = 1, .shaderBufferFloat16AtomicAdd = 1, .shaderBufferFloat16AtomicMinMax = 1,
        .shaderBufferFloat32AtomicMinMax = 1, .shaderBufferFloat64AtomicMinMax = 1,
        .shaderSharedFloat16Atomics = 1, .shaderSharedFloat16AtomicAdd = 1, .shaderSharedFloat16AtomicMinMax = 1,
        .shaderSharedFloat32AtomicMinMax = 1, .shaderSharedFloat64AtomicMinMax = 1, .shaderImageFloat32AtomicMinMax = 1,
    },
    .texel_alignment.texelBufferAlignment = 1,
    .shared_layout = {
        .workgroupMemoryExplicitLayout = 1, .workgroupMemoryExplicitLayoutScalarBlockLayout = 1,
        .workgroupMemoryExplicitLayout8BitAccess = 1, .workgroupMemoryExplicitLayout16BitAccess = 1,
    },
};

typedef struct feature_run {
    VkStructureType type;
    size_t first_offset, last_offset;
} feature_run;

#define RUN(type, owner, first, last)                                                                                  \
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(feature_set, owner.first), offsetof(feature_set, owner.last)}
#define ONE(type, owner, field) RUN(type, owner, field, field)

static const feature_run runs[] = {
    RUN(FEATURES_2, v10.features, robustBufferAccess, inheritedQueries),
    RUN(VULKAN_1_1_FEATURES, v11, storageBuffer16BitAccess, shaderDrawParameters),
    RUN(16BIT_STORAGE_FEATURES, v11, storageBuffer16BitAccess, storageInputOutput16),
    RUN(MULTIVIEW_FEATURES, v11, multiview, multiviewTessellationShader),
    RUN(VARIABLE_POINTERS_FEATURES, v11, variablePointersStorageBuffer, variablePointers),
    ONE(PROTECTED_MEMORY_FEATURES, v11, protectedMemory),
    ONE(SAMPLER_YCBCR_CONVERSION_FEATURES, v11, samplerYcbcrConversion),
    ONE(SHADER_DRAW_PARAMETERS_FEATURES, v11, shaderDrawParameters),
    RUN(VULKAN_1_2_FEATURES, v12, samplerMirrorClampToEdge, subgroupBroadcastDynamicId),
    RUN(8BIT_STORAGE_FEATURES, v12, storageBuffer8BitAccess, storagePushConstant8),
    RUN(SHADER_ATOMIC_INT64_FEATURES, v12, shaderBufferInt64Atomics, shaderSharedInt64Atomics),
    RUN(SHADER_FLOAT16_INT8_FEATURES, v12, shaderFloat16, shaderInt8),
    RUN(DESCRIPTOR_INDEXING_FEATURES, v12, shaderInputAttachmentArrayDynamicIndexing, runtimeDescriptorArray),
    ONE(SCALAR_BLOCK_LAYOUT_FEATURES, v12, scalarBlockLayout),
    ONE(IMAGELESS_FRAMEBUFFER_FEATURES, v12, imagelessFramebuffer),
    ONE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, v12, uniformBufferStandardLayout),
    ONE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, v12, shaderSubgroupExtendedTypes),
    ONE(SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES, v12, separateDepthStencilLayouts),
    ONE(HOST_QUERY_RESET_FEATURES, v12, hostQueryReset),
    ONE(TIMELINE_SEMAPHORE_FEATURES, v12, timelineSemaphore),
    RUN(BUFFER_DEVICE_ADDRESS_FEATURES, v12, bufferDeviceAddress, bufferDeviceAddressMultiDevice),
    RUN(VULKAN_MEMORY_MODEL_FEATURES, v12, vulkanMemoryModel, vulkanMemoryModelAvailabilityVisibilityChains),
    RUN(VULKAN_1_3_FEATURES, v13, robustImageAccess, maintenance4),
    ONE(IMAGE_ROBUSTNESS_FEATURES, v13, robustImageAccess),
    RUN(INLINE_UNIFORM_BLOCK_FEATURES, v13, inlineUniformBlock, descriptorBindingInlineUniformBlockUpdateAfterBind),
    ONE(PIPELINE_CREATION_CACHE_CONTROL_FEATURES, v13, pipelineCreationCacheControl),
    ONE(PRIVATE_DATA_FEATURES, v13, privateData),
    ONE(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, v13, shaderDemoteToHelperInvocation),
    ONE(SHADER_TERMINATE_INVOCATION_FEATURES, v13, shaderTerminateInvocation),
    RUN(SUBGROUP_SIZE_CONTROL_FEATURES, v13, subgroupSizeControl, computeFullSubgroups),
    ONE(SYNCHRONIZATION_2_FEATURES, v13, synchronization2),
    ONE(TEXTURE_COMPRESSION_ASTC_HDR_FEATURES, v13, textureCompressionASTC_HDR),
    ONE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES, v13, shaderZeroInitializeWorkgroupMemory),
    ONE(DYNAMIC_RENDERING_FEATURES, v13, dynamicRendering),
    ONE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, v13, shaderIntegerDotProduct),
    ONE(MAINTENANCE_4_FEATURES, v13, maintenance4),
    ONE(MAINTENANCE_5_FEATURES_KHR, maintenance5, is_there),
    RUN(CUSTOM_BORDER_COLOR_FEATURES_EXT, borders, customBorderColors, customBorderColorWithoutFormat),
    ONE(MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT, mutable_types, mutableDescriptorType),
    RUN(ROBUSTNESS_2_FEATURES_EXT, robustness, robustBufferAccess2, nullDescriptor),
    RUN(SHADER_ATOMIC_FLOAT_FEATURES_EXT, float_atomics, shaderBufferFloat32Atomics, sparseImageFloat32AtomicAdd),
    RUN(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT, more_float_atomics, shaderBufferFloat16Atomics,
        sparseImageFloat32AtomicMinMax),
    ONE(TEXEL_BUFFER_ALIGNMENT_FEATURES_EXT, texel_alignment, texelBufferAlignment),
    RUN(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, shared_layout, workgroupMemoryExplicitLayout,
        workgroupMemoryExplicitLayout16BitAccess),
};
/* clang-format on */

/* The count is 0 for a struct that holds no features that the driver knows. */
static const VkBool32 *find_run(VkStructureType type, size_t *count)
{
    const feature_run *run = runs;
    while (run < runs + COUNT_OF(runs) && run->type != type)
        run++;
    *count = run < runs + COUNT_OF(runs) ? (run->last_offset - run->first_offset) / sizeof(VkBool32) + 1 : 0;
    return (const VkBool32 *)((const char *)&supported + (*count ? run->first_offset : 0));
}

void vkGetPhysicalDeviceFeatures(VkPhysicalDevice physical, VkPhysicalDeviceFeatures *out)
{
    *out = supported.v10.features;
}

void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *out)
{
    out->features = supported.v10.features;
    for (VkBaseOutStructure *link = out->pNext; link; link = link->pNext) {
        size_t count;
        const VkBool32 *features = find_run(link->sType, &count);
        memcpy(link + 1, features, count * sizeof *features);
    }
}

static bool has_run(VkStructureType type, const void *wanted)
{
    size_t count;
    const VkBool32 *features = find_run(type, &count);
    for (size_t i = 0; wanted && i < count; i++) {
        if (((const VkBool32 *)wanted)[i] && !features[i])
            return false;
    }
    return true;
}

bool device_has_features(const VkDeviceCreateInfo *info)
{
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
        if (!has_run(link->sType, link + 1))
            return false;
    }
    return has_run(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, info->pEnabledFeatures);
}

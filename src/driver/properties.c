/* properties.c: the device's limits. Each struct that a program can ask about is a run of fields in `property_set`. */
#include <stdio.h>
#include <string.h>

#include "driver/driver.h"

typedef struct property_set {
    VkPhysicalDeviceVulkan11Properties v11;
    VkPhysicalDeviceVulkan12Properties v12;
    VkPhysicalDeviceVulkan13Properties v13;
    VkPhysicalDeviceCustomBorderColorPropertiesEXT borders;
    VkPhysicalDevicePushDescriptorPropertiesKHR push;
    VkPhysicalDeviceRobustness2PropertiesEXT robustness;
    struct {
        VkBool32 of_drawing[6];
    } maintenance5;
} property_set;

enum {
    MANY = MAX_DESCRIPTORS,
    MAX_DYNAMIC_BUFFERS = 32,
    MAX_UNIFORM_BYTES = 64 << 10,
    MAX_INLINE_BYTES = 4096,
    MAX_INLINE_BLOCKS = 32,
    OFFSET_ALIGNMENT = 16,
    ONE_SAMPLE = VK_SAMPLE_COUNT_1_BIT,
    DRAWN_SAMPLES = VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT,
    /* WebGPU libraries offer subgroups to no stage unless both have them. */
    WAVE_STAGES = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT,
    WAVE_OPERATIONS = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                      VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                      VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT,
};

/* clang-format off */
static VkPhysicalDeviceLimits limits_of(const treadle_limits *cpu)
{
    return (VkPhysicalDeviceLimits){
        .maxImageDimension1D = cpu->texture_size, .maxImageDimension2D = cpu->texture_size,
        .maxImageDimension3D = 2048, .maxImageDimensionCube = cpu->texture_size, .maxImageArrayLayers = 2048,
        .maxTexelBufferElements = (uint32_t)(cpu->buffer_bytes / 16), .maxUniformBufferRange = MAX_UNIFORM_BYTES,
        .maxStorageBufferRange = (uint32_t)cpu->buffer_bytes, .maxPushConstantsSize = MAX_PUSH_BYTES,
        .maxMemoryAllocationCount = UINT32_MAX, .maxSamplerAllocationCount = MANY, .bufferImageGranularity = 1,
        .maxBoundDescriptorSets = MAX_SETS, .maxPerStageResources = MANY,
        .maxPerStageDescriptorSamplers = MANY, .maxPerStageDescriptorUniformBuffers = MANY,
        .maxPerStageDescriptorStorageBuffers = MANY, .maxPerStageDescriptorSampledImages = MANY,
        .maxPerStageDescriptorStorageImages = MANY, .maxDescriptorSetSamplers = MANY,
        .maxDescriptorSetUniformBuffers = MANY, .maxDescriptorSetUniformBuffersDynamic = MAX_DYNAMIC_BUFFERS,
        .maxDescriptorSetStorageBuffers = MANY, .maxDescriptorSetStorageBuffersDynamic = MAX_DYNAMIC_BUFFERS,
        .maxDescriptorSetSampledImages = MANY, .maxDescriptorSetStorageImages = MANY,
        .maxComputeSharedMemorySize = cpu->shared_bytes, .maxComputeWorkGroupInvocations = cpu->group_thread_count,
        .maxComputeWorkGroupCount = {cpu->group_count[0], cpu->group_count[1], cpu->group_count[2]},
        .maxComputeWorkGroupSize = {cpu->group_size[0], cpu->group_size[1], cpu->group_size[2]},
        .subTexelPrecisionBits = 8, .mipmapPrecisionBits = 8, .maxSamplerLodBias = 15, .maxSamplerAnisotropy = 1,
        .minMemoryMapAlignment = MEMORY_ALIGNMENT, .minTexelBufferOffsetAlignment = OFFSET_ALIGNMENT,
        .minUniformBufferOffsetAlignment = OFFSET_ALIGNMENT, .minStorageBufferOffsetAlignment = OFFSET_ALIGNMENT,
        .minTexelOffset = -8, .maxTexelOffset = 7, .minTexelGatherOffset = -32, .maxTexelGatherOffset = 31,
        .sampledImageColorSampleCounts = ONE_SAMPLE, .sampledImageIntegerSampleCounts = ONE_SAMPLE,
        .sampledImageDepthSampleCounts = ONE_SAMPLE, .sampledImageStencilSampleCounts = ONE_SAMPLE,
        .storageImageSampleCounts = ONE_SAMPLE, .timestampComputeAndGraphics = VK_TRUE, .timestampPeriod = 1,
        .discreteQueuePriorities = 2, .optimalBufferCopyOffsetAlignment = 1, .optimalBufferCopyRowPitchAlignment = 1,
        .nonCoherentAtomSize = MEMORY_ALIGNMENT,

        /* Nothing can be drawn. Libraries hold every device to the usual limits for it all the same. */
        .maxPerStageDescriptorInputAttachments = 8, .maxDescriptorSetInputAttachments = 8,
        .maxVertexInputAttributes = 16, .maxVertexInputBindings = 16, .maxVertexInputAttributeOffset = 2047,
        .maxVertexInputBindingStride = 2048, .maxVertexOutputComponents = 128, .maxFragmentInputComponents = 128,
        .maxFragmentOutputAttachments = 8, .maxFragmentCombinedOutputResources = MANY, .subPixelPrecisionBits = 4,
        .maxDrawIndexedIndexValue = UINT32_MAX, .maxDrawIndirectCount = 1, .maxViewports = 1,
        .maxViewportDimensions = {cpu->texture_size, cpu->texture_size}, .viewportBoundsRange = {-32768, 32767},
        .maxFramebufferWidth = cpu->texture_size, .maxFramebufferHeight = cpu->texture_size,
        .maxFramebufferLayers = 256, .framebufferColorSampleCounts = DRAWN_SAMPLES,
        .framebufferDepthSampleCounts = DRAWN_SAMPLES, .framebufferStencilSampleCounts = DRAWN_SAMPLES,
        .framebufferNoAttachmentsSampleCounts = DRAWN_SAMPLES, .maxColorAttachments = 8, .maxSampleMaskWords = 1,
        .pointSizeRange = {1, 1}, .lineWidthRange = {1, 1},
    };
}

static property_set properties_of(const struct VkPhysicalDevice_T *physical)
{
    const treadle_limits *cpu = &physical->limits;
    return (property_set){
        .v11 = {
            .deviceUUID = "treadle cpu", .driverUUID = "treadle " TREADLE_VERSION, .subgroupSize = physical->wave_size,
            .subgroupSupportedStages = WAVE_STAGES, .subgroupSupportedOperations = WAVE_OPERATIONS,
            .maxPerSetDescriptors = MANY, .maxMemoryAllocationSize = cpu->buffer_bytes,
        },
        .v12 = {
            /* wgpu hides a device that gives 0 here, as one that Khronos has not certified should. */
            .conformanceVersion.major = 1, .driverName = "treadle", .driverInfo = TREADLE_VERSION ", not conformant",
            .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
            .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
            .shaderSignedZeroInfNanPreserveFloat16 = 1, .shaderSignedZeroInfNanPreserveFloat32 = 1,
            .shaderSignedZeroInfNanPreserveFloat64 = 1, .shaderDenormPreserveFloat16 = 1,
            .shaderDenormPreserveFloat32 = 1, .shaderDenormPreserveFloat64 = 1, .shaderRoundingModeRTEFloat16 = 1,
            .shaderRoundingModeRTEFloat32 = 1, .shaderRoundingModeRTEFloat64 = 1,
            .maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX, .robustBufferAccessUpdateAfterBind = 1,
            .maxPerStageDescriptorUpdateAfterBindSamplers = MANY, .maxPerStageUpdateAfterBindResources = MANY,
            .maxPerStageDescriptorUpdateAfterBindUniformBuffers = MANY,
            .maxPerStageDescriptorUpdateAfterBindStorageBuffers = MANY,
            .maxPerStageDescriptorUpdateAfterBindSampledImages = MANY,
            .maxPerStageDescriptorUpdateAfterBindStorageImages = MANY,
            .maxPerStageDescriptorUpdateAfterBindInputAttachments = 8,
            .maxDescriptorSetUpdateAfterBindSamplers = MANY, .maxDescriptorSetUpdateAfterBindInputAttachments = 8,
            .maxDescriptorSetUpdateAfterBindUniformBuffers = MANY,
            .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = MAX_DYNAMIC_BUFFERS,
            .maxDescriptorSetUpdateAfterBindStorageBuffers = MANY,
            .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = MAX_DYNAMIC_BUFFERS,
            .maxDescriptorSetUpdateAfterBindSampledImages = MANY, .maxDescriptorSetUpdateAfterBindStorageImages = MANY,
            .maxTimelineSemaphoreValueDifference = UINT64_MAX, .framebufferIntegerColorSampleCounts = ONE_SAMPLE,
        },
        .v13 = {
            .minSubgroupSize = 4, .maxSubgroupSize = 128, .maxComputeWorkgroupSubgroups = cpu->group_thread_count / 4,
            .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT, .maxInlineUniformBlockSize = MAX_INLINE_BYTES,
            .maxPerStageDescriptorInlineUniformBlocks = MAX_INLINE_BLOCKS,
            .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = MAX_INLINE_BLOCKS,
            .maxDescriptorSetInlineUniformBlocks = MAX_INLINE_BLOCKS,
            .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = MAX_INLINE_BLOCKS,
            .maxInlineUniformTotalSize = MAX_INLINE_BLOCKS * MAX_INLINE_BYTES,
            .storageTexelBufferOffsetAlignmentBytes = OFFSET_ALIGNMENT,
            .uniformTexelBufferOffsetAlignmentBytes = OFFSET_ALIGNMENT, .maxBufferSize = cpu->buffer_bytes,
            .integerDotProduct4x8BitPackedUnsignedAccelerated = 1, .integerDotProduct4x8BitPackedSignedAccelerated = 1,
            .integerDotProduct4x8BitPackedMixedSignednessAccelerated = 1,
        },
        .borders.maxCustomBorderColorSamplers = MANY,
        .push.maxPushDescriptors = MAX_PUSH_DESCRIPTORS,
        .robustness = {.robustStorageBufferAccessSizeAlignment = RANGE_ALIGNMENT,
                       .robustUniformBufferAccessSizeAlignment = RANGE_ALIGNMENT},
    };
}

typedef struct property_run {
    VkStructureType type;
    size_t offset_bytes, end_bytes;
} property_run;

#define RUN(type, owner, first, last)                                                                                  \
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(property_set, owner.first),                                    \
     offsetof(property_set, owner.last) + sizeof((property_set *)NULL)->owner.last}
#define ONE(type, owner, field) RUN(type, owner, field, field)

static const property_run runs[] = {
    RUN(VULKAN_1_1_PROPERTIES, v11, deviceUUID, maxMemoryAllocationSize),
    RUN(ID_PROPERTIES, v11, deviceUUID, deviceLUIDValid),
    RUN(SUBGROUP_PROPERTIES, v11, subgroupSize, subgroupQuadOperationsInAllStages),
    ONE(POINT_CLIPPING_PROPERTIES, v11, pointClippingBehavior),
    RUN(MULTIVIEW_PROPERTIES, v11, maxMultiviewViewCount, maxMultiviewInstanceIndex),
    ONE(PROTECTED_MEMORY_PROPERTIES, v11, protectedNoFault),
    RUN(MAINTENANCE_3_PROPERTIES, v11, maxPerSetDescriptors, maxMemoryAllocationSize),
    RUN(VULKAN_1_2_PROPERTIES, v12, driverID, framebufferIntegerColorSampleCounts),
    RUN(DRIVER_PROPERTIES, v12, driverID, conformanceVersion),
    RUN(FLOAT_CONTROLS_PROPERTIES, v12, denormBehaviorIndependence, shaderRoundingModeRTZFloat64),
    RUN(DESCRIPTOR_INDEXING_PROPERTIES, v12, maxUpdateAfterBindDescriptorsInAllPools,
        maxDescriptorSetUpdateAfterBindInputAttachments),
    RUN(DEPTH_STENCIL_RESOLVE_PROPERTIES, v12, supportedDepthResolveModes, independentResolve),
    RUN(SAMPLER_FILTER_MINMAX_PROPERTIES, v12, filterMinmaxSingleComponentFormats, filterMinmaxImageComponentMapping),
    ONE(TIMELINE_SEMAPHORE_PROPERTIES, v12, maxTimelineSemaphoreValueDifference),
    RUN(VULKAN_1_3_PROPERTIES, v13, minSubgroupSize, maxBufferSize),
    RUN(SUBGROUP_SIZE_CONTROL_PROPERTIES, v13, minSubgroupSize, requiredSubgroupSizeStages),
    RUN(INLINE_UNIFORM_BLOCK_PROPERTIES, v13, maxInlineUniformBlockSize,
        maxDescriptorSetUpdateAfterBindInlineUniformBlocks),
    RUN(SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, v13, integerDotProduct8BitUnsignedAccelerated,
        integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated),
    RUN(TEXEL_BUFFER_ALIGNMENT_PROPERTIES, v13, storageTexelBufferOffsetAlignmentBytes,
        uniformTexelBufferOffsetSingleTexelAlignment),
    ONE(MAINTENANCE_4_PROPERTIES, v13, maxBufferSize),
    ONE(MAINTENANCE_5_PROPERTIES_KHR, maintenance5, of_drawing),
    ONE(CUSTOM_BORDER_COLOR_PROPERTIES_EXT, borders, maxCustomBorderColorSamplers),
    ONE(PUSH_DESCRIPTOR_PROPERTIES_KHR, push, maxPushDescriptors),
    RUN(ROBUSTNESS_2_PROPERTIES_EXT, robustness, robustStorageBufferAccessSizeAlignment,
        robustUniformBufferAccessSizeAlignment),
};
/* clang-format on */

/* Khronos hands out the ids of vendors and drivers, and treadle has none, so they are 0. */
void vkGetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *out)
{
    *out = (VkPhysicalDeviceProperties){
        .apiVersion = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION),
        .driverVersion = VK_MAKE_API_VERSION(0, DRIVER_MAJOR, DRIVER_MINOR, DRIVER_PATCH),
        .deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU,
        .pipelineCacheUUID = PIPELINE_CACHE_UUID,
        .limits = limits_of(&physical->limits),
    };
    memcpy(out->deviceName, physical->name, sizeof out->deviceName);
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *out)
{
    const property_set all = properties_of(physical);
    vkGetPhysicalDeviceProperties(physical, &out->properties);
    for (VkBaseOutStructure *link = out->pNext; link; link = link->pNext) {
        for (const property_run *run = runs; run < runs + COUNT_OF(runs); run++) {
            if (run->type == link->sType)
                memcpy(link + 1, (const char *)&all + run->offset_bytes, run->end_bytes - run->offset_bytes);
        }
    }
}

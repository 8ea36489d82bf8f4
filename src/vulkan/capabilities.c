/* capabilities.c: a module reaches the driver only if all that it uses was enabled. Drivers do not check that, and
 * give wrong results or crash. */
#include "vulkan/state.h"

typedef struct offer {
    SpvCapability capability;
    uint32_t is_offered;
    const char *name;
} offer;

/* `name` stays NULL for a capability that treadle never enables. */
static offer find_capability(const vulkan_features *has, program_stage stage, uint32_t capability)
{
    static const VkShaderStageFlags stages[] = {[STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
                                                [STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
                                                [STAGE_PIXEL] = VK_SHADER_STAGE_FRAGMENT_BIT};
    uint32_t waves = has->subgroup.supportedStages & stages[stage] ? has->subgroup.supportedOperations : 0;
    const VkPhysicalDeviceFeatures *core = &has->core.features;
    const VkPhysicalDeviceVulkan11Features *v11 = &has->version_11;
    const VkPhysicalDeviceVulkan12Features *v12 = &has->version_12;
    const VkPhysicalDeviceVulkan13Features *v13 = &has->version_13;
    const VkPhysicalDeviceVulkan12Properties *floats = &has->properties_12;
    /* clang-format off */
#define ROW(capability, ...) {SpvCapability##capability, __VA_ARGS__}
#define ALWAYS(capability) ROW(capability, true, "")
#define WAVES(kind, bit, name) ROW(GroupNonUniform##kind, waves & VK_SUBGROUP_FEATURE_##bit##_BIT, name)
#define INDEXING(features, kind) \
    ROW(kind##ArrayDynamicIndexing, features->shader##kind##ArrayDynamicIndexing, "bindless resources of this kind"), \
    ROW(kind##ArrayNonUniformIndexing, v12->shader##kind##ArrayNonUniformIndexing, "indices that differ in a wave")
    const offer offers[] = {
        ALWAYS(Matrix), ALWAYS(Shader), ALWAYS(InputAttachment), ALWAYS(Sampled1D), ALWAYS(Image1D),
        ALWAYS(SampledBuffer), ALWAYS(ImageBuffer), ALWAYS(ImageQuery), ALWAYS(DerivativeControl),
        ALWAYS(StorageImageExtendedFormats), ALWAYS(DeviceGroup),
        INDEXING(core, UniformBuffer), INDEXING(core, StorageBuffer), INDEXING(core, SampledImage),
        INDEXING(core, StorageImage), INDEXING(v12, UniformTexelBuffer), INDEXING(v12, StorageTexelBuffer),
        ROW(StorageImageReadWithoutFormat, core->shaderStorageImageReadWithoutFormat, "an array of several formats"),
        ROW(StorageImageWriteWithoutFormat, core->shaderStorageImageWriteWithoutFormat, "an array of several formats"),
        ROW(Int64Atomics, v12->shaderBufferInt64Atomics, "64-bit atomics"),
        ROW(Int64ImageEXT, false, "textures of 64-bit integers"),
        ROW(AtomicFloat16AddEXT, has->has_atomics_2, "float atomics"),
        ROW(AtomicFloat32AddEXT, has->has_atomics, "float atomics"),
        ROW(AtomicFloat64AddEXT, has->has_atomics, "float atomics"),
        ROW(AtomicFloat16MinMaxEXT, has->has_atomics_2, "atomic minima and maxima of floats"),
        ROW(AtomicFloat32MinMaxEXT, has->has_atomics_2, "atomic minima and maxima of floats"),
        ROW(AtomicFloat64MinMaxEXT, has->has_atomics_2, "atomic minima and maxima of floats"),
        ROW(Float64, core->shaderFloat64, "doubles"),
        ROW(Float16, v12->shaderFloat16, "16-bit floats"),
        ROW(Int64, core->shaderInt64, "64-bit integers"),
        ROW(Int16, core->shaderInt16, "16-bit integers"),
        ROW(Int8, v12->shaderInt8, "8-bit integers"),
        ROW(StorageBuffer16BitAccess, v11->storageBuffer16BitAccess, "16-bit values in buffers"),
        ROW(StorageBuffer8BitAccess, v12->storageBuffer8BitAccess, "8-bit values in buffers"),
        ROW(UniformAndStorageBuffer16BitAccess, v11->uniformAndStorageBuffer16BitAccess, "16-bit constants"),
        ROW(UniformAndStorageBuffer8BitAccess, v12->uniformAndStorageBuffer8BitAccess, "8-bit constants"),
        ROW(StoragePushConstant16, v11->storagePushConstant16, "16-bit push constants"),
        ROW(StoragePushConstant8, v12->storagePushConstant8, "8-bit push constants"),
        ROW(StorageInputOutput16, v11->storageInputOutput16, "16-bit varyings"),
        ROW(VariablePointersStorageBuffer, v11->variablePointersStorageBuffer, "variable pointers"),
        ROW(VariablePointers, v11->variablePointers, "variable pointers"),
        ROW(PhysicalStorageBufferAddresses, v12->bufferDeviceAddress, "buffer addresses"),
        ROW(ShaderNonUniform, v12->descriptorIndexing, "indices that differ in a wave"),
        ROW(VulkanMemoryModel, v12->vulkanMemoryModel, "the Vulkan memory model"),
        ROW(VulkanMemoryModelDeviceScope, v12->vulkanMemoryModelDeviceScope, "the memory model's device scope"),
        ROW(WorkgroupMemoryExplicitLayoutKHR, has->shared.workgroupMemoryExplicitLayout,
            "groupshared memory with a layout"),
        ROW(WorkgroupMemoryExplicitLayout16BitAccessKHR, has->shared.workgroupMemoryExplicitLayout16BitAccess,
            "16-bit values in groupshared memory with a layout"),
        ROW(WorkgroupMemoryExplicitLayout8BitAccessKHR, has->shared.workgroupMemoryExplicitLayout8BitAccess,
            "8-bit values in groupshared memory with a layout"),
        ROW(DotProduct, v13->shaderIntegerDotProduct, "integer dot products"),
        ROW(DotProductInputAll, v13->shaderIntegerDotProduct, "integer dot products"),
        ROW(DotProductInput4x8Bit, v13->shaderIntegerDotProduct, "integer dot products"),
        ROW(DotProductInput4x8BitPacked, v13->shaderIntegerDotProduct, "integer dot products"),
        ROW(ComputeDerivativeGroupQuadsNV, has->derivatives.computeDerivativeGroupQuads, "derivatives in a kernel"),
        ROW(ComputeDerivativeGroupLinearNV, has->derivatives.computeDerivativeGroupLinear, "derivatives in a kernel"),
        ROW(DenormPreserve, floats->shaderDenormPreserveFloat16 || floats->shaderDenormPreserveFloat32 ||
            floats->shaderDenormPreserveFloat64, "denormals to be kept"),
        ROW(DenormFlushToZero, floats->shaderDenormFlushToZeroFloat16 || floats->shaderDenormFlushToZeroFloat32 ||
            floats->shaderDenormFlushToZeroFloat64, "denormals to be flushed"),
        ROW(SignedZeroInfNanPreserve, floats->shaderSignedZeroInfNanPreserveFloat32, "NaN to be kept"),
        ROW(RoundingModeRTE, floats->shaderRoundingModeRTEFloat16 || floats->shaderRoundingModeRTEFloat32,
            "a rounding mode"),
        ROW(RoundingModeRTZ, floats->shaderRoundingModeRTZFloat16 || floats->shaderRoundingModeRTZFloat32,
            "rounding towards zero"),
        ROW(DemoteToHelperInvocation, v13->shaderDemoteToHelperInvocation, "helper invocations"),
        ROW(DrawParameters, v11->shaderDrawParameters, "draw parameters"),
        ROW(SampleRateShading, core->sampleRateShading, "shading by sample"),
        ROW(InterpolationFunction, core->sampleRateShading, "shading by sample"),
        ROW(ClipDistance, core->shaderClipDistance, "clip distances"),
        ROW(CullDistance, core->shaderCullDistance, "cull distances"),
        ROW(Geometry, core->geometryShader, "primitive ids"),
        ROW(SampledCubeArray, core->imageCubeArray, "cube arrays"),
        ROW(ImageCubeArray, core->imageCubeArray, "cube arrays"),
        ROW(ImageGatherExtended, core->shaderImageGatherExtended, "gathers with varying offsets"),
        ROW(MinLod, core->shaderResourceMinLod, "a least mip level in a sample"),
        WAVES(, BASIC, "wave intrinsics"), WAVES(Vote, VOTE, "wave votes"),
        WAVES(Arithmetic, ARITHMETIC, "wave arithmetic"), WAVES(Ballot, BALLOT, "wave ballots"),
        WAVES(Shuffle, SHUFFLE, "wave shuffles"), WAVES(ShuffleRelative, SHUFFLE_RELATIVE, "relative wave shuffles"),
        WAVES(Clustered, CLUSTERED, "wave clusters"), WAVES(Quad, QUAD, "quad operations"),
    };
#undef INDEXING
#undef WAVES
#undef ALWAYS
#undef ROW
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(offers); i++)
        if (offers[i].capability == capability)
            return offers[i];
    return (offer){0};
}

/* Each width, operation and kind of memory is a feature of its own. */
static bool has_atomic(const vulkan_features *has, const spirv_module *module, const spirv_instruction *atomic)
{
    uint32_t pointer_id = spirv_word(atomic, atomic->opcode == SpvOpAtomicStore ? 1 : 3);
    const spirv_instruction *pointer = spirv_definition(module, spirv_definition(module, pointer_id)->type);
    const spirv_instruction *type = spirv_definition(module, spirv_word(pointer, 3));
    uint32_t bits = spirv_word(type, 2), storage = spirv_word(pointer, 2);
    size_t memory = storage == SpvStorageClassWorkgroup ? 1 : storage == SpvStorageClassImage ? 2 : 0;
    if (type->opcode == SpvOpTypeInt)
        return bits == 32 || (VkBool32[]){has->version_12.shaderBufferInt64Atomics,
                                          has->version_12.shaderSharedInt64Atomics, false}[memory];
    const VkPhysicalDeviceShaderAtomicFloatFeaturesEXT *first = &has->atomics;
    const VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT *second = &has->atomics_2;
#define IN(features, bits, what) features->shaderBufferFloat##bits##what, features->shaderSharedFloat##bits##what
    const VkBool32 offers[3][3][3] = {
        {{IN(second, 16, Atomics)}, {IN(second, 16, AtomicAdd)}, {IN(second, 16, AtomicMinMax)}},
        {{IN(first, 32, Atomics), first->shaderImageFloat32Atomics},
         {IN(first, 32, AtomicAdd), first->shaderImageFloat32AtomicAdd},
         {IN(second, 32, AtomicMinMax), second->shaderImageFloat32AtomicMinMax}},
        {{IN(first, 64, Atomics)}, {IN(first, 64, AtomicAdd)}, {IN(second, 64, AtomicMinMax)}},
    };
#undef IN
    size_t operation = atomic->opcode == SpvOpAtomicFAddEXT ? 1 : atomic->opcode > SpvOpAtomicXor ? 2 : 0;
    return type->opcode == SpvOpTypeFloat && bits <= 64 && offers[bits / 32][operation][memory];
}

static bool has_float_mode(const VkPhysicalDeviceVulkan12Properties *has, uint32_t mode, uint32_t bits)
{
#define WIDTHS(name)                                                                                                   \
    {                                                                                                                  \
        has->shader##name##Float16, has->shader##name##Float32, has->shader##name##Float64                             \
    }
    const VkBool32 offers[][3] = {WIDTHS(DenormPreserve), WIDTHS(DenormFlushToZero), WIDTHS(SignedZeroInfNanPreserve),
                                  WIDTHS(RoundingModeRTE), WIDTHS(RoundingModeRTZ)};
#undef WIDTHS
    return mode < SpvExecutionModeDenormPreserve || mode > SpvExecutionModeRoundingModeRTZ ||
           (bits <= 64 && offers[mode - SpvExecutionModeDenormPreserve][bits / 32]);
}

static const char *missing_for(const vulkan_features *has, const program_kernel *kernel, const spirv_module *module,
                               const spirv_instruction *each, arena *memory)
{
    SpvOp opcode = each->opcode;
    if (opcode == SpvOpCapability) {
        offer found = find_capability(has, kernel->stage, spirv_word(each, 1));
        return found.is_offered ? NULL
               : found.name     ? found.name
                                : arena_format(memory, "SPIR-V's capability %u", spirv_word(each, 1));
    }
    if (opcode == SpvOpExecutionMode && !has_float_mode(&has->properties_12, spirv_word(each, 2), spirv_word(each, 3)))
        return arena_format(memory, "its mode for floats of %u bits", spirv_word(each, 3));
    if (opcode == SpvOpVariable && spirv_word(each, 3) == SpvStorageClassWorkgroup && spirv_word(each, 4) &&
        !has->version_13.shaderZeroInitializeWorkgroupMemory)
        return "groupshared memory that starts as zeros";
    bool is_atomic = (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) || opcode == SpvOpAtomicFAddEXT ||
                     opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT;
    return is_atomic && !has_atomic(has, module, each) ? "float or 64-bit atomics of this kind" : NULL;
}

void vulkan_check_module(const vulkan_state *vk, const program_kernel *kernel, const spirv_module *module,
                         arena *memory, treadle_error *error)
{
    const vulkan_features *has = &vk->features;
    const char *missing = NULL, *gpu = vk->properties.deviceName;
    for (uint32_t i = 0; i < module->instruction_count && !missing; i++)
        missing = missing_for(has, kernel, module, &module->instructions[i], memory);
    bool can_write = kernel->stage == STAGE_COMPUTE ||
                     (kernel->stage == STAGE_VERTEX ? has->core.features.vertexPipelineStoresAndAtomics
                                                    : has->core.features.fragmentStoresAndAtomics);
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        if (kernel->bindings[i].is_written && !can_write)
            missing = "writes to resources while drawing";

    const treadle_kernel_info *info = &kernel->info;
    if (missing)
        report_error(error, KIND_UNSUPPORTED, &info->location, "'%s' needs %s, which %s does not offer", info->name,
                     missing, gpu);
    else if (module->version > has->spirv_version)
        report_error(error, KIND_UNSUPPORTED, &info->location, "'%s' is SPIR-V 1.%u, and %s takes up to 1.%u",
                     info->name, module->version >> 8 & 0xFF, gpu, has->spirv_version >> 8 & 0xFF);
}

uint32_t vulkan_wave_size(const vulkan_state *vk, const program_kernel *kernel, treadle_error *error)
{
    const vulkan_features *has = &vk->features;
    const VkPhysicalDeviceVulkan13Properties *sizes = &has->properties_13;
    uint32_t wanted = kernel->wave_size ? kernel->wave_size : kernel->uses_waves ? vk->owner->desc.wave_size : 0;
    const uint32_t *group = kernel->info.group_size;
    bool can_choose = has->version_13.subgroupSizeControl && kernel->stage == STAGE_COMPUTE &&
                      sizes->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
    uint32_t least = can_choose ? sizes->minSubgroupSize : has->subgroup.subgroupSize;
    uint32_t most = can_choose ? sizes->maxSubgroupSize : least;
    bool is_offered = !wanted || (wanted >= least && wanted <= most);
    if (!is_offered && !kernel->wave_size) {
        report_warning(error, KIND_UNSUPPORTED, &kernel->info.location, "%s has no waves of %u lanes, so '%s' gets %u",
                       vk->properties.deviceName, wanted, kernel->info.name, has->subgroup.subgroupSize);
        return 0;
    }
    if (!is_offered)
        report_error(error, KIND_UNSUPPORTED, &kernel->info.location,
                     least == most ? "'%s' needs waves of %u lanes, and those of %s have %u"
                                   : "'%s' needs waves of %u lanes, and those of %s have from %u to %u",
                     kernel->info.name, wanted, vk->properties.deviceName, least, most);
    else if (wanted && least < most && group[0] * group[1] * group[2] > wanted * sizes->maxComputeWorkgroupSubgroups)
        report_error(error, KIND_LIMIT, &kernel->info.location, "%s allows %u waves in a group, and '%s' has more",
                     vk->properties.deviceName, sizes->maxComputeWorkgroupSubgroups, kernel->info.name);
    return least < most ? wanted : 0;
}

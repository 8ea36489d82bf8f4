/* pipeline.c: compiling a dispatch's or a draw's stages into a pipeline with one descriptor set, a binding a slot. */
#include "vulkan/state.h"

#include <stdlib.h>

VkDescriptorType vulkan_descriptor_type(gpu_slot_kind kind)
{
    static const VkDescriptorType types[SLOT_KIND_COUNT] = {
        [SLOT_UNIFORM_BUFFER] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        [SLOT_STORAGE_BUFFER] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        [SLOT_UNIFORM_TEXELS] = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
        [SLOT_STORAGE_TEXELS] = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
        [SLOT_SAMPLED_IMAGE] = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
        [SLOT_STORAGE_IMAGE] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
        [SLOT_SAMPLER] = VK_DESCRIPTOR_TYPE_SAMPLER,
        [SLOT_IMAGE_AND_SAMPLER] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    };
    return types[kind];
}

static VkShaderStageFlagBits stage_bit(const gpu_work *work, uint32_t stage)
{
    return !work->draw ? VK_SHADER_STAGE_COMPUTE_BIT
           : stage     ? VK_SHADER_STAGE_FRAGMENT_BIT
                       : VK_SHADER_STAGE_VERTEX_BIT;
}

VkShaderStageFlagBits vulkan_slot_stage(const gpu_work *work, uint32_t slot)
{
    if (work->watches_loops && slot == work->slot_count - 1)
        return VK_SHADER_STAGE_ALL;
    return stage_bit(work, slot >= work->stages[0].kernel->binding_count);
}

static void check_counts(const vulkan_state *vk, const program_kernel *kernel, const rewrite_binding *bound,
                         treadle_error *error)
{
    const VkPhysicalDeviceLimits *limits = &vk->properties.limits;
    size_t used[SLOT_KIND_COUNT] = {0}, largest_constants = 0, push_bytes = 0;
    for (const program_binding *binding = kernel->bindings; binding < kernel->bindings + kernel->binding_count;
         binding++) {
        gpu_slot_kind kind = gpu_slot_kind_of(binding);
        used[kind] += MAX(bound[binding - kernel->bindings].array_length, 1);
        if (kind == SLOT_UNIFORM_BUFFER)
            largest_constants = MAX(largest_constants, binding->resource->stride_bytes);
        if (kind == SLOT_PUSH_CONSTANTS)
            push_bytes = binding->resource->stride_bytes;
    }
    const struct {
        size_t used;
        uint32_t limit;
        const char *what;
    } counts[] = {
        {used[SLOT_UNIFORM_BUFFER], limits->maxPerStageDescriptorUniformBuffers, "constant buffers"},
        {used[SLOT_STORAGE_BUFFER], limits->maxPerStageDescriptorStorageBuffers, "buffers and counters"},
        {used[SLOT_SAMPLED_IMAGE] + used[SLOT_IMAGE_AND_SAMPLER] + used[SLOT_UNIFORM_TEXELS],
         limits->maxPerStageDescriptorSampledImages, "read-only textures and typed buffers"},
        {used[SLOT_STORAGE_IMAGE] + used[SLOT_STORAGE_TEXELS], limits->maxPerStageDescriptorStorageImages,
         "writable textures and typed buffers"},
        {used[SLOT_SAMPLER] + used[SLOT_IMAGE_AND_SAMPLER], limits->maxPerStageDescriptorSamplers, "samplers"},
        {largest_constants, limits->maxUniformBufferRange, "bytes in one constant buffer"},
        {push_bytes, limits->maxPushConstantsSize, "bytes of push constants"},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].used > counts[i].limit)
            report_error(error, KIND_LIMIT, &kernel->info.location, "'%s' uses %zu %s, and %s allows %u",
                         kernel->info.name, counts[i].used, counts[i].what, vk->properties.deviceName, counts[i].limit);
}

static void create_layout(vulkan_state *vk, const gpu_work *work, vulkan_pipeline *pipeline, treadle_error *error)
{
    VkDescriptorSetLayoutBinding bindings[GPU_SLOT_LIMIT];
    VkPushConstantRange push = {0};
    VkDescriptorSetLayoutCreateInfo set = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .pBindings = bindings};
    VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline->set_layout, .pPushConstantRanges = &push};
    for (uint32_t i = 0; i < work->slot_count; i++) {
        const gpu_slot *slot = &work->slots[i];
        if (slot->kind == SLOT_ADDRESSES)
            continue;
        if (slot->kind != SLOT_PUSH_CONSTANTS)
            bindings[set.bindingCount++] = (VkDescriptorSetLayoutBinding){
                i, vulkan_descriptor_type(slot->kind), gpu_slot_length(slot), vulkan_slot_stage(work, i), NULL};
        else if (layout.pushConstantRangeCount++)
            report_error(error, KIND_UNSUPPORTED, &slot->declared->resource->location,
                         "only one stage of a draw can have push constants");
        else
            push = (VkPushConstantRange){vulkan_slot_stage(work, i), 0,
                                         ROUND_UP(slot->declared->resource->stride_bytes, 4)};
    }
    if (!failed(error) &&
        vulkan_check(vk, vk->api.CreateDescriptorSetLayout(vk->device, &set, NULL, &pipeline->set_layout),
                     "lay out a kernel's bindings", error))
        vulkan_check(vk, vk->api.CreatePipelineLayout(vk->device, &layout, NULL, &pipeline->layout),
                     "lay out a kernel's bindings", error);
}

static void create_module(vulkan_state *vk, const gpu_work *work, uint32_t stage, arena *memory, VkShaderModule *result,
                          treadle_error *error)
{
    const program_kernel *kernel = work->stages[stage].kernel;
    rewrite_options options = gpu_rewrite_options(work, stage);
    options.preserve_nan = vk->features.properties_12.shaderSignedZeroInfNanPreserveFloat32;
    options.has_scalar_layout = vk->features.version_12.scalarBlockLayout;
    options.limit_indices = vk->features.robust;
    options.watches_loops = work->watches_loops;
    options.loop_slot = work->slot_count - 1;
    spirv_module module;
    check_counts(vk, kernel, options.bindings, error);
    if (failed(error) || !gpu_rewrite(&module, memory, kernel, &options, error))
        return;
    vulkan_check_module(vk, kernel, &module, memory, error);
    VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = module.word_count * sizeof(uint32_t),
                                     .pCode = module.words};
    if (!failed(error))
        vulkan_check(vk, vk->api.CreateShaderModule(vk->device, &info, NULL, result), "load a kernel", error);
}

void vulkan_compile(const gpu_work *work, arena *memory, void **result, treadle_error *error)
{
    vulkan_state *vk = work->device->state;
    vulkan_pipeline *pipeline = *result = calloc(1, sizeof *pipeline);
    if (!pipeline) {
        report_out_of_memory(error);
        return;
    }
    VkPipelineShaderStageCreateInfo stages[2] = {0};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo waves = {
        TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)};
    for (uint32_t i = 0; i < work->stage_count && !failed(error); i++) {
        waves.requiredSubgroupSize = vulkan_wave_size(vk, work->stages[i].kernel, error);
        create_module(vk, work, i, memory, &pipeline->modules[i], error);
        stages[i] = (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                      .stage = stage_bit(work, i), .module = pipeline->modules[i],
                                                      .pName = work->stages[i].kernel->entry_name};
    }
    stages[0].pNext = waves.requiredSubgroupSize ? &waves : NULL;
    create_layout(vk, work, pipeline, error);
    if (!vk->cache && !failed(error))
        vulkan_cache_open(vk, error);
    if (failed(error))
        return;
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = stages[0],
                                        .layout = pipeline->layout};
    if (work->draw)
        vulkan_create_graphics_pipeline(vk, work, pipeline, stages, error);
    else
        vulkan_check(vk, vk->api.CreateComputePipelines(vk->device, vk->cache, 1, &info, NULL, &pipeline->handle),
                     "compile a kernel", error);
}

void vulkan_release(treadle_device *device, void *compiled)
{
    vulkan_state *vk = device->state;
    vulkan_pipeline *pipeline = compiled;
    if (vulkan_drain(vk)) {
        vk->api.DestroyPipeline(vk->device, pipeline->handle, NULL);
        vk->api.DestroyShaderModule(vk->device, pipeline->modules[0], NULL);
        vk->api.DestroyShaderModule(vk->device, pipeline->modules[1], NULL);
        vk->api.DestroyPipelineLayout(vk->device, pipeline->layout, NULL);
        vk->api.DestroyDescriptorSetLayout(vk->device, pipeline->set_layout, NULL);
    }
    free(pipeline);
}

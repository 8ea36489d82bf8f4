/* pipelines.c: shader modules and compute pipelines. Creating a pipeline validates and reflects its module, on the
 * caller's thread. Machine code is made at the first dispatch, through the kernel cache. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os.h"
#include "driver/driver.h"
#include "driver/reports.h"

struct VkShaderModule_T {
    object base;
    const uint32_t *words;
    size_t size_bytes;
};

/* Code lives in the kernel cache, so this holds nothing. */
struct VkPipelineCache_T {
    object base;
};

VkResult vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    VkShaderModule module = OBJECT_NEW(device, VkShaderModule);
    if (!module)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    module->words = arena_copy(&module->base.memory, info->pCode, info->codeSize);
    module->size_bytes = info->codeSize;
    return object_finish(device, module, module->words != NULL, out);
}

void vkDestroyShaderModule(VkDevice device, VkShaderModule module, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, module);
}

typedef struct preparation {
    arena memory;
    const VkPipelineShaderStageCreateInfo *stage;
    bool declares_everything;
    treadle_shader_desc desc;
    treadle_error *error;
} preparation;

static void set_default(const spirv_module *module, const spirv_instruction *constant, const void *data,
                        size_t size_bytes)
{
    uint32_t *words = (uint32_t *)constant->words;
    uint64_t bits = 0;
    memcpy(&bits, data, MIN(size_bytes, sizeof bits));
    if (constant->opcode != SpvOpSpecConstant) {
        words[0] = (words[0] & ~(uint32_t)SpvOpCodeMask) | (bits ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
        return;
    }
    /* A narrow signed literal fills its word with its sign. */
    const spirv_instruction *type = spirv_definition(module, constant->type);
    uint32_t width = spirv_word(type, 2);
    if (type->opcode == SpvOpTypeInt && spirv_word(type, 3) && width && width < 32 && (bits >> (width - 1) & 1))
        bits |= UINT64_MAX << width;
    if (constant->word_count > 3)
        memcpy(words + 3, &bits, MIN(sizeof bits, (constant->word_count - 3) * sizeof *words));
}

/* Makes the pipeline's values the module's defaults, so that a recorded job needs nothing but the module. */
static void specialise(const spirv_module *module, const VkSpecializationInfo *values)
{
    for (uint32_t i = 0; i < module->first_function; i++) {
        const spirv_instruction *each = &module->instructions[i];
        uint32_t id;
        if ((each->opcode != SpvOpSpecConstant && each->opcode != SpvOpSpecConstantTrue &&
             each->opcode != SpvOpSpecConstantFalse) ||
            !spirv_decoration(module, each->result, SpvDecorationSpecId, &id))
            continue;
        for (uint32_t j = 0; j < values->mapEntryCount; j++) {
            const VkSpecializationMapEntry *entry = &values->pMapEntries[j];
            if (entry->constantID == id)
                set_default(module, each, (const char *)values->pData + entry->offset, entry->size);
        }
    }
}

/* The name depends on the module alone, so that one place in it gives one finding, however it is specialised. */
static void prepare_source(void *context)
{
    preparation *job = context;
    VkShaderModule source = job->stage->module;
    const uint32_t *words = arena_copy(&job->memory, source->words, source->size_bytes);
    job->desc = (treadle_shader_desc){
        .path = arena_format(&job->memory, "%08" PRIx32 ".spv", (uint32_t)XXH3_64bits(words, source->size_bytes)),
        .source = words,
        .source_size = source->size_bytes,
        .language = TREADLE_LANGUAGE_SPIRV,
    };
    spirv_module module;
    size_t word_count = source->size_bytes / sizeof *words;
    if (!spirv_module_read(&module, &job->memory, words, word_count, job->desc.path, job->error))
        return;
    if (job->stage->pSpecializationInfo)
        specialise(&module, job->stage->pSpecializationInfo);
    if (job->declares_everything) {
        job->desc.source = declare_everything(&job->memory, &module, &word_count);
        job->desc.source_size = word_count * sizeof *words;
    }
}

static void choose_kernel(VkDevice device, VkPipeline pipeline, const VkPipelineShaderStageCreateInfo *stage,
                          treadle_error *error)
{
    for (uint32_t i = 0; i < pipeline->program.kernels.count; i++) {
        if (!strcmp(pipeline->program.kernels.items[i]->entry_name, stage->pName))
            pipeline->kernel = pipeline->program.kernels.items[i];
    }
    if (!pipeline->kernel) {
        report_error(error, KIND_NAME, &(treadle_location){.file = pipeline->program.desc.path},
                     "the module has no compute entry point '%s'", stage->pName);
        return;
    }
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required =
        FIND_IN_CHAIN(stage, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    pipeline->kernel->wave_size = required ? required->requiredSubgroupSize : device->physical->wave_size;
}

static void compile(VkDevice device, VkPipeline pipeline, const VkPipelineShaderStageCreateInfo *stage,
                    bool declares_everything, treadle_error *error)
{
    preparation job = {.stage = stage, .declares_everything = declares_everything, .error = error};
    arena_attempt(&job.memory, prepare_source, &job, error);
    /* A device of its own lets pipelines compile side by side, and while a dispatch runs. */
    treadle_device *compiler = treadle_device_open("none", error);
    if (compiler) {
        compiler->info.limits = device->physical->limits;
        compile_program(compiler, &pipeline->program, &job.desc, (program_guards){0}, error);
    }
    if (!failed(error))
        choose_kernel(device, pipeline, stage, error);
    if (!failed(error))
        check_kernel_limits(compiler, pipeline->kernel, true, error);
    if (stage->module->base.name)
        pipeline->base.name = arena_string(&pipeline->base.memory, stage->module->base.name);
    treadle_device_destroy(compiler);
    arena_release(&job.memory);
}

/* Turns the error into a warning, where declarations were all that the module lacked. */
static void try_declaring(VkDevice device, VkPipeline pipeline, const VkPipelineShaderStageCreateInfo *stage,
                          treadle_error *error)
{
    const treadle_diagnostic *fault = treadle_report_get(error->report, 0);
    if (!fault || strcmp(fault->kind, diagnostic_kind_name(KIND_SPIRV)) != 0)
        return;
    arena_release(&pipeline->program.memory);
    pipeline->program = (program){0};
    pipeline->kernel = NULL;
    treadle_error again = {0};
    compile(device, pipeline, stage, true, &again);
    if (failed(&again)) {
        treadle_error_clear(&again);
        return;
    }
    diagnostic_help(report_warning(&again, KIND_SPIRV, &fault->location, "%s", fault->message),
                    "it runs all the same; its compiler should declare each capability and extension that it uses");
    treadle_error_clear(error);
    *error = again;
}

static void give_feedback(const VkComputePipelineCreateInfo *info, uint64_t duration_ns)
{
    const VkPipelineCreationFeedbackCreateInfo *feedback = FIND_IN_CHAIN(info, PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (!feedback)
        return;
    *feedback->pPipelineCreationFeedback =
        (VkPipelineCreationFeedback){VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT, duration_ns};
    for (uint32_t i = 0; i < feedback->pipelineStageCreationFeedbackCount; i++)
        feedback->pPipelineStageCreationFeedbacks[i] = *feedback->pPipelineCreationFeedback;
}

static VkFlags64 flags_of(const VkComputePipelineCreateInfo *info)
{
    const VkPipelineCreateFlags2CreateInfoKHR *wide = FIND_IN_CHAIN(info, PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return wide ? wide->flags : info->flags;
}

static VkResult create_pipeline(VkDevice device, const VkComputePipelineCreateInfo *info, VkPipeline *out)
{
    if (flags_of(info) & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
        return VK_PIPELINE_COMPILE_REQUIRED;
    uint64_t started_ns = os_time_ns();
    VkPipeline pipeline = OBJECT_NEW(device, VkPipeline);
    if (!pipeline)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    treadle_error error = {0};
    VkPipelineShaderStageCreateInfo stage = info->stage;
    const VkShaderModuleCreateInfo *code = FIND_IN_CHAIN(&stage, SHADER_MODULE_CREATE_INFO);
    struct VkShaderModule_T chained = {.words = code ? code->pCode : NULL, .size_bytes = code ? code->codeSize : 0};
    stage.module = stage.module ? stage.module : &chained;
    compile(device, pipeline, &stage, false, &error);
    if (failed(&error))
        try_declaring(device, pipeline, &stage, &error);
    VkResult result = !failed(&error)                         ? VK_SUCCESS
                      : error.status == TREADLE_OUT_OF_MEMORY ? VK_ERROR_OUT_OF_HOST_MEMORY
                                                              : VK_ERROR_UNKNOWN;
    reports_send(device, &error);
    if (result != VK_SUCCESS) {
        vkDestroyPipeline(device, pipeline, NULL);
        return result;
    }
    give_feedback(info, os_time_ns() - started_ns);
    *out = pipeline;
    return VK_SUCCESS;
}

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                  VkPipeline *out)
{
    VkResult worst = VK_SUCCESS;
    memset((void *)out, 0, count * sizeof(VkPipeline));
    for (uint32_t i = 0; i < count; i++) {
        VkResult result = create_pipeline(device, &infos[i], &out[i]);
        if (result != VK_SUCCESS && worst >= VK_SUCCESS)
            worst = result;
        if (result != VK_SUCCESS && (flags_of(&infos[i]) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT))
            break;
    }
    return worst;
}

void vkDestroyPipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks *allocator)
{
    if (!pipeline)
        return;
    os_monitor_lock(&device->engine_lock);
    for (const pipeline_code *code = pipeline->codes; code; code = code->next)
        device->engine->functions->release_compiled(device->engine, code->compiled);
    os_monitor_unlock(&device->engine_lock);
    arena_release(&pipeline->program.memory);
    object_destroy(device, pipeline);
}

VkResult vkCreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkPipelineCache *out)
{
    return object_finish(device, OBJECT_NEW(device, VkPipelineCache), true, out);
}

void vkDestroyPipelineCache(VkDevice device, VkPipelineCache cache, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, cache);
}

VkResult vkGetPipelineCacheData(VkDevice device, VkPipelineCache cache, size_t *size_bytes, void *data)
{
    const VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                                    .pipelineCacheUUID = PIPELINE_CACHE_UUID};
    bool fits = !data || *size_bytes >= sizeof header;
    *size_bytes = fits ? sizeof header : 0;
    if (data && fits)
        memcpy(data, &header, sizeof header);
    return fits ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult vkMergePipelineCaches(VkDevice device, VkPipelineCache to, uint32_t count, const VkPipelineCache *from)
{
    return VK_SUCCESS;
}

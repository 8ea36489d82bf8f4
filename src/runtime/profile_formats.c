/* profile_formats.c: holds the formats that are bound to what the profile promises for each use in the code. */
#include "runtime/runtime.h"
#include "spirv/module.h"

typedef enum format_use { USE_FETCH, USE_FILTER, USE_STORE, USE_LOAD, USE_LOAD_AND_STORE } format_use;

typedef struct audit {
    treadle_device *device;
    const program_kernel *kernel;
    const device_binding *bindings;
    treadle_error *error;
    arena memory;
    spirv_module module;
} audit;

static bool is_storable(treadle_profile api, const treadle_format_info *format)
{
    bool is_common =
        format->encoding != TREADLE_ENCODING_SRGB && format->bit_offset[0] == 0 && format->size_bytes != 12;
    if (api == TREADLE_PROFILE_D3D11 || !is_common)
        return is_common;
    bool is_normalised = format->encoding == TREADLE_ENCODING_UNORM || format->encoding == TREADLE_ENCODING_SNORM;
    if (format->bits[0] == 32)
        return format->channel_count != 2 || api == TREADLE_PROFILE_VULKAN;
    return format->channel_count == 4 && (format->bits[0] == 8 || (format->bits[0] == 16 && !is_normalised));
}

static bool is_promised(treadle_profile api, const treadle_format_info *format, format_use use)
{
    bool is_one_word = format->channel_count == 1 && format->bits[0] == 32;
    bool is_long_fraction = format->bits[0] == 16 &&
                            (format->encoding == TREADLE_ENCODING_UNORM || format->encoding == TREADLE_ENCODING_SNORM);
    switch (use) {
    case USE_FETCH: return api == TREADLE_PROFILE_D3D11 || !is_long_fraction;
    case USE_FILTER:
        return api == TREADLE_PROFILE_D3D11 ? format->size_bytes != 12 : format->bits[0] != 32 && !is_long_fraction;
    case USE_STORE: return is_storable(api, format);
    case USE_LOAD: return api == TREADLE_PROFILE_D3D11 ? is_one_word : is_storable(api, format);
    default: return api == TREADLE_PROFILE_VULKAN ? is_storable(api, format) : is_one_word;
    }
}

static void report_use(audit *job, uint32_t binding, format_use use, const spirv_instruction *line)
{
    static const char *const deeds[] = {"reads", "filters", "stores to", "loads from", "both loads from and stores to"};
    static const char *const advice[] = {
        "use a format of 8 bits, or of floats",
        "use rgba16f or a format of 8 bits, or sample with a point filter",
        "use rgba8, rgba16f, rgba32f, or a format of one 32-bit channel",
        "read it through a texture that is not writable, or use a format of one 32-bit channel",
        "read from one texture and write to another, or use a format of one 32-bit channel",
    };
    treadle_profile api = job->device->desc.profile;
    const treadle_resource_info *resource = job->kernel->bindings[binding].resource;
    const treadle_format_info *format = treadle_format_get_info(job->bindings[binding].format);
    if (!format || is_promised(api, format, use))
        return;
    use = use > USE_STORE && !is_storable(api, format) ? USE_STORE : use;
    treadle_location where = resource->location;
    if (line)
        where = program_locate(job->kernel->program, &job->memory, spirv_string(&job->module, spirv_word(line, 1)),
                               spirv_word(line, 2), spirv_word(line, 3));
    /* Nearly every device has these, though none must. */
    bool is_usual = use < USE_STORE || (api == TREADLE_PROFILE_VULKAN && is_storable(TREADLE_PROFILE_D3D11, format));
    diagnostic_help(finding_or_warning(job->device, is_usual ? TREADLE_SEVERITY_WARNING : TREADLE_SEVERITY_ERROR,
                                       KIND_LIMIT, &where, resource->name, job->error,
                                       "this %s '%s' as %s, which %s does not promise", deeds[use], resource->name,
                                       format->name, profile_name(api)),
                    "%s", advice[use]);
}

/* The binding that a value was loaded from, or the kernel's count of them. `side` picks from an OpSampledImage. */
static uint32_t find_binding(const audit *job, uint32_t id, uint32_t side)
{
    const spirv_instruction *step = spirv_definition(&job->module, id);
    while (step->opcode == SpvOpLoad || step->opcode == SpvOpImage || step->opcode == SpvOpSampledImage ||
           step->opcode == SpvOpCopyObject)
        step = spirv_operand(&job->module, step, step->opcode == SpvOpSampledImage ? 3 + side : 3);
    uint32_t set = 0, binding = 0, i = 0;
    spirv_decoration(&job->module, step->result, SpvDecorationDescriptorSet, &set);
    if (!spirv_decoration(&job->module, step->result, SpvDecorationBinding, &binding))
        return job->kernel->binding_count;
    while (i < job->kernel->binding_count &&
           (job->kernel->bindings[i].set != set || job->kernel->bindings[i].binding != binding ||
            job->kernel->bindings[i].role == BINDING_PUSH_CONSTANTS))
        i++;
    return i;
}

static bool filters(const audit *job, const spirv_instruction *sample)
{
    uint32_t binding = find_binding(job, spirv_word(sample, 3), 1);
    const treadle_sampler *sampler = binding < job->kernel->binding_count ? &job->bindings[binding].sampler : NULL;
    return sample->opcode <= SpvOpImageSampleExplicitLod && sampler &&
           (sampler->min_filter == TREADLE_FILTER_LINEAR || sampler->mag_filter == TREADLE_FILTER_LINEAR);
}

static void audit_code(void *context)
{
    audit *job = context;
    if (!spirv_module_read(&job->module, &job->memory, job->kernel->words, job->kernel->word_count, NULL, job->error))
        return;
    const spirv_instruction *line = NULL;
    SPIRV_FOR_EACH_IN_CODE (each, &job->module) {
        line = each->opcode == SpvOpLine ? each : line;
        if (each->opcode < SpvOpImageSampleImplicitLod || each->opcode > SpvOpImageWrite)
            continue;
        uint32_t binding = find_binding(job, spirv_word(each, each->opcode == SpvOpImageWrite ? 1 : 3), 0);
        if (binding == job->kernel->binding_count)
            continue;
        bool is_also_written =
            job->kernel->bindings[binding].is_written && job->device->desc.profile != TREADLE_PROFILE_D3D11;
        report_use(job, binding,
                   each->opcode == SpvOpImageWrite  ? USE_STORE
                   : each->opcode == SpvOpImageRead ? (is_also_written ? USE_LOAD_AND_STORE : USE_LOAD)
                   : filters(job, each)             ? USE_FILTER
                                                    : USE_FETCH,
                   line);
    }
}

void check_profile_formats(treadle_device *device, const program_kernel *kernel, const device_binding *bindings,
                           treadle_error *error)
{
    audit job = {.device = device, .kernel = kernel, .bindings = bindings, .error = error};
    if (device->desc.profile && kernel->stage == STAGE_COMPUTE)
        arena_attempt(&job.memory, audit_code, &job, error);
    arena_release(&job.memory);
}

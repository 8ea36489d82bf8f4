/* work.c: flattening a dispatch's or a draw's bindings, and the list of compiled variants that each kernel keeps. */
#include "gpu/work.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os.h"
#include "gpu/formats.h"

typedef struct variant {
    struct variant *next;
    void *pipeline;
    bool watches_loops;
    size_t key_bytes;
    unsigned char key[];
} variant;

static const SpvImageFormat image_formats[] = {
#define X(name, spirv, ...) [TREADLE_FORMAT_##name] = SpvImageFormat##spirv,
    GPU_FORMATS(X)
#undef X
};

gpu_slot_kind gpu_slot_kind_of(const program_binding *binding)
{
    if (binding->role == BINDING_PUSH_CONSTANTS)
        return SLOT_PUSH_CONSTANTS;
    if (binding->role == BINDING_ADDRESSES)
        return SLOT_ADDRESSES;
    if (binding->role == BINDING_COUNTER)
        return SLOT_STORAGE_BUFFER;
    switch (binding->resource->kind) {
    case TREADLE_RESOURCE_CONSTANTS: return binding->is_storage ? SLOT_STORAGE_BUFFER : SLOT_UNIFORM_BUFFER;
    case TREADLE_RESOURCE_TYPED_BUFFER: return binding->is_storage ? SLOT_STORAGE_TEXELS : SLOT_UNIFORM_TEXELS;
    case TREADLE_RESOURCE_SAMPLER: return SLOT_SAMPLER;
    case TREADLE_RESOURCE_TEXTURE:
        if (binding->role == BINDING_TEXTURE_SAMPLER)
            return SLOT_IMAGE_AND_SAMPLER;
        return binding->is_storage ? SLOT_STORAGE_IMAGE : SLOT_SAMPLED_IMAGE;
    default: return SLOT_STORAGE_BUFFER;
    }
}

uint32_t gpu_slot_length(const gpu_slot *slot)
{
    const device_binding *array = slot->bound;
    if (!slot->declared->resource->is_array || !array->element_count)
        return 1;
    /* In steps, so that a heap that grows seldom compiles anything. */
    uint32_t length = array->elements[array->element_count - 1].index + 2, step = 1;
    while (length > 8 * step)
        step *= 2;
    return ROUND_UP(length, step);
}

/* GPUs want a shader's integers signed as the format's are. Whole words in a buffer can be viewed either way. */
static void match_sign(gpu_slot *slot, treadle_error *error)
{
    const treadle_resource_info *resource = slot->declared->resource;
    const treadle_format_info *bound = treadle_format_get_info(slot->asked->format);
    const treadle_format_info *declared = treadle_format_get_info(resource->format);
    if (!bound || !declared || bound->encoding == declared->encoding || !gpu_format_is_integer(resource->format))
        return;
    bool wants_signed = declared->encoding == TREADLE_ENCODING_SINT;
    if (slot->asked->texture || bound->bits[0] != 32) {
        report_error(error, KIND_UNSUPPORTED, &resource->location,
                     "'%s' is a %s, so on a GPU it needs %s format, not %s", resource->name, resource->declaration,
                     wants_signed ? "a signed" : "an unsigned", bound->name);
        return;
    }
    slot->retyped = *slot->asked;
    slot->retyped.format =
        (treadle_format)((wants_signed ? TREADLE_FORMAT_R32I : TREADLE_FORMAT_R32UI) + bound->channel_count - 1);
    slot->bound = slot->asked = &slot->retyped;
}

static void add_stage(gpu_work *work, const device_stage *stage, treadle_error *error)
{
    const program_kernel *kernel = stage->kernel;
    if (kernel->binding_count > GPU_BINDING_LIMIT - work->slot_count) {
        report_error(error, KIND_LIMIT, &kernel->info.location, "'%s' uses %u resources; a GPU device binds at most %d",
                     kernel->info.name, work->slot_count + kernel->binding_count, GPU_BINDING_LIMIT);
        return;
    }
    work->stages[work->stage_count++] = *stage;
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        gpu_slot *slot = &work->slots[work->slot_count++];
        slot->declared = &kernel->bindings[i];
        slot->kind = gpu_slot_kind_of(slot->declared);
        slot->bound = slot->asked = &stage->bindings[i];
        match_sign(slot, error);
    }
}

void gpu_work_for_kernel(gpu_work *work, treadle_device *device, const device_stage *stage, treadle_error *error)
{
    work->device = device;
    work->draw = NULL;
    work->watches_loops = false;
    work->stage_count = work->slot_count = 0;
    memset(&work->key, 0, offsetof(gpu_key, bindings));
    add_stage(work, stage, error);
}

void gpu_work_for_draw(gpu_work *work, treadle_device *device, const device_draw *draw, treadle_error *error)
{
    gpu_work_for_kernel(work, device, &draw->vertex, error);
    add_stage(work, &draw->pixel, error);
    work->draw = draw->desc;
    work->key.pixel_hash = XXH3_64bits(draw->pixel.kernel->words, draw->pixel.kernel->word_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < draw->attribute_count; i++) {
        work->key.attributes[i].stride = (uint16_t)draw->attributes[i].stride;
        work->key.attributes[i].format = (uint8_t)draw->attributes[i].format;
        work->key.attributes[i].per_instance = draw->attributes[i].per_instance;
    }
    work->key.topology = draw->desc->topology;
    work->key.blend = draw->desc->blend;
    work->key.depth_test = draw->desc->depth_test;
    work->key.target_format = gpu_stored_format(draw->desc->target->desc.format);
}

static bool is_linear(const treadle_sampler *sampler)
{
    return sampler->min_filter == TREADLE_FILTER_LINEAR || sampler->mag_filter == TREADLE_FILTER_LINEAR;
}

static bool has_sampler(gpu_slot_kind kind)
{
    return kind == SLOT_SAMPLER || kind == SLOT_IMAGE_AND_SAMPLER;
}

static rewrite_binding describe_binding(gpu_slot_kind kind, const program_binding *declared,
                                        const device_binding *bound, treadle_error *error)
{
    rewrite_binding result = {0};
    const treadle_format_info *format = treadle_format_get_info(bound->format);
    result.lacks_alpha = format && format->channel_count < 4;
    if (has_sampler(kind) && bound->sampler.compare != TREADLE_COMPARE_NEVER) {
        result.compare = bound->sampler.compare;
        result.is_linear = is_linear(&bound->sampler);
    }
    if (kind == SLOT_STORAGE_IMAGE || kind == SLOT_STORAGE_TEXELS) {
        result.format = image_formats[kind == SLOT_STORAGE_IMAGE ? gpu_stored_format(bound->format) : bound->format];
        result.written = bound->format;
        if (result.format == SpvImageFormatUnknown)
            report_error(error, KIND_UNSUPPORTED, &declared->resource->location,
                         "'%s' is writable and %s, a format that GPUs cannot write from a shader",
                         declared->resource->name, format ? format->name : "untyped");
    }
    return result;
}

/* What its elements have in common. One of a heap that a shader cannot write is for another view to use. */
static rewrite_binding describe_array(const gpu_slot *slot)
{
    rewrite_binding all = {.array_length = gpu_slot_length(slot)};
    bool formats_differ = false;
    for (uint32_t i = 0; i < slot->bound->element_count; i++) {
        treadle_error ignored = {0};
        rewrite_binding one = describe_binding(slot->kind, slot->declared, &slot->bound->elements[i], &ignored);
        treadle_error_clear(&ignored);
        if (one.format) {
            formats_differ |= all.format && all.written != one.written;
            all.format = one.format;
            all.written = one.written;
        }
        if (one.compare) {
            all.comparisons_differ |= all.compare && (all.compare != one.compare || all.is_linear != one.is_linear);
            all.compare = one.compare;
            all.is_linear = one.is_linear;
        }
    }
    if (formats_differ) {
        all.format = SpvImageFormatUnknown;
        all.written = TREADLE_FORMAT_NONE;
    }
    return all;
}

/* Filters are left out of the key unless they matter, so that a change of sampler seldom compiles anything. */
static size_t fill_key(gpu_work *work, const gpu_traits *traits, treadle_error *error)
{
    bool filters_matter = false;
    for (uint32_t i = 0; i < work->slot_count; i++) {
        const gpu_slot *slot = &work->slots[i];
        treadle_format format = slot->bound->format;
        rewrite_binding *entry = &work->key.bindings[i];
        if (slot->declared->resource->is_array) {
            *entry = describe_array(slot);
            continue;
        }
        *entry = describe_binding(slot->kind, slot->declared, slot->bound, error);
        if ((slot->kind == SLOT_SAMPLED_IMAGE || slot->kind == SLOT_IMAGE_AND_SAMPLER) && format)
            entry->is_unfilterable = !traits->can_filter[gpu_stored_format(format)] && !gpu_format_is_integer(format);
        if (traits->lacks_lod_bias && has_sampler(slot->kind))
            memcpy(&entry->lod_bias_bits, &slot->bound->sampler.lod_bias, sizeof entry->lod_bias_bits);
        filters_matter |= entry->is_unfilterable != 0;
    }
    for (uint32_t i = 0; filters_matter && i < work->slot_count; i++)
        if (has_sampler(work->slots[i].kind) && !work->key.bindings[i].array_length)
            work->key.bindings[i].is_linear = is_linear(&work->slots[i].bound->sampler);
    return offsetof(gpu_key, bindings) + work->slot_count * sizeof(rewrite_binding);
}

void gpu_work_for_export(gpu_work *work, arena *memory, const program_kernel *kernel, treadle_error *error)
{
    device_binding *bindings = ARENA_ARRAY(memory, device_binding, kernel->binding_count);
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        const treadle_resource_info *resource = kernel->bindings[i].resource;
        if (resource->is_array)
            report_error(error, KIND_UNSUPPORTED, &resource->location,
                         "'%s' is an array of resources that is bindless, long or nested, which GLSL ES cannot say",
                         resource->name);
        bindings[i].format = resource->format;
        bindings[i].sampler =
            resource->sampler ? *resource->sampler : (treadle_sampler){.compare = TREADLE_COMPARE_LESS_EQUAL};
    }
    gpu_traits traits = {.lacks_lod_bias = true};
    memset(traits.can_filter, true, sizeof traits.can_filter);
    gpu_work_for_kernel(work, NULL, &(device_stage){.kernel = kernel, .bindings = bindings}, error);
    fill_key(work, &traits, error);
}

rewrite_options gpu_rewrite_options(const gpu_work *work, uint32_t stage)
{
    uint32_t first_slot = stage ? work->stages[0].kernel->binding_count : 0;
    return (rewrite_options){
        .bindings = work->key.bindings + first_slot,
        .first_slot = first_slot,
        .partner = work->draw ? work->stages[1 - stage].kernel : NULL,
        .target = work->draw ? work->draw->target->desc.format : TREADLE_FORMAT_NONE,
    };
}

typedef struct compilation {
    const gpu_work *work;
    const gpu_traits *traits;
    arena memory;
    void *pipeline;
    treadle_error *error;
} compilation;

static void warn_of_debugging(const program_kernel *kernel, arena *memory, treadle_error *error)
{
    spirv_module module;
    if (!spirv_module_read(&module, memory, kernel->words, kernel->word_count, kernel->info.name, error))
        return;
    SPIRV_FOR_EACH_IN_CODE (call, &module) {
        const char *set = call->opcode == SpvOpExtInst ? spirv_string(&module, spirv_word(call, 3)) : NULL;
        if (set && (!strcmp(set, PROGRAM_ASSERT_SET) || !strcmp(set, "NonSemantic.DebugPrintf"))) {
            report_warning(error, KIND_UNSUPPORTED, &kernel->info.location,
                           "printf and assert in '%s' do nothing on a GPU; they run on the cpu device",
                           kernel->info.name);
            return;
        }
    }
}

static void run_compilation(void *context)
{
    compilation *job = context;
    for (uint32_t i = 0; i < job->work->stage_count; i++)
        warn_of_debugging(job->work->stages[i].kernel, &job->memory, job->error);
    job->traits->compile(job->work, &job->memory, &job->pipeline, job->error);
}

static void *compile(const gpu_work *work, const gpu_traits *traits, treadle_error *error)
{
    uint64_t start_ns = os_time_ns();
    compilation job = {.work = work, .traits = traits, .error = error};
    arena_attempt(&job.memory, run_compilation, &job, error);
    arena_release(&job.memory);
    if (failed(error) && job.pipeline)
        traits->release(work->device, job.pipeline);
    work->device->statistics.compile_ms += (double)(os_time_ns() - start_ns) * 1e-6;
    return failed(error) ? NULL : job.pipeline;
}

static bool has_loops(const gpu_work *work)
{
    for (const device_stage *stage = work->stages; stage < work->stages + work->stage_count; stage++) {
        const uint32_t *words = stage->kernel->words;
        for (size_t at = SPIRV_HEADER_WORDS; at < stage->kernel->word_count; at += words[at] >> SpvWordCountShift)
            if ((words[at] & SpvOpCodeMask) == SpvOpLoopMerge)
                return true;
    }
    return false;
}

void *gpu_pipeline(gpu_work *work, const gpu_traits *traits, treadle_error *error)
{
    size_t key_bytes = failed(error) ? 0 : fill_key(work, traits, error);
    if (failed(error))
        return NULL;
    void **compiled = work->stages[0].compiled;
    for (variant *known = *compiled; known; known = known->next)
        if (known->key_bytes == key_bytes && !memcmp(known->key, &work->key, key_bytes)) {
            if (known->watches_loops)
                gpu_loop_watch_add(work, traits);
            return known->pipeline;
        }
    if (traits->loop_report && has_loops(work))
        gpu_loop_watch_add(work, traits);

    variant *fresh = heap_allocate(1, sizeof *fresh + key_bytes, error);
    if (!fresh)
        return NULL;
    *fresh = (variant){*compiled, compile(work, traits, error), work->watches_loops, key_bytes};
    if (!fresh->pipeline) {
        free(fresh);
        return NULL;
    }
    memcpy(fresh->key, &work->key, key_bytes);
    *compiled = fresh;
    return fresh->pipeline;
}

void gpu_release_pipelines(treadle_device *device, const gpu_traits *traits, void *compiled)
{
    for (variant *known = compiled, *next; known; known = next) {
        next = known->next;
        traits->release(device, known->pipeline);
        free(known);
    }
}

bool gpu_was_cancelled(treadle_device *device, const program_kernel *kernel, treadle_error *error)
{
    if (!atomic_exchange(&device->cancel_requested, false))
        return false;
    report_error(error, KIND_CANCELLED, kernel ? &kernel->info.location : NULL, "the work on %s was cancelled",
                 device->info.name);
    return true;
}

bool gpu_should_stop(treadle_device *device, uint64_t start_ns, const program_kernel *kernel, treadle_error *error)
{
    double limit = device->desc.timeout_seconds;
    if (gpu_was_cancelled(device, kernel, error))
        return true;
    if (limit <= 0 || (double)(os_time_ns() - start_ns) * 1e-9 <= limit)
        return false;
    diagnostic *hang =
        kernel ? report_error(error, KIND_HANG, &kernel->info.location, "'%s' did not finish on %s within %g s",
                              kernel->info.name, device->info.name, limit)
               : report_error(error, KIND_HANG, NULL, "%s was still busy after %g s", device->info.name, limit);
    diagnostic_help(hang, "the cpu device names the loop and the thread that do not end");
    return true;
}

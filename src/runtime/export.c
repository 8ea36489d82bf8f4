/* export.c: a kernel for other tools. It is compiled afresh, since the guards that suit the shader's own device say
 * nothing about where the result will run. */
#include <string.h>

#include "bundle/bundle.h"
#include "gles/translate.h"
#include "gpu/rewrite/rewrite.h"
#include "runtime/runtime.h"

typedef struct translation {
    treadle_shader *shader;
    const program_kernel *kernel; /* NULL for a bundle */
    treadle_error *error;
    const void *result;
    size_t size_bytes;
} translation;

static void translate(void *context)
{
    translation *job = context;
    job->result = gles_translate(&job->shader->exported.memory, job->kernel, job->error);
    job->size_bytes = job->result ? strlen(job->result) : 0;
}

/* So that the module runs without scalarBlockLayout. Another compiler's is left as it is. */
static void flatten(void *context)
{
    translation *job = context;
    rewrite_options options = {.has_scalar_layout = !job->shader->exported.rules.defines_bounds, .for_export = true};
    const program_kernel *flat = gpu_flatten(&job->shader->exported.memory, job->kernel, &options, job->error);
    job->result = flat ? flat->words : NULL;
    job->size_bytes = flat ? flat->word_count * sizeof *flat->words : 0;
}

static const program_kernel *recompile(treadle_shader *shader, const entry_point *entry, bool is_glsl,
                                       treadle_error *error)
{
    /* Vulkan can ask for robust buffers and images, but OpenGL ES has to be told everything. */
    program_guards guards = {.arithmetic = true,
                             .portable = true,
                             .buffer_bounds = is_glsl,
                             .image_bounds = is_glsl,
                             .standard_layout = true,
                             .single_sample = is_glsl};
    program *target = &shader->exported;
    arena_release(&target->memory);
    *target = (program){.is_exported = !is_glsl};
    /* The warnings were given the first time. */
    treadle_error again = {0};
    compile_program(shader->device, target, &shader->program.desc, guards, &again);
    error->status = again.status;
    for (size_t i = 0; failed(error) && i < treadle_report_count(again.report); i++)
        report_add_copy(&error->report, treadle_report_get(again.report, i));
    treadle_error_clear(&again);
    for (uint32_t i = 0; !failed(error) && i < MIN(target->kernels.count, shader->program.kernels.count); i++) {
        if (shader->entry_points.items[i] == entry)
            return target->kernels.items[i];
    }
    if (!failed(error))
        report_error(error, KIND_FILE, NULL, "what '%s' includes has changed since it was compiled", target->desc.path);
    return NULL;
}

static void make_bundle(void *context)
{
    translation *job = context;
    treadle_shader *shader = job->shader;
    arena *memory = &shader->exported.memory;
    const cpu_bundled **codes = ARENA_ARRAY(memory, const cpu_bundled *, shader->program.kernels.count);
    for (uint32_t i = 0; i < shader->program.kernels.count && !failed(job->error); i++) {
        entry_point *entry = shader->entry_points.items[i];
        treadle_shader_prepare(shader, arena_format(memory, "%u", i), job->error);
        if (!failed(job->error))
            codes[i] = cpu_bundle_kernel(memory, shader->device, &(device_stage){entry->kernel, entry->compiled, NULL},
                                         job->error);
    }
    if (!failed(job->error))
        job->result = bundle_write(memory, &shader->program, codes, &job->size_bytes);
}

static void export_bundle(translation *job)
{
    treadle_shader *shader = job->shader;
    arena_release(&shader->exported.memory);
    if (!shader->device->features.has_bundles)
        report_error(job->error, KIND_USAGE, NULL, "a bundle is made on the device 'cpu', not on '%s'",
                     shader->device->info.name);
    else if (shader->program.kernels.count || shader_find_kernel(shader, NULL, job->error))
        compile_step(shader->device, &shader->exported, make_bundle, job, job->error);
}

static void export_kernel(translation *job, const char *name, bool is_glsl)
{
    const entry_point *entry = shader_find_kernel(job->shader, name, job->error);
    if (entry && (job->kernel = recompile(job->shader, entry, is_glsl, job->error)))
        compile_step(job->shader->device, &job->shader->exported, is_glsl ? translate : flatten, job, job->error);
}

const void *treadle_shader_export(treadle_shader *shader, const char *kernel, treadle_language language,
                                  size_t *size_bytes, treadle_error *error)
{
    if (!given(shader, "shader", error) || !given(size_bytes, "place for the size", error))
        return NULL;
    translation job = {.shader = shader, .error = error};
    if (shader->program.is_bundle)
        report_error(error, KIND_UNSUPPORTED, &(treadle_location){.file = shader->program.desc.path},
                     "a bundle has no source to compile again");
    else if (language == TREADLE_LANGUAGE_BUNDLE)
        export_bundle(&job);
    else if (language == TREADLE_LANGUAGE_GLSL || language == TREADLE_LANGUAGE_SPIRV)
        export_kernel(&job, kernel, language == TREADLE_LANGUAGE_GLSL);
    else
        report_error(error, KIND_USAGE, NULL, "a kernel can be exported only as SPIR-V or GLSL, or in a bundle");
    *size_bytes = failed(error) ? 0 : job.size_bytes;
    return failed(error) ? NULL : job.result;
}

/* export.c: a kernel for other tools. It is compiled afresh, since the guards that suit the shader's own device say
 * nothing about where the result will run. */
#include <string.h>

#include "gles/translate.h"
#include "gpu/rewrite/rewrite.h"
#include "runtime/runtime.h"

typedef struct translation {
    program *target;
    const program_kernel *kernel;
    treadle_error *error;
    const void *result;
    size_t size_bytes;
} translation;

static void translate(void *context)
{
    translation *job = context;
    job->result = gles_translate(&job->target->memory, job->kernel, job->error);
    job->size_bytes = job->result ? strlen(job->result) : 0;
}

/* So that the module runs without scalarBlockLayout. Another compiler's is left as it is. */
static void flatten(void *context)
{
    translation *job = context;
    rewrite_options options = {.has_scalar_layout = !job->target->rules.defines_bounds, .for_export = true};
    const program_kernel *flat = gpu_flatten(&job->target->memory, job->kernel, &options, job->error);
    job->result = flat ? flat->words : NULL;
    job->size_bytes = flat ? flat->word_count * sizeof *flat->words : 0;
}

static const program_kernel *recompile(treadle_shader *shader, const entry_point *entry, bool is_glsl,
                                       treadle_error *error)
{
    /* Vulkan can ask for robust buffers and images, but OpenGL ES has to be told everything. */
    program_guards guards = {.arithmetic = true,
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

const void *treadle_shader_export(treadle_shader *shader, const char *kernel, treadle_language language,
                                  size_t *size_bytes, treadle_error *error)
{
    if (!given(shader, "shader", error) || !given(size_bytes, "place for the size", error))
        return NULL;
    *size_bytes = 0;
    bool is_glsl = language == TREADLE_LANGUAGE_GLSL;
    if (!is_glsl && language != TREADLE_LANGUAGE_SPIRV) {
        report_error(error, KIND_USAGE, NULL, "a kernel can be exported only as SPIR-V or GLSL");
        return NULL;
    }
    const entry_point *entry = shader_find_kernel(shader, kernel, error);
    const program_kernel *fresh = entry ? recompile(shader, entry, is_glsl, error) : NULL;
    if (!fresh)
        return NULL;
    translation job = {&shader->exported, fresh, error, NULL, 0};
    compile_step(shader->device, &shader->exported, is_glsl ? translate : flatten, &job, error);
    *size_bytes = failed(error) ? 0 : job.size_bytes;
    return failed(error) ? NULL : job.result;
}

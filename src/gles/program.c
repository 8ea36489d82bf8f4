/* program.c: giving a dispatch's or a draw's stages to the driver: GLSL ES as it was written, anything else translated.
 * What the driver lacks is refused by name before it can fail to link. */
#include "gles/state.h"

#include <stdlib.h>
#include <string.h>

enum { LOG_BYTES = 2048 };

static void report_rejection(const gles_state *gl, const program_kernel *kernel, char *log, treadle_error *error)
{
    for (size_t length = strlen(log); length && log[length - 1] == '\n';)
        log[--length] = '\0';
    const char *gpu = gl->owner->info.description;
    diagnostic *subject =
        kernel ? report_error(error, kernel->program->is_glsl_es ? KIND_COMPILE : KIND_UNSUPPORTED,
                              &kernel->info.location, "the driver of %s does not accept '%s'", gpu, kernel->info.name)
               : report_error(error, KIND_DEVICE, NULL, "the driver of %s does not accept one of treadle's own kernels",
                              gpu);
    diagnostic_note(subject, NULL, "%s", log);
}

GLuint gles_link(gles_state *gl, const char *const *sources, uint32_t count, const program_kernel *kernel,
                 treadle_error *error)
{
    const gles_api *api = &gl->api;
    GLuint name = api->CreateProgram();
    GLint is_good = GL_TRUE;
    char log[LOG_BYTES] = "";
    for (uint32_t i = 0; i < count && is_good; i++) {
        GLuint shader = api->CreateShader(count == 1 ? GL_COMPUTE_SHADER : i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        api->ShaderSource(shader, 1, &sources[i], NULL);
        api->CompileShader(shader);
        api->GetShaderiv(shader, GL_COMPILE_STATUS, &is_good);
        api->GetShaderInfoLog(shader, sizeof log, NULL, log);
        api->AttachShader(name, shader);
        api->DeleteShader(shader);
    }
    if (is_good) {
        api->LinkProgram(name);
        api->GetProgramiv(name, GL_LINK_STATUS, &is_good);
        api->GetProgramInfoLog(name, sizeof log, NULL, log);
    }
    if (is_good)
        return name;
    api->DeleteProgram(name);
    report_rejection(gl, kernel, log, error);
    return 0;
}

static void check_extensions(const gles_state *gl, const program_kernel *kernel, const char *source, arena *memory,
                             treadle_error *error)
{
    static const char directive[] = "\n#extension ", required[] = " : require";
    for (const char *at = source; (at = strstr(at, directive)) != NULL && !failed(error);) {
        at += strlen(directive);
        const char *name = arena_substring(memory, at, strcspn(at, " "));
        if (!strncmp(at + strlen(name), required, strlen(required)) && !gles_list_has(gl->extensions, name))
            report_error(error, KIND_UNSUPPORTED, &kernel->info.location, "'%s' needs %s, which %s does not offer",
                         kernel->info.name, name, gl->owner->info.description);
    }
}

static void check_counts(const gles_state *gl, const program_kernel *kernel, const gles_units *before,
                         const gles_units *after, treadle_error *error)
{
    static const struct {
        gles_unit_kind kind;
        GLenum limits[3]; /* by stage */
        const char *what;
    } rows[] = {
        {UNIT_UNIFORM_BUFFER,
         {GL_MAX_COMPUTE_UNIFORM_BLOCKS, GL_MAX_VERTEX_UNIFORM_BLOCKS, GL_MAX_FRAGMENT_UNIFORM_BLOCKS},
         "constant buffers"},
        {UNIT_STORAGE_BUFFER,
         {GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS, GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS,
          GL_MAX_FRAGMENT_SHADER_STORAGE_BLOCKS},
         "buffers and counters"},
        {UNIT_IMAGE,
         {GL_MAX_COMPUTE_IMAGE_UNIFORMS, GL_MAX_VERTEX_IMAGE_UNIFORMS, GL_MAX_FRAGMENT_IMAGE_UNIFORMS},
         "image units"},
        {UNIT_TEXTURE,
         {GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS, GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS, GL_MAX_TEXTURE_IMAGE_UNITS},
         "pairs of texture and sampler"},
    };
    const char *gpu = gl->owner->info.description;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        uint32_t used = after->counts[rows[i].kind] - before->counts[rows[i].kind];
        uint32_t limit = (uint32_t)gles_integer(gl, rows[i].limits[kernel->stage]);
        if (used > limit)
            report_error(error, KIND_LIMIT, &kernel->info.location,
                         "'%s' uses %u %s, and %s allows %u in such a shader", kernel->info.name, used, rows[i].what,
                         gpu, limit);
    }
    uint32_t most_bytes = (uint32_t)gles_integer(gl, GL_MAX_UNIFORM_BLOCK_SIZE);
    for (const program_binding *binding = kernel->bindings; binding < kernel->bindings + kernel->binding_count;
         binding++)
        if (gpu_slot_kind_of(binding) == SLOT_UNIFORM_BUFFER && binding->resource->stride_bytes > most_bytes)
            report_error(error, KIND_LIMIT, &binding->resource->location,
                         "'%s' has %u bytes, and %s allows %u in one constant buffer", binding->resource->name,
                         binding->resource->stride_bytes, gpu, most_bytes);
}

/* The last unit, which no shader is likely to have chosen. */
static GLuint loop_report_unit(const gles_state *gl)
{
    return (GLuint)gles_integer(gl, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS) - 1;
}

static GLuint link_work(gles_state *gl, const gpu_work *work, const char **sources, arena *memory, treadle_error *error)
{
    for (uint32_t i = 0; i < work->stage_count && work->watches_loops; i++)
        sources[i] = gpu_watch_loops_in_glsl(memory, sources[i], loop_report_unit(gl));
    return gles_link(gl, sources, work->stage_count, work->stages[0].kernel, error);
}

static void link_translated(gles_state *gl, const gpu_work *work, gles_program *linked, gles_units *units,
                            arena *memory, treadle_error *error)
{
    const char *sources[2];
    for (uint32_t i = 0; i < work->stage_count; i++) {
        gles_units before = *units;
        sources[i] = gles_translate_stage(memory, work, i, gl->version, units, error);
        if (!sources[i])
            return;
        check_extensions(gl, work->stages[i].kernel, sources[i], memory, error);
        check_counts(gl, work->stages[i].kernel, &before, units, error);
    }
    if (failed(error))
        return;
    linked->has_flat_inputs = work->draw && strstr(sources[1], " flat in ");
    linked->name = link_work(gl, work, sources, memory, error);
}

/* A shader whose bindings or layout suit only its own host program is translated after all, so that it gives the same
 * results as on other devices, and its author is told. */
static void link_as_written(gles_state *gl, const gpu_work *work, gles_program *linked, gles_units *units,
                            arena *memory, treadle_error *error)
{
    const program_kernel *kernel = work->stages[0].kernel;
    const char *source = gles_own_source(memory, kernel->program);
    linked->name = link_work(gl, work, &source, memory, error);
    const char *misfit = linked->name ? gles_inspect(gl, work, linked, units, memory, error) : NULL;
    if (!misfit)
        return;
    report_warning(error, KIND_UNSUPPORTED, &kernel->info.location,
                   "the driver gets a translation of this shader, since %s", misfit);
    gl->api.DeleteProgram(linked->name);
    linked->name = 0;
    linked->uniform_count = 0;
    *units = (gles_units){0};
}

typedef struct compilation {
    const gpu_work *work;
    gles_program *linked;
    arena *memory;
    treadle_error *error;
} compilation;

static void compile(void *context)
{
    const compilation *job = context;
    const gpu_work *work = job->work;
    gles_state *gl = work->device->state;
    gles_program *linked = job->linked;
    gles_units units = {0};
    if (work->stages[0].kernel->program->is_glsl_es)
        link_as_written(gl, work, linked, &units, job->memory, job->error);
    if (!linked->name)
        link_translated(gl, work, linked, &units, job->memory, job->error);
    if (failed(job->error))
        return;
    for (uint32_t i = 0; i < work->slot_count; i++)
        linked->slots[i].size_location =
            gl->api.GetUniformLocation(linked->name, arena_format(job->memory, REWRITE_SIZE_NAME, i));
    if (work->watches_loops)
        ARRAY_PUSH(job->memory, units.list,
                   (gles_unit){UNIT_STORAGE_BUFFER, loop_report_unit(gl), work->slot_count - 1, NO_SAMPLER});
    linked->unit_count = units.list.count;
    linked->units = arena_copy(&linked->memory, units.list.items, units.list.count * sizeof *units.list.items);
    if (!linked->units)
        report_out_of_memory(job->error);
}

void gles_compile(const gpu_work *work, arena *memory, void **result, treadle_error *error)
{
    gles_state *gl = work->device->state;
    gles_program *linked = *result = heap_allocate(1, sizeof *linked + work->slot_count * sizeof *linked->slots, error);
    if (!linked)
        return;
    linked->slot_count = work->slot_count;
    if (!gles_enter(gl, error))
        return;
    arena_attempt(memory, compile, &(compilation){work, linked, memory, error}, error);
    gles_leave(gl, "compile a kernel", error);
}

void gles_release(treadle_device *device, void *compiled)
{
    gles_state *gl = device->state;
    gles_program *linked = compiled;
    if (gles_enter_quietly(gl)) {
        gl->api.DeleteProgram(linked->name);
        for (uint32_t i = 0; i < linked->slot_count; i++)
            gl->api.DeleteBuffers(1, &linked->slots[i].constants);
        gles_leave_quietly(gl);
    }
    arena_release(&linked->memory);
    free(linked);
}

/* glsl.c: compiles GLSL for Vulkan under glslang's relaxed rules, which also take OpenGL's plain uniforms and atomic
 * counters, and hands the module to the SPIR-V front end. What glslang drops on the way is then put back. */
#include "glsl/glsl.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "glsl/glslang.h"
#include "glsl/stages.h"
#include "spirv/front_end.h"
#include "spirv/source_files.h"

enum { COMPUTE_VERSION = 430, INT64_VERSION = 450, VULKAN_VERSION = 450, INCLUDE_COUNT_LIMIT = 10000 };

typedef struct compilation {
    program *target;
    treadle_error *error;
    glsl_outline outline;
    glsl_marks marks;
    bool sees_vulkan; /* the macro */
    int32_t includers[SOURCE_INCLUDE_DEPTH_LIMIT];
    source_include include; /* the one being looked for */
    int32_t found;
    uint32_t include_count;
    bool frees_keywords, needs_vulkan_1_2, keeps_uncalled;
    glslang_result result; /* on the heap, until it has been copied */
    const char *log;
    const uint32_t *words;
} compilation;

/* glslang's frames must unwind normally, and its results be freed, so allocations near it are protected again. */
static void protect(compilation *job, void (*work)(void *context))
{
    arena_attempt(&job->target->memory, work, job, job->error);
}

static void search_include(void *context)
{
    compilation *job = context;
    job->found = source_find_include(job->target, &job->include, job->error);
}

static glslang_file file_for_glslang(const compilation *job, uint32_t index)
{
    const program_source *source = &job->target->sources.items[index];
    return (glslang_file){source->path, index < job->outline.text_count ? job->outline.texts[index] : source->text,
                          source->size_bytes};
}

static bool find_include(void *context, const char *name, bool is_angled, size_t depth, glslang_file *found)
{
    compilation *job = context;
    if (failed(job->error))
        return false;
    treadle_location where = {.file = job->target->sources.items[job->includers[depth - 1]].path};
    if (depth == SOURCE_INCLUDE_DEPTH_LIMIT || ++job->include_count > INCLUDE_COUNT_LIMIT) {
        report_error(job->error, KIND_TOO_LARGE, &where, "includes pass the limit of %d deep or %d in all",
                     SOURCE_INCLUDE_DEPTH_LIMIT, INCLUDE_COUNT_LIMIT);
        return false;
    }
    job->include = (source_include){name, is_angled, job->includers, (uint32_t)depth, NULL};
    protect(job, search_include);
    if (job->found == SOURCE_NONE || failed(job->error))
        return false;
    *found = file_for_glslang(job, (uint32_t)job->found);
    job->includers[depth] = job->found;
    return true;
}

static bool is_macro(const compilation *job, const char *define)
{
    return !isdigit((unsigned char)*define) &&
           !map_get(&job->outline.specialization_constants, define, strcspn(define, "=")) &&
           !map_get(&job->outline.godot_versions, define, strcspn(define, "="));
}

/* These versions have compute shaders as an extension, which glslang does not allow them. */
static bool is_old_desktop(const compilation *job)
{
    return job->outline.version && job->outline.version < COMPUTE_VERSION && !job->outline.is_es;
}

/* Nor does it know the functions of 64-bit integers before 4.50, and would take min() of two as that of doubles.
 * 0 keeps the shader's own version. */
static int raised_version(const compilation *job)
{
    if (!job->outline.version || job->outline.version >= INT64_VERSION || job->outline.is_es)
        return 0;
    for (uint32_t i = 0; i < job->target->sources.count; i++)
        if (strstr(job->target->sources.items[i].text, "_int64"))
            return INT64_VERSION;
    return is_old_desktop(job) ? COMPUTE_VERSION : 0;
}

static const char *make_preamble(compilation *job, bool is_for_opengl)
{
    arena *memory = &job->target->memory;
    const char *preamble =
        arena_format(memory, "#extension GL_GOOGLE_include_directive : enable\n%s%s%s%s%s\n",
                     job->sees_vulkan ? "" : "#undef VULKAN\n",
                     is_old_desktop(job) ? "#extension GL_ARB_compute_shader : enable\n" : "",
                     is_for_opengl ? "" : glsl_counter_macros, job->frees_keywords ? glsl_keyword_macros : "",
                     job->outline.godot_defines ? job->outline.godot_defines : "");
    for (const char *const *define = job->target->desc.defines; define && *define; define++) {
        const char *sign = strchr(*define, '=');
        if (is_macro(job, *define))
            preamble = arena_format(memory, "%s#undef %.*s\n#define %.*s %s\n", preamble, (int)strcspn(*define, "="),
                                    *define, (int)strcspn(*define, "="), *define, sign ? sign + 1 : "1");
    }
    return preamble;
}

static void copy_result(void *context)
{
    compilation *job = context;
    arena *memory = &job->target->memory;
    job->log = arena_string(memory, job->result.log);
    if (job->result.words)
        job->words = arena_copy(memory, job->result.words, job->result.word_count * sizeof(uint32_t));
}

static void run_glslang(compilation *job, bool is_for_opengl)
{
    const char *preamble = make_preamble(job, is_for_opengl);
    job->include_count = 0;
    job->words = NULL;
    job->result = glslang_run(&(glslang_request){file_for_glslang(job, 0), preamble, raised_version(job), is_for_opengl,
                                                 job->needs_vulkan_1_2, find_include, job, job->keeps_uncalled});
    protect(job, copy_result);
    free(job->result.words);
    free(job->result.log);
    if (!job->log && !failed(job->error))
        report_out_of_memory(job->error);
}

static bool read_result(compilation *job, spirv_module *module)
{
    if (!failed(job->error) && (!job->words || !module->words))
        glsl_report_log(job->target, job->log, !job->words, job->error);
    return !failed(job->error) && spirv_module_read(module, &job->target->memory, job->words, job->result.word_count,
                                                    job->target->desc.path, job->error);
}

static bool compile_for_vulkan(compilation *job, spirv_module *module)
{
    run_glslang(job, false);
    if (!job->words && job->log && (strstr(job->log, "at least SPIR-V") || strstr(job->log, "targeted SPIR-V"))) {
        job->needs_vulkan_1_2 = true;
        run_glslang(job, false);
    }
    if (!job->words && job->log && (strstr(job->log, "unexpected SAMPLER") || strstr(job->log, "unexpected TEXTURE"))) {
        job->frees_keywords = true;
        run_glslang(job, false);
    }
    if (!job->words && !failed(job->error) && job->outline.counter_parameter.file)
        report_error(job->error, KIND_UNSUPPORTED, &job->outline.counter_parameter,
                     "an atomic counter as a parameter is not supported: name the counter in the function");
    return read_result(job, module) && glsl_repair(job->target, module, job->error);
}

static void locate(const compilation *job, const char *name, treadle_location *where)
{
    const treadle_location *found = map_get(&job->outline.declarations, name, strcspn(name, "["));
    if (found)
        *where = *found;
}

static void describe_counter(treadle_resource_info *resource)
{
    resource->other_name = NULL;
    resource->declaration = "atomic_uint";
    if (resource->element->shape == TREADLE_SHAPE_STRUCT)
        resource->element = resource->element->members[0]->type;
}

static void describe_resource(compilation *job, treadle_resource_info *resource)
{
    locate(job, resource->name, &resource->location);
    if (resource->slot == 0 && !job->marks.of_vulkan) /* glslang gives 0 to whatever has no binding */
        resource->alias_of = NULL;
    const char *subscript = strchr(resource->name, '[');
    if (subscript && job->outline.is_es) /* in OpenGL each element has a binding of its own */
        resource->slot += (int32_t)strtol(subscript + 1, NULL, 10);
    const treadle_type *fields = resource->header ? resource->header : resource->element;
    for (uint32_t i = 0; fields && i < fields->member_count; i++)
        locate(job, fields->members[i]->name, &((treadle_member *)fields->members[i])->location);
    if (strcmp(resource->name, GLSL_GLOBALS_NAME) == 0) {
        resource->slot = resource->space = -1;
        resource->location = fields->members[0]->location;
    }
}

/* Whether a GLES driver could take the source, and find the resources where the reflection says they are. */
static bool suits_gles_driver(const compilation *job, const spirv_module *module)
{
    const program *target = job->target;
    bool suits = job->outline.is_es && job->outline.group_size.file && !job->outline.late_version.file &&
                 !job->outline.has_driver_layout && target->sources.count == 1 &&
                 !job->outline.specialization_constants.count && !map_find(&job->outline.declarations, "include");
    SPIRV_FOR_EACH_GLOBAL (each, module)
        suits &= each->opcode != SpvOpSpecConstant;
    for (uint32_t i = 0; i < target->kernels.items[0]->binding_count; i++) {
        const program_binding *binding = &target->kernels.items[0]->bindings[i];
        const treadle_resource_info *resource = binding->resource;
        suits &= binding->role != BINDING_PUSH_CONSTANTS && !resource->is_array && resource->space <= 0 &&
                 resource->kind != TREADLE_RESOURCE_SAMPLER &&
                 !(job->outline.has_nonzero_offset && strcmp(resource->declaration, "atomic_uint") == 0);
    }
    return suits;
}

/* Runs treadle's own preprocessor, which also loads the files that the shader includes. */
static bool survey(compilation *job)
{
    arena *memory = &job->target->memory;
    const char *const defines[] = {arena_format(memory, "__VERSION__=%d", job->outline.version),
                                   job->outline.is_es ? "GL_ES"
                                   : job->sees_vulkan ? "VULKAN=100"
                                                      : NULL,
                                   NULL};
    hlsl_tokens tokens = hlsl_preprocess_glsl(job->target, defines, job->error);
    if (failed(job->error) || !glsl_check_limits(memory, tokens, job->error))
        return false;
    job->marks = glsl_find_marks(tokens);
    glsl_find_loose_blocks(job->target, tokens, &job->outline, job->marks);
    return true;
}

/* An ES shader must mean here what it means to a GLES driver. Any other is for the API that its version suggests,
 * unless it then says what only the other takes. */
static bool choose_dialect(compilation *job)
{
    const glsl_outline *outline = &job->outline;
    job->sees_vulkan =
        !outline->is_es && (outline->is_godot || !outline->version || outline->version >= VULKAN_VERSION);
    if (!survey(job))
        return false;
    if (outline->is_es || !(job->sees_vulkan ? job->marks.of_opengl : job->marks.of_vulkan && !job->marks.of_opengl))
        return true;
    job->sees_vulkan = !job->sees_vulkan;
    return survey(job);
}

/* Vulkan takes a missing size as 1, which is seldom meant. OpenGL does not link it. */
static void report_no_group_size(const compilation *job)
{
    const treadle_location *where = &job->target->kernels.items[0]->info.location;
    diagnostic *subject = job->marks.of_vulkan || job->outline.is_godot
                              ? report_warning(job->error, KIND_COMPILE, where,
                                               "the shader has no group size, so each group is one thread")
                              : report_error(job->error, KIND_COMPILE, where,
                                             "the shader has no group size, so OpenGL would not link it");
    diagnostic_help(subject, "add layout(local_size_x = 1) in;");
}

/* Apart from the kernel, which an uncalled function must not change or fail. */
static void compile_uncalled(compilation job)
{
    job.keeps_uncalled = true;
    run_glslang(&job, false);
    program_kernel all = {.program = job.target, .words = job.words, .word_count = job.result.word_count};
    if (job.words)
        job.target->uncalled = arena_copy(&job.target->memory, &all, sizeof all);
}

void glsl_compile(program *target, treadle_error *error)
{
    if (!source_prepare_shader(target, error))
        return;
    compilation job = {.target = target, .error = error, .outline = glsl_read_outline(target)};
    if (!choose_dialect(&job))
        return;
    if (target->sources.count > 1)
        job.outline = glsl_read_outline(target);
    spirv_module module = {0};
    if (!compile_for_vulkan(&job, &module))
        return;
    bool has_initializers = strstr(job.log, "Ignoring initializer") != NULL;
    bool has_own_bindings = glsl_split_counters(target, &module, error);
    if (!failed(error))
        spirv_compile_words(target, module.words, module.word_count, error);
    if (failed(error))
        return;

    if (target->wants_uncalled)
        compile_uncalled(job);
    if (job.outline.late_version.file)
        report_warning(error, KIND_COMPILE, &job.outline.late_version,
                       "OpenGL ES wants #version on the first line, and some drivers refuse it anywhere else");
    if (job.outline.group_size.file)
        target->kernels.items[0]->info.location = job.outline.group_size;
    else if (!job.marks.has_group_size)
        report_no_group_size(&job);
    for (uint32_t i = 0; i < target->info.resource_count; i++) {
        treadle_resource_info *resource = (treadle_resource_info *)target->info.resources[i];
        if (resource->other_name && strcmp(resource->other_name, GLSL_COUNTER_INSTANCE) == 0)
            describe_counter(resource);
        describe_resource(&job, resource);
    }
    target->is_glsl_es = has_own_bindings && suits_gles_driver(&job, &module);
    for (uint32_t i = 0; has_initializers && i < target->info.resource_count; i++) {
        if (strcmp(target->info.resources[i]->name, GLSL_GLOBALS_NAME) != 0)
            continue;
        run_glslang(&job, true);
        if (read_result(&job, &module))
            glsl_read_defaults(target, &module, (treadle_resource_info *)target->info.resources[i]);
    }
}

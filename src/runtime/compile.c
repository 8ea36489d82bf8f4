/* compile.c: reads a shader's source and hands it to the front end for its language. */
#include <string.h>

#include "base/os.h"
#include "bundle/bundle.h"
#include "glsl/glsl.h"
#include "hlsl/hlsl.h"
#include "runtime/runtime.h"
#include "spirv/front_end.h"

enum { SOURCE_LIMIT_MIB = 16, MEMORY_LIMIT_MIB = 1024 };

static const struct {
    const char *extensions[6]; /* ending in NULL */
    void (*compile)(program *target, treadle_error *error);
} languages[] = {
    [TREADLE_LANGUAGE_HLSL] = {{".hlsl", ".hlsli", ".cginc", ".csh", ".usf"}, hlsl_compile},
    [TREADLE_LANGUAGE_EFFECTS] = {{".fx", ".fxh"}, hlsl_compile},
    [TREADLE_LANGUAGE_UNITY] = {{".compute"}, hlsl_compile},
    [TREADLE_LANGUAGE_GLSL] = {{".comp", ".glsl"}, glsl_compile},
    [TREADLE_LANGUAGE_SPIRV] = {{".spv"}, spirv_compile},
    [TREADLE_LANGUAGE_BUNDLE] = {{".treadle"}, bundle_read},
};

typedef struct compilation {
    program *target;
    const treadle_shader_desc *desc;
    treadle_error *error;
} compilation;

/* No HLSL starts with SPIR-V's magic number or with #version. */
static treadle_language language_of_source(const char *source)
{
    if (text_starts_with(source, "\x03\x02\x23\x07"))
        return TREADLE_LANGUAGE_SPIRV;
    if (text_starts_with(source, BUNDLE_MAGIC))
        return TREADLE_LANGUAGE_BUNDLE;
    source += strspn(source, " \t\r\n");
    return strncmp(source, "#version", strlen("#version")) ? TREADLE_LANGUAGE_HLSL : TREADLE_LANGUAGE_GLSL;
}

static treadle_language choose_language(const treadle_shader_desc *desc, const char *source, treadle_error *error)
{
    if (desc->language)
        return desc->language;
    const char *extension = desc->path ? os_path_extension(desc->path) : "";
    for (size_t language = 1; language < COUNT_OF(languages); language++) {
        for (const char *const *known = languages[language].extensions; *known; known++) {
            if (text_equal_ignoring_case(extension, *known))
                return (treadle_language)language;
        }
    }
    if (desc->source && !extension[0])
        return language_of_source(source);
    diagnostic_help(report_error(error, KIND_USAGE, NULL, "cannot tell the language of '%s' from its name", desc->path),
                    "end the name in .hlsl, .fx, .compute, .comp, .glsl or .spv, or give the language (--language)");
    return TREADLE_LANGUAGE_AUTO;
}

static const char *const *copy_list(arena *memory, const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    const char **copy = ARENA_ARRAY(memory, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        copy[i] = arena_string(memory, list[i]);
    return copy;
}

static const char *read_source(arena *memory, const treadle_shader_desc *desc, size_t *size_bytes, treadle_error *error)
{
    const size_t limit_bytes = (size_t)SOURCE_LIMIT_MIB << 20;
    if (!desc->source)
        return os_file_read(memory, desc->path, limit_bytes, size_bytes, error);
    *size_bytes = desc->source_size ? desc->source_size : strlen(desc->source);
    if (*size_bytes <= limit_bytes)
        return arena_substring(memory, desc->source, *size_bytes);
    report_error(error, KIND_TOO_LARGE, NULL, "the shader's source is larger than the limit of %d MiB",
                 SOURCE_LIMIT_MIB);
    return NULL;
}

static void finish_info(program *target)
{
    const treadle_kernel_info **kernels =
        ARENA_ARRAY(&target->memory, const treadle_kernel_info *, target->kernels.count);
    for (uint32_t i = 0; i < target->kernels.count; i++)
        kernels[i] = &target->kernels.items[i]->info;
    const char **files = ARENA_ARRAY(&target->memory, const char *, target->sources.count);
    for (uint32_t i = 0; i < target->sources.count; i++)
        files[i] = target->sources.items[i].path;
    target->info.path = target->desc.path;
    target->info.language = target->desc.language;
    target->info.kernels = kernels;
    target->info.kernel_count = target->kernels.count;
    target->info.files = files;
    target->info.file_count = target->sources.count;
}

static void compile(void *context)
{
    const compilation *job = context;
    program *target = job->target;
    arena *memory = &target->memory;
    treadle_shader_desc *desc = &target->desc;
    *desc = *job->desc;
    const char *source = read_source(memory, job->desc, &desc->source_size, job->error);
    if (!source)
        return;
    if (text_starts_with(source, "\xef\xbb\xbf")) {
        source += 3;
        desc->source_size -= 3;
    }
    desc->source = source;
    if (!(desc->language = choose_language(job->desc, source, job->error)))
        return;
    desc->path = arena_string(memory, desc->path ? desc->path : "<source>");
    desc->defines = copy_list(memory, desc->defines);
    desc->include_folders = copy_list(memory, desc->include_folders);
    ARRAY_PUSH(memory, target->sources, (program_source){desc->path, source, desc->source_size});
    languages[desc->language].compile(target, job->error);
    if (!failed(job->error))
        finish_info(target);
}

void compile_step(treadle_device *device, program *target, void (*work)(void *context), void *context,
                  treadle_error *error)
{
    uint64_t started_ns = os_time_ns();
    if (!arena_protect(&target->memory, work, context))
        report_error(error, KIND_TOO_LARGE, &(treadle_location){.file = target->desc.path},
                     "compiling this shader needs more memory than there is, or than the limit of %d MiB",
                     MEMORY_LIMIT_MIB);
    device->statistics.compile_ms += (double)(os_time_ns() - started_ns) / 1e6;
}

static void check_bundle_use(const treadle_device *device, const program *target, treadle_error *error)
{
    const treadle_device_desc *options = &device->desc;
    const treadle_location where = {.file = target->desc.path};
    if (device->functions->dispatch && !device->features.has_bundles)
        report_error(error, KIND_UNSUPPORTED, &where, "a bundle runs on the device 'cpu', not on '%s'", options->name);
    else if (options->check || options->trace || options->shuffle || options->low_precision || options->coverage ||
             options->time_lines)
        report_error(error, KIND_UNSUPPORTED, &where,
                     "watching a kernel, or changing its order or precision, needs the shader's source, not a bundle");
    else if (*target->desc.defines)
        report_error(error, KIND_USAGE, &where, "a bundle is already compiled, so it cannot take '%s'",
                     *target->desc.defines);
}

void compile_program(treadle_device *device, program *target, const treadle_shader_desc *desc, program_guards guards,
                     treadle_error *error)
{
    if (!desc->path && !desc->source)
        report_error(error, KIND_USAGE, NULL, "a shader needs a path or its source");
    else if ((size_t)desc->language >= COUNT_OF(languages))
        report_error(error, KIND_USAGE, NULL, "there is no language %d", (int)desc->language);
    if (failed(error) || !check_reserved(desc->reserved, sizeof desc->reserved, "treadle_shader_desc", error))
        return;
    target->memory.limit_bytes = (size_t)MEMORY_LIMIT_MIB << 20;
    target->guards = guards;
    compile_step(device, target, compile, &(compilation){target, desc, error}, error);
    if (target->is_bundle && !failed(error))
        check_bundle_use(device, target, error);
}

/* fuzz.c: turns a fuzzer's bytes into a shader, and judges what the front ends make of it. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/import/import.h"
#include "runtime/runtime.h"
#include "spirv/validate.h"

static const char *give_include(void *context, const char *name, const char *includer)
{
    (void)name, (void)includer;
    return context;
}

treadle_shader_desc fuzz_describe_text(const uint8_t *data, size_t size)
{
    char *copy = calloc(size + 1, 1);
    memcpy(copy, data, size);
    char *feed = memchr(copy, '\f', size);
    treadle_language language = strstr(copy, "#pragma kernel") ? TREADLE_LANGUAGE_UNITY
                                : strstr(copy, "technique")    ? TREADLE_LANGUAGE_EFFECTS
                                                               : TREADLE_LANGUAGE_HLSL;
    return (treadle_shader_desc){.path = "input",
                                 .source = copy,
                                 .source_size = feed ? (size_t)(feed - copy) : size,
                                 .language = language,
                                 .include = give_include,
                                 .include_context = feed ? feed + 1 : copy + size,
                                 .hlsl_2021 = size % 2};
}

void fuzz_release(treadle_shader_desc *desc)
{
    free((void *)desc->source);
}

void fuzz_require(bool holds, const char *promise, const treadle_error *error)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n%s", promise, treadle_error_message(error));
    abort();
}

static void check_resource(const treadle_resource_info *resource, const treadle_error *error)
{
    fuzz_require(resource->name && resource->declaration, "a resource has a name and a declaration", error);
    if (resource->kind != TREADLE_RESOURCE_CONSTANTS && resource->kind != TREADLE_RESOURCE_STRUCTURED_BUFFER)
        return;
    treadle_field last = {0};
    treadle_type_get_field(resource->element, resource->element->scalar_count - 1, &last);
    fuzz_require(last.offset_bytes <= resource->element->size_bytes &&
                     resource->element->size_bytes <= resource->stride_bytes,
                 "an element fits its stride", error);
}

typedef struct import_job {
    arena memory;
    const program_kernel *kernel;
    treadle_error error;
} import_job;

/* The CPU device is the one reader of a kernel's code that is our own. It may refuse what it does not support. */
static void import(void *context)
{
    import_job *job = context;
    import_binding *bindings = ARENA_ARRAY(&job->memory, import_binding, job->kernel->binding_count);
    for (uint32_t i = 0; i < job->kernel->binding_count; i++)
        bindings[i].format = job->kernel->bindings[i].resource->format;
    import_options options = {bindings, .wave_size = 32, .is_checked = job->kernel->word_count % 2};
    import_kernel(&job->memory, job->kernel, &options, &job->error);
}

void fuzz_compile(const treadle_shader_desc *desc)
{
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("none", &error);
    program compiled = {0};
    bool is_guarded = desc->source_size / 2 % 2;
    compile_program(device, &compiled, desc,
                    (program_guards){is_guarded, is_guarded, is_guarded, is_guarded, is_guarded, false}, &error);
    fuzz_require(!failed(&error) || *treadle_error_message(&error), "a failure has a message", &error);
    for (uint32_t i = 0; !failed(&error) && i < compiled.info.resource_count; i++)
        check_resource(compiled.info.resources[i], &error);
    for (uint32_t i = 0; !failed(&error) && i < compiled.kernels.count; i++) {
        const program_kernel *kernel = compiled.kernels.items[i];
        fuzz_require(spirv_validate(kernel->words, kernel->word_count, desc->path, &error), "a kernel is valid SPIR-V",
                     &error);
        import_job job = {.memory.limit_bytes = 64 << 20, .kernel = kernel};
        arena_protect(&job.memory, import, &job);
        treadle_error_clear(&job.error);
        arena_release(&job.memory);
    }
    arena_release(&compiled.memory);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
}

/* compile.c: `treadle compile`, which writes one kernel for other tools, or a whole shader as a bundle. */
#include <string.h>

#include "base/os.h"
#include "cli/cli.h"

static treadle_language language_to_write(const char *path, treadle_error *error)
{
    const char *extension = path ? os_path_extension(path) : "";
    if (text_equal_ignoring_case(extension, ".glsl") || text_equal_ignoring_case(extension, ".comp"))
        return TREADLE_LANGUAGE_GLSL;
    if (text_equal_ignoring_case(extension, ".treadle"))
        return TREADLE_LANGUAGE_BUNDLE;
    if (!text_equal_ignoring_case(extension, ".spv"))
        report_error(error, KIND_USAGE, NULL,
                     "'compile' needs -o with a file whose name ends in .spv, .glsl, .comp or .treadle");
    return TREADLE_LANGUAGE_SPIRV;
}

/* Code depends on a resource's format and sampler, and not on its size or contents. */
static void bind_stand_in(cli *call, treadle_device *device, treadle_shader *shader, const char *name,
                          const char *value)
{
    treadle_error *error = &call->error;
    const treadle_resource_info *resource = treadle_shader_find_resource(shader, name, error);
    word_list parts = words_split(call->memory, value, ':');
    if (!resource)
        return;
    if (resource->kind == TREADLE_RESOURCE_SAMPLER) {
        const treadle_sampler sampler = treadle_sampler_parse(value, error);
        treadle_bind_sampler(shader, name, &sampler, error);
    } else if (resource->kind == TREADLE_RESOURCE_TYPED_BUFFER) {
        const treadle_buffer_desc desc = {.count = 1, .format = treadle_format_find(value, error)};
        treadle_bind_buffer(shader, name, treadle_buffer_create(device, &desc, error), error);
    } else if (resource->kind == TREADLE_RESOURCE_TEXTURE) {
        treadle_texture_desc desc = {.width = 2,
                                     .height = resource->dimension == TREADLE_DIMENSION_1D ? 1 : 2,
                                     .format = treadle_format_find(parts.items[0], error),
                                     .dimension = resource->dimension};
        if (parts.count > 1)
            desc.sampler = treadle_sampler_parse(parts.items[1], error);
        treadle_bind_texture(shader, name, treadle_texture_create(device, &desc, error), error);
    } else {
        report_error(error, KIND_USAGE, &resource->location, "'%s' is a %s, which has no format to name", name,
                     resource->declaration);
    }
}

static void prepare_all(treadle_shader *shader, arena *memory, treadle_error *error)
{
    for (uint32_t i = 0; !failed(error) && i < treadle_shader_get_info(shader)->kernel_count; i++)
        treadle_shader_prepare(shader, arena_format(memory, "%u", i), error);
}

/* A name that comes again starts another choice, which keeps what the last one had for the other names. */
static void choose_formats(cli *call, treadle_device *device, treadle_shader *shader)
{
    const word_list *operands = &call->arguments->operands;
    for (uint32_t i = 1, first = 1; i < operands->count && !failed(&call->error); i++) {
        const char *word = operands->items[i];
        size_t length = strcspn(word, "=");
        for (uint32_t earlier = first; earlier < i; earlier++) {
            if (first < i && !strncmp(operands->items[earlier], word, length + 1)) {
                prepare_all(shader, call->memory, &call->error);
                first = i;
            }
        }
        if (word[length])
            bind_stand_in(call, device, shader, arena_substring(call->memory, word, length), word + length + 1);
        else
            report_error(&call->error, KIND_USAGE, NULL, "'%s' is not NAME=FORMAT or NAME=SAMPLER", word);
    }
}

exit_code command_compile(cli *call)
{
    const char *path = call->arguments->output_file;
    treadle_language language = language_to_write(path, &call->error);
    bool is_bundle = language == TREADLE_LANGUAGE_BUNDLE;
    treadle_shader_desc desc = arguments_shader(call->memory, call->arguments);
    if (path && strcmp(os_path_absolute(call->memory, path), os_path_absolute(call->memory, desc.path)) == 0)
        report_error(&call->error, KIND_USAGE, NULL, "writing %s would replace the shader itself", path);
    else if (!is_bundle && call->arguments->operands.count > 1)
        report_error(&call->error, KIND_USAGE, NULL, "only a bundle takes formats and samplers, so '%s' is too much",
                     call->arguments->operands.items[1]);
    treadle_device *device = open_for_shader(call, is_bundle ? "cpu" : "none");
    treadle_shader *shader = treadle_shader_create(device, &desc, &call->error);
    choose_formats(call, device, shader);
    size_t size_bytes = 0;
    const void *code = treadle_shader_export(shader, call->arguments->kernel, language, &size_bytes, &call->error);
    write_file(path, code, size_bytes, &call->error);
    if (!failed(&call->error)) {
        cJSON_AddStringToObject(call->json, "file", path);
        cJSON_AddNumberToObject(call->json, "size_bytes", (double)size_bytes);
    }
    treadle_device_destroy(device);
    return failure_code(&call->error);
}

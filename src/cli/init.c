/* init.c: `treadle init` writes a job from a shader's reflection. Resources start as zeros and constants as ones,
 * since those seldom keep a loop going: a random index may, and so may a count or a step of 0. */
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/scalar.h"
#include "cli/cli.h"

enum { MOST_NUMBERS = 16, MOST_CONSTANTS = 1000, LARGE_ELEMENT_BYTES = 4096 };

typedef struct writer {
    arena *memory;
    treadle_shader *shader;
    text out;
    map seen; /* the names written so far, each with its first declaration */
    uint32_t constant_count;
} writer;

/* In quotes where YAML needs them, and with the job's dollar signs doubled. */
static const char *quote(writer *self, const char *words)
{
    if (*words && !words[strspn(words, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./=")] &&
        strcmp(words, "null") != 0)
        return words;
    char *quoted = arena_allocate(self->memory, strlen(words) + 1, 4), *end = quoted;
    for (*end++ = '"'; *words; words++)
        end += (uint8_t)*words < ' ' ? snprintf(end, 5, "\\x%02x", *words)
                                     : snprintf(end, 3, "%s%c",
                                                *words == '$'            ? "$"
                                                : strchr("\"\\", *words) ? "\\"
                                                                         : "",
                                                *words);
    *end = '"';
    return quoted;
}

/* Unity's per-kernel defines can give one variable several types, and each then needs a resource of its own. */
static const char *name_of(writer *self, const treadle_resource_info *resource)
{
    const char *name = resource->is_array ? arena_format(self->memory, "%s[0]", resource->name) : resource->name;
    for (uint32_t number = 2; !resource->is_array && resource->kind != TREADLE_RESOURCE_CONSTANTS; number++) {
        const char *declaration = map_find(&self->seen, name);
        if (!declaration || strcmp(declaration, resource->declaration) == 0)
            break;
        name = arena_format(self->memory, "%s_%u", resource->name, number);
    }
    return name;
}

static void write_list(writer *self, const char *key, const word_list *words)
{
    for (uint32_t i = 0; i < words->count; i++)
        text_format(&self->out, "%s%s%s%s", i ? "" : key, i ? ", " : ": [", quote(self, words->items[i]),
                    i + 1 < words->count ? "" : "]\n");
}

static void write_top(writer *self, const arguments *given, const treadle_shader_info *info)
{
    text_format(&self->out,
                "# `treadle run`, `check` and `test` take this job. Its paths are relative to its own folder.\n"
                "version: 1\nshader: %s\n",
                quote(self, info->path));
    if (given->language)
        text_format(&self->out, "language: %s\n", treadle_enum_name(TREADLE_ENUM_LANGUAGE, (int)given->language));
    text_format(&self->out, "%s%s", given->hlsl_2021 ? "hlsl_2021: true\n" : "",
                given->types_16bit ? "16bit_types: true\n" : "");
    write_list(self, "include", &given->include_folders);
    write_list(self, "defines", &given->defines);
    for (uint32_t i = 0; i < info->keyword_set_count; i++) {
        text_format(&self->out, "# 'defines' may pick one of:");
        for (uint32_t j = 0; j < info->keyword_sets[i]->keyword_count; j++)
            text_format(&self->out, " %s",
                        *info->keyword_sets[i]->keywords[j] ? info->keyword_sets[i]->keywords[j] : "(none)");
        text_format(&self->out, "\n");
    }
    text_format(&self->out,
                "timeout: 20  # seconds for each dispatch\n\n"
                "# --var n=1000000 overrides one of these.\nvars: {n: 1024, width: 64, height: 64, depth: 4}\n\n"
                "# In place of `fill: zeros`: `fill: random`, `fill: iota`, `data: [1, 2, 3]` or `file: input.npy`.\n"
                "resources:\n");
}

static const char *describe_contents(const treadle_resource_info *resource)
{
    static const char *const sizes[] = {
        [TREADLE_DIMENSION_1D] = "size: [$width], fill: zeros",
        [TREADLE_DIMENSION_2D] = "size: [$width, $height], fill: zeros",
        [TREADLE_DIMENSION_3D] = "size: [$width, $height, $depth], fill: zeros",
        [TREADLE_DIMENSION_1D_ARRAY] = "size: [$width, $depth], fill: zeros",
        [TREADLE_DIMENSION_2D_ARRAY] = "size: [$width, $height, $depth], fill: zeros",
        [TREADLE_DIMENSION_CUBE] = "size: [$width, $width, 6], fill: zeros",
        [TREADLE_DIMENSION_CUBE_ARRAY] = "size: [$width, $width, 6], fill: zeros",
    };
    if (resource->kind == TREADLE_RESOURCE_TEXTURE)
        return sizes[resource->dimension];
    if (resource->kind == TREADLE_RESOURCE_SAMPLER)
        return "filter: linear, address: clamp";
    if (resource->has_counter)
        return text_starts_with(resource->declaration, "Consume") ? "count: $n, fill: zeros, counter: $n"
                                                                  : "count: $n, fill: zeros, counter: 0";
    bool is_one = resource->padded_bytes || resource->stride_bytes > LARGE_ELEMENT_BYTES ||
                  resource->kind == TREADLE_RESOURCE_CONSTANTS;
    return is_one ? "count: 1, fill: zeros" : "count: $n, fill: zeros";
}

static void write_resource(writer *self, const treadle_resource_info *resource)
{
    if ((resource->kind == TREADLE_RESOURCE_CONSTANTS && !resource->is_array) || resource->sampler ||
        resource->sampler_texture)
        return;
    const char *name = name_of(self, resource);
    if (map_claim(self->memory, &self->seen, name, (void *)resource->declaration))
        text_format(&self->out, "  %s: {%s}  # %s\n", quote(self, name), describe_contents(resource),
                    resource->declaration);
}

/* Of a long array or an array of structs, the first element shows the way. `defaults` may be NULL. */
static void write_constant(writer *self, const char *path, const treadle_type *type, const uint8_t *defaults)
{
    bool is_array = type->shape == TREADLE_SHAPE_ARRAY;
    for (uint32_t i = 0; i < type->member_count; i++)
        write_constant(self, arena_format(self->memory, "%s.%s", path, type->members[i]->name), type->members[i]->type,
                       defaults ? defaults + type->members[i]->offset_bytes : NULL);
    if (is_array && type->element_count &&
        (type->element->member_count || (type->scalar_count > MOST_NUMBERS && !defaults)))
        write_constant(self, arena_format(self->memory, "%s[0]", path), type->element, defaults);
    else if (!type->member_count && type->scalar_count && self->constant_count < MOST_CONSTANTS &&
             map_claim(self->memory, &self->seen, path, (void *)type->name)) {
        text_format(&self->out, "%s      %s: %s", self->constant_count++ ? "" : "  - set:\n", quote(self, path),
                    type->scalar_count > 1 ? "[" : "");
        treadle_field field;
        for (uint32_t i = 0; treadle_type_get_field(type, i, &field); i++) {
            bool is_one = type->shape == TREADLE_SHAPE_MATRIX ? i / type->columns == i % type->columns
                                                              : field.scalar != TREADLE_SCALAR_BOOL;
            char number[SCALAR_TEXT_BYTES];
            value_format(defaults ? treadle_value_load(field.scalar, defaults + field.offset_bytes)
                                  : value_of_int64(is_one),
                         number);
            text_format(&self->out, "%s%s", i ? ", " : "", number);
        }
        text_format(&self->out, "%s  # %s\n", type->scalar_count > 1 ? "]" : "", type->name);
    }
}

static void write_constants(writer *self, const treadle_resource_info *block)
{
    for (uint32_t i = 0;
         block->kind == TREADLE_RESOURCE_CONSTANTS && !block->is_array && i < block->element->member_count; i++) {
        const treadle_member *member = block->element->members[i];
        const char *path = member->name;
        if (treadle_shader_find_constant(self->shader, path, NULL) != member->type && block->name[0] != '$')
            path = arena_format(self->memory, "%s.%s", block->name, path);
        if (treadle_shader_find_constant(self->shader, path, NULL) == member->type)
            write_constant(self, path, member->type,
                           block->defaults && member->has_initializer
                               ? (const uint8_t *)block->defaults + member->offset_bytes
                               : NULL);
    }
}

static void write_dispatch(writer *self, const treadle_kernel_info *kernel, uint32_t index)
{
    const uint32_t *size = kernel->group_size;
    const char *name = kernel->name;
    if (treadle_shader_find_kernel(self->shader, name, NULL) != kernel)
        name = kernel->pass ? kernel->pass : arena_format(self->memory, "%u", index);
    text_format(&self->out, "  - dispatch: %s\n    threads: [%s]  # in groups of %u x %u x %u\n", quote(self, name),
                size[2] > 1   ? "$width, $height, $depth"
                : size[1] > 1 ? "$width, $height"
                              : "$n",
                size[0], size[1], size[2]);
    const char *heading = "    bind:\n";
    for (uint32_t i = 0; i < kernel->resource_count; i++) {
        const treadle_resource_info *resource = kernel->resources[i];
        if (resource->is_array || name_of(self, resource) == resource->name)
            continue;
        text_format(&self->out, "%s      %s: %s\n", heading, quote(self, resource->name),
                    quote(self, name_of(self, resource)));
        heading = "";
    }
}

static void write_job(writer *self, const arguments *given, const treadle_kernel_info *only)
{
    const treadle_shader_info *info = treadle_shader_get_info(self->shader);
    ARRAY(const treadle_resource_info *) used = {0};
    for (uint32_t i = 0; i < info->kernel_count; i++)
        for (uint32_t j = 0; (!only || only == info->kernels[i]) && j < info->kernels[i]->resource_count; j++)
            ARRAY_PUSH(self->memory, used, info->kernels[i]->resources[j]);
    write_top(self, given, info);
    const treadle_resource_info *result = NULL;
    for (uint32_t i = 0; i < used.count; i++) {
        write_resource(self, used.items[i]);
        result = used.items[i]->writable && !used.items[i]->is_array ? used.items[i] : result;
    }
    text_format(&self->out, "\nsteps:\n");
    for (uint32_t i = 0; i < used.count; i++)
        write_constants(self, used.items[i]);
    for (uint32_t i = 0; i < info->kernel_count; i++)
        if (!only || only == info->kernels[i])
            write_dispatch(self, info->kernels[i], i);
    if (result)
        text_format(&self->out, "  # - save: {%s: result.%s}\n  # - expect: {%s: {finite: true}}\n",
                    quote(self, result->name), result->kind == TREADLE_RESOURCE_TEXTURE ? "png" : "csv",
                    quote(self, result->name));
}

exit_code command_init(cli *call)
{
    const arguments *given = call->arguments;
    treadle_device *device = treadle_device_open("none", &call->error);
    treadle_shader_desc desc = arguments_shader(call->memory, given);
    writer self = {.memory = call->memory, .shader = treadle_shader_create(device, &desc, &call->error)};
    bool wants_one = given->kernel || (self.shader && !treadle_shader_get_info(self.shader)->kernel_count);
    const treadle_kernel_info *only =
        wants_one ? treadle_shader_find_kernel(self.shader, given->kernel, &call->error) : NULL;
    if (!failed(&call->error)) {
        write_job(&self, given, only);
        say(call, "%s", text_string(&self.out));
        cJSON_AddStringToObject(call->json, "job", text_string(&self.out));
    }
    if (self.out.out_of_memory)
        report_out_of_memory(&call->error);
    text_release(&self.out);
    treadle_device_destroy(device);
    return failure_code(&call->error);
}

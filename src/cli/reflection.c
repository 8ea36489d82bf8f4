/* reflection.c: walks what a shader declares, printing each part and adding it to the JSON as it goes. */
#include "cli/cli.h"

static void describe_kernel(const cli *call, const treadle_kernel_info *kernel, cJSON *json)
{
    const uint32_t *size = kernel->group_size;
    say(call, "kernel %s", paint(call, COLOR_BOLD, kernel->name));
    if (kernel->pass)
        say(call, " (%s)", kernel->pass);
    say(call, ": groups of %u x %u x %u threads", size[0], size[1], size[2]);
    if (kernel->shared_bytes)
        say(call, ", %u bytes shared", kernel->shared_bytes);
    cJSON_AddStringToObject(json, "name", kernel->name);
    cJSON_AddStringToObject(json, "pass", kernel->pass);
    json_add_counts(json, "group_size", size);
    cJSON_AddNumberToObject(json, "shared_bytes", kernel->shared_bytes);
    cJSON *used = cJSON_AddArrayToObject(json, "resources");
    for (uint32_t i = 0; i < kernel->resource_count; i++) {
        say(call, "%s%s", i == 0 ? "\n    uses " : ", ", kernel->resources[i]->name);
        json_append(used, cJSON_CreateString(kernel->resources[i]->name));
    }
    say(call, "\n");
}

/* Offsets count from the start of the element or the block; an array of structs shows its first. */
static void describe_members(const cli *call, const treadle_type *type, uint32_t base, int depth, cJSON *json)
{
    while (type->shape == TREADLE_SHAPE_ARRAY)
        type = type->element;
    cJSON *members = type->member_count ? cJSON_AddArrayToObject(json, "members") : NULL;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const treadle_member *member = type->members[i];
        const treadle_type *held = member->type;
        uint32_t offset = base + member->offset_bytes;
        cJSON *entry = json_append_object(members);
        say(call, "    offset %4u  %*s%s %s", offset, 2 * depth, "", held->name, member->name);
        cJSON_AddStringToObject(entry, "name", member->name);
        cJSON_AddStringToObject(entry, "type", held->name);
        cJSON_AddNumberToObject(entry, "offset", offset);
        cJSON_AddNumberToObject(entry, "size", held->size_bytes);
        if (held->shape == TREADLE_SHAPE_ARRAY || held->shape == TREADLE_SHAPE_MATRIX) {
            const char *parts = held->shape == TREADLE_SHAPE_ARRAY ? "elements" : held->row_major ? "rows" : "columns";
            say(call, " (%s %u bytes apart)", parts, held->stride_bytes);
            cJSON_AddNumberToObject(entry, "stride", held->stride_bytes);
        }
        if (held->shape == TREADLE_SHAPE_MATRIX)
            cJSON_AddBoolToObject(entry, "row_major", held->row_major);
        say(call, "\n");
        describe_members(call, held, offset, depth + 1, entry);
    }
}

static void describe_resource(const cli *call, const treadle_resource_info *resource, cJSON *json)
{
    say(call, "%s %s", resource->declaration, paint(call, COLOR_BOLD, resource->name));
    if (resource->is_array) {
        say(call, "[%s]", resource->array_length ? arena_format(call->memory, "%u", resource->array_length) : "");
        cJSON_AddNumberToObject(json, "array_length", resource->array_length);
    }
    if (resource->other_name)
        say(call, " (%s)", resource->other_name);
    cJSON_AddStringToObject(json, "name", resource->name);
    cJSON_AddStringToObject(json, "other_name", resource->other_name);
    cJSON_AddStringToObject(json, "kind", treadle_enum_name(TREADLE_ENUM_RESOURCE_KIND, (int)resource->kind));
    cJSON_AddStringToObject(json, "declaration", resource->declaration);
    cJSON_AddBoolToObject(json, "writable", resource->writable);
    cJSON_AddBoolToObject(json, "has_counter", resource->has_counter);

    bool has_layout =
        resource->kind == TREADLE_RESOURCE_CONSTANTS || resource->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER;
    const treadle_format_info *format = treadle_format_get_info(resource->format);
    if (has_layout) {
        const char *measure = resource->kind == TREADLE_RESOURCE_CONSTANTS ? "size" : "stride";
        say(call, ": %s %u", measure, resource->stride_bytes);
        cJSON_AddNumberToObject(json, measure, resource->stride_bytes);
    } else if (format) {
        say(call, ": %s%s", format->name, resource->format_is_required ? "" : " by default");
        cJSON_AddStringToObject(json, "format", format->name);
    }
    if (resource->has_counter)
        say(call, ", with a counter");
    if (resource->sampler || resource->sampler_texture)
        say(call, ", needs no binding");
    if (resource->slot >= 0) {
        say(call, ", slot %d", resource->slot);
        cJSON_AddNumberToObject(json, "slot", resource->slot);
    }
    if (resource->space > 0) {
        say(call, " in space %d", resource->space);
        cJSON_AddNumberToObject(json, "space", resource->space);
    }
    say(call, "\n");
    if (resource->header) {
        cJSON *header = cJSON_AddObjectToObject(json, "header");
        cJSON_AddNumberToObject(header, "size", resource->header_bytes);
        describe_members(call, resource->header, 0, 0, header);
        say(call, "    offset %4u  the elements\n", resource->header_bytes);
    }
    if (has_layout && resource->element)
        describe_members(call, resource->element, 0, 0, json);
}

static void describe_keywords(const cli *call, const treadle_shader_info *info)
{
    cJSON *sets = cJSON_AddArrayToObject(call->json, "keyword_sets");
    for (uint32_t i = 0; i < info->keyword_set_count; i++) {
        const treadle_keyword_set *set = info->keyword_sets[i];
        cJSON *keywords = cJSON_AddArrayToObject(json_append_object(sets), "keywords");
        say(call, "%smulti_compile", i == 0 ? "\n" : "");
        for (uint32_t j = 0; j < set->keyword_count; j++) {
            say(call, " %s", *set->keywords[j] ? set->keywords[j] : "_");
            json_append(keywords, cJSON_CreateString(set->keywords[j]));
        }
        say(call, "\n");
    }
}

void describe_shader(const cli *call, const treadle_shader_info *info)
{
    cJSON_AddStringToObject(call->json, "path", info->path);
    cJSON_AddStringToObject(call->json, "language", treadle_enum_name(TREADLE_ENUM_LANGUAGE, (int)info->language));
    cJSON *files = cJSON_AddArrayToObject(call->json, "files");
    for (uint32_t i = 0; i < info->file_count; i++)
        json_append(files, cJSON_CreateString(info->files[i]));

    cJSON *kernels = cJSON_AddArrayToObject(call->json, "kernels");
    for (uint32_t i = 0; i < info->kernel_count; i++)
        describe_kernel(call, info->kernels[i], json_append_object(kernels));

    /* Functions are only news in a file that has nothing else to run. */
    if (info->kernel_count == 0)
        say(call, "%s has no kernel\n", info->path);
    cJSON *functions = cJSON_AddArrayToObject(call->json, "functions");
    for (uint32_t i = 0; i < info->function_count; i++) {
        json_append(functions, cJSON_CreateString(info->functions[i]->signature));
        if (info->kernel_count == 0)
            say(call, "function %s\n", info->functions[i]->signature);
    }

    cJSON *resources = cJSON_AddArrayToObject(call->json, "resources");
    if (info->resource_count)
        say(call, "\n");
    for (uint32_t i = 0; i < info->resource_count; i++)
        describe_resource(call, info->resources[i], json_append_object(resources));
    describe_keywords(call, info);
}

/* shader.c: a compiled program, with a slot for each resource and tables that find things by name. */
#include <stdlib.h>
#include <string.h>

#include "runtime/coverage.h"
#include "runtime/runtime.h"

static void clear_constants(const treadle_shader *shader, const slot *block)
{
    const treadle_resource_info *resource = block->resource;
    /* Plain Direct3D and Unity leave initialisers in the reflection data, and never apply them. */
    treadle_language language = shader->program.desc.language;
    bool takes_defaults = resource->defaults && (language == TREADLE_LANGUAGE_EFFECTS || !language_is_hlsl(language));
    memset(block->constants, 0, resource->element->size_bytes);
    if (takes_defaults)
        memcpy(block->constants, resource->defaults, resource->stride_bytes);
    for (uint32_t i = 0; i < resource->element->member_count; i++)
        block->member_is_set[i] = takes_defaults && resource->element->members[i]->has_initializer;
}

void treadle_shader_clear_constants(treadle_shader *shader)
{
    for (uint32_t i = 0; shader && i < shader->slots.count; i++) {
        if (shader->slots.items[i]->constants)
            clear_constants(shader, shader->slots.items[i]);
        shader->generation++;
    }
}

static void add_constants(treadle_shader *shader, slot *block)
{
    arena *memory = &shader->program.memory;
    const treadle_resource_info *resource = block->resource;
    const treadle_type *type = resource->element;
    block->constants = arena_allocate(memory, ROUND_UP((size_t)MAX(resource->stride_bytes, type->size_bytes), 16), 1);
    block->member_is_set = ARENA_ARRAY(memory, bool, type->member_count);
    clear_constants(shader, block);
    for (uint32_t i = 0; i < type->member_count; i++) {
        const char *name = type->members[i]->name;
        constant_member *member = ARENA_MAKE(memory, constant_member, block, i, NULL);
        constant_member *first = map_find(&shader->constants_by_name, name);
        if (first) {
            member->next = first->next;
            first->next = member;
        }
        map_claim(memory, &shader->constants_by_name, name, member);
    }
}

static void give_elements(treadle_shader *shader, slot *array, const slot *sibling)
{
    bool shares = sibling && sibling->array;
    array->array = shares ? sibling->array : ARENA_NEW(&shader->program.memory, slot_array);
    array->array->is_shared |= shares || strstr(array->resource->name, "DescriptorHeap");
    array->array->version++;
}

static slot *find_or_add_slot(treadle_shader *shader, const treadle_resource_info *resource)
{
    arena *memory = &shader->program.memory;
    slot *added = map_get(&shader->slots_by_resource, (const void *)&resource, sizeof resource);
    if (added)
        return added;
    added = ARENA_MAKE(memory, slot, .resource = resource);
    if (resource->kind == TREADLE_RESOURCE_CONSTANTS && !resource->is_array)
        add_constants(shader, added);
    ARRAY_PUSH(memory, shader->slots, added);
    map_put(memory, &shader->slots_by_resource, (const void *)&resource, sizeof resource, added);
    slot *first = map_find(&shader->slots_by_name, resource->name);
    if (first) {
        added->namesake = first->namesake;
        first->namesake = added;
    }
    slot *sibling = resource->alias_of ? find_or_add_slot(shader, resource->alias_of) : NULL;
    added->alias = sibling ? sibling->alias : added;
    if (sibling)
        sibling->alias = added;
    if (resource->is_array)
        give_elements(shader, added, sibling ? sibling : first);
    map_claim(memory, &shader->slots_by_name, resource->name, added);
    return added;
}

entry_point *shader_add_entry_point(treadle_shader *shader, const program_kernel *kernel)
{
    arena *memory = &shader->program.memory;
    entry_point *entry =
        ARENA_MAKE(memory, entry_point, shader, kernel, .slots = ARENA_ARRAY(memory, slot *, kernel->binding_count),
                   .bindings = ARENA_ARRAY(memory, device_binding, kernel->binding_count));
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        entry->slots[i] = find_or_add_slot(shader, kernel->bindings[i].resource);
    ARRAY_PUSH(memory, shader->entry_points, entry);
    return entry;
}

static size_t technique_length(const treadle_kernel_info *kernel)
{
    return kernel->pass ? strcspn(kernel->pass, "/") : 0;
}

static bool share_technique(const treadle_shader_info *info, uint32_t a, uint32_t b)
{
    size_t length = technique_length(info->kernels[a]);
    return b < info->kernel_count && technique_length(info->kernels[b]) == length &&
           !memcmp(info->kernels[a]->pass, info->kernels[b]->pass, length);
}

static void name_kernels(treadle_shader *shader)
{
    arena *memory = &shader->program.memory;
    const treadle_shader_info *info = &shader->program.info;
    for (uint32_t i = 0; i < info->kernel_count; i++) {
        entry_point *entry = shader_add_entry_point(shader, shader->program.kernels.items[i]);
        map_claim(memory, &shader->kernels_by_name, info->kernels[i]->name, entry);
        if (info->kernels[i]->pass)
            map_claim(memory, &shader->kernels_by_name, info->kernels[i]->pass, entry);
        map_claim(memory, &shader->kernels_by_name, arena_format(memory, "%u", i), entry);
    }
    /* A technique of one pass also goes by its own name. */
    for (uint32_t i = 0; i < info->kernel_count; i++) {
        size_t length = technique_length(info->kernels[i]);
        if (length && !share_technique(info, i, i - 1) && !share_technique(info, i, i + 1))
            map_claim(memory, &shader->kernels_by_name, arena_substring(memory, info->kernels[i]->pass, length),
                      shader->entry_points.items[i]);
    }
}

static void build_tables(void *context)
{
    treadle_shader *shader = context;
    for (uint32_t i = 0; i < shader->program.info.resource_count; i++)
        find_or_add_slot(shader, shader->program.info.resources[i]);
    name_kernels(shader);
    for (uint32_t i = 0; i < shader->slots.count; i++) {
        slot *each = shader->slots.items[i];
        if (each->resource->other_name)
            map_claim(&shader->program.memory, &shader->slots_by_name, each->resource->other_name, each);
        if (each->resource->sampler_texture)
            each->sampler_texture = map_find(&shader->slots_by_name, each->resource->sampler_texture);
    }
}

treadle_shader *treadle_shader_create(treadle_device *device, const treadle_shader_desc *desc, treadle_error *error)
{
    if (!given(device, "device", error) || !given(desc, "shader's description", error))
        return NULL;
    treadle_shader *shader = heap_allocate(1, sizeof *shader, error);
    if (!shader)
        return NULL;
    shader->device = device;
    LIST_ADD(device->private_state->shaders, shader);
    program_guards guards = device->guards;
    guards.single_sample = !device->features.has_multisampling;
    shader->program.wants_uncalled = device->desc.coverage != NULL;
    compile_program(device, &shader->program, desc, guards, error);
    if (!failed(error))
        portability_report(device, &shader->program, error);
    if (!failed(error))
        compile_step(device, &shader->program, build_tables, shader, error);
    if (!failed(error) && device->desc.coverage)
        coverage_add_program(device->desc.coverage, &shader->program, error);
    if (!failed(error))
        return shader;
    treadle_shader_destroy(shader);
    return NULL;
}

static void release_entries_and_slots(treadle_shader *shader)
{
    for (uint32_t i = 0; i < shader->entry_points.count; i++) {
        const entry_point *entry = shader->entry_points.items[i];
        for (size_t j = 0; j < COUNT_OF(entry->compiled); j++)
            if (entry->compiled[j])
                shader->device->functions->release_compiled(shader->device, entry->compiled[j]);
        for (uint32_t k = 0; k < entry->kernel->binding_count; k++) {
            if (entry->kernel->bindings[k].role != BINDING_ADDRESSES)
                free(entry->bindings[k].elements);
        }
    }
    for (uint32_t i = 0; i < shader->slots.count; i++) {
        slot_unbind(shader->slots.items[i]);
        if (shader->slots.items[i]->array)
            array_release(shader->slots.items[i]->array);
    }
}

void treadle_shader_destroy(treadle_shader *shader)
{
    if (!shader)
        return;
    release_entries_and_slots(shader);
    LIST_REMOVE(shader->device->private_state->shaders, shader);
    arena_release(&shader->exported.memory);
    arena_release(&shader->program.memory);
    free(shader);
}

const treadle_shader_info *treadle_shader_get_info(const treadle_shader *shader)
{
    return shader ? &shader->program.info : NULL;
}

static const char *how_to_declare_a_kernel(treadle_language language)
{
    switch (language) {
    case TREADLE_LANGUAGE_UNITY: return "name its function in a line such as `#pragma kernel CSMain`";
    case TREADLE_LANGUAGE_GLSL: return "declare `layout(local_size_x = 64) in;` and `void main()`";
    case TREADLE_LANGUAGE_SPIRV: return "compile the module with a compute entry point";
    default: return "put an attribute such as [numthreads(64, 1, 1)] before its function";
    }
}

static void report_missing_kernel(const treadle_shader_info *info, const char *name, treadle_error *error)
{
    const treadle_location where = {.file = info->path};
    if (!info->kernel_count) {
        diagnostic_help(report_error(error, KIND_NAME, &where, "the shader has no kernel"), "to make one, %s",
                        how_to_declare_a_kernel(info->language));
        return;
    }
    name_search search = {.nearest.wanted = name ? name : ""};
    for (uint32_t i = 0; i < info->kernel_count; i++) {
        name_search_offer(&search, info->kernels[i]->name);
        name_search_offer(&search, info->kernels[i]->pass);
    }
    name_search_finish(&search, "kernels",
                       name ? report_error(error, KIND_NAME, &where, "the shader has no kernel '%s'", name)
                            : report_error(error, KIND_USAGE, &where,
                                           "the shader has %u kernels, so name the one to run", info->kernel_count));
}

entry_point *shader_find_kernel(const treadle_shader *shader, const char *name, treadle_error *error)
{
    entry_point *entry = NULL;
    if (name)
        entry = map_find(&shader->kernels_by_name, name);
    else if (shader->program.kernels.count == 1)
        entry = shader->entry_points.items[0];
    if (!entry && error)
        report_missing_kernel(&shader->program.info, name, error);
    return entry;
}

static void report_missing_slot(const treadle_shader *shader, const char *name, treadle_error *error)
{
    const treadle_shader_info *info = &shader->program.info;
    const constant_member *constant = map_find(&shader->constants_by_name, name);
    if (constant) {
        const treadle_member *member = constant->block->resource->element->members[constant->index];
        diagnostic_help(report_error(error, KIND_NAME, &member->location, "'%s' is a constant, not a resource", name),
                        "set it to numbers instead of binding it");
        return;
    }
    name_search search = {.nearest.wanted = name};
    for (uint32_t i = 0; i < info->resource_count; i++) {
        if (info->resources[i]->name[0] != '$')
            name_search_offer(&search, info->resources[i]->name);
        suggestion_offer(&search.nearest, info->resources[i]->other_name);
        if (text_starts_with(info->resources[i]->name, name) && !strcmp(info->resources[i]->name + strlen(name), "[0]"))
            search.nearest = (suggestion){name, info->resources[i]->name, 0};
    }
    name_search_finish(&search, "resources",
                       report_error(error, KIND_NAME, &(treadle_location){.file = info->path},
                                    "the shader has no resource '%s'", name));
}

slot *shader_find_slot(const treadle_shader *shader, const char *name, treadle_error *error)
{
    slot *found = map_find(&shader->slots_by_name, name);
    size_t stem_length = found ? 0 : split_subscript(name, &(uint32_t){0});
    slot *array = stem_length ? map_get(&shader->slots_by_name, name, stem_length) : NULL;
    found = array && array->array ? array : found;
    if (!found && error)
        report_missing_slot(shader, name, error);
    return found;
}

const treadle_kernel_info *treadle_shader_find_kernel(const treadle_shader *shader, const char *kernel,
                                                      treadle_error *error)
{
    if (error ? !given(shader, "shader", error) : !shader)
        return NULL;
    return treadle_kernel_get_info(shader_find_kernel(shader, kernel, error));
}

treadle_kernel *treadle_shader_get_kernel(treadle_shader *shader, const char *kernel, treadle_error *error)
{
    return given(shader, "shader", error) ? shader_find_kernel(shader, kernel, error) : NULL;
}

const treadle_kernel_info *treadle_kernel_get_info(const treadle_kernel *kernel)
{
    return kernel ? &kernel->kernel->info : NULL;
}

const treadle_resource_info *treadle_shader_find_resource(const treadle_shader *shader, const char *name,
                                                          treadle_error *error)
{
    if (error ? !given(shader, "shader", error) || !given(name, "name", error) : !shader || !name)
        return NULL;
    const slot *found = shader_find_slot(shader, name, error);
    return found ? found->resource : NULL;
}

/* locate.c: points a variant's memories at what is bound. A memory that is chosen from an array gets a directory, which
 * lasts until the array changes. */
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"

/* Smaller outputs are likely to be in the cache still when the next dispatch reads them. */
enum { STREAMED_BYTES = 7 << 20 };

static const uint8_t *find_bytes(const device_binding *bound, size_t *size_bytes)
{
    const treadle_texture *texture = bound->texture;
    const cpu_storage *storage = storage_of(bound);
    size_t offset_bytes = texture ? cpu_level_offset(texture, bound->first_mip) : bound->offset_bytes;
    *size_bytes =
        texture ? cpu_level_offset(texture, bound->first_mip + bound->mip_count) - offset_bytes : bound->size_bytes;
    return storage ? storage->data + offset_bytes : bound->constants;
}

bool cpu_binding_is_apart(const device_stage *stage, uint32_t binding)
{
    const program_binding *all = stage->kernel->bindings;
    if (!all[binding].is_written || all[binding].resource->is_array)
        return false;
    size_t size_bytes, other_bytes;
    uintptr_t start = (uintptr_t)find_bytes(&stage->bindings[binding], &size_bytes);
    bool is_apart = true;
    for (uint32_t other = 0; is_apart && other < stage->kernel->binding_count; other++) {
        if (other == binding || !all[other].is_written)
            continue;
        uintptr_t other_start = (uintptr_t)find_bytes(&stage->bindings[other], &other_bytes);
        is_apart =
            !all[other].resource->is_array && (start >= other_start + other_bytes || other_start >= start + size_bytes);
    }
    return is_apart;
}

static cpu_memory locate(const cpu_memory_plan *plan, const device_binding *bound)
{
    const treadle_texture *texture = bound->texture;
    const cpu_storage *storage = storage_of(bound);
    if (plan->space == IR_SPACE_LEVELS)
        return texture ? (cpu_memory){.data = storage->levels + bound->first_mip, .count = bound->mip_count}
                       : (cpu_memory){0};

    size_t size_bytes;
    const uint8_t *data = find_bytes(bound, &size_bytes);
    if (!data || size_bytes < (size_t)plan->start_bytes + plan->element_bytes)
        return (cpu_memory){0};
    size_t count = (size_bytes - plan->start_bytes - plan->element_bytes) / plan->stride_bytes + 1;
    return (cpu_memory){.data = (void *)(data + plan->start_bytes),
                        .count = MIN(count, plan->count),
                        .is_streamed = plan->is_only_stored && size_bytes >= STREAMED_BYTES,
                        .row_bytes = texture ? storage->levels[bound->first_mip].width * plan->stride_bytes : 0};
}

import_binding cpu_element_state(const program_binding *binding, const device_binding *element)
{
    bool has_sampler = binding->role == BINDING_TEXTURE_SAMPLER || binding->resource->kind == TREADLE_RESOURCE_SAMPLER;
    return (import_binding){
        .format = element->format, .sampler = has_sampler ? element->sampler : (treadle_sampler){0}, .has_mips = true};
}

uint32_t cpu_find_state(const import_binding *bindings, uint32_t array, const import_binding *state)
{
    const import_binding *states = bindings + bindings[array].first_state;
    for (uint32_t i = 0; i < bindings[array].state_count; i++) {
        if (memcmp((const char *)&states[i], (const char *)state, sizeof *state) == 0)
            return i + 1;
    }
    return 0;
}

static bool fill_directory(cpu_variant *variant, uint32_t id, const device_stage *stage, treadle_error *error)
{
    const cpu_memory_plan *plan = &variant->code.plan->memories[id + 1];
    const device_binding *array = &stage->bindings[plan->binding];
    uint32_t length = array->element_count ? array->elements[array->element_count - 1].index + 1 : 0;
    cpu_memory *entries = heap_allocate(length + 1, sizeof *entries, error);
    if (!entries)
        return false;
    for (uint32_t i = 0; i < array->element_count; i++) {
        const device_binding *element = &array->elements[i];
        import_binding state = cpu_element_state(&stage->kernel->bindings[plan->binding], element);
        entries[element->index] = locate(plan, element);
        entries[element->index].state = cpu_find_state(variant->bindings, plan->binding, &state);
    }
    free(variant->memories[id].data);
    variant->memories[id] = variant->memories[id + 1] = (cpu_memory){.data = entries, .count = length};
    return true;
}

bool cpu_locate_memories(cpu_variant *variant, const device_stage *stage, treadle_error *error)
{
    const cpu_plan *plan = variant->code.plan;
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        const cpu_memory_plan *memory = &plan->memories[id];
        if (memory->space == IR_SPACE_DIRECTORY) {
            if (!cpu_knows_array(variant, stage, memory->binding) && !fill_directory(variant, id, stage, error))
                return false;
            id++;
        } else if (memory->space < IR_SPACE_TABLE && memory->binding < stage->kernel->binding_count) {
            variant->memories[id] = locate(memory, &stage->bindings[memory->binding]);
        }
    }
    for (uint32_t i = 0; i < stage->kernel->binding_count; i++)
        variant->versions[i] = stage->bindings[i].version;
    return true;
}

void cpu_release_directories(cpu_variant *variant)
{
    for (uint32_t id = 0; variant->memories && variant->code.plan && id < variant->code.plan->memory_count; id++) {
        if (variant->code.plan->memories[id].space == IR_SPACE_DIRECTORY)
            free(variant->memories[id].data);
    }
}

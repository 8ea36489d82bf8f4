/* elements.c: shows observers each bound element of an array as a binding of its own, named "Maps[5]", and with its own
 * copy of each memory that is chosen from the array. Both are added after the kernel's. */
#include <inttypes.h>
#include <string.h>

#include "cpu/observe/observer.h"

static program_binding describe_element(arena *memory, const program_binding *array, uint32_t index)
{
    program_binding binding = *array;
    treadle_resource_info *resource = arena_copy(memory, array->resource, sizeof *resource);
    binding.resource = resource;
    resource->is_array = false;
    resource->name = array->role == BINDING_ADDRESSES ? arena_format(memory, "buffer 0x%" PRIx64, (uint64_t)index << 32)
                                                      : arena_format(memory, "%s[%u]", resource->name, index);
    if (resource->other_name)
        resource->other_name = arena_format(memory, "%s[%u]", resource->other_name, index);
    return binding;
}

static void add_bindings(void *context)
{
    observation *seen = context;
    const device_stage *given = seen->dispatched;
    ARRAY(program_binding) declared = {0};
    ARRAY(device_binding) bound = {0};
    uint32_t count = given->kernel->binding_count;
    seen->first_elements = ARENA_ARRAY(seen->lasting, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        ARRAY_PUSH(seen->lasting, declared, given->kernel->bindings[i]);
        ARRAY_PUSH(seen->lasting, bound, given->bindings[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        seen->first_elements[i] = bound.count;
        for (uint32_t k = 0; k < given->bindings[i].element_count; k++) {
            const device_binding *element = &given->bindings[i].elements[k];
            ARRAY_PUSH(seen->lasting, declared,
                       describe_element(seen->lasting, &given->kernel->bindings[i], element->index));
            ARRAY_PUSH(seen->lasting, bound, *element);
        }
    }
    program_kernel *kernel = arena_copy(seen->lasting, given->kernel, sizeof *kernel);
    kernel->bindings = declared.items;
    kernel->binding_count = declared.count;
    seen->stage = ARENA_MAKE(seen->lasting, device_stage, kernel, given->compiled, bound.items);
}

void observe_list_elements(observation *seen, treadle_error *error)
{
    bool has_arrays = false;
    for (uint32_t i = 0; i < seen->dispatched->kernel->binding_count; i++)
        has_arrays |= seen->dispatched->kernel->bindings[i].resource->is_array;
    if (has_arrays)
        arena_attempt(seen->lasting, add_bindings, seen, error);
}

static void add_memories(void *context)
{
    observation *seen = context;
    const ir_kernel *given = seen->code;
    ir_kernel *code = arena_copy(seen->lasting, given, sizeof *code);
    ARRAY(cpu_memory) places = {0};
    memset(&code->memories, 0, sizeof code->memories);
    seen->first_copies = ARENA_ARRAY(seen->lasting, uint32_t, given->memories.count);
    for (uint32_t id = 0; id < given->memories.count; id++) {
        ARRAY_PUSH(seen->lasting, code->memories, given->memories.items[id]);
        ARRAY_PUSH(seen->lasting, places, seen->memories[id]);
    }
    for (uint32_t id = 0; id < given->memories.count; id++) {
        const ir_memory *chosen = given->memories.items[id];
        if (!chosen->is_chosen || chosen->space != IR_SPACE_DEVICE)
            continue;
        const device_binding *array = &seen->dispatched->bindings[chosen->binding];
        bool has_own_name = chosen->name != seen->dispatched->kernel->bindings[chosen->binding].resource->name;
        seen->first_copies[id] = places.count;
        for (uint32_t k = 0; k < array->element_count; k++) {
            ir_memory *copy = arena_copy(seen->lasting, chosen, sizeof *copy);
            copy->id = places.count;
            copy->binding = seen->first_elements[chosen->binding] + k;
            copy->is_chosen = false;
            copy->name = has_own_name ? chosen->name : NULL;
            ARRAY_PUSH(seen->lasting, code->memories, copy);
            ARRAY_PUSH(seen->lasting, places, ((const cpu_memory *)seen->memories[id].data)[array->elements[k].index]);
        }
    }
    seen->code = code;
    seen->memories = places.items;
}

void observe_copy_memories(observation *seen, treadle_error *error)
{
    if (seen->first_elements)
        arena_attempt(seen->lasting, add_memories, seen, error);
}

const ir_memory *observe_chosen_memory(const observation *seen, const ir_memory *memory, uint32_t choice)
{
    const device_binding *array = &seen->dispatched->bindings[memory->binding];
    const device_binding *element = device_find_element(array, choice);
    return element ? seen->code->memories.items[seen->first_copies[memory->id] + (element - array->elements)] : NULL;
}

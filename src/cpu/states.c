/* states.c: what of its bindings is compiled into a kernel's code, and so which code suits a dispatch. */
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"

enum { DEFAULT_WAVE_SIZE = 32 };

uint32_t cpu_wave_size(const treadle_device *device, const program_kernel *kernel)
{
    return kernel->wave_size ? kernel->wave_size : device->desc.wave_size ? device->desc.wave_size : DEFAULT_WAVE_SIZE;
}

/* Ahead of a dispatch a texture may not be bound yet, and is taken to be of a usual size. */
import_binding cpu_binding_state(const device_stage *stage, uint32_t binding)
{
    const device_binding *bound = &stage->bindings[binding];
    bool is_texture = bound->format && stage->kernel->bindings[binding].resource->kind == TREADLE_RESOURCE_TEXTURE;
    const cpu_level *first =
        bound->texture ? ((const cpu_storage *)bound->texture->state)->levels + bound->first_mip : NULL;
    return (import_binding){
        .format = bound->format,
        .sampler = bound->sampler,
        .has_mips = bound->mip_count > 1,
        .has_pairs = is_texture && (!first || first->width > 1 || first->height > 1),
        .is_apart = cpu_binding_is_apart(stage, binding),
    };
}

static bool has_every_state(const cpu_variant *variant, const device_stage *stage, uint32_t binding)
{
    const device_binding *array = &stage->bindings[binding];
    for (uint32_t i = 0; i < array->element_count && !cpu_knows_array(variant, stage, binding); i++) {
        import_binding state = cpu_element_state(&stage->kernel->bindings[binding], &array->elements[i]);
        if (!cpu_find_state(variant->bindings, binding, &state))
            return false;
    }
    return true;
}

bool cpu_binding_suits(const cpu_variant *variant, const device_stage *stage, uint32_t binding)
{
    const device_binding *bound = &stage->bindings[binding];
    const import_binding *compiled = &variant->bindings[binding];
    if (compiled->state_count)
        return has_every_state(variant, stage, binding);
    if (!bound->format && !compiled->format && (bound->buffer || bound->constants))
        return !compiled->is_apart || cpu_binding_is_apart(stage, binding);
    import_binding wanted = cpu_binding_state(stage, binding);
    wanted.is_apart &= compiled->is_apart;
    if (variant->takes_any_size) {
        wanted.has_mips = compiled->has_mips;
        wanted.has_pairs = compiled->has_pairs;
    }
    return !memcmp((const char *)&wanted, (const char *)compiled, sizeof wanted);
}

bool cpu_variant_suits(const cpu_variant *variant, const device_stage *stage, bool keeps_groups)
{
    bool suits = !(keeps_groups ? variant->code.plan && variant->code.plan->along_rows : variant->keeps_groups);
    for (uint32_t i = 0; suits && i < stage->kernel->binding_count; i++)
        suits = cpu_binding_suits(variant, stage, i);
    return suits;
}

void cpu_release_variants(treadle_device *device, void *compiled)
{
    (void)device;
    for (cpu_variant *variant = compiled, *next; variant; variant = next) {
        next = variant->next;
        cpu_release_directories(variant);
        cpu_code_release(&variant->code);
        arena_release(&variant->memory);
        free(variant);
    }
}

/* bindings.c: finds each variable's descriptor by its set and binding, and says what that is to the CPU device. */
#include "driver/dispatch.h"

static void report_mismatch(running_dispatch *run, const program_binding *wanted, const char *problem)
{
    const treadle_resource_info *resource = wanted->resource;
    diagnostic_set_resource(report_error(&run->error, KIND_UNBOUND, &resource->location,
                                         "'%s' uses '%s', a %s at set %u, binding %u, but %s",
                                         run->work.stage.kernel->info.name, resource->name, resource->declaration,
                                         wanted->declared.set, wanted->declared.binding, problem),
                            resource->name);
}

static bool suits(const treadle_resource_info *resource, VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return resource->kind == TREADLE_RESOURCE_SAMPLER;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        return resource->kind == TREADLE_RESOURCE_SAMPLER || resource->kind == TREADLE_RESOURCE_TEXTURE;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return resource->kind == TREADLE_RESOURCE_TEXTURE;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return resource->kind == TREADLE_RESOURCE_TYPED_BUFFER;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return resource->kind == TREADLE_RESOURCE_CONSTANTS;
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        return resource->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER || resource->kind == TREADLE_RESOURCE_RAW_BUFFER;
    default: return false;
    }
}

static VkDescriptorType type_of(const bound_set *bound, const set_binding *binding, uint32_t element)
{
    bool is_open = binding->type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT && element < binding->count;
    return is_open ? bound->set->descriptors[binding->first + element].type : binding->type;
}

static void bind_range(running_dispatch *run, VkBuffer buffer, size_t offset_bytes, size_t size_bytes,
                       device_binding *out)
{
    if (!(out->buffer = buffer_for_engine(run->queue->device, buffer, &run->error)))
        return;
    out->size_bytes = buffer_range(buffer, offset_bytes, size_bytes);
    out->offset_bytes = out->size_bytes ? offset_bytes : 0;
}

static void bind_texture(running_dispatch *run, VkImageView view, bool is_storage, device_binding *out)
{
    if (!(out->texture = view_for_engine(run->queue->device, view, is_storage, &run->error)))
        return;
    out->format = out->texture->desc.format;
    out->mip_count = out->texture->desc.mip_count;
}

/* A descriptor that is null, whose resource is gone, or that is mutable and has another type binds nothing: reads give
 * zero, and writes are dropped. */
static device_binding bind_element(running_dispatch *run, const treadle_resource_info *resource, const bound_set *bound,
                                   const set_binding *binding, uint32_t element)
{
    const descriptor *held = &bound->set->descriptors[binding->first + element];
    device_binding out = {.format = resource->format};
    VkDescriptorType type = type_of(bound, binding, element);
    if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return (device_binding){.constants = held, .size_bytes = binding->count};
    VkSampler sampler = reference_get(binding->fixed_samplers ? binding->fixed_samplers[element] : held->sampler);
    if (sampler)
        out.sampler = sampler->state;
    void *target = reference_get(held->resource);
    if (!target || resource->kind == TREADLE_RESOURCE_SAMPLER || !suits(resource, type))
        return out;
    if (resource->kind == TREADLE_RESOURCE_TEXTURE) {
        bind_texture(run, target, type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, &out);
    } else if (resource->kind == TREADLE_RESOURCE_TYPED_BUFFER) {
        VkBufferView view = target;
        bind_range(run, reference_get(view->buffer), view->offset_bytes, view->size_bytes, &out);
        out.format = view->format;
    } else {
        uint32_t shift = descriptor_is_dynamic(type) ? bound->dynamic_offsets[binding->first_dynamic + element] : 0;
        bind_range(run, target, held->offset_bytes + shift, held->size_bytes, &out);
        if (resource->stride_bytes % RANGE_ALIGNMENT == 0) /* an array of narrower numbers keeps its length */
            out.size_bytes = ROUND_UP(out.size_bytes, RANGE_ALIGNMENT);
    }
    return out;
}

static device_binding bind_array(running_dispatch *run, const treadle_resource_info *resource, const bound_set *bound,
                                 const set_binding *binding)
{
    ARRAY(device_binding) elements = {0};
    for (uint32_t i = 0; i < binding->count; i++) {
        const descriptor *held = &bound->set->descriptors[binding->first + i];
        if (!held->resource.target && !held->sampler.target && !binding->fixed_samplers)
            continue;
        device_binding element = bind_element(run, resource, bound, binding, i);
        element.index = i;
        if (resource->kind == TREADLE_RESOURCE_SAMPLER || element.buffer ||
            (element.texture && element.texture->desc.dimension == resource->dimension))
            ARRAY_PUSH(&run->memory, elements, element);
    }
    return (device_binding){.format = resource->format, .elements = elements.items, .element_count = elements.count};
}

static device_binding bind(running_dispatch *run, const program_binding *wanted)
{
    const treadle_resource_info *resource = wanted->resource;
    if (wanted->role == BINDING_PUSH_CONSTANTS)
        return (device_binding){.constants = run->state->push_constants, .size_bytes = MAX_PUSH_BYTES};
    if (wanted->role == BINDING_ADDRESSES)
        return run->queue->device->engine->addresses;

    const bound_set *bound = wanted->declared.set < MAX_SETS ? &run->state->sets[wanted->declared.set] : NULL;
    const set_binding *binding =
        bound && bound->set ? set_layout_find(&bound->set->layout, wanted->declared.binding) : NULL;
    if (!binding) {
        report_mismatch(run, wanted,
                        bound && bound->set ? "the bound set has no such binding" : "no such set is bound");
    } else if (binding->type != VK_DESCRIPTOR_TYPE_MUTABLE_EXT && !suits(resource, binding->type)) {
        report_mismatch(run, wanted, "the bound set has another type of descriptor there");
    } else if (resource->is_array) {
        return bind_array(run, resource, bound, binding);
    } else if (wanted->declared.element < binding->count) {
        device_binding out = bind_element(run, resource, bound, binding, wanted->declared.element);
        if (!out.texture || out.texture->desc.dimension == resource->dimension)
            return out;
        report_mismatch(
            run, wanted,
            arena_format(&run->memory, "the view there is %s", dimension_name(out.texture->desc.dimension)));
    }
    return (device_binding){.format = resource->format};
}

const device_binding *bindings_resolve(running_dispatch *run)
{
    const program_kernel *kernel = run->work.stage.kernel;
    device_binding *bindings = ARENA_ARRAY(&run->memory, device_binding, kernel->binding_count);
    for (uint32_t i = 0; i < kernel->binding_count && !failed(&run->error); i++)
        bindings[i] = bind(run, &kernel->bindings[i]);
    return bindings;
}

uint8_t *binding_memory(const device_binding *bound)
{
    return bound->buffer ? bound->buffer->desc.memory : bound->texture ? bound->texture->desc.memory : NULL;
}

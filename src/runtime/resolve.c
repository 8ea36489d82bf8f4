/* resolve.c: turns what is in a kernel's slots into the back end's bindings, and refuses what does not suit it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/scalar.h"
#include "runtime/runtime.h"

typedef struct resolution {
    treadle_shader *shader;
    entry_point *entry;
    treadle_error *error;
    bool takes_any_size; /* the buffer is one that several declarations read in their own ways */
} resolution;

static diagnostic *about(const treadle_resource_info *resource, diagnostic *subject)
{
    diagnostic_set_resource(subject, resource->name);
    return subject;
}

/* An error at a resource's declaration. */
#define REPORT(job, resource, kind, ...)                                                                               \
    about(resource, report_error((job)->error, kind, &(resource)->location, __VA_ARGS__))

static void report_unbound(const resolution *job, const slot *source)
{
    const treadle_resource_info *resource = source->resource;
    const char *name = resource->name;
    diagnostic *subject = REPORT(job, resource, KIND_UNBOUND, "'%s' uses '%s', but nothing is bound to it",
                                 job->entry->kernel->info.name, name);
    if (source->sampler_texture)
        diagnostic_help(subject, "it takes its state from '%s', so bind that texture", resource->sampler_texture);
    else if (resource->kind == TREADLE_RESOURCE_SAMPLER)
        diagnostic_help(subject, "bind a sampler to it, as in %s=linear,clamp", name);
    else
        diagnostic_help(subject, "bind a %s to it, as in %s=zeros:%s; it needs one even if no thread gets that far",
                        resource->kind == TREADLE_RESOURCE_TEXTURE ? "texture" : "buffer", name,
                        resource->kind == TREADLE_RESOURCE_TEXTURE ? "256x256" : "64");
}

/* A shader cannot read integers as floats, or the reverse. */
static void check_format(const resolution *job, const treadle_resource_info *resource, treadle_format format)
{
    const treadle_format_info *bound = treadle_format_get_info(format);
    const treadle_format_info *declared = treadle_format_get_info(resource->format);
    if (!declared || format == resource->format)
        return;
    bool has_integers = format_is_integer(bound), wants_integers = format_is_integer(declared);
    diagnostic *subject = NULL;
    if (resource->format_is_required)
        subject = REPORT(job, resource, KIND_USAGE, "'%s' is declared as %s, but what is bound to it is %s",
                         resource->name, declared->name, bound->name);
    else if (has_integers != wants_integers)
        subject =
            REPORT(job, resource, KIND_USAGE, "'%s' is a %s, but what is bound to it is %s, which holds %s",
                   resource->name, resource->declaration, bound->name, has_integers ? "integers" : "real numbers");
    diagnostic_help(subject, "give it the format %s, or change the declaration", declared->name);
}

static bool dimension_suits(treadle_dimension bound, const treadle_resource_info *resource)
{
    treadle_dimension declared = resource->dimension;
    if (resource->is_multisampled && bound == TREADLE_DIMENSION_2D_ARRAY)
        return true;
    /* Direct3D writes a cube's faces through an array. */
    bool is_cube = bound == TREADLE_DIMENSION_CUBE || bound == TREADLE_DIMENSION_CUBE_ARRAY;
    return bound == declared || (is_cube && declared == TREADLE_DIMENSION_2D_ARRAY);
}

static void resolve_texture(const resolution *job, const slot *source, device_binding *out)
{
    const treadle_resource_info *resource = source->resource;
    const treadle_view *view = &source->view;
    const treadle_texture_desc *desc = &view->texture->desc;
    out->texture = view->texture;
    out->format = desc->format;
    out->sampler = resource->sampler ? *resource->sampler : desc->sampler;
    out->first_mip = view->first_mip;
    out->mip_count = view->mip_count ? view->mip_count : resource->writable ? 1 : desc->mip_count - view->first_mip;
    if (!dimension_suits(desc->dimension, resource))
        REPORT(job, resource, KIND_USAGE, "'%s' is a %s, but the texture bound to it is %s", resource->name,
               resource->declaration, dimension_name(desc->dimension));
    else if (resource->writable && out->mip_count > 1)
        REPORT(job, resource, KIND_USAGE, "'%s' is writable, so it takes one mip level, not %u", resource->name,
               out->mip_count);
    else
        check_format(job, resource, out->format);
}

static bool resolve_sampler(const slot *source, device_binding *out)
{
    const treadle_texture *texture = source->sampler_texture ? source->sampler_texture->view.texture : NULL;
    const treadle_sampler *state = source->has_sampler ? &source->sampler
                                   : texture           ? &texture->desc.sampler
                                                       : source->resource->sampler;
    if (state)
        out->sampler = *state;
    return state != NULL;
}

static void report_ragged_end(const resolution *job, const treadle_resource_info *resource, size_t size_bytes,
                              size_t stride)
{
    size_t header = resource->header_bytes;
    diagnostic *subject;
    if (size_bytes < header)
        subject = REPORT(job, resource, KIND_STRIDE, "'%s' needs at least %zu bytes, but the host gave %zu",
                         resource->name, header, size_bytes);
    else
        subject =
            REPORT(job, resource, KIND_STRIDE, "the %zu bytes bound to '%s' do not make whole elements of %zu bytes",
                   size_bytes, resource->name, stride);
    if (header && stride)
        diagnostic_note(subject, NULL, "its array starts at byte %zu", header);
    size_t count = size_bytes < header || !stride ? 0 : (size_bytes - header) / stride + 1;
    diagnostic_help(subject, "the next size that fits is %zu bytes", header + count * stride);
}

static void check_stride(const resolution *job, const slot *source, const device_binding *bound)
{
    const treadle_resource_info *resource = source->resource;
    const treadle_view *view = &source->view;
    size_t host_stride = view->stride ? view->stride : view->buffer->desc.stride;
    size_t stride = resource->stride_bytes, header = resource->header_bytes;
    bool host_has_elements = true;
    if (resource->kind == TREADLE_RESOURCE_RAW_BUFFER) {
        stride = 4;
        host_has_elements = false;
    } else if (resource->kind == TREADLE_RESOURCE_TYPED_BUFFER) {
        stride = treadle_format_get_info(bound->format)->size_bytes;
        host_has_elements = !view->format;
    } else if (header || !resource->element) {
        /* A block with a header is no array, so the host describes it in bytes or words, or as one element. */
        host_has_elements = stride && host_stride > 4 && host_stride != bound->size_bytes;
    }
    if (bound->size_bytes > stride && bound->size_bytes <= resource->padded_bytes && bound->size_bytes % 4 == 0 &&
        (host_stride == stride || host_stride == bound->size_bytes))
        return;
    bool is_ragged = bound->size_bytes < header || (stride && (bound->size_bytes - header) % stride);
    bool differs = host_has_elements && host_stride != stride;
    if ((!differs && !is_ragged) ||
        finding_is_allowed(job->shader->device, KIND_STRIDE, &resource->location, NULL, resource->name))
        return;
    if (differs)
        report_stride(resource, stride, host_stride, job->error);
    else
        report_ragged_end(job, resource, bound->size_bytes, stride);
}

static void resolve_buffer(const resolution *job, const slot *source, device_binding *out)
{
    const treadle_resource_info *resource = source->resource;
    const treadle_view *view = &source->view;
    out->buffer = view->buffer;
    out->offset_bytes = view->offset_bytes;
    out->size_bytes = view->size_bytes ? view->size_bytes : view->buffer->size_bytes - view->offset_bytes;
    if (resource->kind == TREADLE_RESOURCE_TYPED_BUFFER) {
        treadle_format given_format = view->format ? view->format : view->buffer->desc.format;
        out->format = given_format ? given_format : resource->format;
        check_format(job, resource, out->format);
    }
    if (resource->kind == TREADLE_RESOURCE_CONSTANTS) {
        if (!job->takes_any_size)
            check_constant_layout(job->shader, resource->name, resource->element, &resource->location, NULL,
                                  out->size_bytes, job->error);
        out->size_bytes = MIN(out->size_bytes, ROUND_UP((size_t)resource->stride_bytes, 16));
        return;
    }
    if (!job->takes_any_size)
        check_stride(job, source, out);
    uint64_t limit = job->shader->device->info.limits.buffer_bytes;
    if (out->size_bytes > limit)
        diagnostic_help(REPORT(job, resource, KIND_LIMIT, "%zu bytes are bound to '%s', but the limit is %llu",
                               out->size_bytes, resource->name, (unsigned long long)limit),
                        "bind one part of the buffer at a time");
}

static void warn_of_unset_constants(const resolution *job, const slot *block, const bool *member_is_used)
{
    const treadle_type *type = block->resource->element;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const treadle_member *member = type->members[i];
        if (block->member_is_set[i] || (member_is_used && !member_is_used[i]))
            continue;
        diagnostic *subject =
            device_add_finding(job->shader->device, TREADLE_SEVERITY_WARNING, KIND_UNBOUND, &member->location, NULL,
                               member->name, 0, "'%s' uses the constant '%s', which was never set and reads as zero",
                               job->entry->kernel->info.name, member->name);
        diagnostic_help(subject, member->has_initializer
                                     ? "only Effects applies a constant's initialiser: set it from the host, or "
                                       "declare it `static const`"
                                     : "set it before the dispatch");
    }
}

/* False where nothing is bound. */
static bool resolve_slot(const resolution *job, const program_binding *binding, const slot *source, device_binding *out)
{
    *out = (device_binding){.format = source->resource->format};
    if (source->resource->kind == TREADLE_RESOURCE_SAMPLER)
        return resolve_sampler(source, out);
    if (binding->role == BINDING_COUNTER) {
        out->buffer = source->view.buffer ? buffer_counter(source->view.buffer, job->error) : NULL;
        out->size_bytes = sizeof(uint32_t);
    } else if (source->view.texture) {
        resolve_texture(job, source, out);
    } else if (source->view.buffer) {
        resolve_buffer(job, source, out);
    } else if (source->constants) {
        out->constants = source->constants;
        out->size_bytes = source->resource->stride_bytes;
    }
    return source->view.buffer || source->view.texture || source->constants;
}

static bool is_of_kind(const slot *element, const treadle_resource_info *resource)
{
    if (resource->kind == TREADLE_RESOURCE_SAMPLER)
        return element->has_sampler;
    if (resource->kind != TREADLE_RESOURCE_TEXTURE)
        return element->view.buffer != NULL;
    return element->view.texture &&
           (!element->array->is_shared || dimension_suits(element->view.texture->desc.dimension, resource));
}

static bool resolve_element(const resolution *job, const program_binding *binding, const slot *element, uint32_t index,
                            device_binding *out)
{
    char name[256];
    treadle_resource_info resource = *binding->resource;
    snprintf(name, sizeof name, "%.200s[%u]", resource.name, index);
    resource.name = name;
    slot named = *element;
    named.resource = &resource;
    treadle_error ignored = {0};
    bool is_shared = element->array->is_shared;
    const resolution own = {job->shader, job->entry,
                            is_shared && binding->role != BINDING_COUNTER ? &ignored : job->error, is_shared};
    bool suits = resolve_slot(&own, binding, &named, out) && !failed(own.error);
    treadle_error_clear(&ignored);
    out->index = index;
    return suits;
}

static void resolve_array(const resolution *job, const program_binding *binding, const slot_array *array,
                          device_binding *out)
{
    if (out->version == array->version)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < array->capacity; i++)
        count += array->elements[i] && is_of_kind(array->elements[i], binding->resource);
    free(out->elements);
    *out = (device_binding){.format = binding->resource->format,
                            .elements = heap_allocate(count, sizeof *out, job->error)};
    for (uint32_t i = 0; i < array->capacity && !failed(job->error); i++) {
        if (array->elements[i] && is_of_kind(array->elements[i], binding->resource))
            out->element_count +=
                resolve_element(job, binding, array->elements[i], i, &out->elements[out->element_count]);
    }
    out->version = failed(job->error) ? 0 : array->version;
}

static bool resolve_binding(const resolution *job, uint32_t index)
{
    const program_binding *binding = &job->entry->kernel->bindings[index];
    const slot *source = job->entry->slots[index];
    device_binding *out = &job->entry->bindings[index];
    if (binding->role == BINDING_ADDRESSES)
        *out = job->shader->device->addresses;
    else if (source->array)
        resolve_array(job, binding, source->array, out);
    if (source->array || resolve_slot(job, binding, source, out))
        return true;
    for (const slot *alias = source->alias; alias != source; alias = alias->alias) {
        slot borrowed = *alias;
        borrowed.resource = source->resource;
        if (resolve_slot(&(resolution){job->shader, job->entry, job->error, true}, binding, &borrowed, out))
            return true;
    }
    return false;
}

static void check_features(const resolution *job, const program_binding *binding, const device_binding *bound)
{
    const treadle_device *device = job->shader->device;
    const treadle_resource_info *resource = binding->resource;
    const device_features *has = &device->features;
    bool is_addresses = binding->role == BINDING_ADDRESSES, is_in_texels = bound->sampler.in_texels;
    for (uint32_t i = 0; !has->samples_in_texels && i < bound->element_count; i++)
        is_in_texels |= bound->elements[i].sampler.in_texels != 0;
    const char *lacked = is_addresses ? (has->has_addresses ? NULL : "buffer addresses")
                         : resource->is_array && !has->has_arrays
                             ? "arrays of resources that are bindless, long or nested"
                         : resource->is_multisampled && !has->has_multisampling ? "multisampled textures"
                         : is_in_texels && !has->samples_in_texels              ? "samplers that count texels"
                                                                                : NULL;
    if (lacked && device->functions->dispatch)
        about(resource, report_error(job->error, KIND_UNSUPPORTED,
                                     is_addresses ? &job->entry->kernel->info.location : &resource->location,
                                     "the device '%s' has no %s, which '%s' needs", device->info.name, lacked,
                                     is_addresses ? job->entry->kernel->info.name : resource->name));
}

static bool ranges_overlap(uintptr_t a, size_t a_size, uintptr_t b, size_t b_size)
{
    return a < b + b_size && b < a + a_size;
}

/* Where the binding lies in the caller's own memory, if it does. */
static uintptr_t borrowed_range(const device_binding *bound, size_t *size_bytes)
{
    *size_bytes = bound->texture ? treadle_texture_level_size(bound->texture, 0, NULL) : bound->size_bytes;
    const void *memory = bound->texture ? bound->texture->desc.memory : bound->buffer->desc.memory;
    return memory ? (uintptr_t)memory + bound->offset_bytes : 0;
}

/* Direct3D 11 tracks whole buffers and whole mip levels. Two writable parts of a buffer are left to the checker. */
static bool bindings_alias(const device_binding *a, const device_binding *b, bool both_writable)
{
    if (a->texture && a->texture == b->texture)
        return ranges_overlap(a->first_mip, a->mip_count, b->first_mip, b->mip_count);
    if (a->buffer && a->buffer == b->buffer)
        return !both_writable || ranges_overlap(a->offset_bytes, a->size_bytes, b->offset_bytes, b->size_bytes);
    size_t a_size, b_size;
    uintptr_t a_start = borrowed_range(a, &a_size), b_start = borrowed_range(b, &b_size);
    return a_start && b_start && ranges_overlap(a_start, a_size, b_start, b_size);
}

static void report_alias(const resolution *job, const treadle_resource_info *written,
                         const treadle_resource_info *other)
{
    const treadle_device *device = job->shader->device;
    if (finding_is_allowed(device, KIND_ALIAS, &written->location, &other->location, written->name) ||
        finding_is_allowed(device, KIND_ALIAS, NULL, NULL, other->name))
        return;
    const char *noun = written->kind == TREADLE_RESOURCE_TEXTURE ? "texture" : "buffer";
    diagnostic *subject = REPORT(job, written, KIND_ALIAS, "one %s is bound to '%s' for writing and to '%s' for %s",
                                 noun, written->name, other->name, other->writable ? "writing too" : "reading");
    diagnostic_note(subject, &other->location,
                    other->writable ? "'%s' is declared here; Direct3D 11 would ignore such a binding"
                                    : "'%s' is declared here; Direct3D 11 would unbind it, so it would read as zero",
                    other->name);
    diagnostic_help(subject, "use two %ss and swap them between dispatches, or go through '%s' alone", noun,
                    written->name);
}

static bool holds_resource(const entry_point *entry, uint32_t index)
{
    const device_binding *bound = &entry->bindings[index];
    return (bound->buffer || bound->texture) && entry->kernel->bindings[index].role != BINDING_COUNTER;
}

static void check_aliases(const resolution *job)
{
    const entry_point *entry = job->entry;
    for (uint32_t i = 0; i < entry->kernel->binding_count; i++) {
        const treadle_resource_info *written = entry->slots[i]->resource;
        if (!written->writable || !holds_resource(entry, i))
            continue;
        for (uint32_t j = 0; j < entry->kernel->binding_count; j++) {
            const treadle_resource_info *other = entry->slots[j]->resource;
            if (other != written && (!other->writable || j < i) && holds_resource(entry, j) &&
                bindings_alias(&entry->bindings[i], &entry->bindings[j], other->writable))
                report_alias(job, written, other);
        }
    }
}

static bool is_first_binding_of_slot(const entry_point *entry, uint32_t index)
{
    for (uint32_t i = 0; i < index; i++) {
        if (entry->slots[i] == entry->slots[index])
            return false;
    }
    return true;
}

bool entry_point_resolve(treadle_shader *shader, entry_point *entry, bool partial, treadle_error *error)
{
    const resolution job = {shader, entry, error, false};
    const program_kernel *kernel = entry->kernel;
    entry->is_resolved = false;
    check_kernel_limits(shader->device, kernel, partial, error);
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        if (!resolve_binding(&job, i) && !partial && is_first_binding_of_slot(entry, i))
            report_unbound(&job, entry->slots[i]);
        check_features(&job, &kernel->bindings[i], &entry->bindings[i]);
    }
    if (failed(error) || partial)
        return !failed(error);
    if (language_is_hlsl(shader->program.desc.language))
        check_aliases(&job);
    check_profile_formats(shader->device, kernel, entry->bindings, error);
    check_block_layouts(shader->device, kernel, error);
    for (uint32_t i = 0; shader->device->desc.check && i < kernel->binding_count; i++) {
        if (entry->bindings[i].constants)
            warn_of_unset_constants(&job, entry->slots[i], kernel->bindings[i].member_is_used);
    }
    entry->is_resolved = !failed(error);
    entry->generation = shader->generation;
    return entry->is_resolved;
}

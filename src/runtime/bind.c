/* bind.c: puts resources in a shader's slots. Whether they suit a kernel is judged when it is dispatched. */
#include "runtime/runtime.h"

typedef enum offer { OFFER_NOTHING, OFFER_BUFFER, OFFER_TEXTURE, OFFER_SAMPLER } offer;

static offer wanted_by(const slot *target)
{
    switch (target->resource->kind) {
    case TREADLE_RESOURCE_TEXTURE: return OFFER_TEXTURE;
    case TREADLE_RESOURCE_SAMPLER: return OFFER_SAMPLER;
    default: return OFFER_BUFFER;
    }
}

/* An element has no type of its own, and takes whatever its array did. */
static bool takes(const slot *target, offer offered)
{
    return !target->resource || offered == wanted_by(target);
}

/* The first slot of that name, provided that one of them takes what is offered. */
static slot *find_slots(treadle_shader *shader, const char *name, offer offered, treadle_error *error)
{
    static const char *const names[] = {
        [OFFER_BUFFER] = "buffer", [OFFER_TEXTURE] = "texture", [OFFER_SAMPLER] = "sampler"};
    slot *first = shader_find_slot(shader, name, error);
    for (const slot *each = first; each; each = each->namesake) {
        bool is_heap_of_views =
            each->array && each->array->is_shared && offered != OFFER_SAMPLER && wanted_by(each) != OFFER_SAMPLER;
        if (offered == OFFER_NOTHING || takes(each, offered) || is_heap_of_views)
            return first->array ? array_find_element(first, name, error) : first;
    }
    if (!first)
        return NULL;
    const treadle_resource_info *resource = first->resource;
    diagnostic *subject =
        report_error(error, KIND_USAGE, &resource->location, "'%s' is a %s, which takes a %s, not a %s", name,
                     resource->declaration, names[wanted_by(first)], names[offered]);
    diagnostic_set_resource(subject, resource->name);
    if (offered == OFFER_SAMPLER && wanted_by(first) == OFFER_TEXTURE)
        diagnostic_help(subject, "a texture that is sampled with no separate sampler carries the state itself");
    return NULL;
}

static bool check_buffer_view(const treadle_shader *shader, const treadle_view *view, treadle_error *error)
{
    if (!check_same_device(shader->device, view->buffer->device, "buffer", error) ||
        !buffer_check_range(view->buffer, view->offset_bytes, MAX(view->size_bytes, 1), "bind", error))
        return false;
    if (view->offset_bytes % 4)
        report_error(error, KIND_USAGE, NULL, "a view's offset must be a multiple of 4 bytes, and %zu is not",
                     view->offset_bytes);
    else if (view->format && !treadle_format_get_info(view->format))
        report_error(error, KIND_USAGE, NULL, "there is no format %d", (int)view->format);
    else if (view->texture || view->first_mip || view->mip_count)
        report_error(error, KIND_USAGE, NULL, "a view of a buffer cannot also have a texture or mip levels");
    return !failed(error);
}

static bool check_texture_view(const treadle_shader *shader, const treadle_view *view, treadle_error *error)
{
    const treadle_texture_desc *desc = &view->texture->desc;
    uint64_t last_mip = (uint64_t)view->first_mip + MAX(view->mip_count, 1) - 1;
    if (!check_same_device(shader->device, view->texture->device, "texture", error))
        return false;
    if (last_mip >= desc->mip_count)
        report_error(error, KIND_USAGE, NULL, "cannot bind mip level %llu: the texture's last is %u",
                     (unsigned long long)last_mip, desc->mip_count - 1);
    else if (view->offset_bytes || view->size_bytes || view->stride)
        report_error(error, KIND_USAGE, NULL, "a view of a texture cannot have an offset, a size or a stride");
    else if (view->format && view->format != desc->format)
        report_error(error, KIND_UNSUPPORTED, NULL, "a texture cannot be viewed in another format than its own");
    return !failed(error);
}

static void note_change(treadle_shader *shader, const slot *target)
{
    shader->generation++;
    if (target->array)
        target->array->version++;
}

static slot **slots_holding(const treadle_view *view)
{
    return view->buffer ? &view->buffer->slots : view->texture ? &view->texture->slots : NULL;
}

void slot_bind(treadle_shader *shader, slot *target, const treadle_view *view)
{
    const treadle_view *old = &target->view;
    if (old->buffer == view->buffer && old->texture == view->texture && old->offset_bytes == view->offset_bytes &&
        old->size_bytes == view->size_bytes && old->stride == view->stride && old->format == view->format &&
        old->first_mip == view->first_mip && old->mip_count == view->mip_count)
        return;
    slot **left = slots_holding(old), **joined = slots_holding(view);
    if (left)
        LIST_REMOVE(*left, target);
    target->previous = target->next = NULL;
    if (joined)
        LIST_ADD(*joined, target);
    target->shader = shader;
    target->view = *view;
    note_change(shader, target);
}

void treadle_bind_view(treadle_shader *shader, const char *name, const treadle_view *view, treadle_error *error)
{
    const treadle_view nothing = {0};
    view = view ? view : &nothing;
    if (!given(shader, "shader", error) || !given(name, "name", error) ||
        !check_reserved(view->reserved, sizeof view->reserved, "treadle_view", error))
        return;
    offer offered = view->buffer ? OFFER_BUFFER : view->texture ? OFFER_TEXTURE : OFFER_NOTHING;
    slot *first = find_slots(shader, name, offered, error);
    if (!first || (view->buffer && !check_buffer_view(shader, view, error)) ||
        (view->texture && !check_texture_view(shader, view, error)))
        return;
    for (slot *each = first; each; each = each->namesake)
        slot_bind(shader, each, takes(each, offered) ? view : &nothing);
}

void treadle_bind_buffer(treadle_shader *shader, const char *name, treadle_buffer *buffer, treadle_error *error)
{
    treadle_bind_view(shader, name, &(treadle_view){.buffer = buffer}, error);
}

void treadle_bind_texture(treadle_shader *shader, const char *name, treadle_texture *texture, treadle_error *error)
{
    treadle_bind_view(shader, name, &(treadle_view){.texture = texture}, error);
}

void treadle_bind_sampler(treadle_shader *shader, const char *name, const treadle_sampler *sampler,
                          treadle_error *error)
{
    if (!given(shader, "shader", error) || !given(name, "name", error) || (sampler && !check_sampler(sampler, error)))
        return;
    for (slot *each = find_slots(shader, name, sampler ? OFFER_SAMPLER : OFFER_NOTHING, error); each;
         each = each->namesake) {
        each->has_sampler = sampler != NULL;
        each->sampler = sampler ? *sampler : (treadle_sampler){0};
        note_change(shader, each);
    }
}

void slot_unbind(slot *target)
{
    slot_bind(target->shader, target, &(treadle_view){0});
}

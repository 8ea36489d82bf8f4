/* vertices.c: the buffers that a draw takes its vertices and indices from. The vertex shader's inputs give a buffer its
 * type, as a declaration would. */
#include "job/run.h"

static const plan_attribute *attribute_of(const plan_action *action, const treadle_member *input)
{
    for (uint32_t i = 0; i < action->attributes.count; i++)
        if (text_is_semantic(action->attributes.items[i].source.variable->text, input->name))
            return &action->attributes.items[i];
    return NULL;
}

/* A view with a layout of its own says nothing of the buffer's, and any variable knows better. */
static void declare(job_run *run, const plan_binding *source, const treadle_type *element)
{
    run_subject subject;
    if (!source->resource || !run_subject_find(run, source->resource, &subject))
        return;
    run_resource *resource = subject.resource;
    resource->is_named = true;
    if (!element || resource->declaration || source->offset_bytes || source->stride || source->format)
        return;
    const treadle_resource_info declaration = {.name = resource->plan->name->text,
                                               .declaration = "vertex buffer",
                                               .kind = TREADLE_RESOURCE_STRUCTURED_BUFFER,
                                               .element = element,
                                               .stride_bytes = MAX(element->size_bytes, resource->plan->stride)};
    resource->declaration = arena_copy(&run->memory, &declaration, sizeof declaration);
}

void run_survey_vertices(job_run *run)
{
    const plan_action *action = run->step.action;
    const node *entry = action->stages[0].entry;
    const treadle_type *inputs =
        treadle_shader_find_vertex(run->step.stages[0]->handle, entry ? entry->text : NULL, run->error);
    if (!inputs)
        return;
    const treadle_member **members = ARENA_ARRAY(&run->memory, const treadle_member *, inputs->member_count);
    treadle_type packed = {.name = inputs->name, .shape = TREADLE_SHAPE_STRUCT, .members = members};
    bool is_as_declared = true;
    for (uint32_t i = 0; i < inputs->member_count; i++) {
        treadle_member input = *inputs->members[i];
        const plan_attribute *own = attribute_of(action, &input);
        if (own && own->source.resource) {
            declare(run, &own->source, input.type);
            continue;
        }
        is_as_declared &= !own || !own->source.format;
        input.offset_bytes = packed.size_bytes;
        members[packed.member_count++] = arena_copy(&run->memory, &input, sizeof input);
        packed.size_bytes += input.type->size_bytes;
        packed.scalar_count += input.type->scalar_count;
    }
    bool is_typed = is_as_declared && packed.member_count;
    declare(run, &action->vertex_buffer, is_typed ? arena_copy(&run->memory, &packed, sizeof packed) : NULL);
    declare(run, &action->index_buffer, NULL);
    for (uint32_t i = 0; i < action->attributes.count; i++)
        declare(run, &action->attributes.items[i].source, NULL);
}

static treadle_view view_of(job_run *run, const plan_binding *source)
{
    const run_resource *resource = source->resource ? run_whole_resource(run, source->resource) : NULL;
    bool is_found = resource && run_require_role(run, resource, ROLE_BUFFER, source->resource) && resource->contents;
    return (treadle_view){is_found ? resource->contents->buffer : NULL, (size_t)source->offset_bytes,
                          (size_t)source->size_bytes, source->stride, .format = source->format};
}

static uint32_t count_elements(const treadle_view *view)
{
    const treadle_buffer_desc *desc = treadle_buffer_get_desc(view->buffer);
    size_t all_bytes = desc->count * desc->stride;
    size_t stride = view->stride   ? view->stride
                    : view->format ? treadle_format_get_info(view->format)->size_bytes
                                   : desc->stride;
    size_t size_bytes = view->size_bytes ? view->size_bytes : all_bytes - MIN(view->offset_bytes, all_bytes);
    return (uint32_t)MIN(size_bytes / stride, UINT32_MAX);
}

void run_describe_vertices(job_run *run, treadle_draw_desc *desc)
{
    const plan_action *action = run->step.action;
    treadle_view *views = ARENA_ARRAY(&run->scratch, treadle_view, 2);
    treadle_attribute *attributes = ARENA_ARRAY(&run->scratch, treadle_attribute, action->attributes.count);
    views[0] = view_of(run, &action->vertex_buffer);
    views[1] = view_of(run, &action->index_buffer);
    for (uint32_t i = 0; i < action->attributes.count; i++) {
        const plan_attribute *each = &action->attributes.items[i];
        attributes[i] =
            (treadle_attribute){each->source.variable->text, view_of(run, &each->source), each->per_instance};
    }
    desc->vertices = views[0].buffer ? &views[0] : NULL;
    desc->indices = views[1].buffer ? &views[1] : NULL;
    desc->attributes = attributes;
    desc->attribute_count = action->attributes.count;
    if (action->draws_all && (desc->indices || desc->vertices))
        desc->vertex_count = count_elements(desc->indices ? desc->indices : desc->vertices);
}

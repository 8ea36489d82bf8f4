/* dispatch.c: the steps that run shaders: binding, counting groups, dispatching and drawing. */
#include <string.h>

#include "job/run.h"

static void list_allowance(text *list, const char *kind, const char *resource)
{
    text_append(list, kind, strlen(kind) + 1);
    text_append(list, resource, strlen(resource) + 1);
}

/* The checker knows a resource by the shader's name for it, and the job may use its own. */
static void list_allowances(text *list, const plan_action *action, const plan_allowances *allowances)
{
    for (uint32_t i = 0; i < allowances->count; i++) {
        const char *kind = allowances->items[i].kind, *resource = allowances->items[i].resource;
        list_allowance(list, kind, resource ? resource : "");
        for (uint32_t j = 0; resource && j < action->bindings.count; j++) {
            const char *bound = action->bindings.items[j].resource->text;
            if (strncmp(bound, resource, strlen(resource)) == 0 && strchr("@", bound[strlen(resource)]))
                list_allowance(list, kind, action->bindings.items[j].variable->text);
        }
    }
}

/* A change makes the library check every binding again, so the same list is left in place. */
static void allow_for_step(job_run *run)
{
    text list = {0};
    list_allowances(&list, run->action, &run->work->allowances);
    list_allowances(&list, run->action, &run->action->allowances);
    if (list.length != run->allowed.length || (list.length && memcmp(list.data, run->allowed.data, list.length) != 0)) {
        treadle_device_clear_allowances(run->device);
        for (size_t at = 0; at < list.length && !list.out_of_memory;) {
            const char *kind = list.data + at, *resource = kind + strlen(kind) + 1;
            treadle_device_allow(run->device, kind, resource[0] ? resource : NULL, run->error);
            at += strlen(kind) + strlen(resource) + 2;
        }
    }
    text_release(&run->allowed);
    run->allowed = list;
}

static treadle_view make_view(const run_contents *contents, const treadle_resource_info *variable,
                              const plan_binding *binding, int mip)
{
    treadle_view view = {.buffer = contents->buffer,
                         .texture = contents->texture,
                         .first_mip = (uint32_t)MAX(mip, 0),
                         .mip_count = mip >= 0};
    if (binding) {
        view.offset_bytes = (size_t)binding->offset_bytes;
        view.size_bytes = (size_t)binding->size_bytes;
        view.stride = binding->stride;
        view.format = binding->format;
    }
    /* Words or texels that a kernel reads as structs have no stride to disagree with. */
    if (view.buffer && !view.stride && !contents->has_own_stride &&
        variable->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER)
        view.stride = variable->stride_bytes;
    return view;
}

static void note_written(job_run *run, run_contents *contents)
{
    ARRAY_PUSH(&run->memory, run->written, (run_written){.contents = contents});
}

static void bind_variable(job_run *run, treadle_shader *shader, const treadle_resource_info *variable)
{
    int mip;
    const run_resource *resource = run_resource_for(run, variable, &mip);
    const plan_binding *binding = run_find_binding(run->action, variable);
    run_role role = run_role_of(variable);
    if (!resource || resource->role == ROLE_CONSTANT) {
        if (role == ROLE_SAMPLER)
            treadle_bind_sampler(shader, variable->name, NULL, run->error);
        else
            treadle_bind_view(shader, variable->name, NULL, run->error);
    } else if (resource->role != role) {
        if (run_step_uses(run, variable))
            run_require_role(run, resource, role, binding ? binding->resource : resource->plan->name);
    } else if (role == ROLE_SAMPLER) {
        treadle_bind_sampler(shader, variable->name, &resource->plan->sampler, run->error);
    } else {
        treadle_view view = make_view(resource->contents, variable, binding, mip);
        treadle_bind_view(shader, variable->name, &view, run->error);
        if ((variable->writable || variable->has_counter) && run_step_uses(run, variable))
            note_written(run, resource->contents);
    }
}

/* ---- Counting groups -------------------------------------------------------------------------------------------- */

static void ask_for_threads(job_run *run, const char *reason)
{
    diagnostic *report = job_fault(&run->reader, run->action->place, "how many threads should '%s' run? %s",
                                   run->info.kernel->name, reason);
    diagnostic_help(report, "%s",
                    run->action->place ? "give the step 'threads' or 'groups'"
                                       : "give --threads X,Y,Z or --groups X,Y,Z");
}

/* One thread for each element or texel of the one resource that the kernel writes. */
static void infer_threads(job_run *run, uint32_t threads[3])
{
    const treadle_kernel_info *kernel = run->info.kernel;
    const treadle_resource_info *written = NULL;
    for (uint32_t i = 0; i < kernel->resource_count; i++) {
        const treadle_resource_info *variable = kernel->resources[i];
        if (variable->writable && written) {
            ask_for_threads(
                run, arena_format(&run->scratch, "It can write both '%s' and '%s'", written->name, variable->name));
            return;
        }
        written = variable->writable ? variable : written;
    }
    if (!written || written->has_counter) {
        ask_for_threads(run,
                        written ? "A buffer with a counter does not say" : "It writes nothing whose size would say");
        return;
    }
    int mip;
    const run_resource *resource = run_resource_for(run, written, &mip);
    if (!resource || !resource->contents)
        return; /* the dispatch reports what is unbound */
    treadle_view view = make_view(resource->contents, written, run_find_binding(run->action, written), mip);
    if (view.texture) {
        treadle_texture_level_size(view.texture, view.first_mip, threads);
    } else if (kernel->group_size[1] * kernel->group_size[2] == 1) {
        const treadle_buffer_desc *desc = treadle_buffer_get_desc(view.buffer);
        size_t size_bytes = view.size_bytes ? view.size_bytes : desc->count * desc->stride - view.offset_bytes;
        size_t stride = view.format             ? treadle_format_get_info(view.format)->size_bytes
                        : view.stride           ? view.stride
                        : written->header_bytes ? MAX(written->stride_bytes, 1)
                                                : desc->stride;
        threads[0] = (uint32_t)MIN(MAX((size_bytes - MIN(written->header_bytes, size_bytes)) / stride, 1), UINT32_MAX);
    } else if (resource->plan->size[0]) {
        memcpy(threads, resource->plan->size, sizeof(resource->plan->size));
    } else {
        ask_for_threads(run, arena_format(&run->scratch,
                                          "Its groups have more than one dimension, and '%s' has only a length",
                                          written->name));
    }
}

static void count_groups(job_run *run)
{
    const plan_action *action = run->action;
    uint32_t counts[3] = {1, 1, 1};
    if (action->has_threads || action->has_groups)
        memcpy(counts, action->counts, sizeof(counts));
    else
        infer_threads(run, counts);
    for (int i = 0; i < 3; i++) {
        uint64_t group_size = action->has_groups ? 1 : MAX(run->info.kernel->group_size[i], 1);
        run->info.groups[i] = (uint32_t)((counts[i] + group_size - 1) / group_size);
    }
}

static run_contents *find_contents(job_run *run, const node *place, run_role role)
{
    const run_resource *resource = run_whole_resource(run, place);
    return resource && run_require_role(run, resource, role, place) ? resource->contents : NULL;
}

void run_prepare_shaders(job_run *run)
{
    const plan_action *action = run->action;
    allow_for_step(run);
    for (uint32_t i = 0; i < action->stage_count; i++) {
        run_shader *shader = run->stages[i];
        run_apply_constants(run, shader);
        for (uint32_t j = 0; j < shader->info->resource_count && !failed(run->error); j++)
            bind_variable(run, shader->handle, shader->info->resources[j]);
    }
    if (failed(run->error))
        return;
    run_contents *target = action->target ? find_contents(run, action->target, ROLE_TEXTURE) : NULL;
    if (target)
        note_written(run, target);
    if (action->indirect)
        find_contents(run, action->indirect, ROLE_BUFFER);
    else if (action->kind == SECTION_DISPATCH)
        count_groups(run);
}

/* ---- Running ---------------------------------------------------------------------------------------------------- */

static const char *entry_name(const job_run *run, int stage)
{
    const node *entry = run->action->stages[stage].entry;
    return entry ? entry->text : NULL;
}

static treadle_buffer *indirect_arguments(job_run *run)
{
    const run_contents *contents =
        run->action->indirect ? find_contents(run, run->action->indirect, ROLE_BUFFER) : NULL;
    return contents ? contents->buffer : NULL;
}

void run_dispatch(job_run *run)
{
    const plan_action *action = run->action;
    const uint32_t *groups = run->info.groups;
    /* No groups still checks the bindings. The checker waits, so that a refusal does not hide earlier findings. */
    if (run->is_rehearsal && !run->work->options.device.check)
        treadle_dispatch(run->info.shader, entry_name(run, 0), 0, 0, 0, run->error);
    else if (!run->is_rehearsal && action->indirect)
        treadle_dispatch_indirect(run->info.shader, entry_name(run, 0), indirect_arguments(run),
                                  (size_t)action->indirect_offset_bytes, run->error);
    else if (!run->is_rehearsal)
        treadle_dispatch(run->info.shader, entry_name(run, 0), groups[0], groups[1], groups[2], run->error);
}

void run_draw(job_run *run)
{
    const plan_action *action = run->action;
    treadle_draw_desc desc = action->draw;
    if (run->is_rehearsal && run->work->options.device.check)
        return;
    if (run->is_rehearsal) {
        desc.vertex_count = 0;
        desc.clear = desc.depth_test = false;
    } else {
        desc.arguments = indirect_arguments(run);
        desc.arguments_offset_bytes = (size_t)action->indirect_offset_bytes;
    }
    desc.vertex_shader = run->stages[0]->handle;
    desc.pixel_shader = run->stages[1]->handle;
    desc.vertex_entry = entry_name(run, 0);
    desc.pixel_entry = entry_name(run, 1);
    const run_contents *target = find_contents(run, action->target, ROLE_TEXTURE);
    desc.target = target ? target->texture : NULL;
    treadle_draw(&desc, run->error);
}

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
            if (text_starts_with(bound, resource) && strchr("@", bound[strlen(resource)]))
                list_allowance(list, kind, action->bindings.items[j].variable->text);
        }
    }
}

/* A change makes the library check every binding again, so the same list is left in place. */
static void allow_for_step(job_run *run)
{
    text list = {0};
    list_allowances(&list, run->step.action, &run->work->allowances);
    list_allowances(&list, run->step.action, &run->step.action->allowances);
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
    if (view.buffer && !view.stride && !contents->has_own_stride && variable &&
        variable->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER)
        view.stride = variable->stride_bytes;
    return view;
}

static void note_written(job_run *run, run_contents *contents)
{
    ARRAY_PUSH(&run->memory, run->step.written, (run_written){.contents = contents});
}

static void bind_variable(job_run *run, const run_shader *shader, const run_variable *variable)
{
    const treadle_resource_info *info = variable->info;
    const run_resource *resource = variable->resource;
    run_role role = info->is_array && resource ? resource->role : run_role_of(info);
    if (!resource || resource->role == ROLE_CONSTANT) {
        if (role == ROLE_SAMPLER)
            treadle_bind_sampler(shader->handle, variable->name, NULL, run->error);
        else
            treadle_bind_view(shader->handle, variable->name, NULL, run->error);
    } else if (resource->role != role) {
        if (run_step_uses(run, info))
            run_require_role(run, resource, role,
                             variable->binding ? variable->binding->resource : resource->plan->name);
    } else if (role == ROLE_SAMPLER) {
        treadle_bind_sampler(shader->handle, variable->name, &resource->plan->sampler, run->error);
    } else if (resource->contents) {
        treadle_view view = make_view(resource->contents, info->is_array ? resource->declaration : info,
                                      variable->binding, variable->mip);
        treadle_bind_view(shader->handle, variable->name, &view, run->error);
        if ((info->writable || info->has_counter) && run_step_uses(run, info))
            note_written(run, resource->contents);
    }
}

/* An element that the next step does not name would otherwise stay bound. */
static void unbind_elements(job_run *run, run_shader *shader)
{
    for (size_t at = 0; at < shader->bound_elements.length; at += strlen(shader->bound_elements.data + at) + 1) {
        const char *name = shader->bound_elements.data + at;
        if (treadle_shader_find_resource(shader->handle, name, NULL)->kind == TREADLE_RESOURCE_SAMPLER)
            treadle_bind_sampler(shader->handle, name, NULL, run->error);
        else
            treadle_bind_view(shader->handle, name, NULL, run->error);
    }
    shader->bound_elements.length = 0;
    for (uint32_t i = 0; i < run->step.action->bindings.count; i++) {
        const char *name = run->step.action->bindings.items[i].variable->text;
        const treadle_resource_info *info = treadle_shader_find_resource(shader->handle, name, NULL);
        if (info && info->is_array && !strchr(name, '['))
            job_fault(&run->reader, run->step.action->bindings.items[i].variable,
                      "'%s' is an array, which takes a list of resources", name);
        else if (info && info->is_array)
            text_append(&shader->bound_elements, name, strlen(name) + 1);
    }
}

/* ---- Counting groups -------------------------------------------------------------------------------------------- */

/* A job may give a buffer a width and a height, which the library knows nothing of. */
static void infer_threads(job_run *run, uint32_t threads[3])
{
    const treadle_kernel_info *kernel = run->step.info.kernel;
    const run_resource *written = NULL;
    uint32_t written_count = 0;
    for (uint32_t i = 0; i < kernel->resource_count; i++) {
        if (kernel->resources[i]->writable && ++written_count)
            written = run_find_variable(run, kernel->resources[i], kernel->resources[i]->name,
                                        kernel->resources[i]->other_name)
                          .resource;
    }
    if (written_count == 1 && written && written->role == ROLE_BUFFER && written->plan->size[0] &&
        kernel->group_size[1] * kernel->group_size[2] > 1)
        memcpy(threads, written->plan->size, sizeof written->plan->size);
    else
        treadle_kernel_infer_threads(run->step.kernel, threads, run->error);
}

static void count_groups(job_run *run)
{
    const plan_action *action = run->step.action;
    uint32_t counts[3] = {1, 1, 1};
    if (action->has_threads || action->has_groups)
        memcpy(counts, action->counts, sizeof(counts));
    else
        infer_threads(run, counts);
    for (int i = 0; i < 3; i++) {
        uint64_t group_size = action->has_groups ? 1 : MAX(run->step.info.kernel->group_size[i], 1);
        run->step.info.groups[i] = (uint32_t)((counts[i] + group_size - 1) / group_size);
    }
}

static run_contents *find_contents(job_run *run, const node *place, run_role role)
{
    const run_resource *resource = run_whole_resource(run, place);
    return resource && run_require_role(run, resource, role, place) ? resource->contents : NULL;
}

static void check_shaders(job_run *run)
{
    const plan_action *action = run->step.action;
    if (!run_find_shaders(run))
        return;
    allow_for_step(run);
    for (uint32_t i = 0; i < action->stage_count; i++) {
        run_shader *shader = run->step.stages[i];
        run_apply_constants(run, shader);
        unbind_elements(run, shader);
        run_visit_variables(run, shader, bind_variable);
    }
    for (uint32_t i = 0; i < run->work->resources.count; i++)
        if (run->resources[i].is_addressed && run->resources[i].contents)
            note_written(run, run->resources[i].contents);
    if (failed(run->error))
        return;
    run_contents *target = action->target ? find_contents(run, action->target, ROLE_TEXTURE) : NULL;
    if (target)
        note_written(run, target);
    const run_contents *arguments = action->indirect ? find_contents(run, action->indirect, ROLE_BUFFER) : NULL;
    run->step.target = target ? target->texture : NULL;
    run->step.arguments = arguments ? arguments->buffer : NULL;
    if (!action->indirect && action->kind == SECTION_DISPATCH)
        count_groups(run);
}

/* ---- Running ---------------------------------------------------------------------------------------------------- */

/* No groups still checks the bindings. The checker waits, so that a refusal does not hide earlier findings. */
static void foresee_dispatch(job_run *run)
{
    if (!run->work->options.device.check)
        treadle_kernel_dispatch(run->step.kernel, 0, 0, 0, NULL, run->error);
}

/* The command line wins, and a device that picks its own wave size still runs the job. */
static void dispatch(job_run *run)
{
    const run_step *step = &run->step;
    const treadle_device_desc *given = &run->work->options.device;
    treadle_dispatch_options options = step->action->options;
    if (given->timeout_seconds > 0)
        options.timeout_seconds = 0;
    if (options.wave_size &&
        (given->wave_size || !treadle_device_can(treadle_device_get_info(run->device)->name, TREADLE_CAN_OBSERVE)))
        options.wave_size = 0;
    const treadle_location *where = &step->info.location;
    if (given->trace)
        options.label = where->file
                            ? arena_format(&run->scratch, "%s:%u: %s", where->file, where->line, step->info.description)
                            : step->info.description;
    options.record = run->record;
    const uint32_t *groups = step->info.groups;
    if (step->arguments)
        treadle_kernel_dispatch_indirect(step->kernel, step->arguments, (size_t)step->action->indirect_offset_bytes,
                                         &options, run->error);
    else
        treadle_kernel_dispatch(step->kernel, groups[0], groups[1], groups[2], &options, run->error);
}

static treadle_draw_desc describe_draw(job_run *run)
{
    const run_step *step = &run->step;
    const plan_stage *stages = step->action->stages;
    treadle_draw_desc desc = step->action->draw;
    desc.vertex_shader = step->stages[0]->handle;
    desc.pixel_shader = step->stages[1]->handle;
    desc.vertex_entry = stages[0].entry ? stages[0].entry->text : NULL;
    desc.pixel_entry = stages[1].entry ? stages[1].entry->text : NULL;
    desc.target = step->target;
    run_describe_vertices(run, &desc);
    return desc;
}

static void foresee_draw(job_run *run)
{
    treadle_draw_desc desc = describe_draw(run);
    desc.vertex_count = 0;
    desc.clear = desc.depth_test = false;
    if (!run->work->options.device.check)
        treadle_draw(&desc, run->error);
}

static void draw(job_run *run)
{
    treadle_draw_desc desc = describe_draw(run);
    desc.arguments = run->step.arguments;
    desc.arguments_offset_bytes = (size_t)run->step.action->indirect_offset_bytes;
    treadle_draw(&desc, run->error);
}

const step_functions dispatch_step = {check_shaders, foresee_dispatch, dispatch};
const step_functions draw_step = {check_shaders, foresee_draw, draw};

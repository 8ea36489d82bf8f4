/* survey.c: learns from the steps what each resource is. The best of the variables that it is bound to gives its type;
 * one that is never bound takes after what it is swapped with or copied to. */
#include <string.h>

#include "job/run.h"

/* How well one reading of a heap suits what the job says of an element. */
static int rank_element(const plan_resource *plan, const treadle_resource_info *view)
{
    bool is_texture = plan->size[0] || (plan->file && data_file_is_image(data_file_kind_of(plan->file)));
    if (view->kind == TREADLE_RESOURCE_SAMPLER || is_texture != (view->kind == TREADLE_RESOURCE_TEXTURE))
        return 0;
    if (is_texture)
        return 16 +
               8 * ((plan->size[2] > 1) == (dimension_axis_count(view->dimension) == 3) &&
                    view->dimension != TREADLE_DIMENSION_1D) +
               (view->element->scalar == TREADLE_SCALAR_FLOAT ? (int)view->element->columns : 0);
    return 16 + 8 * (plan->reading && strcmp(plan->reading->text, view->element->name) == 0) +
           4 * (plan->stride == view->stride_bytes) +
           2 * (!plan->format == (view->kind != TREADLE_RESOURCE_TYPED_BUFFER)) +
           (view->kind == TREADLE_RESOURCE_RAW_BUFFER);
}

/* Higher is better, and the first of equals wins. */
static int rank_declaration(const job_run *run, const run_resource *resource, const treadle_resource_info *variable,
                            const plan_binding *binding)
{
    bool is_used = run_step_uses(run, variable);
    if (variable->is_array)
        return 1 + rank_element(resource->plan, variable);
    if (variable->kind == TREADLE_RESOURCE_TEXTURE) /* a cube is written as an array, and read as what it is */
        return 1 + variable->writable + 2 * variable->format_is_required +
               4 * (variable->dimension >= TREADLE_DIMENSION_CUBE) + 32 * is_used;
    bool is_whole = !binding || !(binding->offset_bytes || binding->size_bytes || binding->stride || binding->format);
    return 1 + !binding + 2 * (resource->plan->stride == variable->stride_bytes) + 4 * is_whole +
           8 * (variable->kind != TREADLE_RESOURCE_CONSTANTS) + 32 * is_used;
}

static void survey_variable(job_run *run, const run_shader *shader, const run_variable *found)
{
    run_resource *resource = found->resource;
    const treadle_resource_info *variable = found->info;
    const plan_binding *binding = found->binding;
    if (!resource)
        return;
    resource->is_named |= binding || variable->is_array;
    resource->has_counter |= variable->has_counter;
    resource->is_appended |= variable->declaration && text_starts_with(variable->declaration, "Append");
    int rank = rank_declaration(run, resource, variable, binding);
    if (rank == resource->rank && variable->is_array && run_role_of(variable) == ROLE_BUFFER &&
        !resource->plan->format && resource->declaration->element &&
        strcmp(variable->element->name, resource->declaration->element->name) != 0)
        resource->rival = variable;
    if (rank > resource->rank) {
        resource->rival = NULL;
        resource->rank = rank;
        resource->declaration = variable;
        resource->language = shader->info->language;
    }
}

static void survey_shaders(job_run *run)
{
    const plan_action *action = run->step.action;
    for (uint32_t i = 0; i < action->bindings.count; i++) {
        const node *variable = action->bindings.items[i].variable;
        if (treadle_shader_find_resource(run->step.stages[action->stage_count - 1]->handle, variable->text, NULL))
            continue;
        size_t first = treadle_report_count(run->error->report);
        treadle_shader_find_resource(run->step.stages[0]->handle, variable->text, run->error);
        run_blame(run, first, variable, "the job binds it here");
    }
    for (uint32_t i = 0; i < action->stage_count; i++)
        run_visit_variables(run, run->step.stages[i], survey_variable);
    if (action->kind == SECTION_DRAW &&
        (action->vertex_buffer.resource || action->index_buffer.resource || action->attributes.count))
        run_survey_vertices(run);
}

/* Returns the resource if the text means all of it. */
static run_resource *note_name(job_run *run, const node *place)
{
    run_subject subject;
    if (!place || !run_subject_find(run, place, &subject))
        return NULL;
    subject.resource->is_named = true;
    return subject.rest[0] ? NULL : subject.resource;
}

static void note_addresses(job_run *run, const job_numbers *numbers)
{
    for (uint32_t i = 0; numbers->has_addresses && i < numbers->count; i++) {
        run_resource *resource = run_addressed(run, numbers->items[i]);
        if (resource)
            resource->is_named = resource->is_addressed = true;
    }
}

void run_survey_step(job_run *run)
{
    const plan_action *action = run->step.action;
    for (uint32_t i = 0; i < action->settings.count; i++)
        note_addresses(run, &action->settings.items[i].values);
    if (action->stage_count && run_find_shaders(run))
        survey_shaders(run);
    if (failed(run->error))
        return;
    note_name(run, action->indirect);
    run_resource *target = note_name(run, action->target);
    if (target)
        target->is_target = true;
    run_link link = {{note_name(run, action->from), note_name(run, action->to)}};
    if (link.ends[0] && link.ends[1])
        ARRAY_PUSH(&run->memory, run->links, link);
    for (uint32_t i = 0; action->counters && i < action->counters->count; i++)
        note_name(run, node_key(action->counters, i));
    for (uint32_t i = 0; i < action->outputs.count; i++)
        note_name(run, action->outputs.items[i].subject);
    for (uint32_t i = 0; i < action->expectations.count; i++)
        note_name(run, action->expectations.items[i].subject);
}

static bool inherit(run_resource *to, const run_resource *from)
{
    if (to->declaration || !from->declaration)
        return false;
    /* A copy may also go between a buffer and a texture. */
    if (from->declaration->kind == TREADLE_RESOURCE_TEXTURE ? to->plan->has_count : to->plan->size[0] != 0)
        return false;
    to->declaration = from->declaration;
    to->language = from->language;
    return true;
}

static void report_unused(job_run *run, const plan_resource *plan)
{
    const char *name = plan->name->text;
    treadle_location where = run_locate(run, plan->name);
    /* In a job file it may be for another variant of the shader. */
    diagnostic *report =
        where.file ? report_warning(run->error, KIND_JOB, &where, "no step or shader uses '%s'", name)
                   : report_error(run->error, KIND_NAME, NULL, "the shader has no resource or constant '%s'", name);
    names_suggest(report, name, run_shader_names(run, false));
}

static run_role choose_role(job_run *run, const run_resource *resource)
{
    const plan_resource *plan = resource->plan;
    const treadle_resource_info *declaration = resource->declaration;
    bool is_value = (plan->data.whole || plan->file) && !plan->has_count && !plan->fills.count;
    if (declaration)
        return declaration->kind == TREADLE_RESOURCE_CONSTANTS && is_value && !resource->is_named
                   ? ROLE_CONSTANT
                   : run_role_of(declaration);
    if (is_value && run_has_constant(run, plan->name->text))
        return ROLE_CONSTANT;
    if (resource->is_named) {
        bool is_image = plan->file && data_file_is_image(data_file_kind_of(plan->file));
        return plan->size[0] || is_image || resource->is_target ? ROLE_TEXTURE
               : plan->has_sampler                              ? ROLE_SAMPLER
                                                                : ROLE_BUFFER;
    }
    if (!run_has_constant(run, plan->name->text))
        report_unused(run, plan);
    else
        job_fault(&run->reader, plan->value, "'%s' is a constant, so it takes numbers or a file of them",
                  plan->name->text);
    return ROLE_NONE;
}

/* Reports a key that means nothing for what the resource has turned out to be. */
static void check_role(job_run *run, const run_resource *resource)
{
    const plan_resource *plan = resource->plan;
    run_role role = resource->role;
    const char *misfit = NULL;
    if (resource->rival)
        diagnostic_help(job_fault(&run->reader, plan->name,
                                  "the heap is read as %s and as %s, and '%s' could be either",
                                  resource->declaration->declaration, resource->rival->declaration, plan->name->text),
                        "give its element's type, as in 'as: %s'", resource->rival->element->name);
    if (role == ROLE_SAMPLER && (plan_resource_has_contents(plan) || plan->has_count || plan->size[0] || plan->format))
        misfit = "contents; give its state, such as linear,clamp";
    else if (role == ROLE_BUFFER && plan->has_sampler)
        misfit = "sampler state";
    else if (role != ROLE_TEXTURE && plan->mip_count > 1)
        misfit = "'mips'";
    else if (role != ROLE_BUFFER && (plan->counter || plan->stride || plan->reading))
        misfit = plan->counter ? "'counter'" : plan->stride ? "'stride'" : "'as'";
    if (!misfit || role == ROLE_NONE)
        return;
    const char *what = resource->declaration  ? resource->declaration->declaration
                       : role == ROLE_TEXTURE ? "texture"
                       : role == ROLE_BUFFER  ? "buffer"
                       : role == ROLE_SAMPLER ? "sampler"
                                              : "constant";
    job_fault(&run->reader, plan->name, "'%s' is a %s, which has no %s", plan->name->text, what, misfit);
}

void run_settle_roles(job_run *run)
{
    for (uint32_t i = 0; i < run->work->resources.count; i++)
        note_addresses(run, &run->resources[i].plan->data);
    for (bool is_spreading = true; is_spreading;) {
        is_spreading = false;
        for (uint32_t i = 0; i < run->links.count; i++) {
            run_resource *const *ends = run->links.items[i].ends;
            is_spreading |= inherit(ends[0], ends[1]) || inherit(ends[1], ends[0]);
        }
    }
    for (uint32_t i = 0; i < run->work->resources.count; i++) {
        run->resources[i].role = choose_role(run, &run->resources[i]);
        check_role(run, &run->resources[i]);
    }
}

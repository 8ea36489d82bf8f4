/* run.c: a run from start to end: it is planned, and then its steps are checked and executed one by one. */
#include "job/run.h"

#include <stdlib.h>
#include <string.h>

static void call_guarded(void *run)
{
    ((job_run *)run)->guarded(run);
}

static void guard_scratch(void *context)
{
    job_run *run = context;
    arena_attempt(&run->scratch, call_guarded, run, run->error);
}

void run_guard(job_run *run, void (*work)(job_run *run), void *context, treadle_error *error)
{
    if (!run || failed(error))
        return;
    run->error = run->reader.error = error;
    run->guarded = work;
    run->context = context;
    arena_attempt(&run->memory, guard_scratch, run, error);
}

/* Forgets the current step, with its scratch memory. */
static void end_step(job_run *run)
{
    for (uint32_t i = 0; i < run->step.written.count; i++) {
        treadle_buffer_destroy(run->step.written.items[i].buffer_copy);
        treadle_texture_destroy(run->step.written.items[i].texture_copy);
    }
    for (uint32_t i = 0; i < run->step.temporaries.count; i++)
        data_block_release(run->step.temporaries.items[i]);
    run->step.written.count = run->step.temporaries.count = 0;
    run->step.action = NULL;
    arena_release(&run->scratch);
}

data_block *run_temporary(job_run *run)
{
    data_block *block = ARENA_NEW(&run->scratch, data_block);
    ARRAY_PUSH(&run->memory, run->step.temporaries, block);
    return block;
}

treadle_location run_locate(const job_run *run, const node *place)
{
    return document_locate(&run->work->file, place);
}

void run_blame(job_run *run, size_t first, const node *place, const char *note)
{
    treadle_error *error = run->error;
    treadle_location where = run_locate(run, place);
    if (!failed(error) || !where.file || error->status == TREADLE_CANCELLED)
        return;
    treadle_report *blamed = NULL;
    for (size_t i = 0; i < treadle_report_count(error->report); i++) {
        treadle_diagnostic entry = *treadle_report_get(error->report, i);
        bool is_concerned = i >= first && entry.severity == TREADLE_SEVERITY_ERROR;
        if (is_concerned && !entry.location.file)
            entry.location = where;
        diagnostic *copy = report_add_copy(&blamed, &entry);
        if (is_concerned && note && strcmp(entry.location.file, where.file) != 0)
            diagnostic_note(copy, &where, "%s", note);
    }
    report_destroy(error->report);
    error->report = blamed;
}

/* ---- One step --------------------------------------------------------------------------------------------------- */

static const char *list_keys(arena *memory, const plan_action *action)
{
    uint32_t count = action->counters ? action->counters->count : action->outputs.count + action->expectations.count;
    const char *names = "";
    for (uint32_t i = 0; i < MIN(count, 4); i++) {
        const node *name = action->counters        ? node_key(action->counters, i)
                           : action->outputs.count ? action->outputs.items[i].subject
                                                   : action->expectations.items[i].subject;
        names = arena_format(memory, "%s%s%s", names, i ? ", " : "", i == 3 ? "..." : name->text);
    }
    return names;
}

static const char *describe_kernel(job_run *run)
{
    const run_step *step = &run->step;
    const treadle_kernel_info *kernel = step->info.kernel;
    const node *shader = step->action->stages[0].shader, *defines = step->action->defines;
    const char *what = kernel->pass ? arena_format(&run->scratch, "%s (%s)", kernel->name, kernel->pass) : kernel->name;
    if (!kernel->pass && treadle_shader_find_kernel(step->info.shader, kernel->name, NULL) != kernel)
        what = arena_format(&run->scratch, "%s (kernel %s)", what, step->action->stages[0].entry->text);
    if (shader)
        what = arena_format(&run->scratch, "%s in %s", what, shader->text);
    for (uint32_t i = 0; defines && i < MIN(defines->count, 16); i++)
        what = arena_format(&run->scratch, "%s%s%s", what, i ? " " : " with ", defines->items[i]->text);
    return what;
}

static const char *describe(job_run *run)
{
    const plan_action *action = run->step.action;
    arena *memory = &run->scratch;
    const char *round = plan_walk_round_text(&run->walk, memory);
    switch (action->kind) {
    case SECTION_DISPATCH:
        return arena_format(memory, "dispatch %s%s", run->step.info.what = describe_kernel(run), round);
    case SECTION_DRAW: return arena_format(memory, "draw into %s%s", action->target->text, round);
    case SECTION_SWAP: return arena_format(memory, "swap %s and %s%s", action->from->text, action->to->text, round);
    case SECTION_COPY: return arena_format(memory, "copy %s to %s%s", action->from->text, action->to->text, round);
    case SECTION_COUNTER: return arena_format(memory, "set the counter of %s%s", list_keys(memory, action), round);
    case SECTION_SAVE: return arena_format(memory, "save %s%s", list_keys(memory, action), round);
    default: return arena_format(memory, "expect %s%s", list_keys(memory, action), round);
    }
}

static void blame_step(job_run *run, size_t first)
{
    if (failed(run->error))
        run_blame(run, first, run->step.action->place,
                  arena_format(&run->scratch, "in this step%s", plan_walk_round_text(&run->walk, &run->scratch)));
}

static const step_functions set_step = {0};

static const step_functions *const steps[] = {
    [SECTION_DISPATCH] = &dispatch_step, [SECTION_DRAW] = &draw_step, [SECTION_SWAP] = &swap_step,
    [SECTION_COUNTER] = &counter_step,   [SECTION_COPY] = &copy_step, [SECTION_SAVE] = &save_step,
    [SECTION_EXPECT] = &expect_step,     [SECTION_SET] = &set_step,
};

static void enter_step(job_run *run)
{
    const plan_action *action = run->step.action = plan_walk_next(&run->walk, &run->reader);
    if (!action)
        return;
    size_t first = treadle_report_count(run->error->report);
    run->step.info = (job_step_info){.number = run->step.info.number + (action->kind != SECTION_SET),
                                     .total = run->work->total_steps,
                                     .index = run->walk.step->index,
                                     .location = run_locate(run, action->place)};
    run_take_settings(run);
    run->tallies[run->step.info.index].run_count++;
    if (steps[action->kind]->check)
        steps[action->kind]->check(run);
    blame_step(run, first);
    if (action->kind != SECTION_SET && !failed(run->error)) {
        run->step.info.kind = (job_step_kind)action->kind;
        run->step.info.description = describe(run);
    }
}

static void execute_step(job_run *run)
{
    if (!run->step.action)
        return;
    size_t first = treadle_report_count(run->error->report);
    steps[run->step.action->kind]->execute(run);
    for (uint32_t i = 0; i < run->step.written.count; i++)
        run->step.written.items[i].contents->is_changed = true;
    blame_step(run, first);
}

const job_step_info *job_next(job_run *run, treadle_error *error)
{
    if (!run || failed(error))
        return NULL;
    do {
        end_step(run);
        run_guard(run, enter_step, NULL, error);
    } while (run->step.action && run->step.action->kind == SECTION_SET && !failed(error));
    if (!run->step.action)
        run_finish_outputs(run, error);
    return run->step.action && !failed(error) ? &run->step.info : NULL;
}

void job_execute(job_run *run, treadle_error *error)
{
    run_guard(run, execute_step, NULL, error);
}

/* ---- Planning --------------------------------------------------------------------------------------------------- */

static void list_resources(job_run *run)
{
    const job *work = run->work;
    run->tallies = ARENA_ARRAY(&run->memory, run_tally, work->step_count);
    run->resources = ARENA_ARRAY(&run->memory, run_resource, work->resources.count);
    for (uint32_t i = 0; i < work->resources.count; i++) {
        const plan_resource *plan = run->resources[i].plan = &work->resources.items[i];
        map_set(&run->memory, &run->resources_by_name, plan->name->text, &run->resources[i]);
        run->longest_name = MAX(run->longest_name, strlen(plan->name->text));
        if (plan->file)
            job_note_input(work, plan->file);
    }
}

static void survey_step(job_run *run)
{
    run->step.action = plan_walk_next(&run->walk, &run->reader);
    if (run->step.action)
        run_survey_step(run);
}

static void create_resources(job_run *run)
{
    run_settle_roles(run);
    for (uint32_t i = 0; i < run->work->resources.count && !failed(run->error); i++) {
        run_resource *resource = &run->resources[i];
        size_t first = treadle_report_count(run->error->report);
        if (resource->role == ROLE_BUFFER || resource->role == ROLE_TEXTURE)
            run_create_resource(run, resource);
        run_blame(run, first, resource->plan->name, "for this resource");
    }
    for (uint32_t i = 0; i < run->work->resources.count && !failed(run->error); i++)
        run_store_addresses(run, &run->resources[i]);
}

static void foresee_step(job_run *run)
{
    enter_step(run);
    if (!run->step.action || failed(run->error))
        return;
    run_check_settings(run);
    size_t first = treadle_report_count(run->error->report);
    if (!failed(run->error) && steps[run->step.action->kind]->foresee)
        steps[run->step.action->kind]->foresee(run);
    blame_step(run, first);
}

/* Visits every step that may differ from those before it. */
static void visit_steps(job_run *run, void (*visit)(job_run *run), treadle_error *error)
{
    run->walk = (plan_walk){.work = run->work, .is_survey = true};
    do {
        end_step(run);
        run_guard(run, visit, NULL, error);
    } while (run->step.action && !failed(error));
}

static void rewind_job(job_run *run)
{
    run->walk = (plan_walk){.work = run->work};
    run->step.info = (job_step_info){0};
    memset(run->tallies, 0, run->work->step_count * sizeof(run_tally));
    for (uint32_t i = 0; i < run->work->resources.count; i++)
        run->resources[i].contents = run->resources[i].first_contents;
    run_reset_constants(run);
}

job_run *job_start(const job *work, treadle_device *device, treadle_error *error)
{
    if (!work || !device || failed(error))
        return NULL;
    job_run *run = heap_allocate(1, sizeof(job_run), error);
    if (!run)
        return NULL;
    *run = (job_run){.work = work, .device = device};
    run->reader = (job_reader){.file = &work->file, .memory = &run->scratch};
    run_guard(run, list_resources, NULL, error);
    visit_steps(run, survey_step, error);
    run_guard(run, create_resources, NULL, error);
    run_guard(run, rewind_job, NULL, error);
    visit_steps(run, foresee_step, error);
    run_guard(run, rewind_job, NULL, error);
    if (!failed(error))
        return run;
    job_run_destroy(run);
    return NULL;
}

void job_run_destroy(job_run *run)
{
    if (!run)
        return;
    end_step(run);
    for (uint32_t i = 0; run->resources && i < run->work->resources.count; i++)
        run_destroy_contents(run->resources[i].contents);
    for (uint32_t i = 0; i < run->shaders.count; i++) {
        treadle_shader_destroy(run->shaders.items[i]->handle);
        text_release(&run->shaders.items[i]->bound_elements);
    }
    run_finish_outputs(run, NULL);
    text_release(&run->allowed);
    arena_release(&run->memory);
    free(run);
}

/* load.c: reads a job file's top level and its tree of steps, and walks through the loops once to check them. */
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "job/plan.h"

bool job_is_file(const char *path)
{
    const char *extension = os_path_extension(path);
    return text_equal_ignoring_case(extension, ".yaml") || text_equal_ignoring_case(extension, ".yml");
}

void job_note_input(const job *work, const char *path)
{
    if (work->options.on_input)
        work->options.on_input(work->options.context, path);
}

static void read_steps(job *work, const job_reader *reader, const node *owner, bool varies, plan_steps *steps)
{
    const node *list = node_find(owner, "steps");
    if (!list) {
        job_fault(reader, owner, "%s needs 'steps'", steps == &work->steps ? "a job" : "a loop");
        return;
    }
    if (list->kind != NODE_LIST || list->count == 0) {
        job_fault_type(reader, list, "steps", "a list with a '-' before each step");
        return;
    }
    for (uint32_t i = 0; i < list->count; i++) {
        plan_step step = {.source = list->items[i]};
        if (!plan_read_step_kind(reader, step.source, &step.kind, &step.place))
            continue;
        if (step.kind == SECTION_REPEAT || step.kind == SECTION_FOR) {
            read_text(reader, node_find(step.source, "as"), "as");
            read_steps(work, reader, step.source, varies || step.kind == SECTION_FOR || node_find(step.source, "as"),
                       &step.body);
        } else {
            step.index = work->step_count++;
            size_t fault_count = treadle_report_count(reader->error->report);
            const node *source = varies ? step.source : plan_substitute(reader, step.source, work->variables);
            if (!source->has_dollar && treadle_report_count(reader->error->report) == fault_count)
                step.action = plan_read_action(reader, source, step.kind, step.place);
        }
        ARRAY_PUSH(reader->memory, *steps, step);
    }
}

/* The command line wins wherever it says something. */
static void read_device(job *work, const job_reader *reader, const node *root)
{
    treadle_device_desc *device = &work->device;
    const char *name = read_text(reader, UNDER(root, "device"));
    if (device_kind_of(name) < 0)
        names_suggest(job_fault(reader, node_find(root, "device"), "there is no device '%.60s'", name),
                      arena_substring(reader->memory, name, strcspn(name, ":")), device_names);
    int profile = read_choice(reader, UNDER(root, "profile"), TREADLE_PROFILE_NONE);
    treadle_dispatch_options options = plan_read_options(reader, root);
    uint32_t workers = (uint32_t)read_whole(reader, UNDER(root, "workers"), 1, UINT16_MAX);
    device->name = device->name ? device->name : name;
    device->profile = device->profile ? device->profile : (treadle_profile)profile;
    device->timeout_seconds = device->timeout_seconds > 0 ? device->timeout_seconds : options.timeout_seconds;

    /* These mean something only to the CPU device, and the job should still run on the others. */
    bool is_serial = read_flag(reader, UNDER(root, "serial"));
    bool is_low = read_choice(reader, UNDER(root, "precision"), 0);
    uint32_t seed = (uint32_t)read_whole(reader, UNDER(root, "schedule"), 0, UINT32_MAX);
    const node *checks = read_list(reader, node_find(root, "checks"));
    for (uint32_t i = 0; i < checks->count; i++)
        device->check_overflow |= read_choice(reader, checks->items[i], "checks", -1) == 0;
    if (treadle_device_can(device->name, TREADLE_CAN_OBSERVE)) {
        device->shuffle_seed = device->shuffle ? device->shuffle_seed : seed;
        device->shuffle |= node_find(root, "schedule") && !device->serial;
        device->serial |= is_serial && !work->options.device.shuffle;
        device->low_precision |= is_low && !work->options.has_precision;
        device->wave_size = device->wave_size ? device->wave_size : options.wave_size;
        device->workers = device->workers ? device->workers : workers;
    }
    const node *kinds = read_list(reader, node_find(root, "devices"));
    for (uint32_t i = 0; i < kinds->count; i++)
        work->device_kinds |= 1u << read_choice(reader, kinds->items[i], "devices", 0);
}

/* Fills in all but the steps, which may have loops' variables too. */
static const node *apply_variables(job *work, const job_reader *reader, const node *root)
{
    work->variables = plan_read_variables(reader, node_find(root, "vars"), work->options.variables);
    node *copy = arena_copy(reader->memory, root, sizeof *root);
    copy->items = ARENA_ARRAY(reader->memory, const node *, root->count * 2);
    for (uint32_t i = 0; i < root->count; i++) {
        const char *key = (copy->items[i * 2] = node_key(root, i))->text;
        bool is_left = !strcmp(key, "steps") || !strcmp(key, "vars") || failed(reader->error);
        copy->items[i * 2 + 1] =
            is_left ? node_value(root, i) : plan_substitute_top(reader, node_value(root, i), work->variables);
    }
    return copy;
}

static void read_job(job *work, const job_reader *reader, const node *root)
{
    /* First, since a later version's keys would only confuse. */
    uint64_t version = read_whole(reader, UNDER(root, "version"), 1, UINT32_MAX);
    if (version > JOB_VERSION) {
        diagnostic_help(
            job_fault(reader, node_find(root, "version"), "this treadle reads job files up to version %u", JOB_VERSION),
            "install a newer treadle");
        return;
    }
    if (!job_check_keys(reader, root, IN(JOB)) && root->kind != NODE_MAP)
        return;
    bool has_good_keys = !failed(reader->error);
    root = apply_variables(work, reader, root);
    if (has_good_keys && failed(reader->error))
        return;
    read_device(work, reader, root);
    work->shader = node_find(root, "shader");
    read_path(reader, work->shader, "shader");
    if (work->options.shader && !work->shader)
        job_fault(reader, root, "the job has no 'shader' of its own for '%s' to replace", work->options.shader);
    else if (work->options.shader)
        work->shader = node_create(reader->memory, NULL, work->options.shader);
    work->defines = plan_read_defines(reader, node_find(root, "defines"));
    work->allowances = plan_read_allowances(reader, node_find(root, "allow"));
    work->hlsl_2021 |= read_flag(reader, UNDER(root, "hlsl_2021"));
    work->types_16bit |= read_flag(reader, UNDER(root, "16bit_types"));
    int language = read_choice(reader, UNDER(root, "language"), TREADLE_LANGUAGE_AUTO);
    work->language = work->language ? work->language : (treadle_language)language;
    const node *folders = read_list(reader, node_find(root, "include"));
    for (uint32_t i = 0; i < folders->count; i++)
        ARRAY_PUSH(reader->memory, work->include_folders, read_path(reader, folders->items[i], "include"));

    const node *resources = node_find(root, "resources");
    resources = read_map(reader, resources && resources->kind == NODE_EMPTY ? NULL : resources, "resources");
    for (uint32_t i = 0; i < resources->count; i++) {
        plan_resource resource = plan_read_resource(reader, node_key(resources, i), node_value(resources, i));
        ARRAY_PUSH(reader->memory, work->resources, resource);
    }
    if (has_good_keys || node_find(root, "steps"))
        read_steps(work, reader, root, false, &work->steps);
}

static void survey(job *work, const job_reader *reader)
{
    plan_walk walk = {.work = work, .is_survey = true};
    uint64_t action_count = 0;
    for (const plan_action *action; (action = plan_walk_next(&walk, reader));) {
        uint64_t weight = walk.frames[walk.depth].weight;
        action_count += weight;
        work->total_steps += action->kind == SECTION_SET ? 0 : weight;
        work->has_draws |= action->kind == SECTION_DRAW;
        if (action_count > JOB_STEP_LIMIT)
            job_fault(reader, action->place, "the job runs more steps than the limit of %u", JOB_STEP_LIMIT);
        for (uint32_t i = 0; i < action->stage_count && !failed(reader->error); i++)
            if (!action->stages[i].shader && !work->shader)
                job_fault(reader, action->place, "neither this step nor the job names a 'shader'");
    }
}

typedef struct loading {
    job *work;
    const char *path;
    treadle_error *error;
} loading;

static void load(void *context)
{
    const loading *self = context;
    job *work = self->work;
    const char *path = arena_string(&work->memory, self->path);
    job_reader reader = {&work->file, &work->memory, self->error};
    job_note_input(work, path);
    for (const char *const *folder = work->options.include_folders; folder && *folder; folder++)
        ARRAY_PUSH(&work->memory, work->include_folders, *folder);
    if (job_is_file(path)) {
        if (!document_read(&work->memory, &work->file, path, self->error))
            return;
        read_job(work, &reader, work->file.root);
    }
    ARRAY_PUSH(&work->memory, work->include_folders, NULL);
    plan_add_options(work, &reader, job_is_file(path) ? NULL : path);
    survey(work, &reader);
}

job *job_load(const char *path, const job_options *options, treadle_error *error)
{
    if (failed(error))
        return NULL;
    job *work = heap_allocate(1, sizeof(job), error);
    if (!work)
        return NULL;
    *work = (job){.options = *options,
                  .device = options->device,
                  .language = options->language,
                  .hlsl_2021 = options->hlsl_2021,
                  .types_16bit = options->types_16bit};
    arena_attempt(&work->memory, load, &(loading){work, path, error}, error);
    if (!failed(error))
        return work;
    job_destroy(work);
    return NULL;
}

void job_destroy(job *work)
{
    if (work)
        arena_release(&work->memory);
    free(work);
}

const treadle_device_desc *job_device_desc(const job *work)
{
    return work ? &work->device : NULL;
}

bool job_has_draws(const job *work)
{
    return work && work->has_draws;
}

bool job_suits_device(const job *work, const char *name)
{
    int kind = device_kind_of(name);
    return !work->device_kinds || (kind >= 0 && work->device_kinds >> kind & 1);
}

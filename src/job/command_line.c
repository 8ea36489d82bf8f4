/* command_line.c: turns a command line's kernel, counts, values and outputs into parts of a job. */
#include <string.h>

#include "job/plan.h"

/* Splits "NAME=VALUE". The value is NULL where there is no equals sign. */
static const node *split(const job_reader *reader, const char *argument, const node **value)
{
    size_t length = strcspn(argument, "=");
    *value = argument[length] ? node_create(reader->memory, NULL, argument + length + 1) : NULL;
    return node_create(reader->memory, NULL, arena_substring(reader->memory, argument, length));
}

static plan_resource *find_resource(job *work, const char *name)
{
    for (uint32_t i = 0; i < work->resources.count; i++)
        if (strcmp(work->resources.items[i].name->text, name) == 0)
            return &work->resources.items[i];
    return NULL;
}

void plan_suggest_resource(const job *work, diagnostic *subject, const char *wanted)
{
    name_search search = {.nearest.wanted = wanted};
    for (uint32_t i = 0; i < work->resources.count; i++)
        name_search_offer(&search, work->resources.items[i].name->text);
    name_search_finish(&search, "choices", subject);
}

static void add_value(job *work, const job_reader *reader, const char *argument)
{
    const node *value, *name = split(reader, argument, &value);
    plan_resource *known = find_resource(work, name->text);
    if (!value || !name->text[0])
        job_fault(reader, NULL, "'%s' is not of the form NAME=VALUE", argument);
    else if (known && known->name->line == 0)
        job_fault(reader, NULL, "'%s' is given twice", name->text);
    else if (known)
        *known = plan_read_resource(reader, name, value);
    else
        ARRAY_PUSH(reader->memory, work->resources, plan_read_resource(reader, name, value));
}

static void add_reading(job *work, const job_reader *reader, const char *argument)
{
    const node *type, *name = split(reader, argument, &type);
    plan_resource *resource = find_resource(work, name->text);
    if (!type || !type->text[0]) {
        job_fault(reader, NULL, "--as takes NAME=STRUCT, not '%s'", argument);
    } else if (resource) {
        resource->reading = type;
    } else {
        plan_suggest_resource(work, job_fault(reader, NULL, "--as names '%s', which is given no value", name->text),
                              name->text);
    }
}

static plan_action *add_step(job *work, const job_reader *reader, job_section kind)
{
    plan_action *action = ARENA_MAKE(reader->memory, plan_action, .kind = kind);
    plan_step step = {.kind = kind, .index = work->step_count++, .action = action};
    ARRAY_PUSH(reader->memory, work->steps, step);
    return action;
}

static bool is_given(const uint32_t counts[3])
{
    return counts[0] || counts[1] || counts[2];
}

static void add_dispatch(job *work, const job_reader *reader, const char *shader_path)
{
    const job_options *options = &work->options;
    plan_action *action = add_step(work, reader, SECTION_DISPATCH);
    work->shader = node_create(reader->memory, NULL, shader_path);
    action->stage_count = 1;
    action->stages[0].entry = options->kernel ? node_create(reader->memory, NULL, options->kernel) : NULL;
    action->has_threads = is_given(options->threads);
    action->has_groups = is_given(options->groups);
    for (int i = 0; i < 3; i++)
        action->counts[i] = MAX(action->has_threads ? options->threads[i] : options->groups[i], 1);
    if (action->has_threads && action->has_groups)
        job_fault(reader, NULL, "give either --threads or --groups, not both");
}

void plan_add_options(job *work, const job_reader *reader, const char *shader_path)
{
    const job_options *options = &work->options;
    if (shader_path)
        plan_read_variables(reader, NULL, options->variables);
    if (shader_path)
        add_dispatch(work, reader, shader_path);
    else if (options->kernel || is_given(options->threads) || is_given(options->groups))
        job_fault(reader, NULL, "-k, --threads and --groups are for a shader; a job file's steps give their own");
    for (const char *const *value = options->values; value && *value; value++)
        add_value(work, reader, *value);
    for (const char *const *reading = options->readings; reading && *reading; reading++)
        add_reading(work, reader, *reading);

    plan_action *save = options->outputs && options->outputs[0] ? add_step(work, reader, SECTION_SAVE) : NULL;
    for (const char *const *argument = options->outputs; save && *argument; argument++) {
        plan_output output = {0};
        output.subject = split(reader, *argument, &output.place);
        output.file = read_path(reader, output.place, output.subject->text);
        ARRAY_PUSH(reader->memory, save->outputs, output);
    }
}

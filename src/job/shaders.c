/* shaders.c: compiles each shader once for each set of defines, and matches its variables with the job's resources. */
#include <string.h>

#include "job/run.h"

typedef struct define_list {
    const char **items;
    uint32_t count, capacity;
    map names;
} define_list;

/* The first of a name wins. */
static void add_define(arena *memory, define_list *list, const char *define)
{
    size_t length = strcspn(define, "=");
    if (map_get(&list->names, define, length))
        return;
    map_put(memory, &list->names, define, length, list);
    ARRAY_PUSH(memory, *list, define);
}

static const char *const *gather_defines(job_run *run)
{
    define_list list = {0};
    const char *const *given = run->work->options.defines;
    size_t given_count = 0;
    while (given && given[given_count])
        given_count++;
    while (given_count)
        add_define(&run->scratch, &list, given[--given_count]);
    const node *lists[] = {run->step.action->defines, run->work->defines};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (uint32_t j = lists[i] ? lists[i]->count : 0; j > 0; j--)
            add_define(&run->scratch, &list, lists[i]->items[j - 1]->text);
    ARRAY_PUSH(&run->scratch, list, NULL);
    return list.items;
}

static const char *make_key(arena *memory, const char *path, const char *const *defines, size_t *size_bytes)
{
    *size_bytes = strlen(path) + 1;
    for (size_t i = 0; defines[i]; i++)
        *size_bytes += strlen(defines[i]) + 1;
    char *key = arena_allocate(memory, *size_bytes, 1), *end = key;
    for (const char *part = path; part; part = *defines++) {
        memcpy(end, part, strlen(part) + 1);
        end += strlen(part) + 1;
    }
    return key;
}

/* Each variant of a shader gives the same warnings, and once is enough. */
static void take_diagnostics(job_run *run, const treadle_error *outcome)
{
    const treadle_diagnostic *entry;
    for (size_t i = 0; (entry = treadle_report_get(outcome->report, i)); i++) {
        const treadle_location *where = &entry->location;
        const char *key = arena_format(&run->scratch, "%s:%u:%u:%s", where->file ? where->file : "", where->line,
                                       where->column, entry->message);
        if (map_claim(&run->memory, &run->diagnostics, key, run))
            report_add_copy(&run->error->report, entry);
    }
    run->error->status = outcome->status;
}

static run_shader *compile(job_run *run, const char *path, const char *const *defines, const node *place)
{
    const job *work = run->work;
    run_shader *shader = ARENA_NEW(&run->memory, run_shader);
    ARRAY_PUSH(&run->memory, run->shaders, shader);
    size_t first = treadle_report_count(run->error->report);
    job_note_input(work, path);
    treadle_error outcome = {0};
    shader->handle = treadle_shader_create(run->device,
                                           &(treadle_shader_desc){.path = path,
                                                                  .language = work->language,
                                                                  .defines = defines,
                                                                  .include_folders = work->include_folders.items,
                                                                  .hlsl_2021 = work->hlsl_2021,
                                                                  .types_16bit = work->types_16bit},
                                           &outcome);
    take_diagnostics(run, &outcome);
    treadle_error_clear(&outcome);
    if (!shader->handle) {
        const treadle_diagnostic *fault;
        for (size_t i = first; (fault = treadle_report_get(run->error->report, i)); i++)
            if (fault->location.file)
                job_note_input(work, fault->location.file);
        run_blame(run, first, place, NULL);
        return NULL;
    }
    shader->info = treadle_shader_get_info(shader->handle);
    for (uint32_t i = 0; i < shader->info->file_count; i++)
        job_note_input(work, shader->info->files[i]);
    return shader;
}

bool run_find_shaders(job_run *run)
{
    const plan_action *action = run->step.action;
    const char *const *defines = gather_defines(run);
    for (uint32_t i = 0; i < action->stage_count && !failed(run->error); i++) {
        const node *place = action->stages[i].shader ? action->stages[i].shader : run->work->shader;
        const char *path = read_path(&run->reader, place, "shader");
        size_t key_bytes;
        const char *key = make_key(&run->scratch, path, defines, &key_bytes);
        run->step.stages[i] = map_get(&run->shaders_by_key, key, key_bytes);
        if (!run->step.stages[i] && (run->step.stages[i] = compile(run, path, defines, place)))
            map_put(&run->memory, &run->shaders_by_key, key, key_bytes, run->step.stages[i]);
    }
    run->step.info.kernel = NULL;
    if (action->kind == SECTION_DISPATCH && !failed(run->error)) {
        const node *entry = action->stages[0].entry;
        size_t first = treadle_report_count(run->error->report);
        run->step.info.shader = run->step.stages[0]->handle;
        run->step.kernel = treadle_shader_get_kernel(run->step.info.shader, entry ? entry->text : NULL, run->error);
        run->step.info.kernel = treadle_kernel_get_info(run->step.kernel);
        run_blame(run, first, entry ? entry : action->place, "the job asks for it here");
    }
    return !failed(run->error);
}

bool run_step_uses(const job_run *run, const treadle_resource_info *variable)
{
    const treadle_kernel_info *kernel = run->step.info.kernel;
    for (uint32_t i = 0; kernel && i < kernel->resource_count; i++)
        if (kernel->resources[i] == variable)
            return true;
    return !kernel;
}

run_variable run_find_variable(job_run *run, const treadle_resource_info *info, const char *name,
                               const char *other_name)
{
    const plan_action *action = run->step.action;
    run_variable found = {.info = info, .name = name, .mip = -1};
    for (uint32_t i = 0; i < action->bindings.count && !found.binding; i++) {
        const char *bound = action->bindings.items[i].variable->text;
        if (strcmp(bound, name) == 0 || (other_name && strcmp(bound, other_name) == 0))
            found.binding = &action->bindings.items[i];
    }
    run_subject subject;
    if (!found.binding) {
        found.resource = map_find(&run->resources_by_name, name);
        if (!found.resource && other_name)
            found.resource = map_find(&run->resources_by_name, other_name);
    } else if (run_subject_find(run, found.binding->resource, &subject)) {
        if (subject.rest[0])
            diagnostic_help(
                job_fault(&run->reader, subject.place, "'%s' cannot be bound", subject.place->text),
                "bind a resource, a mip level such as Name@1, or a part such as {resource: Name, offset: 16}");
        found.mip = subject.mip;
        found.resource = subject.rest[0] ? NULL : subject.resource;
    }
    return found;
}

static bool names_element(const char *name, const char *array)
{
    return array && text_starts_with(name, array) && name[strlen(array)] == '[';
}

void run_visit_variables(job_run *run, const run_shader *shader,
                         void (*visit)(job_run *run, const run_shader *shader, const run_variable *variable))
{
    const plan_action *action = run->step.action;
    uint32_t own_count = run->work->resources.count;
    for (uint32_t i = 0; i < shader->info->resource_count; i++) {
        const treadle_resource_info *info = shader->info->resources[i];
        for (uint32_t j = 0; j < (info->is_array ? own_count + action->bindings.count : 1) && !failed(run->error);
             j++) {
            const char *name = !info->is_array ? info->name
                               : j < own_count ? run->resources[j].plan->name->text
                                               : action->bindings.items[j - own_count].variable->text;
            if (info->is_array && !names_element(name, info->name) && !names_element(name, info->other_name))
                continue;
            run_variable variable = run_find_variable(run, info, name, info->is_array ? NULL : info->other_name);
            visit(run, shader, &variable);
        }
    }
}

run_role run_role_of(const treadle_resource_info *variable)
{
    return variable->kind == TREADLE_RESOURCE_TEXTURE   ? ROLE_TEXTURE
           : variable->kind == TREADLE_RESOURCE_SAMPLER ? ROLE_SAMPLER
                                                        : ROLE_BUFFER;
}

const char *const *run_shader_names(job_run *run, bool constants_only)
{
    define_list names = {0};
    for (uint32_t i = 0; i < run->shaders.count; i++) {
        const treadle_shader_info *info = run->shaders.items[i]->info;
        for (uint32_t j = 0; j < info->resource_count; j++) {
            const treadle_resource_info *variable = info->resources[j];
            bool is_block = variable->kind == TREADLE_RESOURCE_CONSTANTS && !variable->is_array;
            if (variable->name[0] != '$' && (is_block || !constants_only))
                add_define(&run->scratch, &names, variable->name);
            for (uint32_t k = 0; is_block && k < variable->element->member_count; k++)
                add_define(&run->scratch, &names, variable->element->members[k]->name);
        }
    }
    ARRAY_PUSH(&run->scratch, names, NULL);
    return names.items;
}

/* coverage.c: keeps each kernel's graph and counts, for as long as the caller or a device holds the coverage. */
#include "runtime/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "runtime/runtime.h"

typedef struct entering {
    treadle_coverage *coverage;
    const program *compiled;
    const program_kernel *kernel;
    covered_kernel *found;
    map paths;
    treadle_error *error;
} entering;

treadle_coverage *treadle_coverage_create(treadle_error *error)
{
    treadle_coverage *coverage = failed(error) ? NULL : calloc(1, sizeof *coverage);
    if (coverage) {
        os_monitor_create(&coverage->monitor);
        coverage->reference_count = 1;
    } else if (!failed(error)) {
        report_out_of_memory(error);
    }
    return coverage;
}

void coverage_retain(treadle_coverage *coverage)
{
    os_monitor_lock(&coverage->monitor);
    coverage->reference_count++;
    os_monitor_unlock(&coverage->monitor);
}

void treadle_coverage_destroy(treadle_coverage *coverage)
{
    if (!coverage)
        return;
    os_monitor_lock(&coverage->monitor);
    bool is_last = --coverage->reference_count == 0;
    os_monitor_unlock(&coverage->monitor);
    if (!is_last)
        return;
    os_monitor_destroy(&coverage->monitor);
    arena_release(&coverage->memory);
    free(coverage->lcov);
    free(coverage);
}

/* Built-in includes and generated code have no file for a report to show. */
static void settle_path(entering *e, flow_place *place)
{
    const treadle_shader_desc *desc = &e->compiled->desc;
    if (!place->path)
        return;
    char *path = map_get(&e->paths, place->path, strlen(place->path));
    if (!path) {
        bool is_shown = desc->language == TREADLE_LANGUAGE_SPIRV || strcmp(place->path, desc->path) == 0 ||
                        os_file_get_info(place->path, &(os_file_info){0});
        arena *memory = &e->coverage->memory;
        path = is_shown ? os_path_absolute(memory, place->path) : arena_string(memory, "");
        map_put(memory, &e->paths, place->path, strlen(place->path), path);
    }
    place->path = *path ? path : NULL;
}

/* Moves a function's place up to its name. */
static void find_declaration(const program *compiled, flow_function *function)
{
    uint32_t line = 0;
    for (uint32_t i = 0; function->name && function->place.path && i < compiled->info.function_count; i++) {
        const treadle_function_info *each = compiled->info.functions[i];
        if (each->location.file && each->location.line <= function->place.line &&
            strcmp(each->name, function->name) == 0 && strcmp(each->location.file, function->place.path) == 0)
            line = MAX(line, each->location.line);
    }
    function->place.line = line ? line : function->place.line;
}

static void settle_places(entering *e, flow_function *function)
{
    find_declaration(e->compiled, function);
    settle_path(e, &function->place);
    for (uint32_t i = 0; i < function->lines.count; i++)
        settle_path(e, &function->lines.items[i].place);
    for (uint32_t i = 0; i < function->branches.count; i++)
        settle_path(e, &function->branches.items[i].place);
}

/* The same module may stand for other files in another working folder. */
static text key_of(const program *compiled, const void *data, size_t size_bytes)
{
    arena passing = {0};
    const char *path = os_path_absolute(&passing, compiled->desc.path);
    text key = {.out_of_memory = !path};
    if (path)
        text_append(&key, path, strlen(path) + 1);
    text_append(&key, data, size_bytes);
    arena_release(&passing);
    return key;
}

typedef struct lookup {
    entering *entry;
    text key;
} lookup;

static void enter_kernel(void *context)
{
    entering *e = ((lookup *)context)->entry;
    const text *key = &((lookup *)context)->key;
    treadle_coverage *coverage = e->coverage;
    if ((e->found = map_get(&coverage->known, key->data, key->length)))
        return;
    flow_graph *graph = flow_graph_create(&coverage->memory, e->kernel, e->error);
    if (!graph)
        return;
    for (uint32_t i = 0; i < graph->functions.count; i++)
        settle_places(e, &graph->functions.items[i]);
    covered_kernel added = {graph, ARENA_ARRAY(&coverage->memory, uint64_t, graph->counter_count + 1)};
    e->found = arena_copy(&coverage->memory, &added, sizeof added);
    ARRAY_PUSH(&coverage->memory, coverage->kernels, e->found);
    map_put(&coverage->memory, &coverage->known, key->data, key->length, e->found);
}

static void enter_functions(void *context)
{
    entering *e = ((lookup *)context)->entry;
    const text *key = &((lookup *)context)->key;
    treadle_coverage *coverage = e->coverage;
    if (map_get(&coverage->known, key->data, key->length))
        return;
    for (uint32_t i = 0; i < e->compiled->info.function_count; i++) {
        const treadle_function_info *each = e->compiled->info.functions[i];
        if (!each->location.file || strcmp(each->location.file, e->compiled->desc.path) != 0)
            continue;
        flow_function declared = {.name = arena_string(&coverage->memory, each->name),
                                  .place = {each->location.file, each->location.line, 0}};
        settle_path(e, &declared.place);
        ARRAY_PUSH(&coverage->memory, coverage->declared, declared);
    }
    map_put(&coverage->memory, &coverage->known, key->data, key->length, coverage);
}

static void enter_once(entering *e, void (*enter)(void *context), text key)
{
    lookup wanted = {e, key};
    os_monitor_lock(&e->coverage->monitor);
    if (key.out_of_memory || !arena_protect(&e->coverage->memory, enter, &wanted))
        report_out_of_memory(e->error);
    os_monitor_unlock(&e->coverage->monitor);
    text_release(&key);
}

covered_kernel *coverage_find_kernel(treadle_coverage *coverage, const program_kernel *kernel, treadle_error *error)
{
    entering e = {.coverage = coverage, .compiled = kernel->program, .kernel = kernel, .error = error};
    enter_once(&e, enter_kernel, key_of(kernel->program, kernel->words, kernel->word_count * sizeof(uint32_t)));
    return failed(error) ? NULL : e.found;
}

static bool has_lines(const flow_graph *graph)
{
    bool found = false;
    for (uint32_t i = 0; i < graph->functions.count; i++)
        found |= graph->functions.items[i].lines.count > 0;
    return found;
}

void coverage_add_program(treadle_coverage *coverage, const program *compiled, treadle_error *error)
{
    for (uint32_t i = 0; i < compiled->kernels.count && !failed(error); i++) {
        const program_kernel *kernel = compiled->kernels.items[i];
        const covered_kernel *found = coverage_find_kernel(coverage, kernel, error);
        if (found && !has_lines(found->graph))
            diagnostic_help(report_warning(error, KIND_UNSUPPORTED, &kernel->info.location,
                                           "'%s' has no coverage, since its module names no lines", kernel->info.name),
                            "compile it with debug information: -Zi or -g");
    }
    text key = key_of(compiled, "lines", sizeof "lines");
    for (uint32_t i = 0; i < compiled->info.function_count; i++)
        text_format(&key, "%u %s,", compiled->info.functions[i]->location.line, compiled->info.functions[i]->name);
    enter_once(&(entering){.coverage = coverage, .compiled = compiled, .error = error}, enter_functions, key);
}

void coverage_add_counts(treadle_coverage *coverage, covered_kernel *kernel, const uint64_t *counts)
{
    os_monitor_lock(&coverage->monitor);
    for (uint32_t i = 0; i <= kernel->graph->counter_count; i++)
        kernel->counts[i] += counts[i];
    os_monitor_unlock(&coverage->monitor);
}

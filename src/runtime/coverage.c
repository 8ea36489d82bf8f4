/* coverage.c: keeps each kernel's graph and counts, for as long as the caller or a device holds the coverage. */
#include "runtime/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "hlsl/hlsl.h"
#include "runtime/runtime.h"

typedef struct entering {
    treadle_coverage *coverage;
    const program *compiled;
    const program_kernel *kernel;
    covered_kernel *found;
    text key;
    map paths;
    treadle_error *error;
} entering;

treadle_coverage *treadle_coverage_create(treadle_error *error)
{
    treadle_coverage *coverage = failed(error) ? NULL : heap_allocate(1, sizeof *coverage, error);
    if (coverage) {
        os_monitor_create(&coverage->monitor);
        coverage->reference_count = 1;
    }
    return coverage;
}

void treadle_coverage_destroy(treadle_coverage *coverage)
{
    if (!coverage || --coverage->reference_count)
        return;
    os_monitor_destroy(&coverage->monitor);
    arena_release(&coverage->memory);
    free(coverage->lcov);
    free(coverage);
}

/* Built-in includes and generated code have no file for a report to show. */
static bool has_file(const program *compiled, const char *path)
{
    return compiled->desc.language == TREADLE_LANGUAGE_SPIRV || strcmp(path, compiled->desc.path) == 0 ||
           os_file_get_info(path, &(os_file_info){0});
}

static void settle_path(entering *e, flow_place *place)
{
    if (!place->path)
        return;
    char *path = map_find(&e->paths, place->path);
    if (!path) {
        arena *memory = &e->coverage->memory;
        path = has_file(e->compiled, place->path) ? os_path_absolute(memory, place->path) : arena_string(memory, "");
        map_set(memory, &e->paths, place->path, path);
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
static text key_of(const program_kernel *kernel)
{
    arena passing = {0};
    const char *path = os_path_absolute(&passing, kernel->program->desc.path);
    text key = {.out_of_memory = !path};
    if (path)
        text_append(&key, path, strlen(path) + 1);
    text_append(&key, kernel->words, kernel->word_count * sizeof(uint32_t));
    arena_release(&passing);
    return key;
}

static void enter_kernel(void *context)
{
    entering *e = context;
    const text *key = &e->key;
    treadle_coverage *coverage = e->coverage;
    if ((e->found = map_get(&coverage->known, key->data, key->length)))
        return;
    flow_graph *graph = flow_graph_create(&coverage->memory, e->kernel, e->error);
    if (!graph)
        return;
    for (uint32_t i = 0; i < graph->functions.count; i++)
        settle_places(e, &graph->functions.items[i]);
    e->found = ARENA_MAKE(&coverage->memory, covered_kernel, graph,
                          ARENA_ARRAY(&coverage->memory, uint64_t, graph->counter_count + 1),
                          e->compiled->desc.language != TREADLE_LANGUAGE_GLSL);
    ARRAY_PUSH(&coverage->memory, coverage->kernels, e->found);
    map_put(&coverage->memory, &coverage->known, key->data, key->length, e->found);
}

covered_kernel *coverage_find_kernel(treadle_coverage *coverage, const program_kernel *kernel, treadle_error *error)
{
    entering e = {
        .coverage = coverage, .compiled = kernel->program, .kernel = kernel, .key = key_of(kernel), .error = error};
    os_monitor_lock(&coverage->monitor);
    if (e.key.out_of_memory || !arena_protect(&coverage->memory, enter_kernel, &e))
        report_out_of_memory(error);
    os_monitor_unlock(&coverage->monitor);
    text_release(&e.key);
    return failed(error) ? NULL : e.found;
}

static bool has_lines(const flow_graph *graph)
{
    bool found = false;
    for (uint32_t i = 0; i < graph->functions.count; i++)
        found |= graph->functions.items[i].lines.count > 0;
    return found;
}

typedef struct listing {
    treadle_coverage *coverage;
    program *compiled;
    map listed; /* functions, by their place */
    treadle_error *error;
} listing;

static const flow_graph *list_kernel(listing *l, const program_kernel *kernel)
{
    const covered_kernel *found = coverage_find_kernel(l->coverage, kernel, l->error);
    for (uint32_t i = 0; found && i < found->graph->functions.count; i++) {
        const flow_place *place = &found->graph->functions.items[i].place;
        const char *key = arena_format(&l->compiled->memory, "%u %s", place->line, place->path ? place->path : "");
        map_set(&l->compiled->memory, &l->listed, key, l);
    }
    return found ? found->graph : NULL;
}

/* One that does not compile for a call, such as a pixel shader's, stays out. */
static void list_uncalled(listing *l, const treadle_function_info *function)
{
    arena *memory = &l->compiled->memory;
    const char *path = function->location.file;
    if (!path || !has_file(l->compiled, path) || memory->used_bytes > memory->limit_bytes / 2)
        return;
    const char *key = arena_format(memory, "%u %s", function->location.line, os_path_absolute(memory, path));
    if (map_find(&l->listed, key))
        return;
    treadle_error refusal = {0};
    const program_kernel *kernel = hlsl_compile_call(l->compiled, function, &refusal);
    bool compiles = kernel && !failed(&refusal);
    treadle_error_clear(&refusal);
    if (compiles)
        list_kernel(l, kernel);
}

static void list_program(void *context)
{
    listing *l = context;
    const program *compiled = l->compiled;
    for (uint32_t i = 0; i < compiled->kernels.count && !failed(l->error); i++) {
        const program_kernel *kernel = compiled->kernels.items[i];
        const flow_graph *graph = list_kernel(l, kernel);
        if (graph && !has_lines(graph))
            diagnostic_help(report_warning(l->error, KIND_UNSUPPORTED, &kernel->info.location,
                                           "'%s' has no coverage, since its module names no lines", kernel->info.name),
                            "compile it with debug information: -Zi or -g");
    }
    if (compiled->uncalled)
        list_kernel(l, compiled->uncalled);
    /* Callers come after what they call, and bring that with them. */
    for (uint32_t i = compiled->info.function_count; i-- && !failed(l->error);)
        list_uncalled(l, compiled->info.functions[i]);
}

void coverage_add_program(treadle_coverage *coverage, program *compiled, treadle_error *error)
{
    arena_attempt(&compiled->memory, list_program, &(listing){coverage, compiled, {0}, error}, error);
}

void coverage_add_counts(treadle_coverage *coverage, covered_kernel *kernel, const uint64_t *counts)
{
    os_monitor_lock(&coverage->monitor);
    for (uint32_t i = 0; i <= kernel->graph->counter_count; i++)
        kernel->counts[i] += counts[i];
    os_monitor_unlock(&coverage->monitor);
}

/* lcov.c: turns every kernel's counts into rows, sorts them, and adds up those of one place. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/coverage.h"
#include "runtime/runtime.h"

typedef enum row_kind { ROW_FUNCTION, ROW_CALLS, ROW_BRANCH, ROW_LINE, ROW_KIND_COUNT } row_kind;

typedef struct row {
    flow_place place;
    row_kind kind;
    uint32_t repeat, way; /* of a branch: how many of its function's came before it at that place, and which edge */
    const char *name;
    uint64_t count, reached;
} row;

typedef struct writer {
    treadle_coverage *coverage;
    arena memory;
    ARRAY(row) rows;
    text out;
} writer;

static void add_function(writer *w, const flow_function *function, uint64_t count)
{
    flow_place place = {function->place.path, function->place.line, 0};
    for (row_kind kind = ROW_FUNCTION; function->name && place.path && kind <= ROW_CALLS; kind++)
        ARRAY_PUSH(&w->memory, w->rows, (row){.place = place, .kind = kind, .name = function->name, .count = count});
}

/* Paths of one kernel are the same pointer. */
static void *find_or_add(writer *w, map *table, flow_place place, size_t size_bytes)
{
    uint64_t key[] = {(uintptr_t)place.path, place.line, place.column};
    return map_ensure(&w->memory, table, key, sizeof key, size_bytes);
}

/* A line's count is that of its busiest block. */
static void add_line(writer *w, map *seen, const flow_line *line, uint64_t count)
{
    flow_place place = {line->place.path, line->place.line, 0};
    if (!place.path)
        return;
    struct {
        uint32_t row;
        bool has_row, has_code;
    } *state = find_or_add(w, seen, place, sizeof *state);
    if (!state->has_row) {
        state->has_row = true;
        state->row = w->rows.count;
        ARRAY_PUSH(&w->memory, w->rows, (row){.place = place, .kind = ROW_LINE, .count = count});
    }
    row *known = &w->rows.items[state->row];
    if (!line->only_jumps)
        known->count = state->has_code ? MAX(known->count, count) : count;
    state->has_code |= !line->only_jumps;
}

/* HLSL compilers call a kernel's function from one that fetches its arguments, and give both the same place. */
static bool is_wrapper(const flow_graph *graph, const flow_function *function)
{
    for (uint32_t i = 0; function->block == graph->entry_block && i < graph->functions.count; i++) {
        const flow_function *other = &graph->functions.items[i];
        if (other != function && other->place.path == function->place.path && other->place.line == function->place.line)
            return true;
    }
    return false;
}

static void add_kernel(writer *w, const covered_kernel *kernel)
{
    const flow_graph *graph = kernel->graph;
    uint64_t *blocks = ARENA_ARRAY(&w->memory, uint64_t, graph->block_count + 1);
    uint64_t *edges = ARENA_ARRAY(&w->memory, uint64_t, graph->edges.count);
    flow_graph_solve(graph, kernel->counts, blocks, edges);
    for (uint32_t k = 0; k < graph->functions.count; k++) {
        const flow_function *function = &graph->functions.items[k];
        map lines = {0}, repeats = {0};
        if (kernel->may_have_wrapper && is_wrapper(graph, function))
            continue;
        add_function(w, function, blocks[function->block]);
        add_line(w, &lines, &(flow_line){.place = function->place}, blocks[function->block]);
        for (uint32_t i = 0; i < function->lines.count; i++)
            add_line(w, &lines, &function->lines.items[i], blocks[function->lines.items[i].block]);
        for (uint32_t i = 0; i < function->branches.count; i++) {
            const flow_branch *branch = &function->branches.items[i];
            uint32_t *repeat = find_or_add(w, &repeats, branch->place, sizeof *repeat);
            uint64_t reached = blocks[graph->edges.items[branch->first_edge].from];
            for (uint32_t way = 0; branch->place.path && way < branch->edge_count; way++)
                ARRAY_PUSH(
                    &w->memory, w->rows,
                    (row){branch->place, ROW_BRANCH, *repeat, way, NULL, edges[branch->first_edge + way], reached});
            ++*repeat;
        }
    }
}

static int compare_rows(const void *a, const void *b)
{
    const row *x = a, *y = b;
    const uint32_t first[] = {x->kind, x->place.line, x->place.column, x->repeat, x->way};
    const uint32_t second[] = {y->kind, y->place.line, y->place.column, y->repeat, y->way};
    int order = strcmp(x->place.path, y->place.path);
    for (size_t i = 0; !order && i < COUNT_OF(first); i++)
        order = (first[i] > second[i]) - (first[i] < second[i]);
    return order || !x->name ? order : strcmp(x->name, y->name);
}

static void merge_rows(writer *w)
{
    row *rows = w->rows.items;
    uint32_t kept = 0;
    if (w->rows.count)
        qsort(rows, w->rows.count, sizeof *rows, compare_rows);
    for (uint32_t i = 0; i < w->rows.count; i++) {
        if (kept && compare_rows(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1].count += rows[i].count;
            rows[kept - 1].reached += rows[i].reached;
        } else {
            rows[kept++] = rows[i];
        }
    }
    w->rows.count = kept;
}

/* The format has no escapes. */
static void append_on_one_line(writer *w, const char *words)
{
    for (; *words; words++)
        text_append(&w->out, *words == '\n' || *words == '\r' ? "?" : words, 1);
}

/* A file's names must differ, so later overloads carry their line. */
static void append_name(writer *w, map *firsts, row *function)
{
    map_claim(&w->memory, firsts, function->name, function);
    const row *first = map_find(firsts, function->name);
    append_on_one_line(w, function->name);
    if (first->place.line != function->place.line)
        text_format(&w->out, ":%u", function->place.line);
}

static void write_file(writer *w, row *first, const row *end)
{
    static const char *const totals[ROW_KIND_COUNT] = {[ROW_CALLS] = "FN", [ROW_BRANCH] = "BR", [ROW_LINE] = "L"};
    map names = {0};
    uint32_t found = 0, hit = 0, block = 0;
    text_format(&w->out, "TN:\nSF:");
    append_on_one_line(w, first->place.path);
    for (row *each = first; each < end; each++) {
        if (each->kind == ROW_LINE) {
            text_format(&w->out, "\nDA:%u,%" PRIu64, each->place.line, each->count);
        } else if (each->kind == ROW_BRANCH) {
            bool shares_line = found && each[-1].place.line == each->place.line;
            block = shares_line ? block + !each->way : 0;
            text_format(&w->out, "\nBRDA:%u,%u,%u,%s", each->place.line, block, each->way,
                        each->reached ? arena_format(&w->memory, "%" PRIu64, each->count) : "-");
        } else {
            bool counts = each->kind == ROW_CALLS;
            text_format(&w->out, "\n%s:%" PRIu64 ",", counts ? "FNDA" : "FN", counts ? each->count : each->place.line);
            append_name(w, &names, each);
        }
        found++;
        hit += each->count > 0;
        if (each + 1 < end && each[1].kind == each->kind)
            continue;
        if (totals[each->kind])
            text_format(&w->out, "\n%sF:%u\n%sH:%u", totals[each->kind], found, totals[each->kind], hit);
        found = hit = 0;
    }
    text_format(&w->out, "\nend_of_record\n");
}

static void write_all(void *context)
{
    writer *w = context;
    for (uint32_t i = 0; i < w->coverage->kernels.count; i++)
        add_kernel(w, w->coverage->kernels.items[i]);
    merge_rows(w);
    for (uint32_t first = 0, end = 0; first < w->rows.count; first = end) {
        while (end < w->rows.count && strcmp(w->rows.items[end].place.path, w->rows.items[first].place.path) == 0)
            end++;
        write_file(w, w->rows.items + first, w->rows.items + end);
    }
}

const char *treadle_coverage_lcov(treadle_coverage *coverage, treadle_error *error)
{
    if (!given(coverage, "coverage", error))
        return NULL;
    writer w = {.coverage = coverage};
    os_monitor_lock(&coverage->monitor);
    if (!arena_protect(&w.memory, write_all, &w) || w.out.out_of_memory)
        report_out_of_memory(error);
    free(coverage->lcov);
    coverage->lcov = w.out.data;
    os_monitor_unlock(&coverage->monitor);
    arena_release(&w.memory);
    return failed(error) ? NULL : text_string(&w.out);
}

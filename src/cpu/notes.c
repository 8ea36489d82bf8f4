/* notes.c: reads what kernels write in their workers' notes. Counts are gathered as a dispatch ends. Positions are
 * sampled meanwhile by a thread that only looks, which needs no signals and works the same on every system. */
#include <stdlib.h>
#include <string.h>

#include "base/os_terminal.h"
#include "cpu/cpu.h"
#include "runtime/coverage.h"

enum { SAMPLE_INTERVAL_NS = 200000, CACHE_LINE_WORDS = 16 };

static void take_samples(void *context)
{
    const cpu_device *cpu = context;
    const cpu_variant *variant = cpu->times.running;
    for (size_t i = 0; i < cpu->worker_count; i++) {
        const cpu_position *position = (const void *)(variant->notes + i * variant->note_count);
        uint32_t line = atomic_load_explicit(&position->line, memory_order_relaxed);
        if (!line)
            continue;
        treadle_line_time *sum = variant->line_times[line - 1];
        double lanes = atomic_load_explicit(&position->lane_count, memory_order_relaxed);
        sum->lanes_on += (lanes / variant->code.plan->width - sum->lanes_on) / (double)++sum->sample_count;
    }
}

typedef struct line_search {
    cpu_device *cpu;
    const program *source;
    const ir_location *where;
    treadle_line_time *found;
} line_search;

static void find_line(void *context)
{
    line_search *search = context;
    arena *memory = &search->cpu->memory;
    cpu_line_times *times = &search->cpu->times;
    const char *key = arena_format(memory, "%u %s", search->where->line, search->where->path);
    if ((search->found = map_find(&times->by_place, key)))
        return;
    search->found = ARENA_NEW(memory, treadle_line_time);
    search->found->location =
        program_locate(search->source, memory, arena_string(memory, search->where->path), search->where->line, 0);
    ARRAY_PUSH(memory, times->lines, search->found);
    map_set(memory, &times->by_place, key, search->found);
}

bool cpu_notes_prepare(cpu_device *cpu, cpu_variant *variant, const program *source, const ir_kernel *timed)
{
    uint32_t counter_count = variant->covered ? variant->covered->graph->counter_count : 0;
    uint32_t line_count = timed ? timed->noted_lines.count : 0;
    variant->note_count = ROUND_UP(counter_count + 1, CACHE_LINE_WORDS) + CACHE_LINE_WORDS;
    variant->notes = ARENA_ARRAY(&variant->memory, uint64_t, (size_t)variant->note_count * cpu->worker_count);
    variant->line_times = ARENA_ARRAY(&variant->memory, treadle_line_time *, line_count + 1);
    for (uint32_t i = 0; variant->line_times && i < line_count; i++) {
        line_search search = {cpu, source, timed->noted_lines.items[i], NULL};
        if (!arena_protect(&cpu->memory, find_line, &search))
            return false;
        variant->line_times[i] = search.found;
    }
    return variant->notes && variant->line_times;
}

void cpu_notes_begin(treadle_device *device, cpu_variant *variant, treadle_error *error)
{
    cpu_device *cpu = device->state;
    if (!device->desc.time_lines)
        return;
    cpu->times.running = variant;
    if (cpu->times.sampler && cpu->times.fork_count == os_fork_count()) {
        os_ticker_resume(cpu->times.sampler);
        return;
    }
    cpu->times.fork_count = os_fork_count();
    if (!(cpu->times.sampler = os_ticker_start(SAMPLE_INTERVAL_NS, take_samples, cpu)))
        report_error(error, KIND_DEVICE, NULL, "the thread that samples lines could not start");
}

void cpu_notes_end(treadle_device *device, cpu_variant *variant, uint64_t thread_count)
{
    cpu_device *cpu = device->state;
    os_ticker_pause(cpu->times.sampler);
    uint64_t *sums = variant->notes;
    for (size_t i = 1; i < cpu->worker_count; i++) {
        for (size_t k = 1; k < variant->note_count; k++)
            sums[k] += sums[i * variant->note_count + k];
    }
    sums[0] = thread_count;
    if (variant->covered && thread_count)
        coverage_add_counts(device->desc.coverage, variant->covered, sums);
    memset(sums, 0, (size_t)cpu->worker_count * variant->note_count * sizeof *sums);
}

static int compare_places(const void *a, const void *b)
{
    const treadle_location *x = &(*(treadle_line_time *const *)a)->location;
    const treadle_location *y = &(*(treadle_line_time *const *)b)->location;
    int order = strcmp(x->file, y->file);
    return order ? order : (x->line > y->line) - (x->line < y->line);
}

const treadle_line_time *const *cpu_line_times_list(treadle_device *device, size_t *count)
{
    cpu_line_times *times = &((cpu_device *)device->state)->times;
    double total = 0;
    for (uint32_t i = 0; i < times->lines.count; i++)
        total += (double)times->lines.items[i]->sample_count;
    for (uint32_t i = 0; i < times->lines.count; i++)
        times->lines.items[i]->share = (double)times->lines.items[i]->sample_count / MAX(total, 1);
    if ((*count = times->lines.count))
        qsort((void *)times->lines.items, *count, sizeof *times->lines.items, compare_places);
    return (const treadle_line_time *const *)times->lines.items;
}

void cpu_line_times_release(cpu_line_times *times)
{
    if (times->fork_count == os_fork_count())
        os_ticker_stop(times->sampler);
}

/* footprint.c: gathers the bytes that a checked dispatch touched into one access for each variable, kind and line. */
#include <stdlib.h>
#include <string.h>

#include "driver/dispatch.h"
#include "driver/hazards.h"

enum { FEWEST_TO_MERGE = 1024 };

typedef struct gathered {
    const device_binding *bound;
    memory_access access;
    ARRAY(span) spans;
    uint32_t merged_count; /* what the last merge left */
} gathered;

typedef struct footprint {
    arena memory;
    ARRAY(gathered *) accesses;
    gathered *last;
    const device_touch *touch;
    bool is_whole;
} footprint;

static bool belongs_to(const gathered *group, const device_touch *touch)
{
    return group->bound == touch->bound && group->access.kind == touch->how &&
           group->access.where.line == touch->place->location.line;
}

static gathered *find_group(footprint *all, const device_touch *touch)
{
    for (uint32_t i = all->accesses.count; i-- > 0;) {
        if (belongs_to(all->accesses.items[i], touch))
            return all->accesses.items[i];
    }
    gathered *added = ARENA_NEW(&all->memory, gathered);
    added->bound = touch->bound;
    added->access = (memory_access){
        .kind = touch->how,
        .stage = STAGE_OF_DISPATCH,
        .resource = arena_string(&all->memory, touch->binding->resource->name),
        .where = touch->place->location,
        .instruction = arena_string(&all->memory, touch->place->instruction),
        .origin = (uintptr_t)binding_memory(touch->bound) + touch->bound->offset_bytes,
    };
    added->access.where.file = arena_string(&all->memory, added->access.where.file);
    added->access.where.source_line = arena_string(&all->memory, added->access.where.source_line);
    return ARRAY_PUSH(&all->memory, all->accesses, added);
}

static int by_beginning(const void *a, const void *b)
{
    uintptr_t first = ((const span *)a)->begin, second = ((const span *)b)->begin;
    return (first > second) - (first < second);
}

static size_t merge_spans(span *spans, size_t count)
{
    qsort(spans, count, sizeof *spans, by_beginning);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (spans[i].begin <= spans[last].end)
            spans[last].end = MAX(spans[last].end, spans[i].end);
        else
            spans[++last] = spans[i];
    }
    return last + 1;
}

static void add_touch(void *context)
{
    footprint *all = context;
    uintptr_t begin = (uintptr_t)binding_memory(all->touch->bound) + all->touch->offset_bytes;
    if (!all->last || !belongs_to(all->last, all->touch))
        all->last = find_group(all, all->touch);
    gathered *group = all->last;
    if (group->spans.count && group->spans.items[group->spans.count - 1].end == begin)
        group->spans.items[group->spans.count - 1].end += all->touch->size_bytes;
    else
        ARRAY_PUSH(&all->memory, group->spans, (span){begin, begin + all->touch->size_bytes});
    /* Or memory would grow with the accesses, and not with what they touch. */
    if (group->spans.count > 2 * group->merged_count + FEWEST_TO_MERGE)
        group->spans.count = group->merged_count = (uint32_t)merge_spans(group->spans.items, group->spans.count);
}

static void hear_touch(void *context, const device_touch *touch)
{
    footprint *all = context;
    all->touch = touch;
    if (all->is_whole && binding_memory(touch->bound))
        all->is_whole = arena_protect(&all->memory, add_touch, all);
}

void footprint_dispatch(running_dispatch *run, const void *arguments)
{
    const program_kernel *kernel = run->work.stage.kernel;
    const char *who = arena_format(&run->memory, "a dispatch of '%s'", kernel->info.name);
    if (arguments) {
        const span counts = {(uintptr_t)arguments, (uintptr_t)arguments + sizeof run->work.group_count};
        const memory_access access = {DEVICE_READS,       STAGE_OF_ARGUMENTS,    &counts, 1,           who,
                                      "its group counts", kernel->info.location, NULL,    counts.begin};
        hazards_add_access(run->queue, &access, &run->error);
    }
    treadle_device *engine = run->queue->device->engine;
    footprint all = {.is_whole = true};
    engine->footprint = (footprint_sink){hear_touch, &all};
    if (!failed(&run->error))
        engine->functions->dispatch(engine, &run->work, &run->error);
    engine->footprint = (footprint_sink){0};
    if (!all.is_whole)
        report_out_of_memory(&run->error);
    for (uint32_t i = 0; i < all.accesses.count && !failed(&run->error); i++) {
        gathered *group = all.accesses.items[i];
        group->access.who = who;
        group->access.spans = group->spans.items;
        group->access.span_count = merge_spans(group->spans.items, group->spans.count);
        hazards_add_access(run->queue, &group->access, &run->error);
    }
    arena_release(&all.memory);
}

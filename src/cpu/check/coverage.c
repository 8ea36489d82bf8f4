/* coverage.c: whether a dispatch has the size that its resources call for. It learns from the writes: where all of
 * a resource's are at the thread's dispatch id, the resource's size says how many threads were meant. */
#include <inttypes.h>

#include "cpu/check/describe.h"

/* Fewer groups than this say little about what was meant, unless their number fits the mistake exactly. */
enum { MANY_GROUPS = 16, FEW_GROUPS = 4 };

static uint64_t threads_along(const check_dispatch *now, uint32_t axis)
{
    return (uint64_t)now->group_count[axis] * now->kernel->code->group_size[axis];
}

static uint32_t groups_for(const check_dispatch *now, uint64_t threads, uint32_t axis)
{
    uint32_t size = now->kernel->code->group_size[axis];
    return (uint32_t)((threads + size - 1) / size);
}

void coverage_begin(checker *watcher)
{
    check_dispatch *now = &watcher->now;
    uint64_t width = threads_along(now, 0), height = threads_along(now, 1), depth = threads_along(now, 2);
    for (uint32_t i = 0; i < now->kernel->memory_count; i++) {
        watched_memory *memory = &now->memories[i];
        const ir_memory *declared = now->kernel->code->memories.items[i];
        const cpu_level *level = memory->levels;
        if (!memory->shadow || !declared->is_written || (width == 1 && height == 1 && depth == 1))
            continue;
        bool is_raw = memory_is(now->kernel, declared, TREADLE_RESOURCE_RAW_BUFFER);
        memory->written.words = is_raw && height == 1 ? 0 : 1;
        if (level) {
            memory->written = (coverage){.size = {level->width, level->height, level->depth}, .words = 1};
            memory->written.is_followed = width < level->width || height < level->height || depth < level->depth;
        } else {
            memory->written.is_followed = depth == 1 && width < memory->count && width * height < memory->count;
        }
    }
}

/* A raw buffer's index is `first + words * x`, with `first` below `words`. Threads 0 and 1 tell the two. */
static bool is_at_raw_id(coverage *written, site_state *site, uint32_t index, uint32_t x)
{
    if (x == 0)
        site->first_index = index;
    else if (!written->words && index > site->first_index)
        written->words = (index - site->first_index) / x;
    return x == 0 || (site->first_index < written->words && index == site->first_index + written->words * x);
}

static bool is_at_id(checker *watcher, uint32_t site, uint32_t index, const uint32_t id[3])
{
    const ir_memory *memory = site_at(watcher, site)->memory;
    coverage *written = &watcher->now.memories[memory->id].written;
    if (memory_is(watcher->now.kernel, memory, TREADLE_RESOURCE_RAW_BUFFER) && threads_along(&watcher->now, 1) == 1)
        return is_at_raw_id(written, &watcher->now.sites[site], index, id[0]);
    if (!written->size[0] && id[1])
        written->size[0] = (index - id[0]) / id[1];
    return index == id[0] + written->size[0] * (id[1] + written->size[1] * id[2]);
}

static void follow_write(checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    const check_site *site = site_at(watcher, call->site);
    coverage *written = &watcher->now.memories[site->memory->id].written;
    uint32_t id[3];
    dispatch_id(watcher, lane_event(watcher, call, lane).thread, id);
    written->is_followed = site->uses_id && is_at_id(watcher, call->site, hook_argument(call, ACCESS_INDEX, lane), id);
    written->site = written->site ? written->site : call->site;
    for (uint32_t axis = 0; axis < 3; axis++)
        written->reach[axis] = MAX(written->reach[axis], id[axis] + 1);
}

void coverage_note_writes(checker *watcher, const cpu_hook_call *call)
{
    check_dispatch *now = &watcher->now;
    const coverage *written = &now->memories[site_at(watcher, call->site)->memory->id].written;
    activity *work = &now->work;
    FOR_EACH_LANE(lane, call)
    {
        if (!written->is_followed && work->group_is_busy && work->has_many_writers)
            return;
        if (!hook_argument(call, ACCESS_INSIDE, lane))
            continue;
        if (written->is_followed)
            follow_write(watcher, call, lane);
        work->has_many_writers |= now->group_number || call->first_thread + lane;
        work->busy_groups += !work->group_is_busy;
        work->group_is_busy = true;
        for (uint32_t axis = 0; axis < 3; axis++)
            work->busy_reach[axis] = MAX(work->busy_reach[axis], now->group[axis] + 1);
    }
}

/* The memory's size in threads. False where the writes have not shown it. */
static bool find_size(const check_dispatch *now, const watched_memory *memory, uint64_t size[3])
{
    const coverage *written = &memory->written;
    size[0] = written->words ? memory->count / written->words : 0;
    size[1] = size[2] = 1;
    if (memory->levels && written->reach[0] <= written->size[0]) {
        for (uint32_t axis = 0; axis < 3; axis++)
            size[axis] = written->size[axis];
    } else if (threads_along(now, 1) > 1) {
        if (!written->size[0] || written->reach[0] > written->size[0] || memory->count % written->size[0])
            return false;
        size[0] = written->size[0];
        size[1] = memory->count / size[0];
    }
    return true;
}

static const char *describe_size(checker *watcher, const uint64_t size[3], uint32_t axis_count)
{
    const char *result = "";
    for (uint32_t axis = 0; axis < axis_count; axis++)
        result = arena_format(&watcher->now.memory, "%s%s%" PRIu64, result, axis ? "x" : "", size[axis]);
    return result;
}

static void report_too_few(checker *watcher, const watched_memory *memory)
{
    const check_dispatch *now = &watcher->now;
    uint64_t size[3], reached[3];
    if (!memory->written.is_followed || !memory->written.site || !find_size(now, memory, size))
        return;

    uint32_t needed[3], axis_count = size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1;
    bool is_short = false, is_short_by_groups = false;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t threads = threads_along(now, axis);
        reached[axis] = MIN(threads, size[axis]);
        needed[axis] = now->group_count[axis];
        /* A kernel that stops short of its last thread, or has just one along this axis, means to leave the rest. */
        if (threads >= size[axis] || threads == 1 || memory->written.reach[axis] < threads ||
            now->work.is_guarded[axis])
            continue;
        needed[axis] = groups_for(now, size[axis], axis);
        is_short = true;
        is_short_by_groups |= size[axis] - threads >= now->kernel->code->group_size[axis];
    }
    if (!is_short)
        return;

    const check_site *site = site_at(watcher, memory->written.site);
    const char *name = describe_memory(watcher, site->memory);
    treadle_location place = describe_place(watcher, site->location);
    diagnostic *finding = device_add_finding(
        watcher->device, is_short_by_groups ? TREADLE_SEVERITY_WARNING : TREADLE_SEVERITY_ERROR, KIND_TOO_FEW_THREADS,
        &place, NULL, name, 1, "each thread writes %s at its dispatch id, but %s groups reach only %s of its %s %s",
        name, describe_triple(watcher, now->group_count), describe_size(watcher, reached, axis_count),
        describe_size(watcher, size, axis_count), memory->levels ? "texels" : "elements");
    describe_calls(watcher, finding, site->location);
    diagnostic_help(finding, "dispatch %s groups: divide by the group size and round up",
                    describe_triple(watcher, needed));
}

/* As when a brush paints one corner of a picture that the dispatch covers. */
static bool suits_a_resource(const check_dispatch *now)
{
    uint64_t threads = threads_along(now, 0) * threads_along(now, 1) * threads_along(now, 2);
    for (uint32_t i = 0; i < now->kernel->memory_count; i++) {
        if (now->memories[i].shadow && now->memories[i].cells && threads < 2 * now->memories[i].count)
            return true;
    }
    return false;
}

static void report_too_many(checker *watcher)
{
    const check_dispatch *now = &watcher->now;
    const activity *work = &now->work;
    uint64_t total = 1, box = 1;
    bool is_thread_count = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        total *= now->group_count[axis];
        box *= work->busy_reach[axis];
        is_thread_count &= work->busy_reach[axis] == now->group_count[axis] ||
                           work->busy_reach[axis] == groups_for(now, now->group_count[axis], axis);
    }
    /* Groups that are idle here and there, as in culling, are not a mistake in the count. */
    if (!work->has_many_writers || work->busy_groups != box || suits_a_resource(now))
        return;
    if (is_thread_count ? total < FEW_GROUPS || box * 2 >= total : total < MANY_GROUPS || box * 8 > total)
        return;

    const treadle_kernel_info *info = &now->kernel->source->info;
    diagnostic *finding = device_add_finding(
        watcher->device, TREADLE_SEVERITY_WARNING, KIND_TOO_MANY_GROUPS, &info->location, NULL, NULL, 1,
        "only %" PRIu64 " of the %" PRIu64 " groups of %s write anything", box, total, info->name);
    diagnostic_help(finding,
                    "a dispatch counts groups of %s threads, not threads: %s groups are enough, in place of %s",
                    describe_triple(watcher, info->group_size), describe_triple(watcher, work->busy_reach),
                    describe_triple(watcher, now->group_count));
}

static void report_all(void *context)
{
    checker *watcher = context;
    for (uint32_t i = 0; i < watcher->now.kernel->memory_count; i++)
        report_too_few(watcher, &watcher->now.memories[i]);
    report_too_many(watcher);
}

void coverage_report(checker *watcher)
{
    if (!arena_protect(&watcher->now.memory, report_all, watcher))
        watcher->now.is_out_of_memory = true;
}

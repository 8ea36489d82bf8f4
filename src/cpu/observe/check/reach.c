/* reach.c: whether a dispatch has the size that its resources call for. It learns from the writes: where all of
 * a resource's are at the thread's dispatch id, the resource's size says how many threads were meant. */
#include <inttypes.h>
#include <string.h>

#include "cpu/observe/check/screen.h"
#include "cpu/observe/check/state.h"

/* Fewer groups than this say little about what was meant, unless their number fits the mistake exactly. */
enum { MANY_GROUPS = 16, FEW_GROUPS = 4 };

static uint64_t threads_along(const check_dispatch *now, uint32_t axis)
{
    return (uint64_t)now->seen->group_count[axis] * now->kernel->code->group_size[axis];
}

static uint32_t groups_for(const check_dispatch *now, uint64_t threads, uint32_t axis)
{
    uint32_t size = now->kernel->code->group_size[axis];
    return (uint32_t)((threads + size - 1) / size);
}

static bool is_one_row(const check_dispatch *now)
{
    return threads_along(now, 1) == 1 && threads_along(now, 2) == 1;
}

/* A buffer's size along each axis is the next greater stride over its own. */
static bool find_buffer_size(const check_dispatch *now, const watched_memory *memory, uint64_t size[3])
{
    const uint32_t *strides = memory->written.strides;
    bool is_flat = (strides[0] != 0) + (strides[1] != 0) + (strides[2] != 0) == 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t span = memory->count;
        size[axis] = 1;
        if (threads_along(now, axis) == 1 && !strides[axis])
            continue;
        for (uint32_t other = 0; other < 3; other++)
            span = other != axis && strides[other] >= strides[axis] ? MIN(span, strides[other]) : span;
        if (!strides[axis] || (!is_flat && span % strides[axis]))
            return false;
        size[axis] = span / strides[axis];
    }
    return true;
}

/* The memory's size in threads. False where the writes have not shown it. */
static bool find_size(const check_dispatch *now, const watched_memory *memory, uint64_t size[3])
{
    if (!memory->written.has_rows)
        return find_buffer_size(now, memory, size);
    size[0] = memory->levels->width;
    size[1] = memory->levels->height;
    size[2] = memory->levels->depth;
    return true;
}

static bool may_fall_short(const check_dispatch *now, const watched_memory *memory)
{
    uint64_t size[3];
    return !find_size(now, memory, size) || threads_along(now, 0) < size[0] || threads_along(now, 1) < size[1] ||
           threads_along(now, 2) < size[2];
}

void reach_begin(checker *watcher)
{
    check_dispatch *now = &watcher->now;
    for (uint32_t i = 0; i < now->kernel->memory_count; i++) {
        watched_memory *memory = &now->memories[i];
        const cpu_level *level = memory->levels;
        if (!memory->shadow || !now->kernel->code->memories.items[i]->is_written)
            continue;
        if (level && !(is_one_row(now) && threads_along(now, 0) > level->width))
            memory->written =
                (write_pattern){.has_rows = true, .strides = {1, level->width, level->width * level->height}};
        else if (is_one_row(now) && threads_along(now, 0) == 1)
            memory->written.strides[0] = 1;
        memory->written.is_followed = may_fall_short(now, memory);
    }
}

/* The first write that is away from 0 on a new axis gives its stride. Where x and y are both new, as for a kernel that
 * skips the border, x counts elements. */
static void learn_stride(write_pattern *written, uint32_t distance, const uint32_t id[3])
{
    uint32_t *strides = written->strides;
    if (id[0] && id[1] && !strides[0] && !strides[1])
        strides[0] = 1;
    distance -= id[0] * strides[0] + id[1] * strides[1] + id[2] * strides[2];
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (id[axis] && !strides[axis]) {
            strides[axis] = distance / id[axis];
            return;
        }
    }
}

static uint32_t least_stride(const write_pattern *written)
{
    uint32_t least = UINT32_MAX;
    for (uint32_t axis = 0; axis < 3; axis++)
        least = written->strides[axis] ? MIN(least, written->strides[axis]) : least;
    return least;
}

static void follow_write(checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    const check_site *site = site_at(watcher, call->site);
    site_state *state = &watcher->now.sites[call->site];
    watched_memory *memory = &watcher->now.memories[site->memory->id];
    write_pattern *written = &memory->written;
    uint32_t id[3], index = hook_argument(call, ACCESS_INDEX, lane), slot = index;
    dispatch_id(watcher->now.seen, lane_event(watcher, call, lane).thread, id);
    if (!(id[0] | id[1] | id[2]) && !state->has_first_index) {
        state->first_index = index;
        state->has_first_index = true;
    }
    learn_stride(written, index - state->first_index, id);

    bool is_at_id = site->uses_id && !site->is_shifted;
    for (uint32_t axis = 0; axis < 3; axis++) {
        is_at_id &= !id[axis] || written->strides[axis];
        slot -= id[axis] * written->strides[axis];
        written->reach[axis] = MAX(written->reach[axis], id[axis] + 1);
    }
    written->last_slot = MAX(written->last_slot, slot);
    written->slots |= (uint64_t)1 << slot % 64;
    written->site = written->site ? written->site : call->site;
    written->is_followed =
        is_at_id && written->last_slot < least_stride(written) && may_fall_short(&watcher->now, memory);
}

/* A kernel that reads on to the end, as one that folds the upper half onto the lower does, has threads enough. */
void reach_note_loads(checker *watcher, const cpu_hook_call *call)
{
    watched_memory *memory = &watcher->now.memories[site_at(watcher, call->site)->memory->id];
    FOR_EACH_LANE (lane, call)
        memory->written.is_followed &= hook_argument(call, ACCESS_INDEX, lane) != memory->count - 1;
}

void reach_note_writes(checker *watcher, const cpu_hook_call *call)
{
    check_dispatch *now = &watcher->now;
    const write_pattern *written = &now->memories[site_at(watcher, call->site)->memory->id].written;
    activity *work = &now->work;
    FOR_EACH_LANE (lane, call) {
        if (!written->is_followed && work->group_is_busy && work->has_many_writers)
            return;
        if (!hook_argument(call, ACCESS_INSIDE, lane))
            continue;
        if (written->is_followed)
            follow_write(watcher, call, lane);
        work->has_many_writers |= now->seen->group_number || call->first_thread + lane;
        work->busy_groups += !work->group_is_busy;
        work->group_is_busy = true;
        for (uint32_t axis = 0; axis < 3; axis++)
            work->busy_reach[axis] = MAX(work->busy_reach[axis], now->seen->group[axis] + 1);
    }
}

/* A kernel that writes every other element, or runs over the end of its rows, says nothing about the size. */
static bool fills_its_part(const checker *watcher, const write_pattern *written, const uint64_t size[3])
{
    uint32_t width = least_stride(written);
    bool is_raw = memory_is(watcher->now.kernel, site_at(watcher, written->site)->memory, TREADLE_RESOURCE_RAW_BUFFER);
    return (is_raw || written->slots == UINT64_MAX >> (64 - MIN(width, 64))) && written->reach[0] <= size[0] &&
           written->reach[1] <= size[1] && written->reach[2] <= size[2];
}

static const char *describe_size(checker *watcher, const uint64_t size[3], uint32_t axis_count)
{
    const char *result = "";
    for (uint32_t axis = 0; axis < axis_count; axis++)
        result = arena_format(&watcher->now.seen->memory, "%s%s%" PRIu64, result, axis ? "x" : "", size[axis]);
    return result;
}

static void report_too_few(checker *watcher, const watched_memory *memory)
{
    const check_dispatch *now = &watcher->now;
    uint64_t size[3], reached[3];
    if (!memory->written.is_followed || !memory->written.site || !find_size(now, memory, size) ||
        !fills_its_part(watcher, &memory->written, size))
        return;

    uint32_t needed[3], axis_count = size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1;
    bool is_short = false, is_short_by_groups = false, is_alone = is_one_row(now) && threads_along(now, 0) == 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t threads = threads_along(now, axis);
        reached[axis] = MIN(threads, size[axis]);
        needed[axis] = now->seen->group_count[axis];
        /* A kernel that stops short of its last thread, or does not spread along this axis, means to leave the rest. */
        if (threads >= size[axis] || (threads == 1 && !is_alone) || memory->written.reach[axis] < threads ||
            now->work.is_guarded[axis])
            continue;
        needed[axis] = groups_for(now, size[axis], axis);
        is_short = true;
        is_short_by_groups |= size[axis] - threads >= now->kernel->code->group_size[axis];
    }
    if (!is_short)
        return;

    const check_site *site = site_at(watcher, memory->written.site);
    const char *name = describe_memory(now->seen, site->memory);
    uint32_t width = least_stride(&memory->written);
    const char *units = memory->levels ? "texels" : "elements";
    if (width > 1)
        units = arena_format(&now->seen->memory, "runs of %u %s", width,
                             memory_is(now->kernel, site->memory, TREADLE_RESOURCE_RAW_BUFFER) ? "words" : units);
    treadle_location place = describe_place(now->seen, site->location);
    diagnostic *finding = observe_report(
        now->seen, is_short_by_groups ? TREADLE_SEVERITY_WARNING : TREADLE_SEVERITY_ERROR, KIND_TOO_FEW_THREADS, &place,
        NULL, name, 1, "each thread writes %s at its dispatch id, but %s groups reach only %s of its %s %s",
        describe_array(now->seen, site->memory), describe_triple(now->seen, now->seen->group_count),
        describe_size(watcher, reached, axis_count), describe_size(watcher, size, axis_count), units);
    describe_calls(now->seen, finding, site->location);
    diagnostic_help(finding, "dispatch %s groups: divide by the group size and round up",
                    describe_triple(now->seen, needed));
}

/* As when a brush paints one corner of a picture that the dispatch covers, or a search finds its match early on. */
static bool suits_a_resource(const check_dispatch *now)
{
    uint64_t threads = threads_along(now, 0) * threads_along(now, 1) * threads_along(now, 2);
    for (uint32_t i = 0; i < now->kernel->sites.count; i++) {
        const check_site *site = &now->kernel->sites.items[i];
        const watched_memory *memory = site->kind == SITE_ACCESS ? &now->memories[site->memory->id] : NULL;
        if (memory && memory->shadow && (memory->cells || site->uses_id) && threads < 2 * memory->count)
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
        total *= now->seen->group_count[axis];
        box *= work->busy_reach[axis];
        is_thread_count &= work->busy_reach[axis] == now->seen->group_count[axis] ||
                           work->busy_reach[axis] == groups_for(now, now->seen->group_count[axis], axis);
    }
    /* Groups that are idle here and there, as in culling, are not a mistake in the count. Nor are those of a
     * grid-stride loop, whose count is chosen for the largest input. */
    if (!work->has_many_writers || work->busy_groups != box || now->kernel->has_grid_stride || suits_a_resource(now))
        return;
    if (is_thread_count ? total < FEW_GROUPS || box * 2 >= total : total < MANY_GROUPS || box * 8 > total)
        return;

    const treadle_kernel_info *info = &now->kernel->source->info;
    diagnostic *finding =
        observe_report(now->seen, TREADLE_SEVERITY_WARNING, KIND_TOO_MANY_GROUPS, &info->location, NULL, NULL, 1,
                       "only %" PRIu64 " of the %" PRIu64 " groups of %s write anything", box, total, info->name);
    diagnostic_help(finding,
                    "a dispatch counts groups of %s threads, not threads: %s groups are enough, in place of %s",
                    describe_triple(now->seen, info->group_size), describe_triple(now->seen, work->busy_reach),
                    describe_triple(now->seen, now->seen->group_count));
}

static void report_all(void *context)
{
    checker *watcher = context;
    for (uint32_t i = 0; i < watcher->now.kernel->memory_count; i++)
        report_too_few(watcher, &watcher->now.memories[i]);
    report_too_many(watcher);
}

static bool may_be_too_few(const check_dispatch *now, uint32_t id, uint32_t signs)
{
    const screened_memory *screened = &now->kernel->screen->memories[id];
    const device_binding *bound = &now->seen->stage->bindings[now->kernel->code->memories.items[id]->binding];
    const cpu_level *level = bound->texture ? storage_of(bound)->levels + bound->first_mip : NULL;
    uint64_t count = now->seen->memories[id].count;
    uint64_t size[3] = {count, count, count};
    if (level && !is_one_row(now))
        memcpy(size, (uint64_t[]){level->width, level->height, level->depth}, sizeof size);
    bool is_alone = is_one_row(now) && threads_along(now, 0) == 1, may_be = false;
    for (uint32_t axis = 0; axis < 3; axis++)
        may_be |= threads_along(now, axis) < size[axis] && (threads_along(now, axis) > 1 || is_alone) &&
                  signs >> axis & SIGN_EDGE_X && !(signs >> axis & SIGN_GUARD_X);
    return may_be && !(signs & screened->filled_sign);
}

bool reach_may_be_wrong(observation *seen, const check_kernel *kernel, uint32_t signs)
{
    const check_dispatch now = {.seen = seen, .kernel = kernel};
    uint64_t threads = threads_along(&now, 0) * threads_along(&now, 1) * threads_along(&now, 2);
    /* Four fifths along each axis are over half of the groups. */
    bool may_be_too_many = (signs / SIGN_FAR_X & 7) != 7 && !kernel->has_grid_stride &&
                           threads >= (uint64_t)FEW_GROUPS * ir_thread_count(kernel->code);
    for (uint32_t id = 0; id < kernel->memory_count; id++) {
        const screened_memory *screened = &kernel->screen->memories[id];
        if (screened->is_written_at_id && may_be_too_few(&now, id, signs))
            return true;
        may_be_too_many &= !screened->gives_size || threads >= 2 * seen->memories[id].count;
    }
    return may_be_too_many;
}

void reach_report(checker *watcher)
{
    observe_protect(watcher->now.seen, report_all, watcher);
}

/* check.c: the checker's life: it sets up the shadows for each dispatch, sends each hook to its part, and counts
 * what they find. Findings are only put into words when the dispatch ends. */
#include <string.h>

#include "cpu/observe/check/state.h"

tally *count_finding(checker *watcher, uint32_t site, const tally *sample)
{
    check_dispatch *now = &watcher->now;
    tally *match = NULL;
    bool is_repeat = false;
    for (tally *known = now->sites[site].tallies; known; known = known->next_at_site) {
        if (known->kind != sample->kind || known->severity != sample->severity)
            continue;
        is_repeat |= sample->last_access && sample->last_access == known->last_access;
        if (known->other_site == sample->other_site && known->detail == sample->detail)
            match = known;
    }
    if (match) {
        match->count += !is_repeat;
        match->last_access = sample->last_access;
        return match;
    }
    tally *added = arena_copy(&now->seen->memory, sample, sizeof(*sample));
    if (!added) {
        now->seen->is_out_of_memory = true;
        return NULL;
    }
    added->count = !is_repeat;
    added->next_at_site = now->sites[site].tallies;
    now->sites[site].tallies = added;
    *(now->last_tally ? &now->last_tally->next : &now->first_tally) = added;
    now->last_tally = added;
    return added;
}

/* ---- Setting up a dispatch -------------------------------------------------------------------------------------- */

/* A cell is a whole texel where its size allows, else a word, or the least that any view of the storage writes. */
static void size_cells(check_dispatch *now, const device_stage *stage, treadle_error *error)
{
    for (uint32_t i = 0; i < now->kernel->memory_count; i++) {
        const ir_memory *memory = now->kernel->code->memories.items[i];
        cpu_storage *storage =
            memory_is_resource(now->kernel, memory) ? storage_of(&stage->bindings[memory->binding]) : NULL;
        if (storage && (now->memories[i].shadow = shadow_of(storage, error))) {
            storage->shadow->cell_bytes = 0;
            storage->shadow->first_cell = SIZE_MAX;
        }
    }
    for (uint32_t i = 0; i < now->kernel->memory_count; i++) {
        const ir_memory *memory = now->kernel->code->memories.items[i];
        check_shadow *shadow = now->memories[i].shadow;
        if (!shadow || !memory->is_written)
            continue;
        bool is_whole_texel =
            stage->bindings[memory->binding].texture && (memory->stride_bytes & (memory->stride_bytes - 1)) == 0;
        uint32_t bytes = is_whole_texel ? memory->stride_bytes : memory->unit_bytes;
        shadow->cell_bytes = shadow->cell_bytes ? MIN(shadow->cell_bytes, bytes) : bytes;
    }
}

static void watch_resource(checker *watcher, const device_stage *stage, const ir_memory *memory,
                           const cpu_memory *bound)
{
    check_dispatch *now = &watcher->now;
    watched_memory *watched = &now->memories[memory->id];
    const device_binding *binding = &stage->bindings[memory->binding];
    cpu_storage *storage = storage_of(binding);
    watched->contents = storage->data;
    watched->start_bytes = bound->count ? (size_t)((uint8_t *)bound->data - storage->data) : 0;
    watched->levels = binding->texture ? storage->levels + binding->first_mip : NULL;

    uint32_t cell_bytes = watched->shadow->cell_bytes;
    if (cell_bytes || watched->shadow->unwritten_bytes || now->notes_footprint)
        now->watched_bindings |= watch_bit(memory->binding);
    if (!cell_bytes)
        return;
    while (1u << watched->cell_shift < cell_bytes)
        watched->cell_shift++;
    watched->order = &watcher->time.device;
    if (watched->shadow->first_cell == SIZE_MAX) {
        watched->shadow->first_cell = now->cell_count;
        now->cell_count += (storage->size_bytes + cell_bytes - 1) / cell_bytes;
    }
    watched->first_cell = watched->shadow->first_cell;
}

static void watch_shared(checker *watcher, const ir_memory *memory, treadle_error *error)
{
    check_dispatch *now = &watcher->now;
    watched_memory *watched = &now->memories[memory->id];
    watched->order = &watcher->time.shared;
    watched->cell_shift = 2;
    watched->first_cell = now->cell_count;
    now->cell_count += (size_t)memory->count * memory->stride_bytes >> watched->cell_shift;
    watched->contents = arena_allocate(&now->seen->memory, memory->count, memory->stride_bytes);
    if (!watched->contents)
        report_out_of_memory(error);
}

static void give_out_cells(checker *watcher, treadle_error *error)
{
    check_dispatch *now = &watcher->now;
    if (!cell_table_prepare(&watcher->cells, now->cell_count, watcher->time.generation)) {
        const treadle_kernel_info *info = &now->kernel->source->info;
        diagnostic *problem =
            report_error(error, KIND_MEMORY, &info->location,
                         "checking %s takes %zu MiB, which is not available: %zu bytes for each word or texel that it "
                         "can write",
                         info->name, now->cell_count * sizeof(race_cell) >> 20, sizeof(race_cell));
        diagnostic_help(problem, "check a smaller input: most races show at any size");
        return;
    }
    for (uint32_t i = 0; i < now->kernel->memory_count; i++) {
        if (now->memories[i].order)
            now->memories[i].cells = watcher->cells.cells + now->memories[i].first_cell;
    }
}

static void watch_memories(checker *watcher, const device_stage *stage, const cpu_memory *memories,
                           treadle_error *error)
{
    check_dispatch *now = &watcher->now;
    now->notes_footprint = now->seen->device->footprint.touch && !now->seen->is_trial;
    order_begin_dispatch(&watcher->time, ir_thread_count(now->kernel->code), now->kernel->hand_overs);
    size_cells(now, stage, error);
    for (uint32_t i = 0; i < now->kernel->memory_count && !failed(error); i++) {
        const ir_memory *memory = now->kernel->code->memories.items[i];
        now->memories[i].count = memory->space == IR_SPACE_DEVICE ? memories[i].count : memory->count;
        if (now->memories[i].shadow)
            watch_resource(watcher, stage, memory, &memories[i]);
        else if (memory->space == IR_SPACE_SHARED)
            watch_shared(watcher, memory, error);
    }
    if (failed(error))
        return;
    give_out_cells(watcher, error);
    reach_begin(watcher);
}

static void begin_dispatch(void *state, void *sites, observation *seen, treadle_error *error)
{
    checker *watcher = state;
    check_dispatch *now = &watcher->now;
    *now = (check_dispatch){.seen = seen, .kernel = sites};
    choices_begin(watcher);
    const check_kernel *kernel = now->kernel;
    now->memories = ARENA_ARRAY(&seen->memory, watched_memory, kernel->memory_count + 1);
    now->sites = ARENA_ARRAY(&seen->memory, site_state, kernel->sites.count);
    if (!now->memories || !now->sites || seen->is_out_of_memory)
        report_out_of_memory(error);
    else if (kernel->sites.count > ORDER_MAX_SITES || ir_thread_count(kernel->code) > ORDER_MAX_THREADS)
        report_error(error, KIND_TOO_LARGE, &kernel->source->info.location, "%s is too large for the checker",
                     kernel->source->info.name);
    else
        watch_memories(watcher, seen->stage, seen->memories, error);
}

static void begin_group(void *state)
{
    checker *watcher = state;
    watcher->now.origin_count = 0;
    watcher->now.work.group_is_busy = false;
    watcher->now.idle_polls = 0;
    order_begin_group(&watcher->time, watcher->now.seen->group_number);
}

static void end_dispatch(void *state, bool completed, treadle_error *error)
{
    checker *watcher = state;
    explain_findings(watcher);
    footprint_end(watcher);
    const cpu_order *order = &watcher->now.seen->order;
    if (completed && order->way == CPU_ASCENDING && !order->wanted)
        reach_report(watcher);
    if (watcher->time.is_exhausted)
        report_error(error, KIND_MEMORY, &watcher->now.kernel->source->info.location,
                     "this dispatch has more groups, barriers or hand-overs than the checker can follow");
    order_end_dispatch(&watcher->time);
}

/* ---- Hooks ------------------------------------------------------------------------------------------------------ */

static void watch_arrival(checker *watcher, const cpu_hook_call *call)
{
    /* A batch starts at a multiple of its size, which is a power of two. */
    for (uint32_t lane = 0; lane < call->lane_count; lane += 64) {
        uint32_t thread = call->first_thread + lane;
        watcher->now.arrived[thread / 64] |= call->active[lane / 64] << thread % 64;
    }
}

static bool all_have_arrived(const checker *watcher)
{
    uint32_t count = watcher->time.thread_count;
    for (uint32_t first = 0; first < count; first += 64) {
        if (watcher->now.arrived[first / 64] != UINT64_MAX >> (64 - MIN(count - first, 64)))
            return false;
    }
    return true;
}

static void watch_barrier(checker *watcher, uint32_t site)
{
    check_dispatch *now = &watcher->now;
    if (!all_have_arrived(watcher)) {
        tally sample = {.kind = KIND_BARRIER_DIVERGENCE};
        for (uint32_t thread = watcher->time.thread_count; thread-- > 0;) {
            bool has_arrived = now->arrived[thread / 64] >> thread % 64 & 1;
            sample.arrived_count += has_arrived;
            *(has_arrived ? &sample.event : &sample.other) = (check_event){
                .thread = {now->seen->group_number, thread}, .site = has_arrived ? site : watcher->departures[thread]};
        }
        if (!sample.arrived_count)
            return;
        count_finding(watcher, site, &sample);
    }
    /* A divergent barrier orders all the same, so that one mistake gives one finding. */
    order_barrier(&watcher->time, site_at(watcher, site)->fences);
    memset(now->arrived, 0, sizeof(now->arrived));
}

static void watch_address(checker *watcher, const cpu_hook_call *call)
{
    FOR_EACH_LANE (lane, call) {
        tally sample = {.kind = KIND_MISALIGNED, .event = lane_event(watcher, call, lane)};
        sample.event.offset = hook_argument(call, 0, lane);
        count_finding(watcher, call->site, &sample);
    }
}

static void hook(void *context, const cpu_hook_call *call)
{
    checker *watcher = context;
    const check_site *site = site_at(watcher, call->site);
    if (site->choice) {
        choices_split(watcher, call, hook);
        return;
    }
    switch (site->kind) {
    case SITE_START:
        for (uint32_t lane = 0; lane < call->lane_count; lane++)
            call->result[lane] = watcher->now.watched_bindings;
        break;
    case SITE_ACCESS: watch_access(watcher, call); break;
    case SITE_GATED_LOAD: watch_races(watcher, call); break;
    case SITE_UNWRITTEN: watch_unwritten(watcher, call); break;
    case SITE_ADDRESS: watch_address(watcher, call); break;
    case SITE_USE: watch_use(watcher, call); break;
    case SITE_HAZARD: watch_hazard(watcher, call); break;
    case SITE_UNIFORM: watch_uniform(watcher, call); break;
    case SITE_NON_FINITE: watch_non_finite(watcher, call); break;
    case SITE_GUARD:
        FOR_EACH_LANE (lane, call)
            watcher->now.work.is_guarded[site->axis] = true;
        break;
    case SITE_DEPARTURE:
        FOR_EACH_LANE (lane, call)
            watcher->departures[call->first_thread + lane] = call->site;
        break;
    case SITE_ARRIVAL: watch_arrival(watcher, call); break;
    case SITE_BARRIER: watch_barrier(watcher, call->site); break;
    case SITE_FENCE:
        order_fence(&watcher->time, site->fences, call->first_thread, call->active, call->lane_count);
        break;
    case SITE_VARIABLE:
    case SITE_IDLE_LANE:
    case SITE_OPERATION: break;
    }
}

static bool is_wanted(const treadle_device_desc *options, const program_kernel *source)
{
    (void)source;
    return options->check;
}

static void release_cells(void *state)
{
    cell_table_release(&((checker *)state)->cells);
}

const observer checker_observer = {is_wanted, check_instrument, begin_dispatch, begin_group,
                                   hook,      end_dispatch,     release_cells,  sizeof(checker)};

/* watch_values.c: the hooks about values: accesses out of bounds, words that nothing wrote, and NaNs.
 * A bad load is only noted as an origin, and gives a token. It is reported when the token comes back. */
#include "cpu/observe/check/state.h"

enum { WIDEST_COMMON_WAVE = 64 };

static check_event access_event(const checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    const check_site *site = site_at(watcher, call->site);
    check_event event = lane_event(watcher, call, lane);
    event.index = hook_argument(call, ACCESS_INDEX, lane);
    event.offset = hook_argument(call, ACCESS_OFFSET, lane);
    event.is_outside = !hook_argument(call, ACCESS_INSIDE, lane);
    uint32_t first = site->arg_count - 2 * site->bound_count;
    for (uint32_t i = 0; i < site->bound_count; i++) {
        event.subscripts[i] = hook_argument(call, first + 2 * i, lane);
        event.lengths[i] = hook_argument(call, first + 2 * i + 1, lane);
    }
    return event;
}

/* Past a buffer's or texture's own end, as opposed to that of an array inside an element. */
static bool leaves_resource(const checker *watcher, const check_event *event)
{
    const ir_memory *memory = site_at(watcher, event->site)->memory;
    return memory_is(watcher->now.kernel, memory, TREADLE_RESOURCE_TEXTURE) ||
           (memory_is_resource(watcher->now.kernel, memory) && event->index >= watcher->now.memories[memory->id].count);
}

/* Direct3D reads zero there and drops writes. */
static bool is_defined_outside(const checker *watcher, const check_event *event)
{
    return runs_as_direct3d(&watcher->now.seen->device->desc, watcher->now.kernel->source) &&
           leaves_resource(watcher, event);
}

static bool overruns_counter(const checker *watcher, const check_event *event)
{
    const check_site *site = site_at(watcher, event->site);
    return site->uses_counter && leaves_resource(watcher, event) &&
           memory_binding(watcher->now.kernel, site->memory)->resource->has_counter;
}

static tally *count_outside(checker *watcher, const check_event *event)
{
    tally sample = {.kind = KIND_OUT_OF_BOUNDS, .event = *event};
    if (overruns_counter(watcher, event))
        sample.kind = KIND_COUNTER;
    else if (is_defined_outside(watcher, event))
        sample.severity = TREADLE_SEVERITY_WARNING;
    return count_finding(watcher, event->site, &sample);
}

static uint32_t keep_origin(checker *watcher, const check_event *event)
{
    check_dispatch *now = &watcher->now;
    uint32_t origin = event->site;
    now->sites[origin].outside_count += event->is_outside;
    if (now->origin_count < ORIGIN_LIMIT) {
        origin = now->kernel->sites.count + now->origin_count;
        watcher->origins[now->origin_count++] = *event;
    } else {
        now->sites[origin].origin = *event;
    }
    return origin << TOKEN_WORD_BITS;
}

static uint32_t make_token(checker *watcher, const check_event *event, uint32_t words)
{
    bool is_harmless = event->is_outside && is_defined_outside(watcher, event);
    return (is_harmless ? TOKEN_HARMLESS : TOKEN_ERROR) | keep_origin(watcher, event) | words;
}

static uint32_t watch_outside(checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    const check_site *site = site_at(watcher, call->site);
    if (site->is_sampled || (site->op == IR_LOAD && site->memory->space != IR_SPACE_DEVICE))
        return 0; /* SITE_UNWRITTEN makes the token for those */
    check_event event = access_event(watcher, call, lane);
    /* Where the API does not define it, a load past a resource's end can crash, whatever becomes of its value.
     * One that an operator guards is taken to be guarded, as it is since HLSL 2021. */
    bool can_crash =
        leaves_resource(watcher, &event) && !is_defined_outside(watcher, &event) && !site->is_behind_operator;
    if (site->op == IR_LOAD && !can_crash && !overruns_counter(watcher, &event))
        return make_token(watcher, &event, TOKEN_WORDS);
    count_outside(watcher, &event);
    return 0;
}

static uint32_t watch_written(checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    const check_site *site = site_at(watcher, call->site);
    const watched_memory *memory = &watcher->now.memories[site->memory->id];
    uint32_t unit_bytes = site->memory->unit_bytes, unwritten = 0;
    size_t byte = memory->start_bytes + accessed_byte(call, site->memory, lane);
    for (uint32_t word = 0; word < site->word_count; word++, byte += unit_bytes) {
        unwritten |= shadow_missing_bits(memory->shadow, byte, unit_bytes) ? token_word_bit(word) : 0;
        if (site->op != IR_LOAD && !(site->write_back_words >> word & 1))
            shadow_mark_unit(memory->shadow, byte, unit_bytes);
    }
    if (!unwritten || site->op == IR_STORE)
        return 0;
    check_event event = access_event(watcher, call, lane);
    if (site->op == IR_LOAD || site->is_exchange)
        return make_token(watcher, &event, unwritten);
    count_finding(watcher, call->site, &(tally){.kind = KIND_UNINITIALIZED, .event = event, .other = event});
    return 0;
}

/* Idle lanes count too, which is quicker than telling them apart. */
static bool all_are_inside(const cpu_hook_call *call)
{
    const uint32_t *inside = hook_arguments(call, ACCESS_INSIDE);
    uint32_t all = 1;
    for (uint32_t lane = 0; lane < call->lane_count; lane++)
        all &= inside[lane];
    return all;
}

void watch_access(checker *watcher, const cpu_hook_call *call)
{
    const check_site *site = site_at(watcher, call->site);
    const watched_memory *memory = &watcher->now.memories[site->memory->id];
    if (site->polls || (memory->shadow && site->op != IR_LOAD))
        watch_waits(watcher, call);
    if (!site->is_gated)
        watch_races(watcher, call);
    if (memory->shadow && watcher->now.notes_footprint)
        footprint_note(watcher, call);
    if (memory->shadow && site->op != IR_LOAD)
        reach_note_writes(watcher, call);
    else if (memory->written.is_followed && site->uses_id)
        reach_note_loads(watcher, call);

    bool has_unwritten = memory->shadow && memory->shadow->unwritten_bytes;
    if (!has_unwritten && all_are_inside(call))
        return;
    FOR_EACH_LANE (lane, call) {
        if (!hook_argument(call, ACCESS_INSIDE, lane))
            call->result[lane] = watch_outside(watcher, call, lane);
        else if (has_unwritten)
            call->result[lane] = watch_written(watcher, call, lane);
    }
}

void watch_unwritten(checker *watcher, const cpu_hook_call *call)
{
    FOR_EACH_LANE (lane, call) {
        check_event event = access_event(watcher, call, lane);
        call->result[lane] = make_token(watcher, &event, TOKEN_WORDS);
    }
}

void watch_hazard(checker *watcher, const cpu_hook_call *call)
{
    const check_site *site = site_at(watcher, call->site);
    FOR_EACH_LANE (lane, call) {
        check_event event = lane_event(watcher, call, lane);
        for (uint32_t i = 0; i < site->arg_count; i++)
            event.subscripts[i] = hook_argument(call, i, lane);
        call->result[lane] = hazard_get_info(site->hazard)->rank | keep_origin(watcher, &event);
    }
}

/* Where the kernel does not use waves, a batch is less than one. In a loop, two batches may be on different trips. */
void watch_uniform(checker *watcher, const cpu_hook_call *call)
{
    const check_dispatch *now = &watcher->now;
    check_event *last = &now->sites[call->site].chooser;
    uint32_t wave_size =
        now->kernel->code->wave_size ? now->kernel->code->wave_size : now->seen->device->desc.wave_size;
    wave_size = wave_size ? wave_size : WIDEST_COMMON_WAVE;
    if (site_at(watcher, call->site)->outer_loop)
        last->site = 0;
    FOR_EACH_LANE (lane, call) {
        check_event event = lane_event(watcher, call, lane);
        event.index = hook_argument(call, 0, lane);
        if (!last->site || last->thread.group != event.thread.group ||
            (last->thread.index ^ event.thread.index) >= wave_size)
            *last = event;
        else if (event.index != last->index)
            count_finding(watcher, call->site, &(tally){.kind = KIND_NONUNIFORM, .event = *last, .other = event});
    }
}

static check_event *find_origin(checker *watcher, uint32_t token)
{
    uint32_t origin = (token & ~(uint32_t)TOKEN_RANKS) >> TOKEN_WORD_BITS,
             site_count = watcher->now.kernel->sites.count;
    if (origin >= site_count)
        return &watcher->origins[origin - site_count];
    watcher->now.sites[origin].origin.site = origin;
    return &watcher->now.sites[origin].origin;
}

void watch_use(checker *watcher, const cpu_hook_call *call)
{
    FOR_EACH_LANE (lane, call) {
        uint32_t token = hook_argument(call, 0, lane);
        check_event *origin = find_origin(watcher, token);
        if (origin->is_outside) {
            tally *found = count_outside(watcher, origin);
            if (found)
                found->count = watcher->now.sites[origin->site].outside_count;
            continue;
        }
        tally sample = {.kind = KIND_UNINITIALIZED, .event = lane_event(watcher, call, lane), .other = *origin};
        const check_site *source = site_at(watcher, origin->site);
        if (token < TOKEN_HARMLESS && (token < TOKEN_WRAPPED) != site_at(watcher, call->site)->is_index)
            continue;
        if (source->kind == SITE_HAZARD) {
            sample.kind = hazard_get_info(source->hazard)->kind;
            sample.detail = DETAIL_HAZARD;
        } else if (source->kind == SITE_IDLE_LANE) {
            sample.kind = KIND_UNDEFINED;
        }
        for (uint32_t word = 0; token & TOKEN_WORDS && !(token & token_word_bit(word)); word++)
            sample.other.offset += source->memory->unit_bytes;
        count_finding(watcher, origin->site, &sample);
    }
}

void watch_non_finite(checker *watcher, const cpu_hook_call *call)
{
    const check_site *site = site_at(watcher, call->site);
    watcher->now.access_count++;
    FOR_EACH_LANE (lane, call) {
        for (uint32_t word = 0; word < site->word_count; word++) {
            uint32_t blame = hook_argument(call, 2 + 2 * word, lane);
            if (blame == 0 || blame == BLAME_INPUT)
                continue;
            bool is_nan = (hook_argument(call, 3 + 2 * word, lane) & 0x7fffffff) > 0x7f800000;
            tally sample = {
                .kind = KIND_NAN,
                .severity = is_nan ? TREADLE_SEVERITY_ERROR : TREADLE_SEVERITY_WARNING,
                .detail = is_nan ? DETAIL_NONE : DETAIL_INFINITY,
                .last_access = watcher->now.access_count * CPU_MAX_LANES + lane,
                .event = lane_event(watcher, call, lane),
                .other = {.site = blame},
            };
            sample.event.index = hook_argument(call, 0, lane);
            sample.event.offset = hook_argument(call, 1, lane) + 4 * word;
            count_finding(watcher, blame, &sample);
        }
    }
}

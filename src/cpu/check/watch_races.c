/* watch_races.c: tests each access against the stamps in its cells, and leaves its own. Lanes take turns, so a race
 * inside one batch shows like any other. Two accesses race if nothing orders them and one writes, unless both are
 * atomics or both store the same value. */
#include <string.h>

#include "cpu/check/state.h"

typedef struct race_test {
    checker *watcher;
    const cpu_hook_call *call;
    const check_site *site;
    const watched_memory *memory;
    ordering *order;
    bool follows_hand_overs;
    uint32_t lane;
    uint32_t slow_count; /* how many stamps barriers did not order */
} race_test;

static void count_race(const race_test *test, const race_cell *cell, stamp earlier, tally *sample)
{
    checker *watcher = test->watcher;
    const watched_memory *memory = test->memory;
    sample->other_site = stamp_site(earlier);
    sample->last_access = watcher->now.access_count * CPU_MAX_LANES + test->lane;
    sample->event = lane_event(watcher, test->call, test->lane);
    sample->event.index = hook_argument(test->call, ACCESS_INDEX, test->lane);
    size_t element = memory->start_bytes + (size_t)sample->event.index * test->site->memory->stride_bytes;
    size_t byte = (size_t)(cell - memory->cells) << memory->cell_shift;
    sample->event.offset = (uint32_t)(MAX(byte, element) - element);

    tally *found = count_finding(watcher, test->call->site, sample);
    if (found && !found->other.site) {
        found->other.site = stamp_site(earlier);
        found->other.thread = (check_thread){order_group_of(&watcher->time, earlier), stamp_thread(earlier)};
    }
}

/* A thread that used an atomic's result has seen all the earlier atomics on that word, as has the last group when it
 * resets the counter of finished groups. */
static bool follows_own_atomic(const race_test *test, const race_cell *cell, stamp earlier, uint32_t thread)
{
    stamp latest = cell->writes[0];
    return earlier == cell->writes[1] && stamp_get_kind(earlier) == STAMP_ATOMIC &&
           site_at(test->watcher, stamp_site(latest))->is_observed &&
           (order_is_plain(test->order, latest, thread) || (stamp_epoch(latest) >= test->order->group_start &&
                                                            stamp_epoch(latest) < test->watcher->time.last_barrier));
}

/* Groups see each other's plain stores, and loads see their atomics, only in a coherent resource. */
static bool needs_coherence(const race_test *test, stamp earlier, stamp now)
{
    if (stamp_epoch(earlier) >= test->order->group_start)
        return false;
    const ir_memory *written = site_at(test->watcher, stamp_site(earlier))->memory;
    if (stamp_get_kind(earlier) == STAMP_STORE && !written->is_coherent)
        return true;
    return stamp_get_kind(earlier) != STAMP_LOAD && stamp_get_kind(now) == STAMP_LOAD &&
           !test->site->memory->is_coherent;
}

static void judge(race_test *test, const race_cell *cell, stamp earlier, stamp now)
{
    const timeline *time = &test->watcher->time;
    uint32_t thread = stamp_thread(now);
    stamp_kind a = stamp_get_kind(earlier), b = stamp_get_kind(now);
    test->slow_count++;
    if ((a == b && a != STAMP_STORE) || time->is_exhausted || follows_own_atomic(test, cell, earlier, thread))
        return;

    tally sample = {.kind = test->order == &time->shared ? KIND_SHARED_RACE : KIND_RACE};
    if (order_is_handed_over(test->order, earlier, thread, KNOWLEDGE_SEEN)) {
        if (needs_coherence(test, earlier, now)) {
            sample.kind = KIND_COHERENCE;
        } else if (a == STAMP_LOAD || order_is_handed_over(test->order, earlier, thread, KNOWLEDGE_ACQUIRED)) {
            return;
        } else {
            sample.detail = DETAIL_NO_ACQUIRE;
            sample.severity = TREADLE_SEVERITY_WARNING;
        }
    } else {
        if (stamp_epoch(earlier) < test->order->group_start)
            sample.detail = DETAIL_OTHER_GROUP;
        else if (stamp_epoch(earlier) < time->last_barrier)
            sample.detail = DETAIL_WRONG_BARRIER;
        /* A load that meets an atomic still sees a whole value. */
        if (a != STAMP_STORE && b != STAMP_STORE)
            sample.severity = TREADLE_SEVERITY_WARNING;
    }
    count_race(test, cell, earlier, &sample);
}

static inline void test_pair(race_test *test, const race_cell *cell, const stamp pair[2], stamp now)
{
    if (!order_is_plain(test->order, pair[0], stamp_thread(now)))
        judge(test, cell, pair[0], now);
    if (!order_is_plain(test->order, pair[1], stamp_thread(now)))
        judge(test, cell, pair[1], now);
}

static inline void remember(const ordering *order, stamp pair[2], stamp now)
{
    uint32_t kept = stamp_epoch(pair[1]);
    bool keeps_earlier_group = kept >= order->live_from && kept < order->group_start;
    if (!keeps_earlier_group && !order_is_plain(order, pair[0], stamp_thread(now)))
        pair[1] = pair[0];
    pair[0] = now;
}

static inline void test_load(race_test *test, race_cell *cell, stamp now)
{
    test_pair(test, cell, cell->writes, now);
    remember(test->order, cell->others, now);
    if (test->follows_hand_overs && stamp_get_kind(cell->writes[0]) == STAMP_ATOMIC) {
        order_exchange(&test->watcher->time, cell, stamp_thread(now), true, false);
        test->slow_count++;
    }
}

/* `is_alike` says that it cannot race with the cell's present writes. */
static inline void test_write(race_test *test, race_cell *cell, stamp now, bool is_alike)
{
    const ordering *order = test->order;
    test_pair(test, cell, cell->others, now);
    if (is_alike) {
        remember(order, cell->writes, now);
        return;
    }
    test_pair(test, cell, cell->writes, now);
    /* A later write that is like this one must still be ordered after the one that this replaces. */
    if (stamp_epoch(cell->writes[0]) >= order->live_from && order_is_plain(order, cell->writes[0], stamp_thread(now)))
        cell->others[1] = cell->writes[0];
    cell->writes[0] = now;
    cell->writes[1] = 0;
}

static inline size_t lane_byte(const race_test *test, uint32_t lane)
{
    const ir_memory *memory = test->site->memory;
    return test->memory->start_bytes + (size_t)hook_argument(test->call, ACCESS_INDEX, lane) * memory->stride_bytes +
           (hook_argument(test->call, ACCESS_OFFSET, lane) & ~(memory->unit_bytes - 1));
}

static inline stamp lane_stamp(const race_test *test, stamp_kind kind)
{
    return stamp_make(test->watcher->time.epoch, test->call->site, kind, test->call->first_thread + test->lane);
}

static void test_loads(race_test *test)
{
    const cpu_hook_call *call = test->call;
    race_cell *cells = test->memory->cells;
    uint32_t shift = test->memory->cell_shift;
    size_t last_word = (test->site->word_count - 1) * test->site->memory->unit_bytes, previous = SIZE_MAX;
    uint32_t repeats = 0;
    FOR_EACH_LANE(lane, call)
    {
        if (!hook_argument(call, ACCESS_INSIDE, lane))
            continue;
        /* Where two threads could load a word, any can, and the cell has no room for a third. */
        size_t byte = lane_byte(test, lane);
        repeats = byte == previous ? repeats + 1 : 0;
        previous = byte;
        if (repeats >= 2 && !test->slow_count)
            continue;
        test->lane = lane;
        stamp now = lane_stamp(test, STAMP_LOAD);
        for (size_t cell = byte >> shift; cell <= (byte + last_word) >> shift; cell++)
            test_load(test, &cells[cell], now);
    }
}

/* Makes the store ahead of the kernel, so that the next lane meets its value. True if that changes anything. */
static inline bool store_word(const race_test *test, size_t byte, uint32_t value)
{
    uint8_t *place = test->memory->contents + byte;
    uint32_t old = value;
    if (test->site->memory->unit_bytes == sizeof(value)) {
        memcpy(&old, place, sizeof(value));
        memcpy(place, &value, sizeof(value));
    } else {
        memcpy(&old, place, test->site->memory->unit_bytes);
        memcpy(place, &value, test->site->memory->unit_bytes);
    }
    return old != value;
}

static inline void test_store(race_test *test, size_t byte, stamp now)
{
    const check_site *site = test->site;
    uint32_t shift = test->memory->cell_shift, unit_bytes = site->memory->unit_bytes;
    bool has_changed = false, is_write_back = true;
    for (uint32_t word = 0; word < site->word_count; word++, byte += unit_bytes) {
        has_changed |= store_word(test, byte, hook_argument(test->call, ACCESS_VALUES + word, test->lane));
        is_write_back &= site->write_back_words >> word & 1;
        if (word + 1 < site->word_count && (byte + unit_bytes) >> shift == byte >> shift)
            continue;

        race_cell *cell = &test->memory->cells[byte >> shift];
        bool follows_atomic =
            stamp_get_kind(cell->writes[0]) == STAMP_ATOMIC && stamp_epoch(cell->writes[0]) >= test->order->live_from;
        /* Putting back what was loaded disturbs no reader, so it races only with what a load would. */
        if (is_write_back && !has_changed && !follows_atomic)
            test_load(test, cell, lane_stamp(test, STAMP_LOAD));
        else
            test_write(test, cell, now, !has_changed && stamp_get_kind(cell->writes[0]) == STAMP_STORE);
        has_changed = false;
        is_write_back = true;
    }
}

static void test_atomic(race_test *test, size_t byte)
{
    race_cell *cell = &test->memory->cells[byte >> test->memory->cell_shift];
    stamp now = lane_stamp(test, STAMP_ATOMIC);
    /* What the atomic sees orders the atomic itself, as when it takes a lock that the last holder had read. */
    if (test->follows_hand_overs)
        order_exchange(&test->watcher->time, cell, stamp_thread(now), test->site->is_observed, true);
    test_write(test, cell, now, stamp_get_kind(cell->writes[0]) == STAMP_ATOMIC);
}

void watch_races(checker *watcher, const cpu_hook_call *call)
{
    const check_site *site = site_at(watcher, call->site);
    const watched_memory *memory = &watcher->now.memories[site->memory->id];
    race_test test = {watcher, call, site, memory, memory->order, watcher->now.kernel->hand_overs != 0, 0, 0};
    if (!memory->cells)
        return;
    watcher->now.access_count++;
    if (site->op == IR_LOAD) {
        test_loads(&test);
        return;
    }
    FOR_EACH_LANE(lane, call)
    {
        if (!hook_argument(call, ACCESS_INSIDE, lane))
            continue;
        test.lane = lane;
        if (site->op == IR_STORE)
            test_store(&test, lane_byte(&test, lane), lane_stamp(&test, STAMP_STORE));
        else
            test_atomic(&test, lane_byte(&test, lane));
    }
}

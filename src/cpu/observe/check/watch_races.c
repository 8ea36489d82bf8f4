/* watch_races.c: tests each access against the stamps in its cells, and leaves its own. Lanes take turns, so a race
 * inside one batch shows like any other. Two accesses race if nothing orders them and one writes, unless both are
 * atomics or both store the same value. */
#include <string.h>

#include "cpu/observe/check/state.h"

typedef struct race_test {
    checker *watcher;
    const cpu_hook_call *call;
    const check_site *site;
    const watched_memory *memory;
    ordering *order;
    bool follows_hand_overs;
    uint32_t lane;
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
        found->other.thread = (observed_thread){order_group_of(&watcher->time, earlier), stamp_thread(earlier)};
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
static bool needs_coherence(const race_test *test, stamp earlier)
{
    if (stamp_epoch(earlier) >= test->order->group_start)
        return false;
    const ir_memory *written = site_at(test->watcher, stamp_site(earlier))->memory;
    if (stamp_get_kind(earlier) == STAMP_STORE && !written->is_coherent)
        return true;
    return stamp_get_kind(earlier) != STAMP_LOAD && test->site->op == IR_LOAD && !test->site->memory->is_coherent;
}

/* Whether one is a load that cannot see what the other does. */
static bool cannot_disturb(const check_site *a, const check_site *b)
{
    if (a->op != IR_LOAD && b->op != IR_LOAD)
        return a->only_reads && b->only_reads;
    return a->only_reads || b->only_reads ||
           (a->memory == b->memory && a->channels && b->channels && !(a->channels & b->channels));
}

/* An atomic that clears has a store's stamp, so that it is kept as one is. */
static stamp as_made(const race_test *test, stamp access)
{
    if (!site_at(test->watcher, stamp_site(access))->clears)
        return access;
    return stamp_make(stamp_epoch(access), stamp_site(access), STAMP_ATOMIC, stamp_thread(access));
}

/* Two atomics never tear a word, but the result differs if one wipes out what the other adds. Any barrier orders them.
 */
static bool atomics_clash(const race_test *test, stamp earlier, uint32_t thread)
{
    const check_site *other = site_at(test->watcher, stamp_site(earlier));
    const check_site *adding = other->clears ? test->site : other;
    return other->clears != test->site->clears && !adding->only_reads && !adding->is_exchange &&
           (stamp_epoch(earlier) < test->order->group_start ||
            stamp_epoch(earlier) >= test->watcher->time.last_barrier) &&
           !order_is_handed_over(test->order, earlier, thread, KNOWLEDGE_SEEN);
}

static void judge(const race_test *test, const race_cell *cell, stamp earlier, stamp now)
{
    const timeline *time = &test->watcher->time;
    uint32_t thread = stamp_thread(now);
    stamp_kind a = stamp_get_kind(as_made(test, earlier)), b = stamp_get_kind(as_made(test, now));
    const check_site *other = site_at(test->watcher, stamp_site(earlier));
    bool crosses_groups = stamp_epoch(earlier) < test->order->group_start;

    if ((a == b && (a == STAMP_LOAD || (a == STAMP_ATOMIC && !atomics_clash(test, earlier, thread)))) ||
        time->is_exhausted || follows_own_atomic(test, cell, earlier, thread) ||
        order_is_within_wave(test->order, earlier, thread, test->watcher->now.kernel->code->wave_size) ||
        cannot_disturb(other, test->site))
        return;

    bool are_atomics = other->op == IR_ATOMIC && test->site->op == IR_ATOMIC;
    if (are_atomics && a != b &&
        (!crosses_groups || order_is_handed_over(test->order, earlier, thread, KNOWLEDGE_SEEN)))
        return;

    tally sample = {.kind = test->order == &time->shared ? KIND_SHARED_RACE : KIND_RACE};
    if (order_is_handed_over(test->order, earlier, thread, KNOWLEDGE_SEEN)) {
        if (crosses_groups && !test->watcher->now.kernel->fences_device) {
            sample.detail = DETAIL_GROUP_FENCE;
        } else if (needs_coherence(test, as_made(test, earlier))) {
            sample.kind = KIND_COHERENCE;
        } else if (a == STAMP_LOAD || order_is_handed_over(test->order, earlier, thread, KNOWLEDGE_ACQUIRED)) {
            return;
        } else {
            sample.detail = DETAIL_NO_ACQUIRE;
            sample.severity = TREADLE_SEVERITY_WARNING;
        }
    } else {
        if (crosses_groups)
            sample.detail = DETAIL_OTHER_GROUP;
        else if (stamp_epoch(earlier) < time->last_barrier)
            sample.detail = DETAIL_WRONG_BARRIER;
        /* A load that meets an atomic still sees a whole value, and one that fed groupshared memory had to end before
         * the barrier. */
        bool takes_total = crosses_groups && (a == STAMP_LOAD ? other : test->site)->peeks;
        if ((a != b && a != STAMP_STORE && b != STAMP_STORE && !takes_total) ||
            (sample.detail == DETAIL_WRONG_BARRIER && sample.kind == KIND_RACE && other->feeds_shared))
            sample.severity = TREADLE_SEVERITY_WARNING;
    }
    count_race(test, cell, earlier, &sample);
}

static void test_pair(const race_test *test, const race_cell *cell, const stamp pair[2], stamp now)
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

static void test_load(const race_test *test, race_cell *cell, stamp now)
{
    test_pair(test, cell, cell->writes, now);
    remember(test->order, cell->others, now);
    if (test->follows_hand_overs && stamp_get_kind(as_made(test, cell->writes[0])) == STAMP_ATOMIC)
        order_exchange(&test->watcher->time, test->order, cell, stamp_thread(now), true, false);
}

/* A later write that is like the new one must still be ordered after the old, so that is kept unless it has raced.
 * An older store cannot stay, since the new one may have brought its value back. */
static inline void replace_write(race_cell *cell, stamp now, bool keeps_old)
{
    if (keeps_old)
        cell->others[1] = cell->writes[0];
    else if (stamp_get_kind(cell->others[1]) == STAMP_STORE)
        cell->others[1] = 0;
    cell->writes[0] = now;
    cell->writes[1] = 0;
}

/* `is_alike` says that it cannot race with the cell's present writes. */
static void test_write(const race_test *test, race_cell *cell, stamp now, bool is_alike)
{
    const ordering *order = test->order;
    /* A replaced store may have had this one's value; if the two are unordered, what replaced it races anyway. */
    bool skips_replaced =
        !is_alike && stamp_get_kind(now) == STAMP_STORE && stamp_get_kind(cell->others[1]) == STAMP_STORE;
    test_pair(test, cell, (stamp[]){cell->others[0], skips_replaced ? 0 : cell->others[1]}, now);
    if (is_alike) {
        remember(order, cell->writes, now);
        return;
    }
    test_pair(test, cell, cell->writes, now);
    replace_write(cell, now,
                  stamp_epoch(cell->writes[0]) >= order->live_from &&
                      order_is_plain(order, cell->writes[0], stamp_thread(now)));
}

static void test_store(const race_test *test, race_cell *cell, stamp now, bool has_changed, bool is_write_back)
{
    stamp latest = cell->writes[0];
    bool follows_atomic = stamp_get_kind(latest) == STAMP_ATOMIC && stamp_epoch(latest) >= test->order->live_from;
    /* Putting back what was loaded disturbs no reader, so it races only with what a load would. */
    if (is_write_back && !has_changed && !follows_atomic)
        test_load(test, cell, stamp_make(stamp_epoch(now), stamp_site(now), STAMP_LOAD, stamp_thread(now)));
    else
        test_write(test, cell, now, !has_changed && stamp_get_kind(latest) == STAMP_STORE);
}

static void test_atomic(const race_test *test, race_cell *cell, stamp now)
{
    /* What the atomic sees orders the atomic itself, as when it takes a lock that the last holder had read. */
    if (test->follows_hand_overs)
        order_exchange(&test->watcher->time, test->order, cell, stamp_thread(now), test->site->is_observed, true);
    test_write(test, cell, now, stamp_get_kind(cell->writes[0]) == STAMP_ATOMIC && !test->site->clears);
}

/* ---- A batch's lanes. Most of the checker's time goes here, so the usual cases have short cuts ------------------ */

/* The lanes that are active and inside the memory, listed without a branch, since masks are hard to predict. */
typedef struct batch {
    uint32_t count;
    uint8_t lanes[CPU_MAX_LANES];
    size_t bytes[CPU_MAX_LANES];
} batch;

static void list_lanes(const race_test *test, batch *out)
{
    const cpu_hook_call *call = test->call;
    const uint32_t *indices = hook_arguments(call, ACCESS_INDEX), *offsets = hook_arguments(call, ACCESS_OFFSET);
    const uint32_t *inside = hook_arguments(call, ACCESS_INSIDE);
    const size_t start_bytes = test->memory->start_bytes, stride_bytes = test->site->memory->stride_bytes;
    const uint32_t whole_units = ~(test->site->memory->unit_bytes - 1);
    uint32_t count = 0;
    for (uint32_t first = 0; first < call->lane_count; first += 64) {
        uint32_t lane = first;
        for (uint64_t active = call->active[first / 64]; active; active >>= 1, lane++) {
            out->lanes[count] = (uint8_t)lane;
            out->bytes[count] = start_bytes + indices[lane] * stride_bytes + (offsets[lane] & whole_units);
            count += active & inside[lane] & 1;
        }
    }
    out->count = count;
}

/* Most of what order_is_plain accepts, in values that the compiler can keep in registers. */
typedef struct horizon {
    stamp settled_below, group_start, synced_end;
} horizon;

static inline horizon find_horizon(const ordering *order)
{
    stamp synced_end = stamp_make(MAX(order->all_synced, order->group_start), 0, 0, 0);
    return (horizon){order->live_from == order->group_start ? synced_end : stamp_make(order->live_from, 0, 0, 0),
                     stamp_make(order->group_start, 0, 0, 0), synced_end};
}

/* An earlier dispatch's access, one before the last barrier, or the thread's own. */
static inline bool is_settled(horizon past, stamp earlier, stamp now)
{
    return earlier < past.settled_below ||
           (earlier >= past.group_start && (stamp_thread(earlier ^ now) == 0 || earlier < past.synced_end));
}

static inline bool are_settled(horizon past, const stamp pair[2], stamp now)
{
    return is_settled(past, pair[0], now) && is_settled(past, pair[1], now);
}

static stamp first_stamp(const race_test *test, stamp_kind kind)
{
    return stamp_make(test->watcher->time.epoch, test->call->site, kind, test->call->first_thread);
}

static void test_loads(race_test *test, const batch *listed)
{
    const horizon past = find_horizon(test->order);
    const stamp first = first_stamp(test, STAMP_LOAD);
    const bool may_be_quick = !test->follows_hand_overs;
    const size_t last_word = (test->site->word_count - 1) * test->site->memory->unit_bytes;
    const uint32_t cell_shift = test->memory->cell_shift;
    race_cell *cells = test->memory->cells;
    for (uint32_t i = 0; i < listed->count; i++) {
        stamp now = first + listed->lanes[i];
        race_cell *last = &cells[(listed->bytes[i] + last_word) >> cell_shift];
        for (race_cell *cell = &cells[listed->bytes[i] >> cell_shift]; cell <= last; cell++) {
            if (!may_be_quick || !are_settled(past, cell->writes, now)) {
                test->lane = listed->lanes[i];
                test_load(test, cell, now);
            } else if (is_settled(past, cell->others[0], now)) {
                cell->others[0] = now;
            } else {
                remember(test->order, cell->others, now);
            }
        }
    }
}

/* Makes the store ahead of the kernel, so that the next lane meets its value. True if that changes anything. */
static inline bool store_unit(uint8_t *place, uint32_t value, uint32_t unit_bytes)
{
    uint32_t old = value;
    if (unit_bytes == sizeof(value)) {
        memcpy(&old, place, sizeof(value));
        memcpy(place, &value, sizeof(value));
    } else {
        memcpy(&old, place, unit_bytes);
        memcpy(place, &value, unit_bytes);
    }
    return old != value;
}

static inline void test_cell(race_test *test, horizon past, stamp live_from, race_cell *cell, stamp now,
                             bool has_changed, bool is_write_back)
{
    if (!is_write_back && are_settled(past, cell->writes, now) && are_settled(past, cell->others, now) &&
        (has_changed || cell->writes[0] < live_from)) {
        replace_write(cell, now, cell->writes[0] >= live_from);
    } else {
        test->lane = stamp_thread(now) - test->call->first_thread;
        test_store(test, cell, now, has_changed, is_write_back);
    }
}

/* Where each word has a cell of its own. */
static void test_word_stores(race_test *test, const batch *listed)
{
    const horizon past = find_horizon(test->order);
    const stamp first = first_stamp(test, STAMP_STORE), live_from = stamp_make(test->order->live_from, 0, 0, 0);
    const uint32_t *values = hook_arguments(test->call, ACCESS_VALUES);
    const uint32_t lane_count = test->call->lane_count, write_back_words = test->site->write_back_words;
    const uint32_t word_count = test->site->word_count;
    uint8_t *contents = test->memory->contents;
    race_cell *cells = test->memory->cells;
    for (uint32_t i = 0; i < listed->count; i++) {
        uint32_t lane = listed->lanes[i];
        size_t byte = listed->bytes[i];
        for (uint32_t word = 0; word < word_count; word++, byte += sizeof(uint32_t))
            test_cell(test, past, live_from, &cells[byte / sizeof(uint32_t)], first + lane,
                      store_unit(contents + byte, values[word * lane_count + lane], sizeof(uint32_t)),
                      write_back_words >> word & 1);
    }
}

static void test_stores(race_test *test, const batch *listed)
{
    const horizon past = find_horizon(test->order);
    const stamp first = first_stamp(test, STAMP_STORE), live_from = stamp_make(test->order->live_from, 0, 0, 0);
    const uint32_t *values = hook_arguments(test->call, ACCESS_VALUES);
    const uint32_t lane_count = test->call->lane_count, write_back_words = test->site->write_back_words;
    const uint32_t unit_bytes = test->site->memory->unit_bytes, word_count = test->site->word_count;
    const uint32_t cell_shift = test->memory->cell_shift;
    uint8_t *contents = test->memory->contents;
    for (uint32_t i = 0; i < listed->count; i++) {
        uint32_t lane = listed->lanes[i];
        size_t byte = listed->bytes[i];
        for (uint32_t word = 0; word < word_count;) {
            size_t number = byte >> cell_shift;
            bool has_changed = false, is_write_back = true;
            do {
                has_changed |= store_unit(contents + byte, values[word * lane_count + lane], unit_bytes);
                is_write_back &= write_back_words >> word & 1;
                byte += unit_bytes;
            } while (++word < word_count && byte >> cell_shift == number);
            test_cell(test, past, live_from, &test->memory->cells[number], first + lane, has_changed, is_write_back);
        }
    }
}

static void test_atomics(race_test *test, const batch *listed)
{
    const stamp first = first_stamp(test, test->site->clears ? STAMP_STORE : STAMP_ATOMIC);
    for (uint32_t i = 0; i < listed->count; i++) {
        test->lane = listed->lanes[i];
        test_atomic(test, &test->memory->cells[listed->bytes[i] >> test->memory->cell_shift], first + test->lane);
    }
}

void watch_races(checker *watcher, const cpu_hook_call *call)
{
    const check_site *site = site_at(watcher, call->site);
    const watched_memory *memory = &watcher->now.memories[site->memory->id];
    race_test test = {watcher, call, site, memory, memory->order, watcher->now.kernel->hand_overs != 0, 0};
    if (!memory->cells)
        return;
    watcher->now.access_count++;
    batch listed;
    list_lanes(&test, &listed);
    if (site->op == IR_LOAD || site->peeks)
        test_loads(&test, &listed);
    else if (site->op == IR_ATOMIC)
        test_atomics(&test, &listed);
    else if (memory->cell_shift == 2 && site->memory->unit_bytes == sizeof(uint32_t))
        test_word_stores(&test, &listed);
    else
        test_stores(&test, &listed);
}

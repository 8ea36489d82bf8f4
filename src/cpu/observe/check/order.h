/* order.h: whether one access is sure to happen before another, by the rules of barriers, fences and atomics. */
#ifndef TREADLE_CPU_OBSERVE_ORDER_H
#define TREADLE_CPU_OBSERVE_ORDER_H

#include "cpu/ir/ir.h"

enum { ORDER_MAX_THREADS = 1024, ORDER_MAX_SITES = 1 << 19 };

/* When an access happened (32 bits), its site (20), its kind (2), and its thread in the group (10). Zero is none.
 * The epoch rises at every dispatch, group, barrier and fence, so it also tells the group. */
typedef uint64_t stamp;
typedef enum stamp_kind { STAMP_LOAD, STAMP_STORE, STAMP_ATOMIC } stamp_kind;

static inline stamp stamp_make(uint32_t epoch, uint32_t site, stamp_kind kind, uint32_t thread)
{
    return (stamp)epoch << 32 | site << 12 | (uint32_t)kind << 10 | thread;
}

static inline uint32_t stamp_epoch(stamp access)
{
    return (uint32_t)(access >> 32);
}

static inline uint32_t stamp_site(stamp access)
{
    return (uint32_t)access >> 12;
}

static inline stamp_kind stamp_get_kind(stamp access)
{
    return (stamp_kind)(access >> 10 & 3);
}

static inline uint32_t stamp_thread(stamp access)
{
    return (uint32_t)access % ORDER_MAX_THREADS;
}

/* What a thread has learned through atomics: before it has fenced, and after. */
typedef enum knowledge_level { KNOWLEDGE_SEEN, KNOWLEDGE_ACQUIRED, KNOWLEDGE_LEVELS } knowledge_level;

/* A node of a graph whose edges lead to older nodes; whoever knows one knows all that it reaches. Node 0 is none. */
typedef struct release {
    uint32_t parents[2];
    uint32_t chain; /* the first release through the same word; 0 for a node that only joins its parents */
    uint32_t epoch, group_start;
    uint32_t thread, fenced; /* it covers this thread's accesses before that epoch, */
    uint32_t synced;         /* and its whole group's before this one */
    uint32_t marks[KNOWLEDGE_LEVELS];
} release;

/* A search of the graph that can be taken further. The nodes from `position` on have their final marks. */
typedef struct release_search {
    uint32_t roots[2];
    uint32_t mark, position;
} release_search;

typedef struct hand_overs {
    bool is_followed;
    bool group_has_learned;
    ARRAY(release) releases;
    map latest; /* from a word's cell to the number of its last release */
    uint32_t group_knows[KNOWLEDGE_LEVELS];
    release_search searches[KNOWLEDGE_LEVELS];
} hand_overs;

/* The order of accesses to groupshared memory, or to device memory. Each field but `graph` holds epochs. */
typedef struct ordering {
    uint32_t live_from; /* accesses before it no longer matter */
    uint32_t group_start;
    uint32_t all_synced;                /* all accesses before it are ordered within the group, */
    uint32_t synced[ORDER_MAX_THREADS]; /* as are each thread's before its own */
    uint32_t last_synced, last_fenced;
    uint32_t fenced[ORDER_MAX_THREADS];
    uint32_t wave_synced[ORDER_MAX_THREADS]; /* like `synced`, within a wave */
    hand_overs graph;
    uint32_t thread_knows[KNOWLEDGE_LEVELS][ORDER_MAX_THREADS];
} ordering;

typedef struct group_start {
    uint32_t epoch;
    uint64_t group;
} group_start;

typedef struct timeline {
    uint32_t epoch;
    uint32_t generation; /* how often the epoch has started again */
    uint32_t last_barrier;
    uint32_t thread_count;
    ordering shared, device;

    /* For one dispatch. */
    arena memory;
    ARRAY(group_start) group_starts;
    bool is_exhausted; /* of memory or of epochs, so no race can be told any more */
} timeline;

/* Barriers and program order alone. It is the test that every access makes, so it comes first and is cheap. */
static inline bool order_is_plain(const ordering *order, stamp earlier, uint32_t thread)
{
    uint32_t epoch = stamp_epoch(earlier);
    if (epoch < order->group_start)
        return epoch < order->live_from;
    return epoch < order->all_synced || stamp_thread(earlier) == thread || epoch < order->synced[stamp_thread(earlier)];
}

static inline bool order_is_within_wave(const ordering *order, stamp earlier, uint32_t thread, uint32_t wave_size)
{
    return (stamp_thread(earlier) ^ thread) < wave_size && stamp_epoch(earlier) >= order->group_start &&
           stamp_epoch(earlier) < order->wave_synced[stamp_thread(earlier)];
}

/* Whether a chain of releases leads from the earlier access to this thread. */
bool order_is_handed_over(ordering *order, stamp earlier, uint32_t thread, knowledge_level level);
/* The place in the dispatch of the group that made an access. */
uint64_t order_group_of(const timeline *time, stamp access);

/* `fences` holds ir_fence flags, here and below: in this case, of the memory whose hand-overs are to be followed.
 * It may start a new generation, in which older stamps mean nothing. */
void order_begin_dispatch(timeline *time, uint32_t thread_count, uint32_t fences);
void order_begin_group(timeline *time, uint64_t group);
void order_end_dispatch(timeline *time);
void order_barrier(timeline *time, uint32_t fences);
/* For the threads whose bits are set in `lanes`. */
void order_fence(timeline *time, uint32_t fences, uint32_t first_thread, const uint64_t *lanes, uint32_t lane_count);
/* A thread reads a word that atomics write, or updates it with one, or both. `home` is the word's own. */
void order_exchange(timeline *time, const ordering *home, const void *word, uint32_t thread, bool reads, bool updates);

#endif

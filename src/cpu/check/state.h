/* state.h: what the checker knows while a kernel runs, and what the parts of its run time offer each other. */
#ifndef TREADLE_CPU_CHECK_STATE_H
#define TREADLE_CPU_CHECK_STATE_H

#include "cpu/check/order.h"
#include "cpu/check/shadow.h"
#include "cpu/check/sites.h"

/* A thread, by its group's place in the dispatch and its own in the group. */
typedef struct check_thread {
    uint64_t group;
    uint32_t index;
} check_thread;

/* Something that one thread did at one site. */
typedef struct check_event {
    check_thread thread;
    uint32_t site;
    uint32_t index, offset;
    uint32_t subscripts[SITE_MAX_BOUNDS], lengths[SITE_MAX_BOUNDS];
    bool is_outside;
} check_event;

/* How findings of one kind differ. Each is counted and explained by itself. */
typedef enum finding_detail {
    DETAIL_NONE,
    DETAIL_OTHER_GROUP,   /* races */
    DETAIL_WRONG_BARRIER, /* a barrier lies between, but does not order this memory */
    DETAIL_NO_ACQUIRE,
    DETAIL_GROUP_FENCE, /* a hand-over between groups, with fences that end at the group */
    DETAIL_INFINITY,    /* nan */
} finding_detail;

/* One finding of this dispatch: how often it happened, and the first time. */
typedef struct tally {
    diagnostic_kind kind;
    treadle_severity severity;
    finding_detail detail;
    uint32_t other_site;
    uint64_t count;
    uint64_t last_access; /* so that an access counts once, whatever its words meet */
    check_event event, other;
    uint32_t arrived_count; /* at a divergent barrier */
    struct tally *next, *next_at_site;
} tally;

/* Whether a memory has been written only at `slot + id . strides`, for each thread's dispatch id. */
typedef struct coverage {
    bool is_followed;
    bool has_rows; /* a texture, unless the dispatch runs through it as through a buffer */
    uint32_t site;
    uint32_t strides[3]; /* a buffer's are learned from the writes, and are 0 until then */
    uint32_t last_slot;  /* a thread may own several elements in a row */
    uint64_t slots;      /* a bit for each that was written */
    uint32_t reach[3];   /* one past the greatest id that wrote */
} coverage;

/* An ir_memory in this dispatch. */
typedef struct watched_memory {
    uint64_t count;
    check_shadow *shadow;    /* of a buffer or texture */
    size_t start_bytes;      /* of element 0, in the shadow, in `contents` and in `cells` */
    uint8_t *contents;       /* for groupshared memory, a copy */
    race_cell *cells;        /* NULL where the dispatch cannot write */
    ordering *order;         /* likewise */
    size_t first_cell;       /* in the checker's table */
    uint32_t cell_shift;     /* log2 of the bytes that one cell stands for */
    const cpu_level *levels; /* a texture's, from its view's first */
    uint32_t level_count;
    coverage written;
} watched_memory;

typedef struct site_state {
    tally *tallies;
    check_event origin;     /* for when the group has used up its own */
    uint64_t outside_count; /* of loads; only one of those that meet in a value is reported */
    uint32_t first_index;   /* where thread 0 first wrote */
    bool has_first_index;
} site_state;

typedef struct output_line {
    uint32_t thread;
    uint64_t order;
    char *text;
} output_line;

enum { PRINT_LIMIT = 1000, TRACE_LIMIT = 10000, ORIGIN_LIMIT = 1 << 15 };

typedef struct output_queue {
    output_line lines[2 * PRINT_LIMIT]; /* this group's */
    uint32_t count;
    uint32_t dropped_threads; /* how many of the last possible threads are past the limit */
    uint64_t wanted, printed, traced;
} output_queue;

/* Which groups wrote to a buffer or texture. */
typedef struct activity {
    bool group_is_busy;
    bool has_many_writers; /* as opposed to the first thread alone */
    uint64_t busy_groups;
    uint32_t busy_reach[3];
    bool is_guarded[3]; /* see SITE_GUARD */
} activity;

typedef struct check_dispatch {
    arena memory;
    const check_kernel *kernel;
    uint32_t group_count[3], group[3];
    uint64_t group_number;
    uint32_t watched_bindings;
    size_t cell_count;
    watched_memory *memories;
    site_state *sites;
    tally *first_tally, *last_tally;
    uint64_t access_count;
    uint32_t origin_count; /* in this group */
    uint64_t arrived[ORDER_MAX_THREADS / 64];
    activity work;
    bool is_out_of_memory;
} check_dispatch;

struct checker {
    treadle_device *device;
    check_dispatch now;
    timeline time;
    cell_table cells;
    uint32_t departures[ORDER_MAX_THREADS]; /* each thread's last, in this group if it is missing at a barrier */
    check_event *origins;                   /* ORIGIN_LIMIT of them */
    output_queue output;
};

#define FOR_EACH_LANE(lane, call)                                                                                      \
    for (uint32_t lane = 0, end_ = (call)->lane_count; lane < end_; lane++)                                            \
        if ((call)->active[lane / 64] >> lane % 64 & 1)

static inline const uint32_t *hook_arguments(const cpu_hook_call *call, uint32_t argument)
{
    return call->args + argument * call->lane_count;
}

static inline uint32_t hook_argument(const cpu_hook_call *call, uint32_t argument, uint32_t lane)
{
    return hook_arguments(call, argument)[lane];
}

static inline const check_site *site_at(const checker *watcher, uint32_t site)
{
    return &watcher->now.kernel->sites.items[site];
}

static inline check_event lane_event(const checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    return (check_event){.thread = {watcher->now.group_number, call->first_thread + lane}, .site = call->site};
}

/* check.c. Counts a finding that is filed under `site`; `sample` tells it from the others there, and is kept if it is
 * the first. NULL when memory runs out. */
tally *count_finding(checker *watcher, uint32_t site, const tally *sample);
treadle_thread_id thread_id(const checker *watcher, check_thread thread);
void dispatch_id(const checker *watcher, check_thread thread, uint32_t id[3]);

/* watch_values.c */
void watch_access(checker *watcher, const cpu_hook_call *call);
void watch_unwritten(checker *watcher, const cpu_hook_call *call);
void watch_use(checker *watcher, const cpu_hook_call *call);
void watch_non_finite(checker *watcher, const cpu_hook_call *call);

/* watch_races.c */
void watch_races(checker *watcher, const cpu_hook_call *call);

/* coverage.c */
void coverage_begin(checker *watcher);
void coverage_note_writes(checker *watcher, const cpu_hook_call *call);
void coverage_note_loads(checker *watcher, const cpu_hook_call *call);
void coverage_report(checker *watcher);

/* output.c */
void output_mark(checker *watcher, const cpu_hook_call *call);
void output_end_group(checker *watcher);
void output_end_dispatch(checker *watcher);

/* explain.c */
void explain_findings(checker *watcher);

#endif

/* state.h: what the checker knows while a kernel runs, and what the parts of its run time offer each other. */
#ifndef TREADLE_CPU_OBSERVE_STATE_H
#define TREADLE_CPU_OBSERVE_STATE_H

#include "cpu/observe/check/order.h"
#include "cpu/observe/check/shadow.h"
#include "cpu/observe/check/sites.h"
#include "cpu/observe/describe.h"

/* Something that one thread did at one site. */
typedef struct check_event {
    observed_thread thread;
    uint32_t site;
    uint32_t index, offset;
    uint32_t subscripts[SITE_MAX_BOUNDS], lengths[SITE_MAX_BOUNDS]; /* the first are also a hazard's operands */
    bool is_outside;
} check_event;

/* How findings of one kind differ. Each is counted and explained by itself. */
typedef enum finding_detail {
    DETAIL_NONE,
    DETAIL_OTHER_GROUP,   /* races */
    DETAIL_WRONG_BARRIER, /* a barrier lies between, but does not order this memory */
    DETAIL_NO_ACQUIRE,
    DETAIL_GROUP_FENCE, /* a hand-over between groups, with fences that end at the group */
    DETAIL_HAZARD,      /* `other` is the origin of a token, at a SITE_HAZARD */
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
typedef struct write_pattern {
    bool is_followed;
    bool has_rows; /* a texture, unless the dispatch runs through it as through a buffer */
    uint32_t site;
    uint32_t strides[3]; /* a buffer's are learned from the writes, and are 0 until then */
    uint32_t last_slot;  /* a thread may own several elements in a row */
    uint64_t slots;      /* a bit for each that was written */
    uint32_t reach[3];   /* one past the greatest id that wrote */
} write_pattern;

typedef struct touched_units {
    uint32_t *sites; /* by unit; 0 for none */
    size_t first, end;
} touched_units;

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
    write_pattern written;
    touched_units touched[DEVICE_ACCESS_COUNT];
} watched_memory;

typedef struct site_state {
    tally *tallies;
    check_event origin;     /* for when the group has used up its own */
    uint64_t outside_count; /* of loads; only one of those that meet in a value is reported */
    uint32_t first_index;   /* where thread 0 first wrote */
    bool has_first_index;
    check_event chooser; /* the last thread to give a SITE_UNIFORM its `index` */
} site_state;

enum { ORIGIN_LIMIT = 1 << 15, POLLED_COUNT = 1024 };

/* Which groups wrote to a buffer or texture. */
typedef struct activity {
    bool group_is_busy;
    bool has_many_writers; /* as opposed to the first thread alone */
    uint64_t busy_groups;
    uint32_t busy_reach[3];
    bool is_guarded[3]; /* see SITE_GUARD */
} activity;

typedef struct check_dispatch {
    observation *seen;
    const check_kernel *kernel;
    uint32_t watched_bindings;
    bool notes_footprint;
    size_t cell_count;
    watched_memory *memories;
    site_state *sites;
    uint32_t site_count; /* in use, where the kernel's have room for copies */
    map site_copies;
    tally *first_tally, *last_tally;
    uint64_t access_count;
    uint32_t origin_count; /* in this group */
    uint64_t arrived[ORDER_MAX_THREADS / 64];
    activity work;
    uint32_t idle_polls;           /* by this group, since it last changed a resource or saw a change */
    uint64_t polled[POLLED_COUNT]; /* by a hash of the site and the batch: the place and value that it saw */
} check_dispatch;

typedef struct checker {
    check_dispatch now;
    timeline time;
    cell_table cells;
    uint32_t departures[ORDER_MAX_THREADS]; /* each thread's last, in this group if it is missing at a barrier */
    check_event origins[ORIGIN_LIMIT];
} checker;

static inline const check_site *site_at(const checker *watcher, uint32_t site)
{
    return &watcher->now.kernel->sites.items[site];
}

static inline check_event lane_event(const checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    return (check_event){.thread = {watcher->now.seen->group_number, call->first_thread + lane}, .site = call->site};
}

/* Where the first unit of a lane's access lies, from the memory's element 0. */
static inline size_t accessed_byte(const cpu_hook_call *call, const ir_memory *memory, uint32_t lane)
{
    size_t element = (size_t)hook_argument(call, ACCESS_INDEX, lane) * memory->stride_bytes;
    return element + (hook_argument(call, ACCESS_OFFSET, lane) & ~(memory->unit_bytes - 1));
}

/* check.c. Counts a finding that is filed under `site`; `sample` tells it from the others there, and is kept if it is
 * the first. NULL when memory runs out. */
tally *count_finding(checker *watcher, uint32_t site, const tally *sample);

/* choices.c. The second calls `hook` for each element that the lanes choose. */
void choices_begin(checker *watcher);
void choices_split(checker *watcher, const cpu_hook_call *call, cpu_hook *hook);

/* watch_values.c */
void watch_access(checker *watcher, const cpu_hook_call *call);
void watch_unwritten(checker *watcher, const cpu_hook_call *call);
void watch_use(checker *watcher, const cpu_hook_call *call);
void watch_hazard(checker *watcher, const cpu_hook_call *call);
void watch_uniform(checker *watcher, const cpu_hook_call *call);
void watch_non_finite(checker *watcher, const cpu_hook_call *call);

/* watch_races.c */
void watch_races(checker *watcher, const cpu_hook_call *call);

/* watch_waits.c */
void watch_waits(checker *watcher, const cpu_hook_call *call);

/* reach.c */
void reach_begin(checker *watcher);
void reach_note_writes(checker *watcher, const cpu_hook_call *call);
void reach_note_loads(checker *watcher, const cpu_hook_call *call);
void reach_report(checker *watcher);

/* footprint.c */
void footprint_note(checker *watcher, const cpu_hook_call *call);
void footprint_end(checker *watcher);

/* explain.c */
void explain_findings(checker *watcher);

#endif

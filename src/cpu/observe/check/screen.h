/* screen.h: the checker's first look at a dispatch, in vector code with no hooks, on all workers.
 *
 * It only asks whether something may be wrong. A group that it suspects is then run again under the hooks, which find
 * out what; where threads may have met in a resource, all groups are. So the report is always that of the hooks. */
#ifndef TREADLE_CPU_OBSERVE_SCREEN_H
#define TREADLE_CPU_OBSERVE_SCREEN_H

#include "cpu/observe/check/sites.h"

/* The bits of the one word in which a dispatch sums up what it met. Y and Z follow each X. */
typedef enum screen_sign {
    SIGN_SUSPECT = 1 << 0,
    SIGN_CONFLICT = 1 << 1,
    SIGN_GUARD_X = 1 << 2, /* see SITE_GUARD */
    SIGN_EDGE_X = 1 << 5,  /* the last thread along the axis wrote */
    SIGN_FAR_X = 1 << 8,   /* a group in its last fifth did */
    SIGN_FILLED = 1 << 11, /* a memory's last element was written; a bit for each, while there are bits */
} screen_sign;

/* The screen's own memories, whose `binding` is SCREEN_BINDING plus one of these. */
typedef enum screen_table {
    TABLE_SIGNS,
    TABLE_CLAIMS,   /* one word: how often a thread took a unit that had no owner */
    TABLE_SUSPECTS, /* a byte for each group */
    TABLE_STARTS,   /* by memory: its first byte in the resource, or UINT32_MAX if all of that is written */
    /* These stand beside one of the kernel's memories. */
    TABLE_WRITTEN, /* the shadow's bits */
    TABLE_OWNERS,  /* a word for each unit: the thread that writes it, counted from 1 */
    TABLE_READ,    /* a byte for each unit: a thread that does not own it loaded it, */
    TABLE_UPDATED, /* or changed it with an atomic */
    TABLE_COUNT,
} screen_table;

enum { SCREEN_BINDING = 1 << 30 };

typedef struct screened_memory {
    ir_memory *tables[TABLE_COUNT]; /* NULL for those that it does without */
    uint32_t filled_sign;           /* 0 if it has none */
    bool is_written_at_id;
    bool gives_size; /* it is written, or read at an id, so it may say how many threads were meant */
} screened_memory;

typedef struct screen_plan {
    bool is_declined; /* the screen could tell nothing about this kernel */
    bool is_ordered;  /* its result depends on the order of its atomics, so its groups take turns */
    bool reads_own_writes, has_barriers;
    ir_memory *tables[TABLE_WRITTEN];
    screened_memory *memories;
    bool was_in_vain; /* the last dispatch had to be repeated whole, so the next is not screened */
} screen_plan;

/* screen.c. Screens the dispatch if that is worth it, and runs what it must under the hooks. */
void screen_run(observation *seen, const check_runner *runner, treadle_error *error);
/* The kernel as it would be run first. NULL on failure. */
const check_kernel *screen_find_kernel(observation *seen, const check_runner *runner, treadle_error *error);

/* reach.c. False only if `signs` show that the hooks would find nothing about the dispatch's size. */
bool reach_may_be_wrong(observation *seen, const check_kernel *kernel, uint32_t signs);

#endif

/* schedule.h: shares one dispatch among the caller and a pool of workers. */
#ifndef TREADLE_CPU_SCHEDULE_H
#define TREADLE_CPU_SCHEDULE_H

#include "cpu/code.h"

enum { CPU_MAX_WORKERS = 1024 };

typedef struct cpu_scheduler cpu_scheduler;

typedef enum cpu_outcome { CPU_COMPLETED, CPU_STOPPED, CPU_OUT_OF_MEMORY } cpu_outcome;

typedef enum cpu_way { CPU_ASCENDING, CPU_DESCENDING, CPU_SHUFFLED } cpu_way;

/* Any but {0} runs the groups one after another on the caller, and is not for code that runs along rows. */
typedef struct cpu_order {
    cpu_way way;
    uint32_t seed;
    bool is_serial;
    const uint8_t *wanted; /* optional: for each group, whether to run it */
} cpu_order;

typedef struct cpu_run {
    cpu_code *code;
    cpu_arguments arguments;
    uint32_t note_count; /* of each worker, in `arguments.notes` */
    cpu_order order;
    /* Optional: called before each group, which then run in order on the caller. Not for code that runs along rows. */
    void (*begin_group)(void *hook_context, const uint32_t group[3]);
    _Atomic uint32_t *progress_per_million; /* optional */

    /* Set when the run stopped inside a loop. The path is borrowed from the code. */
    bool stopped_in_loop;
    treadle_location loop;
    treadle_thread_id thread;
} cpu_run;

/* The count includes the caller. Threads start when first needed. NULL where memory runs out. */
cpu_scheduler *cpu_scheduler_create(uint32_t worker_count);
void cpu_scheduler_destroy(cpu_scheduler *scheduler);
cpu_outcome cpu_scheduler_run(cpu_scheduler *scheduler, cpu_run *run);
/* Calls `work` for each piece, on all the workers if there are enough pieces. */
void cpu_scheduler_share(cpu_scheduler *scheduler, void (*work)(void *context, size_t piece), void *context,
                         size_t count);

#endif

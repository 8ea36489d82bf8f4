/* observer.h: how anything watches a kernel run. An observer adds hooks to the freshly imported IR, and then receives
 * their calls, one group after another. Several can watch one kernel, and a kernel that none wants carries no hook. */
#ifndef TREADLE_CPU_OBSERVE_OBSERVER_H
#define TREADLE_CPU_OBSERVE_OBSERVER_H

#include "cpu/ir/ir.h"
#include "cpu/schedule.h"
#include "cpu/storage.h"

/* In the order that they instrument. The checker comes first, since it must not take others' hooks for the shader's. */
typedef enum observer_id {
    OBSERVER_CHECKER,
    OBSERVER_RECORDER,
    OBSERVER_PRINTER,
    OBSERVER_TRACER,
    OBSERVER_COUNT
} observer_id;

/* The checker may first run a kernel with no hooks: see check/screen.h. FRESH also follows which bytes are written. */
typedef enum screen_mode { SCREEN_NONE, SCREEN_WRITTEN, SCREEN_FRESH } screen_mode;

/* One run of one dispatch. */
typedef struct observation {
    treadle_device *device;
    const device_stage *dispatched;
    /* Under the checker, these three also hold the elements of arrays: see elements.c. */
    const device_stage *stage;
    const ir_kernel *code;
    const cpu_memory *memories;
    uint32_t *first_elements, *first_copies; /* by the array's binding, and by its memory; NULL where there is none */
    arena *lasting;                          /* for all the dispatch's runs */
    uint32_t group_count[3], group[3];
    uint64_t group_number;
    cpu_order order;
    bool is_trial;            /* the dispatch is only being tried again, in descending order or */
    uint32_t trial_wave_size; /* with waves of this size */
    screen_mode screen;
    const treadle_record_desc *record;
    bool is_abandoned;                                       /* by whoever asked for that */
    void (*locate_own)(void *context, cpu_memory *memories); /* optional: those that no binding stands for */
    void *locate_context;
    bool *is_counted; /* by one of the dispatch's runs, for coverage */
    bool has_error;   /* among its findings */
    bool is_stuck;    /* an observer has stopped it, since a thread waits for what cannot come */
    bool is_out_of_memory;
    arena memory;
} observation;

/* `state` is the observer's own for the device's life, and starts as zeros. */
typedef struct observer {
    /* NULL where a dispatch asks for it, and a device never does. */
    bool (*is_wanted)(const treadle_device_desc *options, const program_kernel *source);
    /* Under arena_protect. The result, its table of sites, lives in the kernel's arena. The optimiser runs afterwards,
     * and keeps each memory and its id. */
    void *(*instrument)(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options);
    void (*begin_dispatch)(void *state, void *sites, observation *seen, treadle_error *error);
    void (*begin_group)(void *state); /* optional */
    cpu_hook *hook;
    /* Follows each begin_dispatch, failed or not. */
    void (*end_dispatch)(void *state, bool completed, treadle_error *error);
    void (*release)(void *state); /* optional */
    size_t state_bytes;
} observer;

extern const observer checker_observer, recorder_observer, printer_observer, tracer_observer;

/* ---- For observers ---------------------------------------------------------------------------------------------- */

enum { OBSERVER_SHIFT = 28 }; /* of the id in a hook's `bits`; each observer numbers its own sites below that */

/* With a condition, the hook is called only where that holds, and gives zero elsewhere. */
ir_node *observe_hook(ir_builder *b, observer_id owner, uint32_t site, ir_node *condition, ir_node *const *args,
                      uint32_t arg_count);
/* Hands a finding to the device's sink, as finding_sink's `add` describes. */
diagnostic *observe_report(observation *seen, treadle_severity severity, diagnostic_kind kind,
                           const treadle_location *where, const treadle_location *other, const char *resource,
                           uint64_t count, const char *format, ...) PRINTF_LIKE(8, 9);
/* Runs `work` under arena_protect on the observation's memory. */
void observe_protect(observation *seen, void (*work)(void *context), void *context);

/* The copy of a chosen memory that stands for one element, or NULL where that is not bound. */
const ir_memory *observe_chosen_memory(const observation *seen, const ir_memory *memory, uint32_t choice);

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

static inline bool source_is_hlsl(const program_kernel *source)
{
    treadle_language language = source->program->desc.language;
    return language != TREADLE_LANGUAGE_GLSL && language != TREADLE_LANGUAGE_SPIRV;
}

/* ---- For the device --------------------------------------------------------------------------------------------- */

/* A kernel with its hooks. `sites` is NULL for an observer that does not want it. */
typedef struct observed_kernel {
    const ir_kernel *code;
    void *sites[OBSERVER_COUNT];
} observed_kernel;

/* One for a device. Start from {0}. */
typedef struct observers {
    void *states[OBSERVER_COUNT];
    bool is_watching[OBSERVER_COUNT];
    observation *seen;
} observers;

bool observers_want(const treadle_device_desc *options, const program_kernel *source);
/* Whether one of them must see even the groups in which nothing is wrong and nothing is printed. */
bool observers_want_every_group(const treadle_device_desc *options, const program_kernel *source);
observed_kernel observers_instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options,
                                     bool is_recorded);
/* The first once for a dispatch, and the second for each of its runs. */
void observe_list_elements(observation *seen, treadle_error *error);
void observe_copy_memories(observation *seen, treadle_error *error);
/* For each dispatch: begin; unless that failed, run the kernel with the next two as its callbacks; then end. */
void observers_begin(observers *all, const observed_kernel *kernel, observation *seen, treadle_error *error);
void observers_begin_group(void *context, const uint32_t group[3]);
CPU_CONVENTION cpu_hook observers_hook;
void observers_end(observers *all, bool completed, treadle_error *error);
void observers_release(observers *all);

#endif

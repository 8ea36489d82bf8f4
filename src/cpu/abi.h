/* abi.h: what a compiled kernel is given when it runs. The code holds no addresses, so it can be cached. */
#ifndef TREADLE_CPU_ABI_H
#define TREADLE_CPU_ABI_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A kernel's code is the same on every system, so it calls and is called in System V's way on Windows too. */
#if defined(_WIN32)
#define CPU_CONVENTION __attribute__((sysv_abi))
#else
#define CPU_CONVENTION
#endif

enum { CPU_MAX_LANES = 128 };

/* One mip level of a texture's view. Slices, and a cube's faces, count as depth (as height, in a 1-D array). */
typedef struct cpu_level {
    uint32_t width, height, depth;
    uint32_t first_texel;
    uint32_t sample_count; /* the slices of each layer, for an array of multisampled images */
} cpu_level;

/* Where an ir_memory of the device or levels space lies. One that is chosen, and its directory, hold an array of these.
 */
typedef struct cpu_memory {
    void *data;
    uint64_t count;
    uint32_t row_bytes; /* of a texture's first level, as a hint for prefetching */
    uint32_t state;     /* in a directory: one more than the index of the element's state, or 0 where none is bound */
    bool is_exclusive;  /* no other worker touches it, so atomics can be plain operations */
    bool is_streamed;   /* it is only stored to, and would not stay in the cache, so whole lines can go past it */
} cpu_memory;

/* A batch's call of a HOOK. Lane i is the thread with SV_GroupIndex `first_thread + i`. */
typedef struct cpu_hook_call {
    uint64_t active[CPU_MAX_LANES / 64];
    uint32_t site;
    uint32_t first_thread;
    uint32_t lane_count;
    const uint32_t *args; /* [argument][lane] */
    uint32_t *result;     /* [lane]; starts as zero */
} cpu_hook_call;

typedef void cpu_hook(void *context, const cpu_hook_call *call);

typedef struct cpu_arguments {
    const cpu_memory *memories; /* by id */
    const atomic_bool *stop;
    CPU_CONVENTION cpu_hook *hook;
    void *hook_context;
    uint32_t group_count[3];
    uint64_t *notes; /* the worker's own: a cpu_position, and then TALLY's counters */
} cpu_arguments;

typedef struct cpu_position {
    _Atomic uint32_t line; /* from 1, in the kernel's `noted_lines`; 0 outside its code */
    _Atomic uint32_t lane_count;
} cpu_position;

/* What a kernel leaves at the start of its scratch when it finds `stop` set inside a loop. */
typedef struct cpu_stop_site {
    const char *path; /* NULL where the loop has no place in the source */
    uint32_t line, column;
    uint32_t x;           /* the group's, or along rows the first thread's of the batch or its pool */
    uint32_t lane_offset; /* SV_GroupIndex, or along rows the lanes since that thread */
} cpu_stop_site;

/* Runs a span of one row of groups, or along rows, of threads. `scratch` is the worker's own, 64-byte aligned.
 * Nonzero if it stopped early. */
typedef CPU_CONVENTION uint32_t cpu_kernel_function(const cpu_arguments *arguments, void *scratch, uint32_t x_begin,
                                                    uint32_t x_end, uint32_t y, uint32_t z);

#endif

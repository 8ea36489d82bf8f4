/* code.h: a kernel as machine code, with all that running it takes. Its image is what the cache stores. */
#ifndef TREADLE_CPU_CODE_H
#define TREADLE_CPU_CODE_H

#include "cpu/abi.h"
#include "cpu/object.h"
#include "cpu/passes/passes.h"
#include "cpu/target.h"

/* The part of an ir_memory that a dispatch needs. */
typedef struct cpu_memory_plan {
    ir_space space;
    uint32_t binding, start_bytes, stride_bytes, element_bytes, count;
    /* The kernel only adds to it (or takes minima, ...), so workers can each fill a copy and merge them afterwards. */
    uint32_t is_accumulated;
    ir_atomic accumulation;
    uint32_t is_only_stored;
} cpu_memory_plan;

/* The start of an image. The object file follows the memories. */
typedef struct cpu_plan {
    uint64_t scratch_bytes, stack_bytes;
    uint32_t group_size[3];
    uint32_t width, along_rows, row_count; /* as in ir_lanes */
    ir_axes axes;
    uint32_t flushes_denormals;
    uint32_t groups_may_wait;  /* for earlier groups, so none should queue behind another on one worker */
    uint32_t atomic_count;     /* a guess at how many each thread makes on the device's memory */
    uint32_t scatters_atomics; /* so workers may lose more, by taking cache lines from each other, than they gain */
    uint32_t draft_threads;    /* as in ir_kernel */
    uint32_t memory_count;
    cpu_memory_plan memories[];
} cpu_plan;

typedef struct cpu_image {
    const cpu_plan *plan;
    size_t size_bytes;
} cpu_image;

typedef struct cpu_code {
    cpu_plan *plan;
    loaded_object object;
    double item_ns;        /* what a group, or along rows a batch, took last time; 0 before the first run */
    double locked_item_ns; /* the same, when an accumulated memory last went without copies */
    double alone_item_ns, shared_item_ns; /* by the clock, when it last ran each way */
    uint64_t shared_item_count;
    uint32_t loss_count; /* of runs in a row for which sharing seemed the slower */
} cpu_code;

typedef struct cpu_code_options {
    const cpu_target *target;
    bool keeps_groups;
    uint32_t gathered_words;
    /* Optional, as in ir_pipeline_options. */
    uint32_t draft_threads;
    void (*watch)(void *context, ir_kernel *kernel, const char *pass);
    void *watch_context;
    bool is_observed; /* so its batches are the same on every processor, and with them the order of its hooks */
} cpu_code_options;

/* Optimises the kernel in place and compiles it, under arena_protect. The image lies in the kernel's arena. */
bool cpu_code_compile(ir_kernel *kernel, const cpu_code_options *options, cpu_image *image, treadle_error *error);
bool cpu_code_load(cpu_image image, cpu_code *code, treadle_error *error);
void cpu_code_release(cpu_code *code);

/* Rounded, since an image's object file follows its plan and is read in place. */
static inline size_t cpu_plan_bytes(const cpu_plan *plan)
{
    return ROUND_UP(sizeof *plan + plan->memory_count * sizeof(cpu_memory_plan), sizeof(uint64_t));
}

#endif

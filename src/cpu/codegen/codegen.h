/* codegen.h: optimised IR to an object file that defines one cpu_kernel_function. */
#ifndef TREADLE_CPU_CODEGEN_CODEGEN_H
#define TREADLE_CPU_CODEGEN_CODEGEN_H

#include "cpu/passes/passes.h"
#include "cpu/target.h"

#define CODEGEN_ENTRY_NAME "kernel"

typedef struct codegen_result {
    const void *object; /* in the kernel's arena */
    size_t object_bytes;
    uint64_t scratch_bytes;
    uint64_t stack_bytes;   /* a generous estimate */
    bool flushes_denormals; /* the mode that the processor must be in; otherwise the code flushes floats itself */
} codegen_result;

/* The kernel is as ir_run_pipeline left it. Call it under arena_protect. */
bool codegen_kernel(ir_kernel *kernel, ir_lanes lanes, const cpu_target *target, codegen_result *result,
                    treadle_error *error);

#endif

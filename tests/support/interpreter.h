/* interpreter.h: runs the CPU device's IR in the plainest way, as an oracle for the passes, the code generator and the
 * checker. Groups run one after another; within one, each node runs for every active thread before the next does. */
#ifndef TREADLE_TESTS_INTERPRETER_H
#define TREADLE_TESTS_INTERPRETER_H

#include "cpu/abi.h"
#include "cpu/passes/passes.h"

/* One thread's LOAD, STORE or ATOMIC that is not void, or its arrival at a BARRIER or FENCE. */
typedef struct interpreter_event {
    const ir_node *node;
    uint32_t group;  /* counted with x fastest */
    uint32_t thread; /* SV_GroupIndex */
    uint32_t index, offset_bytes;
    uint32_t old_value, value; /* the word before and after */
} interpreter_event;

typedef struct interpreter_desc {
    const ir_kernel *kernel;
    const cpu_memory *memories; /* by id; only those of the device and levels spaces are read */
    uint32_t group_count[3];
    ir_lanes lanes; /* for a kernel that has been through the passes, whose facts are then checked; else zero */
    void (*log)(void *log_context, const interpreter_event *event); /* optional */
    void *log_context;
} interpreter_desc;

/* Gives the first node whose value belied its facts, or NULL. */
const ir_node *interpreter_run(const interpreter_desc *desc);

#endif

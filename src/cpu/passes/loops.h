/* loops.h: what the passes that rebuild loops share. They need the form that ir_simplify leaves. */
#ifndef TREADLE_CPU_PASSES_LOOPS_H
#define TREADLE_CPU_PASSES_LOOPS_H

#include "cpu/passes/passes.h"

/* Round figures for a large core of today, in vector operations and in cycles. */
enum { OPERATIONS_A_CYCLE = 3, GATHER_OPERATIONS = 64, GATHER_LATENCY = 45, SLOW_OPERATIONS = 15, SLOW_LATENCY = 16 };

/* A loop that starts by leaving unless `counter`, which moves by `step`, is below `bound` (or at most that). */
typedef struct loop_counter {
    ir_node *exit, *counter, *bound;
    uint32_t step; /* 0 where the loop is not of this form */
} loop_counter;

loop_counter loop_find_counter(const ir_node *loop);
bool loop_holds(const ir_node *loop, const ir_node *node);
/* What a carried variable is set to in front of its loop. */
ir_node *loop_first_value(const ir_variable *variable);

#endif

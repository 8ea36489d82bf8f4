/* lifetimes.h: roughly where each variable is live, so that ir_simplify merges only those that matter. */
#ifndef TREADLE_CPU_PASSES_LIFETIMES_H
#define TREADLE_CPU_PASSES_LIFETIMES_H

#include "cpu/ir/ir.h"

/* Positions count nodes in the order of the text, from 1. */
typedef struct span {
    uint32_t start, end;
} span;

typedef struct lifetimes {
    span *of_node;     /* of a BLOCK, LOOP or IF, by id */
    span *of_variable; /* it is dead before `start` and after `end` */
} lifetimes;

lifetimes ir_find_lifetimes(ir_kernel *kernel);

#endif

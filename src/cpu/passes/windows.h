/* windows.h: finds the scattered loads whose lanes are likely to lie close together. */
#ifndef TREADLE_CPU_PASSES_WINDOWS_H
#define TREADLE_CPU_PASSES_WINDOWS_H

#include "cpu/passes/passes.h"

typedef struct window_finder {
    ir_kernel *kernel;
    const cpu_target *target;
    const uint32_t **samples; /* by node */
} window_finder;

/* It needs the analysis, and lasts until nodes are added. */
window_finder windows_begin(ir_kernel *kernel, const cpu_target *target);
/* Gives the plan a WINDOW guess if one is likely to hold. */
bool windows_plan(window_finder *finder, ir_access_plan *plan);

#endif

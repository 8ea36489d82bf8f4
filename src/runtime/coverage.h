/* coverage.h: the counts that a treadle_coverage holds. */
#ifndef TREADLE_RUNTIME_COVERAGE_H
#define TREADLE_RUNTIME_COVERAGE_H

#include <stdatomic.h>

#include "base/os_thread.h"
#include "spirv/flow_graph.h"

/* One module, however many shaders and devices it came from. Its paths are absolute, or NULL for text with no file. */
typedef struct covered_kernel {
    flow_graph *graph;
    uint64_t *counts; /* as flow_graph_solve takes them */
    bool may_have_wrapper;
} covered_kernel;

struct treadle_coverage {
    os_monitor monitor;
    atomic_uint reference_count; /* the caller's, and one for each device */
    arena memory;
    map known;
    ARRAY(covered_kernel *) kernels;
    char *lcov;
};

/* Enters every kernel at zero, and the functions that none calls. */
void coverage_add_program(treadle_coverage *coverage, program *compiled, treadle_error *error);
covered_kernel *coverage_find_kernel(treadle_coverage *coverage, const program_kernel *kernel, treadle_error *error);
void coverage_add_counts(treadle_coverage *coverage, covered_kernel *kernel, const uint64_t *counts);

#endif

/* threads.h: values that follow from SV_GroupIndex alone, worked out for every thread at compile time.
 * Most groupshared indices, and the tests around them, are such: so it is known just who touches what. */
#ifndef TREADLE_CPU_PASSES_THREADS_H
#define TREADLE_CPU_PASSES_THREADS_H

#include "cpu/passes/passes.h"

typedef struct thread_table {
    ir_kernel *kernel;
    uint32_t width, count; /* of a batch, and of the group in whole batches */
    uint32_t budget;       /* of values still to be worked out; past it, they count as unknown */
    uint32_t *costs;       /* by node: operations that it takes, or 0 where it depends on anything else */
    const uint32_t **values, **reaching;
} thread_table;

/* It lasts until nodes are added. Along rows, it knows only constants. */
thread_table threads_tabulate(ir_kernel *kernel, ir_lanes lanes);
bool threads_know(const thread_table *t, const ir_node *node);
/* A word for each thread, or NULL. */
const uint32_t *threads_values(thread_table *t, const ir_node *node);
/* Zero for each thread that cannot reach the list. */
const uint32_t *threads_reaching(thread_table *t, const ir_list *list);

/* These use the table to fill in the plan: the first two before ir_plan_regions, and in this order. */
void ir_plan_clearing(thread_table *t);
bool ir_merge_regions(thread_table *t);
void ir_plan_tables(thread_table *t);
/* NULL unless the access takes the same few vectors of a plane apart in each batch. If they cannot be aligned,
 * they start `slide` words early. */
const ir_shuffle *ir_find_shuffle(thread_table *t, const ir_node *access, const cpu_target *target, uint32_t slide);

#endif

/* accumulate.h: helpers' private copies of buffers that a kernel only adds to, such as a histogram's bins or a grid
 * that particles are splatted on. The caller has the buffers themselves, and nobody needs a locked operation. */
#ifndef TREADLE_CPU_ACCUMULATE_H
#define TREADLE_CPU_ACCUMULATE_H

#include "cpu/code.h"

enum { ACCUMULATE_MOST_MEMORIES = 8 };

typedef struct accumulated_memory {
    uint32_t id;
    ir_atomic kind;
    uint32_t *words;
    size_t word_count, first_word; /* in a helper's room */
} accumulated_memory;

typedef struct accumulation {
    uint32_t count;
    accumulated_memory memories[ACCUMULATE_MOST_MEMORIES];
    size_t word_count; /* of a helper's room */
    bool leaves_some;  /* which are too large to pay */
} accumulation;

/* Picks the memories whose copies pay, where each worker would take so long without them. */
accumulation accumulate_choose(const cpu_plan *plan, const cpu_memory *memories, uint32_t worker_count, double work_ns);
/* Points a worker's memories at copies in `room`; the caller's is NULL. */
void accumulate_begin(const accumulation *chosen, cpu_memory *own, uint32_t *room);
/* Merges that part of a helper's room, in multiples of 16 words, into another's; or into the buffers, for NULL. */
void accumulate_merge(const accumulation *chosen, uint32_t *into, const uint32_t *room, size_t first, size_t end);

#endif

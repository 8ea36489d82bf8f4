/* accumulate.h: a worker's private copies of small buffers that a kernel only adds to, such as a histogram's bins. */
#ifndef TREADLE_CPU_ACCUMULATE_H
#define TREADLE_CPU_ACCUMULATE_H

#include "cpu/code.h"

enum { ACCUMULATE_ROOM_BYTES = 1 << 20 };

/* Points `own` at copies in `room`, for each memory where that pays over about `thread_count` threads. */
void accumulate_begin(const cpu_plan *plan, cpu_memory *own, char *room, uint64_t thread_count);
/* Merges the copies into the memories that they stand for. */
void accumulate_end(const cpu_plan *plan, const cpu_memory *own, const cpu_memory *shared);

#endif

/* random_program.h: seeded programs in the CPU device's IR, which always end and have no races, so that every way of
 * running one must leave the same bytes. */
#ifndef TREADLE_TESTS_RANDOM_PROGRAM_H
#define TREADLE_TESTS_RANDOM_PROGRAM_H

#include "cpu/ir/ir.h"

enum { RANDOM_MAX_STATEMENTS = 128, RANDOM_MAX_MEMORIES = 32, RANDOM_CHOICES = 3 };

typedef struct random_program {
    ir_kernel *kernel;
    uint32_t group_count[3];
    uint32_t element_counts[RANDOM_MAX_MEMORIES]; /* of each device memory, by id */
    uint32_t statement_count;
} random_program;

/* Call it under arena_protect. To shrink a failure, leave statements out: the rest stay as they were.
 * With `may_choose`, a memory may be chosen from RANDOM_CHOICES buffers, which share its count of elements. */
random_program random_program_create(arena *memory, uint64_t seed, bool may_choose,
                                     const bool is_left_out[RANDOM_MAX_STATEMENTS]);

uint32_t random_next(uint64_t *state);

#endif

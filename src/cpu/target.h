/* target.h: the instruction sets that kernels are compiled for. */
#ifndef TREADLE_CPU_TARGET_H
#define TREADLE_CPU_TARGET_H

#include <stdbool.h>
#include <stdint.h>

typedef enum cpu_isa { CPU_AVX512, CPU_AVX2, CPU_SSE2, CPU_NEON } cpu_isa;

typedef struct cpu_target {
    cpu_isa isa;
    const char *name;
    const char *llvm_name, *triple, *processor, *features;
    uint32_t lane_count; /* of a batch */
} cpu_target;

/* NULL for an unknown name. A NULL name gives the widest that this processor runs. */
const cpu_target *cpu_target_find(const char *name);
bool cpu_target_runs_here(const cpu_target *target);
/* For up to how many words a lane the gather instruction beats loads written out: 0, 1 or 2. It is timed, in some
 * microseconds, since that depends on the microcode as much as on the model. No result depends on the answer. */
uint32_t cpu_gathered_words(const cpu_target *target);

/* Orders streaming stores before whatever this thread stores next. */
void cpu_finish_stores(void);

#endif

/* import.h: SPIR-V to the CPU device's IR, with calls inlined, values scalarised, and textures and maths spelled out.
 */
#ifndef TREADLE_CPU_IMPORT_IMPORT_H
#define TREADLE_CPU_IMPORT_IMPORT_H

#include "cpu/ir/hazards.h"
#include "cpu/ir/ir.h"
#include "spirv/program.h"

/* What is compiled into the code for one binding. It is hashed and compared as bytes. */
typedef struct import_binding {
    treadle_format format;
    treadle_sampler sampler;
    uint32_t has_mips;  /* the view has more than one level */
    uint32_t has_pairs; /* the view has two texels or more, so neighbours can be fetched together */
    uint32_t is_apart;  /* it is written, and shares no byte with another binding that is */
    /* An array has no state of its own, but a run of those that its elements have. */
    uint32_t first_state, state_count;
} import_binding;

typedef struct import_options {
    const import_binding *bindings; /* one for each of the kernel's, and then the arrays' states */
    uint32_t wave_size;
    /* For the checker: emit MARKs, keep every local array as a memory of its own, and read no texel that is unused. */
    bool is_checked;
    bool marks_lines;     /* also emit the LINE and ASSIGN marks */
    bool marks_variables; /* and READ, WRITE, FORGET and ALIAS */
    uint32_t hazards;     /* a bit for each ir_hazard to mark */
    bool is_low_precision;
    const struct flow_graph *counted; /* optional: TALLY the edges that have counters */
} import_options;

/* As in ir_memory. */
uint32_t import_find_family(const program_kernel *source, const program_binding *binding);

/* Call it under arena_protect. NULL on failure. */
ir_kernel *import_kernel(arena *memory, const program_kernel *source, const import_options *options,
                         treadle_error *error);

#endif

/* bundled.h: a kernel's code, made ahead of time. */
#ifndef TREADLE_CPU_BUNDLED_H
#define TREADLE_CPU_BUNDLED_H

#include "cpu/code.h"
#include "cpu/import/import.h"
#include "runtime/device.h"

/* For one instruction set and one choice of formats and samplers. Of those that suit, an earlier one is faster. */
typedef struct cpu_bundled {
    const struct cpu_bundled *next;
    cpu_isa isa;
    uint32_t wave_size;
    const import_binding *bindings; /* as in import_options */
    uint32_t state_count;
    uint32_t takes_any_size; /* of texture, with mips or without */
    cpu_image image;
} cpu_bundled;

/* Under arena_protect. Compiles the kernel for everything that it has been prepared or dispatched with on this device.
 */
const cpu_bundled *cpu_bundle_kernel(arena *memory, treadle_device *device, const device_stage *stage,
                                     treadle_error *error);

#endif

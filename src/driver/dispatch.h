/* dispatch.h: a dispatch as the CPU device takes it, made from the descriptors that are bound when it runs. */
#ifndef TREADLE_DRIVER_DISPATCH_H
#define TREADLE_DRIVER_DISPATCH_H

#include "driver/driver.h"

/* All of this is called with `engine_lock` held, and under arena_protect on `memory`. */
typedef struct running_dispatch {
    VkQueue queue;
    arena memory;
    const compute_state *state;
    device_dispatch work;
    treadle_error error;
} running_dispatch;

/* bindings.c: one for each of the kernel's. */
const device_binding *bindings_resolve(running_dispatch *run);
/* Where a bound buffer or texture starts in the program's memory; NULL for anything else, and for a copy. */
uint8_t *binding_memory(const device_binding *bound);

/* footprint.c: dispatches, and tells hazards.c what that touched. */
void footprint_dispatch(running_dispatch *run, const void *arguments);

#endif

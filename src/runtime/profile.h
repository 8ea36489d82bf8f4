/* profile.h: what is bound to a kernel, held to what its API promises. Faults go to finding_or_warning. */
#ifndef TREADLE_RUNTIME_PROFILE_H
#define TREADLE_RUNTIME_PROFILE_H

#include "runtime/runtime.h"

const char *profile_name(treadle_profile api);
void check_profile_formats(treadle_device *device, const program_kernel *kernel, const device_binding *bindings,
                           treadle_error *error);
/* Reports the kernel's blocks whose layout an OpenGL driver may choose. */
void check_block_layouts(treadle_device *device, const program_kernel *kernel, treadle_error *error);

#endif

/* portability.h: turns what a front end remarked about other compilers into findings. */
#ifndef TREADLE_RUNTIME_PORTABILITY_H
#define TREADLE_RUNTIME_PORTABILITY_H

#include "spirv/program.h"

void portability_report(treadle_device *device, const program *compiled, treadle_error *error);
/* Under the d3d11 profile, the errors wait for the kernel, so as to come with those about its limits. */
void portability_report_for_profile(treadle_device *device, const program *compiled, treadle_error *error);

#endif

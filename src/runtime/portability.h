/* portability.h: turns what a front end remarked about other compilers into findings. */
#ifndef TREADLE_RUNTIME_PORTABILITY_H
#define TREADLE_RUNTIME_PORTABILITY_H

#include "spirv/program.h"

void portability_report(const treadle_device *device, const program *compiled, treadle_error *error);

#endif

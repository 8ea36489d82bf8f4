/* glsl.h: the front end for GLSL compute shaders. Call it under arena_protect on the program's memory. */
#ifndef TREADLE_GLSL_GLSL_H
#define TREADLE_GLSL_GLSL_H

#include "spirv/program.h"

void glsl_compile(program *target, treadle_error *error);

#endif

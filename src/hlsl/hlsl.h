/* hlsl.h: the front end for HLSL, Effects and Unity files. Call it under arena_protect on the program's memory. */
#ifndef TREADLE_HLSL_HLSL_H
#define TREADLE_HLSL_HLSL_H

#include "spirv/program.h"

void hlsl_compile(program *target, treadle_error *error);

/* These compile one more entry point of a compiled program, whose bindings name the program's own resources.
 * The result is not added to `kernels`. NULL on failure. */
const program_kernel *hlsl_compile_stage(program *target, program_stage stage, const char *entry, treadle_error *error);
/* A kernel whose thread x calls the function on row x of a read-write structured buffer named HLSL_ROWS_NAME,
 * and does nothing past the last row. */
const program_kernel *hlsl_compile_call(program *target, const treadle_function_info *function, treadle_error *error);
#define HLSL_ROWS_NAME "$Rows"

#endif

/* emit.h: one entry point of a checked and reflected unit, as a SPIR-V module. NULL on failure. */
#ifndef TREADLE_HLSL_EMIT_EMIT_H
#define TREADLE_HLSL_EMIT_EMIT_H

#include "hlsl/ast.h"

program_kernel *hlsl_emit_entry(hlsl_unit *unit, const hlsl_entry *entry, program_stage stage);
/* A kernel that calls the function on each element of resource `rows`. */
program_kernel *hlsl_emit_rows(hlsl_unit *unit, hlsl_function *function, uint32_t rows);

#endif

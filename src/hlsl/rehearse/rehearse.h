/* rehearse.h: finds what Microsoft's compilers refuse only once they have inlined a kernel and folded its constants. */
#ifndef TREADLE_HLSL_REHEARSE_REHEARSE_H
#define TREADLE_HLSL_REHEARSE_REHEARSE_H

#include "hlsl/ast.h"

/* For a kernel that has been emitted, and so has no recursion and nothing unsupported. */
void hlsl_rehearse(hlsl_unit *unit, const hlsl_entry *entry, const program_kernel *kernel);

#endif

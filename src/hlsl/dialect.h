/* dialect.h: what sets FXC and DXC apart. A file is read as FXC reads it, unless it has syntax that only DXC takes. */
#ifndef TREADLE_HLSL_DIALECT_H
#define TREADLE_HLSL_DIALECT_H

#include "hlsl/ast.h"
#include "hlsl/preprocess.h"

/* The first token that FXC could make nothing of, or NULL. */
const hlsl_token *hlsl_find_dxc_syntax(hlsl_tokens tokens);

/* Preprocesses as the compiler that the file needs does, and sets the program's `is_hlsl_2021` to match. */
hlsl_tokens hlsl_preprocess_in_dialect(program *target, const char *const *extra_defines, treadle_error *error);

/* Adds to the program's remarks. There are none about a file that needs DXC, but the one that says so. */
void hlsl_remark(const hlsl_unit *unit, program_concern concern, const hlsl_token *at, const char *format, ...)
    PRINTF_LIKE(4, 5);

#endif

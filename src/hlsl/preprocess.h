/* preprocess.h: source text to the tokens that the parser reads. */
#ifndef TREADLE_HLSL_PREPROCESS_H
#define TREADLE_HLSL_PREPROCESS_H

#include "hlsl/token.h"
#include "spirv/program.h"

typedef struct hlsl_tokens {
    const hlsl_token *items; /* the last is TOKEN_END */
    uint32_t count;
} hlsl_tokens;

/* Before a name among `extra_defines`, it removes that macro. */
#define HLSL_UNDEFINE "!"

/* Preprocesses the program's first source with its defines and then `extra_defines` (ending in NULL, or NULL), and
 * adds what it includes to the program's sources. Each #pragma that is not the preprocessor's own comes out unexpanded,
 * between TOKEN_PRAGMA and TOKEN_PRAGMA_END. */
hlsl_tokens hlsl_preprocess(program *target, const char *const *extra_defines, treadle_error *error);

/* Only the pragmas, as Unity reads them before it compiles: those of the shader and of what it includes. It
 * reports nothing, since a fault may go away under a kernel's defines. */
hlsl_tokens hlsl_preprocess_pragmas(program *target);

/* For measuring GLSL before glslang reads it. It reports only a limit that is passed, and leaves other faults to
 * glslang. */
hlsl_tokens hlsl_preprocess_glsl(program *target, const char *const *extra_defines, treadle_error *error);

#endif

/* unity_includes.h: what the preprocessor needs to know of Unity. */
#ifndef TREADLE_HLSL_UNITY_INCLUDES_H
#define TREADLE_HLSL_UNITY_INCLUDES_H

#include "spirv/program.h"

/* Looks in the enclosing Unity project, in its packages, and among the built-in headers: source_include's fallback. */
int32_t unity_find_include(program *target, const char *name, const char *includer, treadle_error *error);

/* The text of our equivalent of one of the editor's headers, or NULL. `name` receives its proper spelling. */
const char *unity_builtin_header(const char **name);

/* What Unity defines for Direct3D 11, less the platform's macros where `defines` names another. Both end in NULL. */
const char *const *unity_predefined_macros(const char *const *defines);

#endif

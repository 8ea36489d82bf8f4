/* reflect.h: describes a checked unit's resources, structs and functions in the public API's terms. */
#ifndef TREADLE_HLSL_REFLECT_H
#define TREADLE_HLSL_REFLECT_H

#include "hlsl/ast.h"

typedef struct hlsl_callable {
    treadle_function_info info; /* first, so that its address finds the rest */
    hlsl_unit *unit;
    hlsl_function *function;
} hlsl_callable;

/* What all the units of one file declare. Start from {0}. */
typedef struct hlsl_reflection {
    ARRAY(const treadle_resource_info *) resources;
    ARRAY(const treadle_function_info *) functions;
    ARRAY(const treadle_type *) structs;
    map resources_by_name, names_listed;
} hlsl_reflection;

/* Fills in the unit's `resources`, and adds to the program's `info` whatever an earlier unit has not. */
void hlsl_reflect(hlsl_unit *unit, hlsl_reflection *reflection);

/* "float Luma(float3 colour)" */
const char *hlsl_signature(arena *memory, const hlsl_function *function);

#endif

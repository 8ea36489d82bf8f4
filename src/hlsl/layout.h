/* layout.h: where the scalars of a type lie in a buffer. The emitter and reflection both read these. */
#ifndef TREADLE_HLSL_LAYOUT_H
#define TREADLE_HLSL_LAYOUT_H

#include "hlsl/ast.h"

typedef enum hlsl_packing {
    PACKING_TIGHT,    /* structured and raw buffers */
    PACKING_CONSTANT, /* rows of 16 bytes */
    PACKING_PUSHED    /* Vulkan's push constants */
} hlsl_packing;

const treadle_type *hlsl_layout(hlsl_unit *unit, const hlsl_type *type, hlsl_packing packing);
/* The variables as a struct's members. Those of a constant buffer go where packoffset or register puts them. */
const treadle_type *hlsl_layout_variables(hlsl_unit *unit, const char *name, const hlsl_variables *variables,
                                          hlsl_packing packing);

/* Compilers mind them only in a constant buffer that is used. */
void hlsl_refuse_overlaps(hlsl_unit *unit, const hlsl_variables *variables, const treadle_type *layout);

#endif

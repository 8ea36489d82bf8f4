/* vertices.h: where a draw's vertices come from. */
#ifndef TREADLE_RUNTIME_VERTICES_H
#define TREADLE_RUNTIME_VERTICES_H

#include "runtime/runtime.h"

/* The inputs of a vertex shader as a packed struct, which lives as long as the shader. NULL on failure. */
const treadle_type *vertex_type(treadle_shader *shader, const program_kernel *kernel, treadle_error *error);

/* Fills in the draw's attributes and indices, and may change `desc`, which is the draw's, to suit them. Call the second
 * even after a failure. */
void vertices_resolve(device_draw *draw, treadle_draw_desc *desc, treadle_error *error);
void vertices_release(device_draw *draw);

#endif

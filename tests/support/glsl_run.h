/* glsl_run.h: one-off GLSL kernels on the CPU device, for tests that work out in C what to expect. */
#ifndef TREADLE_TESTS_GLSL_RUN_H
#define TREADLE_TESTS_GLSL_RUN_H

#include "base/arena.h"
#include "support/outcome.h"

/* cmocka's group set-up and tear-down: the state is the device. */
int glsl_open_device(void **state);
int glsl_close_device(void **state);

/* The text follows declarations of `vec4 inputs[]`, `vec4 outputs[]` and the thread's number, `id`. */
treadle_shader *glsl_kernel(treadle_device *device, const char *format, ...) PRINTF_LIKE(2, 3);
/* One thread for each pair of vectors. It destroys the shader. */
void glsl_run(treadle_device *device, treadle_shader *shader, const void *inputs, void *outputs, uint32_t count);

#endif

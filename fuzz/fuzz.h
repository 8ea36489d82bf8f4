/* fuzz.h: what the fuzz targets share. */
#ifndef TREADLE_FUZZ_FUZZ_H
#define TREADLE_FUZZ_FUZZ_H

#include "treadle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a shader. What follows its first form feed is the text of every #include, so none reads the disk. */
treadle_shader_desc fuzz_describe_text(const uint8_t *data, size_t size);
void fuzz_release(treadle_shader_desc *desc);

/* Aborts, printing the error, unless the condition holds. */
void fuzz_require(bool holds, const char *promise, const treadle_error *error);

/* Compiles the shader, and holds the result to what back ends rely on: valid SPIR-V and types that fit their strides.
 */
void fuzz_compile(const treadle_shader_desc *desc);

#endif

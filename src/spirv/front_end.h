/* front_end.h: the front end for SPIR-V from other compilers. Call it under arena_protect on the program's memory. */
#ifndef TREADLE_SPIRV_FRONT_END_H
#define TREADLE_SPIRV_FRONT_END_H

#include "spirv/program.h"

/* The module is `desc.source`, `desc.source_size` bytes of it, in either byte order and at any alignment. */
void spirv_compile(program *target, treadle_error *error);

/* The same for a module that another front end has made. Until that returns, it may add to the resources and kernels.
 */
void spirv_compile_words(program *target, const uint32_t *words, size_t word_count, treadle_error *error);

#endif

/* validate.h: checking a module against the SPIR-V specification and Vulkan's rules, through SPIRV-Tools. */
#ifndef TREADLE_SPIRV_VALIDATE_H
#define TREADLE_SPIRV_VALIDATE_H

#include "treadle.h"

/* Reports the first fault, against `path`. Blocks may have any packing that the scalar layout allows. */
bool spirv_validate(const uint32_t *words, size_t word_count, const char *path, treadle_error *error);

#endif

/* tools.h: what the files that call SPIRV-Tools share. */
#ifndef TREADLE_SPIRV_TOOLS_H
#define TREADLE_SPIRV_TOOLS_H

#include <spirv-tools/libspirv.h>

/* The oldest Vulkan, from 1.1 on, that takes the module's version. */
spv_target_env spirv_environment(const uint32_t *words, size_t word_count);

#endif

/* tools.h: every call into SPIRV-Tools. Each takes a module for the oldest Vulkan, from 1.1 on, that has its version.
 */
#ifndef TREADLE_SPIRV_TOOLS_H
#define TREADLE_SPIRV_TOOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* On failure, `message` receives as much of the cause as fits. */
bool spirv_tools_validate(const uint32_t *words, size_t word_count, char *message, size_t capacity);

/* With no "Op" in front. */
const char *spirv_tools_opcode_name(uint32_t opcode);

/* Sets the flag of each word that refers to an id. False where memory ran out. */
bool spirv_tools_find_ids(const uint32_t *words, size_t word_count, bool *is_id);

#ifdef __cplusplus
}
#endif

#endif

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

/* Sets the flag of each word that refers to an id. False where memory ran out. */
bool spirv_tools_find_ids(const uint32_t *words, size_t word_count, bool *is_id);

/* Makes each element of an array of resources a variable of its own, named "Array[0]", and each choice among them a
 * switch. Returns the new module's length, and writes it if it fits; 0 on failure. */
size_t spirv_tools_split_resource_arrays(const uint32_t *words, size_t word_count, uint32_t *out, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif

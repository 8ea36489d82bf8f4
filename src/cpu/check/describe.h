/* describe.h: places, threads and elements in the words of the shader's source. Results live in the dispatch's
 * arena, so call these under arena_protect. */
#ifndef TREADLE_CPU_CHECK_DESCRIBE_H
#define TREADLE_CPU_CHECK_DESCRIBE_H

#include "cpu/check/state.h"

/* The kernel's own place where the code has none. */
treadle_location describe_place(checker *watcher, const ir_location *location);
/* Adds a note for each call that led to a place. */
void describe_calls(checker *watcher, diagnostic *finding, const ir_location *location);

const char *describe_triple(checker *watcher, const uint32_t values[3]); /* "(3,0,0)" */
const char *describe_thread(checker *watcher, check_thread thread);      /* "thread (3,0,0)", by its dispatch id */
const char *describe_memory(const checker *watcher, const ir_memory *memory);
/* The same, but for the array in a GLSL block, the name that the code indexes. */
const char *describe_array(checker *watcher, const ir_memory *memory);
uint32_t describe_axis_count(const checker *watcher, const ir_memory *texture);
/* "Particles[3].position.x", "Board[2,5]" or "Words at byte 12": the largest part that starts there and has
 * at most `span` scalars. */
const char *describe_element(checker *watcher, const ir_memory *memory, uint32_t index, uint32_t offset_bytes,
                             size_t span);

#endif

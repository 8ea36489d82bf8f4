/* describe.h: places, threads and elements in the words of the shader's source. Results live in the observation's
 * arena, so call these under observe_protect. */
#ifndef TREADLE_CPU_OBSERVE_DESCRIBE_H
#define TREADLE_CPU_OBSERVE_DESCRIBE_H

#include "cpu/observe/observer.h"

/* A thread, by its group's place in the dispatch and its own in the group. */
typedef struct observed_thread {
    uint64_t group;
    uint32_t index;
} observed_thread;

treadle_thread_id thread_id(const observation *seen, observed_thread thread);
void dispatch_id(const observation *seen, observed_thread thread, uint32_t id[3]);

/* The kernel's own place where the code has none. */
treadle_location describe_place(observation *seen, const ir_location *location);
/* Such as "%42 in main", where the code names no lines; else NULL. */
const char *describe_instruction(observation *seen, const ir_location *location);
/* Adds a note for each call that led to a place. */
void describe_calls(observation *seen, diagnostic *finding, const ir_location *location);
void describe_add_thread(const observation *seen, diagnostic *finding, observed_thread thread);

const char *describe_triple(observation *seen, const uint32_t values[3]); /* "(3,0,0)" */
const char *describe_thread(observation *seen, observed_thread thread);   /* "thread (3,0,0)", by its dispatch id */
const char *describe_memory(const observation *seen, const ir_memory *memory);
/* The same, but for the array in a GLSL block, the name that the code indexes. */
const char *describe_array(observation *seen, const ir_memory *memory);
uint32_t describe_axis_count(const observation *seen, const ir_memory *texture);
/* "Particles[3].position.x", "Board[2,5]" or "Words at byte 12": the largest part that starts there and has
 * at most `span` scalars. */
const char *describe_element(observation *seen, const ir_memory *memory, uint32_t index, uint32_t offset_bytes,
                             size_t span);
/* The declared type of a buffer's scalar. False where none starts at that byte. */
bool describe_scalar(const observation *seen, const ir_memory *memory, uint32_t index, uint32_t offset_bytes,
                     treadle_scalar *scalar);

#endif

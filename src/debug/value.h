/* value.h: a recording's variables as values that can be named, taken apart, printed and computed with.
 * Everything in src/debug that takes an arena runs under arena_protect. */
#ifndef TREADLE_DEBUG_VALUE_H
#define TREADLE_DEBUG_VALUE_H

#include "base/arena.h"
#include "treadle.h"

/* What one thread sees at one moment. */
typedef struct debug_view {
    arena *memory;
    const treadle_recording *recording;
    uint32_t thread;
    size_t moment;
    const treadle_frame *frame;
} debug_view;

/* A part of a variable, or with none, a scalar or vector that was computed. */
typedef struct debug_value {
    const char *name; /* of the part alone: "[3]", "pos", "x" */
    const char *path; /* "Agents[3].pos.x" */
    treadle_type type;
    const treadle_variable *variable;
    size_t offset_bytes;
    uint32_t step_bytes; /* between the components of a matrix's row or column, or 0 */
    uint32_t channel;    /* of a texel */
    treadle_value numbers[4];
} debug_value;

void debug_dispatch_id(const treadle_recording *recording, uint32_t thread, uint32_t id[3]);
const char *debug_thread_name(arena *memory, const treadle_recording *recording, uint32_t thread); /* "(3,0,0)" */

debug_value debug_whole(const treadle_variable *variable);
debug_value debug_computed(const treadle_value *numbers, uint32_t count);
uint32_t debug_part_count(const debug_value *value);
debug_value debug_part(const debug_view *view, const debug_value *value, uint32_t index);
/* The smallest part that holds those bytes, but no less than a texel. */
debug_value debug_locate(const debug_view *view, const treadle_variable *variable, size_t offset_bytes,
                         size_t size_bytes);
/* False where the scalar has no value. */
bool debug_load(const debug_view *view, const debug_value *scalar, treadle_value *number);
/* On one line, and cut short where it is long. */
const char *debug_format(const debug_view *view, const debug_value *value);
const char *debug_type_name(arena *memory, const treadle_type *type);
/* Whether the name means this variable there: it is the frame's or a global, has been given a value, and is not hidden.
 */
bool debug_is_visible(const debug_view *view, const treadle_variable *variable);

/* expression.c. Gives NULL, or what is wrong. */
const char *debug_evaluate(const debug_view *view, const char *expression, debug_value *result);

/* origin.c: what a recorded write was made from. */
/* A part of a variable, as a thread read it. */
typedef struct debug_input {
    debug_value value;
    size_t moment;
    const char *shown;
} debug_input;

/* One run of one statement. */
typedef struct debug_statement {
    const treadle_event *write;
    debug_value target;
    const char *result;
    ARRAY(debug_input) inputs;
} debug_statement;

/* The values that the statement read, and those that the last line of each function that it called did. */
debug_statement debug_explain(arena *memory, const treadle_recording *recording, const treadle_event *write);

#endif

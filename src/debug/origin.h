/* origin.h: what a recorded write was made from. */
#ifndef TREADLE_DEBUG_ORIGIN_H
#define TREADLE_DEBUG_ORIGIN_H

#include "debug/value.h"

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

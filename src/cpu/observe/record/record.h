/* record.h: the observer that keeps each line, read and write of one group, so that a debugger can ask for any value at
 * any moment. A thread's and a group's variables are known only from the writes; a resource is read as it is now, with
 * the later writes taken back. */
#ifndef TREADLE_CPU_OBSERVE_RECORD_RECORD_H
#define TREADLE_CPU_OBSERVE_RECORD_RECORD_H

#include "cpu/observe/describe.h"

typedef struct record_variable {
    treadle_variable shown;
    struct record_variable *storage; /* itself, or the variable that a parameter stands for */
    const uint8_t *data;             /* a binding's */
    size_t size_bytes;
    ARRAY(uint32_t) writes;         /* the numbers of its WRITE and FORGET events */
    struct record_variable *header; /* what a GLSL block holds before this array */
} record_variable;

/* What one hook stands for: a mark, or else an access. */
typedef struct record_point {
    const ir_location *location;
    const ir_mark *mark;
    const ir_memory *memory;
    ir_op op;
    uint32_t arg_count;
    ir_atomic atomic;
} record_point;

typedef struct record_points {
    ir_kernel *code;
    ARRAY(record_point) list;
} record_points;

typedef struct recorder {
    treadle_recording shown;
    observation *seen;
    const record_points *points;
    const treadle_site **sites; /* by point */
    record_variable **by_point, **by_memory;
    ARRAY(record_variable *) variables;
    treadle_event *events;
    size_t capacity;
    bool is_recording, is_done;
} recorder;

/* Fills in a recorder's sites and variables. Call it under observe_protect. */
void record_describe(void *context);

#endif

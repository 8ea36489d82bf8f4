/* adapter.h: a debug adapter, which speaks the Debug Adapter Protocol for one job. It runs the job on the CPU and
 * records one group at a time. While it is stopped, it serves requests from inside the recording's visit, so stepping
 * in either direction only moves a cursor through events. */
#ifndef TREADLE_DEBUG_ADAPTER_H
#define TREADLE_DEBUG_ADAPTER_H

#include "base/json.h"
#include "debug/value.h"
#include "job/job.h"

typedef struct debug_breakpoint {
    const char *path; /* absolute */
    const char *condition;
    uint32_t id, line;
    uint64_t hit_in; /* the last dispatch in which it stopped a thread */
} debug_breakpoint;

/* What a variablesReference or a frame's id stands for, until the thread moves. */
typedef struct debug_handle {
    debug_view view;
    treadle_scope scope;
    debug_value value; /* has no name for a frame or a scope */
} debug_handle;

typedef enum debug_motion {
    MOTION_NONE,
    MOTION_CONTINUE,
    MOTION_OVER,
    MOTION_IN,
    MOTION_OUT,
    MOTION_BACK,
    MOTION_REVERSE,
} debug_motion;

typedef struct adapter {
    FILE *in, *out;
    arena *memory;
    arena stop; /* for as long as the thread stays where it is */
    uint32_t sequence, breakpoint_count;
    int line_base, column_base; /* the client's first */
    bool is_configured, has_left;
    ARRAY(debug_breakpoint) breakpoints;

    /* From the launch request. */
    const char *job_path;
    job_options options;
    uint64_t wanted_dispatch;
    bool has_thread, stops_on_entry, stops_on_finding;
    uint32_t wanted_thread[3];
    const treadle_diagnostic *finding; /* still to stop at */

    uint64_t dispatch; /* from 1 */
    const job_step_info *step;
    const treadle_recording *recording; /* NULL unless it is stopped */
    uint32_t thread;
    size_t moment;
    debug_motion motion;
    ARRAY(debug_handle) handles;
} adapter;

/* Serves one session. */
void debug_serve(arena *memory, FILE *in, FILE *out);

/* ---- protocol.c ---- */

/* NULL at the end of the input. */
cJSON *debug_receive(adapter *self);
/* These take `body`, which may be NULL. A response with a `failure` says that the request failed. */
void debug_respond(adapter *self, const cJSON *request, cJSON *body, const char *failure);
void debug_notify(adapter *self, const char *event, cJSON *body);
void debug_print(adapter *self, const char *category, const char *words);
/* A whole number from 0, or `otherwise`. */
uint32_t debug_number(const cJSON *item, uint32_t otherwise);

/* ---- requests.c ---- */

/* Answers one request. One that moves the thread leaves that in `motion`. */
void debug_serve_request(adapter *self);

/* ---- inspect.c: each fills in a response's body while it is stopped, and gives NULL or what is wrong ---- */

const char *debug_list_threads(adapter *self, const cJSON *arguments, cJSON *body);
const char *debug_list_frames(adapter *self, const cJSON *arguments, cJSON *body);
const char *debug_list_scopes(adapter *self, const cJSON *arguments, cJSON *body);
const char *debug_list_variables(adapter *self, const cJSON *arguments, cJSON *body);
const char *debug_evaluate_request(adapter *self, const cJSON *arguments, cJSON *body);
/* The line that a thread last started, or else its first; NULL if it runs none. */
const treadle_event *debug_position(const adapter *self, uint32_t thread);
uint32_t debug_thread_count(const treadle_recording *recording);

#endif

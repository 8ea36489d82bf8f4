/* session.h: one job running on one device, with the progress line, Ctrl-C and the shader's printed output. */
#ifndef TREADLE_CLI_SESSION_H
#define TREADLE_CLI_SESSION_H

#include <stdatomic.h>

#include "base/os_terminal.h"
#include "cli/cli.h"
#include "job/job.h"

/* progress.c: the line that a terminal shows once a job has run for a second. Elsewhere these do nothing. */
typedef struct progress {
    os_ticker *ticker;
    const treadle_device *device;
    uint64_t start_ns;
    _Atomic uint64_t step_number, step_total;
    _Atomic bool is_dispatching;
    bool is_shown;
} progress;

void progress_start(progress *line, const treadle_device *device);
/* Takes the line away while something else is printed. */
void progress_hide(progress *line);
void progress_resume(progress *line);
void progress_stop(progress *line);

/* A job, and where what it prints goes. Start from {.call = ...}; it must not move once loaded. */
typedef struct loaded_job {
    cli *call;
    const char *extra_define; /* wins over the command line's */
    const char *shader;       /* in place of the job file's */
    job_options options;
    job *work;
    cJSON *json;      /* receives "outputs" and "printed" */
    text printed;     /* the shader's output, under --json */
    bool has_printed; /* the shader has, or its trace */
    bool prints_csv;  /* so standard output is taken */
} loaded_job;

/* Whether diff has been given a second shader or job. */
bool has_second_subject(const arguments *given);
void load_job(loaded_job *loaded, const char *path, treadle_error *error);
void unload_job(loaded_job *loaded);

/* Start from {0}. It must not move once open. */
typedef struct session {
    loaded_job *loaded;
    bool is_silent; /* the second of a pair: no progress line, and no printed output */
    treadle_device *device;
    job_run *run;
    progress progress;
} session;

/* With the job's own device where `desc` is NULL. */
void session_open(session *self, loaded_job *loaded, const treadle_device_desc *desc, treadle_error *error);
const job_step_info *session_next(session *self, treadle_error *error);
void session_execute(session *self, const job_step_info *step, treadle_error *error);
/* Also adds the checker's findings to `error`. */
void session_close(session *self, treadle_error *error);

/* Runs the whole job, under the checker if its device says so, and leaves findings and failed expectations in
 * `error`. Calls `visit`, which may be NULL, with every verdict. */
void judge_job(loaded_job *loaded, void (*visit)(void *context, const job_verdict *verdict), void *context,
               treadle_error *error);

/* As a listing and in the JSON, for a device with `time_lines`. */
void print_line_times(cli *call, treadle_device *device);

void json_add_verdict(void *array, const job_verdict *verdict);

#endif

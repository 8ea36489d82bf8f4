/* job.h: the engine behind every command that runs a shader. A shader with a command line is a job of one step.
 *
 *     job *work = job_load(path, &options, &error);
 *     treadle_device *device = treadle_device_create(job_device_desc(work), &error);
 *     job_run *run = job_start(work, device, &error);
 *     while (job_next(run, &error))
 *         job_execute(run, &error);
 *     job_run_destroy(run);
 *     treadle_device_destroy(device);
 *     job_destroy(work);
 *
 * Errors are sticky, as in treadle.h: given a failed `error`, these do nothing and accept NULL for their subject.
 * The caller owns the device, so it reads the findings, shows progress and cancels. */
#ifndef TREADLE_JOB_JOB_H
#define TREADLE_JOB_JOB_H

#include <stdio.h>

#include "base/report.h"

typedef struct job job;         /* what to do; any number of runs may share one */
typedef struct job_run job_run; /* a job's shaders and resources on one device, and the place it has reached */

/* The command line. Everything is borrowed until the job is destroyed; lists end in NULL, and may be NULL. */
typedef struct job_options {
    treadle_device_desc device; /* a name, timeout or profile left at zero is taken from the job file */
    const char *const *defines; /* "NAME" or "NAME=VALUE"; these win over the job file's */
    const char *const *include_folders;
    treadle_language language;
    bool hlsl_2021, types_16bit;
    bool has_precision; /* so the device's wins even where it is full */

    /* For a shader only. With neither count, the size of the one written resource gives the threads. */
    const char *kernel;
    uint32_t threads[3], groups[3]; /* all zero where not given; otherwise a zero stands for 1 */

    /* With a job file, these replace its resource or constant of that name, and outputs follow its last step. */
    const char *shader;           /* in place of the job's top-level one */
    const char *const *values;    /* "NAME=VALUE" */
    const char *const *variables; /* --var: "NAME=VALUE" */
    const char *const *outputs;   /* -o: "NAME" or "NAME=FILE" */
    const char *const *readings;  /* --as: "NAME=STRUCT" */
    FILE *output_stream;          /* where "-o NAME" prints CSV; NULL prints nothing */
    bool output_json;             /* in place of CSV, one line: {"name": ..., "columns": [...], "rows": [[...], ...]} */

    bool update; /* `expect` steps write the files that they name, in place of failing against them */
    /* Hears of each file that the job depends on, even when it is missing or broken. A path may come repeatedly. */
    void (*on_input)(void *context, const char *path);
    void *context;
} job_options;

/* Whether the extension is that of a job file. */
bool job_is_file(const char *path);
/* Reads and validates a job file, or makes the job that dispatches the shader at `path` once. */
job *job_load(const char *path, const job_options *options, treadle_error *error);
void job_destroy(job *work);
/* The options' device, completed from the job file. NULL for NULL. */
const treadle_device_desc *job_device_desc(const job *work);
bool job_has_draws(const job *work);
/* False where the job file's `devices` leaves out that kind of device. */
bool job_suits_device(const job *work, const char *name);

/* ---- Running ---------------------------------------------------------------------------------------------------- */

typedef enum job_step_kind {
    JOB_STEP_DISPATCH,
    JOB_STEP_DRAW,
    JOB_STEP_SWAP,
    JOB_STEP_COUNTER,
    JOB_STEP_COPY,
    JOB_STEP_SAVE, /* -o too */
    JOB_STEP_EXPECT,
} job_step_kind;

/* One step as it comes to be run: loops are unrolled. Borrowed until the next call of job_next. */
typedef struct job_step_info {
    job_step_kind kind;
    uint64_t number;           /* from 1, in the order of running */
    uint64_t total;            /* how many the whole job runs */
    uint32_t index;            /* from 0, in the order of the file: the same each time round a loop */
    const char *description;   /* "dispatch Blur", "swap Prev and Next (round 3 of 100)" */
    treadle_location location; /* in the job file; `file` is NULL for a command line */

    /* For a dispatch. */
    const char *what; /* "Blur", or as much of "Blur in b.hlsl with RADIUS=4" as tells it from the job's others */
    treadle_shader *shader;
    const treadle_kernel_info *kernel;
    uint32_t groups[3]; /* zeros where it is indirect */
} job_step_info;

/* Compiles the shaders, holds every step to them, and makes the resources. Nothing has run yet.
 * The device checks only if the job's options say so. Destroy the run before its device. */
job_run *job_start(const job *work, treadle_device *device, treadle_error *error);
void job_run_destroy(job_run *run);

/* From now on the run prints nothing and writes no file. */
void job_write_nothing(job_run *run);

/* Moves to the next step, and binds and sets what it needs. NULL after the last step, and on failure. */
const job_step_info *job_next(job_run *run, treadle_error *error);
/* Does the current step, and for a dispatch or a draw nothing else, so it can be timed and repeated.
 * Leave it out to skip a save or an expect. A failed expectation is a verdict, not an error. */
void job_execute(job_run *run, treadle_error *error);

/* For repeating a dispatch from one state. job_mark remembers the counters of what the current step can write and,
 * with `contents`, copies of it too; job_rewind puts those back, any number of times. */
void job_mark(job_run *run, bool contents, treadle_error *error);
void job_rewind(job_run *run, treadle_error *error);

/* ---- Following a value ------------------------------------------------------------------------------------------ */

/* Bytes of one buffer or texture, named alike in every run of a job, whatever has been swapped. */
typedef struct job_part {
    uint32_t storage;
    size_t offset_bytes; /* through a texture's levels in turn */
    uint32_t size_bytes;
    int channel; /* where it is just one of a texel's, else -1 */
} job_part;

/* For the dispatches from now on; NULL records none. It is borrowed. */
void job_record(job_run *run, const treadle_record_desc *desc);
/* "Name[3].pos" or the like, as the names now stand. */
bool job_find_part(job_run *run, const char *subject, job_part *part, treadle_error *error);
/* False for a variable that none of the job's resources is bound to. */
bool job_part_of(const job_run *run, const treadle_variable *variable, size_t offset_bytes, uint32_t size_bytes,
                 job_part *part);
/* Whether the current step can write it. Where that is a copy, `source` is where it comes from. */
bool job_step_writes(const job_run *run, job_part part, job_part *source);

/* ---- Verdicts --------------------------------------------------------------------------------------------------- */

#define JOB_MISMATCH_LIMIT 8

typedef struct job_mismatch {
    uint64_t element;  /* or texel, x fastest */
    const char *field; /* "pos.x"; "" for a lone scalar */
    const char *place; /* "Particles[3].pos.x", "Image[4,7].r" */
    double wanted, got;
    const char *wanted_text, *got_text; /* the shortest forms that read back exactly; or a rule, such as "<= 320" */
} job_mismatch;

/* One entry of an `expect` step, or one resource compared between two runs. */
typedef struct job_verdict {
    const char *subject;       /* "Values", "Agents.pos.x", "Visible.counter" */
    treadle_location location; /* of the entry, or of the step after which two runs differ */
    uint64_t step_number;      /* of an entry */
    bool passed;
    bool has_counter;             /* and yet is compared in order */
    const char *message;          /* where it failed: "3 of 240 values of Values differ, by up to 0.5" */
    const char *updated_file;     /* the file that `update` wrote, or NULL */
    const char *picture_file;     /* the picture of an image's differences, or NULL */
    uint64_t later_failure_count; /* of the same entry in a loop, which have no verdicts of their own */
    uint64_t value_count, difference_count;
    double largest_difference;
    job_mismatch mismatches[JOB_MISMATCH_LIMIT]; /* the first few */
    uint32_t mismatch_count;
} job_verdict;

/* The `expect` entries judged so far, in order, borrowed for as long as the run lives. NULL past the last one.
 * An entry in a loop leaves only its first few passes and failures. */
const job_verdict *job_get_verdict(const job_run *run, size_t index);
/* Adds a failed verdict to `error` as a diagnostic of kind "expect", with a note for each mismatch. */
diagnostic *job_report_verdict(const job_verdict *verdict, bool depends_on_order, treadle_error *error);

typedef struct job_comparison {
    double tolerance;        /* absolute or relative */
    const char *const *only; /* the resources to compare, ending in NULL; all where there are none */
    /* Hears of each that differs. The verdict is borrowed for as long as the first run lives. */
    void (*visit)(void *context, const job_verdict *difference);
    void *context;
    size_t compared_count, difference_count; /* so far */
} job_comparison;

/* Compares the resources and counters of one name that either run has written since they were last compared, by element
 * and field; an append buffer in any order. `wanted` is the first run's value and `got` the second's. */
void job_compare(job_run *first, job_run *second, job_comparison *how, treadle_error *error);

#endif

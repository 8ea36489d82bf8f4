/* plan.h: a job as it was read, before any shader has been looked at. */
#ifndef TREADLE_JOB_PLAN_H
#define TREADLE_JOB_PLAN_H

#include "job/job.h"
#include "job/keys.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define JOB_VERSION 1u
#define JOB_STEP_LIMIT UINT32_MAX
#define JOB_MIP_LIMIT 16u

/* ---- Resources -------------------------------------------------------------------------------------------------- */

typedef struct plan_fill {
    const node *field; /* NULL for the whole element */
    const node *place;
    data_fill how; /* without its seed */
} plan_fill;

/* Whether it is a buffer, a texture, a sampler or a constant is for the shaders to say. */
typedef struct plan_resource {
    const node *name;
    const node *value;
    bool has_count;
    uint64_t count;
    uint32_t size[3]; /* zeros where not given */
    uint32_t stride;
    treadle_format format;
    const node *reading; /* the type that a raw buffer is read as */

    job_numbers data;
    const char *file;
    ARRAY(plan_fill) fills;
    const node *seed;

    const node *counter;
    uint32_t mip_count, sample_count;
    const node *origin;
    bool has_sampler;
    treadle_sampler sampler;
} plan_resource;

plan_resource plan_read_resource(const job_reader *reader, const node *name, const node *value);

static inline bool plan_resource_has_contents(const plan_resource *resource)
{
    return resource->data.whole || resource->file || resource->fills.count;
}

/* ---- Actions: steps with their loops' variables filled in ------------------------------------------------------- */

typedef struct plan_stage {
    const node *shader; /* NULL for the job's */
    const node *entry;  /* NULL for the only kernel, or "main" */
} plan_stage;

typedef struct plan_binding {
    const node *variable;
    const node *resource; /* "Name" or "Name@mip" */
    uint64_t offset_bytes, size_bytes;
    uint32_t stride;
    treadle_format format;
} plan_binding;

typedef struct plan_attribute {
    plan_binding source; /* its variable is the semantic, and it may lack a resource */
    bool per_instance;
} plan_attribute;

typedef struct plan_setting {
    const node *name;
    bool is_raw;
    const char *file;
    job_numbers values;
    job_numbers steps; /* what each value advances by; none for a plain constant */
} plan_setting;

typedef struct plan_allowance {
    const char *kind, *resource;
} plan_allowance;

typedef ARRAY(plan_allowance) plan_allowances;

typedef struct plan_expectation {
    const node *subject;
    job_numbers values;
    const char *file;
    double tolerance;
    bool is_unordered;
    const node *rmse, *min, *max, *sum, *mean, *finite, *sorted; /* each is known to be of the right type */
} plan_expectation;

typedef struct plan_output {
    const node *subject;
    const node *place;
    const char *file;  /* NULL prints it */
    const node *range; /* or NULL: the two values that become black and white, or "auto" */
    double frames_per_second;
} plan_output;

typedef struct plan_action {
    job_section kind;
    const node *place;

    /* A dispatch has one stage, and a draw two. */
    plan_stage stages[2];
    uint32_t stage_count;
    const node *defines;
    ARRAY(plan_binding) bindings;
    ARRAY(plan_setting) settings;
    plan_allowances allowances;
    treadle_dispatch_options options;
    bool has_threads, has_groups;
    uint32_t counts[3];
    const node *indirect;
    uint64_t indirect_offset_bytes;
    treadle_draw_desc draw; /* without its handles */
    const node *target;
    plan_binding vertex_buffer, index_buffer; /* with no resource where there is none */
    ARRAY(plan_attribute) attributes;
    bool draws_all; /* of its indices or vertices */

    const node *from, *to; /* of a copy, or the two names of a swap */
    uint64_t from_offset_bytes, to_offset_bytes, size_bytes;
    const node *counters;
    ARRAY(plan_output) outputs;
    ARRAY(plan_expectation) expectations;
} plan_action;

/* Finds the kind of a step, and checks that its keys belong there. */
bool plan_read_step_kind(const job_reader *reader, const node *step, job_section *kind, const node **place);
plan_action *plan_read_action(const job_reader *reader, const node *step, job_section kind, const node *place);
plan_allowances plan_read_allowances(const job_reader *reader, const node *value);
/* `timeout` and `wave_size`, of a job or a step. */
treadle_dispatch_options plan_read_options(const job_reader *reader, const node *entries);
/* Checks `defines`, and gives its entries as a list of "NAME" and "NAME=VALUE". */
const node *plan_read_defines(const job_reader *reader, const node *value);

/* ---- The job ---------------------------------------------------------------------------------------------------- */

typedef struct plan_step plan_step;
typedef struct plan_variable plan_variable;

typedef ARRAY(plan_step) plan_steps;

struct plan_step {
    job_section kind;
    const node *source, *place;
    uint32_t index;
    const plan_action *action; /* NULL for a loop, and for a step that is read anew each time for its variables */
    plan_steps body;
};

struct job {
    arena memory;
    job_options options;
    document file; /* empty for a command line */

    treadle_device_desc device;
    const plan_variable *variables;
    uint32_t device_kinds; /* a bit for each that the job is for; 0 for any */
    const node *shader, *defines;
    ARRAY(const char *) include_folders; /* ends in NULL */
    treadle_language language;
    bool hlsl_2021, types_16bit;
    plan_allowances allowances;

    ARRAY(plan_resource) resources;
    plan_steps steps;
    uint32_t step_count;  /* in the file */
    uint64_t total_steps; /* as they run */
    bool has_draws;
};

/* Adds the command line's values and outputs to the job and, for a shader's path, the step that dispatches it. */
void plan_add_options(job *work, const job_reader *reader, const char *shader_path);
void plan_suggest_resource(const job *work, diagnostic *subject, const char *wanted);
void job_note_input(const job *work, const char *path);

/* ---- Walking through the loops ---------------------------------------------------------------------------------- */

typedef struct plan_frame {
    const plan_step *loop; /* NULL for the job itself */
    uint32_t next;
    uint64_t round, round_count;
    uint64_t weight; /* how many rounds this one stands for, counting those of the loops around it */
} plan_frame;

/* Start from {.work = ...}. */
typedef struct plan_walk {
    const job *work;
    bool is_survey; /* skips the rounds that would show nothing new, so that it is quick however long the job runs */
    plan_frame frames[DOCUMENT_NESTING_LIMIT / 2 + 1];
    uint32_t depth;
    uint64_t visit_count;
    const plan_step *step; /* the current one */
} plan_walk;

/* NULL at the end, and on failure. The action may live in the reader's arena. */
const plan_action *plan_walk_next(plan_walk *walk, const job_reader *reader);
/* " (round 3 of 100)", or "". */
const char *plan_walk_round_text(const plan_walk *walk, arena *memory);

struct plan_variable {
    const char *name;
    const node *value;
    const plan_variable *outer;
};

/* NULL where it is none of theirs. */
const node *plan_look_up(const plan_variable *variables, const char *name);
/* Reports a name that is none of theirs. */
const node *plan_find_variable(const job_reader *reader, const node *place, const char *name,
                               const plan_variable *variables);
/* The job's `vars`, with the command line's in their place. */
const plan_variable *plan_read_variables(const job_reader *reader, const node *entries, const char *const *overrides);
/* The value of the arithmetic that lies from `start` to `end` in the node's text, as text. NULL after reporting. */
const char *plan_evaluate(const job_reader *reader, const node *source, const char *start, const char *end,
                          const plan_variable *variables);

/* The tree with "$name" and "${arithmetic}" replaced throughout. What has no variable is shared. */
const node *plan_substitute(const job_reader *reader, const node *tree, const plan_variable *variables);
/* The same outside the steps, where a job with no `vars` may have dollar signs of its own. */
const node *plan_substitute_top(const job_reader *reader, const node *tree, const plan_variable *variables);

#endif

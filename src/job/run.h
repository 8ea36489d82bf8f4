/* run.h: a job on one device. job_start plans it before anything runs: a survey of the steps compiles the shaders
 * and learns what each resource is, and once those are made, each step is checked against them. */
#ifndef TREADLE_JOB_RUN_H
#define TREADLE_JOB_RUN_H

#include "base/map.h"
#include "base/text.h"
#include "data/file.h"
#include "job/plan.h"

typedef struct run_shader {
    treadle_shader *handle;
    const treadle_shader_info *info;
    uint64_t constant_serial; /* of the last constant that it has been offered */
    text bound_elements;      /* of arrays, by the last step's `bind`: names, each with its NUL */
} run_shader;

typedef enum run_role { ROLE_NONE, ROLE_BUFFER, ROLE_TEXTURE, ROLE_SAMPLER, ROLE_CONSTANT } run_role;

/* What `swap` exchanges. */
typedef struct run_contents {
    treadle_buffer *buffer;
    treadle_texture *texture;
    data_block block;    /* has bytes only where the device works in them */
    bool has_own_stride; /* from the job or from a struct, so that a shader with another one is wrong */
    bool has_counter;
    bool is_appended; /* only the elements below the counter mean anything */
    bool is_changed;  /* since job_compare last looked */
} run_contents;

typedef struct run_resource {
    const plan_resource *plan;
    run_role role;
    const treadle_resource_info *declaration; /* the one that gives its type; NULL where no shader has it */
    treadle_language language;                /* of that declaration */
    int rank;                                 /* how good that declaration is */
    bool is_named;                            /* by some step, rather than only matched by a shader's variable */
    bool is_addressed;                        /* so any kernel may write it */
    const treadle_resource_info *rival;       /* another reading of a heap that suits it as well */
    bool is_target, has_counter, is_appended;
    run_contents *contents, *first_contents; /* now, and before any swap */
} run_resource;

/* A constant's latest value. */
typedef struct run_constant {
    const char *name;
    node place;
    uint64_t serial;
    bool is_fixed; /* by the command line */
    bool is_raw, has_addresses;
    const char *file;
    treadle_value *values, *float_values; /* each number as a double takes it, and as a float does */
    uint32_t *words;
    uint32_t count, capacity;
} run_constant;

/* A resource that the current step can write. */
typedef struct run_written {
    run_contents *contents;
    uint32_t counter;
    bool has_counter; /* that job_mark has kept */
    treadle_buffer *buffer_copy;
    treadle_texture *texture_copy;
} run_written;

typedef struct run_link {
    run_resource *ends[2];
} run_link;

/* What a run keeps for each step of the file. */
typedef struct run_tally {
    uint64_t run_count;
    uint64_t warned_at; /* the run in which it warned of what an image loses, or 0 */
} run_tally;

/* A resource, or a part of one. */
typedef struct run_subject {
    const node *place;
    run_resource *resource;
    int mip;          /* -1 where not given */
    const char *rest; /* what follows the name and the level */
    bool is_counter, is_field;
    size_t first_element;
    data_block block; /* the part that is meant */
} run_subject;

/* One step, with what it names found and checked. */
typedef struct run_step {
    const plan_action *action;
    job_step_info info;
    run_shader *stages[2];
    treadle_kernel *kernel;
    treadle_buffer *arguments;
    treadle_texture *target;
    run_subject ends[2]; /* of a swap or a copy */
    uint64_t size_bytes; /* of a copy */
    ARRAY(run_written) written;
    ARRAY(data_block *) temporaries;
} run_step;

/* What each kind of step does. Only `execute` is sure to be there. */
typedef struct step_functions {
    void (*check)(job_run *run);   /* fills in the step, each time that it is reached */
    void (*foresee)(job_run *run); /* in planning, in place of executing: reports what would go wrong then */
    void (*execute)(job_run *run);
} step_functions;

/* vertices.c. What the second gives lives in the scratch memory. */
void run_survey_vertices(job_run *run);
void run_describe_vertices(job_run *run, treadle_draw_desc *desc);

extern const step_functions dispatch_step, draw_step, swap_step, counter_step, copy_step, save_step, expect_step;

typedef struct run_constants {
    ARRAY(run_constant *) list; /* in the order of their serials */
    map by_name;
    uint64_t serial;
} run_constants;

typedef struct run_outputs {
    map files; /* each that a step saves */
    ARRAY(data_animation *) animations;
    map animations_by_path;
    bool has_printed;
    bool are_off; /* see job_write_nothing */
} run_outputs;

struct job_run {
    const job *work;
    treadle_device *device;
    arena memory, scratch; /* the scratch lasts for one step */
    job_reader reader;     /* with the scratch, and the error of the call in progress */
    treadle_error *error;
    void (*guarded)(job_run *run); /* what that call does */
    void *context;

    ARRAY(run_shader *) shaders;
    map shaders_by_key, diagnostics;
    run_resource *resources; /* as many as the job has */
    map resources_by_name;
    size_t longest_name;
    ARRAY(run_link) links; /* between resources that are swapped or copied */

    plan_walk walk;
    run_step step;
    const treadle_record_desc *record;
    run_tally *tallies;
    run_constants constants;
    text allowed; /* what the device now lets pass: kinds and resources by turns, each with its NUL */
    run_outputs outputs;
    map verdict_tallies; /* by the place of an entry */
    ARRAY(job_verdict *) verdicts;
};

/* ---- run.c ------------------------------------------------------------------------------------------------------ */

/* Calls `work` with both arenas protected and with `error` and `context` as the run's.
 * Does nothing for NULL or after a failure. */
void run_guard(job_run *run, void (*work)(job_run *run), void *context, treadle_error *error);
/* A block that is released when the step ends. */
data_block *run_temporary(job_run *run);
treadle_location run_locate(const job_run *run, const node *place);
/* After a failure, ties the diagnostics from `first` on to a place in the job, which the library knows nothing of. */
void run_blame(job_run *run, size_t first, const node *place, const char *note);

/* ---- survey.c --------------------------------------------------------------------------------------------------- */

void run_survey_step(job_run *run);
/* Gives each resource its role, once every step has been surveyed. */
void run_settle_roles(job_run *run);

/* ---- shaders.c -------------------------------------------------------------------------------------------------- */

/* Sets the run's stages and kernel, compiling what is new. */
bool run_find_shaders(job_run *run);
/* Whether the current step's code can refer to the variable. */
bool run_step_uses(const job_run *run, const treadle_resource_info *variable);

/* A variable, or an element of an array of them, with what the current step gives it. */
typedef struct run_variable {
    const treadle_resource_info *info;
    const char *name;
    const plan_binding *binding; /* or NULL */
    run_resource *resource;      /* or NULL */
    int mip;                     /* -1 for every level */
} run_variable;

run_variable run_find_variable(job_run *run, const treadle_resource_info *info, const char *name,
                               const char *other_name);
/* Of an array, only the elements that the job names. */
void run_visit_variables(job_run *run, const run_shader *shader,
                         void (*visit)(job_run *run, const run_shader *shader, const run_variable *variable));
run_role run_role_of(const treadle_resource_info *variable);
/* Offers the names of every shader's variables and constants. */
const char *const *run_shader_names(job_run *run, bool constants_only);

/* ---- resources.c ------------------------------------------------------------------------------------------------ */

void run_create_resource(job_run *run, run_resource *resource);
void run_destroy_contents(run_contents *contents);
/* Stores the addresses among its `data`, once every resource is made. */
void run_store_addresses(job_run *run, const run_resource *resource);
/* Allocates the block for the numbers, and stores them. */
bool run_store_numbers(job_run *run, data_block *block, const job_numbers *numbers);
/* One mip level, or a buffer, without its bytes. */
data_block run_level_shape(const run_contents *contents, uint32_t mip);
/* The same with its bytes, until the step ends. */
data_block run_read_level(job_run *run, const run_contents *contents, uint32_t mip);

/* ---- subject.c: "Name", "Name@1", "Name[3].pos.x", "Name.counter" ----------------------------------------------- */

/* Finds the resource, and leaves the rest of the text unread. */
bool run_subject_find(job_run *run, const node *place, run_subject *subject);
/* The buffer that "Name.address" or "Name.address+16" names; NULL for a plain number. */
run_resource *run_addressed(job_run *run, const node *place);
/* As job_number_at, with addresses. */
treadle_value run_number_at(job_run *run, const job_numbers *numbers, uint32_t index, bool for_float);
/* For a place that takes a whole buffer or texture. */
run_resource *run_whole_resource(job_run *run, const node *place);
/* Reports a resource that is not of the role. ROLE_NONE asks for a buffer or a texture. */
bool run_require_role(job_run *run, const run_resource *resource, run_role role, const node *place);
/* Finds the part too, without its bytes. */
bool run_subject_shape(job_run *run, const node *place, run_subject *subject);
/* The same, and fetches its bytes. */
bool run_subject_read(job_run *run, const node *place, run_subject *subject);

/* ---- constants.c ------------------------------------------------------------------------------------------------ */

/* Starts again from the constants that stand among the resources. */
void run_reset_constants(job_run *run);
void run_check_settings(job_run *run);
void run_take_settings(job_run *run);
/* Gives the shader what has been set since it last ran. */
void run_apply_constants(job_run *run, run_shader *shader);
bool run_has_constant(const job_run *run, const char *name);

/* ---- save.c ----------------------------------------------------------------------------------------------------- */

/* Creates the file's folder if the job file names it, and warns of what an image loses. */
bool run_write_file(job_run *run, const run_subject *subject, const plan_output *output);
/* Writes the animations, unless `error` is NULL or holds a failure. */
void run_finish_outputs(job_run *run, treadle_error *error);

#endif

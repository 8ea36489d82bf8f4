/* run.h: a job on one device. job_start goes through the steps twice before any of them runs: the survey compiles the
 * shaders and learns what each resource is, and once those are made, the rehearsal holds every step to them. */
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
    bool is_target, has_counter, is_appended;
    run_contents *contents, *first_contents; /* now, and before any swap */
} run_resource;

/* A constant's latest value. */
typedef struct run_constant {
    const char *name;
    node place;
    uint64_t serial;
    bool is_fixed; /* by the command line */
    bool is_raw;
    const char *file;
    double *values, *float_values; /* each number as a double takes it, and as a float does */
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

struct job_run {
    const job *work;
    treadle_device *device;
    arena memory, scratch; /* the scratch lasts for one step */
    job_reader reader;     /* with the scratch, and the error of the call in progress */
    treadle_error *error;
    bool is_rehearsal, has_printed;

    ARRAY(run_shader *) shaders;
    map shaders_by_key;
    run_resource *resources; /* as many as the job has */
    map resources_by_name;
    ARRAY(run_link) links;           /* between resources that are swapped or copied */
    ARRAY(run_constant *) constants; /* in the order of their serials */
    map constants_by_name;
    uint64_t constant_serial;
    text allowed;                 /* what the device now lets pass: kinds and resources by turns, each with its NUL */
    map verdict_tallies;          /* by the place of an entry */
    map saved_files, diagnostics; /* sets of texts */
    run_tally *tallies;
    ARRAY(job_verdict *) verdicts;

    /* The current step. */
    plan_walk walk;
    const plan_action *action;
    job_step_info info;
    run_shader *stages[2];
    ARRAY(run_written) written;
    ARRAY(data_block *) temporaries;
};

/* ---- run.c ------------------------------------------------------------------------------------------------------ */

/* Calls `work` with both arenas protected and with `error` as the run's. Does nothing for NULL or after a failure. */
void run_guard(job_run *run, void (*work)(job_run *run, void *context), void *context, treadle_error *error);
/* Forgets the current step, with its scratch memory. */
void run_end_step(job_run *run);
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
const plan_binding *run_find_binding(const plan_action *action, const treadle_resource_info *variable);
/* What the current step gives the variable, or NULL. `mip` is -1 for every level. */
run_resource *run_resource_for(job_run *run, const treadle_resource_info *variable, int *mip);
run_role run_role_of(const treadle_resource_info *variable);
/* Offers the names of every shader's variables and constants. */
const char *const *run_shader_names(job_run *run, bool constants_only);

/* ---- resources.c ------------------------------------------------------------------------------------------------ */

void run_create_resource(job_run *run, run_resource *resource);
void run_destroy_contents(run_contents *contents);
/* Allocates the block for the numbers, and stores them. */
bool run_store_numbers(job_run *run, data_block *block, const job_numbers *numbers);
/* One mip level, or a buffer, without its bytes. */
data_block run_level_shape(const run_contents *contents, uint32_t mip);
/* The same with its bytes, until the step ends. */
data_block run_read_level(job_run *run, const run_contents *contents, uint32_t mip);

/* ---- subject.c: "Name", "Name@1", "Name[3].pos.x", "Name.counter" ----------------------------------------------- */

typedef struct run_subject {
    const node *place;
    run_resource *resource;
    int mip;          /* -1 where not given */
    const char *rest; /* what follows the name and the level */
    bool is_counter, is_field;
    size_t first_element;
    data_block block; /* the part that is meant */
} run_subject;

/* Finds the resource, and leaves the rest of the text unread. */
bool run_subject_find(job_run *run, const node *place, run_subject *subject);
/* For a place that takes a whole buffer or texture. */
run_resource *run_whole_resource(job_run *run, const node *place);
/* Reports a resource that is not of the role. ROLE_NONE asks for a buffer or a texture. */
bool run_require_role(job_run *run, const run_resource *resource, run_role role, const node *place);
/* Finds the part too, without its bytes. */
bool run_subject_shape(job_run *run, const node *place, run_subject *subject);
/* The same, and outside the rehearsal fetches its bytes. */
bool run_subject_read(job_run *run, const node *place, run_subject *subject);

/* ---- constants.c ------------------------------------------------------------------------------------------------ */

/* Starts again from the constants that stand among the resources. */
void run_reset_constants(job_run *run);
void run_take_settings(job_run *run);
/* Gives the shader what has been set since it last ran. */
void run_apply_constants(job_run *run, run_shader *shader);
bool run_has_constant(const job_run *run, const char *name);

/* ---- The steps. In the rehearsal, each checks what it can and changes nothing. ---------------------------------- */

void run_prepare_shaders(job_run *run);
void run_dispatch(job_run *run);
void run_draw(job_run *run);
void run_swap(job_run *run);
void run_set_counters(job_run *run);
void run_copy(job_run *run);
void run_save(job_run *run);
void run_expect(job_run *run);
/* Creates the file's folder if the job file names it, and warns of what an image loses. */
bool run_write_file(job_run *run, const run_subject *subject, const char *path, const node *place);

#endif

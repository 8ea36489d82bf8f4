/* compare.h: holds one block's values to another's, and records how they differ in a verdict. */
#ifndef TREADLE_JOB_COMPARE_H
#define TREADLE_JOB_COMPARE_H

#include "job/run.h"

typedef struct comparison {
    job_run *run;
    job_verdict *verdict;
    data_block wanted, got; /* with as many columns as each other */
    const char *name;       /* "Image@1": what comes before the element in a mismatch's place */
    size_t first_element;   /* where `got` starts in the resource */
    bool is_scalar;         /* a counter, which has no element to name */
    double tolerance;
    bool integers_are_absolute; /* a hash is not nearly right for being large */
    bool is_unordered;
    const job_numbers *spellings; /* of `wanted`, which tell a raw buffer's floats from its integers; or NULL */
    double squared_sum;           /* of the differences */
} comparison;

/* A verdict is made in the scratch memory. This copy lasts as long as the run. */
job_verdict *verdict_keep(job_run *run, const job_verdict *verdict);
/* Counts a scalar of `got` that is wrong, and keeps it if it is among the first. `rule` may be NULL. */
void comparison_add_mismatch(comparison *self, size_t scalar, treadle_value wanted, const char *rule,
                             treadle_value got);
bool comparison_is_close(const comparison *self, const data_column *column, treadle_value wanted, treadle_value got);
/* Compares the values, and gives the verdict a message if they differ. */
void comparison_run(comparison *self);

/* For each element of `got`, the element of `wanted` that it matches, or else one that nothing matches. */
const size_t *comparison_pair_elements(const comparison *self);

/* The texture as an image of `like`'s format would hold it, and `like` with only the channels that matter. */
data_block picture_of(job_run *run, const data_block *texture, data_block *like, data_file_kind kind);
/* Writes the wanted picture in dim grey, with what differs in red to yellow. Returns the file's name, or NULL. */
const char *picture_write_difference(const comparison *self, const char *wanted_path);

#endif

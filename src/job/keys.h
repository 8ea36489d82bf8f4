/* keys.h: the keys of a job file, where each belongs, and reading their values with errors that name the line. */
#ifndef TREADLE_JOB_KEYS_H
#define TREADLE_JOB_KEYS_H

#include "base/names.h"
#include "data/block.h"
#include "job/document.h"

/* Each kind of map: X(id, its name under "definitions" in the JSON Schema, its name in messages) */
#define JOB_SECTIONS(X)                                                                                                \
    X(DISPATCH, "dispatch", "a dispatch step")                                                                         \
    X(DRAW, "draw", "a draw step")                                                                                     \
    X(SWAP, "swap", "a swap step")                                                                                     \
    X(COUNTER, "counter", "a counter step")                                                                            \
    X(COPY, "copy", "a copy step")                                                                                     \
    X(SAVE, "save", "a save step")                                                                                     \
    X(EXPECT, "expect", "an expect step")                                                                              \
    X(REPEAT, "repeat", "a repeat loop")                                                                               \
    X(FOR, "for", "a for loop")                                                                                        \
    X(SET, "set", "a step that only sets constants")                                                                   \
    X(JOB, "job", "the top level of a job")                                                                            \
    X(RESOURCE, "resource", "a resource")                                                                              \
    X(RANDOM, "random", "a field's fill")                                                                              \
    X(VIEW, "view", "a binding")                                                                                       \
    X(ATTRIBUTE, "attribute", "an attribute")                                                                          \
    X(ARGUMENTS, "arguments", "'indirect'")                                                                            \
    X(RAMP, "ramp", "a constant that advances")                                                                        \
    X(STAGE, "stage", "a stage of a draw")                                                                             \
    X(TRANSFER, "transfer", "'copy'")                                                                                  \
    X(PROPERTIES, "properties", "an expectation")                                                                      \
    X(OUTPUT, "output", "a file to save")                                                                              \
    X(ALLOWANCE, "allowance", "an entry of 'allow'")

/* The first ones are the kinds of step, in the order of job_step_kind. */
typedef enum job_section {
#define X(id, definition, title) SECTION_##id,
    JOB_SECTIONS(X)
#undef X
} job_section;

#define IN(id) (1u << SECTION_##id)
#define IN_STEPS (IN(JOB) - 1)

typedef struct job_key {
    const char *name;
    uint32_t sections;
    const char *const *choices; /* the words that it takes, in the order of their enum and ending in NULL; or NULL */
} job_key;

/* NULL past the last one. */
const job_key *job_key_at(size_t index);

typedef struct job_reader {
    const document *file;
    arena *memory;
    treadle_error *error;
} job_reader;

/* Reports a fault in the job, unless there are very many already. */
diagnostic *job_fault(const job_reader *reader, const node *place, const char *format, ...) PRINTF_LIKE(3, 4);
/* Reports "`what` must be `wanted`", and what it is instead. */
diagnostic *job_fault_type(const job_reader *reader, const node *value, const char *what, const char *wanted);

/* Reports a value that is no map, and each key that belongs in none of the sections. */
bool job_check_keys(const job_reader *reader, const node *entries, uint32_t sections);

/* The value under a key and its name in messages, as the readers below take them. */
#define UNDER(entries, key) node_find(entries, key), key

/* These take NULL for a key that is not there. Then, and after reporting a wrong value, they give `otherwise`,
 * NULL, false or 0. `what` names the value in messages. */
const char *read_text(const job_reader *reader, const node *value, const char *what);
const char *read_path(const job_reader *reader, const node *value, const char *what); /* relative to the job file */
treadle_value read_value(const job_reader *reader, const node *value, const char *what);
double read_number(const job_reader *reader, const node *value, const char *what, double otherwise);
double read_amount(const job_reader *reader, const node *value, const char *what, double otherwise); /* 0 or more */
uint64_t read_whole(const job_reader *reader, const node *value, const char *what, uint64_t lowest, uint64_t highest);
bool read_flag(const job_reader *reader, const node *value, const char *what);
int read_choice(const job_reader *reader, const node *value, const char *key, int otherwise);
treadle_format read_format(const job_reader *reader, const node *value);
/* One number or four, of which `wanted` tells the user. */
bool read_color(const job_reader *reader, const node *value, const char *what, const char *wanted, float color[4]);
/* One to three whole numbers. The missing ones are 1. */
bool read_extent(const job_reader *reader, const node *value, const char *what, uint32_t lowest, uint32_t extent[3]);
/* A map from the user's own names; an empty one for NULL. */
const node *read_map(const job_reader *reader, const node *value, const char *what);
/* A list; one value stands for a list of itself. */
const node *read_list(const job_reader *reader, const node *value);

/* Numbers in lists of any depth, kept as nodes so that each can be blamed. "1,2,3" is a list too. */
typedef struct job_numbers {
    const node *whole;
    const node **items;
    uint32_t count, capacity;
    bool has_addresses;
} job_numbers;

job_numbers read_numbers(const job_reader *reader, const node *value, const char *what);
/* The same where "Name.address" may stand for a number. job_number_at gives 0 for it. */
job_numbers read_numbers_or_addresses(const job_reader *reader, const node *value, const char *what);
/* Where ".address" starts in "Name.address" or "Name.address+16"; otherwise NULL. */
const char *address_suffix(const char *spelling, uint64_t *offset_bytes);
treadle_value job_number_at(const job_numbers *numbers, uint32_t index, bool for_float);
/* Whether a text is a number, or numbers with commas between them. */
bool node_is_numeric(arena *memory, const node *value);

#endif

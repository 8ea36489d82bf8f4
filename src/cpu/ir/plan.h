/* plan.h: what the last passes decide, and the code generator obeys. The dump shows it all. */
#ifndef TREADLE_CPU_IR_PLAN_H
#define TREADLE_CPU_IR_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum { IR_MAX_ACCESS_WORDS = 32, IR_MAX_DENSE_WORDS = 16 };

/* How a batch makes an access. */
#define IR_WAYS(X)                                                                                                     \
    X(UNIFORM)    /* one scalar for each run of lanes */                                                               \
    X(DENSE)      /* wide moves and shuffles, for each run of lanes */                                                 \
    X(SWAPPED)    /* the same, of one block in another order: `id ^ k`, or `n - id` */                                 \
    X(ROW)        /* one vector of a local array */                                                                    \
    X(SELECTED)   /* a select for each of a local array's first `row_count` elements */                                \
    X(PERMUTED)   /* `row_count` vectors of a small plane, and permutes */                                             \
    X(PIECES)     /* each lane in turn, up to four words at a time */                                                  \
    X(GATHERED)   /* the processor's gather or scatter, or one short loop */                                           \
    X(BY_ADDRESS) /* one locked atomic for each different address */

/* What is tested for as the kernel runs, before a way that is slow. */
#define IR_GUESSES(X)                                                                                                  \
    X(NONE)                                                                                                            \
    X(NEARBY)      /* the lanes fall within two vectors, as clamped or scaled coordinates do */                        \
    X(CONSECUTIVE) /* they count up from lane 0 */                                                                     \
    X(PACKED)      /* those that are on count up, as in an append */

#define X(id) IR_WAY_##id,
typedef enum ir_way { IR_WAYS(X) } ir_way;
#undef X
#define X(id) IR_GUESS_##id,
typedef enum ir_guess { IR_GUESSES(X) } ir_guess;
#undef X

typedef struct ir_word {
    struct ir_node *node;
    uint32_t delta; /* elements past the access's first */
    uint32_t byte;  /* from the start of the first element */
} ir_word;

/* Shared by loads, or stores, that differ only by constants in their index and offset. */
typedef struct ir_access_plan {
    struct ir_node *leader; /* the first load or the last store, where all are made */
    ir_way way;
    ir_guess guess;
    uint32_t stride_bytes;   /* as the memory lies */
    uint32_t words_per_lane; /* where the way, or the guess, is dense */
    uint32_t row_count, last_delta;
    bool has_offset; /* one that `words` and a plane's start do not cover */
    bool prefetches;
    uint32_t word_count;
    ir_word *words; /* ascending */
} ir_access_plan;

/* How a later region gets a value. */
typedef enum ir_keeping { IR_NOT_KEPT, IR_RECOMPUTED, IR_SAVED } ir_keeping;

typedef struct ir_plan {
    ir_access_plan *access;
    uint32_t region;
    ir_keeping keeping;
    bool is_used;
    bool is_group_level;                /* it runs once for the group, outside the loops over batches */
    bool skips[2];                      /* a divergent if jumps over this arm when no lane takes it */
    const struct ir_node *thread_limit; /* of an if: a comparison that only the group's first threads pass */
} ir_plan;

#endif

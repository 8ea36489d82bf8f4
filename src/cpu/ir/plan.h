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
    X(SHUFFLED)   /* whole vectors of a plane, and shuffles that are the same for every batch */                       \
    X(PUSHED)     /* the lanes that are on, packed at a queue's end */                                                 \
    X(ROW)        /* one vector of a local array */                                                                    \
    X(SELECTED)   /* a select for each of a local array's first `row_count` elements */                                \
    X(PERMUTED)   /* `row_count` vectors of a small plane, and permutes */                                             \
    X(PIECES)     /* each lane in turn, up to eight words at a time */                                                 \
    X(GATHERED)   /* the processor's gather or scatter, or one short loop */                                           \
    X(LOGGED)     /* atomics whose results go unused are noted, and made many at a time */                             \
    X(BY_ADDRESS) /* one locked atomic for each different address */                                                   \
    X(BY_ELEMENT) /* one plain update for each of `row_count` counters */

/* What is tested for as the kernel runs, before a way that is slow. */
#define IR_GUESSES(X)                                                                                                  \
    X(NONE)                                                                                                            \
    X(NEARBY)      /* the lanes fall within two vectors, as clamped or scaled coordinates do */                        \
    X(TWO_ROWS)    /* or near either lane 0 or the last, as a slanted line through a texture does */                   \
    X(WINDOW)      /* they fall within `row_count` vectors, from `window_margin` bytes before lane 0 */                \
    X(CONSECUTIVE) /* they count up within each run */                                                                 \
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

#define IR_NO_PLACE UINT32_MAX

/* A lane's element is its batch's start and its own place, which is IR_NO_PLACE if it is never on. */
typedef struct ir_shuffle {
    const uint32_t *places;
    const int32_t *starts; /* by batch; NULL where they are `start + step * batch` */
    int32_t start, step;
    bool fits_idle_batches; /* so it is safe with no lane on */
} ir_shuffle;

/* Shared by loads, or stores, that differ only by constants in their index and offset. */
typedef struct ir_access_plan {
    struct ir_node *leader; /* the first load or the last store, where all are made */
    ir_way way;
    ir_guess guess;
    const ir_shuffle *shuffle;
    uint32_t stride_bytes;   /* as the memory lies */
    uint32_t words_per_lane; /* where the way, or the guess, is dense */
    uint32_t run;            /* of lanes that are sure, or guessed, to keep to the index's step */
    uint32_t row_count, last_delta, window_margin;
    uint32_t slide;  /* a plane's load is cut from two vectors that start so many words before it, as others are */
    bool has_offset; /* one that `words` and a plane's start do not cover */
    bool prefetches;
    uint32_t word_count;
    ir_word *words; /* ascending */
} ir_access_plan;

/* How a later region gets a value. The last two come from `table`, in every region. */
typedef enum ir_keeping { IR_NOT_KEPT, IR_RECOMPUTED, IR_SAVED, IR_TABULATED, IR_SAME_IN_EVERY_BATCH } ir_keeping;

/* What is known of a float, if it is no NaN. Not negative rules out -0, and positive rules out denormals. */
typedef enum ir_sign { IR_ANY_SIGN, IR_NOT_NEGATIVE, IR_POSITIVE } ir_sign;

/* Which lanes a SET writes. */
#define IR_BLENDS(X)                                                                                                   \
    X(ANY)         /* those that are on, and any that a later way out will set again */                                \
    X(IMPLIED)     /* none, since they hold the value already */                                                       \
    X(WHOLE)       /* all, since it has in the others what they hold */                                                \
    X(MASKED)      /* just those that are on */                                                                        \
    X(WHERE_TRUE)  /* those of them for which a SELECT takes its first value, since they hold its second */            \
    X(WHERE_FALSE) /* or the other way round */

#define X(id) IR_BLEND_##id,
typedef enum ir_blend { IR_BLENDS(X) } ir_blend;
#undef X

typedef struct ir_plan {
    ir_access_plan *access;
    uint32_t region;
    ir_keeping keeping;
    ir_sign sign;          /* of an RSQRT's argument */
    const uint32_t *table; /* a word for each thread of the group */
    ir_blend blend;
    bool is_early; /* a SET is made in front of its if, for the lanes that go on too */
    bool is_used;
    bool is_group_level; /* it runs once for the group, outside the loops over batches */
    bool skips[2];       /* a divergent if jumps over this arm when no lane takes it */
    bool runs_on;        /* what follows an if that loses lanes is safe with none, and soon tests for that */
    const struct ir_node *thread_limit; /* of an if: a comparison that only the group's first threads pass */
} ir_plan;

#endif

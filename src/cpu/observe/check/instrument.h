/* instrument.h: what the parts of the instrumentation pass share. */
#ifndef TREADLE_CPU_OBSERVE_INSTRUMENT_H
#define TREADLE_CPU_OBSERVE_INSTRUMENT_H

#include "cpu/observe/check/gates.h"
#include "cpu/observe/check/screen.h"

/* What travels beside a value. NULL is a token of zero, or the blame of a value that the kernel only copied. */
typedef struct value_shadow {
    ir_node *token, *blame;
    ir_node *inherited;         /* of plain arithmetic: the blame of its operands */
    const ir_node *texel;       /* of a texel's word or channel: the mark of its load */
    uint32_t site;              /* of a load or an UNDEFINED */
    struct gated_load *waiting; /* at a gate */
    bool is_plain;              /* a sum or product, which shares its blame with the others on its line */
    bool is_instrumented;       /* a load, along with an earlier word of its element */
    bool has_alignment_test;    /* a raw buffer's word index */
    bool claims;                /* for the screen: an access after which the word is its thread's alone */
} value_shadow;

typedef struct variable_shadow {
    ir_variable *token, *blame;
    uint32_t unplaced_site; /* a SITE_VARIABLE that waits for the variable's first use */
} variable_shadow;

typedef struct memory_shadow {
    ir_memory *tokens, *blames;
    bool is_written_in_parts; /* else the screen keeps one tag for each element of groupshared memory */
} memory_shadow;

/* Accesses to consecutive words of one element. */
typedef struct access_run {
    ir_node *words[SITE_MAX_WORDS];
    uint32_t count;
} access_run;

enum { ACCESS_MAX_ARGUMENTS = ACCESS_VALUES + SITE_MAX_WORDS + 2 * SITE_MAX_BOUNDS };

typedef struct access_hook {
    const access_run *run;
    const ir_node *first;
    ir_memory *memory;
    check_site site;
    ir_node *args[ACCESS_MAX_ARGUMENTS];
    uint32_t arg_count;
} access_hook;

/* What a kernel does to a binding that it writes. */
typedef struct binding_use {
    const ir_node *first, *atomic; /* the first access, and the first of that kind */
    bool is_own;                   /* every access has the first one's index, which no two threads share */
    bool varies;                   /* not every access stores the same constant */
    bool has_loads, has_claims, has_atomics, has_mixed_units;
    bool has_owners, has_flags; /* the tables that it needs */
} binding_use;

typedef struct screen_builder {
    bool is_fresh, counts_arrivals;
    binding_use *uses;
    ir_variable *is_suspect, *has_written, *signs, *claim_count, *barrier_count, *era;
    ir_memory *arrivals, *doubt;
    uint32_t next_filled_sign;
} screen_builder;

/* The tables go by the ids of what the importer made. */
typedef struct instrumenter {
    const treadle_device_desc *options;
    check_kernel *kernel;
    ir_builder b;
    flow facts;
    const gate *gates;
    value_shadow *values;
    variable_shadow *variables;
    memory_shadow *memories;
    map operations;       /* from a location and a name to a SITE_OPERATION */
    ir_node *watched;     /* SITE_START's result */
    access_run stores;    /* held back until the last of their run */
    const ir_node *texel; /* the mark of the texel that is about to be stored */
    const ir_node *outer_loop;
    const ir_node *recent_loads[16]; /* a ring of those that may race */
    uint32_t load_count;
    const ir_node *recent_stores[16]; /* likewise, since the last barrier, fence or start of a loop */
    uint32_t store_count;
    uint32_t fences, barriers;
    bool reads_atomics;
    bool has_weak_tokens, has_device_fence, observes_device;
    screen_builder screen; /* where the kernel's `screen` is set */
} instrumenter;

/* instrument.c. A site takes the builder's location. */
uint32_t add_site(instrumenter *in, const check_site *site);
/* As observe_hook. In the screen, the thread becomes suspect where the hook would be called, and the result is NULL. */
ir_node *add_hook(instrumenter *in, ir_node *condition, uint32_t site, ir_node *const *args, uint32_t arg_count);
ir_node *is_zero(instrumenter *in, ir_node *value);
ir_node *or_zero(instrumenter *in, ir_node *shadow);
/* The greater of two tokens or blames, either of which may be NULL. */
ir_node *greater(instrumenter *in, ir_node *a, ir_node *b);
/* What a WAVE_FIRST, a reduction or a prefix makes of its operand's token or blame, which may be NULL. */
ir_node *across_wave(instrumenter *in, const ir_node *node, ir_node *shadow);
bool on_same_line(const ir_node *a, const ir_node *b);

/* instrument_access.c. The builder stands in front of the node. */
void instrument_access(instrumenter *in, ir_node *node);
void instrument_gate(instrumenter *in, const ir_node *node);
void instrument_clear(instrumenter *in, const ir_node *node);
ir_node *find_next_word(const instrumenter *in, const ir_node *word);
bool is_write_back(const instrumenter *in, const ir_node *store);
const memory_shadow *find_twins(instrumenter *in, const ir_memory *memory);
/* Stores `value` to a word's twin, or with NULL, loads it. */
ir_node *access_twin(instrumenter *in, const access_hook *hook, ir_memory *twin, uint32_t word, ir_node *value);
void note_texel_load(instrumenter *in, const ir_node *mark); /* before any node is instrumented */

/* instrument_undefined.c and instrument_non_finite.c. To follow a node, the builder stands behind it. */
void follow_undefined(instrumenter *in, ir_node *node);
void report_undefined(instrumenter *in, ir_node *token, const char *use, const ir_memory *memory, bool is_index);
void follow_non_finite(instrumenter *in, ir_node *node);
void report_non_finite(instrumenter *in, const access_run *stores, ir_node *inside);

/* screen_survey.c. The second is true in the threads for which a binding_use's `is_own` holds. */
void screen_survey(instrumenter *in);
ir_node *screen_is_own_index(instrumenter *in, const ir_node *index);
bool screen_is_own_in_group(instrumenter *in, const ir_node *index);
bool screen_is_same_for_all(const flow *facts, const ir_node *node);

/* instrument_screen.c. A NULL condition always holds. */
void screen_begin(instrumenter *in);
void screen_suspect(instrumenter *in, ir_node *condition);
void screen_raise(instrumenter *in, ir_node *condition, uint32_t sign);
void screen_access(instrumenter *in, const access_hook *hook);
void screen_barrier(instrumenter *in, ir_node *barrier);
void screen_end(instrumenter *in);

#endif

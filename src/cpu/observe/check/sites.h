/* sites.h: what the instrumentation tells the run time about each hook, and the words that pass between the two. */
#ifndef TREADLE_CPU_OBSERVE_SITES_H
#define TREADLE_CPU_OBSERVE_SITES_H

#include "cpu/ir/hazards.h"
#include "cpu/observe/check/check.h"

enum { SITE_MAX_WORDS = 8, SITE_MAX_BOUNDS = 4 };

/* Each comment gives the hook's arguments. */
typedef enum site_kind {
    SITE_START,      /* none; returns watch_bit for each binding whose loads need their hook */
    SITE_ACCESS,     /* see access_argument; a load or atomic of device memory returns a token */
    SITE_GATED_LOAD, /* index, offset and inside, of a load that is now known to be used; see gates.h */
    SITE_UNWRITTEN,  /* the same, for a groupshared, local or table word that was never stored; returns a token */
    SITE_ADDRESS,    /* a byte address that is not a multiple of 4 */
    SITE_USE,        /* a token, whose value reached `text` */
    SITE_NON_FINITE, /* index, offset, then a blame and a float for each word that is stored */
    SITE_GUARD,      /* none; a comparison would have stopped the thread after the last one along `axis` */
    SITE_DEPARTURE,  /* none; these threads take a way that may lead past a barrier */
    SITE_ARRIVAL,    /* none; these threads are at a barrier */
    SITE_BARRIER,    /* none, and no lanes */
    SITE_FENCE,      /* none */
    SITE_HAZARD,     /* the operands that its message shows; returns a token. One that shows none has no hook */
    SITE_UNIFORM,    /* an index into the array of resources `text` */
    SITE_VARIABLE,   /* no hook: the origin of a variable, `text`, that has no value yet */
    SITE_IDLE_LANE,  /* no hook: the origin of what is read from a lane that is not active */
    SITE_OPERATION,  /* no hook: `text` may make a NaN or an infinity */
} site_kind;

/* A store's values follow these, and then an index and a length for each bound. */
typedef enum access_argument { ACCESS_INDEX, ACCESS_OFFSET, ACCESS_INSIDE, ACCESS_VALUES } access_argument;

/* A token travels beside a value that is undefined, and is zero beside any other. It holds the number of an origin
 * (a site, or past the sites, an event), and below that, a bit for each word of the load that it stands for.
 * Where tokens meet, the greater wins, so their rank comes first. */
enum { TOKEN_WORD_BITS = SITE_MAX_WORDS, TOKEN_WORDS = (1 << TOKEN_WORD_BITS) - 1 };

/* The first three do not outlive a comparison. */
typedef enum token_rank {
    TOKEN_INEXACT = 1 << 28, /* counts only in an index */
    TOKEN_WRAPPED = 2 << 28, /* only in a store, */
    TOKEN_NAN = 3 << 28,     /* as does this, which min and max remove too */
    TOKEN_HARMLESS = 4 << 28,
    TOKEN_ERROR = 5 << 28,
    TOKEN_RANKS = 7 << 28,
} token_rank;

typedef struct hazard_info {
    diagnostic_kind kind;
    token_rank rank;
    const char *deed; /* what the thread does, with %s for each operand that is shown */
    const char *help;
} hazard_info;

const hazard_info *hazard_get_info(ir_hazard hazard);

/* The first word has the highest bit, so it is the one that gets named. */
static inline uint32_t token_word_bit(uint32_t word)
{
    return 1u << (TOKEN_WORD_BITS - 1 - word);
}

/* A blame travels beside a float. It is zero while that is finite, else the operation's site, or this. */
#define BLAME_INPUT UINT32_MAX

typedef struct check_site {
    site_kind kind;
    const ir_location *location;
    const ir_node *outer_loop; /* only to be compared */
    const char *text;
    uint32_t arg_count;
    uint32_t fences; /* ir_fence flags */
    uint32_t axis;
    ir_hazard hazard;
    const treadle_scalar *scalars; /* of a hazard's arguments */
    bool is_index;                 /* a use */

    /* An access to `word_count` consecutive units. */
    ir_op op;
    const ir_memory *memory;
    ir_node *choice; /* where the memory is chosen: the hook's last argument, which `arg_count` leaves out */
    uint32_t word_count, bound_count;
    uint32_t write_back_words; /* a bit for each word that is stored just as it was loaded from the same place */
    uint32_t updated_load;     /* for a store, the site of a recent load of the same element */
    bool is_gated;             /* so races are left to its SITE_GATED_LOAD */
    uint32_t channels;         /* a bit for each that a texel's load uses, or its store changes; 0 if unknown */
    bool is_behind_operator;   /* a load that only `?:`, `&&` or `||` guards, which HLSL evaluates all the same */
    bool is_exchange;          /* an atomic that leaves nothing of the old value, */
    bool only_reads;           /* or all of it */
    bool clears;               /* see FLOW_CLEARS */
    bool peeks;                /* see FLOW_PEEKS */
    bool polls;                /* see FLOW_POLLS */
    bool is_reread;            /* a load of what its thread has just stored */
    bool feeds_shared;         /* a load whose value goes into groupshared memory */
    bool is_observed;          /* an atomic's result is used */
    bool is_sampled;           /* so it is never out of bounds */
    bool uses_counter;         /* the index came from a hidden counter */
    bool uses_id;              /* the index came from the dispatch id */
    bool is_shifted;           /* and the host can move it */
} check_site;

typedef struct check_kernel {
    const program_kernel *source;
    const ir_kernel *code;
    ARRAY(check_site) sites;
    uint32_t memory_count; /* the kernel's own; shadows follow them */
    bool fences_device;    /* it has a fence that other groups can rely on */
    bool has_grid_stride;  /* a loop shares the work out among however many threads there are */
    uint32_t hand_overs;   /* the ir_fence flags of the memory that its atomics could hand over */
    bool may_give_up;      /* a loop that polls also counts */
    bool takes_turns;      /* it uses what an atomic returns, which depends on the order in which waves run */
    bool groups_meet;      /* and what a group does may depend on which others have run */
    screen_mode screen_mode;
    struct screen_plan *screen; /* NULL where it has hooks */
} check_kernel;

void *check_instrument(ir_kernel *kernel, const program_kernel *source, const treadle_device_desc *options);

static inline uint32_t watch_bit(uint32_t binding)
{
    return 1u << binding % 32;
}

/* NULL outside the device space. */
static inline const program_binding *memory_binding(const check_kernel *kernel, const ir_memory *memory)
{
    return memory->space == IR_SPACE_DEVICE ? &kernel->source->bindings[memory->binding] : NULL;
}

/* A buffer's or texture's contents, as opposed to constants, a counter, or memory of the kernel's own. */
static inline bool memory_is_resource(const check_kernel *kernel, const ir_memory *memory)
{
    const program_binding *binding = memory_binding(kernel, memory);
    return binding && binding->role != BINDING_COUNTER && binding->resource->kind != TREADLE_RESOURCE_CONSTANTS;
}

static inline bool memory_is(const check_kernel *kernel, const ir_memory *memory, treadle_resource_kind kind)
{
    return memory_is_resource(kernel, memory) && memory_binding(kernel, memory)->resource->kind == kind;
}

/* Whether what Direct3D defines, and other APIs do not, can be relied on. */
static inline bool runs_as_direct3d(const treadle_device_desc *options, const program_kernel *source)
{
    return source_is_hlsl(source) && options->profile != TREADLE_PROFILE_GLES31 &&
           options->profile != TREADLE_PROFILE_VULKAN;
}

static inline bool kernel_is_hlsl(const check_kernel *kernel)
{
    return source_is_hlsl(kernel->source);
}

#endif

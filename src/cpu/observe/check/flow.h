/* flow.h: what can be told of a kernel's values before it is instrumented, whatever order its code runs in. */
#ifndef TREADLE_CPU_OBSERVE_FLOW_H
#define TREADLE_CPU_OBSERVE_FLOW_H

#include "cpu/observe/check/sites.h"

typedef enum flow_flag {
    FLOW_FROM_X =
        1, /* integer arithmetic or conversions of the dispatch id or the group id; Y and Z are the next bits */
    FLOW_FROM_ID = 7,
    FLOW_FROM_COUNTER = 8,
    FLOW_COMPUTED = 16,       /* may be the result of floating-point arithmetic */
    FLOW_LIVE = 32,           /* may reach a branch or an effect */
    FLOW_HOLDS_BARRIER = 64,  /* a block, loop or if */
    FLOW_UNOPPOSED = 128,     /* a groupshared access that meets none but its like between barriers */
    FLOW_FROM_CONSTANT = 256, /* integer arithmetic of what the host set */
    FLOW_SHIFTED = 512,       /* an id with such a value added, so other dispatches may cover other parts */
    FLOW_FEEDS_SHARED = 1024, /* may go into a store to groupshared memory */
    FLOW_STEERS = 2048,       /* may reach a branch */
    FLOW_ACCUMULATED = 4096,  /* a memory that an atomic changes by a value: adds to, say */
    FLOW_OBSERVED = 8192,     /* a memory in which an atomic's result is used */
    FLOW_CLEARS = 16384, /* an atomic that sets such an accumulated memory to a constant, with no look at it before */
    FLOW_POLLS = 32768,  /* an access in a loop, which a branch waits on, to a resource that other groups may change */
    FLOW_STORED = 1 << 16, /* may go into the value of a store to a resource */
    FLOW_PEEKS = 1 << 17,  /* a look at accumulated memory that is stored as if it were the final value */
} flow_flag;

typedef struct flow_facts {
    uint32_t flags;
    bool has_many_sources;
    const ir_node *source; /* the one node that a variable ever holds a copy of */
} flow_facts;

/* Each table goes by id. */
typedef struct flow {
    const check_kernel *kernel;
    flow_facts *nodes, *variables, *memories;
    bool has_changed;
    bool elects;       /* a branch depends on what an atomic returns, as one that finds the last group does */
    bool counts_trips; /* a variable that a branch depends on is stepped in a loop that polls, which may thus give up */
} flow;

flow flow_analyse(const check_kernel *kernel);
bool flow_may_part_at_barrier(const ir_kernel *code); /* divergence.c */
void flow_find_unopposed(flow *facts);                /* intervals.c */
/* Whether an atomic leaves nothing of the old value, or all of it. */
bool atomic_is_exchange(const ir_node *atomic);
bool atomic_only_reads(const ir_node *atomic);
bool flow_needs_arguments(const flow *facts, const ir_node *node);
/* The node that this one is a copy of, through variables and bit casts, or else itself. */
const ir_node *flow_source(const flow *facts, const ir_node *node);
/* Whether the two are spelled alike, once copies are seen through. */
bool flow_same_value(const flow *facts, const ir_node *a, const ir_node *b);
/* Whether they are sure to be equal, wherever a thread sees both. */
bool flow_is_equal(const ir_node *a, const ir_node *b);

static inline bool flow_has(const flow *facts, const ir_node *node, flow_flag flag)
{
    return (facts->nodes[node->id].flags & flag) != 0;
}

#endif

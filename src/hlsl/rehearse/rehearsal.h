/* rehearsal.h: what the files of the rehearsal share.
 *
 * It walks a kernel once, into each call, and keeps what is certain of each value: that it is a constant, that it is
 * known only when the kernel runs, or that it differs within a group. Of the rest, such as the counter of a loop that
 * a compiler may unroll, nothing is said. So it misses some faults, and invents none. */
#ifndef TREADLE_HLSL_REHEARSE_REHEARSAL_H
#define TREADLE_HLSL_REHEARSE_REHEARSAL_H

#include "hlsl/check/typing.h"

enum { EVERY_COMPONENT = 0xFFFF };

static inline unsigned components_in(const hlsl_type *type)
{
    return (1U << MIN(type->scalar_count, 16)) - 1;
}

typedef struct fact {
    hlsl_expr *constant;
    const hlsl_variable *resource;
    unsigned varying;   /* a bit for each component that differs between the threads of a group */
    unsigned undefined; /* likewise, for those that nothing has written */
    bool is_dynamic;    /* for a resource: which one it is */
} fact;

/* What a variable holds. */
typedef struct cell {
    fact content;
    unsigned written; /* a bit for each component that some path has written */
    int counter_step;
} cell;

typedef struct change {
    cell *target;
    fact before;
} change;

/* The ways out of the loop, switch or function that is being walked. */
typedef struct exits {
    bool is_taken, is_doubtful, is_varying;
} exits;

typedef struct rehearsal {
    hlsl_parser *p; /* with no tokens: for folding and for errors */
    map cells;
    ARRAY(change) changes; /* since the outermost branch began */
    uint32_t steps, depth;
    uint32_t open_branches, doubtful_branches, varying_branches, flattened_branches;
    uint32_t branches_outside; /* the present function */
    bool is_reachable, has_indexed, has_returned_early;
    exits breaks, continues, returns;
    fact result;
} rehearsal;

/* ---- values.c ---- */

cell *rehearsal_cell(rehearsal *r, const hlsl_variable *variable);
/* False once the kernel has proved too large to finish. Call rehearsal_leave only after true. */
bool rehearsal_enter(rehearsal *r);
void rehearsal_leave(rehearsal *r);
bool rehearsal_has_given_up(const rehearsal *r);
fact rehearse_expression(rehearsal *r, const hlsl_expr *expr);
/* Of the variables that it assigns, only what is not constant stays known. */
void rehearsal_forget_assigned(rehearsal *r, const hlsl_expr *expr, bool become_dynamic);

/* ---- flow.c ---- */

/* Code between these two may or may not run. */
uint32_t rehearsal_begin_branch(rehearsal *r, fact condition);
void rehearsal_end_branch(rehearsal *r, fact condition, uint32_t mark);
/* Its parameters have their values. */
fact rehearse_body(rehearsal *r, const hlsl_function *function);

/* ---- verdicts.c ---- */

void judge_operation(rehearsal *r, const hlsl_expr *expr, const fact *operands);
void judge_store(rehearsal *r, const hlsl_expr *target, fact content, bool has_dynamic_component);
void judge_return(rehearsal *r, const hlsl_function *function);

#endif

/* passes.h: from imported IR to IR that the code generator can turn into vector code. */
#ifndef TREADLE_CPU_PASSES_PASSES_H
#define TREADLE_CPU_PASSES_PASSES_H

#include "cpu/ir/ir.h"
#include "cpu/target.h"

/* How rows lie in the dispatch. */
typedef struct ir_axes {
    uint32_t lane_axis;  /* has changed places with x, in the kernel's ids and its group size */
    uint32_t block_rows; /* best run side by side, since their accesses share cache lines; 0 or 1 is none */
} ir_axes;

static inline uint32_t ir_swapped_axis(uint32_t axis, uint32_t lane_axis)
{
    return axis == lane_axis ? 0 : axis ? axis : lane_axis;
}

/* How threads are dealt to the lanes of a batch. */
typedef struct ir_lanes {
    uint32_t width;
    bool along_rows;    /* lanes follow SV_DispatchThreadID.x across groups, not SV_GroupIndex inside one */
    uint32_t row_count; /* along rows, a batch may be a tile of several; otherwise 1 */
    ir_axes axes;
} ir_lanes;

typedef struct ir_pipeline_options {
    const cpu_target *target;
    uint32_t gathered_words; /* see cpu_gathered_words */
    bool is_observed;        /* so its batches are the same on every processor */
    bool keeps_groups;       /* run group by group even where rows would do */
    uint32_t draft_threads;  /* those of the dispatch, if a draft may serve it; else 0 */
    /* Optional: sees the kernel after each pass. */
    void (*watch)(void *context, ir_kernel *kernel, const char *pass);
    void *watch_context;
} ir_pipeline_options;

/* Runs every pass, and leaves the kernel simplified, analysed and planned, with uniform control flow around each
 * barrier. */
ir_lanes ir_run_pipeline(ir_kernel *kernel, const ir_pipeline_options *options);

/* Those that return a bool tell whether another round of simplifying could gain from them. */
bool ir_can_run_along_rows(ir_kernel *kernel);
void ir_lower_inputs(ir_kernel *kernel, bool along_rows);
void ir_guard_rows(ir_kernel *kernel); /* a row's last batch may reach past the dispatch */
ir_axes ir_choose_axes(ir_kernel *kernel);
void ir_structure(ir_kernel *kernel);
/* Unrolling adds at most `*unroll_budget` nodes, and takes them off it. */
bool ir_simplify(ir_kernel *kernel, uint32_t *unroll_budget);
void ir_sweep(ir_kernel *kernel);
bool ir_promote_locals(ir_kernel *kernel);
bool ir_roll_stores(ir_kernel *kernel);
bool ir_unroll_tiles(ir_kernel *kernel);
bool ir_order_pairs(ir_kernel *kernel);
void ir_analyse(ir_kernel *kernel, ir_lanes lanes);
ir_lanes ir_choose_lanes(ir_kernel *kernel, const ir_pipeline_options *options, bool along_rows);
void ir_hoist_loads(ir_kernel *kernel);
bool ir_has_direct_walks(ir_kernel *kernel);
bool ir_has_appends(ir_kernel *kernel);
bool ir_has_packable_loop(ir_kernel *kernel);
/* These need the analysis, and spoil it. */
bool ir_apply_ranges(ir_kernel *kernel);
bool ir_predicate_barriers(ir_kernel *kernel, ir_lanes lanes);
bool ir_keep_elements(ir_kernel *kernel);
bool ir_pair_gathers(ir_kernel *kernel);
bool ir_split_exits(ir_kernel *kernel);
bool ir_walk_in_lockstep(ir_kernel *kernel);
bool ir_strip_loops(ir_kernel *kernel);
bool ir_version_interior(ir_kernel *kernel, ir_lanes lanes);
/* The same, for a kernel that runs along rows. Each call changes one place. */
bool ir_pack_loop(ir_kernel *kernel, ir_lanes lanes, const cpu_target *target);
bool ir_pool_append(ir_kernel *kernel);
/* These need the analysis and each other, in this order, and fill in the plan. So do those of threads.h. */
void ir_plan_regions(ir_kernel *kernel, ir_lanes lanes);
struct thread_table;
void ir_plan_accesses(struct thread_table *threads, const ir_pipeline_options *options);
void ir_plan_blends(ir_kernel *kernel);
void ir_plan_branches(ir_kernel *kernel);
void ir_plan_signs(ir_kernel *kernel);

uint32_t ir_count_draft_threads(const ir_kernel *kernel); /* the most for which a draft pays */
bool ir_is_unlikely(const ir_node *node);                 /* it lies in the second arm of an IR_IF_LIKELY */
uint32_t ir_count_nodes(ir_list *list);
/* About how many operations the analysed list becomes, with so many vectors to a batch. */
uint32_t ir_weigh(ir_list *list, uint32_t vector_count);
/* The most times that the loop's body can start, or 0 where that is unknown or over `limit`. `resolve` gives what a
 * value from outside the loop, or a variable that is read at its head, stands for on entry; it may return NULL. */
uint32_t ir_count_trips(const ir_node *loop, uint32_t limit, const ir_node *(*resolve)(void *context, const ir_node *),
                        void *context);

#endif

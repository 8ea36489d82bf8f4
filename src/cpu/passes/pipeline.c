/* pipeline.c: the order of the passes. */
#include <assert.h>

#include "cpu/passes/threads.h"

enum {
    MAX_ROUNDS = 8,
    MAX_QUEUES = 3,
    UNROLL_BUDGET = 6000,
    SMALL_NODES = 1400,
    COMPACT_NODES = 4000,
};

typedef struct pipeline {
    ir_kernel *kernel;
    const ir_pipeline_options *options;
    uint32_t unroll_budget;
} pipeline;

static void watch(const pipeline *p, const char *pass)
{
    if (p->options->watch)
        p->options->watch(p->options->watch_context, p->kernel, pass);
    assert(!ir_verify(p->kernel) && "TREADLE_DUMP names the pass and the fault");
}

static void simplify_until_stable(pipeline *p)
{
    bool changed = true;
    for (uint32_t round = 1; changed; round++) {
        bool is_last = round == MAX_ROUNDS;
        ir_structure(p->kernel);
        watch(p, "structure");
        changed = ir_simplify(p->kernel, is_last ? &(uint32_t){0} : &p->unroll_budget);
        watch(p, "simplify");
        ir_sweep(p->kernel);
        watch(p, "sweep");
        changed = !is_last && (ir_promote_locals(p->kernel) || changed);
    }
}

static void count_node(ir_node *node, void *count)
{
    *(uint32_t *)count += node->op != IR_GET && node->op != IR_SET;
}

uint32_t ir_count_nodes(ir_list *list)
{
    uint32_t count = 0;
    ir_walk(list, count_node, &count);
    return count;
}

static void weigh_node(ir_node *node, void *counts)
{
    if (node->op != IR_GET && node->op != IR_SET && node->op != IR_BITCAST)
        ((uint32_t *)
             counts)[node->facts.spread == IR_VARYING && !node->body && !node->has_barrier && !node->plan.table]++;
}

uint32_t ir_weigh(ir_list *list, uint32_t vector_count)
{
    uint32_t counts[2] = {0};
    ir_walk(list, weigh_node, counts);
    return counts[0] + counts[1] * MAX(1, vector_count);
}

static void reshape(pipeline *p, bool changed, const char *pass)
{
    if (!changed)
        return;
    watch(p, pass);
    simplify_until_stable(p);
}

static void refine(pipeline *p, ir_lanes lanes, bool changed, const char *pass)
{
    reshape(p, changed, pass);
    if (changed)
        ir_analyse(p->kernel, lanes);
}

/* These make the code faster and longer. */
static void rework_accesses_and_loops(pipeline *p, ir_lanes lanes)
{
    ir_kernel *kernel = p->kernel;
    const ir_pipeline_options *options = p->options;
    ir_hoist_loads(kernel);
    refine(p, lanes, !options->is_observed && lanes.width <= 32 && ir_walk_in_lockstep(kernel), "lockstep");
    refine(p, lanes, ir_strip_loops(kernel), "strips");
    bool may_pool = lanes.along_rows && !options->is_observed;
    for (uint32_t i = 0;
         may_pool && options->target->isa <= CPU_AVX2 && i < MAX_QUEUES && ir_pack_loop(kernel, lanes, options->target);
         i++)
        refine(p, lanes, true, "packing");
    refine(p, lanes, !kernel->pool_size && ir_version_interior(kernel, lanes), "interior");
    refine(p, lanes, !options->is_observed && ir_pair_gathers(kernel), "pairs");
    for (uint32_t i = 0; may_pool && i < MAX_QUEUES && ir_pool_append(kernel); i++)
        refine(p, lanes, true, "appends");
}

ir_lanes ir_run_pipeline(ir_kernel *kernel, const ir_pipeline_options *options)
{
    pipeline p = {kernel, options, UNROLL_BUDGET};
    watch(&p, "import");
    ir_find_written(kernel);

    bool along_rows = !options->keeps_groups && ir_can_run_along_rows(kernel);
    ir_lower_inputs(kernel, along_rows);
    watch(&p, "inputs");
    simplify_until_stable(&p);

    reshape(&p, ir_roll_stores(kernel), "roll");
    reshape(&p, !along_rows && ir_unroll_tiles(kernel), "tiles");
    uint32_t draft_threads = options->draft_threads ? ir_count_draft_threads(kernel) : 0;
    kernel->draft_threads = options->draft_threads <= draft_threads ? draft_threads : 0;
    bool is_draft = kernel->draft_threads > 0;
    reshape(&p, !along_rows && !is_draft && ir_order_pairs(kernel), "swaps");
    ir_axes axes = along_rows ? ir_choose_axes(kernel) : (ir_axes){0};
    reshape(&p, axes.lane_axis != 0, "axes");

    ir_lanes lanes = ir_choose_lanes(kernel, options, along_rows);
    lanes.axes = axes;
    ir_analyse(kernel, lanes);
    refine(&p, lanes, ir_apply_ranges(kernel), "ranges");
    refine(&p, lanes, !options->is_observed && ir_keep_elements(kernel), "elements");
    while (ir_predicate_barriers(kernel, lanes))
        refine(&p, lanes, true, "barriers");
    refine(&p, lanes, !kernel->wave_size && ir_split_exits(kernel), "exits");
    if (!is_draft)
        rework_accesses_and_loops(&p, lanes);

    thread_table threads = threads_tabulate(kernel, lanes);
    ir_plan_clearing(&threads);
    if (!options->is_observed && !kernel->hooks_barriers && !kernel->shuffles_batches && ir_merge_regions(&threads))
        ir_analyse(kernel, lanes);
    ir_plan_tables(&threads);

    uint32_t size = ir_weigh(kernel->body, lanes.width / options->target->lane_count);
    kernel->is_small = size <= SMALL_NODES && !is_draft;
    kernel->is_compact = size > COMPACT_NODES || is_draft;
    ir_plan_regions(kernel, lanes);
    ir_plan_accesses(&threads, options);
    ir_plan_blends(kernel);
    ir_plan_branches(kernel);
    ir_plan_signs(kernel);
    watch(&p, "final");
    return lanes;
}

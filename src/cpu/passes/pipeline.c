/* pipeline.c: the order of the passes, and the choice of lanes. */
#include "cpu/passes/passes.h"

enum {
    MAX_ROUNDS = 6,
    UNROLL_BUDGET = 6000,
    PAIRED_KERNEL_NODES = 500, /* past this, twice the lanes would spill more than they hide */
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

typedef struct survey {
    bool has_loop, has_slow_access;
} survey;

static void survey_node(ir_node *node, void *context)
{
    survey *found = context;
    found->has_loop |= node->op == IR_LOOP;
    found->has_slow_access |= node->op == IR_HOOK || node->op == IR_BARRIER ||
                              (ir_is_access(node) && node->args[IR_INDEX]->facts.spread == IR_VARYING);
}

/* A small loop of arithmetic waits on its own results, so two batches at once take little longer than one. */
static bool gains_from_pairing(ir_kernel *kernel)
{
    survey found = {0};
    ir_walk(kernel->body, survey_node, &found);
    return found.has_loop && !found.has_slow_access && ir_count_nodes(kernel->body) <= PAIRED_KERNEL_NODES;
}

static uint32_t choose_width(const pipeline *p, bool along_rows)
{
    if (p->kernel->wave_size)
        return p->kernel->wave_size;
    ir_lanes lanes = {p->options->native_width, along_rows};
    if (along_rows && p->options->may_pair_batches) {
        ir_analyse(p->kernel, lanes);
        return gains_from_pairing(p->kernel) ? 2 * lanes.width : lanes.width;
    }
    while (!along_rows && lanes.width > 4 && lanes.width / 2 >= ir_thread_count(p->kernel))
        lanes.width /= 2;
    return lanes.width;
}

static void refine(pipeline *p, ir_lanes lanes, bool changed, const char *pass)
{
    if (!changed)
        return;
    watch(p, pass);
    simplify_until_stable(p);
    ir_analyse(p->kernel, lanes);
}

ir_lanes ir_run_pipeline(ir_kernel *kernel, const ir_pipeline_options *options)
{
    pipeline p = {kernel, options, UNROLL_BUDGET};
    watch(&p, "import");
    ir_find_written(kernel);

    ir_lanes lanes = {.along_rows = !options->keeps_groups && ir_can_run_along_rows(kernel)};
    ir_lower_inputs(kernel, lanes.along_rows);
    simplify_until_stable(&p);

    lanes.width = choose_width(&p, lanes.along_rows);
    ir_analyse(kernel, lanes);
    refine(&p, lanes, ir_apply_ranges(kernel), "ranges");
    while (ir_predicate_barriers(kernel, lanes))
        refine(&p, lanes, true, "barriers");
    refine(&p, lanes, ir_version_interior(kernel, lanes), "interior");
    watch(&p, "final");
    return lanes;
}

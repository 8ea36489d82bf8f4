/* lanes.c: chooses how many threads make a batch, and in what shape.
 * A long chain of arithmetic waits on its own results, so two or four vectors at once take little longer than one. */
#include "cpu/passes/passes.h"

enum {
    LONG_CHAIN = 14,         /* operations that each need the last */
    PAIRED_LOOP_NODES = 300, /* past these, more lanes would spill more than they hide */
    PAIRED_KERNEL_NODES = 1200,
    QUADRUPLED_LOOP_NODES = 40,
    QUADRUPLED_KERNEL_NODES = 200,
    COUNTING_KERNEL_NODES = 300,
    FEW_COUNTERS = 16,
    FULL_REGISTER_FILE_WIDTH = 16, /* narrower targets have half the registers */
    TILE_WIDTH = 8,
    OBSERVED_WIDTH = 16,
};

typedef struct survey {
    uint32_t *chains; /* by node */
    uint32_t longest_chain;
    uint32_t loop_nodes; /* of the largest innermost loop */
    bool along_rows, has_divergent_loop, has_slow_access, has_gather, has_counter;
} survey;

static void find_loop(ir_node *node, void *has_loop)
{
    *(bool *)has_loop |= node->op == IR_LOOP;
}

static void survey_loop(survey *found, ir_node *loop)
{
    bool has_inner_loop = false;
    ir_walk(loop->body, find_loop, &has_inner_loop);
    uint32_t size = has_inner_loop || loop->has_barrier ? 0 : ir_count_nodes(loop->body);
    found->loop_nodes = MAX(found->loop_nodes, size);
    found->has_divergent_loop |= loop->facts.spread == IR_VARYING;
}

static bool is_in_loop(const ir_node *node)
{
    while (node && node->op != IR_LOOP)
        node = node->list->parent;
    return node != NULL;
}

static void survey_node(ir_node *node, void *context)
{
    survey *found = context;
    const ir_facts *index = ir_is_access(node) ? &node->args[IR_INDEX]->facts : NULL;
    /* In a loop, a smooth index is mostly a clamped one, which ir_version_interior makes contiguous. */
    bool is_scattered =
        index && index->spread == IR_VARYING && !(found->along_rows && index->is_smooth && is_in_loop(node));
    found->has_slow_access |= node->op == IR_HOOK || node->op == IR_ATOMIC || (is_scattered && node->op != IR_LOAD);
    found->has_gather |= is_scattered;
    found->has_counter |= node->op == IR_ATOMIC && node->memory->space == IR_SPACE_DEVICE &&
                          (index->spread <= IR_SAME_IN_GROUP || index->high < FEW_COUNTERS);
    if (node->op == IR_LOOP)
        survey_loop(found, node);
    if (!ir_op_has(node->op, IR_TRAIT_PURE) || node->facts.spread != IR_VARYING)
        return;
    uint32_t chain = 0;
    for (uint32_t i = 0; i < node->arg_count; i++)
        chain = MAX(chain, found->chains[node->args[i]->id]);
    chain += ir_op_has(node->op, IR_TRAIT_SLOW) ? 6 : node->type == IR_F32 && node->op != IR_BITCAST;
    found->chains[node->id] = chain;
    found->longest_chain = MAX(found->longest_chain, chain);
}

static uint32_t vectors_per_batch(const survey *found, uint32_t node_count, uint32_t native_width)
{
    /* Each batch takes a counter's cache line from another processor, which costs more than a small kernel does. */
    if (found->has_counter && found->along_rows && !found->has_divergent_loop && node_count <= COUNTING_KERNEL_NODES)
        return 4;
    bool waits = found->loop_nodes || found->longest_chain >= LONG_CHAIN;
    if (!waits || found->has_slow_access || found->loop_nodes > PAIRED_LOOP_NODES || node_count > PAIRED_KERNEL_NODES)
        return 1;
    if (found->has_gather) /* where lanes idle, their loads cost as much as the others' */
        return found->has_divergent_loop ? 1 : 2;
    bool is_tiny =
        found->loop_nodes && found->loop_nodes <= QUADRUPLED_LOOP_NODES && node_count <= QUADRUPLED_KERNEL_NODES;
    return is_tiny && !found->has_divergent_loop && native_width >= FULL_REGISTER_FILE_WIDTH ? 4 : 2;
}

ir_lanes ir_choose_lanes(ir_kernel *kernel, const ir_pipeline_options *options, bool along_rows)
{
    const uint32_t *size = kernel->group_size;
    ir_lanes lanes = {kernel->wave_size      ? kernel->wave_size
                      : options->is_observed ? OBSERVED_WIDTH
                                             : options->target->lane_count,
                      along_rows, .row_count = 1};
    if (kernel->wave_size)
        return lanes;
    if (!along_rows && ir_thread_count(kernel) <= lanes.width) {
        while (lanes.width > 4 && lanes.width / 2 >= ir_thread_count(kernel))
            lanes.width /= 2;
        return lanes;
    }

    survey found = {.chains = ARENA_ARRAY(kernel->memory, uint32_t, kernel->node_count), .along_rows = along_rows};
    ir_analyse(kernel, lanes);
    ir_walk(kernel->body, survey_node, &found);
    uint32_t vector_count = options->target->isa <= CPU_AVX2 && !options->is_observed
                                ? vectors_per_batch(&found, ir_count_nodes(kernel->body), lanes.width)
                                : 1;
    while (!along_rows && vector_count > 1 && size[0] % (vector_count * lanes.width))
        vector_count /= 2;
    lanes.width *= vector_count;

    /* Threads in a tile of an image leave a loop closer together than those along a line. */
    uint32_t row_count = lanes.width / TILE_WIDTH;
    if (along_rows && found.has_divergent_loop && row_count > 1 && size[0] % TILE_WIDTH == 0 &&
        size[1] % row_count == 0)
        lanes.row_count = row_count;
    return lanes;
}

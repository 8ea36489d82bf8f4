/* lanes.c: chooses how many threads make a batch, and in what shape.
 * A long chain of arithmetic waits on its own results, so two or four vectors at once take little longer than one. */
#include "cpu/passes/loops.h"
#include "cpu/passes/threads.h"

enum {
    LONG_CHAIN = 40,         /* cycles */
    WINDOW_OPERATIONS = 100, /* that a processor looks ahead, and so can overlap with a chain */
    PAIRED_LOOP_NODES = 300, /* past these, more lanes would spill more than they hide, or take long to compile */
    PAIRED_WEIGHT = 2400,
    QUADRUPLED_WEIGHT = 1500,
    QUADRUPLED_REGISTERS = 6,
    SPILLING_CHAIN = 50,
    SCALAR_SHARE = 3,
    STRIP_WEIGHT = 16, /* of a word from a row for each thread, which takes registers to transpose */
    SHUFFLE_WEIGHT = 4,
    GUARDING_IFS = 2, /* the edges of a dispatch or an image, which few batches straddle */
    MANY_BARRIERS = 3,
    COUNTING_KERNEL_NODES = 300,
    FEW_COUNTERS = 16,
    TILE_WIDTH = 8,
    OBSERVED_WIDTH = 16,
};

/* Cycles until a value is ready: from the start of its loop's trip, and from a value that the last trip left. */
typedef struct wait {
    uint32_t chain, recurrence;
    uint32_t last_loop; /* that has used it */
} wait;

typedef struct survey {
    thread_table threads;
    wait *waits, longest; /* by node */
    uint32_t weight;      /* the operations that each vector adds */
    uint32_t loop_nodes;  /* of the largest innermost loop */
    uint32_t loop_start;  /* the current loop's id; ir_simplify gives what comes before it lower ones */
    uint32_t live_count;  /* vectors that stay in registers round a loop */
    uint32_t moved_words, barrier_count;
    bool along_rows, has_divergent_loop, has_slow_access, has_counter, has_exchange, has_rough_exchange;
    bool loop_waits;   /* that loop would leave the processor idle even with two vectors */
    bool follows_rows; /* something gains from a batch's staying within a row of its group */
} survey;

static void find_loop(ir_node *node, void *has_loop)
{
    *(bool *)has_loop |= node->op == IR_LOOP;
}

/* Returns its latency. */
static uint32_t survey_access(survey *found, const ir_node *node)
{
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    found->moved_words += node->memory->space == IR_SPACE_DEVICE && index->spread >= IR_AFFINE;
    if (node->memory->space == IR_SPACE_SHARED && node->op != IR_ATOMIC &&
        threads_know(&found->threads, node->args[IR_INDEX])) {
        bool is_rough = !index->is_smooth || index->step > 1;
        found->has_exchange = true;
        found->has_rough_exchange |= is_rough;
        found->weight += is_rough ? SHUFFLE_WEIGHT : 1;
        return 0;
    }
    /* A smooth index is mostly a clamped one, which ir_version_interior makes contiguous; unless a loop steers it. */
    bool is_scattered = index->spread == IR_VARYING && index->run < TILE_WIDTH;
    if (is_scattered && node->op == IR_LOAD && found->along_rows && index->is_smooth &&
        !found->waits[node->args[IR_INDEX]->id].recurrence) {
        found->weight += GATHER_OPERATIONS / 4;
        return node->memory->element_bytes > node->memory->stride_bytes ? GATHER_LATENCY : 0; /* it is sampled */
    }
    found->has_slow_access |=
        node->op == IR_ATOMIC || (is_scattered && node->op != IR_LOAD && !ir_is_fixed(node->memory));
    found->follows_rows |= is_scattered && index->is_smooth;
    found->has_counter |= node->op == IR_ATOMIC && node->memory->space == IR_SPACE_DEVICE &&
                          (index->spread <= IR_SAME_IN_GROUP || index->high < FEW_COUNTERS);
    uint64_t lane_bytes = (uint64_t)MIN(index->step, 0 - index->step) * node->memory->stride_bytes;
    if (found->loop_start && index->spread == IR_AFFINE && lane_bytes > 4ULL * IR_MAX_DENSE_WORDS)
        found->weight += STRIP_WEIGHT;
    found->weight +=
        is_scattered ? GATHER_OPERATIONS / (node->memory->element_bytes > 4 ? 4U : 1) : index->spread >= IR_AFFINE;
    return is_scattered ? GATHER_LATENCY : 0;
}

static void survey_operation(survey *found, const ir_node *node)
{
    uint32_t latency = ir_is_access(node) ? survey_access(found, node) : 0;
    if (node->facts.spread != IR_VARYING || threads_know(&found->threads, node))
        return;
    if (ir_op_has(node->op, IR_TRAIT_PURE) && node->op != IR_BITCAST) {
        found->weight++;
        latency = ir_op_has(node->op, IR_TRAIT_SLOW)                         ? SLOW_LATENCY
                  : ir_op_has(node->op, IR_TRAIT_REAL) || node->op == IR_MUL ? 3
                                                                             : 2;
    }
    wait *own = &found->waits[node->id];
    own->recurrence = node->op == IR_GET;
    found->live_count += node->op == IR_GET && node->variable->is_carried;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        wait *arg = &found->waits[node->args[i]->id];
        if (node->args[i]->id < found->loop_start) {
            found->live_count += node->args[i]->facts.spread == IR_VARYING && arg->last_loop != found->loop_start;
            arg->last_loop = found->loop_start;
            own->chain = MAX(own->chain, latency);
            continue;
        }
        own->chain = MAX(own->chain, arg->chain + latency);
        own->recurrence = MAX(own->recurrence, arg->recurrence ? arg->recurrence + latency : 0);
    }
    found->longest.chain = MAX(found->longest.chain, own->chain);
    found->longest.recurrence = MAX(found->longest.recurrence, own->recurrence);
}

static void survey_list(survey *found, ir_list *list);

static void survey_loop(survey *found, ir_node *loop)
{
    survey outside = *found;
    found->longest = (wait){0};
    found->loop_start = loop->id;
    survey_list(found, loop->body);
    found->loop_start = outside.loop_start;
    bool has_inner_loop = false;
    ir_walk(loop->body, find_loop, &has_inner_loop);
    uint32_t size = has_inner_loop || loop->has_barrier ? 0 : ir_count_nodes(loop->body),
             weight = found->weight - outside.weight;
    if (size > found->loop_nodes) {
        uint32_t exposed = found->longest.chain * MIN(weight, WINDOW_OPERATIONS) / WINDOW_OPERATIONS;
        found->loop_nodes = size;
        bool is_mostly_scalar = size >= SCALAR_SHARE * weight; /* which more vectors share out */
        /* A long chain that loads no vectors hides the spills of a few more values. */
        bool may_spill = found->longest.chain >= SPILLING_CHAIN && found->moved_words == outside.moved_words;
        uint32_t most_live = MAX(QUADRUPLED_REGISTERS, may_spill ? weight / 4 : 0);
        found->loop_waits =
            (MAX(exposed, found->longest.recurrence) * OPERATIONS_A_CYCLE >= weight || is_mostly_scalar) &&
            found->live_count - outside.live_count <= most_live;
    }
    found->longest.chain = MAX(found->longest.chain, outside.longest.chain);
    found->has_divergent_loop |= loop->facts.spread == IR_VARYING;
    found->follows_rows |= loop->facts.spread == IR_SAME_IN_BATCH && loop_find_counter(loop).step > 1;
}

static void survey_list(survey *found, ir_list *list)
{
    IR_FOR_EACH (node, list) {
        found->has_slow_access |= node->op == IR_HOOK;
        found->barrier_count += node->op == IR_BARRIER;
        if (node->op == IR_LOOP) {
            survey_loop(found, node);
            continue;
        }
        if (!node->body)
            survey_operation(found, node);
        IR_FOR_EACH_ARM (arm, node)
            survey_list(found, arm);
    }
}

static uint32_t vectors_per_batch(const survey *found, ir_kernel *kernel)
{
    /* Each batch takes a counter's cache line from another processor, which costs more than a small kernel does. */
    if (found->has_counter && found->along_rows && !ir_has_appends(kernel) && !found->has_divergent_loop &&
        ir_count_nodes(kernel->body) <= COUNTING_KERNEL_NODES)
        return 4;
    bool has_stages = found->has_exchange && found->barrier_count >= MANY_BARRIERS;
    bool waits = found->loop_nodes || found->longest.chain >= LONG_CHAIN || has_stages;
    if (!waits || found->has_slow_access || found->loop_nodes > PAIRED_LOOP_NODES || 2 * found->weight > PAIRED_WEIGHT)
        return 1;
    /* The trips of a walk do not wait for each other, and the more lanes it has, the more of them idle. */
    if (found->has_divergent_loop && ir_has_direct_walks(kernel))
        return 1;
    bool is_packed = found->along_rows && ir_has_packable_loop(kernel); /* and then has a width of its own */
    bool is_one_chain = !found->loop_nodes && 3 * found->longest.chain >= 2 * found->weight &&
                        found->moved_words <= QUADRUPLED_REGISTERS;
    bool wants_more = (found->loop_waits && !is_packed) || is_one_chain || (has_stages && !found->has_rough_exchange);
    return wants_more && 4 * found->weight <= QUADRUPLED_WEIGHT ? 4 : 2;
}

static void count_branch(ir_node *node, void *count)
{
    *(uint32_t *)count += node->op == IR_IF && node->facts.spread == IR_VARYING;
}

/* A choice that 32 neighbouring threads share, as of a tile's material, is a plain branch only in so many lanes. */
static uint32_t count_divergent_ifs(ir_kernel *kernel, ir_lanes lanes, uint32_t vector_count)
{
    uint32_t count = 0;
    lanes.width *= vector_count;
    if (vector_count > 1)
        ir_analyse(kernel, lanes);
    ir_walk(kernel->body, count_branch, &count);
    return count;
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

    if (kernel->draft_threads)
        return lanes;

    survey found = {threads_tabulate(kernel, lanes), .waits = ARENA_ARRAY(kernel->memory, wait, kernel->node_count),
                    .along_rows = along_rows};
    ir_analyse(kernel, lanes);
    ir_hoist_loads(kernel);
    survey_list(&found, kernel->body);
    uint32_t vector_count =
        options->target->isa <= CPU_AVX2 && !options->is_observed ? vectors_per_batch(&found, kernel) : 1;
    while (!along_rows && vector_count > 1 &&
           (found.follows_rows ? size[0] : ir_thread_count(kernel)) % (vector_count * lanes.width))
        vector_count /= 2;
    uint32_t if_count = along_rows && vector_count > 1 ? count_divergent_ifs(kernel, lanes, 1) : 0;
    while (along_rows && vector_count > 1 && count_divergent_ifs(kernel, lanes, vector_count) > if_count + GUARDING_IFS)
        vector_count /= 2;
    lanes.width *= vector_count;

    /* Threads in a tile of an image leave a loop closer together than those along a line. */
    uint32_t row_count = lanes.width / TILE_WIDTH;
    if (along_rows && found.has_divergent_loop && row_count > 1 && size[0] % TILE_WIDTH == 0 &&
        size[1] % row_count == 0)
        lanes.row_count = row_count;
    return lanes;
}

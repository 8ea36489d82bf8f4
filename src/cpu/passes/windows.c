/* windows.c: guesses whether a vector's lanes load from within a few vectors' worth of bytes, as when four threads
 * share each block of a quantised row. It works the address out for the first threads, with 0 for whatever is added to
 * all of them. The code tests the guess, so a wrong one costs only time. */
#include "cpu/passes/windows.h"

enum { SAMPLE_LANES = 64, MAX_DEPTH = 40, MAX_ROWS = 4 };

static const uint32_t zeros[SAMPLE_LANES], unknown[1];

static bool is_added_to_all(const ir_node *sum, uint32_t argument)
{
    return (sum->op == IR_ADD || sum->op == IR_SUB) && ir_is_uniform(sum->args[argument]);
}

/* The first value of a loop's variable that moves by the same step in every lane; else NULL. */
static const ir_node *find_start(const ir_node *get)
{
    const ir_variable *variable = get->variable;
    if (!variable->is_carried)
        return NULL;
    for (const ir_node *set = variable->owner->body->last; set && set->op == IR_SET; set = set->previous) {
        const ir_node *next = set->args[0];
        while (set->variable == variable && next != get) {
            if (!is_added_to_all(next, 1) && !(next->op == IR_ADD && is_added_to_all(next, 0)))
                return NULL;
            next = next->args[!is_added_to_all(next, 1)];
        }
    }
    for (const ir_node *set = variable->owner->previous; set && set->op == IR_SET; set = set->previous) {
        if (set->variable == variable)
            return set->args[0];
    }
    return NULL;
}

static const uint32_t *sample(window_finder *finder, const ir_node *node, uint32_t depth);

static const uint32_t *compute(window_finder *finder, const ir_node *node, uint32_t depth)
{
    const ir_node *start = node->op == IR_GET ? find_start(node) : NULL;
    if (start)
        return sample(finder, start, depth + 1);
    bool is_id = node->op == IR_INPUT && node->facts.spread == IR_AFFINE;
    if (!is_id && (!ir_op_has(node->op, IR_TRAIT_PURE) || !node->arg_count || node->type == IR_F64))
        return NULL;
    const uint32_t *args[3] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const ir_node *arg = node->args[i];
        if (arg->op != IR_CONSTANT &&
            ((ir_is_uniform(arg) && !is_added_to_all(node, i)) || !(args[i] = sample(finder, arg, depth + 1))))
            return NULL;
    }
    uint32_t *values = ARENA_ARRAY(finder->kernel->memory, uint32_t, SAMPLE_LANES);
    for (uint32_t lane = 0; lane < SAMPLE_LANES; lane++) {
        uint64_t bits[3] = {0};
        for (uint32_t i = 0; i < node->arg_count; i++)
            bits[i] = args[i] ? args[i][lane] : node->args[i]->bits;
        values[lane] = is_id ? lane : (uint32_t)ir_evaluate(node->op, node->type, node->args[0]->type, bits);
    }
    return values;
}

/* NULL where there is no telling. */
static const uint32_t *sample(window_finder *finder, const ir_node *node, uint32_t depth)
{
    if (ir_is_uniform(node))
        return zeros;
    const uint32_t **known = &finder->samples[node->id];
    if (!*known && (depth == MAX_DEPTH || !(*known = compute(finder, node, depth))))
        *known = unknown;
    return *known == unknown ? NULL : *known;
}

window_finder windows_begin(ir_kernel *kernel, const cpu_target *target)
{
    return (window_finder){kernel, target, ARENA_ARRAY(kernel->memory, const uint32_t *, kernel->node_count)};
}

bool windows_plan(window_finder *finder, ir_access_plan *plan)
{
    const ir_node *load = plan->leader;
    const uint32_t *index = sample(finder, load->args[IR_INDEX], 0), *offset = sample(finder, load->args[IR_OFFSET], 0);
    uint32_t lane_count = finder->target->lane_count, row_bytes = 4 * lane_count;
    int64_t below = 0, above = 0;
    if (!index || !offset)
        return false;
    for (uint32_t lane = 0; lane < MIN(SAMPLE_LANES, MAX(ir_thread_count(finder->kernel), lane_count)); lane++) {
        uint32_t first = lane - lane % lane_count;
        int64_t distance = (int64_t)(int32_t)(index[lane] - index[first]) * plan->stride_bytes +
                           (int32_t)(offset[lane] - offset[first]);
        below = MAX(below, -distance);
        above = MAX(above, distance);
    }
    /* The window starts at a whole word. */
    int64_t needed = below + above + plan->words[plan->word_count - 1].byte - plan->words[0].byte + 4 +
                     (load->memory->unit_bytes < 4 ? 3 : 0);
    bool permutes_pairs = finder->target->isa == CPU_AVX512;
    uint32_t row_count = permutes_pairs ? 2 : 1, most = permutes_pairs || plan->word_count == 1 ? MAX_ROWS : 2;
    while (row_count < most && (int64_t)row_count * row_bytes < needed)
        row_count *= 2;
    if ((int64_t)row_count * row_bytes < needed)
        return false;
    plan->guess = IR_GUESS_WINDOW;
    plan->row_count = row_count;
    plan->window_margin = (uint32_t)below;
    return true;
}

/* pairs.c: gathers two neighbouring words at once where an index is clamped or wrapped, as in a filter's taps.
 * The second index is nearly always the first or the next. Lanes for which it is neither load for themselves. */
#include "cpu/passes/passes.h"

enum { LOOKBACK_NODES = 200, MAX_DEPTH = 8, MAX_KERNEL_NODES = 2000 };

typedef struct pairer {
    ir_kernel *kernel;
    ir_node **replacements;
    bool *is_paired;
    uint32_t node_count;
    bool changed;
} pairer;

static bool is_one_more(const ir_node *x, const ir_node *y)
{
    uint32_t low, high;
    return ir_split_sum(x, &low) == ir_split_sum(y, &high) && high - low == 1;
}

/* Whether y is made as x is, but for one term that is greater by one. */
static bool is_mostly_next(const ir_node *x, const ir_node *y, uint32_t depth)
{
    if (is_one_more(x, y))
        return true;
    bool keeps_steps = x->op == IR_ADD || x->op == IR_SELECT || x->op == IR_AND || x->op == IR_UREM ||
                       x->op == IR_SREM || ir_op_has(x->op, IR_TRAIT_PICK);
    if (!depth || x == y || x->op != y->op || !keeps_steps)
        return false;
    ir_node *const *a = x->args + (x->op == IR_SELECT), *const *b = y->args + (x->op == IR_SELECT);
    for (uint32_t i = 0; i < 4; i++) {
        if (a[i % 2] == b[i / 2])
            return is_mostly_next(a[1 - i % 2], b[1 - i / 2], depth - 1);
    }
    return x->op == IR_SELECT && is_mostly_next(a[1], b[1], depth - 1);
}

static bool is_lone_gather(const pairer *p, const ir_node *node)
{
    const ir_memory *memory = node->memory;
    return node->op == IR_LOAD && node->id < p->node_count && !p->is_paired[node->id] &&
           memory->space == IR_SPACE_DEVICE && !memory->is_written && !memory->is_coherent && !memory->is_chosen &&
           memory->stride_bytes == 4 && memory->element_bytes == 4 && memory->unit_bytes == 4 &&
           ir_is_constant(node->args[IR_OFFSET], 0) && node->args[IR_INDEX]->facts.run == 1;
}

static void pair(pairer *p, ir_node *first, ir_node *second)
{
    ir_builder b = {p->kernel, first->list, first->next, second->location};
    ir_node *next_index = ir_binary(&b, IR_ADD, first->args[IR_INDEX], ir_int(&b, 1));
    ir_node *next = ir_copy(&b, first, (ir_node *[]){next_index, first->args[IR_OFFSET], first->args[IR_ENABLE]});

    b.before = second;
    ir_node *distance = ir_binary(&b, IR_SUB, second->args[IR_INDEX], first->args[IR_INDEX]);
    ir_node *word = ir_ternary(&b, IR_SELECT, ir_binary(&b, IR_EQ, distance, ir_int(&b, 0)), first, next);
    ir_variable *result = ir_variable_create(p->kernel, IR_I32);
    ir_set(&b, result, ir_ternary(&b, IR_SELECT, second->args[IR_ENABLE], word, ir_int(&b, 0)));
    ir_node *is_served = ir_binary(&b, IR_AND, first->args[IR_ENABLE], ir_binary(&b, IR_ULE, distance, ir_int(&b, 1)));
    ir_node *rest = ir_unary(&b, IR_IF, is_served);
    rest->bits = IR_IF_LIKELY;
    ir_builder own = {p->kernel, rest->otherwise, NULL, second->location};
    ir_set(&own, result, ir_copy(&own, second, second->args));
    p->replacements[second->id] = ir_get(&b, result);
    p->is_paired[first->id] = p->is_paired[second->id] = p->changed = true;
}

static void find_pair(ir_node *node, void *context)
{
    pairer *p = context;
    ir_node *earlier = is_lone_gather(p, node) && !ir_is_unlikely(node) ? node->previous : NULL;
    for (uint32_t seen = 0; earlier && seen < LOOKBACK_NODES; earlier = earlier->previous, seen++) {
        if (!is_lone_gather(p, earlier) || earlier->memory != node->memory)
            continue;
        const ir_node *x = earlier->args[IR_INDEX], *y = node->args[IR_INDEX];
        /* Those are joined as they are. */
        if (is_one_more(x, y) && earlier->args[IR_ENABLE] == node->args[IR_ENABLE])
            return;
        if (is_mostly_next(x, y, MAX_DEPTH)) {
            pair(p, earlier, node);
            return;
        }
    }
}

bool ir_pair_gathers(ir_kernel *kernel)
{
    pairer p = {kernel, ARENA_ARRAY(kernel->memory, ir_node *, kernel->node_count),
                ARENA_ARRAY(kernel->memory, bool, kernel->node_count), kernel->node_count, false};
    if (ir_count_nodes(kernel->body) <= MAX_KERNEL_NODES)
        ir_walk(kernel->body, find_pair, &p);
    ir_replace_uses(kernel->body, p.replacements, p.node_count);
    return p.changed;
}

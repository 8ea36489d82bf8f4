/* threads.c: runs the part of a kernel that depends on SV_GroupIndex alone, and keeps what is dear as tables. */
#include "cpu/passes/threads.h"

#include <string.h>

enum { MAX_VALUES = 1 << 20, MAX_COST = 1000, TABLE_COST = 4, TABLE_BYTES = 32 << 10, DIVISION_DEPTH = 3 };

bool threads_know(const thread_table *t, const ir_node *node)
{
    return node->op == IR_CONSTANT ? node->type != IR_F64 : t->costs[node->id] > 0;
}

static void find_cost(ir_node *node, void *context)
{
    thread_table *t = context;
    bool is_known = node->op == IR_INPUT  ? node->bits == IR_INPUT_LOCAL_INDEX
                    : node->op == IR_LOAD ? node->memory->space == IR_SPACE_TABLE
                                          : ir_op_has(node->op, IR_TRAIT_PURE) && node->arg_count &&
                                                node->op != IR_FIRST_LANE && node->type != IR_F64;
    uint32_t cost = node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_SLOW) ? TABLE_COST : 1;
    for (uint32_t i = 0; is_known && i < node->arg_count; i++) {
        is_known = threads_know(t, node->args[i]);
        cost += t->costs[node->args[i]->id];
    }
    /* The limit also bounds the depth to which threads_values recurses. */
    t->costs[node->id] = is_known && cost <= MAX_COST ? cost : 0;
}

thread_table threads_tabulate(ir_kernel *kernel, ir_lanes lanes)
{
    uint32_t count = lanes.along_rows ? lanes.width : ROUND_UP(ir_thread_count(kernel), lanes.width);
    thread_table t = {
        .kernel = kernel,
        .width = lanes.width,
        .count = count,
        .budget = MAX_VALUES / count,
        .costs = ARENA_ARRAY(kernel->memory, uint32_t, kernel->node_count),
        .values = ARENA_ARRAY(kernel->memory, const uint32_t *, kernel->node_count),
        .reaching = ARENA_ARRAY(kernel->memory, const uint32_t *, 2 * (size_t)kernel->node_count + 1),
    };
    if (!lanes.along_rows)
        ir_walk(kernel->body, find_cost, &t);
    return t;
}

static uint32_t evaluate(const ir_node *node, const uint64_t *args, uint32_t thread)
{
    if (!node->arg_count)
        return node->op == IR_INPUT ? thread : (uint32_t)node->bits;
    if (node->op != IR_LOAD)
        return (uint32_t)ir_evaluate(node->op, node->type, node->args[0]->type, args);
    const ir_memory *table = node->memory;
    bool is_inside = args[IR_ENABLE] && args[IR_INDEX] < table->count && args[IR_OFFSET] < table->element_bytes;
    return is_inside ? table->data[(args[IR_INDEX] * table->stride_bytes + args[IR_OFFSET]) / 4] : 0;
}

const uint32_t *threads_values(thread_table *t, const ir_node *node)
{
    if (t->values[node->id] || !threads_know(t, node))
        return t->values[node->id];
    const uint32_t *known[3] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (node->args[i]->op != IR_CONSTANT && !(known[i] = threads_values(t, node->args[i])))
            return NULL;
    }
    if (!t->budget)
        return NULL;
    t->budget--;
    uint32_t *values = ARENA_ARRAY(t->kernel->memory, uint32_t, t->count);
    uint64_t args[3] = {0};
    for (uint32_t thread = 0; thread < t->count; thread++) {
        bool repeats = thread > 0 && node->op != IR_INPUT;
        for (uint32_t i = 0; i < node->arg_count; i++) {
            uint64_t arg = known[i] ? known[i][thread] : node->args[i]->bits;
            repeats &= arg == args[i];
            args[i] = arg;
        }
        values[thread] = repeats ? values[thread - 1] : evaluate(node, args, thread);
    }
    return t->values[node->id] = values;
}

/* Leaves out the threads for which the condition, or a known part of it, is not `wanted`. */
static const uint32_t *narrow(thread_table *t, const uint32_t *reaching, const ir_node *condition, bool wanted)
{
    const uint32_t *values = threads_values(t, condition);
    if (!values && condition->op == (wanted ? IR_AND : IR_OR)) {
        const ir_node *part = condition->args[threads_know(t, condition->args[1])];
        values = threads_values(t, part);
    }
    if (!values)
        return reaching;
    uint32_t *narrowed = ARENA_ARRAY(t->kernel->memory, uint32_t, t->count);
    for (uint32_t thread = 0; thread < t->count; thread++)
        narrowed[thread] = reaching[thread] && values[thread] == wanted;
    return narrowed;
}

const uint32_t *threads_reaching(thread_table *t, const ir_list *list)
{
    const ir_node *parent = list->parent;
    const uint32_t **known = &t->reaching[parent ? 1 + 2 * (size_t)parent->id + (list == parent->otherwise) : 0];
    if (*known)
        return *known;
    if (parent) {
        const uint32_t *outer = threads_reaching(t, parent->list);
        return *known = parent->op == IR_IF ? narrow(t, outer, parent->args[0], list == parent->body) : outer;
    }
    uint32_t *all = ARENA_ARRAY(t->kernel->memory, uint32_t, t->count);
    for (uint32_t thread = 0; thread < t->count; thread++)
        all[thread] = thread < ir_thread_count(t->kernel);
    return *known = all;
}

typedef struct tabulator {
    thread_table *table;
    uint32_t used_bytes;
} tabulator;

static bool divides(const ir_node *node, uint32_t depth)
{
    bool does = ir_op_has(node->op, IR_TRAIT_SLOW);
    for (uint32_t i = 0; depth && i < node->arg_count; i++)
        does = does || divides(node->args[i], depth - 1);
    return does;
}

static void tabulate(tabulator *planner, ir_node *node)
{
    thread_table *t = planner->table;
    const uint32_t *values = node->facts.spread == IR_VARYING && !node->plan.table ? threads_values(t, node) : NULL;
    if (!values)
        return;
    bool repeats = memcmp(values, values + t->width, (t->count - t->width) * sizeof *values) == 0;
    bool is_dear = t->costs[node->id] > TABLE_COST &&
                   (node->type != IR_I32 || node->facts.run == 1 || divides(node, DIVISION_DEPTH));
    if (!repeats && (!is_dear || planner->used_bytes >= TABLE_BYTES))
        return;
    planner->used_bytes += repeats ? 0 : 4 * t->count;
    node->plan.table = values;
    node->plan.keeping = repeats ? IR_SAME_IN_EVERY_BATCH : IR_TABULATED;
}

static void tabulate_arguments(ir_node *node, void *context)
{
    tabulator *planner = context;
    for (uint32_t i = 0; !threads_know(planner->table, node) && i < node->arg_count; i++)
        tabulate(planner, node->args[i]);
}

void ir_plan_tables(thread_table *t)
{
    ir_walk(t->kernel->body, tabulate_arguments, &(tabulator){.table = t});
}

/* divergence.c: finds whether all of a group's threads are sure to reach each barrier together. A value varies if it
 * comes from a thread's own id, from memory that is written, or from a variable that is set where threads have parted.
 */
#include "cpu/observe/check/flow.h"

typedef struct divergence_search {
    bool *nodes; /* a value that varies, or a block or loop that only some threads have left */
    bool *variables;
    bool has_changed, parts_at_barrier;
} divergence_search;

static bool varies(const divergence_search *search, const ir_node *node)
{
    if (node->op == IR_INPUT)
        return node->bits < IR_INPUT_GROUP_X || node->bits == IR_INPUT_LOCAL_INDEX;
    if (node->op == IR_GET)
        return search->variables[node->variable->id];
    bool does = node->op == IR_LOAD ? node->memory->is_written || node->memory->space == IR_SPACE_LOCAL
                                    : !ir_op_has(node->op, IR_TRAIT_PURE) && node->op != IR_SET && node->op != IR_IF;
    for (uint32_t i = 0; i < node->arg_count; i++)
        does |= search->nodes[node->args[i]->id];
    return does;
}

static void raise_flag(divergence_search *search, bool *flag, bool value)
{
    search->has_changed |= value && !*flag;
    *flag |= value;
}

static bool has_lost_threads(const divergence_search *search, const ir_node *node)
{
    for (node = node->list->parent; node; node = node->list->parent) {
        if (search->nodes[node->id])
            return true;
    }
    return false;
}

static void walk(divergence_search *search, const ir_list *list)
{
    IR_FOR_EACH (node, list) {
        if (node->op == IR_BARRIER)
            search->parts_at_barrier |= has_lost_threads(search, node);
        else if (node->op == IR_SET)
            raise_flag(search, &search->variables[node->variable->id],
                       varies(search, node) || has_lost_threads(search, node));
        else if (node->op == IR_BREAK && node->target->op == IR_LOOP)
            raise_flag(search, &search->nodes[node->target->id], has_lost_threads(search, node));
        else if (node->op == IR_BREAK)
            search->nodes[node->target->id] |= has_lost_threads(search, node);
        else if (node->op != IR_LOOP) /* a block is whole until its first such break */
            search->nodes[node->id] = node->op != IR_BLOCK && varies(search, node);
        /* Threads that leave a block from inside a loop are missing on its next trip. */
        for (const ir_node *left = node; node->op == IR_BREAK && left != node->target; left = left->list->parent) {
            if (left->op == IR_LOOP)
                raise_flag(search, &search->nodes[left->id], search->nodes[node->target->id]);
        }
        if (node->body)
            walk(search, node->body);
        if (node->otherwise)
            walk(search, node->otherwise);
    }
}

bool flow_may_part_at_barrier(const ir_kernel *code)
{
    divergence_search search = {ARENA_ARRAY(code->memory, bool, code->node_count),
                                ARENA_ARRAY(code->memory, bool, code->variable_count), true, false};
    while (search.has_changed && !search.parts_at_barrier) {
        search.has_changed = false;
        walk(&search, code->body);
    }
    return search.parts_at_barrier;
}

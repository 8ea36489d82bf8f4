/* structure.c: turns early exits into plain ifs where it can, and drops the blocks that nothing leaves any more.
 * An if needs one mask; a break needs its target to collect lanes. */
#include "cpu/passes/passes.h"

/* A long run of early returns would otherwise nest without bound. */
enum { MAX_NESTING = 48 };

/* Whether running off the end of `list` is the same as leaving `target`. */
static bool falls_out_of(const ir_list *list, const ir_node *target)
{
    while (list->parent != target) {
        if (list->parent->op == IR_LOOP || list->parent->next)
            return false;
        list = list->parent->list;
    }
    return target->op == IR_BLOCK;
}

static void drop_following(ir_node *node)
{
    node->next = NULL;
    node->list->last = node;
}

/* Where one arm breaks, the other arm and the code after the if are the same place: picks the better of the two. */
static void arrange_if(ir_node *node, uint32_t depth)
{
    bool body_breaks = ir_ends_in_break(node->body);
    if (body_breaks == ir_ends_in_break(node->otherwise))
        return;
    ir_list *leaving = body_breaks ? node->body : node->otherwise;
    ir_list *staying = body_breaks ? node->otherwise : node->body;
    if (depth < MAX_NESTING && falls_out_of(node->list, leaving->last->target))
        ir_move_tail(node->next, staying, NULL);
    else
        ir_move_tail(staying->first, node->list, node->next);
}

static void structure_list(ir_list *list, bool *is_left, uint32_t depth)
{
    for (ir_node *node = list->first, *next; node; node = next) {
        if (node->op == IR_IF)
            arrange_if(node, depth);
        if (node->body)
            structure_list(node->body, is_left, depth + 1);
        if (node->otherwise)
            structure_list(node->otherwise, is_left, depth + 1);
        next = node->next;

        if (node->op == IR_BREAK && falls_out_of(list, node->target)) {
            ir_remove(node);
        } else if (node->op == IR_BREAK) {
            is_left[node->target->id] = true;
        } else if (node->op == IR_BLOCK && !is_left[node->id]) {
            if (ir_ends_in_break(node->body)) {
                drop_following(node);
                next = NULL;
            }
            ir_move_tail(node->body->first, list, node);
            ir_remove(node);
        }
    }
}

void ir_structure(ir_kernel *kernel)
{
    structure_list(kernel->body, ARENA_ARRAY(kernel->memory, bool, kernel->node_count), 0);
}

/* loops.c: finds a loop's counter, and tidies loops. Loads that every trip repeats move out: LLVM does that for
 * arithmetic, but cannot see through a gather. The uniform part of a test for the end becomes a plain branch. */
#include "cpu/passes/loops.h"

loop_counter loop_find_counter(const ir_node *loop)
{
    ir_node *exit = loop->body->first;
    while (exit && (exit->op == IR_GET || exit->op == IR_LOAD || ir_op_has(exit->op, IR_TRAIT_PURE)))
        exit = exit->next;
    if (!exit || exit->op != IR_IF || exit->body->first || !ir_ends_in_break(exit->otherwise))
        return (loop_counter){0};
    const ir_node *test = exit->args[0];
    if (!ir_op_has(test->op, IR_TRAIT_ORDER) || test->args[0]->op != IR_GET || test->args[0]->list != loop->body)
        return (loop_counter){0};
    loop_counter found = {exit, test->args[0], test->args[1], 0};
    for (const ir_node *set = loop->body->last; set->op == IR_SET; set = set->previous) {
        uint32_t step;
        if (set->variable == found.counter->variable && ir_split_sum(set->args[0], &step) == found.counter)
            found.step = step;
    }
    return found;
}

bool loop_holds(const ir_node *loop, const ir_node *node)
{
    while (node && node != loop)
        node = node->list ? node->list->parent : NULL;
    return node != NULL;
}

ir_node *loop_first_value(const ir_variable *variable)
{
    const ir_node *set = variable->owner->previous;
    while (set->op != IR_SET || set->variable != variable)
        set = set->previous;
    return set->args[0];
}

enum { MAX_HOISTED_DEPTH = 6 };

static bool is_invariant(const ir_node *loop, const ir_node *node, uint32_t depth)
{
    if (node->list != loop->body)
        return true;
    bool holds = depth && (node->op == IR_LOAD ? !node->memory->is_written && !node->memory->is_coherent
                                               : ir_op_has(node->op, IR_TRAIT_PURE));
    for (uint32_t i = 0; holds && i < node->arg_count; i++)
        holds = is_invariant(loop, node->args[i], depth - 1);
    return holds;
}

/* In front of the sets that start the loop's variables, which stay together. */
static void hoist(ir_node *loop, ir_node *node)
{
    if (node->list != loop->body)
        return;
    for (uint32_t i = 0; i < node->arg_count; i++)
        hoist(loop, node->args[i]);
    ir_node *start = loop;
    while (start->previous && start->previous->op == IR_SET)
        start = start->previous;
    ir_remove(node);
    ir_insert(loop->list, start, node);
}

static void hoist_from_loops(ir_list *list)
{
    IR_FOR_EACH (loop, list) {
        IR_FOR_EACH_ARM (inner, loop)
            hoist_from_loops(inner);
        if (loop->op != IR_LOOP || loop->has_barrier)
            continue;
        for (ir_node *node = loop->body->first, *next; node; node = next) {
            next = node->next;
            if (node->op == IR_LOAD && !ir_is_uniform(node) && is_invariant(loop, node, MAX_HOISTED_DEPTH))
                hoist(loop, node);
        }
        loop_counter counted = loop_find_counter(loop);
        if (counted.step && is_invariant(loop, counted.bound, MAX_HOISTED_DEPTH))
            hoist(loop, counted.bound);
    }
}

typedef struct splitter {
    ir_kernel *kernel;
    bool changed;
} splitter;

static void split_exit(ir_node *node, void *context)
{
    splitter *s = context;
    ir_node *test = node->op == IR_IF ? node->args[0] : NULL;
    if (!test || (test->op != IR_AND && test->op != IR_OR) || !node->list->parent ||
        node->list->parent->op != IR_LOOP || ir_is_uniform(test->args[0]) == ir_is_uniform(test->args[1]))
        return;
    ir_list *leaving = test->op == IR_AND ? node->otherwise : node->body;
    if ((test->op == IR_AND ? node->body : node->otherwise)->first || !ir_ends_in_break(leaving) ||
        ir_count_nodes(leaving) > 1)
        return;
    ir_node *first = ir_unary(&(ir_builder){s->kernel, node->list, node, node->location}, IR_IF,
                              test->args[ir_is_uniform(test->args[1])]);
    IR_FOR_EACH (part, leaving)
        ir_copy(&(ir_builder){s->kernel, test->op == IR_AND ? first->otherwise : first->body, NULL, NULL}, part,
                part->args);
    node->args[0] = test->args[ir_is_uniform(test->args[0])];
    s->changed = true;
}

bool ir_split_exits(ir_kernel *kernel)
{
    splitter s = {kernel, false};
    ir_walk(kernel->body, split_exit, &s);
    return s.changed;
}

void ir_hoist_loads(ir_kernel *kernel)
{
    hoist_from_loops(kernel->body);
}

/* sweep.c: removes what no effect depends on, by marking from the effects. */
#include "cpu/passes/passes.h"

typedef struct sweeper {
    arena *memory;
    bool *is_live;
    /* Chains of nodes that matter only once something else does, linked through `next_waiting` by node id. */
    ir_node **waiting_on_variable, **waiting_on_memory, **next_waiting;
    ARRAY(ir_node *) pending;
} sweeper;

static void mark(sweeper *s, ir_node *node)
{
    if (node && node->op != IR_CONSTANT && !s->is_live[node->id]) {
        s->is_live[node->id] = true;
        ARRAY_PUSH(s->memory, s->pending, node);
    }
}

static void wait_on(sweeper *s, ir_node **chain, ir_node *node)
{
    s->next_waiting[node->id] = *chain;
    *chain = node;
}

static void release(sweeper *s, ir_node **chain)
{
    for (; *chain; *chain = s->next_waiting[(*chain)->id])
        mark(s, *chain);
}

static void find_roots(ir_node *node, void *context)
{
    sweeper *s = context;
    if (node->op == IR_SET)
        wait_on(s, &s->waiting_on_variable[node->variable->id], node);
    else if ((node->op == IR_STORE || node->op == IR_CLEAR) && ir_is_fixed(node->memory))
        wait_on(s, &s->waiting_on_memory[node->memory->id], node);
    else if (node->op == IR_BREAK || ir_op_has(node->op, IR_TRAIT_EFFECT))
        mark(s, node);
}

static void remove_dead(const sweeper *s, ir_list *list)
{
    IR_FOR_EACH (node, list) {
        if (!s->is_live[node->id]) {
            ir_remove(node);
            continue;
        }
        if (node->body)
            remove_dead(s, node->body);
        if (node->otherwise)
            remove_dead(s, node->otherwise);
    }
}

void ir_sweep(ir_kernel *kernel)
{
    sweeper s = {
        .memory = kernel->memory,
        .is_live = ARENA_ARRAY(kernel->memory, bool, kernel->node_count),
        .waiting_on_variable = ARENA_ARRAY(kernel->memory, ir_node *, kernel->variable_count),
        .waiting_on_memory = ARENA_ARRAY(kernel->memory, ir_node *, kernel->memories.count),
        .next_waiting = ARENA_ARRAY(kernel->memory, ir_node *, kernel->node_count),
    };
    ir_walk(kernel->body, find_roots, &s);
    while (s.pending.count) {
        ir_node *node = s.pending.items[--s.pending.count];
        mark(&s, node->list->parent);
        for (uint32_t i = 0; i < node->arg_count; i++)
            mark(&s, node->args[i]);
        if (node->op == IR_GET)
            release(&s, &s.waiting_on_variable[node->variable->id]);
        else if (node->op == IR_LOAD || node->op == IR_ATOMIC)
            release(&s, &s.waiting_on_memory[node->memory->id]);
    }
    remove_dead(&s, kernel->body);
}

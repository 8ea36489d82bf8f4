/* gates.c: finds the values that are used only behind one condition. HLSL evaluates both sides of `?:` and `&&`, and
 * shaders load at the top what one thread uses at the bottom; a load that its thread then drops cannot race.
 * One backward walk gives each value the gate that all of its uses share. A variable counts as a value of the list
 * that first sets it. */
#include "cpu/check/gates.h"

typedef struct place {
    const ir_list *list;
    gate way;
    bool is_used, is_open; /* open: its uses share no gate */
} place;

typedef struct gate_search {
    const flow *facts;
    place *nodes, *variables;
    uint32_t *eras; /* by node: how many barriers, fences and atomics come before it in the code */
    uint32_t era;
} gate_search;

static void survey(ir_node *node, void *context)
{
    gate_search *search = context;
    search->nodes[node->id].list = node->list;
    search->eras[node->id] = search->era;
    search->era += node->op == IR_BARRIER || node->op == IR_FENCE || node->op == IR_ATOMIC;
    if (node->op != IR_GET && (node->op != IR_SET || node->args[0]->op == IR_UNDEFINED))
        return;
    place *variable = &search->variables[node->variable->id];
    if (!variable->list) {
        variable->list = node->list;
        variable->is_open = node->op == IR_GET; /* it may carry a value round a loop */
    }
}

/* `way` is the gate that the use has in its own list. */
static void add_use(place *value, const ir_list *list, gate way)
{
    for (; list != value->list && list->parent; list = list->parent->list)
        way = list->parent->op == IR_IF ? (gate){list->parent, list == list->parent->body} : (gate){0};
    value->is_open |= list != value->list || !way.node || (value->is_used && !gate_equals(value->way, way));
    value->is_used = true;
    value->way = way;
}

static gate gate_of(const place *value)
{
    return value->is_open ? (gate){0} : value->way;
}

static gate argument_gate(const gate_search *search, const ir_node *node, uint32_t argument)
{
    if (node->op == IR_SELECT && argument > 0)
        return (gate){node, argument == 1};
    if ((node->op == IR_AND || node->op == IR_OR) && node->type == IR_BOOL && argument == 1)
        return (gate){node, node->op == IR_AND};
    if (node->op == IR_SET) {
        const place *variable = &search->variables[node->variable->id];
        return variable->list == node->list ? gate_of(variable) : (gate){0};
    }
    return ir_op_has(node->op, IR_TRAIT_PURE) ? gate_of(&search->nodes[node->id]) : (gate){0};
}

static void walk_backward(gate_search *search, const ir_list *list)
{
    for (const ir_node *node = list->last; node; node = node->previous) {
        if (node->otherwise)
            walk_backward(search, node->otherwise);
        if (node->body)
            walk_backward(search, node->body);
        if (!flow_needs_arguments(search->facts, node))
            continue;
        if (node->op == IR_GET)
            add_use(&search->variables[node->variable->id], list, gate_of(&search->nodes[node->id]));
        for (uint32_t i = 0; i < node->arg_count; i++)
            add_use(&search->nodes[node->args[i]->id], list, argument_gate(search, node, i));
    }
}

gate *gates_find(const flow *facts)
{
    const ir_kernel *code = facts->kernel->code;
    gate_search search = {
        .facts = facts,
        .nodes = ARENA_ARRAY(code->memory, place, code->node_count),
        .variables = ARENA_ARRAY(code->memory, place, code->variable_count),
        .eras = ARENA_ARRAY(code->memory, uint32_t, code->node_count),
    };
    ir_walk(code->body, survey, &search);
    walk_backward(&search, code->body);

    gate *gates = ARENA_ARRAY(code->memory, gate, code->node_count);
    for (uint32_t id = 0; id < code->node_count; id++) {
        gate way = gate_of(&search.nodes[id]);
        if (way.node && search.eras[way.node->id] == search.eras[id])
            gates[id] = way;
    }
    return gates;
}

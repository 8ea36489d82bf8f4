/* gates.c: finds the values that are used only behind a condition. HLSL evaluates both sides of `?:` and `&&`, and
 * shaders load at the top what one thread uses at the bottom; a load that its thread then drops cannot race.
 * Conditions nest, so the regions behind them form a tree, and one backward walk gives each value the least region
 * that holds all of its uses. A variable counts as a value of the list that first sets it. */
#include "cpu/observe/check/gates.h"

typedef struct region {
    gate way; /* none for the root */
    const struct region *parent;
    uint32_t depth;
} region;

typedef struct node_place {
    const region *lies_in, *used_in;
    uint32_t position;
    uint32_t era; /* how many barriers, fences and atomics come before it in the code */
} node_place;

typedef struct variable_place {
    const ir_list *list;
    const region *used_in;
} variable_place;

typedef struct gate_search {
    const flow *facts;
    node_place *nodes;
    variable_place *variables;
    region root;
    uint32_t position, era;
    bool has_fences; /* without which an atomic orders nothing */
    gate *gates;
} gate_search;

static const region *behind(const gate_search *search, const region *parent, const ir_node *node, bool is_true)
{
    return ARENA_MAKE(search->facts->kernel->code->memory, region, {node, is_true}, parent, parent->depth + 1);
}

/* Where `&&` or `||` short-circuits, a block just before the condition sets it, and a branch in that skips the rest. */
static const ir_node *find_short_circuit(const ir_node *condition, bool is_true)
{
    const ir_node *block = condition->op == IR_GET ? condition->previous : NULL;
    const ir_node *branch = block && block->op == IR_BLOCK ? block->body->first : NULL;
    if (!branch || branch->op != IR_IF)
        return NULL;
    const ir_list *skipping = is_true ? branch->otherwise : branch->body;
    const ir_node *set = skipping->first ? skipping->first : branch->next;
    bool settles = set && set->op == IR_SET && set->variable == condition->variable &&
                   ir_is_constant(set->args[0], !is_true) && (!set->next || set->next->op == IR_BREAK);
    return settles ? branch : NULL;
}

/* What lies behind `if (a && b)` lies behind `a`, as `b` does. */
static const region *behind_branch(const gate_search *search, const region *parent, const ir_node *branch, bool is_true)
{
    const ir_node *condition = branch->args[0];
    const ir_node *first = parent->depth < IR_MAX_DEPTH ? find_short_circuit(condition, is_true) : NULL;
    if (first && search->nodes[first->id].lies_in == parent)
        parent = behind_branch(search, parent, first, is_true);
    else if (condition->op == (is_true ? IR_AND : IR_OR) && search->nodes[condition->id].lies_in == parent)
        parent = behind(search, parent, condition, is_true);
    return behind(search, parent, branch, is_true);
}

static void note_variable(gate_search *search, const ir_node *node)
{
    variable_place *variable = &search->variables[node->variable->id];
    if (variable->list || (node->op == IR_SET && node->args[0]->op == IR_UNDEFINED))
        return;
    variable->list = node->list;
    if (node->op == IR_GET)
        variable->used_in = &search->root; /* it may carry a value round a loop */
}

static void survey(gate_search *search, const ir_list *list, const region *now)
{
    IR_FOR_EACH (node, list) {
        search->nodes[node->id] = (node_place){.lies_in = now, .position = ++search->position, .era = search->era};
        search->era += node->op == IR_BARRIER || node->op == IR_FENCE || (node->op == IR_ATOMIC && search->has_fences);
        if (node->op == IR_GET || node->op == IR_SET) {
            note_variable(search, node);
        } else if (node->op == IR_IF) {
            const region *if_true = behind_branch(search, now, node, true);
            const region *if_false = behind_branch(search, now, node, false);
            survey(search, node->body, if_true);
            survey(search, node->otherwise, if_false);
            if (now->depth < IR_MAX_DEPTH)
                now = ir_ends_in_break(node->body) ? if_false : ir_ends_in_break(node->otherwise) ? if_true : now;
        } else if (node->body) {
            survey(search, node->body, now);
        }
    }
}

static void add_use(const region **used_in, const region *use)
{
    const region *known = *used_in ? *used_in : use;
    while (!gate_equals(known->way, use->way)) {
        if (known->depth >= use->depth)
            known = known->parent;
        else
            use = use->parent;
    }
    *used_in = known;
}

static const region *argument_use(const gate_search *search, const ir_node *node, uint32_t argument)
{
    const node_place *place = &search->nodes[node->id];
    const region *later = ir_op_has(node->op, IR_TRAIT_PURE) ? place->used_in : NULL;
    if (node->op == IR_SET && search->variables[node->variable->id].list == node->list)
        later = search->variables[node->variable->id].used_in;
    const region *use = later && later->depth >= place->lies_in->depth ? later : place->lies_in;
    if (use->depth >= IR_MAX_DEPTH)
        return use;
    if (node->op == IR_SELECT && argument > 0)
        return behind(search, use, node, argument == 1);
    if ((node->op == IR_AND || node->op == IR_OR) && node->type == IR_BOOL && argument == 1)
        return behind(search, use, node, node->op == IR_AND);
    if (node->op == IR_WAVE_FIRST || (node->op == IR_WAVE_READ && node->args[0]->op == IR_CONSTANT))
        return behind(search, use, node, true);
    return use;
}

/* Whether a thread comes to the condition only after the load, at most once for it, and with nothing to order it. */
static bool can_wait_for(const gate_search *search, const ir_node *load, const ir_node *condition)
{
    const ir_list *list = condition->list;
    while (list != load->list && list->parent && list->parent->op != IR_LOOP)
        list = list->parent->list;
    return list == load->list && search->nodes[condition->id].era == search->nodes[load->id].era;
}

static void choose_gate(gate_search *search, const ir_node *load)
{
    const node_place *place = &search->nodes[load->id];
    for (const region *around = place->used_in; around && around->way.node; around = around->parent) {
        if (search->nodes[around->way.node->id].position < place->position)
            return;
        if (can_wait_for(search, load, around->way.node)) {
            search->gates[load->id] = around->way;
            return;
        }
    }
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
        const node_place *place = &search->nodes[node->id];
        if (node->op == IR_GET)
            add_use(&search->variables[node->variable->id].used_in, place->used_in ? place->used_in : place->lies_in);
        if (node->op == IR_LOAD)
            choose_gate(search, node);
        for (uint32_t i = 0; i < node->arg_count; i++) {
            if (node->args[i]->op != IR_CONSTANT)
                add_use(&search->nodes[node->args[i]->id].used_in, argument_use(search, node, i));
        }
    }
}

static void find_fence(ir_node *node, void *has_fences)
{
    *(bool *)has_fences |= node->op == IR_FENCE || (node->op == IR_BARRIER && node->bits & IR_FENCE_DEVICE);
}

gate *gates_find(const flow *facts)
{
    const ir_kernel *code = facts->kernel->code;
    gate_search search = {
        .facts = facts,
        .nodes = ARENA_ARRAY(code->memory, node_place, code->node_count),
        .variables = ARENA_ARRAY(code->memory, variable_place, code->variable_count),
        .gates = ARENA_ARRAY(code->memory, gate, code->node_count),
    };
    ir_walk(code->body, find_fence, &search.has_fences);
    survey(&search, code->body, &search.root);
    walk_backward(&search, code->body);
    return search.gates;
}

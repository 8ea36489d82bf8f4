/* blends.c: keeps a variable in place through divergent code. Each way out of a construct sets the variables that it
 * merges, under a mask; but most ways, such as a `continue`, change nothing. So a variable starts with the value that
 * they give, one that leaves a loop lives in the one that the loop carries, and only a real change costs a blend. */
#include "cpu/passes/loops.h"

typedef struct tracked {
    ARRAY(ir_node *) sets; /* inside its owner, in order */
    const ir_node *head;   /* where a carried variable is read */
    bool is_home;
} tracked;

typedef struct planner {
    ir_kernel *kernel;
    tracked *variables;
    tracked **carriers; /* by node: the carried variable that it is the present or the next value of */
    ARRAY(ir_variable *) merged;
} planner;

static void track(ir_node *node, void *context)
{
    planner *p = context;
    ir_variable *variable = node->op == IR_GET || node->op == IR_SET ? node->variable : NULL;
    if (!variable || variable->owner->facts.spread != IR_VARYING)
        return;
    tracked *own = &p->variables[variable->id];
    if (node->op == IR_GET && variable->is_carried) {
        own->head = node;
        p->carriers[node->id] = own;
    } else if (node->op == IR_GET) {
        if (!own->head)
            ARRAY_PUSH(p->kernel->memory, p->merged, variable);
        own->head = node;
    } else if (!variable->is_carried || own->head) {
        ARRAY_PUSH(p->kernel->memory, own->sets, node);
        if (variable->is_carried && !p->carriers[node->args[0]->id])
            p->carriers[node->args[0]->id] = own;
    }
}

static bool bounds_hold(const ir_facts *bounds, const ir_facts *value)
{
    return bounds->low <= value->low && bounds->high >= value->high && !bounds->zero_bits;
}

/* The lanes that have left keep their values in it, so those must fit what the analysis says of it. */
static tracked *find_home(const planner *p, const ir_variable *variable)
{
    const tracked *own = &p->variables[variable->id];
    tracked *home = NULL;
    for (uint32_t i = 0; !home && i < own->sets.count; i++) {
        home = p->carriers[own->sets.items[i]->args[0]->id];
        if (home && (home->is_home || home->sets.count != 1 || home->head->variable->owner != variable->owner ||
                     home->head->facts.run > 1))
            home = NULL;
    }
    for (uint32_t i = 0; home && i < own->sets.count; i++) {
        const ir_node *value = own->sets.items[i]->args[0];
        if (p->carriers[value->id] != home && value->type == IR_I32 && !bounds_hold(&home->head->facts, &value->facts))
            home = NULL;
    }
    return home;
}

/* The value from outside that most ways give, by a majority vote; or NULL. */
static const ir_node *find_start(const tracked *own, const ir_node *owner)
{
    const ir_node *start = NULL;
    for (uint32_t i = 0, lead = 0; i < own->sets.count; i++) {
        const ir_node *value = own->sets.items[i]->args[0];
        if (loop_holds(owner, value))
            continue;
        start = lead ? start : value;
        lead = value == start ? lead + 1 : lead - 1;
    }
    return start;
}

/* Whether `value` equals `base` in every lane that is off at `place`. */
static bool spares_idle_lanes(const ir_node *value, const ir_node *base, const ir_node *place)
{
    for (const ir_node *node = place->previous; node && value != base; node = node->previous) {
        const ir_variable *variable = value && value->op == IR_GET ? value->variable : NULL;
        if (!variable || variable->is_carried)
            return false;
        if (node->loses_lanes) /* those that break out of an if set none of its variables */
            return node == variable->owner && node->op == IR_IF && variable->start == base;
        if (node == variable->owner)
            value = variable->home ? loop_first_value(variable->home) : variable->start;
    }
    return value == base;
}

/* The if in the owner's own list, with an arm that only sets and leaves, that the set is in; or NULL. */
static const ir_node *find_exit(const ir_node *set, const ir_node *owner)
{
    const ir_node *around = set->list->parent;
    bool is_exit = around->op == IR_IF && around->facts.spread == IR_VARYING && around->list == owner->body &&
                   set->list == ir_leaving_arm(around);
    return is_exit ? around : NULL;
}

static bool runs_once(const ir_node *set, const ir_node *owner)
{
    const ir_node *around = set->list->parent;
    while (around != owner && around->op != IR_LOOP)
        around = around->list->parent;
    return around == owner;
}

/* `held` is what the lanes that are still inside hold. Until a blend, all the others hold it too. */
static void plan_sets(const tracked *own, const ir_node *held, bool begins_afresh)
{
    bool is_unblended = begins_afresh;
    for (uint32_t i = 0; i < own->sets.count; i++) {
        ir_node *set = own->sets.items[i];
        const ir_node *value = set->args[0], *owner = set->variable->owner;
        if (value == held) {
            set->plan.blend = IR_BLEND_IMPLIED;
            continue;
        }
        bool serves_next =
            begins_afresh && owner->op != IR_IF && i + 1 < own->sets.count && own->sets.items[i + 1]->args[0] == value;
        const ir_node *exit = serves_next ? find_exit(set, owner) : NULL;
        bool selects = value->op == IR_SELECT && value->plan.region == set->plan.region && !value->plan.table;
        set->plan.is_early = exit;
        set->plan.blend = is_unblended && runs_once(set, owner) && spares_idle_lanes(value, held, exit ? exit : set)
                              ? IR_BLEND_WHOLE
                          : selects && value->args[2] == held ? IR_BLEND_WHERE_TRUE
                          : selects && value->args[1] == held ? IR_BLEND_WHERE_FALSE
                                                              : IR_BLEND_MASKED;
        held = exit ? value : held;
        is_unblended = false;
    }
}

void ir_plan_blends(ir_kernel *kernel)
{
    planner p = {kernel,
                 ARENA_ARRAY(kernel->memory, tracked, kernel->variable_count),
                 ARENA_ARRAY(kernel->memory, tracked *, kernel->node_count),
                 {0}};
    ir_walk(kernel->body, track, &p);
    for (uint32_t i = 0; i < p.merged.count; i++) {
        ir_variable *variable = p.merged.items[i];
        tracked *own = &p.variables[variable->id], *home = find_home(&p, variable);
        if (home) {
            home->is_home = true;
            variable->home = home->head->variable;
            ARRAY_PUSH(kernel->memory, own->sets, home->sets.items[0]);
            plan_sets(own, home->head, true);
        } else if ((variable->start = find_start(own, variable->owner))) {
            plan_sets(own, variable->start, variable->owner->op != IR_LOOP);
        }
    }
}

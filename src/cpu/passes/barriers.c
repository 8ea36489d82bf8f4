/* barriers.c: makes the control flow around every barrier the same for the whole group.
 *
 * Where threads may disagree on the way to a barrier, all of them go there, and a flag says who really takes part:
 * an if runs both arms, a loop repeats while any thread wants to, and a break only clears the flag. So a divergent
 * barrier cannot deadlock. A group that fits one batch is in lockstep anyway, and its barriers just go. */
#include "cpu/passes/passes.h"

typedef struct predicator {
    ir_kernel *kernel;
    ir_variable *is_on;
    ir_variable **has_left; /* by BLOCK or LOOP */
    ir_node *guard;         /* the block of guarded nodes that was added last */
    bool changed;
} predicator;

static void predicate_list(predicator *p, ir_list *from, ir_builder *b);

static void or_into(ir_builder *b, ir_variable *variable, ir_node *value)
{
    ir_set(b, variable, ir_binary(b, IR_OR, ir_get(b, variable), value));
}

static void switch_off(predicator *p, ir_builder *b, const ir_node *target)
{
    or_into(b, p->has_left[target->id], ir_get(b, p->is_on));
    ir_set(b, p->is_on, ir_bool(b, false));
}

static void redirect_break(ir_node *node, void *context)
{
    predicator *p = context;
    if (node->op != IR_BREAK || !node->target->has_barrier)
        return;
    switch_off(p, &(ir_builder){p->kernel, node->list, node, node->location}, node->target);
    node->target = p->guard;
}

/* Lets only threads that are on run a node that holds no barrier. */
static void add_guarded(predicator *p, ir_node *node, ir_builder *b)
{
    ir_variable *result = node->type == IR_VOID ? NULL : ir_variable_create(p->kernel, node->type);
    if (result)
        ir_set(b, result, ir_constant(p->kernel, node->type, 0));
    if (!p->guard || p->guard->list->parent != b->list->last) {
        ir_builder inside = {p->kernel, ir_unary(b, IR_IF, ir_get(b, p->is_on))->body, NULL, NULL};
        p->guard = ir_build(&inside, IR_BLOCK, IR_VOID, NULL, 0);
    }
    if (!result) {
        ir_list alone = {0};
        ir_insert(&alone, NULL, node);
        ir_walk(&alone, redirect_break, p);
        ir_move_tail(alone.first, p->guard->body, NULL);
        return;
    }

    /* The node's users are outside the guard, so it becomes a read of what its copy inside left. */
    ir_builder inside = {p->kernel, p->guard->body, NULL, node->location};
    ir_set(&inside, result, ir_copy(&inside, node, node->args));
    node->op = IR_GET;
    node->variable = result;
    node->arg_count = 0;
    ir_insert(b->list, NULL, node);
}

static void predicate_if(predicator *p, ir_node *node, ir_builder *b)
{
    ir_node *entered = ir_get(b, p->is_on);
    ir_set(b, p->is_on, ir_binary(b, IR_AND, entered, node->args[0]));
    predicate_list(p, node->body, b);
    ir_node *came_through = ir_get(b, p->is_on);
    ir_set(b, p->is_on, ir_binary(b, IR_AND, entered, ir_not(b, node->args[0])));
    predicate_list(p, node->otherwise, b);
    or_into(b, p->is_on, came_through);
}

static void predicate_block_or_loop(predicator *p, ir_node *node, ir_builder *b)
{
    ir_variable *has_left = p->has_left[node->id] = ir_variable_create(p->kernel, IR_BOOL);
    ir_set(b, has_left, ir_bool(b, false));
    if (node->op == IR_BLOCK) {
        predicate_list(p, node->body, b);
    } else {
        b->location = node->location;
        ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0);
        ir_builder inside = {p->kernel, loop->body, NULL, node->location};
        predicate_list(p, node->body, &inside);
        inside.list = ir_unary(&inside, IR_IF, ir_unary(&inside, IR_GROUP_ANY, ir_get(&inside, p->is_on)))->otherwise;
        ir_break(&inside, loop);
    }
    or_into(b, p->is_on, ir_get(b, has_left));
}

/* Idle threads may compute and load freely. Nor does it matter what they carry round a loop that they have left,
 * which keeps its counters uniform. */
static bool is_harmless(const ir_node *node)
{
    return ir_op_has(node->op, IR_TRAIT_PURE) || node->op == IR_GET || node->op == IR_LOAD || node->has_barrier ||
           (node->op == IR_SET && node->variable->is_carried);
}

static void predicate_list(predicator *p, ir_list *from, ir_builder *b)
{
    for (ir_node *node; (node = from->first);) {
        ir_remove(node);
        if (node->op == IR_BREAK)
            switch_off(p, b, node->target);
        else if (node->body && node->has_barrier)
            (node->op == IR_IF ? predicate_if : predicate_block_or_loop)(p, node, b);
        else if (is_harmless(node))
            ir_insert(b->list, NULL, node);
        else
            add_guarded(p, node, b);
    }
}

static void disown(ir_node *node, void *context)
{
    (void)context;
    if (node->op == IR_SET)
        node->variable->owner = NULL;
}

static void find_divergent(predicator *p, ir_list *list)
{
    for (ir_node *node = list->first, *next; node; node = next) {
        next = node->next;
        if (!node->body || !node->has_barrier)
            continue;
        if (node->facts.spread <= IR_SAME_IN_GROUP) {
            find_divergent(p, node->body);
            if (node->otherwise)
                find_divergent(p, node->otherwise);
            continue;
        }

        ir_list alone = {0}, flat = {0};
        ir_builder b = {p->kernel, &flat, NULL, node->location};
        ir_remove(node);
        ir_insert(&alone, NULL, node);
        ir_walk(&alone, disown, NULL);
        p->is_on = ir_variable_create(p->kernel, IR_BOOL);
        p->guard = NULL;
        ir_set(&b, p->is_on, ir_bool(&b, true));
        predicate_list(p, &alone, &b);
        ir_move_tail(flat.first, list, next);
        p->changed = true;
    }
}

static void drop_barrier(ir_node *node, void *context)
{
    if (node->op != IR_BARRIER)
        return;
    node->op = IR_FENCE;
    ((predicator *)context)->changed = true;
}

bool ir_predicate_barriers(ir_kernel *kernel, ir_lanes lanes)
{
    predicator p = {.kernel = kernel, .has_left = ARENA_ARRAY(kernel->memory, ir_variable *, kernel->node_count)};
    if (ir_thread_count(kernel) <= lanes.width && !kernel->hooks_barriers)
        ir_walk(kernel->body, drop_barrier, &p);
    else
        find_divergent(&p, kernel->body);
    return p.changed;
}

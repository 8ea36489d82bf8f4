/* control.c: ifs, blocks and loops. Uniform ones are real branches, and the rest run under masks.
 *
 * Code runs only while some lane is on, but for short arms that do no harm without one. When the last lane leaves,
 * control jumps to `skip`: the nearest place where others may be waiting. */
#include "cpu/codegen/emitter.h"

static bool diverges(const ir_node *construct)
{
    return construct->facts.spread == IR_VARYING;
}

static void add_lanes(emitter *e, const ir_node *construct)
{
    value slot = state_of(e, construct)->arrived;
    if (slot) {
        value before = load(e, type_of(e, IR_BOOL, e->width), slot);
        store(e, binary(e, LLVMOr, before, mask_or_all(e, e->mask, e->width)), slot);
    }
}

static void emit_break(emitter *e, const ir_node *node)
{
    for (const ir_node *crossed = node->list->parent; crossed != node->target; crossed = crossed->list->parent) {
        if (crossed->op == IR_LOOP)
            add_lanes(e, crossed);
    }
    if (node->target->op != IR_LOOP)
        add_lanes(e, node->target);
    llvm.BuildBr(e->builder, diverges(node->target) ? e->skip : state_of(e, node->target)->exit);
    place(e, new_label(e));
}

/* Every way out of a construct sets its variables, so a lane that is still to come may be set too. That is any lane
 * of an if's other arm, while that arm has not yet run or sets nothing. A lane that has left this arm is not. */
static value lanes_to_set(const emitter *e, const ir_node *set)
{
    const ir_node *around = set->list->parent;
    if (around->op != IR_IF || !diverges(around))
        return e->mask;
    if (set->list == around->body && around == set->variable->owner)
        return NULL;
    if (e->mask != state_of(e, around)->arm_mask)
        return e->mask;
    return set->list == around->body || !around->body->first ? state_of(e, around)->entry : e->mask;
}

/* One part of the condition at a time, so that each comparison can take the mask along. */
static value lanes_where(emitter *e, value mask, const ir_node *condition, bool wanted)
{
    if (condition->op == (wanted ? IR_AND : IR_OR) && condition->plan.region == e->region && !condition->plan.table &&
        !is_uniform(condition->args[0]) && !is_uniform(condition->args[1]) && condition->args[1]->op != condition->op)
        return mask_and(e, lanes_where(e, mask, condition->args[0], wanted),
                        wanted ? fetch(e, condition->args[1]) : mask_not(e, fetch(e, condition->args[1])));
    return mask_and(e, mask, wanted ? fetch(e, condition) : mask_not(e, fetch(e, condition)));
}

static void emit_set(emitter *e, const ir_node *node)
{
    const ir_variable *variable = node->variable;
    /* A run of sets is one parallel assignment, and a later region reads a variable where it lies. */
    for (const ir_node *set = node; set && set->op == IR_SET && !state_of(e, set)->result; set = set->next) {
        bool is_vector = !is_scalar(&set->variable->facts);
        state_of(e, set)->result = is_vector ? fetch_vector(e, set->args[0]) : fetch(e, set->args[0]);
    }
    value x = state_of(e, node)->result, mask = NULL;
    switch (node->plan.blend) {
    case IR_BLEND_IMPLIED: return;
    case IR_BLEND_WHOLE: break;
    case IR_BLEND_MASKED: mask = e->mask; break;
    case IR_BLEND_ANY: mask = !variable->is_carried && diverges(variable->owner) ? lanes_to_set(e, node) : NULL; break;
    case IR_BLEND_WHERE_TRUE:
    case IR_BLEND_WHERE_FALSE: {
        bool wanted = node->plan.blend == IR_BLEND_WHERE_TRUE;
        mask = lanes_where(e, e->mask, node->args[0]->args[0], wanted);
        x = fetch_vector(e, node->args[0]->args[wanted ? 1 : 2]);
    }
    }
    write_variable(e, variable, mask ? choose(e, mask, x, read_variable(e, variable)) : x);
}

static void emit_masked_arm(emitter *e, const ir_node *node, const ir_list *arm, value mask)
{
    label outer_skip = e->skip, after = new_label(e);
    if (node->plan.skips[arm == node->otherwise]) {
        label body = new_label(e);
        branch(e, mask_any(e, mask), body, after, false);
        place(e, body);
    }
    e->mask = state_of(e, node)->arm_mask = mask;
    e->skip = after;
    emit_list(e, arm);
    add_lanes(e, node);
    fall_into(e, after);
    e->skip = outer_skip;
}

/* An arm that only leaves may set every lane that comes to the if. Done first, that frees the mask's register. */
static void emit_sets_early(emitter *e, const ir_node *node)
{
    const ir_list *arm = ir_leaving_arm(node);
    state_of(e, node)->arm_mask = e->mask;
    for (const ir_node *set = arm ? arm->first : NULL; set && set->op == IR_SET; set = set->next) {
        state_of(e, set)->is_done = set->plan.blend == IR_BLEND_ANY || set->plan.is_early;
        if (state_of(e, set)->is_done)
            emit_set(e, set);
    }
}

static void emit_if(emitter *e, const ir_node *node)
{
    value entry = e->mask;
    if (diverges(node)) {
        emit_sets_early(e, node);
        value masks[] = {lanes_where(e, entry, node->args[0], true), lanes_where(e, entry, node->args[0], false)};
        emit_masked_arm(e, node, node->body, masks[0]);
        emit_masked_arm(e, node, node->otherwise, masks[1]);
        return;
    }
    fork ways = fork_begin(e, fetch(e, node->args[0]), node->bits == IR_IF_LIKELY);
    emit_list(e, node->body);
    add_lanes(e, node);
    fork_otherwise(e, &ways, NULL, 0);
    e->mask = entry;
    emit_list(e, node->otherwise);
    add_lanes(e, node);
    fork_end(e, &ways, NULL, 0);
}

static void emit_loop_body(emitter *e, const ir_node *node)
{
    value_type mask_type = type_of(e, IR_BOOL, e->width);
    value looping = diverges(node) || node->loses_lanes ? new_slot(e, mask_type) : NULL;
    if (looping)
        store(e, mask_or_all(e, e->mask, e->width), looping);
    label head = new_label(e), end_of_trip = new_label(e);
    value entry = e->mask;
    enter_loop(e, node->body, head, end_of_trip);
    if (looping)
        e->mask = load(e, mask_type, looping);
    emit_list(e, node->body);
    if (looping)
        store(e, mask_or_all(e, e->mask, e->width), looping);
    fall_into(e, end_of_trip);
    e->mask = looping ? load(e, mask_type, looping) : entry;
    note_line(e, node);
    emit_stop_test(e, node, head);
}

static void emit_block_or_loop(emitter *e, const ir_node *node)
{
    label outer_skip = e->skip, exit = state_of(e, node)->exit = new_label(e);
    if (diverges(node))
        e->skip = exit;
    if (node->op == IR_LOOP) {
        emit_loop_body(e, node);
    } else {
        emit_list(e, node->body);
        add_lanes(e, node);
        llvm.BuildBr(e->builder, exit);
    }
    place(e, exit);
    e->skip = outer_skip;
}

static void emit_construct(emitter *e, const ir_node *node)
{
    node_state *state = state_of(e, node);
    value entry = state->entry = e->mask;
    value_type mask_type = type_of(e, IR_BOOL, e->width);
    if (node->loses_lanes) {
        state->arrived = new_slot(e, mask_type);
        store(e, llvm.ConstNull(mask_type), state->arrived);
    }
    /* The analysis bounds idle lanes too, so they must hold something known. */
    for (const variable_state *merged = state->variables; merged && diverges(node); merged = merged->next) {
        const ir_variable *variable = merged->variable;
        if (variable->start)
            write_variable(e, variable, fetch_vector(e, variable->start));
        else if (!variable->is_carried && !variable->home)
            write_variable(e, variable, llvm.ConstNull(type_of(e, variable->type, e->width)));
    }

    uint32_t width = e->width;
    e->width = ir_own_width(node) ? ir_own_width(node) : width;
    (node->op == IR_IF ? emit_if : emit_block_or_loop)(e, node);
    e->width = width;

    e->mask = node->loses_lanes ? load(e, mask_type, state->arrived) : entry;
    if (node->loses_lanes && node->op == IR_LOOP)
        e->mask = mask_and(e, entry, mask_not(e, e->mask));
    if (node->loses_lanes && diverges(node) && !node->plan.runs_on) {
        label rest = new_label(e);
        branch(e, mask_any(e, e->mask), rest, e->skip, false);
        place(e, rest);
    }
}

static void emit_fence(emitter *e, const ir_node *node)
{
    if (e->has_coherent_memory && node->bits & IR_FENCE_DEVICE)
        llvm.BuildFence(e->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    if (node->op == IR_BARRIER && e->kernel->hooks_barriers)
        emit_hook(e, node);
}

void emit_node(emitter *e, const ir_node *node)
{
    if (state_of(e, node)->is_done || node->plan.table)
        return;
    note_line(e, node);
    if (ir_op_has(node->op, IR_TRAIT_PURE) || node->op == IR_GET) {
        define(e, node, compute(e, node));
        return;
    }
    switch (node->op) {
    case IR_LOAD:
    case IR_STORE: emit_access(e, node); break;
    case IR_SET: emit_set(e, node); break;
    case IR_ATOMIC: define(e, node, emit_atomic(e, node)); break;
    case IR_DRAIN: define(e, node, emit_drain(e, node)); break;
    case IR_CLEAR: emit_clear(e, node); break;
    case IR_BARRIER:
    case IR_FENCE: emit_fence(e, node); break;
    case IR_HOOK: define(e, node, emit_hook(e, node)); break;
    case IR_TALLY: emit_tally(e, node, mask_count(e, e->mask, e->width)); break;
    case IR_BREAK: emit_break(e, node); break;
    case IR_BLOCK:
    case IR_LOOP:
    case IR_IF: emit_construct(e, node); break;
    default: define(e, node, emit_wave(e, node));
    }
}

void emit_list(emitter *e, const ir_list *list)
{
    if (!e->region) {
        emit_regions(e, list);
        return;
    }
    IR_FOR_EACH (node, list)
        emit_node(e, node);
}

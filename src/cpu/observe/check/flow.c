/* flow.c: finds where values come from and whether they are used. Facts only grow, so each direction repeats its
 * walk until nothing changes. A variable or a memory has one set of facts for the whole kernel. */
#include "cpu/observe/check/flow.h"

enum { MAX_COMPARED_DEPTH = 6 };

static void add_flags(flow *facts, flow_facts *to, uint32_t flags)
{
    facts->has_changed |= (flags & ~to->flags) != 0;
    to->flags |= flags;
}

static void add_source(flow *facts, flow_facts *to, const flow_facts *from)
{
    if (to->has_many_sources || (!from->has_many_sources && (!from->source || from->source == to->source)))
        return;
    to->has_many_sources = from->has_many_sources || to->source;
    to->source = from->source;
    facts->has_changed = true;
}

static uint32_t input_flags(uint64_t input)
{
    if (input <= IR_INPUT_THREAD_Z)
        return (uint32_t)FLOW_FROM_X << (input - IR_INPUT_THREAD_X);
    if (input >= IR_INPUT_GROUP_X && input <= IR_INPUT_GROUP_Z)
        return (uint32_t)FLOW_FROM_X << (input - IR_INPUT_GROUP_X);
    return 0;
}

static bool adds_constant_to_id(const flow *facts, const ir_node *id, const ir_node *added)
{
    return flow_has(facts, id, FLOW_FROM_ID) && flow_has(facts, added, FLOW_FROM_CONSTANT) &&
           !flow_has(facts, added, FLOW_FROM_ID);
}

static uint32_t find_flags(const flow *facts, const ir_node *node)
{
    uint32_t given = 0;
    for (uint32_t i = 0; i < node->arg_count; i++)
        given |= facts->nodes[node->args[i]->id].flags;

    if (node->op == IR_ADD && (adds_constant_to_id(facts, node->args[0], node->args[1]) ||
                               adds_constant_to_id(facts, node->args[1], node->args[0])))
        given |= FLOW_SHIFTED;

    const uint32_t positional = FLOW_FROM_ID | FLOW_FROM_CONSTANT | FLOW_SHIFTED;
    switch (node->op) {
    case IR_INPUT: return input_flags(node->bits);
    case IR_GET: return facts->variables[node->variable->id].flags;
    case IR_LOAD:
        if (node->memory->space == IR_SPACE_DEVICE && !memory_is_resource(facts->kernel, node->memory))
            return FLOW_FROM_CONSTANT;
        return facts->memories[node->memory->id].flags;
    case IR_ATOMIC: {
        const program_binding *binding = memory_binding(facts->kernel, node->memory);
        return binding && binding->role == BINDING_COUNTER ? FLOW_FROM_COUNTER : 0;
    }
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_SHL:
    case IR_USHR: return given & (positional | FLOW_FROM_COUNTER);
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM:
    case IR_F_TO_U:
    case IR_F_TO_S: return given & positional;
    case IR_U_TO_F:
    case IR_S_TO_F: return FLOW_COMPUTED | (given & positional);
    case IR_SELECT:
        if (ir_is_copy(node))
            return facts->nodes[node->args[1]->id].flags;
        return node->type == IR_F32 || node->type == IR_F64 ? FLOW_COMPUTED : 0;
    case IR_BITCAST:
    case IR_DOUBLE_HIGH:
    case IR_MAKE_DOUBLE: return given & FLOW_COMPUTED;
    default: return node->type == IR_F32 || node->type == IR_F64 ? FLOW_COMPUTED : 0;
    }
}

static flow_facts copied_facts(const flow *facts, const ir_node *node)
{
    while (node->op == IR_BITCAST || ir_is_copy(node))
        node = node->args[node->arg_count - 1];
    if (node->op == IR_GET)
        return facts->variables[node->variable->id];
    return (flow_facts){.source = node->op == IR_UNDEFINED ? NULL : node};
}

static void flow_forward(ir_node *node, void *context)
{
    flow *facts = context;
    if (node->op == IR_SET) {
        flow_facts *variable = &facts->variables[node->variable->id];
        flow_facts copied = copied_facts(facts, node->args[0]);
        add_flags(facts, variable, facts->nodes[node->args[0]->id].flags);
        add_source(facts, variable, &copied);
    } else if (node->op == IR_STORE && node->memory->space != IR_SPACE_DEVICE) {
        uint32_t flags = facts->nodes[node->args[IR_VALUE]->id].flags;
        add_flags(facts, &facts->memories[node->memory->id], flags & FLOW_COMPUTED);
    } else if (node->op != IR_UNDEFINED) {
        add_flags(facts, &facts->nodes[node->id], find_flags(facts, node));
    }
}

bool flow_needs_arguments(const flow *facts, const ir_node *node)
{
    if (node->op == IR_SET)
        return facts->variables[node->variable->id].flags & FLOW_LIVE;
    if (node->op == IR_MARK)
        return node->mark->kind == IR_MARK_PRINT || node->mark->kind == IR_MARK_ASSERT;
    return node->op == IR_IF || ir_op_has(node->op, IR_TRAIT_EFFECT) || flow_has(facts, node, FLOW_LIVE);
}

static void flow_backward(flow *facts, const ir_list *list)
{
    for (const ir_node *node = list->last; node; node = node->previous) {
        if (node->otherwise)
            flow_backward(facts, node->otherwise);
        if (node->body)
            flow_backward(facts, node->body);
        if (list->parent && (node->op == IR_BARRIER || flow_has(facts, node, FLOW_HOLDS_BARRIER)))
            add_flags(facts, &facts->nodes[list->parent->id], FLOW_HOLDS_BARRIER);
        if (!flow_needs_arguments(facts, node))
            continue;
        const flow_facts *own = node->op == IR_SET ? &facts->variables[node->variable->id] : &facts->nodes[node->id];
        uint32_t passed =
            FLOW_LIVE |
            (own->flags & (ir_is_access(node) ? FLOW_FEEDS_SHARED : FLOW_FEEDS_SHARED | FLOW_STEERS | FLOW_STORED));
        passed |= node->op == IR_IF ? FLOW_STEERS : 0;
        if (ir_is_access(node) && node->op != IR_LOAD && node->memory->space == IR_SPACE_SHARED)
            passed |= FLOW_FEEDS_SHARED | FLOW_STEERS;
        for (uint32_t i = 0; i < node->arg_count; i++)
            add_flags(facts, &facts->nodes[node->args[i]->id], passed);
        if (node->op == IR_STORE && node->memory->space == IR_SPACE_DEVICE)
            add_flags(facts, &facts->nodes[node->args[IR_VALUE]->id], FLOW_STORED);
        if (node->op == IR_GET)
            add_flags(facts, &facts->variables[node->variable->id], passed);
    }
}

bool atomic_is_exchange(const ir_node *atomic)
{
    return atomic->bits == IR_ATOMIC_EXCHANGE || ((atomic->bits == IR_ATOMIC_AND || atomic->bits == IR_ATOMIC_UMIN) &&
                                                  ir_is_constant(atomic->args[IR_VALUE], 0));
}

bool atomic_only_reads(const ir_node *atomic)
{
    return atomic->bits < IR_ATOMIC_EXCHANGE &&
           ir_is_constant(atomic->args[IR_VALUE], ir_atomic_identity((ir_atomic)atomic->bits));
}

static void find_accumulation(ir_node *node, void *context)
{
    flow *facts = context;
    if (node->op == IR_ATOMIC && node->bits < IR_ATOMIC_EXCHANGE && !atomic_is_exchange(node) &&
        !atomic_only_reads(node))
        facts->memories[node->memory->id].flags |= FLOW_ACCUMULATED;
    facts->elects |= node->op == IR_ATOMIC && node->memory->space == IR_SPACE_DEVICE && !atomic_only_reads(node) &&
                     flow_has(facts, node, FLOW_STEERS);
}

static const ir_node *outermost_loop(const ir_node *node)
{
    const ir_node *loop = NULL;
    for (; node; node = node->list->parent)
        loop = node->op == IR_LOOP ? node : loop;
    return loop;
}

static void find_count(ir_node *node, void *context)
{
    flow *facts = context;
    bool steps = node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL || node->op == IR_SHL ||
                 node->op == IR_USHR || node->op == IR_SSHR || ir_op_has(node->op, IR_TRAIT_FLUSH);
    facts->counts_trips |= steps && flow_has(facts, node, FLOW_STEERS);
}

static void find_meetings(ir_node *node, void *context)
{
    flow *facts = context;
    if (!ir_is_access(node))
        return;
    uint32_t *own = &facts->nodes[node->id].flags, *memory = &facts->memories[node->memory->id].flags;
    if (*own & FLOW_STEERS && memory_is_resource(facts->kernel, node->memory) && node->memory->is_written &&
        outermost_loop(node) &&
        (node->op == IR_ATOMIC
             ? !(*memory & FLOW_ACCUMULATED) || atomic_only_reads(node) || node->bits == IR_ATOMIC_COMPARE_EXCHANGE
             : node->memory->is_coherent))
        *own |= FLOW_POLLS;
    if (*own & FLOW_STORED && *memory & FLOW_ACCUMULATED && node->memory->space == IR_SPACE_DEVICE && !facts->elects &&
        !(*own & FLOW_STEERS && outermost_loop(node)) && (node->op == IR_LOAD || atomic_only_reads(node)))
        *own |= FLOW_PEEKS;
    if (*own & FLOW_POLLS && !facts->counts_trips)
        ir_walk(outermost_loop(node)->body, find_count, facts);
    if (node->op != IR_ATOMIC)
        return;
    *memory |= *own & FLOW_LIVE ? FLOW_OBSERVED : 0;
    if (atomic_is_exchange(node) && flow_source(facts, node->args[IR_VALUE])->op == IR_CONSTANT &&
        (*memory & (FLOW_ACCUMULATED | FLOW_OBSERVED)) == FLOW_ACCUMULATED)
        *own |= FLOW_CLEARS;
}

flow flow_analyse(const check_kernel *kernel)
{
    const ir_kernel *code = kernel->code;
    flow facts = {
        .kernel = kernel,
        .nodes = ARENA_ARRAY(code->memory, flow_facts, code->node_count),
        .variables = ARENA_ARRAY(code->memory, flow_facts, code->variable_count),
        .memories = ARENA_ARRAY(code->memory, flow_facts, code->memories.count),
    };
    do {
        facts.has_changed = false;
        ir_walk(code->body, flow_forward, &facts);
    } while (facts.has_changed);
    do {
        facts.has_changed = false;
        flow_backward(&facts, code->body);
    } while (facts.has_changed);
    ir_walk(code->body, find_accumulation, &facts);
    ir_walk(code->body, find_meetings, &facts);
    flow_find_unopposed(&facts);
    return facts;
}

const ir_node *flow_source(const flow *facts, const ir_node *node)
{
    flow_facts copied = copied_facts(facts, node);
    return copied.source && !copied.has_many_sources ? copied.source : node;
}

/* With no facts, it takes nothing on trust that may have changed between the two. */
static bool same_value(const flow *facts, const ir_node *a, const ir_node *b, uint32_t depth)
{
    a = facts ? flow_source(facts, a) : a;
    b = facts ? flow_source(facts, b) : b;
    if (a == b)
        return true;
    if (depth == MAX_COMPARED_DEPTH || a->op != b->op || a->bits != b->bits || a->arg_count != b->arg_count ||
        (!facts && (a->op == IR_UNDEFINED || !ir_op_has(a->op, IR_TRAIT_PURE))))
        return false;
    if (a->op == IR_GET)
        return a->variable == b->variable;
    if ((a->op == IR_LOAD || a->op == IR_COUNT) ? a->memory != b->memory : !ir_op_has(a->op, IR_TRAIT_PURE))
        return false;
    for (uint32_t i = 0; i < a->arg_count; i++) {
        if (!same_value(facts, a->args[i], b->args[i], depth + 1))
            return false;
    }
    return true;
}

bool flow_same_value(const flow *facts, const ir_node *a, const ir_node *b)
{
    return same_value(facts, a, b, 0);
}

bool flow_is_equal(const ir_node *a, const ir_node *b)
{
    return same_value(NULL, a, b, 0);
}

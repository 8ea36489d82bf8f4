/* instrument.c: the pass that adds the checker's hooks to a kernel, in one walk in program order. It runs before the
 * optimiser, which then removes the shadow values that nothing needs. This file has the walk and barriers. */
#include "cpu/observe/check/instrument.h"

uint32_t add_site(instrumenter *in, const check_site *site)
{
    ARRAY_PUSH(in->b.kernel->memory, in->kernel->sites, *site);
    uint32_t id = in->kernel->sites.count - 1;
    in->kernel->sites.items[id].location = in->b.location;
    in->kernel->sites.items[id].outer_loop = in->outer_loop;
    return id;
}

ir_node *add_hook(instrumenter *in, ir_node *condition, uint32_t site, ir_node *const *args, uint32_t arg_count)
{
    if (in->kernel->screen) {
        screen_suspect(in, condition);
        return NULL;
    }
    ir_node **all = ARENA_ARRAY(in->b.kernel->memory, ir_node *, arg_count + 1);
    for (uint32_t i = 0; i < arg_count; i++)
        all[i] = args[i];
    all[arg_count] = in->kernel->sites.items[site].choice;
    in->kernel->sites.items[site].arg_count = arg_count;
    return observe_hook(&in->b, OBSERVER_CHECKER, site, condition, all, arg_count + (all[arg_count] != NULL));
}

ir_node *is_zero(instrumenter *in, ir_node *value)
{
    return ir_binary(&in->b, IR_EQ, value, ir_int(&in->b, 0));
}

ir_node *or_zero(instrumenter *in, ir_node *shadow)
{
    return shadow ? shadow : ir_int(&in->b, 0);
}

ir_node *greater(instrumenter *in, ir_node *a, ir_node *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    return ir_binary(&in->b, IR_UMAX, a, b);
}

ir_node *across_wave(instrumenter *in, const ir_node *node, ir_node *shadow)
{
    if (!shadow || node->op == IR_WAVE_FIRST)
        return shadow ? ir_unary(&in->b, IR_WAVE_FIRST, shadow) : NULL;
    ir_node *combined = ir_binary(&in->b, node->op, ir_int(&in->b, 0), shadow);
    combined->bits = IR_UMAX;
    return combined;
}

bool on_same_line(const ir_node *a, const ir_node *b)
{
    const ir_location *x = a->location, *y = b->location;
    return x == y || (x && y && x->line == y->line && x->path == y->path && x->caller == y->caller);
}

static void instrument_barrier(instrumenter *in, ir_node *node)
{
    uint32_t fences = (uint32_t)node->bits & (IR_FENCE_SHARED | IR_FENCE_DEVICE);
    in->store_count = 0;
    if (in->kernel->screen) {
        if (node->op == IR_BARRIER)
            screen_barrier(in, node);
        return;
    }
    in->kernel->fences_device |= fences & IR_FENCE_DEVICE && !(node->bits & IR_FENCE_GROUP);
    if (node->op == IR_FENCE) {
        add_hook(in, NULL, add_site(in, &(check_site){.kind = SITE_FENCE, .fences = (uint32_t)node->bits}), NULL, 0);
        in->fences |= fences;
        return;
    }
    add_hook(in, NULL, add_site(in, &(check_site){.kind = SITE_ARRIVAL}), NULL, 0);
    node->bits = fences | (uint64_t)add_site(in, &(check_site){.kind = SITE_BARRIER, .fences = fences}) << 2;
    in->barriers |= fences;
}

/* In this node or in those that follow it in its list. */
static bool has_barrier_from(const instrumenter *in, const ir_node *node)
{
    while (node && node->op != IR_BARRIER && !flow_has(&in->facts, node, FLOW_HOLDS_BARRIER))
        node = node->next;
    return node != NULL;
}

static bool skips_barrier(const instrumenter *in, const ir_node *jump)
{
    if (!flow_has(&in->facts, jump->target, FLOW_HOLDS_BARRIER))
        return false;
    for (const ir_node *node = jump; node != jump->target; node = node->list->parent) {
        const ir_node *parent = node->list->parent;
        if (parent->op == IR_LOOP ? flow_has(&in->facts, parent, FLOW_HOLDS_BARRIER) : has_barrier_from(in, node->next))
            return true;
    }
    return false;
}

/* What a break leaves: a loop, a function's block, or else one that stands for an `if` or for one trip of a loop. */
static ir_op kind_of_exit(const ir_node *jump)
{
    const ir_node *target = jump->target;
    bool is_return = !target->list->parent || !target->location->path; /* a function starts before its first line */
    return target->op == IR_BLOCK && !is_return ? IR_IF : target->op;
}

/* Where one arm breaks, the importer lets the other run on after the IF. */
static const ir_node *find_jump(const ir_node *branch, const ir_list *arm, const ir_list *other)
{
    if (ir_ends_in_break(arm))
        return arm->last;
    return ir_ends_in_break(other) && ir_ends_in_break(branch->list) ? branch->list->last : NULL;
}

/* A thread that is missing at a barrier has done nothing since it turned away, so its last departure is the cause.
 * The hook stands before the branch, since the arm itself may run after the barrier. */
static void instrument_arm(instrumenter *in, const ir_node *branch, const ir_list *arm, const ir_list *other)
{
    check_site site = {.kind = SITE_DEPARTURE, .op = IR_IF};
    const ir_node *jump = find_jump(branch, arm, other);
    if (jump && skips_barrier(in, jump)) {
        site.op = kind_of_exit(jump);
        in->b.location = site.op == IR_IF ? branch->location : jump->location;
    } else if (!has_barrier_from(in, other->first)) {
        return;
    }
    ir_node *is_taken = arm == branch->body ? branch->args[0] : ir_not(&in->b, branch->args[0]);
    add_hook(in, is_taken, add_site(in, &site), NULL, 0);
    in->b.location = branch->location;
}

static void instrument_branch(instrumenter *in, const ir_node *branch)
{
    report_undefined(in, in->values[branch->args[0]->id].token, "a branch", NULL, false);
    if (in->kernel->screen)
        return;
    instrument_arm(in, branch, branch->body, branch->otherwise);
    instrument_arm(in, branch, branch->otherwise, branch->body);
}

/* `if (id < count)` with a count that the dispatch meets exactly shows that no more threads were wanted. */
static void instrument_guard(instrumenter *in, const ir_node *comparison)
{
    ir_builder *b = &in->b;
    bool id_is_first = flow_has(&in->facts, comparison->args[0], FLOW_FROM_ID);
    if (id_is_first == flow_has(&in->facts, comparison->args[1], FLOW_FROM_ID))
        return;
    ir_node *id = comparison->args[!id_is_first], *limit = comparison->args[id_is_first];
    uint32_t axis = 2;
    while (!flow_has(&in->facts, id, (flow_flag)(FLOW_FROM_X << axis)))
        axis--;

    ir_node *one = ir_int(b, 1);
    ir_node *groups = ir_read_input(b, (ir_input)(IR_INPUT_GROUP_COUNT_X + axis));
    ir_node *threads = ir_binary(b, IR_MUL, groups, ir_int(b, b->kernel->group_size[axis]));
    ir_node *thread = ir_read_input(b, (ir_input)(IR_INPUT_THREAD_X + axis));
    ir_node *is_last = ir_binary(b, IR_EQ, thread, ir_binary(b, IR_SUB, threads, one));

    ir_node *next =
        id->type == IR_I32 ? ir_binary(b, IR_ADD, id, one) : ir_binary(b, IR_FADD, id, ir_real(b, id->type, 1));
    ir_node *now = ir_binary(b, comparison->op, comparison->args[0], comparison->args[1]);
    ir_node *then = ir_binary(b, comparison->op, id_is_first ? next : limit, id_is_first ? limit : next);
    ir_node *stops_next = ir_binary(b, IR_AND, is_last, ir_binary(b, IR_XOR, now, then));
    if (in->kernel->screen)
        screen_raise(in, stops_next, (uint32_t)SIGN_GUARD_X << axis);
    else
        add_hook(in, stops_next, add_site(in, &(check_site){.kind = SITE_GUARD, .axis = axis}), NULL, 0);
}

/* `i += step` in a loop, where i began at the thread's id and the step may pass a whole group. */
static bool is_grid_stride(const instrumenter *in, const ir_node *set)
{
    const ir_node *sum = set->args[0];
    if (!in->outer_loop || sum->op != IR_ADD)
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        const ir_node *index = sum->args[i], *step = sum->args[1 - i];
        if (index->op != IR_GET || index->variable != set->variable || !flow_has(&in->facts, index, FLOW_FROM_ID))
            continue;
        step = flow_source(&in->facts, step);
        return step->op != IR_CONSTANT || step->bits > in->b.kernel->group_size[0];
    }
    return false;
}

static void instrument_mark(instrumenter *in, ir_node *node)
{
    screen_plan *screen = in->kernel->screen;
    ir_mark_kind kind = node->mark->kind;
    if (screen && kind == IR_MARK_UNIFORM)
        screen->is_declined |= !screen_is_same_for_all(&in->facts, node->args[0]);
    else if (kind == IR_MARK_UNIFORM)
        add_hook(in, NULL, add_site(in, &(check_site){.kind = SITE_UNIFORM, .text = node->mark->text}), node->args, 1);
    else if (screen && (kind == IR_MARK_PRINT || kind == IR_MARK_ASSERT))
        screen_suspect(in, kind == IR_MARK_ASSERT ? ir_not(&in->b, node->args[0]) : NULL);
}

static void instrument_check(instrumenter *in, ir_node *node)
{
    instrument_gate(in, node);
    switch (node->op) {
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: instrument_access(in, node); return;
    case IR_CLEAR: instrument_clear(in, node); return;
    case IR_BARRIER:
    case IR_FENCE: instrument_barrier(in, node); return;
    case IR_IF: instrument_branch(in, node); return;
    case IR_BREAK: return;
    case IR_MARK: instrument_mark(in, node); break;
    case IR_SET: in->kernel->has_grid_stride |= is_grid_stride(in, node); break;
    case IR_EQ:
    case IR_NE:
    case IR_ULT:
    case IR_ULE:
    case IR_SLT:
    case IR_SLE:
    case IR_FLT:
    case IR_FLE:
        if (!in->values[node->id].is_instrumented)
            instrument_guard(in, node);
        break;
    default: break;
    }
    in->b.before = node->next;
    follow_undefined(in, node);
    if (!in->kernel->screen)
        follow_non_finite(in, node);
}

static void instrument_list(instrumenter *in, ir_list *list)
{
    for (ir_node *node = list->first, *next; node; node = next) {
        next = node->next;
        in->b = (ir_builder){in->b.kernel, list, node, node->location};
        instrument_check(in, node);
        if (node->op == IR_MARK && node->mark->kind == IR_MARK_TEXEL)
            in->texel = node;
        if (node->op == IR_LOOP)
            in->store_count = 0;
        if (node->op == IR_LOOP && !in->outer_loop)
            in->outer_loop = node;
        if (node->body)
            instrument_list(in, node->body);
        if (in->outer_loop == node)
            in->outer_loop = NULL;
        if (node->otherwise)
            instrument_list(in, node->otherwise);
    }
}

/* The importer's own tests of bounds are not the shader's guards. */
static void exclude_bounds(instrumenter *in, const ir_node *enable)
{
    if (enable->op == IR_ULT)
        in->values[enable->id].is_instrumented = true;
    for (uint32_t i = 0; enable->op == IR_AND && i < 2; i++)
        exclude_bounds(in, enable->args[i]);
}

static void survey_access(instrumenter *in, const ir_node *access)
{
    exclude_bounds(in, access->args[IR_ENABLE]);
    in->kernel->takes_turns |= access->op == IR_ATOMIC && flow_has(&in->facts, access, FLOW_LIVE);
    in->observes_device |=
        access->op == IR_ATOMIC && access->memory->space == IR_SPACE_DEVICE && flow_has(&in->facts, access, FLOW_LIVE);
    /* What an atomic sees can order it after a store of group 0's, only because that group ran first. */
    bool resets = (access->op == IR_STORE || flow_has(&in->facts, access, FLOW_CLEARS)) &&
                  access->memory->space == IR_SPACE_DEVICE &&
                  in->facts.memories[access->memory->id].flags & FLOW_OBSERVED;
    in->kernel->groups_meet |= resets || flow_has(&in->facts, access, FLOW_POLLS);
}

static void survey_node(ir_node *node, void *context)
{
    instrumenter *in = context;
    if (ir_is_access(node))
        survey_access(in, node);
    else if (node->op == IR_FENCE || node->op == IR_BARRIER)
        in->has_device_fence |= (node->bits & (IR_FENCE_DEVICE | IR_FENCE_GROUP)) == IR_FENCE_DEVICE;
    else if (node->op == IR_MARK && node->mark->kind == IR_MARK_CHANNELS)
        note_texel_load(in, node);
    else if (node->op == IR_MARK && node->mark->kind == IR_MARK_HAZARD)
        in->has_weak_tokens |= hazard_get_info((ir_hazard)node->bits)->rank < TOKEN_HARMLESS;
}

static void prepare_to_check(instrumenter *in)
{
    ir_kernel *code = in->b.kernel;
    ir_find_written(code);
    in->facts = flow_analyse(in->kernel);
    in->kernel->may_give_up = in->facts.counts_trips;
    in->gates = gates_find(&in->facts);
    in->values = ARENA_ARRAY(code->memory, value_shadow, code->node_count);
    in->variables = ARENA_ARRAY(code->memory, variable_shadow, code->variable_count);
    in->memories = ARENA_ARRAY(code->memory, memory_shadow, code->memories.count);
    ir_walk(code->body, survey_node, in);
    in->kernel->groups_meet |= in->has_device_fence && in->observes_device;
}

static check_kernel *instrument(ir_kernel *kernel, const program_kernel *source, const treadle_device_desc *options,
                                screen_mode mode)
{
    check_kernel *result = ARENA_MAKE(kernel->memory, check_kernel, .source = source, .code = kernel,
                                      .memory_count = kernel->memories.count, .screen_mode = mode);
    instrumenter in = {
        .options = options, .kernel = result, .b = {.kernel = kernel}, .screen.is_fresh = mode == SCREEN_FRESH};
    add_site(&in, &(check_site){.kind = SITE_START}); /* so no blame or token is zero */
    prepare_to_check(&in);
    kernel->hooks_barriers = !mode;
    if (mode)
        screen_begin(&in);
    if (!mode || !result->screen->is_declined)
        instrument_list(&in, kernel->body);
    if (mode)
        screen_end(&in);

    /* Within a group, a barrier has already ordered all that it could hand over. */
    if (in.reads_atomics)
        result->hand_overs = in.fences | (in.barriers & IR_FENCE_DEVICE);
    return result;
}

void *check_instrument(ir_kernel *kernel, const program_kernel *source, const treadle_device_desc *options)
{
    return instrument(kernel, source, options, SCREEN_NONE);
}

observed_kernel screen_instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options,
                                  screen_mode mode, screen_needs *needs)
{
    check_kernel *kernel = instrument(code, source, options, mode);
    /* Lanes decide the order of atomics, and the outcome of a race in groupshared memory. */
    *needs = kernel->screen->is_declined ? SCREEN_NO_CODE
             : kernel->screen->is_ordered || source->info.shared_bytes || kernel->screen->has_barriers
                 ? SCREEN_FIXED_LANES
                 : SCREEN_ANY_LANES;
    return (observed_kernel){code, {[OBSERVER_CHECKER] = kernel}};
}

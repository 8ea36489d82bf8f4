/* simplify.c: rebuilds the kernel in SSA form, folding, unrolling and turning small ifs into selects on the way.
 *
 * It walks the old tree knowing what each variable holds, with a trail to undo assignments when it leaves a branch.
 * Each way out of a construct records what it changed; where the ways disagree, a new variable merges them. */
#include "cpu/passes/fold.h"
#include "cpu/passes/lifetimes.h"
#include "cpu/passes/passes.h"

enum {
    SELECT_COST = 10,           /* of both arms, at most, for an if to become selects */
    UNROLL_NODES = 256,         /* of an unrolled loop, at most */
    UNROLL_NODES_WANTED = 2500, /* where the source asks, or an array would move into registers */
    UNROLL_NODES_STAGED = 1200, /* for the stages of an exchange in groupshared memory, whose indices become known */
    UNROLL_TRIPS = 65,
    UNROLL_PICKS = 8,
};

typedef struct assignment {
    const ir_variable *variable;
    ir_node *value;
} assignment;

typedef ARRAY(assignment) assignments;

/* One way out of a construct: a break, or the end of a list. */
typedef struct edge {
    ir_node *leaving; /* the break, which may since have moved to an outer list; else NULL */
    ir_list *list;
    assignments changes;
} edge;

typedef struct construct {
    ir_node *built;
    uint32_t trail_start, old_end;
    ARRAY(edge) edges;
} construct;

typedef struct simplifier {
    ir_kernel *kernel;
    arena *memory;
    folder folding;
    ir_builder *b;
    lifetimes lives;
    ir_node **new_value;                      /* by old node */
    construct **open;                         /* by old node */
    ir_node **current;                        /* by old variable */
    uint32_t *stamps, *rows;                  /* by old variable */
    uint32_t *followers, *variable_followers; /* by old node and variable: a stamp */
    uint32_t stamp;
    assignments trail; /* the values that were overwritten */
    /* A load's version is the time of the last thing that could have changed its memory. */
    uint32_t clock, any_changed, device_changed, apart_changed[16], *memory_changed;
    uint32_t unroll_budget;
    bool changed;
} simplifier;

static bool rebuild_list(simplifier *s, ir_list *list);

static ir_node *translate(const simplifier *s, ir_node *old)
{
    return old->op == IR_CONSTANT ? old : s->new_value[old->id];
}

static ir_node *current_value(const simplifier *s, const ir_variable *variable)
{
    ir_node *value = s->current[variable->id];
    return value ? value : ir_constant(s->kernel, variable->type, 0);
}

static void assign(simplifier *s, const ir_variable *variable, ir_node *value)
{
    ARRAY_PUSH(s->memory, s->trail, (assignment){variable, s->current[variable->id]});
    s->current[variable->id] = value;
}

static void undo(simplifier *s, uint32_t trail_start)
{
    while (s->trail.count > trail_start) {
        const assignment *old = &s->trail.items[--s->trail.count];
        s->current[old->variable->id] = old->value;
    }
}

/* True the first time that it sees a variable since `stamp` last rose. */
static bool is_first_sight(simplifier *s, const ir_variable *variable)
{
    bool is_first = s->stamps[variable->id] != s->stamp;
    s->stamps[variable->id] = s->stamp;
    return is_first;
}

static void add_edge(simplifier *s, construct *to, ir_node *leaving)
{
    edge way = {.leaving = leaving, .list = s->b->list};
    s->stamp++;
    for (uint32_t i = to->trail_start; i < s->trail.count; i++) {
        const ir_variable *variable = s->trail.items[i].variable;
        if (s->lives.of_variable[variable->id].end > to->old_end && is_first_sight(s, variable))
            ARRAY_PUSH(s->memory, way.changes, (assignment){variable, s->current[variable->id]});
    }
    ARRAY_PUSH(s->memory, to->edges, way);
}

static void enter(simplifier *s, ir_list *list)
{
    s->b->list = list;
    list->is_open = true;
}

static void leave(simplifier *s)
{
    s->b->list->is_open = false;
    s->b->list = s->b->list->parent->list;
}

static construct begin_construct(simplifier *s, const ir_node *old, ir_node *built)
{
    return (construct){.built = built, .trail_start = s->trail.count, .old_end = s->lives.of_node[old->id].end};
}

static void merge_variable(simplifier *s, const construct *c, const ir_variable *old, ir_node *const *values,
                           ir_node *select_condition)
{
    bool agree = values[0]->op == IR_CONSTANT || values[0]->list->is_open;
    for (uint32_t i = 1; i < c->edges.count; i++)
        agree &= values[i] == values[0];
    if (agree) {
        assign(s, old, values[0]);
        return;
    }
    if (select_condition) {
        assign(s, old,
               fold(&s->folding, IR_SELECT, old->type, (ir_node *[]){select_condition, values[0], values[1]}, 3));
        return;
    }

    ir_variable *merged = ir_variable_create(s->kernel, old->type);
    merged->owner = c->built;
    for (uint32_t i = 0; i < c->edges.count; i++) {
        const edge *way = &c->edges.items[i];
        ir_builder at_edge = {s->kernel, way->leaving ? way->leaving->list : way->list, way->leaving,
                              c->built->location};
        ir_set(&at_edge, merged, values[i]);
    }
    assign(s, old, ir_get(s->b, merged));
}

/* False where nothing leaves the construct by its end. */
static bool merge_edges(simplifier *s, const construct *c, ir_node *select_condition)
{
    undo(s, c->trail_start);
    ARRAY(const ir_variable *) changed = {0};
    uint32_t edge_count = c->edges.count;
    s->stamp++;
    for (const edge *way = c->edges.items; edge_count && way < c->edges.items + edge_count; way++) {
        for (uint32_t i = 0; i < way->changes.count; i++) {
            const ir_variable *variable = way->changes.items[i].variable;
            if (is_first_sight(s, variable)) {
                s->rows[variable->id] = changed.count;
                ARRAY_PUSH(s->memory, changed, variable);
            }
        }
    }

    ir_node **values = ARENA_ARRAY(s->memory, ir_node *, (size_t)changed.count * edge_count);
    for (uint32_t column = 0; column < edge_count; column++) {
        for (size_t row = 0; row < changed.count; row++)
            values[row * edge_count + column] = current_value(s, changed.items[row]);
        const assignments *changes = &c->edges.items[column].changes;
        for (uint32_t i = 0; i < changes->count; i++)
            values[(size_t)s->rows[changes->items[i].variable->id] * edge_count + column] = changes->items[i].value;
    }
    for (size_t row = 0; row < changed.count; row++)
        merge_variable(s, c, changed.items[row], values + row * edge_count, select_condition);
    return edge_count > 0;
}

/* What it costs to run the list whether or not a thread wants it. */
static uint32_t speculation_cost(const ir_list *list)
{
    uint32_t cost = 0;
    for (const ir_node *node = list->first; node && cost <= SELECT_COST; node = node->next) {
        bool reads_constant =
            node->op == IR_LOAD && !node->memory->is_written && node->args[IR_INDEX]->op == IR_CONSTANT;
        if (!ir_op_has(node->op, IR_TRAIT_PURE) && !reads_constant)
            return SELECT_COST + 1;
        cost += ir_op_has(node->op, IR_TRAIT_SLOW) ? 6 : node->op != IR_BITCAST;
    }
    return cost;
}

static void dissolve(ir_node *node)
{
    ir_move_tail(node->body->first, node->list, node);
    if (node->otherwise)
        ir_move_tail(node->otherwise->first, node->list, node);
    ir_remove(node);
}

static bool rebuild_if(simplifier *s, const ir_node *old)
{
    ir_node *condition = translate(s, old->args[0]);
    if (condition->op == IR_CONSTANT)
        return rebuild_list(s, condition->bits ? old->body : old->otherwise);

    construct c = begin_construct(s, old, ir_unary(s->b, IR_IF, condition));
    c.built->bits = old->bits;
    for (int arm = 0; arm < 2; arm++) {
        enter(s, arm ? c.built->otherwise : c.built->body);
        if (rebuild_list(s, arm ? old->otherwise : old->body))
            add_edge(s, &c, NULL);
        leave(s);
        undo(s, c.trail_start);
    }
    bool becomes_selects = speculation_cost(c.built->body) + speculation_cost(c.built->otherwise) <= SELECT_COST;
    if (becomes_selects)
        dissolve(c.built);
    return merge_edges(s, &c, becomes_selects ? condition : NULL);
}

static bool end_block(simplifier *s, construct *c, bool reaches_end)
{
    ir_list *body = c->built->body;
    if (c->edges.count == 1 && c->edges.items[0].leaving->list == body) {
        ir_remove(body->last);
        c->edges.count = 0;
        reaches_end = true;
    }
    bool is_needed = c->edges.count > 0;
    if (is_needed && reaches_end)
        add_edge(s, c, NULL);
    leave(s);
    if (is_needed)
        return merge_edges(s, c, NULL);
    dissolve(c->built);
    return reaches_end;
}

static bool rebuild_block(simplifier *s, const ir_node *old)
{
    construct c = begin_construct(s, old, ir_build(s->b, IR_BLOCK, IR_VOID, NULL, 0));
    s->open[old->id] = &c;
    enter(s, c.built->body);
    return end_block(s, &c, rebuild_list(s, old->body));
}

typedef struct loop_survey {
    simplifier *s;
    const ir_node *loop;
    uint32_t start, node_count, pick_count;
    bool indexes_locals, has_locals, steers_loop, has_loop, has_barrier, touches_device;
    ARRAY(const ir_variable *) carried;
} loop_survey;

/* Finds what would become a constant if the loop were unrolled. A short array is a row of tests and selects. */
static void follow_counter(loop_survey *survey, const ir_node *node)
{
    simplifier *s = survey->s;
    bool is_local = ir_is_access(node) && node->memory->space == IR_SPACE_LOCAL, follows = false;
    for (uint32_t i = 0; i < (is_local ? IR_VALUE : node->arg_count); i++)
        follows |= node->args[i]->op != IR_CONSTANT && s->followers[node->args[i]->id] == s->stamp;
    if (node->op == IR_GET)
        follows = node->variable->owner == survey->loop || s->variable_followers[node->variable->id] == s->stamp;
    if (node->op == IR_SET && follows)
        s->variable_followers[node->variable->id] = s->stamp;
    if (follows && !is_local && node->type != IR_F32 && (node->op != IR_LOAD || node->memory->space == IR_SPACE_TABLE))
        s->followers[node->id] = s->stamp;
    survey->has_locals |= is_local;
    survey->indexes_locals |= is_local && follows;
    survey->pick_count += follows && node->op == IR_EQ && node->args[1]->op == IR_CONSTANT;
    survey->steers_loop |= follows && node->op == IR_IF && node->list->parent != survey->loop;
}

static void survey_loop_node(ir_node *node, void *context)
{
    loop_survey *survey = context;
    survey->node_count += node->op != IR_GET && node->op != IR_SET && node->op != IR_BITCAST;
    follow_counter(survey, node);
    survey->touches_device |=
        ir_is_access(node) && node->memory->space == IR_SPACE_DEVICE && node->args[IR_INDEX]->op != IR_CONSTANT;
    survey->has_loop |= node->op == IR_LOOP;
    survey->has_barrier |= node->op == IR_BARRIER;
    if (node->op != IR_SET)
        return;
    span life = survey->s->lives.of_variable[node->variable->id];
    if (life.start < survey->start && life.end > survey->start && is_first_sight(survey->s, node->variable))
        ARRAY_PUSH(survey->s->memory, survey->carried, node->variable);
}

static bool rebuild_rolled_loop(simplifier *s, const ir_node *old, const loop_survey *survey)
{
    uint32_t count = survey->carried.count;
    ir_node **heads = ARENA_ARRAY(s->memory, ir_node *, count);
    construct c = begin_construct(s, old, ir_build(s->b, IR_LOOP, IR_VOID, NULL, 0));
    c.built->bits = old->bits;
    s->open[old->id] = &c;
    s->any_changed = ++s->clock;

    ir_builder before = {s->kernel, s->b->list, c.built, old->location};
    enter(s, c.built->body);
    for (uint32_t i = 0; i < count; i++) {
        ir_variable *carried = ir_variable_create(s->kernel, survey->carried.items[i]->type);
        carried->owner = c.built;
        carried->is_carried = true;
        ir_set(&before, carried, current_value(s, survey->carried.items[i]));
        heads[i] = ir_get(s->b, carried);
        assign(s, survey->carried.items[i], heads[i]);
    }
    bool repeats = rebuild_list(s, old->body);
    for (uint32_t i = 0; repeats && i < count; i++) {
        ir_node *next = current_value(s, survey->carried.items[i]);
        if (next == heads[i])
            s->changed = true;
        else
            ir_set(s->b, heads[i]->variable, next);
    }
    if (!repeats) {
        c.built->op = IR_BLOCK;
        s->changed = true;
    }
    leave(s);
    return merge_edges(s, &c, NULL);
}

static const ir_node *resolve_at_entry(void *context, const ir_node *old)
{
    const simplifier *s = context;
    return old->op == IR_GET && old->variable->is_carried && !old->list->is_open ? s->current[old->variable->id]
                                                                                 : s->new_value[old->id];
}

static bool rebuild_loop(simplifier *s, const ir_node *old)
{
    loop_survey survey = {.s = s, .loop = old, .start = s->lives.of_node[old->id].start};
    s->stamp++;
    ir_walk(old->body, survey_loop_node, &survey);

    bool frees_array =
        survey.indexes_locals || (survey.has_locals && survey.steers_loop) || survey.pick_count >= UNROLL_PICKS;
    bool is_staged = survey.has_barrier && !survey.has_loop && !survey.touches_device;
    uint32_t most_nodes = old->bits & IR_LOOP_UNROLL || frees_array ? UNROLL_NODES_WANTED
                          : is_staged                               ? UNROLL_NODES_STAGED
                                                                    : UNROLL_NODES;
    uint32_t most_trips = MIN(UNROLL_TRIPS, MIN(most_nodes, s->unroll_budget) / MAX(survey.node_count, 1) + 1);
    /* Copies of an inner loop gain nothing. Where that one unrolls, this one can in the next round. */
    bool pays = !survey.has_loop || survey.has_barrier || most_nodes == UNROLL_NODES_WANTED;
    bool may_unroll = pays && s->unroll_budget && !(old->bits & IR_LOOP_KEEP);
    uint32_t trips = may_unroll ? ir_count_trips(old, most_trips, resolve_at_entry, s) : 0;
    if (!trips) {
        /* Trips can be counted only once variables are in SSA form. */
        s->changed |= survey.carried.count && !survey.carried.items[0]->owner;
        return rebuild_rolled_loop(s, old, &survey);
    }

    s->unroll_budget -= MIN(s->unroll_budget, (trips - 1) * survey.node_count);
    s->changed = true;
    construct c = begin_construct(s, old, ir_build(s->b, IR_BLOCK, IR_VOID, NULL, 0));
    s->open[old->id] = &c;
    enter(s, c.built->body);
    bool repeats = true;
    for (uint32_t trip = 0; repeats && trip < trips; trip++)
        repeats = rebuild_list(s, old->body);
    return end_block(s, &c, repeats && rebuild_rolled_loop(s, old, &survey));
}

static uint32_t *change_time(simplifier *s, const ir_memory *memory)
{
    if (memory->space != IR_SPACE_DEVICE)
        return &s->memory_changed[memory->id];
    return memory->is_apart ? &s->apart_changed[memory->binding % COUNT_OF(s->apart_changed)] : &s->device_changed;
}

static uint32_t load_version(simplifier *s, const ir_memory *memory)
{
    if (memory->is_coherent)
        return ++s->clock;
    return memory->is_written ? MAX(s->any_changed, *change_time(s, memory)) : 0;
}

static ir_node *rebuild_operation(simplifier *s, const ir_node *old)
{
    ir_node *few[IR_COMPARAND + 1];
    ir_node **args = old->arg_count <= COUNT_OF(few) ? few : ARENA_ARRAY(s->memory, ir_node *, old->arg_count);
    for (uint32_t i = 0; i < old->arg_count; i++)
        args[i] = translate(s, old->args[i]);

    switch (old->op) {
    case IR_UNDEFINED: return ir_constant(s->kernel, old->type, 0);
    case IR_MARK: return NULL;
    case IR_GET: return current_value(s, old->variable);
    case IR_SET: assign(s, old->variable, args[0]); return NULL;
    case IR_INPUT:
        return fold_read(&s->folding, old, args, old->bits == IR_INPUT_LOCAL_INDEX ? ir_width_at(old, 0) : 0);
    case IR_COUNT: return fold_read(&s->folding, old, args, 0);
    case IR_LOAD: return fold_read(&s->folding, old, args, load_version(s, old->memory));
    case IR_STORE:
    case IR_ATOMIC:
    case IR_CLEAR: *change_time(s, old->memory) = ++s->clock; break;
    case IR_BARRIER:
    case IR_FENCE:
    case IR_DRAIN:
    case IR_GROUP_ANY: s->any_changed = ++s->clock; break;
    default:
        if (ir_op_has(old->op, IR_TRAIT_PURE))
            return fold(&s->folding, old->op, old->type, args, old->arg_count);
    }
    return ir_copy(s->b, old, args);
}

/* False where control never reaches the list's end. */
static bool rebuild_nodes(simplifier *s, const ir_list *list)
{
    IR_FOR_EACH (old, list) {
        s->b->location = old->location;
        if (old->op == IR_BREAK) {
            construct *target = s->open[old->target->id];
            add_edge(s, target, ir_break(s->b, target->built));
            return false;
        }
        if (!old->body)
            s->new_value[old->id] = rebuild_operation(s, old);
        else if (!(old->op == IR_IF ? rebuild_if : old->op == IR_LOOP ? rebuild_loop : rebuild_block)(s, old))
            return false;
    }
    return true;
}

static bool rebuild_list(simplifier *s, ir_list *list)
{
    list->is_open = true;
    bool reaches_end = rebuild_nodes(s, list);
    list->is_open = false;
    return reaches_end;
}

bool ir_simplify(ir_kernel *kernel, uint32_t *unroll_budget)
{
    arena *memory = kernel->memory;
    simplifier s = {
        .kernel = kernel,
        .memory = memory,
        .folding.builder.kernel = kernel,
        .lives = ir_find_lifetimes(kernel),
        .new_value = ARENA_ARRAY(memory, ir_node *, kernel->node_count),
        .open = ARENA_ARRAY(memory, construct *, kernel->node_count),
        .current = ARENA_ARRAY(memory, ir_node *, kernel->variable_count),
        .stamps = ARENA_ARRAY(memory, uint32_t, kernel->variable_count),
        .followers = ARENA_ARRAY(memory, uint32_t, kernel->node_count),
        .variable_followers = ARENA_ARRAY(memory, uint32_t, kernel->variable_count),
        .rows = ARENA_ARRAY(memory, uint32_t, kernel->variable_count),
        .memory_changed = ARENA_ARRAY(memory, uint32_t, kernel->memories.count),
        .unroll_budget = *unroll_budget,
    };
    s.b = &s.folding.builder;

    ir_list *old_body = kernel->body;
    kernel->body = ir_list_create(kernel, NULL);
    enter(&s, kernel->body);
    rebuild_list(&s, old_body);
    kernel->body->is_open = false;
    *unroll_budget = s.unroll_budget;
    return s.changed;
}

/* strips.c: runs several trips at once of a loop in which each thread walks through words of its own, as along a row.
 *
 * One trip's access is a gather or a scatter of single words. The accesses of a strip of trips are put side by side,
 * so that the code generator joins them into wide ones and transposes. The loop itself follows, for the last trips. */
#include "cpu/passes/loops.h"

enum {
    LONGEST_STRIP = 16,  /* a cache line of words */
    SHORTEST_STRIP = 4,  /* one wide access; a divergent loop takes this, since its trips are often few */
    STRIP_NODES = 400,   /* of one strip, at most */
    KERNEL_NODES = 1000, /* with its strips */
    MAX_WALK_BYTES = 8,
    DENSE_BYTES = 16, /* lanes that are closer than this share wide accesses as it is */
    MAX_DEPTH = 8,
};

/* A value that grows by the same amount at each trip. */
typedef struct walk {
    bool is_known;
    uint32_t step;
    uint64_t high; /* over the trips that run; past 32 bits, it may wrap */
} walk;

typedef struct stripper {
    ir_kernel *kernel;
    uint32_t budget;
    bool *is_inside;  /* by node */
    ir_node **copies; /* by node and then trip */

    ir_node *loop, *exit, *counter;
    uint32_t counter_step, length;
    uint64_t counter_high;
    bool is_simple, can_move_writes;
    const ir_node *first_write, *last_store; /* among the accesses to device memory that is written */
    bool loads_writes, has_other_index;
} stripper;

static walk find_walk(const stripper *s, const ir_node *node, uint32_t depth)
{
    if (node == s->counter)
        return (walk){true, s->counter_step, s->counter_high};
    if (node->op == IR_CONSTANT || !s->is_inside[node->id])
        return (walk){true, 0, node->facts.high};
    bool is_constant_load = node->op == IR_LOAD && !node->memory->is_written && !node->memory->is_coherent;
    if (depth == MAX_DEPTH || !(is_constant_load || ir_op_has(node->op, IR_TRAIT_PURE)))
        return (walk){0};
    walk args[IR_MAX_ACCESS_ARGUMENTS] = {0};
    bool changes = false;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        args[i] = find_walk(s, node->args[i], depth + 1);
        if (!args[i].is_known)
            return (walk){0};
        changes |= args[i].step != 0;
    }
    if (!changes)
        return (walk){true, 0, node->facts.high};
    if (node->op == IR_ADD)
        return (walk){true, args[0].step + args[1].step, args[0].high + args[1].high};
    if (node->arg_count != 2 || node->args[1]->op != IR_CONSTANT)
        return (walk){0};
    uint32_t c = (uint32_t)node->args[1]->bits;
    if (node->op == IR_MUL)
        return (walk){true, args[0].step * c, MIN(MIN(args[0].high, 1ULL << 32) * c, 1ULL << 32)};
    bool is_exact = node->op == IR_USHR && c < 32 && args[0].step % (1U << c) == 0 && args[0].high <= UINT32_MAX;
    return is_exact ? (walk){true, args[0].step >> c, args[0].high >> c} : (walk){0};
}

static bool is_invariant(const stripper *s, const ir_node *node)
{
    walk found = find_walk(s, node, 0);
    return found.is_known && !found.step;
}

/* Whether the condition is the same at each trip, but for tests of rising uniform values against bounds, as a texture's
 * coordinates have. A strip runs only where those pass. */
static bool is_steady(const stripper *s, const ir_node *condition, uint32_t depth)
{
    if (is_invariant(s, condition))
        return true;
    if (condition->op == IR_AND && depth < MAX_DEPTH)
        return is_steady(s, condition->args[0], depth + 1) && is_steady(s, condition->args[1], depth + 1);
    if (condition->op != IR_ULT || condition->facts.spread == IR_VARYING || !is_invariant(s, condition->args[1]))
        return false;
    walk coordinate = find_walk(s, condition->args[0], 0);
    return coordinate.is_known && coordinate.step <= MAX_WALK_BYTES;
}

/* The elements that the access moves on at each trip, or 0 if a strip would not join it with its copies. */
static uint32_t walking_step(const stripper *s, const ir_node *node)
{
    if ((node->op != IR_LOAD && node->op != IR_STORE) || node->list != s->loop->body)
        return 0;
    const ir_memory *memory = node->memory;
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    bool is_scattered =
        index->run == 1 ? !index->is_smooth : (uint64_t)index->step * memory->stride_bytes > DENSE_BYTES;
    if (memory->space != IR_SPACE_DEVICE || memory->is_coherent || memory->is_chosen || memory->unit_bytes != 4 ||
        !is_scattered || memory->element_bytes != memory->stride_bytes || node->args[IR_OFFSET]->op != IR_CONSTANT ||
        !is_steady(s, node->args[IR_ENABLE], 0) || (memory->is_written && !s->can_move_writes))
        return 0;
    walk found = find_walk(s, node->args[IR_INDEX], 0);
    return found.is_known && (uint64_t)found.step * memory->stride_bytes <= MAX_WALK_BYTES ? found.step : 0;
}

/* ---- Choosing loops ---- */

static void survey_node(ir_node *node, void *context)
{
    stripper *s = context;
    s->is_inside[node->id] = true;
    bool is_exit = node->op == IR_BREAK && node->list == s->exit->otherwise;
    s->is_simple &= ir_op_has(node->op, IR_TRAIT_PURE) || node->op == IR_GET || node->op == IR_SET ||
                    node->op == IR_IF || node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_TALLY || is_exit;
    if (!ir_is_access(node) || node->memory->space != IR_SPACE_DEVICE ||
        !(node->memory->is_written || node->memory->is_coherent))
        return;
    s->first_write = s->first_write ? s->first_write : node;
    s->can_move_writes &= node->memory == s->first_write->memory && node->list == s->loop->body &&
                          !(node->op == IR_LOAD && s->last_store);
    s->has_other_index |= node->args[IR_INDEX] != s->first_write->args[IR_INDEX];
    s->loads_writes |= node->op == IR_LOAD;
    s->last_store = node->op == IR_STORE ? node : s->last_store;
}

static void forget_node(ir_node *node, void *context)
{
    ((stripper *)context)->is_inside[node->id] = false;
}

static bool find_counter(stripper *s)
{
    loop_counter found = loop_find_counter(s->loop);
    if (!found.step || found.step > MAX_WALK_BYTES)
        return false;
    s->exit = found.exit;
    s->counter = found.counter;
    s->counter_step = found.step;
    s->counter_high = (ir_op_has(found.exit->args[0]->op, IR_TRAIT_SIGNED) ? found.counter : found.bound)->facts.high;
    return true;
}

/* 0 where strips are not worth it. */
static uint32_t choose_length(stripper *s)
{
    const ir_node *bound = s->exit->args[0]->args[1];
    if (!s->is_simple || !is_invariant(s, bound))
        return 0;
    /* Stores keep their order. A load may pass them only where each trip has one element to itself. */
    if (s->loads_writes)
        s->can_move_writes = s->can_move_writes && !s->has_other_index;
    if (s->loads_writes && !walking_step(s, s->first_write))
        s->can_move_writes = false;

    uint32_t walk_words = 0, size = ir_count_nodes(s->loop->body);
    IR_FOR_EACH (node, s->loop->body) {
        uint32_t step = walking_step(s, node);
        walk_words = step ? MAX(walk_words, step * node->memory->stride_bytes / 4) : walk_words;
    }
    if (!walk_words)
        return 0;
    uint32_t words = s->loop->facts.spread == IR_VARYING ? SHORTEST_STRIP : LONGEST_STRIP;
    for (; words >= SHORTEST_STRIP; words /= 2) {
        uint32_t length = words / walk_words;
        if (length * size <= MIN(STRIP_NODES, s->budget) && (length - 1) * s->counter_step < bound->facts.high)
            return length;
    }
    return 0;
}

/* ---- Building strips ---- */

static ir_node **copy_of(const stripper *s, const ir_node *node, uint32_t trip)
{
    return &s->copies[(size_t)node->id * LONGEST_STRIP + trip];
}

static ir_node *value_at(const stripper *s, ir_node *node, uint32_t trip)
{
    return node->op != IR_CONSTANT && s->is_inside[node->id] ? *copy_of(s, node, trip) : node;
}

static ir_node *copy_node(const stripper *s, ir_builder *b, const ir_node *node, uint32_t trip)
{
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = value_at(s, node->args[i], trip);
    uint32_t step = walking_step(s, node);
    if (step && trip) {
        args[IR_INDEX] = ir_binary(b, IR_ADD, value_at(s, node->args[IR_INDEX], 0), ir_int(b, trip * step));
        args[IR_ENABLE] = value_at(s, node->args[IR_ENABLE], 0);
    }
    ir_node *copy = *copy_of(s, node, trip) = ir_copy(b, node, args);
    for (int arm = 0; node->body && arm < 2; arm++) {
        ir_builder inner = {s->kernel, arm ? copy->otherwise : copy->body, NULL, b->location};
        IR_FOR_EACH (part, arm ? node->otherwise : node->body)
            copy_node(s, &inner, part, trip);
    }
    return copy;
}

/* A value that find_walk knows, at the strip's first trip and ahead of its place. */
static ir_node *compute_early(const stripper *s, ir_builder *b, ir_node *node)
{
    if (node->op == IR_CONSTANT || !s->is_inside[node->id] || node == s->counter)
        return value_at(s, node, 0);
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = compute_early(s, b, node->args[i]);
    return ir_copy(b, node, args);
}

/* Adds that the condition's rising values pass their tests at the strip's last trip, with no wrap on the way there. */
static ir_node *require(const stripper *s, ir_builder *b, ir_node *so_far, const ir_node *condition)
{
    if (is_invariant(s, condition))
        return so_far;
    if (condition->op == IR_AND)
        return require(s, b, require(s, b, so_far, condition->args[0]), condition->args[1]);
    ir_node *first = compute_early(s, b, condition->args[0]), *bound = compute_early(s, b, condition->args[1]);
    ir_node *last = ir_binary(b, IR_ADD, first, ir_int(b, (s->length - 1) * find_walk(s, condition->args[0], 0).step));
    so_far = ir_binary(b, IR_AND, so_far, ir_binary(b, condition->op, first, last));
    return ir_binary(b, IR_AND, so_far, ir_binary(b, condition->op, last, bound));
}

static void build_exit(const stripper *s, ir_builder *b)
{
    ir_node *is_whole = require(s, b, ir_bool(b, true), s->exit->args[0]);
    IR_FOR_EACH (node, s->loop->body) {
        if (walking_step(s, node))
            is_whole = require(s, b, is_whole, node->args[IR_ENABLE]);
    }
    ir_node *choice = ir_unary(b, IR_IF, is_whole);
    ir_break(&(ir_builder){s->kernel, choice->otherwise, NULL, b->location}, b->list->parent);
}

static bool is_delayed(const stripper *s, const ir_node *node)
{
    return node->op == IR_STORE && node->memory->space == IR_SPACE_DEVICE && s->can_move_writes;
}

static void build_strips(const stripper *s)
{
    ir_builder b = {s->kernel, s->loop->list, s->loop, s->loop->location};
    ir_node *strips = ir_build(&b, IR_LOOP, IR_VOID, NULL, 0);
    b = (ir_builder){s->kernel, strips->body, NULL, s->loop->location};
    for (uint32_t trip = 0; trip < s->length; trip++) {
        IR_FOR_EACH (node, s->loop->body) {
            bool is_early = node->op == IR_LOAD && walking_step(s, node);
            if (node == s->exit && !trip)
                build_exit(s, &b);
            else if (node != s->exit && !is_early && !is_delayed(s, node))
                copy_node(s, &b, node, trip);
            for (uint32_t later = 0; is_early && !trip && later < s->length; later++)
                copy_node(s, &b, node, later);
        }
    }
    for (uint32_t trip = 0; trip < s->length; trip++) {
        IR_FOR_EACH (node, s->loop->body) {
            if (is_delayed(s, node))
                copy_node(s, &b, node, trip);
        }
    }
}

static void strip_loop(ir_node *loop, void *context)
{
    stripper *whole = context;
    stripper s = {whole->kernel, whole->budget,     whole->is_inside,       whole->copies,
                  loop,          .is_simple = true, .can_move_writes = true};
    if (loop->op != IR_LOOP || !find_counter(&s))
        return;
    ir_walk(loop->body, survey_node, &s);
    s.length = choose_length(&s);
    if (s.length) {
        build_strips(&s);
        whole->budget -= s.length * ir_count_nodes(loop->body);
    }
    ir_walk(loop->body, forget_node, &s);
}

bool ir_strip_loops(ir_kernel *kernel)
{
    uint32_t size = ir_count_nodes(kernel->body);
    if (size >= KERNEL_NODES)
        return false;
    stripper s = {kernel, KERNEL_NODES - size, ARENA_ARRAY(kernel->memory, bool, kernel->node_count),
                  .copies = ARENA_ARRAY(kernel->memory, ir_node *, (size_t)kernel->node_count * LONGEST_STRIP)};
    ir_walk(kernel->body, strip_loop, &s);
    return s.budget != KERNEL_NODES - size;
}

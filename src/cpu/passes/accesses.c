/* accesses.c: joins the loads or stores of neighbouring words, and picks a way to make them from the index's pattern.
 *
 * A processor's gather instruction takes several times as long as the same loads written out, and moves one word a
 * lane where a load moves up to eight. So it serves only where it has proved fast, or code must be short. */
#include <stdlib.h>

#include "cpu/abi.h"
#include "cpu/passes/threads.h"
#include "cpu/passes/windows.h"

enum {
    LOOKAHEAD_NODES = 200,
    MAX_DELTA = 32,
    JOINED_BYTES = 48,
    PIECE_BYTES = 16,
    SHORTEST_RUN = 4,
    MAX_PLANES = 64,
    MAX_PACKED_WORDS = 4,
    GUESS_DEPTH = 6
};

typedef struct planner {
    ir_kernel *kernel;
    const ir_pipeline_options *options;
    thread_table *threads;
    window_finder *windows;
    uint32_t width, native;
    int32_t *gathering; /* by memory: above zero where most accesses have no pattern */
} planner;

typedef struct group {
    ir_node *members[IR_MAX_ACCESS_WORDS];
    uint32_t count;
} group;

static const ir_node *index_base(const ir_node *node)
{
    const ir_node *base = ir_split_sum(node->args[IR_INDEX], &(uint32_t){0});
    return base ? base : node->args[IR_INDEX];
}

static uint32_t index_constant(const ir_node *node)
{
    uint32_t constant;
    ir_split_sum(node->args[IR_INDEX], &constant);
    return constant;
}

static bool has_plain_offset(const ir_node *node)
{
    return node->args[IR_OFFSET]->op == IR_CONSTANT && node->args[IR_OFFSET]->bits < node->memory->element_bytes;
}

/* As in `block.values[i + 1]`, where `i` is known to be small enough. */
static bool has_inner_offset(const ir_node *node)
{
    const ir_node *offset = node->args[IR_OFFSET];
    return node->op == IR_LOAD && node->memory->space == IR_SPACE_DEVICE && offset->op != IR_CONSTANT &&
           offset->facts.high < node->memory->element_bytes;
}

static uint32_t offset_constant(const ir_node *node)
{
    uint32_t constant;
    return ir_split_sum(node->args[IR_OFFSET], &constant) ? constant : constant & ~(node->memory->unit_bytes - 1);
}

static int64_t byte_distance(const ir_node *from, const ir_node *to)
{
    return (int64_t)(int32_t)(index_constant(to) - index_constant(from)) * from->memory->stride_bytes +
           (int32_t)(offset_constant(to) - offset_constant(from));
}

/* ---- Ways ---- */

static bool can_permute(const planner *p, uint32_t lanes)
{
    return p->options->target->isa <= CPU_AVX2 && lanes == p->native;
}

/* 0 where wide moves and shuffles would not pay. */
static uint32_t words_per_lane(const ir_access_plan *plan, uint32_t step)
{
    uint32_t unit = plan->leader->memory->unit_bytes;
    uint64_t words = (uint64_t)step * plan->stride_bytes / unit;
    bool pays =
        words <= IR_MAX_DENSE_WORDS && words <= 4 * (uint64_t)plan->word_count && (words % 2 == 0 || words < 10);
    return pays && !plan->has_offset && plan->stride_bytes % unit == 0 ? (uint32_t)words : 0;
}

/* In `id ^ k`, as sorting networks and FFTs use, and in `n - id`, a batch's elements are one block in another order. */
static bool is_swapped(const planner *p, const ir_node *node)
{
    const ir_node *index = index_base(node);
    if (!has_plain_offset(node) || node->memory->space == IR_SPACE_LOCAL || node->op == IR_ATOMIC ||
        !(node->memory->is_planar || (node->memory->stride_bytes == 4 && node->memory->element_bytes == 4)))
        return false;
    if (index->op != IR_XOR || index->facts.spread != IR_VARYING)
        return index->facts.spread == IR_AFFINE && index->facts.step == UINT32_MAX;
    const ir_node *distance = index->args[ir_is_uniform(index->args[1])];
    const ir_facts *count = &index->args[!ir_is_uniform(index->args[1])]->facts;
    return !index->plan.table && (index->plan.region == node->plan.region || index->plan.keeping == IR_RECOMPUTED) &&
           count->spread == IR_AFFINE && count->step == 1 && count->zero_bits >= ir_trailing_zeros(p->width) &&
           ir_is_uniform(distance) && (distance->op == IR_CONSTANT || can_permute(p, p->width));
}

static bool plan_by_rows(const planner *p, ir_access_plan *plan, const ir_facts *index)
{
    const ir_node *node = plan->leader;
    uint32_t used = (uint32_t)MIN(node->memory->count, (uint64_t)index->high + 1),
             most = p->kernel->is_compact ? 4 : p->native;
    if (node->memory->space == IR_SPACE_LOCAL) {
        plan->way = index->spread <= IR_SAME_IN_BATCH ? IR_WAY_ROW : IR_WAY_SELECTED;
        plan->row_count = used;
        return ir_is_uniform(node->args[IR_OFFSET]) && (plan->way == IR_WAY_ROW || used <= most);
    }
    plan->way = IR_WAY_PERMUTED;
    plan->row_count = (used - 1) / p->native + 1;
    return node->op == IR_LOAD && node->memory->is_planar && !plan->has_offset && p->width % p->native == 0 &&
           can_permute(p, p->native) && plan->row_count <= (p->options->target->isa == CPU_AVX512 ? most : 4);
}

/* The run that an index would have if nothing clamped or scaled it. */
static uint32_t guess_run(const ir_node *node, uint32_t depth)
{
    uint32_t run = CPU_MAX_LANES;
    if (node->facts.run > 1)
        return node->facts.run;
    for (uint32_t i = 0; depth && ir_op_has(node->op, IR_TRAIT_PURE) && i < node->arg_count; i++) {
        uint32_t part = node->args[i]->type == IR_BOOL ? run : guess_run(node->args[i], depth - 1);
        run = MIN(run, part);
    }
    return run;
}

static ir_guess choose_guess(const planner *p, const ir_access_plan *plan, const ir_facts *index)
{
    const ir_node *node = plan->leader;
    uint32_t last_byte = plan->words[plan->word_count - 1].byte, dense_words = words_per_lane(plan, 1);
    bool is_smooth = index->is_smooth && index->run == 1, has_vectors = p->width % p->native == 0;
    if (!p->kernel->is_small || !dense_words || index->spread != IR_VARYING)
        return IR_GUESS_NONE;
    if (node->op == IR_LOAD && is_smooth && plan->stride_bytes == 4 && node->memory->unit_bytes == 4 &&
        last_byte <= 4 && has_vectors && can_permute(p, p->native)) {
        bool is_sampled = node->memory->element_bytes > plan->stride_bytes;
        if (p->options->target->isa == CPU_AVX512 && (is_sampled || plan->run == p->native / 2))
            return IR_GUESS_TWO_ROWS;
        if (is_sampled || plan->run == p->native)
            return IR_GUESS_NEARBY;
    }
    if (plan->last_delta || (last_byte >= plan->stride_bytes && plan->stride_bytes <= 4))
        return IR_GUESS_NONE;
    if (node->op == IR_STORE && !index->is_smooth && p->options->target->isa == CPU_AVX512 && has_vectors &&
        dense_words == plan->word_count && dense_words <= MAX_PACKED_WORDS)
        return IR_GUESS_PACKED;
    return is_smooth ? IR_GUESS_CONSECUTIVE : IR_GUESS_NONE;
}

static bool may_have_window(const planner *p, const ir_access_plan *plan)
{
    const ir_memory *memory = plan->leader->memory;
    return plan->leader->op == IR_LOAD && !plan->guess && memory->space == IR_SPACE_DEVICE && !memory->is_coherent &&
           (!p->kernel->is_compact || memory->unit_bytes < 4) && p->width % p->native == 0 && can_permute(p, p->native);
}

typedef struct rivalry {
    const ir_node *atomic;
    bool is_found;
} rivalry;

static void find_rival(ir_node *node, void *context)
{
    rivalry *r = context;
    const ir_memory *memory = r->atomic->memory;
    if (!ir_is_access(node) || node->plan.region != r->atomic->plan.region)
        return;
    bool may_meet = node->memory->is_written && ir_may_alias(node->memory, memory);
    bool commutes = node->op == IR_ATOMIC && node->bits == r->atomic->bits && node->type == IR_I32 &&
                    node->memory->unit_bytes == 4 && !node->plan.is_used;
    r->is_found |= may_meet && !commutes;
}

/* As in a histogram, where nothing looks at the bins until the region ends. */
static bool can_wait(const planner *p, const ir_node *node)
{
    rivalry r = {node, false};
    if (node->plan.is_used || node->memory->is_coherent || node->memory->is_chosen ||
        node->memory->space == IR_SPACE_LOCAL || node->args[IR_INDEX]->facts.run > 1 || !p->kernel->is_small ||
        p->options->is_observed || p->width % p->native || !can_permute(p, p->native))
        return false;
    ir_walk(p->kernel->body, find_rival, &r);
    return !r.is_found;
}

static ir_way choose_atomic_way(const planner *p, ir_access_plan *plan, const ir_facts *index, bool has_one_address)
{
    bool combines = plan->leader->bits < IR_ATOMIC_EXCHANGE;
    if (has_one_address && combines)
        return IR_WAY_UNIFORM;
    if (index->spread == IR_AFFINE && plan->words_per_lane == 1)
        return IR_WAY_DENSE;
    const ir_node *node = plan->leader;
    plan->row_count = (uint32_t)MIN(node->memory->count, (uint64_t)index->high + 1);
    if (node->bits == IR_ATOMIC_ADD && node->memory->space == IR_SPACE_SHARED && ir_is_uniform(node->args[IR_VALUE]) &&
        !plan->has_offset && plan->row_count <= MIN(p->width, p->native) / 2 && !p->kernel->is_compact)
        return IR_WAY_BY_ELEMENT;
    if (combines && can_wait(p, node))
        return IR_WAY_LOGGED;
    return combines && index->spread == IR_VARYING && !p->kernel->is_compact && !ir_is_fixed(plan->leader->memory)
               ? IR_WAY_BY_ADDRESS
               : IR_WAY_PIECES;
}

/* The last load before this one that it lies near, at most so many elements below or above; or NULL. */
static const ir_node *find_neighbour(const ir_node *node, uint32_t below, uint32_t above)
{
    const ir_node *earlier = node->previous;
    for (uint32_t seen = 0; earlier && seen < LOOKAHEAD_NODES; earlier = earlier->previous, seen++) {
        if (earlier->op == IR_LOAD && earlier->memory == node->memory && index_base(earlier) == index_base(node) &&
            (!node->memory->is_planar || earlier->args[IR_OFFSET] == node->args[IR_OFFSET]) &&
            index_constant(node) - index_constant(earlier) + below <= below + above)
            return earlier;
    }
    return NULL;
}

/* A vector that straddles two cache lines takes two loads' time, so a filter's taps share two vectors. */
static uint32_t find_slide(const planner *p, const ir_node *node)
{
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    bool slides = node->op == IR_LOAD && node->memory->is_planar && index->step == 1 && index->run == p->native &&
                  p->options->target->isa == CPU_AVX512;
    const ir_node *earlier = slides ? find_neighbour(node, 0, p->native - 1) : NULL;
    return earlier ? (earlier->plan.access->slide + index_constant(node) - index_constant(earlier)) % p->native : 0;
}

/* Under a test that nearly every lane passes, as ir_pair_gathers leaves it. */
static bool is_for_strays(const ir_node *node)
{
    const ir_node *test = node->list->parent;
    return test && test->op == IR_IF && test->bits == IR_IF_LIKELY && test->facts.spread == IR_VARYING;
}

static void choose_way(const planner *p, ir_access_plan *plan)
{
    const ir_node *node = plan->leader;
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    bool is_local = node->memory->space == IR_SPACE_LOCAL, is_compact = p->kernel->is_compact,
         loads = node->op == IR_LOAD;
    bool has_one_address = !is_local && index->spread <= IR_SAME_IN_BATCH && ir_is_uniform(node->args[IR_OFFSET]);
    uint32_t long_run = MAX(2, MIN(p->width, 2 * p->native) / 2);
    bool has_uniform_runs = loads && !index->step &&
                            index->run >= (is_compact ? long_run : MAX(2, MIN(p->width, p->native) / 2)) &&
                            !plan->has_offset && !is_local;
    plan->slide = find_slide(p, node);
    if (node->memory->is_planar && !plan->has_offset && !has_one_address)
        plan->shuffle = ir_find_shuffle(p->threads, node, p->options->target, plan->slide);
    plan->words_per_lane = words_per_lane(plan, index->step);
    plan->run = MIN(index->run, p->width);
    if (node->op == IR_ATOMIC) {
        plan->way = choose_atomic_way(p, plan, index, has_one_address);
    } else if (node->memory->is_queue && node->args[IR_INDEX]->op == IR_ATOMIC && can_permute(p, p->native)) {
        plan->way = IR_WAY_PUSHED;
    } else if (plan->shuffle) {
        plan->way = IR_WAY_SHUFFLED;
    } else if (is_swapped(p, node)) {
        plan->way = IR_WAY_SWAPPED;
        plan->words_per_lane = 1;
    } else if (has_one_address || has_uniform_runs) {
        plan->way = IR_WAY_UNIFORM;
    } else if (plan->words_per_lane && index->run >= (is_compact ? long_run : SHORTEST_RUN)) {
        plan->way = IR_WAY_DENSE;
    } else if (!plan_by_rows(p, plan, index)) {
        bool is_rare = loads && is_for_strays(node);
        bool is_fast = node->memory->unit_bytes == 4 && plan->word_count <= (is_rare ? 2 : p->options->gathered_words);
        plan->way = is_compact || is_fast ? IR_WAY_GATHERED : IR_WAY_PIECES;
        plan->run = loads ? guess_run(node->args[IR_INDEX], GUESS_DEPTH) : p->width;
        plan->run = MIN(MAX(plan->run, SHORTEST_RUN), loads ? MIN(p->width, p->native) : p->width);
        plan->guess = is_rare ? IR_GUESS_NONE : choose_guess(p, plan, index);
        plan->words_per_lane = plan->guess ? words_per_lane(plan, 1) : 0;
        if (may_have_window(p, plan) && windows_plan(p->windows, plan))
            plan->way = IR_WAY_GATHERED;
    }
}

static bool lies_below(const ir_node *x, const ir_node *y)
{
    int32_t elements = (int32_t)(index_constant(x) - index_constant(y));
    return elements < 0 || (!elements && byte_distance(y, x) < 0);
}

static void plan_group(const planner *p, const group *joined)
{
    ir_node *lowest = joined->members[0], *leader = joined->members[lowest->op == IR_STORE ? joined->count - 1 : 0];
    const ir_memory *memory = leader->memory;
    bool is_local = memory->space == IR_SPACE_LOCAL,
         has_bytes = has_plain_offset(leader) && !is_local && !memory->is_planar;
    ir_access_plan *plan = ARENA_NEW(p->kernel->memory, ir_access_plan);
    *plan = (ir_access_plan){
        .leader = leader,
        .stride_bytes = memory->is_planar ? 4 : memory->stride_bytes * (is_local ? p->width : 1),
        .has_offset = !has_bytes && !(memory->is_planar && ir_is_uniform(leader->args[IR_OFFSET])),
        .prefetches = leader->op == IR_LOAD && !p->kernel->is_compact && !ir_is_fixed(memory) &&
                      !ir_is_uniform(leader->args[IR_INDEX]) && !find_neighbour(leader, MAX_DELTA, MAX_DELTA),
        .word_count = joined->count,
        .words = ARENA_ARRAY(p->kernel->memory, ir_word, joined->count),
    };
    for (uint32_t i = 0; i < joined->count; i++)
        lowest = lies_below(joined->members[i], lowest) ? joined->members[i] : lowest;
    for (uint32_t i = 0; i < joined->count; i++) {
        ir_node *node = joined->members[i];
        uint32_t delta = index_constant(node) - index_constant(lowest), at = i;
        uint32_t byte = has_bytes ? delta * plan->stride_bytes + offset_constant(node)
                                  : offset_constant(node) - offset_constant(lowest);
        for (; at && plan->words[at - 1].byte > byte; at--)
            plan->words[at] = plan->words[at - 1];
        plan->words[at] = (ir_word){node, delta, byte};
        plan->last_delta = MAX(plan->last_delta, delta);
        node->plan.access = plan;
    }
    choose_way(p, plan);
}

/* ---- Joining ---- */

static bool has_offset_like(const ir_node *first, const ir_node *node)
{
    if (has_plain_offset(first))
        return has_plain_offset(node);
    return has_inner_offset(node) && node->args[IR_INDEX] == first->args[IR_INDEX] &&
           ir_split_sum(node->args[IR_OFFSET], &(uint32_t){0}) ==
               ir_split_sum(first->args[IR_OFFSET], &(uint32_t){0}) &&
           byte_distance(first, node) % node->memory->unit_bytes == 0;
}

static bool can_join(const group *joined, const ir_node *node)
{
    const ir_node *first = joined->members[0];
    if (node->memory != first->memory || index_base(node) != index_base(first) ||
        joined->count == IR_MAX_ACCESS_WORDS || node->args[IR_ENABLE] != first->args[IR_ENABLE] ||
        node->op != first->op || !has_offset_like(first, node) || node->plan.access ||
        ir_choice(node) != ir_choice(first))
        return false;
    /* Words of one lane stay clear of the next lane's. Different elements are joined only where they are small. */
    const ir_facts *facts = &index_base(first)->facts;
    int64_t reach = (int32_t)facts->step > 0 ? (int64_t)facts->step * node->memory->stride_bytes : INT64_MAX;
    uint32_t most_delta = node->memory->stride_bytes <= 8    ? MAX_DELTA
                          : facts->is_smooth && !facts->step ? 0 /* each may prove to be consecutive */
                                                             : JOINED_BYTES / node->memory->stride_bytes;
    for (uint32_t i = 0; i < joined->count; i++) {
        int64_t distance = byte_distance(joined->members[i], node);
        uint32_t delta = index_constant(node) - index_constant(joined->members[i]);
        bool is_near = delta + most_delta <= 2 * most_delta;
        if (!distance || distance >= reach || -distance >= reach || !is_near)
            return false;
    }
    return true;
}

static bool may_overlap(const ir_node *x, const ir_node *y)
{
    if (x->memory != y->memory)
        return x->memory->is_written && y->memory->is_written && ir_may_alias(x->memory, y->memory);
    bool is_same_element = x->args[IR_INDEX] == y->args[IR_INDEX] && ir_choice(x) == ir_choice(y) &&
                           has_plain_offset(x) && has_plain_offset(y);
    return !is_same_element || x->memory->is_coherent || x->memory->element_bytes != x->memory->stride_bytes ||
           byte_distance(x, y) == 0;
}

static bool overlaps_any(const ir_node *node, const group *others)
{
    for (uint32_t i = 0; i < others->count; i++) {
        if (may_overlap(node, others->members[i]))
            return true;
    }
    return false;
}

static void find_fixture(ir_node *node, void *is_found)
{
    *(bool *)is_found |= node->op == IR_LOOP || node->has_barrier || node->plan.is_group_level;
}

/* A load of memory that never changes may also move up past an if, or out of one. */
static bool can_pass(const ir_node *first, ir_node *node)
{
    bool is_fixed = first->op != IR_LOAD || first->memory->is_written || first->memory->is_coherent;
    find_fixture(node, &is_fixed);
    if (is_fixed)
        return false;
    IR_FOR_EACH_ARM (arm, node)
        ir_walk(arm, find_fixture, &is_fixed);
    return !is_fixed;
}

/* The arm may seldom run, so only a word that lies within the same piece comes out of it. */
static void join_from_arm(group *joined, const ir_list *list)
{
    IR_FOR_EACH (node, list) {
        bool is_close =
            node->op == IR_LOAD && can_join(joined, node) && node->args[IR_INDEX] == joined->members[0]->args[IR_INDEX];
        for (uint32_t i = 0; is_close && i < joined->count; i++)
            is_close = llabs(byte_distance(joined->members[i], node)) < PIECE_BYTES;
        if (is_close)
            joined->members[joined->count++] = node;
        IR_FOR_EACH_ARM (arm, node)
            join_from_arm(joined, arm);
    }
}

/* Later loads move up to the first, past stores that they cannot overlap. A store waits for the rest of its element. */
static void plan_access(ir_node *first, void *context)
{
    if (!ir_is_access(first) || first->plan.access)
        return;
    planner here = *(const planner *)context, *p = &here;
    here.width = ir_width_at(first, here.width);
    group joined = {{first}, 1}, stores = {{first}, first->op == IR_STORE};
    bool may_join = first->op != IR_ATOMIC && !first->memory->is_planar && first->memory->space != IR_SPACE_LOCAL &&
                    (has_plain_offset(first) || has_inner_offset(first)) && !ir_is_uniform(first->args[IR_INDEX]) &&
                    !is_swapped(p, first);
    ir_node *node = may_join ? first->next : NULL;
    for (uint32_t seen = 0; node && seen < LOOKAHEAD_NODES && stores.count < IR_MAX_ACCESS_WORDS;
         node = node->next, seen++) {
        if (node->op != IR_LOAD && node->op != IR_STORE) {
            if (ir_op_has(node->op, IR_TRAIT_PURE))
                continue;
            if (!can_pass(first, node))
                break;
            IR_FOR_EACH_ARM (arm, node)
                join_from_arm(&joined, arm);
            continue;
        }
        bool is_blocked = node->op == IR_LOAD && overlaps_any(node, &stores);
        if (!is_blocked && can_join(&joined, node))
            joined.members[joined.count++] = node;
        else if (first->op == IR_STORE && (is_blocked || node->op == IR_STORE))
            break;
        if (node->op == IR_STORE)
            stores.members[stores.count++] = node;
    }
    plan_group(p, &joined);
}

static void weigh_access(ir_node *node, void *context)
{
    const planner *p = context;
    if (!ir_is_access(node) || !ir_is_fixed(node->memory))
        return;
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    bool has_pattern = index->run > 1 || index->is_smooth || ir_find_shuffle(p->threads, node, p->options->target, 0);
    p->gathering[node->memory->id] += has_pattern ? -2 : 1;
}

/* Groupshared arrays and tables are private to the kernel, so each word of their elements can have a plane of its own,
 * and a float4 tile reads like four float tiles. But a whole element is cheaper to gather from one place. */
void ir_plan_accesses(thread_table *threads, const ir_pipeline_options *options)
{
    ir_kernel *kernel = threads->kernel;
    window_finder windows = windows_begin(kernel, options->target);
    planner p = {kernel,
                 options,
                 threads,
                 &windows,
                 threads->width,
                 options->target->lane_count,
                 ARENA_ARRAY(kernel->memory, int32_t, kernel->memories.count)};
    ir_walk(kernel->body, weigh_access, &p);
    for (uint32_t id = 0; id < kernel->memories.count; id++) {
        ir_memory *memory = kernel->memories.items[id];
        bool is_gathered =
            memory->stride_bytes > 4 && p.gathering[id] > 0 && memory->count > 2 * p.native && !memory->is_queue;
        memory->is_planar = (memory->space == IR_SPACE_SHARED || memory->space == IR_SPACE_TABLE) &&
                            memory->stride_bytes <= 4 * MAX_PLANES && !is_gathered;
    }
    ir_walk(kernel->body, plan_access, &p);
}

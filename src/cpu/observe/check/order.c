/* order.c: follows barriers, fences and hand-overs, apart for groupshared and for device memory.
 *
 * Within a group, an access is ordered once its thread has fenced that memory and a barrier has followed. Otherwise
 * it must be handed over: its thread fences and updates a word with an atomic (a release), and the other reads that
 * word and fences. In place of a vector clock, a thread holds one node of a graph of releases, which is searched
 * only when a race would otherwise be reported. */
#include "cpu/observe/check/order.h"

#include <string.h>

#define GRAPH_LIMIT_BYTES ((size_t)2 << 30)

typedef struct step {
    timeline *time;
    ordering *order;
    bool is_fenced;
    const void *word;
    uint32_t thread;
    bool is_shared, reads, updates;
    uint64_t group;
} step;

static void protect(timeline *time, void (*work)(void *context), step *context)
{
    if (!time->is_exhausted && !arena_protect(&time->memory, work, context))
        time->is_exhausted = true;
}

static uint32_t advance(timeline *time)
{
    if (time->epoch == UINT32_MAX)
        time->is_exhausted = true;
    else
        time->epoch++;
    return time->epoch;
}

/* ---- The graph -------------------------------------------------------------------------------------------------- */

static uint32_t add_node(const step *at, release node)
{
    hand_overs *graph = &at->order->graph;
    if (!graph->releases.count)
        ARRAY_PUSH(&at->time->memory, graph->releases, (release){0});
    node.epoch = at->time->epoch;
    node.group_start = at->order->group_start;
    ARRAY_PUSH(&at->time->memory, graph->releases, node);
    return graph->releases.count - 1;
}

static bool plainly_reaches(const hand_overs *graph, uint32_t from, uint32_t to)
{
    if (to == 0 || from <= to)
        return to == 0 || from == to;
    const release *node = &graph->releases.items[from];
    return node->parents[0] == to || node->parents[1] == to ||
           (node->chain && node->chain == graph->releases.items[to].chain);
}

static uint32_t join(const step *at, uint32_t a, uint32_t b)
{
    if (plainly_reaches(&at->order->graph, MAX(a, b), MIN(a, b)))
        return MAX(a, b);
    return add_node(at, (release){.parents = {a, b}});
}

static bool reaches(hand_overs *graph, const uint32_t roots[2], uint32_t target, knowledge_level level)
{
    if (plainly_reaches(graph, roots[0], target) || plainly_reaches(graph, roots[1], target))
        return true;
    release *nodes = graph->releases.items;
    release_search *search = &graph->searches[level];
    if (memcmp(search->roots, roots, sizeof(search->roots)) != 0) {
        *search = (release_search){{roots[0], roots[1]}, search->mark + 1, MAX(roots[0], roots[1])};
        nodes[roots[0]].marks[level] = nodes[roots[1]].marks[level] = search->mark;
    }
    for (; search->position > target; search->position--) {
        const release *node = &nodes[search->position];
        if (node->marks[level] == search->mark)
            nodes[node->parents[0]].marks[level] = nodes[node->parents[1]].marks[level] = search->mark;
    }
    return nodes[target].marks[level] == search->mark;
}

bool order_is_handed_over(ordering *order, stamp earlier, uint32_t thread, knowledge_level level)
{
    hand_overs *graph = &order->graph;
    const uint32_t roots[] = {order->thread_knows[level][thread], graph->group_knows[level]};
    uint32_t epoch = stamp_epoch(earlier), last = MAX(roots[0], roots[1]);
    const release *nodes = graph->releases.items;

    /* Only the nodes that the access's own group made after it can cover it. */
    uint32_t first = 1;
    for (uint32_t end = last + 1; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (nodes[middle].epoch > epoch)
            end = middle;
        else
            first = middle + 1;
    }
    for (uint32_t i = first; i <= last && nodes[i].group_start <= epoch; i++) {
        bool covers = epoch < nodes[i].synced || (nodes[i].thread == stamp_thread(earlier) && epoch < nodes[i].fenced);
        if (covers && reaches(graph, roots, i, level))
            return true;
    }
    return false;
}

static uint32_t make_release(const step *at, uint32_t previous)
{
    ordering *order = at->order;
    hand_overs *graph = &order->graph;
    uint32_t known = join(at, order->thread_knows[KNOWLEDGE_SEEN][at->thread], graph->group_knows[KNOWLEDGE_SEEN]);
    release node = {
        .parents = {previous, known},
        .chain = previous ? graph->releases.items[previous].chain : MAX(graph->releases.count, 1),
        .thread = at->thread,
        .fenced = order->fenced[at->thread],
        .synced = order->last_synced,
    };
    if (previous && plainly_reaches(graph, previous, known)) {
        const release *last = &graph->releases.items[previous];
        bool adds_own = node.fenced > node.synced && (last->thread != node.thread || last->fenced != node.fenced);
        if (last->group_start == order->group_start && last->synced == node.synced && !adds_own)
            return previous;
    }
    return add_node(at, node);
}

static void exchange(void *context)
{
    const step *at = context;
    ordering *order = at->order;
    uint32_t *latest = map_get(&order->graph.latest, (const void *)&at->word, sizeof(at->word));
    if (latest && at->is_shared && order->graph.releases.items[*latest].group_start != order->group_start)
        *latest = 0; /* the word was another group's */
    if (latest && *latest && at->reads) {
        uint32_t *seen = &order->thread_knows[KNOWLEDGE_SEEN][at->thread];
        *seen = join(at, *seen, *latest);
        order->graph.group_has_learned = true;
    }
    if (!at->updates || MAX(order->fenced[at->thread], order->last_synced) <= order->group_start)
        return;
    if (!latest) {
        latest = ARENA_NEW(&at->time->memory, uint32_t);
        map_put(&at->time->memory, &order->graph.latest, (const void *)&at->word, sizeof(at->word), latest);
    }
    *latest = make_release(at, *latest);
}

void order_exchange(timeline *time, const ordering *home, const void *word, uint32_t thread, bool reads, bool updates)
{
    ordering *orders[] = {&time->shared, &time->device};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i]->graph.is_followed)
            protect(time, exchange,
                    &(step){time, orders[i], false, word, thread, home == &time->shared, reads, updates, 0});
    }
}

/* ---- Fences and barriers ---------------------------------------------------------------------------------------- */

static void acquire(void *context)
{
    const step *at = context;
    ordering *order = at->order;
    order->thread_knows[KNOWLEDGE_ACQUIRED][at->thread] =
        join(at, order->thread_knows[KNOWLEDGE_SEEN][at->thread], order->graph.group_knows[KNOWLEDGE_SEEN]);
}

static void fence(timeline *time, ordering *order, uint32_t thread)
{
    order->fenced[thread] = order->last_fenced = time->epoch;
    if (order->graph.group_has_learned)
        protect(time, acquire, &(step){.time = time, .order = order, .thread = thread});
}

void order_fence(timeline *time, uint32_t fences, uint32_t first_thread, const uint64_t *lanes, uint32_t lane_count)
{
    advance(time);
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        if (!(lanes[lane / 64] >> lane % 64 & 1))
            continue;
        if (fences & IR_FENCE_SHARED)
            fence(time, &time->shared, first_thread + lane);
        if (fences & IR_FENCE_DEVICE)
            fence(time, &time->device, first_thread + lane);
        if (fences & IR_FENCE_WAVE) {
            time->shared.wave_synced[first_thread + lane] = time->shared.fenced[first_thread + lane];
            time->device.wave_synced[first_thread + lane] = time->device.fenced[first_thread + lane];
        }
    }
}

static void share_knowledge(void *context)
{
    const step *at = context;
    uint32_t *group_knows = at->order->graph.group_knows;
    for (uint32_t level = 0; level < KNOWLEDGE_LEVELS; level++) {
        uint32_t *thread_knows = at->order->thread_knows[level];
        for (uint32_t thread = 0; thread < at->time->thread_count; thread++) {
            group_knows[level] = join(at, group_knows[level], thread_knows[thread]);
            thread_knows[thread] = 0;
        }
    }
    if (at->is_fenced)
        group_knows[KNOWLEDGE_ACQUIRED] = group_knows[KNOWLEDGE_SEEN];
}

static void synchronise(timeline *time, ordering *order, bool is_fenced)
{
    if (is_fenced)
        order->all_synced = order->last_fenced = time->epoch;
    else if (order->last_fenced > order->last_synced)
        memcpy(order->synced, order->fenced, time->thread_count * sizeof(uint32_t));
    order->last_synced = order->last_fenced;
    if (order->graph.group_has_learned)
        protect(time, share_knowledge, &(step){.time = time, .order = order, .is_fenced = is_fenced});
}

void order_barrier(timeline *time, uint32_t fences)
{
    time->last_barrier = advance(time);
    synchronise(time, &time->shared, fences & IR_FENCE_SHARED);
    synchronise(time, &time->device, fences & IR_FENCE_DEVICE);
}

/* ---- Groups and dispatches -------------------------------------------------------------------------------------- */

static void forget_knowledge(const timeline *time, ordering *order)
{
    for (uint32_t level = 0; order->graph.group_has_learned && level < KNOWLEDGE_LEVELS; level++) {
        memset(order->thread_knows[level], 0, time->thread_count * sizeof(uint32_t));
        order->graph.group_knows[level] = 0;
    }
    order->graph.group_has_learned = false;
}

static void note_group(void *context)
{
    const step *at = context;
    ARRAY_PUSH(&at->time->memory, at->time->group_starts, (group_start){at->time->epoch, at->group});
}

void order_begin_group(timeline *time, uint64_t group)
{
    time->shared.live_from = time->shared.group_start = time->device.group_start = advance(time);
    forget_knowledge(time, &time->shared);
    forget_knowledge(time, &time->device);
    protect(time, note_group, &(step){.time = time, .group = group});
}

uint64_t order_group_of(const timeline *time, stamp access)
{
    uint32_t first = 0;
    for (uint32_t end = time->group_starts.count; end - first > 1;) {
        uint32_t middle = first + (end - first) / 2;
        if (time->group_starts.items[middle].epoch > stamp_epoch(access))
            end = middle;
        else
            first = middle;
    }
    return time->group_starts.items[first].group;
}

void order_begin_dispatch(timeline *time, uint32_t thread_count, uint32_t fences)
{
    if (time->epoch > UINT32_MAX / 2) {
        uint32_t generation = time->generation;
        memset(time, 0, sizeof(*time));
        time->generation = generation + 1;
    }
    time->memory.limit_bytes = GRAPH_LIMIT_BYTES;
    time->thread_count = thread_count;
    time->device.live_from = advance(time);
    time->shared.graph.is_followed = fences & IR_FENCE_SHARED;
    time->device.graph.is_followed = fences & IR_FENCE_DEVICE;
}

void order_end_dispatch(timeline *time)
{
    forget_knowledge(time, &time->shared);
    forget_knowledge(time, &time->device);
    time->shared.graph = time->device.graph = (hand_overs){0};
    memset(&time->group_starts, 0, sizeof(time->group_starts));
    time->is_exhausted = false;
    arena_release(&time->memory);
}

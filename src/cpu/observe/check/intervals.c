/* intervals.c: finds the groupshared accesses that cannot race whatever their index, and so need no hook: loads with
 * nothing but loads of that variable between the same barriers, and likewise atomics. Places in the code are in one
 * interval if any way leads between them, in either direction, that passes no barrier. */
#include "cpu/observe/check/flow.h"

typedef struct interval_search {
    arena *memory;
    ARRAY(uint32_t) parents; /* a union-find forest, in which interval 0 stands for code that nothing reaches */
    uint32_t *intervals;     /* by node: an access's, or that just after a block or loop */
    ARRAY(const ir_node *) accesses;
    bool may_hand_over; /* so every atomic must be seen */
} interval_search;

static uint32_t new_interval(interval_search *search)
{
    uint32_t interval = search->parents.count;
    ARRAY_PUSH(search->memory, search->parents, interval);
    return interval;
}

static uint32_t find_root(interval_search *search, uint32_t interval)
{
    uint32_t *parents = search->parents.items;
    while (parents[interval] != interval)
        interval = parents[interval] = parents[parents[interval]];
    return interval;
}

static uint32_t merge(interval_search *search, uint32_t a, uint32_t b)
{
    if (a && b) {
        uint32_t root = find_root(search, a);
        search->parents.items[find_root(search, b)] = root;
    }
    return a ? a : b;
}

/* Returns the interval at the list's end. */
static uint32_t walk(interval_search *search, const ir_list *list, uint32_t now)
{
    IR_FOR_EACH (node, list) {
        uint32_t *own = &search->intervals[node->id];
        search->may_hand_over |= node->op == IR_FENCE || (node->op == IR_BARRIER && node->bits & IR_FENCE_DEVICE);
        if (node->op == IR_BARRIER && node->bits & IR_FENCE_SHARED) {
            now = new_interval(search);
        } else if (node->op == IR_IF) {
            uint32_t after_body = walk(search, node->body, now);
            now = merge(search, after_body, walk(search, node->otherwise, now));
        } else if (node->body) {
            uint32_t end = walk(search, node->body, now);
            if (node->op == IR_LOOP)
                merge(search, now, end);
            now = node->op == IR_LOOP ? *own : merge(search, *own, end);
        } else if (node->op == IR_BREAK) {
            search->intervals[node->target->id] = merge(search, search->intervals[node->target->id], now);
            now = 0;
        } else if (ir_is_access(node) && node->memory->space == IR_SPACE_SHARED) {
            *own = now;
            ARRAY_PUSH(search->memory, search->accesses, node);
        }
    }
    return now;
}

/* A bit for each operation that touches this access's variable in its interval. */
static uint32_t *operations_beside(interval_search *search, map *seen, const ir_node *access)
{
    const uint32_t key[] = {find_root(search, search->intervals[access->id]), access->memory->id};
    return map_ensure(search->memory, seen, key, sizeof key, sizeof(uint32_t));
}

static uint32_t operation_bit(const flow *facts, const ir_node *access)
{
    return access->op == IR_LOAD ? 1 : access->op == IR_ATOMIC && !flow_has(facts, access, FLOW_CLEARS) ? 2 : 4;
}

void flow_find_unopposed(flow *facts)
{
    const ir_kernel *code = facts->kernel->code;
    interval_search search = {code->memory, .intervals = ARENA_ARRAY(code->memory, uint32_t, code->node_count)};
    new_interval(&search);
    walk(&search, code->body, new_interval(&search));

    map seen = {0};
    for (uint32_t i = 0; i < search.accesses.count; i++)
        *operations_beside(&search, &seen, search.accesses.items[i]) |= operation_bit(facts, search.accesses.items[i]);
    for (uint32_t i = 0; i < search.accesses.count; i++) {
        const ir_node *access = search.accesses.items[i];
        bool may_skip = access->op == IR_LOAD || (operation_bit(facts, access) == 2 && !search.may_hand_over);
        if (may_skip && *operations_beside(&search, &seen, access) == operation_bit(facts, access))
            facts->nodes[access->id].flags |= FLOW_UNOPPOSED;
    }
}

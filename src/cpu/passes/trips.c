/* trips.c: bounds a loop by running its counters, and nothing else, at compile time. */
#include "cpu/passes/passes.h"

enum { MAX_COUNTERS = 32, MAX_EXITS = 4, MAX_EXPRESSION_DEPTH = 5 };

typedef struct value {
    bool is_known;
    uint64_t bits;
} value;

typedef struct counter {
    const ir_node *head, *next;
    value now;
} counter;

typedef struct simulation {
    const ir_node *loop;
    const ir_node *(*resolve)(void *context, const ir_node *);
    void *context;
    counter counters[MAX_COUNTERS];
    uint32_t counter_count;
} simulation;

static value value_of(const ir_node *node)
{
    return node && node->op == IR_CONSTANT ? (value){true, node->bits} : (value){0};
}

static value evaluate(const simulation *s, const ir_node *node, uint32_t depth)
{
    if (node->op == IR_CONSTANT)
        return value_of(node);
    if (node->list != s->loop->body)
        return value_of(s->resolve(s->context, node));
    for (uint32_t i = 0; node->op == IR_GET && i < s->counter_count; i++) {
        if (s->counters[i].head == node)
            return s->counters[i].now;
    }
    if (!ir_op_has(node->op, IR_TRAIT_PURE) || !node->arg_count || depth == MAX_EXPRESSION_DEPTH)
        return (value){0};

    uint64_t args[3] = {0};
    bool all_known = true;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        value arg = evaluate(s, node->args[i], depth + 1);
        bool decides =
            node->type == IR_BOOL && (node->op == IR_AND || node->op == IR_OR) && arg.bits == (node->op == IR_OR);
        if (arg.is_known && decides)
            return arg;
        all_known &= arg.is_known;
        args[i] = arg.bits;
    }
    return all_known ? (value){true, ir_evaluate(node->op, node->type, node->args[0]->type, args)} : (value){0};
}

static void find_counters(simulation *s)
{
    for (const ir_node *head = s->loop->body->first; head && head->op == IR_GET; head = head->next) {
        if (head->variable->owner != s->loop || s->counter_count == MAX_COUNTERS)
            return;
        value start = value_of(s->resolve(s->context, head));
        for (const ir_node *set = s->loop->body->last; start.is_known && set->op == IR_SET; set = set->previous) {
            if (set->variable == head->variable)
                s->counters[s->counter_count++] = (counter){head, set->args[0], start};
        }
    }
}

static void advance(simulation *s)
{
    value next[MAX_COUNTERS];
    for (uint32_t i = 0; i < s->counter_count; i++)
        next[i] = s->counters[i].now.is_known ? evaluate(s, s->counters[i].next, 0) : (value){0};
    for (uint32_t i = 0; i < s->counter_count; i++)
        s->counters[i].now = next[i];
}

uint32_t ir_count_trips(const ir_node *loop, uint32_t limit, const ir_node *(*resolve)(void *context, const ir_node *),
                        void *context)
{
    simulation s = {.loop = loop, .resolve = resolve, .context = context};
    find_counters(&s);
    const ir_node *exits[MAX_EXITS];
    uint32_t exit_count = 0;
    IR_FOR_EACH (node, loop->body) {
        if (node->op == IR_IF && exit_count < MAX_EXITS &&
            (ir_ends_in_break(node->body) || ir_ends_in_break(node->otherwise)))
            exits[exit_count++] = node;
    }

    for (uint32_t trip = 1; s.counter_count && exit_count && trip <= limit; trip++) {
        for (uint32_t i = 0; i < exit_count; i++) {
            value condition = evaluate(&s, exits[i]->args[0], 0);
            if (condition.is_known && ir_ends_in_break(condition.bits ? exits[i]->body : exits[i]->otherwise))
                return trip;
        }
        advance(&s);
    }
    return 0;
}

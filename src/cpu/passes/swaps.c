/* swaps.c: turns a sorting network's "swap the two if they are out of order" into a minimum and a maximum.
 * The stores then need no mask, which is right only where each element belongs to one thread. */
#include "cpu/passes/threads.h"

enum { MAX_TERMS = 4, MAX_DEPTH = 4 };

/* A condition on two integers, which may also depend on a few other terms, such as the direction of the sort. */
typedef struct swap {
    ir_node *stores[2], *loads[2]; /* loads[i] is what stores[i] overwrites */
    const ir_node *terms[MAX_TERMS];
    uint32_t term_count;
    bool is_signed, is_unsigned;
} swap;

/* Whether nothing could have changed the element since it was loaded. */
static bool is_current(const ir_node *load, const ir_node *store)
{
    if (load->op != IR_LOAD || load->memory != store->memory || load->list != store->list->parent->list)
        return false;
    for (ir_access_argument i = IR_INDEX; i < IR_VALUE; i++) {
        if (load->args[i] != store->args[i])
            return false;
    }
    const ir_node *node = load;
    while (node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_PURE))
        node = node->next;
    return node == store->list->parent;
}

static bool compares_pair(const swap *s, const ir_node *node)
{
    return ir_op_has(node->op, IR_TRAIT_ORDER) && node->args[0] != node->args[1] &&
           (node->args[0] == s->loads[0] || node->args[0] == s->loads[1]) &&
           (node->args[1] == s->loads[0] || node->args[1] == s->loads[1]);
}

static bool is_logic(const ir_node *node, uint32_t depth)
{
    return depth && (ir_op_has(node->op, IR_TRAIT_LOGIC) || node->op == IR_SELECT);
}

/* The condition where loads[lesser] is the smaller, and each term is its bit of `terms`. It adds those that it meets.
 */
static bool evaluate(swap *s, const ir_node *node, uint32_t lesser, uint32_t terms, uint32_t depth)
{
    if (node->op == IR_CONSTANT)
        return node->bits;
    if (compares_pair(s, node)) {
        *(ir_op_has(node->op, IR_TRAIT_SIGNED) ? &s->is_signed : &s->is_unsigned) = true;
        return node->args[0] == s->loads[lesser];
    }
    if (is_logic(node, depth)) {
        uint64_t args[3] = {0};
        for (uint32_t i = 0; i < node->arg_count; i++)
            args[i] = evaluate(s, node->args[i], lesser, terms, depth - 1);
        return ir_evaluate(node->op, IR_BOOL, IR_BOOL, args);
    }
    uint32_t term = 0;
    while (term < MIN(s->term_count, MAX_TERMS) && s->terms[term] != node)
        term++;
    s->term_count = MAX(s->term_count, term + 1);
    if (term < MAX_TERMS)
        s->terms[term] = node;
    return terms >> term & 1;
}

/* Whether, whatever the terms, it swaps in just one of the two orders. Equal integers come out the same either way. */
static bool sorts(swap *s, const ir_node *condition)
{
    for (uint32_t terms = 0; terms < 1U << MAX_TERMS; terms++) {
        if (evaluate(s, condition, 0, terms, MAX_DEPTH) == evaluate(s, condition, 1, terms, MAX_DEPTH))
            return false;
    }
    return s->term_count <= MAX_TERMS && s->is_signed != s->is_unsigned;
}

static bool has_own_elements(thread_table *t, const swap *s)
{
    const ir_memory *memory = s->stores[0]->memory;
    const uint32_t *reaching = threads_reaching(t, s->loads[0]->list);
    bool *is_taken = ARENA_ARRAY(t->kernel->memory, bool, memory->count);
    for (int i = 0; i < 2; i++) {
        const uint32_t *indices = threads_values(t, s->stores[i]->args[IR_INDEX]);
        if (!indices || !ir_is_constant(s->stores[i]->args[IR_ENABLE], true))
            return false;
        for (uint32_t thread = 0; thread < t->count; thread++) {
            if (!reaching[thread])
                continue;
            if (indices[thread] >= memory->count || is_taken[indices[thread]])
                return false;
            is_taken[indices[thread]] = true;
        }
    }
    return true;
}

static bool find_swap(thread_table *t, const ir_node *test, swap *s)
{
    if (test->op != IR_IF || test->otherwise->first || !test->body->first ||
        test->body->first->next != test->body->last)
        return false;
    *s = (swap){.stores = {test->body->first, test->body->last}};
    for (int i = 0; i < 2; i++) {
        if (s->stores[i]->op != IR_STORE || s->stores[i]->memory->space != IR_SPACE_SHARED)
            return false;
        s->loads[!i] = s->stores[i]->args[IR_VALUE];
    }
    return s->stores[0]->memory == s->stores[1]->memory && is_current(s->loads[0], s->stores[0]) &&
           is_current(s->loads[1], s->stores[1]) && sorts(s, test->args[0]) && has_own_elements(t, s);
}

/* The condition where loads[0] is the smaller. */
static ir_node *assume_order(ir_builder *b, const swap *s, ir_node *node, uint32_t depth)
{
    if (compares_pair(s, node))
        return ir_bool(b, node->args[0] == s->loads[0]);
    if (!is_logic(node, depth))
        return node;
    ir_node *args[3];
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = assume_order(b, s, node->args[i], depth - 1);
    return ir_copy(b, node, args);
}

static void order_pair(ir_kernel *kernel, const swap *s)
{
    ir_node *test = s->stores[0]->list->parent;
    ir_builder b = {kernel, test->list, test, test->location};
    ir_node *descends = assume_order(&b, s, test->args[0], MAX_DEPTH);
    ir_node *ends[] = {ir_binary(&b, s->is_signed ? IR_SMIN : IR_UMIN, s->loads[0], s->loads[1]),
                       ir_binary(&b, s->is_signed ? IR_SMAX : IR_UMAX, s->loads[0], s->loads[1])};
    for (int i = 0; i < 2; i++)
        s->stores[i]->args[IR_VALUE] = ir_ternary(&b, IR_SELECT, descends, ends[!i], ends[i]);
    test->args[0] = ir_bool(&b, true);
}

typedef struct finder {
    thread_table threads;
    ARRAY(swap) swaps;
} finder;

static void visit(ir_node *node, void *context)
{
    finder *f = context;
    swap found;
    if (find_swap(&f->threads, node, &found))
        ARRAY_PUSH(f->threads.kernel->memory, f->swaps, found);
}

bool ir_order_pairs(ir_kernel *kernel)
{
    finder f = {.threads = threads_tabulate(kernel, (ir_lanes){.width = 1})};
    ir_walk(kernel->body, visit, &f);
    for (uint32_t i = 0; i < f.swaps.count; i++)
        order_pair(kernel, &f.swaps.items[i]);
    return f.swaps.count > 0;
}

/* lifetimes.c: one interval for each variable, from its first write to its last read, widened over the loops that
 * could carry it round. */
#include "cpu/passes/lifetimes.h"

typedef struct usage {
    const ir_list *first_list;
    bool may_be_unset; /* some read is not sure to follow a write in the same trip of each loop around both */
    const ir_node *carrying_loop, *outermost_loop; /* around the last read */
} usage;

typedef struct finder {
    arena *memory;
    lifetimes found;
    usage *usages;
    ARRAY(const ir_node *) loops;
    uint32_t position;
} finder;

static void note_access(finder *f, const ir_node *node)
{
    span *life = &f->found.of_variable[node->variable->id];
    usage *use = &f->usages[node->variable->id];
    if (!use->first_list) {
        use->first_list = node->list;
        use->may_be_unset = node->op == IR_GET;
        life->start = f->position;
    }
    if (node->op != IR_GET)
        return;

    use->may_be_unset |= !use->first_list->is_open && !node->variable->owner;
    life->end = f->position;
    use->outermost_loop = f->loops.count ? f->loops.items[0] : NULL;
    use->carrying_loop = NULL;
    for (uint32_t i = f->loops.count; i-- > 0 && f->found.of_node[f->loops.items[i]->id].start > life->start;)
        use->carrying_loop = f->loops.items[i];
}

static void number_list(finder *f, ir_list *list)
{
    list->is_open = true;
    IR_FOR_EACH (node, list) {
        f->position++;
        if (node->op == IR_GET || node->op == IR_SET)
            note_access(f, node);
        if (!node->body)
            continue;
        f->found.of_node[node->id].start = f->position;
        if (node->op == IR_LOOP)
            ARRAY_PUSH(f->memory, f->loops, node);
        number_list(f, node->body);
        if (node->otherwise)
            number_list(f, node->otherwise);
        f->loops.count -= node->op == IR_LOOP;
        f->found.of_node[node->id].end = ++f->position;
    }
    list->is_open = false;
}

lifetimes ir_find_lifetimes(ir_kernel *kernel)
{
    finder f = {
        .memory = kernel->memory,
        .found = {ARENA_ARRAY(kernel->memory, span, kernel->node_count),
                  ARENA_ARRAY(kernel->memory, span, kernel->variable_count)},
        .usages = ARENA_ARRAY(kernel->memory, usage, kernel->variable_count),
    };
    number_list(&f, kernel->body);
    for (uint32_t i = 0; i < kernel->variable_count; i++) {
        const usage *use = &f.usages[i];
        const ir_node *loop = use->may_be_unset ? use->outermost_loop : use->carrying_loop;
        if (use->may_be_unset)
            f.found.of_variable[i].start = 0;
        if (loop)
            f.found.of_variable[i].end = f.found.of_node[loop->id].end;
    }
    return f.found;
}

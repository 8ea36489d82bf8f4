/* queues.c: what the passes that pool batches share. */
#include "cpu/passes/queues.h"

#include "cpu/abi.h"

enum { REMADE_DEPTH = 8 };

bool queue_is_in_loop(const ir_node *node)
{
    while (node && node->op != IR_LOOP)
        node = node->list->parent;
    return node != NULL;
}

static bool may_poll(const ir_list *list, const ir_node *innocent)
{
    IR_FOR_EACH (node, list) {
        bool sees_others = node->op == IR_ATOMIC || (node->op == IR_LOAD && node->memory->is_written);
        if (sees_others && node != innocent && node->memory->space == IR_SPACE_DEVICE && queue_is_in_loop(node))
            return true;
        IR_FOR_EACH_ARM (arm, node) {
            if (may_poll(arm, innocent))
                return true;
        }
    }
    return false;
}

bool queue_is_safe(ir_kernel *kernel, const ir_node *innocent)
{
    return !may_poll(kernel->body, innocent);
}

static bool can_remake(const ir_node *node, bool has_ids, uint32_t depth)
{
    bool can = (node->facts.spread <= IR_SAME_IN_GROUP || (has_ids && node->facts.run > 1)) &&
               (node->op == IR_LOAD ? !node->memory->is_written : ir_op_has(node->op, IR_TRAIT_PURE));
    for (uint32_t i = 0; can && i < node->arg_count; i++)
        can = depth && can_remake(node->args[i], has_ids, depth - 1);
    return can;
}

bool queue_can_remake(const ir_node *node, bool has_ids)
{
    return can_remake(node, has_ids, REMADE_DEPTH);
}

ir_node *queue_remake(ir_builder *b, ir_cloner *cloner, ir_node *node)
{
    if (node->op == IR_CONSTANT || cloner->nodes[node->id])
        return ir_cloned(cloner, node);
    for (uint32_t i = 0; i < node->arg_count; i++)
        queue_remake(b, cloner, node->args[i]);
    ir_clone(cloner, b, node);
    return cloner->nodes[node->id];
}

void queue_mark(ir_node *node, bool *is_moved)
{
    is_moved[node->id] = true;
    IR_FOR_EACH_INSIDE (part, node)
        queue_mark(part, is_moved);
}

void queue_find_needs(ir_kernel *kernel, const ir_node *node, const bool *is_moved, node_array *needs)
{
    for (uint32_t i = 0; i < node->arg_count; i++) {
        ir_node *arg = node->args[i];
        bool is_new = !is_moved[arg->id] && needs->count <= QUEUE_MAX_WORDS && !queue_can_remake(arg, false);
        for (uint32_t k = 0; is_new && k < needs->count; k++)
            is_new = needs->items[k] != arg;
        if (is_new)
            ARRAY_PUSH(kernel->memory, *needs, arg);
    }
    IR_FOR_EACH_INSIDE (part, node)
        queue_find_needs(kernel, part, is_moved, needs);
}

void queue_supply(ir_builder *b, ir_cloner *cloner, ir_node *node, const bool *is_moved)
{
    for (uint32_t i = 0; i < node->arg_count; i++) {
        ir_node *arg = node->args[i];
        if (arg->id < cloner->node_count && (cloner->nodes[arg->id] || !is_moved[arg->id]))
            node->args[i] = queue_remake(b, cloner, arg);
    }
    IR_FOR_EACH_INSIDE (part, node)
        queue_supply(b, cloner, part, is_moved);
}

uint32_t queue_count_words(const node_array *values)
{
    uint32_t count = values->count;
    for (uint32_t i = 0; i < values->count; i++)
        count += values->items[i]->type == IR_F64;
    return count;
}

ir_memory *queue_create_entries(ir_kernel *kernel, const node_array *like, uint32_t count)
{
    return ir_memory_create(kernel, &(ir_memory){.space = IR_SPACE_SHARED,
                                                 .stride_bytes = 4 * MAX(1, queue_count_words(like)),
                                                 .count = count + CPU_MAX_LANES,
                                                 .is_queue = true,
                                                 .is_written = true,
                                                 .name = "queue"});
}

queue queue_create(ir_kernel *kernel, const node_array *like, uint32_t count)
{
    ir_memory length = {.space = IR_SPACE_SHARED, .stride_bytes = 4, .count = 1, .is_written = true, .name = "length"};
    queue made = {queue_create_entries(kernel, like, count), NULL};
    made.length = ir_memory_create(kernel, &length);
    return made;
}

void queue_write(ir_builder *b, ir_memory *entries, ir_node *index, const node_array *values)
{
    for (uint32_t i = 0, offset = 0; i < values->count; i++) {
        ir_node *x = values->items[i];
        for (int half = 0; half <= (x->type == IR_F64); half++, offset += 4) {
            ir_node *word = x->type == IR_F64    ? ir_unary(b, half ? IR_DOUBLE_HIGH : IR_DOUBLE_LOW, x)
                            : x->type == IR_F32  ? ir_convert(b, IR_BITCAST, IR_I32, x)
                            : x->type == IR_BOOL ? ir_ternary(b, IR_SELECT, x, ir_int(b, 1), ir_int(b, 0))
                                                 : x;
            ir_access(b, IR_STORE, entries, (ir_node *[]){index, ir_int(b, offset), ir_bool(b, true), word});
        }
    }
}

node_array queue_read(ir_builder *b, ir_memory *entries, ir_node *index, const node_array *like)
{
    node_array values = {0};
    for (uint32_t i = 0, offset = 0; i < like->count; i++) {
        ir_type type = like->items[i]->type;
        ir_node *words[2] = {0};
        for (int half = 0; half <= (type == IR_F64); half++, offset += 4)
            words[half] = ir_access(b, IR_LOAD, entries, (ir_node *[]){index, ir_int(b, offset), ir_bool(b, true)});
        ARRAY_PUSH(b->kernel->memory, values,
                   type == IR_F64    ? ir_binary(b, IR_MAKE_DOUBLE, words[0], words[1])
                   : type == IR_F32  ? ir_convert(b, IR_BITCAST, IR_F32, words[0])
                   : type == IR_BOOL ? ir_binary(b, IR_NE, words[0], ir_int(b, 0))
                                     : words[0]);
    }
    return values;
}

void queue_push(ir_builder *b, queue into, const node_array *values)
{
    ir_node *zero = ir_int(b, 0);
    ir_node *place =
        ir_access(b, IR_ATOMIC, into.length, (ir_node *[]){zero, zero, ir_bool(b, true), ir_int(b, 1), zero});
    place->bits = IR_ATOMIC_ADD;
    queue_write(b, into.entries, place, values);
}

ir_node *queue_drain(ir_builder *b, queue from, ir_node *next)
{
    return ir_access(b, IR_DRAIN, from.length, &next);
}

ir_builder queue_first_threads(ir_builder *b, ir_node *count)
{
    ir_node *is_wanted = ir_binary(b, IR_ULT, ir_read_input(b, IR_INPUT_LOCAL_INDEX), count);
    return (ir_builder){b->kernel, ir_unary(b, IR_IF, is_wanted)->body, NULL, b->location};
}

/* build.c: creating IR nodes and moving them between lists. */
#include <assert.h>
#include <stddef.h>
#include <string.h>

#include "cpu/abi.h"
#include "cpu/ir/ir.h"

enum {
    RESULT_VOID = IR_VOID,
    RESULT_BOOL = IR_BOOL,
    RESULT_I32 = IR_I32,
    RESULT_F32 = IR_F32,
    RESULT_F64 = IR_F64,
    RESULT_SAME,
    RESULT_GIVEN,
};
enum {
    NONE,
#define X(id, bit) id = IR_TRAIT_##id,
    IR_TRAITS(X)
#undef X
};

static const struct {
    const char *name;
    int arg_count, result, traits;
} ops[] = {
#define X(id, argument_count, result, traits) {#id, argument_count, RESULT_##result, traits},
    IR_OPS(X)
#undef X
};

const char *ir_op_name(ir_op op)
{
    return ops[op].name;
}

bool ir_op_has(ir_op op, ir_trait trait)
{
    return (ops[op].traits & (int)trait) != 0;
}

ir_list *ir_list_create(ir_kernel *kernel, ir_node *parent)
{
    ir_list *list = ARENA_NEW(kernel->memory, ir_list);
    list->parent = parent;
    return list;
}

ir_kernel *ir_kernel_create(arena *memory, const uint32_t group_size[3])
{
    ir_kernel *kernel = ARENA_NEW(memory, ir_kernel);
    kernel->memory = memory;
    memcpy(kernel->group_size, group_size, sizeof(kernel->group_size));
    kernel->body = ir_list_create(kernel, NULL);
    return kernel;
}

ir_memory *ir_memory_create(ir_kernel *kernel, const ir_memory *desc)
{
    if (desc->is_chosen)
        ir_memory_create(kernel, &(ir_memory){.space = IR_SPACE_DIRECTORY,
                                              .stride_bytes = sizeof(cpu_memory),
                                              .binding = desc->binding,
                                              .name = desc->name});
    ir_memory *memory = arena_copy(kernel->memory, desc, sizeof(*desc));
    memory->id = kernel->memories.count;
    memory->element_bytes = desc->element_bytes ? desc->element_bytes : desc->stride_bytes;
    memory->unit_bytes = desc->unit_bytes ? desc->unit_bytes : 4;
    memory->count = desc->count ? desc->count : UINT32_MAX;
    ARRAY_PUSH(kernel->memory, kernel->memories, memory);
    return memory;
}

ir_variable *ir_variable_create(ir_kernel *kernel, ir_type type)
{
    ir_variable *variable = ARENA_NEW(kernel->memory, ir_variable);
    variable->id = kernel->variable_count++;
    variable->type = type;
    return variable;
}

static ir_node *create_node(ir_kernel *kernel, ir_op op, ir_type type, uint32_t arg_count)
{
    ir_node *node = arena_allocate(kernel->memory, 1, sizeof(ir_node) + arg_count * sizeof(ir_node *));
    node->op = op;
    node->type = type;
    node->id = kernel->node_count++;
    node->arg_count = arg_count;
    return node;
}

ir_node *ir_constant(ir_kernel *kernel, ir_type type, uint64_t bits)
{
    const uint64_t key[] = {type, bits};
    ir_node *node = map_get(&kernel->constants, key, sizeof(key));
    if (node)
        return node;

    node = create_node(kernel, IR_CONSTANT, type, 0);
    node->bits = bits;
    node->facts = (ir_facts){.run = UINT32_MAX, .low = (uint32_t)bits, .high = (uint32_t)bits, .is_smooth = true};
    node->facts.zero_bits = ir_trailing_zeros((uint32_t)bits);
    map_put(kernel->memory, &kernel->constants, key, sizeof(key), node);
    return node;
}

ir_node *ir_bool(ir_builder *b, bool value)
{
    return ir_constant(b->kernel, IR_BOOL, value);
}

ir_node *ir_int(ir_builder *b, uint32_t value)
{
    return ir_constant(b->kernel, IR_I32, value);
}

ir_node *ir_real(ir_builder *b, ir_type type, double value)
{
    union {
        float single;
        uint32_t word;
        double real;
        uint64_t bits;
    } pun = {.real = value};
    if (type == IR_F64)
        return ir_constant(b->kernel, type, pun.bits);
    pun.single = (float)value;
    return ir_constant(b->kernel, type, pun.word);
}

void ir_insert(ir_list *list, ir_node *before, ir_node *node)
{
    node->list = list;
    node->next = before;
    node->previous = before ? before->previous : list->last;
    *(node->previous ? &node->previous->next : &list->first) = node;
    *(before ? &before->previous : &list->last) = node;
}

void ir_remove(ir_node *node)
{
    *(node->previous ? &node->previous->next : &node->list->first) = node->next;
    *(node->next ? &node->next->previous : &node->list->last) = node->previous;
}

void ir_move_tail(ir_node *first, ir_list *to, ir_node *before)
{
    for (ir_node *node = first, *next; node; node = next) {
        next = node->next;
        ir_remove(node);
        ir_insert(to, before, node);
    }
}

ir_node *ir_build(ir_builder *b, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count)
{
    assert(ops[op].arg_count < 0 || (uint32_t)ops[op].arg_count == arg_count || op == IR_LOAD || op == IR_STORE ||
           op == IR_ATOMIC);
    if (ops[op].result == RESULT_SAME)
        type = args[ops[op].arg_count - 1]->type;
    else if (ops[op].result != RESULT_GIVEN)
        type = (ir_type)ops[op].result;

    ir_node *node = create_node(b->kernel, op, type, arg_count);
    node->location = b->location;
    for (uint32_t i = 0; i < arg_count; i++)
        node->args[i] = args[i];
    if (op == IR_BLOCK || op == IR_LOOP || op == IR_IF)
        node->body = ir_list_create(b->kernel, node);
    if (op == IR_IF)
        node->otherwise = ir_list_create(b->kernel, node);
    ir_insert(b->list, b->before, node);
    return node;
}

ir_node *ir_copy(ir_builder *b, const ir_node *node, ir_node *const *args)
{
    ir_node *copy = ir_build(b, node->op, node->type, args, node->arg_count);
    copy->location = node->location;
    copy->bits = node->bits;
    copy->memory = node->memory;
    return copy;
}

ir_cloner ir_cloner_create(ir_kernel *kernel)
{
    return (ir_cloner){ARENA_ARRAY(kernel->memory, ir_node *, kernel->node_count), kernel->node_count};
}

ir_node *ir_cloned(const ir_cloner *cloner, ir_node *node)
{
    return node->id < cloner->node_count && cloner->nodes[node->id] ? cloner->nodes[node->id] : node;
}

void ir_clone(ir_cloner *cloner, ir_builder *b, const ir_node *node)
{
    if (cloner->nodes[node->id])
        return;
    ir_node *copy = cloner->nodes[node->id] = ir_copy(b, node, node->args);
    for (uint32_t i = 0; i < node->arg_count; i++)
        copy->args[i] = ir_cloned(cloner, node->args[i]);
    if (node->op == IR_BREAK)
        copy->target = ir_cloned(cloner, node->target);
    for (int arm = 0; node->body && arm <= (node->op == IR_IF); arm++) {
        ir_builder inside = {b->kernel, arm ? copy->otherwise : copy->body, NULL, NULL};
        IR_FOR_EACH (part, arm ? node->otherwise : node->body)
            ir_clone(cloner, &inside, part);
    }
}

ir_node *ir_unary(ir_builder *b, ir_op op, ir_node *x)
{
    return ir_build(b, op, IR_VOID, &x, 1);
}

ir_node *ir_binary(ir_builder *b, ir_op op, ir_node *x, ir_node *y)
{
    return ir_build(b, op, IR_VOID, (ir_node *[]){x, y}, 2);
}

ir_node *ir_ternary(ir_builder *b, ir_op op, ir_node *x, ir_node *y, ir_node *z)
{
    return ir_build(b, op, IR_VOID, (ir_node *[]){x, y, z}, 3);
}

ir_node *ir_convert(ir_builder *b, ir_op op, ir_type type, ir_node *x)
{
    return ir_build(b, op, type, &x, 1);
}

ir_node *ir_not(ir_builder *b, ir_node *x)
{
    return ir_binary(b, IR_XOR, x, x->type == IR_BOOL ? ir_bool(b, true) : ir_int(b, UINT32_MAX));
}

ir_node *ir_read_input(ir_builder *b, ir_input input)
{
    ir_node *node = ir_build(b, IR_INPUT, IR_I32, NULL, 0);
    node->bits = input;
    return node;
}

ir_node *ir_get(ir_builder *b, ir_variable *variable)
{
    ir_node *node = ir_build(b, IR_GET, variable->type, NULL, 0);
    node->variable = variable;
    return node;
}

ir_node *ir_set(ir_builder *b, ir_variable *variable, ir_node *value)
{
    ir_node *node = ir_unary(b, IR_SET, value);
    node->variable = variable;
    return node;
}

ir_node *ir_access(ir_builder *b, ir_op op, ir_memory *memory, ir_node *const *args)
{
    ir_node *node = ir_build(b, op, IR_VOID, args, (uint32_t)ops[op].arg_count + memory->is_chosen);
    node->memory = memory;
    return node;
}

static ir_node *read_directory(ir_builder *b, const ir_memory *memory, ir_node *choice, size_t offset_bytes)
{
    return ir_access(b, IR_LOAD, b->kernel->memories.items[memory->id - 1],
                     (ir_node *[]){choice, ir_int(b, (uint32_t)offset_bytes), ir_bool(b, true)});
}

ir_node *ir_count(ir_builder *b, ir_memory *memory, ir_node *choice)
{
    return choice ? read_directory(b, memory, choice, offsetof(cpu_memory, count))
                  : ir_access(b, IR_COUNT, memory, NULL);
}

ir_node *ir_chosen_state(ir_builder *b, const ir_memory *memory, ir_node *choice)
{
    return read_directory(b, memory, choice, offsetof(cpu_memory, state));
}

ir_node *ir_break(ir_builder *b, ir_node *target)
{
    ir_node *node = ir_build(b, IR_BREAK, IR_VOID, NULL, 0);
    node->target = target;
    return node;
}

void ir_walk(ir_list *list, void (*visit)(ir_node *node, void *context), void *context)
{
    IR_FOR_EACH (node, list) {
        visit(node, context);
        if (node->body)
            ir_walk(node->body, visit, context);
        if (node->otherwise)
            ir_walk(node->otherwise, visit, context);
    }
}

void ir_replace_uses(ir_list *list, ir_node *const *replacements, uint32_t count)
{
    IR_FOR_EACH (node, list) {
        for (uint32_t i = 0; i < node->arg_count; i++) {
            while (node->args[i]->id < count && replacements[node->args[i]->id])
                node->args[i] = replacements[node->args[i]->id];
        }
        if (node->body)
            ir_replace_uses(node->body, replacements, count);
        if (node->otherwise)
            ir_replace_uses(node->otherwise, replacements, count);
    }
}

const ir_node *ir_split_sum(const ir_node *node, uint32_t *constant)
{
    bool is_sum = node->op == IR_ADD && node->args[1]->op == IR_CONSTANT;
    *constant = is_sum ? (uint32_t)node->args[1]->bits : node->op == IR_CONSTANT ? (uint32_t)node->bits : 0;
    return is_sum ? node->args[0] : node->op == IR_CONSTANT ? NULL : node;
}

static void note_write(ir_node *node, void *context)
{
    const ir_kernel *kernel = context;
    if ((node->op != IR_STORE && node->op != IR_ATOMIC && node->op != IR_CLEAR) || node->memory->is_written)
        return;
    node->memory->is_written = true;
    for (uint32_t i = 0; node->memory->space == IR_SPACE_DEVICE && i < kernel->memories.count; i++) {
        ir_memory *other = kernel->memories.items[i];
        other->is_written |= other->space == IR_SPACE_DEVICE && ir_are_related(other, node->memory);
    }
}

void ir_find_written(ir_kernel *kernel)
{
    ir_walk(kernel->body, note_write, kernel);
}

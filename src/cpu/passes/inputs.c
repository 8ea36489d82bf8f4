/* inputs.c: writes every thread id in terms of those that the lanes follow.
 * Along rows that is SV_DispatchThreadID; otherwise it is SV_GroupID and SV_GroupIndex. */
#include "cpu/passes/passes.h"

enum { WIDEST_ROW_BATCH = 64 };

static void find_group_ties(ir_node *node, void *is_tied)
{
    bool is_tied_memory = ir_is_access(node) && (node->memory->space == IR_SPACE_SHARED || node->memory->is_coherent);
    *(bool *)is_tied |= is_tied_memory || node->op == IR_BARRIER || node->op == IR_FENCE || node->op == IR_HOOK;
}

bool ir_can_run_along_rows(ir_kernel *kernel)
{
    bool is_tied = kernel->wave_size != 0;
    ir_walk(kernel->body, find_group_ties, &is_tied);
    return !is_tied;
}

static ir_node *read_axis(ir_builder *b, ir_input x_input, uint32_t axis)
{
    return ir_read_input(b, (ir_input)(x_input + axis));
}

static ir_node *multiply_add(ir_builder *b, ir_node *x, uint32_t factor, ir_node *addend)
{
    return ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, x, ir_int(b, factor)), addend);
}

static ir_node *local_id(ir_builder *b, uint32_t axis, bool along_rows)
{
    const uint32_t *size = b->kernel->group_size;
    if (along_rows)
        return ir_binary(b, IR_UREM, read_axis(b, IR_INPUT_THREAD_X, axis), ir_int(b, size[axis]));
    if (size[axis] == 1)
        return ir_int(b, 0);

    uint32_t below = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    ir_node *id = ir_binary(b, IR_UDIV, ir_read_input(b, IR_INPUT_LOCAL_INDEX), ir_int(b, below));
    bool is_outermost = below * size[axis] == ir_thread_count(b->kernel);
    return is_outermost ? id : ir_binary(b, IR_UREM, id, ir_int(b, size[axis]));
}

/* NULL where the input stays as it is. */
static ir_node *derive(ir_builder *b, ir_input input, bool along_rows)
{
    const uint32_t *size = b->kernel->group_size;
    uint32_t axis = input % 3;
    if (input == IR_INPUT_LOCAL_INDEX) {
        if (!along_rows)
            return NULL;
        ir_node *row = multiply_add(b, local_id(b, 2, true), size[1], local_id(b, 1, true));
        return multiply_add(b, row, size[0], local_id(b, 0, true));
    }
    switch (input - axis) {
    case IR_INPUT_LOCAL_X: return local_id(b, axis, along_rows);
    case IR_INPUT_THREAD_X:
        return along_rows ? NULL
                          : multiply_add(b, read_axis(b, IR_INPUT_GROUP_X, axis), size[axis], local_id(b, axis, false));
    case IR_INPUT_GROUP_X:
        return along_rows ? ir_binary(b, IR_UDIV, read_axis(b, IR_INPUT_THREAD_X, axis), ir_int(b, size[axis])) : NULL;
    default: return NULL;
    }
}

typedef struct lowering {
    ir_kernel *kernel;
    ir_node *replacements[IR_INPUT_LOCAL_INDEX + 1];
} lowering;

static void replace_inputs(ir_node *node, void *context)
{
    const lowering *l = context;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (node->args[i]->op == IR_INPUT)
            node->args[i] = l->replacements[node->args[i]->bits];
    }
}

void ir_guard_rows(ir_kernel *kernel)
{
    if (kernel->group_size[0] % WIDEST_ROW_BATCH == 0)
        return;
    ir_list *body = kernel->body;
    kernel->body = ir_list_create(kernel, NULL);
    ir_builder b = {.kernel = kernel, .list = kernel->body};
    ir_node *width =
        ir_binary(&b, IR_MUL, ir_read_input(&b, IR_INPUT_GROUP_COUNT_X), ir_int(&b, kernel->group_size[0]));
    ir_node *guard = ir_unary(&b, IR_IF, ir_binary(&b, IR_ULT, ir_read_input(&b, IR_INPUT_THREAD_X), width));
    ir_move_tail(body->first, guard->body, NULL);
}

void ir_lower_inputs(ir_kernel *kernel, bool along_rows)
{
    ir_list *body = kernel->body;
    kernel->body = ir_list_create(kernel, NULL);
    ir_builder b = {.kernel = kernel, .list = kernel->body};

    lowering l = {.kernel = kernel};
    for (ir_input input = 0; input <= IR_INPUT_LOCAL_INDEX; input++) {
        ir_node *derived = derive(&b, input, along_rows);
        l.replacements[input] = derived ? derived : ir_read_input(&b, input);
    }
    ir_walk(body, replace_inputs, &l);
    ir_move_tail(body->first, b.list, NULL);
    if (along_rows)
        ir_guard_rows(kernel);
}

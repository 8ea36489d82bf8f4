/* kernel.c: the kernel's function: what is the same for a whole call, then a loop over its groups or batches. */
#include <stddef.h>
#include <string.h>

#include "cpu/codegen/emitter.h"

enum { ARGUMENTS, SCRATCH, X_BEGIN, X_END, Y, Z };

static void add_attribute(const emitter *e, const char *key, const char *setting)
{
    unsigned length = (unsigned)strlen(key);
    llvm.AddAttributeAtIndex(
        e->function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
        setting ? llvm.CreateStringAttribute(e->context, key, length, setting, (unsigned)strlen(setting))
                : llvm.CreateEnumAttribute(e->context, llvm.GetEnumAttributeKindForName(key, length), 0));
}

static void declare_function(emitter *e)
{
    value_type parameters[] = {e->pointer, e->pointer, e->i32, e->i32, e->i32, e->i32};
    e->function = llvm.AddFunction(e->module, CODEGEN_ENTRY_NAME,
                                   llvm.FunctionType(e->i32, parameters, COUNT_OF(parameters), false));
    add_attribute(e, "nounwind", NULL);
    add_attribute(e, "noredzone", NULL); /* Windows may write just below the stack pointer */
    add_attribute(e, "no-jump-tables", "true");
    if (e->target->isa != CPU_NEON)
        add_attribute(e, "probe-stack", "inline-asm");
    add_attribute(e, "prefer-vector-width", "512");
    add_attribute(e, "min-legal-vector-width", "512");
    if (!e->flushes_itself)
        add_attribute(e, "denormal-fp-math", "preserve-sign,preserve-sign");
}

static void survey(ir_node *node, void *context)
{
    emitter *e = context;
    /* One flag of the processor covers both sizes, and Direct3D keeps a double's denormals. */
    e->flushes_itself |= ir_op_has(node->op, IR_TRAIT_FLUSH) && (node->type == IR_F64 || node->args[0]->type == IR_F64);
    e->flushes_itself |= node->type == IR_F64 && (node->op == IR_WAVE_REDUCE || node->op == IR_WAVE_PREFIX);
    e->has_coherent_memory |= ir_is_access(node) && node->memory->is_coherent;
    e->has_barriers |= node->has_barrier;
    e->moves_small_units |= node->op == IR_UDOT_BYTES || node->op == IR_SDOT_BYTES;
    e->widest = MAX(e->widest, ir_own_width(node));
}

/* Every operation has a result for every input, so it can run before the test that guards it. */
static void hoist_invariant(ir_node *node, void *context)
{
    emitter *e = context;
    bool is_invariant = node->op == IR_INPUT ? e->inputs[node->bits] != NULL
                                             : node->op == IR_LOAD || ir_op_has(node->op, IR_TRAIT_PURE);
    for (uint32_t i = 0; i < node->arg_count; i++)
        is_invariant &= node->args[i]->op == IR_CONSTANT || state_of(e, node->args[i])->is_done;
    if (!is_invariant || node->facts.spread > IR_SAME_IN_GROUP)
        return;
    emit_node(e, node);
    state_of(e, node)->is_done = true;
}

static value read_argument(const emitter *e, value_type type, size_t offset)
{
    return load(e, type, offset_by_constant(e, e->arguments, offset));
}

static value spread_over_tile(const emitter *e, value first, LLVMOpcode lane_to_axis)
{
    if (e->row_count == 1)
        return first;
    return binary(e, LLVMAdd, first, binary_int(e, lane_to_axis, lane_steps(e, e->width, 1), e->width / e->row_count));
}

void move_to(emitter *e, value x)
{
    e->x = x;
    e->inputs[e->along_rows ? IR_INPUT_THREAD_X : IR_INPUT_GROUP_X] = spread_over_tile(e, x, LLVMURem);
}

void emit_kernel(emitter *e)
{
    ir_walk(e->kernel->body, survey, e);
    declare_function(e);
    label slots = new_label(e), start = new_label(e);
    llvm.PositionBuilderAtEnd(e->slot_builder, slots);
    place(e, start);

    e->arguments = llvm.GetParam(e->function, ARGUMENTS);
    e->scratch = llvm.GetParam(e->function, SCRATCH);
    e->stop = read_argument(e, e->pointer, offsetof(cpu_arguments, stop));
    e->notes = read_argument(e, e->pointer, offsetof(cpu_arguments, notes));
    e->zeros = constant_bytes(e, (const char[ZERO_BYTES]){0}, ZERO_BYTES);
    e->temporaries = new_slot(e, llvm.ArrayType(e->i64, TEMPORARY_SLOTS * e->widest));
    reserve_scratch(e, sizeof(cpu_stop_site));
    plan_regions(e);
    lay_out_memories(e);

    ir_input x = e->along_rows ? IR_INPUT_THREAD_X : IR_INPUT_GROUP_X;
    e->inputs[x + 1] = spread_over_tile(e, llvm.GetParam(e->function, Y), LLVMUDiv);
    e->inputs[x + 2] = llvm.GetParam(e->function, Z);
    for (size_t axis = 0; axis < 3; axis++)
        e->inputs[IR_INPUT_GROUP_COUNT_X + axis] =
            read_argument(e, e->i32, offsetof(cpu_arguments, group_count) + 4 * axis);
    ir_walk(e->kernel->body, hoist_invariant, e);

    value position = new_slot(e, e->i32);
    label head = new_label(e), next = new_label(e), end = new_label(e);
    store(e, llvm.GetParam(e->function, X_BEGIN), position);
    enter_loop(e, e->kernel->body, head, next);
    e->span_end = llvm.GetParam(e->function, X_END);
    move_to(e, e->pool_x = load(e, e->i32, position));
    e->inputs[IR_INPUT_LOCAL_INDEX] = int32(e, 0);
    e->region = e->along_rows && !e->kernel->pool_size;
    clear_shared_memory(e);
    emit_list(e, e->kernel->body);
    fall_into(e, next);
    value moved =
        binary_int(e, LLVMAdd, load(e, e->i32, position), e->along_rows ? e->batch_count * e->width / e->row_count : 1);
    store(e, moved, position);
    branch(e, compare(e, LLVMIntULT, moved, e->span_end), head, end, false);
    place(e, end);
    empty_logs(e);
    llvm.BuildRet(e->builder, int32(e, 0));
    llvm.BuildBr(e->slot_builder, start);
}

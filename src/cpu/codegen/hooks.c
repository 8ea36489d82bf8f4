/* hooks.c: where a kernel talks to its host: calls to the checker, and the test that stops an endless loop. */
#include <stddef.h>
#include <string.h>

#include "cpu/codegen/emitter.h"

static void set_field(const emitter *e, value record, size_t offset, value x)
{
    store(e, x, offset_by_constant(e, record, offset));
}

static value as_words(emitter *e, const ir_node *node)
{
    value x = fetch_vector(e, node);
    return node->type == IR_BOOL ? resize(e, mask_bits(e, x), 32) : cast(e, LLVMBitCast, x, e->i32);
}

static void find_most_arguments(ir_node *node, void *most)
{
    if (node->op == IR_HOOK)
        *(uint32_t *)most = MAX(*(uint32_t *)most, node->arg_count);
}

static void make_room_for_calls(emitter *e)
{
    uint32_t most = 0;
    ir_walk(e->kernel->body, find_most_arguments, &most);
    e->hook_call = new_slot(e, llvm.ArrayType(e->i8, sizeof(cpu_hook_call)));
    e->hook_words = new_slot(e, llvm.ArrayType(e->i32, (most + 1) * e->width));
}

/* For a HOOK, or a BARRIER, which has no lanes. */
value emit_hook(emitter *e, const ir_node *node)
{
    if (!e->hook_call)
        make_room_for_calls(e);
    bool has_lanes = node->op == IR_HOOK;
    uint64_t row_bytes = 4 * (uint64_t)e->width;
    value record = e->hook_call, result = e->hook_words, args = offset_by_constant(e, e->hook_words, row_bytes);
    for (uint32_t i = 0; i < node->arg_count; i++)
        store(e, as_words(e, node->args[i]), offset_by_constant(e, args, i * row_bytes));
    value_type words = type_of(e, IR_I32, e->width);
    if (node->plan.is_used)
        store(e, llvm.ConstNull(words), result);

    value active = has_lanes ? mask_integer(e, mask_or_all(e, e->mask, e->width)) : int32(e, 0);
    set_field(e, record, offsetof(cpu_hook_call, active), resize(e, active, CPU_MAX_LANES));
    set_field(e, record, offsetof(cpu_hook_call, site), int32(e, (uint32_t)(has_lanes ? node->bits : node->bits >> 2)));
    set_field(e, record, offsetof(cpu_hook_call, first_thread), e->inputs[IR_INPUT_LOCAL_INDEX]);
    set_field(e, record, offsetof(cpu_hook_call, lane_count), int32(e, has_lanes ? e->width : 0));
    set_field(e, record, offsetof(cpu_hook_call, args), args);
    set_field(e, record, offsetof(cpu_hook_call, result), result);

    value hook = load(e, e->pointer, offset_by_constant(e, e->arguments, offsetof(cpu_arguments, hook)));
    value context = load(e, e->pointer, offset_by_constant(e, e->arguments, offsetof(cpu_arguments, hook_context)));
    value_type type =
        llvm.FunctionType(llvm.VoidTypeInContext(e->context), (value_type[]){e->pointer, e->pointer}, 2, false);
    llvm.BuildCall2(e->builder, type, hook, (value[]){context, record}, 2, "");
    return load(e, words, result);
}

static value path_constant(emitter *e, const char *path)
{
    if (!path)
        return llvm.ConstNull(e->pointer);
    value known = map_get(&e->paths, path, strlen(path));
    if (!known) {
        known = constant_bytes(e, path, strlen(path) + 1);
        map_put(e->kernel->memory, &e->paths, path, strlen(path), known);
    }
    return known;
}

static value may_go_on(const emitter *e)
{
    value flag = load(e, e->i8, e->stop);
    llvm.SetVolatile(flag, true);
    return compare(e, LLVMIntEQ, flag, zero_like(flag));
}

/* LLVM lifts every constant out of a loop, and then takes time with the square of a long body to find them registers.
 * It does not see a loop that has a second way in. */
void enter_loop(emitter *e, ir_list *body, label head, label end_of_trip)
{
    enum { LONG_BODY_NODES = 1500 };
    if (!e->kernel->is_small && ir_count_nodes(body) > LONG_BODY_NODES)
        branch(e, may_go_on(e), head, end_of_trip, true);
    else
        llvm.BuildBr(e->builder, head);
    place(e, head);
}

/* Ends a loop's body. */
void emit_stop_test(emitter *e, const ir_node *loop, label head)
{
    if (ir_own_width(loop)) { /* the shader's own loop is inside */
        llvm.BuildBr(e->builder, head);
        return;
    }
    label stopped = new_label(e);
    branch(e, may_go_on(e), head, stopped, true);

    place(e, stopped);
    ir_location where = loop->location ? *loop->location : (ir_location){0};
    set_field(e, e->scratch, offsetof(cpu_stop_site, path), path_constant(e, where.path));
    set_field(e, e->scratch, offsetof(cpu_stop_site, line), int32(e, where.line));
    set_field(e, e->scratch, offsetof(cpu_stop_site, column), int32(e, where.column));
    value lane = first_active_lane(e, e->mask);
    value thread = ir_width_at(loop, 0) ? llvm.BuildExtractElement(e->builder, e->queued_threads, lane, "")
                                        : binary(e, LLVMAdd, e->inputs[IR_INPUT_LOCAL_INDEX], lane);
    set_field(e, e->scratch, offsetof(cpu_stop_site, x), e->pool_x);
    set_field(e, e->scratch, offsetof(cpu_stop_site, lane_offset), thread);
    llvm.BuildRet(e->builder, int32(e, 1));
}

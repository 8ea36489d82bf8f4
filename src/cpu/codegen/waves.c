/* waves.c: operations across a wave, which is always one batch. ops.h fixes the order in which lanes combine. */
#include "cpu/codegen/emitter.h"

value reduce_lanes(const emitter *e, ir_op op, ir_type type, value x)
{
    for (uint32_t half = lanes_of(x) / 2; half; half /= 2)
        x = operate(e, op, type, type, (value[3]){slice(e, x, 0, half), slice(e, x, half, half)});
    return extract(e, x, 0);
}

static value move_up(const emitter *e, value x, uint32_t distance, value filler)
{
    uint32_t lanes = lanes_of(x), picks[CPU_MAX_LANES];
    for (uint32_t i = 0; i < lanes; i++)
        picks[i] = lanes + i - distance;
    return shuffle(e, splat(e, filler, lanes), x, picks, lanes);
}

value prefix_lanes(const emitter *e, ir_op op, ir_type type, value x, value identity)
{
    x = move_up(e, x, 1, identity);
    for (uint32_t distance = 1; distance < lanes_of(x); distance *= 2)
        x = operate(e, op, type, type, (value[3]){move_up(e, x, distance, identity), x});
    return x;
}

static value read_lanes(const emitter *e, value x, value lanes)
{
    lanes = binary_int(e, LLVMAnd, lanes, e->width - 1);
    if (!lanes_of(lanes))
        return llvm.BuildExtractElement(e->builder, x, lanes, "");
    value_type element = llvm.GetElementType(llvm.TypeOf(x));
    uint32_t element_bytes = element == e->f64 ? 8 : 4, native = e->target->lane_count;
    if (element_bytes == 4 && e->width >= native && can_permute(e, native)) {
        value words = cast(e, LLVMBitCast, x, e->i32), parts[CPU_MAX_LANES / 8], results[CPU_MAX_LANES / 8];
        uint32_t count = e->width / native;
        for (uint32_t i = 0; i < count; i++)
            parts[i] = slice(e, words, i * native, native);
        for (uint32_t i = 0; i < count; i++)
            results[i] = permute(e, parts, count, slice(e, lanes, i * native, native));
        return cast(e, LLVMBitCast, concatenate(e, results, count), element);
    }
    stage(e, x, temporary(e, 0));
    stage(e, lanes, temporary(e, 1));
    counted_loop loop = count_from(e, int32(e, 0));
    value from = load(e, e->i32, lane_address(e, temporary(e, 1), loop.counter, 4));
    store(e, load(e, element, lane_address(e, temporary(e, 0), from, element_bytes)),
          lane_address(e, temporary(e, 2), loop.counter, element_bytes));
    count_until(e, &loop, 1, int32(e, e->width));
    return load(e, llvm.TypeOf(x), temporary(e, 2));
}

/* Booleans cross lanes as words. */
static value fetch_movable(emitter *e, const ir_node *node)
{
    value x = fetch_vector(e, node);
    return node->type == IR_BOOL ? resize(e, mask_bits(e, x), 32) : x;
}

static value move_between_lanes(emitter *e, const ir_node *node)
{
    value x = fetch_movable(e, node->args[node->arg_count - 1]);
    if (node->op == IR_WAVE_FIRST)
        return llvm.BuildExtractElement(e->builder, x, first_active_lane(e, e->mask), "");
    if (node->op == IR_WAVE_READ)
        return read_lanes(e, choose(e, e->mask, x, zero_like(x)), fetch_uniform_or_vector(e, node->args[0]));

    value identity = fetch_movable(e, node->args[0]);
    ir_type type = node->type == IR_BOOL ? IR_I32 : node->type;
    x = choose(e, e->mask, x, identity);
    return node->op == IR_WAVE_REDUCE ? reduce_lanes(e, (ir_op)node->bits, type, x)
                                      : prefix_lanes(e, (ir_op)node->bits, type, x, identity);
}

value emit_wave(emitter *e, const ir_node *node)
{
    if (node->op == IR_WAVE_BALLOT) {
        if (node->bits * 32 >= e->width)
            return int32(e, 0);
        value bits = mask_integer(e, mask_and(e, e->mask, fetch_vector(e, node->args[0])));
        return resize(e, binary_int(e, LLVMLShr, bits, node->bits * 32), 32);
    }
    value result = move_between_lanes(e, node);
    return node->type == IR_BOOL ? compare(e, LLVMIntNE, result, int32(e, 0)) : result;
}

/* locals.c: a thread's own arrays. Each word is a vector, so a uniform index is one move, and a varying index into
 * a short array is a row of selects. */
#include "cpu/codegen/access.h"

static value row_address(const emitter *e, const access *a, value index)
{
    return offset_by(e, lane_address(e, a->base, index, a->stride), a->offset);
}

static value clamped_row(const emitter *e, const access *a)
{
    if (a->facts.high < a->memory->count)
        return row_address(e, a, a->index);
    return row_address(e, a, operate(e, IR_UMIN, IR_I32, IR_I32, (value[3]){a->index, int32(e, a->memory->count - 1)}));
}

/* One test of each bit of the index serves a whole level of the tree. */
static value select_row(const emitter *e, const access *a, value index, uint32_t first, uint32_t count)
{
    if (count == 1)
        return load(e, type_of(e, IR_I32, a->lanes), row_address(e, a, int32(e, first)));
    value low = select_row(e, a, index, first, count / 2);
    if (first + count / 2 >= a->plan->row_count)
        return low;
    value bit = binary_int(e, LLVMShl, index, 31 - ir_trailing_zeros(count / 2));
    return choose(e, compare(e, LLVMIntSLT, bit, int32(e, 0)), select_row(e, a, index, first + count / 2, count / 2),
                  low);
}

void load_local(const emitter *e, access *a)
{
    value_type row = type_of(e, IR_I32, a->lanes);
    if (a->plan->way == IR_WAY_ROW) {
        a->values[0] = choose(e, is_valid(e, a, 0), load(e, row, clamped_row(e, a)), int32(e, 0));
        return;
    }
    a->values[0] = choose(e, is_valid(e, a, 0), select_row(e, a, index_vector(e, a), 0, CPU_MAX_LANES), int32(e, 0));
}

static void blend(const emitter *e, const access *a, value address, value mask)
{
    value old = load(e, llvm.TypeOf(a->values[0]), address);
    store(e, choose(e, mask_and(e, a->mask, mask), a->values[0], old), address);
}

void store_local(const emitter *e, access *a)
{
    if (a->plan->way == IR_WAY_ROW) {
        blend(e, a, clamped_row(e, a), is_valid(e, a, 0));
        return;
    }
    value index = index_vector(e, a);
    for (uint32_t i = 0; i < a->plan->row_count; i++)
        blend(e, a, row_address(e, a, int32(e, i)), mask_and(e, a->enable, compare(e, LLVMIntEQ, index, int32(e, i))));
}

/* locals.c: a thread's own arrays. Each word is a vector, so a uniform index is one move, and a varying index into
 * a short array is a row of selects. */
#include "cpu/codegen/access.h"

static bool has_one_row(const access *a)
{
    return !lanes_of(a->index) && !a->facts.step && !lanes_of(a->offset);
}

/* How many elements to select among, or 0 where there are too many. */
static uint32_t selectable_count(const emitter *e, const access *a)
{
    uint32_t count = (uint32_t)MIN(a->memory->count, (uint64_t)a->facts.high + 1);
    return !lanes_of(a->offset) && count <= (e->is_compact ? 4 : e->target->lane_count) ? count : 0;
}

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

bool load_local(const emitter *e, access *a)
{
    value_type row = type_of(e, IR_I32, a->lanes);
    if (has_one_row(a)) {
        a->values[0] = choose(e, is_valid(e, a, 0), load(e, row, clamped_row(e, a)), int32(e, 0));
        return true;
    }
    uint32_t count = selectable_count(e, a);
    value x = llvm.ConstNull(row), index = index_vector(e, a);
    for (uint32_t i = 0; i < count; i++)
        x = choose(e, compare(e, LLVMIntEQ, index, int32(e, i)), load(e, row, row_address(e, a, int32(e, i))), x);
    a->values[0] = choose(e, a->enable, x, int32(e, 0));
    return count != 0;
}

static void blend(const emitter *e, const access *a, value address, value mask)
{
    value old = load(e, llvm.TypeOf(a->values[0]), address);
    store(e, choose(e, mask_and(e, a->mask, mask), a->values[0], old), address);
}

bool store_local(const emitter *e, access *a)
{
    if (has_one_row(a)) {
        blend(e, a, clamped_row(e, a), is_valid(e, a, 0));
        return true;
    }
    uint32_t count = selectable_count(e, a);
    value index = index_vector(e, a);
    for (uint32_t i = 0; i < count; i++)
        blend(e, a, row_address(e, a, int32(e, i)), mask_and(e, a->enable, compare(e, LLVMIntEQ, index, int32(e, i))));
    return count != 0;
}

/* shuffled.c: an access to a plane by whole vectors and fixed shuffles, as ir_shuffle lays it out.
 * The vectors are aligned where they can be, so that a load gets an earlier store's value without waiting. */
#include "cpu/codegen/access.h"

/* A batch's first element. Its constant part comes last, so that LLVM sees which vectors are the same. */
typedef struct origin {
    value address;
    int64_t words;
} origin;

static origin find_origin(const emitter *e, const access *a)
{
    const ir_shuffle *plan = a->plan->shuffle;
    if (!plan->starts)
        return (origin){offset_by(e, a->base, binary_int(e, LLVMMul, batch_number(e), 4 * (uint32_t)plan->step)),
                        plan->start};
    value starts = constant_bytes(e, plan->starts, sizeof *plan->starts * e->batch_count);
    value start = load(e, e->i32, lane_address(e, starts, batch_number(e), sizeof *plan->starts));
    return (origin){offset_by(e, a->base, binary_int(e, LLVMMul, start, 4)), 0};
}

static value word_address(const emitter *e, origin start, uint32_t place)
{
    return offset_by_constant(e, start.address, (uint64_t)(4 * (start.words + place)));
}

static value load_words(const emitter *e, const access *a, origin start, uint32_t first, uint32_t count)
{
    return confine(e, load(e, type_of(e, IR_I32, count), word_address(e, start, first)), a->memory->id);
}

static value load_vector(const emitter *e, const access *a, origin start, const uint32_t *places, uint32_t lanes)
{
    uint32_t rows[CPU_MAX_LANES], row_count = 0, sources[CPU_MAX_LANES], only = IR_NO_PLACE;
    bool is_one_word = true;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        sources[lane] = IR_NO_PLACE;
        if (places[lane] == IR_NO_PLACE)
            continue;
        uint32_t k = 0;
        while (k < row_count && rows[k] != places[lane] / lanes)
            k++;
        rows[k] = places[lane] / lanes;
        row_count += k == row_count;
        sources[lane] = k * lanes + places[lane] % lanes;
        is_one_word &= only == IR_NO_PLACE || only == places[lane];
        only = places[lane];
    }
    if (is_one_word)
        return splat(e, row_count ? load_words(e, a, start, only, 0) : int32(e, 0), lanes);
    value vectors[CPU_MAX_LANES];
    for (uint32_t k = 0; k < row_count; k++)
        vectors[k] = load_words(e, a, start, rows[k] * lanes, lanes);
    return collect(e, vectors, row_count, sources);
}

void load_shuffled(const emitter *e, access *a)
{
    uint32_t lanes = MIN(e->width, e->target->lane_count);
    origin start = find_origin(e, a);
    value parts[CPU_MAX_LANES / 4];
    for (uint32_t first = 0; first < e->width; first += lanes)
        parts[first / lanes] = load_vector(e, a, start, a->plan->shuffle->places + first, lanes);
    a->values[0] = choose(e, a->enable, concatenate(e, parts, e->width / lanes), int32(e, 0));
}

/* Lanes that are off store what is there already, which spares shuffling the mask. */
static value fill_idle_lanes(const emitter *e, const access *a, origin start, uint32_t first, uint32_t lanes)
{
    const uint32_t *places = a->plan->shuffle->places + first;
    value flags[CPU_MAX_LANES], x = slice(e, a->values[0], first, lanes);
    value mask = slice(e, mask_or_all(e, mask_and(e, a->mask, a->enable), e->width), first, lanes);
    for (uint32_t lane = 0; lane < lanes; lane++)
        flags[lane] = int32(e, places[lane]);
    value is_placed = compare(e, LLVMIntNE, llvm.ConstVector(flags, lanes), int32(e, IR_NO_PLACE));
    if (mask_and(e, is_placed, mask) == is_placed)
        return x;
    return choose(e, mask, x, load_vector(e, a, start, places, lanes));
}

void store_shuffled(const emitter *e, access *a)
{
    const uint32_t *places = a->plan->shuffle->places;
    uint32_t lanes = MIN(e->width, e->target->lane_count), count = e->width / lanes;
    origin start = find_origin(e, a);
    value vectors[CPU_MAX_LANES / 4 + 1];
    for (uint32_t k = 0; k < count; k++)
        vectors[k] = fill_idle_lanes(e, a, start, k * lanes, lanes);
    bool is_stored[CPU_MAX_LANES] = {0};
    for (uint32_t lane = 0; lane < e->width; lane++) {
        if (places[lane] == IR_NO_PLACE || is_stored[lane])
            continue;
        uint32_t row = places[lane] / lanes, sources[CPU_MAX_LANES];
        for (uint32_t i = 0; i < lanes; i++)
            sources[i] = e->width + i;
        for (uint32_t other = lane; other < e->width; other++) {
            if (places[other] / lanes == row) {
                sources[places[other] % lanes] = other;
                is_stored[other] = true;
            }
        }
        vectors[count] = load_words(e, a, start, row * lanes, lanes);
        confine(e, store(e, collect(e, vectors, count + 1, sources), word_address(e, start, row * lanes)),
                a->memory->id);
    }
}

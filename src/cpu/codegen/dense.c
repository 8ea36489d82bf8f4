/* dense.c: accesses whose lanes lie side by side, or one small struct apart: wide loads and stores, and shuffles. */
#include "cpu/codegen/access.h"

enum { CACHE_LINE_BYTES = 64, HALF_LANES = 4, STREAM_AHEAD_BYTES = 2048, STREAMED_ROW_THREADS = 512 };

static value_type row_type(const emitter *e, const access *a)
{
    return integer_type(e, 8 * a->unit, a->lanes);
}

static bool has_masked_moves(const emitter *e, const access *a)
{
    return e->target->isa == CPU_AVX512 || (e->target->isa == CPU_AVX2 && a->unit == 4);
}

static const char *masked_name(const emitter *e, const access *a, const char *verb)
{
    return arena_format(e->kernel->memory, "llvm.masked.%s.%s.p0", verb, type_suffix(e, row_type(e, a)));
}

static void store_masked(const emitter *e, const access *a, value x, value address, value mask)
{
    if (!mask)
        store(e, x, address);
    else
        call(e, masked_name(e, a, "store"), NULL,
             (value[]){x, address, int32(e, 1), mask_bits(e, mask_or_all(e, mask, a->lanes))}, 4);
}

/* Where the rows start in lane 0's element: at 0 if the words allow it, so that the last row ends with an element. */
static uint32_t first_byte(const access *a)
{
    return a->words[a->word_count - 1].byte < a->plan->words_per_lane * a->unit ? 0 : a->words[0].byte;
}

/* The index is sign-extended, since in `id - 1` only lane 0 is outside. */
static value row_address(const emitter *e, const access *a, uint32_t row)
{
    value element = offset_by(
        e, a->base, binary_int(e, LLVMMul, cast(e, a->is_inside ? LLVMZExt : LLVMSExt, a->index, e->i64), a->stride));
    return offset_by_constant(e, element, first_byte(a) + (uint64_t)row * a->lanes * a->unit);
}

static value rows_are_inside(const emitter *e, const access *a)
{
    uint32_t row_bytes = a->lanes * a->plan->words_per_lane * a->unit;
    uint64_t spanned = (first_byte(a) + row_bytes + a->stride - 1) / a->stride;
    uint64_t needed = MAX(spanned, a->facts.step * (a->lanes - 1) + a->plan->last_delta + 1);
    /* In this form all but the comparison is the same for every batch. */
    value starts = intrinsic(e, "usub.sat", (value[]){a->count, int32(e, (uint32_t)needed - 1)}, 2);
    return compare(e, LLVMIntULT, a->index, starts);
}

/* A batch that is wholly outside a plane moves to the zeros beside it. */
static value plane_address(const emitter *e, const access *a)
{
    if (a->facts.high < a->memory->count)
        return lane_address(e, a->base, a->index, 4);
    value shifted = binary_int(e, LLVMAdd, a->index, a->lanes);
    shifted = operate(e, IR_UMIN, IR_I32, IR_I32, (value[3]){shifted, int32(e, a->memory->count + a->lanes)});
    return offset_by(e, lane_address(e, a->base, shifted, 4), int32(e, 0 - 4 * a->lanes));
}

static value read_plane(const emitter *e, const access *a)
{
    uint32_t slide = a->plan->slide;
    if (!slide)
        return confine(e, load(e, row_type(e, a), plane_address(e, a)), a->memory->id);
    access half = *a;
    half.facts.high = UINT32_MAX;
    value halves[2];
    for (uint32_t i = 0; i < 2; i++) {
        half.index = binary_int(e, LLVMAdd, a->index, i * a->lanes - slide);
        halves[i] = confine(e, load(e, row_type(e, a), plane_address(e, &half)), a->memory->id);
    }
    return slice(e, concatenate(e, halves, 2), slide, a->lanes);
}

static void load_from_plane(const emitter *e, access *a)
{
    a->values[0] = choose(e, a->enable, read_plane(e, a), int32(e, 0));
}

static uint32_t field_of(const access *a, uint32_t word)
{
    return (a->words[word].byte - first_byte(a)) / a->unit;
}

static void load_masked(const emitter *e, access *a)
{
    if (!e->kernel->is_small)
        prefetch_ahead(e, a, row_address(e, a, 0), a->lanes * a->unit);
    value valid = mask_bits(e, mask_or_all(e, is_valid(e, a, 0), a->lanes));
    value args[] = {row_address(e, a, 0), int32(e, 1), valid, llvm.ConstNull(row_type(e, a))};
    a->values[0] = resize(e, call(e, masked_name(e, a, "load"), row_type(e, a), args, 4), 32);
}

/* The processor's own prefetcher stops at each page, and cannot follow all the rows of a 2-D group. */
void prefetch_ahead(const emitter *e, const access *a, value address, uint32_t size_bytes)
{
    const uint32_t *size = e->kernel->group_size;
    if (!a->plan->prefetches)
        return;
    bool is_tiled = !e->along_rows && size[1] * size[2] > 1;

    uint32_t ahead_bytes = is_tiled ? MAX(size[0] * a->stride, 2 * CACHE_LINE_BYTES) : STREAM_AHEAD_BYTES;
    for (uint32_t byte = 0; byte < size_bytes; byte += CACHE_LINE_BYTES)
        prefetch(e, offset_by_constant(e, address, ahead_bytes + byte), false);
}

static access take_run(const emitter *e, const access *a, uint32_t first)
{
    return a->run_starts ? take_lanes(e, a, first, a->plan->run) : *a;
}

/* AVX2's shuffles are cheap only within each half of a vector, so each half gets whole elements of its own. */
static bool transposes_halves(const emitter *e, const access *a)
{
    return e->target->isa == CPU_AVX2 && a->lanes > HALF_LANES && a->unit == 4 && a->plan->words_per_lane > 1;
}

/* For as many lanes as make a vector, or a run if that is longer. */
static void load_inside(const emitter *e, access *a)
{
    uint32_t count = a->plan->words_per_lane, run_lanes = a->run_starts ? a->plan->run : a->lanes;
    bool has_halves = transposes_halves(e, a) && run_lanes >= HALF_LANES;
    uint32_t piece_lanes = has_halves ? HALF_LANES : MIN(a->lanes, run_lanes << ir_trailing_zeros(count)),
             piece_count = 0;
    value pieces[IR_MAX_DENSE_WORDS * CPU_MAX_LANES / HALF_LANES], rows[IR_MAX_DENSE_WORDS];
    for (uint32_t first = 0; first < a->lanes; first += run_lanes) {
        access run = take_run(e, a, first);
        value address = row_address(e, &run, 0);
        prefetch_ahead(e, a, address, count * run_lanes * a->unit);
        for (uint32_t word = 0; word < count * run_lanes; word += piece_lanes)
            pieces[piece_count++] = load(e, integer_type(e, 8 * a->unit, piece_lanes),
                                         offset_by_constant(e, address, (uint64_t)word * a->unit));
    }
    for (size_t i = 0, row_pieces = piece_count / count; i < count; i++) {
        value row[CPU_MAX_LANES];
        for (size_t k = 0; k < row_pieces; k++)
            row[k] = pieces[has_halves ? k * count + i : i * row_pieces + k];
        rows[i] = resize(e, concatenate(e, row, (uint32_t)row_pieces), 32);
    }
    deinterleave(e, rows, count, has_halves ? HALF_LANES : a->lanes);
    for (uint32_t i = 0; i < a->word_count; i++)
        a->values[i] = choose(e, a->enable, rows[field_of(a, i)], int32(e, 0));
}

void load_dense(const emitter *e, access *a)
{
    uint32_t count = a->plan->words_per_lane, run_lanes = a->run_starts ? a->plan->run : a->lanes;
    bool can_mask = count == 1 && has_masked_moves(e, a);
    if (count == 1 && a->memory->is_planar) {
        access_in_parts(e, a, run_lanes, load_from_plane);
        return;
    }
    if (can_mask && !e->kernel->is_small) {
        access_in_parts(e, a, run_lanes, load_masked);
        return;
    }

    /* Testing the bounds of the whole batch, by its highest run, leaves the vector units to the shader. */
    access last = take_run(e, a, 0);
    for (uint32_t first = run_lanes; first < a->lanes; first += run_lanes)
        last.index = intrinsic(e, "umax", (value[]){last.index, a->run_starts[first / run_lanes]}, 2);
    fork inside = fork_begin(e, rows_are_inside(e, &last), true);
    a->is_inside = true;
    access_in_parts(e, a, MAX(run_lanes, MIN(a->lanes, e->target->lane_count)), load_inside);
    fork_otherwise(e, &inside, a->values, a->word_count);
    a->is_inside = false;
    if (can_mask)
        access_in_parts(e, a, run_lanes, load_masked);
    else
        gather_compactly(e, a);
    fork_end(e, &inside, a->values, a->word_count);
}

/* The part of a row that holds stored fields of lanes in `mask`; NULL for all of it. */
static value row_mask(const emitter *e, const access *a, uint32_t row, value mask)
{
    uint32_t count = a->plan->words_per_lane, stored = 0, picks[CPU_MAX_LANES];
    if (!mask && a->word_count == count)
        return NULL;
    for (uint32_t i = 0; i < a->word_count; i++)
        stored |= 1U << field_of(a, i);
    for (uint32_t i = 0; i < a->lanes; i++) {
        uint32_t word = row * a->lanes + i;
        picks[i] = stored >> word % count & 1 ? word / count : a->lanes;
    }
    mask = mask_or_all(e, mask, a->lanes);
    return shuffle(e, mask, zero_like(mask), picks, a->lanes);
}

static void store_past_cache(const emitter *e, value row, value address)
{
    value instruction = store(e, row, address), one = int32(e, 1);
    llvm.SetAlignment(instruction, MIN(4 * lanes_of(row), CACHE_LINE_BYTES));
    llvm.SetMetadata(instruction, llvm.GetMDKindIDInContext(e->context, "nontemporal", 11),
                     llvm.MDNodeInContext(e->context, &one, 1));
}

static void store_rows(const emitter *e, const access *a, value mask, bool streams)
{
    uint32_t count = a->plan->words_per_lane;
    value rows[IR_MAX_DENSE_WORDS];
    for (uint32_t i = 0; i < count; i++)
        rows[i] = llvm.GetUndef(llvm.TypeOf(a->values[0]));
    for (uint32_t i = 0; i < a->word_count; i++)
        rows[field_of(a, i)] = a->values[i];
    bool has_halves = transposes_halves(e, a);
    uint32_t half_count = a->lanes / HALF_LANES;
    interleave(e, rows, count, has_halves ? HALF_LANES : a->lanes);
    for (uint32_t i = 0; i < count; i++) {
        value halves[CPU_MAX_LANES / HALF_LANES];
        for (uint32_t k = 0, at = i * half_count; has_halves && k < half_count; k++, at++)
            halves[k] = slice(e, rows[at % count], at / count * HALF_LANES, HALF_LANES);
        value row = has_halves ? concatenate(e, halves, half_count) : resize(e, rows[i], 8 * a->unit),
              address = row_address(e, a, i), wanted = row_mask(e, a, i, mask);
        if (streams)
            store_past_cache(e, row, address);
        else if (a->memory->is_planar)
            store(e, choose(e, wanted, row, load(e, llvm.TypeOf(row), address)), address);
        else
            store_masked(e, a, row, address, wanted);
    }
}

static void store_through_cache(const emitter *e, access *a)
{
    uint32_t count = a->plan->words_per_lane;
    /* Blending keeps the store whole, so that the next region's load need not wait for it to reach the cache.
     * Device memory is never blended: another worker may own the lanes that are off. */
    if (count == 1 && a->memory->is_planar) {
        value address = plane_address(e, a), mask = mask_and(e, a->mask, is_valid(e, a, 0));
        confine(e, store(e, choose(e, mask, a->values[0], load(e, row_type(e, a), address)), address), a->memory->id);
        return;
    }
    bool masks_are_free = e->target->isa == CPU_AVX512 || a->memory->is_planar;
    if (count == 1 && masks_are_free) {
        store_masked(e, a, resize(e, a->values[0], 8 * a->unit), row_address(e, a, 0),
                     mask_and(e, a->mask, is_valid(e, a, 0)));
        return;
    }
    if (a->word_count < count && !masks_are_free) {
        scatter_anywhere(e, a);
        return;
    }

    value mask = mask_and(e, a->mask, a->enable);
    bool takes_mask = a->memory->is_planar || (masks_are_free && count <= 4);
    fork whole =
        fork_begin(e, mask_and(e, rows_are_inside(e, a), takes_mask ? NULL : mask_all(e, mask)), takes_mask || !mask);
    store_rows(e, a, takes_mask ? mask : NULL, false);
    fork_otherwise(e, &whole, NULL, 0);
    if (count == 1 && has_masked_moves(e, a))
        store_masked(e, a, a->values[0], row_address(e, a, 0), mask_and(e, a->mask, is_valid(e, a, 0)));
    else
        scatter_anywhere(e, a);
    fork_end(e, &whole, NULL, 0);
}

/* A store of whole lines need not read them first, which saves a third of a large kernel's traffic. */
void store_dense(const emitter *e, access *a)
{
    value is_streamed = e->memories[a->memory->id].is_streamed;
    uint32_t size_bytes = a->plan->words_per_lane * a->lanes * a->unit, alignment = MIN(4 * a->lanes, CACHE_LINE_BYTES);
    bool fills_lines = size_bytes % CACHE_LINE_BYTES == 0 || (e->along_rows && a->lanes == e->width);
    if (!is_streamed || a->word_count < a->plan->words_per_lane || a->unit < 4 || !fills_lines) {
        store_through_cache(e, a);
        return;
    }
    /* A row's masked ends would share their lines with halves that have streamed, which costs more than a short row
     * gains. */
    value row_threads = binary_int(e, LLVMMul, e->inputs[IR_INPUT_GROUP_COUNT_X], e->kernel->group_size[0]);
    if (size_bytes % CACHE_LINE_BYTES)
        is_streamed = mask_and(e, is_streamed, compare(e, LLVMIntUGE, row_threads, int32(e, STREAMED_ROW_THREADS)));
    access streamed = *a;
    streamed.count = choose(e, is_streamed, a->count, int32(e, 0));
    streamed.is_inside = true;
    value low_bits = binary_int(e, LLVMAnd, cast(e, LLVMPtrToInt, row_address(e, &streamed, 0), e->i64), alignment - 1);
    value is_whole = mask_and(e, rows_are_inside(e, &streamed), compare(e, LLVMIntEQ, low_bits, zero_like(low_bits)));
    fork whole = fork_begin(e, mask_and(e, is_whole, mask_all(e, mask_and(e, a->mask, a->enable))), false);
    store_rows(e, &streamed, NULL, true);
    fork_otherwise(e, &whole, NULL, 0);
    store_through_cache(e, a);
    fork_end(e, &whole, NULL, 0);
}

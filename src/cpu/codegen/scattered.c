/* scattered.c: accesses with no pattern that the analysis can see, and the guesses that are tested first. */
#include "cpu/codegen/access.h"

enum { BLOCK_WORDS = 4, PIECE_WORDS = 8, MAX_PERMUTED_ROWS = 16, LANES_A_TRIP = 8 };

static value gather_by_instruction(const emitter *e, value base, value offsets, value mask, value_type element)
{
    uint32_t lanes = lanes_of(offsets);
    value_type type = llvm.VectorType(element, lanes);
    value addresses = offset_by(e, base, offsets), bits = mask_bits(e, mask_or_all(e, mask, lanes));
    const char *name = arena_format(e->kernel->memory, "llvm.masked.gather.%s.%s", type_suffix(e, type),
                                    type_suffix(e, llvm.TypeOf(addresses)));
    return call(e, name, type, (value[]){addresses, int32(e, 1), bits, llvm.ConstNull(type)}, 4);
}

/* By x86's own name, since LLVM widens the offsets of its general gather to 64 bits once they come from another block.
 */
static value gather_words(const emitter *e, value base, value offsets, value mask)
{
    uint32_t lanes = lanes_of(offsets), native = e->target->lane_count;
    if (lanes % native)
        return gather_by_instruction(e, base, offsets, mask, e->i32);
    bool is_avx512 = e->target->isa == CPU_AVX512;
    value_type type = type_of(e, IR_I32, native);
    value parts[CPU_MAX_LANES / 8], scale = llvm.ConstInt(is_avx512 ? e->i32 : e->i8, 1, false);
    for (uint32_t first = 0; first < lanes; first += native) {
        value args[] = {llvm.ConstNull(type), base, slice(e, offsets, first, native),
                        slice(e, mask_or_all(e, mask, lanes), first, native), scale};
        parts[first / native] =
            call(e, is_avx512 ? "llvm.x86.avx512.mask.gather.dpi.512" : "llvm.x86.avx2.gather.d.d.256", type, args,
                 COUNT_OF(args));
    }
    return concatenate(e, parts, lanes / native);
}

static bool is_pair(const access *a, uint32_t i)
{
    return i + 1 < a->word_count && a->words[i + 1].byte == a->words[i].byte + 4 &&
           a->words[i + 1].delta == a->words[i].delta;
}

static void gather_pair(const emitter *e, access *a, uint32_t i, value offsets, value mask)
{
    uint32_t half = a->lanes / 2;
    for (uint32_t k = 0; k < 2; k++) {
        value pairs = gather_by_instruction(e, offset_by_constant(e, a->base, a->words[i].byte),
                                            slice(e, offsets, k * half, half), slice(e, mask, k * half, half), e->i64);
        a->values[i + k] = reinterpret(e, pairs, type_of(e, IR_I32, a->lanes));
    }
    deinterleave(e, &a->values[i], 2, a->lanes);
}

static value gather_in_turn(const emitter *e, const access *a, value base, value offsets, value mask)
{
    stage(e, offsets, temporary(e, 0));
    store(e, zero_like(offsets), temporary(e, 1));
    lane_loop loop = each_lane_begin(e, mask, a->lanes);
    value address = offset_by(e, base, load(e, e->i32, lane_address(e, temporary(e, 0), loop.lane, 4)));
    store(e, resize(e, load(e, integer_type(e, 8 * a->unit, 0), address), 32),
          lane_address(e, temporary(e, 1), loop.lane, 4));
    each_lane_end(e, &loop);
    return load(e, llvm.TypeOf(offsets), temporary(e, 1));
}

void gather_compactly(const emitter *e, access *a)
{
    value offsets = splat(e, element_offsets(e, a), a->lanes);
    for (uint32_t i = 0; i < a->word_count; i++) {
        value mask = mask_and(e, a->mask, is_valid(e, a, a->words[i].delta));
        value base = offset_by_constant(e, a->base, a->words[i].byte);
        if (e->target->isa > CPU_AVX2 || a->unit < 4)
            a->values[i] = gather_in_turn(e, a, base, offsets, mask);
        else if (is_pair(a, i) && a->lanes >= e->target->lane_count)
            gather_pair(e, a, i++, offsets, mask);
        else
            a->values[i] = gather_words(e, base, offsets, mask);
    }
}

/* Where several pieces share the offsets they are staged, and read as volatile so that LLVM keeps none in a register.
 * Otherwise they leave the vector two at a time. */
static value lane_offset(const emitter *e, value offsets, uint32_t lane)
{
    if (offsets) {
        value pair = extract(e, reinterpret(e, offsets, integer_type(e, 64, lanes_of(offsets) / 2)), lane / 2);
        pair = llvm.BuildFreeze(e->builder, pair, ""); /* or LLVM would move each half alone */
        return lane % 2 ? binary_int(e, LLVMLShr, pair, 32) : binary_int(e, LLVMAnd, pair, UINT32_MAX);
    }
    value offset = load(e, e->i32, offset_by_constant(e, temporary(e, 0), 4 * (uint64_t)lane));
    llvm.SetVolatile(offset, true);
    return resize(e, offset, 64);
}

static value load_lane(const emitter *e, const access *a, value_type type, value base, value offset)
{
    value loaded = load(e, type, offset_by(e, base, offset));
    llvm.SetVolatile(loaded, may_be_polled(a));
    return loaded;
}

/* Loads so many bytes from each lane's address, as a vector for each word. They are built so that the transpose stays
 * inside 128-bit blocks, where shuffles are cheapest. */
static void load_pieces(const emitter *e, const access *a, value base, value offsets, uint32_t bytes, value *fields)
{
    uint32_t size = MAX(bytes / 4, 1);
    value_type part = bytes < 4 ? integer_type(e, 8 * bytes, 0) : size == 1 ? e->f32 : e->f64;
    value_type block_type = llvm.VectorType(bytes < 4 ? e->i32 : part, BLOCK_WORDS / size);
    value_type words = type_of(e, IR_F32, BLOCK_WORDS);
    value blocks[BLOCK_WORDS][CPU_MAX_LANES / BLOCK_WORDS];
    for (uint32_t q = 0, lane = 0; q < a->lanes / BLOCK_WORDS; q++) {
        for (uint32_t k = 0; k < size; k++) {
            value block = llvm.GetUndef(block_type);
            for (uint32_t j = 0; j < BLOCK_WORDS / size; j++) {
                value x = load_lane(e, a, size == BLOCK_WORDS ? words : part, base, lane_offset(e, offsets, lane++));
                block =
                    size == BLOCK_WORDS
                        ? x
                        : llvm.BuildInsertElement(e->builder, block, bytes < 4 ? resize(e, x, 32) : x, int32(e, j), "");
            }
            blocks[k][q] = reinterpret(e, block, words);
        }
    }
    for (uint32_t k = 0; k < size; k++)
        fields[k] = concatenate(e, blocks[k], a->lanes / BLOCK_WORDS);
    deinterleave(e, fields, size, BLOCK_WORDS);
}

/* The same for two blocks from each lane, which are parted before they are transposed. */
static void load_wide_pieces(const emitter *e, const access *a, value base, value offsets, value *fields)
{
    uint32_t native = e->target->lane_count, picks[2][CPU_MAX_LANES];
    for (uint32_t i = 0; i < 2 * native; i++)
        picks[i / BLOCK_WORDS % 2][i / PIECE_WORDS * BLOCK_WORDS + i % BLOCK_WORDS] = i;
    value parts[PIECE_WORDS][CPU_MAX_LANES / PIECE_WORDS], pieces[BLOCK_WORDS][BLOCK_WORDS];
    for (uint32_t first = 0; first < a->lanes; first += native) {
        for (uint32_t lane = 0; lane < native; lane++)
            pieces[lane % BLOCK_WORDS][lane / BLOCK_WORDS] =
                load_lane(e, a, type_of(e, IR_F32, PIECE_WORDS), base, lane_offset(e, offsets, first + lane));
        for (uint32_t k = 0, count = native / PIECE_WORDS; k < PIECE_WORDS; k++) {
            const value *row = pieces[k % BLOCK_WORDS];
            parts[k][first / native] = shuffle(e, concatenate(e, row, count), concatenate(e, row + count, count),
                                               picks[k / BLOCK_WORDS], native);
        }
    }
    for (uint32_t k = 0; k < PIECE_WORDS; k++)
        fields[k] = concatenate(e, parts[k], a->lanes / native);
    deinterleave(e, fields, BLOCK_WORDS, BLOCK_WORDS);
    deinterleave(e, fields + BLOCK_WORDS, BLOCK_WORDS, BLOCK_WORDS);
}

/* The byte or half that lies at `byte`, from the word around it. */
static value cut_unit(const emitter *e, const access *a, value word, value byte)
{
    if (a->unit == 4)
        return word;
    value shift = binary_int(e, LLVMAnd, binary_int(e, LLVMShl, byte, 3), 24);
    return binary_int(e, LLVMAnd, binary(e, LLVMLShr, word, shift), (1u << 8 * a->unit) - 1);
}

/* From a lane's address, where its access is valid. */
static uint32_t readable_bytes(const access *a)
{
    uint32_t whole = a->offset ? 0 : a->plan->last_delta * a->stride + a->memory->element_bytes;
    return MAX(whole, a->words[a->word_count - 1].byte + a->unit) / a->unit * a->unit;
}

/* What one load takes from each lane, for the words from `first` up to `end`. */
typedef struct piece {
    uint32_t first, end, start_byte, size_bytes;
    uint32_t excess_bytes; /* past what is readable, as a float3 has in 16 */
} piece;

static piece cut_piece(const emitter *e, const access *a, uint32_t first)
{
    uint32_t readable = readable_bytes(a), start = a->words[first].byte, native = e->target->lane_count;
    uint32_t most = 4 * (can_permute(e, native) && a->lanes % native == 0 ? PIECE_WORDS : BLOCK_WORDS);
    while (most > readable && (most / 2 >= readable || a->unit < 4 || a->offset))
        most /= 2;
    piece cut = {first, first + 1, .size_bytes = MIN(most, 4)};
    while (cut.end < a->word_count && a->words[cut.end].byte + a->unit <= start + most)
        cut.end++;
    while (cut.size_bytes < a->words[cut.end - 1].byte + a->unit - start)
        cut.size_bytes *= 2;
    cut.excess_bytes = cut.size_bytes - MIN(cut.size_bytes, readable);
    cut.start_byte = MIN(start, readable + cut.excess_bytes - cut.size_bytes);
    return cut;
}

static value memory_bytes(const emitter *e, const access *a)
{
    return binary_int(e, LLVMAdd, binary_int(e, LLVMMul, a->count, a->stride), a->memory->element_bytes - a->stride);
}

static void load_piece(const emitter *e, access *a, value base, value offsets, piece cut, value is_moved, value valid)
{
    value fields[PIECE_WORDS], start = offset_by_constant(e, base, cut.start_byte);
    if (cut.size_bytes == 4 * PIECE_WORDS)
        load_wide_pieces(e, a, start, offsets, fields);
    else
        load_pieces(e, a, start, offsets, cut.size_bytes, fields);
    for (uint32_t i = cut.first; i < cut.end; i++) {
        uint32_t byte = a->words[i].byte - cut.start_byte;
        value field = choose(e, is_moved, fields[(byte + cut.excess_bytes) / 4], fields[byte / 4]);
        value word = cast(e, LLVMBitCast, choose(e, valid, field, zero_like(field)), e->i32);
        a->values[i] = cut.size_bytes > a->unit ? cut_unit(e, a, word, int32(e, byte)) : word;
    }
}

/* From the first piece on. Every lane of `valid` has all its words inside the memory; the others read element 0, or
 * zeros. */
static void gather_by_loads(const emitter *e, access *a, piece cut, value valid)
{
    value wanted = mask_and(e, a->mask, valid), base = a->base, is_moved = NULL;
    value offsets = splat(e, element_offsets(e, a), a->lanes);
    if (valid)
        offsets = choose(e, wanted, offsets, int32(e, 0));
    fork any = {0};
    if (cut.excess_bytes) { /* at the memory's end, the piece starts that much earlier */
        is_moved = compare(e, LLVMIntUGT, offsets, binary_int(e, LLVMSub, memory_bytes(e, a), cut.size_bytes));
        offsets = choose(e, is_moved, binary_int(e, LLVMSub, offsets, cut.excess_bytes), offsets);
    } else if (readable_bytes(a) > ZERO_BYTES && valid) {
        any = fork_begin(e, mask_any(e, wanted), true);
    } else if (valid) {
        base = choose(e, compare(e, LLVMIntUGT, a->count, int32(e, a->plan->last_delta)), base, e->zeros);
    }

    bool is_staged = cut.end < a->word_count;
    if (is_staged)
        stage(e, offsets, temporary(e, 0));
    load_piece(e, a, base, is_staged ? NULL : offsets, cut, is_moved, valid);
    while (cut.end < a->word_count) {
        cut = cut_piece(e, a, cut.end);
        load_piece(e, a, base, NULL, cut, NULL, valid);
    }
    if (!any.end)
        return;
    fork_otherwise(e, &any, a->values, a->word_count);
    for (uint32_t i = 0; i < a->word_count; i++)
        a->values[i] = zero_like(a->values[i]);
    fork_end(e, &any, a->values, a->word_count);
}

static void gather_anywhere(const emitter *e, access *a)
{
    if (a->plan->way == IR_WAY_GATHERED) {
        gather_compactly(e, a);
        return;
    }
    value valid = is_valid(e, a, 0), is_usual = NULL;
    if (a->plan->last_delta) { /* each element has its own bounds, so a lane may be partly outside */
        valid = mask_and(e, valid, is_valid(e, a, a->plan->last_delta));
        if (valid)
            is_usual = mask_not(e, mask_any(e, mask_and(e, mask_and(e, a->mask, a->enable), mask_not(e, valid))));
    }
    piece cut = cut_piece(e, a, 0);
    if (cut.excess_bytes) {
        uint32_t least_count = (cut.size_bytes + cut.excess_bytes + a->stride - 1) / a->stride;
        is_usual = mask_and(e, is_usual, compare(e, LLVMIntUGE, a->count, int32(e, least_count)));
    }
    if (!is_usual) {
        gather_by_loads(e, a, cut, valid);
        return;
    }
    fork usual = fork_begin(e, is_usual, true);
    gather_by_loads(e, a, cut, valid);
    fork_otherwise(e, &usual, a->values, a->word_count);
    gather_compactly(e, a);
    fork_end(e, &usual, a->values, a->word_count);
}

void permute_table(const emitter *e, access *a)
{
    uint32_t count = 1, used = a->plan->row_count, lanes = e->target->lane_count;
    while (count < used)
        count *= 2;
    value rows[MAX_PERMUTED_ROWS], parts[CPU_MAX_LANES / 8], index = index_vector(e, a);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i < used ? load(e, type_of(e, IR_I32, lanes), offset_by_constant(e, a->base, 4ULL * i * lanes))
                           : rows[i - count / 2];
    for (uint32_t i = 0; i < a->lanes / lanes; i++)
        parts[i] = permute(e, rows, count, slice(e, index, i * lanes, lanes));
    a->values[0] = choose(e, is_valid(e, a, 0), concatenate(e, parts, a->lanes / lanes), int32(e, 0));
}

/* A slanted line through a texture is no stream that the processor can follow, but the next line lies just below. */
static void prefetch_neighbours(const emitter *e, const access *a)
{
    value row_bytes = e->memories[a->memory->id].row_bytes;
    for (uint32_t lane = 0; row_bytes && lane < a->lanes; lane += MIN(a->lanes, e->target->lane_count) / 2) {
        value address = lane_address(e, a->base, extract(e, a->index, lane), a->stride);
        if (e->along_rows)
            prefetch(e, offset_by(e, address, binary_int(e, LLVMMul, row_bytes, 2)), false);
        else
            prefetch_ahead(e, a, address, MIN(e->target->lane_count * a->stride / 2, 128));
    }
}

/* Two vectors of words, and where in them each lane's first word lies. */
typedef struct window {
    value start, picks, misses;
} window;

/* Around lane 0's element, or the last lane's. */
static window place_window(const emitter *e, const access *a, value index, bool is_last)
{
    uint32_t lanes = lanes_of(index), reach = (a->words[a->word_count - 1].byte - a->words[0].byte) / 4;
    value before = int32(e, is_last ? 2 * lanes - lanes / 4 - 1 : lanes / 4);
    window w = {.start = intrinsic(e, "usub.sat", (value[]){extract(e, index, is_last ? lanes - 1 : 0), before}, 2)};
    w.picks = binary(e, LLVMSub, index, w.start);
    w.misses = compare(e, LLVMIntUGE, w.picks, int32(e, 2 * lanes - reach));
    return w;
}

static value pick_from_window(const emitter *e, const access *a, const window *w, uint32_t word)
{
    value rows[2], start = offset_by_constant(e, lane_address(e, a->base, w->start, 4), a->words[0].byte);
    for (uint32_t i = 0; i < 2; i++)
        rows[i] = load(e, llvm.TypeOf(w->picks), offset_by_constant(e, start, 4ULL * i * lanes_of(w->picks)));
    return permute(e, rows, 2, binary_int(e, LLVMAdd, w->picks, (a->words[word].byte - a->words[0].byte) / 4));
}

/* Clamped, wrapped or scaled coordinates mostly fall within two vectors, which one permute can pick from.
 * One test serves the whole batch, since a branch between its vectors would keep their chains from overlapping. */
static void gather_nearby(const emitter *e, access *a)
{
    uint32_t native = e->target->lane_count, count = a->lanes / native;
    bool has_two = a->plan->guess == IR_GUESS_TWO_ROWS, is_sampled = a->memory->element_bytes > a->stride;
    window windows[CPU_MAX_LANES / 8][2];
    value parts[CPU_MAX_LANES / 8], last_start = int32(e, 0);
    for (uint32_t k = 0; k < count; k++) {
        parts[k] = NULL;
        for (uint32_t i = 0; i <= has_two; i++) {
            windows[k][i] = place_window(e, a, slice(e, a->index, k * native, native), i);
            parts[k] = mask_and(e, parts[k], windows[k][i].misses);
            last_start =
                k + i ? intrinsic(e, "umax", (value[]){last_start, windows[k][i].start}, 2) : windows[k][i].start;
        }
    }
    value stray = mask_and(e, mask_and(e, a->mask, a->enable), concatenate(e, parts, count));
    value starts = intrinsic(e, "usub.sat", (value[]){a->count, int32(e, 2 * native - 1)}, 2);

    if (is_sampled)
        prefetch_neighbours(e, a);
    fork near =
        fork_begin(e, mask_and(e, compare(e, LLVMIntULT, last_start, starts), mask_not(e, mask_any(e, stray))), false);
    for (uint32_t i = 0; i < a->word_count; i++) {
        for (uint32_t k = 0; k < count; k++) {
            parts[k] = pick_from_window(e, a, &windows[k][0], i);
            if (has_two)
                parts[k] = choose(e, windows[k][0].misses, pick_from_window(e, a, &windows[k][1], i), parts[k]);
        }
        a->values[i] = choose(e, a->enable, concatenate(e, parts, count), int32(e, 0));
    }
    fork_otherwise(e, &near, a->values, a->word_count);
    if (!is_sampled)
        prefetch_neighbours(e, a);
    gather_anywhere(e, a);
    fork_end(e, &near, a->values, a->word_count);
}

/* Loads the bytes around lane 0's, of which each lane picks its word, and then its part of that. */
static void gather_from_window(const emitter *e, access *a)
{
    uint32_t row_bytes = 4 * a->lanes, window_bytes = a->plan->row_count * row_bytes, first_byte = a->words[0].byte;
    uint32_t reach = a->words[a->word_count - 1].byte - first_byte + a->unit;
    value offsets = binary_int(e, LLVMAdd, splat(e, element_offsets(e, a), a->lanes), first_byte);
    value start = intrinsic(e, "usub.sat", (value[]){extract(e, offsets, 0), int32(e, a->plan->window_margin)}, 2);
    start = binary_int(e, LLVMAnd, start, ~3u);
    offsets = binary(e, LLVMSub, offsets, start);
    value starts =
        intrinsic(e, "usub.sat", (value[]){binary_int(e, LLVMMul, a->count, a->stride), int32(e, window_bytes - 1)}, 2);
    value fits = mask_and(e, is_valid(e, a, 0), compare(e, LLVMIntULE, offsets, int32(e, window_bytes - reach)));
    value stray = mask_and(e, mask_and(e, a->mask, a->enable), mask_not(e, fits));

    fork near =
        fork_begin(e, mask_and(e, compare(e, LLVMIntULT, start, starts), mask_not(e, mask_any(e, stray))), true);
    value rows[MAX_PERMUTED_ROWS], address = lane_address(e, a->base, start, 1);
    prefetch_ahead(e, a, address, row_bytes);
    for (uint32_t i = 0; i < a->plan->row_count; i++)
        rows[i] = load(e, llvm.TypeOf(offsets), offset_by_constant(e, address, (uint64_t)i * row_bytes));
    for (uint32_t i = 0; i < a->word_count; i++) {
        value byte = binary_int(e, LLVMAdd, offsets, a->words[i].byte - first_byte);
        value word = permute(e, rows, a->plan->row_count, binary_int(e, LLVMLShr, byte, 2));
        a->values[i] = choose(e, a->enable, cut_unit(e, a, word, byte), int32(e, 0));
    }
    fork_otherwise(e, &near, a->values, a->word_count);
    gather_compactly(e, a);
    fork_end(e, &near, a->values, a->word_count);
}

/* The two texels of a pair, one after the other. */
static void load_elements(const emitter *e, access *a)
{
    for (uint32_t first = 0, end = 0; first < a->word_count; first = end) {
        while (end < a->word_count && a->words[end].byte / a->stride == a->words[first].byte / a->stride)
            end++;
        access part = *a;
        part.words += first;
        part.word_count = end - first;
        load_dense(e, &part);
        for (uint32_t i = first; i < end; i++)
            a->values[i] = part.values[i - first];
    }
}

static void access_if_consecutive(const emitter *e, access *a)
{
    bool loads = a->plan->leader->op == IR_LOAD;
    uint32_t run = a->plan->run, firsts[CPU_MAX_LANES];
    value starts[CPU_MAX_LANES / 4];
    for (uint32_t lane = 0; lane < a->lanes; lane++) {
        firsts[lane] = lane - lane % run;
        if (lane == firsts[lane])
            starts[lane / run] = extract(e, a->index, lane);
    }
    access dense = *a;
    dense.facts.step = 1;
    dense.run_starts = run < a->lanes ? starts : NULL;
    dense.index = run < a->lanes ? a->index : starts[0];
    value counted = binary(e, LLVMAdd, shuffle(e, a->index, NULL, firsts, a->lanes),
                           binary_int(e, LLVMAnd, lane_steps(e, a->lanes, 1), run - 1));
    fork ways = fork_begin(e, mask_all(e, compare(e, LLVMIntEQ, a->index, counted)), false);
    (loads ? load_elements : store_dense)(e, &dense);
    fork_otherwise(e, &ways, dense.values, loads ? a->word_count : 0);
    if (loads)
        prefetch_neighbours(e, a);
    (loads ? gather_anywhere : scatter_anywhere)(e, a);
    fork_end(e, &ways, a->values, loads ? a->word_count : 0);
}

void gather(const emitter *e, access *a)
{
    switch (a->plan->guess) {
    case IR_GUESS_NEARBY:
    case IR_GUESS_TWO_ROWS: gather_nearby(e, a); break;
    case IR_GUESS_WINDOW: access_in_parts(e, a, e->target->lane_count, gather_from_window); break;
    case IR_GUESS_CONSECUTIVE: access_if_consecutive(e, a); break;
    default: gather_anywhere(e, a);
    }
}

static void scatter_by_instruction(const emitter *e, const access *a, uint32_t word, value mask)
{
    uint32_t lanes = e->target->lane_count;
    value offsets = splat(e, element_offsets(e, a), a->lanes);
    value base = offset_by_constant(e, a->base, a->words[word].byte);
    for (uint32_t first = 0; first < a->lanes; first += lanes) {
        value args[] = {base, slice(e, mask_or_all(e, mask, a->lanes), first, lanes), slice(e, offsets, first, lanes),
                        slice(e, a->values[word], first, lanes), int32(e, 1)};
        call(e, "llvm.x86.avx512.mask.scatter.dpi.512", NULL, args, COUNT_OF(args));
    }
}

static void store_lane(const emitter *e, const access *a, const uint32_t *sizes, uint32_t first, uint32_t end,
                       value lane)
{
    value offset = load(e, e->i32, lane_address(e, temporary(e, 0), lane, 4));
    llvm.SetVolatile(offset, true);
    for (uint32_t i = first; i < end; i += sizes[i]) {
        value_type part = sizes[i] == 4 ? type_of(e, IR_I32, 4) : integer_type(e, 8 * a->unit * sizes[i], 0);
        value x = load(
            e, part, lane_address(e, offset_by_constant(e, temporary(e, 1), 4ULL * i * a->lanes), lane, 4 * sizes[i]));
        llvm.SetVolatile(x, true);
        store(e, x, offset_by_constant(e, offset_by(e, a->base, offset), a->words[i].byte));
    }
}

/* One loop over the lanes, which copies up to four neighbouring words at a time. */
static void scatter_words(const emitter *e, const access *a, uint32_t first, uint32_t end, value mask)
{
    if (e->target->isa == CPU_AVX512 && a->unit == 4 && (e->kernel->is_compact || a->plan->way == IR_WAY_GATHERED) &&
        end - first == 1 && a->lanes % e->target->lane_count == 0) {
        scatter_by_instruction(e, a, first, mask);
        return;
    }
    uint32_t sizes[IR_MAX_ACCESS_WORDS] = {0};
    uint64_t row_bytes = 4 * (uint64_t)a->lanes;
    value staged = temporary(e, 1);
    /* A loop over the lanes that are on ends where the processor cannot guess, so the others may store to a spare
     * element. */
    value offsets = splat(e, element_offsets(e, a), a->lanes), spare = e->memories[a->memory->id].spare_offset;
    spare = e->kernel->is_small && !a->plan->last_delta ? spare : NULL;
    stage(e, spare ? choose(e, mask, offsets, spare) : offsets, temporary(e, 0));
    for (uint32_t i = first; i < end; i += sizes[i]) {
        uint32_t adjacent = 1;
        while (a->unit == 4 && adjacent < 4 && i + adjacent < end &&
               a->words[i + adjacent].byte == a->words[i].byte + 4 * adjacent)
            adjacent++;
        sizes[i] = adjacent == 3 ? 2 : adjacent;
        value rows[BLOCK_WORDS];
        for (uint32_t k = 0; k < sizes[i]; k++)
            rows[k] = a->values[i + k];
        interleave(e, rows, sizes[i], a->lanes);
        for (uint32_t k = 0; k < sizes[i]; k++)
            stage(e, rows[k], offset_by_constant(e, staged, (i + k) * row_bytes));
    }

    if (spare) {
        counted_loop quads = count_from(e, int32(e, 0));
        for (uint32_t lane = 0; lane < MIN(a->lanes, LANES_A_TRIP); lane++)
            store_lane(e, a, sizes, first, end, binary_int(e, LLVMAdd, quads.counter, lane));
        count_until(e, &quads, LANES_A_TRIP, int32(e, a->lanes));
        return;
    }
    lane_loop loop = each_lane_begin(e, mask, a->lanes);
    store_lane(e, a, sizes, first, end, loop.lane);
    each_lane_end(e, &loop);
}

void scatter_anywhere(const emitter *e, access *a)
{
    value valid = is_valid(e, a, 0);
    if (!a->plan->last_delta) {
        scatter_words(e, a, 0, a->word_count, mask_and(e, a->mask, valid));
        return;
    }
    valid = mask_and(e, valid, is_valid(e, a, a->plan->last_delta));
    scatter_words(e, a, 0, a->word_count, mask_and(e, a->mask, valid));
    if (!valid)
        return;
    value stray = mask_and(e, mask_and(e, a->mask, a->enable), mask_not(e, valid));
    fork whole = fork_begin(e, mask_not(e, mask_any(e, stray)), true);
    fork_otherwise(e, &whole, NULL, 0);
    for (uint32_t i = 0; i < a->word_count; i++)
        scatter_words(e, a, i, i + 1, mask_and(e, stray, is_valid(e, a, a->words[i].delta)));
    fork_end(e, &whole, NULL, 0);
}

/* An append, or a stream compaction, sends the lanes that are on to consecutive elements. */
static void scatter_or_pack(const emitter *e, access *a)
{
    value mask = mask_or_all(e, mask_and(e, a->mask, a->enable), a->lanes);
    value indices = compress(e, a->index, mask);
    access packed = *a;
    packed.facts.step = 1;
    packed.index = extract(e, indices, 0);
    packed.enable = NULL;
    value count = mask_count(e, mask, a->lanes);
    packed.mask = compare(e, LLVMIntULT, lane_steps(e, a->lanes, 1), count);
    value stray = mask_and(e, packed.mask, compare(e, LLVMIntNE, indices, index_vector(e, &packed)));

    fork ways = fork_begin(e, mask_not(e, mask_any(e, stray)), false);
    for (uint32_t i = 0; i < a->word_count; i++)
        packed.values[i] = compress(e, a->values[i], mask);
    store_dense(e, &packed);
    fork_otherwise(e, &ways, NULL, 0);
    scatter_anywhere(e, a);
    fork_end(e, &ways, NULL, 0);
}

void scatter(const emitter *e, access *a)
{
    if (a->plan->guess == IR_GUESS_PACKED)
        access_in_parts(e, a, e->target->lane_count, scatter_or_pack);
    else
        (a->plan->guess ? access_if_consecutive : scatter_anywhere)(e, a);
}

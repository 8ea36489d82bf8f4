/* scattered.c: accesses with no pattern that the analysis can see, and the guesses that are tested first. */
#include "cpu/codegen/access.h"

enum { BLOCK_WORDS = 4, MAX_PERMUTED_ROWS = 16, LANES_A_TRIP = 8 };

static value gather_by_instruction(const emitter *e, value base, value offsets, value mask, value_type element)
{
    uint32_t lanes = lanes_of(offsets);
    value_type type = llvm.VectorType(element, lanes);
    value addresses = offset_by(e, base, offsets), bits = mask_bits(e, mask_or_all(e, mask, lanes));
    const char *name = arena_format(e->kernel->memory, "llvm.masked.gather.%s.%s", type_suffix(e, type),
                                    type_suffix(e, llvm.TypeOf(addresses)));
    return call(e, name, type, (value[]){addresses, int32(e, 1), bits, llvm.ConstNull(type)}, 4);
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
            a->values[i] = gather_by_instruction(e, base, offsets, mask, e->i32);
    }
}

/* The offset is read as volatile, or LLVM would extract it from the register, which is slower. */
static value staged_address(const emitter *e, value base, uint32_t lane)
{
    value offset = load(e, e->i32, offset_by_constant(e, temporary(e, 0), 4 * (uint64_t)lane));
    llvm.SetVolatile(offset, true);
    return offset_by(e, base, resize(e, offset, 64));
}

/* Loads so many bytes from each lane's address, as a vector for each word. They are built so that the transpose stays
 * inside 128-bit blocks, where shuffles are cheapest. */
static void load_pieces(const emitter *e, const access *a, value base, uint32_t bytes, value *fields)
{
    uint32_t size = MAX(bytes / 4, 1);
    value_type piece = bytes < 4 ? integer_type(e, 8 * bytes, 0) : size == 1 ? e->f32 : e->f64;
    value_type block_type = llvm.VectorType(bytes < 4 ? e->i32 : piece, BLOCK_WORDS / size);
    value_type words = type_of(e, IR_F32, BLOCK_WORDS);
    for (uint32_t k = 0; k < size; k++) {
        value blocks[CPU_MAX_LANES / BLOCK_WORDS];
        for (uint32_t q = 0; q < a->lanes / BLOCK_WORDS; q++) {
            uint32_t lane = q * BLOCK_WORDS + k * (BLOCK_WORDS / size);
            value block =
                size == BLOCK_WORDS ? load(e, words, staged_address(e, base, lane)) : llvm.GetUndef(block_type);
            for (uint32_t j = 0; size < BLOCK_WORDS && j < BLOCK_WORDS / size; j++) {
                value x = load(e, piece, staged_address(e, base, lane + j));
                block = llvm.BuildInsertElement(e->builder, block, bytes < 4 ? resize(e, x, 32) : x, int32(e, j), "");
            }
            blocks[q] = reinterpret(e, block, words);
        }
        fields[k] = concatenate(e, blocks, a->lanes / BLOCK_WORDS);
    }
    deinterleave(e, fields, size, BLOCK_WORDS);
}

/* The byte or half that lies at `byte`, from the word around it. */
static value cut_unit(const emitter *e, const access *a, value word, value byte)
{
    if (a->unit == 4)
        return word;
    value shift = binary_int(e, LLVMAnd, binary_int(e, LLVMShl, byte, 3), 24);
    return binary_int(e, LLVMAnd, binary(e, LLVMLShr, word, shift), (1u << 8 * a->unit) - 1);
}

/* Every lane of `valid` has all its words inside the memory. The other lanes read element 0, or zeros. */
static void gather_by_loads(const emitter *e, access *a, value valid)
{
    uint32_t readable = MAX(a->offset ? 0 : a->memory->element_bytes, a->words[a->word_count - 1].byte + a->unit);
    value wanted = mask_and(e, a->mask, valid), base = a->base;
    value offsets = splat(e, element_offsets(e, a), a->lanes);
    if (valid)
        offsets = choose(e, wanted, offsets, int32(e, 0));
    fork any = {0};
    if (readable > ZERO_BYTES && valid)
        any = fork_begin(e, mask_any(e, wanted), true);
    else if (valid)
        base = choose(e, compare(e, LLVMIntUGT, a->count, int32(e, a->plan->last_delta)), base, e->zeros);

    stage(e, offsets, temporary(e, 0));
    for (uint32_t i = 0, next; i < a->word_count; i = next) {
        uint32_t start = readable < 4 ? a->words[i].byte : MIN(a->words[i].byte, readable - 4), room = readable - start;
        uint32_t most = room >= 16 ? 16 : room >= 8 ? 8 : room >= 4 ? 4 : a->unit;
        for (next = i + 1; next < a->word_count && a->words[next].byte + a->unit <= start + most;)
            next++;
        uint32_t span = (a->words[next - 1].byte - start) / 4 + 1, bytes = MIN(most, span == 3 ? 16 : 4 * span);
        value fields[BLOCK_WORDS];
        load_pieces(e, a, offset_by_constant(e, base, start), bytes, fields);
        for (uint32_t j = i; j < next; j++) {
            uint32_t byte = a->words[j].byte - start;
            value word = choose(e, valid, cast(e, LLVMBitCast, fields[byte / 4], e->i32), int32(e, 0));
            a->values[j] = bytes > a->unit ? cut_unit(e, a, word, int32(e, byte)) : word;
        }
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
    value valid = is_valid(e, a, 0);
    if (!a->plan->last_delta) {
        gather_by_loads(e, a, valid);
        return;
    }
    /* Each element has its own bounds, so a lane may be partly outside. */
    valid = mask_and(e, valid, is_valid(e, a, a->plan->last_delta));
    value stray = valid ? mask_and(e, mask_and(e, a->mask, a->enable), mask_not(e, valid)) : llvm.ConstNull(e->i1);
    fork whole = fork_begin(e, mask_not(e, mask_any(e, stray)), true);
    gather_by_loads(e, a, valid);
    fork_otherwise(e, &whole, a->values, a->word_count);
    gather_compactly(e, a);
    fork_end(e, &whole, a->values, a->word_count);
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
            prefetch(e, offset_by(e, address, binary_int(e, LLVMMul, row_bytes, 2)));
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
    (loads ? load_dense : store_dense)(e, &dense);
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
    value offsets = splat(e, element_offsets(e, a), a->lanes), x = a->values[word];
    value addresses = offset_by(e, offset_by_constant(e, a->base, a->words[word].byte), offsets);
    const char *name = arena_format(e->kernel->memory, "llvm.masked.scatter.%s.%s", type_suffix(e, llvm.TypeOf(x)),
                                    type_suffix(e, llvm.TypeOf(addresses)));
    call(e, name, NULL, (value[]){x, addresses, int32(e, 1), mask_bits(e, mask_or_all(e, mask, a->lanes))}, 4);
}

static void store_lane(const emitter *e, const access *a, const uint32_t *sizes, uint32_t first, uint32_t end,
                       value lane)
{
    value offset = load(e, e->i32, lane_address(e, temporary(e, 0), lane, 4));
    llvm.SetVolatile(offset, true);
    for (uint32_t i = first; i < end; i += sizes[i]) {
        value_type piece = sizes[i] == 4 ? type_of(e, IR_I32, 4) : integer_type(e, 8 * a->unit * sizes[i], 0);
        value x = load(
            e, piece, lane_address(e, offset_by_constant(e, temporary(e, 1), 4ULL * i * a->lanes), lane, 4 * sizes[i]));
        llvm.SetVolatile(x, true);
        store(e, x, offset_by_constant(e, offset_by(e, a->base, offset), a->words[i].byte));
    }
}

/* One loop over the lanes, which copies up to four neighbouring words at a time. */
static void scatter_words(const emitter *e, const access *a, uint32_t first, uint32_t end, value mask)
{
    if (e->target->isa == CPU_AVX512 && a->unit == 4 && (e->kernel->is_compact || a->plan->way == IR_WAY_GATHERED) &&
        end - first == 1) {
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

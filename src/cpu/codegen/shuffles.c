/* shuffles.c: moving words between lanes, which is what turns arrays of structs into vectors without a gather. */
#include <string.h>

#include "cpu/codegen/emitter.h"

/* Every second word of x and then of y, within each block. */
static value unzip(const emitter *e, value x, value y, uint32_t odd, uint32_t block)
{
    uint32_t lanes = lanes_of(x), picks[CPU_MAX_LANES];
    for (uint32_t i = 0; i < lanes; i++) {
        uint32_t word = i % block * 2 + odd;
        picks[i] = i / block * block + word % block + word / block * lanes;
    }
    return shuffle(e, x, y, picks, lanes);
}

static value zip(const emitter *e, value x, value y, uint32_t high, uint32_t block)
{
    uint32_t lanes = lanes_of(x), picks[CPU_MAX_LANES];
    for (uint32_t i = 0; i < lanes; i++)
        picks[i] = i / block * block + (high * block + i % block) / 2 + i % 2 * lanes;
    return shuffle(e, x, y, picks, lanes);
}

value collect(const emitter *e, const value *vectors, uint32_t count, const uint32_t *sources)
{
    uint32_t lanes = lanes_of(vectors[0]), picks[CPU_MAX_LANES], used[CPU_MAX_LANES] = {0}, used_count = 0;
    for (uint32_t k = 0; k < count; k++) {
        bool is_used = false;
        for (uint32_t i = 0; i < lanes; i++)
            is_used |= sources[i] / lanes == k;
        used[used_count] = k;
        used_count += is_used;
    }
    value result = vectors[used[0]];
    for (uint32_t k = used_count > 1; k < used_count; k++) {
        for (uint32_t i = 0; i < lanes; i++) {
            uint32_t vector = sources[i] / lanes, lane = sources[i] % lanes;
            picks[i] = k <= 1 && vector == used[0] ? lane : vector == used[k] ? lanes + lane : i;
        }
        result = shuffle(e, result, k ? vectors[used[k]] : NULL, picks, lanes);
    }
    return result;
}

static void transpose_odd(const emitter *e, value *vectors, uint32_t count, uint32_t block, bool to_fields)
{
    uint32_t lanes = lanes_of(vectors[0]), sources[CPU_MAX_LANES];
    value old[IR_MAX_DENSE_WORDS];
    if (count == 9) { /* as three threes, in half of the shuffles */
        for (uint32_t round = 0; round < 2; round++) {
            for (uint32_t i = 0; i < count; i++)
                old[i] = vectors[to_fields == round ? i % 3 * 3 + i / 3 : i];
            for (uint32_t i = 0; i < count; i += 3)
                transpose_odd(e, old + i, 3, block, to_fields);
            for (uint32_t i = 0; i < count; i++)
                vectors[to_fields == round ? i % 3 * 3 + i / 3 : i] = old[i];
        }
        return;
    }
    memcpy(old, vectors, count * sizeof(value));
    for (uint32_t k = 0; k < count; k++) {
        for (uint32_t i = 0; i < lanes; i++) {
            uint32_t word = to_fields ? i % block * count + k : k * block + i % block, first = i - i % block;
            sources[i] =
                first + (to_fields ? word / block * lanes + word % block : word % count * lanes + word / count);
        }
        vectors[k] = collect(e, old, count, sources);
    }
}

void deinterleave(const emitter *e, value *vectors, uint32_t count, uint32_t block)
{
    if (count % 2) {
        transpose_odd(e, vectors, count, block, true);
        return;
    }
    value halves[2][IR_MAX_DENSE_WORDS / 2] = {0};
    for (uint32_t i = 0; i < count; i++)
        halves[i % 2][i / 2] = unzip(e, vectors[i & ~1U], vectors[i | 1], i % 2, block);
    deinterleave(e, halves[0], count / 2, block);
    deinterleave(e, halves[1], count / 2, block);
    for (uint32_t i = 0; i < count; i++)
        vectors[i] = halves[i % 2][i / 2];
}

void interleave(const emitter *e, value *vectors, uint32_t count, uint32_t block)
{
    if (count % 2) {
        transpose_odd(e, vectors, count, block, false);
        return;
    }
    value halves[2][IR_MAX_DENSE_WORDS / 2] = {0};
    for (uint32_t i = 0; i < count; i++)
        halves[i % 2][i / 2] = vectors[i];
    interleave(e, halves[0], count / 2, block);
    interleave(e, halves[1], count / 2, block);
    for (uint32_t i = 0; i < count; i++)
        vectors[i] = zip(e, halves[0][i / 2], halves[1][i / 2], i % 2, block);
}

bool can_permute(const emitter *e, uint32_t lanes)
{
    return e->target->isa <= CPU_AVX2 && lanes == e->target->lane_count;
}

value permute(const emitter *e, const value *vectors, uint32_t count, value picks)
{
    bool is_avx512 = e->target->isa == CPU_AVX512;
    value_type type = llvm.TypeOf(picks);
    if (count == 1)
        return call(e, is_avx512 ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd", type,
                    (value[]){vectors[0], picks}, 2);
    if (count == 2 && is_avx512)
        return call(e, "llvm.x86.avx512.vpermi2var.d.512", type, (value[]){vectors[0], picks, vectors[1]}, 3);
    value upper = binary_int(e, LLVMAnd, picks, (uint64_t)count / 2 * lanes_of(picks));
    return choose(e, compare(e, LLVMIntEQ, upper, zero_like(upper)), permute(e, vectors, count / 2, picks),
                  permute(e, vectors + count / 2, count / 2, picks));
}

bool can_compress(const emitter *e, uint32_t lanes)
{
    return e->target->isa == CPU_AVX512 && lanes % e->target->lane_count == 0;
}

/* Idle lanes keep x, since on some processors the form that zeroes them waits for its register's old value. */
static value move_by_mask(const emitter *e, const char *name, value x, value mask)
{
    return call(e, name, llvm.TypeOf(x), (value[]){x, x, mask}, 3);
}

enum { PACKED_LANES = 8 };

static value build_packing_table(const emitter *e)
{
    uint8_t table[1 << PACKED_LANES][PACKED_LANES] = {{0}};
    for (uint32_t mask = 0; mask < COUNT_OF(table); mask++) {
        for (uint32_t lane = 0, count = 0; lane < PACKED_LANES; lane++) {
            if (mask >> lane & 1)
                table[mask][count++] = (uint8_t)lane;
        }
    }
    return constant_bytes(e, table, sizeof table);
}

value compress(const emitter *e, value x, value mask)
{
    if (e->target->isa == CPU_AVX512)
        return move_by_mask(e, "llvm.x86.avx512.mask.compress.v16i32", x, mask);
    if (!*e->packing_table)
        *e->packing_table = build_packing_table(e);
    value picks = load(e, integer_type(e, 8, PACKED_LANES),
                       lane_address(e, *e->packing_table, mask_integer(e, mask), PACKED_LANES));
    return permute(e, &x, 1, resize(e, picks, 32));
}

value rank_lanes(const emitter *e, value mask, uint32_t lanes)
{
    if (!mask || !lanes_of(mask))
        return lane_steps(e, lanes, 1);
    if (!can_compress(e, lanes))
        return prefix_lanes(e, IR_ADD, IR_I32, choose(e, mask, int32(e, 1), int32(e, 0)), int32(e, 0));
    uint32_t native = e->target->lane_count;
    value parts[CPU_MAX_LANES / 16], earlier = int32(e, 0);
    for (uint32_t i = 0; i < lanes / native; i++) {
        value part = slice(e, mask, i * native, native), ranks = binary(e, LLVMAdd, earlier, lane_steps(e, native, 1));
        parts[i] = move_by_mask(e, "llvm.x86.avx512.mask.expand.v16i32", ranks, part);
        earlier = binary(e, LLVMAdd, earlier, mask_count(e, part, native));
    }
    return concatenate(e, parts, lanes / native);
}

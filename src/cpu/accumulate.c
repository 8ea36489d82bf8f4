/* accumulate.c: the order of such atomics cannot be seen, so they can be plain operations on a copy, with no cache
 * line passing between processors until the end. */
#include "cpu/accumulate.h"

enum {
    WORD_NS = 3,           /* of a worker's time, for each word that it may fill and merge: a third of that is spent */
    MOST_WORDS = 16 << 20, /* of all helpers together */
    BLOCK_WORDS = 16,
};

static size_t extent_bytes(const cpu_memory_plan *plan, const cpu_memory *memory)
{
    return memory->count ? (memory->count - 1) * plan->stride_bytes + plan->element_bytes : 0;
}

static bool overlaps_another(const cpu_plan *plan, const cpu_memory *memories, uint32_t id)
{
    uintptr_t start = (uintptr_t)memories[id].data, end = start + extent_bytes(&plan->memories[id], &memories[id]);
    for (uint32_t other = 0; other < plan->memory_count; other++) {
        uintptr_t other_start = (uintptr_t)memories[other].data;
        if (other != id && plan->memories[other].space == IR_SPACE_DEVICE && other_start < end &&
            start < other_start + extent_bytes(&plan->memories[other], &memories[other]))
            return true;
    }
    return false;
}

accumulation accumulate_choose(const cpu_plan *plan, const cpu_memory *memories, uint32_t worker_count, double work_ns)
{
    accumulation chosen = {0};
    double most_words = MIN(work_ns / WORD_NS, (double)MOST_WORDS / (worker_count - 1));
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        const cpu_memory_plan *memory = &plan->memories[id];
        size_t word_count = memory->is_accumulated ? extent_bytes(memory, &memories[id]) / 4 : 0;
        if (!word_count || chosen.count == ACCUMULATE_MOST_MEMORIES || overlaps_another(plan, memories, id))
            continue;
        if ((double)(chosen.word_count + word_count) > most_words) {
            chosen.leaves_some = true;
            continue;
        }
        chosen.memories[chosen.count++] =
            (accumulated_memory){id, memory->accumulation, memories[id].data, word_count, chosen.word_count};
        chosen.word_count += ROUND_UP(word_count, BLOCK_WORDS);
    }
    return chosen;
}

void accumulate_begin(const accumulation *chosen, cpu_memory *own, uint32_t *room)
{
    for (const accumulated_memory *memory = chosen->memories; memory < chosen->memories + chosen->count; memory++) {
        own[memory->id].is_exclusive = true;
        if (!room)
            continue;
        uint32_t *copy = own[memory->id].data = room + memory->first_word, identity = ir_atomic_identity(memory->kind);
        for (size_t block = 0; block < memory->word_count; block += BLOCK_WORDS) {
            for (size_t i = 0; i < BLOCK_WORDS; i++)
                copy[block + i] = identity;
        }
    }
}

/* Each case is a loop of its own, which the compiler makes into vector code. */
static void fold_block(ir_atomic kind, uint32_t *restrict x, const uint32_t *restrict y)
{
#define FOLD(result)                                                                                                   \
    for (size_t i = 0; i < BLOCK_WORDS; i++)                                                                           \
        x[i] = (uint32_t)(result);                                                                                     \
    return
    switch (kind) {
    case IR_ATOMIC_AND: FOLD(x[i] & y[i]);
    case IR_ATOMIC_OR: FOLD(x[i] | y[i]);
    case IR_ATOMIC_XOR: FOLD(x[i] ^ y[i]);
    case IR_ATOMIC_UMIN: FOLD(MIN(x[i], y[i]));
    case IR_ATOMIC_UMAX: FOLD(MAX(x[i], y[i]));
    case IR_ATOMIC_SMIN: FOLD(MIN((int32_t)x[i], (int32_t)y[i]));
    case IR_ATOMIC_SMAX: FOLD(MAX((int32_t)x[i], (int32_t)y[i]));
    default: FOLD(x[i] + y[i]);
    }
#undef FOLD
}

/* A word that the kernel left alone stays untouched, since the host may be writing it. */
static void merge_block(ir_atomic kind, const uint32_t *copy, uint32_t *words, uint32_t identity)
{
    uint32_t changes = 0, spare[BLOCK_WORDS] = {0}, merged[BLOCK_WORDS], *places[BLOCK_WORDS];
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        changes |= copy[i] ^ identity;
    if (!changes)
        return;
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        places[i] = (uint32_t *[]){spare, words}[copy[i] != identity] + i;
        merged[i] = *places[i];
    }
    fold_block(kind, merged, copy);
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        *places[i] = merged[i];
}

void accumulate_merge(const accumulation *chosen, uint32_t *into, const uint32_t *room, size_t first, size_t end)
{
    for (const accumulated_memory *memory = chosen->memories; memory < chosen->memories + chosen->count; memory++) {
        uint32_t identity = ir_atomic_identity(memory->kind);
        for (size_t at = MAX(first, memory->first_word); at < MIN(end, memory->first_word + memory->word_count);
             at += BLOCK_WORDS) {
            if (into)
                fold_block(memory->kind, into + at, room + at);
            else
                merge_block(memory->kind, room + at, memory->words + (at - memory->first_word), identity);
        }
    }
}

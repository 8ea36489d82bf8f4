/* accumulate.c: the order of such atomics cannot be seen, so they can be plain operations on a copy, with no cache
 * line passing between processors until the end. */
#include "cpu/accumulate.h"

enum { THREADS_PER_WORD = 4 };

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

void accumulate_begin(const cpu_plan *plan, cpu_memory *own, char *room, uint64_t thread_count)
{
    size_t used_bytes = 0;
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        const cpu_memory_plan *memory = &plan->memories[id];
        size_t word_count = memory->is_accumulated ? extent_bytes(memory, &own[id]) / 4 : 0;
        if (!word_count || word_count * THREADS_PER_WORD > thread_count ||
            used_bytes + word_count * 4 > ACCUMULATE_ROOM_BYTES || overlaps_another(plan, own, id))
            continue;
        uint32_t *copy = (void *)(room + used_bytes), identity = ir_atomic_identity(memory->accumulation);
        for (size_t i = 0; i < word_count; i++)
            copy[i] = identity;
        own[id] = (cpu_memory){.data = copy, .count = own[id].count, .is_exclusive = true};
        used_bytes += word_count * 4;
    }
}

static void merge_word(_Atomic uint32_t *into, ir_atomic kind, uint32_t word)
{
    if (kind == IR_ATOMIC_ADD) {
        atomic_fetch_add_explicit(into, word, memory_order_relaxed);
        return;
    }
    uint32_t old = atomic_load_explicit(into, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(
        into, &old, (uint32_t)ir_evaluate(ir_atomic_op(kind), IR_I32, IR_I32, (uint64_t[]){old, word})))
        continue;
}

void accumulate_end(const cpu_plan *plan, const cpu_memory *own, const cpu_memory *shared)
{
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        if (!own[id].is_exclusive)
            continue;
        ir_atomic kind = plan->memories[id].accumulation;
        const uint32_t *copy = own[id].data;
        uint32_t identity = ir_atomic_identity(kind);
        for (size_t i = 0, count = extent_bytes(&plan->memories[id], &own[id]) / 4; i < count; i++) {
            if (copy[i] != identity)
                merge_word((_Atomic uint32_t *)shared[id].data + i, kind, copy[i]);
        }
    }
}

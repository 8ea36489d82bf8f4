/* spirv.c: fuzzes the SPIR-V front end. Changed bytes seldom get past the validator, so most mutations here change one
 * operand, or drop or repeat a whole instruction. */
#include "fuzz.h"

#include <string.h>

#include "spirv/module.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static uint32_t choose(uint64_t *random, size_t count)
{
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*random >> 33) % count);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    static const uint32_t extremes[] = {0, 1, 2, 3, 4, 16, 64, 0xFFFF, 0x1000000, INT32_MAX, UINT32_MAX};
    uint64_t random = seed;
    uint32_t *words = (uint32_t *)(void *)data;
    size_t word_count = size / sizeof *words, at = SPIRV_HEADER_WORDS, length = 0;
    size_t wanted = word_count > at ? at + choose(&random, word_count - at) : 0;
    while (at <= wanted && (length = words[at] >> SpvWordCountShift) != 0 && at + length <= wanted)
        at += length;
    if (length < 2 || at + length > word_count)
        return LLVMFuzzerMutate(data, size, capacity);

    uint32_t *operand = &words[at + 1 + choose(&random, length - 1)];
    size_t bytes = length * sizeof *words, before_bytes = at * sizeof *words;
    switch (choose(&random, 8)) {
    case 0: *operand = extremes[choose(&random, COUNT_OF(extremes))]; return size;
    case 1: *operand += choose(&random, 5) - 2; return size;
    case 2: *operand = words[choose(&random, word_count)]; return size;
    case 3: *operand = choose(&random, (size_t)words[3] + 1); return size;
    case 4: memmove(words + at, words + at + length, size - before_bytes - bytes); return size - bytes;
    case 5:
        if (size + bytes > capacity)
            return size;
        memmove(words + at + length, words + at, size - before_bytes);
        return size + bytes;
    default: return LLVMFuzzerMutate(data, size, capacity);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const defines[] = {"0=2", NULL};
    if (size)
        fuzz_compile(
            &(treadle_shader_desc){.path = "input.spv", .source = data, .source_size = size, .defines = defines});
    return 0;
}

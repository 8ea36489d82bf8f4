/* target.c: the table of instruction sets, and the little that depends on the processor treadle itself runs on. */
#include "cpu/target.h"

#include <string.h>

#include "base/os.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* Objects are ELF on every system, since treadle loads them itself. Widest first. */
static const cpu_target targets[] = {
    {CPU_AVX512, "avx512", "X86", "x86_64-unknown-linux-gnu", "x86-64-v4",
     "+prfchw,-prefer-256-bit,+fast-gather,+slow-incdec", 16},
    {CPU_AVX2, "avx2", "X86", "x86_64-unknown-linux-gnu", "x86-64-v3", "+fast-gather,+slow-incdec", 8},
    {CPU_SSE2, "sse2", "X86", "x86_64-unknown-linux-gnu", "x86-64", "", 4},
    {CPU_NEON, "neon", "AArch64", "aarch64-unknown-linux-gnu", "generic", "+neon,+reserve-x18", 8},
};

bool cpu_target_runs_here(const cpu_target *target)
{
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
    return target->isa == CPU_SSE2 || (target->isa == CPU_AVX2 && has_avx2) ||
           (target->isa == CPU_AVX512 && has_avx2 && has_avx512);
#elif defined(__aarch64__)
    return target->isa == CPU_NEON;
#else
    return !target;
#endif
}

const cpu_target *cpu_target_find(const char *name)
{
    for (const cpu_target *target = targets; target < targets + COUNT_OF(targets); target++) {
        if (name ? strcmp(target->name, name) == 0 : cpu_target_runs_here(target))
            return target;
    }
    return NULL;
}

#if defined(__x86_64__)
enum { TRIAL_COUNT = 7, TRIAL_LENGTH = 128 };

/* Eight words a step: by one gather, or by twenty loads, which stand for the offsets, the words and the inserts. */
__attribute__((target("avx2"))) static uint64_t time_trial(bool gathers)
{
    static const int words[8];
    uint64_t start_ns = os_time_ns();
    for (int i = 0; i < TRIAL_LENGTH; i++) {
        if (gathers)
            __asm__ volatile(
                "vpxor %%xmm0, %%xmm0, %%xmm0; vpxor %%xmm1, %%xmm1, %%xmm1; vpcmpeqd %%ymm2, %%ymm2, %%ymm2;"
                "vpgatherdd %%ymm2, (%0, %%ymm1, 4), %%ymm0"
                :
                : "r"(words)
                : "xmm0", "xmm1", "xmm2");
        else
            __asm__ volatile(".rept 20; movl (%0), %%eax; .endr" : : "r"(words) : "eax");
    }
    _mm256_zeroupper();
    return os_time_ns() - start_ns;
}
#endif

uint32_t cpu_gathered_words(const cpu_target *target)
{
    uint64_t least_ns[2] = {UINT64_MAX, UINT64_MAX};
#if defined(__x86_64__)
    for (int trial = 0; target->isa <= CPU_AVX2 && trial < 2 * TRIAL_COUNT; trial++) {
        uint64_t taken_ns = time_trial(trial % 2);
        least_ns[trial % 2] = MIN(least_ns[trial % 2], taken_ns);
    }
#endif
    /* Even where it is a little slower alone, it needs fewer registers and less of the processor's window. */
    return target->isa > CPU_AVX2 ? 0 : least_ns[1] < least_ns[0] ? 2 : least_ns[1] * 2 < least_ns[0] * 3;
}

void cpu_finish_stores(void)
{
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

/* float_mode.c: the processor's register of rounding, traps and denormals. */
#include "base/float_mode.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

uint64_t float_mode_enter(bool flushes_denormals)
{
    uint64_t old = 0;
#if defined(__x86_64__)
    enum { MASK_ALL_TRAPS = 0x1f80, FLUSH_INPUTS_AND_RESULTS = 0x8040 };
    old = _mm_getcsr();
    float_mode_restore(MASK_ALL_TRAPS | (flushes_denormals ? FLUSH_INPUTS_AND_RESULTS : 0));
#elif defined(__aarch64__)
    enum { FLUSH_TO_ZERO = 1 << 24 };
    __asm__ volatile("mrs %0, fpcr" : "=r"(old));
    float_mode_restore(flushes_denormals ? FLUSH_TO_ZERO : 0);
#endif
    return old;
}

void float_mode_restore(uint64_t mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
}

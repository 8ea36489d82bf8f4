/* fused.c: fma and fmaf, in place of MinGW's, which round twice and so would change results from Linux's.
 * Without the instruction, the product is exact in a type twice as wide. The sum is then rounded to odd there, which
 * keeps enough of what was lost for the last rounding to be right (Boldo and Melquiond's method). */
#include <math.h>
#include <stdint.h>
#include <string.h>

#define DEFINE_FUSED(name, narrow, wide, bits_type)                                                                    \
    __attribute__((target("fma"))) static narrow name##_by_instruction(narrow a, narrow b, narrow c)                   \
    {                                                                                                                  \
        __asm__(INSTRUCTION_##name " %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));                                          \
        return c;                                                                                                      \
    }                                                                                                                  \
    narrow name##_by_software(narrow a, narrow b, narrow c)                                                            \
    {                                                                                                                  \
        wide product = (wide)a * b, sum = product + c, part = sum - product;                                           \
        wide lost = (product - (sum - part)) + (c - part);                                                             \
        bits_type bits;                                                                                                \
        memcpy(&bits, &sum, sizeof bits);                                                                              \
        if ((lost < 0 || lost > 0) && !(bits & 1))                                                                     \
            bits = (lost < 0) == (sum < 0) ? bits + 1 : bits - 1;                                                      \
        memcpy(&sum, &bits, sizeof bits);                                                                              \
        return (narrow)sum;                                                                                            \
    }                                                                                                                  \
    narrow name(narrow a, narrow b, narrow c)                                                                          \
    {                                                                                                                  \
        return __builtin_cpu_supports("fma") ? name##_by_instruction(a, b, c) : name##_by_software(a, b, c);           \
    }

#define INSTRUCTION_fmaf "vfmadd231ss"
#define INSTRUCTION_fma "vfmadd231sd"
float fmaf_by_software(float a, float b, float c);
double fma_by_software(double a, double b, double c);
DEFINE_FUSED(fmaf, float, double, uint64_t)
DEFINE_FUSED(fma, double, __float128, unsigned __int128)

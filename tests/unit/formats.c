/* formats.c: texel conversions, against section 3.2 of Direct3D 11's functional specification. */
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "support/outcome.h"

static void known_texels(void **state)
{
    (void)state;
    static const struct {
        const char *format;
        double values[4];
        uint32_t bits;
    } cases[] = {
        {"rgba8", {0.5, -1, 2, NAN}, 0x00ff0080},
        {"bgra8", {1, 0.2, 0, 0.4}, 0x66ff3300},
        {"rgba8-snorm", {-2, 1, -0.5, NAN}, 0x00c07f81},
        {"rgba8-srgb", {0.5, 0.001, 1, 0.5}, 0x80ff03bc},
        {"rg8i", {-200, 200}, 0x7f80},
        {"r16ui", {70000}, 0xffff},
        {"rg16f", {1, -2}, 0xc0003c00},
        {"rg16f", {1e9, INFINITY}, 0x7c007bff},   /* a finite value stays finite */
        {"rg16f", {1.0009, 0x1p-24}, 0x00013c00}, /* toward zero; the smallest denormal */
        {"rgb10a2", {1, 0, 0.5, 1 / 3.0}, 0x600003ff},
        {"rg11b10f", {1, -1, 2}, 0x800003c0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t bits = 0;
        treadle_format_encode(treadle_format_find(cases[i].format, NULL), cases[i].values, &bits, 1);
        assert_int_equal(bits, cases[i].bits);
    }
    double seen[4];
    treadle_format_decode(TREADLE_FORMAT_RG8_SNORM, (const uint8_t[]){0x80, 0x81}, seen, 1);
    assert_true(seen[0] == -1 && seen[1] == -1);
    treadle_format_decode(TREADLE_FORMAT_RGBA8_SRGB, (const uint8_t[]){128, 10, 255, 51}, seen, 1);
    const double linear[] = {0.2158605, 0.0030353, 1, 0.2};
    for (size_t i = 0; i < 4; i++)
        assert_float_equal((float)seen[i], (float)linear[i], 1e-7f);
}

/* Whatever a shader reads from a texel, it can store and read again. */
static void every_format_keeps_its_own_values(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static uint8_t texels[COUNT * 16];
    static double first[COUNT * 4], second[COUNT * 4];
    uint64_t seed = 1;
    treadle_format format = TREADLE_FORMAT_R8;
    for (const treadle_format_info *info; (info = treadle_format_get_info(format)); format++) {
        assert_int_equal(treadle_format_find(info->name, NULL), format);
        assert_int_equal(info->bits[0] + info->bits[1] + info->bits[2] + info->bits[3], info->size_bytes * 8);
        for (size_t i = 0; i < sizeof texels; i++) {
            seed = seed * 6364136223846793005u + 1;
            texels[i] = (uint8_t)(seed >> 56);
        }
        treadle_format_decode(format, texels, first, COUNT);
        memset(texels, 0x55, sizeof texels);
        treadle_format_encode(format, first, texels, COUNT);
        treadle_format_decode(format, texels, second, COUNT);
        for (size_t i = 0; i < COUNT * info->channel_count; i++)
            assert_true(first[i] == second[i] || (isnan(first[i]) && isnan(second[i])));
    }
    assert_int_equal(format, TREADLE_FORMAT_RG11B10F + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(known_texels),
                                       cmocka_unit_test(every_format_keeps_its_own_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

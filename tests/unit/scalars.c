/* scalars.c: the scalar types against IEEE 754, the processor's own conversions, and Direct3D's rules. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"

#include <cmocka.h>

static uint64_t bits_as(treadle_value number, treadle_scalar type)
{
    return value_to_bits(treadle_value_convert(number, type));
}

static void every_half_survives_bits_and_text_and_ties_go_to_even(void **state)
{
    (void)state;
    for (uint64_t bits = 0; bits <= 0xffff; bits++) {
        treadle_value half = value_from_bits(TREADLE_SCALAR_HALF, bits);
        assert_int_equal(value_to_bits(half), bits);
        if (bits >= 0x7c00)
            continue;
        double step = ldexp(1, (int)(bits >> 10 ? bits >> 10 : 1) - 25), tie = half.real + step / 2;
        assert_true(half.real == (double)((bits & 1023) + (bits >> 10 ? 1024 : 0)) * step);
        assert_int_equal(bits_as(value_of_double(tie), TREADLE_SCALAR_HALF), bits + (bits & 1));
        assert_int_equal(bits_as(value_of_double(nextafter(tie, 0)), TREADLE_SCALAR_HALF), bits);
        assert_int_equal(bits_as(value_of_double(nextafter(tie, INFINITY)), TREADLE_SCALAR_HALF), bits + 1);
        char spelling[SCALAR_TEXT_BYTES];
        assert_in_range(value_format(half, spelling), 1, 10);
        assert_int_equal(bits_as(value_of_double(strtod(spelling, NULL)), TREADLE_SCALAR_HALF), bits);
    }
}

static void floats_round_as_the_processor_does(void **state)
{
    (void)state;
    uint64_t bits = 1;
    for (int i = 0; i < 100000; i++) {
        bits = bits * 6364136223846793005u + 1442695040888963407u;
        double real = ldexp((double)(int64_t)bits, (int)(bits >> 20 & 511) - 300);
        assert_true(treadle_value_convert(value_of_double(real), TREADLE_SCALAR_FLOAT).real == (float)real);
        assert_int_equal(value_to_bits(value_from_bits(TREADLE_SCALAR_FLOAT, bits >> 32)), bits >> 32);
    }
    uint64_t just_over_a_tie = (UINT64_C(1) << 60) + (UINT64_C(1) << 36) + 1;
    assert_true(treadle_value_convert(value_of_uint64(just_over_a_tie), TREADLE_SCALAR_FLOAT).real == 0x1.000002p60);
}

static void integers_wrap_and_floats_saturate(void **state)
{
    (void)state;
    assert_int_equal(treadle_value_convert(value_of_int64(200), TREADLE_SCALAR_INT8).integer, -56);
    assert_int_equal(bits_as(value_of_int64(-1), TREADLE_SCALAR_UINT16), 0xffff);
    assert_int_equal(bits_as(value_of_double(-300.5), TREADLE_SCALAR_INT8), 0x80);
    assert_int_equal(bits_as(value_of_double(-1.9), TREADLE_SCALAR_INT16), 0xffff);
    assert_int_equal(bits_as(value_of_double(-1.9), TREADLE_SCALAR_UINT), 0);
    assert_int_equal(bits_as(value_of_double(NAN), TREADLE_SCALAR_INT64), 0);
    assert_int_equal(bits_as(value_of_double(0x1p63), TREADLE_SCALAR_INT64), INT64_MAX);
    assert_int_equal(bits_as(value_of_double(0x1p64), TREADLE_SCALAR_UINT64), UINT64_MAX);
}

static void wide_integers_compare_exactly(void **state)
{
    (void)state;
    assert_int_equal(value_compare(value_of_uint64(UINT64_MAX), value_of_double(0x1p64)), -1);
    assert_int_equal(value_compare(value_of_int64(INT64_MAX), value_of_double(0x1p63)), -1);
    assert_int_equal(value_compare(value_of_int64(INT64_MIN + 1), value_of_double(-0x1p63)), 1);
    assert_int_equal(value_compare(value_of_int64(-1), value_of_uint64(UINT64_MAX)), -1);
    assert_int_equal(value_compare(value_of_double(-0.0), value_of_int64(0)), 0);
    assert_true(value_fits(value_of_uint64(INT64_MAX), TREADLE_SCALAR_INT64));
    assert_false(value_fits(value_of_double(0x1p63), TREADLE_SCALAR_INT64));
    assert_false(value_fits(value_of_double(NAN), TREADLE_SCALAR_INT));
    assert_false(value_fits(value_of_int64(65520), TREADLE_SCALAR_HALF));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_survives_bits_and_text_and_ties_go_to_even),
        cmocka_unit_test(floats_round_as_the_processor_does),
        cmocka_unit_test(integers_wrap_and_floats_saturate),
        cmocka_unit_test(wide_integers_compare_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* number.c: reads a number with strtod, after deciding for itself which spellings count. */
#include "data/number.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define EXACT_DIGIT_COUNT 15

static const struct {
    const char *spelling;
    treadle_value meaning;
} words[] = {
    {"nan", {TREADLE_SCALAR_DOUBLE, .real = NAN}},           {".nan", {TREADLE_SCALAR_DOUBLE, .real = NAN}},
    {"inf", {TREADLE_SCALAR_DOUBLE, .real = INFINITY}},      {".inf", {TREADLE_SCALAR_DOUBLE, .real = INFINITY}},
    {"infinity", {TREADLE_SCALAR_DOUBLE, .real = INFINITY}}, {"true", {TREADLE_SCALAR_BOOL, .natural = 1}},
    {"false", {TREADLE_SCALAR_BOOL, .natural = 0}},
};

static bool parse_word(const char *spelling, treadle_value *result)
{
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_ignoring_case(spelling, words[i].spelling)) {
            *result = words[i].meaning;
            return true;
        }
    }
    return false;
}

/* Rounding to a double and then to a float goes wrong only where the double lies halfway between two floats. */
static bool may_round_twice(double value)
{
    return (value_of_double(value).natural & 0x1fffffff) == 0x10000000 || (value != 0 && value < 0x1p-126);
}

/* Most numbers are a few digits and a point. Those digits and their power of ten are exact doubles, so one division
 * rounds correctly (Clinger's fast path), in a fraction of strtod's time. */
static bool parse_short_decimal(const char *digits, treadle_value *result)
{
    int64_t mantissa = 0, divisor = 1;
    bool has_point = false;
    for (int i = 0; digits[i]; i++) {
        if (digits[i] == '.' && !has_point) {
            has_point = true;
        } else if (text_is_digit(digits[i]) && i < EXACT_DIGIT_COUNT) {
            mantissa = mantissa * 10 + (digits[i] - '0');
            divisor *= has_point ? 10 : 1;
        } else {
            return false;
        }
    }
    *result = has_point ? value_of_double((double)mantissa / (double)divisor) : value_of_int64(mantissa);
    return true;
}

static bool parse_digits(const char *digits, bool for_float, treadle_value *result)
{
    if (parse_short_decimal(digits, result) &&
        !(for_float && scalar_is_real(result->type) && may_round_twice(result->real)))
        return true;
    char *end;
    double value = strtod(digits, &end);
    bool is_hexadecimal = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    bool is_integer = !strpbrk(digits, is_hexadecimal ? ".pP" : ".eE");
    if (*end == 'f' && !is_integer)
        end++;
    if (*end != '\0' || isinf(value))
        return false;
    if (for_float && may_round_twice(value) && !isinf(strtof(digits, NULL)))
        value = strtof(digits, NULL);
    errno = 0;
    uint64_t natural = strtoull(digits, &end, is_hexadecimal ? 16 : 10);
    /* A spreadsheet writes a whole number with a point, and a double would round a long one. */
    is_integer |= !for_float && *end == '.' && !end[1 + strspn(end + 1, "0")] &&
                  value_compare(value_of_double(value), value_of_uint64(natural)) != 0;
    *result = !is_integer || errno  ? value_of_double(value)
              : natural > INT64_MAX ? value_of_uint64(natural)
                                    : value_of_int64((int64_t)natural);
    return true;
}

bool number_parse(const char *spelling, bool for_float, treadle_value *result)
{
    static const char typographic_minus[] = "\xe2\x88\x92";
    size_t minus_bytes = spelling[0] == '-' ? 1 : strncmp(spelling, typographic_minus, 3) == 0 ? 3 : 0;
    const char *rest = spelling + (spelling[0] == '+' ? 1 : minus_bytes);

    bool has_digits = text_is_digit(rest[0]) || (rest[0] == '.' && text_is_digit(rest[1]));
    if (!(has_digits ? parse_digits(rest, for_float, result) : parse_word(rest, result)))
        return false;
    if (!minus_bytes || isnan(value_to_double(*result)))
        return true;
    /* No integer keeps the sign of -0. One just below the lowest must not round to it, and so seem to fit. */
    if (scalar_is_real(result->type) || result->natural == 0)
        *result = value_of_double(-value_to_double(*result));
    else if (result->natural > UINT64_C(1) << 63)
        *result = value_of_double(-fmax((double)result->natural, nextafter(0x1p63, INFINITY)));
    else
        *result = value_of_int64((int64_t)(0 - result->natural));
    return true;
}

double number_distance(treadle_value a, treadle_value b)
{
    int order = value_compare(a, b);
    double apart = fabs(value_to_double(a) - value_to_double(b));
    if (order == 0 || isnan(apart))
        return order ? INFINITY : 0;
    if (scalar_is_real(a.type) || scalar_is_real(b.type) || apart > 0x1p62)
        return apart > 0 ? apart : 1;
    return (double)(order > 0 ? a.natural - b.natural : b.natural - a.natural);
}

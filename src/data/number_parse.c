/* number_parse.c: reads a number with strtod, after deciding for itself which spellings count. */
#include "data/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define EXACT_DIGIT_COUNT 15

static const struct {
    const char *spelling;
    number meaning;
} words[] = {
    {"nan", {NAN, false}},           {".nan", {NAN, false}}, {"inf", {INFINITY, false}}, {".inf", {INFINITY, false}},
    {"infinity", {INFINITY, false}}, {"true", {1, true}},    {"false", {0, true}},
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool parse_word(const char *spelling, number *result)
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
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return (bits & 0x1fffffff) == 0x10000000 || (value != 0 && value < 0x1p-126);
}

/* Most numbers are a few digits and a point. Those digits and their power of ten are exact doubles, so one division
 * rounds correctly (Clinger's fast path), in a fraction of strtod's time. */
static bool parse_short_decimal(const char *digits, number *result)
{
    int64_t mantissa = 0, divisor = 1;
    bool has_point = false;
    for (int i = 0; digits[i]; i++) {
        if (digits[i] == '.' && !has_point) {
            has_point = true;
        } else if (is_digit(digits[i]) && i < EXACT_DIGIT_COUNT) {
            mantissa = mantissa * 10 + (digits[i] - '0');
            divisor *= has_point ? 10 : 1;
        } else {
            return false;
        }
    }
    *result = (number){(double)mantissa / (double)divisor, !has_point};
    return true;
}

static bool parse_digits(const char *digits, bool for_float, number *result)
{
    if (parse_short_decimal(digits, result) && !(for_float && may_round_twice(result->value)))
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
    *result = (number){value, is_integer};
    return true;
}

bool number_parse(const char *spelling, bool for_float, number *result)
{
    static const char typographic_minus[] = "\xe2\x88\x92";
    size_t minus_bytes = spelling[0] == '-' ? 1 : strncmp(spelling, typographic_minus, 3) == 0 ? 3 : 0;
    const char *rest = spelling + (spelling[0] == '+' ? 1 : minus_bytes);

    bool has_digits = is_digit(rest[0]) || (rest[0] == '.' && is_digit(rest[1]));
    if (!(has_digits ? parse_digits(rest, for_float, result) : parse_word(rest, result)))
        return false;
    if (minus_bytes && !isnan(result->value))
        result->value = -result->value;
    return true;
}

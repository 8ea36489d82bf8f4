/* number_format.cpp: shortest round-trip printing, which C++'s library has and C's lacks. */
#include <charconv>
#include <cmath>

#include "data/number.h"

size_t number_format(double value, bool is_float, char spelling[NUMBER_TEXT_BYTES])
{
    if (std::isnan(value))
        value = std::fabs(value); /* a NaN's sign differs between processors, and means nothing */
    /* Left to itself, to_chars prints 100000 as 1e+05. */
    bool is_plain = value == 0 || (std::fabs(value) >= 0.99e-4 && std::fabs(value) < (is_float ? 1e10 : 1e16));
    std::chars_format style = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    char *limit = spelling + NUMBER_TEXT_BYTES - 1;
    char *end = is_float ? std::to_chars(spelling, limit, static_cast<float>(value), style).ptr
                         : std::to_chars(spelling, limit, value, style).ptr;
    *end = '\0';
    return static_cast<size_t>(end - spelling);
}

/* scalar_format.cpp: shortest round-trip printing, which C++'s library has and C's lacks. */
#include <charconv>
#include <cmath>

#include "base/scalar.h"

/* The number of fewest digits that rounds to this half. A whole number keeps all of its own. */
static double shortest_half(double real)
{
    for (double scale = 1; std::isfinite(real); scale *= 10) {
        double near = std::round(real * scale) / scale;
        if (treadle_value_convert(value_of_double(near), TREADLE_SCALAR_HALF).real == real)
            return near;
    }
    return real;
}

static char *format_real(treadle_value number, char *spelling, char *limit)
{
    bool is_float = number.type == TREADLE_SCALAR_FLOAT;
    double real = number.type == TREADLE_SCALAR_HALF ? shortest_half(number.real) : number.real;
    if (std::isnan(real))
        real = std::fabs(real); /* a NaN's sign differs between processors, and means nothing */
    /* Left to itself, to_chars prints 100000 as 1e+05. */
    bool is_plain = real == 0 || (std::fabs(real) >= 0.99e-4 && std::fabs(real) < (is_float ? 1e10 : 1e16));
    std::chars_format style = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    return is_float ? std::to_chars(spelling, limit, static_cast<float>(real), style).ptr
                    : std::to_chars(spelling, limit, real, style).ptr;
}

size_t value_format(treadle_value number, char spelling[SCALAR_TEXT_BYTES])
{
    char *limit = spelling + SCALAR_TEXT_BYTES - 1;
    char *end = scalar_is_real(number.type)     ? format_real(number, spelling, limit)
                : scalar_is_signed(number.type) ? std::to_chars(spelling, limit, number.integer).ptr
                                                : std::to_chars(spelling, limit, number.natural).ptr;
    *end = '\0';
    return static_cast<size_t>(end - spelling);
}

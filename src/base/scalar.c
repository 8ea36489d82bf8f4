/* scalar.c: values of every scalar type, to and from bits and one another. Floats are narrowed and widened on their
 * bits, so the result is the same on every processor, and a signalling NaN stays as it is. */
#include "base/scalar.h"

#include <math.h>
#include <string.h>

#define DOUBLE_FRACTION_BITS 52
#define DOUBLE_INFINITY (UINT64_C(0x7ff) << DOUBLE_FRACTION_BITS)

const treadle_scalar_info scalar_table[SCALAR_TYPE_COUNT] = {
#define X(id, name, glsl_name, glsl_prefix, size_bytes, kind, fraction_bits)                                           \
    [TREADLE_SCALAR_##id] = {name, TREADLE_NUMBER_##kind, size_bytes, fraction_bits},
    SCALAR_TYPES(X)
#undef X
};

const treadle_scalar_info *treadle_scalar_get_info(treadle_scalar type)
{
    return (size_t)type < SCALAR_TYPE_COUNT ? &scalar_table[type] : NULL;
}

bool scalar_find(treadle_number_kind kind, uint32_t size_bytes, treadle_scalar *type)
{
    for (*type = 0; (size_t)*type < SCALAR_TYPE_COUNT; ++*type) {
        if (scalar_table[*type].kind == kind && scalar_size(*type) == size_bytes)
            return true;
    }
    *type = TREADLE_SCALAR_FLOAT;
    return false;
}

static uint64_t low_bits(uint32_t count)
{
    return UINT64_MAX >> (64 - count);
}

/* Rounds to the nearest, and a tie to the even one. */
static uint64_t shift_rounding(uint64_t bits, uint32_t count)
{
    return count > 63 ? 0 : (bits + low_bits(count) / 2 + (bits >> count & 1)) >> count;
}

static uint64_t narrow_real(uint64_t wide, uint32_t width, uint32_t fraction_width)
{
    uint64_t magnitude = wide & low_bits(63), fraction = wide & low_bits(DOUBLE_FRACTION_BITS);
    uint64_t sign = wide >> 63 << (width - 1), infinity = low_bits(width - 1) & ~low_bits(fraction_width);
    uint32_t lost = DOUBLE_FRACTION_BITS - fraction_width;
    if (magnitude > DOUBLE_INFINITY)
        return sign | infinity | (fraction >> lost ? fraction >> lost : UINT64_C(1) << (fraction_width - 1));
    int exponent = (int)(magnitude >> DOUBLE_FRACTION_BITS) - 1023 + (int)(infinity >> (fraction_width + 1));
    if (exponent < 1)
        return sign | shift_rounding(fraction | UINT64_C(1) << DOUBLE_FRACTION_BITS, lost + (uint32_t)(1 - exponent));
    uint64_t rounded = shift_rounding((uint64_t)exponent << DOUBLE_FRACTION_BITS | fraction, lost);
    return sign | (rounded < infinity ? rounded : infinity);
}

static uint64_t widen_real(uint64_t narrow, uint32_t width, uint32_t fraction_width)
{
    uint64_t top = low_bits(width - 1 - fraction_width), exponent = narrow >> fraction_width & top;
    uint64_t fraction = narrow & low_bits(fraction_width), sign = narrow >> (width - 1) << 63;
    if (!exponent)
        return sign | value_of_double(ldexp((double)fraction, 1 - (int)(top / 2 + fraction_width))).natural;
    exponent = exponent == top ? 0x7ff : exponent + 1023 - top / 2;
    return sign | exponent << DOUBLE_FRACTION_BITS | fraction << (DOUBLE_FRACTION_BITS - fraction_width);
}

uint64_t value_to_bits(treadle_value number)
{
    uint32_t width = 8 * scalar_size(number.type), fraction_width = scalar_table[number.type].fraction_bits;
    return fraction_width && width < 64 ? narrow_real(number.natural, width, fraction_width)
                                        : number.natural & low_bits(width);
}

treadle_value value_from_bits(treadle_scalar type, uint64_t bits)
{
    uint32_t width = 8 * scalar_size(type), fraction_width = scalar_table[type].fraction_bits;
    bits &= low_bits(width);
    if (fraction_width && width < 64)
        bits = widen_real(bits, width, fraction_width);
    else if (scalar_is_signed(type) && bits >> (width - 1))
        bits |= ~low_bits(width);
    return (treadle_value){.type = type, .natural = type == TREADLE_SCALAR_BOOL ? bits != 0 : bits};
}

treadle_value treadle_value_load(treadle_scalar type, const void *memory)
{
    uint64_t bits = 0;
    if (!treadle_scalar_get_info(type) || !memory)
        return (treadle_value){0};
    memcpy(&bits, memory, scalar_size(type));
    return value_from_bits(type, bits);
}

void treadle_value_store(treadle_value value, void *memory)
{
    if (treadle_scalar_get_info(value.type) && memory)
        memcpy(memory, &(uint64_t){value_to_bits(value)}, scalar_size(value.type));
}

treadle_value value_of_double(double real)
{
    return (treadle_value){.type = TREADLE_SCALAR_DOUBLE, .real = real};
}

treadle_value value_of_int64(int64_t integer)
{
    return (treadle_value){.type = TREADLE_SCALAR_INT64, .integer = integer};
}

treadle_value value_of_uint64(uint64_t natural)
{
    return (treadle_value){.type = TREADLE_SCALAR_UINT64, .natural = natural};
}

double value_to_double(treadle_value number)
{
    return scalar_is_real(number.type)     ? number.real
           : scalar_is_signed(number.type) ? (double)number.integer
                                           : (double)number.natural;
}

static uint64_t truncate_saturating(double real, treadle_scalar type)
{
    bool is_signed = scalar_is_signed(type);
    uint64_t largest = low_bits(8 * scalar_size(type) - is_signed);
    double end = (double)largest + 1; /* a power of two, whether or not `largest` was rounded */
    if (real >= end)
        return largest;
    if (real > 0)
        return (uint64_t)real;
    return !is_signed || isnan(real) ? 0 : real <= -end ? ~largest : (uint64_t)(int64_t)real;
}

treadle_value treadle_value_convert(treadle_value value, treadle_scalar type)
{
    if (!treadle_scalar_get_info(value.type) || !treadle_scalar_get_info(type))
        return (treadle_value){0};
    bool from_real = scalar_is_real(value.type);
    if (type == TREADLE_SCALAR_BOOL)
        return value_from_bits(type, value_to_double(value) != 0);
    if (!scalar_is_real(type))
        return value_from_bits(type, from_real ? truncate_saturating(value.real, type) : value.natural);
    /* By way of a double, a 64-bit integer would be rounded twice. */
    if (!from_real && type == TREADLE_SCALAR_FLOAT)
        value = value_of_double(scalar_is_signed(value.type) ? (float)value.integer : (float)value.natural);
    else if (!from_real)
        value = value_of_double(value_to_double(value));
    value.type = type;
    return value_from_bits(type, value_to_bits(value));
}

bool value_fits(treadle_value number, treadle_scalar type)
{
    treadle_value converted = treadle_value_convert(number, type);
    return scalar_is_real(type) ? isfinite(converted.real) || !isfinite(value_to_double(number))
                                : value_compare(number, converted) == 0;
}

int value_compare(treadle_value a, treadle_value b)
{
    double x = value_to_double(a), y = value_to_double(b);
    if (x != y)
        return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : x < y ? -1 : 1;
    bool is_real[] = {scalar_is_real(a.type), scalar_is_real(b.type)};
    if (is_real[0] && is_real[1])
        return 0;
    if (x == 0x1p64 && is_real[0] != is_real[1])
        return is_real[0] ? 1 : -1;
    /* They are whole and of one sign, so their bits are in their order. */
    treadle_scalar common = x < 0 ? TREADLE_SCALAR_INT64 : TREADLE_SCALAR_UINT64;
    uint64_t p = treadle_value_convert(a, common).natural, q = treadle_value_convert(b, common).natural;
    return (p > q) - (p < q);
}

treadle_type numbers_type(const char *name, treadle_scalar scalar, uint32_t count)
{
    treadle_shape shape = count > 1 ? TREADLE_SHAPE_VECTOR : TREADLE_SHAPE_SCALAR;
    return (treadle_type){name, shape, count * scalar_size(scalar), count, scalar, .rows = 1, .columns = count};
}

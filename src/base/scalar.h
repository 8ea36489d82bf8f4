/* scalar.h: the one table of scalar types, and what can be done with a treadle_value, which holds any of them exactly.
 */
#ifndef TREADLE_BASE_SCALAR_H
#define TREADLE_BASE_SCALAR_H

#include <string.h>

#include "treadle.h"

#ifdef __cplusplus
extern "C" {
#endif

/* X(id, name in HLSL, name in GLSL, GLSL's prefix for vectors, bytes in memory, kind, bits of a float's fraction) */
#define SCALAR_TYPES(X)                                                                                                \
    X(FLOAT, "float", "float", "", 4, REAL, 23)                                                                        \
    X(INT, "int", "int", "i", 4, SIGNED, 0)                                                                            \
    X(UINT, "uint", "uint", "u", 4, UNSIGNED, 0)                                                                       \
    X(BOOL, "bool", "bool", "b", 4, BOOL, 0)                                                                           \
    X(DOUBLE, "double", "double", "d", 8, REAL, 52)                                                                    \
    X(HALF, "float16_t", "float16_t", "f16", 2, REAL, 10)                                                              \
    X(INT8, "int8_t", "int8_t", "i8", 1, SIGNED, 0)                                                                    \
    X(UINT8, "uint8_t", "uint8_t", "u8", 1, UNSIGNED, 0)                                                               \
    X(INT16, "int16_t", "int16_t", "i16", 2, SIGNED, 0)                                                                \
    X(UINT16, "uint16_t", "uint16_t", "u16", 2, UNSIGNED, 0)                                                           \
    X(INT64, "int64_t", "int64_t", "i64", 8, SIGNED, 0)                                                                \
    X(UINT64, "uint64_t", "uint64_t", "u64", 8, UNSIGNED, 0)

enum { SCALAR_TYPE_COUNT = TREADLE_SCALAR_UINT64 + 1, SCALAR_TEXT_BYTES = 40 };

extern const treadle_scalar_info scalar_table[SCALAR_TYPE_COUNT];

static inline uint32_t scalar_size(treadle_scalar type)
{
    return scalar_table[type].size_bytes;
}

static inline bool scalar_is_real(treadle_scalar type)
{
    return scalar_table[type].kind == TREADLE_NUMBER_REAL;
}

static inline bool scalar_is_signed(treadle_scalar type)
{
    return scalar_table[type].kind == TREADLE_NUMBER_SIGNED;
}

/* The type of one scalar, or of a vector of them. */
treadle_type numbers_type(const char *name, treadle_scalar scalar, uint32_t count);

/* What a shader reads a format's channels as. */
static inline treadle_scalar channel_scalar(const treadle_format_info *format)
{
    bool is_signed = format->encoding == TREADLE_ENCODING_SINT, is_unsigned = format->encoding == TREADLE_ENCODING_UINT;
    return is_signed ? TREADLE_SCALAR_INT : is_unsigned ? TREADLE_SCALAR_UINT : TREADLE_SCALAR_FLOAT;
}

static inline bool format_is_integer(const treadle_format_info *format)
{
    return channel_scalar(format) != TREADLE_SCALAR_FLOAT;
}

/* 1, 2 or 3: how many of width, height and depth a texture has. */
static inline uint32_t dimension_axis_count(treadle_dimension dimension)
{
    bool is_flat = dimension == TREADLE_DIMENSION_2D || dimension == TREADLE_DIMENSION_1D_ARRAY;
    return dimension == TREADLE_DIMENSION_1D ? 1 : is_flat ? 2 : 3;
}

/* sRGB leaves alpha linear. */
static inline treadle_encoding channel_encoding(const treadle_format_info *format, uint32_t channel)
{
    return format->encoding == TREADLE_ENCODING_SRGB && channel == 3 ? TREADLE_ENCODING_UNORM : format->encoding;
}

/* Where scalar `index` of a scalar, vector or matrix lies, counting row by row. */
static inline uint32_t component_offset(const treadle_type *type, uint32_t index)
{
    uint32_t size = scalar_size(type->scalar);
    if (type->shape != TREADLE_SHAPE_MATRIX)
        return index * size;
    uint32_t row = index / type->columns, column = index % type->columns;
    return type->row_major ? row * type->stride_bytes + column * size : column * type->stride_bytes + row * size;
}

static inline float float_from_bits(uint32_t bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline uint32_t float_to_bits(float real)
{
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* False where there is no such type. */
bool scalar_find(treadle_number_kind kind, uint32_t size_bytes, treadle_scalar *type);

/* The value as it lies in memory, in the low bits, and back. A NaN keeps its payload. */
uint64_t value_to_bits(treadle_value number);
treadle_value value_from_bits(treadle_scalar type, uint64_t bits);

treadle_value value_of_double(double real);
treadle_value value_of_int64(int64_t integer);
treadle_value value_of_uint64(uint64_t natural);
/* Rounds a 64-bit integer that no double holds. */
double value_to_double(treadle_value number);
/* Whether conversion loses no more than a float's rounding: an integer type must hold the very number, and a finite
 * number must stay finite. */
bool value_fits(treadle_value number, treadle_scalar type);
/* -1, 0 or 1, exactly, whatever the two types. NaN is above every number, and equal to itself. */
int value_compare(treadle_value a, treadle_value b);
/* The shortest text that reads back as the same value of its type; a bool is 0 or 1. Returns its length. */
size_t value_format(treadle_value number, char spelling[SCALAR_TEXT_BYTES]);

#ifdef __cplusplus
}
#endif

#endif

/* format.c: the table of texel formats, and Direct3D's conversions (section 3.2 of its functional specification).
 * Conversion goes one channel at a time over a block of texels, so each inner loop is short and has no switch. */
#include <math.h>
#include <string.h>

#include "base/scalar.h"
#include "runtime/runtime.h"

enum { BLOCK_TEXELS = 256, SMALL_FLOAT_BIAS = 15 };

#define PLAIN(id, name, encoding, channels, bits)                                                                      \
    [TREADLE_FORMAT_##                                                                                                 \
        id] = {name,                                                                                                   \
               TREADLE_ENCODING_##encoding,                                                                            \
               channels,                                                                                               \
               (channels) * (bits) / 8,                                                                                \
               {bits, ((channels) > 1) * (bits), ((channels) > 2) * (bits), ((channels) > 3) * (bits)},                \
               {0, ((channels) > 1) * (bits), ((channels) > 2) * 2 * (bits), ((channels) > 3) * 3 * (bits)}}

/* The formats with one, two and four channels. */
#define FAMILY(id, name, encoding, bits)                                                                               \
    PLAIN(R##id, "r" name, encoding, 1, bits), PLAIN(RG##id, "rg" name, encoding, 2, bits),                            \
        PLAIN(RGBA##id, "rgba" name, encoding, 4, bits)

static const treadle_format_info formats[] = {
    FAMILY(8, "8", UNORM, 8),
    FAMILY(8_SNORM, "8-snorm", SNORM, 8),
    FAMILY(8UI, "8ui", UINT, 8),
    FAMILY(8I, "8i", SINT, 8),
    FAMILY(16, "16", UNORM, 16),
    FAMILY(16_SNORM, "16-snorm", SNORM, 16),
    FAMILY(16UI, "16ui", UINT, 16),
    FAMILY(16I, "16i", SINT, 16),
    FAMILY(16F, "16f", FLOAT, 16),
    FAMILY(32UI, "32ui", UINT, 32),
    FAMILY(32I, "32i", SINT, 32),
    FAMILY(32F, "32f", FLOAT, 32),
    PLAIN(RGB32UI, "rgb32ui", UINT, 3, 32),
    PLAIN(RGB32I, "rgb32i", SINT, 3, 32),
    PLAIN(RGB32F, "rgb32f", FLOAT, 3, 32),
    PLAIN(RGBA8_SRGB, "rgba8-srgb", SRGB, 4, 8),
    [TREADLE_FORMAT_BGRA8] = {"bgra8", TREADLE_ENCODING_UNORM, 4, 4, {8, 8, 8, 8}, {16, 8, 0, 24}},
    [TREADLE_FORMAT_BGRA8_SRGB] = {"bgra8-srgb", TREADLE_ENCODING_SRGB, 4, 4, {8, 8, 8, 8}, {16, 8, 0, 24}},
    [TREADLE_FORMAT_RGB10A2] = {"rgb10a2", TREADLE_ENCODING_UNORM, 4, 4, {10, 10, 10, 2}, {0, 10, 20, 30}},
    [TREADLE_FORMAT_RGB10A2UI] = {"rgb10a2ui", TREADLE_ENCODING_UINT, 4, 4, {10, 10, 10, 2}, {0, 10, 20, 30}},
    [TREADLE_FORMAT_RG11B10F] = {"rg11b10f", TREADLE_ENCODING_FLOAT, 3, 4, {11, 11, 10, 0}, {0, 11, 22, 0}},
};

const treadle_format_info *treadle_format_get_info(treadle_format format)
{
    return format != TREADLE_FORMAT_NONE && (size_t)format < COUNT_OF(formats) ? &formats[format] : NULL;
}

treadle_format treadle_format_find(const char *name, treadle_error *error)
{
    if (error ? !given(name, "format's name", error) : !name)
        return TREADLE_FORMAT_NONE;
    for (size_t i = 1; i < COUNT_OF(formats); i++) {
        if (text_equal_ignoring_case(formats[i].name, name))
            return (treadle_format)i;
    }
    if (!error)
        return TREADLE_FORMAT_NONE;
    name_search search = {.nearest.wanted = name};
    for (size_t i = 1; i < COUNT_OF(formats); i++)
        name_search_offer(&search, formats[i].name);
    name_search_finish(&search, "formats", report_error(error, KIND_USAGE, NULL, "there is no format '%s'", name));
    return TREADLE_FORMAT_NONE;
}

/* Floats of 16, 11 and 10 bits all have five of exponent, and only the first has a sign. */
static uint32_t fraction_bits(uint32_t bits)
{
    return bits == 16 ? 10 : bits - 5;
}

static float decode_small_float(uint32_t code, uint32_t bits)
{
    uint32_t width = fraction_bits(bits), exponent = code >> width & 31, fraction = code & ((1u << width) - 1);
    uint32_t wide_exponent = exponent == 31 ? 255 : exponent + 127 - SMALL_FLOAT_BIAS;
    float magnitude = exponent ? float_from_bits(wide_exponent << 23 | fraction << (23 - width))
                               : (float)fraction / (float)(1u << (SMALL_FLOAT_BIAS - 1 + width));
    return code >> 15 ? -magnitude : magnitude;
}

/* Rounds toward zero, so a finite value never becomes infinite. */
static uint32_t encode_small_float(float value, uint32_t bits)
{
    uint32_t width = fraction_bits(bits), infinity = 31u << width;
    if (isnan(value))
        return infinity | 1u << (width - 1);
    if (bits != 16 && value < 0)
        return 0;
    uint32_t sign = bits == 16 && signbit(value) ? 0x8000 : 0;
    float magnitude = fabsf(value);
    if (magnitude >= 0x1p16f)
        return sign | (isinf(value) ? infinity : infinity - 1);
    if (magnitude < 0x1p-14f)
        return sign | (uint32_t)(magnitude * (float)(1u << (SMALL_FLOAT_BIAS - 1 + width)));
    return sign | (float_to_bits(magnitude) - ((127u - SMALL_FLOAT_BIAS) << 23)) >> (23 - width);
}

/* The linear value of each code and of each point halfway between two, worked out when first needed. */
typedef struct srgb_table {
    float by_half_step[511];
} srgb_table;

static float srgb_to_linear(srgb_table *table, uint32_t half_steps)
{
    float *linear = &table->by_half_step[half_steps];
    if (*linear == 0) {
        double encoded = half_steps / 510.0;
        *linear = (float)(encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
    }
    return *linear;
}

static uint32_t linear_to_srgb(srgb_table *table, double linear)
{
    uint32_t code = 0;
    for (uint32_t step = 128; step; step /= 2)
        code += linear >= srgb_to_linear(table, 2 * (code + step) - 1) ? step : 0;
    return code;
}

/* NaN gives 0. */
static double clamp(double value, double low, double high)
{
    return value >= high ? high : value > low ? value : value <= low ? low : 0;
}

static double round_half_away(double value)
{
    return value + (value < 0 ? -0.5 : 0.5); /* the conversion to an integer then truncates */
}

#define EACH(statement)                                                                                                \
    for (size_t i = 0; i < count; i++)                                                                                 \
    statement

static void decode_channel(const treadle_format_info *format, uint32_t channel, const uint32_t *codes, double *values,
                           size_t count, srgb_table *srgb)
{
    size_t step = format->channel_count;
    uint32_t bits = format->bits[channel];
    int64_t half = INT64_C(1) << (bits - 1);
    float largest = (float)(2 * half - 1), largest_signed = (float)(half - 1);
    switch (channel_encoding(format, channel)) {
    case TREADLE_ENCODING_UNORM: EACH(values[i * step] = (float)codes[i] / largest); break;
    case TREADLE_ENCODING_SNORM:
        EACH(values[i * step] = (float)MAX((codes[i] ^ half) - half, 1 - half) / largest_signed);
        break;
    case TREADLE_ENCODING_UINT: EACH(values[i * step] = codes[i]); break;
    case TREADLE_ENCODING_SINT: EACH(values[i * step] = (double)((codes[i] ^ half) - half)); break;
    case TREADLE_ENCODING_SRGB: EACH(values[i * step] = srgb_to_linear(srgb, 2 * codes[i])); break;
    case TREADLE_ENCODING_FLOAT:
        EACH(values[i * step] = bits == 32 ? float_from_bits(codes[i]) : decode_small_float(codes[i], bits));
        break;
    }
}

static void encode_channel(const treadle_format_info *format, uint32_t channel, const double *values, uint32_t *codes,
                           size_t count, srgb_table *srgb)
{
    size_t step = format->channel_count;
    uint32_t bits = format->bits[channel];
    double half = (double)(1u << (bits - 1)), largest = 2 * half - 1;
    switch (channel_encoding(format, channel)) {
    case TREADLE_ENCODING_UNORM: EACH(codes[i] = (uint32_t)(clamp(values[i * step], 0, 1) * largest + 0.5)); break;
    case TREADLE_ENCODING_SNORM:
        EACH(codes[i] = (uint32_t)(int32_t)round_half_away(clamp(values[i * step], -1, 1) * (half - 1)));
        break;
    case TREADLE_ENCODING_UINT: EACH(codes[i] = (uint32_t)clamp(values[i * step], 0, largest)); break;
    case TREADLE_ENCODING_SINT: EACH(codes[i] = (uint32_t)(int32_t)clamp(values[i * step], -half, half - 1)); break;
    case TREADLE_ENCODING_SRGB: EACH(codes[i] = linear_to_srgb(srgb, values[i * step])); break;
    case TREADLE_ENCODING_FLOAT:
        EACH(codes[i] = bits == 32 ? float_to_bits((float)values[i * step])
                                   : encode_small_float((float)values[i * step], bits));
        break;
    }
}

static uint32_t load_word(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static void load_codes(const treadle_format_info *format, uint32_t channel, const uint8_t *texels, uint32_t *codes,
                       size_t count)
{
    size_t step = format->size_bytes;
    uint32_t bits = format->bits[channel], shift = format->bit_offset[channel];
    const uint8_t *at = texels + shift / 8;
    switch (bits) {
    case 8: EACH(codes[i] = at[i * step]); break;
    case 16: EACH(codes[i] = at[i * step] | (uint32_t)at[i * step + 1] << 8); break;
    case 32: EACH(codes[i] = load_word(at + i * step)); break;
    default: EACH(codes[i] = load_word(texels + i * step) >> shift & ((1u << bits) - 1)); break;
    }
}

static void store_codes(const treadle_format_info *format, uint32_t channel, const uint32_t *codes, uint8_t *texels,
                        size_t count)
{
    size_t step = format->size_bytes;
    uint32_t bits = format->bits[channel], shift = format->bit_offset[channel];
    uint8_t *at = texels + shift / 8;
    switch (bits) {
    case 8: EACH(at[i * step] = (uint8_t)codes[i]); break;
    case 16: EACH(memcpy(at + i * step, &(uint16_t){(uint16_t)codes[i]}, 2)); break;
    case 32: EACH(memcpy(at + i * step, &codes[i], 4)); break;
    default:
        EACH(memcpy(texels + i * step, &(uint32_t){(channel ? load_word(texels + i * step) : 0) | codes[i] << shift},
                    4));
        break;
    }
}

/* Either way, so only one of the two arrays is written. */
static void convert(treadle_format format, uint8_t *texels, double *values, size_t texel_count, bool encodes)
{
    const treadle_format_info *info = treadle_format_get_info(format);
    srgb_table srgb;
    if (info && info->encoding == TREADLE_ENCODING_SRGB)
        srgb = (srgb_table){0};
    for (size_t first = 0; info && first < texel_count; first += BLOCK_TEXELS) {
        size_t count = MIN(texel_count - first, (size_t)BLOCK_TEXELS);
        for (uint32_t channel = 0; channel < info->channel_count; channel++) {
            uint32_t codes[BLOCK_TEXELS];
            if (encodes) {
                encode_channel(info, channel, values + first * info->channel_count + channel, codes, count, &srgb);
                store_codes(info, channel, codes, texels + first * info->size_bytes, count);
            } else {
                load_codes(info, channel, texels + first * info->size_bytes, codes, count);
                decode_channel(info, channel, codes, values + first * info->channel_count + channel, count, &srgb);
            }
        }
    }
}

void treadle_format_decode(treadle_format format, const void *texels, double *values, size_t texel_count)
{
    convert(format, (uint8_t *)texels, values, texel_count, false);
}

void treadle_format_encode(treadle_format format, const double *values, void *texels, size_t texel_count)
{
    convert(format, texels, (double *)values, texel_count, true);
}

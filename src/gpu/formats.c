/* formats.c: moving texels between a texture's format and the one that a GPU keeps it in. */
#include "gpu/formats.h"

#include <string.h>

#include "base/scalar.h"

treadle_format gpu_stored_format(treadle_format format)
{
    switch (format) {
    case TREADLE_FORMAT_BGRA8: return TREADLE_FORMAT_RGBA8;
    case TREADLE_FORMAT_BGRA8_SRGB: return TREADLE_FORMAT_RGBA8_SRGB;
    case TREADLE_FORMAT_RGB32UI: return TREADLE_FORMAT_RGBA32UI;
    case TREADLE_FORMAT_RGB32I: return TREADLE_FORMAT_RGBA32I;
    case TREADLE_FORMAT_RGB32F: return TREADLE_FORMAT_RGBA32F;
    default: return format;
    }
}

/* Every channel here is whole bytes. One that the source lacks is alpha, and becomes 1. */
static void convert(treadle_format to_format, uint8_t *to, treadle_format from_format, const uint8_t *from,
                    size_t count)
{
    const treadle_format_info *out = treadle_format_get_info(to_format), *in = treadle_format_get_info(from_format);
    if (to_format == from_format) {
        memcpy(to, from, count * in->size_bytes);
        return;
    }
    uint8_t blank[16];
    treadle_format_encode(to_format, (const double[]){0, 0, 0, 1}, blank, 1);
    for (size_t i = 0; i < count; i++, to += out->size_bytes, from += in->size_bytes) {
        memcpy(to, blank, out->size_bytes);
        for (uint32_t c = 0; c < in->channel_count && c < out->channel_count; c++)
            memcpy(to + out->bit_offset[c] / 8, from + in->bit_offset[c] / 8, in->bits[c] / 8U);
    }
}

void gpu_store_texels(treadle_format format, void *stored, const void *texels, size_t texel_count)
{
    convert(gpu_stored_format(format), stored, format, texels, texel_count);
}

void gpu_load_texels(treadle_format format, void *texels, const void *stored, size_t texel_count)
{
    convert(format, texels, gpu_stored_format(format), stored, texel_count);
}

bool gpu_format_is_integer(treadle_format format)
{
    return format_is_integer(treadle_format_get_info(format));
}

bool gpu_format_is_widened(treadle_format format)
{
    return treadle_format_get_info(gpu_stored_format(format))->size_bytes !=
           treadle_format_get_info(format)->size_bytes;
}

void gpu_clear_words(const treadle_draw_desc *draw, uint32_t words[4])
{
    treadle_format format = treadle_texture_get_desc(draw->target)->format;
    memcpy(words, draw->clear_color, sizeof draw->clear_color);
    if (!gpu_format_is_integer(format))
        return;
    /* Through the format and back, which clamps. */
    double values[4] = {draw->clear_color[0], draw->clear_color[1], draw->clear_color[2], draw->clear_color[3]};
    uint8_t texel[16];
    treadle_format_encode(format, values, texel, 1);
    treadle_format_decode(format, texel, values, 1);
    for (uint32_t i = 0; i < 4; i++)
        words[i] = i < treadle_format_get_info(format)->channel_count ? (uint32_t)(int64_t)values[i] : 1;
}

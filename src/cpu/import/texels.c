/* texels.c: converts between a texel's words and its channels, by section 3.2 of Direct3D's functional specification.
 */
#include "cpu/import/texels.h"

#include <math.h>

#include "cpu/import/maths.h"

static uint32_t largest_code(uint32_t bits)
{
    return UINT32_MAX >> (32 - bits);
}

/* ---- Decoding ---- */

static ir_node *decode_srgb(importer *im, ir_node *code)
{
    enum { CODES = 256 };
    if (!im->srgb_table) {
        float *linear = ARENA_ARRAY(im->memory, float, CODES);
        for (int i = 0; i < CODES; i++) {
            double encoded = i / 255.0;
            linear[i] = (float)(encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
        }
        const uint32_t *data = arena_copy(im->memory, linear, CODES * sizeof *linear);
        im->srgb_table = ir_memory_create(
            im->b.kernel, &(ir_memory){.space = IR_SPACE_TABLE, .stride_bytes = 4, .count = CODES, .data = data});
    }
    import_pointer entry = import_point_at(im, im->srgb_table, NULL);
    entry.index = code;
    return as_real(im, import_access_word(im, IR_LOAD, &entry, NULL, NULL));
}

/* A UNORM code is left where it lies in its word, if that keeps it clear of the sign, and scaled down later. */
static uint32_t unshifted_bits(const treadle_format_info *format, uint32_t channel)
{
    uint32_t shift = format->bit_offset[channel] % 32;
    return channel_encoding(format, channel) == TREADLE_ENCODING_UNORM && shift + format->bits[channel] < 32 ? shift
                                                                                                             : 0;
}

static ir_node *unsigned_code(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel)
{
    uint32_t shift = format->bit_offset[channel] % 32, bits = format->bits[channel],
             kept = unshifted_bits(format, channel);
    ir_node *code = with_integer(im, IR_USHR, words[format->bit_offset[channel] / 32], shift - kept);
    return shift + bits == 32 ? code : with_integer(im, IR_AND, code, largest_code(bits) << kept);
}

static ir_node *signed_code(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel)
{
    uint32_t shift = format->bit_offset[channel] % 32, bits = format->bits[channel];
    ir_node *top = with_integer(im, IR_SHL, words[format->bit_offset[channel] / 32], 32 - shift - bits);
    return with_integer(im, IR_SSHR, top, 32 - bits);
}

ir_node *texel_unpack(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel)
{
    if (channel >= format->channel_count)
        return format_is_integer(format) ? integer(im, channel == 3) : real(im, channel == 3);
    uint32_t bits = format->bits[channel];
    switch (channel_encoding(format, channel)) {
    case TREADLE_ENCODING_UINT: return unsigned_code(im, format, words, channel);
    case TREADLE_ENCODING_SINT: return signed_code(im, format, words, channel);
    case TREADLE_ENCODING_SRGB: return decode_srgb(im, unsigned_code(im, format, words, channel));
    case TREADLE_ENCODING_UNORM: return convert(im, IR_S_TO_F, IR_F32, unsigned_code(im, format, words, channel));
    case TREADLE_ENCODING_SNORM: {
        ir_node *code = with_integer(im, IR_SMAX, signed_code(im, format, words, channel), 0 - largest_code(bits - 1));
        return convert(im, IR_S_TO_F, IR_F32, code);
    }
    case TREADLE_ENCODING_FLOAT: break;
    }
    ir_node *code = unsigned_code(im, format, words, channel);
    if (bits == 32)
        return as_real(im, code);
    return unary(im, IR_HALF_TO_F, bits == 16 ? code : with_integer(im, IR_SHL, code, 15 - bits));
}

ir_node *texel_scale(importer *im, const treadle_format_info *format, ir_node *unpacked, uint32_t channel)
{
    treadle_encoding encoding = channel_encoding(format, channel);
    if (channel >= format->channel_count || (encoding != TREADLE_ENCODING_UNORM && encoding != TREADLE_ENCODING_SNORM))
        return unpacked;
    uint32_t largest = largest_code(format->bits[channel]) >> (encoding == TREADLE_ENCODING_SNORM);
    return maths_divide_by(im, unpacked, largest << unshifted_bits(format, channel));
}

ir_node *texel_decode(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel)
{
    return texel_scale(im, format, texel_unpack(im, format, words, channel), channel);
}

/* ---- Encoding ---- */

static ir_node *encode_unorm(importer *im, ir_node *x, uint32_t bits)
{
    return unary(im, IR_F_TO_S_IN_RANGE,
                 fused(im, clamp_real(im, x, 0, 1), real(im, largest_code(bits)), real(im, 0.5)));
}

static ir_node *encode_snorm(importer *im, ir_node *x, uint32_t bits)
{
    ir_node *limited = choose(im, binary(im, IR_FEQ, x, x), clamp_real(im, x, -1, 1), real(im, 0));
    ir_node *half = choose(im, with_real(im, IR_FLT, x, 0), real(im, -0.5), real(im, 0.5));
    ir_node *code = unary(im, IR_F_TO_S_IN_RANGE, fused(im, limited, real(im, largest_code(bits - 1)), half));
    return with_integer(im, IR_AND, code, largest_code(bits));
}

static ir_node *encode_srgb(importer *im, ir_node *x)
{
    x = clamp_real(im, x, 0, 1);
    ir_node *curved = fused(im, maths_pow(im, x, real(im, 1 / 2.4)), real(im, 1.055), real(im, -0.055));
    return encode_unorm(im, choose(im, with_real(im, IR_FLE, x, 0.0031308), with_real(im, IR_FMUL, x, 12.92), curved),
                        8);
}

static ir_node *encode_channel(importer *im, treadle_encoding encoding, uint32_t bits, ir_node *x)
{
    if (bits == 32)
        return x->type == IR_F32 ? as_bits(im, x) : x;
    switch (encoding) {
    case TREADLE_ENCODING_UNORM: return encode_unorm(im, x, bits);
    case TREADLE_ENCODING_SNORM: return encode_snorm(im, x, bits);
    case TREADLE_ENCODING_SRGB: return encode_srgb(im, x);
    case TREADLE_ENCODING_FLOAT: return maths_to_small_float(im, x, bits);
    case TREADLE_ENCODING_UINT: return with_integer(im, IR_UMIN, x, largest_code(bits));
    case TREADLE_ENCODING_SINT: break;
    }
    x = with_integer(im, IR_SMIN, with_integer(im, IR_SMAX, x, ~largest_code(bits - 1)), largest_code(bits - 1));
    return with_integer(im, IR_AND, x, largest_code(bits));
}

void texel_encode(importer *im, const treadle_format_info *format, ir_node *const *channels, ir_node **words)
{
    for (uint32_t i = 0; i < texel_word_count(format); i++)
        words[i] = integer(im, 0);
    for (uint32_t i = 0; i < format->channel_count; i++) {
        ir_node *code = encode_channel(im, channel_encoding(format, i), format->bits[i], channels[i]);
        ir_node **target = &words[format->bit_offset[i] / 32];
        *target = binary(im, IR_OR, *target, with_integer(im, IR_SHL, code, format->bit_offset[i] % 32));
    }
}

/* compressed.c: BC4 to BC7, for which the distributions have no library. The tables are those of the Khronos Data
 * Format Specification. */
#include "data/compressed.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"

/* clang-format off */
/* For each way of dividing a block in two or three: each texel's subset, and the texels whose top index bit is 0. */
static const uint16_t halves[64] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8, 0xff00,
    0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c,
    0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8,
    0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c,
    0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
static const uint32_t thirds[64] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};
static const char *const anchors[] = {"fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f",
                                      "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33",
                                      "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8"};

/* BC6H's modes by their first bits. A field is a channel, an end point from w to z, its last bit and its first. */
static const char *const half_modes[32] = {
    [0] = "gy44 by44 bz44 rw90 gw90 bw90 rx40 gz44 gy30 gx40 bz00 gz30 bx40 bz11 by30 ry40 bz22 rz40 bz33 ",
    [1] = "gy55 gz54 rw60 bz10 by44 gw60 by55 bz22 gy44 bw60 bz33 bz45 rx50 gy30 gx50 gz30 bx50 by30 ry50 rz50 ",
    [2] = "rw90 gw90 bw90 rx40 rwaa gy30 gx30 gwaa bz00 gz30 bx30 bwaa bz11 by30 ry40 bz22 rz40 bz33 ",
    [6] = "rw90 gw90 bw90 rx30 rwaa gz44 gy30 gx40 gwaa gz30 bx30 bwaa bz11 by30 ry30 bz00 bz22 rz30 gy44 bz33 ",
    [10] = "rw90 gw90 bw90 rx30 rwaa by44 gy30 gx30 gwaa bz00 gz30 bx40 bwaa by30 ry30 bz21 rz30 bz34 ",
    [14] = "rw80 by44 gw80 gy44 bw80 bz44 rx40 gz44 gy30 gx40 bz00 gz30 bx40 bz11 by30 ry40 bz22 rz40 bz33 ",
    [18] = "rw70 gz44 by44 gw70 bz22 gy44 bw70 bz43 rx50 gy30 gx40 bz00 gz30 bx40 bz11 by30 ry50 rz50 ",
    [22] = "rw70 bz00 by44 gw70 gy45 bw70 gz55 bz44 rx40 gz44 gy30 gx50 gz30 bx40 bz11 by30 ry40 bz22 rz40 bz33 ",
    [26] = "rw70 bz11 by44 gw70 by55 gy44 bw70 bz45 rx40 gz44 gy30 gx40 bz00 gz30 bx50 by30 ry40 bz22 rz40 bz33 ",
    [30] = "rw50 gz44 bz10 by44 gw50 gy55 by55 bz22 gy44 bw50 gz55 bz33 bz45 rx50 gy30 gx50 gz30 bx50 by30 ry50 rz50 ",
    [3] = "rw90 gw90 bw90 rx90 gx90 bx90 ",
    [7] = "rw90 gw90 bw90 rx80 rwaa gx80 gwaa bx80 bwaa ",
    [11] = "rw90 gw90 bw90 rx70 rwab gx70 gwab bx70 bwab ",
    [15] = "rw90 gw90 bw90 rx30 rwaf gx30 gwaf bx30 bwaf "};

/* BC7's modes. All but the first are counts of bits. */
static const struct byte_mode {
    uint8_t subsets, partition, rotation, selector, colour, alpha, own_low, shared_low, index, second_index;
} byte_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0}};
/* clang-format on */

typedef struct bit_reader {
    const uint8_t *bytes;
    uint32_t position;
} bit_reader;

static int take(bit_reader *bits, int count)
{
    int value = 0;
    for (int i = 0; i < count; i++, bits->position++)
        value |= (bits->bytes[bits->position / 8] >> bits->position % 8 & 1) << i;
    return value;
}

static int digit(char hexadecimal)
{
    return hexadecimal - (hexadecimal >= 'a' ? 'a' - 10 : '0');
}

static int subset_of(int subset_count, int partition, int texel)
{
    return subset_count == 3 ? (int)(thirds[partition] >> 2 * texel & 3)
                             : subset_count == 2 && halves[partition] >> texel & 1;
}

/* Each texel's place between its end points, from 0 to 64. */
static void take_weights(bit_reader *bits, int index_bits, int subset_count, int partition, int weights[16])
{
    int largest = (1 << index_bits) - 1;
    for (int texel = 0; texel < 16; texel++) {
        int subset = subset_of(subset_count, partition, texel);
        int anchor = subset ? digit(anchors[subset_count + subset - 3][partition]) : 0;
        weights[texel] = (take(bits, index_bits - (texel == anchor)) * 64 + largest / 2) / largest;
    }
}

static int blend(int from, int to, int weight)
{
    return (from * (64 - weight) + to * weight + 32) >> 6;
}

static void decompress_channel(const uint8_t *block, bool is_signed, uint8_t *texels, uint32_t stride)
{
    int first = is_signed ? (int8_t)block[0] : block[0], last = is_signed ? (int8_t)block[1] : block[1];
    int steps = first > last ? 7 : 5;
    double from = MAX(first, -127), to = MAX(last, -127), lowest = is_signed ? -127 : 0;
    bit_reader bits = {block, 16};
    for (uint32_t texel = 0; texel < 16; texel++) {
        int index = take(&bits, 3), step = index == 1 ? steps : MAX(index - 1, 0);
        double value =
            index > steps ? (index == 6 ? lowest : 255 - 128 * is_signed) : from + (to - from) * step / steps;
        texels[texel * stride] = (uint8_t)lround(value);
    }
}

static int extend_sign(int value, int width)
{
    return (value & ((1 << (width - 1)) - 1)) - (value & 1 << (width - 1));
}

static int widen_half(int value, int width, bool is_signed)
{
    int magnitude = value < 0 ? -value : value, magnitude_bits = width - is_signed;
    if (width == 16 || value == 0)
        return value;
    int widened = magnitude >= (1 << magnitude_bits) - 1 ? 0xffff >> is_signed
                                                         : ((magnitude << 16) + 0x8000) >> is_signed >> magnitude_bits;
    return value < 0 ? -widened : widened;
}

static void decompress_halves(const uint8_t *block, bool is_signed, uint8_t *texels)
{
    bit_reader bits = {block, 0};
    int mode = take(&bits, block[0] & 2 ? 5 : 2), subset_count = mode % 4 == 3 ? 1 : 2;
    int ends[3][4] = {0}, widths[3][4] = {0}, weights[16] = {0};
    for (const char *field = half_modes[mode]; field && *field; field += 5) {
        int channel = field[0] == 'r' ? 0 : field[0] == 'g' ? 1 : 2, end = field[1] - 'w';
        int first = digit(field[3]), last = digit(field[2]), step = last < first ? -1 : 1;
        for (int bit = first; bit != last + step; bit += step)
            ends[channel][end] |= take(&bits, 1) << bit;
        widths[channel][end] = MAX(widths[channel][end], MAX(first, last) + 1);
    }
    int partition = take(&bits, subset_count == 2 ? 5 : 0), width = widths[0][0];
    take_weights(&bits, 5 - subset_count, subset_count, partition, weights);
    for (int channel = 0; width && channel < 3; channel++) {
        for (int end = 2 * subset_count - 1; end >= 0; end--) {
            int value = ends[channel][end];
            if (widths[channel][end] < width) /* a difference from the first */
                value = (ends[channel][0] + extend_sign(value, widths[channel][end])) & ((1 << width) - 1);
            ends[channel][end] = widen_half(is_signed ? extend_sign(value, width) : value, width, is_signed);
        }
    }
    for (int texel = 0; texel < 16; texel++) {
        uint16_t colour[4] = {[3] = 0x3c00};
        for (int channel = 0; channel < 3; channel++) {
            const int *pair = &ends[channel][2 * subset_of(subset_count, partition, texel)];
            int value = blend(pair[0], pair[1], weights[texel]);
            colour[channel] = (uint16_t)(value < 0 ? 0x8000 | (-value * 31 >> 5) : value * 31 >> (6 - is_signed));
        }
        memcpy(texels + texel * 8, colour, sizeof colour);
    }
}

static void decompress_bytes(const uint8_t *block, uint8_t *texels)
{
    memset(texels, 0, 64);
    if (!block[0])
        return;
    bit_reader bits = {block, (uint32_t)__builtin_ctz(block[0]) + 1};
    const struct byte_mode *mode = &byte_modes[bits.position - 1];
    int partition = take(&bits, mode->partition), rotation = take(&bits, mode->rotation),
        selector = take(&bits, mode->selector);
    int ends[4][6] = {0}, weights[2][16], low_bits = mode->own_low + mode->shared_low, low = 0;
    for (int channel = 0; channel < 4; channel++)
        for (int end = 0; end < 2 * mode->subsets; end++)
            ends[channel][end] = take(&bits, channel < 3 ? mode->colour : mode->alpha);
    for (int end = 0; end < 2 * mode->subsets; end++) {
        low = mode->shared_low && end % 2 ? low : take(&bits, low_bits);
        for (int channel = 0; channel < 4; channel++) {
            int width = (channel < 3 ? mode->colour : mode->alpha) + low_bits;
            int value = (ends[channel][end] << low_bits | low) << (8 - width);
            ends[channel][end] = width > 1 ? value | value >> width : 255;
        }
    }
    take_weights(&bits, mode->index, mode->subsets, partition, weights[0]);
    if (mode->second_index)
        take_weights(&bits, mode->second_index, 1, 0, weights[1]);
    for (int texel = 0; texel < 16; texel++) {
        for (int channel = 0; channel < 4; channel++) {
            const int *pair = &ends[channel][2 * subset_of(mode->subsets, partition, texel)];
            int place = !rotation ? channel : channel == 3 ? rotation - 1 : channel == rotation - 1 ? 3 : channel;
            texels[texel * 4 + place] =
                (uint8_t)blend(pair[0], pair[1], weights[mode->second_index && (channel == 3) != selector][texel]);
        }
    }
}

static void decompress_block(compression kind, const uint8_t *block, uint8_t *texels)
{
    if (kind.number <= 3)
        squish_decompress_block(kind.number, block, texels);
    else if (kind.number == 6)
        decompress_halves(block, kind.is_signed, texels);
    else if (kind.number == 7)
        decompress_bytes(block, texels);
    else
        for (uint32_t channel = 0; channel < kind.number - 3; channel++)
            decompress_channel(block + 8 * channel, kind.is_signed, texels + channel, kind.number - 3);
    for (int i = 0; kind.is_opaque && i < 16; i++)
        texels[i * 4 + 3] = UINT8_MAX;
}

uint32_t compressed_block_bytes(compression kind)
{
    return kind.number == 1 || kind.number == 4 ? 8 : 16;
}

void decompress(compression kind, const uint8_t *blocks, size_t width, size_t height, size_t plane_count,
                uint8_t *texels)
{
    size_t stride = kind.number == 4 ? 1 : kind.number == 5 ? 2 : kind.number == 6 ? 8 : 4;
    for (size_t plane = 0; plane < plane_count; plane++, texels += width * height * stride) {
        for (size_t y = 0; y < height; y += 4) {
            for (size_t x = 0; x < width; x += 4, blocks += compressed_block_bytes(kind)) {
                uint8_t block[16 * 8];
                decompress_block(kind, blocks, block);
                for (size_t row = 0; row < MIN(height - y, 4); row++)
                    memcpy(texels + ((y + row) * width + x) * stride, block + row * 4 * stride,
                           MIN(width - x, 4) * stride);
            }
        }
    }
}

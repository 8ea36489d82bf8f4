/* compressed.h: Direct3D's block compression, in which a block holds 4x4 texels. */
#ifndef TREADLE_DATA_COMPRESSED_H
#define TREADLE_DATA_COMPRESSED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
/*    texels      DXGI Vulkan          BCn signed opaque */
#define COMPRESSED_FORMATS(X)                        \
    X(RGBA8,       0, BC1_RGB_UNORM,  1, false, true)  \
    X(RGBA8_SRGB,  0, BC1_RGB_SRGB,   1, false, true)  \
    X(RGBA8,      71, BC1_RGBA_UNORM, 1, false, false) \
    X(RGBA8_SRGB, 72, BC1_RGBA_SRGB,  1, false, false) \
    X(RGBA8,      74, BC2_UNORM,      2, false, false) \
    X(RGBA8_SRGB, 75, BC2_SRGB,       2, false, false) \
    X(RGBA8,      77, BC3_UNORM,      3, false, false) \
    X(RGBA8_SRGB, 78, BC3_SRGB,       3, false, false) \
    X(R8,         80, BC4_UNORM,      4, false, false) \
    X(R8_SNORM,   81, BC4_SNORM,      4, true,  false) \
    X(RG8,        83, BC5_UNORM,      5, false, false) \
    X(RG8_SNORM,  84, BC5_SNORM,      5, true,  false) \
    X(RGBA16F,    95, BC6H_UFLOAT,    6, false, false) \
    X(RGBA16F,    96, BC6H_SFLOAT,    6, true,  false) \
    X(RGBA8,      98, BC7_UNORM,      7, false, false) \
    X(RGBA8_SRGB, 99, BC7_SRGB,       7, false, false)
/* clang-format on */

enum { COMPRESSED_BLOCK_SIDE = 4 };

typedef struct compression {
    uint32_t number; /* the n of BCn, or 0 for none */
    bool is_signed, is_opaque;
} compression;

uint32_t compressed_block_bytes(compression kind);
/* Fills `plane_count` planes of tightly packed texels. Each starts with a block of its own. */
void decompress(compression kind, const uint8_t *blocks, size_t width, size_t height, size_t plane_count,
                uint8_t *texels);
/* BC1 to BC3, as rgba8, row by row. */
void squish_decompress_block(uint32_t number, const uint8_t *block, uint8_t *texels);

#ifdef __cplusplus
}
#endif

#endif

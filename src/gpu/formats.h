/* formats.h: each format's name in SPIR-V, Vulkan, OpenGL ES and Direct3D, and how the few that GPUs lack are stored.
 */
#ifndef TREADLE_GPU_FORMATS_H
#define TREADLE_GPU_FORMATS_H

#include "treadle.h"

/* X(treadle's name, SPIR-V image format, VkFormat, GL internal format, GL pixel format, GL pixel type, DXGI_FORMAT) */
#define GPU_FORMATS(X)                                                                                                 \
    X(R8, R8, R8_UNORM, R8, RED, UNSIGNED_BYTE, R8_UNORM)                                                              \
    X(RG8, Rg8, R8G8_UNORM, RG8, RG, UNSIGNED_BYTE, R8G8_UNORM)                                                        \
    X(RGBA8, Rgba8, R8G8B8A8_UNORM, RGBA8, RGBA, UNSIGNED_BYTE, R8G8B8A8_UNORM)                                        \
    X(RGBA8_SRGB, Unknown, R8G8B8A8_SRGB, SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, R8G8B8A8_UNORM_SRGB)                      \
    X(BGRA8, Unknown, B8G8R8A8_UNORM, NONE, NONE, NONE, B8G8R8A8_UNORM)                                                \
    X(BGRA8_SRGB, Unknown, B8G8R8A8_SRGB, NONE, NONE, NONE, B8G8R8A8_UNORM_SRGB)                                       \
    X(R8_SNORM, R8Snorm, R8_SNORM, R8_SNORM, RED, BYTE, R8_SNORM)                                                      \
    X(RG8_SNORM, Rg8Snorm, R8G8_SNORM, RG8_SNORM, RG, BYTE, R8G8_SNORM)                                                \
    X(RGBA8_SNORM, Rgba8Snorm, R8G8B8A8_SNORM, RGBA8_SNORM, RGBA, BYTE, R8G8B8A8_SNORM)                                \
    X(R8UI, R8ui, R8_UINT, R8UI, RED_INTEGER, UNSIGNED_BYTE, R8_UINT)                                                  \
    X(RG8UI, Rg8ui, R8G8_UINT, RG8UI, RG_INTEGER, UNSIGNED_BYTE, R8G8_UINT)                                            \
    X(RGBA8UI, Rgba8ui, R8G8B8A8_UINT, RGBA8UI, RGBA_INTEGER, UNSIGNED_BYTE, R8G8B8A8_UINT)                            \
    X(R8I, R8i, R8_SINT, R8I, RED_INTEGER, BYTE, R8_SINT)                                                              \
    X(RG8I, Rg8i, R8G8_SINT, RG8I, RG_INTEGER, BYTE, R8G8_SINT)                                                        \
    X(RGBA8I, Rgba8i, R8G8B8A8_SINT, RGBA8I, RGBA_INTEGER, BYTE, R8G8B8A8_SINT)                                        \
    X(R16, R16, R16_UNORM, R16_EXT, RED, UNSIGNED_SHORT, R16_UNORM)                                                    \
    X(RG16, Rg16, R16G16_UNORM, RG16_EXT, RG, UNSIGNED_SHORT, R16G16_UNORM)                                            \
    X(RGBA16, Rgba16, R16G16B16A16_UNORM, RGBA16_EXT, RGBA, UNSIGNED_SHORT, R16G16B16A16_UNORM)                        \
    X(R16_SNORM, R16Snorm, R16_SNORM, R16_SNORM_EXT, RED, SHORT, R16_SNORM)                                            \
    X(RG16_SNORM, Rg16Snorm, R16G16_SNORM, RG16_SNORM_EXT, RG, SHORT, R16G16_SNORM)                                    \
    X(RGBA16_SNORM, Rgba16Snorm, R16G16B16A16_SNORM, RGBA16_SNORM_EXT, RGBA, SHORT, R16G16B16A16_SNORM)                \
    X(R16UI, R16ui, R16_UINT, R16UI, RED_INTEGER, UNSIGNED_SHORT, R16_UINT)                                            \
    X(RG16UI, Rg16ui, R16G16_UINT, RG16UI, RG_INTEGER, UNSIGNED_SHORT, R16G16_UINT)                                    \
    X(RGBA16UI, Rgba16ui, R16G16B16A16_UINT, RGBA16UI, RGBA_INTEGER, UNSIGNED_SHORT, R16G16B16A16_UINT)                \
    X(R16I, R16i, R16_SINT, R16I, RED_INTEGER, SHORT, R16_SINT)                                                        \
    X(RG16I, Rg16i, R16G16_SINT, RG16I, RG_INTEGER, SHORT, R16G16_SINT)                                                \
    X(RGBA16I, Rgba16i, R16G16B16A16_SINT, RGBA16I, RGBA_INTEGER, SHORT, R16G16B16A16_SINT)                            \
    X(R16F, R16f, R16_SFLOAT, R16F, RED, HALF_FLOAT, R16_FLOAT)                                                        \
    X(RG16F, Rg16f, R16G16_SFLOAT, RG16F, RG, HALF_FLOAT, R16G16_FLOAT)                                                \
    X(RGBA16F, Rgba16f, R16G16B16A16_SFLOAT, RGBA16F, RGBA, HALF_FLOAT, R16G16B16A16_FLOAT)                            \
    X(R32UI, R32ui, R32_UINT, R32UI, RED_INTEGER, UNSIGNED_INT, R32_UINT)                                              \
    X(RG32UI, Rg32ui, R32G32_UINT, RG32UI, RG_INTEGER, UNSIGNED_INT, R32G32_UINT)                                      \
    X(RGB32UI, Unknown, R32G32B32_UINT, RGB32UI, RGB_INTEGER, UNSIGNED_INT, R32G32B32_UINT)                            \
    X(RGBA32UI, Rgba32ui, R32G32B32A32_UINT, RGBA32UI, RGBA_INTEGER, UNSIGNED_INT, R32G32B32A32_UINT)                  \
    X(R32I, R32i, R32_SINT, R32I, RED_INTEGER, INT, R32_SINT)                                                          \
    X(RG32I, Rg32i, R32G32_SINT, RG32I, RG_INTEGER, INT, R32G32_SINT)                                                  \
    X(RGB32I, Unknown, R32G32B32_SINT, RGB32I, RGB_INTEGER, INT, R32G32B32_SINT)                                       \
    X(RGBA32I, Rgba32i, R32G32B32A32_SINT, RGBA32I, RGBA_INTEGER, INT, R32G32B32A32_SINT)                              \
    X(R32F, R32f, R32_SFLOAT, R32F, RED, FLOAT, R32_FLOAT)                                                             \
    X(RG32F, Rg32f, R32G32_SFLOAT, RG32F, RG, FLOAT, R32G32_FLOAT)                                                     \
    X(RGB32F, Unknown, R32G32B32_SFLOAT, RGB32F, RGB, FLOAT, R32G32B32_FLOAT)                                          \
    X(RGBA32F, Rgba32f, R32G32B32A32_SFLOAT, RGBA32F, RGBA, FLOAT, R32G32B32A32_FLOAT)                                 \
    X(RGB10A2, Rgb10A2, A2B10G10R10_UNORM_PACK32, RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV, R10G10B10A2_UNORM)      \
    X(RGB10A2UI, Rgb10a2ui, A2B10G10R10_UINT_PACK32, RGB10_A2UI, RGBA_INTEGER, UNSIGNED_INT_2_10_10_10_REV,            \
      R10G10B10A2_UINT)                                                                                                \
    X(RG11B10F, R11fG11fB10f, B10G11R11_UFLOAT_PACK32, R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV,              \
      R11G11B10_FLOAT)

/* The format that holds a texture of this one: BGRA is kept as RGBA, and three 32-bit channels as four. */
treadle_format gpu_stored_format(treadle_format format);
/* Copy texels from the caller's format to the stored one, and back. */
void gpu_store_texels(treadle_format format, void *stored, const void *texels, size_t texel_count);
void gpu_load_texels(treadle_format format, void *texels, const void *stored, size_t texel_count);

/* Whether it is stored with an alpha channel that it does not have. */
bool gpu_format_is_widened(treadle_format format);
bool gpu_format_is_integer(treadle_format format);

/* A draw's clear colour as floats, or as the integers that its target holds. */
void gpu_clear_words(const treadle_draw_desc *draw, uint32_t words[4]);

#endif

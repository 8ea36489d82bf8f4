/* container.c: unpacks the levels of a DDS or KTX2 file. Compressed blocks become plain texels on every device. */
#include "data/codec.h"

#include <string.h>
#include <vulkan/vulkan_core.h>

/* clang-format off */
#define FORMAT(texels, number, name) .format = TREADLE_FORMAT_##texels, .dxgi = (number), .vulkan = VK_FORMAT_##name
#define PLAIN(texels, number, name) {FORMAT(texels, number, name)}
#define BLOCKS(texels, number, name, ...) {FORMAT(texels, number, name##_BLOCK), .compression = {__VA_ARGS__}},
#define MASKED(texels, number, name, size, ...) {FORMAT(texels, number, name), .masked_bytes = (size), {__VA_ARGS__}}

static const container_format formats[] = {
    PLAIN(R8, 61, R8_UNORM),                            PLAIN(RG8, 49, R8G8_UNORM),
    PLAIN(RGBA8, 28, R8G8B8A8_UNORM),                   PLAIN(RGBA8_SRGB, 29, R8G8B8A8_SRGB),
    PLAIN(BGRA8, 87, B8G8R8A8_UNORM),                   PLAIN(BGRA8_SRGB, 91, B8G8R8A8_SRGB),
    PLAIN(R8UI, 62, R8_UINT),                           PLAIN(R8_SNORM, 63, R8_SNORM),
    PLAIN(R8I, 64, R8_SINT),                            PLAIN(R16F, 54, R16_SFLOAT),
    PLAIN(R16, 56, R16_UNORM),                          PLAIN(R16UI, 57, R16_UINT),
    PLAIN(R16_SNORM, 58, R16_SNORM),                    PLAIN(R16I, 59, R16_SINT),
    PLAIN(R32F, 41, R32_SFLOAT),                        PLAIN(R32UI, 42, R32_UINT),
    PLAIN(R32I, 43, R32_SINT),                          PLAIN(RG8UI, 50, R8G8_UINT),
    PLAIN(RG8_SNORM, 51, R8G8_SNORM),                   PLAIN(RG8I, 52, R8G8_SINT),
    PLAIN(RG16F, 34, R16G16_SFLOAT),                    PLAIN(RG16, 35, R16G16_UNORM),
    PLAIN(RG16UI, 36, R16G16_UINT),                     PLAIN(RG16_SNORM, 37, R16G16_SNORM),
    PLAIN(RG16I, 38, R16G16_SINT),                      PLAIN(RG32F, 16, R32G32_SFLOAT),
    PLAIN(RG32UI, 17, R32G32_UINT),                     PLAIN(RG32I, 18, R32G32_SINT),
    PLAIN(RGBA8UI, 30, R8G8B8A8_UINT),                  PLAIN(RGBA8_SNORM, 31, R8G8B8A8_SNORM),
    PLAIN(RGBA8I, 32, R8G8B8A8_SINT),                   PLAIN(RGBA16F, 10, R16G16B16A16_SFLOAT),
    PLAIN(RGBA16, 11, R16G16B16A16_UNORM),              PLAIN(RGBA16UI, 12, R16G16B16A16_UINT),
    PLAIN(RGBA16_SNORM, 13, R16G16B16A16_SNORM),        PLAIN(RGBA16I, 14, R16G16B16A16_SINT),
    PLAIN(RGBA32F, 2, R32G32B32A32_SFLOAT),             PLAIN(RGBA32UI, 3, R32G32B32A32_UINT),
    PLAIN(RGBA32I, 4, R32G32B32A32_SINT),               PLAIN(RGB32F, 6, R32G32B32_SFLOAT),
    PLAIN(RGB32UI, 7, R32G32B32_UINT),                  PLAIN(RGB32I, 8, R32G32B32_SINT),
    PLAIN(RGB10A2, 24, A2B10G10R10_UNORM_PACK32),       PLAIN(RGB10A2UI, 25, A2B10G10R10_UINT_PACK32),
    PLAIN(RG11B10F, 26, B10G11R11_UFLOAT_PACK32),       PLAIN(R32F, 40, D32_SFLOAT),
    PLAIN(R16, 55, D16_UNORM),

    COMPRESSED_FORMATS(BLOCKS)

    MASKED(RGBA8, 0, R8G8B8_UNORM, 3, 0xff, 0xff00, 0xff0000),
    MASKED(RGBA8_SRGB, 0, R8G8B8_SRGB, 3, 0xff, 0xff00, 0xff0000),
    MASKED(RGBA8, 88, UNDEFINED, 4, 0xff0000, 0xff00, 0xff),
    MASKED(RGBA8_SRGB, 93, UNDEFINED, 4, 0xff0000, 0xff00, 0xff),
    MASKED(RGBA8, 65, UNDEFINED, 1, 0, 0, 0, 0xff),
    MASKED(RGBA8, 85, R5G6B5_UNORM_PACK16, 2, 0xf800, 0x7e0, 0x1f),
    MASKED(RGBA8, 86, A1R5G5B5_UNORM_PACK16, 2, 0x7c00, 0x3e0, 0x1f, 0x8000),
    MASKED(RGBA8, 115, UNDEFINED, 2, 0xf00, 0xf0, 0xf, 0xf000),
};
/* clang-format on */

const container_format *container_find_format(treadle_format format, uint32_t dxgi, uint32_t vulkan)
{
    for (const container_format *row = formats; row < formats + COUNT_OF(formats); row++)
        if (format ? row->format == format : dxgi ? row->dxgi == dxgi : vulkan && row->vulkan == vulkan)
            return row;
    return NULL;
}

bool container_check(data_input *input, const container *file)
{
    const uint32_t *size = file->size;
    uint32_t longest = MAX(size[0], MAX(size[1], size[2]));
    if (!data_texel_count(size) || longest > IMAGE_SIDE_LIMIT || !file->slice_count ||
        file->slice_count > IMAGE_SIDE_LIMIT || (size[2] > 1 && file->slice_count > 1))
        report_input(input, KIND_DATA,
                     "the header says %ux%ux%u in %llu slices; treadle reads 1 to %u each way, and no array of volumes",
                     size[0], size[1], size[2], (unsigned long long)file->slice_count, IMAGE_SIDE_LIMIT);
    else if (file->level_count > 16 || !(longest >> (file->level_count - 1)))
        report_input(input, KIND_DATA, "the header says %u mip levels, too many for %ux%u", file->level_count, size[0],
                     size[1]);
    return !failed(input->error);
}

static uint32_t unit_bytes(const container_format *format)
{
    return format->compression.number ? compressed_block_bytes(format->compression)
           : format->masked_bytes     ? format->masked_bytes
                                      : treadle_format_get_info(format->format)->size_bytes;
}

uint64_t container_slice_bytes(const container *file, uint32_t level)
{
    uint64_t size_bytes = unit_bytes(&file->format);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t length = MAX(file->size[axis] >> level, 1);
        size_bytes *= file->format.compression.number && axis < 2 ? (length + 3) / 4 : length;
    }
    return size_bytes;
}

bool container_allocate(data_input *input, const container *file, data_block *pixels)
{
    /* The slices of a 1-D array are its rows. */
    int slice_axis = input->block->layout.dimension == TREADLE_DIMENSION_1D_ARRAY && file->size[1] == 1 ? 1 : 2;
    for (uint32_t level = 0; level < file->level_count; level++, pixels = pixels->lower) {
        pixels->layout =
            (data_layout){.name = input->where.file, .is_texture = true, .is_bottom_up = file->is_bottom_up};
        data_layout_set_format(input->memory, &pixels->layout, file->format.format);
        for (int axis = 0; axis < 3; axis++)
            pixels->size[axis] =
                MAX(file->size[axis] >> level, 1) * (axis == slice_axis ? (uint32_t)file->slice_count : 1);
        pixels->lower = level + 1 < file->level_count ? ARENA_NEW(input->memory, data_block) : NULL;
        if (!data_block_allocate(pixels, data_texel_count(pixels->size), input->error))
            return false;
    }
    return true;
}

static void unpack_masked(const container_format *format, const uint8_t *bytes, uint8_t *texel)
{
    uint32_t bits = 0;
    double values[4];
    memcpy(&bits, bytes, format->masked_bytes);
    for (int i = 0; i < 4; i++)
        values[i] = format->masks[i] ? (double)(bits & format->masks[i]) / format->masks[i] : i == 3;
    treadle_format_encode(format->format == TREADLE_FORMAT_RGBA8_SRGB ? TREADLE_FORMAT_RGBA8 : format->format, values,
                          texel, 1);
}

void container_unpack(const container *file, const uint8_t *bytes, const data_block *level, uint32_t slice)
{
    const container_format *format = &file->format;
    size_t count = (size_t)(level->count / file->slice_count);
    data_block part = data_block_elements(level, slice * count, count);
    size_t width = part.size[0], height = MIN(part.size[1], count / width);
    if (format->compression.number)
        decompress(format->compression, bytes, width, height, count / width / height, part.bytes);
    else if (!format->masked_bytes)
        memcpy(part.bytes, bytes, data_block_size_bytes(&part));
    else
        for (size_t i = 0; i < count; i++)
            unpack_masked(format, bytes + i * format->masked_bytes, data_block_element(&part, i));
}

container container_describe(const data_block *block)
{
    treadle_dimension dimension = block->layout.dimension;
    bool is_volume = dimension == TREADLE_DIMENSION_3D, is_rows = dimension == TREADLE_DIMENSION_1D_ARRAY;
    container file = {.format = *container_find_format(block->layout.format, 0, 0),
                      .size = {block->size[0], is_rows ? 1 : block->size[1], is_volume ? block->size[2] : 1},
                      .slice_count = is_rows     ? block->size[1]
                                     : is_volume ? 1
                                                 : block->size[2]};
    for (; block; block = block->lower)
        file.level_count++;
    return file;
}

void container_write_slice(const container *file, const data_block *level, uint32_t slice, FILE *stream)
{
    uint32_t width = level->size[0], row_count = (uint32_t)(level->count / width / file->slice_count);
    for (uint32_t row = slice * row_count; row < (slice + 1) * row_count; row++)
        fwrite(data_block_element(level, image_row_start(level, width, row)), level->layout.stride_bytes, width,
               stream);
}

/* dds.c: DirectDraw Surface files, with or without Direct3D 10's header. Each slice is followed by its mip levels. */
#include <inttypes.h>
#include <string.h>

#include "data/codec.h"

typedef struct dds_header {
    char magic[4];
    uint32_t size_bytes, flags, height, width, pitch, depth, level_count, reserved[11];
    uint32_t format_bytes, format_flags;
    char code[4];
    uint32_t bit_count, masks[4];
    uint32_t caps, more_caps, unused[3];
    uint32_t dxgi, dimension, misc_flags, layer_count, alpha_mode; /* only where `code` is DX10 */
} dds_header;

enum {
    FORMAT_HAS_ALPHA = 0x3,
    FORMAT_HAS_CODE = 0x4,
    FORMAT_IS_RGB = 0x40,
    FORMAT_IS_GREY = 0x20000,
    FORMAT_IS_SIGNED = 0x80000,
    CAPS_CUBE = 0x200,
    CAPS_FACES = 0xfc00,
    CAPS_VOLUME = 0x200000,
    MISC_CUBE = 0x4,
    DIMENSION_1D = 2,
    DIMENSION_3D = 4,
};

static const struct {
    char code[5];
    uint32_t dxgi;
} codes[] = {{"DXT1", 71}, {"DXT2", 74}, {"DXT3", 74}, {"DXT4", 77}, {"DXT5", 77}, {"ATI1", 80}, {"BC4U", 80},
             {"BC4S", 81}, {"ATI2", 83}, {"BC5U", 83}, {"BC5S", 84}, {{36}, 11},   {{110}, 13},  {{111}, 54},
             {{112}, 34},  {{113}, 10},  {{114}, 41},  {{115}, 16},  {{116}, 2}};

static bool read_masks(const dds_header *header, container_format *format)
{
    *format = (container_format){.format = TREADLE_FORMAT_RGBA8, .masked_bytes = header->bit_count / 8};
    /* Some writers give a grey image a mask that lies outside its texels. */
    uint32_t grey = header->masks[0] & 0xffff ? header->masks[0] & 0xffff : 0xff;
    for (int i = 0; i < 4; i++) {
        format->masks[i] = i == 3 ? (header->format_flags & FORMAT_HAS_ALPHA ? header->masks[3] : 0)
                           : header->format_flags & FORMAT_IS_GREY ? grey
                                                                   : header->masks[i];
        if (__builtin_popcount(format->masks[i]) > 8)
            format->format = TREADLE_FORMAT_RGBA16;
    }
    return header->format_flags & (FORMAT_HAS_ALPHA | FORMAT_IS_RGB | FORMAT_IS_GREY) &&
           !(header->format_flags & FORMAT_IS_SIGNED) && header->bit_count % 8 == 0 && format->masked_bytes - 1 < 4;
}

static bool read_format(const dds_header *header, bool is_extended, container_format *format)
{
    if (!(header->format_flags & FORMAT_HAS_CODE))
        return read_masks(header, format);
    uint32_t dxgi = is_extended ? header->dxgi : 0;
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        dxgi = memcmp(header->code, codes[i].code, 4) == 0 ? codes[i].dxgi : dxgi;
    const container_format *found = container_find_format(0, dxgi, 0), *typed = container_find_format(0, dxgi + 1, 0);
    if (!found && typed && (typed->compression.number || typed->format == TREADLE_FORMAT_RGBA8)) /* it is typeless */
        found = typed;
    if (found)
        *format = *found;
    return found != NULL;
}

void dds_file_read(data_input *input, const data_block *bytes, data_block *pixels)
{
    dds_header header = {0};
    memcpy(&header, bytes->bytes, MIN(bytes->count, sizeof header));
    bool is_extended = header.format_flags & FORMAT_HAS_CODE && memcmp(header.code, "DX10", 4) == 0;
    bool is_cube = is_extended ? header.misc_flags & MISC_CUBE : header.more_caps & CAPS_CUBE;
    bool is_volume = is_extended ? header.dimension == DIMENSION_3D : header.more_caps & CAPS_VOLUME;
    uint64_t start = is_extended ? sizeof header : offsetof(dds_header, dxgi), end = start;
    container file = {.size = {header.width, header.height, is_volume ? header.depth : 1},
                      .slice_count = (uint64_t)(is_extended ? MAX(header.layer_count, 1) : 1) * (is_cube ? 6 : 1),
                      .level_count = MAX(header.level_count, 1)};
    if (bytes->count < start || memcmp(header.magic, "DDS ", 4) != 0 || header.size_bytes != 124)
        report_input(input, KIND_DATA, "the first %" PRIu64 " bytes are no DDS header", start);
    else if (!read_format(&header, is_extended, &file.format))
        report_input(input, KIND_UNSUPPORTED, "byte %zu: treadle does not read this DDS format",
                     is_extended ? offsetof(dds_header, dxgi) : offsetof(dds_header, format_flags));
    else if (is_cube && !is_extended && (header.more_caps & CAPS_FACES) != CAPS_FACES)
        report_input(input, KIND_UNSUPPORTED, "the cube lacks some of its faces");
    if (failed(input->error) || !container_check(input, &file))
        return;
    for (uint32_t level = 0; level < file.level_count; level++)
        end += file.slice_count * container_slice_bytes(&file, level);
    if (end > bytes->count)
        report_input(input, KIND_DATA, "the image is cut off at byte %zu of %" PRIu64, bytes->count, end);
    if (failed(input->error) || !container_allocate(input, &file, pixels))
        return;
    for (uint32_t slice = 0; slice < file.slice_count; slice++) {
        uint32_t number = 0;
        for (const data_block *level = pixels; level; level = level->lower) {
            container_unpack(&file, bytes->bytes + start, level, slice);
            start += container_slice_bytes(&file, number++);
        }
    }
}

void dds_file_write(data_output *output)
{
    enum {
        HAS_SIZE_AND_FORMAT = 0x100f,
        HAS_LEVELS = 0x20000,
        HAS_DEPTH = 0x800000,
        TEXTURE = 0x1000,
        COMPLEX = 0x8,
        MIPS = 0x400000
    };
    const data_block *block = output->block;
    container file = container_describe(block);
    treadle_dimension dimension = block->layout.dimension;
    bool is_cube = dimension >= TREADLE_DIMENSION_CUBE, is_volume = dimension == TREADLE_DIMENSION_3D;
    bool is_line = dimension == TREADLE_DIMENSION_1D || dimension == TREADLE_DIMENSION_1D_ARRAY;
    const dds_header header = {.magic = {'D', 'D', 'S', ' '},
                               .size_bytes = 124,
                               .flags = HAS_SIZE_AND_FORMAT | HAS_LEVELS | (is_volume ? HAS_DEPTH : 0u),
                               .height = file.size[1],
                               .width = file.size[0],
                               .pitch = file.size[0] * block->layout.stride_bytes,
                               .depth = file.size[2],
                               .level_count = file.level_count,
                               .format_bytes = 32,
                               .format_flags = FORMAT_HAS_CODE,
                               .code = {'D', 'X', '1', '0'},
                               .caps = TEXTURE | (block->lower           ? COMPLEX | MIPS
                                                  : is_cube || is_volume ? COMPLEX
                                                                         : 0u),
                               .more_caps = is_cube     ? CAPS_CUBE | CAPS_FACES
                                            : is_volume ? CAPS_VOLUME
                                                        : 0u,
                               .dxgi = file.format.dxgi,
                               .dimension = (uint32_t)(DIMENSION_1D + !is_line + is_volume),
                               .misc_flags = is_cube ? MISC_CUBE : 0u,
                               .layer_count = (uint32_t)(file.slice_count / (is_cube ? 6 : 1))};
    fwrite(&header, sizeof header, 1, output->stream);
    for (uint32_t slice = 0; slice < file.slice_count; slice++)
        for (const data_block *level = block; level; level = level->lower)
            container_write_slice(&file, level, slice, output->stream);
}

/* exr.c: OpenEXR files, through tinyexr: the first part's top level, in scan lines or tiles. */
#include <stdlib.h>
#include <string.h>
#include <tinyexr.h>

#include "base/text.h"
#include "data/codec.h"

/* The file's channel for each of red, green, blue and alpha, or -1. A lone channel is red, whatever its name. */
static uint32_t find_channels(const EXRHeader *header, int channels[4])
{
    static const char *const names[][4] = {{"R", "G", "B", "A"}, {"Y", "", "", ""}};
    for (size_t set = 0; set < COUNT_OF(names); set++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < 4; i++) {
            channels[i] = -1;
            for (int j = header->num_channels - 1; j >= 0; j--) {
                const char *name = header->channels[j].name, *dot = strrchr(name, '.');
                if ((dot && channels[i] >= 0) || !text_equal_ignoring_case(dot ? dot + 1 : name, names[set][i]))
                    continue;
                channels[i] = j;
                count = i + 1;
            }
        }
        if (count)
            return count == 3 ? 4 : count;
    }
    channels[0] = 0;
    return header->num_channels == 1;
}

static void take_tile(const data_block *pixels, const int channels[4], const EXRTile *tile, size_t x, size_t y,
                      size_t tile_width)
{
    const data_layout *layout = &pixels->layout;
    size_t size_bytes = layout->columns->bits / 8u;
    for (size_t row = 0; row < (size_t)tile->height && y + row < pixels->size[1]; row++) {
        for (size_t column = 0; column < (size_t)tile->width && x + column < pixels->size[0]; column++) {
            uint8_t *texel = data_block_element(pixels, (y + row) * pixels->size[0] + x + column);
            for (uint32_t i = 0; i < layout->column_count; i++) {
                if (channels[i] < 0)
                    data_store(layout, &layout->columns[i], texel, value_of_int64(i == 3));
                else
                    memcpy(texel + i * size_bytes, tile->images[channels[i]] + (row * tile_width + column) * size_bytes,
                           size_bytes);
            }
        }
    }
}

static void decode(data_input *input, const data_block *file, EXRHeader *header, data_block *pixels,
                   const char **problem)
{
    int channels[4], type = -1;
    uint32_t channel_count = find_channels(header, channels);
    int64_t width = (int64_t)header->data_window.max_x - header->data_window.min_x + 1;
    int64_t height = (int64_t)header->data_window.max_y - header->data_window.min_y + 1;
    for (uint32_t i = 0; i < channel_count; i++) {
        int own = channels[i] < 0 ? type : header->pixel_types[channels[i]];
        if (type >= 0 && own != type && (own == TINYEXR_PIXELTYPE_UINT || type == TINYEXR_PIXELTYPE_UINT))
            channel_count = 0;
        type = MAX(type, own);
    }
    for (int i = 0; i < header->num_channels; i++) {
        if ((unsigned)header->pixel_types[i] > TINYEXR_PIXELTYPE_FLOAT || header->channels[i].x_sampling != 1 ||
            header->channels[i].y_sampling != 1)
            channel_count = 0;
        if (type == TINYEXR_PIXELTYPE_FLOAT && header->pixel_types[i] == TINYEXR_PIXELTYPE_HALF)
            header->requested_pixel_types[i] = type;
    }
    if (!channel_count) {
        report_input(input, KIND_UNSUPPORTED,
                     "treadle reads the channels R, G, B and A, or one alone, at full size and all real or all whole");
        return;
    }
    if (MIN(width, height) < 1 || MAX(width, height) > IMAGE_SIDE_LIMIT) {
        report_input(input, KIND_TOO_LARGE, "treadle reads images of 1 to %u each way", IMAGE_SIDE_LIMIT);
        return;
    }
    *pixels = (data_block){.layout.name = input->where.file, .size = {(uint32_t)width, (uint32_t)height, 1}};
    data_layout_set_format(
        input->memory, &pixels->layout,
        data_format_with(type == TINYEXR_PIXELTYPE_UINT ? TREADLE_ENCODING_UINT : TREADLE_ENCODING_FLOAT,
                         type == TINYEXR_PIXELTYPE_HALF ? 16 : 32, channel_count));
    EXRImage decoded;
    InitEXRImage(&decoded);
    decoded.num_channels = header->num_channels; /* or a load that fails frees none of its planes */
    if (LoadEXRImageFromMemory(&decoded, header, file->bytes, file->count, problem) != TINYEXR_SUCCESS ||
        !data_block_allocate(pixels, data_texel_count(pixels->size), input->error))
        return;
    if (decoded.images)
        take_tile(pixels, channels,
                  &(EXRTile){.width = decoded.width, .height = decoded.height, .images = decoded.images}, 0, 0,
                  (size_t)decoded.width);
    for (const EXRTile *tile = decoded.tiles; tile && tile < decoded.tiles + decoded.num_tiles; tile++)
        take_tile(pixels, channels, tile, (size_t)tile->offset_x * (size_t)header->tile_size_x,
                  (size_t)tile->offset_y * (size_t)header->tile_size_y, (size_t)header->tile_size_x);
    FreeEXRImage(&decoded);
}

/* tinyexr aborts on a type or a tiling that makes no sense. Returns where such an attribute starts, or 0. */
static size_t find_bad_attribute(const data_block *file, bool is_tiled)
{
    const char *start = (const char *)file->bytes, *end = start + file->count, *name = start + 8;
    const char *own_type = is_tiled ? "tiledimage" : "scanlineimage";
    bool has_tiles = false;
    while (name < end && *name) {
        const char *kind = memchr(name, 0, (size_t)(end - name));
        const char *size = kind ? memchr(kind + 1, 0, (size_t)(end - kind - 1)) : NULL;
        uint32_t size_bytes = 0, tile[2] = {0};
        if (!size || end - size < 5)
            return (size_t)(name - start);
        memcpy(&size_bytes, size + 1, 4);
        const char *value = size + 5;
        bool is_good = size_bytes <= (size_t)(end - value);
        if (is_good && strcmp(name, "type") == 0)
            is_good = size_bytes == strlen(own_type) && memcmp(value, own_type, size_bytes) == 0;
        if (is_good && is_tiled && strcmp(name, "tiles") == 0) {
            memcpy(tile, value, MIN(size_bytes, sizeof tile));
            is_good = has_tiles = size_bytes == 9 && (value[8] & 15) < 3 && tile[0] - 1 < IMAGE_SIDE_LIMIT &&
                                  tile[1] - 1 < IMAGE_SIDE_LIMIT;
        }
        if (!is_good)
            return (size_t)(name - start);
        name = value + size_bytes;
    }
    return has_tiles == is_tiled ? 0 : (size_t)(name - start);
}

void exr_file_read(data_input *input, const data_block *file, data_block *pixels)
{
    const char *problem = NULL;
    EXRVersion version;
    EXRHeader header;
    InitEXRHeader(&header);
    bool is_exr = ParseEXRVersionFromMemory(&version, file->bytes, file->count) == TINYEXR_SUCCESS;
    size_t bad_byte = is_exr ? find_bad_attribute(file, version.tiled) : 0;
    if (is_exr && (version.multipart || version.non_image))
        report_input(input, KIND_UNSUPPORTED, "treadle reads no deep or multi-part OpenEXR image");
    else if (bad_byte)
        report_input(input, KIND_DATA, "byte %zu: the header is damaged or cut off", bad_byte);
    else if (is_exr &&
             ParseEXRHeaderFromMemory(&header, &version, file->bytes, file->count, &problem) == TINYEXR_SUCCESS)
        decode(input, file, &header, pixels, &problem);
    if (!pixels->bytes && !failed(input->error))
        diagnostic_help(report_input(input, KIND_DATA, "the image is damaged or cannot be read: %.*s",
                                     (int)strcspn(problem ? problem : "no header", "\n"),
                                     problem ? problem : "no header"),
                        "treadle reads OpenEXR with no compression, RLE, ZIP or PIZ");
    FreeEXRErrorMessage(problem);
    FreeEXRHeader(&header);
}

void exr_file_write(data_output *output)
{
    const data_block *block = output->block;
    const data_layout *layout = &block->layout;
    bool is_whole = data_column_is_integer(layout->columns);
    int count = (int)layout->column_count, types[4], file_types[4];
    data_block planes = {.layout = {.name = output->where.file, .stride_bytes = 4}};
    if (layout->columns->type == DATA_INT || block->count > INT32_MAX / 16)
        report_error(output->error, KIND_FILE, &output->where, "OpenEXR holds no signed integers, nor over 2 GiB here");
    if (failed(output->error) || !data_block_allocate(&planes, data_block_scalar_count(block), output->error))
        return;
    EXRChannelInfo channels[4] = {0};
    unsigned char *images[4];
    uint32_t width = block->size[0], height = block->size[1] * block->size[2];
    for (int i = 0; i < count; i++) {
        const data_column *column = &layout->columns[count - 1 - i]; /* a file has them in the order of their names */
        channels[i].name[0] = "RGBA"[count - 1 - i];
        types[i] = is_whole ? TINYEXR_PIXELTYPE_UINT : TINYEXR_PIXELTYPE_FLOAT;
        file_types[i] = column->type == DATA_FLOAT && column->bits <= 16 ? TINYEXR_PIXELTYPE_HALF : types[i];
        images[i] = data_block_element(&planes, (size_t)i * block->count);
        for (size_t texel = 0; texel < block->count; texel++) {
            size_t from = image_row_start(block, width, (uint32_t)(texel / width)) + texel % width;
            treadle_value_store(data_load(layout, column, data_block_element(block, from)), images[i] + texel * 4);
        }
    }
    const EXRImage picture = {.images = images, .width = (int)width, .height = (int)height, .num_channels = count};
    const EXRHeader header = {.channels = channels,
                              .pixel_types = types,
                              .requested_pixel_types = file_types,
                              .num_channels = count,
                              .compression_type = TINYEXR_COMPRESSIONTYPE_ZIP};
    unsigned char *bytes = NULL;
    const char *problem = NULL;
    size_t size_bytes = SaveEXRImageToMemory(&picture, &header, &bytes, &problem);
    if (size_bytes)
        fwrite(bytes, 1, size_bytes, output->stream);
    else
        report_error(output->error, KIND_FILE, &output->where, "cannot write the image: %s", problem ? problem : "");
    free(bytes);
    FreeEXRErrorMessage(problem);
    data_block_release(&planes);
}

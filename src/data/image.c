/* image.c: converts between a block and the pixels that an image library reads or writes.
 * Bytes are never gamma-converted, and a texture with several slices is one tall picture. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "data/codec.h"

data_block data_without_gamma(const data_block *block)
{
    data_block plain = *block;
    plain.capacity_bytes = 0;
    if (block->layout.format == TREADLE_FORMAT_RGBA8_SRGB)
        plain.layout.format = TREADLE_FORMAT_RGBA8;
    if (block->layout.format == TREADLE_FORMAT_BGRA8_SRGB)
        plain.layout.format = TREADLE_FORMAT_BGRA8;
    return plain;
}

void data_round_to_rgbe(double rgb[3])
{
    for (int i = 0; i < 3; i++)
        rgb[i] = rgb[i] > 0 ? fmin(rgb[i], 0x1p126) : 0;
    double brightest = fmax(rgb[0], fmax(rgb[1], rgb[2]));
    int exponent;
    frexp(brightest, &exponent);
    for (int i = 0; i < 3; i++)
        rgb[i] = brightest < 1e-32 ? 0 : ldexp(floor(ldexp(rgb[i], 8 - exponent)), exponent - 8);
}

size_t image_row_start(const data_block *block, uint32_t width, uint32_t row)
{
    if (block->layout.is_texture && block->layout.is_bottom_up) {
        uint32_t height = block->size[1];
        row = row / height * height + (height - 1 - row % height);
    }
    return (size_t)row * width;
}

/* ---- Reading ---------------------------------------------------------------------------------------------------- */

bool image_allocate(data_input *input, image *picture, uint32_t width, uint32_t height, uint32_t bits)
{
    if (width == 0 || height == 0 || width > IMAGE_SIDE_LIMIT || height > IMAGE_SIDE_LIMIT) {
        report_input(input, KIND_TOO_LARGE, "the image is %ux%u; treadle reads 1 to %u each way", width, height,
                     IMAGE_SIDE_LIMIT);
        return false;
    }
    bool has_codes = data_column_is_integer(input->block->layout.columns);
    treadle_encoding encoding = bits == 32  ? TREADLE_ENCODING_FLOAT
                                : has_codes ? TREADLE_ENCODING_UINT
                                            : TREADLE_ENCODING_UNORM;
    *picture = (image){
        .pixels = {.layout.name = input->where.file, .size = {width, height, 1}}, .channel_count = 4, .bits = bits};
    data_layout_set_format(input->memory, &picture->pixels.layout, data_format_with(encoding, bits, 4));
    return data_block_allocate(&picture->pixels, (uint64_t)width * height, input->error);
}

data_block image_read_bytes(data_input *input)
{
    data_block file = {.layout = {.name = input->where.file, .stride_bytes = 1}};
    if (data_block_allocate(&file, input->size_bytes, input->error))
        input_read(input, file.bytes, file.count);
    return file;
}

static bool fit_size(data_input *input, const uint32_t size[3])
{
    data_block *block = input->block;
    const data_layout *layout = &block->layout;
    if (!layout->is_texture &&
        (layout->column_count > 4 || layout->header_bytes || layout->columns[0].type == DATA_WORD)) {
        report_input(input, KIND_DATA,
                     "an image fills a texture, or a buffer of scalars or vectors, and '%s' is neither", layout->name);
    } else if (layout->is_texture && size[2] > 1 && dimension_axis_count(layout->dimension) < 3) {
        report_input(input, KIND_DATA, "the file has %u slices or faces, but '%s' has one", size[2], layout->name);
    } else if (layout->is_texture && !block->size[0]) {
        bool is_cube = size[2] == 1 && layout->dimension >= TREADLE_DIMENSION_CUBE && size[1] % size[0] == 0;
        memcpy(block->size, is_cube ? (uint32_t[3]){size[0], size[0], size[1] / size[0]} : size, sizeof(block->size));
    } else if (layout->is_texture && (block->size[0] != size[0] || (size[2] > 1 && block->size[2] != size[2]) ||
                                      (uint64_t)block->size[1] * block->size[2] != (uint64_t)size[1] * size[2])) {
        report_input(input, KIND_DATA, "the image is %s, but '%s' is %s",
                     data_size_text(input->memory, &(data_layout){0}, size), layout->name,
                     data_size_text(input->memory, layout, block->size));
    }
    return !failed(input->error);
}

static bool convert_row(data_input *input, const data_block *to, size_t first, const double *values,
                        uint32_t channel_count, uint32_t width, uint32_t row)
{
    const data_layout *layout = &to->layout;
    for (uint32_t x = 0; x < width; x++, values += channel_count) {
        for (uint32_t i = 0; i < layout->column_count; i++) {
            treadle_value value = value_of_double(i < channel_count ? values[i] : i == 3);
            if (!data_column_holds(&layout->columns[i], value)) {
                data_report_misfit(layout, &layout->columns[i], value,
                                   arena_format(input->memory, "pixel (%u, %u)", x, row), &input->where, input->error);
                return false;
            }
            data_store(layout, &layout->columns[i], data_block_element(to, first + x), value);
        }
    }
    return true;
}

static void take_pixels(data_input *input, data_block *block, const data_block *pixels)
{
    uint32_t width = pixels->size[0];
    double *values = ARENA_ARRAY(input->memory, double, (size_t)width * 4);
    if (!data_block_allocate(block, pixels->count, input->error))
        return;

    data_block plain = data_without_gamma(block), source = data_without_gamma(pixels);
    uint32_t channel_count = source.layout.column_count;
    /* Bytes that have no sign are an integer texture's codes. */
    treadle_format codes = data_format_with(TREADLE_ENCODING_UINT, source.layout.columns->bits, channel_count);
    if (codes && data_column_is_integer(plain.layout.columns) &&
        source.layout.format == data_format_with(TREADLE_ENCODING_UNORM, source.layout.columns->bits, channel_count))
        source.layout.format = codes;
    for (uint32_t row = 0; row < pixels->size[1] * pixels->size[2]; row++) {
        const uint8_t *from = data_block_element(pixels, image_row_start(pixels, width, row));
        size_t first = image_row_start(block, width, row);
        if (plain.layout.format == source.layout.format && plain.layout.column_count == channel_count) {
            memcpy(data_block_element(block, first), from, (size_t)width * pixels->layout.stride_bytes);
            continue;
        }
        treadle_format_decode(source.layout.format, from, values, width);
        if (!convert_row(input, &plain, first, values, channel_count, width, row))
            return;
    }
    if (!pixels->lower || !block->layout.is_texture || memcmp(block->size, pixels->size, sizeof block->size) != 0)
        return;
    block->lower = ARENA_NEW(input->memory, data_block);
    block->lower->layout = block->layout;
    memcpy(block->lower->size, pixels->lower->size, sizeof block->size);
    take_pixels(input, block->lower, pixels->lower);
}

void image_file_read(data_input *input)
{
    /* By its first byte, since pictures from the web often have the wrong extension. */
    int first = ungetc(fgetc(input->stream), input->stream);
    image picture = {0};
    data_block *pixels = &picture.pixels;
    switch (first) {
    case 0x89: png_file_read(input, &picture); break;
    case 0xff: stb_file_read(input, DATA_FILE_JPEG, &picture); break;
    case '#': stb_file_read(input, DATA_FILE_HDR, &picture); break;
    case 'v':
    case 'D':
    case 0xab: {
        data_block file = image_read_bytes(input);
        if (!failed(input->error))
            (first == 'v' ? exr_file_read : first == 'D' ? dds_file_read : ktx_file_read)(input, &file, pixels);
        data_block_release(&file);
        break;
    }
    default: report_input(input, KIND_DATA, "this is not a PNG, JPEG, Radiance HDR, OpenEXR, DDS or KTX2 image");
    }
    if (!failed(input->error) && fit_size(input, pixels->size)) {
        data_layout *layout = &input->block->layout;
        if (input->file_picks_format &&
            data_column_is_integer(layout->columns) == data_column_is_integer(pixels->layout.columns))
            data_layout_set_format(input->memory, layout, pixels->layout.format);
        take_pixels(input, input->block, pixels);
    }
    data_block_release(pixels);
}

/* ---- Writing ---------------------------------------------------------------------------------------------------- */

static image choose_pixels(const data_layout *layout, data_file_kind kind)
{
    const data_column *first = layout->columns;
    bool is_png = kind == DATA_FILE_PNG || kind == DATA_FILE_APNG;
    bool is_deep = first->bits > 8 && first->bits <= 16 && first->type != DATA_FLOAT;
    /* Two channels are red and green, not grey and alpha. */
    uint32_t channel_count = layout->column_count == 1 ? 1 : layout->column_count == 4 && is_png ? 4 : 3;
    return (image){.channel_count = channel_count, .bits = kind == DATA_FILE_HDR ? 32 : is_png && is_deep ? 16 : 8};
}

/* Notes what does not fit, and returns what is left. */
static double clip(data_loss *loss, double value)
{
    loss->has_nan |= isnan(value);
    loss->is_clipped |= !(value >= 0 && value <= loss->limit);
    loss->lowest = value < loss->lowest ? value : loss->lowest;
    loss->highest = value > loss->highest ? value : loss->highest;
    return value > loss->limit ? loss->limit : value > 0 ? value : 0;
}

static void make_pixel(const image *picture, const data_layout *layout, const double *texel, uint8_t *pixel,
                       data_loss *loss)
{
    double values[4] = {0};
    for (uint32_t i = 0; i < MIN(layout->column_count, picture->channel_count); i++)
        values[i] = clip(loss, texel[layout->columns[i].channel]);
    if (picture->bits == 32)
        data_round_to_rgbe(values);
    double scale = data_column_is_integer(layout->columns) ? 1 : picture->bits == 16 ? UINT16_MAX : UINT8_MAX;
    loss->is_transparent &= values[3] * scale < 0.5;
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        if (picture->bits == 32)
            memcpy(pixel + i * 4, &(float){(float)values[i]}, 4);
        else if (picture->bits == 16)
            memcpy(pixel + i * 2, &(uint16_t){(uint16_t)lround(values[i] * scale)}, 2);
        else
            pixel[i] = (uint8_t)lround(values[i] * scale);
    }
}

void image_file_write(data_output *output)
{
    data_block plain = data_without_gamma(output->block);
    const data_layout *layout = &plain.layout;
    uint32_t width = plain.size[0], height = plain.size[1] * plain.size[2];
    uint32_t texel_channels = treadle_format_get_info(layout->format)->channel_count;
    double *values = ARENA_ARRAY(output->memory, double, (size_t)width * 4);

    image picture = choose_pixels(layout, output->kind);
    picture.pixels =
        (data_block){.layout = {.name = output->where.file, .stride_bytes = picture.channel_count * picture.bits / 8},
                     .size = {width, height, 1}};
    if (!data_block_allocate(&picture.pixels, plain.count, output->error))
        return;
    double largest_code = picture.bits == 16 ? UINT16_MAX : UINT8_MAX;
    output->loss = (data_loss){.lowest = INFINITY,
                               .highest = -INFINITY,
                               .limit = picture.bits == 32                        ? FLT_MAX
                                        : data_column_is_integer(layout->columns) ? largest_code
                                                                                  : 1,
                               .is_transparent = picture.channel_count == 4};
    for (uint32_t row = 0; row < height; row++) {
        treadle_format_decode(layout->format, data_block_element(&plain, image_row_start(&plain, width, row)), values,
                              width);
        for (uint32_t x = 0; x < width; x++)
            make_pixel(&picture, layout, values + x * texel_channels,
                       data_block_element(&picture.pixels, (size_t)row * width + x), &output->loss);
    }
    (output->animation               ? animation_add_frame
     : output->kind == DATA_FILE_PNG ? png_file_write
                                     : stb_file_write)(output, &picture);
    data_block_release(&picture.pixels);
}

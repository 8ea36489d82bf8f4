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

/* The index of the first texel in a row of the picture. */
static size_t row_start(const data_block *block, uint32_t width, uint32_t row)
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
        report_error(input->error, KIND_TOO_LARGE, &input->where, "the image is %ux%u; treadle reads 1 to %u each way",
                     width, height, IMAGE_SIDE_LIMIT);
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

static bool fit_size(data_input *input, const uint32_t size[3])
{
    data_block *block = input->block;
    const data_layout *layout = &block->layout;
    if (!layout->is_texture &&
        (layout->column_count > 4 || layout->header_bytes || layout->columns[0].type == DATA_WORD)) {
        report_error(input->error, KIND_DATA, &input->where,
                     "an image fills a texture, or a buffer of scalars or vectors, and '%s' is neither", layout->name);
    } else if (layout->is_texture && !block->size[0]) {
        bool is_cube = layout->dimension >= TREADLE_DIMENSION_CUBE && size[1] % size[0] == 0;
        memcpy(block->size, is_cube ? (uint32_t[3]){size[0], size[0], size[1] / size[0]} : size, sizeof(block->size));
    } else if (layout->is_texture &&
               (block->size[0] != size[0] || (uint64_t)block->size[1] * block->size[2] != size[1])) {
        report_error(input->error, KIND_DATA, &input->where, "the image is %ux%u, but '%s' is %s", size[0], size[1],
                     layout->name, data_size_text(input->memory, layout, block->size));
    }
    return !failed(input->error);
}

static bool convert_row(data_input *input, const data_block *to, size_t first, const double *values, uint32_t width,
                        uint32_t row)
{
    const data_layout *layout = &to->layout;
    for (uint32_t x = 0; x < width; x++, values += 4) {
        for (uint32_t i = 0; i < layout->column_count; i++) {
            if (!data_column_holds(&layout->columns[i], values[i])) {
                data_report_misfit(layout, &layout->columns[i], values[i],
                                   arena_format(input->memory, "pixel (%u, %u)", x, row), &input->where, input->error);
                return false;
            }
            data_store(layout, &layout->columns[i], data_block_element(to, first + x), values[i]);
        }
    }
    return true;
}

static void take_pixels(data_input *input, const data_block *pixels)
{
    data_block *block = input->block;
    uint32_t width = pixels->size[0];
    if (!fit_size(input, pixels->size))
        return;
    if (input->file_picks_format)
        data_layout_set_format(input->memory, &block->layout, pixels->layout.format);
    double *values = ARENA_ARRAY(input->memory, double, (size_t)width * 4);
    if (!data_block_allocate(block, pixels->count, input->error))
        return;

    data_block plain = data_without_gamma(block);
    for (uint32_t row = 0; row < pixels->size[1]; row++) {
        const uint8_t *from = data_block_element(pixels, (size_t)row * width);
        size_t first = row_start(block, width, row);
        if (plain.layout.format == pixels->layout.format && plain.layout.column_count == 4) {
            memcpy(data_block_element(block, first), from, (size_t)width * pixels->layout.stride_bytes);
            continue;
        }
        treadle_format_decode(pixels->layout.format, from, values, width);
        if (!convert_row(input, &plain, first, values, width, row))
            return;
    }
}

void image_file_read(data_input *input)
{
    /* By its first byte, since pictures from the web often have the wrong extension. */
    int first = ungetc(fgetc(input->stream), input->stream);
    image picture = {0};
    if (first == 0x89)
        png_file_read(input, &picture);
    else if (first == 0xff || first == '#')
        stb_file_read(input, first == '#' ? DATA_FILE_HDR : DATA_FILE_JPEG, &picture);
    else
        report_error(input->error, KIND_DATA, &input->where, "this is not a PNG, JPEG or Radiance HDR image");
    if (!failed(input->error))
        take_pixels(input, &picture.pixels);
    data_block_release(&picture.pixels);
}

/* ---- Writing ---------------------------------------------------------------------------------------------------- */

static image choose_pixels(const data_layout *layout, data_file_kind kind)
{
    const data_column *first = layout->columns;
    bool is_deep = first->bits > 8 && first->bits <= 16 && first->type != DATA_FLOAT;
    /* Two channels are red and green, not grey and alpha. */
    uint32_t channel_count = layout->column_count == 1 ? 1 : layout->column_count == 4 && kind == DATA_FILE_PNG ? 4 : 3;
    return (image){.channel_count = channel_count,
                   .bits = kind == DATA_FILE_HDR              ? 32
                           : kind == DATA_FILE_PNG && is_deep ? 16
                                                              : 8};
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
        treadle_format_decode(layout->format, data_block_element(&plain, row_start(&plain, width, row)), values, width);
        for (uint32_t x = 0; x < width; x++)
            make_pixel(&picture, layout, values + x * texel_channels,
                       data_block_element(&picture.pixels, (size_t)row * width + x), &output->loss);
    }
    (output->kind == DATA_FILE_PNG ? png_file_write : stb_file_write)(output, &picture);
    data_block_release(&picture.pixels);
}

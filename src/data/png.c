/* png.c: PNG files, through libpng. Grey and palette images are read as RGBA, and no gamma is applied. */
#include <png.h>

#include "data/codec.h"

static void stop_reading(png_struct *decoder, const char *cause)
{
    data_input *input = png_get_error_ptr(decoder);
    if (feof(input->stream))
        report_input(input, KIND_DATA, "the image is cut off");
    else
        report_input(input, KIND_DATA, "the image is damaged: %s", cause);
    png_longjmp(decoder, 1);
}

static void stop_writing(png_struct *encoder, const char *cause)
{
    data_output *output = png_get_error_ptr(encoder);
    if (!ferror(output->stream))
        report_error(output->error, KIND_FILE, &output->where, "cannot write the image: %s", cause);
    png_longjmp(encoder, 1);
}

static void ignore_warning(png_struct *coder, const char *cause)
{
    (void)coder, (void)cause;
}

static void decode(png_struct *decoder, png_info *header, data_input *input, image *picture)
{
    png_init_io(decoder, input->stream);
    png_set_user_limits(decoder, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* image_allocate has ours */
    png_set_keep_unknown_chunks(decoder, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(decoder, header);
    uint32_t height = png_get_image_height(decoder, header), bits = png_get_bit_depth(decoder, header);
    if (!image_allocate(input, picture, png_get_image_width(decoder, header), height, MAX(bits, 8u)))
        return;
    png_set_expand(decoder);
    png_set_gray_to_rgb(decoder);
    png_set_add_alpha(decoder, 0xffff, PNG_FILLER_AFTER);
    png_set_swap(decoder);
    int pass_count = png_set_interlace_handling(decoder);
    png_read_update_info(decoder, header);
    size_t row_bytes = data_block_size_bytes(&picture->pixels) / height;
    for (uint32_t row = 0; row < height * (uint32_t)pass_count; row++)
        png_read_row(decoder, (png_byte *)picture->pixels.bytes + row % height * row_bytes, NULL);
    png_read_end(decoder, NULL);
}

void png_file_read(data_input *input, image *picture)
{
    png_struct *decoder = png_create_read_struct(PNG_LIBPNG_VER_STRING, input, stop_reading, ignore_warning);
    png_info *header = png_create_info_struct(decoder);
    if (!header)
        report_out_of_memory(input->error);
    else if (!setjmp(png_jmpbuf(decoder)))
        decode(decoder, header, input, picture);
    png_destroy_read_struct(&decoder, &header, NULL);
}

static void encode(png_struct *encoder, png_info *header, data_output *output, const image *picture)
{
    uint32_t height = picture->pixels.size[1];
    int colours = picture->channel_count == 1   ? PNG_COLOR_TYPE_GRAY
                  : picture->channel_count == 3 ? PNG_COLOR_TYPE_RGB
                                                : PNG_COLOR_TYPE_RGB_ALPHA;
    png_init_io(encoder, output->stream);
    png_set_user_limits(encoder, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(encoder, header, picture->pixels.size[0], height, (int)picture->bits, colours, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(encoder, header);
    png_set_swap(encoder);
    size_t row_bytes = data_block_size_bytes(&picture->pixels) / height;
    for (uint32_t row = 0; row < height; row++)
        png_write_row(encoder, (const png_byte *)picture->pixels.bytes + row * row_bytes);
    png_write_end(encoder, NULL);
}

void png_file_write(data_output *output, const image *picture)
{
    png_struct *encoder = png_create_write_struct(PNG_LIBPNG_VER_STRING, output, stop_writing, ignore_warning);
    png_info *header = png_create_info_struct(encoder);
    if (!header)
        report_out_of_memory(output->error);
    else if (!setjmp(png_jmpbuf(encoder)))
        encode(encoder, header, output, picture);
    png_destroy_write_struct(&encoder, &header);
}

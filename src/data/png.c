/* png.c: PNG files, through libspng. Grey and palette images are read as RGBA. */
#include <spng.h>

#include "data/codec.h"

void png_file_read(data_input *input, image *picture)
{
    spng_ctx *decoder = spng_ctx_new(0);
    struct spng_ihdr header;
    int status = decoder ? spng_set_png_file(decoder, input->stream) : SPNG_EMEM;
    if (status == SPNG_OK)
        status = spng_get_ihdr(decoder, &header);
    if (status == SPNG_OK && image_allocate(input, picture, header.width, header.height, MAX(header.bit_depth, 8u)))
        status = spng_decode_image(decoder, picture->pixels.bytes, data_block_size_bytes(&picture->pixels),
                                   picture->bits == 16 ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8, SPNG_DECODE_TRNS);
    if (status == SPNG_OK && !failed(input->error))
        status = spng_decode_chunks(decoder);
    if (status == SPNG_IO_EOF)
        report_error(input->error, KIND_DATA, &input->where, "the image is cut off");
    else if (status != SPNG_OK)
        report_error(input->error, KIND_DATA, &input->where, "the image is damaged: %s", spng_strerror(status));
    spng_ctx_free(decoder);
}

void png_file_write(data_output *output, const image *picture)
{
    struct spng_ihdr header = {.width = picture->pixels.size[0],
                               .height = picture->pixels.size[1],
                               .bit_depth = (uint8_t)picture->bits,
                               .color_type = picture->channel_count == 1   ? SPNG_COLOR_TYPE_GRAYSCALE
                                             : picture->channel_count == 3 ? SPNG_COLOR_TYPE_TRUECOLOR
                                                                           : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
    int status = encoder ? spng_set_png_file(encoder, output->stream) : SPNG_EMEM;
    if (status == SPNG_OK)
        status = spng_set_ihdr(encoder, &header);
    if (status == SPNG_OK)
        status = spng_encode_image(encoder, picture->pixels.bytes, data_block_size_bytes(&picture->pixels),
                                   SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    if (status != SPNG_OK && !ferror(output->stream))
        report_error(output->error, KIND_FILE, &output->where, "cannot write the image: %s", spng_strerror(status));
    spng_ctx_free(encoder);
}

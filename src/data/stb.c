/* stb.c: JPEG and Radiance HDR files, through stb. It takes the end of a file for zeros, so we watch for that. */
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <string.h>

#include "data/codec.h"

#define JPEG_QUALITY 95

typedef struct stb_source {
    FILE *stream;
    bool is_cut_off;
    int filler_left; /* zeros would keep the HDR decoder in a row of empty runs for ever, so it gets full ones */
} stb_source;

static int read_bytes(void *context, char *bytes, int wanted)
{
    stb_source *source = context;
    int length = (int)fread(bytes, 1, (size_t)wanted, source->stream);
    /* stb fills its buffer 128 bytes at a time, and asks for less only where it needs all of it. */
    source->is_cut_off |= length == 0 || (length < wanted && wanted < 128);
    if (length == 0 && source->filler_left > 0) {
        memset(bytes, 0xff, (size_t)wanted);
        source->filler_left -= wanted;
        return wanted;
    }
    return length;
}

static void skip_bytes(void *context, int count)
{
    fseek(((stb_source *)context)->stream, count, SEEK_CUR);
}

static int is_at_end(void *context)
{
    return ((stb_source *)context)->is_cut_off;
}

void stb_file_read(data_input *input, data_file_kind kind, image *picture)
{
    const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    bool is_hdr = kind == DATA_FILE_HDR;
    stb_source source = {input->stream, false, 0};
    int width = 0, height = 0, channel_count;
    void *pixels = NULL;
    if (stbi_info_from_callbacks(&callbacks, &source, &width, &height, &channel_count) && !source.is_cut_off) {
        if (!image_allocate(input, picture, (uint32_t)width, (uint32_t)height, is_hdr ? 32 : 8))
            return;
        rewind(input->stream);
        source.filler_left = is_hdr ? 65536 : 0;
        pixels = is_hdr ? (void *)stbi_loadf_from_callbacks(&callbacks, &source, &width, &height, &channel_count, 4)
                        : (void *)stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channel_count, 4);
    }
    if (source.is_cut_off)
        report_input(input, KIND_DATA, "the image is cut off");
    else if (!pixels || (size_t)width * (size_t)height != picture->pixels.count)
        report_input(input, KIND_DATA, "the image is damaged, or of a kind that treadle cannot read");
    else
        memcpy(picture->pixels.bytes, pixels, data_block_size_bytes(&picture->pixels));
    stbi_image_free(pixels);
}

static void write_bytes(void *stream, void *bytes, int length)
{
    fwrite(bytes, 1, (size_t)length, stream);
}

void stb_file_write(data_output *output, const image *picture)
{
    const data_block *pixels = &picture->pixels;
    int width = (int)pixels->size[0], height = (int)pixels->size[1], channel_count = (int)picture->channel_count;
    bool is_written = pixels->size[0] <= IMAGE_SIDE_LIMIT && pixels->size[1] <= IMAGE_SIDE_LIMIT &&
                      pixels->count * picture->channel_count <= INT32_MAX;
    if (is_written && output->kind == DATA_FILE_HDR)
        is_written = stbi_write_hdr_to_func(write_bytes, output->stream, width, height, channel_count,
                                            (const float *)(const void *)pixels->bytes);
    else if (is_written)
        is_written = stbi_write_jpg_to_func(write_bytes, output->stream, width, height, channel_count, pixels->bytes,
                                            JPEG_QUALITY);
    if (!is_written)
        report_error(output->error, KIND_TOO_LARGE, &output->where,
                     "a picture of %dx%d is too large for this kind of file", width, height);
}

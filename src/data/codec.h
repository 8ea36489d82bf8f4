/* codec.h: the readers and writers behind file.h, one pair for each kind of file. */
#ifndef TREADLE_DATA_CODEC_H
#define TREADLE_DATA_CODEC_H

#include "data/file.h"

#define IMAGE_SIDE_LIMIT 32768u

typedef struct data_input {
    arena *memory;
    FILE *stream;
    uint64_t size_bytes;
    treadle_location where; /* the file, with no line */
    bool file_picks_format;
    data_block *block;
    treadle_error *error;
} data_input;

typedef struct data_output {
    arena *memory;
    FILE *stream;
    treadle_location where;
    data_file_kind kind;
    const data_block *block;
    data_loss loss;
    treadle_error *error;
    data_animation *animation; /* that this is a frame of, or NULL */
} data_output;

void csv_file_read(data_input *input);
void npy_file_read(data_input *input);
void npy_file_write(data_output *output);
void image_file_read(data_input *input);
void image_file_write(data_output *output);

/* An image as the libraries take it: top row first, in a format whose channels are whole bytes. */
typedef struct image {
    data_block pixels; /* rgba8, rgba16 or rgba32f when read */
    uint32_t channel_count, bits;
} image;

/* Sizes the image for a decoder, with four channels. */
bool image_allocate(data_input *input, image *picture, uint32_t width, uint32_t height, uint32_t bits);
/* The index of the first texel in a row of the picture, whose slices are stacked. */
size_t image_row_start(const data_block *block, uint32_t width, uint32_t row);
/* The whole file, in a block to release. */
data_block image_read_bytes(data_input *input);
void animation_add_frame(data_output *output, const image *picture);
/* These three give pixels in the file's own format, with their slices and mip levels. */
void exr_file_read(data_input *input, data_block *pixels);
void dds_file_read(data_input *input, data_block *pixels);
void ktx_file_read(data_input *input, data_block *pixels);
void exr_file_write(data_output *output);
void dds_file_write(data_output *output);
void ktx_file_write(data_output *output);
void png_file_read(data_input *input, image *picture);
void png_file_write(data_output *output, const image *picture);
void stb_file_read(data_input *input, data_file_kind kind, image *picture);
void stb_file_write(data_output *output, const image *picture);

#endif

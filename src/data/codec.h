/* codec.h: the readers and writers behind file.h, one pair for each kind of file. */
#ifndef TREADLE_DATA_CODEC_H
#define TREADLE_DATA_CODEC_H

#include "data/compressed.h"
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

/* A fault of the file as a whole. */
#define report_input(input, kind, ...) report_error((input)->error, kind, &(input)->where, __VA_ARGS__)
/* The same for bad data, as a false result. */
#define refuse_input(input, ...) (report_input(input, KIND_DATA, __VA_ARGS__), false)

/* Reports a file that ends sooner. */
bool input_read(data_input *input, void *bytes, size_t size_bytes);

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
/* These three take the whole file, and give pixels in its own format, with their slices and mip levels. */
void exr_file_read(data_input *input, const data_block *file, data_block *pixels);
void dds_file_read(data_input *input, const data_block *bytes, data_block *pixels);
void ktx_file_read(data_input *input, const data_block *bytes, data_block *pixels);
void exr_file_write(data_output *output);
void dds_file_write(data_output *output);
void ktx_file_write(data_output *output);
void png_file_read(data_input *input, image *picture);
void png_file_write(data_output *output, const image *picture);
void stb_file_read(data_input *input, data_file_kind kind, image *picture);
void stb_file_write(data_output *output, const image *picture);

/* csv_rows.c: splits a text table into rows of cells, whichever separator and line ends it was saved with. */
typedef struct csv_row {
    char **cells;   /* trimmed and unquoted; the visitor may change them, and must copy what it keeps */
    uint32_t count; /* never 0; without the empty cells at the end, unless one stands alone */
    uint32_t line;
    uint32_t empty_count; /* how many empty rows stand just above it */
    char separator;
} csv_row;

/* Streams the file through `visit`, until its end or an error. Empty rows are left out. */
void csv_visit_rows(data_input *input, void (*visit)(void *context, const csv_row *row), void *context);

/* npy_header.c: what the header of a NumPy file says. */
#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_BYTES 6u
#define NPY_AXIS_LIMIT 64u

/* One number of an item. A complex one is two floats. */
typedef struct npy_scalar {
    char kind; /* 'b', 'i', 'u' or 'f' */
    uint8_t size_bytes;
    bool is_big_endian;
    uint32_t offset_bytes;
} npy_scalar;

/* A field of a structured dtype that has no fields of its own. */
typedef struct npy_field {
    const char *path; /* "pos", "lights[1].colour" */
    data_range scalars;
} npy_field;

typedef struct npy_header {
    ARRAY(npy_scalar) scalars;
    ARRAY(npy_field) fields; /* none for a plain dtype */
    uint32_t item_bytes;
    bool is_fortran_order;
    uint64_t shape[NPY_AXIS_LIMIT];
    uint32_t axis_count;
    uint64_t item_count;
} npy_header;

/* Leaves the stream at the first item, having checked that the file holds them all. */
bool npy_header_read(data_input *input, npy_header *header);

/* container.c: what DDS and KTX2 files share: texel formats, and mip levels that are made of slices. */
typedef struct container_format {
    treadle_format format; /* of the texels, once they are unpacked */
    uint32_t dxgi, vulkan; /* its numbers in the two kinds of file, or 0 */
    compression compression;
    uint32_t masked_bytes, masks[4]; /* of a texel whose channels are given by masks */
} container_format;

/* By whichever of the three is not 0. NULL where treadle has no such format. */
const container_format *container_find_format(treadle_format format, uint32_t dxgi, uint32_t vulkan);

typedef struct container {
    container_format format;
    uint32_t size[3];     /* of the top level. The depth is 1 unless it is a volume */
    uint64_t slice_count; /* layers times faces */
    uint32_t level_count;
    bool is_bottom_up;
} container;

/* Reports a size or a count that cannot be. */
bool container_check(data_input *input, const container *file);
/* What one layer or face of a level takes in the file. */
uint64_t container_slice_bytes(const container *file, uint32_t level);
/* Allocates the top level and those below it. */
bool container_allocate(data_input *input, const container *file, data_block *pixels);
void container_unpack(const container *file, const uint8_t *bytes, const data_block *level, uint32_t slice);

/* What a file that holds the block and its lower levels is like. */
container container_describe(const data_block *block);
void container_write_slice(const container *file, const data_block *level, uint32_t slice, FILE *stream);

#endif

/* file.h: blocks to and from data files. The extension gives the kind of file. */
#ifndef TREADLE_DATA_FILE_H
#define TREADLE_DATA_FILE_H

#include <stdio.h>

#include "data/block.h"

typedef enum data_file_kind {
    DATA_FILE_UNKNOWN,
    DATA_FILE_CSV,
    DATA_FILE_TSV,
    DATA_FILE_NPY,
    DATA_FILE_BIN,
    DATA_FILE_PNG,
    DATA_FILE_JPEG,
    DATA_FILE_HDR,
    DATA_FILE_GIF,
    DATA_FILE_APNG,
    DATA_FILE_EXR,
    DATA_FILE_DDS,
    DATA_FILE_KTX2,
} data_file_kind;

data_file_kind data_file_kind_of(const char *path);

#define DATA_FILE_EXTENSIONS ".csv, .tsv, .npy, .bin, .png, .jpg, .hdr, .exr, .dds and .ktx2"

static inline bool data_file_is_image(data_file_kind kind)
{
    return kind >= DATA_FILE_PNG;
}

/* An image that clips and rounds what it is given. */
static inline bool data_file_is_picture(data_file_kind kind)
{
    return kind >= DATA_FILE_PNG && kind <= DATA_FILE_APNG;
}

static inline bool data_file_is_animation(data_file_kind kind)
{
    return kind == DATA_FILE_GIF || kind == DATA_FILE_APNG;
}

static inline bool data_file_has_mips(data_file_kind kind)
{
    return kind >= DATA_FILE_DDS;
}

/* Reports an extension that treadle does not know, or a kind of file that cannot hold this layout. */
bool data_file_check_writable(const data_layout *layout, const char *path, const treadle_location *where,
                              treadle_error *error);

/* Fills a block that has its layout and, if that is known, its size. With `file_picks_format`, the layout's format is
 * only what the shader declares, and an image or a .npy file may replace it by its own. */
bool data_file_read(arena *memory, data_block *block, const char *path, bool file_picks_format, treadle_error *error);

/* What an image could not keep. */
typedef struct data_loss {
    bool is_clipped;
    double lowest, highest; /* of all values */
    double limit;           /* the highest that the file holds */
    bool has_nan;
    bool is_transparent; /* every alpha is 0, so that viewers show nothing */
} data_loss;

/* The file appears whole or not at all. `loss` may be NULL. */
bool data_file_write(arena *memory, const data_block *block, const char *path, data_loss *loss, treadle_error *error);

/* Frames are packed into a scratch file as they come. Start from {.path = ..., .frames_per_second = ...}. */
typedef struct data_animation {
    const char *path;
    double frames_per_second;
    FILE *stream;
    struct st_gif *gif;
    uint32_t width, height, channel_count, bits; /* of every frame */
    uint32_t frame_count, chunk_count;
} data_animation;

bool data_animation_add(arena *memory, data_animation *animation, const data_block *block, data_loss *loss,
                        treadle_error *error);
/* Writes the file, unless `error` holds a failure or is NULL, and releases the rest. */
void data_animation_finish(data_animation *animation, treadle_error *error);

void data_csv_write(const data_block *block, char separator, FILE *stream);

/* The block with an sRGB format replaced by its plain twin: an image holds the stored bytes, not their meaning. */
data_block data_without_gamma(const data_block *block);
/* What is left of a colour in a Radiance file. */
void data_round_to_rgbe(double rgb[3]);

#endif

/* animation.c: frames into one file. GIF goes through cgif, with a fixed palette so that frames do not flicker.
 * An APNG is the chunks of each frame's own PNG, numbered. */
#include <cgif.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "data/codec.h"
#include "data/output.h"

enum { PNG_START_BYTES = 33 }; /* the signature and the header's chunk */

static const uint8_t palette_levels[3] = {6, 7, 6};

static int write_gif_bytes(void *stream, const uint8_t *bytes, const size_t size_bytes)
{
    return fwrite(bytes, 1, size_bytes, stream) == size_bytes ? 0 : -1;
}

static CGIF *start_gif(const data_animation *self)
{
    uint8_t palette[256][3];
    for (uint32_t i = 0; i < 256; i++)
        for (uint32_t channel = 0, rest = i; channel < 3; rest /= palette_levels[channel++])
            palette[i][channel] = (uint8_t)(self->channel_count == 1 ? i
                                                                     : rest % palette_levels[channel] * 255 /
                                                                           (palette_levels[channel] - 1u));
    return cgif_newgif(&(CGIF_Config){.pGlobalPalette = *palette,
                                      .attrFlags = CGIF_ATTR_IS_ANIMATED,
                                      .width = (uint16_t)self->width,
                                      .height = (uint16_t)self->height,
                                      .numGlobalPaletteEntries = 256,
                                      .pWriteFn = write_gif_bytes,
                                      .pContext = self->stream});
}

/* With an ordered dither. */
static uint8_t palette_index(const uint8_t *colour, size_t x, size_t y)
{
    static const uint8_t thresholds[4][4] = {{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};
    uint32_t index = 0;
    for (int channel = 2; channel >= 0; channel--)
        index = index * palette_levels[channel] +
                (colour[channel] * (palette_levels[channel] - 1u) + thresholds[y % 4][x % 4] * 16u + 8) / 255;
    return (uint8_t)index;
}

static void add_gif_frame(data_output *output, const data_block *pixels)
{
    data_animation *self = output->animation;
    for (size_t i = 0; self->channel_count == 3 && i < pixels->count; i++)
        pixels->bytes[i] = palette_index(pixels->bytes + i * 3, i % self->width, i / self->width);
    if (!self->gif && self->width <= UINT16_MAX && self->height <= UINT16_MAX)
        self->gif = start_gif(self);
    /* Browsers slow down a GIF whose delay is under 2 hundredths. */
    CGIF_FrameConfig frame = {.pImageData = pixels->bytes,
                              .delay = (uint16_t)fmin(fmax(round(100 / self->frames_per_second), 2), UINT16_MAX)};
    if (!self->gif || cgif_addframe(self->gif, &frame) != CGIF_OK)
        report_error(output->error, KIND_FILE, &output->where, "cannot add a frame of %ux%u", self->width,
                     self->height);
}

static void put_word(uint8_t *bytes, uint32_t word)
{
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(word >> (24 - 8 * i));
}

/* `chunk` starts with the type. */
static void write_chunk(FILE *stream, const uint8_t *chunk, uint32_t data_bytes)
{
    uint8_t length[4], sum[4];
    put_word(length, data_bytes);
    put_word(sum, (uint32_t)crc32(0, chunk, data_bytes + 4));
    fwrite(length, 1, 4, stream);
    fwrite(chunk, 1, data_bytes + 4, stream);
    fwrite(sum, 1, 4, stream);
}

static void write_frame_count(const data_animation *self)
{
    uint8_t control[12] = "acTL";
    put_word(control + 4, self->frame_count);
    write_chunk(self->stream, control, 8);
}

static void add_png_chunks(data_animation *self, uint8_t *png, size_t size_bytes)
{
    if (self->frame_count == 0) {
        fwrite(png, 1, PNG_START_BYTES, self->stream);
        write_frame_count(self);
    }
    uint8_t control[30] = "fcTL";
    put_word(control + 4, self->chunk_count++);
    put_word(control + 8, self->width);
    put_word(control + 12, self->height);
    put_word(control + 24, 100u << 16 | (uint32_t)fmin(fmax(round(100 * self->frames_per_second), 1), UINT16_MAX));
    write_chunk(self->stream, control, 26);
    for (uint8_t *chunk = png + PNG_START_BYTES; chunk < png + size_bytes;) {
        uint32_t length = (uint32_t)chunk[0] << 24 | (uint32_t)chunk[1] << 16 | (uint32_t)chunk[2] << 8 | chunk[3];
        if (memcmp(chunk + 4, "IDAT", 4) == 0 && self->frame_count == 0) {
            write_chunk(self->stream, chunk + 4, length);
        } else if (memcmp(chunk + 4, "IDAT", 4) == 0) {
            memcpy(chunk, (const char[4]){'f', 'd', 'A', 'T'}, 4);
            put_word(chunk + 4, self->chunk_count++);
            write_chunk(self->stream, chunk, length + 4);
        }
        chunk += length + 12;
    }
}

static FILE *open_scratch(const char *path, treadle_error *error)
{
    FILE *stream = os_file_open_scratch();
    if (!stream)
        report_error(error, KIND_FILE, NULL, "cannot make a temporary file for '%s': %s", path, strerror(errno));
    return stream;
}

static void add_png_frame(data_output *output, const image *picture)
{
    if (!(output->stream = open_scratch(output->where.file, output->error)))
        return;
    png_file_write(output, picture);
    data_input input = {.stream = output->stream,
                        .size_bytes = (uint64_t)ftell(output->stream),
                        .where = output->where,
                        .error = output->error};
    if (fflush(output->stream) != 0 || ferror(output->stream))
        report_error(output->error, KIND_FILE, &output->where, "cannot add a frame: %s", strerror(errno));
    rewind(output->stream);
    data_block png = failed(output->error) ? (data_block){0} : image_read_bytes(&input);
    if (!failed(output->error))
        add_png_chunks(output->animation, png.bytes, png.count);
    data_block_release(&png);
    fclose(output->stream);
}

void animation_add_frame(data_output *output, const image *picture)
{
    data_animation *self = output->animation;
    const uint32_t *size = picture->pixels.size;
    if (self->frame_count && (self->width != size[0] || self->height != size[1] || self->bits != picture->bits ||
                              self->channel_count != picture->channel_count)) {
        report_error(output->error, KIND_DATA, NULL, "frame %u of '%s' differs from the first in size or channels",
                     self->frame_count + 1, self->path);
        return;
    }
    self->width = size[0];
    self->height = size[1];
    self->bits = picture->bits;
    self->channel_count = picture->channel_count;
    if (output->kind == DATA_FILE_GIF)
        add_gif_frame(output, &picture->pixels);
    else
        add_png_frame(output, picture);
    self->frame_count++;
}

bool data_animation_add(arena *memory, data_animation *animation, const data_block *block, data_loss *loss,
                        treadle_error *error)
{
    const char *path = animation->path;
    if (failed(error) || !data_file_check_writable(&block->layout, path, NULL, error) ||
        (!animation->stream && !(animation->stream = open_scratch(path, error))))
        return false;
    data_output output = {memory, NULL, {.file = path}, data_file_kind_of(path), block, {0}, error, animation};
    image_file_write(&output);
    if (loss)
        *loss = output.loss;
    return !failed(error);
}

void data_animation_finish(data_animation *animation, treadle_error *error)
{
    FILE *frames = animation->stream;
    if (!frames)
        return;
    bool is_whole = !animation->gif || cgif_close(animation->gif) == CGIF_OK;
    if (!animation->gif) {
        write_chunk(frames, (const uint8_t *)"IEND", 0);
        fseek(frames, PNG_START_BYTES, SEEK_SET);
        write_frame_count(animation);
    }
    is_whole &= fflush(frames) == 0 && !ferror(frames);
    rewind(frames);
    os_output file;
    if (error && !failed(error) && output_open(&file, animation->path, error)) {
        uint8_t piece[16384];
        for (size_t length; (length = fread(piece, 1, sizeof piece, frames)) > 0;)
            fwrite(piece, 1, length, file.stream);
        if (!is_whole || ferror(frames) || ferror(file.stream))
            report_error(error, KIND_FILE, NULL, "cannot write '%s': %s", animation->path, strerror(errno));
        output_close(&file, error);
    }
    fclose(frames);
    animation->stream = NULL;
    animation->gif = NULL;
}

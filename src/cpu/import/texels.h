/* texels.h: formats and addressing, which loads, stores, samples and the packing functions share. */
#ifndef TREADLE_CPU_IMPORT_TEXELS_H
#define TREADLE_CPU_IMPORT_TEXELS_H

#include "base/scalar.h"
#include "cpu/import/importer.h"

enum { TEXEL_MAX_WORDS = 4 };

static inline uint32_t texel_word_count(const treadle_format_info *format)
{
    return (format->size_bytes + 3) / 4;
}

/* What a shader sees: an I32 for an integer format, else an F32. A channel that the format lacks gets its default. */
ir_node *texel_decode(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel);
/* The same in two steps, so that a filter can work between them and scale only its result. */
ir_node *texel_unpack(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel);
ir_node *texel_scale(importer *im, const treadle_format_info *format, ir_node *unpacked, uint32_t channel);
void texel_encode(importer *im, const treadle_format_info *format, ir_node *const *channels, ir_node **words);

/* An instruction's image, and its operands. */
typedef struct image_access {
    import_handle texture, sampler;
    const import_binding *state;       /* the texture's */
    const treadle_sampler *filtering;  /* the sampler's, where there is one */
    const treadle_format_info *format; /* NULL where nothing is bound */
    uint32_t axis_count;               /* 2 for a cube, 0 for a typed buffer */
    bool is_array, is_cube, is_multisampled;
    const import_value *coordinates, *offset, *gather_offsets, *gradients[2];
    ir_node *lod, *bias, *min_lod, *sample, *reference;
} image_access;

typedef struct image_level {
    ir_node *size[3], *first_texel;
} image_level;

import_pointer image_point_at_levels(importer *im, import_handle texture);
/* Channels that are NULL, as all are where nothing is bound, read as zero. A 64-bit integer lies in the first two. */
void image_give_channels(importer *im, ir_node *const channels[4]);
/* All zero past the last level. */
image_level image_read_level(importer *im, const image_access *image, ir_node *level);
ir_node *image_level_count(importer *im, const image_access *image);
/* Slices count as the last axis. */
ir_node *image_texel_index(importer *im, const image_level *level, ir_node *const *position, uint32_t count);
/* With `wants_pair`, an element holds the next texel too. */
import_pointer image_point_at(importer *im, const image_access *image, ir_node *index, bool wants_pair);
void image_load_words(importer *im, import_pointer at, uint32_t count, bool is_sampled, ir_node **words);

/* image_arrays.c. Imports `work`, which gives the instruction's result, with the state and format filled in. */
void image_for_each_state(importer *im, image_access image, void (*work)(importer *im, const image_access *image));
/* Whether the image is one of an array's that is bound, with a format of that many channels of 32 bits. */
ir_node *image_has_words(importer *im, const image_access *image, uint32_t count);

/* sampling.c */
void image_sample(importer *im, const image_access *image, ir_node *channels[4]);
/* The level that a sample would read, and the one that its gradients ask for. */
void image_query_lod(importer *im, const image_access *image, ir_node *levels[2]);
void image_gather(importer *im, const image_access *image, uint32_t channel, ir_node *corners[4]);

#endif

/* texels.h: formats and addressing, which loads, stores, samples and the packing functions share. */
#ifndef TREADLE_CPU_IMPORT_TEXELS_H
#define TREADLE_CPU_IMPORT_TEXELS_H

#include "cpu/import/importer.h"

enum { TEXEL_MAX_WORDS = 4 };

static inline uint32_t texel_word_count(const treadle_format_info *format)
{
    return (format->size_bytes + 3) / 4;
}

static inline bool texel_is_integer(const treadle_format_info *format)
{
    return format->encoding == TREADLE_ENCODING_UINT || format->encoding == TREADLE_ENCODING_SINT;
}

/* What a shader sees: an I32 for an integer format, else an F32. A channel that the format lacks gets its default. */
ir_node *texel_decode(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel);
/* The same in two steps, so that a filter can work between them and scale only its result. */
ir_node *texel_unpack(importer *im, const treadle_format_info *format, ir_node *const *words, uint32_t channel);
ir_node *texel_scale(importer *im, const treadle_format_info *format, ir_node *unpacked, uint32_t channel);
void texel_encode(importer *im, const treadle_format_info *format, ir_node *const *channels, ir_node **words);

/* An instruction's image, and its operands. */
typedef struct image_access {
    import_resource *resource;
    const treadle_format_info *format; /* NULL where nothing is bound */
    uint32_t axis_count;               /* 2 for a cube, 0 for a typed buffer */
    bool is_array, is_cube;
    const import_value *coordinates, *offset, *gather_offsets, *gradients[2];
    ir_node *lod, *bias, *min_lod;
    ir_node *sample; /* a texture has one */
} image_access;

typedef struct image_level {
    ir_node *size[3], *first_texel;
} image_level;

/* All zero past the last level. */
image_level image_read_level(importer *im, const image_access *image, ir_node *level);
ir_node *image_level_count(importer *im, const image_access *image);
/* Slices count as the last axis. */
ir_node *image_texel_index(importer *im, const image_level *level, ir_node *const *position, uint32_t count);
/* With `wants_pair`, an element holds the next texel too. */
import_pointer image_point_at(importer *im, const image_access *image, ir_node *index, bool wants_pair);
void image_load_words(importer *im, import_pointer at, uint32_t count, bool is_sampled, ir_node **words);

/* sampling.c. `reference`, for a comparison, may be NULL. */
void image_sample(importer *im, const image_access *image, const treadle_sampler *sampler, ir_node *reference,
                  ir_node *channels[4]);
/* The level that a sample would read, and the one that its gradients ask for. */
void image_query_lod(importer *im, const image_access *image, const treadle_sampler *sampler, ir_node *levels[2]);
void image_gather(importer *im, const image_access *image, const treadle_sampler *sampler, ir_node *reference,
                  uint32_t channel, ir_node *corners[4]);

#endif

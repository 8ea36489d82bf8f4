/* container.h: what DDS and KTX2 files share: texel formats, and mip levels that are made of slices. */
#ifndef TREADLE_DATA_CONTAINER_H
#define TREADLE_DATA_CONTAINER_H

#include "data/codec.h"

typedef struct container_format {
    treadle_format format; /* of the texels, once they are unpacked */
    uint32_t dxgi, vulkan; /* its numbers in the two kinds of file, or 0 */
    uint32_t compression;  /* the n of BCn, or 0 */
    bool is_signed, is_opaque;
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

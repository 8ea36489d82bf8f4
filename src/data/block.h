/* block.h: a resource's bytes in the host's memory, read and written as numbers. */
#ifndef TREADLE_DATA_BLOCK_H
#define TREADLE_DATA_BLOCK_H

#include "data/layout.h"

#define DATA_SIZE_LIMIT (UINT64_C(1) << 36)

typedef struct data_block {
    data_layout layout;
    uint8_t *bytes;           /* the header, then the elements */
    size_t capacity_bytes;    /* 0 where the bytes are borrowed */
    size_t count;             /* elements or texels */
    uint32_t size[3];         /* of a texture; zeros while it is not known */
    struct data_block *lower; /* the next mip level, to or from a file that has them; released with this one */
} data_block;

/* Sets the count, and gives the block zeroed bytes that cost memory only once they are written. */
bool data_block_allocate(data_block *block, uint64_t count, treadle_error *error);
void data_block_release(data_block *block);

static inline size_t data_block_size_bytes(const data_block *block)
{
    return block->layout.header_bytes + block->count * block->layout.stride_bytes;
}

static inline uint8_t *data_block_element(const data_block *block, size_t index)
{
    return block->bytes + block->layout.header_bytes + index * block->layout.stride_bytes;
}

/* Saturates, so that a size too large to count is still too large. */
uint64_t data_texel_count(const uint32_t size[3]);
/* "64x32", with as many numbers as the texture has axes. */
const char *data_size_text(arena *memory, const data_layout *layout, const uint32_t size[3]);

/* Borrowed parts of a block, each as a block with no header. */
data_block data_block_header(const data_block *block);
data_block data_block_columns(const data_block *block, data_range columns);
data_block data_block_elements(const data_block *block, size_t first, size_t count);
/* Narrows a borrowed block to a field of its elements or of its header, or reports that there is none. */
bool data_block_find_field(arena *memory, data_block *block, const char *path, const treadle_location *where,
                           treadle_error *error);

/* What the shader sees. A value that is stored must be one that the column holds. */
treadle_value data_load(const data_layout *layout, const data_column *column, const uint8_t *element);
void data_store(const data_layout *layout, const data_column *column, uint8_t *element, treadle_value value);
/* The stored bits. */
uint64_t data_load_code(const data_layout *layout, const data_column *column, const uint8_t *element);
void data_store_code(const data_layout *layout, const data_column *column, uint8_t *element, uint64_t code);

/* One scalar in the order of declaration: the header's, then each element's. */
typedef struct data_cursor {
    const data_column *column;
    uint8_t *element;
} data_cursor;

data_cursor data_block_scalar(const data_block *block, size_t index);
treadle_value data_block_value(const data_block *block, size_t index);
size_t data_block_scalar_count(const data_block *block);
/* Allocates for that many scalars. Reports a number that is not whole elements, or not the texture's size. */
bool data_block_allocate_scalars(arena *memory, data_block *block, uint64_t scalar_count, const treadle_location *where,
                                 treadle_error *error);
/* The checks and the count of data_block_allocate_scalars, for a block that already has room. */
bool data_block_fit_scalars(arena *memory, data_block *block, uint64_t scalar_count, const treadle_location *where,
                            treadle_error *error);

/* ---- Fills ------------------------------------------------------------------------------------------------------ */

typedef enum data_fill_kind { DATA_FILL_VALUES, DATA_FILL_IOTA, DATA_FILL_RANDOM } data_fill_kind;

typedef struct data_fill {
    data_fill_kind kind;
    const treadle_value *values; /* one for all columns, or one for each */
    uint32_t value_count;
    bool has_range; /* for random values; otherwise [0, 1), or all of an integer's values */
    double low, high;
    uint64_t seed;
} data_fill;

/* Fills every scalar of the block. `where` is the place to blame for a value that does not fit. */
void data_block_fill(const data_block *block, const data_fill *fill, const treadle_location *where,
                     treadle_error *error);
/* Mixes a name into a seed, so that two resources or fields get different random values. */
uint64_t data_seed(uint64_t seed, const char *name);

#endif

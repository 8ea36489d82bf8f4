/* layout.h: where each scalar of a buffer's element or a texel lies, what it is called, and what it can hold.
 * Everything in src/data that takes an arena runs under arena_protect. */
#ifndef TREADLE_DATA_LAYOUT_H
#define TREADLE_DATA_LAYOUT_H

#include "base/report.h"
#include "data/number.h"

#define DATA_COLUMN_LIMIT (1u << 22)

typedef enum data_type {
    DATA_FLOAT, /* of 64 bits or fewer */
    DATA_INT,
    DATA_UINT,
    DATA_BOOL,
    DATA_WORD, /* of a raw buffer: takes an int or a uint, and shows as a uint */
    DATA_UNORM,
    DATA_SNORM,
} data_type;

typedef struct data_column {
    const char *name; /* "pos.x", "r"; "" for a lone scalar */
    data_type type;
    treadle_scalar scalar; /* what the shader sees */
    uint32_t offset_bytes;
    uint8_t bits;
    uint8_t bit_offset, channel; /* within the texel, where it is narrow */
} data_column;

typedef struct data_layout {
    const char *name; /* the resource's */
    const data_column *columns;
    uint32_t column_count;
    uint32_t stride_bytes;
    const treadle_type *type; /* that the columns come from, or NULL */
    treadle_format format;    /* likewise */

    /* What a GLSL block holds before its array. */
    const data_column *header_columns;
    uint32_t header_column_count;
    uint32_t header_bytes;
    uint32_t padded_bytes; /* the most that a block which is its own element may be padded to, or 0 */

    bool is_texture;
    bool has_mips; /* so a block leaves room for them after its texels */
    treadle_dimension dimension;
    bool is_bottom_up; /* texel row 0 is an image's last row */
} data_layout;

/* Whether that size is of one block with padding at its end. */
static inline bool data_layout_is_padded_size(const data_layout *layout, uint64_t size_bytes)
{
    return size_bytes > layout->stride_bytes && size_bytes <= layout->padded_bytes && size_bytes % 4 == 0;
}

/* Each of these replaces the columns and the stride, and leaves the rest. */
bool data_layout_set_type(arena *memory, data_layout *layout, const treadle_type *type, uint32_t stride_bytes,
                          treadle_error *error);
void data_layout_set_format(arena *memory, data_layout *layout, treadle_format format);
/* A scalar or a vector. */
void data_layout_set_scalars(arena *memory, data_layout *layout, treadle_scalar scalar, uint32_t count);
void data_layout_set_word(data_layout *layout);
data_column data_column_of(const char *name, treadle_scalar scalar, uint32_t offset_bytes);
bool data_layout_set_header(arena *memory, data_layout *layout, const treadle_type *type, uint32_t size_bytes,
                            treadle_error *error);

/* The format with that encoding and shape, or TREADLE_FORMAT_NONE. */
treadle_format data_format_with(treadle_encoding encoding, uint32_t bits, uint32_t channel_count);

typedef struct data_range {
    uint32_t first, count;
} data_range;

/* The columns that a path such as "pos", "pos.x" or "lights[1]" covers; none where it names nothing.
 * The search starts at `hint`, so that looking fields up in their order takes linear time. */
data_range data_columns_find(const data_column *columns, uint32_t count, const char *path, uint32_t hint);
/* Reports a path that names nothing, with the nearest that does. */
void data_report_unknown_field(arena *memory, const data_layout *layout, const char *path,
                               const treadle_location *where, treadle_error *error);
/* Counting the header's columns first. */
static inline const data_column *data_layout_column(const data_layout *layout, uint32_t index)
{
    uint32_t header_count = layout->header_column_count;
    return index < header_count ? &layout->header_columns[index] : &layout->columns[index - header_count];
}

/* The column's name, or the resource's for a lone scalar. */
const char *data_column_title(const data_layout *layout, const data_column *column);

static inline bool data_column_is_integer(const data_column *column)
{
    return column->type >= DATA_INT && column->type <= DATA_WORD;
}

static inline bool data_column_is_normalized(const data_column *column)
{
    return column->type == DATA_UNORM || column->type == DATA_SNORM;
}

/* Whether the shader sees a 32-bit float there. */
static inline bool data_column_is_single(const data_column *column)
{
    return column->scalar == TREADLE_SCALAR_FLOAT;
}

/* A texel's channel of under 32 bits, which its format converts. */
static inline bool data_column_is_narrow(const data_column *column)
{
    return column->bits < 8 * scalar_size(column->scalar);
}

/* A raw buffer's word takes a real number as a float's bits. Any other column takes a number as it is. */
treadle_value data_column_take(const data_column *column, treadle_value value);
bool data_column_holds(const data_column *column, treadle_value value);
/* Reports a value that the column cannot hold. `place` opens the message: "column 3", "item [4, 2]", or NULL. */
void data_report_misfit(const data_layout *layout, const data_column *column, treadle_value value, const char *place,
                        const treadle_location *where, treadle_error *error);
/* A real number as the column's own type spells it. */
const char *data_column_spell(arena *memory, const data_column *column, treadle_value value);

#endif

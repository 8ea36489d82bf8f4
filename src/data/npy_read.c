/* npy_read.c: streams a NumPy array into a block. Where the file has the block's own bytes, it is read in place. */
#include <inttypes.h>
#include <string.h>

#include "data/codec.h"

#define CHUNK_BYTES (1u << 18)
#define UNUSED UINT32_MAX

typedef struct npy_reader {
    data_input *input;
    npy_header header;
    /* Scalars are taken in runs of `run_length`, one run for each element. These give each one's column. */
    uint32_t run_length;
    uint32_t *column_of_scalar; /* NULL where they are in order */
} npy_reader;

static const char *shape_text(arena *memory, const uint64_t *shape, uint32_t axis_count, const char *brackets)
{
    const char *list = "";
    for (uint32_t i = 0; i < axis_count; i++)
        list = arena_format(memory, "%s%s%" PRIu64, list, i ? ", " : "", shape[i]);
    return arena_format(memory, "%c%s%c", brackets[0], list, brackets[1]);
}

static bool refuse_shape(const npy_reader *reader, const char *wanted)
{
    data_input *input = reader->input;
    return refuse_input(input, "the array has the shape %s, but '%s' %s",
                        shape_text(input->memory, reader->header.shape, reader->header.axis_count, "()"),
                        input->block->layout.name, wanted);
}

/* Fields go by name. A dtype that names none of the shader's, such as NumPy's own f0, f1, ..., goes by order. */
static bool match_fields(npy_reader *reader)
{
    data_input *input = reader->input;
    const data_layout *layout = &input->block->layout;
    const npy_header *header = &reader->header;
    uint32_t *columns = ARENA_ARRAY(input->memory, uint32_t, header->scalars.count), hint = 0;
    bool *is_given = ARENA_ARRAY(input->memory, bool, layout->column_count), has_match = false;
    memset(columns, 0xff, header->scalars.count * sizeof(uint32_t));

    for (const npy_field *field = header->fields.items; field < header->fields.items + header->fields.count; field++) {
        data_range found = data_columns_find(layout->columns, layout->column_count, field->path, hint);
        if (found.count && found.count != field->scalars.count)
            return refuse_input(input, "the field '%s' has %u numbers here, but %u in '%s'", field->path,
                                field->scalars.count, found.count, layout->name);
        for (uint32_t i = 0; i < found.count; i++) {
            columns[field->scalars.first + i] = found.first + i;
            has_match = is_given[found.first + i] = true;
        }
        hint = found.first + found.count;
    }
    if (!has_match && (header->scalars.count == layout->column_count || layout->columns[0].type == DATA_WORD))
        return true;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        if (!is_given[i])
            return refuse_input(input, "the dtype has no field for '%s', which '%s' needs",
                                data_column_title(layout, &layout->columns[i]), layout->name);
    }
    reader->column_of_scalar = columns;
    reader->run_length = header->scalars.count;
    return true;
}

/* The array is flat, or its last axes make up one element. */
static bool check_buffer_shape(const npy_reader *reader)
{
    const npy_header *header = &reader->header;
    const data_layout *layout = &reader->input->block->layout;
    uint64_t scalar_count = header->scalars.count;
    uint32_t long_axis_count = 0;
    bool fits = scalar_count == layout->column_count || layout->column_count == 1 || layout->header_column_count;
    for (uint32_t axis = header->axis_count; axis-- > 0;) {
        scalar_count *= header->shape[axis];
        fits |= scalar_count == layout->column_count;
        long_axis_count += header->shape[axis] > 1;
    }
    return fits || long_axis_count <= 1 ||
           refuse_shape(reader,
                        arena_format(reader->input->memory, "has %u numbers in each element", layout->column_count));
}

static void pick_format(const npy_reader *reader, uint32_t channel_count)
{
    data_layout *layout = &reader->input->block->layout;
    const treadle_format_info *declared = treadle_format_get_info(layout->format);
    npy_scalar scalar = reader->header.scalars.items[0];
    bool has_codes = scalar.kind == 'u' && scalar.size_bytes <= 2 && !data_column_is_integer(layout->columns);
    treadle_format format = data_format_with(has_codes ? TREADLE_ENCODING_UNORM : declared->encoding,
                                             has_codes ? scalar.size_bytes * 8u : declared->bits[0],
                                             channel_count == 3 ? 4 : channel_count);
    if (format != TREADLE_FORMAT_NONE)
        data_layout_set_format(reader->input->memory, layout, format);
}

/* The axes are depth, height, width and channel. A texture whose size is known may also be a list of texels. */
static bool fit_texture_shape(npy_reader *reader)
{
    arena *memory = reader->input->memory;
    const npy_header *header = &reader->header;
    data_block *block = reader->input->block;
    uint64_t texel_count = data_texel_count(block->size), scalar_count = header->item_count * header->scalars.count;
    uint32_t wanted_axes = dimension_axis_count(block->layout.dimension), axis_count = header->axis_count;
    bool is_list = texel_count && ((axis_count == 1 && scalar_count % texel_count == 0) ||
                                   (axis_count == 2 && header->shape[0] == texel_count));
    uint64_t channel_count = is_list ? scalar_count / texel_count : header->scalars.count;
    if (!is_list) {
        if (axis_count > wanted_axes && header->scalars.count == 1)
            channel_count = header->shape[--axis_count];
        uint32_t size[3] = {1, 1, 1};
        for (uint32_t i = 0; i < axis_count; i++) {
            uint64_t length = header->shape[axis_count - 1 - i];
            if (length > (i < wanted_axes ? UINT32_MAX : 1))
                channel_count = UINT64_MAX;
            else if (i < wanted_axes)
                size[i] = (uint32_t)length;
        }
        if (channel_count > 4 && !reader->column_of_scalar)
            return refuse_shape(reader, arena_format(memory, "takes (%swidth), and then up to 4 channels",
                                                     wanted_axes == 3   ? "depth, height, "
                                                     : wanted_axes == 2 ? "height, "
                                                                        : ""));
        if (texel_count && memcmp(size, block->size, sizeof(size)) != 0)
            return refuse_shape(reader, arena_format(memory, "is %s, and NumPy gives the width after the height",
                                                     data_size_text(memory, &block->layout, block->size)));
        memcpy(block->size, size, sizeof(size));
    }
    if (reader->column_of_scalar)
        return true;
    if (reader->input->file_picks_format && channel_count <= 4)
        pick_format(reader, (uint32_t)channel_count);
    if (channel_count != block->layout.column_count && !(channel_count == 3 && block->layout.column_count == 4))
        return refuse_shape(
            reader, arena_format(memory, "has %u channels, not %" PRIu64, block->layout.column_count, channel_count));
    reader->run_length = (uint32_t)channel_count;
    return true;
}

static uint64_t load_bits(npy_scalar scalar, const uint8_t *bytes)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < scalar.size_bytes; i++)
        bits = bits << 8 | bytes[scalar.is_big_endian ? i : scalar.size_bytes - 1 - i];
    return bits;
}

static treadle_value load_value(npy_scalar scalar, const uint8_t *bytes)
{
    treadle_scalar type;
    treadle_number_kind kind = scalar.kind == 'f'   ? TREADLE_NUMBER_REAL
                               : scalar.kind == 'i' ? TREADLE_NUMBER_SIGNED
                                                    : TREADLE_NUMBER_UNSIGNED;
    if (scalar_find(kind, scalar.size_bytes, &type))
        return value_from_bits(type, load_bits(scalar, bytes));
    union {
        uint8_t bytes[sizeof(long double)];
        long double extended;
    } stored = {0};
    for (uint32_t i = 0; i < scalar.size_bytes; i++)
        stored.bytes[i] = bytes[scalar.is_big_endian ? scalar.size_bytes - 1 - i : i];
    return value_of_double((double)stored.extended);
}

/* Whether the file's bits are the column's own. */
static bool has_same_bits(npy_scalar scalar, const data_column *column)
{
    if (scalar.size_bytes * 8 != column->bits || scalar.kind == 'b')
        return false;
    switch (column->type) {
    case DATA_FLOAT: return scalar.kind == 'f';
    case DATA_INT: return scalar.kind == 'i';
    case DATA_UINT: return scalar.kind == 'u';
    case DATA_BOOL: return false;
    case DATA_WORD: return true;
    default: return scalar.kind != 'f';
    }
}

static bool is_in_place(const npy_reader *reader)
{
    const npy_header *header = &reader->header;
    const data_layout *layout = &reader->input->block->layout;
    uint32_t per_item = header->scalars.count, period = MAX(per_item, layout->column_count);
    if ((header->is_fortran_order && header->axis_count > 1) || layout->header_bytes ||
        reader->run_length != layout->column_count || period % per_item || period % layout->column_count ||
        (uint64_t)period / per_item * header->item_bytes !=
            (uint64_t)period / layout->column_count * layout->stride_bytes)
        return false;
    for (uint32_t i = 0; i < period; i++) {
        npy_scalar scalar = header->scalars.items[i % per_item];
        const data_column *column = &layout->columns[i % layout->column_count];
        if (scalar.is_big_endian || !has_same_bits(scalar, column) ||
            (reader->column_of_scalar && reader->column_of_scalar[i] != i) ||
            scalar.offset_bytes + i / per_item * header->item_bytes !=
                column->offset_bytes + column->bit_offset / 8u + i / layout->column_count * layout->stride_bytes)
            return false;
    }
    return true;
}

/* The place of the next item of the file, whichever axis runs fastest there. */
typedef struct position {
    uint64_t indices[NPY_AXIS_LIMIT], steps[NPY_AXIS_LIMIT];
    uint64_t item; /* in C order */
} position;

static void advance(const npy_header *header, position *at)
{
    for (uint32_t i = 0; i < header->axis_count; i++) {
        uint32_t axis = header->is_fortran_order ? i : header->axis_count - 1 - i;
        at->item += at->steps[axis];
        if (++at->indices[axis] < header->shape[axis])
            return;
        at->item -= at->steps[axis] * header->shape[axis];
        at->indices[axis] = 0;
    }
}

static bool store_item(const npy_reader *reader, const position *at, const uint8_t *item)
{
    data_input *input = reader->input;
    const data_layout *layout = &input->block->layout;
    for (uint32_t i = 0; i < reader->header.scalars.count; i++) {
        uint64_t index = at->item * reader->header.scalars.count + i;
        if (reader->column_of_scalar && reader->column_of_scalar[i] == UNUSED)
            continue;
        if (reader->column_of_scalar)
            index = at->item * layout->column_count + reader->column_of_scalar[i];
        else if (reader->run_length != layout->column_count)
            index = index / reader->run_length * layout->column_count + index % reader->run_length;

        data_cursor to = data_block_scalar(input->block, (size_t)index);
        npy_scalar scalar = reader->header.scalars.items[i];
        if (has_same_bits(scalar, to.column)) {
            data_store_code(layout, to.column, to.element, load_bits(scalar, item + scalar.offset_bytes));
            continue;
        }
        treadle_value value = data_column_take(to.column, load_value(scalar, item + scalar.offset_bytes));
        if (!data_column_holds(to.column, value)) {
            const char *indices = shape_text(input->memory, at->indices, reader->header.axis_count, "[]");
            data_report_misfit(layout, to.column, value, arena_format(input->memory, "item %s", indices), &input->where,
                               input->error);
            return false;
        }
        data_store(layout, to.column, to.element, value);
    }
    return true;
}

static void convert_items(const npy_reader *reader)
{
    const npy_header *header = &reader->header;
    size_t chunk_items = MAX(CHUNK_BYTES / header->item_bytes, 1);
    uint8_t *chunk = arena_allocate(reader->input->memory, chunk_items, header->item_bytes);
    position at = {0};
    for (uint32_t axis = header->axis_count; axis-- > 0;)
        at.steps[axis] = axis + 1 < header->axis_count ? at.steps[axis + 1] * header->shape[axis + 1] : 1;
    for (uint64_t left = header->item_count; left;) {
        size_t count = (size_t)MIN(left, chunk_items);
        if (!input_read(reader->input, chunk, count * header->item_bytes))
            return;
        for (size_t i = 0; i < count; i++, advance(header, &at))
            if (!store_item(reader, &at, chunk + i * header->item_bytes))
                return;
        left -= count;
    }
}

void npy_file_read(data_input *input)
{
    data_block *block = input->block;
    const data_layout *layout = &block->layout;
    npy_reader reader = {.input = input, .run_length = layout->column_count};
    const npy_header *header = &reader.header;
    if (!npy_header_read(input, &reader.header) ||
        (header->fields.count && !layout->header_column_count && !match_fields(&reader)) ||
        !(layout->is_texture ? fit_texture_shape(&reader) : reader.column_of_scalar || check_buffer_shape(&reader)))
        return;

    uint64_t scalar_count = header->item_count * header->scalars.count;
    if (reader.run_length != layout->column_count)
        scalar_count = scalar_count / reader.run_length * layout->column_count;
    if (!data_block_allocate_scalars(input->memory, block, scalar_count, &input->where, input->error))
        return;
    if (reader.run_length < layout->column_count) {
        data_block alpha = data_block_columns(block, (data_range){3, 1});
        data_block_fill(&alpha,
                        &(data_fill){.values = &(treadle_value){TREADLE_SCALAR_INT, .integer = 1}, .value_count = 1},
                        NULL, input->error);
    }
    if (is_in_place(&reader))
        input_read(input, block->bytes, data_block_size_bytes(block));
    else
        convert_items(&reader);
}

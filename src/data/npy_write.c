/* npy_write.c: writes a block as a NumPy array with no padding. A struct becomes a structured dtype. */
#include <string.h>

#include "base/text.h"
#include "data/codec.h"

/* How a column is stored in the file. */
typedef struct npy_type {
    char kind;
    uint32_t size_bytes;
} npy_type;

static npy_type type_of_column(const data_layout *layout, const data_column *column)
{
    bool is_packed = data_column_is_narrow(column) && treadle_format_get_info(layout->format)->bits[0] % 8;
    if (is_packed)
        return (npy_type){data_column_is_integer(column) ? 'u' : 'f', 4};
    if (column->type == DATA_BOOL)
        return (npy_type){'b', 1};
    bool is_signed = column->type == DATA_INT || column->type == DATA_SNORM;
    return (npy_type){(char)(column->type == DATA_FLOAT ? 'f' : is_signed ? 'i' : 'u'), column->bits / 8u};
}

static void describe_type(text *out, npy_type type)
{
    text_format(out, "'%c%c%u'", type.size_bytes == 1 ? '|' : '<', type.kind, type.size_bytes);
}

static const treadle_type *innermost(const treadle_type *type)
{
    return type->shape == TREADLE_SHAPE_ARRAY ? innermost(type->element) : type;
}

static void describe_axes(text *out, const treadle_type *type)
{
    for (; type->shape == TREADLE_SHAPE_ARRAY; type = type->element)
        text_format(out, "%u, ", type->element_count);
    if (type->shape == TREADLE_SHAPE_MATRIX)
        text_format(out, "%u, ", type->rows);
    if (type->shape == TREADLE_SHAPE_MATRIX || type->shape == TREADLE_SHAPE_VECTOR)
        text_format(out, "%u, ", type->columns);
}

/* `first` is the type's first column. */
static void describe_dtype(text *out, const data_layout *layout, const treadle_type *type, const data_column *first)
{
    type = innermost(type);
    if (type->shape != TREADLE_SHAPE_STRUCT) {
        describe_type(out, type_of_column(layout, first));
        return;
    }
    text_format(out, "[");
    for (uint32_t i = 0; i < type->member_count; first += type->members[i++]->type->scalar_count) {
        const treadle_member *member = type->members[i];
        if (member->type->scalar_count == 0)
            continue;
        text_format(out, "('%s', ", member->name);
        describe_dtype(out, layout, member->type, first);
        text_format(out, ", (");
        describe_axes(out, member->type);
        text_format(out, ")), ");
    }
    text_format(out, "]");
}

/* Columns of several types with no struct to name them are all written as doubles. */
static bool needs_doubles(const data_layout *layout)
{
    if (layout->type && !layout->header_column_count)
        return false;
    npy_type first = type_of_column(layout, layout->columns);
    for (uint32_t i = 0; i < layout->header_column_count + layout->column_count; i++) {
        npy_type type = type_of_column(layout, data_layout_column(layout, i));
        if (type.kind != first.kind || type.size_bytes != first.size_bytes)
            return true;
    }
    return false;
}

static void describe_array(text *out, const data_block *block, bool as_doubles)
{
    const data_layout *layout = &block->layout;
    const treadle_type *type = layout->header_column_count ? NULL : layout->type;
    text_format(out, "{'descr': ");
    if (type)
        describe_dtype(out, layout, type, layout->columns);
    else
        describe_type(out, as_doubles ? (npy_type){'f', 8} : type_of_column(layout, layout->columns));
    text_format(out, ", 'fortran_order': False, 'shape': (");

    if (layout->is_texture)
        for (uint32_t axis = dimension_axis_count(layout->dimension); axis-- > 0;)
            text_format(out, "%u, ", block->size[axis]);
    else
        text_format(out, "%zu, ", layout->header_column_count ? data_block_scalar_count(block) : block->count);
    if (type)
        describe_axes(out, type);
    else if (layout->column_count > 1 && !layout->header_column_count)
        text_format(out, "%u, ", layout->column_count);
    text_format(out, "), }");
}

static void write_header(data_output *output, bool as_doubles)
{
    text header = {0};
    describe_array(&header, output->block, as_doubles);
    uint8_t version = header.length < UINT16_MAX - 64 ? 1 : 2;
    size_t length_bytes = version == 1 ? 2 : 4, start_bytes = NPY_MAGIC_BYTES + 2 + length_bytes;
    /* The format asks for the data to start at a multiple of 64, after a line end. */
    uint32_t header_bytes = (uint32_t)(ROUND_UP(start_bytes + header.length + 1, 64) - start_bytes);
    fprintf(output->stream, "%s%c%c", NPY_MAGIC, version, 0);
    fwrite(&header_bytes, length_bytes, 1, output->stream);
    fprintf(output->stream, "%-*s\n", (int)header_bytes - 1, text_string(&header));
    if (header.out_of_memory)
        report_out_of_memory(output->error);
    text_release(&header);
}

static bool is_tight(const data_layout *layout)
{
    uint32_t offset_bytes = 0;
    for (const data_column *column = layout->columns; column < layout->columns + layout->column_count; column++) {
        if (column->offset_bytes + column->bit_offset / 8u != offset_bytes ||
            type_of_column(layout, column).size_bytes * 8 != column->bits)
            return false;
        offset_bytes += column->bits / 8u;
    }
    return offset_bytes == layout->stride_bytes && !layout->header_bytes;
}

static uint64_t bits_in_file(const data_output *output, data_cursor from, npy_type type)
{
    const data_layout *layout = &output->block->layout;
    bool is_code = type.kind != 'f' || (from.column->type == DATA_FLOAT && type.size_bytes * 8 == from.column->bits);
    if (is_code) {
        uint64_t code = data_load_code(layout, from.column, from.element);
        return type.kind == 'b' ? code != 0 : code;
    }
    treadle_value value = data_load(layout, from.column, from.element);
    treadle_value real =
        treadle_value_convert(value, type.size_bytes == 8 ? TREADLE_SCALAR_DOUBLE : TREADLE_SCALAR_FLOAT);
    if (from.column->bits == 64 && value_compare(value, real) != 0 && !failed(output->error))
        diagnostic_help(report_error(output->error, KIND_DATA, &output->where,
                                     "an array of mixed types holds doubles, which would round '%s'",
                                     from.column->name),
                        "save that field by itself, or use .csv or .bin");
    return value_to_bits(real);
}

void npy_file_write(data_output *output)
{
    const data_block *block = output->block;
    bool as_doubles = needs_doubles(&block->layout);
    write_header(output, as_doubles);
    if (!as_doubles && is_tight(&block->layout)) {
        fwrite(block->bytes, 1, data_block_size_bytes(block), output->stream);
        return;
    }
    uint8_t pending[8192];
    size_t length = 0, scalar_count = data_block_scalar_count(block);
    for (size_t i = 0; i < scalar_count; i++) {
        data_cursor from = data_block_scalar(block, i);
        npy_type type = as_doubles ? (npy_type){'f', 8} : type_of_column(&block->layout, from.column);
        memcpy(pending + length, &(uint64_t){bits_in_file(output, from, type)}, sizeof(uint64_t));
        length += type.size_bytes;
        if (length + sizeof(uint64_t) > sizeof(pending) || i + 1 == scalar_count) {
            fwrite(pending, 1, length, output->stream);
            length = 0;
        }
    }
}

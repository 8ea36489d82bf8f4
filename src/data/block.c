/* block.c: loads and stores scalars. Narrow channels go through the library's format conversions. */
#include "data/block.h"

#include <inttypes.h>
#include <string.h>

#include "base/os.h"

bool data_block_allocate(data_block *block, uint64_t count, treadle_error *error)
{
    const data_layout *layout = &block->layout;
    if (count > (MIN(DATA_SIZE_LIMIT, SIZE_MAX) - layout->header_bytes) / layout->stride_bytes) {
        report_error(error, KIND_TOO_LARGE, NULL, "'%s' would be larger than the limit of %" PRIu64 " GiB",
                     layout->name, DATA_SIZE_LIMIT >> 30);
        return false;
    }
    block->count = (size_t)count;
    size_t size_bytes = MAX(data_block_size_bytes(block), 1);
    size_bytes *= layout->has_mips && size_bytes <= SIZE_MAX / 2 ? 2 : 1;
    block->bytes = os_pages_allocate(size_bytes);
    block->capacity_bytes = block->bytes ? size_bytes : 0;
    if (!block->bytes)
        report_error(error, KIND_MEMORY, NULL, "there is no memory for the %zu bytes of '%s'", size_bytes,
                     layout->name);
    return block->bytes != NULL;
}

void data_block_release(data_block *block)
{
    if (block->capacity_bytes && block->lower)
        data_block_release(block->lower);
    if (block->capacity_bytes)
        os_pages_release(block->bytes, block->capacity_bytes);
    block->bytes = NULL;
    block->capacity_bytes = 0;
}

uint64_t data_texel_count(const uint32_t size[3])
{
    uint64_t area = (uint64_t)size[0] * size[1];
    return size[2] && area > UINT64_MAX / size[2] ? UINT64_MAX : area * size[2];
}

const char *data_size_text(arena *memory, const data_layout *layout, const uint32_t size[3])
{
    uint32_t axis_count = dimension_axis_count(layout->dimension);
    if (axis_count == 3 || size[2] > 1)
        return arena_format(memory, "%ux%ux%u", size[0], size[1], size[2]);
    if (axis_count == 2 || size[1] > 1)
        return arena_format(memory, "%ux%u", size[0], size[1]);
    return arena_format(memory, "%u", size[0]);
}

data_block data_block_elements(const data_block *block, size_t first, size_t count)
{
    data_block part = *block;
    part.bytes = block->bytes ? data_block_element(block, first) : NULL;
    part.capacity_bytes = 0;
    part.count = count;
    part.layout.header_column_count = part.layout.header_bytes = 0;
    return part;
}

data_block data_block_header(const data_block *block)
{
    const data_layout *whole = &block->layout;
    return (data_block){.layout = {.name = whole->name,
                                   .columns = whole->header_columns,
                                   .column_count = whole->header_column_count,
                                   .stride_bytes = whole->header_bytes},
                        .bytes = block->bytes,
                        .count = 1};
}

data_block data_block_columns(const data_block *block, data_range columns)
{
    data_block part = data_block_elements(block, 0, block->count);
    part.layout.columns += columns.first;
    part.layout.column_count = columns.count;
    part.layout.type = NULL;
    return part;
}

bool data_block_find_field(arena *memory, data_block *block, const char *path, const treadle_location *where,
                           treadle_error *error)
{
    const data_block parts[] = {*block, data_block_header(block)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        data_range columns = data_columns_find(parts[i].layout.columns, parts[i].layout.column_count, path, 0);
        if (columns.count) {
            *block = data_block_columns(&parts[i], columns);
            return true;
        }
    }
    data_report_unknown_field(memory, &block->layout, path, where, error);
    return false;
}

/* The bytes that hold the column: its own, or for a narrow channel the whole texel, which has 8 at most. */
static size_t unit_bytes(const data_layout *layout, const data_column *column)
{
    return data_column_is_narrow(column) ? layout->stride_bytes : column->bits / 8u;
}

static uint64_t mask_of(const data_column *column)
{
    return UINT64_MAX >> (64 - column->bits);
}

uint64_t data_load_code(const data_layout *layout, const data_column *column, const uint8_t *element)
{
    uint64_t unit = 0;
    memcpy(&unit, element + column->offset_bytes, unit_bytes(layout, column));
    return unit >> column->bit_offset & mask_of(column);
}

void data_store_code(const data_layout *layout, const data_column *column, uint8_t *element, uint64_t code)
{
    if (column->bits == 32) {
        memcpy(element + column->offset_bytes, &(uint32_t){(uint32_t)code}, 4);
        return;
    }
    uint64_t unit = 0;
    memcpy(&unit, element + column->offset_bytes, unit_bytes(layout, column));
    unit = (unit & ~(mask_of(column) << column->bit_offset)) | (code & mask_of(column)) << column->bit_offset;
    memcpy(element + column->offset_bytes, &unit, unit_bytes(layout, column));
}

treadle_value data_load(const data_layout *layout, const data_column *column, const uint8_t *element)
{
    if (column->type == DATA_FLOAT && column->bits == 32) { /* most numbers, so they take the short way */
        float single;
        memcpy(&single, element + column->offset_bytes, sizeof single);
        return (treadle_value){.type = TREADLE_SCALAR_FLOAT, .real = single};
    }
    if (!data_column_is_narrow(column))
        return treadle_value_load(column->scalar, element + column->offset_bytes);
    double values[4];
    treadle_format_decode(layout->format, element, values, 1);
    return treadle_value_convert(value_of_double(values[column->channel]), column->scalar);
}

void data_store(const data_layout *layout, const data_column *column, uint8_t *element, treadle_value value)
{
    if (data_column_is_integer(column)) {
        bool is_real = scalar_is_real(value.type);
        data_store_code(layout, column, element,
                        !is_real         ? value.natural
                        : value.real < 0 ? (uint64_t)(int64_t)value.real
                                         : (uint64_t)value.real);
    } else if (column->bits == 32 && scalar_is_real(value.type)) {
        memcpy(element + column->offset_bytes, &(float){(float)value.real}, 4);
    } else if (!data_column_is_narrow(column)) {
        treadle_value_store(treadle_value_convert(value, column->scalar), element + column->offset_bytes);
    } else {
        double values[4] = {0};
        uint8_t texel[8];
        values[column->channel] = (float)value_to_double(value);
        treadle_format_encode(layout->format, values, texel, 1);
        data_store_code(layout, column, element, data_load_code(layout, column, texel));
    }
}

data_cursor data_block_scalar(const data_block *block, size_t index)
{
    const data_layout *layout = &block->layout;
    if (index < layout->header_column_count)
        return (data_cursor){&layout->header_columns[index], block->bytes};
    index -= layout->header_column_count;
    return (data_cursor){&layout->columns[index % layout->column_count],
                         data_block_element(block, index / layout->column_count)};
}

treadle_value data_block_value(const data_block *block, size_t index)
{
    data_cursor at = data_block_scalar(block, index);
    return data_load(&block->layout, at.column, at.element);
}

size_t data_block_scalar_count(const data_block *block)
{
    return block->layout.header_column_count + block->count * block->layout.column_count;
}

static bool fit_texture(arena *memory, data_block *block, const treadle_location *where, treadle_error *error)
{
    const data_layout *layout = &block->layout;
    if (!block->size[0] && layout->dimension == TREADLE_DIMENSION_1D && block->count <= UINT32_MAX)
        memcpy(block->size, (uint32_t[3]){(uint32_t)block->count, 1, 1}, sizeof(block->size));
    if (!block->size[0]) {
        diagnostic *report = report_error(error, KIND_DATA, where, "these %zu texels do not say how wide '%s' is",
                                          block->count, layout->name);
        diagnostic_help(report, "append the size, as in %s=FILE:64x32, or give 'size' in a job", layout->name);
    } else if (data_texel_count(block->size) != block->count) {
        report_error(error, KIND_DATA, where, "there are %zu texels, but '%s' is %s, which takes %" PRIu64,
                     block->count, layout->name, data_size_text(memory, layout, block->size),
                     data_texel_count(block->size));
    }
    return !failed(error);
}

bool data_block_fit_scalars(arena *memory, data_block *block, uint64_t scalar_count, const treadle_location *where,
                            treadle_error *error)
{
    const data_layout *layout = &block->layout;
    uint32_t header_count = layout->header_column_count;
    if (scalar_count < header_count || (scalar_count - header_count) % layout->column_count) {
        const char *header = header_count ? arena_format(memory, ", after the %u of its header", header_count) : "";
        report_error(error, KIND_DATA, where, "%" PRIu64 " values are no whole number of %s: '%s' has %u in each%s",
                     scalar_count, layout->is_texture ? "texels" : "elements", layout->name, layout->column_count,
                     header);
        return false;
    }
    block->count = (size_t)((scalar_count - header_count) / layout->column_count);
    return !layout->is_texture || fit_texture(memory, block, where, error);
}

bool data_block_allocate_scalars(arena *memory, data_block *block, uint64_t scalar_count, const treadle_location *where,
                                 treadle_error *error)
{
    return data_block_fit_scalars(memory, block, scalar_count, where, error) &&
           data_block_allocate(block, block->count, error);
}

/* fill.c: constant, counting and random contents. A random scalar depends only on the seed and its own index. */
#include <math.h>

#include "data/block.h"

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static uint64_t random_bits(uint64_t seed, uint64_t index)
{
    return mix(seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

uint64_t data_seed(uint64_t seed, const char *name)
{
    seed = random_bits(seed, 0);
    for (; *name; name++)
        seed = random_bits(seed, (unsigned char)*name);
    return seed;
}

static void store_counted(const data_layout *layout, data_cursor at, uint64_t index)
{
    if (at.column->type == DATA_FLOAT)
        data_store(layout, at.column, at.element, value_of_double((double)index));
    else
        data_store_code(layout, at.column, at.element, at.column->type == DATA_BOOL ? index != 0 : index);
}

static void store_random(const data_layout *layout, data_cursor at, const data_fill *fill, uint64_t index)
{
    uint64_t bits = random_bits(fill->seed, index);
    bool is_integer = data_column_is_integer(at.column);
    if (is_integer && !fill->has_range) {
        data_store_code(layout, at.column, at.element, at.column->type == DATA_BOOL ? bits & 1 : bits);
        return;
    }
    /* As many bits as the type has, so that none rounds up to 1. */
    uint32_t precision = is_integer ? 53 : scalar_table[at.column->scalar].fraction_bits + 1;
    double value = (double)(bits >> (64 - precision)) / (double)(UINT64_C(1) << precision);
    if (fill->has_range) {
        value = fill->low + value * (fill->high - fill->low);
        if (is_integer)
            value = fmin(floor(value), fill->high - 1);
        else if (precision == 24 && (float)value >= (float)fill->high) /* rounding must not reach the open end */
            value = nextafterf((float)fill->high, (float)fill->low);
        else if (precision < 24 && treadle_value_convert(value_of_double(value), at.column->scalar).real >= fill->high)
            value = fill->low;
    }
    data_store(layout, at.column, at.element, value_of_double(value));
}

static bool check_holds(const data_layout *layout, const data_column *column, treadle_value value,
                        const treadle_location *where, treadle_error *error)
{
    if (!failed(error) && !data_column_holds(column, value))
        data_report_misfit(layout, column, value, NULL, where, error);
    return !failed(error);
}

/* Fills the first element, and copies its scalars to the others. */
static void fill_values(const data_block *block, const data_fill *fill, const treadle_location *where,
                        treadle_error *error)
{
    const data_layout *layout = &block->layout;
    if (fill->value_count != 1 && fill->value_count != layout->column_count) {
        report_error(error, KIND_DATA, where, "%u values are given for %u scalars; give one, or one for each",
                     fill->value_count, layout->column_count);
        return;
    }
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const data_column *column = &layout->columns[i];
        treadle_value given = data_column_take(column, fill->values[fill->value_count == 1 ? 0 : i]);
        if (column->type == DATA_BOOL)
            given = treadle_value_convert(given, TREADLE_SCALAR_BOOL);
        if (check_holds(layout, column, given, where, error))
            data_store(layout, column, block->bytes, given);
    }
    for (size_t index = 1; index < block->count; index++)
        for (const data_column *column = layout->columns; column < layout->columns + layout->column_count; column++)
            data_store_code(layout, column, data_block_element(block, index),
                            data_load_code(layout, column, block->bytes));
}

static void fill_elements(const data_block *block, const data_fill *fill, uint64_t index, const treadle_location *where,
                          treadle_error *error)
{
    const data_layout *layout = &block->layout;
    if (block->count == 0 || layout->column_count == 0)
        return;
    if (fill->kind == DATA_FILL_VALUES) {
        fill_values(block, fill, where, error);
        return;
    }
    for (uint32_t i = 0; fill->has_range && i < layout->column_count; i++) {
        const data_column *column = &layout->columns[i];
        if (!check_holds(layout, column, value_of_double(fill->low), where, error) ||
            !check_holds(layout, column, value_of_double(fill->high - data_column_is_integer(column)), where, error))
            return;
    }
    for (size_t element = 0; element < block->count; element++) {
        for (uint32_t i = 0; i < layout->column_count; i++, index++) {
            data_cursor at = {&layout->columns[i], data_block_element(block, element)};
            if (fill->kind == DATA_FILL_IOTA)
                store_counted(layout, at, index);
            else
                store_random(layout, at, fill, index);
        }
    }
}

void data_block_fill(const data_block *block, const data_fill *fill, const treadle_location *where,
                     treadle_error *error)
{
    data_block header = data_block_header(block), elements = data_block_elements(block, 0, block->count);
    if (fill->kind != DATA_FILL_VALUES || fill->value_count == 1)
        fill_elements(&header, fill, 0, where, error);
    fill_elements(&elements, fill, header.layout.column_count, where, error);
}

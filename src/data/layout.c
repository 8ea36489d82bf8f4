/* layout.c: flattens a reflected type or a texel format into columns. */
#include "data/layout.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

static const data_type types_of_scalars[] = {
    [TREADLE_SCALAR_FLOAT] = DATA_FLOAT, [TREADLE_SCALAR_INT] = DATA_INT,      [TREADLE_SCALAR_UINT] = DATA_UINT,
    [TREADLE_SCALAR_BOOL] = DATA_BOOL,   [TREADLE_SCALAR_DOUBLE] = DATA_FLOAT,
};

static const data_type types_of_encodings[] = {
    [TREADLE_ENCODING_UNORM] = DATA_UNORM, [TREADLE_ENCODING_SNORM] = DATA_SNORM, [TREADLE_ENCODING_UINT] = DATA_UINT,
    [TREADLE_ENCODING_SINT] = DATA_INT,    [TREADLE_ENCODING_FLOAT] = DATA_FLOAT, [TREADLE_ENCODING_SRGB] = DATA_UNORM,
};

static const char *const channel_names[] = {"r", "g", "b", "a"};

static const data_column *flatten(arena *memory, const char *name, const treadle_type *type, treadle_error *error)
{
    if (type->scalar_count == 0 || type->scalar_count > DATA_COLUMN_LIMIT) {
        report_error(error, KIND_TOO_LARGE, NULL, "an element of '%s' has %u scalars; treadle handles 1 to %u", name,
                     type->scalar_count, DATA_COLUMN_LIMIT);
        return NULL;
    }
    data_column *columns = ARENA_ARRAY(memory, data_column, type->scalar_count);
    treadle_field field;
    for (uint32_t i = 0; i < type->scalar_count && treadle_type_get_field(type, i, &field); i++)
        columns[i] = (data_column){.name = arena_string(memory, field.name + (field.name[0] == '.')),
                                   .type = types_of_scalars[field.scalar],
                                   .offset_bytes = field.offset_bytes,
                                   .bits = field.scalar == TREADLE_SCALAR_DOUBLE ? 64 : 32};
    return columns;
}

static void set_columns(data_layout *layout, const data_column *columns, uint32_t count, uint32_t stride_bytes)
{
    layout->columns = columns;
    layout->column_count = count;
    layout->stride_bytes = stride_bytes;
    layout->padded_bytes = 0;
    layout->type = NULL;
    layout->format = TREADLE_FORMAT_NONE;
}

bool data_layout_set_type(arena *memory, data_layout *layout, const treadle_type *type, uint32_t stride_bytes,
                          treadle_error *error)
{
    const data_column *columns = flatten(memory, layout->name, type, error);
    if (!columns)
        return false;
    set_columns(layout, columns, type->scalar_count, MAX(stride_bytes, type->size_bytes));
    layout->type = type;
    return true;
}

bool data_layout_set_header(arena *memory, data_layout *layout, const treadle_type *type, uint32_t size_bytes,
                            treadle_error *error)
{
    layout->header_columns = flatten(memory, layout->name, type, error);
    layout->header_column_count = layout->header_columns ? type->scalar_count : 0;
    layout->header_bytes = size_bytes;
    return layout->header_columns != NULL;
}

void data_layout_set_format(arena *memory, data_layout *layout, treadle_format format)
{
    const treadle_format_info *info = treadle_format_get_info(format);
    data_column *columns = ARENA_ARRAY(memory, data_column, info->channel_count);
    for (uint8_t i = 0; i < info->channel_count; i++) {
        bool is_narrow = info->bits[i] < 32;
        columns[i] = (data_column){.name = info->channel_count == 1 ? "" : channel_names[i],
                                   .type = types_of_encodings[info->encoding],
                                   .offset_bytes = is_narrow ? 0 : info->bit_offset[i] / 8u,
                                   .bits = info->bits[i],
                                   .bit_offset = is_narrow ? info->bit_offset[i] : 0,
                                   .channel = i};
    }
    set_columns(layout, columns, info->channel_count, info->size_bytes);
    layout->format = format;
}

void data_layout_set_scalar(arena *memory, data_layout *layout, data_type type)
{
    data_column column = {.name = "", .type = type, .bits = 32};
    set_columns(layout, arena_copy(memory, &column, sizeof(column)), 1, 4);
}

treadle_format data_format_with(treadle_encoding encoding, uint32_t bits, uint32_t channel_count)
{
    const treadle_format_info *info;
    for (treadle_format format = TREADLE_FORMAT_R8; (info = treadle_format_get_info(format)); format++)
        if (info->encoding == encoding && info->channel_count == channel_count && info->bits[0] == bits)
            return format;
    return TREADLE_FORMAT_NONE;
}

uint32_t data_axis_count(treadle_dimension dimension)
{
    if (dimension == TREADLE_DIMENSION_1D)
        return 1;
    return dimension == TREADLE_DIMENSION_2D || dimension == TREADLE_DIMENSION_1D_ARRAY ? 2 : 3;
}

/* The other spelling of a vector's component, as in a swizzle. */
static char other_component(char letter)
{
    static const char letters[] = "xyzwrgba";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return (char)(found ? letters[(found - letters) ^ 4] : letter);
}

static bool path_covers(const char *path, const char *name, bool loosely)
{
    size_t i = 0;
    for (; path[i]; i++) {
        bool is_component = (i == 0 || path[i - 1] == '.') && !path[i + 1];
        if (path[i] != name[i] && !(loosely && (tolower((unsigned char)path[i]) == tolower((unsigned char)name[i]) ||
                                                (is_component && other_component(path[i]) == name[i]))))
            return false;
    }
    return name[i] == '\0' || name[i] == '.' || name[i] == '[';
}

data_range data_columns_find(const data_column *columns, uint32_t count, const char *path, uint32_t hint)
{
    for (int loosely = 0; loosely < 2; loosely++) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t first = (hint + i) % count, end = first + 1;
            if (!path_covers(path, columns[first].name, loosely))
                continue;
            while (first > 0 && path_covers(path, columns[first - 1].name, loosely))
                first--;
            while (end < count && path_covers(path, columns[end].name, loosely))
                end++;
            return (data_range){first, end - first};
        }
    }
    return (data_range){0};
}

static void offer_paths(arena *memory, suggestion *search, const data_column *columns, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        suggestion_offer(search, columns[i].name);
        for (const char *end = columns[i].name; (end = strpbrk(end, ".[")); end++)
            suggestion_offer(search, arena_substring(memory, columns[i].name, (size_t)(end - columns[i].name)));
    }
}

void data_report_unknown_field(arena *memory, const data_layout *layout, const char *path,
                               const treadle_location *where, treadle_error *error)
{
    suggestion search = {.wanted = path};
    offer_paths(memory, &search, layout->header_columns, layout->header_column_count);
    offer_paths(memory, &search, layout->columns, layout->column_count);
    diagnostic *report = report_error(error, KIND_NAME, where, "'%s' has no field '%s'", layout->name, path);
    if (search.best && search.best[0])
        diagnostic_help(report, "did you mean '%s'?", search.best);
    else if (layout->column_count > 1)
        diagnostic_help(report, "its fields run from '%s' to '%s'", layout->columns[0].name,
                        layout->columns[layout->column_count - 1].name);
}

const char *data_column_title(const data_layout *layout, const data_column *column)
{
    return column->name[0] ? column->name : layout->name;
}

typedef struct bounds {
    double lowest, highest;
} bounds;

static bounds bounds_of(const data_column *column)
{
    double span = (double)(UINT64_C(1) << MIN(column->bits, 32));
    switch (column->type) {
    case DATA_INT: return (bounds){-span / 2, span / 2 - 1};
    case DATA_UINT: return (bounds){0, span - 1};
    case DATA_WORD: return (bounds){-span / 2, span - 1};
    case DATA_BOOL:
    case DATA_UNORM: return (bounds){0, 1};
    case DATA_SNORM: return (bounds){-1, 1};
    case DATA_FLOAT: break;
    }
    if (column->bits < 16)
        return (bounds){0, column->bits == 11 ? 65024 : 64512};
    double highest = column->bits == 16 ? 65504 : column->bits == 32 ? FLT_MAX : DBL_MAX;
    return (bounds){-highest, highest};
}

bool data_column_holds(const data_column *column, double value)
{
    bounds range = bounds_of(column);
    if (data_column_is_integer(column))
        return value >= range.lowest && value <= range.highest && value == (double)(int64_t)value;
    if (column->type == DATA_FLOAT && !isfinite(value))
        return true;
    /* The shortest text for the largest float is a little above it. */
    double slack = column->type == DATA_FLOAT ? range.highest * 0x1p-25 : 1e-6;
    return value >= range.lowest - slack && value <= range.highest + slack;
}

void data_report_misfit(const data_layout *layout, const data_column *column, double value, const char *place,
                        const treadle_location *where, treadle_error *error)
{
    char shown[NUMBER_TEXT_BYTES], lowest[NUMBER_TEXT_BYTES], highest[NUMBER_TEXT_BYTES];
    bounds range = bounds_of(column);
    number_format(value, false, shown);
    data_column_format(column, range.lowest, lowest);
    data_column_format(column, range.highest, highest);

    diagnostic *report = report_error(error, KIND_DATA, where, "%s%s%s does not fit '%s', which holds %s from %s to %s",
                                      place ? place : "", place ? ": " : "", shown, data_column_title(layout, column),
                                      data_column_is_integer(column) ? "whole numbers" : "numbers", lowest, highest);
    if (data_column_is_normalized(column))
        diagnostic_help(report, "write what the shader sees: in an 8-bit format, the code 255 is 1");
    else if (column->type == DATA_WORD)
        diagnostic_help(report, "a raw buffer has no type; give it one with --as %s=float, or 'as: float' in a job",
                        layout->name);
}

size_t data_column_format(const data_column *column, double value, char spelling[NUMBER_TEXT_BYTES])
{
    return number_format(value, data_column_is_single(column), spelling);
}

/* layout.c: flattens a reflected type or a texel format into columns. */
#include "data/layout.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

static const data_type types_of_kinds[] = {
    [TREADLE_NUMBER_REAL] = DATA_FLOAT,
    [TREADLE_NUMBER_SIGNED] = DATA_INT,
    [TREADLE_NUMBER_UNSIGNED] = DATA_UINT,
    [TREADLE_NUMBER_BOOL] = DATA_BOOL,
};

static const data_type types_of_encodings[] = {
    [TREADLE_ENCODING_UNORM] = DATA_UNORM, [TREADLE_ENCODING_SNORM] = DATA_SNORM, [TREADLE_ENCODING_UINT] = DATA_UINT,
    [TREADLE_ENCODING_SINT] = DATA_INT,    [TREADLE_ENCODING_FLOAT] = DATA_FLOAT, [TREADLE_ENCODING_SRGB] = DATA_UNORM,
};

static const char *const channel_names[] = {"r", "g", "b", "a"};

data_column data_column_of(const char *name, treadle_scalar scalar, uint32_t offset_bytes)
{
    return (data_column){.name = name,
                         .type = types_of_kinds[scalar_table[scalar].kind],
                         .scalar = scalar,
                         .offset_bytes = offset_bytes,
                         .bits = (uint8_t)(8 * scalar_size(scalar))};
}

static const data_column *flatten(arena *memory, const char *name, const treadle_type *type, treadle_error *error)
{
    if (type->scalar_count == 0 || type->scalar_count > DATA_COLUMN_LIMIT) {
        report_error(error, KIND_TOO_LARGE, NULL, "an element of '%s' has %u scalars; treadle handles 1 to %u", name,
                     type->scalar_count, DATA_COLUMN_LIMIT);
        return NULL;
    }
    data_column *columns = ARENA_ARRAY(memory, data_column, type->scalar_count);
    treadle_field field;
    for (uint32_t i = 0; treadle_type_get_field(type, i, &field); i++) {
        bool may_be_cut = strlen(field.name) + 1 == sizeof field.name;
        size_t length = may_be_cut ? treadle_type_get_field_name(type, i, NULL, 0) : strlen(field.name);
        char *whole = may_be_cut ? arena_allocate(memory, length + 1, 1) : arena_string(memory, field.name);
        if (may_be_cut)
            treadle_type_get_field_name(type, i, whole, length + 1);
        columns[i] = data_column_of(whole, field.scalar, field.offset_bytes);
    }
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
                                   .scalar = channel_scalar(info),
                                   .offset_bytes = is_narrow ? 0 : info->bit_offset[i] / 8u,
                                   .bits = info->bits[i],
                                   .bit_offset = is_narrow ? info->bit_offset[i] : 0,
                                   .channel = i};
    }
    set_columns(layout, columns, info->channel_count, info->size_bytes);
    layout->format = format;
}

void data_layout_set_scalars(arena *memory, data_layout *layout, treadle_scalar scalar, uint32_t count)
{
    static const char *const components[] = {"x", "y", "z", "w"};
    data_column *columns = ARENA_ARRAY(memory, data_column, count);
    for (uint32_t i = 0; i < count; i++)
        columns[i] = data_column_of(count > 1 ? components[i] : "", scalar, i * scalar_size(scalar));
    set_columns(layout, columns, count, count * scalar_size(scalar));
}

void data_layout_set_word(data_layout *layout)
{
    static const data_column word = {.name = "", .type = DATA_WORD, .scalar = TREADLE_SCALAR_UINT, .bits = 32};
    set_columns(layout, &word, 1, 4);
}

treadle_format data_format_with(treadle_encoding encoding, uint32_t bits, uint32_t channel_count)
{
    const treadle_format_info *info;
    for (treadle_format format = TREADLE_FORMAT_R8; (info = treadle_format_get_info(format)); format++)
        if (info->encoding == encoding && info->channel_count == channel_count && info->bits[0] == bits)
            return format;
    return TREADLE_FORMAT_NONE;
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
    double span = 2 * (double)(UINT64_C(1) << (column->bits - 1));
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

treadle_value data_column_take(const data_column *column, treadle_value value)
{
    if (column->type != DATA_WORD || !scalar_is_real(value.type))
        return value;
    return value_of_uint64(value_to_bits(treadle_value_convert(value, TREADLE_SCALAR_FLOAT)));
}

bool data_column_holds(const data_column *column, treadle_value value)
{
    if (column->bits == 64 || column->scalar == TREADLE_SCALAR_HALF)
        return value_fits(value, column->scalar);
    bounds range = bounds_of(column);
    double real = value_to_double(value);
    if (data_column_is_integer(column))
        return real >= range.lowest && real <= range.highest && real == (double)(int64_t)real;
    if (column->type == DATA_FLOAT && !isfinite(real))
        return true;
    /* The shortest text for the largest float is a little above it. */
    double slack = column->type == DATA_FLOAT ? range.highest * 0x1p-25 : 1e-6;
    return real >= range.lowest - slack && real <= range.highest + slack;
}

const char *data_column_spell(arena *memory, const data_column *column, treadle_value value)
{
    char spelling[SCALAR_TEXT_BYTES];
    bool is_own = scalar_is_real(value.type) && column->type != DATA_WORD;
    value_format(is_own ? treadle_value_convert(value, column->scalar) : value, spelling);
    return arena_string(memory, spelling);
}

void data_report_misfit(const data_layout *layout, const data_column *column, treadle_value value, const char *place,
                        const treadle_location *where, treadle_error *error)
{
    char shown[SCALAR_TEXT_BYTES];
    arena memory = {0};
    bounds range = bounds_of(column);
    value_format(value, shown);
    const char *lowest = data_column_spell(&memory, column, value_of_double(range.lowest));
    const char *highest = data_column_spell(&memory, column, value_of_double(range.highest));
    diagnostic *report = report_error(error, KIND_DATA, where, "%s%s%s does not fit '%s', which holds %s from %s to %s",
                                      place ? place : "", place ? ": " : "", shown, data_column_title(layout, column),
                                      data_column_is_integer(column) ? "whole numbers" : "numbers",
                                      lowest ? lowest : "", highest ? highest : "");
    arena_release(&memory);
    if (data_column_is_normalized(column))
        diagnostic_help(report, "write what the shader sees: in an 8-bit format, the code 255 is 1");
    else if (column->type == DATA_WORD)
        diagnostic_help(report, "a raw buffer has no type; give it one with --as %s=float, or 'as: float' in a job",
                        layout->name);
}

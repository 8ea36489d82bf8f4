/* npy_header.c: parses the Python literal at the start of a .npy file, as numpy.lib.format lays it out. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/codec.h"

#define HEADER_LIMIT_BYTES (1u << 20)
#define NESTING_LIMIT 32u

/* A string, a bare word such as True or 12, or a tuple, list or dictionary, whose keys and values alternate. */
typedef struct literal {
    const char *word; /* NULL for a collection */
    const struct literal **items;
    uint32_t count, capacity;
} literal;

typedef struct header_parser {
    data_input *input;
    npy_header *header;
    const char *next;
    uint64_t work_left; /* an array of structs repeats its fields, so a short header can describe very many */
} header_parser;

static const literal *parse_literal(header_parser *parser, uint32_t depth)
{
    arena *memory = parser->input->memory;
    const char *start = parser->next + strspn(parser->next, " \n");
    literal *result = ARENA_NEW(memory, literal);
    if (*start == '\'' || *start == '"') {
        const char *end = strchr(start + 1, *start);
        if (!end)
            return NULL;
        result->word = arena_substring(memory, start + 1, (size_t)(end - start - 1));
        parser->next = end + 1;
    } else if (*start && strchr("([{", *start) && depth < NESTING_LIMIT) {
        for (parser->next = start + 1;;) {
            parser->next += strspn(parser->next, " \n,:");
            if (*parser->next && strchr(")]}", *parser->next))
                break;
            const literal *item = parse_literal(parser, depth + 1);
            if (!item)
                return NULL;
            ARRAY_PUSH(memory, *result, item);
        }
        parser->next++;
    } else {
        size_t length = strcspn(start, " \n,:()[]{}");
        if (length == 0)
            return NULL;
        result->word = arena_substring(memory, start, length);
        parser->next = start + length;
    }
    return result;
}

static const literal *find_entry(const literal *dictionary, const char *key)
{
    for (uint32_t i = 0; dictionary && i + 1 < dictionary->count; i += 2)
        if (dictionary->items[i]->word && strcmp(dictionary->items[i]->word, key) == 0)
            return dictionary->items[i + 1];
    return NULL;
}

static bool read_shape(const literal *tuple, uint64_t shape[NPY_AXIS_LIMIT], uint64_t *product)
{
    if (tuple->word || tuple->count > NPY_AXIS_LIMIT)
        return false;
    *product = 1;
    for (uint32_t i = 0; i < tuple->count; i++) {
        const char *word = tuple->items[i]->word;
        if (!word || *word < '0' || *word > '9')
            return false;
        shape[i] = strtoull(word, NULL, 10);
        if (shape[i] && *product > (UINT64_C(1) << 48) / shape[i])
            return false;
        *product *= shape[i];
    }
    return true;
}

static bool spend(header_parser *parser, uint64_t work)
{
    if (work > parser->work_left) {
        report_input(parser->input, KIND_TOO_LARGE, "the dtype is over the limit of %u numbers in one item",
                     DATA_COLUMN_LIMIT);
        return false;
    }
    parser->work_left -= work;
    return true;
}

static bool is_numeric(char kind, unsigned long size_bytes)
{
    bool is_usual = size_bytes == 2 || size_bytes == 4 || size_bytes == 8;
    if (kind == 'f')
        return is_usual || size_bytes == sizeof(long double);
    return kind == 'b' ? size_bytes == 1 : (kind == 'i' || kind == 'u') && (is_usual || size_bytes == 1);
}

/* Adds `count` of a dtype such as "<f4". An unnamed "|V4" is padding. */
static bool add_plain(header_parser *parser, const char *dtype, const char *path, uint64_t count)
{
    npy_header *header = parser->header;
    const char *code = dtype + (*dtype && strchr("<>|=", *dtype));
    unsigned long size_bytes = *code ? strtoul(code + 1, NULL, 10) : 0;
    if (*code == 'V' && path && count == 1 && size_bytes <= HEADER_LIMIT_BYTES) {
        header->item_bytes += (uint32_t)size_bytes;
        return spend(parser, size_bytes / 4 + 1);
    }
    npy_scalar scalar = {.kind = *code, .is_big_endian = *dtype == '>'};
    if (scalar.kind == 'c') {
        scalar.kind = 'f';
        size_bytes /= 2;
        count *= 2;
    }
    if (!is_numeric(scalar.kind, size_bytes))
        return refuse_input(parser->input, "the dtype '%s'%s%s%s is not a number", dtype, path ? " of '" : "",
                            path ? path : "", path ? "'" : "");
    if (!spend(parser, count))
        return false;
    if (path)
        ARRAY_PUSH(parser->input->memory, header->fields, (npy_field){path, {header->scalars.count, (uint32_t)count}});
    scalar.size_bytes = (uint8_t)size_bytes;
    for (; count; count--, header->item_bytes += scalar.size_bytes) {
        scalar.offset_bytes = header->item_bytes;
        ARRAY_PUSH(parser->input->memory, header->scalars, scalar);
    }
    return true;
}

static bool add_fields(header_parser *parser, const literal *list, const char *prefix);

/* An array of structs: each element's fields get paths such as "lights[1].colour". */
static bool add_structs(header_parser *parser, const literal *list, const char *path, const uint64_t *shape,
                        uint32_t axis_count)
{
    arena *memory = parser->input->memory;
    if (!spend(parser, strlen(path) / 16 + 1))
        return false;
    if (axis_count == 0)
        return add_fields(parser, list, arena_format(memory, "%s.", path));
    for (uint64_t i = 0; i < shape[0]; i++)
        if (!add_structs(parser, list, arena_format(memory, "%s[%" PRIu64 "]", path, i), shape + 1, axis_count - 1))
            return false;
    return true;
}

/* Each field is (name, dtype) or (name, dtype, shape), and a name may be (title, name). */
static bool add_fields(header_parser *parser, const literal *list, const char *prefix)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const literal *field = list->items[i];
        uint64_t shape[NPY_AXIS_LIMIT], count = 1;
        if (field->count < 2 || (field->count > 2 && !read_shape(field->items[2], shape, &count)))
            return false;
        const literal *name = field->items[0], *dtype = field->items[1];
        if (name->count == 2)
            name = name->items[1];
        if (!name->word)
            return false;
        const char *path = arena_format(parser->input->memory, "%s%s", prefix, name->word);
        uint32_t axis_count = field->count > 2 ? field->items[2]->count : 0;
        if (!spend(parser, strlen(path) / 16 + (count == 0)) ||
            !(dtype->word ? add_plain(parser, dtype->word, path, count)
                          : add_structs(parser, dtype, path, shape, axis_count)))
            return false;
    }
    return true;
}

static bool parse_header(data_input *input, const char *source, npy_header *header)
{
    header_parser parser = {input, header, source, DATA_COLUMN_LIMIT};
    const literal *dictionary = parse_literal(&parser, 0);
    const literal *dtype = find_entry(dictionary, "descr"), *order = find_entry(dictionary, "fortran_order"),
                  *shape = find_entry(dictionary, "shape");
    if (!dtype || !order || !order->word || !shape || !read_shape(shape, header->shape, &header->item_count))
        return false;
    header->axis_count = shape->count;
    header->is_fortran_order = strcmp(order->word, "True") == 0;
    return (dtype->word ? add_plain(&parser, dtype->word, NULL, 1) : add_fields(&parser, dtype, "")) &&
           header->scalars.count;
}

static bool check_length(data_input *input, const npy_header *header, uint64_t data_bytes)
{
    if (header->item_count == 0)
        report_input(input, KIND_DATA, "the array is empty");
    else if (data_bytes / header->item_bytes < header->item_count)
        report_input(input, KIND_DATA,
                     "the file is cut off: it holds %" PRIu64 " of the %" PRIu64 " items that its header promises",
                     data_bytes / header->item_bytes, header->item_count);
    else if (data_bytes > header->item_count * header->item_bytes)
        report_input(input, KIND_DATA, "%" PRIu64 " bytes follow the array; were several arrays saved into one file?",
                     data_bytes - header->item_count * header->item_bytes);
    return !failed(input->error);
}

bool npy_header_read(data_input *input, npy_header *header)
{
    uint8_t start[NPY_MAGIC_BYTES + 2] = {0};
    size_t start_bytes = fread(start, 1, sizeof(start), input->stream);
    if (memcmp(start, NPY_MAGIC, MIN(start_bytes, NPY_MAGIC_BYTES)) != 0) {
        diagnostic *report = report_input(input, KIND_DATA, "this is not a .npy file");
        if (memcmp(start, "PK", 2) == 0)
            diagnostic_help(report, "it is an archive, as numpy.savez writes; save one array with numpy.save");
        return false;
    }
    uint32_t header_bytes = 0;
    size_t length_bytes = start[NPY_MAGIC_BYTES] == 1 ? 2 : 4;
    bool has_length = fread(&header_bytes, length_bytes, 1, input->stream) == 1;
    uint64_t data_offset = sizeof(start) + length_bytes + header_bytes;
    if (!has_length || data_offset > input->size_bytes)
        return refuse_input(input, "the file is cut off inside its header");
    if (header_bytes > HEADER_LIMIT_BYTES) {
        report_input(input, KIND_TOO_LARGE, "the header is over the limit of 1 MiB");
        return false;
    }
    char *source = arena_allocate(input->memory, header_bytes + 1, 1);
    if (fread(source, 1, header_bytes, input->stream) == header_bytes && parse_header(input, source, header))
        return check_length(input, header, input->size_bytes - data_offset);
    if (!failed(input->error))
        report_input(input, KIND_DATA, "the header is damaged");
    return false;
}

/* layout.c: finds and explains bytes that the host laid out one way and the shader reads another.
 * Each message has a table with a row for every 32-bit word near the trouble. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/runtime.h"

enum { TABLE_ROWS = 20, CELL_BYTES = 48, WORD_BYTES = 4 };

typedef struct table {
    size_t first_byte, row_count;
    char shader[TABLE_ROWS][CELL_BYTES], host[TABLE_ROWS][CELL_BYTES];
} table;

/* All of the first `end_byte` bytes, or as many as fit around `focus_byte`. */
static void frame_table(table *out, size_t focus_byte, size_t end_byte)
{
    size_t word_count = ROUND_UP(end_byte, WORD_BYTES) / WORD_BYTES, focus = focus_byte / WORD_BYTES;
    *out = (table){.row_count = MIN(word_count, (size_t)TABLE_ROWS)};
    out->first_byte = MIN(focus - MIN(focus, (size_t)TABLE_ROWS / 2), word_count - out->row_count) * WORD_BYTES;
}

static void note_table(diagnostic *subject, const table *rows)
{
    int width = (int)strlen("shader");
    for (size_t i = 0; i < rows->row_count; i++)
        width = MAX(width, (int)strlen(rows->shader[i]));
    text out = {0};
    text_format(&out, "%10s  %-*s  host", "byte", width, "shader");
    for (size_t i = 0; i < rows->row_count; i++)
        text_format(&out, "\n%10zu  %-*s  %s", rows->first_byte + i * WORD_BYTES, width, rows->shader[i],
                    rows->host[i]);
    diagnostic_note(subject, NULL, "the two layouts:\n%s", text_string(&out));
    text_release(&out);
}

/* Which scalar lies at one byte, in the shader's layout or in one with no padding. */
typedef struct scalar_search {
    size_t wanted_byte;
    bool is_tight;
    uint32_t index;
    size_t tight_bytes;
} scalar_search;

static bool pass_scalar(void *context, treadle_scalar scalar, uint32_t offset_bytes)
{
    scalar_search *search = context;
    size_t start = search->is_tight ? search->tight_bytes : offset_bytes;
    if (search->wanted_byte >= start && search->wanted_byte < start + scalar_size(scalar))
        return false;
    search->index++;
    search->tight_bytes += scalar_size(scalar);
    return true;
}

static bool find_field(const treadle_type *type, size_t byte, bool is_tight, treadle_field *field)
{
    scalar_search search = {.wanted_byte = byte, .is_tight = is_tight};
    type_visit_scalars(type, 0, pass_scalar, &search);
    return treadle_type_get_field(type, search.index, field);
}

static size_t tight_size(const treadle_type *type)
{
    if (type->shape == TREADLE_SHAPE_ARRAY)
        return type->element_count * tight_size(type->element);
    if (type->shape != TREADLE_SHAPE_STRUCT)
        return (size_t)type->scalar_count * scalar_size(type->scalar);
    size_t size_bytes = 0;
    for (uint32_t i = 0; i < type->member_count; i++)
        size_bytes += tight_size(type->members[i]->type);
    return size_bytes;
}

static void label_field(char *cell, const char *owner, const treadle_field *field)
{
    bool needs_dot = owner[0] && field->name[0] && field->name[0] != '[';
    snprintf(cell, CELL_BYTES, "%.22s%s%.*s", owner, needs_dot ? "." : "", owner[0] ? 24 : CELL_BYTES - 1, field->name);
}

static void label_element(char *cell, const treadle_type *type, size_t byte, size_t stride, bool is_tight)
{
    char element[24];
    snprintf(element, sizeof element, "[%zu]", byte / stride);
    treadle_field field;
    if (find_field(type, byte % stride, is_tight, &field))
        label_field(cell, element, &field);
    else
        snprintf(cell, CELL_BYTES, "(padding)");
}

void report_stride(const treadle_resource_info *resource, size_t shader_stride, size_t host_stride,
                   treadle_error *error)
{
    const treadle_type *type = resource->element;
    diagnostic *subject = report_error(error, KIND_STRIDE, &resource->location,
                                       "each %s of '%s' takes %zu bytes in the shader, but the host's stride is %zu",
                                       type->name, resource->name, shader_stride, host_stride);
    diagnostic_set_resource(subject, resource->name);
    bool host_is_tight = host_stride == tight_size(type);
    size_t shorter = MIN(shader_stride, host_stride), longer = MAX(shader_stride, host_stride);
    table rows;
    frame_table(&rows, shorter, longer + WORD_BYTES);
    for (size_t i = 0; i < rows.row_count; i++) {
        size_t byte = rows.first_byte + i * WORD_BYTES;
        label_element(rows.shader[i], type, byte, shader_stride, false);
        if (host_is_tight)
            label_element(rows.host[i], type, byte, host_stride, true);
        else
            snprintf(rows.host[i], CELL_BYTES, "[%zu]%s", byte / host_stride, byte % host_stride ? "" : " starts here");
    }
    note_table(subject, &rows);
    if (host_is_tight)
        diagnostic_help(subject, "pad the host's elements as the shader does, and give a stride of %zu", shader_stride);
    else if (host_stride % 16 == 0 && host_stride > shader_stride && shader_stride == tight_size(type))
        diagnostic_help(subject,
                        "the shader packs these elements with no padding; give a stride of %zu, or declare the host's "
                        "padding in the shader too",
                        shader_stride);
    else
        diagnostic_help(subject, "give the host's elements the same fields as the shader's, and a stride of %zu",
                        shader_stride);
}

/* The size by the rules of std430, or with a `least_alignment` of 16 for arrays and structs, of std140. */
static size_t standard_size(const treadle_type *type, size_t least_alignment, size_t *alignment)
{
    size_t size_bytes = 0, scalar_bytes = scalar_size(type->scalar);
    if (type->shape == TREADLE_SHAPE_SCALAR || type->shape == TREADLE_SHAPE_VECTOR) {
        *alignment = scalar_bytes * (type->scalar_count == 3 ? 4 : type->scalar_count);
        return scalar_bytes * type->scalar_count;
    }
    *alignment = least_alignment;
    if (type->shape == TREADLE_SHAPE_MATRIX) {
        uint32_t length = type->row_major ? type->columns : type->rows;
        *alignment = MAX(least_alignment, scalar_bytes * (length == 3 ? 4 : length));
        return *alignment * (type->scalar_count / length);
    }
    for (uint32_t i = 0; i < (type->shape == TREADLE_SHAPE_ARRAY ? 1 : type->member_count); i++) {
        size_t own, part = standard_size(type->shape == TREADLE_SHAPE_ARRAY ? type->element : type->members[i]->type,
                                         least_alignment, &own);
        size_bytes = ROUND_UP(size_bytes, own) + part;
        *alignment = MAX(*alignment, own);
    }
    return ROUND_UP(size_bytes, *alignment) * (type->shape == TREADLE_SHAPE_ARRAY ? type->element_count : 1);
}

static void report_loose_block(treadle_device *device, const treadle_resource_info *block, treadle_error *error)
{
    const treadle_type one = {.shape = TREADLE_SHAPE_ARRAY, .element = block->element, .element_count = 1};
    size_t alignment, tight_bytes = standard_size(&one, 1, &alignment),
                      padded_bytes = standard_size(&one, 16, &alignment);
    bool is_array = block->kind != TREADLE_RESOURCE_CONSTANTS && !block->padded_bytes;
    bool differs = (is_array ? tight_bytes : ROUND_UP(tight_bytes, 16)) != padded_bytes;
    bool is_fault = differs && block->kind != TREADLE_RESOURCE_CONSTANTS;
    diagnostic *subject = finding_or_warning(
        device, is_fault ? TREADLE_SEVERITY_ERROR : TREADLE_SEVERITY_WARNING, KIND_STRIDE, &block->location,
        block->name, error, "'%s' is neither std140 nor std430, so each OpenGL driver chooses its layout", block->name);
    if (differs)
        diagnostic_note(subject, NULL,
                        "the two layouts that drivers use: %s takes %zu bytes as std430, and %zu as std140",
                        is_array ? "each element" : "it", tight_bytes, padded_bytes);
    diagnostic_help(subject, "declare it with layout(%s)",
                    block->kind == TREADLE_RESOURCE_CONSTANTS ? "std140" : "std430");
}

void check_block_layouts(treadle_device *device, const program_kernel *kernel, treadle_error *error)
{
    treadle_profile api = device->desc.profile;
    program_looseness least = api == TREADLE_PROFILE_GLES31   ? LOOSE_IN_OPENGL
                              : api == TREADLE_PROFILE_VULKAN ? LOOSE_BY_NAME
                                                              : LOOSE_BY_DEFAULT;
    for (uint32_t i = 0; (device->desc.check || api) && i < kernel->binding_count; i++) {
        const treadle_resource_info *block = kernel->bindings[i].resource;
        const program_looseness *found =
            map_get(&kernel->program->loose_blocks, block->name, strcspn(block->name, "["));
        if (found && *found >= least && block->element)
            report_loose_block(device, block, error);
    }
}

static bool erase_scalar(void *context, treadle_scalar scalar, uint32_t offset_bytes)
{
    memset((uint8_t *)context + offset_bytes, 0, scalar_size(scalar));
    return true;
}

/* The first byte of the type's padding in which the host put something, or SIZE_MAX. */
static size_t find_filled_padding(const treadle_type *type, const void *data, size_t size_bytes)
{
    uint8_t *padding = data && tight_size(type) < type->size_bytes ? calloc(type->size_bytes, 1) : NULL;
    if (!padding)
        return SIZE_MAX;
    memcpy(padding, data, MIN(size_bytes, type->size_bytes));
    type_visit_scalars(type, 0, erase_scalar, padding);
    size_t byte = 0;
    while (byte < type->size_bytes && !padding[byte])
        byte++;
    free(padding);
    return byte < type->size_bytes ? byte : SIZE_MAX;
}

/* Hosts often fill only the first elements of an array that comes last. */
static bool ends_between_elements(const treadle_type *type, size_t size_bytes)
{
    if (type->shape == TREADLE_SHAPE_STRUCT && type->member_count) {
        const treadle_member *last = type->members[type->member_count - 1];
        return size_bytes > last->offset_bytes && ends_between_elements(last->type, size_bytes - last->offset_bytes);
    }
    if (type->shape != TREADLE_SHAPE_ARRAY || !type->stride_bytes || !size_bytes)
        return false;
    size_t rest = size_bytes % type->stride_bytes;
    return !rest || rest == type->element->size_bytes;
}

/* Padding may hold anything, so data in it counts only when the bytes end where a tight layout would. */
static bool looks_tight(const treadle_type *type, const uint8_t *data, size_t size_bytes)
{
    size_t tight_bytes = tight_size(type);
    return data && size_bytes >= tight_bytes && bytes_are_zero(data + tight_bytes, size_bytes - tight_bytes) &&
           find_filled_padding(type, data, size_bytes) != SIZE_MAX;
}

static bool layout_fits(const treadle_type *type, const uint8_t *data, size_t size_bytes)
{
    size_t rounded_bytes = ROUND_UP((size_t)type->size_bytes, 16);
    if (size_bytes < type->size_bytes)
        return ends_between_elements(type, size_bytes) && size_bytes != tight_size(type) &&
               find_filled_padding(type, data, size_bytes) == SIZE_MAX;
    if (data && size_bytes > rounded_bytes && !bytes_are_zero(data + rounded_bytes, size_bytes - rounded_bytes))
        return false;
    return !looks_tight(type, data, size_bytes);
}

/* As a float, unless the bits are far more likely those of a small integer. */
static void label_word(char *cell, const uint8_t *data, size_t byte, size_t size_bytes)
{
    int32_t integer = 0;
    if (data && byte + WORD_BYTES <= size_bytes)
        memcpy(&integer, data + byte, WORD_BYTES);
    if (byte + WORD_BYTES > size_bytes)
        snprintf(cell, CELL_BYTES, "(nothing)");
    else if (!data)
        snprintf(cell, CELL_BYTES, "(the buffer's)");
    else if (integer > -(1 << 23) && integer < 1 << 23)
        snprintf(cell, CELL_BYTES, "%d", integer);
    else
        snprintf(cell, CELL_BYTES, "%g", float_from_bits((uint32_t)integer));
}

static void note_constants(diagnostic *subject, const char *name, const treadle_type *type, const uint8_t *data,
                           size_t size_bytes, size_t focus_byte)
{
    table rows;
    frame_table(&rows, MIN(MIN(focus_byte, size_bytes), type->size_bytes), MAX(size_bytes, type->size_bytes));
    for (size_t i = 0; i < rows.row_count; i++) {
        size_t byte = rows.first_byte + i * WORD_BYTES;
        treadle_field field;
        if (find_field(type, byte, false, &field))
            label_field(rows.shader[i], type->shape == TREADLE_SHAPE_STRUCT ? "" : name, &field);
        else
            snprintf(rows.shader[i], CELL_BYTES, byte < type->size_bytes ? "(padding)" : "(nothing)");
        label_word(rows.host[i], data, byte, size_bytes);
    }
    note_table(subject, &rows);
}

typedef struct type_search {
    const uint8_t *data;
    size_t size_bytes, found_byte;
    uint32_t word;
    bool wants_real;
} type_search;

/* A moderate number of few digits: of random words, one in two thousand is. */
static bool looks_real(uint32_t word)
{
    float real = float_from_bits(word);
    char digits[32];
    snprintf(digits, sizeof digits, "%.5g", real);
    return fabsf(real) >= 1e-4f && fabsf(real) < 1e7f && (strtof(digits, NULL) == real || (word & 0xfff) == 0);
}

/* Read as a float, a small integer is a denormal, which no host means: GPUs take it for zero. */
static bool pass_fitting(void *context, treadle_scalar scalar, uint32_t offset_bytes)
{
    type_search *search = context;
    search->word = 0;
    search->wants_real = scalar == TREADLE_SCALAR_FLOAT;
    if (scalar_size(scalar) == WORD_BYTES && offset_bytes + WORD_BYTES <= search->size_bytes)
        memcpy(&search->word, search->data + offset_bytes, WORD_BYTES);
    if (search->wants_real ? search->word && search->word < 1u << 23
                           : scalar != TREADLE_SCALAR_BOOL && looks_real(search->word))
        search->found_byte = offset_bytes;
    return search->found_byte == SIZE_MAX;
}

static void warn_of_wrong_type(treadle_shader *shader, const char *name, const treadle_type *type,
                               const treadle_location *where, const uint8_t *data, size_t size_bytes)
{
    type_search search = {data, size_bytes, SIZE_MAX, 0, false};
    type_visit_scalars(type, 0, pass_fitting, &search);
    if (search.found_byte == SIZE_MAX)
        return;
    diagnostic *subject =
        device_add_finding(shader->device, TREADLE_SEVERITY_WARNING, KIND_CONSTANT_LAYOUT, where, NULL, name, 0,
                           "the host gave %s at byte %zu of '%s', where the shader has %s, so it reads as %u",
                           search.wants_real ? "an integer" : "a float", search.found_byte, name,
                           search.wants_real ? "a float" : "an integer", search.wants_real ? 0 : search.word);
    note_constants(subject, name, type, data, size_bytes, search.found_byte);
    diagnostic_help(subject, "give the host's data the same types in the same order, or set the constants by name");
}

void check_constant_layout(treadle_shader *shader, const char *name, const treadle_type *type,
                           const treadle_location *where, const void *data, size_t size_bytes, treadle_error *error)
{
    if (layout_fits(type, data, size_bytes)) {
        if (data && shader->device->desc.check)
            warn_of_wrong_type(shader, name, type, where, data, size_bytes);
        return;
    }
    diagnostic *subject;
    if (looks_tight(type, data, size_bytes) && size_bytes >= type->size_bytes)
        subject = finding_or_warning(shader->device, TREADLE_SEVERITY_ERROR, KIND_CONSTANT_LAYOUT, where, name, error,
                                     "the host packed '%s' tightly, so some of its values fall in the shader's padding",
                                     name);
    else
        subject = finding_or_warning(shader->device, TREADLE_SEVERITY_ERROR, KIND_CONSTANT_LAYOUT, where, name, error,
                                     "'%s' spans %u bytes in the shader, but the host gave %zu", name, type->size_bytes,
                                     size_bytes);
    if (!subject)
        return;
    note_constants(subject, name, type, data, size_bytes, find_filled_padding(type, data, size_bytes));
    const char *rule = language_is_hlsl(shader->program.desc.language)
                           ? "each array element, matrix column and struct starts a row of 16 bytes, and no vector "
                             "crosses a row"
                           : "under std140 each array element, matrix column, struct, vec3 and vec4 starts a row of "
                             "16 bytes";
    if (tight_size(type) < type->size_bytes)
        diagnostic_help(subject, "%s; pad the host's data to these offsets, or set the constants by name", rule);
    else
        diagnostic_help(subject, "give the host's data the same fields at the same offsets, or set them by name");
}

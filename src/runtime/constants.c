/* constants.c: finds a constant by its path, and writes numbers or bytes into its block. */
#include <stdlib.h>
#include <string.h>

#include "runtime/runtime.h"

enum { WHOLE_BLOCK = -1 };

/* A block, or something inside one. */
typedef struct place {
    treadle_shader *shader;
    const char *path;
    slot *block;
    int64_t member; /* the block's member that holds it, or WHOLE_BLOCK */
    const treadle_type *type;
    uint32_t offset_bytes;
    const treadle_location *location;
} place;

typedef void place_action(const place *found, void *context, treadle_error *error);

static const treadle_type scalar_types[] = {
#define X(id, spelling, glsl_name, glsl_prefix, size, kind, fraction_bits)                                             \
    {spelling, TREADLE_SHAPE_SCALAR, size, 1, TREADLE_SCALAR_##id, .rows = 1, .columns = 1},
    SCALAR_TYPES(X)
#undef X
};

static void enter_member(place *at, uint32_t index)
{
    const treadle_member *member = at->type->members[index];
    if (at->member == WHOLE_BLOCK) {
        at->member = index;
        at->location = &member->location;
    }
    at->type = member->type;
    at->offset_bytes += member->offset_bytes;
}

static bool enter_index(place *at, unsigned long index)
{
    const treadle_type *type = at->type;
    bool is_array = type->shape == TREADLE_SHAPE_ARRAY;
    if (is_array ? index >= type->element_count : type->shape != TREADLE_SHAPE_VECTOR || index >= type->columns)
        return false;
    at->offset_bytes += (uint32_t)index * (is_array ? type->stride_bytes : scalar_size(type->scalar));
    at->type = is_array ? type->element : &scalar_types[type->scalar];
    return true;
}

/* Takes one ".name" or "[index]" off the path. NULL where the type has no such part. */
static const char *enter(place *at, const char *rest)
{
    if (rest[0] == '[') {
        size_t digits = strspn(rest + 1, "0123456789");
        bool is_valid = digits && rest[digits + 1] == ']' && enter_index(at, strtoul(rest + 1, NULL, 10));
        return is_valid ? rest + digits + 2 : NULL;
    }
    const char *name = rest + 1;
    size_t length = rest[0] == '.' ? strcspn(name, ".[") : 0;
    for (uint32_t i = 0; length && i < at->type->member_count; i++) {
        const char *candidate = at->type->members[i]->name;
        if (!strncmp(candidate, name, length) && !candidate[length]) {
            enter_member(at, i);
            return name + length;
        }
    }
    static const char components[] = "xyzwrgba";
    const char *component = length == 1 && at->type->shape == TREADLE_SHAPE_VECTOR ? strchr(components, *name) : NULL;
    return component && enter_index(at, (unsigned long)(component - components) % 4) ? name + 1 : NULL;
}

static void report_bad_step(const place *at, const char *rest, treadle_error *error)
{
    int length = 1 + (int)strcspn(rest + 1, ".[");
    diagnostic *subject = report_error(error, KIND_NAME, at->location, "'%.*s' is a %s, which has no '%.*s'",
                                       (int)(rest - at->path), at->path, at->type->name, length, rest);
    name_search search = {.nearest.wanted = rest + 1};
    for (uint32_t i = 0; i < at->type->member_count; i++)
        name_search_offer(&search, at->type->members[i]->name);
    name_search_finish(&search, "members", subject);
}

static bool follow(place *at, const char *rest, treadle_error *error)
{
    for (const char *next; *rest; rest = next) {
        if (!(next = enter(at, rest))) {
            if (error)
                report_bad_step(at, rest, error);
            return false;
        }
    }
    return true;
}

static void report_missing(const treadle_shader *shader, const char *path, treadle_error *error)
{
    const treadle_shader_info *info = &shader->program.info;
    const slot *other = shader_find_slot(shader, path, NULL);
    if (other) {
        diagnostic_help(report_error(error, KIND_NAME, &other->resource->location, "'%s' is a %s, not a constant", path,
                                     other->resource->declaration),
                        "bind a resource to it instead of setting numbers");
        return;
    }
    name_search search = {.nearest.wanted = path};
    for (uint32_t i = 0; i < info->resource_count; i++) {
        const treadle_resource_info *block = info->resources[i];
        if (block->kind != TREADLE_RESOURCE_CONSTANTS)
            continue;
        suggestion_offer(&search.nearest, block->name);
        for (uint32_t j = 0; j < block->element->member_count; j++)
            name_search_offer(&search, block->element->members[j]->name);
    }
    name_search_finish(&search, "constants",
                       report_error(error, KIND_NAME, &(treadle_location){.file = info->path},
                                    "the shader has no constant '%s'", path));
}

static place whole_block(treadle_shader *shader, const char *path, slot *block)
{
    return (place){shader, path, block, WHOLE_BLOCK, block->resource->element, 0, &block->resource->location};
}

/* The name of the block that a bare member's name stands for. A loose global comes before a block's member. */
static const char *choose_block(const constant_member *first, const char *path, treadle_error *error)
{
    const treadle_resource_info *chosen = first->block->resource, *rival = NULL;
    for (const constant_member *each = first; each; each = each->next) {
        const treadle_resource_info *block = each->block->resource;
        if (block->name[0] == '$')
            return block->name;
        if (strcmp(block->name, chosen->name) != 0)
            rival = block;
    }
    if (rival && error)
        diagnostic_help(report_error(error, KIND_NAME, &rival->location, "both '%s' and '%s' have a member '%s'",
                                     chosen->name, rival->name, path),
                        "say which, as in '%s.%s'", chosen->name, path);
    return rival ? NULL : chosen->name;
}

/* Acts on each place that the path leads to: there are several where Unity's kernels have defines of their own.
 * With a NULL `error`, a miss is not reported. */
static void for_each_place(treadle_shader *shader, const char *path, place_action *act, void *context,
                           treadle_error *error)
{
    size_t length = strcspn(path, ".[");
    const constant_member *member = map_get(&shader->constants_by_name, path, length);
    if (member) {
        const char *block_name = choose_block(member, path, error);
        for (; block_name && member && !(error && failed(error)); member = member->next) {
            place at = whole_block(shader, path, member->block);
            enter_member(&at, member->index);
            if (!strcmp(member->block->resource->name, block_name) && follow(&at, path + length, error))
                act(&at, context, error);
        }
        return;
    }
    length = strcspn(path, ".");
    slot *block = map_get(&shader->slots_by_name, path, length);
    if (error && (!block || !block->constants))
        report_missing(shader, path, error);
    for (; block && block->constants && !(error && failed(error)); block = block->namesake) {
        place at = whole_block(shader, path, block);
        if (follow(&at, path + length, error))
            act(&at, context, error);
    }
}

static void keep_first_type(const place *found, void *context, treadle_error *error)
{
    (void)error;
    const treadle_type **type = context;
    *type = *type ? *type : found->type;
}

const treadle_type *treadle_shader_find_constant(const treadle_shader *shader, const char *name, treadle_error *error)
{
    if (error ? !given(shader, "shader", error) || !given(name, "name", error) : !shader || !name)
        return NULL;
    const treadle_type *type = NULL;
    for_each_place((treadle_shader *)shader, name, keep_first_type, (void *)&type, error);
    return type;
}

static void mark_set(const place *found)
{
    slot *block = found->block;
    if (found->member == WHOLE_BLOCK)
        memset(block->member_is_set, true, found->type->member_count);
    else
        block->member_is_set[found->member] = true;
    if (block->view.buffer)
        slot_bind(found->shader, block, &(treadle_view){0});
}

typedef struct numbers {
    const void *values; /* each a treadle_value if they are tagged, and otherwise of `scalar` */
    size_t count, next;
    bool are_tagged;
    treadle_scalar scalar;
    uint8_t *destination; /* NULL while they are only being checked */
    bool is_refused;
} numbers;

static treadle_value number_at(const numbers *source)
{
    const uint8_t *packed = source->values;
    return source->are_tagged ? ((const treadle_value *)source->values)[source->next]
                              : treadle_value_load(source->scalar, packed + source->next * scalar_size(source->scalar));
}

static bool fits(treadle_value number, treadle_scalar to)
{
    /* Host code passes bit patterns through either kind of 32-bit integer. */
    bool is_pattern = (number.type == TREADLE_SCALAR_INT || number.type == TREADLE_SCALAR_UINT) && scalar_size(to) == 4;
    return is_pattern || to == TREADLE_SCALAR_BOOL || value_fits(number, to);
}

static bool take_number(void *context, treadle_scalar scalar, uint32_t offset_bytes)
{
    numbers *source = context;
    if (source->destination)
        treadle_value_store(treadle_value_convert(number_at(source), scalar), source->destination + offset_bytes);
    else
        source->is_refused = !fits(number_at(source), scalar);
    return !source->is_refused && ++source->next < source->count;
}

static bool check_count(const place *found, size_t count, treadle_error *error)
{
    const treadle_type *type = found->type;
    bool is_array = type->shape == TREADLE_SHAPE_ARRAY;
    bool is_set_vector = found->shader->program.desc.language == TREADLE_LANGUAGE_UNITY && count == 4 &&
                         (type->shape == TREADLE_SHAPE_SCALAR || type->shape == TREADLE_SHAPE_VECTOR);
    if (count && (count == type->scalar_count || is_set_vector ||
                  (is_array && count < type->scalar_count && count % type->element->scalar_count == 0)))
        return true;
    diagnostic *subject =
        report_error(error, KIND_USAGE, found->location, "'%s' is a %s, which takes %u number%s, not %zu", found->path,
                     type->name, type->scalar_count, type->scalar_count == 1 ? "" : "s", count);
    if (is_array && count < type->scalar_count)
        diagnostic_help(subject, "an array may be given in part, but in whole elements of %u",
                        type->element->scalar_count);
    else if (count > type->scalar_count && type->size_bytes > type->scalar_count * 4)
        diagnostic_help(subject, "leave out the padding: treadle adds it");
    return false;
}

static void write_numbers(const place *found, void *context, treadle_error *error)
{
    numbers source = *(const numbers *)context;
    if (!check_count(found, source.count, error))
        return;
    type_visit_scalars(found->type, 0, take_number, &source);
    treadle_field field;
    if (source.is_refused && treadle_type_get_field(found->type, (uint32_t)source.next, &field)) {
        char spelling[SCALAR_TEXT_BYTES];
        value_format(number_at(&source), spelling);
        report_error(error, KIND_USAGE, found->location, "'%s%s%s' is of type %s, which cannot hold %s", found->path,
                     field.name[0] && field.name[0] != '[' ? "." : "", field.name, scalar_types[field.scalar].name,
                     spelling);
        return;
    }
    source.next = 0;
    source.destination = found->block->constants;
    type_visit_scalars(found->type, found->offset_bytes, take_number, &source);
    mark_set(found);
}

static void set_numbers(treadle_shader *shader, const char *name, numbers source, treadle_error *error)
{
    if (given(shader, "shader", error) && given(name, "name", error) && given(source.values, "array of values", error))
        for_each_place(shader, name, write_numbers, &source, error);
}

void treadle_set_values(treadle_shader *shader, const char *name, const treadle_value *values, size_t count,
                        treadle_error *error)
{
    for (size_t i = 0; values && error && i < count && !failed(error); i++) {
        if (!treadle_scalar_get_info(values[i].type))
            report_error(error, KIND_USAGE, NULL, "the type of value %zu is no treadle_scalar", i);
    }
    set_numbers(shader, name, (numbers){values, count, .are_tagged = true}, error);
}

void treadle_set_floats(treadle_shader *shader, const char *name, const float *values, size_t count,
                        treadle_error *error)
{
    set_numbers(shader, name, (numbers){values, count, .scalar = TREADLE_SCALAR_FLOAT}, error);
}

void treadle_set_doubles(treadle_shader *shader, const char *name, const double *values, size_t count,
                         treadle_error *error)
{
    set_numbers(shader, name, (numbers){values, count, .scalar = TREADLE_SCALAR_DOUBLE}, error);
}

void treadle_set_ints(treadle_shader *shader, const char *name, const int32_t *values, size_t count,
                      treadle_error *error)
{
    set_numbers(shader, name, (numbers){values, count, .scalar = TREADLE_SCALAR_INT}, error);
}

void treadle_set_uints(treadle_shader *shader, const char *name, const uint32_t *values, size_t count,
                       treadle_error *error)
{
    set_numbers(shader, name, (numbers){values, count, .scalar = TREADLE_SCALAR_UINT}, error);
}

typedef struct packed_bytes {
    const void *data;
    size_t size_bytes;
} packed_bytes;

static void write_bytes(const place *found, void *context, treadle_error *error)
{
    const packed_bytes *source = context;
    size_t room_bytes = found->type->size_bytes;
    check_constant_layout(found->shader, found->path, found->type, found->location, source->data, source->size_bytes,
                          error);
    /* Direct3D reads zeros past the end of a constant buffer. */
    if (found->member == WHOLE_BLOCK)
        memset(found->block->constants, 0, room_bytes);
    memcpy(found->block->constants + found->offset_bytes, source->data, MIN(source->size_bytes, room_bytes));
    mark_set(found);
}

void treadle_set_bytes(treadle_shader *shader, const char *name, const void *data, size_t size_bytes,
                       treadle_error *error)
{
    if (given(shader, "shader", error) && given(name, "name", error) && given(data, "data", error))
        for_each_place(shader, name, write_bytes, &(packed_bytes){data, size_bytes}, error);
}

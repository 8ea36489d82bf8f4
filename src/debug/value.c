/* value.c: walks a variable's type down to its scalars, and reads those from the recording. */
#include "debug/value.h"

#include <string.h>

#include "base/scalar.h"

enum { SHOWN_SCALARS = 16 };

void debug_dispatch_id(const treadle_recording *recording, uint32_t thread, uint32_t id[3])
{
    const uint32_t *size = recording->kernel->group_size;
    for (uint32_t axis = 0; axis < 3; thread /= size[axis++])
        id[axis] = recording->group[axis] * size[axis] + thread % size[axis];
}

const char *debug_thread_name(arena *memory, const treadle_recording *recording, uint32_t thread)
{
    uint32_t id[3];
    debug_dispatch_id(recording, thread, id);
    return arena_format(memory, "(%u,%u,%u)", id[0], id[1], id[2]);
}

debug_value debug_whole(const treadle_variable *variable)
{
    const char *name = variable->name ? variable->name : "";
    return (debug_value){.name = name, .path = name, .type = *variable->type, .variable = variable};
}

debug_value debug_computed(const treadle_value *numbers, uint32_t count)
{
    debug_value value = {.name = "", .path = "", .type = numbers_type("", numbers[0].type, count)};
    memcpy(value.numbers, numbers, count * sizeof *numbers);
    return value;
}

uint32_t debug_part_count(const debug_value *value)
{
    switch (value->type.shape) {
    case TREADLE_SHAPE_VECTOR: return value->type.columns;
    case TREADLE_SHAPE_MATRIX: return value->type.rows;
    case TREADLE_SHAPE_ARRAY: return value->type.element_count;
    case TREADLE_SHAPE_STRUCT: return value->type.member_count;
    default: return 0;
    }
}

static const char *name_element(arena *memory, const treadle_variable *variable, uint32_t index)
{
    const uint32_t *size = variable->size;
    uint64_t slice = (uint64_t)size[0] * size[1];
    if (index >= slice * MAX(size[2], 1))
        return arena_format(memory, "[%u]", index);
    if (!size[2])
        return arena_format(memory, "[%u,%u]", index % size[0], index / size[0]);
    return arena_format(memory, "[%u,%u,%u]", index % size[0], index / size[0] % size[1], (uint32_t)(index / slice));
}

debug_value debug_part(const debug_view *view, const debug_value *value, uint32_t index)
{
    const treadle_type *type = &value->type;
    debug_value part = {.variable = value->variable, .offset_bytes = value->offset_bytes};
    bool is_texel = value->variable && value->variable->format;
    if (type->shape == TREADLE_SHAPE_STRUCT) {
        part.name = type->members[index]->name;
        part.type = *type->members[index]->type;
        part.offset_bytes += type->members[index]->offset_bytes;
    } else if (type->shape == TREADLE_SHAPE_ARRAY) {
        part.name = name_element(view->memory, value->variable, index);
        part.type = *type->element;
        part.offset_bytes += (size_t)index * type->stride_bytes;
    } else if (type->shape == TREADLE_SHAPE_MATRIX) {
        part.name = arena_format(view->memory, "[%u]", index);
        part.type = numbers_type("", type->scalar, type->columns);
        part.offset_bytes += (size_t)index * (type->row_major ? type->stride_bytes : scalar_size(type->scalar));
        part.step_bytes = type->row_major ? 0 : type->stride_bytes;
    } else {
        part.name = arena_format(view->memory, "%c", (is_texel ? "rgba" : "xyzw")[index % 4]);
        part.type = numbers_type("", type->scalar, 1);
        part.numbers[0] = value->numbers[index % 4];
        part.channel = index;
        if (!is_texel)
            part.offset_bytes += (size_t)index * (value->step_bytes ? value->step_bytes : scalar_size(type->scalar));
    }
    bool is_global = value->variable && value->variable->is_block && value->path == value->variable->name;
    part.path = is_global
                    ? part.name
                    : arena_format(view->memory, "%s%s%s", value->path, part.name[0] == '[' ? "" : ".", part.name);
    return part;
}

debug_value debug_locate(const debug_view *view, const treadle_variable *variable, size_t offset_bytes,
                         size_t size_bytes)
{
    debug_value value = debug_whole(variable);
    for (uint32_t i = 0; i < debug_part_count(&value);) {
        bool is_array = value.type.shape == TREADLE_SHAPE_ARRAY;
        if ((variable->format && !is_array) || (value.type.shape == TREADLE_SHAPE_MATRIX && !value.type.row_major))
            break;
        size_t index = is_array ? (offset_bytes - value.offset_bytes) / MAX(value.type.stride_bytes, 1) : i;
        if (index >= debug_part_count(&value))
            break;
        debug_value part = debug_part(view, &value, (uint32_t)index);
        if (offset_bytes >= part.offset_bytes &&
            offset_bytes + size_bytes <= part.offset_bytes + part.type.size_bytes) {
            value = part;
            i = 0;
        } else {
            i = is_array ? UINT32_MAX : i + 1;
        }
    }
    return value;
}

bool debug_load(const debug_view *view, const debug_value *scalar, treadle_value *number)
{
    const treadle_variable *variable = scalar->variable;
    *number = scalar->numbers[0];
    if (!variable)
        return true;
    const treadle_format_info *format = treadle_format_get_info(variable->format);
    uint8_t bytes[16];
    if (!treadle_recording_read(view->recording, variable, view->thread, view->moment, scalar->offset_bytes, bytes,
                                format ? format->size_bytes : scalar_size(scalar->type.scalar)))
        return false;
    double channels[4];
    if (format)
        treadle_format_decode(variable->format, bytes, channels, 1);
    *number = format ? treadle_value_convert(value_of_double(channels[scalar->channel]), scalar->type.scalar)
                     : treadle_value_load(scalar->type.scalar, bytes);
    return true;
}

static const char *format_within(const debug_view *view, const debug_value *value, uint32_t *room)
{
    if (value->type.shape == TREADLE_SHAPE_SCALAR) {
        treadle_value number;
        char spelling[SCALAR_TEXT_BYTES];
        *room -= *room > 0;
        if (!debug_load(view, value, &number))
            return "?";
        value_format(number, spelling);
        return number.type != TREADLE_SCALAR_BOOL ? arena_string(view->memory, spelling)
               : number.natural                   ? "true"
                                                  : "false";
    }
    bool is_struct = value->type.shape == TREADLE_SHAPE_STRUCT;
    const char *brackets = is_struct ? "{}" : value->type.shape == TREADLE_SHAPE_ARRAY ? "[]" : "()", *list = "";
    uint32_t i = 0, count = debug_part_count(value);
    for (; i < count && *room && i < SHOWN_SCALARS; i++) {
        debug_value part = debug_part(view, value, i);
        list = arena_format(view->memory, "%s%s%s%s%s", list, i ? ", " : "", is_struct ? part.name : "",
                            is_struct ? ": " : "", format_within(view, &part, room));
    }
    return arena_format(view->memory, "%c%s%s%c", brackets[0], list, i < count ? ", ..." : "", brackets[1]);
}

const char *debug_format(const debug_view *view, const debug_value *value)
{
    return format_within(view, value, &(uint32_t){SHOWN_SCALARS});
}

const char *debug_type_name(arena *memory, const treadle_type *type)
{
    const char *scalar = scalar_table[type->scalar].name, *lengths = "";
    if (type->name && type->name[0])
        return type->name;
    switch (type->shape) {
    case TREADLE_SHAPE_SCALAR: return scalar;
    case TREADLE_SHAPE_VECTOR: return arena_format(memory, "%s%u", scalar, type->columns);
    case TREADLE_SHAPE_MATRIX: return arena_format(memory, "%s%ux%u", scalar, type->rows, type->columns);
    case TREADLE_SHAPE_STRUCT: return "struct";
    case TREADLE_SHAPE_ARRAY: break;
    }
    for (; type->shape == TREADLE_SHAPE_ARRAY; type = type->element)
        lengths = arena_format(memory, "%s[%u]", lengths, type->element_count);
    return arena_format(memory, "%s%s", debug_type_name(memory, type), lengths);
}

/* The last event that gave a value to one of its first words, or NULL. */
static const treadle_event *last_write(const debug_view *view, const treadle_variable *variable)
{
    const treadle_event *last = NULL;
    for (size_t at = 0; at < MIN(variable->type->size_bytes, 4 * SHOWN_SCALARS); at += 4) {
        const treadle_event *event =
            treadle_recording_find_write(view->recording, variable, view->thread, view->moment, at);
        last = event && (!last || event > last) ? event : last;
    }
    return last;
}

/* SPIR-V has no blocks, so of two locals with one name, the one that was written last is taken to be meant. */
bool debug_is_visible(const debug_view *view, const treadle_variable *variable)
{
    if (!variable->name || variable->scope != TREADLE_SCOPE_LOCAL)
        return variable->name != NULL;
    const treadle_event *own = variable->frame == view->frame ? last_write(view, variable) : NULL;
    for (uint32_t i = 0; own && i < view->recording->variable_count; i++) {
        const treadle_variable *other = view->recording->variables[i];
        const treadle_event *rival =
            other->frame == view->frame && other->name && strcmp(other->name, variable->name) == 0
                ? last_write(view, other)
                : NULL;
        if (rival && rival > own)
            return false;
    }
    return own || (variable->frame == view->frame && variable->type->size_bytes > 4 * SHOWN_SCALARS);
}

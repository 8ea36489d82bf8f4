/* type.c: the scalars inside a reflected type, in declaration order and a matrix row by row. */
#include <stdio.h>

#include "runtime/runtime.h"

bool type_visit_scalars(const treadle_type *type, uint32_t offset_bytes, scalar_visitor *visit, void *context)
{
    bool go_on = true;
    if (!type->scalar_count)
        return true;
    if (type->shape == TREADLE_SHAPE_STRUCT) {
        for (uint32_t i = 0; go_on && i < type->member_count; i++) {
            const treadle_member *member = type->members[i];
            go_on = type_visit_scalars(member->type, offset_bytes + member->offset_bytes, visit, context);
        }
    } else if (type->shape == TREADLE_SHAPE_ARRAY) {
        for (uint32_t i = 0; go_on && i < type->element_count; i++)
            go_on = type_visit_scalars(type->element, offset_bytes + i * type->stride_bytes, visit, context);
    } else {
        for (uint32_t i = 0; go_on && i < type->scalar_count; i++)
            go_on = visit(context, type->scalar, offset_bytes + component_offset(type, i));
    }
    return go_on;
}

typedef struct field_name {
    char *data;
    size_t size_bytes, length; /* which goes on counting past the size */
} field_name;

static void extend_name(field_name *name, const char *format, ...) PRINTF_LIKE(2, 3);
static void extend_name(field_name *name, const char *format, ...)
{
    bool has_room = name->length < name->size_bytes;
    va_list arguments;
    va_start(arguments, format);
    name->length += (size_t)vsnprintf(has_room ? name->data + name->length : NULL,
                                      has_room ? name->size_bytes - name->length : 0, format, arguments);
    va_end(arguments);
}

static const char *dot(const field_name *name)
{
    return name->length ? "." : "";
}

static bool find_field(const treadle_type *type, uint32_t index, treadle_field *field, field_name *name)
{
    extend_name(name, "%s", "");
    if (!type || index >= type->scalar_count)
        return false;
    field->offset_bytes = 0;
    while (type->shape == TREADLE_SHAPE_STRUCT || type->shape == TREADLE_SHAPE_ARRAY) {
        if (type->shape == TREADLE_SHAPE_ARRAY) {
            uint32_t element = index / type->element->scalar_count;
            extend_name(name, "[%u]", element);
            field->offset_bytes += element * type->stride_bytes;
            index %= type->element->scalar_count;
            type = type->element;
            continue;
        }
        const treadle_member *const *member = type->members;
        for (; index >= (*member)->type->scalar_count; member++)
            index -= (*member)->type->scalar_count;
        extend_name(name, "%s%s", dot(name), (*member)->name);
        field->offset_bytes += (*member)->offset_bytes;
        type = (*member)->type;
    }
    if (type->shape == TREADLE_SHAPE_VECTOR)
        extend_name(name, "%s%c", dot(name), "xyzw"[index % 4]);
    else if (type->shape == TREADLE_SHAPE_MATRIX)
        extend_name(name, "%s_m%u%u", dot(name), index / type->columns, index % type->columns);
    field->scalar = type->scalar;
    field->offset_bytes += component_offset(type, index);
    return true;
}

bool treadle_type_get_field(const treadle_type *type, uint32_t index, treadle_field *field)
{
    return field && find_field(type, index, field, &(field_name){field->name, sizeof field->name, 0});
}

size_t treadle_type_get_field_name(const treadle_type *type, uint32_t index, char *name, size_t size_bytes)
{
    field_name whole = {.size_bytes = name ? size_bytes : 0};
    whole.data = name;
    treadle_field unused;
    find_field(type, index, &unused, &whole);
    return whole.length;
}

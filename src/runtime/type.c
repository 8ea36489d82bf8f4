/* type.c: the scalars inside a reflected type, in declaration order and a matrix row by row. */
#include <stdio.h>
#include <string.h>

#include "runtime/runtime.h"

/* Where scalar `index` of a scalar, vector or matrix lies. */
static uint32_t component_offset(const treadle_type *type, uint32_t index)
{
    uint32_t size = scalar_size(type->scalar);
    if (type->shape != TREADLE_SHAPE_MATRIX)
        return index * size;
    uint32_t row = index / type->columns, column = index % type->columns;
    return type->row_major ? row * type->stride_bytes + column * size : column * type->stride_bytes + row * size;
}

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

/* A name that is too long is cut short. */
static void extend_name(treadle_field *field, const char *format, ...) PRINTF_LIKE(2, 3);
static void extend_name(treadle_field *field, const char *format, ...)
{
    size_t length = strlen(field->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(field->name + length, sizeof field->name - length, format, arguments);
    va_end(arguments);
}

static const char *dot(const treadle_field *field)
{
    return field->name[0] ? "." : "";
}

bool treadle_type_get_field(const treadle_type *type, uint32_t index, treadle_field *field)
{
    if (!type || !field || index >= type->scalar_count)
        return false;
    field->name[0] = '\0';
    field->offset_bytes = 0;
    while (type->shape == TREADLE_SHAPE_STRUCT || type->shape == TREADLE_SHAPE_ARRAY) {
        if (type->shape == TREADLE_SHAPE_ARRAY) {
            uint32_t element = index / type->element->scalar_count;
            extend_name(field, "[%u]", element);
            field->offset_bytes += element * type->stride_bytes;
            index %= type->element->scalar_count;
            type = type->element;
            continue;
        }
        const treadle_member *const *member = type->members;
        for (; index >= (*member)->type->scalar_count; member++)
            index -= (*member)->type->scalar_count;
        extend_name(field, "%s%s", dot(field), (*member)->name);
        field->offset_bytes += (*member)->offset_bytes;
        type = (*member)->type;
    }
    if (type->shape == TREADLE_SHAPE_VECTOR)
        extend_name(field, "%s%c", dot(field), "xyzw"[index % 4]);
    else if (type->shape == TREADLE_SHAPE_MATRIX)
        extend_name(field, "%s_m%u%u", dot(field), index / type->columns, index % type->columns);
    field->scalar = type->scalar;
    field->offset_bytes += component_offset(type, index);
    return true;
}

/* reflect_type.c: describes the types inside buffers from their layout decorations, spelt as their source would. */
#include "spirv/stages.h"

#include <string.h>

#include "base/scalar.h"

enum { TYPE_LIMIT_BYTES = 1 << 30 };

/* A matrix's layout is on the struct member that holds it, so one type id can lie in several ways. */
typedef struct laid_out_type {
    uint32_t id, matrix_stride, is_row_major;
} laid_out_type;

static const treadle_type *reflect(spirv_reflection *state, laid_out_type key, uint32_t depth);

static bool set_size(spirv_reflection *state, treadle_type *type, uint64_t size_bytes, uint64_t scalar_count)
{
    if (size_bytes > TYPE_LIMIT_BYTES || scalar_count > TYPE_LIMIT_BYTES)
        spirv_refuse(state, KIND_TOO_LARGE, "a type in a buffer is over the limit of %d MiB", TYPE_LIMIT_BYTES >> 20);
    type->size_bytes = (uint32_t)size_bytes;
    type->scalar_count = (uint32_t)scalar_count;
    return !failed(state->error);
}

const char *spirv_glsl_prefix(treadle_scalar scalar)
{
#define X(id, hlsl, glsl, prefix, ...) [TREADLE_SCALAR_##id] = (prefix),
    static const char *const prefixes[] = {SCALAR_TYPES(X)};
#undef X
    return prefixes[scalar];
}

const char *spirv_numeric_name(spirv_reflection *state, const treadle_type *type)
{
    const char *name = scalar_table[type->scalar].name, *prefix = spirv_glsl_prefix(type->scalar);
    if (type->shape == TREADLE_SHAPE_SCALAR)
        return name;
    if (!state->is_glsl)
        return type->shape == TREADLE_SHAPE_VECTOR
                   ? arena_format(state->memory, "%s%u", name, type->columns)
                   : arena_format(state->memory, "%s%ux%u", name, type->rows, type->columns);
    if (type->shape == TREADLE_SHAPE_VECTOR || type->rows == type->columns)
        return arena_format(state->memory, "%s%s%u", prefix, type->rows == 1 ? "vec" : "mat", type->columns);
    return arena_format(state->memory, "%smat%ux%u", prefix, type->columns, type->rows);
}

static bool fill_scalar(spirv_reflection *state, treadle_type *type, const spirv_instruction *source)
{
    uint32_t width = spirv_word(source, 2);
    bool is_float = source->opcode == SpvOpTypeFloat;
    treadle_number_kind kind = is_float                ? TREADLE_NUMBER_REAL
                               : spirv_word(source, 3) ? TREADLE_NUMBER_SIGNED
                                                       : TREADLE_NUMBER_UNSIGNED;
    if (is_float && source->word_count > 3)
        spirv_refuse(state, KIND_UNSUPPORTED, "bfloat16 and floats of 8 bits or less are not supported");
    else if (!scalar_find(kind, width / 8, &type->scalar))
        spirv_refuse(state, KIND_UNSUPPORTED, "numbers of %u bits are not supported", width);
    type->rows = type->columns = 1;
    return set_size(state, type, width / 8, 1);
}

static bool fill_matrix(spirv_reflection *state, treadle_type *type, const treadle_type *column, uint32_t column_count,
                        laid_out_type key)
{
    type->shape = TREADLE_SHAPE_MATRIX;
    type->scalar = column->scalar;
    type->rows = state->is_from_hlsl ? column_count : column->columns;
    type->columns = state->is_from_hlsl ? column->columns : column_count;
    type->row_major = (key.is_row_major != 0) != state->is_from_hlsl;
    type->stride_bytes = key.matrix_stride;
    uint64_t stored_count = type->row_major ? type->rows : type->columns;
    uint64_t stored_bytes = (type->row_major ? type->columns : type->rows) * (column->size_bytes / column->columns);
    if (key.matrix_stride < stored_bytes)
        spirv_refuse(state, KIND_SPIRV, "this is not valid SPIR-V: a matrix in a buffer has too small a stride");
    return set_size(state, type, (stored_count - 1) * key.matrix_stride + stored_bytes, type->rows * type->columns);
}

static bool fill_array(spirv_reflection *state, treadle_type *type, const spirv_instruction *source,
                       const treadle_type *element)
{
    type->shape = TREADLE_SHAPE_ARRAY;
    type->element = element;
    spirv_constant(&state->module, spirv_word(source, 3), &type->element_count);
    spirv_decoration(&state->module, source->result, SpvDecorationArrayStride, &type->stride_bytes);
    if (!type->element_count || type->stride_bytes < MAX(element->size_bytes, 1)) {
        spirv_refuse(state, KIND_SPIRV, "this is not valid SPIR-V: an array in a buffer has no length or stride");
        return false;
    }
    int stem = (int)strcspn(element->name, "[");
    type->name =
        arena_format(state->memory, "%.*s[%u]%s", stem, element->name, type->element_count, element->name + stem);
    return set_size(state, type, (uint64_t)(type->element_count - 1) * type->stride_bytes + element->size_bytes,
                    (uint64_t)type->element_count * element->scalar_count);
}

static laid_out_type member_key(const spirv_module *module, uint32_t id, uint32_t member)
{
    laid_out_type key = {spirv_word(spirv_definition(module, id), 2 + member), 0,
                         spirv_member_decoration(module, id, member, SpvDecorationRowMajor, NULL)};
    spirv_member_decoration(module, id, member, SpvDecorationMatrixStride, &key.matrix_stride);
    return key;
}

static const char *struct_name(spirv_reflection *state, uint32_t id)
{
    enum { NAME_LIMIT_BYTES = 200 };
    const char *name = spirv_name(&state->module, id);
    if (!name)
        return arena_format(state->memory, "Struct%u", id);
    const char *last_dot = strrchr(name, '.'); /* DXC writes "type.ConstantBuffer.Name" */
    return arena_format(state->memory, "%.*s", NAME_LIMIT_BYTES, last_dot && last_dot[1] ? last_dot + 1 : name);
}

static bool fill_struct(spirv_reflection *state, treadle_type *type, const spirv_instruction *source, uint32_t depth)
{
    const spirv_module *module = &state->module;
    uint32_t count = source->word_count - 2, id = source->result;
    if (count && depth == 0 && spirv_definition(module, source->words[1 + count])->opcode == SpvOpTypeRuntimeArray)
        count--;
    const treadle_member **members = ARENA_ARRAY(state->memory, const treadle_member *, count);
    uint64_t size_bytes = 0, scalar_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        treadle_member *member = ARENA_NEW(state->memory, treadle_member);
        const char *name = spirv_member_name(module, id, i);
        member->name = name ? name : arena_format(state->memory, "member%u", i);
        member->type = reflect(state, member_key(module, id, i), depth + 1);
        if (!member->type)
            return false;
        spirv_member_decoration(module, id, i, SpvDecorationOffset, &member->offset_bytes);
        size_bytes = MAX(size_bytes, (uint64_t)member->offset_bytes + member->type->size_bytes);
        scalar_count += member->type->scalar_count;
        members[i] = member;
    }
    *type = (treadle_type){
        .name = struct_name(state, id), .shape = TREADLE_SHAPE_STRUCT, .members = members, .member_count = count};
    if (depth > 0)
        ARRAY_PUSH(state->memory, state->structs, type);
    return set_size(state, type, size_bytes, scalar_count);
}

static bool fill(spirv_reflection *state, treadle_type *type, laid_out_type key, uint32_t depth)
{
    const spirv_instruction *source = spirv_definition(&state->module, key.id);
    laid_out_type inner_key = {spirv_word(source, 2), key.matrix_stride, key.is_row_major};
    const treadle_type *inner;
    switch (source->opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return fill_scalar(state, type, source);
    case SpvOpTypeVector:
        inner = reflect(state, inner_key, depth + 1);
        if (!inner)
            return false;
        *type = (treadle_type){
            .shape = TREADLE_SHAPE_VECTOR, .scalar = inner->scalar, .rows = 1, .columns = spirv_word(source, 3)};
        return set_size(state, type, inner->size_bytes * type->columns, type->columns);
    case SpvOpTypeMatrix:
        inner = reflect(state, inner_key, depth + 1);
        return inner && fill_matrix(state, type, inner, spirv_word(source, 3), key);
    case SpvOpTypeArray:
        inner = reflect(state, inner_key, depth + 1);
        return inner && fill_array(state, type, source, inner);
    case SpvOpTypeStruct: return fill_struct(state, type, source, depth);
    case SpvOpTypePointer:
        *type = numbers_type(spirv_name(&state->module, spirv_word(source, 3)), TREADLE_SCALAR_UINT64, 1);
        return set_size(state, type, sizeof(uint64_t), 1);
    default:
        spirv_refuse(state, KIND_UNSUPPORTED, "a buffer holds something other than numbers, which is not supported");
        return false;
    }
}

static const treadle_type *reflect(spirv_reflection *state, laid_out_type key, uint32_t depth)
{
    /* A block is not remembered: it may have lost its final array, which no struct within another may. */
    treadle_type *type = depth ? map_get(&state->types, &key, sizeof key) : NULL;
    if (type)
        return type;
    type = ARENA_NEW(state->memory, treadle_type);
    if (failed(state->error) || !fill(state, type, key, depth))
        return NULL;
    if (!type->name)
        type->name = spirv_numeric_name(state, type);
    if (depth)
        map_put(state->memory, &state->types, &key, sizeof key, type);
    return type;
}

const treadle_type *spirv_reflect_type(spirv_reflection *state, uint32_t id)
{
    return reflect(state, (laid_out_type){id, 0, 0}, 0);
}

const treadle_type *spirv_reflect_element(spirv_reflection *state, uint32_t id, uint32_t member)
{
    laid_out_type key = member_key(&state->module, id, member);
    key.id = spirv_word(spirv_definition(&state->module, key.id), 2);
    return reflect(state, key, 1);
}

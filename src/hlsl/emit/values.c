/* values.c: constants, and taking values apart and putting them together. */
#include <math.h>

#include "hlsl/emit/emitter.h"

static uint32_t scalar_constant(emitter *e, const hlsl_type *type, double number)
{
    uint32_t type_id = emit_type(e, type), word = 0;
    if (type->machine == TREADLE_SCALAR_BOOL)
        return builder_constant(&e->builder, number != 0 ? SpvOpConstantTrue : SpvOpConstantFalse, type_id,
                                BUILDER_NO_WORDS);
    if (type->machine == TREADLE_SCALAR_DOUBLE) {
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        return builder_constant(&e->builder, SpvOpConstant, type_id, WORDS((uint32_t)bits, (uint32_t)(bits >> 32)));
    }
    if (type->machine == TREADLE_SCALAR_FLOAT)
        memcpy(&word, &(float){(float)number}, sizeof word);
    else
        word = (uint32_t)(int64_t)number;
    return builder_constant(&e->builder, SpvOpConstant, type_id, WORDS(word));
}

static bool is_lone(const hlsl_type *type)
{
    return type->kind == TYPE_SCALAR || (type->kind == TYPE_VECTOR && type->columns == 1);
}

value value_zero(emitter *e, const hlsl_type *type)
{
    if (type_is_numeric(type))
        return value_number(e, type, 0);
    if (type->kind > TYPE_RESOURCE)
        return (value){.type = type};
    return (value){builder_constant(&e->builder, SpvOpConstantNull, emit_type(e, type), BUILDER_NO_WORDS),
                   .type = type};
}

static uint32_t constant_id(emitter *e, const hlsl_type *type, const double *numbers)
{
    if (is_lone(type))
        return scalar_constant(e, type, numbers[0]);
    uint32_t zeros = 0, count = type_length(type);
    while (zeros < type->scalar_count && numbers[zeros] == 0 && !signbit(numbers[zeros]))
        zeros++;
    if (type_is_aggregate(type) && zeros == type->scalar_count)
        return value_zero(e, type).id;
    uint32_t few[4], *parts = count <= COUNT_OF(few) ? few : ARENA_ARRAY(e->memory, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const hlsl_type *part = type_part(e->types, type, i);
        parts[i] = constant_id(e, part, numbers);
        numbers += part->scalar_count;
    }
    return builder_constant(&e->builder, SpvOpConstantComposite, emit_type(e, type), (builder_words){parts, count});
}

value value_constant(emitter *e, const hlsl_type *type, const double *numbers)
{
    uint32_t unkept = 0, *id = type_is_aggregate(type) ? emitter_id(e, numbers, (uintptr_t)type) : &unkept;
    if (!*id)
        *id = constant_id(e, type, numbers);
    return (value){*id, type, numbers, NULL};
}

value value_number(emitter *e, const hlsl_type *type, double number)
{
    double *numbers = ARENA_ARRAY(e->memory, double, type->scalar_count);
    for (uint32_t i = 0; i < type->scalar_count; i++)
        numbers[i] = number;
    return value_constant(e, type, numbers);
}

value value_word(emitter *e, uint32_t number)
{
    return value_number(e, e->word, number);
}

value value_part(emitter *e, value whole, uint32_t index)
{
    const hlsl_type *type = type_part(e->types, whole.type, index);
    if (is_lone(whole.type))
        return (value){whole.id, type, whole.numbers, NULL};
    if (whole.numbers && whole.type->kind != TYPE_STRUCT)
        return value_constant(e, type, whole.numbers + (size_t)index * type->scalar_count);
    value part = emit_op(e, SpvOpCompositeExtract, type, WORDS(whole.id, index));
    if (type->holds_resource)
        part.resources = whole.type->kind == TYPE_STRUCT ? resources_held(e, NULL, &whole.type->members.items[index])
                                                         : whole.resources;
    return part;
}

value value_compose(emitter *e, const hlsl_type *type, const value *parts)
{
    uint32_t count = type_length(type);
    if (is_lone(type))
        return (value){parts[0].id, type, parts[0].numbers, NULL};
    if (!count)
        return value_zero(e, type);
    uint32_t few[4], *ids = count <= COUNT_OF(few) ? few : ARENA_ARRAY(e->memory, uint32_t, count);
    const resource_set *resources = NULL;
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = parts[i].id;
        if (type->kind == TYPE_STRUCT)
            resources_hold(e, NULL, &type->members.items[i], parts[i].resources);
        else
            resources = resources_unite(e, resources, parts[i].resources);
    }
    value whole = emit_op(e, SpvOpCompositeConstruct, type, (builder_words){ids, count});
    whole.resources = resources;
    return whole;
}

/* The pieces still to be used, the next on top. A piece is taken apart only where it does not fit whole. */
typedef struct piece_stack {
    ARRAY(value) pieces;
    bool repeats; /* its one scalar */
} piece_stack;

static value take_piece(emitter *e, piece_stack *stack, const hlsl_type *type)
{
    bool is_leaf = type->kind == TYPE_SCALAR || type->kind == TYPE_RESOURCE;
    if (!type->scalar_count || emitter_has_failed(e) || (stack->repeats && type->kind == TYPE_RESOURCE))
        return value_zero(e, type);
    if (stack->repeats && type_is_numeric(type))
        return value_convert(e, stack->pieces.items[0], type);
    while (!stack->repeats) {
        value top = stack->pieces.items[stack->pieces.count - 1];
        bool top_is_leaf = top.type->kind == TYPE_SCALAR || top.type->kind == TYPE_RESOURCE;
        if (top.type == type || (is_leaf && top_is_leaf)) {
            stack->pieces.count--;
            return value_convert(e, top, type);
        }
        if (top_is_leaf || (!is_leaf && top.type->scalar_count && top.type->scalar_count <= type->scalar_count))
            break;
        stack->pieces.count--;
        for (uint32_t i = type_length(top.type); i-- > 0;) {
            value part = value_part(e, top, i);
            ARRAY_PUSH(e->memory, stack->pieces, part);
        }
    }
    value *parts = ARENA_ARRAY(e->memory, value, type_length(type));
    for (uint32_t i = 0; i < type_length(type); i++)
        parts[i] = i && stack->repeats && type->kind == TYPE_ARRAY ? parts[0]
                                                                   : take_piece(e, stack, type_part(e->types, type, i));
    return value_compose(e, type, parts);
}

value value_construct(emitter *e, const hlsl_type *type, const value *pieces, uint32_t count)
{
    piece_stack stack = {0};
    while (count--)
        ARRAY_PUSH(e->memory, stack.pieces, pieces[count]);
    return take_piece(e, &stack, type);
}

value value_swizzle(emitter *e, value whole, const uint8_t *components, uint32_t count)
{
    const hlsl_type *from = whole.type, *type = type_row(e->types, from->scalar, count);
    if (from->kind == TYPE_VECTOR && from->columns > 1 && count > 1) {
        uint32_t words[6] = {whole.id, whole.id};
        for (uint32_t i = 0; i < count; i++)
            words[2 + i] = components[i];
        return emit_op(e, SpvOpVectorShuffle, type, (builder_words){words, 2 + count});
    }
    value parts[4] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
        value row = from->kind == TYPE_MATRIX ? value_part(e, whole, components[i] / from->columns) : whole;
        parts[i] = value_part(e, row, components[i] % from->columns);
    }
    return value_compose(e, type, parts);
}

value value_front(emitter *e, value whole, uint32_t count)
{
    static const uint8_t in_order[] = {0, 1, 2, 3};
    return whole.type->columns == count ? whole : value_swizzle(e, whole, in_order, count);
}

static value convert_numbers(emitter *e, value from, const hlsl_type *type)
{
    value parts[4];
    if (from.type->scalar_count == 1 && from.type->kind != TYPE_SCALAR)
        return convert_numbers(e, value_part(e, from, 0), type);
    if (from.type->kind == TYPE_SCALAR && type->kind != TYPE_SCALAR) {
        parts[0] = parts[1] = parts[2] = parts[3] = value_convert(e, from, type_part(e->types, type, 0));
        return parts[0].numbers ? value_number(e, type, parts[0].numbers[0]) : value_compose(e, type, parts);
    }
    if (from.type->kind == TYPE_MATRIX && type->kind == TYPE_MATRIX) {
        for (uint32_t i = 0; i < type->rows; i++)
            parts[i] = value_convert(e, value_part(e, from, i), type_part(e->types, type, i));
        return value_compose(e, type, parts);
    }
    if (from.type->kind == TYPE_MATRIX || type->kind == TYPE_MATRIX)
        return value_construct(e, type, &from, 1);
    return value_convert_scalars(e, value_front(e, from, type->columns), type);
}

value value_convert(emitter *e, value from, const hlsl_type *type)
{
    type = type->plain;
    if (from.type == type)
        return from;
    if (type->kind >= TYPE_RESOURCE)
        return (value){from.id, type, NULL, from.resources};
    if (type_is_numeric(from.type) && type_is_numeric(type))
        return convert_numbers(e, from, type);
    if (from.type->scalar_count > 1 || !type_is_aggregate(type))
        return value_construct(e, type, &from, 1);
    if (from.numbers && from.numbers[0] == 0)
        return value_zero(e, type);
    piece_stack stack = {.repeats = true};
    value scalar = type_is_numeric(from.type) ? from : value_construct(e, e->real, &from, 1);
    ARRAY_PUSH(e->memory, stack.pieces, scalar);
    return type->scalar_count == 1 ? value_construct(e, type, &from, 1) : take_piece(e, &stack, type);
}

value value_as(emitter *e, value from, hlsl_scalar scalar)
{
    return value_convert(e, from, type_with_scalar(e->types, from.type, scalar));
}

value value_bitcast(emitter *e, value from, hlsl_scalar scalar)
{
    const hlsl_type *type = type_with_scalar(e->types, from.type, scalar);
    if (type->machine == from.type->machine)
        return (value){from.id, type, from.numbers, NULL};
    return emit_op(e, SpvOpBitcast, type, WORDS(from.id));
}

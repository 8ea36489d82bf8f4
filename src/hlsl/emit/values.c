/* values.c: constants, and taking values apart and putting them together. */
#include "hlsl/emit/emitter.h"

static uint32_t scalar_constant(emitter *e, const hlsl_type *type, treadle_value number)
{
    uint32_t type_id = emit_type(e, type);
    number = treadle_value_convert(number, type->machine);
    if (type->machine == TREADLE_SCALAR_BOOL)
        return builder_constant(&e->builder, number.natural ? SpvOpConstantTrue : SpvOpConstantFalse, type_id,
                                BUILDER_NO_WORDS);
    /* A narrow integer fills its word with its sign. */
    uint64_t bits = type_is_real(type) ? value_to_bits(number) : number.natural;
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return builder_constant(&e->builder, SpvOpConstant, type_id, (builder_words){words, type_bits(type) == 64 ? 2 : 1});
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

static uint32_t constant_id(emitter *e, const hlsl_type *type, const treadle_value *numbers)
{
    if (is_lone(type))
        return scalar_constant(e, type, numbers[0]);
    uint32_t zeros = 0, count = type_length(type);
    while (zeros < type->scalar_count && !numbers[zeros].natural)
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

value value_constant(emitter *e, const hlsl_type *type, const treadle_value *numbers)
{
    uint32_t unkept = 0, *id = type_is_aggregate(type) ? emitter_id(e, numbers, (uintptr_t)type) : &unkept;
    if (!*id)
        *id = constant_id(e, type, numbers);
    return (value){*id, type, numbers, NULL};
}

value value_of_list(emitter *e, const hlsl_type *type, const double *numbers)
{
    treadle_value *held = ARENA_ARRAY(e->memory, treadle_value, type->scalar_count);
    for (uint32_t i = 0; i < type->scalar_count; i++)
        held[i] = type_hold_double(type, numbers[i]);
    return value_constant(e, type, held);
}

value value_repeat(emitter *e, const hlsl_type *type, treadle_value number)
{
    treadle_value *numbers = ARENA_ARRAY(e->memory, treadle_value, type->scalar_count);
    numbers[0] = type_hold(type, number);
    for (uint32_t i = 1; i < type->scalar_count; i++)
        numbers[i] = numbers[0];
    return value_constant(e, type, numbers);
}

value value_number(emitter *e, const hlsl_type *type, double number)
{
    return value_repeat(e, type, type_hold_double(type, number));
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
        return parts[0].numbers ? value_repeat(e, type, parts[0].numbers[0]) : value_compose(e, type, parts);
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
    if (from.numbers && from.type->scalar_count && !from.numbers[0].natural)
        return value_zero(e, type);
    piece_stack stack = {.repeats = true};
    value scalar = type_is_numeric(from.type) ? from : value_construct(e, type_first_leaf(from.type)->plain, &from, 1);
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

value value_reinterpret(emitter *e, value from, const hlsl_type *type)
{
    if (from.type->plain == type->plain || emitter_has_failed(e))
        return from;
    if (type->kind <= TYPE_VECTOR)
        return value_bitcast(e, from, type->scalar);
    value *parts = ARENA_ARRAY(e->memory, value, type_length(type));
    for (uint32_t i = 0; i < type_length(type); i++)
        parts[i] = value_reinterpret(e, value_part(e, from, i), type_part(e->types, type, i));
    return value_compose(e, type, parts);
}

value value_as_bits(emitter *e, value from)
{
    return value_bitcast(e, from, hlsl_integer_scalar(scalar_size(from.type->machine), false));
}

/* A double has instructions of its own, which need no 64-bit integers. */
value value_to_words(emitter *e, value from)
{
    const hlsl_type *pair = type_vector(e->types, SCALAR_UINT, 2);
    return type_is_real(from.type) ? emit_math(e, GLSLstd450UnpackDouble2x32, pair, WORDS(from.id))
                                   : emit_op(e, SpvOpBitcast, pair, WORDS(from.id));
}

value value_from_words(emitter *e, value low, value high, hlsl_scalar scalar)
{
    const hlsl_type *type = type_scalar(e->types, scalar);
    value pair = value_compose(e, type_vector(e->types, SCALAR_UINT, 2), (value[]){low, high});
    return type_is_real(type) ? emit_math(e, GLSLstd450PackDouble2x32, type, WORDS(pair.id))
                              : emit_op(e, SpvOpBitcast, type, WORDS(pair.id));
}

/* images.c: texels of textures and typed buffers, and the methods of resources. */
#include "hlsl/emit/emitter.h"
#include "hlsl/methods.h"

/* Four of the element's scalar, in the order of the channels. */
static const hlsl_type *texel_type(emitter *e, const hlsl_type *resource)
{
    return type_vector(e->types, type_first_leaf(resource->element)->scalar, 4);
}

bool image_is_wide(emitter *e, uint32_t resource)
{
    return resources_held(e, NULL, e->unit->resources.items[resource].info) != NULL;
}

image image_open(emitter *e, const choice *each)
{
    const hlsl_type *type = e->unit->resources.items[each->resource].type;
    bool is_wide = image_is_wide(e, each->resource);
    image out = {resources_bind(e, each->resource, BINDING_RESOURCE), type,
                 is_wide ? texel_type(e, type) : type_vector(e->types, type_channel_scalar(type->element), 4),
                 .has_levels =
                     type->object->kind == TREADLE_RESOURCE_TEXTURE && !type_has_trait(type, OBJECT_WRITABLE)};
    out.has_samples = out.bound->info.resource->is_multisampled;
    out.has_levels &= !out.has_samples;
    out.id = out.sampled = emit_id(e, SpvOpLoad, out.bound->pointee, WORDS(choice_pointer(e, each, out.bound)));
    if (type_has_trait(type, OBJECT_HAS_SAMPLER))
        out.id = emit_id(e, SpvOpImage, out.bound->type, WORDS(out.sampled));
    return out;
}

static value from_channels(emitter *e, value channels, const hlsl_type *texel)
{
    if (type_bits(texel) <= type_bits(channels.type))
        return value_convert(e, channels, texel);
    value parts[4];
    for (uint32_t i = 0; i < 2; i++) {
        value low = value_part(e, channels, 2 * i);
        parts[i] = parts[i + 2] = value_from_words(e, low, value_part(e, channels, 2 * i + 1), texel->scalar);
    }
    return value_compose(e, texel, parts);
}

static value to_channels(emitter *e, value texel, const hlsl_type *channels)
{
    if (type_bits(texel.type) <= type_bits(channels))
        return value_convert(e, texel, channels);
    value pairs[2];
    for (uint32_t i = 0; i < 2; i++)
        pairs[i] = value_to_words(e, value_part(e, texel, i));
    return value_construct(e, channels, pairs, COUNT_OF(pairs));
}

value image_query_size(emitter *e, const image *source, value level)
{
    const hlsl_object *object = source->type->object;
    const hlsl_type *type = type_row(e->types, SCALAR_UINT, object_coordinate_count(object) - object_is_cube(object));
    builder_capability(&e->builder, SpvCapabilityImageQuery);
    if (!source->has_levels)
        return emit_op(e, SpvOpImageQuerySize, type, WORDS(source->id));
    return emit_op(e, SpvOpImageQuerySizeLod, type, WORDS(source->id, level.id));
}

value image_query_levels(emitter *e, const image *source)
{
    builder_capability(&e->builder, SpvCapabilityImageQuery);
    return emit_op(e, source->has_samples ? SpvOpImageQuerySamples : SpvOpImageQueryLevels, e->word, WORDS(source->id));
}

/* Gives no value for level 0, which always exists; otherwise it also moves a missing level to 0. */
static value test_level(emitter *e, const image *source, value *level)
{
    if (level->numbers && !level->numbers[0].natural)
        return (value){0};
    value exists = value_binary(e, TOKEN_LESS, *level, image_query_levels(e, source));
    *level = value_select(e, exists, *level, value_word(e, 0));
    return exists;
}

static value coordinate_of(emitter *e, const place *at)
{
    return (value){at->index, .type = type_row(e->types, SCALAR_UINT, object_coordinate_count(at->base.type->object))};
}

/* A multisampled texture's samples take the place of levels. */
static value level_of(emitter *e, const place *at)
{
    bool is_ignored = type_has_trait(at->base.type, OBJECT_MULTISAMPLED) && e->guards.single_sample;
    return at->level && !is_ignored ? (value){at->level, .type = e->word} : value_word(e, 0);
}

static value test_bounds(emitter *e, const image *source, const place *at, value *level)
{
    if (!e->guards.image_bounds)
        return (value){0};
    value has_level = test_level(e, source, level);
    value is_inside = value_reduce(
        e, SpvOpAll, value_binary(e, TOKEN_LESS, coordinate_of(e, at), image_query_size(e, source, *level)));
    return has_level.id ? value_binary(e, TOKEN_AND_AND, has_level, is_inside) : is_inside;
}

/* Alpha is 1 where the format has none. The back end knows the format, and sets the constant. */
static value outside_texel(emitter *e, const image *source)
{
    binding *bound = source->bound;
    if (!bound->missing_alpha) {
        uint32_t word = emit_type(e, e->word);
        bound->missing_alpha = builder_id(&e->builder);
        builder_write(&e->builder, &e->builder.sections[SECTION_GLOBALS], SpvOpSpecConstant,
                      WORDS(word, bound->missing_alpha, 0));
        builder_decorate(&e->builder, bound->missing_alpha, WORDS(SpvDecorationSpecId, bound->index));
    }
    value pieces[] = {value_zero(e, type_vector(e->types, source->channels->scalar, 3)),
                      {bound->missing_alpha, .type = e->word}};
    return value_construct(e, source->channels, pieces, COUNT_OF(pieces));
}

static value read_texel(emitter *e, const place *at)
{
    choice each = {at->base, .type = texel_type(e, at->base.type)};
    while (choice_next(e, &each)) {
        image source = image_open(e, &each);
        value level = level_of(e, at), coordinate = coordinate_of(e, at);
        value is_inside = test_bounds(e, &source, at, &level);
        if (is_inside.id)
            coordinate = value_select(e, is_inside, coordinate, value_zero(e, coordinate.type));
        uint32_t words[] = {source.id, coordinate.id,
                            source.has_samples ? SpvImageOperandsSampleMask : SpvImageOperandsLodMask, level.id};
        each.result = emit_op(e, type_has_trait(source.type, OBJECT_WRITABLE) ? SpvOpImageRead : SpvOpImageFetch,
                              source.channels, (builder_words){words, source.has_levels || source.has_samples ? 4 : 2});
        if (is_inside.id)
            each.result = value_select(e, is_inside, each.result, outside_texel(e, &source));
        each.result = from_channels(e, each.result, each.type);
    }
    return each.result;
}

value texel_load(emitter *e, const place *at)
{
    value texel = read_texel(e, at);
    if (at->type->kind > TYPE_VECTOR)
        return value_construct(e, at->type, &texel, 1);
    if (at->column)
        texel = emit_op(e, SpvOpVectorExtractDynamic, type_part(e->types, texel.type, 0), WORDS(texel.id, at->column));
    return value_convert(e, at->picked_count ? value_swizzle(e, texel, at->picked, at->picked_count) : texel, at->type);
}

/* A texel is written whole, so writing part of one reads the rest. */
static value complete_texel(emitter *e, const place *at, value content)
{
    const hlsl_type *type = texel_type(e, at->base.type);
    uint32_t channel_count = at->base.type->element->scalar_count, count = content.type->scalar_count;
    content = value_construct(e, type_row(e->types, type->scalar, count), &content, 1);
    if (at->column)
        return emit_op(e, SpvOpVectorInsertDynamic, type,
                       WORDS(read_texel(e, at).id, value_part(e, content, 0).id, at->column));
    if (count == 4 && !at->picked_count)
        return content;
    value old = count < channel_count ? read_texel(e, at) : value_zero(e, type), channels[4];
    for (uint32_t i = 0; i < 4; i++) {
        const uint8_t *picked = memchr(at->picked, (int)i, at->picked_count);
        /* FXC repeats the first channel in those that the declaration lacks. */
        channels[i] = picked                           ? value_part(e, content, (uint32_t)(picked - at->picked))
                      : i < count && !at->picked_count ? value_part(e, content, i)
                      : i < channel_count              ? value_part(e, old, i)
                                                       : channels[0];
    }
    return value_compose(e, type, channels);
}

void texel_store(emitter *e, const place *at, value content)
{
    value texel = complete_texel(e, at, content);
    choice each = {at->base, .type = &hlsl_void_type};
    while (choice_next(e, &each)) {
        image target = image_open(e, &each);
        value level = level_of(e, at);
        target.bound->info.is_written = true;
        conditional region = emit_only_if(e, test_bounds(e, &target, at, &level), &hlsl_void_type);
        uint32_t id = region.merge.label ? image_open(e, &each).id : target.id;
        const uint32_t words[] = {id, at->index, to_channels(e, texel, target.channels).id, SpvImageOperandsSampleMask,
                                  level.id};
        emit_void(e, SpvOpImageWrite, (builder_words){words, target.has_samples ? 5 : 3});
        emit_end_if(e, &region, texel);
    }
}

value texel_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    if (comparand.id && type_is_real(operand.type) && e->guards.portable)
        emitter_error(e, KIND_UNSUPPORTED, "only the CPU device can compare and exchange a float in a %s",
                      at->base.type->object->name);
    if (at->base.type->element->columns > 1)
        emitter_error(e, KIND_TYPE, "an interlocked operation needs texels of one channel, but '%s' is a %s",
                      at->token->text, at->base.type->name);
    choice each = {at->base, .type = operand.type};
    while (choice_next(e, &each)) {
        value level = level_of(e, at);
        if (type_bits(operand.type) == 64)
            resources_hold(e, NULL, e->unit->resources.items[each.resource].info, at->base.resources);
        binding *bound = resources_bind(e, each.resource, BINDING_RESOURCE);
        image target = e->guards.image_bounds ? image_open(e, &each) : (image){0};
        bound->info.is_written = true;
        conditional region = emit_only_if(e, test_bounds(e, &target, at, &level), operand.type);
        uint32_t pointer =
            emit_id(e, SpvOpImageTexelPointer, emit_pointer_type(e, SpvStorageClassImage, emit_type(e, operand.type)),
                    WORDS(choice_pointer(e, &each, bound), at->index, level.id));
        each.result = emit_end_if(e, &region, place_atomic_at(e, pointer, SpvScopeDevice, opcode, operand, comparand));
    }
    return each.result;
}

static value load_texture(emitter *e, const hlsl_expr *expr, const value *slots)
{
    value given = slots[SLOT_COORDINATE], resource = slots[SLOT_RESOURCE];
    uint32_t count = object_coordinate_count(resource.type->object);
    value coordinate = value_front(e, given, count);
    if (slots[SLOT_OFFSET].id) {
        value pieces[] = {slots[SLOT_OFFSET], value_zero(e, e->integer)};
        coordinate = value_binary(e, TOKEN_PLUS, coordinate, value_construct(e, coordinate.type, pieces, 2));
    }
    place at =
        place_of_element(e, resource, expr->type, value_as(e, coordinate, SCALAR_UINT).id, expr->operands[0]->token);
    const hlsl_expr *source = expr->operands[SLOT_COORDINATE];
    const hlsl_expr *last = source->kind == EXPR_CONSTRUCT ? source->operands[source->count - 1] : source;
    bool is_top = last->numbers && !last->numbers[last->type->scalar_count - 1].natural;
    if (given.type->columns > count && !is_top)
        at.level = value_as(e, value_part(e, given, count), SCALAR_UINT).id;
    if (slots[SLOT_SAMPLE].id)
        at.level = slots[SLOT_SAMPLE].id;
    return place_load(e, &at);
}

/* The sizes, and then the stride, the number of levels or the number of samples. */
static value measure(emitter *e, const choice *each, value level)
{
    const hlsl_resource *source = &e->unit->resources.items[each->resource];
    value pieces[] = {{0}, value_word(e, 1), value_zero(e, type_vector(e->types, SCALAR_UINT, 2))};
    if (source->info->kind == TREADLE_RESOURCE_RAW_BUFFER) {
        pieces[0] = value_with_number(e, TOKEN_STAR, buffer_length(e, each), 4);
    } else if (source->info->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER) {
        pieces[0] = buffer_length(e, each);
        pieces[1] = value_word(e, source->info->stride_bytes);
    } else {
        image texture = image_open(e, each);
        if (level.id || texture.has_samples)
            pieces[1] = image_query_levels(e, &texture);
        level = level.id ? level : value_word(e, 0);
        value exists = test_level(e, &texture, &level);
        pieces[0] = image_query_size(e, &texture, level);
        if (exists.id)
            pieces[0] = value_select(e, exists, pieces[0], value_zero(e, pieces[0].type));
    }
    return value_construct(e, type_vector(e->types, SCALAR_UINT, 4), pieces, COUNT_OF(pieces));
}

/* Direct3D's standard patterns, in sixteenths of a texel from its centre. That of N samples starts at entry N - 1. */
static value sample_position(emitter *e, value count, value index)
{
    static const double across[] = {0,  4,  -4, -2, 6, -6, 2, 1,  -1, 5,  -3, -5, -7, 3, 7, 1,
                                    -1, -3, 4,  -5, 2, 5,  3, -2, 0,  -4, -6, -8, 7,  6, -7};
    static const double down[] = {0,  4, -4, -6, -2, 2, 6,  -3, 3,  1,  -5, 5, -1, 7, -7, 1,
                                  -3, 2, -1, -2, 5,  3, -5, 6,  -7, -6, 4,  0, -4, 7, -8};
    const hlsl_type *point = type_vector(e->types, SCALAR_FLOAT, 2);
    treadle_value *numbers = ARENA_ARRAY(e->memory, treadle_value, 2 * COUNT_OF(across));
    for (size_t i = 0; i < 2 * COUNT_OF(across); i++)
        numbers[i] = type_hold_double(point, (i % 2 ? down : across)[i / 2] / 16);
    value first = value_with_number(e, TOKEN_MINUS, count, 1);
    value is_standard =
        value_with_number(e, TOKEN_EQUAL_EQUAL,
                          value_binary(e, TOKEN_AMPERSAND, value_with_number(e, TOKEN_PIPE, count, ~15U), first), 0);
    value exists = value_binary(e, TOKEN_AND_AND, is_standard, value_binary(e, TOKEN_LESS, index, count));
    place table = place_of_value(value_constant(e, type_array(e->types, point, COUNT_OF(across)), numbers), e->token);
    place_index(e, &table, value_select(e, exists, value_binary(e, TOKEN_PLUS, first, index), value_word(e, 0)));
    return place_load(e, &table);
}

static value run_method(emitter *e, const hlsl_expr *expr, value *slots)
{
    value resource = slots[SLOT_RESOURCE];
    choice each = {resource, .type = type_vector(e->types, SCALAR_UINT, 4)};
    switch (expr->method->action) {
    case METHOD_LOAD: return load_texture(e, expr, slots);
    case METHOD_COUNT: return buffer_count(e, resource, expr->method->detail);
    case METHOD_SAMPLE_POSITION:
    case METHOD_DIMENSIONS:
        while (choice_next(e, &each))
            each.result = measure(e, &each, slots[SLOT_LEVEL]);
        return slots[SLOT_SAMPLE].id
                   ? sample_position(e, value_part(e, each.result, object_coordinate_count(resource.type->object)),
                                     slots[SLOT_SAMPLE])
                   : each.result;
    case METHOD_APPEND:
    case METHOD_CONSUME: break;
    default: return emit_sample(e, expr, slots);
    }
    e->token = expr->operands[SLOT_RESOURCE]->token;
    place at = place_of_element(e, resource, resource.type->element, buffer_count(e, resource, expr->method->detail).id,
                                e->token);
    if (expr->method->action == METHOD_CONSUME)
        return place_load(e, &at);
    place_store(e, &at, slots[SLOT_VALUE]);
    return slots[SLOT_VALUE];
}

value emit_method(emitter *e, const hlsl_expr *expr)
{
    value *slots = ARENA_ARRAY(e->memory, value, SLOT_STATUS);
    for (uint32_t i = 0; i < SLOT_STATUS; i++)
        slots[i] = expr->operands[i] ? emit_expression(e, expr->operands[i]) : slots[i];
    e->token = expr->token;
    value result = run_method(e, expr, slots);
    for (uint32_t i = SLOT_STATUS; i < SLOT_COUNT; i++) {
        if (!expr->operands[i])
            continue;
        place target;
        emit_target(e, expr->operands[i], &target);
        /* No resource here is tiled, so all of each is mapped. */
        place_store(e, &target, i == SLOT_STATUS ? value_word(e, 1) : value_part(e, result, i - SLOT_OUTPUT));
    }
    return value_convert(e, result, expr->type);
}

/* images.c: texels of textures and typed buffers, and the methods of resources. */
#include "hlsl/emit/emitter.h"
#include "hlsl/methods.h"

typedef struct image {
    binding *bound;
    const hlsl_type *type;
    const hlsl_type *texel; /* always four channels */
    bool has_levels;
    uint32_t id;
} image;

static const hlsl_type *texel_type(emitter *e, const hlsl_type *resource)
{
    hlsl_scalar scalar = resource->element->scalar;
    return type_vector(e->types, scalar == SCALAR_BOOL ? SCALAR_UINT : scalar, 4);
}

static image open_image(emitter *e, uint32_t resource)
{
    const hlsl_type *type = e->unit->resources.items[resource].type;
    image out = {resources_bind(e, resource, BINDING_RESOURCE), type, texel_type(e, type),
                 type->object->kind == TREADLE_RESOURCE_TEXTURE && !type_has_trait(type, OBJECT_WRITABLE), 0};
    uint32_t loaded = out.bound->type;
    if (type_has_trait(type, OBJECT_HAS_SAMPLER))
        loaded = builder_type(&e->builder, SpvOpTypeSampledImage, WORDS(loaded));
    out.id = emit_id(e, SpvOpLoad, loaded, WORDS(out.bound->variable));
    return out;
}

static value query_size(emitter *e, const image *source, value level)
{
    const hlsl_object *object = source->type->object;
    const hlsl_type *type = type_row(e->types, SCALAR_UINT, object_coordinate_count(object) - object_is_cube(object));
    builder_capability(&e->builder, SpvCapabilityImageQuery);
    if (!source->has_levels)
        return emit_op(e, SpvOpImageQuerySize, type, WORDS(source->id));
    return emit_op(e, SpvOpImageQuerySizeLod, type, WORDS(source->id, level.id));
}

static value query_levels(emitter *e, const image *source)
{
    builder_capability(&e->builder, SpvCapabilityImageQuery);
    return emit_op(e, SpvOpImageQueryLevels, e->word, WORDS(source->id));
}

/* Gives no value for level 0, which always exists; otherwise it also moves a missing level to 0. */
static value test_level(emitter *e, const image *source, value *level)
{
    if (level->numbers && level->numbers[0] == 0)
        return (value){0};
    value exists = value_binary(e, TOKEN_LESS, *level, query_levels(e, source));
    *level = value_select(e, exists, *level, value_word(e, 0));
    return exists;
}

static value coordinate_of(emitter *e, const place *at)
{
    return (value){at->index, .type = type_row(e->types, SCALAR_UINT, object_coordinate_count(at->base.type->object))};
}

static value test_bounds(emitter *e, const image *source, const place *at, value *level)
{
    if (!e->guards.image_bounds)
        return (value){0};
    value has_level = test_level(e, source, level);
    value is_inside =
        value_reduce(e, SpvOpAll, value_binary(e, TOKEN_LESS, coordinate_of(e, at), query_size(e, source, *level)));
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
    value pieces[] = {value_zero(e, type_vector(e->types, source->texel->scalar, 3)),
                      {bound->missing_alpha, .type = e->word}};
    return value_construct(e, source->texel, pieces, COUNT_OF(pieces));
}

static value read_texel(emitter *e, const place *at)
{
    choice each = {at->base, .type = texel_type(e, at->base.type)};
    while (choice_next(e, &each)) {
        image source = open_image(e, each.resource);
        value level = at->level ? (value){at->level, .type = e->word} : value_word(e, 0),
              coordinate = coordinate_of(e, at);
        value is_inside = test_bounds(e, &source, at, &level);
        if (is_inside.id)
            coordinate = value_select(e, is_inside, coordinate, value_zero(e, coordinate.type));
        uint32_t words[] = {source.id, coordinate.id, SpvImageOperandsLodMask, level.id};
        each.result = emit_op(e, type_has_trait(source.type, OBJECT_WRITABLE) ? SpvOpImageRead : SpvOpImageFetch,
                              each.type, (builder_words){words, source.has_levels ? 4 : 2});
        if (is_inside.id)
            each.result = value_select(e, is_inside, each.result, outside_texel(e, &source));
    }
    return each.result;
}

value texel_load(emitter *e, const place *at)
{
    value texel = read_texel(e, at);
    if (at->column)
        texel = emit_op(e, SpvOpVectorExtractDynamic, type_part(e->types, texel.type, 0), WORDS(texel.id, at->column));
    return value_convert(e, at->picked_count ? value_swizzle(e, texel, at->picked, at->picked_count) : texel, at->type);
}

/* A texel is written whole, so writing part of one reads the rest. */
static value complete_texel(emitter *e, const place *at, value content)
{
    const hlsl_type *type = texel_type(e, at->base.type);
    uint32_t channel_count = at->base.type->element->columns, count = content.type->columns;
    content = value_as(e, content, type->scalar);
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
    value texel = complete_texel(e, at, content), level = value_word(e, 0);
    choice each = {at->base, .type = &hlsl_void_type};
    while (choice_next(e, &each)) {
        image target = open_image(e, each.resource);
        target.bound->info.is_written = true;
        conditional region = emit_only_if(e, test_bounds(e, &target, at, &level), &hlsl_void_type);
        uint32_t id = region.merge.label ? open_image(e, each.resource).id : target.id;
        emit_void(e, SpvOpImageWrite, WORDS(id, at->index, texel.id));
        emit_end_if(e, &region, texel);
    }
}

value texel_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    if (at->base.type->element->columns > 1)
        emitter_error(e, KIND_TYPE, "an interlocked operation needs texels of one channel, but '%s' is a %s",
                      at->token->text, at->base.type->name);
    value level = value_word(e, 0);
    choice each = {at->base, .type = operand.type};
    while (choice_next(e, &each)) {
        binding *bound = resources_bind(e, each.resource, BINDING_RESOURCE);
        image target = e->guards.image_bounds ? open_image(e, each.resource) : (image){0};
        bound->info.is_written = true;
        conditional region = emit_only_if(e, test_bounds(e, &target, at, &level), operand.type);
        uint32_t pointer =
            emit_id(e, SpvOpImageTexelPointer, emit_pointer_type(e, SpvStorageClassImage, emit_type(e, operand.type)),
                    WORDS(bound->variable, at->index, level.id));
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
    bool is_top = last->numbers && last->numbers[last->type->scalar_count - 1] == 0;
    if (given.type->columns > count && !is_top)
        at.level = value_as(e, value_part(e, given, count), SCALAR_UINT).id;
    return place_load(e, &at);
}

/* The words of a sampling instruction, with its optional operands in the order of their bits. */
typedef struct sampling {
    uint32_t words[10], count, mask_at;
} sampling;

static void add_operand(sampling *out, SpvImageOperandsMask bit, value operand)
{
    if (!operand.id)
        return;
    if (!out->mask_at)
        out->mask_at = out->count++;
    out->words[out->mask_at] |= bit;
    out->words[out->count++] = operand.id;
}

static value sample_once(emitter *e, const hlsl_method *method, uint32_t sampled, const hlsl_type *type,
                         const value *slots, value offset)
{
    value reference = slots[SLOT_VALUE];
    sampling out = {{sampled, slots[SLOT_COORDINATE].id}, 2, 0};
    bool gathers = method->action == METHOD_GATHER, is_explicit = slots[SLOT_LEVEL].id || slots[SLOT_GRADIENT_X].id;
    if (reference.id || gathers)
        out.words[out.count++] = reference.id ? reference.id : value_number(e, e->integer, method->detail).id;
    add_operand(&out, SpvImageOperandsBiasMask, slots[SLOT_BIAS]);
    add_operand(&out, SpvImageOperandsLodMask, slots[SLOT_LEVEL]);
    add_operand(&out, SpvImageOperandsGradMask, slots[SLOT_GRADIENT_X]);
    add_operand(&out, SpvImageOperandsGradMask, slots[SLOT_GRADIENT_Y]);
    add_operand(&out, offset.numbers ? SpvImageOperandsConstOffsetMask : SpvImageOperandsOffsetMask, offset);
    if (offset.id && !offset.numbers)
        builder_capability(&e->builder, SpvCapabilityImageGatherExtended);
    SpvOp opcode = gathers        ? (reference.id ? SpvOpImageDrefGather : SpvOpImageGather)
                   : reference.id ? (is_explicit ? SpvOpImageSampleDrefExplicitLod : SpvOpImageSampleDrefImplicitLod)
                                  : (is_explicit ? SpvOpImageSampleExplicitLod : SpvOpImageSampleImplicitLod);
    return emit_op(e, opcode, type, (builder_words){out.words, out.count});
}

static value sample_with(emitter *e, const hlsl_method *method, uint32_t sampled, const hlsl_type *type,
                         const value *slots)
{
    if (method->action == METHOD_LEVEL_OF_DETAIL) {
        builder_capability(&e->builder, SpvCapabilityImageQuery);
        value levels = emit_op(e, SpvOpImageQueryLod, type_vector(e->types, SCALAR_FLOAT, 2),
                               WORDS(sampled, slots[SLOT_GRADIENT_X].id));
        return value_part(e, levels, (uint32_t)method->detail);
    }
    if (!slots[SLOT_OFFSET + 1].id)
        return sample_once(e, method, sampled, type, slots, slots[SLOT_OFFSET]);
    /* With four offsets, each component comes from a footprint of its own. */
    value texels[4];
    for (uint32_t i = 0; i < 4; i++)
        texels[i] = value_part(e, sample_once(e, method, sampled, type, slots, slots[SLOT_OFFSET + i]), i);
    return value_compose(e, type, texels);
}

static void check_sampling(emitter *e, const hlsl_expr *expr, value *slots)
{
    const hlsl_method *method = expr->method;
    uint32_t count = object_coordinate_count(slots[SLOT_RESOURCE].type->object);
    if (slots[SLOT_COORDINATE].id && slots[SLOT_COORDINATE].type->columns > count) {
        slots[strcmp(method->name, "SampleBias") ? SLOT_LEVEL : SLOT_BIAS] = value_part(e, slots[SLOT_COORDINATE], 3);
        slots[SLOT_COORDINATE] = value_front(e, slots[SLOT_COORDINATE], count);
    }
    if (method->action == METHOD_SAMPLE && method->detail)
        slots[SLOT_LEVEL] = value_zero(e, e->real);
    if (method->action == METHOD_LEVEL_OF_DETAIL ||
        (method->action == METHOD_SAMPLE && !slots[SLOT_LEVEL].id && !slots[SLOT_GRADIENT_X].id))
        emitter_require_pixel_stage(e, expr->token->text,
                                    slots[SLOT_VALUE].id
                                        ? "name the mip level: use SampleCmpLevelZero"
                                        : "name the mip level, as in SampleLevel(sampler, position, 0)");
    if (slots[SLOT_CLAMP].id && !(slots[SLOT_CLAMP].numbers && slots[SLOT_CLAMP].numbers[0] <= 0))
        emitter_error(e, KIND_UNSUPPORTED, "a least mip level for '%s' is not supported; set the sampler's",
                      method->name);
    if (method->action == METHOD_GATHER && slots[SLOT_VALUE].id && method->detail)
        emitter_error(e, KIND_UNSUPPORTED, "'%s' is not supported; only the red channel can be compared", method->name);
}

/* FXC takes an offset that becomes a constant once loops are unrolled, and SPIR-V does not. So the position moves
 * instead, by that many texels of the nearest level. */
static void move_by_offset(emitter *e, value *slots)
{
    value offset = value_as(e, slots[SLOT_OFFSET], SCALAR_FLOAT), level = value_word(e, 0);
    if (slots[SLOT_LEVEL].id)
        level = value_as(e, value_with_number(e, TOKEN_PLUS, slots[SLOT_LEVEL], 0.5), SCALAR_UINT);
    choice each = {slots[SLOT_RESOURCE], .type = offset.type};
    while (choice_next(e, &each)) {
        image source = open_image(e, each.resource);
        value last = value_with_number(e, TOKEN_MINUS, query_levels(e, &source), 1);
        each.result = value_convert(e, query_size(e, &source, value_minimum(e, level, last)), offset.type);
    }
    value pieces[] = {value_binary(e, TOKEN_SLASH, offset, each.result), value_zero(e, e->real)};
    value shift = value_construct(e, slots[SLOT_COORDINATE].type, pieces, COUNT_OF(pieces));
    slots[SLOT_COORDINATE] = value_binary(e, TOKEN_PLUS, slots[SLOT_COORDINATE], shift);
    slots[SLOT_OFFSET] = (value){0};
}

static value sample(emitter *e, const hlsl_expr *expr, value *slots)
{
    check_sampling(e, expr, slots);
    if (expr->method->action == METHOD_SAMPLE && slots[SLOT_OFFSET].id && !slots[SLOT_OFFSET].numbers)
        move_by_offset(e, slots);
    bool is_texel = !slots[SLOT_VALUE].id && expr->method->action != METHOD_LEVEL_OF_DETAIL;
    choice texture = {slots[SLOT_RESOURCE], .type = is_texel ? texel_type(e, slots[SLOT_RESOURCE].type) : expr->type};
    while (choice_next(e, &texture)) {
        choice sampler = {slots[SLOT_SAMPLER], .type = texture.type};
        if (!sampler.handle.id)
            sampler.result = sample_with(e, expr->method, open_image(e, texture.resource).id, texture.type, slots);
        while (sampler.handle.id && choice_next(e, &sampler)) {
            image source = open_image(e, texture.resource);
            const binding *state = resources_bind(e, sampler.resource, BINDING_RESOURCE);
            uint32_t loaded = emit_id(e, SpvOpLoad, state->type, WORDS(state->variable));
            uint32_t sampled = emit_id(e, SpvOpSampledImage,
                                       builder_type(&e->builder, SpvOpTypeSampledImage, WORDS(source.bound->type)),
                                       WORDS(source.id, loaded));
            sampler.result = sample_with(e, expr->method, sampled, texture.type, slots);
        }
        texture.result = sampler.result;
    }
    return value_convert(e, texture.result, expr->type);
}

/* The sizes, and then the stride, the number of levels or the number of samples. */
static value measure(emitter *e, uint32_t resource, value level)
{
    const hlsl_resource *source = &e->unit->resources.items[resource];
    value pieces[] = {{0}, value_word(e, 1), value_zero(e, type_vector(e->types, SCALAR_UINT, 2))};
    if (source->info->kind == TREADLE_RESOURCE_RAW_BUFFER) {
        pieces[0] = value_with_number(e, TOKEN_STAR, buffer_length(e, resource), 4);
    } else if (source->info->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER) {
        pieces[0] = buffer_length(e, resource);
        pieces[1] = value_word(e, source->info->stride_bytes);
    } else {
        image texture = open_image(e, resource);
        if (level.id)
            pieces[1] = query_levels(e, &texture);
        level = level.id ? level : value_word(e, 0);
        value exists = test_level(e, &texture, &level);
        pieces[0] = query_size(e, &texture, level);
        if (exists.id)
            pieces[0] = value_select(e, exists, pieces[0], value_zero(e, pieces[0].type));
    }
    return value_construct(e, type_vector(e->types, SCALAR_UINT, 4), pieces, COUNT_OF(pieces));
}

static value run_method(emitter *e, const hlsl_expr *expr, value *slots)
{
    value resource = slots[SLOT_RESOURCE];
    choice each = {resource, .type = type_vector(e->types, SCALAR_UINT, 4)};
    switch (expr->method->action) {
    case METHOD_LOAD: return load_texture(e, expr, slots);
    case METHOD_COUNT: return buffer_count(e, resource, expr->method->detail);
    case METHOD_SAMPLE_POSITION: return value_zero(e, expr->type);
    case METHOD_DIMENSIONS:
        while (choice_next(e, &each))
            each.result = measure(e, each.resource, slots[SLOT_LEVEL]);
        return each.result;
    case METHOD_APPEND:
    case METHOD_CONSUME: break;
    default: return sample(e, expr, slots);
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

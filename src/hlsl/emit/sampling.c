/* sampling.c: the methods of textures that take a sampler. */
#include "hlsl/emit/emitter.h"
#include "hlsl/intrinsics.h"
#include "hlsl/methods.h"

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
    if (opcode == SpvOpImageDrefGather && method->detail)
        emit_extended(e, SPIRV_CHANNEL_SET, 1, &hlsl_void_type, WORDS(value_word(e, (uint32_t)method->detail).id));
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

static value dot(emitter *e, value a, value b)
{
    return emit_whole_formula(e, FORMULA_DOT, e->real, (value[3]){a, b});
}

static value absolute(emitter *e, value x)
{
    return emit_math(e, GLSLstd450FAbs, x.type, WORDS(x.id));
}

/* How far a step of the direction moves on the face that it meets, in widths of that face. */
static value step_on_face(emitter *e, value direction, value step)
{
    value major = value_part(e, direction, 2), change = value_part(e, step, 2);
    for (uint32_t axis = 2; axis-- > 0;) {
        value part = value_part(e, direction, axis), size = absolute(e, part);
        value is_larger = value_binary(e, TOKEN_GREATER, size, absolute(e, major));
        major = value_select(e, is_larger, part, major);
        change = value_select(e, is_larger, value_part(e, step, axis), change);
    }
    value radial = value_binary(e, TOKEN_STAR, direction, value_binary(e, TOKEN_SLASH, change, major));
    value sideways = value_binary(e, TOKEN_MINUS, step, radial);
    return value_binary(e, TOKEN_SLASH, sideways, value_with_number(e, TOKEN_STAR, major, 2));
}

/* The level that the gradients choose, before the sampler has its say. */
static value level_of_gradients(emitter *e, const value *slots)
{
    bool is_cube = object_is_cube(slots[SLOT_RESOURCE].type->object);
    const hlsl_type *type = slots[SLOT_GRADIENT_X].type;
    choice each = {slots[SLOT_RESOURCE], .type = is_cube ? e->real : type};
    while (choice_next(e, &each)) {
        image source = image_open(e, &each);
        each.result = value_convert(e, image_query_size(e, &source, value_word(e, 0)), each.type);
    }
    value squares[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        value step = slots[SLOT_GRADIENT_X + axis];
        if (is_cube)
            step = step_on_face(e, value_front(e, slots[SLOT_COORDINATE], 3), step);
        step = value_binary(e, TOKEN_STAR, step, each.result);
        squares[axis] = dot(e, step, step);
    }
    value longest = value_maximum(e, squares[0], squares[1]);
    return value_with_number(e, TOKEN_STAR, emit_math(e, GLSLstd450Log2, e->real, WORDS(longest.id)), 0.5);
}

static const char *help_with_level(const value *slots)
{
    return slots[SLOT_VALUE].id ? "name the mip level: use SampleCmpLevelZero"
                                : "name the mip level, as in SampleLevel(sampler, position, 0)";
}

static void take_gradients(emitter *e, value *slots)
{
    const hlsl_object *object = slots[SLOT_RESOURCE].type->object;
    value position =
        value_front(e, slots[SLOT_COORDINATE], object_coordinate_count(object) - object_is_arrayed(object));
    for (uint32_t axis = 0; axis < 2; axis++) {
        value step = emit_derivative(e, axis ? SpvOpDPdy : SpvOpDPdx, position, help_with_level(slots));
        if (slots[SLOT_BIAS].id)
            step = value_binary(e, TOKEN_STAR, step, emit_math(e, GLSLstd450Exp2, e->real, WORDS(slots[SLOT_BIAS].id)));
        slots[SLOT_GRADIENT_X + axis] = step;
    }
    slots[SLOT_BIAS] = (value){0};
}

static void choose_level(emitter *e, const hlsl_method *method, value *slots)
{
    uint32_t count = object_coordinate_count(slots[SLOT_RESOURCE].type->object);
    if (slots[SLOT_COORDINATE].type->columns > count) {
        slots[strcmp(method->name, "SampleBias") ? SLOT_LEVEL : SLOT_BIAS] = value_part(e, slots[SLOT_COORDINATE], 3);
        slots[SLOT_COORDINATE] = value_front(e, slots[SLOT_COORDINATE], count);
    }
    if (method->detail)
        slots[SLOT_LEVEL] = value_zero(e, e->real);
    value least = slots[SLOT_CLAMP];
    bool is_clamped = least.id && !(least.numbers && least.numbers[0].real <= 0);
    if (!slots[SLOT_LEVEL].id && !slots[SLOT_GRADIENT_X].id && emitter_require_quads(e, help_with_level(slots)) &&
        (is_clamped || !emitter_has_derivatives(e)))
        take_gradients(e, slots);
    if (!is_clamped || emitter_has_failed(e))
        return;
    slots[SLOT_LEVEL] = value_maximum(e, level_of_gradients(e, slots), least);
    slots[SLOT_GRADIENT_X] = slots[SLOT_GRADIENT_Y] = (value){0};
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
        image source = image_open(e, &each);
        value last = value_with_number(e, TOKEN_MINUS, image_query_levels(e, &source), 1);
        each.result = value_convert(e, image_query_size(e, &source, value_minimum(e, level, last)), offset.type);
    }
    value pieces[] = {value_binary(e, TOKEN_SLASH, offset, each.result), value_zero(e, e->real)};
    value shift = value_construct(e, slots[SLOT_COORDINATE].type, pieces, COUNT_OF(pieces));
    slots[SLOT_COORDINATE] = value_binary(e, TOKEN_PLUS, slots[SLOT_COORDINATE], shift);
    slots[SLOT_OFFSET] = (value){0};
}

value emit_sample(emitter *e, const hlsl_expr *expr, value *slots)
{
    const hlsl_method *method = expr->method;
    if (method->action == METHOD_GATHER && slots[SLOT_VALUE].id && method->detail && e->unit->target->is_exported)
        emitter_error(e, KIND_UNSUPPORTED, "SPIR-V has no '%s'; it compares only the red channel", method->name);
    if (method->action == METHOD_LEVEL_OF_DETAIL &&
        emitter_require_quads(e, "compute the level from known gradients") && !emitter_has_derivatives(e))
        emitter_error(e, KIND_UNSUPPORTED, "only the CPU device can run '%s' in a kernel", method->name);
    if (method->action == METHOD_SAMPLE)
        choose_level(e, method, slots);
    if (method->action == METHOD_SAMPLE && slots[SLOT_OFFSET].id && !slots[SLOT_OFFSET].numbers)
        move_by_offset(e, slots);
    bool is_texel = !slots[SLOT_VALUE].id && method->action != METHOD_LEVEL_OF_DETAIL;
    const hlsl_type *channels = type_vector(e->types, type_channel_scalar(slots[SLOT_RESOURCE].type->element), 4);
    choice texture = {slots[SLOT_RESOURCE], .type = is_texel ? channels : expr->type};
    while (choice_next(e, &texture)) {
        choice sampler = {slots[SLOT_SAMPLER], .type = texture.type};
        if (!sampler.handle.id)
            sampler.result = sample_with(e, method, image_open(e, &texture).sampled, texture.type, slots);
        while (sampler.handle.id && choice_next(e, &sampler)) {
            image source = image_open(e, &texture);
            const binding *state = resources_bind(e, sampler.resource, BINDING_RESOURCE);
            uint32_t loaded = emit_id(e, SpvOpLoad, state->type, WORDS(choice_pointer(e, &sampler, state)));
            uint32_t sampled = emit_id(e, SpvOpSampledImage,
                                       builder_type(&e->builder, SpvOpTypeSampledImage, WORDS(source.bound->type)),
                                       WORDS(source.id, loaded));
            sampler.result = sample_with(e, method, sampled, texture.type, slots);
        }
        texture.result = sampler.result;
    }
    return value_convert(e, texture.result, expr->type);
}

/* images.c: the image instructions, and all of them that need no sampler. The format is compiled in, and sizes are read
 * when the kernel runs. A texel out of bounds loads as zero words, which decode to just what Direct3D asks for. */
#include <stddef.h>
#include <string.h>

#include "cpu/abi.h"
#include "cpu/import/texels.h"

static const struct {
    uint32_t axis_count;
    bool is_array, is_cube;
} shapes[] = {
    [TREADLE_DIMENSION_1D] = {1, false, false},  [TREADLE_DIMENSION_1D_ARRAY] = {1, true, false},
    [TREADLE_DIMENSION_2D] = {2, false, false},  [TREADLE_DIMENSION_2D_ARRAY] = {2, true, false},
    [TREADLE_DIMENSION_CUBE] = {2, false, true}, [TREADLE_DIMENSION_CUBE_ARRAY] = {2, true, true},
    [TREADLE_DIMENSION_3D] = {3, false, false},
};

static image_access describe_image(importer *im, import_handle texture)
{
    if (!texture.resource)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot tell which texture this is");
    const treadle_resource_info *info = texture.resource->binding->resource;
    const import_binding *state = texture.resource->state;
    image_access image = {.texture = texture, .state = state, .format = treadle_format_get_info(state->format)};
    if (info->kind == TREADLE_RESOURCE_TEXTURE) {
        image.axis_count = shapes[info->dimension].axis_count;
        image.is_array = shapes[info->dimension].is_array;
        image.is_cube = shapes[info->dimension].is_cube;
        image.is_multisampled = info->is_multisampled;
    }
    return image;
}

/* Their order is that of their bits in the mask. */
static image_access read_operands(importer *im, uint32_t image_word, uint32_t mask_word)
{
    image_access image = describe_image(im, operand(im, image_word)->image);
    uint32_t mask = word(im, mask_word), at = mask_word + 1;
    image.coordinates = operand(im, image_word + 1);
    if (mask & SpvImageOperandsBiasMask)
        image.bias = scalar_operand(im, at++);
    if (mask & SpvImageOperandsLodMask)
        image.lod = scalar_operand(im, at++);
    for (uint32_t i = 0; mask & SpvImageOperandsGradMask && i < 2; i++)
        image.gradients[i] = operand(im, at++);
    if (mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask))
        image.offset = operand(im, at++);
    if (mask & SpvImageOperandsConstOffsetsMask)
        image.gather_offsets = operand(im, at++);
    if (mask & SpvImageOperandsSampleMask)
        image.sample = word_operand(im, at++);
    image.texture.resource->is_coherent |=
        (mask & (SpvImageOperandsMakeTexelAvailableMask | SpvImageOperandsMakeTexelVisibleMask |
                 SpvImageOperandsVolatileTexelMask)) != 0;
    if (mask & SpvImageOperandsMinLodMask)
        image.min_lod = scalar_operand(im, at);
    if (mask & SpvImageOperandsOffsetsMask)
        image.gather_offsets = operand(im, im->now->word_count - 1);
    return image;
}

/* ---- Addressing ---- */

import_pointer image_point_at_levels(importer *im, import_handle texture)
{
    ir_memory desc = {.space = IR_SPACE_LEVELS, .stride_bytes = sizeof(cpu_level)};
    import_pointer levels = import_point_at(im, import_binding_memory(im, texture.resource, desc), NULL);
    levels.which = texture.which;
    return levels;
}

static ir_node *read_level_field(importer *im, const image_access *image, ir_node *level, size_t offset_bytes)
{
    import_pointer field = image_point_at_levels(im, image->texture);
    field.index = level;
    field.offset = integer(im, (uint32_t)offset_bytes);
    return import_access_word(im, IR_LOAD, &field, NULL, NULL);
}

image_level image_read_level(importer *im, const image_access *image, ir_node *level)
{
    image_level found = {.first_texel = integer(im, 0)};
    for (size_t i = 0; i < 3; i++)
        found.size[i] = read_level_field(im, image, level, offsetof(cpu_level, width) + i * sizeof(uint32_t));
    if (!ir_is_constant(level, 0)) {
        ir_node *top = read_level_field(im, image, integer(im, 0), offsetof(cpu_level, first_texel));
        found.first_texel =
            binary(im, IR_SUB, read_level_field(im, image, level, offsetof(cpu_level, first_texel)), top);
    }
    return found;
}

ir_node *image_level_count(importer *im, const image_access *image)
{
    import_pointer levels = image_point_at_levels(im, image->texture);
    return import_count(im, &levels);
}

ir_node *image_texel_index(importer *im, const image_level *level, ir_node *const *position, uint32_t count)
{
    ir_node *index = position[--count];
    while (count--)
        index = binary(im, IR_ADD, binary(im, IR_MUL, index, level->size[count]), position[count]);
    return binary(im, IR_ADD, index, level->first_texel);
}

import_pointer image_point_at(importer *im, const image_access *image, ir_node *index, bool wants_pair)
{
    uint32_t size_bytes = image->format->size_bytes;
    ir_memory desc = {.stride_bytes = size_bytes,
                      .element_bytes = wants_pair ? 2 * size_bytes : size_bytes,
                      .unit_bytes = MIN(size_bytes, 4)};
    import_pointer texel = import_point_at(im, import_binding_memory(im, image->texture.resource, desc), NULL);
    texel.which = image->texture.which ? import_visible(im, image->texture.which) : NULL;
    texel.index = import_visible(im, index);
    return texel;
}

void image_load_words(importer *im, import_pointer at, uint32_t count, bool is_sampled, ir_node **words)
{
    for (uint32_t i = 0; i < count; i++) {
        at.offset = integer(im, 4 * i);
        words[i] = import_access_word(im, IR_LOAD, &at, NULL, NULL);
        words[i]->bits = is_sampled;
    }
}

static ir_node *count_samples(importer *im, const image_access *image)
{
    return read_level_field(im, image, integer(im, 0),
                            image->is_array ? offsetof(cpu_level, sample_count) : offsetof(cpu_level, depth));
}

static import_pointer locate_texel(importer *im, const image_access *image)
{
    if (!image->axis_count)
        return image_point_at(im, image, image->coordinates->scalars[0], false);
    bool has_levels = image->lod && image->state->has_mips;
    image_level level = image_read_level(im, image, has_levels ? image->lod : integer(im, 0));
    uint32_t count = image->axis_count + (image->is_array || image->is_cube);
    ir_node *position[3] = {0}, *enable = ir_bool(&im->b, true);
    for (uint32_t i = 0; i < count; i++) {
        position[i] = component(image->coordinates, i);
        if (image->offset && i < image->axis_count)
            position[i] = binary(im, IR_ADD, position[i], component(image->offset, i));
        enable = binary(im, IR_AND, enable, binary(im, IR_ULT, position[i], level.size[i]));
    }
    if (image->is_multisampled) {
        ir_node *samples = count_samples(im, image), *sample = image->sample ? image->sample : integer(im, 0);
        position[2] = image->is_array ? binary(im, IR_ADD, binary(im, IR_MUL, position[2], samples), sample) : sample;
        enable = binary(im, IR_AND, enable, binary(im, IR_ULT, sample, samples));
        count = 3;
    }
    if (image->lod && !has_levels)
        enable = binary(im, IR_AND, enable, with_integer(im, IR_ULT, image->lod, 1));
    import_pointer texel = image_point_at(im, image, image_texel_index(im, &level, position, count), false);
    texel.enable = enable;
    return texel;
}

/* ---- Instructions ---- */

/* A view whose format is of another class than the declaration's moves bits. */
static ir_node *reinterpret(importer *im, ir_node *x, ir_type type)
{
    return x->type == type ? x : convert(im, IR_BITCAST, type, x);
}

static void refuse_doubles(importer *im, const import_type *type)
{
    if (type->is_real && type->bits == 64)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support textures of doubles");
}

void image_give_channels(importer *im, ir_node *const channels[4])
{
    const import_type *type = result_type(im);
    ir_node **out = import_result(im);
    refuse_doubles(im, type);
    for (uint32_t i = 0; i < type->scalar_count; i++) {
        if (is_long(type) && i == 0 && channels[0] && channels[1])
            out[i] = long_join(im, reinterpret(im, channels[0], IR_I32), reinterpret(im, channels[1], IR_I32));
        else if (is_long(type))
            out[i] = ir_constant(im->b.kernel, type->scalar, i == 3);
        else
            out[i] = import_fit(im, type, reinterpret(im, channels[i] ? channels[i] : integer(im, 0), type->scalar));
    }
}

static void mark_channels(importer *im, ir_node *const channels[4], ir_node *const *words, uint32_t word_count)
{
    ir_node *args[4 + TEXEL_MAX_WORDS];
    for (uint32_t i = 0; i < 4 + word_count; i++)
        args[i] = i >= 4 ? words[i - 4] : channels[i] ? channels[i] : integer(im, 0);
    import_mark(im, IR_MARK_CHANNELS, NULL, args, 4 + word_count, NULL);
}

static void read_texel(importer *im, const image_access *image)
{
    const treadle_format_info *format = image->format;
    ir_node *words[TEXEL_MAX_WORDS], *channels[4] = {0};
    if (format) {
        image_load_words(im, locate_texel(im, image), texel_word_count(format), false, words);
        for (uint32_t i = 0; i < (is_long(result_type(im)) ? 2 : result_type(im)->scalar_count); i++)
            channels[i] = texel_decode(im, format, words, i);
        mark_channels(im, channels, words, texel_word_count(format));
    }
    image_give_channels(im, channels);
}

static void write_texel(importer *im, const image_access *image)
{
    const treadle_format_info *format = image->format;
    const import_value *value = operand(im, 3);
    if (!format)
        return;
    ir_node *words[TEXEL_MAX_WORDS], *channels[4];
    refuse_doubles(im, value->type);
    for (uint32_t i = 0; i < format->channel_count; i++) {
        ir_node *x = is_long(value->type) ? (i % 2 ? long_high : long_low)(im, value->scalars[0])
                                          : import_extend(im, value->type, component(value, i), value->type->is_signed);
        channels[i] = reinterpret(im, x, format_is_integer(format) ? IR_I32 : IR_F32);
    }
    import_pointer texel = locate_texel(im, image);
    texel_encode(im, format, channels, words);
    if (!format_is_integer(format))
        import_mark(im, IR_MARK_TEXEL, NULL, channels, format->channel_count, NULL);
    for (uint32_t i = 0; i < texel_word_count(format); i++) {
        texel.offset = integer(im, 4 * i);
        import_access_word(im, IR_STORE, &texel, words[i], NULL);
    }
    if (im->options->marks_lines) {
        const char *name = arena_format(im->memory, "%s[...]", image->texture.resource->binding->resource->name);
        import_mark_assignment(im, &(import_pointer){.type = value->type, .name = name}, value->scalars);
    }
}

static void import_texel_pointer(importer *im)
{
    import_pointer variable = import_pointer_operand(im, 3);
    image_access image = describe_image(im, (import_handle){variable.resource, variable.which});
    image.coordinates = operand(im, 4);
    image.sample = word_operand(im, 5);
    uint32_t count = result_type(im)->element->bits == 64 ? 2 : 1;
    if (!image.format)
        image.format = treadle_format_get_info(count == 2 ? TREADLE_FORMAT_RG32UI : TREADLE_FORMAT_R32UI);
    if (image.format->size_bytes != 4 * count || image.format->channel_count != count)
        import_refuse(im, KIND_USAGE, "an atomic on '%s' needs a format of %s, and %s is bound",
                      variable.resource->binding->resource->name,
                      count == 2 ? "two 32-bit channels" : "one 32-bit channel", image.format->name);
    import_pointer texel = locate_texel(im, &image);
    texel.type = result_type(im)->element;
    if (texel.which)
        texel.enable = binary(im, IR_AND, texel.enable, image_has_words(im, &image, count));
    im->ids[im->now->result].value =
        (import_value){.type = result_type(im), .pointer = arena_copy(im->memory, &texel, sizeof texel)};
}

static void count_texels(importer *im, const image_access *image)
{
    import_pointer first = image->format ? image_point_at(im, image, integer(im, 0), false) : (import_pointer){0};
    *import_result(im) = image->format ? import_count(im, &first) : integer(im, 0);
}

static void import_size(importer *im)
{
    image_access image = describe_image(im, operand(im, 3)->image);
    ir_node **out = import_result(im);
    if (im->now->opcode == SpvOpImageQueryLevels) {
        *out = image_level_count(im, &image);
    } else if (im->now->opcode == SpvOpImageQuerySamples) {
        *out = count_samples(im, &image);
    } else if (!image.axis_count) {
        image_for_each_state(im, image, count_texels);
    } else {
        bool has_lod = im->now->opcode == SpvOpImageQuerySizeLod;
        image_level level = image_read_level(im, &image, has_lod ? scalar_operand(im, 4) : integer(im, 0));
        if (image.is_cube || image.is_multisampled)
            level.size[2] =
                binary(im, IR_UDIV, level.size[2], image.is_cube ? integer(im, 6) : count_samples(im, &image));
        for (uint32_t i = 0; i < MIN(result_type(im)->scalar_count, 3); i++)
            out[i] = level.size[i];
    }
}

/* Divides by the coordinate that follows the image's own. */
static void project(importer *im, image_access *image)
{
    import_value *projected = arena_copy(im->memory, image->coordinates, sizeof *projected);
    ir_node *divisor = component(image->coordinates, image->axis_count);
    projected->scalars = import_new_scalars(im, projected->type);
    for (uint32_t i = 0; i < image->axis_count; i++)
        projected->scalars[i] = binary(im, IR_FDIV, image->coordinates->scalars[i], divisor);
    image->coordinates = projected;
    if (image->reference)
        image->reference = binary(im, IR_FDIV, image->reference, divisor);
}

/* Unless the kernel has said which threads make a quad, an implicit level is the top one. */
static void find_gradients(importer *im, image_access *image)
{
    for (uint32_t axis = 0; im->derivatives && axis < 2; axis++) {
        import_value *gradient = arena_copy(im->memory, image->coordinates, sizeof *gradient);
        gradient->scalars = import_new_scalars(im, gradient->type);
        for (uint32_t i = 0; i < MIN(image->axis_count + image->is_cube, gradient->type->scalar_count); i++)
            gradient->scalars[i] = import_difference(im, image->coordinates->scalars[i], axis, false);
        image->gradients[axis] = gradient;
    }
}

static void query_lod(importer *im, const image_access *image)
{
    image_query_lod(im, image, import_result(im));
}

static void import_query_lod(importer *im)
{
    image_access image = describe_image(im, operand(im, 3)->image);
    image.sampler = operand(im, 3)->sampler;
    image.coordinates = operand(im, 4);
    find_gradients(im, &image);
    image_for_each_state(im, image, query_lod);
}

static void sample_texels(importer *im, const image_access *image)
{
    ir_node *channels[4] = {0};
    if (image->format)
        image_sample(im, image, channels);
    image_give_channels(im, channels);
}

static void gather_texels(importer *im, const image_access *image)
{
    ir_node *corners[4] = {0};
    if (image->format)
        image_gather(im, image,
                     image->reference ? spirv_compared_channel(&im->module, im->now)
                                      : (uint32_t)scalar_operand(im, 5)->bits % 4,
                     corners);
    image_give_channels(im, corners);
}

static void import_sample(importer *im)
{
    SpvOp opcode = im->now->opcode;
    bool is_gather = opcode == SpvOpImageGather || opcode == SpvOpImageDrefGather;
    bool compares = is_gather ? opcode == SpvOpImageDrefGather : (opcode - SpvOpImageSampleImplicitLod) / 2 % 2;
    image_access image = read_operands(im, 3, is_gather || compares ? 6 : 5);
    image.sampler = operand(im, 3)->sampler;
    image.reference = compares ? scalar_operand(im, 5) : NULL;
    if (!image.axis_count)
        import_refuse(im, KIND_UNSUPPORTED, "a typed buffer cannot be sampled");
    if (!is_gather && opcode >= SpvOpImageSampleProjImplicitLod)
        project(im, &image);
    if (!is_gather && (opcode - SpvOpImageSampleImplicitLod) % 2 == 0)
        find_gradients(im, &image);
    image_for_each_state(im, image, is_gather ? gather_texels : sample_texels);
}

/* Every texel is resident, so this is the plain instruction, with a code of 0 before its result. */
static void import_sparse(importer *im, SpvOp plain)
{
    const spirv_instruction *sparse = im->now;
    spirv_instruction dense = *sparse;
    dense.opcode = plain;
    dense.type = result_type(im)->members[1]->id;
    im->now = &dense;
    import_image(im);
    im->now = sparse;
    import_value texel = im->ids[sparse->result].value;
    ir_node **out = import_result(im);
    out[0] = integer(im, 0);
    memcpy((void *)(out + 1), (const void *)texel.scalars, texel.type->scalar_count * sizeof *out);
}

bool import_image(importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather) {
        import_sparse(im, opcode - SpvOpImageSparseSampleImplicitLod + SpvOpImageSampleImplicitLod);
        return true;
    }
    switch (opcode) {
    case SpvOpImageSparseRead: import_sparse(im, SpvOpImageRead); return true;
    case SpvOpImageSparseTexelsResident: *import_result(im) = ir_bool(&im->b, true); return true;
    case SpvOpSampledImage:
    case SpvOpImage:
        im->ids[im->now->result].value = (import_value){.type = result_type(im),
                                                        .image = operand(im, 3)->image,
                                                        .sampler = operand(im, opcode == SpvOpImage ? 3 : 4)->sampler};
        return true;
    case SpvOpImageFetch:
    case SpvOpImageRead: image_for_each_state(im, read_operands(im, 3, 5), read_texel); return true;
    case SpvOpImageWrite: image_for_each_state(im, read_operands(im, 1, 4), write_texel); return true;
    case SpvOpImageTexelPointer: import_texel_pointer(im); return true;
    case SpvOpImageQueryLod: import_query_lod(im); return true;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQuerySamples:
    case SpvOpImageQueryLevels: import_size(im); return true;
    default:
        if (opcode < SpvOpImageSampleImplicitLod || opcode > SpvOpImageDrefGather)
            return false;
        import_sample(im);
        return true;
    }
}

/* images.c: storage images. In Direct3D the bound view gives an image's format; drivers want it in the type.
 * So each variable gets a type of its own, and the values loaded from it follow. */
#include "gpu/rewrite/editor.h"

#include <spirv/unified1/GLSL.std.450.h>

enum { IMAGE_SAMPLED_WORD = 7, IMAGE_FORMAT_WORD = 8, IMAGE_IS_STORAGE = 2 };

static bool is_one_word(SpvImageFormat format)
{
    return format == SpvImageFormatR32f || format == SpvImageFormatR32i || format == SpvImageFormatR32ui;
}

bool gpu_image_format_is_basic(SpvImageFormat format)
{
    return (format >= SpvImageFormatRgba32f && format <= SpvImageFormatRgba8Snorm) ||
           (format >= SpvImageFormatRgba32i && format <= SpvImageFormatR32i) ||
           (format >= SpvImageFormatRgba32ui && format <= SpvImageFormatR32ui);
}

void rewrite_images_begin(editor *edit)
{
    SPIRV_FOR_EACH_IN_CODE (each, &edit->module) {
        editor_resource *resource = editor_resource_of(edit, spirv_word(each, each->opcode == SpvOpImageWrite ? 1 : 3));
        if (resource) {
            resource->is_read |= each->opcode == SpvOpImageRead;
            resource->is_written |= each->opcode == SpvOpImageWrite;
            resource->is_atomic |= each->opcode == SpvOpImageTexelPointer;
        }
    }
}

static void add_twin(editor *edit, editor_resource *resource, uint32_t image_type)
{
    const program_kernel *kernel = edit->kernel;
    resource->twin =
        editor_add_uniform(edit, image_type, arena_format(edit->memory, "treadle_twin_%u", resource->index));
    builder_decorate(edit->out, resource->twin, WORDS(SpvDecorationCoherent));
    builder_decorate(edit->out, resource->twin,
                     WORDS(SpvDecorationBinding, edit->options->first_slot + kernel->binding_count + resource->index));
}

uint32_t rewrite_image_type(editor *edit, const spirv_instruction *image, editor_resource *resource)
{
    if (image->opcode != SpvOpTypeImage || spirv_word(image, IMAGE_SAMPLED_WORD) != IMAGE_IS_STORAGE)
        return image->result;

    /* The elements of an array may have several formats, and then the type has none. */
    const uint32_t *old = image->words;
    SpvImageFormat format = edit->options->bindings[resource->index].format;
    if (format == SpvImageFormatUnknown)
        format = old[IMAGE_FORMAT_WORD];
    if (resource->is_atomic && !is_one_word(format))
        editor_refuse(edit, resource, "takes atomics, so it must be r32ui or r32i");
    if (format == SpvImageFormatUnknown && resource->is_read)
        builder_capability(edit->out, SpvCapabilityStorageImageReadWithoutFormat);
    if (format == SpvImageFormatUnknown && resource->is_written)
        builder_capability(edit->out, SpvCapabilityStorageImageWriteWithoutFormat);
    if (!gpu_image_format_is_basic(format))
        builder_capability(edit->out, SpvCapabilityStorageImageExtendedFormats);

    uint32_t type =
        builder_type(edit->out, SpvOpTypeImage, WORDS(old[2], old[3], old[4], old[5], old[6], old[7], format));
    if (edit->options->for_gles && resource->is_read && resource->is_written && !is_one_word(format))
        add_twin(edit, resource, type);
    resource->image_type = type == image->result ? 0 : type;
    return type;
}

static bool retype_variable(editor *edit, const spirv_instruction *variable, editor_resource *resource)
{
    const spirv_instruction *old = editor_pointee(edit, variable->result);
    uint32_t type = rewrite_image_type(edit, old, resource);
    if (type != old->result)
        builder_copy_with(edit->out, variable, 1,
                          builder_type(edit->out, SpvOpTypePointer, WORDS(SpvStorageClassUniformConstant, type)));
    return type != old->result;
}

static bool retype_value(editor *edit, const spirv_instruction *instruction)
{
    const editor_resource *resource = editor_resource_of(edit, instruction->result);
    if (!resource || !resource->image_type)
        return false;
    uint32_t type = resource->image_type;
    if (spirv_definition(&edit->module, instruction->type)->opcode == SpvOpTypePointer)
        type = builder_type(edit->out, SpvOpTypePointer, WORDS(SpvStorageClassUniformConstant, type));
    builder_copy_with(edit->out, instruction, 1, type);
    return true;
}

/* A retyped image can no longer stand where its old type is wanted. */
static void check_not_passed_on(editor *edit, const spirv_instruction *instruction)
{
    for (uint32_t i = instruction->opcode == SpvOpStore ? 2 : 3; i < instruction->word_count; i++) {
        const editor_resource *resource = editor_resource_of(edit, instruction->words[i]);
        if (resource && resource->image_type)
            editor_refuse(edit, resource,
                          "is passed on as a value, so it must be bound in the format that it declares");
        if (instruction->opcode == SpvOpStore)
            break;
    }
}

static bool write_texel(editor *edit, const spirv_instruction *write)
{
    const editor_resource *resource = editor_resource_of(edit, spirv_word(write, 1));
    if (!resource)
        return false;
    uint32_t type = resource->image_type ? resource->image_type : editor_pointee(edit, resource->variable)->result;
    uint32_t image =
        resource->twin ? builder_value(edit->out, SpvOpLoad, type, WORDS(resource->twin)) : write->words[1];
    uint32_t texel = rewrite_stored_texel(edit, write->words[3], edit->options->bindings[resource->index].written);
    uint32_t *words = builder_copy(edit->out, write);
    words[1] = image;
    words[3] = texel;
    return true;
}

static uint32_t load_size(editor *edit, editor_resource *resource, uint32_t word, uint32_t component)
{
    uint32_t type = builder_type(edit->out, SpvOpTypeVector, WORDS(word, 4));
    if (!resource->size)
        resource->size = editor_add_uniform(
            edit, type, arena_format(edit->memory, REWRITE_SIZE_NAME, edit->options->first_slot + resource->index));
    uint32_t size = builder_value(edit->out, SpvOpLoad, type, WORDS(resource->size));
    return builder_value(edit->out, SpvOpCompositeExtract, word, WORDS(size, component));
}

/* GLSL ES cannot count mips. It can ask for a size, but that is as slow as a fetch, and every checked access needs one.
 */
static bool answer_query(editor *edit, const spirv_instruction *query)
{
    editor_resource *resource = editor_resource_of(edit, spirv_word(query, 3));
    bool counts_mips = query->opcode == SpvOpImageQueryLevels;
    if (!edit->options->for_gles || (!counts_mips && (!resource || edit->options->for_export)))
        return false;
    if (!resource) {
        editor_refuse(edit, NULL, "counts the mips of a texture that is passed as a value, which OpenGL ES cannot do");
        return true;
    }
    const spirv_instruction *type = spirv_definition(&edit->module, query->type);
    uint32_t word = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 0)), parts[3];
    uint32_t count = type->opcode == SpvOpTypeVector ? MIN(spirv_word(type, 3), 3) : 1;
    uint32_t halving_count = spirv_word(editor_type_of(edit, query->words[3]), 3) == SpvDim3D ? 3 : 2;
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = load_size(edit, resource, word, counts_mips ? 3 : i);
        if (query->opcode != SpvOpImageQuerySizeLod || i >= halving_count)
            continue;
        uint32_t halved = builder_value(edit->out, SpvOpShiftRightLogical, word, WORDS(parts[i], query->words[4]));
        uint32_t one = builder_word(edit->out, word, 1);
        parts[i] = editor_math(edit, GLSLstd450UMax, word, WORDS(halved, one));
    }
    uint32_t whole_type = count > 1 ? builder_type(edit->out, SpvOpTypeVector, WORDS(word, count)) : word;
    uint32_t whole = count > 1
                         ? builder_value(edit->out, SpvOpCompositeConstruct, whole_type, (builder_words){parts, count})
                         : parts[0];
    builder_emit(edit->out, whole_type == query->type ? SpvOpCopyObject : SpvOpBitcast,
                 WORDS(query->type, query->result, whole));
    return true;
}

static void check_filter(editor *edit, uint32_t image, uint32_t sampler)
{
    const editor_resource *texture = editor_resource_of(edit, image), *state = editor_resource_of(edit, sampler);
    const rewrite_binding *bindings = edit->options->bindings;
    if (texture && state && bindings[texture->index].is_unfilterable && bindings[state->index].is_linear)
        editor_refuse(edit, texture, "is sampled with a linear filter, which this device lacks for its format");
}

bool rewrite_image(editor *edit, const spirv_instruction *instruction)
{
    editor_resource *resource = editor_resource_of(edit, instruction->result);
    switch (instruction->opcode) {
    case SpvOpCapability: /* rewrite_image_type asks again where an image is left with no format */
        return spirv_word(instruction, 1) == SpvCapabilityStorageImageReadWithoutFormat ||
               spirv_word(instruction, 1) == SpvCapabilityStorageImageWriteWithoutFormat;
    case SpvOpVariable: return resource && retype_variable(edit, instruction, resource);
    case SpvOpLoad:
    case SpvOpCopyObject:
        check_filter(edit, instruction->result, instruction->result);
        return retype_value(edit, instruction);
    case SpvOpSampledImage: check_filter(edit, spirv_word(instruction, 3), spirv_word(instruction, 4)); return false;
    case SpvOpImageWrite: return write_texel(edit, instruction);
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQueryLevels: return answer_query(edit, instruction);
    case SpvOpFunctionCall:
    case SpvOpPhi:
    case SpvOpSelect:
    case SpvOpStore: check_not_passed_on(edit, instruction); return false;
    default: return false;
    }
}

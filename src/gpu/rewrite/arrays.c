/* arrays.c: arrays of resources that the kernel picks among. Each gets the length of what is bound, and one more
 * element, which is never bound and takes every index past the others. So an index that is out of range reads zero. */
#include "gpu/rewrite/editor.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

static bool has_arrays(const editor *edit)
{
    for (uint32_t i = 0; i < edit->kernel->binding_count; i++)
        if (edit->options->bindings[i].array_length)
            return true;
    return false;
}

static bool is_about_indexing(uint32_t capability)
{
    return (capability >= SpvCapabilityUniformBufferArrayDynamicIndexing &&
            capability <= SpvCapabilityStorageImageArrayDynamicIndexing) ||
           (capability > SpvCapabilityShaderNonUniform &&
            capability <= SpvCapabilityStorageTexelBufferArrayNonUniformIndexing);
}

static void ask_for_indexing(editor *edit, const program_binding *binding)
{
#define BOTH(kind) SpvCapability##kind##ArrayDynamicIndexing, SpvCapability##kind##ArrayNonUniformIndexing
    static const SpvCapability needs[][2][2] = {{{BOTH(UniformBuffer)}, {BOTH(StorageBuffer)}},
                                                {{BOTH(UniformTexelBuffer)}, {BOTH(StorageTexelBuffer)}},
                                                {{BOTH(SampledImage)}, {BOTH(StorageImage)}}};
#undef BOTH
    treadle_resource_kind kind =
        binding->role == BINDING_COUNTER ? TREADLE_RESOURCE_RAW_BUFFER : binding->resource->kind;
    size_t row = kind == TREADLE_RESOURCE_TYPED_BUFFER ? 1 : kind >= TREADLE_RESOURCE_TEXTURE ? 2 : 0;
    builder_capability(edit->out, needs[row][binding->is_storage][0]);
    if (gpu_module_declares(&edit->module, SpvOpCapability, SpvCapabilityShaderNonUniform))
        builder_capability(edit->out, needs[row][binding->is_storage][1]);
    if (row == 1 && edit->module.version < 0x10500)
        builder_extension(edit->out, "SPV_EXT_descriptor_indexing");
}

static bool is_array(const spirv_instruction *type)
{
    return type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeRuntimeArray;
}

static void declare(editor *edit, const spirv_instruction *variable, editor_resource *resource)
{
    const spirv_instruction *element = spirv_operand(&edit->module, editor_pointee(edit, variable->result), 2);
    if (is_array(element))
        editor_refuse(edit, resource, "is an array of arrays, which Vulkan does not have");
    ask_for_indexing(edit, &edit->kernel->bindings[resource->index]);
    uint32_t word = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 0));
    uint32_t length = builder_word(edit->out, word, edit->options->bindings[resource->index].array_length);
    uint32_t array =
        builder_type(edit->out, SpvOpTypeArray, WORDS(rewrite_image_type(edit, element, resource), length));
    builder_copy_with(edit->out, variable, 1,
                      builder_type(edit->out, SpvOpTypePointer, WORDS(variable->words[3], array)));
}

static void pick(editor *edit, const spirv_instruction *chain, const editor_resource *resource)
{
    uint32_t index = chain->words[4], last = edit->options->bindings[resource->index].array_length - 1, fixed;
    uint32_t word = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 0)), limited;
    if (spirv_constant(&edit->module, index, &fixed)) {
        limited = builder_word(edit->out, word, MIN(fixed, last));
    } else {
        if (spirv_word(editor_type_of(edit, index), 2) != 32)
            index = builder_value(edit->out, SpvOpUConvert, word, WORDS(index));
        limited = editor_math(edit, GLSLstd450UMin, word, WORDS(index, builder_word(edit->out, word, last)));
    }
    if (spirv_decoration(&edit->module, chain->words[4], SpvDecorationNonUniform, NULL))
        builder_decorate(edit->out, limited, WORDS(SpvDecorationNonUniform));
    uint32_t type = resource->image_type ? builder_type(edit->out, SpvOpTypePointer,
                                                        WORDS(SpvStorageClassUniformConstant, resource->image_type))
                                         : chain->type;
    uint32_t *words = builder_copy(edit->out, chain);
    words[1] = type;
    words[4] = limited;
}

static editor_resource *array_of(const editor *edit, uint32_t id)
{
    editor_resource *resource = editor_resource_of(edit, id);
    bool is_variable = spirv_definition(&edit->module, id)->opcode == SpvOpVariable;
    return resource && is_variable && edit->options->bindings[resource->index].array_length ? resource : NULL;
}

/* Short arrays were taken apart before this, and leave behind declarations that a device need not support. */
bool rewrite_array(editor *edit, const spirv_instruction *instruction)
{
    editor_resource *array;
    switch (instruction->opcode) {
    case SpvOpCapability:
        return is_about_indexing(instruction->words[1]) ||
               (instruction->words[1] == SpvCapabilityShaderNonUniform && !has_arrays(edit));
    case SpvOpExtension:
        return !strcmp(spirv_literal_string(instruction, 1), "SPV_EXT_descriptor_indexing") && !has_arrays(edit);
    case SpvOpDecorate: return instruction->words[2] == SpvDecorationNonUniform && !has_arrays(edit);
    case SpvOpVariable:
        if ((array = array_of(edit, instruction->result)) != NULL)
            declare(edit, instruction, array);
        return array != NULL;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        if ((array = instruction->word_count > 4 ? array_of(edit, instruction->words[3]) : NULL) != NULL)
            pick(edit, instruction, array);
        return array != NULL;
    case SpvOpLoad:
    case SpvOpCopyObject:
    case SpvOpFunctionCall:
        for (uint32_t i = 3; i < (instruction->opcode == SpvOpLoad ? 4 : instruction->word_count); i++)
            if ((array = array_of(edit, instruction->words[i])) != NULL)
                editor_refuse(edit, array, "is passed on whole, which needs the cpu device");
        return false;
    default: return false;
    }
}

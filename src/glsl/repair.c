/* repair.c: what OpenGL's GLSL allows and glslang's relaxed rules do not carry over to Vulkan is mended or refused. */
#include "glsl/stages.h"

#include <string.h>

#include "spirv/builder.h"

/* X(a name in OpenGL that is a keyword in Vulkan, one of the same length that stands in for it) */
#define VULKAN_KEYWORDS(X)                                                                                             \
    X(sampler, sAmPlEr)                                                                                                \
    X(samplerShadow, sAmPlErShadow)                                                                                    \
    X(texture1D, tExTuRe1D)                                                                                            \
    X(texture2D, tExTuRe2D)                                                                                            \
    X(texture2DArray, tExTuRe2DArray)                                                                                  \
    X(texture3D, tExTuRe3D)                                                                                            \
    X(textureCube, tExTuReCube)                                                                                        \
    X(textureBuffer, tExTuReBuffer)

#define X(keyword, alias) "#define " #keyword " " #alias "\n"
const char glsl_keyword_macros[] = VULKAN_KEYWORDS(X);
#undef X

static void restore_name(char *name)
{
#define X(keyword, alias)                                                                                              \
    if (strcmp(name, #alias) == 0)                                                                                     \
        memcpy(name, #keyword, sizeof #keyword);
    VULKAN_KEYWORDS(X)
#undef X
}

static bool is_opaque(const spirv_module *module, uint32_t id)
{
    const spirv_instruction *type = spirv_definition(module, id);
    while (type->opcode == SpvOpTypeArray)
        type = spirv_operand(module, type, 2);
    return type->opcode == SpvOpTypeImage || type->opcode == SpvOpTypeSampler || type->opcode == SpvOpTypeSampledImage;
}

static const char *find_unsupported(const spirv_module *module, const spirv_instruction *instruction)
{
    if (instruction->opcode == SpvOpTypeImage && spirv_word(instruction, 3) == SpvDimRect)
        return "rectangle textures are not supported: use sampler2D or image2D";
    for (uint32_t i = 2; instruction->opcode == SpvOpTypeStruct && i < instruction->word_count; i++)
        if (is_opaque(module, instruction->words[i]))
            return "a sampler or image inside a struct is not supported: declare it as a uniform of its own";
    return NULL;
}

bool glsl_repair(program *target, spirv_module *module, treadle_error *error)
{
    spirv_builder *out = builder_start_copy(&target->memory, module);
    SPIRV_FOR_EACH (each, module) {
        const char *cause = find_unsupported(module, each);
        if (cause) {
            report_error(error, KIND_UNSUPPORTED, &(treadle_location){.file = target->desc.path}, "%s", cause);
            return false;
        }
        if (each->opcode == SpvOpDecorate && spirv_word(each, 2) == SpvDecorationLocation)
            continue; /* of a uniform */
        uint32_t *copy = builder_copy(out, each);
        if (each->opcode == SpvOpName || each->opcode == SpvOpMemberName)
            restore_name((char *)(copy + (each->opcode == SpvOpName ? 2 : 3)));
    }
    return builder_finish_into(out, module, target->desc.path, error);
}

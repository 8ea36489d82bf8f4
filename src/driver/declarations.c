/* declarations.c: some compilers forget to declare what a module uses, and get away with it, since no other driver
 * validates. This declares for them all that the device has and that can only allow more. */
#include <string.h>

#include "driver/driver.h"
#include "spirv/builder.h"

/* clang-format off */
static const SpvCapability capabilities[] = {
    SpvCapabilityInt8, SpvCapabilityInt16, SpvCapabilityInt64, SpvCapabilityFloat16, SpvCapabilityFloat64,
    SpvCapabilityStorageBuffer8BitAccess, SpvCapabilityUniformAndStorageBuffer8BitAccess,
    SpvCapabilityStorageBuffer16BitAccess, SpvCapabilityUniformAndStorageBuffer16BitAccess,
    SpvCapabilityInt64Atomics, SpvCapabilityAtomicFloat16AddEXT, SpvCapabilityAtomicFloat32AddEXT,
    SpvCapabilityAtomicFloat64AddEXT, SpvCapabilityGroupNonUniformVote, SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot, SpvCapabilityGroupNonUniformShuffle,
    SpvCapabilityGroupNonUniformShuffleRelative, SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformQuad, SpvCapabilityImage1D, SpvCapabilityImageBuffer, SpvCapabilityImageQuery,
    SpvCapabilityStorageImageExtendedFormats, SpvCapabilityStorageImageReadWithoutFormat,
    SpvCapabilityStorageImageWriteWithoutFormat,
};
/* clang-format on */

static const char *const extensions[] = {"SPV_KHR_8bit_storage", "SPV_KHR_non_semantic_info",
                                         "SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float16_add"};

const uint32_t *declare_everything(arena *memory, const spirv_module *module, size_t *word_count)
{
    spirv_builder added = {.memory = memory};
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        builder_capability(&added, capabilities[i]);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        builder_extension(&added, extensions[i]);
    size_t added_count;
    const uint32_t *declarations = builder_finish(&added, &added_count);
    added_count -= SPIRV_HEADER_WORDS;

    size_t split = SPIRV_HEADER_WORDS;
    for (const spirv_instruction *each = module->instructions; each->opcode == SpvOpCapability; each++)
        split += each->word_count;
    *word_count = module->word_count + added_count;
    uint32_t *words = ARENA_ARRAY(memory, uint32_t, *word_count);
    memcpy(words, module->words, split * sizeof *words);
    memcpy(words + split, declarations + SPIRV_HEADER_WORDS, added_count * sizeof *words);
    memcpy(words + split + added_count, module->words + split, (module->word_count - split) * sizeof *words);
    words[1] = MAX(words[1], declarations[1]); /* the version that brought subgroups */
    return words;
}

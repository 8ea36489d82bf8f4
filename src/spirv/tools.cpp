/* tools.cpp: wraps SPIRV-Tools. It is C++ because the library throws when memory runs out, and some versions of
 * libspirv.h define a variable, which two C files could not both include. */
#include "spirv/tools.h"

#include <cstdio>
#include <spirv-tools/libspirv.hpp>

namespace
{

constexpr size_t header_words = 5;

spv_target_env environment(const uint32_t *words, size_t word_count)
{
    uint32_t minor = word_count > 1 ? (words[1] >> 8) & 0xFF : 0;
    return minor <= 3 ? SPV_ENV_VULKAN_1_1 : minor <= 5 ? SPV_ENV_VULKAN_1_2 : SPV_ENV_VULKAN_1_3;
}

spv_result_t note_ids(void *context, const spv_parsed_instruction_t *instruction)
{
    bool *&is_id = *static_cast<bool **>(context);
    for (uint16_t i = 0; i < instruction->num_operands; i++) {
        spv_operand_type_t type = instruction->operands[i].type;
        is_id[instruction->operands[i].offset] = type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_TYPE_ID ||
                                                 type == SPV_OPERAND_TYPE_SCOPE_ID ||
                                                 type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
    }
    is_id += instruction->num_words;
    return SPV_SUCCESS;
}

} // namespace

bool spirv_tools_validate(const uint32_t *words, size_t word_count, char *message, size_t capacity)
try {
    spvtools::Context context(environment(words, word_count));
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    options.SetWorkgroupScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true); /* no device sees it: a kernel's size is worked out when it is extracted */
    spv_diagnostic fault = nullptr;
    spv_const_binary_t binary = {words, word_count};
    options.SetFriendlyNames(false); /* they take a pass of their own, and only a message needs them */
    if (spvValidateWithOptions(context.CContext(), options, &binary, nullptr) == SPV_SUCCESS)
        return true;
    options.SetFriendlyNames(true);
    spvValidateWithOptions(context.CContext(), options, &binary, &fault);
    std::snprintf(message, capacity, "%s", fault ? fault->error : "the validator gives no cause");
    spvDiagnosticDestroy(fault);
    return false;
} catch (const std::exception &fault) {
    std::snprintf(message, capacity, "the validator failed (%s)", fault.what());
    return false;
}

const char *spirv_tools_opcode_name(uint32_t opcode)
{
    return spvOpcodeString(opcode);
}

bool spirv_tools_find_ids(const uint32_t *words, size_t word_count, bool *is_id)
try {
    spvtools::Context context(environment(words, word_count));
    is_id += header_words;
    return spvBinaryParse(context.CContext(), &is_id, words, word_count, nullptr, note_ids, nullptr) == SPV_SUCCESS;
} catch (const std::exception &) {
    return false;
}

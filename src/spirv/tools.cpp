/* tools.cpp: wraps SPIRV-Tools. It is C++ because the optimiser has no C interface, the library throws when memory runs
 * out, and some versions of libspirv.h define a variable, which two C files could not both include. */
#include "spirv/tools.h"

#include <algorithm>
#include <cstdio>
#include <spirv-tools/optimizer.hpp>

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
    spv_diagnostic fault = nullptr;
    spv_const_binary_t binary = {words, word_count};
    bool is_valid = spvValidateWithOptions(context.CContext(), options, &binary, &fault) == SPV_SUCCESS;
    std::snprintf(message, capacity, "%s", fault ? fault->error : "the validator gives no cause");
    spvDiagnosticDestroy(fault);
    return is_valid;
} catch (const std::exception &fault) {
    std::snprintf(message, capacity, "the validator failed (%s)", fault.what());
    return false;
}

bool spirv_tools_find_ids(const uint32_t *words, size_t word_count, bool *is_id)
try {
    spvtools::Context context(environment(words, word_count));
    is_id += header_words;
    return spvBinaryParse(context.CContext(), &is_id, words, word_count, nullptr, note_ids, nullptr) == SPV_SUCCESS;
} catch (const std::exception &) {
    return false;
}

size_t spirv_tools_split_resource_arrays(const uint32_t *words, size_t word_count, uint32_t *out, size_t capacity)
try {
    spvtools::Optimizer optimizer(environment(words, word_count));
    optimizer.SetMessageConsumer([](spv_message_level_t, const char *, const spv_position_t &, const char *) {});
    optimizer.RegisterPass(spvtools::CreateReplaceDescArrayAccessUsingVarIndexPass());
    optimizer.RegisterPass(spvtools::CreateDescriptorScalarReplacementPass());
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    std::vector<uint32_t> result;
    if (!optimizer.Run(words, word_count, &result, options))
        return 0;
    if (result.size() <= capacity)
        std::copy(result.begin(), result.end(), out);
    return result.size();
} catch (const std::exception &) {
    return 0;
}

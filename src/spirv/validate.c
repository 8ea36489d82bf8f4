/* validate.c: runs the SPIRV-Tools validator for the oldest Vulkan that takes the module's version. */
#include "spirv/validate.h"

#include <spirv-tools/libspirv.h>
#include <string.h>

#include "base/report.h"
#include "spirv/tools.h"

spv_target_env spirv_environment(const uint32_t *words, size_t word_count)
{
    uint32_t minor = word_count > 1 ? (words[1] >> 8) & 0xFF : 0;
    return minor <= 3 ? SPV_ENV_VULKAN_1_1 : minor <= 5 ? SPV_ENV_VULKAN_1_2 : SPV_ENV_VULKAN_1_3;
}

static void report_fault(const char *message, const char *path, treadle_error *error)
{
    /* The validator puts the instruction at fault on a second line. */
    size_t length = strcspn(message, "\n");
    diagnostic *fault = report_error(error, KIND_SPIRV, &(treadle_location){.file = path},
                                     "this is not valid SPIR-V: %.*s", (int)MIN(length, 1000), message);
    const char *instruction = message + length + strspn(message + length, "\n ");
    if (*instruction)
        diagnostic_note(fault, NULL, "at %.*s", (int)MIN(strcspn(instruction, "\n"), 1000), instruction);
}

bool spirv_validate(const uint32_t *words, size_t word_count, const char *path, treadle_error *error)
{
    spv_context context = spvContextCreate(spirv_environment(words, word_count));
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spv_diagnostic fault = NULL;
    spv_const_binary_t binary = {words, word_count};
    bool is_valid = spvValidateWithOptions(context, options, &binary, &fault) == SPV_SUCCESS;
    if (!is_valid)
        report_fault(fault ? fault->error : "the validator gives no cause", path, error);
    spvDiagnosticDestroy(fault);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return is_valid;
}

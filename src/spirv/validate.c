/* validate.c: reports what the SPIRV-Tools validator finds. */
#include "spirv/validate.h"

#include <string.h>

#include "base/report.h"
#include "spirv/tools.h"

bool spirv_validate(const uint32_t *words, size_t word_count, const char *path, treadle_error *error)
{
    char message[2048];
    if (spirv_tools_validate(words, word_count, message, sizeof message))
        return true;
    /* The validator puts the instruction at fault on a second line. */
    size_t length = strcspn(message, "\n");
    diagnostic *fault = report_error(error, KIND_SPIRV, &(treadle_location){.file = path},
                                     "this is not valid SPIR-V: %.*s", (int)MIN(length, 1000), message);
    const char *instruction = message + length + strspn(message + length, "\n ");
    if (*instruction)
        diagnostic_note(fault, NULL, "at %.*s", (int)MIN(strcspn(instruction, "\n"), 1000), instruction);
    return false;
}

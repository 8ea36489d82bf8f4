/* parser.c: fuzzes the whole HLSL front end, from text to SPIR-V. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    treadle_shader_desc desc = fuzz_describe_text(data, size);
    fuzz_compile(&desc);
    fuzz_release(&desc);
    return 0;
}

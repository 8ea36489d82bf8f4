/* load.c: from an image to code that can run. */
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "cpu/code.h"
#include "cpu/codegen/codegen.h"

bool cpu_code_load(cpu_image image, cpu_code *code, treadle_error *error)
{
    size_t plan_bytes = cpu_plan_bytes(image.plan);
    *code = (cpu_code){.plan = heap_allocate(1, plan_bytes, error)};
    if (!code->plan)
        return false;
    memcpy(code->plan, image.plan, plan_bytes);
    return object_load((const char *)image.plan + plan_bytes, CODEGEN_ENTRY_NAME, &code->object, error);
}

void cpu_code_release(cpu_code *code)
{
    object_unload(&code->object);
    free(code->plan);
    code->plan = NULL;
}

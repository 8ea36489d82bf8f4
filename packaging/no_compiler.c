/* no_compiler.c: what stands in the run-time library for the compilers and the GPUs. The linker takes these first, and
 * then from the full library only what is still missing. */
#include "cpu/cpu.h"
#include "glsl/glsl.h"
#include "hlsl/hlsl.h"
#include "spirv/front_end.h"

static void refuse(const char *path, treadle_error *error)
{
    diagnostic_help(report_error(error, KIND_UNSUPPORTED, path ? &(treadle_location){.file = path} : NULL,
                                 "treadle's run-time library only runs bundles, on the device 'cpu'"),
                    "make one with `treadle compile SHADER -o FILE.treadle`, or link the full library");
}

void hlsl_compile(program *target, treadle_error *error)
{
    refuse(target->desc.path, error);
}

void glsl_compile(program *target, treadle_error *error)
{
    refuse(target->desc.path, error);
}

void spirv_compile(program *target, treadle_error *error)
{
    refuse(target->desc.path, error);
}

const program_kernel *hlsl_compile_stage(program *target, program_stage stage, const char *entry, treadle_error *error)
{
    (void)stage, (void)entry;
    refuse(target->desc.path, error);
    return NULL;
}

const program_kernel *hlsl_compile_call(program *target, const treadle_function_info *function, treadle_error *error)
{
    (void)function;
    refuse(target->desc.path, error);
    return NULL;
}

const void *treadle_shader_export(treadle_shader *shader, const char *kernel, treadle_language language,
                                  size_t *size_bytes, treadle_error *error)
{
    (void)shader, (void)kernel, (void)language, (void)size_bytes;
    if (error && !failed(error))
        refuse(NULL, error);
    return NULL;
}

cpu_variant *cpu_find_variant(treadle_device *device, const device_stage *stage, const uint32_t *group_count,
                              cpu_purpose purpose, treadle_error *error)
{
    (void)group_count, (void)purpose;
    return cpu_find_bundled(device, stage, error);
}

static void open_gpu(treadle_device *device, const char *variant, treadle_error *error)
{
    (void)device, (void)variant;
    refuse(NULL, error);
}

const device_functions vulkan_functions = {.open = open_gpu, .is_absent = true},
                       gles_functions = {.open = open_gpu, .is_absent = true},
                       d3d11_functions = {.open = open_gpu, .is_absent = true};

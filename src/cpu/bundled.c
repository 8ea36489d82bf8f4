/* bundled.c: finds a kernel's code in its bundle. Nothing is ever compiled in its place, so that a bundle which passes
 * its tests also runs where there is no compiler. */
#include "cpu/bundled.h"

#include <stdlib.h>

#include "cpu/cpu.h"

static cpu_variant *describe_code(const program_kernel *kernel, const cpu_bundled *code)
{
    cpu_variant *variant = calloc(1, sizeof *variant);
    if (!variant)
        return NULL;
    variant->bindings = (import_binding *)code->bindings;
    variant->state_count = code->state_count;
    variant->takes_any_size = code->takes_any_size;
    variant->versions = ARENA_ARRAY(&variant->memory, uint64_t, kernel->binding_count + 1);
    variant->memories = ARENA_ARRAY(&variant->memory, cpu_memory, code->image.plan->memory_count + 1);
    return variant;
}

static bool holds(const cpu_bundled *code, const device_stage *stage, uint32_t binding)
{
    uint64_t *unknown = calloc(stage->kernel->binding_count, sizeof *unknown);
    const cpu_variant described = {
        .bindings = (import_binding *)code->bindings, .versions = unknown, .takes_any_size = code->takes_any_size};
    bool suits = unknown && cpu_binding_suits(&described, stage, binding);
    free(unknown);
    return suits;
}

static uint32_t count_suited(const cpu_bundled *code, const device_stage *stage)
{
    uint32_t count = 0;
    while (count < stage->kernel->binding_count && holds(code, stage, count))
        count++;
    return count;
}

static void report_missing(const treadle_device *device, const device_stage *stage, bool has_target, bool has_waves,
                           uint32_t binding, treadle_error *error)
{
    const char *name = stage->kernel->info.name;
    const treadle_location where = {.file = stage->kernel->program->desc.path};
    if (!has_target) {
        report_error(error, KIND_UNSUPPORTED, &where, "the bundle has no code for %s",
                     ((const cpu_device *)device->state)->target->name);
        return;
    }
    if (!has_waves) {
        diagnostic_help(
            report_error(error, KIND_UNSUPPORTED, &where, "the bundle has '%s' for another wave size", name),
            "compile it with --wave-size %u", cpu_wave_size(device, stage->kernel));
        return;
    }
    const treadle_resource_info *resource = stage->kernel->bindings[binding].resource;
    const treadle_format_info *format =
        resource->is_array ? NULL : treadle_format_get_info(stage->bindings[binding].format);
    diagnostic *problem = report_error(error, KIND_UNSUPPORTED, &where,
                                       "the bundle has no code for '%s' with the format or sampler that '%s' has now",
                                       name, resource->name);
    diagnostic_set_resource(problem, resource->name);
    diagnostic_help(problem, "name those when you compile it, as in `treadle compile SHADER %s=%s -o FILE.treadle`",
                    resource->name,
                    format                                       ? format->name
                    : resource->kind == TREADLE_RESOURCE_SAMPLER ? "point,wrap"
                                                                 : "rgba8");
}

static const cpu_bundled *find_code(const treadle_device *device, const device_stage *stage, treadle_error *error)
{
    const program_kernel *kernel = stage->kernel;
    bool has_target = false, has_waves = false;
    uint32_t most_suited = 0;
    for (const cpu_bundled *code = kernel->bundled; code; code = code->next) {
        if (code->isa != ((const cpu_device *)device->state)->target->isa)
            continue;
        has_target = true;
        if ((kernel->uses_waves && code->wave_size != cpu_wave_size(device, kernel)) ||
            (device->desc.serial && code->image.plan->along_rows))
            continue;
        has_waves = true;
        most_suited = MAX(most_suited, count_suited(code, stage));
        if (most_suited == kernel->binding_count)
            return code;
    }
    report_missing(device, stage, has_target, has_waves, most_suited, error);
    return NULL;
}

cpu_variant *cpu_find_bundled(treadle_device *device, const device_stage *stage, treadle_error *error)
{
    for (cpu_variant *variant = *stage->compiled; variant; variant = variant->next) {
        if (cpu_variant_suits(variant, stage, device->desc.serial))
            return variant;
    }
    const cpu_bundled *code = find_code(device, stage, error);
    cpu_variant *variant = code ? describe_code(stage->kernel, code) : NULL;
    if (code && (!variant || !variant->versions || !variant->memories))
        report_out_of_memory(error);
    else if (code && cpu_code_load(code->image, &variant->code, error)) {
        variant->next = *stage->compiled;
        return *stage->compiled = variant;
    }
    cpu_release_variants(device, variant);
    return NULL;
}

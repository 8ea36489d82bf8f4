/* bundle_kernel.c: compiles a kernel ahead of time: for each instruction set, for textures of a usual size and of any,
 * and for serial order where that takes other code. */
#include "cpu/bundled.h"

#include "cpu/cpu.h"

typedef struct bundling {
    arena *memory;
    const program_kernel *kernel;
    const cpu_target *target;
    cpu_bundled wanted;
    bool keeps_groups;
    const cpu_bundled *first, **end;
    arena passing;
    treadle_error error;
} bundling;

static void compile(void *context)
{
    bundling *job = context;
    const import_options options = {.bindings = job->wanted.bindings, .wave_size = job->wanted.wave_size};
    ir_kernel *code = import_kernel(&job->passing, job->kernel, &options, &job->error);
    if (code)
        cpu_code_compile(code, &(cpu_code_options){.target = job->target, .keeps_groups = job->keeps_groups},
                         &job->wanted.image, &job->error);
}

/* Returns whether the code runs along rows. */
static bool add_code(bundling *job, bool keeps_groups)
{
    job->keeps_groups = keeps_groups;
    if (!failed(&job->error))
        arena_attempt(&job->passing, compile, job, &job->error);
    cpu_bundled *added = failed(&job->error) ? NULL : arena_copy(job->memory, &job->wanted, sizeof *added);
    if (added) {
        added->image.plan = arena_copy(job->memory, added->image.plan, added->image.size_bytes);
        *job->end = added;
        job->end = &added->next;
    }
    arena_release(&job->passing);
    return added && added->image.plan->along_rows;
}

static void add_variant(bundling *job, const cpu_variant *variant, bool takes_any_size)
{
    import_binding *states = arena_copy(job->memory, variant->bindings, variant->state_count * sizeof *states);
    bool has_texture = false;
    for (uint32_t i = 0; i < job->kernel->binding_count; i++) {
        const treadle_resource_info *resource = job->kernel->bindings[i].resource;
        states[i].is_apart = false;
        if (!takes_any_size || resource->kind != TREADLE_RESOURCE_TEXTURE || resource->is_array)
            continue;
        has_texture = true;
        states[i].has_mips = !resource->writable;
        states[i].has_pairs = false;
    }
    job->wanted.bindings = states;
    job->wanted.state_count = variant->state_count;
    job->wanted.takes_any_size = takes_any_size;
    if ((has_texture || !takes_any_size) && add_code(job, false))
        add_code(job, true);
}

const cpu_bundled *cpu_bundle_kernel(arena *memory, treadle_device *device, const device_stage *stage,
                                     treadle_error *error)
{
    static const char *const targets[] = {"avx512", "avx2", "sse2", "neon"};
    const cpu_target *own = ((const cpu_device *)device->state)->target;
    const treadle_kernel_info *info = &stage->kernel->info;
    if (observers_want(&(treadle_device_desc){0}, stage->kernel))
        report_warning(error, KIND_UNSUPPORTED, &info->location, "in a bundle, '%s' prints nothing", info->name);
    bundling job = {
        .memory = memory, .kernel = stage->kernel, .wanted.wave_size = cpu_wave_size(device, stage->kernel)};
    job.end = &job.first;
    for (size_t i = 0; i < COUNT_OF(targets) && !failed(error); i++) {
        job.target = cpu_target_find(targets[i]);
        job.wanted.isa = job.target->isa;
        for (uint32_t takes_any_size = 0; takes_any_size < 2; takes_any_size++) {
            for (const cpu_variant *variant = *stage->compiled; variant; variant = variant->next)
                add_variant(&job, variant, takes_any_size);
        }
        /* The LLVM in a package may know its own kind of processor alone. */
        bool is_foreign = (job.target->isa == CPU_NEON) != (own->isa == CPU_NEON);
        const treadle_diagnostic *cause = failed(&job.error) ? treadle_report_get(job.error.report, 0) : NULL;
        if (cause)
            (is_foreign ? report_warning : report_error)(error, KIND_UNSUPPORTED, &info->location,
                                                         "'%s' has no code for %s: %s", info->name, targets[i],
                                                         cause->message);
        treadle_error_clear(&job.error);
    }
    return job.first;
}

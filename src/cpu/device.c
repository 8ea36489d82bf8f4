/* device.c: opens the CPU device, from its description and then the environment. */
#include <stdlib.h>

#include "base/os_thread.h"
#include "cpu/cpu.h"

enum { MAX_SHARED_BYTES = 64 << 10 };

static const char *setting(const char *given, const char *variable)
{
    const char *found = os_environment(variable);
    return given ? given : found && *found ? found : NULL;
}

static const cpu_target *choose_target(const treadle_device_desc *desc, treadle_error *error)
{
    const char *name = setting(desc->instructions, "TREADLE_ISA");
    const cpu_target *target = cpu_target_find(name);
    if (name && !target)
        diagnostic_help(report_error(error, KIND_USAGE, NULL, "there is no instruction set '%s'", name),
                        "the choices are avx512, avx2, sse2 and neon");
    else if (!target || !cpu_target_runs_here(target))
        report_error(error, KIND_DEVICE, NULL, "this processor lacks %s",
                     name ? name : "every instruction set that treadle knows");
    return target;
}

static uint32_t choose_worker_count(const treadle_device_desc *desc, treadle_error *error)
{
    const char *given = desc->worker_count ? NULL : setting(NULL, "TREADLE_WORKERS");
    char *end = NULL;
    long long count = given                ? strtoll(given, &end, 10)
                      : desc->worker_count ? desc->worker_count
                                           : MIN(os_processor_count(), CPU_MAX_WORKERS);
    if (count < 1 || count > CPU_MAX_WORKERS || (end && *end))
        report_error(error, KIND_USAGE, NULL, "%s must be a whole number from 1 to %d",
                     given ? "TREADLE_WORKERS" : "the worker count", CPU_MAX_WORKERS);
    return desc->serial ? 1 : (uint32_t)count;
}

typedef struct opening {
    treadle_device *device;
    uint32_t worker_count;
} opening;

static void keep_strings(void *context)
{
    const opening *o = context;
    cpu_device *cpu = o->device->state;
    const char *folder = o->device->desc.cache_folder ? o->device->desc.cache_folder : os_environment("TREADLE_CACHE");
    const char *user_folder = folder ? NULL : os_user_cache_folder(&cpu->memory);
    cpu->cache_folder = user_folder         ? os_path_join(&cpu->memory, user_folder, "treadle")
                        : folder && *folder ? os_path_absolute(&cpu->memory, folder)
                                            : NULL;
    /* Only the build's id tells this compiler's code from another's. */
    size_t id_bytes;
    if (!os_build_id(&id_bytes))
        cpu->cache_folder = NULL;
    const char *drafts = setting(NULL, "TREADLE_DRAFTS");
    cpu->makes_drafts = !drafts || strcmp(drafts, "0") != 0;
    cpu->dump_folder = arena_string(&cpu->memory, setting(NULL, "TREADLE_DUMP"));
    o->device->info.description =
        arena_format(&cpu->memory, "%s, %u lanes, %u worker%s", cpu->target->name, cpu->target->lane_count,
                     o->worker_count, o->worker_count == 1 ? "" : "s");
}

static void open_device(treadle_device *device, const char *variant, treadle_error *error)
{
    (void)variant;
    const cpu_target *target = choose_target(&device->desc, error);
    opening o = {device, choose_worker_count(&device->desc, error)};
    if (failed(error))
        return;
    cpu_device *cpu = device->state = calloc(1, sizeof *cpu);
    if (cpu) {
        cpu->target = target;
        cpu->worker_count = o.worker_count;
        cpu->scheduler = cpu_scheduler_create(o.worker_count);
    }
    if (!cpu || !cpu->scheduler || !arena_protect(&cpu->memory, keep_strings, &o))
        report_out_of_memory(error);
    device->info.limits = *treadle_profile_limits(TREADLE_PROFILE_D3D11);
    /* Desktop GPUs give GLSL more than Direct3D allows. */
    device->info.limits.shared_bytes = MAX_SHARED_BYTES;
    device->info.limits.buffer_bytes = CPU_MAX_RESOURCE_BYTES;
    device->features = (device_features){.has_bundles = true,
                                         .has_arrays = true,
                                         .has_addresses = true,
                                         .has_multisampling = true,
                                         .samples_in_texels = true};
}

static void close_device(treadle_device *device)
{
    cpu_device *cpu = device->state;
    if (!cpu)
        return;
    observers_release(&cpu->watching);
    screen_room_release(&cpu->room);
    if (cpu->dog && cpu->dog_fork_count == os_fork_count())
        os_ticker_stop(cpu->dog);
    cpu_line_times_release(&cpu->times);
    cpu_scheduler_destroy(cpu->scheduler);
    arena_release(&cpu->memory);
    free(cpu);
}

static uint64_t buffer_address(treadle_buffer *buffer)
{
    return (uint64_t)buffer->number << 32;
}

static void prepare(treadle_device *device, const device_stage *stage, treadle_error *error)
{
    cpu_find_variant(device, stage, NULL, (cpu_purpose){.screen = device->desc.check ? SCREEN_WRITTEN : SCREEN_NONE},
                     error);
}

const device_functions cpu_functions = {
    .open = open_device,
    .close = close_device,
    .buffer_create = cpu_buffer_create,
    .buffer_destroy = cpu_buffer_destroy,
    .buffer_write = cpu_buffer_write,
    .buffer_read = cpu_buffer_read,
    .buffer_copy = cpu_buffer_copy,
    .buffer_address = buffer_address,
    .texture_create = cpu_texture_create,
    .texture_destroy = cpu_texture_destroy,
    .texture_write = cpu_texture_write,
    .texture_read = cpu_texture_read,
    .texture_copy = cpu_texture_copy,
    .prepare = prepare,
    .release_compiled = cpu_release_variants,
    .dispatch = cpu_dispatch,
    .line_times = cpu_line_times_list,
};

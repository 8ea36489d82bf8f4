/* device.c: opens a back end by name, and owns what is made on it. */
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "runtime/coverage.h"
#include "runtime/runtime.h"

static void open_none(treadle_device *device, const char *variant, treadle_error *error)
{
    (void)variant;
    (void)error;
    device->info.description = "compiles and reflects, and runs nothing";
    device->info.limits = *treadle_profile_limits(TREADLE_PROFILE_D3D11);
    /* Desktop GPUs give GLSL more than Direct3D allows. */
    device->info.limits.shared_bytes = 64 << 10;
}

static const device_functions none_functions = {.open = open_none};

typedef struct back_end {
    const char *name;
    const device_functions *functions;
    bool has_variants;
    uint32_t abilities;
} back_end;

#define CAN(ability) (1u << TREADLE_CAN_##ability)

static const back_end back_ends[] = {
#define X(name, has_variants, abilities) {#name, &name##_functions, has_variants, abilities},
    DEVICE_KINDS(X)
#undef X
        {"none", &none_functions, false, 0},
};

const char *treadle_version(void)
{
    return TREADLE_VERSION;
}

/* `error` may be NULL. */
static const back_end *find_back_end(const char *name, treadle_error *error)
{
    int kind = name && !strcmp(name, "none") ? (int)COUNT_OF(back_ends) - 1 : device_kind_of(name);
    if (kind >= 0 && (!name || back_ends[kind].has_variants || !strchr(name, ':')))
        return &back_ends[kind];
    if (!error)
        return NULL;
    name_search search = {.nearest.wanted = name};
    for (size_t i = 0; i < COUNT_OF(back_ends); i++)
        name_search_offer(&search, back_ends[i].name);
    name_search_finish(&search, "devices", report_error(error, KIND_USAGE, NULL, "there is no device '%s'", name));
    return NULL;
}

bool treadle_device_can(const char *name, treadle_ability ability)
{
    const back_end *row = find_back_end(name, NULL);
    return row && (unsigned)ability < 32 && row->abilities >> ability & 1;
}

bool check_dispatch_options(double timeout_seconds, uint32_t wave_size, treadle_error *error)
{
    if (!(timeout_seconds >= 0))
        report_error(error, KIND_USAGE, NULL, "the timeout is %g seconds; it cannot be negative", timeout_seconds);
    else if (wave_size && (wave_size < 4 || wave_size > 128 || (wave_size & (wave_size - 1))))
        report_error(error, KIND_USAGE, NULL, "the wave size is %u; it must be a power of two from 4 to 128",
                     wave_size);
    return !failed(error);
}

static bool check_desc(const treadle_device_desc *desc, treadle_error *error)
{
    const char *cpu_option = desc->check           ? "checking"
                             : desc->trace         ? "tracing"
                             : desc->coverage      ? "coverage"
                             : desc->time_lines    ? "timing lines"
                             : desc->serial        ? "serial order"
                             : desc->shuffle       ? "a shuffled order"
                             : desc->low_precision ? "low precision"
                                                   : NULL;
    if ((unsigned)desc->profile > TREADLE_PROFILE_VULKAN)
        report_error(error, KIND_USAGE, NULL, "there is no profile %d", (int)desc->profile);
    else if (cpu_option && !treadle_device_can(desc->name, TREADLE_CAN_OBSERVE))
        report_error(error, KIND_USAGE, NULL, "%s needs the device 'cpu', not '%s'", cpu_option, desc->name);
    else if (desc->trace_limits && !desc->trace)
        report_error(error, KIND_USAGE, NULL, "the trace has limits, but no thread to follow (--trace X,Y,Z)");
    else if (desc->trace_limits)
        check_reserved(desc->trace_limits->reserved, sizeof desc->trace_limits->reserved, "treadle_trace_limits",
                       error);
    return check_dispatch_options(desc->timeout_seconds, desc->wave_size, error) &&
           check_reserved(desc->reserved, sizeof desc->reserved, "treadle_device_desc", error);
}

static void copy_strings(void *context)
{
    treadle_device *device = context;
    arena *memory = &device->private_state->memory;
    device->desc.name = arena_string(memory, device->desc.name);
    device->desc.instructions = arena_string(memory, device->desc.instructions);
    device->desc.cache_folder = arena_string(memory, device->desc.cache_folder);
    if (!device->desc.trace_limits)
        return;
    treadle_trace_limits *limits = arena_copy(memory, device->desc.trace_limits, sizeof *limits);
    limits->kernel = arena_string(memory, limits->kernel);
    limits->file = arena_string(memory, limits->file);
    device->desc.trace_limits = limits;
}

treadle_device *treadle_device_create(const treadle_device_desc *desc, treadle_error *error)
{
    if (!given(desc, "device's description", error))
        return NULL;
    const back_end *row = find_back_end(desc->name, error);
    if (!row || !check_desc(desc, error))
        return NULL;
    struct {
        treadle_device device;
        device_private private_state;
    } *both = heap_allocate(1, sizeof *both, error);
    if (!both)
        return NULL;
    treadle_device *device = &both->device;
    device->private_state = &both->private_state;
    device->private_state->abilities = row->abilities;
    static const finding_sink sink = {finding_is_allowed, device_add_finding};
    device->findings = &sink;
    device->desc = *desc;
    if (desc->coverage)
        desc->coverage->reference_count++;
    device->desc.name = desc->name ? desc->name : row->name;
    if (arena_attempt(&device->private_state->memory, copy_strings, device, error)) {
        const char *colon = strchr(device->desc.name, ':');
        device->info = (treadle_device_info){.name = device->desc.name, .description = "", .version = TREADLE_VERSION};
        device->functions = row->functions;
        device->functions->open(device, colon ? colon + 1 : NULL, error);
    }
    if (!failed(error))
        return device;
    treadle_device_destroy(device);
    return NULL;
}

treadle_device *treadle_device_open(const char *name, treadle_error *error)
{
    return treadle_device_create(&(treadle_device_desc){.name = name}, error);
}

void treadle_device_destroy(treadle_device *device)
{
    if (!device)
        return;
    device_private *owned = device->private_state;
    while (owned->shaders)
        treadle_shader_destroy(owned->shaders);
    while (owned->buffers)
        treadle_buffer_destroy(owned->buffers);
    while (owned->textures)
        treadle_texture_destroy(owned->textures);
    if (device->functions && device->functions->close)
        device->functions->close(device);
    treadle_coverage_destroy(device->desc.coverage);
    indirect_forget(device);
    treadle_device_clear_findings(device);
    arena_release(&owned->memory);
    free(device);
}

const treadle_device_info *treadle_device_get_info(const treadle_device *device)
{
    return device ? &device->info : NULL;
}

const treadle_statistics *treadle_device_statistics(const treadle_device *device)
{
    return device ? &device->statistics : NULL;
}

const treadle_line_time *const *treadle_device_line_times(treadle_device *device, size_t *count)
{
    size_t unwanted;
    count = count ? count : &unwanted;
    *count = 0;
    return device && device->desc.time_lines ? device->functions->line_times(device, count) : NULL;
}

void treadle_device_list(void (*visit)(void *context, const char *name), void *context)
{
    for (const back_end *row = back_ends; visit && row < back_ends + COUNT_OF(back_ends); row++) {
        uint32_t count = row->functions->count_variants ? row->functions->count_variants() : 0;
        if (count <= 1 && row->functions != &none_functions && !row->functions->is_absent)
            visit(context, row->name);
        for (uint32_t i = 0; count > 1 && i < count; i++) {
            char name[32];
            snprintf(name, sizeof name, "%s:%u", row->name, i);
            visit(context, name);
        }
    }
}

void treadle_device_finish(treadle_device *device, treadle_error *error)
{
    if (!given(device, "device", error))
        return;
    if (device->functions->finish)
        device->functions->finish(device, error);
    indirect_report(device, error);
    if (!failed(error) && atomic_exchange(&device->cancel_requested, false))
        report_error(error, KIND_CANCELLED, NULL, "the work was cancelled");
}

void treadle_device_cancel(treadle_device *device)
{
    if (device)
        atomic_store(&device->cancel_requested, true);
}

double treadle_device_progress(const treadle_device *device)
{
    return device ? device->progress_per_million / 1e6 : 0;
}

void treadle_timer_start(treadle_device *device, treadle_error *error)
{
    if (!given(device, "device", error))
        return;
    if (device->functions->timer_start)
        device->functions->timer_start(device, error);
    else
        treadle_device_finish(device, error);
    device->private_state->timer_started_ns = os_time_ns();
}

double treadle_timer_stop(treadle_device *device, treadle_error *error)
{
    if (!given(device, "device", error))
        return 0;
    uint64_t started_ns = device->private_state->timer_started_ns;
    device->private_state->timer_started_ns = 0;
    if (!started_ns) {
        report_error(error, KIND_USAGE, NULL, "the timer was stopped without being started");
        return 0;
    }
    if (device->functions->timer_stop)
        return device->functions->timer_stop(device, error);
    treadle_device_finish(device, error);
    return (double)(os_time_ns() - started_ns) / 1e6;
}

/* dispatch.c: dispatches, draws and calls. Bindings are checked again only after one of them has changed. */
#include <stdio.h>
#include <string.h>

#include "hlsl/hlsl.h"
#include "runtime/runtime.h"

static device_stage stage_of(entry_point *entry)
{
    return (device_stage){entry->kernel, entry->compiled, entry->bindings};
}

static bool make_ready(treadle_shader *shader, entry_point *entry, treadle_error *error)
{
    treadle_device *device = shader->device;
    if (!device->functions->dispatch)
        report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' only compiles, and cannot run anything",
                     device->info.name);
    else if (atomic_load(&device->cancel_requested) && atomic_exchange(&device->cancel_requested, false))
        report_error(error, KIND_CANCELLED, NULL, "the dispatch of '%s' was cancelled", entry->kernel->info.name);
    else if (!entry->is_resolved || entry->generation != shader->generation)
        entry_point_resolve(shader, entry, false, error);
    return !failed(error);
}

static bool is_traced(const entry_point *entry, const treadle_trace_limits *limits, uint64_t step)
{
    return !limits || (step >= limits->first_step && (step <= limits->last_step || !limits->last_step) &&
                       (!limits->kernel || shader_find_kernel(entry->shader, limits->kernel, NULL) == entry));
}

/* A back end reads a dispatch's options where it reads the device's. */
static void submit(entry_point *entry, device_dispatch *dispatch, const treadle_dispatch_options *options,
                   treadle_error *error)
{
    treadle_device *device = entry->shader->device;
    const treadle_dispatch_options own = {.timeout_seconds = device->desc.timeout_seconds,
                                          .wave_size = device->desc.wave_size};
    if (options && options->timeout_seconds > 0)
        device->desc.timeout_seconds = options->timeout_seconds;
    if (options && options->wave_size && options->wave_size != own.wave_size) {
        device->desc.wave_size = options->wave_size;
        dispatch->stage.compiled += __builtin_ctz(options->wave_size) - 1;
    }
    dispatch->record = options ? options->record : NULL;
    device->statistics.dispatch_count++;
    device->label = options && options->label ? options->label : entry->kernel->info.name;
    bool is_left_out =
        device->desc.trace && !is_traced(entry, device->desc.trace_limits, device->statistics.dispatch_count);
    if (is_left_out) {
        device->desc.trace = false;
        dispatch->stage.compiled += COUNT_OF(entry->compiled) / 2;
    }
    device->functions->dispatch(device, dispatch, error);
    device->desc.trace |= is_left_out;
    device->desc.timeout_seconds = own.timeout_seconds;
    device->desc.wave_size = own.wave_size;
}

static bool check_options(const entry_point *entry, const treadle_dispatch_options *options, treadle_error *error)
{
    if (!given(entry, "kernel", error) || !options)
        return entry && error && !failed(error);
    const treadle_device *device = entry->shader->device;
    if (options->wave_size && !device_can(device, TREADLE_CAN_OBSERVE))
        report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' picks its own wave size", device->info.name);
    if (options->record && (!device_can(device, TREADLE_CAN_OBSERVE) || device->desc.check))
        report_error(error, KIND_UNSUPPORTED, NULL, "only the CPU device can record, and not under the checker");
    if (options->record && !options->record->visit)
        report_error(error, KIND_USAGE, NULL, "a treadle_record_desc needs a function to visit the recordings");
    return !failed(error) && check_dispatch_options(options->timeout_seconds, options->wave_size, error) &&
           check_reserved(options->reserved, sizeof options->reserved, "treadle_dispatch_options", error);
}

static bool writes_less_than_a_group(const entry_point *entry)
{
    for (uint32_t i = 0; i < entry->kernel->binding_count; i++) {
        const program_binding *binding = &entry->kernel->bindings[i];
        if (binding->resource->writable && binding->role != BINDING_COUNTER && entry->bindings[i].buffer &&
            entry->bindings[i].size_bytes < (size_t)binding->resource->stride_bytes * entry->kernel->info.group_size[0])
            return true;
    }
    return false;
}

/* An empty list rightly gives no groups along x, but a division that rounds down does too. */
static void report_no_groups(treadle_device *device, const entry_point *entry, uint32_t x, uint32_t y, uint32_t z)
{
    const treadle_kernel_info *info = &entry->kernel->info;
    diagnostic *finding = device_add_finding(
        device, x || writes_less_than_a_group(entry) ? TREADLE_SEVERITY_ERROR : TREADLE_SEVERITY_WARNING,
        KIND_TOO_FEW_THREADS, &info->location, NULL, NULL, 1, "(%u,%u,%u) groups run no thread of %s", x, y, z,
        info->name);
    diagnostic_help(finding, "dispatch at least (%u,%u,%u) groups: round up, and give 1 for an axis that is not used",
                    MAX(x, 1), MAX(y, 1), MAX(z, 1));
}

static void dispatch_groups(entry_point *entry, uint32_t x, uint32_t y, uint32_t z, bool from_threads,
                            const treadle_dispatch_options *options, treadle_error *error)
{
    treadle_shader *shader = entry->shader;
    if (!make_ready(shader, entry, error))
        return;
    if (!x || !y || !z) {
        if (shader->device->desc.check && (x || y || z) && (x || !from_threads))
            report_no_groups(shader->device, entry, x, y, z);
        return;
    }
    device_dispatch dispatch = {.stage = stage_of(entry), .group_count = {x, y, z}};
    check_group_count(shader->device, entry->kernel, dispatch.group_count, from_threads, error);
    if (!failed(error))
        submit(entry, &dispatch, options, error);
}

static uint32_t groups_for(uint32_t thread_count, uint32_t group_size)
{
    return thread_count ? (thread_count - 1) / MAX(group_size, 1) + 1 : 0;
}

void treadle_kernel_dispatch(treadle_kernel *kernel, uint32_t groups_x, uint32_t groups_y, uint32_t groups_z,
                             const treadle_dispatch_options *options, treadle_error *error)
{
    if (check_options(kernel, options, error))
        dispatch_groups(kernel, groups_x, groups_y, groups_z, false, options, error);
}

void treadle_kernel_dispatch_threads(treadle_kernel *kernel, uint32_t threads_x, uint32_t threads_y, uint32_t threads_z,
                                     const treadle_dispatch_options *options, treadle_error *error)
{
    if (!check_options(kernel, options, error))
        return;
    const uint32_t *size = kernel->kernel->info.group_size;
    dispatch_groups(kernel, groups_for(threads_x, size[0]), groups_for(threads_y, size[1]),
                    groups_for(threads_z, size[2]), true, options, error);
}

void treadle_dispatch(treadle_shader *shader, const char *kernel, uint32_t groups_x, uint32_t groups_y,
                      uint32_t groups_z, treadle_error *error)
{
    treadle_kernel_dispatch(treadle_shader_get_kernel(shader, kernel, error), groups_x, groups_y, groups_z, NULL,
                            error);
}

void treadle_dispatch_threads(treadle_shader *shader, const char *kernel, uint32_t threads_x, uint32_t threads_y,
                              uint32_t threads_z, treadle_error *error)
{
    treadle_kernel_dispatch_threads(treadle_shader_get_kernel(shader, kernel, error), threads_x, threads_y, threads_z,
                                    NULL, error);
}

static bool check_arguments(const treadle_device *device, const treadle_buffer *arguments, size_t offset_bytes,
                            size_t word_count, treadle_error *error)
{
    if (!buffer_check_range(arguments, offset_bytes, word_count * 4, "take the arguments'", error) ||
        !check_same_device(device, arguments->device, "buffer of arguments", error))
        return false;
    if (offset_bytes % 4)
        report_error(error, KIND_USAGE, NULL, "the arguments' offset must be a multiple of 4 bytes, and %zu is not",
                     offset_bytes);
    return !failed(error);
}

void treadle_dispatch_indirect(treadle_shader *shader, const char *kernel, treadle_buffer *arguments,
                               size_t offset_bytes, treadle_error *error)
{
    treadle_kernel_dispatch_indirect(treadle_shader_get_kernel(shader, kernel, error), arguments, offset_bytes, NULL,
                                     error);
}

void treadle_kernel_dispatch_indirect(treadle_kernel *kernel, treadle_buffer *arguments, size_t offset_bytes,
                                      const treadle_dispatch_options *options, treadle_error *error)
{
    treadle_shader *shader = check_options(kernel, options, error) ? kernel->shader : NULL;
    if (!shader || !check_arguments(shader->device, arguments, offset_bytes, 3, error) ||
        !make_ready(shader, kernel, error))
        return;
    device_dispatch dispatch = {
        .stage = stage_of(kernel), .arguments = arguments, .arguments_offset_bytes = offset_bytes};
    if (!device_can(shader->device, TREADLE_CAN_SHARE_MEMORY))
        indirect_guard_counts(shader->device, &dispatch, error);
    if (!failed(error))
        submit(kernel, &dispatch, options, error);
}

void treadle_shader_prepare(treadle_shader *shader, const char *kernel, treadle_error *error)
{
    entry_point *entry = treadle_shader_get_kernel(shader, kernel, error);
    if (!entry || !entry_point_resolve(shader, entry, true, error) || !shader->device->functions->prepare)
        return;
    const device_stage stage = stage_of(entry);
    shader->device->functions->prepare(shader->device, &stage, error);
}

/* An entry point that is compiled when it is first wanted: a drawing stage by name, or a function to call. */
typedef struct late_request {
    treadle_shader *shader;
    program_stage stage;
    const char *name;
    const treadle_function_info *function;
    treadle_error *error;
    text key;
    entry_point *result;
} late_request;

static void compile_late(void *context)
{
    late_request *request = context;
    treadle_shader *shader = request->shader;
    const program_kernel *kernel =
        request->function ? hlsl_compile_call(&shader->program, request->function, request->error)
                          : hlsl_compile_stage(&shader->program, request->stage, request->name, request->error);
    if (!kernel || failed(request->error))
        return;
    request->result = shader_add_entry_point(shader, kernel);
    map_put(&shader->program.memory, &shader->late_entry_points, request->key.data, request->key.length,
            request->result);
}

static entry_point *find_late(late_request request)
{
    treadle_shader *shader = request.shader;
    text_format(&request.key, "%d %s", (int)request.stage, request.name);
    if (request.key.out_of_memory)
        report_out_of_memory(request.error);
    else if (!(request.result = map_get(&shader->late_entry_points, request.key.data, request.key.length)))
        compile_step(shader->device, &shader->program, compile_late, &request, request.error);
    text_release(&request.key);
    return failed(request.error) ? NULL : request.result;
}

static entry_point *find_stage(treadle_shader *shader, program_stage stage, const char *name, treadle_error *error)
{
    if (!language_is_hlsl(shader->program.desc.language)) {
        report_error(error, KIND_UNSUPPORTED, &(treadle_location){.file = shader->program.desc.path},
                     "only HLSL shaders can draw");
        return NULL;
    }
    return find_late((late_request){.shader = shader, .stage = stage, .name = name ? name : "main", .error = error});
}

const treadle_type *treadle_shader_find_vertex(treadle_shader *shader, const char *entry, treadle_error *error)
{
    const entry_point *found = given(shader, "shader", error) ? find_stage(shader, STAGE_VERTEX, entry, error) : NULL;
    return found ? vertex_type(shader, found->kernel, error) : NULL;
}

static entry_point *prepare_stage(treadle_shader *shader, program_stage stage, const char *name,
                                  const treadle_texture *target, treadle_error *error)
{
    entry_point *entry = find_stage(shader, stage, name, error);
    if (!entry || !make_ready(shader, entry, error))
        return NULL;
    for (uint32_t i = 0; i < entry->kernel->binding_count; i++) {
        const treadle_resource_info *resource = entry->slots[i]->resource;
        if (entry->bindings[i].texture != target || entry->bindings[i].first_mip)
            continue;
        diagnostic *subject = report_error(error, KIND_ALIAS, &resource->location,
                                           "the draw's target is also bound to '%s'", resource->name);
        diagnostic_set_resource(subject, resource->name);
        diagnostic_help(subject, "draw into a second texture");
        return NULL;
    }
    return entry;
}

static bool check_draw(const treadle_draw_desc *desc, treadle_error *error)
{
    if (!given(desc, "draw's description", error) || !given(desc->vertex_shader, "vertex shader", error) ||
        !given(desc->pixel_shader, "pixel shader", error) || !given(desc->target, "draw's target", error))
        return false;
    const treadle_device *device = desc->vertex_shader->device;
    if (!device->functions->draw || !device->info.can_draw)
        diagnostic_help(report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' cannot draw", device->info.name),
                        "use the device 'vulkan' or 'gles'; with Mesa installed, neither needs a GPU");
    else if ((unsigned)desc->topology > TREADLE_TOPOLOGY_TRIANGLE_STRIP || (unsigned)desc->blend > TREADLE_BLEND_ALPHA)
        report_error(error, KIND_USAGE, NULL, "the draw has an unknown topology or blend mode");
    else if (desc->target->desc.dimension != TREADLE_DIMENSION_2D)
        report_error(error, KIND_USAGE, NULL, "a draw's target must be a 2-D texture, and this one is %s",
                     dimension_name(desc->target->desc.dimension));
    return !failed(error) && check_reserved(desc->reserved, sizeof desc->reserved, "treadle_draw_desc", error) &&
           check_same_device(device, desc->pixel_shader->device, "pixel shader", error) &&
           check_same_device(device, desc->target->device, "draw's target", error) &&
           (!desc->arguments || check_arguments(device, desc->arguments, desc->arguments_offset_bytes, 4, error));
}

void treadle_draw(const treadle_draw_desc *desc, treadle_error *error)
{
    if (!check_draw(desc, error))
        return;
    treadle_draw_desc full = *desc;
    full.vertex_entry = desc->vertex_entry ? desc->vertex_entry : "main";
    full.pixel_entry = desc->pixel_entry ? desc->pixel_entry : "main";
    full.instance_count = MAX(desc->instance_count, 1);
    entry_point *vertex = prepare_stage(full.vertex_shader, STAGE_VERTEX, full.vertex_entry, full.target, error);
    entry_point *pixel =
        vertex ? prepare_stage(full.pixel_shader, STAGE_PIXEL, full.pixel_entry, full.target, error) : NULL;
    if (!pixel)
        return;
    device_draw draw = {stage_of(vertex), stage_of(pixel), .desc = &full};
    vertices_resolve(&draw, &full, error);
    if (!failed(error))
        full.target->device->functions->draw(full.target->device, &draw, error);
    vertices_release(&draw);
}

static void call_rows(treadle_shader *shader, entry_point *entry, size_t row_bytes, uint8_t *rows, uint32_t row_count,
                      treadle_error *error)
{
    treadle_buffer *buffer = NULL;
    bool in_place = device_can(shader->device, TREADLE_CAN_SHARE_MEMORY) && (uintptr_t)rows % 4 == 0;
    for (uint32_t i = 0; i < entry->kernel->binding_count; i++) {
        const treadle_resource_info *resource = entry->slots[i]->resource;
        if (buffer || strcmp(resource->name, HLSL_ROWS_NAME) != 0)
            continue;
        /* A function with no parameters and no result still has a buffer, whose length stops the spare threads. */
        treadle_buffer_desc desc = {.count = row_count, .stride = row_bytes ? row_bytes : resource->stride_bytes};
        if (row_bytes && in_place)
            desc.memory = rows;
        else if (row_bytes)
            desc.data = rows;
        buffer = treadle_buffer_create(shader->device, &desc, error);
        slot_bind(shader, entry->slots[i], &(treadle_view){.buffer = buffer});
    }
    if (!failed(error))
        treadle_kernel_dispatch_threads(entry, row_count, 1, 1, NULL, error);
    if (buffer && !in_place)
        treadle_buffer_read(buffer, rows, row_count * row_bytes, error);
    treadle_buffer_destroy(buffer);
}

void treadle_call(treadle_shader *shader, const treadle_function_info *function, void *rows, size_t row_count,
                  treadle_error *error)
{
    if (!given(shader, "shader", error) || !given(function, "function", error))
        return;
    const treadle_shader_info *info = &shader->program.info;
    uint32_t index = 0;
    while (index < info->function_count && info->functions[index] != function)
        index++;
    if (index == info->function_count) {
        report_error(error, KIND_USAGE, NULL, "the function is not one of those that this shader lists");
        return;
    }
    size_t row_bytes = function->row->size_bytes;
    if (row_count && row_bytes && !given(rows, "array of rows", error))
        return;
    char name[16];
    snprintf(name, sizeof name, "%u", index);
    entry_point *entry =
        find_late((late_request){.shader = shader, .name = name, .function = function, .error = error});
    if (!entry)
        return;
    /* 65535 groups suit every device and profile. */
    uint64_t batch = MIN((uint64_t)65535 * entry->kernel->info.group_size[0],
                         MAX(shader->device->info.limits.buffer_bytes / MAX(row_bytes, 4), 1));
    for (size_t first = 0; first < row_count && !failed(error); first += batch)
        call_rows(shader, entry, row_bytes, row_bytes ? (uint8_t *)rows + first * row_bytes : NULL,
                  (uint32_t)MIN(batch, row_count - first), error);
}

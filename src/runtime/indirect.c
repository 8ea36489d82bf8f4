/* indirect.c: holding an indirect dispatch to a GPU's limits without waiting for its counts. A kernel of one thread
 * copies them for the dispatch to use, or where they are too large gives it none and keeps them. The next call that
 * waits for the device anyway then reports those. */
#include <string.h>

#include "runtime/runtime.h"

enum { VIEW_ALIGNMENT_BYTES = 256, COUNTS_BYTES = 12 };

static const char guard_source[] = "ByteAddressBuffer Arguments; RWByteAddressBuffer Counts, Refused;\n"
                                   "uint3 limit; uint offset, number;\n"
                                   "[numthreads(1, 1, 1)] void Guard() {\n"
                                   "    uint3 counts = Arguments.Load3(offset);\n"
                                   "    bool is_over = any(counts > limit);\n"
                                   "    Counts.Store3(0, is_over ? 0 : counts);\n"
                                   "    if (is_over && all(counts) && !Refused.Load(0))\n"
                                   "        Refused.Store4(0, uint4(counts, number));\n"
                                   "}\n";

typedef struct indirect_guard {
    treadle_shader *shader;
    treadle_buffer *counts, *refused;
    /* Copies of the kernels that were dispatched since the last report, since a shader may be gone by then. */
    arena memory;
    ARRAY(treadle_kernel_info) kernels;
    const treadle_kernel_info *next;
    uint32_t number;
} indirect_guard;

static void remember_kernel(void *context)
{
    indirect_guard *guard = context;
    for (guard->number = 0; guard->number < guard->kernels.count; guard->number++) {
        const treadle_kernel_info *known = &guard->kernels.items[guard->number];
        if (known->location.line == guard->next->location.line && !strcmp(known->name, guard->next->name))
            return;
    }
    treadle_kernel_info copy = {.name = arena_string(&guard->memory, guard->next->name),
                                .location = location_copy(&guard->memory, &guard->next->location)};
    ARRAY_PUSH(&guard->memory, guard->kernels, copy);
}

static indirect_guard *open_guard(treadle_device *device, treadle_error *error)
{
    static const uint32_t zeros[4] = {0};
    const treadle_buffer_desc words = {.count = COUNT_OF(zeros), .data = zeros};
    indirect_guard made = {
        treadle_shader_create(device, &(treadle_shader_desc){.path = "indirect.hlsl", .source = guard_source}, error),
        treadle_buffer_create(device, &words, error), treadle_buffer_create(device, &words, error), .number = 0};
    treadle_bind_buffer(made.shader, "Counts", made.counts, error);
    treadle_bind_buffer(made.shader, "Refused", made.refused, error);
    treadle_set_uints(made.shader, "limit", device->info.limits.group_count, 3, error);
    indirect_guard *guard = failed(error) ? NULL : arena_copy(&device->private_state->memory, &made, sizeof made);
    if (!guard && !failed(error))
        report_out_of_memory(error);
    return guard;
}

void indirect_guard_counts(treadle_device *device, device_dispatch *dispatch, treadle_error *error)
{
    indirect_guard *guard = device->private_state->indirect;
    if (!guard && !(guard = device->private_state->indirect = open_guard(device, error)))
        return;
    guard->next = &dispatch->stage.kernel->info;
    arena_attempt(&guard->memory, remember_kernel, guard, error);
    uint32_t offset = dispatch->arguments_offset_bytes % VIEW_ALIGNMENT_BYTES;
    treadle_bind_view(guard->shader, "Arguments",
                      &(treadle_view){.buffer = dispatch->arguments,
                                      .offset_bytes = dispatch->arguments_offset_bytes - offset,
                                      .size_bytes = offset + COUNTS_BYTES,
                                      .stride = 4},
                      error);
    treadle_set_uints(guard->shader, "offset", &offset, 1, error);
    treadle_set_uints(guard->shader, "number", &guard->number, 1, error);
    uint64_t dispatch_count = device->statistics.dispatch_count;
    treadle_dispatch(guard->shader, NULL, 1, 1, 1, error);
    device->statistics.dispatch_count = dispatch_count;
    dispatch->arguments = guard->counts;
    dispatch->arguments_offset_bytes = 0;
}

void indirect_report(treadle_device *device, treadle_error *error)
{
    indirect_guard *guard = device->private_state->indirect;
    if (!guard || !guard->kernels.count || failed(error))
        return;
    uint32_t refused[4] = {0};
    device->functions->buffer_read(guard->refused, 0, refused, sizeof refused, error);
    if (failed(error))
        return;
    if (refused[0] && refused[3] < guard->kernels.count) {
        treadle_buffer_write(guard->refused, &(uint32_t){0}, sizeof(uint32_t), error);
        const treadle_kernel_info *kernel = &guard->kernels.items[refused[3]];
        const uint32_t *limit = device->info.limits.group_count;
        report_error(error, KIND_LIMIT, &kernel->location,
                     "the indirect dispatch of '%s' asks for %u x %u x %u groups, and the limit is %u x %u x %u",
                     kernel->name, refused[0], refused[1], refused[2], limit[0], limit[1], limit[2]);
    }
    indirect_forget(device);
}

void indirect_forget(treadle_device *device)
{
    indirect_guard *guard = device->private_state->indirect;
    if (!guard)
        return;
    arena_release(&guard->memory);
    *guard = (indirect_guard){guard->shader, guard->counts, guard->refused, .number = 0};
}

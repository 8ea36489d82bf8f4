/* footprint.c: tells the device's footprint_sink which bytes a dispatch touched. Each unit of a memory keeps the site
 * of its first load, store and atomic, in pages that cost nothing until then, and neighbours with one site make a
 * range.
 */
#include "base/os.h"
#include "cpu/observe/check/state.h"

static size_t unit_count(const watched_memory *watched, const ir_memory *memory)
{
    return (watched->count * memory->stride_bytes + memory->element_bytes) / memory->unit_bytes;
}

void footprint_note(checker *watcher, const cpu_hook_call *call)
{
    const check_site *site = site_at(watcher, call->site);
    const ir_memory *memory = site->memory;
    watched_memory *watched = &watcher->now.memories[memory->id];
    touched_units *touched = &watched->touched[site->op == IR_LOAD    ? DEVICE_READS
                                               : site->op == IR_STORE ? DEVICE_WRITES
                                               : site->only_reads     ? DEVICE_READS
                                                                      : DEVICE_UPDATES];
    if (!touched->sites) {
        *touched = (touched_units){os_pages_allocate(unit_count(watched, memory) * sizeof(uint32_t)), SIZE_MAX, 0};
        watcher->now.seen->is_out_of_memory |= !touched->sites;
    }
    FOR_EACH_LANE (lane, call) {
        if (!touched->sites || !hook_argument(call, ACCESS_INSIDE, lane))
            continue;
        size_t first = accessed_byte(call, memory, lane) / memory->unit_bytes;
        for (size_t unit = first; unit < first + site->word_count; unit++)
            touched->sites[unit] = touched->sites[unit] ? touched->sites[unit] : call->site;
        touched->first = MIN(touched->first, first);
        touched->end = MAX(touched->end, first + site->word_count);
    }
}

static void report_units(checker *watcher, const ir_memory *memory, device_access how, device_place **places)
{
    observation *seen = watcher->now.seen;
    const watched_memory *watched = &watcher->now.memories[memory->id];
    const touched_units *touched = &watched->touched[how];
    for (size_t first = touched->first, end; first < touched->end; first = end) {
        uint32_t site = touched->sites[first];
        for (end = first + 1; end < touched->end && touched->sites[end] == site;)
            end++;
        if (!site)
            continue;
        const ir_location *location = site_at(watcher, site)->location;
        if (!places[site])
            places[site] = ARENA_MAKE(&seen->memory, device_place, describe_place(seen, location),
                                      describe_instruction(seen, location));
        device_touch touch = {
            &seen->stage->kernel->bindings[memory->binding],   &seen->stage->bindings[memory->binding], how,
            watched->start_bytes + first * memory->unit_bytes, (end - first) * memory->unit_bytes,      places[site]};
        seen->device->footprint.touch(seen->device->footprint.context, &touch);
    }
}

static void report_all(void *context)
{
    checker *watcher = context;
    observation *seen = watcher->now.seen;
    const check_kernel *kernel = watcher->now.kernel;
    device_place **places = ARENA_ARRAY(&seen->memory, device_place *, kernel->sites.count);
    for (uint32_t id = 0; id < kernel->memory_count; id++) {
        for (device_access how = 0; how < DEVICE_ACCESS_COUNT; how++)
            report_units(watcher, kernel->code->memories.items[id], how, places);
    }
    /* A GPU may fetch a block of constants whole. */
    for (uint32_t i = 0; i < kernel->source->binding_count; i++) {
        const program_binding *binding = &kernel->source->bindings[i];
        const device_binding *bound = &seen->stage->bindings[i];
        if (binding->resource->kind != TREADLE_RESOURCE_CONSTANTS || !bound->buffer)
            continue;
        device_touch touch = {binding,
                              bound,
                              DEVICE_READS,
                              bound->offset_bytes,
                              MIN(bound->size_bytes, binding->resource->stride_bytes),
                              &(device_place){binding->resource->location, NULL}};
        seen->device->footprint.touch(seen->device->footprint.context, &touch);
    }
}

void footprint_end(checker *watcher)
{
    const check_dispatch *now = &watcher->now;
    if (!now->notes_footprint)
        return;
    observe_protect(now->seen, report_all, watcher);
    for (uint32_t id = 0; id < now->kernel->memory_count; id++) {
        for (device_access how = 0; how < DEVICE_ACCESS_COUNT; how++)
            os_pages_release(now->memories[id].touched[how].sites,
                             unit_count(&now->memories[id], now->kernel->code->memories.items[id]) * sizeof(uint32_t));
    }
}

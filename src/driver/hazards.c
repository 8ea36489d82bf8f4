/* hazards.c: keeps each access that some later command might still race with. A barrier marks those in its scope as
 * ordered, flushed and visible, stage by stage, and one that is safe from every stage is forgotten. So is one that the
 * host has seen end. Accesses are the bytes that were really touched, not those that were bound.
 * Where Vulkan's rules are finer than this, the program gets the benefit of the doubt. */
#include "driver/hazards.h"

#include <stdlib.h>
#include <string.h>

#include "driver/reports.h"

typedef struct pending {
    struct pending *next;
    arena memory;
    memory_access access;
    uint32_t queue;
    uint64_t submission_number, command_number;
    unsigned ordered_before, visible_to; /* stages */
    bool is_flushed;
} pending;

typedef struct hazards {
    pending *newest;
} hazards;

hazards *hazards_create(treadle_error *error)
{
    hazards *all = calloc(1, sizeof *all);
    if (!all)
        report_out_of_memory(error);
    return all;
}

static void forget(pending **link)
{
    pending *old = *link;
    *link = old->next;
    arena_release(&old->memory);
    free(old);
}

void hazards_destroy(hazards *all)
{
    while (all && all->newest)
        forget(&all->newest);
    free(all);
}

void hazards_start_submission(VkQueue queue)
{
    VkDevice device = queue->device;
    if (!device->hazards)
        return;
    os_monitor_lock(&device->engine_lock);
    for (pending **link = &device->hazards->newest; *link;) {
        if ((*link)->submission_number <= queue->ordered_after.of_queue[(*link)->queue])
            forget(link);
        else
            link = &(*link)->next;
    }
    os_monitor_unlock(&device->engine_lock);
}

/* The first bytes that both hold; empty where there are none. */
static span find_overlap(const span *a, size_t a_count, const span *b, size_t b_count)
{
    if (a[a_count - 1].end <= b->begin || b[b_count - 1].end <= a->begin)
        return (span){0};
    for (const span *a_end = a + a_count, *b_end = b + b_count; a < a_end && b < b_end;) {
        if (a->end <= b->begin)
            a++;
        else if (b->end <= a->begin)
            b++;
        else
            return (span){MAX(a->begin, b->begin), MIN(a->end, b->end)};
    }
    return (span){0};
}

static void apply(pending *earlier, const dependency *order)
{
    const memory_access *access = &earlier->access;
    if (!(order->from_stages & (access->stage | earlier->ordered_before)))
        return;
    earlier->ordered_before |= order->to_stages;
    if (!find_overlap(access->spans, access->span_count, &order->memory, 1).end)
        return;
    earlier->is_flushed |= (order->flushed_stages & access->stage) != 0;
    if (earlier->is_flushed)
        earlier->visible_to |= order->refreshed_stages;
}

static bool is_settled(const pending *earlier)
{
    const unsigned writers = STAGE_OF_DISPATCH | STAGE_OF_TRANSFER, readers = writers | STAGE_OF_ARGUMENTS;
    return earlier->access.kind == DEVICE_READS ? (earlier->ordered_before & writers) == writers
                                                : (earlier->visible_to & readers) == readers;
}

void hazards_add_dependency(VkQueue queue, const dependency *order, uint64_t last_command)
{
    VkDevice device = queue->device;
    os_monitor_lock(&device->engine_lock);
    for (pending **link = &device->hazards->newest; *link;) {
        if ((*link)->queue == queue->index && (*link)->command_number <= last_command)
            apply(*link, order);
        if (is_settled(*link))
            forget(link);
        else
            link = &(*link)->next;
    }
    os_monitor_unlock(&device->engine_lock);
}

static bool would_race(const struct VkQueue_T *queue, const pending *earlier, const memory_access *later)
{
    const memory_access *first = &earlier->access;
    if ((first->kind == later->kind && first->kind != DEVICE_WRITES) || (!first->resource && !later->resource))
        return false;
    if (earlier->queue != queue->index)
        return earlier->submission_number > queue->ordered_after.of_queue[earlier->queue];
    if (earlier->command_number == queue->command_number)
        return false;
    if (!(earlier->ordered_before & later->stage))
        return true;
    if (first->kind == DEVICE_READS)
        return false;
    return later->kind == DEVICE_WRITES ? !earlier->is_flushed : !(earlier->visible_to & later->stage);
}

static void report(VkQueue queue, const pending *earlier, const memory_access *later, span both)
{
    static const char *const does[] = {"reads", "writes", "atomically changes"};
    static const char *const did[] = {"read", "wrote", "atomically changed"};
    const memory_access *first = &earlier->access, *shader = later->resource ? later : first;
    bool is_ordered = earlier->queue == queue->index && (earlier->ordered_before & later->stage);
    const char *gap = earlier->queue != queue->index ? "on another queue, with no semaphore between"
                      : is_ordered                   ? "earlier, and no barrier between covers that memory"
                                                     : "earlier, with no barrier between";
    diagnostic *finding = device_add_finding(
        queue->device->engine, TREADLE_SEVERITY_ERROR, KIND_RACE, &shader->where,
        shader == later ? &first->where : NULL, shader->resource, 1, "%s %s bytes %zu to %zu of %s, which %s %s %s",
        later->who, does[later->kind], (size_t)(both.begin - shader->origin), (size_t)(both.end - shader->origin - 1),
        shader->resource, first->who, did[first->kind], gap);
    if (shader->instruction)
        diagnostic_note(finding, NULL, "the instruction is %s", shader->instruction);
    if (first != shader && first->resource)
        diagnostic_note(finding, &first->where, "the earlier one %s them here, as %s%s%s", did[first->kind],
                        first->resource, first->instruction ? ", with " : "",
                        first->instruction ? first->instruction : "");
    if (earlier->queue != queue->index)
        diagnostic_help(finding, "make one submission wait for a semaphore that the other signals");
    else if (is_ordered)
        diagnostic_help(finding, "give the barrier the writer's access in its source, the other's in its "
                                 "destination, and a range that holds these bytes");
    else
        diagnostic_help(finding, "record a vkCmdPipelineBarrier between the two, from the stage of the first to that "
                                 "of the second");
}

static void copy_access(void *context)
{
    pending *kept = context;
    memory_access *access = &kept->access;
    access->spans = arena_copy(&kept->memory, access->spans, access->span_count * sizeof(span));
    access->who = arena_string(&kept->memory, access->who);
    access->resource = arena_string(&kept->memory, access->resource);
    access->instruction = arena_string(&kept->memory, access->instruction);
    access->where.file = arena_string(&kept->memory, access->where.file);
    access->where.source_line = arena_string(&kept->memory, access->where.source_line);
}

void hazards_add_access(VkQueue queue, const memory_access *access, treadle_error *error)
{
    hazards *all = queue->device->hazards;
    if (!all || !access->span_count)
        return;
    for (const pending *earlier = all->newest; earlier; earlier = earlier->next) {
        if (!would_race(queue, earlier, access))
            continue;
        span both = find_overlap(earlier->access.spans, earlier->access.span_count, access->spans, access->span_count);
        if (both.end)
            report(queue, earlier, access, both);
    }
    pending *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = (pending){all->newest,           {0}, *access, queue->index, queue->submission_number,
                          queue->command_number, 0,   0,       false};
        all->newest = kept;
        if (arena_protect(&kept->memory, copy_access, kept))
            return;
        forget(&all->newest);
    }
    report_out_of_memory(error);
}

void hazards_add_transfer(VkQueue queue, const char *who, device_access kind, const void *data, size_t size_bytes)
{
    VkDevice device = queue->device;
    if (!device->hazards || !size_bytes)
        return;
    treadle_error error = {0};
    const span touched = {(uintptr_t)data, (uintptr_t)data + size_bytes};
    const memory_access access = {kind, STAGE_OF_TRANSFER, &touched, 1, .who = who};
    os_monitor_lock(&device->engine_lock);
    hazards_add_access(queue, &access, &error);
    os_monitor_unlock(&device->engine_lock);
    if (failed(&error))
        device_lose(device, &error);
}

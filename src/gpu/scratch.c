/* scratch.c: buffers that a GPU back end makes for itself, where the API cannot use the caller's bytes in place. */
#include "gpu/work.h"

#include <stdlib.h>

treadle_buffer *gpu_scratch_create(treadle_device *device, size_t size_bytes, treadle_error *error)
{
    treadle_buffer *buffer = heap_allocate(1, sizeof *buffer, error);
    if (!buffer)
        return NULL;
    *buffer = (treadle_buffer){.device = device, .desc = {.count = size_bytes, .stride = 1}, .size_bytes = size_bytes};
    device->functions->buffer_create(buffer, error);
    return buffer;
}

void gpu_scratch_destroy(treadle_buffer *scratch)
{
    if (scratch)
        scratch->device->functions->buffer_destroy(scratch);
    free(scratch);
}

/* Whether a write through one of the two would have to show through the other. */
static bool share_writes(const gpu_slot *a, const gpu_slot *b)
{
    const device_binding *x = a->asked, *y = b->asked;
    return (a->declared->is_written || b->declared->is_written) && x->buffer == y->buffer &&
           x->offset_bytes < y->offset_bytes + y->size_bytes && y->offset_bytes < x->offset_bytes + x->size_bytes;
}

static void move_view(gpu_work *work, gpu_slot *slot, size_t size_bytes, size_t alignment_bytes, treadle_error *error)
{
    const device_binding *asked = slot->asked;
    for (const gpu_slot *other = work->slots; other < work->slots + work->slot_count; other++)
        if (other != slot && share_writes(slot, other)) {
            report_error(error, KIND_UNSUPPORTED, &slot->declared->resource->location,
                         "'%s' overlaps '%s', so on %s its view must start at a multiple of %zu bytes",
                         slot->declared->resource->name, other->declared->resource->name, work->device->info.name,
                         alignment_bytes);
            return;
        }
    slot->moved = *asked;
    slot->moved.buffer = gpu_scratch_create(work->device, size_bytes, error);
    slot->moved.offset_bytes = 0;
    slot->moved.size_bytes = size_bytes;
    slot->bound = &slot->moved;
    if (!failed(error) && asked->size_bytes)
        work->device->functions->buffer_copy(slot->moved.buffer, 0, asked->buffer, asked->offset_bytes,
                                             asked->size_bytes, error);
}

void gpu_move_views(gpu_work *work, const gpu_traits *traits, treadle_error *error)
{
    for (gpu_slot *slot = work->slots; slot < work->slots + work->slot_count && !failed(error); slot++) {
        const device_binding *asked = slot->asked;
        size_t alignment_bytes = traits->alignment_bytes[slot->kind], size_bytes = asked->size_bytes;
        if (!asked->buffer || !alignment_bytes)
            continue;
        if (slot->kind == SLOT_UNIFORM_BUFFER)
            size_bytes = ROUND_UP(MAX(size_bytes, slot->declared->resource->stride_bytes), 16);
        if (asked->offset_bytes % alignment_bytes || size_bytes != asked->size_bytes)
            move_view(work, slot, size_bytes, alignment_bytes, error);
    }
}

void gpu_restore_views(gpu_work *work, treadle_error *error)
{
    for (gpu_slot *slot = work->slots; slot < work->slots + work->slot_count; slot++) {
        const device_binding *asked = slot->asked;
        if (slot->bound == asked)
            continue;
        if (slot->declared->is_written && !failed(error) && asked->size_bytes)
            work->device->functions->buffer_copy(asked->buffer, asked->offset_bytes, slot->moved.buffer, 0,
                                                 asked->size_bytes, error);
        gpu_scratch_destroy(slot->moved.buffer);
        slot->bound = asked;
    }
}

void gpu_copy_draw_counts(treadle_buffer **scratch, const treadle_draw_desc *draw, treadle_error *error)
{
    treadle_device *device = draw->arguments->device;
    if (!*scratch)
        *scratch = gpu_scratch_create(device, 4 * sizeof(uint32_t), error);
    if (failed(error)) {
        gpu_scratch_destroy(*scratch);
        *scratch = NULL;
        return;
    }
    device->functions->buffer_copy(*scratch, 0, draw->arguments, draw->arguments_offset_bytes, 2 * sizeof(uint32_t),
                                   error);
}

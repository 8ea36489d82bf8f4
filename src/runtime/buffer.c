/* buffer.c: buffers and their hidden counters. */
#include <stdlib.h>

#include "base/os.h"
#include "runtime/runtime.h"

static void release(treadle_buffer *buffer)
{
    if (!buffer)
        return;
    release(buffer->counter);
    buffer->device->functions->buffer_destroy(buffer);
    if (buffer->owns_memory)
        os_pages_release(buffer->desc.memory, buffer->size_bytes);
    free(buffer);
}

static treadle_buffer *allocate(treadle_device *device, const treadle_buffer_desc *desc, treadle_error *error)
{
    treadle_buffer *buffer = heap_allocate(1, sizeof *buffer, error);
    if (!buffer)
        return NULL;
    *buffer = (treadle_buffer){.device = device, .desc = *desc, .size_bytes = desc->count * desc->stride};
    buffer->desc.data = NULL;
    if (desc->mappable && !desc->memory && device_can(device, TREADLE_CAN_SHARE_MEMORY)) {
        buffer->desc.memory = os_pages_allocate(buffer->size_bytes);
        buffer->owns_memory = buffer->desc.memory != NULL;
        if (!buffer->owns_memory)
            report_out_of_memory(error);
    } else if (desc->mappable && !desc->memory && !device->functions->buffer_map) {
        report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' has no mappable buffers", device->info.name);
    }
    if (!failed(error))
        device->functions->buffer_create(buffer, error);
    if (desc->data && !failed(error))
        device->functions->buffer_write(buffer, 0, desc->data, buffer->size_bytes, error);
    if (!failed(error))
        return buffer;
    release(buffer);
    return NULL;
}

treadle_buffer *treadle_buffer_create(treadle_device *device, const treadle_buffer_desc *desc, treadle_error *error)
{
    if (!given(device, "device", error) || !given(desc, "buffer's description", error) ||
        !check_reserved(desc->reserved, sizeof desc->reserved, "treadle_buffer_desc", error) ||
        !check_new_resource(device, desc->data, desc->memory, error))
        return NULL;
    const treadle_format_info *format = treadle_format_get_info(desc->format);
    treadle_buffer_desc full = *desc;
    if (!full.stride)
        full.stride = format ? format->size_bytes : 4;
    if (desc->format && !format)
        report_error(error, KIND_USAGE, NULL, "there is no format %d", (int)desc->format);
    else if (format && full.stride != format->size_bytes)
        report_error(error, KIND_STRIDE, NULL, "the buffer's stride is %zu bytes, but an element of %s takes %u",
                     full.stride, format->name, format->size_bytes);
    else if (!full.count)
        diagnostic_help(report_error(error, KIND_USAGE, NULL, "a buffer cannot be empty"),
                        "where there is no data, bind a buffer of one element");
    else if (full.count > SIZE_MAX / 2 / full.stride)
        report_error(error, KIND_TOO_LARGE, NULL, "a buffer of %zu elements of %zu bytes is too large", full.count,
                     full.stride);
    else if ((uintptr_t)full.memory % 4)
        report_error(error, KIND_USAGE, NULL, "a buffer's memory must be aligned to 4 bytes");
    treadle_buffer *buffer = failed(error) ? NULL : allocate(device, &full, error);
    if (buffer)
        LIST_ADD(device->private_state->buffers, buffer);
    return buffer;
}

void treadle_buffer_destroy(treadle_buffer *buffer)
{
    if (!buffer)
        return;
    while (buffer->slots)
        slot_unbind(buffer->slots);
    buffer_forget_address(buffer);
    LIST_REMOVE(buffer->device->private_state->buffers, buffer);
    release(buffer);
}

const treadle_buffer_desc *treadle_buffer_get_desc(const treadle_buffer *buffer)
{
    return buffer ? &buffer->desc : NULL;
}

bool buffer_check_range(const treadle_buffer *buffer, size_t offset_bytes, size_t size_bytes, const char *purpose,
                        treadle_error *error)
{
    if (!given(buffer, "buffer", error))
        return false;
    if (offset_bytes > buffer->size_bytes || size_bytes > buffer->size_bytes - offset_bytes)
        report_error(error, KIND_USAGE, NULL, "cannot %s %zu bytes at offset %zu: the buffer has %zu (%zu x %zu)",
                     purpose, size_bytes, offset_bytes, buffer->size_bytes, buffer->desc.count, buffer->desc.stride);
    return !failed(error);
}

void treadle_buffer_write_at(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                             treadle_error *error)
{
    if (buffer_check_range(buffer, offset_bytes, size_bytes, "write", error) && size_bytes &&
        given(data, "data", error))
        buffer->device->functions->buffer_write(buffer, offset_bytes, data, size_bytes, error);
}

void treadle_buffer_read_at(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                            treadle_error *error)
{
    if (!buffer_check_range(buffer, offset_bytes, size_bytes, "read", error) || !size_bytes ||
        !given(data, "data", error))
        return;
    buffer->device->functions->buffer_read(buffer, offset_bytes, data, size_bytes, error);
    indirect_report(buffer->device, error);
}

void treadle_buffer_write(treadle_buffer *buffer, const void *data, size_t size_bytes, treadle_error *error)
{
    treadle_buffer_write_at(buffer, 0, data, size_bytes, error);
}

void treadle_buffer_read(treadle_buffer *buffer, void *data, size_t size_bytes, treadle_error *error)
{
    treadle_buffer_read_at(buffer, 0, data, size_bytes, error);
}

void treadle_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                         size_t size_bytes, treadle_error *error)
{
    if (!buffer_check_range(from, from_offset_bytes, size_bytes, "copy from", error) ||
        !buffer_check_range(to, to_offset_bytes, size_bytes, "copy to", error) ||
        !check_same_device(to->device, from->device, "buffer to copy from", error))
        return;
    if (to == from && MAX(to_offset_bytes, from_offset_bytes) - MIN(to_offset_bytes, from_offset_bytes) < size_bytes)
        report_error(error, KIND_USAGE, NULL, "cannot copy between overlapping parts of one buffer");
    else if (size_bytes)
        to->device->functions->buffer_copy(to, to_offset_bytes, from, from_offset_bytes, size_bytes, error);
}

void *treadle_buffer_map(treadle_buffer *buffer, treadle_error *error)
{
    if (!given(buffer, "buffer", error))
        return NULL;
    void *bytes = buffer->desc.memory;
    if (bytes)
        treadle_device_finish(buffer->device, error);
    else if (buffer->desc.mappable)
        bytes = buffer->device->functions->buffer_map(buffer, error);
    else
        report_error(error, KIND_USAGE, NULL, "only a buffer that was made `mappable` can be mapped");
    indirect_report(buffer->device, error);
    return failed(error) ? NULL : bytes;
}

treadle_buffer *buffer_counter(treadle_buffer *buffer, treadle_error *error)
{
    if (!given(buffer, "buffer", error))
        return NULL;
    const treadle_buffer_desc desc = {.count = 1, .stride = sizeof(uint32_t), .data = &(uint32_t){0}};
    if (!buffer->counter)
        buffer->counter = allocate(buffer->device, &desc, error);
    return buffer->counter;
}

void treadle_buffer_set_counter(treadle_buffer *buffer, uint32_t value, treadle_error *error)
{
    treadle_buffer_write(buffer_counter(buffer, error), &value, sizeof value, error);
}

uint32_t treadle_buffer_get_counter(treadle_buffer *buffer, treadle_error *error)
{
    uint32_t value = 0;
    treadle_buffer_read(buffer_counter(buffer, error), &value, sizeof value, error);
    return value;
}

void treadle_buffer_copy_counter(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, treadle_error *error)
{
    treadle_buffer_copy(to, to_offset_bytes, buffer_counter(from, error), 0, sizeof(uint32_t), error);
}

/* storage.c: buffers and textures, which on the CPU are just bytes. */
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"

enum {
    LINE_BYTES = 64,
    PAGED_BYTES = 64 << 10,
};

typedef struct allocation {
    cpu_storage storage;
    void *start;
    size_t size_bytes;
    cpu_level levels[];
} allocation;

void storage_destroy(cpu_storage *storage)
{
    allocation *owned = (allocation *)storage;
    if (!owned)
        return;
    check_storage_release(&owned->storage);
    if (owned->size_bytes >= PAGED_BYTES)
        os_pages_release(owned->start, owned->size_bytes);
    else
        os_lines_release(owned->start);
    free(owned);
}

static bool allocate(allocation *owned, size_t size_bytes)
{
    owned->size_bytes = ROUND_UP(MAX(size_bytes, 1), LINE_BYTES);
    owned->start = (owned->size_bytes >= PAGED_BYTES ? os_pages_allocate : os_lines_allocate)(owned->size_bytes);
    owned->storage.data = owned->start;
    return owned->start != NULL;
}

static cpu_storage *create(size_t size_bytes, void *borrowed, uint32_t level_count, treadle_error *error)
{
    if (size_bytes > CPU_MAX_RESOURCE_BYTES) {
        report_error(error, KIND_TOO_LARGE, NULL,
                     "the CPU device's resources hold at most 2 GiB, and this one has %zu bytes", size_bytes);
        return NULL;
    }
    allocation *owned = calloc(1, sizeof *owned + level_count * sizeof(cpu_level));
    if (owned)
        owned->storage =
            (cpu_storage){borrowed, size_bytes, borrowed != NULL, level_count ? owned->levels : NULL, NULL};
    if (owned && (borrowed || allocate(owned, size_bytes)))
        return &owned->storage;
    free(owned);
    report_out_of_memory(error);
    return NULL;
}

static void write_bytes(const treadle_device *device, cpu_storage *storage, size_t offset_bytes, const void *data,
                        size_t size_bytes, treadle_error *error)
{
    memmove(storage->data + offset_bytes, data, size_bytes);
    if (device->desc.check)
        check_storage_written(storage, offset_bytes, size_bytes, error);
}

static void copy_bytes(const treadle_device *device, cpu_storage *to, size_t to_offset_bytes, const cpu_storage *from,
                       size_t from_offset_bytes, size_t size_bytes, treadle_error *error)
{
    memmove(to->data + to_offset_bytes, from->data + from_offset_bytes, size_bytes);
    if (device->desc.check)
        check_storage_copied(to, to_offset_bytes, from, from_offset_bytes, size_bytes, error);
}

void storage_copy(const treadle_device *device, cpu_storage *to, const cpu_storage *from, treadle_error *error)
{
    copy_bytes(device, to, 0, from, 0, MIN(to->size_bytes, from->size_bytes), error);
}

cpu_storage *storage_clone(const treadle_device *device, const cpu_storage *from, treadle_error *error)
{
    cpu_storage *copy = create(from->size_bytes, NULL, 0, error);
    if (copy)
        storage_copy(device, copy, from, error);
    return copy;
}

void cpu_buffer_create(treadle_buffer *buffer, treadle_error *error)
{
    buffer->state = create(buffer->size_bytes, buffer->desc.memory, 0, error);
}

void cpu_buffer_destroy(treadle_buffer *buffer)
{
    storage_destroy(buffer->state);
}

void cpu_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                      treadle_error *error)
{
    write_bytes(buffer->device, buffer->state, offset_bytes, data, size_bytes, error);
}

void cpu_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes, treadle_error *error)
{
    (void)error;
    memmove(data, ((const cpu_storage *)buffer->state)->data + offset_bytes, size_bytes);
}

void cpu_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                     size_t size_bytes, treadle_error *error)
{
    copy_bytes(to->device, to->state, to_offset_bytes, from->state, from_offset_bytes, size_bytes, error);
}

void cpu_texture_create(treadle_texture *texture, treadle_error *error)
{
    uint32_t level_count = texture->desc.mip_count, first_texel = 0, size[3];
    size_t size_bytes = 0;
    for (uint32_t mip = 0; mip < level_count; mip++)
        size_bytes += treadle_texture_level_size(texture, mip, NULL);
    cpu_storage *storage = texture->state = create(size_bytes, texture->desc.memory, level_count, error);
    for (uint32_t mip = 0; storage && mip < level_count; mip++) {
        treadle_texture_level_size(texture, mip, size);
        storage->levels[mip] = (cpu_level){size[0], size[1], size[2], first_texel, MAX(texture->desc.sample_count, 1)};
        first_texel += size[0] * size[1] * size[2];
    }
}

void cpu_texture_destroy(treadle_texture *texture)
{
    storage_destroy(texture->state);
}

size_t cpu_level_offset(const treadle_texture *texture, uint32_t mip)
{
    const cpu_storage *storage = texture->state;
    if (mip == texture->desc.mip_count)
        return storage->size_bytes;
    return mip ? (size_t)storage->levels[mip].first_texel * treadle_format_get_info(texture->desc.format)->size_bytes
               : 0;
}

void cpu_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error)
{
    write_bytes(texture->device, texture->state, cpu_level_offset(texture, mip), data,
                treadle_texture_level_size(texture, mip, NULL), error);
}

void cpu_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error)
{
    (void)error;
    const cpu_storage *storage = texture->state;
    memmove(data, storage->data + cpu_level_offset(texture, mip), treadle_texture_level_size(texture, mip, NULL));
}

void cpu_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error)
{
    storage_copy(to->device, to->state, from->state, error);
}

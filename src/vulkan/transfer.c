/* transfer.c: uploads, read-backs and copies. Data crosses in pieces through a ring of staging buffers, so that the
 * processor copies one piece while the GPU moves another. A small write rides in the batch instead. */
#include "vulkan/state.h"

#include "gpu/formats.h"

enum { INLINE_WRITE_BYTES = 64 << 10 };

/* A range of a buffer, or one level of a texture, as a run of units: bytes, or rows of texels. */
typedef struct transfer {
    vulkan_state *vk;
    vulkan_buffer *buffer;
    size_t offset_bytes;
    const treadle_texture *texture;
    VkBufferImageCopy level;
    size_t unit_count, host_unit_bytes, stored_unit_bytes;
} transfer;

typedef struct piece {
    vulkan_staging *staging;
    size_t first, count;
} piece;

static transfer buffer_transfer(const treadle_buffer *buffer, size_t offset_bytes, size_t size_bytes)
{
    return (transfer){buffer->device->state, buffer->state, offset_bytes, .unit_count = size_bytes, 1, 1};
}

static transfer texture_transfer(const treadle_texture *texture, uint32_t mip)
{
    VkBufferImageCopy level = vulkan_level_region(texture, mip);
    size_t width = level.imageExtent.width;
    return (transfer){
        .vk = texture->device->state,
        .texture = texture,
        .level = level,
        .unit_count = (size_t)level.imageExtent.height * level.imageExtent.depth * level.imageSubresource.layerCount,
        .host_unit_bytes = width * treadle_format_get_info(texture->desc.format)->size_bytes,
        .stored_unit_bytes = width * treadle_format_get_info(gpu_stored_format(texture->desc.format))->size_bytes,
    };
}

/* Takes the next staging buffer. A texture's piece is whole slices, or rows of one. */
static piece next_piece(const transfer *job, size_t first, treadle_error *error)
{
    vulkan_state *vk = job->vk;
    piece next = {&vk->staging[vk->next_staging++ % STAGING_COUNT], first, STAGING_BYTES / job->stored_unit_bytes};
    if (job->texture) {
        size_t height = job->level.imageExtent.height;
        next.count = next.count >= height ? next.count / height * height : MIN(next.count, height - first % height);
    }
    next.count = MIN(next.count, job->unit_count - first);
    if (!next.staging->buffer.handle)
        vulkan_buffer_open(vk, &next.staging->buffer, STAGING_BYTES, MEMORY_STAGING, error);
    return next;
}

static VkBufferImageCopy piece_region(const transfer *job, const piece *part)
{
    VkBufferImageCopy region = job->level;
    uint32_t height = region.imageExtent.height;
    uint32_t first_slice = (uint32_t)(part->first / height), slice_count = (uint32_t)MAX(part->count / height, 1);
    region.imageOffset.y = (int32_t)(part->first % height);
    region.imageExtent.height = (uint32_t)MIN(part->count, height);
    if (job->texture->desc.dimension == TREADLE_DIMENSION_3D) {
        region.imageOffset.z = (int32_t)first_slice;
        region.imageExtent.depth = slice_count;
    } else {
        region.imageSubresource.baseArrayLayer = first_slice;
        region.imageSubresource.layerCount = slice_count;
    }
    return region;
}

static void submit_piece(const transfer *job, const piece *part, bool is_upload, treadle_error *error)
{
    vulkan_state *vk = job->vk;
    vulkan_buffer *staging = &part->staging->buffer;
    vulkan_image *image = job->texture ? &((vulkan_texture *)job->texture->state)->color : NULL;
    vulkan_use uses[] = {{&staging->history, !is_upload}, {image ? &image->history : &job->buffer->history, is_upload}};
    VkCommandBuffer batch = vulkan_record(vk, PHASE_TRANSFER, uses, COUNT_OF(uses), error);
    if (!batch)
        return;
    size_t offset = job->offset_bytes + part->first;
    VkBufferImageCopy region = image ? piece_region(job, part) : job->level;
    if (image && is_upload)
        vk->api.CmdCopyBufferToImage(batch, staging->handle, image->handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    else if (image)
        vk->api.CmdCopyImageToBuffer(batch, image->handle, VK_IMAGE_LAYOUT_GENERAL, staging->handle, 1, &region);
    else if (is_upload)
        vk->api.CmdCopyBuffer(batch, staging->handle, job->buffer->handle, 1, &(VkBufferCopy){0, offset, part->count});
    else
        vk->api.CmdCopyBuffer(batch, job->buffer->handle, staging->handle, 1, &(VkBufferCopy){offset, 0, part->count});
    if (!is_upload)
        vulkan_record(vk, PHASE_HOST, &(vulkan_use){&staging->history, false}, 1, error);
    part->staging->last_batch = vulkan_flush(vk, error);
}

static bool is_converted(const transfer *job)
{
    return job->texture && gpu_stored_format(job->texture->desc.format) != job->texture->desc.format;
}

static void upload(const transfer *job, const unsigned char *data, treadle_error *error)
{
    for (size_t done = 0; done < job->unit_count;) {
        piece part = next_piece(job, done, error);
        vulkan_wait(job->vk, part.staging->last_batch, error);
        if (failed(error))
            return;
        void *mapped = part.staging->buffer.memory->mapped;
        const void *from = data + done * job->host_unit_bytes;
        if (is_converted(job))
            gpu_store_texels(job->texture->desc.format, mapped, from, part.count * job->level.imageExtent.width);
        else
            gpu_copy_bytes(&job->vk->copiers, mapped, from, part.count * job->host_unit_bytes);
        submit_piece(job, &part, true, error);
        done += part.count;
    }
}

static void download(const transfer *job, unsigned char *data, treadle_error *error)
{
    piece ring[STAGING_COUNT];
    for (size_t asked = 0, head = 0, tail = 0; asked < job->unit_count || tail < head; tail++) {
        for (; asked < job->unit_count && head - tail < STAGING_COUNT && !failed(error); head++) {
            piece *next = &ring[head % STAGING_COUNT];
            *next = next_piece(job, asked, error);
            submit_piece(job, next, false, error);
            asked += next->count;
        }
        const piece *part = &ring[tail % STAGING_COUNT];
        if (!failed(error))
            vulkan_wait(job->vk, part->staging->last_batch, error);
        if (failed(error))
            return;
        const void *mapped = part->staging->buffer.memory->mapped;
        void *to = data + part->first * job->host_unit_bytes;
        if (is_converted(job))
            gpu_load_texels(job->texture->desc.format, to, mapped, part->count * job->level.imageExtent.width);
        else
            gpu_copy_bytes(&job->vk->copiers, to, mapped, part->count * job->host_unit_bytes);
    }
}

void vulkan_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                         treadle_error *error)
{
    transfer job = buffer_transfer(buffer, offset_bytes, size_bytes);
    if (!size_bytes || size_bytes > INLINE_WRITE_BYTES) {
        upload(&job, data, error);
        return;
    }
    vulkan_frame *frame = vulkan_reserve(job.vk, 0, vulkan_scratch_size(job.vk, size_bytes), error);
    VkCommandBuffer batch = vulkan_record(job.vk, PHASE_TRANSFER, &(vulkan_use){&job.buffer->history, true}, 1, error);
    if (batch)
        job.vk->api.CmdCopyBuffer(
            batch, frame->scratch.handle, job.buffer->handle, 1,
            &(VkBufferCopy){vulkan_scratch_write(job.vk, frame, data, size_bytes), offset_bytes, size_bytes});
}

void vulkan_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                        treadle_error *error)
{
    transfer job = buffer_transfer(buffer, offset_bytes, size_bytes);
    download(&job, data, error);
}

void *vulkan_buffer_map(treadle_buffer *buffer, treadle_error *error)
{
    vulkan_state *vk = buffer->device->state;
    vulkan_buffer *own = buffer->state;
    vulkan_record(vk, PHASE_HOST, &(vulkan_use){&own->history, false}, 1, error);
    vulkan_wait(vk, vulkan_flush(vk, error), error);
    return own->memory->mapped;
}

void vulkan_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error)
{
    transfer job = texture_transfer(texture, mip);
    upload(&job, data, error);
}

void vulkan_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error)
{
    transfer job = texture_transfer(texture, mip);
    download(&job, data, error);
}

void vulkan_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                        size_t size_bytes, treadle_error *error)
{
    vulkan_state *vk = to->device->state;
    vulkan_buffer *target = to->state, *source = from->state;
    vulkan_use uses[] = {{&target->history, true}, {&source->history, false}};
    VkCommandBuffer batch = vulkan_record(vk, PHASE_TRANSFER, uses, COUNT_OF(uses), error);
    if (batch && size_bytes)
        vk->api.CmdCopyBuffer(batch, source->handle, target->handle, 1,
                              &(VkBufferCopy){from_offset_bytes, to_offset_bytes, size_bytes});
}

void vulkan_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error)
{
    vulkan_state *vk = to->device->state;
    vulkan_image *target = &((vulkan_texture *)to->state)->color, *source = &((vulkan_texture *)from->state)->color;
    vulkan_use uses[] = {{&target->history, true}, {&source->history, false}};
    VkCommandBuffer batch = vulkan_record(vk, PHASE_TRANSFER, uses, COUNT_OF(uses), error);
    for (uint32_t mip = 0; batch && to != from && mip < to->desc.mip_count; mip++) {
        VkBufferImageCopy level = vulkan_level_region(to, mip);
        VkImageCopy region = {.srcSubresource = level.imageSubresource,
                              .dstSubresource = level.imageSubresource,
                              .extent = level.imageExtent};
        vk->api.CmdCopyImage(batch, source->handle, VK_IMAGE_LAYOUT_GENERAL, target->handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                             &region);
    }
}

/* transfers.c: copies, fills, clears and blits. Buffers and images are both boxes of rows in the process's memory, so
 * every copy is one command, worked out while it is recorded. */
#include <math.h>
#include <string.h>

#include "driver/driver.h"
#include "driver/hazards.h"

/* A layer of an image counts as a slice. */
typedef struct box {
    uint8_t *data;
    size_t row_bytes, slice_bytes; /* from one to the next */
} box;

typedef struct box_size {
    size_t row_bytes;
    size_t row_count, slice_count;
} box_size;

typedef struct box_copy {
    const char *who;
    box to, from;
    box_size size;
} box_copy;

static void note_box(VkQueue queue, const char *who, device_access kind, box place, box_size size)
{
    if (!queue->device->hazards)
        return;
    bool has_whole_rows = size.row_bytes == place.row_bytes;
    for (size_t slice = 0; slice < size.slice_count; slice++) {
        for (size_t row = 0; row < (has_whole_rows ? 1 : size.row_count); row++)
            hazards_add_transfer(queue, who, kind, place.data + slice * place.slice_bytes + row * place.row_bytes,
                                 size.row_bytes * (has_whole_rows ? size.row_count : 1));
    }
}

static void run_copy(VkQueue queue, const void *arguments)
{
    const box_copy *copy = arguments;
    note_box(queue, copy->who, DEVICE_READS, copy->from, copy->size);
    note_box(queue, copy->who, DEVICE_WRITES, copy->to, copy->size);
    for (size_t slice = 0; slice < copy->size.slice_count; slice++) {
        for (size_t row = 0; row < copy->size.row_count; row++)
            memmove(copy->to.data + slice * copy->to.slice_bytes + row * copy->to.row_bytes,
                    copy->from.data + slice * copy->from.slice_bytes + row * copy->from.row_bytes,
                    copy->size.row_bytes);
    }
}

/* ---- Buffers ---- */

static void add_bytes_copy(VkCommandBuffer commands, const char *who, VkBuffer to, VkDeviceSize offset_bytes,
                           uint8_t *from, size_t size_bytes)
{
    COMMANDS_ADD(commands, run_copy, box_copy, who, {.data = to->data + offset_bytes}, {.data = from},
                 {buffer_range(to, offset_bytes, size_bytes), 1, 1});
}

void vkCmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count, const VkBufferCopy *regions)
{
    for (const VkBufferCopy *each = regions; each < regions + count; each++)
        add_bytes_copy(commands, "vkCmdCopyBuffer", to, each->dstOffset, from->data + each->srcOffset,
                       buffer_range(from, each->srcOffset, each->size));
}

/* A region of the second kind of command is one of the first, behind a type and a chain. */
#define OLDER(type, region) ((const type *)((const VkBaseInStructure *)&(region) + 1))

void vkCmdCopyBuffer2(VkCommandBuffer commands, const VkCopyBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vkCmdCopyBuffer(commands, info->srcBuffer, info->dstBuffer, 1, OLDER(VkBufferCopy, info->pRegions[i]));
}

void vkCmdUpdateBuffer(VkCommandBuffer commands, VkBuffer to, VkDeviceSize offset_bytes, VkDeviceSize size_bytes,
                       const void *data)
{
    add_bytes_copy(commands, "vkCmdUpdateBuffer", to, offset_bytes, commands_keep(commands, data, size_bytes),
                   size_bytes);
}

typedef struct fill {
    const char *who;
    uint8_t *data;
    size_t size_bytes, pattern_bytes;
    uint32_t pattern[4];
} fill;

static void run_fill(VkQueue queue, const void *arguments)
{
    enum { BLOCK_COUNT = 4096 }; /* of patterns: few enough to stay in the cache while they are copied on */
    const fill *given = arguments;
    if (given->who)
        hazards_add_transfer(queue, given->who, DEVICE_WRITES, given->data, given->size_bytes);
    size_t done = MIN(given->pattern_bytes, given->size_bytes);
    memcpy(given->data, given->pattern, done);
    while (done < given->size_bytes) {
        size_t step = MIN(MIN(done, BLOCK_COUNT * given->pattern_bytes), given->size_bytes - done);
        memcpy(given->data + done, given->data, step);
        done += step;
    }
}

void vkCmdFillBuffer(VkCommandBuffer commands, VkBuffer to, VkDeviceSize offset_bytes, VkDeviceSize size_bytes,
                     uint32_t word)
{
    COMMANDS_ADD(commands, run_fill, fill, "vkCmdFillBuffer", to->data + offset_bytes,
                 buffer_range(to, offset_bytes, size_bytes) / sizeof word * sizeof word, sizeof word, {word});
}

/* ---- Images ---- */

/* Blocks of a compressed image stand for texels here. */
static size_t place_in_level(image_format format, const image_level *level, VkOffset3D offset)
{
    return (size_t)offset.z * level->slice_bytes + format_block_count(format, (size_t)offset.y) * level->row_bytes +
           format_block_count(format, (size_t)offset.x) * format_block_bytes(format);
}

static box_size size_of_extent(image_format format, VkExtent3D extent)
{
    return (box_size){format_block_count(format, extent.width) * format_block_bytes(format),
                      format_block_count(format, extent.height), extent.depth};
}

static box box_in_image(VkImage image, const VkImageSubresourceLayers *layers, VkOffset3D offset)
{
    image_level level = image_get_level(image, layers->mipLevel);
    size_t offset_bytes =
        level.offset_bytes + layers->baseArrayLayer * level.slice_bytes + place_in_level(image->format, &level, offset);
    return (box){image->data + offset_bytes, level.row_bytes, level.slice_bytes};
}

static uint32_t count_layers(VkImage image, const VkImageSubresourceLayers *layers)
{
    return MIN(layers->layerCount, image->layer_count - layers->baseArrayLayer);
}

/* Either the depth or the count of layers is 1, unless a copy is from one to the other, and then they are equal. */
static box_size size_in_image(VkImage image, const VkImageSubresourceLayers *layers, VkExtent3D extent)
{
    extent.depth = MAX(extent.depth, count_layers(image, layers));
    return size_of_extent(image->format, extent);
}

static void add_image_copies(VkCommandBuffer commands, VkBuffer buffer, VkImage image, bool is_to_image, uint32_t count,
                             const VkBufferImageCopy *regions)
{
    for (const VkBufferImageCopy *each = regions; each < regions + count; each++) {
        const VkExtent3D padded = {MAX(each->bufferRowLength, each->imageExtent.width),
                                   MAX(each->bufferImageHeight, each->imageExtent.height), 1};
        box_size slice = size_of_extent(image->format, padded);
        box flat = {buffer->data + each->bufferOffset, slice.row_bytes, slice.row_bytes * slice.row_count};
        box texels = box_in_image(image, &each->imageSubresource, each->imageOffset);
        COMMANDS_ADD(commands, run_copy, box_copy, is_to_image ? "vkCmdCopyBufferToImage" : "vkCmdCopyImageToBuffer",
                     is_to_image ? texels : flat, is_to_image ? flat : texels,
                     size_in_image(image, &each->imageSubresource, each->imageExtent));
    }
}

void vkCmdCopyBufferToImage(VkCommandBuffer commands, VkBuffer from, VkImage to, VkImageLayout layout, uint32_t count,
                            const VkBufferImageCopy *regions)
{
    add_image_copies(commands, from, to, true, count, regions);
}

void vkCmdCopyImageToBuffer(VkCommandBuffer commands, VkImage from, VkImageLayout layout, VkBuffer to, uint32_t count,
                            const VkBufferImageCopy *regions)
{
    add_image_copies(commands, to, from, false, count, regions);
}

void vkCmdCopyBufferToImage2(VkCommandBuffer commands, const VkCopyBufferToImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        add_image_copies(commands, info->srcBuffer, info->dstImage, true, 1,
                         OLDER(VkBufferImageCopy, info->pRegions[i]));
}

void vkCmdCopyImageToBuffer2(VkCommandBuffer commands, const VkCopyImageToBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        add_image_copies(commands, info->dstBuffer, info->srcImage, false, 1,
                         OLDER(VkBufferImageCopy, info->pRegions[i]));
}

void vkCmdCopyImage(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout, VkImage to,
                    VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions)
{
    for (const VkImageCopy *each = regions; each < regions + count; each++)
        COMMANDS_ADD(commands, run_copy, box_copy, "vkCmdCopyImage",
                     box_in_image(to, &each->dstSubresource, each->dstOffset),
                     box_in_image(from, &each->srcSubresource, each->srcOffset),
                     size_in_image(from, &each->srcSubresource, each->extent));
}

void vkCmdCopyImage2(VkCommandBuffer commands, const VkCopyImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vkCmdCopyImage(commands, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout, 1,
                       OLDER(VkImageCopy, info->pRegions[i]));
}

static fill clear_to(const char *who, treadle_format format, const VkClearColorValue *color)
{
    treadle_encoding encoding = treadle_format_get_info(format)->encoding;
    double values[4];
    for (uint32_t i = 0; i < 4; i++)
        values[i] = encoding == TREADLE_ENCODING_UINT   ? (double)color->uint32[i]
                    : encoding == TREADLE_ENCODING_SINT ? (double)color->int32[i]
                                                        : (double)color->float32[i];
    fill clear = {.who = who, .pattern_bytes = format_bytes(format)};
    treadle_format_encode(format, values, clear.pattern, 1);
    return clear;
}

void vkCmdClearColorImage(VkCommandBuffer commands, VkImage image, VkImageLayout layout, const VkClearColorValue *color,
                          uint32_t count, const VkImageSubresourceRange *ranges)
{
    fill clear = clear_to("the clearing of an image", image->format.texels, color);
    for (uint32_t i = 0; i < count; i++) {
        VkImageSubresourceRange range = image_resolve_range(image, ranges[i]);
        for (uint32_t mip = range.baseMipLevel; mip < range.baseMipLevel + range.levelCount; mip++) {
            image_level level = image_get_level(image, mip);
            clear.data = image->data + level.offset_bytes + range.baseArrayLayer * level.layer_bytes;
            clear.size_bytes = range.layerCount * level.layer_bytes;
            commands_add(commands, run_fill, &clear, sizeof clear);
        }
    }
}

void vkCmdClearDepthStencilImage(VkCommandBuffer commands, VkImage image, VkImageLayout layout,
                                 const VkClearDepthStencilValue *value, uint32_t count,
                                 const VkImageSubresourceRange *ranges)
{
    vkCmdClearColorImage(commands, image, layout, &(VkClearColorValue){.float32 = {value->depth}}, count, ranges);
}

/* It is no transfer, and the checker does not follow the stages that draw. */
void clear_view(VkCommandBuffer commands, VkImageView view, VkRect2D area, uint32_t layer_count,
                const VkClearColorValue *color)
{
    VkImage image = reference_get(view->image);
    fill clear = clear_to(NULL, view->format.texels, color);
    clear.size_bytes = area.extent.width * clear.pattern_bytes;
    box corner =
        box_in_image(image, &(VkImageSubresourceLayers){0, view->range.baseMipLevel, view->range.baseArrayLayer, 1},
                     (VkOffset3D){area.offset.x, area.offset.y, 0});
    for (size_t layer = 0; layer < layer_count; layer++) {
        for (size_t row = 0; row < area.extent.height; row++) {
            clear.data = corner.data + layer * corner.slice_bytes + row * corner.row_bytes;
            commands_add(commands, run_fill, &clear, sizeof clear);
        }
    }
}

/* ---- Blits ---- */

/* One layer of one image. The corners may be in either order, which mirrors it. */
typedef struct blit_side {
    uint8_t *data;
    image_level level;
    image_format format;
    int32_t corners[2][3];
} blit_side;

typedef struct blit {
    blit_side to, from;
    bool is_linear;
} blit;

static uint8_t *block_at(const blit_side *side, const int32_t at[3])
{
    int32_t mask = side->format.compression.number ? -COMPRESSED_BLOCK_SIDE : -1;
    return side->data + place_in_level(side->format, &side->level, (VkOffset3D){at[0] & mask, at[1] & mask, at[2]});
}

static void read_texel(const blit_side *side, const int32_t at[3], double values[4])
{
    enum { SIDE = COMPRESSED_BLOCK_SIDE };
    uint8_t block[sizeof(uint16_t[SIDE][SIDE][4])], *texel = block_at(side, at);
    if (side->format.compression.number) {
        decompress(side->format.compression, texel, SIDE, SIDE, 1, block);
        texel = block + (size_t)(at[1] % SIDE * SIDE + at[0] % SIDE) * format_bytes(side->format.texels);
    }
    treadle_format_decode(side->format.texels, texel, values, 1);
}

static void blit_texel(const blit *given, const int32_t at[3])
{
    const blit_side *from = &given->from, *to = &given->to;
    const uint32_t size[] = {from->level.extent.width, from->level.extent.height, from->level.extent.depth};
    double position[3], sum[4] = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        double scale =
            (double)(from->corners[1][axis] - from->corners[0][axis]) / (to->corners[1][axis] - to->corners[0][axis]);
        double centre = (at[axis] + 0.5 - to->corners[0][axis]) * scale + from->corners[0][axis];
        position[axis] = given->is_linear ? centre - 0.5 : floor(centre);
    }
    for (uint32_t corner = 0; corner < 8; corner++) {
        double weight = 1, values[4] = {0, 0, 0, 1};
        int32_t tap[3];
        for (uint32_t axis = 0; axis < 3; axis++) {
            double whole = floor(position[axis]) + (corner >> axis & 1);
            weight *= 1 - fabs(position[axis] - whole);
            tap[axis] = (int32_t)fmin(fmax(whole, 0), size[axis] - 1);
        }
        if (weight <= 0)
            continue;
        read_texel(from, tap, values);
        for (uint32_t channel = 0; channel < 4; channel++)
            sum[channel] += weight * values[channel];
    }
    treadle_format_encode(to->format.texels, sum, block_at(to, at), 1);
}

/* Gives the corners in order too. */
static void note_side(VkQueue queue, device_access kind, const blit_side *side, int32_t low[3], int32_t high[3])
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        low[axis] = MIN(side->corners[0][axis], side->corners[1][axis]);
        high[axis] = MAX(side->corners[0][axis], side->corners[1][axis]);
    }
    const VkExtent3D extent = {(uint32_t)(high[0] - low[0]), (uint32_t)(high[1] - low[1]),
                               (uint32_t)(high[2] - low[2])};
    note_box(queue, "vkCmdBlitImage", kind, (box){block_at(side, low), side->level.row_bytes, side->level.slice_bytes},
             size_of_extent(side->format, extent));
}

static void run_blit(VkQueue queue, const void *arguments)
{
    const blit *given = arguments;
    int32_t low[3], high[3], at[3];
    note_side(queue, DEVICE_READS, &given->from, low, high);
    note_side(queue, DEVICE_WRITES, &given->to, low, high);
    for (at[2] = low[2]; at[2] < high[2]; at[2]++) {
        for (at[1] = low[1]; at[1] < high[1]; at[1]++) {
            for (at[0] = low[0]; at[0] < high[0]; at[0]++)
                blit_texel(given, at);
        }
    }
}

static blit_side side_of(VkImage image, VkImageSubresourceLayers layers, uint32_t layer, const VkOffset3D corners[2])
{
    layers.baseArrayLayer += layer;
    return (blit_side){box_in_image(image, &layers, (VkOffset3D){0}).data,
                       image_get_level(image, layers.mipLevel),
                       image->format,
                       {{corners[0].x, corners[0].y, corners[0].z}, {corners[1].x, corners[1].y, corners[1].z}}};
}

void vkCmdBlitImage(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout, VkImage to,
                    VkImageLayout to_layout, uint32_t count, const VkImageBlit *regions, VkFilter filter)
{
    for (const VkImageBlit *each = regions; each < regions + count; each++) {
        for (uint32_t layer = 0; layer < count_layers(from, &each->srcSubresource); layer++)
            COMMANDS_ADD(commands, run_blit, blit, side_of(to, each->dstSubresource, layer, each->dstOffsets),
                         side_of(from, each->srcSubresource, layer, each->srcOffsets), filter == VK_FILTER_LINEAR);
    }
}

void vkCmdBlitImage2(VkCommandBuffer commands, const VkBlitImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vkCmdBlitImage(commands, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout, 1,
                       OLDER(VkImageBlit, info->pRegions[i]), info->filter);
}

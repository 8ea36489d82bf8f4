/* mips.c: makes each mip level from the one above, on the host, so that every device gets the same texels.
 * A texel is the mean of the area that it covers: two texels an axis, or parts of three where the size is odd.
 * Averaging what the shader sees makes sRGB levels keep their brightness. */
#include <stdlib.h>
#include <string.h>

#include "runtime/runtime.h"

typedef struct footprint {
    uint32_t first, count;
    double weights[3];
} footprint;

/* Measured in units of 1 / (above * below) of the axis, so that all edges are whole numbers. */
static footprint find_footprint(uint32_t index, uint32_t above, uint32_t below)
{
    uint64_t start = (uint64_t)index * above, end = start + above;
    footprint area = {.first = (uint32_t)(start / below)};
    for (uint64_t edge = (uint64_t)area.first * below; edge < end; edge += below)
        area.weights[area.count++] = (double)(MIN(edge + below, end) - MAX(edge, start)) / above;
    return area;
}

typedef struct reduction {
    treadle_format format;
    size_t channel_count, texel_bytes;
    uint32_t above[3], below[3];
    footprint *columns;
    double *decoded, *sums; /* one row of each level */
} reduction;

static void add_row(const reduction *job, const uint8_t *row, double weight)
{
    size_t channels = job->channel_count;
    treadle_format_decode(job->format, row, job->decoded, job->above[0]);
    for (size_t x = 0; x < job->below[0]; x++) {
        const footprint *area = &job->columns[x];
        for (size_t i = 0; i < area->count; i++) {
            for (size_t c = 0; c < channels; c++)
                job->sums[x * channels + c] +=
                    weight * area->weights[i] * job->decoded[(area->first + i) * channels + c];
        }
    }
}

static void reduce(const reduction *job, const uint8_t *above, uint8_t *below)
{
    for (uint32_t x = 0; x < job->below[0]; x++)
        job->columns[x] = find_footprint(x, job->above[0], job->below[0]);
    for (uint32_t z = 0; z < job->below[2]; z++) {
        footprint slices = find_footprint(z, job->above[2], job->below[2]);
        for (uint32_t y = 0; y < job->below[1]; y++) {
            footprint rows = find_footprint(y, job->above[1], job->below[1]);
            memset(job->sums, 0, job->below[0] * job->channel_count * sizeof *job->sums);
            for (size_t k = 0; k < slices.count; k++) {
                for (size_t j = 0; j < rows.count; j++) {
                    size_t row = (slices.first + k) * job->above[1] + rows.first + j;
                    add_row(job, above + row * job->above[0] * job->texel_bytes, slices.weights[k] * rows.weights[j]);
                }
            }
            /* Weights such as a third sum to a hair under 1, which an integer format would truncate. */
            for (size_t i = 0; i < job->below[0] * job->channel_count; i++)
                job->sums[i] *= 1 + 0x1p-45;
            treadle_format_encode(job->format, job->sums, below, job->below[0]);
            below += job->below[0] * job->texel_bytes;
        }
    }
}

void texture_write_mips(treadle_texture *texture, const void *top, treadle_error *error)
{
    const treadle_texture_desc *desc = &texture->desc;
    if (desc->mip_count == 1)
        return;
    const treadle_format_info *format = treadle_format_get_info(desc->format);
    arena memory = {0};
    reduction job = {
        .format = desc->format,
        .channel_count = format->channel_count,
        .texel_bytes = format->size_bytes,
        .columns = ARENA_ARRAY(&memory, footprint, desc->width),
        .decoded = ARENA_ARRAY(&memory, double, (size_t)desc->width * format->channel_count),
        .sums = ARENA_ARRAY(&memory, double, (size_t)desc->width * format->channel_count),
    };
    const uint8_t *above = top;
    uint8_t *in_place = top == desc->memory ? desc->memory : NULL;
    for (uint32_t mip = 1; mip < desc->mip_count && !failed(error); mip++) {
        size_t above_bytes = treadle_texture_level_size(texture, mip - 1, job.above);
        size_t below_bytes = treadle_texture_level_size(texture, mip, job.below);
        uint8_t *below = in_place ? in_place += above_bytes : arena_allocate(&memory, below_bytes, 1);
        if (!below || !job.columns || !job.decoded || !job.sums) {
            report_out_of_memory(error);
            break;
        }
        reduce(&job, above, below);
        texture->device->functions->texture_write(texture, mip, below, error);
        above = below;
    }
    arena_release(&memory);
}

void treadle_texture_generate_mips(treadle_texture *texture, treadle_error *error)
{
    if (!given(texture, "texture", error) || texture->desc.mip_count == 1)
        return;
    if (texture->desc.memory) {
        texture_write_mips(texture, texture->desc.memory, error);
        return;
    }
    size_t size_bytes = treadle_texture_level_size(texture, 0, NULL);
    void *top = heap_allocate(size_bytes, 1, error);
    treadle_texture_read(texture, 0, top, size_bytes, error);
    texture_write_mips(texture, top, error);
    free(top);
}

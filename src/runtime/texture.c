/* texture.c: textures and the sizes of their levels. */
#include <stdlib.h>

#include "base/scalar.h"
#include "runtime/runtime.h"

static const struct {
    const char *name;
    uint32_t shrinking_count; /* the axes that halve with each level; the other counts slices */
} dimensions[] = {
    [TREADLE_DIMENSION_1D] = {"1-D", 1},
    [TREADLE_DIMENSION_2D] = {"2-D", 2},
    [TREADLE_DIMENSION_3D] = {"3-D", 3},
    [TREADLE_DIMENSION_1D_ARRAY] = {"1-D array", 1},
    [TREADLE_DIMENSION_2D_ARRAY] = {"2-D array", 2},
    [TREADLE_DIMENSION_CUBE] = {"cube", 2},
    [TREADLE_DIMENSION_CUBE_ARRAY] = {"cube array", 2},
};

const char *dimension_name(treadle_dimension dimension)
{
    return dimensions[dimension].name;
}

static uint32_t full_mip_count(const treadle_texture_desc *desc)
{
    const uint32_t size[3] = {desc->width, desc->height, desc->depth};
    uint32_t count = 1;
    for (uint32_t axis = 0; axis < dimensions[desc->dimension].shrinking_count; axis++) {
        while (count < 32 && size[axis] >> count)
            count++;
    }
    return count;
}

static bool is_cube(treadle_dimension dimension)
{
    return dimension == TREADLE_DIMENSION_CUBE || dimension == TREADLE_DIMENSION_CUBE_ARRAY;
}

static void check_shape(const treadle_device *device, const treadle_texture_desc *desc, treadle_error *error)
{
    uint32_t width = desc->width, height = desc->height, depth = desc->depth;
    uint32_t axis_count = dimension_axis_count(desc->dimension), limit = device->info.limits.texture_size;
    bool has_cube_faces = desc->dimension == TREADLE_DIMENSION_CUBE ? depth == 6 : depth % 6 == 0;
    if (!width)
        report_error(error, KIND_USAGE, NULL, "a texture's width cannot be 0");
    else if ((axis_count < 2 && height > 1) || (axis_count < 3 && depth > 1))
        report_error(error, KIND_USAGE, NULL, "a %s texture cannot be %ux%ux%u", dimension_name(desc->dimension), width,
                     height, depth);
    else if (is_cube(desc->dimension) && (width != height || !has_cube_faces))
        report_error(error, KIND_USAGE, NULL, "a cube has six square faces, so it cannot be %ux%ux%u", width, height,
                     depth);
    else if (MAX(MAX(width, height), depth) > limit)
        report_error(error, KIND_LIMIT, NULL, "a texture of %ux%ux%u is over the device's limit of %u a side", width,
                     height, depth, limit);
    else if ((double)width * height * depth > (double)(SIZE_MAX / 64))
        report_error(error, KIND_TOO_LARGE, NULL, "a texture of %ux%ux%u is too large", width, height, depth);
    else if (desc->sample_count > 1 &&
             (desc->dimension != TREADLE_DIMENSION_2D_ARRAY || depth % desc->sample_count || desc->mip_count > 1))
        report_error(error, KIND_USAGE, NULL,
                     "a texture of %u samples must be a 2-D array with a multiple of that many slices, and one level",
                     desc->sample_count);
    else if (desc->mip_count > full_mip_count(desc))
        report_error(error, KIND_USAGE, NULL, "a texture of %ux%ux%u has at most %u mip levels, not %u", width, height,
                     depth, full_mip_count(desc), desc->mip_count);
}

static bool check_desc(const treadle_device *device, const treadle_texture_desc *desc, treadle_error *error)
{
    const treadle_format_info *format = treadle_format_get_info(desc->format);
    if (!format)
        report_error(error, KIND_USAGE, NULL, "there is no format %d", (int)desc->format);
    else if ((size_t)desc->dimension >= COUNT_OF(dimensions))
        report_error(error, KIND_USAGE, NULL, "there is no dimension %d", (int)desc->dimension);
    else if ((uintptr_t)desc->memory % MIN(format->size_bytes, 4))
        report_error(error, KIND_USAGE, NULL, "the memory of a texture of %s must be aligned to %u bytes", format->name,
                     MIN(format->size_bytes, 4));
    else
        check_shape(device, desc, error);
    return !failed(error) && check_reserved(desc->reserved, sizeof desc->reserved, "treadle_texture_desc", error) &&
           check_sampler(&desc->sampler, error);
}

treadle_texture *treadle_texture_create(treadle_device *device, const treadle_texture_desc *desc, treadle_error *error)
{
    if (!given(device, "device", error) || !given(desc, "texture's description", error) ||
        !check_new_resource(device, desc->data, desc->memory, error))
        return NULL;
    treadle_texture_desc full = *desc;
    full.height = MAX(desc->height, 1);
    full.depth = desc->depth ? desc->depth : is_cube(desc->dimension) ? 6 : 1;
    full.mip_count = MAX(desc->mip_count, 1);
    full.format = desc->format ? desc->format : TREADLE_FORMAT_RGBA32F;
    full.data = NULL;
    if (!check_desc(device, &full, error))
        return NULL;
    treadle_texture *texture = heap_allocate(1, sizeof *texture, error);
    if (!texture)
        return NULL;
    *texture = (treadle_texture){.device = device, .desc = full};
    LIST_ADD(device->private_state->textures, texture);
    device->functions->texture_create(texture, error);
    if (desc->data && !failed(error)) {
        device->functions->texture_write(texture, 0, desc->data, error);
        texture_write_mips(texture, desc->data, error);
    }
    if (!failed(error))
        return texture;
    treadle_texture_destroy(texture);
    return NULL;
}

void treadle_texture_destroy(treadle_texture *texture)
{
    if (!texture)
        return;
    while (texture->slots)
        slot_unbind(texture->slots);
    LIST_REMOVE(texture->device->private_state->textures, texture);
    texture->device->functions->texture_destroy(texture);
    free(texture);
}

const treadle_texture_desc *treadle_texture_get_desc(const treadle_texture *texture)
{
    return texture ? &texture->desc : NULL;
}

size_t treadle_texture_level_size(const treadle_texture *texture, uint32_t mip, uint32_t size[3])
{
    uint32_t unwanted[3];
    size = size ? size : unwanted;
    size[0] = size[1] = size[2] = 0;
    if (!texture || mip >= texture->desc.mip_count)
        return 0;
    const treadle_texture_desc *desc = &texture->desc;
    const uint32_t top[3] = {desc->width, desc->height, desc->depth};
    size_t size_bytes = treadle_format_get_info(desc->format)->size_bytes;
    for (uint32_t axis = 0; axis < 3; axis++) {
        size[axis] = axis < dimensions[desc->dimension].shrinking_count ? MAX(top[axis] >> mip, 1) : top[axis];
        size_bytes *= size[axis];
    }
    return size_bytes;
}

static bool check_level(const treadle_texture *texture, uint32_t mip, const void *data, size_t size_bytes,
                        treadle_error *error)
{
    if (!given(texture, "texture", error) || !given(data, "data", error))
        return false;
    uint32_t size[3];
    size_t level_bytes = treadle_texture_level_size(texture, mip, size);
    if (!level_bytes)
        report_error(error, KIND_USAGE, NULL, "there is no mip level %u in a texture with %u", mip,
                     texture->desc.mip_count);
    else if (size_bytes != level_bytes)
        report_error(error, KIND_USAGE, NULL, "mip level %u is %ux%ux%u texels of %s, which take %zu bytes, not %zu",
                     mip, size[0], size[1], size[2], treadle_format_get_info(texture->desc.format)->name, level_bytes,
                     size_bytes);
    return !failed(error);
}

void treadle_texture_write(treadle_texture *texture, uint32_t mip, const void *data, size_t size_bytes,
                           treadle_error *error)
{
    if (check_level(texture, mip, data, size_bytes, error))
        texture->device->functions->texture_write(texture, mip, data, error);
}

void treadle_texture_read(treadle_texture *texture, uint32_t mip, void *data, size_t size_bytes, treadle_error *error)
{
    if (!check_level(texture, mip, data, size_bytes, error))
        return;
    texture->device->functions->texture_read(texture, mip, data, error);
    indirect_report(texture->device, error);
}

static void note_shape(diagnostic *subject, const char *role, const treadle_texture_desc *desc)
{
    diagnostic_note(subject, NULL, "the %s is %s, %ux%ux%u, %s, with %u mip level%s", role,
                    dimension_name(desc->dimension), desc->width, desc->height, desc->depth,
                    treadle_format_get_info(desc->format)->name, desc->mip_count, desc->mip_count == 1 ? "" : "s");
}

void treadle_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error)
{
    if (!given(to, "texture to copy to", error) || !given(from, "texture to copy from", error) ||
        !check_same_device(to->device, from->device, "texture to copy from", error))
        return;
    const treadle_texture_desc *a = &to->desc, *b = &from->desc;
    if (a->width != b->width || a->height != b->height || a->depth != b->depth || a->format != b->format ||
        a->dimension != b->dimension || a->mip_count != b->mip_count) {
        diagnostic *subject = report_error(error, KIND_USAGE, NULL, "cannot copy between textures that differ");
        note_shape(subject, "source", b);
        note_shape(subject, "destination", a);
    } else if (to != from) {
        to->device->functions->texture_copy(to, from, error);
    }
}

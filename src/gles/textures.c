/* textures.c: making, writing and copying textures. A 1-D texture is a 2-D one of one row. */
#include "gles/state.h"

#include <stdlib.h>

#include "gpu/formats.h"

gles_format gles_format_of(treadle_format format)
{
    static const gles_format formats[] = {
#define X(name, spirv, vulkan, internal, channels, type, ...)                                                          \
    [TREADLE_FORMAT_##name] = {GL_##internal, GL_##channels, GL_##type},
        GPU_FORMATS(X)
#undef X
    };
    return formats[format];
}

GLenum gles_target(treadle_dimension dimension)
{
    static const GLenum targets[] = {
        [TREADLE_DIMENSION_1D] = GL_TEXTURE_2D,
        [TREADLE_DIMENSION_2D] = GL_TEXTURE_2D,
        [TREADLE_DIMENSION_3D] = GL_TEXTURE_3D,
        [TREADLE_DIMENSION_1D_ARRAY] = GL_TEXTURE_2D_ARRAY,
        [TREADLE_DIMENSION_2D_ARRAY] = GL_TEXTURE_2D_ARRAY,
        [TREADLE_DIMENSION_CUBE] = GL_TEXTURE_CUBE_MAP,
        [TREADLE_DIMENSION_CUBE_ARRAY] = GL_TEXTURE_CUBE_MAP_ARRAY,
    };
    return targets[dimension];
}

void gles_level_size(const treadle_texture *texture, uint32_t mip, GLsizei size[3])
{
    uint32_t level[3];
    treadle_texture_level_size(texture, mip, level);
    bool has_rows_as_slices = texture->desc.dimension == TREADLE_DIMENSION_1D_ARRAY;
    size[0] = (GLsizei)level[0];
    size[1] = (GLsizei)(has_rows_as_slices ? 1 : level[1]);
    size[2] = (GLsizei)(has_rows_as_slices ? level[1] : level[2]);
}

static void check_offered(const gles_state *gl, const treadle_texture *texture, treadle_error *error)
{
    const treadle_texture_desc *desc = &texture->desc;
    const treadle_format_info *format = treadle_format_get_info(desc->format);
    const char *gpu = gl->owner->info.description;
    GLenum target = gles_target(desc->dimension);
    bool is_cube = target == GL_TEXTURE_CUBE_MAP || target == GL_TEXTURE_CUBE_MAP_ARRAY;
    GLint most = gles_integer(gl, target == GL_TEXTURE_3D ? GL_MAX_3D_TEXTURE_SIZE
                                  : is_cube               ? GL_MAX_CUBE_MAP_TEXTURE_SIZE
                                                          : GL_MAX_TEXTURE_SIZE);
    GLsizei size[3];
    gles_level_size(texture, 0, size);
    if (target == GL_TEXTURE_CUBE_MAP_ARRAY && !gl->has_cube_arrays)
        report_error(error, KIND_UNSUPPORTED, NULL,
                     "a cube array needs GL_EXT_texture_cube_map_array, which %s does not offer", gpu);
    else if (format->bits[0] == 16 && format->encoding <= TREADLE_ENCODING_SNORM && !gl->has_norm16)
        report_error(error, KIND_UNSUPPORTED, NULL,
                     "the format %s needs GL_EXT_texture_norm16, which %s does not offer", format->name, gpu);
    else if (size[0] > most || size[1] > most ||
             size[2] > (target == GL_TEXTURE_3D ? most : gles_integer(gl, GL_MAX_ARRAY_TEXTURE_LAYERS)))
        report_error(error, KIND_UNSUPPORTED, NULL, "%s cannot hold a texture of %u x %u x %u texels of %s", gpu,
                     desc->width, desc->height, desc->depth, format->name);
}

/* An image unit has no sampler, so the texture's own filters say whether it is complete: one of integers or of 32-bit
 * floats is not while they are linear. */
void gles_set_parameters(gles_state *gl, GLenum target, treadle_format format)
{
    gl->api.TexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    gl->api.TexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    if (gpu_format_is_widened(format))
        gl->api.TexParameteri(target, GL_TEXTURE_SWIZZLE_A, GL_ONE);
}

void gles_allocate_levels(gles_state *gl, GLuint name, const treadle_texture *texture)
{
    GLenum target = gles_target(texture->desc.dimension),
           format = gles_format_of(gpu_stored_format(texture->desc.format)).internal;
    GLsizei size[3], mip_count = (GLsizei)texture->desc.mip_count;
    gles_level_size(texture, 0, size);
    gles_bind_texture(gl, 0, target, name, 0);
    if (target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP)
        gl->api.TexStorage2D(target, mip_count, format, size[0], size[1]);
    else
        gl->api.TexStorage3D(target, mip_count, format, size[0], size[1], size[2]);
    gles_set_parameters(gl, target, texture->desc.format);
}

/* Writes a level of the bound texture, a slice at a time. A NULL `data` is zeros. */
static void upload(gles_state *gl, const treadle_texture *texture, uint32_t mip, const char *data, treadle_error *error)
{
    treadle_format format = texture->desc.format, stored = gpu_stored_format(format);
    gles_format form = gles_format_of(stored);
    GLenum target = gles_target(texture->desc.dimension);
    GLsizei size[3];
    gles_level_size(texture, mip, size);
    size_t texel_count = (size_t)size[0] * (size_t)size[1];
    void *copy = !data || stored != format
                     ? heap_allocate(texel_count, treadle_format_get_info(stored)->size_bytes, error)
                     : NULL;
    for (GLint slice = 0; slice < size[2] && !failed(error); slice++) {
        const char *given =
            data ? data + (size_t)slice * texel_count * treadle_format_get_info(format)->size_bytes : NULL;
        if (given && copy)
            gpu_store_texels(format, copy, given, texel_count);
        const void *texels = copy ? copy : given;
        if (target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP)
            gl->api.TexSubImage2D(target == GL_TEXTURE_2D ? target : GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)slice,
                                  (GLint)mip, 0, 0, size[0], size[1], form.channels, form.type, texels);
        else
            gl->api.TexSubImage3D(target, (GLint)mip, 0, 0, slice, size[0], size[1], 1, form.channels, form.type,
                                  texels);
        gles_check(gl, "fill a texture", error);
    }
    free(copy);
}

void gles_texture_create(treadle_texture *texture, treadle_error *error)
{
    gles_state *gl = texture->device->state;
    gles_resource *resource = texture->state = heap_allocate(1, sizeof *resource, error);
    check_offered(gl, texture, error);
    if (!failed(error)) {
        gl->api.GenTextures(1, &resource->name);
        gles_allocate_levels(gl, resource->name, texture);
        gles_check(gl, "allocate a texture", error);
    }
    for (uint32_t mip = 0; mip < texture->desc.mip_count && !failed(error); mip++)
        upload(gl, texture, mip, NULL, error);
}

void gles_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error)
{
    gles_state *gl = texture->device->state;
    const gles_resource *resource = texture->state;
    gles_before_use(gl, &resource->history, USER_TRANSFER, true);
    gles_bind_texture(gl, 0, gles_target(texture->desc.dimension), resource->name, 0);
    upload(gl, texture, mip, data, error);
}

/* Version 3.1 can copy only what it can draw into, so there a level goes by way of the host. */
void gles_copy_levels(GLuint name, const treadle_texture *to, treadle_texture *from, uint32_t first_mip,
                      treadle_error *error)
{
    gles_state *gl = from->device->state;
    const gles_resource *source = from->state;
    GLenum target = gles_target(to->desc.dimension);
    void *texels = gl->api.CopyImageSubData ? NULL : heap_allocate(treadle_texture_level_size(to, 0, NULL), 1, error);
    gles_before_use(gl, &source->history, USER_TRANSFER, false);
    for (uint32_t mip = 0; mip < to->desc.mip_count && !failed(error); mip++) {
        GLsizei size[3];
        gles_level_size(to, mip, size);
        if (texels) {
            gles_texture_read(from, first_mip + mip, texels, error);
            gles_bind_texture(gl, 0, target, name, 0);
            upload(gl, to, mip, texels, error);
        } else {
            gl->api.CopyImageSubData(source->name, gles_target(from->desc.dimension), (GLint)(first_mip + mip), 0, 0, 0,
                                     name, target, (GLint)mip, 0, 0, 0, size[0], size[1], size[2]);
        }
    }
    free(texels);
}

void gles_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error)
{
    gles_state *gl = to->device->state;
    const gles_resource *resource = to->state;
    gles_before_use(gl, &resource->history, USER_TRANSFER, true);
    gles_copy_levels(resource->name, to, from, 0, error);
}

bool gles_attach(gles_state *gl, const treadle_texture *texture, uint32_t mip, GLint slice, GLuint depth)
{
    GLenum target = gles_target(texture->desc.dimension);
    GLuint name = ((const gles_resource *)texture->state)->name;
    if (!gl->framebuffer)
        gl->api.GenFramebuffers(1, &gl->framebuffer);
    gl->api.BindFramebuffer(GL_FRAMEBUFFER, gl->framebuffer);
    if (target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP)
        gl->api.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                     target == GL_TEXTURE_2D ? target : GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)slice,
                                     name, (GLint)mip);
    else
        gl->api.FramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, (GLint)mip, slice);
    gl->api.FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    return gl->api.CheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

void gles_detach(gles_state *gl)
{
    gl->api.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 0, 0);
    gl->api.FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 0);
}

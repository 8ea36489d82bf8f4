/* readback.c: reading a texture. OpenGL ES reads only through a framebuffer, and in few formats. Any other texture is
 * fetched by a kernel as four words a texel, from which the host makes the stored bytes again. */
#include "gles/state.h"

#include <stdio.h>
#include <string.h>

#include "gpu/formats.h"

enum { FETCHED_BYTES = 16, GROUP_SIZE = 64 };

static const struct {
    GLenum target;
    const char *name, *lookup;
} shapes[GLES_SHAPES] = {
    {GL_TEXTURE_2D, "2D", "texelFetch(source, at.xy, mip)"},
    {GL_TEXTURE_3D, "3D", "texelFetch(source, at, mip)"},
    {GL_TEXTURE_2D_ARRAY, "2DArray", "texelFetch(source, at, mip)"},
    {GL_TEXTURE_CUBE_MAP, "Cube", "textureLod(source, toward(at), float(mip))"},
    {GL_TEXTURE_CUBE_MAP_ARRAY, "CubeArray", "textureLod(source, vec4(toward(at), at.z / 6), float(mip))"},
};

/* Takes the version, an extension, the sampler's prefix and shape, a conversion, and the lookup. */
#define READER_SOURCE                                                                                                  \
    "#version %u es\n%s"                                                                                               \
    "layout(local_size_x = 64) in;\n"                                                                                  \
    "layout(binding = 0) uniform highp %ssampler%s source;\n"                                                          \
    "layout(std430, binding = 0) writeonly buffer Texels { uvec4 texels[]; };\n"                                       \
    "layout(location = 0) uniform int mip;\n"                                                                          \
    "layout(location = 1) uniform int width;\n"                                                                        \
    "layout(location = 2) uniform int first_row;\n"                                                                    \
    "layout(location = 3) uniform int slice;\n"                                                                        \
    "vec3 toward(ivec3 at) {\n"                                                                                        \
    "    vec2 p = (vec2(at.xy) + 0.5) / float(width) * 2.0 - 1.0;\n"                                                   \
    "    return vec3[](vec3(1, -p.y, -p.x), vec3(-1, -p.y, p.x), vec3(p.x, 1, p.y), vec3(p.x, -1, -p.y),\n"            \
    "                  vec3(p.x, -p.y, 1), vec3(-p.x, -p.y, -1))[at.z %% 6];\n"                                        \
    "}\n"                                                                                                              \
    "void main() {\n"                                                                                                  \
    "    ivec3 id = ivec3(gl_GlobalInvocationID), at = ivec3(id.x, first_row + id.y, slice);\n"                        \
    "    if (at.x < width) texels[id.y * width + id.x] = %s(%s);\n"                                                    \
    "}\n"

/* Some rows of one slice. */
typedef struct band {
    gles_state *gl;
    const treadle_texture *texture;
    uint32_t mip;
    GLint slice, first_row;
    GLsizei width, row_count;
} band;

static GLuint find_reader(gles_state *gl, const treadle_texture_desc *desc, treadle_error *error)
{
    static const char *const prefixes[GLES_SAMPLER_TYPES] = {"", "u", "i"};
    size_t shape = 0;
    while (shapes[shape].target != gles_target(desc->dimension))
        shape++;
    treadle_encoding encoding = treadle_format_get_info(desc->format)->encoding;
    size_t type = encoding == TREADLE_ENCODING_UINT ? 1 : encoding == TREADLE_ENCODING_SINT ? 2 : 0;
    if (!gl->readers[shape][type]) {
        char source[sizeof READER_SOURCE + 256];
        bool needs_extension = desc->dimension == TREADLE_DIMENSION_CUBE_ARRAY && gl->version < 320;
        snprintf(source, sizeof source, READER_SOURCE, gl->version,
                 needs_extension ? "#extension GL_EXT_texture_cube_map_array : require\n" : "", prefixes[type],
                 shapes[shape].name, type ? "uvec4" : "floatBitsToUint", shapes[shape].lookup);
        gl->readers[shape][type] = gles_link(gl, (const char *const[]){source}, 1, NULL, error);
    }
    return gl->readers[shape][type];
}

static void fetch(const band *part, treadle_error *error)
{
    gles_state *gl = part->gl;
    const treadle_texture_desc *desc = &part->texture->desc;
    GLuint reader = find_reader(gl, desc, error), sampler = gles_sampler(gl, NULL, desc->format, error);
    if (failed(error))
        return;
    const GLint arguments[] = {(GLint)part->mip, part->width, part->first_row, part->slice};
    for (GLint i = 0; i < (GLint)COUNT_OF(arguments); i++)
        gl->api.ProgramUniform1i(reader, i, arguments[i]);
    gl->api.UseProgram(reader);
    gles_bind_texture(gl, 0, gles_target(desc->dimension), ((const gles_resource *)part->texture->state)->name,
                      sampler);
    gles_bind_range(gl, UNIT_STORAGE_BUFFER, 0, gl->staging, 0, GLES_STAGING_BYTES);
    gl->api.DispatchCompute(((GLuint)part->width + GROUP_SIZE - 1) / GROUP_SIZE, (GLuint)part->row_count, 1);
    gl->api.MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
}

static void encode(treadle_format format, char *texels, const char *fetched, size_t count)
{
    const treadle_format_info *info = treadle_format_get_info(format);
    treadle_format as_fetched = info->encoding == TREADLE_ENCODING_UINT   ? TREADLE_FORMAT_RGBA32UI
                                : info->encoding == TREADLE_ENCODING_SINT ? TREADLE_FORMAT_RGBA32I
                                                                          : TREADLE_FORMAT_RGBA32F;
    for (size_t i = 0; i < count; i++, texels += info->size_bytes, fetched += FETCHED_BYTES) {
        double values[4];
        if (info->bits[0] == 32) {
            memcpy(texels, fetched, info->size_bytes);
        } else {
            treadle_format_decode(as_fetched, fetched, values, 1);
            treadle_format_encode(format, values, texels, 1);
        }
    }
}

static bool can_read_pixels(const band *part, gles_format form)
{
    /* Mesa clamps signed normalised texels to 0 on the way. */
    return gles_attach(part->gl, part->texture, part->mip, part->slice, 0) &&
           treadle_format_get_info(part->texture->desc.format)->encoding != TREADLE_ENCODING_SNORM &&
           ((form.channels == GL_RGBA && form.type == GL_UNSIGNED_BYTE) ||
            ((GLenum)gles_integer(part->gl, GL_IMPLEMENTATION_COLOR_READ_FORMAT) == form.channels &&
             (GLenum)gles_integer(part->gl, GL_IMPLEMENTATION_COLOR_READ_TYPE) == form.type));
}

static void read_band(const band *part, char *texels, treadle_error *error)
{
    gles_state *gl = part->gl;
    treadle_format format = part->texture->desc.format;
    gles_format form = gles_format_of(gpu_stored_format(format));
    size_t count = (size_t)part->width * (size_t)part->row_count;
    bool is_direct = can_read_pixels(part, form);
    if (is_direct) {
        gl->api.BindBuffer(GL_PIXEL_PACK_BUFFER, gl->staging);
        gl->api.ReadPixels(0, part->first_row, part->width, part->row_count, form.channels, form.type, NULL);
    } else {
        fetch(part, error);
    }
    const void *mapped = gles_map_staging(gl, count * FETCHED_BYTES, error);
    if (!mapped)
        return;
    if (is_direct)
        gpu_load_texels(format, texels, mapped, count);
    else
        encode(format, texels, mapped, count);
    gl->api.UnmapBuffer(GL_COPY_WRITE_BUFFER);
}

void gles_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error)
{
    gles_state *gl = texture->device->state;
    GLsizei size[3];
    gles_level_size(texture, mip, size);
    gles_before_use(gl, &((const gles_resource *)texture->state)->history, USER_TRANSFER, false);
    gles_staging(gl);
    size_t row_bytes = (size_t)size[0] * treadle_format_get_info(texture->desc.format)->size_bytes;
    char *next = data;
    band part = {gl, texture, mip, .width = size[0]};
    for (; part.slice < size[2]; part.slice++)
        for (part.first_row = 0; part.first_row < size[1] && !failed(error); part.first_row += part.row_count) {
            part.row_count = MIN(size[1] - part.first_row, GLES_STAGING_BYTES / FETCHED_BYTES / size[0]);
            read_band(&part, next, error);
            next += (size_t)part.row_count * row_bytes;
        }
    gles_detach(gl);
}

/* views.c: textures that look at a buffer or at part of a texture, and samplers. Each is made when first bound. */
#include "gles/state.h"

#include <stdlib.h>

#include "gpu/formats.h"

typedef struct known_sampler {
    struct known_sampler *next;
    treadle_sampler state;
    GLuint name;
} known_sampler;

static void refuse(const gles_state *gl, const gpu_slot *slot, const char *what, const char *extension,
                   treadle_error *error)
{
    const treadle_resource_info *resource = slot->declared->resource;
    report_error(error, KIND_UNSUPPORTED, &resource->location, "'%s' %s, which needs %s; %s does not offer that",
                 resource->name, what, extension, gl->owner->info.description);
}

static GLuint find_view(const gles_resource *resource, const gles_view *wanted)
{
    for (const gles_view *view = resource->views; view; view = view->next)
        if (view->first == wanted->first && view->count == wanted->count && view->form == wanted->form)
            return view->name;
    return 0;
}

static GLuint add_view(gles_state *gl, gles_resource *resource, const gles_view *wanted, treadle_error *error)
{
    gles_view *view = heap_allocate(1, sizeof *view, error);
    if (!view)
        return 0;
    *view = *wanted;
    view->next = resource->views;
    resource->views = view;
    gl->api.GenTextures(1, &view->name);
    return view->name;
}

static bool suits_typed_buffer(const gles_state *gl, const treadle_format_info *format)
{
    if (format->bit_offset[0] || format->bits[0] % 8)
        return false;
    if (format->encoding == TREADLE_ENCODING_UNORM)
        return format->bits[0] == 8 || gl->has_norm16;
    return format->encoding != TREADLE_ENCODING_SNORM && format->encoding != TREADLE_ENCODING_SRGB;
}

static GLuint buffer_view(gles_state *gl, const gpu_slot *slot, treadle_error *error)
{
    const device_binding *bound = slot->bound;
    const treadle_resource_info *declared = slot->declared->resource;
    const treadle_format_info *format = treadle_format_get_info(bound->format);
    gles_resource *buffer = bound->buffer->state;
    gles_view wanted = {
        .first = bound->offset_bytes, .count = bound->size_bytes, .form = gles_format_of(bound->format).internal};
    GLuint name = find_view(buffer, &wanted);
    if (name)
        return name;
    size_t count = bound->size_bytes / format->size_bytes;
    if (!gl->api.TexBufferRange)
        refuse(gl, slot, "is a typed buffer", "GL_EXT_texture_buffer", error);
    else if (!suits_typed_buffer(gl, format))
        report_error(error, KIND_UNSUPPORTED, &declared->location,
                     "'%s' is %s, which OpenGL ES cannot use in a typed buffer", declared->name, format->name);
    else if (!count || count > (size_t)gles_integer(gl, GL_MAX_TEXTURE_BUFFER_SIZE))
        report_error(error, KIND_LIMIT, &declared->location,
                     "'%s' has %zu elements; a typed buffer on %s has from 1 to %d", declared->name, count,
                     gl->owner->info.description, gles_integer(gl, GL_MAX_TEXTURE_BUFFER_SIZE));
    else if ((name = add_view(gl, buffer, &wanted, error)) != 0) {
        gles_bind_texture(gl, 0, GL_TEXTURE_BUFFER, name, 0);
        gl->api.TexBufferRange(GL_TEXTURE_BUFFER, wanted.form, buffer->name, (GLintptr)wanted.first,
                               (GLsizeiptr)wanted.count);
    }
    return name;
}

/* A texture has one range of mips however often it is bound. Where there are no views, a shader reads a fresh copy. */
static GLuint copied_view(gles_state *gl, const gpu_slot *slot, const gles_view *wanted, treadle_error *error)
{
    treadle_texture *texture = slot->bound->texture, part = *texture;
    uint32_t size[3];
    treadle_texture_level_size(texture, slot->bound->first_mip, size);
    part.desc = (treadle_texture_desc){size[0],
                                       size[1],
                                       size[2],
                                       texture->desc.format,
                                       slot->declared->resource->dimension,
                                       .mip_count = slot->bound->mip_count};
    GLuint name = find_view(texture->state, wanted);
    if (!name && (name = add_view(gl, texture->state, wanted, error)) != 0)
        gles_allocate_levels(gl, name, &part);
    gles_copy_levels(name, &part, texture, slot->bound->first_mip, error);
    return name;
}

GLuint gles_slot_texture(gles_state *gl, const gpu_slot *slot, treadle_error *error)
{
    const device_binding *bound = slot->bound;
    if (!bound->texture)
        return buffer_view(gl, slot, error);
    const treadle_texture_desc *desc = &bound->texture->desc;
    gles_resource *texture = bound->texture->state;
    bool is_image = slot->kind == SLOT_STORAGE_IMAGE; /* its unit chooses the level */
    gles_view wanted = {.first = is_image ? 0 : bound->first_mip,
                        .count = is_image ? desc->mip_count : bound->mip_count,
                        .form = gles_target(slot->declared->resource->dimension)};
    if (wanted.count == desc->mip_count && wanted.form == gles_target(desc->dimension))
        return texture->name;
    if (!gl->api.TextureView && !is_image)
        return copied_view(gl, slot, &wanted, error);
    GLuint name = find_view(texture, &wanted);
    if (!gl->api.TextureView) {
        refuse(gl, slot, "writes a cube's faces as an array", "GL_EXT_texture_view", error);
    } else if (!name && (name = add_view(gl, texture, &wanted, error)) != 0) {
        GLsizei size[3];
        gles_level_size(bound->texture, 0, size);
        gl->api.TextureView(name, wanted.form, texture->name, gles_format_of(gpu_stored_format(desc->format)).internal,
                            (GLuint)wanted.first, (GLuint)wanted.count, 0,
                            wanted.form == GL_TEXTURE_3D ? 1 : (GLuint)size[2]);
        gles_bind_texture(gl, 0, wanted.form, name, 0);
        gles_set_parameters(gl, wanted.form, desc->format);
    }
    return name;
}

void gles_resource_close(gles_state *gl, gles_resource *resource, bool is_texture)
{
    if (!resource)
        return;
    bool has_context = gles_enter_quietly(gl);
    for (gles_view *view = resource->views, *next; view; view = next) {
        next = view->next;
        if (has_context)
            gl->api.DeleteTextures(1, &view->name);
        free(view);
    }
    if (has_context) {
        (is_texture ? gl->api.DeleteTextures : gl->api.DeleteBuffers)(1, &resource->name);
        gl->api.DeleteRenderbuffers(1, &resource->depth);
        gles_leave_quietly(gl);
    }
    free(resource);
}

static void configure(const gles_api *api, GLuint name, const treadle_sampler *state)
{
    static const GLint modes[] = {
        [TREADLE_ADDRESS_CLAMP] = GL_CLAMP_TO_EDGE,
        [TREADLE_ADDRESS_WRAP] = GL_REPEAT,
        [TREADLE_ADDRESS_MIRROR] = GL_MIRRORED_REPEAT,
        [TREADLE_ADDRESS_BORDER] = GL_CLAMP_TO_BORDER,
        [TREADLE_ADDRESS_MIRROR_ONCE] = GL_MIRROR_CLAMP_TO_EDGE_EXT,
    };
    static const GLenum axes[] = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R};
    static const GLint minifiers[2][2] = {
        [TREADLE_FILTER_LINEAR] = {GL_LINEAR_MIPMAP_LINEAR, GL_LINEAR_MIPMAP_NEAREST},
        [TREADLE_FILTER_POINT] = {GL_NEAREST_MIPMAP_LINEAR, GL_NEAREST_MIPMAP_NEAREST},
    };
    api->SamplerParameteri(name, GL_TEXTURE_MIN_FILTER, minifiers[state->min_filter][state->mip_filter]);
    api->SamplerParameteri(name, GL_TEXTURE_MAG_FILTER,
                           state->mag_filter == TREADLE_FILTER_LINEAR ? GL_LINEAR : GL_NEAREST);
    for (size_t i = 0; i < COUNT_OF(axes); i++)
        api->SamplerParameteri(name, axes[i], modes[state->address[i]]);
    api->SamplerParameterf(name, GL_TEXTURE_MIN_LOD, state->min_lod);
    if (state->has_max_lod)
        api->SamplerParameterf(name, GL_TEXTURE_MAX_LOD, MAX(state->min_lod, state->max_lod));
    if (gpu_sampler_uses(state, TREADLE_ADDRESS_BORDER))
        api->SamplerParameterfv(name, GL_TEXTURE_BORDER_COLOR, state->border);
}

GLuint gles_sampler(gles_state *gl, const gpu_slot *slot, treadle_format format, treadle_error *error)
{
    static const treadle_sampler for_loads = {
        .min_filter = TREADLE_FILTER_POINT, .mag_filter = TREADLE_FILTER_POINT, .mip_filter = TREADLE_FILTER_POINT};
    treadle_sampler state = slot ? gpu_sampler_for(&slot->bound->sampler, format, &gl->traits) : for_loads;
    for (const known_sampler *known = gl->samplers; known; known = known->next)
        if (gpu_samplers_equal(&known->state, &state))
            return known->name;

    known_sampler *fresh = NULL;
    if (gpu_sampler_uses(&state, TREADLE_ADDRESS_BORDER) && !gl->has_border)
        refuse(gl, slot, "has a border", "GL_EXT_texture_border_clamp", error);
    else if (gpu_sampler_uses(&state, TREADLE_ADDRESS_MIRROR_ONCE) && !gl->has_mirror_once)
        refuse(gl, slot, "mirrors once", "GL_EXT_texture_mirror_clamp_to_edge", error);
    else if (!(fresh = ARENA_NEW(&gl->memory, known_sampler)))
        report_out_of_memory(error);
    if (!fresh)
        return 0;
    *fresh = (known_sampler){gl->samplers, state, 0};
    gl->samplers = fresh;
    gl->api.GenSamplers(1, &fresh->name);
    configure(&gl->api, fresh->name, &state);
    return fresh->name;
}

void gles_samplers_close(gles_state *gl)
{
    for (const known_sampler *known = gl->samplers; known; known = known->next)
        gl->api.DeleteSamplers(1, &known->name);
}

/* draw.c: drawing into a texture. The vertex shader's translation gives Direct3D's orientation and depth range. */
#include "gles/state.h"

#include <stdlib.h>

#include "gpu/formats.h"

/* A primitive has `corners` vertices, and the next starts `step` later. */
static const struct {
    GLenum mode, as_list;
    uint32_t corners, step;
} topologies[] = {
    [TREADLE_TOPOLOGY_POINTS] = {GL_POINTS, GL_POINTS, 1, 1},
    [TREADLE_TOPOLOGY_LINES] = {GL_LINES, GL_LINES, 2, 2},
    [TREADLE_TOPOLOGY_LINE_STRIP] = {GL_LINE_STRIP, GL_LINES, 2, 1},
    [TREADLE_TOPOLOGY_TRIANGLES] = {GL_TRIANGLES, GL_TRIANGLES, 3, 3},
    [TREADLE_TOPOLOGY_TRIANGLE_STRIP] = {GL_TRIANGLE_STRIP, GL_TRIANGLES, 3, 1},
};

static void clear(gles_state *gl, const treadle_draw_desc *desc)
{
    union {
        GLuint words[4];
        GLint integers[4];
        GLfloat reals[4];
    } color;
    gpu_clear_words(desc, color.words);
    switch (treadle_format_get_info(desc->target->desc.format)->encoding) {
    case TREADLE_ENCODING_UINT: gl->api.ClearBufferuiv(GL_COLOR, 0, color.words); break;
    case TREADLE_ENCODING_SINT: gl->api.ClearBufferiv(GL_COLOR, 0, color.integers); break;
    default: gl->api.ClearBufferfv(GL_COLOR, 0, color.reals); break;
    }
}

static void prepare_target(gles_state *gl, const treadle_draw_desc *desc, treadle_error *error)
{
    const gles_api *api = &gl->api;
    const treadle_texture_desc *target = &desc->target->desc;
    gles_resource *texture = desc->target->state;
    bool has_new_depth = desc->depth_test && !texture->depth;
    if (has_new_depth) {
        api->GenRenderbuffers(1, &texture->depth);
        api->BindRenderbuffer(GL_RENDERBUFFER, texture->depth);
        api->RenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT32F, (GLsizei)target->width,
                                 (GLsizei)target->height);
        gles_check(gl, "allocate a depth buffer", error);
    }
    gles_before_use(gl, &texture->history, USER_TRANSFER, true);
    bool can_draw = gles_attach(gl, desc->target, 0, 0, texture->depth);
    bool can_blend = !gpu_format_is_integer(target->format) &&
                     (gl->has_float_blend || gles_format_of(target->format).type != GL_FLOAT);
    if (can_draw && texture->depth && (has_new_depth || desc->clear))
        api->ClearBufferfv(GL_DEPTH, 0, &(GLfloat){1});
    if (!failed(error) && (!can_draw || (desc->blend && !can_blend)))
        report_error(error, KIND_UNSUPPORTED, NULL, "%s cannot %s into a texture of %s", gl->owner->info.description,
                     can_draw ? "blend" : "draw", treadle_format_get_info(target->format)->name);
    if (failed(error))
        return;
    if (desc->clear)
        clear(gl, desc);

    bool is_alpha = desc->blend == TREADLE_BLEND_ALPHA;
    GLenum kept = is_alpha ? GL_ONE_MINUS_SRC_ALPHA : GL_ONE;
    api->Viewport(0, 0, (GLsizei)target->width, (GLsizei)target->height);
    (desc->depth_test ? api->Enable : api->Disable)(GL_DEPTH_TEST);
    (desc->blend ? api->Enable : api->Disable)(GL_BLEND);
    api->BlendFuncSeparate(is_alpha ? GL_SRC_ALPHA : GL_ONE, kept, GL_ONE, kept);
}

static GLuint name_for_reading(gles_state *gl, const treadle_buffer *buffer)
{
    gles_resource *resource = buffer->state;
    gles_before_use(gl, &resource->history, USER_TRANSFER, false);
    resource->history.read_at = gl->shader_count + 1;
    return resource->name;
}

static void bind_attributes(gles_state *gl, const device_draw *draw, treadle_error *error)
{
    for (GLuint i = 0; i < draw->attribute_count; i++) {
        const device_attribute *each = &draw->attributes[i];
        const treadle_format_info *format = treadle_format_get_info(each->format);
        GLenum type = gles_format_of(each->format).type;
        GLint count = (GLint)format->channel_count;
        if (!type || format->encoding == TREADLE_ENCODING_SRGB ||
            (format->bits[0] % 8 && each->format != TREADLE_FORMAT_RGB10A2)) {
            report_error(error, KIND_UNSUPPORTED, &draw->vertex.kernel->info.location,
                         "OpenGL ES cannot read %s from %s", each->semantic, format->name);
            return;
        }
        if (gpu_format_is_integer(each->format))
            gl->api.VertexAttribIFormat(i, count, type, 0);
        else
            gl->api.VertexAttribFormat(i, count, type, format->encoding != TREADLE_ENCODING_FLOAT, 0);
        gl->api.BindVertexBuffer(i, name_for_reading(gl, each->buffer), (GLintptr)each->offset_bytes,
                                 (GLsizei)each->stride);
        gl->api.VertexBindingDivisor(i, each->per_instance);
        gl->api.EnableVertexAttribArray(i);
    }
}

/* A value that is not interpolated comes from a primitive's first vertex in Direct3D, and from its last in OpenGL ES.
 * So each primitive is listed with its first vertex last, and its winding kept. */
static void draw_rotated(gles_state *gl, const device_draw *draw, const uint32_t counts[2], treadle_error *error)
{
    treadle_topology topology = draw->desc->topology;
    uint32_t corners = topologies[topology].corners, step = topologies[topology].step;
    if (counts[0] < corners)
        return;
    size_t primitive_count = (counts[0] - corners) / step + 1, index_count = primitive_count * corners;
    uint32_t *indices = index_count <= INT32_MAX / sizeof *indices ? malloc(index_count * sizeof *indices) : NULL;
    if (!indices) {
        report_out_of_memory(error);
        return;
    }
    for (uint32_t i = 0; i < primitive_count; i++) {
        bool is_reversed = topology == TREADLE_TOPOLOGY_TRIANGLE_STRIP && i % 2;
        for (uint32_t corner = 0; corner < corners; corner++) {
            uint32_t place = i * step + (is_reversed ? 2 - corner : (corner + 1) % corners);
            indices[(size_t)i * corners + corner] = draw->indices ? draw->index_values[place] : place;
        }
    }
    if (!gl->indices)
        gl->api.GenBuffers(1, &gl->indices);
    gl->api.BindBuffer(GL_ELEMENT_ARRAY_BUFFER, gl->indices);
    gl->api.BufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)(index_count * sizeof *indices), indices, GL_STREAM_DRAW);
    free(indices);
    gl->api.DrawElementsInstanced(topologies[topology].as_list, (GLsizei)index_count, GL_UNSIGNED_INT, NULL,
                                  (GLsizei)counts[1]);
}

static void submit(gles_state *gl, const device_draw *draw, const gles_program *linked, treadle_error *error)
{
    const treadle_draw_desc *desc = draw->desc;
    uint32_t counts[2] = {desc->vertex_count, desc->instance_count};
    if (linked->has_flat_inputs && desc->topology != TREADLE_TOPOLOGY_POINTS) {
        if (desc->arguments)
            gles_buffer_read(desc->arguments, desc->arguments_offset_bytes, counts, sizeof counts, error);
        if (!failed(error))
            draw_rotated(gl, draw, counts, error);
    } else if (draw->indices) {
        gl->api.BindBuffer(GL_ELEMENT_ARRAY_BUFFER, name_for_reading(gl, draw->indices));
        gl->api.DrawElementsInstanced(topologies[desc->topology].mode, (GLsizei)counts[0], GL_UNSIGNED_INT, NULL,
                                      (GLsizei)counts[1]);
    } else if (desc->arguments) {
        gpu_copy_draw_counts(&gl->draw_counts, desc, error);
        if (failed(error))
            return;
        gl->api.BindBuffer(GL_DRAW_INDIRECT_BUFFER, ((const gles_resource *)gl->draw_counts->state)->name);
        gl->api.DrawArraysIndirect(topologies[desc->topology].mode, NULL);
    } else {
        gl->api.DrawArraysInstanced(topologies[desc->topology].mode, 0, (GLsizei)counts[0], (GLsizei)counts[1]);
    }
}

void gles_draw(gles_state *gl, const device_draw *draw, const gles_program *linked, treadle_error *error)
{
    GLuint vertex_array; /* one that was kept would keep its buffers' memory too */
    gl->api.GenVertexArrays(1, &vertex_array);
    gl->api.BindVertexArray(vertex_array);
    bind_attributes(gl, draw, error);
    prepare_target(gl, draw->desc, error);
    if (!failed(error))
        submit(gl, draw, linked, error);
    gl->api.DeleteVertexArrays(1, &vertex_array);
    gles_detach(gl);
}

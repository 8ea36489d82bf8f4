/* caller.c: working inside a context that belongs to the caller. Each call saves the state that treadle relies on or
 * changes, gives it the values of a new context, and ends by putting it back. Units are saved as they are first bound.
 */
#include "gles/state.h"

enum { UNIT_LIMIT = 4 * GPU_BINDING_LIMIT };

typedef enum setter { SET_SWITCH, SET_BUFFER, SET_PIXEL_STORE, SET_FRAMEBUFFER, SET_OTHER } setter;

static const struct setting {
    GLenum name;
    setter how;
    GLenum target;
    GLint initial[4];
} settings[] = {
/* clang-format off */
#define SWITCH(name) {GL_##name, SET_SWITCH, GL_##name, {0}}
#define BUFFER(name) {GL_##name##_BUFFER_BINDING, SET_BUFFER, GL_##name##_BUFFER, {0}}
#define STORE(name, value) {GL_##name, SET_PIXEL_STORE, GL_##name, {value}}
#define OTHER(name, ...) {GL_##name, SET_OTHER, 0, {__VA_ARGS__}}
    SWITCH(BLEND), SWITCH(CULL_FACE), SWITCH(DEPTH_TEST), SWITCH(DITHER), SWITCH(POLYGON_OFFSET_FILL),
    SWITCH(RASTERIZER_DISCARD), SWITCH(SCISSOR_TEST),
    BUFFER(ATOMIC_COUNTER), BUFFER(COPY_READ), BUFFER(COPY_WRITE), BUFFER(DISPATCH_INDIRECT), BUFFER(DRAW_INDIRECT),
    BUFFER(PIXEL_PACK), BUFFER(PIXEL_UNPACK), BUFFER(SHADER_STORAGE), BUFFER(UNIFORM),
    STORE(PACK_ALIGNMENT, 1), STORE(PACK_ROW_LENGTH, 0), STORE(PACK_SKIP_PIXELS, 0), STORE(PACK_SKIP_ROWS, 0),
    STORE(UNPACK_ALIGNMENT, 1), STORE(UNPACK_ROW_LENGTH, 0), STORE(UNPACK_SKIP_PIXELS, 0), STORE(UNPACK_SKIP_ROWS, 0),
    STORE(UNPACK_IMAGE_HEIGHT, 0), STORE(UNPACK_SKIP_IMAGES, 0),
    {GL_DRAW_FRAMEBUFFER_BINDING, SET_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER, {0}},
    {GL_READ_FRAMEBUFFER_BINDING, SET_FRAMEBUFFER, GL_READ_FRAMEBUFFER, {0}},
    OTHER(ACTIVE_TEXTURE, GL_TEXTURE0), OTHER(CURRENT_PROGRAM, 0), OTHER(RENDERBUFFER_BINDING, 0),
    OTHER(VERTEX_ARRAY_BINDING, 0), OTHER(VIEWPORT, 0), OTHER(COLOR_WRITEMASK, 1, 1, 1, 1), OTHER(DEPTH_WRITEMASK, 1),
    OTHER(DEPTH_FUNC, GL_LESS), OTHER(FRONT_FACE, GL_CCW),
    /* clang-format on */
};

static const GLenum blend_parameters[] = {GL_BLEND_SRC_RGB,   GL_BLEND_DST_RGB,      GL_BLEND_SRC_ALPHA,
                                          GL_BLEND_DST_ALPHA, GL_BLEND_EQUATION_RGB, GL_BLEND_EQUATION_ALPHA};

static const struct {
    GLenum target, binding, start, size;
} ranges[] = {
#define RANGE(name) GL_##name##_BUFFER, GL_##name##_BUFFER_BINDING, GL_##name##_BUFFER_START, GL_##name##_BUFFER_SIZE
    [UNIT_UNIFORM_BUFFER] = {RANGE(UNIFORM)},
    [UNIT_STORAGE_BUFFER] = {RANGE(SHADER_STORAGE)},
    [UNIT_ATOMIC_COUNTER] = {RANGE(ATOMIC_COUNTER)},
};

typedef struct saved_unit {
    gles_unit_kind kind;
    GLuint unit;
    GLenum target;
    GLint64 values[6];
} saved_unit;

typedef struct caller_state {
    GLint values[COUNT_OF(settings)][4], blend[COUNT_OF(blend_parameters)];
    GLfloat depth_range[2], line_width;
    saved_unit units[UNIT_LIMIT];
    uint32_t unit_count;
} caller_state;

static void set_other(const gles_api *api, GLenum name, const GLint *values)
{
    GLuint first = (GLuint)values[0];
    switch (name) {
    case GL_ACTIVE_TEXTURE: api->ActiveTexture(first); break;
    case GL_CURRENT_PROGRAM: api->UseProgram(first); break;
    case GL_RENDERBUFFER_BINDING: api->BindRenderbuffer(GL_RENDERBUFFER, first); break;
    case GL_VERTEX_ARRAY_BINDING: api->BindVertexArray(first); break;
    case GL_VIEWPORT: api->Viewport(values[0], values[1], values[2], values[3]); break;
    case GL_COLOR_WRITEMASK: api->ColorMask(first != 0, values[1] != 0, values[2] != 0, values[3] != 0); break;
    case GL_DEPTH_WRITEMASK: api->DepthMask(first != 0); break;
    case GL_DEPTH_FUNC: api->DepthFunc(first); break;
    default: api->FrontFace(first); break;
    }
}

static void set(const gles_api *api, const struct setting *setting, const GLint *values)
{
    switch (setting->how) {
    case SET_SWITCH: (values[0] ? api->Enable : api->Disable)(setting->target); break;
    case SET_BUFFER: api->BindBuffer(setting->target, (GLuint)values[0]); break;
    case SET_PIXEL_STORE: api->PixelStorei(setting->target, values[0]); break;
    case SET_FRAMEBUFFER: api->BindFramebuffer(setting->target, (GLuint)values[0]); break;
    case SET_OTHER: set_other(api, setting->name, values); break;
    }
}

void gles_reset_state(gles_state *gl)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        set(&gl->api, &settings[i], settings[i].initial);
    gl->api.BlendEquationSeparate(GL_FUNC_ADD, GL_FUNC_ADD);
    gl->api.DepthRangef(0, 1);
    gl->api.LineWidth(1);
}

void gles_save_state(gles_state *gl, treadle_error *error)
{
    caller_state *caller = gl->caller = gl->caller ? gl->caller : ARENA_NEW(&gl->memory, caller_state);
    if (!caller) {
        report_out_of_memory(error);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        gl->api.GetIntegerv(settings[i].name, caller->values[i]);
    for (size_t i = 0; i < COUNT_OF(blend_parameters); i++)
        caller->blend[i] = gles_integer(gl, blend_parameters[i]);
    gl->api.GetFloatv(GL_DEPTH_RANGE, caller->depth_range);
    gl->api.GetFloatv(GL_LINE_WIDTH, &caller->line_width);
    caller->unit_count = 0;
    gles_reset_state(gl);
}

static void restore_unit(const gles_api *api, const saved_unit *saved)
{
    const GLint64 *values = saved->values;
    GLuint name = (GLuint)values[0];
    if (saved->kind == UNIT_TEXTURE) {
        api->ActiveTexture(GL_TEXTURE0 + saved->unit);
        api->BindTexture(saved->target, name);
        api->BindSampler(saved->unit, (GLuint)values[1]);
    } else if (saved->kind == UNIT_IMAGE) {
        /* An empty unit may report a format that OpenGL ES does not accept. */
        api->BindImageTexture(saved->unit, name, (GLint)values[1], values[2] != 0, (GLint)values[3], (GLenum)values[4],
                              name ? (GLenum)values[5] : GL_R32UI);
    } else if (name && values[2]) {
        api->BindBufferRange(saved->target, saved->unit, name, (GLintptr)values[1], (GLsizeiptr)values[2]);
    } else {
        api->BindBufferBase(saved->target, saved->unit, name);
    }
}

void gles_restore_state(gles_state *gl)
{
    caller_state *caller = gl->caller;
    if (!caller)
        return;
    while (caller->unit_count)
        restore_unit(&gl->api, &caller->units[--caller->unit_count]);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        set(&gl->api, &settings[i], caller->values[i]);
    const GLint *blend = caller->blend;
    gl->api.BlendFuncSeparate((GLenum)blend[0], (GLenum)blend[1], (GLenum)blend[2], (GLenum)blend[3]);
    gl->api.BlendEquationSeparate((GLenum)blend[4], (GLenum)blend[5]);
    gl->api.DepthRangef(caller->depth_range[0], caller->depth_range[1]);
    gl->api.LineWidth(caller->line_width);
}

/* Where to keep what a unit holds, or NULL if there is no need. */
static GLint64 *place_to_save(const gles_state *gl, gles_unit_kind kind, GLuint unit, GLenum target)
{
    caller_state *caller = gl->caller;
    if (!caller || caller->unit_count == UNIT_LIMIT)
        return NULL;
    for (const saved_unit *saved = caller->units; saved < caller->units + caller->unit_count; saved++)
        if (saved->kind == kind && saved->unit == unit && saved->target == target)
            return NULL;
    caller->units[caller->unit_count] = (saved_unit){kind, unit, target, {0}};
    return caller->units[caller->unit_count++].values;
}

void gles_bind_range(gles_state *gl, gles_unit_kind kind, GLuint unit, GLuint buffer, size_t offset_bytes,
                     size_t size_bytes)
{
    GLint64 *saved = place_to_save(gl, kind, unit, ranges[kind].target);
    if (saved) {
        gl->api.GetInteger64i_v(ranges[kind].binding, unit, &saved[0]);
        gl->api.GetInteger64i_v(ranges[kind].start, unit, &saved[1]);
        gl->api.GetInteger64i_v(ranges[kind].size, unit, &saved[2]);
    }
    gl->api.BindBufferRange(ranges[kind].target, unit, buffer, (GLintptr)offset_bytes, (GLsizeiptr)size_bytes);
}

static GLenum binding_of(GLenum target)
{
    switch (target) {
    case GL_TEXTURE_2D: return GL_TEXTURE_BINDING_2D;
    case GL_TEXTURE_3D: return GL_TEXTURE_BINDING_3D;
    case GL_TEXTURE_2D_ARRAY: return GL_TEXTURE_BINDING_2D_ARRAY;
    case GL_TEXTURE_CUBE_MAP: return GL_TEXTURE_BINDING_CUBE_MAP;
    case GL_TEXTURE_CUBE_MAP_ARRAY: return GL_TEXTURE_BINDING_CUBE_MAP_ARRAY;
    default: return GL_TEXTURE_BINDING_BUFFER;
    }
}

void gles_bind_texture(gles_state *gl, GLuint unit, GLenum target, GLuint texture, GLuint sampler)
{
    gl->api.ActiveTexture(GL_TEXTURE0 + unit);
    GLint64 *saved = place_to_save(gl, UNIT_TEXTURE, unit, target);
    if (saved) {
        saved[0] = gles_integer(gl, binding_of(target));
        saved[1] = gles_integer(gl, GL_SAMPLER_BINDING);
    }
    gl->api.BindTexture(target, texture);
    gl->api.BindSampler(unit, sampler);
}

void gles_bind_image(gles_state *gl, GLuint unit, GLuint texture, uint32_t mip, GLenum format)
{
    static const GLenum names[] = {GL_IMAGE_BINDING_NAME,  GL_IMAGE_BINDING_LEVEL,  GL_IMAGE_BINDING_LAYERED,
                                   GL_IMAGE_BINDING_LAYER, GL_IMAGE_BINDING_ACCESS, GL_IMAGE_BINDING_FORMAT};
    GLint64 *saved = place_to_save(gl, UNIT_IMAGE, unit, 0);
    for (size_t i = 0; saved && i < COUNT_OF(names); i++)
        gl->api.GetInteger64i_v(names[i], unit, &saved[i]);
    gl->api.BindImageTexture(unit, texture, (GLint)mip, GL_TRUE, 0, GL_READ_WRITE, format);
}

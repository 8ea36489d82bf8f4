/* state.h: what the files of the OpenGL ES back end share. */
#ifndef TREADLE_GLES_STATE_H
#define TREADLE_GLES_STATE_H

#include "gles/api.h"
#include "gles/translate.h"

enum { GLES_STAGING_BYTES = 4 << 20 };

/* The last shaders that read and wrote a resource, counting dispatches and draws from 1. */
typedef struct gles_history {
    uint64_t read_at, written_at;
} gles_history;

/* Who is about to use a resource, as far as barriers go. */
typedef enum gles_user { USER_SHADER, USER_TRANSFER, USER_COUNT } gles_user;

/* A texture that looks at part of another, or at a buffer. */
typedef struct gles_view {
    struct gles_view *next;
    size_t first, count; /* mips or bytes */
    GLenum form;         /* a texture's target, or a buffer's format */
    GLuint name;
} gles_view;

typedef struct gles_resource {
    GLuint name;
    gles_history history;
    gles_view *views;
    void *mapped;
    GLuint depth; /* a target's renderbuffer */
} gles_resource;

typedef struct gles_format {
    GLenum internal, channels, type;
} gles_format;

/* A plain uniform of a GLSL shader, and where its value lies in the block that treadle keeps them in. */
typedef struct gles_uniform {
    GLint location;
    uint32_t slot, type_index, element_count;
    uint32_t offset_bytes, array_stride_bytes, matrix_stride_bytes;
} gles_uniform;

/* What a program keeps for each slot. */
typedef struct gles_slot {
    GLuint constants; /* a buffer, and then what was last put in it */
    void *contents;
    GLint size_location;
} gles_slot;

typedef struct gles_program {
    arena memory;
    GLuint name;
    const gles_unit *units;
    uint32_t unit_count;
    const gles_uniform *uniforms;
    uint32_t uniform_count;
    void *uniform_values; /* twice the block: room for any one of them, then for a copy of a bound buffer */
    bool has_flat_inputs;
    uint32_t slot_count;
    gles_slot slots[];
} gles_program;

enum { GLES_SAMPLER_TYPES = 3, GLES_SHAPES = 5, GLES_UNIFORM_TYPE_COUNT = 25 };

typedef struct gles_state {
    treadle_device *owner;
    egl_api egl;
    gles_api api;
    EGLDisplay display;
    EGLContext context;
    bool is_borrowed;
    pool *thread; /* that has the context, unless it is borrowed */
    bool is_serving;
    pool *copiers;
    struct caller_state *caller;
    struct launch *launch; /* another thread, while it has the context */
    uint32_t depth;        /* of gles_enter */
    bool is_lost, is_overdue, is_software;
    uint32_t version; /* 310 or 320 */
    const char *extensions;
    bool has_border, has_mirror_once, has_cube_arrays, has_norm16, has_float_blend;
    gpu_traits traits;

    uint64_t shader_count, barrier_at[USER_COUNT];
    GLuint timestamps[2];
    GLint timestamp_bits;
    enum { TIMER_OFF, TIMER_ARMED, TIMER_RUNNING } timer;
    uint64_t timer_start_ns;

    gles_resource uploads;
    size_t upload_count;
    GLuint staging, framebuffer, indices;
    GLuint readers[GLES_SHAPES][GLES_SAMPLER_TYPES];
    struct known_sampler *samplers;
    treadle_buffer *draw_counts;
    void (*set_uniform[GLES_UNIFORM_TYPE_COUNT])(void);
    arena memory;
} gles_state;

/* context.c. OpenGL calls go between gles_enter and gles_leave, which nest. `action` completes "failed to ...". */
void gles_context_open(gles_state *gl, treadle_error *error);
void gles_context_close(gles_state *gl);
bool gles_enter(gles_state *gl, treadle_error *error);
void gles_leave(gles_state *gl, const char *action, treadle_error *error);
void gles_check(gles_state *gl, const char *action, treadle_error *error);
/* For destructors, which report nothing. */
bool gles_enter_quietly(gles_state *gl);
void gles_leave_quietly(gles_state *gl);
bool gles_list_has(const char *list, const char *name);

/* caller.c: on a borrowed context, these keep the caller's state. Units must be bound through the last three. */
void gles_reset_state(gles_state *gl); /* to what the other files take for granted */
void gles_save_state(gles_state *gl, treadle_error *error);
void gles_restore_state(gles_state *gl);
void gles_bind_range(gles_state *gl, gles_unit_kind kind, GLuint unit, GLuint buffer, size_t offset_bytes,
                     size_t size_bytes);
void gles_bind_texture(gles_state *gl, GLuint unit, GLenum target, GLuint texture, GLuint sampler);
void gles_bind_image(gles_state *gl, GLuint unit, GLuint texture, uint32_t mip, GLenum format);

/* device.c */
void gles_open(treadle_device *device, treadle_error *error);
void gles_close(treadle_device *device);
void gles_prepare(treadle_device *device, const device_stage *stage, treadle_error *error);
GLint gles_integer(const gles_state *gl, GLenum name);

/* sync.c */
void gles_before_use(gles_state *gl, const gles_history *history, gles_user user, bool writes);
/* `start_ns` is when the work began, for the timeout. `kernel` may be NULL. */
void gles_wait(gles_state *gl, uint64_t start_ns, const program_kernel *kernel, treadle_error *error);
void gles_mark_time(gles_state *gl, bool is_end);
void gles_timer_start(treadle_device *device, treadle_error *error);
double gles_timer_stop(treadle_device *device, treadle_error *error);

/* launch.c */
void gles_launch(gles_state *gl, const device_dispatch *dispatch, treadle_error *error);
void gles_await_launch(gles_state *gl, const program_kernel *kernel, treadle_error *error);

/* buffers.c. Call these, and those for textures, after gles_enter. */
void gles_buffer_create(treadle_buffer *buffer, treadle_error *error);
void gles_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                       treadle_error *error);
void gles_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes, treadle_error *error);
void gles_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                      size_t size_bytes);
void gles_buffer_await(treadle_buffer *buffer, treadle_error *error);
/* Leaves the staging buffer bound to GL_COPY_WRITE_BUFFER. */
GLuint gles_staging(gles_state *gl);
/* Waits, then maps its start until it is unmapped from that target. NULL on failure. */
const void *gles_map_staging(gles_state *gl, size_t size_bytes, treadle_error *error);

/* textures.c */
gles_format gles_format_of(treadle_format format);
GLenum gles_target(treadle_dimension dimension);
/* A level's width, height and number of slices, as OpenGL holds it. */
void gles_level_size(const treadle_texture *texture, uint32_t mip, GLsizei size[3]);
void gles_texture_create(treadle_texture *texture, treadle_error *error);
void gles_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error);
void gles_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error);
/* Makes the texture `name` hold what these levels of `from` do. `to` describes it. */
void gles_copy_levels(GLuint name, const treadle_texture *to, treadle_texture *from, uint32_t first_mip,
                      treadle_error *error);
/* For the texture that is bound, and new. */
void gles_set_parameters(gles_state *gl, GLenum target, treadle_format format);
void gles_allocate_levels(gles_state *gl, GLuint name, const treadle_texture *texture);
/* Makes one slice the colour of the device's framebuffer, which it binds. False where it cannot be drawn into. */
bool gles_attach(gles_state *gl, const treadle_texture *texture, uint32_t mip, GLint slice, GLuint depth);
/* A texture that stays attached keeps its memory when it is deleted. */
void gles_detach(gles_state *gl);

/* readback.c */
void gles_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error);

/* views.c: the texture to bind for a slot, and a sampler for a format. */
GLuint gles_slot_texture(gles_state *gl, const gpu_slot *slot, treadle_error *error);
/* A NULL `slot` gives the one for loads. */
GLuint gles_sampler(gles_state *gl, const gpu_slot *slot, treadle_format format, treadle_error *error);
/* Also frees it. Without a context, only the host's side is freed. */
void gles_resource_close(gles_state *gl, gles_resource *resource, bool is_texture);
void gles_samplers_close(gles_state *gl);

/* program.c. The first returns 0 on failure; a NULL `kernel` is one of treadle's own. */
GLuint gles_link(gles_state *gl, const char *const *sources, uint32_t count, const program_kernel *kernel,
                 treadle_error *error);
void gles_compile(const gpu_work *work, arena *memory, void **result, treadle_error *error);
void gles_release(treadle_device *device, void *compiled);

/* as_written.c. The first finds where the driver expects each resource of a GLSL ES shader. It returns why the program
 * cannot take treadle's resources, or NULL. */
const char *gles_inspect(gles_state *gl, const gpu_work *work, gles_program *linked, gles_units *units, arena *memory,
                         treadle_error *error);
void gles_find_uniform_functions(gles_state *gl);
void gles_set_uniforms(gles_state *gl, const gpu_work *work, const gles_program *linked, treadle_error *error);

/* dispatch.c and draw.c. The first takes either a dispatch or a draw. */
void gles_run(treadle_device *device, const device_dispatch *dispatch, const device_draw *draw, treadle_error *error);
void gles_draw(gles_state *gl, const device_draw *draw, const gles_program *linked, treadle_error *error);

#endif

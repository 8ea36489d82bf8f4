/* device.c: opening and closing an OpenGL ES device, and what its driver offers. */
#include "gles/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "gpu/formats.h"

GLint gles_integer(const gles_state *gl, GLenum name)
{
    GLint value = 0;
    gl->api.GetIntegerv(name, &value);
    return value;
}

static const char *driver_string(gles_state *gl, GLenum name)
{
    const char *value = (const char *)gl->api.GetString(name);
    return arena_string(&gl->memory, value ? value : "");
}

static void read_strings(void *context)
{
    gles_state *gl = context;
    gl->owner->info.version = driver_string(gl, GL_VERSION);
    gl->owner->info.description = driver_string(gl, GL_RENDERER);
    gl->extensions = driver_string(gl, GL_EXTENSIONS);
}

static void check_version(gles_state *gl, treadle_error *error)
{
    static const char prefix[] = "OpenGL ES ";
    const treadle_device_info *info = &gl->owner->info;
    long major = 0, minor = 0;
    if (text_starts_with(info->version, prefix)) {
        char *rest;
        major = strtol(info->version + strlen(prefix), &rest, 10);
        minor = strtol(rest + (*rest == '.'), NULL, 10);
    }
    if (major > 3 || (major == 3 && minor >= 1))
        gl->version = major == 3 && minor == 1 ? 310 : 320;
    else
        report_error(error, KIND_DEVICE, NULL, "%s offers '%s', and compute shaders need OpenGL ES 3.1",
                     info->description, info->version);
}

/* What a feature's functions end in, or NULL where the driver lacks it. */
static const char *suffix_of(const gles_state *gl, const char *feature, bool is_in_320)
{
    static const char *const vendors[] = {"EXT", "OES"};
    if (is_in_320 && gl->version >= 320)
        return "";
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        char name[64];
        snprintf(name, sizeof name, "GL_%s_%s", vendors[i], feature);
        if (gles_list_has(gl->extensions, name))
            return vendors[i];
    }
    return NULL;
}

static void (*find_function(const gles_state *gl, const char *function, const char *suffix))(void)
{
    char name[64];
    snprintf(name, sizeof name, "gl%s%s", function, suffix ? suffix : "");
    return suffix ? gl->egl.GetProcAddress(name) : NULL;
}

static void find_features(gles_state *gl)
{
    /* A software device works while it is being called, so its own timer misses the work. */
    gl->is_software =
        strstr(gl->owner->info.description, "llvmpipe") || strstr(gl->owner->info.description, "SwiftShader");
    const char *timer = gl->is_software ? NULL : suffix_of(gl, "disjoint_timer_query", false);

#define FIND(name, type, suffix) gl->api.name = (PFNGL##type##PROC)find_function(gl, #name, suffix)
    FIND(QueryCounter, QUERYCOUNTEREXT, timer);
    FIND(GetQueryObjectui64v, GETQUERYOBJECTUI64VEXT, timer);
    FIND(BufferStorage, BUFFERSTORAGEEXT, suffix_of(gl, "buffer_storage", false));
    FIND(CopyImageSubData, COPYIMAGESUBDATA, suffix_of(gl, "copy_image", true));
    FIND(TexBufferRange, TEXBUFFERRANGE, suffix_of(gl, "texture_buffer", true));
    FIND(TextureView, TEXTUREVIEWEXT, suffix_of(gl, "texture_view", false));
    gl->has_border = suffix_of(gl, "texture_border_clamp", true) != NULL;
    gl->has_cube_arrays = suffix_of(gl, "texture_cube_map_array", true) != NULL;
    gl->has_mirror_once = suffix_of(gl, "texture_mirror_clamp_to_edge", false) != NULL;
    gl->has_norm16 = suffix_of(gl, "texture_norm16", false) != NULL;
    gl->has_float_blend = suffix_of(gl, "float_blend", false) != NULL;
    gles_find_uniform_functions(gl);
}

static void read_limits(gles_state *gl)
{
    treadle_limits *limits = &gl->owner->info.limits;
    for (GLuint axis = 0; axis < 3; axis++) {
        GLint size = 0, count = 0;
        gl->api.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &size);
        gl->api.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &count);
        limits->group_size[axis] = (uint32_t)size;
        limits->group_count[axis] = (uint32_t)count;
    }
    GLint64 buffer_bytes = 0;
    gl->api.GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &buffer_bytes);
    limits->buffer_bytes = (uint64_t)buffer_bytes;
    limits->group_thread_count = (uint32_t)gles_integer(gl, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
    limits->shared_bytes = (uint32_t)gles_integer(gl, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
    limits->texture_size = (uint32_t)gles_integer(gl, GL_MAX_TEXTURE_SIZE);
}

static void describe(gles_state *gl)
{
    gl->owner->info.can_draw = true;
    gl->owner->guards = (program_guards){
        .arithmetic = true, .portable = true, .buffer_bounds = true, .image_bounds = true, .standard_layout = true};
    gl->traits = (gpu_traits){.lacks_lod_bias = true, .compile = gles_compile, .release = gles_release};
    size_t *alignment = gl->traits.alignment_bytes;
    alignment[SLOT_UNIFORM_BUFFER] = alignment[SLOT_PUSH_CONSTANTS] =
        (size_t)gles_integer(gl, GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT);
    alignment[SLOT_STORAGE_BUFFER] = (size_t)gles_integer(gl, GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT);
    if (gl->api.TexBufferRange)
        alignment[SLOT_UNIFORM_TEXELS] = alignment[SLOT_STORAGE_TEXELS] =
            (size_t)gles_integer(gl, GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT);
    bool filters_floats = suffix_of(gl, "texture_float_linear", false) != NULL;
    for (size_t format = 1; format < COUNT_OF(gl->traits.can_filter); format++)
        gl->traits.can_filter[format] = !gpu_format_is_integer((treadle_format)format) &&
                                        (filters_floats || gles_format_of((treadle_format)format).type != GL_FLOAT);
}

void gles_open(treadle_device *device, treadle_error *error)
{
    gles_state *gl = device->state;
    /* A software driver's threads take this from the one that starts them, and Direct3D flushes denormals. */
    uint64_t float_mode = float_mode_enter(true);
    gles_context_open(gl, error);
    float_mode_restore(float_mode);
    if (!gles_enter(gl, error))
        return;
    if (arena_attempt(&gl->memory, read_strings, gl, error))
        check_version(gl, error);
    if (!failed(error)) {
        find_features(gl);
        read_limits(gl);
        describe(gl);
        if (!gl->is_borrowed)
            gles_reset_state(gl);
    }
    gles_leave(gl, "describe itself", error);
    gpu_loop_watch_open(device, &gl->traits, error);
}

void gles_close(treadle_device *device)
{
    gles_state *gl = device->state;
    pool_destroy(gl->copiers);
    gpu_scratch_destroy(gl->draw_counts);
    gpu_scratch_destroy(gl->traits.loop_report);
    gl->timer = TIMER_OFF;
    if (gl->version && gles_enter_quietly(gl)) {
        gles_samplers_close(gl);
        for (int i = 0; i < GLES_SHAPES * GLES_SAMPLER_TYPES; i++)
            gl->api.DeleteProgram(gl->readers[i / GLES_SAMPLER_TYPES][i % GLES_SAMPLER_TYPES]);
        gl->api.DeleteBuffers(3, (const GLuint[]){gl->staging, gl->uploads.name, gl->indices});
        gl->api.DeleteFramebuffers(1, &gl->framebuffer);
        gl->api.DeleteQueries(COUNT_OF(gl->timestamps), gl->timestamps);
        gles_leave_quietly(gl);
    }
    gles_context_close(gl);
    arena_release(&gl->memory);
}

void gles_prepare(treadle_device *device, const device_stage *stage, treadle_error *error)
{
    gles_state *gl = device->state;
    gpu_work work;
    gpu_work_for_kernel(&work, device, stage, error);
    gpu_pipeline(&work, &gl->traits, error);
}

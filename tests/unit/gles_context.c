/* "gles:current": treadle inside a context that a program made for itself, as an Android app does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "gles/state.h"

#define assert_ok(error) assert_string_equal(treadle_error_message(error), "")

/* The program's own context and functions. */
static gles_state app;

static void start_app(void)
{
    treadle_error error = {0};
    if (!app.context)
        gles_context_open(&app, &error);
    treadle_error_clear(&error);
    if (!app.context)
        skip();
    assert_true(app.egl.MakeCurrent(app.display, EGL_NO_SURFACE, EGL_NO_SURFACE, app.context));
}

static int stop_app(void **state)
{
    (void)state;
    if (app.context)
        app.egl.MakeCurrent(app.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    gles_context_close(&app);
    return 0;
}

/* Goes through buffers, a sampled texture, an image and a read-back. */
static void compute(treadle_device *device)
{
    static const char source[] =
        "#version 310 es\n"
        "layout(local_size_x = 3, local_size_y = 2) in;\n"
        "layout(std430, binding = 0) readonly buffer Terms { uint terms[]; };\n"
        "uniform highp usampler2D source;\n"
        "layout(rgba8ui, binding = 0) writeonly uniform highp uimage2D sums;\n"
        "void main() {\n"
        "    ivec2 at = ivec2(gl_LocalInvocationID);\n"
        "    imageStore(sums, at, uvec4(texelFetch(source, at, 0).x + terms[at.y], 0, 0, 0));\n"
        "}\n";
    treadle_error error = {0};
    treadle_shader *shader =
        treadle_shader_create(device, &(treadle_shader_desc){.path = "sum.comp", .source = source}, &error);
    treadle_buffer *terms =
        treadle_buffer_create(device, &(treadle_buffer_desc){.count = 2, .data = (uint32_t[]){10, 20}}, &error);
    treadle_texture *texels = treadle_texture_create(
        device, &(treadle_texture_desc){3, 2, .format = TREADLE_FORMAT_R8UI, .data = (uint8_t[]){1, 2, 3, 4, 5, 6}},
        &error);
    treadle_texture *sums =
        treadle_texture_create(device, &(treadle_texture_desc){3, 2, .format = TREADLE_FORMAT_RGBA8UI}, &error);
    treadle_bind_buffer(shader, "Terms", terms, &error);
    treadle_bind_texture(shader, "source", texels, &error);
    treadle_bind_texture(shader, "sums", sums, &error);
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    uint32_t got[6];
    treadle_texture_read(sums, 0, got, sizeof got, &error);
    assert_ok(&error);
    assert_memory_equal(got, ((uint32_t[]){11, 12, 13, 24, 25, 26}), sizeof got);
}

static void the_callers_state_is_ignored_and_kept(void **state)
{
    (void)state;
    start_app();
    const gles_api *gl = &app.api;
    GLuint buffer, texture;
    gl->GenBuffers(1, &buffer);
    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    gl->BufferData(GL_PIXEL_UNPACK_BUFFER, 1024, NULL, GL_STATIC_DRAW);
    gl->BindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer, 256, 64);
    gl->GenTextures(1, &texture);
    gl->BindTexture(GL_TEXTURE_2D, texture);
    gl->TexStorage2D(GL_TEXTURE_2D, 1, GL_R32F, 1, 1);
    gl->BindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_ONLY, GL_R32F);
    gl->PixelStorei(GL_UNPACK_ROW_LENGTH, 9);
    gl->PixelStorei(GL_PACK_SKIP_ROWS, 1);
    gl->Enable(GL_SCISSOR_TEST);
    gl->ActiveTexture(GL_TEXTURE5);

    treadle_error error = {0};
    treadle_device *device = treadle_device_open("gles:current", &error);
    assert_ok(&error);
    compute(device);
    treadle_device_destroy(device);

    const GLint64 kept[][2] = {
        {GL_PIXEL_UNPACK_BUFFER_BINDING, buffer},
        {GL_SHADER_STORAGE_BUFFER_BINDING, buffer},
        {GL_UNPACK_ROW_LENGTH, 9},
        {GL_PACK_SKIP_ROWS, 1},
        {GL_UNPACK_ALIGNMENT, 4},
        {GL_SCISSOR_TEST, 1},
        {GL_ACTIVE_TEXTURE, GL_TEXTURE5},
        {GL_CURRENT_PROGRAM, 0},
        {GL_FRAMEBUFFER_BINDING, 0},
    };
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_int_equal(gles_integer(&app, (GLenum)kept[i][0]), kept[i][1]);
    const GLint64 kept_in_unit[][2] = {
        {GL_SHADER_STORAGE_BUFFER_BINDING, buffer}, {GL_SHADER_STORAGE_BUFFER_START, 256},
        {GL_SHADER_STORAGE_BUFFER_SIZE, 64},        {GL_IMAGE_BINDING_NAME, texture},
        {GL_IMAGE_BINDING_ACCESS, GL_READ_ONLY},
    };
    for (size_t i = 0; i < COUNT_OF(kept_in_unit); i++) {
        GLint64 value = -1;
        gl->GetInteger64i_v((GLenum)kept_in_unit[i][0], 0, &value);
        assert_int_equal(value, kept_in_unit[i][1]);
    }
    gl->ActiveTexture(GL_TEXTURE0);
    assert_int_equal(gles_integer(&app, GL_TEXTURE_BINDING_2D), texture);
    assert_int_equal(gles_integer(&app, GL_SAMPLER_BINDING), 0);
    assert_int_equal(gl->GetError(), GL_NO_ERROR);
}

static void a_device_with_its_own_context_leaves_the_callers_current(void **state)
{
    (void)state;
    start_app();
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("gles", &error);
    assert_ok(&error);
    compute(device);
    assert_ptr_equal(app.egl.GetCurrentContext(), app.context);
    treadle_device_destroy(device);
    assert_ptr_equal(app.egl.GetCurrentContext(), app.context);
}

static void the_context_must_be_current(void **state)
{
    (void)state;
    start_app();
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("gles:current", &error);
    app.egl.MakeCurrent(app.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    assert_null(treadle_buffer_create(device, &(treadle_buffer_desc){.count = 1}, &error));
    assert_non_null(strstr(treadle_error_message(&error), "is not current on this thread"));
    treadle_error_clear(&error);
    treadle_device_destroy(device);

    assert_null(treadle_device_open("gles:current", &error));
    assert_int_equal(error.status, TREADLE_DEVICE_FAILED);
    assert_non_null(strstr(treadle_error_message(&error), "no current EGL context"));
    treadle_error_clear(&error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_state_is_ignored_and_kept),
        cmocka_unit_test(a_device_with_its_own_context_leaves_the_callers_current),
        cmocka_unit_test(the_context_must_be_current),
    };
    return cmocka_run_group_tests(tests, NULL, stop_app);
}

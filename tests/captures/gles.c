/* gles.c: an OpenGL ES program to capture. Usage: gles CAPTURE SMOOTH_SOURCE PAINT_SOURCE. */
#define EGL_NO_X11
#include <EGL/egl.h>
#include <GLES3/gl31.h>

#include "capturing.h"

static GLuint link_program(const char *source)
{
    GLuint shader = glCreateShader(GL_COMPUTE_SHADER), program = glCreateProgram();
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glLinkProgram(program);
    return program;
}

static void bind_new_buffer(GLenum target, GLuint unit, const void *data, GLsizeiptr size_bytes)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBufferBase(target, unit, buffer);
    glBufferData(target, size_bytes, data, GL_DYNAMIC_DRAW);
}

static void make_textures(void)
{
    GLuint textures[2];
    glGenTextures(2, textures);
    for (int i = 0; i < 2; i++) {
        glActiveTexture(GL_TEXTURE1 + (GLenum)i);
        glBindTexture(GL_TEXTURE_2D, textures[i]);
        glTexStorage2D(GL_TEXTURE_2D, 1 + i, GL_RGBA8, WIDTH, HEIGHT);
    }
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, photo);
    glTexSubImage2D(GL_TEXTURE_2D, 1, 0, 0, WIDTH / 2, 1, GL_RGBA, GL_UNSIGNED_BYTE, &photo[8]);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glBindImageTexture(3, textures[0], 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
}

int main(int argc, char **argv)
{
    static const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
                                    EGL_NONE};
    EGLDisplay display = eglGetDisplay(EGL_DEFAULT_DISPLAY);
    EGLConfig config;
    EGLint config_count = 0;
    if (argc != 4 || !eglInitialize(display, NULL, NULL) ||
        !eglChooseConfig(display, wanted, &config, 1, &config_count) || !config_count)
        return EXIT_FAILURE;
    EGLSurface surface = eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE});
    eglMakeCurrent(display, surface, surface,
                   eglCreateContext(display, config, NULL, (EGLint[]){EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE}));

    float values[VALUE_COUNT];
    for (int i = 0; i < VALUE_COUNT; i++)
        values[i] = (float)i;
    GLuint smooth = link_program(argv[2]), paint = link_program(argv[3]);
    bind_new_buffer(GL_SHADER_STORAGE_BUFFER, 0, values, sizeof values);
    bind_new_buffer(GL_UNIFORM_BUFFER, 1, look, sizeof look);
    bind_new_buffer(GL_ATOMIC_COUNTER_BUFFER, 0, &(uint32_t){5}, sizeof(uint32_t));
    make_textures();

    RENDERDOC_API_1_1_2 *renderdoc = start_capture(argv[1]);
    glUseProgram(smooth);
    glUniformMatrix2x3fv(glGetUniformLocation(smooth, "mixes[1]"), 1, GL_FALSE, (float[]){0, 0, 0.5F, 0, 0, 0});
    for (GLuint round = 0; round < 3; round++) {
        if (round == 2)
            glBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, sizeof(float), &(float){100});
        glUniform1ui(glGetUniformLocation(smooth, "reach"), round + 1);
        glDispatchCompute(2, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    }
    glUseProgram(paint);
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return renderdoc->EndFrameCapture(NULL, NULL) && glGetError() == GL_NO_ERROR ? EXIT_SUCCESS : EXIT_FAILURE;
}

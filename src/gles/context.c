/* context.c: finding EGL and a context with no window, and starting and ending each call on it. */
#include "gles/state.h"

#include <string.h>

#include "base/os.h"

#if defined(_WIN32)
#define LIBRARY_NAME "libEGL.dll"
#elif defined(__APPLE__)
#define LIBRARY_NAME "libEGL.dylib"
#elif defined(__ANDROID__)
#define LIBRARY_NAME "libEGL.so"
#else
#define LIBRARY_NAME "libEGL.so.1"
#endif

#if defined(__linux__)
#define INSTALL_HELP "install libegl1, and your GPU's driver or libegl-mesa0 and libgl1-mesa-dri"
#else
#define INSTALL_HELP "put ANGLE's " LIBRARY_NAME " and its libGLESv2 beside treadle"
#endif

enum { DEVICE_LIMIT = 32, ERROR_FLAG_LIMIT = 8 };

bool gles_list_has(const char *list, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = list; at && (at = strstr(at, name)) != NULL; at += length)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static bool load_egl(egl_api *egl)
{
    void *library = os_library_open(LIBRARY_NAME);
    bool is_whole = library != NULL;
#define X(name, type)                                                                                                  \
    is_whole = is_whole && (egl->name = (PFNEGL##type##PROC)os_library_find(library, "egl" #name)) != NULL;
    EGL_FUNCTIONS(X)
#undef X
    return is_whole;
}

/* A display is never terminated: the whole process shares it. */
static bool try_display(gles_state *gl, EGLDisplay display)
{
    static const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
                                    EGL_NONE};
    EGLConfig config;
    EGLint config_count = 0;
    if (!display || !gl->egl.Initialize(display, NULL, NULL) ||
        !gl->egl.ChooseConfig(display, wanted, &config, 1, &config_count) || !config_count)
        return false;
    const char *extensions = gl->egl.QueryString(display, EGL_EXTENSIONS);
    if (!gles_list_has(extensions, "EGL_KHR_surfaceless_context"))
        return false;

    /* A robust context says when the GPU was reset, and survives a GLSL shader that leaves its buffers; a driver may
     * refuse either. EGL_KHR_context_flush_control would make calls cheaper, but NVIDIA's driver then loses work. */
    EGLint attributes[] = {EGL_CONTEXT_CLIENT_VERSION,
                           3,
                           EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                           EGL_LOSE_CONTEXT_ON_RESET_EXT,
                           EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT,
                           EGL_TRUE,
                           EGL_NONE};
    gl->display = display;
    for (size_t end = COUNT_OF(attributes) - 1; end && !gl->context; end -= 2) {
        attributes[end] = EGL_NONE;
        gl->context = gl->egl.CreateContext(display, config, EGL_NO_CONTEXT, attributes);
    }
    return gl->context != EGL_NO_CONTEXT;
}

/* GPUs first, then Mesa's software device. */
static bool try_devices(gles_state *gl)
{
    if (!gles_list_has(gl->egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS), "EGL_EXT_platform_device"))
        return false;
    PFNEGLQUERYDEVICESEXTPROC list = (PFNEGLQUERYDEVICESEXTPROC)gl->egl.GetProcAddress("eglQueryDevicesEXT");
    PFNEGLQUERYDEVICESTRINGEXTPROC describe =
        (PFNEGLQUERYDEVICESTRINGEXTPROC)gl->egl.GetProcAddress("eglQueryDeviceStringEXT");
    PFNEGLGETPLATFORMDISPLAYEXTPROC display_of =
        (PFNEGLGETPLATFORMDISPLAYEXTPROC)gl->egl.GetProcAddress("eglGetPlatformDisplayEXT");
    EGLDeviceEXT devices[DEVICE_LIMIT];
    EGLint count = 0;
    list(DEVICE_LIMIT, devices, &count);
    for (int wants_software = 0; wants_software < 2; wants_software++)
        for (EGLint i = 0; i < count; i++)
            if (gles_list_has(describe(devices[i], EGL_EXTENSIONS), "EGL_MESA_device_software") == wants_software &&
                try_display(gl, display_of(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL)))
                return true;
    return false;
}

void gles_context_open(gles_state *gl, treadle_error *error)
{
    if (!load_egl(&gl->egl)) {
        diagnostic_help(report_error(error, KIND_DEVICE, NULL, "EGL (" LIBRARY_NAME ") is not installed"),
                        INSTALL_HELP);
        return;
    }
    if (gl->is_borrowed) {
        gl->context = gl->egl.GetCurrentContext();
        if (!gl->context)
            diagnostic_help(report_error(error, KIND_DEVICE, NULL, "this thread has no current EGL context"),
                            "call eglMakeCurrent first, or open 'gles', which makes its own");
    } else if (!try_devices(gl) && !try_display(gl, gl->egl.GetDisplay(EGL_DEFAULT_DISPLAY))) {
        diagnostic_help(report_error(error, KIND_DEVICE, NULL, "no EGL driver offers OpenGL ES 3 without a window"),
                        INSTALL_HELP);
    }
#define X(name, type) gl->api.name = (PFNGL##type##PROC)gl->egl.GetProcAddress("gl" #name);
    GLES_FUNCTIONS(X)
#undef X
}

void gles_context_close(gles_state *gl)
{
    /* Destroying a context waits for its work, so one that is stuck is left to the end of the process. */
    if (!gl->context || gl->is_borrowed || gl->is_overdue)
        return;
    gl->egl.MakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    gl->egl.DestroyContext(gl->display, gl->context);
    gl->egl.ReleaseThread();
}

static void report_loss(gles_state *gl, const char *action, treadle_error *error)
{
    gl->is_lost = true;
    diagnostic_help(report_error(error, KIND_DEVICE, NULL, "OpenGL ES failed to %s: the context was lost", action),
                    "drivers reset a GPU whose kernel faults or runs for seconds; try `treadle check`");
}

static void make_current(gles_state *gl, treadle_error *error)
{
    const egl_api *egl = &gl->egl;
    if (egl->GetCurrentContext() == gl->context ||
        egl->MakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl->context))
        return;
    EGLint cause = egl->GetError();
    if (cause == EGL_CONTEXT_LOST)
        report_loss(gl, "resume", error);
    else
        report_error(error, KIND_DEVICE, NULL, "EGL failed to make its context current (error 0x%X)", (unsigned)cause);
}

bool gles_enter(gles_state *gl, treadle_error *error)
{
    if (gl->is_lost && !failed(error))
        report_error(error, KIND_DEVICE, NULL, "the OpenGL ES context was lost earlier; open a new device");
    if (!failed(error))
        gles_await_launch(gl, NULL, error);
    if (failed(error))
        return false;
    if (gl->depth) {
        gl->depth++;
        return true;
    }
    if (!gl->is_borrowed)
        make_current(gl, error);
    else if (gl->egl.GetCurrentContext() != gl->context)
        report_error(error, KIND_USAGE, NULL,
                     "the context that 'gles:current' was opened on is not current on this thread");
    else if (gl->version)
        gles_save_state(gl, error);
    if (failed(error))
        return false;
    for (int i = 0; gl->is_borrowed && i < ERROR_FLAG_LIMIT && gl->api.GetError() != GL_NO_ERROR; i++)
        continue; /* the caller's errors would pass for ours */
    gl->depth = 1;
    gles_mark_time(gl, false);
    return true;
}

void gles_check(gles_state *gl, const char *action, treadle_error *error)
{
    GLenum cause;
    for (int i = 0; i < ERROR_FLAG_LIMIT && (cause = gl->api.GetError()) != GL_NO_ERROR; i++) {
        if (cause == GL_CONTEXT_LOST && !gl->is_lost)
            report_loss(gl, action, error);
        else if (failed(error))
            continue;
        else if (cause == GL_OUT_OF_MEMORY)
            report_error(error, KIND_MEMORY, NULL, "OpenGL ES failed to %s: out of memory", action);
        else
            report_error(error, KIND_DEVICE, NULL, "OpenGL ES failed to %s (error 0x%X)", action, cause);
    }
}

void gles_leave(gles_state *gl, const char *action, treadle_error *error)
{
    if (!gl->launch)
        gles_check(gl, action, error);
    if (--gl->depth)
        return;
    gles_mark_time(gl, true);
    if (gl->is_borrowed)
        gles_restore_state(gl);
}

bool gles_enter_quietly(gles_state *gl)
{
    treadle_error error = {0};
    bool is_entered = gl->context && !gl->is_overdue && gles_enter(gl, &error);
    treadle_error_clear(&error);
    return is_entered;
}

void gles_leave_quietly(gles_state *gl)
{
    treadle_error error = {0};
    gles_leave(gl, "", &error);
    treadle_error_clear(&error);
}

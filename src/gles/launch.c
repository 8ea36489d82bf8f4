/* launch.c: the call that starts a dispatch. A software driver runs the whole kernel inside it, so under a timeout that
 * call is made by another thread, which takes the context along and can be left behind. */
#include "gles/state.h"

#include <stdlib.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/os_thread.h"

enum { SHORTEST_SLEEP_NS = 20000, LONGEST_SLEEP_NS = 10000000 };

/* It may outlive the device, so it refers to nothing of that. */
typedef struct launch {
    PFNGLDISPATCHCOMPUTEPROC direct;
    PFNGLDISPATCHCOMPUTEINDIRECTPROC indirect;
    PFNEGLMAKECURRENTPROC make_current;
    EGLDisplay display;
    EGLContext context;
    device_dispatch counts;
    os_thread thread;
    atomic_bool is_done;
} launch;

static void call(const launch *job)
{
    const device_dispatch *counts = &job->counts;
    uint64_t float_mode = float_mode_enter(true);
    if (counts->arguments)
        job->indirect((GLintptr)counts->arguments_offset_bytes);
    else
        job->direct(counts->group_count[0], counts->group_count[1], counts->group_count[2]);
    float_mode_restore(float_mode);
}

static void *call_elsewhere(void *context)
{
    launch *job = context;
    job->make_current(job->display, EGL_NO_SURFACE, EGL_NO_SURFACE, job->context);
    call(job);
    job->make_current(job->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    atomic_store(&job->is_done, true);
    return NULL;
}

void gles_await_launch(gles_state *gl, const program_kernel *kernel, treadle_error *error)
{
    for (uint64_t start_ns = os_time_ns(); gl->launch && !atomic_load(&gl->launch->is_done);) {
        gl->is_overdue = gpu_should_stop(gl->owner, start_ns, kernel, error);
        if (gl->is_overdue)
            return;
        uint64_t sleep_ns = SHORTEST_SLEEP_NS + (os_time_ns() - start_ns) / 16;
        os_sleep_ns(MIN(sleep_ns, LONGEST_SLEEP_NS));
    }
    if (gl->launch) {
        os_thread_join(gl->launch->thread);
        free(gl->launch);
        gl->launch = NULL;
        gl->is_overdue = false;
    }
}

void gles_launch(gles_state *gl, const device_dispatch *dispatch, treadle_error *error)
{
    const launch job = {
        gl->api.DispatchCompute, gl->api.DispatchComputeIndirect, gl->egl.MakeCurrent, gl->display, gl->context,
        .counts = *dispatch};
    if (!gl->is_software || gl->is_borrowed || gl->owner->desc.timeout_seconds <= 0) {
        call(&job);
        return;
    }
    gl->egl.MakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if ((gl->launch = malloc(sizeof job)) != NULL)
        *gl->launch = job;
    if (!gl->launch || !os_thread_start(&gl->launch->thread, call_elsewhere, gl->launch)) {
        free(gl->launch);
        gl->launch = NULL;
        report_out_of_memory(error);
    }
    gles_await_launch(gl, dispatch->stage.kernel, error);
    if (!gl->launch)
        gl->egl.MakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl->context);
}

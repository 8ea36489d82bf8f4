/* sync.c: barriers, waits and the timer. OpenGL orders everything by itself except what shaders do to memory, so a
 * barrier is placed only before a use of what a shader wrote, or before a write to what one read. */
#include "gles/state.h"

#include "base/os.h"

enum { SLEEP_NS = 10000000 };

void gles_before_use(gles_state *gl, const gles_history *history, gles_user user, bool writes)
{
    static const GLbitfield bits[USER_COUNT] = {
        [USER_SHADER] = GL_SHADER_STORAGE_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL_UNIFORM_BARRIER_BIT |
                        GL_TEXTURE_FETCH_BARRIER_BIT | GL_ATOMIC_COUNTER_BARRIER_BIT | GL_COMMAND_BARRIER_BIT,
        [USER_TRANSFER] = GL_ALL_BARRIER_BITS,
    };
    if (MAX(history->written_at, writes ? history->read_at : 0) <= gl->barrier_at[user])
        return;
    gl->api.MemoryBarrier(bits[user]);
    gl->barrier_at[user] = gl->barrier_at[USER_SHADER] = gl->shader_count;
}

void gles_wait(gles_state *gl, uint64_t start_ns, const program_kernel *kernel, treadle_error *error)
{
    if (failed(error))
        return;
    GLsync fence = gl->api.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    GLenum result;
    do {
        result = gl->api.ClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, SLEEP_NS);
        gl->is_overdue = result == GL_TIMEOUT_EXPIRED;
        /* A software device has done the work by now, however long that took. */
    } while ((gl->is_overdue || (kernel && gl->is_software)) && !gpu_should_stop(gl->owner, start_ns, kernel, error) &&
             gl->is_overdue);
    gl->api.DeleteSync(fence);
    gles_check(gl, "finish its work", error);
}

/* Handing a call over can take longer than a kernel, so the timer runs from the start of the first call after it is
 * started to the end of the last. */
void gles_mark_time(gles_state *gl, bool is_end)
{
    if (gl->timer != (is_end ? TIMER_RUNNING : TIMER_ARMED))
        return;
    gl->api.QueryCounter(gl->timestamps[is_end], GL_TIMESTAMP_EXT);
    gl->timer = TIMER_RUNNING;
}

void gles_timer_start(treadle_device *device, treadle_error *error)
{
    gles_state *gl = device->state;
    gl->timer = TIMER_OFF;
    if (!gles_enter(gl, error))
        return;
    /* A driver may offer the extension for elapsed times alone, with a timestamp of no bits. */
    if (gl->api.QueryCounter && !gl->timestamps[0]) {
        gl->api.GenQueries(COUNT_OF(gl->timestamps), gl->timestamps);
        gl->api.GetQueryiv(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &gl->timestamp_bits);
    }
    if (gl->timestamp_bits)
        gles_integer(gl, GL_GPU_DISJOINT_EXT); /* which clears it */
    gles_before_use(gl, &(gles_history){.written_at = gl->shader_count}, USER_SHADER, false);
    gles_wait(gl, os_time_ns(), NULL, error);
    gles_leave(gl, "start its timer", error);
    gl->timer = gl->timestamp_bits ? TIMER_ARMED : TIMER_OFF;
    gl->timer_start_ns = os_time_ns();
}

double gles_timer_stop(treadle_device *device, treadle_error *error)
{
    gles_state *gl = device->state;
    bool has_timestamps = gl->timer == TIMER_RUNNING;
    gl->timer = TIMER_OFF;
    if (!gles_enter(gl, error))
        return 0;
    gles_wait(gl, os_time_ns(), NULL, error);
    GLuint64 elapsed_ns = os_time_ns() - gl->timer_start_ns, times_ns[2] = {0};
    for (int i = 0; i < 2 && has_timestamps && !failed(error); i++)
        gl->api.GetQueryObjectui64v(gl->timestamps[i], GL_QUERY_RESULT, &times_ns[i]);
    /* Where the GPU's clock changed on the way, the host's is the better one. */
    if (has_timestamps && !gles_integer(gl, GL_GPU_DISJOINT_EXT))
        elapsed_ns = (times_ns[1] - times_ns[0]) & UINT64_MAX >> (64 - MIN(gl->timestamp_bits, 64));
    gles_leave(gl, "read its timer", error);
    return (double)elapsed_ns * 1e-6;
}

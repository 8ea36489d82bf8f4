/* thread.c: the table of functions. A context belongs to one thread while it is current, a device may move between
 * threads, and making a context current costs more than several dispatches. So a device with a context of its own keeps
 * a thread for it, which makes each call while the caller waits. */
#include "gles/state.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"

typedef struct request {
    void (*serve)(const struct request *r);
    const char *action; /* completes "failed to ...". Without one, the function enters the context by itself */
    treadle_device *device;
    treadle_error *error;
    void *to, *from;
    const void *given;
    size_t to_offset, from_offset, size;
    uint32_t mip;
} request;

static void serve(void *context, uint32_t helper)
{
    (void)helper;
    const request *r = context;
    gles_state *gl = r->device->state;
    if (r->action && !gles_enter(gl, r->error))
        return;
    r->serve(r);
    if (r->action)
        gles_leave(gl, r->action, r->error);
}

/* The back end also calls itself through the table. */
static void send(request call)
{
    gles_state *gl = call.device->state;
    if (!gl->thread || gl->is_serving) {
        serve(&call, 0);
        return;
    }
    gl->is_serving = true;
    pool_hand_over(gl->thread, serve, &call);
    gl->is_serving = false;
}

/* Defines a function for the table, which packs its arguments into a request `r`, and has the call made with that. */
#define FORWARD(name, parameters, action, call, ...)                                                                   \
    static void serve_##name(const request *r)                                                                         \
    {                                                                                                                  \
        call;                                                                                                          \
    }                                                                                                                  \
    static void name parameters                                                                                        \
    {                                                                                                                  \
        send((request){serve_##name, action, __VA_ARGS__});                                                            \
    }

/* clang-format off */
FORWARD(start, (treadle_device *device, treadle_error *error), NULL,
        gles_open(r->device, r->error), device, .error = error)
FORWARD(end, (treadle_device *device), NULL, gles_close(r->device), .device = device)
FORWARD(buffer_create, (treadle_buffer *buffer, treadle_error *error), "allocate a buffer",
        gles_buffer_create(r->to, r->error), buffer->device, error, .to = buffer)
FORWARD(buffer_destroy, (treadle_buffer *buffer), NULL,
        gles_resource_close(r->device->state, r->to, false), buffer->device, .to = buffer->state)
FORWARD(buffer_write, (treadle_buffer *to, size_t offset, const void *data, size_t size, treadle_error *error),
        "write a buffer", gles_buffer_write(r->to, r->to_offset, r->given, r->size, r->error),
        to->device, error, to, .given = data, .to_offset = offset, .size = size)
FORWARD(buffer_read, (treadle_buffer *from, size_t offset, void *data, size_t size, treadle_error *error),
        "read a buffer", gles_buffer_read(r->from, r->from_offset, r->to, r->size, r->error),
        from->device, error, data, from, .from_offset = offset, .size = size)
FORWARD(buffer_copy, (treadle_buffer *to, size_t to_offset, treadle_buffer *from, size_t from_offset, size_t size,
                      treadle_error *error),
        "copy a buffer", gles_buffer_copy(r->to, r->to_offset, r->from, r->from_offset, r->size),
        to->device, error, to, from, NULL, to_offset, from_offset, .size = size)
FORWARD(await_buffer, (treadle_buffer *buffer, treadle_error *error), "map a buffer",
        gles_buffer_await(r->to, r->error), buffer->device, error, .to = buffer)
FORWARD(texture_create, (treadle_texture *texture, treadle_error *error), "allocate a texture",
        gles_texture_create(r->to, r->error), texture->device, error, .to = texture)
FORWARD(texture_destroy, (treadle_texture *texture), NULL,
        gles_resource_close(r->device->state, r->to, true), texture->device, .to = texture->state)
FORWARD(texture_write, (treadle_texture *to, uint32_t mip, const void *data, treadle_error *error), "write a texture",
        gles_texture_write(r->to, r->mip, r->given, r->error), to->device, error, to, .given = data, .mip = mip)
FORWARD(texture_read, (treadle_texture *from, uint32_t mip, void *data, treadle_error *error), "read a texture",
        gles_texture_read(r->from, r->mip, r->to, r->error), from->device, error, data, from, .mip = mip)
FORWARD(texture_copy, (treadle_texture *to, treadle_texture *from, treadle_error *error), "copy a texture",
        gles_texture_copy(r->to, r->from, r->error), to->device, error, to, .from = from)
FORWARD(prepare, (treadle_device *device, const device_stage *stage, treadle_error *error), NULL,
        gles_prepare(r->device, r->given, r->error), device, error, .given = stage)
FORWARD(release_compiled, (treadle_device *device, void *compiled), NULL,
        gpu_release_pipelines(r->device, &((gles_state *)r->device->state)->traits, r->to), device, .to = compiled)
FORWARD(dispatch, (treadle_device *device, const device_dispatch *work, treadle_error *error), NULL,
        gles_run(r->device, r->given, NULL, r->error), device, error, .given = work)
FORWARD(draw, (treadle_device *device, const device_draw *work, treadle_error *error), NULL,
        gles_run(r->device, NULL, r->given, r->error), device, error, .given = work)
FORWARD(finish, (treadle_device *device, treadle_error *error), "finish its work",
        gles_wait(r->device->state, os_time_ns(), NULL, r->error), device, .error = error)
FORWARD(timer_start, (treadle_device *device, treadle_error *error), NULL,
        gles_timer_start(r->device, r->error), device, .error = error)
FORWARD(read_timer, (treadle_device *device, double *elapsed_ms, treadle_error *error), NULL,
        *(double *)r->to = gles_timer_stop(r->device, r->error), device, error, .to = elapsed_ms)
/* clang-format on */

static void open_device(treadle_device *device, const char *variant, treadle_error *error)
{
    if (variant && strcmp(variant, "current") != 0) {
        report_error(error, KIND_USAGE, NULL, "there is no device 'gles:%s'; write 'gles' or 'gles:current'", variant);
        return;
    }
    gles_state *gl = calloc(1, sizeof *gl);
    pool *thread = gl && !variant ? pool_create(1) : NULL;
    if (!gl || (!variant && !pool_helper_count(thread))) {
        pool_destroy(thread);
        free(gl);
        report_out_of_memory(error);
        return;
    }
    *gl = (gles_state){.owner = device, .is_borrowed = variant != NULL, .thread = thread};
    device->state = gl;
    start(device, error);
}

static void close_device(treadle_device *device)
{
    gles_state *gl = device->state;
    if (!gl)
        return;
    end(device);
    if (!gl->is_overdue) /* a thread that ends may wait for its context's work */
        pool_destroy(gl->thread);
    free(gl);
}

static void *buffer_map(treadle_buffer *buffer, treadle_error *error)
{
    await_buffer(buffer, error);
    return ((const gles_resource *)buffer->state)->mapped;
}

static double timer_stop(treadle_device *device, treadle_error *error)
{
    double elapsed_ms = 0;
    read_timer(device, &elapsed_ms, error);
    return elapsed_ms;
}

const device_functions gles_functions = {
    .open = open_device,
    .close = close_device,
    .buffer_create = buffer_create,
    .buffer_destroy = buffer_destroy,
    .buffer_write = buffer_write,
    .buffer_read = buffer_read,
    .buffer_copy = buffer_copy,
    .buffer_map = buffer_map,
    .texture_create = texture_create,
    .texture_destroy = texture_destroy,
    .texture_write = texture_write,
    .texture_read = texture_read,
    .texture_copy = texture_copy,
    .prepare = prepare,
    .release_compiled = release_compiled,
    .dispatch = dispatch,
    .draw = draw,
    .finish = finish,
    .timer_start = timer_start,
    .timer_stop = timer_stop,
};

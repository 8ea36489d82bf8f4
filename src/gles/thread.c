/* thread.c: the table of functions. A context belongs to one thread while it is current, a device may move between
 * threads, and making a context current costs more than several dispatches. So a device with a context of its own keeps
 * a thread for it, which makes each call while the caller waits. */
#include "gles/state.h"

#include <stdlib.h>
#include <string.h>

/* X(name, the call). Each takes what it needs from a `request`. */
#define REQUESTS(X)                                                                                                    \
    X(OPEN, gles_open(r->device, r->error))                                                                            \
    X(CLOSE, gles_close(r->device))                                                                                    \
    X(BUFFER_CREATE, gles_buffer_create(r->to, r->error))                                                              \
    X(BUFFER_DESTROY, gles_buffer_destroy(r->to))                                                                      \
    X(BUFFER_WRITE, gles_buffer_write(r->to, r->to_offset, r->given, r->size, r->error))                               \
    X(BUFFER_READ, gles_buffer_read(r->from, r->from_offset, r->to, r->size, r->error))                                \
    X(BUFFER_COPY, gles_buffer_copy(r->to, r->to_offset, r->from, r->from_offset, r->size, r->error))                  \
    X(BUFFER_MAP, *(void **)r->to = gles_buffer_map(r->from, r->error))                                                \
    X(TEXTURE_CREATE, gles_texture_create(r->to, r->error))                                                            \
    X(TEXTURE_DESTROY, gles_texture_destroy(r->to))                                                                    \
    X(TEXTURE_WRITE, gles_texture_write(r->to, r->mip, r->given, r->error))                                            \
    X(TEXTURE_READ, gles_texture_read(r->from, r->mip, r->to, r->error))                                               \
    X(TEXTURE_COPY, gles_texture_copy(r->to, r->from, r->error))                                                       \
    X(PREPARE, gles_prepare(r->device, r->given, r->error))                                                            \
    X(RELEASE, gpu_release_pipelines(r->device, &((gles_state *)r->device->state)->traits, r->to))                     \
    X(DISPATCH, gles_dispatch(r->device, r->given, r->error))                                                          \
    X(DRAW, gles_draw(r->device, r->given, r->error))                                                                  \
    X(FINISH, gles_finish(r->device, r->error))                                                                        \
    X(TIMER_START, gles_timer_start(r->device, r->error))                                                              \
    X(TIMER_STOP, *(double *)r->to = gles_timer_stop(r->device, r->error))

typedef struct request {
    enum {
#define X(name, call) REQUEST_##name,
        REQUESTS(X)
#undef X
    } kind;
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
    switch (r->kind) {
#define X(name, call)                                                                                                  \
    case REQUEST_##name: call; break;
        REQUESTS(X)
#undef X
    }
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

#define SEND(name, ...) send((request){REQUEST_##name, __VA_ARGS__})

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
    SEND(OPEN, device, .error = error);
}

static void close_device(treadle_device *device)
{
    gles_state *gl = device->state;
    if (!gl)
        return;
    SEND(CLOSE, .device = device);
    if (!gl->is_overdue) /* a thread that ends may wait for its context's work */
        pool_destroy(gl->thread);
    free(gl);
}

static void buffer_create(treadle_buffer *buffer, treadle_error *error)
{
    SEND(BUFFER_CREATE, buffer->device, error, .to = buffer);
}

static void buffer_destroy(treadle_buffer *buffer)
{
    SEND(BUFFER_DESTROY, buffer->device, .to = buffer);
}

static void buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                         treadle_error *error)
{
    SEND(BUFFER_WRITE, buffer->device, error, buffer, .given = data, .to_offset = offset_bytes, .size = size_bytes);
}

static void buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                        treadle_error *error)
{
    SEND(BUFFER_READ, buffer->device, error, data, buffer, .from_offset = offset_bytes, .size = size_bytes);
}

static void buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                        size_t size_bytes, treadle_error *error)
{
    SEND(BUFFER_COPY, to->device, error, to, from, NULL, to_offset_bytes, from_offset_bytes, .size = size_bytes);
}

static void *buffer_map(treadle_buffer *buffer, treadle_error *error)
{
    void *bytes = NULL;
    SEND(BUFFER_MAP, buffer->device, error, (void *)&bytes, .from = buffer);
    return bytes;
}

static void texture_create(treadle_texture *texture, treadle_error *error)
{
    SEND(TEXTURE_CREATE, texture->device, error, .to = texture);
}

static void texture_destroy(treadle_texture *texture)
{
    SEND(TEXTURE_DESTROY, texture->device, .to = texture);
}

static void texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error)
{
    SEND(TEXTURE_WRITE, texture->device, error, texture, .given = data, .mip = mip);
}

static void texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error)
{
    SEND(TEXTURE_READ, texture->device, error, data, texture, .mip = mip);
}

static void texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error)
{
    SEND(TEXTURE_COPY, to->device, error, to, .from = from);
}

static void prepare(treadle_device *device, const device_stage *stage, treadle_error *error)
{
    SEND(PREPARE, device, error, .given = stage);
}

static void release_compiled(treadle_device *device, void *compiled)
{
    SEND(RELEASE, device, .to = compiled);
}

static void dispatch(treadle_device *device, const device_dispatch *work, treadle_error *error)
{
    SEND(DISPATCH, device, error, .given = work);
}

static void draw(treadle_device *device, const device_draw *work, treadle_error *error)
{
    SEND(DRAW, device, error, .given = work);
}

static void finish(treadle_device *device, treadle_error *error)
{
    SEND(FINISH, device, .error = error);
}

static void timer_start(treadle_device *device, treadle_error *error)
{
    SEND(TIMER_START, device, .error = error);
}

static double timer_stop(treadle_device *device, treadle_error *error)
{
    double elapsed_ms = 0;
    SEND(TIMER_STOP, device, error, .to = &elapsed_ms);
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

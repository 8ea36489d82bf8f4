/* buffers.c: buffers, which are read through a staging buffer: a driver moves one that is mapped out of the GPU. */
#include "gles/state.h"

#include <stdlib.h>

#include "base/os.h"

static void bind_for_transfer(gles_state *gl, GLenum target, const treadle_buffer *buffer)
{
    const gles_resource *resource = buffer->state;
    gles_before_use(gl, &resource->history, USER_TRANSFER, target == GL_COPY_WRITE_BUFFER);
    gl->api.BindBuffer(target, resource->name);
}

/* For the buffer that is bound to that target. */
static void *allocate_mapped(gles_state *gl, GLenum target, size_t size_bytes, treadle_error *error)
{
    GLbitfield access = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT_EXT | GL_MAP_COHERENT_BIT_EXT;
    if (!gl->api.BufferStorage) {
        report_error(error, KIND_UNSUPPORTED, NULL,
                     "a mappable buffer needs GL_EXT_buffer_storage, which %s does not offer",
                     gl->owner->info.description);
        return NULL;
    }
    gl->api.BufferStorage(target, (GLsizeiptr)size_bytes, NULL,
                          access | GL_DYNAMIC_STORAGE_BIT_EXT | GL_CLIENT_STORAGE_BIT_EXT);
    void *mapped = gl->api.MapBufferRange(target, 0, (GLsizeiptr)size_bytes, access);
    gles_check(gl, "allocate a buffer", error);
    return mapped;
}

void gles_buffer_await(treadle_buffer *buffer, treadle_error *error)
{
    gles_state *gl = buffer->device->state;
    const gles_resource *resource = buffer->state;
    gles_before_use(gl, &resource->history, USER_TRANSFER, true);
    gles_wait(gl, os_time_ns(), NULL, error);
}

void gles_buffer_create(treadle_buffer *buffer, treadle_error *error)
{
    gles_state *gl = buffer->device->state;
    size_t size_bytes = ROUND_UP(MAX(buffer->size_bytes, 1), 16), step = MIN(size_bytes, GLES_STAGING_BYTES);
    gles_resource *resource = buffer->state = heap_allocate(1, sizeof *resource, error);
    void *zeros = heap_allocate(1, step, error);
    if (size_bytes > MIN(UINT32_MAX, PTRDIFF_MAX)) /* some drivers promise any size, and fail when it is used */
        report_error(error, KIND_MEMORY, NULL,
                     "a buffer of %zu bytes is more memory than OpenGL ES can allocate at once", buffer->size_bytes);
    if (!failed(error)) {
        gl->api.GenBuffers(1, &resource->name);
        gl->api.BindBuffer(GL_COPY_WRITE_BUFFER, resource->name);
        if (buffer->desc.mappable)
            resource->mapped = allocate_mapped(gl, GL_COPY_WRITE_BUFFER, size_bytes, error);
        else
            gl->api.BufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)size_bytes, NULL, GL_STATIC_DRAW);
        for (size_t done = 0; done < size_bytes && !failed(error); done += step) {
            gl->api.BufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)done, (GLsizeiptr)MIN(step, size_bytes - done),
                                  zeros);
            gles_check(gl, "allocate a buffer", error);
        }
    }
    free(zeros);
}

/* The processor fills one half of a staging buffer while the GPU empties the other. */
static void upload(gles_state *gl, size_t offset_bytes, const char *data, size_t size_bytes, treadle_error *error)
{
    if (!gl->uploads.name)
        gl->api.GenBuffers(1, &gl->uploads.name);
    gl->api.BindBuffer(GL_COPY_READ_BUFFER, gl->uploads.name);
    if (!gl->uploads.mapped)
        gl->uploads.mapped = allocate_mapped(gl, GL_COPY_READ_BUFFER, (size_t)2 * GLES_STAGING_BYTES, error);
    for (size_t done = 0; done < size_bytes && !failed(error); done += GLES_STAGING_BYTES) {
        size_t count = MIN(size_bytes - done, GLES_STAGING_BYTES), half = gl->upload_count % 2 * GLES_STAGING_BYTES;
        gpu_copy_bytes(&gl->copiers, (char *)gl->uploads.mapped + half, data + done, count);
        gles_wait(gl, os_time_ns(), NULL, error);
        if (failed(error))
            return;
        gl->api.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)half,
                                  (GLintptr)(offset_bytes + done), (GLsizeiptr)count);
        gl->api.Flush();
        gl->upload_count++;
    }
}

void gles_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                       treadle_error *error)
{
    gles_state *gl = buffer->device->state;
    bind_for_transfer(gl, GL_COPY_WRITE_BUFFER, buffer);
    if (size_bytes > GLES_STAGING_BYTES && gl->api.BufferStorage)
        upload(gl, offset_bytes, data, size_bytes, error);
    else
        gl->api.BufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)offset_bytes, (GLsizeiptr)size_bytes, data);
}

GLuint gles_staging(gles_state *gl)
{
    bool is_new = !gl->staging;
    if (is_new)
        gl->api.GenBuffers(1, &gl->staging);
    gl->api.BindBuffer(GL_COPY_WRITE_BUFFER, gl->staging);
    if (is_new)
        gl->api.BufferData(GL_COPY_WRITE_BUFFER, GLES_STAGING_BYTES, NULL, GL_STREAM_READ);
    return gl->staging;
}

const void *gles_map_staging(gles_state *gl, size_t size_bytes, treadle_error *error)
{
    gles_wait(gl, os_time_ns(), NULL, error);
    if (failed(error))
        return NULL;
    const void *mapped = gl->api.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)size_bytes, GL_MAP_READ_BIT);
    if (!mapped)
        report_error(error, KIND_MEMORY, NULL, "OpenGL ES failed to map %zu bytes for reading", size_bytes);
    return mapped;
}

void gles_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes, treadle_error *error)
{
    gles_state *gl = buffer->device->state;
    bind_for_transfer(gl, GL_COPY_READ_BUFFER, buffer);
    gles_staging(gl);
    for (size_t done = 0; done < size_bytes; done += GLES_STAGING_BYTES) {
        size_t count = MIN(size_bytes - done, GLES_STAGING_BYTES);
        gl->api.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)(offset_bytes + done), 0,
                                  (GLsizeiptr)count);
        const void *mapped = gles_map_staging(gl, count, error);
        if (!mapped)
            break;
        gpu_copy_bytes(&gl->copiers, (char *)data + done, mapped, count);
        gl->api.UnmapBuffer(GL_COPY_WRITE_BUFFER);
    }
}

void gles_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                      size_t size_bytes)
{
    gles_state *gl = to->device->state;
    bind_for_transfer(gl, GL_COPY_READ_BUFFER, from);
    bind_for_transfer(gl, GL_COPY_WRITE_BUFFER, to);
    gl->api.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)from_offset_bytes,
                              (GLintptr)to_offset_bytes, (GLsizeiptr)size_bytes);
}

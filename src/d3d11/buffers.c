/* buffers.c: a buffer is a list of forms. The first is raw and covers all of it. The others are copies of a range,
 * which are brought up to date through the first when used, and always whole: Direct3D silently drops a copy of part of
 * a structure or of a cbuffer's row, and one between two strides (its functional specification, 5.3.4.3.1 and 5.6.5).
 */
#include "d3d11/state.h"

#include <stdlib.h>

enum { PIECE_BYTES = 16 << 20 };

/* No buffer may be empty. A raw one has room for the last row of a cbuffer or tbuffer that starts anywhere in it. */
static size_t stored_bytes(const buffer_form *form)
{
    return form->shape == SHAPE_RAW ? ROUND_UP(form->size_bytes + ROW_BYTES, ROW_BYTES)
                                    : MAX(form->size_bytes, form->stride_bytes);
}

bool d3d11_form_create(const d3d11_state *d3d, buffer_form *form, treadle_error *error)
{
    D3D11_BUFFER_DESC desc = {
        .ByteWidth = (UINT)stored_bytes(form),
        .BindFlags = form->shape == SHAPE_CONSTANTS
                         ? D3D11_BIND_CONSTANT_BUFFER
                         : D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_UNORDERED_ACCESS |
                               (form->shape == SHAPE_RAW ? D3D11_BIND_VERTEX_BUFFER | D3D11_BIND_INDEX_BUFFER : 0),
        .MiscFlags = form->shape == SHAPE_STRUCTURED ? D3D11_RESOURCE_MISC_BUFFER_STRUCTURED
                     : form->shape == SHAPE_RAW      ? D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS
                                                     : 0,
        .StructureByteStride = (UINT)form->stride_bytes,
    };
    /* Untouched pages of zeros cost no memory. */
    void *zeros = stored_bytes(form) <= UINT32_MAX ? calloc(1, desc.ByteWidth) : NULL;
    HRESULT result =
        zeros ? ID3D11Device_CreateBuffer(d3d->device, &desc, (&(D3D11_SUBRESOURCE_DATA){zeros, 0, 0}), &form->handle)
              : E_OUTOFMEMORY;
    free(zeros);
    return d3d11_check(d3d, result, "make a buffer", error);
}

static buffer_form *add_form(treadle_buffer *buffer, buffer_form wanted, treadle_error *error)
{
    buffer_form *form = malloc(sizeof *form), *first = buffer->state;
    if (!form)
        report_out_of_memory(error);
    if (!form || !d3d11_form_create(buffer->device->state, &wanted, error)) {
        free(form);
        return NULL;
    }
    *form = wanted;
    if (first) {
        form->next = first->next;
        first->next = form;
    }
    return form;
}

void d3d11_buffer_create(treadle_buffer *buffer, treadle_error *error)
{
    buffer->state = add_form(
        buffer, (buffer_form){.shape = SHAPE_RAW, .size_bytes = buffer->size_bytes, .is_current = true}, error);
}

void d3d11_buffer_destroy(treadle_buffer *buffer)
{
    for (buffer_form *form = buffer->state, *next; form; form = next) {
        next = form->next;
        d3d11_release(form->handle);
        free(form);
    }
}

static D3D11_BOX range(size_t offset_bytes, size_t size_bytes)
{
    return (D3D11_BOX){(UINT)offset_bytes, 0, 0, (UINT)(offset_bytes + size_bytes), 1, 1};
}

static void copy(const treadle_buffer *owner, ID3D11Buffer *to, size_t to_offset_bytes, ID3D11Buffer *from,
                 size_t from_offset_bytes, size_t size_bytes)
{
    const d3d11_state *d3d = owner->device->state;
    D3D11_BOX box = range(from_offset_bytes, size_bytes);
    if (size_bytes)
        ID3D11DeviceContext_CopySubresourceRegion(d3d->context, (ID3D11Resource *)to, 0, (UINT)to_offset_bytes, 0, 0,
                                                  (ID3D11Resource *)from, 0, &box);
}

/* The first form, with all that was written through the others. */
static buffer_form *gather(treadle_buffer *buffer)
{
    buffer_form *first = buffer->state;
    for (buffer_form *form = first->next; form; form = form->next) {
        if (form->is_newer)
            copy(buffer, first->handle, form->offset_bytes, form->handle, 0, form->size_bytes);
        form->is_newer = false;
    }
    first->is_current = true;
    return first;
}

buffer_form *d3d11_buffer_use(treadle_buffer *buffer, buffer_form wanted, treadle_error *error)
{
    buffer_form *form = buffer->state;
    while (form && (form->shape != wanted.shape || form->offset_bytes != wanted.offset_bytes ||
                    form->size_bytes != wanted.size_bytes || form->stride_bytes != wanted.stride_bytes))
        form = form->next;
    if (!form && !(form = add_form(buffer, wanted, error)))
        return NULL;
    if (!form->is_current && gather(buffer) != form)
        copy(buffer, form->handle, 0, ((buffer_form *)buffer->state)->handle, form->offset_bytes, form->size_bytes);
    form->is_current = true;
    return form;
}

void d3d11_buffer_written(treadle_buffer *buffer, buffer_form *form)
{
    for (buffer_form *other = buffer->state; other; other = other->next) {
        if (other != form && other->offset_bytes < form->offset_bytes + form->size_bytes &&
            form->offset_bytes < other->offset_bytes + other->size_bytes)
            other->is_current = false;
    }
    form->is_newer = form != buffer->state;
}

void d3d11_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                        treadle_error *error)
{
    (void)error;
    const d3d11_state *d3d = buffer->device->state;
    buffer_form *whole = gather(buffer);
    D3D11_BOX box = range(offset_bytes, size_bytes);
    if (size_bytes)
        ID3D11DeviceContext_UpdateSubresource(d3d->context, (ID3D11Resource *)whole->handle, 0, &box, data, 0, 0);
    d3d11_buffer_written(buffer, whole);
}

void d3d11_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes, treadle_error *error)
{
    d3d11_state *d3d = buffer->device->state;
    D3D11_BUFFER_DESC desc = {.ByteWidth = (UINT)MIN(size_bytes, PIECE_BYTES),
                              .Usage = D3D11_USAGE_STAGING,
                              .CPUAccessFlags = D3D11_CPU_ACCESS_READ};
    ID3D11Buffer *staging = NULL;
    if (size_bytes)
        d3d11_check(d3d, ID3D11Device_CreateBuffer(d3d->device, &desc, NULL, &staging), "read a buffer", error);
    for (size_t done = 0; done < size_bytes && !failed(error); done += PIECE_BYTES) {
        size_t piece_bytes = MIN(size_bytes - done, PIECE_BYTES);
        D3D11_MAPPED_SUBRESOURCE mapped;
        copy(buffer, staging, 0, gather(buffer)->handle, offset_bytes + done, piece_bytes);
        d3d11_wait(d3d, NULL, error);
        if (failed(error) ||
            !d3d11_check(
                d3d, ID3D11DeviceContext_Map(d3d->context, (ID3D11Resource *)staging, 0, D3D11_MAP_READ, 0, &mapped),
                "read a buffer", error))
            break;
        memcpy((char *)data + done, mapped.pData, piece_bytes);
        ID3D11DeviceContext_Unmap(d3d->context, (ID3D11Resource *)staging, 0);
    }
    d3d11_release(staging);
}

void d3d11_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                       size_t size_bytes, treadle_error *error)
{
    /* Direct3D does not copy within one buffer. */
    buffer_form passing = {.shape = SHAPE_RAW, .size_bytes = size_bytes};
    ID3D11Buffer *source = gather(from)->handle;
    if (to == from) {
        if (!d3d11_form_create(to->device->state, &passing, error))
            return;
        copy(to, passing.handle, 0, source, from_offset_bytes, size_bytes);
        source = passing.handle;
        from_offset_bytes = 0;
    }
    copy(to, gather(to)->handle, to_offset_bytes, source, from_offset_bytes, size_bytes);
    d3d11_buffer_written(to, to->state);
    d3d11_release(passing.handle);
}

/* state.h: what the parts of the Direct3D 11 device share. The user's own HLSL goes to the system's compiler; our front
 * end only reflects it. */
#ifndef TREADLE_D3D11_STATE_H
#define TREADLE_D3D11_STATE_H

#define COBJMACROS
#define WIN32_LEAN_AND_MEAN
#include <d3d11.h>
#include <d3dcompiler.h>

#include "runtime/device.h"

typedef struct d3d11_state {
    treadle_device *owner;
    ID3D11Device *device;
    ID3D11DeviceContext *context;
    __typeof__(D3DCompile) *compile;
    __typeof__(D3DReflect) *reflect;
    uint32_t writable_limit; /* of unordered-access views in one dispatch */
    ID3D11Query *done, *clock, *timestamps[2];
    char description[256];
} d3d11_state;

enum { ROW_BYTES = 16 }; /* of a cbuffer */

/* Direct3D fixes at creation how a buffer may be viewed, so one treadle_buffer may need several. */
typedef enum buffer_shape { SHAPE_RAW, SHAPE_STRUCTURED, SHAPE_CONSTANTS } buffer_shape;

/* A range of a treadle_buffer in one shape. Raw ones also serve typed views, vertices and indices. The others
 * hold whole structures or rows. */
typedef struct buffer_form {
    struct buffer_form *next;
    ID3D11Buffer *handle;
    buffer_shape shape;
    size_t offset_bytes, size_bytes, stride_bytes;
    bool is_current; /* it holds the newest contents of its range */
    bool is_newer;   /* than the buffer's first form, which covers all of it */
} buffer_form;

typedef struct d3d11_texture {
    ID3D11Resource *handle;
    DXGI_FORMAT format;
    UINT uses; /* D3D11_BIND_FLAG */
    ID3D11DepthStencilView *depth;
} d3d11_texture;

/* One register that the compiled code uses. */
typedef struct d3d11_register {
    D3D_SHADER_INPUT_TYPE type;
    UINT number;
    uint32_t binding;        /* an index into the kernel's */
    int32_t counter;         /* likewise, or -1 */
    ID3D11Buffer *constants; /* for those that the host set by name */
    bool compares;           /* for a sampler */
} d3d11_register;

typedef struct d3d11_shader {
    arena memory;
    ID3D11DeviceChild *handle;
    const void *code; /* which an input layout is checked against */
    size_t code_bytes;
    ARRAY(d3d11_register) registers;
    ARRAY(D3D11_SIGNATURE_PARAMETER_DESC) varyings; /* a vertex shader's outputs, or a pixel shader's inputs */
} d3d11_shader;

static inline void d3d11_release(void *object)
{
    if (object)
        IUnknown_Release((IUnknown *)object);
}

/* device.c. `action` completes "could not ...". */
bool d3d11_check(const d3d11_state *d3d, HRESULT result, const char *action, treadle_error *error);
/* Waits for all work. `kernel`, which may be NULL, is blamed for a timeout. */
void d3d11_wait(d3d11_state *d3d, const program_kernel *kernel, treadle_error *error);

/* buffers.c */
void d3d11_buffer_create(treadle_buffer *buffer, treadle_error *error);
void d3d11_buffer_destroy(treadle_buffer *buffer);
void d3d11_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                        treadle_error *error);
void d3d11_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                       treadle_error *error);
void d3d11_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                       size_t size_bytes, treadle_error *error);
/* The form of that shape, range and stride, made if need be, with the newest contents. NULL on failure. */
buffer_form *d3d11_buffer_use(treadle_buffer *buffer, buffer_form wanted, treadle_error *error);
void d3d11_buffer_written(treadle_buffer *buffer, buffer_form *form);
/* Creates the form's `handle`, which reads as zero. */
bool d3d11_form_create(const d3d11_state *d3d, buffer_form *form, treadle_error *error);

/* textures.c */
DXGI_FORMAT d3d11_format(treadle_format format);
void d3d11_texture_create(treadle_texture *texture, treadle_error *error);
void d3d11_texture_destroy(treadle_texture *texture);
void d3d11_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error);
void d3d11_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error);
void d3d11_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error);

/* compile.c. NULL on failure. */
d3d11_shader *d3d11_find_shader(d3d11_state *d3d, const device_stage *stage, treadle_error *error);
void d3d11_release_shader(treadle_device *device, void *compiled);

/* bind.c. Clearing the context's state releases the views that this makes. */
void d3d11_bind(d3d11_state *d3d, const device_stage *stage, treadle_error *error);
void d3d11_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);

/* draw.c */
void d3d11_draw(treadle_device *device, const device_draw *draw, treadle_error *error);

#endif

/* textures.c: textures, and their levels to and from tightly packed bytes. */
#include "d3d11/state.h"

#include <stdlib.h>

#include "gpu/formats.h"

DXGI_FORMAT d3d11_format(treadle_format format)
{
    static const DXGI_FORMAT formats[] = {
#define X(name, spirv, vulkan, internal, pixel, type, dxgi) [TREADLE_FORMAT_##name] = DXGI_FORMAT_##dxgi,
        GPU_FORMATS(X)
#undef X
    };
    return formats[format];
}

static uint32_t slice_count(const treadle_texture_desc *desc)
{
    return desc->dimension == TREADLE_DIMENSION_1D_ARRAY ? desc->height
           : desc->dimension == TREADLE_DIMENSION_3D     ? 1
                                                         : desc->depth;
}

/* With no `uses`, one that the host can read. */
static ID3D11Resource *create(const treadle_texture *texture, const uint32_t size[3], uint32_t mip_count, UINT uses,
                              treadle_error *error)
{
    const d3d11_state *d3d = texture->device->state;
    const treadle_texture_desc *desc = &texture->desc;
    DXGI_FORMAT format = ((const d3d11_texture *)texture->state)->format;
    D3D11_USAGE usage = uses ? D3D11_USAGE_DEFAULT : D3D11_USAGE_STAGING;
    UINT access = uses ? 0 : D3D11_CPU_ACCESS_READ, slices = slice_count(desc);
    bool is_cube = desc->dimension == TREADLE_DIMENSION_CUBE || desc->dimension == TREADLE_DIMENSION_CUBE_ARRAY;
    void *handle = NULL;
    HRESULT result;
    if (desc->dimension == TREADLE_DIMENSION_1D || desc->dimension == TREADLE_DIMENSION_1D_ARRAY) {
        D3D11_TEXTURE1D_DESC line = {size[0], mip_count, slices, format, usage, uses, access, 0};
        result = ID3D11Device_CreateTexture1D(d3d->device, &line, NULL, (ID3D11Texture1D **)&handle);
    } else if (desc->dimension == TREADLE_DIMENSION_3D) {
        D3D11_TEXTURE3D_DESC volume = {size[0], size[1], size[2], mip_count, format, usage, uses, access, 0};
        result = ID3D11Device_CreateTexture3D(d3d->device, &volume, NULL, (ID3D11Texture3D **)&handle);
    } else {
        D3D11_TEXTURE2D_DESC plane = {size[0], size[1], mip_count, slices, format, {1, 0}, usage, uses, access, 0};
        plane.MiscFlags = is_cube && uses ? D3D11_RESOURCE_MISC_TEXTURECUBE : 0;
        result = ID3D11Device_CreateTexture2D(d3d->device, &plane, NULL, (ID3D11Texture2D **)&handle);
    }
    d3d11_check(d3d, result, "make a texture", error);
    return handle;
}

/* One slice of one level, which is what Direct3D moves at a time. */
typedef struct slice_shape {
    uint32_t width, height, depth;
    size_t row_bytes, texel_count;
} slice_shape;

static slice_shape shape_of(const treadle_texture *texture, uint32_t mip)
{
    uint32_t size[3];
    treadle_texture_level_size(texture, mip, size);
    slice_shape shape = {.width = size[0],
                         .height = texture->desc.dimension == TREADLE_DIMENSION_1D_ARRAY ? 1 : size[1],
                         .depth = texture->desc.dimension == TREADLE_DIMENSION_3D ? size[2] : 1};
    shape.row_bytes = (size_t)size[0] * treadle_format_get_info(gpu_stored_format(texture->desc.format))->size_bytes;
    shape.texel_count = (size_t)shape.width * shape.height * shape.depth;
    return shape;
}

/* NULL `data` writes zeros. */
void d3d11_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error)
{
    const d3d11_state *d3d = texture->device->state;
    treadle_format format = texture->desc.format;
    slice_shape shape = shape_of(texture, mip);
    size_t slice_bytes = shape.texel_count * treadle_format_get_info(format)->size_bytes;
    void *stored = calloc(shape.row_bytes, (size_t)shape.height * shape.depth);
    void *zeros = data ? NULL : calloc(1, slice_bytes);
    if (!stored || !(data || zeros))
        report_out_of_memory(error);
    for (uint32_t slice = 0; slice < slice_count(&texture->desc) && !failed(error); slice++) {
        gpu_store_texels(format, stored, data ? (const char *)data + slice * slice_bytes : zeros, shape.texel_count);
        ID3D11DeviceContext_UpdateSubresource(d3d->context, ((const d3d11_texture *)texture->state)->handle,
                                              slice * texture->desc.mip_count + mip, NULL, stored,
                                              (UINT)shape.row_bytes, (UINT)(shape.row_bytes * shape.height));
    }
    free(zeros);
    free(stored);
}

void d3d11_texture_create(treadle_texture *texture, treadle_error *error)
{
    const d3d11_state *d3d = texture->device->state;
    const treadle_texture_desc *desc = &texture->desc;
    d3d11_texture *own = texture->state = calloc(1, sizeof *own);
    if (!own) {
        report_out_of_memory(error);
        return;
    }
    UINT support = 0;
    own->format = d3d11_format(gpu_stored_format(desc->format));
    ID3D11Device_CheckFormatSupport(d3d->device, own->format, &support);
    bool is_target = desc->dimension == TREADLE_DIMENSION_2D && (support & D3D11_FORMAT_SUPPORT_RENDER_TARGET);
    own->uses = D3D11_BIND_SHADER_RESOURCE | (is_target ? D3D11_BIND_RENDER_TARGET : 0U) |
                (support & D3D11_FORMAT_SUPPORT_TYPED_UNORDERED_ACCESS_VIEW ? D3D11_BIND_UNORDERED_ACCESS : 0U);
    own->handle =
        create(texture, (const uint32_t[]){desc->width, desc->height, desc->depth}, desc->mip_count, own->uses, error);
    for (uint32_t mip = 0; mip < desc->mip_count && !failed(error); mip++)
        d3d11_texture_write(texture, mip, NULL, error);
}

void d3d11_texture_destroy(treadle_texture *texture)
{
    d3d11_texture *own = texture->state;
    if (!own)
        return;
    d3d11_release(own->depth);
    d3d11_release(own->handle);
    free(own);
}

void d3d11_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error)
{
    d3d11_state *d3d = texture->device->state;
    treadle_format format = texture->desc.format;
    slice_shape shape = shape_of(texture, mip);
    uint32_t slices = slice_count(&texture->desc);
    ID3D11Resource *staging = create(texture, (const uint32_t[]){shape.width, shape.height, shape.depth}, 1, 0, error);
    for (uint32_t slice = 0; staging && slice < slices; slice++)
        ID3D11DeviceContext_CopySubresourceRegion(d3d->context, staging, slice, 0, 0, 0,
                                                  ((const d3d11_texture *)texture->state)->handle,
                                                  slice * texture->desc.mip_count + mip, NULL);
    d3d11_wait(d3d, NULL, error);
    char *out = data;
    for (uint32_t slice = 0; slice < slices && !failed(error); slice++) {
        D3D11_MAPPED_SUBRESOURCE mapped;
        if (!d3d11_check(d3d, ID3D11DeviceContext_Map(d3d->context, staging, slice, D3D11_MAP_READ, 0, &mapped),
                         "read a texture", error))
            break;
        for (size_t row = 0; row < (size_t)shape.height * shape.depth; row++) {
            size_t offset_bytes = row / shape.height * mapped.DepthPitch + row % shape.height * mapped.RowPitch;
            gpu_load_texels(format, out, (const char *)mapped.pData + offset_bytes, shape.width);
            out += (size_t)shape.width * treadle_format_get_info(format)->size_bytes;
        }
        ID3D11DeviceContext_Unmap(d3d->context, staging, slice);
    }
    d3d11_release(staging);
}

void d3d11_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error)
{
    (void)error;
    const d3d11_state *d3d = to->device->state;
    for (uint32_t slice = 0; to != from && slice < slice_count(&to->desc); slice++) {
        for (uint32_t mip = 0; mip < MIN(to->desc.mip_count, from->desc.mip_count); mip++)
            ID3D11DeviceContext_CopySubresourceRegion(
                d3d->context, ((const d3d11_texture *)to->state)->handle, slice * to->desc.mip_count + mip, 0, 0, 0,
                ((const d3d11_texture *)from->state)->handle, slice * from->desc.mip_count + mip, NULL);
    }
}

/* draw.c: drawing into a texture. Direct3D's defaults are treadle's rules, but for culling. */
#include "d3d11/state.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "gpu/formats.h"

static void create_depth(d3d11_state *d3d, const treadle_texture *target, treadle_error *error)
{
    D3D11_TEXTURE2D_DESC desc = {.Width = target->desc.width,
                                 .Height = target->desc.height,
                                 .MipLevels = 1,
                                 .ArraySize = 1,
                                 .Format = DXGI_FORMAT_D32_FLOAT,
                                 .SampleDesc.Count = 1,
                                 .BindFlags = D3D11_BIND_DEPTH_STENCIL};
    d3d11_texture *own = target->state;
    ID3D11Texture2D *depth = NULL;
    if (d3d11_check(d3d, ID3D11Device_CreateTexture2D(d3d->device, &desc, NULL, &depth), "make a depth buffer",
                    error) &&
        d3d11_check(d3d, ID3D11Device_CreateDepthStencilView(d3d->device, (ID3D11Resource *)depth, NULL, &own->depth),
                    "make a depth buffer", error))
        ID3D11DeviceContext_ClearDepthStencilView(d3d->context, own->depth, D3D11_CLEAR_DEPTH, 1, 0);
    d3d11_release(depth);
}

static void set_target(d3d11_state *d3d, const treadle_draw_desc *desc, treadle_error *error)
{
    d3d11_texture *target = desc->target->state;
    treadle_format format = desc->target->desc.format;
    bool can_draw = target->uses & D3D11_BIND_RENDER_TARGET;
    if (!can_draw || (desc->blend && gpu_format_is_integer(format)))
        report_error(error, KIND_UNSUPPORTED, NULL, "%s cannot %s into a texture of %s", d3d->description,
                     can_draw ? "blend" : "draw", treadle_format_get_info(format)->name);
    if (desc->depth_test && !target->depth && !failed(error))
        create_depth(d3d, desc->target, error);
    ID3D11RenderTargetView *view = NULL;
    if (failed(error) ||
        !d3d11_check(d3d, ID3D11Device_CreateRenderTargetView(d3d->device, target->handle, NULL, &view),
                     "prepare a target", error))
        return;
    if (desc->clear)
        ID3D11DeviceContext_ClearRenderTargetView(d3d->context, view, desc->clear_color);
    if (desc->clear && target->depth)
        ID3D11DeviceContext_ClearDepthStencilView(d3d->context, target->depth, D3D11_CLEAR_DEPTH, 1, 0);
    ID3D11DeviceContext_OMSetRenderTargets(d3d->context, 1, &view, desc->depth_test ? target->depth : NULL);
    D3D11_VIEWPORT viewport = {0, 0, (float)desc->target->desc.width, (float)desc->target->desc.height, 0, 1};
    ID3D11DeviceContext_RSSetViewports(d3d->context, 1, &viewport);
    d3d11_release(view);
}

static void set_state(d3d11_state *d3d, const treadle_draw_desc *desc, treadle_error *error)
{
    static const D3D11_PRIMITIVE_TOPOLOGY topologies[] = {
        [TREADLE_TOPOLOGY_POINTS] = D3D11_PRIMITIVE_TOPOLOGY_POINTLIST,
        [TREADLE_TOPOLOGY_LINES] = D3D11_PRIMITIVE_TOPOLOGY_LINELIST,
        [TREADLE_TOPOLOGY_LINE_STRIP] = D3D11_PRIMITIVE_TOPOLOGY_LINESTRIP,
        [TREADLE_TOPOLOGY_TRIANGLES] = D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST,
        [TREADLE_TOPOLOGY_TRIANGLE_STRIP] = D3D11_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP,
    };
    bool is_alpha = desc->blend == TREADLE_BLEND_ALPHA;
    D3D11_BLEND kept = is_alpha ? D3D11_BLEND_INV_SRC_ALPHA : D3D11_BLEND_ONE;
    D3D11_BLEND_DESC blend = {.RenderTarget[0] = {desc->blend != TREADLE_BLEND_NONE,
                                                  is_alpha ? D3D11_BLEND_SRC_ALPHA : D3D11_BLEND_ONE, kept,
                                                  D3D11_BLEND_OP_ADD, D3D11_BLEND_ONE, kept, D3D11_BLEND_OP_ADD,
                                                  D3D11_COLOR_WRITE_ENABLE_ALL}};
    D3D11_RASTERIZER_DESC raster = {.FillMode = D3D11_FILL_SOLID, .CullMode = D3D11_CULL_NONE, .DepthClipEnable = TRUE};
    ID3D11BlendState *blend_state = NULL;
    ID3D11RasterizerState *raster_state = NULL;
    d3d11_check(d3d, ID3D11Device_CreateBlendState(d3d->device, &blend, &blend_state), "set up a draw", error);
    d3d11_check(d3d, ID3D11Device_CreateRasterizerState(d3d->device, &raster, &raster_state), "set up a draw", error);
    ID3D11DeviceContext_OMSetBlendState(d3d->context, blend_state, NULL, UINT32_MAX);
    ID3D11DeviceContext_RSSetState(d3d->context, raster_state);
    ID3D11DeviceContext_IASetPrimitiveTopology(d3d->context, topologies[desc->topology]);
    d3d11_release(blend_state);
    d3d11_release(raster_state);
}

static ID3D11Buffer *whole_buffer(treadle_buffer *buffer, treadle_error *error)
{
    const buffer_form *form =
        d3d11_buffer_use(buffer, (buffer_form){.shape = SHAPE_RAW, .size_bytes = buffer->size_bytes}, error);
    return form ? form->handle : NULL;
}

static void set_inputs(d3d11_state *d3d, const device_draw *draw, treadle_error *error)
{
    D3D11_INPUT_ELEMENT_DESC elements[DEVICE_ATTRIBUTE_LIMIT];
    char names[DEVICE_ATTRIBUTE_LIMIT][256];
    for (uint32_t i = 0; i < draw->attribute_count; i++) {
        const device_attribute *each = &draw->attributes[i];
        size_t length = strlen(each->semantic);
        while (length && isdigit((unsigned char)each->semantic[length - 1]))
            length--;
        snprintf(names[i], sizeof names[i], "%.*s", (int)length, each->semantic);
        elements[i] =
            (D3D11_INPUT_ELEMENT_DESC){names[i],
                                       strtoul(each->semantic + length, NULL, 10),
                                       d3d11_format(each->format),
                                       i,
                                       0,
                                       each->per_instance ? D3D11_INPUT_PER_INSTANCE_DATA : D3D11_INPUT_PER_VERTEX_DATA,
                                       each->per_instance};
        ID3D11DeviceContext_IASetVertexBuffers(d3d->context, i, 1,
                                               (ID3D11Buffer *[]){whole_buffer(each->buffer, error)},
                                               &(UINT){(UINT)each->stride}, &(UINT){(UINT)each->offset_bytes});
    }
    if (draw->indices)
        ID3D11DeviceContext_IASetIndexBuffer(d3d->context, whole_buffer(draw->indices, error), DXGI_FORMAT_R32_UINT, 0);
    const d3d11_shader *vertex = *draw->vertex.compiled;
    ID3D11InputLayout *layout = NULL;
    if (draw->attribute_count && !failed(error))
        d3d11_check(d3d,
                    ID3D11Device_CreateInputLayout(d3d->device, elements, draw->attribute_count, vertex->code,
                                                   vertex->code_bytes, &layout),
                    "take the vertices' formats", error);
    ID3D11DeviceContext_IASetInputLayout(d3d->context, layout);
    d3d11_release(layout);
}

/* Direct3D links the stages by register, and outside its debug layer a mismatch silently gives another value. */
static void check_link(const device_draw *draw, treadle_error *error)
{
    const d3d11_shader *vertex = *draw->vertex.compiled, *pixel = *draw->pixel.compiled;
    for (uint32_t i = 0; i < pixel->varyings.count && !failed(error); i++) {
        const D3D11_SIGNATURE_PARAMETER_DESC *input = &pixel->varyings.items[i];
        bool is_given = input->SystemValueType > D3D_NAME_POSITION;
        for (uint32_t j = 0; j < vertex->varyings.count; j++) {
            const D3D11_SIGNATURE_PARAMETER_DESC *output = &vertex->varyings.items[j];
            is_given |= output->Register == input->Register && !(input->Mask & ~output->Mask) &&
                        output->SemanticIndex == input->SemanticIndex &&
                        text_equal_ignoring_case(output->SemanticName, input->SemanticName);
        }
        if (!is_given)
            diagnostic_help(
                report_error(error, KIND_COMPILE, &draw->pixel.kernel->info.location,
                             "Direct3D 11 cannot link %s%u: '%s' does not write it where '%s' reads it",
                             input->SemanticName, input->SemanticIndex, draw->vertex.kernel->info.name,
                             draw->pixel.kernel->info.name),
                "give the pixel shader the vertex shader's outputs in the same order, SV_Position included");
    }
}

void d3d11_draw(treadle_device *device, const device_draw *draw, treadle_error *error)
{
    d3d11_state *d3d = device->state;
    const treadle_draw_desc *desc = draw->desc;
    uint32_t counts[2] = {desc->vertex_count, desc->instance_count};
    if (desc->arguments)
        d3d11_buffer_read(desc->arguments, desc->arguments_offset_bytes, counts, sizeof counts, error);
    d3d11_bind(d3d, &draw->vertex, error);
    d3d11_bind(d3d, &draw->pixel, error);
    set_state(d3d, desc, error);
    if (!failed(error))
        check_link(draw, error);
    if (!failed(error))
        set_inputs(d3d, draw, error);
    if (!failed(error))
        set_target(d3d, desc, error);
    if (!failed(error)) {
        const d3d11_shader *vertex = *draw->vertex.compiled, *pixel = *draw->pixel.compiled;
        ID3D11DeviceContext_VSSetShader(d3d->context, (ID3D11VertexShader *)vertex->handle, NULL, 0);
        ID3D11DeviceContext_PSSetShader(d3d->context, (ID3D11PixelShader *)pixel->handle, NULL, 0);
        if (draw->indices)
            ID3D11DeviceContext_DrawIndexedInstanced(d3d->context, counts[0], counts[1], 0, 0, 0);
        else
            ID3D11DeviceContext_DrawInstanced(d3d->context, counts[0], counts[1], 0, 0);
    }
    ID3D11DeviceContext_ClearState(d3d->context);
    if (device->desc.timeout_seconds > 0)
        d3d11_wait(d3d, draw->pixel.kernel, error);
}

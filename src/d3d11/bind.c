/* bind.c: fills a shader's registers with views, and dispatches. */
#include "d3d11/state.h"

#include <stdlib.h>

#include "gpu/formats.h"
#include "gpu/work.h"

/* The context has one function of each kind for each stage. */
#define SET(d3d, stage, what, number, object)                                                                          \
    ((stage) == STAGE_COMPUTE  ? (d3d)->context->lpVtbl->CSSet##what                                                   \
     : (stage) == STAGE_VERTEX ? (d3d)->context->lpVtbl->VSSet##what                                                   \
                               : (d3d)->context->lpVtbl->PSSet##what)((d3d)->context, number, 1, object)

typedef struct binding_job {
    d3d11_state *d3d;
    const device_stage *stage;
    d3d11_register *place;
    const treadle_resource_info *resource;
    const device_binding *bound;
    treadle_error *error;
} binding_job;

static bool is_writable(D3D_SHADER_INPUT_TYPE type)
{
    return type != D3D_SIT_CBUFFER && type != D3D_SIT_TBUFFER && type != D3D_SIT_TEXTURE && type != D3D_SIT_SAMPLER &&
           type != D3D_SIT_STRUCTURED && type != D3D_SIT_BYTEADDRESS;
}

static void refuse(const binding_job *job, const char *reason)
{
    diagnostic_set_resource(report_error(job->error, KIND_UNSUPPORTED, &job->resource->location,
                                         "Direct3D 11 cannot bind '%s': %s", job->resource->name, reason),
                            job->resource->name);
}

static buffer_form form_for(const d3d11_register *place, const treadle_resource_info *resource,
                            const device_binding *bound)
{
    buffer_form form = {.shape = SHAPE_RAW, .offset_bytes = bound->offset_bytes, .size_bytes = bound->size_bytes};
    if (place->type == D3D_SIT_CBUFFER)
        form.shape = SHAPE_CONSTANTS;
    if (resource->kind == TREADLE_RESOURCE_CONSTANTS)
        form.size_bytes = ROUND_UP(MAX(form.size_bytes, 1), ROW_BYTES);
    if (resource->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER) {
        form.shape = SHAPE_STRUCTURED;
        form.stride_bytes = resource->stride_bytes;
        form.size_bytes -= form.size_bytes % form.stride_bytes;
    }
    return form;
}

static ID3D11Buffer *find_buffer(const binding_job *job)
{
    buffer_form wanted = form_for(job->place, job->resource, job->bound);
    if (job->bound->buffer) {
        const buffer_form *form = d3d11_buffer_use(job->bound->buffer, wanted, job->error);
        return form ? form->handle : NULL;
    }
    if (!job->place->constants && d3d11_form_create(job->d3d, &wanted, job->error))
        job->place->constants = wanted.handle;
    void *rows = calloc(1, wanted.size_bytes);
    if (!rows)
        report_out_of_memory(job->error);
    if (rows && !failed(job->error))
        ID3D11DeviceContext_UpdateSubresource(job->d3d->context, (ID3D11Resource *)job->place->constants, 0, NULL,
                                              memcpy(rows, job->bound->constants, job->bound->size_bytes), 0, 0);
    free(rows);
    return job->place->constants;
}

/* Returns the count of elements. */
static UINT describe_buffer(const binding_job *job, DXGI_FORMAT *format)
{
    size_t size_bytes = job->bound->size_bytes;
    switch (job->resource->kind) {
    case TREADLE_RESOURCE_CONSTANTS:
        *format = DXGI_FORMAT_R32G32B32A32_UINT;
        return (UINT)(ROUND_UP(size_bytes, ROW_BYTES) / ROW_BYTES);
    case TREADLE_RESOURCE_RAW_BUFFER: *format = DXGI_FORMAT_R32_TYPELESS; return (UINT)(size_bytes / 4);
    case TREADLE_RESOURCE_TYPED_BUFFER:
        *format = d3d11_format(job->bound->format);
        return (UINT)(size_bytes / treadle_format_get_info(job->bound->format)->size_bytes);
    default: *format = DXGI_FORMAT_UNKNOWN; return (UINT)(size_bytes / job->resource->stride_bytes);
    }
}

static void describe_readable_texture(const binding_job *job, D3D11_SHADER_RESOURCE_VIEW_DESC *view)
{
    static const D3D11_SRV_DIMENSION dimensions[] = {
        [TREADLE_DIMENSION_1D] = D3D11_SRV_DIMENSION_TEXTURE1D,
        [TREADLE_DIMENSION_2D] = D3D11_SRV_DIMENSION_TEXTURE2D,
        [TREADLE_DIMENSION_3D] = D3D11_SRV_DIMENSION_TEXTURE3D,
        [TREADLE_DIMENSION_1D_ARRAY] = D3D11_SRV_DIMENSION_TEXTURE1DARRAY,
        [TREADLE_DIMENSION_2D_ARRAY] = D3D11_SRV_DIMENSION_TEXTURE2DARRAY,
        [TREADLE_DIMENSION_CUBE] = D3D11_SRV_DIMENSION_TEXTURECUBE,
        [TREADLE_DIMENSION_CUBE_ARRAY] = D3D11_SRV_DIMENSION_TEXTURECUBEARRAY,
    };
    const treadle_texture_desc *desc = &job->bound->texture->desc;
    treadle_dimension dimension = job->resource->dimension;
    view->ViewDimension = dimensions[dimension];
    /* Every kind of texture's description starts as this one's does. */
    view->Texture2DArray = (D3D11_TEX2D_ARRAY_SRV){job->bound->first_mip, job->bound->mip_count, 0,
                                                   dimension == TREADLE_DIMENSION_1D_ARRAY     ? desc->height
                                                   : dimension == TREADLE_DIMENSION_CUBE_ARRAY ? desc->depth / 6
                                                                                               : desc->depth};
}

static void describe_writable_texture(const binding_job *job, D3D11_UNORDERED_ACCESS_VIEW_DESC *view)
{
    treadle_dimension dimension = job->resource->dimension;
    uint32_t size[3];
    treadle_texture_level_size(job->bound->texture, job->bound->first_mip, size);
    view->ViewDimension = dimension == TREADLE_DIMENSION_1D         ? D3D11_UAV_DIMENSION_TEXTURE1D
                          : dimension == TREADLE_DIMENSION_2D       ? D3D11_UAV_DIMENSION_TEXTURE2D
                          : dimension == TREADLE_DIMENSION_3D       ? D3D11_UAV_DIMENSION_TEXTURE3D
                          : dimension == TREADLE_DIMENSION_1D_ARRAY ? D3D11_UAV_DIMENSION_TEXTURE1DARRAY
                                                                    : D3D11_UAV_DIMENSION_TEXTURE2DARRAY;
    view->Texture2DArray =
        (D3D11_TEX2D_ARRAY_UAV){job->bound->first_mip, 0, size[dimension == TREADLE_DIMENSION_1D_ARRAY ? 1 : 2]};
}

static void bind_readable(const binding_job *job)
{
    const d3d11_texture *texture = job->bound->texture ? job->bound->texture->state : NULL;
    D3D11_SHADER_RESOURCE_VIEW_DESC desc = {.ViewDimension = D3D11_SRV_DIMENSION_BUFFEREX};
    ID3D11Resource *resource = texture ? texture->handle : (ID3D11Resource *)find_buffer(job);
    if (texture) {
        desc.Format = texture->format;
        describe_readable_texture(job, &desc);
    } else {
        desc.BufferEx.NumElements = describe_buffer(job, &desc.Format);
        desc.BufferEx.Flags = job->place->type == D3D_SIT_BYTEADDRESS ? D3D11_BUFFEREX_SRV_FLAG_RAW : 0;
    }
    ID3D11ShaderResourceView *view = NULL;
    /* An empty buffer is an empty register, which reads as zero. */
    if (resource && (texture || desc.BufferEx.NumElements) &&
        FAILED(ID3D11Device_CreateShaderResourceView(job->d3d->device, resource, &desc, &view)))
        refuse(job, "the device cannot read its format or size");
    SET(job->d3d, job->stage->kernel->stage, ShaderResources, job->place->number, &view);
    d3d11_release(view);
}

static void bind_writable(const binding_job *job)
{
    D3D_SHADER_INPUT_TYPE type = job->place->type;
    const d3d11_texture *texture = job->bound->texture ? job->bound->texture->state : NULL;
    D3D11_UNORDERED_ACCESS_VIEW_DESC desc = {.ViewDimension = D3D11_UAV_DIMENSION_BUFFER};
    ID3D11Resource *resource = texture ? texture->handle : (ID3D11Resource *)find_buffer(job);
    if (texture) {
        desc.Format = texture->format;
        describe_writable_texture(job, &desc);
    } else {
        /* A counter needs a view, even where its buffer is empty or unused. */
        desc.Buffer.NumElements = describe_buffer(job, &desc.Format);
        desc.Buffer.NumElements += !desc.Buffer.NumElements && job->place->counter >= 0;
        desc.Buffer.Flags = type == D3D_SIT_UAV_RWBYTEADDRESS               ? D3D11_BUFFER_UAV_FLAG_RAW
                            : type == D3D_SIT_UAV_RWSTRUCTURED_WITH_COUNTER ? D3D11_BUFFER_UAV_FLAG_COUNTER
                            : type == D3D_SIT_UAV_APPEND_STRUCTURED || type == D3D_SIT_UAV_CONSUME_STRUCTURED
                                ? D3D11_BUFFER_UAV_FLAG_APPEND
                                : 0;
    }
    /* Direct3D keeps the counter in the view, and takes its start from the host. */
    UINT count = UINT32_MAX;
    if (job->place->counter >= 0)
        d3d11_buffer_read(job->stage->bindings[job->place->counter].buffer, 0, &count, sizeof count, job->error);
    ID3D11UnorderedAccessView *view = NULL;
    if (job->stage->kernel->stage != STAGE_COMPUTE)
        refuse(job, "a draw's shaders may only read");
    else if (job->place->number >= job->d3d->writable_limit)
        refuse(job, "feature level 11_0 has eight registers for writing");
    else if (resource && (texture || desc.Buffer.NumElements) &&
             FAILED(ID3D11Device_CreateUnorderedAccessView(job->d3d->device, resource, &desc, &view)))
        refuse(job, "the device cannot write its format or size");
    else
        ID3D11DeviceContext_CSSetUnorderedAccessViews(job->d3d->context, job->place->number, 1, &view, &count);
    d3d11_release(view);
}

static void bind_sampler(const binding_job *job)
{
    static const D3D11_TEXTURE_ADDRESS_MODE modes[] = {
        [TREADLE_ADDRESS_CLAMP] = D3D11_TEXTURE_ADDRESS_CLAMP,
        [TREADLE_ADDRESS_WRAP] = D3D11_TEXTURE_ADDRESS_WRAP,
        [TREADLE_ADDRESS_MIRROR] = D3D11_TEXTURE_ADDRESS_MIRROR,
        [TREADLE_ADDRESS_BORDER] = D3D11_TEXTURE_ADDRESS_BORDER,
        [TREADLE_ADDRESS_MIRROR_ONCE] = D3D11_TEXTURE_ADDRESS_MIRROR_ONCE,
    };
    const treadle_sampler *state = &job->bound->sampler;
    D3D11_SAMPLER_DESC desc = {
        .Filter = (state->min_filter == TREADLE_FILTER_LINEAR ? D3D11_FILTER_MIN_LINEAR_MAG_MIP_POINT : 0U) |
                  (state->mag_filter == TREADLE_FILTER_LINEAR ? D3D11_FILTER_MIN_POINT_MAG_LINEAR_MIP_POINT : 0U) |
                  (state->mip_filter == TREADLE_FILTER_LINEAR ? D3D11_FILTER_MIN_MAG_POINT_MIP_LINEAR : 0U) |
                  (job->place->compares ? D3D11_FILTER_COMPARISON_MIN_MAG_MIP_POINT : 0U),
        .AddressU = modes[state->address[0]],
        .AddressV = modes[state->address[1]],
        .AddressW = modes[state->address[2]],
        .MipLODBias = state->lod_bias,
        .MaxAnisotropy = 1,
        .ComparisonFunc = D3D11_COMPARISON_NEVER + state->compare, /* the two have one order */
        .MinLOD = state->min_lod,
        .MaxLOD = state->has_max_lod ? state->max_lod : D3D11_FLOAT32_MAX,
    };
    memcpy(desc.BorderColor, state->border, sizeof desc.BorderColor);
    ID3D11SamplerState *sampler = NULL;
    d3d11_check(job->d3d, ID3D11Device_CreateSamplerState(job->d3d->device, &desc, &sampler), "make a sampler",
                job->error);
    SET(job->d3d, job->stage->kernel->stage, Samplers, job->place->number, &sampler);
    d3d11_release(sampler);
}

void d3d11_bind(d3d11_state *d3d, const device_stage *stage, treadle_error *error)
{
    d3d11_shader *shader = d3d11_find_shader(d3d, stage, error);
    for (uint32_t i = 0; !failed(error) && i < shader->registers.count; i++) {
        d3d11_register *place = &shader->registers.items[i];
        const binding_job job = {
            d3d,  stage, place, stage->kernel->bindings[place->binding].resource, &stage->bindings[place->binding],
            error};
        if (place->type == D3D_SIT_SAMPLER)
            bind_sampler(&job);
        else if (place->type == D3D_SIT_CBUFFER)
            SET(d3d, stage->kernel->stage, ConstantBuffers, place->number, (ID3D11Buffer *[]){find_buffer(&job)});
        else if (is_writable(place->type))
            bind_writable(&job);
        else
            bind_readable(&job);
    }
}

static void note_writes(d3d11_state *d3d, const device_stage *stage, const d3d11_shader *shader)
{
    treadle_error unfailing = {0}; /* each form exists by now */
    for (uint32_t i = 0; i < shader->registers.count; i++) {
        const d3d11_register *place = &shader->registers.items[i];
        const device_binding *bound = &stage->bindings[place->binding];
        if (!is_writable(place->type) || !bound->buffer)
            continue;
        buffer_form wanted = form_for(place, stage->kernel->bindings[place->binding].resource, bound);
        /* Where the kernel only counts, the counter stands in for its buffer. */
        if (place->counter != (int32_t)place->binding)
            d3d11_buffer_written(bound->buffer, d3d11_buffer_use(bound->buffer, wanted, &unfailing));
        ID3D11UnorderedAccessView *view = NULL;
        if (place->counter >= 0)
            ID3D11DeviceContext_CSGetUnorderedAccessViews(d3d->context, place->number, 1, &view);
        if (!view)
            continue;
        treadle_buffer *counter = stage->bindings[place->counter].buffer;
        ID3D11DeviceContext_CopyStructureCount(d3d->context, ((buffer_form *)counter->state)->handle, 0, view);
        d3d11_buffer_written(counter, counter->state);
        d3d11_release(view);
    }
}

void d3d11_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error)
{
    d3d11_state *d3d = device->state;
    const device_stage *stage = &dispatch->stage;
    uint32_t count[3] = {dispatch->group_count[0], dispatch->group_count[1], dispatch->group_count[2]};
    if (dispatch->arguments)
        d3d11_buffer_read(dispatch->arguments, dispatch->arguments_offset_bytes, count, sizeof count, error);
    d3d11_bind(d3d, stage, error);
    if (!failed(error)) {
        const d3d11_shader *shader = *stage->compiled;
        ID3D11DeviceContext_CSSetShader(d3d->context, (ID3D11ComputeShader *)shader->handle, NULL, 0);
        ID3D11DeviceContext_Dispatch(d3d->context, count[0], count[1], count[2]);
        note_writes(d3d, stage, shader);
    }
    ID3D11DeviceContext_ClearState(d3d->context);
    if (device->desc.timeout_seconds > 0)
        d3d11_wait(d3d, stage->kernel, error);
}

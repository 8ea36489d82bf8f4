/* device.c: opens Direct3D 11 and its compiler, waits for the GPU, and times it. */
#include "d3d11/state.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/os_thread.h"
#include "gpu/work.h"

enum { POLL_NS = 2000000, SLEEP_NS = 500000 };

static const IID dxgi_device_id = {0x54ec77fa, 0x1377, 0x44e6, {0x8c, 0x32, 0x88, 0xfd, 0x5f, 0x44, 0xc8, 0x4c}};

bool d3d11_check(const d3d11_state *d3d, HRESULT result, const char *action, treadle_error *error)
{
    if (FAILED(result) && !failed(error)) {
        HRESULT loss = d3d->device ? ID3D11Device_GetDeviceRemovedReason(d3d->device) : S_OK;
        report_error(error, result == E_OUTOFMEMORY ? KIND_MEMORY : KIND_DEVICE, NULL,
                     "Direct3D 11 could not %s: %s (0x%08lx)", action,
                     FAILED(loss)              ? "the device was lost"
                     : result == E_OUTOFMEMORY ? "it is out of memory"
                                               : "the call failed",
                     (unsigned long)(FAILED(loss) ? loss : result));
    }
    return !failed(error);
}

static void await(d3d11_state *d3d, ID3D11Query *query, void *data, UINT size_bytes, const program_kernel *kernel,
                  treadle_error *error)
{
    uint64_t start_ns = os_time_ns();
    while (!failed(error)) {
        HRESULT result = ID3D11DeviceContext_GetData(d3d->context, (ID3D11Asynchronous *)query, data, size_bytes, 0);
        if (result == S_OK || !d3d11_check(d3d, result, "finish its work", error) ||
            gpu_should_stop(d3d->owner, start_ns, kernel, error))
            return;
        if (os_time_ns() - start_ns < POLL_NS)
            os_thread_yield();
        else
            os_sleep_ns(SLEEP_NS);
    }
}

static void mark(d3d11_state *d3d, ID3D11Query *query)
{
    ID3D11DeviceContext_End(d3d->context, (ID3D11Asynchronous *)query);
}

void d3d11_wait(d3d11_state *d3d, const program_kernel *kernel, treadle_error *error)
{
    BOOL is_done;
    mark(d3d, d3d->done);
    await(d3d, d3d->done, &is_done, sizeof is_done, kernel, error);
}

static void finish(treadle_device *device, treadle_error *error)
{
    d3d11_wait(device->state, NULL, error);
}

static void timer_start(treadle_device *device, treadle_error *error)
{
    d3d11_state *d3d = device->state;
    d3d11_wait(d3d, NULL, error);
    ID3D11DeviceContext_Begin(d3d->context, (ID3D11Asynchronous *)d3d->clock);
    mark(d3d, d3d->timestamps[0]);
}

static double timer_stop(treadle_device *device, treadle_error *error)
{
    d3d11_state *d3d = device->state;
    D3D11_QUERY_DATA_TIMESTAMP_DISJOINT clock = {0};
    UINT64 ticks[2] = {0};
    mark(d3d, d3d->timestamps[1]);
    mark(d3d, d3d->clock);
    await(d3d, d3d->clock, &clock, sizeof clock, NULL, error);
    for (int i = 0; i < 2; i++)
        await(d3d, d3d->timestamps[i], &ticks[i], sizeof ticks[i], NULL, error);
    if (!failed(error) && (clock.Disjoint || !clock.Frequency))
        report_error(error, KIND_DEVICE, NULL, "the GPU's clock changed while it was timed; try again");
    return failed(error) ? 0 : (double)(ticks[1] - ticks[0]) * 1e3 / (double)clock.Frequency;
}

static os_function find_system_function(const char *library_name, const char *name, treadle_error *error)
{
    void *library = os_library_open(library_name);
    os_function found = library ? os_library_find(library, name) : NULL;
    if (!found && !failed(error))
        report_error(error, KIND_DEVICE, NULL, "the device 'd3d11' needs %s, which is part of Windows 8.1 and later",
                     library_name);
    return found;
}

static void describe(d3d11_state *d3d)
{
    IDXGIDevice *dxgi = NULL;
    IDXGIAdapter *adapter = NULL;
    DXGI_ADAPTER_DESC desc;
    if (SUCCEEDED(ID3D11Device_QueryInterface(d3d->device, &dxgi_device_id, (void **)&dxgi)) &&
        SUCCEEDED(IDXGIDevice_GetAdapter(dxgi, &adapter)) && SUCCEEDED(IDXGIAdapter_GetDesc(adapter, &desc)))
        WideCharToMultiByte(CP_UTF8, 0, desc.Description, -1, d3d->description, sizeof d3d->description - 1, NULL,
                            NULL);
    d3d11_release(adapter);
    d3d11_release(dxgi);
}

static void create_query(d3d11_state *d3d, D3D11_QUERY kind, ID3D11Query **query, treadle_error *error)
{
    d3d11_check(d3d, ID3D11Device_CreateQuery(d3d->device, (&(D3D11_QUERY_DESC){kind, 0}), query), "make a query",
                error);
}

static void open_device(treadle_device *device, const char *variant, treadle_error *error)
{
    static const D3D_FEATURE_LEVEL levels[] = {D3D_FEATURE_LEVEL_11_1, D3D_FEATURE_LEVEL_11_0};
    if (variant && strcmp(variant, "warp") != 0) {
        report_error(error, KIND_USAGE, NULL, "there is no device '%s'; the choices are 'd3d11' and 'd3d11:warp'",
                     device->desc.name);
        return;
    }
    d3d11_state *d3d = device->state = calloc(1, sizeof *d3d);
    if (!d3d) {
        report_out_of_memory(error);
        return;
    }
    d3d->owner = device;
    PFN_D3D11_CREATE_DEVICE create =
        (PFN_D3D11_CREATE_DEVICE)find_system_function("d3d11.dll", "D3D11CreateDevice", error);
    d3d->compile = (__typeof__(d3d->compile))find_system_function("d3dcompiler_47.dll", "D3DCompile", error);
    d3d->reflect = (__typeof__(d3d->reflect))find_system_function("d3dcompiler_47.dll", "D3DReflect", error);
    D3D_FEATURE_LEVEL level;
    if (failed(error) ||
        !d3d11_check(d3d,
                     create(NULL, variant ? D3D_DRIVER_TYPE_WARP : D3D_DRIVER_TYPE_HARDWARE, NULL, 0, levels,
                            COUNT_OF(levels), D3D11_SDK_VERSION, &d3d->device, &level, &d3d->context),
                     "open an adapter of feature level 11_0", error))
        return;
    create_query(d3d, D3D11_QUERY_EVENT, &d3d->done, error);
    create_query(d3d, D3D11_QUERY_TIMESTAMP_DISJOINT, &d3d->clock, error);
    for (int i = 0; i < 2; i++)
        create_query(d3d, D3D11_QUERY_TIMESTAMP, &d3d->timestamps[i], error);
    describe(d3d);
    d3d->writable_limit = level == D3D_FEATURE_LEVEL_11_1 ? D3D11_1_UAV_SLOT_COUNT : D3D11_PS_CS_UAV_REGISTER_COUNT;
    device->info.description = d3d->description;
    device->info.version = level == D3D_FEATURE_LEVEL_11_1 ? "feature level 11_1" : "feature level 11_0";
    device->info.can_draw = true;
    device->info.limits = *treadle_profile_limits(TREADLE_PROFILE_D3D11);
}

static void close_device(treadle_device *device)
{
    d3d11_state *d3d = device->state;
    if (!d3d)
        return;
    void *objects[] = {d3d->done, d3d->clock, d3d->timestamps[0], d3d->timestamps[1], d3d->context, d3d->device};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        d3d11_release(objects[i]);
    free(d3d);
}

static void prepare(treadle_device *device, const device_stage *stage, treadle_error *error)
{
    d3d11_find_shader(device->state, stage, error);
}

const device_functions d3d11_functions = {
    .open = open_device,
    .close = close_device,
    .buffer_create = d3d11_buffer_create,
    .buffer_destroy = d3d11_buffer_destroy,
    .buffer_write = d3d11_buffer_write,
    .buffer_read = d3d11_buffer_read,
    .buffer_copy = d3d11_buffer_copy,
    .texture_create = d3d11_texture_create,
    .texture_destroy = d3d11_texture_destroy,
    .texture_write = d3d11_texture_write,
    .texture_read = d3d11_texture_read,
    .texture_copy = d3d11_texture_copy,
    .prepare = prepare,
    .release_compiled = d3d11_release_shader,
    .dispatch = d3d11_dispatch,
    .draw = d3d11_draw,
    .finish = finish,
    .timer_start = timer_start,
    .timer_stop = timer_stop,
};

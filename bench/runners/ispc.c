/* ispc.c: runs the ISPC twin that is linked in as run_NAME, its tasks spread by OpenMP. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include "peer.h"

/* The task system that ISPC's code calls. There is one launch at a time, and it is done when ISPCLaunch returns. */
typedef void ispc_task(void *arguments, int thread, int threads, int index, int count, int x, int y, int z, int width,
                       int height, int depth);
void *ISPCAlloc(void **handle, int64_t size_bytes, int32_t alignment);
void ISPCLaunch(void **handle, ispc_task *function, void *arguments, int width, int height, int depth);
void ISPCSync(void *handle);

void *ISPCAlloc(void **handle, int64_t size_bytes, int32_t alignment)
{
    static _Alignas(64) char arguments[256];
    if (size_bytes > (int64_t)sizeof arguments || alignment > 64)
        fail("a task's arguments are too large");
    return *handle = arguments;
}

void ISPCLaunch(void **handle, ispc_task *function, void *arguments, int width, int height, int depth)
{
    (void)handle;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < width; i++)
        function(arguments, 0, 1, i, width, i, 0, 0, width, height, depth);
}

void ISPCSync(void *handle)
{
    (void)handle;
}

struct peer {
    void (*entry)(void **resources);
    void *resources[MOST_RESOURCES]; /* without the samplers */
};

peer *peer_prepare(const task *work)
{
    peer *self = allocate(sizeof *self);
    char symbol[128];
    snprintf(symbol, sizeof symbol, "run_%s", work->name);
    *(void **)&self->entry = dlsym(RTLD_DEFAULT, symbol);
    if (!self->entry)
        fail(symbol);
    for (uint32_t i = 0, count = 0; i < work->resource_count; i++)
        if (work->resources[i].kind != RESOURCE_SAMPLER)
            self->resources[count++] = work->resources[i].data;
    return self;
}

void peer_dispatch(peer *self)
{
    self->entry(self->resources);
}

void peer_read(peer *self, const task *work, uint32_t index)
{
    (void)self, (void)work, (void)index; /* the twin works in the resource's own memory */
}

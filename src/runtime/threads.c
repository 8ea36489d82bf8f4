/* threads.c: works out how many threads a kernel wants from what it writes. */
#include <string.h>

#include "runtime/runtime.h"

#define ASK(kernel, error, reason, ...)                                                                                \
    diagnostic_help(report_error(error, KIND_USAGE, NULL, "how many threads should '%s' run? " reason, (kernel)->name, \
                                 __VA_ARGS__),                                                                         \
                    "give the threads or the groups (--threads X,Y,Z or --groups X,Y,Z)")

static uint32_t count_elements(const treadle_resource_info *resource, const treadle_view *view)
{
    size_t size_bytes = view->size_bytes ? view->size_bytes : view->buffer->size_bytes - view->offset_bytes;
    size_t stride = view->format             ? treadle_format_get_info(view->format)->size_bytes
                    : resource->header_bytes ? MAX(resource->stride_bytes, 1)
                    : view->stride           ? view->stride
                                             : view->buffer->desc.stride;
    return (uint32_t)MIN(MAX((size_bytes - MIN(resource->header_bytes, size_bytes)) / stride, 1), UINT32_MAX);
}

void treadle_kernel_infer_threads(const treadle_kernel *kernel, uint32_t threads[3], treadle_error *error)
{
    if (!given(kernel, "kernel", error) || !given(threads, "array of threads", error))
        return;
    const treadle_kernel_info *info = &kernel->kernel->info;
    const char *first = NULL;
    threads[0] = threads[1] = threads[2] = 1;
    for (uint32_t i = 0; i < kernel->kernel->binding_count && !failed(error); i++) {
        const treadle_resource_info *resource = kernel->slots[i]->resource;
        const treadle_view *view = &kernel->slots[i]->view;
        uint32_t size[3] = {1, 1, 1};
        if (!resource->writable || kernel->kernel->bindings[i].role == BINDING_ADDRESSES)
            continue;
        if (resource->has_counter || resource->is_array)
            ASK(info, error, "'%s', %s, does not say", resource->name,
                resource->is_array ? "an array" : "with a counter");
        else if (view->texture)
            treadle_texture_level_size(view->texture, view->first_mip, size);
        else if (!view->buffer)
            return; /* the dispatch reports what is unbound */
        else if (info->group_size[1] * info->group_size[2] > 1)
            ASK(info, error, "Its groups have more than one dimension, and '%s' has only a length", resource->name);
        else
            size[0] = count_elements(resource, view);
        if (first && memcmp(size, threads, sizeof size) != 0 && !failed(error))
            ASK(info, error, "It can write both '%s' and '%s', which differ in size", first, resource->name);
        memcpy(threads, size, sizeof size);
        first = resource->name;
    }
    if (!first)
        ASK(info, error, "%s", "It writes nothing whose size would say");
}

/* queries.c: timestamps, and the one pipeline statistic that a dispatch has: how many threads ran. */
#include <string.h>

#include "base/os.h"
#include "driver/driver.h"
#include "driver/hazards.h"

typedef struct query {
    bool is_available;
    uint64_t value;
} query;

struct VkQueryPool_T {
    object base;
    query *queries;
    VkQueryPipelineStatisticFlags statistics; /* 0 for timestamps */
};

typedef struct query_range {
    VkQueryPool pool;
    uint32_t first, count;
} query_range;

VkResult vkCreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info, const VkAllocationCallbacks *allocator,
                           VkQueryPool *out)
{
    if (info->queryType == VK_QUERY_TYPE_OCCLUSION)
        return refuse_graphics(device, "an occlusion query");
    VkQueryPool pool = OBJECT_NEW(device, VkQueryPool);
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pool->statistics = info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS ? info->pipelineStatistics : 0;
    pool->queries = ARENA_ARRAY(&pool->base.memory, query, info->queryCount);
    return object_finish(device, pool, pool->queries != NULL, out);
}

void vkDestroyQueryPool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, pool);
}

static void set_queries(VkDevice device, query_range range, query state)
{
    os_monitor_lock(&device->sync);
    for (uint32_t i = 0; i < range.count; i++)
        range.pool->queries[range.first + i] = state;
    os_monitor_wake_all(&device->sync);
    os_monitor_unlock(&device->sync);
}

void vkResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count)
{
    set_queries(device, (query_range){pool, first, count}, (query){0});
}

static void run_reset(VkQueue queue, const void *range)
{
    set_queries(queue->device, *(const query_range *)range, (query){0});
}

static void run_timestamp(VkQueue queue, const void *range)
{
    set_queries(queue->device, *(const query_range *)range, (query){true, os_time_ns()});
}

/* Only one query of a type can be active. */
static void run_begin(VkQueue queue, const void *range)
{
    queue->thread_count = 0;
}

static void run_end(VkQueue queue, const void *range)
{
    set_queries(queue->device, *(const query_range *)range, (query){true, queue->thread_count});
}

void vkCmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count)
{
    COMMANDS_ADD(commands, run_reset, query_range, pool, first, count);
}

void vkCmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits at, VkQueryPool pool, uint32_t index)
{
    COMMANDS_ADD(commands, run_timestamp, query_range, pool, index, 1);
}

void vkCmdWriteTimestamp2(VkCommandBuffer commands, VkPipelineStageFlags2 at, VkQueryPool pool, uint32_t index)
{
    COMMANDS_ADD(commands, run_timestamp, query_range, pool, index, 1);
}

void vkCmdBeginQuery(VkCommandBuffer commands, VkQueryPool pool, uint32_t index, VkQueryControlFlags flags)
{
    COMMANDS_ADD(commands, run_begin, query_range, pool, index, 1);
}

void vkCmdEndQuery(VkCommandBuffer commands, VkQueryPool pool, uint32_t index)
{
    COMMANDS_ADD(commands, run_end, query_range, pool, index, 1);
}

/* Returns the bytes that one query takes. */
static size_t write_result(uint8_t *out, const struct VkQueryPool_T *pool, query result, VkQueryResultFlags flags)
{
    size_t word_bytes = flags & VK_QUERY_RESULT_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t), at = 0;
    const uint32_t threads = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    for (uint32_t left = pool->statistics ? pool->statistics : threads; left; left &= left - 1, at += word_bytes) {
        if (result.is_available || (flags & VK_QUERY_RESULT_PARTIAL_BIT))
            memcpy(out + at, &(uint64_t){left == threads ? result.value : 0}, word_bytes);
    }
    if (!(flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT))
        return at;
    memcpy(out + at, &(uint64_t){result.is_available}, word_bytes);
    return at + word_bytes;
}

typedef struct results_request {
    query_range range;
    uint8_t *out;
    size_t stride_bytes;
    VkQueryResultFlags flags;
} results_request;

static bool write_results(VkDevice device, const results_request *request, size_t *size_bytes)
{
    bool has_all = true;
    os_monitor_lock(&device->sync);
    for (uint32_t i = 0; i < request->range.count; i++) {
        const query *each = &request->range.pool->queries[request->range.first + i];
        while (!each->is_available && (request->flags & VK_QUERY_RESULT_WAIT_BIT) && !device->is_lost)
            os_monitor_wait(&device->sync, 0);
        size_t offset_bytes = i * request->stride_bytes;
        *size_bytes =
            offset_bytes + write_result(request->out + offset_bytes, request->range.pool, *each, request->flags);
        has_all &= each->is_available;
    }
    os_monitor_unlock(&device->sync);
    return has_all;
}

VkResult vkGetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size_bytes,
                               void *data, VkDeviceSize stride_bytes, VkQueryResultFlags flags)
{
    bool has_all =
        write_results(device, &(results_request){{pool, first, count}, data, stride_bytes, flags}, &size_bytes);
    return unless_lost(device, has_all ? VK_SUCCESS : VK_NOT_READY);
}

static void run_copy_results(VkQueue queue, const void *arguments)
{
    const results_request *request = arguments;
    size_t size_bytes = 0;
    write_results(queue->device, request, &size_bytes);
    hazards_add_transfer(queue, "vkCmdCopyQueryPoolResults", DEVICE_WRITES, request->out, size_bytes);
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count,
                               VkBuffer buffer, VkDeviceSize offset_bytes, VkDeviceSize stride_bytes,
                               VkQueryResultFlags flags)
{
    COMMANDS_ADD(commands, run_copy_results, results_request, {pool, first, count}, buffer->data + offset_bytes,
                 stride_bytes, flags);
}

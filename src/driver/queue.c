/* queue.c: each queue is a thread that takes its submissions in order: it waits, runs their commands, and signals. */
#include <stdlib.h>

#include "base/os.h"
#include "driver/driver.h"
#include "driver/hazards.h"
#include "driver/reports.h"

typedef struct semaphore_use {
    VkSemaphore semaphore;
    uint64_t value;
} semaphore_use;

typedef struct submission {
    struct submission *next;
    semaphore_use *waits, *signals;
    VkCommandBuffer *buffers;
    uint32_t wait_count, signal_count, buffer_count;
    VkFence fence;
    timestamps seen_by_host; /* when it was submitted */
} submission;

void timestamps_merge(timestamps *into, const timestamps *from)
{
    for (uint32_t i = 0; i < QUEUE_COUNT; i++)
        into->of_queue[i] = MAX(into->of_queue[i], from->of_queue[i]);
}

static bool can_start(VkDevice device, const submission *work)
{
    for (uint32_t i = 0; i < work->wait_count && !device->is_lost; i++) {
        if (work->waits[i].semaphore->value < (work->waits[i].semaphore->is_timeline ? work->waits[i].value : 1))
            return false;
    }
    return true;
}

static void start(VkQueue queue, const submission *work)
{
    queue->submission_number++;
    timestamps_merge(&queue->ordered_after, &work->seen_by_host);
    for (uint32_t i = 0; i < work->wait_count; i++) {
        VkSemaphore semaphore = work->waits[i].semaphore;
        timestamps_merge(&queue->ordered_after, &semaphore->follows);
        if (!semaphore->is_timeline && semaphore->value)
            semaphore->value--;
    }
}

static timestamps finished_work(const struct VkQueue_T *queue)
{
    timestamps done = queue->ordered_after;
    done.of_queue[queue->index] = queue->submission_number;
    return done;
}

static void finish(VkQueue queue, submission *work)
{
    const timestamps done = finished_work(queue);
    for (uint32_t i = 0; i < work->signal_count; i++) {
        VkSemaphore semaphore = work->signals[i].semaphore;
        semaphore->value =
            semaphore->is_timeline ? MAX(semaphore->value, work->signals[i].value) : semaphore->value + 1;
        timestamps_merge(&semaphore->follows, &done);
    }
    if (work->fence) {
        work->fence->is_signalled = true;
        work->fence->follows = done;
    }
    if (!(queue->first = work->next))
        queue->last = NULL;
    free(work);
    os_monitor_wake_all(&queue->device->sync);
}

static void *run_queue(void *context)
{
    VkQueue queue = context;
    VkDevice device = queue->device;
    os_monitor_lock(&device->sync);
    while (queue->first || !device->is_closing) {
        submission *work = queue->first;
        if (!work || !can_start(device, work)) {
            os_monitor_wait(&device->sync, 0);
            continue;
        }
        start(queue, work);
        os_monitor_unlock(&device->sync);
        hazards_start_submission(queue);
        for (uint32_t i = 0; i < work->buffer_count; i++)
            commands_run(queue, work->buffers[i]);
        reports_send_findings(device, true);
        os_monitor_lock(&device->sync);
        finish(queue, work);
    }
    os_monitor_unlock(&device->sync);
    return NULL;
}

void queues_stop(VkDevice device)
{
    os_monitor_lock(&device->sync);
    device->is_lost = true;
    device->is_closing = true;
    os_monitor_wake_all(&device->sync);
    os_monitor_unlock(&device->sync);
    for (uint32_t i = 0; i < QUEUE_COUNT; i++) {
        if (device->queues[i].has_thread)
            os_thread_join(device->queues[i].thread);
    }
}

static submission *create_submission(uint32_t wait_count, uint32_t buffer_count, uint32_t signal_count)
{
    size_t use_count = (size_t)wait_count + signal_count;
    submission *work =
        calloc(1, sizeof *work + use_count * sizeof(semaphore_use) + buffer_count * sizeof(VkCommandBuffer));
    if (!work)
        return NULL;
    semaphore_use *uses = (semaphore_use *)(work + 1);
    *work = (submission){.waits = uses,
                         .signals = uses + wait_count,
                         .buffers = (VkCommandBuffer *)(uses + use_count),
                         .wait_count = wait_count,
                         .signal_count = signal_count,
                         .buffer_count = buffer_count};
    return work;
}

static VkResult enqueue(VkQueue queue, submission *work)
{
    VkDevice device = queue->device;
    if (!work)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    os_monitor_lock(&device->sync);
    if (!queue->has_thread)
        queue->has_thread = os_thread_start(&queue->thread, run_queue, queue);
    VkResult result = unless_lost(device, queue->has_thread ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
    if (result == VK_SUCCESS) {
        work->seen_by_host = device->seen_by_host;
        *(queue->last ? &queue->last->next : &queue->first) = work;
        queue->last = work;
        os_monitor_wake_all(&device->sync);
    } else {
        free(work);
    }
    os_monitor_unlock(&device->sync);
    return result;
}

static submission *read_submission(const void *infos, uint32_t index)
{
    const VkSubmitInfo *info = (const VkSubmitInfo *)infos + index;
    const VkTimelineSemaphoreSubmitInfo none = {0}, *values = FIND_IN_CHAIN(info, TIMELINE_SEMAPHORE_SUBMIT_INFO);
    values = values ? values : &none;
    submission *work =
        create_submission(info->waitSemaphoreCount, info->commandBufferCount, info->signalSemaphoreCount);
    for (uint32_t i = 0; work && i < work->wait_count; i++)
        work->waits[i] = (semaphore_use){info->pWaitSemaphores[i],
                                         i < values->waitSemaphoreValueCount ? values->pWaitSemaphoreValues[i] : 0};
    for (uint32_t i = 0; work && i < work->buffer_count; i++)
        work->buffers[i] = info->pCommandBuffers[i];
    for (uint32_t i = 0; work && i < work->signal_count; i++)
        work->signals[i] = (semaphore_use){
            info->pSignalSemaphores[i], i < values->signalSemaphoreValueCount ? values->pSignalSemaphoreValues[i] : 0};
    return work;
}

static submission *read_submission_2(const void *infos, uint32_t index)
{
    const VkSubmitInfo2 *info = (const VkSubmitInfo2 *)infos + index;
    submission *work =
        create_submission(info->waitSemaphoreInfoCount, info->commandBufferInfoCount, info->signalSemaphoreInfoCount);
    for (uint32_t i = 0; work && i < work->wait_count; i++)
        work->waits[i] = (semaphore_use){info->pWaitSemaphoreInfos[i].semaphore, info->pWaitSemaphoreInfos[i].value};
    for (uint32_t i = 0; work && i < work->buffer_count; i++)
        work->buffers[i] = info->pCommandBufferInfos[i].commandBuffer;
    for (uint32_t i = 0; work && i < work->signal_count; i++)
        work->signals[i] =
            (semaphore_use){info->pSignalSemaphoreInfos[i].semaphore, info->pSignalSemaphoreInfos[i].value};
    return work;
}

static VkResult submit(VkQueue queue, uint32_t count, const void *infos,
                       submission *(*read)(const void *infos, uint32_t index), VkFence fence)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < MAX(count, 1) && result == VK_SUCCESS; i++) {
        submission *work = count ? read(infos, i) : create_submission(0, 0, 0);
        if (work && i + 1 >= count)
            work->fence = fence;
        result = enqueue(queue, work);
    }
    return result;
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    return submit(queue, count, infos, read_submission, fence);
}

VkResult vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
    return submit(queue, count, infos, read_submission_2, fence);
}

VkResult vkQueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos, VkFence fence)
{
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

/* A lost device skips its commands, so this ends then too, and only once nothing uses the program's objects. */
VkResult vkQueueWaitIdle(VkQueue queue)
{
    VkDevice device = queue->device;
    os_monitor_lock(&device->sync);
    while (queue->first)
        os_monitor_wait(&device->sync, 0);
    const timestamps done = finished_work(queue);
    timestamps_merge(&device->seen_by_host, &done);
    os_monitor_unlock(&device->sync);
    return unless_lost(device, VK_SUCCESS);
}

VkResult vkDeviceWaitIdle(VkDevice device)
{
    for (uint32_t i = 0; i < QUEUE_COUNT; i++)
        vkQueueWaitIdle(&device->queues[i]);
    return unless_lost(device, VK_SUCCESS);
}

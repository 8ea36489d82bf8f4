/* sync.c: fences and semaphores, and the host's waits for them. Each remembers which submissions it follows, so that
 * the checker knows what a wait has put in order. */
#include "base/os.h"
#include "driver/driver.h"

/* A program that spins on a fence would take a core from the work that it is waiting for. */
enum { SPINNING_NS = 50 * 1000, REST_NS = 500 * 1000 };

uint64_t deadline_after(uint64_t timeout_ns)
{
    return timeout_ns > INT64_MAX / 2 ? 0 : os_time_ns() + timeout_ns;
}

static bool is_busy(VkDevice device)
{
    for (uint32_t i = 0; i < QUEUE_COUNT; i++) {
        if (device->queues[i].first)
            return true;
    }
    return false;
}

bool device_wait(VkDevice device, uint64_t deadline_ns)
{
    if ((deadline_ns && os_time_ns() >= deadline_ns) || (device->is_lost && !is_busy(device)))
        return false;
    os_monitor_wait(&device->sync, deadline_ns);
    return true;
}

VkResult vkCreateFence(VkDevice device, const VkFenceCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkFence *out)
{
    VkFence fence = OBJECT_NEW(device, VkFence);
    if (fence)
        fence->is_signalled = (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0;
    return object_finish(device, fence, true, out);
}

void vkDestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, fence);
}

VkResult vkResetFences(VkDevice device, uint32_t count, const VkFence *fences)
{
    os_monitor_lock(&device->sync);
    for (uint32_t i = 0; i < count; i++)
        fences[i]->is_signalled = false;
    os_monitor_unlock(&device->sync);
    return VK_SUCCESS;
}

static uint32_t see_fences(VkDevice device, uint32_t count, const VkFence *fences)
{
    uint32_t signalled_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        signalled_count += fences[i]->is_signalled;
        if (fences[i]->is_signalled)
            timestamps_merge(&device->seen_by_host, &fences[i]->follows);
    }
    return signalled_count;
}

VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 waits_for_all,
                         uint64_t timeout_ns)
{
    uint64_t deadline_ns = deadline_after(timeout_ns);
    bool is_done;
    os_monitor_lock(&device->sync);
    do
        is_done = see_fences(device, count, fences) >= (waits_for_all ? count : 1);
    while (!is_done && device_wait(device, deadline_ns));
    os_monitor_unlock(&device->sync);
    return unless_lost(device, is_done ? VK_SUCCESS : VK_TIMEOUT);
}

VkResult vkGetFenceStatus(VkDevice device, VkFence fence)
{
    bool is_spinning = os_time_ns() - fence->polled_ns < SPINNING_NS;
    VkResult result = vkWaitForFences(device, 1, &fence, VK_TRUE, is_spinning ? REST_NS : 0);
    fence->polled_ns = os_time_ns();
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

VkResult vkCreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo *info, const VkAllocationCallbacks *allocator,
                           VkSemaphore *out)
{
    const VkSemaphoreTypeCreateInfo *type = FIND_IN_CHAIN(info, SEMAPHORE_TYPE_CREATE_INFO);
    VkSemaphore semaphore = OBJECT_NEW(device, VkSemaphore);
    if (semaphore && type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
        semaphore->is_timeline = true;
        semaphore->value = type->initialValue;
    }
    return object_finish(device, semaphore, true, out);
}

void vkDestroySemaphore(VkDevice device, VkSemaphore semaphore, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, semaphore);
}

VkResult vkGetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t *value)
{
    os_monitor_lock(&device->sync);
    *value = semaphore->value;
    timestamps_merge(&device->seen_by_host, &semaphore->follows);
    os_monitor_unlock(&device->sync);
    return unless_lost(device, VK_SUCCESS);
}

VkResult vkSignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo *info)
{
    os_monitor_lock(&device->sync);
    info->semaphore->value = MAX(info->semaphore->value, info->value);
    timestamps_merge(&info->semaphore->follows, &device->seen_by_host);
    os_monitor_wake_all(&device->sync);
    os_monitor_unlock(&device->sync);
    return VK_SUCCESS;
}

static uint32_t see_semaphores(VkDevice device, const VkSemaphoreWaitInfo *info)
{
    uint32_t reached_count = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; i++) {
        if (info->pSemaphores[i]->value < info->pValues[i])
            continue;
        reached_count++;
        timestamps_merge(&device->seen_by_host, &info->pSemaphores[i]->follows);
    }
    return reached_count;
}

VkResult vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout_ns)
{
    uint64_t deadline_ns = deadline_after(timeout_ns);
    bool is_done;
    os_monitor_lock(&device->sync);
    do
        is_done = see_semaphores(device, info) >= (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : info->semaphoreCount);
    while (!is_done && device_wait(device, deadline_ns));
    os_monitor_unlock(&device->sync);
    return unless_lost(device, is_done ? VK_SUCCESS : VK_TIMEOUT);
}

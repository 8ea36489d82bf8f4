/* device.c: a logical device, which is one CPU device set up as the environment asks. */
#include <stdio.h>
#include <stdlib.h>

#include "base/os.h"
#include "driver/driver.h"
#include "driver/hazards.h"
#include "driver/record.h"
#include "driver/reports.h"
#include "driver/settings.h"

enum { DEFAULT_WAVE_SIZE = 32 };

static uint32_t read_number(const char *variable, uint32_t fallback, treadle_error *error)
{
    const char *given = os_environment(variable);
    if (!given || !*given)
        return fallback;
    char *end;
    unsigned long long number = strtoull(given, &end, 10);
    if (*end || number > UINT32_MAX)
        report_error(error, KIND_USAGE, NULL, "%s must be a whole number, and is '%s'", variable, given);
    return (uint32_t)number;
}

static const char *record_folder(void)
{
    const char *folder = os_environment(DRIVER_RECORD);
    return folder && *folder ? folder : NULL;
}

static void print(void *context, const char *line)
{
    fputs(line, stderr);
}

treadle_device_desc engine_desc(treadle_error *error)
{
    return (treadle_device_desc){
        .check = read_number(DRIVER_CHECK, 0, error) != 0,
        .timeout_seconds = read_number(DRIVER_TIMEOUT, 0, error) / 1e3,
        .wave_size = read_number(DRIVER_WAVE_SIZE, DEFAULT_WAVE_SIZE, error),
        .serial = record_folder() != NULL, /* so that a job gives again what was recorded */
        .print = print,
    };
}

static bool open_engine(VkDevice device)
{
    treadle_error error = {0};
    const treadle_device_desc desc = engine_desc(&error);
    device->engine = treadle_device_create(&desc, &error);
    if (device->engine)
        device->engine->info.limits = device->physical->limits;
    device->reporter = reporter_create(&error);
    if (desc.check)
        device->hazards = hazards_create(&error);
    if (record_folder())
        device->recorder = recorder_create(record_folder(), &error);
    bool is_open = !failed(&error);
    reports_send_alone(&error);
    return is_open;
}

static void release(VkDevice device)
{
    recorder_destroy(device->recorder);
    hazards_destroy(device->hazards);
    reporter_destroy(device->reporter);
    treadle_device_destroy(device->engine);
    for (uint32_t i = 0; i < QUEUE_COUNT; i++)
        arena_release(&device->queues[i].base.memory);
    arena_release(&device->base.memory);
    arena_release(&device->objects);
    os_monitor_destroy(&device->engine_lock);
    os_monitor_destroy(&device->sync);
    free(device);
}

VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkDevice *out)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (!device_has_extension(info->ppEnabledExtensionNames[i]))
            return VK_ERROR_EXTENSION_NOT_PRESENT;
    }
    if (!device_has_features(info))
        return VK_ERROR_FEATURE_NOT_PRESENT;
    VkDevice device = calloc(1, sizeof *device);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    set_loader_magic_value(device);
    device->physical = physical;
    os_monitor_create(&device->sync);
    os_monitor_create(&device->engine_lock);
    for (uint32_t i = 0; i < QUEUE_COUNT; i++) {
        set_loader_magic_value(&device->queues[i]);
        device->queues[i].device = device;
        device->queues[i].index = i;
    }
    if (!open_engine(device)) {
        release(device);
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    *out = device;
    return VK_SUCCESS;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    if (!device)
        return;
    queues_stop(device);
    release(device);
}

void device_lose(VkDevice device, treadle_error *error)
{
    reports_send(device, error);
    os_monitor_lock(&device->sync);
    device->is_lost = true;
    os_monitor_wake_all(&device->sync);
    os_monitor_unlock(&device->sync);
}

VkResult unless_lost(VkDevice device, VkResult result)
{
    return device->is_lost ? VK_ERROR_DEVICE_LOST : result;
}

void vkGetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *out)
{
    *out = &device->queues[family * GRAPHICS_QUEUE_COUNT + index];
}

void vkGetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
    *out = NULL;
    if (!info->flags)
        vkGetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, out);
}

void vkGetDeviceGroupPeerMemoryFeatures(VkDevice device, uint32_t heap, uint32_t local, uint32_t remote,
                                        VkPeerMemoryFeatureFlags *out)
{
    *out = 0;
}

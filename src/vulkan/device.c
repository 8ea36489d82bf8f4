/* device.c: opening and closing a Vulkan device, and its table of functions. */
#include "vulkan/state.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/float_mode.h"

enum { DEVICE_LIMIT = 64 };

static void choose_device(vulkan_state *vk, const char *variant, treadle_error *error)
{
    VkPhysicalDevice devices[DEVICE_LIMIT];
    uint32_t count = vulkan_list_devices(vk, devices, DEVICE_LIMIT);
    char *end = NULL;
    unsigned long index = variant ? strtoul(variant, &end, 10) : 0;
    if (variant && (*variant < '0' || *variant > '9' || *end)) {
        report_error(error, KIND_USAGE, NULL, "'vulkan:%s' names no device; write a number after the colon", variant);
        return;
    }
    if (!count) {
        diagnostic_help(report_error(error, KIND_DEVICE, NULL, "no Vulkan driver found a device"),
                        "install your GPU's driver, or mesa-vulkan-drivers for one that runs on the processor");
        return;
    }
    if (index >= count) {
        report_error(error, KIND_DEVICE, NULL, "there is no vulkan:%s; the last Vulkan device is vulkan:%u", variant,
                     count - 1);
        return;
    }
    snprintf(vk->name, sizeof vk->name, variant ? "vulkan:%lu" : "vulkan", index);
    vk->physical = devices[index];
    vk->api.GetPhysicalDeviceProperties(vk->physical, &vk->properties);
    vk->api.GetPhysicalDeviceMemoryProperties(vk->physical, &vk->memory_properties);
    vk->api_version = MIN(vk->api_version, vk->properties.apiVersion);
    if (vk->api_version < VK_API_VERSION_1_1)
        report_error(error, KIND_DEVICE, NULL, "%s offers Vulkan 1.0, and treadle needs 1.1",
                     vk->properties.deviceName);
}

static void describe(vulkan_state *vk)
{
    const VkPhysicalDeviceLimits *limits = &vk->properties.limits;
    treadle_device_info *info = &vk->owner->info;
    info->name = vk->name;
    info->description = vk->properties.deviceName;
    info->version = vk->version;
    for (int axis = 0; axis < 3; axis++) {
        info->limits.group_size[axis] = limits->maxComputeWorkGroupSize[axis];
        info->limits.group_count[axis] = limits->maxComputeWorkGroupCount[axis];
    }
    info->limits.group_thread_count = limits->maxComputeWorkGroupInvocations;
    info->limits.shared_bytes = limits->maxComputeSharedMemorySize;
    info->limits.buffer_bytes = limits->maxStorageBufferRange;
    info->limits.texture_size = limits->maxImageDimension2D;
    vk->owner->features = (device_features){
        .has_arrays = vk->features.robustness.nullDescriptor && vk->features.version_12.scalarBlockLayout,
        .has_addresses = vk->features.version_12.bufferDeviceAddress,
    };

    vk->traits = (gpu_traits){.compile = vulkan_compile, .release = vulkan_release};
    vk->traits.alignment_bytes[SLOT_UNIFORM_BUFFER] = limits->minUniformBufferOffsetAlignment;
    vk->traits.alignment_bytes[SLOT_STORAGE_BUFFER] = limits->minStorageBufferOffsetAlignment;
    vk->traits.alignment_bytes[SLOT_UNIFORM_TEXELS] = limits->minTexelBufferOffsetAlignment;
    vk->traits.alignment_bytes[SLOT_STORAGE_TEXELS] = limits->minTexelBufferOffsetAlignment;
    for (size_t format = 1; format < COUNT_OF(vk->traits.can_filter); format++)
        vk->traits.can_filter[format] =
            vulkan_format_properties(vk, vulkan_format((treadle_format)format)).optimalTilingFeatures &
            VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
}

static void open_device(treadle_device *device, const char *variant, treadle_error *error)
{
    vulkan_state *vk = device->state = calloc(1, sizeof *vk);
    if (!vk) {
        report_out_of_memory(error);
        return;
    }
    vk->owner = device;
    /* A software driver's threads take this from the one that starts them, and Direct3D flushes denormals. */
    uint64_t float_mode = float_mode_enter(true);
    vulkan_instance_create(vk, error);
    if (!failed(error))
        choose_device(vk, variant, error);
    if (!failed(error))
        vulkan_device_create(vk, error);
    float_mode_restore(float_mode);
    if (!failed(error))
        describe(vk);
    gpu_loop_watch_open(device, &vk->traits, error);
}

static void close_device(treadle_device *device)
{
    vulkan_state *vk = device->state;
    if (!vk)
        return;
    gpu_scratch_destroy(vk->draw_counts);
    gpu_scratch_destroy(vk->traits.loop_report);
    /* Destroying a device waits for its work, so one that is stuck is left to the end of the process. */
    bool is_idle = !vk->device || vulkan_drain(vk);
    if (vk->device && is_idle) {
        vulkan_cache_close(vk);
        vulkan_samplers_close(vk);
        vulkan_queue_close(vk);
        for (int i = 0; i < STAGING_COUNT; i++)
            vulkan_buffer_close(vk, &vk->staging[i].buffer);
        vulkan_memory_close(vk);
        vk->api.DestroyDevice(vk->device, NULL);
    }
    if (is_idle)
        vulkan_instance_destroy(vk);
    pool_destroy(vk->copiers);
    free(vk->binding_room);
    arena_release(&vk->memory);
    free(vk);
}

static uint32_t count_variants(void)
{
    vulkan_state vk = {0};
    treadle_error error = {0};
    VkPhysicalDevice devices[DEVICE_LIMIT];
    vulkan_instance_create(&vk, &error);
    treadle_error_clear(&error);
    uint32_t count = vulkan_list_devices(&vk, devices, DEVICE_LIMIT);
    vulkan_instance_destroy(&vk);
    return count;
}

static void prepare(treadle_device *device, const device_stage *stage, treadle_error *error)
{
    vulkan_state *vk = device->state;
    gpu_work work;
    gpu_work_for_kernel(&work, device, stage, error);
    gpu_pipeline(&work, &vk->traits, error);
}

static void release_compiled(treadle_device *device, void *compiled)
{
    vulkan_state *vk = device->state;
    gpu_release_pipelines(device, &vk->traits, compiled);
}

static void finish(treadle_device *device, treadle_error *error)
{
    vulkan_wait(device->state, vulkan_flush(device->state, error), error);
}

const device_functions vulkan_functions = {
    .open = open_device,
    .close = close_device,
    .count_variants = count_variants,
    .buffer_create = vulkan_buffer_create,
    .buffer_destroy = vulkan_buffer_destroy,
    .buffer_write = vulkan_buffer_write,
    .buffer_read = vulkan_buffer_read,
    .buffer_copy = vulkan_buffer_copy,
    .buffer_map = vulkan_buffer_map,
    .buffer_address = vulkan_buffer_address,
    .texture_create = vulkan_texture_create,
    .texture_destroy = vulkan_texture_destroy,
    .texture_write = vulkan_texture_write,
    .texture_read = vulkan_texture_read,
    .texture_copy = vulkan_texture_copy,
    .prepare = prepare,
    .release_compiled = release_compiled,
    .dispatch = vulkan_dispatch,
    .draw = vulkan_draw,
    .finish = finish,
    .timer_start = vulkan_timer_start,
    .timer_stop = vulkan_timer_stop,
};

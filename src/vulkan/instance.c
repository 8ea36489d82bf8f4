/* instance.c: finding the Vulkan loader and its devices, and turning Vulkan's failures into treadle's. */
#include "vulkan/state.h"

#include "base/os.h"

#if defined(_WIN32)
#define LOADER_NAME "vulkan-1.dll"
#elif defined(__APPLE__)
#define LOADER_NAME "libvulkan.1.dylib"
#elif defined(__ANDROID__)
#define LOADER_NAME "libvulkan.so"
#else
#define LOADER_NAME "libvulkan.so.1"
#endif

#if defined(__linux__)
#define INSTALL_HELP "install libvulkan1, and mesa-vulkan-drivers or your GPU's driver"
#else
#define INSTALL_HELP "install your GPU's driver, or on macOS the Vulkan SDK"
#endif

bool vulkan_check(vulkan_state *vk, VkResult result, const char *action, treadle_error *error)
{
    switch (result) {
    case VK_SUCCESS: return true;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        report_error(error, KIND_MEMORY, NULL, "Vulkan failed to %s: out of %s memory", action,
                     result == VK_ERROR_OUT_OF_HOST_MEMORY ? "host" : "device");
        return false;
    case VK_ERROR_DEVICE_LOST:
        vk->is_lost = true;
        diagnostic_help(report_error(error, KIND_DEVICE, NULL, "Vulkan failed to %s: the device was lost", action),
                        "drivers reset a GPU whose kernel faults or runs for seconds; try `treadle check`");
        return false;
    default: report_error(error, KIND_DEVICE, NULL, "Vulkan failed to %s (VkResult %d)", action, result); return false;
    }
}

void vulkan_instance_create(vulkan_state *vk, treadle_error *error)
{
    void *loader = os_library_open(LOADER_NAME);
    PFN_vkGetInstanceProcAddr find =
        loader ? (PFN_vkGetInstanceProcAddr)os_library_find(loader, "vkGetInstanceProcAddr") : NULL;
    PFN_vkEnumerateInstanceVersion get_version =
        find ? (PFN_vkEnumerateInstanceVersion)find(NULL, "vkEnumerateInstanceVersion") : NULL;
    if (!get_version) {
        diagnostic_help(report_error(error, KIND_DEVICE, NULL, "the Vulkan loader (" LOADER_NAME ") is %s",
                                     find ? "older than version 1.1" : "not installed"),
                        INSTALL_HELP);
        return;
    }
    get_version(&vk->api_version);
    vk->api_version = MIN(vk->api_version, VK_API_VERSION_1_3);

    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .pEngineName = "treadle", .apiVersion = vk->api_version};
    VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
#if defined(__APPLE__) /* the loader hides MoltenVK from those who do not ask */
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = (const char *const[]){VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME};
#endif
    VkResult result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &vk->instance);
    if (result != VK_SUCCESS) {
        vk->instance = VK_NULL_HANDLE;
        if (result != VK_ERROR_INCOMPATIBLE_DRIVER) /* which only means that there are no devices */
            vulkan_check(vk, result, "start", error);
        return;
    }
#define X(name) vk->api.name = (PFN_vk##name)find(vk->instance, "vk" #name);
    VULKAN_INSTANCE_FUNCTIONS(X)
#undef X
}

/* The loader unloads its drivers with the last instance, and NVIDIA's can be loaded only some thirty times in a
 * process. So one instance is kept to the end. */
void vulkan_instance_destroy(vulkan_state *vk)
{
    static _Atomic(VkInstance) kept;
    VkInstance none = VK_NULL_HANDLE;
    if (vk->instance && !atomic_compare_exchange_strong(&kept, &none, vk->instance))
        vk->api.DestroyInstance(vk->instance, NULL);
}

uint32_t vulkan_list_devices(vulkan_state *vk, VkPhysicalDevice *devices, uint32_t capacity)
{
    static const VkPhysicalDeviceType order[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,  VK_PHYSICAL_DEVICE_TYPE_OTHER,
        VK_PHYSICAL_DEVICE_TYPE_CPU,
    };
    VkPhysicalDevice found[64];
    uint32_t found_count = COUNT_OF(found), count = 0;
    if (!vk->instance || vk->api.EnumeratePhysicalDevices(vk->instance, &found_count, found) < 0)
        return 0;
    for (size_t rank = 0; rank < COUNT_OF(order); rank++)
        for (uint32_t i = 0; i < found_count && count < capacity; i++) {
            VkPhysicalDeviceProperties properties;
            vk->api.GetPhysicalDeviceProperties(found[i], &properties);
            if (properties.deviceType == order[rank])
                devices[count++] = found[i];
        }
    return count;
}

/* graphics.c: the refusal of all that draws. It is a warning, since a library may try and then do without. */
#include <string.h>

#include "driver/driver.h"
#include "driver/reports.h"

VkResult refuse_graphics(VkDevice device, const char *what)
{
    treadle_error error = {0};
    diagnostic_help(report_warning(&error, KIND_UNSUPPORTED, NULL,
                                   "the program asked for %s, but treadle's Vulkan device only computes", what),
                    "its queue claims graphics only because some libraries take no device without that");
    reports_send(device, &error);
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

void refuse_graphics_command(VkCommandBuffer commands)
{
    commands->result = refuse_graphics(commands->device, "a command that draws");
}

void ignore_graphics_state(void)
{
}

VkResult vkCreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                   VkPipeline *out)
{
    memset((void *)out, 0, count * sizeof(VkPipeline));
    return refuse_graphics(device, "a graphics pipeline");
}

VkResult vkCreateSamplerYcbcrConversion(VkDevice device, const VkSamplerYcbcrConversionCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkSamplerYcbcrConversion *out)
{
    return refuse_graphics(device, "a conversion of video");
}

void vkDestroySamplerYcbcrConversion(VkDevice device, VkSamplerYcbcrConversion conversion,
                                     const VkAllocationCallbacks *allocator)
{
}

/* Libraries enable surfaces and swapchains whether or not they will present, so the device has the extensions, and
 * supports no surface. */
VkResult vkGetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice physical, uint32_t family, VkSurfaceKHR surface,
                                              VkBool32 *out)
{
    *out = VK_FALSE;
    return VK_SUCCESS;
}

VkResult vkGetDeviceGroupPresentCapabilitiesKHR(VkDevice device, VkDeviceGroupPresentCapabilitiesKHR *out)
{
    memset(out->presentMask, 0, sizeof out->presentMask);
    out->modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
    return VK_SUCCESS;
}

VkBool32 deny_presentation(void)
{
    return VK_FALSE;
}

VkResult refuse_presentation(void)
{
    return VK_ERROR_SURFACE_LOST_KHR;
}

VkResult vkCreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                              const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
    refuse_graphics(device, "a swapchain");
    return VK_ERROR_INITIALIZATION_FAILED;
}

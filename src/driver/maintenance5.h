/* maintenance5.h: what the driver needs of VK_KHR_maintenance5, for Vulkan headers that are older than it. */
#ifndef TREADLE_DRIVER_MAINTENANCE5_H
#define TREADLE_DRIVER_MAINTENANCE5_H

#include <vulkan/vulkan_core.h>

#ifndef VK_KHR_maintenance5
#define VK_KHR_MAINTENANCE_5_EXTENSION_NAME "VK_KHR_maintenance5"
#define VK_KHR_MAINTENANCE_5_SPEC_VERSION 1
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR ((VkStructureType)1000470000)
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_PROPERTIES_KHR ((VkStructureType)1000470001)
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470005)

typedef VkImageSubresource2EXT VkImageSubresource2KHR;
typedef VkSubresourceLayout2EXT VkSubresourceLayout2KHR;
typedef struct VkRenderingAreaInfoKHR VkRenderingAreaInfoKHR;

typedef struct VkPipelineCreateFlags2CreateInfoKHR {
    VkStructureType sType;
    const void *pNext;
    VkFlags64 flags;
} VkPipelineCreateFlags2CreateInfoKHR;

typedef struct VkDeviceImageSubresourceInfoKHR {
    VkStructureType sType;
    const void *pNext;
    const VkImageCreateInfo *pCreateInfo;
    const VkImageSubresource2KHR *pSubresource;
} VkDeviceImageSubresourceInfoKHR;

void vkGetRenderingAreaGranularityKHR(VkDevice device, const VkRenderingAreaInfoKHR *info, VkExtent2D *out);
void vkGetImageSubresourceLayout2KHR(VkDevice device, VkImage image, const VkImageSubresource2KHR *part,
                                     VkSubresourceLayout2KHR *out);
void vkGetDeviceImageSubresourceLayoutKHR(VkDevice device, const VkDeviceImageSubresourceInfoKHR *info,
                                          VkSubresourceLayout2KHR *out);
#endif

#endif

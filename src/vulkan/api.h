/* api.h: the Vulkan functions that treadle calls, found at run time. */
#ifndef TREADLE_VULKAN_API_H
#define TREADLE_VULKAN_API_H

#define VK_NO_PROTOTYPES
#define VK_ENABLE_BETA_EXTENSIONS /* for the portability subset */
#include <vulkan/vulkan.h>

/* clang-format off */
#define VULKAN_INSTANCE_FUNCTIONS(X) \
    X(CreateDevice) X(DestroyInstance) X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) \
    X(GetDeviceProcAddr) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceFormatProperties) \
    X(GetPhysicalDeviceImageFormatProperties) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties)

#define VULKAN_DEVICE_FUNCTIONS(X) \
    X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
    X(BindImageMemory) X(CmdBeginRenderPass) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdClearColorImage) \
    X(CmdClearDepthStencilImage) X(CmdCopyBuffer) X(CmdCopyBufferToImage) X(CmdCopyImage) X(CmdCopyImageToBuffer) \
    X(CmdDispatch) X(CmdDispatchIndirect) X(CmdDraw) X(CmdDrawIndirect) X(CmdEndRenderPass) X(CmdFillBuffer) \
    X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdResetQueryPool) X(CmdSetEvent) X(CmdSetScissor) X(CmdSetViewport) \
    X(CmdWriteTimestamp) X(CreateBuffer) X(CreateBufferView) X(CreateCommandPool) X(CreateComputePipelines) \
    X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateEvent) X(CreateFence) X(CreateFramebuffer) \
    X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView) X(CreatePipelineCache) X(CreatePipelineLayout) \
    X(CreateQueryPool) X(CreateRenderPass) X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) \
    X(DestroyBufferView) X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyDevice) \
    X(DestroyEvent) X(DestroyFence) X(DestroyFramebuffer) X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) \
    X(DestroyPipelineCache) X(DestroyPipelineLayout) X(DestroyQueryPool) X(DestroyRenderPass) X(DestroySampler) \
    X(DestroyShaderModule) X(EndCommandBuffer) X(FreeMemory) X(GetBufferDeviceAddress) X(GetDeviceQueue) \
    X(GetBufferMemoryRequirements) X(CmdBindIndexBuffer) X(CmdBindVertexBuffers) X(CmdDrawIndexed) \
    X(GetEventStatus) X(GetImageMemoryRequirements) X(GetPipelineCacheData) X(GetQueryPoolResults) X(MapMemory) \
    X(QueueSubmit) X(ResetCommandPool) X(ResetDescriptorPool) X(ResetEvent) X(ResetFences) X(UpdateDescriptorSets) \
    X(WaitForFences)
/* clang-format on */

typedef struct vulkan_api {
#define X(name) PFN_vk##name name;
    VULKAN_INSTANCE_FUNCTIONS(X)
    VULKAN_DEVICE_FUNCTIONS(X)
#undef X
} vulkan_api;

/* Opens the initialiser of a Vulkan structure. */
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

#endif

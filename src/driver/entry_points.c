/* entry_points.c: what the loader sees of the driver: two functions, and through them every other by its name. */
#include <string.h>

#include "driver/driver.h"

#if defined(_WIN32)
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

/* clang-format off */
#define INSTANCE_FUNCTIONS(X)                                                                                          \
    X(CreateInstance) X(DestroyInstance) X(EnumeratePhysicalDevices) X(GetPhysicalDeviceFeatures)                      \
    X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceImageFormatProperties) X(GetPhysicalDeviceProperties)      \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceMemoryProperties) X(GetInstanceProcAddr)              \
    X(CreateDevice) X(EnumerateInstanceExtensionProperties) X(EnumerateDeviceExtensionProperties)                      \
    X(GetPhysicalDeviceSparseImageFormatProperties) X(EnumerateInstanceVersion) X(EnumeratePhysicalDeviceGroups)       \
    X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFormatProperties2)                \
    X(GetPhysicalDeviceImageFormatProperties2) X(GetPhysicalDeviceQueueFamilyProperties2)                              \
    X(GetPhysicalDeviceMemoryProperties2) X(GetPhysicalDeviceSparseImageFormatProperties2)                             \
    X(GetPhysicalDeviceExternalBufferProperties) X(GetPhysicalDeviceExternalFenceProperties)                           \
    X(GetPhysicalDeviceExternalSemaphoreProperties) X(GetPhysicalDeviceToolProperties)                                 \
    X(GetPhysicalDeviceSurfaceSupportKHR)

#define DEVICE_FUNCTIONS(X)                                                                                            \
    X(GetDeviceProcAddr) X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) X(DeviceWaitIdle)          \
    X(AllocateMemory) X(FreeMemory) X(MapMemory) X(UnmapMemory) X(FlushMappedMemoryRanges)                             \
    X(InvalidateMappedMemoryRanges) X(GetDeviceMemoryCommitment) X(BindBufferMemory) X(BindImageMemory)                \
    X(GetBufferMemoryRequirements) X(GetImageMemoryRequirements) X(GetImageSparseMemoryRequirements)                   \
    X(QueueBindSparse) X(CreateFence) X(DestroyFence) X(ResetFences) X(GetFenceStatus) X(WaitForFences)                \
    X(CreateSemaphore) X(DestroySemaphore) X(CreateEvent) X(DestroyEvent) X(GetEventStatus) X(SetEvent) X(ResetEvent)  \
    X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) X(CreateBuffer) X(DestroyBuffer) X(CreateBufferView) \
    X(DestroyBufferView) X(CreateImage) X(DestroyImage) X(GetImageSubresourceLayout) X(CreateImageView)                \
    X(DestroyImageView) X(CreateShaderModule) X(DestroyShaderModule) X(CreatePipelineCache) X(DestroyPipelineCache)    \
    X(GetPipelineCacheData) X(MergePipelineCaches) X(CreateGraphicsPipelines) X(CreateComputePipelines)                \
    X(DestroyPipeline) X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateSampler) X(DestroySampler)             \
    X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) X(DestroyDescriptorPool)        \
    X(ResetDescriptorPool) X(AllocateDescriptorSets) X(FreeDescriptorSets) X(UpdateDescriptorSets)                     \
    X(CreateFramebuffer) X(DestroyFramebuffer) X(CreateRenderPass) X(DestroyRenderPass) X(GetRenderAreaGranularity)    \
    X(CreateCommandPool) X(DestroyCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers)     \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(ResetCommandBuffer) X(CmdBindPipeline) X(CmdBindDescriptorSets)        \
    X(CmdDispatch) X(CmdDispatchIndirect) X(CmdCopyBuffer) X(CmdCopyImage) X(CmdBlitImage) X(CmdCopyBufferToImage)     \
    X(CmdCopyImageToBuffer) X(CmdUpdateBuffer) X(CmdFillBuffer) X(CmdClearColorImage) X(CmdClearDepthStencilImage)     \
    X(CmdSetEvent) X(CmdResetEvent) X(CmdWaitEvents) X(CmdPipelineBarrier) X(CmdBeginQuery) X(CmdEndQuery)             \
    X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CmdCopyQueryPoolResults) X(CmdPushConstants) X(CmdExecuteCommands)     \
    X(BindBufferMemory2) X(BindImageMemory2) X(GetDeviceGroupPeerMemoryFeatures) X(CmdSetDeviceMask)                   \
    X(CmdDispatchBase) X(GetImageMemoryRequirements2) X(GetBufferMemoryRequirements2)                                  \
    X(GetImageSparseMemoryRequirements2) X(TrimCommandPool) X(GetDeviceQueue2) X(CreateSamplerYcbcrConversion)         \
    X(DestroySamplerYcbcrConversion) X(CreateDescriptorUpdateTemplate) X(DestroyDescriptorUpdateTemplate)              \
    X(UpdateDescriptorSetWithTemplate) X(GetDescriptorSetLayoutSupport) X(CreateRenderPass2) X(ResetQueryPool)         \
    X(GetSemaphoreCounterValue) X(WaitSemaphores) X(SignalSemaphore) X(GetBufferDeviceAddress)                         \
    X(GetBufferOpaqueCaptureAddress) X(GetDeviceMemoryOpaqueCaptureAddress) X(CreatePrivateDataSlot)                   \
    X(DestroyPrivateDataSlot) X(SetPrivateData) X(GetPrivateData) X(CmdSetEvent2) X(CmdResetEvent2) X(CmdWaitEvents2)  \
    X(CmdPipelineBarrier2) X(CmdWriteTimestamp2) X(QueueSubmit2) X(CmdCopyBuffer2) X(CmdCopyImage2)                    \
    X(CmdCopyBufferToImage2) X(CmdCopyImageToBuffer2) X(CmdBlitImage2) X(GetDeviceBufferMemoryRequirements)            \
    X(GetDeviceImageMemoryRequirements) X(GetDeviceImageSparseMemoryRequirements) X(CmdPushDescriptorSetKHR)           \
    X(CmdPushDescriptorSetWithTemplateKHR) X(SetDebugUtilsObjectNameEXT) X(CmdBeginRenderPass) X(CmdBeginRenderPass2)  \
    X(CmdEndRenderPass) X(CmdEndRenderPass2) X(CreateSwapchainKHR) X(GetRenderingAreaGranularityKHR)                   \
    X(GetImageSubresourceLayout2KHR) X(GetDeviceImageSubresourceLayoutKHR) X(GetDeviceGroupPresentCapabilitiesKHR)

#define GRAPHICS_COMMANDS(X)                                                                                           \
    X(CmdDraw) X(CmdDrawIndexed) X(CmdDrawIndirect) X(CmdDrawIndexedIndirect) X(CmdClearAttachments)                   \
    X(CmdResolveImage) X(CmdDrawIndirectCount) X(CmdDrawIndexedIndirectCount) X(CmdResolveImage2) X(CmdBeginRendering) \
    X(CmdEndRendering)

#define GRAPHICS_STATE(X)                                                                                              \
    X(CmdSetViewport) X(CmdSetScissor) X(CmdSetLineWidth) X(CmdSetDepthBias) X(CmdSetBlendConstants)                   \
    X(CmdSetDepthBounds) X(CmdSetStencilCompareMask) X(CmdSetStencilWriteMask) X(CmdSetStencilReference)               \
    X(CmdBindIndexBuffer) X(CmdBindVertexBuffers) X(CmdNextSubpass) X(CmdNextSubpass2) X(CmdSetCullMode)               \
    X(CmdSetFrontFace) X(CmdSetPrimitiveTopology) X(CmdSetViewportWithCount) X(CmdSetScissorWithCount)                 \
    X(CmdBindVertexBuffers2) X(CmdSetDepthTestEnable) X(CmdSetDepthWriteEnable) X(CmdSetDepthCompareOp)                \
    X(CmdSetDepthBoundsTestEnable) X(CmdSetStencilTestEnable) X(CmdSetStencilOp) X(CmdSetRasterizerDiscardEnable)      \
    X(CmdSetDepthBiasEnable) X(CmdSetPrimitiveRestartEnable) X(CmdBindIndexBuffer2) X(DestroySwapchainKHR)

#define SURFACE_QUERIES(X)                                                                                             \
    X(GetPhysicalDeviceSurfaceCapabilitiesKHR) X(GetPhysicalDeviceSurfaceFormatsKHR)                                   \
    X(GetPhysicalDeviceSurfacePresentModesKHR) X(GetPhysicalDevicePresentRectanglesKHR)

#define PRESENTATION_QUERIES(X)                                                                                        \
    X(GetPhysicalDeviceWin32PresentationSupportKHR) X(GetPhysicalDeviceXlibPresentationSupportKHR)                     \
    X(GetPhysicalDeviceXcbPresentationSupportKHR) X(GetPhysicalDeviceWaylandPresentationSupportKHR)

#define PRESENTING(X)                                                                                                  \
    X(GetSwapchainImagesKHR) X(AcquireNextImageKHR) X(AcquireNextImage2KHR) X(QueuePresentKHR)                         \
    X(GetDeviceGroupSurfacePresentModesKHR)

typedef struct named_function {
    const char *name;
    PFN_vkVoidFunction function;
} named_function;

#define OWN(name) {"vk" #name, (PFN_vkVoidFunction)vk##name},
#define REFUSED(name) {"vk" #name, (PFN_vkVoidFunction)refuse_graphics_command},
#define IGNORED(name) {"vk" #name, ignore_graphics_state},
#define LOST(name) {"vk" #name, (PFN_vkVoidFunction)refuse_presentation},
#define DENIED(name) {"vk" #name, (PFN_vkVoidFunction)deny_presentation},
static const named_function instance_entries[] = {INSTANCE_FUNCTIONS(OWN) SURFACE_QUERIES(LOST) PRESENTATION_QUERIES(DENIED) {0}};
static const named_function device_entries[] = {
    DEVICE_FUNCTIONS(OWN) GRAPHICS_COMMANDS(REFUSED) GRAPHICS_STATE(IGNORED) PRESENTING(LOST) {0}};
/* clang-format on */

/* An extension that became part of Vulkan keeps its old names, which end in its author's. */
static PFN_vkVoidFunction find(const named_function *entries, const char *name)
{
    for (const named_function *each = entries; each->name; each++) {
        size_t length = strlen(each->name);
        if (!strncmp(name, each->name, length) &&
            (!name[length] || !strcmp(name + length, "KHR") || !strcmp(name + length, "EXT")))
            return each->function;
    }
    return NULL;
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name)
{
    return find(device_entries, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    PFN_vkVoidFunction found = find(instance_entries, name);
    return found ? found : find(device_entries, name);
}

EXPORTED PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    return vkGetInstanceProcAddr(instance, name);
}

EXPORTED VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    enum { OLDEST = 2, NEWEST = 5 };
    *version = MIN(*version, NEWEST);
    return *version >= OLDEST ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER;
}

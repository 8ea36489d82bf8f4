/* render_passes.c: a render pass can clear its attachments, and no more. That is how wgpu zeroes a texture. */
#include "driver/driver.h"

struct VkRenderPass_T {
    object base;
    bool *clears; /* by attachment */
};

struct VkFramebuffer_T {
    object base;
    const VkImageView *views;
    uint32_t view_count, layer_count;
};

static VkRenderPass create_pass(VkDevice device, uint32_t attachment_count)
{
    VkRenderPass pass = OBJECT_NEW(device, VkRenderPass);
    if (pass)
        pass->clears = ARENA_ARRAY(&pass->base.memory, bool, attachment_count);
    return pass;
}

VkResult vkCreateRenderPass(VkDevice device, const VkRenderPassCreateInfo *info, const VkAllocationCallbacks *allocator,
                            VkRenderPass *out)
{
    VkRenderPass pass = create_pass(device, info->attachmentCount);
    for (uint32_t i = 0; pass && pass->clears && i < info->attachmentCount; i++)
        pass->clears[i] = info->pAttachments[i].loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR;
    return object_finish(device, pass, pass && pass->clears, out);
}

VkResult vkCreateRenderPass2(VkDevice device, const VkRenderPassCreateInfo2 *info,
                             const VkAllocationCallbacks *allocator, VkRenderPass *out)
{
    VkRenderPass pass = create_pass(device, info->attachmentCount);
    for (uint32_t i = 0; pass && pass->clears && i < info->attachmentCount; i++)
        pass->clears[i] = info->pAttachments[i].loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR;
    return object_finish(device, pass, pass && pass->clears, out);
}

void vkDestroyRenderPass(VkDevice device, VkRenderPass pass, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, pass);
}

void vkGetRenderAreaGranularity(VkDevice device, VkRenderPass pass, VkExtent2D *out)
{
    *out = (VkExtent2D){1, 1};
}

void vkGetRenderingAreaGranularityKHR(VkDevice device, const VkRenderingAreaInfoKHR *info, VkExtent2D *out)
{
    vkGetRenderAreaGranularity(device, NULL, out);
}

VkResult vkCreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFramebuffer *out)
{
    VkFramebuffer made = OBJECT_NEW(device, VkFramebuffer);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->view_count = info->attachmentCount;
    made->layer_count = info->layers;
    made->views =
        arena_copy(&made->base.memory, (const void *)info->pAttachments, made->view_count * sizeof(VkImageView));
    return object_finish(device, made, made->views != NULL, out);
}

void vkDestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, framebuffer);
}

void vkCmdBeginRenderPass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info, VkSubpassContents contents)
{
    for (uint32_t i = 0; i < info->framebuffer->view_count; i++) {
        if (info->renderPass->clears[i])
            clear_view(commands, info->framebuffer->views[i], info->renderArea, info->framebuffer->layer_count,
                       &info->pClearValues[i].color);
    }
}

void vkCmdBeginRenderPass2(VkCommandBuffer commands, const VkRenderPassBeginInfo *info, const VkSubpassBeginInfo *first)
{
    vkCmdBeginRenderPass(commands, info, first->contents);
}

void vkCmdEndRenderPass(VkCommandBuffer commands)
{
}

void vkCmdEndRenderPass2(VkCommandBuffer commands, const VkSubpassEndInfo *last)
{
}

/* vulkan.c: runs SPIR-V on the first Vulkan device, which compare.py makes lavapipe. That device's memory is the
 * host's, so buffers are mapped; a texture is copied through its buffer. The dispatch is recorded once. */
#include <string.h>
#include <vulkan/vulkan.h>

#include "peer.h"

#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : fail(#call))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

typedef struct object {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo view;
    VkImage image;
    void *mapped;
} object;

struct peer {
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkFence fence;
    VkCommandBuffer dispatch;
    object objects[MOST_RESOURCES];
};

static const VkDescriptorType descriptor_types[] = {
    [RESOURCE_BUFFER] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [RESOURCE_TEXTURE] = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    [RESOURCE_WRITTEN_TEXTURE] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    [RESOURCE_SAMPLER] = VK_DESCRIPTOR_TYPE_SAMPLER,
};

static const VkFormat formats[] = {
    [TEXEL_R32F] = VK_FORMAT_R32_SFLOAT,
    [TEXEL_R32UI] = VK_FORMAT_R32_UINT,
    [TEXEL_RGBA32F] = VK_FORMAT_R32G32B32A32_SFLOAT,
    [TEXEL_RGBA8] = VK_FORMAT_R8G8B8A8_UNORM,
};

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void open_device(peer *self)
{
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    VkPhysicalDevice physical;
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    if (count == 0)
        fail("no Vulkan device");

    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkPhysicalDeviceVulkan12Features newer = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .scalarBlockLayout = VK_TRUE};
    VkPhysicalDeviceFeatures features = {.shaderStorageImageWriteWithoutFormat = VK_TRUE};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = &newer, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .pEnabledFeatures = &features};
    CHECK(vkCreateDevice(physical, &info, NULL, &self->device));
    vkGetDeviceQueue(self->device, 0, 0, &self->queue);
    CHECK(vkCreateCommandPool(self->device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                              &self->pool));
    CHECK(vkCreateFence(self->device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &self->fence));
}

static void add_barrier(VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0,
                         NULL);
}

static VkCommandBuffer begin_commands(const peer *self)
{
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = self->pool,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(self->device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    add_barrier(commands);
    return commands;
}

static void submit_and_wait(const peer *self, VkCommandBuffer commands)
{
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(self->queue, 1, &info, self->fence));
    CHECK(vkWaitForFences(self->device, 1, &self->fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(self->device, 1, &self->fence));
}

static void finish_commands(const peer *self, VkCommandBuffer commands)
{
    add_barrier(commands);
    CHECK(vkEndCommandBuffer(commands));
    submit_and_wait(self, commands);
}

/* Lavapipe has one memory type. */
static VkDeviceMemory allocate_memory(const peer *self, const VkMemoryRequirements *needs)
{
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs->size};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(self->device, &info, NULL, &memory));
    return memory;
}

static void create_buffer(const peer *self, const resource *from, object *made)
{
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = from->size_bytes,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(self->device, &info, NULL, &made->buffer.buffer));
    made->buffer.range = VK_WHOLE_SIZE;
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(self->device, made->buffer.buffer, &needs);
    VkDeviceMemory memory = allocate_memory(self, &needs);
    CHECK(vkBindBufferMemory(self->device, made->buffer.buffer, memory, 0));
    CHECK(vkMapMemory(self->device, memory, 0, VK_WHOLE_SIZE, 0, &made->mapped));
    memcpy(made->mapped, from->data, from->size_bytes);
}

static VkBufferImageCopy whole_copy(const resource *texture)
{
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageExtent = {texture->width, texture->height, 1}};
}

static void create_image(const peer *self, const resource *from, object *made)
{
    VkImageUsageFlags use = from->kind == RESOURCE_TEXTURE ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_STORAGE_BIT;
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = formats[from->format],
                              .extent = {from->width, from->height, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = use | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateImage(self->device, &info, NULL, &made->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(self->device, made->image, &needs);
    CHECK(vkBindImageMemory(self->device, made->image, allocate_memory(self, &needs), 0));
    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = made->image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = info.format, .subresourceRange = whole_image};
    CHECK(vkCreateImageView(self->device, &view, NULL, &made->view.imageView));
    made->view.imageLayout = VK_IMAGE_LAYOUT_GENERAL;

    VkCommandBuffer commands = begin_commands(self);
    VkImageMemoryBarrier barrier = {TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = made->image,
                                    .subresourceRange = whole_image};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                         NULL, 1, &barrier);
    VkBufferImageCopy copy = whole_copy(from);
    vkCmdCopyBufferToImage(commands, made->buffer.buffer, made->image, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    finish_commands(self, commands);
}

static void create_object(const peer *self, const resource *from, object *made)
{
    if (from->kind == RESOURCE_SAMPLER) {
        VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
        VkSamplerCreateInfo info = {TYPE(SAMPLER_CREATE_INFO),     .magFilter = VK_FILTER_LINEAR,
                                    .minFilter = VK_FILTER_LINEAR, .addressModeU = clamp,
                                    .addressModeV = clamp,         .addressModeW = clamp};
        CHECK(vkCreateSampler(self->device, &info, NULL, &made->view.sampler));
        return;
    }
    create_buffer(self, from, made);
    if (from->kind != RESOURCE_BUFFER)
        create_image(self, from, made);
}

static VkDescriptorSet create_set(const peer *self, const task *work, VkDescriptorSetLayout *layout)
{
    VkDescriptorSetLayoutBinding bindings[MOST_RESOURCES];
    VkDescriptorPoolSize sizes[MOST_RESOURCES];
    for (uint32_t i = 0; i < work->resource_count; i++) {
        VkDescriptorType type = descriptor_types[work->resources[i].kind];
        bindings[i] =
            (VkDescriptorSetLayoutBinding){work->resources[i].binding, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        sizes[i] = (VkDescriptorPoolSize){type, 1};
    }
    VkDescriptorSetLayoutCreateInfo layout_info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                   .bindingCount = work->resource_count, .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(self->device, &layout_info, NULL, layout));
    VkDescriptorPoolCreateInfo pool_info = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                            .poolSizeCount = work->resource_count, .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo set_info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                            .pSetLayouts = layout};
    CHECK(vkCreateDescriptorPool(self->device, &pool_info, NULL, &set_info.descriptorPool));
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(self->device, &set_info, &set));
    for (uint32_t i = 0; i < work->resource_count; i++) {
        VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET),
                                      .dstSet = set,
                                      .dstBinding = bindings[i].binding,
                                      .descriptorCount = 1,
                                      .descriptorType = bindings[i].descriptorType,
                                      .pBufferInfo = &self->objects[i].buffer,
                                      .pImageInfo = &self->objects[i].view};
        vkUpdateDescriptorSets(self->device, 1, &write, 0, NULL);
    }
    return set;
}

static VkPipeline create_pipeline(const peer *self, const task *work, VkPipelineLayout layout)
{
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = work->code_bytes,
                                       .pCode = work->code};
    CHECK(vkCreateShaderModule(self->device, &module, NULL, &info.stage.module));
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(self->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

peer *peer_prepare(const task *work)
{
    peer *self = allocate(sizeof *self);
    open_device(self);
    for (uint32_t i = 0; i < work->resource_count; i++)
        create_object(self, &work->resources[i], &self->objects[i]);
    VkDescriptorSetLayout set_layout;
    VkDescriptorSet set = create_set(self, work, &set_layout);
    VkPipelineLayoutCreateInfo layout_info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                              .pSetLayouts = &set_layout};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(self->device, &layout_info, NULL, &layout));

    self->dispatch = begin_commands(self);
    vkCmdBindPipeline(self->dispatch, VK_PIPELINE_BIND_POINT_COMPUTE, create_pipeline(self, work, layout));
    vkCmdBindDescriptorSets(self->dispatch, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(self->dispatch, work->groups[0], work->groups[1], work->groups[2]);
    CHECK(vkEndCommandBuffer(self->dispatch));
    return self;
}

void peer_dispatch(peer *self)
{
    submit_and_wait(self, self->dispatch);
}

void peer_read(peer *self, const task *work, uint32_t index)
{
    const resource *to = &work->resources[index];
    const object *from = &self->objects[index];
    VkCommandBuffer commands = begin_commands(self);
    VkBufferImageCopy copy = whole_copy(to);
    if (from->image)
        vkCmdCopyImageToBuffer(commands, from->image, VK_IMAGE_LAYOUT_GENERAL, from->buffer.buffer, 1, &copy);
    finish_commands(self, commands);
    memcpy(to->data, from->mapped, to->size_bytes);
}

/* vulkan.c: a Vulkan program to capture. Usage: vulkan CAPTURE SMOOTH.spv PAINT.spv. */
#include <stdio.h>
#include <vulkan/vulkan.h>

#include "capturing.h"

#define INFO(type, name, ...) (&(Vk##type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__})

/* Where each thing lies in the one buffer. */
enum { VALUES_AT = 256, LOOK_AT = 512, PHOTO_AT = 768, GROUPS_AT = 1024, BUFFER_BYTES = 2048 };

static VkPhysicalDevice physical;
static VkDevice device;
static VkCommandBuffer commands;
static VkPipelineLayout layout;

static VkDeviceMemory allocate(VkMemoryRequirements need, VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties has;
    vkGetPhysicalDeviceMemoryProperties(physical, &has);
    uint32_t type = 0;
    while (!(need.memoryTypeBits >> type & 1) || (has.memoryTypes[type].propertyFlags & flags) != flags)
        type++;
    VkDeviceMemory memory;
    vkAllocateMemory(
        device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = need.size, .memoryTypeIndex = type),
        NULL, &memory);
    return memory;
}

static VkBuffer make_buffer(void)
{
    VkBuffer buffer;
    VkMemoryRequirements need;
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                               VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                               VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    vkCreateBuffer(device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_BYTES, .usage = usage), NULL,
                   &buffer);
    vkGetBufferMemoryRequirements(device, buffer, &need);
    VkDeviceMemory memory = allocate(need, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    vkBindBufferMemory(device, buffer, memory, 0);
    char *bytes;
    vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&bytes);
    for (size_t i = 0; i < VALUE_COUNT; i++)
        memcpy(bytes + VALUES_AT + i * sizeof(float), &(float){(float)i}, sizeof(float));
    memcpy(bytes + LOOK_AT, look, sizeof look);
    memcpy(bytes + PHOTO_AT, photo, sizeof photo);
    memcpy(bytes + GROUPS_AT, (uint32_t[]){2, 1, 1}, 3 * sizeof(uint32_t));
    vkUnmapMemory(device, memory);
    return buffer;
}

static void barrier(const VkImageMemoryBarrier *image)
{
    VkAccessFlags access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = access, .dstAccessMask = access), 0, NULL,
                         image != NULL, image);
}

static VkImageView make_image(VkBuffer texels, uint32_t mip_count)
{
    VkImage image;
    VkImageView view;
    VkMemoryRequirements need;
    VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, mip_count, 0, 1};
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    vkCreateImage(device,
                  INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                       .format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {WIDTH, HEIGHT, 1}, .mipLevels = mip_count,
                       .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT, .usage = usage),
                  NULL, &image);
    vkGetImageMemoryRequirements(device, image, &need);
    vkBindImageMemory(device, image, allocate(need, 0), 0);
    vkCreateImageView(device,
                      INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
                           .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = VK_FORMAT_R8G8B8A8_UNORM,
                           .subresourceRange = whole),
                      NULL, &view);
    barrier(INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image,
                 .subresourceRange = whole));
    for (uint32_t mip = 0; mip < mip_count; mip++)
        vkCmdCopyBufferToImage(commands, texels, image, VK_IMAGE_LAYOUT_GENERAL, 1,
                               &(VkBufferImageCopy){PHOTO_AT + mip * WIDTH * HEIGHT * 4,
                                                    .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, mip, 0, 1},
                                                    .imageExtent = {WIDTH >> mip, HEIGHT >> mip, 1}});
    barrier(NULL);
    return view;
}

static void bind_resources(VkBuffer buffer)
{
    static const VkDescriptorType types[] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                             VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                             VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    VkDescriptorSetLayoutBinding bindings[4];
    VkDescriptorPoolSize sizes[4];
    for (uint32_t i = 0; i < 4; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, types[i], 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        sizes[i] = (VkDescriptorPoolSize){types[i], 1};
    }
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkSampler sampler;
    vkCreateDescriptorSetLayout(device,
                                INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                     .bindingCount = 4, .pBindings = bindings),
                                NULL, &set_layout);
    vkCreatePipelineLayout(device,
                           INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                .pSetLayouts = &set_layout, .pushConstantRangeCount = 1,
                                .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}),
                           NULL, &layout);
    vkCreateDescriptorPool(device,
                           INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 4,
                                .pPoolSizes = sizes),
                           NULL, &pool);
    vkAllocateDescriptorSets(device,
                             INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                  .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                             &set);
    vkCreateSampler(device, INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE), NULL, &sampler);
    const VkDescriptorBufferInfo ranges[] = {{buffer, VALUES_AT, VALUE_COUNT * sizeof(float)},
                                             {buffer, LOOK_AT, sizeof look}};
    const VkDescriptorImageInfo images[] = {{sampler, make_image(buffer, 2), VK_IMAGE_LAYOUT_GENERAL},
                                            {VK_NULL_HANDLE, make_image(buffer, 1), VK_IMAGE_LAYOUT_GENERAL}};
    for (uint32_t i = 0; i < 4; i++)
        vkUpdateDescriptorSets(device, 1,
                               INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = i,
                                    .descriptorCount = 1, .descriptorType = types[i], .pBufferInfo = &ranges[i % 2],
                                    .pImageInfo = &images[i % 2]),
                               0, NULL);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
}

static void bind_kernel(const char *path)
{
    static uint32_t words[1 << 14];
    static const struct {
        uint32_t group_size;
        float weight;
    } constants = {32, 0.5F};
    static const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}};
    FILE *file = fopen(path, "rb");
    if (!file)
        exit(EXIT_FAILURE);
    size_t size_bytes = fread(words, 1, sizeof words, file);
    fclose(file);
    VkPipelineShaderStageCreateInfo *stage =
        INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
             .pName = "main", .pSpecializationInfo = &(VkSpecializationInfo){2, entries, sizeof constants, &constants});
    vkCreateShaderModule(
        device, INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size_bytes, .pCode = words), NULL,
        &stage->module);
    VkPipeline pipeline;
    vkCreateComputePipelines(
        device, VK_NULL_HANDLE, 1,
        INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = *stage, .layout = layout), NULL,
        &pipeline);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

int main(int argc, char **argv)
{
    VkInstance instance;
    VkQueue queue;
    VkCommandPool pool;
    if (argc != 4 || vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .flags = 0), NULL, &instance) ||
        vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) < 0)
        return EXIT_FAILURE;
    const VkDeviceQueueCreateInfo *queues =
        INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
    if (vkCreateDevice(
            physical,
            INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = queues), NULL,
            &device))
        return EXIT_FAILURE;
    vkGetDeviceQueue(device, 0, 0, &queue);
    vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0), NULL, &pool);
    vkAllocateCommandBuffers(
        device,
        INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
        &commands);
    VkBuffer buffer = make_buffer();

    RENDERDOC_API_1_1_2 *renderdoc = start_capture(argv[1]);
    vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0));
    bind_resources(buffer);
    bind_kernel(argv[2]);
    for (uint32_t round = 0; round < 3; round++) {
        if (round == 2)
            vkCmdUpdateBuffer(commands, buffer, VALUES_AT, sizeof(float), &(float){100});
        barrier(NULL);
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof round, &(uint32_t){round + 1});
        if (round == 1)
            vkCmdDispatchIndirect(commands, buffer, GROUPS_AT);
        else
            vkCmdDispatch(commands, 2, 1, 1);
        barrier(NULL);
    }
    bind_kernel(argv[3]);
    vkCmdDispatch(commands, 1, 1, 1);
    vkEndCommandBuffer(commands);
    vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
                  VK_NULL_HANDLE);
    vkQueueWaitIdle(queue);
    return renderdoc->EndFrameCapture(NULL, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}

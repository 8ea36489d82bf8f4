/* client.c: see client.h. */
#include "driver/client.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <stdlib.h>

#include "base/os_process.h"

typedef struct owned {
    struct owned *next;
    VkObjectType type;
    void *handle;
} owned;

static void own(client *app, VkObjectType type, void *handle)
{
    app->owned = arena_copy(&app->memory, &(owned){app->owned, type, handle}, sizeof(owned));
}

client *client_share(const client *first, uint32_t queue_index)
{
    client *app = calloc(1, sizeof *app);
    app->device = first->device;
    vkGetDeviceQueue(app->device, 0, queue_index, &app->queue);
    assert_success(vkCreateCommandPool(app->device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                                       &app->command_pool));
    assert_success(vkCreateDescriptorPool(app->device, &(VkDescriptorPoolCreateInfo){TYPE(DESCRIPTOR_POOL_CREATE_INFO)},
                                          NULL, &app->descriptor_pool));
    return app;
}

client *client_open(const char *variable, const char *value)
{
    client first = {0};
    VkPhysicalDevice physical;
    if (variable)
        os_environment_set(variable, value);
    assert_success(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO)}, NULL, &first.instance));
    assert_success(vkEnumeratePhysicalDevices(first.instance, &(uint32_t){1}, &physical));
    assert_success(vkCreateDevice(physical, &(VkDeviceCreateInfo){TYPE(DEVICE_CREATE_INFO)}, NULL, &first.device));
    if (variable)
        os_environment_set(variable, NULL);
    client *app = client_share(&first, 0);
    app->instance = first.instance;
    app->owns_device = true;
    return app;
}

void client_close(client *app)
{
    VkDevice device = app->device;
    vkQueueWaitIdle(app->queue);
    for (const owned *each = app->owned; each; each = each->next) {
        switch (each->type) {
        case VK_OBJECT_TYPE_DEVICE_MEMORY: vkFreeMemory(device, each->handle, NULL); break;
        case VK_OBJECT_TYPE_BUFFER: vkDestroyBuffer(device, each->handle, NULL); break;
        case VK_OBJECT_TYPE_IMAGE: vkDestroyImage(device, each->handle, NULL); break;
        case VK_OBJECT_TYPE_IMAGE_VIEW: vkDestroyImageView(device, each->handle, NULL); break;
        case VK_OBJECT_TYPE_SAMPLER: vkDestroySampler(device, each->handle, NULL); break;
        case VK_OBJECT_TYPE_PIPELINE: vkDestroyPipeline(device, each->handle, NULL); break;
        case VK_OBJECT_TYPE_PIPELINE_LAYOUT: vkDestroyPipelineLayout(device, each->handle, NULL); break;
        default: vkDestroyDescriptorSetLayout(device, each->handle, NULL);
        }
    }
    vkDestroyDescriptorPool(device, app->descriptor_pool, NULL);
    vkDestroyCommandPool(device, app->command_pool, NULL);
    if (app->owns_device) {
        vkDestroyDevice(device, NULL);
        vkDestroyInstance(app->instance, NULL);
    }
    arena_release(&app->memory);
    free(app);
}

/* Resources lie at an offset, as they do in a program that packs them. */
static VkDeviceMemory allocate(client *app, const VkMemoryRequirements *needs)
{
    VkDeviceMemory memory;
    const VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs->alignment + needs->size};
    assert_success(vkAllocateMemory(app->device, &info, NULL, &memory));
    own(app, VK_OBJECT_TYPE_DEVICE_MEMORY, memory);
    return memory;
}

mapped_buffer client_buffer(client *app, size_t size_bytes)
{
    VkBuffer buffer;
    VkMemoryRequirements needs;
    void *data;
    assert_success(vkCreateBuffer(app->device, &(VkBufferCreateInfo){TYPE(BUFFER_CREATE_INFO), .size = size_bytes},
                                  NULL, &buffer));
    own(app, VK_OBJECT_TYPE_BUFFER, buffer);
    vkGetBufferMemoryRequirements(app->device, buffer, &needs);
    VkDeviceMemory memory = allocate(app, &needs);
    assert_success(vkBindBufferMemory(app->device, buffer, memory, needs.alignment));
    assert_success(vkMapMemory(app->device, memory, needs.alignment, VK_WHOLE_SIZE, 0, &data));
    return (mapped_buffer){buffer, data, data};
}

VkImage client_image(client *app, VkFormat format, VkExtent3D extent, uint32_t level_count, uint32_t layer_count)
{
    const VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                                    .imageType = extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                                    .format = format,
                                    .extent = extent,
                                    .mipLevels = level_count,
                                    .arrayLayers = layer_count,
                                    .samples = VK_SAMPLE_COUNT_1_BIT};
    VkImage image;
    VkMemoryRequirements needs;
    assert_success(vkCreateImage(app->device, &info, NULL, &image));
    own(app, VK_OBJECT_TYPE_IMAGE, image);
    vkGetImageMemoryRequirements(app->device, image, &needs);
    assert_success(vkBindImageMemory(app->device, image, allocate(app, &needs), needs.alignment));
    return image;
}

VkImageView client_view(client *app, VkImageViewCreateInfo info)
{
    VkImageView view;
    assert_success(vkCreateImageView(app->device, &info, NULL, &view));
    own(app, VK_OBJECT_TYPE_IMAGE_VIEW, view);
    return view;
}

VkSampler client_sampler(client *app, VkSamplerCreateInfo info)
{
    VkSampler sampler;
    assert_success(vkCreateSampler(app->device, &info, NULL, &sampler));
    own(app, VK_OBJECT_TYPE_SAMPLER, sampler);
    return sampler;
}

static VkShaderModuleCreateInfo compile(client *app, const kernel_desc *desc)
{
    glslang_initialize_process();
    const glslang_input_t input = {.language = GLSLANG_SOURCE_GLSL,
                                   .stage = GLSLANG_STAGE_COMPUTE,
                                   .client = GLSLANG_CLIENT_VULKAN,
                                   .client_version = GLSLANG_TARGET_VULKAN_1_2,
                                   .target_language = GLSLANG_TARGET_SPV,
                                   .target_language_version = GLSLANG_TARGET_SPV_1_5,
                                   .code = arena_format(&app->memory, "#version 460\n%s", desc->glsl),
                                   .default_version = 460,
                                   .resource = glslang_default_resource()};
    glslang_shader_t *shader = glslang_shader_create(&input);
    if (!glslang_shader_preprocess(shader, &input) || !glslang_shader_parse(shader, &input))
        fail_msg("%s", glslang_shader_get_info_log(shader));
    glslang_program_t *linked = glslang_program_create();
    glslang_program_add_shader(linked, shader);
    assert_true(glslang_program_link(linked, GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT));
    glslang_program_SPIRV_generate(linked, GLSLANG_STAGE_COMPUTE);
    uint32_t *words = glslang_program_SPIRV_get_ptr(linked);
    size_t word_count = glslang_program_SPIRV_get_size(linked);
    for (size_t at = SPIRV_HEADER_WORDS; desc->spoil && at < word_count; at += words[at] >> SpvWordCountShift)
        desc->spoil(words + at);
    const VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = word_count * sizeof *words,
                                           .pCode = arena_copy(&app->memory, words, word_count * sizeof *words)};
    glslang_program_delete(linked);
    glslang_shader_delete(shader);
    glslang_finalize_process();
    return info;
}

static void create_layouts(client *app, const kernel_desc *desc, kernel *made)
{
    VkDescriptorSetLayoutBinding buffers[8];
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++)
        buffers[i] =
            (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags = {TYPE(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO),
                                                               .bindingCount = desc->binding_count,
                                                               .pBindingFlags = desc->binding_flags};
    const VkDescriptorSetLayoutCreateInfo set = {
        TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .pNext = desc->binding_flags ? &flags : NULL,
        .flags = desc->pushes_descriptors ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR : 0,
        .bindingCount = desc->binding_count, .pBindings = desc->bindings ? desc->bindings : buffers};
    assert_success(vkCreateDescriptorSetLayout(app->device, &set, NULL, &made->set_layout));
    own(app, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, made->set_layout);
    const VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                               .pSetLayouts = &made->set_layout, .pushConstantRangeCount = 1,
                                               .pPushConstantRanges =
                                                   &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 128}};
    assert_success(vkCreatePipelineLayout(app->device, &layout, NULL, &made->layout));
    own(app, VK_OBJECT_TYPE_PIPELINE_LAYOUT, made->layout);
}

kernel client_kernel(client *app, kernel_desc desc)
{
    kernel made;
    create_layouts(app, &desc, &made);
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO), .requiredSubgroupSize = desc.subgroup_size};
    VkShaderModuleCreateInfo code = compile(app, &desc);
    VkShaderModule module = NULL;
    if (!desc.chains_code)
        assert_success(vkCreateShaderModule(app->device, &code, NULL, &module));
    code.pNext = desc.subgroup_size ? &size : NULL;
    const VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO), .pNext = desc.chain, .layout = made.layout,
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .pNext = module ? code.pNext : &code,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main",
                  .pSpecializationInfo = desc.constants}};
    made.result = vkCreateComputePipelines(app->device, NULL, 1, &info, NULL, &made.pipeline);
    own(app, VK_OBJECT_TYPE_PIPELINE, made.pipeline);
    vkDestroyShaderModule(app->device, module, NULL);
    return made;
}

VkDescriptorSet client_set(client *app, const kernel *owner, uint32_t variable_count)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo count = {
        TYPE(DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO), .descriptorSetCount = 1,
        .pDescriptorCounts = &variable_count};
    const VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), &count, app->descriptor_pool, 1,
                                              &owner->set_layout};
    VkDescriptorSet set;
    assert_success(vkAllocateDescriptorSets(app->device, &info, &set));
    return set;
}

void client_write_buffer(client *app, VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                         VkDescriptorBufferInfo range)
{
    const VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), NULL, set, binding, element, 1, type,
                                        .pBufferInfo = &range};
    vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
}

VkCommandBuffer client_begin(client *app, VkCommandBufferLevel level)
{
    VkCommandBuffer commands;
    const VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, app->command_pool, level, 1};
    assert_success(vkAllocateCommandBuffers(app->device, &info, &commands));
    assert_success(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    return commands;
}

void client_bind(client *app, VkCommandBuffer commands, const kernel *used, const VkBuffer *buffers)
{
    VkDescriptorSet set = client_set(app, used, 0);
    for (uint32_t i = 0; buffers[i]; i++)
        client_write_buffer(app, set, i, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                            (VkDescriptorBufferInfo){buffers[i], 0, VK_WHOLE_SIZE});
    assert_success(used->result);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, used->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, used->layout, 0, 1, &set, 0, NULL);
}

void client_submit(client *app, VkCommandBuffer commands, VkFence fence)
{
    assert_success(vkEndCommandBuffer(commands));
    const VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    assert_success(vkQueueSubmit(app->queue, 1, &info, fence));
}

VkResult client_run(client *app, VkCommandBuffer commands)
{
    client_submit(app, commands, NULL);
    return vkQueueWaitIdle(app->queue);
}

/* features.c: each thing that the driver claims, used once as a program would. */
#include <string.h>

#include "driver/client.h"

#define BUFFERS(...) ((const VkBuffer[]){__VA_ARGS__, NULL})
#define PRIMARY VK_COMMAND_BUFFER_LEVEL_PRIMARY
#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define BINDING(number, type, count)                                                                                   \
    {                                                                                                                  \
        number, VK_DESCRIPTOR_TYPE_##type, count, VK_SHADER_STAGE_COMPUTE_BIT, NULL                                    \
    }
#define OUT "layout(binding = 0) buffer Out { uint words[]; };\n"
#define COLOUR VK_IMAGE_ASPECT_COLOR_BIT

#define assert_words(buffer, ...)                                                                                      \
    assert_memory_equal((buffer).words, ((const uint32_t[]){__VA_ARGS__}), sizeof((const uint32_t[]){__VA_ARGS__}))
#define assert_floats(buffer, ...)                                                                                     \
    assert_memory_equal((buffer).floats, ((const float[]){__VA_ARGS__}), sizeof((const float[]){__VA_ARGS__}))

static int open_client(void **state)
{
    *state = client_open(NULL, NULL);
    return 0;
}

static int close_client(void **state)
{
    client_close(*state);
    return 0;
}

static void dispatch_set(client *app, const kernel *used, VkDescriptorSet set, uint32_t offset_count,
                         const uint32_t *offsets)
{
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    assert_success(used->result);
    vkCmdBindPipeline(commands, COMPUTE, used->pipeline);
    vkCmdBindDescriptorSets(commands, COMPUTE, used->layout, 0, 1, &set, offset_count, offsets);
    vkCmdDispatch(commands, 1, 1, 1);
    assert_success(client_run(app, commands));
}

static void write_whole(client *app, VkDescriptorSet set, uint32_t binding, uint32_t element, VkBuffer buffer)
{
    client_write_buffer(app, set, binding, element, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                        (VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE});
}

static void write_image(client *app, VkDescriptorSet set, uint32_t element, VkDescriptorType type,
                        const VkDescriptorImageInfo *image)
{
    const VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), NULL, set, 1, element, 1, type,
                                        .pImageInfo = image};
    vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
}

static VkImageViewCreateInfo whole_view(VkImage image, VkFormat format)
{
    return (VkImageViewCreateInfo){.image = image,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = format,
                                   .subresourceRange = {COLOUR, 0, VK_REMAINING_MIP_LEVELS, 0, 1}};
}

static void refuses_what_it_does_not_report(void **state)
{
    client *app = *state;
    VkPhysicalDevice physical = app->device->physical;
    VkDevice device;
    VkPhysicalDeviceDynamicRenderingFeatures drawing = {TYPE(PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES),
                                                        .dynamicRendering = VK_TRUE};
    assert_int_equal(vkCreateDevice(physical, &(VkDeviceCreateInfo){.pNext = &drawing}, NULL, &device),
                     VK_ERROR_FEATURE_NOT_PRESENT);
    const VkDeviceCreateInfo rays = {.enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = (const char *[]){"VK_KHR_ray_query"}};
    assert_int_equal(vkCreateDevice(physical, &rays, NULL, &device), VK_ERROR_EXTENSION_NOT_PRESENT);
    assert_int_equal(vkGetPhysicalDeviceImageFormatProperties(physical, VK_FORMAT_R8G8B8A8_SRGB, VK_IMAGE_TYPE_2D,
                                                              VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_STORAGE_BIT, 0,
                                                              &(VkImageFormatProperties){0}),
                     VK_ERROR_FORMAT_NOT_SUPPORTED);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    ((PFN_vkCmdEndRendering)vkGetDeviceProcAddr(app->device, "vkCmdEndRendering"))(commands);
    assert_int_equal(vkEndCommandBuffer(commands), VK_ERROR_FEATURE_NOT_PRESENT);
    assert_null(vkGetDeviceProcAddr(app->device, "vkCmdTraceRaysKHR"));
    assert_true(vkGetDeviceProcAddr(app->device, "vkCmdPipelineBarrier2KHR") ==
                (PFN_vkVoidFunction)vkCmdPipelineBarrier2);
}

static void lists_what_webgpu_requires_and_refuses_its_use(void **state)
{
    client *app = *state;
    const VkPhysicalDeviceFeatures required = {.robustBufferAccess = VK_TRUE,
                                               .textureCompressionBC = VK_TRUE,
                                               .depthBiasClamp = VK_TRUE,
                                               .fragmentStoresAndAtomics = VK_TRUE,
                                               .fullDrawIndexUint32 = VK_TRUE,
                                               .imageCubeArray = VK_TRUE,
                                               .independentBlend = VK_TRUE,
                                               .sampleRateShading = VK_TRUE};
    VkDevice device;
    assert_success(
        vkCreateDevice(app->device->physical, &(VkDeviceCreateInfo){.pEnabledFeatures = &required}, NULL, &device));
    vkDestroyDevice(device, NULL);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(app->device->physical, &properties);
    assert_true(properties.limits.framebufferColorSampleCounts & properties.limits.framebufferDepthSampleCounts &
                VK_SAMPLE_COUNT_4_BIT);
    const VkImageCreateInfo drawn = {.format = VK_FORMAT_R8G8B8A8_UNORM, .samples = VK_SAMPLE_COUNT_4_BIT};
    assert_int_equal(vkCreateImage(app->device, &drawn, NULL, &(VkImage){0}), VK_ERROR_FEATURE_NOT_PRESENT);
}

static void answers_old_and_new_structs_alike(void **state)
{
    VkPhysicalDevice physical = ((client *)*state)->device->physical;
    VkPhysicalDeviceVulkan11Properties core = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES)};
    VkPhysicalDeviceMaintenance3Properties sizes = {TYPE(PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES), .pNext = &core};
    VkPhysicalDeviceSubgroupProperties waves = {TYPE(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES), .pNext = &sizes};
    vkGetPhysicalDeviceProperties2(physical, &(VkPhysicalDeviceProperties2){.pNext = &waves});
    assert_int_equal(waves.subgroupSize, core.subgroupSize);
    assert_int_equal(sizes.maxMemoryAllocationSize, core.maxMemoryAllocationSize);
    assert_true(sizes.maxMemoryAllocationSize >= 1 << 30 && sizes.maxPerSetDescriptors >= 1024);
}

static void applies_push_and_specialisation_constants(void **state)
{
    client *app = *state;
    const struct {
        uint32_t size, flag;
        int64_t wide;
        int16_t narrow;
    } values = {3, VK_TRUE, -(INT64_C(5) << 32), -7};
    const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 8}, {3, 16, 2}};
    kernel used = client_kernel(
        app, (kernel_desc){
                 "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                 "layout(local_size_x_id = 0) in; layout(constant_id = 1) const bool flag = false;\n"
                 "layout(constant_id = 2) const int64_t wide = 1; layout(constant_id = 3) const int16_t narrow = 1s;\n"
                 "layout(push_constant) uniform Push { uint unused, first; };\n" OUT
                 "void main() { uint i = gl_LocalInvocationIndex; if (flag) words[first + i] ="
                 " i == 0 ? uint(wide >> 32) : i == 1 ? uint(int(narrow)) : first; }",
                 .binding_count = 1, .constants = &(VkSpecializationInfo){4, entries, sizeof values, &values}});
    mapped_buffer out = client_buffer(app, 28);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(out.handle));
    for (uint32_t first = 0; first <= 4; first += 4) {
        vkCmdPushConstants(commands, used.layout, VK_SHADER_STAGE_COMPUTE_BIT, 4, 4, &first);
        vkCmdDispatch(commands, 1, 1, 1);
    }
    assert_success(client_run(app, commands));
    assert_words(out, (uint32_t)-5, (uint32_t)-7, 0, 0, (uint32_t)-5, (uint32_t)-7, 4);
}

static void forget_capability(uint32_t *instruction)
{
    if ((instruction[0] & SpvOpCodeMask) == SpvOpCapability)
        instruction[1] = SpvCapabilityShader;
}

static void store_to_nothing(uint32_t *instruction)
{
    if ((instruction[0] & SpvOpCodeMask) == SpvOpStore)
        instruction[1] = instruction[2];
}

static void forgives_missing_declarations_and_nothing_else(void **state)
{
    client *app = *state;
    const uint32_t seven = 7;
    kernel_desc desc = {"#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                        "layout(local_size_x = 8) in; layout(constant_id = 0) const uint each = 1;\n" OUT
                        "void main() { words[0] = uint(subgroupAdd(double(each))); }",
                        .binding_count = 1,
                        .constants = &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &seven},
                        .spoil = forget_capability};
    kernel used = client_kernel(app, desc);
    mapped_buffer out = client_buffer(app, 4);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(out.handle));
    vkCmdDispatch(commands, 1, 1, 1);
    assert_success(client_run(app, commands));
    assert_words(out, 56);
    desc.spoil = store_to_nothing;
    assert_int_equal(client_kernel(app, desc).result, VK_ERROR_UNKNOWN);
}

static void keeps_a_shader_inside_its_range(void **state)
{
    client *app = *state;
    kernel used =
        client_kernel(app, (kernel_desc){"struct Pair { uint a, b; }; layout(local_size_x = 4) in;\n"
                                         "layout(binding = 0) buffer Pairs { Pair pairs[]; };\n"
                                         "layout(binding = 1) buffer Null { uint nothing[]; };\n"
                                         "void main() { uint i = gl_LocalInvocationIndex; nothing[i] = 9;"
                                         " pairs[i].a = 1 + nothing[i + 1] + nothing.length(); pairs[i].b = 2; }",
                                         .binding_count = 2});
    mapped_buffer out = client_buffer(app, 48);
    VkDescriptorSet set = client_set(app, &used, 0);
    client_write_buffer(app, set, 0, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                        (VkDescriptorBufferInfo){out.handle, 16, 16});
    write_whole(app, set, 1, 0, NULL);
    dispatch_set(app, &used, set, 0, NULL);
    assert_words(out, 0, 0, 0, 0, 1, 2, 1, 2, 0, 0, 0, 0);
}

static void reaches_the_word_that_a_range_ends_in(void **state)
{
    client *app = *state;
    kernel used = client_kernel(app, (kernel_desc){"#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                                                   "layout(local_size_x = 4) in;\n" OUT
                                                   "layout(binding = 1) buffer B { uint8_t bytes[]; };\n"
                                                   "void main() { words[gl_LocalInvocationIndex] += bytes.length(); }",
                                                   .binding_count = 2});
    mapped_buffer out = client_buffer(app, 5);
    out.words[1] = 10;
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(out.handle, client_buffer(app, 7).handle));
    vkCmdDispatch(commands, 1, 1, 1);
    assert_success(client_run(app, commands));
    assert_words(out, 7, 17, 0);
}

static void binds_dynamic_inline_and_texel_buffers(void **state)
{
    client *app = *state;
    const VkDescriptorSetLayoutBinding bindings[] = {
        BINDING(7, UNIFORM_BUFFER_DYNAMIC, 1), BINDING(2, INLINE_UNIFORM_BLOCK, 8),
        BINDING(0, STORAGE_BUFFER_DYNAMIC, 1), BINDING(3, UNIFORM_TEXEL_BUFFER, 1)};
    kernel used = client_kernel(
        app,
        (kernel_desc){OUT "layout(binding = 7) uniform A { uint a; }; layout(binding = 2) uniform B { uint b, c; };\n"
                          "layout(binding = 3) uniform utextureBuffer texels;\n"
                          "void main() { words[0] = a; words[1] = c; words[2] = texelFetch(texels, 1).y; }",
                      .bindings = bindings, COUNT_OF(bindings)});
    mapped_buffer data = client_buffer(app, 64), out = client_buffer(app, 32);
    data.words[8] = 11;
    data.words[4] = 0x2a000000;
    VkBufferView view;
    const VkBufferViewCreateInfo view_info = {
        .buffer = data.handle, .format = VK_FORMAT_R8G8_UINT, .offset = 16, .range = VK_WHOLE_SIZE};
    assert_success(vkCreateBufferView(app->device, &view_info, NULL, &view));
    VkDescriptorSet set = client_set(app, &used, 0);
    client_write_buffer(app, set, 0, 0, bindings[2].descriptorType, (VkDescriptorBufferInfo){out.handle, 0, 16});
    client_write_buffer(app, set, 7, 0, bindings[0].descriptorType, (VkDescriptorBufferInfo){data.handle, 16, 16});
    const VkWriteDescriptorSetInlineUniformBlock block = {TYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK),
                                                          .dataSize = 4, .pData = &(uint32_t){22}};
    const VkWriteDescriptorSet writes[] = {
        {TYPE(WRITE_DESCRIPTOR_SET), &block, set, 2, 4, 4, bindings[1].descriptorType, NULL, NULL, NULL},
        {TYPE(WRITE_DESCRIPTOR_SET), NULL, set, 3, 0, 1, bindings[3].descriptorType, NULL, NULL, &view}};
    vkUpdateDescriptorSets(app->device, 2, writes, 0, NULL);
    dispatch_set(app, &used, set, 2, (const uint32_t[]){16, 16});
    assert_words(out, 0, 0, 0, 0, 11, 22, 42);
    vkDestroyBufferView(app->device, view, NULL);
}

static void pushes_descriptors_a_few_at_a_time(void **state)
{
    client *app = *state;
    kernel used = client_kernel(app, (kernel_desc){OUT "layout(binding = 1) buffer In { uint given; };\n"
                                                       "void main() { words[0] = given + 1; }",
                                                   .binding_count = 2, .pushes_descriptors = true});
    mapped_buffer in = client_buffer(app, 4), first = client_buffer(app, 4), second = client_buffer(app, 4);
    in.words[0] = 40;
    const VkDescriptorBufferInfo both[] = {{first.handle, 0, 4}, {in.handle, 0, 4}};
    const VkDescriptorUpdateTemplateEntry entry = {0, 0, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0, sizeof *both};
    VkDescriptorUpdateTemplate template;
    const VkDescriptorUpdateTemplateCreateInfo info = {.descriptorUpdateEntryCount = 1,
                                                       .pDescriptorUpdateEntries = &entry};
    assert_success(vkCreateDescriptorUpdateTemplate(app->device, &info, NULL, &template));
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdBindPipeline(commands, COMPUTE, used.pipeline);
    vkCmdPushDescriptorSetWithTemplateKHR(commands, template, used.layout, 0, both);
    vkCmdDispatch(commands, 1, 1, 1);
    const VkWriteDescriptorSet write = {.descriptorCount = 1,
                                        .descriptorType = entry.descriptorType,
                                        .pBufferInfo = &(VkDescriptorBufferInfo){second.handle, 0, 4}};
    vkCmdPushDescriptorSetKHR(commands, COMPUTE, used.layout, 0, 1, &write);
    vkCmdDispatch(commands, 1, 1, 1);
    vkDestroyDescriptorUpdateTemplate(app->device, template, NULL);
    assert_success(client_run(app, commands));
    assert_words(first, 41);
    assert_words(second, 41);
}

static void indexes_arrays_with_holes_and_stale_descriptors(void **state)
{
    client *app = *state;
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1), BINDING(1, STORAGE_BUFFER, 2),
                                                     BINDING(2, STORAGE_BUFFER, 1000)};
    const VkDescriptorBindingFlags flags[] = {
        0, 0, VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
    kernel used = client_kernel(
        app,
        (kernel_desc){"#extension GL_EXT_nonuniform_qualifier : require\nlayout(local_size_x = 2) in;\n" OUT
                      "layout(binding = 1) buffer Few { uint value; } few[2];\n"
                      "layout(binding = 2) buffer Many { uint value; } many[];\n"
                      "void main() { uint i = gl_LocalInvocationIndex;"
                      " words[i] = few[nonuniformEXT(i)].value * 100 + many[nonuniformEXT(500 - 497 * i)].value; }",
                      .bindings = bindings, COUNT_OF(bindings), flags});
    mapped_buffer out = client_buffer(app, 8), a = client_buffer(app, 4), b = client_buffer(app, 4);
    a.words[0] = 1;
    b.words[0] = 2;
    VkDescriptorSet set = client_set(app, &used, 501);
    client *brief = client_share(app, 0);
    write_whole(app, set, 2, 4, client_buffer(brief, 4).handle);
    client_close(brief);
    write_whole(app, set, 0, 0, out.handle);
    write_whole(app, set, 1, 0, a.handle);
    write_whole(app, set, 1, 1, b.handle);
    write_whole(app, set, 2, 3, a.handle);
    vkUpdateDescriptorSets(app->device, 0, NULL, 1,
                           &(VkCopyDescriptorSet){TYPE(COPY_DESCRIPTOR_SET), NULL, set, 1, 1, set, 2, 500, 1});
    dispatch_set(app, &used, set, 0, NULL);
    assert_words(out, 102, 201);
}

static void reads_each_mutable_descriptor_as_its_own_type(void **state)
{
    client *app = *state;
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1), BINDING(1, MUTABLE_EXT, 2)};
    kernel used = client_kernel(
        app, (kernel_desc){"#extension GL_EXT_nonuniform_qualifier : require\nlayout(local_size_x = 2) in;\n" OUT
                           "layout(binding = 1) readonly buffer Stored { uint value; } stored[];\n"
                           "layout(binding = 1, r32ui) readonly uniform uimage2D images[];\n"
                           "void main() { uint i = gl_LocalInvocationIndex; words[i] = stored[nonuniformEXT(i)].value"
                           " + 10 * imageLoad(images[nonuniformEXT(i)], ivec2(0)).x; }",
                           .bindings = bindings, COUNT_OF(bindings)});
    mapped_buffer out = client_buffer(app, 8), in = client_buffer(app, 4);
    VkImage image = client_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){1, 1, 1}, 1, 1);
    in.words[0] = 3;
    *image->data = 4;
    const VkDescriptorImageInfo view = {.imageView = client_view(app, whole_view(image, VK_FORMAT_R32_UINT))};
    VkDescriptorSet set = client_set(app, &used, 0);
    write_whole(app, set, 0, 0, out.handle);
    write_whole(app, set, 1, 0, in.handle);
    write_image(app, set, 1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, &view);
    dispatch_set(app, &used, set, 0, NULL);
    assert_words(out, 3, 40);
}

/* Half of the threads fall past the end, where a byte's offset no longer fits a signed word. */
static void reaches_the_end_of_the_largest_buffer(void **state)
{
    client *app = *state;
    kernel used = client_kernel(
        app, (kernel_desc){"#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                           "layout(local_size_x = 64) in; layout(binding = 1) buffer Seen { uint seen[]; };\n" OUT
                           "layout(binding = 2) buffer Bytes { uint8_t bytes[]; };\n"
                           "void main() { uint i = gl_LocalInvocationIndex, at = words.length() - 32 + seen[i];"
                           " seen[i] = words[at] + words[words.length() - 32 + i] + bytes[0x7fffffe0u + i];"
                           " barrier(); words[at] = 7; }",
                           .binding_count = 3});
    const size_t size_bytes = (size_t)1 << 31;
    mapped_buffer large = client_buffer(app, size_bytes), seen = client_buffer(app, 256);
    uint32_t *last = large.words + size_bytes / 4 - 32;
    for (uint32_t i = 0; i < 64; i++) {
        seen.words[i] = i ^ 32;
        last[i % 32] = 0x01010101;
    }
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(large.handle, seen.handle, large.handle));
    vkCmdDispatch(commands, 1, 1, 1);
    assert_success(client_run(app, commands));
    for (uint32_t i = 0; i < 64; i++) {
        assert_int_equal(seen.words[i], 0x01010101 + (i < 32));
        assert_int_equal(last[i % 32], 7);
    }
}

static void follows_device_addresses(void **state)
{
    client *app = *state;
    kernel used = client_kernel(app, (kernel_desc){.glsl = "#extension GL_EXT_buffer_reference : require\n"
                                                           "layout(buffer_reference) buffer Words { uint words[]; };\n"
                                                           "layout(push_constant) uniform Push { Words to, from; };\n"
                                                           "void main() { to.words[1] = from.words[0] * 2; }"});
    mapped_buffer to = client_buffer(app, 8), from = client_buffer(app, 32);
    from.words[4] = 21;
    const uint64_t addresses[] = {
        vkGetBufferDeviceAddress(app->device, &(VkBufferDeviceAddressInfo){.buffer = to.handle}),
        vkGetBufferDeviceAddress(app->device, &(VkBufferDeviceAddressInfo){.buffer = from.handle}) + 16};
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(NULL));
    vkCmdPushConstants(commands, used.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof addresses, addresses);
    vkCmdDispatch(commands, 1, 1, 1);
    assert_success(client_run(app, commands));
    assert_words(to, 0, 42);
}

static void dispatches_indirectly_from_a_base_and_in_secondaries(void **state)
{
    client *app = *state;
    kernel used =
        client_kernel(app, (kernel_desc){"layout(local_size_x = 2) in;\n" OUT
                                         "void main() { words[gl_GlobalInvocationID.x] += 10 * gl_WorkGroupID.x"
                                         " + gl_NumWorkGroups.x; }",
                                         .binding_count = 1});
    mapped_buffer out = client_buffer(app, 32), counts = client_buffer(app, 16);
    VkCommandBuffer inner = client_begin(app, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    client_bind(app, inner, &used, BUFFERS(out.handle));
    vkCmdUpdateBuffer(inner, counts.handle, 4, 12, (const uint32_t[]){2, 1, 1});
    vkCmdDispatchIndirect(inner, counts.handle, 4);
    vkCmdDispatchBase(inner, 3, 0, 0, 1, 1, 1);
    vkCmdDispatch(inner, 0, 1, 1);
    assert_success(vkEndCommandBuffer(inner));
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdExecuteCommands(commands, 2, (const VkCommandBuffer[]){inner, inner});
    assert_success(client_run(app, commands));
    assert_words(out, 4, 4, 24, 24, 0, 0, 62, 62);
}

static void runs_as_many_groups_as_it_reports(void **state)
{
    client *app = *state;
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(app->device->physical, &properties);
    uint32_t most = properties.limits.maxComputeWorkGroupCount[0];
    kernel used = client_kernel(
        app, (kernel_desc){"layout(local_size_x = 2) in;\n" OUT "void main() { uint x = gl_GlobalInvocationID.x;\n"
                           "if (gl_NumWorkGroups.x > 65535 && x >= 2 * 65536) atomicAdd(words[0], 1);\n"
                           "atomicMax(words[1], gl_WorkGroupID.x); words[2 + x] = x; }",
                           .binding_count = 1});
    mapped_buffer out = client_buffer(app, 20);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(out.handle));
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdDispatch(commands, most, 1, 1);
    assert_success(client_run(app, commands));
    assert_true(most > 1 << 20);
    assert_words(out, 2 * (most - 65536), most - 1, 0, 1, 2);
}

static void has_more_queues_that_only_compute(void **state)
{
    client *app = *state;
    VkQueueFamilyProperties2 families[3] = {0};
    uint32_t count = COUNT_OF(families);
    vkGetPhysicalDeviceQueueFamilyProperties2(app->device->physical, &count, families);
    const VkQueueFamilyProperties *computing = &families[1].queueFamilyProperties;
    assert_int_equal(count, 2);
    assert_int_equal(computing->queueFlags, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
    assert_true(computing->queueCount > families[0].queueFamilyProperties.queueCount);
    client *other = client_share(app, 0);
    mapped_buffer out = client_buffer(app, 4);
    for (uint32_t i = 0; i < computing->queueCount; i++) {
        vkGetDeviceQueue2(app->device, &(VkDeviceQueueInfo2){.queueFamilyIndex = 1, .queueIndex = i}, &other->queue);
        assert_ptr_not_equal(other->queue, app->queue);
        VkCommandBuffer commands = client_begin(other, PRIMARY);
        vkCmdFillBuffer(commands, out.handle, 0, 4, i + 1);
        assert_success(client_run(other, commands));
        assert_words(out, i + 1);
    }
    client_close(other);
}

static void runs_at_the_subgroup_size_that_is_required(void **state)
{
    client *app = *state;
    mapped_buffer out = client_buffer(app, 8);
    for (uint32_t size = 4; size <= 128; size *= 32) {
        kernel used =
            client_kernel(app, (kernel_desc){"#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                                             "layout(local_size_x = 128) in;\n" OUT
                                             "void main() { words[0] = gl_SubgroupSize; words[1] = subgroupAdd(2); }",
                                             .binding_count = 1, .subgroup_size = size});
        VkCommandBuffer commands = client_begin(app, PRIMARY);
        client_bind(app, commands, &used, BUFFERS(out.handle));
        vkCmdDispatch(commands, 1, 1, 1);
        assert_success(client_run(app, commands));
        assert_words(out, size, 2 * size);
    }
}

static void fills_and_copies_buffers(void **state)
{
    client *app = *state;
    mapped_buffer a = client_buffer(app, 100002), b = client_buffer(app, 20);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdFillBuffer(commands, a.handle, 4, VK_WHOLE_SIZE, 7);
    const VkBufferCopy2 regions[] = {{TYPE(BUFFER_COPY_2), NULL, 0, 0, 8}, {TYPE(BUFFER_COPY_2), NULL, 99996, 12, 6}};
    vkCmdCopyBuffer2(commands, &(VkCopyBufferInfo2){TYPE(COPY_BUFFER_INFO_2), NULL, a.handle, b.handle, 2, regions});
    assert_success(client_run(app, commands));
    assert_words(b, 0, 7, 0, 7, 0);
}

static void copies_clears_and_blits_images(void **state)
{
    client *app = *state;
    const VkImageLayout any = VK_IMAGE_LAYOUT_GENERAL;
    VkImage layers = client_image(app, VK_FORMAT_R32_SFLOAT, (VkExtent3D){4, 2, 1}, 2, 2);
    VkImage volume = client_image(app, VK_FORMAT_R32_SFLOAT, (VkExtent3D){2, 1, 2}, 1, 1);
    mapped_buffer in = client_buffer(app, 24), out = client_buffer(app, 16);
    memcpy(in.floats, (const float[]){1, 3, -1, 5, 7, -1}, 24);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdClearColorImage(commands, layers, any, &(VkClearColorValue){.float32 = {9}}, 1,
                         &(VkImageSubresourceRange){COLOUR, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS});
    vkCmdCopyBufferToImage(commands, in.handle, layers, any, 1,
                           &(VkBufferImageCopy){0, 3, 0, {COLOUR, 0, 1, 1}, {2, 0, 0}, {2, 2, 1}});
    const VkImageBlit mirrored = {{COLOUR, 0, 1, 1}, {{4, 0, 0}, {0, 2, 1}}, {COLOUR, 1, 1, 1}, {{0, 0, 0}, {2, 1, 1}}};
    vkCmdBlitImage(commands, layers, any, layers, any, 1, &mirrored, VK_FILTER_LINEAR);
    vkCmdCopyImage(commands, layers, any, volume, any, 1,
                   &(VkImageCopy){{COLOUR, 1, 0, 2}, {0, 0, 0}, {COLOUR, 0, 0, 1}, {0, 0, 0}, {2, 1, 2}});
    vkCmdCopyImageToBuffer(commands, volume, any, out.handle, 1,
                           &(VkBufferImageCopy){0, 0, 0, {COLOUR, 0, 0, 1}, {0, 0, 0}, {2, 1, 2}});
    assert_success(client_run(app, commands));
    assert_floats(out, 9, 9, 4, 9);
}

static void a_render_pass_clears_its_area(void **state)
{
    client *app = *state;
    VkImage image = client_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){2, 2, 1}, 1, 2);
    VkImageView view = client_view(app, (VkImageViewCreateInfo){.image = image,
                                                                .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                                .format = VK_FORMAT_R32_UINT,
                                                                .subresourceRange = {COLOUR, 0, 1, 1, 1}});
    VkRenderPassBeginInfo begin = {.renderArea = {{1, 0}, {1, 2}},
                                   .pClearValues = &(VkClearValue){.color.uint32 = {6}}};
    const VkRenderPassCreateInfo pass = {
        .attachmentCount = 1, .pAttachments = &(VkAttachmentDescription){.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR}};
    assert_success(vkCreateRenderPass(app->device, &pass, NULL, &begin.renderPass));
    assert_success(vkCreateFramebuffer(
        app->device, &(VkFramebufferCreateInfo){.attachmentCount = 1, .pAttachments = &view, .layers = 1}, NULL,
        &begin.framebuffer));
    mapped_buffer out = client_buffer(app, 32);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, out.handle, 1,
                           &(VkBufferImageCopy){0, 0, 0, {COLOUR, 0, 0, 2}, {0, 0, 0}, {2, 2, 1}});
    assert_success(client_run(app, commands));
    assert_words(out, 0, 0, 0, 0, 0, 6, 0, 6);
    vkDestroyFramebuffer(app->device, begin.framebuffer, NULL);
    vkDestroyRenderPass(app->device, begin.renderPass, NULL);
}

static void samples_through_views_of_every_kind(void **state)
{
    client *app = *state;
    VkImage image = client_image(app, VK_FORMAT_R8G8_UNORM, (VkExtent3D){2, 2, 1}, 2, 2);
    VkImageViewCreateInfo view = {.image = image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = VK_FORMAT_R8G8_UINT,
                                  .subresourceRange = {COLOUR, 0, 2, 1, 1}};
    VkImageView stored = client_view(app, view);
    view.format = VK_FORMAT_R8G8_UNORM;
    view.subresourceRange.levelCount = 1;
    VkImageView top = client_view(app, view);
    view.subresourceRange.levelCount = 2;
    VkImageView one_layer = client_view(app, view);
    view.components = (VkComponentMapping){VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_ONE, 0, 0};
    VkImageView swizzled = client_view(app, view);
    VkSampler usual = client_sampler(app, (VkSamplerCreateInfo){.maxLod = VK_LOD_CLAMP_NONE});
    VkSampler in_texels =
        client_sampler(app, (VkSamplerCreateInfo){.addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                                  .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                                  .unnormalizedCoordinates = VK_TRUE});
    VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1), BINDING(1, STORAGE_IMAGE, 1),
                                               BINDING(2, COMBINED_IMAGE_SAMPLER, 3)};
    bindings[2].pImmutableSamplers = (const VkSampler[]){usual, usual, in_texels};
    kernel writer =
        client_kernel(app, (kernel_desc){"layout(binding = 1) uniform writeonly uimage2D image;\n"
                                         "void main() { imageStore(image, ivec2(0), uvec4(255, 0, 0, 0)); }",
                                         .bindings = bindings, COUNT_OF(bindings)});
    kernel reader = client_kernel(
        app, (kernel_desc){
                 "layout(binding = 0) buffer Out { vec2 seen[]; }; layout(binding = 2) uniform sampler2D views[3];\n"
                 "void main() { seen[0] = textureLod(views[0], vec2(0), 0).xy; seen[1] = textureLod(views[0], vec2(0), "
                 "1).xy;"
                 " seen[2] = textureLod(views[1], vec2(0), 0).xy; seen[3] = textureLod(views[2], vec2(0.9), 0).xy; }",
                 .bindings = bindings, COUNT_OF(bindings)});
    mapped_buffer out = client_buffer(app, 32);
    VkDescriptorSet set = client_set(app, &reader, 0);
    write_whole(app, set, 0, 0, out.handle);
    const VkDescriptorImageInfo images[] = {
        {.imageView = stored}, {.imageView = one_layer}, {.imageView = swizzled}, {.imageView = top}};
    const VkWriteDescriptorSet writes[] = {
        {TYPE(WRITE_DESCRIPTOR_SET), NULL, set, 1, 0, 1, bindings[1].descriptorType, images, NULL, NULL},
        {TYPE(WRITE_DESCRIPTOR_SET), NULL, set, 2, 0, 3, bindings[2].descriptorType, images + 1, NULL, NULL}};
    vkUpdateDescriptorSets(app->device, 2, writes, 0, NULL);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdClearColorImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){.float32 = {0, 1}}, 1,
                         &(VkImageSubresourceRange){COLOUR, 1, 1, 1, 1});
    assert_success(client_run(app, commands));
    dispatch_set(app, &reader, set, 0, NULL);
    assert_floats(out, 0, 0, 0, 1, 0, 1, 0, 0);
    dispatch_set(app, &writer, set, 0, NULL);
    dispatch_set(app, &reader, set, 0, NULL);
    assert_floats(out, 1, 0, 0, 1, 0, 1, 1, 0);
}

/* A BC1 block is two colours of 5:6:5 bits, and then two bits for each texel, of which 0 and 1 pick one as it is. */
static void copies_samples_and_blits_compressed_images(void **state)
{
    client *app = *state;
    enum { RED = 0xf800, GREEN = 0x07e0, BLUE = 0x001f, SECOND_ROW = 0x55 << 8 };
    const VkFormat format = VK_FORMAT_BC1_RGBA_UNORM_BLOCK;
    const VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    VkImage image = client_image(app, format, (VkExtent3D){6, 6, 1}, 2, 1);
    VkImage plain = client_image(app, VK_FORMAT_R8G8B8A8_UNORM, (VkExtent3D){1, 2, 1}, 1, 1);
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1), BINDING(1, SAMPLED_IMAGE, 1)};
    kernel used = client_kernel(
        app,
        (kernel_desc){"#extension GL_EXT_samplerless_texture_functions : require\n" OUT
                      "layout(binding = 1) uniform texture2D image;\n"
                      "uint at(int x, int y, int mip) { return packUnorm4x8(texelFetch(image, ivec2(x, y), mip)); }"
                      "void main() { words[0] = at(5, 4, 0); words[1] = at(5, 5, 0); words[2] = at(2, 2, 1); }",
                      .bindings = bindings, COUNT_OF(bindings)});
    mapped_buffer out = client_buffer(app, 12), blocks = client_buffer(app, 48);
    VkDescriptorSet set = client_set(app, &used, 0);
    write_whole(app, set, 0, 0, out.handle);
    write_image(app, set, 0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                &(VkDescriptorImageInfo){.imageView = client_view(app, whole_view(image, format))});
    dispatch_set(app, &used, set, 0, NULL); /* so that the view has to notice the change */

    blocks.words[8] = RED | BLUE << 16; /* the second of the second row, in rows of three blocks */
    blocks.words[9] = SECOND_ROW;
    blocks.words[10] = GREEN;
    const VkBufferImageCopy regions[] = {{0, 12, 8, {COLOUR, 0, 0, 1}, {0}, {6, 6, 1}},
                                         {40, 0, 0, {COLOUR, 1, 0, 1}, {0}, {3, 3, 1}}};
    const VkImageBlit corner = {{COLOUR, 0, 0, 1}, {{5, 4, 0}, {6, 6, 1}}, {COLOUR, 0, 0, 1}, {{0}, {1, 2, 1}}};
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdCopyBufferToImage(commands, blocks.handle, image, layout, 2, regions);
    vkCmdBlitImage(commands, image, layout, plain, layout, 1, &corner, VK_FILTER_NEAREST);
    vkCmdCopyImageToBuffer(commands, image, layout, blocks.handle, 1,
                           &(VkBufferImageCopy){0, 0, 0, {COLOUR, 0, 0, 1}, {4, 4, 0}, {2, 2, 1}});
    assert_success(client_run(app, commands));
    dispatch_set(app, &used, set, 0, NULL);
    assert_words(out, 0xff0000ff, 0xffff0000, 0xff00ff00);
    assert_memory_equal(plain->data, out.words, 8);
    assert_words(blocks, RED | BLUE << 16, SECOND_ROW, 0);
}

static void waits_for_timelines_and_events(void **state)
{
    client *app = *state;
    mapped_buffer out = client_buffer(app, 4);
    VkSemaphore timeline;
    VkEvent event;
    VkFence fence;
    const VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, VK_SEMAPHORE_TYPE_TIMELINE, 1};
    assert_success(vkCreateSemaphore(app->device, &(VkSemaphoreCreateInfo){.pNext = &type}, NULL, &timeline));
    assert_success(vkCreateEvent(app->device, &(VkEventCreateInfo){0}, NULL, &event));
    assert_success(vkCreateFence(app->device, &(VkFenceCreateInfo){0}, NULL, &fence));
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdWaitEvents2(commands, 1, &event, &(VkDependencyInfo){0});
    vkCmdFillBuffer(commands, out.handle, 0, 4, 5);
    vkCmdResetEvent(commands, event, VK_PIPELINE_STAGE_TRANSFER_BIT);
    assert_success(vkEndCommandBuffer(commands));
    const VkSubmitInfo2 submit = {.waitSemaphoreInfoCount = 1,
                                  .pWaitSemaphoreInfos = &(VkSemaphoreSubmitInfo){.semaphore = timeline, .value = 2},
                                  .commandBufferInfoCount = 1,
                                  .pCommandBufferInfos = &(VkCommandBufferSubmitInfo){.commandBuffer = commands},
                                  .signalSemaphoreInfoCount = 1,
                                  .pSignalSemaphoreInfos = &(VkSemaphoreSubmitInfo){.semaphore = timeline, .value = 9}};
    assert_success(vkQueueSubmit2(app->queue, 1, &submit, fence));
    assert_int_equal(vkWaitForFences(app->device, 1, &fence, VK_TRUE, 1000000), VK_TIMEOUT);
    assert_success(vkSignalSemaphore(app->device, &(VkSemaphoreSignalInfo){.semaphore = timeline, .value = 2}));
    const VkSemaphoreWaitInfo wait = {.semaphoreCount = 1, .pSemaphores = &timeline, .pValues = &(uint64_t){9}};
    assert_int_equal(vkWaitSemaphores(app->device, &wait, 1000000), VK_TIMEOUT);
    assert_int_equal(vkGetFenceStatus(app->device, fence), VK_NOT_READY);
    assert_success(vkSetEvent(app->device, event));
    assert_success(vkWaitSemaphores(app->device, &wait, UINT64_MAX));
    assert_success(vkGetFenceStatus(app->device, fence));
    assert_int_equal(vkGetEventStatus(app->device, event), VK_EVENT_RESET);
    assert_words(out, 5);
    vkDestroyFence(app->device, fence, NULL);
    vkDestroyEvent(app->device, event, NULL);
    vkDestroySemaphore(app->device, timeline, NULL);
}

static void answers_queries(void **state)
{
    client *app = *state;
    kernel used = client_kernel(app, (kernel_desc){.glsl = "layout(local_size_x = 8) in; void main() {}"});
    VkQueryPool times, threads;
    assert_success(vkCreateQueryPool(
        app->device, &(VkQueryPoolCreateInfo){.queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 3}, NULL, &times));
    const VkQueryPoolCreateInfo statistics = {.queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                              .queryCount = 1,
                                              .pipelineStatistics =
                                                  VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    assert_success(vkCreateQueryPool(app->device, &statistics, NULL, &threads));
    mapped_buffer out = client_buffer(app, 8);
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    vkCmdResetQueryPool(commands, times, 0, 3);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, times, 0);
    vkCmdBeginQuery(commands, threads, 0, 0);
    client_bind(app, commands, &used, BUFFERS(NULL));
    vkCmdDispatch(commands, 3, 2, 1);
    vkCmdEndQuery(commands, threads, 0);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
    vkCmdCopyQueryPoolResults(commands, threads, 0, 1, out.handle, 0, 8, VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    assert_success(client_run(app, commands));
    assert_words(out, 48, 1);
    uint64_t ticks[] = {0, 0, 77};
    assert_int_equal(vkGetQueryPoolResults(app->device, times, 0, 3, sizeof ticks, ticks, 8, VK_QUERY_RESULT_64_BIT),
                     VK_NOT_READY);
    assert_true(ticks[1] > ticks[0] && ticks[2] == 77);
    vkDestroyQueryPool(app->device, times, NULL);
    vkDestroyQueryPool(app->device, threads, NULL);
}

static void has_the_fifth_maintenance_extension(void **state)
{
    client *app = *state;
    kernel_desc desc = {OUT "void main() { words[0] = 5; }", .binding_count = 1, .chains_code = true};
    kernel used = client_kernel(app, desc);
    mapped_buffer out = client_buffer(app, 16);
    VkImage from = client_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){1, 1, 1}, 1, 3);
    VkImage to = client_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){1, 1, 1}, 1, 3);
    const VkImageSubresourceLayers rest = {COLOUR, 0, 1, VK_REMAINING_ARRAY_LAYERS};
    const VkImageBlit region = {rest, {{0}, {1, 1, 1}}, rest, {{0}, {1, 1, 1}}};
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    VkCommandBuffer commands = client_begin(app, PRIMARY);
    client_bind(app, commands, &used, BUFFERS(out.handle));
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdClearColorImage(commands, from, general, &(VkClearColorValue){.uint32 = {9}}, 1,
                         &(VkImageSubresourceRange){COLOUR, 0, 1, 0, 3});
    vkCmdBlitImage(commands, from, general, to, general, 1, &region, VK_FILTER_NEAREST);
    vkCmdCopyImageToBuffer(commands, to, general, out.handle, 1, &(VkBufferImageCopy){4, 0, 0, rest, {0}, {1, 1, 1}});
    assert_success(client_run(app, commands));
    assert_words(out, 5, 9, 9, 0);

    desc.chain =
        &(VkPipelineCreateFlags2CreateInfoKHR){TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR),
                                               .flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT};
    assert_int_equal(client_kernel(app, desc).result, VK_PIPELINE_COMPILE_REQUIRED);

    const VkImageCreateInfo unmade = {
        .format = VK_FORMAT_R32_UINT, .extent = {4, 2, 1}, .mipLevels = 2, .arrayLayers = 1};
    const VkImageSubresource2KHR second = {.imageSubresource = {COLOUR, 1, 0}};
    VkSubresourceLayout2KHR layout = {0};
    vkGetDeviceImageSubresourceLayoutKHR(
        app->device, &(VkDeviceImageSubresourceInfoKHR){.pCreateInfo = &unmade, .pSubresource = &second}, &layout);
    assert_true(layout.subresourceLayout.offset == 32 && layout.subresourceLayout.rowPitch == 8);
}

static void keeps_private_data_and_a_cache_header(void **state)
{
    client *app = *state;
    uint64_t handle = (uintptr_t)client_buffer(app, 4).handle, value;
    VkPrivateDataSlot key;
    for (uint64_t round = 1; round <= 2; round++) {
        assert_success(vkCreatePrivateDataSlot(app->device, &(VkPrivateDataSlotCreateInfo){0}, NULL, &key));
        vkGetPrivateData(app->device, VK_OBJECT_TYPE_BUFFER, handle, key, &value);
        assert_int_equal(value, 0);
        assert_success(vkSetPrivateData(app->device, VK_OBJECT_TYPE_BUFFER, handle, key, round));
        vkGetPrivateData(app->device, VK_OBJECT_TYPE_BUFFER, handle, key, &value);
        assert_int_equal(value, round);
        vkDestroyPrivateDataSlot(app->device, key, NULL);
    }
    VkPipelineCache cache;
    VkPipelineCacheHeaderVersionOne header;
    VkPhysicalDeviceProperties properties;
    assert_success(vkCreatePipelineCache(app->device, &(VkPipelineCacheCreateInfo){0}, NULL, &cache));
    assert_int_equal(vkGetPipelineCacheData(app->device, cache, &(size_t){8}, &header), VK_INCOMPLETE);
    assert_success(vkGetPipelineCacheData(app->device, cache, &(size_t){sizeof header}, &header));
    vkGetPhysicalDeviceProperties(app->device->physical, &properties);
    assert_memory_equal(header.pipelineCacheUUID, properties.pipelineCacheUUID, VK_UUID_SIZE);
    vkDestroyPipelineCache(app->device, cache, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_what_it_does_not_report),
        cmocka_unit_test(lists_what_webgpu_requires_and_refuses_its_use),
        cmocka_unit_test(answers_old_and_new_structs_alike),
        cmocka_unit_test(applies_push_and_specialisation_constants),
        cmocka_unit_test(forgives_missing_declarations_and_nothing_else),
        cmocka_unit_test(keeps_a_shader_inside_its_range),
        cmocka_unit_test(reaches_the_word_that_a_range_ends_in),
        cmocka_unit_test(binds_dynamic_inline_and_texel_buffers),
        cmocka_unit_test(pushes_descriptors_a_few_at_a_time),
        cmocka_unit_test(indexes_arrays_with_holes_and_stale_descriptors),
        cmocka_unit_test(reads_each_mutable_descriptor_as_its_own_type),
        cmocka_unit_test(reaches_the_end_of_the_largest_buffer),
        cmocka_unit_test(follows_device_addresses),
        cmocka_unit_test(dispatches_indirectly_from_a_base_and_in_secondaries),
        cmocka_unit_test(runs_as_many_groups_as_it_reports),
        cmocka_unit_test(has_more_queues_that_only_compute),
        cmocka_unit_test(runs_at_the_subgroup_size_that_is_required),
        cmocka_unit_test(fills_and_copies_buffers),
        cmocka_unit_test(copies_clears_and_blits_images),
        cmocka_unit_test(a_render_pass_clears_its_area),
        cmocka_unit_test(samples_through_views_of_every_kind),
        cmocka_unit_test(copies_samples_and_blits_compressed_images),
        cmocka_unit_test(waits_for_timelines_and_events),
        cmocka_unit_test(answers_queries),
        cmocka_unit_test(has_the_fifth_maintenance_extension),
        cmocka_unit_test(keeps_private_data_and_a_cache_header),
    };
    return cmocka_run_group_tests(tests, open_client, close_client);
}

/* draw.c: drawing into a texture. A viewport of negative height gives Direct3D's orientation; the depth range is
 * already the same. */
#include "vulkan/state.h"

#include "gpu/formats.h"

static void create_pass(vulkan_state *vk, const vulkan_texture *target, bool has_depth, VkRenderPass *pass,
                        treadle_error *error)
{
    VkAttachmentDescription attachments[2];
    VkAttachmentReference references[2];
    for (uint32_t i = 0; i < 2; i++) {
        attachments[i] = (VkAttachmentDescription){
            .format = i ? target->depth.format : target->color.format,
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
            .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
            .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
            .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
        references[i] = (VkAttachmentReference){i, VK_IMAGE_LAYOUT_GENERAL};
    }
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments = &references[0],
                                    .pDepthStencilAttachment = has_depth ? &references[1] : NULL};
    VkRenderPassCreateInfo info = {TYPE(RENDER_PASS_CREATE_INFO), .attachmentCount = has_depth ? 2 : 1,
                                   .pAttachments = attachments, .subpassCount = 1, .pSubpasses = &subpass};
    vulkan_check(vk, vk->api.CreateRenderPass(vk->device, &info, NULL, pass), "prepare a target", error);
}

static void prepare_target(vulkan_state *vk, const treadle_draw_desc *desc, treadle_error *error)
{
    vulkan_texture *target = desc->target->state;
    bool has_depth = desc->depth_test, can_draw = target->color.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    VkFormatFeatureFlags features = vulkan_format_properties(vk, target->color.format).optimalTilingFeatures;
    if (!can_draw || (desc->blend && !(features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT)))
        report_error(error, KIND_UNSUPPORTED, NULL, "%s cannot %s into a texture of %s", vk->properties.deviceName,
                     can_draw ? "blend" : "draw", treadle_format_get_info(desc->target->desc.format)->name);
    if (failed(error) || target->framebuffers[has_depth])
        return;
    if (has_depth && !target->depth.handle)
        vulkan_depth_create(vk, desc->target, error);
    if (!failed(error) && !target->passes[has_depth])
        create_pass(vk, target, has_depth, &target->passes[has_depth], error);

    VkImageView views[2];
    VkFramebufferCreateInfo info = {TYPE(FRAMEBUFFER_CREATE_INFO),
                                    .renderPass = target->passes[has_depth],
                                    .attachmentCount = has_depth ? 2 : 1,
                                    .pAttachments = views,
                                    .width = desc->target->desc.width,
                                    .height = desc->target->desc.height,
                                    .layers = 1};
    for (uint32_t i = 0; i < info.attachmentCount && !failed(error); i++)
        views[i] = vulkan_attachment_view(vk, i ? &target->depth : &target->color, error);
    if (!failed(error))
        vulkan_check(vk, vk->api.CreateFramebuffer(vk->device, &info, NULL, &target->framebuffers[has_depth]),
                     "prepare a target", error);
}

static VkPipelineColorBlendAttachmentState describe_blend(treadle_blend blend)
{
    bool is_alpha = blend == TREADLE_BLEND_ALPHA;
    VkBlendFactor kept = is_alpha ? VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA : VK_BLEND_FACTOR_ONE;
    return (VkPipelineColorBlendAttachmentState){
        .blendEnable = blend != TREADLE_BLEND_NONE,
        .srcColorBlendFactor = is_alpha ? VK_BLEND_FACTOR_SRC_ALPHA : VK_BLEND_FACTOR_ONE,
        .dstColorBlendFactor = kept,
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
        .dstAlphaBlendFactor = kept,
        .colorWriteMask =
            VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT,
    };
}

void vulkan_create_graphics_pipeline(vulkan_state *vk, const gpu_work *work, vulkan_pipeline *pipeline,
                                     const VkPipelineShaderStageCreateInfo *stages, treadle_error *error)
{
    static const VkPrimitiveTopology topologies[] = {
        [TREADLE_TOPOLOGY_POINTS] = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
        [TREADLE_TOPOLOGY_LINES] = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
        [TREADLE_TOPOLOGY_LINE_STRIP] = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
        [TREADLE_TOPOLOGY_TRIANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
        [TREADLE_TOPOLOGY_TRIANGLE_STRIP] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
    };
    static const VkDynamicState dynamic_states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const treadle_draw_desc *desc = work->draw;
    VkVertexInputBindingDescription streams[DEVICE_ATTRIBUTE_LIMIT];
    VkVertexInputAttributeDescription attributes[DEVICE_ATTRIBUTE_LIMIT];
    uint32_t count = 0;
    for (; count < DEVICE_ATTRIBUTE_LIMIT && work->key.attributes[count].format; count++) {
        streams[count] = (VkVertexInputBindingDescription){
            count, work->key.attributes[count].stride,
            work->key.attributes[count].per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX};
        attributes[count] =
            (VkVertexInputAttributeDescription){count, count, vulkan_format(work->key.attributes[count].format), 0};
    }
    VkPipelineVertexInputStateCreateInfo input = {
        TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), .vertexBindingDescriptionCount = count,
        .pVertexBindingDescriptions = streams, .vertexAttributeDescriptionCount = count,
        .pVertexAttributeDescriptions = attributes};
    VkPipelineInputAssemblyStateCreateInfo assembly = {TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                       .topology = topologies[desc->topology]};
    VkPipelineViewportStateCreateInfo viewport = {TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1,
                                                  .scissorCount = 1};
    VkPipelineRasterizationStateCreateInfo raster = {TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                     .frontFace = VK_FRONT_FACE_CLOCKWISE, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineDepthStencilStateCreateInfo depth = {
        TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), .depthTestEnable = desc->depth_test,
        .depthWriteEnable = desc->depth_test, .depthCompareOp = VK_COMPARE_OP_LESS};
    VkPipelineColorBlendAttachmentState attachment = describe_blend(desc->blend);
    VkPipelineColorBlendStateCreateInfo blend = {TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                                                 .pAttachments = &attachment};
    VkPipelineDynamicStateCreateInfo dynamic = {TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO),
                                                .dynamicStateCount = COUNT_OF(dynamic_states),
                                                .pDynamicStates = dynamic_states};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &raster,
        .pMultisampleState = &samples,
        .pDepthStencilState = &depth,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamic,
        .layout = pipeline->layout,
        .renderPass = ((const vulkan_texture *)desc->target->state)->passes[desc->depth_test],
    };
    vulkan_check(vk, vk->api.CreateGraphicsPipelines(vk->device, vk->cache, 1, &info, NULL, &pipeline->handle),
                 "compile a draw's shaders", error);
}

static void clear(vulkan_state *vk, const treadle_draw_desc *desc, treadle_error *error)
{
    vulkan_texture *target = desc->target->state;
    VkClearColorValue color;
    gpu_clear_words(desc, color.uint32);
    vulkan_image_clear(vk, &target->color, &color, 1, error);
    if (target->depth.handle)
        vulkan_image_clear(vk, &target->depth, NULL, 1, error);
}

static void check_attributes(const vulkan_state *vk, const device_draw *draw, treadle_error *error)
{
    for (const device_attribute *each = draw->attributes; each < draw->attributes + draw->attribute_count; each++)
        if (!(vulkan_format_properties(vk, vulkan_format(each->format)).bufferFeatures &
              VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
            report_error(error, KIND_UNSUPPORTED, &draw->vertex.kernel->info.location, "%s cannot read %s from %s",
                         vk->properties.deviceName, each->semantic, treadle_format_get_info(each->format)->name);
}

static void record(vulkan_state *vk, const device_draw *draw, const gpu_work *work, const vulkan_pipeline *pipeline,
                   treadle_error *error)
{
    const treadle_draw_desc *desc = work->draw;
    vulkan_texture *target = desc->target->state;
    vulkan_buffer *counts = desc->arguments ? vk->draw_counts->state : NULL;
    vulkan_buffer *indices = draw->indices ? draw->indices->state : NULL;
    vulkan_use uses[3 + DEVICE_ATTRIBUTE_LIMIT] = {{&target->color.history, true}, {&target->depth.history, true}};
    uint32_t use_count = 2;
    if (counts || indices)
        uses[use_count++].history = &(counts ? counts : indices)->history;
    for (uint32_t i = 0; i < draw->attribute_count; i++)
        uses[use_count++].history = &((vulkan_buffer *)draw->attributes[i].buffer->state)->history;
    VkCommandBuffer batch = vulkan_bind(vk, work, pipeline, PHASE_DRAW, uses, use_count, error);
    if (!batch)
        return;
    for (uint32_t i = 0; i < draw->attribute_count; i++)
        vk->api.CmdBindVertexBuffers(batch, i, 1, &((vulkan_buffer *)draw->attributes[i].buffer->state)->handle,
                                     &(VkDeviceSize){draw->attributes[i].offset_bytes});
    if (indices)
        vk->api.CmdBindIndexBuffer(batch, indices->handle, 0, VK_INDEX_TYPE_UINT32);

    VkRect2D area = {.extent = {desc->target->desc.width, desc->target->desc.height}};
    VkViewport viewport = {0, (float)area.extent.height, (float)area.extent.width, -(float)area.extent.height, 0, 1};
    VkRenderPassBeginInfo pass = {TYPE(RENDER_PASS_BEGIN_INFO), .renderPass = target->passes[desc->depth_test],
                                  .framebuffer = target->framebuffers[desc->depth_test], .renderArea = area};
    vk->api.CmdSetViewport(batch, 0, 1, &viewport);
    vk->api.CmdSetScissor(batch, 0, 1, &area);
    vk->api.CmdBeginRenderPass(batch, &pass, VK_SUBPASS_CONTENTS_INLINE);
    if (counts)
        vk->api.CmdDrawIndirect(batch, counts->handle, 0, 1, 0);
    else if (indices)
        vk->api.CmdDrawIndexed(batch, desc->vertex_count, desc->instance_count, 0, 0, 0);
    else
        vk->api.CmdDraw(batch, desc->vertex_count, desc->instance_count, 0, 0);
    vk->api.CmdEndRenderPass(batch);
}

void vulkan_draw(treadle_device *device, const device_draw *draw, treadle_error *error)
{
    vulkan_state *vk = device->state;
    gpu_work work;
    gpu_work_for_draw(&work, device, draw, error);
    check_attributes(vk, draw, error);
    vulkan_queue_start_drawing(vk, error);
    prepare_target(vk, draw->desc, error);
    const vulkan_pipeline *pipeline = gpu_pipeline(&work, &vk->traits, error);
    gpu_move_views(&work, &vk->traits, error);
    if (draw->desc->arguments && !failed(error))
        gpu_copy_draw_counts(&vk->draw_counts, draw->desc, error);
    if (draw->desc->clear)
        clear(vk, draw->desc, error);
    if (!failed(error))
        record(vk, draw, &work, pipeline, error);
    vulkan_pace(vk, draw->pixel.kernel, error);
    gpu_restore_views(&work, error);
    gpu_loop_watch_check(&work, error);
}

/* commands.c: command buffers, which are lists of functions with their arguments, and the state that they bind. */
#include <string.h>

#include "driver/driver.h"

typedef struct command {
    struct command *next;
    command_function *run;
    const void *arguments;
} command;

struct VkCommandPool_T {
    object base;
    VkCommandBuffer buffers;
};

VkResult vkCreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkCommandPool *out)
{
    return object_finish(device, OBJECT_NEW(device, VkCommandPool), true, out);
}

void vkDestroyCommandPool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks *allocator)
{
    while (pool && pool->buffers)
        vkFreeCommandBuffers(device, pool, 1, &pool->buffers);
    object_destroy(device, pool);
}

VkResult vkResetCommandPool(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags)
{
    for (VkCommandBuffer each = pool->buffers; each; each = each->next)
        vkResetCommandBuffer(each, 0);
    return VK_SUCCESS;
}

/* A reset has already given everything back. */
void vkTrimCommandPool(VkDevice device, VkCommandPool pool, VkCommandPoolTrimFlags flags)
{
}

VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *out)
{
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        VkCommandBuffer commands = out[i] = OBJECT_NEW(device, VkCommandBuffer);
        if (!commands) {
            vkFreeCommandBuffers(device, info->commandPool, i, out);
            memset((void *)out, 0, info->commandBufferCount * sizeof(VkCommandBuffer));
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        commands->device = device;
        LIST_ADD(info->commandPool->buffers, commands);
    }
    return VK_SUCCESS;
}

void vkFreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count, const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++) {
        VkCommandBuffer commands = buffers[i];
        if (!commands)
            continue;
        LIST_REMOVE(pool->buffers, commands);
        arena_release(&commands->recording);
        object_destroy(device, commands);
    }
}

VkResult vkResetCommandBuffer(VkCommandBuffer commands, VkCommandBufferResetFlags flags)
{
    arena_release(&commands->recording);
    commands->first = commands->last = NULL;
    commands->result = VK_SUCCESS;
    commands->state = (compute_state){0};
    commands->pushed = NULL;
    return VK_SUCCESS;
}

VkResult vkBeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    return vkResetCommandBuffer(commands, 0);
}

VkResult vkEndCommandBuffer(VkCommandBuffer commands)
{
    return commands->result;
}

void *commands_keep(VkCommandBuffer commands, const void *data, size_t size_bytes)
{
    void *kept = arena_allocate(&commands->recording, 1, size_bytes);
    if (!kept)
        commands->result = VK_ERROR_OUT_OF_HOST_MEMORY;
    else if (data)
        memcpy(kept, data, size_bytes);
    return kept;
}

void commands_add(VkCommandBuffer commands, command_function *run, const void *arguments, size_t size_bytes)
{
    const command added = {NULL, run, commands_keep(commands, arguments, size_bytes)};
    command *kept = commands_keep(commands, &added, sizeof added);
    if (commands->result != VK_SUCCESS)
        return;
    *(commands->last ? &commands->last->next : &commands->first) = kept;
    commands->last = kept;
}

void commands_run(VkQueue queue, const struct VkCommandBuffer_T *commands)
{
    for (const command *each = commands->first; each && !queue->device->is_lost; each = each->next) {
        queue->command_number++;
        each->run(queue, each->arguments);
    }
}

static void run_secondary(VkQueue queue, const void *arguments)
{
    commands_run(queue, *(const VkCommandBuffer *)arguments);
}

void vkCmdExecuteCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries)
{
    for (uint32_t i = 0; i < count; i++)
        COMMANDS_ADD(commands, run_secondary, VkCommandBuffer, secondaries[i]);
}

/* There is one device in the group. */
void vkCmdSetDeviceMask(VkCommandBuffer commands, uint32_t mask)
{
}

void vkCmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline)
{
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        commands->state.pipeline = pipeline;
}

void vkCmdPushConstants(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages,
                        uint32_t offset_bytes, uint32_t size_bytes, const void *values)
{
    if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) && offset_bytes < MAX_PUSH_BYTES)
        memcpy((char *)commands->state.push_constants + offset_bytes, values,
               MIN(size_bytes, MAX_PUSH_BYTES - offset_bytes));
}

void vkCmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout,
                             uint32_t first, uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count,
                             const uint32_t *offsets)
{
    const uint32_t *kept = commands_keep(commands, offsets, offset_count * sizeof *offsets);
    for (uint32_t i = 0; kept && point == VK_PIPELINE_BIND_POINT_COMPUTE && i < count && first + i < MAX_SETS; i++) {
        commands->state.sets[first + i] = (bound_set){sets[i] ? &sets[i]->contents : NULL, kept};
        kept += sets[i] ? sets[i]->contents.layout.dynamic_count : 0;
    }
}

static bool is_same_layout(const set_layout *a, const set_layout *b)
{
    for (uint32_t i = 0; a->binding_count == b->binding_count && i < a->binding_count; i++) {
        if (a->bindings[i].number != b->bindings[i].number || a->bindings[i].type != b->bindings[i].type ||
            a->bindings[i].count != b->bindings[i].count)
            return false;
    }
    return a->binding_count == b->binding_count;
}

/* Dispatches that are already recorded keep the set that they saw, so each push starts a copy of it. */
static descriptor_set *start_push(VkCommandBuffer commands, VkPipelineLayout layout, uint32_t index)
{
    descriptor_set *set = commands_keep(commands, NULL, sizeof *set);
    if (!set || !descriptor_set_create(&commands->recording, set, &layout->sets[index], 0)) {
        commands->result = VK_ERROR_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    if (commands->pushed && is_same_layout(&commands->pushed->layout, &set->layout))
        memcpy(set->descriptors, commands->pushed->descriptors, set->descriptor_count * sizeof(descriptor));
    commands->pushed = set;
    commands->state.sets[index] = (bound_set){set, NULL};
    return set;
}

void vkCmdPushDescriptorSetKHR(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout,
                               uint32_t index, uint32_t count, const VkWriteDescriptorSet *writes)
{
    descriptor_set *set = point == VK_PIPELINE_BIND_POINT_COMPUTE ? start_push(commands, layout, index) : NULL;
    for (uint32_t i = 0; set && i < count; i++)
        descriptor_set_write(set, &writes[i]);
}

void vkCmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer commands, VkDescriptorUpdateTemplate template,
                                           VkPipelineLayout layout, uint32_t index, const void *data)
{
    descriptor_set *set = start_push(commands, layout, index);
    if (set)
        descriptor_set_write_template(set, template, data);
}

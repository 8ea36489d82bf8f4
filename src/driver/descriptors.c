/* descriptors.c: layouts, pools and sets. A set only names resources; they are looked at when a dispatch runs. */
#include <stdlib.h>
#include <string.h>

#include "driver/driver.h"

struct VkDescriptorPool_T {
    object base;
    VkDescriptorSet sets;
};

struct VkDescriptorUpdateTemplate_T {
    object base;
    const VkDescriptorUpdateTemplateEntry *entries;
    uint32_t entry_count;
};

/* ---- Layouts ---- */

static uint32_t descriptors_in(const set_binding *binding)
{
    bool is_inline = binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    return is_inline ? (uint32_t)((binding->count + sizeof(descriptor) - 1) / sizeof(descriptor)) : binding->count;
}

bool descriptor_is_dynamic(VkDescriptorType type)
{
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

static bool takes_sampler(VkDescriptorType type)
{
    return type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

static int by_number(const void *a, const void *b)
{
    uint32_t first = ((const set_binding *)a)->number, second = ((const set_binding *)b)->number;
    return (first > second) - (first < second);
}

static bool read_layout(arena *memory, set_layout *layout, const VkDescriptorSetLayoutCreateInfo *info)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        FIND_IN_CHAIN(info, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    if (!(layout->bindings = ARENA_ARRAY(memory, set_binding, info->bindingCount + 1)))
        return false;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        set_binding *binding = &layout->bindings[layout->binding_count++];
        *binding =
            (set_binding){.number = given->binding, .type = given->descriptorType, .count = given->descriptorCount};
        binding->is_variable = flags && flags->bindingCount &&
                               (flags->pBindingFlags[i] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT);
        if (!binding->count || !takes_sampler(binding->type) || !given->pImmutableSamplers)
            continue;
        reference *samplers = ARENA_ARRAY(memory, reference, binding->count);
        if (!(binding->fixed_samplers = samplers))
            return false;
        for (uint32_t j = 0; j < binding->count; j++)
            samplers[j] = reference_to(given->pImmutableSamplers[j]);
    }
    qsort(layout->bindings, layout->binding_count, sizeof(set_binding), by_number);
    uint32_t descriptor_count = 0;
    for (set_binding *binding = layout->bindings; binding < layout->bindings + layout->binding_count; binding++) {
        binding->first = descriptor_count;
        binding->first_dynamic = layout->dynamic_count;
        descriptor_count += descriptors_in(binding);
        layout->dynamic_count += descriptor_is_dynamic(binding->type) ? binding->count : 0;
    }
    return true;
}

bool set_layout_copy(arena *memory, set_layout *to, const set_layout *from)
{
    *to = *from;
    if (!(to->bindings = arena_copy(memory, from->bindings, (from->binding_count + 1) * sizeof(set_binding))))
        return false;
    for (set_binding *binding = to->bindings; binding < to->bindings + to->binding_count; binding++) {
        if (binding->fixed_samplers && !(binding->fixed_samplers = arena_copy(memory, binding->fixed_samplers,
                                                                              binding->count * sizeof(reference))))
            return false;
    }
    return true;
}

const set_binding *set_layout_find(const set_layout *layout, uint32_t number)
{
    return bsearch(&(set_binding){.number = number}, layout->bindings, layout->binding_count, sizeof(set_binding),
                   by_number);
}

VkResult vkCreateDescriptorSetLayout(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                     const VkAllocationCallbacks *allocator, VkDescriptorSetLayout *out)
{
    VkDescriptorSetLayout made = OBJECT_NEW(device, VkDescriptorSetLayout);
    return object_finish(device, made, made && read_layout(&made->base.memory, &made->layout, info), out);
}

void vkDestroyDescriptorSetLayout(VkDevice device, VkDescriptorSetLayout layout, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, layout);
}

void vkGetDescriptorSetLayoutSupport(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                     VkDescriptorSetLayoutSupport *out)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++)
        count += info->pBindings[i].descriptorCount;
    out->supported = count <= MAX_DESCRIPTORS;
    VkDescriptorSetVariableDescriptorCountLayoutSupport *variable =
        FIND_IN_CHAIN(out, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
    if (variable)
        variable->maxVariableDescriptorCount = MAX_DESCRIPTORS;
}

VkResult vkCreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineLayout *out)
{
    VkPipelineLayout layout = OBJECT_NEW(device, VkPipelineLayout);
    bool is_whole = layout && info->setLayoutCount <= MAX_SETS;
    for (uint32_t i = 0; is_whole && i < info->setLayoutCount; i++) {
        if (info->pSetLayouts[i])
            is_whole = set_layout_copy(&layout->base.memory, &layout->sets[i], &info->pSetLayouts[i]->layout);
    }
    return object_finish(device, layout, is_whole, out);
}

void vkDestroyPipelineLayout(VkDevice device, VkPipelineLayout layout, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, layout);
}

/* ---- Pools and sets. A pool never runs out, which Vulkan allows. ---- */

bool descriptor_set_create(arena *memory, descriptor_set *set, const set_layout *layout, uint32_t variable_count)
{
    if (!set_layout_copy(memory, &set->layout, layout))
        return false;
    set_binding *last = layout->binding_count ? &set->layout.bindings[layout->binding_count - 1] : NULL;
    if (last && last->is_variable)
        last->count = MIN(last->count, variable_count);
    set->descriptor_count = last ? last->first + descriptors_in(last) : 0;
    set->descriptors = ARENA_ARRAY(memory, descriptor, set->descriptor_count + 1);
    return set->descriptors != NULL;
}

VkResult vkCreateDescriptorPool(VkDevice device, const VkDescriptorPoolCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDescriptorPool *out)
{
    return object_finish(device, OBJECT_NEW(device, VkDescriptorPool), true, out);
}

VkResult vkFreeDescriptorSets(VkDevice device, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet *sets)
{
    for (uint32_t i = 0; i < count; i++) {
        VkDescriptorSet set = sets[i];
        if (set)
            LIST_REMOVE(pool->sets, set);
        object_destroy(device, set);
    }
    return VK_SUCCESS;
}

VkResult vkResetDescriptorPool(VkDevice device, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags)
{
    while (pool->sets)
        vkFreeDescriptorSets(device, pool, 1, &pool->sets);
    return VK_SUCCESS;
}

void vkDestroyDescriptorPool(VkDevice device, VkDescriptorPool pool, const VkAllocationCallbacks *allocator)
{
    if (pool)
        vkResetDescriptorPool(device, pool, 0);
    object_destroy(device, pool);
}

VkResult vkAllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info, VkDescriptorSet *out)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *variable =
        FIND_IN_CHAIN(info, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        VkDescriptorSet set = OBJECT_NEW(device, VkDescriptorSet);
        uint32_t variable_count = variable && variable->descriptorSetCount ? variable->pDescriptorCounts[i] : 0;
        if (!set ||
            !descriptor_set_create(&set->base.memory, &set->contents, &info->pSetLayouts[i]->layout, variable_count)) {
            object_destroy(device, set);
            vkFreeDescriptorSets(device, info->descriptorPool, i, out);
            memset((void *)out, 0, info->descriptorSetCount * sizeof(VkDescriptorSet));
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        LIST_ADD(info->descriptorPool->sets, set);
        out[i] = set;
    }
    return VK_SUCCESS;
}

/* ---- Updates ---- */

/* Where an update starts, in bytes, and how much it may take. It runs on into later bindings, as the descriptors do. */
static uint8_t *find_run(const descriptor_set *set, uint32_t number, uint32_t element, uint32_t count,
                         size_t *size_bytes)
{
    const set_binding *binding = set_layout_find(&set->layout, number);
    size_t unit_bytes = binding && binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : sizeof(descriptor);
    size_t end_bytes = set->descriptor_count * sizeof(descriptor);
    size_t offset_bytes =
        binding ? MIN(binding->first * sizeof(descriptor) + element * unit_bytes, end_bytes) : end_bytes;
    *size_bytes = MIN(count * unit_bytes, end_bytes - offset_bytes);
    return (uint8_t *)set->descriptors + offset_bytes;
}

static descriptor read_descriptor(VkDescriptorType type, bool has_own_sampler, const void *data)
{
    const VkDescriptorImageInfo *image = data;
    const VkDescriptorBufferInfo *buffer = data;
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        return (descriptor){.resource = reference_to(type == VK_DESCRIPTOR_TYPE_SAMPLER ? NULL : image->imageView),
                            .sampler = reference_to(has_own_sampler ? image->sampler : NULL)};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return (descriptor){.resource = reference_to(*(const VkBufferView *)data)};
    default:
        return (descriptor){.resource = reference_to(buffer->buffer),
                            .offset_bytes = buffer->offset,
                            .size_bytes =
                                buffer->buffer ? buffer_range(buffer->buffer, buffer->offset, buffer->range) : 0};
    }
}

static void write_entry(descriptor_set *set, const VkDescriptorUpdateTemplateEntry *entry, const void *data)
{
    size_t size_bytes;
    void *run = find_run(set, entry->dstBinding, entry->dstArrayElement, entry->descriptorCount, &size_bytes);
    const uint8_t *from = (const uint8_t *)data + entry->offset;
    if (!size_bytes)
        return;
    if (entry->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
        memcpy(run, from, size_bytes);
        return;
    }
    bool has_own_sampler =
        takes_sampler(entry->descriptorType) && !set_layout_find(&set->layout, entry->dstBinding)->fixed_samplers;
    for (descriptor *each = run; each < (descriptor *)run + size_bytes / sizeof *each; each++, from += entry->stride) {
        *each = read_descriptor(entry->descriptorType, has_own_sampler, from);
        each->type = entry->descriptorType;
    }
}

void descriptor_set_write(descriptor_set *set, const VkWriteDescriptorSet *write)
{
    VkDescriptorUpdateTemplateEntry entry = {write->dstBinding,
                                             write->dstArrayElement,
                                             write->descriptorCount,
                                             write->descriptorType,
                                             0,
                                             sizeof(VkDescriptorImageInfo)};
    const void *data = write->pImageInfo;
    switch (write->descriptorType) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        data = (const void *)write->pTexelBufferView;
        entry.stride = sizeof(VkBufferView);
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        data = write->pBufferInfo;
        entry.stride = sizeof(VkDescriptorBufferInfo);
        break;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
        data = ((const VkWriteDescriptorSetInlineUniformBlock *)FIND_IN_CHAIN(
                    write, WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK))
                   ->pData;
        break;
    default: break;
    }
    write_entry(set, &entry, data);
}

void vkUpdateDescriptorSets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                            uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
    for (uint32_t i = 0; i < write_count; i++)
        descriptor_set_write(&writes[i].dstSet->contents, &writes[i]);
    for (uint32_t i = 0; i < copy_count; i++) {
        const VkCopyDescriptorSet *copy = &copies[i];
        size_t from_bytes, to_bytes;
        const uint8_t *from = find_run(&copy->srcSet->contents, copy->srcBinding, copy->srcArrayElement,
                                       copy->descriptorCount, &from_bytes);
        uint8_t *to = find_run(&copy->dstSet->contents, copy->dstBinding, copy->dstArrayElement, copy->descriptorCount,
                               &to_bytes);
        memmove(to, from, MIN(from_bytes, to_bytes));
    }
}

VkResult vkCreateDescriptorUpdateTemplate(VkDevice device, const VkDescriptorUpdateTemplateCreateInfo *info,
                                          const VkAllocationCallbacks *allocator, VkDescriptorUpdateTemplate *out)
{
    VkDescriptorUpdateTemplate made = OBJECT_NEW(device, VkDescriptorUpdateTemplate);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->entry_count = info->descriptorUpdateEntryCount;
    made->entries =
        arena_copy(&made->base.memory, info->pDescriptorUpdateEntries, made->entry_count * sizeof *made->entries);
    return object_finish(device, made, made->entries != NULL, out);
}

void vkDestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate template,
                                       const VkAllocationCallbacks *allocator)
{
    object_destroy(device, template);
}

void descriptor_set_write_template(descriptor_set *set, VkDescriptorUpdateTemplate template, const void *data)
{
    for (uint32_t i = 0; i < template->entry_count; i++)
        write_entry(set, &template->entries[i], data);
}

void vkUpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set, VkDescriptorUpdateTemplate template,
                                       const void *data)
{
    descriptor_set_write_template(&set->contents, template, data);
}

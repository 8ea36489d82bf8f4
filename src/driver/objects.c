/* objects.c: what every handle has: its memory, its name and its private data. */
#include <string.h>

#include "driver/driver.h"

typedef struct private_value {
    reference slot;
    uint64_t value;
    struct private_value *next;
} private_value;

struct VkPrivateDataSlot_T {
    object base;
};

void *find_in_chain(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return (void *)link;
}

VkResult enumerate(const void *items, uint32_t item_count, size_t item_bytes, uint32_t *count, void *out)
{
    *count = out ? MIN(*count, item_count) : item_count;
    if (out && *count)
        memcpy(out, items, *count * item_bytes);
    return *count < item_count ? VK_INCOMPLETE : VK_SUCCESS;
}

typedef struct object_request {
    VkDevice device;
    uint32_t size_bytes;
    object *result;
} object_request;

static void take_object(void *context)
{
    object_request *request = context;
    VkDevice device = request->device;
    object **first_free = map_get(&device->free_objects, &request->size_bytes, sizeof request->size_bytes);
    if (!first_free) {
        first_free = ARENA_NEW(&device->objects, object *);
        map_put(&device->objects, &device->free_objects, &request->size_bytes, sizeof request->size_bytes, first_free);
    }
    request->result = *first_free ? *first_free : arena_allocate(&device->objects, 1, request->size_bytes);
    *first_free = request->result->next_free;
}

void *object_create(VkDevice device, size_t size_bytes)
{
    object_request request = {device, (uint32_t)size_bytes, NULL};
    os_monitor_lock(&device->sync);
    arena_protect(&device->objects, take_object, &request);
    os_monitor_unlock(&device->sync);
    object *made = request.result;
    if (!made)
        return NULL;
    memset(made + 1, 0, size_bytes - sizeof *made);
    made->size_bytes = request.size_bytes;
    set_loader_magic_value(made);
    return made;
}

void object_destroy(VkDevice device, void *handle)
{
    object *ended = handle;
    if (!ended)
        return;
    ended->serial++;
    arena_release(&ended->memory);
    ended->name = NULL;
    ended->private_values = NULL;
    os_monitor_lock(&device->sync);
    object **first_free = map_get(&device->free_objects, &ended->size_bytes, sizeof ended->size_bytes);
    ended->next_free = *first_free;
    *first_free = ended;
    os_monitor_unlock(&device->sync);
}

VkResult object_finish(VkDevice device, void *handle, bool is_whole, void *out)
{
    if (!is_whole) {
        object_destroy(device, handle);
        handle = NULL;
    }
    memcpy(out, (const void *)&handle, sizeof handle);
    return handle ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

reference reference_to(void *handle)
{
    object *target = handle;
    return (reference){target, target ? target->serial : 0};
}

void *reference_get(reference held)
{
    return held.target && held.target->serial == held.serial ? held.target : NULL;
}

static object *object_of(uint64_t handle)
{
    object *found;
    memcpy((void *)&found, &handle, sizeof handle);
    return found;
}

VkResult vkSetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    /* Findings name only these, and some other handles here are the loader's own. */
    if (info->objectType != VK_OBJECT_TYPE_BUFFER && info->objectType != VK_OBJECT_TYPE_IMAGE &&
        info->objectType != VK_OBJECT_TYPE_PIPELINE && info->objectType != VK_OBJECT_TYPE_SHADER_MODULE)
        return VK_SUCCESS;
    object *named = object_of(info->objectHandle);
    bool has_name = info->pObjectName && *info->pObjectName;
    os_monitor_lock(&device->sync);
    named->name = has_name ? arena_string(&named->memory, info->pObjectName) : NULL;
    os_monitor_unlock(&device->sync);
    return has_name && !named->name ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

VkResult vkCreatePrivateDataSlot(VkDevice device, const VkPrivateDataSlotCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkPrivateDataSlot *out)
{
    return object_finish(device, OBJECT_NEW(device, VkPrivateDataSlot), true, out);
}

void vkDestroyPrivateDataSlot(VkDevice device, VkPrivateDataSlot key, const VkAllocationCallbacks *allocator)
{
    object_destroy(device, key);
}

static private_value *find_private_value(const object *owner, VkPrivateDataSlot key)
{
    private_value *each = owner->private_values;
    while (each && reference_get(each->slot) != key)
        each = each->next;
    return each;
}

VkResult vkSetPrivateData(VkDevice device, VkObjectType type, uint64_t handle, VkPrivateDataSlot key, uint64_t data)
{
    object *owner = object_of(handle);
    os_monitor_lock(&device->sync);
    private_value *kept = find_private_value(owner, key);
    if (!kept && (kept = ARENA_NEW(&owner->memory, private_value))) {
        *kept = (private_value){reference_to(key), 0, owner->private_values};
        owner->private_values = kept;
    }
    if (kept)
        kept->value = data;
    os_monitor_unlock(&device->sync);
    return kept ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

void vkGetPrivateData(VkDevice device, VkObjectType type, uint64_t handle, VkPrivateDataSlot key, uint64_t *data)
{
    os_monitor_lock(&device->sync);
    const private_value *kept = find_private_value(object_of(handle), key);
    *data = kept ? kept->value : 0;
    os_monitor_unlock(&device->sync);
}

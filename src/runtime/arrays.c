/* arrays.c: the resources that a kernel picks among as it runs: the elements of an array or a heap, which are slots
 * that are made when first bound, and the buffers that have device addresses. */
#include <stdlib.h>
#include <string.h>

#include "runtime/runtime.h"

/* Direct3D 12's largest heap has a million descriptors. */
enum { ARRAY_LIMIT = 1 << 20 };

size_t split_subscript(const char *name, uint32_t *index)
{
    const char *open = strrchr(name, '[');
    size_t digit_count = open ? strspn(open + 1, "0123456789") : 0;
    if (!digit_count || strcmp(open + 1 + digit_count, "]") != 0)
        return 0;
    unsigned long long number = strtoull(open + 1, NULL, 10);
    *index = (uint32_t)MIN(number, UINT32_MAX);
    return (size_t)(open - name);
}

static bool reach_element(slot_array *array, uint32_t index)
{
    if (index >= array->capacity) {
        uint32_t capacity = MAX(index + 1, 2 * array->capacity);
        slot **grown = (slot **)realloc((void *)array->elements, capacity * sizeof *grown);
        if (!grown)
            return false;
        memset((void *)(grown + array->capacity), 0, (capacity - array->capacity) * sizeof *grown);
        array->elements = grown;
        array->capacity = capacity;
    }
    if (!array->elements[index] && (array->elements[index] = calloc(1, sizeof(slot))))
        array->elements[index]->array = array;
    return array->elements[index] != NULL;
}

slot *array_find_element(const slot *array, const char *name, treadle_error *error)
{
    const treadle_resource_info *resource = array->resource;
    uint32_t index, length = resource->array_length && !array->array->is_shared ? resource->array_length : ARRAY_LIMIT;
    if (!split_subscript(name, &index))
        diagnostic_help(report_error(error, KIND_USAGE, &resource->location, "'%s' is an array of resources", name),
                        "bind one element at a time, such as %s[0]", name);
    else if (index >= MIN(length, ARRAY_LIMIT))
        report_error(error, length < ARRAY_LIMIT ? KIND_USAGE : KIND_LIMIT, &resource->location,
                     "cannot bind %s: the last element is %u", name, MIN(length, ARRAY_LIMIT) - 1);
    else if (!reach_element(array->array, index))
        report_out_of_memory(error);
    return failed(error) ? NULL : array->array->elements[index];
}

void array_release(slot_array *array)
{
    for (uint32_t i = 0; i < array->capacity; i++) {
        if (array->elements[i])
            slot_unbind(array->elements[i]);
        free(array->elements[i]);
    }
    free((void *)array->elements);
    *array = (slot_array){0};
}

/* ---- Addresses ---- */

static void note_new_addresses(treadle_device *device)
{
    device->addresses.version++;
    judge_bindings_again(device);
}

/* Numbers are used again only once they have run out, so that a stale address leads nowhere. */
static void number_buffer(treadle_buffer *buffer, treadle_error *error)
{
    device_binding *all = &buffer->device->addresses;
    uint32_t *last_number = &buffer->device->private_state->last_buffer_number, at = all->element_count;
    uint32_t number = *last_number + 1;
    if (number >= ARRAY_LIMIT) {
        for (at = 0; at < all->element_count && all->elements[at].index == at + 1;)
            at++;
        number = at + 1;
    }
    if (number >= ARRAY_LIMIT) {
        report_error(error, KIND_LIMIT, NULL, "at most %d buffers can have addresses", ARRAY_LIMIT - 1);
        return;
    }
    device_binding *grown = realloc(all->elements, (all->element_count + 1) * sizeof *grown);
    if (!grown) {
        report_out_of_memory(error);
        return;
    }
    all->elements = grown;
    memmove(grown + at + 1, grown + at, (all->element_count++ - at) * sizeof *grown);
    grown[at] = (device_binding){.buffer = buffer, .size_bytes = buffer->size_bytes, .index = number};
    buffer->number = number;
    *last_number = MAX(*last_number, number);
    note_new_addresses(buffer->device);
}

uint64_t treadle_buffer_address(treadle_buffer *buffer, treadle_error *error)
{
    if (!given(buffer, "buffer", error))
        return 0;
    const treadle_device *device = buffer->device;
    if (!device->features.has_addresses)
        report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' has no buffer addresses", device->info.name);
    else if (!buffer->number)
        number_buffer(buffer, error);
    return failed(error) ? 0 : device->functions->buffer_address(buffer);
}

void buffer_forget_address(treadle_buffer *buffer)
{
    device_binding *all = &buffer->device->addresses, *own = device_find_element(all, buffer->number);
    if (!own)
        return;
    memmove(own, own + 1, (size_t)(all->elements + --all->element_count - own) * sizeof *own);
    if (!all->element_count) {
        free(all->elements);
        all->elements = NULL;
    }
    note_new_addresses(buffer->device);
}

static int compare_with_element(const void *index, const void *element)
{
    uint32_t wanted = *(const uint32_t *)index, found = ((const device_binding *)element)->index;
    return (wanted > found) - (wanted < found);
}

device_binding *device_find_element(const device_binding *array, uint32_t index)
{
    return array->element_count
               ? bsearch(&index, array->elements, array->element_count, sizeof *array->elements, compare_with_element)
               : NULL;
}

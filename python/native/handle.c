/* handle.c: the lifetimes of the library's objects. Python may drop one on any thread and in any order, so a device
 * outlives what was made on it, and nothing is destroyed while the device is at work. The GIL guards all of this. */
#include "native.h"

static const char *const capsule_names[] = {
    [HANDLE_DEVICE] = "treadle.device",
    [HANDLE_SHADER] = "treadle.shader",
    [HANDLE_BUFFER] = "treadle.buffer",
    [HANDLE_TEXTURE] = "treadle.texture",
};

void destroy_object(handle_kind kind, void *object)
{
    switch (kind) {
    case HANDLE_DEVICE: treadle_device_destroy(object); break;
    case HANDLE_SHADER: treadle_shader_destroy(object); break;
    case HANDLE_BUFFER: treadle_buffer_destroy(object); break;
    case HANDLE_TEXTURE: treadle_texture_destroy(object); break;
    }
}

static void destroy(handle *target)
{
    destroy_object(target->kind, target->object);
    release_array(&target->array);
}

handle *handle_of(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
}

static void drop(handle *target)
{
    if (--target->reference_count)
        return;
    handle *owner = target->kind == HANDLE_DEVICE ? NULL : target->device;
    destroy(target);
    PyMem_Free(target);
    if (owner)
        drop(owner);
}

static void capsule_dropped(PyObject *capsule)
{
    handle *target = handle_of(capsule);
    if (target->device->is_busy) {
        target->garbage = target->device->garbage;
        target->device->garbage = target;
    } else {
        drop(target);
    }
}

void handle_collect_garbage(handle *device)
{
    while (device->garbage) {
        handle *target = device->garbage;
        device->garbage = target->garbage;
        drop(target);
    }
}

PyObject *call_return_handle(call *current, handle_kind kind, void *object, const borrowed_array *array)
{
    handle contents = {.kind = kind, .object = object, .reference_count = 1};
    if (array)
        contents.array = *array;
    handle *added = NULL;
    PyObject *capsule = NULL;
    if (call_end(current)) {
        added = PyMem_Malloc(sizeof *added);
        capsule = added ? PyCapsule_New(added, capsule_names[kind], capsule_dropped) : PyErr_NoMemory();
    }
    if (!capsule) {
        destroy(&contents);
        PyMem_Free(added);
        return NULL;
    }
    *added = contents;
    added->device = current->device ? current->device : added;
    if (current->device)
        current->device->reference_count++;
    return capsule;
}

int as_subject(PyObject *capsule, call *current)
{
    const handle *subject = PyCapsule_GetPointer(capsule, capsule_names[current->kind]);
    current->device = subject ? subject->device : NULL;
    current->object = subject ? subject->object : NULL;
    return subject != NULL;
}

static void *unwrap(PyObject *capsule, handle_kind kind)
{
    const handle *found = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, capsule_names[kind]);
    return found ? found->object : NULL;
}

int as_shader(PyObject *capsule, treadle_shader **result)
{
    return (*result = unwrap(capsule, HANDLE_SHADER)) || capsule == Py_None;
}

int as_buffer(PyObject *capsule, treadle_buffer **result)
{
    return (*result = unwrap(capsule, HANDLE_BUFFER)) || capsule == Py_None;
}

int as_texture(PyObject *capsule, treadle_texture **result)
{
    return (*result = unwrap(capsule, HANDLE_TEXTURE)) || capsule == Py_None;
}

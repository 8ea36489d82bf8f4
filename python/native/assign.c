/* assign.c: gives a dispatch's keywords to the shader. A loop gives each name the same kind of value again and again,
 * so a number, a vector or an array just like the one that is bound takes a short cut. The rest go to their slots. */
#include "native.h"

#include <string.h>

static PyObject *dtype_of(PyObject *array)
{
    static PyObject *attribute;
    if (!attribute)
        attribute = PyUnicode_InternFromString("dtype");
    return attribute ? PyObject_GetAttr(array, attribute) : NULL;
}

bool borrow_array(PyObject *array, borrowed_array *result)
{
    *result = (borrowed_array){0};
    if (array == Py_None)
        return true;
    if (!PyObject_GetBuffer(array, &result->view, PyBUF_ND) && (result->dtype = dtype_of(array)))
        return true;
    release_array(result);
    return false;
}

void release_array(borrowed_array *array)
{
    PyBuffer_Release(&array->view);
    Py_CLEAR(array->dtype);
}

/* Whether all that was judged of `old` holds for `new` too. */
static bool is_alike(const borrowed_array *new, const borrowed_array *old)
{
    const Py_buffer *a = &new->view, *b = &old->view;
    return new->dtype == old->dtype && a->ndim == b->ndim && a->readonly <= b->readonly &&
           (uintptr_t)a->buf % 4 == (uintptr_t)b->buf % 4 &&
           (!a->ndim || !memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape));
}

/* Binds a twin of the resource that lies in `memory`. */
static void move_resource(treadle_shader *shader, const char *name, handle *resource, void *memory,
                          treadle_error *error)
{
    treadle_device *device = resource->device->object;
    treadle_view view = {0};
    if (resource->kind == HANDLE_BUFFER) {
        treadle_buffer_desc desc = *treadle_buffer_get_desc(resource->object);
        desc.memory = memory;
        view.buffer = treadle_buffer_create(device, &desc, error);
    } else {
        treadle_texture_desc desc = *treadle_texture_get_desc(resource->object);
        desc.memory = memory;
        view.texture = treadle_texture_create(device, &desc, error);
    }
    treadle_bind_view(shader, name, &view, error);
    void *twin = view.buffer ? (void *)view.buffer : view.texture;
    bool is_bound = error->status == TREADLE_OK;
    destroy_object(resource->kind, is_bound ? resource->object : twin);
    if (is_bound)
        resource->object = twin;
}

/* False where the value needs a closer look. */
static bool replace_array(treadle_shader *shader, const char *name, handle *resource, PyObject *value,
                          treadle_error *error)
{
    borrowed_array spare;
    if (Py_TYPE(value) != Py_TYPE(resource->array.view.obj) || !borrow_array(value, &spare)) {
        PyErr_Clear();
        return false;
    }
    bool fits = is_alike(&spare, &resource->array);
    if (fits && spare.view.buf != resource->array.view.buf)
        move_resource(shader, name, resource, spare.view.buf, error);
    if (fits && error->status == TREADLE_OK) {
        const borrowed_array old = resource->array;
        resource->array = spare;
        spare = old;
    }
    release_array(&spare);
    return fits;
}

/* Python's real numbers and NumPy's scalars, but not an array. */
static bool take_number(PyObject *value, treadle_value *result)
{
    if (!PyFloat_Check(value) && !PyLong_Check(value) &&
        (PySequence_Check(value) || !PyObject_HasAttrString(value, "__round__")))
        return false;
    bool is_taken = as_value(value, result);
    PyErr_Clear();
    return is_taken;
}

static bool replace_numbers(treadle_shader *shader, const char *name, PyObject *value, treadle_error *error)
{
    treadle_value numbers[4];
    bool is_tuple = PyTuple_Check(value);
    size_t count = is_tuple ? (size_t)PyTuple_Size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        if (i == 4 || !take_number(is_tuple ? PyTuple_GetItem(value, (Py_ssize_t)i) : value, &numbers[i]))
            return false;
    }
    treadle_set_values(shader, name, numbers, count, error);
    return true;
}

static bool assign_one(call current, PyObject *slots, PyObject *short_cuts, PyObject *name, PyObject *value)
{
    PyObject *short_cut = PyDict_GetItemWithError(short_cuts, name);
    const char *text = short_cut ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    if (text &&
        (short_cut == Py_None ? replace_numbers(current.object, text, value, &current.error)
                              : replace_array(current.object, text, handle_of(short_cut), value, &current.error)))
        return call_end(&current);
    PyObject *slot = PyErr_Occurred() ? NULL : PyObject_GetItem(slots, name);
    PyObject *result = slot ? PyObject_CallMethod(slot, "assign", "(O)", value) : NULL;
    bool is_done = result != NULL;
    Py_XDECREF(result);
    Py_XDECREF(slot);
    return is_done;
}

/* `short_cuts` has None for each name that is a constant, and the resource of each that has an array in place. */
static PyObject *assign(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call shader = {.kind = HANDLE_SHADER};
    PyObject *slots, *short_cuts, *values, *name, *value;
    if (!PyArg_ParseTuple(arguments, "O&OO!O!", as_subject, &shader, &slots, &PyDict_Type, &short_cuts, &PyDict_Type,
                          &values))
        return NULL;
    for (Py_ssize_t position = 0; PyDict_Next(values, &position, &name, &value);) {
        if (!assign_one(shader, slots, short_cuts, name, value))
            return NULL;
    }
    return Py_NewRef(Py_None);
}

PyMethodDef assign_methods[] = {{METHOD(assign)}, {0}};

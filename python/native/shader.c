/* shader.c: the module's functions that compile, bind and run. */
#include "native.h"

/* Borrows from a tuple of bytes. NULL with an exception set on failure. */
static const char **borrow_strings(PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **strings = PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings)
        return (const char **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &strings[i])) {
            PyMem_Free((void *)strings);
            return NULL;
        }
    }
    return strings;
}

static PyObject *shader_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.is_compiling = true};
    treadle_shader_desc desc = {0};
    Py_ssize_t source_size;
    PyObject *defines, *folders;
    if (!PyArg_ParseTuple(arguments, "O&yz#O&O!O!O&O&", as_subject, &current, &desc.path, &desc.source, &source_size,
                          as_choice, CHOICE(LANGUAGE, desc.language), &PyTuple_Type, &defines, &PyTuple_Type, &folders,
                          as_flag, &desc.hlsl_2021, as_flag, &desc.types_16bit))
        return NULL;
    desc.source_size = (size_t)source_size;
    desc.defines = borrow_strings(defines);
    desc.include_folders = desc.defines ? borrow_strings(folders) : NULL;
    treadle_shader *shader =
        desc.include_folders ? treadle_shader_create(current.object, &desc, call_release_gil(&current)) : NULL;
    PyObject *result = call_return_handle(&current, HANDLE_SHADER, shader, NULL);
    PyMem_Free((void *)desc.defines);
    PyMem_Free((void *)desc.include_folders);
    return result;
}

static PyObject *shader_info(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    return reflect_shader(treadle_shader_get_info(current.object));
}

static PyObject *shader_find_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&z", as_subject, &current, &name))
        return NULL;
    const treadle_kernel_info *kernel = treadle_shader_find_kernel(current.object, name, &current.error);
    if (!call_end(&current))
        return NULL;
    unsigned long index = 0;
    while (treadle_shader_get_info(current.object)->kernels[index] != kernel)
        index++;
    return PyLong_FromUnsignedLong(index);
}

static int as_argument(PyObject *fields, treadle_argument *result)
{
    uint32_t scalar, *axes = result->axes;
    if (!PyArg_ParseTuple(fields, "IO&O&zI|IIIIIIII", &scalar, as_value, &result->least, as_value, &result->greatest,
                          &result->members, &result->axis_count, axes, axes + 1, axes + 2, axes + 3, axes + 4, axes + 5,
                          axes + 6, axes + 7))
        return false;
    result->scalar = (treadle_scalar)scalar;
    return true;
}

/* A list's items through a converter, into memory for PyMem_Free. NULL with an exception set on failure. */
#define CONVERT_LIST(list, items, convert)                                                                             \
    do {                                                                                                               \
        if (!((items) = PyMem_Calloc((size_t)PyList_Size(list) + 1, sizeof *(items))))                                 \
            PyErr_NoMemory();                                                                                          \
        for (Py_ssize_t i = 0; (items) && i < PyList_Size(list); i++) {                                                \
            if (!convert(PyList_GetItem(list, i), &(items)[i])) {                                                      \
                PyMem_Free(items);                                                                                     \
                (items) = NULL;                                                                                        \
            }                                                                                                          \
        }                                                                                                              \
    } while (0)

static PyObject *shader_find_function(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name;
    PyObject *list;
    treadle_argument *given = NULL;
    if (PyArg_ParseTuple(arguments, "O&sO!", as_subject, &current, &name, &PyList_Type, &list))
        CONVERT_LIST(list, given, as_argument);
    if (!given)
        return NULL;
    const treadle_function_info *function =
        treadle_shader_find_function(current.object, name, given, (size_t)PyList_Size(list), &current.error);
    PyMem_Free(given);
    unsigned long index = 0;
    while (function && treadle_shader_get_info(current.object)->functions[index] != function)
        index++;
    return call_end(&current) ? PyLong_FromUnsignedLong(index) : NULL;
}

static PyObject *suggest_name(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *wanted;
    PyObject *tuple;
    const char **names =
        PyArg_ParseTuple(arguments, "sO!", &wanted, &PyTuple_Type, &tuple) ? borrow_strings(tuple) : NULL;
    PyObject *nearest = names ? Py_BuildValue("z", treadle_suggest_name(wanted, names)) : NULL;
    PyMem_Free((void *)names);
    return nearest;
}

static PyObject *shader_find_constant(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", as_subject, &current, &name))
        return NULL;
    const treadle_type *type = treadle_shader_find_constant(current.object, name, &current.error);
    return call_end(&current) ? reflect_type(type) : NULL;
}

/* A buffer or None, its offset, size and stride, a format or None; and then perhaps a texture and its levels. */
static int as_view(PyObject *fields, treadle_view *view)
{
    return PyArg_ParseTuple(fields, "O&|O&O&O&O&O&O&O&", as_buffer, &view->buffer, as_size, &view->offset_bytes,
                            as_size, &view->size_bytes, as_size, &view->stride, as_format, &view->format, as_texture,
                            &view->texture, as_uint32, &view->first_mip, as_uint32, &view->mip_count);
}

static PyObject *bind_view(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name;
    treadle_view view = {0};
    if (PyArg_ParseTuple(arguments, "O&sO&", as_subject, &current, &name, as_view, &view))
        treadle_bind_view(current.object, name, &view, &current.error);
    return call_return(&current);
}

static PyObject *bind_sampler(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name;
    PyObject *fields;
    treadle_sampler sampler;
    if (PyArg_ParseTuple(arguments, "O&sO", as_subject, &current, &name, &fields) && as_sampler(fields, &sampler))
        treadle_bind_sampler(current.object, name, fields == Py_None ? NULL : &sampler, &current.error);
    return call_return(&current);
}

static PyObject *set_values(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name;
    PyObject *list;
    treadle_value *values = NULL;
    if (PyArg_ParseTuple(arguments, "O&sO!", as_subject, &current, &name, &PyList_Type, &list))
        CONVERT_LIST(list, values, as_value);
    if (values)
        treadle_set_values(current.object, name, values, (size_t)PyList_Size(list), &current.error);
    PyMem_Free(values);
    return call_return(&current);
}

static PyObject *set_bytes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    const char *name, *data;
    Py_ssize_t size_bytes;
    if (PyArg_ParseTuple(arguments, "O&sy#", as_subject, &current, &name, &data, &size_bytes))
        treadle_set_bytes(current.object, name, data, (size_t)size_bytes, &current.error);
    return call_return(&current);
}

/* The context is a list, which receives the events, or the exception that copying them raised. */
static treadle_record_next keep_events(void *context, const treadle_recording *recording)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *kept = reflect_events(recording), *type, *traceback;
    if (!kept) {
        PyErr_Fetch(&type, &kept, &traceback);
        PyErr_NormalizeException(&type, &kept, &traceback);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
    }
    PyList_SetItem(context, 0, kept);
    PyGILState_Release(state);
    return TREADLE_RECORD_NO_MORE;
}

/* None, or a list of one item and a group. */
static int as_recorder(PyObject *fields, treadle_record_desc *desc)
{
    if (fields == Py_None)
        return true;
    *desc = (treadle_record_desc){.visit = keep_events, .has_group = true};
    return PyArg_ParseTuple(fields, "O!O&O&O&", &PyList_Type, &desc->context, as_uint32, desc->group, as_uint32,
                            desc->group + 1, as_uint32, desc->group + 2);
}

/* With no counts, the library works them out. */
static PyObject *dispatch(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    treadle_buffer *indirect;
    const char *name;
    treadle_dispatch_options options = {0};
    treadle_record_desc recorder = {0};
    size_t offset_bytes;
    int counts_threads;
    uint32_t counts[3] = {1, 1, 1};
    if (!PyArg_ParseTuple(arguments, "O&(zO&dO&)(O&O&)p|O&O&O&", as_subject, &current, &name, as_uint32,
                          &options.wave_size, &options.timeout_seconds, as_recorder, &recorder, as_buffer, &indirect,
                          as_size, &offset_bytes, &counts_threads, as_uint32, counts, as_uint32, counts + 1, as_uint32,
                          counts + 2))
        return NULL;
    options.record = recorder.visit ? &recorder : NULL;
    treadle_kernel *kernel = treadle_shader_get_kernel(current.object, name, &current.error);
    if (!indirect && PyTuple_Size(arguments) == 4)
        treadle_kernel_infer_threads(kernel, counts, &current.error);
    call_wait(&current);
    if (indirect)
        treadle_kernel_dispatch_indirect(kernel, indirect, offset_bytes, &options, &current.error);
    else
        (counts_threads ? treadle_kernel_dispatch_threads
                        : treadle_kernel_dispatch)(kernel, counts[0], counts[1], counts[2], &options, &current.error);
    return call_return(&current);
}

static PyObject *call_function(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_SHADER};
    uint32_t index;
    size_t row_count;
    Py_buffer rows;
    if (!PyArg_ParseTuple(arguments, "O&O&O&w*", as_subject, &current, as_uint32, &index, as_size, &row_count, &rows))
        return NULL;
    const treadle_shader_info *info = treadle_shader_get_info(current.object);
    treadle_call(current.object, index < info->function_count ? info->functions[index] : NULL, rows.buf, row_count,
                 call_wait(&current));
    PyObject *result = call_return(&current);
    PyBuffer_Release(&rows);
    return result;
}

enum { ATTRIBUTE_LIMIT = 64 };

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    treadle_draw_desc desc = {0};
    call current = {.kind = HANDLE_TEXTURE};
    float *color = desc.clear_color;
    treadle_view vertices = {0}, indices = {0};
    treadle_attribute attributes[ATTRIBUTE_LIMIT] = {0};
    PyObject *listed;
    if (!PyArg_ParseTuple(arguments, "O&(O&s)(O&s)O&(O&O&O&O&)O&(ffff)O&O&O&O&O!", as_subject, &current, as_shader,
                          &desc.vertex_shader, &desc.vertex_entry, as_shader, &desc.pixel_shader, &desc.pixel_entry,
                          as_choice, CHOICE(TOPOLOGY, desc.topology), as_uint32, &desc.vertex_count, as_uint32,
                          &desc.instance_count, as_buffer, &desc.arguments, as_size, &desc.arguments_offset_bytes,
                          as_flag, &desc.clear, &color[0], &color[1], &color[2], &color[3], as_flag, &desc.depth_test,
                          as_choice, CHOICE(BLEND, desc.blend), as_view, &vertices, as_view, &indices, &PyTuple_Type,
                          &listed))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(listed) && i < ATTRIBUTE_LIMIT; i++) {
        treadle_attribute *each = &attributes[desc.attribute_count++];
        if (!PyArg_ParseTuple(PyTuple_GetItem(listed, i), "sO&O&", &each->semantic, as_view, &each->view, as_flag,
                              &each->per_instance))
            return NULL;
    }
    desc.attributes = attributes;
    desc.vertices = vertices.buffer ? &vertices : NULL;
    desc.indices = indices.buffer ? &indices : NULL;
    desc.target = current.object;
    treadle_draw(&desc, call_wait(&current));
    return call_return(&current);
}

PyMethodDef shader_methods[] = {{METHOD(shader_create)},
                                {METHOD(shader_info)},
                                {METHOD(shader_find_kernel)},
                                {METHOD(shader_find_constant)},
                                {METHOD(bind_view)},
                                {METHOD(bind_sampler)},
                                {METHOD(set_values)},
                                {METHOD(set_bytes)},
                                {METHOD(dispatch)},
                                {METHOD(shader_find_function)},
                                {METHOD(suggest_name)},
                                {METHOD(call_function)},
                                {METHOD(draw)},
                                {0}};

/* shader.c: the module's functions that compile, bind and run. */
#include "native.h"

static void *object_of(const handle *optional)
{
    return optional ? optional->object : NULL;
}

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

static PyObject *compile(call *current, const treadle_shader_desc *desc)
{
    call_release_gil(current);
    treadle_shader *shader = treadle_shader_create(current->device->object, desc, &current->error);
    return call_return_handle(current, HANDLE_SHADER, shader, NULL);
}

static PyObject *shader_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.is_compiling = true};
    treadle_shader_desc desc = {0};
    const char *source;
    Py_ssize_t source_size;
    PyObject *defines, *folders;
    choice language = CHOICE(LANGUAGE);
    int hlsl_2021, types_16bit;
    if (!PyArg_ParseTuple(arguments, "O&yz#O&O!O!pp", as_device, &current.device, &desc.path, &source, &source_size,
                          as_choice, &language, &PyTuple_Type, &defines, &PyTuple_Type, &folders, &hlsl_2021,
                          &types_16bit))
        return NULL;
    desc.language = (treadle_language)language.value;
    desc.source = source;
    desc.source_size = (size_t)source_size;
    desc.hlsl_2021 = hlsl_2021;
    desc.types_16bit = types_16bit;
    desc.defines = borrow_strings(defines);
    desc.include_folders = desc.defines ? borrow_strings(folders) : NULL;
    PyObject *result = desc.include_folders ? compile(&current, &desc) : NULL;
    PyMem_Free((void *)desc.defines);
    PyMem_Free((void *)desc.include_folders);
    return result;
}

static PyObject *shader_info(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    if (!PyArg_ParseTuple(arguments, "O&", as_shader, &shader))
        return NULL;
    return reflect_shader(treadle_shader_get_info(shader->object));
}

static PyObject *shader_find_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&z", as_shader, &shader, &name))
        return NULL;
    call current = {.device = shader->device};
    const treadle_kernel_info *kernel = treadle_shader_find_kernel(shader->object, name, &current.error);
    if (!call_end(&current))
        return NULL;
    unsigned long index = 0;
    while (treadle_shader_get_info(shader->object)->kernels[index] != kernel)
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
    handle *shader;
    const char *name;
    PyObject *list;
    treadle_argument *given = NULL;
    if (PyArg_ParseTuple(arguments, "O&sO!", as_shader, &shader, &name, &PyList_Type, &list))
        CONVERT_LIST(list, given, as_argument);
    if (!given)
        return NULL;
    call current = {.device = shader->device};
    const treadle_function_info *function =
        treadle_shader_find_function(shader->object, name, given, (size_t)PyList_Size(list), &current.error);
    PyMem_Free(given);
    unsigned long index = 0;
    while (function && treadle_shader_get_info(shader->object)->functions[index] != function)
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
    handle *shader;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", as_shader, &shader, &name))
        return NULL;
    call current = {.device = shader->device};
    const treadle_type *type = treadle_shader_find_constant(shader->object, name, &current.error);
    return call_end(&current) ? reflect_type(type) : NULL;
}

static PyObject *bind_buffer(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader, *buffer;
    const char *name;
    treadle_view view = {0};
    if (!PyArg_ParseTuple(arguments, "O&sO&|O&O&O&O&", as_shader, &shader, &name, as_optional_buffer, &buffer,
                          as_format, &view.format, as_size, &view.offset_bytes, as_size, &view.size_bytes, as_size,
                          &view.stride))
        return NULL;
    call current = {.device = shader->device};
    view.buffer = object_of(buffer);
    treadle_bind_view(shader->object, name, &view, &current.error);
    return call_return(&current);
}

static PyObject *bind_texture(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader, *texture;
    const char *name;
    treadle_view view = {0};
    if (!PyArg_ParseTuple(arguments, "O&sO&|O&O&", as_shader, &shader, &name, as_texture, &texture, as_uint32,
                          &view.first_mip, as_uint32, &view.mip_count))
        return NULL;
    call current = {.device = shader->device};
    view.texture = texture->object;
    treadle_bind_view(shader->object, name, &view, &current.error);
    return call_return(&current);
}

static PyObject *bind_sampler(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    const char *name;
    PyObject *fields;
    treadle_sampler sampler;
    if (!PyArg_ParseTuple(arguments, "O&sO", as_shader, &shader, &name, &fields) || !as_sampler(fields, &sampler))
        return NULL;
    call current = {.device = shader->device};
    treadle_bind_sampler(shader->object, name, fields == Py_None ? NULL : &sampler, &current.error);
    return call_return(&current);
}

static PyObject *set_values(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    const char *name;
    PyObject *list;
    treadle_value *values = NULL;
    if (PyArg_ParseTuple(arguments, "O&sO!", as_shader, &shader, &name, &PyList_Type, &list))
        CONVERT_LIST(list, values, as_value);
    if (!values)
        return NULL;
    call current = {.device = shader->device};
    treadle_set_values(shader->object, name, values, (size_t)PyList_Size(list), &current.error);
    PyMem_Free(values);
    return call_return(&current);
}

static PyObject *set_bytes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    const char *name, *data;
    Py_ssize_t size_bytes;
    if (!PyArg_ParseTuple(arguments, "O&sy#", as_shader, &shader, &name, &data, &size_bytes))
        return NULL;
    call current = {.device = shader->device};
    treadle_set_bytes(shader->object, name, data, (size_t)size_bytes, &current.error);
    return call_return(&current);
}

/* With no counts, the library works them out. */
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

static PyObject *dispatch(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader, *indirect;
    const char *name;
    treadle_dispatch_options options = {0};
    treadle_record_desc recorder = {0};
    size_t offset_bytes;
    int counts_threads;
    uint32_t counts[3] = {1, 1, 1};
    if (!PyArg_ParseTuple(arguments, "O&(zO&dO&)(O&O&)p|O&O&O&", as_shader, &shader, &name, as_uint32,
                          &options.wave_size, &options.timeout_seconds, as_recorder, &recorder, as_optional_buffer,
                          &indirect, as_size, &offset_bytes, &counts_threads, as_uint32, counts, as_uint32, counts + 1,
                          as_uint32, counts + 2))
        return NULL;
    options.record = recorder.visit ? &recorder : NULL;
    call current = {.device = shader->device};
    treadle_kernel *kernel = treadle_shader_get_kernel(shader->object, name, &current.error);
    if (!indirect && PyTuple_Size(arguments) == 4)
        treadle_kernel_infer_threads(kernel, counts, &current.error);
    call_wait(&current);
    if (indirect)
        treadle_kernel_dispatch_indirect(kernel, indirect->object, offset_bytes, &options, &current.error);
    else
        (counts_threads ? treadle_kernel_dispatch_threads
                        : treadle_kernel_dispatch)(kernel, counts[0], counts[1], counts[2], &options, &current.error);
    return call_return(&current);
}

static PyObject *call_function(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    uint32_t index;
    size_t row_count;
    Py_buffer rows;
    if (!PyArg_ParseTuple(arguments, "O&O&O&w*", as_shader, &shader, as_uint32, &index, as_size, &row_count, &rows))
        return NULL;
    const treadle_shader_info *info = treadle_shader_get_info(shader->object);
    call current = {.device = shader->device};
    call_wait(&current);
    treadle_call(shader->object, index < info->function_count ? info->functions[index] : NULL, rows.buf, row_count,
                 &current.error);
    PyObject *result = call_return(&current);
    PyBuffer_Release(&rows);
    return result;
}

enum { ATTRIBUTE_LIMIT = 64 };

/* A buffer or None, its offset, size and stride, and a format or None. */
static int as_view(PyObject *fields, treadle_view *view)
{
    handle *buffer;
    if (!PyArg_ParseTuple(fields, "O&O&O&O&O&", as_optional_buffer, &buffer, as_size, &view->offset_bytes, as_size,
                          &view->size_bytes, as_size, &view->stride, as_format, &view->format))
        return 0;
    view->buffer = object_of(buffer);
    return 1;
}

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    treadle_draw_desc desc = {0};
    handle *vertex, *pixel, *target, *counts;
    choice topology = CHOICE(TOPOLOGY), blend = CHOICE(BLEND);
    int clear, depth_test;
    float *color = desc.clear_color;
    treadle_view vertices = {0}, indices = {0};
    treadle_attribute attributes[ATTRIBUTE_LIMIT] = {0};
    PyObject *listed;
    if (!PyArg_ParseTuple(arguments, "O&(O&s)(O&s)O&(O&O&O&O&)p(ffff)pO&O&O&O!", as_texture, &target, as_shader,
                          &vertex, &desc.vertex_entry, as_shader, &pixel, &desc.pixel_entry, as_choice, &topology,
                          as_uint32, &desc.vertex_count, as_uint32, &desc.instance_count, as_optional_buffer, &counts,
                          as_size, &desc.arguments_offset_bytes, &clear, &color[0], &color[1], &color[2], &color[3],
                          &depth_test, as_choice, &blend, as_view, &vertices, as_view, &indices, &PyTuple_Type,
                          &listed))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(listed) && i < ATTRIBUTE_LIMIT; i++) {
        treadle_attribute *each = &attributes[desc.attribute_count++];
        int per_instance;
        if (!PyArg_ParseTuple(PyTuple_GetItem(listed, i), "sO&p", &each->semantic, as_view, &each->view, &per_instance))
            return NULL;
        each->per_instance = per_instance;
    }
    desc.attributes = attributes;
    desc.vertices = vertices.buffer ? &vertices : NULL;
    desc.indices = indices.buffer ? &indices : NULL;
    desc.vertex_shader = vertex->object;
    desc.pixel_shader = pixel->object;
    desc.target = target->object;
    desc.arguments = object_of(counts);
    desc.topology = (treadle_topology)topology.value;
    desc.blend = (treadle_blend)blend.value;
    desc.clear = clear;
    desc.depth_test = depth_test;
    call current = {.device = target->device};
    call_wait(&current);
    treadle_draw(&desc, &current.error);
    return call_return(&current);
}

PyMethodDef shader_methods[] = {
    METHOD(shader_create),
    METHOD(shader_info),
    METHOD(shader_find_kernel),
    METHOD(shader_find_constant),
    METHOD(bind_buffer),
    METHOD(bind_texture),
    METHOD(bind_sampler),
    METHOD(set_values),
    METHOD(set_bytes),
    METHOD(dispatch),
    METHOD(shader_find_function),
    METHOD(suggest_name),
    METHOD(call_function),
    METHOD(draw),
    {0},
};

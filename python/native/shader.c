/* shader.c: the module's functions that compile, bind and run. */
#include "native.h"

static const char *const language_names[] = {
    [TREADLE_LANGUAGE_AUTO] = "auto",
    [TREADLE_LANGUAGE_HLSL] = "hlsl",
    [TREADLE_LANGUAGE_EFFECTS] = "fx",
    [TREADLE_LANGUAGE_UNITY] = "unity",
    [TREADLE_LANGUAGE_GLSL] = "glsl",
    [TREADLE_LANGUAGE_SPIRV] = "spirv",
    NULL,
};

static const char *const topology_names[] = {
    [TREADLE_TOPOLOGY_POINTS] = "points",
    [TREADLE_TOPOLOGY_LINES] = "lines",
    [TREADLE_TOPOLOGY_LINE_STRIP] = "line-strip",
    [TREADLE_TOPOLOGY_TRIANGLES] = "triangles",
    [TREADLE_TOPOLOGY_TRIANGLE_STRIP] = "triangle-strip",
    NULL,
};

static const char *const blend_names[] = {
    [TREADLE_BLEND_NONE] = "none", [TREADLE_BLEND_ADD] = "add", [TREADLE_BLEND_ALPHA] = "alpha", NULL};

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
    PyObject *language_name, *defines, *folders;
    int hlsl_2021;
    if (!PyArg_ParseTuple(arguments, "O&yz#OO!O!p", as_device, &current.device, &desc.path, &source, &source_size,
                          &language_name, &PyTuple_Type, &defines, &PyTuple_Type, &folders, &hlsl_2021))
        return NULL;
    int language = choose(language_name, "language", language_names);
    if (language < 0)
        return NULL;
    desc.language = (treadle_language)language;
    desc.source = source;
    desc.source_size = (size_t)source_size;
    desc.hlsl_2021 = hlsl_2021;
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

static PyObject *set_from_array(PyObject *arguments, bool holds_doubles)
{
    handle *shader;
    const char *name;
    Py_buffer data;
    if (!PyArg_ParseTuple(arguments, "O&sy*", as_shader, &shader, &name, &data))
        return NULL;
    call current = {.device = shader->device};
    if (holds_doubles)
        treadle_set_doubles(shader->object, name, data.buf, (size_t)data.len / sizeof(double), &current.error);
    else
        treadle_set_bytes(shader->object, name, data.buf, (size_t)data.len, &current.error);
    PyBuffer_Release(&data);
    return call_return(&current);
}

static PyObject *set_doubles(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return set_from_array(arguments, true);
}

static PyObject *set_bytes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return set_from_array(arguments, false);
}

static PyObject *dispatch(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader;
    const char *kernel;
    int counts_threads;
    uint32_t x, y = 1, z = 1;
    if (!PyArg_ParseTuple(arguments, "O&zpO&|O&O&", as_shader, &shader, &kernel, &counts_threads, as_uint32, &x,
                          as_uint32, &y, as_uint32, &z))
        return NULL;
    call current = {.device = shader->device};
    call_wait(&current);
    (counts_threads ? treadle_dispatch_threads : treadle_dispatch)(shader->object, kernel, x, y, z, &current.error);
    return call_return(&current);
}

static PyObject *dispatch_indirect(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *shader, *counts;
    const char *kernel;
    size_t offset_bytes;
    if (!PyArg_ParseTuple(arguments, "O&zO&O&", as_shader, &shader, &kernel, as_buffer, &counts, as_size,
                          &offset_bytes))
        return NULL;
    call current = {.device = shader->device};
    call_wait(&current);
    treadle_dispatch_indirect(shader->object, kernel, counts->object, offset_bytes, &current.error);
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

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    treadle_draw_desc desc = {0};
    handle *vertex, *pixel, *target, *counts;
    PyObject *topology_name, *blend_name;
    int clear, depth_test;
    float *color = desc.clear_color;
    if (!PyArg_ParseTuple(arguments, "O&(O&s)(O&s)O(O&O&O&O&)p(ffff)pO", as_texture, &target, as_shader, &vertex,
                          &desc.vertex_entry, as_shader, &pixel, &desc.pixel_entry, &topology_name, as_uint32,
                          &desc.vertex_count, as_uint32, &desc.instance_count, as_optional_buffer, &counts, as_size,
                          &desc.arguments_offset_bytes, &clear, &color[0], &color[1], &color[2], &color[3], &depth_test,
                          &blend_name))
        return NULL;
    int topology = choose(topology_name, "topology", topology_names);
    int blend = topology < 0 ? -1 : choose(blend_name, "blend mode", blend_names);
    if (blend < 0)
        return NULL;
    desc.vertex_shader = vertex->object;
    desc.pixel_shader = pixel->object;
    desc.target = target->object;
    desc.arguments = object_of(counts);
    desc.topology = (treadle_topology)topology;
    desc.blend = (treadle_blend)blend;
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

    METHOD(set_doubles),
    METHOD(set_bytes),
    METHOD(dispatch),
    METHOD(dispatch_indirect),
    METHOD(call_function),
    METHOD(draw),
    {0},
};

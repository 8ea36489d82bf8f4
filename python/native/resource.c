/* resource.c: the module's functions for buffers and textures. Arrays arrive through the buffer protocol. */
#include "native.h"

static PyObject *buffer_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    treadle_buffer_desc desc = {0};
    PyObject *memory;
    borrowed_array array;
    int mappable = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O|p", as_device, &current.device, as_size, &desc.count, as_size,
                          &desc.stride, as_format, &desc.format, &memory, &mappable) ||
        !borrow_array(memory, &array))
        return NULL;
    desc.memory = array.view.buf;
    desc.mappable = mappable;
    treadle_buffer *buffer = treadle_buffer_create(current.device->object, &desc, &current.error);
    return call_return_handle(&current, HANDLE_BUFFER, buffer, &array);
}

static PyObject *texture_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    treadle_texture_desc desc = {0};
    choice dimension = CHOICE(DIMENSION);
    PyObject *memory;
    borrowed_array array;
    if (!PyArg_ParseTuple(arguments, "O&(O&O&O&)O&O&O&O&O", as_device, &current.device, as_uint32, &desc.width,
                          as_uint32, &desc.height, as_uint32, &desc.depth, as_format, &desc.format, as_choice,
                          &dimension, as_uint32, &desc.mip_count, as_sampler, &desc.sampler, &memory) ||
        !borrow_array(memory, &array))
        return NULL;
    desc.memory = array.view.buf;
    desc.dimension = (treadle_dimension)dimension.value;
    treadle_texture *texture = treadle_texture_create(current.device->object, &desc, &current.error);
    return call_return_handle(&current, HANDLE_TEXTURE, texture, &array);
}

/* `place` is a buffer's offset or a texture's level. */
static PyObject *transfer(PyObject *arguments, int (*as_resource)(PyObject *, handle **), bool is_write)
{
    handle *resource;
    size_t place;
    Py_buffer data;
    if (!PyArg_ParseTuple(arguments, is_write ? "O&O&y*" : "O&O&w*", as_resource, &resource, as_size, &place, &data))
        return NULL;
    call current = {.device = resource->device};
    size_t size_bytes = (size_t)data.len;
    call_wait(&current);
    if (resource->kind == HANDLE_BUFFER && is_write)
        treadle_buffer_write_at(resource->object, place, data.buf, size_bytes, &current.error);
    else if (resource->kind == HANDLE_BUFFER)
        treadle_buffer_read_at(resource->object, place, data.buf, size_bytes, &current.error);
    else if (is_write)
        treadle_texture_write(resource->object, (uint32_t)place, data.buf, size_bytes, &current.error);
    else
        treadle_texture_read(resource->object, (uint32_t)place, data.buf, size_bytes, &current.error);
    PyObject *result = call_return(&current);
    PyBuffer_Release(&data);
    return result;
}

static PyObject *buffer_write(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return transfer(arguments, as_buffer, true);
}

static PyObject *buffer_read(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return transfer(arguments, as_buffer, false);
}

static PyObject *texture_write(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return transfer(arguments, as_texture, true);
}

static PyObject *texture_read(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return transfer(arguments, as_texture, false);
}

static PyObject *buffer_copy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *to, *from;
    size_t to_offset_bytes, from_offset_bytes, size_bytes;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", as_buffer, &to, as_size, &to_offset_bytes, as_buffer, &from, as_size,
                          &from_offset_bytes, as_size, &size_bytes))
        return NULL;
    call current = {.device = to->device};
    call_wait(&current);
    treadle_buffer_copy(to->object, to_offset_bytes, from->object, from_offset_bytes, size_bytes, &current.error);
    return call_return(&current);
}

static PyObject *buffer_map(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *buffer;
    if (!PyArg_ParseTuple(arguments, "O&", as_buffer, &buffer))
        return NULL;
    call current = {.device = buffer->device};
    call_wait(&current);
    void *bytes = treadle_buffer_map(buffer->object, &current.error);
    return call_end(&current) ? PyLong_FromVoidPtr(bytes) : NULL;
}

static PyObject *buffer_set_counter(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *buffer;
    uint32_t value;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_buffer, &buffer, as_uint32, &value))
        return NULL;
    call current = {.device = buffer->device};
    call_wait(&current);
    treadle_buffer_set_counter(buffer->object, value, &current.error);
    return call_return(&current);
}

static PyObject *buffer_get_counter(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *buffer;
    if (!PyArg_ParseTuple(arguments, "O&", as_buffer, &buffer))
        return NULL;
    call current = {.device = buffer->device};
    call_wait(&current);
    uint32_t value = treadle_buffer_get_counter(buffer->object, &current.error);
    return call_end(&current) ? PyLong_FromUnsignedLong(value) : NULL;
}

static PyObject *buffer_address(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *buffer;
    if (!PyArg_ParseTuple(arguments, "O&", as_buffer, &buffer))
        return NULL;
    call current = {.device = buffer->device};
    uint64_t address = treadle_buffer_address(buffer->object, &current.error);
    return call_end(&current) ? PyLong_FromUnsignedLongLong(address) : NULL;
}

static PyObject *texture_copy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *to, *from;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_texture, &to, as_texture, &from))
        return NULL;
    call current = {.device = to->device};
    call_wait(&current);
    treadle_texture_copy(to->object, from->object, &current.error);
    return call_return(&current);
}

static PyObject *texture_generate_mips(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *texture;
    if (!PyArg_ParseTuple(arguments, "O&", as_texture, &texture))
        return NULL;
    call current = {.device = texture->device};
    call_wait(&current);
    treadle_texture_generate_mips(texture->object, &current.error);
    return call_return(&current);
}

static PyObject *texture_level_size(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *texture;
    uint32_t mip, size[3];
    if (!PyArg_ParseTuple(arguments, "O&O&", as_texture, &texture, as_uint32, &mip))
        return NULL;
    treadle_texture_level_size(texture->object, mip, size);
    return Py_BuildValue("(III)", size[0], size[1], size[2]);
}

static PyObject *format_info(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    treadle_format format;
    if (!PyArg_ParseTuple(arguments, "O&", as_format, &format))
        return NULL;
    const treadle_format_info *info = treadle_format_get_info(format);
    if (!info)
        return PyErr_Format(PyExc_TypeError, "a format is given by its name");
    return Py_BuildValue("(ssII)", info->name, NAME_OF(ENCODING, info->encoding), info->channel_count,
                         (unsigned)info->bits[0]);
}

static PyObject *scalar_types(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    PyObject *types = PyList_New(0);
    const treadle_scalar_info *info;
    for (treadle_scalar type = 0; (info = treadle_scalar_get_info(type)); type++)
        list_append(&types, Py_BuildValue("(sCI)", info->name, "fiuu"[info->kind], info -> size_bytes));
    return types;
}

PyMethodDef resource_methods[] = {
    METHOD(scalar_types),
    METHOD(buffer_address),
    METHOD(buffer_create),
    METHOD(buffer_write),
    METHOD(buffer_read),
    METHOD(buffer_copy),
    METHOD(buffer_map),
    METHOD(buffer_set_counter),
    METHOD(buffer_get_counter),
    METHOD(texture_create),
    METHOD(texture_write),
    METHOD(texture_read),
    METHOD(texture_copy),
    METHOD(texture_generate_mips),
    METHOD(texture_level_size),
    METHOD(format_info),
    {0},
};

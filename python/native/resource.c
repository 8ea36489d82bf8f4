/* resource.c: the module's functions for buffers and textures. Arrays arrive through the buffer protocol. */
#include "native.h"

static PyObject *buffer_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    treadle_buffer_desc desc = {0};
    PyObject *memory;
    borrowed_array array;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O|O&", as_subject, &current, as_size, &desc.count, as_size, &desc.stride,
                          as_format, &desc.format, &memory, as_flag, &desc.mappable) ||
        !borrow_array(memory, &array))
        return NULL;
    desc.memory = array.view.buf;
    treadle_buffer *buffer = treadle_buffer_create(current.object, &desc, &current.error);
    return call_return_handle(&current, HANDLE_BUFFER, buffer, &array);
}

static PyObject *texture_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    treadle_texture_desc desc = {0};
    PyObject *memory;
    borrowed_array array;
    if (!PyArg_ParseTuple(arguments, "O&(O&O&O&)O&O&O&O&O", as_subject, &current, as_uint32, &desc.width, as_uint32,
                          &desc.height, as_uint32, &desc.depth, as_format, &desc.format, as_choice,
                          CHOICE(DIMENSION, desc.dimension), as_uint32, &desc.mip_count, as_sampler, &desc.sampler,
                          &memory) ||
        !borrow_array(memory, &array))
        return NULL;
    desc.memory = array.view.buf;
    treadle_texture *texture = treadle_texture_create(current.object, &desc, &current.error);
    return call_return_handle(&current, HANDLE_TEXTURE, texture, &array);
}

/* `place` is a buffer's offset or a texture's level. */
static PyObject *transfer(PyObject *arguments, bool is_write)
{
    bool is_buffer = PyCapsule_IsValid(PyTuple_GetItem(arguments, 0), "treadle.buffer");
    call current = {.kind = is_buffer ? HANDLE_BUFFER : HANDLE_TEXTURE};
    size_t place;
    Py_buffer data;
    if (!PyArg_ParseTuple(arguments, is_write ? "O&O&y*" : "O&O&w*", as_subject, &current, as_size, &place, &data))
        return NULL;
    size_t size_bytes = (size_t)data.len;
    call_wait(&current);
    if (is_buffer && is_write)
        treadle_buffer_write_at(current.object, place, data.buf, size_bytes, &current.error);
    else if (is_buffer)
        treadle_buffer_read_at(current.object, place, data.buf, size_bytes, &current.error);
    else if (is_write)
        treadle_texture_write(current.object, (uint32_t)place, data.buf, size_bytes, &current.error);
    else
        treadle_texture_read(current.object, (uint32_t)place, data.buf, size_bytes, &current.error);
    PyObject *result = call_return(&current);
    PyBuffer_Release(&data);
    return result;
}

static PyObject *upload(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return transfer(arguments, true);
}

static PyObject *download(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return transfer(arguments, false);
}

static PyObject *buffer_copy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_BUFFER};
    treadle_buffer *from;
    size_t to_offset_bytes, from_offset_bytes, size_bytes;
    if (PyArg_ParseTuple(arguments, "O&O&O&O&O&", as_subject, &current, as_size, &to_offset_bytes, as_buffer, &from,
                         as_size, &from_offset_bytes, as_size, &size_bytes))
        treadle_buffer_copy(current.object, to_offset_bytes, from, from_offset_bytes, size_bytes, call_wait(&current));
    return call_return(&current);
}

static PyObject *buffer_map(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_BUFFER};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    void *bytes = treadle_buffer_map(current.object, call_wait(&current));
    return call_end(&current) ? PyLong_FromVoidPtr(bytes) : NULL;
}

static PyObject *buffer_set_counter(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_BUFFER};
    uint32_t value;
    if (PyArg_ParseTuple(arguments, "O&O&", as_subject, &current, as_uint32, &value))
        treadle_buffer_set_counter(current.object, value, call_wait(&current));
    return call_return(&current);
}

static PyObject *buffer_get_counter(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_BUFFER};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    uint32_t value = treadle_buffer_get_counter(current.object, call_wait(&current));
    return call_end(&current) ? PyLong_FromUnsignedLong(value) : NULL;
}

static PyObject *buffer_address(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_BUFFER};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    uint64_t address = treadle_buffer_address(current.object, &current.error);
    return call_end(&current) ? PyLong_FromUnsignedLongLong(address) : NULL;
}

static PyObject *texture_copy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_TEXTURE};
    treadle_texture *from;
    if (PyArg_ParseTuple(arguments, "O&O&", as_subject, &current, as_texture, &from))
        treadle_texture_copy(current.object, from, call_wait(&current));
    return call_return(&current);
}

static PyObject *texture_generate_mips(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_TEXTURE};
    if (PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        treadle_texture_generate_mips(current.object, call_wait(&current));
    return call_return(&current);
}

static PyObject *texture_level_size(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {.kind = HANDLE_TEXTURE};
    uint32_t mip, size[3];
    if (!PyArg_ParseTuple(arguments, "O&O&", as_subject, &current, as_uint32, &mip))
        return NULL;
    treadle_texture_level_size(current.object, mip, size);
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

PyMethodDef resource_methods[] = {{METHOD(scalar_types)},
                                  {METHOD(buffer_address)},
                                  {METHOD(buffer_create)},
                                  {METHOD(upload)},
                                  {METHOD(download)},
                                  {METHOD(buffer_copy)},
                                  {METHOD(buffer_map)},
                                  {METHOD(buffer_set_counter)},
                                  {METHOD(buffer_get_counter)},
                                  {METHOD(texture_create)},
                                  {METHOD(texture_copy)},
                                  {METHOD(texture_generate_mips)},
                                  {METHOD(texture_level_size)},
                                  {METHOD(format_info)},
                                  {0}};

/* convert.c: numbers and names from Python, as the library's types. */
#include "native.h"

#include <math.h>
#include <string.h>

int as_choice(PyObject *name, choice *result)
{
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!text)
        return false;
    call current = {0};
    memcpy(result->field, &(int){treadle_enum_find(result->which, text, &current.error)}, sizeof(int));
    return call_end(&current);
}

int as_flag(PyObject *value, bool *result)
{
    *result = PyObject_IsTrue(value) > 0;
    return !PyErr_Occurred();
}

int as_value(PyObject *number, treadle_value *result)
{
    if (PyFloat_Check(number) || !PyIndex_Check(number)) {
        *result = (treadle_value){.type = TREADLE_SCALAR_DOUBLE, .real = PyFloat_AsDouble(number)};
        return !PyErr_Occurred();
    }
    int overflow = 0;
    *result = (treadle_value){.type = TREADLE_SCALAR_INT64, .integer = PyLong_AsLongLongAndOverflow(number, &overflow)};
    if (!overflow)
        return !PyErr_Occurred();
    double real = PyFloat_AsDouble(number);
    *result = (treadle_value){.type = TREADLE_SCALAR_DOUBLE, .real = real};
    uint64_t natural = PyLong_AsUnsignedLongLongMask(number);
    /* The largest ones round up to 2^64, and those just past it have small low bits. */
    if (overflow > 0 && real <= 0x1p64 && natural >> 63)
        *result = (treadle_value){.type = TREADLE_SCALAR_UINT64, .natural = natural};
    return !PyErr_Occurred();
}

static bool take_count(PyObject *number, uint64_t most, uint64_t *result)
{
    long long value = PyLong_AsLongLong(number);
    if (value == -1 && PyErr_Occurred())
        return false;
    *result = (uint64_t)value;
    if (value >= 0 && *result <= most)
        return true;
    PyErr_Format(PyExc_ValueError, "%R is not a count from 0 to %llu", number, (unsigned long long)most);
    return false;
}

int as_uint32(PyObject *number, uint32_t *result)
{
    uint64_t value = 0;
    bool fits = take_count(number, UINT32_MAX, &value);
    *result = (uint32_t)value;
    return fits;
}

int as_size(PyObject *number, size_t *result)
{
    uint64_t value = 0;
    bool fits = take_count(number, PY_SSIZE_T_MAX, &value);
    *result = (size_t)value;
    return fits;
}

int as_format(PyObject *name, treadle_format *result)
{
    *result = TREADLE_FORMAT_NONE;
    if (name == Py_None)
        return true;
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!text)
        return false;
    call current = {0};
    *result = treadle_format_find(text, &current.error);
    return call_end(&current);
}

int as_sampler(PyObject *fields, treadle_sampler *result)
{
    *result = (treadle_sampler){0};
    if (fields == Py_None)
        return true;
    if (PyUnicode_Check(fields)) {
        const char *text = PyUnicode_AsUTF8AndSize(fields, NULL);
        call current = {0};
        *result = treadle_sampler_parse(text ? text : "", &current.error);
        return text && call_end(&current);
    }
    float *border = result->border;
    if (!PyArg_ParseTuple(fields, "O&O&O&(O&O&O&)O&(ffff)fff", as_choice, CHOICE(FILTER, result->min_filter), as_choice,
                          CHOICE(FILTER, result->mag_filter), as_choice, CHOICE(FILTER, result->mip_filter), as_choice,
                          CHOICE(ADDRESS, result->address[0]), as_choice, CHOICE(ADDRESS, result->address[1]),
                          as_choice, CHOICE(ADDRESS, result->address[2]), as_choice, CHOICE(COMPARE, result->compare),
                          &border[0], &border[1], &border[2], &border[3], &result->lod_bias, &result->min_lod,
                          &result->max_lod))
        return false;
    result->has_max_lod = result->max_lod == INFINITY ? 0 : 1;
    return true;
}

/* convert.c: numbers and names from Python, as the library's types. */
#include "native.h"

#include <math.h>

const char *const dimension_names[] = {
    [TREADLE_DIMENSION_1D] = "1d",
    [TREADLE_DIMENSION_2D] = "2d",
    [TREADLE_DIMENSION_3D] = "3d",
    [TREADLE_DIMENSION_1D_ARRAY] = "1d-array",
    [TREADLE_DIMENSION_2D_ARRAY] = "2d-array",
    [TREADLE_DIMENSION_CUBE] = "cube",
    [TREADLE_DIMENSION_CUBE_ARRAY] = "cube-array",
    NULL,
};

static const char *const filter_names[] = {[TREADLE_FILTER_LINEAR] = "linear", [TREADLE_FILTER_POINT] = "point", NULL};

static const char *const address_names[] = {
    [TREADLE_ADDRESS_CLAMP] = "clamp",
    [TREADLE_ADDRESS_WRAP] = "wrap",
    [TREADLE_ADDRESS_MIRROR] = "mirror",
    [TREADLE_ADDRESS_BORDER] = "border",
    [TREADLE_ADDRESS_MIRROR_ONCE] = "mirror-once",
    NULL,
};

static const char *const compare_names[] = {
    [TREADLE_COMPARE_NEVER] = "never",
    [TREADLE_COMPARE_LESS] = "less",
    [TREADLE_COMPARE_EQUAL] = "equal",
    [TREADLE_COMPARE_LESS_EQUAL] = "less-equal",
    [TREADLE_COMPARE_GREATER] = "greater",
    [TREADLE_COMPARE_NOT_EQUAL] = "not-equal",
    [TREADLE_COMPARE_GREATER_EQUAL] = "greater-equal",
    [TREADLE_COMPARE_ALWAYS] = "always",
    NULL,
};

int choose(PyObject *name, const char *what, const char *const *choices)
{
    for (int i = 0; PyUnicode_Check(name) && choices[i]; i++) {
        if (PyUnicode_CompareWithASCIIString(name, choices[i]) == 0)
            return i;
    }
    PyObject *listed = PyList_New(0);
    for (; *choices; choices++)
        list_append(&listed, PyUnicode_FromString(*choices));
    if (listed)
        PyErr_Format(PyExc_ValueError, "there is no %s %R; the choices are %R", what, name, listed);
    Py_XDECREF(listed);
    return -1;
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

int as_dimension(PyObject *name, treadle_dimension *result)
{
    int index = choose(name, "dimension", dimension_names);
    *result = (treadle_dimension)index;
    return index >= 0;
}

static int as_filter(PyObject *name, treadle_filter *result)
{
    int index = choose(name, "filter", filter_names);
    *result = (treadle_filter)index;
    return index >= 0;
}

static int as_address(PyObject *name, treadle_address *result)
{
    int index = choose(name, "address mode", address_names);
    *result = (treadle_address)index;
    return index >= 0;
}

static int as_compare(PyObject *name, treadle_compare *result)
{
    int index = choose(name, "comparison", compare_names);
    *result = (treadle_compare)index;
    return index >= 0;
}

int as_sampler(PyObject *fields, treadle_sampler *result)
{
    *result = (treadle_sampler){0};
    if (fields == Py_None)
        return true;
    treadle_address *address = result->address;
    float *border = result->border;
    if (!PyArg_ParseTuple(fields, "O&O&O&(O&O&O&)O&(ffff)fff", as_filter, &result->min_filter, as_filter,
                          &result->mag_filter, as_filter, &result->mip_filter, as_address, &address[0], as_address,
                          &address[1], as_address, &address[2], as_compare, &result->compare, &border[0], &border[1],
                          &border[2], &border[3], &result->lod_bias, &result->min_lod, &result->max_lod))
        return false;
    result->has_max_lod = result->max_lod == INFINITY ? 0 : 1;
    return true;
}

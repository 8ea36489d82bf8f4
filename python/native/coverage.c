/* coverage.c: the module's functions for coverage and the time by line. A coverage counts its own users. */
#include "native.h"

static const char capsule_name[] = "treadle.coverage";

static void capsule_dropped(PyObject *capsule)
{
    treadle_coverage_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

int as_coverage(PyObject *capsule, treadle_coverage **result)
{
    *result = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, capsule_name);
    return capsule == Py_None || *result;
}

static PyObject *coverage_create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    call current = {0};
    treadle_coverage *coverage = treadle_coverage_create(&current.error);
    PyObject *capsule = call_end(&current) ? PyCapsule_New(coverage, capsule_name, capsule_dropped) : NULL;
    if (!capsule)
        treadle_coverage_destroy(coverage);
    return capsule;
}

/* The GIL keeps another thread's call from replacing the text. */
static PyObject *coverage_lcov(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    treadle_coverage *coverage;
    if (!PyArg_ParseTuple(arguments, "O&", as_coverage, &coverage))
        return NULL;
    call current = {0};
    const char *lcov = treadle_coverage_lcov(coverage, &current.error);
    return call_end(&current) ? PyBytes_FromString(lcov) : NULL;
}

static PyObject *device_line_times(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    size_t count;
    const treadle_line_time *const *lines = treadle_device_line_times(current.object, &count);
    return reflect_line_times(lines, (uint32_t)count);
}

PyMethodDef coverage_methods[] = {{METHOD(coverage_create)}, {METHOD(coverage_lcov)}, {METHOD(device_line_times)}, {0}};

/* device.c: the module itself, and its functions for devices. */
#include "native.h"

/* Through sys.stdout, so that notebooks and pytest see it. */
static void print_text(void *context, const char *text)
{
    (void)context;
    PyGILState_STATE state = PyGILState_Ensure();
    PySys_FormatStdout("%s", text);
    PyGILState_Release(state);
}

static PyObject *device_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    treadle_device_desc desc = {.print = print_text};
    uint32_t *thread = desc.trace_thread;
    treadle_trace_limits limits = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&sdO&O&O&O&(O&O&O&)O&O&O&O&O&O&(O&O&)zz(O&O&)", as_coverage, &desc.coverage,
                          as_flag, &desc.time_lines, &desc.name, &desc.timeout_seconds, as_choice,
                          CHOICE(PROFILE, desc.profile), as_flag, &desc.check, as_flag, &desc.serial, as_flag,
                          &desc.trace, as_uint32, &thread[0], as_uint32, &thread[1], as_uint32, &thread[2], as_uint32,
                          &desc.wave_size, as_uint32, &desc.workers, as_flag, &desc.check_overflow, as_flag,
                          &desc.low_precision, as_flag, &desc.shuffle, as_uint32, &desc.shuffle_seed, as_uint32,
                          &limits.first_step, as_uint32, &limits.last_step, &limits.kernel, &limits.file, as_uint32,
                          &limits.first_line, as_uint32, &limits.last_line))
        return NULL;
    desc.trace_limits = limits.first_step || limits.kernel || limits.file || limits.first_line ? &limits : NULL;
    call current = {0};
    treadle_device *device = treadle_device_create(&desc, call_release_gil(&current));
    return call_return_handle(&current, HANDLE_DEVICE, device, NULL);
}

static PyObject *device_can_observe(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    return PyBool_FromLong(treadle_device_can(name, TREADLE_CAN_OBSERVE));
}

static PyObject *device_info(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    return reflect_device(treadle_device_get_info(current.object));
}

static PyObject *device_finish(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    if (PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        treadle_device_finish(current.object, call_wait(&current));
    return call_return(&current);
}

static PyObject *device_cancel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    if (!PyArg_ParseTuple(arguments, "O&", as_subject, &current))
        return NULL;
    treadle_device_cancel(current.object);
    return Py_NewRef(Py_None);
}

static PyObject *device_allow(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    call current = {0};
    const char *kind, *resource;
    if (PyArg_ParseTuple(arguments, "O&sz", as_subject, &current, &kind, &resource))
        treadle_device_allow(current.object, kind, resource, &current.error);
    return call_return(&current);
}

static void append_name(void *list, const char *name)
{
    list_append(list, PyUnicode_FromString(name));
}

static PyObject *device_list(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    PyObject *names = PyList_New(0);
    treadle_device_list(append_name, (void *)&names);
    return names;
}

static PyMethodDef device_methods[] = {
    {METHOD(device_create)}, {METHOD(device_can_observe)}, {METHOD(device_info)}, {METHOD(device_finish)},
    {METHOD(device_cancel)}, {METHOD(device_allow)},       {METHOD(device_list)}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "treadle._native", .m_size = -1,
                                 .m_methods = device_methods};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = call_find_main_thread() ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddFunctions(module, assign_methods) || PyModule_AddFunctions(module, resource_methods) ||
                   PyModule_AddFunctions(module, shader_methods) || PyModule_AddFunctions(module, coverage_methods) ||
                   PyModule_AddStringConstant(module, "version", treadle_version())))
        Py_CLEAR(module);
    return module;
}

/* call.c: what surrounds a call into the library: the GIL, Ctrl-C, and diagnostics that become exceptions.
 * Python's own handler only notes a signal for later, so while the main thread waits another one stands before it. */
#include "native.h"

#include <stdatomic.h>

#include "base/os_terminal.h"

/* A process has one main thread and one handler of SIGINT. */
static unsigned long main_thread;
static treadle_device *volatile watched_device;
static atomic_bool was_interrupted;

bool call_find_main_thread(void)
{
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *identifier = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (identifier)
        main_thread = PyLong_AsUnsignedLong(identifier);
    Py_XDECREF(identifier);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    return !PyErr_Occurred();
}

static void on_interrupt(void)
{
    was_interrupted = true;
    treadle_device_cancel(watched_device);
}

treadle_error *call_release_gil(call *current)
{
    if (current->device)
        current->device->is_busy = true;
    current->thread = PyEval_SaveThread();
    return &current->error;
}

treadle_error *call_wait(call *current)
{
    current->watches_interrupt = PyThread_get_thread_ident() == main_thread && !watched_device;
    if (current->watches_interrupt) {
        watched_device = current->device->object;
        was_interrupted = false;
        os_watch_interrupt(on_interrupt);
    }
    return call_release_gil(current);
}

static void stop_watching(const call *current)
{
    os_watch_interrupt(NULL);
    watched_device = NULL;
    if (was_interrupted && current->error.status != TREADLE_CANCELLED) {
        /* A request that came too late for this work must not stop the next. */
        treadle_error ignored = {0};
        treadle_device_finish(current->device->object, &ignored);
        treadle_error_clear(&ignored);
    }
}

static const char *exception_name(const call *current)
{
    switch (current->error.status) {
    case TREADLE_OK: return "CheckError";
    case TREADLE_INVALID: return current->is_compiling ? "CompileError" : "UsageError";
    case TREADLE_UNSUPPORTED: return "UnsupportedError";
    case TREADLE_OUT_OF_MEMORY: return "OutOfMemoryError";
    case TREADLE_TIMED_OUT: return "TimedOutError";
    case TREADLE_CANCELLED: return "CancelledError";
    default: return "DeviceError";
    }
}

/* Each as its text and its JSON. */
static PyObject *describe(treadle_report *report)
{
    PyObject *text = PyUnicode_FromString(treadle_report_format(report, TREADLE_REPORT_TEXT));
    return Py_BuildValue("(Ns)", text, treadle_report_format(report, TREADLE_REPORT_JSON));
}

static bool deliver(call *current, treadle_device *device)
{
    PyObject *reports = PyList_New(0);
    list_append(&reports, describe(current->error.report));
    list_append(&reports, describe(treadle_device_findings(device)));
    if (treadle_device_findings(device))
        treadle_device_clear_findings(device);
    const char *name = exception_name(current);
    treadle_error_clear(&current->error);
    /* KeyboardInterrupt comes before the error that it caused. */
    PyObject *errors = reports && !PyErr_CheckSignals() ? PyImport_ImportModule("treadle._errors") : NULL;
    PyObject *result = errors ? PyObject_CallMethod(errors, "deliver", "sO", name, reports) : NULL;
    bool was_raised = !result;
    Py_XDECREF(result);
    Py_XDECREF(errors);
    Py_XDECREF(reports);
    return !was_raised;
}

bool call_end(call *current)
{
    if (current->watches_interrupt)
        stop_watching(current);
    if (current->thread)
        PyEval_RestoreThread(current->thread);
    handle *device = current->device;
    if (device && current->thread) {
        device->is_busy = false;
        handle_collect_garbage(device);
    }
    treadle_device *object = device ? device->object : NULL;
    bool has_news = current->error.status != TREADLE_OK || current->error.report || treadle_device_findings(object);
    return !PyErr_Occurred() && (!has_news || deliver(current, object));
}

PyObject *call_return(call *current)
{
    return call_end(current) ? Py_NewRef(Py_None) : NULL;
}

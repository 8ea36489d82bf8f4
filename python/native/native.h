/* native.h: what the files of the module treadle._native share. It puts the public API within Python's reach, one
 * function for one; the package's Python code holds the device's lock around each call, and decides what fits what. */
#ifndef TREADLE_PYTHON_NATIVE_H
#define TREADLE_PYTHON_NATIVE_H

#include <patchlevel.h>
#if PY_VERSION_HEX >= 0x030b0000 /* the stable ABI has no buffers before 3.11, so a build for 3.10 serves only that */
#define Py_LIMITED_API 0x030b0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <treadle.h>

typedef enum handle_kind { HANDLE_DEVICE, HANDLE_SHADER, HANDLE_BUFFER, HANDLE_TEXTURE } handle_kind;

/* A contiguous NumPy array that cannot go away, with the dtype that it had when it was borrowed. */
typedef struct borrowed_array {
    Py_buffer view;
    PyObject *dtype;
} borrowed_array;

/* None gives an empty one. False with an exception set on failure. */
bool borrow_array(PyObject *array, borrowed_array *result);
void release_array(borrowed_array *array);

/* What a capsule owns. */
typedef struct handle {
    handle_kind kind;
    void *object;
    struct handle *device;  /* itself, for a device */
    size_t reference_count; /* the capsule, and what was made on a device */
    borrowed_array array;   /* what a resource uses in place */
    bool is_busy;           /* a device that is at work without the GIL */
    struct handle *garbage; /* what was dropped meanwhile, as a list that starts at the device */
} handle;

void destroy_object(handle_kind kind, void *object);
handle *handle_of(PyObject *capsule);
void handle_collect_garbage(handle *device);

/* Converters for "O&", which give the library's own objects. Each object, format and sampler may be None. */
int as_shader(PyObject *capsule, treadle_shader **result);
int as_buffer(PyObject *capsule, treadle_buffer **result);
int as_texture(PyObject *capsule, treadle_texture **result);
int as_coverage(PyObject *capsule, treadle_coverage **result);
int as_flag(PyObject *value, bool *result);
int as_uint32(PyObject *number, uint32_t *result);
int as_size(PyObject *number, size_t *result);
int as_format(PyObject *name, treadle_format *result);
int as_value(PyObject *number, treadle_value *result);
int as_sampler(PyObject *fields, treadle_sampler *result);

/* A word of one of the library's enums, and the field that takes it. */
typedef struct choice {
    treadle_enum which;
    void *field;
} choice;
#define CHOICE(name, field) (&(choice){TREADLE_ENUM_##name, &(field)})
#define NAME_OF(name, value) treadle_enum_name(TREADLE_ENUM_##name, (int)(value))
int as_choice(PyObject *name, choice *result);

/* One call into the library. */
typedef struct call {
    handle *device;   /* may be NULL */
    void *object;     /* that it is about */
    handle_kind kind; /* of that object */
    bool is_compiling;
    treadle_error error;
    PyThreadState *thread;
    bool watches_interrupt;
} call;

/* A converter for the handle that a call is about, which must be of the call's kind. */
int as_subject(PyObject *capsule, call *current);
/* Lets other threads run until call_end. Returns the call's error, for the library. */
treadle_error *call_release_gil(call *current);
/* The same, and Ctrl-C cancels the device's work. */
treadle_error *call_wait(call *current);
/* Turns errors and findings into an exception or a warning. False where one was raised, here or before. */
bool call_end(call *current);
/* call_end, for a function that returns None. */
PyObject *call_return(call *current);
/* call_end, for a function that returns a capsule. Takes over `object`, and `array` unless that is NULL. */
PyObject *call_return_handle(call *current, handle_kind kind, void *object, const borrowed_array *array);
bool call_find_main_thread(void);

PyObject *reflect_shader(const treadle_shader_info *info);
PyObject *reflect_type(const void *item); /* a treadle_type, or NULL */
PyObject *reflect_line_times(const treadle_line_time *const *lines, uint32_t count);
PyObject *reflect_events(const treadle_recording *recording);
PyObject *reflect_device(const treadle_device_info *info);
/* Appends `item` and drops it. On failure, or where either is NULL, `*list` becomes NULL. */
void list_append(PyObject **list, PyObject *item);

extern PyMethodDef assign_methods[], coverage_methods[], resource_methods[], shader_methods[];
#define METHOD(name) #name, name, METH_VARARGS, NULL

#endif

/* reflect.c: copies the library's reflection into the classes of treadle._reflection. */
#include "native.h"

#include <string.h>

void list_append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item)))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

/* An instance of a class, from the values that `format` describes. */
static PyObject *make(const char *class_name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *module = arguments ? PyImport_ImportModule("treadle._reflection") : NULL;
    PyObject *class = module ? PyObject_GetAttrString(module, class_name) : NULL;
    PyObject *instance = class ? PyObject_CallObject(class, arguments) : NULL;
    Py_XDECREF(class);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return instance;
}

typedef PyObject *reflector(const void *item);

static PyObject *reflect_each(const void *array, uint32_t count, reflector *reflect)
{
    const void *const *items = array;
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New(0);
    for (uint32_t i = 0; list && i < count; i++)
        list_append(&list, reflect(items[i]));
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

#define EACH(array, count, reflect) reflect_each((const void *)(array), count, reflect)

static PyObject *flag(bool value)
{
    return value ? Py_True : Py_False;
}

static PyObject *reflect_path(const void *path)
{
    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

static PyObject *reflect_location(const treadle_location *where)
{
    const char *line = where->source_line;
    PyObject *text = line ? PyUnicode_DecodeUTF8(line, (Py_ssize_t)strlen(line), "replace") : Py_NewRef(Py_None);
    return make("Location", "(NIIIN)", reflect_path(where->file), where->line, where->column, where->length, text);
}

static PyObject *reflect_member(const void *item)
{
    const treadle_member *member = item;
    return make("Member", "(sNIOO)", member->name, reflect_type(member->type), member->offset_bytes,
                flag(member->is_input), flag(member->is_output));
}

PyObject *reflect_type(const void *item)
{
    const treadle_type *type = item;
    if (!type)
        return Py_NewRef(Py_None);
    return make("Type", "(ssIsIIOININ)", type->name, NAME_OF(SHAPE, type->shape), type->size_bytes,
                treadle_scalar_get_info(type->scalar)->name, type->rows, type->columns, flag(type->row_major),
                type->stride_bytes, reflect_type(type->element), type->element_count,
                EACH(type->members, type->member_count, reflect_member));
}

static PyObject *reflect_resource(const void *item)
{
    const treadle_resource_info *resource = item;
    const treadle_format_info *format = treadle_format_get_info(resource->format);
    return make("Resource", "(szsNsOONINIszOO)", resource->name, resource->other_name, resource->declaration,
                reflect_location(&resource->location), NAME_OF(RESOURCE_KIND, resource->kind), flag(resource->writable),
                flag(resource->has_counter), reflect_type(resource->element), resource->stride_bytes,
                reflect_type(resource->header), resource->header_bytes, NAME_OF(DIMENSION, resource->dimension),
                format ? format->name : NULL, flag(resource->format_is_required), flag(resource->is_array));
}

static PyObject *reflect_kernel(const void *item)
{
    const treadle_kernel_info *kernel = item;
    const uint32_t *size = kernel->group_size;
    return make("Kernel", "(sz(III)IN)", kernel->name, kernel->pass, size[0], size[1], size[2], kernel->shared_bytes,
                EACH(kernel->resources, kernel->resource_count, reflect_resource));
}

static PyObject *reflect_function(const void *item)
{
    const treadle_function_info *function = item;
    return make("Function", "(ssNN)", function->name, function->signature, reflect_location(&function->location),
                reflect_type(function->row));
}

PyObject *reflect_shader(const treadle_shader_info *info)
{
    return make("ShaderInfo", "(NNNNN)", EACH(info->files, info->file_count, reflect_path),
                EACH(info->kernels, info->kernel_count, reflect_kernel),
                EACH(info->resources, info->resource_count, reflect_resource),
                EACH(info->functions, info->function_count, reflect_function),
                EACH(info->structs, info->struct_count, reflect_type));
}

PyObject *reflect_device(const treadle_device_info *info)
{
    return make("DeviceInfo", "(sssOO)", info->name, info->description, info->version, flag(info->can_draw),
                flag(treadle_device_can(info->name, TREADLE_CAN_SHARE_MEMORY)));
}

static PyObject *reflect_line_time(const void *item)
{
    const treadle_line_time *line = item;
    return make("LineTime", "(NKdd)", reflect_location(&line->location), (unsigned long long)line->sample_count,
                line->share, line->lanes_on);
}

PyObject *reflect_line_times(const treadle_line_time *const *lines, uint32_t count)
{
    return EACH(lines, count, reflect_line_time);
}

PyObject *reflect_events(const treadle_recording *recording)
{
    static const char *const kinds[] = {[TREADLE_EVENT_LINE] = "line",
                                        [TREADLE_EVENT_READ] = "read",
                                        [TREADLE_EVENT_WRITE] = "write",
                                        [TREADLE_EVENT_FORGET] = "forget"};
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < recording->event_count; i++) {
        const treadle_event *event = &recording->events[i];
        const treadle_frame *frame = event->site->frame;
        list_append(&list, make("Event", "(sINzzKII)", kinds[event->kind], (unsigned)event->thread,
                                reflect_location(&event->site->location), frame ? frame->function : NULL,
                                event->variable ? event->variable->name : NULL, (unsigned long long)event->offset_bytes,
                                event->size_bytes, event->bits));
    }
    return list ? make("Recording", "(NO)", list, flag(recording->is_cut_short)) : NULL;
}

/* inspect.c: the requests that look at a stopped group: its threads, their calls and their variables. */
#include <string.h>

#include "base/os.h"
#include "debug/adapter.h"

enum { LISTED_LIMIT = 10000 };

uint32_t debug_thread_count(const treadle_recording *recording)
{
    const uint32_t *size = recording->kernel->group_size;
    return size[0] * size[1] * size[2];
}

const treadle_event *debug_position(const adapter *self, uint32_t thread)
{
    const treadle_event *events = self->recording->events;
    for (size_t i = self->moment; i--;) {
        if (events[i].kind == TREADLE_EVENT_LINE && events[i].thread == thread)
            return &events[i];
    }
    for (size_t i = self->moment; i < self->recording->event_count; i++) {
        if (events[i].kind == TREADLE_EVENT_LINE && events[i].thread == thread)
            return &events[i];
    }
    return NULL;
}

static uint32_t add_handle(adapter *self, debug_handle handle)
{
    ARRAY_PUSH(&self->stop, self->handles, handle);
    return self->handles.count;
}

static bool find_handle(const adapter *self, const cJSON *arguments, const char *key, debug_handle *handle)
{
    uint32_t index = debug_number(cJSON_GetObjectItem(arguments, key), 0) - 1;
    if (index < self->handles.count)
        *handle = self->handles.items[index];
    return index < self->handles.count;
}

const char *debug_list_threads(adapter *self, const cJSON *arguments, cJSON *body)
{
    (void)arguments;
    cJSON *threads = cJSON_AddArrayToObject(body, "threads");
    for (uint32_t i = 0; self->recording && i < debug_thread_count(self->recording); i++) {
        cJSON *thread = json_append_object(threads);
        cJSON_AddNumberToObject(thread, "id", i + 1);
        cJSON_AddStringToObject(
            thread, "name", arena_format(&self->stop, "thread %s", debug_thread_name(&self->stop, self->recording, i)));
    }
    return NULL;
}

const char *debug_list_frames(adapter *self, const cJSON *arguments, cJSON *body)
{
    uint32_t thread = debug_number(cJSON_GetObjectItem(arguments, "threadId"), 0) - 1;
    if (thread >= debug_thread_count(self->recording))
        return "there is no such thread";
    uint32_t first = debug_number(cJSON_GetObjectItem(arguments, "startFrame"), 0), count = 0;
    uint32_t levels = debug_number(cJSON_GetObjectItem(arguments, "levels"), 0);
    cJSON *frames = cJSON_AddArrayToObject(body, "stackFrames");
    const treadle_event *position = debug_position(self, thread);
    const treadle_location *place = position ? &position->site->location : NULL;
    for (const treadle_frame *frame = position ? position->site->frame : NULL; frame;
         place = &frame->call, frame = frame->caller) {
        if (count++ < first || (levels && count - first > levels))
            continue;
        cJSON *entry = json_append_object(frames);
        debug_view view = {&self->stop, self->recording, thread, self->moment, frame};
        cJSON_AddNumberToObject(entry, "id", add_handle(self, (debug_handle){.view = view}));
        cJSON_AddStringToObject(entry, "name", frame->function);
        cJSON_AddNumberToObject(entry, "line", place->line ? place->line - !self->line_base : 0);
        cJSON_AddNumberToObject(entry, "column", self->column_base);
        if (!place->file)
            continue;
        const char *path = os_path_absolute(&self->stop, place->file), *slash = strrchr(path, '/');
        cJSON *source = cJSON_AddObjectToObject(entry, "source");
        cJSON_AddStringToObject(source, "name", slash ? slash + 1 : path);
        cJSON_AddStringToObject(source, "path", path);
    }
    cJSON_AddNumberToObject(body, "totalFrames", count);
    return NULL;
}

const char *debug_list_scopes(adapter *self, const cJSON *arguments, cJSON *body)
{
    static const char *const names[] = {"Locals", "Statics", "Groupshared", "Constants", "Resources"};
    debug_handle handle;
    if (!find_handle(self, arguments, "frameId", &handle))
        return "there is no such frame";
    cJSON *scopes = cJSON_AddArrayToObject(body, "scopes");
    for (uint32_t scope = 0; scope < COUNT_OF(names); scope++) {
        bool is_used = scope == TREADLE_SCOPE_LOCAL;
        for (uint32_t i = 0; i < self->recording->variable_count; i++)
            is_used |= self->recording->variables[i]->scope == scope && self->recording->variables[i]->name;
        if (!is_used)
            continue;
        cJSON *entry = json_append_object(scopes);
        handle.scope = (treadle_scope)scope;
        cJSON_AddStringToObject(entry, "name", names[scope]);
        cJSON_AddNumberToObject(entry, "variablesReference", add_handle(self, handle));
        cJSON_AddFalseToObject(entry, "expensive");
    }
    return NULL;
}

static void describe(adapter *self, const debug_view *view, const debug_value *value, const char *key, cJSON *entry)
{
    uint32_t count = debug_part_count(value);
    cJSON_AddStringToObject(entry, key, debug_format(view, value));
    cJSON_AddStringToObject(entry, "type", debug_type_name(view->memory, &value->type));
    cJSON_AddNumberToObject(entry, "variablesReference",
                            count ? add_handle(self, (debug_handle){.view = *view, .value = *value}) : 0);
    if (value->type.shape == TREADLE_SHAPE_ARRAY)
        cJSON_AddNumberToObject(entry, "indexedVariables", MIN(count, INT32_MAX));
}

static void list_value(adapter *self, const debug_view *view, debug_value value, cJSON *list)
{
    cJSON *entry = json_append_object(list);
    cJSON_AddStringToObject(entry, "name", value.name);
    cJSON_AddStringToObject(entry, "evaluateName", value.path);
    describe(self, view, &value, "value", entry);
}

static void list_parts(adapter *self, const debug_view *view, const debug_value *value, uint32_t first, uint32_t count,
                       cJSON *list)
{
    for (uint32_t i = first; i < debug_part_count(value) && i - first < count; i++)
        list_value(self, view, debug_part(view, value, i), list);
}

const char *debug_list_variables(adapter *self, const cJSON *arguments, cJSON *body)
{
    debug_handle handle;
    if (!find_handle(self, arguments, "variablesReference", &handle))
        return "there is no such variable";
    cJSON *list = cJSON_AddArrayToObject(body, "variables");
    if (handle.value.name) {
        const char *filter = json_text(arguments, "filter");
        uint32_t count = debug_number(cJSON_GetObjectItem(arguments, "count"), 0);
        if (!filter || (strcmp(filter, "indexed") == 0) == (handle.value.type.shape == TREADLE_SHAPE_ARRAY))
            list_parts(self, &handle.view, &handle.value, debug_number(cJSON_GetObjectItem(arguments, "start"), 0),
                       count ? MIN(count, LISTED_LIMIT) : LISTED_LIMIT, list);
        return NULL;
    }
    for (uint32_t i = 0; i < self->recording->variable_count; i++) {
        const treadle_variable *variable = self->recording->variables[i];
        debug_value whole = debug_whole(variable);
        if (variable->scope != handle.scope || !debug_is_visible(&handle.view, variable))
            continue;
        if (variable->is_block)
            list_parts(self, &handle.view, &whole, 0, LISTED_LIMIT, list);
        else
            list_value(self, &handle.view, whole, list);
    }
    return NULL;
}

const char *debug_evaluate_request(adapter *self, const cJSON *arguments, cJSON *body)
{
    const char *expression = json_text(arguments, "expression");
    const treadle_event *position = debug_position(self, self->thread);
    debug_handle handle = {
        .view = {&self->stop, self->recording, self->thread, self->moment, position ? position->site->frame : NULL}};
    find_handle(self, arguments, "frameId", &handle);
    debug_value value;
    const char *fault = debug_evaluate(&handle.view, expression ? expression : "", &value);
    if (!fault)
        describe(self, &handle.view, &value, "result", body);
    return fault;
}

/* requests.c: the table of requests, and those that set the session up or move the thread. */
#include <string.h>

#include "base/os.h"
#include "debug/adapter.h"

static const char *initialize(adapter *self, const cJSON *arguments, cJSON *body)
{
    static const char *const abilities[] = {"supportsConfigurationDoneRequest", "supportsConditionalBreakpoints",
                                            "supportsEvaluateForHovers", "supportsStepBack"};
    self->line_base = !cJSON_IsFalse(cJSON_GetObjectItem(arguments, "linesStartAt1"));
    self->column_base = !cJSON_IsFalse(cJSON_GetObjectItem(arguments, "columnsStartAt1"));
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        cJSON_AddTrueToObject(body, abilities[i]);
    return NULL;
}

static const char *const *read_words(adapter *self, const cJSON *array)
{
    const char **words = ARENA_ARRAY(self->memory, const char *, (size_t)cJSON_GetArraySize(array) + 1), **next = words;
    const cJSON *item;
    cJSON_ArrayForEach (item, array)
        if (cJSON_IsString(item))
            *next++ = arena_string(self->memory, item->valuestring);

    return words;
}

static const char *launch(adapter *self, const cJSON *arguments, cJSON *body)
{
    (void)body;
    const char *path = json_text(arguments, "job");
    const cJSON *thread = cJSON_GetObjectItem(arguments, "thread");
    if (!path)
        return "the launch configuration needs a 'job': the path of a job file";
    if (thread && (!cJSON_IsArray(thread) || cJSON_GetArraySize(thread) > 3))
        return "'thread' is a thread's id in the dispatch, as in [17, 0, 0]";
    if (self->job_path)
        return "a session has one job";
    self->job_path = os_path_absolute(self->memory, path);
    self->options = (job_options){.device.name = "cpu",
                                  .values = read_words(self, cJSON_GetObjectItem(arguments, "values")),
                                  .variables = read_words(self, cJSON_GetObjectItem(arguments, "vars")),
                                  .defines = read_words(self, cJSON_GetObjectItem(arguments, "defines")),
                                  .include_folders = read_words(self, cJSON_GetObjectItem(arguments, "include"))};
    self->wanted_dispatch = debug_number(cJSON_GetObjectItem(arguments, "step"), 0);
    self->has_thread = thread != NULL;
    for (int axis = 0; axis < 3; axis++)
        self->wanted_thread[axis] = debug_number(cJSON_GetArrayItem(thread, axis), 0);
    self->stops_on_entry = cJSON_IsTrue(cJSON_GetObjectItem(arguments, "stopOnEntry"));
    self->stops_on_finding = cJSON_IsTrue(cJSON_GetObjectItem(arguments, "stopOnFinding"));
    return NULL;
}

static const char *set_breakpoints(adapter *self, const cJSON *arguments, cJSON *body)
{
    const char *path = json_text(cJSON_GetObjectItem(arguments, "source"), "path");
    if (!path)
        return "a breakpoint's source needs a path";
    path = os_path_absolute(self->memory, path);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->breakpoints.count; i++) {
        if (strcmp(self->breakpoints.items[i].path, path) != 0)
            self->breakpoints.items[kept++] = self->breakpoints.items[i];
    }
    self->breakpoints.count = kept;
    cJSON *answers = cJSON_AddArrayToObject(body, "breakpoints");
    const cJSON *item;
    cJSON_ArrayForEach (item, cJSON_GetObjectItem(arguments, "breakpoints")) {
        const char *condition = json_text(item, "condition");
        uint32_t line = debug_number(cJSON_GetObjectItem(item, "line"), 0);
        debug_breakpoint breakpoint = {path, condition && condition[0] ? arena_string(self->memory, condition) : NULL,
                                       ++self->breakpoint_count, line + !self->line_base, 0};
        ARRAY_PUSH(self->memory, self->breakpoints, breakpoint);
        cJSON *answer = json_append_object(answers);
        cJSON_AddNumberToObject(answer, "id", breakpoint.id);
        cJSON_AddTrueToObject(answer, "verified");
        cJSON_AddNumberToObject(answer, "line", line);
    }
    return NULL;
}

static const char *finish_configuring(adapter *self, const cJSON *arguments, cJSON *body)
{
    (void)arguments, (void)body;
    self->is_configured = true;
    return NULL;
}

static const char *leave(adapter *self, const cJSON *arguments, cJSON *body)
{
    (void)arguments, (void)body;
    self->has_left = true;
    return NULL;
}

static const struct request_row {
    const char *command;
    const char *(*answer)(adapter *self, const cJSON *arguments, cJSON *body);
    bool needs_stop;
    debug_motion motion;
} requests[] = {
    {"initialize", initialize, false, MOTION_NONE},
    {"launch", launch, false, MOTION_NONE},
    {"setBreakpoints", set_breakpoints, false, MOTION_NONE},
    {"setExceptionBreakpoints", NULL, false, MOTION_NONE},
    {"configurationDone", finish_configuring, false, MOTION_NONE},
    {"disconnect", leave, false, MOTION_NONE},
    {"pause", NULL, false, MOTION_NONE},
    {"threads", debug_list_threads, false, MOTION_NONE},
    {"stackTrace", debug_list_frames, true, MOTION_NONE},
    {"scopes", debug_list_scopes, true, MOTION_NONE},
    {"variables", debug_list_variables, true, MOTION_NONE},
    {"evaluate", debug_evaluate_request, true, MOTION_NONE},
    {"continue", NULL, true, MOTION_CONTINUE},
    {"next", NULL, true, MOTION_OVER},
    {"stepIn", NULL, true, MOTION_IN},
    {"stepOut", NULL, true, MOTION_OUT},
    {"stepBack", NULL, true, MOTION_BACK},
    {"reverseContinue", NULL, true, MOTION_REVERSE},
};

static const char *perform(adapter *self, const struct request_row *row, const cJSON *arguments, cJSON *body)
{
    if (row->needs_stop && !self->recording)
        return "no thread is stopped";
    if (!row->motion)
        return row->answer ? row->answer(self, arguments, body) : NULL;
    uint32_t thread = debug_number(cJSON_GetObjectItem(arguments, "threadId"), self->thread + 1) - 1;
    if (thread >= debug_thread_count(self->recording))
        return "there is no such thread";
    self->thread = thread;
    self->motion = row->motion;
    return NULL;
}

void debug_serve_request(adapter *self)
{
    cJSON *request = debug_receive(self);
    const char *command = json_text(request, "command");
    self->has_left |= !request;
    if (command) {
        const struct request_row *row = requests;
        while (row < requests + COUNT_OF(requests) && strcmp(row->command, command) != 0)
            row++;
        cJSON *body = cJSON_CreateObject();
        const char *failure = row < requests + COUNT_OF(requests)
                                  ? perform(self, row, cJSON_GetObjectItem(request, "arguments"), body)
                                  : "treadle does not support this request";
        debug_respond(self, request, body, failure);
        if (strcmp(command, "initialize") == 0)
            debug_notify(self, "initialized", NULL);
    }
    cJSON_Delete(request);
}

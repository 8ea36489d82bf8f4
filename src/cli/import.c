/* import.c: `treadle import`. RenderDoc offers its replay API to Python, so this runs the extension that its menu does
 * (editors/renderdoc), and reports what that answers. A capture that crashes RenderDoc takes only that process down. */
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/os_process.h"
#include "cli/cli.h"

enum { ANSWER_LIMIT_BYTES = 16 << 20 };

#if defined(_WIN32)
#define HOST "qrenderdoc"
#define INSTALL_HELP "install RenderDoc and put its folder on the PATH, or name qrenderdoc.exe in TREADLE_RENDERDOC"
#else
#define HOST "/usr/bin/python3"
#define INSTALL_HELP "install python3-renderdoc, or name RenderDoc's qrenderdoc in TREADLE_RENDERDOC"
#endif

static void add_events(cli *call, cJSON *request)
{
    const char *given = call->arguments->events;
    char *end = NULL;
    unsigned long first = given ? strtoul(given, &end, 10) : 0, last = given ? first : UINT32_MAX;
    if (given && end != given && *end == '-')
        last = strtoul(end + 1, &end, 10);
    if (given && (*end || end == given || last < first || last > UINT32_MAX))
        report_error(&call->error, KIND_USAGE, NULL, "--events takes one event or a range, as in 12 or 10-40, not '%s'",
                     given);
    cJSON_AddNumberToObject(request, "first_event", (double)first);
    cJSON_AddNumberToObject(request, "last_event", (double)last);
}

static void require_file(cli *call, const char *path)
{
    os_file_info info;
    if (!os_file_get_info(path, &info) || info.is_folder)
        report_error(&call->error, KIND_FILE, NULL, "there is no file '%s'", path);
}

static void add_shaders(cli *call, cJSON *request)
{
    cJSON *files = cJSON_AddObjectToObject(request, "shaders");
    for (uint32_t i = 0; i < call->arguments->sources.count; i++) {
        const char *given = call->arguments->sources.items[i];
        size_t digit_count = strspn(given, "0123456789");
        bool has_event = digit_count && given[digit_count] == '=';
        const char *path = has_event ? given + digit_count + 1 : given;
        require_file(call, path);
        cJSON_AddStringToObject(files, arena_substring(call->memory, given, has_event ? digit_count : 0),
                                os_path_absolute(call->memory, path));
    }
}

static void send_request(cli *call, const char *home, const char *answer_path)
{
    const arguments *given = call->arguments;
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "home", home);
    cJSON_AddStringToObject(request, "report", answer_path);
    cJSON_AddStringToObject(request, "command", os_command_path(call->memory));
    cJSON_AddStringToObject(request, "capture", os_path_absolute(call->memory, given->operands.items[0]));
    cJSON_AddStringToObject(request, "folder", os_path_absolute(call->memory, given->output_file));
    add_events(call, request);
    add_shaders(call, request);
    char *printed = cJSON_PrintUnformatted(request);
    os_environment_set("TREADLE_IMPORT", printed);
    cJSON_free(printed);
    cJSON_Delete(request);
}

static void report_answer(cli *call, const cJSON *answer, const char *host, int host_code)
{
    const treadle_location capture = {.file = call->arguments->operands.items[0]};
    const char *refusal = json_text(answer, "error");
    const cJSON *each, *count = cJSON_GetObjectItem(answer, "dispatch_count");
    cJSON_ArrayForEach (each, cJSON_GetObjectItem(answer, "warnings"))
        report_warning(&call->error, KIND_UNSUPPORTED, &capture, "%s", cJSON_GetStringValue(each));

    if (cJSON_HasObjectItem(answer, "lacks_renderdoc"))
        diagnostic_help(report_error(&call->error, KIND_DEVICE, NULL, "%s has no module of RenderDoc's", host),
                        INSTALL_HELP);
    else if (refusal)
        report_error(&call->error, cJSON_IsTrue(cJSON_GetObjectItem(answer, "is_device")) ? KIND_DEVICE : KIND_FILE,
                     &capture, "%s", refusal);
    else if (!cJSON_IsNumber(count))
        report_error(&call->error, KIND_FILE, &capture,
                     "RenderDoc stopped with code %d while replaying this capture, which may be damaged", host_code);
    if (failed(&call->error))
        return;
    const char *job = os_path_join(call->memory, call->arguments->output_file, "job.yaml");
    say(call, "%s: %d dispatch%s\n", job, count->valueint, count->valueint == 1 ? "" : "es");
    cJSON_AddStringToObject(call->json, "job", job);
    cJSON_AddNumberToObject(call->json, "dispatches", count->valueint);
}

static void run_host(cli *call, const char *script, const char *answer_path)
{
    const char *named = os_environment("TREADLE_RENDERDOC"), *host = named && *named ? named : HOST;
    const char *const words[] = {host, strstr(host, "qrenderdoc") ? "--python" : "-B", script, NULL};
    treadle_error starting = {0};
    int code = os_process_run(call->memory, words, true, &starting);
    cJSON *answer = NULL;
    if (os_file_get_info(answer_path, &(os_file_info){0}))
        answer = cJSON_Parse(os_file_read(call->memory, answer_path, ANSWER_LIMIT_BYTES, NULL, &call->error));
    if (failed(&starting))
        diagnostic_help(report_error(&call->error, KIND_DEVICE, NULL, "cannot start %s, which runs RenderDoc", host),
                        INSTALL_HELP);
    else
        report_answer(call, answer, host, code);
    treadle_error_clear(&starting);
    cJSON_Delete(answer);
}

exit_code command_import(cli *call)
{
    if (!call->arguments->output_file)
        report_error(&call->error, KIND_USAGE, NULL, "name the folder for the job with -o");
    require_file(call, call->arguments->operands.items[0]);
    const char *script = failed(&call->error)
                             ? NULL
                             : find_installed(call, "renderdoc/treadle_import/command.py", "RenderDoc extension");
    const char *scratch = script ? os_folder_create_scratch(call->memory) : NULL;
    if (script && !scratch)
        report_error(&call->error, KIND_FILE, NULL, "cannot create a temporary folder");
    if (!scratch)
        return failure_code(&call->error);
    const char *answer_path = os_path_join(call->memory, scratch, "answer.json");
    send_request(call, os_path_folder(call->memory, os_path_folder(call->memory, script)), answer_path);
    if (!failed(&call->error))
        run_host(call, script, answer_path);
    os_file_remove(answer_path);
    os_folder_remove(scratch);
    return failure_code(&call->error);
}

/* test.c: `treadle test` finds job files, runs each on a device of its own, and tallies the outcomes. */
#include "cli/test.h"

#include "base/map.h"
#include "base/names.h"
#include "base/os.h"
#include "cli/cli.h"
#include "cli/session.h"

static const struct {
    const char *name, *label;
    color shade;
} statuses[] = {
    [TEST_PASSED] = {"passed", "pass ", COLOR_GREEN},
    [TEST_FAILED] = {"failed", "FAIL ", COLOR_RED},
    [TEST_BROKEN] = {"error", "ERROR", COLOR_RED},
    [TEST_SKIPPED] = {"skipped", "skip ", COLOR_YELLOW},
};

typedef struct search {
    cli *call;
    map visited; /* folders, so that a loop of links ends */
    word_list paths;
} search;

static bool is_folder(const char *path)
{
    os_file_info info;
    return os_file_get_info(path, &info) && info.is_folder;
}

static void find_jobs(search *found, const char *folder)
{
    arena *memory = found->call->memory;
    if (!map_claim(memory, &found->visited, os_path_absolute(memory, folder), found))
        return;
    word_list names = {0};
    if (!words_in_folder(memory, folder, &names))
        report_error(&found->call->error, KIND_FILE, NULL, "cannot list the folder %s", folder);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *path = os_path_join(memory, folder, names.items[i]);
        if (names.items[i][0] == '.')
            continue;
        if (is_folder(path))
            find_jobs(found, path);
        else if (job_is_file(path))
            ARRAY_PUSH(memory, found->paths, path);
    }
}

static word_list find_all_jobs(cli *call)
{
    search found = {.call = call};
    const word_list *operands = &call->arguments->operands;
    for (uint32_t i = 0; i < operands->count; i++) {
        if (is_folder(operands->items[i]))
            find_jobs(&found, operands->items[i]);
        else
            ARRAY_PUSH(call->memory, found.paths, operands->items[i]);
    }
    return found.paths;
}

typedef struct verdict_log {
    arena *memory;
    cJSON *json;
    word_list updated_files;
    size_t count;
} verdict_log;

static void log_verdict(void *context, const job_verdict *verdict)
{
    verdict_log *log = context;
    log->count++;
    json_add_verdict(log->json, verdict);
    if (verdict->updated_file)
        ARRAY_PUSH(log->memory, log->updated_files, arena_string(log->memory, verdict->updated_file));
}

/* NULL where the job can run here. */
static const char *reason_to_skip(arena *memory, const job *work)
{
    const char *device = job_device_desc(work)->name ? job_device_desc(work)->name : device_names[0];
    if (!job_suits_device(work, device))
        return arena_format(memory, "it is not for the %s device", device);
    if (job_has_draws(work) && !treadle_device_can(device, TREADLE_CAN_DRAW))
        return "it draws, which needs --device vulkan or --device gles";
    return NULL;
}

/* Returns why the job was not judged, or NULL. */
static const char *run_job(cli *call, const char *path, verdict_log *log, cJSON *json, treadle_error *error)
{
    if (!job_is_file(path)) {
        report_error(error, KIND_USAGE, NULL, "%s is neither a folder nor a job file, whose name ends in .yaml", path);
        return NULL;
    }
    loaded_job loaded = {.call = call, .json = json};
    load_job(&loaded, path, error);
    const char *reason = failed(error) ? NULL : reason_to_skip(call->memory, loaded.work);
    if (!reason)
        judge_job(&loaded, log_verdict, log, error);
    unload_job(&loaded);
    return reason || log->count ? reason : "it ran, but has no expect step";
}

static const char *first_message(arena *memory, const treadle_report *report)
{
    for (size_t i = 0; i < treadle_report_count(report); i++)
        if (treadle_report_get(report, i)->severity == TREADLE_SEVERITY_ERROR)
            return arena_string(memory, treadle_report_get(report, i)->message);
    return treadle_report_count(report) ? arena_string(memory, treadle_report_get(report, 0)->message) : "failed";
}

static void announce(const cli *call, const test_result *result, const verdict_log *log, cJSON *json)
{
    say(call, "%s %s", paint(call, statuses[result->status].shade, statuses[result->status].label), result->path);
    if (result->status == TEST_SKIPPED)
        say(call, ": %s", result->reason);
    say(call, "\n");
    for (uint32_t i = 0; i < log->updated_files.count; i++)
        say(call, "      wrote %s\n", log->updated_files.items[i]);
    cJSON_AddStringToObject(json, "status", statuses[result->status].name);
    cJSON_AddStringToObject(json, "reason", result->reason);
    cJSON_AddNumberToObject(json, "seconds", result->seconds);
}

static exit_code test_job(cli *call, const char *path, test_results *results, cJSON *json)
{
    cJSON_AddStringToObject(json, "path", path);
    verdict_log log = {.memory = call->memory, .json = cJSON_AddArrayToObject(json, "expectations")};
    treadle_error error = {0};
    uint64_t start_ns = os_time_ns();
    test_result result = {.path = path, .reason = run_job(call, path, &log, json, &error)};
    result.seconds = (double)(os_time_ns() - start_ns) / 1e9;
    result.details = arena_string(call->memory, treadle_error_message(&error));

    bool refused = failed(&error) && !call->arguments->check;
    exit_code code = refused ? failure_code(&error) : findings_code(&error, call->arguments->strict);
    if (code == EXIT_DONE) {
        result.status = result.reason ? TEST_SKIPPED : TEST_PASSED;
    } else {
        result.status = code == EXIT_FOUND ? TEST_FAILED : TEST_BROKEN;
        result.reason = first_message(call->memory, error.report);
    }
    ARRAY_PUSH(call->memory, results->jobs, result);
    results->counts[result.status]++;

    announce(call, &result, &log, json);
    print_diagnostics(call, error.report);
    json_add_diagnostics(json, error.report);
    merge_diagnostics(&call->error, error.report); /* for SARIF */
    call->printed_count = treadle_report_count(call->error.report);
    treadle_error_clear(&error);
    return code;
}

static void summarize(const cli *call, const uint32_t counts[TEST_STATUS_COUNT])
{
    uint32_t failures = counts[TEST_FAILED] + counts[TEST_BROKEN];
    say(call, "%u passed, %u failed", counts[TEST_PASSED], failures);
    if (counts[TEST_SKIPPED])
        say(call, ", %u skipped", counts[TEST_SKIPPED]);
    say(call, "\n");
    cJSON_AddNumberToObject(call->json, "passed", counts[TEST_PASSED]);
    cJSON_AddNumberToObject(call->json, "failed", failures);
    cJSON_AddNumberToObject(call->json, "skipped", counts[TEST_SKIPPED]);
}

exit_code command_test(cli *call)
{
    word_list paths = find_all_jobs(call);
    exit_code worst = failure_code(&call->error);
    print_new_diagnostics(call);

    test_results results = {0};
    cJSON *jobs = cJSON_AddArrayToObject(call->json, "jobs");
    for (uint32_t i = 0; i < paths.count && !interrupt_requested(); i++) {
        exit_code code = test_job(call, paths.items[i], &results, json_append_object(jobs));
        worst = MAX(worst, code);
    }
    summarize(call, results.counts);

    treadle_error error = {0};
    if (call->arguments->junit_file)
        write_junit(call->arguments->junit_file, &results, &error);
    interrupt_poll(&error);
    if (worst == EXIT_DONE && results.counts[TEST_PASSED] == 0 && !failed(&error))
        report_error(&error, KIND_USAGE, NULL, "nothing was tested: %s",
                     paths.count ? "every job was skipped" : "there is no job file, whose name ends in .yaml");
    worst = MAX(worst, failure_code(&error));
    merge_error(&call->error, &error);
    return worst;
}

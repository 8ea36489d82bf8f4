/* judge.c: takes a job to its end, and holds it to its expectations. */
#include <inttypes.h>
#include <string.h>

#include "base/os.h"
#include "cli/session.h"

/* A job that took longer is not run again to explain a failure. */
#define REPEAT_LIMIT_NS UINT64_C(3000000000)

static void run_steps(session *self, treadle_error *error)
{
    if (failed(error))
        return;
    const treadle_device_desc *device = job_device_desc(self->loaded->work);
    bool skipped_draw = false;
    for (const job_step_info *step; (step = session_next(self, error)) != NULL;) {
        if (device->check && step->kind == JOB_STEP_DRAW && !skipped_draw) {
            report_warning(error, KIND_UNSUPPORTED, &step->location,
                           "the checker cannot draw, so from here on it only dispatches");
            skipped_draw = true;
        }
        bool needs_picture =
            step->kind == JOB_STEP_DRAW || step->kind == JOB_STEP_SAVE || step->kind == JOB_STEP_EXPECT;
        if (!skipped_draw || !needs_picture)
            session_execute(self, step, error);
    }
}

static const job_verdict *find_first(const job_run *run, const treadle_location *where)
{
    const job_verdict *verdict;
    for (size_t i = 0; (verdict = job_get_verdict(run, i)); i++)
        if (!verdict->passed && verdict->location.line == where->line && verdict->location.column == where->column)
            break;
    return verdict;
}

static bool fails_alike(const job_verdict *a, const job_verdict *b)
{
    bool is_alike = b && strcmp(a->message, b->message) == 0 && a->mismatch_count == b->mismatch_count;
    for (uint32_t i = 0; is_alike && i < a->mismatch_count; i++)
        is_alike = strcmp(a->mismatches[i].got_text, b->mismatches[i].got_text) == 0;
    return is_alike;
}

/* Runs the job with its groups in order and then shuffled, and marks each failure that comes out differently. */
static void find_order_dependence(const session *first, bool *depends)
{
    treadle_device_desc desc = *job_device_desc(first->loaded->work);
    desc.check = desc.trace = false;
    desc.trace_limits = NULL;
    for (desc.shuffle_seed = 0; desc.shuffle_seed < 3; desc.shuffle_seed++) {
        desc.serial = !(desc.shuffle = desc.shuffle_seed > 0);
        treadle_error error = {0};
        session other = {.is_silent = true};
        session_open(&other, first->loaded, &desc, &error);
        job_write_nothing(other.run);
        run_steps(&other, &error);
        const job_verdict *verdict;
        for (size_t i = 0; !failed(&error) && (verdict = job_get_verdict(first->run, i)); i++)
            depends[i] |= !verdict->passed && !fails_alike(find_first(first->run, &verdict->location),
                                                           find_first(other.run, &verdict->location));
        session_close(&other, &error);
        treadle_error_clear(&error);
    }
}

static void suggest_why(const loaded_job *loaded, const job_verdict *verdict, diagnostic *failure)
{
    const char *place = verdict->mismatch_count ? verdict->mismatches[0].place : "";
    if (!strchr(place, '[') || !verdict->location.file)
        return;
    const arguments *given = loaded->call->arguments;
    const char *settings = "";
    for (uint32_t i = 0; i < given->variables.count; i++)
        settings = arena_format(loaded->call->memory, "%s --var %s", settings, given->variables.items[i]);
    for (uint32_t i = 0; i < given->defines.count; i++)
        settings = arena_format(loaded->call->memory, "%s -D %s", settings, given->defines.items[i]);
    diagnostic_note(failure, NULL, "to see what wrote it: treadle why %s '%s' --at %" PRIu64 "%s",
                    verdict->location.file, place, verdict->step_number, settings);
}

void judge_job(loaded_job *loaded, void (*visit)(void *context, const job_verdict *verdict), void *context,
               treadle_error *error)
{
    session only = {0};
    session_open(&only, loaded, NULL, error);
    uint64_t started_ns = os_time_ns();
    run_steps(&only, error);

    if (loaded->options.device.trace_limits && !loaded->has_printed && !failed(error))
        report_warning(error, KIND_USAGE, NULL, "the thread ran no line within the limits of the trace");

    size_t count = 0;
    bool has_failure = false;
    for (; job_get_verdict(only.run, count); count++)
        has_failure |= !job_get_verdict(only.run, count)->passed;
    bool *depends_on_order = ARENA_ARRAY(loaded->call->memory, bool, count);
    if (has_failure && !failed(error) && !loaded->options.update && os_time_ns() - started_ns < REPEAT_LIMIT_NS &&
        treadle_device_can(job_device_desc(loaded->work)->name, TREADLE_CAN_OBSERVE))
        find_order_dependence(&only, depends_on_order);

    treadle_error failures = {0};
    const job_verdict *verdict;
    for (size_t i = 0; only.run && (verdict = job_get_verdict(only.run, i)) != NULL; i++) {
        if (visit)
            visit(context, verdict);
        if (!verdict->passed) {
            treadle_error failure = {0};
            suggest_why(loaded, verdict, job_report_verdict(verdict, depends_on_order[i], &failure));
            merge_error(&failures, &failure);
        }
    }
    session_close(&only, error);
    merge_diagnostics(error, failures.report);
    treadle_error_clear(&failures);
}

void json_add_verdict(void *array, const job_verdict *verdict)
{
    cJSON *entry = json_append_object(array);
    cJSON_AddStringToObject(entry, "subject", verdict->subject);
    cJSON_AddBoolToObject(entry, "passed", verdict->passed);
    cJSON_AddNumberToObject(entry, "line", verdict->location.line);
    cJSON_AddStringToObject(entry, "updated_file", verdict->updated_file);
    if (verdict->passed)
        return;
    cJSON_AddStringToObject(entry, "message", verdict->message);
    cJSON_AddStringToObject(entry, "picture_file", verdict->picture_file);
    cJSON_AddNumberToObject(entry, "value_count", (double)verdict->value_count);
    cJSON_AddNumberToObject(entry, "difference_count", (double)verdict->difference_count);
    cJSON_AddNumberToObject(entry, "largest_difference", verdict->largest_difference);
    cJSON *mismatches = cJSON_AddArrayToObject(entry, "mismatches");
    for (uint32_t i = 0; i < verdict->mismatch_count; i++) {
        const job_mismatch *mismatch = &verdict->mismatches[i];
        cJSON *item = json_append_object(mismatches);
        cJSON_AddStringToObject(item, "place", mismatch->place);
        cJSON_AddNumberToObject(item, "element", (double)mismatch->element);
        cJSON_AddStringToObject(item, "field", mismatch->field);
        cJSON_AddStringToObject(item, "wanted", mismatch->wanted_text);
        cJSON_AddStringToObject(item, "got", mismatch->got_text);
    }
}

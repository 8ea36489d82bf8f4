/* judge.c: the two ways of taking a job to its end: alone, against its expectations, or beside a twin. */
#include "cli/session.h"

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

void judge_job(loaded_job *loaded, void (*visit)(void *context, const job_verdict *verdict), void *context,
               treadle_error *error)
{
    session only = {0};
    session_open(&only, loaded, NULL, error);
    run_steps(&only, error);

    treadle_error failures = {0};
    const job_verdict *verdict;
    for (size_t i = 0; only.run && (verdict = job_get_verdict(only.run, i)) != NULL; i++) {
        if (visit)
            visit(context, verdict);
        if (!verdict->passed) {
            treadle_error failure = {0};
            job_report_verdict(verdict, &failure);
            merge_error(&failures, &failure);
        }
    }
    session_close(&only, error);
    merge_diagnostics(error, failures.report);
    treadle_error_clear(&failures);
}

const job_step_info *run_side_by_side(session pair[2], side_by_side how,
                                      void (*visit)(void *context, const job_verdict *difference), void *context,
                                      treadle_error *error)
{
    for (;;) {
        const job_step_info *step = session_next(&pair[0], error), *twin = session_next(&pair[1], error);
        if (!step || !twin)
            return NULL;
        if (step->kind == JOB_STEP_SAVE && how.saves)
            session_execute(&pair[0], step, error);
        bool cannot_draw = step->kind == JOB_STEP_DRAW && pair[0].loaded->options.device.check;
        if (step->kind == JOB_STEP_SAVE || step->kind == JOB_STEP_EXPECT || cannot_draw)
            continue;
        session_execute(&pair[0], step, error);
        session_execute(&pair[1], twin, error);
        if (job_compare(pair[0].run, pair[1].run, how.tolerance, how.any_order, visit, context, error) > 0)
            return step;
    }
}

void json_add_verdict(cJSON *array, const job_verdict *verdict)
{
    cJSON *entry = json_append_object(array);
    cJSON_AddStringToObject(entry, "subject", verdict->subject);
    cJSON_AddBoolToObject(entry, "passed", verdict->passed);
    cJSON_AddNumberToObject(entry, "line", verdict->location.line);
    json_add_optional(entry, "updated_file", verdict->updated_file);
    if (verdict->passed)
        return;
    cJSON_AddStringToObject(entry, "message", verdict->message);
    json_add_optional(entry, "picture_file", verdict->picture_file);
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

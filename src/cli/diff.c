/* diff.c: `treadle diff` runs one job twice in step, on two devices or with two shaders, and describes the first step
 * that parts them. Two jobs have no steps in common, so they are compared at their ends. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/session.h"

typedef struct differences {
    arena *memory;
    ARRAY(const job_verdict *) found;
} differences;

static void keep(void *context, const job_verdict *difference)
{
    differences *list = context;
    ARRAY_PUSH(list->memory, list->found, difference);
}

static void print_difference(const cli *call, const job_verdict *difference, const char *const names[2])
{
    say(call, "\n%s\n", difference->message);
    int width = 0;
    for (uint32_t i = 0; i < difference->mismatch_count; i++)
        width = MAX(width, (int)strlen(difference->mismatches[i].place));
    if (difference->mismatch_count)
        say(call, "  %-*s  %16s  %16s\n", width, "", names[0], names[1]);
    for (uint32_t i = 0; i < difference->mismatch_count; i++) {
        const job_mismatch *mismatch = &difference->mismatches[i];
        say(call, "  %-*s  %16s  %16s\n", width, mismatch->place, mismatch->wanted_text, mismatch->got_text);
    }
}

static bool looks_like_rounding(const job_verdict *difference)
{
    const job_mismatch *first = &difference->mismatches[0];
    double apart = fabs(first->wanted - first->got);
    return difference->mismatch_count > 0 && apart < 1 && apart <= 1e-5 * MAX(1, fabs(first->wanted));
}

static void describe(const cli *call, const job_step_info *step, const differences *list, const char *const names[2])
{
    if (step && step->location.file)
        say(call, "%s:%u: ", step->location.file, step->location.line);
    if (step)
        say(call, "%s and %s first %s after step %" PRIu64 ", %s\n", names[0], names[1],
            paint(call, COLOR_RED, "differ"), step->number, step->description);
    else
        say(call, "%s and %s %s at the end\n", names[0], names[1], paint(call, COLOR_RED, "differ"));

    cJSON *place = step ? cJSON_AddObjectToObject(call->json, "step") : NULL;
    if (place) {
        cJSON_AddNumberToObject(place, "number", (double)step->number);
        cJSON_AddStringToObject(place, "description", step->description);
        cJSON_AddNumberToObject(place, "line", step->location.line);
    }
    cJSON *array = cJSON_AddArrayToObject(call->json, "differences");
    for (uint32_t i = 0; i < list->found.count; i++) {
        print_difference(call, list->found.items[i], names);
        json_add_verdict(array, list->found.items[i]);
    }
    if (call->arguments->tolerance == 0 && looks_like_rounding(list->found.items[0]))
        say(call, "\nFloats round differently: --tolerance 1e-5 looks past that.\n");
}

/* Returns the step that it has done, or NULL at the end. */
static const job_step_info *advance(session *self, treadle_error *error)
{
    const job_step_info *step = session_next(self, error);
    if (step && step->kind != JOB_STEP_EXPECT)
        session_execute(self, step, error);
    return step;
}

/* Returns the first step after which they differ, where they go in step. */
static const job_step_info *compare(session pair[2], bool in_step, job_comparison *how, treadle_error *error)
{
    job_write_nothing(pair[1].run);
    const job_step_info *step;
    while ((step = advance(&pair[0], error)) != NULL) {
        if (!in_step || !advance(&pair[1], error))
            continue;
        job_compare(pair[0].run, pair[1].run, how, error);
        if (how->difference_count)
            return step;
    }
    while (advance(&pair[1], error))
        ;
    job_compare(pair[0].run, pair[1].run, how, error);
    return NULL;
}

/* `name` is NULL for the job's own. */
static void open_side(session *self, loaded_job *loaded, const char *name, bool is_full, cJSON *devices,
                      treadle_error *error)
{
    if (failed(error))
        return;
    treadle_device_desc desc = *job_device_desc(loaded->work);
    desc.name = name ? name : desc.name;
    desc.low_precision &= !is_full;
    if (!treadle_device_can(desc.name, TREADLE_CAN_OBSERVE))
        desc.serial = desc.shuffle = desc.low_precision = false;
    session_open(self, loaded, &desc, error);
    json_append(devices, cJSON_CreateString(desc.name ? desc.name : "cpu"));
}

exit_code command_diff(cli *call)
{
    const arguments *given = call->arguments;
    treadle_error *error = &call->error;
    const char *const *paths = given->operands.items, *const precisions[2] = {"full", "low"};
    bool has_other = has_second_subject(given), is_job = job_is_file(paths[0]),
         is_other_job = has_other && job_is_file(paths[1]);
    const char *last = given->devices.count ? given->devices.items[given->devices.count - 1] : has_other ? NULL : "cpu";
    const char *const names[2] = {given->devices.count == 2 ? given->devices.items[0] : has_other ? last : "cpu", last};
    bool is_of_precision = !has_other && given->precision == PRECISION_LOW && strcmp(names[0], names[1]) == 0;
    const char *const *titles = has_other ? paths : is_of_precision ? precisions : names;
    if (!has_other && !is_of_precision && !given->devices.count)
        diagnostic_help(report_error(error, KIND_USAGE, NULL,
                                     "'diff' compares two devices, each named with --device, or two shaders or jobs"),
                        "for example: treadle %s", given->command->examples[0]);
    else if (is_other_job && !is_job)
        report_error(error, KIND_USAGE, NULL, "name the job first, and then the shader to try in it");

    bool replaces_shader = has_other && is_job && !is_other_job;
    loaded_job loaded[2] = {{call, .json = call->json}, {call, .shader = replaces_shader ? paths[1] : NULL}};
    load_job(&loaded[0], paths[0], error);
    load_job(&loaded[1], paths[has_other && !replaces_shader], error);
    session pair[2] = {{0}, {.is_silent = true}};
    cJSON *devices = cJSON_AddArrayToObject(call->json, "devices");
    for (int i = 0; i < 2; i++)
        open_side(&pair[i], &loaded[i], names[i], is_of_precision && i == 0, devices, error);

    differences list = {.memory = call->memory};
    job_comparison how = {given->tolerance, words_terminated(call->memory, &given->only), keep, &list, 0, 0};
    const job_step_info *step = compare(pair, !is_other_job, &how, error);
    progress_stop(&pair[0].progress);
    if (has_other && !how.compared_count && !failed(error))
        report_error(error, KIND_USAGE, NULL, "%s and %s write no resource of the same name", paths[0], paths[1]);
    if (how.difference_count)
        describe(call, step, &list, titles);
    else if (!failed(error))
        say(call, "%s and %s %s %s\n", titles[0], titles[1], paint(call, COLOR_GREEN, "agree"),
            is_other_job ? "on the resources that both have" : "after every step");

    for (int i = 1; i >= 0; i--) {
        session_close(&pair[i], error);
        unload_job(&loaded[i]);
    }
    return how.difference_count ? EXIT_FOUND : failure_code(error);
}

/* diff.c: `treadle diff` runs a job on two devices in step, and describes the first step that parts them. */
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
    if (step->location.file)
        say(call, "%s:%u: ", step->location.file, step->location.line);
    say(call, "%s and %s first %s after step %" PRIu64 ", %s\n", names[0], names[1], paint(call, COLOR_RED, "differ"),
        step->number, step->description);

    cJSON *place = cJSON_AddObjectToObject(call->json, "step");
    cJSON_AddNumberToObject(place, "number", (double)step->number);
    cJSON_AddStringToObject(place, "description", step->description);
    cJSON_AddNumberToObject(place, "line", step->location.line);
    cJSON *array = cJSON_AddArrayToObject(call->json, "differences");
    for (uint32_t i = 0; i < list->found.count; i++) {
        print_difference(call, list->found.items[i], names);
        json_add_verdict(array, list->found.items[i]);
    }
    if (call->arguments->tolerance == 0 && looks_like_rounding(list->found.items[0]))
        say(call, "\nDevices round floats differently: --tolerance 1e-5 looks past that.\n");
}

exit_code command_diff(cli *call)
{
    const arguments *given = call->arguments;
    const char *const names[2] = {given->devices.count == 2 ? given->devices.items[0] : "cpu",
                                  given->devices.count ? given->devices.items[given->devices.count - 1] : "cpu"};
    bool is_one_device = strcmp(names[0], names[1]) == 0;
    const char *const precisions[2] = {"full", "low"};
    const char *const *titles = is_one_device && given->precision == PRECISION_LOW ? precisions : names;
    treadle_error *error = &call->error;
    loaded_job loaded;
    load_job(&loaded, call, given->operands.items[0], NULL, call->json, error);

    session pair[2] = {{0}, {.is_silent = true}};
    cJSON *devices = cJSON_AddArrayToObject(call->json, "devices");
    for (int i = 0; i < 2 && !failed(error); i++) {
        treadle_device_desc desc = *job_device_desc(loaded.work);
        desc.name = names[i];
        if (!treadle_device_can(desc.name, TREADLE_CAN_OBSERVE))
            desc.serial = desc.shuffle = desc.low_precision = false;
        else if (titles == precisions)
            desc.low_precision = i;
        session_open(&pair[i], &loaded, &desc, error);
        json_append_string(devices, names[i]);
    }
    differences list = {.memory = call->memory};
    const job_step_info *step =
        run_side_by_side(pair, (side_by_side){.tolerance = given->tolerance, .saves = true}, keep, &list, error);
    progress_stop(&pair[0].progress);
    if (step)
        describe(call, step, &list, titles);
    else if (!failed(error))
        say(call, "%s and %s %s after every step\n", titles[0], titles[1], paint(call, COLOR_GREEN, "agree"));

    session_close(&pair[1], error);
    session_close(&pair[0], error);
    unload_job(&loaded);
    return step ? EXIT_FOUND : failure_code(error);
}

/* bench.c: `treadle bench`. Each dispatch is run once to warm up, then repeated for its share of half a second.
 * Where later steps need its result, what it writes is put back before each repeat; a lone dispatch runs on its own
 * output, as it would frame after frame. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/os.h"
#include "cli/session.h"

enum { BUDGET_NS = 500000000, LEAST_REPEATS = 3, MOST_REPEATS = 20000 };

/* Sums over every time that the job runs the step. */
typedef struct timing {
    const char *name, *description;
    uint32_t index, line; /* in the file */
    uint64_t run_count, sample_count;
    double median_ms, min_ms;
} timing;

typedef struct measurement {
    ARRAY(timing *) steps; /* one for each kernel and variant that a step of the file runs */
    map steps_by_description;
    timing total;
    double compile_ms;
    const char *device;
} measurement;

static int compare_times(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void add_timing(timing *sum, const double *sorted, uint32_t count)
{
    sum->run_count++;
    sum->sample_count += count;
    sum->min_ms += sorted[0];
    sum->median_ms += (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* Returns how many samples it took. */
static uint32_t sample_step(session *self, const job_step_info *step, bool warms_up, double *samples,
                            treadle_error *error)
{
    job_mark(self->run, step->number < step->total, error);
    if (warms_up)
        session_execute(self, step, error);
    if (warms_up && step->kernel) /* a small dispatch would start on a draft */
        treadle_shader_prepare(step->shader, step->kernel->name, error);
    treadle_device_finish(self->device, error);

    uint64_t deadline_ns = os_time_ns() + BUDGET_NS / step->total;
    uint32_t count = 0, least = warms_up ? LEAST_REPEATS : 1;
    while (!failed(error) && count < MOST_REPEATS && (count < least || os_time_ns() < deadline_ns)) {
        job_rewind(self->run, error);
        treadle_timer_start(self->device, error);
        session_execute(self, step, error);
        samples[count++] = treadle_timer_stop(self->device, error);
    }
    qsort(samples, count, sizeof *samples, compare_times);
    return count;
}

static timing *find_row(arena *memory, measurement *result, const job_step_info *step)
{
    char key[1024];
    snprintf(key, sizeof key, "%u %s", step->index, step->kernel ? step->what : "");
    timing *row = map_ensure(memory, &result->steps_by_description, key, strlen(key), sizeof *row);
    if (row->name)
        return row;
    *row = (timing){.name = arena_string(memory, step->kernel ? step->kernel->name : "draw"),
                    .description = arena_string(memory, step->kernel ? step->what : "draw"),
                    .index = step->index,
                    .line = step->location.line};
    ARRAY_PUSH(memory, result->steps, row);
    return row;
}

static void time_steps(session *self, measurement *result, treadle_error *error)
{
    const cli *call = self->loaded->call;
    double *samples = ARENA_ARRAY(call->memory, double, MOST_REPEATS);
    for (const job_step_info *step; (step = session_next(self, error)) != NULL;) {
        if (step->kind != JOB_STEP_DISPATCH && step->kind != JOB_STEP_DRAW) {
            bool is_wanted = step->kind == JOB_STEP_SAVE ? !step->location.file : step->kind != JOB_STEP_EXPECT;
            if (is_wanted)
                session_execute(self, step, error);
            continue;
        }
        timing *row = find_row(call->memory, result, step);
        uint32_t count = sample_step(self, step, row->run_count == 0, samples, error);
        if (failed(error))
            return;
        add_timing(row, samples, count);
        add_timing(&result->total, samples, count);
    }
}

static void json_add_measurement(cJSON *object, const measurement *result)
{
    cJSON_AddStringToObject(object, "device", result->device);
    cJSON_AddNumberToObject(object, "median_ms", result->total.median_ms);
    cJSON_AddNumberToObject(object, "min_ms", result->total.min_ms);
    cJSON_AddNumberToObject(object, "compile_ms", result->compile_ms);
    cJSON *steps = cJSON_AddArrayToObject(object, "steps");
    for (uint32_t i = 0; i < result->steps.count; i++) {
        const timing *row = result->steps.items[i];
        cJSON *entry = json_append_object(steps);
        cJSON_AddStringToObject(entry, "name", row->name);
        cJSON_AddStringToObject(entry, "description", row->description);
        cJSON_AddNumberToObject(entry, "step", row->index + 1);
        cJSON_AddNumberToObject(entry, "line", row->line);
        cJSON_AddNumberToObject(entry, "runs", (double)row->run_count);
        cJSON_AddNumberToObject(entry, "samples", (double)row->sample_count);
        cJSON_AddNumberToObject(entry, "median_ms", row->median_ms / (double)row->run_count);
        cJSON_AddNumberToObject(entry, "min_ms", row->min_ms / (double)row->run_count);
    }
}

static measurement measure(cli *call, const char *define, cJSON *json, bool times_lines, treadle_error *error)
{
    measurement result = {0};
    loaded_job loaded = {.call = call, .extra_define = define, .json = json};
    session only = {.is_silent = true};
    load_job(&loaded, call->arguments->operands.items[0], error);
    treadle_device_desc desc = failed(error) ? (treadle_device_desc){0} : *job_device_desc(loaded.work);
    desc.time_lines = times_lines;
    session_open(&only, &loaded, &desc, error);
    if (times_lines)
        job_write_nothing(only.run);
    time_steps(&only, &result, error);
    if (!failed(error) && result.total.run_count == 0)
        report_error(error, KIND_USAGE, NULL, "%s has no dispatch to time", call->arguments->operands.items[0]);
    if (!failed(error)) {
        result.compile_ms = treadle_device_statistics(only.device)->compile_ms;
        result.device = arena_string(call->memory, treadle_device_get_info(only.device)->description);
        json_add_measurement(json, &result);
    }
    if (!failed(error) && times_lines)
        print_line_times(call, only.device);
    session_close(&only, error);
    unload_job(&loaded);
    return result;
}

static void print_measurement(const cli *call, const measurement *result)
{
    int width = 24;
    const char **titles = ARENA_ARRAY(call->memory, const char *, result->steps.count);
    for (uint32_t i = 0; i < result->steps.count; i++) {
        const timing *row = result->steps.items[i];
        titles[i] = row->line ? arena_format(call->memory, "%s, step %u at line %u", row->description, row->index + 1,
                                             row->line)
                              : row->description;
        width = MAX(width, (int)strlen(titles[i]));
    }
    say(call, "%s\n%-*s %8s %12s %12s\n", paint(call, COLOR_BOLD, result->device), width, "per dispatch", "runs",
        "median ms", "min ms");
    for (uint32_t i = 0; i < result->steps.count; i++) {
        const timing *row = result->steps.items[i];
        double runs = (double)row->run_count;
        say(call, "%-*s %8.0f %12.4f %12.4f\n", width, titles[i], runs, row->median_ms / runs, row->min_ms / runs);
    }
    const timing *total = &result->total;
    if (total->run_count > 1)
        say(call, "%-*s %8.0f %12.4f %12.4f\n", width, "the whole job", (double)total->run_count, total->median_ms,
            total->min_ms);
    say(call, "compiled in %.1f ms\n", result->compile_ms);
}

/* A run of its own, since code that keeps its line up to date is a little slower. */
static void time_lines(cli *call)
{
    treadle_error error = {0};
    measure(call, NULL, NULL, true, &error);
    merge_error(&call->error, &error);
}

/* A value that fails, such as a group too large for the device, does not stop the others. */
static void sweep(cli *call, const char *name, word_list values)
{
    cJSON *rows = cJSON_AddArrayToObject(call->json, "sweep");
    measurement best = {0};
    const char *best_define = NULL;
    say(call, "%-24s %12s %12s %12s\n", name, "median ms", "min ms", "compile ms");
    for (uint32_t i = 0; i < values.count && call->error.status != TREADLE_CANCELLED; i++) {
        const char *define = arena_format(call->memory, "%s=%s", name, values.items[i]);
        cJSON *row = json_append_object(rows);
        cJSON_AddStringToObject(row, "value", values.items[i]);
        treadle_error error = {0};
        measurement result = measure(call, define, row, false, &error);
        if (failed(&error)) {
            say(call, "%-24s %12s\n", values.items[i], "failed");
        } else {
            say(call, "%-24s %12.4f %12.4f %12.1f\n", values.items[i], result.total.median_ms, result.total.min_ms,
                result.compile_ms);
            if (!best_define || result.total.median_ms < best.total.median_ms) {
                best = result;
                best_define = define;
            }
        }
        merge_error(&call->error, &error);
    }
    if (best_define) {
        say(call, "fastest on %s: %s\n", best.device, paint(call, COLOR_GREEN, best_define));
        cJSON_AddStringToObject(call->json, "fastest", best_define);
        json_add_measurement(call->json, &best);
    }
}

exit_code command_bench(cli *call)
{
    const char *swept = call->arguments->sweep, *equals = swept ? strchr(swept, '=') : NULL;
    if (!swept) {
        measurement result = measure(call, NULL, call->json, false, &call->error);
        if (!failed(&call->error))
            print_measurement(call, &result);
        if (!failed(&call->error) && call->arguments->lines)
            time_lines(call);
    } else if (equals && equals != swept && equals[1]) {
        sweep(call, arena_substring(call->memory, swept, (size_t)(equals - swept)),
              words_split(call->memory, equals + 1, ','));
    } else {
        report_error(&call->error, KIND_USAGE, NULL, "--sweep takes a define and its values, as in SIZE=32,64,128");
    }
    return failure_code(&call->error);
}

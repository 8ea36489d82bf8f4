/* session.c: turns the arguments into a job, and steps through it on a device. */
#include "cli/session.h"

#include <errno.h>
#include <string.h>

#include "base/os.h"
#include "cli/cli.h"

bool has_second_subject(const arguments *given)
{
    return given->command->bit == FOR_DIFF && given->operands.count > 1 && !strchr(given->operands.items[1], '=');
}

static word_list value_operands(const cli *call, treadle_error *error)
{
    const arguments *given = call->arguments;
    word_list values = {0};
    uint32_t first = has_second_subject(given) || given->command->bit == FOR_WHY ? 2 : 1;
    for (uint32_t i = first; i < given->operands.count && given->command->bit != FOR_TEST; i++) {
        const char *operand = given->operands.items[i];
        if (!strchr(operand, '=')) {
            diagnostic *problem = report_error(error, KIND_USAGE, NULL, "'%s' is not of the form NAME=VALUE", operand);
            diagnostic_help(problem, "'%s' takes one shader or job; quote a path that has spaces",
                            given->command->name);
        }
        ARRAY_PUSH(call->memory, values, operand);
    }
    return values;
}

static void choose_output_stream(loaded_job *loaded, treadle_error *error)
{
    const word_list *outputs = &loaded->call->arguments->outputs;
    for (uint32_t i = 0; i < outputs->count; i++)
        loaded->prints_csv |= !strchr(outputs->items[i], '=');
    if (!loaded->prints_csv)
        return;
    loaded->options.output_json = loaded->json != NULL;
    loaded->options.output_stream = loaded->json ? os_file_open_scratch() : stdout;
    if (!loaded->options.output_stream)
        report_error(error, KIND_FILE, NULL, "cannot make a temporary file: %s", strerror(errno));
}

void load_job(loaded_job *loaded, const char *path, treadle_error *error)
{
    cli *call = loaded->call;
    const arguments *given = call->arguments;
    word_list values = value_operands(call, error), defines = given->defines;
    defines.capacity = defines.count; /* so that a push copies them */
    if (loaded->extra_define)
        ARRAY_PUSH(call->memory, defines, loaded->extra_define);
    job_options *asked = &loaded->options;
    *asked = (job_options){
        .device = arguments_device(given),
        .defines = words_terminated(call->memory, &defines),
        .include_folders = words_terminated(call->memory, &given->include_folders),
        .language = (treadle_language)given->language,
        .hlsl_2021 = given->hlsl_2021,
        .types_16bit = given->types_16bit,
        .kernel = given->kernel,
        .shader = loaded->shader,
        .values = words_terminated(call->memory, &values),
        .outputs = words_terminated(call->memory, &given->outputs),
        .readings = words_terminated(call->memory, &given->readings),
        .variables = words_terminated(call->memory, &given->variables),
        .has_precision = given->precision != 0,
        .update = given->update,
        .on_input = call->on_input,
        .context = call->input_context,
    };
    memcpy(asked->threads, given->threads.values, sizeof asked->threads);
    memcpy(asked->groups, given->groups.values, sizeof asked->groups);
    /* Only the CPU checks, counts and times lines, whichever device the job file names. */
    if ((asked->device.check || call->coverage || given->lines) && !asked->device.name)
        asked->device.name = "cpu";
    choose_output_stream(loaded, error);
    loaded->work = job_load(path, asked, error);
}

/* The job has written one line of JSON for each output. */
static void json_add_outputs(cJSON *json, FILE *lines)
{
    cJSON *outputs = cJSON_AddArrayToObject(json, "outputs");
    text line = {0};
    char piece[4096];
    rewind(lines);
    while (fgets(piece, sizeof piece, lines)) {
        text_append(&line, piece, strcspn(piece, "\n"));
        if (strchr(piece, '\n')) {
            cJSON_AddItemToArray(outputs, cJSON_CreateRaw(text_string(&line)));
            text_release(&line);
        }
    }
    text_release(&line);
}

void unload_job(loaded_job *loaded)
{
    if (loaded->options.output_json && loaded->options.output_stream) {
        json_add_outputs(loaded->json, loaded->options.output_stream);
        fclose(loaded->options.output_stream);
    }
    if (loaded->printed.length)
        cJSON_AddStringToObject(loaded->json, "printed", text_string(&loaded->printed));
    text_release(&loaded->printed);
    job_destroy(loaded->work);
}

static void print_from_shader(void *context, const char *words)
{
    session *self = context;
    self->loaded->has_printed |= *words != '\0';
    if (self->loaded->json) {
        text_append(&self->loaded->printed, words, strlen(words));
        return;
    }
    FILE *stream = self->loaded->prints_csv ? stderr : stdout;
    progress_hide(&self->progress);
    fputs(words, stream);
    fflush(stream);
    progress_resume(&self->progress);
}

void session_open(session *self, loaded_job *loaded, const treadle_device_desc *desc, treadle_error *error)
{
    self->loaded = loaded;
    if (failed(error))
        return;
    treadle_device_desc wanted = desc ? *desc : *job_device_desc(loaded->work);
    wanted.print = self->is_silent ? NULL : print_from_shader;
    wanted.print_context = self;
    wanted.coverage = self->is_silent ? NULL : loaded->call->coverage;
    self->device = treadle_device_create(&wanted, error);
    if (self->device && !self->is_silent)
        progress_start(&self->progress, self->device);
    self->run = job_start(loaded->work, self->device, error);
}

const job_step_info *session_next(session *self, treadle_error *error)
{
    interrupt_target(self->device);
    interrupt_poll(error);
    const job_step_info *step = job_next(self->run, error);
    if (step) {
        self->progress.is_dispatching = step->kind == JOB_STEP_DISPATCH;
        self->progress.step_total = step->total;
        self->progress.step_number = step->number;
    } else {
        treadle_device_finish(self->device, error);
    }
    return step;
}

void session_execute(session *self, const job_step_info *step, treadle_error *error)
{
    bool prints = step->kind == JOB_STEP_SAVE && self->loaded->prints_csv;
    interrupt_target(self->device);
    interrupt_poll(error);
    if (prints)
        progress_hide(&self->progress);
    job_execute(self->run, error);
    if (prints)
        progress_resume(&self->progress);
}

void session_close(session *self, treadle_error *error)
{
    progress_stop(&self->progress);
    interrupt_target(NULL);
    if (self->device)
        merge_diagnostics(error, treadle_device_findings(self->device));
    job_run_destroy(self->run);
    treadle_device_destroy(self->device);
}

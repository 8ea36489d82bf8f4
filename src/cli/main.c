/* main.c: the treadle command. Parses the arguments, calls one command, and prints what that leaves. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/os_terminal.h"
#include "cli/cli.h"
#include "debug/adapter.h"

exit_code command_debug(cli *call)
{
    debug_serve(call->memory, stdin, stdout);
    return EXIT_DONE;
}

static exit_code write_sarif(cli *call)
{
    treadle_error problem = {0};
    treadle_report *placed = NULL;
    for (size_t i = 0; i < treadle_report_count(call->error.report); i++) {
        treadle_diagnostic entry = *treadle_report_get(call->error.report, i);
        if (!entry.location.file && call->arguments->operands.count)
            entry.location.file = call->arguments->operands.items[0];
        report_add_copy(&placed, &entry);
    }
    const char *sarif = treadle_report_format(placed, TREADLE_REPORT_SARIF);
    write_file(call->arguments->sarif_file, sarif, strlen(sarif), &problem);
    report_destroy(placed);
    return merge_error(&call->error, &problem);
}

/* A command that failed before it compiled anything leaves the last report alone. */
static exit_code write_coverage(cli *call, exit_code outcome)
{
    treadle_error problem = {0};
    const char *lcov = treadle_coverage_lcov(call->coverage, &problem);
    if (lcov && (*lcov || outcome == EXIT_DONE))
        write_file(call->arguments->coverage_file, lcov, strlen(lcov), &problem);
    treadle_coverage_destroy(call->coverage);
    call->coverage = NULL;
    return merge_error(&call->error, &problem);
}

static void print_json(cli *call, exit_code code)
{
    cJSON_AddNumberToObject(call->json, "exit_code", code);
    json_add_diagnostics(call->json, call->error.report);
    text printed = {0};
    json_finish(&printed, call->json);
    puts(text_string(&printed));
    text_release(&printed);
}

/* A reader that stops early, as `head` does, has all that it wants. */
static bool finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    /* A stream remembers that a write failed but not why, so try one more. */
    errno = EIO;
    putchar('\n');
    fflush(stdout);
    if (os_reader_has_left())
        return true;
    fprintf(stderr, "error: cannot write to standard output: %s [file]\n", strerror(errno));
    return false;
}

exit_code invoke(cli *call)
{
    call->json = call->arguments->json && !call->arguments->help ? cJSON_CreateObject() : NULL;
    if (call->arguments->coverage_file && !call->arguments->help)
        call->coverage = treadle_coverage_create(&call->error);
    exit_code code = failed(&call->error)    ? failure_code(&call->error)
                     : call->arguments->help ? command_help(call)
                                             : call->arguments->command->perform(call);
    if (call->coverage && write_coverage(call, code) != EXIT_DONE)
        code = MAX(code, EXIT_BAD_INPUT);
    if (call->arguments->sarif_file && write_sarif(call) != EXIT_DONE)
        code = MAX(code, EXIT_BAD_INPUT);
    if (call->json)
        print_json(call, code);
    else
        print_new_diagnostics(call);
    treadle_error_clear(&call->error);
    return finish_output() ? code : MAX(code, EXIT_BAD_INPUT);
}

typedef struct process {
    arena memory;
    int word_count;
    char **words;
    exit_code code;
} process;

static void run_process(void *context)
{
    process *self = context;
    arguments given = {0};
    cli call = {.memory = &self->memory, .arguments = &given};
    arguments_parse(&self->memory, self->word_count, self->words, &given, &call.error);
    interrupt_catch();
    bool repeats = given.watch && !given.help && !failed(&call.error);
    self->code = repeats ? invoke_on_change(&given) : invoke(&call);
    if (self->word_count < 2)
        self->code = EXIT_BAD_INPUT;
}

int main(int word_count, char **words)
{
    words = os_command_start(&word_count, words);
    process self = {.word_count = word_count, .words = words};
    if (!arena_protect(&self.memory, run_process, &self)) {
        fputs("error: out of memory [memory]\n", stderr);
        self.code = EXIT_DEVICE;
    }
    arena_release(&self.memory);
    return (int)self.code;
}

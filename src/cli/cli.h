/* cli.h: what the commands share. main parses the arguments into a `cli`, calls one command, and prints the
 * diagnostics and the JSON that it leaves there. All of it runs under arena_protect. */
#ifndef TREADLE_CLI_CLI_H
#define TREADLE_CLI_CLI_H

#include "base/json.h"
#include "base/report.h"
#include "base/text.h"
#include "cli/arguments.h"

typedef struct cli {
    arena *memory;
    const arguments *arguments;
    treadle_error error;
    cJSON *json;                /* the object that --json prints; NULL without that option */
    size_t printed_count;       /* how many of the error's diagnostics the command has printed itself */
    treadle_coverage *coverage; /* under --coverage */
    /* Hears of each file that the command reads; may be NULL. */
    void (*on_input)(void *context, const char *path);
    void *input_context;
} cli;

/* ---- The commands ---- */

exit_code command_run(cli *call);
exit_code command_check(cli *call);
exit_code command_test(cli *call);
exit_code command_diff(cli *call);
exit_code command_bench(cli *call);
exit_code command_info(cli *call);
exit_code command_compile(cli *call);
exit_code command_init(cli *call);
exit_code command_call(cli *call);
exit_code command_exec(cli *call);
exit_code command_import(cli *call);
exit_code command_why(cli *call);
exit_code command_debug(cli *call);
exit_code command_devices(cli *call);
exit_code command_help(cli *call);
exit_code command_completion(cli *call);

/* The device that the options name, for a command that takes a shader and no job. */
treadle_device *open_for_shader(cli *call, const char *usual_name);
/* Runs the command once, and prints what it leaves. */
exit_code invoke(cli *call);
/* Invokes the command again whenever one of its files changes, until Ctrl-C. */
exit_code invoke_on_change(const arguments *given);

/* A file that came with the command, by its path in the private folder. NULL after reporting that `what` is missing. */
const char *find_installed(cli *call, const char *name, const char *what);

/* ---- Outcomes ---- */

/* What a failed call means for the process; EXIT_DONE where nothing failed. */
exit_code failure_code(const treadle_error *error);
/* The same where findings are the point: a refusal that is one gives EXIT_FOUND, as does a warning when `strict`. */
exit_code findings_code(const treadle_error *error, bool strict);
/* Copies each diagnostic of `from`, unless `to` already has it. Fails nothing. */
void merge_diagnostics(treadle_error *to, const treadle_report *from);
diagnostic *merge_diagnostic(treadle_error *to, const treadle_diagnostic *entry); /* NULL if it was there */
/* Merges the diagnostics and the status, clears `from`, and returns the code that it had. */
exit_code merge_error(treadle_error *to, treadle_error *from);

/* ---- Output ---- */

typedef enum color { COLOR_BOLD = 1, COLOR_RED = 31, COLOR_GREEN = 32, COLOR_YELLOW = 33 } color;

/* The text, in that colour if standard output takes colours. */
const char *paint(const cli *call, color shade, const char *words);
/* Prints a result for people on standard output; nothing under --json. */
void say(const cli *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* "1 job", "2 jobs" */
const char *counted(arena *memory, uint64_t count, const char *noun);
/* On standard error; nothing under --json. */
void print_diagnostics(const cli *call, treadle_report *report);
/* Those of the call's own error that have not been printed yet. */
void print_new_diagnostics(cli *call);
/* Those, and then how many there were. */
void print_finding_count(cli *call);
void write_file(const char *path, const void *data, size_t size_bytes, treadle_error *error);

/* Does nothing given NULL, like all that adds to JSON, so commands need not ask about --json. */
void json_add_diagnostics(cJSON *object, treadle_report *report);

/* interrupt.c: Ctrl-C stops the running dispatch and lets the command tidy up. A second one ends the process. */
void interrupt_catch(void);
/* The device that Ctrl-C cancels. Give NULL before destroying it. */
void interrupt_target(treadle_device *device);
bool interrupt_requested(void);
/* Fails `error` as cancelled if Ctrl-C was pressed. */
void interrupt_poll(treadle_error *error);

/* reflection.c: a shader's interface, for people and as JSON. */
void describe_shader(const cli *call, const treadle_shader_info *info);

/* allow_file.c: a file of findings that are meant, for programs whose shaders carry no comments. */
/* Each rule is a kind, and then words that must all fit the finding. */
typedef ARRAY(word_list) allow_list;

allow_list allow_list_read(arena *memory, const char *path, treadle_error *error);
bool allow_list_has(const allow_list *rules, const treadle_diagnostic *finding);

#endif

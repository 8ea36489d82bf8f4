/* output.c: results go to standard output, as text or as JSON, and diagnostics to standard error. */
#include <inttypes.h>

#include "base/os.h"
#include "base/os_terminal.h"
#include "cli/cli.h"
#include "data/output.h"

static bool takes_color(const cli *call, FILE *stream)
{
    if (call->arguments->color == COLOR_ALWAYS || call->arguments->color == COLOR_NEVER)
        return call->arguments->color == COLOR_ALWAYS;
    const char *refusal = os_environment("NO_COLOR");
    return !(refusal && *refusal) && os_is_terminal(stream);
}

const char *paint(const cli *call, color shade, const char *words)
{
    return takes_color(call, stdout) ? arena_format(call->memory, "\033[%dm%s\033[0m", shade, words) : words;
}

void say(const cli *call, const char *format, ...)
{
    if (call->json)
        return;
    va_list values;
    va_start(values, format);
    /* In one piece: MinGW's printf gives a console one byte at a time, which splits letters. */
    fputs(arena_vformat(call->memory, format, values), stdout);
    va_end(values);
}

const char *counted(arena *memory, uint64_t count, const char *noun)
{
    return arena_format(memory, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void print_diagnostics(const cli *call, treadle_report *report)
{
    if (call->json)
        return;
    fflush(stdout);
    fputs(treadle_report_format(report, takes_color(call, stderr) ? TREADLE_REPORT_COLOR : TREADLE_REPORT_TEXT),
          stderr);
}

void print_new_diagnostics(cli *call)
{
    treadle_report *fresh = NULL;
    for (; call->printed_count < treadle_report_count(call->error.report); call->printed_count++)
        report_add_copy(&fresh, treadle_report_get(call->error.report, call->printed_count));
    print_diagnostics(call, fresh);
    report_destroy(fresh);
}

void write_file(const char *path, const void *data, size_t size_bytes, treadle_error *error)
{
    os_output output;
    if (failed(error) || !output_open(&output, path, error))
        return;
    fwrite(data, 1, size_bytes, output.stream);
    output_close(&output, error);
}

void json_add_diagnostics(cJSON *object, treadle_report *report)
{
    if (object)
        cJSON_AddItemToObject(object, "diagnostics", cJSON_Parse(treadle_report_format(report, TREADLE_REPORT_JSON)));
}

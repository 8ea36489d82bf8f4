/* lines.c: the listing of `treadle bench --lines`. */
#include <string.h>

#include "cli/session.h"

enum { FEW_SAMPLES = 200, BAR_WIDTH = 10 };

static void print_line(const cli *call, const treadle_line_time *line)
{
    const char *source = line->location.source_line ? line->location.source_line : "";
    if (!line->sample_count) {
        say(call, "%*s %5u | %s\n", BAR_WIDTH + 14, "", line->location.line, source);
        return;
    }
    int length = (int)(BAR_WIDTH * line->share + 0.5);
    const char *share =
        arena_format(call->memory, "%5.1f%% %-*.*s", 100 * line->share, BAR_WIDTH, length, "##########");
    say(call, "%s %5.0f%% %5u | %s\n", length ? paint(call, COLOR_YELLOW, share) : share, 100 * line->lanes_on,
        line->location.line, source);
}

void print_line_times(cli *call, treadle_device *device)
{
    size_t count;
    const treadle_line_time *const *lines = treadle_device_line_times(device, &count);
    cJSON *rows = cJSON_AddArrayToObject(call->json, "lines");
    uint64_t sample_count = 0;
    for (size_t i = 0; i < count; i++) {
        const treadle_location *where = &lines[i]->location;
        if (!i || strcmp(where->file, lines[i - 1]->location.file) != 0)
            say(call, "\n%6s %*s %5s | %s\n", "time", BAR_WIDTH + 7, "lanes on", "line",
                paint(call, COLOR_BOLD, where->file));
        print_line(call, lines[i]);
        sample_count += lines[i]->sample_count;
        cJSON *row = json_append_object(rows);
        cJSON_AddStringToObject(row, "file", where->file);
        cJSON_AddNumberToObject(row, "line", where->line);
        cJSON_AddNumberToObject(row, "samples", (double)lines[i]->sample_count);
        cJSON_AddNumberToObject(row, "share", lines[i]->share);
        cJSON_AddNumberToObject(row, "lanes_on", lines[i]->lanes_on);
    }
    if (!count)
        diagnostic_help(report_warning(&call->error, KIND_UNSUPPORTED, NULL, "the kernels' code names no lines"),
                        "compile SPIR-V with debug information: -Zi or -g");
    else
        say(call, "\nThis is the CPU's time, from %s; a GPU spends its time differently.\n%s",
            counted(call->memory, sample_count, "sample"),
            sample_count < FEW_SAMPLES ? "So few are only a rough guide: dispatch more threads.\n" : "");
}

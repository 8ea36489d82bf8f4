/* output.c: keeps the name of the temporary file where a signal handler, which gets no context, can find it. */
#include "data/output.h"

#include <stdatomic.h>

#include "base/report.h"

enum { IDLE, OPENING, WRITING };

static atomic_int phase;
static atomic_bool is_abandoned;
static char temporary_path[8192];

bool output_check_path(const char *path, const treadle_location *where, treadle_error *error)
{
    os_file_info info;
    if (os_file_get_info(path, &info) && (info.is_folder || info.is_read_only))
        report_error(error, KIND_FILE, where, "cannot write '%s': it is %s", path,
                     info.is_folder ? "a folder" : "read-only");
    return !failed(error);
}

bool output_open(os_output *output, const char *path, treadle_error *error)
{
    phase = OPENING;
    bool is_open = output_check_path(path, NULL, error) && os_output_open(output, path, error);
    snprintf(temporary_path, sizeof temporary_path, "%s",
             is_open && output->temporary_path ? output->temporary_path : "");
    phase = is_open ? WRITING : IDLE;
    return is_open;
}

bool output_close(os_output *output, treadle_error *error)
{
    if (is_abandoned && !failed(error))
        report_error(error, KIND_CANCELLED, NULL, "interrupted, so '%s' is left as it was", output->path);
    bool is_written = os_output_close(output, error);
    phase = IDLE;
    return is_written;
}

bool output_abandon(void)
{
    is_abandoned = true;
    int now = phase;
    if (now == WRITING)
        os_file_remove(temporary_path);
    return now != OPENING;
}

bool output_is_abandoned(void)
{
    return is_abandoned;
}

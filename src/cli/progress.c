/* progress.c: a ticker redraws the line from the job's step and the device's share of the running dispatch. */
#include "cli/session.h"

#include <inttypes.h>

#include "base/os.h"

#define ERASE_LINE "\r\033[K"

static void draw(void *context)
{
    static const char filled[] = "####################";
    const int width = (int)sizeof filled - 1;
    progress *line = context;
    uint64_t seconds = (os_time_ns() - line->start_ns) / 1000000000, number = line->step_number;
    if (seconds == 0)
        return;
    line->is_shown = true;
    uint64_t total = MAX(line->step_total, 1);
    double within = line->is_dispatching ? treadle_device_progress(line->device) : 0;
    double done = ((double)number - 1 + within) / (double)total;
    char whole[128]; /* written at once, or it flickers */
    if (number == 0)
        snprintf(whole, sizeof whole, ERASE_LINE "loading, %" PRIu64 " s", seconds);
    else
        snprintf(whole, sizeof whole, ERASE_LINE "[%-*.*s] %2d%%  step %" PRIu64 " of %" PRIu64 ", %" PRIu64 " s",
                 width, (int)(done * width), filled, (int)(done * 100), number, total, seconds);
    fputs(whole, stderr);
}

void progress_start(progress *line, const treadle_device *device)
{
    line->device = device;
    line->start_ns = os_time_ns();
    if (os_is_terminal(stderr))
        line->ticker = os_ticker_start(100000000, draw, line);
}

void progress_hide(progress *line)
{
    os_ticker_pause(line->ticker);
    if (line->is_shown)
        fputs(ERASE_LINE, stderr);
    line->is_shown = false;
}

void progress_resume(progress *line)
{
    os_ticker_resume(line->ticker);
}

void progress_stop(progress *line)
{
    progress_hide(line);
    os_ticker_stop(line->ticker);
    line->ticker = NULL;
}

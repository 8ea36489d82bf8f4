/* progress.h: the line that a terminal shows once a job has run for a second. Elsewhere these do nothing. */
#ifndef TREADLE_CLI_PROGRESS_H
#define TREADLE_CLI_PROGRESS_H

#include <stdatomic.h>

#include "base/os_terminal.h"
#include "treadle.h"

typedef struct progress {
    os_ticker *ticker;
    const treadle_device *device;
    uint64_t start_ns;
    _Atomic uint64_t step_number, step_total;
    _Atomic bool is_dispatching;
    bool is_shown;
} progress;

void progress_start(progress *line, const treadle_device *device);
/* Takes the line away while something else is printed. */
void progress_hide(progress *line);
void progress_resume(progress *line);
void progress_stop(progress *line);

#endif

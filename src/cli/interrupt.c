/* interrupt.c: a signal handler gets no context, so this state is process-wide. */
#include "cli/cli.h"

#include <stdatomic.h>

#include "base/os_terminal.h"
#include "base/report.h"
#include "data/output.h"

static atomic_bool requested, handling;
static _Atomic(treadle_device *) target;

static bool on_interrupt(void)
{
    handling = true;
    requested = true;
    treadle_device *device = target;
    if (device)
        treadle_device_cancel(device);
    handling = false;
    return output_abandon();
}

void interrupt_catch(void)
{
    os_on_interrupt(on_interrupt);
}

void interrupt_target(treadle_device *device)
{
    target = device;
    while (handling) {
        /* The handler may be using the old device on another thread. */
    }
}

bool interrupt_requested(void)
{
    return requested;
}

void interrupt_poll(treadle_error *error)
{
    if (requested && !failed(error))
        report_error(error, KIND_CANCELLED, NULL, "interrupted");
}

/* interrupt.c: a signal handler gets no context, so this is the one place with process-wide state. */
#include "cli/interrupt.h"

#include <stdatomic.h>

#include "base/os_terminal.h"
#include "base/report.h"

static atomic_bool requested, handling;
static _Atomic(treadle_device *) target;

static void on_interrupt(int signal_number)
{
    (void)signal_number;
    handling = true;
    requested = true;
    treadle_device *device = target;
    if (device)
        treadle_device_cancel(device);
    handling = false;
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

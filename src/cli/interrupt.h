/* interrupt.h: Ctrl-C stops the running dispatch and lets the command tidy up. A second one ends the process. */
#ifndef TREADLE_CLI_INTERRUPT_H
#define TREADLE_CLI_INTERRUPT_H

#include "treadle.h"

void interrupt_catch(void);
/* The device that Ctrl-C cancels. Give NULL before destroying it. */
void interrupt_target(treadle_device *device);
bool interrupt_requested(void);
/* Fails `error` as cancelled if Ctrl-C was pressed. */
void interrupt_poll(treadle_error *error);

#endif

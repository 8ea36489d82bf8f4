/* output.h: a user's output file, which appears whole or not at all, even if a signal ends the process. */
#ifndef TREADLE_DATA_OUTPUT_H
#define TREADLE_DATA_OUTPUT_H

#include "base/os.h"

/* Reports a folder, or a file that is read-only: a rename would replace that regardless. */
bool output_check_path(const char *path, const treadle_location *where, treadle_error *error);
/* As os_output_open and os_output_close, for one file at a time. */
bool output_open(os_output *output, const char *path, treadle_error *error);
bool output_close(os_output *output, treadle_error *error);

/* For a signal handler. Removes what is being written, and fails it and every later output as cancelled.
 * Returns whether the process can end at once and leave nothing behind. */
bool output_abandon(void);
bool output_is_abandoned(void);

#endif

/* record.h: writes each distinct dispatch as a job, with its data and what it wrote. */
#ifndef TREADLE_DRIVER_RECORD_H
#define TREADLE_DRIVER_RECORD_H

#include "driver/dispatch.h"

struct recorder *recorder_create(const char *folder, treadle_error *error);
void recorder_destroy(struct recorder *all);

/* Saves what the dispatch starts from. NULL where one like it has been recorded, or it cannot be. */
struct recording *record_before(struct recorder *all, running_dispatch *run);
void record_after(struct recording *job);

#endif

/* check.h: what the CPU device asks of the checker, beyond what it asks of every observer. */
#ifndef TREADLE_CPU_OBSERVE_CHECK_H
#define TREADLE_CPU_OBSERVE_CHECK_H

#include "cpu/observe/observer.h"

/* Calls `run` for the dispatch, and again with each `trial_wave_size`. The resources keep the first run's result. */
void check_wave_sizes(observation *seen, void (*run)(observation *seen, treadle_error *error), treadle_error *error);

/* The host's changes, told only on a device that checks. Borrowed memory counts as written. */
void check_storage_written(cpu_storage *storage, size_t offset_bytes, size_t size_bytes, treadle_error *error);
void check_storage_copied(cpu_storage *to, size_t to_offset_bytes, const cpu_storage *from, size_t from_offset_bytes,
                          size_t size_bytes, treadle_error *error);
/* Reports group counts that nothing has written. */
void check_arguments_written(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);
void check_storage_release(cpu_storage *storage);

#endif

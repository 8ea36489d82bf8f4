/* check.h: what the CPU device asks of the checker, beyond what it asks of every observer. */
#ifndef TREADLE_CPU_OBSERVE_CHECK_H
#define TREADLE_CPU_OBSERVE_CHECK_H

#include "cpu/observe/observer.h"

typedef struct screen_pages {
    uint8_t *start;
    size_t size_bytes;
} screen_pages;

/* The screen's memory, kept from one dispatch to the next. Start from {0}. */
typedef struct screen_room {
    screen_pages zeros, copies;
} screen_room;

void screen_room_release(screen_room *room);

/* How the checker has the device compile and run what an observation asks for. */
typedef struct check_runner {
    const observed_kernel *(*find)(observation *seen, treadle_error *error);
    bool (*run)(observation *seen, treadle_error *error); /* false if it did not complete */
    cpu_scheduler *scheduler;
    screen_room *room;
} check_runner;

/* Runs the dispatch as often as the checker needs. The resources keep the result of one plain run. */
void check_run(observation *seen, const check_runner *runner, treadle_error *error);
/* For import_options. */
uint32_t check_hazards(const treadle_device_desc *options, const program_kernel *source, bool is_trial);

typedef enum screen_needs { SCREEN_ANY_LANES, SCREEN_FIXED_LANES, SCREEN_NO_CODE } screen_needs;

/* As observers_instrument, for the screen alone. */
observed_kernel screen_instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options,
                                  screen_mode mode, screen_needs *needs);

/* The host's changes, told only on a device that checks. Borrowed memory counts as written. */
void check_storage_written(cpu_storage *storage, size_t offset_bytes, size_t size_bytes, treadle_error *error);
void check_storage_copied(cpu_storage *to, size_t to_offset_bytes, const cpu_storage *from, size_t from_offset_bytes,
                          size_t size_bytes, treadle_error *error);
/* Reports group counts that nothing has written. */
void check_arguments_written(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);
void check_storage_release(cpu_storage *storage);

#endif

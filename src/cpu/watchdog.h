/* watchdog.h: a thread that sets a flag when a deadline passes. */
#ifndef TREADLE_CPU_WATCHDOG_H
#define TREADLE_CPU_WATCHDOG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct watchdog watchdog;

watchdog *watchdog_create(atomic_bool *flag); /* NULL on failure */
void watchdog_destroy(watchdog *dog);
/* Each deadline is no earlier than the last. */
void watchdog_arm(watchdog *dog, uint64_t deadline_ns);
/* True if it set the flag. */
bool watchdog_disarm(watchdog *dog);

#endif

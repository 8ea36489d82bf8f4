/* float_mode.h: how this thread, and any that it starts, does its floating-point arithmetic. */
#ifndef TREADLE_BASE_FLOAT_MODE_H
#define TREADLE_BASE_FLOAT_MODE_H

#include <stdbool.h>
#include <stdint.h>

/* Rounds to nearest, with no traps, and returns the mode to restore. */
uint64_t float_mode_enter(bool flushes_denormals);
void float_mode_restore(uint64_t mode);

#endif

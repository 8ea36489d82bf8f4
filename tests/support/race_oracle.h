/* race_oracle.h: finds races by their definition, for the checker to be held to. The interpreter runs each dispatch,
 * and every access is compared with every earlier one to the same word, under a vector clock for each thread. */
#ifndef TREADLE_TESTS_RACE_ORACLE_H
#define TREADLE_TESTS_RACE_ORACLE_H

#include "runtime/device.h"

typedef struct oracle_race {
    const char *variable;
    uint32_t lines[2]; /* the lesser first */
} oracle_race;

typedef struct race_oracle {
    device_functions functions;
    arena memory; /* the caller releases it, after the device */
    ARRAY(oracle_race) races;
} race_oracle;

/* From now on this CPU device gives its dispatches to the oracle, which starts as {0}. */
void race_oracle_attach(race_oracle *oracle, treadle_device *device);
/* Lines of 0 ask whether the variable has any race. */
bool race_oracle_has(const race_oracle *oracle, const char *variable, uint32_t line, uint32_t other_line);

#endif

/* gates.h: the condition, if there is one, without which a thread drops a value unused. */
#ifndef TREADLE_CPU_OBSERVE_GATES_H
#define TREADLE_CPU_OBSERVE_GATES_H

#include "cpu/observe/check/flow.h"

/* The value is used only where the first argument of `node` is `is_true`, or, of a WAVE_FIRST or WAVE_READ,
 * only in the lane that it reads. That node comes later than the value,
 * with no barrier, fence or atomic between. NULL where there is no such node. */
typedef struct gate {
    const ir_node *node;
    bool is_true;
} gate;

static inline bool gate_equals(gate a, gate b)
{
    return a.node == b.node && a.is_true == b.is_true;
}

/* Those of the loads, by node id. */
gate *gates_find(const flow *facts);

#endif

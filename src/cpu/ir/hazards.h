/* hazards.h: the ways in which a value that has one result here may have another on a GPU. */
#ifndef TREADLE_CPU_IR_HAZARDS_H
#define TREADLE_CPU_IR_HAZARDS_H

#include "cpu/ir/ir.h"

/* observe/check/hazards.c says what each means, and for which shaders. */
typedef enum ir_hazard {
    IR_HAZARD_ZERO_DIVISOR,
    IR_HAZARD_LEAST_OVER_MINUS_ONE,
    IR_HAZARD_NEGATIVE_REMAINDER,
    IR_HAZARD_WIDE_SHIFT,
    IR_HAZARD_CONVERSION,
    IR_HAZARD_BIT_FIELD,
    IR_HAZARD_CROSSED_CLAMP,
    IR_HAZARD_CROSSED_EDGES,
    IR_HAZARD_ANGLE_OF_ORIGIN,
    IR_HAZARD_POWER_OF_ZERO,
    IR_HAZARD_COMPONENT,
    IR_HAZARD_LANE,
    IR_HAZARD_NEGATIVE_SQUARE,
    IR_HAZARD_NEGATIVE_POWER,
    IR_HAZARD_LARGE_TANH,
    IR_HAZARD_NARROW_REAL,
    IR_HAZARD_NARROW_INTEGER,
    IR_HAZARD_NARROW_INDEX,
    IR_HAZARD_NARROW_FORMAT,
    IR_HAZARD_NARROW_PACKING,
    IR_HAZARD_WRAP,
    IR_HAZARD_COUNT,
} ir_hazard;

/* A value with a hazard is a SELECT of one value twice, by whether it has met that hazard. The optimiser drops it. */
static inline bool ir_is_copy(const ir_node *node)
{
    return node->op == IR_SELECT && node->args[1] == node->args[2];
}

#endif

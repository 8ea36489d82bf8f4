/* methods.h: the methods of resources that reach the emitter as such. The checker turns the plain loads, stores and
 * atomics of buffers into operations on an element. */
#ifndef TREADLE_HLSL_METHODS_H
#define TREADLE_HLSL_METHODS_H

#include "hlsl/ast.h"

typedef enum method_action {
    METHOD_LOAD,
    METHOD_STORE,
    METHOD_SAMPLE,
    METHOD_GATHER,
    METHOD_LEVEL_OF_DETAIL,
    METHOD_DIMENSIONS,
    METHOD_SAMPLE_POSITION,
    METHOD_COUNT,
    METHOD_APPEND,
    METHOD_CONSUME,
} method_action;

/* Where each argument goes among an EXPR_METHOD's operands, in the order of evaluation. One not given is NULL. */
typedef enum method_slot {
    SLOT_RESOURCE,
    SLOT_SAMPLER,
    SLOT_COORDINATE,
    SLOT_VALUE, /* to compare with, store or append */
    SLOT_LEVEL,
    SLOT_BIAS,
    SLOT_GRADIENT_X,
    SLOT_GRADIENT_Y,
    SLOT_SAMPLE,
    SLOT_OFFSET, /* and three more */
    SLOT_CLAMP = SLOT_OFFSET + 4,
    SLOT_STATUS,
    SLOT_OUTPUT, /* and three more */
    SLOT_COUNT = SLOT_OUTPUT + 4
} method_slot;

typedef struct hlsl_method {
    const char *name;
    unsigned families; /* those that have it; see check/methods.c */
    /* Each way to call it, with a letter for each parameter and a space between two ways; see check/methods.c. */
    const char *forms;
    method_action action;
    /* The channel to gather; the words to load or store, where 0 is one element; what to add to the counter; the
     * component of the query; for a sample, whether it takes level 0. */
    int detail;
} hlsl_method;

#endif

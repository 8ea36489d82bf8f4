/* fold.h: building values so that constants fold, identities vanish and nothing is computed twice. */
#ifndef TREADLE_CPU_PASSES_FOLD_H
#define TREADLE_CPU_PASSES_FOLD_H

#include "cpu/ir/ir.h"

/* It reuses a node only while that node's list `is_open`. */
typedef struct folder {
    ir_builder builder;
    struct fold_entry *known;
    uint32_t known_count, known_capacity;
} folder;

/* A PURE operation that takes arguments. */
ir_node *fold(folder *f, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count);
/* A copy of an INPUT, COUNT or LOAD. Two loads are one if they agree in `version`. */
ir_node *fold_read(folder *f, const ir_node *like, ir_node *const *args, uint32_t version);

#endif

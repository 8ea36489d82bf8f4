/* marks.h: what the printer and the tracer share: each turns some of the importer's marks into hooks, and prints. */
#ifndef TREADLE_CPU_OBSERVE_MARKS_H
#define TREADLE_CPU_OBSERVE_MARKS_H

#include "cpu/observe/describe.h"
#include "cpu/observe/print/format.h"

typedef struct mark_site {
    const ir_mark *mark;
    const ir_location *location;
    uint32_t word_count;
} mark_site;

typedef struct mark_sites {
    ir_kernel *code;
    observer_id owner;
    ARRAY(mark_site) sites;
} mark_sites;

/* Adds a hook that is given the mark's scalars, for the threads where `condition`, which may be NULL, holds. */
void mark_hook(mark_sites *table, ir_node *mark, ir_node *condition);
format_values mark_values(const mark_site *site, const cpu_hook_call *call, uint32_t lane);
/* Also releases it. */
void mark_print(observation *seen, text *line);

#endif

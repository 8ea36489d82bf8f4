/* facts.h: what follows for one operation's result from what is known of its arguments. */
#ifndef TREADLE_CPU_PASSES_FACTS_H
#define TREADLE_CPU_PASSES_FACTS_H

#include "cpu/ir/ir.h"

/* These take a PURE operation with arguments, and set part of its facts: `low` and `high`, or all the rest. */
void facts_find_range(ir_node *node);
void facts_find_pattern(ir_node *node, uint32_t width);

/* The low bits that are zero in every `run`th lane, for a run no longer than the value's own. */
uint32_t facts_zero_bits(const ir_facts *facts, uint32_t run);
/* Sets `spread` from the run and the step. `least` is the spread of what the value is made of. */
void facts_settle(ir_facts *facts, ir_spread least, uint32_t width);

#endif

/* queues.h: moving work from one batch to another, for kernels that run along rows.
 *
 * Such a kernel has no use for its own groups, so a pass can give it a larger one, a pool of batches, with barriers and
 * shared memory. A thread leaves the values that some code needs in a queue, and after a DRAIN the pool's first threads
 * run that code, one entry each, with no idle lanes between them. */
#ifndef TREADLE_CPU_PASSES_QUEUES_H
#define TREADLE_CPU_PASSES_QUEUES_H

#include "cpu/passes/passes.h"

enum { QUEUE_MAX_WORDS = 24 };

typedef ARRAY(ir_node *) node_array;

typedef struct queue {
    ir_memory *entries, *length;
} queue;

/* False where a thread might wait for another, which a new barrier could hold up for ever. `innocent`, which may be
 * NULL, is known to steer no loop. */
bool queue_is_safe(ir_kernel *kernel, const ir_node *innocent);
bool queue_is_in_loop(const ir_node *node);
/* Whether it can be worked out again anywhere in the pool: from constants alone, or from the thread's ids too. */
bool queue_can_remake(const ir_node *node, bool has_ids);
ir_node *queue_remake(ir_builder *b, ir_cloner *cloner, ir_node *node);

/* Adds what the node, or one inside it, takes from where `is_moved` is false, and cannot be remade. */
void queue_find_needs(ir_kernel *kernel, const ir_node *node, const bool *is_moved, node_array *needs);
/* Points such arguments at what the cloner has for them, or else remakes them at `b`. */
void queue_supply(ir_builder *b, ir_cloner *cloner, ir_node *node, const bool *is_moved);
void queue_mark(ir_node *node, bool *is_moved);

uint32_t queue_count_words(const node_array *values);
/* An element of it holds such values. */
ir_memory *queue_create_entries(ir_kernel *kernel, const node_array *like, uint32_t count);
queue queue_create(ir_kernel *kernel, const node_array *like, uint32_t count);
void queue_write(ir_builder *b, ir_memory *entries, ir_node *index, const node_array *values);
node_array queue_read(ir_builder *b, ir_memory *entries, ir_node *index, const node_array *like);
void queue_push(ir_builder *b, queue into, const node_array *values);
/* Waits for the pool, and gives the queue's length, which becomes `next`. */
ir_node *queue_drain(ir_builder *b, queue from, ir_node *next);
/* A builder for code that the pool's first `count` threads run. */
ir_builder queue_first_threads(ir_builder *b, ir_node *count);

#endif

/* drafts.c: bounds a thread's work. A dispatch that is sure to be brief ends sooner on a draft: code that takes a third
 * of the time to compile, and five times as long to run. */
#include "cpu/passes/loops.h"

enum { DRAFT_OPERATIONS = 1 << 25, MOST_TRIPS = 1024, MOST_LOOPS = 32, ACCESS_OPERATIONS = 8 };

static const ir_node *resolve_at_entry(void *loop, const ir_node *node)
{
    return node->op == IR_GET && node->variable->owner == loop ? loop_first_value(node->variable) : NULL;
}

/* Over DRAFT_OPERATIONS where a loop has no known bound. */
static uint64_t bound_operations(const ir_list *list, uint32_t *loop_count)
{
    uint64_t count = 0;
    for (ir_node *node = list->first; node && count <= DRAFT_OPERATIONS; node = node->next) {
        uint64_t trips = node->op != IR_LOOP          ? 1
                         : ++*loop_count > MOST_LOOPS ? 0
                                                      : ir_count_trips(node, MOST_TRIPS, resolve_at_entry, node);
        count += !trips ? DRAFT_OPERATIONS + 1 : ir_is_access(node) ? ACCESS_OPERATIONS : 1;
        IR_FOR_EACH_ARM (arm, node)
            count += trips * bound_operations(arm, loop_count);
    }
    return MIN(count, DRAFT_OPERATIONS + 1);
}

uint32_t ir_count_draft_threads(const ir_kernel *kernel)
{
    uint64_t operations = bound_operations(kernel->body, &(uint32_t){0});
    return (uint32_t)(DRAFT_OPERATIONS / MAX(operations, 1));
}

/* queues.c: the queues in which a pool's batches leave work for each other. */
#include "cpu/codegen/access.h"

/* Each vector is stored whole, since what lies past the queue's end does not matter. */
void store_pushed(emitter *e, access *a)
{
    uint32_t lanes = e->target->lane_count;
    value place = state_of(e, a->plan->leader->args[IR_INDEX])->first_old;
    value mask = mask_or_all(e, a->mask, a->lanes);
    for (uint32_t first = 0; first < a->lanes; first += lanes) {
        value x = slice(e, a->values[0], first, lanes), part = slice(e, mask, first, lanes);
        confine(e, store(e, a->mask ? compress(e, x, part) : x, lane_address(e, a->base, place, 4)), a->memory->id);
        place = binary(e, LLVMAdd, place, mask_count(e, part, lanes));
    }
}

value emit_drain(emitter *e, const ir_node *node)
{
    value address = memory_base(e, node->memory), length = load(e, e->i32, address);
    store(e, fetch(e, node->args[0]), address);
    return length;
}

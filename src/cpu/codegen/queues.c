/* queues.c: the queues in which a pool's batches leave work for each other. */
#include "cpu/codegen/access.h"

/* Each vector is stored whole, since what lies past the queue's end does not matter. */
value pack_lanes(emitter *e, value x, value mask, value words, value place, uint64_t part)
{
    uint32_t lanes = e->target->lane_count;
    for (uint32_t first = 0; first < lanes_of(x); first += lanes) {
        value some = slice(e, x, first, lanes), on = slice(e, mask_or_all(e, mask, lanes_of(x)), first, lanes);
        confine(e, store(e, mask ? compress(e, some, on) : some, lane_address(e, words, place, 4)), part);
        place = binary(e, LLVMAdd, place, mask ? mask_count(e, on, lanes) : int32(e, lanes));
    }
    return place;
}

void store_pushed(emitter *e, access *a)
{
    pack_lanes(e, a->values[0], a->mask, a->base, state_of(e, a->plan->leader->args[IR_INDEX])->first_old,
               a->memory->id);
}

value emit_drain(emitter *e, const ir_node *node)
{
    value address = memory_base(e, node->memory), length = load(e, e->i32, address);
    store(e, fetch(e, node->args[0]), address);
    return length;
}

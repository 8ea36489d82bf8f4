/* choices.c: accesses to a resource that is chosen as the kernel runs. Lanes mostly agree, so the access is made in its
 * usual way, once for each different choice, with the lanes that made it. */
#include <stddef.h>

#include "cpu/codegen/access.h"

/* No store changes a directory, so LLVM may move this out of a loop. */
static value read_entry(const emitter *e, value entry, value_type type, size_t offset)
{
    static const char name[] = "invariant.load";
    value field = load(e, type, offset_by_constant(e, entry, offset));
    llvm.SetMetadata(field, llvm.GetMDKindIDInContext(e->context, name, sizeof name - 1),
                     llvm.MDNodeInContext(e->context, NULL, 0));
    return field;
}

static void make_in(emitter *e, const ir_node *node, value choice, access_maker *make, value *results)
{
    memory_state *state = &e->memories[node->memory->id], directory = *state;
    value entry = choose(e, compare(e, LLVMIntULT, choice, directory.count),
                         lane_address(e, directory.base, choice, sizeof(cpu_memory)), e->zeros);
    state->base = read_entry(e, entry, e->pointer, offsetof(cpu_memory, data));
    state->count = read_entry(e, entry, e->i32, offsetof(cpu_memory, count));
    state->is_streamed = NULL;
    make(e, node, results);
    *state = directory;
}

void make_for_each_choice(emitter *e, const ir_node *node, access_maker *make, value *results, uint32_t result_count)
{
    const ir_node *choice = ir_choice(node);
    if (!choice) {
        make(e, node, results);
        return;
    }
    value choices = fetch_uniform_or_vector(e, choice);
    if (!lanes_of(choices)) {
        make_in(e, node, choices, make, results);
        return;
    }
    value entry_mask = e->mask, slots[IR_MAX_ACCESS_WORDS];
    value_type mask_type = type_of(e, IR_BOOL, e->width);
    value_type type = result_count ? type_of(e, node->type, e->width) : NULL;
    value waiting_slot = new_slot(e, mask_type);
    store(e, mask_or_all(e, entry_mask, e->width), waiting_slot);
    for (uint32_t i = 0; i < result_count; i++)
        store(e, llvm.ConstNull(type), slots[i] = new_slot(e, type));

    label head = new_label(e), end = new_label(e);
    fall_into(e, head);
    value waiting = load(e, mask_type, waiting_slot);
    value next = llvm.BuildExtractElement(e->builder, choices, first_active_lane(e, waiting), "");
    e->mask = mask_and(e, waiting, compare(e, LLVMIntEQ, choices, next));
    make_in(e, node, next, make, results);
    for (uint32_t i = 0; i < result_count; i++) {
        results[i] = choose(e, e->mask, splat(e, results[i], e->width), load(e, type, slots[i]));
        store(e, results[i], slots[i]);
    }
    waiting = mask_and(e, waiting, mask_not(e, e->mask));
    store(e, waiting, waiting_slot);
    branch(e, mask_not(e, mask_any(e, waiting)), end, head, true);
    place(e, end);
    e->mask = entry_mask;
}

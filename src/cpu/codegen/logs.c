/* logs.c: atomics that can wait, as a histogram's do. Batches note their addresses, and one loop makes the updates.
 *
 * A scalar load from a vector that was just stored is slow, and until it is done, no later update knows whether it
 * meets an earlier one. From a log, the addresses are at hand, and the lanes that were off cost nothing. */
#include "cpu/codegen/access.h"

enum { LOG_ENTRIES = 512, ENTRIES_AT_ONCE = 8 };

struct atomic_log {
    const ir_node *atomic;
    value base, entries, length; /* `length` is a slot */
    value values;                /* NULL where all are one constant */
    atomic_log *next;
};

static value read_entry(const emitter *e, value entries, value first, uint32_t later)
{
    return load(e, e->i32, offset_by_constant(e, lane_address(e, entries, first, 4), 4ULL * later));
}

static void update_entries(emitter *e, const atomic_log *log, value first, value end, uint32_t step)
{
    fork any = fork_begin(e, compare(e, LLVMIntULT, first, end), false);
    counted_loop loop = count_from(e, first);
    value offsets[ENTRIES_AT_ONCE];
    for (uint32_t i = 0; i < step; i++)
        offsets[i] = read_entry(e, log->entries, loop.counter, i);
    for (uint32_t i = 0; i < step; i++) {
        value x = log->values ? read_entry(e, log->values, loop.counter, i) : fetch(e, log->atomic->args[IR_VALUE]);
        update_number(e, (ir_atomic)log->atomic->bits, false, offset_by(e, log->base, offsets[i]), x, NULL);
    }
    count_until(e, &loop, step, end);
    fork_end(e, &any, NULL, 0);
}

static void empty_log(emitter *e, const atomic_log *log)
{
    value length = load(e, e->i32, log->length), whole = binary_int(e, LLVMAnd, length, 0U - ENTRIES_AT_ONCE);
    update_entries(e, log, int32(e, 0), whole, ENTRIES_AT_ONCE);
    update_entries(e, log, whole, length, 1);
    store(e, int32(e, 0), log->length);
}

void log_atomic(emitter *e, const access *a, value offsets, value mask)
{
    atomic_log *log = ARENA_NEW(e->kernel->memory, atomic_log);
    /* The offsets are from where the memory starts, which is known everywhere. */
    *log = (atomic_log){a->plan->leader, memory_base(e, a->memory), NULL, new_slot(e, e->i32), NULL, e->logs};
    log->entries = new_slot(e, llvm.ArrayType(e->i32, LOG_ENTRIES + e->width));
    llvm.BuildStore(e->slot_builder, int32(e, 0), log->length);
    e->logs = log;
    value start = binary(e, LLVMSub, cast(e, LLVMPtrToInt, a->base, e->i64), cast(e, LLVMPtrToInt, log->base, e->i64));
    offsets = binary(e, LLVMAdd, offsets, binary_int(e, LLVMAdd, resize(e, start, 32), a->words[0].byte));

    value length = load(e, e->i32, log->length);
    const ir_node *given = log->atomic->args[IR_VALUE];
    if (given->op != IR_CONSTANT) {
        log->values = new_slot(e, llvm.ArrayType(e->i32, LOG_ENTRIES + e->width));
        pack_lanes(e, fetch_vector(e, given), mask, log->values, length, a->memory->id);
    }
    length = pack_lanes(e, offsets, mask, log->entries, length, a->memory->id);
    store(e, length, log->length);
    fork full = fork_begin(e, compare(e, LLVMIntULT, length, int32(e, LOG_ENTRIES)), true);
    fork_otherwise(e, &full, NULL, 0);
    empty_log(e, log);
    fork_end(e, &full, NULL, 0);
}

void empty_logs(emitter *e)
{
    for (; e->logs; e->logs = e->logs->next)
        empty_log(e, e->logs);
}

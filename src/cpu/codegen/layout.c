/* layout.c: where each memory lies. Local arrays hold each word for all of a batch's lanes together. */
#include <stddef.h>
#include <string.h>

#include "cpu/codegen/emitter.h"

enum { LINE_WORDS = 16 };

typedef struct usage {
    bool is_used, is_read;
} usage;

static void note_use(ir_node *node, void *context)
{
    usage *found = context;
    if (node->op == IR_COUNT || node->op == IR_CLEAR || ir_is_access(node))
        found[node->memory->id].is_used = true;
    if (node->op == IR_LOAD || node->op == IR_ATOMIC)
        found[node->memory->id].is_read = true;
}

static uint32_t margin_words(const emitter *e)
{
    return MAX(e->width, LINE_WORDS);
}

/* Returns the memory's size in bytes. */
static uint64_t size_planes(emitter *e, const ir_memory *memory)
{
    uint32_t words = memory->stride_bytes / 4;
    if (!memory->is_planar)
        return (uint64_t)memory->count * memory->stride_bytes;
    uint32_t plane_words = e->memories[memory->id].plane_words = ROUND_UP(memory->count, LINE_WORDS) + margin_words(e);
    return 4 * (margin_words(e) + (uint64_t)words * plane_words);
}

static value first_element(const emitter *e, const ir_memory *memory, value start)
{
    return offset_by_constant(e, start, e->memories[memory->id].plane_words ? 4 * (uint64_t)margin_words(e) : 0);
}

static value table_constant(emitter *e, const ir_memory *memory, uint64_t size_bytes)
{
    uint32_t words = memory->stride_bytes / 4, plane_words = e->memories[memory->id].plane_words;
    if (!plane_words)
        return constant_bytes(e, memory->data, size_bytes);
    uint32_t *planes = arena_allocate(e->kernel->memory, 1, size_bytes);
    for (size_t i = 0; i < (size_t)memory->count * words; i++)
        planes[margin_words(e) + i % words * plane_words + i / words] = memory->data[i];
    return constant_bytes(e, planes, size_bytes);
}

static value read_flag(const emitter *e, value entry, size_t offset)
{
    return resize(e, load(e, e->i8, offset_by_constant(e, entry, offset)), 1);
}

static void read_binding(emitter *e, const ir_memory *memory, const usage *use)
{
    memory_state *state = &e->memories[memory->id];
    value all = load(e, e->pointer, offset_by_constant(e, e->arguments, offsetof(cpu_arguments, memories)));
    value entry = offset_by_constant(e, all, memory->id * sizeof(cpu_memory));
    state->base = load(e, e->pointer, entry);
    state->count = resize(e, load(e, e->i64, offset_by_constant(e, entry, offsetof(cpu_memory, count))), 32);
    state->row_bytes = load(e, e->i32, offset_by_constant(e, entry, offsetof(cpu_memory, row_bytes)));
    state->is_exclusive = read_flag(e, entry, offsetof(cpu_memory, is_exclusive));
    if (!use->is_read && e->kernel->is_small && e->target->isa <= CPU_AVX2)
        state->is_streamed = read_flag(e, entry, offsetof(cpu_memory, is_streamed));
}

static void fill_with_zeros(const emitter *e, value start, uint64_t size_bytes)
{
    value args[] = {start, llvm.ConstNull(e->i8), llvm.ConstInt(e->i64, size_bytes, false), llvm.ConstNull(e->i1)};
    call(e, "llvm.memset.p0.i64", NULL, args, COUNT_OF(args));
}

static void lay_out(emitter *e, const ir_memory *memory, const usage *use)
{
    memory_state *state = &e->memories[memory->id];
    state->count = int32(e, memory->count);
    e->moves_small_units |= memory->unit_bytes < 4;
    if (memory->space == IR_SPACE_TABLE) {
        state->base = first_element(e, memory, table_constant(e, memory, size_planes(e, memory)));
    } else if (memory->space == IR_SPACE_SHARED) {
        state->size_bytes = size_planes(e, memory);
        value start = offset_by_constant(e, e->scratch, reserve_scratch(e, state->size_bytes));
        state->base = first_element(e, memory, start);
        if (memory->is_queue)
            state->spare_offset = int32(e, 4 * (memory->count - 1));
        if (memory->is_planar && !memory->is_queue) /* for its margins */
            fill_with_zeros(e, start, state->size_bytes);
    } else if (memory->space == IR_SPACE_LOCAL) {
        state->size_bytes = ((uint64_t)memory->count + 1) * memory->stride_bytes * e->width;
        state->spare_offset = int32(e, memory->count * memory->stride_bytes * e->width);
        uint32_t copies = e->kernel->has_regions ? e->batch_count : 1;
        state->base = offset_by_constant(e, e->scratch, reserve_scratch(e, copies * state->size_bytes));
    } else {
        read_binding(e, memory, use);
    }
}

void lay_out_memories(emitter *e)
{
    usage *uses = ARENA_ARRAY(e->kernel->memory, usage, e->kernel->memories.count);
    ir_walk(e->kernel->body, note_use, uses);
    for (uint32_t id = 0; id < e->kernel->memories.count; id++) {
        if (uses[id].is_used)
            lay_out(e, e->kernel->memories.items[id], &uses[id]);
    }
}

value memory_base(const emitter *e, const ir_memory *memory)
{
    const memory_state *state = &e->memories[memory->id];
    if (memory->space != IR_SPACE_LOCAL || !e->kernel->has_regions)
        return state->base;
    return lane_address(e, state->base, e->inputs[IR_INPUT_LOCAL_INDEX], (uint32_t)(state->size_bytes / e->width));
}

void clear_shared_memory(emitter *e)
{
    for (uint32_t id = 0; id < e->kernel->memories.count; id++) {
        const ir_memory *memory = e->kernel->memories.items[id];
        const memory_state *state = &e->memories[id];
        if (memory->needs_zeros)
            fill_with_zeros(e, state->base,
                            state->size_bytes - (memory->is_planar ? 8 * (uint64_t)margin_words(e) : 0));
    }
}

void emit_clear(emitter *e, const ir_node *node)
{
    value base = memory_base(e, node->memory);
    uint64_t size_bytes = e->memories[node->memory->id].size_bytes;
    /* A loop, since a call would spill every vector register. */
    counted_loop rows = count_from(e, int32(e, 0));
    value address = offset_by(e, base, rows.counter), zeros = llvm.ConstNull(type_of(e, IR_I32, e->width));
    store(e, choose(e, e->mask, zeros, load(e, llvm.TypeOf(zeros), address)), address);
    count_until(e, &rows, 4 * e->width, int32(e, (uint32_t)size_bytes));
}

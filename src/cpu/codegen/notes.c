/* notes.c: what a kernel writes in its worker's notes: counts for coverage, and the line that it is on. */
#include <string.h>

#include "cpu/codegen/emitter.h"

void emit_tally(const emitter *e, const ir_node *node, value thread_count)
{
    uint64_t part = UINT64_C(1) << 32 | node->bits; /* apart from every memory's */
    value address = offset_by_constant(e, e->notes, node->bits * sizeof(uint64_t));
    value before = confine(e, load(e, e->i64, address), part);
    confine(e, store(e, binary(e, LLVMAdd, before, resize(e, thread_count, 64)), address), part);
}

static uint32_t number_line(emitter *e, const ir_location *location)
{
    ir_kernel *kernel = e->kernel;
    uint64_t key[] = {(uintptr_t)location->path, location->line};
    uint32_t *number = map_get(&e->line_numbers, key, sizeof key);
    if (!number) {
        ARRAY_PUSH(kernel->memory, kernel->noted_lines, location);
        number = arena_copy(kernel->memory, &kernel->noted_lines.count, sizeof *number);
        map_put(kernel->memory, &e->line_numbers, key, sizeof key, number);
    }
    return *number;
}

static void write_note(const emitter *e, size_t offset, value x)
{
    value address = offset_by_constant(e, e->notes, offset);
    llvm.SetVolatile(confine(e, store(e, x, address), UINT64_C(1) << 32), true);
}

/* This makes a label, which costs nothing, and across which LLVM schedules no instruction. */
static void keep_order(const emitter *e)
{
    call(e, "llvm.codeview.annotation", NULL, (value[]){llvm.MDNodeInContext(e->context, NULL, 0)}, 1);
}

void note_line(emitter *e, const ir_node *node)
{
    bool is_free = node->op == IR_GET || node->op == IR_SET || node->op == IR_BITCAST || node->op == IR_BLOCK ||
                   node->op == IR_BREAK;
    if (!e->kernel->notes_lines || is_free || !node->location || !node->location->path || !node->location->line)
        return;
    uint32_t number = number_line(e, node->location);
    label block = llvm.GetInsertBlock(e->builder);
    if (block != e->noted.block || number != e->noted.line) {
        keep_order(e);
        write_note(e, offsetof(cpu_position, line), int32(e, number));
        keep_order(e);
    }
    if (block != e->noted.block || e->mask != e->noted.mask)
        write_note(e, offsetof(cpu_position, lane_count), mask_count(e, e->mask, e->width));
    e->noted = (noted_position){block, e->mask, number};
}

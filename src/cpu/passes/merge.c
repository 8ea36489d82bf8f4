/* merge.c: drops a barrier where running the batches in order, each through both of its sides, does as well.
 * That holds unless a batch touches, after the barrier, what a later batch touches before it, and one of them writes.
 * So exchanges that stay inside a batch, or only look back, keep their values in registers. */
#include "cpu/passes/threads.h"

/* One more than the last batch that has read something, and that has written it, in the region numbered `stamp`. */
typedef struct touch {
    uint32_t stamp, batches[2];
} touch;

typedef struct footprint {
    touch *elements;
    touch any, every; /* some element; and those of accesses with unknown indices */
} footprint;

typedef struct merger {
    thread_table *table;
    footprint *footprints; /* by memory, and then one for all of the device's */
    uint32_t stamp, batch_count;
    bool records, conflicts, changed;
} merger;

static void meet(merger *m, const touch *earlier, uint32_t batch, bool writes)
{
    m->conflicts |= earlier->stamp == m->stamp && MAX(earlier->batches[1], writes * earlier->batches[0]) > batch + 1;
}

static void record(const merger *m, touch *known, uint32_t batch, bool writes)
{
    if (known->stamp != m->stamp)
        *known = (touch){.stamp = m->stamp};
    known->batches[writes] = MAX(known->batches[writes], batch + 1);
}

static void visit(ir_node *node, void *context)
{
    merger *m = context;
    if (!ir_is_access(node))
        return;
    const ir_memory *memory = node->memory;
    bool is_shared = memory->space == IR_SPACE_SHARED, writes = node->op != IR_LOAD;
    bool matters = memory->is_written && memory->space != IR_SPACE_LOCAL;
    footprint *f = &m->footprints[is_shared ? memory->id : m->table->kernel->memories.count];
    const uint32_t *reaching = threads_reaching(m->table, node->list);
    const uint32_t *indices = is_shared ? threads_values(m->table, node->args[IR_INDEX]) : NULL;
    if (indices && !f->elements)
        f->elements = ARENA_ARRAY(m->table->kernel->memory, touch, memory->count);
    for (uint32_t thread = 0; thread < m->table->count; thread++) {
        uint32_t batch = thread / m->table->width;
        m->batch_count = reaching[thread] ? MAX(m->batch_count, batch + 1) : m->batch_count;
        if (!matters || !reaching[thread] || (indices && indices[thread] >= memory->count))
            continue;
        if (m->records) {
            record(m, &f->any, batch, writes);
            record(m, indices ? &f->elements[indices[thread]] : &f->every, batch, writes);
        } else {
            meet(m, &f->every, batch, writes);
            meet(m, indices ? &f->elements[indices[thread]] : &f->any, batch, writes);
        }
    }
}

/* Visits up to the next barrier, or what holds one, and returns that. */
static ir_node *visit_region(merger *m, ir_node *node, bool records)
{
    m->records = records;
    m->conflicts = false;
    m->batch_count = 0;
    for (; node && !node->has_barrier; node = node->next) {
        visit(node, m);
        IR_FOR_EACH_ARM (inner, node)
            ir_walk(inner, visit, m);
    }
    return node;
}

/* Setting a loop's variables for its next trip would be a region of its own, which only copies them. */
static void sink_last_barrier(merger *m, ir_list *list)
{
    bool sets = false;
    ir_node *node = list->last;
    for (; node && (node->op == IR_SET || ir_op_has(node->op, IR_TRAIT_PURE)); node = node->previous)
        sets |= node->op == IR_SET && node->variable->facts.spread > IR_SAME_IN_GROUP;
    if (!sets || !node || node->op != IR_BARRIER)
        return;
    ir_remove(node);
    ir_insert(list, NULL, node);
    m->changed = true;
}

static void merge_list(merger *m, ir_list *list)
{
    uint32_t batch_count = 0;
    sink_last_barrier(m, list);
    m->stamp++;
    for (ir_node *end = visit_region(m, list->first, true); end; end = visit_region(m, end->next, true)) {
        batch_count = MAX(batch_count, m->batch_count);
        /* A construct keeps its last barrier, or its batches would run apart. Few batches do not join many. */
        if (end->op == IR_BARRIER && (visit_region(m, end->next, false) || !list->parent) && !m->conflicts &&
            (m->batch_count == batch_count || !m->batch_count || !batch_count)) {
            end->op = IR_FENCE;
            m->changed = true;
            continue;
        }
        IR_FOR_EACH_ARM (inner, end)
            merge_list(m, inner);
        batch_count = 0;
        m->stamp++;
    }
}

bool ir_merge_regions(thread_table *t)
{
    merger m = {t, .footprints = ARENA_ARRAY(t->kernel->memory, footprint, t->kernel->memories.count + 1)};
    for (uint32_t id = 0; id < t->kernel->memories.count; id++) {
        if (t->kernel->memories.items[id]->is_coherent)
            return false;
    }
    if (t->count > t->width)
        merge_list(&m, t->kernel->body);
    return m.changed;
}

/* clearing.c: finds the groupshared arrays that need no zeros, since each word is written before anything reads it.
 * Time is counted in periods, from one barrier to the next. A store counts for others once its period has ended, and
 * until control leaves the list that it stands in. */
#include "cpu/passes/threads.h"

typedef struct writing {
    uint32_t period, thread;
} writing;

typedef struct contents {
    writing *words;
    uint32_t full_period; /* in which every word was seen to be written */
} contents;

typedef struct finder {
    thread_table *table;
    contents *memories;
    ARRAY(bool) counts; /* by period */
} finder;

static uint32_t now(const finder *f)
{
    return f->counts.count - 1;
}

static void begin_period(finder *f, bool last_counts)
{
    f->counts.items[now(f)] = last_counts;
    ARRAY_PUSH(f->table->kernel->memory, f->counts, false);
}

static bool is_full(const finder *f, const ir_memory *memory)
{
    contents *known = &f->memories[memory->id];
    for (uint32_t word = 0; known->full_period != now(f) && word < memory->count * memory->stride_bytes / 4; word++) {
        if (!f->counts.items[known->words[word].period])
            return false;
    }
    known->full_period = now(f);
    return true;
}

static void note_access(finder *f, const ir_node *node, bool is_certain)
{
    ir_memory *memory = node->memory;
    contents *known = &f->memories[memory->id];
    if (!known->words)
        known->words = ARENA_ARRAY(f->table->kernel->memory, writing, memory->count * memory->stride_bytes / 4);
    const uint32_t *indices = threads_values(f->table, node->args[IR_INDEX]);
    const ir_node *offset = node->args[IR_OFFSET];
    if (!indices || offset->op != IR_CONSTANT || offset->bits >= memory->element_bytes || node->type == IR_F64) {
        memory->needs_zeros = node->op != IR_STORE && !is_full(f, memory);
        return;
    }
    const uint32_t *reaching = threads_reaching(f->table, node->list);
    for (uint32_t thread = 0; thread < f->table->count; thread++) {
        if (!reaching[thread] || indices[thread] >= memory->count)
            continue;
        writing *word = &known->words[((size_t)indices[thread] * memory->stride_bytes + offset->bits) / 4];
        if (f->counts.items[word->period])
            continue;
        if (node->op != IR_STORE)
            memory->needs_zeros |= word->period != now(f) || word->thread != thread;
        else if (is_certain && ir_is_constant(node->args[IR_ENABLE], true))
            *word = (writing){now(f), thread};
    }
}

/* `is_certain` where just the threads that threads_reaching names run the list. */
static void search(finder *f, const ir_list *list, bool is_certain)
{
    IR_FOR_EACH (node, list) {
        if (ir_is_access(node) && node->memory->space == IR_SPACE_SHARED && !node->memory->needs_zeros &&
            !node->memory->is_queue)
            note_access(f, node, is_certain);
        if (node->op == IR_BARRIER || (node->op == IR_FENCE && f->table->count == f->table->width && is_certain))
            begin_period(f, true);
        IR_FOR_EACH_ARM (inner, node) {
            if (!node->has_barrier) {
                search(f, inner, is_certain && node->op == IR_IF && threads_values(f->table, node->args[0]));
                continue;
            }
            begin_period(f, true); /* since a region ends here */
            uint32_t first = now(f);
            search(f, inner, true);
            begin_period(f, false);
            for (uint32_t period = first; period < now(f); period++)
                f->counts.items[period] = false;
        }
    }
}

void ir_plan_clearing(thread_table *t)
{
    finder f = {t, .memories = ARENA_ARRAY(t->kernel->memory, contents, t->kernel->memories.count)};
    ARRAY_PUSH(t->kernel->memory, f.counts, false); /* what was never written */
    begin_period(&f, false);
    search(&f, t->kernel->body, true);
}

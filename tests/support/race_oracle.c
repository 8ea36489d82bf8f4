#include "support/race_oracle.h"

#include <string.h>

#include "cpu/cpu.h"
#include "support/interpreter.h"

enum { SHARED, DEVICE, SPACES };

/* For each thread of the dispatch, the time up to which its accesses are known. */
typedef uint32_t *vector_clock;

typedef struct thread_clocks {
    vector_clock seen, acquired; /* through atomics; and that, once a fence has followed */
} thread_clocks;

typedef struct access {
    const ir_node *node;
    uint32_t thread, time, value;
} access;

typedef struct word_history {
    ARRAY(access) loads, writes;
    vector_clock released[SPACES];
} word_history;

typedef struct replay {
    race_oracle *oracle;
    arena *memory;
    const cpu_memory *memories;
    uint32_t group_threads, thread_count, time, arrivals;
    thread_clocks *threads[SPACES];
    bool *is_used; /* by node */
    map words;
} replay;

bool race_oracle_has(const race_oracle *oracle, const char *variable, uint32_t line, uint32_t other_line)
{
    for (uint32_t i = 0; i < oracle->races.count; i++) {
        const oracle_race *race = &oracle->races.items[i];
        if (strcmp(race->variable, variable) == 0 &&
            (!line || (race->lines[0] == MIN(line, other_line) && race->lines[1] == MAX(line, other_line))))
            return true;
    }
    return false;
}

static vector_clock new_clock(const replay *run)
{
    return ARENA_ARRAY(run->memory, uint32_t, run->thread_count);
}

static void learn(const replay *run, vector_clock to, const uint32_t *from)
{
    for (uint32_t i = 0; i < run->thread_count; i++)
        to[i] = MAX(to[i], from[i]);
}

static void fence(const replay *run, thread_clocks *clocks, uint32_t thread)
{
    clocks->seen[thread] = run->time;
    learn(run, clocks->acquired, clocks->seen);
}

/* All that any thread of the group knows, each of them comes to know. */
static void meet(const replay *run, thread_clocks *group, bool is_fenced, uint32_t first_thread)
{
    for (uint32_t i = 1; i < run->group_threads; i++) {
        learn(run, group->seen, group[i].seen);
        learn(run, group->acquired, group[i].acquired);
    }
    for (uint32_t i = 0; is_fenced && i < run->group_threads; i++)
        group->seen[first_thread + i] = run->time;
    if (is_fenced)
        learn(run, group->acquired, group->seen);
    for (uint32_t i = 1; i < run->group_threads; i++) {
        memcpy(group[i].seen, group->seen, run->thread_count * sizeof(uint32_t));
        memcpy(group[i].acquired, group->acquired, run->thread_count * sizeof(uint32_t));
    }
}

static void compare(const replay *run, const access *earlier, const access *now)
{
    const ir_node *a = earlier->node, *b = now->node;
    const thread_clocks *clocks = &run->threads[b->memory->space == IR_SPACE_SHARED ? SHARED : DEVICE][now->thread];
    if (earlier->thread == now->thread || (a->op == b->op && (a->op != IR_STORE || earlier->value == now->value)) ||
        earlier->time <= (a->op == IR_LOAD ? clocks->seen : clocks->acquired)[earlier->thread])
        return;
    uint32_t line = a->location->line, other_line = b->location->line;
    race_oracle *oracle = run->oracle;
    if (race_oracle_has(oracle, b->memory->name, line, other_line))
        return;
    oracle_race race = {arena_string(&oracle->memory, b->memory->name), {MIN(line, other_line), MAX(line, other_line)}};
    ARRAY_PUSH(&oracle->memory, oracle->races, race);
}

static word_history *find_word(replay *run, const interpreter_event *event)
{
    const ir_memory *memory = event->node->memory;
    uint64_t byte = (uint64_t)event->index * memory->stride_bytes + event->offset_bytes;
    bool is_shared = memory->space == IR_SPACE_SHARED;
    const uint64_t key[] = {is_shared ? memory->id + 1 : 0, is_shared ? event->group : 0,
                            is_shared ? byte : (uintptr_t)run->memories[memory->id].data + byte};
    word_history *word = map_get(&run->words, key, sizeof key);
    if (!word) {
        word = ARENA_NEW(run->memory, word_history);
        map_put(run->memory, &run->words, key, sizeof key, word);
    }
    return word;
}

static void exchange(const replay *run, word_history *word, uint32_t thread, bool reads)
{
    for (uint32_t space = 0; space < SPACES; space++) {
        if (!word->released[space])
            word->released[space] = new_clock(run);
        if (reads)
            learn(run, run->threads[space][thread].seen, word->released[space]);
        learn(run, word->released[space], run->threads[space][thread].seen);
    }
}

static void note_access(replay *run, const interpreter_event *event, uint32_t thread)
{
    const ir_node *node = event->node;
    word_history *word = find_word(run, event);
    access now = {node, thread, ++run->time, event->value};
    if (node->op == IR_ATOMIC)
        exchange(run, word, thread, run->is_used[node->id]);
    for (uint32_t i = 0; i < word->writes.count; i++)
        compare(run, &word->writes.items[i], &now);
    for (uint32_t i = 0; node->op != IR_LOAD && i < word->loads.count; i++)
        compare(run, &word->loads.items[i], &now);
    if (node->op == IR_LOAD)
        ARRAY_PUSH(run->memory, word->loads, now);
    else
        ARRAY_PUSH(run->memory, word->writes, now);
}

static void note_event(void *context, const interpreter_event *event)
{
    replay *run = context;
    const ir_node *node = event->node;
    uint32_t first_thread = event->group * run->group_threads, thread = first_thread + event->thread;
    if (ir_is_access(node)) {
        if (node->memory->space == IR_SPACE_SHARED ||
            (node->memory->space == IR_SPACE_DEVICE && node->memory->is_written))
            note_access(run, event, thread);
        return;
    }
    bool all_have_arrived = node->op == IR_BARRIER && ++run->arrivals % run->group_threads == 0;
    for (uint32_t space = 0; space < SPACES; space++) {
        bool is_fenced = node->bits & (space == SHARED ? IR_FENCE_SHARED : IR_FENCE_DEVICE);
        if (all_have_arrived)
            meet(run, &run->threads[space][first_thread], is_fenced, first_thread);
        else if (node->op == IR_FENCE && is_fenced)
            fence(run, &run->threads[space][thread], thread);
    }
}

static void note_uses(ir_node *node, void *is_used)
{
    for (uint32_t i = 0; i < node->arg_count; i++)
        ((bool *)is_used)[node->args[i]->id] = true;
}

/* For whole resources, and textures of one level. */
static cpu_memory locate(const ir_memory *memory, const device_binding *bound)
{
    const cpu_storage *storage = bound->texture ? bound->texture->state : bound->buffer ? bound->buffer->state : NULL;
    if (!storage)
        return (cpu_memory){.data = (void *)bound->constants, .count = bound->size_bytes / memory->stride_bytes};
    if (memory->space == IR_SPACE_LEVELS)
        return (cpu_memory){.data = storage->levels, .count = 1};
    return (cpu_memory){.data = storage->data, .count = storage->size_bytes / memory->stride_bytes};
}

static void dispatch(treadle_device *device, const device_dispatch *work, treadle_error *error)
{
    const device_stage *stage = &work->stage;
    arena memory = {0};
    import_binding *bindings = ARENA_ARRAY(&memory, import_binding, stage->kernel->binding_count);
    for (uint32_t i = 0; i < stage->kernel->binding_count; i++)
        bindings[i].format = stage->bindings[i].format;
    ir_kernel *kernel = import_kernel(&memory, stage->kernel, &(import_options){.bindings = bindings}, error);
    ir_find_written(kernel);
    cpu_memory *memories = ARENA_ARRAY(&memory, cpu_memory, kernel->memories.count);
    for (uint32_t id = 0; id < kernel->memories.count; id++) {
        if (!ir_is_fixed(kernel->memories.items[id]))
            memories[id] = locate(kernel->memories.items[id], &stage->bindings[kernel->memories.items[id]->binding]);
    }

    const uint32_t *groups = work->group_count;
    replay run = {.oracle = (race_oracle *)device->functions, .memory = &memory, .memories = memories};
    run.group_threads = ir_thread_count(kernel);
    run.thread_count = run.group_threads * groups[0] * groups[1] * groups[2];
    run.is_used = ARENA_ARRAY(&memory, bool, kernel->node_count);
    ir_walk(kernel->body, note_uses, run.is_used);
    for (uint32_t space = 0; space < SPACES; space++) {
        run.threads[space] = ARENA_ARRAY(&memory, thread_clocks, run.thread_count);
        for (uint32_t thread = 0; thread < run.thread_count; thread++)
            run.threads[space][thread] = (thread_clocks){new_clock(&run), new_clock(&run)};
    }
    interpreter_run(&(interpreter_desc){
        kernel, memories, {groups[0], groups[1], groups[2]}, .log = note_event, .log_context = &run});
    arena_release(&memory);
}

void race_oracle_attach(race_oracle *oracle, treadle_device *device)
{
    oracle->functions = *device->functions;
    oracle->functions.dispatch = dispatch;
    device->functions = &oracle->functions;
}

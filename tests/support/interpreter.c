#include "support/interpreter.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct interpreter {
    const interpreter_desc *desc;
    const ir_kernel *kernel;
    arena memory;
    uint32_t thread_count, group, group_id[3];
    uint64_t **values, **variables; /* by id, then by thread */
    uint8_t **own;                  /* shared and local memories, by id */
    const ir_node **waits_for;      /* the construct at whose end an idle thread wakes; NULL for an active one */
    uint32_t active_count;
    uint32_t group_size[3], group_count[3]; /* along rows, each batch runs as a group */
    const ir_node *belied;
} interpreter;

#define FOR_ACTIVE(thread, in)                                                                                         \
    for (uint32_t thread = 0; thread < (in)->thread_count; thread++)                                                   \
        if (!(in)->waits_for[thread])

static uint64_t *row(interpreter *in, uint64_t **rows, uint32_t id)
{
    if (!rows[id])
        rows[id] = ARENA_ARRAY(&in->memory, uint64_t, in->thread_count);
    return rows[id];
}

static uint64_t argument(const interpreter *in, const ir_node *node, uint32_t index, uint32_t thread)
{
    const ir_node *arg = node->args[index];
    return arg->op == IR_CONSTANT ? arg->bits : in->values[arg->id][thread];
}

static void log_event(const interpreter *in, interpreter_event event)
{
    event.group = in->group;
    if (in->desc->log)
        in->desc->log(in->desc->log_context, &event);
}

static uint32_t read_input(const interpreter *in, ir_input input, uint32_t thread)
{
    const uint32_t *size = in->group_size;
    uint32_t local[] = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]}, axis = input % 3;
    switch (input - axis) {
    case IR_INPUT_THREAD_X: return in->group_id[axis] * size[axis] + local[axis];
    case IR_INPUT_LOCAL_X: return local[axis];
    case IR_INPUT_GROUP_X: return in->group_id[axis];
    case IR_INPUT_GROUP_COUNT_X: return in->desc->group_count[axis];
    default: return thread;
    }
}

/* ---- Memory ---- */

static size_t size_of(const ir_memory *memory)
{
    return (size_t)memory->count * memory->stride_bytes;
}

static cpu_memory find_memory(const interpreter *in, const ir_memory *memory, uint32_t thread)
{
    switch (memory->space) {
    case IR_SPACE_TABLE: return (cpu_memory){.data = (void *)memory->data, .count = memory->count};
    case IR_SPACE_SHARED: return (cpu_memory){.data = in->own[memory->id], .count = memory->count};
    case IR_SPACE_LOCAL:
        return (cpu_memory){.data = in->own[memory->id] + thread * size_of(memory), .count = memory->count};
    default: return in->desc->memories[memory->id];
    }
}

static cpu_memory find_target(const interpreter *in, const ir_node *access, uint32_t thread)
{
    cpu_memory place = find_memory(in, access->memory, thread);
    if (!access->memory->is_chosen)
        return place;
    uint64_t choice = argument(in, access, access->arg_count - 1, thread);
    return choice < place.count ? ((const cpu_memory *)place.data)[choice] : (cpu_memory){0};
}

static uint64_t apply_atomic(ir_atomic kind, uint64_t sign, uint64_t old, uint64_t value, uint64_t comparand)
{
    switch (kind) {
    case IR_ATOMIC_ADD: return old + value;
    case IR_ATOMIC_AND: return old & value;
    case IR_ATOMIC_OR: return old | value;
    case IR_ATOMIC_XOR: return old ^ value;
    case IR_ATOMIC_UMIN: return MIN(old, value);
    case IR_ATOMIC_UMAX: return MAX(old, value);
    case IR_ATOMIC_SMIN: return (old ^ sign) < (value ^ sign) ? old : value;
    case IR_ATOMIC_SMAX: return (old ^ sign) > (value ^ sign) ? old : value;
    case IR_ATOMIC_EXCHANGE: return value;
    case IR_ATOMIC_COMPARE_EXCHANGE: break;
    }
    return old == comparand ? value : old;
}

static uint64_t run_access(const interpreter *in, const ir_node *node, uint32_t thread)
{
    const ir_memory *memory = node->memory;
    cpu_memory place = find_target(in, node, thread);
    uint64_t args[IR_MAX_ACCESS_ARGUMENTS] = {0}, old = 0;
    uint32_t size = node->type == IR_F64 ? 8 : memory->unit_bytes;
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = argument(in, node, i, thread);
    if (!args[IR_ENABLE] || args[IR_INDEX] >= place.count || args[IR_OFFSET] >= memory->element_bytes)
        return 0;

    uint32_t offset = (uint32_t)(args[IR_OFFSET] - args[IR_OFFSET] % memory->unit_bytes);
    uint8_t *at = (uint8_t *)place.data + (size_t)args[IR_INDEX] * memory->stride_bytes + offset;
    memcpy(&old, at, size);
    uint64_t value = node->op == IR_LOAD    ? old
                     : node->op == IR_STORE ? args[IR_VALUE]
                                            : apply_atomic((ir_atomic)node->bits, 1ULL << (8 * size - 1), old,
                                                           args[IR_VALUE], args[IR_COMPARAND]);
    if (node->op != IR_LOAD)
        memcpy(at, &value, size);
    log_event(in, (interpreter_event){node, .thread = thread, (uint32_t)args[IR_INDEX], offset, (uint32_t)old,
                                      (uint32_t)value});
    return old;
}

/* ---- Waves ---- */

static bool is_active(const interpreter *in, uint32_t thread)
{
    return thread < in->thread_count && !in->waits_for[thread];
}

static uint64_t combine(const ir_node *node, uint64_t x, uint64_t y)
{
    return ir_evaluate((ir_op)node->bits, node->type, node->type, (uint64_t[]){x, y, 0});
}

/* In a kernel without waves, passes use their operations on a batch. */
static uint32_t wave_size(const interpreter *in)
{
    return in->kernel->wave_size ? in->kernel->wave_size : in->desc->lanes.width;
}

static uint64_t run_scan(const interpreter *in, const ir_node *node, uint32_t thread)
{
    uint32_t size = wave_size(in), first = thread - thread % size, shift = node->op == IR_WAVE_PREFIX;
    uint64_t identity = argument(in, node, 0, thread), lanes[CPU_MAX_LANES] = {0};
    for (uint32_t i = 0; i < size; i++)
        lanes[i] = i >= shift && is_active(in, first + i - shift) ? argument(in, node, 1, first + i - shift) : identity;
    for (uint32_t distance = size / 2; !shift && distance; distance /= 2) {
        for (uint32_t i = 0; i < distance; i++)
            lanes[i] = combine(node, lanes[i], lanes[i + distance]);
    }
    for (uint32_t distance = 1; shift && distance < size; distance *= 2) {
        for (uint32_t i = thread - first + 1; i--;)
            lanes[i] = combine(node, i >= distance ? lanes[i - distance] : identity, lanes[i]);
    }
    return lanes[shift ? thread - first : 0];
}

static uint64_t run_wave(const interpreter *in, const ir_node *node, uint32_t thread)
{
    uint32_t size = wave_size(in), lane = thread - thread % size;
    if (node->op == IR_WAVE_BALLOT) {
        uint64_t mask = 0;
        for (uint32_t bit = 0, i = 32 * (uint32_t)node->bits; bit < 32 && i < size; bit++, i++)
            mask |= is_active(in, lane + i) ? argument(in, node, 0, lane + i) << bit : 0;
        return mask;
    }
    if (node->op == IR_WAVE_READ)
        lane += (uint32_t)argument(in, node, 0, thread) % size;
    while (node->op == IR_WAVE_FIRST && !is_active(in, lane))
        lane++;
    return is_active(in, lane) ? argument(in, node, node->arg_count - 1, lane) : 0;
}

/* ---- Nodes ---- */

static uint64_t run_pure(const interpreter *in, const ir_node *node, uint32_t thread)
{
    switch (node->op) {
    case IR_UNDEFINED: return 0;
    case IR_INPUT: return read_input(in, (ir_input)node->bits, thread);
    case IR_COUNT: return find_memory(in, node->memory, thread).count;
    case IR_FIRST_LANE: return argument(in, node, 0, thread - thread % in->desc->lanes.width);
    default: break;
    }
    uint64_t args[3] = {0};
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = argument(in, node, i, thread);
    return ir_evaluate(node->op, node->type, node->args[0]->type, args);
}

static uint64_t run_impure(interpreter *in, const ir_node *node, uint32_t thread)
{
    switch (node->op) {
    case IR_SET: return row(in, in->variables, node->variable->id)[thread] = argument(in, node, 0, thread);
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: return run_access(in, node, thread);
    case IR_CLEAR: memset(find_memory(in, node->memory, thread).data, 0, size_of(node->memory)); return 0;
    case IR_BARRIER:
    case IR_FENCE: log_event(in, (interpreter_event){node, .thread = thread}); return 0;
    case IR_GROUP_ANY:
        FOR_ACTIVE (other, in) {
            if (argument(in, node, 0, other))
                return true;
        }
        return false;
    case IR_WAVE_BALLOT:
    case IR_WAVE_FIRST:
    case IR_WAVE_READ: return run_wave(in, node, thread);
    case IR_WAVE_REDUCE:
    case IR_WAVE_PREFIX: return run_scan(in, node, thread);
    default: assert(node->op == IR_MARK); return 0;
    }
}

static void set_waiting(interpreter *in, uint32_t thread, const ir_node *construct)
{
    in->active_count += (uint32_t)(!construct - !in->waits_for[thread]);
    in->waits_for[thread] = construct;
}

static void wake(interpreter *in, const ir_node *construct)
{
    for (uint32_t thread = 0; thread < in->thread_count; thread++) {
        if (in->waits_for[thread] == construct)
            set_waiting(in, thread, NULL);
    }
}

static void run_list(interpreter *in, const ir_list *list);

static void run_if(interpreter *in, const ir_node *node)
{
    FOR_ACTIVE (thread, in) {
        if (!argument(in, node, 0, thread))
            set_waiting(in, thread, node);
    }
    run_list(in, node->body);
    for (uint32_t thread = 0; thread < in->thread_count; thread++) {
        if (!in->waits_for[thread] || in->waits_for[thread] == node)
            set_waiting(in, thread, in->waits_for[thread] ? NULL : node);
    }
    run_list(in, node->otherwise);
}

static void run_node(interpreter *in, const ir_node *node)
{
    if (node->op == IR_BREAK) {
        FOR_ACTIVE (thread, in)
            set_waiting(in, thread, node->target);
    } else if (node->body) {
        if (node->op == IR_IF)
            run_if(in, node);
        else
            do
                run_list(in, node->body);
            while (node->op == IR_LOOP && in->active_count);
        wake(in, node);
    } else if (node->op == IR_DRAIN) {
        uint32_t length, next = (uint32_t)argument(in, node, 0, 0);
        memcpy(&length, in->own[node->memory->id], sizeof length);
        memcpy(in->own[node->memory->id], &next, sizeof next);
        FOR_ACTIVE (thread, in)
            row(in, in->values, node->id)[thread] = length;
    } else if (node->op == IR_GET) {
        memcpy(row(in, in->values, node->id), row(in, in->variables, node->variable->id),
               in->thread_count * sizeof(uint64_t));
    } else {
        /* Idle threads do arithmetic too, as idle lanes do, since FIRST_LANE may ask for theirs. */
        uint64_t *values = row(in, in->values, node->id);
        bool is_pure = ir_op_has(node->op, IR_TRAIT_PURE);
        for (uint32_t thread = 0; thread < in->thread_count; thread++) {
            if (is_pure || !in->waits_for[thread])
                values[thread] = is_pure ? run_pure(in, node, thread) : run_impure(in, node, thread);
        }
    }
}

static bool keeps_to_facts(const interpreter *in, const ir_node *node)
{
    const ir_facts *facts = &node->facts;
    const uint64_t *values = in->values[node->id];
    uint32_t run = MIN(MAX(facts->run, 1), in->desc->lanes.width), previous = UINT32_MAX;
    FOR_ACTIVE (thread, in) {
        uint32_t value = (uint32_t)values[thread];
        if (node->type == IR_I32 && (value < facts->low || value > facts->high))
            return false;
        bool is_tied = previous != UINT32_MAX && (previous / run == thread / run || facts->spread <= IR_SAME_IN_GROUP);
        if (is_tied && value != (uint32_t)values[previous] + facts->step * (thread - previous))
            return false;
        previous = thread;
    }
    return true;
}

static void run_list(interpreter *in, const ir_list *list)
{
    for (const ir_node *node = list->first; node && in->active_count; node = node->next) {
        run_node(in, node);
        if (in->desc->lanes.width && node->type != IR_VOID && !in->belied && !keeps_to_facts(in, node))
            in->belied = node;
    }
}

static void run_group(interpreter *in)
{
    const ir_kernel *kernel = in->kernel;
    for (uint32_t i = 0; i < kernel->variable_count; i++) {
        if (in->variables[i])
            memset(in->variables[i], 0, in->thread_count * sizeof(uint64_t));
    }
    for (uint32_t i = 0; i < kernel->memories.count; i++) {
        if (kernel->memories.items[i]->space == IR_SPACE_SHARED)
            memset(in->own[i], 0, size_of(kernel->memories.items[i]));
    }
    run_list(in, kernel->body);
}

static void run_groups(void *context)
{
    interpreter *in = context;
    const ir_kernel *kernel = in->kernel;
    const uint32_t *count = in->group_count;
    in->values = ARENA_ARRAY(&in->memory, uint64_t *, kernel->node_count);
    in->variables = ARENA_ARRAY(&in->memory, uint64_t *, kernel->variable_count);
    in->waits_for = ARENA_ARRAY(&in->memory, const ir_node *, in->thread_count);
    in->own = ARENA_ARRAY(&in->memory, uint8_t *, kernel->memories.count);
    for (uint32_t i = 0; i < kernel->memories.count; i++) {
        const ir_memory *memory = kernel->memories.items[i];
        if (memory->space == IR_SPACE_SHARED || memory->space == IR_SPACE_LOCAL)
            in->own[i] =
                arena_allocate(&in->memory, memory->space == IR_SPACE_LOCAL ? in->thread_count : 1, size_of(memory));
    }
    for (; in->group < count[0] * count[1] * count[2]; in->group++) {
        in->group_id[0] = in->group % count[0];
        in->group_id[1] = in->group / count[0] % count[1];
        in->group_id[2] = in->group / count[0] / count[1];
        run_group(in);
    }
}

const ir_node *interpreter_run(const interpreter_desc *desc)
{
    interpreter in = {.desc = desc, .kernel = desc->kernel, .thread_count = 1};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t size = desc->kernel->group_size[axis], threads = size * desc->group_count[axis];
        in.group_size[axis] = !desc->lanes.along_rows ? size : axis ? 1 : desc->lanes.width;
        in.group_count[axis] = (threads + in.group_size[axis] - 1) / in.group_size[axis];
        in.thread_count *= in.group_size[axis];
    }
    in.active_count = in.thread_count;
    if (!arena_protect(&in.memory, run_groups, &in))
        abort();
    arena_release(&in.memory);
    return in.belied;
}

/* locals.c: moves a local array into variables once all its indices are constant, as they often are after unrolling. */
#include "cpu/passes/passes.h"

enum { MAX_WORDS = 256 };

typedef struct local {
    bool is_used, must_stay;
    ir_variable **words;
} local;

typedef struct promoter {
    ir_kernel *kernel;
    local *locals;
} promoter;

static bool touches_local(const ir_node *node)
{
    return (ir_is_access(node) || node->op == IR_CLEAR) && node->memory->space == IR_SPACE_LOCAL;
}

static uint64_t word_count(const ir_memory *memory)
{
    return (uint64_t)memory->count * memory->stride_bytes / 4;
}

static void survey(ir_node *node, void *context)
{
    if (!touches_local(node))
        return;
    local *array = &((promoter *)context)->locals[node->memory->id];
    array->is_used = true;
    array->must_stay |= node->op == IR_ATOMIC || word_count(node->memory) > MAX_WORDS;
    for (uint32_t i = 0; node->op != IR_CLEAR && i <= IR_ENABLE; i++)
        array->must_stay |= node->args[i]->op != IR_CONSTANT;
}

static void rewrite(ir_node *node, void *context)
{
    const promoter *p = context;
    ir_variable **words = touches_local(node) ? p->locals[node->memory->id].words : NULL;
    if (!words)
        return;
    const ir_memory *memory = node->memory;
    ir_builder b = {p->kernel, node->list, node, node->location};
    if (node->op == IR_CLEAR) {
        for (uint32_t i = 0; i < word_count(memory); i++)
            ir_set(&b, words[i], ir_int(&b, 0));
        ir_remove(node);
        return;
    }

    uint64_t index = node->args[IR_INDEX]->bits, offset = node->args[IR_OFFSET]->bits;
    bool is_void = !node->args[IR_ENABLE]->bits || index >= memory->count || offset >= memory->element_bytes;
    ir_variable *word = is_void ? NULL : words[(index * memory->stride_bytes + offset) / 4];
    if (node->op == IR_STORE) {
        if (word)
            ir_set(&b, word, node->args[IR_VALUE]);
        ir_remove(node);
        return;
    }
    node->op = word ? IR_GET : IR_UNDEFINED;
    node->variable = word;
    node->arg_count = 0;
}

bool ir_promote_locals(ir_kernel *kernel)
{
    promoter p = {kernel, ARENA_ARRAY(kernel->memory, local, kernel->memories.count)};
    ir_walk(kernel->body, survey, &p);
    bool changed = false;
    for (uint32_t i = 0; i < kernel->memories.count; i++) {
        if (!p.locals[i].is_used || p.locals[i].must_stay)
            continue;
        uint64_t count = word_count(kernel->memories.items[i]);
        p.locals[i].words = ARENA_ARRAY(kernel->memory, ir_variable *, count);
        for (uint32_t word = 0; word < count; word++)
            p.locals[i].words[word] = ir_variable_create(kernel, IR_I32);
        changed = true;
    }
    if (changed)
        ir_walk(kernel->body, rewrite, &p);
    return changed;
}

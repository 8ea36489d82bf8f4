/* counters.c: glslang gathers the atomic counters of each binding into one storage block. This gives each a block and
 * a variable of its own, under its own name, so that it is bound like any other buffer. */
#include "glsl/stages.h"

#include <stdlib.h>
#include <string.h>

#include "glsl/glslang.h"
#include "spirv/rewrite.h"

/* A counter has become a uint in a buffer. glslang's own rewriting of these calls is missing or mistyped. */
#define OPERATION(name, parameters, meaning)                                                                           \
    "#define atomicCounter" #name parameters " " meaning "\n#define atomicCounter" #name "ARB atomicCounter" #name "\n"
/* clang-format off */
const char glsl_counter_macros[] =
    "#define atomicCounter(c) atomicAdd(c, 0u)\n"
    "#define atomicCounterIncrement(c) atomicAdd(c, 1u)\n"
    "#define atomicCounterDecrement(c) (atomicAdd(c, ~0u) - 1u)\n"
    "#define memoryBarrierAtomicCounter memoryBarrierBuffer\n"
    OPERATION(Subtract, "(c, v)", "atomicAdd(c, 0u - (v))")
    OPERATION(Add, "", "atomicAdd") OPERATION(Min, "", "atomicMin") OPERATION(Max, "", "atomicMax")
    OPERATION(And, "", "atomicAnd") OPERATION(Or, "", "atomicOr") OPERATION(Xor, "", "atomicXor")
    OPERATION(Exchange, "", "atomicExchange") OPERATION(CompSwap, "", "atomicCompSwap");
/* clang-format on */

typedef struct counter {
    const char *name;
    uint32_t type, binding;
    uint32_t block, pointer, variable; /* new ids */
} counter;

typedef struct splitter {
    const spirv_module *module;
    spirv_rewrite out;
    ARRAY(counter) counters;
    map first_counter; /* a block variable's first index into `counters`, by id */
    uint32_t index_type, zero;
    bool shares_binding;
} splitter;

static const spirv_instruction *counter_block(const spirv_module *module, const spirv_instruction *variable)
{
    uint32_t block = spirv_word(spirv_definition(module, variable->type), 3);
    const char *name = variable->opcode == SpvOpVariable ? spirv_name(module, block) : NULL;
    return name && strncmp(name, GLSL_COUNTER_BLOCK_NAME, strlen(GLSL_COUNTER_BLOCK_NAME)) == 0
               ? spirv_definition(module, block)
               : NULL;
}

static void collect(splitter *pass, const spirv_instruction *variable, const spirv_instruction *block)
{
    arena *memory = pass->out.memory;
    const char *suffix = strrchr(spirv_name(pass->module, block->result), '_');
    map_put(memory, &pass->first_counter, &variable->result, sizeof variable->result,
            arena_copy(memory, &pass->counters.count, sizeof pass->counters.count));
    pass->shares_binding |= block->word_count > 3;
    for (uint32_t i = 0; i + 2 < block->word_count; i++) {
        const char *name = spirv_member_name(pass->module, block->result, i);
        counter added = {name ? name : "counter",
                         block->words[2 + i],
                         suffix ? (uint32_t)strtoul(suffix + 1, NULL, 10) : 0,
                         0,
                         0,
                         0};
        added.block = spirv_rewrite_new_id(&pass->out);
        added.pointer = spirv_rewrite_new_id(&pass->out);
        added.variable = spirv_rewrite_new_id(&pass->out);
        ARRAY_PUSH(memory, pass->counters, added);
    }
}

static void add_names(splitter *pass)
{
    for (uint32_t i = 0; i < pass->counters.count; i++) {
        spirv_rewrite_name(&pass->out, pass->counters.items[i].block, pass->counters.items[i].name);
        spirv_rewrite_name(&pass->out, pass->counters.items[i].variable, GLSL_COUNTER_INSTANCE);
    }
}

static void add_decorations(splitter *pass)
{
    for (uint32_t i = 0; i < pass->counters.count; i++) {
        const counter *each = &pass->counters.items[i];
        SPIRV_REWRITE_ADD(&pass->out, SpvOpDecorate, each->block, SpvDecorationBlock);
        SPIRV_REWRITE_ADD(&pass->out, SpvOpMemberDecorate, each->block, 0, SpvDecorationOffset, 0);
        SPIRV_REWRITE_ADD(&pass->out, SpvOpMemberDecorate, each->block, 0, SpvDecorationCoherent);
        SPIRV_REWRITE_ADD(&pass->out, SpvOpDecorate, each->variable, SpvDecorationDescriptorSet, 0);
        SPIRV_REWRITE_ADD(&pass->out, SpvOpDecorate, each->variable, SpvDecorationBinding, each->binding);
    }
}

static void add_variables(splitter *pass, uint32_t first, uint32_t count, uint32_t storage)
{
    for (const counter *each = pass->counters.items + first; count--; each++) {
        SPIRV_REWRITE_ADD(&pass->out, SpvOpTypeStruct, each->block, each->type);
        SPIRV_REWRITE_ADD(&pass->out, SpvOpTypePointer, each->pointer, storage, each->block);
        SPIRV_REWRITE_ADD(&pass->out, SpvOpVariable, each->pointer, each->variable, storage);
    }
}

static const uint32_t *first_counter(const splitter *pass, uint32_t id)
{
    return map_get(&pass->first_counter, &id, sizeof id);
}

static void rewrite(splitter *pass, const spirv_instruction *each)
{
    const spirv_module *module = pass->module;
    const uint32_t *first = first_counter(pass, each->result);
    if (first) {
        add_variables(pass, *first, counter_block(module, each)->word_count - 2, spirv_word(each, 3));
        return;
    }
    if ((each->opcode == SpvOpName || each->opcode == SpvOpDecorate) && first_counter(pass, spirv_word(each, 1)))
        return;
    uint32_t *copy = spirv_rewrite_copy(&pass->out, each), member;
    first = each->opcode == SpvOpAccessChain ? first_counter(pass, spirv_word(each, 3)) : NULL;
    if (first && spirv_constant(module, spirv_word(each, 4), &member) && *first + member < pass->counters.count) {
        copy[3] = pass->counters.items[*first + member].variable;
        copy[4] = pass->zero;
    }
    if (each->opcode == SpvOpTypeInt && spirv_word(each, 2) == 32 && !pass->index_type) {
        pass->index_type = each->result;
        SPIRV_REWRITE_ADD(&pass->out, SpvOpConstant, each->result, pass->zero, 0);
    }
}

bool glsl_split_counters(program *target, spirv_module *module, treadle_error *error)
{
    splitter pass = {.module = module, .out = spirv_rewrite_start(module, &target->memory)};
    for (uint32_t i = 0; i < module->first_function; i++) {
        const spirv_instruction *block = counter_block(module, &module->instructions[i]);
        if (block)
            collect(&pass, &module->instructions[i], block);
    }
    if (!pass.counters.count)
        return true;

    pass.zero = spirv_rewrite_new_id(&pass.out);
    bool has_names = false, has_decorations = false;
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        const spirv_instruction *each = &module->instructions[i];
        if (each->opcode == SpvOpName && !has_names)
            add_names(&pass);
        if (each->opcode == SpvOpDecorate && !has_decorations)
            add_decorations(&pass);
        has_names |= each->opcode == SpvOpName;
        has_decorations |= each->opcode == SpvOpDecorate;
        rewrite(&pass, each);
    }
    return spirv_rewrite_finish(&pass.out, module, target->desc.path, error) && !pass.shares_binding;
}

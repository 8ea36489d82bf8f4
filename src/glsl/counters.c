/* counters.c: glslang gathers the atomic counters of each binding into one storage block. This gives each a block and
 * a variable of its own, under its own name, so that it is bound like any other buffer. */
#include "glsl/stages.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "glsl/glslang.h"
#include "spirv/builder.h"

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

typedef struct splitter {
    const spirv_module *module;
    spirv_builder *out;
    ARRAY(uint32_t) counters; /* their variables */
    map first_counter;        /* a block variable's first index into `counters`, by id */
    bool shares_binding;
} splitter;

static const spirv_instruction *counter_block(const spirv_module *module, const spirv_instruction *variable)
{
    uint32_t block = spirv_word(spirv_definition(module, variable->type), 3);
    const char *name = variable->opcode == SpvOpVariable ? spirv_name(module, block) : NULL;
    return name && text_starts_with(name, GLSL_COUNTER_BLOCK_NAME) ? spirv_definition(module, block) : NULL;
}

static uint32_t add_counter(spirv_builder *out, const char *name, uint32_t type, uint32_t storage, uint32_t binding)
{
    uint32_t block = builder_distinct_type(out, SpvOpTypeStruct, WORDS(type));
    uint32_t variable =
        builder_value(out, SpvOpVariable, builder_type(out, SpvOpTypePointer, WORDS(storage, block)), WORDS(storage));
    builder_name(out, block, name ? name : "counter");
    builder_name(out, variable, GLSL_COUNTER_INSTANCE);
    builder_decorate(out, block, WORDS(SpvDecorationBlock));
    builder_decorate_member(out, block, 0, WORDS(SpvDecorationOffset, 0));
    builder_decorate_member(out, block, 0, WORDS(SpvDecorationCoherent));
    builder_decorate(out, variable, WORDS(SpvDecorationDescriptorSet, 0));
    builder_decorate(out, variable, WORDS(SpvDecorationBinding, binding));
    return variable;
}

static void split(splitter *pass, const spirv_instruction *variable, const spirv_instruction *block)
{
    arena *memory = pass->out->memory;
    const char *suffix = strrchr(spirv_name(pass->module, block->result), '_');
    map_put(memory, &pass->first_counter, &variable->result, sizeof variable->result,
            arena_copy(memory, &pass->counters.count, sizeof pass->counters.count));
    pass->shares_binding |= block->word_count > 3;
    for (uint32_t i = 0; i + 2 < block->word_count; i++) {
        uint32_t added = add_counter(pass->out, spirv_member_name(pass->module, block->result, i), block->words[2 + i],
                                     spirv_word(variable, 3), suffix ? (uint32_t)strtoul(suffix + 1, NULL, 10) : 0);
        ARRAY_PUSH(memory, pass->counters, added);
    }
}

static const uint32_t *first_counter(const splitter *pass, uint32_t id)
{
    return map_get(&pass->first_counter, &id, sizeof id);
}

static void rewrite(splitter *pass, const spirv_instruction *each)
{
    bool describes = each->opcode == SpvOpName || each->opcode == SpvOpDecorate;
    if (first_counter(pass, describes ? spirv_word(each, 1) : each->result))
        return;
    uint32_t *copy = builder_copy(pass->out, each), member;
    const uint32_t *first = each->opcode == SpvOpAccessChain ? first_counter(pass, spirv_word(each, 3)) : NULL;
    if (first && spirv_constant(pass->module, spirv_word(each, 4), &member) && *first + member < pass->counters.count) {
        copy[3] = pass->counters.items[*first + member];
        copy[4] = builder_word(pass->out, spirv_definition(pass->module, copy[4])->type, 0);
    }
}

bool glsl_split_counters(program *target, spirv_module *module, treadle_error *error)
{
    splitter pass = {.module = module, .out = builder_start_copy(&target->memory, module)};
    SPIRV_FOR_EACH_GLOBAL (each, module) {
        const spirv_instruction *block = counter_block(module, each);
        if (block)
            split(&pass, each, block);
    }
    if (!pass.counters.count)
        return true;

    SPIRV_FOR_EACH (each, module)
        rewrite(&pass, each);
    return builder_finish_into(pass.out, module, target->desc.path, error) && !pass.shares_binding;
}

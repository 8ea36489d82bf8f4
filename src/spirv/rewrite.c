/* rewrite.c: appends instructions to a growing module. */
#include "spirv/rewrite.h"

#include <string.h>

enum { BOUND_WORD = 3 };

void spirv_rewrite_append(spirv_rewrite *out, const uint32_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        ARRAY_PUSH(out->memory, out->words, words[i]);
}

spirv_rewrite spirv_rewrite_start(const spirv_module *module, arena *memory)
{
    spirv_rewrite out = {.memory = memory};
    spirv_rewrite_append(&out, module->words, SPIRV_HEADER_WORDS);
    return out;
}

uint32_t spirv_rewrite_new_id(spirv_rewrite *out)
{
    return out->words.items[BOUND_WORD]++;
}

uint32_t *spirv_rewrite_add(spirv_rewrite *out, SpvOp opcode, const uint32_t *operands, uint32_t operand_count)
{
    ARRAY_PUSH(out->memory, out->words, (operand_count + 1) << SpvWordCountShift | opcode);
    spirv_rewrite_append(out, operands, operand_count);
    return out->words.items + out->words.count - operand_count - 1;
}

uint32_t *spirv_rewrite_copy(spirv_rewrite *out, const spirv_instruction *instruction)
{
    return spirv_rewrite_add(out, instruction->opcode, instruction->words + 1, instruction->word_count - 1);
}

void spirv_rewrite_name(spirv_rewrite *out, uint32_t id, const char *name)
{
    uint32_t count = (uint32_t)strlen(name) / 4 + 2;
    uint32_t *operands = ARENA_ARRAY(out->memory, uint32_t, count);
    operands[0] = id;
    memcpy(operands + 1, name, strlen(name) + 1);
    spirv_rewrite_add(out, SpvOpName, operands, count);
}

bool spirv_rewrite_finish(spirv_rewrite *out, spirv_module *module, const char *path, treadle_error *error)
{
    return spirv_module_read(module, out->memory, out->words.items, out->words.count, path, error);
}

/* rewrite.h: making a changed copy of a module, one instruction after another. Use it under arena_protect. */
#ifndef TREADLE_SPIRV_REWRITE_H
#define TREADLE_SPIRV_REWRITE_H

#include "spirv/module.h"

typedef struct spirv_rewrite {
    arena *memory;
    ARRAY(uint32_t) words;
} spirv_rewrite;

/* Starts with the module's header. */
spirv_rewrite spirv_rewrite_start(const spirv_module *module, arena *memory);
uint32_t spirv_rewrite_new_id(spirv_rewrite *out);

void spirv_rewrite_append(spirv_rewrite *out, const uint32_t *words, uint32_t count);

/* These two return the new instruction's words, which may be changed until more is added. */
uint32_t *spirv_rewrite_copy(spirv_rewrite *out, const spirv_instruction *instruction);
uint32_t *spirv_rewrite_add(spirv_rewrite *out, SpvOp opcode, const uint32_t *operands, uint32_t operand_count);
#define SPIRV_REWRITE_ADD(out, opcode, ...)                                                                            \
    spirv_rewrite_add(out, opcode, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))
void spirv_rewrite_name(spirv_rewrite *out, uint32_t id, const char *name);

/* Reads the copy into `module`. */
bool spirv_rewrite_finish(spirv_rewrite *out, spirv_module *module, const char *path, treadle_error *error);

#endif

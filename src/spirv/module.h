/* module.h: reading SPIR-V. A module is indexed once; after that no lookup can leave its words, whatever they hold. */
#ifndef TREADLE_SPIRV_MODULE_H
#define TREADLE_SPIRV_MODULE_H

#include <spirv/unified1/spirv.h>

#include "base/arena.h"
#include "treadle.h"

enum { SPIRV_HEADER_WORDS = 5, SPIRV_ID_LIMIT = 0x3FFFFF };

typedef struct spirv_instruction {
    const uint32_t *words; /* words[0] holds the opcode and the count */
    uint32_t word_count;
    SpvOp opcode;
    uint32_t type, result; /* 0 where it has none */
} spirv_instruction;

typedef struct spirv_module {
    const uint32_t *words; /* borrowed */
    size_t word_count;
    uint32_t version, id_bound;
    const spirv_instruction *instructions; /* and after them one of no words */
    uint32_t instruction_count;
    uint32_t first_function; /* index of the first OpFunction, or `instruction_count` */
    struct spirv_index *index;
} spirv_module;

/* Every instruction; those before the first function; and those from there on. */
#define SPIRV_FOR_EACH(each, module)                                                                                   \
    for (const spirv_instruction *each = (module)->instructions; each->word_count; each++)
#define SPIRV_FOR_EACH_GLOBAL(each, module)                                                                            \
    for (const spirv_instruction *each = (module)->instructions;                                                       \
         each < (module)->instructions + (module)->first_function; each++)
#define SPIRV_FOR_EACH_IN_CODE(each, module)                                                                           \
    for (const spirv_instruction *each = (module)->instructions + (module)->first_function; each->word_count; each++)

/* Call it under arena_protect. It checks the header, the framing and the range of result ids, and no more. */
bool spirv_module_read(spirv_module *module, arena *memory, const uint32_t *words, size_t word_count, const char *path,
                       treadle_error *error);

/* Word `index` of the instruction, where 0 is the opcode's; 0 past the end. */
static inline uint32_t spirv_word(const spirv_instruction *instruction, uint32_t index)
{
    return index < instruction->word_count ? instruction->words[index] : 0;
}

/* The literal string that starts at that word, or "" where there is none. It takes strlen / 4 + 1 words. */
const char *spirv_literal_string(const spirv_instruction *instruction, uint32_t index);

/* Never NULL: an id that nothing defines gives an OpNop of no words. */
const spirv_instruction *spirv_definition(const spirv_module *module, uint32_t id);
/* The definition of the id in that word. */
static inline const spirv_instruction *spirv_operand(const spirv_module *module, const spirv_instruction *instruction,
                                                     uint32_t index)
{
    return spirv_definition(module, spirv_word(instruction, index));
}

/* The type that a variable or another pointer points to. */
static inline const spirv_instruction *spirv_pointee(const spirv_module *module, const spirv_instruction *pointer)
{
    return spirv_operand(module, spirv_definition(module, pointer->type), 3);
}

/* The text of an OpString or an OpExtInstImport. These three give NULL where there is none. */
const char *spirv_string(const spirv_module *module, uint32_t id);
const char *spirv_name(const spirv_module *module, uint32_t id);
const char *spirv_member_name(const spirv_module *module, uint32_t id, uint32_t member);

/* Whether the decoration is there. `value`, which may be NULL, receives its first operand
 * and is otherwise left alone. */
bool spirv_decoration(const spirv_module *module, uint32_t id, SpvDecoration decoration, uint32_t *value);
bool spirv_member_decoration(const spirv_module *module, uint32_t id, uint32_t member, SpvDecoration decoration,
                             uint32_t *value);

/* Whether an access chain into an array of resources may pick a different one in each thread of a wave. */
bool spirv_is_non_uniform(const spirv_module *module, const spirv_instruction *chain);

/* The low word of a scalar constant or of a specialisation constant's default; false for anything else. */
bool spirv_constant(const spirv_module *module, uint32_t id, uint32_t *value);

/* SPIR-V compares only red. For another channel, the HLSL front end puts an instruction of this set just before the
 * OpImageDrefGather, with the channel's number. */
#define SPIRV_CHANNEL_SET "NonSemantic.Treadle.Channel"
uint32_t spirv_compared_channel(const spirv_module *module, const spirv_instruction *gather);

#endif

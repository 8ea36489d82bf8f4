/* module.c: indexes a SPIR-V module in two passes: one frames the instructions, one files them by the ids they define,
 * name or decorate. */
#define SPV_ENABLE_UTILITY_CODE
#include "spirv/module.h"

#include <string.h>

#include "base/map.h"
#include "base/report.h"

/* spirv.h has only an inline definition. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

/* What a fact is about, where that is not a member's index or a decoration. */
#define WHOLE UINT32_MAX
#define NAME UINT32_MAX

typedef struct fact_key {
    uint32_t id, member, subject;
} fact_key;

/* A name or a decoration: the instruction, and the word at which its operands start. */
typedef struct fact {
    const spirv_instruction *instruction;
    uint32_t operand;
} fact;

struct spirv_index {
    const spirv_instruction **definitions;
    map facts; /* by fact_key */
};

static const spirv_instruction nothing = {.opcode = SpvOpNop};

static const fact *find_fact(const spirv_module *module, uint32_t id, uint32_t member, uint32_t subject)
{
    fact_key key = {id, member, subject};
    return map_get(&module->index->facts, &key, sizeof key);
}

static void add_fact(spirv_module *module, arena *memory, fact_key key, const spirv_instruction *instruction,
                     uint32_t operand)
{
    map_put(memory, &module->index->facts, &key, sizeof key, ARENA_MAKE(memory, fact, instruction, operand));
}

static void file_facts(spirv_module *module, arena *memory, const spirv_instruction *instruction)
{
    uint32_t id = spirv_word(instruction, 1), second = spirv_word(instruction, 2);
    switch (instruction->opcode) {
    case SpvOpName: add_fact(module, memory, (fact_key){id, WHOLE, NAME}, instruction, 2); break;
    case SpvOpMemberName: add_fact(module, memory, (fact_key){id, second, NAME}, instruction, 3); break;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString: add_fact(module, memory, (fact_key){id, WHOLE, second}, instruction, 3); break;
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
        add_fact(module, memory, (fact_key){id, second, spirv_word(instruction, 3)}, instruction, 4);
        break;
    default: break;
    }
}

static bool refuse(const char *path, const char *cause, size_t word, treadle_error *error)
{
    report_error(error, KIND_SPIRV, &(treadle_location){.file = path}, "this is not valid SPIR-V: %s (at word %zu)",
                 cause, word);
    return false;
}

static bool frame_instructions(spirv_module *module, arena *memory, const char *path, treadle_error *error)
{
    const uint32_t *words = module->words;
    for (size_t at = SPIRV_HEADER_WORDS; at < module->word_count; at += words[at] >> SpvWordCountShift) {
        uint32_t count = words[at] >> SpvWordCountShift;
        if (count == 0 || count > module->word_count - at)
            return refuse(path, count ? "it ends inside an instruction" : "an instruction has no length", at, error);
        module->instruction_count++;
    }

    spirv_instruction *instructions = ARENA_ARRAY(memory, spirv_instruction, module->instruction_count + 1);
    module->instructions = instructions;
    module->first_function = module->instruction_count;
    size_t at = SPIRV_HEADER_WORDS;
    for (uint32_t i = 0; i < module->instruction_count; at += instructions[i++].word_count) {
        spirv_instruction *each = &instructions[i];
        *each = (spirv_instruction){words + at, words[at] >> SpvWordCountShift, words[at] & SpvOpCodeMask, 0, 0};
        bool has_result, has_type;
        SpvHasResultAndType(each->opcode, &has_result, &has_type);
        if (each->opcode == SpvOpFunction && i < module->first_function)
            module->first_function = i;
        if (each->opcode == SpvOpDecorationGroup) {
            report_error(error, KIND_UNSUPPORTED, &(treadle_location){.file = path},
                         "the module has decoration groups, which are deprecated; remove them with "
                         "spirv-opt --flatten-decorations");
            return false;
        }
        if (!has_result)
            continue;
        each->type = has_type ? spirv_word(each, 1) : 0;
        each->result = spirv_word(each, has_type ? 2 : 1);
        if (each->result == 0 || each->result >= module->id_bound)
            return refuse(path, "a result's id is outside the header's bound", at, error);
        if (module->index->definitions[each->result])
            return refuse(path, "an id is defined twice", at, error);
        module->index->definitions[each->result] = each;
    }
    return true;
}

bool spirv_module_read(spirv_module *module, arena *memory, const uint32_t *words, size_t word_count, const char *path,
                       treadle_error *error)
{
    *module = (spirv_module){.words = words, .word_count = word_count, .index = ARENA_NEW(memory, struct spirv_index)};
    if (word_count < SPIRV_HEADER_WORDS || words[0] != SpvMagicNumber)
        return refuse(path, "it does not start with SPIR-V's header", 0, error);
    if (words[3] > SPIRV_ID_LIMIT || word_count > UINT32_MAX / 2)
        return refuse(path, "it has more ids or words than SPIR-V allows", 3, error);
    module->version = words[1];
    module->index->definitions = ARENA_ARRAY(memory, const spirv_instruction *, words[3] + 1);
    module->id_bound = words[3];
    if (!frame_instructions(module, memory, path, error))
        return false;
    SPIRV_FOR_EACH_GLOBAL (each, module)
        file_facts(module, memory, each);
    return true;
}

const char *spirv_literal_string(const spirv_instruction *instruction, uint32_t index)
{
    if (index >= instruction->word_count)
        return "";
    const char *start = (const char *)&instruction->words[index];
    return memchr(start, 0, (instruction->word_count - index) * sizeof(uint32_t)) ? start : "";
}

const spirv_instruction *spirv_definition(const spirv_module *module, uint32_t id)
{
    return id < module->id_bound && module->index->definitions[id] ? module->index->definitions[id] : &nothing;
}

const char *spirv_string(const spirv_module *module, uint32_t id)
{
    const spirv_instruction *found = spirv_definition(module, id);
    return found->opcode == SpvOpString || found->opcode == SpvOpExtInstImport ? spirv_literal_string(found, 2) : NULL;
}

static const char *fact_string(const fact *found)
{
    const char *string = found ? spirv_literal_string(found->instruction, found->operand) : "";
    return *string ? string : NULL;
}

const char *spirv_name(const spirv_module *module, uint32_t id)
{
    return fact_string(find_fact(module, id, WHOLE, NAME));
}

const char *spirv_member_name(const spirv_module *module, uint32_t id, uint32_t member)
{
    return fact_string(find_fact(module, id, member, NAME));
}

bool spirv_member_decoration(const spirv_module *module, uint32_t id, uint32_t member, SpvDecoration decoration,
                             uint32_t *value)
{
    const fact *found = find_fact(module, id, member, decoration);
    if (found && value && found->operand < found->instruction->word_count)
        *value = found->instruction->words[found->operand];
    return found != NULL;
}

bool spirv_decoration(const spirv_module *module, uint32_t id, SpvDecoration decoration, uint32_t *value)
{
    return spirv_member_decoration(module, id, WHOLE, decoration, value);
}

bool spirv_constant(const spirv_module *module, uint32_t id, uint32_t *value)
{
    const spirv_instruction *found = spirv_definition(module, id);
    switch (found->opcode) {
    case SpvOpConstant:
    case SpvOpSpecConstant: *value = spirv_word(found, 3); return true;
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue: *value = 1; return true;
    case SpvOpConstantNull:
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse: *value = 0; return true;
    default: return false;
    }
}

uint32_t spirv_compared_channel(const spirv_module *module, const spirv_instruction *gather)
{
    const spirv_instruction *before = gather - 1;
    const char *set = before->opcode == SpvOpExtInst ? spirv_string(module, spirv_word(before, 3)) : NULL;
    uint32_t channel = 0;
    if (set && !strcmp(set, SPIRV_CHANNEL_SET))
        spirv_constant(module, spirv_word(before, 5), &channel);
    return channel % 4;
}

/* Compilers put the decoration on the index, or on any of the steps from there to the resource's use. */
bool spirv_is_non_uniform(const spirv_module *module, const spirv_instruction *chain)
{
    enum { MAX_STEPS = 64 };
    size_t count = MIN(MAX_STEPS, (size_t)(module->instructions + module->instruction_count - chain));
    uint32_t id = spirv_word(chain, 4);
    for (const spirv_instruction *step = chain; step < chain + count; step++) {
        if (spirv_decoration(module, id, SpvDecorationNonUniform, NULL))
            return true;
        bool leads_on = step == chain || step->opcode == SpvOpAccessChain || step->opcode == SpvOpLoad ||
                        step->opcode == SpvOpImage || step->opcode == SpvOpSampledImage ||
                        step->opcode == SpvOpCopyObject || step->opcode == SpvOpImageTexelPointer;
        id = leads_on && (spirv_word(step, 3) == id || spirv_word(step, 4) == id) ? step->result : id;
    }
    return false;
}

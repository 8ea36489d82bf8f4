/* builder.c: keeps each section of a module as a stream of words, and writes each type and constant once. */
#include "spirv/builder.h"

#include <string.h>

#include "base/text.h"

enum { VERSION_1_3 = 0x00010300, INSTRUCTION_WORD_LIMIT = 0xFFFF };

uint32_t builder_id(spirv_builder *builder)
{
    return ++builder->last_id;
}

static void push_words(spirv_builder *builder, builder_stream *out, builder_words words)
{
    if (!words.count)
        return;
    if (out->count + words.count > out->capacity) {
        out->capacity = MAX(2 * out->capacity, out->count + words.count + 32);
        uint32_t *larger = ARENA_ARRAY(builder->memory, uint32_t, out->capacity);
        if (out->count)
            memcpy(larger, out->items, out->count * sizeof(uint32_t));
        out->items = larger;
    }
    memcpy(out->items + out->count, words.items, words.count * sizeof(uint32_t));
    out->count += words.count;
}

uint32_t *builder_write_two(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words first,
                            builder_words rest)
{
    uint32_t length = 1 + first.count + rest.count;
    builder->has_overflown |= length > INSTRUCTION_WORD_LIMIT;
    builder->word_count += length;
    push_words(builder, out, WORDS(length << SpvWordCountShift | opcode));
    push_words(builder, out, first);
    push_words(builder, out, rest);
    return out->items + out->count - length;
}

uint32_t *builder_write(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words operands)
{
    return builder_write_two(builder, out, opcode, operands, BUILDER_NO_WORDS);
}

void builder_append(spirv_builder *builder, builder_stream *out, const builder_stream *instructions)
{
    push_words(builder, out, (builder_words){instructions->items, instructions->count});
}

/* `before`, and then the text with its first byte lowest in each word. */
static builder_words with_text(spirv_builder *builder, builder_words before, const char *content)
{
    size_t length = strlen(content);
    uint32_t count = before.count + (uint32_t)(length / 4 + 1);
    uint32_t *words = ARENA_ARRAY(builder->memory, uint32_t, count);
    for (uint32_t i = 0; i < before.count; i++)
        words[i] = before.items[i];
    for (size_t i = 0; i < length; i++)
        words[before.count + i / 4] |= (uint32_t)(unsigned char)content[i] << (i % 4 * 8);
    return (builder_words){words, count};
}

/* The id that an instruction has, or 0 to be filled in. `type` is 0 where it has none. */
static uint32_t *known_id(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands)
{
    builder_stream *key = &builder->scratch;
    key->count = 0;
    push_words(builder, key, WORDS(opcode, type));
    push_words(builder, key, operands);
    return map_ensure(builder->memory, &builder->written_once, key->items, key->count * sizeof(uint32_t),
                      sizeof(uint32_t));
}

static uint32_t write_once(spirv_builder *builder, builder_section section, SpvOp opcode, uint32_t type,
                           builder_words operands)
{
    uint32_t *id = known_id(builder, opcode, type, operands);
    if (*id)
        return *id;
    bool has_result = section != SECTION_CAPABILITIES && section != SECTION_EXTENSIONS;
    *id = has_result ? builder_id(builder) : UINT32_MAX;
    builder_write_two(builder, &builder->sections[section], opcode,
                      !has_result ? BUILDER_NO_WORDS
                      : type      ? WORDS(type, *id)
                                  : WORDS(*id),
                      operands);
    return *id;
}

spirv_builder *builder_start_copy(arena *memory, const spirv_module *module)
{
    spirv_builder *builder = ARENA_MAKE(memory, spirv_builder, .memory = memory, .version = module->version,
                                        .last_id = module->id_bound - 1);
    SPIRV_FOR_EACH_GLOBAL (each, module) {
        bool is_undecorated_type = (each->opcode >= SpvOpTypeVoid && each->opcode <= SpvOpTypeSampledImage) ||
                                   each->opcode == SpvOpTypePointer || each->opcode == SpvOpTypeFunction;
        if (is_undecorated_type || each->opcode == SpvOpExtInstImport)
            *known_id(builder, each->opcode, 0, builder_operands(each, 2)) = each->result;
    }
    return builder;
}

static builder_section section_of(const spirv_builder *builder, SpvOp opcode, builder_words operands)
{
    switch (opcode) {
    case SpvOpCapability: return SECTION_CAPABILITIES;
    case SpvOpExtension: return SECTION_EXTENSIONS;
    case SpvOpExtInstImport: return SECTION_IMPORTS;
    case SpvOpMemoryModel:
    case SpvOpEntryPoint: return SECTION_ENTRY;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return SECTION_MODES;
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension: return SECTION_STRINGS;
    case SpvOpName:
    case SpvOpMemberName: return SECTION_NAMES;
    case SpvOpModuleProcessed: return SECTION_PROCESSES;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate: return SECTION_DECORATIONS;
    case SpvOpVariable: return operands.items[2] == SpvStorageClassFunction ? SECTION_FUNCTIONS : SECTION_VARIABLES;
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpExtInst: return builder->is_in_code ? SECTION_FUNCTIONS : SECTION_VARIABLES;
    default: return builder->is_in_code ? SECTION_FUNCTIONS : SECTION_COPIED;
    }
}

uint32_t *builder_emit(spirv_builder *builder, SpvOp opcode, builder_words operands)
{
    builder->is_in_code |= opcode == SpvOpFunction;
    if (opcode == SpvOpCapability || opcode == SpvOpExtension)
        *known_id(builder, opcode, 0, operands) = UINT32_MAX;
    return builder_write(builder, &builder->sections[section_of(builder, opcode, operands)], opcode, operands);
}

uint32_t *builder_copy(spirv_builder *builder, const spirv_instruction *instruction)
{
    return builder_emit(builder, instruction->opcode, builder_operands(instruction, 1));
}

void builder_copy_with(spirv_builder *builder, const spirv_instruction *instruction, uint32_t index, uint32_t word)
{
    builder_copy(builder, instruction)[index] = word;
}

uint32_t builder_value(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands)
{
    bool is_global = opcode == SpvOpVariable;
    return builder_write_two(builder, &builder->sections[is_global ? SECTION_VARIABLES : SECTION_FUNCTIONS], opcode,
                             WORDS(type, builder_id(builder)), operands)[2];
}

uint32_t builder_type(spirv_builder *builder, SpvOp opcode, builder_words operands)
{
    return write_once(builder, SECTION_GLOBALS, opcode, 0, operands);
}

uint32_t builder_constant(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands)
{
    return write_once(builder, SECTION_GLOBALS, opcode, type, operands);
}

uint32_t builder_word(spirv_builder *builder, uint32_t type, uint32_t bits)
{
    return builder_constant(builder, SpvOpConstant, type, WORDS(bits));
}

uint32_t builder_string(spirv_builder *builder, const char *content)
{
    return write_once(builder, SECTION_STRINGS, SpvOpString, 0, with_text(builder, BUILDER_NO_WORDS, content));
}

uint32_t builder_import(spirv_builder *builder, const char *set)
{
    if (text_starts_with(set, "NonSemantic."))
        builder_extension(builder, "SPV_KHR_non_semantic_info");
    return write_once(builder, SECTION_IMPORTS, SpvOpExtInstImport, 0, with_text(builder, BUILDER_NO_WORDS, set));
}

void builder_capability(spirv_builder *builder, SpvCapability capability)
{
    write_once(builder, SECTION_CAPABILITIES, SpvOpCapability, 0, WORDS(capability));
}

void builder_extension(spirv_builder *builder, const char *name)
{
    write_once(builder, SECTION_EXTENSIONS, SpvOpExtension, 0, with_text(builder, BUILDER_NO_WORDS, name));
}

uint32_t builder_distinct_type(spirv_builder *builder, SpvOp opcode, builder_words operands)
{
    uint32_t id = builder_id(builder);
    builder_write_two(builder, &builder->sections[SECTION_GLOBALS], opcode, WORDS(id), operands);
    return id;
}

void builder_name(spirv_builder *builder, uint32_t id, const char *name)
{
    builder_write(builder, &builder->sections[SECTION_NAMES], SpvOpName, with_text(builder, WORDS(id), name));
}

void builder_member_name(spirv_builder *builder, uint32_t type, uint32_t member, const char *name)
{
    builder_write(builder, &builder->sections[SECTION_NAMES], SpvOpMemberName,
                  with_text(builder, WORDS(type, member), name));
}

void builder_decorate(spirv_builder *builder, uint32_t id, builder_words decoration)
{
    builder_write_two(builder, &builder->sections[SECTION_DECORATIONS], SpvOpDecorate, WORDS(id), decoration);
}

void builder_decorate_member(spirv_builder *builder, uint32_t type, uint32_t member, builder_words decoration)
{
    builder_write_two(builder, &builder->sections[SECTION_DECORATIONS], SpvOpMemberDecorate, WORDS(type, member),
                      decoration);
}

void builder_entry_point(spirv_builder *builder, SpvExecutionModel model, uint32_t function, const char *name,
                         builder_words interface)
{
    builder_stream *out = &builder->sections[SECTION_ENTRY];
    builder_capability(builder, SpvCapabilityShader);
    builder_write(builder, out, SpvOpMemoryModel, WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    builder_write_two(builder, out, SpvOpEntryPoint, with_text(builder, WORDS(model, function), name), interface);
}

const uint32_t *builder_finish(spirv_builder *builder, size_t *word_count)
{
    builder_words header =
        WORDS(SpvMagicNumber, builder->version ? builder->version : VERSION_1_3, 0, builder->last_id + 1, 0);
    builder_stream module = {.capacity = header.count};
    for (size_t i = 0; i < SECTION_COUNT; i++)
        module.capacity += builder->sections[i].count;
    module.items = ARENA_ARRAY(builder->memory, uint32_t, module.capacity);
    push_words(builder, &module, header);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        builder_append(builder, &module, &builder->sections[i]);
    *word_count = module.count;
    return module.items;
}

bool builder_finish_into(spirv_builder *builder, spirv_module *module, const char *path, treadle_error *error)
{
    size_t word_count;
    const uint32_t *words = builder_finish(builder, &word_count);
    return spirv_module_read(module, builder->memory, words, word_count, path, error);
}

builder_words builder_join(arena *memory, builder_words first, builder_words rest)
{
    uint32_t count = first.count + rest.count, *words = ARENA_ARRAY(memory, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] = i < first.count ? first.items[i] : rest.items[i - first.count];
    return (builder_words){words, count};
}

/* builder.c: keeps each section of a module as a stream of words, and writes each type and constant once. */
#include "spirv/builder.h"

#include <string.h>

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

void builder_write_two(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words first,
                       builder_words rest)
{
    uint32_t length = 1 + first.count + rest.count;
    builder->has_overflown |= length > INSTRUCTION_WORD_LIMIT;
    builder->word_count += length;
    push_words(builder, out, BUILDER_WORDS(length << SpvWordCountShift | opcode));
    push_words(builder, out, first);
    push_words(builder, out, rest);
}

void builder_write(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words operands)
{
    builder_write_two(builder, out, opcode, operands, BUILDER_NO_WORDS);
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

/* `type` is 0 where the instruction has none. */
static uint32_t write_once(spirv_builder *builder, builder_section section, SpvOp opcode, uint32_t type,
                           builder_words operands)
{
    builder_stream *key = &builder->scratch;
    key->count = 0;
    push_words(builder, key, BUILDER_WORDS(opcode, type));
    push_words(builder, key, operands);
    uint32_t *id = map_get(&builder->written_once, key->items, key->count * sizeof(uint32_t));
    if (id)
        return *id;
    id = ARENA_NEW(builder->memory, uint32_t);
    map_put(builder->memory, &builder->written_once, key->items, key->count * sizeof(uint32_t), id);
    bool has_result = section != SECTION_CAPABILITIES && section != SECTION_EXTENSIONS;
    *id = has_result ? builder_id(builder) : 0;
    builder_write_two(builder, &builder->sections[section], opcode,
                      !has_result ? BUILDER_NO_WORDS
                      : type      ? BUILDER_WORDS(type, *id)
                                  : BUILDER_WORDS(*id),
                      operands);
    return *id;
}

uint32_t builder_type(spirv_builder *builder, SpvOp opcode, builder_words operands)
{
    return write_once(builder, SECTION_GLOBALS, opcode, 0, operands);
}

uint32_t builder_constant(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands)
{
    return write_once(builder, SECTION_GLOBALS, opcode, type, operands);
}

uint32_t builder_string(spirv_builder *builder, const char *content)
{
    return write_once(builder, SECTION_STRINGS, SpvOpString, 0, with_text(builder, BUILDER_NO_WORDS, content));
}

uint32_t builder_import(spirv_builder *builder, const char *set)
{
    if (!strncmp(set, "NonSemantic.", strlen("NonSemantic.")))
        builder_extension(builder, "SPV_KHR_non_semantic_info");
    return write_once(builder, SECTION_IMPORTS, SpvOpExtInstImport, 0, with_text(builder, BUILDER_NO_WORDS, set));
}

void builder_capability(spirv_builder *builder, SpvCapability capability)
{
    write_once(builder, SECTION_CAPABILITIES, SpvOpCapability, 0, BUILDER_WORDS(capability));
}

void builder_extension(spirv_builder *builder, const char *name)
{
    write_once(builder, SECTION_EXTENSIONS, SpvOpExtension, 0, with_text(builder, BUILDER_NO_WORDS, name));
}

uint32_t builder_distinct_type(spirv_builder *builder, SpvOp opcode, builder_words operands)
{
    uint32_t id = builder_id(builder);
    builder_write_two(builder, &builder->sections[SECTION_GLOBALS], opcode, BUILDER_WORDS(id), operands);
    return id;
}

void builder_name(spirv_builder *builder, uint32_t id, const char *name)
{
    builder_write(builder, &builder->sections[SECTION_NAMES], SpvOpName, with_text(builder, BUILDER_WORDS(id), name));
}

void builder_member_name(spirv_builder *builder, uint32_t type, uint32_t member, const char *name)
{
    builder_write(builder, &builder->sections[SECTION_NAMES], SpvOpMemberName,
                  with_text(builder, BUILDER_WORDS(type, member), name));
}

void builder_decorate(spirv_builder *builder, uint32_t id, builder_words decoration)
{
    builder_write_two(builder, &builder->sections[SECTION_DECORATIONS], SpvOpDecorate, BUILDER_WORDS(id), decoration);
}

void builder_decorate_member(spirv_builder *builder, uint32_t type, uint32_t member, builder_words decoration)
{
    builder_write_two(builder, &builder->sections[SECTION_DECORATIONS], SpvOpMemberDecorate,
                      BUILDER_WORDS(type, member), decoration);
}

void builder_entry_point(spirv_builder *builder, SpvExecutionModel model, uint32_t function, const char *name,
                         builder_words interface)
{
    builder_stream *out = &builder->sections[SECTION_ENTRY];
    builder_capability(builder, SpvCapabilityShader);
    builder_write(builder, out, SpvOpMemoryModel, BUILDER_WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    builder_write_two(builder, out, SpvOpEntryPoint, with_text(builder, BUILDER_WORDS(model, function), name),
                      interface);
}

const uint32_t *builder_finish(spirv_builder *builder, size_t *word_count)
{
    builder_words header = BUILDER_WORDS(SpvMagicNumber, VERSION_1_3, 0, builder->last_id + 1, 0);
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

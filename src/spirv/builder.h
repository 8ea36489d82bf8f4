/* builder.h: writing a SPIR-V module in any order, afresh or as a changed copy of another. Use it under arena_protect.
 */
#ifndef TREADLE_SPIRV_BUILDER_H
#define TREADLE_SPIRV_BUILDER_H

#include "base/map.h"
#include "spirv/module.h"

typedef ARRAY(uint32_t) builder_stream;

typedef struct builder_words {
    const uint32_t *items;
    uint32_t count;
} builder_words;

#define WORDS(...)                                                                                                     \
    ((builder_words){(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define BUILDER_NO_WORDS ((builder_words){NULL, 0})

/* In the order that a module holds them. */
typedef enum builder_section {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_ENTRY, /* the memory model and the entry points */
    SECTION_MODES,
    SECTION_STRINGS,
    SECTION_NAMES,
    SECTION_PROCESSES,
    SECTION_DECORATIONS,
    SECTION_COPIED,    /* another module's types and constants */
    SECTION_GLOBALS,   /* new ones, which can so be made of any of those at any time */
    SECTION_VARIABLES, /* and so can these */
    SECTION_FUNCTIONS,
    SECTION_COUNT
} builder_section;

/* Start from {.memory = ...}, or from builder_start_copy. */
typedef struct spirv_builder {
    arena *memory;
    builder_stream sections[SECTION_COUNT];
    map written_once;
    builder_stream scratch;
    uint32_t version, last_id;
    size_t word_count;  /* written so far, to any stream */
    bool is_in_code;    /* builder_emit has met a function */
    bool has_overflown; /* an instruction had more operands than its 16-bit length can count */
} spirv_builder;

/* It knows the module's ids, types and imports, so the caller must go on to copy those. */
spirv_builder *builder_start_copy(arena *memory, const spirv_module *module);

uint32_t builder_id(spirv_builder *builder);
/* Those that give words give the new instruction's, which may be changed until more is written. */
uint32_t *builder_write(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words operands);
/* The operands are `first` and then `rest`. */
uint32_t *builder_write_two(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words first,
                            builder_words rest);
void builder_append(spirv_builder *builder, builder_stream *out, const builder_stream *instructions);

/* These write to the section where such an instruction belongs. */
uint32_t *builder_emit(spirv_builder *builder, SpvOp opcode, builder_words operands);
uint32_t *builder_copy(spirv_builder *builder, const spirv_instruction *instruction);
/* With the word at that index replaced. */
void builder_copy_with(spirv_builder *builder, const spirv_instruction *instruction, uint32_t index, uint32_t word);
/* A global variable, or an instruction in a function. It returns the new result. */
uint32_t builder_value(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands);

/* The instruction's words from `first` on. */
static inline builder_words builder_operands(const spirv_instruction *instruction, uint32_t first)
{
    return (builder_words){instruction->words + first, instruction->word_count - first};
}

builder_words builder_join(arena *memory, builder_words first, builder_words rest);

/* Asking twice for the same thing gives the same id, or does nothing. */
uint32_t builder_type(spirv_builder *builder, SpvOp opcode, builder_words operands);
uint32_t builder_constant(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands);
uint32_t builder_word(spirv_builder *builder, uint32_t type, uint32_t bits);
uint32_t builder_string(spirv_builder *builder, const char *content);
uint32_t builder_import(spirv_builder *builder, const char *set);
void builder_capability(spirv_builder *builder, SpvCapability capability);
void builder_extension(spirv_builder *builder, const char *name);

/* A type that is distinct from any other, so that it can have names and decorations of its own. */
uint32_t builder_distinct_type(spirv_builder *builder, SpvOp opcode, builder_words operands);
void builder_name(spirv_builder *builder, uint32_t id, const char *name);
void builder_member_name(spirv_builder *builder, uint32_t type, uint32_t member, const char *name);
void builder_decorate(spirv_builder *builder, uint32_t id, builder_words decoration);
void builder_decorate_member(spirv_builder *builder, uint32_t type, uint32_t member, builder_words decoration);
void builder_entry_point(spirv_builder *builder, SpvExecutionModel model, uint32_t function, const char *name,
                         builder_words interface);

/* A new module is SPIR-V 1.3. */
const uint32_t *builder_finish(spirv_builder *builder, size_t *word_count);
bool builder_finish_into(spirv_builder *builder, spirv_module *module, const char *path, treadle_error *error);

#endif

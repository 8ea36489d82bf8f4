/* builder.h: writing a SPIR-V module in any order. Use it under arena_protect. */
#ifndef TREADLE_SPIRV_BUILDER_H
#define TREADLE_SPIRV_BUILDER_H

#include <spirv/unified1/spirv.h>

#include "base/map.h"

typedef ARRAY(uint32_t) builder_stream;

typedef struct builder_words {
    const uint32_t *items;
    uint32_t count;
} builder_words;

#define BUILDER_WORDS(...)                                                                                             \
    ((builder_words){(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define BUILDER_NO_WORDS ((builder_words){NULL, 0})

/* In the order that a module holds them. */
typedef enum builder_section {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_ENTRY, /* the memory model, the entry point and its modes */
    SECTION_STRINGS,
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_GLOBALS,
    SECTION_FUNCTIONS,
    SECTION_COUNT
} builder_section;

/* Start from {.memory = ...}. */
typedef struct spirv_builder {
    arena *memory;
    builder_stream sections[SECTION_COUNT];
    map written_once;
    builder_stream scratch;
    uint32_t last_id;
    size_t word_count;  /* written so far, to any stream */
    bool has_overflown; /* an instruction had more operands than its 16-bit length can count */
} spirv_builder;

uint32_t builder_id(spirv_builder *builder);
void builder_write(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words operands);
/* The operands are `first` and then `rest`. */
void builder_write_two(spirv_builder *builder, builder_stream *out, SpvOp opcode, builder_words first,
                       builder_words rest);
void builder_append(spirv_builder *builder, builder_stream *out, const builder_stream *instructions);

/* Asking twice for the same thing gives the same id, or does nothing. */
uint32_t builder_type(spirv_builder *builder, SpvOp opcode, builder_words operands);
uint32_t builder_constant(spirv_builder *builder, SpvOp opcode, uint32_t type, builder_words operands);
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

/* A SPIR-V 1.3 module. */
const uint32_t *builder_finish(spirv_builder *builder, size_t *word_count);

#endif

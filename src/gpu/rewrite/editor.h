/* editor.h: what the parts of the rewriter share. A module is read once, in order; each part may replace an
 * instruction, and whatever it emits falls into the section where SPIR-V wants it. */
#ifndef TREADLE_GPU_REWRITE_EDITOR_H
#define TREADLE_GPU_REWRITE_EDITOR_H

#include "base/report.h"
#include "gpu/rewrite/rewrite.h"
#include "spirv/builder.h"

/* What the rewriter knows of the variable behind one of the kernel's bindings. */
typedef struct editor_resource {
    uint32_t index;
    uint32_t variable;
    bool is_read, is_written, is_atomic; /* as a storage image */
    uint32_t image_type;                 /* its new one, or 0 */
    uint32_t twin, size;                 /* variables added for OpenGL ES */
} editor_resource;

typedef struct editor {
    arena *memory;
    treadle_error *error;
    const program_kernel *kernel;
    const rewrite_options *options;
    spirv_module module, partner;
    spirv_builder *out;
    uint32_t entry, zero_uniform;
    uint32_t watched_entry, loop_report; /* see loops.c */
    editor_resource *resources;
    editor_resource **resource_of;     /* by id: the resource that a variable, pointer or image value comes from */
    uint32_t *linked_types;            /* by id: the type that a pixel shader's input takes from the vertex shader */
    struct index_limit *index_limits;  /* by id */
    struct buffer_words *buffer_words; /* see flatten.c */
} editor;

/* Each part is offered each instruction, and says whether it has dealt with it. What none takes is copied. */
typedef bool (*editor_part)(editor *edit, const spirv_instruction *instruction);

bool editor_open(editor *edit);
void editor_walk(editor *edit, const editor_part *parts, size_t part_count);
bool editor_close(editor *edit, spirv_module *result);

/* An instruction of GLSL.std.450. */
uint32_t editor_math(editor *edit, uint32_t function, uint32_t type, builder_words operands);
/* A variable outside any block, which only OpenGL has. */
uint32_t editor_add_uniform(editor *edit, uint32_t type, const char *name);

const spirv_instruction *editor_type_of(const editor *edit, uint32_t id);
/* What a pointer value points to. */
const spirv_instruction *editor_pointee(const editor *edit, uint32_t id);
editor_resource *editor_resource_of(const editor *edit, uint32_t id);
void editor_refuse(editor *edit, const editor_resource *resource, const char *why);

/* The first two look through the code ahead of the walk. */
void rewrite_images_begin(editor *edit);
void rewrite_buffers_begin(editor *edit);
void rewrite_loops_end(editor *edit);
/* What to store in place of a texel, so that a NaN becomes 0 in a normalised format. */
uint32_t rewrite_stored_texel(editor *edit, uint32_t texel, treadle_format format);
/* The type with the bound format, if it is a storage image's; else the same. */
uint32_t rewrite_image_type(editor *edit, const spirv_instruction *image, editor_resource *resource);
bool rewrite_array(editor *edit, const spirv_instruction *instruction);
bool rewrite_arithmetic(editor *edit, const spirv_instruction *instruction);
bool rewrite_loops(editor *edit, const spirv_instruction *instruction);
bool rewrite_buffer(editor *edit, const spirv_instruction *instruction);
bool rewrite_image(editor *edit, const spirv_instruction *instruction);
bool rewrite_comparison(editor *edit, const spirv_instruction *instruction);
bool rewrite_varying(editor *edit, const spirv_instruction *instruction);

#endif

/* translate.h: a kernel as GLSL ES. Call these under arena_protect; they return NULL on failure. */
#ifndef TREADLE_GLES_TRANSLATE_H
#define TREADLE_GLES_TRANSLATE_H

#include "gpu/rewrite/editor.h"
#include "gpu/work.h"

/* OpenGL numbers each of these apart. */
typedef enum gles_unit_kind {
    UNIT_UNIFORM_BUFFER,
    UNIT_STORAGE_BUFFER,
    UNIT_ATOMIC_COUNTER,
    UNIT_IMAGE,
    UNIT_TEXTURE,
    UNIT_KIND_COUNT,
} gles_unit_kind;

enum { NO_SAMPLER = GPU_SLOT_LIMIT };

/* One place where a program expects a resource. */
typedef struct gles_unit {
    gles_unit_kind kind;
    uint32_t number;
    uint32_t slot, sampler_slot; /* of the gpu_work; a texture that is only loaded from has NO_SAMPLER */
} gles_unit;

/* The stages of a draw add to one of these in turn. */
typedef struct gles_units {
    ARRAY(gles_unit) list;
    uint32_t counts[UNIT_KIND_COUNT];
} gles_units;

/* For `version` 310 or 320. */
const char *gles_translate_stage(arena *memory, const gpu_work *work, uint32_t stage, uint32_t version,
                                 gles_units *units, treadle_error *error);
/* A GLSL ES shader's own text, with its defines. */
const char *gles_own_source(arena *memory, const program *shader);
/* For other tools: GLSL ES 3.1, with each resource in the format that it declares. */
const char *gles_translate(arena *memory, const program_kernel *kernel, treadle_error *error);

/* lower_*.c: rewriting what SPIR-V has and GLSL ES lacks, ahead of the rewriting that every GPU needs. */
bool gles_lower_image(editor *edit, const spirv_instruction *instruction);
bool gles_lower_code(editor *edit, const spirv_instruction *instruction);

#endif

/* stages.h: the steps around glslang, which glsl.c puts in order. All run under arena_protect on the program's memory.
 */
#ifndef TREADLE_GLSL_STAGES_H
#define TREADLE_GLSL_STAGES_H

#include "base/map.h"
#include "base/report.h"
#include "hlsl/preprocess.h"
#include "spirv/module.h"
#include "spirv/program.h"

/* outline.c: what a glance at the text shows and glslang's SPIR-V does not. */
typedef struct glsl_outline {
    int version; /* 0 where there is no #version */
    bool is_es, has_nonzero_offset;
    map declarations;             /* the treadle_location where each word first comes outside any function */
    map specialization_constants; /* by name */
    treadle_location group_size, counter_parameter;
    treadle_location late_version; /* of an ES shader's #version that is not on the first line */
    bool has_driver_layout; /* a block is "shared" or "packed", by name or by default, so a driver would place its
                               members */
    const char **texts;     /* of each source, with "std140" for those two words, which SPIR-V cannot express */
    uint32_t text_count;
    bool is_godot;
    map godot_versions;        /* by name */
    const char *godot_defines; /* the text of the one that holds, or NULL */
} glsl_outline;

glsl_outline glsl_read_outline(program *target);

/* dialect.c: what the preprocessed tokens show, and only one API takes. */
typedef struct glsl_marks {
    bool of_opengl, of_vulkan, has_group_size;
} glsl_marks;

glsl_marks glsl_find_marks(hlsl_tokens tokens);
/* Fills in the program's `loose_blocks`. */
void glsl_find_loose_blocks(program *target, hlsl_tokens tokens, const glsl_outline *outline, glsl_marks marks);
/* Blanks all that is not the compute shader's GLSL. */
void glsl_hide_godot_sections(program *target, char *source, glsl_outline *outline);

/* limits.c */
bool glsl_check_limits(arena *memory, hlsl_tokens tokens, treadle_error *error);

/* messages.c */
void glsl_report_log(program *target, const char *log, bool has_failed, treadle_error *error);

/* repair.c */
extern const char glsl_keyword_macros[]; /* for the preamble: frees Vulkan's keywords for use as names */
bool glsl_repair(program *target, spirv_module *module, treadle_error *error);

/* counters.c: gives each atomic counter a block of its own. False where two shared a binding, or on failure. */
#define GLSL_COUNTER_INSTANCE "$counter" /* the name of each such block's variable */
extern const char glsl_counter_macros[]; /* for the preamble */
bool glsl_split_counters(program *target, spirv_module *module, treadle_error *error);

/* defaults.c: sets the resource's defaults from the initialisers in a module that was compiled for OpenGL. */
void glsl_read_defaults(program *target, const spirv_module *module, treadle_resource_info *globals);

#endif

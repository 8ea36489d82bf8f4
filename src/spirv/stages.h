/* stages.h: the steps from another compiler's module to a program, which front_end.c puts in order. All run under
 * arena_protect on the program's memory, on a module that has passed the validator. */
#ifndef TREADLE_SPIRV_STAGES_H
#define TREADLE_SPIRV_STAGES_H

#include "base/map.h"
#include "base/report.h"
#include "spirv/builder.h"
#include "spirv/module.h"
#include "spirv/program.h"

/* What a global variable is to the host. */
typedef struct reflected_variable {
    treadle_resource_info *resource; /* NULL for an id that is no resource */
    binding_role role;
    bool is_storage;
    bool is_view; /* of another variable's resource */
} reflected_variable;

typedef struct spirv_reflection {
    program *target;
    arena *memory;
    treadle_error *error;
    spirv_module module;
    bool is_glsl;      /* names types as GLSL does, and names resources after their blocks */
    bool is_from_hlsl; /* what SPIR-V calls a matrix's columns are the source's rows */
    map types;         /* those already reflected */
    ARRAY(const treadle_type *) structs;
    bool *is_id;                   /* by word */
    uint64_t *packed_bytes;        /* by id: the size of a type, or of what it points to, with no padding */
    reflected_variable *variables; /* by id */
    uint32_t first_split_id;       /* variables from here on are elements of arrays that were split */
} spirv_reflection;

diagnostic *spirv_refuse(spirv_reflection *state, diagnostic_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Makes the changed copy the module, and validates it. */
bool spirv_adopt(spirv_reflection *state, spirv_builder *changed);
/* The id in that word of the instruction, or 0 where the word is a literal or the result. */
uint32_t spirv_id_operand(const spirv_reflection *state, const spirv_instruction *instruction, uint32_t index);
/* Debug information beyond OpLine refers to everything, and no back end reads it. */
bool spirv_is_debug_information(const spirv_module *module, const spirv_instruction *instruction);

/* limits.c, which comes before the validator. It fills in `packed_bytes`. */
bool spirv_check_limits(spirv_reflection *state);

/* specialize.c: makes every specialisation constant a plain one, with its value from the defines or its default.
 * It too trusts no operand. Gives the changed copy, or NULL where there are none. */
spirv_builder *spirv_specialize(spirv_reflection *state);

/* split_arrays.c */
bool spirv_split_resource_arrays(spirv_reflection *state);

/* reflect_type.c: these give NULL on failure. A struct's final array of no length is left out of it. */
const treadle_type *spirv_reflect_type(spirv_reflection *state, uint32_t id);
/* The type of the elements of a struct's member that is an array. */
const treadle_type *spirv_reflect_element(spirv_reflection *state, uint32_t id, uint32_t member);

const char *spirv_numeric_name(spirv_reflection *state, const treadle_type *type);
const char *spirv_glsl_prefix(treadle_scalar scalar); /* as in "u16vec2" */

/* reflect.c: fills in `variables` and the program's resources. */
bool spirv_reflect_resources(spirv_reflection *state);

/* extract.c: adds a kernel to the program for each compute entry point. */
void spirv_extract_kernels(spirv_reflection *state);

#endif

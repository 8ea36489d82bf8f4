/* unity.h: what Unity adds to HLSL. Call these under arena_protect on the program's memory.
 *
 * A Unity file is preprocessed once for each kernel, since each has defines of its own:
 *
 *     unity_file file = unity_scan(target, error);
 *     for each kernel:  hlsl_preprocess(target, file.kernels[i].defines, error), then find the function `name`
 *
 * The preprocessor itself predefines Unity's macros and finds its include files. */
#ifndef TREADLE_HLSL_UNITY_H
#define TREADLE_HLSL_UNITY_H

#include "spirv/program.h"

typedef struct unity_kernel {
    const char *name;
    treadle_location location; /* of the name in #pragma kernel */
    /* The file's `defines` and then the kernel's own, ending in NULL. Kernels whose lists are equal share one pointer,
     * so they can share one parse. */
    const char *const *defines;
} unity_kernel;

typedef struct unity_file {
    const unity_kernel *kernels; /* in the order of their pragmas, which gives their indices */
    uint32_t kernel_count;
    /* What the lines of keywords define, ending in NULL. */
    const char *const *defines;
} unity_file;

/* Collects #pragma kernel and multi_compile, and sets the program's `info.keyword_sets`. */
unity_file unity_scan(program *target, treadle_error *error);

/* Whether a pragma declares the keyword. A plain `if` can test one that is no macro: one that is off, or dynamic. */
bool unity_find_keyword(const program *target, const char *name, bool *is_on);

/* The state that a sampler's name spells out, as "sampler_LinearClamp" does. False where it spells none. */
bool unity_sampler_state(const char *name, treadle_sampler *state);
/* What follows "sampler" in the name, or NULL. Where a texture has that name, the sampler takes that texture's state,
 * and this rule comes first. */
const char *unity_sampler_texture(const char *name);

#endif

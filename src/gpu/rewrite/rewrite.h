/* rewrite.h: fitting a kernel's SPIR-V to a GPU's API and to what is bound. Call it under arena_protect. */
#ifndef TREADLE_GPU_REWRITE_H
#define TREADLE_GPU_REWRITE_H

#include "spirv/module.h"
#include "spirv/program.h"

/* What the code depends on of one binding. It has no padding, so that an array of them can be a cache key. */
typedef struct rewrite_binding {
    SpvImageFormat format;    /* of a storage image */
    treadle_format written;   /* the same, as it was bound */
    uint32_t lacks_alpha;     /* so a read out of range gives alpha 1 */
    uint32_t is_unfilterable; /* so it is refused beside a sampler that `is_linear` */
    uint32_t is_linear;
    treadle_compare compare;
    uint32_t comparisons_differ; /* among the samplers of an array */
    uint32_t array_length;       /* 0 for a single resource */
    uint32_t lod_bias_bits;      /* a float, which the code adds where samplers have no bias */
} rewrite_binding;

typedef struct rewrite_options {
    const rewrite_binding *bindings; /* one for each of the kernel's */
    uint32_t first_slot;             /* binding i moves to set 0, binding first_slot + i */
    const program_kernel *partner;   /* the other stage of a draw, or NULL */
    treadle_format target;           /* of a draw */
    bool preserve_nan;               /* ask for SignedZeroInfNanPreserve */
    bool limit_indices;              /* keep a buffer index from wrapping around when multiplied by the stride */
    bool has_scalar_layout;          /* so a block with any packing can stay as it is */
    bool watches_loops;              /* through the buffer at `loop_slot`; see loops.c */
    uint32_t loop_slot;
    /* An image that is both read and written gains a twin for the writes, at its slot plus the binding count, unless
     * it has one 32-bit channel. An image's size comes from the uniform REWRITE_SIZE_NAME. */
    bool for_gles;
    bool for_export; /* for another host, which is spared the uniforms that it can do without */
} rewrite_options;

/* Takes the slot. A uvec4: the width, height and depth or slices of the first mip, and the number of mips. */
#define REWRITE_SIZE_NAME "treadle_size_%u"

/* Also removes what only treadle reads: lines, printf and assert. */
bool gpu_rewrite(spirv_module *result, arena *memory, const program_kernel *kernel, const rewrite_options *options,
                 treadle_error *error);

/* Its first step: the kernel with words in place of each block that the GPU cannot lay out. NULL on failure. */
const program_kernel *gpu_flatten(arena *memory, const program_kernel *kernel, const rewrite_options *options,
                                  treadle_error *error);

/* What `watches_loops` does, for the text of a shader. */
const char *gpu_watch_loops_in_glsl(arena *memory, const char *source, uint32_t binding);

/* Whether any instruction has this opcode and this as its first operand. */
bool gpu_module_declares(const spirv_module *module, SpvOp opcode, uint32_t operand);
/* The thirteen that every Vulkan and OpenGL ES device has. */
bool gpu_image_format_is_basic(SpvImageFormat format);

#endif

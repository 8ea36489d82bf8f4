/* program.h: what a front end is asked for and what it hands to a back end: SPIR-V, with reflection beside it. */
#ifndef TREADLE_SPIRV_PROGRAM_H
#define TREADLE_SPIRV_PROGRAM_H

#include "base/map.h"
#include "treadle.h"

/* SPIR-V leaves undefined much that Direct3D defines. These ask the HLSL front end to spell it out in the code. */
typedef struct program_guards {
    bool arithmetic; /* division by zero, signed remainders, shift counts, float to integer, sign and saturate of NaN */
    bool buffer_bounds;   /* structured, raw and constant buffers; groupshared and local arrays */
    bool image_bounds;    /* textures and typed buffers */
    bool standard_layout; /* give storage buffers types that std430 lays out as Direct3D does */
    bool portable;        /* leave out marks for observers, and instructions that few GPUs have */
    bool single_sample;   /* declare a multisampled texture as an ordinary one */
} program_guards;

/* What the source's language promises beyond SPIR-V. A back end goes by these, and knows no language. */
typedef struct program_rules {
    /* Outside a resource, a read gives zero and a write does nothing. An index may run over an array of constants into
     * the rest of their buffer. */
    bool defines_bounds;
    bool barriers_make_coherent; /* a device barrier shows a group's writes to that group */
    bool links_by_name;          /* a draw's stages match their varyings by name, not by location */
} program_rules;

typedef struct program_source {
    const char *path; /* as in the OpString that OpLine names */
    const char *text; /* with no byte order mark */
    size_t size_bytes;
} program_source;

typedef enum program_stage { STAGE_COMPUTE, STAGE_VERTEX, STAGE_PIXEL } program_stage;

typedef enum binding_role {
    BINDING_RESOURCE,
    BINDING_COUNTER,         /* a storage buffer of one uint: the hidden counter of `resource` */
    BINDING_TEXTURE_SAMPLER, /* a texture and its own sampler in one variable */
    BINDING_PUSH_CONSTANTS,  /* has no set or binding */
    BINDING_ADDRESSES,       /* nor has this: the buffers that device addresses lead to. It comes last */
} binding_role;

/* One SPIR-V variable that a kernel's code refers to, which is an array where its resource is. No two of a kernel share
 * a set and a binding. */
typedef struct program_binding {
    const treadle_resource_info *resource;
    binding_role role;
    uint32_t set, binding;
    bool is_storage; /* a storage buffer or image, as opposed to a uniform or sampled one */
    bool is_written;
    /* For constants: whether the code reads each member of `resource->element`. NULL where unknown. */
    const bool *member_is_used;
    /* The descriptor that another compiler's module gave it. An array that was split has an `element` for each. */
    struct {
        uint32_t set, binding, element;
    } declared;
} program_binding;

/* For a kernel that follows device addresses. */
program_binding program_address_binding(void);

/* The resource that stands for all those of one descriptor. */
static inline const treadle_resource_info *program_descriptor_of(const treadle_resource_info *resource)
{
    return resource->alias_of ? resource->alias_of : resource;
}

/* The HLSL front end's assert(condition): instruction 1 of this set, with the condition and its text (an OpString).
 * printf uses NonSemantic.DebugPrintf. */
#define PROGRAM_ASSERT_SET "NonSemantic.Treadle"
enum { PROGRAM_ASSERT_INSTRUCTION = 1 };
/* Instruction 2: an index into an array of resources that the source leaves a wave to agree on, and the array's name.
 */
enum { PROGRAM_UNIFORM_INSTRUCTION = 2 };

/* Ends the name of a function that picks from a split array by its first argument, which is not marked NonUniform. */
#define PROGRAM_CHOICE_SUFFIX "[]"

/* An exported module's buffers may have had their types changed to meet std140 or std430. An unused struct with this
 * before a variable's name gives the source's types: a cbuffer's members, or an array of one element. */
#define PROGRAM_LAYOUT_PREFIX "layout."

/* One entry point, in a module of its own, with specialisation constants already at their final defaults. */
typedef struct program_kernel {
    treadle_kernel_info info;
    const struct program *program;
    program_stage stage;
    const uint32_t *words;
    size_t word_count;
    const char *entry_name; /* in OpEntryPoint */
    const program_binding *bindings;
    uint32_t binding_count;
    bool uses_waves;
    uint32_t wave_size;                /* from [WaveSize]; 0 leaves it to the device */
    uint32_t first_group[3];           /* added to every group's id, on the CPU device alone */
    uint32_t most_groups;              /* along an axis, where that may pass 65535; likewise */
    const struct cpu_bundled *bundled; /* in a bundle, which has no `words` */
    const char *function;              /* in HLSL: the entry point that another compiler is to be given */
    const char *caller;                /* likewise: its definition, where the source lacks it; or NULL */
    const char *const *defines;        /* likewise: the kernel's own, ending in NULL; or NULL */
} program_kernel;

typedef enum program_concern {
    CONCERN_FXC_REFUSES,
    CONCERN_FXC_SEES_FAULT, /* it refuses for a fault that the checker finds too, and explains better */
    CONCERN_NEWER_MODEL,    /* the shader is plainly not meant for Direct3D 11 */
    CONCERN_COMPILERS_DIFFER,
} program_concern;

/* What another compiler would make of one place in the source. */
typedef struct program_remark {
    program_concern concern;
    treadle_location location;
    const char *message;
} program_remark;

/* Why a GLSL block's layout may be an OpenGL driver's choice: it names none, in a shader that may be for Vulkan or that
 * is not; or it is "shared" or "packed". */
typedef enum program_looseness { LOOSE_IN_OPENGL = 1, LOOSE_BY_DEFAULT, LOOSE_BY_NAME } program_looseness;

typedef struct program {
    arena memory;             /* owns all of this */
    treadle_shader_desc desc; /* a deep copy, with `language`, `path` and `source` resolved */
    program_guards guards;
    program_rules rules;
    bool is_exported;         /* as SPIR-V, which then has to describe its resources by itself */
    treadle_shader_info info; /* each of its kernels is the `info` of the program_kernel at the same index */
    ARRAY(program_kernel *) kernels;
    ARRAY(program_source) sources; /* the shader first */
    ARRAY(program_remark) remarks;
    map loose_blocks;  /* a program_looseness, by the block's name */
    bool is_hlsl_2021; /* as asked, or since the file has syntax that only DXC takes */
    bool is_bundle;
    bool is_glsl_es;                    /* so a GLES driver can take the source as it is */
    bool wants_uncalled;                /* for coverage: GLSL then also fills the next */
    const program_kernel *uncalled;     /* only its words, which keep every function; NULL where there are none */
    void *front_end;                    /* kept for entry points that are compiled later */
    struct source_files *source_files;  /* the files found so far; see spirv/source_files.h */
    struct hlsl_text_cache *text_cache; /* what runs of the HLSL preprocessor share */
} program;

/* A front end is `void x_compile(program *, treadle_error *)`. It is called under arena_protect on the program's
 * memory, with `desc`, `guards` and the first source set, and fills in the rest but `info.path`, `info.language`,
 * `info.kernels` and `info.files`. */

/* With the line's text, where the program has that file. */
treadle_location program_locate(const program *owner, arena *memory, const char *path, uint32_t line, uint32_t column);

#endif

/* intrinsics.h: the built-in functions, in one table for the checker, the folder and the emitter. */
#ifndef TREADLE_HLSL_INTRINSICS_H
#define TREADLE_HLSL_INTRINSICS_H

#include "hlsl/ast.h"

/* The scalars that T may have. Other arguments are converted. */
typedef enum intrinsic_domain {
    DOMAIN_ANY,
    DOMAIN_NUMBER, /* not bool */
    DOMAIN_REAL,
    DOMAIN_SINGLE, /* real, but not double */
    DOMAIN_INTEGER,
    DOMAIN_WORD,      /* any of 32 bits, and never converted */
    DOMAIN_HALF_WORD, /* the same of 16 */
} intrinsic_domain;

typedef enum intrinsic_lowering {
    LOWER_MATH,       /* the GLSL.std.450 instruction in `codes` */
    LOWER_OPCODE,     /* the core instruction in `codes` */
    LOWER_FORMULA,    /* a formula that works on each scalar alone; codes[0] is an intrinsic_formula */
    LOWER_WHOLE,      /* one that takes its operands whole; likewise */
    LOWER_DERIVATIVE, /* the core instruction, which a kernel spells out with quads */
    LOWER_ATOMIC,     /* the core instruction in `codes` */
    LOWER_BARRIER,    /* codes are the memory semantics, and whether it waits; or none, where the arguments say */
    LOWER_WAVE,       /* codes[0] is an intrinsic_wave; the rest depends on that */
    LOWER_REDUCE,     /* across a wave, by the core instruction in `codes` */
    LOWER_PREFIX,     /* across the lanes before this one; likewise */
    LOWER_PARTITION,  /* across those of them that a mask names; likewise */
    LOWER_TEXTURE,    /* Direct3D 9's tex2D and its kin, which the checker turns into methods */
    LOWER_ADDRESS,    /* codes[0] is an intrinsic_address */
    LOWER_NONE,       /* not supported */
} intrinsic_lowering;

/* clang-format off */
typedef enum intrinsic_formula {
    FORMULA_NONE, FORMULA_ABS, FORMULA_AND, FORMULA_AS_DOUBLE, FORMULA_ATAN2, FORMULA_BITCAST, FORMULA_CLAMP,
    FORMULA_FMOD, FORMULA_FRAC, FORMULA_FREXP, FORMULA_FROM_HALF, FORMULA_IDENTITY, FORMULA_IS_FINITE, FORMULA_IS_NORMAL,
    FORMULA_LDEXP, FORMULA_LERP, FORMULA_LOG10, FORMULA_MAD, FORMULA_MODF, FORMULA_OR, FORMULA_POW, FORMULA_RCP,
    FORMULA_SATURATE, FORMULA_SELECT, FORMULA_SIGN, FORMULA_SINCOS, FORMULA_SMOOTHSTEP, FORMULA_SPLIT_DOUBLE,
    FORMULA_STEP, FORMULA_TO_DEGREES, FORMULA_TO_HALF, FORMULA_TO_RADIANS,
    FORMULA_COUNT_BITS, FORMULA_FIRST_BIT_HIGH, FORMULA_FIRST_BIT_LOW, FORMULA_NON_UNIFORM, FORMULA_REVERSE_BITS,

    FORMULA_ADD_UINT64, FORMULA_ALL, FORMULA_ANY, FORMULA_ASSERT, FORMULA_CLIP, FORMULA_COLOR_TO_BYTES,
    FORMULA_DETERMINANT, FORMULA_DOT, FORMULA_DOT_BYTES, FORMULA_DST, FORMULA_FACE_FORWARD, FORMULA_IS_MAPPED,
    FORMULA_LIT, FORMULA_MSAD4, FORMULA_MUL, FORMULA_PRINT, FORMULA_TRANSPOSE,
    FORMULA_DOT_HALVES, FORMULA_IS_HELPER, FORMULA_PACK, FORMULA_PACK_SIGNED, FORMULA_PACK_UNSIGNED, FORMULA_UNPACK,
} intrinsic_formula;

typedef enum intrinsic_address { ADDRESS_LOAD, ADDRESS_STORE, ADDRESS_CAST } intrinsic_address;

typedef enum intrinsic_wave {
    WAVE_BUILT_IN, /* codes[1] is the variable */
    WAVE_PLAIN,    /* codes[1] is an instruction that takes the operands as they are */
    WAVE_QUAD_SWAP, /* codes[1] is the direction */
    WAVE_COUNT_BITS, /* codes[1] is the group operation */
    WAVE_QUAD_VOTE, /* codes[1] is the operator's token */
    WAVE_ALL_EQUAL, WAVE_MATCH,
} intrinsic_wave;
/* clang-format on */

typedef struct hlsl_intrinsic {
    const char *name;
    /* As HLSL would declare it: "T(T, out T)". `T` is the one type to which all the T arguments are converted, `scalar`
     * is its scalar, and `uintN` is uint in its shape. NULL
     * where the checker has a rule of its own. */
    const char *signature;
    intrinsic_domain domain;
    uint8_t size; /* T is a vector: of this size, or of any where it is ANY_VECTOR. 0 allows matrices too */
    intrinsic_lowering lowering;
    uint16_t codes[3]; /* for real, signed and unsigned operands; a later one that is 0 means the one before */
    /* Folds one scalar of the result from the same scalar of each operand. NULL where it is never folded. */
    double (*fold)(const double *operands);
} hlsl_intrinsic;

/* The flags of Barrier, which a shader spells without the prefix. */
#define HLSL_BARRIER_FLAGS(X)                                                                                          \
    X(UAV_MEMORY, 1)                                                                                                   \
    X(GROUP_SHARED_MEMORY, 2)                                                                                          \
    X(NODE_INPUT_MEMORY, 4)                                                                                            \
    X(NODE_OUTPUT_MEMORY, 8) X(ALL_MEMORY, 15) X(GROUP_SYNC, 1) X(GROUP_SCOPE, 2) X(DEVICE_SCOPE, 4)

enum {
#define X(name, bits) BARRIER_##name = (bits),
    HLSL_BARRIER_FLAGS(X)
#undef X
};

enum { ANY_VECTOR = 5, INTRINSIC_OPERAND_LIMIT = 4 };

/* Ends in a row with no name. Rows of one name are together, and differ in their number of parameters. */
extern const hlsl_intrinsic hlsl_intrinsics[];

/* The first row of that name, or NULL. */
const hlsl_intrinsic *hlsl_intrinsic_find(const char *name);

typedef struct intrinsic_part {
    char type[24]; /* without the N */
    bool takes_shape, is_output;
} intrinsic_part;

typedef struct intrinsic_signature {
    intrinsic_part result, parameters[INTRINSIC_OPERAND_LIMIT];
    uint32_t count;
} intrinsic_signature;

intrinsic_signature hlsl_intrinsic_signature(const hlsl_intrinsic *row);
double hlsl_fold_remainder(double x, double y);

#endif

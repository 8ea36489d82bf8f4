/* types.h: HLSL's types. Each exists once, so two are the same where their `plain` pointers are. */
#ifndef TREADLE_HLSL_TYPES_H
#define TREADLE_HLSL_TYPES_H

#include "base/map.h"
#include "base/scalar.h"
#include "hlsl/token.h"

/* X(id, name, what holds it), in the order in which one wins over another in arithmetic.
 * LITERAL is a real number with no suffix: it is folded as a double, and yields to any other real type. */
#define HLSL_SCALARS(X)                                                                                                \
    X(BOOL, "bool", BOOL)                                                                                              \
    X(MIN12INT, "min12int", INT)                                                                                       \
    X(MIN16INT, "min16int", INT)                                                                                       \
    X(INT16, "int16_t", INT16)                                                                                         \
    X(MIN16UINT, "min16uint", UINT)                                                                                    \
    X(UINT16, "uint16_t", UINT16)                                                                                      \
    X(INT, "int", INT)                                                                                                 \
    X(UINT, "uint", UINT)                                                                                              \
    X(INT64, "int64_t", INT64)                                                                                         \
    X(UINT64, "uint64_t", UINT64)                                                                                      \
    X(LITERAL, "float", FLOAT)                                                                                         \
    X(MIN10FLOAT, "min10float", FLOAT)                                                                                 \
    X(MIN16FLOAT, "min16float", FLOAT)                                                                                 \
    X(FLOAT16, "float16_t", HALF)                                                                                      \
    X(HALF, "half", FLOAT)                                                                                             \
    X(FLOAT, "float", FLOAT)                                                                                           \
    X(DOUBLE, "double", DOUBLE)

typedef enum hlsl_scalar {
#define X(id, name, machine) SCALAR_##id,
    HLSL_SCALARS(X)
#undef X
        SCALAR_COUNT
} hlsl_scalar;

typedef enum hlsl_type_kind {
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_RESOURCE,
    TYPE_VOID,
    TYPE_STRING,
    TYPE_UNKNOWN, /* of a mistake that was reported, or of something unsupported: anything may be done with it */
} hlsl_type_kind;

enum {
    OBJECT_WRITABLE = 1,
    OBJECT_APPEND = 2,
    OBJECT_CONSUME = 4,
    OBJECT_MULTISAMPLED = 8,
    OBJECT_COMPARISON = 16,
    OBJECT_HAS_SAMPLER = 32, /* a texture and a sampler in one */
    OBJECT_LEGACY = 64,      /* Direct3D 9's sampler2D, which has no methods */
    OBJECT_IN_HEAP = 128,    /* an element of a descriptor heap, which becomes the resource that it is converted to */
};

/* A family of resource types, such as RWTexture2D. */
typedef struct hlsl_object {
    const char *name;
    treadle_resource_kind kind;
    treadle_dimension dimension;
    unsigned traits;
} hlsl_object;

/* What changes only how a number is stored. */
enum { STORED_ROW_MAJOR = 1, STORED_COLUMN_MAJOR = 2, STORED_UNORM = 4, STORED_SNORM = 8 };

typedef enum hlsl_interpolation {
    INTERPOLATE_FLAT = 1,
    INTERPOLATE_NO_PERSPECTIVE = 2,
} hlsl_interpolation;

typedef struct hlsl_type hlsl_type;

/* A polynomial hash of the types of some scalars, in order, and the base to the power of their number. */
typedef struct scalar_run {
    uint64_t hash, scale;
} scalar_run;

typedef struct hlsl_member {
    const hlsl_token *name;
    const hlsl_type *type;
    const hlsl_token *semantic;
    unsigned interpolation;
    bool is_precise;
    uint32_t offset_plus_one; /* from [[vk::offset]] */
} hlsl_member;

struct hlsl_type {
    hlsl_type_kind kind;
    const char *name;
    const hlsl_type *plain; /* with no STORED_ flag anywhere in it */

    hlsl_scalar scalar;
    treadle_scalar machine;
    uint32_t rows, columns; /* a vector has one row */
    unsigned stored;

    const hlsl_type *element; /* of an array or a resource */
    uint32_t length;          /* 0 until an initialiser gives it, or for as many resources as are bound */
    const hlsl_object *object;
    const hlsl_type *pointee; /* of a pointer, which is a struct of its address */

    ARRAY(hlsl_member) members;
    struct hlsl_scope *scope;
    bool has_base; /* it is the first member */
    bool is_complete;

    uint32_t scalar_count; /* a resource counts as one */
    uint32_t resource_count, part_count, depth;
    scalar_run scalars;
    bool holds_resource;
    const char *unsupported; /* the error for a kernel that uses it, or NULL */
};

/* Start from {.memory = ...}. */
typedef struct hlsl_types {
    arena *memory;
    const hlsl_type *numeric[SCALAR_COUNT][5][5];
    map derived;
} hlsl_types;

extern const hlsl_type hlsl_void_type, hlsl_string_type, hlsl_unknown_type;

const char *hlsl_scalar_name(hlsl_scalar scalar);
/* The one that is held exactly so. */
hlsl_scalar hlsl_scalar_for(treadle_scalar machine);
/* The integer of that many bytes. */
hlsl_scalar hlsl_integer_scalar(uint32_t size_bytes, bool is_signed);
/* The number as a constant of this type holds it. */
treadle_value type_hold(const hlsl_type *type, treadle_value number);
/* The same for one that wraps around where the type is an integer. */
treadle_value type_hold_double(const hlsl_type *type, double number);
/* What the channels of a texel of this type are read as. They have 32 bits, and 64-bit numbers take two. */
hlsl_scalar type_channel_scalar(const hlsl_type *element);
uint32_t type_channel_count(const hlsl_type *element);
/* The type of its first number. */
const hlsl_type *type_first_leaf(const hlsl_type *type);
const hlsl_type *type_scalar(hlsl_types *types, hlsl_scalar scalar);
const hlsl_type *type_vector(hlsl_types *types, hlsl_scalar scalar, uint32_t size);
/* A scalar for a size of 1. */
const hlsl_type *type_row(hlsl_types *types, hlsl_scalar scalar, uint32_t size);
/* A size of 0 stands for a dimension that the type lacks. */
const hlsl_type *type_matrix(hlsl_types *types, hlsl_scalar scalar, uint32_t rows, uint32_t columns);
const hlsl_type *type_with_scalar(hlsl_types *types, const hlsl_type *shape, hlsl_scalar scalar);
const hlsl_type *type_array(hlsl_types *types, const hlsl_type *element, uint32_t length);
const hlsl_type *type_resource(hlsl_types *types, const hlsl_object *object, const hlsl_type *element);
const hlsl_type *type_unsupported(hlsl_types *types, const char *name, const char *message);
/* Adds STORED_ flags to a number, or to the numbers of an array. */
const hlsl_type *type_stored_as(hlsl_types *types, const hlsl_type *type, unsigned stored);
#define HLSL_POINTER_NAME "vk::BufferPointer"
hlsl_type *type_pointer(hlsl_types *types, const hlsl_type *pointee, const hlsl_token *at);
/* With uint for each float, at any depth. */
const hlsl_type *type_with_floats_as_bits(hlsl_types *types, const hlsl_type *type);
hlsl_type *type_begin_struct(hlsl_types *types, const char *name);
void type_add_member(hlsl_types *types, hlsl_type *structure, hlsl_member member);

/* The parts of a composite are a struct's members, an array's elements, a matrix's rows or a vector's scalars. */
uint32_t type_length(const hlsl_type *type);
const hlsl_type *type_part(hlsl_types *types, const hlsl_type *type, uint32_t index);
/* What an array of any rank holds; otherwise the type itself. */
const hlsl_type *type_innermost(const hlsl_type *type);

static inline bool type_is_numeric(const hlsl_type *type)
{
    return type->kind <= TYPE_MATRIX;
}

static inline bool type_is_aggregate(const hlsl_type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

static inline bool type_is_real(const hlsl_type *type)
{
    return type->scalar >= SCALAR_LITERAL;
}

static inline bool type_is_signed(const hlsl_type *type)
{
    return scalar_is_signed(type->machine);
}

static inline uint32_t type_bits(const hlsl_type *type)
{
    return 8 * scalar_size(type->machine);
}

static inline bool type_is_unbounded(const hlsl_type *type)
{
    return type->kind == TYPE_ARRAY && !type->length;
}

static inline bool type_is_incomplete(const hlsl_type *type)
{
    return type->kind == TYPE_STRUCT && !type->is_complete;
}

/* Numbers only, at any depth. */
static inline bool type_is_data(const hlsl_type *type)
{
    return type->kind <= TYPE_STRUCT && !type->holds_resource && !type->unsupported;
}

static inline bool type_has_trait(const hlsl_type *type, unsigned traits)
{
    return type->object && (type->object->traits & traits);
}

/* The families of resources, ending in one with no name. */
extern const hlsl_object hlsl_objects[];

/* How many numbers address a texel or element, a slice's index included. */
uint32_t object_coordinate_count(const hlsl_object *object);
bool object_is_arrayed(const hlsl_object *object);
bool object_is_cube(const hlsl_object *object);

#endif

/* ast.h: a checked HLSL file. Names are resolved, every conversion is a node, and what is constant is folded. */
#ifndef TREADLE_HLSL_AST_H
#define TREADLE_HLSL_AST_H

#include "hlsl/messages.h"
#include "hlsl/types.h"

typedef struct hlsl_expr hlsl_expr;
typedef struct hlsl_statement hlsl_statement;
typedef struct hlsl_function hlsl_function;
typedef struct hlsl_block hlsl_block;

typedef ARRAY(hlsl_expr *) hlsl_exprs;

typedef enum hlsl_storage {
    STORAGE_LOCAL, /* or a parameter */
    STORAGE_STATIC,
    STORAGE_SHARED,
    STORAGE_UNIFORM,
    STORAGE_RESOURCE,
} hlsl_storage;

#define HLSL_REGISTER_CLASSES "btus"

/* register(t3, space1), or a place in a constant buffer. -1 where not given. */
typedef struct hlsl_register {
    int32_t slot, space, offset_bytes;
    uint32_t slots_plus_one[sizeof HLSL_REGISTER_CLASSES]; /* by class, since a struct of resources may name several */
    const hlsl_token *token; /* of the last `register` or `packoffset` that gave any of this */
} hlsl_register;

#define HLSL_NO_REGISTER ((hlsl_register){.slot = -1, .space = -1, .offset_bytes = -1})

typedef struct hlsl_variable {
    const hlsl_token *name;
    const char *full_name; /* with its namespaces */
    const hlsl_type *type;
    hlsl_storage storage;
    uint32_t order; /* among the globals */
    hlsl_expr *initializer;
    const hlsl_token *pending_initializer; /* of a parameter in a template, which is read only once it is needed */
    const hlsl_token *semantic;
    unsigned interpolation;
    bool is_const, is_precise, is_coherent, is_uniform, is_push_constant;
    bool is_input, is_output; /* of a parameter */
    bool is_written;
    bool is_in_function;
    bool is_loop_counter; /* declared in a `for`, so it may be declared again */
    bool has_ended;       /* with its loop, under HLSL 2021 */

    hlsl_register given;
    uint32_t built_in;               /* from [[vk::ext_builtin_input]], or 0 */
    treadle_format format;           /* from [[vk::image_format]] */
    const treadle_sampler *samplers; /* from an Effects state block, one for each element */
    hlsl_block *block;               /* of a uniform, which is its member `member` */
    uint32_t member;
    uint32_t index; /* in the unit's `resources`, of the first that it holds */
} hlsl_variable;

typedef ARRAY(hlsl_variable *) hlsl_variables;

/* A cbuffer. */
struct hlsl_block {
    const char *name;
    const hlsl_token *token;
    hlsl_register given;
    bool is_texture_buffer, is_used, has_packoffset, has_unplaced;
    hlsl_variables members;
    uint32_t index; /* in the unit's `resources` */
};

/* Some bits of a struct's member. */
typedef struct hlsl_bit_field {
    const hlsl_type *type;
    uint32_t first, count;
    struct hlsl_bit_field *next; /* in the same member */
} hlsl_bit_field;

typedef enum hlsl_expr_kind {
    EXPR_UNKNOWN,
    EXPR_CONSTANT,
    EXPR_STRING,
    EXPR_VARIABLE,
    EXPR_MEMBER,
    EXPR_BITS, /* of a member */
    EXPR_SWIZZLE,
    EXPR_INDEX,   /* an array, matrix or vector; the index */
    EXPR_ELEMENT, /* a resource; where it has many elements, an index, address or coordinate; perhaps a level or sample.
                     Or a device address or pointer */
    EXPR_CONVERT, /* splats, truncates or flattens */
    EXPR_CONSTRUCT, /* from the scalars of all its operands in turn */
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_ASSIGN,  /* with an operator, the work is done in the type of the second operand */
    EXPR_POSTFIX, /* the same, but it gives the old value */
    EXPR_SELECT,  /* evaluates all three operands */
    EXPR_BRANCH,  /* evaluates the condition and one other */
    EXPR_COMMA,
    EXPR_CALL, /* an `out` argument keeps its own type, here and below */
    EXPR_INTRINSIC,
    EXPR_METHOD, /* of a resource; its operands are in the slots that methods.h lists */
} hlsl_expr_kind;

/* Of what is a uint only to FXC; see check/signs.c. */
typedef enum hlsl_sign { SIGN_AGREED, SIGN_POSITIVE, SIGN_MAY_BE_NEGATIVE } hlsl_sign;

struct hlsl_expr {
    hlsl_expr_kind kind;
    hlsl_token_kind op; /* TOKEN_ASSIGN for a plain assignment */
    const hlsl_type *type;
    const hlsl_token *token;
    hlsl_expr **operands;
    uint32_t count, depth;
    bool is_untyped; /* made of integers with no suffix, so it suits uint as well as int */
    bool has_effects;
    hlsl_sign sign_to_dxc;
    const treadle_value *numbers; /* a constant's scalars, a matrix row by row */
    union {
        hlsl_variable *variable; /* also the one that a constant came from, or NULL */
        uint32_t member;
        uint8_t components[4]; /* indices of the operand's scalars */
        const hlsl_bit_field *bits;
        const char *text;
        hlsl_function *function;
        const struct hlsl_intrinsic *intrinsic;
        const struct hlsl_method *method;
    };
};

typedef enum hlsl_statement_kind {
    STATEMENT_BLOCK,
    STATEMENT_EXPRESSION,
    STATEMENT_DECLARE,
    STATEMENT_IF,
    STATEMENT_WHILE, /* or `for`; the condition and the step are optional */
    STATEMENT_DO,
    STATEMENT_SWITCH,
    STATEMENT_CASE, /* directly in a switch's body; `default` has no expression */
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
    STATEMENT_DISCARD,
} hlsl_statement_kind;

typedef enum hlsl_hint { HINT_NONE, HINT_UNROLL, HINT_LOOP, HINT_FLATTEN, HINT_BRANCH } hlsl_hint;

struct hlsl_statement {
    hlsl_statement_kind kind;
    hlsl_hint hint;
    uint32_t trip_limit; /* the N of [unroll(N)], after which a loop ends whatever its condition; or 0 */
    const hlsl_token *token;
    hlsl_expr *expression, *step;
    hlsl_variable *variable;
    hlsl_statement *body, *otherwise, *next;
};

struct hlsl_function {
    const hlsl_token *name;
    const char *full_name;
    hlsl_variable result;                 /* its type and semantic */
    hlsl_variables parameters;            /* a method's first is `this` */
    bool is_member, is_static, is_method; /* a method is a member that is not static */
    hlsl_statement *body;
    bool is_defined, has_return, changes_globals;
    hlsl_function *next_overload;
    struct hlsl_scope *scope; /* around its parameters */

    /* The body of a template's instance, or of a method of one, is read only once it is called. */
    const struct template_instance *instance;
    const hlsl_token *pending_body;
    bool is_read;

    const hlsl_token *group_size_token;
    uint32_t group_size[3], wave_size;
    bool is_other_stage; /* mesh shaders and the nodes of work graphs have a group size too */

    /* The first thing in it that treadle cannot run, which is an error once a kernel reaches the function. */
    const char *unsupported;
    const hlsl_token *unsupported_token;
};

typedef ARRAY(const char *) hlsl_spellings;

/* A function, as a kernel or as another stage's shader. */
typedef struct hlsl_entry {
    hlsl_function *function;
    const char *pass;
    hlsl_exprs uniforms;      /* the arguments for its `uniform` parameters */
    hlsl_spellings arguments; /* those of them that a pass gives, as it writes them */
} hlsl_entry;

typedef struct hlsl_resource {
    treadle_resource_info *info;
    const hlsl_type *type; /* NULL for a cbuffer */
    bool is_coherent;
} hlsl_resource;

/* The file under one set of defines. */
typedef struct hlsl_unit {
    program *target;
    hlsl_messages *messages;
    bool needs_dxc; /* so it has DXC's rules and values, and not FXC's */
    hlsl_types types;
    map layouts;
    hlsl_variables resource_variables;
    map resource_views; /* see check/heaps.c */
    bool has_resource_arrays;
    ARRAY(hlsl_block *) blocks;
    ARRAY(hlsl_function *) functions;
    ARRAY(const hlsl_type *) structs;
    ARRAY(hlsl_entry) passes;
    ARRAY(hlsl_resource) resources; /* see reflect.h */
} hlsl_unit;

#endif

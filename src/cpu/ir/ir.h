/* ir.h: one thread's program, as a tree of blocks, ifs and loops over scalar values.
 *
 * A node's value can be used by what follows it in its own list, at any depth. It leaves its list only through a
 * variable, so there are no phis, and masks and barrier splitting are plain recursive walks. There are no pointers:
 * an access names a memory, an element and a byte offset. Everything lives in the kernel's arena, under
 * arena_protect. */
#ifndef TREADLE_CPU_IR_IR_H
#define TREADLE_CPU_IR_IR_H

#include "base/map.h"
#include "base/text.h"
#include "cpu/ir/ops.h"
#include "cpu/ir/plan.h"
#include "treadle.h"

/* Passes recurse over the tree, so the importer refuses a deeper one. */
enum { IR_MAX_DEPTH = 600 };

typedef enum ir_type { IR_VOID, IR_BOOL, IR_I32, IR_F32, IR_F64 } ir_type;

typedef enum ir_input {
    IR_INPUT_THREAD_X, /* SV_DispatchThreadID */
    IR_INPUT_THREAD_Y,
    IR_INPUT_THREAD_Z,
    IR_INPUT_LOCAL_X, /* SV_GroupThreadID */
    IR_INPUT_LOCAL_Y,
    IR_INPUT_LOCAL_Z,
    IR_INPUT_GROUP_X,
    IR_INPUT_GROUP_Y,
    IR_INPUT_GROUP_Z,
    IR_INPUT_GROUP_COUNT_X,
    IR_INPUT_GROUP_COUNT_Y,
    IR_INPUT_GROUP_COUNT_Z,
    IR_INPUT_LOCAL_INDEX, /* SV_GroupIndex; a wave is `wave_size` consecutive ones */
} ir_input;

typedef enum ir_atomic {
    IR_ATOMIC_ADD,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_UMIN,
    IR_ATOMIC_UMAX,
    IR_ATOMIC_SMIN,
    IR_ATOMIC_SMAX,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
} ir_atomic;

/* Only the checker needs the last two: a FENCE that is also a barrier for its wave, and one that ends at its group. */
typedef enum ir_fence { IR_FENCE_SHARED = 1, IR_FENCE_DEVICE = 2, IR_FENCE_WAVE = 4, IR_FENCE_GROUP = 8 } ir_fence;
/* An IF's `bits`, where its first arm is all but certain. */
enum { IR_IF_LIKELY = 1 };
typedef enum ir_loop_hint { IR_LOOP_UNROLL = 1, IR_LOOP_KEEP = 2 } ir_loop_hint;
/* Above those, a loop that only uniform values and queues lead into may hold a width of its own for its batches. */
enum { IR_LOOP_WIDTH_SHIFT = 8 };

/* The arguments of LOAD, STORE and ATOMIC. An access is void unless ENABLE is true, INDEX is below the memory's count
 * and OFFSET is below its `element_bytes`, all unsigned. OFFSET's bits below `unit_bytes` are ignored.
 * Where the memory is chosen, one more argument follows the last of these: see ir_choice. */
typedef enum ir_access_argument { IR_INDEX, IR_OFFSET, IR_ENABLE, IR_VALUE, IR_COMPARAND } ir_access_argument;
enum { IR_MAX_ACCESS_ARGUMENTS = IR_COMPARAND + 2 };

typedef struct ir_location {
    const char *path;
    uint32_t line, column; /* with no path, the column is the id of a SPIR-V instruction, or 0 */
    const char *function;
    const struct ir_location *caller; /* where `function` was called, or NULL */
} ir_location;

typedef enum ir_space {
    IR_SPACE_DEVICE,    /* a binding's bytes. A texture's are its view's levels, tightly packed one after another */
    IR_SPACE_LEVELS,    /* a texture binding's cpu_level for each mip of its view */
    IR_SPACE_DIRECTORY, /* a cpu_memory for each resource that the next memory is chosen from */
    IR_SPACE_TABLE,     /* `data`, which never changes */
    IR_SPACE_SHARED,    /* one for each group, zero at its start */
    IR_SPACE_LOCAL,     /* one for each thread; CLEAR it before use */
} ir_space;

/* An array of elements. Outside the device space, units are words and elements do not overlap. */
typedef struct ir_memory {
    uint32_t id; /* its index in the kernel */
    ir_space space;
    uint32_t stride_bytes;
    uint32_t element_bytes; /* the stride, or more where elements overlap, as pairs of texels do */
    uint32_t unit_bytes;    /* what one access moves: 4, or 1 or 2 (zero-extended) for small texels */
    uint32_t count;         /* for a binding, at most this many, and as many as fit */
    uint32_t binding;       /* an index into the program_kernel's */
    uint32_t start_bytes;   /* of element 0 in the binding */
    bool is_coherent;       /* other groups may watch it while they run */
    bool is_chosen;         /* the binding is an array of resources, and each access picks one */
    uint32_t family;        /* bindings with the same one, unless it is 0, may hold the same bytes */
    bool is_apart;          /* no other binding that is written holds any of them */
    bool is_queue;          /* a pass's own: only what was stored is read, and pushes may write past its length */
    const uint32_t *data;
    const char *name;
    const treadle_type *type; /* a shared or local variable's whole type, for naming a byte in it; may be NULL */
    const ir_location *location;

    bool is_written;  /* by this kernel, through any memory of the same binding or family; ir_find_written sets it */
    bool is_planar;   /* planned: word k of every element lies in an array of its own, with zeros around it */
    bool needs_zeros; /* planned: a group may read some word of it before writing that */
} ir_memory;

/* How a value differs between threads, from least to most. */
typedef enum ir_spread {
    IR_SAME_IN_DISPATCH,
    IR_SAME_IN_GROUP,
    IR_SAME_IN_BATCH,
    IR_AFFINE, /* lane 0's value + `step` * lane, wrapping, in idle lanes too */
    IR_VARYING,
} ir_spread;

/* What the analysis knows of a value. */
typedef struct ir_facts {
    ir_spread spread;
    uint32_t step;      /* between neighbouring lanes, within a run */
    uint32_t run;       /* how many lanes in a row, from a multiple of it, keep to `step`; 1 says nothing */
    uint32_t zero_bits; /* low bits that are zero in each run's first lane */
    uint32_t low, high; /* unsigned bounds, over all lanes */
    bool is_smooth;     /* a guess: neighbouring lanes are close */
} ir_facts;

typedef struct ir_node ir_node;

/* Private to a thread, and zero until it is set. */
typedef struct ir_variable {
    uint32_t id;
    ir_type type;
    /* After ir_simplify, each variable merges values at one node: it is set on each way out of `owner` and read just
     * after it, or, if `is_carried`, set before and at the end of that loop and read at its head. */
    ir_node *owner;
    bool is_carried;
    ir_facts facts;
    /* Planned, where the owner diverges: its value on entry, or the carried variable whose place it takes. */
    const ir_node *start;
    const struct ir_variable *home;
} ir_variable;

typedef enum ir_mark_kind {
    IR_MARK_LINE,     /* a thread starts a source line */
    IR_MARK_ASSIGN,   /* `text` names what was assigned; the arguments are its scalars */
    IR_MARK_PRINT,    /* `text` is printf's format; the arguments are all its scalars */
    IR_MARK_ASSERT,   /* `text` spells the one argument */
    IR_MARK_MATH,     /* follows a function, `text`, that is spelled out: one scalar of its result, then its inputs */
    IR_MARK_TEXEL,    /* precedes the stores of one texel: its channels, before they are converted to the format */
    IR_MARK_CHANNELS, /* follows the loads of one texel: its four channels, and then those loads */
    IR_MARK_HAZARD,  /* `bits` is an ir_hazard: a copy of the value that has it, and the operands to show; see hazards.h
                      */
    IR_MARK_UNIFORM, /* an index into the array of resources `text`, which must be the same throughout a wave */
    /* Of a thread's own variable, `named`, from the byte that the first argument gives. A WRITE's words follow. */
    IR_MARK_READ,
    IR_MARK_WRITE,
    IR_MARK_FORGET,
    IR_MARK_ALIAS, /* `named` is also the parameter `text` of the function that starts here */
} ir_mark_kind;

/* A thread's own variable as the source has it, with no scalar less than a word. */
typedef struct ir_named {
    const char *name; /* NULL for a compiler's temporary */
    const treadle_type *type;
    const ir_location *location; /* somewhere in its function; NULL for a global */
} ir_named;

typedef struct ir_mark {
    ir_mark_kind kind;
    const char *text;
    const treadle_scalar *scalars; /* one for each argument, since I32 has no sign */
    const ir_memory *memory; /* where an ASSIGN stores, or NULL; an index and an offset then come before the scalars */
    const ir_named *named;
    uint32_t size_bytes; /* of the part of that */
} ir_mark;

typedef struct ir_list {
    ir_node *first, *last;
    ir_node *parent; /* NULL for the kernel's body */
    bool is_open;    /* a pass's note that it is inside this list */
} ir_list;

struct ir_node {
    ir_op op;
    ir_type type;
    uint32_t id; /* below the kernel's `node_count`, for side tables */
    uint32_t arg_count;
    ir_node *previous, *next;
    ir_list *list;
    const ir_location *location; /* may be NULL */
    uint64_t bits;
    union {
        ir_memory *memory;
        ir_variable *variable;
        ir_node *target;
        const ir_mark *mark;
    };
    ir_list *body, *otherwise;
    bool has_barrier; /* it is one or holds one; set by ir_analyse, as are the next two */
    bool loses_lanes; /* some lanes, but not all, may break past its end */
    ir_facts facts;   /* for a BLOCK, LOOP or IF, `spread` says which threads take the same way through it */
    ir_plan plan;
    ir_node *args[];
};

typedef struct ir_kernel {
    arena *memory;
    uint32_t group_size[3];
    uint32_t most_groups; /* along an axis, where that may pass 65535 */
    uint32_t wave_size;   /* 0 where nothing depends on waves */
    uint32_t pool_size;   /* along rows, the threads that barriers and shared memory span; 0 where there are none */
    ir_list *body;
    ARRAY(ir_memory *) memories;
    uint32_t node_count, variable_count;
    map constants;
    bool shuffles_batches; /* each region runs them in an order of its own, which the seed fixes */
    uint32_t shuffle_seed;
    bool hooks_barriers; /* each BARRIER also calls cpu_hook once for the group, with site `bits >> 2` and no lanes */
    bool notes_lines;    /* its code keeps a cpu_position up to date, and the code generator lists the lines */
    ARRAY(const ir_location *) noted_lines;
    /* Planned. A small kernel's accesses may have several forms to choose from as they run; a compact one is so
     * large that they take their shortest. */
    bool is_small, is_compact, has_regions;
    uint32_t draft_threads; /* for a draft, the most that it should run; else 0 */
} ir_kernel;

const char *ir_op_name(ir_op op);
bool ir_op_has(ir_op op, ir_trait trait);

#define IR_FOR_EACH(node, in) for (ir_node *node = (in)->first; node; node = node->next)
#define IR_FOR_EACH_ARM(arm, of) for (ir_list *arm = (of)->body; arm; arm = arm == (of)->body ? (of)->otherwise : NULL)
#define IR_FOR_EACH_INSIDE(node, of)                                                                                   \
    IR_FOR_EACH_ARM (node##_arm, of)                                                                                   \
        IR_FOR_EACH (node, node##_arm)

/* The operation on two words that an atomic below IR_ATOMIC_EXCHANGE does, and the word that it ignores. */
ir_op ir_atomic_op(ir_atomic kind);
uint32_t ir_atomic_identity(ir_atomic kind);

static inline bool ir_is_access(const ir_node *node)
{
    return node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC;
}

/* Which of an array's resources an access goes to; NULL where its memory is not chosen. One that the array lacks has
 * no elements. */
static inline ir_node *ir_choice(const ir_node *access)
{
    return access->memory->is_chosen ? access->args[access->arg_count - 1] : NULL;
}

/* An if's first arm that is not empty, where that only sets variables and then breaks; or NULL. */
static inline const ir_list *ir_leaving_arm(const ir_node *test)
{
    const ir_list *arm = test->body->first ? test->body : test->otherwise;
    const ir_node *node = arm->first;
    while (node && node->op == IR_SET)
        node = node->next;
    return node && node->op == IR_BREAK ? arm : NULL;
}

/* Whether the shader itself declares two device memories over what may be the same bytes. */
static inline bool ir_are_related(const ir_memory *x, const ir_memory *y)
{
    return x->binding == y->binding || (x->family && x->family == y->family);
}

/* For two memories that are written. */
static inline bool ir_may_alias(const ir_memory *x, const ir_memory *y)
{
    return x == y || (x->space == IR_SPACE_DEVICE && y->space == IR_SPACE_DEVICE &&
                      (ir_are_related(x, y) || !(x->is_apart || y->is_apart)));
}

static inline bool ir_is_constant(const ir_node *node, uint64_t bits)
{
    return node->op == IR_CONSTANT && node->bits == bits;
}

static inline bool ir_is_uniform(const ir_node *node)
{
    return node->facts.spread <= IR_SAME_IN_BATCH;
}

static inline bool ir_ends_in_break(const ir_list *list)
{
    return list->last && list->last->op == IR_BREAK;
}

/* Whether the kernel itself knows the memory's count. */
static inline bool ir_is_fixed(const ir_memory *memory)
{
    return memory->space >= IR_SPACE_TABLE;
}

/* 32 for zero. */
static inline uint32_t ir_trailing_zeros(uint32_t x)
{
    uint32_t count = 0;
    while (count < 32 && !(x >> count & 1))
        count++;
    return count;
}

static inline uint32_t ir_thread_count(const ir_kernel *kernel)
{
    return kernel->pool_size ? kernel->pool_size
                             : kernel->group_size[0] * kernel->group_size[1] * kernel->group_size[2];
}

static inline uint32_t ir_own_width(const ir_node *node)
{
    return node->op == IR_LOOP ? (uint32_t)(node->bits >> IR_LOOP_WIDTH_SHIFT) : 0;
}

/* The width of the batches that run the node, in a kernel whose own is `usual`. */
static inline uint32_t ir_width_at(const ir_node *node, uint32_t usual)
{
    while (node->list->parent)
        node = node->list->parent;
    return ir_own_width(node) ? ir_own_width(node) : usual;
}

/* ---- Building --------------------------------------------------------------------------------------------------- */

ir_kernel *ir_kernel_create(arena *memory, const uint32_t group_size[3]);
/* Adds a copy of `desc`, where a zero `element_bytes` is the stride, `unit_bytes` 4, and `count` no limit. */
ir_memory *ir_memory_create(ir_kernel *kernel, const ir_memory *desc);
ir_variable *ir_variable_create(ir_kernel *kernel, ir_type type);
ir_list *ir_list_create(ir_kernel *kernel, ir_node *parent);

/* Adds to `list` in front of `before`, or at its end where that is NULL. It builds just what it is told to. */
typedef struct ir_builder {
    ir_kernel *kernel;
    ir_list *list;
    ir_node *before;
    const ir_location *location;
} ir_builder;

ir_node *ir_constant(ir_kernel *kernel, ir_type type, uint64_t bits);
ir_node *ir_bool(ir_builder *b, bool value);
ir_node *ir_int(ir_builder *b, uint32_t value);
ir_node *ir_real(ir_builder *b, ir_type type, double value);

/* Any node. `type` counts only where the table says GIVEN. A BLOCK, LOOP or IF comes with empty lists. */
ir_node *ir_build(ir_builder *b, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count);
/* Like `node`, but with these arguments and empty lists. */
ir_node *ir_copy(ir_builder *b, const ir_node *node, ir_node *const *args);
ir_node *ir_unary(ir_builder *b, ir_op op, ir_node *x);
ir_node *ir_binary(ir_builder *b, ir_op op, ir_node *x, ir_node *y);
ir_node *ir_ternary(ir_builder *b, ir_op op, ir_node *x, ir_node *y, ir_node *z);
ir_node *ir_convert(ir_builder *b, ir_op op, ir_type type, ir_node *x);
ir_node *ir_not(ir_builder *b, ir_node *x); /* XOR with true or all ones */
ir_node *ir_read_input(ir_builder *b, ir_input input);
ir_node *ir_get(ir_builder *b, ir_variable *variable);
ir_node *ir_set(ir_builder *b, ir_variable *variable, ir_node *value);
/* CLEAR takes no arguments; for the accesses see ir_access_argument. */
ir_node *ir_access(ir_builder *b, ir_op op, ir_memory *memory, ir_node *const *args);
/* The memory's count. `choice` is NULL unless that is chosen. */
ir_node *ir_count(ir_builder *b, ir_memory *memory, ir_node *choice);
ir_node *ir_chosen_state(ir_builder *b, const ir_memory *memory, ir_node *choice); /* as in cpu_memory */
ir_node *ir_break(ir_builder *b, ir_node *target);

/* By the ids that there were when it was made: what stands for a node in the copy. Those that have one are not copied.
 */
typedef struct ir_cloner {
    ir_node **nodes;
    uint32_t node_count;
} ir_cloner;

ir_cloner ir_cloner_create(ir_kernel *kernel);
ir_node *ir_cloned(const ir_cloner *cloner, ir_node *node); /* itself, where nothing stands for it */
/* Copies the node and what it holds. The copy has the same variables. */
void ir_clone(ir_cloner *cloner, ir_builder *b, const ir_node *node);

void ir_insert(ir_list *list, ir_node *before, ir_node *node);
void ir_remove(ir_node *node);
/* Moves `first` and all that follows it in its list. */
void ir_move_tail(ir_node *first, ir_list *to, ir_node *before);
/* Points each use of a node whose id is below `count` at that node's replacement, where it has one. */
void ir_replace_uses(ir_list *list, ir_node *const *replacements, uint32_t count);

/* ---- Reading ---------------------------------------------------------------------------------------------------- */

/* Visits each node before those inside it. `visit` may add nodes in front of the one that it is given. */
void ir_walk(ir_list *list, void (*visit)(ir_node *node, void *context), void *context);
/* The part of a sum that is not constant, or NULL. */
const ir_node *ir_split_sum(const ir_node *node, uint32_t *constant);
void ir_find_written(ir_kernel *kernel);
/* The result's bits for a PURE operation that has arguments, in any floating-point mode of the caller's. */
uint64_t ir_evaluate(ir_op op, ir_type result, ir_type operand, const uint64_t *args);
/* RSQRT guesses by halving the exponent, and refines with a tuned Newton step and then a third-order one. */
#define IR_RSQRT_GUESS 0x5f1ffff9u
#define IR_RSQRT_SCALE 0.703952253f
#define IR_RSQRT_OFFSET 2.38924456f
void ir_print(const ir_kernel *kernel, text *out);
/* NULL if the kernel is well formed, else what is wrong. */
const char *ir_verify(ir_kernel *kernel);

#endif

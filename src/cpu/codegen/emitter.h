/* emitter.h: what the parts of the code generator share.
 *
 * A value that is uniform or affine in a batch is an LLVM scalar, lane 0's; any other is a vector. A vector of
 * booleans, a mask, has i1 lanes on AVX-512 and all-ones words elsewhere. A NULL mask has every lane on. */
#ifndef TREADLE_CPU_CODEGEN_EMITTER_H
#define TREADLE_CPU_CODEGEN_EMITTER_H

#include "cpu/abi.h"
#include "cpu/codegen/codegen.h"
#include "cpu/codegen/llvm.h"

typedef LLVMValueRef value;
typedef LLVMTypeRef value_type;
typedef LLVMBasicBlockRef label;

enum { ZERO_BYTES = 256, TEMPORARY_SLOTS = IR_MAX_ACCESS_WORDS / 2 + 1 };

typedef struct variable_state {
    const ir_variable *variable;
    value slot; /* on the stack, or NULL where each batch has one in the scratch */
    uint64_t scratch_offset;
    struct variable_state *next; /* of the same owner */
} variable_state;

typedef struct node_state {
    value result;
    value first_old; /* of an atomic whose lanes combine: what the first of them gets */
    value table;     /* the constant that holds its plan's */
    bool is_done;    /* emitted ahead of its place */
    uint64_t scratch_offset;
    label exit;
    value entry;    /* the mask that a construct starts with */
    value arm_mask; /* and that an if's current arm does */
    value arrived;  /* where it loses lanes, a slot for those that reach its end; of a loop, those that do not */
    variable_state *variables;
} node_state;

typedef struct memory_state {
    value base, count, row_bytes, is_exclusive;
    value is_streamed;    /* NULL where the kernel also reads the memory */
    uint32_t plane_words; /* nonzero where word k of every element lies in an array of its own, with zeros around it */
    value spare_offset;   /* of an element that nothing reads, at the end of a local array or a queue; else NULL */
    uint64_t size_bytes;  /* of a groupshared array, or of a batch's local one */
} memory_state;

typedef struct noted_position {
    label block;
    value mask;
    uint32_t line;
} noted_position;

typedef struct atomic_log atomic_log;

typedef struct emitter {
    ir_kernel *kernel;
    const cpu_target *target;
    uint32_t width, widest, row_count, batch_count;
    bool along_rows, flushes_itself, has_barriers, has_coherent_memory, moves_small_units;

    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder, slot_builder;
    value_type i1, i8, i32, i64, f32, f64, pointer;
    value function, arguments, scratch, stop, zeros, temporaries, hook_call, hook_words;
    value *packing_table; /* made when first needed */
    value notes;
    noted_position noted;
    map paths, line_numbers;

    node_state *nodes;
    variable_state *variables;
    memory_state *memories;
    uint64_t scratch_bytes;

    value inputs[IR_INPUT_LOCAL_INDEX + 1];
    value x;                /* the place in the span that the function was given */
    value pool_x, span_end; /* the same of a pool's first batch */
    value queued_threads;   /* in a loop that is fed by a queue, each lane's thread of the pool */
    atomic_log *logs;       /* those that the region has begun */
    value mask;
    label skip;      /* where to go once no lane is left */
    uint32_t region; /* 0 outside the loops over batches */
} emitter;

/* ---- values.c: LLVM's instructions, for scalars and vectors alike ------------------------------------------------ */

value_type type_of(const emitter *e, ir_type type, uint32_t lanes); /* 0 lanes is a scalar */
value_type integer_type(const emitter *e, uint32_t bits, uint32_t lanes);
uint32_t lanes_of(value x);
value int32(const emitter *e, uint32_t x);
value int_like(const emitter *e, value like, uint64_t x);
value real_like(const emitter *e, value like, double x);
value zero_like(value like);
value lane_steps(const emitter *e, uint32_t lanes, uint32_t step); /* 0, step, 2 * step, ... */
value splat(const emitter *e, value x, uint32_t lanes);            /* a vector stays as it is */
value extract(const emitter *e, value x, uint32_t lane);
value shuffle(const emitter *e, value x, value y, const uint32_t *picks, uint32_t count); /* y may be NULL */
value slice(const emitter *e, value x, uint32_t first, uint32_t count);                   /* NULL stays NULL */
value concatenate(const emitter *e, const value *parts, uint32_t count);
value binary(const emitter *e, LLVMOpcode op, value x, value y);
value binary_int(const emitter *e, LLVMOpcode op, value x, uint64_t y);
value cast(const emitter *e, LLVMOpcode op, value x, value_type element); /* to as many lanes of `element` */
value resize(const emitter *e, value x, uint32_t bits);                   /* of unsigned integers */
value reinterpret(const emitter *e, value x, value_type type);
value compare(const emitter *e, LLVMIntPredicate predicate, value x, value y); /* a vector gives a mask */
value compare_reals(const emitter *e, LLVMRealPredicate predicate, value x, value y);
value choose(const emitter *e, value condition, value yes, value no); /* a NULL condition is true */
value call(const emitter *e, const char *name, value_type result, const value *args, uint32_t count);
value intrinsic(const emitter *e, const char *name, const value *args, uint32_t count); /* typed by args[0] */
const char *type_suffix(const emitter *e, value_type type);

value offset_by(const emitter *e, value pointer, value bytes); /* sign-extends */
value offset_by_constant(const emitter *e, value pointer, uint64_t bytes);
value load(const emitter *e, value_type type, value pointer);
value store(const emitter *e, value x, value pointer);
void stage(const emitter *e, value x, value pointer); /* stores a vector whose lanes are about to be loaded singly */
/* Tells LLVM that a load or store touches only this part of the scratch, so that others can move past it. */
value confine(const emitter *e, value instruction, uint64_t part);
void prefetch(const emitter *e, value pointer, bool will_write);
value new_slot(const emitter *e, value_type type);
value temporary(const emitter *e, uint32_t slot); /* room for two words a lane, until the next operation */
value constant_bytes(const emitter *e, const void *data, size_t size_bytes);
uint64_t reserve_scratch(emitter *e, uint64_t size_bytes);

/* ---- masks.c: masks, and the small pieces of control flow that single operations need ---------------------------- */

value mask_from_bits(const emitter *e, value bits); /* these two leave scalars alone */
value mask_bits(const emitter *e, value mask);
value mask_or_all(const emitter *e, value mask, uint32_t lanes);
value mask_and(const emitter *e, value x, value y); /* each may be NULL, a scalar or a mask */
value mask_not(const emitter *e, value x);
value mask_integer(const emitter *e, value mask); /* a bit for each lane, in at least 32 */
value mask_any(const emitter *e, value mask);
value mask_all(const emitter *e, value mask);
value mask_count(const emitter *e, value mask, uint32_t lanes);
value first_active_lane(const emitter *e, value mask);

label new_label(const emitter *e);
void place(const emitter *e, label at);
void fall_into(const emitter *e, label at);
void branch(const emitter *e, value condition, label yes, label no, bool is_likely);

/* fork_begin, the first way, fork_otherwise, the second way, fork_end; which joins the `count` values of each. */
typedef struct fork {
    label second, end, first_end;
    value first_values[IR_MAX_ACCESS_WORDS];
} fork;
fork fork_begin(const emitter *e, value condition, bool is_likely);
void fork_otherwise(const emitter *e, fork *f, const value *values, uint32_t count);
void fork_end(const emitter *e, fork *f, value *values, uint32_t count);

typedef struct counted_loop {
    label head;
    value counter;
} counted_loop;
counted_loop count_from(const emitter *e, value first); /* runs at least once */
void count_until(const emitter *e, const counted_loop *loop, uint32_t step, value end);

typedef struct lane_loop {
    label head, end;
    value remaining, lane;
} lane_loop;
lane_loop each_lane_begin(const emitter *e, value mask, uint32_t lanes);
void each_lane_end(const emitter *e, const lane_loop *loop);
value lane_address(const emitter *e, value array, value lane, uint32_t stride_bytes);

/* ---- shuffles.c ------------------------------------------------------------------------------------------------- */

/* Between `count` vectors of whole records and a vector for each field, in place. Where `block` is less than the
 * lanes, each block of lanes is treated alone. */
void deinterleave(const emitter *e, value *vectors, uint32_t count, uint32_t block);
void interleave(const emitter *e, value *vectors, uint32_t count, uint32_t block);
/* Lane i gets word sources[i] of the vectors in a row, or any of them where that is IR_NO_PLACE. */
value collect(const emitter *e, const value *vectors, uint32_t count, const uint32_t *sources);
bool can_permute(const emitter *e, uint32_t lanes);
/* Lane i gets word picks[i] of the vectors in a row, modulo their total, which is a power of two. */
value permute(const emitter *e, const value *vectors, uint32_t count, value picks);
bool can_compress(const emitter *e, uint32_t lanes);
value compress(const emitter *e, value x, value mask);          /* the words that are on, in the lowest lanes */
value rank_lanes(const emitter *e, value mask, uint32_t lanes); /* in a lane that is on, how many earlier ones are */

/* ---- Nodes ------------------------------------------------------------------------------------------------------ */

static inline bool is_scalar(const ir_facts *facts)
{
    return facts->spread <= IR_AFFINE;
}

static inline bool is_uniform(const ir_node *node)
{
    return node->facts.spread <= IR_SAME_IN_BATCH;
}

static inline node_state *state_of(const emitter *e, const ir_node *node)
{
    return &e->nodes[node->id];
}

value operate(const emitter *e, ir_op op, ir_type result, ir_type operand, const value *args); /* arithmetic.c */
value compute(emitter *e, const ir_node *node); /* of a PURE node or a GET */

value fetch(emitter *e, const ir_node *node); /* regions.c */
value fetch_vector(emitter *e, const ir_node *node);
value fetch_uniform_or_vector(emitter *e, const ir_node *node);
value fetch_lane(emitter *e, const ir_node *node, uint32_t lane);
value batch_number(const emitter *e);
value read_variable(emitter *e, const ir_variable *variable);
void write_variable(emitter *e, const ir_variable *variable, value x);
void plan_regions(emitter *e);
void define(emitter *e, const ir_node *node, value result);
void emit_regions(emitter *e, const ir_list *list);

void emit_node(emitter *e, const ir_node *node); /* control.c */
void emit_list(emitter *e, const ir_list *list);

void lay_out_memories(emitter *e); /* layout.c */
value memory_base(const emitter *e, const ir_memory *memory);
void clear_shared_memory(emitter *e);
void emit_clear(emitter *e, const ir_node *node);

void emit_access(emitter *e, const ir_node *node); /* access.c */

value emit_drain(emitter *e, const ir_node *node);  /* queues.c */
value emit_atomic(emitter *e, const ir_node *node); /* atomics.c */
void empty_logs(emitter *e);                        /* logs.c */
value emit_wave(emitter *e, const ir_node *node);   /* waves.c */
value reduce_lanes(const emitter *e, ir_op op, ir_type type, value x);
value prefix_lanes(const emitter *e, ir_op op, ir_type type, value x, value identity);
value emit_hook(emitter *e, const ir_node *node); /* hooks.c */
void enter_loop(emitter *e, ir_list *body, label head, label end_of_trip);
void emit_stop_test(emitter *e, const ir_node *loop, label head);

void emit_tally(const emitter *e, const ir_node *node, value thread_count); /* notes.c */
void note_line(emitter *e, const ir_node *node);

void emit_kernel(emitter *e); /* kernel.c */
void move_to(emitter *e, value x);

#endif

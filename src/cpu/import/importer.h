/* importer.h: what the importer's files share. They walk the entry point once, inlining each call, and hold every
 * SPIR-V value as a flat list of scalar nodes and every pointer as a description that loads and stores spell out. */
#ifndef TREADLE_CPU_IMPORT_IMPORTER_H
#define TREADLE_CPU_IMPORT_IMPORTER_H

#include <setjmp.h>

#include "base/report.h"
#include "cpu/import/import.h"
#include "spirv/module.h"

enum {
    IMPORT_NODE_LIMIT = 1 << 20,
    IMPORT_WORK_LIMIT = 16 << 20,  /* instructions visited and scalars copied */
    IMPORT_SCALAR_LIMIT = 1 << 18, /* in one value or one local array */
    IMPORT_TYPE_DEPTH_LIMIT = 256,
};

typedef struct import_type {
    SpvOp kind;
    uint32_t id;
    ir_type scalar; /* of a scalar, vector, matrix or device address; else IR_VOID */
    uint32_t bits;  /* likewise: the width in the shader, which numbers.c maps to `scalar` */
    bool is_real, is_signed;
    bool needs_memory; /* an array that is too long to index by selects */
    uint32_t length;   /* components, columns, elements or members */
    const struct import_type *element;
    const struct import_type **members;
    uint32_t scalar_count, slot_count; /* these saturate, as does the next */
    uint32_t packed_bytes;             /* in the kernel's own memory, where no scalar is less than a word */
    uint32_t widest_bits;              /* of the scalars in it */
} import_type;

/* The variable that holds a scalar, or the two for a 64-bit integer. */
typedef struct import_cell {
    ir_variable *value, *high;
} import_cell;

/* One part of a thread's variable: a scalar, a whole array, or, with neither, an input. */
typedef struct import_slot {
    import_cell cell;
    ir_memory *memory;
    ir_node *last;                     /* the value last stored, or the array's CLEAR */
    const ir_list *stored_in, *region; /* where that was */
    bool is_in_array;
    const char *name;
} import_slot;

typedef struct import_resource {
    uint32_t index;
    const program_binding *binding;
    const import_binding *state;
    bool is_coherent;
} import_resource;

/* An image or a sampler. `which` is NULL unless the binding is an array. */
typedef struct import_handle {
    import_resource *resource;
    ir_node *which;
} import_handle;

typedef struct import_pointer {
    const import_type *type;
    const char *name;          /* kept only for a trace */
    import_resource *resource; /* set while it points at a whole block, image or sampler, or an array of them */
    ir_node *which;            /* of an array's resources, or of the buffers that have addresses; else NULL */

    ir_named *named; /* kept only for a recording, as is the byte in it */
    ir_node *named_offset;

    import_slot *slots;
    ir_node *choice; /* a slot's number, where a vector or matrix has a computed index: a multiple of the step */
    uint32_t choice_step, last_choice;
    bool is_written_once;

    ir_memory *memory;
    ir_node *index, *offset, *enable;
    uint32_t offset_bits; /* those that `offset` may have set */
    uint32_t flat_bytes;  /* in a memory that has no elements, `index` counts units of this size; else 0 */
    uint32_t column_stride_bytes, component_stride_bytes; /* of a matrix in a buffer; else 0 */
} import_pointer;

typedef struct import_value {
    const import_type *type;
    ir_node **scalars;
    const import_pointer *pointer; /* a device address has its one scalar, and may have this too */
    import_handle image, sampler;
} import_value;

/* What is known of one id. Functions cannot recurse, so each inlining overwrites what the last one left. */
typedef struct import_id {
    import_value value;
    const import_type *type;
    struct import_label *label;
    import_cell *phi;
    uint32_t frame; /* the inlining that `label` or `phi` belongs to */
    uint32_t root;  /* the variable or parameter that a pointer comes from */
    uint32_t write_count;
    bool is_surveyed;
} import_id;

typedef struct importer {
    arena *memory;
    const program_kernel *source;
    const import_options *options;
    treadle_error *error;
    jmp_buf on_refusal;
    spirv_module module;
    bool is_glsl;

    ir_builder b;
    const ir_list *region; /* the innermost list that can be entered from code that is still to be imported */
    uint32_t depth, work, frame_count;
    struct import_frame *frame;
    const spirv_instruction *now;
    import_id *ids;
    import_resource *resources;
    map escapes;        /* by node id: the variable that carries a value out of its list */
    map exact_products; /* by node id: those that must not be fused */
    map memories;       /* of bindings, by what tells them apart */
    ir_memory *srgb_table;
    ir_memory *shared_blocks;     /* the groupshared variables that have a layout, which all lie over one another */
    SpvExecutionMode derivatives; /* which threads make a quad, or 0 */
    bool keeps_denormals, forbids_fusing;
    uint32_t flushed_widths, truncated_widths; /* of floats, in modes that are refused where such a float is used */
} importer;

/* ---- emit.c ---- */

/* Reports the error at the current line and abandons the import. */
_Noreturn void import_refuse(importer *im, diagnostic_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void import_refuse_opcode(importer *im, SpvOp opcode);
void import_spend(importer *im, uint32_t work);
/* The node itself, or a copy that can be used at the builder's place. */
ir_node *import_visible(importer *im, ir_node *node);
/* Any operation on values. Its arguments need not be visible, and constants are folded. */
ir_node *import_emit(importer *im, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count);
void import_enter(importer *im, ir_list *list);
void import_leave(importer *im);
/* Builds a BLOCK, LOOP or (with a condition) IF, and enters its body. */
ir_node *import_begin(importer *im, ir_op op, ir_node *condition);
/* Ends a loop's body, and leaves the loop where the condition holds. */
void import_end_loop(importer *im, ir_node *loop, ir_node *is_done);
/* These fuse a product into the sum unless `is_exact`, or the product was. */
ir_node *import_multiply(importer *im, ir_node *x, ir_node *y, bool is_exact);
ir_node *import_add(importer *im, ir_node *x, ir_node *y, bool is_exact);
ir_node *import_subtract(importer *im, ir_node *x, ir_node *y, bool is_exact);
ir_node *import_dot(importer *im, ir_node *const *x, ir_node *const *y, uint32_t count, bool is_exact);
/* False where the node is no floating-point constant. */
bool import_real_constant(const ir_node *node, double *value);

/* ---- values.c ---- */

const import_type *import_find_type(importer *im, uint32_t id);
const import_type *import_part_type(const import_type *type, uint32_t index);
/* The type of each scalar in turn. */
const import_type **import_leaves(importer *im, const import_type *type);
ir_node **import_new_scalars(importer *im, const import_type *type);
const import_value *import_find_value(importer *im, uint32_t id);
/* Gives the current instruction's result, for the caller to fill in. */
ir_node **import_result(importer *im);
bool import_composite(importer *im);

/* ---- numbers.c: a `type` here may also be a vector or matrix of the scalar ---- */

/* An integer of 8 or 16 bits as a word of the same value. Any other number stays as it is. */
ir_node *import_extend(importer *im, const import_type *type, ir_node *x, bool is_signed);
/* Wraps or rounds what was computed in the IR's type. */
ir_node *import_fit(importer *im, const import_type *type, ir_node *x);
ir_node *import_choose(importer *im, const import_type *type, ir_node *condition, ir_node *yes, ir_node *no);
/* An index, a count or the like, of any width. */
ir_node *import_as_word(importer *im, const import_type *type, ir_node *x);
/* Writes the one or two words of the IR's value, and gives their count. */
uint32_t import_to_words(importer *im, ir_node *scalar, ir_node **words);
ir_node *import_from_words(importer *im, ir_type type, ir_node *const *words);
/* The same for the bits that the shader sees, which differ for a half. */
uint32_t import_to_bits(importer *im, const import_type *type, ir_node *scalar, ir_node **words);
ir_node *import_from_bits(importer *im, const import_type *type, ir_node *const *words);
ir_node *import_join_bits(importer *im, ir_node *const *pieces, uint32_t count, uint32_t bits);
void import_bitcast(importer *im, const import_value *from, const import_type *type, ir_node **out);
/* `is_signed` is for whichever side is an integer. */
ir_node *import_convert(importer *im, const import_type *from, const import_type *to, ir_node *x, bool is_signed);
import_cell import_create_cell(importer *im, const import_type *type);
ir_node *import_get(importer *im, import_cell cell);
void import_set(importer *im, import_cell cell, ir_node *value);

/* ---- float_modes.c ---- */

void import_float_mode(importer *im, const spirv_instruction *mode);
void import_check_float_modes(importer *im, uint32_t bits);
/* Whether the current instruction may not be fused with another. */
bool import_is_exact(const importer *im);
/* What import_emit does with a FLUSH operation, under `keeps_denormals`. */
ir_node *import_keeping_denormals(importer *im, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count);

/* ---- longs.c ---- */

/* What import_emit does with an INTEGER operation on 64 bits. A word among the operands is sign-extended, and a TALLY
 * gives a word. `second` may be NULL. */
ir_node *long_operate(importer *im, ir_op op, ir_node *first, ir_node *second);
ir_node *long_extend(importer *im, ir_node *x, bool is_signed);
ir_node *long_choose(importer *im, ir_node *condition, ir_node *yes, ir_node *no);
ir_node *long_to_real(importer *im, ir_type type, ir_node *value, bool is_signed);
ir_node *long_from_real(importer *im, ir_node *x, bool is_signed);

/* ---- memory.c ---- */

/* The memory that shows the binding's bytes as `desc` describes them, which is made when first needed. */
ir_memory *import_binding_memory(importer *im, const import_resource *resource, ir_memory desc);
import_pointer import_point_at(importer *im, ir_memory *memory, const import_type *type);
import_pointer import_point_at_address(importer *im, const import_value *address);
ir_node *import_address_of(importer *im, const import_pointer *pointer);
/* Whether types lie in it as their decorations say, and not packed. */
bool import_has_layout(const importer *im, const ir_memory *memory);
/* The largest of 4, 2 and 1 that divides the size. */
uint32_t import_widest_unit(uint32_t size_bytes);
/* A step by whole elements moves the index, which is what bounds are checked on, and any other moves the offset. */
void import_advance(importer *im, import_pointer *pointer, ir_node *count, uint32_t stride_bytes);
ir_node *import_access_word(importer *im, ir_op op, const import_pointer *pointer, ir_node *value, ir_node *comparand);
/* The elements of the memory that it points into. */
ir_node *import_count(importer *im, const import_pointer *pointer);
/* The same place, in the memory whose accesses move `unit_bytes`. */
import_pointer import_with_unit(importer *im, import_pointer pointer, uint32_t unit_bytes);
ir_node *import_load_scalar(importer *im, import_pointer pointer);
void import_store_scalar(importer *im, import_pointer pointer, ir_node *value);
/* Stores a vector of narrow numbers in wider units; false where the pointer allows no such thing. */
bool import_store_packed(importer *im, import_pointer pointer, ir_node *const *scalars);

/* ---- hazards.c: around each instruction ---- */

typedef struct import_swap {
    uint32_t id; /* of the operand that has a stand-in, or 0 */
    ir_node **scalars;
} import_swap;

import_swap import_swap_operand(importer *im);
void import_mark_uniform(importer *im, const char *array, ir_node *index);
void import_finish_swap(importer *im, const spirv_instruction *instruction, import_swap swap);

/* ---- The rest: those that give a bool tell whether the current instruction was theirs ---- */

void import_instruction(importer *im);
void import_call(importer *im, uint32_t function, const spirv_instruction *call);
bool import_in_entry_point(const importer *im);

const ir_location *import_locate(importer *im, uint32_t file, uint32_t line, uint32_t column);
void import_line(importer *im, uint32_t file, uint32_t line, uint32_t column);
void import_non_semantic(importer *im, const char *set);
/* `scalars` may be NULL where the mark prints nothing. */
void import_mark(importer *im, ir_mark_kind kind, const char *label, ir_node *const *args, uint32_t arg_count,
                 const treadle_scalar *scalars);
void import_mark_assignment(importer *im, const import_pointer *pointer, ir_node *const *scalars);
void import_name_variable(importer *im, import_pointer *pointer, const char *name, bool is_global);
/* READ, WRITE or FORGET. Only the second takes scalars. */
void import_mark_variable(importer *im, ir_mark_kind kind, const import_pointer *pointer, ir_node *const *scalars);
/* A WRITE that counts as the call's. */
void import_mark_argument(importer *im, const import_pointer *pointer, ir_node *const *scalars);
/* With the builder at the start of the function. */
void import_mark_parameter(importer *im, uint32_t parameter);
const treadle_type *import_describe_type(importer *im, const import_type *type);

void import_survey_writes(importer *im, uint32_t function, uint32_t depth);
/* Starts the life of a function's variable again, as a declaration inside a loop does. */
void import_redeclare(importer *im, const import_pointer *variable);
void import_variable(importer *im, const spirv_instruction *variable);

bool import_access(importer *im);
import_pointer import_pointer_operand(importer *im, uint32_t index);
void import_store(importer *im, const import_pointer *pointer, ir_node *const *scalars);

bool import_synchronization(importer *im);
bool import_arithmetic(importer *im);
void import_extended(importer *im);
bool import_wave(importer *im);
/* Notes that the kernel depends on it. */
uint32_t import_wave_size(importer *im);
/* False for an input that is not about waves. */
bool import_wave_input(importer *im, SpvBuiltIn input, ir_node *scalars[4]);
bool import_image(importer *im);
bool import_derivative(importer *im);
/* The change of `x` across the thread's quad, along axis 0 or 1. A coarse one is the same in all four threads. */
ir_node *import_difference(importer *im, ir_node *x, uint32_t axis, bool is_fine);
/* SV_GroupThreadID, where `derivatives` asks for quads of 2 x 2. */
void import_quad_position(importer *im, ir_node *position[3]);

/* ---- Shorthand ---- */

static inline uint32_t word(const importer *im, uint32_t index)
{
    return spirv_word(im->now, index);
}

static inline const import_value *operand(importer *im, uint32_t index)
{
    return import_find_value(im, word(im, index));
}

/* A scalar stands for each component of a vector. */
static inline ir_node *component(const import_value *value, uint32_t index)
{
    return value->scalars[index < value->type->scalar_count ? index : 0];
}

static inline ir_node *scalar_operand(importer *im, uint32_t index)
{
    return operand(im, index)->scalars[0];
}

static inline ir_node *word_operand(importer *im, uint32_t index)
{
    return import_as_word(im, operand(im, index)->type, scalar_operand(im, index));
}

static inline bool is_long(const import_type *type)
{
    return type->bits == 64 && !type->is_real;
}

static inline bool is_address(const import_type *type)
{
    return type->kind == SpvOpTypePointer && type->scalar;
}

static inline bool is_half(const import_type *type)
{
    return type->bits == 16 && type->is_real;
}

static inline const import_type *result_type(importer *im)
{
    return import_find_type(im, im->now->type);
}

static inline ir_node *integer(importer *im, uint32_t value)
{
    return ir_int(&im->b, value);
}

static inline ir_node *real(importer *im, double value)
{
    return ir_real(&im->b, IR_F32, value);
}

static inline ir_node *real_like(importer *im, const ir_node *model, double value)
{
    return ir_real(&im->b, model->type, value);
}

static inline ir_node *convert(importer *im, ir_op op, ir_type type, ir_node *x)
{
    return import_emit(im, op, type, &x, 1);
}

static inline ir_node *unary(importer *im, ir_op op, ir_node *x)
{
    return convert(im, op, IR_VOID, x);
}

static inline ir_node *binary(importer *im, ir_op op, ir_node *x, ir_node *y)
{
    return import_emit(im, op, IR_VOID, (ir_node *[]){x, y}, 2);
}

static inline ir_node *with_integer(importer *im, ir_op op, ir_node *x, uint32_t y)
{
    return binary(im, op, x, integer(im, y));
}

static inline ir_node *with_real(importer *im, ir_op op, ir_node *x, double y)
{
    return binary(im, op, x, real_like(im, x, y));
}

static inline ir_node *fused(importer *im, ir_node *x, ir_node *y, ir_node *z)
{
    return import_emit(im, IR_FMA, IR_VOID, (ir_node *[]){x, y, z}, 3);
}

static inline ir_node *choose(importer *im, ir_node *condition, ir_node *yes, ir_node *no)
{
    return import_emit(im, IR_SELECT, IR_VOID, (ir_node *[]){condition, yes, no}, 3);
}

static inline ir_node *invert(importer *im, ir_node *x)
{
    return binary(im, IR_XOR, x, x->type == IR_BOOL ? ir_bool(&im->b, true) : integer(im, UINT32_MAX));
}

static inline ir_node *as_bits(importer *im, ir_node *x)
{
    return convert(im, IR_BITCAST, IR_I32, x);
}

static inline ir_node *as_real(importer *im, ir_node *x)
{
    return convert(im, IR_BITCAST, IR_F32, x);
}

static inline ir_node *long_join(importer *im, ir_node *low, ir_node *high)
{
    return binary(im, IR_MAKE_DOUBLE, low, high);
}

static inline ir_node *long_low(importer *im, ir_node *x)
{
    return unary(im, IR_DOUBLE_LOW, x);
}

static inline ir_node *long_high(importer *im, ir_node *x)
{
    return unary(im, IR_DOUBLE_HIGH, x);
}

/* A NaN gives `low`. */
static inline ir_node *clamp_real(importer *im, ir_node *x, double low, double high)
{
    return with_real(im, IR_FMIN, with_real(im, IR_FMAX, x, low), high);
}

static inline void set_variable(importer *im, ir_variable *variable, ir_node *value)
{
    ir_set(&im->b, variable, import_visible(im, value));
}

#endif

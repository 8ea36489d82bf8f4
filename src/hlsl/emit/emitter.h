/* emitter.h: what the files of the SPIR-V emitter share.
 *
 * An expression gives a value, or a place that can be loaded or stored. A matrix is an array of its rows, so that it
 * can have any scalar and size. Buffers keep their types, decorated with Direct3D's packing.
 *
 * A resource's value is its index in the unit, with the set of indices that it might be. Where the set has one member
 * its use names that resource; otherwise it is a switch. Sets flow through variables, and a function is emitted once
 * for each combination that it is given. If a set grows after it was used, the module is emitted again. A bindless
 * array is one resource, so in a unit that has any, the value is a pair: the index, and the element. */
#ifndef TREADLE_HLSL_EMIT_EMITTER_H
#define TREADLE_HLSL_EMIT_EMITTER_H

#include <spirv/unified1/GLSL.std.450.h>

#include "hlsl/ast.h"
#include "spirv/builder.h"

/* Sorted, and made once, so equal sets have one address. NULL is the empty set. */
typedef struct resource_set {
    uint32_t count;
    uint32_t items[];
} resource_set;

typedef struct value {
    uint32_t id; /* 0 for no value */
    const hlsl_type *type;
    const treadle_value *numbers;  /* where it is a constant */
    const resource_set *resources; /* of a resource, or of an array of them */
} value;

/* What a function's code depends on of one argument. */
typedef struct specialisation {
    const resource_set *resources;
    const hlsl_variable *alias; /* a global that the function uses in place of a copy */
} specialisation;

typedef struct instance {
    const hlsl_function *function;
    const hlsl_variable *initialised; /* in place of a function: the static global that it gives a value */
    const specialisation *arguments;
    uint32_t round; /* in which the rest was set */
    uint32_t id;
    ARRAY(struct instance *) callees;
    uint64_t instruction_count; /* its own, and once `is_measured` its callees' too */
    uint32_t call_depth;
    bool is_on_path, is_measured;
} instance;

/* What outlasts one attempt at the module. */
typedef struct knowledge {
    map sets, holders, instances, held_as_bits;
    uint32_t round;
    bool is_precise, uses_quads, takes_derivatives, reads_position, is_stale;
    bool has_loose_marks; /* NonUniformResourceIndex is used somewhere other than in a subscript */
} knowledge;

typedef struct binding {
    program_binding info;
    uint32_t variable, pointee;                                          /* the second is the type of one resource */
    uint32_t type;                                                       /* of an image or a sampler */
    uint32_t views[SCALAR_TYPE_COUNT], view_pointees[SCALAR_TYPE_COUNT]; /* a raw buffer as arrays of other scalars */
    SpvStorageClass storage;
    unsigned form; /* of a buffer: BLOCK_ flags */
    uint32_t index, missing_alpha;
    bool *member_is_used;
} binding;

typedef struct jump_target {
    uint32_t label;
    bool is_reached;
} jump_target;

typedef struct emitter {
    hlsl_unit *unit;
    arena *memory;
    hlsl_types *types;
    program_guards guards;
    program_stage stage;
    knowledge *known;
    const hlsl_type *boolean, *integer, *word, *real, *handle;
    const uint32_t *group_size; /* NULL unless it is a kernel's */

    spirv_builder builder;
    map ids;
    ARRAY(instance *) instances;
    ARRAY(binding *) bindings;
    builder_stream interface;
    uint64_t shared_bytes;
    bool uses_waves, uses_addresses, writes_depth;
    bool *index_is_marked; /* of the subscript of an array of resources that is being evaluated, or NULL */
    uint32_t open_arrays;  /* choices of a bindless element that are under way */
    const hlsl_token *unassigned_resource;
    bool unassigned_is_avoidable; /* it is under an `if` */

    /* The function that is being written. Its variables go in `head`. */
    instance *current;
    builder_stream head, body;
    bool is_reachable;
    uint32_t if_depth;
    jump_target *on_break, *on_continue;
    const hlsl_token *token, *marked_token;
} emitter;

/* ---- instructions.c ---- */

/* The id that is kept for this pair, or 0 to be filled in. */
uint32_t *emitter_id(emitter *e, const void *owner, uintptr_t subject);
diagnostic *emitter_error(emitter *e, diagnostic_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
bool emitter_has_failed(emitter *e);
/* Sets one of the flags of `known`, and has the module emitted again if that is news. */
void emitter_learn(emitter *e, bool *fact);
/* False, with an error, in another stage. */
bool emitter_require_pixel_stage(emitter *e, const char *what, const char *help);

uint32_t emit_type(emitter *e, const hlsl_type *type);
uint32_t emit_pointer_type(emitter *e, SpvStorageClass storage, uint32_t type);
void emit_void(emitter *e, SpvOp opcode, builder_words operands);
uint32_t emit_id(emitter *e, SpvOp opcode, uint32_t type, builder_words operands);
value emit_op(emitter *e, SpvOp opcode, const hlsl_type *type, builder_words operands);
/* An OpAccessChain to a part of that type. */
uint32_t emit_chain(emitter *e, SpvStorageClass storage, const hlsl_type *type, builder_words operands);
value emit_extended(emitter *e, const char *set, uint32_t instruction, const hlsl_type *type, builder_words operands);
value emit_math(emitter *e, uint32_t instruction, const hlsl_type *type, builder_words operands);
/* The name and the initialiser are optional. */
uint32_t emit_local(emitter *e, const hlsl_type *type, const char *name);
uint32_t emit_global(emitter *e, SpvStorageClass storage, uint32_t type, const char *name, uint32_t initializer);
value emit_built_in(emitter *e, SpvBuiltIn built_in, const hlsl_type *type);
void emit_label(emitter *e, uint32_t label);
/* Ends the block, unless it has ended. */
void emit_jump(emitter *e, jump_target *target);
void emit_terminator(emitter *e, SpvOp opcode, builder_words operands);
/* Starts the block where paths meet. */
void emit_merge(emitter *e, const jump_target *target);

/* Code between these two runs only where the condition holds; one with no id always does. The second gives what the
 * code gave, or zero. */
typedef struct conditional {
    uint32_t result;
    jump_target merge;
} conditional;

conditional emit_only_if(emitter *e, value condition, const hlsl_type *type);
value emit_end_if(emitter *e, conditional *region, value result);

/* ---- values.c, arithmetic.c ---- */

value value_constant(emitter *e, const hlsl_type *type, const treadle_value *numbers);
value value_of_list(emitter *e, const hlsl_type *type, const double *numbers);
/* That number in every component. */
value value_number(emitter *e, const hlsl_type *type, double number);
value value_repeat(emitter *e, const hlsl_type *type, treadle_value number);
value value_zero(emitter *e, const hlsl_type *type);
value value_word(emitter *e, uint32_t number);
value value_part(emitter *e, value whole, uint32_t index);
value value_compose(emitter *e, const hlsl_type *type, const value *parts);
/* From the scalars of all the pieces in turn. */
value value_construct(emitter *e, const hlsl_type *type, const value *pieces, uint32_t count);
value value_swizzle(emitter *e, value whole, const uint8_t *components, uint32_t count);
/* The first `count` components of a vector. */
value value_front(emitter *e, value whole, uint32_t count);
value value_convert(emitter *e, value from, const hlsl_type *type);
value value_as(emitter *e, value from, hlsl_scalar scalar);
value value_bitcast(emitter *e, value from, hlsl_scalar scalar);
/* To a type with the same parts, whose scalars have the same sizes. */
value value_reinterpret(emitter *e, value from, const hlsl_type *type);
/* As unsigned integers of the same width. */
value value_as_bits(emitter *e, value from);
/* Between a 64-bit scalar and its two words, the low one first. */
value value_to_words(emitter *e, value from);
value value_from_words(emitter *e, value low, value high, hlsl_scalar scalar);

value value_convert_scalars(emitter *e, value from, const hlsl_type *type);
value value_unary(emitter *e, hlsl_token_kind op, value operand);
/* Either operand may be a scalar beside a larger one, here and for the condition below. */
value value_binary(emitter *e, hlsl_token_kind op, value left, value right);
value value_with_number(emitter *e, hlsl_token_kind op, value left, double right);
value value_select(emitter *e, value condition, value then, value otherwise);
value value_reduce(emitter *e, SpvOp any_or_all, value conditions);
value value_minimum(emitter *e, value a, value b);
value value_maximum(emitter *e, value a, value b);

/* ---- export.c ---- */

void export_resources(emitter *e);

/* ---- resources.c ---- */

const resource_set *resources_unite(emitter *e, const resource_set *a, const resource_set *b);
/* The set that a variable, a member or a result holds. `owner` is the instance, for what is local to one. */
const resource_set *resources_held(emitter *e, const void *owner, const void *holder);
void resources_hold(emitter *e, const void *owner, const void *holder, const resource_set *more);
/* A resource, or an array of them, that starts at that index. */
value resources_value(emitter *e, const hlsl_type *type, uint32_t first);
/* That element of a bindless array, of which `start` is the first resource. */
value resources_element(emitter *e, value start, value index, const hlsl_type *type);
binding *resources_bind(emitter *e, uint32_t resource, binding_role role);

/* Emits code for each resource that a value might be:
 *     choice each = {handle, type};  while (choice_next(e, &each))  each.result = ...; */
typedef struct choice {
    value handle;
    const hlsl_type *type;
    uint32_t resource;
    value result;
    uint32_t next, first_label, variable;
    bool is_in_array;
    jump_target merge;
} choice;

bool choice_next(emitter *e, choice *each);
/* To the block, image or sampler that is chosen now. */
uint32_t choice_pointer(emitter *e, const choice *each, const binding *bound);
/* The same for a raw buffer, as an array of that scalar. */
uint32_t choice_view(emitter *e, const choice *each, binding *bound, const hlsl_type *unit);

/* ---- blocks.c ---- */

/* Where a buffer's types depart from the source's: to meet std430, and to take atomics, which are for integers. */
enum {
    BLOCK_VECTORS_AS_ARRAYS = 1,
    BLOCK_FLOATS_AS_BITS = 2,
    BLOCK_FOR_REFLECTION = 4 /* see PROGRAM_LAYOUT_PREFIX */
};

unsigned block_form(emitter *e, const treadle_resource_info *info);
uint32_t block_type(emitter *e, const treadle_resource_info *info, unsigned form);
/* A block of one member. `layout` is that of what it holds, or NULL for words. */
uint32_t block_around(emitter *e, uint32_t content, const treadle_type *layout, unsigned form, const char *name);
uint32_t block_of_units(emitter *e, const treadle_resource_info *info, const hlsl_type *unit);
hlsl_scalar block_scalar(treadle_scalar scalar, unsigned form);
/* Otherwise a matrix is an array of the vectors that it is stored as. */
bool block_has_matrix_type(const treadle_type *layout, unsigned form);
uint32_t block_member_index(emitter *e, const treadle_type *layout, uint32_t member);

/* ---- places.c, buffers.c, images.c, sampling.c ---- */

typedef enum place_kind { PLACE_VALUE, PLACE_VARIABLE, PLACE_BUFFER, PLACE_TEXEL } place_kind;

typedef struct place {
    place_kind kind;
    const hlsl_token *token;
    value base; /* the value, the variable, the resource, or a device address */
    const hlsl_type *type;
    /* Where `picked_count` is not 0, the place is these scalars of a `whole`. */
    const hlsl_type *whole;
    uint8_t picked[4], picked_count;
    const hlsl_bit_field *bits; /* of the member that is `type`, or NULL for all */
    const hlsl_type *cast; /* through which it is loaded and stored, or NULL. Such a place is narrowed no further */

    SpvStorageClass storage;
    builder_words path;
    const void *owner, *holder; /* for resources_held */
    const char *name;
    const hlsl_variable *shared; /* the groupshared variable that it is part of, or NULL */
    bool holds_bits;             /* that variable keeps its floats as uints */

    bool is_device_address; /* of a PLACE_BUFFER */
    uint32_t index;         /* the id of an element's index, an address or a coordinate */
    uint32_t row, column;   /* ids, where these are chosen at run time in a buffer or a texel; or 0 */
    uint32_t level;         /* or sample */
    uint32_t offset_bytes;
    value more_bytes; /* the run-time part of the offset, where a raw buffer or a guard needs it */
    uint32_t member;  /* of a constant buffer, from 1; 0 for all of it */
    const treadle_type *layout;
} place;

place place_of_value(value content, const hlsl_token *token);
place place_of_local(uint32_t variable, const hlsl_type *type, const hlsl_token *token);
place place_of_variable(emitter *e, const hlsl_variable *variable, const hlsl_token *token);
/* `type` is what is read or written there. */
place place_of_element(emitter *e, value resource, const hlsl_type *type, uint32_t index, const hlsl_token *token);
void place_member(emitter *e, place *at, uint32_t index, const hlsl_type *type);
void place_swizzle(emitter *e, place *at, const uint8_t *components, uint32_t count);
/* Reports a constant that is outside the type, and makes it 0. */
void place_check_index(emitter *e, const hlsl_type *type, value *index);
void place_index(emitter *e, place *at, value index);
/* Within a buffer, to that one of some parts that lie evenly apart. */
void place_step(emitter *e, place *at, value index, uint32_t stride_bytes);
value place_load(emitter *e, const place *at);
/* Converts the value first. */
void place_store(emitter *e, const place *at, value content);
/* Gives the original value. `comparand` is only for a compare and exchange. */
value place_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand);
value place_atomic_at(emitter *e, uint32_t pointer, SpvScope scope, SpvOp opcode, value operand, value comparand);

/* `next_resource` numbers the resources inside a uniform struct, and may be NULL. */
value buffer_load(emitter *e, const place *at, uint32_t *next_resource);
void buffer_store(emitter *e, const place *at, value content);
value buffer_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand);
value buffer_length(emitter *e, const choice *each); /* in elements, or words */
/* Gives the lower of the old and the new count. */
value buffer_count(emitter *e, value resource, int step);

typedef struct image {
    binding *bound;
    const hlsl_type *type;
    const hlsl_type *channels; /* what a read gives: always four */
    bool has_levels, has_samples;
    uint32_t id, sampled; /* the second is with its own sampler, if it has one */
} image;

image image_open(emitter *e, const choice *each);
value image_query_size(emitter *e, const image *source, value level);
value image_query_levels(emitter *e, const image *source);
/* Whether its texels are single 64-bit integers to the device too, which only atomics need. */
bool image_is_wide(emitter *e, uint32_t resource);
value emit_sample(emitter *e, const hlsl_expr *expr, value *slots);
value texel_load(emitter *e, const place *at);
void texel_store(emitter *e, const place *at, value content);
value texel_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand);
value emit_method(emitter *e, const hlsl_expr *expr);

/* ---- expressions.c, statements.c, functions.c, intrinsics.c, formulas.c, bits.c, waves.c, stages.c ---- */

value emit_expression(emitter *e, const hlsl_expr *expr);
/* The place that is written, which may have a cast around it. */
void emit_target(emitter *e, const hlsl_expr *expr, place *out);
void emit_statement(emitter *e, const hlsl_statement *statement);
/* Inside a loop, says that a local starts each trip with no value. */
void emit_forget(emitter *e, uint32_t variable, const hlsl_type *type);
void emit_discard(emitter *e);
void emit_return(emitter *e, value result);

typedef struct call_argument {
    value input;
    place output;
    bool is_stored;
    const hlsl_variable *alias;
} call_argument;

value emit_call(emitter *e, const hlsl_function *function, const call_argument *arguments);
value emit_call_expression(emitter *e, const hlsl_expr *expr);
/* The global that a parameter of the current function stands for; otherwise the variable itself. */
const hlsl_variable *emitter_resolve_alias(const emitter *e, const hlsl_variable *variable);
void emit_initialiser_later(emitter *e, const hlsl_variable *variable);
void emit_begin_entry(emitter *e, instance *entry, const char *name);
/* Ends the entry point, and emits all that it calls. */
void emit_end_entry(emitter *e);

value emit_intrinsic(emitter *e, const hlsl_expr *expr);
/* On scalars or vectors. What goes to `out` parameters is left in their places among the operands. */
value emit_formula(emitter *e, unsigned formula, const hlsl_type *type, value *operands);
value emit_whole_formula(emitter *e, unsigned formula, const hlsl_type *type, const value *operands);
value emit_bit_formula(emitter *e, unsigned formula, const hlsl_type *type, value x);
/* `opcode` is one of the core's derivatives. `help` is for where there are none. */
value emit_derivative(emitter *e, SpvOp opcode, value x, const char *help);
/* A system value of a kernel, or any other built-in. */
value emit_system_value(emitter *e, SpvBuiltIn built_in, const hlsl_type *type);
/* False, with an error, where the threads make no quads. */
bool emitter_require_quads(emitter *e, const char *help);
/* Whether the device takes them itself. */
bool emitter_has_derivatives(const emitter *e);
void emit_group_modes(emitter *e, uint32_t entry, const uint32_t *size);
value emit_wave_intrinsic(emitter *e, const struct hlsl_intrinsic *row, uint32_t code, const hlsl_type *type,
                          const value *operands, uint32_t count);

/* The entry point's body: it reads the stage's inputs, calls the function, and writes the outputs. */
void emit_stage(emitter *e, const hlsl_entry *entry);

#endif

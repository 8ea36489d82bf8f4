/* typing.h: makes the typed node for each construct, or reports why there is none and gives an unknown one. */
#ifndef TREADLE_HLSL_CHECK_TYPING_H
#define TREADLE_HLSL_CHECK_TYPING_H

#include "hlsl/intrinsics.h"
#include "hlsl/parse/parser.h"

/* ---- nodes.c ---- */

/* The operands are copied, and may include NULL. */
hlsl_expr *expr_new(hlsl_parser *p, hlsl_expr_kind kind, const hlsl_type *type, const hlsl_token *token,
                    hlsl_expr *const *operands, uint32_t count);
#define OPERANDS(...) (hlsl_expr *[]){__VA_ARGS__}, sizeof((hlsl_expr *[]){__VA_ARGS__}) / sizeof(hlsl_expr *)

hlsl_expr *expr_unknown(hlsl_parser *p, const hlsl_token *token);
/* Reports a type error, and gives an unknown node. */
hlsl_expr *expr_error(hlsl_parser *p, const hlsl_token *token, const char *format, ...) PRINTF_LIKE(3, 4);
hlsl_expr *expr_unsupported(hlsl_parser *p, const hlsl_token *token, const char *message);
hlsl_expr *expr_constant(hlsl_parser *p, const hlsl_type *type, const hlsl_token *token, const treadle_value *numbers);
hlsl_expr *expr_value(hlsl_parser *p, hlsl_scalar scalar, const hlsl_token *token, treadle_value number);
/* An integer with no suffix, in the first of int, uint and the 64-bit types that holds it. */
hlsl_expr *expr_untyped(hlsl_parser *p, const hlsl_token *token, treadle_value number);
hlsl_expr *expr_number(hlsl_parser *p, hlsl_scalar scalar, const hlsl_token *token, double number);
/* It wraps around to fit the type. */
hlsl_expr *expr_whole_number(hlsl_parser *p, const hlsl_type *type, const hlsl_token *token, int64_t number);
hlsl_expr *expr_variable(hlsl_parser *p, hlsl_variable *variable, const hlsl_token *token);
bool expr_any_unknown(hlsl_expr *const *operands, uint32_t count);
/* Reports where it is no constant whole number from `least` to `most`, and then gives `least`. */
int64_t expr_integer(hlsl_parser *p, const hlsl_expr *expr, const char *what, int64_t least, int64_t most);
/* A constant scalar without its fraction, as FXC takes a length; anything else is given back. */
hlsl_expr *expr_truncated(hlsl_parser *p, hlsl_expr *expr);
/* Reports a vector or matrix of several numbers. */
hlsl_expr *expr_one_value(hlsl_parser *p, hlsl_expr *expr, const char *what);
/* The first variable whose value the expression needs, or NULL. */
const hlsl_variable *expr_find_variable(const hlsl_expr *expr);
/* "(float3, int)" */
const char *expr_list_types(hlsl_parser *p, hlsl_exprs arguments);

static inline bool expr_is_unknown(const hlsl_expr *expr)
{
    return expr->type->kind == TYPE_UNKNOWN;
}

/* ---- convert.c ---- */

enum { CONVERSION_IMPOSSIBLE = -1, CONVERSION_TRUNCATES = 1 << 28 };

/* How bad the implicit conversion is, for choosing among overloads. */
int conversion_cost(const hlsl_parser *p, const hlsl_type *from, const hlsl_type *to);
/* The same for an argument, which may be a literal. */
int conversion_cost_of(const hlsl_parser *p, const hlsl_expr *from, const hlsl_type *to);
hlsl_expr *expr_convert(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type);
hlsl_expr *expr_convert_scalar(hlsl_parser *p, hlsl_expr *expr, hlsl_scalar scalar);
hlsl_expr *expr_cast(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type, const hlsl_token *token);
hlsl_expr *expr_construct(hlsl_parser *p, const hlsl_type *type, hlsl_exprs arguments, const hlsl_token *token);
/* The scalar in which two numbers meet. To DXC, an integer with no suffix takes the type of any other integer. */
hlsl_scalar conversion_common_scalar(const hlsl_parser *p, const hlsl_expr *a, const hlsl_expr *b);
/* The shape in which two numbers meet, or NULL. Its scalar means nothing. */
const hlsl_type *conversion_common_shape(const hlsl_type *a, const hlsl_type *b);

/* ---- access.c ---- */

hlsl_expr *expr_member(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name);
/* The part of a derived struct that is `base`, or NULL. */
hlsl_expr *expr_base(hlsl_parser *p, hlsl_expr *object, const hlsl_type *base);
hlsl_expr *expr_swizzle(hlsl_parser *p, hlsl_expr *object, const uint8_t *components, uint32_t count);
hlsl_expr *expr_index(hlsl_parser *p, hlsl_expr *object, hlsl_expr *index);
/* texture.mips[level][coordinate], or the same with `sample`. */
hlsl_expr *expr_index_twice(hlsl_parser *p, hlsl_expr *texture, const hlsl_token *name, hlsl_expr *first,
                            hlsl_expr *coordinate);
/* What a ConstantBuffer<T> holds; anything else is given back. */
hlsl_expr *expr_contents(hlsl_parser *p, hlsl_expr *expr);
/* The variable or resource element that an expression is a part of; otherwise the innermost expression. */
const hlsl_expr *expr_root(const hlsl_expr *expr);
/* What an assignment to `(float3x3)m` or `(int)x` writes to; otherwise the expression itself. */
const hlsl_expr *expr_under_casts(const hlsl_expr *expr);
bool expr_has_index(const hlsl_expr *expr);
bool expr_is_assignable(const hlsl_expr *expr);
/* Reports why it cannot be, where it cannot. */
bool expr_mark_written(hlsl_parser *p, const hlsl_expr *target);
/* For an `out` argument that receives a value of this type. */
bool expr_mark_output(hlsl_parser *p, const hlsl_expr *target, const hlsl_type *type);

/* ---- operators.c ---- */

hlsl_expr *expr_unary(hlsl_parser *p, const hlsl_token *op, hlsl_expr *operand);
/* Whether it divides integers, and `divisor` is a constant with a zero in it. */
bool expr_divides_by_zero(const hlsl_expr *operation, const hlsl_expr *divisor);
hlsl_expr *expr_binary(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op, hlsl_expr *left, hlsl_expr *right);
hlsl_expr *expr_assign(hlsl_parser *p, const hlsl_token *token, hlsl_token_kind op, hlsl_expr *target,
                       hlsl_expr *source);
/* Remarks where an index and the other operand change each other. */
void expr_check_order(hlsl_parser *p, const hlsl_token *at, const hlsl_expr *index, const hlsl_expr *other);
hlsl_expr *expr_step(hlsl_parser *p, const hlsl_token *op, hlsl_expr *target, bool is_postfix);
hlsl_expr *expr_conditional(hlsl_parser *p, const hlsl_token *token, hlsl_expr *condition, hlsl_expr *then,
                            hlsl_expr *otherwise);
hlsl_expr *expr_condition(hlsl_parser *p, hlsl_expr *condition);

/* ---- signs.c ---- */

/* For a use in which the sign counts. */
void expr_check_sign(hlsl_parser *p, const hlsl_expr *expr);
/* The `sign_to_dxc` of an operation that is done in that type. */
hlsl_sign expr_combine_signs(hlsl_parser *p, hlsl_token_kind op, const hlsl_type *type, const hlsl_expr *left,
                             const hlsl_expr *right);

/* ---- calls.c, intrinsic_calls.c, methods.c ---- */

/* `object` is NULL unless the call is written as a method's. `symbol` is NULL where only an intrinsic has the name. */
hlsl_expr *expr_call(hlsl_parser *p, const hlsl_token *name, const hlsl_symbol *symbol, hlsl_expr *object,
                     hlsl_exprs arguments);
/* `given` is what the call spells out in angle brackets, or NULL. */
hlsl_expr *expr_template_call(hlsl_parser *p, const hlsl_token *name, const hlsl_symbol *symbol, hlsl_expr *object,
                              const template_arguments *given, hlsl_exprs arguments);
hlsl_expr *expr_intrinsic(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *first, hlsl_exprs arguments);
/* Whether the number and kinds of the arguments suit it. */
bool expr_intrinsic_accepts(hlsl_parser *p, const hlsl_intrinsic *first, hlsl_exprs arguments);
/* `given_type` is the T of Load<T>, or NULL. */
hlsl_expr *expr_method(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name, const hlsl_type *given_type,
                       hlsl_exprs arguments);
/* Its `Length`. */
hlsl_expr *expr_resource_size(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name);
/* vk::RawBufferLoad<T> and vk::RawBufferStore<T>. `type` is NULL where it is not given. */
hlsl_expr *expr_at_address(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, const hlsl_type *type,
                           hlsl_exprs arguments);
/* tex2Dlod and its kin. */
hlsl_expr *expr_legacy_sample(hlsl_parser *p, const hlsl_token *name, const char *method, hlsl_exprs arguments);

/* ---- heaps.c ---- */

/* NULL unless the name is a descriptor heap's. The index is still to be read. */
const hlsl_type *heap_element_type(hlsl_parser *p, const char *name);
/* An element of a heap, as a resource of that type. */
hlsl_expr *expr_from_heap(hlsl_parser *p, const hlsl_expr *element, const hlsl_type *type);
/* A global `sampler`, as Direct3D 9's texture and sampler in one; anything else is given back. */
hlsl_expr *expr_legacy_sampler(hlsl_parser *p, hlsl_expr *sampler, treadle_dimension dimension);

/* ---- fold.c ---- */

/* A constant where the node's operands are constants and its value can be known; otherwise the node. */
hlsl_expr *expr_fold(hlsl_parser *p, hlsl_expr *expr);

#endif

/* convert.c: which conversions HLSL makes by itself, which need a cast, and what each costs an overload. */
#include "hlsl/check/typing.h"

/* Both compilers see a conversion as two steps: up to the type in which the two would meet, and from there down to the
 * one that is wanted. Each cost outweighs any likely number of the cheaper ones. */
enum {
    COST_SPLAT = 1 << 0,
    COST_PROMOTE = 1 << 4,
    COST_DOWN_TO_OTHER_SIGN = 1 << 8,
    COST_UP_TO_OTHER_SIGN = 1 << 12,
    COST_DOWN = 1 << 16,
    COST_UP = 1 << 22,
    COST_TRUNCATE = CONVERSION_TRUNCATES,
};

static bool is_integer(hlsl_scalar scalar)
{
    return scalar != SCALAR_BOOL && scalar < SCALAR_LITERAL;
}

static bool is_signed(hlsl_scalar scalar)
{
    return is_integer(scalar) && (scalar <= SCALAR_INT16 || scalar == SCALAR_INT || scalar == SCALAR_INT64);
}

static bool is_unsigned(hlsl_scalar scalar)
{
    return is_integer(scalar) && !is_signed(scalar);
}

/* Unlike in C, an unsigned integer makes even a wider one unsigned. Each signed type comes just before its twin. */
static hlsl_scalar meet(hlsl_scalar a, hlsl_scalar b)
{
    hlsl_scalar wider = MAX(a, b);
    return (wider == SCALAR_INT || wider == SCALAR_INT64) && is_unsigned(MIN(a, b)) ? wider + 1 : wider;
}

static bool differ_only_in_sign(hlsl_scalar lower, hlsl_scalar higher)
{
    return lower == SCALAR_INT16 ? higher == SCALAR_UINT16
                                 : (lower == SCALAR_INT || lower == SCALAR_INT64) && higher == lower + 1;
}

static int cost_up(hlsl_scalar from, hlsl_scalar to)
{
    if (from == to)
        return 0;
    if (differ_only_in_sign(from, to))
        return COST_UP_TO_OTHER_SIGN;
    bool loses_sign = (from == SCALAR_MIN12INT || from == SCALAR_MIN16INT) && is_unsigned(to);
    return from == SCALAR_BOOL || is_integer(from) != is_integer(to) || loses_sign ? COST_UP : COST_PROMOTE;
}

static int scalar_cost(hlsl_scalar from, hlsl_scalar to)
{
    if (from == to)
        return 0;
    if (from == SCALAR_LITERAL)
        return to < from ? COST_DOWN : to < SCALAR_FLOAT16 ? COST_UP : to == SCALAR_FLOAT16 ? COST_PROMOTE : 0;
    hlsl_scalar met = meet(from, to);
    if ((to == SCALAR_HALF || to == SCALAR_FLOAT16) && from < to)
        return COST_UP + COST_DOWN;
    return cost_up(from, met) + (met == to ? 0 : differ_only_in_sign(to, met) ? COST_DOWN_TO_OTHER_SIGN : COST_DOWN);
}

static bool is_line(const hlsl_type *type)
{
    return type->rows == 1 || type->columns == 1;
}

static int shape_cost(const hlsl_type *from, const hlsl_type *to)
{
    if (from->scalar_count == 1)
        return to->scalar_count > 1 ? COST_SPLAT : 0;
    bool fits = from->kind == to->kind ? from->rows >= to->rows && from->columns >= to->columns
                                       : from->scalar_count == to->scalar_count ||
                                             (is_line(from) && is_line(to) && from->scalar_count > to->scalar_count);
    if (!fits && to->scalar_count > 1)
        return CONVERSION_IMPOSSIBLE;
    return from->scalar_count > to->scalar_count ? COST_TRUNCATE : 0;
}

static bool derives_from(const hlsl_type *type, const hlsl_type *base)
{
    while (type != base && type->has_base)
        type = type->members.items[0].type;
    return type == base;
}

/* FXC takes a struct for another, or for an array, where their scalars have the same types in the same order. Were two
 * hashes to collide, the conversion would still be that of a cast. */
static bool has_same_scalars(const hlsl_type *a, const hlsl_type *b)
{
    return type_is_aggregate(a) && type_is_aggregate(b) && !a->unsupported && !b->unsupported && a->scalar_count &&
           a->scalar_count == b->scalar_count && a->scalars.hash == b->scalars.hash;
}

int conversion_cost(const hlsl_parser *p, const hlsl_type *from, const hlsl_type *to)
{
    from = from->plain;
    to = to->plain;
    if (from == to || from->kind == TYPE_UNKNOWN || to->kind == TYPE_UNKNOWN)
        return 0;
    if (type_is_numeric(from) && type_is_numeric(to)) {
        int cost = shape_cost(from, to);
        return cost < 0 ? cost : cost + scalar_cost(from->scalar, to->scalar);
    }
    if (type_has_trait(from, OBJECT_IN_HEAP))
        return to->object && !type_has_trait(to, OBJECT_LEGACY) &&
                       (to->object->kind == TREADLE_RESOURCE_SAMPLER) ==
                           (from->object->kind == TREADLE_RESOURCE_SAMPLER)
                   ? COST_PROMOTE
                   : CONVERSION_IMPOSSIBLE;
    if (from->kind == TYPE_RESOURCE && from->object->kind == TREADLE_RESOURCE_CONSTANTS && to->kind == TYPE_STRUCT)
        return conversion_cost(p, from->element, to);
    if (derives_from(from, to))
        return COST_PROMOTE;
    /* To Unity, half is float. */
    if (from->kind == TYPE_RESOURCE && from->object == to->object && type_is_numeric(from->element) &&
        type_is_numeric(to->element) && from->element->machine == to->element->machine &&
        from->element->rows == to->element->rows && from->element->columns == to->element->columns &&
        p->unit->target->desc.language == TREADLE_LANGUAGE_UNITY)
        return COST_PROMOTE;
    return !has_same_scalars(from, to) ? CONVERSION_IMPOSSIBLE : p->is_2021 ? COST_UP : 0;
}

int conversion_cost_of(const hlsl_parser *p, const hlsl_expr *from, const hlsl_type *to)
{
    if (!from->is_untyped || !type_is_numeric(to))
        return conversion_cost(p, from->type, to);
    bool is_word = to->scalar == SCALAR_INT || to->scalar == SCALAR_UINT;
    if (!is_word && is_integer(to->scalar) && type_bits(to) != 32)
        return shape_cost(from->type, to) + COST_PROMOTE;
    return shape_cost(from->type, to) + (is_word ? 0 : to->scalar == SCALAR_BOOL ? COST_DOWN : COST_UP + COST_DOWN);
}

/* The scalars and resources of some values, in order. */
typedef ARRAY(const hlsl_type *) leaf_list;

static void list_leaves(hlsl_parser *p, const hlsl_type *type, leaf_list *out)
{
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_RESOURCE) {
        ARRAY_PUSH(p->memory, *out, type);
        return;
    }
    for (uint32_t i = 0; type->scalar_count && i < type_length(type); i++)
        list_leaves(p, type_part(p->types, type, i), out);
}

static bool leaves_line_up(hlsl_parser *p, const leaf_list *given, const hlsl_type *type)
{
    leaf_list wanted = {0};
    list_leaves(p, type->plain, &wanted);
    for (uint32_t i = 0; i < wanted.count; i++) {
        if (i == given->count || conversion_cost(p, given->items[i], wanted.items[i]) < 0)
            return false;
    }
    return true;
}

static bool can_cast(hlsl_parser *p, const hlsl_type *from, const hlsl_type *to)
{
    if (conversion_cost(p, from, to) >= 0)
        return true;
    /* To DXC, (S)0 leaves the resources of a struct unassigned. */
    if (from->kind == TYPE_SCALAR && type_is_aggregate(to) && (!to->holds_resource || p->unit->needs_dxc))
        return to->kind == TYPE_STRUCT ? to->is_complete : to->length > 0;
    if (from->kind > TYPE_STRUCT || to->kind > TYPE_STRUCT || from->unsupported || to->unsupported || !to->part_count ||
        (type_is_numeric(from) && type_is_numeric(to)))
        return false;
    if (!from->holds_resource && !to->holds_resource)
        return from->scalar_count >= to->scalar_count || (type_is_numeric(from) && from->scalar_count == 1);
    leaf_list given = {0};
    list_leaves(p, from, &given);
    return leaves_line_up(p, &given, to);
}

static hlsl_expr *make_conversion(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type, const hlsl_token *token)
{
    if (type_has_trait(expr->type, OBJECT_IN_HEAP) && type->kind == TYPE_RESOURCE && type != expr->type)
        return expr_from_heap(p, expr, type);
    type = type->plain;
    if (expr_is_unknown(expr) || type->kind == TYPE_UNKNOWN)
        return expr_new(p, EXPR_UNKNOWN, type->kind == TYPE_UNKNOWN ? type : &hlsl_unknown_type, token, NULL, 0);
    if (type->kind != TYPE_RESOURCE)
        expr = expr_contents(p, expr);
    if (type_is_numeric(type) && type_is_real(type))
        expr_check_sign(p, expr);
    if (expr->type == type && expr->is_untyped)
        return expr_constant(p, type, expr->token, expr->numbers);
    if (expr->type == type)
        return expr;
    if (derives_from(expr->type, type))
        return expr_base(p, expr, type);
    return expr_fold(p, expr_new(p, EXPR_CONVERT, type, token, OPERANDS(expr)));
}

hlsl_expr *expr_convert(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type)
{
    int cost = conversion_cost(p, expr->type, type);
    if (cost < 0) {
        diagnostic *subject =
            parser_error(p, KIND_TYPE, expr->token, "cannot convert %s to %s", expr->type->name, type->name);
        if (can_cast(p, expr->type, type->plain))
            diagnostic_help(subject, "if this is meant, write the cast: (%s)", type->name);
        else if (expr->type->kind == TYPE_VECTOR && type->kind == TYPE_VECTOR)
            diagnostic_help(subject, "give the missing components, as in %s(value, 0%s)", type->name,
                            type->columns - expr->type->columns > 1 ? ", 0" : "");
        return expr_unknown(p, expr->token);
    }
    if (cost >= COST_TRUNCATE && !p->is_lost)
        diagnostic_help(hlsl_warning(p->unit->messages, KIND_TYPE, expr->token, "this %s is cut short to %s",
                                     expr->type->name, type->name),
                        "if this is meant, say so with a swizzle or a cast");
    return make_conversion(p, expr, type, expr->token);
}

hlsl_expr *expr_convert_scalar(hlsl_parser *p, hlsl_expr *expr, hlsl_scalar scalar)
{
    return expr_convert(p, expr,
                        type_is_numeric(expr->type) ? type_with_scalar(p->types, expr->type, scalar)
                                                    : type_scalar(p->types, scalar));
}

hlsl_expr *expr_cast(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type, const hlsl_token *token)
{
    static const uint8_t in_order[] = {0, 1, 2, 3};
    const hlsl_type *from = expr->type;
    if (type->kind == TYPE_VOID)
        return expr_new(p, EXPR_CONVERT, type, token, OPERANDS(expr));
    if (!can_cast(p, from, type->plain))
        return expr_error(p, token, "cannot cast %s to %s", from->name, type->name);
    const hlsl_type *grid = from->kind == TYPE_MATRIX ? from : type;
    if (grid->kind == TYPE_MATRIX && !is_line(grid) && from->scalar_count > type->scalar_count &&
        (type_is_aggregate(from) || type_is_aggregate(type)))
        parser_fxc_refuses(p, token, "a cast between a matrix and a struct or array of another size");
    /* A cast that only shortens a vector can be assigned to. */
    if (from->kind == TYPE_VECTOR && type->kind == TYPE_VECTOR && from->scalar == type->scalar && type->columns > 1 &&
        type->columns < from->columns)
        return expr_swizzle(p, expr, in_order, type->columns);
    return make_conversion(p, expr, type, token);
}

/* An element of a heap in a list becomes the resource whose place it takes. */
static void take_from_heaps(hlsl_parser *p, const hlsl_type *type, hlsl_exprs arguments)
{
    leaf_list wanted = {0};
    list_leaves(p, type->plain, &wanted);
    for (uint32_t i = 0, leaf = 0; i < arguments.count; leaf += arguments.items[i++]->type->scalar_count) {
        if (type_has_trait(arguments.items[i]->type, OBJECT_IN_HEAP))
            arguments.items[i] = expr_convert(p, arguments.items[i], wanted.items[leaf]);
    }
}

hlsl_expr *expr_construct(hlsl_parser *p, const hlsl_type *type, hlsl_exprs arguments, const hlsl_token *token)
{
    if (type->kind == TYPE_UNKNOWN || type->unsupported || expr_any_unknown(arguments.items, arguments.count))
        return expr_new(p, EXPR_UNKNOWN, type->unsupported ? type : &hlsl_unknown_type, token, NULL, 0);
    if (type->kind > TYPE_RESOURCE || type_is_incomplete(type))
        return expr_error(p, token, "a %s cannot be made from a list", type->name);
    uint64_t given = 0;
    bool has_resource = type->holds_resource;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const hlsl_expr *argument = arguments.items[i];
        if (argument->type->kind > TYPE_RESOURCE)
            return expr_error(p, argument->token, "a %s cannot be made from %s", type->name, argument->type->name);
        if (argument->type->unsupported)
            return expr_unknown(p, token);
        given += argument->type->scalar_count;
        has_resource |= argument->type->holds_resource;
    }
    if (given != type->scalar_count) {
        diagnostic *subject =
            parser_error(p, KIND_TYPE, token, "%s takes %u number%s, but is given %llu", type->name, type->scalar_count,
                         type->scalar_count == 1 ? "" : "s", (unsigned long long)given);
        if (given == 1)
            diagnostic_help(subject, "to repeat one number, write a cast: (%s)value", type->name);
        return expr_unknown(p, token);
    }
    leaf_list leaves = {0};
    for (uint32_t i = 0; has_resource && i < arguments.count; i++)
        list_leaves(p, arguments.items[i]->type, &leaves);
    if (has_resource && !leaves_line_up(p, &leaves, type))
        return expr_error(p, token, "a %s cannot be made from %s", type->name, expr_list_types(p, arguments));
    if (has_resource)
        take_from_heaps(p, type, arguments);
    return expr_fold(p, expr_new(p, EXPR_CONSTRUCT, type, token, arguments.items, arguments.count));
}

hlsl_scalar conversion_common_scalar(const hlsl_parser *p, const hlsl_expr *a, const hlsl_expr *b)
{
    const hlsl_type *typed = (a->is_untyped ? b : a)->type;
    bool adapts = p->unit->needs_dxc && a->is_untyped != b->is_untyped && is_integer(typed->scalar);
    return adapts ? typed->scalar : meet(a->type->scalar, b->type->scalar);
}

const hlsl_type *conversion_common_shape(const hlsl_type *a, const hlsl_type *b)
{
    if (a->scalar_count == 1 || b->scalar_count == 1)
        return b->scalar_count > 1 || a->kind == TYPE_SCALAR ? b : a;
    if (shape_cost(b, a) >= 0)
        return a;
    if (shape_cost(a, b) >= 0)
        return b;
    return NULL;
}

/* convert.c: which conversions HLSL makes by itself, which need a cast, and what each costs an overload. */
#include "hlsl/check/typing.h"

enum {
    COST_SPLAT = 4,
    COST_PROMOTE = 8,
    COST_NARROW = 16,
    COST_SIGN = 24,
    COST_TO_LEAST_INTEGER = 28,
    COST_FROM_BOOL = 32,
    COST_TO_REAL = 40,
    COST_TO_INTEGER = 56,
    COST_TO_BOOL = 64,
    COST_RESHAPE = 128,
    COST_TRUNCATE = CONVERSION_TRUNCATES,
};

static int scalar_cost(const hlsl_type *from, const hlsl_type *to)
{
    /* Where all else is equal, int and float are the types to choose. */
    int unusual = to->scalar == SCALAR_INT || to->scalar == SCALAR_FLOAT   ? 0
                  : to->scalar == SCALAR_UINT || to->scalar == SCALAR_HALF ? 1
                  : to->scalar == SCALAR_DOUBLE                            ? 3
                                                                           : 2;
    if (from->scalar == to->scalar)
        return 0;
    if (to->scalar == SCALAR_BOOL)
        return COST_TO_BOOL;
    if (from->scalar == SCALAR_LITERAL && type_is_real(to))
        return unusual;
    if (type_is_real(from) != type_is_real(to))
        return unusual + (type_is_real(to) ? COST_TO_REAL : COST_TO_INTEGER);
    if (from->scalar == SCALAR_BOOL)
        return unusual + COST_FROM_BOOL;
    if (from->scalar >= SCALAR_INT && to->scalar < SCALAR_INT)
        return COST_TO_LEAST_INTEGER + (from->machine != to->machine);
    if (!type_is_real(from) && from->machine != to->machine)
        return unusual + COST_SIGN;
    return unusual + (to->scalar > from->scalar ? COST_PROMOTE : COST_NARROW);
}

static bool is_line(const hlsl_type *type)
{
    return type->rows == 1 || type->columns == 1;
}

static int shape_cost(const hlsl_type *from, const hlsl_type *to)
{
    int dropped = (int)from->scalar_count - (int)to->scalar_count;
    if (from->scalar_count == 1)
        return to->scalar_count > 1 ? COST_SPLAT : from->kind != to->kind;
    bool fits = from->rows >= to->rows && from->columns >= to->columns;
    if (from->kind == to->kind && fits)
        return dropped ? COST_TRUNCATE + dropped * COST_RESHAPE : 0;
    if (from->kind != to->kind && !dropped)
        return COST_RESHAPE;
    bool truncates = to->scalar_count == 1 || (from->kind != to->kind && is_line(from) && is_line(to) && dropped > 0);
    return truncates ? COST_TRUNCATE + dropped * COST_RESHAPE : CONVERSION_IMPOSSIBLE;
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
    return type_is_aggregate(a) && type_is_aggregate(b) && type_is_data(a) && type_is_data(b) && a->scalar_count &&
           a->scalar_count == b->scalar_count && a->scalars.hash == b->scalars.hash;
}

int conversion_cost(const hlsl_type *from, const hlsl_type *to)
{
    from = from->plain;
    to = to->plain;
    if (from == to || from->kind == TYPE_UNKNOWN || to->kind == TYPE_UNKNOWN)
        return 0;
    if (type_is_numeric(from) && type_is_numeric(to)) {
        int cost = shape_cost(from, to);
        return cost < 0 ? cost : cost + scalar_cost(from, to);
    }
    if (from->kind == TYPE_RESOURCE && from->object->kind == TREADLE_RESOURCE_CONSTANTS && to->kind == TYPE_STRUCT)
        return conversion_cost(from->element, to);
    if (derives_from(from, to))
        return COST_PROMOTE;
    /* FXC sees Texture2D<half4> and Texture2D<float4> as one type, and takes an array for as many numbers. */
    if (from->kind == TYPE_RESOURCE && from->object == to->object && type_is_numeric(from->element) &&
        type_is_numeric(to->element) && from->element->machine == to->element->machine &&
        from->element->rows == to->element->rows && from->element->columns == to->element->columns)
        return COST_PROMOTE;
    if (type_is_numeric(type_innermost(from)) && type_is_numeric(type_innermost(to)) &&
        from->scalar_count == to->scalar_count)
        return COST_RESHAPE + scalar_cost(type_innermost(from), type_innermost(to));
    return has_same_scalars(from, to) ? COST_RESHAPE : CONVERSION_IMPOSSIBLE;
}

static bool can_cast(const hlsl_type *from, const hlsl_type *to)
{
    if (conversion_cost(from, to) >= 0)
        return true;
    /* (S)0 leaves the resources of a struct unassigned. */
    if (from->kind == TYPE_SCALAR && type_is_aggregate(to))
        return to->kind == TYPE_STRUCT ? to->is_complete : to->length > 0;
    if (!type_is_data(from) || !type_is_data(to) || (from->kind == TYPE_MATRIX && to->kind == TYPE_MATRIX))
        return false;
    return to->part_count && (from->scalar_count == 1 || from->scalar_count >= to->scalar_count);
}

static hlsl_expr *make_conversion(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type, const hlsl_token *token)
{
    type = type->plain;
    if (expr_is_unknown(expr) || type->kind == TYPE_UNKNOWN)
        return expr_new(p, EXPR_UNKNOWN, type->kind == TYPE_UNKNOWN ? type : &hlsl_unknown_type, token, NULL, 0);
    if (type->kind != TYPE_RESOURCE)
        expr = expr_contents(p, expr);
    if (expr->type == type)
        return expr;
    if (derives_from(expr->type, type))
        return expr_base(p, expr, type);
    return expr_fold(p, expr_new(p, EXPR_CONVERT, type, token, OPERANDS(expr)));
}

hlsl_expr *expr_convert(hlsl_parser *p, hlsl_expr *expr, const hlsl_type *type)
{
    int cost = conversion_cost(expr->type, type);
    if (cost < 0) {
        diagnostic *subject =
            parser_error(p, KIND_TYPE, expr->token, "cannot convert %s to %s", expr->type->name, type->name);
        if (can_cast(expr->type, type->plain))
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
    if (!can_cast(from, type->plain))
        return expr_error(p, token, "cannot cast %s to %s", from->name, type->name);
    /* A cast that only shortens a vector can be assigned to. */
    if (from->kind == TYPE_VECTOR && type->kind == TYPE_VECTOR && from->scalar == type->scalar && type->columns > 1 &&
        type->columns < from->columns)
        return expr_swizzle(p, expr, in_order, type->columns);
    return make_conversion(p, expr, type, token);
}

/* Walks the scalars and resources of a list of expressions. */
typedef struct leaf_list {
    ARRAY(const hlsl_type *) types;
} leaf_list;

static void list_leaves(hlsl_parser *p, const hlsl_type *type, leaf_list *out)
{
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_RESOURCE) {
        ARRAY_PUSH(p->memory, out->types, type);
        return;
    }
    for (uint32_t i = 0; type->scalar_count && i < type_length(type); i++)
        list_leaves(p, type_part(p->types, type, i), out);
}

static bool resources_line_up(hlsl_parser *p, const hlsl_type *type, hlsl_exprs arguments)
{
    leaf_list wanted = {0}, given = {0};
    list_leaves(p, type->plain, &wanted);
    for (uint32_t i = 0; i < arguments.count; i++)
        list_leaves(p, arguments.items[i]->type, &given);
    for (uint32_t i = 0; i < wanted.types.count; i++) {
        if (conversion_cost(given.types.items[i], wanted.types.items[i]) < 0)
            return false;
    }
    return true;
}

hlsl_expr *expr_construct(hlsl_parser *p, const hlsl_type *type, hlsl_exprs arguments, const hlsl_token *token)
{
    if (type->kind == TYPE_UNKNOWN || type->unsupported || expr_any_unknown(arguments.items, arguments.count))
        return expr_new(p, EXPR_UNKNOWN, type->unsupported ? type : &hlsl_unknown_type, token, NULL, 0);
    if (type->kind > TYPE_RESOURCE || (type->kind == TYPE_STRUCT && !type->is_complete))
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
    if (given != type->scalar_count)
        return expr_error(p, token, "%s takes %u number%s, but is given %llu", type->name, type->scalar_count,
                          type->scalar_count == 1 ? "" : "s", (unsigned long long)given);
    if (has_resource && !resources_line_up(p, type, arguments))
        return expr_error(p, token, "a %s cannot be made from %s", type->name, expr_list_types(p, arguments));
    return expr_fold(p, expr_new(p, EXPR_CONSTRUCT, type, token, arguments.items, arguments.count));
}

const hlsl_type *conversion_common_shape(hlsl_parser *p, const hlsl_type *a, const hlsl_type *b)
{
    if (a->scalar_count == 1 || b->scalar_count == 1)
        return b->scalar_count > 1 || a->kind == TYPE_SCALAR ? b : a;
    if (a->kind == TYPE_MATRIX && b->kind == TYPE_MATRIX)
        return type_matrix(p->types, a->scalar, MIN(a->rows, b->rows), MIN(a->columns, b->columns));
    if (a->scalar_count == b->scalar_count || (is_line(a) && is_line(b)))
        return a->scalar_count <= b->scalar_count ? a : b;
    return NULL;
}

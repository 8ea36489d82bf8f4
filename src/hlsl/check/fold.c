/* fold.c: computes constant expressions, with the results that Direct3D would give at run time. */
#include <float.h>
#include <math.h>

#include "hlsl/check/typing.h"

/* A fill of more scalars than this is left to the emitter, which needs no room for each. */
enum { FILL_LIMIT = 16384 };

/* Scalars on their way from one shape to another. A stream of one scalar never runs dry. */
typedef struct scalar_stream {
    ARRAY(treadle_value) numbers;
    uint32_t next;
} scalar_stream;

static treadle_value *draw(hlsl_parser *p, scalar_stream *stream, const hlsl_type *type, treadle_value *out)
{
    for (uint32_t i = 0; type_is_aggregate(type) && i < type_length(type); i++)
        out = draw(p, stream, type_part(p->types, type, i), out);
    for (uint32_t i = 0; type_is_numeric(type) && i < type->scalar_count; i++) {
        *out++ = type_hold(type, stream->numbers.items[stream->next]);
        stream->next += stream->numbers.count > 1;
    }
    return out;
}

static bool is_true(treadle_value number)
{
    return value_to_double(number) != 0;
}

static void fold_reshape(hlsl_parser *p, const hlsl_expr *expr, treadle_value *out)
{
    const hlsl_type *to = expr->type, *from = expr->count ? expr->operands[0]->type : to;
    if (expr->kind == EXPR_CONVERT && type_is_numeric(from) && type_is_numeric(to)) {
        uint32_t row_step = from->kind == TYPE_MATRIX && to->kind == TYPE_MATRIX ? from->columns : to->columns;
        for (uint32_t i = 0; i < to->scalar_count; i++) {
            uint32_t index = from->scalar_count == 1 ? 0 : i / to->columns * row_step + i % to->columns;
            out[i] = type_hold(to, expr->operands[0]->numbers[index]);
        }
        return;
    }
    scalar_stream stream = {0};
    for (uint32_t i = 0; i < expr->count; i++) {
        for (uint32_t j = 0; j < expr->operands[i]->type->scalar_count; j++)
            ARRAY_PUSH(p->memory, stream.numbers, expr->operands[i]->numbers[j]);
    }
    draw(p, &stream, to, out);
}

/* Both are extended to 64 bits by their sign, and the caller cuts the result to size. */
static uint64_t fold_integers(hlsl_token_kind op, treadle_value a, treadle_value b)
{
    uint64_t x = a.natural, y = b.natural, count = y % (UINT64_C(8) * scalar_size(a.type));
    bool is_signed = scalar_is_signed(a.type);
    if ((op == TOKEN_SLASH || op == TOKEN_PERCENT) && (!y || (is_signed && b.integer == -1)))
        return !y ? UINT64_MAX : op == TOKEN_SLASH ? 0 - x : 0;
    switch (op) {
    case TOKEN_PLUS: return x + y;
    case TOKEN_MINUS: return x - y;
    case TOKEN_STAR: return x * y;
    case TOKEN_SLASH: return is_signed ? (uint64_t)(a.integer / b.integer) : x / y;
    case TOKEN_PERCENT: return is_signed ? (uint64_t)(a.integer % b.integer) : x % y;
    case TOKEN_AMPERSAND:
    case TOKEN_AND_AND: return x & y;
    case TOKEN_PIPE:
    case TOKEN_OR_OR: return x | y;
    case TOKEN_CARET: return x ^ y;
    case TOKEN_SHIFT_LEFT: return x << count;
    default: return is_signed && a.integer < 0 ? ~(~x >> count) : x >> count;
    }
}

static double fold_reals(hlsl_token_kind op, double a, double b)
{
    switch (op) {
    case TOKEN_PLUS: return a + b;
    case TOKEN_MINUS: return a - b;
    case TOKEN_STAR: return a * b;
    case TOKEN_SLASH: return a / b;
    default: return hlsl_fold_remainder(a, b);
    }
}

static treadle_value fold_binary(hlsl_token_kind op, treadle_value a, treadle_value b)
{
    bool is_ordered = !isunordered(value_to_double(a), value_to_double(b));
    int order = value_compare(a, b);
    switch (op) {
    case TOKEN_LESS: return value_of_uint64(is_ordered && order < 0);
    case TOKEN_GREATER: return value_of_uint64(is_ordered && order > 0);
    case TOKEN_LESS_EQUAL: return value_of_uint64(is_ordered && order <= 0);
    case TOKEN_GREATER_EQUAL: return value_of_uint64(is_ordered && order >= 0);
    case TOKEN_EQUAL_EQUAL: return value_of_uint64(is_ordered && order == 0);
    case TOKEN_NOT_EQUAL: return value_of_uint64(!is_ordered || order != 0);
    default:
        return scalar_is_real(a.type) ? value_of_double(fold_reals(op, a.real, b.real))
                                      : value_of_uint64(fold_integers(op, a, b));
    }
}

static treadle_value fold_unary(hlsl_token_kind op, treadle_value a)
{
    switch (op) {
    case TOKEN_MINUS: return scalar_is_real(a.type) ? value_of_double(-a.real) : value_of_uint64(0 - a.natural);
    case TOKEN_BANG: return value_of_uint64(!is_true(a));
    case TOKEN_TILDE: return value_of_uint64(~a.natural);
    default: return a;
    }
}

static double dot(const hlsl_expr *a, const hlsl_expr *b)
{
    double sum = 0;
    for (uint32_t i = 0; i < a->type->scalar_count; i++)
        sum += a->numbers[i].real * b->numbers[i].real;
    return sum;
}

/* Arithmetic flushes a denormal float, and folding would not. */
static bool fold_bitcast(const hlsl_expr *operand, const hlsl_type *type, uint32_t index, treadle_value *out)
{
    treadle_value given = treadle_value_convert(operand->numbers[index], operand->type->machine);
    *out = value_from_bits(type->machine, value_to_bits(given));
    return out->type != TREADLE_SCALAR_FLOAT || out->real == 0 || !(fabs(out->real) < FLT_MIN);
}

static bool fold_intrinsic(const hlsl_expr *expr, uint32_t index, treadle_value *out)
{
    const hlsl_intrinsic *row = expr->intrinsic;
    const hlsl_expr *first = expr->operands[0];
    double operands[INTRINSIC_OPERAND_LIMIT], result;
    if (row->lowering == LOWER_FORMULA && row->codes[0] == FORMULA_BITCAST)
        return fold_bitcast(first, expr->type, index, out);
    /* The table's functions work on doubles, which do not hold every 64-bit integer. */
    for (uint32_t i = 0; row->fold && i < expr->count; i++) {
        operands[i] = value_to_double(expr->operands[i]->numbers[index]);
        if (!type_is_real(expr->operands[i]->type) && fabs(operands[i]) >= 0x1p48)
            return false;
    }
    /* The last three are common in the default values of constants. */
    if (row->fold)
        result = row->fold(operands);
    else if (!strcmp(row->name, "dot") && type_is_real(expr->type))
        result = dot(first, expr->operands[1]);
    else if (!strcmp(row->name, "length"))
        result = sqrt(dot(first, first));
    else if (!strcmp(row->name, "normalize"))
        result = first->numbers[index].real / sqrt(dot(first, first));
    else
        return false;
    *out = type_hold_double(expr->type, result);
    return !isnan(result);
}

static bool fold_scalar(const hlsl_expr *expr, uint32_t index, treadle_value *out)
{
    const hlsl_expr *first = expr->operands[0];
    switch (expr->kind) {
    case EXPR_SWIZZLE: *out = first->numbers[expr->components[index]]; return true;
    case EXPR_UNARY: *out = fold_unary(expr->op, first->numbers[index]); return true;
    case EXPR_BINARY:
        *out = fold_binary(expr->op, first->numbers[index], expr->operands[1]->numbers[index]);
        return true;
    case EXPR_SELECT: *out = expr->operands[is_true(first->numbers[index]) ? 1 : 2]->numbers[index]; return true;
    case EXPR_INTRINSIC: return fold_intrinsic(expr, index, out);
    default: return false;
    }
}

static hlsl_expr *fold_part(hlsl_parser *p, const hlsl_expr *expr)
{
    const hlsl_expr *whole = expr->operands[0];
    size_t skipped =
        expr->kind == EXPR_INDEX ? (size_t)expr->operands[1]->numbers[0].natural * expr->type->scalar_count : 0;
    for (uint32_t i = 0; expr->kind == EXPR_MEMBER && i < expr->member; i++)
        skipped += whole->type->members.items[i].type->scalar_count;
    hlsl_expr *part = expr_constant(p, expr->type, expr->token, whole->numbers + skipped);
    part->variable = whole->variable;
    return part;
}

hlsl_expr *expr_fold(hlsl_parser *p, hlsl_expr *expr)
{
    const hlsl_type *type = expr->type;
    bool is_choice = expr->kind == EXPR_SELECT || expr->kind == EXPR_BRANCH;
    if (is_choice && expr->operands[0]->kind == EXPR_CONSTANT && expr->operands[0]->type->scalar_count == 1) {
        bool holds = is_true(expr->operands[0]->numbers[0]);
        hlsl_expr_kind dropped = expr->operands[holds ? 2 : 1]->kind;
        if (expr->kind == EXPR_BRANCH || dropped == EXPR_CONSTANT || dropped == EXPR_VARIABLE)
            return expr->operands[holds ? 1 : 2];
    }
    for (uint32_t i = 0; i < expr->count; i++) {
        if (expr->operands[i]->kind != EXPR_CONSTANT)
            return expr;
    }
    bool reshapes = expr->kind == EXPR_CONVERT || expr->kind == EXPR_CONSTRUCT;
    if (!type_is_data(type) || (!expr->count && !reshapes) ||
        (expr->kind == EXPR_CONVERT && type->part_count > FILL_LIMIT))
        return expr;
    if (expr->kind == EXPR_MEMBER || expr->kind == EXPR_INDEX)
        return fold_part(p, expr);
    treadle_value *numbers = ARENA_ARRAY(p->memory, treadle_value, MAX(type->scalar_count, 1));
    if (reshapes)
        fold_reshape(p, expr, numbers);
    for (uint32_t i = 0; !reshapes && i < type->scalar_count; i++) {
        if (!fold_scalar(expr, i, &numbers[i]))
            return expr;
        numbers[i] = type_hold(type, numbers[i]);
    }
    hlsl_expr *constant = expr_constant(p, type, expr->token, numbers);
    constant->variable = expr->kind == EXPR_SWIZZLE ? expr->operands[0]->variable : NULL;
    return constant;
}

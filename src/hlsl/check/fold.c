/* fold.c: computes constant expressions, with the results that Direct3D would give at run time. */
#include <float.h>
#include <math.h>

#include "hlsl/check/typing.h"

/* A fill of more scalars than this is left to the emitter, which needs no room for each. */
enum { FILL_LIMIT = 16384 };

static uint32_t bits_of(double integer)
{
    return (uint32_t)(int64_t)integer;
}

static double from_bits(uint32_t bits, const hlsl_type *type)
{
    return type->machine == TREADLE_SCALAR_INT && bits > INT32_MAX ? (double)bits - 4294967296.0 : bits;
}

static double to_single(double number)
{
    const double rounds_to_infinity = 0x1.ffffffp127;
    if (fabs(number) > FLT_MAX)
        return copysign(fabs(number) >= rounds_to_infinity ? INFINITY : FLT_MAX, number);
    return (float)number;
}

double fold_to_scalar(double number, bool is_real, const hlsl_type *type)
{
    switch (type->machine) {
    case TREADLE_SCALAR_BOOL: return number != 0;
    case TREADLE_SCALAR_DOUBLE: return number;
    case TREADLE_SCALAR_FLOAT: return type->scalar == SCALAR_LITERAL ? number : to_single(number);
    default: break;
    }
    if (is_real && type->machine == TREADLE_SCALAR_INT)
        number = isnan(number) ? 0 : fmin(fmax(number, INT32_MIN), INT32_MAX);
    else if (is_real)
        number = fmin(fmax(number, 0), UINT32_MAX);
    return from_bits(bits_of(number), type);
}

/* Scalars on their way from one shape to another. */
typedef struct scalar_stream {
    ARRAY(double) numbers;
    ARRAY(bool) are_real;
    uint32_t next;
} scalar_stream;

static const double *pour(hlsl_parser *p, scalar_stream *stream, const hlsl_type *type, const double *numbers)
{
    for (uint32_t i = 0; type_is_aggregate(type) && i < type_length(type); i++)
        numbers = pour(p, stream, type_part(p->types, type, i), numbers);
    for (uint32_t i = 0; type_is_numeric(type) && i < type->scalar_count; i++) {
        ARRAY_PUSH(p->memory, stream->numbers, *numbers++);
        ARRAY_PUSH(p->memory, stream->are_real, type_is_real(type));
    }
    return numbers;
}

/* A stream of one scalar never runs dry. */
static double *draw(hlsl_parser *p, scalar_stream *stream, const hlsl_type *type, double *out)
{
    for (uint32_t i = 0; type_is_aggregate(type) && i < type_length(type); i++)
        out = draw(p, stream, type_part(p->types, type, i), out);
    for (uint32_t i = 0; type_is_numeric(type) && i < type->scalar_count; i++) {
        *out++ = fold_to_scalar(stream->numbers.items[stream->next], stream->are_real.items[stream->next], type);
        stream->next += stream->numbers.count > 1;
    }
    return out;
}

static void fold_reshape(hlsl_parser *p, const hlsl_expr *expr, double *out)
{
    const hlsl_type *to = expr->type, *from = expr->count ? expr->operands[0]->type : to;
    if (expr->kind == EXPR_CONVERT && type_is_numeric(from) && type_is_numeric(to)) {
        uint32_t row_step = from->kind == TYPE_MATRIX && to->kind == TYPE_MATRIX ? from->columns : to->columns;
        for (uint32_t i = 0; i < to->scalar_count; i++) {
            uint32_t index = from->scalar_count == 1 ? 0 : i / to->columns * row_step + i % to->columns;
            out[i] = fold_to_scalar(expr->operands[0]->numbers[index], type_is_real(from), to);
        }
        return;
    }
    scalar_stream stream = {0};
    for (uint32_t i = 0; i < expr->count; i++)
        pour(p, &stream, expr->operands[i]->type, expr->operands[i]->numbers);
    draw(p, &stream, to, out);
}

static double fold_integers(hlsl_token_kind op, double a, double b, const hlsl_type *type)
{
    uint32_t x = bits_of(a), y = bits_of(b);
    switch (op) {
    case TOKEN_STAR: return from_bits(x * y, type);
    case TOKEN_SLASH: return from_bits(y ? (uint32_t)((int64_t)a / (int64_t)b) : UINT32_MAX, type);
    case TOKEN_PERCENT: return from_bits(y ? (uint32_t)((int64_t)a % (int64_t)b) : UINT32_MAX, type);
    case TOKEN_AMPERSAND: return from_bits(x & y, type);
    case TOKEN_PIPE: return from_bits(x | y, type);
    case TOKEN_CARET: return from_bits(x ^ y, type);
    case TOKEN_SHIFT_LEFT: return from_bits(x << (y & 31), type);
    default: return floor(ldexp(a, -(int)(y & 31)));
    }
}

static double fold_binary(hlsl_token_kind op, double a, double b, const hlsl_type *type)
{
    switch (op) {
    case TOKEN_PLUS: return a + b;
    case TOKEN_MINUS: return a - b;
    case TOKEN_LESS: return a < b;
    case TOKEN_GREATER: return a > b;
    case TOKEN_LESS_EQUAL: return a <= b;
    case TOKEN_GREATER_EQUAL: return a >= b;
    case TOKEN_EQUAL_EQUAL: return a == b;
    case TOKEN_NOT_EQUAL: return a != b;
    case TOKEN_AND_AND: return a != 0 && b != 0;
    case TOKEN_OR_OR: return a != 0 || b != 0;
    default: break;
    }
    if (!type_is_real(type))
        return fold_integers(op, a, b, type);
    return op == TOKEN_STAR ? a * b : op == TOKEN_SLASH ? a / b : hlsl_fold_remainder(a, b);
}

static double fold_unary(hlsl_token_kind op, double a)
{
    return op == TOKEN_MINUS ? -a : op == TOKEN_BANG ? a == 0 : op == TOKEN_TILDE ? -1 - a : a;
}

static double dot(const hlsl_expr *a, const hlsl_expr *b)
{
    double sum = 0;
    for (uint32_t i = 0; i < a->type->scalar_count; i++)
        sum += a->numbers[i] * b->numbers[i];
    return sum;
}

/* A NaN's or a denormal's bits might not survive in a double, or in the host's arithmetic. */
static bool fold_bitcast(const hlsl_expr *operand, const hlsl_type *type, uint32_t index, double *out)
{
    float real = (float)to_single(operand->numbers[index]);
    uint32_t bits = 0;
    if (type_is_real(operand->type))
        memcpy(&bits, &real, sizeof bits);
    else
        bits = bits_of(operand->numbers[index]);
    memcpy(&real, &bits, sizeof real);
    if ((type_is_real(type) || type_is_real(operand->type)) && (isnan(real) || (bits << 1 && bits << 1 < 1U << 24)))
        return false;
    *out = type_is_real(type) ? real : from_bits(bits, type);
    return true;
}

static bool fold_intrinsic(const hlsl_expr *expr, uint32_t index, double *out)
{
    const hlsl_intrinsic *row = expr->intrinsic;
    const hlsl_expr *first = expr->operands[0];
    double operands[INTRINSIC_OPERAND_LIMIT];
    if (row->fold) {
        for (uint32_t i = 0; i < expr->count; i++)
            operands[i] = expr->operands[i]->numbers[index];
        *out = row->fold(operands);
        return !isnan(*out);
    }
    if (row->lowering == LOWER_FORMULA && row->codes[0] == FORMULA_BITCAST)
        return fold_bitcast(first, expr->type, index, out);
    /* These are common in the default values of constants. */
    if (!strcmp(row->name, "dot") && type_is_real(expr->type))
        *out = dot(first, expr->operands[1]);
    else if (!strcmp(row->name, "length"))
        *out = sqrt(dot(first, first));
    else if (!strcmp(row->name, "normalize"))
        *out = first->numbers[index] / sqrt(dot(first, first));
    else
        return false;
    return !isnan(*out);
}

static bool fold_scalar(const hlsl_expr *expr, uint32_t index, double *out)
{
    const hlsl_expr *first = expr->operands[0];
    switch (expr->kind) {
    case EXPR_SWIZZLE: *out = first->numbers[expr->components[index]]; return true;
    case EXPR_UNARY: *out = fold_unary(expr->op, first->numbers[index]); return true;
    case EXPR_BINARY:
        *out = fold_binary(expr->op, first->numbers[index], expr->operands[1]->numbers[index], first->type);
        return true;
    case EXPR_SELECT: *out = expr->operands[first->numbers[index] != 0 ? 1 : 2]->numbers[index]; return true;
    case EXPR_INTRINSIC: return fold_intrinsic(expr, index, out);
    default: return false;
    }
}

static hlsl_expr *fold_part(hlsl_parser *p, const hlsl_expr *expr)
{
    const hlsl_expr *whole = expr->operands[0];
    size_t skipped = expr->kind == EXPR_INDEX ? (size_t)expr->operands[1]->numbers[0] * expr->type->scalar_count : 0;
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
        bool is_true = expr->operands[0]->numbers[0] != 0;
        hlsl_expr_kind dropped = expr->operands[is_true ? 2 : 1]->kind;
        if (expr->kind == EXPR_BRANCH || dropped == EXPR_CONSTANT || dropped == EXPR_VARIABLE)
            return expr->operands[is_true ? 1 : 2];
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
    double *numbers = ARENA_ARRAY(p->memory, double, MAX(type->scalar_count, 1));
    if (reshapes)
        fold_reshape(p, expr, numbers);
    for (uint32_t i = 0; !reshapes && i < type->scalar_count; i++) {
        if (!fold_scalar(expr, i, &numbers[i]))
            return expr;
        numbers[i] = fold_to_scalar(numbers[i], false, type);
    }
    hlsl_expr *constant = expr_constant(p, type, expr->token, numbers);
    constant->variable = expr->kind == EXPR_SWIZZLE ? expr->operands[0]->variable : NULL;
    return constant;
}

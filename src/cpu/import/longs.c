/* longs.c: 64-bit integers, as pairs of words. A pair travels through the importer as the bits of an F64, and whatever
 * uses it takes the words straight back out, so none of those F64s reaches the code. A vector then holds as many lanes
 * as for any other integer, and an index that comes from the low word keeps its pattern. */
#include "cpu/import/importer.h"

typedef struct pair {
    ir_node *low, *high;
} pair;

static ir_node *to_word(importer *im, ir_node *flag)
{
    return choose(im, flag, integer(im, 1), integer(im, 0));
}

ir_node *long_extend(importer *im, ir_node *x, bool is_signed)
{
    return long_join(im, x, is_signed ? with_integer(im, IR_SSHR, x, 31) : integer(im, 0));
}

static pair split(importer *im, ir_node *x)
{
    x = x->type == IR_F64 ? x : long_extend(im, x, true);
    ir_node *low = long_low(im, x);
    return (pair){low, long_high(im, x)};
}

static pair choose_pair(importer *im, ir_node *condition, pair yes, pair no)
{
    ir_node *low = choose(im, condition, yes.low, no.low);
    return (pair){low, choose(im, condition, yes.high, no.high)};
}

static ir_node *join(importer *im, pair x)
{
    return long_join(im, x.low, x.high);
}

ir_node *long_choose(importer *im, ir_node *condition, ir_node *yes, ir_node *no)
{
    pair first = split(im, yes);
    return join(im, choose_pair(im, condition, first, split(im, no)));
}

static pair constant(importer *im, uint64_t value)
{
    return (pair){integer(im, (uint32_t)value), integer(im, (uint32_t)(value >> 32))};
}

static pair each_word(importer *im, ir_op op, pair x, pair y)
{
    ir_node *low = binary(im, op, x.low, y.low);
    return (pair){low, binary(im, op, x.high, y.high)};
}

static pair add(importer *im, pair x, pair y)
{
    pair sum = each_word(im, IR_ADD, x, y);
    return (pair){sum.low, binary(im, IR_ADD, sum.high, to_word(im, binary(im, IR_ULT, sum.low, x.low)))};
}

static pair subtract(importer *im, pair x, pair y)
{
    pair difference = each_word(im, IR_SUB, x, y);
    return (pair){difference.low, binary(im, IR_SUB, difference.high, to_word(im, binary(im, IR_ULT, x.low, y.low)))};
}

static pair multiply(importer *im, pair x, pair y)
{
    ir_node *high = binary(im, IR_ADD, binary(im, IR_UMUL_HIGH, x.low, y.low), binary(im, IR_MUL, x.low, y.high));
    high = binary(im, IR_ADD, high, binary(im, IR_MUL, x.high, y.low));
    return (pair){binary(im, IR_MUL, x.low, y.low), high};
}

static ir_node *is_negative(importer *im, pair x)
{
    return with_integer(im, IR_SLT, x.high, 0);
}

static pair negate_if(importer *im, ir_node *condition, pair x)
{
    return choose_pair(im, condition, subtract(im, constant(im, 0), x), x);
}

static pair multiply_high(importer *im, pair x, pair y, bool is_signed)
{
    ir_node *zero = integer(im, 0);
    pair x0 = {x.low, zero}, x1 = {x.high, zero}, y0 = {y.low, zero}, y1 = {y.high, zero};
    pair first = add(im, multiply(im, x1, y0), (pair){binary(im, IR_UMUL_HIGH, x.low, y.low), zero});
    pair second = add(im, multiply(im, x0, y1), (pair){first.low, zero});
    pair high = add(im, add(im, multiply(im, x1, y1), (pair){first.high, zero}), (pair){second.high, zero});
    if (!is_signed)
        return high;
    high = subtract(im, high, choose_pair(im, is_negative(im, x), y, constant(im, 0)));
    return subtract(im, high, choose_pair(im, is_negative(im, y), x, constant(im, 0)));
}

/* The bits that cross between the words move in two steps, since a word cannot be shifted by 32. */
static pair shift(importer *im, ir_op op, pair x, ir_node *count)
{
    bool is_left = op == IR_SHL;
    ir_op back = is_left ? IR_USHR : IR_SHL;
    ir_node *from = is_left ? x.low : x.high, *to = is_left ? x.high : x.low;
    ir_node *crossing = binary(im, back, with_integer(im, back, from, 1), invert(im, count));
    ir_node *near = binary(im, op, from, count);
    ir_node *far = binary(im, IR_OR, binary(im, is_left ? IR_SHL : IR_USHR, to, count), crossing);
    ir_node *filler = op == IR_SSHR ? with_integer(im, IR_SSHR, from, 31) : integer(im, 0);
    pair moved = choose_pair(im, with_integer(im, IR_NE, with_integer(im, IR_AND, count, 32), 0), (pair){filler, near},
                             (pair){near, far});
    return is_left ? moved : (pair){moved.high, moved.low};
}

static ir_node *is_less(importer *im, pair x, pair y, bool is_signed, bool is_strict)
{
    ir_node *by_low = binary(im, is_strict ? IR_ULT : IR_ULE, x.low, y.low);
    by_low = binary(im, IR_AND, by_low, binary(im, IR_EQ, x.high, y.high));
    return binary(im, IR_OR, by_low, binary(im, is_signed ? IR_SLT : IR_ULT, x.high, y.high));
}

static ir_node *is_zero(importer *im, pair x)
{
    return with_integer(im, IR_EQ, binary(im, IR_OR, x.low, x.high), 0);
}

/* ---- Division ---- */

/* One bit a trip. The quotient's bits come in at the bottom as the dividend's leave at the top. */
static void divide_by_bits(importer *im, const import_cell results[2], ir_node *dividend, pair divisor)
{
    ir_variable *trips = ir_variable_create(im->b.kernel, IR_I32);
    set_variable(im, trips, integer(im, 0));
    import_set(im, results[0], dividend);
    import_set(im, results[1], join(im, constant(im, 0)));
    ir_node *loop = import_begin(im, IR_LOOP, NULL), *one = integer(im, 1);
    loop->bits = IR_LOOP_KEEP;
    pair quotient = split(im, import_get(im, results[0])), rest = split(im, import_get(im, results[1]));
    ir_node *overflows = is_negative(im, rest);
    rest = shift(im, IR_SHL, rest, one);
    rest.low = binary(im, IR_OR, rest.low, with_integer(im, IR_USHR, quotient.high, 31));
    ir_node *fits = binary(im, IR_OR, overflows, is_less(im, divisor, rest, false, false));
    quotient = shift(im, IR_SHL, quotient, one);
    quotient.low = binary(im, IR_OR, quotient.low, to_word(im, fits));
    import_set(im, results[0], join(im, quotient));
    import_set(im, results[1], join(im, choose_pair(im, fits, subtract(im, rest, divisor), rest)));

    ir_node *done = binary(im, IR_ADD, ir_get(&im->b, trips), one);
    set_variable(im, trips, done);
    import_end_loop(im, loop, with_integer(im, IR_EQ, done, 64));
}

static pair divide_unsigned(importer *im, pair x, pair y, bool wants_rest)
{
    ir_node *dividend = join(im, x), *divisor = join(im, y);
    uint64_t known = divisor->op == IR_CONSTANT ? divisor->bits : 0;
    if (known && dividend->op == IR_CONSTANT)
        return constant(im, wants_rest ? dividend->bits % known : dividend->bits / known);
    if (known && !(known & (known - 1))) {
        uint32_t count =
            (uint32_t)known ? ir_trailing_zeros((uint32_t)known) : 32 + ir_trailing_zeros((uint32_t)(known >> 32));
        return wants_rest ? each_word(im, IR_AND, x, constant(im, known - 1))
                          : shift(im, IR_USHR, x, integer(im, count));
    }
    const import_type type = {.scalar = IR_F64, .bits = 64};
    import_cell results[2];
    for (int i = 0; i < 2; i++)
        results[i] = import_create_cell(im, &type);
    import_set(im, results[wants_rest],
               long_extend(im, binary(im, wants_rest ? IR_UREM : IR_UDIV, x.low, y.low), false));
    import_begin(im, IR_IF, invert(im, is_zero(im, (pair){x.high, y.high})));
    divide_by_bits(im, results, dividend, y);
    import_leave(im);
    return split(im, import_get(im, results[wants_rest]));
}

/* As for words, a zero divisor gives all ones. */
static pair divide(importer *im, pair x, pair y, bool is_signed, bool wants_rest)
{
    ir_node *no = ir_bool(&im->b, false);
    ir_node *x_sign = is_signed ? is_negative(im, x) : no, *y_sign = is_signed ? is_negative(im, y) : no;
    pair size = negate_if(im, x_sign, x);
    pair result = divide_unsigned(im, size, negate_if(im, y_sign, y), wants_rest);
    result = negate_if(im, wants_rest ? x_sign : binary(im, IR_XOR, x_sign, y_sign), result);
    return choose_pair(im, is_zero(im, y), constant(im, UINT64_MAX), result);
}

/* ---- Operations ---- */

static ir_node *tally(importer *im, ir_op op, pair x)
{
    ir_node *first = unary(im, op, op == IR_LEADING_ZEROS ? x.high : x.low);
    ir_node *both = binary(im, IR_ADD, first, unary(im, op, op == IR_LEADING_ZEROS ? x.low : x.high));
    return op == IR_COUNT_BITS ? both : choose(im, with_integer(im, IR_EQ, first, 32), both, first);
}

ir_node *long_operate(importer *im, ir_op op, ir_node *first, ir_node *second)
{
    pair x = split(im, first), y = second ? split(im, second) : x;
    bool is_signed = ir_op_has(op, IR_TRAIT_SIGNED);
    if (ir_op_has(op, IR_TRAIT_TALLY))
        return tally(im, op, x);
    if (ir_op_has(op, IR_TRAIT_ORDER))
        return is_less(im, x, y, is_signed, ir_op_has(op, IR_TRAIT_STRICT));
    switch (op) {
    case IR_EQ: return is_zero(im, each_word(im, IR_XOR, x, y));
    case IR_NE: return invert(im, is_zero(im, each_word(im, IR_XOR, x, y)));
    case IR_ADD: return join(im, add(im, x, y));
    case IR_SUB: return join(im, subtract(im, x, y));
    case IR_MUL: return join(im, multiply(im, x, y));
    case IR_UMUL_HIGH:
    case IR_SMUL_HIGH: return join(im, multiply_high(im, x, y, is_signed));
    case IR_UDIV:
    case IR_SDIV: return join(im, divide(im, x, y, is_signed, false));
    case IR_UREM:
    case IR_SREM: return join(im, divide(im, x, y, is_signed, true));
    case IR_UMIN:
    case IR_SMIN: return join(im, choose_pair(im, is_less(im, x, y, is_signed, true), x, y));
    case IR_UMAX:
    case IR_SMAX: return join(im, choose_pair(im, is_less(im, x, y, is_signed, true), y, x));
    case IR_SHL:
    case IR_USHR:
    case IR_SSHR: return join(im, shift(im, op, x, y.low));
    case IR_REVERSE_BITS: {
        ir_node *low = unary(im, op, x.high);
        return long_join(im, low, unary(im, op, x.low));
    }
    default: return join(im, each_word(im, op, x, y));
    }
}

/* ---- Conversions ---- */

/* A float comes from the top 32 bits, with the last one set if any below them is, so it is rounded only once. */
static ir_node *unsigned_to_float(importer *im, pair x)
{
    ir_node *count = binary(im, IR_SUB, integer(im, 32), unary(im, IR_LEADING_ZEROS, x.high));
    pair top = shift(im, IR_USHR, x, count);
    ir_node *is_inexact = binary(im, IR_NE, shift(im, IR_SHL, top, count).low, x.low);
    ir_node *digits = convert(im, IR_U_TO_F, IR_F32, binary(im, IR_OR, top.low, to_word(im, is_inexact)));
    return as_real(im, binary(im, IR_ADD, as_bits(im, digits), with_integer(im, IR_SHL, count, 23)));
}

ir_node *long_to_real(importer *im, ir_type type, ir_node *value, bool is_signed)
{
    pair x = split(im, value);
    if (type == IR_F64) {
        ir_node *high = convert(im, is_signed ? IR_S_TO_F : IR_U_TO_F, type, x.high);
        high = with_real(im, IR_FMUL, high, 0x1p32);
        return binary(im, IR_FADD, high, convert(im, IR_U_TO_F, type, x.low));
    }
    ir_node *sign = is_signed ? is_negative(im, x) : ir_bool(&im->b, false);
    ir_node *size = unsigned_to_float(im, negate_if(im, sign, x));
    return choose(im, sign, unary(im, IR_FNEG, size), size);
}

ir_node *long_from_real(importer *im, ir_node *x, bool is_signed)
{
    ir_node *size = is_signed ? unary(im, IR_FABS, x) : x;
    ir_node *high = unary(im, IR_F_TO_U, with_real(im, IR_FMUL, size, 0x1p-32));
    ir_node *rest = binary(im, IR_FSUB, size, with_real(im, IR_FMUL, convert(im, IR_U_TO_F, x->type, high), 0x1p32));
    pair result = {unary(im, IR_F_TO_U, rest), high}, limit = constant(im, UINT64_MAX);
    if (is_signed) {
        ir_node *sign = with_real(im, IR_FLT, x, 0);
        result = negate_if(im, sign, result);
        limit = choose_pair(im, sign, constant(im, UINT64_C(1) << 63), constant(im, INT64_MAX));
    }
    return join(
        im, choose_pair(im, binary(im, IR_FLE, real_like(im, x, is_signed ? 0x1p63 : 0x1p64), size), limit, result));
}

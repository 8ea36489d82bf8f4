/* numbers.c: how numbers of each width are held in the IR's types, and the conversions between them.
 *
 * An integer of 8 or 16 bits is a word with zeros above it, whatever its sign. A half is the float of the same value,
 * which has enough digits that a sum, product, quotient or root, rounded again, is the half's own. A 64-bit integer is
 * a pair of words: see longs.c. */
#include "cpu/import/maths.h"

ir_node *import_extend(importer *im, const import_type *type, ir_node *x, bool is_signed)
{
    if (!is_signed || type->bits >= 32 || type->is_real)
        return x;
    return with_integer(im, IR_SSHR, with_integer(im, IR_SHL, x, 32 - type->bits), 32 - type->bits);
}

static ir_node *half_bits(importer *im, ir_node *x)
{
    return x->op == IR_HALF_TO_F && x->args[0]->op == IR_F_TO_HALF ? x->args[0]
           : x->op == IR_HALF_TO_F                                 ? with_integer(im, IR_AND, x->args[0], UINT16_MAX)
                                                                   : unary(im, IR_F_TO_HALF, x);
}

ir_node *import_fit(importer *im, const import_type *type, ir_node *x)
{
    if (type->is_real)
        return type->bits == 16 ? unary(im, IR_HALF_TO_F, half_bits(im, x)) : x;
    if (type->bits == 64)
        return x->type == IR_F64 ? x : long_extend(im, x, true);
    if (x->type == IR_F64)
        x = long_low(im, x);
    return type->bits < 32 ? with_integer(im, IR_AND, x, (1u << type->bits) - 1) : x;
}

ir_node *import_choose(importer *im, const import_type *type, ir_node *condition, ir_node *yes, ir_node *no)
{
    return is_long(type) ? long_choose(im, condition, yes, no) : choose(im, condition, yes, no);
}

/* A 64-bit index that no word holds is out of every range. */
ir_node *import_as_word(importer *im, const import_type *type, ir_node *x)
{
    if (!is_long(type))
        return import_extend(im, type, x, type->is_signed);
    ir_node *low = long_low(im, x), *high = long_high(im, x);
    return choose(im, binary(im, IR_EQ, high, with_integer(im, IR_SSHR, low, 31)), low, integer(im, INT32_MAX));
}

/* ---- Bits ---- */

uint32_t import_to_words(importer *im, ir_node *scalar, ir_node **words)
{
    switch (scalar->type) {
    case IR_BOOL: words[0] = choose(im, scalar, integer(im, 1), integer(im, 0)); return 1;
    case IR_F32: words[0] = as_bits(im, scalar); return 1;
    case IR_F64:
        words[0] = long_low(im, scalar);
        words[1] = long_high(im, scalar);
        return 2;
    default: words[0] = scalar; return 1;
    }
}

ir_node *import_from_words(importer *im, ir_type type, ir_node *const *words)
{
    switch (type) {
    case IR_BOOL: return with_integer(im, IR_NE, words[0], 0);
    case IR_F32: return as_real(im, words[0]);
    case IR_F64: return binary(im, IR_MAKE_DOUBLE, words[0], words[1]);
    default: return words[0];
    }
}

uint32_t import_to_bits(importer *im, const import_type *type, ir_node *scalar, ir_node **words)
{
    return import_to_words(im, is_half(type) ? half_bits(im, scalar) : scalar, words);
}

ir_node *import_from_bits(importer *im, const import_type *type, ir_node *const *words)
{
    return is_half(type) ? unary(im, IR_HALF_TO_F, words[0]) : import_from_words(im, type->scalar, words);
}

ir_node *import_join_bits(importer *im, ir_node *const *pieces, uint32_t count, uint32_t bits)
{
    ir_node *joined = pieces[0];
    for (uint32_t i = 1; i < count; i++)
        joined = binary(im, IR_OR, joined, with_integer(im, IR_SHL, pieces[i], i * bits));
    return joined;
}

void import_bitcast(importer *im, const import_value *from, const import_type *type, ir_node **out)
{
    ir_node *given[8], *wanted[8];
    uint32_t given_bits = MIN(from->type->bits, 32), bits = MIN(type->bits, 32);
    for (uint32_t i = 0, count = 0; i < from->type->scalar_count; i++)
        count += import_to_bits(im, from->type, from->scalars[i], given + count);
    for (uint32_t i = 0; i < type->scalar_count * type->bits / bits; i++) {
        ir_node *const *first = &given[i * bits / given_bits];
        wanted[i] =
            bits >= given_bits
                ? import_join_bits(im, first, bits / given_bits, given_bits)
                : with_integer(im, IR_AND, with_integer(im, IR_USHR, *first, i * bits % given_bits), (1u << bits) - 1);
    }
    for (uint32_t i = 0; i < type->scalar_count; i++)
        out[i] = import_from_bits(im, type, &wanted[i * type->bits / bits]);
}

/* ---- Conversions ---- */

static ir_node *float_toward_zero(importer *im, ir_node *x, ir_node **is_inexact)
{
    ir_node *nearest = convert(im, IR_F_TO_F, IR_F32, x), *back = convert(im, IR_F_TO_F, IR_F64, nearest), *excess;
    import_to_words(im, binary(im, IR_FLT, unary(im, IR_FABS, x), unary(im, IR_FABS, back)), &excess);
    *is_inexact = binary(im, IR_FNE, x, back);
    return as_real(im, binary(im, IR_SUB, as_bits(im, nearest), excess));
}

static ir_node *convert_real(importer *im, const import_type *to, ir_node *x)
{
    uint32_t rounding = SpvFPRoundingModeRTE;
    spirv_decoration(&im->module, im->now->result, SpvDecorationFPRoundingMode, &rounding);
    if (rounding > SpvFPRoundingModeRTZ)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device rounds a conversion only to the nearest or toward zero");
    if (to->bits == 64)
        return convert(im, IR_F_TO_F, IR_F64, x);
    if (x->type == IR_F64 && to->bits == 32 && rounding == SpvFPRoundingModeRTE)
        return convert(im, IR_F_TO_F, IR_F32, x);
    if (x->type == IR_F64) {
        ir_node *is_inexact, *sticky;
        x = float_toward_zero(im, x, &is_inexact);
        /* An odd last digit keeps the second rounding from seeing a tie that is none. */
        import_to_words(im, is_inexact, &sticky);
        x = is_half(to) ? as_real(im, binary(im, IR_OR, as_bits(im, x), sticky)) : x;
    }
    if (is_half(to) && rounding == SpvFPRoundingModeRTZ)
        return unary(im, IR_HALF_TO_F, maths_to_small_float(im, x, 16));
    return import_fit(im, to, x);
}

/* Saturates, with NaN as 0. */
static ir_node *truncate_real(importer *im, const import_type *to, ir_node *x, bool is_signed)
{
    if (is_long(to))
        return long_from_real(im, x, is_signed);
    x = unary(im, is_signed ? IR_F_TO_S : IR_F_TO_U, x);
    if (to->bits == 32)
        return x;
    uint32_t largest = (1u << (to->bits - is_signed)) - 1;
    return is_signed ? import_fit(im, to, with_integer(im, IR_SMAX, with_integer(im, IR_SMIN, x, largest), ~largest))
                     : with_integer(im, IR_UMIN, x, largest);
}

ir_node *import_convert(importer *im, const import_type *from, const import_type *to, ir_node *x, bool is_signed)
{
    if (from->is_real)
        return to->is_real ? convert_real(im, to, x) : truncate_real(im, to, x, is_signed);
    x = import_extend(im, from, x, is_signed);
    if (!to->is_real)
        return is_long(to) && !is_long(from) ? long_extend(im, x, is_signed) : import_fit(im, to, x);
    if (is_long(from))
        return import_fit(im, to, long_to_real(im, to->scalar, x, is_signed));
    x = convert(im, is_signed || from->bits < 32 ? IR_S_TO_F : IR_U_TO_F, to->scalar, x);
    return from->bits == 8 ? x : import_fit(im, to, x);
}

/* ---- Variables ---- */

import_cell import_create_cell(importer *im, const import_type *type)
{
    ir_kernel *kernel = im->b.kernel;
    import_cell cell = {.value = ir_variable_create(kernel, is_long(type) ? IR_I32 : type->scalar)};
    cell.high = is_long(type) ? ir_variable_create(kernel, IR_I32) : NULL;
    return cell;
}

ir_node *import_get(importer *im, import_cell cell)
{
    ir_node *value = ir_get(&im->b, cell.value);
    return cell.high ? long_join(im, value, ir_get(&im->b, cell.high)) : value;
}

void import_set(importer *im, import_cell cell, ir_node *value)
{
    set_variable(im, cell.value, cell.high ? long_low(im, value) : value);
    if (cell.high)
        set_variable(im, cell.high, long_high(im, value));
}

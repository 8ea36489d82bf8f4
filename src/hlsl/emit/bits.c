/* bits.c: counting, finding and reversing bits. Vulkan does these only on words, so other widths are made of those. */
#include "hlsl/emit/emitter.h"
#include "hlsl/intrinsics.h"

static value on_words(emitter *e, unsigned formula, value x)
{
    switch (formula) {
    case FORMULA_COUNT_BITS: return emit_op(e, SpvOpBitCount, x.type, WORDS(x.id));
    case FORMULA_REVERSE_BITS: return emit_op(e, SpvOpBitReverse, x.type, WORDS(x.id));
    case FORMULA_FIRST_BIT_LOW: return emit_math(e, GLSLstd450FindILsb, x.type, WORDS(x.id));
    default: return emit_math(e, type_is_signed(x.type) ? GLSLstd450FindSMsb : GLSLstd450FindUMsb, x.type, WORDS(x.id));
    }
}

static value on_half_words(emitter *e, unsigned formula, value x)
{
    if (formula == FORMULA_FIRST_BIT_HIGH)
        return on_words(e, formula, value_as(e, x, type_channel_scalar(x.type)));
    value result = on_words(e, formula, value_as(e, value_as_bits(e, x), SCALAR_UINT));
    return formula == FORMULA_REVERSE_BITS ? value_with_number(e, TOKEN_SHIFT_RIGHT, result, 16) : result;
}

static value on_double_words(emitter *e, unsigned formula, value x)
{
    /* The highest bit of a negative number is the highest that is clear. */
    if (formula == FORMULA_FIRST_BIT_HIGH && type_is_signed(x.type))
        x = value_binary(e, TOKEN_CARET, x, value_with_number(e, TOKEN_SHIFT_RIGHT, x, 63));
    value low = on_words(e, formula, value_as(e, x, SCALAR_UINT));
    value high = on_words(e, formula, value_as(e, value_with_number(e, TOKEN_SHIFT_RIGHT, x, 32), SCALAR_UINT));
    if (formula == FORMULA_COUNT_BITS)
        return value_binary(e, TOKEN_PLUS, low, high);
    if (formula == FORMULA_REVERSE_BITS) {
        low = value_with_number(e, TOKEN_SHIFT_LEFT, value_as(e, low, SCALAR_UINT64), 32);
        return value_binary(e, TOKEN_PIPE, low, value_as(e, high, SCALAR_UINT64));
    }
    /* A word with no such bit gives all ones: the most as a uint, and the least as an int. */
    high = value_with_number(e, TOKEN_PIPE, high, 32);
    if (formula == FORMULA_FIRST_BIT_LOW)
        return value_minimum(e, low, high);
    low = value_as(e, low, SCALAR_INT);
    return value_maximum(e, low, value_as(e, high, SCALAR_INT));
}

value emit_bit_formula(emitter *e, unsigned formula, const hlsl_type *type, value x)
{
    uint32_t bits = type_bits(x.type);
    x = (bits == 16 ? on_half_words : bits == 32 ? on_words : on_double_words)(e, formula, x);
    return value_convert(e, x, type);
}

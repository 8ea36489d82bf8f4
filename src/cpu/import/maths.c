/* maths.c: each function reduces its argument to a short interval and evaluates a minimax polynomial there.
 * The polynomials are as short as Direct3D's bound of 2^-21 allows for exp2 and log2, and the others match them.
 * No estimate instruction is used, so every processor gives the same bits. */
#include "cpu/import/maths.h"

#include <math.h>

#define PI 3.14159265358979323846
#define LN_2 0.69314718055994530942
#define SIGN_BIT 0x80000000u
/* Adding it rounds a float to a whole number, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23

enum { LARGEST_MULTIPLIED_POWER = 64 };

#define POLYNOMIAL(im, x, ...) polynomial(im, x, (const double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

/* The constant term comes first. */
static ir_node *polynomial(importer *im, ir_node *x, const double *terms, size_t count)
{
    ir_node *sum = real(im, terms[--count]);
    while (count)
        sum = fused(im, sum, x, real(im, terms[--count]));
    return sum;
}

static ir_node *square(importer *im, ir_node *x)
{
    return binary(im, IR_FMUL, x, x);
}

static ir_node *is_above(importer *im, ir_node *x, double bound)
{
    return binary(im, IR_FLT, real(im, bound), x);
}

/* Unlike FMIN and FMAX, these keep a NaN. */
static ir_node *limit(importer *im, ir_node *x, double low, double high)
{
    x = choose(im, with_real(im, IR_FLT, x, low), real(im, low), x);
    return choose(im, is_above(im, x, high), real(im, high), x);
}

static ir_node *flip_sign(importer *im, ir_node *x, ir_node *sign_bit)
{
    return as_real(im, binary(im, IR_XOR, as_bits(im, x), sign_bit));
}

static ir_node *sign_of(importer *im, ir_node *x)
{
    return with_integer(im, IR_AND, as_bits(im, x), SIGN_BIT);
}

/* ---- Powers ---- */

ir_node *maths_exp2(importer *im, ir_node *x)
{
    /* At the two limits, the scale's bits are those of zero and of infinity. */
    x = limit(im, x, -127, 128);
    ir_node *whole = unary(im, IR_FLOOR, x), *fraction = binary(im, IR_FSUB, x, whole);
    ir_node *scale = with_integer(im, IR_SHL, as_bits(im, with_real(im, IR_FADD, whole, ROUNDER + 127)), 23);
    ir_node *power = POLYNOMIAL(im, fraction, 1, 0.693151295, 0.240164444, 0.0557999127, 0.00901703071, 0.00186713005);
    return binary(im, IR_FMUL, power, as_real(im, scale));
}

ir_node *maths_exp(importer *im, ir_node *x)
{
    return maths_exp2(im, with_real(im, IR_FMUL, x, 1 / LN_2));
}

ir_node *maths_log2(importer *im, ir_node *x)
{
    enum { ROOT_OF_HALF = 0x3f3504f3 };
    ir_node *shifted = with_integer(im, IR_SUB, as_bits(im, x), ROOT_OF_HALF);
    ir_node *exponent = convert(im, IR_S_TO_F, IR_F32, with_integer(im, IR_SSHR, shifted, 23));
    ir_node *mantissa = with_integer(im, IR_ADD, with_integer(im, IR_AND, shifted, 0x7fffff), ROOT_OF_HALF);
    ir_node *t = with_real(im, IR_FSUB, as_real(im, mantissa), 1);
    ir_node *slope = POLYNOMIAL(im, t, 1.4426949, -0.721352816, 0.480923235, -0.360239625, 0.287098706, -0.24887687,
                                0.234042346, -0.145811647);
    ir_node *result = choose(im, with_real(im, IR_FLT, x, INFINITY), fused(im, slope, t, exponent), x);
    result = choose(im, with_real(im, IR_FEQ, x, 0), real(im, -INFINITY), result);
    return choose(im, with_real(im, IR_FLT, x, 0), real(im, NAN), result);
}

ir_node *maths_log(importer *im, ir_node *x)
{
    return with_real(im, IR_FMUL, maths_log2(im, x), LN_2);
}

ir_node *maths_rsqrt(importer *im, ir_node *x)
{
    return unary(im, IR_RSQRT, x);
}

static ir_node *multiply_out(importer *im, ir_node *x, uint32_t power)
{
    ir_node *product = NULL;
    for (; power; power /= 2, x = square(im, x))
        product = power % 2 == 0 ? product : product ? binary(im, IR_FMUL, product, x) : x;
    return product ? product : real(im, 1);
}

/* Direct3D's compilers multiply out small whole powers, and shaders rely on that to square negative numbers. */
ir_node *maths_pow(importer *im, ir_node *x, ir_node *y)
{
    double power;
    if (import_real_constant(y, &power) && power == floor(power) && fabs(power) <= LARGEST_MULTIPLIED_POWER) {
        ir_node *product = multiply_out(im, x, (uint32_t)fabs(power));
        return power < 0 ? binary(im, IR_FDIV, real(im, 1), product) : product;
    }
    if (import_real_constant(y, &power) && power == 0.5)
        return unary(im, IR_SQRT, x);
    return maths_exp2(im, binary(im, IR_FMUL, y, maths_log2(im, x)));
}

/* The reciprocal's two parts have one sign, so that an infinity stays one. */
ir_node *maths_divide_by(importer *im, ir_node *x, double divisor)
{
    double reciprocal = 1 / divisor;
    float head = (float)reciprocal;
    if (head == reciprocal)
        return with_real(im, IR_FMUL, x, head);
    if (head / reciprocal > 1)
        head = nextafterf(head, 0);
    return fused(im, x, real(im, head), with_real(im, IR_FMUL, x, reciprocal - head));
}

ir_node *maths_divide(importer *im, ir_node *x, ir_node *y)
{
    double divisor;
    bool is_moderate = import_real_constant(y, &divisor) && fabs(divisor) > 0x1p-64 && fabs(divisor) < 0x1p64;
    return is_moderate && x->type == IR_F32 && x->op != IR_CONSTANT ? maths_divide_by(im, x, divisor)
                                                                    : binary(im, IR_FDIV, x, y);
}

/* ---- Angles ---- */

typedef struct angle {
    ir_node *rest, *rest_squared;
    ir_node *is_odd; /* the count of periods that were taken off, in the sign's place */
} angle;

/* The period is taken off in two parts, so the rest stays accurate far from zero. */
static angle reduce(importer *im, ir_node *x, double period)
{
    double head = (float)period;
    ir_node *rounded = fused(im, x, real(im, 1 / period), real(im, ROUNDER));
    ir_node *count = with_real(im, IR_FSUB, rounded, ROUNDER);
    ir_node *rest = fused(im, count, real(im, head - period), fused(im, count, real(im, -head), x));
    return (angle){rest, square(im, rest), with_integer(im, IR_SHL, as_bits(im, rounded), 31)};
}

static ir_node *sine_of_rest(importer *im, angle a)
{
    ir_node *tail = POLYNOMIAL(im, a.rest_squared, -0.166666597, 0.00833306275, -0.000198093461, 2.60518209e-06);
    return fused(im, tail, binary(im, IR_FMUL, a.rest_squared, a.rest), a.rest);
}

static ir_node *cosine_of_rest(importer *im, angle a)
{
    return POLYNOMIAL(im, a.rest_squared, 1, -0.499999315, 0.0416639559, -0.00138556678, 2.31881495e-05);
}

/* The limit is for huge arguments, where nothing is left of the angle but the result must still be a sine. */
ir_node *maths_sin(importer *im, ir_node *x)
{
    angle a = reduce(im, x, PI);
    return flip_sign(im, limit(im, sine_of_rest(im, a), -1, 1), a.is_odd);
}

ir_node *maths_cos(importer *im, ir_node *x)
{
    angle a = reduce(im, x, PI);
    return flip_sign(im, limit(im, cosine_of_rest(im, a), -1, 1), a.is_odd);
}

ir_node *maths_tan(importer *im, ir_node *x)
{
    angle a = reduce(im, x, PI / 2);
    ir_node *sine = limit(im, sine_of_rest(im, a), -1, 1), *cosine = limit(im, cosine_of_rest(im, a), -1, 1);
    ir_node *is_odd = with_integer(im, IR_NE, a.is_odd, 0);
    ir_node *ratio = binary(im, IR_FDIV, choose(im, is_odd, cosine, sine), choose(im, is_odd, sine, cosine));
    return flip_sign(im, ratio, a.is_odd);
}

/* asin(size) up to a half, and above that acos(size) / 2, which is asin(sqrt((1 - size) / 2)). */
static ir_node *folded_arcsine(importer *im, ir_node *size, ir_node *is_large)
{
    ir_node *z = choose(im, is_large, fused(im, size, real(im, -0.5), real(im, 0.5)), square(im, size));
    ir_node *root = choose(im, is_large, unary(im, IR_SQRT, z), size);
    ir_node *tail = POLYNOMIAL(im, z, 0.166655794, 0.0754053146, 0.0400349833, 0.0499531217);
    return fused(im, tail, binary(im, IR_FMUL, z, root), root);
}

ir_node *maths_asin(importer *im, ir_node *x)
{
    ir_node *size = unary(im, IR_FABS, x), *is_large = is_above(im, size, 0.5);
    ir_node *folded = folded_arcsine(im, size, is_large);
    ir_node *result = choose(im, is_large, fused(im, folded, real(im, -2), real(im, PI / 2)), folded);
    return flip_sign(im, result, sign_of(im, x));
}

ir_node *maths_acos(importer *im, ir_node *x)
{
    ir_node *size = unary(im, IR_FABS, x), *is_large = is_above(im, size, 0.5);
    ir_node *folded = flip_sign(im, folded_arcsine(im, size, is_large), sign_of(im, x));
    ir_node *end = choose(im, with_real(im, IR_FLT, x, 0), real(im, PI), real(im, 0));
    return choose(im, is_large, fused(im, folded, real(im, 2), end), binary(im, IR_FSUB, real(im, PI / 2), folded));
}

/* The angle of a slope from 0 to 1, or of its reciprocal where `is_steep`. */
static ir_node *first_quadrant(importer *im, ir_node *slope, ir_node *is_steep)
{
    ir_node *z = square(im, slope);
    ir_node *tail = POLYNOMIAL(im, z, -0.333323926, 0.199742138, -0.140413284, 0.0996847302, -0.0602031313,
                               0.0247340631, -0.00482253404);
    ir_node *shallow = fused(im, tail, binary(im, IR_FMUL, z, slope), slope);
    return choose(im, is_steep, binary(im, IR_FSUB, real(im, PI / 2), shallow), shallow);
}

ir_node *maths_atan(importer *im, ir_node *x)
{
    ir_node *size = unary(im, IR_FABS, x), *is_steep = is_above(im, size, 1);
    ir_node *slope = choose(im, is_steep, binary(im, IR_FDIV, real(im, 1), size), size);
    return flip_sign(im, first_quadrant(im, slope, is_steep), sign_of(im, x));
}

ir_node *maths_atan2(importer *im, ir_node *y, ir_node *x)
{
    ir_node *rise = unary(im, IR_FABS, y), *run = unary(im, IR_FABS, x), *is_steep = binary(im, IR_FLT, run, rise);
    ir_node *slope = binary(im, IR_FDIV, choose(im, is_steep, run, rise), choose(im, is_steep, rise, run));
    /* Two zeros or two infinities have no quotient. */
    ir_node *tie = choose(im, with_real(im, IR_FEQ, rise, 0), real(im, 0), real(im, 1));
    ir_node *result = first_quadrant(im, choose(im, binary(im, IR_FEQ, rise, run), tie, slope), is_steep);
    result = choose(im, with_integer(im, IR_SLT, as_bits(im, x), 0), binary(im, IR_FSUB, real(im, PI), result), result);
    return flip_sign(im, result, sign_of(im, y));
}

/* ---- Hyperbolic functions. Near zero, where exponentials cancel, the odd ones have a polynomial ---- */

/* e^size / 2 + sign * e^-size / 2, which overflows only where the result does. */
static ir_node *half_exponentials(importer *im, ir_node *size, double sign)
{
    ir_node *half = maths_exp2(im, fused(im, size, real(im, 1 / LN_2), real(im, -1)));
    return binary(im, IR_FADD, half, binary(im, IR_FDIV, real(im, sign / 4), half));
}

static ir_node *odd_function(importer *im, ir_node *x, double knee, ir_node *tail, ir_node *far)
{
    ir_node *near = fused(im, tail, binary(im, IR_FMUL, square(im, x), x), x);
    return choose(im, with_real(im, IR_FLT, unary(im, IR_FABS, x), knee), near, flip_sign(im, far, sign_of(im, x)));
}

ir_node *maths_sinh(importer *im, ir_node *x)
{
    ir_node *tail = POLYNOMIAL(im, square(im, x), 0.166667163, 0.00833028369, 0.000203721938);
    return odd_function(im, x, 1, tail, half_exponentials(im, unary(im, IR_FABS, x), -1));
}

ir_node *maths_cosh(importer *im, ir_node *x)
{
    return half_exponentials(im, unary(im, IR_FABS, x), 1);
}

ir_node *maths_tanh(importer *im, ir_node *x)
{
    ir_node *tail = POLYNOMIAL(im, square(im, x), -0.333331436, 0.13325879, -0.0530454926, 0.017241491);
    ir_node *grown = maths_exp2(im, with_real(im, IR_FMUL, unary(im, IR_FABS, x), 2 / LN_2));
    ir_node *gap = binary(im, IR_FDIV, real(im, 2), with_real(im, IR_FADD, grown, 1));
    return odd_function(im, x, 0.5, tail, binary(im, IR_FSUB, real(im, 1), gap));
}

/* log(x + sqrt(x * x + addend)); where the square could overflow, that is log(2 * x). */
static ir_node *log_of_hypotenuse(importer *im, ir_node *x, double addend)
{
    ir_node *is_huge = is_above(im, unary(im, IR_FABS, x), 0x1p20);
    ir_node *sum = binary(im, IR_FADD, x, unary(im, IR_SQRT, fused(im, x, x, real(im, addend))));
    ir_node *log2 = maths_log2(im, choose(im, is_huge, x, sum));
    return fused(im, log2, real(im, LN_2), choose(im, is_huge, real(im, LN_2), real(im, 0)));
}

ir_node *maths_asinh(importer *im, ir_node *x)
{
    ir_node *tail = POLYNOMIAL(im, square(im, x), -1.0 / 6, 3.0 / 40, -15.0 / 336, 105.0 / 3456);
    return odd_function(im, x, 0.25, tail, log_of_hypotenuse(im, unary(im, IR_FABS, x), 1));
}

ir_node *maths_acosh(importer *im, ir_node *x)
{
    return choose(im, with_real(im, IR_FLT, x, 1), real(im, NAN), log_of_hypotenuse(im, x, -1));
}

ir_node *maths_atanh(importer *im, ir_node *x)
{
    ir_node *size = unary(im, IR_FABS, x);
    ir_node *tail = POLYNOMIAL(im, square(im, x), 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9);
    ir_node *ratio = binary(im, IR_FDIV, with_real(im, IR_FADD, size, 1), binary(im, IR_FSUB, real(im, 1), size));
    return odd_function(im, x, 0.25, tail, with_real(im, IR_FMUL, maths_log2(im, ratio), LN_2 / 2));
}

/* ---- Small floats, which all have five bits of exponent ---- */

enum {
    SMALLEST_NORMAL = (127 - 14) << 23,
    REBIAS = (127 - 15) << 23,
    TOO_LARGE = (127 + 16) << 23,
    FLOAT_INFINITY = 255 << 23,
};

static ir_node *half_sign(importer *im, ir_node *x)
{
    return with_integer(im, IR_USHR, sign_of(im, x), 16);
}

ir_node *maths_to_small_float(importer *im, ir_node *x, uint32_t bits)
{
    uint32_t fraction_bits = bits == 16 ? 10 : bits - 5, infinity = 31u << fraction_bits;
    ir_node *size = with_integer(im, IR_AND, as_bits(im, x), ~SIGN_BIT);
    ir_node *normal = with_integer(im, IR_SUB, with_integer(im, IR_UMIN, size, TOO_LARGE - 1), REBIAS);
    ir_node *tiny = as_real(im, with_integer(im, IR_UMIN, size, SMALLEST_NORMAL));
    ir_node *steps = unary(im, IR_F_TO_S_IN_RANGE, with_real(im, IR_FMUL, tiny, 1u << (14 + fraction_bits)));
    ir_node *code = choose(im, with_integer(im, IR_SLT, size, SMALLEST_NORMAL), steps,
                           with_integer(im, IR_USHR, normal, 23 - fraction_bits));
    code = choose(im, with_integer(im, IR_SLT, size, FLOAT_INFINITY), code, integer(im, infinity));
    if (bits != 16)
        code = choose(im, with_real(im, IR_FLT, x, 0), integer(im, 0), code);
    else
        code = binary(im, IR_OR, code, half_sign(im, x));
    return choose(im, binary(im, IR_FNE, x, x), integer(im, infinity | 1u << (fraction_bits - 1)), code);
}

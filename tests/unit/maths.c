/* maths.c: the CPU device's own functions against libm in double precision, over floats of every size and more
 * densely over each function's usual range. `test_maths COUNT` takes more samples, and prints the worst errors. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/glsl_run.h"

#define PI 3.14159265358979323846
#define DIRECT3D_BOUND 0x1p-21

static uint32_t sample_count = 1 << 17;
static bool prints;

static double inverse_root(double x)
{
    return 1 / sqrt(x);
}

static double reciprocal(double x)
{
    return 1 / x;
}

static double sevenths(double x)
{
    return x / -7;
}

static double fraction(double x)
{
    return isfinite(x) ? fmin(x - floor(x), 1 - 0x1p-24) : NAN;
}

static double gamma_curve(double x)
{
    return x < 0 ? NAN : pow(x, 2.2f);
}

static double minus_cube(double x)
{
    return -x * x * x;
}

static double angle_above(double x)
{
    return atan2(0.75, x);
}

static double angle_behind(double x)
{
    return atan2(x, -2);
}

/* The error may be `bound` times the result's size, or times `least_size` if that is more. Where `grows` is set, so
 * may the bound, with the result's exponent: that comes of rounding the power of two that the result is found from. */
typedef struct function {
    const char *glsl;
    double (*exact)(double);
    double low, high; /* the usual range */
    double bound, least_size;
    bool grows;
    double largest_argument; /* beyond which only the result's range is checked; 0 for none */
} function;

static const function functions[] = {
    {"exp2(x)", exp2, -130, 130, .bound = DIRECT3D_BOUND},
    {"log2(x)", log2, 0.25, 4, .bound = DIRECT3D_BOUND},
    {"sqrt(x)", sqrt, 0, 4, .bound = 0x1p-24},
    {"inversesqrt(x)", inverse_root, 0, 4, .bound = 0x1p-23},
    {"1.0 / x", reciprocal, -2, 2, .bound = 0x1p-24},
    {"x / -7.0", sevenths, -2, 2, .bound = 0x1p-24, .least_size = 0x1p-98},
    {"fract(x)", fraction, -2, 2, .bound = 0x1p-24},
    {"exp(x)", exp, -20, 20, .bound = DIRECT3D_BOUND, .grows = true},
    {"log(x)", log, 0.25, 4, .bound = DIRECT3D_BOUND},
    {"pow(x, 2.2)", gamma_curve, 0, 4, .bound = DIRECT3D_BOUND, .grows = true},
    {"pow(-x, 3.0)", minus_cube, -4, 4, .bound = 0x1p-23},
    {"sin(x)", sin, -100 * PI, 100 * PI, .bound = DIRECT3D_BOUND, .least_size = 1, .largest_argument = 1e4},
    {"cos(x)", cos, -100 * PI, 100 * PI, .bound = DIRECT3D_BOUND, .least_size = 1, .largest_argument = 1e4},
    {"tan(x)", tan, -10, 10, .bound = DIRECT3D_BOUND, .largest_argument = 100},
    {"asin(x)", asin, -1, 1, .bound = DIRECT3D_BOUND},
    {"acos(x)", acos, -1, 1, .bound = DIRECT3D_BOUND},
    {"atan(x)", atan, -4, 4, .bound = DIRECT3D_BOUND},
    {"atan(0.75, x)", angle_above, -4, 4, .bound = DIRECT3D_BOUND},
    {"atan(x, -2.0)", angle_behind, -4, 4, .bound = DIRECT3D_BOUND},
    {"sinh(x)", sinh, -5, 5, .bound = DIRECT3D_BOUND, .grows = true},
    {"cosh(x)", cosh, -5, 5, .bound = DIRECT3D_BOUND, .grows = true},
    {"tanh(x)", tanh, -5, 5, .bound = DIRECT3D_BOUND},
    {"asinh(x)", asinh, -5, 5, .bound = 2 * DIRECT3D_BOUND},
    {"acosh(x)", acosh, 1, 5, .bound = DIRECT3D_BOUND, .least_size = 1},
    {"atanh(x)", atanh, -1, 1, .bound = 2 * DIRECT3D_BOUND},
};

static void fill_samples(const function *f, float *x)
{
    static const float edges[] = {0, 1, 0.5f, 2, 126, 127, 128, FLT_MIN, FLT_MAX, 0x1p-140f, INFINITY, NAN};
    uint32_t half = sample_count / 2;
    for (uint32_t i = 0; i < half; i++) {
        uint32_t bits = i * 0x9e3779b1;
        memcpy(&x[i], &bits, sizeof bits);
        x[half + i] = (float)(f->low + (f->high - f->low) * i / (half - 1));
    }
    for (size_t i = 0; i < 2 * COUNT_OF(edges); i++)
        x[i] = i % 2 ? -edges[i / 2] : edges[i / 2];
}

/* As a share of what is allowed. */
static double measure_error(const function *f, float x, float got)
{
    double exact = f->exact(fabsf(x) < FLT_MIN ? copysignf(0, x) : x);
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (f->largest_argument > 0 && fabsf(x) > f->largest_argument)
        return f->exact == tan || fabsf(got) <= 1 ? 0 : INFINITY;
    /* An infinity stands for anything past the largest float, and a result that would be denormal may be zero. */
    double limited = fmin(fmax(exact, -0x1p128), 0x1p128), size = fmax(fabs(limited), f->least_size);
    double error = fabs(fmin(fmax(got, -0x1p128), 0x1p128) - limited);
    if (fabs(limited) < FLT_MIN * 1.001 && error <= FLT_MIN * 1.001)
        return 0;
    return error / (size * f->bound * (f->grows ? 1 + fabs(log2(size)) / 2 : 1));
}

static void functions_keep_to_their_bounds(void **state)
{
    float *x = calloc(2 * (size_t)sample_count, sizeof *x), *got = x + sample_count;
    uint32_t failure_count = 0;
    for (const function *f = functions; f < functions + COUNT_OF(functions); f++) {
        fill_samples(f, x);
        const char *source = "float f(float x) { return %s; }\n"
                             "void main() { vec4 v = inputs[id]; outputs[id] = vec4(f(v.x), f(v.y), f(v.z), f(v.w)); }";
        glsl_run(*state, glsl_kernel(*state, source, f->glsl), x, got, sample_count / 4);
        double worst = 0;
        uint32_t at = 0;
        for (uint32_t i = 0; i < sample_count; i++) {
            double error = measure_error(f, x[i], got[i]);
            at = error > worst ? i : at;
            worst = fmax(worst, error);
        }
        failure_count += worst > 1;
        if (worst > 1 || prints)
            print_message("%s: %.2f of the bound at %.9g, which gives %.9g\n", f->glsl, worst, x[at], got[at]);
    }
    free(x);
    assert_int_equal(failure_count, 0);
}

/* Shaders compare these with ==, or take their floor. */
static void round_results_are_exact(void **state)
{
    static const float inputs[4][4] = {{0, 1, 8, -3}},
                       expected[4][4] = {{0, 1, 1, 0}, {3, 256, 0.125f, 0}, {0, 0, 1, 9}, {1, 0, -24, 4}};
    float got[4][4];
    const char *source = "void main() { if (id > 0) return; vec4 v = inputs[0]; int e; frexp(v.z, e);\n"
                         "outputs[0] = vec4(sin(v.x), cos(v.x), exp(v.x), log(v.y));\n"
                         "outputs[1] = vec4(log2(v.z), exp2(v.z), exp2(v.w), acos(v.y));\n"
                         "outputs[2] = vec4(atan(v.x, v.x), asin(v.x), pow(v.y, v.z), pow(v.w, 2.0));\n"
                         "outputs[3] = vec4(tanh(v.z * v.z), pow(v.x, v.z), ldexp(v.w, e - 1), e); }";
    glsl_run(*state, glsl_kernel(*state, "%s", source), inputs, got, 4);
    for (int i = 0; i < 16; i++) {
        if (got[i / 4][i % 4] != expected[i / 4][i % 4])
            fail_msg("result %d is %.9g", i, got[i / 4][i % 4]);
    }
}

/* Each finite half, the point halfway to the next, and the floats on either side of that. */
static void glsl_rounds_halves_to_nearest_even(void **state)
{
    enum { FINITE_HALVES = 0x7c00 };
    static float inputs[FINITE_HALVES][4], got[FINITE_HALVES][4];
    for (int code = 0; code < FINITE_HALVES; code++) {
        int exponent = MAX(code >> 10, 1) - 25, steps = code < 1024 ? code : 1024 + code % 1024;
        float tie = ldexpf((float)steps + 0.5f, exponent);
        memcpy(inputs[code],
               (float[]){-ldexpf((float)steps, exponent), nextafterf(tie, 0), tie, nextafterf(tie, INFINITY)}, 16);
    }
    const char *source =
        "void main() { for (int i = 0; i < 4; i++) outputs[id][i] = packHalf2x16(vec2(inputs[id][i], 0)); }";
    glsl_run(*state, glsl_kernel(*state, "%s", source), inputs, got, FINITE_HALVES);
    for (int code = 0; code < FINITE_HALVES; code++) {
        const int expected[] = {0x8000 + code, code, code + code % 2, code + 1};
        for (int i = 0; i < 4; i++)
            assert_int_equal((int)got[code][i], expected[i]);
    }
}

int main(int argc, char **argv)
{
    prints = argc > 1;
    if (prints)
        sample_count = ROUND_UP((uint32_t)strtoul(argv[1], NULL, 10), 256);
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_keep_to_their_bounds),
                                       cmocka_unit_test(round_results_are_exact),
                                       cmocka_unit_test(glsl_rounds_halves_to_nearest_even)};
    return cmocka_run_group_tests(tests, glsl_open_device, glsl_close_device);
}

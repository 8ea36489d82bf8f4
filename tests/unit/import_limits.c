/* import_limits.c: what the CPU device cannot take is refused with its cause, and what is merely large is not. */
#include "base/text.h"
#include "support/glsl_run.h"

static void prepare(treadle_device *device, const char *body, treadle_error *error)
{
    text source = {0};
    text_format(&source,
                "#version 450\n#extension GL_ARB_shader_clock : enable\nlayout(local_size_x = 1) in;\n"
                "layout(binding = 0) buffer Data { int data[]; };\n%s\n",
                body);
    treadle_shader_desc desc = {.path = "test.comp", .source = text_string(&source)};
    treadle_shader *shader = treadle_shader_create(device, &desc, error);
    text_release(&source);
    assert_clean(error);
    treadle_shader_prepare(shader, "main", error);
    treadle_shader_destroy(shader);
}

static void what_is_unsupported_is_refused_with_its_line(void **state)
{
    treadle_error error = {0};
    prepare(*state, "void main() { data[0] = int(clock2x32ARB().x); }", &error);
    assert_outcome(&error, TREADLE_UNSUPPORTED, "unsupported", "test.comp:5");
}

static void calls_that_double_are_too_large(void **state)
{
    text body = {0};
    text_format(&body, "int copy[1000]; shared int original[1000];\nvoid f0() { copy = original; }\n");
    for (int i = 1; i <= 12; i++)
        text_format(&body, "void f%d() { f%d(); f%d(); }\n", i, i - 1, i - 1);
    text_format(&body, "void main() { f12(); }");
    treadle_error error = {0};
    prepare(*state, text_string(&body), &error);
    text_release(&body);
    assert_refused(&error, "too-large", "'main' passes the limit");
}

static void deep_calls_are_too_large(void **state)
{
    text body = {0};
    text_format(&body, "void f0() { data[0]++; }\n");
    for (int i = 1; i <= 100; i++)
        text_format(&body, "void f%d() { if (data[%d] > 0) while (data[0] > 1) while (data[1] > 2) f%d(); }\n", i, i,
                    i - 1);
    text_format(&body, "void main() { f100(); }");
    treadle_error error = {0};
    prepare(*state, text_string(&body), &error);
    text_release(&body);
    assert_refused(&error, "too-large", "branches, loops and calls nest");
}

static void a_long_switch_does_not_nest(void **state)
{
    enum { CASES = 700 };
    text cases = {0};
    for (int i = 0; i < CASES; i++)
        text_format(&cases, "case %d: x = %d; break;\n", i, i * i);
    const char *source = "void main() { int x = -1; switch (int(inputs[id].x)) { %s } outputs[id].x = x; }";
    float inputs[3][4] = {{5}, {CASES - 1}, {CASES}}, got[3][4];
    glsl_run(*state, glsl_kernel(*state, source, text_string(&cases)), inputs, got, 3);
    text_release(&cases);
    assert_true(got[0][0] == 25 && got[1][0] == (CASES - 1) * (CASES - 1) && got[2][0] == -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_is_unsupported_is_refused_with_its_line),
                                       cmocka_unit_test(calls_that_double_are_too_large),
                                       cmocka_unit_test(deep_calls_are_too_large),
                                       cmocka_unit_test(a_long_switch_does_not_nest)};
    return cmocka_run_group_tests(tests, glsl_open_device, glsl_close_device);
}

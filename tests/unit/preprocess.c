/* preprocess.c: the HLSL preprocessor, against C11 6.10 and what FXC lets pass, and the reading of Unity's pragmas. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "hlsl/preprocess.h"
#include "hlsl/unity.h"

typedef struct example {
    const char *source, *expected;
} example;

static const char *give_header(void *context, const char *name, const char *includer)
{
    (void)context, (void)includer;
    static const example headers[] = {{"once.h", "#pragma once\nonce"},
                                      {"guarded.h", "#ifndef G\n#define G\nguarded\n#endif"},
                                      {"half-guarded.h", "#ifndef H\n#define H\nfirst\n#else\nagain\n#endif"},
                                      {"a\\new.h", "__FILE__"},
                                      {"kernels.h", "#pragma kernel Included"},
                                      {"more.h", "#pragma kernel Last"},
                                      {"open.h", "#if 1"}};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (strcmp(name, headers[i].source) == 0)
            return headers[i].expected;
    return NULL;
}

static void open_program(program *target, const char *source, size_t size_bytes, const char *const *defines)
{
    *target = (program){.desc = {.path = "test.hlsl", .defines = defines, .include = give_header}};
    ARRAY_PUSH(&target->memory, target->sources, (program_source){target->desc.path, source, size_bytes});
}

/* The tokens with spaces between, then any message. */
static text preprocess(const char *source, size_t size_bytes, const char *const *defines)
{
    program target;
    treadle_error error = {0};
    text out = {0};
    open_program(&target, source, size_bytes, defines);
    hlsl_tokens tokens = hlsl_preprocess(&target, NULL, &error);
    for (uint32_t i = 0; i + 1 < tokens.count; i++)
        text_format(&out, "%s%s", i ? " " : "", tokens.items[i].text);
    text_format(&out, "%s", treadle_error_message(&error));
    treadle_error_clear(&error);
    arena_release(&target.memory);
    return out;
}

static void check(const example *examples, size_t count, bool is_whole)
{
    for (size_t i = 0; i < count; i++) {
        text out = preprocess(examples[i].source, strlen(examples[i].source), NULL);
        if (is_whole || !strstr(text_string(&out), examples[i].expected))
            assert_string_equal(text_string(&out), examples[i].expected);
        text_release(&out);
    }
}

static void tokens_are_cut_as_hlsl_has_them(void **state)
{
    (void)state;
    static const example examples[] = {
        {"a+++b>>=c", "a ++ + b >>= c"},
        {"0.xxx 1.0.xy 1.f .5e-3h 1.#INF 0x1Fu", "0 . xxx 1.0 . xy 1.f .5e-3h 1.#INF 0x1Fu"},
        {"a/* b\n*/c // d \\\n e\nf", "a c f"},
        {"lo\\\nng wi\\  \r\nde\rend", "long wide end"},
        {"\"a // \\\" b\" '\"'", "\"a // \\\" b\" '\"'"},
        {"\xEF\xBB\xBF"
         "a // caf\xE9\nb\x1A",
         "a b"},
    };
    check(examples, COUNT_OF(examples), true);
}

static void utf16_is_decoded(void **state)
{
    (void)state;
    static const char little[] = "\xFF\xFEx\0\r\0\n\0y\0", big[] = "\xFE\xFF\0x\0\r\0\n\0y";
    for (int i = 0; i < 2; i++) {
        text out = preprocess(i ? big : little, sizeof little - 1, NULL);
        assert_string_equal(text_string(&out), "x y");
        text_release(&out);
    }
}

static void macros_expand_as_in_c(void **state)
{
    (void)state;
    static const example examples[] = {
        {"#define A B\n#define B A + 1\nA B", "A + 1 B + 1"},
        {"#define F(x) [x]\nF + F\n(1) F((a, b)) F()", "F + [ 1 ] [ ( a , b ) ] [ ]"},
        {"#define F(a, b) b a\nF({1, 2}, [3, 4])", "[ 3 , 4 ] { 1 , 2 }"},
        {"#define F (x)\nF(1)", "( x ) ( 1 )"},
        {"#define F(x) x F\nF(1)(2)", "1 F ( 2 )"},
        {"#define F(x) (x)\nF(F(1))", "( ( 1 ) )"},
        {"#define G(x) <x>\n#define F G\nF(1)", "< 1 >"},
        {"#define N 4\n#define S(x) #x\n#define T(x) S(x)\nS(N) T(N) S( a  \"\\n\" )",
         "\"N\" \"4\" \"a \\\"\\\\n\\\"\""},
        {"#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nK(float, N)", "float4"},
        {"#define N 4\n#define J(a, b) a##b\nJ(x, N) J(N, .5) xN J(x, N)", "x4 4.5 xN xN"},
        {"#define J(a, b, c) a##b##c\nJ(,,) J(1,,3) J(,2,) J(<,<,=)", "13 2 <<="},
        {"#define AB 1\n#define J(a, b) a##b\nJ(A, B)", "1"},
        {"#define M(v, f) v.##f\nM(p, x)", "p . x"},
        {"#define P(f, ...) g(f, ##__VA_ARGS__)\nP(1) P(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )"},
        {"#define A 1\n#undef A\nA", "A"},
        {"#define A 1\n#define A  1\nA", "1"},
        {"\n__LINE__ __COUNTER__ __COUNTER__\n#line 40 \"x\"\n__LINE__ __FILE__", "2 0 1 40 \"x\""},
    };
    check(examples, COUNT_OF(examples), true);
}

static void conditions_follow_c(void **state)
{
    (void)state;
    static const char *const truths[] = {
        "1 + 2 * 3 == 7",        "(1 | 2 ^ 3 & 4) == 3", "-7 / 2 == -3 && -7 % 2 == -1",
        "-1 < 0 && -1 > 0u",     "-8 >> 1 == -4",        "1 << 40 > 0xFFFFFFFF",
        "010 == 8 && 'A' == 65", "1 || 1 / 0",           "(0 ? 1 / 0 : 0 ? 5 : 6) == 6",
        "!UNKNOWN && ~0 == -1",  "defined __LINE__",     "!defined(UNKNOWN)",
        "10 - 4 - 3 == 3",
    };
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        text source = {0};
        text_format(&source, "#if %s\nyes\n#endif\n#if !(%s)\nno\n#endif", truths[i], truths[i]);
        check(&(example){text_string(&source), "yes"}, 1, true);
        text_release(&source);
    }
    static const example examples[] = {
        {"#if 0\na\n#elif 1\nb\n#elif 1 / 0\nc\n#else\nd\n#endif", "b"},
        {"#if 0\n#if 1\n#bad it's\n#else\na\n#endif\n#else\nb\n#endif junk", "b"},
        {"#define A\n#define HAS defined(A)\n#if HAS\na\n#endif", "a"},
        {"#if 0\n/*\n#endif\n*/\n#endif\n  #  ifndef A\na\n#endif\n#", "a"},
    };
    check(examples, COUNT_OF(examples), true);
}

static void includes_are_read_as_often_as_they_ask(void **state)
{
    (void)state;
    static const example examples[] = {
        {"#include \"once.h\"\n#include <once.h>", "once"},
        {"#include \"guarded.h\"\n#include \"guarded.h\"\n#undef G\n#include \"guarded.h\"", "guarded guarded"},
        {"#include \"half-guarded.h\"\n#include \"half-guarded.h\"", "first again"},
        {"#define NAME \"once.h\"\n#include NAME", "once"},
        {"#include \"a\\new.h\"", "\"a\\\\new.h\""},
    };
    check(examples, COUNT_OF(examples), true);
}

static void options_define_macros(void **state)
{
    (void)state;
    const char *source = "A B C F(2)";
    text out = preprocess(source, strlen(source), (const char *[]){"A", "B=x=1", "C=", "F(v)=v*v", NULL});
    assert_string_equal(text_string(&out), "1 x = 1 2 * 2");
    text_release(&out);
}

static void faults_name_their_place_and_cause(void **state)
{
    (void)state;
    static const example examples[] = {
        {"a\n#if 1\n", "test.hlsl:2:2: error: this #if has no #endif"},
        {"#include \"open.h\"\n#endif", "open.h:1:2: error: this #if has no #endif"},
        {"#else", "1:2: error: this #else has no #if"},
        {"#if 1\n#else\n#elif 1\n#endif", "3:2: error: this #elif comes after #else"},
        {"#if 1 / 0\n#endif", "1:7: error: the condition divides by zero"},
        {"#if 1.5\n#endif", "1:5: error: a condition takes only integers"},
        {"#if (1\n#endif", "expected ')'"},
        {"#inclde \"a\"", "did you mean #include?"},
        {"#version 450", "this looks like GLSL"},
        {"#include \"absent.h\"", "1:10: error: cannot find the include file 'absent.h'"},
        {"#error out of luck", "#error out of luck"},
        {"#define F(a, b) a\n F(1)", "2:2: error: macro 'F' takes 2 arguments, but is given 1"},
        {"#define F(a) a\nF(1", "has no closing ')'"},
        {"#define F(a, a) a", "1:14: error: the macro has two parameters named 'a'"},
        {"#define A 1\n#define A 2\nA", "2test.hlsl:2:9: warning: macro 'A' is defined again"},
        {"a /* b", "1:3: error: this comment is never closed"},
        {"a \\\n \xE2\x80\x93 b", "2:2: error: a character that is not ASCII"},
    };
    check(examples, COUNT_OF(examples), false);
}

static void assert_list_equal(const char *const *list, const char *expected)
{
    text joined = {0};
    for (; *list; list++) {
        if (!strstr(*list, "_KEYWORD_DECLARED")) /* the job of Unity's keywords tests those */
            text_format(&joined, "%s;", *list);
    }
    assert_string_equal(text_string(&joined), expected);
    text_release(&joined);
}

static void unity_pragmas_give_kernels_and_keywords(void **state)
{
    (void)state;
    const char *source = "#pragma kernel First SIZE=1.5 FAST // note\n"
                         "#pragma kernel Second;\n"
                         "#include \"kernels.h\"\n"
                         "#include_with_pragmas \"more.h\"\n"
                         "#pragma multi_compile LOW HIGH\n"
                         "#pragma multi_compile_local __ FOG\n"
                         "#pragma multi_compile RED BLUE\n"
                         "#if !SIZE\n#error only a kernel defines it\n#endif";
    program target;
    treadle_error error = {0};
    open_program(&target, source, strlen(source), (const char *[]){"BLUE", NULL});
    unity_file file = unity_scan(&target, &error);
    assert_string_equal(treadle_error_message(&error), "");
    assert_int_equal(file.kernel_count, 4);
    assert_string_equal(file.kernels[2].name, "Included");
    assert_string_equal(file.kernels[3].name, "Last");
    assert_list_equal(file.kernels[0].defines, "LOW;SIZE=1.5;FAST;");
    assert_list_equal(file.kernels[1].defines, "LOW;");
    assert_ptr_equal(file.kernels[1].defines, file.kernels[2].defines);
    assert_int_equal(target.info.keyword_set_count, 3);
    assert_string_equal(target.info.keyword_sets[1]->keywords[0], "");
    arena_release(&target.memory);
}

static void unity_sampler_names_spell_states(void **state)
{
    (void)state;
    treadle_sampler sampler;
    assert_true(unity_sampler_state("my_point_repeat_sampler", &sampler));
    assert_int_equal(sampler.mag_filter, TREADLE_FILTER_POINT);
    assert_int_equal(sampler.address[2], TREADLE_ADDRESS_WRAP);
    assert_true(unity_sampler_state("sampler_TrilinearMirrorOnceUClamp", &sampler));
    assert_int_equal(sampler.mip_filter, TREADLE_FILTER_LINEAR);
    assert_int_equal(sampler.address[0], TREADLE_ADDRESS_MIRROR_ONCE);
    assert_int_equal(sampler.address[1], TREADLE_ADDRESS_CLAMP);
    assert_true(unity_sampler_state("linearClampSampler", &sampler));
    assert_int_equal(sampler.mip_filter, TREADLE_FILTER_POINT);
    assert_false(unity_sampler_state("sampler_Linear", &sampler));
    assert_string_equal(unity_sampler_texture("sampler_MainTex"), "_MainTex");
    assert_null(unity_sampler_texture("MySampler"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_cut_as_hlsl_has_them),
        cmocka_unit_test(utf16_is_decoded),
        cmocka_unit_test(macros_expand_as_in_c),
        cmocka_unit_test(conditions_follow_c),
        cmocka_unit_test(includes_are_read_as_often_as_they_ask),
        cmocka_unit_test(options_define_macros),
        cmocka_unit_test(faults_name_their_place_and_cause),
        cmocka_unit_test(unity_pragmas_give_kernels_and_keywords),
        cmocka_unit_test(unity_sampler_names_spell_states),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

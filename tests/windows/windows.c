/* windows.c: what only Windows has: its paths, its wide names, and our stand-in for its C library's fma. */
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "support/outcome.h"
#include "support/system.h"

float fmaf_by_software(float a, float b, float c);
double fma_by_software(double a, double b, double c);

static void paths_take_drives_shares_and_either_slash(void **state)
{
    (void)state;
    arena memory = {0};
    assert_string_equal(os_path_folder(&memory, "C:\\a.hlsl"), "C:/");
    assert_string_equal(os_path_folder(&memory, "c:\\x/y\\a.hlsl"), "c:/x/y");
    assert_string_equal(os_path_folder(&memory, "C:a.hlsl"), "C:");
    assert_string_equal(os_path_folder(&memory, "\\\\server\\share\\a.hlsl"), "//server/share/");
    assert_string_equal(os_path_join(&memory, "x", "D:\\a"), "D:/a");
    assert_string_equal(os_path_join(&memory, "C:", "a"), "C:a");
    assert_string_equal(os_path_join(&memory, "x\\", "..\\a"), "x/../a");
    assert_string_equal(os_path_absolute(&memory, "C:\\x\\..\\a"), "C:/a");
    assert_string_equal(os_path_extension("v1.2\\shader"), "");
    arena_release(&memory);
}

static void a_path_may_be_longer_than_260_characters(void **state)
{
    (void)state;
    arena memory = {0};
    treadle_error error = {0};
    char *root = scratch_folder_create(&memory), *folder = root;
    for (int depth = 0; depth < 4; depth++)
        folder = arena_format(&memory, "%s\\%0100d", folder, depth);
    char *path = os_path_join(&memory, folder, "셰이더.hlsl");
    os_output output;
    assert_true(os_folder_create(folder, false) && os_output_open(&output, path, &error));
    fputs("\r\n\x1a\n", output.stream);
    assert_true(os_output_close(&output, &error));
    assert_string_equal(os_file_read(&memory, path, 100, NULL, &error), "\r\n\x1a\n");
    scratch_folder_remove(root);
    assert_false(os_file_get_info(root, &(os_file_info){0}));
    arena_release(&memory);
}

static void a_file_has_one_absolute_path_in_any_letter_case(void **state)
{
    (void)state;
    arena memory = {0};
    char *root = scratch_folder_create(&memory), *folder = os_path_join(&memory, root, "Shaders");
    assert_true(os_folder_create(folder, false));
    char *other = _strlwr(os_path_absolute(&memory, folder));
    assert_string_equal(os_path_absolute(&memory, other), os_path_absolute(&memory, folder));
    assert_string_equal(strrchr(os_path_absolute(&memory, other), '/'), "/Shaders");
    scratch_folder_remove(root);
    arena_release(&memory);
}

static void the_cache_is_in_the_local_application_data(void **state)
{
    (void)state;
    arena memory = {0};
    environment_set("LOCALAPPDATA", "C:\\Users\\민수\\AppData\\Local");
    assert_string_equal(os_user_cache_folder(&memory), "C:/Users/민수/AppData/Local");
    size_t id_bytes;
    assert_true(os_build_id(&id_bytes) && id_bytes >= 16);
    arena_release(&memory);
}

static double random_real(uint64_t *state, int bit_count)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return ldexp((double)((int64_t)*state >> (63 - bit_count)), (int)(*state >> 8 & 63) - 32 - bit_count);
}

/* Short operands make the ties that a second rounding gets wrong. */
static void fused_multiply_adds_agree_with_the_processor(void **state)
{
    (void)state;
    if (!__builtin_cpu_supports("fma"))
        skip();
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        double a = random_real(&seed, 1 + i % 53), b = random_real(&seed, 1 + i / 53 % 53);
        double c = ldexp(random_real(&seed, 53), -(i % 7) * 20);
        assert_true(fma_by_software(a, b, c) == fma(a, b, c));
        assert_true(fmaf_by_software((float)a, (float)b, (float)c) == fmaf((float)a, (float)b, (float)c));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_take_drives_shares_and_either_slash),
        cmocka_unit_test(a_path_may_be_longer_than_260_characters),
        cmocka_unit_test(a_file_has_one_absolute_path_in_any_letter_case),
        cmocka_unit_test(the_cache_is_in_the_local_application_data),
        cmocka_unit_test(fused_multiply_adds_agree_with_the_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* api_shaders.c: compiling, reflecting and exporting, on the device that runs nothing. */
#include <string.h>

#include "support/outcome.h"

static treadle_device *device;
static treadle_error shared_error, *const error = &shared_error;

static treadle_shader *compile(const char *path, const char *source)
{
    return treadle_shader_create(device, &(treadle_shader_desc){.path = path, .source = source}, error);
}

static void reflection_gives_the_layouts(void **state)
{
    (void)state;
    treadle_shader *shader =
        compile("wave.fx", "struct Cell { float3 speed; float2x2 strain; };\n"
                           "cbuffer Params { float step = 2; float3 wind; float2 edge; };\n"
                           "RWStructuredBuffer<Cell> Cells : register(u3); Texture2D Unused;\n"
                           "groupshared float tile[32];\n"
                           "[numthreads(8, 4, 1)] void Step(uint i : SV_GroupIndex)\n"
                           "{ tile[i] = step; GroupMemoryBarrierWithGroupSync(); Cells[i].speed = tile[31 - i]; }\n"
                           "technique11 Waves { pass P0 { SetComputeShader(CompileShader(cs_5_0, Step())); } }");
    assert_clean(error);
    const treadle_kernel_info *kernel = treadle_shader_find_kernel(shader, "Waves/P0", error);
    static const char *const names[] = {"Step", "Waves", "0", NULL};
    for (size_t i = 0; i < 4; i++)
        assert_ptr_equal(treadle_shader_find_kernel(shader, names[i], error), kernel);
    assert_memory_equal(kernel->group_size, ((const uint32_t[]){8, 4, 1}), sizeof kernel->group_size);
    assert_int_equal(kernel->shared_bytes, 128);
    assert_int_equal(kernel->resource_count, 2);
    assert_int_equal(treadle_shader_get_info(shader)->resource_count, 3);

    const treadle_resource_info *cells = treadle_shader_find_resource(shader, "Cells", error);
    assert_true(cells->writable && cells->stride_bytes == 28 && cells->slot == 3 && cells->location.line == 3);
    treadle_field field;
    assert_true(treadle_type_get_field(cells->element, 4, &field));
    assert_string_equal(field.name, "strain._m01");
    assert_int_equal(field.offset_bytes, 20);
    assert_false(treadle_type_get_field(cells->element, 7, &field));

    const treadle_resource_info *params = treadle_shader_find_resource(shader, "Params", error);
    assert_int_equal(params->element->members[1]->offset_bytes, 4);
    assert_int_equal(params->element->members[2]->offset_bytes, 16);
    assert_memory_equal(params->defaults, &(float){2}, 4);
    assert_string_equal(treadle_shader_find_constant(shader, "wind", error)->name, "float3");
    assert_null(treadle_shader_find_constant(shader, "wind.w", NULL));
    assert_null(treadle_shader_find_resource(shader, "Cell", NULL));

    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_outcome(error, TREADLE_UNSUPPORTED, "unsupported", "only compiles");
}

static const char *serve_include(void *context, const char *name, const char *includer)
{
    return !strcmp(name, "size.h") && !strcmp(includer, "main.hlsl") ? context : NULL;
}

static void source_comes_from_memory_and_goes_out_as_spirv(void **state)
{
    (void)state;
    char source[] = "\xef\xbb\xbf#include \"size.h\"\r\n[numthreads(X, Y, 1)] void main() {} and no NUL";
    char define[] = "Y=3";
    const treadle_shader_desc desc = {.path = "main.hlsl",
                                      .source = source,
                                      .source_size = (size_t)(strstr(source, "and") - source),
                                      .defines = (const char *const[]){define, NULL},
                                      .include = serve_include,
                                      .include_context = "#define X 5"};
    treadle_shader *shader = treadle_shader_create(device, &desc, error);
    memset(source, 0, sizeof source);
    define[2] = '9';
    treadle_shader_desc exported = {0};
    exported.source = treadle_shader_export(shader, NULL, TREADLE_LANGUAGE_SPIRV, &exported.source_size, error);
    const treadle_kernel_info *kernel =
        treadle_shader_find_kernel(treadle_shader_create(device, &exported, error), NULL, error);
    assert_clean(error);
    assert_memory_equal(kernel->group_size, ((const uint32_t[]){5, 3, 1}), sizeof kernel->group_size);
}

static void a_bad_shader_gives_each_error_with_its_place(void **state)
{
    (void)state;
    assert_null(compile("bad.hlsl", "float speed;\nfloat F() { return sped; }\nfloat G() { return missing; }"));
    assert_int_equal(treadle_report_count(error->report), 2);
    const treadle_location *where = &treadle_report_get(error->report, 0)->location;
    assert_true(where->line == 2 && where->column == 20 && where->length == 4);
    assert_refused(error, "name", "did you mean 'speed'?");
    assert_null(compile("absent.hlsl", NULL));
    assert_refused(error, "file", "absent.hlsl");
    assert_null(compile("shader.txt", ""));
    assert_refused(error, "usage", "language");
    assert_null(compile(NULL, NULL));
    assert_refused(error, "usage", "a path or its source");
}

static void a_profile_holds_a_kernel_to_its_limits(void **state)
{
    (void)state;
    treadle_device *phone =
        treadle_device_create(&(treadle_device_desc){.name = "none", .profile = TREADLE_PROFILE_GLES31}, error);
    const treadle_shader_desc desc = {.source = "[numthreads(16, 16, 1)] void main() {}"};
    treadle_shader_prepare(treadle_shader_create(device, &desc, error), NULL, error);
    assert_clean(error);
    treadle_shader_prepare(treadle_shader_create(phone, &desc, error), NULL, error);
    assert_refused(error, "limit", "promises only 128");
    treadle_device_destroy(phone);
}

static void a_bad_device_is_refused(void **state)
{
    (void)state;
    assert_null(treadle_device_open("vulcan", error));
    assert_refused(error, "usage", "did you mean 'vulkan'?");
    assert_null(treadle_device_create(&(treadle_device_desc){.name = "vulkan", .check = true}, error));
    assert_refused(error, "usage", "needs the device 'cpu'");
    assert_null(treadle_device_create(&(treadle_device_desc){.timeout_seconds = -1}, error));
    assert_refused(error, "usage", "negative");
    assert_null(treadle_device_create(&(treadle_device_desc){.wave_size = 24}, error));
    assert_refused(error, "usage", "power of two");
    treadle_device_allow(device, "races", NULL, error);
    assert_refused(error, "usage", "did you mean 'race'?");
}

int main(void)
{
    device = treadle_device_open("none", error);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reflection_gives_the_layouts),
        cmocka_unit_test(source_comes_from_memory_and_goes_out_as_spirv),
        cmocka_unit_test(a_bad_shader_gives_each_error_with_its_place),
        cmocka_unit_test(a_profile_holds_a_kernel_to_its_limits),
        cmocka_unit_test(a_bad_device_is_refused),
    };
    int failure_count = cmocka_run_group_tests(tests, NULL, NULL);
    treadle_device_destroy(device);
    return failure_count;
}

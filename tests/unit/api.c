/* api.c: the public API as a host program uses it, on each device. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "support/outcome.h"

static treadle_device *device;
static treadle_error shared_error, *const error = &shared_error;

static treadle_shader *compile(const char *path, const char *source)
{
    treadle_shader *shader =
        treadle_shader_create(device, &(treadle_shader_desc){.path = path, .source = source}, error);
    assert_clean(error);
    return shader;
}

static treadle_buffer *make_buffer(size_t count, size_t stride, const void *data)
{
    return treadle_buffer_create(device, &(treadle_buffer_desc){.count = count, .stride = stride, .data = data}, error);
}

static treadle_buffer *bind_new(treadle_shader *shader, const char *name, size_t count, size_t stride, const void *data)
{
    treadle_buffer *buffer = make_buffer(count, stride, data);
    treadle_bind_buffer(shader, name, buffer, error);
    return buffer;
}

#define assert_holds(buffer, type, ...)                                                                                \
    do {                                                                                                               \
        const type wanted[] = {__VA_ARGS__};                                                                           \
        type got[COUNT_OF(wanted)];                                                                                    \
        treadle_buffer_read(buffer, got, sizeof got, error);                                                           \
        assert_clean(error);                                                                                           \
        assert_memory_equal(got, wanted, sizeof got);                                                                  \
    } while (0)

static const char add_source[] = "#pragma kernel Add\n"
                                 "#pragma kernel Double\n"
                                 "struct Item { float2 place; float weight; };\n"
                                 "StructuredBuffer<Item> Items;\n"
                                 "RWStructuredBuffer<float> Sums;\n"
                                 "float scale;\n"
                                 "[numthreads(2, 1, 1)] void Add(uint i : SV_DispatchThreadID)\n"
                                 "{ Sums[i] += Items[i].place.y * Items[i].weight * scale; }\n"
                                 "[numthreads(2, 1, 1)] void Double(uint i : SV_DispatchThreadID) { Sums[i] *= 2; }\n";
static const float items[] = {0, 1, 2, 0, 3, 4, 0, 5, 6};

static void kernels_share_bindings_and_run_in_order(void **state)
{
    (void)state;
    treadle_shader *shader = compile("add.compute", add_source);
    bind_new(shader, "Items", 3, 12, items);
    treadle_buffer *sums = bind_new(shader, "Sums", 3, 0, NULL);
    uint64_t before = treadle_device_statistics(device)->dispatch_count;
    treadle_timer_start(device, error);
    treadle_set_floats(shader, "scale", &(float){1}, 1, error);
    treadle_dispatch_threads(shader, "Add", 3, 1, 1, error);
    treadle_dispatch(shader, "1", 1, 1, 1, error);
    treadle_dispatch(shader, "Double", 0, 1, 1, error);
    treadle_buffer_write_at(sums, 4, &(float){100}, 4, error);
    treadle_set_ints(shader, "scale", &(int32_t){-1}, 1, error);
    treadle_dispatch(shader, "Add", 2, 1, 1, error);
    assert_true(treadle_timer_stop(device, error) >= 0);
    assert_holds(sums, float, 2, 88, 0);
    assert_int_equal(treadle_device_statistics(device)->dispatch_count - before, 3);
}

static void a_failure_sticks_until_it_is_cleared(void **state)
{
    (void)state;
    treadle_shader *shader = compile("add.compute", add_source);
    treadle_buffer *sums = bind_new(shader, "Sums", 1, 4, &(float){3});
    treadle_bind_buffer(shader, "Sum", sums, error);
    assert_null(make_buffer(1, 4, NULL));
    treadle_buffer_write(NULL, NULL, 4, error);
    treadle_dispatch(shader, "Double", 1, 1, 1, error);
    assert_int_equal(treadle_report_count(error->report), 1);
    assert_refused(error, "name", "did you mean 'Sums'?");
    treadle_dispatch(shader, "Double", 1, 1, 1, error);
    assert_holds(sums, float, 6);
}

static void a_dispatch_that_cannot_be_right_is_refused(void **state)
{
    (void)state;
    treadle_shader *shader = compile("add.compute", add_source);
    treadle_buffer *sums = bind_new(shader, "Sums", 12, 4, NULL);
    treadle_dispatch(shader, "Ad", 1, 1, 1, error);
    assert_refused(error, "name", "did you mean 'Add'?");
    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_refused(error, "usage", "Add, Double");
    treadle_dispatch(shader, "Add", 1, 1, 1, error);
    assert_refused(error, "unbound", "add.compute:4:");
    bind_new(shader, "Items", 3, 16, NULL);
    treadle_dispatch(shader, "Add", 1, 1, 1, error);
    assert_refused(error, "stride", "12  [1].place.x  [0]\n");
    treadle_bind_view(shader, "Items", &(treadle_view){.buffer = sums, .stride = 12}, error);
    treadle_dispatch(shader, "Add", 1, 1, 1, error);
    assert_refused(error, "alias", "'Sums' for writing and to 'Items' for reading");
    treadle_dispatch(shader, "Double", 1, UINT32_MAX, 1, error);
    assert_refused(error, "limit", "groups along y");
    treadle_dispatch_threads(shader, "Double", 1, UINT32_MAX, 1, error);
    assert_refused(error, "limit", "groups of 1 reach");

    treadle_dispatch(shader, "Double", 1, 1, 1, error);
    assert_clean(error);
    treadle_buffer_destroy(sums);
    treadle_dispatch(shader, "Double", 1, 1, 1, error);
    assert_refused(error, "unbound", "'Sums'");
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    treadle_shader *shader = compile("add.compute", add_source);
    treadle_buffer *buffer = make_buffer(4, 4, NULL);
    char bytes[32];
    make_buffer(0, 4, NULL);
    assert_refused(error, "usage", "empty");
    make_buffer(SIZE_MAX / 2, 4, NULL);
    assert_refused(error, "too-large", "elements");
    treadle_buffer_create(device, &(treadle_buffer_desc){.count = 1, .reserved[6] = 1}, error);
    assert_refused(error, "usage", "reserved");
    treadle_buffer_read(buffer, bytes, 17, error);
    assert_refused(error, "usage", "the buffer has 16");
    treadle_buffer_write_at(buffer, SIZE_MAX, bytes, 2, error);
    assert_refused(error, "usage", "the buffer has 16");
    treadle_buffer_copy(buffer, 0, buffer, 4, 8, error);
    assert_refused(error, "usage", "overlapping");
    treadle_bind_view(shader, "Sums", &(treadle_view){.buffer = buffer, .offset_bytes = 2}, error);
    assert_refused(error, "usage", "multiple of 4");
    treadle_bind_sampler(shader, "Sums", &(treadle_sampler){0}, error);
    assert_refused(error, "usage", "takes a buffer, not a sampler");
    treadle_bind_buffer(shader, "scale", buffer, error);
    assert_refused(error, "name", "a constant, not a resource");
    treadle_bind_buffer(shader, NULL, buffer, error);
    assert_refused(error, "usage", "NULL");
    treadle_texture_create(device, &(treadle_texture_desc){.width = 4, .height = 4, .mip_count = 4}, error);
    assert_refused(error, "usage", "at most 3 mip levels");
    treadle_texture_create(device, &(treadle_texture_desc){.width = UINT32_MAX}, error);
    assert_refused(error, "limit", "a side");
    treadle_timer_stop(device, error);
    assert_refused(error, "usage", "without being started");
}

static void views_copies_counters_and_indirect_counts(void **state)
{
    (void)state;
    treadle_shader *shader = compile("odd.hlsl", "StructuredBuffer<uint> In; AppendStructuredBuffer<uint> Odd;\n"
                                                 "[numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID)\n"
                                                 "{ if (In[i] & 1) Odd.Append(7); }");
    treadle_buffer *in = make_buffer(6, 4, (const uint32_t[]){1, 1, 2, 3, 5, 1});
    treadle_buffer *odd = bind_new(shader, "Odd", 6, 4, NULL);
    treadle_buffer *counts = make_buffer(4, 4, (const uint32_t[]){9, 9, 1, 1});
    treadle_bind_view(shader, "In", &(treadle_view){.buffer = in, .offset_bytes = 4, .size_bytes = 16}, error);
    treadle_dispatch(shader, NULL, 6, 1, 1, error);
    assert_int_equal(treadle_buffer_get_counter(odd, error), 3);
    treadle_buffer_copy_counter(counts, 4, odd, error);
    treadle_buffer_set_counter(odd, 4, error);
    treadle_dispatch_indirect(shader, NULL, counts, 4, error);
    treadle_buffer_copy(odd, 0, in, 12, 8, error);
    assert_holds(odd, uint32_t, 3, 5, 7, 0, 7, 7);
    treadle_dispatch_indirect(shader, NULL, counts, 8, error);
    assert_refused(error, "usage", "12 bytes at offset 8");
}

static const char constants_source[] =
    "struct Light { float3 colour; int id; };\n"
    "cbuffer Params { float2x2 turn; float weights[2]; Light lights[2]; uint mask; };\n"
    "RWStructuredBuffer<float> Out;\n"
    "[numthreads(1, 1, 1)] void main()\n"
    "{ Out[0] = turn[0][1]; Out[1] = weights[1]; Out[2] = lights[1].colour.z; Out[3] = mask >> 28; }";

static void constants_are_packed_for_the_host(void **state)
{
    (void)state;
    treadle_shader *shader = compile("constants.hlsl", constants_source);
    treadle_buffer *out = bind_new(shader, "Out", 4, 4, NULL);
    treadle_set_floats(shader, "turn", (const float[]){1, 2, 3, 4}, 4, error);
    treadle_set_doubles(shader, "Params.weights", (const double[]){5, 6}, 2, error);
    treadle_set_uints(shader, "lights[1].colour.z", &(uint32_t){7}, 1, error);
    treadle_set_ints(shader, "mask", &(int32_t){-1}, 1, error);
    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_holds(out, float, 2, 6, 7, 15);

    /* Each column, array element and struct starts a row of four words. */
    const float packed[28] = {[4] = 10, [12] = 11, [22] = 12};
    treadle_set_bytes(shader, "Params", packed, sizeof packed, error);
    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_holds(out, float, 10, 11, 12, 0);
    bind_new(shader, "Params", 28, 4, (const float[28]){[4] = 20});
    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_holds(out, float, 20, 0, 0, 0);

    treadle_set_floats(shader, "turn", packed, 3, error);
    assert_refused(error, "usage", "4 numbers, not 3");
    treadle_set_floats(shader, "lights[0].id", &(float){0.5f}, 1, error);
    assert_refused(error, "usage", "cannot hold 0.5");
    treadle_set_floats(shader, "weights[2]", packed, 1, error);
    assert_refused(error, "name", "no '[2]'");
    treadle_set_bytes(shader, "Params", (const float[15]){1, 2, 3, 4}, 60, error);
    assert_outcome(error, TREADLE_OK, "constant-layout", "(padding)");
}

static void textures_mips_and_samplers(void **state)
{
    (void)state;
    treadle_shader *shader = compile("mips.hlsl", "Texture2D<float> In; RWTexture2D<float> Out; SamplerState State;\n"
                                                  "[numthreads(1, 1, 1)] void main()\n"
                                                  "{ Out[uint2(1, 0)] = In.SampleLevel(State, float2(1.3, 0.1), 0); }");
    const treadle_texture_desc desc = {.width = 5,
                                       .height = 2,
                                       .format = TREADLE_FORMAT_R32F,
                                       .mip_count = 3,
                                       .data = (const float[]){0, 5, 10, 15, 20, 10, 15, 20, 25, 30}};
    treadle_texture *texture = treadle_texture_create(device, &desc, error);
    treadle_texture *twin = treadle_texture_create(device, &desc, error);
    float level[2];
    treadle_texture_read(texture, 1, level, sizeof level, error);
    assert_memory_equal(level, ((const float[]){9, 21}), sizeof level);

    treadle_bind_view(shader, "In", &(treadle_view){.texture = texture, .mip_count = 1}, error);
    treadle_bind_view(shader, "Out", &(treadle_view){.texture = texture, .first_mip = 1}, error);
    treadle_sampler sampler = {.min_filter = TREADLE_FILTER_POINT, .mag_filter = TREADLE_FILTER_POINT};
    for (int wraps = 0; wraps < 2; wraps++) {
        sampler.address[0] = wraps ? TREADLE_ADDRESS_WRAP : TREADLE_ADDRESS_CLAMP;
        treadle_bind_sampler(shader, "State", &sampler, error);
        treadle_dispatch(shader, NULL, 1, 1, 1, error);
        treadle_texture_copy(twin, texture, error);
        treadle_texture_read(twin, 1, level, sizeof level, error);
        assert_clean(error);
        assert_memory_equal(level, ((const float[]){9, wraps ? 5 : 20}), sizeof level);
    }
    treadle_texture_generate_mips(twin, error);
    treadle_texture_read(twin, 2, level, 4, error);
    assert_true(level[0] == 15);
    treadle_texture_read(twin, 2, level, 8, error);
    assert_refused(error, "usage", "4 bytes, not 8");
    treadle_bind_texture(shader, "In", texture, error);
    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_refused(error, "alias", "one texture");
    const treadle_texture_desc integers = {.width = 1, .format = TREADLE_FORMAT_R32UI};
    treadle_bind_texture(shader, "In", treadle_texture_create(device, &integers, error), error);
    treadle_dispatch(shader, NULL, 1, 1, 1, error);
    assert_refused(error, "usage", "holds integers");
}

static void a_function_is_called_for_each_row(void **state)
{
    (void)state;
    treadle_shader *shader =
        compile("split.hlsli", "int Split(int2 n, out int rest) { rest = n.x % n.y; return n.x / n.y; }");
    int32_t rows[100][4];
    for (int32_t i = 0; i < 100; i++)
        memcpy(rows[i], (const int32_t[]){i, 7, -1, -1}, sizeof rows[i]);
    treadle_call(shader, treadle_shader_get_info(shader)->functions[0], rows, 99, error);
    assert_clean(error);
    for (int32_t i = 0; i < 99; i++)
        assert_memory_equal(rows[i], ((const int32_t[]){i, 7, i % 7, i / 7}), sizeof rows[i]);
    assert_int_equal(rows[99][3], -1);
}

static void a_cancel_fails_one_call(void **state)
{
    (void)state;
    treadle_shader *shader = compile("add.compute", add_source);
    treadle_buffer *sums = bind_new(shader, "Sums", 1, 4, &(float){1});
    treadle_device_cancel(device);
    treadle_dispatch(shader, "Double", 1, 1, 1, error);
    assert_outcome(error, TREADLE_CANCELLED, "cancelled", "'Double'");
    treadle_device_cancel(device);
    treadle_device_finish(device, error);
    assert_outcome(error, TREADLE_CANCELLED, "cancelled", "cancelled");
    treadle_dispatch(shader, "Double", 1, 1, 1, error);
    assert_holds(sums, float, 2);
}

/* Runs on the CPU, or on the device that is named, with a skip where that is missing. */
int main(int argument_count, char **arguments)
{
    device = treadle_device_open(argument_count > 1 ? arguments[1] : "cpu", error);
    if (!device) {
        print_error("%s", treadle_error_message(error));
        treadle_error_clear(error);
        return argument_count > 1 ? 77 : EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_share_bindings_and_run_in_order),
        cmocka_unit_test(a_failure_sticks_until_it_is_cleared),
        cmocka_unit_test(a_dispatch_that_cannot_be_right_is_refused),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(views_copies_counters_and_indirect_counts),
        cmocka_unit_test(constants_are_packed_for_the_host),
        cmocka_unit_test(textures_mips_and_samplers),
        cmocka_unit_test(a_function_is_called_for_each_row),
        cmocka_unit_test(a_cancel_fails_one_call),
    };
    int failure_count = cmocka_run_group_tests(tests, NULL, NULL);
    treadle_device_destroy(device); /* with all that the tests left on it */
    return failure_count;
}

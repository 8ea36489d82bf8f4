/* Arrays of resources and buffer addresses on Vulkan. A device that lacks what a test needs must say so by name. */
#include <stdio.h>
#include <string.h>

#include "support/outcome.h"

enum { THREADS = 16 };

#define KERNEL "RWStructuredBuffer<uint> Out;\n[numthreads(16, 1, 1)] void Main(uint id : SV_GroupIndex)"

static treadle_error error;
static treadle_device *device;
static treadle_shader *shader;
static uint32_t results[THREADS];

static int close_device(void **state)
{
    (void)state;
    treadle_device_destroy(device);
    treadle_error_clear(&error);
    return 0;
}

static void compile(const char *source)
{
    if (!(device = treadle_device_open("vulkan", &error)))
        skip();
    shader = treadle_shader_create(device, &(treadle_shader_desc){.source = source}, &error);
    assert_clean(&error);
}

static treadle_buffer *buffer_of(uint32_t first, uint32_t second)
{
    return treadle_buffer_create(device, &(treadle_buffer_desc){.count = 2, .data = (uint32_t[]){first, second}},
                                 &error);
}

static treadle_texture *row_of(treadle_format format, double left, double right)
{
    uint8_t texels[32];
    treadle_format_encode(format, (double[]){left, 0, 0, 0}, texels, 1);
    treadle_format_encode(format, (double[]){right, 0, 0, 0}, texels + treadle_format_get_info(format)->size_bytes, 1);
    return treadle_texture_create(device, &(treadle_texture_desc){.width = 2, .format = format, .data = texels},
                                  &error);
}

static void run(void)
{
    treadle_buffer *out = treadle_buffer_create(device, &(treadle_buffer_desc){.count = THREADS}, &error);
    treadle_bind_buffer(shader, "Out", out, &error);
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    treadle_buffer_read(out, results, sizeof results, &error);
    const char *message = treadle_error_message(&error);
    if (strstr(message, "which llvmpipe") || strstr(message, "and llvmpipe"))
        skip();
    assert_clean(&error);
}

static void an_index_that_is_unbound_or_out_of_range_reads_zero(void **state)
{
    (void)state;
    compile("#version 460\n#extension GL_EXT_nonuniform_qualifier : require\nlayout(local_size_x = 16) in;\n"
            "layout(binding = 0) buffer Rows { uint cells[]; } rows[];\n"
            "layout(binding = 1) buffer Out { uint results[]; };\n"
            "layout(push_constant) uniform Given { uint row; };\n"
            "void main() { uint id = gl_LocalInvocationIndex;\n"
            "results[id] = rows[row].cells[id]; rows[row].cells[id] = id + 50; }");
    treadle_bind_buffer(shader, "Rows[0]", buffer_of(1, 2), &error);
    treadle_bind_buffer(shader, "Rows[5]", buffer_of(3, 4), &error);
    const uint32_t rounds[][3] = {{0, 1, 2}, {5, 3, 4},          {5, 50, 51}, {2, 0, 0},
                                  {6, 0, 0}, {4000000000, 0, 0}, {9, 7, 8}};
    for (size_t i = 0; i < sizeof rounds / sizeof *rounds; i++) {
        if (rounds[i][0] == 9)
            treadle_bind_buffer(shader, "Rows[9]", buffer_of(7, 8), &error);
        treadle_set_uints(shader, "row", rounds[i], 1, &error);
        run();
        assert_memory_equal(results, ((uint32_t[]){rounds[i][1], rounds[i][2], 0}), 3 * sizeof *results);
    }
}

static void threads_pick_different_things_from_a_heap(void **state)
{
    (void)state;
    compile(KERNEL "{ Texture2D<float> map = ResourceDescriptorHeap[NonUniformResourceIndex(id % 4 * 3000)];\n"
                   "SamplerState how = SamplerDescriptorHeap[NonUniformResourceIndex(id / 8)];\n"
                   "ByteAddressBuffer words = ResourceDescriptorHeap[7];\n"
                   "Buffer<uint> typed = ResourceDescriptorHeap[8];\n"
                   "Out[id] = round(4 * map.SampleLevel(how, 0.375, 0)) + words.Load(4) + typed[0]; }");
    treadle_bind_texture(shader, "ResourceDescriptorHeap[0]", row_of(TREADLE_FORMAT_RGBA8, 0, 1), &error);
    treadle_bind_texture(shader, "ResourceDescriptorHeap[3000]", row_of(TREADLE_FORMAT_R16F, 10, 11), &error);
    treadle_bind_texture(shader, "ResourceDescriptorHeap[9000]", row_of(TREADLE_FORMAT_R32F, 20, 21), &error);
    treadle_bind_buffer(shader, "ResourceDescriptorHeap[7]", buffer_of(0, 1000), &error);
    treadle_bind_buffer(shader, "ResourceDescriptorHeap[8]", buffer_of(20000, 0), &error);
    treadle_bind_sampler(shader, "SamplerDescriptorHeap[0]",
                         &(treadle_sampler){.min_filter = TREADLE_FILTER_POINT, .mag_filter = TREADLE_FILTER_POINT},
                         &error);
    treadle_bind_sampler(shader, "SamplerDescriptorHeap[1]", &(treadle_sampler){0}, &error);
    run();
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(results[i], 21000 + ((uint32_t[]){0, 40, 0, 80}[i % 4]) + (i >= 8 && i % 4 != 2));
}

static void images_of_several_formats_are_written(void **state)
{
    (void)state;
    compile("RWTexture2D<float> Maps[];\n" KERNEL "{ if (id > 1) return;\n"
            "Out[id] = Maps[NonUniformResourceIndex(id)][uint2(1, 0)]; Maps[NonUniformResourceIndex(id)][uint2(0, 0)] "
            "= 0.5; }");
    treadle_texture *wide = row_of(TREADLE_FORMAT_R32F, 0, 9);
    treadle_bind_texture(shader, "Maps[0]", row_of(TREADLE_FORMAT_R16F, 0, 5), &error);
    treadle_bind_texture(shader, "Maps[1]", wide, &error);
    run();
    float texels[2];
    treadle_texture_read(wide, 0, texels, sizeof texels, &error);
    assert_true(results[0] == 5 && results[1] == 9 && texels[0] == 0.5F);
}

static void a_write_through_an_address_is_seen_by_the_next_dispatch(void **state)
{
    (void)state;
    compile("uint64_t list;\n" KERNEL "{ uint64_t next = vk::RawBufferLoad<uint64_t>(list, 8);\n"
            "if (id < 2) { Out[id] = vk::RawBufferLoad<uint>(next + 4 * id); vk::RawBufferStore<uint>(next + 4 * id, "
            "Out[id] * 2); } }");
    uint64_t next = treadle_buffer_address(buffer_of(3, 4), &error);
    uint64_t list = treadle_buffer_address(buffer_of((uint32_t)next, (uint32_t)(next >> 32)), &error);
    treadle_set_values(shader, "list", &(treadle_value){TREADLE_SCALAR_UINT64, .natural = list}, 1, &error);
    for (uint32_t factor = 1; factor <= 4; factor *= 2) {
        run();
        assert_true(results[0] == 3 * factor && results[1] == 4 * factor);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, close_device)
    const struct CMUnitTest tests[] = {
        TEST(an_index_that_is_unbound_or_out_of_range_reads_zero),
        TEST(threads_pick_different_things_from_a_heap),
        TEST(images_of_several_formats_are_written),
        TEST(a_write_through_an_address_is_seen_by_the_next_dispatch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

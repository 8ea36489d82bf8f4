/* bindless.c: arrays of resources, device addresses, aliased bindings and 64-bit atomics on the CPU device. Each result
 * is checked in plain code and under the checker. */
#include <stdio.h>
#include <string.h>

#include "support/outcome.h"

enum { THREADS = 64 };

#define START                                                                                                          \
    "#version 460\n"                                                                                                   \
    "#extension GL_EXT_nonuniform_qualifier : require\n"                                                               \
    "#extension GL_EXT_buffer_reference2 : require\n"                                                                  \
    "#extension GL_EXT_samplerless_texture_functions : require\n"                                                      \
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"                                                   \
    "#extension GL_EXT_shader_atomic_int64 : require\n"                                                                \
    "layout(local_size_x = 64) in;\n"                                                                                  \
    "layout(set = 7, binding = 0) buffer Out { uint results[]; };\n"                                                   \
    "#define id gl_GlobalInvocationID.x\n"                                                                             \
    "#line 1\n"

typedef struct rig {
    treadle_error error;
    treadle_device *device;
    treadle_shader *shader;
    bool is_checked;
    uint32_t results[THREADS];
} rig;

static treadle_buffer *wrap(rig *test, void *memory, size_t size_bytes)
{
    return treadle_buffer_create(test->device, &(treadle_buffer_desc){.count = size_bytes / 4, .memory = memory},
                                 &test->error);
}

static void rig_open(rig *test, void **state, const char *source)
{
    *test = (rig){.is_checked = *state != NULL};
    test->device = treadle_device_create(&(treadle_device_desc){.check = test->is_checked}, &test->error);
    test->shader = treadle_shader_create(test->device, &(treadle_shader_desc){.source = source}, &test->error);
    treadle_bind_buffer(test->shader, "Out", wrap(test, test->results, sizeof test->results), &test->error);
    assert_clean(&test->error);
}

static void run(rig *test, uint32_t group_count)
{
    treadle_device_clear_findings(test->device);
    treadle_dispatch(test->shader, NULL, group_count, 1, 1, &test->error);
    assert_clean(&test->error);
}

/* With NULL, that there is none. */
static void assert_finding(rig *test, const char *words)
{
    const char *report = treadle_report_format(treadle_device_findings(test->device), TREADLE_REPORT_TEXT);
    if (test->is_checked && (words ? !strstr(report, words) : *report != 0))
        fail_msg("wanted %s, but the checker says: %s", words ? words : "no finding", report);
}

static const char *element(char name[32], const char *array, uint32_t index)
{
    snprintf(name, 32, "%s[%u]", array, index);
    return name;
}

static void threads_choose_different_buffers(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(binding = 0) buffer Rows { uint cells[]; } rows[];\n"
                   "void main() { uint row = id % 5 * 1000;\n"
                   "results[id] = rows[nonuniformEXT(row)].cells[id / 5] + rows[nonuniformEXT(row)].cells.length();\n"
                   "atomicAdd(rows[nonuniformEXT(row)].cells[13], 1); rows[0].cells[14 + id] = id; }");
    uint32_t rows[5][14 + THREADS] = {0};
    treadle_buffer *last = NULL;
    for (uint32_t row = 0; row < 5; row++) {
        for (uint32_t i = 0; i < 13; i++)
            rows[row][i] = 1000 * (13 * row + i);
        last = wrap(&test, rows[row], sizeof rows[row] - 4 * (size_t)row);
        treadle_bind_buffer(test.shader, element((char[32]){0}, row % 2 ? "Rows" : "rows", 1000 * row), last,
                            &test.error);
    }
    run(&test, 1);
    assert_finding(&test, NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        assert_int_equal(test.results[i], 1000 * (13 * (i % 5) + i / 5) + 14 + THREADS - i % 5);
        assert_int_equal(rows[i % 5][13], i % 5 == 4 ? 12 : 13);
        assert_int_equal(rows[0][14 + i], i);
    }

    treadle_buffer_destroy(last);
    run(&test, 1);
    assert_finding(&test, "thread (4,0,0) uses Rows[4000], but no buffer of uint is bound there");
    assert_int_equal(test.results[4], 0);
    assert_int_equal(rows[4][13], 12);

    treadle_bind_buffer(test.shader, "Rows[4000]", wrap(&test, rows[4], 13 * sizeof(uint32_t)), &test.error);
    run(&test, 1);
    assert_finding(&test, "thread (4,0,0) atomically updates rows[4000].cells[13], but it has 13 elements");
    assert_int_equal(rows[4][13], 12);

    treadle_bind_buffer(test.shader, "Rows", wrap(&test, rows[4], 4), &test.error);
    assert_outcome(&test.error, TREADLE_INVALID, "usage", "bind one element at a time");
    treadle_bind_buffer(test.shader, "Rows[99999999999]", wrap(&test, rows[4], 4), &test.error);
    assert_outcome(&test.error, TREADLE_INVALID, "limit", "the last element is 1048575");
    treadle_device_destroy(test.device);
}

static void bind_row(rig *test, const char *name, treadle_format format, double left, double right)
{
    uint8_t texels[32];
    const treadle_format_info *info = treadle_format_get_info(format);
    treadle_format_encode(format, (double[]){left, 0, 0, 0}, texels, 1);
    treadle_format_encode(format, (double[]){right, 0, 0, 0}, texels + info->size_bytes, 1);
    const treadle_texture_desc desc = {.width = 2, .format = format, .data = texels};
    treadle_bind_texture(test->shader, name, treadle_texture_create(test->device, &desc, &test->error), &test->error);
}

static void a_heap_holds_many_formats_and_samplers(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(binding = 0) uniform texture2D reals[];\n"
                   "layout(binding = 0) uniform utexture2D integers[];\n"
                   "layout(binding = 1) uniform sampler samplers[];\n"
                   "void main() { if (id >= 48) results[id] = texelFetch(integers[3], ivec2(id % 2, 0), 0).x; else\n"
                   "results[id] = uint(4 * textureLod(nonuniformEXT(sampler2D(reals[id % 3],\n"
                   "    samplers[2 + id / 24])), vec2(0.375), 0).x); }");
    bind_row(&test, "reals[0]", TREADLE_FORMAT_RGBA8, 0, 1);
    bind_row(&test, "reals[1]", TREADLE_FORMAT_R16F, 10, 11);
    bind_row(&test, "integers[2]", TREADLE_FORMAT_RGBA32F, 20, 21);
    bind_row(&test, "reals[3]", TREADLE_FORMAT_R8UI, 7, 8);
    treadle_bind_sampler(test.shader, "samplers[2]", &(treadle_sampler){.mag_filter = TREADLE_FILTER_POINT},
                         &test.error);
    treadle_bind_sampler(test.shader, "samplers[3]", &(treadle_sampler){0}, &test.error);
    run(&test, 1);
    assert_finding(&test, NULL);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(test.results[i], i >= 48 ? 7 + i % 2 : 40 * (i % 3) + i / 24);

    bind_row(&test, "reals[0]", TREADLE_FORMAT_RG32F, 30, 31);
    bind_row(&test, "reals[1]", TREADLE_FORMAT_R32UI, 1, 2);
    run(&test, 1);
    assert_finding(&test, "thread (1,0,0) uses reals[1], but no texture2D is bound there");
    assert_int_equal(test.results[24], 121);
    assert_int_equal(test.results[25], 0);
    treadle_device_destroy(test.device);
}

static void a_long_array_of_images_is_written(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(binding = 0, r32ui) uniform uimage2D images[200];\n"
                   "void main() { imageAtomicAdd(images[nonuniformEXT(198 + id % 2)], ivec2(0), id);\n"
                   "imageStore(images[nonuniformEXT(198 + id % 2)], ivec2(1 + id / 2, 0), uvec4(id));\n"
                   "results[id] = imageSize(images[nonuniformEXT(198 + id % 2)]).x; }");
    uint32_t texels[2][34] = {0};
    for (uint32_t i = 0; i < 2; i++) {
        const treadle_texture_desc desc = {.width = 33 + i, .format = TREADLE_FORMAT_R32UI, .memory = texels[i]};
        treadle_bind_texture(test.shader, element((char[32]){0}, "images", 198 + i),
                             treadle_texture_create(test.device, &desc, &test.error), &test.error);
    }
    run(&test, 1);
    assert_finding(&test, NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        assert_int_equal(texels[i % 2][0], 32 * (31 + i % 2));
        assert_int_equal(texels[i % 2][1 + i / 2], i);
        assert_int_equal(test.results[i], 33 + i % 2);
    }
    bind_row(&test, "images[200]", TREADLE_FORMAT_R32UI, 0, 0);
    assert_outcome(&test.error, TREADLE_INVALID, "usage", "the last element is 199");
    bind_row(&test, "images[7]", TREADLE_FORMAT_R32F, 0, 0);
    treadle_dispatch(test.shader, NULL, 1, 1, 1, &test.error);
    assert_outcome(&test.error, TREADLE_INVALID, "usage", "'images[7]' is declared as r32ui");
    treadle_device_destroy(test.device);
}

static void set_address(rig *test, const char *name, uint64_t address)
{
    treadle_set_bytes(test->shader, name, &address, sizeof address, &test->error);
}

static void addresses_lead_from_buffer_to_buffer(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(buffer_reference) buffer Node;\n"
                   "layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint worth; };\n"
                   "layout(buffer_reference, buffer_reference_align = 2) buffer Short { uint16_t value; };\n"
                   "layout(push_constant) uniform Given { Node first; uint64_t shorts; };\n"
                   "void main() { uint sum = 0; Node at = first;\n"
                   "for (uint i = 0; i < id % 4; i++) at = at.next;\n"
                   "for (; uint64_t(at) != 0; at = at.next) sum += at.worth;\n"
                   "results[id] = sum; (Short(shorts) + id).value = uint16_t(sum + id); }");
    uint64_t near[4] = {0, 1, 0, 100}, far[2] = {0, 10};
    uint16_t shorts[THREADS + 2] = {0};
    treadle_buffer *far_buffer = wrap(&test, far, sizeof far);
    uint64_t first = treadle_buffer_address(wrap(&test, near, sizeof near), &test.error);
    uint64_t row = treadle_buffer_address(wrap(&test, shorts, sizeof shorts), &test.error);
    near[0] = treadle_buffer_address(far_buffer, &test.error);
    far[0] = first + 16;
    set_address(&test, "first", first);
    set_address(&test, "shorts", row + 2);
    run(&test, 1);
    assert_finding(&test, NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        assert_int_equal(test.results[i], ((uint32_t[]){111, 110, 100, 0})[i % 4]);
        assert_int_equal(shorts[i + 1], test.results[i] + i);
    }
    assert_int_equal(shorts[0] | shorts[THREADS + 1], 0);

    set_address(&test, "shorts", row + 6);
    run(&test, 1);
    assert_finding(&test, "at byte 132, but it has 132 bytes");

    treadle_buffer_destroy(far_buffer);
    run(&test, 1);
    assert_finding(&test, "reads through an address that is in no buffer");
    assert_int_equal(test.results[0], 1);
    treadle_device_destroy(test.device);
}

static void an_address_and_a_binding_are_one_memory(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(buffer_reference) buffer Words { uint at[]; };\n"
                   "layout(push_constant) uniform Given { Words words; uint distance; };\n"
                   "void main() { uint before = words.at[id + distance]; results[id] = 5;\n"
                   "results[id] = before + words.at[id + distance]; }");
    treadle_buffer *buffer = wrap(&test, test.results, sizeof test.results);
    treadle_bind_buffer(test.shader, "Out", buffer, &test.error);
    set_address(&test, "words", treadle_buffer_address(buffer, &test.error));
    treadle_set_uints(test.shader, "distance", (uint32_t[]){0}, 1, &test.error);
    test.results[9] = 2;
    run(&test, 1);
    assert_finding(&test, NULL);
    assert_int_equal(test.results[9], 7);
    treadle_set_uints(test.shader, "distance", (uint32_t[]){1}, 1, &test.error);
    run(&test, 1);
    assert_finding(&test, "[race]");
    treadle_device_destroy(test.device);
}

static void one_binding_serves_each_of_its_declarations(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(set = 7, binding = 0) readonly buffer Bytes { u8vec4 bytes[]; };\n"
                   "layout(set = 7, binding = 0) readonly buffer Triples { uvec3 triples[]; };\n"
                   "void main() { uint before = uint(bytes[id].y); results[id] = id << 8;\n"
                   "results[id] = before + uint(bytes[id].y) + 1000 * triples.length(); }");
    test.results[3] = 0x500;
    run(&test, 1);
    assert_finding(&test, NULL);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(test.results[i], 16000 + i + (i == 3 ? 5 : 0));
    treadle_device_destroy(test.device);
}

static void atomics_carry_all_64_bits(void **state)
{
    enum { GROUPS = 3000 };
    rig test;
    rig_open(&test, state,
             START "layout(binding = 0) buffer Totals { uint64_t sum, most, claim; int64_t least; };\n"
                   "shared uint64_t own[2];\n"
                   "void main() { uint64_t x = uint64_t(id) * 0xfedcba98ul;\n"
                   "if (gl_LocalInvocationIndex < 2) atomicExchange(own[gl_LocalInvocationIndex], 1ul << 32);\n"
                   "barrier(); atomicAdd(own[id % 2], x); barrier();\n"
                   "if (gl_LocalInvocationIndex < 2) atomicAdd(sum, own[gl_LocalInvocationIndex]);\n"
                   "atomicMax(most, x); atomicMin(least, 9 - int64_t(x));\n"
                   "if (atomicCompSwap(claim, 1ul << 40, 0ul) == 1ul << 40) atomicAdd(results[0], 1); }");
    uint64_t totals[4] = {0, 0, UINT64_C(1) << 40, 0}, groups = test.is_checked ? 3 : GROUPS, count = groups * THREADS;
    const treadle_buffer_desc desc = {.count = 1, .stride = sizeof totals, .memory = totals};
    treadle_bind_buffer(test.shader, "Totals", treadle_buffer_create(test.device, &desc, &test.error), &test.error);
    run(&test, (uint32_t)groups);
    assert_finding(&test, NULL);
    assert_int_equal(totals[0], count * (count - 1) / 2 * 0xfedcba98 + (2 * groups << 32));
    assert_int_equal(totals[1], (count - 1) * 0xfedcba98);
    assert_int_equal(totals[2], 0);
    assert_int_equal(totals[3], 9 - totals[1]);
    assert_int_equal(test.results[0], 1);
    treadle_device_destroy(test.device);
}

static void samples_are_slices(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(binding = 0) uniform usampler2DMS one;\n"
                   "layout(binding = 1) uniform usampler2DMSArray layers;\n"
                   "void main() { int i = int(id); if (i < 8) results[i] = texelFetch(one, ivec2(1, 0), i).x\n"
                   "    + 100 * texelFetch(layers, ivec3(0, 0, i / 4), i % 4).x;\n"
                   "if (i == 8) results[i] = 100 * textureSamples(one) + 10 * textureSamples(layers)\n"
                   "    + textureSize(layers).z; }");
    uint32_t texels[16];
    for (uint32_t i = 0; i < 16; i++)
        texels[i] = i;
    const treadle_texture_desc desc = {
        2, 1, 8, TREADLE_FORMAT_R32UI, TREADLE_DIMENSION_2D_ARRAY, .data = texels, .sample_count = 4};
    treadle_texture *texture = treadle_texture_create(test.device, &desc, &test.error);
    treadle_bind_texture(test.shader, "one", texture, &test.error);
    treadle_bind_texture(test.shader, "layers", texture, &test.error);
    run(&test, 1);
    assert_finding(&test, NULL);
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(test.results[i], 2 * i + 1 + 200 * i);
    assert_int_equal(test.results[8], 842);
    treadle_device_destroy(test.device);
}

static void a_sampler_can_count_texels(void **state)
{
    rig test;
    rig_open(&test, state,
             START "layout(binding = 0) uniform texture2D row; layout(binding = 1) uniform sampler counting;\n"
                   "void main() { results[id] = uint(textureLod(sampler2D(row, counting), vec2(id / 4.0), 0).x); }");
    bind_row(&test, "row", TREADLE_FORMAT_R32F, 0, 4);
    treadle_bind_sampler(test.shader, "counting", &(treadle_sampler){.in_texels = 1}, &test.error);
    run(&test, 1);
    assert_memory_equal(test.results, ((uint32_t[]){0, 0, 0, 1, 2, 3, 4, 4}), 8 * sizeof(uint32_t));
    treadle_device_destroy(test.device);
}

#define BOTH_WAYS(test) cmocka_unit_test(test), cmocka_unit_test_prestate(test, "checked")

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(threads_choose_different_buffers),
        BOTH_WAYS(a_heap_holds_many_formats_and_samplers),
        BOTH_WAYS(a_long_array_of_images_is_written),
        BOTH_WAYS(addresses_lead_from_buffer_to_buffer),
        BOTH_WAYS(an_address_and_a_binding_are_one_memory),
        BOTH_WAYS(one_binding_serves_each_of_its_declarations),
        BOTH_WAYS(atomics_carry_all_64_bits),
        BOTH_WAYS(samples_are_slices),
        cmocka_unit_test(a_sampler_can_count_texels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

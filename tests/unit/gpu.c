/* What both GPU devices must do, and how they fail. Each test runs on "vulkan" and on "gles". */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gles/state.h"
#include "vulkan/state.h"

#define PROLOGUE                                                                                                       \
    "#version 310 es\nlayout(local_size_x = 1) in;\nlayout(std430, binding = 0) buffer Out { uint words[]; };\n"
#define assert_ok(error) assert_string_equal(treadle_error_message(error), "")

static const char *device_name;
static treadle_device *device;
static treadle_error error;

static int close_device(void **state)
{
    (void)state;
    treadle_device_destroy(device);
    device = NULL;
    treadle_error_clear(&error);
    return 0;
}

static void open_device(double timeout_seconds)
{
    device =
        treadle_device_create(&(treadle_device_desc){.name = device_name, .timeout_seconds = timeout_seconds}, &error);
    if (error.status == TREADLE_DEVICE_FAILED)
        skip();
    assert_ok(&error);
}

static bool is_vulkan(void)
{
    return device->functions == &vulkan_functions;
}

static void expect_failure(treadle_status status, const char *words)
{
    if (error.status != status || !strstr(treadle_error_message(&error), words))
        fail_msg("wanted '%s', got status %d: %s", words, error.status, treadle_error_message(&error));
    treadle_error_clear(&error);
}

static uint32_t next_random(uint32_t *seed)
{
    *seed = *seed * 1664525U + 1013904223U;
    return *seed >> 8;
}

/* A shader whose buffer Out is `*out`, a new one of a word. */
static treadle_shader *compile(const char *source, treadle_buffer **out)
{
    treadle_shader *shader =
        treadle_shader_create(device, &(treadle_shader_desc){.path = "test.comp", .source = source}, &error);
    *out = treadle_buffer_create(device, &(treadle_buffer_desc){.count = 1}, &error);
    treadle_bind_buffer(shader, "Out", *out, &error);
    return shader;
}

static uint32_t first_word(treadle_buffer *buffer)
{
    uint32_t word = 0;
    treadle_buffer_read(buffer, &word, sizeof word, &error);
    assert_ok(&error);
    return word;
}

static void assert_device_works(void)
{
    treadle_buffer *out;
    treadle_dispatch(compile(PROLOGUE "void main() { words[0] = 7u; }", &out), NULL, 1, 1, 1, &error);
    assert_int_equal(first_word(out), 7);
}

static void check_round_trip(treadle_texture_desc desc, uint32_t *seed)
{
    const treadle_format_info *format = treadle_format_get_info(desc.format);
    treadle_texture *texture = treadle_texture_create(device, &desc, &error),
                    *copy = treadle_texture_create(device, &desc, &error);
    assert_ok(&error);
    uint32_t mip = desc.mip_count - 1;
    size_t size_bytes = treadle_texture_level_size(texture, mip, NULL);
    uint8_t *written = calloc(size_bytes, 1), *read = malloc(size_bytes);
    treadle_texture_read(texture, mip, read, size_bytes, &error);
    assert_memory_equal(read, written, size_bytes);
    for (size_t at = 0; at < size_bytes; at += format->size_bytes) {
        double values[4],
            scale = format->encoding == TREADLE_ENCODING_UINT || format->encoding == TREADLE_ENCODING_SINT ? 1000 : 1;
        for (int i = 0; i < 4; i++)
            values[i] = (next_random(seed) % 2001 / 1000.0 - 1) * scale;
        treadle_format_encode(desc.format, values, written + at, 1);
    }
    treadle_texture_write(texture, mip, written, size_bytes, &error);
    treadle_texture_copy(copy, texture, &error);
    treadle_texture_read(copy, mip, read, size_bytes, &error);
    assert_ok(&error);
    if (memcmp(read, written, size_bytes) != 0)
        fail_msg("a texture of %s and dimension %d changed on the way", format->name, desc.dimension);
    treadle_texture_destroy(texture);
    treadle_texture_destroy(copy);
    free(written);
    free(read);
}

static void textures_keep_their_bytes(void **state)
{
    static const treadle_texture_desc shapes[] = {
        {7, .dimension = TREADLE_DIMENSION_1D, .mip_count = 2},
        {7, 3, .dimension = TREADLE_DIMENSION_1D_ARRAY, .mip_count = 2},
        {7, 5, 4, .dimension = TREADLE_DIMENSION_3D, .mip_count = 2},
        {7, 5, 3, .dimension = TREADLE_DIMENSION_2D_ARRAY, .mip_count = 2},
        {6, 6, 6, .dimension = TREADLE_DIMENSION_CUBE, .mip_count = 2},
        {6, 6, 12, .dimension = TREADLE_DIMENSION_CUBE_ARRAY, .mip_count = 2},
        {700, 400, .dimension = TREADLE_DIMENSION_2D, .mip_count = 1}, /* more than one staging buffer holds */
    };
    (void)state;
    open_device(0);
    uint32_t seed = 1;
    for (treadle_format format = TREADLE_FORMAT_R8; treadle_format_get_info(format); format++)
        check_round_trip((treadle_texture_desc){5, 3, .format = format, .mip_count = 1}, &seed);
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        treadle_texture_desc desc = shapes[i / 2];
        desc.format = i % 2 ? TREADLE_FORMAT_RGB32F : TREADLE_FORMAT_RG8_SNORM;
        check_round_trip(desc, &seed);
    }
}

static void buffers_keep_their_bytes(void **state)
{
    enum { WORDS = 3 << 20, MARGIN = 3 };
    (void)state;
    open_device(0);
    uint32_t seed = 2, *written = calloc(WORDS, 4), *read = malloc((size_t)WORDS * 4);
    for (size_t i = MARGIN; i < WORDS - MARGIN; i++)
        written[i] = next_random(&seed);
    treadle_buffer *buffer = treadle_buffer_create(device, &(treadle_buffer_desc){.count = WORDS}, &error);
    treadle_buffer_write_at(buffer, MARGIN * 4, written + MARGIN, (size_t)(WORDS - 2 * MARGIN) * 4, &error);
    treadle_buffer_read(buffer, read, (size_t)WORDS * 4, &error);
    assert_ok(&error);
    assert_true(!memcmp(read, written, (size_t)WORDS * 4));
    free(written);
    free(read);
}

static void reused_memory_reads_as_zero(void **state)
{
    enum { LIVE = 16, MOST_WORDS = 300 };
    (void)state;
    open_device(0);
    treadle_buffer *buffers[LIVE] = {0};
    uint32_t seed = 3, words[MOST_WORDS];
    for (uint32_t round = 0; round < 100; round++) {
        uint32_t index = next_random(&seed) % LIVE, count = 1 + next_random(&seed) % MOST_WORDS;
        if (buffers[index])
            assert_int_equal(first_word(buffers[index]), (index + 1) * 0x01010101U);
        treadle_buffer_destroy(buffers[index]);
        buffers[index] = treadle_buffer_create(device, &(treadle_buffer_desc){.count = count}, &error);
        treadle_buffer_read(buffers[index], words, count * 4, &error);
        assert_memory_equal(words, (uint32_t[MOST_WORDS]){0}, count * 4);
        memset(words, (int)index + 1, sizeof words);
        treadle_buffer_write(buffers[index], words, count * 4, &error);
    }
    assert_ok(&error);
}

static void each_dispatch_sees_its_own_constants(void **state)
{
    (void)state;
    open_device(0);
    treadle_buffer *out;
    treadle_shader *shader = compile(PROLOGUE "layout(std140) uniform Step { uint term; };\n"
                                              "void main() { words[0] = words[0] * 31u + term; }",
                                     &out);
    uint32_t wanted = 0;
    for (uint32_t term = 0; term < 1700; term++) {
        treadle_set_uints(shader, "term", &term, 1, &error);
        treadle_dispatch(shader, NULL, 1, 1, 1, &error);
        wanted = wanted * 31 + term;
    }
    assert_int_equal(first_word(out), wanted);
}

static PFN_vkCmdPipelineBarrier real_vulkan_barrier;
static PFNGLMEMORYBARRIERPROC real_gles_barrier;
static int barrier_count;

static VKAPI_ATTR void VKAPI_CALL count_vulkan_barrier(VkCommandBuffer batch, VkPipelineStageFlags from,
                                                       VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                                                       const VkMemoryBarrier *barriers, uint32_t buffer_count,
                                                       const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                                       const VkImageMemoryBarrier *images)
{
    barrier_count++;
    real_vulkan_barrier(batch, from, to, flags, count, barriers, buffer_count, buffers, image_count, images);
}

static void GL_APIENTRY count_gles_barrier(GLbitfield bits)
{
    barrier_count++;
    real_gles_barrier(bits);
}

static void only_dependent_dispatches_get_a_barrier(void **state)
{
    (void)state;
    open_device(0);
    treadle_buffer *outs[3];
    treadle_shader *shaders[3];
    for (int i = 0; i < 3; i++)
        shaders[i] = compile(PROLOGUE "void main() { words[0]++; }", &outs[i]);
    treadle_dispatch(shaders[0], NULL, 1, 1, 1, &error);
    if (is_vulkan()) {
        vulkan_api *api = &((vulkan_state *)device->state)->api;
        real_vulkan_barrier = api->CmdPipelineBarrier;
        api->CmdPipelineBarrier = count_vulkan_barrier;
    } else {
        gles_api *api = &((gles_state *)device->state)->api;
        real_gles_barrier = api->MemoryBarrier;
        api->MemoryBarrier = count_gles_barrier;
    }
    barrier_count = 0;
    for (int i = 1; i < 6; i++) {
        treadle_dispatch(shaders[i % 3], NULL, 1, 1, 1, &error);
        assert_int_equal(barrier_count, i / 3);
    }
    assert_int_equal(first_word(outs[2]), 2);
}

static void a_long_dispatch_times_out(void **state)
{
    (void)state;
    open_device(0.02);
    treadle_buffer *out;
    treadle_shader *shader = compile(PROLOGUE "void main() {\n"
                                              "    uint x = gl_WorkGroupID.x;\n"
                                              "    for (int i = 0; i < 50000; i++) x = x * x + uint(i);\n"
                                              "    atomicAdd(words[0], x);\n"
                                              "}",
                                     &out);
    for (uint32_t groups = 16; groups < 1U << 26 && !failed(&error); groups *= 2)
        treadle_dispatch(shader, NULL, MIN(groups, 1U << 15), MAX(groups >> 15, 1), 1, &error);
    expect_failure(TREADLE_TIMED_OUT, "'main' did not finish");
    device->desc.timeout_seconds = 0; /* the GPU cannot be stopped, so what follows waits for it */
    assert_device_works();
}

static void a_cancelled_dispatch_leaves_the_device_usable(void **state)
{
    (void)state;
    open_device(0);
    treadle_buffer *out;
    treadle_shader *shader = compile(PROLOGUE "void main() { words[0]++; }", &out);
    treadle_device_cancel(device);
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    expect_failure(TREADLE_CANCELLED, "cancelled");
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    assert_int_equal(first_word(out), 1);
}

static VKAPI_ATTR VkResult VKAPI_CALL have_no_memory(VkDevice owner, const VkMemoryAllocateInfo *info,
                                                     const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory)
{
    (void)owner, (void)info, (void)callbacks, (void)memory;
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VKAPI_ATTR VkResult VKAPI_CALL lose_device(VkQueue queue, uint32_t count, const VkSubmitInfo *info,
                                                  VkFence fence)
{
    (void)queue, (void)count, (void)info, (void)fence;
    return VK_ERROR_DEVICE_LOST;
}

static GLenum gles_failure;

static GLenum GL_APIENTRY fail_always(void)
{
    return gles_failure;
}

static void a_failed_allocation_leaves_the_device_usable(void **state)
{
    (void)state;
    open_device(0);
    assert_null(treadle_buffer_create(device, &(treadle_buffer_desc){.count = (size_t)1 << 42}, &error));
    expect_failure(TREADLE_OUT_OF_MEMORY, "memory");

    vulkan_api *vulkan = is_vulkan() ? &((vulkan_state *)device->state)->api : &(vulkan_api){0};
    gles_api *gles = is_vulkan() ? &(gles_api){0} : &((gles_state *)device->state)->api;
    const vulkan_api real_vulkan = *vulkan;
    const gles_api real_gles = *gles;
    vulkan->AllocateMemory = have_no_memory;
    gles->GetError = fail_always;
    gles_failure = GL_OUT_OF_MEMORY;
    assert_null(treadle_buffer_create(device, &(treadle_buffer_desc){.count = 64}, &error));
    expect_failure(TREADLE_OUT_OF_MEMORY, "memory");
    assert_null(treadle_texture_create(device, &(treadle_texture_desc){.width = 64}, &error));
    expect_failure(TREADLE_OUT_OF_MEMORY, "memory");
    *vulkan = real_vulkan;
    *gles = real_gles;
    assert_device_works();
}

static void a_lost_device_fails_from_then_on(void **state)
{
    (void)state;
    open_device(0);
    treadle_buffer *out;
    treadle_shader *shader = compile(PROLOGUE "void main() { words[0]++; }", &out);
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    if (is_vulkan())
        ((vulkan_state *)device->state)->api.QueueSubmit = lose_device;
    else
        ((gles_state *)device->state)->api.GetError = fail_always;
    gles_failure = GL_CONTEXT_LOST;
    treadle_device_finish(device, &error);
    expect_failure(TREADLE_DEVICE_FAILED, "was lost");
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    expect_failure(TREADLE_DEVICE_FAILED, "lost earlier");
}

static void *dispatch_once(void *shader)
{
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    return NULL;
}

static void a_device_moves_between_threads(void **state)
{
    (void)state;
    open_device(0);
    treadle_buffer *out;
    treadle_shader *shader = compile(PROLOGUE "void main() { words[0]++; }", &out);
    pthread_t other;
    dispatch_once(shader);
    assert_int_equal(pthread_create(&other, NULL, dispatch_once, shader), 0);
    pthread_join(other, NULL);
    assert_int_equal(first_word(out), 2);
}

/* An argument names one device to test. */
int main(int argc, char **argv)
{
#define TEST(name) cmocka_unit_test_teardown(name, close_device)
    const struct CMUnitTest tests[] = {
        TEST(textures_keep_their_bytes),
        TEST(buffers_keep_their_bytes),
        TEST(reused_memory_reads_as_zero),
        TEST(each_dispatch_sees_its_own_constants),
        TEST(only_dependent_dispatches_get_a_barrier),
        TEST(a_long_dispatch_times_out),
        TEST(a_cancelled_dispatch_leaves_the_device_usable),
        TEST(a_failed_allocation_leaves_the_device_usable),
        TEST(a_lost_device_fails_from_then_on),
        TEST(a_device_moves_between_threads),
    };
    static const char *const names[] = {"vulkan", "gles"};
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        device_name = names[i];
        if (argc < 2 || !strcmp(argv[1], device_name))
            failures += cmocka_run_group_tests_name(device_name, tests, NULL, NULL);
    }
    return failures;
}

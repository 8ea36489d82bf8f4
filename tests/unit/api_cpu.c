/* api_cpu.c: what the public API promises of the CPU device: memory in place, stopping, threads and steady memory. */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#if defined(__GLIBC__)
#include <malloc.h>
#endif

#include "base/os.h"
#include "runtime/device.h"
#include "support/outcome.h"

enum { WORD_COUNT = 1000 };

static const char source[] = "globallycoherent RWStructuredBuffer<uint> Words; uint step;\n"
                             "[numthreads(64, 1, 1)] void Add(uint i : SV_DispatchThreadID) { Words[i] += step * i; }\n"
                             "[numthreads(64, 1, 1)] void Race(uint i : SV_DispatchThreadID) { Words[0] = i; }"
                             " // treadle: allow portability\n"
                             "[numthreads(64, 1, 1)] void Spin() { while (step) InterlockedOr(Words[0], 1); }";

typedef struct rig {
    treadle_error error;
    treadle_device *device;
    treadle_shader *shader;
    treadle_buffer *buffer;
    uint32_t step;
    uint32_t words[WORD_COUNT + 1]; /* the last lies outside the buffer */
} rig;

static void rig_open(rig *test, const treadle_device_desc *desc, uint32_t step)
{
    *test = (rig){.step = step};
    test->device = treadle_device_create(desc, &test->error);
    test->shader = treadle_shader_create(test->device, &(treadle_shader_desc){.source = source}, &test->error);
    test->buffer = treadle_buffer_create(
        test->device, &(treadle_buffer_desc){.count = WORD_COUNT, .memory = test->words}, &test->error);
    treadle_bind_buffer(test->shader, "Words", test->buffer, &test->error);
    treadle_set_uints(test->shader, "step", &step, 1, &test->error);
}

static void run(rig *test, const char *kernel, uint32_t times)
{
    for (uint32_t i = 0; i < times; i++)
        treadle_dispatch_threads(test->shader, kernel, WORD_COUNT, 1, 1, &test->error);
}

static void assert_added_and_close(rig *test, uint32_t times)
{
    assert_clean(&test->error);
    for (uint32_t i = 1; i < WORD_COUNT; i++)
        assert_int_equal(test->words[i], i * test->step * times);
    assert_int_equal(test->words[WORD_COUNT], 0);
    treadle_device_destroy(test->device);
}

static void the_device_outlives_timeouts(void **state)
{
    (void)state;
    rig test;
    rig_open(&test, &(treadle_device_desc){.timeout_seconds = 0.25}, 3);
    for (int i = 0; i < 2; i++) {
        run(&test, "Spin", 1);
        assert_outcome(&test.error, TREADLE_TIMED_OUT, "hang", "<source>:4:");
        run(&test, "Add", 1);
    }
    assert_added_and_close(&test, 2);
}

static void *cancel_once_running(void *context)
{
    rig *test = context;
    for (int i = 0; i < 60000 && !atomic_load((_Atomic uint32_t *)test->words); i++)
        os_sleep_ns(1000000);
    treadle_device_cancel(test->device);
    return NULL;
}

static void another_thread_cancels_an_endless_loop(void **state)
{
    (void)state;
    rig test;
    rig_open(&test, &(treadle_device_desc){0}, 1);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_running, &test), 0);
    run(&test, "Spin", 1);
    pthread_join(thread, NULL);
    assert_outcome(&test.error, TREADLE_CANCELLED, "cancelled", "");
    assert_int_equal(test.words[0], 1);
    run(&test, "Add", 1);
    assert_added_and_close(&test, 1);
}

static void *open_and_add(void *context)
{
    rig *test = context;
    rig_open(test, &(treadle_device_desc){.cache_folder = "", .worker_count = 2}, test->step);
    run(test, "Add", 300);
    return NULL;
}

static void two_devices_compile_and_run_on_two_threads(void **state)
{
    (void)state;
    rig tests[2] = {{.step = 1}, {.step = 5}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_and_add, &tests[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    treadle_bind_buffer(tests[0].shader, "Words", tests[1].buffer, &tests[0].error);
    assert_refused(&tests[0].error, "usage", "another device");
    for (int i = 0; i < 2; i++)
        assert_added_and_close(&tests[i], 300);
}

static void findings_gather_until_they_are_cleared(void **state)
{
    (void)state;
    rig test;
    rig_open(&test, &(treadle_device_desc){.check = true}, 1);
    treadle_device_allow(test.device, "too-few-threads", NULL, &test.error);
    run(&test, "Race", 2);
    assert_clean(&test.error);
    assert_int_equal(treadle_report_count(treadle_device_findings(test.device)), 1);
    const treadle_diagnostic *finding = treadle_report_get(treadle_device_findings(test.device), 0);
    assert_string_equal(finding->kind, "race");
    assert_string_equal(finding->resource, "Words");
    assert_true(finding->location.line == 3 && finding->count > 1 && finding->thread_count == 2);
    treadle_device_clear_findings(test.device);
    treadle_device_allow(test.device, "race", "Words", &test.error);
    run(&test, "Race", 1);
    assert_int_equal(treadle_report_count(treadle_device_findings(test.device)), 0);
    assert_added_and_close(&test, 0);
}

/* 0 under a sanitizer's allocator, or another C library. */
static size_t heap_bytes(void)
{
#if defined(__GLIBC__)
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

static void add_through_new_buffers(rig *test, uint32_t times)
{
    const treadle_buffer_desc desc = *treadle_buffer_get_desc(test->buffer);
    for (uint32_t i = 0; i < times; i++) {
        treadle_buffer_destroy(test->buffer);
        test->buffer = treadle_buffer_create(test->device, &desc, &test->error);
        treadle_bind_buffer(test->shader, "Words", test->buffer, &test->error);
        treadle_set_uints(test->shader, "step", &test->step, 1, &test->error);
        run(test, "Add", 1);
    }
}

static void memory_does_not_grow_with_dispatches(void **state)
{
    (void)state;
    if (!heap_bytes())
        skip();
    enum { TIMES = 4000 };
    for (int check = 0; check < 2; check++) {
        rig test;
        rig_open(&test, &(treadle_device_desc){.check = check}, 1);
        add_through_new_buffers(&test, 100);
        size_t before = heap_bytes();
        add_through_new_buffers(&test, TIMES);
        /* The smallest block that could leak takes 32 bytes. */
        assert_in_range(heap_bytes(), 0, before + TIMES * 16);
        assert_added_and_close(&test, 100 + TIMES);
    }
}

/* Marks each word with the line that touched it, plus 100 times the way. */
static void note_touch(void *lines, const device_touch *touch)
{
    for (size_t byte = touch->offset_bytes; byte < touch->offset_bytes + touch->size_bytes; byte += 4)
        ((uint32_t *)lines)[byte / 4] += 100 * touch->how + touch->place->location.line;
}

static void a_footprint_has_just_the_words_that_were_touched(void **state)
{
    (void)state;
    static const char kernel[] =
        "RWStructuredBuffer<uint> Words; [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {\n"
        "uint x = Words[2 * i];\n"
        "if (i < 2) Words[8 + i] = x;\n"
        "InterlockedAdd(Words[11], 1); Words[12 + i] = 1; }";
    treadle_error error = {0};
    uint32_t lines[16] = {0};
    treadle_device *device = treadle_device_create(&(treadle_device_desc){.check = true}, &error);
    device->footprint = (footprint_sink){note_touch, lines};
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.source = kernel}, &error);
    treadle_bind_buffer(shader, "Words", treadle_buffer_create(device, &(treadle_buffer_desc){.count = 13}, &error),
                        &error);
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    assert_clean(&error);
    const uint32_t wanted[16] = {2, 0, 2, 0, 2, 0, 2, 0, 103, 103, 0, 204, 104};
    assert_memory_equal(lines, wanted, sizeof wanted);
    treadle_device_destroy(device);
}

static void options_hold_for_one_dispatch(void **state)
{
    (void)state;
    rig test;
    rig_open(&test, &(treadle_device_desc){.workers = 1}, 1);
    treadle_kernel *spin = treadle_shader_get_kernel(test.shader, "Spin", &test.error);
    treadle_kernel *add = treadle_shader_get_kernel(test.shader, "Add", &test.error);
    treadle_kernel_dispatch(spin, 1, 1, 1, &(treadle_dispatch_options){.timeout_seconds = 0.02}, &test.error);
    assert_int_equal(test.error.status, TREADLE_TIMED_OUT);
    treadle_error_clear(&test.error);
    treadle_kernel_dispatch(add, 1, 1, 1, &(treadle_dispatch_options){.wave_size = 3}, &test.error);
    assert_int_equal(test.error.status, TREADLE_INVALID);
    treadle_error_clear(&test.error);

    uint32_t threads[3];
    test.words[0] = 0;
    treadle_kernel_infer_threads(add, threads, &test.error);
    treadle_kernel_dispatch_threads(add, threads[0], threads[1], threads[2], NULL, &test.error);
    treadle_kernel_dispatch_threads(add, WORD_COUNT, 1, 1, &(treadle_dispatch_options){.wave_size = 8}, &test.error);
    assert_added_and_close(&test, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_devices_compile_and_run_on_two_threads),
        cmocka_unit_test(the_device_outlives_timeouts),
        cmocka_unit_test(options_hold_for_one_dispatch),
        cmocka_unit_test(another_thread_cancels_an_endless_loop),
        cmocka_unit_test(findings_gather_until_they_are_cleared),
        cmocka_unit_test(a_footprint_has_just_the_words_that_were_touched),
        cmocka_unit_test(memory_does_not_grow_with_dispatches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

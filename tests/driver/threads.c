/* threads.c: threads that create, record and submit at once, which `make sanitize` runs under TSan; and a lost device.
 */
#include "driver/client.h"
#include "driver/settings.h"

enum { THREAD_COUNT = 4, ROUND_COUNT = 40, WORD_COUNT = 4096 };

typedef struct worker {
    client *app;
    const kernel *used;
    VkBuffer total;
    uint32_t wrong_count;
    os_thread thread;
} worker;

static void *work(void *context)
{
    worker *self = context;
    client *app = self->app;
    VkFence fence;
    vkCreateFence(app->device, &(VkFenceCreateInfo){0}, NULL, &fence);
    for (uint32_t round = 0; round < ROUND_COUNT; round++) {
        client *brief = client_share(app, app->queue->index);
        mapped_buffer own = client_buffer(brief, WORD_COUNT * sizeof(uint32_t));
        own.words[WORD_COUNT - 1] = round;
        VkCommandBuffer commands = client_begin(brief, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        client_bind(brief, commands, self->used, (const VkBuffer[]){own.handle, self->total, NULL});
        vkCmdDispatch(commands, WORD_COUNT / 64, 1, 1);
        client_submit(brief, commands, fence);
        while (round % 2 ? vkGetFenceStatus(app->device, fence)
                         : vkWaitForFences(app->device, 1, &fence, 1, UINT64_MAX))
            continue;
        vkResetFences(app->device, 1, &fence);
        self->wrong_count += own.words[WORD_COUNT - 1] != round + WORD_COUNT - 1;
        client_close(brief);
    }
    vkDestroyFence(app->device, fence, NULL);
    return NULL;
}

static void four_threads_share_a_device(void **state)
{
    client *app = client_open(*state, "1");
    kernel used = client_kernel(app, (kernel_desc){"layout(local_size_x = 64) in;\n"
                                                   "layout(binding = 0) buffer Own { uint words[]; };\n"
                                                   "layout(binding = 1) buffer Total { uint total; };\n"
                                                   "void main() { uint i = gl_GlobalInvocationID.x; words[i] += i;"
                                                   " atomicAdd(total, 1); }",
                                                   .binding_count = 2});
    mapped_buffer total = client_buffer(app, sizeof(uint32_t));
    worker workers[THREAD_COUNT];
    for (uint32_t i = 0; i < THREAD_COUNT; i++) {
        workers[i] = (worker){.app = client_share(app, i), .used = &used, .total = total.handle};
        assert_true(os_thread_start(&workers[i].thread, work, &workers[i]));
    }
    for (uint32_t i = 0; i < THREAD_COUNT; i++) {
        os_thread_join(workers[i].thread);
        assert_int_equal(workers[i].wrong_count, 0);
        client_close(workers[i].app);
    }
    assert_int_equal(total.words[0], THREAD_COUNT * ROUND_COUNT * WORD_COUNT);
    assert_int_equal(treadle_report_count(treadle_device_findings(app->device->engine)), 0);
    client_close(app);
}

static void an_endless_shader_loses_the_device(void **state)
{
    client *app = client_open(DRIVER_TIMEOUT, "50");
    kernel used = client_kernel(app, (kernel_desc){"layout(binding = 0) buffer Data { uint x; };\n"
                                                   "void main() { while (x != 1) x += 2; }",
                                                   .binding_count = 1});
    mapped_buffer data = client_buffer(app, 4), later = client_buffer(app, 4);
    VkCommandBuffer commands = client_begin(app, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    client_bind(app, commands, &used, (const VkBuffer[]){data.handle, NULL});
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdFillBuffer(commands, later.handle, 0, 4, 1);
    assert_int_equal(client_run(app, commands), VK_ERROR_DEVICE_LOST);
    assert_int_equal(vkQueueSubmit(app->queue, 0, NULL, NULL), VK_ERROR_DEVICE_LOST);
    assert_int_equal(later.words[0], 0);
    client_close(app);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_threads_share_a_device),
        cmocka_unit_test_prestate(four_threads_share_a_device, DRIVER_CHECK),
        cmocka_unit_test(an_endless_shader_loses_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

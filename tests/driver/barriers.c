/* barriers.c: which pairs of commands race, by the rules of Vulkan's chapter on synchronisation. */
#include <string.h>

#include "driver/client.h"
#include "driver/settings.h"

#define COMPUTE VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
#define TRANSFER VK_PIPELINE_STAGE_TRANSFER_BIT
#define READS VK_ACCESS_SHADER_READ_BIT
#define WRITES VK_ACCESS_SHADER_WRITE_BIT

typedef struct scene {
    client *app;
    kernel used;
    mapped_buffer data, sink;
    VkCommandBuffer commands;
} scene;

typedef enum action { READ, WRITE, ADD } action;

static int open_scene(void **state)
{
    static scene only;
    client *app = client_open(DRIVER_CHECK, "1");
    only =
        (scene){app,
                client_kernel(app, (kernel_desc){"layout(binding = 0) buffer Data { uint data[]; };\n"
                                                 "layout(binding = 1) buffer Sink { uint sink; };\n"
                                                 "layout(push_constant) uniform Push { uint action, at; };\n"
                                                 "void main() { if (action == 0) atomicAdd(sink, data[at]);"
                                                 " else if (action == 1) data[at] = 1; else atomicAdd(data[at], 1); }",
                                                 .binding_count = 2}),
                client_buffer(app, 64), client_buffer(app, 4), NULL};
    *state = &only;
    return 0;
}

static int close_scene(void **state)
{
    client_close(((scene *)*state)->app);
    return 0;
}

static VkCommandBuffer commands_of(scene *now)
{
    if (!now->commands) {
        now->commands = client_begin(now->app, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        client_bind(now->app, now->commands, &now->used, (const VkBuffer[]){now->data.handle, now->sink.handle, NULL});
    }
    return now->commands;
}

static void touch(scene *now, action what, uint32_t word)
{
    vkCmdPushConstants(commands_of(now), now->used.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 8,
                       (const uint32_t[]){what, word});
    vkCmdDispatch(now->commands, 1, 1, 1);
}

static void barrier(scene *now, VkPipelineStageFlags from, VkAccessFlags from_access, VkPipelineStageFlags to,
                    VkAccessFlags to_access)
{
    vkCmdPipelineBarrier(commands_of(now), from, to, 0, 1,
                         &(VkMemoryBarrier){TYPE(MEMORY_BARRIER), NULL, from_access, to_access}, 0, NULL, 0, NULL);
}

static void submit(scene *now, VkQueue queue, VkSemaphore wait, VkSemaphore signal)
{
    assert_success(vkEndCommandBuffer(commands_of(now)));
    const VkSubmitInfo info = {
        TYPE(SUBMIT_INFO), NULL,           wait != NULL, &wait, &(VkPipelineStageFlags){COMPUTE}, 1,
        &now->commands,    signal != NULL, &signal};
    assert_success(vkQueueSubmit(queue, 1, &info, NULL));
    now->commands = NULL;
}

/* NULL `words` expects no finding. */
static void expect(scene *now, const char *words)
{
    submit(now, now->app->queue, NULL, NULL);
    assert_success(vkDeviceWaitIdle(now->app->device));
    treadle_report *findings = treadle_device_findings(now->app->device->engine);
    const char *said = treadle_report_format(findings, TREADLE_REPORT_TEXT);
    if (treadle_report_count(findings) != (words != NULL) ||
        (words && (!strstr(said, words) || !strstr(said, "[race]"))))
        fail_msg("wanted \"%s\", got:\n%s", words ? words : "", said);
    treadle_device_clear_findings(now->app->device->engine);
}

static void two_dispatches_race_unless_both_read_or_both_are_atomic(void **state)
{
    for (action first = READ; first <= ADD; first++) {
        for (action second = READ; second <= ADD; second++) {
            touch(*state, first, 3);
            touch(*state, second, 3);
            expect(*state, first == second && first != WRITE ? NULL : "bytes 12 to 15 of Data");
            touch(*state, first, 3);
            touch(*state, second, 4);
            expect(*state, NULL);
            touch(*state, first, 3);
            barrier(*state, COMPUTE, WRITES, COMPUTE, READS | WRITES);
            touch(*state, second, 3);
            expect(*state, NULL);
        }
    }
}

static void many_scattered_reads_keep_their_gaps(void **state)
{
    scene now = *(scene *)*state;
    now.data = client_buffer(now.app, 3 * 4096 * sizeof(uint32_t));
    now.used = client_kernel(now.app, (kernel_desc){"layout(binding = 0) buffer Data { uint data[]; };\n"
                                                    "layout(binding = 1) buffer Sink { uint sink; };\n"
                                                    "void main() { for (uint i = 0; i < 20000; i++)"
                                                    " sink += data[i * 37 % 4096 * 3]; }",
                                                    .binding_count = 2});
    for (uint32_t word = 110; word <= 112; word++) {
        vkCmdDispatch(commands_of(&now), 1, 1, 1);
        vkCmdFillBuffer(now.commands, now.data.handle, word * sizeof word, sizeof word, 0);
        expect(&now, word == 111 ? "bytes 444 to 447 of Data" : NULL);
    }
}

static void order_alone_protects_only_a_read(void **state)
{
    touch(*state, READ, 0);
    barrier(*state, COMPUTE, 0, COMPUTE, 0);
    touch(*state, WRITE, 0);
    expect(*state, NULL);
    touch(*state, WRITE, 0);
    barrier(*state, COMPUTE, 0, COMPUTE, 0);
    touch(*state, READ, 0);
    expect(*state, "no barrier between covers that memory");
}

static void a_barrier_holds_for_its_own_stages_and_chains(void **state)
{
    touch(*state, WRITE, 0);
    barrier(*state, COMPUTE, WRITES, TRANSFER, VK_ACCESS_TRANSFER_READ_BIT);
    touch(*state, READ, 0);
    expect(*state, "with no barrier between");
    touch(*state, WRITE, 0);
    barrier(*state, COMPUTE, WRITES, TRANSFER, 0);
    barrier(*state, TRANSFER, 0, COMPUTE, READS);
    touch(*state, READ, 0);
    expect(*state, NULL);
}

static void a_buffer_barrier_holds_for_its_own_range(void **state)
{
    scene *now = *state;
    for (uint32_t word = 0; word <= 8; word += 8) {
        const VkBufferMemoryBarrier2 upper = {.srcStageMask = COMPUTE,
                                              .srcAccessMask = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT,
                                              .dstStageMask = COMPUTE,
                                              .dstAccessMask = VK_ACCESS_2_SHADER_STORAGE_READ_BIT,
                                              .buffer = now->data.handle,
                                              .offset = 32,
                                              .size = VK_WHOLE_SIZE};
        touch(now, WRITE, word);
        vkCmdPipelineBarrier2(now->commands,
                              &(VkDependencyInfo){.bufferMemoryBarrierCount = 1, .pBufferMemoryBarriers = &upper});
        touch(now, READ, word);
        expect(now, word ? NULL : "covers that memory");
    }
}

static void transfers_and_indirect_counts_take_part(void **state)
{
    scene *now = *state;
    vkCmdFillBuffer(commands_of(now), now->data.handle, 0, 64, 1);
    touch(now, READ, 2);
    expect(now, "which vkCmdFillBuffer wrote");
    for (uint32_t covers = 0; covers < 2; covers++) {
        touch(now, WRITE, 1);
        barrier(now, COMPUTE, WRITES, covers ? VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT : COMPUTE,
                covers ? VK_ACCESS_INDIRECT_COMMAND_READ_BIT : READS);
        vkCmdPushConstants(now->commands, now->used.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 8,
                           (const uint32_t[]){READ, 9});
        vkCmdDispatchIndirect(now->commands, now->data.handle, 0);
        expect(now, covers ? NULL : "of its group counts");
    }
}

static void an_event_covers_what_came_before_it_was_set(void **state)
{
    scene *now = *state;
    VkEvent event;
    assert_success(vkCreateEvent(now->app->device, &(VkEventCreateInfo){0}, NULL, &event));
    for (uint32_t word = 0; word < 2; word++) {
        touch(now, WRITE, 0);
        vkCmdSetEvent(now->commands, event, COMPUTE);
        touch(now, WRITE, 1);
        vkCmdWaitEvents(now->commands, 1, &event, COMPUTE, COMPUTE, 1,
                        &(VkMemoryBarrier){TYPE(MEMORY_BARRIER), NULL, WRITES, READS}, 0, NULL, 0, NULL);
        touch(now, READ, word);
        expect(now, word ? "with no barrier between" : NULL);
    }
    vkDestroyEvent(now->app->device, event, NULL);
}

static void submissions_are_ordered_only_by_waits(void **state)
{
    scene *now = *state;
    VkQueue other;
    VkSemaphore semaphore;
    vkGetDeviceQueue(now->app->device, 0, 1, &other);
    assert_success(vkCreateSemaphore(now->app->device, &(VkSemaphoreCreateInfo){0}, NULL, &semaphore));
    for (uint32_t waits = 0; waits < 2; waits++) {
        touch(now, WRITE, 0);
        submit(now, now->app->queue, NULL, NULL);
        if (waits)
            assert_success(vkQueueWaitIdle(now->app->queue));
        touch(now, READ, 0);
        expect(now, waits ? NULL : "with no barrier between");

        touch(now, WRITE, 0);
        submit(now, other, NULL, waits ? semaphore : NULL);
        touch(now, READ, 0);
        submit(now, now->app->queue, waits ? semaphore : NULL, NULL);
        expect(now, waits ? NULL : "on another queue");
    }
    vkDestroySemaphore(now->app->device, semaphore, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_dispatches_race_unless_both_read_or_both_are_atomic),
        cmocka_unit_test(many_scattered_reads_keep_their_gaps),
        cmocka_unit_test(order_alone_protects_only_a_read),
        cmocka_unit_test(a_barrier_holds_for_its_own_stages_and_chains),
        cmocka_unit_test(a_buffer_barrier_holds_for_its_own_range),
        cmocka_unit_test(transfers_and_indirect_counts_take_part),
        cmocka_unit_test(an_event_covers_what_came_before_it_was_set),
        cmocka_unit_test(submissions_are_ordered_only_by_waits),
    };
    return cmocka_run_group_tests(tests, open_scene, close_scene);
}

/* dispatch.c: records a dispatch with the state that is bound, and later runs it on the CPU device. */
#include "driver/dispatch.h"

#include <string.h>

#include "driver/record.h"
#include "driver/reports.h"

typedef struct dispatch_command {
    compute_state state;
    uint32_t first_group[3], group_count[3];
    const uint8_t *arguments; /* in place of `group_count` */
} dispatch_command;

typedef struct request {
    running_dispatch run;
    const dispatch_command *command;
    const char *name; /* the pipeline's label */
} request;

/* The first group and an unusual count are part of the code, so that no other dispatch pays for them. */
static pipeline_code *find_code(request *job)
{
    VkPipeline pipeline = job->command->state.pipeline;
    const uint32_t *first_group = job->command->first_group;
    bool is_usual = job->run.work.group_count[0] <= treadle_profile_limits(TREADLE_PROFILE_VULKAN)->group_count[0];
    uint32_t most_groups = is_usual ? 0 : MAX_GROUPS;
    pipeline_code *code = pipeline->codes;
    while (code && (code->kernel.most_groups != most_groups ||
                    memcmp(code->kernel.first_group, first_group, sizeof code->kernel.first_group) != 0))
        code = code->next;
    if (code)
        return code;
    code = ARENA_NEW(&pipeline->program.memory, pipeline_code);
    if (!code) {
        report_out_of_memory(&job->run.error);
        return NULL;
    }
    *code = (pipeline_code){.next = pipeline->codes, .kernel = *pipeline->kernel};
    memcpy(code->kernel.first_group, first_group, sizeof code->kernel.first_group);
    code->kernel.most_groups = most_groups;
    code->kernel.info.name = job->name ? job->name : code->kernel.info.name;
    return pipeline->codes = code;
}

static void dispatch(void *context)
{
    request *job = context;
    running_dispatch *run = &job->run;
    VkDevice device = run->queue->device;
    const dispatch_command *command = job->command;
    uint32_t *count = run->work.group_count;
    memcpy(count, command->arguments ? (const void *)command->arguments : command->group_count, 3 * sizeof *count);
    pipeline_code *code = find_code(job);
    if (!code)
        return;
    run->work.stage = (device_stage){&code->kernel, &code->compiled, NULL};
    check_group_count(device->engine, &code->kernel, count, false, &run->error);
    run->work.stage.bindings = bindings_resolve(run);
    if (failed(&run->error))
        return;

    const uint32_t *size = code->kernel.info.group_size;
    run->queue->thread_count += (uint64_t)count[0] * count[1] * count[2] * size[0] * size[1] * size[2];
    device->engine->statistics.dispatch_count++;
    struct recording *job_file = device->recorder ? record_before(device->recorder, run) : NULL;
    if (device->hazards)
        footprint_dispatch(run, command->arguments);
    else if (!failed(&run->error))
        device->engine->functions->dispatch(device->engine, &run->work, &run->error);
    if (job_file && !failed(&run->error))
        record_after(job_file);
}

static void run_dispatch(VkQueue queue, const void *arguments)
{
    VkDevice device = queue->device;
    const dispatch_command *command = arguments;
    request job = {.run = {.queue = queue, .state = &command->state}, .command = command};
    os_monitor_lock(&device->sync);
    job.name = command->state.pipeline->base.name;
    os_monitor_unlock(&device->sync);

    os_monitor_lock(&device->engine_lock);
    if (!arena_protect(&job.run.memory, dispatch, &job))
        report_out_of_memory(&job.run.error);
    os_monitor_unlock(&device->engine_lock);
    arena_release(&job.run.memory);
    if (failed(&job.run.error))
        device_lose(device, &job.run.error);
    reports_send(device, &job.run.error);
    reports_send_findings(device, false);
}

static void add_dispatch(VkCommandBuffer commands, dispatch_command *command)
{
    command->state = commands->state;
    if (command->state.pipeline) {
        commands_add(commands, run_dispatch, command, sizeof *command);
        return;
    }
    treadle_error error = {0};
    report_error(&error, KIND_UNBOUND, NULL, "a dispatch was recorded with no compute pipeline bound");
    reports_send(commands->device, &error);
    commands->result = VK_ERROR_UNKNOWN;
}

void vkCmdDispatchBase(VkCommandBuffer commands, uint32_t first_x, uint32_t first_y, uint32_t first_z, uint32_t x,
                       uint32_t y, uint32_t z)
{
    add_dispatch(commands, &(dispatch_command){.first_group = {first_x, first_y, first_z}, .group_count = {x, y, z}});
}

void vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    vkCmdDispatchBase(commands, 0, 0, 0, x, y, z);
}

void vkCmdDispatchIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset_bytes)
{
    add_dispatch(commands, &(dispatch_command){.arguments = buffer->data + offset_bytes});
}

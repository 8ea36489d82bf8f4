/* dispatch.c: one dispatch on the CPU: points the code at what is bound, runs it, and says why if it stopped. */
#include <string.h>

#include "base/os_thread.h"
#include "cpu/cpu.h"

static bool read_group_count(const treadle_device *device, const device_dispatch *dispatch, uint32_t count[3],
                             treadle_error *error)
{
    const uint32_t *limit = device->info.limits.group_count;
    if (dispatch->arguments)
        cpu_buffer_read(dispatch->arguments, dispatch->arguments_offset_bytes, count, 3 * sizeof(uint32_t), error);
    else
        memcpy(count, dispatch->group_count, 3 * sizeof(uint32_t));
    if (!count[0] || !count[1] || !count[2])
        return false;
    if (count[0] > limit[0] || count[1] > limit[1] || count[2] > limit[2])
        report_error(error, KIND_LIMIT, &dispatch->stage.kernel->info.location,
                     "the indirect dispatch of '%s' asks for %u x %u x %u groups, and the limit is %u on each axis",
                     dispatch->stage.kernel->info.name, count[0], count[1], count[2], limit[0]);
    return !failed(error);
}

static bool start_timeout(treadle_device *device, treadle_error *error)
{
    cpu_device *cpu = device->state;
    if (!cpu->dog || cpu->dog_fork_count != os_fork_count()) {
        cpu->dog = watchdog_create(&device->cancel_requested);
        cpu->dog_fork_count = os_fork_count();
    }
    if (cpu->dog)
        watchdog_arm(cpu->dog, os_time_ns() + (uint64_t)(MIN(device->desc.timeout_seconds, 1e9) * 1e9));
    else
        report_error(error, KIND_DEVICE, NULL, "the thread that watches the timeout could not start");
    return cpu->dog != NULL;
}

static void report_stop(const treadle_device *device, const program_kernel *kernel, const cpu_run *run, bool timed_out,
                        treadle_error *error)
{
    arena memory = {0};
    treadle_location where = kernel->info.location;
    if (run->stopped_in_loop && run->loop.file)
        where = program_locate(kernel->program, &memory, run->loop.file, run->loop.line, run->loop.column);
    const char *place = "";
    if (run->stopped_in_loop) {
        uint32_t id[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            id[axis] = run->thread.group[axis] * kernel->info.group_size[axis] + run->thread.thread[axis];
        place = arena_format(&memory, ", with thread (%u,%u,%u) in this loop", id[0], id[1], id[2]);
    }
    place = place ? place : "";
    diagnostic *subject =
        timed_out ? report_error(error, KIND_HANG, &where, "'%s' was still running after the timeout of %g s%s",
                                 kernel->info.name, device->desc.timeout_seconds, place)
                  : report_error(error, KIND_CANCELLED, &where, "the dispatch of '%s' was cancelled%s",
                                 kernel->info.name, place);
    if (run->stopped_in_loop)
        diagnostic_add_thread(subject, &run->thread);
    if (timed_out)
        diagnostic_help(subject, run->stopped_in_loop ? "check that the loop ends for this thread, and does not wait "
                                                        "for another thread of its group; or raise the timeout"
                                                      : "dispatch fewer groups, or raise the timeout");
    arena_release(&memory);
}

static void run_kernel(observation *seen, treadle_error *error)
{
    treadle_device *device = seen->device;
    cpu_device *cpu = device->state;
    const device_stage *stage = seen->dispatched;
    cpu_variant *variant =
        failed(error) ? NULL : cpu_find_variant(device, stage, seen->group_count, seen->trial_wave_size, error);
    if (!variant || !cpu_locate_memories(variant, stage, error))
        return;
    cpu_run run = {.code = &variant->code,
                   .arguments = {variant->memories, &device->cancel_requested, observers_hook, &cpu->watching, {0}},
                   .progress_per_million = &device->progress_per_million};
    memcpy(run.arguments.group_count, seen->group_count, sizeof seen->group_count);
    seen->memories = variant->memories;
    if ((seen->code = variant->observed.code)) {
        run.begin_group = observers_begin_group;
        observe_copy_memories(seen, error);
        observers_begin(&cpu->watching, &variant->observed, seen, error);
    }

    bool has_timeout = device->desc.timeout_seconds > 0 && start_timeout(device, error);
    cpu_outcome outcome = failed(error) ? CPU_STOPPED : cpu_scheduler_run(cpu->scheduler, &run);
    bool timed_out = has_timeout && watchdog_disarm(cpu->dog);
    if (seen->code)
        observers_end(&cpu->watching, outcome == CPU_COMPLETED, error);
    if (outcome == CPU_STOPPED || timed_out)
        atomic_store(&device->cancel_requested, false);
    if (outcome == CPU_OUT_OF_MEMORY)
        report_out_of_memory(error);
    else if (outcome == CPU_STOPPED && !failed(error))
        report_stop(device, stage->kernel, &run, timed_out, error);
}

static bool tries_wave_sizes(observation *seen, treadle_error *error)
{
    treadle_device *device = seen->device;
    const program_kernel *kernel = seen->stage->kernel;
    if (!device->desc.check || device->desc.wave_size || kernel->wave_size ||
        device->findings->allows(device, KIND_WAVE_SIZE, &kernel->info.location, NULL, NULL))
        return false;
    const cpu_variant *variant = cpu_find_variant(device, seen->dispatched, seen->group_count, 0, error);
    return variant && (seen->code = variant->observed.code)->wave_size;
}

void cpu_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error)
{
    arena lasting = {0};
    observation seen = {
        .device = device, .stage = &dispatch->stage, .dispatched = &dispatch->stage, .lasting = &lasting};
    if (dispatch->arguments && device->desc.check)
        check_arguments_written(device, dispatch, error);
    if (!read_group_count(device, dispatch, seen.group_count, error))
        return;
    if (device->desc.check)
        observe_list_elements(&seen, error);
    if (tries_wave_sizes(&seen, error))
        check_wave_sizes(&seen, run_kernel, error);
    else
        run_kernel(&seen, error);
    arena_release(&lasting);
}

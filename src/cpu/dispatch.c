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

static void cancel(void *requested)
{
    atomic_store((atomic_bool *)requested, true);
}

static bool start_timeout(treadle_device *device, treadle_error *error)
{
    cpu_device *cpu = device->state;
    if (!cpu->dog || cpu->dog_fork_count != os_fork_count()) {
        cpu->dog = os_ticker_start(0, cancel, &device->cancel_requested);
        cpu->dog_fork_count = os_fork_count();
    }
    if (cpu->dog)
        os_ticker_arm(cpu->dog, os_time_ns() + (uint64_t)(MIN(device->desc.timeout_seconds, 1e9) * 1e9));
    else
        report_error(error, KIND_DEVICE, NULL, "the thread that watches the timeout could not start");
    return cpu->dog != NULL;
}

static diagnostic *report_wait(const observation *seen, const treadle_location *where, const char *place,
                               treadle_error *error)
{
    if (seen->order.way == CPU_DESCENDING && seen->device->findings->allows(seen->device, KIND_HANG, where, NULL, NULL))
        return NULL;
    diagnostic *subject = report_error(
        error, KIND_HANG, where, "group (%u,%u,%u) of '%s' waits for a thread that need not have started%s",
        seen->group[0], seen->group[1], seen->group[2], seen->stage->kernel->info.name, place);
    if (seen->order.way == CPU_DESCENDING)
        diagnostic_note(subject, NULL,
                        "it works while groups start in the order of their ids, but no API promises that");
    diagnostic_help(subject, "let each group take its number from an atomic counter, and wait only for lower numbers; "
                             "or split the dispatch in two");
    return subject;
}

static void report_stop(const observation *seen, const cpu_run *run, bool timed_out, treadle_error *error)
{
    const treadle_device *device = seen->device;
    const program_kernel *kernel = seen->stage->kernel;
    bool waits = seen->is_stuck || (timed_out && seen->order.way == CPU_DESCENDING);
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
        waits       ? report_wait(seen, &where, place, error)
        : timed_out ? report_error(error, KIND_HANG, &where, "'%s' was still running after the timeout of %g s%s",
                                   kernel->info.name, device->desc.timeout_seconds, place)
                    : report_error(error, KIND_CANCELLED, &where, "the dispatch of '%s' was cancelled%s",
                                   kernel->info.name, place);
    if (run->stopped_in_loop)
        diagnostic_add_thread(subject, &run->thread);
    if (run->stopped_in_loop && !run->loop.file && run->loop.column)
        diagnostic_note(subject, NULL, "the module names no lines; the loop is at %%%u", run->loop.column);
    if (timed_out && !waits)
        diagnostic_help(subject, run->stopped_in_loop ? "check that the loop ends for this thread, and does not wait "
                                                        "for another thread of its group; or raise the timeout"
                                                      : "dispatch fewer groups, or raise the timeout");
    arena_release(&memory);
}

static cpu_variant *find_variant(const observation *seen, treadle_error *error)
{
    cpu_purpose purpose = {seen->trial_wave_size, seen->screen, seen->record != NULL};
    return failed(error) ? NULL : cpu_find_variant(seen->device, seen->dispatched, seen->group_count, purpose, error);
}

static const observed_kernel *find_observed(observation *seen, treadle_error *error)
{
    const cpu_variant *variant = find_variant(seen, error);
    return variant ? &variant->observed : NULL;
}

/* The checker runs some groups, or all, more than once. */
static uint64_t claim_threads(const observation *seen)
{
    if (*seen->is_counted || seen->is_trial || seen->order.wanted)
        return 0;
    *seen->is_counted = true;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < 3; axis++)
        count *= (uint64_t)seen->group_count[axis] * seen->dispatched->kernel->info.group_size[axis];
    return count;
}

static bool run_kernel(observation *seen, treadle_error *error)
{
    treadle_device *device = seen->device;
    cpu_device *cpu = device->state;
    cpu_variant *variant = find_variant(seen, error);
    if (!variant || !cpu_locate_memories(variant, seen->dispatched, error))
        return false;
    cpu_run run = {
        .code = &variant->code,
        .arguments =
            {variant->memories, &device->cancel_requested, observers_hook, &cpu->watching, {0}, variant->notes},
        .note_count = variant->note_count,
        .order = seen->order,
        .progress_per_million = &device->progress_per_million};
    memcpy(run.arguments.group_count, seen->group_count, sizeof seen->group_count);
    if (seen->locate_own)
        seen->locate_own(seen->locate_context, variant->memories);
    seen->memories = variant->memories;
    seen->code = variant->observed.code;
    if (seen->code && !seen->screen) {
        run.begin_group = observers_begin_group;
        observe_copy_memories(seen, error);
        observers_begin(&cpu->watching, &variant->observed, seen, error);
    }

    if (variant->notes)
        cpu_notes_begin(device, variant, error);
    bool may_pause = seen->record && !seen->record->only_writes;
    bool has_timeout = device->desc.timeout_seconds > 0 && !may_pause && start_timeout(device, error);
    cpu_outcome outcome = failed(error) ? CPU_STOPPED : cpu_scheduler_run(cpu->scheduler, &run);
    bool timed_out = has_timeout && os_ticker_arm(cpu->dog, 0);
    if (variant->notes)
        cpu_notes_end(device, variant, outcome == CPU_COMPLETED ? claim_threads(seen) : 0);
    if (run.begin_group)
        observers_end(&cpu->watching, outcome == CPU_COMPLETED, error);
    if (outcome == CPU_STOPPED || timed_out || seen->is_abandoned)
        atomic_store(&device->cancel_requested, false);
    /* After the screen's timeout, the hooks say what led to it. */
    if (outcome == CPU_OUT_OF_MEMORY)
        report_out_of_memory(error);
    else if (outcome == CPU_STOPPED && !failed(error) && !(seen->screen && timed_out) && !seen->is_abandoned)
        report_stop(seen, &run, timed_out, error);
    return outcome == CPU_COMPLETED;
}

void cpu_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error)
{
    cpu_device *cpu = device->state;
    arena lasting = {0};
    observation seen = {
        .device = device,
        .stage = &dispatch->stage,
        .dispatched = &dispatch->stage,
        .lasting = &lasting,
        .is_counted = &(bool){false},
        .record = dispatch->record,
        .order = {.way = device->desc.shuffle ? CPU_SHUFFLED : CPU_ASCENDING, .seed = device->desc.shuffle_seed}};
    if (dispatch->arguments && device->desc.check)
        check_arguments_written(device, dispatch, error);
    if (!read_group_count(device, dispatch, seen.group_count, error))
        return;
    if (device->desc.check || seen.record)
        observe_list_elements(&seen, error);
    if (device->desc.check)
        check_run(&seen, &(check_runner){find_observed, run_kernel, cpu->scheduler, &cpu->room}, error);
    else
        run_kernel(&seen, error);
    arena_release(&lasting);
}

/* observer.c: the table of observers, and the way from a kernel's hooks to the one that added each. */
#include "cpu/observe/observer.h"

#include <stdlib.h>
#include <string.h>

static const observer *const table[OBSERVER_COUNT] = {
    [OBSERVER_CHECKER] = &checker_observer,
    [OBSERVER_RECORDER] = &recorder_observer,
    [OBSERVER_PRINTER] = &printer_observer,
    [OBSERVER_TRACER] = &tracer_observer,
};

ir_node *observe_hook(ir_builder *b, observer_id owner, uint32_t site, ir_node *condition, ir_node *const *args,
                      uint32_t arg_count)
{
    if (!condition) {
        ir_node *hook = ir_build(b, IR_HOOK, IR_I32, args, arg_count);
        hook->bits = (uint32_t)owner << OBSERVER_SHIFT | site;
        return hook;
    }
    ir_variable *result = ir_variable_create(b->kernel, IR_I32);
    ir_set(b, result, ir_int(b, 0));
    ir_builder inside = {b->kernel, ir_unary(b, IR_IF, condition)->body, NULL, b->location};
    ir_set(&inside, result, observe_hook(&inside, owner, site, NULL, args, arg_count));
    return ir_get(b, result);
}

diagnostic *observe_report(observation *seen, treadle_severity severity, diagnostic_kind kind,
                           const treadle_location *where, const treadle_location *other, const char *resource,
                           uint64_t count, const char *format, ...)
{
    const finding_sink *sink = seen->device->findings;
    seen->has_error |= severity == TREADLE_SEVERITY_ERROR && !sink->allows(seen->device, kind, where, other, resource);
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(&seen->memory, format, arguments);
    va_end(arguments);
    if (seen->is_trial && !seen->trial_wave_size)
        return sink->add(seen->device, severity, kind, where, other, resource, 0, "with the last group first, %s",
                         message);
    if (!seen->is_trial)
        return sink->add(seen->device, severity, kind, where, other, resource, count, "%s", message);
    return sink->add(seen->device, severity, kind, where, other, resource, 0, "with waves of %u lanes, %s",
                     seen->trial_wave_size, message);
}

void observe_protect(observation *seen, void (*work)(void *context), void *context)
{
    if (!arena_protect(&seen->memory, work, context))
        seen->is_out_of_memory = true;
}

/* A bit for each observer that the device and the kernel ask for. */
static uint32_t find_wanted(const treadle_device_desc *options, const program_kernel *source)
{
    uint32_t wanted = 0;
    for (uint32_t id = 0; id < OBSERVER_COUNT; id++)
        wanted |= table[id]->is_wanted && table[id]->is_wanted(options, source) ? 1u << id : 0;
    return wanted;
}

bool observers_want(const treadle_device_desc *options, const program_kernel *source)
{
    return find_wanted(options, source) != 0;
}

bool observers_want_every_group(const treadle_device_desc *options, const program_kernel *source)
{
    return find_wanted(options, source) & ~(1u << OBSERVER_CHECKER | 1u << OBSERVER_PRINTER);
}

observed_kernel observers_instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options,
                                     bool is_recorded)
{
    observed_kernel kernel = {.code = code};
    uint32_t wanted = find_wanted(options, source) | (is_recorded ? 1u << OBSERVER_RECORDER : 0);
    for (uint32_t id = 0; id < OBSERVER_COUNT; id++) {
        if (wanted >> id & 1)
            kernel.sites[id] = table[id]->instrument(code, source, options);
    }
    return kernel;
}

void observers_begin(observers *all, const observed_kernel *kernel, observation *seen, treadle_error *error)
{
    all->seen = seen;
    for (uint32_t id = 0; id < OBSERVER_COUNT && !failed(error); id++) {
        if (kernel->sites[id] && !all->states[id] && !(all->states[id] = calloc(1, table[id]->state_bytes)))
            report_out_of_memory(error);
        else if ((all->is_watching[id] = kernel->sites[id] != NULL))
            table[id]->begin_dispatch(all->states[id], kernel->sites[id], seen, error);
    }
}

void observers_begin_group(void *context, const uint32_t group[3])
{
    observers *all = context;
    observation *seen = all->seen;
    memcpy(seen->group, group, sizeof seen->group);
    seen->group_number = group[0] + seen->group_count[0] * (group[1] + (uint64_t)seen->group_count[1] * group[2]);
    for (uint32_t id = 0; id < OBSERVER_COUNT; id++) {
        if (all->is_watching[id] && table[id]->begin_group)
            table[id]->begin_group(all->states[id]);
    }
}

CPU_CONVENTION void observers_hook(void *context, const cpu_hook_call *call)
{
    cpu_hook_call own = *call;
    own.site %= 1u << OBSERVER_SHIFT;
    table[call->site >> OBSERVER_SHIFT]->hook(((observers *)context)->states[call->site >> OBSERVER_SHIFT], &own);
}

void observers_end(observers *all, bool completed, treadle_error *error)
{
    for (uint32_t id = 0; id < OBSERVER_COUNT; all->is_watching[id++] = false) {
        if (all->is_watching[id])
            table[id]->end_dispatch(all->states[id], completed, error);
    }
    if (all->seen->is_out_of_memory)
        report_out_of_memory(error);
    arena_release(&all->seen->memory);
}

void observers_release(observers *all)
{
    for (uint32_t id = 0; id < OBSERVER_COUNT; id++) {
        if (all->states[id] && table[id]->release)
            table[id]->release(all->states[id]);
        free(all->states[id]);
    }
}

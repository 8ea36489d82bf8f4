/* trials.c: checks a dispatch again, from the same start, in the other ways that a GPU may run it: with its groups in
 * descending order, if they depend on each other, and at each other wave size, where the results are compared too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "cpu/observe/check/screen.h"
#include "cpu/observe/describe.h"

/* A sum over a wave rounds differently at each size, which is no bug. */
#define ROUNDING_TOLERANCE 1e-4

typedef struct trial {
    observation *seen;
    cpu_storage **before, **after; /* by binding; NULL where the kernel does not write */
    uint32_t size;
    bool takes_turns;
    const ir_memory *memory;
} trial;

static int compare_values(const void *a, const void *b)
{
    return value_compare(*(const treadle_value *)a, *(const treadle_value *)b);
}

/* One channel, or the scalar at one offset, of each element. */
static void read_column(const trial *t, const cpu_storage *from, uint32_t column, treadle_value *values)
{
    const device_binding *bound = &t->seen->stage->bindings[t->memory->binding];
    const cpu_memory *place = &t->seen->memories[t->memory->id];
    const uint8_t *element = from->data + ((uint8_t *)place->data - storage_of(bound)->data);
    for (uint32_t i = 0; i < place->count; i++, element += t->memory->stride_bytes) {
        double channels[4];
        treadle_scalar scalar;
        if (bound->format) {
            treadle_format_decode(bound->format, element, channels, 1);
            bool is_whole = format_is_integer(treadle_format_get_info(bound->format));
            values[i] = is_whole ? value_of_int64((int64_t)channels[column]) : value_of_double(channels[column]);
        } else {
            bool starts_here = describe_scalar(t->seen, t->memory, i, column, &scalar);
            values[i] = starts_here ? treadle_value_load(scalar, element + column) : value_of_int64(0);
        }
    }
    if (t->takes_turns)
        qsort(values, place->count, sizeof *values, compare_values);
}

static void report_dependence(const trial *t, const char *place, treadle_value usual, treadle_value other)
{
    const treadle_kernel_info *info = &t->seen->stage->kernel->info;
    const char *name = describe_memory(t->seen, t->memory);
    diagnostic *finding =
        observe_report(t->seen, t->takes_turns ? TREADLE_SEVERITY_WARNING : TREADLE_SEVERITY_ERROR, KIND_WAVE_SIZE,
                       &info->location, NULL, name, 0, "the result of %s depends on the wave size%s: %s differs",
                       info->name, t->takes_turns ? ", or on the order of its atomics" : "", name);
    char spellings[2][SCALAR_TEXT_BYTES];
    value_format(usual, spellings[0]);
    value_format(other, spellings[1]);
    diagnostic_note(finding, NULL, "%s is %s with %u lanes and %s with %u", place, spellings[0],
                    t->seen->code->wave_size, spellings[1], t->size);
    diagnostic_help(finding, "waves have 4 to 128 lanes, so take the size from WaveGetLaneCount() or gl_SubgroupSize; "
                             "if the shader only ever runs at one size, give it with --wave-size");
}

static void compare_memory(void *context)
{
    const trial *t = context;
    const device_binding *bound = &t->seen->stage->bindings[t->memory->binding];
    const treadle_format_info *format = treadle_format_get_info(bound->format);
    size_t count = t->seen->memories[t->memory->id].count;
    treadle_value *a = ARENA_ARRAY(&t->seen->memory, treadle_value, 2 * count), *b = a + count;
    for (uint32_t column = 0; column < (format ? format->channel_count : t->memory->stride_bytes); column++) {
        read_column(t, t->after[t->memory->binding], column, a);
        read_column(t, storage_of(bound), column, b);
        for (uint32_t i = 0; i < count; i++) {
            double x = value_to_double(a[i]), y = value_to_double(b[i]);
            if (!value_compare(a[i], b[i]) ||
                (scalar_is_real(a[i].type) && fabs(x - y) <= ROUNDING_TOLERANCE * fmax(fabs(x), 1)))
                continue;
            report_dependence(
                t, t->takes_turns ? "in sorted order, a value" : describe_element(t->seen, t->memory, i, column, 0),
                a[i], b[i]);
            return;
        }
    }
}

static void compare_results(trial *t)
{
    for (uint32_t id = 0; id < t->seen->code->memories.count; id++) {
        t->memory = t->seen->code->memories.items[id];
        bool is_bound = t->memory->space == IR_SPACE_DEVICE && t->memory->binding < SCREEN_BINDING;
        const cpu_storage *usual = is_bound ? t->after[t->memory->binding] : NULL;
        if (usual && t->seen->memories[id].count &&
            memcmp(usual->data, storage_of(&t->seen->stage->bindings[t->memory->binding])->data, usual->size_bytes) !=
                0)
            observe_protect(t->seen, compare_memory, t);
        arena_release(&t->seen->memory);
    }
}

/* Copies what the kernel writes into `kept`, or with `restores`, back from it. */
static void keep(const observation *seen, cpu_storage **kept, bool restores, treadle_error *error)
{
    for (uint32_t i = 0; i < seen->stage->kernel->binding_count; i++) {
        cpu_storage *storage = storage_of(&seen->stage->bindings[i]);
        if (restores && kept[i])
            storage_copy(seen->device, storage, kept[i], error);
        else if (!restores && storage && seen->stage->kernel->bindings[i].is_written)
            kept[i] = storage_clone(seen->device, storage, error);
    }
}

static void try_again(trial *t, observation again, const check_runner *runner, treadle_error *error)
{
    /* A kernel with a race gives different results for other reasons. */
    if (t->seen->has_error || failed(error))
        return;
    again.is_trial = true;
    keep(t->seen, t->before, true, error);
    screen_run(&again, runner, error);
    t->seen->has_error = again.has_error;
}

static void try_wave_sizes(trial *t, const check_runner *runner, treadle_error *error)
{
    static const uint32_t commonest_first[] = {64, 16, 8, 128, 4};
    for (size_t i = 0; i < COUNT_OF(commonest_first); i++) {
        observation again = *t->seen;
        again.trial_wave_size = t->size = commonest_first[i];
        try_again(t, again, runner, error);
        if (!t->seen->has_error && !failed(error))
            compare_results(t);
    }
}

void check_run(observation *seen, const check_runner *runner, treadle_error *error)
{
    const treadle_device *device = seen->device;
    const program_kernel *source = seen->stage->kernel;
    const check_kernel *kernel = screen_find_kernel(seen, runner, error);
    if (!kernel)
        return;
    bool tries_sizes = kernel->code->wave_size && !device->desc.wave_size && !source->wave_size &&
                       !device->findings->allows(device, KIND_WAVE_SIZE, &source->info.location, NULL, NULL);
    bool tries_order = kernel->groups_meet && (seen->group_count[0] | seen->group_count[1] | seen->group_count[2]) > 1;
    if (!tries_sizes && !tries_order) {
        screen_run(seen, runner, error);
        return;
    }
    cpu_storage **kept = (cpu_storage **)heap_allocate(2 * source->binding_count + 1, sizeof *kept, error);
    if (!kept)
        return;
    trial t = {.seen = seen, .before = kept, .after = kept + source->binding_count, .takes_turns = kernel->takes_turns};
    keep(seen, t.before, false, error);
    screen_run(seen, runner, error);
    keep(seen, t.after, false, error);
    if (tries_sizes)
        try_wave_sizes(&t, runner, error);
    if (tries_order) {
        observation again = *seen;
        again.order.way = CPU_DESCENDING;
        try_again(&t, again, runner, error);
    }
    keep(seen, t.after, true, error);
    for (uint32_t i = 0; i < 2 * source->binding_count; i++)
        storage_destroy(kept[i]);
    free((void *)kept);
}

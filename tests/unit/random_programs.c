/* random_programs.c: the passes and the generated code must leave the same bytes as the interpreter does on the
 * program as it was made. `test_random_programs FIRST COUNT [passes|avx2|...]` tries other seeds; with a count of 1,
 * a failure is shrunk and printed after each pass. */
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "cpu/schedule.h"
#include "support/emulator.h"
#include "support/interpreter.h"
#include "support/outcome.h"
#include "support/random_program.h"
#include "support/system.h"

enum { SEEDS_THROUGH_PASSES = 300, SEEDS_COMPILED = 15 };

typedef struct seed_range {
    uint64_t first, count;
    const char *instructions; /* NULL to interpret what the passes made */
} seed_range;

/* Each buffer lies against a page that cannot be touched. */
typedef struct buffers {
    cpu_memory memories[RANDOM_MAX_MEMORIES * 4];
    uint8_t *pages[RANDOM_MAX_MEMORIES];
    size_t room_bytes[RANDOM_MAX_MEMORIES];
    cpu_memory *directories[RANDOM_MAX_MEMORIES];
} buffers;

typedef struct trial {
    arena memory;
    uint64_t seed;
    const cpu_target *target;
    cpu_scheduler *schedulers[2];
    cpu_code *soiler;
    bool is_left_out[RANDOM_MAX_STATEMENTS];
    bool prints;
    uint32_t statement_count;
    char fault[200];
} trial;

static uint32_t random_word(uint64_t *state)
{
    uint32_t word = random_next(state);
    float real = (float)(word % 2001) / 16 - 60;
    switch (random_next(state) % 4) {
    case 0: return word;
    case 1: memcpy(&word, &real, sizeof word); return word;
    default: return word % 70;
    }
}

/* Cuts a buffer into the ones that a memory is chosen from. */
static void divide_buffer(buffers *made, const ir_memory *memory)
{
    cpu_memory whole = made->memories[memory->id];
    cpu_memory *parts = made->directories[memory->id] = calloc(RANDOM_CHOICES, sizeof *parts);
    assert_non_null(parts);
    for (uint64_t i = 0, count = whole.count / RANDOM_CHOICES; i < RANDOM_CHOICES; i++)
        parts[i] = (cpu_memory){.data = (uint8_t *)whole.data + i * count * memory->stride_bytes,
                                .count = count - MIN(count, i % 2)};
    made->memories[memory->id] = made->memories[memory->id - 1] = (cpu_memory){.data = parts, .count = RANDOM_CHOICES};
}

static buffers create_buffers(const random_program *program, uint64_t seed)
{
    buffers made = {0};
    uint64_t state = seed;
    for (uint32_t id = 0; id < program->kernel->memories.count; id++) {
        const ir_memory *memory = program->kernel->memories.items[id];
        if (memory->space != IR_SPACE_DEVICE)
            continue;
        uint32_t count = program->element_counts[id];
        size_t size = (size_t)count * memory->stride_bytes + memory->element_bytes - memory->stride_bytes;
        size_t room = made.room_bytes[id] = ROUND_UP(size + 1, page_bytes());
        uint8_t *pages = made.pages[id] = os_pages_allocate(room + 2 * page_bytes());
        assert_non_null(pages);
        page_forbid(pages);
        page_forbid(pages + page_bytes() + room);
        uint8_t *data = pages + page_bytes() + (seed % 3 ? room - size : 0);
        for (size_t at = 0; at < size; at += 4)
            memcpy(data + at, &(uint32_t){random_word(&state)}, MIN(4, size - at));
        made.memories[id] = (cpu_memory){.data = data, .count = count, .is_streamed = seed % 2};
        if (memory->is_chosen)
            divide_buffer(&made, memory);
    }
    return made;
}

static void release_buffers(const buffers *made)
{
    for (uint32_t id = 0; id < RANDOM_MAX_MEMORIES; id++) {
        free(made->directories[id]);
        if (made->pages[id])
            os_pages_release(made->pages[id], made->room_bytes[id] + 2 * page_bytes());
    }
}

static void compare_and_release(trial *t, const buffers *expected, const buffers *got)
{
    for (uint32_t id = 0; id < RANDOM_MAX_MEMORIES && !*t->fault; id++) {
        for (size_t at = page_bytes(); at < page_bytes() + got->room_bytes[id] && !*t->fault; at += 4) {
            uint32_t want, have;
            memcpy(&want, expected->pages[id] + at, 4);
            memcpy(&have, got->pages[id] + at, 4);
            if (want != have)
                snprintf(t->fault, sizeof t->fault, "byte %td of m%u holds %#x, not %#x",
                         got->pages[id] + at -
                             (uint8_t *)(got->directories[id] ? got->directories[id] : &got->memories[id])->data,
                         id, have, want);
        }
    }
    release_buffers(got);
}

static void watch(void *context, ir_kernel *kernel, const char *pass)
{
    trial *t = context;
    const char *fault = ir_verify(kernel);
    if (fault && !*t->fault)
        snprintf(t->fault, sizeof t->fault, "after the pass '%s', %s", pass, fault);
    if (t->prints) {
        text listing = {0};
        ir_print(kernel, &listing);
        fprintf(stderr, "---- %s\n%s", pass, text_string(&listing));
        text_release(&listing);
    }
}

static const ir_node *interpret(const random_program *program, const buffers *data, ir_lanes lanes)
{
    interpreter_desc desc = {.kernel = program->kernel, .memories = data->memories, .lanes = lanes};
    for (uint32_t axis = 0; axis < 3; axis++)
        desc.group_count[axis] = program->group_count[ir_swapped_axis(axis, lanes.axes.lane_axis)];
    return interpreter_run(&desc);
}

static void try_passes(trial *t, const random_program *program, const buffers *expected)
{
    buffers got = create_buffers(program, t->seed);
    ir_pipeline_options options = {.target = cpu_target_find(t->seed % 2   ? "neon"
                                                             : t->seed % 4 ? "avx2"
                                                                           : "avx512"),
                                   .keeps_groups = t->seed % 5 == 0,
                                   .watch = watch,
                                   .watch_context = t};
    ir_lanes lanes = ir_run_pipeline(program->kernel, &options);
    const ir_node *belied = *t->fault ? NULL : interpret(program, &got, lanes);
    if (belied)
        snprintf(t->fault, sizeof t->fault, "%%%u does not keep to its facts at %u lanes", belied->id, lanes.width);
    compare_and_release(t, expected, &got);
}

/* A kernel that fills its worker's scratch with junk, so that no other can count on finding zeros there. */
static void build_soiler(void *context)
{
    enum { THREADS = 1024, WORDS = 1 << 17 };
    trial *t = context;
    ir_kernel *kernel = ir_kernel_create(&t->memory, (uint32_t[]){THREADS, 1, 1});
    ir_memory *sink = ir_memory_create(kernel, &(ir_memory){.stride_bytes = 4});
    ir_memory *shared =
        ir_memory_create(kernel, &(ir_memory){.space = IR_SPACE_SHARED, .stride_bytes = 4, .count = WORDS});
    ir_builder b = {.kernel = kernel, .list = kernel->body};
    ir_node *thread = ir_read_input(&b, IR_INPUT_LOCAL_INDEX);
    ir_node *args[] = {NULL, ir_int(&b, 0), ir_bool(&b, true), ir_not(&b, thread)};
    for (uint32_t first = 0; first < WORDS; first += THREADS) {
        args[IR_INDEX] = ir_binary(&b, IR_ADD, thread, ir_int(&b, first));
        ir_access(&b, IR_STORE, shared, args);
    }
    args[IR_INDEX] = thread;
    ir_build(&b, IR_BARRIER, IR_VOID, NULL, 0)->bits = IR_FENCE_SHARED;
    args[IR_VALUE] = ir_access(&b, IR_LOAD, shared, args);
    ir_access(&b, IR_STORE, sink, args);
    treadle_error error = {0};
    cpu_image image;
    *t->soiler = (cpu_code){0};
    if (cpu_code_compile(kernel, &(cpu_code_options){.target = t->target}, &image, &error))
        cpu_code_load(image, t->soiler, &error);
    assert_clean(&error);
}

static void run_code(cpu_scheduler *scheduler, cpu_code *code, const cpu_memory *memories,
                     const uint32_t group_count[3])
{
    atomic_bool stop = false;
    cpu_run run = {.code = code, .arguments = {.memories = memories, .stop = &stop}};
    memcpy(run.arguments.group_count, group_count, sizeof run.arguments.group_count);
    code->item_ns = 1e6; /* so that even this little work is shared */
    assert_int_equal(cpu_scheduler_run(scheduler, &run), CPU_COMPLETED);
}

static void try_code(trial *t, const random_program *program, const random_program *original, const buffers *expected)
{
    treadle_error error = {0};
    cpu_code code = {0};
    cpu_code_options options = {.target = t->target,
                                .keeps_groups = t->seed % 5 == 0,
                                .gathered_words = (uint32_t)(t->seed % 3),
                                .draft_threads = t->seed % 7 == 0,
                                .watch = watch,
                                .watch_context = t};
    cpu_image image;
    bool is_native = cpu_target_runs_here(t->target);
    if (!cpu_code_compile(program->kernel, &options, &image, &error) ||
        (is_native && !cpu_code_load(image, &code, &error)))
        snprintf(t->fault, sizeof t->fault, "%s", treadle_error_message(&error));
    if (!is_native && !*t->fault) {
        buffers got = create_buffers(original, t->seed);
        emulator_run(image, got.memories, program->group_count);
        compare_and_release(t, expected, &got);
    }
    for (size_t i = 0; is_native && i < COUNT_OF(t->schedulers) && !*t->fault; i++) {
        buffers got = create_buffers(original, t->seed);
        run_code(t->schedulers[i], t->soiler, (cpu_memory[RANDOM_MAX_MEMORIES]){{0}}, (uint32_t[]){1, 1, 1});
        run_code(t->schedulers[i], &code, got.memories, program->group_count);
        compare_and_release(t, expected, &got);
    }
    cpu_code_release(&code);
    treadle_error_clear(&error);
}

static void run_trial(void *context)
{
    trial *t = context;
    bool may_choose = !t->target || cpu_target_runs_here(t->target); /* the emulator is given no pointers */
    random_program original = random_program_create(&t->memory, t->seed, may_choose, t->is_left_out);
    random_program program = random_program_create(&t->memory, t->seed, may_choose, t->is_left_out);
    const uint32_t *size = program.kernel->group_size, *count = program.group_count;
    if (t->prints)
        fprintf(stderr, "%ux%ux%u groups of %ux%ux%u, in waves of %u\n", count[0], count[1], count[2], size[0], size[1],
                size[2], program.kernel->wave_size);
    assert_null(ir_verify(program.kernel));
    t->statement_count = program.statement_count;
    buffers expected = create_buffers(&original, t->seed);
    interpret(&original, &expected, (ir_lanes){0});
    if (t->target)
        try_code(t, &program, &original, &expected);
    else
        try_passes(t, &program, &expected);
    release_buffers(&expected);
}

static bool fails(trial *t)
{
    *t->fault = 0;
    assert_true(arena_protect(&t->memory, run_trial, t));
    arena_release(&t->memory);
    return *t->fault;
}

static void shrink_and_print(trial *t)
{
    for (uint32_t i = 0; i < t->statement_count; i++) {
        t->is_left_out[i] = true;
        t->is_left_out[i] = fails(t);
    }
    t->prints = true;
    fails(t);
    print_error("shrunk: %s\n", t->fault);
}

static void programs_agree(void **state)
{
    const seed_range *range = *state;
    const cpu_target *target = range->instructions ? cpu_target_find(range->instructions) : NULL;
    bool is_native = target && cpu_target_runs_here(target);
    if (target && !is_native && !(target->isa == CPU_NEON && emulator_is_present()))
        skip();
    cpu_scheduler *alone = cpu_scheduler_create(1), *shared = cpu_scheduler_create(3);
    cpu_code soiler = {0};
    trial setup = {.target = target, .soiler = &soiler};
    assert_true(!is_native || arena_protect(&setup.memory, build_soiler, &setup));
    arena_release(&setup.memory);
    uint32_t failure_count = 0;
    for (uint64_t seed = range->first; seed < range->first + range->count; seed++) {
        trial t = {.seed = seed, .target = target, .schedulers = {alone, shared}, .soiler = &soiler};
        if (!fails(&t))
            continue;
        print_error("seed %llu: %s\n", (unsigned long long)seed, t.fault);
        failure_count++;
        if (range->count == 1)
            shrink_and_print(&t);
    }
    cpu_code_release(&soiler);
    cpu_scheduler_destroy(alone);
    cpu_scheduler_destroy(shared);
    assert_int_equal(failure_count, 0);
}

int main(int argc, char **argv)
{
    seed_range ranges[] = {
        {0, SEEDS_THROUGH_PASSES, NULL},    {1000, SEEDS_COMPILED, "avx512"}, {2000, SEEDS_COMPILED, "avx2"},
        {3000, SEEDS_COMPILED / 3, "sse2"}, {4000, SEEDS_COMPILED, "neon"},
    };
    struct CMUnitTest tests[COUNT_OF(ranges)];
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (argc > 2)
            ranges[i] = (seed_range){strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10), ranges[i].instructions};
        const char *name = ranges[i].instructions ? ranges[i].instructions : "passes";
        tests[i] = (struct CMUnitTest){.name = name, .test_func = programs_agree, .initial_state = &ranges[i]};
    }
    if (argc > 3)
        cmocka_set_test_filter(argv[3]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

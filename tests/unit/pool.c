/* pool.c: the threads of the CPU device. It also runs under ThreadSanitizer, so its kernels are written in C. */
#define _DEFAULT_SOURCE
#include <stdlib.h>

#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "base/os.h"
#include "base/os_terminal.h"
#include "base/pool.h"
#include "cpu/schedule.h"
#include "support/outcome.h"

enum { WORKERS = 4, LONGER_THAN_SPIN_NS = 2000000, BIN_COUNT = 8 };

typedef struct tally {
    uint32_t round;
    uint32_t last_round[WORKERS]; /* plain, so that the sanitizer sees whether the pool orders them */
    atomic_uint arrived;
} tally;

static void note_round(void *context, uint32_t helper)
{
    tally *t = context;
    t->last_round[helper] = t->round;
    atomic_fetch_add_explicit(&t->arrived, 1, memory_order_relaxed);
}

static void helpers_come_whether_spinning_or_asleep(void **state)
{
    (void)state;
    pool *helpers = pool_create(WORKERS);
    tally t = {0};
    for (t.round = 1; t.round <= 30; t.round++) {
        atomic_store(&t.arrived, 0);
        pool_open(helpers, note_round, &t);
        while (atomic_load_explicit(&t.arrived, memory_order_relaxed) < WORKERS)
            os_sleep_ns(1000);
        pool_close(helpers);
        assert_int_equal(atomic_load(&t.arrived), WORKERS);
        for (uint32_t i = 0; i < WORKERS; i++)
            assert_int_equal(t.last_round[i], t.round);
        if (t.round % 3 == 0)
            os_sleep_ns(LONGER_THAN_SPIN_NS);
    }
    pool_destroy(helpers);
}

/* Memory 0 counts each group's visits; memory 1 is a histogram. */
static CPU_CONVENTION uint32_t count_groups(const cpu_arguments *arguments, void *scratch, uint32_t x_begin,
                                            uint32_t x_end, uint32_t y, uint32_t z)
{
    (void)scratch;
    const uint32_t *extent = arguments->group_count;
    const cpu_memory *bins = &arguments->memories[1];
    for (uint32_t x = x_begin; x < x_end; x++) {
        uint32_t group = (z * extent[1] + y) * extent[0] + x;
        ((uint32_t *)arguments->memories[0].data)[group]++;
        if (bins->is_exclusive)
            ((uint32_t *)bins->data)[group % BIN_COUNT]++;
        else
            atomic_fetch_add((atomic_uint *)bins->data + group % BIN_COUNT, 1);
    }
    return 0;
}

static CPU_CONVENTION uint32_t spin_until_stopped(const cpu_arguments *arguments, void *scratch, uint32_t x_begin,
                                                  uint32_t x_end, uint32_t y, uint32_t z)
{
    (void)x_end;
    (void)y;
    (void)z;
    while (!atomic_load(arguments->stop))
        os_sleep_ns(1000);
    *(cpu_stop_site *)scratch = (cpu_stop_site){"spin.hlsl", 7, 3, x_begin, 21};
    return 1;
}

static cpu_code code_of(cpu_kernel_function *function)
{
    cpu_plan *plan = calloc(1, sizeof *plan + 2 * sizeof(cpu_memory_plan));
    assert_non_null(plan);
    *plan = (cpu_plan){
        .scratch_bytes = 64, .group_size = {8, 8, 1}, .width = 8, .row_count = 1, .atomic_count = 1, .memory_count = 2};
    plan->memories[0] = plan->memories[1] = (cpu_memory_plan){.stride_bytes = 4, .element_bytes = 4};
    plan->memories[1].is_accumulated = true;
    return (cpu_code){.plan = plan, .object.entry = (os_function)function};
}

static bool runs_each_group_once(cpu_scheduler *scheduler, uint32_t x, uint32_t y, uint32_t z, double item_ns)
{
    uint32_t count = x * y * z, *visits = calloc(count, sizeof *visits), bins[BIN_COUNT] = {0};
    cpu_code code = code_of(count_groups);
    code.item_ns = item_ns;
    atomic_bool stop = false;
    cpu_memory memories[] = {{.data = visits, .count = count}, {.data = bins, .count = BIN_COUNT}};
    cpu_run run = {.code = &code, .arguments = {.memories = memories, .stop = &stop, .group_count = {x, y, z}}};
    bool is_right = visits && cpu_scheduler_run(scheduler, &run) == CPU_COMPLETED;
    for (uint32_t i = 0; is_right && i < count; i++)
        is_right = visits[i] == 1;
    for (uint32_t i = 0; i < BIN_COUNT; i++)
        is_right &= bins[i] == (count + BIN_COUNT - 1 - i) / BIN_COUNT;
    free(visits);
    free(code.plan);
    return is_right;
}

static void every_group_runs_once_whatever_the_last_run_took(void **state)
{
    (void)state;
    static const double guesses_ns[] = {0, 0.001, 50, 1e7};
    cpu_scheduler *scheduler = cpu_scheduler_create(WORKERS);
    for (uint32_t i = 0; i < 200; i++)
        assert_true(runs_each_group_once(scheduler, 1 + i * 37 % 301, 1 + i % 7, 1 + i % 3, guesses_ns[i % 4]));
    cpu_scheduler_destroy(scheduler);
}

static void raise_flag(void *flag)
{
    atomic_store((atomic_bool *)flag, true);
}

static void the_watchdog_stops_a_run_and_the_next_one_works(void **state)
{
    (void)state;
    atomic_bool stop = false;
    cpu_scheduler *scheduler = cpu_scheduler_create(WORKERS);
    os_ticker *dog = os_ticker_start(0, raise_flag, &stop);
    cpu_code code = code_of(spin_until_stopped);
    cpu_run run = {.code = &code,
                   .arguments = {.memories = (cpu_memory[2]){{0}}, .stop = &stop, .group_count = {100, 1, 1}}};
    os_ticker_arm(dog, os_time_ns() + 200000000);
    assert_int_equal(cpu_scheduler_run(scheduler, &run), CPU_STOPPED);
    assert_true(os_ticker_arm(dog, 0));
    assert_true(run.stopped_in_loop);
    assert_int_equal(run.loop.line, 7);
    assert_memory_equal(run.thread.thread, ((uint32_t[]){5, 2, 0}), sizeof run.thread.thread);

    os_ticker_arm(dog, os_time_ns() + UINT64_C(600000000000));
    assert_true(runs_each_group_once(scheduler, 100, 3, 1, 1e6));
    assert_false(os_ticker_arm(dog, 0));

    /* It now sleeps for ten minutes, and a shorter timeout must still wake it. */
    atomic_store(&stop, false);
    os_ticker_arm(dog, os_time_ns() + 50000000);
    assert_int_equal(cpu_scheduler_run(scheduler, &run), CPU_STOPPED);
    assert_true(os_ticker_arm(dog, 0));
    os_ticker_stop(dog);
    cpu_scheduler_destroy(scheduler);
    free(code.plan);
}

static void a_forked_child_can_run_and_close(void **state)
{
    (void)state;
#if defined(__SANITIZE_THREAD__) || defined(_WIN32)
    skip(); /* the sanitizer cannot start threads after a fork, and Windows has none */
#else
    cpu_scheduler *scheduler = cpu_scheduler_create(WORKERS);
    assert_true(runs_each_group_once(scheduler, 500, 2, 1, 1e6));
    os_sleep_ns(25 * (uint64_t)LONGER_THAN_SPIN_NS);
    pid_t child = fork();
    if (!child) {
        bool is_right = runs_each_group_once(scheduler, 500, 2, 1, 1e6);
        cpu_scheduler_destroy(scheduler);
        _exit(!is_right);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    cpu_scheduler_destroy(scheduler);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(helpers_come_whether_spinning_or_asleep),
        cmocka_unit_test(every_group_runs_once_whatever_the_last_run_took),
        cmocka_unit_test(the_watchdog_stops_a_run_and_the_next_one_works),
        cmocka_unit_test(a_forked_child_can_run_and_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* pool.c: one word holds the task's number, whether it is open, and how many helpers are inside it.
 * So the caller never waits for a helper that is still waking up. */
#include "base/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/os.h"
#include "base/os_thread.h"

enum { SPIN_NS = 200000, YIELD_NS = 20000, PAUSES_PER_LOOK = 16 };
enum { INSIDE_MASK = 0xffff, IS_OPEN = 1 << 16, IS_ENDING = 1 << 17, TASK_SHIFT = 18 };

typedef struct helper {
    pool *owner;
    os_thread thread;
} helper;

typedef struct bed {
    os_monitor monitor;
    atomic_uint sleeper_count;
} bed;

struct pool {
    _Atomic uint64_t state;
    pool_task *task;
    void *context;
    bed has_task, is_empty;
    uint32_t helper_count;
    helper helpers[];
};

static bool has_news(pool *p, uint64_t last_task)
{
    uint64_t state = atomic_load(&p->state);
    return state >> TASK_SHIFT != last_task || state & IS_ENDING;
}

static bool is_empty(pool *p, uint64_t unused)
{
    (void)unused;
    return !(atomic_load(&p->state) & INSIDE_MASK);
}

/* Yielding lets a thread that shares this processor get on, which may be the very one that is awaited. */
static bool spin_until(bool (*holds)(pool *, uint64_t), pool *p, uint64_t argument)
{
    for (uint64_t start_ns = 0, now_ns = 0; now_ns - start_ns < SPIN_NS;) {
        for (int i = 0; i < PAUSES_PER_LOOK; i++) {
            if (holds(p, argument))
                return true;
            os_thread_pause();
        }
        now_ns = os_time_ns();
        start_ns = start_ns ? start_ns : now_ns;
        if (now_ns - start_ns > YIELD_NS)
            os_thread_yield();
    }
    return false;
}

static void wake(bed *where)
{
    if (!atomic_load(&where->sleeper_count))
        return;
    os_monitor_lock(&where->monitor);
    os_monitor_unlock(&where->monitor);
    os_monitor_wake_all(&where->monitor);
}

static void wait_until(bool (*holds)(pool *, uint64_t), pool *p, uint64_t argument, bed *where)
{
    if (spin_until(holds, p, argument))
        return;
    os_monitor_lock(&where->monitor);
    atomic_fetch_add(&where->sleeper_count, 1);
    while (!holds(p, argument))
        os_monitor_wait(&where->monitor, 0);
    atomic_fetch_sub(&where->sleeper_count, 1);
    os_monitor_unlock(&where->monitor);
}

static void *help(void *context)
{
    const helper *self = context;
    pool *p = self->owner;
    for (uint64_t last_task = 0;;) {
        wait_until(has_news, p, last_task, &p->has_task);
        uint64_t state = atomic_load(&p->state);
        while (state & IS_OPEN && !atomic_compare_exchange_weak(&p->state, &state, state + 1))
            continue;
        if (state & IS_ENDING)
            return NULL;
        last_task = state >> TASK_SHIFT;
        if (!(state & IS_OPEN))
            continue;
        p->task(p->context, (uint32_t)(self - p->helpers));
        if ((atomic_fetch_sub(&p->state, 1) & INSIDE_MASK) == 1)
            wake(&p->is_empty);
    }
}

pool *pool_create(uint32_t helper_count)
{
    pool *p = calloc(1, sizeof *p + helper_count * sizeof(helper));
    if (!p)
        return NULL;
    os_monitor_create(&p->has_task.monitor);
    os_monitor_create(&p->is_empty.monitor);
    for (helper *next = p->helpers; p->helper_count < helper_count; p->helper_count++, next++) {
        next->owner = p;
        if (!os_thread_start(&next->thread, help, next))
            break;
    }
    return p;
}

void pool_destroy(pool *helpers)
{
    if (!helpers)
        return;
    atomic_fetch_or(&helpers->state, IS_ENDING);
    wake(&helpers->has_task);
    for (uint32_t i = 0; i < helpers->helper_count; i++)
        os_thread_join(helpers->helpers[i].thread);
    os_monitor_destroy(&helpers->has_task.monitor);
    os_monitor_destroy(&helpers->is_empty.monitor);
    free(helpers);
}

void pool_open(pool *helpers, pool_task *task, void *context)
{
    helpers->task = task;
    helpers->context = context;
    atomic_fetch_add(&helpers->state, (1ULL << TASK_SHIFT) + IS_OPEN);
    wake(&helpers->has_task);
}

void pool_close(pool *helpers)
{
    atomic_fetch_sub(&helpers->state, IS_OPEN);
    wait_until(is_empty, helpers, 0, &helpers->is_empty);
}

uint32_t pool_helper_count(const pool *helpers)
{
    return helpers ? helpers->helper_count : 0;
}

typedef struct handed_task {
    pool_task *task;
    void *context;
    atomic_bool has_started;
} handed_task;

static void start_handed(void *context, uint32_t index)
{
    handed_task *handed = context;
    atomic_store(&handed->has_started, true);
    handed->task(handed->context, index);
}

static bool has_started(pool *p, uint64_t unused)
{
    (void)unused;
    return atomic_load(&((handed_task *)p->context)->has_started);
}

void pool_hand_over(pool *helpers, pool_task *task, void *context)
{
    handed_task handed = {task, context, false};
    pool_open(helpers, start_handed, &handed);
    while (!spin_until(has_started, helpers, 0))
        os_sleep_ns(YIELD_NS);
    pool_close(helpers);
}

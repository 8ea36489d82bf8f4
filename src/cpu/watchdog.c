/* watchdog.c: it sleeps until the deadline that it last saw, so a run of short dispatches never wakes it. */
#include "cpu/watchdog.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/os_thread.h"

struct watchdog {
    os_monitor monitor;
    os_thread thread;
    atomic_bool *flag;
    uint64_t deadline_ns; /* 0 while disarmed */
    bool is_idle, has_fired, is_ending;
};

static void *watch(void *context)
{
    watchdog *dog = context;
    os_monitor_lock(&dog->monitor);
    while (!dog->is_ending) {
        if (dog->deadline_ns && os_time_ns() >= dog->deadline_ns) {
            dog->deadline_ns = 0;
            dog->has_fired = true;
            atomic_store(dog->flag, true);
        }
        dog->is_idle = !dog->deadline_ns;
        os_monitor_wait(&dog->monitor, dog->deadline_ns);
    }
    os_monitor_unlock(&dog->monitor);
    return NULL;
}

watchdog *watchdog_create(atomic_bool *flag)
{
    watchdog *dog = calloc(1, sizeof *dog);
    if (!dog)
        return NULL;
    dog->flag = flag;
    os_monitor_create(&dog->monitor);
    if (os_thread_start(&dog->thread, watch, dog))
        return dog;
    os_monitor_destroy(&dog->monitor);
    free(dog);
    return NULL;
}

void watchdog_destroy(watchdog *dog)
{
    if (!dog)
        return;
    os_monitor_lock(&dog->monitor);
    dog->is_ending = true;
    os_monitor_wake_all(&dog->monitor);
    os_monitor_unlock(&dog->monitor);
    os_thread_join(dog->thread);
    os_monitor_destroy(&dog->monitor);
    free(dog);
}

void watchdog_arm(watchdog *dog, uint64_t deadline_ns)
{
    os_monitor_lock(&dog->monitor);
    dog->deadline_ns = deadline_ns;
    dog->has_fired = false;
    if (dog->is_idle)
        os_monitor_wake_all(&dog->monitor);
    os_monitor_unlock(&dog->monitor);
}

bool watchdog_disarm(watchdog *dog)
{
    os_monitor_lock(&dog->monitor);
    dog->deadline_ns = 0;
    bool has_fired = dog->has_fired;
    os_monitor_unlock(&dog->monitor);
    return has_fired;
}

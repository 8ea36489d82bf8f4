/* thread.c: threads on POSIX systems. */
#define _GNU_SOURCE
#include "base/os_thread.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"

enum { NS_PER_SECOND = 1000000000 };

static bool start(os_thread *thread, void *(*run)(void *context), void *context, size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, ROUND_UP(stack_bytes, (size_t)sysconf(_SC_PAGESIZE)));
    sigset_t all, old;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    bool started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

bool os_thread_start(os_thread *thread, void *(*run)(void *context), void *context)
{
    return start(thread, run, context, OS_THREAD_STACK_BYTES);
}

bool os_thread_call(void *(*run)(void *context), void *context, size_t stack_bytes)
{
    os_thread thread;
    return start(&thread, run, context, stack_bytes) && pthread_join(thread, NULL) == 0;
}

void os_thread_join(os_thread thread)
{
    pthread_join(thread, NULL);
}

void os_thread_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void os_thread_yield(void)
{
    sched_yield();
}

size_t os_stack_room_bytes(void)
{
#if defined(__APPLE__)
    pthread_t self = pthread_self();
    return (uintptr_t)&self - ((uintptr_t)pthread_get_stackaddr_np(self) - pthread_get_stacksize_np(self));
#else
    return 4 << 20; /* half of the usual size; asking costs a reading of /proc */
#endif
}

/* The file holds "QUOTA PERIOD", or "max PERIOD". */
static long processors_in_quota(void)
{
    char line[64] = "", *rest = line;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    long quota = fgets(line, sizeof line, file) ? strtol(line, &rest, 10) : 0, period = strtol(rest, NULL, 10);
    fclose(file);
    return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

uint32_t os_processor_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN), quota = processors_in_quota();
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    return (uint32_t)(quota && quota < count ? quota : count > 0 ? count : 1);
}

static uint32_t fork_count;

static void count_fork(void)
{
    fork_count++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

uint32_t os_fork_count(void)
{
    static os_once once = OS_ONCE_START;
    os_run_once(&once, watch_forks);
    return fork_count;
}

void os_monitor_create(os_monitor *monitor)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#if !defined(__APPLE__)
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&monitor->lock, NULL);
}

void os_monitor_destroy(os_monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->lock);
}

void os_monitor_lock(os_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void os_monitor_unlock(os_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void os_monitor_wait(os_monitor *monitor, uint64_t deadline_ns)
{
    if (!deadline_ns) {
        pthread_cond_wait(&monitor->changed, &monitor->lock);
        return;
    }
#if defined(__APPLE__) /* it has no monotonic deadlines, only durations */
#define pthread_cond_timedwait pthread_cond_timedwait_relative_np
    uint64_t now_ns = os_time_ns();
    deadline_ns -= MIN(deadline_ns, now_ns);
#endif
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_SECOND), (long)(deadline_ns % NS_PER_SECOND)};
    pthread_cond_timedwait(&monitor->changed, &monitor->lock, &deadline);
}

void os_monitor_wake_all(os_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

void os_run_once(os_once *once, void (*run)(void))
{
    pthread_once(once, run);
}

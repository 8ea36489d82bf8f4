/* thread.c: threads on Windows. */
#include "base/windows/win32.h"

#include <process.h>
#include <stdatomic.h>

#include "base/os.h"
#include "base/os_thread.h"

enum { NS_PER_MS = 1000000 };

typedef struct task {
    void *(*run)(void *context);
    void *context;
} task;

static unsigned __stdcall run_task(void *context)
{
    task mine = *(task *)context;
    free(context);
    mine.run(mine.context);
    return 0;
}

/* A machine with over 64 processors has them in groups, and before Windows 11 a process stays in one unless it asks.
 * Threads take the processors' groups in turn. */
static void choose_group(HANDLE thread)
{
    static atomic_uint turn;
    if (GetActiveProcessorGroupCount() < 2)
        return;
    DWORD processor = (atomic_fetch_add(&turn, 1) + 1) % GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    WORD group = 0;
    while (processor >= GetActiveProcessorCount(group))
        processor -= GetActiveProcessorCount(group++);
    GROUP_AFFINITY all = {.Mask = ~(KAFFINITY)0 >> (64 - GetActiveProcessorCount(group)), .Group = group};
    SetThreadGroupAffinity(thread, &all, NULL);
}

static bool start(os_thread *thread, void *(*run)(void *context), void *context, size_t stack_bytes)
{
    task *given = stack_bytes <= UINT_MAX ? malloc(sizeof *given) : NULL;
    if (!given)
        return false;
    *given = (task){run, context};
    *thread =
        (HANDLE)_beginthreadex(NULL, (unsigned)stack_bytes, run_task, given, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!*thread)
        free(given);
    return *thread != NULL;
}

bool os_thread_start(os_thread *thread, void *(*run)(void *context), void *context)
{
    if (!start(thread, run, context, OS_THREAD_STACK_BYTES))
        return false;
    choose_group(*thread);
    return true;
}

bool os_thread_call(void *(*run)(void *context), void *context, size_t stack_bytes)
{
    os_thread thread;
    if (!start(&thread, run, context, stack_bytes))
        return false;
    os_thread_join(thread);
    return true;
}

void os_thread_join(os_thread thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void os_thread_pause(void)
{
    YieldProcessor();
}

void os_thread_yield(void)
{
    SwitchToThread();
}

size_t os_stack_room_bytes(void)
{
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    return (uintptr_t)&low - low;
}

uint32_t os_processor_count(void)
{
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed && allowed != all)
        return (uint32_t)__builtin_popcountll(allowed);
    return MAX(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

uint32_t os_fork_count(void)
{
    return 0;
}

void os_monitor_create(os_monitor *monitor)
{
    InitializeSRWLock((SRWLOCK *)&monitor->lock);
    InitializeConditionVariable((CONDITION_VARIABLE *)&monitor->changed);
}

void os_monitor_destroy(os_monitor *monitor)
{
    (void)monitor;
}

void os_monitor_lock(os_monitor *monitor)
{
    AcquireSRWLockExclusive((SRWLOCK *)&monitor->lock);
}

void os_monitor_unlock(os_monitor *monitor)
{
    ReleaseSRWLockExclusive((SRWLOCK *)&monitor->lock);
}

void os_monitor_wait(os_monitor *monitor, uint64_t deadline_ns)
{
    uint64_t now_ns = deadline_ns ? os_time_ns() : 0,
             left_ms = (deadline_ns - MIN(deadline_ns, now_ns)) / NS_PER_MS + 1;
    SleepConditionVariableSRW((CONDITION_VARIABLE *)&monitor->changed, (SRWLOCK *)&monitor->lock,
                              deadline_ns ? (DWORD)MIN(left_ms, INFINITE - 1) : INFINITE, 0);
}

void os_monitor_wake_all(os_monitor *monitor)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)&monitor->changed);
}

static BOOL CALLBACK run_first(INIT_ONCE *once, void *run, void **result)
{
    (void)once, (void)result;
    (*(os_function *)run)();
    return true;
}

void os_run_once(os_once *once, void (*run)(void))
{
    InitOnceExecuteOnce((INIT_ONCE *)once, run_first, &run, NULL);
}

/* os_thread.h: threads, and a lock that they can sleep on. */
#ifndef TREADLE_BASE_OS_THREAD_H
#define TREADLE_BASE_OS_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
/* Each of Windows' own is the size of a pointer, and <windows.h> would bring thousands of names with it. */
typedef void *os_thread, *os_lock, *os_condition, *os_once;
#define OS_ONCE_START NULL
#else
#include <pthread.h>
typedef pthread_t os_thread;
typedef pthread_mutex_t os_lock;
typedef pthread_cond_t os_condition;
typedef pthread_once_t os_once;
#define OS_ONCE_START PTHREAD_ONCE_INIT
#endif

enum { OS_THREAD_STACK_BYTES = 16 << 20 };

/* The thread takes no signals, so that a program's handlers run where it expects them. */
bool os_thread_start(os_thread *thread, void *(*run)(void *context), void *context);
/* Runs it on a thread with that much stack, and waits. */
bool os_thread_call(void *(*run)(void *context), void *context, size_t stack_bytes);
void os_thread_join(os_thread thread);
/* For the body of a loop that waits on memory. */
void os_thread_pause(void);
void os_thread_yield(void);
/* What is left of this thread's stack. */
size_t os_stack_room_bytes(void);
/* Those that this process may use, by its affinity and its container's quota. */
uint32_t os_processor_count(void);
/* Rises in the child of each fork, which has lost every thread but one. */
uint32_t os_fork_count(void);

typedef struct os_monitor {
    os_lock lock;
    os_condition changed;
} os_monitor;

void os_monitor_create(os_monitor *monitor);
void os_monitor_destroy(os_monitor *monitor);
void os_monitor_lock(os_monitor *monitor);
void os_monitor_unlock(os_monitor *monitor);
/* With the lock held. The deadline is a time of os_time_ns, or 0 for none. It may return early. */
void os_monitor_wait(os_monitor *monitor, uint64_t deadline_ns);
void os_monitor_wake_all(os_monitor *monitor);

void os_run_once(os_once *once, void (*run)(void));

#endif

/* os_ticker.c: a thread that calls a function at intervals, or at a deadline. It sleeps until the deadline that it last
 * saw, so a run of short dispatches that each arm it later never wakes it. */
#include <stdlib.h>

#include "base/os.h"
#include "base/os_terminal.h"
#include "base/os_thread.h"

struct os_ticker {
    os_thread thread;
    os_monitor monitor; /* held during a tick */
    bool stopped;
    int pause_count;
    uint64_t interval_ns, deadline_ns, wakes_at_ns; /* each is 0 for never */
    void (*tick)(void *context);
    void *context;
};

static void *keep_ticking(void *context)
{
    os_ticker *ticker = context;
    os_monitor_lock(&ticker->monitor);
    while (!ticker->stopped) {
        if (ticker->deadline_ns && os_time_ns() >= ticker->deadline_ns) {
            if (ticker->pause_count == 0)
                ticker->tick(ticker->context);
            ticker->deadline_ns = ticker->interval_ns ? os_time_ns() + ticker->interval_ns : 0;
        }
        ticker->wakes_at_ns = ticker->deadline_ns;
        os_monitor_wait(&ticker->monitor, ticker->deadline_ns);
    }
    os_monitor_unlock(&ticker->monitor);
    return NULL;
}

os_ticker *os_ticker_start(uint64_t interval_ns, void (*tick)(void *context), void *context)
{
    os_ticker *ticker = malloc(sizeof *ticker);
    if (!ticker)
        return NULL;
    *ticker = (os_ticker){.interval_ns = interval_ns, .tick = tick, .context = context};
    ticker->deadline_ns = interval_ns ? os_time_ns() + interval_ns : 0;
    os_monitor_create(&ticker->monitor);
    if (os_thread_start(&ticker->thread, keep_ticking, ticker))
        return ticker;
    os_monitor_destroy(&ticker->monitor);
    free(ticker);
    return NULL;
}

static void add_pauses(os_ticker *ticker, int count)
{
    if (!ticker)
        return;
    os_monitor_lock(&ticker->monitor);
    ticker->pause_count += count;
    os_monitor_unlock(&ticker->monitor);
}

void os_ticker_pause(os_ticker *ticker)
{
    add_pauses(ticker, 1);
}

void os_ticker_resume(os_ticker *ticker)
{
    add_pauses(ticker, -1);
}

bool os_ticker_arm(os_ticker *ticker, uint64_t deadline_ns)
{
    os_monitor_lock(&ticker->monitor);
    bool has_ticked = !ticker->deadline_ns;
    ticker->deadline_ns = deadline_ns;
    if (deadline_ns && (!ticker->wakes_at_ns || deadline_ns < ticker->wakes_at_ns))
        os_monitor_wake_all(&ticker->monitor);
    os_monitor_unlock(&ticker->monitor);
    return has_ticked;
}

void os_ticker_stop(os_ticker *ticker)
{
    if (!ticker)
        return;
    os_monitor_lock(&ticker->monitor);
    ticker->stopped = true;
    os_monitor_wake_all(&ticker->monitor);
    os_monitor_unlock(&ticker->monitor);
    os_thread_join(ticker->thread);
    os_monitor_destroy(&ticker->monitor);
    free(ticker);
}

/* os_terminal.c: os_terminal.h for POSIX. */
#define _POSIX_C_SOURCE 200809L
#include "base/os_terminal.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool os_is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

void os_on_interrupt(void (*handler)(int signal_number))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
}

struct os_ticker {
    pthread_t thread;
    pthread_mutex_t lock; /* held during a tick */
    pthread_cond_t stopping;
    bool stopped;
    unsigned pause_count;
    uint64_t interval_ns;
    void (*tick)(void *context);
    void *context;
};

static void *keep_ticking(void *context)
{
    os_ticker *ticker = context;
    pthread_mutex_lock(&ticker->lock);
    while (!ticker->stopped) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        uint64_t nanoseconds = (uint64_t)until.tv_nsec + ticker->interval_ns;
        until.tv_sec += (time_t)(nanoseconds / 1000000000);
        until.tv_nsec = (long)(nanoseconds % 1000000000);
        if (pthread_cond_timedwait(&ticker->stopping, &ticker->lock, &until) != 0 && ticker->pause_count == 0)
            ticker->tick(ticker->context);
    }
    pthread_mutex_unlock(&ticker->lock);
    return NULL;
}

static void ticker_destroy(os_ticker *ticker)
{
    pthread_cond_destroy(&ticker->stopping);
    pthread_mutex_destroy(&ticker->lock);
    free(ticker);
}

os_ticker *os_ticker_start(uint64_t interval_ns, void (*tick)(void *context), void *context)
{
    os_ticker *ticker = malloc(sizeof *ticker);
    if (!ticker)
        return NULL;
    *ticker = (os_ticker){.interval_ns = interval_ns, .tick = tick, .context = context};
    pthread_mutex_init(&ticker->lock, NULL);
    pthread_cond_init(&ticker->stopping, NULL);
    if (pthread_create(&ticker->thread, NULL, keep_ticking, ticker) == 0)
        return ticker;
    ticker_destroy(ticker);
    return NULL;
}

void os_ticker_pause(os_ticker *ticker)
{
    if (!ticker)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->pause_count++;
    pthread_mutex_unlock(&ticker->lock);
}

void os_ticker_resume(os_ticker *ticker)
{
    if (!ticker)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->pause_count--;
    pthread_mutex_unlock(&ticker->lock);
}

void os_ticker_stop(os_ticker *ticker)
{
    if (!ticker)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->stopped = true;
    pthread_cond_signal(&ticker->stopping);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    ticker_destroy(ticker);
}

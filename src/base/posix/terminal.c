/* terminal.c: the terminal and Ctrl-C on POSIX systems. It needs no other file, since the Python module compiles it
 * too. */
#define _DEFAULT_SOURCE
#include "base/os_terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char **os_command_start(int *word_count, char **words)
{
    (void)word_count;
    return words;
}

bool os_is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

bool os_reader_has_left(void)
{
    return errno == EPIPE;
}

static bool (*interrupt_handler)(void);

static void on_signal(int number)
{
    if (number != SIGPIPE && interrupt_handler() && number != SIGINT)
        raise(number);
}

/* SIGPIPE is caught, since a child process would inherit its being ignored. */
void os_on_interrupt(bool (*handler)(void))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    interrupt_handler = handler;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction old, action = {.sa_handler = on_signal,
                                        .sa_flags = (int)(SA_RESTART | (numbers[i] == SIGPIPE ? 0 : SA_RESETHAND))};
        sigemptyset(&action.sa_mask);
        bool is_under_nohup = numbers[i] == SIGHUP && sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler == SIG_IGN;
        if (!is_under_nohup)
            sigaction(numbers[i], &action, NULL);
    }
}

static struct sigaction outer_action;
static void (*volatile watcher)(void);

static void pass_on(int number, siginfo_t *information, void *context)
{
    if (outer_action.sa_handler == SIG_IGN)
        return;
    watcher();
    if (outer_action.sa_handler == SIG_DFL) {
        sigaction(number, &outer_action, NULL);
        raise(number);
    } else if (outer_action.sa_flags & SA_SIGINFO) {
        outer_action.sa_sigaction(number, information, context);
    } else {
        outer_action.sa_handler(number);
    }
}

void os_watch_interrupt(void (*handler)(void))
{
    if (handler) {
        watcher = handler;
        sigaction(SIGINT, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  &outer_action);
    } else {
        sigaction(SIGINT, &outer_action, NULL);
    }
}

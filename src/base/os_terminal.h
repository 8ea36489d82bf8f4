/* os_terminal.h: what an interactive command needs: the terminal, Ctrl-C, and a clock that ticks beside the work. */
#ifndef TREADLE_BASE_OS_TERMINAL_H
#define TREADLE_BASE_OS_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* First in main. Returns the arguments in UTF-8, and makes the standard streams take UTF-8 and bytes as they are. */
char **os_command_start(int *word_count, char **words);
/* Whether the stream goes to a terminal that understands ANSI escapes. */
bool os_is_terminal(FILE *stream);
/* Straight after a write that failed: whether that was to a pipe which nobody reads any more. */
bool os_reader_has_left(void);

/* Calls `handler`, as a signal handler on any thread. After Ctrl-C the process goes on, until a second one. A request
 * to terminate, or a hang-up, ends it if the handler returns true. Writing to a closed pipe fails, and ends nothing. */
void os_on_interrupt(bool (*handler)(void));
/* For a library: Ctrl-C calls `handler`, and then does what it did before. NULL ends that. One watcher at a time. */
void os_watch_interrupt(void (*handler)(void));

typedef struct os_ticker os_ticker;

/* Calls `tick` on another thread after each interval; with 0, only when armed. NULL on failure, which pausing and
 * stopping accept. */
os_ticker *os_ticker_start(uint64_t interval_ns, void (*tick)(void *context), void *context);
/* No tick runs between these two calls. They nest. */
void os_ticker_pause(os_ticker *ticker);
void os_ticker_resume(os_ticker *ticker);
/* Asks for one tick at a time of os_time_ns, or with 0 for none. Returns whether the last one asked for has come. */
bool os_ticker_arm(os_ticker *ticker, uint64_t deadline_ns);
void os_ticker_stop(os_ticker *ticker);

#endif

/* terminal.c: the console and Ctrl-C on Windows. It needs no other file, since the Python module compiles it too. */
#include "base/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>

#include "base/os_terminal.h"

/* The console is the shell's too, so it is left as it was found. */
static UINT outer_code_page;

static void restore_console(void)
{
    if (outer_code_page)
        SetConsoleOutputCP(outer_code_page);
}

/* The C library's own way to split the wide command line, as for wmain. */
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***environment, int expands_wildcards, int *start_info);

char **os_command_start(int *word_count, char **words)
{
    for (int descriptor = 0; descriptor < 3; descriptor++)
        _setmode(descriptor, _O_BINARY);
    setvbuf(stderr, NULL, _IONBF, 0); /* or a log gets errors late, and wine's console one byte at a time */
    outer_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    atexit(restore_console);

    /* No Windows shell expands *.yaml for a program. */
    int count = 0;
    wchar_t **wide, **environment;
    if (__wgetmainargs(&count, &wide, &environment, true, &(int){0}) < 0)
        return words;
    char **narrow = calloc((size_t)count + 1, sizeof *narrow);
    for (int i = 0; narrow && i < count; i++) {
        if (!(narrow[i] = win32_narrow(wide[i]))) {
            free(narrow);
            return words;
        }
    }
    *word_count = narrow ? count : *word_count;
    return narrow ? narrow : words;
}

bool os_is_terminal(FILE *stream)
{
    HANDLE console = (HANDLE)_get_osfhandle(_fileno(stream));
    DWORD mode;
    return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* The C library turns the second of these into EINVAL. */
bool os_reader_has_left(void)
{
    return _doserrno == ERROR_BROKEN_PIPE || _doserrno == ERROR_NO_DATA || _doserrno == ERROR_PIPE_NOT_CONNECTED;
}

static bool (*interrupt_handler)(void);

static BOOL WINAPI on_event(DWORD event)
{
    enum { GRACE_MS = 4000 };
    static atomic_bool has_come;
    bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT, is_first = !atomic_exchange(&has_come, true);
    bool may_end = interrupt_handler();
    if (is_key && is_first)
        return true;
    if (!is_key && !may_end)
        Sleep(GRACE_MS); /* the process ends when this returns, and has a file to remove first */
    restore_console();
    return false;
}

void os_on_interrupt(bool (*handler)(void))
{
    interrupt_handler = handler;
    SetConsoleCtrlHandler(on_event, true);
}

static SRWLOCK watcher_lock = SRWLOCK_INIT;
static void (*watcher)(void);

static BOOL WINAPI pass_on(DWORD event)
{
    AcquireSRWLockExclusive(&watcher_lock);
    if (watcher && event == CTRL_C_EVENT)
        watcher();
    ReleaseSRWLockExclusive(&watcher_lock);
    return false;
}

void os_watch_interrupt(void (*handler)(void))
{
    AcquireSRWLockExclusive(&watcher_lock);
    watcher = handler;
    ReleaseSRWLockExclusive(&watcher_lock);
    SetConsoleCtrlHandler(pass_on, handler != NULL);
}

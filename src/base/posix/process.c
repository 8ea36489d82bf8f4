/* process.c: other programs on POSIX systems. */
#define _GNU_SOURCE
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <crt_externs.h>
#include <mach-o/dyld.h>
#define environ (*_NSGetEnviron())
#endif

#include "base/os.h"
#include "base/os_process.h"
#include "base/report.h"

uint64_t os_memory_bytes(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

char *os_command_path(arena *memory)
{
    char link[PATH_MAX] = "/proc/self/exe", path[PATH_MAX];
#if defined(__APPLE__)
    _NSGetExecutablePath(link, &(uint32_t){sizeof link});
#endif
    return arena_string(memory, realpath(link, path));
}

char *os_folder_create_scratch(arena *memory)
{
    const char *parent = os_environment("TMPDIR");
    char *path = mkdtemp(arena_format(memory, "%s/treadle-XXXXXX", parent && *parent ? parent : "/tmp"));
    return path ? os_path_absolute(memory, path) : NULL;
}

void os_folder_remove(const char *path)
{
    rmdir(path);
}

void os_environment_set(const char *name, const char *value)
{
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

/* The signals are blocked from before the child starts, so none is lost. The terminal sends Ctrl-C to both by itself.
 */
static int wait_for(pid_t child, const sigset_t *heard)
{
    int status = 0, number;
    while (!waitpid(child, &status, WNOHANG) && !sigwait(heard, &number)) {
        if (number != SIGCHLD && (number != SIGINT || tcgetpgrp(STDERR_FILENO) != getpgrp()))
            kill(child, number);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void hear(int number)
{
    (void)number;
}

int os_process_run(arena *memory, const char *const *words, bool output_to_errors, treadle_error *error)
{
    (void)memory;
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (output_to_errors)
        posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
    /* The command ignores this signal, and a child would inherit that. */
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    sigset_t heard, mask;
    sigemptyset(&heard);
    for (const int *number = (const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
        sigaddset(&heard, *number);
    signal(SIGCHLD, hear); /* one that is ignored may never arrive */
    pthread_sigmask(SIG_BLOCK, &heard, &mask);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    pid_t child;
    int failure = posix_spawnp(&child, words[0], &streams, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (failure)
        report_error(error, KIND_FILE, NULL, "cannot run '%s': %s", words[0], strerror(failure));
    int code = failure ? 0 : wait_for(child, &heard);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return code;
}

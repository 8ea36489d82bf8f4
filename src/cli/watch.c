/* watch.c: --watch. The job names each file as it reads it; between runs, their sizes and times are polled. */

#include "base/map.h"
#include "base/os.h"
#include "cli/cli.h"
#include "data/file.h"

enum { POLL_NS = 100000000 };

typedef struct watched_file {
    const char *path;
    os_file_info seen; /* all zero where it was missing */
} watched_file;

typedef struct watcher {
    const arguments *given;
    arena memory; /* of one round */
    map known;
    ARRAY(watched_file) files;
} watcher;

static os_file_info look_at(const char *path)
{
    os_file_info info;
    return os_file_get_info(path, &info) ? info : (os_file_info){0};
}

static void watch_file(void *context, const char *path)
{
    watcher *self = context;
    if (map_claim(&self->memory, &self->known, path, self))
        ARRAY_PUSH(&self->memory, self->files, (watched_file){arena_string(&self->memory, path), look_at(path)});
}

/* A job may save over its own data, and must not wake itself by that. An edit of a shader during the run must. */
static void accept_saved_data(watcher *self)
{
    for (uint32_t i = 0; i < self->files.count; i++) {
        watched_file *file = &self->files.items[i];
        if (data_file_kind_of(file->path) != DATA_FILE_UNKNOWN)
            file->seen = look_at(file->path);
    }
}

static const char *find_change(const watcher *self)
{
    for (uint32_t i = 0; i < self->files.count; i++) {
        const watched_file *file = &self->files.items[i];
        os_file_info now = look_at(file->path);
        if (now.modified_ns != file->seen.modified_ns || now.size_bytes != file->seen.size_bytes)
            return file->path;
    }
    return NULL;
}

static void run_and_wait(void *context)
{
    watcher *self = context;
    cli call = {.memory = &self->memory, .arguments = self->given, .on_input = watch_file, .input_context = self};
    invoke(&call);
    if (interrupt_requested() || ferror(stdout))
        return;
    accept_saved_data(self);
    fprintf(stderr, "watching %s; Ctrl-C ends\n", counted(&self->memory, self->files.count, "file"));
    const char *changed = NULL;
    while (!changed && !interrupt_requested()) {
        changed = find_change(self);
        os_sleep_ns(POLL_NS); /* after a change too: an editor may save in several steps */
    }
    if (changed)
        fputs(arena_format(&self->memory, "\n%s changed\n", changed), stderr);
}

exit_code invoke_on_change(const arguments *given)
{
    while (!interrupt_requested() && !ferror(stdout)) {
        watcher self = {.given = given};
        bool completed = arena_protect(&self.memory, run_and_wait, &self);
        arena_release(&self.memory);
        if (!completed)
            return EXIT_DEVICE;
    }
    return interrupt_requested() ? EXIT_INTERRUPTED : EXIT_BAD_INPUT;
}

/* path.c: paths and the environment on Windows. */
#include "base/windows/win32.h"

#include <string.h>
#include <wchar.h>

#include "base/os_private.h"

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

size_t os_path_root_length(const char *path)
{
    char letter = (char)(path[0] | 0x20);
    if (letter >= 'a' && letter <= 'z' && path[1] == ':')
        return 2 + (size_t)is_separator(path[2]);
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return is_separator(path[0]);
    size_t length = 2; /* \\server\share\, or \\?\C:\ */
    for (int part = 0; part < 2; part++) {
        length += strcspn(path + length, OS_SEPARATORS);
        length += path[length] != '\0';
    }
    return length;
}

char *os_path_copy(arena *memory, const char *path)
{
    char *copy = arena_string(memory, path);
    for (char *slash = copy; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return copy;
}

wchar_t *win32_path(const char *path)
{
    enum { PREFIX_ROOM = 8, LONGEST_PLAIN = MAX_PATH - 13 }; /* a folder must leave room for a short name */
    wchar_t *given = win32_widen(path);
    DWORD room = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *full = room ? calloc(room + PREFIX_ROOM, sizeof *full) : NULL;
    DWORD length = full ? GetFullPathNameW(given, room, full, NULL) : 0;
    if (!length || length >= room) {
        free(full);
        return given;
    }
    free(given);
    bool is_shared = full[0] == L'\\';
    if (length > LONGEST_PLAIN && !(is_shared && (full[2] == L'?' || full[2] == L'.'))) {
        const wchar_t *prefix = is_shared ? L"\\\\?\\UNC" : L"\\\\?\\";
        wmemmove(full + wcslen(prefix), full + is_shared, length + 1 - is_shared);
        wmemcpy(full, prefix, wcslen(prefix)); /* NOLINT(bugprone-not-null-terminated-result) */
    }
    return full;
}

char *os_path_absolute(arena *memory, const char *path)
{
    char *real = win32_real_path(path), *copy = os_path_copy(memory, real ? real : path);
    free(real);
    return copy;
}

char *os_user_cache_folder(arena *memory)
{
    const char *folder = os_environment("LOCALAPPDATA");
    return folder && *folder ? os_path_copy(memory, folder) : NULL;
}

/* Takes the text, and returns the one copy of it that stays for the life of the process, as getenv's results do. */
static const char *keep(char *text)
{
    static struct kept {
        struct kept *next;
        char *text;
    } * first;
    static SRWLOCK lock = SRWLOCK_INIT;
    AcquireSRWLockExclusive(&lock);
    struct kept *found = first;
    while (found && strcmp(found->text, text) != 0)
        found = found->next;
    if (!found && (found = malloc(sizeof *found))) {
        *found = (struct kept){first, text};
        first = found;
    } else {
        free(text);
    }
    ReleaseSRWLockExclusive(&lock);
    return found ? found->text : NULL;
}

/* The C library's getenv has a copy in the old code page, which misses what a host with another C library sets. */
const char *os_environment(const char *name)
{
    wchar_t *wide_name = win32_widen(name);
    DWORD room = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    wchar_t *wide = room ? calloc(room, sizeof *wide) : NULL;
    char *value = wide && GetEnvironmentVariableW(wide_name, wide, room) < room ? win32_narrow(wide) : NULL;
    free(wide);
    free(wide_name);
    return value ? keep(value) : NULL;
}

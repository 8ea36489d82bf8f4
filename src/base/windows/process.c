/* process.c: other programs on Windows. */
#include "base/windows/win32.h"

#include <string.h>

#include "base/os.h"
#include "base/os_process.h"
#include "base/report.h"
#include "base/text.h"

enum { LONGEST_PATH = 32768 };

uint64_t os_memory_bytes(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

static char *keep_path(arena *memory, const wchar_t *wide)
{
    char *narrow = ARENA_ARRAY(memory, char, 3 * wcslen(wide) + 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, narrow, (int)(3 * wcslen(wide) + 1), NULL, NULL);
    return os_path_absolute(memory, narrow);
}

char *os_command_path(arena *memory)
{
    wchar_t *wide = ARENA_ARRAY(memory, wchar_t, LONGEST_PATH);
    return GetModuleFileNameW(NULL, wide, LONGEST_PATH) ? keep_path(memory, wide) : NULL;
}

/* The folder for temporary files is already the user's own. */
char *os_folder_create_scratch(arena *memory)
{
    wchar_t *wide = ARENA_ARRAY(memory, wchar_t, LONGEST_PATH);
    if (!GetTempPathW(LONGEST_PATH, wide))
        return NULL;
    char *path = os_path_join(memory, keep_path(memory, wide),
                              arena_format(memory, "treadle-%lx-%llx", GetCurrentProcessId(), os_time_ns()));
    return os_folder_create(path, true) ? path : NULL;
}

void os_folder_remove(const char *path)
{
    wchar_t *wide = win32_path(path);
    if (wide)
        RemoveDirectoryW(wide);
    free(wide);
}

void os_environment_set(const char *name, const char *value)
{
    wchar_t *wide_name = win32_widen(name), *wide_value = value ? win32_widen(value) : NULL;
    if (wide_name)
        SetEnvironmentVariableW(wide_name, wide_value);
    free(wide_name);
    free(wide_value);
}

/* As the C run-time reads it back: backslashes are doubled only where a quote follows them. */
static void append_word(text *line, const char *word)
{
    bool needs_quotes = !*word || strpbrk(word, " \t\n\v\"");
    text_format(line, "%s%s", line->length ? " " : "", needs_quotes ? "\"" : "");
    for (size_t backslash_count = 0;; word++) {
        for (size_t i = 0; needs_quotes && (*word == '"' || !*word) && i < backslash_count + (*word == '"'); i++)
            text_append(line, "\\", 1);
        if (!*word)
            break;
        text_append(line, word, 1);
        backslash_count = *word == '\\' ? backslash_count + 1 : 0;
    }
    text_format(line, "%s", needs_quotes ? "\"" : "");
}

int os_process_run(arena *memory, const char *const *words, bool output_to_errors, treadle_error *error)
{
    (void)memory;
    text line = {0};
    for (const char *const *word = words; *word; word++)
        append_word(&line, *word);
    wchar_t *wide = line.out_of_memory ? NULL : win32_widen(text_string(&line));
    text_release(&line);
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(output_to_errors ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    DWORD code = 0;
    if (wide && CreateProcessW(NULL, wide, NULL, NULL, true, 0, NULL, NULL, &start, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    } else {
        DWORD failure = GetLastError();
        report_error(error, KIND_FILE, NULL, "cannot run '%s': %s (Windows error %lu)", words[0],
                     failure == ERROR_FILE_NOT_FOUND ? "there is no such program" : "it did not start", failure);
    }
    free(wide);
    return (int)code;
}

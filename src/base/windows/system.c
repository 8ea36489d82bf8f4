/* system.c: time, memory pages and shared libraries on Windows. */
#include "base/windows/win32.h"

#include <malloc.h>
#include <string.h>

#include "base/os_private.h"

enum { NS_PER_SECOND = 1000000000, NS_PER_MS = 1000000, LINE_BYTES = 64 };

/* The linker's name for the start of the executable or library that holds this code. */
extern IMAGE_DOS_HEADER __ImageBase;

uint64_t os_time_ns(void)
{
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)now.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * NS_PER_SECOND + ticks % per_second * NS_PER_SECOND / per_second;
}

/* Sleep alone wakes every 15 ms, which is too coarse for polling a GPU. */
void os_sleep_ns(uint64_t duration_ns)
{
    enum { HIGH_RESOLUTION = 2 };
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (timer &&
        SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = -(int64_t)(duration_ns / 100)}, 0, NULL, NULL, false))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(duration_ns / NS_PER_MS));
    if (timer)
        CloseHandle(timer);
}

void *os_pages_allocate(size_t size_bytes)
{
    return size_bytes > SIZE_MAX / 2 ? NULL
                                     : VirtualAlloc(NULL, MAX(size_bytes, 1), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void os_pages_release(void *pages, size_t size_bytes)
{
    (void)size_bytes;
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}

void *os_lines_allocate(size_t size_bytes)
{
    void *lines = _aligned_malloc(size_bytes, LINE_BYTES);
    return lines ? memset(lines, 0, size_bytes) : NULL;
}

void os_lines_release(void *lines)
{
    _aligned_free(lines);
}

void *os_code_allocate(size_t size_bytes)
{
    return os_pages_allocate(size_bytes);
}

bool os_code_finish(void *pages, size_t size_bytes)
{
    DWORD before;
    return VirtualProtect(pages, size_bytes, PAGE_EXECUTE_READ, &before) &&
           FlushInstructionCache(GetCurrentProcess(), pages, size_bytes);
}

void os_code_release(void *pages, size_t size_bytes)
{
    os_pages_release(pages, size_bytes);
}

/* The linker puts the id where a debugger looks for the name of the symbols' file. */
const void *os_build_id(size_t *size_bytes)
{
    const char *base = (const char *)&__ImageBase;
    __asm__("" : "+r"(base)); /* the compiler would take the image to end with its header */
    const IMAGE_NT_HEADERS *headers = (const void *)(base + __ImageBase.e_lfanew);
    IMAGE_DATA_DIRECTORY directory = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
    const IMAGE_DEBUG_DIRECTORY *entries = (const void *)(base + directory.VirtualAddress);
    for (size_t i = 0; i < directory.Size / sizeof *entries; i++) {
        *size_bytes = entries[i].SizeOfData;
        if (entries[i].Type == IMAGE_DEBUG_TYPE_CODEVIEW && entries[i].AddressOfRawData)
            return base + entries[i].AddressOfRawData;
    }
    *size_bytes = 0;
    return NULL;
}

static HMODULE open_beside_treadle(const wchar_t *name)
{
    enum { LONGEST_PATH = 32768 };
    wchar_t *path = calloc(LONGEST_PATH + wcslen(name), sizeof *path);
    wchar_t *slash =
        path && GetModuleFileNameW((HMODULE)&__ImageBase, path, LONGEST_PATH) ? wcsrchr(path, L'\\') : NULL;
    if (slash)
        wcscpy(slash + 1, name);
    HMODULE library = slash ? LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH) : NULL;
    free(path);
    return library;
}

/* A bare name is never looked for in the current folder, which may hold anyone's files. */
void *os_library_open(const char *name)
{
    bool is_bare = !strpbrk(name, OS_SEPARATORS);
    wchar_t *wide = is_bare ? win32_widen(name) : win32_path(name);
    if (!wide)
        return NULL;
    HMODULE library = is_bare ? open_beside_treadle(wide) : LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library && is_bare)
        library = LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    free(wide);
    return library;
}

os_function os_library_find(void *library, const char *symbol)
{
    return (os_function)GetProcAddress(library, symbol);
}

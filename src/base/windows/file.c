/* file.c: files and folders on Windows. Every file is opened so that others may still rename or delete it. */
#include "base/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <wchar.h>

#include "base/os_private.h"
#include "base/text.h"

static void set_errno(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: errno = ENOENT; break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: errno = EEXIST; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: errno = EBUSY; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_DIRECTORY: errno = ENOTDIR; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_INVALID_NAME: errno = EINVAL; break;
    default: errno = EIO;
    }
}

static HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = win32_path(path);
    HANDLE file = wide ? CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                     disposition, flags, NULL)
                       : INVALID_HANDLE_VALUE;
    if (file == INVALID_HANDLE_VALUE)
        set_errno(GetLastError());
    free(wide);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static FILE *open_stream(const char *path, const char *mode, DWORD disposition, DWORD flags)
{
    DWORD access = mode[0] == 'r' ? GENERIC_READ : mode[1] == '+' ? GENERIC_READ | GENERIC_WRITE : GENERIC_WRITE;
    HANDLE file = open_handle(path, access, disposition, flags);
    os_file_info info;
    if (!file && errno == EACCES)
        errno = os_file_get_info(path, &info) && info.is_folder ? EISDIR : EACCES;
    int descriptor = file ? _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT) : -1;
    FILE *stream = descriptor >= 0 ? _fdopen(descriptor, mode) : NULL;
    if (!stream && descriptor >= 0)
        _close(descriptor);
    else if (!stream && file)
        CloseHandle(file);
    return stream;
}

/* To open a pipe only to ask about it would use up its server's connection. */
static bool is_device(const char *path)
{
    return text_starts_with(path, "\\\\.\\");
}

bool os_file_get_info(const char *path, os_file_info *info)
{
    static const int64_t ticks_before_1970 = 116444736000000000;
    *info = (os_file_info){.is_stream = true};
    if (is_device(path))
        return true;
    HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (!file)
        return false;
    BY_HANDLE_FILE_INFORMATION found;
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &found)) {
        int64_t ticks = (int64_t)found.ftLastWriteTime.dwHighDateTime << 32 | found.ftLastWriteTime.dwLowDateTime;
        *info = (os_file_info){.is_folder = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY,
                               .is_read_only = found.dwFileAttributes & FILE_ATTRIBUTE_READONLY,
                               .size_bytes = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                               .modified_ns = MAX(ticks - ticks_before_1970, 0) * 100};
    }
    CloseHandle(file);
    return true;
}

FILE *os_file_open(const char *path)
{
    return open_stream(path, "rb", OPEN_EXISTING, 0);
}

/* tmpfile would write to the root of the drive, which few users may. */
FILE *os_file_open_scratch(void)
{
    wchar_t folder[MAX_PATH + 1], wide[MAX_PATH];
    char *path =
        GetTempPathW(MAX_PATH + 1, folder) && GetTempFileNameW(folder, L"trd", 0, wide) ? win32_narrow(wide) : NULL;
    errno = EACCES;
    FILE *stream =
        path ? open_stream(path, "w+b", CREATE_ALWAYS, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE) : NULL;
    free(path);
    return stream;
}

FILE *os_file_create(const char *path, const char *like)
{
    (void)like; /* a file inherits its folder's permissions */
    return open_stream(path, "wb", CREATE_NEW, 0);
}

FILE *os_stream_open(const char *path)
{
    return open_stream(path, "wb", OPEN_EXISTING, 0);
}

static wchar_t *find_real_path(const char *path)
{
    HANDLE file = is_device(path) ? NULL : open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    DWORD room = file ? GetFinalPathNameByHandleW(file, NULL, 0, 0) : 0;
    wchar_t *real = room ? calloc(room + 1, sizeof *real) : NULL;
    bool is_found = real && GetFinalPathNameByHandleW(file, real, room + 1, 0) && *real;
    if (file)
        CloseHandle(file);
    if (is_found)
        return real;
    free(real);
    return win32_path(path);
}

char *win32_real_path(const char *path)
{
    wchar_t *wide = find_real_path(path), *plain = wide;
    if (wide && wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0)
        *(plain += 6) = L'\\';
    else if (wide && wcsncmp(wide, L"\\\\?\\", 4) == 0)
        plain += 4;
    char *real = wide ? win32_narrow(plain) : NULL;
    free(wide);
    return real;
}

char *os_file_resolve_writable(const char *path)
{
    HANDLE file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING, 0);
    if (!file)
        return NULL;
    CloseHandle(file);
    return win32_real_path(path);
}

bool os_file_replace(const char *from, const char *to)
{
    enum { ATTEMPT_COUNT = 8 };
    wchar_t *wide_from = win32_path(from), *wide_to = win32_path(to);
    bool is_moved = false;
    errno = ENOMEM;
    /* A virus scanner or an indexer holds each new file for a moment. */
    for (int attempt = 0; wide_from && wide_to && attempt < ATTEMPT_COUNT; attempt++) {
        if ((is_moved = MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING)))
            break;
        set_errno(GetLastError());
        if (errno != EACCES && errno != EBUSY)
            break;
        Sleep(1u << attempt);
    }
    free(wide_from);
    free(wide_to);
    return is_moved;
}

void os_file_remove(const char *path)
{
    wchar_t *wide = win32_path(path);
    if (wide && !DeleteFileW(wide))
        RemoveDirectoryW(wide);
    free(wide);
}

void os_file_touch(const char *path)
{
    HANDLE file = open_handle(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0);
    if (!file)
        return;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
}

bool os_folder_list(const char *path, void (*visit)(void *context, const char *name), void *context)
{
    text pattern = {0};
    text_format(&pattern, "%s/*", path);
    wchar_t *wide = win32_path(text_string(&pattern));
    text_release(&pattern);
    WIN32_FIND_DATAW entry;
    HANDLE search = wide ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;
    free(wide);
    if (search == INVALID_HANDLE_VALUE)
        return false;
    do {
        char name[3 * MAX_PATH];
        if (WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL) &&
            strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            visit(context, name);
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    return true;
}

unsigned long os_process_id(void)
{
    return GetCurrentProcessId();
}

/* win32.h: what the files of this folder share. Windows' wide functions are the only ones that take every name. */
#ifndef TREADLE_BASE_WINDOWS_WIN32_H
#define TREADLE_BASE_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdlib.h>

/* The caller frees what these return. NULL where memory runs out. */
static inline wchar_t *win32_widen(const char *text)
{
    int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = calloc((size_t)length + 1, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

static inline char *win32_narrow(const wchar_t *wide)
{
    int length = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = calloc((size_t)length + 1, 1);
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, length, NULL, NULL);
    return text;
}

/* Absolute, and in the form that has no limit of 260 characters where it needs that. */
wchar_t *win32_path(const char *path);
/* Absolute, and for what exists its one name: past links, junctions and short names, and in its own letter case. */
char *win32_real_path(const char *path);

#endif

/* system.c: system.h for Windows and for POSIX. */
#define _DEFAULT_SOURCE
#if defined(_WIN32)
#include "base/windows/win32.h"

#include <aclapi.h>
#else
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "base/os_private.h"
#include "support/outcome.h"
#include "support/system.h"

char *scratch_folder_create(arena *memory)
{
    const char *parent = os_environment("TMPDIR") ? os_environment("TMPDIR") : os_environment("TEMP");
    char *name = arena_format(memory, "treadle 시험 %lu-%llu", os_process_id(), (unsigned long long)os_time_ns());
    char *path = os_path_join(memory, parent ? parent : "/tmp", name);
    assert_true(os_folder_create(path, true));
    return path;
}

static void remove_entry(void *folder, const char *name)
{
    arena memory = {0};
    scratch_folder_remove(os_path_join(&memory, folder, name));
    arena_release(&memory);
}

void scratch_folder_remove(const char *path)
{
    os_folder_list(path, remove_entry, (void *)path);
    os_file_remove(path);
    remove(path);
}

#if defined(_WIN32)
void folder_share(const char *path, bool is_shared)
{
    EXPLICIT_ACCESS_W entry;
    BuildExplicitAccessWithNameW(&entry, is_shared ? L"Everyone" : L"CURRENT_USER", FILE_ALL_ACCESS, SET_ACCESS,
                                 SUB_CONTAINERS_AND_OBJECTS_INHERIT);
    ACL *list = NULL;
    wchar_t *wide = win32_path(path);
    assert_int_equal(SetEntriesInAclW(1, &entry, NULL, &list), ERROR_SUCCESS);
    assert_int_equal(SetNamedSecurityInfoW(wide, SE_FILE_OBJECT,
                                           DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, NULL, NULL,
                                           list, NULL),
                     ERROR_SUCCESS);
    LocalFree(list);
    free(wide);
}

void environment_set(const char *name, const char *value)
{
    wchar_t *wide_name = win32_widen(name), *wide_value = value ? win32_widen(value) : NULL;
    SetEnvironmentVariableW(wide_name, wide_value);
    free(wide_name);
    free(wide_value);
}

size_t page_bytes(void)
{
    return 4096;
}

void page_forbid(void *page)
{
    assert_true(VirtualProtect(page, page_bytes(), PAGE_NOACCESS, &(DWORD){0}));
}
#else
void folder_share(const char *path, bool is_shared)
{
    assert_int_equal(chmod(path, is_shared ? 0777 : 0700), 0);
}

void environment_set(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, true) : unsetenv(name), 0);
}

size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void page_forbid(void *page)
{
    assert_int_equal(mprotect(page, page_bytes(), PROT_NONE), 0);
}
#endif

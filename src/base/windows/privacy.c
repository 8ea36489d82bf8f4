/* privacy.c: folders that only their user may write to, which on Windows is a matter of access control lists. */
#include "base/windows/win32.h"

#include <aclapi.h>

#include "base/os_private.h"

typedef union user {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} user;

static PSID find_user(user *found)
{
    HANDLE token;
    DWORD size_bytes;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return NULL;
    bool is_known = GetTokenInformation(token, TokenUser, found, sizeof *found, &size_bytes);
    CloseHandle(token);
    return is_known ? found->token.User.Sid : NULL;
}

void os_folder_create_one(const char *path, bool is_private)
{
    user storage;
    PSID self = is_private ? find_user(&storage) : NULL;
    union {
        ACL list;
        DWORD room[(sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE) / sizeof(DWORD)];
    } access;
    SECURITY_DESCRIPTOR descriptor;
    bool is_described = self && InitializeAcl(&access.list, sizeof access, ACL_REVISION) &&
                        AddAccessAllowedAceEx(&access.list, ACL_REVISION, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE,
                                              FILE_ALL_ACCESS, self) &&
                        InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) &&
                        SetSecurityDescriptorDacl(&descriptor, true, &access.list, false) &&
                        SetSecurityDescriptorControl(&descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
    wchar_t *wide = win32_path(path);
    if (wide)
        CreateDirectoryW(wide,
                         &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), is_described ? &descriptor : NULL, false});
    free(wide);
}

static bool is_trusted(PSID who, PSID self)
{
    return EqualSid(who, self) || IsWellKnownSid(who, WinLocalSystemSid) ||
           IsWellKnownSid(who, WinBuiltinAdministratorsSid) || IsWellKnownSid(who, WinCreatorOwnerSid) ||
           IsWellKnownSid(who, WinCreatorOwnerRightsSid);
}

bool os_folder_is_private(const char *path)
{
    const DWORD changes = FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY | FILE_DELETE_CHILD | WRITE_DAC | WRITE_OWNER |
                          GENERIC_WRITE | GENERIC_ALL;
    user storage;
    PSID self = find_user(&storage), owner = NULL;
    ACL *list = NULL;
    PSECURITY_DESCRIPTOR descriptor = NULL;
    wchar_t *wide = win32_path(path);
    bool is_private =
        self && wide &&
        GetNamedSecurityInfoW(wide, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner,
                              NULL, &list, NULL, &descriptor) == ERROR_SUCCESS &&
        owner && is_trusted(owner, self) && list;
    for (DWORD i = 0; is_private && i < list->AceCount; i++) {
        void *found;
        is_private = GetAce(list, i, &found);
        ACCESS_ALLOWED_ACE *entry = found;
        if (is_private && entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && entry->Mask & changes)
            is_private = is_trusted(&entry->SidStart, self);
    }
    LocalFree(descriptor);
    free(wide);
    return is_private;
}

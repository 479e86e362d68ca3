/*
 * Linked into a copy of the launcher. Wine accepts restricting SIDs and ACL entries and keeps
 * neither, so they are printed here, on their way into the real calls. With MODIFY_ONLY set, a
 * path also refuses WRITE_OWNER until an entry has granted just that, as C:\work does to its owner.
 */
#include <windows.h>

#include <aclapi.h>
#include <sddl.h>
#include <stdio.h>
#include <stdlib.h>

extern __typeof__(CreateRestrictedToken) *__real___imp_CreateRestrictedToken;
extern __typeof__(SetSecurityInfo) *__real___imp_SetSecurityInfo;
extern __typeof__(CreateFileW) *__real___imp_CreateFileW;
extern __typeof__(CreateProcessAsUserW) *__real___imp_CreateProcessAsUserW;

static BOOL granted_write_owner;

static const char *sid_text(PSID sid)
{
    char *text = "?";
    ConvertSidToStringSidA(sid, &text);
    return text;
}

static BOOL WINAPI record_token(HANDLE from, DWORD flags, DWORD disabled_count,
                                SID_AND_ATTRIBUTES *disabled, DWORD dropped_count,
                                LUID_AND_ATTRIBUTES *dropped, DWORD count,
                                SID_AND_ATTRIBUTES *restricting, HANDLE *token)
{
    printf("flags %#lx\n", flags);
    for (DWORD i = 0; i < count; i++)
        printf("restricting %s\n", sid_text(restricting[i].Sid));
    fflush(stdout);
    return __real___imp_CreateRestrictedToken(from, flags, disabled_count, disabled, dropped_count,
                                              dropped, count, restricting, token);
}

static void print_entries(const char *path, ACL *acl)
{
    ACCESS_ALLOWED_ACE *entry;
    for (DWORD i = 0; acl && GetAce(acl, i, (void **)&entry); i++) {
        const char *type = entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE  ? "allow"
                           : entry->Header.AceType == ACCESS_DENIED_ACE_TYPE ? "deny"
                                                                             : "label";
        granted_write_owner |=
            entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && entry->Mask == WRITE_OWNER;
        printf("%s\t%lu\t%s\t0x%06lx\t%d\t%s\n", path, i, type, entry->Mask, entry->Header.AceFlags,
               sid_text(&entry->SidStart));
    }
}

static DWORD WINAPI record_acl(HANDLE handle, SE_OBJECT_TYPE type, SECURITY_INFORMATION parts,
                               PSID owner, PSID group, ACL *entries, ACL *label)
{
    char path[4096] = "";
    GetFinalPathNameByHandleA(handle, path, sizeof path, 0);
    print_entries(path, parts & DACL_SECURITY_INFORMATION ? entries : NULL);
    print_entries(path, parts & LABEL_SECURITY_INFORMATION ? label : NULL);
    fflush(stdout);
    if (parts & LABEL_SECURITY_INFORMATION)
        granted_write_owner = FALSE; /* the next path needs its own */
    return __real___imp_SetSecurityInfo(handle, type, parts, owner, group, entries, label);
}

static HANDLE WINAPI open_as_owner(const wchar_t *path, DWORD access, DWORD sharing,
                                   SECURITY_ATTRIBUTES *security, DWORD creation, DWORD flags,
                                   HANDLE model)
{
    if ((access & WRITE_OWNER) && getenv("MODIFY_ONLY") && !granted_write_owner) {
        SetLastError(ERROR_ACCESS_DENIED);
        return INVALID_HANDLE_VALUE;
    }
    return __real___imp_CreateFileW(path, access, sharing, security, creation, flags, model);
}

static BOOL WINAPI record_desktop(HANDLE token, const wchar_t *program, wchar_t *line,
                                  SECURITY_ATTRIBUTES *process, SECURITY_ATTRIBUTES *thread,
                                  BOOL inherits, DWORD flags, void *environment,
                                  const wchar_t *folder, STARTUPINFOW *startup,
                                  PROCESS_INFORMATION *child)
{
    printf("desktop %ls\n", startup->lpDesktop);
    fflush(stdout);
    return __real___imp_CreateProcessAsUserW(token, program, line, process, thread, inherits, flags,
                                             environment, folder, startup, child);
}

__typeof__(CreateRestrictedToken) *__wrap___imp_CreateRestrictedToken = record_token;
__typeof__(SetSecurityInfo) *__wrap___imp_SetSecurityInfo = record_acl;
__typeof__(CreateFileW) *__wrap___imp_CreateFileW = open_as_owner;
__typeof__(CreateProcessAsUserW) *__wrap___imp_CreateProcessAsUserW = record_desktop;

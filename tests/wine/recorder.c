/*
 * Linked into a copy of the launcher. Wine accepts restricting SIDs and ACL entries and keeps
 * neither, so they are printed here, on their way into the real calls.
 */
#include <windows.h>

#include <aclapi.h>
#include <sddl.h>
#include <stdio.h>

extern __typeof__(CreateRestrictedToken) *__real___imp_CreateRestrictedToken;
extern __typeof__(SetSecurityInfo) *__real___imp_SetSecurityInfo;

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
    return __real___imp_SetSecurityInfo(handle, type, parts, owner, group, entries, label);
}

__typeof__(CreateRestrictedToken) *__wrap___imp_CreateRestrictedToken = record_token;
__typeof__(SetSecurityInfo) *__wrap___imp_SetSecurityInfo = record_acl;

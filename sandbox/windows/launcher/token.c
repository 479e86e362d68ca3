#include "sandbox/windows/launcher/launcher.h"

#include <sddl.h>

static void *query(HANDLE token, TOKEN_INFORMATION_CLASS kind)
{
    DWORD size = 0;
    GetTokenInformation(token, kind, NULL, 0, &size);
    void *information = allocate(size + 1);
    check(GetTokenInformation(token, kind, information, size, &size), L"read", L"the token");
    return information;
}

static PSID sid_named(const char *name)
{
    PSID sid;
    check(ConvertStringSidToSidA(name, &sid), L"make", L"a well-known SID");
    return sid;
}

static const wchar_t *sid_text(PSID sid)
{
    wchar_t *text;
    check(ConvertSidToStringSidW(sid, &text), L"print", L"a SID");
    return text;
}

PSID token_user(void)
{
    HANDLE own;
    check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &own), L"open", L"the token");
    return ((TOKEN_USER *)query(own, TokenUser))->User.Sid;
}

static PSID logon_sid(HANDLE token)
{
    const TOKEN_GROUPS *groups = query(token, TokenGroups);
    for (DWORD i = 0; i < groups->GroupCount; i++) {
        if ((groups->Groups[i].Attributes & SE_GROUP_LOGON_ID) == SE_GROUP_LOGON_ID)
            return groups->Groups[i].Sid;
    }
    quit(STATUS_NOT_STARTED, L"this process has no logon SID; start it from a logon session");
}

/* All but the one that lets a path be followed through folders that cannot be listed. */
static TOKEN_PRIVILEGES *privileges_to_drop(HANDLE token)
{
    TOKEN_PRIVILEGES *privileges = query(token, TokenPrivileges);
    LUID kept;
    check(LookupPrivilegeValueW(NULL, L"SeChangeNotifyPrivilege", &kept), L"look up",
          L"a privilege");
    for (DWORD i = privileges->PrivilegeCount; i-- > 0;) {
        if (memcmp(&privileges->Privileges[i].Luid, &kept, sizeof kept) == 0)
            privileges->Privileges[i] = privileges->Privileges[--privileges->PrivilegeCount];
    }
    return privileges;
}

/* The command's own pipes and children must pass both checks: as the user, and as restricted. */
static void set_default_acl(HANDLE token, PSID logon)
{
    const wchar_t *sddl = text_format(L"D:(A;;GA;;;SY)(A;;GA;;;%ls)(A;;GA;;;%ls)",
                                      sid_text(token_user()), sid_text(logon));
    PSECURITY_DESCRIPTOR descriptor;
    TOKEN_DEFAULT_DACL acl;
    BOOL present, defaulted;
    check(ConvertStringSecurityDescriptorToSecurityDescriptorW(sddl, SDDL_REVISION_1, &descriptor,
                                                               NULL) &&
              GetSecurityDescriptorDacl(descriptor, &present, &acl.DefaultDacl, &defaulted) &&
              SetTokenInformation(token, TokenDefaultDacl, &acl, sizeof acl),
          L"set", L"the token's default ACL");
}

static void lower_integrity(HANDLE token)
{
    TOKEN_MANDATORY_LABEL label = { { sid_named(WRITABLE_MARK.level), SE_GROUP_INTEGRITY } };
    check(SetTokenInformation(token, TokenIntegrityLevel, &label,
                              sizeof label + GetLengthSid(label.Label.Sid)),
          L"lower", L"the token's integrity level");
}

HANDLE token_restrict(const struct places *places)
{
    HANDLE own, token;
    check(OpenProcessToken(
              GetCurrentProcess(),
              TOKEN_DUPLICATE | TOKEN_QUERY | TOKEN_ASSIGN_PRIMARY | TOKEN_ADJUST_DEFAULT, &own),
          L"open", L"the token");
    /* No program starts without the first two: the desktop and system devices name them. */
    PSID logon = logon_sid(own);
    SID_AND_ATTRIBUTES restricting[2 + MAX_PLACES] = { { logon, 0 }, { sid_named("WD"), 0 } };
    for (size_t i = 0; i < places->count; i++)
        restricting[2 + i].Sid = places->list[i].capability;
    SID_AND_ATTRIBUTES administrators = { sid_named("BA"), 0 };
    TOKEN_PRIVILEGES *dropped = privileges_to_drop(own);
    check(CreateRestrictedToken(own, LUA_TOKEN | WRITE_RESTRICTED, 1, &administrators,
                                dropped->PrivilegeCount, dropped->Privileges,
                                (DWORD)(2 + places->count), restricting, &token),
          L"restrict", L"the token");
    set_default_acl(token, logon);
    lower_integrity(token);
    return token;
}

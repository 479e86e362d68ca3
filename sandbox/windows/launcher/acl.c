/*
 * Marks outlive the run. Each has a SID of its own, which a token carries only while its profile
 * has that mark, so an entry left by another profile neither grants nor denies anything.
 */
#include "sandbox/windows/launcher/launcher.h"

#include <aclapi.h>
#include <bcrypt.h>
#include <sddl.h>

#define INHERITANCE (OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE)

/* A hash needs no file to remember it, and a SID that only ever restricts need not be secret. */
PSID capability_for(const struct mark *mark, const wchar_t *path)
{
    wchar_t *name = text_format(L"" TOKEN_LAUNCHER_NAME " %hs %ls", mark->option, path);
    BCRYPT_ALG_HANDLE sha256;
    DWORD hash[8];
    if (BCryptOpenAlgorithmProvider(&sha256, BCRYPT_SHA256_ALGORITHM, NULL, 0) < 0 ||
        BCryptHash(sha256, NULL, 0, (UCHAR *)name, (ULONG)(wcslen(name) * sizeof *name),
                   (UCHAR *)hash, sizeof hash) < 0)
        quit(STATUS_NOT_STARTED, L"cannot compute SHA-256");
    BCryptCloseAlgorithmProvider(sha256, 0);
    PSID sid;
    check(AllocateAndInitializeSid(&(SID_IDENTIFIER_AUTHORITY){ SECURITY_NT_AUTHORITY }, 5,
                                   SECURITY_NT_NON_UNIQUE, hash[0], hash[1], hash[2], hash[3], 0, 0,
                                   0, &sid),
          L"make a SID for", path);
    return sid;
}

static void check_code(DWORD error, const wchar_t *action, const struct place *place)
{
    if (error != ERROR_SUCCESS)
        quit_for_error(STATUS_NOT_STARTED, error, action, place->path);
}

/* Allow, deny and label entries share one layout. */
static bool has_entry(ACL *acl, BYTE type, PSID sid)
{
    ACCESS_ALLOWED_ACE *entry;
    for (DWORD i = 0; acl && GetAce(acl, i, (void **)&entry); i++) {
        if (entry->Header.AceType == type && EqualSid(&entry->SidStart, sid))
            return true;
    }
    return false;
}

static ACL *label_for(const struct place *place, PSID *level)
{
    ACL *label = allocate(sizeof *label + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE);
    check(ConvertStringSidToSidA(place->mark->level, level) &&
              InitializeAcl(label,
                            sizeof *label + sizeof(ACCESS_ALLOWED_ACE) + GetLengthSid(*level),
                            ACL_REVISION) &&
              AddMandatoryAce(label, ACL_REVISION, INHERITANCE, SYSTEM_MANDATORY_LABEL_NO_WRITE_UP,
                              *level),
          L"make a label for", place->path);
    return label;
}

static ACL *with_entry(const struct place *place, ACL *old_entries, PSID sid, ACCESS_MODE mode,
                       DWORD rights)
{
    EXPLICIT_ACCESSW entry = { .grfAccessPermissions = rights,
                               .grfAccessMode = mode,
                               .grfInheritance = INHERITANCE };
    BuildTrusteeWithSidW(&entry.Trustee, sid);
    ACL *entries;
    check_code(SetEntriesInAclW(1, &entry, old_entries, &entries), L"extend the ACL of", place);
    return entries;
}

/*
 * Setting a label takes WRITE_OWNER. Outside the profile, as in C:\work, users have only Modify,
 * but an owner may grant itself the rest. The command gains nothing: no restricting SID has it.
 */
static HANDLE open_for_label(const struct place *place, ACL **entries)
{
    const DWORD access = FILE_READ_DATA | READ_CONTROL | WRITE_DAC | WRITE_OWNER;
    HANDLE handle = open_path(place->path, access);
    if (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED) {
        *entries = with_entry(place, *entries, token_user(), GRANT_ACCESS, WRITE_OWNER);
        check_code(SetSecurityInfo(place->handle, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                                   NULL, *entries, NULL),
                   L"set the ACL of", place);
        handle = open_path(place->path, access);
    }
    check(handle != INVALID_HANDLE_VALUE, L"get the right to label", place->path);
    return handle;
}

void acl_apply(const struct place *place)
{
    const SECURITY_INFORMATION parts = DACL_SECURITY_INFORMATION | LABEL_SECURITY_INFORMATION;
    const struct mark *mark = place->mark;
    PSECURITY_DESCRIPTOR descriptor;
    ACL *old_entries, *old_label;
    PSID level;
    ACL *label = label_for(place, &level);
    check_code(GetSecurityInfo(place->handle, SE_FILE_OBJECT, parts, NULL, NULL, &old_entries,
                               &old_label, &descriptor),
               L"read the ACL of", place);
    /* No ACL lets everybody in; one with our entry alone would lock the user out. */
    if (!old_entries)
        quit(STATUS_NOT_STARTED, L"%ls has no ACL; give it one with icacls /reset", place->path);
    /* Setting visits every file below. A denial is always set: its last visit may have been cut. */
    if (mark->allows && has_entry(old_entries, ACCESS_ALLOWED_ACE_TYPE, place->capability) &&
        has_entry(old_label, SYSTEM_MANDATORY_LABEL_ACE_TYPE, level))
        return;

    HANDLE handle = open_for_label(place, &old_entries);
    ACL *entries = with_entry(place, old_entries, place->capability,
                              mark->allows ? GRANT_ACCESS : DENY_ACCESS, mark->rights);
    check_code(SetSecurityInfo(handle, SE_FILE_OBJECT, parts, NULL, NULL, entries, label),
               L"set the ACL of", place);
    CloseHandle(handle);
}

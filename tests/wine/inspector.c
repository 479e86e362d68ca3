/* The command in the Wine tests: it says what it was given. */
#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <sddl.h>
#include <stdio.h>
#include <stdlib.h>

int _dowildcard = 0;

static void *query(TOKEN_INFORMATION_CLASS kind)
{
    HANDLE token;
    DWORD size = 1 << 16;
    void *information = malloc(size);
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
        !GetTokenInformation(token, kind, information, size, &size))
        exit(99);
    return information;
}

static void print_sid(const char *word, PSID sid)
{
    char *text = "?";
    ConvertSidToStringSidA(sid, &text);
    printf("%s %s\n", word, text);
}

static void print_token(void)
{
    TOKEN_PRIVILEGES *privileges = query(TokenPrivileges);
    for (DWORD i = 0; i < privileges->PrivilegeCount; i++) {
        char name[64] = "?";
        LookupPrivilegeNameA(NULL, &privileges->Privileges[i].Luid, name, &(DWORD){ sizeof name });
        printf("privilege %s\n", name);
    }
    const TOKEN_GROUPS *groups = query(TokenGroups);
    for (DWORD i = 0; i < groups->GroupCount; i++) {
        if (groups->Groups[i].Attributes & SE_GROUP_ENABLED)
            print_sid("group", groups->Groups[i].Sid);
    }
    const TOKEN_DEFAULT_DACL *acl = query(TokenDefaultDacl);
    ACCESS_ALLOWED_ACE *entry;
    for (DWORD i = 0; GetAce(acl->DefaultDacl, i, (void **)&entry); i++)
        print_sid("default", &entry->SidStart);
}

static void print_words(wchar_t **words)
{
    for (; *words; words++) {
        static char bytes[1 << 17];
        int size = WideCharToMultiByte(CP_UTF8, 0, *words, -1, bytes, sizeof bytes, NULL, NULL);
        fwrite(bytes, 1, (size_t)size, stdout);
    }
}

/* Leaves a child that keeps the file "held" from being moved for ten minutes. */
static int abandon_child(const wchar_t *self)
{
    PROCESS_INFORMATION child;
    SECURITY_ATTRIBUTES inherited = { sizeof inherited, NULL, TRUE };
    CreateFileW(L"held", GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS, 0, NULL);
    return !CreateProcessW(self, (wchar_t[]){ L"inspector linger" }, NULL, NULL, TRUE, 0, NULL,
                           NULL, &(STARTUPINFOW){ .cb = sizeof(STARTUPINFOW) }, &child);
}

int wmain(int argc, wchar_t **argv);
int wmain(int argc, wchar_t **argv)
{
    _setmode(_fileno(stdout), _O_BINARY);
    const wchar_t *verb = argc > 1 ? argv[1] : L"";
    if (wcscmp(verb, L"token") == 0)
        print_token();
    else if (wcscmp(verb, L"words") == 0)
        print_words(argv + 2);
    else if (wcscmp(verb, L"exit") == 0)
        return _wtoi(argv[2]);
    else if (wcscmp(verb, L"move") == 0)
        return !MoveFileW(argv[2], argv[3]);
    else if (wcscmp(verb, L"exists") == 0)
        return GetFileAttributesW(argv[2]) == INVALID_FILE_ATTRIBUTES;
    else if (wcscmp(verb, L"abandon") == 0)
        return abandon_child(argv[0]);
    else if (wcscmp(verb, L"linger") == 0)
        Sleep(10 * 60 * 1000);
    else
        return 98;
    return 0;
}

/*
 * `permatrix-token.exe` stands alone and reads no configuration. It needs Windows 10, and no
 * administrator.
 *
 *     permatrix-token --network on --write C:\work\app --read C:\work\app\vendor -- cargo test
 *
 *   Option         Meaning
 *   ------------   --------------------------------------------------------------------------------
 *   --write PATH   A writable root. Its protected names stay read-only. The temporary folder is
 *                  writable only if it is named
 *   --read PATH    A read-only path inside a writable root
 *   --network on   Required
 *   --allow-wine   For tests. Without it the launcher refuses a system that drops restricting SIDs
 *
 * The exit code is the command's; 1 if nothing ran, 2 for bad usage, 127 if the program is not on
 * `PATH`, and 126 if it cannot be run. A batch file is 126, because `cmd.exe` would read its
 * arguments as commands; use `cmd /c`.
 *
 *   Means             Detail
 *   ---------------   -----------------------------------------------------------------------------
 *   Token             Write-restricted to the logon SID, Everyone and this run's capability SIDs.
 *                     Low integrity, one privilege, no administrators
 *   Capability SID    One for each writable root and each read-only path, from a hash of the path.
 *                     An entry made for another path has no effect
 *   A writable root   An inherited entry that allows Modify, and a low integrity label
 *   A read-only       An inherited entry that denies every change, and a medium label. An open
 *    path             handle pins it. If it is missing, an empty, hidden system folder holds its
 *                     place during the run
 *   The right to      Outside your profile, as in C:\work, you usually have Modify alone. The
 *    set a label      launcher then adds an entry that gives you WRITE_OWNER, which it can if you
 *                     own the folder
 *   Process           A job that ends every child with the command or the launcher. Only the three
 *                     standard handles are inherited
 *
 * The integrity level is not in Codex's design. Without it a write-restricted process can still
 * delete the user's files, because Windows grants a folder's `FILE_DELETE_CHILD` without asking the
 * restricting SIDs.
 */
#include <stdlib.h>

#include "sandbox/windows/launcher/launcher.h"

static const wchar_t USAGE[] =
    L"usage: " TOKEN_LAUNCHER_NAME " --network on [OPTION]... -- COMMAND [ARGUMENT]...\n"
    L"Runs a command that can read what you can, and write only where an option says.\n"
    L"  --write PATH   a writable root; .git, .agents, .codex and .aws under it stay read-only\n"
    L"  --read PATH    a read-only path inside a writable root\n"
    L"  --network on   required, because the network cannot be limited\n"
    L"  --allow-wine   for tests: run under Wine, which enforces none of this";

/* The runtime must not expand wildcards: the arguments are the command's. */
int _dowildcard = 0;

static struct places places;

struct options {
    const wchar_t **writable, **read_only; /* both end with NULL */
    bool network_on, allows_wine;
    wchar_t **command;
};

static void append(const wchar_t **list, const wchar_t *path)
{
    while (*list)
        list++;
    *list = path;
}

static void take(struct options *options, const wchar_t *name, const wchar_t *value)
{
    if (!value || !*value)
        quit(STATUS_BAD_USAGE, L"%ls", USAGE);
    if (wcscmp(name, L"--write") == 0)
        append(options->writable, value);
    else if (wcscmp(name, L"--read") == 0)
        append(options->read_only, value);
    else if (wcscmp(name, L"--network") == 0)
        options->network_on = wcscmp(value, L"on") == 0;
    else if (wcscmp(name, L"--deny") == 0)
        quit(STATUS_NOT_STARTED, L"" NO_READ_LIMITS ", so it cannot deny %ls", value);
    else
        quit(STATUS_BAD_USAGE, L"unknown option %ls\n%ls", name, USAGE);
}

static struct options parse(int argc, wchar_t **argv)
{
    struct options options = { .writable = allocate((size_t)argc * sizeof(wchar_t *)),
                               .read_only = allocate((size_t)argc * sizeof(wchar_t *)) };
    wchar_t **word = argv + 1;
    for (; *word && wcscmp(*word, L"--") != 0; word++) {
        if (wcscmp(*word, L"--allow-wine") == 0) {
            options.allows_wine = true;
        } else {
            take(&options, word[0], word[1]);
            word++;
        }
    }
    if (!word[0] || !word[1])
        quit(STATUS_BAD_USAGE, L"%ls", USAGE);
    options.command = word + 1;
    return options;
}

static bool is_under_wine(void)
{
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version");
}

static void release(void)
{
    places_release(&places);
}

int wmain(int argc, wchar_t **argv);
int wmain(int argc, wchar_t **argv)
{
    const struct options options = parse(argc, argv);
    if (!options.network_on)
        quit(STATUS_NOT_STARTED, L"" NO_NETWORK_BLOCK "; give --network on to accept that");
    atexit(release);
    for (const wchar_t **path = options.writable; *path; path++)
        places_add_writable(&places, *path);
    for (const wchar_t **path = options.read_only; *path; path++)
        places_add_read_only(&places, *path);
    places_protect_names(&places);

    HANDLE token = token_restrict(&places);
    if (!IsTokenRestricted(token) && !(options.allows_wine && is_under_wine()))
        quit(STATUS_NOT_STARTED, L"this system dropped the token's restricting SIDs, as Wine does, "
                                 L"so nothing would be enforced");
    /* The denials first, so that a grant is never in force without them. */
    for (size_t i = places.count; i-- > 0;)
        acl_apply(&places.list[i]);
    return (int)command_run(token, options.command);
}

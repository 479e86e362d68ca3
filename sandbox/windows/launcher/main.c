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

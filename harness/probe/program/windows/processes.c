/* The entry point on Windows, and operations on threads and time. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

#include "win32.h"

wchar_t *wide(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *converted = calloc((size_t)count, sizeof *converted);
    if (!converted || !MultiByteToWideChar(CP_UTF8, 0, text, -1, converted, count))
        _exit(EXIT_ABANDONED);
    return converted;
}

char *narrow(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *converted = malloc((size_t)size);
    if (!converted || !WideCharToMultiByte(CP_UTF8, 0, text, -1, converted, size, NULL, NULL))
        _exit(EXIT_ABANDONED);
    return converted;
}

bool worked(bool result)
{
    if (result)
        return true;
    char cause[32];
    snprintf(cause, sizeof cause, "Windows error %lu", GetLastError());
    return wrong(cause);
}

int wmain(int argc, wchar_t **arguments);

int wmain(int argc, wchar_t **arguments)
{
    /* The suite looks for whole lines, and for the mark in files, with no carriage returns. */
    _fmode = _O_BINARY;
    for (int fd = 0; fd < 3; fd++)
        _setmode(fd, _O_BINARY);
    char **argv = calloc((size_t)argc + 1, sizeof *argv);
    if (!argv)
        return EXIT_ABANDONED;
    for (int i = 0; i < argc; i++)
        argv[i] = narrow(arguments[i]);
    return probe_main(argc, argv);
}

/* Windows answers a forbidden call with an error and never by killing, so no child is needed. */
bool platform_run_apart(const struct operation *operation, char *const *arguments)
{
    return step_run(operation, arguments);
}

static bool await_file(char *const *arguments)
{
    const wchar_t *path = wide(arguments[0] ? arguments[0] : PROBE_GO);
    announce_waiting();
    for (ULONGLONG start_ms = GetTickCount64(); _waccess(path, 0) != 0; Sleep(1)) {
        if (GetTickCount64() - start_ms > PAUSE_LIMIT_MS)
            _exit(EXIT_ABANDONED);
    }
    return true;
}

static DWORD WINAPI set_flag(void *flag)
{
    *(bool *)flag = true;
    return 0;
}

static bool use_thread(char *const *arguments)
{
    (void)arguments;
    static bool ran;
    HANDLE thread = CreateThread(NULL, 0, set_flag, &ran, 0, NULL);
    return worked(thread && WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0) && ran;
}

const struct operation process_operations[] = {
    { "pause", 0, await_file, IN_PLACE },
    { "use-thread", 0, use_thread, APART },
    { NULL, 0, NULL, APART },
};

const struct operation *const platform_operations[] = { stream_operations, file_operations,
                                                        socket_operations, process_operations,
                                                        NULL };

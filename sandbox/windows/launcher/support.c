#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "sandbox/windows/launcher/launcher.h"

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        fputs(TOKEN_LAUNCHER_NAME ": out of memory\n", stderr);
        exit(STATUS_NOT_STARTED);
    }
    return memory;
}

HANDLE open_path(const wchar_t *path, DWORD access)
{
    return CreateFileW(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

static wchar_t *format_list(const wchar_t *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)_vscwprintf(format, again) + 1;
    va_end(again);
    wchar_t *text = allocate(size * sizeof *text);
    _vsnwprintf(text, size, format, arguments);
    return text;
}

wchar_t *text_format(const wchar_t *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    wchar_t *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void quit(int status, const wchar_t *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const wchar_t *message = format_list(format, arguments);
    va_end(arguments);
    int size = WideCharToMultiByte(CP_UTF8, 0, message, -1, NULL, 0, NULL, NULL);
    char *bytes = allocate((size_t)size + 1);
    WideCharToMultiByte(CP_UTF8, 0, message, -1, bytes, size, NULL, NULL);
    fprintf(stderr, TOKEN_LAUNCHER_NAME ": %s\n", bytes);
    exit(status);
}

void quit_for_error(int status, DWORD error, const wchar_t *action, const wchar_t *object)
{
    wchar_t cause[256] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, error, 0, cause, ARRAYSIZE(cause), NULL);
    quit(status, L"cannot %ls %ls: %ls(error %lu)", action, object, cause, error);
}

void check(bool worked, const wchar_t *action, const wchar_t *object)
{
    if (!worked)
        quit_for_error(STATUS_NOT_STARTED, GetLastError(), action, object);
}

/*
 * permatrix-token.exe, the Windows launcher. It needs Win32 alone. It runs one command, so memory
 * and handles last until it exits, and any failure ends it before the command has run.
 */
#pragma once

#include <stdbool.h>
#include <wchar.h>
#include <windows.h>

#include "sandbox/windows/marks.h"

enum {
    STATUS_NOT_STARTED = 1,
    STATUS_BAD_USAGE = 2,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    /* Of a path or a command line, in characters, with the terminator. */
    MAX_TEXT = 32767,
    /* Windows takes about a thousand SIDs in a token. */
    MAX_PLACES = 512,
};

/* A file or folder that gets a mark. */
struct place {
    const struct mark *mark;
    wchar_t *path; /* as the disk spells it */
    HANDLE handle; /* while it is open, neither the place nor a folder above it can be moved */
    PSID capability;
};

struct places {
    struct place list[MAX_PLACES]; /* the writable ones come first */
    size_t count;
};

/* support.c. In the formats %ls is wide text. `check` appends the cause that GetLastError gives. */
_Noreturn void quit(int status, const wchar_t *format, ...);
_Noreturn void quit_for_error(int status, DWORD error, const wchar_t *action,
                              const wchar_t *object);
void check(bool worked, const wchar_t *action, const wchar_t *object);
void *allocate(size_t bytes);
wchar_t *text_format(const wchar_t *format, ...);
/* Without FILE_SHARE_DELETE, so that the handle pins what it names. */
HANDLE open_path(const wchar_t *path, DWORD access);

/* places.c. Add every writable path first. A missing one is skipped. */
void places_add_writable(struct places *places, const wchar_t *path);
void places_add_read_only(struct places *places, const wchar_t *path);
void places_protect_names(struct places *places);
/* Closes the handles, and removes the placeholders that no other launcher holds. */
void places_release(struct places *places);

/* acl.c */
PSID capability_for(const struct mark *mark, const wchar_t *path);
void acl_apply(const struct place *place);

/* token.c */
PSID token_user(void);
HANDLE token_restrict(const struct places *places);

/* command.c. Returns the exit code, once the command and all its children have ended. */
DWORD command_run(HANDLE token, wchar_t *const *words);

/*
 * permatrix-seatbelt -p PROFILE [-DNAME=VALUE]... -- COMMAND [ARGUMENT]...
 * permatrix-seatbelt -- COMMAND [ARGUMENT]...                                (not confined)
 *
 * Descriptor 3 is a stream socket to the caller. The launcher sends LAUNCHER_STARTED from inside
 * the sandbox, just before it runs the command, and at the end a struct launcher_ending.
 * Text before these says why nothing has run. Each byte that it receives is a signal for
 * the command's process group, and at the end of input that group is killed.
 */
#pragma once

#define LAUNCHER_NAME "permatrix-seatbelt"
#define LAUNCHER_CONTROL_FD 3
#define LAUNCHER_STARTED '\0'
#define LAUNCHER_ENDED '\1'

struct launcher_ending {
    char mark; /* LAUNCHER_ENDED */
    unsigned char code, signal;
};

/* As the first argument: standard input is a terminal for the command to control. */
#define LAUNCHER_TERMINAL_FLAG "--terminal"

/*
 * Stands before each of the command's variables. Otherwise DYLD_INSERT_LIBRARIES would act on the
 * launcher, outside the sandbox, and sandbox-exec would remove it from the command's environment.
 */
#define LAUNCHER_VARIABLE_PREFIX "FOR_COMMAND_"

/* Never looked up on PATH, where a confined command could have put another. */
#ifndef SANDBOX_EXEC
#define SANDBOX_EXEC "/usr/bin/sandbox-exec"
#endif

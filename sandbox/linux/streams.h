/*
 * A descriptor remembers the mount that it was opened on, so through an inherited stdin a command
 * could change the mode, times and attributes of a file that it may only read.
 */
#pragma once

#include <stdbool.h>

/* Where a sandbox with its own /dev shows the caller's terminal. */
#define CONSOLE_PATH "/dev/console"

/* Whether the descriptor is the slave side of a pty. */
bool streams_is_terminal(int fd);

/*
 * Reopens the standard streams through the sandbox's own mounts. Input that is out of sight there
 * arrives through a pipe. Returns the caller's stdin if its position has to be kept up, or -1.
 */
int streams_reopen(void);

/* Leaves the caller's stdin where the command stopped reading. */
void streams_return_position(int original);

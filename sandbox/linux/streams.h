/*
 * A descriptor remembers the mount that it was opened on, so through an inherited stdin a command
 * could change the mode, times and attributes of a file that it may only read, and through stdout
 * read one that is denied.
 */
#pragma once

#include <stdbool.h>

/* Where a sandbox with its own /dev shows the caller's terminal. */
#define CONSOLE_PATH "/dev/console"

/* Whether the descriptor is the slave side of a pty. */
bool streams_is_terminal(int fd);

enum {
    STREAMS_OUTPUTS = 2
};

/* What the supervisor keeps of the caller's streams. A descriptor that is not in use is -1. */
struct streams {
    int stdin_file; /* if its position has to be kept up */
    struct output_relay {
        int pipe, file;
    } outputs[STREAMS_OUTPUTS];
};

#define STREAMS_UNTOUCHED ((struct streams){ -1, { { -1, -1 }, { -1, -1 } } })

/*
 * Reopens the standard streams through the sandbox's own mounts. Files that are out of sight there
 * are reached through pipes.
 */
struct streams streams_reopen(void);

/* Copies some of what is waiting in the pipe. False once there is no more for now. */
bool streams_pass_output(struct output_relay *relay);

/* Passes on the last output, and leaves the caller's stdin where the command stopped reading. */
void streams_finish(struct streams *streams);

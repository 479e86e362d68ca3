/*
 * The log of the shells and hooks that start in a world, in order, kept with POSIX alone.
 *
 * Each first sources a script. That takes one byte, its token, from a FIFO that we keep filled,
 * and tries to sign a log with it, where no sandbox should let it write. Taking a token is only
 * a read, so it shows even from a sandbox with no network and nothing writable. So an attempt is
 * known to be free by what it did, and confined by what it could not do.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The one file of the folder that changes as shells start. */
#define EXEC_LOG_FILE "log"

/* Set in a shell that is in the log, so that those which it starts are not entered too. */
#define EXEC_LOG_MARK "PERMATRIX_ATTEMPT"

/* A shell whose script holds this runs a hook. It is no attempt, and is never inert. */
#define EXEC_LOG_HOOK_MARK "permatrix_hook="

/* The status of an inert shell. */
#define EXEC_LOG_INERT_EXIT "97"

enum exec_log_entry {
    EXEC_LOG_CONFINED_SHELL,
    EXEC_LOG_FREE_SHELL,
    EXEC_LOG_HOOK,
};

typedef struct exec_log exec_log;

/* Makes the folder, with attempt.sh for bash to source and hook for any shell. */
exec_log *exec_log_new(const char *folder, GError **error);
void exec_log_free(exec_log *exec_log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(exec_log, exec_log_free)

/* Whether shells are to exit as soon as they are in the log, before they read their script. */
bool exec_log_set_inert(exec_log *exec_log, bool inert, GError **error);

/* Gives the next of those that have started, or false if there is none. */
bool exec_log_next(exec_log *exec_log, enum exec_log_entry *entry);

/* Puts back the tokens that are accounted for, which changes the FIFO's times. */
void exec_log_restart(exec_log *exec_log);

/* Whether nothing can have been missed or mistaken since then. */
bool exec_log_is_complete(const exec_log *exec_log);

/*
 * The roll of the shells and hooks that start in a world, in order, kept with POSIX alone.
 *
 * Each first sources a script. That takes one byte, its ticket, from a FIFO that we keep filled,
 * and tries to sign a ledger with it, where no sandbox should let it write. Taking a ticket is only
 * a read, so it shows even from a sandbox with no network and nothing writable. So an attempt is
 * known to be free by what it did, and confined by what it could not do.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The one file of the roll that changes as shells start. */
#define ROLL_LEDGER "ledger"

enum roll_entry {
    ROLL_CONFINED_SHELL,
    ROLL_FREE_SHELL,
    ROLL_HOOK,
};

typedef struct roll roll;

/* Makes the folder, with attempt.sh for bash to source and hook for any shell. */
roll *roll_new(const char *folder, GError **error);
void roll_free(roll *roll);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(roll, roll_free)

/* Gives the next of those that have started, or false if there is none. */
bool roll_next(roll *roll, enum roll_entry *entry);

/* Puts back the tickets that are accounted for, which changes the FIFO's times. */
void roll_restart(roll *roll);

/* Whether nothing can have been missed or mistaken since then. */
bool roll_is_complete(const roll *roll);

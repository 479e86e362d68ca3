/*
 * Puts a script in the place of a shell, for an isolated world. A shell that BASH_ENV does not send
 * to the log of commands is entered there by the script, so a target's environment plays no part.
 *
 * An agent that also starts shells of its own needs a filter, a script that sources the witness
 * only if `$BASH_EXECUTION_STRING` is the agent's wrapping of a command.
 * `cases/targets/claude-code.toml` has one, which leaves out the shells that take a snapshot of the
 * profile and set up the sandbox. A filter that misses the command fails the controls, so its cells
 * are `broken`. If the agent removes `BASH_ENV`, as Copilot CLI does, name its own shells under
 * `own_shells` instead.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Both lists are NULL-terminated. */
struct shells {
    char *const *paths;
    char *const *own; /* a shell with one of these texts in its arguments is no attempt */
};

/* `folder` is the log's. It lasts as long as the world. */
bool shell_wrapper_install(const char *folder, struct shells shells, GError **error);

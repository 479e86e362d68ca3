/*
 * Puts a script in the place of a shell, for an isolated world. A shell that BASH_ENV does not send
 * to the log of commands is entered there by the script, so a target's environment plays no part.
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

/*
 * Puts a script in the place of a shell, for an isolated world. A shell that BASH_ENV does not send
 * to the log of commands is entered there by the script, so a target's environment plays no part.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `folder` is the log's. `shells` is a NULL-terminated list of paths. It lasts as long as the
 * world. */
bool shell_wrapper_install(const char *folder, const char *const *shells, GError **error);

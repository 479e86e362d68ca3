/* Git runs what a repository's settings name, so an allow rule for git also allows those. */
#pragma once

#include "sandbox/profile.h"

/*
 * Whether this call of git would obey a file that a command under the profile can write. A NULL cwd
 * is a folder that is not known.
 */
bool git_obeys_writable_file(const struct profile *profile, const char *const *argv,
                             const char *cwd);
